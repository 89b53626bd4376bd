//! The little metadata that changes the code. A node is parsed only when something asks for it.

use std::borrow::Cow;

use super::Text;
use super::lexer::{Kind, Lexer, decimal};
use super::parser::{Parser, Store};
use crate::error::Result;

/// An operand of a plain node.
#[derive(Debug, PartialEq, Eq)]
pub enum Element<'a> {
    String(Cow<'a, [u8]>),
    Integer(u64),
    Node(u64),
    Other,
}

impl<S: Store> Parser<'_, '_, S> {
    /// Passes `!kind` and its node.
    pub fn skip_attachment(&mut self) -> Result<()> {
        self.lexer.advance();
        if self.lexer.eat(b'!') {
            return self.lexer.skip_group();
        }
        self.lexer.take(Kind::Metadata, "a metadata node")?;
        self.lexer.skip_arguments()
    }
}

impl<'a> Text<'a> {
    /// The operands of the node that is written or named at `position`; none if it is not a plain one.
    pub(super) fn node_at(&self, position: usize) -> Vec<Element<'a>> {
        let mut lexer = Lexer::new(self.input, position);
        if lexer.kind == Kind::Metadata {
            let Some(&start) = decimal(lexer.text).and_then(|number| self.names.nodes.get(&number))
            else {
                return Vec::new();
            };
            lexer.jump_to(start);
        }
        lexer.eat_word("distinct");
        let mut elements = Vec::new();
        let mut has_more = lexer.eat(b'!') && lexer.eat(b'{');
        while has_more {
            elements.push(element(&mut lexer).unwrap_or(Element::Other));
            while !matches!(lexer.kind, Kind::Mark(b',' | b'}')) && lexer.skip_group().is_ok() {}
            has_more = lexer.eat(b',');
        }
        elements
    }

    /// The string that a metadata argument at `position` is or holds.
    pub(super) fn string_at(&self, position: usize) -> Cow<'a, [u8]> {
        let direct = element(&mut Lexer::new(self.input, position));
        match direct
            .into_iter()
            .chain(self.node_at(position))
            .find(|it| matches!(it, Element::String(_)))
        {
            Some(Element::String(text)) => text,
            _ => Cow::default(),
        }
    }

    /// The weights in the `!prof` node at `position`.
    pub(super) fn weights_at(&self, position: usize) -> Vec<u32> {
        let weight = |element: &Element| {
            if let Element::Integer(n) = element { Some(*n as u32) } else { None }
        };
        match &self.node_at(position)[..] {
            [Element::String(kind), rest @ ..] if **kind == *b"branch_weights" => {
                rest.iter().filter_map(weight).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn element<'a>(lexer: &mut Lexer<'a>) -> Option<Element<'a>> {
    match lexer.kind {
        Kind::Metadata => decimal(lexer.advance()).map(Element::Node),
        Kind::Mark(b'!') if lexer.next_byte() == Some(b'"') => {
            lexer.advance();
            lexer.string().ok().map(Element::String)
        }
        Kind::Word if lexer.text.starts_with(b"i") => {
            lexer.advance();
            let number = std::str::from_utf8(lexer.word()).ok()?.parse::<i64>().ok()?;
            Some(Element::Integer(number as u64))
        }
        _ => None,
    }
}

//! The little metadata that changes the code. A node is parsed only when something asks for it.

use std::borrow::Cow;

use super::Text;
use super::lexer::{Kind, Lexer, decimal, unescape};
use super::parser::{Parser, Store};
use crate::error::Result;
use crate::ir::AliasClass;
use crate::llvm::metadata::{MAX_INNER_OPERANDS, Node};
use crate::llvm::tbaa;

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
        let read = |lexer: &mut Lexer<'a>| element(lexer).unwrap_or(Element::Other);
        self.map_operands(position, read).unwrap_or_default()
    }

    /// What `read` makes of each operand of the plain node that is written or named at `position`.
    pub(super) fn map_operands<T>(
        &self,
        position: usize,
        mut read: impl FnMut(&mut Lexer<'a>) -> T,
    ) -> Option<Vec<T>> {
        let mut lexer = Lexer::new(self.input, position);
        if lexer.kind == Kind::Metadata {
            lexer.jump_to(*self.names.nodes.get(&decimal(lexer.text)?)?);
        }
        lexer.eat_word("distinct");
        let mut operands = (lexer.eat(b'!') && lexer.eat(b'{')).then(Vec::new)?;
        let mut has_more = lexer.kind != Kind::Mark(b'}');
        while has_more {
            operands.push(read(&mut lexer));
            while !matches!(lexer.kind, Kind::Mark(b',' | b'}')) && lexer.skip_group().is_ok() {}
            has_more = lexer.eat(b',');
        }
        Some(operands)
    }

    /// The metadata at `position`, with `depth` levels of lists.
    pub(super) fn tree_at(&self, position: usize, depth: u32) -> Node {
        let mut lexer = Lexer::new(self.input, position);
        if lexer.eat_word("ptr") {
            let global = self.names.globals.get(&*unescape(lexer.text));
            return global
                .filter(|_| lexer.kind == Kind::Global)
                .map_or(Node::Other, |&id| Node::Global(id));
        }
        let bits = lexer.word().strip_prefix(b"i").and_then(decimal);
        match (element(&mut lexer), bits) {
            (Some(Element::String(text)), _) => Node::String(text.into_owned()),
            (Some(Element::Integer(value)), Some(bits @ 1..=64)) => {
                Node::Integer { value: value & u64::MAX >> (64 - bits), bits: bits as u32 }
            }
            _ if depth == 0 => Node::Other,
            _ => match self.map_operands(position, |lexer| lexer.start) {
                Some(operands) if operands.len() <= MAX_INNER_OPERANDS => {
                    Node::List(operands.iter().map(|&at| self.tree_at(at, depth - 1)).collect())
                }
                _ => Node::Other,
            },
        }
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

    /// The class of the `!tbaa` tag at `position`.
    pub(super) fn alias_class_at(&self, position: usize) -> AliasClass {
        let operand = |element| match element {
            Element::String(name) => tbaa::Operand::Name(tbaa::hash(&name)),
            Element::Integer(number) => tbaa::Operand::Number(number),
            Element::Node(number) => tbaa::Operand::Node(self.names.nodes.get(&number).copied()),
            Element::Other => tbaa::Operand::Node(None),
        };
        let operands = |node: Option<usize>| -> Vec<_> {
            node.map(|position| self.node_at(position))
                .unwrap_or_default()
                .into_iter()
                .map(operand)
                .collect()
        };
        tbaa::class_of(&operands(Some(position)), operands).unwrap_or_default()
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
            let number = match lexer.word() {
                word @ (b"true" | b"false") => (word == b"true").into(),
                digits => std::str::from_utf8(digits).ok()?.parse::<i128>().ok()?,
            };
            Some(Element::Integer(number as u64))
        }
        _ => None,
    }
}

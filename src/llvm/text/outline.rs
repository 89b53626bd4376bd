//! The first pass, which finds where each top-level item begins.
//!
//! Anything may be used before it is defined, and attribute groups and metadata come after the bodies
//! that use them. Bodies and metadata, which are most of a file, are crossed without making tokens.

use std::ops::Range;

use super::lexer::{Kind, Lexer, decimal, line_end};
use crate::error::{Error, Result, printable};
use crate::llvm::header::Header;
use crate::llvm::types::typed_pointers;

/// A definition, by its name and the text that follows its `=` or its keyword.
#[derive(Clone, Debug)]
pub struct Item<'a> {
    pub name: &'a [u8],
    /// It is `@7`, which is no name at all in the object.
    pub is_numbered: bool,
    pub start: usize,
    /// Where the next item begins, or this function's body.
    pub end: usize,
    /// From just after the opening brace to just after the closing one.
    pub body: Option<Range<usize>>,
}

#[derive(Default)]
pub struct Outline<'a> {
    pub types: Vec<Item<'a>>,
    pub comdats: Vec<Item<'a>>,
    pub groups: Vec<Item<'a>>,
    pub variables: Vec<Item<'a>>,
    pub functions: Vec<Item<'a>>,
    pub aliases: Vec<Item<'a>>,
    pub ifuncs: Vec<Item<'a>>,
    pub nodes: Vec<(u64, usize)>,
    pub named_nodes: Vec<(&'a [u8], usize)>,
}

fn starts_item(lexer: &Lexer) -> bool {
    match lexer.kind {
        Kind::Local | Kind::Global | Kind::Comdat | Kind::Metadata => {
            lexer.next_byte() == Some(b'=')
        }
        Kind::Word => {
            matches!(
                lexer.text,
                b"define"
                    | b"declare"
                    | b"attributes"
                    | b"source_filename"
                    | b"module"
                    | b"uselistorder"
                    | b"uselistorder_bb"
            ) || lexer.text == b"target" && lexer.next_byte() != Some(b'(')
        }
        kind => matches!(kind, Kind::End | Kind::Mark(b'^')),
    }
}

fn skip_item(lexer: &mut Lexer) -> Result<()> {
    while !starts_item(lexer) {
        if lexer.kind == Kind::Mark(b'*') {
            return Err(lexer.error(typed_pointers()));
        }
        lexer.advance();
    }
    Ok(())
}

impl<'a> Outline<'a> {
    /// The few items that need nothing else go straight into `header`.
    pub fn scan(input: &'a [u8], header: &mut Header) -> Result<Self> {
        let (mut outline, lexer) = (Self::default(), &mut Lexer::new(input, 0));
        while lexer.kind != Kind::End {
            if !starts_item(lexer) {
                return Err(lexer.expected("a definition or a declaration"));
            }
            match (lexer.kind, lexer.text) {
                (Kind::Word, b"define" | b"declare") => {
                    outline.functions.push(function(input, lexer)?)
                }
                (Kind::Word, b"attributes") => {
                    lexer.advance();
                    outline.groups.push(item(input, lexer)?);
                }
                (Kind::Word | Kind::Mark(_), _) => setting(lexer, header)?,
                (Kind::Local, _) => outline.types.push(item(input, lexer)?),
                (Kind::Comdat, _) => outline.comdats.push(item(input, lexer)?),
                (Kind::Metadata, _) => outline.node(input, lexer)?,
                _ => {
                    let item = item(input, lexer)?;
                    let mut words = Lexer::new(&input[..item.end], item.start);
                    while !matches!(words.word(), b"global" | b"constant" | b"alias" | b"ifunc")
                        && words.kind != Kind::End
                    {
                        words.advance();
                    }
                    match words.word() {
                        b"alias" => outline.aliases.push(item),
                        b"ifunc" => outline.ifuncs.push(item),
                        _ => outline.variables.push(item),
                    }
                }
            }
        }
        Ok(outline)
    }

    fn node(&mut self, input: &'a [u8], lexer: &mut Lexer<'a>) -> Result<()> {
        let name = lexer.advance();
        lexer.expect(b'=')?;
        match decimal(name) {
            Some(number) => self.nodes.push((number, lexer.start)),
            None => self.named_nodes.push((name, lexer.start)),
        }
        let (line, next) = input.split_at(line_end(input, lexer.start));
        if matches!(line.trim_ascii_end(), [.., b')' | b'}'])
            && matches!(next, [_, b'!', b'0'..=b'9', ..] | [b'\r', b'\n', b'!', b'0'..=b'9', ..])
        {
            lexer.jump_to(line.len());
            return Ok(());
        }
        while !starts_item(lexer) {
            lexer.skip_group()?;
        }
        Ok(())
    }
}

fn setting(lexer: &mut Lexer, header: &mut Header) -> Result<()> {
    match lexer.advance() {
        b"source_filename" => {
            lexer.expect(b'=')?;
            header.source_name = lexer.string()?.into_owned();
        }
        b"module" => {
            lexer.expect_word("asm")?;
            header.assembly.extend_from_slice(&lexer.string()?);
            header.assembly.push(b'\n');
        }
        b"target" => {
            let is_triple = lexer.eat_word("triple");
            if !is_triple {
                lexer.expect_word("datalayout")?;
            }
            lexer.expect(b'=')?;
            let text = lexer.string()?;
            if is_triple {
                header.triple = printable(&text);
            }
        }
        // The order of uses, or a summary for link-time optimisation.
        _ => skip_item(lexer)?,
    }
    Ok(())
}

fn named<'a>(input: &[u8], lexer: &Lexer<'a>) -> Item<'a> {
    let is_numbered = input.get(lexer.start + 1).is_some_and(u8::is_ascii_digit);
    Item { name: lexer.text, is_numbered, start: lexer.start, end: lexer.start, body: None }
}

fn item<'a>(input: &[u8], lexer: &mut Lexer<'a>) -> Result<Item<'a>> {
    let item = named(input, lexer);
    lexer.advance();
    lexer.expect(b'=')?;
    let start = lexer.start;
    skip_item(lexer)?;
    Ok(Item { start, end: lexer.start, ..item })
}

fn function<'a>(input: &[u8], lexer: &mut Lexer<'a>) -> Result<Item<'a>> {
    let is_defined = lexer.advance() == b"define";
    let start = lexer.start;
    while lexer.kind != Kind::Global {
        if starts_item(lexer) {
            return Err(lexer.expected("the function's name"));
        }
        lexer.advance();
    }
    let item = Item { start, ..named(input, lexer) };
    if !is_defined {
        skip_item(lexer)?;
        return Ok(Item { end: lexer.start, ..item });
    }
    while lexer.kind != Kind::Mark(b'{') {
        if lexer.kind != Kind::End && starts_item(lexer) {
            return Err(lexer.expected("`{`"));
        }
        // The brace of an attached node opens no body.
        if lexer.eat(b'!') || lexer.kind != Kind::Mark(b'{') {
            lexer.skip_group()?;
        }
    }
    let open = lexer.start;
    let unclosed = Error::invalid("the file is cut short, or this brace is never closed");
    let close = body_end(input, open + 1).ok_or_else(|| lexer.error(unclosed))?;
    lexer.jump_to(close);
    Ok(Item { end: open, body: Some(open + 1..close), ..item })
}

/// The position after the brace that closes the one before `at`.
fn body_end(input: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 1;
    while depth > 0 {
        let found = at + memchr::memchr3(b'}', b'"', b';', &input[at..])?;
        depth += memchr::memchr_iter(b'{', &input[at..found]).count();
        at = found + 1;
        match input[found] {
            b'}' => depth -= 1,
            b'"' => at += memchr::memchr(b'"', &input[at..])? + 1,
            _ => at = line_end(input, at),
        }
    }
    Some(at)
}

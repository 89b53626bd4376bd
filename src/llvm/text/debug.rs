//! Where debug information lies in text.

use super::Text;
use super::body::Reader;
use super::lexer::{Kind, Lexer};
use super::outline::Item;
use crate::error::{Error, Result};
use crate::ir::{SymbolId, Value};
use crate::llvm::debug::text::{Keywords, Numbering, Numbers, Parser};
use crate::llvm::debug::{self, Graph, Location, ModuleInfo, NodeId};
use crate::llvm::header::Header;
use crate::llvm::translate::{Record, RecordKind, Said};

/// What it takes to read the metadata in a function.
#[derive(Default)]
pub struct Dictionary {
    numbers: Numbers,
    keywords: Keywords,
}

/// The position after each `!dbg` in `input[start..]`.
fn attachments(input: &[u8], start: usize) -> impl Iterator<Item = usize> {
    let mut lexer = Lexer::new(input, start);
    std::iter::from_fn(move || {
        while lexer.kind != Kind::End {
            if (lexer.kind, lexer.advance()) == (Kind::Metadata, b"dbg") {
                return Some(lexer.start);
            }
        }
        None
    })
}

/// Runs `read` on the text at `position`.
fn parse<'t, T>(
    input: &'t [u8],
    position: usize,
    parser: &mut Parser<'_, 't>,
    read: impl FnOnce(&mut Parser<'_, 't>) -> Option<T>,
) -> Result<T> {
    parser.rest = &input[position..];
    read(parser).ok_or_else(|| {
        let place = Lexer::new(input, input.len() - parser.rest.len());
        place.error(Error::invalid("malformed debug metadata"))
    })
}

impl Text<'_> {
    /// Reads the module's debug metadata, if it has a compile unit.
    pub(super) fn read_debug_info(
        &mut self,
        variables: &[Item],
        header: &mut Header,
    ) -> Result<()> {
        let units = self.named_nodes.iter().find(|(name, _)| name == b"llvm.dbg.cu");
        let Some(&(_, units)) = units.filter(|_| header.wants_debug_info()) else { return Ok(()) };
        let (input, mut info) = (self.input, ModuleInfo::new(header.flags.dwarf_version));
        let Dictionary { numbers, keywords } = self.dictionary.insert(Dictionary::default());
        let numbering = Numbering::Open(numbers);
        let parser = &mut Parser { rest: &[], nodes: &mut info.nodes, numbering, keywords };

        let mut nodes: Vec<_> =
            self.names.nodes.iter().map(|(&number, &at)| (at, number)).collect();
        nodes.sort_unstable();
        for (position, number) in nodes {
            parse(input, position, parser, |parser| parser.define(number))?;
        }
        for (item, symbol) in variables.iter().zip((0..).map(SymbolId)) {
            for position in attachments(&input[..item.end], item.start) {
                info.globals
                    .push((symbol, parse(input, position, parser, |parser| parser.node())?));
            }
        }
        let units = parse(input, units, parser, |parser| parser.node())?;
        let graph = Graph::new(&info.nodes, &info.nodes, 0..0, 0);
        let units = graph.get(units).map_or(&[][..], |units| units.words(debug::Kind::Tuple));
        info.units = units.iter().map(|&word| NodeId::from_word(word)).collect();
        header.debug = Some(info);
        Ok(())
    }
}

impl<'a> Reader<'a, '_, '_> {
    /// Runs `read` on the text at `position`, if the module has debug information.
    fn metadata<T>(
        &mut self,
        position: usize,
        read: impl FnOnce(&mut Parser<'_, 'a>) -> Option<T>,
    ) -> Result<Option<T>> {
        let (Some(Dictionary { numbers, keywords }), Some(module)) =
            (&self.file.dictionary, &self.parser.store.header.debug)
        else {
            return Ok(None);
        };
        let numbering = Numbering::Closed(numbers, module.nodes.len());
        let nodes = &mut self.parser.store.state.debug.nodes;
        parse(
            self.file.input,
            position,
            &mut Parser { rest: &[], nodes, numbering, keywords },
            read,
        )
        .map(Some)
    }

    /// Finds the function's subprogram in its heading, which ends at `end`.
    pub(super) fn subprogram(&mut self, start: usize, end: usize) -> Result<()> {
        if self.file.dictionary.is_some()
            && let Some(position) = attachments(&self.file.input[..end], start).next()
            && let Some(node) = self.metadata(position, |parser| parser.node())?
        {
            self.parser.store.state.debug.subprogram = node;
        }
        Ok(())
    }

    /// Gives the location at `position` to the instruction whose values start at `first`.
    pub(super) fn locate(&mut self, first: Value, position: usize) -> Result<()> {
        let node = self.metadata(position, |parser| parser.node())?;
        let translator = &mut self.parser.store;
        let Some((node, module)) = node.zip(translator.header.debug.as_ref()) else {
            return Ok(());
        };
        let graph = Graph::of_function(module, &translator.state.debug);
        if let Some(node) = graph.get(node) {
            translator.locate(first, Some(Location::of(node)));
        }
        Ok(())
    }

    /// Reads the arguments of a debug record, or of the call that stands for one.
    pub(super) fn declare(&mut self, position: usize, mut kind: RecordKind) -> Result<()> {
        if self.file.dictionary.is_none() {
            return Ok(());
        }
        let mut lexer = Lexer::new(self.file.input, position);
        let operand = self.said(&mut lexer)?;
        let (Some(variable), Some(expression)) =
            (self.next_node(&mut lexer)?, self.next_node(&mut lexer)?)
        else {
            return Ok(());
        };
        if let RecordKind::Assign(address) = &mut kind {
            self.next_node(&mut lexer)?;
            if lexer.eat(b',') {
                *address = self.said(&mut lexer)?;
            }
            self.next_node(&mut lexer)?;
        }
        let location = self.next_node(&mut lexer)?;
        let before = self.parser.store.function.insts.next_id();
        self.parser.store.declare(Record { kind, operand, variable, expression, location, before });
        Ok(())
    }

    /// Reads an argument that is a value.
    fn said(&mut self, lexer: &mut Lexer<'a>) -> Result<Said> {
        let start = lexer.start;
        if let Some(name) = skip_argument(lexer)? {
            return Ok(self.known_operand(name).map_or(Said::Nothing, Said::Operand));
        }
        let node = self.argument_node(start)?;
        let translator = &self.parser.store;
        let Some(module) = &translator.header.debug else { return Ok(Said::Nothing) };
        let graph = Graph::of_function(module, &translator.state.debug);
        Ok(Said::of(node.and_then(|node| graph.get(node))))
    }

    /// Reads the next argument, if there is one.
    fn next_node(&mut self, lexer: &mut Lexer<'a>) -> Result<Option<NodeId>> {
        if !lexer.eat(b',') {
            return Ok(None);
        }
        let start = lexer.start;
        skip_argument(lexer)?;
        self.argument_node(start)
    }

    fn argument_node(&mut self, position: usize) -> Result<Option<NodeId>> {
        self.metadata(position, |parser| {
            parser.eat(b"metadata");
            parser.node()
        })
    }
}

/// Returns the local name that the argument ends in, if it does.
fn skip_argument<'a>(lexer: &mut Lexer<'a>) -> Result<Option<&'a [u8]>> {
    let mut name = None;
    while !matches!(lexer.kind, Kind::Mark(b',' | b')')) {
        name = (lexer.kind == Kind::Local).then_some(lexer.text);
        lexer.skip_group()?;
    }
    Ok(name)
}

//! The reader for LLVM's text.
//!
//! An [outline](outline) of the file comes first. Its items are then read in the order that lets each
//! see what it needs, and numbered as bitcode numbers them. A worker parses a body when it wants it.

mod attributes;
mod body;
mod call;
mod debug;
mod globals;
mod instruction;
mod lexer;
mod metadata;
mod number;
mod outline;
mod parser;

pub use body::Buffers;

use std::collections::hash_map::Entry;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use self::globals::{Comdats, Heading};
use self::lexer::{Kind, Lexer, unescape};
use self::outline::{Item, Outline};
use self::parser::{Names, Parser};
use super::Body;
use super::attributes::Group;
use super::header::Header;
use super::limits::{MAX_NESTING, exceeded};
use super::metadata::Node;
use crate::error::{Error, Result, printable};
use crate::ir::{BlockLabel, SymbolId};

/// What the function bodies of a module refer to, beside its [`Header`].
pub struct Text<'a> {
    input: &'a [u8],
    names: Names<'a>,
    /// Where each node such as `!llvm.module.flags` begins, after its `=`.
    named_nodes: Vec<(&'a [u8], usize)>,
    /// Present if the module's debug information is read.
    dictionary: Option<debug::Dictionary>,
    /// One for each of the module's bodies.
    bodies: Vec<(Heading, Range<usize>)>,
}

impl<'a> Text<'a> {
    pub fn read(input: &'a [u8], header: &mut Header, bodies: &mut Vec<Body>) -> Result<Self> {
        let input = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
        let Outline {
            types,
            comdats,
            groups,
            variables,
            functions,
            aliases,
            ifuncs,
            nodes,
            named_nodes,
        } = Outline::scan(input, header)?;
        let mut text = Self {
            input,
            names: Names::default(),
            named_nodes,
            dictionary: None,
            bodies: Vec::new(),
        };
        text.names.nodes.extend(nodes);
        let mut by_name = HashMap::default();
        if let Some(item) = types.iter().find(|&item| by_name.insert(item.name, item).is_some()) {
            return Err(defined_twice(input, '%', item));
        }
        types.iter().try_for_each(|item| text.define_type(item, &by_name, header, 0))?;
        groups.iter().try_for_each(|item| text.define_group(item, header))?;
        let comdats = text.define_comdats(&comdats, header)?;

        let function_ids = variables.len()..variables.len() + functions.len();
        let globals: Vec<Item> =
            [variables, functions, aliases, ifuncs].into_iter().flatten().collect();
        for (id, item) in (0..).map(SymbolId).zip(&globals) {
            let Entry::Vacant(entry) = text.names.globals.entry(unescape(item.name)) else {
                return Err(defined_twice(input, '@', item));
            };
            entry.insert(id);
            header.number_global();
        }
        text.find_block_addresses(&globals, header);
        for (index, item) in globals.iter().enumerate() {
            let mut attached = Vec::new();
            let (global, heading) = text.parse(item, header, |parser| {
                if function_ids.contains(&index) {
                    parser
                        .function(item, &comdats, &mut attached)
                        .map(|(global, heading)| (global, Some(heading)))
                } else {
                    Ok((parser.variable(item, &comdats, &mut attached)?, None))
                }
            })?;
            if let Some((heading, body)) =
                heading.zip(item.body.clone()).filter(|_| header.wants_body(&global))
            {
                bodies.push(Body { symbol: SymbolId(index as u32), size: body.len() });
                text.bodies.push((heading, body));
            }
            for (kind, position) in attached {
                let node = text.tree_at(position, Node::DEPTH);
                header.attachments.push((SymbolId(index as u32), kind, node));
            }
            header.globals.push(global);
        }
        for &(name, position) in &text.named_nodes {
            let read = |lexer: &mut Lexer| text.tree_at(lexer.start, Node::DEPTH - 1);
            header.add_named_metadata(name, |_| {
                text.map_operands(position, read).unwrap_or_default()
            })?;
        }
        text.read_debug_info(&globals[..function_ids.start], header)?;
        Ok(text)
    }

    /// Parses the whole of `item`.
    fn parse<T>(
        &self,
        item: &Item,
        header: &mut Header,
        parse: impl FnOnce(&mut Parser<'a, '_, &mut Header>) -> Result<T>,
    ) -> Result<T> {
        let mut parser = Parser::new(Lexer::new(self.input, item.start), &self.names, header);
        let parsed = parse(&mut parser).map_err(|error| parser.lexer.locate(item.start, error))?;
        if parser.lexer.start == item.end {
            Ok(parsed)
        } else {
            Err(parser.lexer.expected("the next definition"))
        }
    }

    fn define_type(
        &mut self,
        item: &Item<'a>,
        all: &HashMap<&[u8], &Item<'a>>,
        header: &mut Header,
        depth: u32,
    ) -> Result<()> {
        if self.names.types.contains_key(item.name) {
            return Ok(());
        }
        let mut lexer = Lexer::new(self.input, item.start);
        if depth > MAX_NESTING {
            return Err(lexer.error(exceeded("levels of nesting in a type", MAX_NESTING)));
        }
        while lexer.start < item.end {
            if let (Kind::Local, name) = (lexer.kind, lexer.advance())
                && let Some(inner) = all.get(name)
            {
                self.define_type(inner, all, header, depth + 1)?;
            }
        }
        let ty = self.parse(item, header, |parser| {
            parser.lexer.expect_word("type")?;
            let ty = parser.ty()?;
            match parser.lexer.kind {
                Kind::Mark(b'(') => Err(Error::unsupported("a name for a function type")),
                _ => Ok(ty),
            }
        })?;
        self.names.types.insert(item.name, ty);
        Ok(())
    }

    fn define_group(&mut self, item: &Item<'a>, header: &mut Header) -> Result<()> {
        let mut group = Group::default();
        self.parse(item, header, |parser| {
            parser.lexer.expect(b'{')?;
            while !parser.lexer.eat(b'}') {
                parser.function_attribute(&mut group)?;
            }
            Ok(())
        })?;
        self.names.groups.insert(item.name, header.groups.add(group));
        Ok(())
    }

    fn define_comdats(&self, items: &[Item<'a>], header: &mut Header) -> Result<Comdats<'a>> {
        let mut comdats = Comdats::default();
        for item in items {
            let selection = self.parse(item, header, |parser| {
                parser.lexer.expect_word("comdat")?;
                parser.lexer.take(Kind::Word, "a selection such as `any`")
            })?;
            comdats.insert(item.name, header.comdats.len() as u32);
            let name = header.names.add(unescape(item.name).iter().copied());
            header.comdats.push((name, selection != b"nodeduplicate"));
        }
        Ok(comdats)
    }

    /// A function must know of every `blockaddress` into it, wherever in the file that is.
    fn find_block_addresses(&mut self, globals: &[Item], header: &mut Header) {
        let mut numbered = HashSet::default();
        for position in memchr::memmem::find_iter(self.input, "blockaddress") {
            let mut lexer = Lexer::new(self.input, position);
            if !(lexer.eat_word("blockaddress") && lexer.eat(b'(') && lexer.kind == Kind::Global) {
                continue;
            }
            let Some(&function) = self.names.globals.get(&*unescape(lexer.advance())) else {
                continue;
            };
            lexer.eat(b',');
            let block = lexer.text;
            if let Some(body) = &globals[function.0 as usize].body
                && numbered.insert(function)
            {
                let mut lexer = Lexer::new(&self.input[..body.end], body.start);
                let mut number = u32::from(lexer.kind != Kind::Label);
                while lexer.kind != Kind::End {
                    if lexer.kind == Kind::Label {
                        self.names.blocks.insert((function, lexer.text), number);
                        number += 1;
                    }
                    // The fields of a metadata node look like labels.
                    if lexer.skip_group().is_err() {
                        break;
                    }
                }
            }
            // This may be a comment or a string, so it must not cause an error by naming the entry.
            let number = self.names.blocks.get(&(function, block)).filter(|&&number| number > 0);
            header.labels.extend(number.map(|&number| BlockLabel { function, number }));
        }
    }
}

#[cold]
fn defined_twice(input: &[u8], sigil: char, item: &Item) -> Error {
    let message = format!("`{sigil}{}` is defined twice", printable(item.name));
    Lexer::new(input, item.start).error(Error::invalid(message))
}

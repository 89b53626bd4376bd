//! The body of one function: its names, its blocks, and what is attached to its instructions.

use foldhash::HashMap;

use super::Text;
use super::lexer::{Kind, Lexer, decimal};
use super::parser::{Parser, Store};
use crate::error::{Error, Result, printable};
use crate::llvm::constant::{Constant, Constants, Operand};
use crate::llvm::translate::{Entry, Label, Translator};
use crate::llvm::types::{Ty, Types};

impl Store for Translator<'_> {
    fn types(&mut self) -> &mut Types {
        &mut self.state.types
    }

    fn pools(&mut self) -> &mut Constants {
        &mut self.state.constants
    }

    fn add(&mut self, constant: Constant) -> Operand {
        self.add_constant(constant)
    }
}

/// What a worker keeps from one body to the next.
#[derive(Default)]
pub struct Buffers {
    pub(super) operands: Vec<Operand>,
    pub(super) pairs: Vec<(Operand, Label)>,
    pub(super) path: Vec<u64>,
    locals: Vec<Local>,
    /// For each `%number`, its place in `locals`. Most functions have no other names.
    numbered: Vec<u32>,
    /// The blocks that a `blockaddress` could name, in order.
    labelled: Vec<Label>,
}

/// A name in a function. As a block, its place among the locals is its [`Label`].
#[derive(Clone, Copy)]
struct Local {
    operand: Operand,
    is_label: bool,
    /// The translator sees pointers as integers, so they are told apart here.
    is_pointer: Option<bool>,
    first_mention: usize,
}

const UNSEEN: u32 = u32::MAX;

/// What an instruction gives.
pub(super) enum Outcome {
    /// A value, and whether it is a pointer if the instruction says so.
    Value(Entry, Option<bool>),
    Nothing,
}

impl Outcome {
    pub fn of(entry: impl Into<Entry>, ty: Ty) -> Self {
        if ty == Ty::Void {
            Self::Nothing
        } else {
            Self::Value(entry.into(), Some(matches!(ty, Ty::Pointer(_))))
        }
    }
}

/// The reading of one body.
pub(super) struct Reader<'a, 'r, 't> {
    pub file: &'r Text<'a>,
    pub parser: Parser<'a, 'r, Translator<'t>>,
    pub lists: &'r mut Buffers,
    named: HashMap<&'a [u8], u32>,
    /// The names like `%7` that are too high for a table.
    sparse: HashMap<u64, u32>,
    /// The number of the next value or block that has no name.
    next_number: u64,
    dense_numbers: u64,
}

impl Text<'_> {
    pub fn translate(
        &self,
        index: usize,
        lists: &mut Buffers,
        translator: Translator,
    ) -> Result<()> {
        let (heading, body) = &self.bodies[index];
        lists.locals.clear();
        lists.numbered.clear();
        lists.labelled.clear();
        let mut reader = Reader {
            file: self,
            parser: Parser::new(Lexer::new(self.input, heading.params), &self.names, translator),
            lists,
            named: HashMap::default(),
            sparse: HashMap::default(),
            next_number: 0,
            dense_numbers: (body.end - heading.params) as u64,
        };
        let read = reader
            .parameters(heading.result)
            .and_then(|()| reader.subprogram(heading.params, body.start));
        let read = read.and_then(|()| reader.blocks(body.start));
        let Parser { lexer, store: translator, .. } = reader.parser;
        read.and_then(|()| translator.finish()).map_err(|error| lexer.locate(heading.params, error))
    }
}

impl<'a> Reader<'a, '_, '_> {
    /// The place among the locals of the name that is the current token.
    #[inline]
    fn local(&mut self, is_label: bool) -> Result<u32> {
        let name = self.parser.lexer.text;
        self.place(decimal(name), name, is_label)
    }

    #[inline(always)]
    fn place(&mut self, number: Option<u64>, name: &'a [u8], is_label: bool) -> Result<u32> {
        let place = match number {
            Some(number) if number < self.dense_numbers => {
                if self.lists.numbered.len() <= number as usize {
                    self.lists.numbered.resize(number as usize + 64, UNSEEN);
                }
                &mut self.lists.numbered[number as usize]
            }
            Some(number) => self.sparse.entry(number).or_insert(UNSEEN),
            None => self.named.entry(name).or_insert(UNSEEN),
        };
        if *place == UNSEEN {
            *place = self.lists.locals.len() as u32;
            let operand = if is_label { Operand::NONE } else { self.parser.store.reserve() };
            let first_mention = self.parser.lexer.start;
            self.lists.locals.push(Local { operand, is_label, is_pointer: None, first_mention });
        } else if self.lists.locals[*place as usize].is_label != is_label {
            return Err(self
                .parser
                .lexer
                .error(Error::invalid("one name is both a block and a value")));
        }
        Ok(*place)
    }

    /// The value of a name that has been met. Unlike a use, this leaves no trace.
    pub fn known_operand(&self, name: &[u8]) -> Option<Operand> {
        let place = match decimal(name) {
            Some(number) => self.lists.numbered.get(number as usize).or(self.sparse.get(&number)),
            None => self.named.get(name),
        };
        Some(self.lists.locals.get(*place? as usize)?.operand)
    }

    /// The place of a definition, which moves the numbering on.
    #[inline]
    fn defined_local(&mut self, name: Option<&'a [u8]>, is_label: bool) -> Result<u32> {
        let number = name.map_or(Some(self.next_number), decimal);
        if let Some(number) = number {
            self.next_number = number.saturating_add(1);
        }
        self.place(number, name.unwrap_or_default(), is_label)
    }

    #[inline]
    fn note_pointer(&mut self, place: u32, is_pointer: bool) -> Result<()> {
        match self.lists.locals[place as usize].is_pointer.replace(is_pointer) {
            Some(known) if known != is_pointer => {
                Err(Error::invalid("a value is used both as a pointer and as something else"))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn define(&mut self, name: Option<&'a [u8]>, outcome: Outcome) -> Result<()> {
        let Outcome::Value(entry, is_pointer) = outcome else {
            return name.map_or(Ok(()), |_| {
                Err(Error::invalid("this instruction gives no value to name"))
            });
        };
        let place = self.defined_local(name, false)?;
        is_pointer.map_or(Ok(()), |is_pointer| self.note_pointer(place, is_pointer))?;
        self.parser.store.define(self.lists.locals[place as usize].operand, entry)
    }

    /// A value of type `ty`, which need not be defined yet.
    #[inline]
    pub fn operand(&mut self, ty: Ty) -> Result<Operand> {
        if self.parser.lexer.kind != Kind::Local {
            return self.parser.constant(ty);
        }
        let place = self.local(false)?;
        let operand = self.lists.locals[place as usize].operand;
        let checked = self.note_pointer(place, matches!(ty, Ty::Pointer(_)));
        let checked = checked.and_then(|()| self.parser.store.announce(operand, ty));
        checked.map_err(|error| self.parser.lexer.error(error))?;
        self.parser.lexer.advance();
        Ok(operand)
    }

    /// A block's name, without the word `label`.
    #[inline]
    pub fn block(&mut self) -> Result<Label> {
        if self.parser.lexer.kind != Kind::Local {
            return Err(self.parser.lexer.expected("a block's name"));
        }
        let place = self.local(true)?;
        self.parser.lexer.advance();
        Ok(Label(place))
    }

    fn take_name(&mut self, kind: Kind) -> Option<&'a [u8]> {
        (self.parser.lexer.kind == kind).then(|| self.parser.lexer.advance())
    }

    fn parameters(&mut self, result: Ty) -> Result<()> {
        let mut variadic = false;
        while !self.parser.lexer.eat(b')') {
            variadic = self.parser.lexer.eat_word("...");
            if !variadic {
                let (ty, _) = (self.parser.ty()?, self.parser.passing()?);
                let (name, entry) = (self.take_name(Kind::Local), self.parser.store.parameter(ty)?);
                self.define(name, Outcome::of(entry, ty))?;
            }
            self.parser.lexer.eat(b',');
        }
        self.parser.store.returns(result, variadic)
    }

    fn blocks(&mut self, start: usize) -> Result<()> {
        self.parser.lexer.jump_to(start);
        loop {
            let start = self.parser.lexer.start;
            let name = self.take_name(Kind::Label);
            let label = self.defined_local(name, true).map(Label)?;
            self.parser
                .store
                .begin_block(label)
                .map_err(|error| self.parser.lexer.locate(start, error))?;
            if name.is_some() || self.lists.labelled.is_empty() {
                self.lists.labelled.push(label);
            }
            while !self.parser.store.has_ended() {
                let start = self.parser.lexer.start;
                self.statement().map_err(|error| self.parser.lexer.locate(start, error))?;
            }
            if self.parser.lexer.kind == Kind::Mark(b'}')
                || self.parser.lexer.word() == b"uselistorder"
            {
                return self.check_names();
            }
        }
    }

    #[inline]
    fn statement(&mut self) -> Result<()> {
        // A debug record, such as `#dbg_value(...)`.
        if let Some(record) = self.take_name(Kind::Hash) {
            if let Some(kind) =
                record.strip_prefix(b"dbg_").and_then(crate::llvm::translate::RecordKind::named)
                && self.parser.lexer.kind == Kind::Mark(b'(')
            {
                self.declare(self.parser.lexer.start + 1, kind)?;
            }
            return self.parser.lexer.skip_arguments();
        }
        let name = self.take_name(Kind::Local);
        if name.is_some() {
            self.parser.lexer.expect(b'=')?;
        }
        let first_value = self.parser.store.function.insts.next_id();
        let outcome = self.instruction()?;
        self.define(name, outcome)?;
        while self.parser.lexer.eat(b',') {
            let Parser { lexer, store: translator, .. } = &mut self.parser;
            if lexer.kind != Kind::Metadata {
                return Err(lexer.expected("an attachment such as `!dbg`"));
            }
            if lexer.text == b"prof"
                && translator.has_ended()
                && translator.function.attributes.optimizes()
            {
                let weights = self.file.weights_at(lexer.start + "!prof".len());
                translator.weigh(translator.function.open_block(), &weights);
            }
            if lexer.text == b"tbaa"
                && translator.header.is_for_optimizer
                && let Some(access) =
                    translator.last_access().filter(|&access| access >= first_value)
            {
                let class = self.file.alias_class_at(lexer.start + "!tbaa".len());
                translator.function.set_alias_class(access, class);
            }
            if lexer.text == b"pcsections" {
                return Err(lexer.error(crate::llvm::metadata::pc_sections_on_an_instruction()));
            }
            if lexer.text == b"dbg" {
                self.locate(first_value, self.parser.lexer.start + "!dbg".len())?;
            }
            self.parser.skip_attachment()?;
        }
        Ok(())
    }

    fn check_names(&mut self) -> Result<()> {
        let translator = &mut self.parser.store;
        for (place, local) in (0..).zip(&self.lists.locals) {
            let is_defined = if local.is_label {
                translator.block(Label(place)).is_some()
            } else {
                translator.is_defined(local.operand)
            };
            if !is_defined {
                let mention = Lexer::new(self.file.input, local.first_mention);
                return Err(mention.error(Error::invalid(format!(
                    "`%{}` is not defined",
                    printable(mention.text)
                ))));
            }
        }
        for number in translator.header.labels_of(translator.function.symbol) {
            let label = self.lists.labelled.get(number as usize).copied();
            translator.expose(number, label.unwrap_or(Label::NONE))?;
        }
        Ok(())
    }
}

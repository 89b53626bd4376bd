//! The instructions and data of one function or one section, as they are gathered.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::output::{Distance, SectionHeader, UnwindFrame};
use super::scan::Scanner;
use super::symbols::{LabelData, Position, Symbols};
use super::text::{Outcome, Statement, replace_words};
use crate::ir::{SourceLoc, SymbolId};
use crate::machine::{Cond, Detail, Export, Function, Inst, Label, Op, Reference, Reg, Source};
use crate::table::Run;
use crate::target::Features;

/// What a module's directives may make: this many bytes of zeros, or what costs as much.
const ROOM: u64 = 1 << 28;
/// What a byte of padding or of a pattern takes of that.
pub const PATTERN_COST: u64 = 8;

pub struct Room(u64);

impl Default for Room {
    fn default() -> Self {
        Self(ROOM)
    }
}

impl Room {
    pub fn spend(&mut self, bytes: u64, cost: u64) -> Outcome {
        let left = self.0.checked_sub(bytes.saturating_mul(cost));
        self.0 = left.ok_or("this makes too much data or padding")?;
        Ok(())
    }
}

/// What one statement, or one item of its list, has come to.
#[derive(Clone, PartialEq)]
pub enum Item {
    Inst(Inst),
    /// The instruction's detail is to be this reference.
    Referring(Inst, Reference),
    /// A pattern, so many times.
    Bytes(Vec<u8>, u64),
}

/// How to make an [`Item`] from a text, once the names in that are known.
#[derive(Clone)]
pub enum Recipe {
    /// With the condition that an `it` gives it, and whether that block goes on after it.
    Instruction {
        announced: Option<Cond>,
        is_within_block: bool,
    },
    /// One of the two instructions of an `adrl` that starts at the label `here`.
    LongAddress {
        to: Reg,
        cond: Cond,
        here: String,
        is_second: bool,
    },
    Datum {
        size: u8,
    },
    Leb128 {
        is_signed: bool,
    },
    /// The text is the count.
    Fill {
        pattern: Vec<u8>,
    },
    Org {
        here: String,
        fill: u8,
    },
    /// With `nop`s if there is no pattern, and not at all if it takes more than `most` bytes.
    Padding {
        here: String,
        align: u32,
        most: u64,
        pattern: Option<Vec<u8>>,
    },
}

/// An item that waits for a later definition, or for the distances between labels.
pub struct Pending {
    pub recipe: Recipe,
    pub text: String,
    pub cpu: Features,
    /// What stands in its place so far.
    pub item: Item,
    pub subsection: i64,
    /// In its subsection, and once those are joined in the whole stream.
    pub index: usize,
    pub statement: Statement,
    /// The function whose assembly it is from, or `SymbolId::NONE`.
    pub function: SymbolId,
}

pub struct Subsection {
    pub insts: Vec<Inst>,
    pub position: Position,
    /// What the encoder was last told to assemble for.
    cpu: Option<Features>,
    /// The alignment that its first instruction needs.
    first_align: u32,
    /// The conditions that an `it` has announced and no instruction has had yet, the last first.
    pub announced: Vec<Cond>,
}

impl Subsection {
    fn new(position: Position, cpu: Option<Features>) -> Self {
        Self { insts: Vec::new(), position, cpu, first_align: 1, announced: Vec::new() }
    }
}

pub struct Stream {
    /// `None` for a function.
    pub header: Option<SectionHeader>,
    /// Its own `stream` is filled by [`Self::join_subsections`].
    pub function: Function,
    /// The fragment that it starts with, which also tells it from other streams.
    pub origin: u32,
    pub current: Subsection,
    pub subsection: i64,
    others: BTreeMap<i64, Subsection>,
    pub labels: Vec<(String, Label)>,
    pub pending: Vec<Pending>,
    pub frames: Vec<UnwindFrame>,
    pub distances: Vec<Distance>,
    pub is_handler_data: bool,
    /// The largest that the source has asked for.
    pub align: u32,
    pub loc: SourceLoc,
    /// The label at its start, if one has been asked for.
    start: Option<Label>,
    names: HashMap<String, Run<u8>>,
}

impl Stream {
    pub fn new(header: Option<SectionHeader>, function: Function, start: Position) -> Self {
        Self {
            header,
            origin: start.fragment,
            current: Subsection::new(start, Some(function.attributes.target.features)),
            function,
            subsection: 0,
            others: BTreeMap::new(),
            labels: Vec::new(),
            pending: Vec::new(),
            frames: Vec::new(),
            distances: Vec::new(),
            is_handler_data: false,
            align: 1,
            loc: SourceLoc::NONE,
            start: None,
            names: HashMap::default(),
        }
    }

    pub fn holds_code(&self) -> bool {
        let executable = object::elf::SHF_EXECINSTR.0 as u32;
        self.header.as_ref().is_none_or(|header| header.flags & executable != 0)
    }

    pub fn enter_subsection(&mut self, number: i64, symbols: &mut Symbols) {
        if number != self.subsection {
            let next = self.others.remove(&number);
            let next = next.unwrap_or_else(|| Subsection::new(symbols.new_fragment(), None));
            self.others.insert(self.subsection, std::mem::replace(&mut self.current, next));
            self.subsection = number;
        }
    }

    pub fn is_in_it_block(&self) -> bool {
        !self.current.announced.is_empty()
    }

    /// Appends what takes no bytes, or whose bytes the caller accounts for.
    pub fn push(&mut self, op: Op, detail: Detail) {
        self.current.insts.push(Inst { loc: self.loc, ..Inst::new(op, [], detail) });
    }

    /// Appends a line that only assembly text shows.
    pub fn push_text(&mut self, line: &str) {
        let line = self.function.names.add(line.bytes());
        let reference = self.function.references.add(Reference::Bytes(line));
        self.push(Op::Text, Detail::Reference(reference));
    }

    pub fn push_new_label(&mut self) -> Label {
        let label = self.function.new_label();
        self.push(Op::Label, Detail::Label(label));
        label
    }

    /// `name` in the function's pool, where equal names are equal runs.
    pub fn intern(&mut self, name: &str) -> Run<u8> {
        let pool = &mut self.function.names;
        *self.names.entry(name.to_owned()).or_insert_with(|| pool.add(name.bytes()))
    }

    /// The instruction that stands for `item` in this stream.
    pub fn instruction_for(&mut self, item: &Item, room: &mut Room) -> Outcome<Inst> {
        let (inst, reference) = match *item {
            Item::Inst(inst) => return Ok(inst),
            Item::Referring(inst, reference) => (inst, reference),
            Item::Bytes(ref pattern, count) => {
                let length = count.saturating_mul(pattern.len() as u64);
                if length == 0 || pattern.iter().all(|&byte| byte == 0) {
                    room.spend(length, 1)?;
                    return Ok(Inst::new(Op::Zeros, [], Detail::Number(length as u32)));
                }
                room.spend(length, if count == 1 { 1 } else { PATTERN_COST })?;
                let bytes = pattern.iter().copied().cycle().take(length as usize);
                (
                    Inst::new(Op::Bytes, [], Detail::None),
                    Reference::Bytes(self.function.names.add(bytes)),
                )
            }
        };
        Ok(Inst { detail: Detail::Reference(self.function.references.add(reference)), ..inst })
    }

    /// Puts the subsections one after another, in the order of their numbers.
    pub fn join_subsections(&mut self) {
        let end = Subsection::new(self.current.position, None);
        self.others.insert(self.subsection, std::mem::replace(&mut self.current, end));
        let mut stream =
            Vec::from_iter(self.start.map(|it| Inst::new(Op::Label, [], Detail::Label(it))));
        if self.header.is_none() && self.align > 1 {
            stream.push(Inst::new(Op::Align, [], Detail::Number(self.align)));
        }
        let mut starts = BTreeMap::new();
        let (own_cpu, mut cpu) = (self.function.attributes.target.features, None);
        for (number, subsection) in std::mem::take(&mut self.others) {
            if number != 0 && subsection.first_align > 1 {
                stream.push(Inst::new(Op::Align, [], Detail::Number(subsection.first_align)));
            }
            // The compiler's own code may be broken by pools. Its sites each say that they may not.
            if self.header.is_some() || number != 0 {
                let length = Detail::Number(subsection.insts.len() as u32);
                stream.push(Inst::new(Op::Unbroken, [], length));
            }
            starts.insert(number, stream.len());
            stream.extend(subsection.insts);
            cpu = subsection.cpu.or(cpu);
        }
        if cpu != Some(own_cpu) {
            let reference = self.function.references.add(Reference::Retarget(own_cpu));
            stream.push(Inst::new(Op::Retarget, [], Detail::Reference(reference)));
        }
        self.function.stream = stream;
        self.pending.iter_mut().for_each(|pending| pending.index += starts[&pending.subsection]);
        self.pending.sort_by_key(|pending| pending.index);
    }

    /// Lists the labels for those outside the stream who may name them.
    pub fn export_labels(&mut self, symbols: &Symbols) {
        for (name, label) in &self.labels {
            let is_thumb = symbols.labels[name].is_thumb;
            let name = self.function.names.add(name.bytes());
            self.function.exports.push(Export { label: *label, name, is_thumb });
        }
        self.function.exports.sort_by_key(|export| export.label);
    }
}

/// The end of a stream, and all that a statement needs to add to it.
pub struct Cursor<'a> {
    pub stream: &'a mut Stream,
    pub symbols: &'a mut Symbols,
    pub room: &'a mut Room,
    pub cpu: Features,
    pub statement: &'a Statement,
    /// The function whose assembly is being read, or `SymbolId::NONE`.
    pub function: SymbolId,
}

impl Cursor<'_> {
    pub fn scan<'b>(&'b self, text: &'b str) -> Scanner<'b> {
        Scanner::new(text, self.symbols)
    }

    pub fn number(&self, text: &str) -> Outcome<i64> {
        self.scan(text).whole(Scanner::number).ok_or("expected a constant")
    }

    pub fn is_thumb(&self) -> bool {
        self.cpu.has(Features::THUMB)
    }

    /// Accounts for the bytes of what was appended, if they are known.
    pub fn advance(&mut self, bytes: Option<u32>) {
        let position = self.stream.current.position;
        self.stream.current.position = match bytes.and_then(|it| position.offset.checked_add(it)) {
            Some(offset) => Position { offset, ..position },
            None => self.symbols.new_fragment(),
        };
    }

    pub fn append(&mut self, item: &Item, bytes: Option<u32>) -> Outcome {
        let inst = self.stream.instruction_for(item, self.room)?;
        self.stream.current.insts.push(Inst { loc: self.stream.loc, ..inst });
        self.advance(bytes);
        Ok(())
    }

    /// Pads by `Op::Align` or `Op::AlignData`.
    pub fn align(&mut self, op: Op, align: u32) {
        self.stream.push(op, Detail::Number(align));
        let Position { fragment, offset } = self.stream.current.position;
        let is_known = fragment == self.stream.origin || align == 1;
        self.advance(is_known.then(|| offset.wrapping_neg() % align));
    }

    /// Tells the encoder of a new core or instruction set.
    pub fn retarget(&mut self) {
        let before = self.stream.current.cpu.replace(self.cpu);
        if before == Some(self.cpu) {
            return;
        }
        let reference = self.stream.function.references.add(Reference::Retarget(self.cpu));
        self.stream.push(Op::Retarget, Detail::Reference(reference));
        match before {
            None => self.stream.current.first_align = if self.is_thumb() { 2 } else { 4 },
            Some(before) if before.has(Features::THUMB) && !self.is_thumb() => {
                self.align(Op::Align, 4)
            }
            Some(_) => {}
        }
    }

    /// Makes `name` stand for `label`, which is at `position` or will be.
    pub fn name_label(&mut self, name: &str, label: Label, position: Position) {
        let data =
            LabelData { stream: self.stream.origin, label, position, is_thumb: self.is_thumb() };
        self.symbols.labels.insert(name.to_owned(), data);
        self.stream.labels.push((name.to_owned(), label));
    }

    pub fn define_label(&mut self, name: &str) -> Outcome {
        if self.symbols.is_defined(name) {
            return Err("this label is defined already");
        }
        if self.stream.holds_code() {
            self.retarget();
        }
        let label = self.stream.push_new_label();
        self.name_label(name, label, self.stream.current.position);
        Ok(())
    }

    /// Gives this place a name.
    pub fn here(&mut self) -> String {
        let (name, label) = (self.symbols.make_up_name(), self.stream.push_new_label());
        self.name_label(&name, label, self.stream.current.position);
        name
    }

    /// A name for the start of the section.
    pub fn start(&mut self) -> String {
        let name = format!(".Lstart{}", self.stream.origin);
        if self.stream.start.is_none() {
            let label = *self.stream.start.insert(self.stream.function.new_label());
            self.name_label(&name, label, Position { fragment: self.stream.origin, offset: 0 });
        }
        name
    }

    /// `text` with a name in place of `.`.
    pub fn pinned(&mut self, text: &str) -> String {
        let mut here = None;
        replace_words(text, |word| {
            (word == ".").then(|| here.get_or_insert_with(|| self.here()).clone())
        })
    }
}

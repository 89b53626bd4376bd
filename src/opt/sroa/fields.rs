//! Chooses the slots to replace, and cuts each into fields.
//!
//! Loads and stores that overlap make one field. A copy between two slots gives each the other's
//! fields, so that a structure keeps its types on its way through temporaries. The bytes that only
//! copies read become words.

use crate::ir::{Cfg, Function, Inst, Slot, Type, Value};
use crate::opt::ssa::Variable;
use crate::table::{Run, Table};

/// Accesses of different sizes can share a field that fits a pair of registers.
const MAX_MIXED_BYTES: u32 = 8;
/// No access is wider than four NEON registers.
const MAX_FIELD_BYTES: u32 = 64;
/// More bytes than this that are only copied are better copied as a block.
const MAX_GAP: u32 = 16;
/// A copy or a fill becomes at most this many assignments.
const MAX_PARTS: usize = 32;
/// How many copies in a row fields are passed along.
const MAX_ROUNDS: usize = 4;
/// A slot with more fields than this is a table, and would only be spilled.
const MAX_FIELDS: usize = 128;

/// Some bytes of a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub slot: Slot,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// `len` bytes at `address + offset`, if they lie within a slot.
    #[inline]
    pub fn at(function: &Function, address: Value, offset: i32, len: u32) -> Option<Self> {
        let Inst::SlotAddress { slot, offset: base } = function[address] else { return None };
        let start = base.wrapping_add(offset) as u32;
        let end = start.checked_add(len).filter(|&end| end <= function.slots[slot].size)?;
        Some(Self { slot, start, end })
    }

    pub fn len(self) -> u32 {
        self.end - self.start
    }

    pub fn part(self, distance: u32, len: u32) -> Self {
        Self { start: self.start + distance, end: self.start + distance + len, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub start: u32,
    pub end: u32,
    pub ty: Type,
    pub variable: Variable,
}

impl Field {
    pub fn len(&self) -> u32 {
        self.end - self.start
    }

    pub fn span(&self, slot: Slot) -> Span {
        Span { slot, start: self.start, end: self.end }
    }

    pub fn type_of_part(&self, len: u32) -> Type {
        if len == self.len() { self.ty } else { Type::int(8 * len) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unused,
    /// Each access is to the start, with this type. Most slots are such, and need no sorting.
    Scalar(Type),
    Aggregate,
    Kept,
}

/// A copy or a fill, with those of its sides that are in slots.
#[derive(Clone, Copy)]
struct Bulk {
    to: Option<Span>,
    from: Option<Span>,
}

#[derive(Default)]
pub struct Fields {
    states: Table<Slot, State>,
    /// The accesses to aggregates. Once merged, they are in order and do not overlap.
    accesses: Vec<(Span, Type)>,
    bulks: Vec<Bulk>,
    fields: Vec<Field>,
    fields_of: Table<Slot, Run<Field>>,
}

impl Fields {
    #[inline]
    pub fn is_replaced(&self, slot: Slot) -> bool {
        self.states[slot] != State::Kept
    }

    #[inline]
    pub fn of(&self, slot: Slot) -> &[Field] {
        &self.fields[self.fields_of[slot].range()]
    }

    /// The field that holds the first byte of `span`.
    #[inline]
    pub fn holding(&self, span: Span) -> &Field {
        let fields = self.of(span.slot);
        &fields[fields.partition_point(|field| field.end <= span.start)]
    }

    pub fn overlapping(&self, span: Span) -> impl Iterator<Item = &Field> {
        self.of(span.slot)
            .iter()
            .filter(move |field| field.start < span.end && span.start < field.end)
    }

    /// Returns whether there is any slot to replace. `declare` makes a field's variable.
    pub fn find(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        mut declare: impl FnMut(Type) -> Variable,
    ) -> bool {
        self.states.reset(function.slots.len(), State::Unused);
        self.accesses.clear();
        self.bulks.clear();
        for &value in cfg.order.iter().flat_map(|&block| function.body(block)) {
            self.visit(function, value);
        }
        self.merge_accesses();
        if !self.bulks.is_empty() {
            self.pass_fields_along_copies();
            self.fill_gaps();
        }

        self.fields.clear();
        self.fields_of.reset(function.slots.len(), Run::EMPTY);
        let mut accesses = self.accesses.chunk_by(|a, b| a.0.slot == b.0.slot).peekable();
        let mut has_found = false;
        for slot in function.slots.ids() {
            let own = accesses.next_if(|own| own[0].0.slot == slot).unwrap_or_default();
            let first = self.fields.len();
            let mut add =
                |start, end, ty| self.fields.push(Field { start, end, ty, variable: declare(ty) });
            match self.states[slot] {
                State::Scalar(ty) => add(0, ty.bytes(), ty),
                State::Aggregate if own.len() > MAX_FIELDS => self.states[slot] = State::Kept,
                State::Aggregate => {
                    own.iter().for_each(|&(span, ty)| add(span.start, span.end, ty))
                }
                State::Unused | State::Kept => {}
            }
            self.fields_of[slot] = Run::new(first..self.fields.len());
            has_found |= self.states[slot] != State::Kept && function.slots[slot].size > 0;
        }
        has_found
    }

    #[inline]
    fn visit(&mut self, function: &Function, value: Value) {
        match function[value] {
            Inst::Load { access, address, offset } if access.is_plain() => {
                self.note_access(function, address, offset, function.ty(value));
            }
            Inst::Store { access, address, offset, value: stored } if access.is_plain() => {
                self.note_access(function, address, offset, function.ty(stored));
                self.keep(function, stored);
            }
            Inst::CopyMemory { volatile: false, to, from, len, .. }
                if function[len].is_literal() =>
            {
                let [to, from] = [to, from].map(|side| self.note_side(function, side, len));
                self.bulks.extend(to.or(from).map(|_| Bulk { to, from }));
            }
            Inst::FillMemory { volatile: false, to, byte, len, .. }
                if function[len].is_literal() && function[byte].is_literal() =>
            {
                let to = self.note_side(function, to, len);
                self.bulks.extend(to.map(|_| Bulk { to, from: None }));
            }
            _ => function.for_each_operand(value, |operand| self.keep(function, operand)),
        }
    }

    #[inline]
    fn keep(&mut self, function: &Function, address: Value) {
        if let Inst::SlotAddress { slot, .. } = function[address] {
            self.states[slot] = State::Kept;
        }
    }

    #[inline]
    fn note_access(&mut self, function: &Function, address: Value, offset: i32, ty: Type) {
        let Some(span) = Span::at(function, address, offset, ty.bytes()) else {
            return self.keep(function, address);
        };
        match self.states[span.slot] {
            State::Kept => {}
            State::Unused if span.start == 0 => self.states[span.slot] = State::Scalar(ty),
            State::Scalar(known) if span.start == 0 && known == ty => {}
            _ => {
                self.make_aggregate(span.slot);
                self.add_access(span, ty);
            }
        }
    }

    fn note_side(&mut self, function: &Function, address: Value, len: Value) -> Option<Span> {
        let len = function.as_constant(len).map_or(u32::MAX, |len| len as u32);
        let span = Span::at(function, address, 0, len);
        match span {
            Some(span) => self.make_aggregate(span.slot),
            None => self.keep(function, address),
        }
        span
    }

    fn make_aggregate(&mut self, slot: Slot) {
        match std::mem::replace(&mut self.states[slot], State::Aggregate) {
            State::Scalar(ty) => self.add_access(Span { slot, start: 0, end: ty.bytes() }, ty),
            State::Kept => self.states[slot] = State::Kept,
            State::Unused | State::Aggregate => {}
        }
    }

    /// A copy takes every bit of a field, so the field's type must have them all.
    fn add_access(&mut self, span: Span, ty: Type) {
        if span.len() > MAX_FIELD_BYTES {
            return self.states[span.slot] = State::Kept;
        }
        let has_every_bit = ty.lane_bits().is_multiple_of(8);
        self.accesses.push((span, if has_every_bit { ty } else { Type::int(8 * span.len()) }));
    }

    fn merge_accesses(&mut self) {
        let Self { accesses, states, .. } = self;
        accesses.retain(|access| states[access.0.slot] != State::Kept);
        accesses.sort_by_key(|access| access.0);
        accesses.dedup_by(|(span, ty), (field, field_ty)| {
            if span.slot != field.slot || span.start >= field.end {
                return false;
            }
            if span != field {
                field.end = field.end.max(span.end);
                *field_ty = Type::int(8 * field.len().min(MAX_MIXED_BYTES));
                if field.len() > MAX_MIXED_BYTES {
                    states[field.slot] = State::Kept;
                }
            } else if field_ty.is_int() {
                // An integer is often only how a float or a vector is passed on.
                *field_ty = *ty;
            }
            true
        });
    }

    /// Where in `accesses` the merged ones that overlap `span` are. Only the first `count` are merged.
    fn accesses_in(&self, span: Span, count: usize) -> std::ops::Range<usize> {
        let merged = &self.accesses[..count];
        let first = merged.partition_point(|it| (it.0.slot, it.0.end) <= (span.slot, span.start));
        first
            ..merged
                .partition_point(|it| (it.0.slot, it.0.start) < (span.slot, span.end))
                .max(first)
    }

    fn pass_fields_along_copies(&mut self) {
        for _ in 0..MAX_ROUNDS {
            let count = self.accesses.len();
            for at in 0..self.bulks.len() {
                if let Bulk { to: Some(to), from: Some(from) } = self.bulks[at] {
                    self.pass_fields(from, to, count);
                    self.pass_fields(to, from, count);
                }
            }
            if self.accesses.len() == count {
                break;
            }
            self.merge_accesses();
        }
    }

    /// Gives `heir` each field that lies within `source`, where it has none of its own.
    fn pass_fields(&mut self, source: Span, heir: Span, count: usize) {
        if !self.is_replaced(heir.slot) {
            return;
        }
        for at in self.accesses_in(source, count).take(MAX_PARTS) {
            let (field, ty) = self.accesses[at];
            if source.start <= field.start && field.end <= source.end {
                let span = heir.part(field.start - source.start, field.len());
                if self.accesses_in(span, count).is_empty() {
                    self.accesses.push((span, ty));
                }
            }
        }
    }

    /// Gives fields to all that copies read, and keeps the slots for which that is too much.
    fn fill_gaps(&mut self) {
        let count = self.accesses.len();
        for at in 0..self.bulks.len() {
            let Bulk { to, from } = self.bulks[at];
            for span in [to, from].into_iter().flatten() {
                if self.accesses_in(span, count).len() > MAX_PARTS {
                    self.states[span.slot] = State::Kept;
                }
            }
            let Some(source) = from.filter(|span| self.is_replaced(span.slot)) else { continue };
            let mut covered = source.start;
            for at in self.accesses_in(source, count) {
                let field = self.accesses[at].0;
                self.fill_gap(Span { start: covered, end: field.start.max(covered), ..source });
                covered = field.end;
            }
            self.fill_gap(Span { start: covered, end: source.end.max(covered), ..source });
        }
        self.merge_accesses();
    }

    fn fill_gap(&mut self, mut gap: Span) {
        if gap.len() > MAX_GAP {
            return self.states[gap.slot] = State::Kept;
        }
        while gap.len() > 0 {
            let len = 1 << gap.len().min(4).ilog2().min(gap.start.trailing_zeros());
            self.accesses.push((gap.part(0, len), Type::int(8 * len)));
            gap.start += len;
        }
    }
}

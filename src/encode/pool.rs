//! Literal pools.
//!
//! Literals wait until the function ends, or until they must be placed to stay in reach. That is done
//! where control does not fall through, if there is such a place, and otherwise behind a jump.

use super::walk::Walk;
use crate::error::{Error, Result};
use crate::machine::{
    Cond, Detail, Expression, Inst, Label, Op, Part, Reference, ReferenceId, Reg, RegKind,
};
use crate::target::{Endian, Features};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Literal {
    Word(u32),
    Double(u64),
    Address(Expression),
}

#[derive(Clone, Copy)]
struct Entry {
    literal: Literal,
    label: Label,
    /// Within its pool.
    offset: u32,
}

/// How far a 32-bit `ldr` reaches.
const LONG_REACH: u32 = 4092;
/// How far `vldr` and the 16-bit `ldr` do.
const SHORT_REACH: u32 = 1020;
/// More than any instruction but a table can come to, with a jump and padding after it.
const MARGIN: u32 = 64;
/// A pool is placed at this size, so that its last entries are in reach too.
const FULL: u32 = 768;
const RECENT: usize = 256;

pub(super) struct Literals {
    entries: Vec<Entry>,
    /// The entries from here on are not placed yet.
    first_pending: usize,
    pending_bytes: u32,
    /// The pool must be placed when the code reaches this offset.
    pub alarm: u32,
    /// If the pool is placed by here, counting each spot at its smallest, every load can be short.
    wish: u32,
    /// The latest entry for each hash. It is only a hint, so it is never cleared.
    recent: [u32; RECENT],
}

impl Default for Literals {
    fn default() -> Self {
        let never = u32::MAX;
        Self {
            entries: Vec::new(),
            first_pending: 0,
            pending_bytes: 0,
            alarm: never,
            wish: never,
            recent: [0; RECENT],
        }
    }
}

impl Literals {
    pub fn reset(&mut self) {
        self.entries.clear();
        self.start_pool();
    }

    fn start_pool(&mut self) {
        (self.first_pending, self.pending_bytes) = (self.entries.len(), 0);
        (self.alarm, self.wish) = (u32::MAX, u32::MAX);
    }

    /// Before this offset, a barrier is no reason to think about the pool: another will very likely follow.
    #[inline(always)]
    pub fn calm_until(&self) -> u32 {
        self.alarm.saturating_sub(2048).min(self.wish.saturating_sub(SHORT_REACH))
    }

    #[inline(always)]
    pub fn are_pending(&self) -> bool {
        self.pending_bytes > 0
    }
}

impl Walk<'_> {
    pub(super) fn load_literal(&mut self, inst: &Inst, reference: ReferenceId) -> Result<()> {
        let to = inst.regs[0].as_physical().ok_or_else(|| self.misfit(inst))?;
        let literal = match (self.function.references[reference], to.kind()) {
            (Reference::Expression(expression), RegKind::Core)
                if self.cpu.has(Features::EXECUTE_ONLY) =>
            {
                let half = |op| Inst::new(op, [to.into()], Detail::None).when(inst.cond);
                self.value(half(Op::Movw), expression)?;
                return self.value(half(Op::Movt), expression);
            }
            (Reference::Literal([bits, _]), RegKind::Core)
                if self.cpu.has(Features::EXECUTE_ONLY) =>
            {
                let half =
                    |op, half| Inst::new(op, [to.into()], Detail::Number(half)).when(inst.cond);
                self.plain(half(Op::Movw, bits as u32 & 0xffff))?;
                return self.plain(half(Op::Movt, bits as u32 >> 16));
            }
            _ if self.cpu.has(Features::EXECUTE_ONLY) => {
                return Err(Error::unsupported("a literal pool in execute-only code"));
            }
            (Reference::Expression(expression), RegKind::Core | RegKind::Single) => {
                Literal::Address(expression)
            }
            (Reference::Literal([bits, _]), RegKind::Core | RegKind::Single) => {
                Literal::Word(bits as u32)
            }
            (Reference::Literal([bits, _]), RegKind::Double) => Literal::Double(bits),
            (Reference::Literal([low, high]), RegKind::Quad) => {
                self.load_from_pool(to.part(Part::D0).into(), inst.cond, Literal::Double(low));
                self.load_from_pool(to.part(Part::D1).into(), inst.cond, Literal::Double(high));
                return Ok(());
            }
            _ => return Err(self.misfit(inst)),
        };
        self.load_from_pool(to.into(), inst.cond, literal);
        Ok(())
    }

    pub(super) fn load_from_pool(&mut self, to: Reg, cond: Cond, literal: Literal) {
        let is_core = to.as_physical().is_some_and(|reg| reg.is_core());
        let (op, reach) = if is_core { (Op::Ldr, LONG_REACH) } else { (Op::Vldr, SHORT_REACH) };
        let here = self.here();
        let (index, entry) = self.find_entry(literal, reach);
        let literals = &mut *self.literals;
        if index >= literals.first_pending {
            let limit =
                |from: u32, reach: u32| (from + reach).saturating_sub(entry.offset + MARGIN);
            literals.alarm = literals.alarm.min(limit(here, reach));
            if literals.pending_bytes >= FULL {
                literals.alarm = 0;
            }
            if self.cpu.has(Features::THUMB) {
                literals.wish = literals.wish.min(limit(here - self.layout.slack, SHORT_REACH));
            }
        }
        self.refer(Inst::new(op, [to], Detail::None).when(cond), entry.label, 0);
    }

    /// An entry for `literal` that is pending, or that lies less than `reach` behind.
    fn find_entry(&mut self, literal: Literal, reach: u32) -> (usize, Entry) {
        let here = self.here();
        let literals = &mut *self.literals;
        // A distance from an anchor is of no use to any other load.
        if !matches!(literal, Literal::Address(expression) if expression.base != Label::NONE) {
            let recent = &mut literals.recent[hash(literal) % RECENT];
            let index = *recent as usize;
            if let Some(&entry) =
                literals.entries.get(index).filter(|entry| entry.literal == literal)
                && (index >= literals.first_pending
                    || here + MARGIN <= self.layout.loose_offset(entry.label) + reach)
            {
                return (index, entry);
            }
            *recent = literals.entries.len() as u32;
        }
        let entry =
            Entry { literal, label: self.layout.new_label(), offset: literals.pending_bytes };
        literals.pending_bytes += if matches!(literal, Literal::Double(_)) { 8 } else { 4 };
        literals.entries.push(entry);
        (literals.entries.len() - 1, entry)
    }

    /// After a barrier: places the pool if the next barrier may be too late.
    pub(super) fn consider_pool(&mut self, next: usize) -> Result<()> {
        let rest = &self.function.stream[next..];
        if next < self.unbroken_until || rest.is_empty() {
            return Ok(());
        }
        let stretch =
            &rest[..rest.iter().position(Inst::is_barrier).map_or(rest.len(), |at| at + 1)];
        let likely_end = self.here() - self.layout.slack + 3 * stretch.len() as u32;
        if likely_end >= self.literals.wish
            || self.here().saturating_add(self.most_bytes(stretch)) >= self.literals.alarm
        {
            self.place_pool()?;
        }
        Ok(())
    }

    /// The room that `insts` take at most, but for addresses with large offsets.
    pub(super) fn most_bytes(&self, insts: &[Inst]) -> u32 {
        let bytes = |inst: &Inst| match (inst.op, inst.detail) {
            (Op::Label, _) => 0,
            (Op::LoadAddress | Op::LoadLiteral, _) => 12,
            (Op::JumpTable, Detail::Table(table)) => {
                8 + 8 * self.function.tables[table].len() as u32
            }
            (Op::Zeros | Op::Align | Op::AlignData, Detail::Number(bytes)) => bytes,
            (Op::Bytes, Detail::Reference(reference)) => {
                match self.function.references[reference] {
                    Reference::Bytes(bytes) => bytes.len() as u32,
                    _ => 0,
                }
            }
            _ if inst.cond != Cond::Always && self.is_thumb() => 6,
            _ => 4,
        };
        insts.iter().map(bytes).fold(0, u32::saturating_add)
    }

    /// Makes sure that no pool falls due within the next `bytes`.
    pub(super) fn make_room(&mut self, bytes: u32) -> Result<()> {
        if self.literals.are_pending() && self.here().saturating_add(bytes) >= self.literals.alarm {
            self.jump_over_pool()?;
        }
        Ok(())
    }

    #[cold]
    pub(super) fn jump_over_pool(&mut self) -> Result<()> {
        let after = self.layout.new_label();
        self.jump(after);
        self.place_pool()?;
        self.place(after);
        Ok(())
    }

    pub(super) fn place_pool(&mut self) -> Result<()> {
        if !self.literals.are_pending() {
            return Ok(());
        }
        self.pad_to(4);
        for index in self.literals.first_pending..self.literals.entries.len() {
            let Entry { literal, label, .. } = self.literals.entries[index];
            self.place(label);
            match literal {
                Literal::Word(bits) => self.datum(Op::Word, bits),
                Literal::Double(bits) => {
                    let bits = if self.endian == Endian::Big { bits.rotate_left(32) } else { bits };
                    self.datum(Op::Word, bits as u32);
                    self.datum(Op::Word, (bits >> 32) as u32);
                }
                Literal::Address(expression) => {
                    self.value(Inst::new(Op::Word, [], Detail::None), expression)?
                }
            }
        }
        self.literals.start_pool();
        Ok(())
    }
}

/// The same on every host, since what is shared shows in the code.
fn hash(literal: Literal) -> usize {
    use crate::machine::Term;
    let key = match literal {
        Literal::Word(bits) => bits,
        Literal::Double(bits) => bits as u32 ^ (bits >> 32) as u32,
        Literal::Address(Expression { term: Term::Symbol(symbol), addend, .. }) => {
            symbol.0 ^ (addend as u32) << 16
        }
        Literal::Address(expression) => expression.addend as u32,
    };
    (key.wrapping_mul(0x9e37_79b9) >> 24) as usize
}

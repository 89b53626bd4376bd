//! Literal pools.
//!
//! LiteralPool wait until the function ends, or until they must be placed to stay in reach. That is done
//! where control does not fall through, if there is such a place, and otherwise behind a jump.

use super::emitter::Emitter;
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
/// A place for the pool is looked for from this many bytes before it falls due: half a load's reach.
const LOOK_AHEAD: u32 = 2048;
/// How many entries are remembered for sharing.
const RECENT: usize = 256;

pub(super) struct LiteralPool {
    entries: Vec<Entry>,
    /// The entries from here on are not placed yet.
    first_pending: usize,
    pending_bytes: u32,
    /// The pool must be placed when the code reaches this offset.
    pub deadline: u32,
    /// If the pool is placed by here, counting each fragment at its smallest, every load can be short.
    short_deadline: u32,
    /// No pool may come before this instruction of the stream.
    pub barred_until: usize,
    /// The latest entry for each hash. It is only a hint, so it is never cleared.
    recent: [u32; RECENT],
}

impl Default for LiteralPool {
    fn default() -> Self {
        let never = u32::MAX;
        Self {
            entries: Vec::new(),
            first_pending: 0,
            pending_bytes: 0,
            deadline: never,
            short_deadline: never,
            barred_until: 0,
            recent: [0; RECENT],
        }
    }
}

impl LiteralPool {
    pub fn reset(&mut self) {
        self.entries.clear();
        self.barred_until = 0;
        self.start_pool();
    }

    fn start_pool(&mut self) {
        (self.first_pending, self.pending_bytes) = (self.entries.len(), 0);
        (self.deadline, self.short_deadline) = (u32::MAX, u32::MAX);
    }

    /// Before this offset, a barrier is no reason to think about the pool: another will very likely follow.
    #[inline(always)]
    pub fn earliest_place(&self) -> u32 {
        self.deadline
            .saturating_sub(LOOK_AHEAD)
            .min(self.short_deadline.saturating_sub(SHORT_REACH))
    }

    #[inline(always)]
    pub fn are_pending(&self) -> bool {
        self.pending_bytes > 0
    }

    pub fn load_literal(
        &mut self,
        out: &mut Emitter,
        inst: &Inst,
        reference: ReferenceId,
    ) -> Result<()> {
        let to = inst.regs[0].as_physical().ok_or_else(|| out.cannot_encode(inst))?;
        let literal = match (out.function.references[reference], to.kind()) {
            (Reference::Expression(expression), RegKind::Core)
                if out.cpu.has(Features::EXECUTE_ONLY) =>
            {
                let half = |op| Inst::new(op, [to.into()], Detail::None).when(inst.cond);
                out.value(half(Op::Movw), expression)?;
                return out.value(half(Op::Movt), expression);
            }
            (Reference::Literal([bits, _]), RegKind::Core)
                if out.cpu.has(Features::EXECUTE_ONLY) =>
            {
                let half =
                    |op, half| Inst::new(op, [to.into()], Detail::Number(half)).when(inst.cond);
                out.plain(half(Op::Movw, bits as u32 & 0xffff))?;
                return out.plain(half(Op::Movt, bits as u32 >> 16));
            }
            _ if out.cpu.has(Features::EXECUTE_ONLY) => {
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
                self.load(out, to.part(Part::D0).into(), inst.cond, Literal::Double(low));
                self.load(out, to.part(Part::D1).into(), inst.cond, Literal::Double(high));
                return Ok(());
            }
            _ => return Err(out.cannot_encode(inst)),
        };
        self.load(out, to.into(), inst.cond, literal);
        Ok(())
    }

    pub fn load(&mut self, out: &mut Emitter, to: Reg, cond: Cond, literal: Literal) {
        let is_core = to.as_physical().is_some_and(|reg| reg.is_core());
        let op = if is_core { Op::Ldr } else { Op::Vldr };
        let reach = if is_core && !out.cpu.is_thumb1() { LONG_REACH } else { SHORT_REACH };
        let here = out.here();
        // A 16-bit load reaches only forward.
        let (index, entry) =
            self.find_entry(out, literal, if out.cpu.is_thumb1() { 0 } else { reach });
        if index >= self.first_pending {
            let limit =
                |from: u32, reach: u32| (from + reach).saturating_sub(entry.offset + MARGIN);
            self.deadline = self.deadline.min(limit(here, reach));
            if self.pending_bytes >= FULL {
                self.deadline = 0;
            }
            if out.cpu.has(Features::THUMB) {
                self.short_deadline =
                    self.short_deadline.min(limit(here - out.layout.slack, SHORT_REACH));
            }
        }
        out.pc_relative(Inst::new(op, [to], Detail::None).when(cond), entry.label, 0);
    }

    /// An entry for `literal` that is pending, or that lies less than `reach` behind.
    fn find_entry(&mut self, out: &mut Emitter, literal: Literal, reach: u32) -> (usize, Entry) {
        let here = out.here();
        // A distance from an anchor is of no use to any other load.
        if !matches!(literal, Literal::Address(expression) if expression.base != Label::NONE) {
            let recent = &mut self.recent[hash(literal) % RECENT];
            let index = *recent as usize;
            if let Some(&entry) = self.entries.get(index).filter(|entry| entry.literal == literal)
                && (index >= self.first_pending
                    || here + MARGIN <= out.layout.labels.provisional_offset(entry.label) + reach)
            {
                return (index, entry);
            }
            *recent = self.entries.len() as u32;
        }
        let entry = Entry { literal, label: out.layout.labels.add(), offset: self.pending_bytes };
        self.pending_bytes += if matches!(literal, Literal::Double(_)) { 8 } else { 4 };
        self.entries.push(entry);
        (self.entries.len() - 1, entry)
    }

    /// After a barrier: places the pool if the next barrier may be too late.
    pub fn consider_placing(&mut self, out: &mut Emitter, next: usize) -> Result<()> {
        let rest = &out.function.stream[next..];
        if next < self.barred_until || rest.is_empty() {
            return Ok(());
        }
        let stretch =
            &rest[..rest.iter().position(Inst::is_barrier).map_or(rest.len(), |at| at + 1)];
        let likely_size = if out.cpu.is_thumb1() { 2 } else { 3 };
        let likely_end = out.here() - out.layout.slack + likely_size * stretch.len() as u32;
        if likely_end >= self.short_deadline
            || out.here().saturating_add(most_bytes(out, stretch)) >= self.deadline
        {
            self.place(out)?;
        }
        Ok(())
    }

    /// Makes sure that no pool falls due within the next `bytes`.
    pub fn make_room(&mut self, out: &mut Emitter, bytes: u32) -> Result<()> {
        if self.are_pending() && out.here().saturating_add(bytes) >= self.deadline {
            self.place_behind_jump(out)?;
        }
        Ok(())
    }

    #[cold]
    pub fn place_behind_jump(&mut self, out: &mut Emitter) -> Result<()> {
        let after = out.layout.labels.add();
        out.jump(after);
        self.place(out)?;
        out.place(after);
        Ok(())
    }

    pub fn place(&mut self, out: &mut Emitter) -> Result<()> {
        if !self.are_pending() {
            return Ok(());
        }
        out.pad_to(4);
        for index in self.first_pending..self.entries.len() {
            let Entry { literal, label, .. } = self.entries[index];
            out.place(label);
            match literal {
                Literal::Word(bits) => out.datum(Op::Word, bits),
                Literal::Double(bits) => {
                    let bits = if out.endian == Endian::Big { bits.rotate_left(32) } else { bits };
                    out.datum(Op::Word, bits as u32);
                    out.datum(Op::Word, (bits >> 32) as u32);
                }
                Literal::Address(expression) => {
                    out.value(Inst::new(Op::Word, [], Detail::None), expression)?
                }
            }
        }
        self.start_pool();
        Ok(())
    }
}

/// The room that `insts` take at most, but for addresses with large offsets.
pub(super) fn most_bytes(out: &Emitter, insts: &[Inst]) -> u32 {
    let bytes = |inst: &Inst| match (inst.op, inst.detail) {
        (Op::Label, _) => 0,
        (Op::LoadLiteral, _) if out.cpu.is_thumb1() && !out.cpu.has(Features::EXECUTE_ONLY) => 2,
        (Op::LoadAddress | Op::LoadLiteral, _) => 12,
        (Op::JumpTable, Detail::Table(table)) => 8 + 8 * out.function.tables[table].len() as u32,
        (Op::Zeros | Op::Align | Op::AlignData, Detail::Number(bytes)) => bytes,
        (Op::Bytes, Detail::Reference(reference)) => match out.function.references[reference] {
            Reference::Bytes(bytes) => bytes.len() as u32,
            _ => 0,
        },
        _ if inst.cond != Cond::Always && out.is_thumb() => 6,
        (op, _) if out.cpu.is_thumb1() && op != Op::B && op.row().can_be_narrow() => 2,
        _ => 4,
    };
    insts.iter().map(bytes).fold(0, u32::saturating_add)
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

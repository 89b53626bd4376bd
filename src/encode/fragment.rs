//! Fragments: code and data that depend on where labels end up, and what each becomes at each size.

use super::code::Content;
use super::labels::Labels;
use crate::ir::Align;
use crate::machine::{
    Cond, Detail, Expression, Indexing, Inst, Label, ModifiedImm, Op, PReg, Reg, Shift, ShiftKind,
    Term,
};
use crate::table::Run;
use crate::target::{Endian, Features, Isa};

/// Multiplies an index by the size of a branch.
pub(super) const TIMES_FOUR: Detail = Detail::Shifted(Shift::new(ShiftKind::Lsl, 2).unwrap());

/// Bits, and how they are laid out in memory.
#[derive(Clone, Copy)]
pub(super) enum Bits {
    Byte(u8),
    Half(u16),
    Word(u32),
    /// A 32-bit T32 instruction, whose top half comes first.
    Halves(u32),
}

impl Bits {
    pub fn datum(op: Op, value: u32) -> Self {
        match op {
            Op::Byte => Self::Byte(value as u8),
            Op::Half => Self::Half(value as u16),
            _ => Self::Word(value),
        }
    }

    /// The bytes, and how many of them count.
    #[inline(always)]
    pub fn bytes(self, endian: Endian) -> ([u8; 4], usize) {
        let (bits, size) = match (self, endian) {
            (Self::Byte(bits), _) => (bits.into(), 1),
            (Self::Half(bits), Endian::Little) => (bits.into(), 2),
            (Self::Half(bits), Endian::Big) => (bits.swap_bytes().into(), 2),
            (Self::Word(bits), Endian::Little) => (bits, 4),
            (Self::Halves(bits), Endian::Little) => (bits.rotate_left(16), 4),
            (Self::Word(bits) | Self::Halves(bits), Endian::Big) => (bits.swap_bytes(), 4),
        };
        (u32::to_le_bytes(bits), size)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// A branch, a load or an `adr`.
    Relative {
        inst: Inst,
        to: Label,
        addend: i32,
    },
    /// `cbz` or `cbnz` if that reaches, and otherwise a comparison and a branch.
    OnZero {
        reg: Reg,
        cond: Cond,
        to: Label,
    },
    /// `tbb`, `tbh`, or a jump into a row of branches.
    Table {
        index: Reg,
        entries: Run<Label>,
    },
    /// Data, or a `movw` or `movt`.
    Value {
        inst: Inst,
        expression: Expression,
    },
    Padding {
        align: u32,
        content: Content,
    },
    /// No bytes: what follows is of this kind.
    Mapping(Content),
}

#[derive(Clone, Copy)]
pub(super) struct Fragment {
    pub kind: Kind,
    pub cpu: Features,
    pub provisional: u32,
    pub size: u32,
    pub most: u32,
}

/// How the operand of a [`Part`] reads in text.
#[derive(Clone, Copy)]
pub(super) enum Spelling {
    /// As the instruction has it.
    Plain,
    /// As a label and an addend, after this operation.
    Label(Op, Label, i32),
    /// As the end of the fragment.
    Skip,
    Value(Expression),
    /// As the halfwords to a label from the start of the table.
    Entry(Label),
}

/// One instruction or datum of a fragment.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub inst: Inst,
    pub narrow: bool,
    pub spelling: Spelling,
}

impl Part {
    fn plain(inst: Inst, narrow: bool) -> Self {
        Self { inst, narrow, spelling: Spelling::Plain }
    }

    /// Its bits, if its operands fit.
    #[inline]
    pub fn bits(&self, cpu: Features) -> Option<Bits> {
        if let (op @ (Op::Byte | Op::Half | Op::Word), Detail::Number(value)) =
            (self.inst.op, self.inst.detail)
        {
            return Some(Bits::datum(op, value));
        }
        if self.narrow {
            return self.inst.encode_narrow(cpu).map(|short| Bits::Half(short.bits));
        }
        self.inst.encode(cpu).map(if cpu.has(Features::THUMB) { Bits::Halves } else { Bits::Word })
    }
}

/// Whether a T32 branch at `from` reaches `to` with a field of `width` bits.
#[inline]
fn reaches(from: u32, to: u32, width: u32) -> bool {
    to.wrapping_sub(from + 4).wrapping_add(1 << width) >> (width + 1) == 0
}

/// The size of a branch with a condition of its own. The largest skips an unconditional one.
#[inline]
fn branch_if_size(from: u32, to: u32) -> u32 {
    2 + 2 * u32::from(!reaches(from, to, 8)) + 2 * u32::from(!reaches(from, to, 20))
}

/// A 32-bit `adr` or load of what lies `offset` bytes past `pc`, once that is rounded down to a word.
pub(super) fn from_pc(mut inst: Inst, offset: i32, cpu: Features) -> Option<Inst> {
    inst.regs[1] = Reg::PC;
    let (distance, is_down) = (offset.unsigned_abs(), offset < 0);
    let (op, detail) = match inst.op {
        Op::Adr if cpu.has(Features::THUMB) => {
            (if is_down { Op::Subw } else { Op::Addw }, Detail::Number(distance))
        }
        Op::Adr => (
            if is_down { Op::Sub } else { Op::Add },
            Detail::Imm(ModifiedImm::new(distance, Isa::A32)?),
        ),
        op => (op, Detail::offset(offset, Align::BYTE)),
    };
    Some(Inst { op, detail, ..inst })
}

fn numbered(op: Op, number: u32) -> Inst {
    Inst::new(op, [], Detail::Number(number))
}

impl Fragment {
    /// Whether it has a part that is spelled [`Spelling::Skip`].
    pub fn skips(&self) -> bool {
        matches!((self.kind, self.size), (Kind::Relative { .. }, 6) | (Kind::OnZero { .. }, 8))
    }

    /// The size that this T32 fragment needs at `offset`, and never less than it has.
    #[inline]
    pub fn needed_size(&self, offset: u32, labels: &Labels) -> u32 {
        let needed = match self.kind {
            Kind::Relative { inst, to, addend } => {
                let to = labels.offset_of(to).wrapping_add_signed(addend);
                match inst.op {
                    Op::BranchIf => branch_if_size(offset, to),
                    Op::B if reaches(offset, to, 11) => 2,
                    Op::Ldr | Op::Adr if to.wrapping_sub((offset + 4) & !3) & !1020 == 0 => 2,
                    _ => 4,
                }
            }
            Kind::OnZero { to, .. } => match labels.offset_of(to) {
                to if self.size == 2 && to.wrapping_sub(offset + 4) <= 126 => 2,
                to => 2 + branch_if_size(offset + 2, to),
            },
            Kind::Table { entries, .. } => {
                let farthest = labels.entries[entries].iter().map(|&to| labels.offset_of(to)).max();
                match farthest.unwrap_or(0).saturating_sub(offset + 4) / 2 {
                    0..0x100 => self.size,
                    0x100..0x1_0000 => 4 + 2 * entries.len() as u32,
                    _ => self.most,
                }
            }
            _ => self.size,
        };
        needed.max(self.size)
    }

    /// Visits what the fragment is made of, when it lies at `offset`. `None` if it cannot be made.
    #[inline]
    pub fn expand(
        &self,
        offset: u32,
        labels: &Labels,
        visit: &mut impl FnMut(Part) -> Option<()>,
    ) -> Option<()> {
        let at = Position { labels, cpu: self.cpu, offset };
        match self.kind {
            Kind::Relative { inst, to, addend } if inst.op == Op::BranchIf => {
                at.branch_if(inst.cond, self.size, to, addend, visit)
            }
            Kind::Relative { inst, to, addend } => {
                visit(at.relative(inst, self.size == 2, to, addend)?)
            }
            Kind::OnZero { reg, cond, to } if self.size == 2 => {
                let op = if cond == Cond::Eq { Op::Cbz } else { Op::Cbnz };
                visit(at.relative(Inst::new(op, [Reg::NONE, reg], Detail::None), true, to, 0)?)
            }
            Kind::OnZero { reg, cond, to } => {
                visit(Part::plain(
                    Inst::new(Op::Cmp, [Reg::NONE, reg], Detail::Imm(ModifiedImm::ZERO)),
                    true,
                ))?;
                at.after(2).branch_if(cond, self.size - 2, to, 0, visit)
            }
            Kind::Table { index, entries } => {
                at.table(index, &labels.entries[entries], self.size, visit)
            }
            Kind::Value { inst, expression } => visit(at.value(inst, expression)?),
            Kind::Padding { content, .. } => {
                let (filler, size) = match content {
                    Content::Data => (numbered(Op::Byte, 0), 1),
                    Content::T32 => (Inst::new(Op::Nop, [], Detail::None), 2),
                    Content::A32 => (Inst::new(Op::Nop, [], Detail::None), 4),
                };
                (0..self.size % size)
                    .try_for_each(|_| visit(Part::plain(numbered(Op::Byte, 0), false)))?;
                (0..self.size / size).try_for_each(|_| visit(Part::plain(filler, size == 2)))
            }
            Kind::Mapping(_) => Some(()),
        }
    }
}

/// Where a part is being made.
#[derive(Clone, Copy)]
struct Position<'a> {
    labels: &'a Labels,
    cpu: Features,
    offset: u32,
}

impl Position<'_> {
    fn after(self, bytes: u32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    #[inline]
    fn find(self, label: Label) -> Option<u32> {
        self.labels.is_placed(label).then(|| self.labels.offset_of(label))
    }

    #[inline]
    fn relative(self, mut inst: Inst, narrow: bool, to: Label, addend: i32) -> Option<Part> {
        let spelling = Spelling::Label(inst.op, to, addend);
        let thumb = self.cpu.has(Features::THUMB);
        let pc = self.offset + if thumb { 4 } else { 8 };
        let target = self.find(to)?.wrapping_add_signed(addend);
        let from_word = target.wrapping_sub(pc & !3) as i32;
        match inst.op {
            Op::B | Op::Bl | Op::BranchIf | Op::Cbz | Op::Cbnz => {
                inst.detail = Detail::Number(target.wrapping_sub(pc))
            }
            Op::Adr if narrow => inst.detail = Detail::Number(from_word as u32),
            _ => inst = from_pc(inst, from_word, self.cpu)?,
        }
        Some(Part { inst, narrow, spelling })
    }

    fn branch_if(
        self,
        cond: Cond,
        size: u32,
        to: Label,
        addend: i32,
        visit: &mut impl FnMut(Part) -> Option<()>,
    ) -> Option<()> {
        if size < 6 {
            return visit(self.relative(
                numbered(Op::BranchIf, 0).when(cond),
                size == 2,
                to,
                addend,
            )?);
        }
        let inst = numbered(Op::BranchIf, 2).when(cond.inverse());
        visit(Part { inst, narrow: true, spelling: Spelling::Skip })?;
        visit(self.after(2).relative(numbered(Op::B, 0), false, to, addend)?)
    }

    fn table(
        self,
        index: Reg,
        entries: &[Label],
        size: u32,
        visit: &mut impl FnMut(Part) -> Option<()>,
    ) -> Option<()> {
        let count = entries.len() as u32;
        if size == 8 + 4 * count {
            let scratch = Reg::from(PReg::IP);
            visit(Part::plain(Inst::new(Op::Mov, [scratch, Reg::NONE, index], TIMES_FOUR), false))?;
            visit(Part::plain(
                Inst::new(Op::Add, [Reg::PC, Reg::PC, scratch], Detail::None),
                true,
            ))?;
            visit(Part::plain(Inst::new(Op::Nop, [], Detail::None), true))?;
            return entries.iter().zip(0..).try_for_each(|(&to, row)| {
                visit(self.after(8 + 4 * row).relative(numbered(Op::B, 0), false, to, 0)?)
            });
        }
        let halves = size == 4 + 2 * count;
        let (op, datum) = if halves { (Op::Tbh, Op::Half) } else { (Op::Tbb, Op::Byte) };
        let shift = Shift::new(ShiftKind::Lsl, halves.into())?;
        let address =
            Detail::Indexed { shift, subtract: false, indexing: Indexing::Offset, volatile: false };
        visit(Part::plain(Inst::new(op, [Reg::NONE, Reg::PC, index], address), false))?;
        for &to in entries {
            let inst = numbered(datum, (self.find(to)? - self.offset - 4) / 2);
            visit(Part { inst, narrow: false, spelling: Spelling::Entry(to) })?;
        }
        if !halves && count % 2 == 1 {
            visit(Part::plain(numbered(Op::Byte, 0), false))?;
        }
        Some(())
    }

    /// The value if it is known, and otherwise the addend of its fixup.
    fn value(self, inst: Inst, expression: Expression) -> Option<Part> {
        let (known, origin) = match expression.term {
            Term::Label(label) => (true, self.find(label)?),
            _ => (false, self.offset),
        };
        let span = match expression.base {
            Label::NONE => 0,
            base => origin.wrapping_sub(self.find(base)?),
        };
        let value = span.wrapping_add_signed(expression.addend);
        let fits = |bits: u32| (-(1 << (bits - 1))..1 << bits).contains(&(value as i32));
        let number = match inst.op {
            Op::Byte => fits(8).then_some(value)?,
            Op::Half => fits(16).then_some(value)?,
            Op::Movw | Op::Movt if !known => i16::try_from(value as i32).ok()? as u32 & 0xffff,
            Op::Movw => value & 0xffff,
            Op::Movt => value >> 16,
            _ => value,
        };
        let inst = Inst { detail: Detail::Number(number), ..inst };
        Some(Part { inst, narrow: false, spelling: Spelling::Value(expression) })
    }
}

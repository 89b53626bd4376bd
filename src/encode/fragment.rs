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
        /// In four bytes it is the opposite test around a `b`, which reaches further than `cmp` and a branch.
        hops: bool,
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
    /// As the halfwords to a label from the start of the table, and an addend.
    Entry(Label, i32),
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

/// The size of a branch with a condition of its own. Where no form reaches, it skips an unconditional one.
#[inline]
fn branch_if_size(from: u32, to: u32, cpu: Features) -> u32 {
    let is_in_middle_reach =
        || if cpu.is_thumb1() { reaches(from + 2, to, 11) } else { reaches(from, to, 20) };
    if reaches(from, to, 8) {
        2
    } else if is_in_middle_reach() {
        4
    } else {
        6
    }
}

/// The 32-bit branch with no condition.
fn long_jump(cpu: Features) -> Inst {
    numbered(if cpu.has(Features::MOVW) { Op::B } else { Op::Bl }, 0)
}

/// The three forms of a Thumb-1 jump table. Each adds to `pc`, by way of the index register.
///
/// ```text
/// add   r0, pc           lsls  r0, r0, #1       lsls  r0, r0, #2
/// ldrb  r0, [r0, #4]     add   r0, pc           add   pc, r0
/// lsls  r0, r0, #1       ldrh  r0, [r0, #4]     nop
/// add   pc, r0           lsls  r0, r0, #1       b.w or bl, for each entry
/// bytes                  add   pc, r0
///                        halfwords
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Thumb1Table {
    Bytes,
    Halfwords,
    Branches,
}

impl Thumb1Table {
    /// The bytes before the entries.
    pub fn code_size(self) -> u32 {
        [8, 10, 6][self as usize]
    }

    pub fn size(self, count: usize) -> u32 {
        self.code_size() + ((count as u32) << self as u32).next_multiple_of(2)
    }

    /// A table has more than two entries, so each form has a size of its own.
    pub fn of_size(size: u32, count: usize) -> Self {
        [Self::Bytes, Self::Halfwords]
            .into_iter()
            .find(|form| form.size(count) == size)
            .unwrap_or(Self::Branches)
    }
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
        let branch_size = match self.kind {
            Kind::Relative { inst, .. } if inst.op == Op::BranchIf => self.size,
            Kind::OnZero { hops: true, .. } if self.size == 4 => return true,
            Kind::OnZero { .. } => self.size - 2,
            _ => return false,
        };
        branch_size == 6 || branch_size == 4 && self.cpu.is_thumb1()
    }

    /// Where a jump table's data starts, if it has any.
    pub fn data_offset(&self) -> Option<u32> {
        match self.kind {
            Kind::Table { .. } if self.size == self.most => None,
            Kind::Table { entries, .. } if self.cpu.is_thumb1() => {
                Some(Thumb1Table::of_size(self.size, entries.len()).code_size())
            }
            Kind::Table { .. } => Some(4),
            _ => None,
        }
    }

    /// The size that this T32 fragment needs at `offset`, and never less than it has.
    #[inline]
    pub fn needed_size(&self, offset: u32, labels: &Labels) -> u32 {
        let needed = match self.kind {
            Kind::Relative { inst, to, addend } => {
                let to = labels.offset_of(to).wrapping_add_signed(addend);
                match inst.op {
                    Op::BranchIf => branch_if_size(offset, to, self.cpu),
                    Op::B if reaches(offset, to, 11) => 2,
                    Op::Ldr | Op::Adr if to.wrapping_sub((offset + 4) & !3) & !1020 == 0 => 2,
                    _ => 4,
                }
            }
            Kind::OnZero { to, hops, .. } => match labels.offset_of(to) {
                to if self.size == 2 && to.wrapping_sub(offset + 4) <= 126 => 2,
                to if hops && self.size <= 4 && reaches(offset + 2, to, 11) => 4,
                to => 2 + branch_if_size(offset + 2, to, self.cpu),
            },
            Kind::Table { entries, .. } => {
                let farthest = labels.entries[entries].iter().map(|&to| labels.offset_of(to)).max();
                match farthest.unwrap_or(0).saturating_sub(offset + 4) / 2 {
                    0..0x100 => self.size,
                    0x100..0x1_0000 if self.cpu.is_thumb1() => {
                        Thumb1Table::Halfwords.size(entries.len())
                    }
                    0x100..0x1_0000 => 4 + 2 * entries.len() as u32,
                    _ => self.most,
                }
            }
            _ => self.size,
        };
        needed.clamp(self.size, self.most)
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
            Kind::Relative { inst, to, addend }
                if inst.op == Op::B && self.size == 4 && self.cpu.is_thumb1() =>
            {
                visit(at.relative(long_jump(self.cpu), false, to, addend)?)
            }
            Kind::Relative { inst, to, addend } => {
                visit(at.relative(inst, self.size == 2, to, addend)?)
            }
            Kind::OnZero { reg, cond, to, .. } if self.size == 2 => {
                let op = if cond == Cond::Eq { Op::Cbz } else { Op::Cbnz };
                visit(at.relative(Inst::new(op, [Reg::NONE, reg], Detail::None), true, to, 0)?)
            }
            Kind::OnZero { reg, cond, to, hops: true } if self.size == 4 => {
                let op = if cond == Cond::Eq { Op::Cbnz } else { Op::Cbz };
                let inst = Inst::new(op, [Reg::NONE, reg], Detail::Number(0));
                visit(Part { inst, narrow: true, spelling: Spelling::Skip })?;
                visit(at.after(2).relative(numbered(Op::B, 0), true, to, 0)?)
            }
            Kind::OnZero { reg, cond, to, .. } => {
                visit(Part::plain(
                    Inst::new(Op::Cmp, [Reg::NONE, reg], Detail::Imm(ModifiedImm::ZERO)),
                    true,
                ))?;
                at.after(2).branch_if(cond, self.size - 2, to, 0, visit)
            }
            Kind::Table { index, entries } if self.cpu.is_thumb1() => {
                at.thumb1_table(index, &labels.entries[entries], self.size, visit)
            }
            Kind::Table { index, entries } => {
                at.table(index, &labels.entries[entries], self.size, visit)
            }
            Kind::Value { inst, expression } => visit(at.value(inst, expression)?),
            Kind::Padding { content, .. } => {
                let (filler, size) = match content {
                    Content::Data => (numbered(Op::Byte, 0), 1),
                    // Assemblers pad with this even on the Thumb-1 cores that have a `nop`.
                    Content::T32 if self.cpu.is_thumb1() => (Inst::old_nop(), 2),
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
        if size == 2 || size == 4 && !self.cpu.is_thumb1() {
            return visit(self.relative(
                numbered(Op::BranchIf, 0).when(cond),
                size == 2,
                to,
                addend,
            )?);
        }
        let inst = numbered(Op::BranchIf, size - 4).when(cond.inverse());
        visit(Part { inst, narrow: true, spelling: Spelling::Skip })?;
        let jump = if size == 4 { numbered(Op::B, 0) } else { long_jump(self.cpu) };
        visit(self.after(2).relative(jump, size == 4, to, addend)?)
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
            visit(Part { inst, narrow: false, spelling: Spelling::Entry(to, 0) })?;
        }
        if !halves && count % 2 == 1 {
            visit(Part::plain(numbered(Op::Byte, 0), false))?;
        }
        Some(())
    }

    fn thumb1_table(
        self,
        index: Reg,
        entries: &[Label],
        size: u32,
        visit: &mut impl FnMut(Part) -> Option<()>,
    ) -> Option<()> {
        let scale = |amount| {
            let shift = Detail::Shifted(Shift::new(ShiftKind::Lsl, amount).expect("it is 1 or 2"));
            Inst::new(Op::Mov, [index, Reg::NONE, index], shift).setting_flags()
        };
        let find = Inst::new(Op::Add, [index, index, Reg::PC], Detail::None);
        let load = |op| Inst::new(op, [index, index], Detail::offset(4, Align::BYTE));
        let jump = Inst::new(Op::Add, [Reg::PC, Reg::PC, index], Detail::None);
        let form = Thumb1Table::of_size(size, entries.len());
        let code: &[Inst] = match form {
            Thumb1Table::Bytes => &[find, load(Op::Ldrb), scale(1), jump],
            Thumb1Table::Halfwords => &[scale(1), find, load(Op::Ldrh), scale(1), jump],
            Thumb1Table::Branches => &[scale(2), jump, Inst::new(Op::Nop, [], Detail::None)],
        };
        code.iter().try_for_each(|&inst| visit(Part::plain(inst, true)))?;

        let start = self.after(form.code_size());
        for (&to, row) in entries.iter().zip(0..) {
            if form == Thumb1Table::Branches {
                visit(start.after(4 * row).relative(long_jump(self.cpu), false, to, 0)?)?;
                continue;
            }
            // The jump reads `pc` as one halfword past the start of the entries.
            let halfwords = (self.find(to)? - start.offset) / 2 - 1;
            let inst =
                numbered(if form == Thumb1Table::Bytes { Op::Byte } else { Op::Half }, halfwords);
            visit(Part { inst, narrow: false, spelling: Spelling::Entry(to, -1) })?;
        }
        if form == Thumb1Table::Bytes && entries.len() % 2 == 1 {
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

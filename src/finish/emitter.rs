//! Short sequences of real instructions that several passes need.

use crate::ir::{Align, SourceLoc};
use crate::machine::{Cond, Detail, Inst, Marks, ModifiedImm, Op, PReg, Reg, Shift, ShiftKind};
use crate::target::{Isa, Target};

/// The most that one Thumb-1 instruction adds to `sp`.
pub const THUMB1_STACK_STEP: u32 = 508;

/// Appends instructions that all have one condition and source position.
pub struct Emitter<'a> {
    pub out: &'a mut Vec<Inst>,
    pub target: Target,
    pub cond: Cond,
    pub loc: SourceLoc,
}

impl<'a> Emitter<'a> {
    /// For the expansion of `inst`.
    pub fn like(inst: &Inst, out: &'a mut Vec<Inst>, target: Target) -> Self {
        Self { out, target, cond: inst.cond, loc: inst.loc }
    }

    #[inline]
    pub fn emit<const N: usize>(&mut self, op: Op, regs: [Reg; N], detail: Detail) {
        self.out.push(Inst { cond: self.cond, loc: self.loc, ..Inst::new(op, regs, detail) });
    }

    pub fn mark_last(&mut self, marks: Marks) {
        if let Some(last) = self.out.last_mut() {
            last.marks |= marks;
        }
    }

    pub fn mov(&mut self, to: Reg, from: Reg) {
        self.emit(Op::Mov, [to, Reg::NONE, from], Detail::None);
    }

    /// `to = from + amount`, in up to four instructions and no other register. Each moves the same
    /// way, so `sp` never overshoots.
    pub fn add(&mut self, to: Reg, mut from: Reg, amount: i32) {
        if amount == 0 && to != from {
            return self.mov(to, from);
        }
        if self.target.is_thumb1() {
            return self.add_in_thumb1(to, from, amount);
        }
        let (op, wide) = if amount < 0 { (Op::Sub, Op::Subw) } else { (Op::Add, Op::Addw) };
        let mut rest = amount.unsigned_abs();
        while rest != 0 {
            let top_byte = rest & 0xff00_0000_u32 >> (rest.leading_zeros() & !1).min(24);
            let [whole, top] =
                [rest, top_byte].map(|part| ModifiedImm::new(part, self.target.isa()));
            match whole.or(top.filter(|_| !self.target.is_thumb() || rest >= 4096)) {
                Some(imm) => {
                    self.emit(op, [to, from], Detail::Imm(imm));
                    rest -= imm.value();
                }
                None => self.emit(wide, [to, from], Detail::Number(std::mem::take(&mut rest))),
            }
            from = to;
        }
    }

    /// Which instructions can make the sum depends on whether the flags are live, which is known later.
    fn add_in_thumb1(&mut self, to: Reg, from: Reg, amount: i32) {
        if amount == 0 {
            return;
        }
        if to != Reg::SP {
            return self.emit(Op::SlotAddress, [to, from], Detail::Number(amount as u32));
        }
        let op = if amount < 0 { Op::Sub } else { Op::Add };
        let mut rest = amount.unsigned_abs();
        while let Some(step) =
            ModifiedImm::new(rest.min(THUMB1_STACK_STEP), Isa::T32).filter(|_| rest > 0)
        {
            self.emit(op, [to, from], Detail::Imm(step));
            rest -= step.value();
        }
    }

    /// `to = from`, shifted. In Thumb-1 it sets the flags.
    pub fn shift(&mut self, to: Reg, from: Reg, kind: ShiftKind, amount: u32) {
        let shift = Shift::new(kind, amount).expect("the shifter takes any amount below 32");
        self.emit(Op::Mov, [to, Reg::NONE, from], Detail::Shifted(shift));
        self.mark_last(Marks::CLOBBERS_FLAGS.when(self.target.is_thumb1()));
    }

    /// Rounds `reg`, which is not `sp` in Thumb code, down to a multiple of `align`.
    pub fn align_down(&mut self, reg: Reg, align: Align) {
        if self.target.is_thumb1() {
            self.shift(reg, reg, ShiftKind::Lsr, align.log2());
            return self.shift(reg, reg, ShiftKind::Lsl, align.log2());
        }
        for byte in 0..4 {
            let mask = (align.bytes() - 1) & 0xff << (8 * byte);
            if let Some(imm) = ModifiedImm::new(mask, self.target.isa()).filter(|_| mask != 0) {
                self.emit(Op::Bic, [reg, reg], Detail::Imm(imm));
            }
        }
    }

    /// Clears `bottom` if `tested` is above `sp`. A claim that has wrapped round the address space
    /// then probes all the way down, and meets the guard page.
    pub fn zero_if_above_sp(&mut self, bottom: Reg, tested: Reg) {
        self.emit(Op::Cmp, [Reg::NONE, Reg::SP, tested], Detail::None);
        self.cond = Cond::Lo;
        self.emit(Op::Mov, [bottom], Detail::Imm(ModifiedImm::ZERO));
        self.cond = Cond::Always;
    }

    /// Lowers `sp` to `bottom`, touching each page. The loop needs labels, so it stays an `Alloca`
    /// until the blocks are written out.
    pub fn probe_down_to(&mut self, bottom: Reg) {
        self.emit(Op::Alloca, [Reg::SP, bottom], Detail::None);
    }

    /// A `push` or a `pop`.
    pub fn stack(&mut self, op: Op, regs: u16) {
        self.emit(op, [Reg::NONE, Reg::SP], Detail::CoreList { regs, writeback: true });
    }
}

/// The bit of a core register in a list.
pub fn bit(reg: PReg) -> u16 {
    reg.units().core_mask()
}

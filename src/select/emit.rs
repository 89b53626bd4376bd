//! The vocabulary that the patterns are written in.
//!
//! The free functions describe an instruction with its result left open. [`Selector::put`] then
//! emits it into a given variable, and [`Selector::make`] into a new one.

use super::Selector;
use crate::machine::{
    Class, Detail, Inst, ModifiedImm, Op, Operand, PReg, Reg, RegSet, Role, Shift, ShiftKind, Site,
    SiteKind,
};
use crate::target::Features;

/// The flexible second operand of a data-processing instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flexible {
    pub reg: Reg,
    pub by: Reg,
    pub detail: Detail,
}

impl From<Reg> for Flexible {
    #[inline]
    fn from(reg: Reg) -> Self {
        Self { reg, by: Reg::NONE, detail: Detail::None }
    }
}

impl From<ModifiedImm> for Flexible {
    #[inline]
    fn from(imm: ModifiedImm) -> Self {
        Self { reg: Reg::NONE, by: Reg::NONE, detail: Detail::Imm(imm) }
    }
}

#[inline]
pub fn byte(value: u8) -> Flexible {
    ModifiedImm::byte(value).into()
}

/// `amount` is less than 32.
#[inline]
pub fn shifted(reg: Reg, kind: ShiftKind, amount: u32) -> Flexible {
    let shift = Shift::new(kind, amount).expect("the shifter takes any amount below 32");
    let detail = if shift == Shift::NONE { Detail::None } else { Detail::Shifted(shift) };
    Flexible { reg, by: Reg::NONE, detail }
}

pub fn lsl(reg: Reg, amount: u32) -> Flexible {
    shifted(reg, ShiftKind::Lsl, amount)
}

pub fn lsr(reg: Reg, amount: u32) -> Flexible {
    shifted(reg, ShiftKind::Lsr, amount)
}

pub fn asr(reg: Reg, amount: u32) -> Flexible {
    shifted(reg, ShiftKind::Asr, amount)
}

/// In T32 only [`mov`] takes this.
pub fn shifted_by(reg: Reg, kind: ShiftKind, by: Reg) -> Flexible {
    Flexible { reg, by, detail: Detail::ShiftedByReg(kind) }
}

/// Any instruction of the form `result = a op b`, or a comparison.
#[inline]
pub fn binary(op: Op, a: Reg, b: impl Into<Flexible>) -> Inst {
    let Flexible { reg, by, detail } = b.into();
    Inst::new(op, [Reg::NONE, a, reg, by], detail)
}

#[inline]
pub fn unary(op: Op, a: impl Into<Flexible>) -> Inst {
    binary(op, Reg::NONE, a)
}

#[inline]
pub fn ternary(op: Op, a: Reg, b: Reg, c: Reg) -> Inst {
    Inst::new(op, [Reg::NONE, a, b, c], Detail::None)
}

#[inline]
pub fn mov(a: impl Into<Flexible>) -> Inst {
    unary(Op::Mov, a)
}

#[inline]
pub fn copy(from: Reg) -> Inst {
    Inst::copy(Reg::NONE, from)
}

/// A `mov`, or a copy that the allocator may remove if `a` is a plain register.
pub fn mov_or_copy(a: Flexible) -> Inst {
    if a.detail == Detail::None { copy(a.reg) } else { mov(a) }
}

#[inline]
pub fn with_number(op: Op, a: Reg, number: u32) -> Inst {
    Inst::new(op, [Reg::NONE, a], Detail::Number(number))
}

impl Selector<'_> {
    #[inline]
    pub(super) fn temp(&mut self) -> Reg {
        self.temp_of(Class::Core)
    }

    #[inline]
    pub(super) fn temp_of(&mut self, class: Class) -> Reg {
        self.out.new_var(class).into()
    }

    #[inline(always)]
    pub(super) fn emit(&mut self, inst: Inst) {
        self.context.code.push(Inst { loc: self.loc, ..inst });
    }

    #[inline]
    pub(super) fn put(&mut self, result: Reg, mut inst: Inst) {
        inst.regs[0] = result;
        self.emit(inst);
    }

    /// Emits `inst` into a new core variable.
    #[inline]
    pub(super) fn make(&mut self, inst: Inst) -> Reg {
        self.make_of(Class::Core, inst)
    }

    #[inline]
    pub(super) fn make_of(&mut self, class: Class, inst: Inst) -> Reg {
        let result = self.temp_of(class);
        self.put(result, inst);
        result
    }

    /// Emits an instruction with two results.
    pub(super) fn put_pair(&mut self, [low, high]: [Reg; 2], mut inst: Inst) {
        inst.regs[3] = high;
        self.put(low, inst);
    }

    pub(super) fn make_pair(&mut self, inst: Inst) -> [Reg; 2] {
        let results = [self.temp(), self.temp()];
        self.put_pair(results, inst);
        results
    }

    pub(super) fn put_imm(&mut self, result: Reg, op: Op, a: Reg, constant: u32) {
        let inst = self.with_constant(op, a, constant);
        self.put(result, inst);
    }

    pub(super) fn make_imm(&mut self, op: Op, a: Reg, constant: u32) -> Reg {
        let inst = self.with_constant(op, a, constant);
        self.make(inst)
    }

    /// Emits `cmp` or `tst`.
    pub(super) fn test_imm(&mut self, op: Op, a: Reg, constant: u32) {
        self.put_imm(Reg::NONE, op, a, constant);
    }

    /// A plain register with the operand's value.
    pub(super) fn flatten(&mut self, operand: Flexible) -> Reg {
        if operand.detail == Detail::None { operand.reg } else { self.make(mov(operand)) }
    }

    /// A register shifted by a register, as an operand for any instruction.
    pub(super) fn shifted_by(&mut self, reg: Reg, kind: ShiftKind, by: Reg) -> Flexible {
        let operand = shifted_by(reg, kind, by);
        if self.target.is_thumb() { self.flatten(operand).into() } else { operand }
    }

    #[inline]
    pub(super) fn imm(&self, constant: u32) -> Option<ModifiedImm> {
        ModifiedImm::new(constant, self.target.isa())
    }

    /// `a op constant` as one instruction, if there is one. It sets the flags as `op` would.
    #[inline]
    pub(super) fn with_immediate(&self, op: Op, a: Reg, constant: u32) -> Option<Inst> {
        // T32 can add all ones, but subtracting 1 has 16-bit forms, and is what assemblers choose.
        if let Some(imm) =
            self.imm(constant).filter(|_| constant != u32::MAX || !matches!(op, Op::Add | Op::Sub))
        {
            return Some(binary(op, a, imm));
        }
        // Negation would change the flags only for 0 and `i32::MIN`, and both of those fit.
        let (op, constant) = match op {
            Op::Add => (Op::Sub, constant.wrapping_neg()),
            Op::Sub => (Op::Add, constant.wrapping_neg()),
            Op::Cmp => (Op::Cmn, constant.wrapping_neg()),
            Op::Cmn => (Op::Cmp, constant.wrapping_neg()),
            Op::Adc => (Op::Sbc, !constant),
            Op::Sbc => (Op::Adc, !constant),
            Op::And => (Op::Bic, !constant),
            Op::Mov => (Op::Mvn, !constant),
            Op::Orr if self.target.is_thumb() => (Op::Orn, !constant),
            _ => return None,
        };
        self.imm(constant).map(|imm| binary(op, a, imm))
    }

    /// `a op constant`, with the constant in a register if it must be. It can set the flags.
    #[inline]
    pub(super) fn with_constant(&mut self, op: Op, a: Reg, constant: u32) -> Inst {
        self.with_immediate(op, a, constant)
            .unwrap_or_else(|| binary(op, a, self.constant_reg(constant)))
    }

    /// The one instruction that makes a constant, if one does.
    pub(super) fn move_immediate(&self, constant: u32) -> Option<Inst> {
        self.with_immediate(Op::Mov, Reg::NONE, constant).or_else(|| {
            let fits = constant <= 0xffff && self.has(Features::V6T2);
            fits.then(|| with_number(Op::Movw, Reg::NONE, constant))
        })
    }

    /// Adds an operand to the site that is being built.
    #[inline]
    pub(super) fn add_operand(&mut self, reg: Reg, role: Role, fixed: Option<PReg>) {
        self.context.operands.push(Operand { reg, role, fixed });
    }

    /// Emits `op` with all the operands that were added since the last site.
    pub(super) fn emit_site(&mut self, op: Op, kind: SiteKind, clobbers: RegSet) {
        let operands = self.out.operands.add(self.context.operands.drain(..));
        let site = self.out.sites.add(Site { kind, operands, clobbers });
        self.emit(Inst::new(op, [], Detail::Site(site)));
    }
}

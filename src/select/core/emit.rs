//! The vocabulary that the patterns are written in.
//!
//! The free functions describe an instruction with its result left open. [`Core::put`] then
//! emits it into a given variable, and [`Core::make`] into a new one.

use super::Core;
use crate::ir::Element;
use crate::machine::{self, Class, Detail, Inst, ModifiedImm, Op, Reg, Shift, ShiftKind};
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

/// The number of `fpscr` among the floating-point system registers.
pub const FPSCR: u32 = 1;

pub fn data_type(element: Element) -> machine::Element {
    use machine::Element::*;
    [S8, S16, S32, S64, U8, U16, U32, U64, F32, P8, P64][element as usize]
}

pub fn lanes(element: Element, number: u32) -> Detail {
    Detail::Lanes { element: data_type(element), number }
}

impl Core<'_> {
    #[inline]
    pub fn temp(&mut self) -> Reg {
        self.temp_of(Class::Core)
    }

    #[inline]
    pub fn temp_of(&mut self, class: Class) -> Reg {
        self.out.new_var(class).into()
    }

    #[inline(always)]
    pub fn emit(&mut self, inst: Inst) {
        self.buffers.code.push(Inst { loc: self.loc, ..inst });
    }

    #[inline]
    pub fn put(&mut self, result: Reg, mut inst: Inst) {
        inst.regs[0] = result;
        self.emit(inst);
    }

    /// Emits `inst` into a new core variable.
    #[inline]
    pub fn make(&mut self, inst: Inst) -> Reg {
        self.make_of(Class::Core, inst)
    }

    #[inline]
    pub fn make_of(&mut self, class: Class, inst: Inst) -> Reg {
        let result = self.temp_of(class);
        self.put(result, inst);
        result
    }

    /// Emits an instruction with two results.
    pub fn put_pair(&mut self, [low, high]: [Reg; 2], mut inst: Inst) {
        inst.regs[3] = high;
        self.put(low, inst);
    }

    pub fn make_pair(&mut self, inst: Inst) -> [Reg; 2] {
        let results = [self.temp(), self.temp()];
        self.put_pair(results, inst);
        results
    }

    pub fn put_imm(&mut self, result: Reg, op: Op, a: Reg, constant: u32) {
        let inst = self.with_constant(op, a, constant);
        self.put(result, inst);
    }

    pub fn make_imm(&mut self, op: Op, a: Reg, constant: u32) -> Reg {
        let inst = self.with_constant(op, a, constant);
        self.make(inst)
    }

    /// Emits `cmp` or `tst`.
    pub fn test_imm(&mut self, op: Op, a: Reg, constant: u32) {
        self.put_imm(Reg::NONE, op, a, constant);
    }

    /// A plain register with the operand's value.
    pub fn flatten(&mut self, operand: Flexible) -> Reg {
        if operand.detail == Detail::None { operand.reg } else { self.make(mov(operand)) }
    }

    /// A register shifted by a register, as an operand for any instruction.
    pub fn shifted_by(&mut self, reg: Reg, kind: ShiftKind, by: Reg) -> Flexible {
        let operand = shifted_by(reg, kind, by);
        if self.target.is_thumb() { self.flatten(operand).into() } else { operand }
    }

    #[inline]
    pub fn imm(&self, constant: u32) -> Option<ModifiedImm> {
        if self.target.is_thumb1() {
            return u8::try_from(constant).ok().map(ModifiedImm::byte);
        }
        ModifiedImm::new(constant, self.target.isa())
    }

    /// `mask` as the constant of a `tst`. Thumb-1 has none at all, but most such masks become a shift.
    #[inline]
    pub fn tested_imm(&self, mask: u32) -> Option<ModifiedImm> {
        ModifiedImm::new(mask, self.target.isa())
    }

    /// `a op constant` as one instruction, if there is one. It sets the flags as `op` would.
    #[inline]
    pub fn with_immediate(&self, op: Op, a: Reg, constant: u32) -> Option<Inst> {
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
            Op::Orr if self.target.is_thumb2() => (Op::Orn, !constant),
            _ => return None,
        };
        self.imm(constant).map(|imm| binary(op, a, imm))
    }

    /// `a op constant`, with the constant in a register if it must be. It can set the flags.
    #[inline]
    pub fn with_constant(&mut self, op: Op, a: Reg, constant: u32) -> Inst {
        self.with_immediate(op, a, constant)
            .unwrap_or_else(|| binary(op, a, self.constant_reg(constant)))
    }

    /// The one instruction that makes a constant, if one does.
    pub fn move_immediate(&self, constant: u32) -> Option<Inst> {
        self.with_immediate(Op::Mov, Reg::NONE, constant).or_else(|| {
            let fits = constant <= 0xffff && self.has(Features::V6T2);
            fits.then(|| with_number(Op::Movw, Reg::NONE, constant))
        })
    }

    pub fn add_constant(&mut self, a: Reg, constant: u32) -> Inst {
        let negated = constant.wrapping_neg();
        match self.with_immediate(Op::Add, a, constant) {
            Some(inst) => inst,
            None if self.target.is_thumb2() && constant < 4096 => {
                with_number(Op::Addw, a, constant)
            }
            None if self.target.is_thumb2() && negated < 4096 => with_number(Op::Subw, a, negated),
            None => self
                .in_two_steps(Op::Add, a, constant)
                .or_else(|| self.in_two_steps(Op::Sub, a, negated))
                .unwrap_or_else(|| {
                    let cost = |bits| crate::machine::constant_cost(bits, &self.target);
                    match cost(negated) < cost(constant) {
                        true => binary(Op::Sub, a, self.constant_reg(negated)),
                        false => binary(Op::Add, a, self.constant_reg(constant)),
                    }
                }),
        }
    }

    /// Applies a constant as two immediates, if it would take two instructions to make.
    pub fn in_two_steps(&mut self, op: Op, a: Reg, constant: u32) -> Option<Inst> {
        if self.move_immediate(constant).is_some() {
            return None;
        }
        let low = if self.target.is_thumb1() && matches!(op, Op::Add | Op::Sub) {
            constant.min(255)
        } else {
            constant & 0xff << (constant.trailing_zeros() & 30)
        };
        let (first, second) = (self.imm(constant - low)?, self.imm(low)?);
        Some(binary(op, self.make(binary(op, a, first)), second))
    }

    /// A variable that holds `base + offset`, for a variable, a slot or `sp`.
    pub fn offset_reg(&mut self, base: Reg, offset: i32) -> Reg {
        let inst = match base.as_slot() {
            Some(slot) => return self.slot_address(slot, offset),
            None if base == Reg::SP => with_number(Op::SlotAddress, base, offset as u32),
            None if offset == 0 => return base,
            None => self.add_constant(base, offset as u32),
        };
        self.make(inst)
    }

    pub fn trap(&mut self) {
        self.emit(Inst::trap(&self.target));
    }
}

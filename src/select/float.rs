//! Scalar floating point, in VFP registers.
//!
//! A precision that the FPU lacks lives in core registers. Its arithmetic has become calls by now,
//! and only the operations on the sign bit are left.

use crate::ir::{self, Align, BinaryOp, CastOp, TernaryOp, Type, UnaryOp, Value};
use crate::machine::{Class, Cond, Inst, Op, Reg};
use crate::select::core::*;
use crate::target::Features;

const SIGN: u32 = 1 << 31;

family!(
    /// Scalar floating point.
    Floats, floats
);

impl Floats<'_, '_> {
    pub fn float_unary(&mut self, value: Value, op: UnaryOp, a: Value) {
        if self.is_in_core(value) {
            return match op {
                UnaryOp::FNeg => {
                    self.change_sign(value, a, |this, top| this.with_constant(Op::Eor, top, SIGN))
                }
                UnaryOp::FAbs => {
                    self.change_sign(value, a, |this, top| this.with_constant(Op::Bic, top, SIGN))
                }
                _ => self.not_legal(value),
            };
        }
        let result = self.def(value);
        let op = match op {
            UnaryOp::FNeg => match self.as_float_product(a) {
                Some((x, y)) => {
                    let inst = binary(Op::Vnmul, self.reg(x), self.reg(y));
                    return self.put(result, inst);
                }
                None => Op::Vneg,
            },
            UnaryOp::FAbs => Op::Vabs,
            UnaryOp::Sqrt => Op::Vsqrt,
            _ if !self.has(Features::FP_V8) => return self.not_legal(value),
            UnaryOp::Floor => Op::Vrintm,
            UnaryOp::Ceil => Op::Vrintp,
            UnaryOp::FTrunc => Op::Vrintz,
            UnaryOp::Round => Op::Vrinta,
            UnaryOp::RoundEven => Op::Vrintn,
            UnaryOp::Rint => Op::Vrintx,
            _ => Op::Vrintr,
        };
        let a = self.reg(a);
        self.put(result, unary(op, a));
    }

    /// Defines a float in core registers as `a`, with `change` made to the word that has the sign.
    fn change_sign(&mut self, value: Value, a: Value, change: impl FnOnce(&mut Self, Reg) -> Inst) {
        let top = self.sign_word(value);
        if top.is_high() {
            let (result, low) = (self.def(value), self.reg(a));
            self.put(result, copy(low));
        }
        let (result, a) = (self.def(top), self.reg(top.of(a)));
        let inst = change(self, a);
        self.put(result, inst);
    }

    fn sign_word(&self, value: Value) -> Word {
        if self.is_pair(self.source.ty(value)) { Word::high(value) } else { Word::low(value) }
    }

    pub fn float_binary(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) {
        let op = match op {
            BinaryOp::CopySign => return self.copy_sign(value, a, b),
            _ if self.is_in_core(value) => return self.not_legal(value),
            BinaryOp::FAdd | BinaryOp::FSub if self.accumulate_product(value, op, a, b) => return,
            BinaryOp::FAdd => Op::Vadd,
            BinaryOp::FSub => Op::Vsub,
            BinaryOp::FMul => Op::Vmul,
            BinaryOp::FDiv => Op::Vdiv,
            BinaryOp::MinNum if self.has(Features::FP_V8) => Op::Vminnm,
            BinaryOp::MaxNum if self.has(Features::FP_V8) => Op::Vmaxnm,
            _ => return self.not_legal(value),
        };
        let (result, a, b) = (self.def(value), self.reg(a), self.reg(b));
        self.put(result, binary(op, a, b));
    }

    fn copy_sign(&mut self, value: Value, a: Value, b: Value) {
        let words = self.core_words(b);
        let sign = words[self.source.ty(b).bits() as usize / 32 - 1];
        if self.is_in_core(value) {
            return self.change_sign(value, a, |this, top| {
                let (magnitude, sign) =
                    (this.make_imm(Op::Bic, top, SIGN), this.make_imm(Op::And, sign, SIGN));
                binary(Op::Orr, magnitude, sign)
            });
        }
        let (result, a) = (self.def(value), self.reg(a));
        self.put(result, unary(Op::Vabs, a));
        self.emit(binary(Op::Cmp, sign, byte(0)));
        self.put(result, unary(Op::Vneg, result).when(Cond::Mi));
    }

    fn as_float_product(&self, value: Value) -> Option<(Value, Value)> {
        match self.source[value] {
            ir::Inst::Binary { op: BinaryOp::FMul, a, b, .. } if self.is_sole_use(value) => {
                Some((a, b))
            }
            _ => None,
        }
    }

    /// `vmla` and its kin round the product, so they give just what two instructions would.
    fn accumulate_product(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> bool {
        let subtracts = op == BinaryOp::FSub;
        let (op, addend, (x, y)) = match (self.as_float_product(a), self.as_float_product(b)) {
            (_, Some(factors)) => (if subtracts { Op::Vmls } else { Op::Vmla }, a, factors),
            (Some(factors), _) => (if subtracts { Op::Vnmls } else { Op::Vmla }, b, factors),
            _ => return false,
        };
        self.accumulate_float(value, op, addend, x, y);
        true
    }

    fn accumulate_float(&mut self, value: Value, op: Op, addend: Value, a: Value, b: Value) {
        let (result, [addend, a, b]) = (self.def(value), [addend, a, b].map(|x| self.reg(x)));
        self.put(result, copy(addend));
        self.put(result, binary(op, a, b));
    }

    pub fn multiply_add(&mut self, value: Value, op: TernaryOp, a: Value, b: Value, c: Value) {
        let fuses = self.has(Features::VFP4);
        if self.is_in_core(value) || op == TernaryOp::Fma && !fuses {
            return self.not_legal(value);
        }
        let [(a, negates_a), (b, negates_b), (c, negates_c)] =
            [a, b, c].map(|x| match self.source[x] {
                ir::Inst::Unary { op: UnaryOp::FNeg, a, .. } if self.is_near(x) => (a, true),
                _ => (x, false),
            });
        let ops = if fuses {
            [[Op::Vfma, Op::Vfms], [Op::Vfnms, Op::Vfnma]]
        } else {
            [[Op::Vmla, Op::Vmls], [Op::Vnmls, Op::Vnmla]]
        };
        let op = ops[usize::from(negates_c)][usize::from(negates_a != negates_b)];
        self.accumulate_float(value, op, c, a, b);
    }

    /// A conversion from or to a float.
    pub fn convert(&mut self, value: Value, op: CastOp, a: Value) {
        let (from, to) = (self.source.ty(a), self.source.ty(value));
        if [from, to]
            .iter()
            .any(|&ty| ty == Type::I64 || ty.is_float() && self.class_of(ty) == Class::Core)
        {
            return self.not_legal(value);
        }
        let result = self.def(value);
        let inst = match op {
            CastOp::FloatExt | CastOp::FloatTrunc => unary(Op::Vcvt, self.reg(a)),
            CastOp::SignedToFloat | CastOp::UnsignedToFloat => {
                let signed = op == CastOp::SignedToFloat;
                let transfer = self.load_for_vfp(a).unwrap_or_else(|| {
                    unary(Op::VmovFromCore, self.integers().extended(a, signed))
                });
                let integer = self.make_of(Class::Single, transfer);
                unary(if signed { Op::VcvtFromSigned } else { Op::VcvtFromUnsigned }, integer)
            }
            // The instruction saturates at 32 bits, and gives 0 for a NaN.
            CastOp::FloatToSignedSat | CastOp::FloatToUnsignedSat if to != Type::I32 => {
                return self.not_legal(value);
            }
            _ => {
                let signed = matches!(op, CastOp::FloatToSigned | CastOp::FloatToSignedSat);
                let inst =
                    unary(if signed { Op::VcvtToSigned } else { Op::VcvtToUnsigned }, self.reg(a));
                unary(Op::VmovToCore, self.make_of(Class::Single, inst))
            }
        };
        self.put(result, inst);
    }

    /// A `vldr` in place of the load of a word just before, which only the FPU will read.
    fn load_for_vfp(&mut self, value: Value) -> Option<Inst> {
        let ir::Inst::Load { access, address, offset } = self.source[value] else { return None };
        let is_direct =
            access.is_plain() && access.align >= Align::WORD && self.source.ty(value) == Type::I32;
        (is_direct && self.earlier.last() == Some(&value) && self.is_sole_use(value))
            .then(|| self.addresses().access(Op::Vldr, address, offset, access))
    }

    /// A bit cast between core and VFP registers.
    pub fn reinterpret(&mut self, value: Value, a: Value) {
        let words = self.core_words(a);
        self.define_from_words(value, &words);
    }
}

//! Integers of odd widths. Each is worked on in whole limbs, after the unspecified bits at its top
//! have been given the values that the operation needs.

use super::Legalizer;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Case, Inst, IntCond, Type, UnaryOp, Value};
use crate::table::Run;

impl Legalizer<'_> {
    /// The type of all the bits in the parts of a `ty`.
    fn container(&self, ty: Type) -> Type {
        let layout = self.layout(ty);
        Type::int(layout.part.bits() * layout.count as u32)
    }

    /// The limbs of an integer, with the spare bits of the last one extended.
    pub(super) fn extended_limbs(&mut self, a: Value, signed: bool) -> Vec<Value> {
        let mut limbs = self.parts(a);
        let spare = self.container(self.ty(a)).bits() - self.ty(a).bits();
        let top = limbs.len() - 1;
        limbs[top] = if signed {
            let raised = self.with(Shl, limbs[top], spare);
            self.with(AShr, raised, spare)
        } else {
            self.with(And, limbs[top], self.ty(limbs[top]).mask() >> spare)
        };
        limbs
    }

    fn extended(&mut self, a: Value, signed: bool) -> Value {
        let limbs = self.extended_limbs(a, signed);
        self.whole(self.container(self.ty(a)), &limbs)
    }

    pub(super) fn change_width(&mut self, a: Value, ty: Type, signed: bool) -> Value {
        let layout = self.layout(ty);
        let grows = ty.bits() > self.ty(a).bits();
        let mut limbs = if grows { self.extended_limbs(a, signed) } else { self.parts(a) };
        limbs[0] = self.resize(limbs[0], layout.part, signed);
        if limbs.len() < layout.count {
            let fill = match signed {
                true => self.sign(limbs[limbs.len() - 1]),
                false => self.constant(layout.part, 0),
            };
            limbs.resize(layout.count, fill);
        }
        self.whole(ty, &limbs[..layout.count])
    }

    pub(super) fn integer_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let container = self.container(ty);
        let spare = container.bits() - ty.bits();
        if spare == 0 {
            return self.wide_binary(op, a, b);
        }
        let saturates = matches!(op, SAddSat | UAddSat | SSubSat | USubSat);
        let mut widen = |value, is_first| match (op, is_first) {
            (Shl | AShr, false) | (LShr | UDiv | URem | UMin | UMax, _) => {
                self.extended(value, false)
            }
            (AShr | SDiv | SRem | SMin | SMax, _) => self.extended(value, true),
            _ => {
                let value = self.view(value, container);
                if saturates { self.with(Shl, value, spare) } else { value }
            }
        };
        let (a, b) = (widen(a, true), widen(b, false));
        let result = self.binary(op, a, b);
        let result = if saturates { self.with(LShr, result, spare) } else { result };
        self.view(result, ty)
    }

    pub(super) fn integer_unary(&mut self, op: UnaryOp, a: Value) -> Value {
        let ty = self.ty(a);
        let container = self.container(ty);
        let spare = container.bits() - ty.bits();
        if spare == 0 {
            return self.wide_unary(op, a);
        }
        let a = match op {
            UnaryOp::SwapBytes | UnaryOp::ReverseBits => self.view(a, container),
            UnaryOp::TrailingZeros => {
                let stop = self.with_bits(container, ty.bits()..ty.bits() + 1);
                let a = self.view(a, container);
                self.binary(Or, a, stop)
            }
            _ => self.extended(a, op == UnaryOp::Abs),
        };
        let result = self.unary(op, a);
        let result = match op {
            UnaryOp::SwapBytes | UnaryOp::ReverseBits => self.with(LShr, result, spare),
            UnaryOp::LeadingZeros => self.with(Sub, result, spare),
            _ => result,
        };
        self.view(result, ty)
    }

    pub(super) fn integer_compare(&mut self, cond: IntCond, a: Value, b: Value) -> Value {
        let a = self.extended_limbs(a, cond.is_signed());
        let b = self.extended_limbs(b, cond.is_signed());
        if let ([a], [b]) = (&a[..], &b[..]) {
            return self.compare(cond, *a, *b);
        }
        self.wide_compare(cond, &a, &b)
    }

    /// A wide value first finds the number of its case.
    pub(super) fn switch(&mut self, value: Value, cases: Run<Case>) -> Value {
        let is_wide = self.ty(value).bits() > 64;
        let mut chosen =
            if is_wide { self.constant(Type::I32, 0) } else { self.extended(value, false) };
        for (number, at) in cases.range().enumerate().skip(1) {
            let key = self.function.cases[at].key;
            self.function.cases[at].key = if is_wide {
                let number = self.constant(Type::I32, number as u64);
                let matches = self.compare(IntCond::Eq, value, key);
                chosen = self.select(matches, number, chosen);
                number
            } else {
                self.extended(key, false)
            };
        }
        self.function.push(Inst::Switch { value: chosen, cases }, Type::VOID)
    }
}

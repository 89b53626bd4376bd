//! Operations on basic integers that Thumb-1 and ARMv4T have no instructions for.

use super::Legalizer;
use crate::ir::{BinaryOp, Flags, IntCond, Libcall, Type, UnaryOp, Value};

impl Legalizer<'_> {
    /// `op` is `LeadingZeros` or `TrailingZeros`.
    pub(super) fn count_zeros_by_helper(&mut self, op: UnaryOp, flags: Flags, a: Value) -> Value {
        let (ty, is_leading) = (self.ty(a), op == UnaryOp::LeadingZeros);
        let (operand, helper) = match (ty == Type::I64, is_leading) {
            (false, true) => (Type::I32, Libcall::Clz32),
            (false, false) => (Type::I32, Libcall::Ctz32),
            (true, true) => (Type::I64, Libcall::Clz64),
            (true, false) => (Type::I64, Libcall::Ctz64),
        };
        let widened = self.fit(a, operand);
        let mut count = self.libcall(helper, &[widened], Type::I32);
        if is_leading {
            count = self.with(BinaryOp::Sub, count, operand.bits() - ty.bits());
        }
        if !flags.has(Flags::NONZERO) {
            let is_zero = self.compare_with(IntCond::Eq, a, 0u32);
            let width = self.constant(Type::I32, ty.bits().into());
            count = self.select(is_zero, width, count);
        }
        self.fit(count, ty)
    }

    /// `op` is a long shift, or saturates.
    pub(super) fn lacking_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let helper = match op {
            BinaryOp::Shl => Libcall::Llsl,
            BinaryOp::LShr => Libcall::Llsr,
            BinaryOp::AShr => Libcall::Lasr,
            _ => return self.saturating(op, a, b),
        };
        let amount = self.fit(b, Type::I32);
        self.libcall(helper, &[a, amount], Type::I64)
    }
}

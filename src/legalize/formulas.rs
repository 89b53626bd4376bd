//! Integer operations in terms of simpler ones, at any width, for scalars and vectors alike.

use super::{Legalizer, rules};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Inst, IntCond, OverflowOp, TernaryOp, Type, Value};

impl Legalizer<'_> {
    /// The result, and whether it overflowed.
    pub(super) fn overflow(&mut self, op: OverflowOp, a: Value, b: Value) -> [Value; 2] {
        let (inst, ty) = (Inst::Overflow { op, a, b }, self.ty(a));
        if rules::is_legal(self.function, &inst, ty) {
            let result = self.function.push_with_results(inst, &[ty, Type::I1]);
            return [result, result.nth(1)];
        }
        let is_sum = matches!(op, OverflowOp::SAdd | OverflowOp::UAdd);
        if matches!(op, OverflowOp::SMul | OverflowOp::UMul) {
            return self.checked_product(a, b, op == OverflowOp::SMul);
        }
        let result = self.binary(if is_sum { Add } else { Sub }, a, b);
        let overflowed = match op {
            OverflowOp::UAdd => self.compare(IntCond::Ult, result, a),
            OverflowOp::USub => self.compare(IntCond::Ult, a, b),
            _ => {
                let sign_changed = self.binary(Xor, result, a);
                let should_not = self.binary(Xor, if is_sum { result } else { a }, b);
                let both = self.binary(And, sign_changed, should_not);
                self.compare_with(IntCond::Slt, both, 0u32)
            }
        };
        [result, overflowed]
    }

    fn checked_product(&mut self, a: Value, b: Value, signed: bool) -> [Value; 2] {
        let ty = self.ty(a);
        if 2 * ty.lane_bits() > Type::MAX_BITS {
            let result = self.refuse(format_args!("a checked product of {ty:?}"), ty);
            return [result, self.undef(ty.with_lane(Type::I1))];
        }
        let double = ty.with_lane(Type::int(2 * ty.lane_bits()));
        let (a, b) = (self.resize(a, double, signed), self.resize(b, double, signed));
        let exact = self.binary(Mul, a, b);
        let result = self.fit(exact, ty);
        let kept = self.resize(result, double, signed);
        [result, self.compare(IntCond::Ne, kept, exact)]
    }

    pub(super) fn saturating(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let checked = match op {
            SAddSat => OverflowOp::SAdd,
            SSubSat => OverflowOp::SSub,
            UAddSat => OverflowOp::UAdd,
            _ => OverflowOp::USub,
        };
        let [wrapped, overflowed] = self.overflow(checked, a, b);
        let limit = match op {
            UAddSat => self.all_ones(ty),
            USubSat => self.constant(ty, 0),
            _ => {
                let (sign, top) = (self.sign(wrapped), self.sign_bit(ty));
                self.binary(Xor, sign, top)
            }
        };
        self.select(overflowed, limit, wrapped)
    }

    pub(super) fn min_or_max(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let cond = match op {
            SMin => IntCond::Slt,
            SMax => IntCond::Sgt,
            UMin => IntCond::Ult,
            _ => IntCond::Ugt,
        };
        let a_wins = self.compare(cond, a, b);
        self.select(a_wins, a, b)
    }

    pub(super) fn absolute(&mut self, a: Value) -> Value {
        let sign = self.sign(a);
        self.with_sign(a, sign)
    }

    pub(super) fn funnel_shift(&mut self, op: TernaryOp, a: Value, b: Value, by: Value) -> Value {
        let ty = self.ty(a);
        let bits = ty.lane_bits();
        let leftwards = op == TernaryOp::FunnelLeft;
        let (high, low) = if let Some(by) = self.function.as_constant(by) {
            let by = (by % u64::from(bits)) as u32;
            if by == 0 {
                return if leftwards { a } else { b };
            }
            let left = if leftwards { by } else { bits - by };
            (self.with(Shl, a, left), self.with(LShr, b, bits - left))
        } else {
            let by = match bits.is_power_of_two() {
                true => self.with(And, by, bits - 1),
                false => self.with(URem, by, bits),
            };
            // The other operand moves in two steps, so that neither is by the whole width.
            let most = self.constant(ty, u64::from(bits - 1));
            let rest = self.binary(Sub, most, by);
            if leftwards {
                let b = self.with(LShr, b, 1u32);
                (self.binary(Shl, a, by), self.binary(LShr, b, rest))
            } else {
                let a = self.with(Shl, a, 1u32);
                (self.binary(Shl, a, rest), self.binary(LShr, b, by))
            }
        };
        self.binary(Or, high, low)
    }
}

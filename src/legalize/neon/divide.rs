//! Division of a vector by one constant, by multiplication (Granlund and Montgomery, 1994).

use super::super::Legalizer;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Type, Value};

impl Legalizer<'_> {
    pub(super) fn divide_in_neon(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let (ty, divisor) = (self.ty(a), self.function.as_constant(b)?);
        let signed = matches!(op, SDiv | SRem);
        let is_negative = signed && ty.signed(divisor) < 0;
        let size = if is_negative { ty.signed(divisor).unsigned_abs() } else { divisor };
        if size < 2 || ty.lane_bits() == 64 && !size.is_power_of_two() {
            return None;
        }
        let mut quotient =
            if signed { self.signed_quotient(a, size) } else { self.unsigned_quotient(a, size) };
        if is_negative {
            let zero = self.constant(ty, 0);
            quotient = self.binary(Sub, zero, quotient);
        }
        if matches!(op, SDiv | UDiv) {
            return Some(quotient);
        }
        let multiple = self.binary(Mul, quotient, b);
        Some(self.binary(Sub, a, multiple))
    }

    /// The upper half of `a * factor`.
    fn high_product(&mut self, a: Value, factor: u64, signed: bool) -> Value {
        let ty = self.ty(a);
        let (wide, factor) =
            (ty.with_lane(Type::int(2 * ty.lane_bits())), self.constant(ty, factor));
        let [a, factor] = [a, factor].map(|value| self.resize(value, wide, signed));
        let product = self.binary(Mul, a, factor);
        let high = self.with(LShr, product, ty.lane_bits());
        self.fit(high, ty)
    }

    fn unsigned_quotient(&mut self, a: Value, divisor: u64) -> Value {
        let (bits, log) = (self.ty(a).lane_bits(), divisor.ilog2());
        if divisor.is_power_of_two() {
            return self.with(LShr, a, log);
        }
        let factor = (1u64 << (bits + log)) / divisor + 1;
        if factor * divisor - (1 << (bits + log)) <= 1 << log {
            let high = self.high_product(a, factor, false);
            return self.with(LShr, high, log);
        }
        // The factor needs one more bit, which stands for adding `a` itself.
        let factor = (1u128 << (bits + log + 1)) / u128::from(divisor) + 1;
        let high = self.high_product(a, factor as u64, false);
        let gap = self.binary(Sub, a, high);
        let half_gap = self.with(LShr, gap, 1u32);
        let mean = self.binary(Add, high, half_gap);
        self.with(LShr, mean, log)
    }

    fn signed_quotient(&mut self, a: Value, divisor: u64) -> Value {
        let (bits, log) = (self.ty(a).lane_bits(), divisor.ilog2());
        if divisor.is_power_of_two() {
            let sign = if log == 1 { a } else { self.sign(a) };
            let bias = self.with(LShr, sign, bits - log);
            let biased = self.binary(Add, a, bias);
            return self.with(AShr, biased, log);
        }
        // The factor's top bit is set, so as a signed number it is short by one `a`.
        let high = self.high_product(a, (1u64 << (bits + log)) / divisor + 1, true);
        let high = self.binary(Add, high, a);
        let (floor, is_negative) = (self.with(AShr, high, log), self.with(LShr, a, bits - 1));
        self.binary(Add, floor, is_negative)
    }
}

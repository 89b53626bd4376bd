//! Conversions between scalars that the target lacks.

use super::float::is_half;
use super::{Legalizer, rules};
use crate::ir::BinaryOp::*;
use crate::ir::{
    ArmOp, CastOp, FloatCond, Inst, IntCond, Intrinsic, Libcall, Precision, Type, UnaryOp, Value,
};

/// The fields of a single, double or quad.
#[derive(Clone, Copy)]
struct Format {
    fraction_bits: u32,
    bias: u32,
}

impl Format {
    fn of(ty: Type) -> Self {
        let (fraction_bits, bias) =
            [(23, 127), (52, 1023), (112, 16383)][Precision::of(ty) as usize];
        Self { fraction_bits, bias }
    }
}

impl Legalizer<'_> {
    pub(super) fn convert(&mut self, op: CastOp, a: Value, ty: Type) -> Value {
        use CastOp::*;
        match op {
            Trunc | ZExt | SExt => self.change_width(a, ty, op == SExt),
            FloatExt => self.extend_float(a, ty),
            FloatTrunc => self.truncate_float(a, ty),
            SignedToFloat | UnsignedToFloat => self.int_to_float(a, ty, op == SignedToFloat),
            FloatToSigned | FloatToUnsigned => self.float_to_int(a, ty, op == FloatToSigned),
            FloatToSignedSat | FloatToUnsignedSat => self.saturate(a, ty, op == FloatToSignedSat),
            Bits => self.reinterpret(a, ty),
        }
    }

    /// Between a single and the bits of a half, by the instruction or else by the helper.
    fn convert_half(&mut self, op: ArmOp, helper: Libcall, a: Value, ty: Type) -> Value {
        if !self.target.has(crate::target::Features::FP16) {
            return self.libcall(helper, &[a], ty);
        }
        let a = self.cast(CastOp::Bits, a, Type::F32);
        let inst = Inst::Intrinsic { op: Intrinsic::Arm(op), args: self.function.lists.add([a]) };
        let result = self.function.push(inst, Type::F32);
        self.cast(CastOp::Bits, result, ty)
    }

    fn extend_float(&mut self, a: Value, ty: Type) -> Value {
        let helper = match (self.ty(a), ty) {
            (from, _) if is_half(from) => {
                let bits = self.bits_of(a);
                let bits = self.fit(bits, Type::I32);
                let single = if from == Type::F16 {
                    self.convert_half(ArmOp::VcvtFromHalf, Libcall::HalfToSingle, bits, Type::F32)
                } else {
                    let bits = self.with(Shl, bits, 16u32);
                    self.cast(CastOp::Bits, bits, Type::F32)
                };
                return self.cast(CastOp::FloatExt, single, ty);
            }
            (_, Type::F64) => Libcall::SingleToDouble,
            (Type::F32, _) => Libcall::SingleToQuad,
            _ => Libcall::DoubleToQuad,
        };
        self.libcall(helper, &[a], ty)
    }

    fn truncate_float(&mut self, a: Value, ty: Type) -> Value {
        let helper = match (self.ty(a), ty) {
            _ if is_half(ty) => {
                let single = self.round_to_odd(a);
                let bits = match ty {
                    Type::F16 => self.convert_half(
                        ArmOp::VcvtToHalf,
                        Libcall::SingleToHalf,
                        single,
                        Type::I32,
                    ),
                    _ => self.round_to_brain_float(single),
                };
                let bits = self.fit(bits, Type::I16);
                return self.cast(CastOp::Bits, bits, ty);
            }
            (Type::F64, _) => Libcall::DoubleToSingle,
            (_, Type::F32) => Libcall::QuadToSingle,
            _ => Libcall::QuadToDouble,
        };
        self.libcall(helper, &[a], ty)
    }

    /// The single that equals `a`, or else its odd neighbour. That rounds to a half as `a` would.
    fn round_to_odd(&mut self, a: Value) -> Value {
        if self.ty(a) == Type::F32 {
            return a;
        }
        let nearest = self.cast(CastOp::FloatTrunc, a, Type::F32);
        let back = self.cast(CastOp::FloatExt, nearest, self.ty(a));
        let [exact, rounded] = [a, back].map(|value| self.unary(UnaryOp::FAbs, value));
        let [went_up, is_inexact] =
            [FloatCond::Ogt, FloatCond::One].map(|cond| self.float_compare(cond, rounded, exact));
        self.odd_neighbour(nearest, went_up, is_inexact)
    }

    /// What rounding to odd would have given in place of `nearest`, whose magnitude `went_up` or not.
    pub(super) fn odd_neighbour(
        &mut self,
        nearest: Value,
        went_up: Value,
        is_inexact: Value,
    ) -> Value {
        let bits = self.bits_of(nearest);
        let [went_up, is_inexact] = [went_up, is_inexact].map(|bit| self.fit(bit, self.ty(bits)));
        let truncated = self.binary(Sub, bits, went_up);
        let odd = self.binary(Or, truncated, is_inexact);
        self.cast(CastOp::Bits, odd, self.ty(nearest))
    }

    /// The upper half of a single, rounded to even.
    fn round_to_brain_float(&mut self, single: Value) -> Value {
        let bits = self.bits_of(single);
        let upper = self.with(LShr, bits, 16u32);
        let odd = self.with(And, upper, 1u32);
        let nudge = self.with(Add, odd, 0x7fffu32);
        let sum = self.binary(Add, bits, nudge);
        let (rounded, quiet) = (self.with(LShr, sum, 16u32), self.with(Or, upper, 0x40u32));
        let magnitude = self.with(And, bits, 0x7fff_ffffu32);
        let is_nan = self.compare_with(IntCond::Ugt, magnitude, 0x7f80_0000u32);
        self.select(is_nan, quiet, rounded)
    }

    fn int_to_float(&mut self, a: Value, ty: Type, signed: bool) -> Value {
        let op = if signed { CastOp::SignedToFloat } else { CastOp::UnsignedToFloat };
        let from = self.ty(a);
        if is_half(ty) {
            // Rounding twice is harmless only if the first step is exact, overflows or is sticky.
            let between = match ty {
                Type::F16 => self.cast(op, a, Type::F32),
                _ if from.bits() <= 32 => self.cast(op, a, Type::F64),
                _ => self.wide_to_float(a, signed, Type::I32, Type::F64),
            };
            return self.cast(CastOp::FloatTrunc, between, ty);
        }
        let family = match (from, signed) {
            (Type::I32, true) => Libcall::I32ToFloat,
            (Type::I32, false) => Libcall::U32ToFloat,
            (Type::I64, true) => Libcall::I64ToFloat,
            (Type::I64, false) => Libcall::U64ToFloat,
            _ if from.bits() < 64 => {
                let a =
                    self.resize(a, if from.bits() < 32 { Type::I32 } else { Type::I64 }, signed);
                return self.cast(op, a, ty);
            }
            _ => {
                let window = if ty == Type::F128 { Type::I128 } else { Type::I64 };
                return self.wide_to_float(a, signed, window, ty);
            }
        };
        self.libcall(family(Precision::of(ty)), &[a], ty)
    }

    /// Converts a `window` of leading bits, with the last set if any below it is, and scales that.
    fn wide_to_float(&mut self, a: Value, signed: bool, window: Type, ty: Type) -> Value {
        if signed {
            let magnitude = self.absolute(a);
            let positive = self.wide_to_float(magnitude, false, window, ty);
            let negative = self.unary(UnaryOp::FNeg, positive);
            let is_negative = self.compare_with(IntCond::Slt, a, 0u32);
            return self.select(is_negative, negative, positive);
        }
        let wide = Type::int(self.ty(a).bits().max(window.bits()));
        let a = self.fit(a, wide);
        let zeros = self.unary(UnaryOp::LeadingZeros, a);
        let zeros = self.fit(zeros, Type::I32);
        let most = self.constant(Type::I32, (wide.bits() - window.bits()).into());
        let dropped = self.binary(USubSat, most, zeros);
        let by = self.fit(dropped, wide);
        let leading = self.binary(LShr, a, by);
        let kept = self.binary(Shl, leading, by);
        let is_inexact = self.compare(IntCond::Ne, kept, a);
        let [leading, sticky] = [leading, is_inexact].map(|value| self.fit(value, window));
        let leading = self.binary(Or, leading, sticky);
        let limbs = self.parts(leading);
        let mut result = self.cast(CastOp::UnsignedToFloat, limbs[0], ty);
        if let Some(&high) = limbs.get(1) {
            let high = self.cast(CastOp::UnsignedToFloat, high, ty);
            let exponent = self.constant(Type::I32, 64);
            let scale = self.power_of_two(exponent, ty);
            let high = self.binary(FMul, high, scale);
            result = self.binary(FAdd, high, result);
        }
        let exponent = self.with(UMin, dropped, Format::of(ty).bias);
        let scale = self.power_of_two(exponent, ty);
        self.binary(FMul, result, scale)
    }

    fn power_of_two(&mut self, exponent: Value, ty: Type) -> Value {
        let format = Format::of(ty);
        let biased = self.with(Add, exponent, format.bias);
        let biased = self.fit(biased, Type::int(ty.bits()));
        let bits = self.with(Shl, biased, format.fraction_bits);
        self.cast(CastOp::Bits, bits, ty)
    }

    fn float_to_int(&mut self, a: Value, ty: Type, signed: bool) -> Value {
        let op = if signed { CastOp::FloatToSigned } else { CastOp::FloatToUnsigned };
        let from = self.ty(a);
        let family = match (ty, signed) {
            _ if is_half(from) => {
                let a = self.computable(a);
                return self.cast(op, a, ty);
            }
            (Type::I32, true) => Libcall::FloatToI32,
            (Type::I32, false) => Libcall::FloatToU32,
            (Type::I64, true) => Libcall::FloatToI64,
            (Type::I64, false) => Libcall::FloatToU64,
            _ if ty.bits() < 64 => {
                let result = self.cast(op, a, if ty.bits() < 32 { Type::I32 } else { Type::I64 });
                return self.fit(result, ty);
            }
            _ => return self.float_to_wide(a, ty),
        };
        self.libcall(family(Precision::of(from)), &[a], ty)
    }

    fn float_to_wide(&mut self, a: Value, ty: Type) -> Value {
        let Format { fraction_bits, bias } = Format::of(self.ty(a));
        let bits = self.bits_of(a);
        let raw = self.ty(bits);
        let wide = Type::int(ty.bits().max(raw.bits()));
        let exponent = self.with(LShr, bits, fraction_bits);
        let exponent = self.fit(exponent, Type::I32);
        let exponent = self.with(And, exponent, 2 * bias + 1);
        let fraction = self.with_bits(raw, 0..fraction_bits);
        let one = self.with_bits(raw, fraction_bits..fraction_bits + 1);
        let fraction = self.binary(And, bits, fraction);
        let significand = self.binary(Or, fraction, one);

        // At this exponent the significand is the integer. One of the two shifts is by zero.
        let level = self.constant(Type::I32, (bias + fraction_bits).into());
        let down = self.binary(USubSat, level, exponent);
        let down = self.with(UMin, down, fraction_bits + 1);
        let up = self.binary(USubSat, exponent, level);
        let (down, up) = (self.fit(down, raw), self.fit(up, wide));
        let whole = self.binary(LShr, significand, down);
        let whole = self.fit(whole, wide);
        let magnitude = self.binary(Shl, whole, up);
        let sign = self.sign(bits);
        let (magnitude, sign) = (self.fit(magnitude, ty), self.resize(sign, ty, true));
        self.with_sign(magnitude, sign)
    }

    /// The nearest value to `a` that fits in `bits` bits.
    pub(super) fn clamp(&mut self, a: Value, bits: u32, signed: bool) -> Value {
        let ty = self.ty(a);
        let most = self.with_bits(ty, 0..bits - u32::from(signed));
        let capped = self.binary(if signed { SMin } else { UMin }, a, most);
        if !signed {
            return capped;
        }
        let least = self.with_bits(ty, bits - 1..ty.lane_bits());
        self.binary(SMax, capped, least)
    }

    fn saturate(&mut self, a: Value, ty: Type, signed: bool) -> Value {
        let a = self.computable(a);
        let from = self.ty(a);
        if ty.bits() <= 32 && rules::has_fpu_for(&self.target, from) {
            let op = if signed { CastOp::FloatToSignedSat } else { CastOp::FloatToUnsignedSat };
            let word = self.cast(op, a, Type::I32);
            let clamped = if ty == Type::I32 { word } else { self.clamp(word, ty.bits(), signed) };
            return self.fit(clamped, ty);
        }
        let op = if signed { CastOp::FloatToSigned } else { CastOp::FloatToUnsigned };
        let converted = self.cast(op, a, ty);
        let value_bits = ty.bits() - u32::from(signed);
        // Past the largest exponent, the limit is infinity.
        let exponent = self.constant(Type::I32, value_bits.min(Format::of(from).bias + 1).into());
        let limit = self.power_of_two(exponent, from);
        let (most, zero) = (self.with_bits(ty, 0..value_bits), self.constant(ty, 0));
        let is_high = self.float_compare(FloatCond::Oge, a, limit);
        let result = self.select(is_high, most, converted);
        if !signed {
            let nought = self.constant(from, 0);
            let is_low = self.float_compare(FloatCond::Ult, a, nought);
            return self.select(is_low, zero, result);
        }
        let (limit, least) = (self.unary(UnaryOp::FNeg, limit), self.sign_bit(ty));
        let is_low = self.float_compare(FloatCond::Ole, a, limit);
        let result = self.select(is_low, least, result);
        let is_nan = self.float_compare(FloatCond::Uno, a, a);
        self.select(is_nan, zero, result)
    }
}

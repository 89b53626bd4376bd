//! Floating-point arithmetic that the FPU lacks. Halves are computed as singles, which have
//! enough bits that rounding twice does no harm; the rest is calls.

use super::{Legalizer, rules};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{
    CastOp, Flags, FloatCond, Inst, IntCond, Libcall, MathFunction, Precision, TernaryOp, Type,
    UnaryOp, Value,
};

pub fn is_half(ty: Type) -> bool {
    ty == Type::F16 || ty == Type::BF16
}

impl Legalizer<'_> {
    /// A half as a single, and anything else as it is.
    pub(super) fn computable(&mut self, a: Value) -> Value {
        if is_half(self.ty(a)) { self.cast(CastOp::FloatExt, a, Type::F32) } else { a }
    }

    /// Calls one of a family of helpers, whose result is like its first argument.
    fn float_call(&mut self, family: fn(Precision) -> Libcall, args: &[Value]) -> Value {
        let ty = self.ty(args[0]);
        self.libcall(family(Precision::of(ty)), args, ty)
    }

    fn magnitude_bits(&mut self, a: Value) -> Value {
        let bits = self.bits_of(a);
        let mask = self.with_bits(self.ty(bits), 0..self.ty(bits).bits() - 1);
        self.binary(And, bits, mask)
    }

    pub(super) fn float_unary(&mut self, op: UnaryOp, a: Value) -> Value {
        let ty = self.ty(a);
        let family = match op {
            UnaryOp::FNeg => {
                let (bits, sign) = (self.bits_of(a), self.sign_bit(Type::int(ty.bits())));
                let bits = self.binary(Xor, bits, sign);
                return self.cast(CastOp::Bits, bits, ty);
            }
            UnaryOp::FAbs => {
                let bits = self.magnitude_bits(a);
                return self.cast(CastOp::Bits, bits, ty);
            }
            _ if is_half(ty) => {
                let a = self.computable(a);
                let result = self.unary(op, a);
                return self.cast(CastOp::FloatTrunc, result, ty);
            }
            // Any arithmetic quiets a NaN, and this changes no other number.
            UnaryOp::Canonicalize => {
                let exponent_bits = match ty {
                    Type::F32 => 8,
                    Type::F64 => 11,
                    _ => 15,
                };
                let one = self.with_bits(ty, ty.bits() - 1 - exponent_bits..ty.bits() - 2);
                return self.binary(FMul, a, one);
            }
            UnaryOp::Floor => Libcall::Floor,
            UnaryOp::Ceil => Libcall::Ceil,
            UnaryOp::FTrunc => Libcall::Trunc,
            UnaryOp::Round => Libcall::Round,
            UnaryOp::RoundEven => Libcall::RoundEven,
            UnaryOp::Rint => Libcall::Rint,
            UnaryOp::NearbyInt => Libcall::NearbyInt,
            _ => Libcall::Sqrt,
        };
        self.float_call(family, &[a])
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, flags: Flags, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let family = match op {
            CopySign => {
                let (magnitude, b) = (self.magnitude_bits(a), self.bits_of(b));
                let top = self.sign_bit(self.ty(b));
                let sign = self.binary(And, b, top);
                let bits = self.binary(Or, magnitude, sign);
                return self.cast(CastOp::Bits, bits, ty);
            }
            _ if is_half(ty) => {
                let (a, b) = (self.computable(a), self.computable(b));
                let result = self.emit(Inst::Binary { op, flags, a, b }, Type::F32);
                return self.cast(CastOp::FloatTrunc, result, ty);
            }
            Minimum | Maximum => return self.float_extreme(op, flags, a, b),
            MinNum | MaxNum if rules::has_fpu_for(&self.target, ty) => {
                return self.float_extreme(op, flags, a, b);
            }
            MinNum => Libcall::Fmin,
            MaxNum => Libcall::Fmax,
            FAdd => Libcall::FloatAdd,
            FSub => Libcall::FloatSub,
            FMul => Libcall::FloatMul,
            FDiv => Libcall::FloatDiv,
            _ => Libcall::Fmod,
        };
        self.float_call(family, &[a, b])
    }

    fn float_extreme(&mut self, op: BinaryOp, flags: Flags, a: Value, b: Value) -> Value {
        let is_min = matches!(op, MinNum | Minimum);
        let a_wins = self.float_compare(if is_min { FloatCond::Olt } else { FloatCond::Ogt }, a, b);
        let mut result = self.select(a_wins, a, b);
        let nan_wins = matches!(op, Minimum | Maximum);
        if nan_wins && !flags.has(Flags::NO_SIGNED_ZEROS) {
            // Equal operands differ at most in the sign of a zero.
            let (a_bits, b_bits) = (self.bits_of(a), self.bits_of(b));
            let merged = self.binary(if is_min { Or } else { And }, a_bits, b_bits);
            let merged = self.cast(CastOp::Bits, merged, self.ty(a));
            let is_tie = self.float_compare(FloatCond::Oeq, a, b);
            result = self.select(is_tie, merged, result);
        }
        // A NaN has made it `b` so far.
        let deciding = if nan_wins { a } else { b };
        if !flags.has(Flags::NO_NANS) {
            let is_nan = self.float_compare(FloatCond::Uno, deciding, deciding);
            result = self.select(is_nan, a, result);
        }
        result
    }

    pub(super) fn multiply_add(&mut self, op: TernaryOp, a: Value, b: Value, c: Value) -> Value {
        let ty = self.ty(a);
        if op == TernaryOp::Fma && !is_half(ty) {
            return self.float_call(Libcall::Fma, &[a, b, c]);
        }
        // The product of two halves is exact as a double.
        let working = if op == TernaryOp::Fma { Type::F64 } else { ty };
        let [a, b, c] = [a, b, c].map(|value| self.cast(CastOp::FloatExt, value, working));
        let product = self.binary(FMul, a, b);
        // A `bfloat` has such range that the sum can lose the term that breaks a tie.
        let sum = match (op, ty) {
            (TernaryOp::Fma, Type::BF16) => self.sum_rounded_to_odd(product, c),
            _ => self.binary(FAdd, product, c),
        };
        self.cast(CastOp::FloatTrunc, sum, ty)
    }

    /// The error of the sum is found exactly, by Knuth's TwoSum.
    fn sum_rounded_to_odd(&mut self, a: Value, b: Value) -> Value {
        let sum = self.binary(FAdd, a, b);
        let b_kept = self.binary(FSub, sum, a);
        let a_kept = self.binary(FSub, sum, b_kept);
        let (a_lost, b_lost) = (self.binary(FSub, a, a_kept), self.binary(FSub, b, b_kept));
        let error = self.binary(FAdd, a_lost, b_lost);
        let (outwards, zero) = (self.binary(FMul, error, sum), self.constant(self.ty(a), 0));
        let [went_up, is_inexact] =
            [FloatCond::Olt, FloatCond::One].map(|cond| self.float_compare(cond, outwards, zero));
        self.odd_neighbour(sum, went_up, is_inexact)
    }

    pub(super) fn expand_float_compare(&mut self, cond: FloatCond, a: Value, b: Value) -> Value {
        use FloatCond::*;
        let ty = self.ty(a);
        if is_half(ty) {
            let (a, b) = (self.computable(a), self.computable(b));
            return self.float_compare(cond, a, b);
        }
        let is_inverted = matches!(cond, Ord | Ugt | Uge | Ult | Ule | Une);
        let (family, quad_test): (fn(Precision) -> Libcall, _) = match cond {
            False | True => return self.constant(Type::I1, u64::from(cond == True)),
            One | Ueq => {
                let [either, or] = if cond == One { [Olt, Ogt] } else { [Oeq, Uno] };
                let (either, or) = (self.float_compare(either, a, b), self.float_compare(or, a, b));
                return self.binary(Or, either, or);
            }
            Oeq | Une => (Libcall::FloatEq, IntCond::Eq),
            Olt | Uge => (Libcall::FloatLt, IntCond::Slt),
            Ole | Ugt => (Libcall::FloatLe, IntCond::Sle),
            Ogt | Ule => (Libcall::FloatGt, IntCond::Sgt),
            Oge | Ult => (Libcall::FloatGe, IntCond::Sge),
            Uno | Ord => (Libcall::FloatUnordered, IntCond::Ne),
        };
        let answer = self.libcall(family(Precision::of(ty)), &[a, b], Type::I32);
        let test = if ty == Type::F128 { quad_test } else { IntCond::Ne };
        self.compare_with(if is_inverted { test.inverse() } else { test }, answer, 0u32)
    }

    pub(super) fn math(&mut self, op: MathFunction, args: &[Value], types: &[Type]) -> Vec<Value> {
        if types[0].is_vector() {
            let lane_types: Vec<_> = types.iter().map(|ty| ty.lane()).collect();
            let lane = |n| {
                let args: Vec<_> = args.iter().map(|&arg| self.lane_or_scalar(arg, n)).collect();
                self.math(op, &args, &lane_types)
            };
            let lanes: Vec<_> = (0..types[0].lanes()).map(lane).collect();
            let result = |(n, &ty): (usize, &Type)| {
                self.vector_of(ty, &lanes.iter().map(|results| results[n]).collect::<Vec<_>>())
            };
            return types.iter().enumerate().map(result).collect();
        }
        let mut args: Vec<_> = args.iter().map(|&arg| self.argument_for_libm(arg)).collect();
        let ty = self.ty(args[0]);
        let returned = match types[0].bits() {
            _ if types[0].is_float() => ty,
            ..=32 => Type::I32,
            _ => Type::I64,
        };
        let helper = math_helper(op, Precision::of(ty), returned);
        // A second result comes back through a pointer.
        let second = types.get(1).map(|second| if second.is_float() { ty } else { Type::I32 });
        let second = second.map(|ty| (self.temporary(ty), ty));
        args.extend(second.map(|((address, _), _)| address));
        let mut results = vec![self.libcall(helper, &args, returned)];
        results.extend(second.map(|((address, access), ty)| self.load(access, address, 0, ty)));
        let narrow = |(result, &ty): (Value, &Type)| match ty.is_float() {
            true => self.cast(CastOp::FloatTrunc, result, ty),
            false => self.resize(result, ty, true),
        };
        results.into_iter().zip(types).map(narrow).collect()
    }

    fn argument_for_libm(&mut self, mut arg: Value) -> Value {
        if self.ty(arg).is_float() {
            return self.computable(arg);
        }
        if self.ty(arg).bits() > 32 {
            arg = self.clamp(arg, 32, true);
        }
        self.resize(arg, Type::I32, true)
    }
}

fn math_helper(op: MathFunction, precision: Precision, result: Type) -> Libcall {
    use MathFunction::*;
    let family = match op {
        Sin => Libcall::Sin,
        Cos => Libcall::Cos,
        Tan => Libcall::Tan,
        Asin => Libcall::Asin,
        Acos => Libcall::Acos,
        Atan => Libcall::Atan,
        Atan2 => Libcall::Atan2,
        Sinh => Libcall::Sinh,
        Cosh => Libcall::Cosh,
        Tanh => Libcall::Tanh,
        Exp => Libcall::Exp,
        Exp2 => Libcall::Exp2,
        Exp10 => Libcall::Exp10,
        Log => Libcall::Log,
        Log2 => Libcall::Log2,
        Log10 => Libcall::Log10,
        Pow => Libcall::Pow,
        Ldexp => Libcall::Ldexp,
        Frexp => Libcall::Frexp,
        Modf => Libcall::Modf,
        Lround if result == Type::I64 => Libcall::Llround,
        Lround => Libcall::Lround,
        Lrint if result == Type::I64 => Libcall::Llrint,
        Lrint => Libcall::Lrint,
        Powi => {
            return [Libcall::PowiSingle, Libcall::PowiDouble, Libcall::PowiQuad]
                [precision as usize];
        }
    };
    family(precision)
}

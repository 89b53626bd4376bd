//! The arithmetic intrinsics that the ir has no instruction for, written out in those that it has.

use super::intrinsic::Lowered;
use super::{CallSite, Entry, Translator};
use crate::ir::{BinaryOp, CastOp, Flags, FloatCond, Inst, IntCond, Intrinsic, MathFunction};
use crate::ir::{Type, Value};
use crate::llvm::builtin::Builtin;
use crate::llvm::types::Ty;
use crate::target::Features;

impl Translator<'_> {
    pub(super) fn expand(&mut self, builtin: Builtin, site: &CallSite, args: &[Value]) -> Lowered {
        let ty = args.first().map_or(Type::VOID, |&first| self.ty(first));
        let are_alike = args.iter().all(|&arg| self.ty(arg) == ty);
        let (is_int, is_float) = (ty.lane().is_int(), ty.lane().is_float());
        let value = match (builtin, args, site.result.as_single()) {
            (Builtin::Masked(kind), ..) => return self.masked(kind, args),
            (Builtin::Lanes(kind), ..) => return self.rearrange(kind, args, site.result),
            (Builtin::ThreeWay { signed }, &[a, b], Some(to))
                if are_alike && is_int && to.lane().is_int() && to.lane_bits() > 1 =>
            {
                let conds = if signed {
                    [IntCond::Sgt, IntCond::Slt]
                } else {
                    [IntCond::Ugt, IntCond::Ult]
                };
                let [greater, less] = conds.map(|cond| {
                    let holds = self.test(cond, a, b);
                    self.resize(holds, to.lane(), CastOp::ZExt)
                });
                self.compute(BinaryOp::Sub, greater, less)
            }
            (Builtin::ShiftSaturating { signed }, &[a, by], _) if are_alike && is_int => {
                self.shift_saturating(signed, a, by)
            }
            (Builtin::NumberExtreme(op), &[a, b], _) if are_alike && is_float => {
                self.number_extreme(op, a, b)
            }

            (Builtin::FloatClass, &[a, classes], _) if is_float => {
                let Some(classes) = self.function.as_constant(classes) else { return Ok(None) };
                self.float_class(a, classes)
            }
            (Builtin::SinCos, [_], None) if is_float => {
                let parts = [MathFunction::Sin, MathFunction::Cos].map(|function| {
                    let args = self.function.lists.add(args.iter().copied());
                    self.push(Inst::Intrinsic { op: Intrinsic::Math(function), args }, ty)
                });
                return self.pair_of(site.result, parts);
            }
            (Builtin::ToHalfBits, &[a], _) if matches!(ty, Type::F32 | Type::F64) => {
                let half = self.push(Inst::cast(CastOp::FloatTrunc, a), Type::F16);
                self.reinterpret(half, Type::I16)
            }
            (Builtin::FromHalfBits, &[a], Some(to @ (Type::F32 | Type::F64)))
                if ty == Type::I16 =>
            {
                let half = self.reinterpret(a, Type::F16);
                self.push(Inst::cast(CastOp::FloatExt, half), to)
            }
            (Builtin::RoundingMode, [], _) => self.rounding_mode(),
            _ => return Ok(None),
        };
        Ok(Some(Entry::Value(value)))
    }

    pub(super) fn pair_of(&mut self, ty: Ty, parts: [Value; 2]) -> Lowered {
        let is_right = self.is_pair(ty, parts.map(|part| self.ty(part)))?;
        let parts = self.state.parts.add(parts);
        Ok(is_right.then(|| self.gather(ty, parts)))
    }

    fn reinterpret(&mut self, a: Value, to: Type) -> Value {
        self.push(Inst::cast(CastOp::Bits, a), to)
    }

    /// A float's bits, as integers of its width.
    fn bits_of(&mut self, a: Value) -> Value {
        let ty = self.ty(a);
        self.reinterpret(a, ty.with_lane(Type::int(ty.lane_bits())))
    }

    /// The constant of `ty` that has just the bits of `ones` set in each lane.
    fn ones(&mut self, ty: Type, ones: std::ops::Range<u32>) -> Value {
        let mut words = vec![0u32; ty.lane_bits().div_ceil(32).max(2) as usize];
        ones.for_each(|bit| words[bit as usize / 32] |= 1 << (bit % 32));
        if ty.lane_bits() <= 64 {
            return self.number(ty, u64::from(words[1]) << 32 | u64::from(words[0]));
        }
        let lane = self.wide(ty.lane(), words);
        if ty.is_vector() { self.splat(lane, ty) } else { lane }
    }

    fn shift_saturating(&mut self, signed: bool, a: Value, by: Value) -> Value {
        let ty = self.ty(a);
        let shifted = self.compute(BinaryOp::Shl, a, by);
        let back = self.compute(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, shifted, by);
        let is_exact = self.test(IntCond::Eq, back, a);
        let mut limit = self.ones(ty, 0..ty.lane_bits() - u32::from(signed));
        if signed {
            let top = self.number(ty, (ty.lane_bits() - 1).into());
            let signs = self.compute(BinaryOp::AShr, a, top);
            limit = self.compute(BinaryOp::Xor, limit, signs);
        }
        self.push(Inst::select(is_exact, shifted, limit), ty)
    }

    /// Like `op`, but a signalling NaN loses too, -0 is less than +0, and no subnormal is flushed.
    fn number_extreme(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let [a, b] = [(a, b), (b, a)].map(|(own, other)| {
            let is_nan =
                Inst::FloatCompare { cond: FloatCond::Uno, flags: Flags::NONE, a: own, b: own };
            let is_nan = self.push(is_nan, ty.with_lane(Type::I1));
            self.push(Inst::select(is_nan, other, own), ty)
        });
        let op = if op == BinaryOp::MinNum { BinaryOp::Minimum } else { BinaryOp::Maximum };
        self.push(Inst::Binary { op, flags: Flags::KEEPS_SUBNORMALS, a, b }, ty)
    }

    /// Each class of one sign is a range of bit patterns. Bit `n` of `classes` asks, in order, for:
    /// signalling NaN, quiet NaN, then from negative infinity through the zeros to positive infinity.
    fn float_class(&mut self, a: Value, classes: u64) -> Value {
        let fraction = match self.ty(a).lane() {
            Type::BF16 => 7,
            Type::F16 => 10,
            Type::F32 => 23,
            Type::F64 => 52,
            _ => 112,
        };
        let bits = self.bits_of(a);
        let ty = self.ty(bits);
        let sign = ty.lane_bits() - 1;
        let (unsigned, zero) = (self.ones(ty, 0..sign), self.number(ty, 0));
        let magnitude = self.compute(BinaryOp::And, bits, unsigned);
        let (normal, infinity) =
            (self.ones(ty, fraction..fraction + 1), self.ones(ty, fraction..sign));
        let quiet = self.ones(ty, fraction - 1..sign);
        use IntCond::{Eq, Uge, Ugt, Ult};
        let tests = [
            (0, 0, &[(Ugt, infinity), (Ult, quiet)][..]),
            (1, 1, &[(Uge, quiet)]),
            (2, 9, &[(Eq, infinity)]),
            (3, 8, &[(Uge, normal), (Ult, infinity)]),
            (4, 7, &[(Ugt, zero), (Ult, normal)]),
            (5, 6, &[(Eq, zero)]),
        ];
        let mut any = None;
        for (negative, positive, bounds) in tests {
            let mut all = match (classes >> negative & 1, classes >> positive & 1) {
                (0, 0) => continue,
                (1, 0) => Some(self.test(IntCond::Slt, bits, zero)),
                (0, 1) => Some(self.test(IntCond::Sge, bits, zero)),
                _ => None,
            };
            for &(cond, bound) in bounds {
                let holds = self.test(cond, magnitude, bound);
                all = self.join(BinaryOp::And, all, Some(holds));
            }
            any = self.join(BinaryOp::Or, any, all);
        }
        any.unwrap_or_else(|| self.number(ty.with_lane(Type::I1), 0))
    }

    fn join(&mut self, op: BinaryOp, a: Option<Value>, b: Option<Value>) -> Option<Value> {
        a.zip(b).map(|(a, b)| self.compute(op, a, b)).or(a).or(b)
    }

    /// C's `FLT_ROUNDS`, which is 1 more than bits 22 and 23 of FPSCR, modulo 4.
    fn rounding_mode(&mut self) -> Value {
        if !self.function.attributes.target.has(Features::VFP2) {
            return self.word(1);
        }
        let status = self.push_asm("vmrs $0, fpscr".into(), "=r", &[], Type::I32);
        [(BinaryOp::LShr, 22), (BinaryOp::Add, 1), (BinaryOp::And, 3)].into_iter().fold(
            status,
            |a, (op, b)| {
                let b = self.word(b);
                self.compute(op, a, b)
            },
        )
    }
}

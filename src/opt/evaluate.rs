//! What an operation gives for constant operands.
//!
//! Integers are computed in 128 bits. Floats are computed by the host, whose arithmetic is IEEE's
//! too; a NaN result is left to run time, because its bits differ from host to host.

use crate::ir::{
    BinaryOp, Block, Case, CastOp, FloatCond, Function, Inst, IntCond, OverflowOp, Type, UnaryOp,
    Value,
};
use crate::table::Run;

/// A scalar integer constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Int {
    /// Zero-extended. In a type wider than this field, its top bit is clear.
    pub bits: u128,
    width: u32,
}

impl Int {
    /// `bits` cut to `width`, unless the width is too great to tell what lies above them.
    fn new(bits: u128, width: u32) -> Option<Self> {
        let bits = bits & u128::MAX >> 128_u32.saturating_sub(width);
        (width <= 128 || bits >> 127 == 0).then_some(Self { bits, width })
    }

    /// The low bits of `bits`, as a number of a type of up to 64 bits.
    pub fn small(bits: u64, ty: Type) -> Self {
        Self { bits: (bits & ty.mask()).into(), width: ty.bits() }
    }

    pub fn ty(self) -> Type {
        Type::int(self.width)
    }

    pub fn distance(self, other: Self, is_signed: bool) -> u128 {
        if is_signed {
            self.signed().abs_diff(other.signed())
        } else {
            self.bits.abs_diff(other.bits)
        }
    }

    #[inline]
    pub fn of(function: &Function, value: Value) -> Option<Self> {
        let bits = match function[value] {
            Inst::Const(bits) => u128::from(bits),
            Inst::WideConst(words) => function.words[words]
                .iter()
                .rev()
                .try_fold(0, |high: u128, &low| Some(high.checked_mul(1 << 32)? | low as u128))?,
            _ => return None,
        };
        let ty = function.ty(value);
        if ty.is_int() { Self::new(bits, ty.bits()) } else { None }
    }

    pub fn to_value(self, function: &mut Function) -> Value {
        let inst = match u64::try_from(self.bits) {
            Ok(bits) => Inst::Const(bits),
            Err(_) => {
                let words = 0..self.width.min(128).div_ceil(32);
                Inst::WideConst(function.words.add(words.map(|n| (self.bits >> (32 * n)) as u32)))
            }
        };
        function.make(inst, Type::int(self.width))
    }

    fn signed(self) -> i128 {
        let unused = 128_u32.saturating_sub(self.width);
        (self.bits << unused) as i128 >> unused
    }

    pub fn unary(self, op: UnaryOp) -> Option<Self> {
        let unused = 128_u32.checked_sub(self.width)?;
        let bits = match op {
            UnaryOp::Freeze => self.bits,
            UnaryOp::Abs => self.signed().unsigned_abs(),
            UnaryOp::LeadingZeros => (self.bits.leading_zeros() - unused).into(),
            UnaryOp::TrailingZeros => self.bits.trailing_zeros().min(self.width).into(),
            UnaryOp::CountOnes => self.bits.count_ones().into(),
            UnaryOp::SwapBytes => self.bits.swap_bytes() >> unused,
            UnaryOp::ReverseBits => self.bits.reverse_bits() >> unused,
            _ => return None,
        };
        Self::new(bits, self.width)
    }

    pub fn binary(self, op: BinaryOp, other: Self) -> Option<Self> {
        use BinaryOp::*;
        let (a, b, signed_a, signed_b) = (self.bits, other.bits, self.signed(), other.signed());
        let amount = (b < self.width.min(128).into()).then_some(b as u32);
        let is_huge = self.width > 128;
        let bits = match op {
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul if is_huge => a.checked_mul(b)?,
            Mul => a.wrapping_mul(b),
            SDiv => signed_a.checked_div(signed_b)? as u128,
            UDiv => a.checked_div(b)?,
            SRem => signed_a.checked_rem(signed_b)? as u128,
            URem => a.checked_rem(b)?,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Shl if is_huge => a.checked_mul(1 << amount?)?,
            Shl => a << amount?,
            LShr => a >> amount?,
            AShr => (signed_a >> amount?) as u128,
            SMin => signed_a.min(signed_b) as u128,
            SMax => signed_a.max(signed_b) as u128,
            UMin => a.min(b),
            UMax => a.max(b),
            USubSat => a.saturating_sub(b),
            _ => return None,
        };
        Self::new(bits, self.width)
    }

    /// The wrapped result, and whether it differs from the true one.
    pub fn overflow(self, op: OverflowOp, other: Self) -> Option<(Self, bool)> {
        use OverflowOp::*;
        let is_signed = matches!(op, SAdd | SSub | SMul);
        let number =
            |int: Self| if is_signed { Some(int.signed()) } else { int.bits.try_into().ok() };
        let (a, b) = (number(self)?, number(other)?);
        let exact = match op {
            SAdd | UAdd => a.checked_add(b)?,
            SSub | USub => a.checked_sub(b)?,
            SMul | UMul => a.checked_mul(b)?,
        };
        let wrapped = Self::new(exact as u128, self.width)?;
        Some((wrapped, number(wrapped) != Some(exact)))
    }

    pub fn compare(self, cond: IntCond, other: Self) -> bool {
        use IntCond::*;
        let order = match cond.is_signed() {
            true => self.signed().cmp(&other.signed()),
            false => self.bits.cmp(&other.bits),
        };
        match cond {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Ugt | Sgt => order.is_gt(),
            Uge | Sge => order.is_ge(),
            Ult | Slt => order.is_lt(),
            Ule | Sle => order.is_le(),
        }
    }

    pub fn resize(self, op: CastOp, to: Type) -> Option<Self> {
        match op {
            CastOp::Trunc | CastOp::ZExt => Self::new(self.bits, to.bits()),
            CastOp::SExt => Self::new(self.signed() as u128, to.bits()),
            _ => None,
        }
    }
}

impl From<bool> for Int {
    fn from(holds: bool) -> Self {
        Self { bits: holds.into(), width: 1 }
    }
}

/// What an operation on integers gives, if `operand` knows all that it needs.
#[inline]
pub fn integer_operation(
    inst: Inst,
    ty: Type,
    operand: impl Fn(Value) -> Option<Int>,
) -> Option<Int> {
    match inst {
        Inst::Unary { op, a, .. } => operand(a)?.unary(op),
        Inst::Binary { op, a, b, .. } => operand(a)?.binary(op, operand(b)?),
        Inst::Cast { op, a, .. } => operand(a)?.resize(op, ty),
        Inst::Compare { cond, a, b } => Some(operand(a)?.compare(cond, operand(b)?).into()),
        Inst::Select { cond, yes, no, .. } => {
            operand(if operand(cond)?.bits != 0 { yes } else { no })
        }
        _ => None,
    }
}

/// Where a switch on `key` goes.
pub fn switch_target(function: &Function, cases: Run<Case>, key: Int) -> Block {
    let (default, keyed) = (&function.cases[cases][0], &function.cases[cases][1..]);
    keyed.iter().find(|case| Int::of(function, case.key) == Some(key)).unwrap_or(default).to
}

/// An `f32` or `f64` constant. Widening the former loses nothing.
pub fn float(function: &Function, value: Value) -> Option<f64> {
    let bits = function.as_constant(value)?;
    match function.ty(value) {
        Type::F32 => Some(f32::from_bits(bits as u32).into()),
        Type::F64 => Some(f64::from_bits(bits)),
        _ => None,
    }
}

fn float_bits(number: f64, ty: Type) -> Option<u64> {
    match ty {
        _ if number.is_nan() => None,
        Type::F32 => Some((number as f32).to_bits().into()),
        Type::F64 => Some(number.to_bits()),
        _ => None,
    }
}

/// The bits that an operation on floats gives, if its operands are constants.
///
/// An `f64` is so much more precise than an `f32` that rounding twice changes no result here.
pub fn float_operation(function: &Function, inst: Inst, ty: Type) -> Option<u64> {
    let float = |value| float(function, value);
    let number = match inst {
        Inst::Unary { op: UnaryOp::FNeg, a, .. } => -float(a)?,
        Inst::Unary { op: UnaryOp::FAbs, a, .. } => float(a)?.abs(),
        Inst::Unary { op: UnaryOp::Sqrt, a, .. } => float(a)?.sqrt(),
        Inst::Binary { op: BinaryOp::FAdd, a, b, .. } => float(a)? + float(b)?,
        Inst::Binary { op: BinaryOp::FSub, a, b, .. } => float(a)? - float(b)?,
        Inst::Binary { op: BinaryOp::FMul, a, b, .. } => float(a)? * float(b)?,
        Inst::Binary { op: BinaryOp::FDiv, a, b, .. } => float(a)? / float(b)?,
        Inst::FloatCompare { cond, a, b, .. } => {
            let outcome = match float(a)?.partial_cmp(&float(b)?) {
                Some(std::cmp::Ordering::Equal) => FloatCond::Oeq,
                Some(std::cmp::Ordering::Greater) => FloatCond::Ogt,
                Some(std::cmp::Ordering::Less) => FloatCond::Olt,
                None => FloatCond::Uno,
            };
            return Some((cond as u8 & outcome as u8 != 0).into());
        }
        Inst::Cast { op, a, .. } => match op {
            CastOp::FloatToSigned | CastOp::FloatToUnsigned if ty.is_machine_int() => {
                // A number that does not fit is left to the processor, which saturates.
                let whole = float(a).filter(|number| number.is_finite())? as i128;
                let bits = whole as u64 & ty.mask();
                let back = if op == CastOp::FloatToSigned {
                    ty.signed(bits).into()
                } else {
                    i128::from(bits)
                };
                return (back == whole).then_some(bits);
            }
            CastOp::FloatTrunc | CastOp::FloatExt => float(a)?,
            // Only a number that an `f64` holds exactly is rounded just once.
            CastOp::SignedToFloat => i32::try_from(Int::of(function, a)?.signed()).ok()?.into(),
            CastOp::UnsignedToFloat => u32::try_from(Int::of(function, a)?.bits).ok()?.into(),
            CastOp::Bits if ty.is_basic() && function.ty(a).is_basic() => {
                return function.as_constant(a);
            }
            _ => return None,
        },
        _ => return None,
    };
    float_bits(number, ty)
}

//! Arithmetic, comparisons and conversions, on scalars and lane by lane on vectors.

use super::{Binary, Builder, Cast, Condition, Operand, Overflow, Unary, Value};
use crate::error::{Error, Result};
use crate::ir::{self, BinaryOp, CastOp, Flags, FloatCond, Inst, IntCond, TernaryOp, UnaryOp};
use crate::module::Type;

/// What the lanes of a type hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Bool,
    Int,
    Float,
}

impl Kind {
    pub fn of(ty: ir::Type) -> Self {
        match ty.lane() {
            ir::Type::I1 => Self::Bool,
            ir::Type::F32 | ir::Type::F64 => Self::Float,
            _ => Self::Int,
        }
    }
}

#[cold]
pub(super) fn not_for(op: impl std::fmt::Debug, ty: ir::Type) -> Error {
    Error::invalid(format!("{op:?} does not apply to {ty:?}"))
}

/// The operation of ir that does `op` to `ty`. Rotations have none.
pub(super) fn binary_op(op: Binary, ty: ir::Type) -> Result<BinaryOp> {
    use Kind::*;
    Ok(match (op, Kind::of(ty)) {
        (Binary::Add, Int) => BinaryOp::Add,
        (Binary::Sub, Int) => BinaryOp::Sub,
        (Binary::Mul, Int) => BinaryOp::Mul,
        (Binary::DivSigned, Int) => BinaryOp::SDiv,
        (Binary::DivUnsigned, Int) => BinaryOp::UDiv,
        (Binary::RemSigned, Int) => BinaryOp::SRem,
        (Binary::RemUnsigned, Int) => BinaryOp::URem,
        (Binary::And, Int | Bool) => BinaryOp::And,
        (Binary::Or, Int | Bool) => BinaryOp::Or,
        (Binary::Xor, Int | Bool) => BinaryOp::Xor,
        (Binary::ShiftLeft, Int) => BinaryOp::Shl,
        (Binary::ShiftRightSigned, Int) => BinaryOp::AShr,
        (Binary::ShiftRightUnsigned, Int) => BinaryOp::LShr,
        (Binary::MinSigned, Int) => BinaryOp::SMin,
        (Binary::MinUnsigned, Int) => BinaryOp::UMin,
        (Binary::MaxSigned, Int) => BinaryOp::SMax,
        (Binary::MaxUnsigned, Int) => BinaryOp::UMax,
        (Binary::SaturatingAddSigned, Int) => BinaryOp::SAddSat,
        (Binary::SaturatingAddUnsigned, Int) => BinaryOp::UAddSat,
        (Binary::SaturatingSubSigned, Int) => BinaryOp::SSubSat,
        (Binary::SaturatingSubUnsigned, Int) => BinaryOp::USubSat,
        (Binary::Add, Float) => BinaryOp::FAdd,
        (Binary::Sub, Float) => BinaryOp::FSub,
        (Binary::Mul, Float) => BinaryOp::FMul,
        (Binary::Div, Float) => BinaryOp::FDiv,
        (Binary::Rem, Float) => BinaryOp::FRem,
        (Binary::Min, Float) => BinaryOp::Minimum,
        (Binary::Max, Float) => BinaryOp::Maximum,
        (Binary::MinNumber, Float) => BinaryOp::MinNum,
        (Binary::MaxNumber, Float) => BinaryOp::MaxNum,
        (Binary::CopySign, Float) => BinaryOp::CopySign,
        _ => return Err(not_for(op, ty)),
    })
}

/// Arithmetic. Each operation applies to vectors lane by lane.
///
/// ```
/// # use armlet::*;
/// # let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
/// # let f = module.declare_function("f", &Signature::new(&[Type::I32; 2], &[Type::F64]))?;
/// # let mut b = compiler.build(&mut module, f)?;
/// let (x, y) = (b.param(0), b.param(1));
/// let (sum, overflowed) = b.overflowing(Overflow::AddSigned, x, y);
/// let sum = b.select(overflowed, 0, sum);
/// let half = b.binary(Binary::ShiftRightSigned, sum, 1);
/// let half = b.cast(Cast::SignedToFloat, half, Type::F64);
/// let root = b.unary(Unary::Sqrt, half);
/// let is_nan = b.compare(Condition::Unordered, root, root);
/// let result = b.select(is_nan, -1.0, root);
/// # b.ret(&[result]);
/// # b.finish()?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// A number as a value of `ty`, which any block may use.
    #[track_caller]
    pub fn constant(&mut self, ty: Type, number: impl Into<Operand>) -> Value {
        self.value("constant", |this| this.expect(number.into(), ty.0))
    }

    /// `op` of `a`.
    #[track_caller]
    pub fn unary(&mut self, op: Unary, a: impl Into<Operand>) -> Value {
        self.value("unary", |this| this.push_unary(op, a.into()))
    }

    /// `op` of `a` and `b`.
    #[track_caller]
    pub fn binary(&mut self, op: Binary, a: impl Into<Operand>, b: impl Into<Operand>) -> Value {
        self.value("binary", |this| this.push_binary(op, a.into(), b.into()))
    }

    /// Short for [`Binary::Add`].
    #[track_caller]
    pub fn add(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Value {
        self.value("add", |this| this.push_binary(Binary::Add, a.into(), b.into()))
    }

    /// Short for [`Binary::Sub`].
    #[track_caller]
    pub fn sub(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Value {
        self.value("sub", |this| this.push_binary(Binary::Sub, a.into(), b.into()))
    }

    /// Short for [`Binary::Mul`].
    #[track_caller]
    pub fn mul(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Value {
        self.value("mul", |this| this.push_binary(Binary::Mul, a.into(), b.into()))
    }

    /// `a * b + c` of floats, rounded once.
    #[track_caller]
    pub fn fused_mul_add(
        &mut self,
        a: impl Into<Operand>,
        b: impl Into<Operand>,
        c: impl Into<Operand>,
    ) -> Value {
        self.value("fused_mul_add", |this| {
            let (a, b, ty) = this.pair(a.into(), b.into())?;
            let (op, c) = (TernaryOp::Fma, this.expect(c.into(), ty)?);
            if Kind::of(ty) != Kind::Float {
                return Err(not_for(op, ty));
            }
            this.push_exact(Inst::Ternary { op, flags: Flags::NONE, a, b, c }, ty, ty)
        })
    }

    /// The wrapped result of `op` on two scalar integers, and a `BOOL` that says whether it wrapped.
    #[track_caller]
    pub fn overflowing(
        &mut self,
        op: Overflow,
        a: impl Into<Operand>,
        b: impl Into<Operand>,
    ) -> (Value, Value) {
        let result = self.value("overflowing", |this| this.push_overflow(op, a.into(), b.into()));
        (result, self.result(result, 1))
    }

    /// Whether `condition` holds of `a` and `b`: a `BOOL`, or one for each lane.
    #[track_caller]
    pub fn compare(
        &mut self,
        condition: Condition,
        a: impl Into<Operand>,
        b: impl Into<Operand>,
    ) -> Value {
        self.value("compare", |this| this.push_compare(condition, a.into(), b.into()))
    }

    /// `yes` if `condition` holds, and otherwise `no`. The condition is a `BOOL`, or one for each lane.
    #[track_caller]
    pub fn select(
        &mut self,
        condition: impl Into<Operand>,
        yes: impl Into<Operand>,
        no: impl Into<Operand>,
    ) -> Value {
        self.value("select", |this| {
            let (yes, no, ty) = this.pair(yes.into(), no.into())?;
            let (mut cond, cond_type) = this.typed(condition.into())?;
            if cond_type != ty.with_lane(ir::Type::I1) {
                cond = this.expect(Value(cond, this.owner).into(), ir::Type::I1)?;
            }
            this.push(Inst::select(cond, yes, no), ty)
        })
    }

    /// Converts `a` to the type `to`.
    #[track_caller]
    pub fn cast(&mut self, op: Cast, a: impl Into<Operand>, to: Type) -> Value {
        self.value("cast", |this| this.push_cast(op, a.into(), to.0))
    }
}

impl Builder<'_> {
    fn push_with_constant(&mut self, op: BinaryOp, a: ir::Value, bits: u64) -> Result<ir::Value> {
        let ty = self.function.ty(a);
        let b = self.function.constant(ty, bits);
        self.push(Inst::binary(op, a, b), ty)
    }

    fn push_unary(&mut self, op: Unary, a: Operand) -> Result<ir::Value> {
        use Kind::*;
        let (a, ty) = self.typed(a)?;
        let op = match (op, Kind::of(ty)) {
            (Unary::Neg, Int) => {
                let zero = self.function.constant(ty, 0);
                return self.push(Inst::binary(BinaryOp::Sub, zero, a), ty);
            }
            (Unary::Not, Int | Bool) => return self.push_with_constant(BinaryOp::Xor, a, u64::MAX),
            (Unary::SwapBytes, Int) if ty.lane_bits() == 8 => return Ok(a),
            (Unary::SwapBytes, Int) => UnaryOp::SwapBytes,
            (Unary::Abs, Int) => UnaryOp::Abs,
            (Unary::LeadingZeros, Int) => UnaryOp::LeadingZeros,
            (Unary::TrailingZeros, Int) => UnaryOp::TrailingZeros,
            (Unary::CountOnes, Int) => UnaryOp::CountOnes,
            (Unary::ReverseBits, Int) => UnaryOp::ReverseBits,
            (Unary::Neg, Float) => UnaryOp::FNeg,
            (Unary::Abs, Float) => UnaryOp::FAbs,
            (Unary::Sqrt, Float) => UnaryOp::Sqrt,
            (Unary::Floor, Float) => UnaryOp::Floor,
            (Unary::Ceil, Float) => UnaryOp::Ceil,
            (Unary::Trunc, Float) => UnaryOp::FTrunc,
            (Unary::Round, Float) => UnaryOp::Round,
            (Unary::RoundEven, Float) => UnaryOp::RoundEven,
            _ => return Err(not_for(op, ty)),
        };
        self.push_exact(Inst::unary(op, a), ty, ty)
    }

    fn push_binary(&mut self, op: Binary, a: Operand, b: Operand) -> Result<ir::Value> {
        let (a, mut b, ty) = self.pair(a, b)?;
        if matches!(op, Binary::RotateLeft | Binary::RotateRight) && Kind::of(ty) == Kind::Int {
            let op = if op == Binary::RotateLeft {
                TernaryOp::FunnelLeft
            } else {
                TernaryOp::FunnelRight
            };
            return self.push(Inst::Ternary { op, flags: Flags::NONE, a, b: a, c: b }, ty);
        }
        let op = binary_op(op, ty)?;
        if matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) {
            let mask = u64::from(ty.lane_bits() - 1);
            b = match self.function.as_constant(b) {
                Some(amount) if amount <= mask => b,
                Some(amount) => self.function.constant(ty, amount & mask),
                None => self.push_with_constant(BinaryOp::And, b, mask)?,
            };
        }
        match op {
            BinaryOp::Minimum | BinaryOp::Maximum | BinaryOp::MinNum | BinaryOp::MaxNum => {
                self.push_extreme(op, a, b)
            }
            _ => self.push_exact(Inst::binary(op, a, b), ty, ty),
        }
    }

    fn push_overflow(&mut self, op: Overflow, a: Operand, b: Operand) -> Result<ir::Value> {
        let (a, b, ty) = self.pair(a, b)?;
        let op = match op {
            _ if Kind::of(ty) != Kind::Int || ty.is_vector() => return Err(not_for(op, ty)),
            Overflow::AddSigned => ir::OverflowOp::SAdd,
            Overflow::AddUnsigned => ir::OverflowOp::UAdd,
            Overflow::SubSigned => ir::OverflowOp::SSub,
            Overflow::SubUnsigned => ir::OverflowOp::USub,
            Overflow::MulSigned => ir::OverflowOp::SMul,
            Overflow::MulUnsigned => ir::OverflowOp::UMul,
        };
        self.open_block()?;
        Ok(self.function.push_with_results(Inst::Overflow { op, a, b }, &[ty, ir::Type::I1]))
    }

    fn push_compare(&mut self, condition: Condition, a: Operand, b: Operand) -> Result<ir::Value> {
        use {Condition::*, Kind::*};
        let (a, b, ty) = self.pair(a, b)?;
        let int = |cond| Inst::Compare { cond, a, b };
        let float = |cond| Inst::FloatCompare { cond, flags: Flags::NONE, a, b };
        let inst = match (condition, Kind::of(ty)) {
            (Equal, Int | Bool) => int(IntCond::Eq),
            (NotEqual, Int | Bool) => int(IntCond::Ne),
            (LessSigned, Int) => int(IntCond::Slt),
            (LessUnsigned, Int) => int(IntCond::Ult),
            (AtMostSigned, Int) => int(IntCond::Sle),
            (AtMostUnsigned, Int) => int(IntCond::Ule),
            (GreaterSigned, Int) => int(IntCond::Sgt),
            (GreaterUnsigned, Int) => int(IntCond::Ugt),
            (AtLeastSigned, Int) => int(IntCond::Sge),
            (AtLeastUnsigned, Int) => int(IntCond::Uge),
            (Equal, Float) => float(FloatCond::Oeq),
            (NotEqual, Float) => float(FloatCond::Une),
            (Less, Float) => float(FloatCond::Olt),
            (AtMost, Float) => float(FloatCond::Ole),
            (Greater, Float) => float(FloatCond::Ogt),
            (AtLeast, Float) => float(FloatCond::Oge),
            (Unordered, Float) => float(FloatCond::Uno),
            _ => return Err(not_for(condition, ty)),
        };
        self.push_exact(inst, ty, ty.with_lane(ir::Type::I1))
    }

    fn push_cast(&mut self, op: Cast, a: Operand, to: ir::Type) -> Result<ir::Value> {
        use Kind::*;
        use std::cmp::Ordering::{Greater as Wider, Less as Narrower};
        let (mut a, from) = self.typed(a)?;
        let refusal = || Error::invalid(format!("{op:?} cannot turn {from:?} into {to:?}"));
        let greatest = to.mask();
        let op = match (op, Kind::of(from), Kind::of(to), to.lane_bits().cmp(&from.lane_bits())) {
            (Cast::Bits, ..) if from == to => return Ok(a),
            (Cast::Bits, ..) if from.bits() == to.bits() => CastOp::Bits,
            _ if from.lanes() != to.lanes() => return Err(refusal()),
            (Cast::Truncate, Int, Int | Bool, Narrower) => CastOp::Trunc,
            (Cast::ZeroExtend, Int | Bool, Int, Wider) => CastOp::ZExt,
            (Cast::SignExtend, Int | Bool, Int, Wider) => CastOp::SExt,
            (Cast::SaturateSigned, Int, Int, Narrower) => {
                a = self.push_with_constant(BinaryOp::SMax, a, !(greatest >> 1))?;
                a = self.push_with_constant(BinaryOp::SMin, a, greatest >> 1)?;
                CastOp::Trunc
            }
            (Cast::SaturateUnsigned, Int, Int, Narrower) => {
                a = self.push_with_constant(BinaryOp::UMin, a, greatest)?;
                CastOp::Trunc
            }
            (Cast::SaturateSignedToUnsigned, Int, Int, Narrower) => {
                a = self.push_with_constant(BinaryOp::SMax, a, 0)?;
                a = self.push_with_constant(BinaryOp::UMin, a, greatest)?;
                CastOp::Trunc
            }
            (Cast::Float, Float, Float, Narrower) => CastOp::FloatTrunc,
            (Cast::Float, Float, Float, Wider) => CastOp::FloatExt,
            (Cast::SignedToFloat, Int, Float, _) => CastOp::SignedToFloat,
            (Cast::UnsignedToFloat, Int, Float, _) => CastOp::UnsignedToFloat,
            (Cast::FloatToSigned, Float, Int, _) => CastOp::FloatToSignedSat,
            (Cast::FloatToUnsigned, Float, Int, _) => CastOp::FloatToUnsignedSat,
            _ => return Err(refusal()),
        };
        self.push(Inst::cast(op, a), to)
    }
}

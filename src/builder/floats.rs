//! Keeps floats as IEEE 754 defines them, where the ir or NEON promises less.

use super::Builder;
use crate::error::Result;
use crate::ir::{self, BinaryOp, Flags, FloatCond, Inst, UnaryOp};

impl Builder<'_> {
    /// Chooses how the vectors of `F32` from here on are computed.
    ///
    /// NEON takes every subnormal for zero, and gives only the default NaN. So arithmetic and
    /// comparisons are done a lane at a time, which is exact, unless this allows NEON, which is
    /// several times faster.
    pub fn flush_subnormals(&mut self, is_allowed: bool) {
        self.may_flush = is_allowed;
    }

    /// Pushes an operation on `operand`s, a lane at a time if NEON would not be exact.
    #[inline]
    pub(super) fn push_exact(
        &mut self,
        inst: Inst,
        operand: ir::Type,
        ty: ir::Type,
    ) -> Result<ir::Value> {
        let is_at_risk = operand.is_vector() && operand.lane() == ir::Type::F32;
        if is_at_risk && !self.may_flush && flushes_in_neon(&inst) {
            self.push_lane_by_lane(inst, ty)
        } else {
            self.push(inst, ty)
        }
    }

    fn push_lane_by_lane(&mut self, inst: Inst, ty: ir::Type) -> Result<ir::Value> {
        if !self.function.attributes.target.has_vectors() {
            return self.push(inst, ty);
        }
        let mut result = self.function.make(Inst::Undef, ty);
        for n in 0..ty.lanes() {
            let (mut scalar, lane) = (inst, self.function.constant(ir::Type::I32, n.into()));
            let operands = match &mut scalar {
                Inst::Unary { a, .. } => [Some(a), None, None],
                Inst::Binary { a, b, .. } | Inst::FloatCompare { a, b, .. } => {
                    [Some(a), Some(b), None]
                }
                Inst::Ternary { a, b, c, .. } => [Some(a), Some(b), Some(c)],
                _ => unreachable!("nothing else flushes"),
            };
            for operand in operands.into_iter().flatten() {
                *operand =
                    self.push(Inst::ExtractLane { vector: *operand, lane }, ir::Type::F32)?;
            }
            let element = self.push(scalar, ty.lane())?;
            result = self.push(Inst::InsertLane { vector: result, element, lane }, ty)?;
        }
        Ok(result)
    }

    /// A minimum or a maximum. Those of the ir may pass a signalling NaN on, or let one win.
    pub(super) fn push_extreme(
        &mut self,
        op: BinaryOp,
        a: ir::Value,
        b: ir::Value,
    ) -> Result<ir::Value> {
        let ty = self.function.ty(a);
        if matches!(op, BinaryOp::MinNum | BinaryOp::MaxNum) {
            let (a, b) = (self.unless_unordered(a, a, a)?, self.unless_unordered(b, b, b)?);
            return self.push_exact(Inst::binary(op, a, b), ty, ty);
        }
        let extreme = self.push_exact(Inst::Binary { op, flags: Flags::NO_NANS, a, b }, ty, ty)?;
        self.unless_unordered(a, b, extreme)
    }

    /// `value`, or the default NaN where `a` or `b` is a NaN.
    fn unless_unordered(
        &mut self,
        a: ir::Value,
        b: ir::Value,
        value: ir::Value,
    ) -> Result<ir::Value> {
        let ty = self.function.ty(a);
        let test = Inst::FloatCompare { cond: FloatCond::Uno, flags: Flags::NONE, a, b };
        let is_nan = self.push(test, ty.with_lane(ir::Type::I1))?;
        let nan = self.function.constant(ty, quiet_nan(ty));
        self.push(Inst::select(is_nan, nan, value), ty)
    }
}

/// The bits of the default NaN, for a lane of `ty`.
pub(super) fn quiet_nan(ty: ir::Type) -> u64 {
    if ty.lane() == ir::Type::F32 { 0x7fc0_0000 } else { 0x7ff8 << 48 }
}

/// Whether NEON has the operation, and a subnormal can change its result.
fn flushes_in_neon(inst: &Inst) -> bool {
    match *inst {
        Inst::Unary { op, .. } => matches!(op, UnaryOp::Floor | UnaryOp::Ceil),
        Inst::Binary { op, .. } => {
            !matches!(op, BinaryOp::CopySign | BinaryOp::FDiv | BinaryOp::FRem)
        }
        Inst::FloatCompare { cond, .. } => cond != FloatCond::Uno,
        _ => true,
    }
}

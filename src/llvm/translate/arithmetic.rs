//! The instructions that only compute: arithmetic, comparisons, casts, selects and lanes.

use super::{Entry, Translator, require};
use crate::error::{Error, Result};
use crate::ir::{BinaryOp, CastOp, Flags, FloatCond, Inst, IntCond, Type, UnaryOp, Value};
use crate::llvm::constant::{Cast, Operand};
use crate::llvm::types::Ty;

impl Translator<'_> {
    #[inline(always)]
    pub fn binary(&mut self, op: BinaryOp, flags: Flags, a: Value, b: Operand) -> Result<Value> {
        let ty = self.ty(a);
        let b = self.typed(b, ty)?;
        require(op.is_float() == ty.lane().is_float(), "the operation", ty)?;
        Ok(self.push(Inst::Binary { op, flags, a, b }, ty))
    }

    /// An operation on two values that are known to suit it.
    pub(super) fn compute(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.push(Inst::binary(op, a, b), self.ty(a))
    }

    pub fn negate(&mut self, flags: Flags, a: Value) -> Result<Value> {
        let ty = self.ty(a);
        require(ty.lane().is_float(), "fneg", ty)?;
        Ok(self.push(Inst::Unary { op: UnaryOp::FNeg, flags, a }, ty))
    }

    pub fn freeze(&mut self, a: Operand) -> Result<Entry> {
        let ty = self.type_of(a)?;
        let mut next = self.parts(a, ty)?.range().start;
        self.build(ty, |this, ty, _| {
            let part = this.state.parts[next];
            next += 1;
            this.push(Inst::unary(UnaryOp::Freeze, part), ty)
        })
    }

    #[inline(always)]
    pub fn compare(&mut self, cond: IntCond, a: Value, b: Operand) -> Result<Value> {
        let ty = self.ty(a);
        let b = self.typed(b, ty)?;
        require(ty.lane().is_int(), "icmp", ty)?;
        Ok(self.test(cond, a, b))
    }

    /// A comparison of two integers of one type.
    #[inline]
    pub(super) fn test(&mut self, cond: IntCond, a: Value, b: Value) -> Value {
        self.push(Inst::Compare { cond, a, b }, self.ty(a).with_lane(Type::I1))
    }

    pub fn float_compare(
        &mut self,
        cond: FloatCond,
        flags: Flags,
        a: Value,
        b: Operand,
    ) -> Result<Value> {
        let ty = self.ty(a);
        let b = self.typed(b, ty)?;
        require(ty.lane().is_float(), "fcmp", ty)?;
        Ok(self.push(Inst::FloatCompare { cond, flags, a, b }, ty.with_lane(Type::I1)))
    }

    #[inline]
    pub fn cast(&mut self, cast: Cast, flags: Flags, a: Value, to: Type) -> Result<Value> {
        let from = self.ty(a);
        let is_valid = match cast {
            Cast::Plain(CastOp::Bits) if from == to => return Ok(a),
            Cast::Plain(op) => op.converts(from, to),
            Cast::Resize => {
                from.lane().is_int() && to.lane().is_int() && from.with_lane(to.lane()) == to
            }
        };
        match cast {
            _ if !is_valid => Err(invalid_cast(from, to)),
            Cast::Plain(op) => Ok(self.push(Inst::Cast { op, flags, a }, to)),
            Cast::Resize => Ok(self.resize(a, to.lane(), CastOp::ZExt)),
        }
    }

    /// An integer with each lane truncated or extended to `lane`.
    #[inline]
    pub(super) fn resize(&mut self, a: Value, lane: Type, extension: CastOp) -> Value {
        let from = self.ty(a);
        let to = from.with_lane(lane);
        if from == to {
            return a;
        }
        let op = if from.lane_bits() > lane.bits() { CastOp::Trunc } else { extension };
        match self.function.as_constant(a) {
            Some(bits) if op != CastOp::SExt => self.number(to, bits),
            _ => self.push(Inst::cast(op, a), to),
        }
    }

    pub fn select(
        &mut self,
        flags: Flags,
        cond: Operand,
        yes: Operand,
        no: Operand,
    ) -> Result<Entry> {
        let cond = self.value(cond)?;
        let (cond_ty, ty) = (self.ty(cond), self.type_of(yes)?);
        let lanewise = ty.as_single().map(|ty| ty.with_lane(Type::I1));
        require(cond_ty == Type::I1 || Some(cond_ty) == lanewise, "select", cond_ty)?;
        if let Some(ty) = ty.as_single() {
            let (yes, no) = (self.value(yes)?, self.typed(no, ty)?);
            return Ok(self.push(Inst::Select { flags, cond, yes, no }, ty).into());
        }
        let (yes, no) = (self.parts(yes, ty)?.range().start, self.parts(no, ty)?.range().start);
        let mut index = 0;
        self.build(ty, |this, ty, _| {
            let (yes, no) = (this.state.parts[yes + index], this.state.parts[no + index]);
            index += 1;
            this.push(Inst::select(cond, yes, no), ty)
        })
    }

    fn lane_number(&mut self, vector: Value, lane: Operand) -> Result<Value> {
        require(self.ty(vector).is_vector(), "an operation on lanes", self.ty(vector))?;
        let lane = self.value(lane)?;
        require(self.ty(lane).is_int(), "indexing", self.ty(lane))?;
        Ok(self.resize(lane, Type::I32, CastOp::ZExt))
    }

    /// Whether `lane` is a constant past the end of `ty`, which makes poison.
    fn is_past_end(&self, lane: Value, ty: Type) -> bool {
        self.function.as_constant(lane).is_some_and(|lane| lane >= ty.lanes().into())
    }

    pub fn extract_lane(&mut self, vector: Value, lane: Operand) -> Result<Value> {
        let (ty, lane) = (self.ty(vector), self.lane_number(vector, lane)?);
        if self.is_past_end(lane, ty) {
            return Ok(self.undef(ty.lane()));
        }
        Ok(self.push(Inst::ExtractLane { vector, lane }, ty.lane()))
    }

    pub fn insert_lane(&mut self, vector: Value, element: Operand, lane: Operand) -> Result<Value> {
        let (ty, lane) = (self.ty(vector), self.lane_number(vector, lane)?);
        let element = self.typed(element, ty.lane())?;
        if self.is_past_end(lane, ty) {
            return Ok(vector);
        }
        Ok(self.push(Inst::InsertLane { vector, element, lane }, ty))
    }

    pub fn shuffle(&mut self, a: Value, b: Operand, mask: Operand) -> Result<Value> {
        let ty = self.ty(a);
        require(ty.is_vector(), "shufflevector", ty)?;
        let is_undef = self.is_undef(mask);
        let (b, mask) = (self.typed(b, ty)?, self.value(mask)?);
        let picks =
            |lane| self.function.as_constant(lane).is_none_or(|n| n < (2 * ty.lanes()).into());
        let is_valid = match self.function[mask] {
            Inst::Const(_) => picks(mask),
            Inst::ConstVector(lanes) => self.function.lists[lanes].iter().all(|&lane| picks(lane)),
            _ => is_undef,
        };
        let mask_ty = self.ty(mask);
        if !is_valid || !mask_ty.is_vector() || mask_ty.lane() != Type::I32 {
            return Err(Error::invalid("a shuffle's mask is not a constant list of its lanes"));
        }
        let result = Ty::vector(Ty::Number(ty.lane()), mask_ty.lanes().into())?;
        Ok(self.push(Inst::Shuffle { a, b, mask }, result.single()?))
    }

    /// A vector of type `ty` with `scalar` in every lane.
    pub(super) fn splat(&mut self, scalar: Value, ty: Type) -> Value {
        if let Some(bits) = self.function.as_constant(scalar) {
            return self.number(ty, bits);
        }
        let (b, lane) = (self.undef(ty), self.word(0));
        let a = self.push(Inst::InsertLane { vector: b, element: scalar, lane }, ty);
        let mask = self.number(ty.with_lane(Type::I32), 0);
        self.push(Inst::Shuffle { a, b, mask }, ty)
    }
}

#[cold]
fn invalid_cast(from: Type, to: Type) -> Error {
    Error::invalid(format!("that cast cannot turn {from:?} into {to:?}"))
}

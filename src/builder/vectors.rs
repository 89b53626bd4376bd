//! What moves data between lanes.

use super::arithmetic::{Kind, binary_op, not_for};
use super::{Binary, Builder, Operand, Value};
use crate::error::{Error, Result};
use crate::ir::{self, BinaryOp, Inst, Intrinsic};
use crate::module::Type;

/// Vectors. They are NEON code where the target has it, and scalar code elsewhere.
///
/// A widening operation is a cast and then the plain operation, which armlet joins.
///
/// ```
/// # use armlet::*;
/// # let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
/// # let f = module.declare_function("f", &Signature::new(&[Type::I16X8], &[Type::I32]))?;
/// # let mut b = compiler.build(&mut module, f)?;
/// let samples = b.param(0);
/// let even = b.shuffle(samples, samples, &[0, 2, 4, 6]);
/// let wide = b.cast(Cast::SignExtend, even, Type::I32X4);
/// let first = b.extract_lane(wide, 0);
/// let firsts = b.splat(Type::I32X4, first);
/// let weights = b.insert_lane(firsts, 3, 1);
/// let products = b.mul(wide, weights);
/// let sum = b.reduce(Binary::Add, products);
/// # b.ret(&[sum]);
/// # b.finish()?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// A vector of `ty` with these lanes. If they are all constants, so is it.
    #[track_caller]
    pub fn vector(&mut self, ty: Type, lanes: &[Value]) -> Value {
        self.value("vector", |this| {
            let ty = ty.0;
            if !ty.is_vector() || lanes.len() != ty.lanes() as usize {
                return Err(Error::invalid(format!(
                    "{ty:?} is no vector of {} lanes",
                    lanes.len()
                )));
            }
            for &lane in lanes {
                this.expect(lane.into(), ty.lane())?;
            }
            if lanes.iter().all(|lane| this.function.as_constant(lane.0).is_some()) {
                let lanes = this.function.lists.add(lanes.iter().map(|lane| lane.0));
                return Ok(this.function.make(Inst::ConstVector(lanes), ty));
            }
            let mut vector = this.function.make(Inst::Undef, ty);
            for (lane, element) in (0..).zip(lanes) {
                vector = this.push_insert(vector, lane, element.0)?;
            }
            Ok(vector)
        })
    }

    /// A vector of `ty` with `element` in every lane.
    #[track_caller]
    pub fn splat(&mut self, ty: Type, element: impl Into<Operand>) -> Value {
        self.value("splat", |this| {
            let (ty, element) = (ty.0, this.expect(element.into(), ty.0.lane())?);
            let blank = this.function.make(Inst::Undef, ty);
            let first = this.push_insert(blank, 0, element)?;
            if let Some(bits) = this.function.as_constant(element) {
                return Ok(this.function.constant(ty, bits));
            }
            let mask = this.function.constant(ty.with_lane(ir::Type::I32), 0);
            this.push(Inst::Shuffle { a: first, b: blank, mask }, ty)
        })
    }

    /// One lane of a vector. Lane 0 is the one that a store writes first.
    #[track_caller]
    pub fn extract_lane(&mut self, vector: impl Into<Operand>, lane: u32) -> Value {
        self.value("extract_lane", |this| {
            let (vector, ty) = this.typed(vector.into())?;
            let lane = this.lane_number(ty, lane)?;
            this.push(Inst::ExtractLane { vector, lane }, ty.lane())
        })
    }

    /// A vector with one lane replaced.
    #[track_caller]
    pub fn insert_lane(
        &mut self,
        vector: impl Into<Operand>,
        lane: u32,
        element: impl Into<Operand>,
    ) -> Value {
        self.value("insert_lane", |this| {
            let (vector, ty) = this.typed(vector.into())?;
            let element = this.expect(element.into(), ty.lane())?;
            this.push_insert(vector, lane, element)
        })
    }

    /// A vector of 2, 4, 8 or 16 lanes, chosen from those of `a` and then those of `b`.
    #[track_caller]
    pub fn shuffle(&mut self, a: impl Into<Operand>, b: impl Into<Operand>, lanes: &[u8]) -> Value {
        self.value("shuffle", |this| {
            let (a, b, ty) = this.pair(a.into(), b.into())?;
            let is_valid = ty.is_vector()
                && matches!(lanes.len(), 2 | 4 | 8 | 16)
                && lanes.iter().all(|&lane| u32::from(lane) < 2 * ty.lanes());
            if !is_valid {
                return Err(Error::invalid(format!("{lanes:?} is no shuffle of two {ty:?}")));
            }
            this.push_shuffle(a, b, lanes.iter().copied())
        })
    }

    /// For each lane of `indices`, that lane of `table`, or zero if there is none. Both are `I8X16`.
    #[track_caller]
    pub fn swizzle(&mut self, table: impl Into<Operand>, indices: impl Into<Operand>) -> Value {
        self.value("swizzle", |this| {
            let table = this.expect(table.into(), Type::I8X16.0)?;
            let indices = this.expect(indices.into(), Type::I8X16.0)?;
            match this.function.attributes.target.has_vectors() {
                true => this.swizzle_in_neon(table, indices),
                false => this.swizzle_in_memory(table, indices),
            }
        })
    }

    /// Joins all lanes of a vector of integers or `BOOL`s, by a sum, a product, a bitwise
    /// operation, a minimum or a maximum.
    #[track_caller]
    pub fn reduce(&mut self, op: Binary, vector: impl Into<Operand>) -> Value {
        use BinaryOp::*;
        self.value("reduce", |this| {
            let (vector, ty) = this.typed(vector.into())?;
            let join = binary_op(op, ty)?;
            let is_associative =
                matches!(join, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax);
            if !is_associative || !ty.is_vector() || Kind::of(ty) == Kind::Float {
                return Err(not_for(op, ty));
            }
            let args = this.function.lists.add([vector]);
            this.push(Inst::Intrinsic { op: Intrinsic::Reduce(join), args }, ty.lane())
        })
    }
}

impl Builder<'_> {
    fn push_shuffle(
        &mut self,
        a: ir::Value,
        b: ir::Value,
        lanes: impl Iterator<Item = u8>,
    ) -> Result<ir::Value> {
        let start = self.function.lists.len();
        for lane in lanes {
            let lane = self.function.constant(ir::Type::I32, lane.into());
            self.function.lists.push(lane);
        }
        let mask = self.function.lists.since(start);
        let ty = self.function.ty(a).vector(mask.len() as u32);
        let mask = self.function.make(Inst::ConstVector(mask), ty.with_lane(ir::Type::I32));
        self.push(Inst::Shuffle { a, b, mask }, ty)
    }

    /// `vtbl` looks up eight lanes at a time.
    fn swizzle_in_neon(&mut self, table: ir::Value, indices: ir::Value) -> Result<ir::Value> {
        let low = self.push_shuffle(table, table, 0..8)?;
        let high = self.push_shuffle(table, table, 8..16)?;
        let mut look_up = |lanes| {
            let half = self.push_shuffle(indices, indices, lanes)?;
            let args = self.function.lists.add([low, high, half]);
            self.push(
                Inst::Intrinsic { op: Intrinsic::List(ir::ListOp::Lookup), args },
                Type::I8X8.0,
            )
        };
        let (first, second) = (look_up(0..8)?, look_up(8..16)?);
        self.push_shuffle(first, second, 0..16)
    }

    /// The table goes to the stack, with a zero after it.
    fn swizzle_in_memory(&mut self, table: ir::Value, indices: ir::Value) -> Result<ir::Value> {
        use ir::{Align, CastOp};
        const I8: ir::Type = ir::Type::I8;
        const I32: ir::Type = ir::Type::I32;
        let (address, zero) = (self.new_slot(20, Align::WORD), self.function.constant(I32, 0));
        for (value, offset) in [(table, 0), (zero, 16)] {
            let access = ir::Access::plain(Align::WORD);
            self.push(Inst::Store { access, address, offset, value }, ir::Type::VOID)?;
        }
        let mut result = self.function.make(Inst::Undef, Type::I8X16.0);
        for n in 0..16 {
            let (lane, end) = (self.function.constant(I32, n), self.function.constant(I32, 16));
            let index = self.push(Inst::ExtractLane { vector: indices, lane }, I8)?;
            let index = self.push(Inst::cast(CastOp::ZExt, index), I32)?;
            let index = self.push(Inst::binary(BinaryOp::UMin, index, end), I32)?;
            let address = self.push(Inst::binary(BinaryOp::Add, address, index), I32)?;
            let access = ir::Access::plain(Align::BYTE);
            let element = self.push(Inst::Load { access, address, offset: 0 }, I8)?;
            result = self.push_insert(result, n as u32, element)?;
        }
        Ok(result)
    }

    fn lane_number(&mut self, ty: ir::Type, lane: u32) -> Result<ir::Value> {
        if !ty.is_vector() || lane >= ty.lanes() {
            return Err(Error::invalid(format!("{ty:?} has no lane {lane}")));
        }
        Ok(self.function.constant(ir::Type::I32, lane.into()))
    }

    fn push_insert(
        &mut self,
        vector: ir::Value,
        lane: u32,
        element: ir::Value,
    ) -> Result<ir::Value> {
        let ty = self.function.ty(vector);
        let lane = self.lane_number(ty, lane)?;
        self.push(Inst::InsertLane { vector, element, lane }, ty)
    }
}

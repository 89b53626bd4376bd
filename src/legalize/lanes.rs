//! Vectors, one lane at a time. This works for every vector, and is what NEON falls back on.

use super::Legalizer;
use crate::ir::{BinaryOp, Inst, IntCond, Type, Value};

impl Legalizer<'_> {
    pub(super) fn lane(&mut self, vector: Value, n: u32) -> Value {
        let ty = self.ty(vector);
        if n >= ty.lanes() {
            return self.undef(ty.lane());
        }
        if self.in_registers(ty) {
            return self.register_lane(vector, n);
        }
        let each = self.layout(ty.lane()).count;
        let all = self.run_of(vector);
        let parts = self.context.pool[all][n as usize * each..][..each].to_vec();
        self.whole(ty.lane(), &parts)
    }

    pub(super) fn lanes(&mut self, vector: Value) -> Vec<Value> {
        (0..self.ty(vector).lanes()).map(|n| self.lane(vector, n)).collect()
    }

    pub(super) fn vector_of(&mut self, ty: Type, lanes: &[Value]) -> Value {
        if self.in_registers(ty) {
            return self.registers_of(ty, lanes);
        }
        let parts: Vec<_> = lanes.iter().flat_map(|&lane| self.parts(lane)).collect();
        self.whole(ty, &parts)
    }

    /// Lane `n` of a vector, or all of a scalar.
    pub(super) fn lane_or_scalar(&mut self, value: Value, n: u32) -> Value {
        if self.ty(value).is_vector() { self.lane(value, n) } else { value }
    }

    pub(super) fn lane_by_lane(&mut self, inst: Inst, ty: Type) -> Value {
        let lane = |n| {
            let mut inst = inst;
            let operands: &mut [&mut Value] = match &mut inst {
                Inst::Unary { a, .. } | Inst::Cast { a, .. } => &mut [a],
                Inst::Binary { a, b, .. }
                | Inst::Compare { a, b, .. }
                | Inst::FloatCompare { a, b, .. } => &mut [a, b],
                Inst::Ternary { a, b, c, .. } | Inst::Select { cond: a, yes: b, no: c, .. } => {
                    &mut [a, b, c]
                }
                _ => return self.refuse(format_args!("this use of the type {ty:?}"), ty.lane()),
            };
            operands.iter_mut().for_each(|operand| **operand = self.lane_or_scalar(**operand, n));
            self.emit(inst, ty.lane())
        };
        let lanes: Vec<_> = (0..ty.lanes()).map(lane).collect();
        self.vector_of(ty, &lanes)
    }

    fn known_index(&self, index: Value) -> Option<u32> {
        match self.function[index] {
            Inst::Const(n) => Some(u32::try_from(n).unwrap_or(u32::MAX)),
            Inst::Undef | Inst::WideConst(_) => Some(u32::MAX),
            _ => None,
        }
    }

    pub(super) fn extract(&mut self, vector: Value, index: Value) -> Value {
        if let Some(n) = self.known_index(index) {
            return self.lane(vector, n);
        }
        let ty = self.ty(vector);
        let index = self.fit(index, Type::I32);
        if self.is_indexed_in_memory(ty) {
            let (copy, access) = self.temporary(ty);
            self.store(access, copy, 0, vector);
            let (address, access) = self.lane_address(copy, access, ty, index);
            return self.load(access, address, 0, ty.lane());
        }
        let first = self.lane(vector, 0);
        (1..ty.lanes()).fold(first, |found, n| {
            let (lane, is_it) = (self.lane(vector, n), self.compare_with(IntCond::Eq, index, n));
            self.select(is_it, lane, found)
        })
    }

    pub(super) fn insert(&mut self, vector: Value, element: Value, index: Value) -> Value {
        let ty = self.ty(vector);
        match self.known_index(index) {
            Some(n) if n >= ty.lanes() => return vector,
            Some(n) if self.in_registers(ty) => return self.with_register_lane(vector, element, n),
            Some(n) => {
                let (mut parts, new) = (self.parts(vector), self.parts(element));
                parts[n as usize * new.len()..][..new.len()].copy_from_slice(&new);
                return self.whole(ty, &parts);
            }
            None => {}
        }
        let index = self.fit(index, Type::I32);
        if self.is_indexed_in_memory(ty) {
            let (copy, access) = self.temporary(ty);
            self.store(access, copy, 0, vector);
            let (address, lane_access) = self.lane_address(copy, access, ty, index);
            self.store(lane_access, address, 0, element);
            return self.load(access, copy, 0, ty);
        }
        let lane = |n| {
            let (old, is_it) = (self.lane(vector, n), self.compare_with(IntCond::Eq, index, n));
            self.select(is_it, element, old)
        };
        let lanes: Vec<_> = (0..ty.lanes()).map(lane).collect();
        self.vector_of(ty, &lanes)
    }

    fn is_indexed_in_memory(&self, ty: Type) -> bool {
        ty.lane_bits().is_multiple_of(8) && (self.in_registers(ty) || ty.lanes() > 4)
    }

    /// An index out of range may give any result, but must not lead outside the copy.
    fn lane_address(
        &mut self,
        copy: Value,
        access: crate::ir::Access,
        ty: Type,
        index: Value,
    ) -> (Value, crate::ir::Access) {
        let limit = if ty.lanes().is_power_of_two() { BinaryOp::And } else { BinaryOp::UMin };
        let index = self.with(limit, index, ty.lanes() - 1);
        let size = ty.lane().bytes();
        let offset = match size.is_power_of_two() {
            true => self.with(BinaryOp::Shl, index, size.ilog2()),
            false => self.with(BinaryOp::Mul, index, size),
        };
        (self.binary(BinaryOp::Add, copy, offset), super::memory::advance(access, 0, size).0)
    }

    /// The source of each lane, or `None` where any will do.
    pub(super) fn shuffle_mask(&self, mask: Value) -> Vec<Option<u32>> {
        let pick = |n| match self.constant_lane(mask, n) {
            Some(Inst::Const(pick)) => Some(pick as u32),
            _ => None,
        };
        (0..self.ty(mask).lanes()).map(pick).collect()
    }

    pub(super) fn shuffle(&mut self, a: Value, b: Value, mask: &[Option<u32>]) -> Value {
        let from = self.ty(a);
        let ty = from.vector(mask.len() as u32);
        if self.in_registers(from) && self.in_registers(ty) {
            return self.shuffle_registers(a, b, mask);
        }
        let lane = |pick: &Option<u32>| match *pick {
            Some(n) if n < from.lanes() => self.lane(a, n),
            Some(n) => self.lane(b, n - from.lanes()),
            None => self.undef(ty.lane()),
        };
        let lanes: Vec<_> = mask.iter().map(lane).collect();
        self.vector_of(ty, &lanes)
    }

    /// `args` is the vector, after a starting value if there is one. Floats are taken in order.
    pub(super) fn reduce(&mut self, op: BinaryOp, args: &[Value]) -> Value {
        let (start, vector) = (&args[..args.len() - 1], args[args.len() - 1]);
        if let Some(result) = self.reduce_registers(op, vector) {
            return result;
        }
        let terms = [start, &self.lanes(vector)].concat();
        terms[1..].iter().fold(terms[0], |sum, &term| self.binary(op, sum, term))
    }
}

//! Scalars into and out of lanes. A float is an S register, which only `d0`-`d15` have.

use super::{Vectors, half};
use crate::ir::{self, Element, Spread, Type, Value};
use crate::machine::{Class, Detail, Inst, Marks, Op, Part, Reg};
use crate::select::core::*;

fn single(n: u32) -> Part {
    [Part::S0, Part::S1, Part::S2, Part::S3][n as usize]
}

/// The D register that has lane `n` of `vector`, and the lane's number in it.
pub fn in_double(vector: Reg, ty: Type, n: u32) -> (Reg, u32) {
    let each = 64 / ty.lane_bits();
    (if ty.bits() == 128 { vector.with_part(half(n / each)) } else { vector }, n % each)
}

fn class_with_singles(ty: Type) -> Class {
    if ty.bits() == 128 { Class::QuadLow } else { Class::DoubleLow }
}

impl Vectors<'_, '_> {
    pub(super) fn lane_number(&self, lane: Value) -> u32 {
        self.constant(lane).unwrap_or(0)
    }

    pub(super) fn extract_lane(&mut self, value: Value, vector: Value, lane: Value) {
        let (ty, n) = (self.source.ty(vector), self.lane_number(lane));
        let (result, from) = (self.def(value), self.vector_reg(vector));
        if ty.lane() == Type::F32 {
            let low = self.make_of(class_with_singles(ty), copy(from));
            return self.put(result, copy(low.with_part(single(n))));
        }
        let (double, n) = in_double(from, ty, n);
        let op = if ty.lane_bits() == 32 { Op::NeonFromWordLane } else { Op::NeonFromNarrowLane };
        self.put(
            result,
            Inst::new(op, [Reg::NONE, Reg::NONE, double], lanes(Element::of(ty, false), n)),
        );
    }

    /// Does a whole chain of insertions in one variable.
    pub(super) fn insert_lanes(&mut self, result: Reg, value: Value) {
        let ty = self.source.ty(value);
        let mut inserted = [Value::NONE; 16];
        let mut start = value;
        for _ in 0..ty.lanes() {
            let ir::Inst::InsertLane { vector, element, lane } = self.source[start] else { break };
            let place = &mut inserted[self.lane_number(lane) as usize];
            if start != value && !self.is_sole_use(start) || *place != Value::NONE {
                break;
            }
            (*place, start) = (element, vector);
        }
        let is_float = ty.lane() == Type::F32;
        let built = if is_float { self.temp_of(class_with_singles(ty)) } else { result };
        let is_covered = !inserted[..ty.lanes() as usize].contains(&Value::NONE);
        if is_covered {
            self.put(built, Inst::new(Op::Undefined, [], Detail::None));
        } else {
            self.start_from(built, start);
        }
        let element = Element::of(ty, false);
        for n in 0..ty.lanes() {
            let scalar = std::mem::replace(&mut inserted[n as usize], Value::NONE);
            if scalar == Value::NONE {
                continue;
            }
            let (double, index) = in_double(built, ty, n);
            let neighbour = inserted[n as usize ^ 1];
            if is_float {
                let from = self.reg(scalar);
                self.write(built.with_part(single(n)), copy(from));
            } else if self.load_into_lanes(double, 1, Spread::Lane(index as u8), scalar) {
            } else if ty.lane_bits() == 32
                && neighbour != Value::NONE
                && !self.may_move_load(neighbour)
            {
                inserted[n as usize ^ 1] = Value::NONE;
                let pair = binary(Op::VmovFromPair, self.reg(scalar), self.reg(neighbour));
                self.write(double, pair.marked(Marks::KEEPS_REST));
            } else {
                let from = self.reg(scalar);
                self.write(
                    double,
                    Inst::new(Op::NeonToLane, [Reg::NONE, Reg::NONE, from], lanes(element, index)),
                );
            }
        }
        if is_float {
            self.put(result, copy(built));
        }
    }

    /// A D register with a float in lane 0.
    pub(super) fn in_first_lane(&mut self, scalar: Value) -> Reg {
        let (from, holder) = (self.reg(scalar), self.undefined(Class::DoubleLow));
        self.write(holder.with_part(Part::S0), copy(from));
        holder
    }

    pub(super) fn duplicate(&mut self, result: Reg, value: Value, element: Element, scalar: Value) {
        let doubles = self.source.ty(value).bits() / 64;
        if self.load_into_lanes(result, doubles as u8, Spread::Repeated, scalar) {
            return;
        }
        let (op, from) = match self.is_in_core(scalar) {
            true => (Op::NeonDupCore, self.reg(scalar)),
            false => (Op::NeonDupLane, self.in_first_lane(scalar)),
        };
        self.write(result, Inst::new(op, [Reg::NONE, Reg::NONE, from], lanes(element, 0)));
    }
}

//! The parts that stand for a value. All the parts of one value have the same type.
//!
//! | Type | Parts |
//! |---|---|
//! | an odd integer up to 32 bits | an `i32`, whose upper bits are unspecified |
//! | any wider integer, and `f128` | `i64` limbs, least significant first, and likewise |
//! | `f16`, `bf16` | an `i16` |
//! | a vector that NEON can hold | one D register, or Q registers; lanes past the end are unspecified |
//! | a vector of `i1`, with NEON | the same, with lanes of all zeros or all ones, as wide as they came |
//! | any other vector | the parts of each lane in turn |

use super::Legalizer;
use crate::ir::{Incoming, Inst, Type, Value};
use crate::table::{Id, Run};

/// The instruction of a value that is only a name for its parts, or for a part that is yet to come.
const STAND_IN: Inst = Inst::Extra { of: Value::NONE };

#[derive(Clone, Copy)]
pub struct Layout {
    pub part: Type,
    pub count: usize,
}

/// The lanes that hold a vector of `i1` in a phi, and across a call.
pub fn usual_mask_lane(ty: Type) -> Type {
    Type::int((64 / ty.lanes().next_power_of_two()).clamp(8, 32))
}

impl Legalizer<'_> {
    /// Whether `ty` is a vector that lives in NEON registers.
    pub(super) fn in_registers(&self, ty: Type) -> bool {
        let lane = ty.lane();
        self.target.has_vectors()
            && ty.is_vector()
            && (ty.lanes() > 1 || lane == Type::I64)
            && (lane.is_basic() || lane.is_float() && lane.bits() == 16)
    }

    pub(super) fn layout(&self, ty: Type) -> Layout {
        let (lane, lanes) = (ty.lane(), ty.lanes());
        let (part, each) = match lane.bits() {
            _ if lane.is_basic() => (lane, 1),
            16 => (Type::I16, 1),
            ..32 => (Type::I32, 1),
            bits => (Type::I64, bits.div_ceil(64)),
        };
        if !self.in_registers(ty) {
            return Layout { part, count: (each * lanes) as usize };
        }
        let lane = if lane == Type::I1 { usual_mask_lane(ty) } else { part };
        let bits = lane.bits() * lanes;
        let register_bits = if bits <= 64 { 64 } else { 128 };
        let part = lane.vector(register_bits / lane.bits());
        Layout { part, count: bits.div_ceil(register_bits) as usize }
    }

    pub(super) fn is_own_part(&self, ty: Type) -> bool {
        ty.is_basic() || self.layout(ty).part == ty
    }

    fn recorded(&self, value: Value) -> Run<Value> {
        self.context.parts.get(value.index()).copied().unwrap_or_default()
    }

    fn record(&mut self, value: Value, parts: Run<Value>) {
        if self.context.parts.len() <= value.index() {
            self.context.parts.resize(value.index() + 1, Run::EMPTY);
        }
        self.context.parts[value] = parts;
        self.context.retired.push(value);
    }

    /// Where the parts of a value that is not its own part lie in the pool.
    pub(super) fn run_of(&mut self, value: Value) -> Run<Value> {
        if self.recorded(value).is_empty() {
            let Layout { part, count } = self.layout(self.ty(value));
            let parts = if self.function[value].is_constant() {
                self.constant_parts(value)
            } else {
                (0..count).map(|_| self.function.make(STAND_IN, part)).collect()
            };
            let parts = self.context.pool.add(parts);
            self.record(value, parts);
        }
        self.recorded(value)
    }

    pub(super) fn parts(&mut self, value: Value) -> Vec<Value> {
        let value = self.function.resolve(value);
        if self.is_own_part(self.ty(value)) {
            return vec![value];
        }
        let parts = self.run_of(value);
        self.context.pool[parts].iter().map(|&part| self.function.resolve(part)).collect()
    }

    pub(super) fn part(&mut self, value: Value, n: usize) -> Value {
        let value = self.function.resolve(value);
        if self.is_own_part(self.ty(value)) {
            return value;
        }
        let parts = self.run_of(value);
        self.function.resolve(self.context.pool[parts][n])
    }

    /// The value of type `ty` that has these parts.
    pub(super) fn whole(&mut self, ty: Type, parts: &[Value]) -> Value {
        if self.is_own_part(ty) {
            return parts[0];
        }
        let value = self.function.make(STAND_IN, ty);
        let parts = self.context.pool.add(parts.iter().copied());
        self.record(value, parts);
        value
    }

    /// The same parts, seen as another type with the same layout.
    pub(super) fn view(&mut self, value: Value, ty: Type) -> Value {
        let parts = self.parts(value);
        self.whole(ty, &parts)
    }

    pub(super) fn map_parts(
        &mut self,
        value: Value,
        mut map: impl FnMut(&mut Self, Value) -> Value,
    ) -> Value {
        let parts: Vec<_> = self.parts(value).into_iter().map(|part| map(self, part)).collect();
        self.whole(self.ty(value), &parts)
    }

    pub(super) fn zip_parts(
        &mut self,
        a: Value,
        b: Value,
        mut combine: impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let pairs = self.parts(a).into_iter().zip(self.parts(b));
        let parts: Vec<_> = pairs.map(|(a, b)| combine(self, a, b)).collect();
        self.whole(self.ty(a), &parts)
    }

    /// Lane `n` of a constant vector. `None` if it is undefined.
    pub(super) fn constant_lane(&self, vector: Value, n: u32) -> Option<Inst> {
        let lane = match self.function[vector] {
            Inst::ConstVector(lanes) => {
                self.function[*self.function.lists[lanes].get(n as usize)?]
            }
            inst => inst,
        };
        (lane != Inst::Undef).then_some(lane)
    }

    fn constant_parts(&mut self, value: Value) -> Vec<Value> {
        let ty = self.ty(value);
        let Layout { part, count } = self.layout(ty);
        if self.in_registers(ty) {
            return self.constant_registers(value, part.lane());
        }
        let each = count / ty.lanes() as usize;
        let make = |n: usize| {
            let bits = match self.constant_lane(value, (n / each) as u32) {
                None => return self.undef(part),
                Some(Inst::WideConst(words)) => {
                    let words = self.function.words[words].iter().skip(n % each * 2).take(2);
                    words.rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
                }
                Some(Inst::Const(bits)) if n.is_multiple_of(each) => bits,
                Some(_) => 0,
            };
            self.constant(part, bits)
        };
        (0..count).map(make).collect()
    }

    /// Makes the function's own `value` mean `result`.
    pub(super) fn define(&mut self, value: Value, result: Value) {
        if self.is_own_part(self.ty(value)) {
            return self.replace(value, result);
        }
        let stand_ins = self.context.pool[self.recorded(value)].to_vec();
        if !stand_ins.is_empty() {
            let usual = self.with_usual_layout(result);
            for (stand_in, part) in stand_ins.into_iter().zip(self.parts(usual)) {
                self.replace(stand_in, part);
            }
        }
        let parts = self.run_of(result);
        self.record(value, parts);
    }

    fn replace(&mut self, old: Value, new: Value) {
        // In a block that cannot be reached, a value may be made from itself.
        match self.function.resolve(new) {
            new if new == old => self.function.remove(old),
            new => self.function.replace(old, new),
        }
    }

    /// Defines each result of an instruction.
    pub(super) fn define_all(&mut self, value: Value, results: &[Value]) {
        match *results {
            [] => self.context.retired.push(value),
            [result] => self.define_in_place(value, result),
            _ => results.iter().enumerate().for_each(|(n, &new)| self.define(value.nth(n), new)),
        }
    }

    /// Defines an instruction's only result, if it has one. When that is the last thing that was
    /// emitted, it takes over the old id, which saves a pass over all the function's operands.
    pub(super) fn define_in_place(&mut self, value: Value, result: Value) {
        if self.ty(value) == Type::VOID {
            return self.context.retired.push(value);
        }
        let is_last = self.function.body(self.function.open_block()).last() == Some(&result);
        if !is_last || result < self.first_fresh || self.function.result_count(result) != 1 {
            return self.define(value, result);
        }
        self.function[value] = std::mem::replace(&mut self.function[result], Inst::Alias(value));
        let end = self.function.schedule.len() - 1;
        self.function.schedule[end] = value;
    }

    /// Gives every phi its parts before any block is rewritten, so that whatever converts an
    /// incoming value does so at that value's definition.
    pub(super) fn split_phis(&mut self) {
        let mut phis = Vec::new();
        for block in self.function.blocks.ids() {
            phis.extend(self.function.phis(block).filter(|&(v, _)| !self.is_own_part(self.ty(v))));
        }
        for &(phi, _) in &phis {
            self.run_of(phi);
        }
        for (phi, incoming) in phis {
            let entries = self.function.incoming[incoming].to_vec();
            let sources: Vec<_> = entries.iter().map(|entry| self.run_of(entry.value)).collect();
            for (n, at) in self.recorded(phi).range().enumerate() {
                let pool = &self.context.pool;
                let entries = entries.iter().zip(&sources);
                let entries =
                    entries.map(|(&old, &parts)| Incoming { value: pool[parts][n], ..old });
                self.function[pool[at]] = Inst::Phi(self.function.incoming.add(entries));
            }
        }
    }

    pub(super) fn place_phi(&mut self, phi: Value) {
        for part in self.parts(phi) {
            self.function.append(part);
        }
    }
}

//! Vectors in NEON registers.
//!
//! Arithmetic becomes [`Inst::Neon`], a register at a time. Beside those, selection sees loads and
//! stores of whole registers, lists, bit casts, and moves of one known lane of up to 32 bits.
//! A rule that NEON cannot serve gives `None`, and the operation is done lane by lane.

mod arithmetic;
mod cast;
mod combine;
mod divide;
mod memory;
mod shuffle;

use foldhash::HashMap;

use super::Legalizer;
use crate::ir::{CastOp, Element, Inst, NeonOp, Type, Value};

/// How many instructions back an equal one is looked for.
const RECENT: usize = 16;

const BYTES_64: Type = Type::I8.vector(8);
const BYTES_128: Type = Type::I8.vector(16);

/// What one rule leaves for another.
#[derive(Default)]
pub struct Notes {
    /// The last few instructions of this block. Both results of a permutation are found here.
    recent: Vec<(combine::Key, Value)>,
    /// Loads that are taken apart with a stride: the stride, and the members once they are loaded.
    strided_loads: HashMap<Value, (u32, Vec<Value>)>,
    /// Shuffles that interleave runs of their operands, as they were before they were lowered.
    interleavings: HashMap<Value, memory::Interleaving>,
}

impl Notes {
    pub fn start_block(&mut self) {
        self.recent.clear();
    }
}

/// The D or Q register of `bits` bits with lanes like `ty`'s.
fn register_of(ty: Type, bits: u32) -> Type {
    ty.vector(bits / ty.lane_bits())
}

impl Legalizer<'_> {
    /// The same register, as another type. A D register may also be an `i64` or an `f64`.
    fn retype(&mut self, register: Value, ty: Type) -> Value {
        let mut register = self.source(register);
        if let Inst::Cast { op: CastOp::Bits, a, .. } = self.function[register]
            && self.ty(a).is_basic()
        {
            register = self.function.resolve(a);
        }
        match self.function[register] {
            _ if self.ty(register) == ty => register,
            Inst::Undef => self.undef(ty),
            Inst::Const(0) => self.constant(ty, 0),
            _ => self.function.push(Inst::cast(CastOp::Bits, register), ty),
        }
    }

    /// The register that `value` is another view of.
    fn source(&self, value: Value) -> Value {
        let value = self.function.resolve(value);
        match self.function[value] {
            Inst::Cast { op: CastOp::Bits, a, .. }
                if self.ty(a).is_vector() && self.is_own_part(self.ty(a)) =>
            {
                self.function.resolve(a)
            }
            _ => value,
        }
    }

    /// An operation whose result is like its first operand.
    fn neon(&mut self, op: NeonOp, element: Element, operands: &[Value]) -> Value {
        self.neon_as(op, element, 0, operands, self.ty(operands[0]))
    }

    fn neon_as(
        &mut self,
        op: NeonOp,
        element: Element,
        number: u32,
        operands: &[Value],
        ty: Type,
    ) -> Value {
        let operands = std::array::from_fn(|n| operands.get(n).copied().unwrap_or(Value::NONE));
        self.combined(op, element, number as u8, operands, ty)
    }

    /// Half `n` of a Q register.
    fn half(&mut self, register: Value, n: u32) -> Value {
        let ty = register_of(self.ty(register), 64);
        let ty = if ty.lanes() == 1 { Type::I64.vector(1) } else { ty };
        self.neon_as(NeonOp::Half, Element::U64, n, &[register], ty)
    }

    fn join(&mut self, low: Value, high: Value) -> Value {
        self.neon_as(NeonOp::Join, Element::U64, 0, &[low, high], register_of(self.ty(low), 128))
    }

    /// The D registers that hold a vector's lanes, without any that lies wholly past its end.
    fn doubles(&mut self, vector: Value) -> Vec<Value> {
        let parts = self.parts(vector);
        if self.ty(parts[0]).bits() == 64 {
            return parts;
        }
        let count = self.ty(vector).bits().div_ceil(64);
        (0..count).map(|n| self.half(parts[n as usize / 2], n % 2)).collect()
    }

    /// The vector whose lanes are in these D registers.
    fn join_doubles(&mut self, ty: Type, doubles: &[Value]) -> Value {
        let part = self.layout(ty).part;
        let register = |pair: &[Value]| match *pair {
            [low, high] => self.neon_as(NeonOp::Join, Element::U64, 0, &[low, high], part),
            _ if part.bits() == 64 => self.retype(pair[0], part),
            _ => {
                let high = self.undef(BYTES_64);
                self.neon_as(NeonOp::Join, Element::U64, 0, &[pair[0], high], part)
            }
        };
        let parts: Vec<_> = doubles.chunks(2).map(register).collect();
        self.whole(ty, &parts)
    }

    /// Two doubles as a Q register, on any byte order.
    pub(super) fn push_join(&mut self, low: Value, high: Value, ty: Type) -> Value {
        let operands = [low, high, Value::NONE];
        self.function
            .push(Inst::Neon { op: NeonOp::Join, element: Element::U64, number: 0, operands }, ty)
    }

    pub(super) fn push_half(&mut self, register: Value, number: u8) -> Value {
        let operands = [register, Value::NONE, Value::NONE];
        let half = Inst::Neon { op: NeonOp::Half, element: Element::U64, number, operands };
        let half = self.function.push(half, Type::I64.vector(1));
        self.function.push(Inst::cast(CastOp::Bits, half), Type::F64)
    }

    /// A constant register, with lanes that are undefined where `lanes` has none.
    fn register_with(&mut self, ty: Type, lanes: &[Option<u64>]) -> Value {
        let mut defined = lanes.iter().flatten();
        match defined.next() {
            None => self.undef(ty),
            Some(first) if defined.all(|lane| lane == first) => self.constant(ty, *first),
            Some(_) => {
                let lane = |n| match lanes.get(n as usize) {
                    Some(&Some(bits)) => self.constant(ty.lane(), bits),
                    _ => self.undef(ty.lane()),
                };
                let lanes: Vec<_> = (0..ty.lanes()).map(lane).collect();
                let lanes = self.function.lists.add(lanes);
                self.function.make(Inst::ConstVector(lanes), ty)
            }
        }
    }

    fn constant_lanes(&self, vector: Value) -> Vec<Option<u64>> {
        let is_mask = self.ty(vector).lane() == Type::I1;
        let lane = |n| match self.constant_lane(vector, n)? {
            Inst::Const(bits) => Some(if is_mask { bits.wrapping_neg() } else { bits }),
            _ => None,
        };
        (0..self.ty(vector).lanes()).map(lane).collect()
    }

    /// The registers of a constant vector, with lanes of type `lane`.
    pub(super) fn constant_registers(&mut self, vector: Value, lane: Type) -> Vec<Value> {
        let part = self.layout(self.ty(vector).with_lane(lane)).part;
        let lanes = self.constant_lanes(vector);
        lanes.chunks(part.lanes() as usize).map(|lanes| self.register_with(part, lanes)).collect()
    }

    /// The scalar that was put in a register's lane, if it is in sight.
    fn known_lane(&mut self, mut register: Value, n: u32) -> Option<Value> {
        let ty = self.ty(register);
        for _ in 0..ty.lanes() + 1 {
            match self.function[register] {
                Inst::InsertLane { vector, element, lane } => {
                    if self.function.as_constant(lane)? == u64::from(n) {
                        return Some(self.function.resolve(element));
                    }
                    register = self.function.resolve(vector);
                }
                Inst::Neon { op: NeonOp::Dup, operands: [scalar, ..], .. } => {
                    return (self.ty(scalar) == ty.lane()).then(|| self.function.resolve(scalar));
                }
                inst if inst.is_constant() => {
                    let lane = self.constant_lane(register, n).unwrap_or(Inst::Undef);
                    return Some(self.function.make(lane, ty.lane()));
                }
                _ => break,
            }
        }
        None
    }

    pub(super) fn register_lane(&mut self, vector: Value, n: u32) -> Value {
        let ty = self.ty(vector).lane();
        let first = self.part(vector, 0);
        let lanes = self.ty(first).lanes();
        let (register, n) = (self.part(vector, (n / lanes) as usize), n % lanes);
        let held = self.ty(register).lane();
        let scalar = match self.known_lane(register, n) {
            Some(scalar) => scalar,
            None if held.bits() == 64 => {
                let double = match lanes {
                    1 => register,
                    _ => self.neon_as(NeonOp::Half, Element::U64, n, &[register], BYTES_64),
                };
                self.retype(double, held)
            }
            None => {
                let lane = self.constant(Type::I32, n.into());
                self.function.push(Inst::ExtractLane { vector: register, lane }, held)
            }
        };
        if ty == Type::I1 { self.fit(scalar, ty) } else { self.whole(ty, &[scalar]) }
    }

    fn with_scalar(&mut self, register: Value, scalar: Value, n: u32) -> Value {
        let ty = self.ty(register);
        let element = match self.ty(scalar) {
            Type::I1 => self.resize(scalar, ty.lane(), true),
            _ => self.part(scalar, 0),
        };
        if self.function[element] == Inst::Undef {
            return register;
        }
        if ty.lane_bits() < 64 {
            let lane = self.constant(Type::I32, n.into());
            return self.function.push(Inst::InsertLane { vector: register, element, lane }, ty);
        }
        if ty.lanes() == 1 {
            return self.retype(element, ty);
        }
        let new = self.retype(element, BYTES_64);
        let mut halves =
            [self.neon_as(NeonOp::Half, Element::U64, 1 - n, &[register], BYTES_64); 2];
        halves[n as usize] = new;
        self.neon_as(NeonOp::Join, Element::U64, 0, &halves, ty)
    }

    pub(super) fn with_register_lane(&mut self, vector: Value, scalar: Value, n: u32) -> Value {
        let mut parts = self.parts(vector);
        let lanes = self.ty(parts[0]).lanes();
        let at = (n / lanes) as usize;
        parts[at] = self.with_scalar(parts[at], scalar, n % lanes);
        self.whole(self.ty(vector), &parts)
    }

    pub(super) fn registers_of(&mut self, ty: Type, lanes: &[Value]) -> Value {
        let part = self.layout(ty).part;
        let register = |lanes: &[Value]| {
            let known = |&lane: &Value| {
                let bits = self.function.as_constant(lane)?;
                Some(if ty.lane() == Type::I1 { bits.wrapping_neg() } else { bits })
            };
            let known: Vec<_> = lanes.iter().map(known).collect();
            let start = self.register_with(part, &known);
            let unknown = (0..lanes.len()).filter(|&n| known[n].is_none());
            unknown.fold(start, |register, n| self.with_scalar(register, lanes[n], n as u32))
        };
        let parts: Vec<_> = lanes.chunks(part.lanes() as usize).map(register).collect();
        self.whole(ty, &parts)
    }

    /// Settles the undefined lanes, which each later rule would otherwise fill in its own way.
    pub(super) fn freeze_register(&mut self, register: Value, is_mask: bool) -> Value {
        use NeonOp::*;
        match self.function[self.source(register)] {
            _ if self.function[register].is_constant() => {
                let lanes = self.constant_lanes(register).into_iter();
                let lanes: Vec<_> = lanes.map(|lane| lane.or(Some(0))).collect();
                self.register_with(self.ty(register), &lanes)
            }
            Inst::Neon { op: Ceq | Cge | Cgt | Tst | CeqZero, .. } => register,
            _ if is_mask => self.sign(register),
            Inst::InsertLane { .. } | Inst::ConstVector(_) | Inst::Neon { op: Join, .. } => {
                self.neon(Orr, Element::U8, &[register, register])
            }
            _ => register,
        }
    }

    /// A register with `scalar` in every lane.
    fn duplicate(&mut self, scalar: Value, ty: Type) -> Value {
        match self.function[scalar] {
            Inst::Undef => self.undef(ty),
            Inst::Const(bits) => self.constant(ty, bits),
            _ => self.neon_as(NeonOp::Dup, Element::of(ty, false), 0, &[scalar], ty),
        }
    }
}

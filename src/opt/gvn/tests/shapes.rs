//! Builds a function that returns many expressions of three parameters.

use fastrand::Rng;

use crate::ir::BinaryOp::{self, *};
use crate::ir::{CastOp, Flags, Function, Inst, IntCond, Type, UnaryOp, Value};
use crate::table::Run;
use crate::target::OptLevel;

const SIGNED: Flags = Flags::NO_SIGNED_WRAP;
const UNSIGNED: Flags = Flags::NO_UNSIGNED_WRAP;

const CASTS: [(CastOp, Flags); 6] = [
    (CastOp::ZExt, Flags::NONE),
    (CastOp::ZExt, Flags::NON_NEGATIVE),
    (CastOp::SExt, Flags::NONE),
    (CastOp::Trunc, Flags::NONE),
    (CastOp::Trunc, SIGNED),
    (CastOp::Trunc, UNSIGNED),
];

#[derive(Clone, Copy)]
pub enum Operation {
    Binary(BinaryOp, Flags),
    Test(IntCond),
}

impl Operation {
    pub fn plain(op: BinaryOp) -> Self {
        Self::Binary(op, Flags::NONE)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        use IntCond::*;
        let with =
            |ops: &'static [BinaryOp], flags| ops.iter().map(move |&op| Self::Binary(op, flags));
        with(&[Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, Or, Xor], Flags::NONE)
            .chain(with(&[Shl, LShr, AShr, SMin, SMax, UMin, UMax], Flags::NONE))
            .chain(with(&[Add, Sub, Mul, Shl], SIGNED))
            .chain(with(&[Add, Sub, Mul, Shl], UNSIGNED))
            .chain(with(&[SDiv, UDiv, LShr, AShr], Flags::EXACT))
            .chain([Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle].map(Self::Test))
    }

    /// Whether some rule might look at the two together.
    pub fn is_akin_to(self, other: Self) -> bool {
        match (self, other) {
            (Self::Binary(a, _), Self::Binary(b, _)) => a == b,
            (a, b) => matches!((a, b), (Self::Test(_), Self::Test(_))),
        }
    }
}

pub struct Expressions {
    function: Function,
    results: Vec<Value>,
}

impl Expressions {
    pub fn new(ty: Type) -> Self {
        let mut function = Function::default();
        function.attributes.level = OptLevel::O2;
        function.params = (0..3).map(|number| function.make(Inst::Param(number), ty)).collect();
        let entry = function.add_block();
        function.reopen(entry);
        Self { function, results: Vec::new() }
    }

    pub fn finish(mut self) -> Function {
        let results = self.function.lists.add(self.results);
        self.function.push(Inst::Return(results), Type::VOID);
        self.function
    }

    /// The first `count` parameters, and then every constant from 0 on.
    pub fn leaves(&mut self, count: usize) -> Vec<Value> {
        let mut leaves = self.function.params[..count].to_vec();
        let ty = self.function.ty(leaves[0]);
        leaves.extend((0..=ty.mask()).map(|bits| self.function.constant(ty, bits)));
        leaves
    }

    pub fn push(&mut self, inst: Inst, ty: Type) -> Value {
        self.results.push(self.function.push(inst, ty));
        self.results[self.results.len() - 1]
    }

    /// The expressions from here on are computed only if `cond` holds.
    pub fn go_on_if(&mut self, cond: Value) {
        let [yes, no] = [(); 2].map(|()| self.function.add_block());
        self.function.push(Inst::branch(cond, yes, no), Type::VOID);
        self.function.reopen(no);
        self.function.push(Inst::Return(Run::EMPTY), Type::VOID);
        self.function.reopen(yes);
    }

    /// `b` is brought to the width of `a`.
    pub fn apply(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        let ty = self.function.ty(a);
        let b = self.resize(b, ty, (CastOp::ZExt, Flags::NONE));
        match operation {
            Operation::Binary(op, flags) => self.push(Inst::Binary { op, flags, a, b }, ty),
            Operation::Test(cond) => self.push(Inst::Compare { cond, a, b }, Type::I1),
        }
    }

    /// Uses `cast` if it goes the right way.
    fn resize(&mut self, a: Value, to: Type, cast: (CastOp, Flags)) -> Value {
        let from = self.function.ty(a);
        let (op, flags) = match (to.bits() < from.bits(), cast.0) {
            _ if from == to => return a,
            (true, CastOp::Trunc) | (false, CastOp::ZExt | CastOp::SExt) => cast,
            (true, _) => (CastOp::Trunc, Flags::NONE),
            (false, _) => (CastOp::ZExt, Flags::NONE),
        };
        self.push(Inst::Cast { op, flags, a }, to)
    }

    /// Every operation of `value` and a leaf, and every pair of casts of `value`.
    pub fn apply_everything(&mut self, value: Value, leaves: &[Value]) {
        for operation in Operation::all() {
            for &leaf in leaves {
                self.apply(operation, value, leaf);
                self.apply(operation, leaf, value);
            }
        }
        let width = self.function.ty(value).bits();
        for first in CASTS {
            let other = if first.0 == CastOp::Trunc { width.max(2) - 1 } else { width + 1 };
            let cast = self.resize(value, Type::int(other), first);
            for (second, width) in CASTS.into_iter().flat_map(|it| [(it, width), (it, width + 2)]) {
                self.resize(cast, Type::int(width), second);
            }
        }
    }

    /// Each new expression is likely to use the latest ones, so that they nest deeply.
    pub fn grow_at_random(&mut self, random: &mut Rng, count: usize) {
        use UnaryOp::*;
        let (params, operations) = (self.function.params.clone(), Vec::from_iter(Operation::all()));
        let base = self.function.ty(params[0]);
        let types =
            [base, base, Type::I1, Type::int(base.bits() / 2), Type::int(64.min(2 * base.bits()))];
        for _ in 0..count {
            let mut operand = || match (random.usize(..9), self.results.len()) {
                (back @ 0..6, count) if count > back => self.results[count - 1 - back / 2],
                (number, _) => params[number % 3],
            };
            let (a, b, c) = (operand(), operand(), operand());
            let (ty, cast) = (self.function.ty(a), CASTS[random.usize(..CASTS.len())]);
            let constant = self.function.constant(ty, telling_number(random, ty));
            let operation = operations[random.usize(..operations.len())];
            match random.u32(..12) {
                0..4 => self.apply(operation, a, constant),
                4..6 => self.apply(operation, a, b),
                6 => self.apply(Operation::plain([And, Or, Xor][random.usize(..3)]), a, b),
                7..9 => self.resize(a, types[random.usize(..types.len())], cast),
                9 => {
                    let cond = self.resize(c, Type::I1, cast);
                    let no = if random.bool() { constant } else { self.resize(b, ty, cast) };
                    self.push(Inst::select(cond, a, no), ty)
                }
                10 if ty.bits().is_multiple_of(16) => self.swap_or_rotate(random, a, b),
                _ => {
                    let ops = [Abs, CountOnes, LeadingZeros, TrailingZeros, ReverseBits];
                    self.push(Inst::unary(ops[random.usize(..ops.len())], a), ty)
                }
            };
        }
    }

    /// Spells out a byte swap or a rotation, now and then with one constant wrong.
    fn swap_or_rotate(&mut self, random: &mut Rng, x: Value, by: Value) -> Value {
        let (ty, kind, wrong) = (self.function.ty(x), random.u32(..4), random.u32(..12));
        let (width, mut count) = (u64::from(ty.bits()), 0);
        let mut number = |this: &mut Self, bits: u64| {
            count += 1;
            this.function.constant(ty, bits ^ (8 * u64::from(count == wrong)))
        };
        let binary = |this: &mut Self, op, a, b| this.apply(Operation::plain(op), a, b);
        if kind == 0 {
            let mut swapped = self.function.constant(ty, 0);
            for from in (0..width).step_by(8) {
                let to = width - 8 - from;
                let (distance, mask) = (number(self, from.abs_diff(to)), number(self, 0xff << to));
                let moved = binary(self, if from < to { Shl } else { LShr }, x, distance);
                let byte = binary(self, And, moved, mask);
                swapped = binary(self, Or, swapped, byte);
            }
            return swapped;
        }
        let mut up = if kind == 1 { number(self, random.u64(1..width)) } else { by };
        let whole = number(self, if kind == 3 { 0 } else { width });
        let mut down = binary(self, Sub, whole, up);
        if kind == 3 {
            let masks = [number(self, width - 1), number(self, width - 1)];
            (up, down) = (binary(self, And, masks[0], up), binary(self, And, down, masks[1]));
        }
        let (high, low) = (binary(self, Shl, x, up), binary(self, LShr, x, down));
        binary(self, Or, high, low)
    }
}

/// A number that is likely to lie at an edge.
pub fn telling_number(random: &mut Rng, ty: Type) -> u64 {
    let power = 1_u64 << random.u32(..ty.bits());
    let choices = [
        0,
        1,
        u64::MAX,
        power,
        power - 1,
        power.wrapping_neg(),
        random.u64(..=u64::from(ty.bits())),
        random.u64(..),
    ];
    choices[random.usize(..choices.len())] & ty.mask()
}

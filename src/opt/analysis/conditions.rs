//! What taking an edge says about values, and what one comparison says about another.

use super::range::Range;
use crate::ir::{BinaryOp, Block, Cfg, Function, Inst, IntCond, Type, Value};

/// How many levels of `and` and `or` are looked through.
const MAX_DEPTH: u32 = 3;
/// How many dominators are asked about a comparison. Tests that repeat are seldom farther apart.
const MAX_CLIMB: usize = 8;
/// A longer switch is not searched for the case that an edge belongs to.
const MAX_CASES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Constant(u64),
    Value(Value),
}

/// `value cond bound`, on scalar integers of up to 64 bits.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub cond: IntCond,
    pub value: Value,
    pub bound: Bound,
}

impl Comparison {
    /// `a cond b`, with any constant as the bound.
    pub fn new(function: &Function, cond: IntCond, a: Value, b: Value) -> Option<Self> {
        let (cond, value, bound) = match (function.as_constant(a), function.as_constant(b)) {
            (_, Some(bits)) => (cond, a, Bound::Constant(bits)),
            (Some(bits), None) => (cond.swapped(), b, Bound::Constant(bits)),
            (None, None) => (cond, a, Bound::Value(b)),
        };
        function.ty(a).is_machine_int().then_some(Self { cond, value, bound })
    }

    pub fn equals(value: Value, bits: u64) -> Self {
        Self { cond: IntCond::Eq, value, bound: Bound::Constant(bits) }
    }

    /// The same comparison, about its bound.
    pub fn swapped(self) -> Option<Self> {
        let Bound::Value(value) = self.bound else { return None };
        Some(Self { cond: self.cond.swapped(), value, bound: Bound::Value(self.value) })
    }

    /// The numbers that `value` can be if this holds.
    pub fn range(self, ty: Type) -> Range {
        use IntCond::*;
        let (least_signed, greatest) = (ty.mask() / 2 + 1, ty.mask());
        match (self.bound, self.cond) {
            (Bound::Constant(bits), cond) => Range::satisfying(cond, bits, ty),
            (_, Ugt) => Range::satisfying(Ne, 0, ty),
            (_, Ult) => Range::satisfying(Ne, greatest, ty),
            (_, Sgt) => Range::satisfying(Ne, least_signed, ty),
            (_, Slt) => Range::satisfying(Ne, least_signed - 1, ty),
            _ => Range::up_to(greatest, ty),
        }
    }

    /// Whether `asked` holds, if that follows from this one's holding.
    pub fn decides(self, asked: Self, function: &Function) -> Option<bool> {
        let known = if self.value == asked.value { self } else { self.swapped()? };
        let ty = function.ty(asked.value);
        match asked.bound {
            _ if known.value != asked.value => None,
            Bound::Constant(_) => known.range(ty).decides(asked.range(ty)),
            bound if bound == known.bound => {
                let (known, asked) = (outcomes(known.cond), outcomes(asked.cond));
                (known & !asked == 0 || known & asked == 0).then_some(known & asked != 0)
            }
            Bound::Value(_) => None,
        }
    }
}

/// The outcomes for which `cond` holds. Two numbers are equal, or else are ordered one of four ways
/// by the signed and the unsigned order together.
pub fn outcomes(cond: IntCond) -> u8 {
    const EQUAL: u8 = 0b00001;
    const UNSIGNED_LESS: u8 = 0b00110;
    const SIGNED_LESS: u8 = 0b01010;
    const ALL: u8 = 0b11111;
    match cond {
        IntCond::Eq => EQUAL,
        IntCond::Ult => UNSIGNED_LESS,
        IntCond::Ule => UNSIGNED_LESS | EQUAL,
        IntCond::Slt => SIGNED_LESS,
        IntCond::Sle => SIGNED_LESS | EQUAL,
        _ => ALL & !outcomes(cond.inverse()),
    }
}

/// Visits the comparisons that hold on the edge from `from` to `to`.
pub fn for_each_on_edge(
    function: &Function,
    from: Block,
    to: Block,
    visit: &mut impl FnMut(Comparison),
) {
    match function[function.terminator(from)] {
        Inst::Branch { cond, yes, no, .. } if yes != no => {
            for_each_implied(function, cond, to == yes, MAX_DEPTH, visit);
        }
        Inst::Switch { value, cases }
            if cases.len() <= MAX_CASES && function.ty(value).is_machine_int() =>
        {
            let (default, keyed) = (function.cases[cases][0], &function.cases[cases][1..]);
            let mut own = keyed.iter().filter(|case| case.to == to);
            let equals = |key| Some(Comparison::equals(value, function.as_constant(key)?));
            match (default.to == to, own.next(), own.next()) {
                (false, Some(only), None) => equals(only.key).into_iter().for_each(visit),
                (true, None, _) => keyed
                    .iter()
                    .filter_map(|case| equals(case.key))
                    .for_each(|equal| visit(Comparison { cond: IntCond::Ne, ..equal })),
                _ => {}
            }
        }
        _ => {}
    }
}

fn for_each_implied(
    function: &Function,
    test: Value,
    holds: bool,
    depth: u32,
    visit: &mut impl FnMut(Comparison),
) {
    visit(Comparison::equals(test, holds.into()));
    match (function[test], holds) {
        (Inst::Compare { cond, a, b }, _) => {
            let cond = if holds { cond } else { cond.inverse() };
            Comparison::new(function, cond, a, b).into_iter().for_each(visit);
        }
        (Inst::Binary { op: BinaryOp::And, a, b, .. }, true)
        | (Inst::Binary { op: BinaryOp::Or, a, b, .. }, false)
            if depth > 0 =>
        {
            for_each_implied(function, a, holds, depth - 1, visit);
            for_each_implied(function, b, holds, depth - 1, visit);
        }
        _ => {}
    }
}

/// Whether `asked` holds on the edge from `from` to `to`, by that edge and those that dominate it.
pub fn decide_on_edge(
    function: &Function,
    cfg: &Cfg,
    (from, to): (Block, Block),
    asked: Comparison,
) -> Option<bool> {
    let idom = |&block: &Block| (block != Block::ENTRY).then(|| cfg.nodes[block].idom);
    let dominators = std::iter::successors(Some(from), idom).take(MAX_CLIMB);
    let only_way_in = |block| match cfg.predecessors(block) {
        &[only] => Some((only, block)),
        _ => None,
    };
    [(from, to)].into_iter().chain(dominators.filter_map(only_way_in)).find_map(|(from, to)| {
        let mut answer = None;
        let mut ask = |known: Comparison| answer = answer.or(known.decides(asked, function));
        for_each_on_edge(function, from, to, &mut ask);
        answer
    })
}

//! If-conversion: computes both sides of a short branch, and selects between them.
//!
//! ```text
//! a: branch c, b, d                  a: y = add x, 1
//! b: y = add x, 1; jump d      =>       z = select c, y, x
//! d: z = phi [a: x, b: y]
//! ```
//!
//! Two branches in a row that test one value against constants become one branch on both tests,
//! which the rules then make one test of a range.

use super::Context;
use super::cost;
use crate::ir::{BinaryOp, Block, Cfg, Function, Inst, Odds, Type, Value};
use crate::table::Table;

/// What may run for nothing on each side. A branch around it would cost about as much.
const MAX_SPECULATED: u32 = 2;
/// Each takes a conditional move, or two for a pair of registers.
const MAX_SELECTED_WORDS: u32 = 2;
/// A branch that is this sure costs less than any select.
const PREDICTABLE: f32 = 0.98;
const MAX_PREDECESSORS: usize = 32;

#[derive(Default)]
pub struct Scratch {
    /// The blocks that this run has changed, whose bodies and edges are out of date.
    is_changed: Table<Block, bool>,
}

/// Returns whether any branch was removed.
pub fn convert_branches(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { if_conversion: scratch, .. } = context;
    scratch.is_changed.reset(function.blocks.len(), false);
    let mut has_changed = false;
    for &block in cfg.order.iter().rev() {
        let Inst::Branch { odds, cond, yes, no } = function[function.terminator(block)] else {
            continue;
        };
        let is_sure = |odds: f32| odds.max(1.0 - odds) > PREDICTABLE;
        if yes == no || odds.probability().is_some_and(is_sure) {
            continue;
        }
        let is_side = |side| !scratch.is_changed[side] && can_speculate(function, cfg, side);
        let fork = Fork { block, cond, targets: [yes, no], are_sides: [yes, no].map(is_side) };
        if fork.select(function, cfg) || fork.join_tests(function, cfg) {
            scratch.is_changed[block] = true;
            has_changed = true;
        }
    }
    if has_changed {
        function.commit_edges(cfg);
    }
    has_changed
}

/// Whether `block` has one predecessor, and costs little and does no harm if it runs in that.
fn can_speculate(function: &Function, cfg: &Cfg, block: Block) -> bool {
    let Some((_, body)) = function.body(block).split_last() else { return false };
    let is_cheap = |&value: &Value| {
        let ty = function.ty(value);
        let is_simple = match function[value] {
            Inst::Binary { op, .. } => !op.is_division(),
            Inst::Cast { a, .. } => function.ty(a).is_int(),
            Inst::Compare { .. } | Inst::Select { .. } => true,
            _ => false,
        };
        is_simple && ty.is_int() && ty.bits() <= 32
    };
    let cost = |&value: &Value| cost::of_instruction(function, value);
    cfg.predecessors(block).len() == 1
        && body.iter().all(is_cheap)
        && body.iter().map(cost).sum::<u32>() <= MAX_SPECULATED
        && !function.has_label(block)
}

/// A branch, and which of its targets could run before it.
#[derive(Clone, Copy)]
struct Fork {
    block: Block,
    cond: Value,
    targets: [Block; 2],
    are_sides: [bool; 2],
}

impl Fork {
    fn select(self, function: &mut Function, cfg: &Cfg) -> bool {
        // For each way, the last block on it and the one that it leads to.
        let [yes, no] = [0, 1].map(|way| match function[function.terminator(self.targets[way])] {
            Inst::Jump(to) if self.are_sides[way] => (self.targets[way], to),
            _ => (self.block, self.targets[way]),
        });
        let (sources, join) = ([yes.0, no.0], yes.1);
        if no.1 != join || cfg.predecessors(join).len() > MAX_PREDECESSORS {
            return false;
        }
        let mut words = 0;
        for (phi, _) in function.phis(join) {
            let ty = function.ty(phi);
            match sources.map(|from| function.phi_input(phi, from)) {
                [Some(a), Some(b)] if function.are_same(a, b) => {}
                _ if ty.is_basic() => words += ty.bits().div_ceil(32),
                _ => return false,
            }
        }
        if words > MAX_SELECTED_WORDS {
            return false;
        }

        sources
            .into_iter()
            .filter(|&side| side != self.block)
            .for_each(|it| self.hoist(function, it));
        for point in function.points(join) {
            let phi = function.at(point);
            let Inst::Phi(incoming) = function[phi] else { break };
            let [Some(yes), Some(no)] = sources.map(|from| function.phi_input(phi, from)) else {
                continue;
            };
            let (end, ty) = (function.end_of(self.block), function.ty(phi));
            let chosen = function.insert(end, Inst::select(self.cond, yes, no), ty);
            // Whichever entry the block inherits, it is this value.
            for entry in function.incoming[incoming].iter_mut() {
                if sources.contains(&entry.from) {
                    entry.value = chosen;
                }
            }
        }
        function.inherit_edges(self.block, sources[0]);
        function.set_terminator(self.block, Inst::Jump(join));
        true
    }

    fn hoist(self, function: &mut Function, side: Block) {
        let end = function.end_of(self.block);
        function.points(side).rev().skip(1).rev().for_each(|point| function.move_to(point, end));
    }

    fn join_tests(self, function: &mut Function, cfg: &Cfg) -> bool {
        (0..2).any(|way| self.are_sides[way] && self.join_with_next_test(function, cfg, way))
    }

    /// `if a { if b { inner } }`, where all other ways lead to one block.
    fn join_with_next_test(self, function: &mut Function, cfg: &Cfg, way: usize) -> bool {
        let (next, shared) = (self.targets[way], self.targets[1 - way]);
        let Inst::Branch { cond: second, yes, no, .. } = function[function.terminator(next)] else {
            return false;
        };
        let agrees = |(phi, _)| match [self.block, next].map(|from| function.phi_input(phi, from)) {
            [Some(a), Some(b)] => function.are_same(a, b),
            _ => false,
        };
        let subject = tested_value(function, self.cond);
        if (yes == shared) == (no == shared)
            || subject.is_none_or(|subject| tested_value(function, second) != Some(subject))
            || cfg.predecessors(shared).len() > MAX_PREDECESSORS
            || !function.phis(shared).all(agrees)
        {
            return false;
        }

        self.hoist(function, next);
        let end = function.end_of(self.block);
        let one = function.constant(Type::I1, 1);
        let mut emit = |op, a, b| function.insert(end, Inst::binary(op, a, b), Type::I1);
        let first = if way == 0 { self.cond } else { emit(BinaryOp::Xor, self.cond, one) };
        let second = if no == shared { second } else { emit(BinaryOp::Xor, second, one) };
        let cond = emit(BinaryOp::And, first, second);
        let inner = if no == shared { yes } else { no };
        function.inherit_edges(self.block, next);
        let branch = Inst::Branch { odds: Odds::UNKNOWN, cond, yes: inner, no: shared };
        function.set_terminator(self.block, branch);
        true
    }
}

/// The value that `test` compares with a constant, perhaps after adding one.
fn tested_value(function: &Function, test: Value) -> Option<Value> {
    let Inst::Compare { a, b, .. } = function[test] else { return None };
    function.as_constant(b)?;
    Some(super::shape::as_offset(function, a).map_or(a, |(base, _)| base))
}

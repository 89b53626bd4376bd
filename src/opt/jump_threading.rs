//! Jump threading: where a predecessor decides which way a block's branch will go, it gets a copy of
//! the block that goes there directly.
//!
//! ```text
//! a: jump c                            a: jump d
//! b: jump c                      =>    b: jump c
//! c: x = phi [a: true, b: y]           c: branch y, d, e
//!    branch x, d, e
//! ```
//!
//! A loop's header is never copied so, as that would give the loop a second way in.

use super::Context;
use super::analysis::conditions::{Comparison, decide_on_edge};
use super::cost;
use super::evaluate::{Int, integer_operation};
use crate::ir::{BinaryOp, Block, Cfg, Function, Goal, Inst, IntCond, Type, Value};
use crate::table::Table;

/// The most that is copied, the test and the branch included. LLVM copies as much.
const MAX_COST: u32 = 8;
/// For small code: only the test and the branch, which the copy does not need.
const MAX_COST_FOR_SIZE: u32 = 3;
const MAX_BODY: usize = 32;
const MAX_PREDECESSORS: usize = 64;
/// How many instructions deep a condition is evaluated.
const MAX_DEPTH: u32 = 4;
/// A value that outlives its copied block needs a phi wherever the two ways meet. In a row of tests
/// of one condition that is at each test, so only this many may be live together.
const MAX_LIVE_COPIES: usize = 8;
/// Blocks that may be searched for the places of such phis, for each instruction of the function.
const BUDGET: usize = 64;

#[derive(Default)]
pub struct Scratch {
    /// The predecessors of one block that decide its branch, each after the target that it decides on.
    decided: Vec<(Block, Block)>,
    /// The rank of the last block that uses each value. Empty until it is needed.
    last_uses: Table<Value, u32>,
    /// The same for the copied values that are still live.
    live_copies: Vec<u32>,
    budget: usize,
}

impl Scratch {
    /// Whether the phis that a copy of `block` needs are few enough. If so, they are counted.
    fn affords_copy(&mut self, function: &Function, cfg: &Cfg, block: Block) -> bool {
        if self.last_uses.is_empty() {
            self.find_last_uses(function, cfg);
        }
        let rank = cfg.nodes[block].rank;
        self.live_copies.retain(|&last| last > rank);
        let before = self.live_copies.len();
        let last_uses = function.body(block).iter().map(|&value| self.last_uses[value]);
        self.live_copies.extend(last_uses.filter(|&last| last > rank));
        let work = (self.live_copies.len() - before) * (cfg.order.len() - rank as usize);
        if work > self.budget || work > 0 && before >= MAX_LIVE_COPIES {
            self.live_copies.truncate(before);
            return false;
        }
        self.budget -= work;
        true
    }

    fn find_last_uses(&mut self, function: &Function, cfg: &Cfg) {
        self.last_uses.reset(function.insts.len(), 0);
        let mut note = |value: Value, block: Block| {
            let last = &mut self.last_uses[function.definition(value)];
            *last = cfg.nodes[block].rank.max(*last);
        };
        for &block in cfg.order.iter() {
            for &value in function.body(block) {
                match function[value] {
                    Inst::Phi(incoming) => {
                        function.incoming[incoming].iter().for_each(|it| note(it.value, it.from))
                    }
                    _ => function.for_each_operand(value, |operand| note(operand, block)),
                }
            }
        }
    }
}

/// Returns whether any edge was threaded.
pub fn thread_jumps(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { jump_threading: scratch, duplicator, .. } = context;
    scratch.last_uses.clear();
    scratch.live_copies.clear();
    scratch.budget = BUDGET * function.insts.len();
    for &block in cfg.order.iter() {
        if !is_candidate(function, cfg, block) {
            continue;
        }
        scratch.decided.clear();
        let may_change =
            |&&from: &&Block| function.can_redirect(from) && cfg.has_few_successors(from);
        for &from in cfg.predecessors(block).iter().filter(may_change) {
            let target = Edge { function, cfg, from, to: block }.next_block();
            scratch.decided.extend(target.map(|target| (target, from)));
        }
        if scratch.decided.is_empty() || !scratch.affords_copy(function, cfg, block) {
            continue;
        }
        scratch.decided.sort_unstable();
        for group in scratch.decided.chunk_by(|a, b| a.0 == b.0) {
            let copy = duplicator.copy(function, &[block]);
            function.set_terminator(copy, Inst::Jump(group[0].0));
            group.iter().for_each(|&(_, from)| function.redirect(from, block, copy));
        }
    }
    duplicator.commit(function, cfg)
}

fn is_candidate(function: &Function, cfg: &Cfg, block: Block) -> bool {
    let terminator = function.terminator(block);
    let limit = if function.attributes.goal == Goal::Speed { MAX_COST } else { MAX_COST_FOR_SIZE };
    let is_cheap = |whole: u32| whole - cost::of_instruction(function, terminator) < limit;
    (2..=MAX_PREDECESSORS).contains(&cfg.predecessors(block).len())
        && matches!(function[terminator], Inst::Branch { .. } | Inst::Switch { .. })
        && function.body(block).len() <= MAX_BODY
        && !cfg.is_header(block)
        && cost::of_copying(function, block).is_some_and(is_cheap)
}

/// One way into a block.
#[derive(Clone, Copy)]
struct Edge<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    from: Block,
    to: Block,
}

impl Edge<'_> {
    /// Where the block goes when it is entered this way.
    fn next_block(self) -> Option<Block> {
        let function = self.function;
        match function[function.terminator(self.to)] {
            Inst::Branch { cond, yes, no, .. } => {
                Some(if self.evaluate(cond, MAX_DEPTH)?.bits != 0 { yes } else { no })
            }
            Inst::Switch { value, cases } => Some(super::evaluate::switch_target(
                function,
                cases,
                self.evaluate(value, MAX_DEPTH)?,
            )),
            _ => None,
        }
    }

    /// What `value` is before the edge, unless the block itself computes it.
    fn before(self, value: Value) -> Option<Value> {
        match self.function.body(self.to).contains(&self.function.definition(value)) {
            true => self.function.phi_input(value, self.from),
            false => Some(value),
        }
    }

    fn evaluate(self, value: Value, depth: u32) -> Option<Int> {
        let (function, ty) = (self.function, self.function.ty(value));
        if let Some(outside) = self.before(value) {
            return Int::of(function, outside).or_else(|| self.truth_of(outside).map(Int::from));
        }
        let depth = depth.checked_sub(1)?;
        let operand = |operand: Value| self.evaluate(operand, depth);
        integer_operation(function[value], ty, operand).or_else(|| match function[value] {
            Inst::Compare { cond, a, b } => {
                self.decide(cond, self.before(a)?, self.before(b)?).map(Int::from)
            }
            Inst::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), a, b, .. }
                if ty == Type::I1 =>
            {
                let decisive = Some(Int::from(op == BinaryOp::Or));
                decisive.filter(|_| operand(a) == decisive || operand(b) == decisive)
            }
            _ => None,
        })
    }

    /// The value of a condition that is computed before the edge.
    fn truth_of(self, value: Value) -> Option<bool> {
        match self.function[value] {
            _ if self.function.ty(value) != Type::I1 => None,
            Inst::Undef => Some(false),
            Inst::Compare { cond, a, b } => self.decide(cond, a, b),
            _ => self.ask(Comparison::equals(value, 1)),
        }
    }

    fn decide(self, cond: IntCond, a: Value, b: Value) -> Option<bool> {
        let function = self.function;
        let is_object = match function[a] {
            Inst::SlotAddress { offset, .. } => offset == 0,
            Inst::Address { symbol, offset } => offset == 0 && !symbol.may_be_null,
            _ => false,
        };
        let is_null = function[b] == Inst::Const(0) && !function.attributes.null_is_valid;
        if is_object && is_null && cond.is_equality() {
            return Some(cond == IntCond::Ne);
        }
        self.ask(Comparison::new(function, cond, a, b)?)
    }

    fn ask(self, comparison: Comparison) -> Option<bool> {
        decide_on_edge(self.function, self.cfg, (self.from, self.to), comparison)
    }
}

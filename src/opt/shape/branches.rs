//! Reshapes branches for the machine.
//!
//! A branch on `a && b` becomes two branches, so that neither truth value is put in a register and
//! `b` can be computed later. And each path to a bare `return` gets its own, which lets a call before
//! it be a tail call and an early exit do without a frame. `finish` shares the ends again.

use crate::ir::{BinaryOp, Block, Cfg, Function, Goal, Inst, Odds, Tail, UnaryOp, Value};
use crate::opt::Context;
use crate::opt::analysis::uses::Uses;
use crate::table::{Run, Table};

/// How many levels of `and` and `or` are taken apart.
const MAX_DEPTH: u32 = 6;
/// A conditional exit from one of this many first blocks may avoid the prologue.
const EARLY_BLOCKS: u32 = 6;

#[derive(Default)]
pub struct Scratch {
    /// What each block returns, if it leads to the block that is being copied.
    returned: Table<Block, Value>,
}

pub fn shape_branches(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { branches: scratch, uses, .. } = context;
    let count = function.blocks.len();
    if count == 1 {
        return false;
    }
    scratch.returned.reset(count, Value::NONE);
    let (mut has_uses, mut has_changed) = (false, false);
    for &block in cfg.order.iter() {
        if is_bare_return(function, block) && cfg.predecessors(block).len() > 1 {
            has_changed |= scratch.copy_return(function, cfg, block);
        }
    }
    for &block in cfg.order.iter() {
        let Inst::Branch { odds, cond, yes, no } = function[function.terminator(block)] else {
            continue;
        };
        if yes == no || connective(function, cond).is_none() {
            continue;
        }
        if !std::mem::replace(&mut has_uses, true) {
            uses.compute(function, cfg);
        }
        split(function, uses, block, Test { odds, cond, yes, no }, MAX_DEPTH);
        has_changed = true;
    }
    if has_changed {
        function.commit_edges(cfg);
    }
    false
}

/// Whether the block does nothing but return at most one value, or the parts of one.
fn is_bare_return(function: &Function, block: Block) -> bool {
    let Some((&last, rest)) = function.body(block).split_last() else { return false };
    let Inst::Return(results) = function[last] else { return false };
    let is_idle = |&value: &Value| match function[value] {
        Inst::Phi(_) => function.lists[results] == [value],
        inst => matches!(inst, Inst::Lifetime { starts: false, .. }),
    };
    rest.iter().all(is_idle) && !function.has_label(block)
}

fn ends_in_tail_call(function: &Function, block: Block) -> bool {
    let mut earlier = function.body(block).iter().rev().skip(1).map(|&value| function[value]);
    matches!(
        earlier.find(|inst| !matches!(inst, Inst::Lifetime { .. })),
        Some(Inst::Call { call, .. }) if function.calls[call].tail != Tail::Never
    )
}

impl Scratch {
    /// Returns whether it made any copy.
    fn copy_return(&mut self, function: &mut Function, cfg: &Cfg, block: Block) -> bool {
        let mut has_copied = false;
        let original = function.terminator(block);
        let phi = function.phis(block).next();
        for entry in &function.incoming[phi.map_or(Run::EMPTY, |phi| phi.1)] {
            self.returned[entry.from] = entry.value;
        }
        for &from in cfg.predecessors(block) {
            let terminator = function.terminator(from);
            let is_jump = matches!(function[terminator], Inst::Jump(_));
            let is_worth_a_block = phi.is_some() || cfg.nodes[from].rank < EARLY_BLOCKS;
            let is_branch = matches!(function[terminator], Inst::Branch { .. });
            let is_wanted = match function.attributes.goal {
                Goal::Speed => is_jump || is_branch && is_worth_a_block,
                Goal::Size | Goal::MinimumSize => is_jump && ends_in_tail_call(function, from),
            };
            if !is_wanted {
                continue;
            }
            let copy = match phi {
                Some(_) => Inst::Return(function.lists.add([self.returned[from]])),
                None => function[original],
            };
            if is_jump {
                function[terminator] = copy;
            } else {
                let exit = function.add_exit(copy, function.loc(original));
                function.redirect(from, block, exit);
            }
            has_copied = true;
        }
        has_copied
    }
}

#[derive(Clone, Copy)]
struct Test {
    odds: Odds,
    cond: Value,
    yes: Block,
    no: Block,
}

enum Connective {
    And(Value, Value),
    Or(Value, Value),
    Not(Value),
    Same(Value),
}

fn connective(function: &Function, cond: Value) -> Option<Connective> {
    let is = |value: Value, truth: u64| function.as_constant(value) == Some(truth);
    Some(match function[cond] {
        Inst::Binary { op: BinaryOp::And, a, b, .. } => Connective::And(a, b),
        Inst::Binary { op: BinaryOp::Or, a, b, .. } => Connective::Or(a, b),
        Inst::Binary { op: BinaryOp::Xor, a, b, .. } if is(b, 1) => Connective::Not(a),
        Inst::Select { cond, yes, no, .. } if is(no, 0) => Connective::And(cond, yes),
        Inst::Select { cond, yes, no, .. } if is(yes, 1) => Connective::Or(cond, no),
        Inst::Unary { op: UnaryOp::Freeze, a, .. } if !function[a].is_constant() => {
            Connective::Same(a)
        }
        _ => return None,
    })
}

/// Ends `block`, which ends in a branch already, with `test`.
fn split(function: &mut Function, uses: &Uses, block: Block, test: Test, depth: u32) {
    let Test { odds, cond, yes, no } = test;
    let terminator = function.terminator(block);
    let (first, second, is_and) =
        match connective(function, cond).filter(|_| depth > 0 && uses.count(cond) == 1) {
            None => return function[terminator] = Inst::Branch { odds, cond, yes, no },
            Some(Connective::Same(cond)) => {
                return split(function, uses, block, Test { cond, ..test }, depth - 1);
            }
            Some(Connective::Not(cond)) => {
                return split(
                    function,
                    uses,
                    block,
                    Test { odds: odds.inverse(), cond, yes: no, no: yes },
                    depth - 1,
                );
            }
            Some(Connective::And(first, second)) => (first, second, true),
            Some(Connective::Or(first, second)) => (first, second, false),
        };
    // The two halves are taken to be equally likely.
    let half =
        |whole: f32| Odds::new(if is_and { whole.sqrt() } else { 1.0 - (1.0 - whole).sqrt() });
    let odds = odds.probability().map_or(Odds::UNKNOWN, half);
    let second_test = Inst::Branch { odds, cond: second, yes, no };
    let rest = function.add_exit(second_test, function.loc(terminator));
    function.inherit_edges(rest, block);
    let (first_yes, first_no) = if is_and { (rest, no) } else { (yes, rest) };
    split(
        function,
        uses,
        block,
        Test { odds, cond: first, yes: first_yes, no: first_no },
        depth - 1,
    );
    split(function, uses, rest, Test { odds, cond: second, yes, no }, depth - 1);
}

//! Inlining.
//!
//! Functions are optimised bottom-up, so a callee has had its own calls inlined and has been
//! simplified by the time that its size is judged. [`worth`] judges, and [`splice`] does the work.

mod splice;
mod worth;

use self::splice::Splicer;
use self::worth::{Estimator, Site};
use super::Context;
use super::program::{Finished, Program};
use super::summary::Obstacle;
use crate::ir::{
    Block, Cfg, Exactness, Function, Inlining, Inst, ShapeKind, StackProtection, Tail, Value,
};

/// A caller may grow by this many times its own size, and by `FREE_GROWTH`, unless it demands more.
/// That keeps the work in proportion to the input.
const MAX_GROWTH: usize = 8;
const FREE_GROWTH: usize = 10_000;
/// Even `always_inline` stops at a callee this large, as calls can double at each level.
const MAX_DEMANDED_COST: u32 = 20_000;
/// And at a caller this large.
const MAX_INSTRUCTIONS: usize = 2_000_000;

#[derive(Default)]
pub struct Scratch {
    estimator: Estimator,
    splicer: Splicer,
}

/// Returns whether any call was inlined.
pub fn inline_calls(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { inline: scratch, program, .. } = context;
    if function.calls.is_empty() || function.attributes.naked {
        return false;
    }
    cfg.weigh(function);
    let limit = function.insts.len() * (1 + MAX_GROWTH) + FREE_GROWTH;
    let Scratch { estimator, splicer } = scratch;
    let mut judge = Judge { estimator, program, cfg, limit };
    let (mut has_changed, mut has_others) = (false, false);
    for &block in cfg.order.iter() {
        for point in function.points(block) {
            let Some(callee) = judge.candidate(function, function.at(point)) else { continue };
            if !Splicer::fits_in_place(function, point, &callee.body) {
                has_others = true;
            } else if judge.wants(function, block, function.at(point), callee) {
                splicer.splice_in_place(function, point, &callee.body);
                has_changed = true;
            }
        }
    }
    function.commit();

    let blocks = function.blocks.len();
    for &first in cfg.order.iter().filter(|_| has_others) {
        let (mut block, mut index) = (first, 0);
        while let Some(&value) = function.body(block).get(index) {
            index += 1;
            if let Some(callee) = judge.candidate(function, value)
                && judge.wants(function, first, value, callee)
            {
                let point = function.point(block, index - 1);
                (block, index) = (splicer.splice(function, point, &callee.body), 0);
            }
        }
    }
    if function.blocks.len() != blocks {
        splicer.finish(function, cfg);
    }
    has_changed || function.blocks.len() != blocks
}

/// Decides on the calls of one function.
struct Judge<'a> {
    estimator: &'a mut Estimator,
    program: &'a Program,
    cfg: &'a Cfg,
    /// How many values the caller may come to have.
    limit: usize,
}

impl<'a> Judge<'a> {
    /// The callee, if `value` is a call that could be inlined and has not been judged.
    #[inline]
    fn candidate(&self, function: &mut Function, value: Value) -> Option<&'a Finished> {
        let Inst::Call { call, .. } = function[value] else { return None };
        if function.calls[call].is_judged {
            return None;
        }
        function.resolve_operands(value);
        inlinable_callee(function, self.program, value)
    }

    /// `block` is the one that the graph knows the call to be in.
    fn wants(
        &mut self,
        caller: &mut Function,
        block: Block,
        value: Value,
        callee: &Finished,
    ) -> bool {
        if let Inst::Call { call, .. } = caller[value] {
            caller.calls[call].is_judged = true;
        }
        if is_demanded(caller, value, callee) {
            return callee.summary.cost <= MAX_DEMANDED_COST
                && caller.insts.len() < MAX_INSTRUCTIONS;
        }
        let site = Site::new(caller, self.cfg, self.program, block, value);
        caller.insts.len() < self.limit
            && is_advisable(caller, value, callee)
            && self.estimator.is_worth_inlining(caller, site, callee)
    }
}

/// The target of a call, if it would be right to inline it.
fn inlinable_callee<'a>(
    caller: &Function,
    program: &'a Program,
    value: Value,
) -> Option<&'a Finished> {
    let Inst::Call { call, args } = caller[value] else { return None };
    let symbol = caller.direct_callee(value)?;
    let finished = program.callee(caller.symbol, symbol)?;
    let (call, args, callee) = (&caller.calls[call], &caller.lists[args][1..], &finished.body);

    let copied_size = |shape: &crate::ir::Shape| match shape.kind {
        ShapeKind::ByValue { size } => (shape.parts, Some(size)),
        _ => (shape.parts, None),
    };
    let shapes = caller.shapes[call.signature.params].iter().map(copied_size);
    let results = (0..caller.result_count(value)).map(|n| caller.ty(value.nth(n)));
    // C lets a call disagree with the definition, and then only the calling convention says what happens.
    let agrees = shapes.eq(callee.shapes[callee.signature.params].iter().map(copied_size))
        && args.iter().map(|&arg| caller.ty(arg)).eq(callee.params.iter().map(|&it| callee.ty(it)))
        && results.eq(callee.results.iter().copied());
    let personalities = caller.attributes.personality.zip(callee.attributes.personality);
    (agrees
        && program.module.symbols[symbol].exactness != Exactness::Replaceable
        && finished.summary.obstacle != Obstacle::Identity
        && call.inlining != Inlining::Never
        && personalities.is_none_or(|(own, other)| own == other))
    .then_some(finished)
}

fn is_demanded(caller: &Function, value: Value, callee: &Finished) -> bool {
    let Inst::Call { call, .. } = caller[value] else { return false };
    caller.calls[call].inlining == Inlining::Always
        || callee.body.attributes.inlining == Inlining::Always
}

/// Whether the callee's code would be compiled in the caller as its own attributes ask.
fn is_advisable(caller: &Function, value: Value, callee: &Finished) -> bool {
    let Inst::Call { call, .. } = caller[value] else { return false };
    let (own, other) = (&caller.attributes, &callee.body.attributes);
    own.optimizes()
        && other.optimizes()
        && other.inlining != Inlining::Never
        && !caller.attributes.is_for_debugging
        && !other.is_for_debugging
        && callee.summary.obstacle == Obstacle::None
        && caller.calls[call].tail != Tail::Required
        && own.target.can_host(&other.target)
        && (own.no_builtins || !other.no_builtins)
        && (own.null_is_valid || !other.null_is_valid)
        && (own.strict_float || !other.strict_float)
        // A function that does without a protector may run before the secret is set.
        && (own.stack_protection == StackProtection::None) == (other.stack_protection == StackProtection::None)
}

/// Whether `block` is on the way to ending the program or throwing.
fn is_error_path(function: &Function, block: Block) -> bool {
    let ends = |block: Block| function[function.terminator(block)] == Inst::Unreachable;
    match function[function.terminator(block)] {
        Inst::Invoke { normal, .. } => ends(normal),
        _ => ends(block),
    }
}

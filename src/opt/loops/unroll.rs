//! Unrolls completely the short loops that run a known number of times.
//!
//! The counter is then a constant in each copy, so that tables fold and small arrays become scalars.

use super::{ExitTest, NaturalLoop};
use crate::ir::{Cfg, Function, Goal, Inst, Value};
use crate::opt::Context;
use crate::opt::cost;
use crate::opt::evaluate::Int;

/// The most that a loop may become. LLVM allows as much at `-O2`.
const MAX_COST: u32 = 150;
/// For small code, it must not grow by more than setting up its counter costs.
const MAX_GROWTH_FOR_SIZE: u32 = 2;
/// The increment, the test and the branch, which no copy needs.
const OVERHEAD: u32 = 3;
const MAX_TRIPS: u32 = 32;

/// Returns whether any loop was unrolled.
pub fn unroll_loops(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { loops: scratch, duplicator, .. } = context;
    if !scratch.nest.prepare(function, cfg) {
        return false;
    }
    let mut has_changed = false;
    for natural in scratch.nest.iter() {
        let Some(test) = natural.exit_test(function, cfg) else { continue };
        let Some(trips) = trip_count(function, test) else { continue };
        if is_worth_unrolling(function, cfg, natural, trips) {
            let mut latch = test.latch;
            for _ in 1..trips {
                let header = duplicator.copy(function, natural.blocks(cfg));
                function.set_terminator(latch, Inst::Jump(header));
                latch = duplicator.copy_of(test.latch);
            }
            function.set_terminator(latch, Inst::Jump(test.exit));
            has_changed = true;
        }
    }
    if !duplicator.commit(function, cfg) && has_changed {
        function.commit_edges(cfg);
    }
    has_changed
}

/// How often the loop runs if it takes no other exit, found by counting along.
fn trip_count(function: &Function, test: ExitTest) -> Option<u32> {
    let ExitTest { counter, cond, .. } = test;
    let (start, limit) = match (function[counter.start], function[test.limit]) {
        (Inst::Const(start), Inst::Const(limit)) => (start, limit),
        _ if cond.is_signed() => return None,
        _ => offsets_in_one_slot(function, counter.start, test.limit)?,
    };
    let ty = function.ty(counter.phi);
    let first_step = u32::from(test.tested == counter.next);
    let goes_round = |turn: u32| {
        let steps = i64::from(turn + first_step);
        let tested = start.wrapping_add(counter.step.wrapping_mul(steps) as u64);
        Int::small(tested, ty).compare(cond, Int::small(limit, ty))
    };
    (0..MAX_TRIPS).find(|&turn| !goes_round(turn)).map(|last| last + 1)
}

/// The offsets of two addresses, far from zero so that stepping past either does not wrap round.
fn offsets_in_one_slot(function: &Function, a: Value, b: Value) -> Option<(u64, u64)> {
    let (Inst::SlotAddress { slot, offset: a }, Inst::SlotAddress { slot: other, offset: b }) =
        (function[a], function[b])
    else {
        return None;
    };
    let centered = |offset: i32| u64::from(offset as u32 ^ 1 << 31);
    (slot == other).then_some((centered(a), centered(b)))
}

fn is_worth_unrolling(function: &Function, cfg: &Cfg, natural: NaturalLoop, trips: u32) -> bool {
    let blocks = natural.blocks(cfg);
    if blocks.len() > MAX_COST as usize
        || blocks.iter().any(|&it| cfg.nodes[it].in_loop != natural.id)
    {
        return false;
    }
    let Some(size) =
        blocks.iter().map(|&block| cost::of_copying(function, block)).sum::<Option<u32>>()
    else {
        return false;
    };
    let limit = match function.attributes.goal {
        Goal::Speed => MAX_COST,
        Goal::Size | Goal::MinimumSize => size + MAX_GROWTH_FOR_SIZE,
    };
    trips == 1 || size.saturating_sub(OVERHEAD).saturating_mul(trips) <= limit
}

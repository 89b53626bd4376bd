//! Loop rotation: moves a loop's test from its top to its bottom, with a copy to guard the way in.
//!
//! ```text
//! while (c) body    =>    if (c) do body while (c)
//! ```
//!
//! Each turn then takes one branch, and the body is sure to run once the loop is entered, so that
//! loads can be hoisted from it.

use super::NaturalLoop;
use crate::ir::{Block, Cfg, Function, Goal, Inst};
use crate::opt::Context;
use crate::opt::cost;

/// The largest header that is copied. LLVM copies as much.
const MAX_COST: u32 = 16;
/// For small code: a load, a test and a branch, of which the guard often needs nothing.
const MAX_COST_FOR_SIZE: u32 = 3;

/// Returns whether any loop was rotated.
pub fn rotate_loops(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { loops: scratch, duplicator, .. } = context;
    let limit = match function.attributes.goal {
        Goal::Speed => MAX_COST,
        Goal::Size => MAX_COST_FOR_SIZE,
        Goal::MinimumSize => return false,
    };
    if !scratch.nest.prepare(function, cfg) {
        return false;
    }
    for natural in scratch.nest.iter() {
        let is_small = cost::of_copying(function, natural.header).is_some_and(|cost| cost <= limit);
        if is_small && tests_at_top(function, cfg, natural) {
            let guard = duplicator.copy(function, &[natural.header]);
            function.redirect(natural.preheader, natural.header, guard);
        }
    }
    duplicator.commit(function, cfg)
}

fn tests_at_top(function: &Function, cfg: &Cfg, natural: NaturalLoop) -> bool {
    let exits = |block: Block| {
        matches!(function[function.terminator(block)], Inst::Branch { .. })
            && cfg.successors(block).iter().any(|to| !cfg.loop_contains(natural.id, to.block))
    };
    // The passes that follow know a loop's count only by a test at its end.
    let is_counted_at_top = || {
        let Inst::Branch { cond, .. } = function[function.terminator(natural.header)] else {
            return false;
        };
        let is_counter = |phi| natural.counter(function, phi).is_some();
        matches!(function[cond], Inst::Compare { a, b, .. } if is_counter(a) || is_counter(b))
            && natural.latch != Some(natural.header)
            && natural.exit_test(function, cfg).is_none()
    };
    exits(natural.header) && (!natural.latch.is_some_and(exits) || is_counted_at_top())
}

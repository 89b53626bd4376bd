//! Makes a loop that counts up to a limit by ones test for equality (linear function test
//! replacement). Strength reduction can then count down to zero instead.
//!
//! `do ... while (++i < n)` is `do ... while (++i != n)` if `i < n` held on the way in.

use super::{ExitTest, NaturalLoop};
use crate::ir::{Cfg, Cleanups, Function, Inst, IntCond, Type};
use crate::opt::Context;
use crate::opt::analysis::conditions::{Comparison, decide_on_edge};
use crate::opt::evaluate::Int;

pub fn simplify_exit_tests(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { loops: scratch, uses, .. } = context;
    if !scratch.nest.prepare(function, cfg) {
        return false;
    }
    uses.compute(function, cfg);
    for natural in scratch.nest.iter() {
        let Some(test) = natural.exit_test(function, cfg) else { continue };
        let is_invariant = !cfg.loop_contains(natural.id, uses.block_of(function, test.limit));
        if !is_invariant || !meets_its_limit(function, cfg, natural, test) {
            continue;
        }
        let terminator = function.terminator(test.latch);
        let Inst::Branch { odds, yes, no, .. } = function[terminator] else { continue };
        let cond = if yes == natural.header { IntCond::Ne } else { IntCond::Eq };
        let equality = Inst::Compare { cond, a: test.tested, b: test.limit };
        let cond = function.insert(function.end_of(test.latch), equality, Type::I1);
        function[terminator] = Inst::Branch { odds, cond, yes, no };
    }
    function.commit();
    function.cleanups_done = function.cleanups_done.without(Cleanups::DCE);
    false
}

/// Whether the first value of the counter that fails the test is the limit itself.
fn meets_its_limit(function: &Function, cfg: &Cfg, natural: NaturalLoop, test: ExitTest) -> bool {
    let ExitTest { counter, cond, limit, .. } = test;
    let direction = match cond {
        IntCond::Slt | IntCond::Ult => 1,
        IntCond::Sgt | IntCond::Ugt => -1,
        _ => return false,
    };
    if test.tested != counter.next || counter.step.signum() != direction {
        return false;
    }
    if let Some((start, limit)) = Int::of(function, counter.start).zip(Int::of(function, limit)) {
        let distance = start.distance(limit, cond.is_signed());
        return start.compare(cond, limit)
            && distance.is_multiple_of(counter.step.unsigned_abs().into());
    }
    let edge = (natural.preheader, natural.header);
    let starts_short = Comparison::new(function, cond, counter.start, limit);
    counter.step == direction
        && starts_short.is_some_and(|it| decide_on_edge(function, cfg, edge, it) == Some(true))
}

//! Register allocation: a forward walk that is right by itself, guided by a plan that makes it good.
//!
//! The [walk] visits each block once, in order, and knows at every instruction which variable is in
//! which register. It reloads what is missing and evicts what is in the way. Where paths meet it
//! chooses one state, and afterwards it makes every edge agree with its target. A live variable
//! that is in no register is in its spill slot, or has a recipe.
//!
//! A walk sees too little to choose well, so `-O2` first [coalesces](coalesce) phis and copies into
//! single variables, and then makes a [plan]: a home register for each variable in each loop, handed
//! out to the busiest first. The plan is advice. It may even give one register to two variables,
//! where they meet only on cold paths, and the walk then splits the weaker one around those paths.
//!
//! Stores are placed last, by [spills]: after each definition, or at each eviction, whichever is
//! estimated to run less. Nothing that the allocator inserts changes the flags.

mod check;
mod coalesce;
mod liveness;
mod occupancy;
mod pieces;
mod plan;
mod positions;
mod preference;
mod spills;
#[cfg(test)]
mod tests;
mod walk;

use crate::error::Result;
use crate::machine::Function;

#[derive(Default)]
pub struct Context {
    positions: positions::Positions,
    liveness: liveness::Liveness,
    webs: coalesce::Webs,
    plan: plan::Plan,
    walk: walk::Buffers,
    spills: spills::Spills,
}

/// With `check`, proves afterwards that each operand holds the value that it should.
pub fn allocate(context: &mut Context, function: &mut Function, check: bool) -> Result<()> {
    let original = check.then(|| check::Original::of(function));
    context.assign(function, check)?;
    original.map_or(Ok(()), |original| context.check(&original, function))
}

impl Context {
    fn assign(&mut self, function: &mut Function, leaves_notes: bool) -> Result<()> {
        let Self { positions, liveness, webs, plan, walk, spills } = self;
        let mut preference = preference::Preference::new(function);
        positions.number(function);
        liveness.compute(function, positions);
        webs.clear();
        plan.clear();
        if function.attributes.optimizes() && liveness.is_exact {
            // After a second return, a slot must still hold what it held at the first.
            if !function.attributes.calls_returns_twice {
                webs.coalesce(function, positions, liveness);
            }
            plan.make(function, positions, liveness, &mut preference);
        }
        walk.run(function, positions, liveness, plan, preference, leaves_notes)?;
        spills.place(function, liveness, &mut walk.output);
        Ok(())
    }

    fn check(&self, original: &check::Original, function: &mut Function) -> Result<()> {
        original.check(function, |var, block| {
            let start = self.positions.start_of(block);
            start.is_none_or(|start| self.liveness.covers(self.webs.leader(var), start))
        })
    }
}

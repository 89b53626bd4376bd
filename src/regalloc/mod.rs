//! Register allocation: a linear scan that is right by itself, guided by a global assignment that
//! makes it good.
//!
//! The [scan] visits each block once, in order, and knows at every instruction which variable is in
//! which register. It reloads what is missing and evicts what is in the way. Where paths meet it
//! chooses one state, and afterwards it makes every edge agree with its target. A live variable
//! that is in no register is in its spill slot, or is rematerialised. This is second-chance
//! binpacking (Traub, Holloway and Smith, 1998).
//!
//! A scan sees too little to choose well. So `-O2` first [coalesces](coalesce) phis and copies,
//! [splits](split) each live range at the borders of loops, and makes an [assignment]: a *home*
//! register for each split range, handed out by priority (Chow and Hennessy, 1990). The assignment
//! is advice. It may even give one register to two variables that meet only on cold paths, and the
//! scan then moves the weaker one out of the way on those paths.
//!
//! Stores are placed last, by [spills]: after each definition, or at each eviction, whichever is
//! estimated to run less. Nothing that the allocator inserts changes the flags.

mod assignment;
mod check;
mod coalesce;
mod high_registers;
mod liveness;
mod occupancy;
mod order;
mod positions;
mod scan;
mod spills;
mod split;
#[cfg(test)]
mod tests;

use crate::error::Result;
use crate::machine::Function;

#[derive(Default)]
pub struct Context {
    positions: positions::Positions,
    liveness: liveness::Liveness,
    coalescer: coalesce::Coalescer,
    assignment: assignment::Assignment,
    scan: scan::Buffers,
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
        let Self { positions, liveness, coalescer, assignment, scan, spills } = self;
        let mut order = order::AllocationOrder::new(function);
        positions.number(function);
        liveness.compute(function, positions);
        coalescer.clear();
        assignment.clear();
        if function.attributes.optimizes() && liveness.is_exact {
            // After a second return, a slot must still hold what it held at the first.
            if !function.attributes.calls_returns_twice {
                coalescer.coalesce(function, positions, liveness);
            }
            assignment.make(function, positions, liveness, &mut order);
        }
        scan.run(function, positions, liveness, assignment, order, leaves_notes)?;
        spills.place(function, liveness, &mut scan.output);
        Ok(())
    }

    fn check(&self, original: &check::Original, function: &mut Function) -> Result<()> {
        original.check(function, |var, block| {
            let start = self.positions.start_of(block);
            start.is_none_or(|start| self.liveness.covers(self.coalescer.leader(var), start))
        })
    }
}

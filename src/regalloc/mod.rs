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
//! and makes an [assignment]: a *home* register for each live range, handed out by priority (Chow and
//! Hennessy, 1990). A range that gets none is [split] at the borders of loops, and its parts try again.
//! The assignment is advice. It may even give one register to two variables that meet only on cold
//! paths, and the scan then moves the weaker one out of the way on those paths.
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
mod tracking;
mod usage;

use crate::error::Result;
use crate::ir::Goal;
use crate::machine::Function;

#[derive(Default)]
pub struct Context {
    positions: positions::Positions,
    liveness: liveness::Liveness,
    usage: usage::Usage,
    coalescer: coalesce::Coalescer,
    assignment: assignment::Assignment,
    scan: scan::Buffers,
    spills: spills::Spills,
}

/// With `check`, proves afterwards that each operand holds the value that it should.
pub fn allocate(context: &mut Context, function: &mut Function, check: bool) -> Result<()> {
    let original = check.then(|| check::Original::of(function));
    context.assign(function, check)?;
    original.map_or(Ok(()), |original| context.check(&original, function))?;
    if function.tracking.is_some() {
        tracking::tag_spills(function);
    }
    Ok(())
}

/// From here on a frequency is what an instruction costs. When size counts, that differs less from block to block.
fn weigh_by_size(function: &mut Function) {
    let flatten = |frequency: &mut f32| *frequency = frequency.sqrt() * frequency.sqrt().sqrt();
    function.blocks.iter_mut().for_each(|block| flatten(&mut block.frequency));
    function.edges.iter_mut().for_each(|edge| flatten(&mut edge.frequency));
}

impl Context {
    fn assign(&mut self, function: &mut Function, leaves_notes: bool) -> Result<()> {
        let Self { positions, liveness, usage, coalescer, assignment, scan, spills } = self;
        if function.attributes.goal != Goal::Speed && function.attributes.optimizes() {
            weigh_by_size(function);
        }
        let mut order = order::AllocationOrder::new(function);
        positions.number(function);
        if function.attributes.optimizes() || function.tracking.is_some() {
            positions.index_blocks();
        }
        liveness.compute(function, positions, usage);
        let live_ins = function
            .tracking
            .is_some()
            .then(|| tracking::LiveIns::find(function, positions, liveness));
        coalescer.clear();
        assignment.clear();
        if function.attributes.optimizes() && liveness.is_exact {
            coalescer.coalesce(function, positions, liveness, usage);
            assignment.make(function, positions, liveness, usage, &mut order);
        }
        scan.run(function, positions, liveness, assignment, order, leaves_notes)?;
        let live_ins = live_ins.flatten().map(|it| (it, scan.entry_states(function, positions)));
        spills.place(function, liveness, &mut scan.output);
        if let Some((live_ins, states)) = live_ins {
            live_ins.record(function, coalescer, spills, (scan, &states));
        }
        Ok(())
    }

    fn check(&self, original: &check::Original, function: &mut Function) -> Result<()> {
        original.check(function, |var, block| {
            let start = self.positions.start_of(block);
            start.is_none_or(|start| self.liveness.covers(self.coalescer.leader(var), start))
        })
    }
}

//! What allocation adds to a function's [tracking](crate::machine::tracking): where each datum is as
//! a block starts, and which instructions spill and reload.

use super::coalesce::Coalescer;
use super::liveness::Liveness;
use super::positions::Positions;
use super::scan::{self, State};
use super::spills::Spills;
use crate::machine::tracking::{Arrival, Datum, Effect, Holder};
use crate::machine::{Block, Function, Op, RematId, Var};
use crate::table::Id;

/// The variables with a datum that are live where a block starts, each with the block's rank.
/// Coalescing forgets which of its members a variable holds, so this comes first.
pub struct LiveIns(Vec<(u32, Var)>);

impl LiveIns {
    #[cold]
    pub fn find(function: &Function, positions: &Positions, liveness: &Liveness) -> Option<Self> {
        let tracking = function.tracking.as_ref().filter(|_| liveness.is_exact)?;
        let mut is_phi = vec![false; function.vars.len()];
        function.moves.iter().for_each(|step| is_phi[step.to.index()] = true);
        let mut live_ins = Vec::new();
        for var in tracking.data.ids().filter(|&var| tracking.data[var] != Datum::NONE) {
            let hull = liveness.ranges[var].hull;
            if hull.is_empty() || function.vars[var].remat != RematId::NONE {
                continue;
            }
            for interval in liveness.intervals(var) {
                for rank in positions.rank_at(interval.start)..=positions.rank_at(interval.end - 1)
                {
                    let start = positions.span(rank).start;
                    if start >= interval.start && (start != hull.start || is_phi[var.index()]) {
                        live_ins.push((rank as u32, var));
                    }
                }
            }
        }
        Some(Self(live_ins))
    }

    /// `states` has each block by rank, with what is in registers where it starts.
    pub fn record(
        self,
        function: &mut Function,
        coalescer: &Coalescer,
        spills: &Spills,
        (scan, states): (&scan::Buffers, &[(Block, State)]),
    ) {
        let Some(mut tracking) = function.tracking.take() else { return };
        for (rank, var) in self.0 {
            let (leader, (block, state)) = (coalescer.leader(var), &states[rank as usize]);
            let held = scan.held_in(state, leader);
            let place = spills.place_of(leader).filter(|_| held.is_none_or(|held| !held.is_dirty));
            let spilled = place.and_then(|place| {
                place.as_slot().map(Holder::Slot).or(place.as_physical().map(Holder::Reg))
            });
            for holder in held.map(|held| Holder::Reg(held.reg)).into_iter().chain(spilled) {
                tracking.arrivals.push(Arrival {
                    block: *block,
                    holder,
                    datum: tracking.data[var],
                    is_received: false,
                });
            }
        }
        function.tracking = Some(tracking);
    }
}

/// What the allocator has inserted has the position of the instruction that it serves, and so its tag.
#[cold]
pub fn tag_spills(function: &mut Function) {
    let Some(tracking) = &mut function.tracking else { return };
    let mut is_met = vec![false; tracking.tags.len()];
    for &block in &function.order {
        // A rematerialisation can have the operation of its user, but comes before it.
        for inst in function.insts[function.blocks[block].insts].iter_mut().rev() {
            if let Some(number) = tracking.tag_number(inst.loc)
                && matches!(tracking.tags[number].effect, Effect::Defines { op, .. } if op == inst.op)
                && !std::mem::replace(&mut is_met[number], true)
            {
                continue;
            }
            let loc = tracking.untagged(inst.loc);
            inst.loc = match (inst.op, inst.regs[1].as_slot()) {
                (Op::Spill, Some(slot)) => tracking.add_tag(loc, Effect::Spills(slot)),
                (Op::Reload, Some(slot)) => tracking.add_tag(loc, Effect::Reloads(slot)),
                _ => loc,
            };
        }
    }
}

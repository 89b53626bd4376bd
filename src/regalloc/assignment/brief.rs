//! Homes for the variables that live for a few instructions, which most do.
//!
//! They are denser than any other, and all gain about the same by a register. So they need no
//! weights and no order, and one step answers for each.

use super::Assignment;
use crate::machine::{Function, PReg, RegKind, RegSet, RematId};
use crate::regalloc::liveness::Liveness;
use crate::regalloc::occupancy::BRIEF;
use crate::regalloc::order::{AllocationOrder, first_tier};
use crate::regalloc::split::Home;
use crate::table::Id;

impl Assignment {
    /// Lists the variables as brief or lasting, and marks the registers that they hope for.
    pub(super) fn sort_out(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        order: &AllocationOrder,
    ) {
        self.brief.clear();
        self.lasting.clear();
        // Where size counts, the low registers go to those who gain the most by them.
        let longest = if order.prefers_low { 0 } else { BRIEF };
        for (var, (data, range)) in
            function.vars.ids().zip(function.vars.iter().zip(&*liveness.ranges))
        {
            let is_defined = (data.remat == RematId::NONE) & !range.hull.is_empty();
            let is_brief = (range.hull.range().len() <= longest)
                & range.is_one_interval()
                & (data.class.kind() == RegKind::Core);
            self.brief.push_if(is_defined & is_brief, var);
            self.lasting.push_if(is_defined & !is_brief, var);
            if let Some(hint) = range.hint.filter(|_| is_defined)
                && !self.taken.union(liveness.intervals(var), hint.kind()).overlaps(hint)
            {
                self.wanted.add(liveness.intervals(var), hint.units());
            }
        }
    }

    /// Gives each brief variable a register that needs no saving. One that finds none joins the others.
    pub(super) fn place_brief(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        order: &AllocationOrder,
    ) {
        const CORE: RegKind = RegKind::Core;
        for at in 0..self.brief.len() {
            let var = self.brief[at];
            let range = &liveness.ranges[var];
            let allowed = order.allowed(function.vars[var].class) & order.paid_for;
            let free = allowed & !self.taken.brief_union(range.hull);
            let unwanted = free & !self.wanted.brief_union(range.hull);
            let partner = self.favourites.get(range.partner.index()).copied().flatten();
            let [hint, partner] =
                [range.hint, partner].map(|reg| reg.map_or(RegSet::EMPTY, PReg::units) & free);
            let apt = unwanted & self.apt_registers(liveness, var, CORE);
            let Some(reg) = order.pick(first_tier([hint, partner, apt, unwanted], CORE), CORE)
            else {
                self.lasting.push_if(true, var);
                continue;
            };
            self.taken.add_brief(range.hull, reg.units());
            self.favourites[var] = Some(reg);
            self.lifelong[var] = Some(Home { reg, seniority: 0, is_whole: true });
        }
    }
}

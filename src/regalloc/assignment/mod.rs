//! A home register for each live range.
//!
//! Most ranges last a few instructions. [Those](brief) go first, and pack into the scratch registers. The others
//! choose in order of density: the accesses that a register saves, against the instructions executed
//! while it is held. A range that finds no register free shares the one whose other users are coldest, if that beats memory.
//!
//! Those that get none are then split at the borders of loops, and the parts choose among what is left.
//! To split every range from the start costs more in copies than it saves in reloads.

mod brief;

use super::liveness::Liveness;
use super::occupancy::Occupancy;
use super::order::{AllocationOrder, first_tier};
use super::positions::{Interval, Positions};
use super::split::{Home, Pairing, SplitRange, Splits};
use super::usage::Usage;
use crate::ir::Loop;
use crate::machine::{Function, PReg, RegKind, RegSet, RematId, Var};
use crate::table::{Ranked, Sieve, Table};

// Costs are counted in memory accesses for each call of the function. The weights are estimates:
// each comment gives the reasoning for its size, and none is derived from a model of a core.
// `cargo xtask bench` shows what a change does.

/// To save and restore one more register. Both are part of a `push` and a `pop` that are there
/// anyway, and so cheaper than a spill.
const SAVING_COST: f32 = 0.5;
/// To change registers at the border of a loop: a copy at each end, often in a block of its own.
const BORDER_COPY_COST: f32 = 3.0;
/// To give way in a block where a senior range needs the register: a reload, at worst a store, and
/// often a block on an edge to hold them.
const CONFLICT_COST: f32 = 2.5;
/// What a 16-bit encoding counts for, when size is the goal.
const SHORT_FORM_WORTH: f32 = 2.0;
/// Positions added to each range's length, when size is the goal.
const LENGTH_BIAS: f32 = 20.0;
/// The longest live range, in positions, that is searched for a register on behalf of another.
const LONGEST_SEARCHED: usize = 64;
/// A range with more positions than this saves one more register, and does not share one.
const LONGEST_SHARED: usize = 400;

/// A register that a split range could have.
#[derive(Clone, Copy)]
struct Choice {
    reg: PReg,
    cost: f32,
    /// The range would have it to itself.
    is_whole: bool,
}

/// When a block runs, on an axis whose unit is one executed position.
#[derive(Clone, Copy)]
struct BlockTime {
    frequency: f32,
    /// The time spent in the blocks before it.
    start: f64,
}

#[derive(Default)]
pub struct Assignment {
    pub exists: bool,
    /// The registers that are promised to a variable, or that an instruction overwrites.
    pub taken: Occupancy,
    /// The registers that a variable hopes for, which others avoid if they can.
    wanted: Occupancy,
    splits: Splits,
    /// The register that each variable was first given.
    favourites: Table<Var, Option<PReg>>,
    /// The home of each variable that has one for its whole life, which most do.
    lifelong: Table<Var, Option<Home>>,
    /// The variables that have a definition, by the length of their lives.
    brief: Sieve<Var>,
    lasting: Sieve<Var>,
    queue: Vec<Ranked>,
    /// By rank.
    clock: Vec<BlockTime>,
    /// The variables with a home at the top of each loop, ordered by loop.
    residents: Vec<(Loop, Var)>,
}

impl Assignment {
    pub fn clear(&mut self) {
        self.exists = false;
    }

    #[inline(always)]
    pub fn home(&self, var: Var, in_loop: Loop) -> Option<Home> {
        if !self.exists {
            return None;
        }
        self.lifelong[var].or_else(|| self.home_of_part(var, in_loop))
    }

    #[inline(never)]
    fn home_of_part(&self, var: Var, in_loop: Loop) -> Option<Home> {
        self.splits.all[self.splits.find(var, in_loop)?].home
    }

    /// The variables that have a home in a loop and live beyond it.
    pub fn residents(&self, in_loop: Loop) -> impl Iterator<Item = Var> {
        let first = self.residents.partition_point(|resident| resident.0 < in_loop);
        self.residents[first..]
            .iter()
            .take_while(move |resident| resident.0 == in_loop)
            .map(|resident| resident.1)
    }

    pub fn make(
        &mut self,
        function: &Function,
        positions: &Positions,
        liveness: &mut Liveness,
        usage: &Usage,
        order: &mut AllocationOrder,
    ) {
        self.favourites.reset(function.vars.len(), None);
        self.lifelong.reset(function.vars.len(), None);
        self.mark_clobbers(function, positions, usage);
        self.sort_out(function, liveness, order);
        self.splits.find_pairings(function);
        self.place_brief(function, liveness, order);
        self.exists = self.splits.cut(function, positions, liveness, usage, &self.lasting);
        if !self.exists {
            return;
        }
        self.set_clock(function, positions);
        self.residents.clear();
        self.queue.clear();
        self.hand_out(function, positions, liveness, order);
        if self.splits.loops.len() > 1 {
            self.splits.split_homeless(function, positions, liveness);
            self.hand_out(function, positions, liveness, order);
        }
        self.residents.sort_unstable();
    }

    /// Lets the ranges choose that have not had their turn.
    fn hand_out(
        &mut self,
        function: &Function,
        positions: &Positions,
        liveness: &Liveness,
        order: &mut AllocationOrder,
    ) {
        let first = self.queue.len();
        self.rank_splits(positions, order.prefers_low);
        for seniority in first..self.queue.len() {
            let at = self.queue[seniority].index();
            let split = self.splits.all[at];
            // With the kind a constant, the copy for core registers works on 16-bit masks alone.
            let choice = match function.vars[split.var].class.kind() {
                RegKind::Core => {
                    self.choose(function, positions, liveness, order, &split, RegKind::Core)
                }
                kind => self.choose(function, positions, liveness, order, &split, kind),
            };
            let Some(Choice { reg, is_whole, .. }) = choice else { continue };
            let home = Some(Home { reg, seniority: seniority as u32 + 1, is_whole });
            self.splits.all[at].home = home;
            self.taken.add(&self.splits.spans[split.spans], reg.units());
            order.paid_for |= reg.units();
            let is_remat = function.vars[split.var].remat != RematId::NONE;
            let has_more_splits = self.splits.of_var[split.var].len() > 1;
            if !(is_remat | has_more_splits) {
                (self.lifelong[split.var], self.favourites[split.var]) = (home, Some(reg));
                continue;
            }
            if self.favourites[split.var].is_none() {
                self.favourites[split.var] = Some(reg);
                if has_more_splits && !is_remat {
                    self.wanted.add(liveness.intervals(split.var), reg.units());
                }
            }
            if split.in_loop != Loop::ROOT {
                self.residents.push((split.in_loop, split.var));
            }
        }
    }

    fn mark_clobbers(&mut self, function: &Function, positions: &Positions, usage: &Usage) {
        let with_vfp = function.vars.iter().any(|var| var.class.kind() != RegKind::Core);
        self.taken.reset(positions.len(), with_vfp);
        self.wanted.reset(positions.len(), with_vfp);
        usage.clobbers.iter().for_each(|&(at, regs)| self.taken.add_at(at, regs));
    }

    fn set_clock(&mut self, function: &Function, positions: &Positions) {
        self.clock.clear();
        let mut elapsed = 0.0;
        for (rank, &block) in function.order.iter().enumerate() {
            let frequency = function.blocks[block].frequency;
            self.clock.push(BlockTime { frequency, start: elapsed });
            elapsed += f64::from(frequency) * positions.span(rank).range().len() as f64;
        }
    }

    fn rank_splits(&mut self, positions: &Positions, by_length: bool) {
        let first_new = self.queue.len();
        let time = |position: u32, rank: usize| {
            let BlockTime { frequency, start } = self.clock[rank];
            start + f64::from(frequency) * f64::from(position - positions.span(rank).start)
        };
        for at in first_new..self.splits.all.len() {
            let split = self.splits.all[at];
            let spans = &self.splits.spans[split.spans];
            let mut held = 0.0;
            for span in spans {
                let (first, last) =
                    (positions.rank_at(span.start), positions.rank_at(span.end - 1));
                held += time(span.end, last) - time(span.start, first);
            }
            let mut benefit = split.benefit;
            if self.splits.of_var[split.var].len() > 1 {
                benefit += self.border_frequency(positions, &split);
                self.splits.all[at].benefit = benefit;
            }
            // Both forms favour long ranges a little, since short ones fit into the gaps that those leave.
            let held = (held as f32).max(f32::MIN_POSITIVE);
            let density = match by_length {
                true => (benefit + SHORT_FORM_WORTH * split.short_forms) / (held + LENGTH_BIAS),
                false => benefit / (held.sqrt() * held.sqrt().sqrt()),
            };
            self.queue.push(Ranked::by_weight(density, at));
        }
        self.queue[first_new..].sort_unstable();
    }

    /// How often the variable passes into this split range from another.
    fn border_frequency(&self, positions: &Positions, split: &SplitRange) -> f32 {
        if split.in_loop != Loop::ROOT && split.in_loop != Loop::NONE {
            return self.splits.loops[split.in_loop].entries;
        }
        let first = self.splits.spans[split.spans].first();
        first.map_or(0.0, |span| self.clock[positions.rank_at(span.start)].frequency)
    }

    /// `None` if the range is better off in memory.
    #[inline(always)]
    fn choose(
        &self,
        function: &Function,
        positions: &Positions,
        liveness: &Liveness,
        order: &AllocationOrder,
        split: &SplitRange,
        kind: RegKind,
    ) -> Option<Choice> {
        let data = function.vars[split.var];
        let allowed = order.allowed(data.class) & kind.bank();
        let spans = &self.splits.spans[split.spans];
        let free = allowed & !self.taken.union(spans, kind);
        let range = &liveness.ranges[split.var];
        let favourite = self.favourites[split.var];
        let is_free = |reg: &PReg| reg.is_of(kind) & free.contains(*reg);
        if let Some(reg) = favourite.filter(is_free) {
            return Some(Choice { reg, cost: 0.0, is_whole: true });
        }

        // The first split range of a variable chooses for the others too, if it can.
        let is_first_of_several = favourite.is_none()
            && !free.is_empty()
            && data.remat == RematId::NONE
            && self.splits.of_var[split.var].len() > 1;
        let whole_range = if is_first_of_several { liveness.intervals(split.var) } else { spans };
        let lasting =
            if is_first_of_several { free & !self.taken.union(whole_range, kind) } else { free };
        let partner =
            (range.partner != Var::NONE).then(|| self.favourites[range.partner]).flatten();
        if let Some(reg) = [range.hint, partner]
            .into_iter()
            .flatten()
            .find(|reg| is_free(reg) && lasting.contains(*reg))
        {
            return Some(Choice { reg, cost: 0.0, is_whole: true });
        }
        let alone = (!free.is_empty()).then(|| {
            let unwanted = lasting & !self.wanted.union(whole_range, kind);
            let apt = unwanted & order.paid_for & self.apt_registers(liveness, split.var, kind);
            let tiers =
                [apt, unwanted & order.paid_for, lasting & order.paid_for, unwanted, lasting, free];
            let low = match order.prefers_low && kind == RegKind::Core {
                true => first_tier([apt, unwanted, lasting].map(|tier| tier & RegSet::LOW), kind),
                false => RegSet::EMPTY,
            };
            order.pick(first_tier([low, first_tier(tiers, kind)], kind), kind)
        });

        let moving_cost = match favourite {
            Some(_) => BORDER_COPY_COST * self.border_frequency(positions, split),
            None => 0.0,
        };
        let price = |reg: PReg| {
            let opened =
                if order.paid_for.contains(reg) { 0.0 } else { SAVING_COST * kind.words() as f32 };
            opened + if favourite == Some(reg) { 0.0 } else { moving_cost }
        };
        let mut best = alone
            .flatten()
            .map(|reg| Choice { reg, cost: price(reg), is_whole: true })
            .filter(|choice| choice.cost < split.benefit);
        let is_long =
            || spans.iter().map(|span| span.range().len()).sum::<usize>() > LONGEST_SHARED;
        let may_gain_by_sharing =
            best.is_none_or(|choice| choice.cost > SAVING_COST || choice.cost > 0.0 && !is_long());
        if !may_gain_by_sharing {
            return best;
        }
        let limit = best.map_or(split.benefit, |choice| choice.cost);
        let conflicts = self.conflict_frequencies(positions, spans, kind, allowed & !free, limit);
        let Some(conflicts) = conflicts else { return best };
        for reg in (allowed & !free).members(kind).chain(favourite) {
            let units = &conflicts[reg.unit_range()];
            let worst = units.iter().copied().fold(0.0, f32::max);
            let cost = CONFLICT_COST * worst + price(reg);
            if cost < best.map_or(split.benefit, |choice| choice.cost) {
                best = Some(Choice { reg, cost, is_whole: false });
            }
        }
        best
    }

    /// The registers that would satisfy a variable's pairing.
    #[inline(always)]
    fn apt_registers(&self, liveness: &Liveness, var: Var, kind: RegKind) -> RegSet {
        // `r12` and `lr` have no partners.
        const EVEN: u16 = 0x0555;
        let open_to = |other: Var| match self.favourites[other] {
            Some(reg) => reg.units(),
            None if liveness.intervals(other).len() > 1
                || liveness.ranges[other].hull.range().len() > LONGEST_SEARCHED =>
            {
                RegSet::EMPTY
            }
            None => !self.taken.union(liveness.intervals(other), kind),
        };
        match self.splits.pairings[var] {
            Pairing::None => RegSet::EMPTY,
            Pairing::Same(other) => self.favourites[other].map_or(RegSet::EMPTY, PReg::units),
            Pairing::Below(high) => RegSet::core(open_to(high).core_mask() >> 1 & EVEN),
            Pairing::Above(low) => RegSet::core((open_to(low).core_mask() & EVEN) << 1),
        }
    }

    /// For each unit, how often a block runs in which it is taken within `spans`. `None` as soon as
    /// it is clear that to share any of `shareable` costs more than `limit`.
    fn conflict_frequencies(
        &self,
        positions: &Positions,
        spans: &[Interval],
        kind: RegKind,
        shareable: RegSet,
        limit: f32,
    ) -> Option<[f32; RegSet::UNITS]> {
        /// Each of four bits, as a factor.
        const FACTORS: [[f32; 4]; 16] = {
            let (mut factors, mut at) = ([[0.0; 4]; 16], 0);
            while at < 64 {
                factors[at / 4][at % 4] = ((at / 4) >> (at % 4) & 1) as f32;
                at += 1;
            }
            factors
        };
        let add = |sums: &mut [f32], units: u16, frequency: f32| {
            for (nibble, sums) in sums.as_chunks_mut::<4>().0[..4].iter_mut().enumerate() {
                let factors = FACTORS[usize::from(units >> (4 * nibble) & 15)];
                *sums = std::array::from_fn(|at| sums[at] + frequency * factors[at]);
            }
        };
        let (mut conflicts, mut hopeful) = ([0.0; RegSet::UNITS], shareable);
        for span in spans {
            for rank in positions.rank_at(span.start)..positions.rank_at(span.end - 1) + 1 {
                let taken = self.taken.union(&[span.within(positions.span(rank))], kind);
                let frequency = self.clock[rank].frequency;
                let is_ruinous = CONFLICT_COST * frequency >= limit;
                hopeful &= !taken.when(is_ruinous);
                if hopeful.is_empty() {
                    return None;
                }
                if kind == RegKind::Core {
                    add(&mut conflicts, taken.core_mask(), frequency);
                    continue;
                }
                for (quarter, sums) in conflicts[16..].chunks_mut(16).enumerate() {
                    add(sums, (taken.bits() >> (16 * quarter + 16)) as u16, frequency);
                }
            }
        }
        Some(conflicts)
    }
}

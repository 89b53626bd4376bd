//! Where each variable is live.
//!
//! One walk settles the variables that stay within their block, which most do. Each of the others
//! is traced back from its uses to its definition. That costs variables times blocks at worst, so
//! it has a budget: the variables left over get one interval, stretched over the cycles it ends in.

mod walk;

use std::cell::Cell;
use std::hint::select_unpredictable;

use super::positions::{Interval, Position, Positions};
use super::usage::Usage;
use crate::machine::{Function, Inst, Op, PReg, Role, Var};
use crate::table::{Pool, Run, Sieve, Table};
use crate::target::Features;

/// Blocks that may be visited for each position, before precision is given up.
const BUDGET: usize = 24;
const NO_USE: u32 = u32::MAX;

#[derive(Clone)]
pub struct LiveRange {
    /// For a rematerialised variable, this runs from its first use to its last.
    pub hull: Interval,
    /// In order. Empty when the hull says it all.
    intervals: Run<Interval>,
    /// A register that some instruction needs it in.
    pub hint: Option<PReg>,
    /// A variable that it is copied to or from.
    pub partner: Var,
    last_far_use: u32,
    /// The one of `intervals` that was last asked about.
    cursor: Cell<u32>,
}

impl LiveRange {
    #[inline(always)]
    pub fn is_one_interval(&self) -> bool {
        self.intervals.is_empty()
    }
}

/// A use outside the block of the definition.
#[derive(Clone, Copy)]
struct FarUse {
    rank: u32,
    end: Position,
    previous: u32,
}

/// What the trace of one variable knows of a block.
#[derive(Clone, Copy)]
struct Visit {
    var: Var,
    end: Position,
}

#[derive(Default)]
pub struct Liveness {
    pub ranges: Table<Var, LiveRange>,
    pub is_exact: bool,
    /// The positions at which calls write, in order.
    pub calls: Vec<Position>,
    pub intervals: Pool<Interval>,
    far_uses: Vec<FarUse>,
    far_vars: Sieve<Var>,
    visits: Vec<Visit>,
    visited: Sieve<u32>,
    /// The intervals that a trace has finished.
    closed: Sieve<Interval>,
    /// For each block, the end of the cycles around it.
    cycle_ends: Vec<Position>,
}

/// The roles of an instruction's registers. Before ARMv6, a product may not overwrite its first factor.
#[inline(always)]
pub fn roles(inst: &Inst, function: &Function) -> [Role; 4] {
    let roles = inst.roles();
    if !function.attributes.target.has(Features::V6)
        && matches!(inst.op, Op::Mul | Op::Mla | Op::Umull | Op::Smull)
    {
        return roles.map(|role| if role == Role::Def { Role::EarlyDef } else { role });
    }
    roles
}

impl Liveness {
    /// Also fills `usage`, if the function is optimised.
    pub fn compute(&mut self, function: &Function, positions: &Positions, usage: &mut Usage) {
        let unseen = LiveRange {
            hull: Interval::EMPTY,
            intervals: Run::EMPTY,
            hint: None,
            partner: Var::NONE,
            last_far_use: NO_USE,
            cursor: Cell::new(0),
        };
        self.ranges.reset(function.vars.len(), unseen);
        self.is_exact = true;
        self.calls.clear();
        self.intervals.clear();
        self.far_uses.clear();
        self.far_vars.clear();
        if function.attributes.optimizes() {
            usage.reset(function.vars.len());
            walk::Walk::<true>::run(function, positions, self, usage);
        } else {
            walk::Walk::<false>::run(function, positions, self, usage);
        }
        if self.far_vars.is_empty() {
            return;
        }

        self.visits.clear();
        self.visits.resize(function.order.len(), Visit { var: Var::NONE, end: 0 });
        let mut budget = BUDGET * positions.len();
        for at in 0..self.far_vars.len() {
            let var = self.far_vars[at];
            if budget > 0 {
                self.trace(var, positions);
                budget = budget.saturating_sub(self.visited.len() + 1);
            } else {
                self.stretch(var, positions);
            }
        }
    }

    /// Finds the exact intervals, and leaves the blocks that they touch in `visited`.
    fn trace(&mut self, var: Var, positions: &Positions) {
        let range = &self.ranges[var];
        let Self { visits, visited, closed, .. } = self;
        // A variable with no definition is live from the entry, and the checker reports it.
        let first =
            if range.hull == Interval::EMPTY { Interval { start: 0, end: 1 } } else { range.hull };
        let home = positions.search_rank(first.start);
        visited.clear();
        visits[home] = Visit { var, end: first.end };
        let mut link = range.last_far_use;
        while let Some(far) = self.far_uses.get(link as usize) {
            let visit = &mut visits[far.rank as usize];
            let is_new = visit.var != var;
            visited.push_if(is_new, far.rank);
            let end = select_unpredictable(is_new, far.end, far.end.max(visit.end));
            (*visit, link) = (Visit { var, end }, far.previous);
        }
        let (mut next, mut last) = (0, home);
        while let Some(&rank) = visited.get(next) {
            for in_edge in positions.in_edges(rank as usize) {
                let visit = &mut visits[in_edge.from as usize];
                visited.push_if(visit.var != var, in_edge.from);
                *visit = Visit { var, end: positions.span(in_edge.from as usize).end };
            }
            (next, last) = (next + 1, last.max(rank as usize));
        }

        closed.clear();
        let mut open = Interval { start: first.start, end: visits[home].end };
        let mut include = |rank: usize| {
            let (visit, start) = (visits[rank], positions.span(rank).start);
            let is_live = visit.var == var;
            let is_apart = is_live & (start != open.end);
            closed.push_if(is_apart, open);
            open.start = select_unpredictable(is_apart, start, open.start);
            open.end = select_unpredictable(is_live, visit.end, open.end);
        };
        if last - home <= 4 * visited.len() {
            (home + 1..last + 1).for_each(include);
        } else {
            visited.sort_unstable();
            visited.iter().for_each(|&rank| include(rank as usize));
        }
        closed.push_if(!closed.is_empty(), open);
        let start = self.intervals.len();
        self.intervals.extend_from_slice(closed);
        let range = &mut self.ranges[var];
        range.hull = Interval { start: first.start, end: open.end };
        range.intervals = self.intervals.since(start);
    }

    fn stretch(&mut self, var: Var, positions: &Positions) {
        if std::mem::take(&mut self.is_exact) {
            self.find_cycle_ends(positions);
        }
        let range = &mut self.ranges[var];
        let last = self.far_uses[range.last_far_use as usize];
        range.hull.end = last.end.max(self.cycle_ends[last.rank as usize]);
    }

    /// Overlapping backward edges count as one cycle.
    fn find_cycle_ends(&mut self, positions: &Positions) {
        self.cycle_ends.clear();
        let mut end = 0;
        for rank in 0..self.visits.len() {
            if let Some(last) =
                positions.in_edges(rank).last().filter(|last| last.from as usize >= rank)
            {
                end = end.max(positions.span(last.from as usize).end);
            }
            self.cycle_ends.push(end);
        }
        for rank in (1..self.cycle_ends.len()).rev() {
            if self.cycle_ends[rank - 1] > positions.span(rank).start {
                self.cycle_ends[rank - 1] = self.cycle_ends[rank];
            }
        }
    }

    /// A variable's intervals, in order. Two that touch belong to different values.
    #[inline]
    pub fn intervals(&self, var: Var) -> &[Interval] {
        let range = &self.ranges[var];
        if range.intervals.is_empty() {
            std::slice::from_ref(&range.hull)
        } else {
            &self.intervals[range.intervals]
        }
    }

    /// Gives `var` these intervals.
    pub fn set_intervals(&mut self, var: Var, intervals: &[Interval]) {
        let range = &mut self.ranges[var];
        if range.intervals.range().end == self.intervals.len() {
            self.intervals.truncate(range.intervals.range().start);
        }
        range.hull = intervals[0].hull(intervals[intervals.len() - 1]);
        range.intervals = self.intervals.add(intervals.iter().copied());
    }

    /// The end of the interval that holds `position`, if one does.
    #[inline(always)]
    pub fn live_until(&self, var: Var, position: Position) -> Option<Position> {
        let range = &self.ranges[var];
        let around =
            if range.is_one_interval() { range.hull } else { self.nearest(range, position) };
        ((around.start <= position) & (position < around.end)).then_some(around.end)
    }

    /// The first of several intervals that ends after `position`, or else the last.
    #[inline]
    fn nearest(&self, range: &LiveRange, position: Position) -> Interval {
        // The scan asks in order, so the answer is most often the last one or the next.
        let intervals = &self.intervals[range.intervals];
        let mut at = range.cursor.get() as usize;
        at += usize::from((intervals[at].end <= position) & (at + 1 < intervals.len()));
        let is_before = (at > 0) & (position < intervals[at.saturating_sub(1)].end);
        if is_before | (intervals[at].end <= position) {
            at = intervals[..intervals.len() - 1].partition_point(|it| it.end <= position);
        }
        range.cursor.set(at as u32);
        intervals[at]
    }

    #[inline]
    pub fn covers(&self, var: Var, position: Position) -> bool {
        self.live_until(var, position).is_some()
    }

    /// Whether the value that is read at `position` is never needed again.
    #[inline(always)]
    pub fn dies_at(&self, var: Var, position: Position) -> bool {
        let range = &self.ranges[var];
        range.hull.end == position + 1
            || !range.intervals.is_empty() && self.live_until(var, position) == Some(position + 1)
    }
}

//! Coalescing: joins variables that are copied to each other and never live at once, hottest copy first.
//!
//! What results is one variable with several definitions, one home and one spill slot. The
//! copies within it cost nothing, whether it is in a register or in memory.

use std::hint::select_unpredictable;

use super::liveness::Liveness;
use super::positions::{Interval, Positions};
use super::usage::{Affinity, CopyPlace, Usage};
use crate::machine::{Function, Reg, Var};
use crate::table::{Id, Ranked, Table};

/// Intervals that may be merged for each position, which keeps a very wide phi linear.
const BUDGET: usize = 16;
/// A move on a critical edge costs a branch as well.
const CRITICAL_EDGE_WEIGHT: f32 = 1.5;

#[derive(Default)]
pub struct Coalescer {
    /// Empty when nothing was joined.
    leaders: Table<Var, Var>,
    hottest_first: Vec<Ranked>,
    merged: Vec<Interval>,
}

impl Coalescer {
    pub fn clear(&mut self) {
        self.leaders.clear();
    }

    /// The variable that stands for `var` and all that it was joined with.
    pub fn leader(&self, var: Var) -> Var {
        self.leaders.get(var.index()).copied().unwrap_or(var)
    }

    pub fn coalesce(
        &mut self,
        function: &mut Function,
        positions: &Positions,
        liveness: &mut Liveness,
        usage: &mut Usage,
    ) {
        if usage.affinities.is_empty() {
            return;
        }
        self.rank(&usage.affinities);
        self.leaders.extend(function.vars.ids());
        let mut has_joined = false;
        // After a second return, a slot must still hold what it held at the first.
        let may_join = !function.attributes.calls_returns_twice;
        let mut budget = if may_join { BUDGET * positions.len() } else { 0 };
        for at in 0..self.hottest_first.len() {
            let Affinity { to, from, .. } = usage.affinities[self.hottest_first[at].index()];
            let (to, from) = (self.find(to), self.find(from));
            let cost = liveness.intervals(to).len() + liveness.intervals(from).len();
            if to != from && cost <= budget {
                budget -= cost;
                if let Some(leader) = self.join(function, liveness, to, from) {
                    usage.benefits[leader] = usage.benefits[to] + usage.benefits[from];
                    has_joined = true;
                }
            }
        }
        // The hottest copy that remains names the partner of each joined variable.
        for at in (0..self.hottest_first.len()).rev() {
            let affinity = usage.affinities[self.hottest_first[at].index()];
            let (to, from) = (self.find(affinity.to), self.find(affinity.from));
            (self.leaders[affinity.to], self.leaders[affinity.from]) = (to, from);
            if to != from {
                liveness.ranges[to].partner = from;
                liveness.ranges[from].partner = to;
                usage.keep_copy(Affinity { to, from, ..affinity });
            }
        }
        if has_joined {
            self.rename(function);
        }
    }

    fn rank(&mut self, affinities: &[Affinity]) {
        let ranked = |(at, copy): (usize, &Affinity)| {
            let is_critical = copy.place == CopyPlace::BranchEdge;
            let weight = if is_critical { CRITICAL_EDGE_WEIGHT } else { 1.0 };
            Ranked::by_weight(copy.frequency * weight, at)
        };
        self.hottest_first.clear();
        self.hottest_first.extend(affinities.iter().enumerate().map(ranked));
        self.hottest_first.sort_unstable();
    }

    fn find(&mut self, mut var: Var) -> Var {
        while self.leaders[var] != var {
            self.leaders[var] = self.leaders[self.leaders[var]];
            var = self.leaders[var];
        }
        var
    }

    /// Returns the one that stands for both, if they could be joined.
    fn join(
        &mut self,
        function: &mut Function,
        liveness: &mut Liveness,
        a: Var,
        b: Var,
    ) -> Option<Var> {
        let (class_a, class_b) = (function.vars[a].class, function.vars[b].class);
        let shared = class_a.units() & class_b.units();
        let class = [class_a, class_b].into_iter().find(|class| class.units() == shared)?;
        let (of_a, of_b) = (liveness.intervals(a), liveness.intervals(b));
        if class_a.kind() != class_b.kind() || !interleave(of_a, of_b, &mut self.merged) {
            return None;
        }
        let (leader, follower) = if of_a.len() >= of_b.len() { (a, b) } else { (b, a) };
        self.leaders[follower] = leader;
        function.vars[leader].class = class;
        liveness.set_intervals(leader, &self.merged);
        let follower = &mut liveness.ranges[follower];
        follower.hull = Interval::EMPTY;
        let hint = follower.hint;
        let range = &mut liveness.ranges[leader];
        range.hint = range.hint.or(hint);
        Some(leader)
    }

    fn rename(&self, function: &mut Function) {
        let rename = |reg: &mut Reg| {
            let is_var = reg.as_var().is_some();
            let leader = self.leaders[select_unpredictable(is_var, reg.var_bits(), Var(0))];
            *reg = select_unpredictable(is_var, reg.with_var(leader), *reg);
        };
        function.insts.iter_mut().flat_map(|inst| &mut inst.regs).for_each(rename);
        function.operands.iter_mut().map(|operand| &mut operand.reg).for_each(rename);
        for step in function.moves.iter_mut() {
            (step.to, step.from) = (self.leader(step.to), self.leader(step.from));
        }
    }
}

/// Merges two sorted lists into `merged`, unless they overlap.
fn interleave<'a>(
    mut a: &'a [Interval],
    mut b: &'a [Interval],
    merged: &mut Vec<Interval>,
) -> bool {
    merged.clear();
    while let (Some(&first_a), Some(&first_b)) = (a.first(), b.first()) {
        if first_b.end <= first_a.start {
            std::mem::swap(&mut a, &mut b);
        } else if first_a.end > first_b.start {
            return false;
        }
        let before = a.iter().take_while(|interval| interval.end <= b[0].start).count();
        merged.extend(&a[..before]);
        a = &a[before..];
    }
    merged.extend(a.iter().chain(b));
    true
}

//! Live ranges, whole or cut at the borders of loops, and what a register is worth to each.

use super::liveness::Liveness;
use super::positions::{Interval, Positions};
use super::usage::{Access, Usage, benefit};
use crate::ir::{Align, Goal, Loop};
use crate::machine::{Detail, Function, Indexing, Inst, Op, PReg, Shift, Var};
use crate::table::{Pool, Run, Table};

/// The length of all split ranges together, for each position, beyond which there is no assignment.
const BUDGET: usize = 160;
/// What a split range counts for in that, beside its length.
const SPLIT_WORK: usize = 32;

// These weights are estimates too, like those of `assignment`.

/// What a register saves at a use of a rematerialised variable that is a copy anyway.
const COPIED_REMAT_USE: f32 = 0.5;
/// An address takes two instructions, and three if it is relative.
const ADDRESS_COST: f32 = 2.5;
/// One instruction, whose result comes late.
const LOAD_COST: f32 = 1.25;
/// In a loop, an instruction that is saved counts for this much of a memory access.
const REMAT_WEIGHT: f32 = 0.75;
/// Outside loops, a register must save more than this many instructions at each later use.
const STRAIGHT_LINE_THRESHOLD: f32 = 0.75;
/// The chance of a 16-bit form that also needs dead flags, or its result in an operand's register.
const LIKELY_SHORT: f32 = 0.6;
/// Each entry to a loop makes a hoisted constant once, and may displace another variable.
const HOISTING_COST: f32 = 1.5;

#[derive(Clone, Copy)]
pub struct Home {
    pub reg: PReg,
    /// Of two variables that want one register, the lower number gets it.
    pub seniority: u32,
    /// No senior variable and no instruction needs the register anywhere in the split range.
    pub is_whole: bool,
}

/// A variable's live range, or the part of it that lies in one loop and in none of its inner loops.
#[derive(Clone, Copy)]
pub struct SplitRange {
    pub var: Var,
    /// `Loop::NONE` for a whole range that crosses the border of a loop.
    pub in_loop: Loop,
    pub spans: Run<Interval>,
    /// The estimated loads, stores and rematerialisations that a register saves.
    pub benefit: f32,
    /// How many instructions may be 16 bits long if it is in a low register.
    pub short_forms: f32,
    pub home: Option<Home>,
}

/// How a variable's register could save an instruction, or shorten one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pairing {
    None,
    /// By being the same as this one's: for writeback, or a two-address form.
    Same(Var),
    /// By being the even one of a pair with this one's, for `ldrd` and `strd`.
    Below(Var),
    Above(Var),
}

/// Consecutive blocks of one loop.
#[derive(Clone, Copy)]
struct Segment {
    span: Interval,
    in_loop: Loop,
}

#[derive(Clone, Copy)]
pub struct LoopFacts {
    /// How often it is entered.
    pub entries: f32,
    /// With its inner loops.
    hull: Interval,
    /// Without them, in `Splits::spans`.
    spans: Run<Interval>,
}

#[derive(Default)]
pub struct Splits {
    pub all: Pool<SplitRange>,
    /// Ordered by loop.
    pub of_var: Table<Var, Run<SplitRange>>,
    pub spans: Pool<Interval>,
    pub loops: Table<Loop, LoopFacts>,
    pub pairings: Table<Var, Pairing>,
    segments: Vec<Segment>,
    cuts: Vec<(Loop, Interval)>,
    /// The segment of each block, by rank.
    segment_of: Vec<u32>,
    remat_uses: Vec<Access>,
}

/// About how many instructions it takes to rematerialise a variable.
pub fn remat_cost(function: &Function, var: Var) -> f32 {
    let remat = &function.remats[function.vars[var].remat];
    match (remat.op, remat.detail) {
        (Op::Constant, Detail::Number(bits)) => {
            crate::machine::constant_cost(bits, &function.attributes.target) as f32
        }
        (Op::LoadAddress, _) => ADDRESS_COST,
        (Op::LoadLiteral | Op::Ldr | Op::Vldr, _) => LOAD_COST,
        _ => 1.0,
    }
}

/// How much the length of a Thumb-2 instruction hangs on its registers being low.
fn chance_of_short_form(inst: &Inst) -> f32 {
    match (inst.op, inst.detail) {
        (Op::Ldr | Op::Str, Detail::Offset { .. }) if inst.regs[1].as_var().is_none() => 1.0,
        (Op::Ldr | Op::Str, Detail::Offset { offset: 0..128, .. })
        | (Op::Ldrh | Op::Strh, Detail::Offset { offset: 0..64, .. })
        | (Op::Ldrb | Op::Strb, Detail::Offset { offset: 0..32, .. })
        | (Op::Mov, Detail::Shifted(_)) => 1.0,
        // It may be a `cbz`.
        (Op::Cmp, Detail::Imm(imm)) if imm.value() == 0 => 1.5,
        (Op::Mov | Op::Cmp | Op::Add | Op::Sub, Detail::Imm(imm)) if imm.value() < 256 => 1.0,
        (Op::Mov | Op::Cmp, Detail::None) => 0.0,
        (
            op,
            Detail::None | Detail::ShiftedByReg(_) | Detail::Indexed { shift: Shift::NONE, .. },
        ) if op.row().can_be_narrow() => LIKELY_SHORT,
        _ => 0.0,
    }
}

impl Splits {
    /// Makes a split range of each of `vars`, and of the constants that are worth one. Returns false
    /// if the function has too many long live ranges to plan for.
    pub fn cut(
        &mut self,
        function: &Function,
        positions: &Positions,
        liveness: &mut Liveness,
        usage: &Usage,
        vars: &[Var],
    ) -> bool {
        self.all.clear();
        self.spans.clear();
        self.of_var.reset(function.vars.len(), Run::EMPTY);
        self.survey_loops(function, positions);
        let mut budget = BUDGET * positions.len();
        for &var in vars {
            let work =
                self.keep_whole(var, positions, liveness.intervals(var), usage.benefits[var]);
            let Some(left) = budget.checked_sub(work) else { return false };
            budget = left;
        }
        self.count_short_forms(function);
        self.choose_remat_uses(function, liveness, usage);
        self.add_remats(function, liveness, budget);
        true
    }

    #[inline]
    pub fn find(&self, var: Var, in_loop: Loop) -> Option<usize> {
        let run = self.of_var[var];
        let offset = match &self.all[run] {
            [only] => (only.in_loop == in_loop || only.in_loop == Loop::NONE).then_some(0),
            splits => splits.binary_search_by_key(&in_loop, |split| split.in_loop).ok(),
        };
        Some(run.range().start + offset?)
    }

    fn survey_loops(&mut self, function: &Function, positions: &Positions) {
        let unseen = LoopFacts { entries: 0.0, hull: Interval::EMPTY, spans: Run::EMPTY };
        self.loops.reset(function.loops.len().max(1), unseen);
        self.segments.clear();
        self.segment_of.clear();
        for (rank, &block) in function.order.iter().enumerate() {
            let (span, in_loop) = (positions.span(rank), function.blocks[block].in_loop);
            let facts = &mut self.loops[in_loop];
            if facts.hull == Interval::EMPTY {
                let forward = positions
                    .in_edges(rank)
                    .iter()
                    .filter(|in_edge| (in_edge.from as usize) < rank);
                facts.entries = forward.map(|in_edge| function.edge(in_edge.edge).frequency).sum();
            }
            facts.hull = facts.hull.hull(span);
            match self.segments.last_mut() {
                Some(last) if last.in_loop == in_loop => last.span.end = span.end,
                _ => self.segments.push(Segment { span, in_loop }),
            }
            self.segment_of.push(self.segments.len() as u32 - 1);
        }
        for inner in self.loops.ids().skip(1).rev() {
            let (hull, outer) = (self.loops[inner].hull, function.loops[inner]);
            self.loops[outer].hull = self.loops[outer].hull.hull(hull);
        }
        self.cuts.clear();
        self.cuts.extend(self.segments.iter().map(|segment| (segment.in_loop, segment.span)));
        self.cuts.sort_unstable();
        for group in self.cuts.chunk_by(|a, b| a.0 == b.0) {
            self.loops[group[0].0].spans = self.spans.add(group.iter().map(|cut| cut.1));
        }
    }

    /// Splits the ranges that have found no home whole, as far as the budget goes.
    pub fn split_homeless(
        &mut self,
        function: &Function,
        positions: &Positions,
        liveness: &Liveness,
    ) {
        let (count, mut budget) = (self.all.len(), BUDGET * positions.len());
        for at in 0..count {
            let SplitRange { var, in_loop: Loop::NONE, home: None, .. } = self.all[at] else {
                continue;
            };
            let work = self.split_range(var, positions, liveness.intervals(var));
            let Some(left) = budget.checked_sub(work) else { break };
            budget = left;
        }
        if self.all.len() == count {
            return;
        }
        self.weigh_parts(function, count);
        self.count_short_forms(function);
    }

    /// Returns the work that the range will cost.
    #[inline]
    fn keep_whole(
        &mut self,
        var: Var,
        positions: &Positions,
        intervals: &[Interval],
        benefit: f32,
    ) -> usize {
        let (first_span, mut length) = (self.spans.len(), 0);
        for &interval in intervals {
            self.spans.push(interval);
            length += (interval.end - interval.start) as usize;
        }
        let (start, end) = (intervals[0].start, intervals[intervals.len() - 1].end);
        let first = self.segments[self.segment_of[positions.rank_at(start)] as usize];
        let in_loop = if end <= first.span.end { first.in_loop } else { Loop::NONE };
        let spans = self.spans.since(first_span);
        let whole = SplitRange { var, in_loop, spans, benefit, short_forms: 0.0, home: None };
        self.of_var[var] = self.all.add([whole]);
        length + SPLIT_WORK
    }

    /// Returns the work that the split ranges will cost.
    fn split_range(&mut self, var: Var, positions: &Positions, intervals: &[Interval]) -> usize {
        self.cuts.clear();
        let mut length = 0;
        for &interval in intervals {
            length += interval.range().len();
            let first = self.segment_of[positions.rank_at(interval.start)] as usize;
            let crossed = self.segments[first..]
                .iter()
                .take_while(|segment| segment.span.start < interval.end);
            self.cuts
                .extend(crossed.map(|segment| (segment.in_loop, segment.span.within(interval))));
        }
        self.cuts.sort_unstable();
        let start = self.all.len();
        for group in self.cuts.chunk_by(|a, b| a.0 == b.0) {
            let (in_loop, spans) = (group[0].0, self.spans.add(group.iter().map(|cut| cut.1)));
            self.all.push(SplitRange {
                var,
                in_loop,
                spans,
                benefit: 0.0,
                short_forms: 0.0,
                home: None,
            });
        }
        self.of_var[var] = self.all.since(start);
        length + SPLIT_WORK * self.cuts.len()
    }

    /// Gives each split range from `first` on the benefit of its own accesses.
    fn weigh_parts(&mut self, function: &Function, first: usize) {
        for block in function.order.iter().map(|&block| &function.blocks[block]) {
            let mut note = |var: Option<Var>, frequency: f32, is_copied: bool| {
                // Whether an operand is a variable is hard to predict, and few of those are split.
                let run = self.of_var[var.unwrap_or(Var(0))];
                if (run.range().start >= first) & var.is_some()
                    && let Some(split) = var.and_then(|var| self.find(var, block.in_loop))
                {
                    self.all[split].benefit += benefit(frequency, is_copied);
                }
            };
            for inst in &function.insts[block.insts] {
                if let Detail::Site(site) = inst.detail {
                    for operand in &function.operands[function.sites[site].operands] {
                        note(operand.reg.as_var(), block.frequency, operand.fixed.is_some());
                    }
                } else if (inst.op != Op::Copy) | (inst.regs[0] != inst.regs[1]) {
                    for reg in inst.regs {
                        note(reg.as_var(), block.frequency, inst.op == Op::Copy);
                    }
                }
            }
            for edge in &function.edges[block.edges] {
                for step in &function.moves[edge.moves] {
                    if (step.from != step.to) & (step.from != Var::NONE) {
                        note(Some(step.from), edge.frequency, true);
                        note(Some(step.to), edge.frequency, false);
                    }
                }
            }
        }
    }

    /// Sets aside the uses that may be worth a constant's register.
    fn choose_remat_uses(&mut self, function: &Function, liveness: &Liveness, usage: &Usage) {
        self.remat_uses.clear();
        for &access in &usage.remat_uses {
            let Access { var, in_loop, is_copied, frequency, .. } = access;
            let is_repeated =
                (in_loop != Loop::ROOT) | (liveness.ranges[var].hull.range().len() > 1);
            if is_repeated && (!is_copied || remat_cost(function, var) >= 2.0) {
                let frequency = frequency * if is_copied { COPIED_REMAT_USE } else { 1.0 };
                self.remat_uses.push(Access { frequency, ..access });
            }
        }
    }

    fn count_short_forms(&mut self, function: &Function) {
        if !function.attributes.target.is_thumb2() || function.attributes.goal == Goal::Speed {
            return;
        }
        for block in function.order.iter().map(|&block| &function.blocks[block]) {
            for inst in &function.insts[block.insts] {
                let share = chance_of_short_form(inst);
                for var in inst.regs.into_iter().filter_map(|reg| reg.as_var()) {
                    if let Some(split) = self.find(var, block.in_loop) {
                        self.all[split].short_forms += share;
                    }
                }
            }
        }
    }

    pub fn find_pairings(&mut self, function: &Function) {
        self.pairings.reset(function.vars.len(), Pairing::None);
        let is_thumb = function.attributes.target.is_thumb();
        let mut previous = None;
        for inst in function.insts.iter() {
            let [first, second, third, _] = inst.regs.map(|reg| reg.as_var());
            let Some(first) = first else { continue };
            match (inst.op, inst.detail) {
                (Op::Ldr | Op::Str, Detail::Offset { offset, align, .. })
                    if !is_thumb && align >= Align::WORD =>
                {
                    let neighbour = previous.replace((inst.op, inst.regs[1], offset, first));
                    let Some((_, _, at, other)) =
                        neighbour.filter(|found| (found.0, found.1) == (inst.op, inst.regs[1]))
                    else {
                        continue;
                    };
                    let (low, high) = if at < offset { (other, first) } else { (first, other) };
                    let is_single =
                        |var: Var| matches!(self.pairings[var], Pairing::None | Pairing::Same(_));
                    if at.abs_diff(offset) == 4
                        && Op::Ldrd.reaches(offset, Indexing::Offset, &function.attributes.target)
                        && low != high
                        && is_single(low)
                        && is_single(high)
                    {
                        (self.pairings[low], self.pairings[high]) =
                            (Pairing::Below(high), Pairing::Above(low));
                    }
                }
                (Op::Add | Op::Sub, Detail::Imm(_)) => self.attract(first, second),
                (
                    Op::And | Op::Orr | Op::Eor | Op::Bic | Op::Adc | Op::Sbc | Op::Mul,
                    Detail::None,
                ) if is_thumb => self.attract(first, second),
                (Op::Mov, Detail::ShiftedByReg(_)) if is_thumb => self.attract(first, third),
                _ => {}
            }
        }
    }

    fn attract(&mut self, result: Var, operand: Option<Var>) {
        let Some(operand) = operand.filter(|&operand| operand != result) else { return };
        for (var, other) in [(result, operand), (operand, result)] {
            if self.pairings[var] == Pairing::None {
                self.pairings[var] = Pairing::Same(other);
            }
        }
    }

    /// A constant is worth a register all through a loop that would rematerialise it more often than the
    /// loop is entered. Elsewhere it is worth one between its uses.
    fn add_remats(&mut self, function: &Function, liveness: &mut Liveness, mut budget: usize) {
        self.remat_uses.sort_unstable_by_key(|found| {
            u128::from(found.var.0) << 64 | u128::from(found.in_loop.0) << 32 | u128::from(found.at)
        });
        for uses in self.remat_uses.chunk_by(|a, b| (a.var, a.in_loop) == (b.var, b.in_loop)) {
            let Access { var, in_loop, at, frequency: first, .. } = uses[0];
            let (facts, cost) = (self.loops[in_loop], remat_cost(function, var));
            let total: f32 = uses.iter().map(|found| found.frequency).sum();
            let (saved, hull) = match in_loop {
                Loop::ROOT => (
                    (total - first) * (cost - STRAIGHT_LINE_THRESHOLD) / 2.0,
                    Interval { start: at, end: uses[uses.len() - 1].at + 1 },
                ),
                _ => ((total - HOISTING_COST * facts.entries) * cost * REMAT_WEIGHT, facts.hull),
            };
            let work = hull.range().len() + facts.spans.len();
            if saved <= 0.0 || work > budget {
                continue;
            }
            budget -= work;
            let start = self.spans.len();
            for at in facts.spans.range() {
                let span = self.spans[at].within(hull);
                self.spans.extend((!span.is_empty()).then_some(span));
            }
            let run = self.of_var[var];
            let first_split = if run.is_empty() { self.all.len() } else { run.range().start };
            self.all.push(SplitRange {
                var,
                in_loop,
                spans: self.spans.since(start),
                benefit: saved,
                short_forms: uses.len() as f32 * LIKELY_SHORT,
                home: None,
            });
            self.of_var[var] = self.all.since(first_split);
            let range = &mut liveness.ranges[var];
            range.hull = range.hull.hull(hull);
        }
    }
}

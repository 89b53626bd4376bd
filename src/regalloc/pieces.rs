//! Lifetimes cut at the borders of loops, and what a register is worth to each piece.

use super::liveness::Liveness;
use super::positions::{Interval, Position, Positions};
use crate::ir::{Align, Loop};
use crate::machine::{Detail, Function, Op, PReg, RecipeId, Var};
use crate::table::{Pool, Run, Table};

/// The length of all pieces together, for each position, beyond which there is no plan.
const BUDGET: usize = 160;
/// What a piece counts for in that, beside its length.
const PIECE_WORK: usize = 32;

#[derive(Clone, Copy)]
pub struct Home {
    pub reg: PReg,
    /// Of two variables that want one register, the lower number gets it.
    pub seniority: u32,
    /// No senior variable and no instruction needs the register anywhere in the piece.
    pub is_whole: bool,
}

/// The part of a variable's life that lies in one loop and in none of its inner loops.
#[derive(Clone, Copy)]
pub struct Piece {
    pub var: Var,
    pub in_loop: Loop,
    pub spans: Run<Interval>,
    /// The estimated loads, stores and rebuilds that a register saves.
    pub benefit: f32,
    pub home: Option<Home>,
}

/// How a variable's register could save an instruction, or shorten one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Affinity {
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
    /// Without them, in `Pieces::spans`.
    spans: Run<Interval>,
}

/// Uses of a variable with a recipe, in one block.
#[derive(Clone, Copy)]
struct RecipeUse {
    var: Var,
    in_loop: Loop,
    at: Position,
    frequency: f32,
}

#[derive(Default)]
pub struct Pieces {
    pub all: Pool<Piece>,
    /// Ordered by loop.
    pub of_var: Table<Var, Run<Piece>>,
    pub spans: Pool<Interval>,
    pub loops: Table<Loop, LoopFacts>,
    pub affinities: Table<Var, Affinity>,
    segments: Vec<Segment>,
    cuts: Vec<(Loop, Interval)>,
    recipe_uses: Vec<RecipeUse>,
}

/// About how many instructions a variable's recipe is.
pub fn rebuild_cost(function: &Function, var: Var) -> f32 {
    let recipe = &function.recipes[function.vars[var].recipe];
    match (recipe.op, recipe.detail) {
        (Op::Constant, Detail::Number(bits)) => {
            crate::machine::constant_cost(bits, &function.attributes.target) as f32
        }
        (Op::LoadAddress, _) => 2.5,
        (Op::LoadLiteral | Op::Ldr | Op::Vldr, _) => 1.25,
        _ => 1.0,
    }
}

impl Pieces {
    /// Returns false if the function has too many long lives to plan for.
    pub fn cut(
        &mut self,
        function: &Function,
        positions: &Positions,
        liveness: &mut Liveness,
    ) -> bool {
        self.all.clear();
        self.spans.clear();
        self.of_var.reset(function.vars.len(), Run::EMPTY);
        self.survey_loops(function, positions);
        let mut budget = BUDGET * positions.len();
        for var in function.vars.ids() {
            if function.vars[var].recipe == RecipeId::NONE && !liveness.lives[var].hull.is_empty() {
                let Some(left) = budget.checked_sub(self.cut_life(var, liveness.intervals(var)))
                else {
                    return false;
                };
                budget = left;
            }
        }
        self.weigh(function, positions);
        self.find_affinities(function);
        self.add_recipes(function, liveness, budget);
        true
    }

    #[inline]
    pub fn find(&self, var: Var, in_loop: Loop) -> Option<usize> {
        let run = self.of_var[var];
        let offset = match &self.all[run] {
            [only] => (only.in_loop == in_loop).then_some(0),
            pieces => pieces.binary_search_by_key(&in_loop, |piece| piece.in_loop).ok(),
        };
        Some(run.range().start + offset?)
    }

    fn survey_loops(&mut self, function: &Function, positions: &Positions) {
        let unseen = LoopFacts { entries: 0.0, hull: Interval::EMPTY, spans: Run::EMPTY };
        self.loops.reset(function.loops.len().max(1), unseen);
        self.segments.clear();
        for (rank, &block) in function.order.iter().enumerate() {
            let (span, in_loop) = (positions.span(rank), function.blocks[block].in_loop);
            let facts = &mut self.loops[in_loop];
            if facts.hull == Interval::EMPTY {
                let forward = positions
                    .arrivals(rank)
                    .iter()
                    .filter(|arrival| (arrival.from as usize) < rank);
                facts.entries = forward.map(|arrival| function.edge(arrival.edge).frequency).sum();
            }
            facts.hull = facts.hull.hull(span);
            match self.segments.last_mut() {
                Some(last) if last.in_loop == in_loop => last.span.end = span.end,
                _ => self.segments.push(Segment { span, in_loop }),
            }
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

    /// Returns the work that the pieces will cost.
    fn cut_life(&mut self, var: Var, intervals: &[Interval]) -> usize {
        if let [only] = *intervals {
            let at = self.segments.partition_point(|segment| segment.span.end <= only.start);
            let Segment { span, in_loop } = self.segments[at];
            if only.end <= span.end {
                let piece =
                    Piece { var, in_loop, spans: self.spans.add([only]), benefit: 0.0, home: None };
                self.of_var[var] = self.all.add([piece]);
                return only.range().len() + PIECE_WORK;
            }
        }
        self.cuts.clear();
        let mut length = 0;
        for &interval in intervals {
            length += interval.range().len();
            let first = self.segments.partition_point(|segment| segment.span.end <= interval.start);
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
            self.all.push(Piece { var, in_loop, spans, benefit: 0.0, home: None });
        }
        self.of_var[var] = self.all.since(start);
        length + PIECE_WORK * self.cuts.len()
    }

    fn weigh(&mut self, function: &Function, positions: &Positions) {
        self.recipe_uses.clear();
        for (rank, &block) in function.order.iter().enumerate() {
            let block = &function.blocks[block];
            // Where a copy is made anyway, a recipe or a reload takes its place.
            let mut count = |var: Var, at: Position, frequency: f32, is_copied: bool| {
                if function.vars[var].recipe == RecipeId::NONE {
                    if let Some(piece) = self.find(var, block.in_loop) {
                        self.all[piece].benefit += frequency * if is_copied { 0.75 } else { 1.0 };
                    }
                } else if !is_copied || rebuild_cost(function, var) >= 2.0 {
                    let frequency = frequency * if is_copied { 0.5 } else { 1.0 };
                    self.recipe_uses.push(RecipeUse { var, in_loop: block.in_loop, at, frequency });
                }
            };
            let mut at = positions.span(rank).start;
            for inst in &function.insts[block.insts] {
                if let Detail::Site(site) = inst.detail {
                    for operand in &function.operands[function.sites[site].operands] {
                        if let Some(var) = operand.reg.as_var() {
                            count(var, at, block.frequency, operand.fixed.is_some());
                        }
                    }
                } else if inst.op != Op::Copy || inst.regs[0] != inst.regs[1] {
                    for var in inst.regs.into_iter().filter_map(|reg| reg.as_var()) {
                        count(var, at, block.frequency, inst.op == Op::Copy);
                    }
                }
                at += 2;
            }
            for edge in &function.edges[block.edges] {
                for step in function.moves[edge.moves]
                    .iter()
                    .filter(|step| step.from != step.to && step.from != Var::NONE)
                {
                    count(step.from, at, edge.frequency, true);
                    count(step.to, at, edge.frequency, false);
                }
            }
        }
    }

    fn find_affinities(&mut self, function: &Function) {
        self.affinities.reset(function.vars.len(), Affinity::None);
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
                    let is_single = |var: Var| {
                        matches!(self.affinities[var], Affinity::None | Affinity::Same(_))
                    };
                    if at.abs_diff(offset) == 4
                        && offset.unsigned_abs() < 256
                        && low != high
                        && is_single(low)
                        && is_single(high)
                    {
                        (self.affinities[low], self.affinities[high]) =
                            (Affinity::Below(high), Affinity::Above(low));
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
            if self.affinities[var] == Affinity::None {
                self.affinities[var] = Affinity::Same(other);
            }
        }
    }

    /// A constant is worth a register all through a loop that would rebuild it more often than the
    /// loop is entered. Elsewhere it is worth one between its uses.
    fn add_recipes(&mut self, function: &Function, liveness: &mut Liveness, mut budget: usize) {
        self.recipe_uses.sort_unstable_by_key(|found| (found.var, found.in_loop, found.at));
        for uses in self.recipe_uses.chunk_by(|a, b| (a.var, a.in_loop) == (b.var, b.in_loop)) {
            let RecipeUse { var, in_loop, at, frequency: first } = uses[0];
            let (facts, cost) = (self.loops[in_loop], rebuild_cost(function, var));
            let total: f32 = uses.iter().map(|found| found.frequency).sum();
            let (saved, hull) = match in_loop {
                Loop::ROOT => (
                    (total - first) * (cost - 0.75) / 2.0,
                    Interval { start: at, end: uses[uses.len() - 1].at + 1 },
                ),
                _ => ((total - 1.5 * facts.entries) * cost * 0.75, facts.hull),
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
            let first_piece = if run.is_empty() { self.all.len() } else { run.range().start };
            self.all.push(Piece {
                var,
                in_loop,
                spans: self.spans.since(start),
                benefit: saved,
                home: None,
            });
            self.of_var[var] = self.all.since(first_piece);
            let life = &mut liveness.lives[var];
            life.hull = life.hull.hull(hull);
        }
    }
}

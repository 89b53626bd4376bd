//! The one walk over the instructions. It settles the variables that stay within their block, and
//! lists the uses of the others.

use super::{FarUse, Liveness, NO_USE, roles};
use crate::ir::Loop;
use crate::machine::{
    Detail, Edge, Function, Inst, Move, Op, Part, Reg, RematId, Role, SiteId, Var,
};
use crate::regalloc::positions::{Interval, Position, Positions};
use crate::regalloc::usage::{Access, Affinity, CopyPlace, Usage, benefit};

/// It fills `usage` only if it `PLANS`.
pub struct Walk<'a, const PLANS: bool> {
    function: &'a Function,
    positions: &'a Positions,
    liveness: &'a mut Liveness,
    usage: &'a mut Usage,
    rank: u32,
    span: Interval,
    in_loop: Loop,
    frequency: f32,
}

impl<'a, const PLANS: bool> Walk<'a, PLANS> {
    pub fn run(
        function: &'a Function,
        positions: &'a Positions,
        liveness: &'a mut Liveness,
        usage: &'a mut Usage,
    ) {
        let (span, in_loop) = (Interval::EMPTY, Loop::ROOT);
        let mut walk =
            Self { function, positions, liveness, usage, rank: 0, span, in_loop, frequency: 0.0 };
        (0..function.order.len()).for_each(|rank| walk.block(rank));
    }

    #[inline(always)]
    fn block(&mut self, rank: usize) {
        let function = self.function;
        let block = &function.blocks[function.order[rank]];
        (self.rank, self.span) = (rank as u32, self.positions.span(rank));
        (self.in_loop, self.frequency) = (block.in_loop, block.frequency);
        let mut at = self.span.start;
        for inst in &function.insts[block.insts] {
            if let Some(defines) = inst.plain_shape() {
                let [first, second, third] = [0, 1, 2].map(|place| inst.regs[place].as_var());
                second.inspect(|&var| self.access(var, Role::Use, at, false));
                third.inspect(|&var| self.access(var, Role::Use, at, false));
                let role = if defines { Role::Def } else { Role::Use };
                first.inspect(|&var| self.access(var, role, at, false));
            } else if let Detail::Site(site) = inst.detail {
                self.site(inst.op, site, at);
            } else if inst.op != Op::TrapIf {
                self.instruction(inst, at);
            }
            at += 2;
        }
        let place = if block.edges.len() > 1 { CopyPlace::BranchEdge } else { CopyPlace::OnlyEdge };
        for edge in function.edges[block.edges].iter().filter(|edge| !edge.moves.is_empty()) {
            self.edge(edge, place);
        }
    }

    #[inline(always)]
    fn site(&mut self, op: Op, site: SiteId, at: Position) {
        let (function, site) = (self.function, &self.function.sites[site]);
        if op == Op::Call {
            self.liveness.calls.push(at + 1);
        }
        let mut written = site.clobbers;
        for operand in &function.operands[site.operands] {
            if let (Some(reg), Role::Def | Role::EarlyDef) = (operand.fixed, operand.role) {
                written |= reg.units();
            }
            let Some(var) = operand.reg.as_var() else { continue };
            self.access(var, operand.role, at, operand.fixed.is_some());
            let range = &mut self.liveness.ranges[var];
            range.hint = range.hint.or(operand.fixed);
            if operand.fixed.is_some() && operand.role == Role::Def {
                // It starts after the clobbers, so that it may stay where it arrives.
                range.hull.start += 1;
            }
        }
        if PLANS {
            self.usage.clobbers.push((at + 1, written));
        }
    }

    #[inline(always)]
    fn instruction(&mut self, inst: &Inst, at: Position) {
        let [to, from, ..] = inst.regs;
        let is_copy = inst.op == Op::Copy;
        let is_affinity = PLANS && is_copy && self.may_join(to) && self.may_join(from);
        for (reg, role) in inst.regs.into_iter().zip(roles(inst, self.function)) {
            match reg.as_var() {
                Some(var) if is_affinity => self.extend(var, role, at),
                Some(var) => self.access(var, role, at, is_copy),
                None => {}
            }
        }
        if let (true, Some(to), Some(from)) = (is_copy, to.as_var(), from.as_var()) {
            self.pair(to, from, is_affinity.then_some(CopyPlace::Block));
        } else if PLANS && inst.op == Op::JumpTable {
            self.usage.clobbers.push((at + 1, self.function.jump_table_clobbers()));
        }
    }

    fn edge(&mut self, edge: &Edge, place: CopyPlace) {
        let at = self.span.end - 1;
        self.frequency = edge.frequency;
        for &Move { to, from } in &self.function.moves[edge.moves] {
            if self.liveness.ranges[to].hull == Interval::EMPTY {
                let start = self.positions.span(self.positions.rank(edge.to)).start;
                self.liveness.ranges[to].hull = Interval { start, end: start + 1 };
            }
            if from == Var::NONE {
                continue;
            }
            let is_affinity = PLANS && self.may_join(from.into());
            self.extend(from, Role::Use, at);
            self.pair(to, from, is_affinity.then_some(place));
            if PLANS && !is_affinity {
                self.weigh(from, at - 1, true);
                self.weigh(to, at - 1, false);
            }
        }
    }

    #[inline(always)]
    fn access(&mut self, var: Var, role: Role, at: Position, is_copied: bool) {
        self.extend(var, role, at);
        if PLANS {
            self.weigh(var, at, is_copied);
        }
    }

    #[inline(always)]
    fn weigh(&mut self, var: Var, at: Position, is_copied: bool) {
        let Self { in_loop, frequency, .. } = *self;
        self.usage.benefits[var] += benefit(frequency, is_copied);
        if self.is_remat(var) {
            self.usage.remat_uses.push(Access { var, in_loop, at, frequency, is_copied });
        }
    }

    #[inline(always)]
    fn extend(&mut self, var: Var, role: Role, at: Position) {
        let range = &mut self.liveness.ranges[var];
        let end = match role {
            Role::Def => return range.hull = Interval { start: at + 1, end: at + 2 },
            Role::EarlyDef => return range.hull = Interval { start: at, end: at + 2 },
            Role::Use => at + 1,
            Role::Modify => at + 2,
        };
        if range.hull.start.wrapping_sub(self.span.start) < self.span.end - self.span.start {
            range.hull.end = range.hull.end.max(end);
        } else {
            self.note_far_use(var, Interval { start: at, end });
        }
    }

    #[inline]
    fn note_far_use(&mut self, var: Var, read: Interval) {
        let is_remat = self.is_remat(var);
        let Liveness { ranges, far_vars, far_uses, .. } = &mut *self.liveness;
        let range = &mut ranges[var];
        if is_remat {
            return range.hull = range.hull.hull(read);
        }
        far_vars.push_if(range.last_far_use == NO_USE, var);
        let previous = std::mem::replace(&mut range.last_far_use, far_uses.len() as u32);
        far_uses.push(FarUse { rank: self.rank, end: read.end, previous });
    }

    #[inline(always)]
    fn pair(&mut self, to: Var, from: Var, affinity: Option<CopyPlace>) {
        self.liveness.ranges[to].partner = from;
        self.liveness.ranges[from].partner = to;
        if let Some(place) = affinity {
            self.usage.affinities.push(Affinity { to, from, frequency: self.frequency, place });
        }
    }

    #[inline(always)]
    fn is_remat(&self, var: Var) -> bool {
        self.function.vars[var].remat != RematId::NONE
    }

    #[inline(always)]
    fn may_join(&self, reg: Reg) -> bool {
        reg.as_var().is_some_and(|var| reg.part() == Part::Whole && !self.is_remat(var))
    }
}

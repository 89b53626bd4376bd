//! Peepholes that need to know what is live: dead results, flags from arithmetic, and writeback.

use super::liveness::{FLAGS, UseDef, is_movable, live_out};
use super::window::{REACH, Window};
use super::{Context, pairs, rename, schedule};
use crate::ir::{Align, Goal};
use crate::machine::{
    Cond, Detail, Effects, Function, Indexing, Inst, Marks, ModifiedImm, Op, PReg, Reg, RegSet,
    Role, Shift, Taken,
};
use crate::table::Run;

/// A block is worth scheduling if it runs this often for each call, and has this many instructions.
const HOT: f32 = 2.0;
const SHORTEST_SCHEDULED: usize = 5;

pub fn combine(context: &mut Context, function: &mut Function) {
    let attributes = function.attributes;
    // Thumb-1 cores take as long for a load whatever follows it.
    let may_reorder = !attributes.target.is_thumb1() && !attributes.is_for_debugging;
    let latencies = attributes.pipeline.latencies().filter(|_| may_reorder);
    let usable = context.frame.scratch_registers(function, !context.wrap.is_wrapped);
    context.scheduler.spill_area = context.frame.spill_area(function);
    context.liveness.compute(function);
    let mut rest = context.liveness.use_defs.as_mut_slice();
    for at in 0..function.order.len() {
        let block = function.order[at];
        let run = function.blocks[block].insts;
        let use_defs = rest.split_off_mut(..run.len()).unwrap_or_default();
        let live = live_out(function, block);
        let mut window =
            Window::new(function, block, use_defs, RegSet::core(context.frame.allocatable));
        window.sweep(live);
        if !attributes.is_for_debugging {
            pairs::merge_accesses(&mut window);
        }
        window.compact();
        let is_hot =
            window.function.blocks[block].frequency >= HOT && window.len() >= SHORTEST_SCHEDULED;
        match latencies {
            Some(latencies) if is_hot && attributes.goal == Goal::Speed => {
                rename::spread_temporaries(&mut window, usable, &mut context.live_after);
                context.scheduler.schedule(&mut window, &latencies);
            }
            Some(_) => schedule::separate_loads(&mut window),
            None => {}
        }
    }
}

impl Window<'_> {
    fn sweep(&mut self, mut live: RegSet) {
        let reserved = RegSet::core(!self.allocatable.core_mask()) & !FLAGS;
        let is_thumb2 = self.function.attributes.target.is_thumb2();
        for at in (0..self.len()).rev() {
            let inst = *self.get(at);
            let writes = self.use_defs[at].writes;
            let is_ordered = inst.op.effects().has_any(Effects::ORDERED | Effects::STORES);
            if (writes & (live | reserved)).is_empty() & !is_ordered && is_movable(&inst) {
                self.remove(at);
                continue;
            }
            let is_absorbed = inst.cond == Cond::Always
                && match inst.op {
                    Op::Cmp => self.reuse_flags(at, &inst),
                    Op::Mov => self.redirect_result(at, &inst, live),
                    Op::Add | Op::Sub => self.fold_step(at, &inst),
                    _ => false,
                };
            if is_absorbed {
                self.remove(at);
            } else if is_thumb2 && matches!(inst.op, Op::Cmp | Op::Cmn) && inst.cond == Cond::Always
            {
                self.shorten_comparison(at, live);
            }
            live = self.use_defs[at].before(live);
        }
    }

    /// The nearest instruction before `at` that `matches`, if nothing on the way can leave the block.
    fn find_before(&self, at: usize, matches: impl Fn(UseDef) -> bool) -> Option<usize> {
        let mut earlier = (at.saturating_sub(REACH)..at).rev();
        earlier
            .find(|&at| {
                matches(self.use_defs[at]) || matches!(self.get(at).detail, Detail::Site(_))
            })
            .filter(|&at| {
                self.get(at).cond == Cond::Always && !matches!(self.get(at).detail, Detail::Site(_))
            })
    }

    /// `op t, ...; mov d, t` becomes `op d, ...`.
    fn redirect_result(&mut self, at: usize, copy: &Inst, live: RegSet) -> bool {
        let (Detail::None, Marks::NONE, Some(to), Some(from)) =
            (copy.detail, copy.marks, copy.regs[0].as_physical(), copy.regs[2].as_physical())
        else {
            return false;
        };
        let is_out_of_reach = to.is_high() && self.function.attributes.target.is_thumb1();
        if is_out_of_reach || live.overlaps(from) || to == PReg::SP || from == PReg::SP {
            return false;
        }
        let both = to.units() | from.units();
        let Some(source) = self.find_before(at, |use_def| !(use_def.all() & both).is_empty())
        else {
            return false;
        };
        let mut inst = *self.get(source);
        let is_simple = inst.regs[0] == copy.regs[2]
            && inst.roles()[0] == Role::Def
            && !inst.marks.has(Marks::BUILDS_FRAME)
            && self.use_defs[source].writes & !FLAGS == from.units();
        // Before ARMv6, a product may not overwrite its first factor.
        if !is_simple
            || !is_movable(&inst)
            || matches!(inst.op, Op::Mul | Op::Mla) && inst.regs[1] == copy.regs[0]
        {
            return false;
        }
        inst.regs[0] = copy.regs[0];
        self.set(source, inst);
        true
    }

    /// Lets the arithmetic before a comparison set the flags in its place.
    fn reuse_flags(&mut self, at: usize, compare: &Inst) -> bool {
        let operands = self.use_defs[at].reads;
        let is_twin = |inst: &Inst| {
            inst.op == Op::Sub
                && inst.regs[1..] == compare.regs[1..]
                && inst.detail == compare.detail
        };
        let Some(source) = (at.saturating_sub(REACH)..at).rev().find(|&source| {
            let use_def = self.use_defs[source];
            !(use_def.writes & operands | use_def.all() & FLAGS).is_empty()
                || is_twin(self.get(source))
                || self.get(source).op == Op::Constant
        }) else {
            return false;
        };
        let inst = *self.get(source);
        let can_set = inst.op.effects().has(Effects::CAN_SET_FLAGS)
            && inst.cond == Cond::Always
            && inst.marks.without(Marks::CLOBBERS_FLAGS | Marks::KEEPS_REST) == Marks::NONE
            && inst.regs[0] != Reg::SP
            // Thumb has no `movs` from `sp`.
            && inst.regs[2] != Reg::SP;
        let cpu = self.function.attributes.target.features;
        let can_set =
            can_set && (!cpu.is_thumb1() || inst.setting_flags().encode_narrow(cpu).is_some());
        let is_exact = is_twin(&inst) && (self.use_defs[source].writes & operands).is_empty();
        let tests_result = compare.detail == Detail::Imm(ModifiedImm::ZERO)
            && inst.regs[0] == compare.regs[1]
            && inst.op != Op::Mul;
        if !can_set || !(is_exact || tests_result && self.read_only_sign_and_zero(at)) {
            return false;
        }
        self.set(
            source,
            Inst { marks: inst.marks.without(Marks::CLOBBERS_FLAGS), ..inst }.setting_flags(),
        );
        true
    }

    /// Rewrites the readers of a comparison with zero to use N and Z alone, if they all can.
    fn read_only_sign_and_zero(&mut self, at: usize) -> bool {
        let rewritten = |cond: Cond| match cond {
            Cond::Eq | Cond::Ne | Cond::Mi | Cond::Pl | Cond::Always => Some(cond),
            Cond::Lt => Some(Cond::Mi),
            Cond::Ge => Some(Cond::Pl),
            _ => None,
        };
        let writer =
            (at + 1..self.len()).find(|&later| !(self.use_defs[later].writes & FLAGS).is_empty());
        let readers = at + 1..writer.map_or(self.len(), |writer| writer + 1);
        let reads_directly = |inst: &Inst| Inst { cond: Cond::Always, ..*inst }.reads_flags();
        if readers
            .clone()
            .map(|reader| self.get(reader))
            .any(|inst| rewritten(inst.cond).is_none() || reads_directly(inst))
            || writer.is_some_and(|writer| self.get(writer).cond != Cond::Always)
        {
            return false;
        }
        let edges =
            if writer.is_none() { self.function.blocks[self.block].edges } else { Run::EMPTY };
        let is_fine =
            |taken: Taken| matches!(taken, Taken::When(cond) if rewritten(cond).is_some());
        if !self.function.edges[edges]
            .iter()
            .all(|edge| is_fine(edge.taken) && (self.function.live_in[edge.to] & FLAGS).is_empty())
        {
            return false;
        }
        for reader in readers {
            let inst = &mut self.function.insts[self.first + reader];
            inst.cond = rewritten(inst.cond).unwrap_or(inst.cond);
        }
        for edge in &mut self.function.edges[edges] {
            if let Taken::When(cond) = edge.taken {
                edge.taken = Taken::When(rewritten(cond).unwrap_or(cond));
            }
        }
        true
    }

    /// Folds `add base, base, step` into a neighbouring access, as writeback.
    fn fold_step(&mut self, at: usize, step: &Inst) -> bool {
        let base = step.regs[0];
        let Some(reg) = base.as_physical().filter(|&reg| {
            reg != PReg::SP
                && step.regs[1] == base
                && step.marks.without(Marks::CLOBBERS_FLAGS) == Marks::NONE
        }) else {
            return false;
        };
        let index = self.use_defs[at].reads & !reg.units();
        let is_in_the_way =
            |use_def: UseDef| use_def.all().overlaps(reg) || !(use_def.writes & index).is_empty();
        if let Some(access) = self.find_before(at, is_in_the_way)
            && let Some(folded) = self.with_writeback(self.get(access), step, false)
            && (self.use_defs[access].writes & index).is_empty()
        {
            self.set(access, folded);
            return true;
        }
        // The step may sink to a later access. What is live in between is then out of date, but
        // the sweep has passed there.
        let mut later = (at + 1..self.len().min(at + REACH))
            .take_while(|&later| !matches!(self.get(later).detail, Detail::Site(_)));
        if let Some(access) = later.find(|&later| is_in_the_way(self.use_defs[later]))
            && let Some(folded) =
                self.with_writeback(self.get(access), step, true).filter(|_| index.is_empty())
        {
            self.set(access, folded);
            return true;
        }
        false
    }

    fn with_writeback(&self, access: &Inst, step: &Inst, is_stepped_first: bool) -> Option<Inst> {
        let Detail::Offset { offset, indexing: Indexing::Offset, align, volatile } = access.detail
        else {
            return None;
        };
        let is_scalar = matches!(
            access.op,
            Op::Ldr | Op::Ldrb | Op::Ldrh | Op::Ldrsb | Op::Ldrsh | Op::Str | Op::Strb | Op::Strh
        );
        if !is_scalar
            || access.cond != Cond::Always
            || access.regs[1] != step.regs[0]
            || access.regs[0] == step.regs[0]
        {
            return None;
        }
        let (target, subtract) = (&self.function.attributes.target, step.op == Op::Sub);
        let Detail::Imm(imm) = step.detail else {
            let shift = match step.detail {
                Detail::None => Shift::NONE,
                Detail::Shifted(shift)
                    if matches!(access.op, Op::Ldr | Op::Ldrb | Op::Str | Op::Strb)
                        && shift != Shift::RRX =>
                {
                    shift
                }
                _ => return None,
            };
            let regs = [access.regs[0], access.regs[1], step.regs[2], Reg::NONE];
            let detail = Detail::Indexed { shift, subtract, indexing: Indexing::Post, volatile };
            let is_possible = !target.is_thumb()
                && offset == 0
                && !is_stepped_first
                && step.regs[2] != step.regs[0];
            return is_possible.then_some(Inst { regs, detail, ..*access });
        };
        let amount =
            if subtract { (imm.value() as i32).wrapping_neg() } else { imm.value() as i32 };
        let from_old_base = if is_stepped_first { offset.wrapping_add(amount) } else { offset };
        let indexing = [(0, Indexing::Post), (amount, Indexing::Pre)]
            .into_iter()
            .find(|form| form.0 == from_old_base)?
            .1;
        if target.is_thumb1() {
            // A list of one register is the only access that steps its base.
            let is_next_word =
                amount == 4 && indexing == Indexing::Post && align >= Align::WORD && !volatile;
            let op = match access.op {
                Op::Ldr => Op::Ldm,
                Op::Str => Op::Stm,
                _ => return None,
            };
            let detail =
                Detail::CoreList { regs: access.regs[0].units().core_mask(), writeback: true };
            return is_next_word.then_some(Inst {
                loc: access.loc,
                ..Inst::new(op, [Reg::NONE, access.regs[1]], detail)
            });
        }
        let detail = Detail::Offset { offset: amount, indexing, align, volatile };
        access.op.reaches(amount, indexing, target).then_some(Inst { detail, ..*access })
    }
}

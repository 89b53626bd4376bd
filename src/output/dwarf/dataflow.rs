//! Which register or spill slot holds which datum, at each instruction of the final code.
//!
//! This is a forward dataflow analysis on the stream. Where paths meet, a holder keeps its datum only
//! if it has it on all of them. So a datum is found for as long as nothing overwrites it, which is
//! often well past its last use, and never where it is that of another turn of a loop.

use super::holdings::Holdings;
use crate::finish::UseDef;
use crate::ir::SourceLoc;
use crate::machine::tracking::{Arrival, Datum, Effect, Holder, Output, Tracking};
use crate::machine::{Cond, Detail, Function, Inst, Label, Op, PReg, RegKind, RegSet, Taken};
use crate::table::{Groups, Id, Pool, Run, Table};

/// Each round carries what is lost one backward branch further.
const MAX_ROUNDS: usize = 24;

#[derive(Clone, Copy)]
enum Action {
    Define(PReg, Datum),
    Copy {
        to: Holder,
        from: Holder,
    },
    Spoil(Holder),
    /// The slots are no longer where they were from `sp`.
    LeaveFrame,
}

/// What one instruction does.
#[derive(Clone, Copy)]
struct Step {
    /// A debugger that is in the callee sees the caller as it is at the call, so these are lost before it.
    clobbers: RegSet,
    writes: RegSet,
    actions: Run<Action>,
}

pub struct Analysis<'a> {
    function: &'a Function,
    steps: Vec<Step>,
    actions: Pool<Action>,
    arrivals: Groups<Label, Arrival>,
    /// What all paths so far bring to each label.
    entries: Table<Label, Option<Holdings>>,
}

impl<'a> Analysis<'a> {
    pub fn new(function: &'a Function, tracking: &Tracking) -> Self {
        // The passes after allocation may have removed what fills a register that nothing reads.
        let is_kept = |arrival: &&Arrival| match arrival.holder {
            Holder::Reg(reg) => {
                arrival.is_received || function.live_in[arrival.block].contains(reg)
            }
            Holder::Slot(_) => true,
        };
        let arrivals: Vec<_> =
            tracking.arrivals.iter().filter(is_kept).map(|&it| (Label(it.block.0), it)).collect();
        let arrivals = Groups::new(function.label_count as usize, &arrivals);
        let steps = Vec::with_capacity(function.stream.len());
        let (actions, entries) = Default::default();
        let mut analysis = Self { function, steps, actions, arrivals, entries };
        let mut merged = tracking.merged_accesses.clone();
        merged.sort_unstable();
        function.stream.iter().for_each(|inst| analysis.add_step(inst, tracking, &merged));
        analysis.solve();
        analysis
    }

    fn add_step(
        &mut self,
        inst: &Inst,
        tracking: &Tracking,
        merged: &[(SourceLoc, SourceLoc, PReg)],
    ) {
        let (start, mut writes) = (self.actions.len(), UseDef::of(inst, self.function).writes);
        let is_call = matches!(inst.op, Op::Bl | Op::Blx | Op::Blxns | Op::Svc);
        let is_sure = inst.cond == Cond::Always;
        let copy = |to: Holder, from: Holder| {
            if is_sure { Action::Copy { to, from } } else { Action::Spoil(to) }
        };
        let transfer = |effect: Effect, reg: PReg| match effect {
            Effect::Spills(slot) => Some(copy(Holder::Slot(slot), Holder::Reg(reg))),
            Effect::Reloads(slot) => Some(copy(Holder::Reg(reg), Holder::Slot(slot))),
            Effect::Defines { .. } => None,
        };
        let [to, _, from, _] = inst.regs.map(|reg| reg.as_physical());
        match (inst.op, tracking.effect(inst.loc)) {
            (Op::Raw | Op::Byte | Op::Half | Op::Word | Op::Bytes, _) => writes = !RegSet::EMPTY,
            (Op::JumpTable, _) => writes |= inst.regs[1].units(),
            (
                Op::Ldrd
                | Op::Strd
                | Op::Ldm
                | Op::Ldmib
                | Op::Ldmdb
                | Op::Stm
                | Op::Stmib
                | Op::Stmdb,
                _,
            ) => {
                let first = merged.partition_point(|word| word.0 < inst.loc);
                for &(_, loc, reg) in merged[first..].iter().take_while(|word| word.0 == inst.loc) {
                    match tracking.effect(loc) {
                        // Untagged accesses can share their position, and then they cannot be told apart.
                        Some(Effect::Defines { results, .. })
                            if is_sure && tracking.effect(inst.loc).is_some() =>
                        {
                            self.actions.push(Action::Define(reg, tracking.results[results][0].1));
                        }
                        Some(Effect::Spills(slot)) if tracking.effect(inst.loc).is_none() => {
                            self.actions.push(Action::Spoil(Holder::Slot(slot)));
                        }
                        Some(effect) if tracking.effect(inst.loc).is_some() => {
                            self.actions.extend(transfer(effect, reg))
                        }
                        _ => {}
                    }
                }
            }
            (_, Some(Effect::Defines { op, is_conditional, results }))
                if (op == inst.op || op == Op::Call && is_call) && (is_sure || is_conditional) =>
            {
                for &(output, datum) in &tracking.results[results] {
                    let reg = match output {
                        Output::Place(place) => inst.regs[usize::from(place)].as_physical(),
                        Output::Fixed(reg) => Some(reg),
                    };
                    self.actions.extend(reg.map(|reg| Action::Define(reg, datum)));
                }
            }
            (Op::Ldr | Op::Str | Op::Vldr | Op::Vstr, Some(effect)) => {
                self.actions.extend(to.and_then(|reg| transfer(effect, reg)));
            }
            (Op::Mov | Op::Vmov | Op::VmovToCore | Op::VmovFromCore, _)
                if inst.detail == Detail::None =>
            {
                let regs = to.zip(from).filter(|(to, _)| to.kind() != RegKind::Quad);
                self.actions
                    .extend(regs.map(|(to, from)| copy(Holder::Reg(to), Holder::Reg(from))));
            }
            _ => {}
        }
        if is_sure && writes.overlaps(PReg::SP) && !self.function.needs.moves_sp {
            self.actions.push(Action::LeaveFrame);
        }
        // If it returns, what it has overwritten does not matter.
        if !is_sure && inst.op == Op::Pop && inst.branches() {
            writes = RegSet::EMPTY;
        }
        let clobbers = if is_call { RegSet::CALLER_SAVED } else { RegSet::EMPTY };
        self.steps.push(Step { clobbers, writes, actions: self.actions.since(start) });
    }

    /// The labels that are reached in ways that the stream does not show.
    fn seed(&mut self) {
        let function = self.function;
        self.entries.reset(function.label_count as usize, None);
        for block in function.order.iter().map(|&block| &function.blocks[block]) {
            if function.insts[block.insts].last().is_none_or(|last| last.op != Op::JumpTable) {
                for edge in
                    function.edges[block.edges].iter().filter(|it| it.taken == Taken::ByInstruction)
                {
                    self.entries[Label(edge.to.0)] = Some(Holdings::default());
                }
            }
        }
        if !function.asms.is_empty() {
            self.entries
                .iter_mut()
                .skip(function.blocks.len())
                .for_each(|it| *it = Some(Holdings::default()));
        }
    }

    fn solve(&mut self) {
        self.seed();
        let function = self.function;
        let mut is_stale: Vec<bool> = self.entries.iter().map(Option::is_some).collect();
        let mut holdings = Holdings::default();
        for round in 0..MAX_ROUNDS {
            let mut is_running = round == 0;
            for (at, inst) in function.stream.iter().enumerate() {
                if is_running {
                    let mut reach = |label: Label| {
                        is_stale[label.index()] |= match &mut self.entries[label] {
                            Some(entry) => entry.meet(&holdings),
                            entry => entry.replace(holdings.clone()).is_none(),
                        }
                    };
                    match inst.detail {
                        Detail::Label(label) => reach(label),
                        Detail::Table(table) => {
                            let edges = function.table_entries[function.tables[table]].iter();
                            edges.for_each(|&edge| reach(Label(function.edge(edge).to.0)));
                        }
                        _ => {}
                    }
                }
                if let (Op::Label, Detail::Label(label)) = (inst.op, inst.detail) {
                    is_running = std::mem::take(&mut is_stale[label.index()]);
                }
                if is_running {
                    match (inst.op, inst.detail) {
                        (Op::Label, Detail::Label(label)) => self.arrive(label, &mut holdings),
                        _ => self.before(at, &mut holdings, &mut |_| {}),
                    }
                    self.after(at, &mut holdings, &mut |_| {});
                    is_running = !inst.is_barrier();
                }
            }
            if !is_stale.contains(&true) {
                return;
            }
        }
        self.entries.iter_mut().for_each(|entry| *entry = None);
    }

    fn arrive(&self, label: Label, holdings: &mut Holdings) {
        holdings.copy(self.entries[label].as_ref().unwrap_or(&Holdings::default()));
        for arrival in &self.arrivals[label] {
            if holdings.datum_in(arrival.holder) != Some(arrival.datum) {
                holdings.set(arrival.holder, Some(arrival.datum), &mut |_| {});
            }
        }
    }

    /// Makes `holdings` what they are at `label`, and leaves the old ones in `previous`.
    pub fn enter(
        &self,
        label: Label,
        [holdings, previous]: [&mut Holdings; 2],
        changed: &mut impl FnMut(Datum),
    ) {
        std::mem::swap(holdings, previous);
        self.arrive(label, holdings);
        holdings.beyond(previous, changed);
        previous.beyond(holdings, changed);
    }

    /// Makes `holdings` what a debugger may rely on when it is stopped at instruction `at`.
    #[inline]
    pub fn before(&self, at: usize, holdings: &mut Holdings, changed: &mut impl FnMut(Datum)) {
        holdings.overwrite(self.steps[at].clobbers, changed);
    }

    #[inline]
    pub fn after(&self, at: usize, holdings: &mut Holdings, changed: &mut impl FnMut(Datum)) {
        let step = &self.steps[at];
        holdings.overwrite(step.writes, changed);
        for &action in &self.actions[step.actions] {
            match action {
                Action::Define(reg, datum) => holdings.set(Holder::Reg(reg), Some(datum), changed),
                Action::Copy { to, from } => holdings.set(to, holdings.datum_in(from), changed),
                Action::Spoil(holder) => holdings.set(holder, None, changed),
                Action::LeaveFrame => holdings.empty_slots(changed),
            }
        }
    }
}

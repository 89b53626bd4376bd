//! The forward walk, which gives every operand a register.

mod choose;
mod edges;
mod instruction;
mod merge;
mod shuffle;
mod site;

use std::ops::Range;

use super::check::Note;
use super::liveness::Liveness;
use super::pieces::Home;
use super::plan::Plan;
use super::positions::{Interval, Position, Positions};
use super::preference::Preference;
use crate::error::Result;
use crate::ir::{Loop, Slot, SourceLoc};
use crate::machine::{Detail, EdgeId, Function, Inst, Op, PReg, RecipeId, Reg, RegSet, Var};
use crate::table::{Id, Pool, Run, Table};

/// What the walk has learnt of a variable.
#[derive(Clone, Copy)]
pub struct Status {
    reg: Option<PReg>,
    /// Where it is at the far end of the edge that is being looked at.
    across_edge: Option<PReg>,
    /// The size of its spill slot, or 0 while nothing names that.
    pub slot_bytes: u8,
    /// Where edges write its slot, which can be outside its life.
    pub slot_span: Interval,
}

impl Status {
    const UNSEEN: Self =
        Self { reg: None, across_edge: None, slot_bytes: 0, slot_span: Interval::EMPTY };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Definition,
    Eviction,
}

/// A place where a variable could be stored. Those of either occasion keep its slot right.
#[derive(Clone, Copy)]
pub struct Store {
    /// The instruction of the output that it would precede.
    pub before: u32,
    pub var: Var,
    pub reg: PReg,
    pub occasion: Occasion,
}

/// The output for a block or an edge.
#[derive(Clone, Copy)]
pub struct Region {
    pub insts: Run<Inst>,
    pub stores: Run<Store>,
    pub frequency: f32,
}

/// The code for one edge.
#[derive(Clone, Copy)]
pub struct Passage {
    pub edge: EdgeId,
    pub region: Region,
    pub live_in: RegSet,
}

/// Here a `Spill` or `Reload` names its slot by the number of the variable.
#[derive(Default)]
pub struct Output {
    pub insts: Pool<Inst>,
    pub stores: Pool<Store>,
    /// By rank.
    pub blocks: Vec<Region>,
    /// Ordered by the rank of the block that they leave.
    pub passages: Vec<Passage>,
    /// The function's variables, and then the walk's own temporaries.
    pub vars: Table<Var, Status>,
}

/// A variable in a register, at one end of a block.
#[derive(Clone, Copy)]
struct Held {
    var: Var,
    reg: PReg,
    /// Its slot does not hold this value.
    is_dirty: bool,
}

#[derive(Default)]
pub struct Buffers {
    pub output: Output,
    held: Pool<Held>,
    /// By rank.
    entries: Vec<Run<Held>>,
    exits: Vec<Run<Held>>,
    ballot: merge::Ballot,
    transfers: Vec<shuffle::Transfer>,
    /// How many waiting transfers read each variable's slot.
    slot_readers: Table<Var, u32>,
    /// For each variable, the last edge on which it is a phi that takes another variable.
    redefined_on: Table<Var, EdgeId>,
    /// By rank: the block may yet return without a call, and so without a frame.
    may_skip_frame: Vec<bool>,
}

struct Walker<'a> {
    function: &'a mut Function,
    positions: &'a Positions,
    liveness: &'a Liveness,
    plan: &'a Plan,
    buffers: &'a mut Buffers,
    preference: Preference,
    checking: bool,

    /// The variable in each occupied unit.
    holders: [Var; 80],
    occupied: RegSet,
    dirty: RegSet,

    rank: usize,
    in_loop: Loop,
    block_end: Position,
    /// Where the current instruction reads.
    position: Position,
    /// The instructions of the block that come after it.
    ahead: Range<usize>,
    /// Where the next call writes, and those after it.
    next_call: Position,
    later_calls: std::slice::Iter<'a, Position>,
    loc: SourceLoc,
}

impl Buffers {
    pub fn run(
        &mut self,
        function: &mut Function,
        positions: &Positions,
        liveness: &Liveness,
        plan: &Plan,
        preference: Preference,
        checking: bool,
    ) -> Result<()> {
        self.output.insts.clear();
        self.output.stores.clear();
        self.output.blocks.clear();
        self.output.passages.clear();
        self.output.vars.reset(function.vars.len(), Status::UNSEEN);
        self.held.clear();
        self.entries.clear();
        self.exits.clear();
        self.transfers.clear();
        self.slot_readers.reset(function.vars.len(), 0);
        // One block has no merges, but must not find hints that an earlier function has left.
        let merged_vars = if function.order.len() > 1 { function.vars.len() } else { 0 };
        self.redefined_on.reset(merged_vars, EdgeId::NONE);
        self.ballot.reset(merged_vars);
        function.live_in.reset(function.blocks.len(), RegSet::EMPTY);
        let mut walker = Walker {
            function,
            positions,
            liveness,
            plan,
            buffers: self,
            preference,
            checking,
            holders: [Var::NONE; 80],
            occupied: RegSet::EMPTY,
            dirty: RegSet::EMPTY,
            rank: 0,
            in_loop: Loop::ROOT,
            block_end: 0,
            position: 0,
            ahead: 0..0,
            next_call: 0,
            later_calls: liveness.calls.iter(),
            loc: SourceLoc::NONE,
        };
        walker.pass_call();
        walker.find_early_exits();
        (0..walker.function.order.len()).try_for_each(|rank| walker.block(rank))?;
        walker.reconcile_edges();
        function.allocated = walker.preference.gratis;
        Ok(())
    }
}

impl Walker<'_> {
    fn block(&mut self, rank: usize) -> Result<()> {
        let id = self.function.order[rank];
        let block = self.function.blocks[id];
        (self.rank, self.in_loop, self.ahead) = (rank, block.in_loop, block.insts.range());
        (self.position, self.loc) = (self.positions.span(rank).start, SourceLoc::NONE);
        self.block_end = self.positions.span(rank).end;
        let mark = self.mark();
        self.enter_block();
        self.function.live_in[id] = self.occupied;
        if self.plan.exists {
            self.leave_early_exits();
        }
        while let Some(at) = self.ahead.next() {
            let inst = &self.function.insts[at];
            self.loc = inst.loc;
            if !inst.plain_shape().map_or(Ok(false), |defines| self.plain(at, defines))? {
                let inst = self.function.insts[at];
                match inst.detail {
                    Detail::Site(site) => self.site(at, inst, site)?,
                    _ if inst.op == Op::Copy => self.copy(at, inst)?,
                    _ => self.instruction(at, inst)?,
                }
            }
            self.position += 2;
        }
        let region = self.region_since(mark, block.frequency);
        self.buffers.output.blocks.push(region);
        let exit = self.snapshot();
        self.buffers.exits.push(exit);
        self.release_all(exit);
        Ok(())
    }

    fn pass_call(&mut self) {
        self.next_call = self.later_calls.next().copied().unwrap_or(Position::MAX);
    }

    /// Parameters stay where they arrive while the function may still return without a call, so
    /// that `finish` can leave the prologue off that path.
    fn find_early_exits(&mut self) {
        let Self { function, positions, liveness, buffers: Buffers { may_skip_frame, .. }, .. } =
            self;
        may_skip_frame.clear();
        may_skip_frame.resize(function.order.len(), false);
        if !self.plan.exists || !function.needs.makes_calls {
            return;
        }
        let mut calls = liveness.calls.iter().rev().peekable();
        for (rank, &block) in function.order.iter().enumerate().rev() {
            let block = &function.blocks[block];
            let mut has_call = false;
            while calls.next_if(|&&call| call >= positions.span(rank).start).is_some() {
                has_call = true;
            }
            let returns = function.insts[block.insts]
                .last()
                .is_some_and(|last| matches!(last.op, Op::Return | Op::TailCall));
            let leads_out = function.edges[block.edges]
                .iter()
                .any(|edge| may_skip_frame[positions.rank(edge.to)]);
            may_skip_frame[rank] =
                !has_call && block.in_loop == Loop::ROOT && (returns || leads_out);
        }
        for rank in 1..may_skip_frame.len() {
            let all_skip = positions
                .arrivals(rank)
                .iter()
                .all(|arrival| may_skip_frame[arrival.from as usize]);
            may_skip_frame[rank] &= all_skip;
        }
    }

    fn leave_early_exits(&mut self) {
        if let [only] = self.positions.arrivals(self.rank)
            && self.buffers.may_skip_frame[only.from as usize]
            && !self.buffers.may_skip_frame[self.rank]
        {
            self.send_home(self.occupied);
        }
    }

    /// Moves the variables in `regs` to their homes, where those are free.
    fn send_home(&mut self, regs: RegSet) {
        // The second round finds the homes that the first has vacated.
        for _ in 0..2 {
            let mut rest = regs;
            while let Some((var, reg)) = self.next_holder(&mut rest) {
                if let Some(home) = self.home(var).filter(|home| {
                    home.is_whole && !self.occupied.overlaps(home.reg) && !self.has_recipe(var)
                }) {
                    self.emit(Inst::copy(home.reg.into(), reg.into()));
                    self.rebind(var, reg, home.reg);
                }
            }
        }
    }

    #[inline]
    fn home(&self, var: Var) -> Option<Home> {
        self.plan.home(var, self.in_loop)
    }

    #[inline]
    fn has_recipe(&self, var: Var) -> bool {
        self.function.vars[var].recipe != RecipeId::NONE
    }

    #[inline]
    fn reg_of(&self, var: Var) -> Option<PReg> {
        self.buffers.output.vars[var].reg
    }

    /// Takes the next variable that occupies part of `regs` out of that set.
    #[inline]
    fn next_holder(&self, regs: &mut RegSet) -> Option<(Var, PReg)> {
        let var = self.holders[(*regs & self.occupied).first_unit()?];
        let reg = self.reg_of(var)?;
        *regs &= !reg.units();
        Some((var, reg))
    }

    #[inline(always)]
    fn bind(&mut self, var: Var, reg: PReg, is_dirty: bool) {
        let units = reg.units();
        debug_assert!(!self.occupied.overlaps(reg) && self.reg_of(var).is_none());
        if reg.is_core() {
            self.holders[reg.number() as usize] = var;
        } else {
            self.holders[reg.first_unit() as usize..][..reg.kind().units() as usize].fill(var);
        }
        self.buffers.output.vars[var].reg = Some(reg);
        self.occupied |= units;
        self.preference.gratis |= units;
        self.dirty = if is_dirty { self.dirty | units } else { self.dirty & !units };
    }

    /// Forgets that `var` is in a register.
    #[inline(always)]
    fn release(&mut self, var: Var) {
        if let Some(reg) = self.buffers.output.vars[var].reg.take() {
            self.occupied &= !reg.units();
        }
    }

    fn release_all(&mut self, state: Run<Held>) {
        for held in &self.buffers.held[state] {
            self.buffers.output.vars[held.var].reg = None;
        }
        self.occupied = RegSet::EMPTY;
    }

    /// Sets or clears `across_edge` for all that a state holds.
    fn show_across_edge(&mut self, state: Run<Held>, shows: bool) {
        for held in &self.buffers.held[state] {
            self.buffers.output.vars[held.var].across_edge = shows.then_some(held.reg);
        }
    }

    fn across_edge(&self, var: Var) -> Option<PReg> {
        self.buffers.output.vars.get(var.index())?.across_edge
    }

    fn rebind(&mut self, var: Var, from: PReg, to: PReg) {
        self.release(var);
        self.bind(var, to, self.dirty.overlaps(from));
    }

    /// Takes a live variable out of its register.
    fn evict(&mut self, var: Var, reg: PReg) {
        if self.dirty.overlaps(reg) {
            self.offer_store(var, reg, Occasion::Eviction);
        }
        self.release(var);
    }

    #[inline]
    fn offer_store(&mut self, var: Var, reg: PReg, occasion: Occasion) {
        let output = &mut self.buffers.output;
        output.stores.push(Store { before: output.insts.len() as u32, var, reg, occasion });
    }

    /// Fills `reg` from the variable's recipe or slot.
    fn restore(&mut self, var: Var, reg: PReg) {
        let recipe = self.function.vars[var].recipe;
        if recipe == RecipeId::NONE {
            return self.access_slot(Op::Reload, var, reg);
        }
        self.note(Note::Rebuilds(var));
        let mut inst = self.function.recipes[recipe];
        inst.regs[0] = reg.into();
        self.emit(inst);
    }

    fn access_slot(&mut self, op: Op, var: Var, reg: PReg) {
        self.buffers.output.vars[var].slot_bytes = reg.kind().bytes() as u8;
        self.emit(Inst::new(op, [reg.into(), Reg::slot(Slot(var.0))], Detail::None));
    }

    #[inline]
    fn emit(&mut self, inst: Inst) {
        self.buffers.output.insts.push(Inst { loc: self.loc, ..inst });
    }

    #[inline]
    fn note(&mut self, note: Note) {
        if self.checking {
            self.emit(note.to_inst());
        }
    }

    fn mark(&self) -> (usize, usize) {
        (self.buffers.output.insts.len(), self.buffers.output.stores.len())
    }

    fn region_since(&self, (insts, stores): (usize, usize), frequency: f32) -> Region {
        let output = &self.buffers.output;
        Region { insts: output.insts.since(insts), stores: output.stores.since(stores), frequency }
    }

    #[inline]
    fn snapshot(&mut self) -> Run<Held> {
        let (start, mut rest) = (self.buffers.held.len(), self.occupied);
        while rest.core != 0 {
            let reg = PReg::r(rest.core.trailing_zeros());
            rest.core &= rest.core - 1;
            let var = self.holders[reg.number() as usize];
            self.buffers.held.push(Held { var, reg, is_dirty: self.dirty.overlaps(reg) });
        }
        while let Some((var, reg)) = self.next_holder(&mut rest) {
            self.buffers.held.push(Held { var, reg, is_dirty: self.dirty.overlaps(reg) });
        }
        self.buffers.held.since(start)
    }
}

//! The linear scan, which gives every operand a register.
//!
//! | File | Job |
//! |---|---|
//! | `registers` | which variable is in which register |
//! | `states` | the same, saved at the ends of blocks |
//! | `output` | the code that is made, and the places where a spill could go |
//! | `parallel_move` | moves that must seem to happen at once |
//! | `choose` | a register for a variable, and a victim when none is free |
//! | `instruction`, `site` | ordinary instructions, and those with fixed registers |
//! | `merge`, `resolve` | the state where paths meet, and the code that makes each edge agree with it |

mod choose;
mod instruction;
mod merge;
mod output;
mod parallel_move;
mod registers;
mod resolve;
mod site;
mod states;

use std::ops::Range;

pub use output::{EdgeCode, Occasion, Output, Region, Store};
use parallel_move::ParallelMove;
use registers::Registers;
use states::States;
pub use states::{Held, State};

use super::assignment::Assignment;

use super::liveness::Liveness;
use super::order::AllocationOrder;
use super::positions::{Position, Positions};
use super::split::Home;
use crate::error::Result;
use crate::ir::{Goal, Loop, SourceLoc};
use crate::machine::{Block, Detail, Function, Inst, Op, PReg, RegSet, RematId, Var};

#[derive(Default)]
pub struct Buffers {
    pub output: Output,
    states: States,
    /// By rank.
    entries: Vec<State>,
    exits: Vec<State>,
    ballot: merge::Ballot,
    moves: ParallelMove,
    registers: Registers,
    /// By rank: the block may yet return without a call, and so without a frame.
    may_skip_frame: Vec<bool>,
}

struct Scanner<'a> {
    function: &'a mut Function,
    positions: &'a Positions,
    liveness: &'a Liveness,
    assignment: &'a Assignment,
    buffers: &'a mut Buffers,
    order: AllocationOrder,
    registers: Registers,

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
}

impl Buffers {
    /// What is in registers where each block starts, by rank. Some of that may be dead there.
    pub fn entry_states(&self, function: &Function, positions: &Positions) -> Vec<(Block, State)> {
        let state = |rank: usize| match positions.in_edges(rank) {
            [only] if function.edge(only.edge).moves.is_empty() => self.exits[only.from as usize],
            _ => self.entries[rank],
        };
        let blocks = function.order.iter().enumerate();
        blocks.map(|(rank, &block)| (block, state(rank))).collect()
    }

    pub fn held_in(&self, state: &State, var: Var) -> Option<Held> {
        let reg = self.states.place_in(state, var)?;
        Some(Held { var, reg, is_dirty: state.dirty.overlaps(reg) })
    }

    pub fn run(
        &mut self,
        function: &mut Function,
        positions: &Positions,
        liveness: &Liveness,
        assignment: &Assignment,
        order: AllocationOrder,
        checking: bool,
    ) -> Result<()> {
        self.output.reset(function.vars.len(), checking);
        self.registers.reset(function.vars.len());
        self.states.clear();
        self.entries.clear();
        self.exits.clear();
        self.moves.reset(function.vars.len());
        // One block has no merges, but must not find hints that an earlier function has left.
        let merged_vars = if function.order.len() > 1 { function.vars.len() } else { 0 };
        self.ballot.reset(merged_vars);
        function.live_in.reset(function.blocks.len(), RegSet::EMPTY);
        let mut scanner = Scanner {
            function,
            positions,
            liveness,
            assignment,
            registers: std::mem::take(&mut self.registers),
            buffers: self,
            order,
            rank: 0,
            in_loop: Loop::ROOT,
            block_end: 0,
            position: 0,
            ahead: 0..0,
            next_call: 0,
            later_calls: liveness.calls.iter(),
        };
        scanner.pass_call();
        scanner.find_early_exits();
        (0..scanner.function.order.len()).try_for_each(|rank| scanner.block(rank))?;
        scanner.reconcile_edges();
        let Scanner { order, registers, .. } = scanner;
        function.allocated = order.paid_for;
        self.registers = registers;
        Ok(())
    }
}

impl Scanner<'_> {
    fn block(&mut self, rank: usize) -> Result<()> {
        let id = self.function.order[rank];
        let block = self.function.blocks[id];
        self.rank = rank;
        self.in_loop = block.in_loop;
        self.ahead = block.insts.range();
        self.position = self.positions.span(rank).start;
        self.buffers.output.loc = SourceLoc::NONE;
        self.block_end = self.positions.span(rank).end;
        let mark = self.buffers.output.mark();
        self.enter_block();
        self.function.live_in[id] = self.registers.occupied;
        if self.assignment.exists {
            self.leave_early_exits();
        }
        while let Some(at) = self.ahead.next() {
            let inst = &self.function.insts[at];
            self.buffers.output.loc = inst.loc;
            let is_done = match inst.plain_shape() {
                Some(defines) if self.function.attributes.takes_fast_paths() => {
                    self.plain(at, defines)?
                }
                _ => false,
            };
            if !is_done {
                let inst = self.function.insts[at];
                match inst.detail {
                    Detail::Site(site) => self.site(at, inst, site)?,
                    _ if inst.op == Op::TrapIf => self.pass_through(at, inst),
                    _ if inst.op == Op::Copy => self.copy(at, inst)?,
                    _ => self.instruction(at, inst)?,
                }
            }
            self.position += 2;
        }
        let region = self.buffers.output.region_since(mark, block.frequency);
        self.buffers.output.blocks.push(region);
        let exit = self.buffers.states.save(&self.registers);
        self.buffers.exits.push(exit);
        Ok(())
    }

    fn pass_call(&mut self) {
        self.next_call = self.later_calls.next().copied().unwrap_or(Position::MAX);
    }

    /// Parameters stay where they arrive while the function may still return without a call, so
    /// that `finish` can leave the prologue off that path. It costs copies on each other path.
    fn find_early_exits(&mut self) {
        let Self { function, positions, liveness, buffers: Buffers { may_skip_frame, .. }, .. } =
            self;
        may_skip_frame.clear();
        may_skip_frame.resize(function.order.len(), false);
        if !self.assignment.exists
            || !function.needs.makes_calls
            || function.attributes.goal != Goal::Speed
        {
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
                .in_edges(rank)
                .iter()
                .all(|in_edge| may_skip_frame[in_edge.from as usize]);
            may_skip_frame[rank] &= all_skip;
        }
    }

    fn leave_early_exits(&mut self) {
        if let [only] = self.positions.in_edges(self.rank)
            && self.buffers.may_skip_frame[only.from as usize]
            && !self.buffers.may_skip_frame[self.rank]
        {
            self.send_home(self.registers.occupied);
        }
    }

    /// Moves the variables in `regs` to their homes, where those are free.
    fn send_home(&mut self, regs: RegSet) {
        // The second round finds the homes that the first has vacated.
        for _ in 0..2 {
            let mut rest = regs;
            while let Some((var, reg)) = self.registers.next_holder(&mut rest) {
                if let Some(home) = self.home(var).filter(|home| {
                    home.is_whole
                        && !self.registers.occupied.overlaps(home.reg)
                        && !self.is_remat(var)
                }) {
                    self.buffers.output.emit(Inst::copy(home.reg.into(), reg.into()));
                    self.rebind(var, reg, home.reg);
                }
            }
        }
    }

    #[inline]
    fn home(&self, var: Var) -> Option<Home> {
        self.assignment.home(var, self.in_loop)
    }

    #[inline]
    fn is_remat(&self, var: Var) -> bool {
        self.function.vars[var].remat != RematId::NONE
    }

    #[inline(always)]
    fn bind(&mut self, var: Var, reg: PReg, is_dirty: bool) {
        self.registers.bind(var, reg, is_dirty);
        self.order.paid_for |= reg.units();
    }

    /// Emits the moves that are waiting. Afterwards only the registers in `live` matter.
    #[inline]
    fn emit_moves(&mut self, live: RegSet) {
        let Buffers { moves, output, .. } = &mut *self.buffers;
        moves.emit(output, self.function, &self.order, self.position, live);
    }

    fn rebind(&mut self, var: Var, from: PReg, to: PReg) {
        self.registers.release(var);
        self.bind(var, to, self.registers.dirty.overlaps(from));
    }

    /// Takes a live variable out of its register.
    fn evict(&mut self, var: Var, reg: PReg) {
        if self.registers.dirty.overlaps(reg) {
            self.buffers.output.offer_store(var, reg, Occasion::Eviction);
        }
        self.registers.release(var);
    }
}

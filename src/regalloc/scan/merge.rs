//! What is in registers where a block starts.
//!
//! A block with one way in inherits it. Where paths meet, the edges seen so far vote, each by its
//! frequency. The top of a loop holds just what the assignment keeps there, so that nothing is reloaded
//! on every trip only to be evicted again.

use super::{Held, Scanner, State};
use crate::ir::Loop;
use crate::machine::{Move, PReg, Reg, RegSet, Var};
use crate::regalloc::positions::InEdge;
use crate::regalloc::split::Home;
use crate::table::{Id, Table};

/// The share of the arriving paths that must have a variable in a register, for it to stay in one.
const MAJORITY: f32 = 0.5;
/// The same for a home that is shared. It is less, since the assignment has judged a register worth it.
const SHARED_HOME_SUPPORT: f32 = 0.4;

const NO_CANDIDATE: u32 = u32::MAX;

/// A variable that might be in a register.
#[derive(Clone, Copy)]
struct Candidate {
    var: Var,
    home: Option<Home>,
    /// The summed frequency of the edges that have it in a register, and their number.
    support: f32,
    voters: u32,
    /// Where the hottest of them has it.
    reg: Option<PReg>,
    hottest: f32,
    /// They do not all have it there.
    is_scattered: bool,
    is_dirty: bool,
    is_phi: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    /// The rank of the last block that asked about the variable.
    rank: u32,
    /// Its place among that block's candidates, or `NO_CANDIDATE`.
    candidate: u32,
    /// The register that it had at the last merge, as a hint for the values that flow into it.
    place: Option<PReg>,
}

#[derive(Default)]
pub struct Ballot {
    entries: Table<Var, Entry>,
    candidates: Vec<Candidate>,
}

impl Ballot {
    pub fn reset(&mut self, vars: usize) {
        self.entries.reset(vars, Entry { rank: u32::MAX, candidate: 0, place: None });
    }

    pub fn last_place(&self, var: Var) -> Option<PReg> {
        self.entries.get(var.index())?.place
    }
}

impl Scanner<'_> {
    pub(super) fn enter_block(&mut self) {
        let in_edges = self.positions.in_edges(self.rank);
        if let [only] = in_edges
            && self.function.edge(only.edge).moves.is_empty()
        {
            self.inherit(self.buffers.exits[only.from as usize]);
            // Such an edge needs no code, so nothing asks for this state.
            return self.buffers.entries.push(State::default());
        }
        self.registers.release_all(self.registers.occupied);
        let starts_empty = in_edges.is_empty()
            || !self.assignment.exists && in_edges.iter().all(|edge| self.brings_nothing(edge));
        if !starts_empty {
            self.merge(in_edges);
        }
        let entry = self.buffers.states.save(&self.registers);
        self.buffers.entries.push(entry);
    }

    /// Turns what the last block left into the live part of `exit`.
    fn inherit(&mut self, exit: State) {
        let kept = self.buffers.states.agreement_with(&exit, &self.registers);
        let (mut rest, mut dead) = (kept, RegSet::EMPTY);
        while let Some((var, reg)) = self.registers.next_holder(&mut rest) {
            let is_live = self.liveness.covers(var, self.position);
            dead |= reg.units().when(!is_live);
        }
        self.registers.release_all(!kept | dead);
        let mut rest = !kept;
        while let Some(Held { var, reg, .. }) = self.buffers.states.next_held(&exit, &mut rest) {
            if self.liveness.covers(var, self.position) {
                self.registers.bind(var, reg, false);
            }
        }
        self.registers.dirty = exit.dirty;
    }

    fn brings_nothing(&self, in_edge: &InEdge) -> bool {
        let exit = self.buffers.exits.get(in_edge.from as usize);
        exit.is_none_or(|exit| exit.occupied.is_empty())
            && self.function.edge(in_edge.edge).moves.is_empty()
    }

    fn merge(&mut self, in_edges: &[InEdge]) {
        self.buffers.ballot.candidates.clear();
        let seen =
            &in_edges[..in_edges.partition_point(|in_edge| (in_edge.from as usize) < self.rank)];
        let closes_cycle = seen.len() < in_edges.len();
        let total: f32 = seen.iter().map(|&in_edge| self.poll(in_edge, closes_cycle)).sum();
        let is_assigned_loop = closes_cycle && self.assignment.exists;
        if is_assigned_loop {
            let assignment = self.assignment;
            assignment.residents(self.in_loop).for_each(|var| _ = self.candidate(var));
        }

        let mut candidates = std::mem::take(&mut self.buffers.ballot.candidates);
        if self.assignment.exists {
            candidates.sort_unstable_by_key(|candidate| {
                let seniority = candidate.home.map_or(u32::MAX, |home| home.seniority);
                u64::from(seniority) << 32 | u64::from(candidate.var.0)
            });
        }
        let may_skip_frame = self.buffers.may_skip_frame[self.rank];
        // Phis that cannot stay where their inputs are choose last.
        for may_move in [false, true] {
            for candidate in &candidates {
                let Candidate { var, support, is_phi, .. } = *candidate;
                if self.registers.of(var).is_some() || may_move && !is_phi {
                    continue;
                }
                let is_unanimous = candidate.voters as usize == seen.len();
                let class = self.function.vars[var].class;
                let free = self.order.allowed(class) & !self.registers.occupied;
                let reg = match candidate.home {
                    _ if may_move && !is_assigned_loop && support >= MAJORITY * total => {
                        self.place_phi(var, free)
                    }
                    Some(_)
                        if may_skip_frame && is_unanimous && !candidate.is_scattered && !is_phi =>
                    {
                        candidate.reg
                    }
                    Some(home) if self.is_remat(var) && self.in_loop == Loop::ROOT => {
                        Some(home.reg).filter(|_| is_unanimous)
                    }
                    Some(home) => Some(home.reg).filter(|_| {
                        home.is_whole || is_assigned_loop || support >= SHARED_HOME_SUPPORT * total
                    }),
                    None if is_assigned_loop => None,
                    None if !self.assignment.exists => candidate.reg.filter(|&reg| {
                        support >= MAJORITY * total
                            && !(closes_cycle && self.is_doomed(reg, in_edges))
                    }),
                    None => candidate.reg.filter(|_| {
                        is_unanimous && (!candidate.is_scattered || candidate.is_dirty)
                    }),
                };
                if let Some(reg) = reg.filter(|&reg| free.contains(reg)) {
                    // On the edges still to come, a phi has a new value.
                    self.bind(var, reg, candidate.is_dirty || closes_cycle && is_phi);
                    self.buffers.ballot.entries[var].place = Some(reg);
                }
            }
        }
        self.buffers.ballot.candidates = candidates;
    }

    fn place_phi(&self, var: Var, mut free: RegSet) -> Option<PReg> {
        let kind = self.function.vars[var].class.kind();
        if self.assignment.exists {
            free = self
                .unpromised(
                    free & self.order.paid_for,
                    kind,
                    self.position,
                    self.liveness.live_until(var, self.position)?,
                )
                .0;
        } else if self.next_call < self.liveness.ranges[var].hull.end {
            free &= RegSet::CALLEE_SAVED;
        }
        self.order.pick(free, kind)
    }

    /// Whether a call in the loop that starts here overwrites `reg`.
    fn is_doomed(&self, reg: PReg, in_edges: &[InEdge]) -> bool {
        let end = in_edges.last().map_or(0, |last| self.positions.span(last.from as usize).end);
        RegSet::CALLER_SAVED.overlaps(reg) && self.next_call < end
    }

    /// Counts the votes of one edge, and returns its frequency.
    fn poll(&mut self, InEdge { from, edge }: InEdge, closes_cycle: bool) -> f32 {
        let edge = *self.function.edge(edge);
        let exit = self.buffers.exits[from as usize];
        let mut rest = exit.occupied;

        for at in edge.moves.range() {
            let Move { to, from } = self.function.moves[at];
            if from != to {
                rest &= !self.buffers.states.place_in(&exit, to).map_or(RegSet::EMPTY, PReg::units);
            }
            let Some(candidate) = self.candidate(to) else {
                self.soil(to, from != to || closes_cycle);
                continue;
            };
            self.buffers.ballot.candidates[candidate].is_phi = true;
            if from != to {
                let source = self.buffers.states.place_in(&exit, from);
                let is_at_hand = source.is_some() || from == Var::NONE || self.is_remat(from);
                let candidate = &mut self.buffers.ballot.candidates[candidate];
                candidate.is_dirty = true;
                if is_at_hand {
                    candidate.vote(source, edge.frequency);
                }
            }
        }

        let settled = self.buffers.states.agreement_with(&exit, &self.registers);
        self.registers.dirty |= exit.dirty & settled;
        rest &= !settled;
        while let Some(Held { var, reg, is_dirty }) =
            self.buffers.states.next_held(&exit, &mut rest)
        {
            let Some(candidate) = self.candidate(var) else {
                self.soil(var, is_dirty);
                continue;
            };
            let candidate = &mut self.buffers.ballot.candidates[candidate];
            candidate.is_dirty |= is_dirty;
            candidate.vote(Some(reg), edge.frequency);
        }
        edge.frequency
    }

    /// Notes that the slot of a variable that has gone home may be out of date.
    #[inline]
    fn soil(&mut self, var: Var, is_dirty: bool) {
        let reg = self.registers.of(var).map_or(Reg::NONE, Reg::from);
        self.registers.dirty |= reg.units().when(is_dirty);
    }

    /// The variable's place among the candidates. `None` if there is nothing to vote on: it is dead
    /// here, or has a home to itself, where it is put at once.
    #[inline(always)]
    fn candidate(&mut self, var: Var) -> Option<usize> {
        if self.buffers.ballot.entries[var].rank != self.rank as u32 {
            let candidate = self.nominate(var);
            let entry = &mut self.buffers.ballot.entries[var];
            (entry.rank, entry.candidate) = (self.rank as u32, candidate);
        }
        let candidate = self.buffers.ballot.entries[var].candidate;
        (candidate != NO_CANDIDATE).then_some(candidate as usize)
    }

    #[inline]
    fn nominate(&mut self, var: Var) -> u32 {
        if !self.liveness.covers(var, self.position) {
            return NO_CANDIDATE;
        }
        let home = self.home(var);
        if let Some(Home { reg, is_whole: true, .. }) = home
            && !self.buffers.may_skip_frame[self.rank]
            && !(self.is_remat(var) && self.in_loop == Loop::ROOT)
            && !self.registers.occupied.overlaps(reg)
        {
            self.registers.bind(var, reg, false);
            self.buffers.ballot.entries[var].place = Some(reg);
            return NO_CANDIDATE;
        }
        let candidates = &mut self.buffers.ballot.candidates;
        candidates.push(Candidate {
            var,
            home,
            support: 0.0,
            voters: 0,
            reg: None,
            hottest: 0.0,
            is_scattered: false,
            is_dirty: false,
            is_phi: false,
        });
        candidates.len() as u32 - 1
    }
}

impl Candidate {
    /// `reg` is `None` for a value that can be made in any register.
    fn vote(&mut self, reg: Option<PReg>, frequency: f32) {
        self.support += frequency;
        self.voters += 1;
        if reg.is_some() {
            self.is_scattered |= self.reg.is_some() && self.reg != reg;
            if self.reg.is_none() || frequency > self.hottest {
                (self.reg, self.hottest) = (reg, frequency);
            }
        }
    }
}

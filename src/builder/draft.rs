//! What a builder notes beside the function, and how the notes make it whole.

use crate::error::{Error, Result};
use crate::ir::{Block, Cfg, Function, Incoming, Inst, Odds, SourceLoc, Type, Value};
use crate::opt::{Unwritten, Variables};
use crate::table::Table;

/// Thousands of nested loops or blocks make phis quadratic to place. That stops at this many
/// entries for each instruction, beyond an allowance.
const SSA_WORK_PER_INST: usize = 128;
const FREE_SSA_WORK: usize = 1 << 22;

/// How likely a branch is to go to a cold block.
const COLD_PROBABILITY: f32 = 1.0 / 2048.0;

#[derive(Clone, Copy, Default)]
pub(super) struct BlockNotes {
    /// Some terminator names it.
    pub is_destination: bool,
    pub is_cold: bool,
}

/// One entry of a phi that the user placed.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub phi: Value,
    pub from: Block,
    pub value: Value,
}

#[derive(Clone, Default)]
pub(super) struct Draft {
    pub blocks: Table<Block, BlockNotes>,
    pub variables: Variables,
    pub phis: Vec<(Block, Value)>,
    pub entries: Vec<Entry>,
    /// What each `SourceLoc` of a built function means.
    pub positions: Table<SourceLoc, u32>,
    pub checks: super::implied_checks::Checks,
    /// The function's one `Inst::Pinned`, once it is made.
    pub pinned: Option<Value>,
    pub swaps_pinned: bool,
    pub grows_stack: bool,
    /// The keys of one switch.
    pub keys: Vec<i64>,
    /// The phi that awaits an entry from each block.
    awaited_by: Table<Block, Value>,
}

pub(super) fn unfinished(block: Block) -> Error {
    Error::invalid(format!("{block:?} is unfinished: end it with a jump, branch, return or trap"))
}

impl Draft {
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.variables.clear(Unwritten::Zero);
        self.phis.clear();
        self.entries.clear();
        self.positions.clear();
        self.checks.clear();
        (self.pinned, self.swaps_pinned, self.grows_stack) = (None, false, false);
    }

    /// Ends every block, computes `cfg` and places every phi. It does so even when it reports a mistake, so that
    /// the function can be printed.
    pub fn complete(&mut self, function: &mut Function, cfg: &mut Cfg) -> Result<()> {
        let mut outcome = self.end_blocks(function);
        cfg.compute(function);
        if !self.phis.is_empty() {
            outcome = outcome.and(self.place_phis(function, cfg));
        }
        let budget = FREE_SSA_WORK + SSA_WORK_PER_INST * function.insts.len();
        if self.variables.has_placeholders()
            && !self.variables.resolve_within(function, cfg, budget)
        {
            let excess =
                format_args!("a function whose variables meet in more than {budget} places");
            outcome = outcome.and(Err(Error::unsupported(excess)));
        }
        outcome
    }

    fn end_blocks(&self, function: &mut Function) -> Result<()> {
        let mut outcome = Ok(());
        for block in function.blocks.ids() {
            let last = function.body(block).last().copied();
            let Some(terminator) = last.filter(|&last| function[last].is_terminator()) else {
                if last.is_some() || self.blocks[block].is_destination {
                    outcome = outcome.and(Err(unfinished(block)));
                }
                function.reopen(block).for_each(|at| function.append(function.schedule[at]));
                function.push(Inst::Unreachable, Type::VOID);
                continue;
            };
            let is_cold = |block: Block| self.blocks[block].is_cold;
            match function[terminator] {
                Inst::Branch { cond, yes, no, .. } if is_cold(yes) != is_cold(no) => {
                    let seldom = Odds::new(COLD_PROBABILITY);
                    let odds = if is_cold(yes) { seldom } else { seldom.inverse() };
                    function[terminator] = Inst::Branch { odds, cond, yes, no };
                }
                Inst::Switch { cases, .. }
                    if function.cases[cases].iter().any(|case| is_cold(case.to)) =>
                {
                    for case in &mut function.cases[cases] {
                        case.weight =
                            if is_cold(case.to) { 1 } else { COLD_PROBABILITY.recip() as u32 };
                    }
                }
                _ => {}
            }
        }
        outcome
    }

    fn place_phis(&mut self, function: &mut Function, cfg: &Cfg) -> Result<()> {
        let mut outcome = Ok(());
        self.phis.sort_unstable();
        self.entries.sort_by_key(|entry| entry.phi);
        self.awaited_by.reset(function.blocks.len(), Value::NONE);
        for index in 0..self.phis.len() {
            let (block, phi) = self.phis[index];
            outcome = outcome.and(self.fill_phi(function, cfg, block, phi));
        }
        self.phis.iter().for_each(|&(block, phi)| function.place_phi(block, phi));
        function.commit();
        outcome
    }

    fn fill_phi(
        &mut self,
        function: &mut Function,
        cfg: &Cfg,
        block: Block,
        phi: Value,
    ) -> Result<()> {
        let later = &self.entries[self.entries.partition_point(|entry| entry.phi < phi)..];
        let entries = later.iter().take_while(|entry| entry.phi == phi);
        let entries = entries.filter(|entry| cfg.is_reachable(entry.from));
        let incoming = entries.map(|&Entry { from, value, .. }| Incoming { from, value });
        let incoming = function.incoming.add(incoming);
        function[phi] = Inst::Phi(incoming);

        let predecessors = if cfg.is_reachable(block) { cfg.predecessors(block) } else { &[] };
        predecessors.iter().for_each(|&from| self.awaited_by[from] = phi);
        let mistake = |what: &str, from: Block| {
            Err(Error::invalid(format!("{block:?}: the phi {phi:?} has {what} {from:?}")))
        };
        for &Incoming { from, .. } in &function.incoming[incoming] {
            if std::mem::replace(&mut self.awaited_by[from], Value::NONE) != phi {
                return match predecessors.contains(&from) {
                    true => mistake("two entries for", from),
                    false => mistake("an entry, but no edge, from", from),
                };
            }
        }
        match predecessors.iter().find(|&&from| self.awaited_by[from] == phi) {
            Some(&from) => mistake("no entry for", from),
            None => Ok(()),
        }
    }
}

//! How often each block runs: from the input's branch weights where it has them, and otherwise
//! from the guesses of Ball and Larus (1993).
//!
//! Every loop is taken to run [`TRIPS`] times, and its exits share what entered it.

use super::{Cfg, Loop, Successor};
use crate::ir::{Block, FloatCond, Function, Inst, IntCond, Value};
use crate::table::Table;

const TRIPS: f32 = 16.0;
/// The weight of an edge that leaves a loop, beside 1 for an ordinary edge.
const EXIT: f32 = 1.0 / (TRIPS - 1.0);
/// The weight of an edge into an error path.
const COLD: f32 = 1.0 / 64.0;
/// The weight of an edge towards `unreachable` or a landing pad.
const NEVER: f32 = 1.0 / 4096.0;
/// Deeper loops count as running once, which keeps the numbers finite and the pass linear.
const MAX_DEPTH: u32 = 8;
const LEAST_FREQUENCY: f32 = 1e-12;

#[derive(Default)]
pub(super) struct Scratch {
    /// The weight of an edge into each block, for what is sure to follow there.
    appeal: Table<Block, f32>,
    /// The loops that are being walked: what entered each, and where its exits start.
    open: Vec<(Loop, f32, usize)>,
    exits: Vec<(Block, f32)>,
}

impl Cfg {
    pub(super) fn estimate_frequencies(&mut self, function: &Function) {
        self.nodes[Block::ENTRY].frequency = 1.0;
        if self.order.len() == 1 {
            return;
        }
        self.find_cold_blocks(function);
        self.flow.exits.clear();
        self.flow.open.clear();
        self.flow.open.push((Loop::ROOT, 1.0, 0));
        for rank in 0..self.order.len() {
            let block = self.order[rank];
            self.close_loops_before(block);
            let node = &mut self.nodes[block];
            node.frequency = node.frequency.max(LEAST_FREQUENCY);
            let data = self.loops[node.in_loop];
            if data.header == block && (1..=MAX_DEPTH).contains(&data.depth) {
                self.flow.open.push((node.in_loop, node.frequency, self.flow.exits.len()));
                node.frequency *= TRIPS;
            }
            if node.successors.len() > 1 {
                self.weigh_successors(function, block);
            }
            for at in self.nodes[block].successors.range() {
                let Successor { block: to, probability } = self.successors[at];
                self.send(rank, to, self.nodes[block].frequency * probability);
            }
        }
    }

    fn innermost_open_loop(&self) -> Loop {
        self.flow.open.last().map_or(Loop::ROOT, |open| open.0)
    }

    /// Adds to a block after `rank`. What leaves the loop waits until that is closed.
    fn send(&mut self, rank: usize, to: Block, amount: f32) {
        if !self.loop_contains(self.innermost_open_loop(), to) {
            self.flow.exits.push((to, amount));
        } else if self.nodes[to].rank as usize > rank {
            self.nodes[to].frequency += amount;
        }
    }

    fn close_loops_before(&mut self, block: Block) {
        while !self.loop_contains(self.innermost_open_loop(), block) {
            let Some((_, entered, first)) = self.flow.open.pop() else { return };
            let end = self.flow.exits.len();
            let left: f32 = self.flow.exits[first..].iter().map(|exit| exit.1).sum();
            for at in first..end {
                let (to, amount) = self.flow.exits[at];
                self.send(self.nodes[block].rank as usize - 1, to, entered * (amount / left));
            }
            self.flow.exits.drain(first..end);
        }
    }

    fn find_cold_blocks(&mut self, function: &Function) {
        let appeal = &mut self.flow.appeal;
        appeal.reset(self.nodes.len(), 1.0);
        let has_cold_call = function.calls.iter().any(|call| call.cold);
        let is_cold_call = |&value: &Value| matches!(function[value], Inst::Call { call, .. } if function.calls[call].cold);
        for &block in &self.postorder {
            let successors = self.successors[self.nodes[block].successors].iter();
            let best = successors.map(|to| appeal[to.block]).reduce(f32::max).unwrap_or(1.0);
            appeal[block] = match function[function.terminator(block)] {
                Inst::Unreachable => NEVER,
                Inst::Invoke { normal, .. } => appeal[normal],
                _ if has_cold_call && function.body(block).iter().any(is_cold_call) => {
                    best.min(COLD)
                }
                _ => best,
            };
        }
    }

    fn weigh_successors(&mut self, function: &Function, block: Block) {
        let run = self.nodes[block].successors;
        let stated = match function[function.terminator(block)] {
            Inst::Branch { odds, cond, .. } => {
                let yes = odds.probability().unwrap_or_else(|| guess(function, cond));
                self.successors[run][0].probability = yes;
                self.successors[run][1].probability = 1.0 - yes;
                odds.probability().is_some()
            }
            Inst::Invoke { .. } => {
                self.successors[run][1].probability = NEVER;
                true
            }
            Inst::Switch { cases, .. } | Inst::IndirectJump { targets: cases, .. } => {
                for at in run.range() {
                    self.successors[at].probability = 0.0;
                    self.listed_at[self.successors[at].block] = at as u32;
                }
                for case in &function.cases[cases] {
                    let at = self.listed_at[case.to] as usize;
                    self.successors[at].probability += case.weight.max(1) as f32;
                }
                function.cases[cases].iter().any(|case| case.weight != 0)
            }
            _ => false,
        };
        if !stated {
            for at in run.range() {
                let to = self.successors[at].block;
                let stays = self.loop_contains(self.nodes[block].in_loop, to);
                self.successors[at].probability *=
                    self.flow.appeal[to] * if stays { 1.0 } else { EXIT };
            }
        }
        let total: f32 = self.successors[run].iter().map(|to| to.probability).sum();
        self.successors[run].iter_mut().for_each(|to| to.probability /= total);
    }
}

/// The probability of a condition: values are seldom zero, negative or NaN.
fn guess(function: &Function, cond: Value) -> f32 {
    const SELDOM: f32 = 0.375;
    match function[cond] {
        Inst::Compare { cond, b, .. } => {
            let is_minus_one = function.as_constant(b) == Some(function.ty(b).mask());
            match (cond, function.as_constant(b)) {
                (IntCond::Eq | IntCond::Slt, Some(0)) | (IntCond::Slt, Some(1)) => SELDOM,
                (IntCond::Ne | IntCond::Sgt, Some(0)) => 1.0 - SELDOM,
                (IntCond::Eq, _) if is_minus_one => SELDOM,
                (IntCond::Ne | IntCond::Sgt, _) if is_minus_one => 1.0 - SELDOM,
                _ => 0.5,
            }
        }
        Inst::FloatCompare { cond: FloatCond::Uno, .. } => COLD,
        Inst::FloatCompare { cond: FloatCond::Ord, .. } => 1.0 - COLD,
        _ => 0.5,
    }
}

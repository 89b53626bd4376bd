//! Simplifies the control flow graph: skips empty blocks, drops the edges that lead only to
//! `unreachable`, and joins a block to its only predecessor.

use super::Context;
use super::analysis::uses::Uses;
use crate::ir::{Block, Cfg, Function, Incoming, Inst, IntCond, Odds, Type, Value};
use crate::table::{Run, Table};

/// A block of phis with more predecessors than this is not merged into its successor's phis.
const MAX_PHI_ENTRIES: usize = 32;

#[derive(Default)]
pub struct Scratch {
    /// Where an edge to each block may as well lead.
    targets: Table<Block, Block>,
    /// How many edges lead to each block. One whose address is taken has many.
    edges: Table<Block, u32>,
    /// The block with phis that each block was last found to lead to.
    leads_to: Table<Block, Block>,
    is_touched: Table<Block, bool>,
    skipped: Vec<Block>,
}

const PINNED: u32 = 1 << 31;

pub fn simplify_cfg(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { simplify_cfg: scratch, .. } = context;
    if cfg.order.len() == 1 {
        return false;
    }
    scratch.find_pinned_blocks(function, cfg);
    scratch.find_targets(function, cfg);
    let mut has_changed = false;
    for &block in cfg.order.iter() {
        if scratch.targets[block] == block {
            has_changed |= scratch.simplify_terminator(function, block);
            function.for_each_successor(block, |to| scratch.edges[to] += 1);
        }
    }
    function.commit();
    for &block in cfg.order.iter().filter(|&&block| scratch.targets[block] == block) {
        while let Inst::Jump(to) = function[function.terminator(block)]
            && scratch.edges[to] == 1
            && to != block
        {
            function.merge_blocks(block, to);
            has_changed = true;
        }
    }
    if has_changed {
        function.commit_edges(cfg);
    }
    false
}

fn has_phis(function: &Function, block: Block) -> bool {
    matches!(function[function.body(block)[0]], Inst::Phi(_))
}

fn is_dead_end(function: &Function, block: Block) -> bool {
    matches!(function.body(block), &[only] if function[only] == Inst::Unreachable)
}

impl Scratch {
    /// The blocks that must stay as they are: the entry, and those that labels or assembly name.
    fn find_pinned_blocks(&mut self, function: &Function, cfg: &Cfg) {
        self.edges.reset(function.blocks.len(), 0);
        self.edges[Block::ENTRY] = PINNED;
        function.labels.iter().for_each(|&(_, block)| self.edges[block] = PINNED);
        for &block in cfg.order.iter().filter(|&&block| !function.can_redirect(block)) {
            function.for_each_successor(block, |to| self.edges[to] = PINNED);
        }
    }

    fn find_targets(&mut self, function: &Function, cfg: &Cfg) {
        self.targets.clear();
        self.targets.extend(function.blocks.ids());
        for &block in cfg.order.iter().rev() {
            if let &[only] = function.body(block)
                && let Inst::Jump(to) = function[only]
                && self.edges[block] != PINNED
                && !has_phis(function, to)
                // Else the loop might become one with the next inside it.
                && !cfg.is_header(block)
                // The way round a loop is left, so that no chain of targets is a cycle.
                && cfg.nodes[to].rank > cfg.nodes[block].rank
            {
                self.targets[block] = self.targets[to];
            }
        }
    }

    fn simplify_terminator(&self, function: &mut Function, block: Block) -> bool {
        let mut has_changed = false;
        function.map_successors(block, |to| {
            has_changed |= self.targets[to] != to;
            self.targets[to]
        });
        let simpler = match function[function.terminator(block)] {
            Inst::Branch { yes, no, .. } if yes == no || is_dead_end(function, no) => {
                Inst::Jump(yes)
            }
            Inst::Branch { yes, no, .. } if is_dead_end(function, yes) => Inst::Jump(no),
            Inst::Switch { value, cases } => match simplify_switch(function, block, value, cases) {
                Some(simpler) => simpler,
                None => return has_changed,
            },
            _ => return has_changed,
        };
        function.set_terminator(block, simpler);
        true
    }
}

/// Drops the cases that say nothing, and makes a branch of a switch with one case.
fn simplify_switch(
    function: &mut Function,
    block: Block,
    value: Value,
    cases: Run<crate::ir::Case>,
) -> Option<Inst> {
    let first = cases.range().start;
    let mut end = first + 1;
    for at in cases.range().skip(1) {
        let case = function.cases[at];
        if case.to == function.cases[first].to {
            function.cases[first].weight = function.cases[first].weight.saturating_add(case.weight);
        } else if !is_dead_end(function, case.to) {
            function.cases[end] = case;
            end += 1;
        }
    }
    let kept = Run::new(first..end);
    let has_default = !is_dead_end(function, function.cases[first].to);
    let (case, otherwise) = match function.cases[kept] {
        [default] => return Some(Inst::Jump(default.to)),
        [default, only] => (only, default),
        [_, first, second] if !has_default => (first, second),
        _ => return (kept != cases).then_some(Inst::Switch { value, cases: kept }),
    };
    let test = Inst::Compare { cond: IntCond::Eq, a: value, b: case.key };
    let cond = function.insert(function.end_of(block), test, Type::I1);
    let odds = match case.weight as f32 + otherwise.weight as f32 {
        0.0 => Odds::UNKNOWN,
        total => Odds::new(case.weight as f32 / total),
    };
    Some(Inst::Branch { odds, cond, yes: case.to, no: otherwise.to })
}

/// Skips the blocks that only pass values on to the phis of their successor.
///
/// ```text
/// b1: x = phi [p: 1, q: 2]; jump b2
/// b2: y = phi [b1: x, r: 3]            =>    b2: y = phi [p: 1, q: 2, r: 3]
/// ```
pub fn merge_phis(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { simplify_cfg: scratch, uses, .. } = context;
    scratch.find_pinned_blocks(function, cfg);
    scratch.leads_to.reset(function.blocks.len(), Block::NONE);
    scratch.is_touched.reset(function.blocks.len(), false);
    let (mut has_uses, mut has_changed) = (false, false);
    for &block in cfg.order.iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
        if !has_phis(function, block) {
            continue;
        }
        cfg.predecessors(block).iter().for_each(|&from| scratch.leads_to[from] = block);
        scratch.skipped.clear();
        for &from in cfg.predecessors(block) {
            if !scratch.only_passes_on(function, cfg, from, block) {
                continue;
            }
            if has_phis(function, from) && !std::mem::replace(&mut has_uses, true) {
                uses.compute(function, cfg);
            }
            if feeds_only(function, uses, from, block) {
                cfg.predecessors(from).iter().for_each(|&it| scratch.leads_to[it] = block);
                scratch.skipped.push(from);
            }
        }
        if !scratch.skipped.is_empty() {
            scratch.skip_predecessors(function, cfg, block);
            has_changed = true;
        }
    }
    if has_changed {
        function.commit_edges(cfg);
    }
    false
}

/// Whether the phis of `block` are used by nothing but those of `successor`, on the edge there.
fn feeds_only(function: &Function, uses: &Uses, block: Block, successor: Block) -> bool {
    let count: u32 = function.phis(block).map(|(phi, _)| uses.count(phi)).sum();
    let passed_on = function.phis(successor).filter(|&(phi, _)| {
        function.phi_input(phi, block).is_some_and(|input| uses.block_of(function, input) == block)
    });
    count == 0 || count as usize == passed_on.count()
}

impl Scratch {
    fn only_passes_on(
        &self,
        function: &Function,
        cfg: &Cfg,
        block: Block,
        successor: Block,
    ) -> bool {
        let (sources, phis) = (cfg.predecessors(block), function.phis(block).count());
        let entries = sources.len().max(cfg.predecessors(successor).len());
        phis + 1 == function.body(block).len()
            && function[function.terminator(block)] == Inst::Jump(successor)
            && self.edges[block] != PINNED
            && !self.is_touched[block]
            && (phis == 0 || entries <= MAX_PHI_ENTRIES)
            // A loop keeps one way in and one way round.
            && !cfg.is_header(block)
            && (sources.len() == 1 || !cfg.is_header(successor))
            && sources.iter().all(|&from| cfg.has_few_successors(from))
            // A phi can tell only blocks apart, and not two edges from one block.
            && sources.iter().all(|&from| self.leads_to[from] != successor && !self.is_skipped(from))
    }

    /// Whether `block` has lost its predecessors to its successor.
    fn is_skipped(&self, block: Block) -> bool {
        self.edges[block] == 1
    }

    fn skip_predecessors(&mut self, function: &mut Function, cfg: &Cfg, block: Block) {
        self.is_touched[block] = true;
        for &skipped in &self.skipped {
            self.edges[skipped] = 1;
            cfg.predecessors(skipped)
                .iter()
                .for_each(|&from| function.redirect(from, skipped, block));
        }
        for point in function.points(block) {
            let phi = function.at(point);
            let Inst::Phi(old) = function[phi] else { break };
            let start = function.incoming.len();
            for at in old.range() {
                let entry = function.incoming[at];
                if !self.is_skipped(entry.from) {
                    function.incoming.push(entry);
                    continue;
                }
                let is_its_phi = function.body(entry.from).contains(&entry.value);
                for &from in cfg.predecessors(entry.from) {
                    let input = function.phi_input(entry.value, from).filter(|_| is_its_phi);
                    function.incoming.push(Incoming { from, value: input.unwrap_or(entry.value) });
                }
            }
            function[phi] = Inst::Phi(function.incoming.since(start));
        }
    }
}

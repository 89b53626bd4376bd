//! Partial redundancy elimination for loads.
//!
//! Where paths meet and each has just loaded or stored the same memory, a later load of it becomes a
//! phi. If one path has not, the load moves onto that path. In a loop, this carries in a register
//! what each turn stores and the next one loads.

use super::Context;
use super::analysis::alias::{Aliases, Location};
use super::analysis::available::{AvailableLoads, Moment};
use super::analysis::uses::Uses;
use super::program::Program;
use crate::ir::{Block, Cfg, Function, Goal, Incoming, Inst, Loop, Value};

const MAX_PREDECESSORS: usize = 6;
/// How many blocks may lie between a load and the merge above it.
const MAX_CLIMB: usize = 6;

/// A load of memory that nothing has written since the start of `merge`.
#[derive(Clone, Copy)]
struct Candidate {
    load: Value,
    merge: Block,
    /// Whether every path from the start of `merge` comes to the load.
    is_sure: bool,
}

#[derive(Default)]
pub struct Scratch {
    available: AvailableLoads,
    /// Those in loops' headers, which wait for the end of their loop. The innermost are last.
    waiting: Vec<Candidate>,
    entries: Vec<Incoming>,
}

struct Pass<'a> {
    scratch: &'a mut Scratch,
    aliases: &'a Aliases,
    uses: &'a Uses,
    function: &'a mut Function,
    cfg: &'a Cfg,
    program: &'a Program,
    has_changed: bool,
}

/// Returns whether any load was replaced.
pub fn remove_partial_loads(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { load_pre: scratch, aliases, uses, program, .. } = context;
    if cfg.order.len() < 3 {
        return false;
    }
    aliases.compute(function, cfg, program);
    uses.compute(function, cfg);
    scratch.available.reset(function);
    let blocks = function.blocks.len();
    let mut pass = Pass { scratch, aliases, uses, function, cfg, program, has_changed: false };
    for &block in cfg.order.iter() {
        pass.finish_loops_before(Some(block));
        pass.visit(block);
    }
    pass.finish_loops_before(None);
    let has_changed = pass.has_changed;
    match function.blocks.len() == blocks {
        true => function.commit(),
        false => function.commit_edges(cfg),
    }
    has_changed
}

impl Pass<'_> {
    fn finish_loops_before(&mut self, next: Option<Block>) {
        let cfg = self.cfg;
        let has_ended = |id: Loop| next.is_none_or(|next| !cfg.loop_contains(id, next));
        let is_ready = |candidate: &mut Candidate| has_ended(cfg.nodes[candidate.merge].in_loop);
        while let Some(candidate) = self.scratch.waiting.pop_if(is_ready) {
            self.replace(candidate);
        }
    }

    fn visit(&mut self, block: Block) {
        let writes = self.aliases.writes_in(block);
        let (mut now, mut is_sure) = (Moment { block, writes_before: 0 }, true);
        for point in self.function.points(block) {
            let value = self.function.at(point);
            now.writes_before += usize::from(writes.get(now.writes_before) == Some(&value));
            let contents = match self.function[value] {
                Inst::Load { access, .. } if access.is_plain() => value,
                Inst::Store { access, value, .. } if access.is_plain() => value,
                _ => {
                    is_sure &= self.function.is_sure_to_continue(value);
                    continue;
                }
            };
            let query = self.aliases.query(self.function, self.program);
            let Some(location) = query.accessed(value) else { continue };
            if contents == value
                && let Some(merge) = self.merge_above(&location, now)
            {
                let candidate =
                    Candidate { load: value, merge, is_sure: is_sure && merge == block };
                match self.cfg.is_header(merge) {
                    true if self.cfg.nodes[merge].in_loop == self.cfg.nodes[block].in_loop => {
                        self.scratch.waiting.push(candidate);
                    }
                    true => {}
                    false => self.replace(candidate),
                }
            }
            self.scratch.available.remember(location, contents, now);
        }
    }

    /// The nearest merge above `now`, if nothing between may write `location`.
    fn merge_above(&self, location: &Location, now: Moment) -> Option<Block> {
        let query = self.aliases.query(self.function, self.program);
        let (mut block, mut writes) =
            (now.block, &self.aliases.writes_in(now.block)[..now.writes_before]);
        for _ in 0..MAX_CLIMB {
            if writes.len() > 16 || writes.iter().any(|&writer| query.may_write(writer, location)) {
                return None;
            }
            match self.cfg.predecessors(block) {
                &[only] => (block, writes) = (only, self.aliases.writes_in(only)),
                several => return (2..=MAX_PREDECESSORS).contains(&several.len()).then_some(block),
            }
        }
        None
    }

    /// What `address` is at the end of `from`, a predecessor of `merge`.
    fn address_before(&self, address: Value, from: Block, merge: Block) -> Option<Value> {
        let home = self.uses.block_of(self.function, address);
        match home == merge {
            true => self.function.phi_input(address, from),
            false => self.cfg.dominates(home, merge).then_some(address),
        }
    }

    fn replace(&mut self, Candidate { load, merge, is_sure }: Candidate) {
        let Inst::Load { access, address, offset } = self.function[load] else { return };
        let (ty, class) = (self.function.ty(load), self.function.alias_class(load));
        let mut missing = None;
        self.scratch.entries.clear();
        for &from in self.cfg.predecessors(merge) {
            let Some(address) = self.address_before(address, from, merge) else { return };
            let query = self.aliases.query(self.function, self.program);
            let location = Location { class, ..query.location(address, offset, ty.bytes()) };
            let end = Moment { block: from, writes_before: self.aliases.writes_in(from).len() };
            let found =
                self.scratch.available.find((self.aliases, query), self.cfg, &location, end);
            match found.filter(|record| self.function.ty(record.contents) == ty) {
                Some(record) => {
                    self.scratch.entries.push(Incoming { from, value: record.contents })
                }
                None if missing.is_none() && is_sure && self.can_load_on_edge(from, merge) => {
                    missing = Some((from, address));
                }
                None => return,
            }
        }
        if let Some((from, address)) = missing {
            let value = self.function.make(Inst::Load { access, address, offset }, ty);
            self.function.copy_loc(load, value);
            self.function.set_alias_class(value, class);
            self.function.place(self.function.end_of(from), value);
            self.scratch.entries.push(Incoming { from, value });
        }
        let phi = self.function.add_phi(merge, ty, self.scratch.entries.iter().copied());
        self.function.replace(load, phi);
        self.has_changed = true;
    }

    /// A load on the way round a loop would run as often as the one that it replaces.
    fn can_load_on_edge(&self, from: Block, to: Block) -> bool {
        self.function[self.function.terminator(from)] == Inst::Jump(to)
            && self.cfg.nodes[from].rank < self.cfg.nodes[to].rank
            && self.function.attributes.goal != Goal::MinimumSize
    }
}

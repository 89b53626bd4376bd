//! Turns mutable variables into SSA, for the builder, promoted slots and copied blocks.
//!
//! The caller reports reads and writes a block at a time. A read that no write of its block
//! precedes gets a placeholder. [`Variables::resolve`] then proposes phis on the iterated dominance
//! frontier of the writes (Cytron et al., 1991), walks the dominator tree once for all variables,
//! and keeps the phis that some read needs.

use std::ops::Range;

use crate::ir::{Block, Cfg, Function, Incoming, Inst, Type, Value};
use crate::table::{Id, Table, id};

id!(Variable, "var");

/// What a variable holds until it is written.
#[derive(Clone, Copy, Default)]
pub enum Unwritten {
    #[default]
    Zero,
    Undefined,
}

#[derive(Clone)]
struct State {
    ty: Type,
    /// What it holds in `block`, the one that last touched it. During the walk, what it holds there.
    value: Value,
    block: Block,
    /// Where in `writes` that block's write of it is, if it has one.
    write: Option<u32>,
    /// Whether it is read in a block before it is written there.
    crosses_blocks: bool,
    /// A block whose write comes before every read, or `Block::NONE`. The variable is dead
    /// wherever that block does not dominate.
    scope: Block,
}

/// Lists that grow at the front, all in one vector.
#[derive(Clone)]
struct Lists<K, T> {
    heads: Table<K, u32>,
    links: Vec<(T, u32)>,
}

impl<K, T> Default for Lists<K, T> {
    fn default() -> Self {
        Self { heads: Table::default(), links: Vec::new() }
    }
}

impl<K: Id, T: Copy> Lists<K, T> {
    const END: u32 = u32::MAX;

    fn reset(&mut self, keys: usize) {
        self.heads.reset(keys, Self::END);
        self.links.clear();
    }

    fn push(&mut self, key: K, entry: T) {
        let next = std::mem::replace(&mut self.heads[key], self.links.len() as u32);
        self.links.push((entry, next));
    }

    fn of(&self, key: K) -> impl Iterator<Item = T> {
        let link = |at: u32| self.links.get(at as usize);
        std::iter::successors(link(self.heads[key]), move |(_, next)| link(*next))
            .map(|link| link.0)
    }
}

#[derive(Clone)]
enum Step {
    Enter(Block),
    Restore(Variable, Value),
}

#[derive(Clone, Default)]
pub struct Variables {
    unwritten: Unwritten,
    states: Table<Variable, State>,
    reads: Vec<(Block, Variable, Value)>,
    writes: Vec<(Block, Variable, Value)>,

    reads_in: Table<Block, Range<usize>>,
    writes_in: Table<Block, Range<usize>>,
    phis_in: Lists<Block, (Variable, Value)>,
    writers: Lists<Variable, Block>,
    frontiers: Lists<Block, Block>,
    last_joins: Table<Block, Block>,
    children: Lists<Block, Block>,
    /// The variable that last got a phi in each block.
    last_phi: Table<Block, Variable>,
    /// How many of a block's predecessors have given its phis their entries.
    entries_made: Table<Block, u32>,
    is_needed: Table<Value, bool>,
    pending_blocks: Vec<Block>,
    pending_values: Vec<Value>,
    steps: Vec<Step>,
    budget: usize,
}

impl Variables {
    pub fn clear(&mut self, unwritten: Unwritten) {
        self.unwritten = unwritten;
        self.states.clear();
        self.reads.clear();
        self.writes.clear();
    }

    pub fn declare(&mut self, ty: Type) -> Variable {
        let (value, block) = (Value::NONE, Block::NONE);
        self.states.add(State {
            ty,
            value,
            block,
            write: None,
            crosses_blocks: false,
            scope: Block::NONE,
        })
    }

    pub fn ty(&self, variable: Variable) -> Type {
        self.states[variable].ty
    }

    #[inline]
    pub fn read(&mut self, function: &mut Function, block: Block, variable: Variable) -> Value {
        let state = &self.states[variable];
        if state.block == block { state.value } else { self.placeholder(function, block, variable) }
    }

    fn placeholder(&mut self, function: &mut Function, block: Block, variable: Variable) -> Value {
        let ty = self.ty(variable);
        let value = function.make(Inst::Undef, ty);
        self.states[variable] =
            State { ty, value, block, write: None, crosses_blocks: true, scope: Block::NONE };
        self.reads.push((block, variable, value));
        value
    }

    /// Other blocks see only a block's last write, so that takes the place of the earlier ones.
    #[inline]
    pub fn write(&mut self, block: Block, variable: Variable, value: Value) {
        let state = &mut self.states[variable];
        match state.write {
            Some(at) if state.block == block => self.writes[at as usize].2 = value,
            _ => {
                state.write = Some(self.writes.len() as u32);
                self.writes.push((block, variable, value));
            }
        }
        (state.block, state.value) = (block, value);
    }

    /// Whether there are placeholders to resolve.
    pub fn has_placeholders(&self) -> bool {
        !self.reads.is_empty()
    }

    /// Makes each placeholder an alias. Those in blocks that cannot be reached stay undefined.
    pub fn resolve(&mut self, function: &mut Function, cfg: &Cfg) {
        self.resolve_within(function, cfg, usize::MAX);
    }

    /// The same, if the frontiers and the phis have no more than `budget` entries together. They can
    /// be quadratic. If they have more, this returns false, and every placeholder stays undefined.
    pub fn resolve_within(&mut self, function: &mut Function, cfg: &Cfg, budget: usize) -> bool {
        self.budget = budget;
        if !self.has_placeholders() {
            function.commit();
            return true;
        }
        if self.index(function, cfg).and_then(|()| self.propose_phis(function, cfg)).is_none() {
            self.pending_blocks.clear();
            self.reads.clear();
            function.commit();
            return false;
        }
        self.rename(function, cfg);
        self.schedule_needed_phis(function, cfg);
        true
    }

    /// The phis that `resolve` has placed in `block`.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = (Variable, Value)> {
        let proposed = self.has_placeholders().then(|| self.phis_in.of(block));
        proposed.into_iter().flatten().filter(|&(_, phi)| self.is_needed[phi])
    }

    fn index(&mut self, function: &Function, cfg: &Cfg) -> Option<()> {
        let blocks = function.blocks.len();
        self.writes.retain(|write| self.states[write.1].crosses_blocks);
        for (accesses, runs) in
            [(&self.reads, &mut self.reads_in), (&self.writes, &mut self.writes_in)]
        {
            runs.reset(blocks, 0..0);
            let mut end = 0;
            for run in accesses.chunk_by(|a, b| a.0 == b.0) {
                runs[run[0].0] = end..end + run.len();
                end += run.len();
            }
        }
        self.writers.reset(self.states.len());
        self.writes.iter().for_each(|&(block, variable, _)| self.writers.push(variable, block));
        self.children.reset(blocks);
        self.frontiers.reset(blocks);
        for &block in &cfg.order.as_slice()[1..] {
            self.children.push(cfg.nodes[block].idom, block);
        }
        let add = |block, join| self.frontiers.push(block, join);
        self.budget -= cfg.for_each_frontier(self.budget, &mut self.last_joins, add)?;
        Some(())
    }

    /// Without them, each case of a switch that has a variable of its own would propose a phi at the end.
    fn find_scopes(&mut self, cfg: &Cfg) {
        let is_reachable = |access: &&(Block, Variable, Value)| cfg.is_reachable(access.0);
        for &(block, variable, _) in self.writes.iter().filter(is_reachable) {
            let scope = &mut self.states[variable].scope;
            if *scope == Block::NONE || cfg.nodes[block].rank < cfg.nodes[*scope].rank {
                *scope = block;
            }
        }
        for &(block, variable, _) in self.reads.iter().filter(is_reachable) {
            let scope = &mut self.states[variable].scope;
            if *scope != Block::NONE && (*scope == block || !cfg.dominates(*scope, block)) {
                *scope = Block::NONE;
            }
        }
    }

    fn propose_phis(&mut self, function: &mut Function, cfg: &Cfg) -> Option<()> {
        self.find_scopes(cfg);
        self.phis_in.reset(function.blocks.len());
        self.last_phi.reset(function.blocks.len(), Variable::NONE);
        for variable in self.states.ids() {
            self.states[variable].value = Value::NONE;
            let scope = self.states[variable].scope;
            let is_in_scope =
                |&join: &Block| scope == Block::NONE || join != scope && cfg.dominates(scope, join);
            self.pending_blocks.extend(self.writers.of(variable));
            while let Some(writer) = self.pending_blocks.pop() {
                for join in self.frontiers.of(writer).filter(is_in_scope) {
                    if std::mem::replace(&mut self.last_phi[join], variable) != variable {
                        self.budget = self.budget.checked_sub(cfg.predecessors(join).len())?;
                        let blank = |&from| Incoming { from, value: Value::NONE };
                        let incoming =
                            function.incoming.add(cfg.predecessors(join).iter().map(blank));
                        let phi = function.make(Inst::Phi(incoming), self.states[variable].ty);
                        self.phis_in.push(join, (variable, phi));
                        self.pending_blocks.push(join);
                    }
                }
            }
        }
        Some(())
    }

    fn rename(&mut self, function: &mut Function, cfg: &Cfg) {
        let Self { states, steps, .. } = self;
        self.entries_made.reset(function.blocks.len(), 0);
        steps.push(Step::Enter(Block::ENTRY));
        while let Some(step) = steps.pop() {
            let block = match step {
                Step::Enter(block) => block,
                Step::Restore(variable, value) => {
                    states[variable].value = value;
                    continue;
                }
            };
            // The old values are only wanted by blocks that wait outside this one's subtree.
            let restores = !steps.is_empty();
            let mut assign = |states: &mut Table<Variable, State>, (variable, value)| {
                let state: &mut State = &mut states[variable];
                let old = std::mem::replace(&mut state.value, value);
                if restores {
                    steps.push(Step::Restore(variable, old));
                }
            };
            self.phis_in.of(block).for_each(|phi| assign(states, phi));
            for &(_, variable, placeholder) in &self.reads[self.reads_in[block].clone()] {
                let value = states[variable].current(function, self.unwritten);
                // They are equal only if a value is used where its definition does not reach.
                if value != placeholder {
                    function.replace(placeholder, value);
                }
            }
            for &(_, variable, value) in &self.writes[self.writes_in[block].clone()] {
                assign(states, (variable, value));
            }
            for successor in cfg.successors(block) {
                let entry = self.entries_made[successor.block] as usize;
                self.entries_made[successor.block] += 1;
                for (variable, phi) in self.phis_in.of(successor.block) {
                    let value = states[variable].current(function, self.unwritten);
                    if let Inst::Phi(incoming) = function[phi] {
                        function.incoming[incoming][entry] = Incoming { from: block, value };
                    }
                }
            }
            steps.extend(self.children.of(block).map(Step::Enter));
        }
    }

    fn schedule_needed_phis(&mut self, function: &mut Function, cfg: &Cfg) {
        self.is_needed.reset(function.insts.len(), false);
        self.pending_values.extend(self.reads.iter().map(|read| read.2));
        while let Some(value) = self.pending_values.pop() {
            let value = function.resolve(value);
            if !std::mem::replace(&mut self.is_needed[value], true)
                && let Inst::Phi(incoming) = function[value]
            {
                self.pending_values
                    .extend(function.incoming[incoming].iter().map(|entry| entry.value));
            }
        }
        for &block in cfg.order.iter() {
            let phis = self.phis_in.of(block).map(|(_, phi)| phi);
            for phi in phis.filter(|&phi| self.is_needed[phi]) {
                function.place_phi(block, phi);
            }
        }
        function.commit();
    }
}

impl State {
    fn current(&mut self, function: &mut Function, unwritten: Unwritten) -> Value {
        if self.value == Value::NONE {
            self.value = match unwritten {
                Unwritten::Zero => function.constant(self.ty, 0),
                Unwritten::Undefined => function.make(Inst::Undef, self.ty),
            };
        }
        function.resolve(self.value)
    }
}

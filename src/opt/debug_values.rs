//! Keeps the bindings of a function's variables true, when assignments to them come to light.
//!
//! A front end finds some, `sroa` finds those that were stores, and copying a block makes each value
//! in it mean the copy from there on. What reaches each instruction is found as for SSA form: joins
//! go on the iterated dominance frontier. A join keeps a meaning only if all its inputs agree.

use foldhash::HashMap;

use super::Context;
use crate::ir::{Assigned, Binding, BindingCursor, Block, Cfg, DebugAssignment, DebugOperand};
use crate::ir::{DebugValues, DebugVariable, Function, Inst, Meaning, SourceLoc, Value};
use crate::table::{Groups, Table, id};

id!(
    /// Something that is assigned to.
    Key, "key"
);

id!(JoinId, "join");

/// Inputs of joins, and steps of the cursor, for each value and assignment. Past that, variables are given up.
const BUDGET: usize = 128;
/// Joins settle in a round for each level of loops.
const MAX_ROUNDS: usize = 16;

/// Makes the bindings of a function that has just been read.
pub fn bind_variables(_: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let pending = function.debug.as_mut().map(|debug| std::mem::take(&mut debug.pending));
    assign(function, cfg, pending.unwrap_or_default());
    false
}

/// Of several assignments before one instruction, the later ones prevail.
pub fn assign(function: &mut Function, cfg: &Cfg, assignments: Vec<DebugAssignment>) {
    if assignments.is_empty() {
        return;
    }
    let Some(mut old) = function.debug.take() else { return };
    let mut flow = Flow::new(function, cfg, &assignments);
    let is_present = |value: Value| {
        flow.places[function.definition(value)].is_some()
            || matches!(function[value], Inst::Param(_))
            || flow.keys.contains_key(&Assigned::Value(value))
    };
    let salvaged = |meaning: Meaning| meaning.with(function.salvage(meaning.operand, is_present));
    old.bindings.iter_mut().for_each(|binding| binding.meaning = salvaged(binding.meaning));
    let meanings: Vec<Meaning> = assignments.iter().map(|it| salvaged(it.meaning)).collect();
    flow.list_events(&assignments, meanings);

    let budget = BUDGET * (function.insts.len() + assignments.len() + old.bindings.len());
    let is_solved = flow.place_joins(budget) && flow.solve_joins();
    let new = Rebinder::new(&flow, &old, if is_solved { budget } else { 0 }).run(function);
    (old.bindings, old.bound_locs) = (new.bindings, new.bound_locs);
    function.debug = Some(old);
}

#[derive(Clone, Copy)]
struct Event {
    /// It comes before the instruction of its block with this index.
    index: u32,
    key: Key,
    meaning: Meaning,
}

struct Join {
    block: Block,
    key: Key,
    /// `None` while no input is known.
    meaning: Option<Meaning>,
}

#[derive(Clone, Copy)]
enum Reaching {
    Meaning(Meaning),
    Join(JoinId),
}

struct Flow<'a> {
    cfg: &'a Cfg,
    /// The block of each instruction, and its index there.
    places: Table<Value, Option<(Block, u32)>>,
    keys: HashMap<Assigned, Key>,
    /// The key of each assignment.
    assigned_keys: Vec<Key>,
    /// The blocks that assign to each.
    writers: Groups<Key, Block>,
    events: Groups<Block, Event>,
    joins: Table<JoinId, Join>,
    joins_in: Groups<Block, JoinId>,
    block_count: usize,
    /// The dominator tree in preorder.
    preorder: Vec<Block>,
}

impl<'a> Flow<'a> {
    fn new(function: &Function, cfg: &'a Cfg, assignments: &[DebugAssignment]) -> Self {
        let (mut places, mut children) = (Table::default(), Vec::with_capacity(cfg.order.len()));
        places.reset(function.insts.len(), None);
        for &block in cfg.order.iter().rev() {
            (0..).zip(function.body(block)).for_each(|(at, &it)| places[it] = Some((block, at)));
            if block != Block::ENTRY {
                children.push((cfg.nodes[block].idom, block));
            }
        }
        let block_count = function.blocks.len();
        let children = Groups::new(block_count, &children);
        let (mut preorder, mut pending) = (Vec::with_capacity(block_count), vec![Block::ENTRY]);
        while let Some(block) = pending.pop() {
            preorder.push(block);
            pending.extend(&children[block]);
        }
        let mut keys = HashMap::with_capacity_and_hasher(assignments.len(), Default::default());
        let key_of = |assignment: &DebugAssignment| {
            let next = Key(keys.len() as u32);
            *keys.entry(assignment.to).or_insert(next)
        };
        let assigned_keys = assignments.iter().map(key_of).collect();
        let (writers, events, joins, joins_in) = Default::default();
        Self {
            cfg,
            places,
            keys,
            assigned_keys,
            writers,
            events,
            joins,
            joins_in,
            block_count,
            preorder,
        }
    }

    fn list_events(&mut self, assignments: &[DebugAssignment], meanings: Vec<Meaning>) {
        let mut events = Vec::with_capacity(assignments.len());
        for ((assignment, &key), meaning) in
            assignments.iter().zip(&self.assigned_keys).zip(meanings)
        {
            if let Some((block, index)) = self.places[assignment.before] {
                events.push((block, Event { index, key, meaning }));
            }
        }
        let writers: Vec<_> = events.iter().map(|&(block, event)| (event.key, block)).collect();
        self.writers = Groups::new(self.keys.len(), &writers);
        // A front end lists them in this order already, which the sort sees at once.
        events.sort_by_key(|&(block, event)| (block, event.index));
        self.events = Groups::new(self.block_count, &events);
    }

    /// Returns false if they are too many.
    fn place_joins(&mut self, budget: usize) -> bool {
        let is_placed = self.add_joins(budget);
        let blocks: Vec<_> = self.joins.ids().map(|join| (self.joins[join].block, join)).collect();
        self.joins_in = Groups::new(self.block_count, &blocks);
        is_placed
    }

    fn add_joins(&mut self, budget: usize) -> bool {
        let cfg = self.cfg;
        let mut frontiers = Vec::new();
        let add = |block, join| frontiers.push((block, join));
        let Some(mut work) = cfg.for_each_frontier(budget, &mut Table::default(), add) else {
            return false;
        };
        let frontiers = Groups::new(self.block_count, &frontiers);
        let (mut last_join, mut pending) = (Table::<Block, Key>::default(), Vec::new());
        last_join.reset(self.block_count, Key::NONE);
        for key in (0..self.keys.len() as u32).map(Key) {
            pending.clear();
            pending.extend(&self.writers[key]);
            pending.dedup();
            // What one block alone assigns is unknown beyond the blocks that it dominates.
            if pending.len() == 1 {
                continue;
            }
            while let Some(writer) = pending.pop() {
                work += frontiers[writer].len();
                for &block in &frontiers[writer] {
                    if std::mem::replace(&mut last_join[block], key) != key {
                        self.joins.add(Join { block, key, meaning: None });
                        pending.push(block);
                        work += cfg.predecessors(block).len();
                    }
                }
            }
            if work > budget {
                return false;
            }
        }
        true
    }

    /// Returns false if they do not settle.
    fn solve_joins(&mut self) -> bool {
        if self.joins.is_empty() {
            return true;
        }
        let mut inputs = Vec::new();
        let mut reaching = Scoped::new(self.keys.len(), Reaching::Meaning(Meaning::UNKNOWN));
        for &block in &self.preorder {
            reaching.enter(self.cfg, block);
            for &join in &self.joins_in[block] {
                reaching.set(self.joins[join].key.0, Reaching::Join(join));
            }
            for event in &self.events[block] {
                reaching.set(event.key.0, Reaching::Meaning(event.meaning));
            }
            for &at in self.cfg.successors(block).iter().flat_map(|to| &self.joins_in[to.block]) {
                let join = &mut self.joins[at];
                match reaching.get(join.key.0) {
                    Reaching::Meaning(meaning) => join.meaning = meet(join.meaning, Some(meaning)),
                    Reaching::Join(_) if join.meaning == Some(Meaning::UNKNOWN) => {}
                    Reaching::Join(input) => inputs.push((at, input)),
                }
            }
        }
        let inputs = Groups::new(self.joins.len(), &inputs);
        let mut order: Vec<JoinId> =
            self.cfg.order.iter().flat_map(|&block| &self.joins_in[block]).copied().collect();
        (0..MAX_ROUNDS).any(|_| {
            order.retain(|&at| self.joins[at].meaning != Some(Meaning::UNKNOWN));
            let mut is_settled = true;
            for &at in &order {
                let meanings = inputs[at].iter().map(|&input| self.joins[input].meaning);
                let met = meanings.fold(self.joins[at].meaning, meet);
                is_settled &= std::mem::replace(&mut self.joins[at].meaning, met) == met;
            }
            is_settled
        })
    }
}

fn meet(a: Option<Meaning>, b: Option<Meaning>) -> Option<Meaning> {
    match (a, b) {
        (Some(a), Some(b)) if a != b => Some(Meaning::UNKNOWN),
        _ => a.or(b),
    }
}

/// A table whose changes last for a subtree of the dominator tree, which is walked in preorder.
struct Scoped<T> {
    entries: Vec<T>,
    undo: Vec<(u32, T)>,
    /// The blocks from the root down, each with the length of `undo` when it was entered.
    path: Vec<(Block, usize)>,
}

impl<T: Copy> Scoped<T> {
    fn new(len: usize, entry: T) -> Self {
        Self { entries: vec![entry; len], undo: Vec::new(), path: Vec::new() }
    }

    fn enter(&mut self, cfg: &Cfg, block: Block) {
        while let Some((_, mark)) = self.path.pop_if(|last| last.0 != cfg.nodes[block].idom) {
            self.undo.drain(mark..).rev().for_each(|(at, old)| self.entries[at as usize] = old);
        }
        self.path.push((block, self.undo.len()));
    }

    fn get(&self, at: u32) -> T {
        self.entries[at as usize]
    }

    fn set(&mut self, at: u32, entry: T) {
        self.undo.push((at, std::mem::replace(&mut self.entries[at as usize], entry)));
    }
}

/// Makes a new tree of bindings, from the old one and the assignments.
struct Rebinder<'a> {
    flow: &'a Flow<'a>,
    old: &'a DebugValues,
    new: DebugValues,
    cursor: BindingCursor,
    budget: usize,
    /// What each key means, and what the new tree says of each variable.
    assigned: Scoped<Meaning>,
    bound: Scoped<Meaning>,
    own_keys: Table<DebugVariable, Key>,
    /// The variables that each key can change.
    dependants: Groups<Key, DebugVariable>,
    stale: Vec<DebugVariable>,
}

impl<'a> Rebinder<'a> {
    fn new(flow: &'a Flow<'a>, old: &'a DebugValues, budget: usize) -> Self {
        let (mut own_keys, mut dependants) =
            (Table::default(), Vec::with_capacity(flow.keys.len()));
        own_keys.reset(old.variables.len(), Key::NONE);
        let mut last_dependants = Table::default();
        last_dependants.reset(flow.keys.len(), DebugVariable::NONE);
        for (&assigned, &key) in &flow.keys {
            if let Assigned::Variable(variable) = assigned {
                own_keys[variable] = key;
                dependants.push((key, variable));
            }
        }
        for binding in old.bindings.iter() {
            if let DebugOperand::Value { value, .. } = binding.meaning.operand
                && let Some(&key) = flow.keys.get(&Assigned::Value(value))
                && std::mem::replace(&mut last_dependants[key], binding.variable)
                    != binding.variable
            {
                dependants.push((key, binding.variable));
            }
        }
        let dependants = Groups::new(flow.keys.len(), &dependants);
        let mut cursor = BindingCursor::default();
        cursor.reset(old);
        let assigned = Scoped::new(flow.keys.len(), Meaning::UNKNOWN);
        let bound = Scoped::new(old.variables.len(), Meaning::UNKNOWN);
        let (new, stale) = Default::default();
        Self { flow, old, new, cursor, budget, assigned, bound, own_keys, dependants, stale }
    }

    fn run(mut self, function: &mut Function) -> DebugValues {
        let (flow, cfg) = (self.flow, self.flow.cfg);
        // The last binding of each block, in the old tree and in the new.
        let mut ends = Table::<Block, (Binding, Binding)>::default();
        ends.reset(function.blocks.len(), (Binding::NONE, Binding::NONE));
        for &block in &flow.preorder {
            self.assigned.enter(cfg, block);
            self.bound.enter(cfg, block);
            let parent = if block == Block::ENTRY { block } else { cfg.nodes[block].idom };
            let (old_end, mut last) = ends[parent];
            self.move_to(old_end);
            self.stale.clear();
            for join in flow.joins_in[block].iter().map(|&at| &flow.joins[at]) {
                self.set(join.key, join.meaning.unwrap_or(Meaning::UNKNOWN));
            }
            let mut events = flow.events[block].iter().peekable();
            for (index, point) in (0..).zip(function.points(block)) {
                while let Some(event) = events.next_if(|event| event.index == index) {
                    self.set(event.key, event.meaning);
                }
                let value = function.at(point);
                let (position, binding) = self.old.split_loc(function.loc(value));
                if position != SourceLoc::NONE {
                    self.move_to(binding);
                    last = self.catch_up(last);
                    function.set_loc(value, self.new.bound_loc(position, last));
                }
            }
            ends[block] = (self.cursor.place(), self.catch_up(last));
        }
        self.new
    }

    fn move_to(&mut self, binding: Binding) {
        if self.cursor.distance < self.budget {
            self.cursor.move_to(self.old, binding, |variable| self.stale.push(variable));
        }
    }

    fn set(&mut self, key: Key, meaning: Meaning) {
        if self.assigned.get(key.0) != meaning {
            self.assigned.set(key.0, meaning);
            self.stale.extend(&self.dependants[key]);
        }
    }

    /// Binds the variables that have changed since `last`.
    fn catch_up(&mut self, mut last: Binding) -> Binding {
        if self.cursor.distance >= self.budget {
            self.stale.clear();
            return Binding::NONE;
        }
        while let Some(variable) = self.stale.pop() {
            let meaning = self.meaning(variable);
            if self.bound.get(variable.0) != meaning {
                self.bound.set(variable.0, meaning);
                last = self.new.bind(last, variable, meaning);
            }
        }
        last
    }

    fn meaning(&self, variable: DebugVariable) -> Meaning {
        if self.own_keys[variable] != Key::NONE {
            return self.assigned.get(self.own_keys[variable].0);
        }
        let meaning = self.cursor.meaning(self.old, variable);
        let DebugOperand::Value { value, addend, width } = meaning.operand else { return meaning };
        let Some(key) = self.flow.keys.get(&Assigned::Value(value)) else { return meaning };
        meaning.with(match self.assigned.get(key.0).operand {
            DebugOperand::Value { value, addend: 0, .. } => {
                DebugOperand::Value { value, addend, width }
            }
            _ => DebugOperand::Unknown,
        })
    }
}

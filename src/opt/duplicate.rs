//! Copies blocks within a function, and then restores SSA form.
//!
//! A value of a copied block now has several definitions. [`Duplicator::commit`] makes a variable of
//! each one that is used elsewhere, so that every use gets the definition that reaches it.

use foldhash::HashMap;

use super::debug_values;
use super::ssa::{Unwritten, Variable, Variables};
use crate::ir::{Assigned, DebugAssignment, DebugOperand, Meaning};
use crate::ir::{Block, Cfg, Function, Incoming, Inst, Value};
use crate::table::{Id, Table};

/// What is known of a value that has been copied.
#[derive(Clone, Copy)]
struct Original {
    block: Block,
    latest_copy: Value,
    /// `Variable::NONE` until a use is found that the original may not reach.
    variable: Variable,
}

const UNCOPIED: Original =
    Original { block: Block::NONE, latest_copy: Value::NONE, variable: Variable::NONE };

/// A write of a variable, or a read that comes after the writes of its block.
#[derive(Clone, Copy)]
enum Event {
    Write(Value),
    Read(Value),
}

#[derive(Default)]
pub struct Duplicator {
    originals: Table<Value, Original>,
    /// For a block that has been copied, the first block of those that were copied with it.
    regions: Table<Block, Block>,
    latest_blocks: Table<Block, Block>,
    /// Each copy of a value, with its original and its block.
    copies: Vec<(Value, Block, Value)>,
    events: Vec<(Block, Variable, Event)>,
    variables: Variables,
    has_started: bool,
}

impl Duplicator {
    /// Copies `blocks`, each of which comes after its dominators, and returns the copy of the first.
    /// Nothing leads there yet, and edges to the first block still lead to the original. Its phis
    /// keep their entries, so any of its predecessors can be redirected to the copy.
    ///
    /// A block may be copied often before a commit, but only ever with the same others.
    pub fn copy(&mut self, function: &mut Function, blocks: &[Block]) -> Block {
        if !std::mem::replace(&mut self.has_started, true) {
            self.originals.reset(function.insts.len(), UNCOPIED);
            self.regions.reset(function.blocks.len(), Block::NONE);
            self.latest_blocks.reset(function.blocks.len(), Block::NONE);
        }
        let first = blocks[0];
        for &block in blocks {
            self.regions[block] = first;
            self.latest_blocks[block] = function.add_block();
            function.inherit_edges(self.latest_blocks[block], block);
        }
        for &block in blocks {
            function.reopen(self.latest_blocks[block]);
            for point in function.points(block) {
                self.copy_instruction(function, function.at(point), block);
            }
        }
        for &block in blocks {
            let copy = self.latest_blocks[block];
            for point in function.points(copy) {
                self.link(function, function.at(point), first, block == first);
            }
            function.map_successors(copy, |to| match to != first && self.region(to) == first {
                true => self.latest_blocks[to],
                false => to,
            });
        }
        self.latest_blocks[first]
    }

    /// The latest copy of `block`.
    pub fn copy_of(&self, block: Block) -> Block {
        self.latest_blocks[block]
    }

    fn region(&self, block: Block) -> Block {
        self.regions.get(block.index()).copied().unwrap_or(Block::NONE)
    }

    fn original(&self, value: Value) -> Original {
        self.originals.get(value.index()).copied().unwrap_or(UNCOPIED)
    }

    fn copy_instruction(&mut self, function: &mut Function, value: Value, block: Block) {
        let mut inst = function[value];
        match &mut inst {
            Inst::Phi(incoming) => *incoming = function.incoming.duplicate(*incoming),
            Inst::Switch { cases, .. } => *cases = function.cases.duplicate(*cases),
            Inst::Call { call, args } => {
                *call = function.calls.add(function.calls[*call]);
                *args = function.lists.duplicate(*args);
            }
            Inst::Intrinsic { args, .. } | Inst::Return(args) => {
                *args = function.lists.duplicate(*args)
            }
            _ => {}
        }
        let copy = function.make(inst, function.ty(value));
        function.append(copy);
        function.copy_loc(value, copy);
        function.set_alias_class(copy, function.alias_class(value));
        for n in 0..function.result_count(value) {
            if n > 0 {
                function.make(Inst::Extra { of: copy }, function.ty(value.nth(n)));
            }
            self.originals[value.nth(n)] = Original { block, latest_copy: copy.nth(n), ..UNCOPIED };
            self.copies.push((value.nth(n), self.latest_blocks[block], copy.nth(n)));
        }
    }

    /// Makes a copied instruction use the copies of its operands.
    fn link(&self, function: &mut Function, copy: Value, region: Block, is_first_block: bool) {
        let copy_of = |value: Value| match self.original(value) {
            Original { block, latest_copy, .. } if self.region(block) == region => latest_copy,
            _ => value,
        };
        match function[copy] {
            Inst::Phi(_) if is_first_block => {}
            Inst::Phi(incoming) => {
                for entry in &mut function.incoming[incoming] {
                    *entry = Incoming {
                        from: self.latest_blocks[entry.from],
                        value: copy_of(entry.value),
                    };
                }
            }
            _ => function.map_operands(copy, |_, operand| copy_of(operand)),
        }
    }

    /// Carries out all edits, as `commit_edges` does. Returns whether anything had been copied.
    pub fn commit(&mut self, function: &mut Function, cfg: &mut Cfg) -> bool {
        if !std::mem::take(&mut self.has_started) {
            return false;
        }
        function.commit_edges(cfg);
        self.variables.clear(Unwritten::Undefined);
        self.events.clear();
        for &block in cfg.order.iter() {
            for point in function.points(block) {
                self.read_operands(function, function.at(point), block);
            }
        }
        for &(value, block, copy) in &self.copies {
            let variable = self.originals[value].variable;
            self.events.extend((variable != Variable::NONE).then_some((
                block,
                variable,
                Event::Write(copy),
            )));
        }

        self.events.sort_by_key(|&(block, _, event)| (block, matches!(event, Event::Read(_))));
        for &(block, variable, event) in &self.events {
            match event {
                Event::Write(value) => self.variables.write(block, variable, value),
                Event::Read(placeholder) => {
                    let value = self.variables.read(function, block, variable);
                    function.replace(placeholder, value);
                }
            }
        }
        self.variables.resolve(function, cfg);
        if function.debug.is_some() {
            self.rebind_variables(function, cfg);
        }
        self.copies.clear();
        true
    }

    /// A variable that had a copied value now has whichever of its copies was made last.
    #[cold]
    fn rebind_variables(&self, function: &mut Function, cfg: &Cfg) {
        let mut is_bound = vec![false; function.insts.len()];
        let is_original = |value: Value| self.original(value).block != Block::NONE;
        for binding in function.debug.iter().flat_map(|debug| debug.bindings.iter()) {
            if let DebugOperand::Value { value, .. } =
                function.salvage(binding.meaning.operand, is_original)
            {
                is_bound[value.index()] = true;
            }
        }
        let mut assignments = Vec::new();
        let mut assign = |original: Value, block: Block, value: Value| {
            let meaning = Meaning::UNKNOWN.with(DebugOperand::of(value, function.ty(value)));
            let (before, to) = (function.body(block)[0], Assigned::Value(original));
            assignments.push(DebugAssignment { before, to, meaning });
        };
        let bound = self.copies.iter().filter(|copy| is_bound[copy.0.index()]);
        let originals: HashMap<_, _> =
            bound.clone().map(|copy| (self.originals[copy.0].variable, copy.0)).collect();
        for &block in cfg.order.iter() {
            for (variable, phi) in self.variables.phis(block) {
                originals
                    .get(&variable)
                    .into_iter()
                    .for_each(|&original| assign(original, block, phi));
            }
        }
        for &(original, block, copy) in bound {
            assign(original, self.originals[original].block, original);
            assign(original, block, copy);
        }
        debug_values::assign(function, cfg, assignments);
    }

    #[inline]
    fn read_operands(&mut self, function: &mut Function, user: Value, block: Block) {
        let mut inst = function[user];
        if let Inst::Phi(incoming) = inst {
            for at in incoming.range() {
                let Incoming { from, value } = function.incoming[at];
                function.incoming[at].value = self.read(function, value, from);
            }
        } else if let Some(list) = inst.listed_operands() {
            for at in list.range() {
                function.lists[at] = self.read(function, function.lists[at], block);
            }
        } else {
            inst.map_own_operands(|operand| self.read(function, operand, block));
            function[user] = inst;
        }
    }

    /// What stands for `value` at the end of `block`.
    #[inline]
    fn read(&mut self, function: &mut Function, value: Value, block: Block) -> Value {
        let Original { block: home, mut variable, .. } = self.original(value);
        if home == Block::NONE || self.region(home) == self.region(block) {
            return value;
        }
        if variable == Variable::NONE {
            variable = self.variables.declare(function.ty(value));
            self.originals[value].variable = variable;
            self.events.push((home, variable, Event::Write(value)));
        }
        let placeholder = function.make(Inst::Undef, function.ty(value));
        self.events.push((block, variable, Event::Read(placeholder)));
        placeholder
    }
}

//! Global value numbering, fused with constant folding and the algebraic rules.
//!
//! Each block is visited after its dominators, so an instruction's operands are as simple as they
//! will get. The instruction is then replaced by the first of these that exists:
//!
//! 1. what a [rule](rules) makes of it, given the bits and comparisons that are [known](known);
//! 2. an equal expression that dominates it (common subexpression elimination);
//! 3. for a load, what an earlier [access](super::analysis::available) has shown that memory to hold.
//!
//! A branch on a constant becomes a jump, and blocks that no live edge enters are skipped, so a
//! constant flows through any number of branches and phis in one round.

mod known;
mod rules;
mod table;
#[cfg(test)]
mod tests;

use self::rules::Rewriter;
use super::Context;
use super::analysis::alias::{Aliases, Location};
use super::analysis::available::{AvailableLoads, Moment};
use super::analysis::conditions::{self, Comparison};
use super::evaluate::{Int, switch_target};
use crate::ir::{AliasClass, BinaryOp, Block, Case, CastOp, Cfg, Function, Inst, Type, Value};
use crate::table::{Run, Table};

/// A round can leave more to do only by what it learns at the end of a loop.
const MAX_ROUNDS: usize = 3;

/// Which of a block's edges can be taken.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exits {
    All,
    Only(Block),
    None,
}

#[derive(Default)]
pub struct Scratch {
    rules: rules::State,
    loads: AvailableLoads,
    exits: Table<Block, Exits>,
    /// For a block that one case of a switch leads to, that case's key.
    case_keys: Table<Block, Option<Value>>,
}

/// Unoptimised functions come here only to have their dead code cut off, and keep all their loads.
pub fn number_values(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { gvn: scratch, aliases, program, .. } = context;
    for _ in 0..MAX_ROUNDS {
        aliases.compute(function, cfg, program);
        scratch.rules.reset(function);
        scratch.loads.reset(function);
        scratch.exits.reset(function.blocks.len(), Exits::All);
        scratch.case_keys.reset(function.blocks.len(), None);
        let mut round = Round {
            rewriter: Rewriter::new(&mut scratch.rules, function, cfg, program),
            aliases,
            loads: &mut scratch.loads,
            exits: &mut scratch.exits,
            case_keys: &mut scratch.case_keys,
            now: Moment { block: Block::ENTRY, writes_before: 0 },
            has_cut_an_edge: false,
        };
        round.run();
        let (has_cut_an_edge, has_more_to_do) = (round.has_cut_an_edge, round.settle_loop_phis());
        match has_cut_an_edge {
            true => function.commit_edges(cfg),
            false => function.commit(),
        }
        if !has_more_to_do {
            break;
        }
    }
    true
}

/// Readies a function for the passes that need each phi to have an entry for each predecessor only.
pub fn prune(_: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    function.prune(cfg);
    false
}

/// Cuts off the code that depends on `is.constant` or `objectsize` and is dead, even at `-O0`.
pub fn fold(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    function.prune(cfg);
    function.has_compile_time_tests = false;
    number_values(context, function, cfg)
}

struct Round<'a> {
    rewriter: Rewriter<'a>,
    aliases: &'a Aliases,
    loads: &'a mut AvailableLoads,
    exits: &'a mut Table<Block, Exits>,
    case_keys: &'a mut Table<Block, Option<Value>>,
    now: Moment,
    has_cut_an_edge: bool,
}

impl Round<'_> {
    fn run(&mut self) {
        let cfg = self.rewriter.cfg;
        for &block in cfg.order.iter() {
            let enters = |&from: &Block| self.is_live(from, block) && !cfg.dominates(block, from);
            if block != Block::ENTRY && !cfg.predecessors(block).iter().any(enters) {
                self.exits[block] = Exits::None;
                continue;
            }
            if let &[from] = cfg.predecessors(block) {
                self.learn_from_edge(from, block);
            }
            self.now = Moment { block, writes_before: 0 };
            let writes = self.aliases.writes_in(block);
            for point in self.rewriter.function.points(block) {
                self.rewriter.point = point;
                let value = self.rewriter.function.at(point);
                let is_write = writes.get(self.now.writes_before) == Some(&value);
                self.visit(value);
                self.now.writes_before += usize::from(is_write);
            }
            self.leave(block);
        }
    }

    fn is_live(&self, from: Block, to: Block) -> bool {
        self.exits[from] == Exits::All || self.exits[from] == Exits::Only(to)
    }

    fn learn_from_edge(&mut self, from: Block, to: Block) {
        let Rewriter { function, cfg, state, .. } = &mut self.rewriter;
        let mut assume = |comparison: Comparison| {
            state.known.assume(cfg, to, comparison);
            comparison.swapped().into_iter().for_each(|it| state.known.assume(cfg, to, it));
        };
        match (function[function.terminator(from)], self.case_keys[to]) {
            (Inst::Switch { value, .. }, Some(key)) if key != Value::NONE => {
                let key = function.as_constant(key).filter(|_| function.ty(value).is_machine_int());
                key.into_iter().for_each(|key| assume(Comparison::equals(value, key)));
            }
            _ => conditions::for_each_on_edge(function, from, to, &mut assume),
        }
    }

    #[inline]
    fn visit(&mut self, value: Value) {
        let simpler = if let Inst::Phi(_) = self.rewriter.function[value] {
            self.only_input(value, self.now.block)
        } else {
            self.rewriter.update_operands(value);
            match self.rewriter.function[value] {
                inst if inst.is_pure() => self.rewriter.number(value),
                Inst::Load { .. } => self.load(value),
                Inst::Store { .. } => return self.store(value),
                Inst::CopyMemory { .. } | Inst::FillMemory { .. } => return self.bulk(value),
                Inst::Intrinsic { op, args } => self.rewriter.intrinsic(value, op, args),
                _ => None,
            }
        };
        match simpler {
            Some(simpler) => self.rewriter.function.replace(value, simpler),
            None => self.rewriter.define(value),
        }
    }

    /// The one value that a phi of `block` can have, on the edges that are live.
    fn only_input(&mut self, phi: Value, block: Block) -> Option<Value> {
        let Inst::Phi(incoming) = self.rewriter.function[phi] else { return None };
        let (mut only, mut has_undefined) = (None, false);
        let mut has_several = false;
        for at in incoming.range() {
            let entry = self.rewriter.function.incoming[at];
            let input = self.rewriter.leader(entry.value);
            self.rewriter.function.incoming[at].value = input;
            if input == phi || !self.is_live(entry.from, block) {
                continue;
            }
            match self.rewriter.function[input] {
                Inst::Undef => has_undefined = true,
                _ => has_several |= *only.get_or_insert(input) != input,
            }
        }
        let Some(only) = only else {
            return Some(self.rewriter.undef(self.rewriter.function.ty(phi)));
        };
        // An undefined input may be taken for the other one, but only where that one exists.
        (!has_several && (!has_undefined || self.rewriter.is_available_before(only, block)))
            .then_some(only)
    }

    /// Removes the phis that only the end of their loop has shown to be needless. Returns whether
    /// one of them is a constant, which is worth another round.
    fn settle_loop_phis(&mut self) -> bool {
        let cfg = self.rewriter.cfg;
        let mut has_found_constant = false;
        for &block in cfg.order.iter() {
            let is_later = |&from: &Block| cfg.nodes[from].rank >= cfg.nodes[block].rank;
            if self.exits[block] == Exits::None || !cfg.predecessors(block).iter().any(is_later) {
                continue;
            }
            for point in self.rewriter.function.points(block) {
                let phi = self.rewriter.function.at(point);
                if !matches!(self.rewriter.function[phi], Inst::Phi(_) | Inst::Alias(_)) {
                    break;
                }
                if let Some(input) = self.only_input(phi, block) {
                    has_found_constant |= self.rewriter.function[input].is_constant();
                    self.rewriter.function.replace(phi, input);
                }
            }
        }
        has_found_constant
    }

    fn load(&mut self, load: Value) -> Option<Value> {
        let location = self.plain_access(load)?;
        let ty = self.rewriter.function.ty(load);
        if let Some(constant) = self.rewriter.load_constant(load) {
            return Some(constant);
        }
        let known =
            self.contents(&location).and_then(|contents| self.rewriter.first_bytes(contents, ty));
        self.loads.remember(location, known.unwrap_or(load), self.now);
        known
    }

    fn store(&mut self, store: Value) {
        let Some(location) = self.plain_access(store) else { return };
        let Inst::Store { value, .. } = self.rewriter.function[store] else { return };
        let is_needless = match self.rewriter.function[value] {
            Inst::Undef => true,
            Inst::Load { .. } => self.is_there_already(value, location),
            _ => false,
        };
        if is_needless {
            self.rewriter.function.remove(store);
        } else {
            let after = Moment { writes_before: self.now.writes_before + 1, ..self.now };
            self.loads.remember(location, value, after);
        }
    }

    /// Whether `location` still holds what `load` took from it. A store may give allocated memory
    /// another type, so classes tell nothing apart here, and one that changes the type is needed.
    fn is_there_already(&mut self, load: Value, location: Location) -> bool {
        let Rewriter { function, cfg, program, .. } = &self.rewriter;
        let query = self.aliases.query(function, program).exact();
        let bytes = Location { class: AliasClass::ANY, ..location };
        function.alias_class(load) == location.class
            && self.loads.find((self.aliases, query), cfg, &bytes, self.now).is_some_and(|record| {
                function.resolve(record.contents) == load && record.location.class == location.class
            })
    }

    /// What an access touches, if it may be dropped or merged.
    #[inline]
    fn plain_access(&mut self, access: Value) -> Option<Location> {
        let Rewriter { function, program, .. } = &mut self.rewriter;
        let (Inst::Load { access: manner, .. } | Inst::Store { access: manner, .. }) =
            function[access]
        else {
            return None;
        };
        if !manner.is_plain() || !function.attributes.optimizes() {
            return None;
        }
        rules::absorb_offset(function, access);
        self.aliases.query(function, program).accessed(access)
    }

    #[inline]
    fn contents(&mut self, location: &Location) -> Option<Value> {
        let Rewriter { function, cfg, program, .. } = &self.rewriter;
        let analysis = (self.aliases, self.aliases.query(function, program));
        Some(self.loads.find(analysis, cfg, location, self.now)?.contents)
    }

    /// Turns a copy or a fill of one number's size into a store.
    fn bulk(&mut self, bulk: Value) {
        if !self.rewriter.function.attributes.optimizes() {
            return;
        }
        if let Some(load) = self.rewriter.bulk_to_store(bulk) {
            self.visit(load);
        }
        if let Inst::Store { .. } = self.rewriter.function[bulk] {
            self.visit(bulk);
        }
    }

    /// Simplifies the block's terminator.
    fn leave(&mut self, block: Block) {
        let function = &mut *self.rewriter.function;
        let terminator = function.terminator(block);
        match function[terminator] {
            Inst::Branch { odds, cond, yes, no } => match function[cond] {
                Inst::Const(holds) => self.jump(block, if holds != 0 { yes } else { no }),
                Inst::Undef => self.jump(block, no),
                _ if yes == no => self.jump(block, no),
                Inst::Binary { op: BinaryOp::Xor, a, b, .. } if function[b] == Inst::Const(1) => {
                    let odds = odds.inverse();
                    function[terminator] = Inst::Branch { odds, cond: a, yes: no, no: yes };
                }
                _ => {}
            },
            Inst::Switch { value, cases } => self.leave_by_switch(block, value, cases),
            _ => {}
        }
    }

    /// Drops the cases that what is known of `value` rules out, and returns the others.
    fn possible_cases(&mut self, block: Block, value: Value, cases: Run<Case>) -> Run<Case> {
        let Rewriter { function, cfg, state, .. } = &mut self.rewriter;
        if !state.known.has_facts(value) || !function.ty(value).is_machine_int() {
            return cases;
        }
        let first = cases.range().start;
        let mut end = first + 1;
        for at in cases.range().skip(1) {
            let case = function.cases[at];
            let matches = function.as_constant(case.key).map(|key| Comparison::equals(value, key));
            if matches.and_then(|it| state.known.decide(function, cfg, block, it)) != Some(false) {
                function.cases[end] = case;
                end += 1;
            }
        }
        let kept = Run::new(first..end);
        if kept != cases {
            function.set_terminator(block, Inst::Switch { value, cases: kept });
            self.has_cut_an_edge = true;
        }
        kept
    }

    fn leave_by_switch(&mut self, block: Block, value: Value, cases: Run<Case>) {
        let cases = self.possible_cases(block, value, cases);
        let function = &*self.rewriter.function;
        let (default, keyed) = (function.cases[cases][0], &function.cases[cases][1..]);
        let target = |value: Value| Some(switch_target(function, cases, Int::of(function, value)?));
        if let Some(to) = target(value) {
            return self.jump(block, to);
        }
        for case in &function.cases[cases] {
            let key = &mut self.case_keys[case.to];
            *key = Some(if key.is_none() { case.key } else { Value::NONE });
        }
        // Only a switch on a truth value has two ways out.
        let two_ways = match function[value] {
            Inst::Select { cond, yes, no, .. } => target(yes).zip(target(no)).map(|to| (cond, to)),
            Inst::Cast { op: CastOp::ZExt, a, .. } if function.ty(a) == Type::I1 => {
                let of = |bits| keyed.iter().find(|case| function[case.key] == Inst::Const(bits));
                Some((a, (of(1).unwrap_or(&default).to, of(0).unwrap_or(&default).to)))
            }
            _ => None,
        };
        if let Some((cond, (yes, no))) = two_ways {
            self.rewriter.function.set_terminator(block, Inst::branch(cond, yes, no));
            self.has_cut_an_edge = true;
            // Its other targets may have no way in now, and learn nothing from this block.
            for at in cases.range() {
                let to = self.rewriter.function.cases[at].to;
                self.case_keys[to] = Some(Value::NONE);
            }
        }
    }

    fn jump(&mut self, block: Block, to: Block) {
        self.rewriter.function.set_terminator(block, Inst::Jump(to));
        self.exits[block] = Exits::Only(to);
        self.has_cut_an_edge = true;
    }
}

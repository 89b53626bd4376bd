//! Takes bounds checks out of loops.
//!
//! An index may stay the same, or grow by a step that the guard covers. Then an access that has
//! succeeded on one trip vouches for that of the next, and only the first trip needs the check.
//!
//! | Where the check is | What takes its place before the loop |
//! |---|---|
//! | at the top, after nothing that could tell | the same check, of the first trip's index |
//! | elsewhere, in a guarded region | a *clamp*: the access gets `min(index, size)`, and faults in the guard in its own time |
//!
//! A clamped index that steps is a phi of its own. Its access must then be made on every trip.

use super::Bounds;
use super::implied_checks::Check;
use crate::ir::{BinaryOp, Block, Cfg, Function, Incoming, Inst, Loop, Point, Type, Value};
use crate::table::{Id, Table};

/// How many instructions deep an index is taken apart.
const DEPTH: u32 = 4;
/// How many instructions may come before a check at the top of a loop.
const FARTHEST: usize = 128;
/// The most edges that may lead round a loop.
const MOST_LATCHES: usize = 4;

#[derive(Clone, Default)]
pub struct LoopChecks {
    /// The block of each instruction that is in a loop. Empty if there are no loops.
    blocks: Table<Value, Block>,
}

/// A loop that is entered by one jump.
#[derive(Clone, Copy)]
struct Trips<'a> {
    blocks: &'a Table<Value, Block>,
    cfg: &'a Cfg,
    id: Loop,
    header: Block,
    entry: Block,
}

impl LoopChecks {
    pub fn reset(&mut self, function: &Function, cfg: &Cfg) {
        self.blocks.reset(if cfg.loops.len() > 1 { function.insts.len() } else { 0 }, Block::ENTRY);
        for &block in cfg.order.iter().filter(|&&block| cfg.nodes[block].in_loop != Loop::ROOT) {
            function.body(block).iter().for_each(|&value| self.blocks[value] = block);
        }
    }

    /// Returns whether the last of `checks` is no longer needed.
    pub fn take_out(
        &self,
        function: &mut Function,
        cfg: &Cfg,
        bounds: Bounds,
        checks: &[Check],
    ) -> bool {
        let Some((check, earlier)) = checks.split_last() else { return false };
        let Some(trips) = self.trips_around(function, cfg, check.block) else { return false };
        let step = trips.step(function, check.index, DEPTH);
        let Some(step) = step.filter(|&step| step <= bounds.guard) else { return false };
        if trips.is_at_top(function, check, earlier) {
            trips.check_first_trip(function, check);
            return true;
        }
        let is_on_every_trip = trips.latches().all(|latch| cfg.dominates(check.block, latch));
        check.size <= bounds.guard
            && (step == 0 || is_on_every_trip)
            && trips.clamp(function, check, bounds.least, step)
    }

    fn trips_around<'a>(
        &'a self,
        function: &Function,
        cfg: &'a Cfg,
        block: Block,
    ) -> Option<Trips<'a>> {
        let id = Some(cfg.nodes[block].in_loop).filter(|&id| id != Loop::ROOT)?;
        let header = cfg.loops[id].header;
        let sources = Some(cfg.predecessors(header)).filter(|all| all.len() <= MOST_LATCHES + 1)?;
        let mut entries = sources.iter().filter(|&&from| !cfg.dominates(header, from));
        let (&entry, None) = (entries.next()?, entries.next()) else { return None };
        let is_natural = cfg.dominates(header, block)
            && sources.iter().all(|&from| cfg.loop_contains(id, from) == (from != entry));
        (is_natural && matches!(function[function.terminator(entry)], Inst::Jump(_)))
            .then_some(Trips { blocks: &self.blocks, cfg, id, header, entry })
    }
}

impl Trips<'_> {
    fn latches(&self) -> impl Iterator<Item = Block> {
        self.cfg.predecessors(self.header).iter().copied().filter(|&from| from != self.entry)
    }

    fn is_outside(&self, function: &Function, value: Value) -> bool {
        // What was made here has no block yet.
        let block = self.blocks.get(function.definition(value).index());
        block.is_some_and(|&block| !self.cfg.loop_contains(self.id, block))
    }

    /// What the word `value` grows by on each trip, modulo 2^32.
    fn step(&self, function: &Function, value: Value, depth: u32) -> Option<u32> {
        if self.is_outside(function, value) {
            return Some(0);
        }
        let of = |operand| self.step(function, operand, depth.checked_sub(1)?);
        match function[value] {
            Inst::Phi(_) if self.blocks.get(value.index()) == Some(&self.header) => {
                let mut steps = self.latches().map(|latch| {
                    let next = function.phi_input(value, latch)?;
                    let Inst::Binary { op, a, b, .. } = function[next] else { return None };
                    let step = function.as_constant(b).filter(|_| a == value)? as u32;
                    match op {
                        BinaryOp::Add => Some(step),
                        BinaryOp::Sub => Some(step.wrapping_neg()),
                        _ => None,
                    }
                });
                let first = steps.next()?;
                first.filter(|_| steps.all(|step| step == first))
            }
            Inst::Binary { op, a, b, .. }
                if !op.is_division() && value.index() < self.blocks.len() =>
            {
                let (of_a, of_b) = (of(a)?, of(b)?);
                match (op, function.as_constant(b)) {
                    (BinaryOp::Add, _) => Some(of_a.wrapping_add(of_b)),
                    (BinaryOp::Sub, _) => Some(of_a.wrapping_sub(of_b)),
                    (BinaryOp::Mul, Some(factor)) => Some(of_a.wrapping_mul(factor as u32)),
                    (BinaryOp::Shl, Some(amount @ ..32)) => Some(of_a << amount),
                    _ => (of_a == 0 && of_b == 0).then_some(0),
                }
            }
            _ => None,
        }
    }

    /// Computes at `point` what `value` is on the first trip. It has a [step](Self::step).
    fn first_value(&self, function: &mut Function, point: Point, value: Value) -> Value {
        match function[value] {
            _ if self.is_outside(function, value) => value,
            Inst::Binary { op, a, b, .. } => {
                let [a, b] = [a, b].map(|operand| self.first_value(function, point, operand));
                function.insert(point, Inst::binary(op, a, b), Type::I32)
            }
            _ => function.phi_input(value, self.entry).expect("a phi covers its predecessors"),
        }
    }

    /// Whether only loads and other checks can come between the loop's entry and `check`.
    fn is_at_top(&self, function: &Function, check: &Check, earlier: &[Check]) -> bool {
        let is_check = |value| earlier.binary_search_by_key(&value, |it| it.trap).is_ok();
        let is_unseen = |value: Value| match function[value] {
            Inst::Load { .. } => true,
            inst => inst.is_floating() || inst.is_removable() || is_check(value),
        };
        let mut before = function.body(self.header).iter().take(FARTHEST);
        check.block == self.header
            && before.find(|&&value| value == check.trap || !is_unseen(value)) == Some(&check.trap)
    }

    /// Copies `check` to the loop's entry.
    fn check_first_trip(&self, function: &mut Function, check: &Check) {
        let point = function.end_of(self.entry);
        let mut copies = vec![(check.index, self.first_value(function, point, check.index))];
        for value in (check.first.index()..=check.trap.index()).map(Value::new) {
            let inst = match function[value] {
                inst if inst.is_floating() => continue,
                Inst::Intrinsic { op, args } => {
                    Inst::Intrinsic { op, args: function.lists.duplicate(args) }
                }
                inst => inst,
            };
            let copy = function.insert(point, inst, function.ty(value));
            function.map_operands(copy, |_, operand| {
                copies.iter().find(|pair| pair.0 == operand).map_or(operand, |pair| pair.1)
            });
            function.copy_loc(value, copy);
            function.set_alias_class(copy, function.alias_class(value));
            copies.push((value, copy));
        }
    }

    /// Gives the access that follows `check` an index that starts no higher than `size`.
    fn clamp(&self, function: &mut Function, check: &Check, size: u32, step: u32) -> bool {
        let Some(address) = address_after(function, check) else { return false };
        let point = function.end_of(self.entry);
        let first = self.first_value(function, point, check.index);
        let [size, step_value] = [size, step].map(|bits| function.constant(Type::I32, bits.into()));
        let mut index =
            function.insert(point, Inst::binary(BinaryOp::UMin, first, size), Type::I32);
        if step != 0 {
            let phi = function.add_phi(self.header, Type::I32, []);
            let mut entries = vec![Incoming { from: self.entry, value: index }];
            for from in self.latches() {
                let next = Inst::binary(BinaryOp::Add, phi, step_value);
                let value = function.insert(function.end_of(from), next, Type::I32);
                entries.push(Incoming { from, value });
            }
            function[phi] = Inst::Phi(function.incoming.add(entries));
            index = phi;
        }
        function.map_operands(address, |_, old| if old == check.index { index } else { old });
        true
    }
}

/// The sum of a base and the index that directly follows `check`, if a volatile access of it does too.
fn address_after(function: &Function, check: &Check) -> Option<Value> {
    /// Room for the casts that take a stored value apart.
    const MOST_BETWEEN: usize = 8;
    let sum = check.trap.nth(1);
    let Inst::Binary { op: BinaryOp::Add, a, b, .. } = *function.insts.get(sum.index())? else {
        return None;
    };
    let mut later = function.insts.iter().skip(sum.index() + 1).take(MOST_BETWEEN);
    let is_accessed = matches!(
        later.find(|inst| !inst.is_floating() && !inst.is_pure())?,
        Inst::Load { access, address, .. } | Inst::Store { access, address, .. }
            if access.volatile && *address == sum
    );
    (is_accessed && (a == check.index) != (b == check.index)).then_some(sum)
}

//! Moves computations towards their uses.
//!
//! Going backwards, each instruction knows the blocks that use it. If they all lie below one colder
//! block, it moves there. A comparison or an indexed address, which costs nothing next to its user
//! and a register anywhere else, is copied into each block that uses it. What has no use is dropped.

use super::census::Census;
use crate::ir::{BinaryOp, Block, Cfg, Function, Inst, Loop, Type, Value};
use crate::table::{Id, Run, Table};

/// How far up the dominator tree a common block is sought.
const MAX_CLIMB: usize = 12;
/// How much less often a block must run to be worth the move.
const COLDER: f32 = 0.9;

/// The lowest block that dominates all the uses seen so far.
#[derive(Clone, Copy, PartialEq)]
struct Demand(Block);

impl Demand {
    const UNUSED: Self = Self(Block::NONE);
}

#[derive(Default)]
pub struct Context {
    demands: Table<Value, Demand>,
    /// What has moved, with its new block, in the reverse of the order that it must have there.
    arrivals: Vec<(Block, Value)>,
    /// The latest copy of each value, and its block.
    copies: Table<Value, (Block, Value)>,
}

pub fn sink(context: &mut Context, census: &mut Census, function: &mut Function, cfg: &Cfg) {
    if cfg.order.len() > 1 {
        context.copy_free_operands(census, function, cfg);
    }
    context.demands.reset(function.insts.len(), Demand::UNUSED);
    context.arrivals.clear();
    for &block in cfg.order.iter() {
        for (_, incoming) in function.phis(block) {
            for entry in
                function.incoming[incoming].iter().filter(|entry| cfg.is_reachable(entry.from))
            {
                context.demand(function, cfg, entry.value, entry.from);
            }
        }
    }
    for &block in cfg.order.iter().rev() {
        context.sweep(function, cfg, block);
    }

    context.arrivals.reverse();
    context.arrivals.sort_by_key(|arrival| arrival.0);
    for group in context.arrivals.chunk_by(|a, b| a.0 == b.0) {
        let body = function.reopen(group[0].0);
        let is_head = |at: &usize| {
            matches!(function[function.schedule[*at]], Inst::Phi(_) | Inst::LandingPad(_))
        };
        let first = body.start + body.clone().take_while(is_head).count();
        (body.start..first).for_each(|at| function.append(function.schedule[at]));
        group.iter().for_each(|arrival| function.append(arrival.1));
        (first..body.end).for_each(|at| function.append(function.schedule[at]));
    }
}

impl Context {
    #[inline]
    fn demand(&mut self, function: &Function, cfg: &Cfg, value: Value, user: Block) {
        let maker = if let Inst::Extra { of } = function[value] { of } else { value };
        let Demand(known) = self.demands[maker];
        let mut common = if known == Block::NONE { user } else { known };
        for _ in 0..MAX_CLIMB {
            if common == user || cfg.dominates(common, user) {
                return self.demands[maker] = Demand(common);
            }
            common = if cfg.dominates(user, common) { user } else { cfg.nodes[common].idom };
        }
        self.demands[maker] = Demand(Block::ENTRY);
    }

    fn sweep(&mut self, function: &mut Function, cfg: &Cfg, block: Block) {
        let body = function.blocks[block].range();
        let (mut start, mut is_memory_unchanged) = (body.end, true);
        for at in body.clone().rev() {
            let value = function.schedule[at];
            let (inst, Demand(wanted)) = (function[value], self.demands[value]);
            let mut home = block;
            if !inst.is_removable() {
                is_memory_unchanged &= inst.is_terminator();
            } else if matches!(inst, Inst::Phi(_)) {
                start -= 1;
                function.schedule[start] = value;
                continue;
            } else if wanted == Block::NONE {
                continue;
            } else if wanted != block && cfg.dominates(block, wanted) {
                let is_load = matches!(inst, Inst::Load { .. });
                if !is_load || is_memory_unchanged {
                    home = destination(cfg, block, wanted, is_load);
                }
            }
            if home == block {
                start -= 1;
                function.schedule[start] = value;
            } else {
                self.arrivals.push((home, value));
            }
            function.for_each_operand(value, |operand| self.demand(function, cfg, operand, home));
        }
        function.blocks[block] = Run::new(start..body.end);
    }

    fn copy_free_operands(&mut self, census: &mut Census, function: &mut Function, cfg: &Cfg) {
        census.forget(function);
        self.copies.reset(function.insts.len(), (Block::NONE, Value::NONE));
        for &block in cfg.order.iter() {
            let (body, mut is_reopened) = (function.blocks[block].range(), false);
            for at in body.clone() {
                let value = function.schedule[at];
                census.place(value, block);
                let operand = free_operand(function, value)
                    .filter(|&operand| is_worth_copying(function, census, cfg, operand, block));
                if let Some(operand) = operand {
                    if !std::mem::replace(&mut is_reopened, true) {
                        function.reopen(block);
                        (body.start..at).for_each(|at| function.append(function.schedule[at]));
                    }
                    let copy = self.copy(census, function, operand, block);
                    if let Inst::Branch { cond: place, .. }
                    | Inst::Select { cond: place, .. }
                    | Inst::Load { address: place, .. }
                    | Inst::Store { address: place, .. } = &mut function[value]
                    {
                        *place = copy;
                    }
                }
                if is_reopened {
                    function.append(value);
                }
            }
        }
    }

    fn copy(
        &mut self,
        census: &mut Census,
        function: &mut Function,
        value: Value,
        block: Block,
    ) -> Value {
        if let Some(&(_, copy)) = self.copies.get(value.index()).filter(|copy| copy.0 == block) {
            return copy;
        }
        function.current_loc = function.loc(value);
        let mut inst = function[value];
        // A scaled index folds into the address, and a mask into a `tst`.
        if let Inst::Binary { b: inner, .. } | Inst::Compare { a: inner, .. } = &mut inst
            && let Inst::Binary { op, b, .. } = function[*inner]
            && op == if function.ty(value) == Type::I1 { BinaryOp::And } else { BinaryOp::Shl }
            && function.as_constant(b).is_some()
            && (op == BinaryOp::Shl || is_zero_test(function, value))
        {
            *inner = function.push(function[*inner], function.ty(*inner));
        }
        let copy = function.push(inst, function.ty(value));
        census.place(copy, block);
        if let Some(latest) = self.copies.get_mut(value.index()) {
            *latest = (block, copy);
        }
        copy
    }
}

fn is_zero_test(function: &Function, value: Value) -> bool {
    matches!(function[value], Inst::Compare { cond, b, .. } if cond.is_equality() && function.as_constant(b) == Some(0))
}

/// The operand that selection would fold into `user`, if it were in the same block.
#[inline]
fn free_operand(function: &Function, user: Value) -> Option<Value> {
    let (address, ty) = match function[user] {
        Inst::Branch { cond, .. } | Inst::Select { cond, .. } => {
            return matches!(function[cond], Inst::Compare { a, .. } if function.ty(a).bits() <= 32).then_some(cond);
        }
        Inst::Load { address, offset: 0, .. } => (address, function.ty(user)),
        Inst::Store { address, offset: 0, value, .. } => (address, function.ty(value)),
        _ => return None,
    };
    let Inst::Binary { op: BinaryOp::Add, b: index, .. } = function[address] else { return None };
    let is_scaled = matches!(function[index], Inst::Binary { op: BinaryOp::Shl, .. });
    let takes_index = matches!(ty, Type::I8 | Type::I32)
        || ty == Type::I16 && (!is_scaled || function.attributes.target.is_thumb());
    (takes_index && !function[index].is_constant()).then_some(address)
}

/// A copy keeps two operands alive in place of one result. In a loop, that would last all through it.
fn is_worth_copying(
    function: &Function,
    census: &Census,
    cfg: &Cfg,
    operand: Value,
    user: Block,
) -> bool {
    let home = census.home(function, operand);
    if home == user {
        return false;
    }
    let stays_out_of_loops = cfg.loop_contains(cfg.nodes[user].in_loop, home);
    match function[operand] {
        Inst::Compare { b, .. } => stays_out_of_loops || function[b].is_constant(),
        _ => stays_out_of_loops && cfg.nodes[user].rank - cfg.nodes[home].rank <= 4,
    }
}

/// The block on the way down to `wanted` that an instruction of `block` is best moved to.
fn destination(cfg: &Cfg, block: Block, mut wanted: Block, is_load: bool) -> Block {
    for _ in 0..MAX_CLIMB {
        if wanted == block {
            break;
        }
        let node = &cfg.nodes[wanted];
        let is_next = cfg.predecessors(wanted) == [block];
        let in_no_new_loop = node.in_loop == Loop::ROOT || cfg.loop_contains(node.in_loop, block);
        let is_colder = node.frequency < COLDER * cfg.nodes[block].frequency;
        if in_no_new_loop && (is_next || is_colder && !is_load) {
            return wanted;
        }
        wanted = node.idom;
    }
    block
}

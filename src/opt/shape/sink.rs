//! Moves computations towards their uses.
//!
//! Going backwards, each instruction knows the blocks that use it. If they all lie below one colder
//! block, it moves there. An indexed address, which costs nothing next to its user
//! and a register anywhere else, is copied into each block that uses it. What has no use is dropped.

use super::addresses::takes_index;
use crate::ir::{BinaryOp, Block, Cfg, Function, Goal, Inst, Loop, Point, Type, Value};
use crate::opt::Context;
use crate::opt::analysis::uses::Uses;
use crate::table::Table;

/// How far up the dominator tree a common block is sought.
const MAX_CLIMB: usize = 12;
/// How much less often a block must run to be worth the move.
const COLDER: f32 = 0.9;

/// A block after its [dominance number](Cfg::dominance_number), in one word that sorts by that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Numbered(u64);

impl Numbered {
    fn new(cfg: &Cfg, block: Block) -> Self {
        Self(u64::from(cfg.dominance_number(block)) << 32 | u64::from(block.0))
    }
}

/// The first and the last of the blocks that use a value. What dominates both dominates them all.
#[derive(Clone, Copy, PartialEq)]
struct Demand {
    first: Numbered,
    last: Numbered,
}

impl Demand {
    const UNUSED: Self = Self { first: Numbered(u64::MAX), last: Numbered(0) };

    /// The lowest block that dominates the uses, if it is near them.
    fn common_dominator(self, cfg: &Cfg) -> Option<Block> {
        let (first, last) = (Block(self.first.0 as u32), (self.last.0 >> 32) as u32);
        let upwards = std::iter::successors(Some(first), |&block| Some(cfg.nodes[block].idom));
        upwards.take(MAX_CLIMB).find(|&block| cfg.dominates_number(block, last))
    }
}

#[derive(Default)]
pub struct Scratch {
    demands: Table<Value, Demand>,
    /// What moves, with its new block, in the reverse of the order that it must have there.
    arrivals: Vec<(Block, Value)>,
}

pub fn sink(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { sink: scratch, uses, .. } = context;
    cfg.weigh(function);
    if cfg.order.len() > 1 && function.attributes.goal == Goal::Speed {
        copy_addresses(uses, function, cfg);
    }
    scratch.demands.reset(function.insts.len(), Demand::UNUSED);
    scratch.arrivals.clear();
    for &block in cfg.order.iter() {
        for (_, incoming) in function.phis(block) {
            for entry in
                function.incoming[incoming].iter().filter(|entry| cfg.is_reachable(entry.from))
            {
                scratch.demand(function, entry.value, Numbered::new(cfg, entry.from));
            }
        }
    }
    for &block in cfg.order.iter().rev() {
        scratch.sweep(function, cfg, block);
    }

    scratch.arrivals.reverse();
    scratch.arrivals.sort_by_key(|arrival| arrival.0);
    for group in scratch.arrivals.chunk_by(|a, b| a.0 == b.0) {
        let start = function.start_of(group[0].0);
        group.iter().for_each(|&(_, value)| function.place(start, value));
    }
    function.commit();
    false
}

impl Scratch {
    #[inline(always)]
    fn demand(&mut self, function: &Function, value: Value, user: Numbered) {
        let Demand { first, last } = &mut self.demands[function.definition(value)];
        (*first, *last) = (user.min(*first), user.max(*last));
    }

    fn sweep(&mut self, function: &mut Function, cfg: &Cfg, block: Block) {
        let (here, mut is_memory_unchanged) = (Numbered::new(cfg, block), true);
        for point in function.points(block).rev() {
            let value = function.at(point);
            let (inst, demand) = (function[value], self.demands[value]);
            let mut user = here;
            if !inst.is_removable() {
                is_memory_unchanged &= inst.is_terminator();
            } else if matches!(inst, Inst::Phi(_)) {
                break;
            } else if demand == Demand::UNUSED {
                function.unschedule(point);
                continue;
            } else if demand.first != here && (is_memory_unchanged || inst.is_pure()) {
                let wanted = demand.common_dominator(cfg).filter(|&it| cfg.dominates(block, it));
                let home = destination(cfg, block, wanted.unwrap_or(block), !inst.is_pure());
                if home != block {
                    function.unschedule(point);
                    self.arrivals.push((home, value));
                    user = Numbered::new(cfg, home);
                }
            }
            function.for_each_operand(value, |operand| self.demand(function, operand, user));
        }
    }
}

/// Gives each block its own copy of the indexed addresses that it uses.
fn copy_addresses(uses: &mut Uses, function: &mut Function, cfg: &Cfg) {
    uses.reset(function);
    for &block in cfg.order.iter() {
        for point in function.points(block) {
            let value = function.at(point);
            uses.set_block(value, block);
            let is_worth_copying =
                |&sum: &Value| is_close_above(cfg, uses.block_of(function, sum), block);
            if let Some(sum) = indexed_address(function, value).filter(is_worth_copying) {
                let copy = copy_address(function, point, sum);
                if let Inst::Load { address, .. } | Inst::Store { address, .. } =
                    &mut function[value]
                {
                    *address = copy;
                }
            }
        }
    }
    function.commit();
}

/// The sum that an access could do itself, if it were in the same block.
#[inline]
fn indexed_address(function: &Function, access: Value) -> Option<Value> {
    let (address, ty) = match function[access] {
        Inst::Load { address, offset: 0, .. } => (address, function.ty(access)),
        Inst::Store { address, offset: 0, value, .. } => (address, function.ty(value)),
        _ => return None,
    };
    let Inst::Binary { op: BinaryOp::Add, b: index, .. } = function[address] else { return None };
    (takes_index(function, ty, is_scaled(function, index)) && !function[index].is_constant())
        .then_some(address)
}

fn copy_address(function: &mut Function, point: Point, sum: Value) -> Value {
    let mut inst = function[sum];
    if let Inst::Binary { b: index, .. } = &mut inst
        && is_scaled(function, *index)
    {
        *index = function.insert(point, function[*index], Type::I32);
    }
    function.insert(point, inst, Type::I32)
}

fn is_scaled(function: &Function, index: Value) -> bool {
    matches!(function[index], Inst::Binary { op: BinaryOp::Shl, b, .. } if function[b].is_constant())
}

/// A copy keeps two operands alive in place of one result, so it must not be far, nor in a new loop.
fn is_close_above(cfg: &Cfg, home: Block, user: Block) -> bool {
    home != user
        && cfg.loop_contains(cfg.nodes[user].in_loop, home)
        && cfg.nodes[user].rank - cfg.nodes[home].rank <= 4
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

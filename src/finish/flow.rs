//! Jumps to jumps, straight-line chains and unreachable blocks.

use crate::machine::{Block, BlockData, Cond, Edge, Function, Inst, Taken};
use crate::table::{Id, Run, Sieve, Table};

use super::Context;

pub const ENTRY: Block = Block(0);
pub const ALWAYS: Taken = Taken::When(Cond::Always);
/// A chain that is joined from its end would copy its tail again at each link. Layout puts a
/// longer block after its predecessor anyway.
const LONGEST_ABSORBED: usize = 128;

#[derive(Default)]
pub struct Flow {
    /// How many edges lead to each block. The entry has one, from the caller.
    pub entries: Table<Block, u32>,
    reached: Sieve<Block>,
}

pub fn simplify_flow(context: &mut Context, function: &mut Function) {
    super::liveness::drop_receives(function);
    context.flow.simplify(function);
}

/// Where a block always goes next.
#[inline]
pub fn only_successor(function: &Function, block: Block) -> Option<Block> {
    match function.edges[function.blocks[block].edges] {
        [Edge { to, taken: ALWAYS, .. }] => Some(to),
        _ => None,
    }
}

pub fn jump(function: &mut Function, to: Block, frequency: f32) -> Run<Edge> {
    function.edges.add([Edge { to, taken: ALWAYS, frequency, moves: Run::EMPTY }])
}

/// Adds a block at the end of the order, with `model`'s loop and live registers.
pub fn add_block(
    function: &mut Function,
    model: Block,
    insts: Run<Inst>,
    edges: Run<Edge>,
    frequency: f32,
) -> Block {
    let block =
        function.blocks.add(BlockData { insts, edges, frequency, ..function.blocks[model] });
    let live_in = function.live_in[model];
    function.live_in.push(live_in);
    function.order.push(block);
    block
}

/// Adds `more` to the end of a block, each under `cond` if that is not `Always`.
pub fn append(function: &mut Function, block: Block, more: Run<Inst>, cond: Cond) {
    let mut own = function.blocks[block].insts.range();
    if more.is_empty() {
        return;
    }
    if cond == Cond::Always && (own.is_empty() || own.end == more.range().start) {
        let start = if own.is_empty() { more.range().start } else { own.start };
        return function.blocks[block].insts = Run::new(start..more.range().end);
    }
    if own.end != function.insts.len() {
        let start = function.insts.len();
        function.insts.extend_from_within(own);
        own = start..function.insts.len();
    }
    function.insts.extend_from_within(more.range());
    if cond != Cond::Always {
        function.insts.iter_mut().skip(own.end).for_each(|inst| inst.cond = cond);
    }
    function.blocks[block].insts = function.insts.since(own.start);
}

impl Flow {
    pub fn simplify(&mut self, function: &mut Function) {
        if function.order.len() > 1 {
            thread_jumps(function);
        }
        self.count_entries(function);
        for at in 0..function.order.len() {
            let block = function.order[at];
            if self.entries[block] > 0 {
                while self.absorb_successor(function, block) {}
            }
        }
        self.drop_dead_blocks(function);
    }

    /// Also takes unreachable blocks out of the order.
    pub fn count_entries(&mut self, function: &mut Function) {
        self.entries.reset(function.blocks.len(), 0);
        self.entries[ENTRY] = 1;
        self.reached.clear();
        self.reached.push_if(true, ENTRY);
        let mut next = 0;
        while let Some(&block) = self.reached.get(next) {
            for edge in &function.edges[function.blocks[block].edges] {
                self.entries[edge.to] += 1;
                self.reached.push_if(self.entries[edge.to] == 1, edge.to);
            }
            next += 1;
        }
        self.drop_dead_blocks(function);
    }

    pub fn drop_dead_blocks(&self, function: &mut Function) {
        function.order.retain(|&block| self.entries[block] > 0);
    }

    /// Joins a block and its only successor, if nothing else leads there.
    pub fn absorb_successor(&mut self, function: &mut Function, block: Block) -> bool {
        // Most blocks fail one test or the other, and which is hard to predict.
        let edges = function.blocks[block].edges;
        let Some(&Edge { to: next, taken, .. }) = function.edges.get(edges.range().start) else {
            return false;
        };
        let is_alone = (edges.len() == 1) & (self.entries.get(next.index()) == Some(&1));
        if !is_alone || taken != ALWAYS || next == block {
            return false;
        }
        let BlockData { insts, edges, exit_loc, .. } = function.blocks[next];
        let is_adjacent = function.blocks[block].insts.range().end == insts.range().start;
        if insts.len() > LONGEST_ABSORBED && !is_adjacent {
            return false;
        }
        append(function, block, insts, Cond::Always);
        function.blocks[block] = BlockData { edges, exit_loc, ..function.blocks[block] };
        self.entries[next] = 0;
        true
    }
}

fn thread_jumps(function: &mut Function) {
    // Backwards, so that a forward chain is already short. The limit is for empty cycles.
    for at in (0..function.order.len()).rev() {
        let block = function.order[at];
        let run = function.blocks[block].edges;
        for at in run.range() {
            let mut to = function.edges[at].to;
            for _ in 0..4 {
                let is_empty = function.blocks[to].insts.is_empty();
                let Some(next) = is_empty.then(|| only_successor(function, to)).flatten() else {
                    break;
                };
                to = next;
            }
            function.edges[at].to = to;
        }
        // A conditional branch to where the block would go anyway.
        while let [.., first @ Edge { taken: Taken::When(_), .. }, last] =
            &mut function.edges[function.blocks[block].edges]
            && first.to == last.to
        {
            (first.taken, first.frequency) = (ALWAYS, first.frequency + last.frequency);
            let edges = function.blocks[block].edges.range();
            function.blocks[block].edges = Run::new(edges.start..edges.end - 1);
        }
    }
}

//! The shape of a function's control flow: order, predecessors, dominators, loops and frequencies.

use super::{Block, Function};
use crate::table::{Pool, Run, Table, id};

id!(Loop, "loop");

impl Loop {
    /// The whole function, which contains every real loop.
    pub(crate) const ROOT: Self = Self(0);
}

#[derive(Clone, Copy, Debug)]
pub struct LoopData {
    pub header: Block,
    pub parent: Loop,
    pub depth: u32,
    /// Its blocks, those of inner loops too, as a run of [`Cfg::order`].
    pub blocks: Run<Block>,
}

/// What is known of one block.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// Its place in [`Cfg::order`], or `u32::MAX` if it cannot be reached.
    pub rank: u32,
    pub idom: Block,
    /// The innermost loop that holds it.
    pub in_loop: Loop,
    /// Estimated runs for each call of the function.
    pub frequency: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Successor {
    pub block: Block,
    pub probability: f32,
}

/// Valid until a pass changes an edge.
#[derive(Default)]
pub struct Cfg {
    /// The blocks that can be reached. Each comes after its dominators, and after its predecessors
    /// but for those that close a cycle. A loop's blocks are contiguous, with the header first.
    pub order: Pool<Block>,
    pub nodes: Table<Block, Node>,
    pub loops: Table<Loop, LoopData>,
}

impl Cfg {
    pub fn compute(&mut self, _function: &Function) {
        todo!()
    }

    /// The distinct predecessors that can be reached.
    pub fn predecessors(&self, _block: Block) -> &[Block] {
        todo!()
    }

    /// The distinct successors.
    pub fn successors(&self, _block: Block) -> &[Successor] {
        todo!()
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].rank != u32::MAX
    }

    /// Whether every path to `b` passes `a`, in constant time. A block dominates itself.
    pub fn dominates(&self, _a: Block, _b: Block) -> bool {
        todo!()
    }

    pub fn loop_contains(&self, outer: Loop, block: Block) -> bool {
        self.loops[outer].blocks.range().contains(&(self.nodes[block].rank as usize))
    }
}

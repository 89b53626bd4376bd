//! The shape of a function's control flow: order, predecessors, dominators, loops and frequencies.
//!
//! One depth-first search numbers the blocks, and the other analyses work on those numbers. All of
//! them take irreducible control flow, and none recurses.

mod dominators;
mod frequency;
mod loops;
#[cfg(test)]
mod tests;

use super::{Block, Function};
use crate::table::{Pool, Run, Table, id};

id!(Loop, "loop");

impl Loop {
    /// The whole function, which contains every real loop.
    pub(crate) const ROOT: Self = Self(0);
}

#[derive(Clone, Copy, Debug)]
pub struct LoopData {
    /// Where the search first entered it. It dominates the loop unless that is irreducible.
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
    successors: Run<Successor>,
    predecessors: Run<Block>,
    /// Its subtree of the depth-first search, in preorder numbers.
    searched: Subtree,
    /// Its subtree of the dominator tree, likewise.
    dominated: Subtree,
}

#[derive(Clone, Copy, Debug)]
struct Subtree {
    first: u32,
    size: u32,
}

impl Subtree {
    const NONE: Self = Self { first: u32::MAX, size: 0 };

    #[inline]
    fn contains(self, other: Self) -> bool {
        other.first.wrapping_sub(self.first) < self.size
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Successor {
    pub block: Block,
    pub probability: f32,
}

/// Valid until a pass changes an edge. At `-O0` no loops are sought, and every frequency is 1.
#[derive(Default)]
pub struct Cfg {
    /// The blocks that can be reached. Each comes after its dominators, and after its predecessors
    /// but for those that close a cycle. A loop's blocks are contiguous, with the header first.
    pub order: Pool<Block>,
    pub nodes: Table<Block, Node>,
    /// A loop comes after the one that holds it.
    pub loops: Table<Loop, LoopData>,
    /// Frequencies and probabilities wait for [`Self::weigh`], since few passes want them.
    is_weighed: bool,
    successors: Pool<Successor>,
    predecessors: Pool<Block>,

    preorder: Vec<Block>,
    postorder: Vec<Block>,
    /// The parent of each block in the search, all in preorder numbers.
    parents: Vec<u32>,
    path: Vec<(Block, Run<Successor>)>,
    /// Where in `successors` each block was last listed.
    listed_at: Table<Block, u32>,
    dominators: dominators::Scratch,
    nesting: loops::Scratch,
    flow: frequency::Scratch,
}

impl Cfg {
    pub fn compute(&mut self, function: &Function) {
        let has_cycle = self.search(function);
        self.list_predecessors();
        self.find_dominators();
        self.find_loops(has_cycle && function.attributes.optimizes());
        self.is_weighed = false;
    }

    /// Estimates the frequencies, unless that has been done. No edge may have changed since `compute`.
    pub fn weigh(&mut self, function: &Function) {
        match function.attributes.optimizes() {
            _ if std::mem::replace(&mut self.is_weighed, true) => {}
            true => self.estimate_frequencies(function),
            false => self.nodes.iter_mut().for_each(|node| node.frequency = 1.0),
        }
    }

    /// The distinct predecessors that can be reached.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[self.nodes[block].predecessors]
    }

    /// The distinct successors.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Successor] {
        &self.successors[self.nodes[block].successors]
    }

    /// Whether a pass may redirect the edges of `block` one at a time. Each looks at them all, which
    /// for a huge switch is quadratic.
    pub fn has_few_successors(&self, block: Block) -> bool {
        self.nodes[block].successors.len() <= 1024
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].rank != u32::MAX
    }

    /// Whether every path to `b` passes `a`, in constant time. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.nodes[a].dominated.contains(self.nodes[b].dominated)
    }

    /// The place of a block in a preorder walk of the dominator tree. A block that dominates two
    /// others also dominates all whose numbers lie between theirs.
    #[inline]
    pub fn dominance_number(&self, block: Block) -> u32 {
        self.nodes[block].dominated.first
    }

    #[inline]
    pub fn dominates_number(&self, a: Block, first: u32) -> bool {
        self.nodes[a].dominated.contains(Subtree { first, size: 1 })
    }

    /// Whether `block` is the header of a loop.
    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        block != Block::ENTRY && self.loops[self.nodes[block].in_loop].header == block
    }

    #[inline]
    pub fn loop_contains(&self, outer: Loop, block: Block) -> bool {
        self.loops[outer].blocks.range().contains(&(self.nodes[block].rank as usize))
    }

    /// Numbers the blocks and lists their successors. Returns whether there is a cycle.
    fn search(&mut self, function: &Function) -> bool {
        let unreached = Node {
            rank: u32::MAX,
            idom: Block::NONE,
            in_loop: Loop::ROOT,
            frequency: 0.0,
            successors: Run::EMPTY,
            predecessors: Run::EMPTY,
            searched: Subtree::NONE,
            dominated: Subtree::NONE,
        };
        self.nodes.reset(function.blocks.len(), unreached);
        self.listed_at.reset(function.blocks.len(), u32::MAX);
        self.successors.clear();
        self.preorder.clear();
        self.postorder.clear();
        self.parents.clear();

        let mut has_cycle = false;
        self.enter(function, Block::ENTRY, 0);
        while let Some((block, unvisited)) = self.path.last_mut() {
            let (block, mut rest) = (*block, unvisited.range());
            // The last successor goes first, so that reverse postorder follows the source.
            let Some(at) = rest.next_back() else {
                let searched = &mut self.nodes[block].searched;
                searched.size = self.preorder.len() as u32 - searched.first;
                self.postorder.push(block);
                self.path.pop();
                continue;
            };
            *unvisited = Run::new(rest);
            let next = self.successors[at].block;
            match self.nodes[next].searched {
                Subtree { first: u32::MAX, .. } => {
                    self.enter(function, next, self.nodes[block].searched.first)
                }
                Subtree { size, .. } => has_cycle |= size == 0,
            }
        }
        has_cycle
    }

    fn enter(&mut self, function: &Function, block: Block, parent: u32) {
        let start = self.successors.len();
        function.for_each_successor(block, |to| {
            if !(start..self.successors.len()).contains(&(self.listed_at[to] as usize)) {
                self.listed_at[to] = self.successors.len() as u32;
                self.successors.push(Successor { block: to, probability: 1.0 });
            }
        });
        let node = &mut self.nodes[block];
        node.successors = self.successors.since(start);
        node.searched.first = self.preorder.len() as u32;
        self.preorder.push(block);
        self.parents.push(parent);
        self.path.push((block, node.successors));
    }

    fn list_predecessors(&mut self) {
        let counts = &mut self.listed_at;
        counts.fill(0);
        for successor in self.successors.iter() {
            counts[successor.block] += 1;
        }
        let mut end = 0;
        for &block in &self.preorder {
            end += counts[block] as usize;
            self.nodes[block].predecessors = Run::new(end - counts[block] as usize..end);
        }
        self.predecessors.clear();
        self.predecessors.resize(end, Block::NONE);
        for &block in &self.postorder {
            for successor in &self.successors[self.nodes[block].successors] {
                let to = successor.block;
                counts[to] -= 1;
                self.predecessors[self.nodes[to].predecessors][counts[to] as usize] = block;
            }
        }
    }
}

//! The function laid out on one line, so that a live range is a set of intervals.
//!
//! Each instruction has two positions: it reads at the even one and writes at the odd one. Each
//! block has two more at its end, where its edges read their moves.

use crate::machine::{Block, EdgeId, Function};
use crate::table::{Id, Table};

pub type Position = u32;

/// From `start` up to, and not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval {
    pub start: Position,
    pub end: Position,
}

impl Interval {
    pub const EMPTY: Self = Self { start: Position::MAX, end: 0 };

    #[inline]
    pub fn hull(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    #[inline]
    pub fn within(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// An edge, seen from its target.
#[derive(Clone, Copy)]
pub struct InEdge {
    /// The rank of the block that it leaves.
    pub from: u32,
    pub edge: EdgeId,
}

/// Blocks are known here by their rank in the function's order.
#[derive(Default)]
pub struct Positions {
    ranks: Table<Block, u32>,
    starts: Vec<Position>,
    /// The block of each pair of positions. Only [`Self::index_blocks`] fills it.
    ranks_at: Vec<u32>,
    first_in_edges: Vec<u32>,
    in_edges: Vec<InEdge>,
}

impl Positions {
    pub fn number(&mut self, function: &Function) {
        self.ranks.reset(function.blocks.len(), u32::MAX);
        self.starts.clear();
        self.ranks_at.clear();
        let mut position = 0;
        for (rank, &block) in function.order.iter().enumerate() {
            self.ranks[block] = rank as u32;
            self.starts.push(position);
            position += 2 * (function.blocks[block].insts.len() as u32 + 1);
        }
        self.starts.push(position);

        // A counting sort: each count becomes the end of its run, and is filled back to the start.
        let cursors = &mut self.first_in_edges;
        cursors.clear();
        cursors.resize(function.order.len() + 1, 0);
        for &block in &function.order {
            for edge in &function.edges[function.blocks[block].edges] {
                cursors[self.ranks[edge.to] as usize] += 1;
            }
        }
        let mut total = 0;
        for cursor in cursors.iter_mut() {
            total += *cursor;
            *cursor = total;
        }
        self.in_edges.clear();
        self.in_edges.resize(total as usize, InEdge { from: 0, edge: EdgeId::NONE });
        for (from, &block) in function.order.iter().enumerate().rev() {
            for at in function.blocks[block].edges.range() {
                let cursor = &mut cursors[self.ranks[function.edges[at].to] as usize];
                *cursor -= 1;
                self.in_edges[*cursor as usize] =
                    InEdge { from: from as u32, edge: EdgeId::new(at) };
            }
        }
    }

    #[inline]
    pub fn rank(&self, block: Block) -> usize {
        self.ranks[block] as usize
    }

    /// `None` for a block that was made after the numbering.
    pub fn start_of(&self, block: Block) -> Option<Position> {
        self.ranks.get(block.index()).map(|&rank| self.starts[rank as usize])
    }

    #[inline]
    pub fn span(&self, rank: usize) -> Interval {
        Interval { start: self.starts[rank], end: self.starts[rank + 1] }
    }

    /// Readies [`Self::rank_at`].
    pub fn index_blocks(&mut self) {
        self.ranks_at.resize(self.len() / 2 + 1, 0);
        self.starts[1..].iter().for_each(|&start| self.ranks_at[start as usize / 2] = 1);
        let mut rank = 0;
        for mark in &mut self.ranks_at {
            rank += *mark;
            *mark = rank;
        }
    }

    #[inline]
    pub fn rank_at(&self, position: Position) -> usize {
        self.ranks_at[position as usize / 2] as usize
    }

    /// The same, for a function that may have too few questions to be worth the index.
    #[inline]
    pub fn search_rank(&self, position: Position) -> usize {
        match self.ranks_at.get(position as usize / 2) {
            Some(&rank) => rank as usize,
            None => self.starts.partition_point(|&start| start <= position) - 1,
        }
    }

    pub fn len(&self) -> usize {
        self.starts.last().map_or(0, |&end| end as usize)
    }

    /// The edges into a block, ordered by the rank that they come from.
    #[inline]
    pub fn in_edges(&self, rank: usize) -> &[InEdge] {
        &self.in_edges[self.first_in_edges[rank] as usize..self.first_in_edges[rank + 1] as usize]
    }
}

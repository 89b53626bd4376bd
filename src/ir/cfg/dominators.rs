//! The dominator tree, by the Semi-NCA algorithm (Georgiadis, 2005).

use super::{Cfg, Subtree};
use crate::ir::Block;
use crate::table::Table;

/// One block, by preorder numbers.
#[derive(Clone, Copy)]
struct Vertex {
    /// Its ancestor in the forest of finished vertices, shortened as it is searched.
    ancestor: u32,
    /// The least semidominator on the way up to `ancestor`.
    least: u32,
    semidominator: u32,
    idom: u32,
    /// The size of its subtree of the dominator tree, and then the next number free within it.
    count: u32,
}

#[derive(Default)]
pub(super) struct Scratch {
    vertices: Vec<Vertex>,
    trail: Vec<u32>,
}

impl Scratch {
    /// The least semidominator among `start` and its ancestors that are numbered above `limit`.
    fn least_above(&mut self, start: u32, limit: u32) -> u32 {
        let mut top = start;
        while self.vertices[top as usize].ancestor > limit {
            self.trail.push(top);
            top = self.vertices[top as usize].ancestor;
        }
        let Vertex { ancestor, mut least, .. } = self.vertices[top as usize];
        while let Some(below) = self.trail.pop() {
            let vertex = &mut self.vertices[below as usize];
            least = least.min(vertex.least);
            (vertex.ancestor, vertex.least) = (ancestor, least);
        }
        least
    }
}

impl Cfg {
    /// Visits each block with each join of its dominance frontier (Cooper, Harvey and Kennedy, 2001),
    /// and returns how many such pairs there are. They can be quadratic, so it gives up past `most`.
    /// `last_joins` is scratch space.
    pub fn for_each_frontier(
        &self,
        most: usize,
        last_joins: &mut Table<Block, Block>,
        mut visit: impl FnMut(Block, Block),
    ) -> Option<usize> {
        last_joins.reset(self.nodes.len(), Block::NONE);
        let mut count = 0;
        for &join in self.order.iter() {
            for mut runner in self.predecessors(join).iter().copied() {
                while runner != self.nodes[join].idom && last_joins[runner] != join {
                    visit(runner, join);
                    (last_joins[runner], count) = (join, count + 1);
                    runner = self.nodes[runner].idom;
                }
            }
            if count > most {
                return None;
            }
        }
        Some(count)
    }

    pub(super) fn find_dominators(&mut self) {
        let scratch = &mut self.dominators;
        scratch.vertices.clear();
        scratch.vertices.extend(self.parents.iter().map(|&parent| Vertex {
            ancestor: parent,
            least: parent,
            semidominator: parent,
            idom: parent,
            count: 1,
        }));

        for number in (1..self.preorder.len()).rev() {
            let mut least = self.parents[number];
            for &from in &self.predecessors[self.nodes[self.preorder[number]].predecessors] {
                let from = self.nodes[from].searched.first;
                let finished = from > number as u32;
                least = least.min(if finished {
                    scratch.least_above(from, number as u32)
                } else {
                    from
                });
            }
            let vertex = &mut scratch.vertices[number];
            (vertex.least, vertex.semidominator) = (least, least);
        }

        let vertices = &mut scratch.vertices;
        for number in 1..vertices.len() {
            let Vertex { mut idom, semidominator, .. } = vertices[number];
            while idom > semidominator {
                idom = vertices[idom as usize].idom;
            }
            vertices[number].idom = idom;
        }

        for number in (1..vertices.len()).rev() {
            let Vertex { idom, count, .. } = vertices[number];
            vertices[idom as usize].count += count;
        }
        for (number, &block) in self.preorder.iter().enumerate() {
            let Vertex { idom, count: size, .. } = vertices[number];
            let mut first = 0;
            if number > 0 {
                self.nodes[block].idom = self.preorder[idom as usize];
                first = vertices[idom as usize].count;
                vertices[idom as usize].count += size;
            }
            vertices[number].count = first + 1;
            self.nodes[block].dominated = Subtree { first, size };
        }
    }
}

//! The nest of loops (Havlak, 1997), and an order of blocks that keeps each loop together.

use super::{Cfg, Loop, LoopData};
use crate::ir::Block;
use crate::table::{Run, Table};

#[derive(Clone, Copy)]
struct Member {
    /// Towards the header of the outermost loop found so far that holds it.
    leader: Block,
    /// The header of the innermost loop that holds it, apart from its own.
    header: Block,
    /// For a header, how many blocks its loop has; otherwise 0.
    size: u32,
    /// For a header, the blocks that jump into the middle of its loop, in `side_entries`.
    side_entries: Run<Block>,
}

#[derive(Default)]
pub(super) struct Scratch {
    members: Table<Block, Member>,
    side_entries: Vec<Block>,
    pending: Vec<Block>,
    /// The next free rank in each loop.
    cursors: Table<Loop, usize>,
}

impl Scratch {
    fn leader(&mut self, mut block: Block) -> Block {
        loop {
            let parent = self.members[block].leader;
            if parent == block {
                return block;
            }
            self.members[block].leader = self.members[parent].leader;
            block = self.members[block].leader;
        }
    }
}

impl Cfg {
    pub(super) fn find_loops(&mut self, has_cycle: bool) {
        let count = self.postorder.len();
        self.loops.clear();
        let blocks = Run::new(0..count);
        self.loops.add(LoopData { header: Block::ENTRY, parent: Loop::NONE, depth: 0, blocks });
        self.order.clear();
        self.order.extend(self.postorder.iter().rev());
        if !has_cycle {
            for (rank, &block) in self.order.iter().enumerate() {
                self.nodes[block].rank = rank as u32;
            }
            return;
        }

        let scratch = &mut self.nesting;
        scratch.side_entries.clear();
        scratch.members.clear();
        let alone =
            |leader| Member { leader, header: Block::NONE, size: 0, side_entries: Run::EMPTY };
        scratch.members.extend(self.nodes.ids().map(alone));
        for number in (0..count).rev() {
            self.gather_loop(self.preorder[number]);
        }
        self.order_by_loops();
    }

    /// Finds the loop that `header` heads, if any, by walking back from its latches.
    fn gather_loop(&mut self, header: Block) {
        let scratch = &mut self.nesting;
        let subtree = self.nodes[header].searched;
        let is_below = |block: Block| subtree.contains(self.nodes[block].searched);
        let entering = |block: Block| &self.predecessors[self.nodes[block].predecessors];
        scratch.pending.extend(entering(header).iter().filter(|&&from| is_below(from)));
        if scratch.pending.is_empty() {
            return;
        }

        let (mut size, first_side_entry) = (1, scratch.side_entries.len());
        while let Some(block) = scratch.pending.pop() {
            if !is_below(block) {
                // Handing these outwards could be quadratic. To lose one only makes a loop smaller.
                if scratch.side_entries.len() < 8 * self.preorder.len() {
                    scratch.side_entries.push(block);
                }
                continue;
            }
            let block = scratch.leader(block);
            if block != header {
                let member = &mut scratch.members[block];
                (member.leader, member.header) = (header, header);
                size += member.size.max(1);
                scratch.pending.extend(entering(block));
                scratch.pending.extend(&scratch.side_entries[member.side_entries.range()]);
            }
        }
        let member = &mut scratch.members[header];
        member.size = size;
        member.side_entries = Run::new(first_side_entry..scratch.side_entries.len());
    }

    /// Reverse postorder, with each loop gathered at its header.
    fn order_by_loops(&mut self) {
        let Scratch { members, cursors, .. } = &mut self.nesting;
        cursors.reset(1, 0);
        for &block in self.postorder.iter().rev() {
            let Member { header, size, .. } = members[block];
            let mut in_loop =
                if header == Block::NONE { Loop::ROOT } else { self.nodes[header].in_loop };
            let rank = cursors[in_loop];
            cursors[in_loop] += size.max(1) as usize;
            if size > 0 {
                let (parent, depth) = (in_loop, self.loops[in_loop].depth + 1);
                let blocks = Run::new(rank..rank + size as usize);
                in_loop = self.loops.add(LoopData { header: block, parent, depth, blocks });
                cursors.push(rank + 1);
            }
            self.order[rank] = block;
            (self.nodes[block].rank, self.nodes[block].in_loop) = (rank as u32, in_loop);
        }
    }
}

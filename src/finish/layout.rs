//! Orders the blocks so that the hottest edges fall through (Pettis and Hansen, 1990).
//!
//! A jump that does not fall through costs a whole instruction, where a conditional branch is
//! there either way. Jumps therefore join chains first, which also rotates loops: the edge left to
//! close the cycle is a conditional one.
//!
//! Thumb's short branches reach only a little way, and `cbz` only forward. So when size is the goal,
//! nearness in the given order takes the place of heat.

use super::Context;
use super::flow::ENTRY;
use crate::ir::Goal;
use crate::machine::{Block, Function, Taken};
use crate::table::{Ranked, Table};

/// A chain whose hottest block runs less often than this goes to the end of the function.
const COLD: f32 = 1.0 / 48.0;
/// How much more it gains to let a jump fall through than one side of a conditional branch.
const JUMP_WEIGHT: f32 = 2.5;
/// Of two edges that are as hot, the backward one is left to close the loop.
const BACK_EDGE_WEIGHT: f32 = 0.9;

#[derive(Clone, Copy)]
struct Link {
    next: Block,
    has_previous: bool,
    /// For a block at either end of a chain, the block at the other.
    far_end: Block,
    rank: u32,
}

#[derive(Default)]
pub struct Scratch {
    links: Table<Block, Link>,
    /// The two ends of each edge that could fall through.
    candidates: Vec<(Block, Block)>,
    heaviest_first: Vec<Ranked>,
    /// Coldness, rank and first block.
    chains: Vec<(bool, u32, Block)>,
}

pub fn lay_out(context: &mut Context, function: &mut Function) {
    let Scratch { links, candidates, heaviest_first, chains } = &mut context.layout;
    if function.order.len() < 3 {
        return;
    }
    let for_size = function.attributes.goal != Goal::Speed && function.attributes.target.is_thumb();
    links.clear();
    links.extend(function.blocks.ids().map(|far_end| Link {
        next: Block::NONE,
        has_previous: false,
        far_end,
        rank: 0,
    }));
    for (rank, &block) in function.order.iter().enumerate() {
        links[block].rank = rank as u32;
    }
    candidates.clear();
    heaviest_first.clear();
    for &block in &function.order {
        let edges = &function.edges[function.blocks[block].edges];
        // Only the last two edges can fall through.
        let last_two = edges.iter().rev().take(2);
        let count = last_two.take_while(|edge| edge.taken != Taken::ByInstruction).count();
        let is_jump = count == 1;
        let ends = &edges[edges.len() - count..];
        // Of two sides that are as hot, the one that comes first in the source falls through.
        let first = usize::from(count == 2 && ends[1].to < ends[0].to);
        for edge in (0..count).map(|at| &ends[at ^ first]) {
            let is_backward = links[edge.to].rank <= links[block].rank;
            let weight = match (for_size, is_jump, is_backward) {
                (false, ..) => {
                    let boost = if is_jump { JUMP_WEIGHT } else { 1.0 };
                    edge.frequency * boost * if is_backward { BACK_EDGE_WEIGHT } else { 1.0 }
                }
                (true, true, true) => 1.0,
                (true, false, true) => continue,
                (true, _, false) => {
                    let nearness = 1.0 / (links[edge.to].rank - links[block].rank) as f32;
                    nearness + if is_jump { 1.0 } else { 0.0 }
                }
            };
            heaviest_first.push(Ranked::by_weight(weight, candidates.len()));
            candidates.push((block, edge.to));
        }
    }
    heaviest_first.sort_unstable();
    for (from, to) in heaviest_first.iter().map(|ranked| candidates[ranked.index()]) {
        if (links[from].next == Block::NONE) & !links[to].has_previous & (links[from].far_end != to)
        {
            let (first, last) = (links[from].far_end, links[to].far_end);
            (links[from].next, links[to].has_previous) = (to, true);
            (links[first].far_end, links[last].far_end) = (last, first);
        }
    }

    let chain = |first: Block| {
        std::iter::successors(Some(first), |&block| {
            Some(links[block].next).filter(|&next| next != Block::NONE)
        })
    };
    chains.clear();
    for &first in function.order.iter().filter(|&&block| !links[block].has_previous) {
        let is_cold =
            first != ENTRY && chain(first).all(|block| function.blocks[block].frequency < COLD);
        let least_rank = || chain(first).map(|block| links[block].rank).min();
        let rank = for_size.then(least_rank).flatten().unwrap_or(links[first].rank);
        chains.push((is_cold && !for_size, rank, first));
    }
    chains.sort_unstable();
    function.order.clear();
    function.order.extend(chains.iter().flat_map(|&(_, _, first)| chain(first)));
}

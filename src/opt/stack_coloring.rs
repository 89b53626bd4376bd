//! Gives slots whose lifetimes never meet the same memory.
//!
//! A slot is live from its start markers on, along every path, up to an end marker. Slots are
//! compared by the hull of that in the order of the blocks.

use crate::ir::{Block, Cfg, Function, Inst, Slot};
use crate::table::Table;

/// Blocks that may be visited for each one that there is.
const BUDGET: usize = 32;
/// How many shared slots are tried for each slot.
const MAX_TRIES: usize = 64;

/// The rank of a block, and an index in its body.
type Point = (u32, u32);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Marker {
    slot: Slot,
    at: Point,
    starts: bool,
}

#[derive(Default)]
pub struct Context {
    markers: Vec<Marker>,
    lives: Vec<(Point, Point, Slot)>,
    visited: Table<Block, Slot>,
    pending: Vec<Block>,
    /// The slots that others move into, each with the point where it falls free.
    hosts: Vec<(Point, Slot)>,
    host_of: Table<Slot, Slot>,
}

pub fn color_stack(context: &mut Context, function: &mut Function, cfg: &Cfg) {
    if function.slots.len() < 2
        || function.attributes.calls_returns_twice
        || !context.find_lives(function, cfg)
    {
        return;
    }
    let Context { lives, hosts, host_of, .. } = context;
    lives.sort_unstable();
    hosts.clear();
    host_of.clear();
    host_of.extend(function.slots.ids());
    for &(start, end, slot) in lives.iter() {
        let guest = function.slots[slot];
        let free = hosts.iter_mut().rev().take(MAX_TRIES).filter(|host| host.0 < start);
        let Some(host) = free.min_by_key(|host| function.slots[host.1].size.abs_diff(guest.size))
        else {
            hosts.push((end, slot));
            continue;
        };
        (host.0, host_of[slot]) = (end, host.1);
        let shared = &mut function.slots[host.1];
        (shared.size, shared.align) = (shared.size.max(guest.size), shared.align.max(guest.align));
        function.slots[slot].size = 0;
    }
    for inst in function.insts.iter_mut() {
        if let Inst::SlotAddress { slot, .. } | Inst::Lifetime { slot, .. } = inst {
            *slot = host_of[*slot];
        }
    }
}

impl Context {
    /// Returns whether there are two to compare.
    fn find_lives(&mut self, function: &Function, cfg: &Cfg) -> bool {
        self.markers.clear();
        for (rank, &block) in cfg.order.iter().enumerate() {
            for (index, &value) in function.body(block).iter().enumerate() {
                if let Inst::Lifetime { starts, slot } = function[value] {
                    self.markers.push(Marker { slot, at: (rank as u32, index as u32), starts });
                }
            }
        }
        self.markers.sort_unstable();
        self.lives.clear();
        self.visited.reset(function.blocks.len(), Slot::NONE);
        let mut budget = BUDGET * cfg.order.len();
        for markers in
            self.markers.chunk_by(|a, b| a.slot == b.slot).filter(|markers| markers[0].starts)
        {
            let slot = markers[0].slot;
            let (mut first, mut last) = (markers[0].at, markers[markers.len() - 1].at);
            let mut flow_out = |pending: &mut Vec<Block>, rank: u32| {
                last = last.max((rank, u32::MAX));
                pending.extend(cfg.successors(cfg.order[rank as usize]).iter().map(|to| to.block));
            };
            for in_block in markers
                .chunk_by(|a, b| a.at.0 == b.at.0)
                .filter(|in_block| in_block[in_block.len() - 1].starts)
            {
                flow_out(&mut self.pending, in_block[0].at.0);
            }
            while let Some(block) = self.pending.pop() {
                budget = budget.saturating_sub(1);
                let rank = cfg.nodes[block].rank;
                if budget > 0 && std::mem::replace(&mut self.visited[block], slot) != slot {
                    first = first.min((rank, 0));
                    if markers.binary_search_by_key(&rank, |marker| marker.at.0).is_err() {
                        flow_out(&mut self.pending, rank);
                    }
                }
            }
            if budget == 0 {
                break;
            }
            self.lives.push((first, last, slot));
        }
        self.lives.len() > 1
    }
}

//! Stack colouring: gives slots whose lifetimes never meet the same memory.
//!
//! A slot is live from its start markers on, along every path, up to an end marker. That makes a set
//! of intervals in the order of the blocks. The largest slots go first, and each other one moves into
//! the first of those whose intervals it misses.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::ir::{Block, Cfg, Function, Inst, Slot, SlotClass, StackProtection};
use crate::opt::Context;
use crate::table::Table;

/// Blocks that may be visited, and intervals that may be compared, for each block and each marker.
const BUDGET: usize = 64;

/// The rank of a block, and an index in its body.
type Position = (u32, u32);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Marker {
    slot: Slot,
    at: Position,
    starts: bool,
}

#[derive(Default)]
pub struct Scratch {
    markers: Vec<Marker>,
    intervals: Vec<Range<Position>>,
    /// Each slot whose lifetime is known, with its share of `intervals`.
    lifetimes: Vec<(Slot, Range<usize>)>,
    visited: Table<Block, Slot>,
    pending: Vec<Block>,
    /// The slots that others may move into.
    hosts: Vec<Slot>,
    host_of: Table<Slot, Slot>,
    budget: usize,
}

pub fn color_stack(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let scratch = &mut context.stack_coloring;
    if function.slots.len() < 2 || function.attributes.calls_returns_twice {
        return false;
    }
    scratch.find_lifetimes(function, cfg);
    if scratch.lifetimes.len() > 1 {
        scratch.choose_hosts(function);
        if let Some(debug) = &mut function.debug {
            debug.move_slots(|slot| scratch.host_of[slot]);
        }
        for inst in function.insts.iter_mut() {
            if let Inst::SlotAddress { slot, .. } | Inst::Lifetime { slot, .. } = inst {
                *slot = scratch.host_of[*slot];
            }
        }
    }
    false
}

impl Scratch {
    fn find_lifetimes(&mut self, function: &Function, cfg: &Cfg) {
        let mut markers = std::mem::take(&mut self.markers);
        markers.clear();
        for (rank, &block) in (0..).zip(cfg.order.iter()) {
            for (index, &value) in (0..).zip(function.body(block)) {
                if let Inst::Lifetime { starts, slot } = function[value] {
                    markers.push(Marker { slot, at: (rank, index), starts });
                }
            }
        }
        markers.sort_unstable();
        self.intervals.clear();
        self.lifetimes.clear();
        self.visited.reset(function.blocks.len(), Slot::NONE);
        self.budget = BUDGET * (cfg.order.len() + markers.len());
        for own in markers.chunk_by(|a, b| a.slot == b.slot).filter(|own| own[0].starts) {
            let first = self.intervals.len();
            if !self.trace_lifetime(cfg, own) {
                break;
            }
            self.join_intervals(first);
            self.lifetimes.push((own[0].slot, first..self.intervals.len()));
        }
        self.markers = markers;
    }

    /// Adds the intervals of one slot, unless the budget runs out.
    fn trace_lifetime(&mut self, cfg: &Cfg, markers: &[Marker]) -> bool {
        self.pending.clear();
        for marker in markers.iter().filter(|marker| marker.starts) {
            self.add_interval(cfg, markers, marker.at, (marker.at.0, marker.at.1 + 1));
        }
        while let Some(block) = self.pending.pop() {
            if self.budget == 0 {
                return false;
            }
            self.budget -= 1;
            if std::mem::replace(&mut self.visited[block], markers[0].slot) != markers[0].slot {
                let start = (cfg.nodes[block].rank, 0);
                self.add_interval(cfg, markers, start, start);
            }
        }
        true
    }

    /// Makes one of each run of intervals that touch, among those from `first` on.
    fn join_intervals(&mut self, first: usize) {
        self.intervals[first..]
            .sort_unstable_by_key(|it| u64::from(it.start.0) << 32 | u64::from(it.start.1));
        let mut end = first;
        for at in first..self.intervals.len() {
            let next = self.intervals[at].clone();
            match self.intervals[first..end].last_mut() {
                Some(last) if next.start <= last.end => last.end = last.end.max(next.end),
                _ => (self.intervals[end], end) = (next, end + 1),
            }
        }
        self.intervals.truncate(end);
    }

    /// The slot is live from `start` up to its first marker from `next` on, or else out of the block.
    fn add_interval(&mut self, cfg: &Cfg, markers: &[Marker], start: Position, next: Position) {
        let rank = start.0;
        let marker = markers.get(markers.partition_point(|marker| marker.at < next));
        let end = marker.map(|marker| marker.at).filter(|at| at.0 == rank);
        if end.is_none() {
            self.pending.extend(cfg.successors(cfg.order[rank as usize]).iter().map(|to| to.block));
        }
        self.intervals
            .extend(Some(start..end.unwrap_or((rank + 1, 0))).filter(|it| !it.is_empty()));
    }

    fn choose_hosts(&mut self, function: &mut Function) {
        let is_protected = function.attributes.stack_protection != StackProtection::None;
        let kind = |class: SlotClass| is_protected.then_some(class);
        self.lifetimes.sort_by_key(|&(slot, _)| std::cmp::Reverse(function.slots[slot].size));
        self.hosts.clear();
        self.host_of.clear();
        self.host_of.extend(function.slots.ids());
        // The end of each interval in which a host is taken, by its start.
        let mut taken = BTreeMap::<(Slot, Position), Position>::new();
        for (slot, own) in &self.lifetimes {
            let (guest, intervals) = (function.slots[*slot], &self.intervals[own.clone()]);
            let mut is_free = |host: Slot, interval: &Range<Position>| {
                self.budget = self.budget.saturating_sub(1);
                let before = taken.range((host, (0, 0))..(host, interval.end)).next_back();
                self.budget > 0 && before.is_none_or(|(_, &end)| end <= interval.start)
            };
            let suits = |&host: &Slot| {
                kind(function.slots[host].class) == kind(guest.class)
                    && intervals.iter().all(|it| is_free(host, it))
            };
            let host = self.hosts.iter().take(BUDGET).copied().find(suits).unwrap_or(*slot);
            taken.extend(intervals.iter().map(|interval| ((host, interval.start), interval.end)));
            if host == *slot {
                self.hosts.push(host);
            } else {
                self.host_of[*slot] = host;
                function.slots[host].align = function.slots[host].align.max(guest.align);
                function.free_slot(*slot);
            }
        }
    }
}

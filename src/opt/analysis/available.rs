//! The contents of memory that earlier loads and stores have shown.
//!
//! Each access is remembered under its address. When a later load finds one that dominates it, the
//! writes on the paths between the two are asked whether they may have changed that memory. So a
//! load with nothing to gain costs one look-up.

use crate::ir::{Block, Cfg, Function, Value};
use crate::opt::analysis::alias::{AliasQuery, Aliases, Location, Object};
use crate::table::Table;

/// How many accesses with one hash are looked at.
const MAX_CANDIDATES: usize = 8;
/// How many blocks and writes are looked at between two accesses.
const MAX_STEPS: usize = 160;
const NO_RECORD: u32 = u32::MAX;

/// A place in a block, counted in the instructions that may write memory.
#[derive(Clone, Copy)]
pub struct Moment {
    pub block: Block,
    pub writes_before: usize,
}

/// That `location` held `contents` at `moment`.
#[derive(Clone, Copy)]
pub struct Record {
    pub location: Location,
    pub contents: Value,
    moment: Moment,
    earlier: u32,
    /// The first of the bucket's latest records with these contents. It is likely to dominate more than they do.
    origin: u32,
}

#[derive(Default)]
pub struct AvailableLoads {
    latest: Vec<u32>,
    records: Vec<Record>,
    /// The search that last came to each block.
    visited: Table<Block, u32>,
    search: u32,
    pending: Vec<Block>,
}

impl AvailableLoads {
    pub fn reset(&mut self, function: &Function) {
        self.latest.clear();
        self.latest.resize((function.insts.len() / 2).next_power_of_two(), NO_RECORD);
        self.records.clear();
        self.visited.reset(function.blocks.len(), 0);
        self.search = 0;
    }

    #[inline]
    fn bucket(&self, location: &Location) -> usize {
        let base = match (location.base, location.object) {
            (Value::NONE, Object::Slot(slot)) => !slot.0,
            (Value::NONE, Object::Global(symbol)) => symbol.0 ^ 0x5555_5555,
            (base, _) => base.0,
        };
        // Which accesses share a bucket can change the code, so this must be the same on every host.
        let mixed = base
            .wrapping_mul(0x9e37_79b1)
            .wrapping_add(location.offset as u32)
            .wrapping_mul(0x85eb_ca6b);
        (mixed >> 8) as usize & (self.latest.len() - 1)
    }

    #[inline]
    pub fn remember(&mut self, location: Location, contents: Value, moment: Moment) {
        let (bucket, at) = (self.bucket(&location), self.records.len() as u32);
        let earlier = std::mem::replace(&mut self.latest[bucket], at);
        let repeated = self.records.get(earlier as usize).filter(|it| it.contents == contents);
        let origin = repeated.map_or(at, |record| record.origin);
        self.records.push(Record { location, contents, moment, earlier, origin });
    }

    /// An access that starts where `location` does and covers it, and whose contents are there `now`.
    #[inline]
    pub fn find(
        &mut self,
        (aliases, query): (&Aliases, AliasQuery),
        cfg: &Cfg,
        location: &Location,
        now: Moment,
    ) -> Option<Record> {
        let record = |at: u32| self.records.get(at as usize);
        let is_candidate = |record: &&Record| {
            record.location.offset == location.offset
                && record.location.covers(location)
                && cfg.dominates(record.moment.block, now.block)
        };
        let latest = record(self.latest[self.bucket(location)]);
        let chain = std::iter::successors(latest, |later| record(later.earlier));
        let origin = || record(latest?.origin).filter(is_candidate);
        let candidate = *chain.take(MAX_CANDIDATES).find(is_candidate).or_else(origin)?;
        let holds = query.is_constant(location.object)
            || self.is_unchanged((aliases, query), cfg, location, candidate.moment, now);
        holds.then_some(candidate)
    }

    fn is_unchanged(
        &mut self,
        (aliases, query): (&Aliases, AliasQuery),
        cfg: &Cfg,
        location: &Location,
        then: Moment,
        now: Moment,
    ) -> bool {
        let mut steps = 0;
        let mut leave_alone = |writes: &[Value]| {
            steps += 1 + writes.len();
            steps <= MAX_STEPS && !writes.iter().any(|&writer| query.may_write(writer, location))
        };
        let before_now = &aliases.writes_in(now.block)[..now.writes_before];
        if then.block == now.block {
            return leave_alone(&before_now[then.writes_before..]);
        }
        let after_then = &aliases.writes_in(then.block)[then.writes_before..];
        if !leave_alone(before_now) || !leave_alone(after_then) {
            return false;
        }

        self.search += 1;
        self.visited[then.block] = self.search;
        self.pending.clear();
        self.pending.push(now.block);
        while let Some(block) = self.pending.pop() {
            if cfg.predecessors(block).len() > MAX_STEPS {
                return false;
            }
            for &from in cfg.predecessors(block) {
                if std::mem::replace(&mut self.visited[from], self.search) != self.search {
                    if !leave_alone(aliases.writes_in(from)) {
                        return false;
                    }
                    self.pending.push(from);
                }
            }
        }
        true
    }
}

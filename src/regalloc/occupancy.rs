//! A set of registers for each position.
//!
//! The union over an interval answers for every register at once. Core sets are taken a whole
//! chunk at a time, under a mask, so most intervals cost a few vector instructions and no loop.

use super::positions::{Interval, Position};
use crate::machine::{RegKind, RegSet};

const LANES: usize = 16;
type Chunk = [u16; LANES];

/// For each length, the mask of that many first lanes.
const PREFIXES: [Chunk; LANES + 1] = {
    let (mut masks, mut length) = ([[0; LANES]; LANES + 1], 1);
    while length <= LANES {
        masks[length] = masks[length - 1];
        masks[length][length - 1] = u16::MAX;
        length += 1;
    }
    masks
};

#[derive(Default)]
pub struct Occupancy {
    /// With a spare chunk at the end.
    core: Vec<u16>,
    /// Empty in a function that has no VFP variables.
    vfp: Vec<u64>,
}

/// Visits the start of each chunk of `spans`, with the mask of its lanes that lie in them.
#[inline(always)]
fn for_each_chunk(spans: &[Interval], mut visit: impl FnMut(usize, &Chunk)) {
    for span in spans {
        let (mut start, end) = (span.start as usize, span.end as usize);
        while start < end {
            visit(start, &PREFIXES[LANES.min(end - start)]);
            start += LANES;
        }
    }
}

impl Occupancy {
    pub fn reset(&mut self, positions: usize, with_vfp: bool) {
        self.core.clear();
        self.core.resize(positions + LANES, 0);
        self.vfp.clear();
        self.vfp.resize(if with_vfp { positions } else { 0 }, 0);
    }

    #[inline]
    pub fn at(&self, position: Position) -> RegSet {
        let at = position as usize;
        RegSet { core: self.core[at], vfp: self.vfp.get(at).copied().unwrap_or(0) }
    }

    /// What is occupied anywhere in `spans`, of the bank that holds `kind`.
    #[inline(always)]
    pub fn union(&self, spans: &[Interval], kind: RegKind) -> RegSet {
        if kind == RegKind::Core {
            return RegSet::core(self.core_union(spans));
        }
        let sets = spans.iter().map(|span| &self.vfp[span.range()]);
        RegSet { core: 0, vfp: sets.flatten().fold(0, |all, set| all | set) }
    }

    #[inline(never)]
    fn core_union(&self, spans: &[Interval]) -> u16 {
        let mut all: Chunk = [0; LANES];
        for_each_chunk(spans, |start, mask| {
            let sets = &self.core[start..start + LANES];
            (0..LANES).for_each(|lane| all[lane] |= sets[lane] & mask[lane]);
        });
        all.into_iter().fold(0, |all, set| all | set)
    }

    #[inline]
    pub fn add_at(&mut self, position: Position, regs: RegSet) {
        self.core[position as usize] |= regs.core;
        if let Some(set) = self.vfp.get_mut(position as usize) {
            *set |= regs.vfp;
        }
    }

    #[inline(never)]
    pub fn add(&mut self, spans: &[Interval], regs: RegSet) {
        if regs.core != 0 {
            for_each_chunk(spans, |start, mask| {
                let sets = &mut self.core[start..start + LANES];
                let more: Chunk = std::array::from_fn(|lane| sets[lane] | regs.core & mask[lane]);
                sets.copy_from_slice(&more);
            });
        }
        if regs.vfp != 0 && !self.vfp.is_empty() {
            for span in spans {
                self.vfp[span.range()].iter_mut().for_each(|set| *set |= regs.vfp);
            }
        }
    }
}

//! A set of registers for each position.
//!
//! The union over an interval answers for every register at once. Core sets are taken a whole
//! chunk at a time, under a mask, so most intervals cost a few vector instructions and no loop.

use std::ops::Range;

use super::positions::{Interval, Position};
use crate::machine::{RegKind, RegSet};

const LANES: usize = 16;
/// The most positions of an interval that takes one step.
pub const BRIEF: usize = LANES;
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
    vfp: Vec<RegSet>,
}

/// An interval as the whole chunks that it starts with, and the [brief](BRIEF) rest.
#[inline(always)]
fn cut(span: Interval) -> (Range<usize>, Interval) {
    let whole = span.range().len().saturating_sub(1) / LANES * LANES;
    let rest = Interval { start: span.start + whole as Position, ..span };
    (span.start as usize..rest.start as usize, rest)
}

#[inline(always)]
fn gather(all: &mut Chunk, sets: &[u16], mask: &Chunk) {
    for lane in 0..LANES {
        all[lane] |= sets[lane] & mask[lane];
    }
}

impl Occupancy {
    pub fn reset(&mut self, positions: usize, with_vfp: bool) {
        self.core.clear();
        self.core.resize(positions + LANES, 0);
        self.vfp.clear();
        self.vfp.resize(if with_vfp { positions } else { 0 }, RegSet::EMPTY);
    }

    #[inline]
    pub fn at(&self, position: Position) -> RegSet {
        let at = position as usize;
        RegSet::core(self.core[at]) | self.vfp.get(at).copied().unwrap_or_default()
    }

    /// What is occupied anywhere in `spans`, of the bank that holds `kind`.
    #[inline(always)]
    pub fn union(&self, spans: &[Interval], kind: RegKind) -> RegSet {
        if kind == RegKind::Core {
            return RegSet::core(self.core_union(spans));
        }
        let sets = spans.iter().map(|span| &self.vfp[span.range()]);
        sets.flatten().fold(RegSet::EMPTY, |all, &set| all | set)
    }

    #[inline(never)]
    fn core_union(&self, spans: &[Interval]) -> u16 {
        let mut all: Chunk = [0; LANES];
        for &span in spans {
            let (whole, rest) = cut(span);
            for sets in self.core[whole].as_chunks::<LANES>().0 {
                gather(&mut all, sets, &PREFIXES[LANES]);
            }
            self.gather_brief(&mut all, rest);
        }
        all.into_iter().fold(0, |all, set| all | set)
    }

    /// The core registers that are occupied in a [brief](BRIEF) interval.
    #[inline(always)]
    pub fn brief_union(&self, span: Interval) -> RegSet {
        let mut all: Chunk = [0; LANES];
        self.gather_brief(&mut all, span);
        RegSet::core(all.into_iter().fold(0, |all, set| all | set))
    }

    #[inline(always)]
    fn gather_brief(&self, all: &mut Chunk, span: Interval) {
        let sets = &self.core[span.start as usize..][..LANES];
        gather(all, sets, &PREFIXES[span.range().len()]);
    }

    /// Takes only core registers.
    #[inline(always)]
    pub fn add_brief(&mut self, span: Interval, regs: RegSet) {
        let sets = &mut self.core[span.start as usize..][..LANES];
        let mut more = PREFIXES[span.range().len()];
        for lane in 0..LANES {
            more[lane] = more[lane] & regs.core_mask() | sets[lane];
        }
        sets.copy_from_slice(&more);
    }

    #[inline]
    pub fn add_at(&mut self, position: Position, regs: RegSet) {
        self.core[position as usize] |= regs.core_mask();
        if let Some(set) = self.vfp.get_mut(position as usize) {
            *set |= regs & RegSet::VFP;
        }
    }

    #[inline(never)]
    pub fn add(&mut self, spans: &[Interval], regs: RegSet) {
        if regs.core_mask() != 0 {
            for &span in spans {
                let (whole, rest) = cut(span);
                for sets in self.core[whole].as_chunks_mut::<LANES>().0 {
                    *sets = sets.map(|set| set | regs.core_mask());
                }
                self.add_brief(rest, regs);
            }
        }
        if regs.has_vfp() && !self.vfp.is_empty() {
            for span in spans {
                self.vfp[span.range()].iter_mut().for_each(|set| *set |= regs & RegSet::VFP);
            }
        }
    }
}

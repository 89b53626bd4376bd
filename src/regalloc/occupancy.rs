//! A set of registers for each position.
//!
//! The union over an interval answers for every register at once, eight positions to an instruction
//! of the host.

use super::positions::{Interval, Position};
use crate::machine::{RegKind, RegSet};

#[derive(Default)]
pub struct Occupancy {
    core: Vec<u16>,
    /// Empty in a function that has no VFP variables.
    vfp: Vec<u64>,
}

impl Occupancy {
    pub fn reset(&mut self, positions: usize, with_vfp: bool) {
        self.core.clear();
        self.core.resize(positions, 0);
        self.vfp.clear();
        self.vfp.resize(if with_vfp { positions } else { 0 }, 0);
    }

    #[inline]
    pub fn at(&self, position: Position) -> RegSet {
        let at = position as usize;
        RegSet { core: self.core[at], vfp: self.vfp.get(at).copied().unwrap_or(0) }
    }

    /// What is occupied anywhere in `spans`, of the bank that holds `kind`.
    #[inline]
    pub fn union(&self, spans: &[Interval], kind: RegKind) -> RegSet {
        let mut all = RegSet::EMPTY;
        for span in spans {
            if kind == RegKind::Core {
                all.core = self.core[span.range()].iter().fold(all.core, |all, set| all | set);
            } else {
                all.vfp = self.vfp[span.range()].iter().fold(all.vfp, |all, set| all | set);
            }
        }
        all
    }

    #[inline]
    pub fn add(&mut self, spans: &[Interval], regs: RegSet) {
        for span in spans {
            if regs.core != 0 {
                self.core[span.range()].iter_mut().for_each(|set| *set |= regs.core);
            }
            if regs.vfp != 0 && !self.vfp.is_empty() {
                self.vfp[span.range()].iter_mut().for_each(|set| *set |= regs.vfp);
            }
        }
    }
}

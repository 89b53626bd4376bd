//! Which register to take when several are free.

use std::hint::select_unpredictable;

use crate::ir::Goal;
use crate::machine::{Class, Function, PReg, RegKind, RegSet};

pub const ARGUMENTS: RegSet = RegSet::core(0x000f);

#[derive(Clone, Copy)]
pub struct AllocationOrder {
    allocatable: RegSet,
    /// The registers that cost nothing more: those that need no saving, or are saved already.
    pub paid_for: RegSet,
    is_thumb: bool,
    /// A low register is worth saving to keep a variable out of a high one.
    pub prefers_low: bool,
    /// The core registers that any instruction can use.
    pub general: Class,
}

impl AllocationOrder {
    pub fn new(function: &Function) -> Self {
        let mut paid_for = RegSet::CALLER_SAVED;
        if !function.needs.makes_calls {
            paid_for &= !PReg::LR.units();
        }
        Self {
            allocatable: function.allocatable(),
            paid_for,
            is_thumb: function.attributes.target.is_thumb(),
            prefers_low: function.attributes.target.is_thumb2()
                && function.attributes.optimizes()
                && function.attributes.goal != Goal::Speed,
            general: if function.attributes.target.is_thumb1() {
                Class::CoreLow
            } else {
                Class::Core
            },
        }
    }

    #[inline]
    pub fn allowed(&self, class: Class) -> RegSet {
        self.allocatable & class.units()
    }

    /// The best register of `kind` among `free`.
    #[inline(always)]
    pub fn pick(&self, free: RegSet, kind: RegKind) -> Option<PReg> {
        let paid_for = free & self.paid_for;
        if kind != RegKind::Core {
            // The upper bank goes first, since single precision cannot use it.
            let tiers =
                [paid_for & RegSet::UPPER_VFP, paid_for & RegSet::CALLER_SAVED, paid_for, free];
            return first_tier(tiers, kind).first(kind);
        }
        // Thumb's 16-bit forms reach only the low registers. A function that saves any register
        // does well to save `lr`, and return by `pop`.
        let middle = match self.is_thumb {
            true if self.prefers_low => [paid_for & RegSet::LOW, free & RegSet::LOW, paid_for],
            true => [paid_for & RegSet::LOW, paid_for, free & RegSet::LOW],
            false => [paid_for & RegSet::CALLER_SAVED, paid_for, paid_for],
        };
        let tiers = [middle[0], middle[1], middle[2], free & PReg::LR.units(), free];
        first_tier(tiers, kind).first(kind)
    }
}

/// The first of `tiers` that has a register of `kind`, if any has.
#[inline(always)]
pub fn first_tier<const N: usize>(tiers: [RegSet; N], kind: RegKind) -> RegSet {
    if kind != RegKind::Core {
        return tiers.into_iter().find(|tier| tier.first(kind).is_some()).unwrap_or_default();
    }
    let prefer = |later, tier: RegSet| select_unpredictable(tier.core_mask() != 0, tier, later);
    tiers.into_iter().rev().fold(RegSet::EMPTY, prefer) & kind.bank()
}

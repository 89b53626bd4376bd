//! Which register to take when several are free.

use crate::machine::{Class, Function, PReg, RegKind, RegSet};

const LOW: RegSet = RegSet::core(0x00ff);
pub const ARGUMENTS: RegSet = RegSet::core(0x000f);
const UPPER_VFP: RegSet = RegSet { core: 0, vfp: !0xffff_ffff };

#[derive(Clone, Copy)]
pub struct Preference {
    allocatable: RegSet,
    /// The registers that cost nothing more: those that need no saving, or are saved already.
    pub gratis: RegSet,
    is_thumb: bool,
}

impl Preference {
    pub fn new(function: &Function) -> Self {
        let mut gratis = RegSet::CALLER_SAVED;
        if !function.needs.makes_calls {
            gratis &= !PReg::LR.units();
        }
        Self {
            allocatable: function.allocatable(),
            gratis,
            is_thumb: function.attributes.target.is_thumb(),
        }
    }

    #[inline]
    pub fn allowed(&self, class: Class) -> RegSet {
        self.allocatable & class.units()
    }

    /// The best register of `kind` among `free`.
    #[inline]
    pub fn pick(&self, free: RegSet, kind: RegKind) -> Option<PReg> {
        let gratis = free & self.gratis;
        if kind != RegKind::Core {
            // The upper bank goes first, since single precision cannot use it.
            let tiers = [gratis & UPPER_VFP, gratis & RegSet::CALLER_SAVED, gratis, free];
            return tiers.into_iter().find_map(|tier| tier.first(kind));
        }
        if let Some(reg) = (gratis & ARGUMENTS).first(kind) {
            return Some(reg);
        }
        // Thumb's 16-bit forms reach only the low registers. A function that saves any register
        // does well to save `lr`, and return by `pop`.
        let tiers = match self.is_thumb {
            true => [gratis & LOW, gratis, free & LOW, free & PReg::LR.units(), free],
            false => [gratis & RegSet::CALLER_SAVED, gratis, free & PReg::LR.units(), free, free],
        };
        tiers.into_iter().find_map(|tier| tier.first(kind))
    }
}

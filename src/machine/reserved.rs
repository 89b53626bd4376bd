//! The registers that the frame and the platform keep from the allocator.

use super::{Function, PReg, RegSet};
use crate::ir::{Align, FramePointer};
use crate::target::Features;

/// What a function's frame is addressed by, beside `sp`.
#[derive(Clone, Copy, Debug, Default)]
pub struct FramePointers {
    /// Points at the frame record: the caller's frame pointer, and above it the return address.
    pub frame: Option<PReg>,
    /// Points at the bottom of the fixed frame, where the body moves `sp`.
    pub base: Option<PReg>,
    /// What `sp` is rounded down to, where the AAPCS's eight bytes are not enough.
    pub realign: Option<Align>,
}

impl PReg {
    /// The AAPCS's platform register, which `+reserve-r9` keeps from the allocator.
    pub const PINNED: Self = Self::r(9);
}

impl Function {
    pub fn frame_pointers(&self) -> FramePointers {
        let attributes = &self.attributes;
        if attributes.naked {
            return FramePointers::default();
        }
        let strictest = self.slots.iter().map(|slot| slot.align).fold(Align::DOUBLE, Align::max);
        let untrusted = attributes.realigns_stack || attributes.interrupt.is_some();
        let realign = (strictest > Align::DOUBLE || untrusted).then_some(strictest);
        let asked = match attributes.frame_pointer {
            FramePointer::Always => true,
            FramePointer::NonLeaf => self.needs.makes_calls,
            FramePointer::WhenNeeded => false,
        };
        let needed = realign.is_some() || self.needs.moves_sp || self.needs.frame_record;
        // Thumb-1 has no negative offsets.
        let is_out_of_reach = realign.is_some() || attributes.target.is_thumb1();
        let frame = PReg::r(if attributes.target.is_thumb() { 7 } else { 11 });
        // Assembly that has a use for the register goes before a mere wish for a frame pointer.
        let asked = asked && !RegSet::core(self.needs.asm_registers).overlaps(frame);
        FramePointers {
            frame: (asked || needed).then_some(frame),
            base: (self.needs.moves_sp && is_out_of_reach).then_some(PReg::r(6)),
            realign,
        }
    }

    /// What an `Op::JumpTable` overwrites, beside Thumb-1's index.
    #[inline]
    pub fn jump_table_clobbers(&self) -> RegSet {
        if self.attributes.target.is_thumb2() { PReg::IP.units() } else { RegSet::EMPTY }
    }

    /// The registers that variables may be given.
    pub fn allocatable(&self) -> RegSet {
        let target = &self.attributes.target;
        let vfp = match () {
            _ if target.has(Features::D32) => RegSet::VFP,
            _ if target.has(Features::VFP2) => RegSet::LOWER_VFP,
            _ => RegSet::EMPTY,
        };
        let FramePointers { frame, base, .. } = self.frame_pointers();
        let platform = target.has(Features::RESERVE_R9).then_some(PReg::PINNED);
        let reserved =
            [Some(PReg::SP), Some(PReg::PC), frame, base, platform].into_iter().flatten();
        reserved.fold(RegSet::core(u16::MAX) | vfp, |free, reg| free & !reg.units())
    }
}

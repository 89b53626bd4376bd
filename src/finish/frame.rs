//! The layout of the frame. From high addresses to low:
//!
//! ```text
//! stack arguments          <- sp on entry
//! register arguments that the body stores beside them
//! saved core registers     <- the frame pointer, at its own saved value
//! saved VFP registers
//! the stack protector's guard
//! locals: under a guard the arrays highest; then the largest, and among equals the first, as with llc
//! spill slots
//! outgoing arguments       <- sp
//! ```

use std::cmp::Reverse;

use super::emitter::bit;
use super::liveness::UseDef;
use super::thumb1_frame;
use crate::error::{Error, Result};
use crate::ir::{Align, Goal, Interrupt, Slot, SlotClass};
use crate::machine::{Block, FramePointers, FrameStep, Function, Op, PReg, RegSet, SlotKind};
use crate::table::Table;
use crate::target::Features;

/// Offsets are signed 32-bit numbers, with room for the offsets within a slot.
const MAX_FRAME: u64 = 1 << 30;

#[derive(Default)]
pub struct Frame {
    pub pointers: FramePointers,
    /// The core registers that the prologue saves.
    pub saved: u16,
    /// The core registers that are not reserved.
    pub allocatable: u16,
    /// The bytes below the saved registers.
    pub locals: u32,
    /// Rounded up, so that what lies above is aligned.
    pub outgoing: u32,
    /// How far the frame pointer is above the lowest saved register.
    pub pointer_height: u32,
    /// Set for a handler that the core does not call like a function.
    pub interrupt: Option<Interrupt>,
    /// Set if the prologue must check it.
    pub stack_limit: Option<crate::ir::StackLimit>,
    /// Each slot's base register and offset.
    pub places: Table<Slot, (PReg, i32)>,
    /// The slots from the lowest up.
    sorted: Vec<(SlotClass, u32, Reverse<Slot>)>,
}

impl Frame {
    /// Fills the function's `frame_steps` and `slot_places`. `written` is what its body overwrites.
    pub fn lay_out(&mut self, function: &mut Function, written: RegSet) -> Result<()> {
        let target = function.attributes.target;
        self.pointers = function.frame_pointers();
        self.interrupt = function.attributes.interrupt.filter(|_| !target.has(Features::M_PROFILE));
        self.outgoing = function.needs.outgoing_bytes.next_multiple_of(8);
        let allocatable = function.allocatable();
        self.allocatable = allocatable.core_mask();
        self.saved = self.core_to_save(function, written);
        let (used, strictest) = self.place_locals(function)?;
        let is_deep = function.needs.makes_calls
            || self.pointers.realign.is_some()
            || used > super::traps::UNCHECKED_LOCALS;
        self.stack_limit = function.attributes.trapping.stack_limit.filter(|_| is_deep);
        if self.stack_limit.is_some() {
            self.saved |= bit(PReg::LR);
        }

        if target.is_thumb1() {
            function.needs.far_branches = thumb1_frame::may_branch_far(function);
            let is_probed = function.attributes.probes_stack && self.pointers.realign.is_some();
            let checks_stack = self.stack_limit.is_some() || is_probed;
            self.saved = thumb1_frame::with_work_registers(
                function,
                self.saved,
                used,
                self.pointers.frame,
                checks_stack,
            );
        }
        let doubles = (self.vfp_to_save(function, written) & allocatable).vfp_words();

        let pretend = function.needs.pretend_bytes;
        let is_odd = !(pretend + 4 * self.saved.count_ones() + used).is_multiple_of(8);
        let must_align =
            function.needs.makes_calls || function.needs.moves_sp || strictest > Align::WORD;
        self.locals = used;
        if is_odd && must_align {
            // One more register in the list costs no instruction.
            let pushable = if target.is_thumb1() { RegSet::LOW.core_mask() } else { u16::MAX };
            let idle = self.allocatable & pushable & RegSet::CALLEE_SAVED.core_mask() & !self.saved;
            let widens_list = target.is_thumb()
                && (self.saved & 0x1f00 == 0)
                && idle & RegSet::LOW.core_mask() == 0;
            match used == 0
                && self.saved != 0
                && idle != 0
                && !(widens_list && self.can_push_instead(function, doubles, 4))
            {
                true => self.saved |= idle & idle.wrapping_neg(),
                false => self.locals += 4,
            }
            // Unoptimised locals start right below the saved registers, as with llc.
            if strictest <= Align::WORD && !function.attributes.optimizes() {
                self.sorted.iter().for_each(|&(.., Reverse(slot))| self.places[slot].1 += 4);
            }
        }

        let most_pushed = match function.attributes.goal {
            _ if used == 0 => 4,
            // Each is a store and a load more.
            Goal::Speed | Goal::Size => 0,
            Goal::MinimumSize => 16,
        };
        if (1..=most_pushed).contains(&self.locals)
            && self.can_push_instead(function, doubles, self.locals)
        {
            self.saved |= last_argument_registers(std::mem::take(&mut self.locals));
        }

        if !function.attributes.naked {
            self.list_steps(function, doubles);
        }
        self.address_slots(function);
        function.slot_places.extend(self.places.iter().copied().map(Some));
        Ok(())
    }

    /// Whether argument registers in the `push` and the `pop` can claim `bytes` for the locals, which
    /// saves two instructions. The `pop` fills them with rubbish.
    fn can_push_instead(&self, function: &Function, doubles: u64, bytes: u32) -> bool {
        let attributes = &function.attributes;
        let is_plain = self.saved != 0
            && doubles == 0
            && attributes.optimizes()
            && self.pointers.frame.is_none()
            && self.interrupt.is_none()
            && self.stack_limit.is_none()
            && !attributes.trapping.lists_frames
            && function.needs.pretend_bytes == 0
            && !(attributes.target.is_thumb1() && self.saved & thumb1_frame::HIGH != 0)
            && attributes.target.has(Features::V5T);
        let spares_them = |block: &Block| {
            let last = function.insts[function.blocks[*block].insts].last();
            last.filter(|last| matches!(last.op, Op::Return | Op::TailCall)).is_none_or(|exit| {
                UseDef::of(exit, function).reads.core_mask() & last_argument_registers(bytes) == 0
            })
        };
        is_plain && function.order.iter().all(spares_them)
    }

    fn vfp_to_save(&self, function: &Function, written: RegSet) -> RegSet {
        if self.interrupt.is_none() {
            return written & RegSet::CALLEE_SAVED;
        }
        // The FPU may be off in a handler, so one that leaves it alone saves nothing for its callees.
        let mut used = RegSet::EMPTY;
        for &block in &function.order {
            let insts = &function.insts[function.blocks[block].insts];
            for inst in insts.iter().filter(|inst| inst.op != Op::Call) {
                used |= UseDef::of(inst, function).writes & RegSet::VFP;
            }
        }
        let uses_fpu = used.has_vfp() || function.attributes.saves_float_state;
        if uses_fpu && function.needs.makes_calls { used | RegSet::CALLER_SAVED } else { used }
    }

    fn core_to_save(&self, function: &Function, written: RegSet) -> u16 {
        let preserved = match self.interrupt {
            // A fast interrupt has `r8` to `r12` of its own.
            Some(Interrupt::Fiq) => RegSet::LOW.core_mask(),
            Some(_) => 0x1fff,
            None => RegSet::CALLEE_SAVED.core_mask(),
        };
        let mut saved = written.core_mask() & (preserved | bit(PReg::LR));
        if function.needs.makes_calls {
            saved |= bit(PReg::LR);
        }
        if let Some(frame) = self.pointers.frame {
            saved |= bit(frame) | bit(PReg::LR) | self.pointers.base.map_or(0, bit);
            // Thumb cannot compute in `sp`, so the prologue and epilogue work in `r4`.
            if function.attributes.target.is_thumb()
                && (self.pointers.realign.is_some() || function.needs.moves_sp)
            {
                saved |= bit(PReg::r(4));
            }
        }
        if self.interrupt.is_some() {
            // A far slot or a probe may borrow it.
            saved |= bit(PReg::IP);
        }
        // With `lr` in the list, the `pop` returns too.
        if saved != 0 { saved | bit(PReg::LR) } else { 0 }
    }

    /// Gives each slot its offset from the bottom. Returns their end and their strictest alignment.
    fn place_locals(&mut self, function: &mut Function) -> Result<(u32, Align)> {
        self.places.reset(function.slots.len(), (PReg::SP, 0));
        self.sorted.clear();
        let is_protected =
            function.slots.iter().any(|slot| slot.kind == SlotKind::Local(SlotClass::Guard));
        for (slot, data) in function.slots.ids().zip(function.slots.iter()) {
            let (class, height) = match data.kind {
                SlotKind::Spill => (SlotClass::Other, data.size / 8),
                SlotKind::Local(class) if is_protected => (class, data.size.max(4)),
                SlotKind::Local(_) => (SlotClass::Other, data.size.max(4)),
                SlotKind::Incoming(_) => continue,
            };
            self.sorted.push((class, height, Reverse(slot)));
        }
        self.sorted.sort_unstable();
        // `Alloca` hands out all of the rounded area, so no slot may be in it.
        let bottom =
            if function.needs.moves_sp { self.outgoing } else { function.needs.outgoing_bytes };
        let (mut end, mut strictest) = (u64::from(bottom), Align::BYTE);
        for &(.., Reverse(slot)) in &self.sorted {
            let data = function.slots[slot];
            if data.size > 0 {
                end = end.next_multiple_of(u64::from(data.align.bytes()));
                strictest = strictest.max(data.align);
            }
            self.places[slot].1 = end as i32;
            end += u64::from(data.size);
        }
        if end > MAX_FRAME {
            return Err(Error::unsupported(format!(
                "a frame of {end} bytes: the limit is {MAX_FRAME}"
            )));
        }
        Ok(((end as u32).next_multiple_of(4), strictest))
    }

    fn list_steps(&mut self, function: &mut Function, vfp: u64) {
        let doubles = pushes_of_doubles(vfp);
        let steps = &mut function.frame_steps;
        steps.extend(
            (function.needs.pretend_bytes > 0)
                .then_some(FrameStep::Claim(function.needs.pretend_bytes)),
        );
        let mut rest = self.saved;
        if let Some(reg) = self.pointers.frame {
            // The frame record needs the pointer right below `lr`.
            let first = self.saved & ((2 * bit(reg) - 1) | bit(PReg::LR));
            let offset = 4 * (first.count_ones() - 2);
            rest &= !first;
            steps.extend([FrameStep::Push(first), FrameStep::SetPointer { reg, offset }]);
            self.pointer_height =
                offset + 4 * rest.count_ones() + doubles.clone().map(FrameStep::bytes).sum::<u32>();
        }
        if function.attributes.target.is_thumb1() {
            let low = rest & !thumb1_frame::HIGH;
            steps.extend((low != 0).then_some(FrameStep::Push(low)));
            rest &= !low;
            // Where the frame pointer leaves too few low registers, the highest goes first.
            if rest.count_ones() > self.go_betweens().count_ones() {
                let highest = 1 << rest.ilog2();
                steps.push(FrameStep::Push(highest));
                rest &= !highest;
            }
        }
        steps.extend((rest != 0).then_some(FrameStep::Push(rest)));
        steps.extend(doubles);
        steps.extend((self.locals > 0).then_some(FrameStep::Claim(self.locals)));
    }

    fn address_slots(&mut self, function: &mut Function) {
        let size: u32 = function.frame_steps.iter().map(|step| step.bytes()).sum();
        let FramePointers { frame, base, realign } = self.pointers;
        let to_pointer = (self.locals + self.pointer_height) as i32;
        for (data, place) in function.slots.iter().zip(self.places.iter_mut()) {
            let (offset, is_incoming) = match data.kind {
                SlotKind::Incoming(offset) => (offset + size as i32, true),
                _ => (place.1, false),
            };
            *place = match (frame, base) {
                (_, Some(base)) if !is_incoming => (base, offset),
                (Some(frame), _) if function.needs.moves_sp || is_incoming && realign.is_some() => {
                    (frame, offset - to_pointer)
                }
                _ => (PReg::SP, offset),
            };
        }
    }

    /// The registers that a loop may overwrite where they are dead.
    pub fn scratch_registers(&self, function: &Function, is_framed: bool) -> RegSet {
        if function.attributes.interrupt.is_some() || function.attributes.calls_returns_twice {
            return RegSet::EMPTY;
        }
        let saved = RegSet::core(if is_framed { self.saved } else { 0 });
        (RegSet::CALLER_SAVED & !PReg::LR.units() | saved) & function.allocatable()
    }

    /// Offsets from `sp` that only spills and reloads reach, and only from `sp`. Spill slots lie lowest, but for wide ones.
    pub fn spill_area(&self, function: &Function) -> std::ops::Range<i32> {
        /// `vldr` reaches no further, and a slot beyond may be accessed by way of another register.
        const REACH: i32 = 1024;
        let slots = self
            .sorted
            .iter()
            .map(|&(.., Reverse(slot))| (&function.slots[slot], self.places[slot]));
        let spills = slots.take_while(|(data, (base, offset))| {
            data.kind == SlotKind::Spill && *base == PReg::SP && offset + data.size as i32 <= REACH
        });
        let extents = spills.map(|(data, (_, offset))| offset..offset + data.size as i32);
        extents.reduce(|all, next| all.start..next.end).unwrap_or(0..0)
    }

    /// The low registers that Thumb-1 saves and restores high ones through.
    pub fn go_betweens(&self) -> u16 {
        thumb1_frame::go_betweens(self.saved, self.pointers.frame)
    }

    /// Whether `sp` must be found again from the frame pointer on the way out.
    pub fn loses_sp(&self, function: &Function) -> bool {
        function.needs.moves_sp || self.pointers.realign.is_some()
    }
}

/// As many of `r3`, `r2`, `r1` and `r0` as take `bytes`.
fn last_argument_registers(bytes: u32) -> u16 {
    0xf0 >> (bytes / 4) & 0xf
}

/// The `vpush`es that save the words in `vfp`. Each takes a run of up to 16 registers.
fn pushes_of_doubles(vfp: u64) -> impl Iterator<Item = FrameStep> + Clone {
    let banks = [vfp & 0xffff_ffff_0000_0000, vfp & 0xffff_ffff];
    banks.into_iter().filter(|&units| units != 0).map(|units| {
        let first = units.trailing_zeros() / 2;
        let last = units.ilog2() / 2;
        FrameStep::PushDoubles { first: first as u8, count: (last - first + 1) as u8 }
    })
}

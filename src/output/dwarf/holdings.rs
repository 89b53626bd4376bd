//! The datum in each register and spill slot, at one point of the code.

use crate::ir::Slot;
use crate::machine::tracking::{Datum, Holder};
use crate::machine::{PReg, RegKind, RegSet};

/// Past this many, the oldest is forgotten.
const MAX_SLOTS: usize = 80;
const CORE_REGISTERS: usize = 16;

/// Each method that takes `changed` calls it for the data that gain or lose a holder.
#[derive(Clone)]
pub struct Holdings {
    /// By number, so that one vector comparison answers for all. Only those in `units` count.
    core: [Datum; CORE_REGISTERS],
    vfp: Vec<(PReg, Datum)>,
    /// The core registers that hold a datum, and at least the units of `vfp`.
    units: RegSet,
    slots: Vec<(Slot, Datum)>,
}

impl Default for Holdings {
    fn default() -> Self {
        let core = [Datum::NONE; CORE_REGISTERS];
        Self { core, vfp: Vec::new(), units: RegSet::EMPTY, slots: Vec::new() }
    }
}

impl Holdings {
    /// The holder that is likely to last longest.
    pub fn holder_of(&self, datum: Datum) -> Option<Holder> {
        let slot = self.slots.iter().filter(|it| it.1 == datum).map(|it| it.0).min();
        slot.map(Holder::Slot).or_else(|| {
            let core = self.core_with(&[datum; CORE_REGISTERS]);
            let vfp = self.vfp.iter().filter(|it| it.1 == datum).map(|it| it.0);
            let lasting = (core & !RegSet::CALLER_SAVED).first(RegKind::Core);
            let regs = vfp.chain(lasting.or(core.first(RegKind::Core)));
            regs.min_by_key(|&reg| (RegSet::CALLER_SAVED.overlaps(reg), reg.first_unit()))
                .map(Holder::Reg)
        })
    }

    /// The core registers that hold what `wanted` has for them.
    #[inline]
    fn core_with(&self, wanted: &[Datum; CORE_REGISTERS]) -> RegSet {
        let mut mask = 0;
        for (number, (own, wanted)) in self.core.iter().zip(wanted).enumerate() {
            mask |= u16::from(own == wanted) << number;
        }
        RegSet::core(mask) & self.units
    }

    #[inline]
    pub fn datum_in(&self, holder: Holder) -> Option<Datum> {
        match holder {
            Holder::Reg(reg) if reg.is_core() => {
                self.units.overlaps(reg).then_some(self.core[reg.number() as usize])
            }
            Holder::Reg(reg) => self.vfp.iter().find(|it| it.0 == reg).map(|it| it.1),
            Holder::Slot(slot) => self.slots.iter().find(|it| it.0 == slot).map(|it| it.1),
        }
    }

    #[inline]
    pub fn overwrite(&mut self, units: RegSet, changed: &mut impl FnMut(Datum)) {
        let lost = self.units & units;
        self.units &= !units;
        self.visit_core(lost, changed);
        if lost.has_vfp() {
            self.vfp.extract_if(.., |it| units.overlaps(it.0)).for_each(|it| changed(it.1));
        }
    }

    #[inline]
    fn visit_core(&self, regs: RegSet, visit: &mut impl FnMut(Datum)) {
        for number in (regs & RegKind::Core.bank()).units() {
            visit(self.core[number % CORE_REGISTERS]);
        }
    }

    #[inline]
    pub fn set(&mut self, holder: Holder, datum: Option<Datum>, changed: &mut impl FnMut(Datum)) {
        match (holder, datum) {
            (Holder::Reg(reg), None) => self.overwrite(reg.units(), changed),
            (Holder::Reg(reg), Some(datum)) => {
                self.overwrite(reg.units(), changed);
                self.units |= reg.units();
                match reg.is_core() {
                    true => self.core[reg.number() as usize] = datum,
                    false => self.vfp.push((reg, datum)),
                }
            }
            (Holder::Slot(slot), _) => {
                let oldest = (datum.is_some() && self.slots.len() == MAX_SLOTS).then_some(0);
                if let Some(at) = self.slots.iter().position(|it| it.0 == slot).or(oldest) {
                    changed(self.slots.remove(at).1);
                }
                self.slots.extend(datum.map(|datum| (slot, datum)));
            }
        }
        datum.into_iter().for_each(changed);
    }

    pub fn empty_slots(&mut self, changed: &mut impl FnMut(Datum)) {
        self.slots.drain(..).for_each(|it| changed(it.1));
    }

    /// Keeps the room that it has, which `clone` would not.
    pub fn copy(&mut self, other: &Self) {
        self.vfp.clone_from(&other.vfp);
        self.slots.clone_from(&other.slots);
        (self.core, self.units) = (other.core, other.units);
    }

    /// Keeps what `other` has too. Returns whether anything was lost.
    pub fn meet(&mut self, other: &Self) -> bool {
        let (count, lost) = (self.vfp.len() + self.slots.len(), self.core_beyond(other));
        self.units &= !lost;
        self.vfp.retain(is_among(&other.vfp));
        self.slots.retain(is_among(&other.slots));
        !lost.is_empty() || self.vfp.len() + self.slots.len() < count
    }

    /// Visits the data of the holdings that `other` lacks.
    pub fn beyond(&self, other: &Self, visit: &mut impl FnMut(Datum)) {
        self.visit_core(self.core_beyond(other), visit);
        let (mut has_reg, mut has_slot) = (is_among(&other.vfp), is_among(&other.slots));
        self.vfp.iter().filter(|it| !has_reg(it)).for_each(|it| visit(it.1));
        self.slots.iter().filter(|it| !has_slot(it)).for_each(|it| visit(it.1));
    }

    fn core_beyond(&self, other: &Self) -> RegSet {
        self.units & RegKind::Core.bank() & !other.core_with(&self.core)
    }
}

/// Two paths mostly hold the same in the same order, so each search starts after the last find.
fn is_among<T: PartialEq>(list: &[T]) -> impl FnMut(&T) -> bool {
    let mut next = 0;
    move |wanted| {
        let (before, after) = list.split_at(next);
        let found = after.iter().position(|it| it == wanted);
        next += found.map_or(0, |at| at + 1);
        found.is_some() || before.contains(wanted)
    }
}

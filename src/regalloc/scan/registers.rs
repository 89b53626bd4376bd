//! Which variable is in which register.

use crate::machine::{PReg, RegSet, Var};
use crate::table::Table;

pub struct Registers {
    places: Table<Var, Option<PReg>>,
    /// The variable in each occupied unit.
    pub holders: [Var; RegSet::UNITS],
    pub occupied: RegSet,
    /// The occupied registers whose value is not in its variable's slot.
    pub dirty: RegSet,
}

impl Default for Registers {
    fn default() -> Self {
        Self {
            places: Table::default(),
            holders: [Var::NONE; RegSet::UNITS],
            occupied: RegSet::EMPTY,
            dirty: RegSet::EMPTY,
        }
    }
}

impl Registers {
    pub fn reset(&mut self, vars: usize) {
        self.places.reset(vars, None);
        self.occupied = RegSet::EMPTY;
    }

    #[inline(always)]
    pub fn of(&self, var: Var) -> Option<PReg> {
        self.places[var]
    }

    /// Takes the next variable that occupies part of `regs` out of that set.
    #[inline]
    pub fn next_holder(&self, regs: &mut RegSet) -> Option<(Var, PReg)> {
        let unit = (*regs & self.occupied).first_unit()?;
        let var = self.holders[unit];
        if !RegSet::of_unit(unit).has_vfp() {
            *regs &= !RegSet::of_unit(unit);
            return Some((var, PReg::r(unit as u32)));
        }
        let reg = self.of(var)?;
        *regs &= !reg.units();
        Some((var, reg))
    }

    #[inline(always)]
    pub fn bind(&mut self, var: Var, reg: PReg, is_dirty: bool) {
        let units = reg.units();
        debug_assert!(!self.occupied.overlaps(reg) && self.of(var).is_none());
        if reg.is_core() {
            self.holders[reg.number() as usize] = var;
        } else {
            self.holders[reg.unit_range()].fill(var);
        }
        self.places[var] = Some(reg);
        self.occupied |= units;
        self.dirty = self.dirty & !units | units.when(is_dirty);
    }

    /// Forgets that `var` is in a register.
    #[inline(always)]
    pub fn release(&mut self, var: Var) {
        if let Some(reg) = self.places[var].take() {
            self.occupied &= !reg.units();
        }
    }

    /// The same, for a variable that is known to be in one of the core registers, `reg`.
    #[inline(always)]
    pub fn release_core(&mut self, var: Var, reg: RegSet) {
        self.places[var] = None;
        self.occupied &= !reg;
    }

    /// Empties `regs`.
    #[inline]
    pub fn release_all(&mut self, regs: RegSet) {
        let mut rest = regs;
        while let Some((var, _)) = self.next_holder(&mut rest) {
            self.places[var] = None;
        }
        self.occupied &= !regs;
    }
}

//! Which variable is in which register.

use crate::machine::{PReg, RegSet, Var};
use crate::table::{Pool, Run, Table};

/// A variable in a register, at one end of a block.
#[derive(Clone, Copy)]
pub struct Held {
    pub var: Var,
    pub reg: PReg,
    /// Its slot does not hold this value.
    pub is_dirty: bool,
}

/// Where `var` is in a saved state.
#[inline]
pub fn place_in(state: &[Held], var: Var) -> Option<PReg> {
    state.iter().find(|held| held.var == var).map(|held| held.reg)
}

pub struct Registers {
    places: Table<Var, Option<PReg>>,
    /// The variable in each occupied unit.
    holders: [Var; RegSet::UNITS],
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
        let var = self.holders[(*regs & self.occupied).first_unit()?];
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
            self.holders[reg.first_unit() as usize..][..reg.kind().units() as usize].fill(var);
        }
        self.places[var] = Some(reg);
        self.occupied |= units;
        self.dirty = if is_dirty { self.dirty | units } else { self.dirty & !units };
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
        self.occupied.core &= !reg.core;
    }

    /// Empties every register. `state` is what they hold.
    pub fn release_all(&mut self, state: &[Held]) {
        for held in state {
            self.places[held.var] = None;
        }
        self.occupied = RegSet::EMPTY;
    }

    #[inline]
    pub fn save(&self, states: &mut Pool<Held>) -> Run<Held> {
        let (start, mut rest) = (states.len(), self.occupied);
        while rest.core != 0 {
            let reg = PReg::r(rest.core.trailing_zeros());
            rest.core &= rest.core - 1;
            let var = self.holders[reg.number() as usize];
            states.push(Held { var, reg, is_dirty: self.dirty.overlaps(reg) });
        }
        while let Some((var, reg)) = self.next_holder(&mut rest) {
            states.push(Held { var, reg, is_dirty: self.dirty.overlaps(reg) });
        }
        states.since(start)
    }
}

//! What is in registers at the ends of blocks.
//!
//! Most variables keep their register across an edge. So a state is stored by register, where one
//! vector comparison finds all that agree, and only the others take any work.

use super::registers::Registers;
use crate::machine::{PReg, RegKind, RegSet, Var};

const CORE_UNITS: usize = 16;

/// A variable in a register, at one end of a block.
#[derive(Clone, Copy)]
pub struct Held {
    pub var: Var,
    pub reg: PReg,
    /// Its slot does not hold this value.
    pub is_dirty: bool,
}

#[derive(Clone, Copy, Default)]
pub struct State {
    /// Where its holders start in [`States`]: the core ones, and the others if any is occupied.
    first: u32,
    pub occupied: RegSet,
    /// The occupied registers whose value is not in its variable's slot.
    pub dirty: RegSet,
}

#[derive(Default)]
pub struct States {
    holders: Vec<Var>,
}

impl States {
    pub fn clear(&mut self) {
        // Empty states share the first holders.
        self.holders.clear();
        self.holders.extend([Var::NONE; CORE_UNITS]);
    }

    #[inline]
    pub fn save(&mut self, registers: &Registers) -> State {
        let Registers { holders, occupied, dirty, .. } = registers;
        if occupied.is_empty() {
            return State::default();
        }
        let first = self.holders.len() as u32;
        self.holders.extend_from_slice(&holders[..CORE_UNITS]);
        if occupied.has_vfp() {
            self.holders.extend_from_slice(&holders[CORE_UNITS..]);
        }
        State { first, occupied: *occupied, dirty: *dirty & *occupied }
    }

    #[inline]
    fn holders(&self, state: &State) -> &[Var] {
        &self.holders[state.first as usize..]
    }

    /// Takes the next variable that occupies part of `regs` out of that set.
    #[inline(always)]
    pub fn next_held(&self, state: &State, regs: &mut RegSet) -> Option<Held> {
        let unit = (*regs & state.occupied).first_unit()?;
        let reg = self.register_at(state, unit);
        *regs &= !reg.units();
        Some(Held { var: self.holders(state)[unit], reg, is_dirty: state.dirty.overlaps(reg) })
    }

    /// The occupied register that starts at `unit`.
    #[inline(always)]
    fn register_at(&self, state: &State, unit: usize) -> PReg {
        if unit < CORE_UNITS {
            return PReg::r(unit as u32);
        }
        let (holders, occupied) = (self.holders(state), state.occupied.bits() >> unit);
        let extends_to =
            |far: usize| occupied >> far & 1 != 0 && holders[unit + far] == holders[unit];
        let is_upper = !(RegSet::of_unit(unit) & RegSet::UPPER_VFP).is_empty();
        let kind = match (is_upper, extends_to(1)) {
            (true, true) => RegKind::Quad,
            (false, true) if extends_to(3) => RegKind::Quad,
            (false, false) => RegKind::Single,
            _ => RegKind::Double,
        };
        PReg::at_unit(kind, unit as u32)
    }

    #[inline]
    pub fn place_in(&self, state: &State, var: Var) -> Option<PReg> {
        let units = matching(self.holders(state), state.occupied, |_| var);
        Some(self.register_at(state, units.first_unit()?))
    }

    /// The registers that hold the same variable in both.
    #[inline]
    pub fn agreement(&self, a: &State, b: &State) -> RegSet {
        agreement(self.holders(a), self.holders(b), a.occupied & b.occupied)
    }

    /// The registers that hold the same variable now as in `state`.
    #[inline]
    pub fn agreement_with(&self, state: &State, registers: &Registers) -> RegSet {
        agreement(self.holders(state), &registers.holders, state.occupied & registers.occupied)
    }
}

#[inline(always)]
fn agreement(a: &[Var], b: &[Var], occupied: RegSet) -> RegSet {
    assert!(b.len() >= CORE_UNITS);
    matching(a, occupied, |unit| b[unit])
}

/// The units among `occupied` whose holder is the `wanted` one.
#[inline(always)]
fn matching(holders: &[Var], occupied: RegSet, wanted: impl Fn(usize) -> Var) -> RegSet {
    if occupied.is_empty() {
        return occupied;
    }
    let core = &holders[..CORE_UNITS];
    let bit = |unit: usize| u16::from(core[unit] == wanted(unit)) << unit;
    let core = RegSet::core((0..CORE_UNITS).fold(0, |units, unit| units | bit(unit))) & occupied;
    let agrees = |unit: usize| RegSet::of_unit(unit).when(holders[unit] == wanted(unit));
    (occupied & RegSet::VFP).units().fold(core, |units, unit| units | agrees(unit))
}

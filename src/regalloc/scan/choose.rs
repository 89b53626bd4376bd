//! Finding a register for a variable, and a victim when none is free.

use super::Scanner;
use crate::error::{Error, Result};
use crate::machine::{Class, Detail, Inst, PReg, RegKind, RegSet, Var};
use crate::regalloc::order::ARGUMENTS;
use crate::regalloc::positions::Position;

/// How many instructions are searched for a variable's next use.
const WINDOW: usize = 48;

/// What the current instruction rules out.
#[derive(Clone, Copy, Default)]
pub struct Locks {
    /// Cannot be chosen.
    pub barred: RegSet,
    /// It reads these, so nothing may be moved into one before it.
    pub read: RegSet,
}

impl Locks {
    pub fn all(regs: RegSet) -> Self {
        Self { barred: regs, read: regs }
    }
}

impl Scanner<'_> {
    /// The core register that [`Self::choose`] would give a new value, where that takes no thought.
    #[inline(always)]
    pub(super) fn obvious_choice(&self, var: Var) -> Option<PReg> {
        let range = &self.liveness.ranges[var];
        if !matches!(self.function.vars[var].class, Class::Core | Class::CoreLow)
            || self.registers.of(var).is_some()
        {
            return None;
        }
        let wanted = if self.assignment.exists {
            self.home(var).filter(|home| home.is_whole)?.reg.units().core_mask()
        } else if self.next_call < range.hull.end || range.partner != Var::NONE {
            return None;
        } else {
            range.hint.map_or(ARGUMENTS, PReg::units).core_mask() & ARGUMENTS.core_mask()
        };
        let free = wanted & !self.registers.occupied.core_mask();
        (free != 0).then(|| PReg::r(free.trailing_zeros()))
    }

    /// Returns a register for `var`, vacant from position `from` on.
    #[inline]
    pub(super) fn choose(&mut self, var: Var, from: Position, locks: Locks) -> Result<PReg> {
        let class = self.function.vars[var].class;
        let (kind, allowed) = (class.kind(), self.order.allowed(class) & !locks.barred);
        let free = allowed & !self.registers.occupied;
        let found = if self.assignment.exists {
            match self.home(var) {
                Some(home) if home.is_whole && free.contains(home.reg) => Some(home.reg),
                _ => self.choose_around_homes(var, from, allowed, locks),
            }
        } else {
            self.choose_locally(var, free, kind)
        };
        match found {
            Some(reg) => Ok(reg),
            None => self.evict_victim(allowed, kind),
        }
    }

    #[inline]
    fn choose_locally(&self, var: Var, free: RegSet, kind: RegKind) -> Option<PReg> {
        let range = &self.liveness.ranges[var];
        if self.next_call < range.hull.end
            && let Some(reg) = self.order.pick(free & RegSet::CALLEE_SAVED, kind)
        {
            return Some(reg);
        }
        self.hinted(var, free, kind).or_else(|| self.order.pick(free, kind))
    }

    /// The register that an instruction or a phi will want `var` in, if that is free.
    #[inline]
    fn hinted(&self, var: Var, free: RegSet, kind: RegKind) -> Option<PReg> {
        let range = &self.liveness.ranges[var];
        let hint = range.hint.or_else(|| self.buffers.ballot.last_place(range.partner));
        hint.filter(|reg| reg.kind() == kind && free.contains(*reg))
    }

    /// For a variable whose home is shared, occupied or missing.
    fn choose_around_homes(
        &mut self,
        var: Var,
        from: Position,
        allowed: RegSet,
        locks: Locks,
    ) -> Option<PReg> {
        let kind = self.function.vars[var].class.kind();
        let free = allowed & !self.registers.occupied;
        let until = self.liveness.live_until(var, from).unwrap_or(from + 1);
        let mut candidates = free & self.order.paid_for;
        if self.order.prefers_low && kind == RegKind::Core {
            // A low register for the next two instructions is worth more than a high one for longer.
            let soon = (from + 4).min(until);
            let (low, lasts) = self.unpromised(candidates & RegSet::LOW, kind, from, soon);
            if lasts && !low.is_empty() {
                candidates = low;
            } else if self.home(var).is_none()
                && let Some(reg) = self.idle_low_register(allowed & !locks.read)
            {
                return Some(reg);
            }
        }
        let (spare, lasts) = self.unpromised(candidates, kind, from, until);
        let spare = self.hinted(var, spare, kind).or_else(|| self.order.pick(spare, kind));

        if let Some(home) = self.home(var).filter(|home| allowed.contains(home.reg)) {
            if free.contains(home.reg) {
                return Some(home.reg);
            }
            // A short live range can step aside for nothing, where to move the occupant costs a copy.
            let is_short = lasts && until < self.positions.span(self.rank).end;
            let mut rest = home.reg.units();
            let mut occupants = std::iter::from_fn(|| self.registers.next_holder(&mut rest));
            let yields = occupants.any(|(other, reg)| {
                self.home(other)
                    .is_some_and(|theirs| theirs.reg == reg && theirs.seniority < home.seniority)
            });
            if !is_short && !yields {
                self.vacate(home.reg.units(), locks.read | locks.barred);
                return Some(home.reg);
            }
        }
        spare.or_else(|| self.stale_constant(allowed, kind)).or_else(|| self.order.pick(free, kind))
    }

    /// Frees a low register whose variable has no claim to it, is in its slot too, and is not needed soon.
    fn idle_low_register(&mut self, allowed: RegSet) -> Option<PReg> {
        let distances = self.distances_to_uses();
        let mut rest = allowed & RegSet::LOW & !self.registers.dirty;
        let holders = std::iter::from_fn(|| self.registers.next_holder(&mut rest));
        let (var, reg) = holders
            .filter(|&(var, reg)| {
                self.home(var).is_none() && distances[reg.first_unit() as usize] > WINDOW as u8
            })
            .max_by_key(|&(_, reg)| distances[reg.first_unit() as usize])?;
        self.registers.release(var);
        Some(reg)
    }

    /// Frees a register that merely remembers a constant, which is better than to save another.
    fn stale_constant(&mut self, allowed: RegSet, kind: RegKind) -> Option<PReg> {
        let mut rest = allowed;
        let mut holders = std::iter::from_fn(|| self.registers.next_holder(&mut rest));
        let (var, reg) = holders.find(|&(var, reg)| {
            reg.kind() == kind && self.is_remat(var) && self.home(var).is_none()
        })?;
        self.registers.release(var);
        Some(reg)
    }

    /// Those of `free` that the assignment leaves alone for longest, and whether that is up to `until`.
    pub(super) fn unpromised(
        &self,
        mut free: RegSet,
        kind: RegKind,
        from: Position,
        until: Position,
    ) -> (RegSet, bool) {
        let horizon = until.min(from + 2 * WINDOW as Position);
        for position in from..horizon {
            let left = free & !self.assignment.taken.at(position);
            if left.first(kind).is_none() {
                return (free, false);
            }
            free = left;
        }
        (free, horizon == until)
    }

    /// Empties `regs`, without writing to `barred`.
    pub(super) fn vacate(&mut self, regs: RegSet, barred: RegSet) {
        let mut rest = regs;
        while let Some((var, reg)) = self.registers.next_holder(&mut rest) {
            match self.refuge(var, regs | barred) {
                Some(refuge) => {
                    self.buffers.output.emit(Inst::copy(refuge.into(), reg.into()));
                    self.rebind(var, reg, refuge);
                }
                None => self.evict(var, reg),
            }
        }
    }

    /// A free register that a displaced variable is better off in than in memory.
    pub(super) fn refuge(&self, var: Var, barred: RegSet) -> Option<PReg> {
        if self.is_remat(var) {
            return None;
        }
        let class = self.function.vars[var].class;
        let free = self.order.allowed(class) & !self.registers.occupied & !barred;
        if !self.assignment.exists {
            return self.order.pick(free & RegSet::CALLEE_SAVED, class.kind());
        }
        if let Some(home) = self.home(var).filter(|home| free.contains(home.reg)) {
            return Some(home.reg);
        }
        let from = self.position + 1;
        let until = self.liveness.live_until(var, from)?;
        let (spare, lasts) = self.unpromised(free & self.order.paid_for, class.kind(), from, until);
        self.order.pick(spare, class.kind()).filter(|_| lasts)
    }

    /// Empties the register of `allowed` whose contents will be missed least.
    #[cold]
    fn evict_victim(&mut self, allowed: RegSet, kind: RegKind) -> Result<PReg> {
        let distances = self.distances_to_uses();
        let dispensability = |reg: PReg| {
            let mut rest = reg.units();
            let holders = std::iter::from_fn(|| self.registers.next_holder(&mut rest));
            holders
                .map(|(var, reg)| {
                    self.dispensability(var, reg, distances[reg.first_unit() as usize])
                })
                .min()
        };
        let victim = allowed.members(kind).max_by_key(|&reg| dispensability(reg));
        let victim = victim.ok_or_else(|| {
            Error::unsupported(
                "an instruction or inline assembly that needs more registers than there are",
            )
        })?;
        let mut rest = victim.units();
        while let Some((var, reg)) = self.registers.next_holder(&mut rest) {
            self.evict(var, reg);
        }
        Ok(victim)
    }

    /// Higher is better to evict: used later, cheaper to get back, and less favoured by the assignment.
    fn dispensability(&self, var: Var, reg: PReg, distance: u8) -> (u32, u32) {
        let home = self.home(var);
        let cheapness = if self.is_remat(var) {
            4
        } else if self.registers.dirty.overlaps(reg) {
            2
        } else {
            3
        };
        let distance = u32::from(distance) * cheapness * if home.is_some() { 1 } else { 2 };
        (distance, home.map_or(self.liveness.ranges[var].hull.end, |home| home.seniority))
    }

    /// For the first unit of each occupied register, how many instructions on it is next named.
    fn distances_to_uses(&self) -> [u8; RegSet::UNITS] {
        let mut distances = [2 * WINDOW as u8; RegSet::UNITS];
        let ahead = &self.function.insts.as_slice()[self.ahead.clone()];
        for (distance, inst) in ahead.iter().take(WINDOW).enumerate().rev() {
            let mut mark = |var: Var| {
                if let Some(reg) = self.registers.of(var) {
                    distances[reg.first_unit() as usize] = distance as u8 + 1;
                }
            };
            inst.regs.into_iter().filter_map(|reg| reg.as_var()).for_each(&mut mark);
            if let Detail::Site(site) = inst.detail {
                let operands = &self.function.operands[self.function.sites[site].operands];
                operands.iter().filter_map(|operand| operand.reg.as_var()).for_each(&mut mark);
            }
        }
        distances
    }
}

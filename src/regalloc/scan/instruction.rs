//! Ordinary instructions and copies.

use super::choose::Locks;
use super::{Occasion, Scanner};
use crate::error::Result;
use crate::machine::{Cond, Inst, Op, PReg, Part, Reg, RegSet, Role, Var};
use crate::regalloc::check::Note;
use crate::regalloc::liveness::roles;
use crate::regalloc::split::remat_cost;

impl Scanner<'_> {
    /// The short way, for a [plain](Inst::plain_shape) instruction whose inputs are in core
    /// registers already. Returns false, having changed nothing, if they are not.
    #[inline(always)]
    pub(super) fn plain(&mut self, at: usize, defines: bool) -> Result<bool> {
        let mut regs: [Reg; 3] = std::array::from_fn(|place| self.function.insts[at].regs[place]);
        let [first, second, third] = regs.map(Reg::as_var);
        let inputs = [first.filter(|_| !defines), second, third];
        let mut read = 0;
        for (place, var) in inputs.into_iter().enumerate() {
            let Some(var) = var else { continue };
            let Some(reg) = self.registers.of(var).filter(|reg| reg.is_core()) else {
                return Ok(false);
            };
            regs[place] = reg.into();
            read |= 1 << reg.number();
        }
        for (place, var) in inputs.into_iter().enumerate() {
            if let Some(var) = var.filter(|&var| self.liveness.dies_at(var, self.position)) {
                self.registers.release_core(var, regs[place].units());
            }
        }
        let result = first.filter(|_| defines);
        if let Some(var) = result {
            let reg = match self.obvious_choice(var) {
                Some(reg) => {
                    self.bind(var, reg, true);
                    reg
                }
                None => {
                    let locks = Locks { barred: RegSet::EMPTY, read: RegSet::core(read) };
                    self.define(var, Role::Def, locks)?.part(regs[0].part())
                }
            };
            regs[0] = reg.into();
        }
        self.buffers.output.note(Note::Executes(at));
        let placed = self.buffers.output.insts.push_to_edit(&self.function.insts[at]);
        (placed.regs[0], placed.regs[1], placed.regs[2]) = regs.into();
        if let Some(var) = result.filter(|&var| !self.is_temporary(var)) {
            self.defined(var);
        }
        Ok(true)
    }

    /// Whether the variable is used, and only within this block. To store such a one when it is
    /// evicted is never worse, so its definitions offer no stores.
    #[inline(always)]
    fn is_temporary(&self, var: Var) -> bool {
        let range = &self.liveness.ranges[var];
        range.is_one_interval()
            & (self.position + 2 < range.hull.end)
            & (range.hull.end < self.block_end)
    }

    /// For an instruction that names no variable.
    #[inline]
    pub(super) fn pass_through(&mut self, at: usize, inst: Inst) {
        self.buffers.output.note(Note::Executes(at));
        self.buffers.output.insts.push(inst);
    }

    pub(super) fn instruction(&mut self, at: usize, mut inst: Inst) -> Result<()> {
        let roles = roles(&inst, self.function);
        let vars = inst.regs.map(|reg| reg.as_var().unwrap_or(Var::NONE));
        // Bit masks of the places in `regs`.
        let (mut reads, mut missing, mut writes) = (0, 0, 0);
        let mut locks = Locks::default();
        for place in 0..4 {
            if vars[place] == Var::NONE {
                continue;
            }
            writes |= u32::from(roles[place] != Role::Use) << place;
            if matches!(roles[place], Role::Use | Role::Modify) {
                reads |= 1 << place;
                match self.registers.of(vars[place]) {
                    Some(reg) => {
                        locks.read |= reg.units();
                        inst.regs[place] = reg.part(inst.regs[place].part()).into();
                    }
                    None => missing |= 1 << place,
                }
            }
        }
        for place in places(missing) {
            let reg = self.fetch(vars[place], locks.read)?;
            locks.read |= reg.units();
            inst.regs[place] = reg.part(inst.regs[place].part()).into();
        }

        for place in places(reads) {
            if roles[place] == Role::Modify {
                locks.barred |= self.registers.of(vars[place]).map_or(RegSet::EMPTY, PReg::units);
            } else if self.liveness.dies_at(vars[place], self.position) {
                self.registers.release(vars[place]);
            }
        }
        for place in places(writes & !reads) {
            let reg = self.define(vars[place], roles[place], locks)?;
            locks.barred |= reg.units();
            inst.regs[place] = reg.part(inst.regs[place].part()).into();
        }
        if inst.op == Op::JumpTable {
            self.vacate(self.function.jump_table_clobbers(), locks.read);
        }

        self.buffers.output.note(Note::Executes(at));
        self.buffers.output.insts.push(inst);
        for place in places(writes) {
            self.defined(vars[place]);
        }
        Ok(())
    }

    /// Brings `var` into a register outside `barred`.
    #[inline]
    pub(super) fn fetch(&mut self, var: Var, barred: RegSet) -> Result<PReg> {
        if let Some(reg) = self.registers.of(var) {
            return Ok(reg);
        }
        let reg = self.choose(var, self.position, Locks::all(barred))?;
        self.buffers.output.restore(self.function, var, reg);
        self.bind(var, reg, false);
        Ok(reg)
    }

    /// Gives a result its register.
    #[inline]
    pub(super) fn define(&mut self, var: Var, role: Role, mut locks: Locks) -> Result<PReg> {
        self.registers.release(var);
        let mut from = self.position + 1;
        if role == Role::EarlyDef {
            (locks.barred, from) = (locks.barred | locks.read, self.position);
        }
        let reg = self.choose(var, from, locks)?;
        self.bind(var, reg, true);
        Ok(reg)
    }

    /// Follows the instruction that writes `var`.
    #[inline]
    pub(super) fn defined(&mut self, var: Var) {
        match self.registers.of(var) {
            Some(reg) if self.liveness.covers(var, self.position + 2) => {
                self.registers.dirty |= reg.units();
                if !self.is_temporary(var) {
                    self.buffers.output.offer_store(var, reg, Occasion::Definition);
                }
            }
            _ => self.registers.release(var),
        }
    }

    pub(super) fn copy(&mut self, at: usize, inst: Inst) -> Result<()> {
        let whole = |place: usize| {
            inst.regs[place].as_var().filter(|_| inst.regs[place].part() == Part::Whole)
        };
        let (Some(to), Some(from), Cond::Always) = (whole(0), whole(1), inst.cond) else {
            return self.instruction(at, inst);
        };
        let class = self.function.vars[to].class;
        if class.kind() != self.function.vars[from].class.kind() {
            return self.instruction(at, inst);
        }
        if to == from {
            self.buffers.output.note(Note::Copies(at));
            if !self.liveness.covers(to, self.position + 2) {
                self.registers.release(to);
            }
            return Ok(());
        }

        let source = self.copy_source(from);
        if self.liveness.dies_at(from, self.position) {
            self.registers.release(from);
        }
        let stays = |reg: &PReg| {
            let is_wanted_elsewhere = self.home(to).is_some_and(|home| {
                home.reg != *reg && !self.registers.occupied.overlaps(home.reg)
            });
            !self.registers.occupied.overlaps(*reg)
                && class.units().contains(*reg)
                && !is_wanted_elsewhere
        };
        let reg = match source.filter(stays) {
            Some(reg) => {
                self.registers.release(to);
                self.bind(to, reg, true);
                reg
            }
            None => {
                let read = source.map_or(RegSet::EMPTY, PReg::units);
                self.define(to, Role::Def, Locks { barred: RegSet::EMPTY, read })?
            }
        };
        match source {
            Some(source) if source == reg => {}
            Some(source) => self.buffers.output.emit(Inst::copy(reg.into(), source.into())),
            None => self.buffers.output.restore(self.function, from, reg),
        }
        self.buffers.output.note(Note::Copies(at));
        self.defined(to);
        Ok(())
    }

    /// The register to copy `var` from.
    pub(super) fn copy_source(&self, var: Var) -> Option<PReg> {
        self.registers.of(var).filter(|_| self.is_worth_copying(var))
    }

    /// To rematerialise a variable in one instruction does as well as a copy, and waits for nothing.
    pub(super) fn is_worth_copying(&self, var: Var) -> bool {
        !self.is_remat(var) || remat_cost(self.function, var) > 1.0
    }
}

/// The numbers of the bits that are set.
#[inline(always)]
fn places(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize & 3)?;
        mask &= mask - 1;
        Some(place)
    })
}

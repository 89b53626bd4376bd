//! Calls, returns and the other instructions that fix or overwrite registers.

use super::Scanner;
use super::choose::Locks;
use super::parallel_move::{Place, Transfer};
use crate::error::Result;
use crate::machine::{Inst, Op, Operand, PReg, RegSet, Role, Site, SiteId, Var};
use crate::regalloc::check::Note;
use crate::table::Run;

/// The registers that a site's operands are fixed to.
#[derive(Clone, Copy, Default)]
struct Fixed {
    read: RegSet,
    written: RegSet,
}

impl Scanner<'_> {
    pub(super) fn site(&mut self, at: usize, inst: Inst, site: SiteId) -> Result<()> {
        let Site { operands, clobbers, .. } = self.function.sites[site];
        let mut fixed = Fixed::default();
        let (mut has_floating, mut is_in_place) = (false, true);
        for operand in &self.function.operands[operands] {
            let (Some(reg), Some(var)) = (operand.fixed, operand.reg.as_var()) else {
                has_floating = true;
                continue;
            };
            if operand.role == Role::Use {
                fixed.read |= reg.units();
                is_in_place &= self.registers.of(var) == Some(reg);
            } else {
                fixed.written |= reg.units();
                if operand.role == Role::Modify {
                    (fixed.read, is_in_place) = (fixed.read | reg.units(), false);
                }
            }
        }
        let overwritten = clobbers | fixed.written;

        // Until the end, `fixed` doubles as the place where each operand's register is kept.
        let mut locks = Locks { barred: overwritten, read: fixed.read };
        if has_floating {
            let is_call = matches!(inst.op, Op::Call | Op::TailCall);
            let barred = if is_call { fixed.read } else { fixed.read | overwritten };
            self.fetch_floating(operands, barred, &mut locks)?;
        }
        let in_place = if is_in_place { fixed.read } else { self.request_inputs(operands) };
        self.load_fixed(operands, overwritten | fixed.read & !in_place, overwritten, locks.read);

        let has_results = has_floating || !fixed.written.is_empty();
        for at in operands.range().take_while(|_| has_results) {
            let Some((var, Operand { role, fixed, .. })) = self.operand(at) else { continue };
            if matches!(role, Role::Def | Role::EarlyDef) && fixed.is_none() {
                let reg = self.define(var, role, locks)?;
                locks.barred |= reg.units();
                self.function.operands[at].fixed = Some(reg);
            } else if let Some(reg) = fixed.filter(|_| role != Role::Use) {
                self.registers.release(var);
                self.bind(var, reg, true);
            }
        }
        self.buffers.output.note(Note::Executes(at));
        self.buffers.output.insts.push(inst);
        if inst.op == Op::Call {
            self.pass_call();
        }

        for at in operands.range() {
            let Some((var, Operand { role, fixed: Some(reg), .. })) = self.operand(at) else {
                continue;
            };
            self.function.operands[at].reg = reg.into();
            if role != Role::Use {
                self.defined(var);
            }
        }
        if !(fixed.written & !RegSet::LOW).is_empty() {
            self.return_to_classes(fixed.written)?;
        }
        if self.assignment.exists
            && !fixed.written.is_empty()
            && !self.buffers.may_skip_frame[self.rank]
        {
            self.send_home(fixed.written);
        }
        Ok(())
    }

    /// Moves on each result in `regs` that the site has left outside its class. Coalescing can give
    /// a variable a narrower class than the instruction that defines it knows of.
    fn return_to_classes(&mut self, mut regs: RegSet) -> Result<()> {
        while let Some((var, old)) = self.registers.next_holder(&mut regs) {
            if !self.function.vars[var].class.units().contains(old) {
                let new = self.choose(var, self.position + 2, Locks::all(old.units()))?;
                self.buffers.output.emit(Inst::copy(new.into(), old.into()));
                self.rebind(var, old, new);
            }
        }
        Ok(())
    }

    #[inline]
    fn operand(&self, at: usize) -> Option<(Var, Operand)> {
        let operand = self.function.operands[at];
        Some((operand.reg.as_var()?, operand))
    }

    /// Fixes each input that may be anywhere to some register outside `barred`.
    fn fetch_floating(
        &mut self,
        operands: Run<Operand>,
        barred: RegSet,
        locks: &mut Locks,
    ) -> Result<()> {
        for at in operands.range() {
            let Some((var, Operand { role: role @ (Role::Use | Role::Modify), fixed: None, .. })) =
                self.operand(at)
            else {
                continue;
            };
            let barred = if role == Role::Modify { barred | locks.barred } else { barred };
            let reg = match self.registers.of(var) {
                Some(old) if barred.overlaps(old) => {
                    let new = self.choose(var, self.position, Locks::all(barred | locks.read))?;
                    self.buffers.output.emit(Inst::copy(new.into(), old.into()));
                    self.rebind(var, old, new);
                    new
                }
                _ => self.fetch(var, barred | locks.read)?,
            };
            locks.read |= reg.units();
            if role == Role::Modify {
                locks.barred |= reg.units();
            }
            self.function.operands[at].fixed = Some(reg);
        }
        Ok(())
    }

    /// Queues a transfer for each input that is not in its register. Returns the registers of the others.
    fn request_inputs(&mut self, operands: Run<Operand>) -> RegSet {
        let mut in_place = RegSet::EMPTY;
        for at in operands.range() {
            let Some((var, Operand { role: Role::Use | Role::Modify, fixed: Some(reg), .. })) =
                self.operand(at)
            else {
                continue;
            };
            if self.registers.of(var) == Some(reg) {
                in_place |= reg.units();
            } else {
                let from = self.copy_source(var).map_or(Place::Memory(var), Place::Reg);
                self.buffers.moves.add(Transfer { to: Place::Reg(reg), from, kind: reg.kind() });
            }
        }
        in_place
    }

    /// Moves the inputs into their registers, and what must survive out of `endangered`, all at once.
    fn load_fixed(
        &mut self,
        operands: Run<Operand>,
        mut endangered: RegSet,
        overwritten: RegSet,
        read: RegSet,
    ) {
        for at in operands.range() {
            if let Some((var, Operand { role: role @ (Role::Use | Role::Modify), .. })) =
                self.operand(at)
                && (role == Role::Modify || self.liveness.dies_at(var, self.position))
            {
                self.registers.release(var);
            }
        }

        while let Some((var, reg)) = self.registers.next_holder(&mut endangered) {
            match self.refuge(var, overwritten | read) {
                Some(refuge) => self.relocate(var, reg, refuge),
                None => self.evict(var, reg),
            }
        }
        self.emit_moves(self.registers.occupied | read);
    }

    fn relocate(&mut self, var: Var, from: PReg, to: PReg) {
        self.buffers.moves.add(Transfer {
            to: Place::Reg(to),
            from: Place::Reg(from),
            kind: to.kind(),
        });
        self.rebind(var, from, to);
    }
}

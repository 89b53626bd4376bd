//! The pinned register.
//!
//! Its value is a constant like any other, which a copy rematerialises. Once the function is selected, each
//! instruction that can read the register itself does so, and only calls and phis need the copy.

use super::Core;
use super::emit::mov;
use crate::machine::{Class, Inst, Op, PReg, Reg, Role};

/// What rematerialises the value.
pub fn copy_of_pinned() -> Inst {
    mov(Reg::from(PReg::PINNED))
}

impl Core<'_> {
    pub(super) fn pinned_variable(&mut self) -> Reg {
        let make = || self.out.new_remat_var(Class::Core, copy_of_pinned()).into();
        *self.pinned.get_or_insert_with(make)
    }

    pub fn read_pinned_directly(&mut self) {
        let Some(pinned) = self.pinned else { return };
        for inst in self.out.insts.iter_mut() {
            for place in [1, 2] {
                if inst.regs[place] == pinned
                    && inst.op != Op::Copy
                    && inst.roles()[place] == Role::Use
                {
                    inst.regs[place] = PReg::PINNED.into();
                }
            }
        }
    }
}

//! The pinned register.
//!
//! Its value is a constant like any other, which a copy rematerialises. Once the function is selected, each
//! instruction that can read the register itself does so, and only calls and phis need the copy.

use super::emit::mov;
use crate::machine::{Function, Inst, Op, PReg, Reg, RematId, Role};

/// What rematerialises the value.
pub fn copy_of_pinned() -> Inst {
    mov(Reg::from(PReg::PINNED))
}

pub fn read_pinned_directly(function: &mut Function) {
    let Function { insts, vars, remats, .. } = function;
    let copy = copy_of_pinned();
    let is_pinned = |reg: Reg| {
        let remat = reg.as_var().map_or(RematId::NONE, |var| vars[var].remat);
        remat != RematId::NONE && remats[remat] == copy
    };
    for inst in insts.iter_mut().filter(|inst| inst.op != Op::Copy) {
        for place in [1, 2] {
            if is_pinned(inst.regs[place]) && inst.roles()[place] == Role::Use {
                inst.regs[place] = PReg::PINNED.into();
            }
        }
    }
}

//! Puts `p + step` after the last use of `p`, so that both can share a register, and the access
//! through `p` can do the addition as it writes back.

use super::addresses::{as_offset, holds_offset};
use crate::ir::{BinaryOp, Cfg, Function, Inst, Value};
use crate::opt::Context;
use crate::table::Run;

/// How far ahead the uses of `p` are sought.
const REACH: usize = 24;

pub fn sink_increments(_: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    for &block in cfg.order.iter() {
        let body = function.blocks[block].range();
        for at in body.clone().rev().skip(2) {
            let value = function.schedule[at];
            if let Inst::Binary { op: BinaryOp::Add | BinaryOp::Sub, a, b, .. } = function[value]
                && !function[a].is_constant()
                && (function[b].is_constant() || matches!(function[a], Inst::Phi(_)))
            {
                sink_increment(function, a, Run::new(at..(body.end - 1).min(at + REACH)));
            }
        }
    }
    false
}

/// The step is first in `window`.
fn sink_increment(function: &mut Function, old: Value, window: Run<Value>) {
    let first = window.range().start;
    let new = function.schedule[first];
    let (mut last_use, mut is_used) = (first, false);
    for at in window.range().skip(1) {
        let user = function.schedule[at];
        if matches!(function[user], Inst::Call { .. } | Inst::Asm { .. }) {
            break;
        }
        let (mut uses_old, mut uses_new) = (false, false);
        function.for_each_operand(user, |operand| {
            uses_old |= operand == old;
            uses_new |= operand == new;
        });
        is_used |= uses_new;
        if uses_old && is_used {
            rebase(function, user, old, new);
        } else if uses_old {
            last_use = at;
        }
    }
    function.schedule[Run::new(first..last_use + 1)].rotate_left(1);
}

/// Makes an access that comes too late for the old pointer reach back from the new one.
fn rebase(function: &mut Function, user: Value, old: Value, new: Value) {
    let Some((_, step)) =
        as_offset(function, new).filter(|_| matches!(function[old], Inst::Phi(_)))
    else {
        return;
    };
    let mut inst = function[user];
    let ty =
        if let Inst::Store { value, .. } = inst { function.ty(value) } else { function.ty(user) };
    if let Inst::Load { address, offset, .. } | Inst::Store { address, offset, .. } = &mut inst
        && *address == old
        && holds_offset(function, ty, offset.wrapping_sub(step))
    {
        (*address, *offset) = (new, offset.wrapping_sub(step));
        function[user] = inst;
    }
}

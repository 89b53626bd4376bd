//! Lets a run of checks share one branch, in A32, where a condition costs nothing.
//!
//! ```text
//! cmp  r0, r8                cmp    r0, r8
//! bhs  trap                  ldrlo  r1, [r9, r0]
//! ldr  r1, [r9, r0]          cmplo  r1, r8
//! cmp  r1, r8                bhs    trap
//! bhs  trap
//! ```
//!
//! After a check has failed, its flags stay until the branch. Each access on the way is skipped, and
//! arithmetic runs on values that nothing will read. Only traps with one code and position are joined.

use super::liveness::{FLAGS, UseDef};
use crate::machine::{Cond, Detail, Effects, Function, Inst, Marks, Op, PReg, RegSet};

/// How many instructions may lie between two checks.
const REACH: usize = 24;
/// `sp` and the pinned register must be as they were when the check failed.
const FOR_THE_HANDLER: RegSet = PReg::SP.units().with(PReg::PINNED.units());

pub fn chain_traps(function: &mut Function) {
    let mut stream = std::mem::take(&mut function.stream);
    let mut end = 0;
    for at in 0..stream.len() {
        if !(stream[at].op == Op::TrapIf && pass_on(function, &mut stream[at..])) {
            stream[end] = stream[at];
            end += 1;
        }
    }
    stream.truncate(end);
    function.stream = stream;
}

/// Leaves the work of the trap that is first in `insts` to the next, if that can be done.
fn pass_on(function: &Function, insts: &mut [Inst]) -> bool {
    let Some((&mut first, later)) = insts.split_first_mut() else { return false };
    let Some(next) = later.iter().take(REACH).position(|inst| !may_lie_between(inst)) else {
        return false;
    };
    let (second, between) = (later[next], &mut later[..next]);
    let is_same_trap =
        (second.op, second.detail, second.loc) == (Op::TrapIf, first.detail, first.loc);
    let fails_too = first.cond == second.cond || (first.cond, second.cond) == (Cond::Hi, Cond::Hs);
    if first.cond == Cond::Always || !is_same_trap || !fails_too {
        return false;
    }
    let Some(test) = between.iter().position(Inst::writes_flags) else { return false };
    let use_def = |inst| UseDef::of(inst, function);
    let is_passable = |inst| {
        (use_def(inst).all() & FLAGS).is_empty()
            && use_def(inst).commutes_with(use_def(&between[test]))
    };
    if !between[test + 1..].iter().all(is_passable)
        || between.iter().any(|inst| !(use_def(inst).writes & FOR_THE_HANDLER).is_empty())
    {
        return false;
    }
    // What came after the comparison must not depend on its outcome.
    between[test..].rotate_left(1);
    for inst in between.iter_mut().filter(|inst| inst.writes_flags() || may_fault(inst)) {
        inst.cond = first.cond.inverse();
    }
    true
}

/// A division by zero does, on some cores.
fn may_fault(inst: &Inst) -> bool {
    inst.op.effects().has_any(Effects::LOADS | Effects::STORES)
        || matches!(inst.op, Op::Sdiv | Op::Udiv)
}

fn may_lie_between(inst: &Inst) -> bool {
    let has_no_condition = inst.op.effects().has(Effects::UNCONDITIONAL)
        || matches!(inst.detail, Detail::Lanes { .. } | Detail::Structure { .. });
    !(inst.op.effects().has(Effects::ORDERED)
        || matches!(inst.op, Op::Label | Op::TrapIf)
        || inst.reads_flags()
        || inst.branches()
        || inst.marks.has_any(Marks::BUILDS_FRAME | Marks::UNDOES_FRAME)
        || has_no_condition && may_fault(inst))
}

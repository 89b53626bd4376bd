//! The part of T32 that a core without Thumb-2 has.

use super::Op;
use super::fields::{core_number, number_of};
use super::narrow::Short;
use crate::machine::{Cond, Inst};
use crate::target::Features;

/// Whether such a core has the 32-bit encoding of `op`, given the features that its row needs.
pub fn has_wide(op: Op, cpu: Features) -> bool {
    use Op::*;
    match op {
        Bl => true,
        Dmb | Dsb | Isb | MrsSpecial | MsrSpecial => cpu.has(Features::M_PROFILE),
        B | Movw | Movt | Sdiv | Udiv | Clrex | Sg | Tt | Ttt | Tta | Ttat => {
            cpu.has(Features::V8M)
        }
        Ldrex | Ldrexb | Ldrexh | Lda | Ldab | Ldah | Ldaex | Ldaexb | Ldaexh => {
            cpu.has(Features::V8M)
        }
        Strex | Strexb | Strexh | Stl | Stlb | Stlh | Stlex | Stlexb | Stlexh => {
            cpu.has(Features::V8M)
        }
        _ => false,
    }
}

/// Whether it also takes these operands there.
pub fn takes_wide(inst: &Inst, cpu: Features) -> bool {
    let bits = cpu.thumb_call_bits();
    let is_in_reach = |distance: u32| distance.wrapping_add(1 << (bits - 1)) >> bits == 0;
    has_wide(inst.op, cpu)
        && inst.cond == Cond::Always
        && (inst.op != Op::Bl || number_of(inst).is_none_or(is_in_reach))
}

/// What such a core makes of `short`, Thumb-2's 16-bit encoding of `inst`.
pub fn restrict(inst: &Inst, short: Short, cpu: Features) -> Option<Short> {
    let is_m_profile = cpu.has(Features::M_PROFILE);
    // The forms for any two registers once needed one of them to be high.
    let is_low = |place: usize| core_number(inst.regs[place]).is_none_or(|number| number < 8);
    let are_both_low = || is_low(0) && is_low(2) && (inst.op == Op::Mov || is_low(1));
    let exists = match inst.op {
        Op::BranchIf => true,
        _ if inst.cond != Cond::Always => false,
        Op::Nop if !is_m_profile => return Inst::old_nop().encode_narrow(cpu),
        Op::Yield | Op::Wfe | Op::Wfi | Op::Sev => is_m_profile,
        Op::Mov if !short.sets_flags => cpu.has(Features::V6) || !are_both_low(),
        Op::Add if !short.sets_flags => is_m_profile || !are_both_low(),
        _ => true,
    };
    exists.then_some(short)
}

//! How large code is, for the passes that copy it. One unit is about one machine instruction.

use crate::ir::{Block, CastOp, Function, Inst, Value};

/// What a call costs beside its arguments: the branch, and the registers that it makes unusable.
pub const CALL: u32 = 6;

#[inline]
pub fn of_instruction(function: &Function, value: Value) -> u32 {
    match function[value] {
        Inst::Phi(_) | Inst::Lifetime { .. } | Inst::LandingPad(_) => 0,
        Inst::Jump(_) | Inst::Invoke { .. } | Inst::Return(_) | Inst::Unreachable => 0,
        Inst::Cast { op: CastOp::Trunc | CastOp::Bits, .. } => 0,
        Inst::Cast { op: CastOp::ZExt | CastOp::SExt, a, .. } => {
            u32::from(!matches!(function[a], Inst::Load { .. }))
        }
        Inst::Intrinsic { op, .. } if op.is_deferred() => 0,
        Inst::Call { args, .. } => CALL + args.len() as u32 - 1,
        Inst::CopyMemory { .. } | Inst::FillMemory { .. } => 4,
        Inst::Switch { cases, .. } => 2 + cases.len() as u32,
        _ => 1,
    }
}

/// The size of a block, unless it holds something that must not be copied within a function.
/// Assembly may define labels.
pub fn of_copying(function: &Function, block: Block) -> Option<u32> {
    let is_unique = |value: Value| match function[value] {
        Inst::Asm { .. } | Inst::LandingPad(_) | Inst::IndirectJump { .. } => true,
        Inst::Call { call, .. } => function.calls[call].no_duplicate,
        Inst::Intrinsic { op: crate::ir::Intrinsic::SetJump, .. } => true,
        _ => false,
    };
    let costs = function.body(block).iter();
    costs.map(|&value| (!is_unique(value)).then(|| of_instruction(function, value))).sum()
}

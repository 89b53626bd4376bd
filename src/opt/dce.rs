//! Dead code elimination: removes the instructions that no effect depends on, cycles of phis among
//! them. Arithmetic whose overflow nobody tests becomes plain arithmetic.

use super::Context;
use crate::ir::{BinaryOp, Cfg, Function, Inst, Intrinsic, OverflowOp, Value};
use crate::table::Table;

#[derive(Default)]
pub struct Scratch {
    is_needed: Table<Value, bool>,
    pending: Vec<Value>,
}

pub fn remove_dead_code(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { dce: scratch, .. } = context;
    let Scratch { is_needed, pending } = scratch;
    is_needed.reset(function.insts.len(), false);
    // Going backwards, only what a loop's phi uses is met too late.
    for &block in cfg.order.iter().rev() {
        for &value in function.body(block).iter().rev() {
            if is_needed[value] || !is_removable(function, value) {
                is_needed[value] = true;
                let is_phi = matches!(function[value], Inst::Phi(_));
                mark_operands(function, value, is_needed, |it| {
                    pending.extend(is_phi.then_some(it))
                });
            }
        }
    }
    while let Some(value) = pending.pop() {
        mark_operands(function, value, is_needed, |operand| pending.push(operand));
    }
    for &block in cfg.order.iter() {
        function.retain(block, |function, value| {
            if let Inst::Overflow { op, a, b } = function[value]
                && !is_needed[value.nth(1)]
            {
                function[value] = Inst::binary(unchecked(op), a, b);
                function[value.nth(1)] = Inst::Undef;
            }
            is_needed[value]
        });
    }
    false
}

/// Marks the operands of `value` as needed, and visits the instructions that were not before.
#[inline]
fn mark_operands(
    function: &Function,
    value: Value,
    is_needed: &mut Table<Value, bool>,
    mut visit: impl FnMut(Value),
) {
    function.for_each_operand(value, |operand| {
        let definition = function.definition(operand);
        let was_needed = std::mem::replace(&mut is_needed[definition], true);
        is_needed[operand] = true;
        if !was_needed {
            visit(definition);
        }
    });
}

#[inline]
fn is_removable(function: &Function, value: Value) -> bool {
    match function[value] {
        Inst::Call { call, .. } => function.calls[call].is_removable(),
        Inst::Intrinsic { op, .. } if op.is_pure() => true,
        Inst::Intrinsic { op: Intrinsic::TrapIf, args } => {
            function.lists[args].get(1).is_some_and(|&holds| function[holds] == Inst::Const(0))
        }
        Inst::Asm { asm, .. } => function.asms[asm].is_removable(),
        inst => inst.is_removable(),
    }
}

fn unchecked(op: OverflowOp) -> BinaryOp {
    match op {
        OverflowOp::SAdd | OverflowOp::UAdd => BinaryOp::Add,
        OverflowOp::SSub | OverflowOp::USub => BinaryOp::Sub,
        OverflowOp::SMul | OverflowOp::UMul => BinaryOp::Mul,
    }
}

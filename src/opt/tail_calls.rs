//! Marks the calls that cannot touch the caller's frame. Selection makes a tail call of each such
//! that a return follows.

use super::Context;
use super::analysis::alias::{AliasQuery, Object};
use crate::ir::{Block, Cfg, Function, Inst, ShapeKind, Tail, Value};
use crate::table::Table;

#[derive(Default)]
pub struct Scratch {
    /// Whether an address in the frame may have escaped by the end of each block.
    is_exposed: Table<Block, bool>,
}

pub fn mark_tail_calls(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { tail_calls: scratch, aliases, program, .. } = context;
    let attributes = function.attributes;
    let params = &function.shapes[function.signature.params];
    let has_params_in_frame = function.signature.variadic
        || params.iter().any(|shape| matches!(shape.kind, ShapeKind::ByValue { .. }));
    if function.calls.is_empty() || attributes.no_tail_calls || has_params_in_frame {
        return false;
    }
    let has_slots = function.slots.iter().any(|slot| slot.size > 0);
    if has_slots {
        aliases.compute(function, cfg, program);
    }
    let uses_frame = |function: &Function, value: Value| {
        matches!(function[value], Inst::Alloca { .. })
            || matches!(function[value], Inst::Intrinsic { op, .. } if op.reveals_frame())
            || has_slots && lets_slot_escape(aliases.query(function, program), function, value)
    };
    let is_exposed = &mut scratch.is_exposed;
    is_exposed.reset(function.blocks.len(), false);
    for &block in cfg.order.iter() {
        is_exposed[block] = function.body(block).iter().any(|&value| uses_frame(function, value));
    }
    let mut pending: Vec<Block> = is_exposed.ids().filter(|&block| is_exposed[block]).collect();
    while let Some(block) = pending.pop() {
        let next = cfg.successors(block).iter().map(|successor| successor.block);
        pending.extend(next.filter(|&to| !std::mem::replace(&mut is_exposed[to], true)));
    }

    // Only the last call of a block can be followed by a return.
    for &block in cfg.order.iter().filter(|&&block| !is_exposed[block]) {
        let mut body = function.body(block).iter().rev().map(|&value| function[value]);
        if let Some(Inst::Call { call, .. }) = body.find(|inst| matches!(inst, Inst::Call { .. })) {
            let call = &mut function.calls[call];
            if call.tail == Tail::Never && !call.invoked && !call.no_tail && !call.no_return {
                call.tail = Tail::Allowed;
            }
        }
    }
    false
}

/// Whether the instruction uses the address of a slot for anything but to reach into it.
fn lets_slot_escape(query: AliasQuery, function: &Function, value: Value) -> bool {
    let is_slot = |pointer| matches!(query.object(pointer), Object::Slot(_));
    match function[value] {
        Inst::Load { .. } | Inst::CopyMemory { .. } | Inst::FillMemory { .. } => false,
        Inst::Compare { .. } => false,
        Inst::Store { value: stored, .. } => is_slot(stored),
        _ if is_slot(value) => false,
        _ => {
            let mut escapes = false;
            function.for_each_operand(value, |operand| escapes |= is_slot(operand));
            escapes
        }
    }
}

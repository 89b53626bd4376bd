//! Infers from a function's body what its callers may assume: which memory it leaves alone, which
//! pointers it does not keep, and whether it returns or unwinds.

use super::Context;
use super::analysis::alias::{AliasQuery, Aliases, Object, Usage, leaves_memory_alone};
use super::cost;
use super::summary::{Obstacle, Summary};
use crate::ir::{Cfg, Effects, Exactness, Function, Inst, Intrinsic, ParamSet, ShapeKind, Tail};
use crate::ir::{Type, Value};

/// A larger frame is worth a call: inlined, it would be held while the caller calls anything else.
const MAX_INLINED_FRAME: u32 = 1024;

pub fn summarize(context: &mut Context, function: &Function, cfg: &Cfg) -> Summary {
    let Context { aliases, program, .. } = context;
    aliases.compute(function, cfg, program);
    let query = aliases.query(function, program);
    let mut summary = Summary {
        effects: Effects::NO_READS
            | Effects::NO_WRITES
            | Effects::RETURNS.when(cfg.loops.len() == 1),
        uncaptured: uncaptured_params(function, aliases),
        params: function.params.len(),
        no_unwind: true,
        no_return: true,
        ..Summary::default()
    };
    for &value in cfg.order.iter().flat_map(|&block| function.body(block)) {
        summary.cost += cost::of_instruction(function, value);
        summary.obstacle = summary.obstacle.max(obstacle(function, value));
        summary.effects = summary.effects.without(broken_promises(query, function, value));
        match function[value] {
            Inst::Return(_) => summary.no_return = false,
            Inst::Call { call, .. } => {
                let call = &function.calls[call];
                summary.no_unwind &= call.no_unwind;
            }
            Inst::Intrinsic { op: Intrinsic::Resume { .. }, .. } => summary.no_unwind = false,
            _ => {}
        }
    }
    let frame = function.slots.iter().fold(0, |bytes: u32, slot| bytes.saturating_add(slot.size));
    if frame > MAX_INLINED_FRAME {
        summary.obstacle = summary.obstacle.max(Obstacle::Frame);
    }
    let attributes = &function.attributes;
    if attributes.naked || attributes.calls_returns_twice || !function.labels.is_empty() {
        summary.obstacle = Obstacle::Identity;
    }

    // Another copy of an inline function means the same, but may have been optimised less.
    let is_exact = program.module.symbols[function.symbol].exactness == Exactness::Exact;
    if !is_exact || attributes.naked || !attributes.optimizes() {
        return Summary { cost: summary.cost, obstacle: summary.obstacle, ..Summary::default() };
    }
    summary
}

fn uncaptured_params(function: &Function, aliases: &Aliases) -> ParamSet {
    let uncaptured = |&number: &usize| !aliases.param_usage(number).has(Usage::ESCAPES);
    (0..function.params.len()).filter(uncaptured).fold(ParamSet::NONE, ParamSet::with)
}

fn obstacle(function: &Function, value: Value) -> Obstacle {
    match function[value] {
        Inst::Alloca { .. } => Obstacle::Frame,
        Inst::IndirectJump { .. } => Obstacle::Identity,
        Inst::Intrinsic { op, .. } if op.depends_on_frame() => Obstacle::Identity,
        Inst::Call { call, args } => {
            let callee = function[function.lists[args][0]];
            let is_recursive =
                matches!(callee, Inst::Address { symbol, .. } if symbol.id == function.symbol);
            match is_recursive || function.calls[call].tail == Tail::Required {
                true => Obstacle::Identity,
                false => Obstacle::None,
            }
        }
        _ => Obstacle::None,
    }
}

/// The promises that a function cannot make if it holds this instruction.
fn broken_promises(query: AliasQuery, function: &Function, value: Value) -> Effects {
    let touches = |pointer: Value, argument: Effects, other: Effects| match query.object(pointer) {
        Object::Slot(_) => Effects::NONE,
        Object::Param(_) => argument,
        _ => argument | other,
    };
    let reads = |pointer| match query.is_constant(query.object(pointer)) {
        true if matches!(query.object(pointer), Object::Global(_)) => Effects::NONE,
        _ => touches(pointer, Effects::NO_ARGUMENT_READS, Effects::NO_OTHER_READS),
    };
    let writes = |pointer| touches(pointer, Effects::NO_ARGUMENT_WRITES, Effects::NO_OTHER_WRITES);
    match function[value] {
        Inst::Load { access, address, .. } if access.is_plain() => reads(address),
        Inst::Store { access, address, .. } if access.is_plain() => writes(address),
        Inst::CopyMemory { volatile: false, to, from, .. } => writes(to) | reads(from),
        Inst::FillMemory { volatile: false, to, .. } => writes(to),
        Inst::Call { call, args } => {
            let call = &function.calls[call];
            let mut broken = Effects::PURE.without(call.effects);
            let through_arguments =
                broken.common(Effects::NO_ARGUMENT_READS | Effects::NO_ARGUMENT_WRITES);
            broken = broken.without(through_arguments);
            // What the callee reaches in other ways may be what this function's arguments point to.
            broken |= Effects::NO_ARGUMENT_READS.when(broken.has(Effects::NO_OTHER_READS));
            broken |= Effects::NO_ARGUMENT_WRITES.when(broken.has(Effects::NO_OTHER_WRITES));
            let copies = function.shapes[call.signature.params]
                .iter()
                .any(|shape| matches!(shape.kind, ShapeKind::ByValue { .. }));
            for &arg in
                function.lists[args][1..].iter().filter(|&&arg| function.ty(arg) == Type::PTR)
            {
                broken |=
                    reads(arg).when(copies || through_arguments.has(Effects::NO_ARGUMENT_READS));
                broken |= writes(arg).when(through_arguments.has(Effects::NO_ARGUMENT_WRITES));
            }
            broken
        }
        Inst::Phi(_) | Inst::Lifetime { .. } => Effects::NONE,
        inst if inst.is_pure() || inst.is_terminator() || leaves_memory_alone(inst) => {
            Effects::NONE
        }
        _ => Effects::PURE,
    }
}

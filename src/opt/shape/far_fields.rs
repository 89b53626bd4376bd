//! Gives the fields that lie beyond an access's reach a nearer base.
//!
//! Each such address becomes a round distance, which is one immediate, and an offset that the
//! access holds. Neighbouring fields get the same round distance, so the next pass shares it.

use super::addresses::as_offset;
use crate::ir::{BinaryOp, Cfg, Function, Inst, Type, Value};
use crate::machine::Offsets;
use crate::opt::Context;

pub fn rebase_far_fields(_: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    for &block in cfg.order.iter() {
        for point in function.points(block) {
            let access = function.at(point);
            let Some((base, distance, rest)) = as_far_field(function, access) else { continue };
            let distance = function.constant(Type::PTR, distance as u64);
            let add = |function: &mut Function, a, b| {
                function.insert(point, Inst::binary(BinaryOp::Add, a, b), Type::PTR)
            };
            let nearer = match function[base] {
                // A table in a sandbox: its start can be shared, and taken out of loops.
                Inst::Binary { op: BinaryOp::Add, a, b: index, .. }
                    if function[a] == Inst::Pinned =>
                {
                    let table = add(function, a, distance);
                    add(function, table, index)
                }
                _ => add(function, base, distance),
            };
            if let Inst::Load { address, offset, .. } | Inst::Store { address, offset, .. } =
                &mut function[access]
            {
                (*address, *offset) = (nearer, rest);
            }
        }
    }
    function.commit();
    false
}

/// The base of an access that cannot hold its offset, and that offset in two parts.
#[inline]
fn as_far_field(function: &Function, access: Value) -> Option<(Value, i32, i32)> {
    let (address, offset, accessed) = match function[access] {
        Inst::Load { address, offset, .. } => (address, offset, access),
        Inst::Store { address, offset, value, .. } => (address, offset, value),
        _ => return None,
    };
    let (base, more) = as_offset(function, address).unwrap_or((address, 0));
    let (offset, ty) = (offset.wrapping_add(more), function.ty(accessed));
    if offset < 4096 || function[base].is_constant() {
        return None;
    }
    let rest = Offsets::of_access(ty, &function.attributes.target).near_part(offset);
    Some((base, offset - rest, rest))
}

//! Vectors that are built and taken apart a lane at a time, as `arm_neon.h` does.

use super::Rewriter;
use crate::ir::{Inst, Type, Value};

/// The most lanes that a NEON register has, and so the longest chain that is followed.
const MAX_LANES: u32 = 16;

pub fn extract(r: &mut Rewriter, mut vector: Value, lane: Value) -> Option<Value> {
    let ty = r.ty(vector);
    let lane = r.function.as_constant(lane).filter(|&lane| lane < ty.lanes().into())?;
    for _ in 0..MAX_LANES {
        match r.function[vector] {
            Inst::Const(bits) => return Some(r.int(ty.lane(), bits)),
            Inst::ConstVector(lanes) => {
                return Some(r.leader(r.function.lists[lanes][lane as usize]));
            }
            Inst::InsertLane { vector: rest, element, lane: written } => {
                if r.function.as_constant(written)? == lane {
                    return Some(element);
                }
                vector = rest;
            }
            _ => break,
        }
    }
    None
}

pub fn insert(r: &mut Rewriter, vector: Value, element: Value, lane: Value) -> Option<Value> {
    let ty = Some(r.ty(vector)).filter(|ty| ty.lanes() <= MAX_LANES)?;
    let lane = r.function.as_constant(lane).filter(|&lane| lane < ty.lanes().into())? as usize;
    let is_last = lane > 0 && lane + 1 == ty.lanes() as usize;
    if let Inst::Const(bits) = r.function[element] {
        let mut lanes = match r.function[vector] {
            Inst::Undef => vec![r.undef(ty.lane()); ty.lanes() as usize],
            Inst::Const(bits) => vec![r.int(ty.lane(), bits); ty.lanes() as usize],
            Inst::ConstVector(lanes) => r.function.lists[lanes].to_vec(),
            _ => return None,
        };
        lanes[lane] = element;
        if lanes.iter().all(|&lane| r.function[lane] == Inst::Const(bits)) {
            return Some(r.int(ty, bits));
        }
        let lanes = r.function.lists.add(lanes);
        return Some(r.floating(Inst::ConstVector(lanes), ty));
    }

    // One element in every lane is a shuffle of the vector that has it in the first.
    let mut first = Some(vector).filter(|_| is_last)?;
    for expected in (0..lane as u64).rev() {
        let Inst::InsertLane { vector, element: other, lane } = r.function[first] else {
            return None;
        };
        if other != element || r.function.as_constant(lane) != Some(expected) {
            return None;
        }
        if expected > 0 {
            first = vector;
        }
    }
    let (b, mask) = (r.undef(ty), r.int(ty.with_lane(Type::I32), 0));
    Some(r.emit(Inst::Shuffle { a: first, b, mask }, ty))
}

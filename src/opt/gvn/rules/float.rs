//! Floating point. Each rule gives the same number to the last bit.

use super::Rewriter;
use crate::ir::BinaryOp::*;
use crate::ir::CastOp::{FloatExt, FloatTrunc};
use crate::ir::{Inst, Origin, Type, UnaryOp, Value};
use crate::opt::evaluate::{float, float_operation};
use crate::target::Features;

pub fn simplify(r: &mut Rewriter, inst: Inst, ty: Type) -> Option<Value> {
    if let Some(bits) = float_operation(r.function, inst, ty) {
        return Some(r.int(ty, bits));
    }
    // The rules below may pass on a signalling NaN that the operation would have made quiet.
    // LLVM allows that, and the builder does not.
    if r.function.attributes.origin == Origin::Builder {
        return None;
    }
    let number = |value| float(r.function, value);
    let is = |value, wanted: f64| number(value).is_some_and(|it| it.to_bits() == wanted.to_bits());
    Some(match inst {
        Inst::Binary { op: FMul | FDiv, a, b, .. } if is(b, 1.0) => a,
        Inst::Binary { op: FMul, a, b, .. } if is(a, 1.0) => b,
        Inst::Binary { op: FSub, a, b, .. } if is(b, 0.0) => a,
        Inst::Binary { op: FAdd, a, b, .. } if is(b, -0.0) => a,
        Inst::Binary { op: FDiv, flags, a, b } => {
            let reciprocal = exact_reciprocal(number(b)?, ty)?;
            let b = r.int(ty, reciprocal);
            r.flagged(FMul, flags, a, b)
        }
        Inst::Unary { op: UnaryOp::FNeg, a, .. } => match r.function[a] {
            Inst::Unary { op: UnaryOp::FNeg, a, .. } => a,
            _ => return None,
        },
        Inst::FloatCompare { cond, flags, a, b } => {
            let (a, b) = (as_single(r, a)?, as_single(r, b)?);
            r.emit(Inst::FloatCompare { cond, flags, a, b }, ty)
        }
        // A double has over twice the precision of a float, so to round twice changes nothing.
        Inst::Cast { op: FloatTrunc, a, .. } if ty == Type::F32 => match r.function[a] {
            Inst::Binary { op: op @ (FAdd | FSub | FMul | FDiv), flags, a, b } => {
                let (a, b) = (as_single(r, a)?, as_single(r, b)?);
                r.flagged(op, flags, a, b)
            }
            // That would call `sqrtf`, which may be missing, or be this very function.
            Inst::Unary { op: UnaryOp::Sqrt, .. }
                if !r.function.attributes.target.has(Features::VFP2) =>
            {
                return None;
            }
            Inst::Unary { op: op @ (UnaryOp::FNeg | UnaryOp::FAbs | UnaryOp::Sqrt), a, .. } => {
                let a = as_single(r, a)?;
                r.unary(op, a)
            }
            _ => as_single(r, a)?,
        },
        _ => return None,
    })
}

/// The float that a double is exactly.
fn as_single(r: &mut Rewriter, double: Value) -> Option<Value> {
    match r.function[double] {
        _ if r.ty(double) != Type::F64 => None,
        Inst::Cast { op: FloatExt, a, .. } => (r.ty(a) == Type::F32).then_some(a),
        _ => {
            let number = float(r.function, double)?;
            let single = number as f32;
            (f64::from(single) == number).then(|| r.int(Type::F32, single.to_bits().into()))
        }
    }
}

/// The bits of `1 / divisor`, if that is a power of two and both are normal numbers.
fn exact_reciprocal(divisor: f64, ty: Type) -> Option<u64> {
    const FRACTION: u64 = (1 << (f64::MANTISSA_DIGITS - 1)) - 1;
    let reciprocal = divisor.recip();
    match ty {
        _ if divisor.to_bits() & FRACTION != 0 => None,
        Type::F32 if (divisor as f32).is_normal() && (reciprocal as f32).is_normal() => {
            Some((reciprocal as f32).to_bits().into())
        }
        Type::F64 if divisor.is_normal() && reciprocal.is_normal() => Some(reciprocal.to_bits()),
        _ => None,
    }
}

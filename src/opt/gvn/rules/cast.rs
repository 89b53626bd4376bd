//! Truncations, extensions and reinterpretations.

use super::Rewriter;
use super::Term::*;
use crate::ir::BinaryOp::*;
use crate::ir::CastOp::{self, Bits, SExt, Trunc, ZExt};
use crate::ir::{Flags, Inst, Type, Value};

/// How many levels of arithmetic are narrowed at once.
const MAX_NARROWING: u32 = 2;

pub fn resize(r: &mut Rewriter, op: CastOp, a: Value, to: Type) -> Option<Value> {
    if !to.is_machine_int() || !r.ty(a).is_machine_int() {
        let Inst::Cast { op: inner @ (ZExt | SExt), a: x, .. } = r.function[a] else { return None };
        return (op == Trunc).then(|| r.resized(inner, x, to));
    }
    let has = |flag| r.flags(a).has(flag);
    let narrow = r.ty(a).mask();
    Some(match (op, r.term(a)) {
        (Trunc, Cast(inner @ (ZExt | SExt | Trunc), x)) => r.resized(inner, x, to),
        (ZExt | SExt, Cast(ZExt, x)) => r.cast(ZExt, x, to),
        (SExt, Cast(SExt, x)) => r.cast(SExt, x, to),
        (ZExt, Cast(Trunc, x)) if r.bits(x) <= narrow || has(Flags::NO_UNSIGNED_WRAP) => {
            r.resized(ZExt, x, to)
        }
        (SExt, Cast(Trunc, x)) if has(Flags::NO_SIGNED_WRAP) => r.resized(SExt, x, to),
        (ZExt, Cast(Trunc, x)) if r.ty(x) == to => r.with(And, x, narrow),
        (SExt, _) if r.is_non_negative(a) => r.cast(ZExt, a, to),

        (Trunc, With(And, x, mask)) if to.mask() & !mask == 0 => r.cast(Trunc, x, to),
        (Trunc, Of(Or | Xor, x, y)) if r.bits(y) & to.mask() == 0 => r.cast(Trunc, x, to),
        (Trunc, Of(Or | Xor, x, y)) if r.bits(x) & to.mask() == 0 => r.cast(Trunc, y, to),
        (Trunc, With(..) | Of(..) | Choice(..)) if narrows_freely(r, a, to, MAX_NARROWING) => {
            match r.function[a] {
                Inst::Binary { op, a, b, .. } => {
                    let [a, b] = [a, b].map(|wide| r.cast(Trunc, wide, to));
                    r.binary(op, a, b)
                }
                Inst::Select { cond, yes, no, .. } => {
                    let [yes, no] = [yes, no].map(|wide| r.cast(Trunc, wide, to));
                    r.choose(cond, yes, no)
                }
                _ => return None,
            }
        }
        (_, Choice(cond, yes, no))
            if matches!((r.term(yes), r.term(no)), (Number(_), Number(_))) =>
        {
            let [yes, no] = [yes, no].map(|number| r.cast(op, number, to));
            r.choose(cond, yes, no)
        }
        _ => return None,
    })
}

/// Whether `value` is arithmetic on constants and on what was widened from `to`, as C's promotions
/// make it. Its low bits can then be computed with no extension at all.
fn narrows_freely(r: &Rewriter, value: Value, to: Type, depth: u32) -> bool {
    let narrows = |operand| depth > 0 && narrows_freely(r, operand, to, depth - 1);
    match r.term(value) {
        Number(_) => true,
        Cast(ZExt | SExt, x) => r.ty(x).bits() <= to.bits(),
        With(Add | Mul | And | Or | Xor, x, _) => narrows(x),
        With(Shl, x, by) => by < to.bits().into() && narrows(x),
        Of(Add | Sub | Mul | And | Or | Xor, x, y) | Choice(_, x, y) => narrows(x) && narrows(y),
        _ => false,
    }
}

pub fn reinterpret(r: &mut Rewriter, a: Value, to: Type) -> Option<Value> {
    Some(match r.function[a] {
        _ if r.ty(a) == to => a,
        Inst::Cast { op: Bits, a, .. } => r.cast(Bits, a, to),
        Inst::Undef => r.undef(to),
        Inst::Const(0) => r.int(to, 0),
        Inst::Const(bits) if r.ty(a).lane_bits() == to.lane_bits() => r.int(to, bits),
        _ => return None,
    })
}

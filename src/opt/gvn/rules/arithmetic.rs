//! Sums, products, quotients and extrema of integers.

use super::Rewriter;
use super::Term::*;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{CastOp, Flags, Inst, OverflowOp, Type, Value};
use crate::opt::evaluate::Int;

pub fn binary(r: &mut Rewriter, op: BinaryOp, flags: Flags, a: Value, b: Value) -> Option<Value> {
    match op {
        Add | Sub if r.ty(a) == Type::I1 => Some(r.binary(Xor, a, b)),
        Add => add(r, flags, a, b),
        Sub => subtract(r, flags, a, b),
        Mul => multiply(r, flags, a, b),
        SDiv | UDiv | SRem | URem => divide(r, op, flags, a, b),
        SMin | SMax | UMin | UMax => extremum(r, op, a, b),
        _ => (r.term(b) == Number(0)).then_some(a),
    }
}

fn add(r: &mut Rewriter, flags: Flags, a: Value, b: Value) -> Option<Value> {
    let is_pointer = flags.has(Flags::DERIVED);
    Some(match (r.term(a), r.term(b)) {
        (_, Number(0)) => a,
        (With(Add, x, first), Number(second)) => join_addends(r, flags, a, x, (first, second)),
        (Opaque, Number(offset)) => return displace(r, is_pointer, a, offset as i32),
        _ if is_pointer => return None,
        (With(Xor, x, ones), Number(c)) if ones == r.ty(a).mask() => {
            r.subtract_from(c.wrapping_sub(1), x)
        }
        (Of(Sub, k, x), Number(c)) => {
            let k = r.function.as_constant(k)?;
            r.subtract_from(k.wrapping_add(c), x)
        }
        (Of(Sub, x, y), _) if y == b => x,
        (_, Of(Sub, x, y)) if y == a => x,
        (Of(Sub, zero, y), _) if r.term(zero) == Number(0) => r.binary(Sub, b, y),
        (_, Of(Sub, zero, y)) if r.term(zero) == Number(0) => r.binary(Sub, a, y),
        _ => return None,
    })
}

/// `(x + first) + second`, where `inner` is the first sum.
fn join_addends(
    r: &mut Rewriter,
    flags: Flags,
    inner: Value,
    x: Value,
    (first, second): (u64, u64),
) -> Value {
    let ty = r.ty(x);
    let sum = first.wrapping_add(second);
    let is_exact = ty.signed(first).checked_add(ty.signed(second)) == Some(ty.signed(sum));
    let kept = Flags::DERIVED | Flags::IN_BOUNDS | Flags::NO_SIGNED_WRAP.when(is_exact);
    let sum = r.int(ty, sum);
    r.flagged(Add, flags.common(r.flags(inner)).common(kept), x, sum)
}

/// Adds to an address that is a constant. A plain sum might point into some other object, so it
/// must stay within a slot.
fn displace(r: &mut Rewriter, is_pointer: bool, address: Value, by: i32) -> Option<Value> {
    let moved = match r.function[address] {
        Inst::SlotAddress { slot, offset } => {
            let offset = offset.wrapping_add(by);
            let is_inside = offset as u32 <= r.function.slots[slot].size;
            is_inside.then_some(Inst::SlotAddress { slot, offset })?
        }
        Inst::Address { symbol, offset } if is_pointer => {
            Inst::Address { symbol, offset: offset.wrapping_add(by) }
        }
        _ => return None,
    };
    Some(r.floating(moved, Type::PTR))
}

fn subtract(r: &mut Rewriter, flags: Flags, a: Value, b: Value) -> Option<Value> {
    let ty = r.ty(a);
    let least = ty.mask() / 2 + 1;
    Some(match (r.term(a), r.term(b)) {
        _ if a == b => r.int(ty, 0),
        (_, Number(c)) => {
            let flags = flags.common(Flags::NO_SIGNED_WRAP).when(c != least);
            let negated = r.int(ty, c.wrapping_neg());
            r.flagged(Add, flags, a, negated)
        }
        (Number(ones), _) if ones == ty.mask() => r.not(b),
        (Number(k), With(Add, x, c)) => r.subtract_from(k.wrapping_sub(c), x),
        (Of(Add, x, y), _) if y == b => x,
        (Of(Add, x, y), _) if x == b => y,
        (With(Add, x, c), _) if x == b => r.int(ty, c),
        (_, With(Add, x, c)) if x == a => r.int(ty, c.wrapping_neg()),
        (With(Add, x, c), With(Add, y, k)) if x == y => r.int(ty, c.wrapping_sub(k)),
        (Of(Add, p, x), Of(Add, q, y)) if p == q => r.binary(Sub, x, y),
        (_, Of(Add, x, y)) if x == a => r.subtract_from(0, y),
        (_, Of(Sub, x, y)) if x == a => y,
        (_, Of(Sub, zero, y)) if r.term(zero) == Number(0) => r.binary(Add, a, y),
        _ => {
            let (a, b) = offsets_in_one_object(r, a, b)?;
            r.int(ty, a.wrapping_sub(b) as u64)
        }
    })
}

/// The offsets of two constant addresses, if they are from one slot or one symbol.
pub fn offsets_in_one_object(r: &Rewriter, a: Value, b: Value) -> Option<(i32, i32)> {
    use Inst::{Address, SlotAddress};
    match (r.function[a], r.function[b]) {
        (SlotAddress { slot, offset: a }, SlotAddress { slot: other, offset: b }) => {
            (slot == other).then_some((a, b))
        }
        (Address { symbol, offset: a }, Address { symbol: other, offset: b }) => {
            (symbol == other).then_some((a, b))
        }
        _ => None,
    }
}

fn multiply(r: &mut Rewriter, flags: Flags, a: Value, b: Value) -> Option<Value> {
    let (ty, factor) = (r.ty(a), r.function.as_constant(b)?);
    Some(match (r.term(a), factor) {
        (_, 0) => b,
        (_, 1) => a,
        _ if factor == ty.mask() => r.subtract_from(0, a),
        (With(Mul, x, first), _) => r.with(Mul, x, first.wrapping_mul(factor)),
        (With(Shl, x, by), _) if by < ty.bits().into() => r.with(Mul, x, factor << by),
        (With(SDiv | UDiv, x, by), _) if by == factor && r.flags(a).has(Flags::EXACT) => x,
        _ if factor.is_power_of_two() => {
            let kept = Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP.when(ty.signed(factor) > 0);
            let by = r.int(ty, factor.ilog2().into());
            r.flagged(Shl, flags.common(kept), a, by)
        }
        _ => return None,
    })
}

fn divide(r: &mut Rewriter, op: BinaryOp, flags: Flags, a: Value, b: Value) -> Option<Value> {
    let ty = r.ty(a);
    let is_exact = flags.has(Flags::EXACT);
    let is_signed_product = r.flags(a).has(Flags::NO_SIGNED_WRAP);
    Some(match (op, r.term(a), r.term(b)) {
        (_, _, Number(0)) => return None,
        (SDiv | UDiv, _, Number(1)) => a,
        (SRem | URem, _, Number(1)) => r.int(ty, 0),
        (UDiv, _, Number(by)) if by.is_power_of_two() => {
            let by = r.int(ty, by.ilog2().into());
            r.flagged(LShr, flags, a, by)
        }
        (SDiv, _, Number(by)) if is_exact && by.is_power_of_two() && ty.signed(by) > 0 => {
            let by = r.int(ty, by.ilog2().into());
            r.flagged(AShr, flags, a, by)
        }
        (SDiv, With(Mul, x, factor), Number(by)) if factor == by && is_signed_product => x,
        (URem, _, Number(by)) if by.is_power_of_two() => r.with(And, a, by - 1),
        (UDiv, _, Of(Shl, one, by)) if r.term(one) == Number(1) => r.binary(LShr, a, by),
        (URem, _, Of(Shl, one, _)) if r.term(one) == Number(1) => {
            let mask = r.with(Sub, b, 1);
            r.binary(And, a, mask)
        }
        (SDiv | SRem, ..) if r.is_non_negative(a) && r.is_non_negative(b) => {
            r.flagged(if op == SDiv { UDiv } else { URem }, flags, a, b)
        }
        // A division of pairs is a call, and a slow one.
        (UDiv | URem, ..) if ty == Type::I64 && (r.bits(a) | r.bits(b)) >> 32 == 0 => {
            let [a, b] = [a, b].map(|wide| r.cast(CastOp::Trunc, wide, Type::I32));
            let narrow = r.flagged(op, flags, a, b);
            r.cast(CastOp::ZExt, narrow, ty)
        }
        _ => return None,
    })
}

fn extremum(r: &mut Rewriter, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
    use crate::ir::IntCond::{Sge, Sle, Uge, Ule};
    use crate::opt::analysis::range::Range;
    if a == b {
        return Some(a);
    }
    let first_wins = match op {
        SMin => Sle,
        SMax => Sge,
        UMin => Ule,
        _ => Uge,
    };
    let bound = r.function.as_constant(b)?;
    let wins = r.range(a).decides(Range::satisfying(first_wins, bound, r.ty(a)))?;
    Some(if wins { a } else { b })
}

/// The result of arithmetic with a check, and whether it overflows, if that is known.
pub fn overflow(r: &mut Rewriter, op: OverflowOp, a: Value, b: Value) -> Option<(Value, Value)> {
    use OverflowOp::*;
    if let Some((a, b)) = Int::of(r.function, a).zip(Int::of(r.function, b)) {
        let (result, overflows) = a.overflow(op, b)?;
        return Some((r.wide_int(result), r.truth(overflows)));
    }
    let ty = Some(r.ty(a)).filter(|ty| ty.is_machine_int())?;
    let greatest = if matches!(op, SAdd | SSub | SMul) { ty.mask() >> 1 } else { ty.mask() };
    let fits = |result: Option<u64>| result.is_some_and(|result| result <= greatest);
    let (most_a, most_b) = (r.bits(a), r.bits(b));
    let plain = match op {
        SAdd | UAdd if most_b == 0 || fits(most_a.checked_add(most_b)) => Add,
        SSub | USub if most_b == 0 => Sub,
        SMul | UMul if most_a.max(most_b) <= greatest && fits(most_a.checked_mul(most_b)) => Mul,
        _ => return None,
    };
    Some((r.binary(plain, a, b), r.truth(false)))
}

//! Logic, shifts, rotations and byte swaps.

use super::Rewriter;
use super::Term::*;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{CastOp, Flags, Inst, IntCond, TernaryOp, Type, UnaryOp, Value};
use crate::opt::analysis::conditions::outcomes;
use crate::opt::analysis::range::Range;

pub fn logic(r: &mut Rewriter, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
    let ty = r.ty(a);
    let ones = ty.mask();
    Some(match (op, r.term(a), r.term(b)) {
        (And | Or, ..) if a == b => a,
        (Xor, ..) if a == b => r.int(ty, 0),
        (Or | Xor, _, Number(0)) => a,
        (And, ..) if r.bits(a) & r.bits(b) == 0 => r.int(ty, 0),
        (And, _, Number(mask)) if r.bits(a) & !mask == 0 => a,
        (Or, _, Number(c)) if r.bits(a) & !c == 0 => b,

        (And, With(And, x, first), Number(second)) => r.with(And, x, first & second),
        (Or, With(Or, x, first), Number(second)) => r.with(Or, x, first | second),
        (Xor, With(Xor, x, first), Number(second)) => r.with(Xor, x, first ^ second),
        (And, With(Or, _, set), Number(mask)) if mask & !set == 0 => b,
        (And, With(Or | Xor, x, c), Number(mask)) if c & mask == 0 => r.binary(And, x, b),
        (And, Of(Or | Xor, x, y), Number(mask)) if r.bits(y) & mask == 0 => r.binary(And, x, b),
        (And, Of(Or | Xor, x, y), Number(mask)) if r.bits(x) & mask == 0 => r.binary(And, y, b),
        (Or, With(And, x, mask), Number(c)) if mask | c == ones => r.binary(Or, x, b),
        (Or, With(And, x, first), With(And, y, second)) if x == y => r.with(And, x, first | second),
        (Xor, Of(Xor, x, y), _) if y == b => x,
        (Xor, Of(Xor, x, y), _) if x == b => y,

        (Xor, Test(cond, x, y), Number(1)) => r.test(cond.inverse(), x, y),
        (Xor, Opaque, Number(1)) => {
            let Inst::FloatCompare { cond, flags, a, b } = r.function[a] else { return None };
            r.emit(Inst::FloatCompare { cond: cond.inverse(), flags, a, b }, ty)
        }
        (And | Or, Test(..), Test(..)) => return join_tests(r, op, a, b),
        (_, Cast(CastOp::ZExt, x), Cast(CastOp::ZExt, y))
            if [r.ty(x), r.ty(y)] == [Type::I1; 2] =>
        {
            let narrow = r.binary(op, x, y);
            r.cast(CastOp::ZExt, narrow, ty)
        }
        (Or, ..) => {
            return rotation(r, a, b).or_else(|| rotation(r, b, a)).or_else(|| swap(r, a, b));
        }
        _ => return None,
    })
}

/// One test in place of two about the same values.
fn join_tests(r: &mut Rewriter, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
    use IntCond::*;
    let (Test(first, x, y), Test(second, p, q)) = (r.term(a), r.term(b)) else { return None };
    if (x, y) == (p, q) && r.function.as_constant(y).is_none() {
        let (first, second) = (outcomes(first), outcomes(second));
        let joined = if op == And { first & second } else { first | second };
        let all = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle];
        let cond = all.into_iter().find(|&cond| outcomes(cond) == joined)?;
        return Some(r.test(cond, x, y));
    }
    let ((value, first), (other, second)) = (tested_range(r, a)?, tested_range(r, b)?);
    if value != other {
        return None;
    }
    let joined = if op == And { first.intersection(second) } else { first.union(second) };
    joined.map(|range| r.test_range(value, range))
}

/// The value that `test` is about, and the numbers for which it holds.
fn tested_range(r: &Rewriter, test: Value) -> Option<(Value, Range)> {
    let Test(cond, a, b) = r.term(test) else { return None };
    let bound = r.function.as_constant(b).filter(|_| r.ty(a).is_machine_int())?;
    let range = Range::satisfying(cond, bound, r.ty(a));
    Some(match r.term(a) {
        With(Add, x, addend) => (x, range.plus(addend.wrapping_neg())),
        _ => (a, range),
    })
}

/// `x << n | x >> (width - n)`.
fn rotation(r: &mut Rewriter, left: Value, right: Value) -> Option<Value> {
    let ty = Some(r.ty(left)).filter(|&ty| ty == Type::I32 || ty == Type::I64)?;
    let (Inst::Binary { op: Shl, a: x, b: up, .. }, Inst::Binary { op: LShr, a: y, b: down, .. }) =
        (r.function[left], r.function[right])
    else {
        return None;
    };
    let width = u64::from(ty.bits());
    let unmasked = |amount: Value| match r.term(amount) {
        With(And, n, mask) if mask == width - 1 => n,
        _ => amount,
    };
    // Whether `rest` is `width - n`, or `-n` modulo the width.
    let completes = |rest: Value, n: Value| match r.term(unmasked(rest)) {
        Of(Sub, whole, m) if unmasked(m) == unmasked(n) => {
            r.term(whole) == Number(width) || r.term(whole) == Number(0) && unmasked(rest) != rest
        }
        _ => false,
    };
    let (op, by) = match (r.term(up), r.term(down)) {
        _ if x != y => return None,
        (Number(a), Number(b)) if a < width && b == width - a => (TernaryOp::FunnelLeft, up),
        _ if completes(down, up) => (TernaryOp::FunnelLeft, unmasked(up)),
        _ if completes(up, down) => (TernaryOp::FunnelRight, unmasked(down)),
        _ => return None,
    };
    Some(r.emit(Inst::Ternary { op, flags: Flags::NONE, a: x, b: x, c: by }, ty))
}

/// Four shifts and masks that swap the bytes of a word.
fn swap(r: &mut Rewriter, a: Value, b: Value) -> Option<Value> {
    /// `(x << 24 | ...) | ...` is this deep.
    const DEPTH: u32 = 5;
    if r.ty(a) != Type::I32 || r.bits(a) & r.bits(b) != 0 || r.bits(a) | r.bits(b) != 0xffff_ffff {
        return None;
    }
    let source = |byte| either_byte(r, (a, b), byte, DEPTH);
    let (word, _) = source(0)?;
    (0..4)
        .all(|byte| source(byte) == Some((word, 3 - byte)))
        .then(|| r.unary(UnaryOp::SwapBytes, word))
}

/// The word and the byte of it that byte `byte` of `a | b` comes from.
fn either_byte(
    r: &Rewriter,
    (a, b): (Value, Value),
    byte: u64,
    depth: u32,
) -> Option<(Value, u64)> {
    let is_clear = |value| r.bits(value) >> (8 * byte) & 0xff == 0;
    let value = if is_clear(a) { b } else { is_clear(b).then_some(a)? };
    byte_source(r, value, byte, depth)
}

fn byte_source(r: &Rewriter, value: Value, byte: u64, depth: u32) -> Option<(Value, u64)> {
    let depth = depth.checked_sub(1)?;
    match r.term(value) {
        Of(Or, a, b) => either_byte(r, (a, b), byte, depth),
        With(And, x, mask) if mask >> (8 * byte) & 0xff == 0xff => byte_source(r, x, byte, depth),
        With(Shl, x, by) if by % 8 == 0 && by / 8 <= byte => {
            byte_source(r, x, byte - by / 8, depth)
        }
        With(LShr, x, by) if by % 8 == 0 && byte + by / 8 < 4 => {
            byte_source(r, x, byte + by / 8, depth)
        }
        _ => Some((value, byte)),
    }
}

pub fn shift(r: &mut Rewriter, op: BinaryOp, flags: Flags, a: Value, b: Value) -> Option<Value> {
    let ty = r.ty(a);
    let (ones, width) = (ty.mask(), u64::from(ty.bits()));
    if r.term(a) == Number(0) || r.term(b) == Number(0) {
        return Some(a);
    }
    if op == AShr && r.is_non_negative(a) {
        return Some(r.flagged(LShr, flags, a, b));
    }
    let by = r.function.as_constant(b).filter(|&by| by < width)?;
    let has = |flag| r.flags(a).has(flag);
    Some(match (op, r.term(a)) {
        (LShr, _) if r.bits(a) >> by == 0 => r.int(ty, 0),
        (Shl, _) if r.bits(a) << by & ones == 0 => r.int(ty, 0),
        (_, With(Shl | LShr | AShr, _, first)) if first >= width => return None,
        (AShr, With(AShr, x, first)) => r.with(op, x, (first + by).min(width - 1)),
        (_, With(inner, x, first)) if inner == op && first + by < width => {
            r.with(op, x, first + by)
        }
        (Shl, With(Mul, x, factor)) => r.with(Mul, x, factor << by),
        (Shl, With(LShr | AShr, x, first)) if first == by && has(Flags::EXACT) => x,
        (Shl, With(LShr | AShr, x, first)) if first == by => r.with(And, x, ones << by),
        (LShr, With(Shl, x, first)) if first == by && has(Flags::NO_UNSIGNED_WRAP) => x,
        (LShr, With(Shl, x, first)) if first == by => r.with(And, x, ones >> by),
        (AShr, With(Shl, x, first)) if first == by && has(Flags::NO_SIGNED_WRAP) => x,
        (LShr, With(And, x, mask)) if (r.bits(x) & !mask) >> by == 0 => r.binary(LShr, x, b),
        (LShr, Of(Or, x, y)) if r.bits(x) >> by == 0 => r.binary(LShr, y, b),
        (LShr, Of(Or, x, y)) if r.bits(y) >> by == 0 => r.binary(LShr, x, b),
        _ => return None,
    })
}

pub fn unary(r: &mut Rewriter, op: UnaryOp, a: Value) -> Option<Value> {
    use UnaryOp::*;
    match (op, r.function[a]) {
        (SwapBytes | ReverseBits, Inst::Unary { op: inner, a, .. }) if inner == op => Some(a),
        (Freeze, Inst::Unary { op: Freeze, .. }) => Some(a),
        (Abs, _) => (r.ty(a).is_machine_int() && r.is_non_negative(a)).then_some(a),
        _ => None,
    }
}

pub fn funnel(r: &mut Rewriter, op: TernaryOp, a: Value, b: Value, by: Value) -> Option<Value> {
    let ty = Some(r.ty(a)).filter(|ty| ty.is_machine_int())?;
    let width = u64::from(ty.bits());
    let by = r.function.as_constant(by)? % width;
    if by == 0 {
        return Some(if op == TernaryOp::FunnelLeft { a } else { b });
    }
    let left = if op == TernaryOp::FunnelLeft { by } else { width - by };
    let (high, low) = (r.function.as_constant(a)?, r.function.as_constant(b)?);
    Some(r.int(ty, high << left | low >> (width - left)))
}

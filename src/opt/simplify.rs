//! Constant folding and algebraic identities, for one instruction at a time.
//!
//! A rule looks no deeper than the instruction's operands, which were simplified before it. It
//! either finds a value that stands for the instruction, or rewrites the instruction in place to
//! its usual form: constants on the right, and chains of constants joined.

use super::evaluate::{Int, float_operation};
use crate::ir::{BinaryOp, CastOp, Function, Inst, IntCond, Type, Value};

/// The greatest offset that every load and store can encode.
const NEAR: i32 = 255;

/// What stands for `value`, if anything simpler does.
pub(super) fn simplify(function: &mut Function, value: Value) -> Option<Value> {
    let ty = function.ty(value);
    if ty.is_vector() {
        return None;
    }
    match function[value] {
        Inst::Binary { op, a, b, .. } if ty.is_int() => binary(function, value, op, a, b),
        Inst::Unary { op, a, .. } if ty.is_int() => {
            Some(Int::of(function, a)?.unary(op)?.to_value(function))
        }
        Inst::Cast { op: op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt), a, .. } => {
            resize(function, value, op, a)
        }
        Inst::Overflow { op, a, b } => {
            let (result, overflowed) = Int::of(function, a)?.overflow(op, Int::of(function, b)?)?;
            function[value.nth(1)] = Inst::Const(overflowed.into());
            Some(result.to_value(function))
        }
        Inst::Compare { cond, a, b } => compare(function, value, cond, a, b),
        Inst::Select { cond, yes, no, .. } => match function.as_constant(cond) {
            Some(holds) => Some(if holds != 0 { yes } else { no }),
            None => are_same(function, yes, no).then_some(yes),
        },
        Inst::Load { .. } | Inst::Store { .. } => {
            absorb_offset(function, value);
            None
        }
        inst => float_operation(function, inst, ty).map(|bits| function.constant(ty, bits)),
    }
}

/// Whether two values of one type are plainly equal. Equal constants may have different ids.
pub(super) fn are_same(function: &Function, a: Value, b: Value) -> bool {
    a == b || function[a].is_constant() && function[a] == function[b]
}

fn binary(
    function: &mut Function,
    value: Value,
    op: BinaryOp,
    a: Value,
    b: Value,
) -> Option<Value> {
    use BinaryOp::*;
    match (Int::of(function, a), Int::of(function, b)) {
        (Some(a), Some(b)) => Some(a.binary(op, b)?.to_value(function)),
        (None, Some(number)) => with_constant(function, value, op, a, b, number),
        (Some(number), None) if op.is_commutative() => {
            function[value] = Inst::binary(op, b, a);
            with_constant(function, value, op, b, a, number)
        }
        (Some(number), None) => (number.bits == 0 && matches!(op, Shl | LShr | AShr)).then_some(a),
        (None, None) => match (op, function[a]) {
            (And | Or | SMin | SMax | UMin | UMax, _) if a == b => Some(a),
            (Sub | Xor, _) if a == b => Some(function.constant(function.ty(value), 0)),
            (Sub, Inst::Binary { op: Add, a: x, b: y, .. }) if y == b => Some(x),
            (Sub, Inst::Binary { op: Add, a: x, b: y, .. }) if x == b => Some(y),
            _ => None,
        },
    }
}

/// `a op b`, where `b` is the constant `number`.
fn with_constant(
    function: &mut Function,
    value: Value,
    op: BinaryOp,
    a: Value,
    b: Value,
    number: Int,
) -> Option<Value> {
    use BinaryOp::*;
    let ty = function.ty(value);
    match (op, number.bits) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr | UMax, 0) | (Mul | SDiv | UDiv, 1) => {
            return Some(a);
        }
        (And | Mul | UMin, 0) => return Some(b),
        (SRem | URem, 1) => return Some(function.constant(ty, 0)),
        (And | UMin, _) if number.is_all_ones() => return Some(a),
        (Or | UMax, _) if number.is_all_ones() => return Some(b),
        _ if ty.bits() > 64 => return None,
        _ => {}
    }

    let bits = number.bits as u64;
    let (op, bits) = match op {
        Sub => (Add, bits.wrapping_neg() & ty.mask()),
        Mul if bits.is_power_of_two() => (Shl, bits.ilog2().into()),
        UDiv if bits.is_power_of_two() => (LShr, bits.ilog2().into()),
        URem if bits.is_power_of_two() => (And, bits - 1),
        _ => (op, bits),
    };
    let moved = |offset: i32| offset.wrapping_add(bits as i32);
    let (a, bits) = match (op, function[a]) {
        (Add, Inst::SlotAddress { slot, offset }) if moved(offset) >= 0 => {
            let is_inside = (moved(offset) as u32) < function.slots[slot].size;
            let address = Inst::SlotAddress { slot, offset: moved(offset) };
            return is_inside.then(|| function.make(address, ty));
        }
        (Xor, Inst::Compare { cond, a, b }) => {
            function[value] = Inst::Compare { cond: cond.inverse(), a, b };
            return None;
        }
        (And, Inst::Cast { op: CastOp::ZExt, a: narrow, .. })
            if function.ty(narrow).mask() & !bits == 0 =>
        {
            return Some(a);
        }
        (_, Inst::Binary { op: inner, a: x, b: y, .. }) if inner == op => {
            match function.as_constant(y).and_then(|first| join(op, first, bits, ty)) {
                Some(0) if matches!(op, Add | Xor) => return Some(x),
                Some(joined) => (x, joined),
                None => (a, bits),
            }
        }
        _ => (a, bits),
    };
    if !matches!(function[value], Inst::Binary { op: old, a: x, .. } if old == op && x == a) {
        let b = function.constant(ty, bits);
        function[value] = Inst::binary(op, a, b);
    }
    None
}

/// The one constant that does what `op` with `first` and then with `second` does.
fn join(op: BinaryOp, first: u64, second: u64, ty: Type) -> Option<u64> {
    use BinaryOp::*;
    let joined = match op {
        Add => first.wrapping_add(second),
        Mul => first.wrapping_mul(second),
        And => first & second,
        Or => first | second,
        Xor => first ^ second,
        Shl | LShr | AShr => first.checked_add(second).filter(|&sum| sum < ty.bits().into())?,
        _ => return None,
    };
    Some(joined & ty.mask())
}

fn resize(function: &mut Function, value: Value, op: CastOp, a: Value) -> Option<Value> {
    use CastOp::*;
    let ty = function.ty(value);
    if let Some(number) = Int::of(function, a) {
        return Some(number.resize(op, ty)?.to_value(function));
    }
    let Inst::Cast { op: inner, a: source, .. } = function[a] else { return None };
    let op = match (inner, op) {
        (ZExt | SExt, Trunc) if function.ty(source) == ty => return Some(source),
        (ZExt | SExt, Trunc) if function.ty(source).bits() < ty.bits() => inner,
        (ZExt | SExt | Trunc, Trunc) => Trunc,
        (ZExt, _) | (SExt, SExt) => inner,
        _ => return None,
    };
    function[value] = Inst::cast(op, source);
    None
}

fn compare(
    function: &mut Function,
    value: Value,
    cond: IntCond,
    a: Value,
    b: Value,
) -> Option<Value> {
    use IntCond::*;
    let (cond, a, b) =
        if function.as_constant(a).is_some() { (cond.swapped(), b, a) } else { (cond, a, b) };
    function[value] = Inst::Compare { cond, a, b };
    let holds = match (Int::of(function, a), Int::of(function, b)) {
        _ if a == b => matches!(cond, Eq | Uge | Ule | Sge | Sle),
        (Some(a), Some(b)) => a.compare(cond, b),
        (_, Some(b)) if b.bits == 0 && matches!(cond, Uge | Ult) => cond == Uge,
        (_, Some(b)) if b.is_all_ones() && matches!(cond, Ule | Ugt) => cond == Ule,
        (_, Some(b)) if b.bits == 0 && cond.is_equality() => {
            // A front end whose booleans are integers widens each condition, and tests it again.
            let Inst::Cast { op: CastOp::ZExt | CastOp::SExt, a: narrow, .. } = function[a] else {
                return None;
            };
            match (cond, function[narrow]) {
                (Ne, _) if function.ty(narrow) == Type::I1 => return Some(narrow),
                (_, Inst::Compare { cond, a, b }) => {
                    function[value] = Inst::Compare { cond: cond.inverse(), a, b };
                }
                (_, Inst::FloatCompare { cond, flags, a, b }) => {
                    function[value] = Inst::FloatCompare { cond: cond.inverse(), flags, a, b };
                }
                _ => {}
            }
            return None;
        }
        _ => return None,
    };
    Some(function.constant(Type::I1, holds.into()))
}

/// Moves a small constant from the address of a plain access into its offset.
fn absorb_offset(function: &mut Function, value: Value) -> Option<()> {
    let (Inst::Load { address, .. } | Inst::Store { address, .. }) = function[value] else {
        return None;
    };
    let Inst::Binary { op: BinaryOp::Add, a: base, b, .. } = function[address] else { return None };
    let added = function.as_constant(b)? as i32;
    if let Inst::Load { access, address, offset } | Inst::Store { access, address, offset, .. } =
        &mut function[value]
        && access.is_plain()
        && (-NEAR..=NEAR).contains(&offset.wrapping_add(added))
    {
        (*address, *offset) = (base, offset.wrapping_add(added));
    }
    Some(())
}

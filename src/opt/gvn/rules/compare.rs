//! Comparisons of integers.

use super::Rewriter;
use super::Term::*;
use super::arithmetic::offsets_in_one_object;
use crate::ir::BinaryOp::*;
use crate::ir::CastOp::{SExt, ZExt};
use crate::ir::IntCond::{self, *};
use crate::ir::{Flags, Inst, Type, UnaryOp, Value};
use crate::opt::analysis::conditions::Comparison;
use crate::opt::analysis::range::Range;

pub fn compare(r: &mut Rewriter, cond: IntCond, a: Value, b: Value) -> Option<Value> {
    if a == b {
        return Some(r.truth(matches!(cond, Eq | Uge | Ule | Sge | Sle)));
    }
    let asked = Comparison::new(r.function, cond, a, b)?;
    if asked.value != a {
        return Some(r.test(asked.cond, b, a));
    }
    if let Some(holds) = r.state.known.decide(r.function, r.cfg, r.point.block, asked) {
        return Some(r.truth(holds));
    }
    match r.function.as_constant(b) {
        Some(bound) => with_constant(r, cond, a, bound),
        None => with_value(r, cond, a, b),
    }
}

fn with_constant(r: &mut Rewriter, cond: IntCond, a: Value, bound: u64) -> Option<Value> {
    let ty = r.ty(a);
    let range = Range::satisfying(cond, bound, ty);
    let holds_for = |bits: u64| range.contains(Range::satisfying(Eq, bits, ty));
    if ty == Type::I1 {
        return Some(if holds_for(1) { a } else { r.not(a) });
    }
    // Each set of numbers has one spelling: `x <= 4` is `x < 5`, and `x < 1` is `x == 0`.
    if range.as_comparison() != Some((cond, bound)) {
        return Some(r.test_range(a, range));
    }
    let is_equality = cond.is_equality();
    Some(match r.term(a) {
        _ if is_equality && bound & !r.bits(a) != 0 => r.truth(cond == Ne),
        _ if is_equality && bound == 0 && is_non_null(r, a) => r.truth(cond == Ne),
        With(And, _, bit) if is_equality && bound == bit && bit.is_power_of_two() => {
            r.test_with(cond.inverse(), a, 0)
        }
        Cast(op @ (ZExt | SExt), x) => {
            let narrow = r.ty(x);
            let least = if op == SExt { (narrow.mask() / 2 + 1).wrapping_neg() } else { 0 };
            let possible = Range::up_to(narrow.mask(), ty).plus(least);
            // Either the numbers that pass are consecutive, or those that fail are.
            let narrowed = |wide: Range| {
                let first = Range::up_to((wide.len as u64).wrapping_sub(1) & narrow.mask(), narrow);
                first.plus(wide.start)
            };
            if let Some(holds) = possible.decides(range) {
                return Some(r.truth(holds));
            }
            let passing = match possible.intersection(range) {
                Some(passing) => narrowed(passing),
                None => narrowed(possible.intersection(range.complement())?).complement(),
            };
            let (cond, bound) = passing.as_comparison()?;
            r.test_with(cond, x, bound)
        }
        Choice(test, yes, no) => match (r.term(yes), r.term(no)) {
            (Number(yes), Number(no)) if holds_for(yes) == holds_for(no) => r.truth(holds_for(no)),
            (Number(yes), Number(_)) if holds_for(yes) => test,
            (Number(_), Number(_)) => r.not(test),
            _ => return None,
        },
        Of(Sub, greater, less) => {
            let (order, x, y) = three_way(r, greater, less)?;
            let strict = |cond: IntCond| if order == Sgt { cond } else { cond.unsigned() };
            match [ty.mask(), 0, 1].map(holds_for) {
                [true, false, false] => r.test(strict(Slt), x, y),
                [true, true, false] => r.test(strict(Sle), x, y),
                [false, false, true] => r.test(strict(Sgt), x, y),
                [false, true, true] => r.test(strict(Sge), x, y),
                [false, true, false] => r.test(Eq, x, y),
                [true, false, true] => r.test(Ne, x, y),
                [always, ..] => r.truth(always),
            }
        }
        With(AShr | LShr | SDiv | UDiv, x, _)
            if is_equality && bound == 0 && r.flags(a).has(Flags::EXACT) =>
        {
            r.test_with(cond, x, 0)
        }
        _ => match r.function[a] {
            Inst::Unary { op: UnaryOp::SwapBytes, a: x, .. } if is_equality => {
                r.test_with(cond, x, bound.swap_bytes() >> (64 - ty.bits()))
            }
            _ => return None,
        },
    })
}

/// The operands of `(x > y) - (x < y)`, and its first condition.
fn three_way(r: &Rewriter, greater: Value, less: Value) -> Option<(IntCond, Value, Value)> {
    let (Cast(ZExt, greater), Cast(ZExt, less)) = (r.term(greater), r.term(less)) else {
        return None;
    };
    let Test(order @ (Sgt | Ugt), x, y) = r.term(greater) else { return None };
    (r.term(less) == Test(order.swapped(), x, y)).then_some((order, x, y))
}

fn is_non_null(r: &Rewriter, pointer: Value) -> bool {
    match r.function[pointer] {
        _ if r.function.attributes.null_is_valid => false,
        Inst::SlotAddress { slot, offset } => offset as u32 <= r.function.slots[slot].size,
        Inst::Address { symbol, offset } => {
            let size = r.program.size_of(symbol.id).unwrap_or(0);
            !symbol.may_be_null && offset as u32 <= size
        }
        Inst::Param(number) => r.function.param_facts(number).non_null,
        Inst::Binary { op: Add, flags, a, b } if flags.has(Flags::IN_BOUNDS) => {
            let is_field = r.function.as_constant(b).is_some_and(|offset| offset as i32 > 0);
            is_field || r.function[a].is_everywhere() && is_non_null(r, a)
        }
        _ => false,
    }
}

fn with_value(r: &mut Rewriter, cond: IntCond, a: Value, b: Value) -> Option<Value> {
    let ty = r.ty(a);
    let cannot_wrap = |sum| r.flags(sum).has(Flags::NO_SIGNED_WRAP) && cond.is_signed();
    let zero_to = |r: &mut Rewriter, cond, addend| {
        let zero = r.int(ty, 0);
        r.test_with(cond, zero, addend)
    };
    Some(match (r.term(a), r.term(b)) {
        (Cast(ZExt, x), Cast(ZExt, y)) if r.ty(x) == r.ty(y) => r.test(cond.unsigned(), x, y),
        (Cast(SExt, x), Cast(SExt, y)) if r.ty(x) == r.ty(y) => r.test(cond, x, y),
        (_, With(Add, x, c)) if x == a && (cond.is_equality() || cannot_wrap(b)) => {
            zero_to(r, cond, c)
        }
        (With(Add, x, c), _) if x == b && (cond.is_equality() || cannot_wrap(a)) => {
            zero_to(r, cond.swapped(), c)
        }
        (With(Add, x, c), With(Add, y, k)) if x == y && cond.is_equality() => {
            zero_to(r, cond, c.wrapping_sub(k))
        }
        (Of(Add, p, x), Of(Add, q, y)) if p == q && cond.is_equality() => r.test(cond, x, y),
        (Of(Add, p, x), _) if p == b && cond.is_equality() => r.test_with(cond, x, 0),
        (_, Of(Add, p, x)) if p == a && cond.is_equality() => r.test_with(cond, x, 0),
        _ => match (r.function[a], r.function[b]) {
            (
                Inst::Unary { op: UnaryOp::SwapBytes, a: x, .. },
                Inst::Unary { op: UnaryOp::SwapBytes, a: y, .. },
            ) if cond.is_equality() => r.test(cond, x, y),
            _ => {
                let (first, second) = offsets_in_one_object(r, a, b)?;
                // No object wraps round, so addresses within one are ordered as their offsets are.
                let is_slot = matches!(r.function[a], Inst::SlotAddress { .. });
                let is_ordered = is_slot && !cond.is_signed() && first.min(second) >= 0;
                let first = (cond.is_equality() || is_ordered).then(|| r.int(ty, first as u64))?;
                r.test_with(cond, first, second as u64)
            }
        },
    })
}

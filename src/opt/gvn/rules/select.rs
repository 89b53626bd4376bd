//! Choices, and the minima, maxima and absolute values that are written as choices.

use super::Rewriter;
use super::Term::*;
use crate::ir::BinaryOp::{self, *};
use crate::ir::IntCond::{self, *};
use crate::ir::{CastOp, Inst, Type, UnaryOp, Value};
use crate::opt::analysis::range::Range;

pub fn select(r: &mut Rewriter, cond: Value, yes: Value, no: Value) -> Option<Value> {
    let ty = r.ty(yes);
    Some(match (r.function[cond], r.function[yes], r.function[no]) {
        (Inst::Const(holds), ..) => [no, yes][usize::from(holds != 0)],
        (Inst::Undef, ..) => no,
        (_, Inst::Undef, other) | (_, other, Inst::Undef) if other.is_constant() => {
            [no, yes][usize::from(r.function[no] == Inst::Undef)]
        }
        _ if yes == no => yes,
        _ if r.ty(cond) != Type::I1 => return None,
        (Inst::Binary { op: Xor, a, b, .. }, ..) if r.term(b) == Number(1) => r.choose(a, no, yes),
        (_, Inst::Select { cond: inner, yes, .. }, _) if inner == cond => r.choose(cond, yes, no),
        (_, _, Inst::Select { cond: inner, no, .. }) if inner == cond => r.choose(cond, yes, no),
        _ if ty == Type::I1 => return logic(r, cond, yes, no),
        _ if !ty.is_machine_int() => return None,
        (_, Inst::Const(1), Inst::Const(0)) => r.cast(CastOp::ZExt, cond, ty),
        (_, Inst::Const(0), Inst::Const(1)) => {
            let fails = r.not(cond);
            r.cast(CastOp::ZExt, fails, ty)
        }
        (Inst::Compare { cond, a, b }, ..) if r.ty(a) == ty => {
            let mirrored = |r: &mut Rewriter| on_own_operands(r, (cond.inverse(), a, b), no, yes);
            return on_own_operands(r, (cond, a, b), yes, no).or_else(|| mirrored(r));
        }
        _ => return None,
    })
}

fn logic(r: &mut Rewriter, cond: Value, yes: Value, no: Value) -> Option<Value> {
    Some(match (r.term(yes), r.term(no)) {
        (_, Number(0)) => r.binary(And, cond, yes),
        (Number(1), _) => r.binary(Or, cond, no),
        (Number(_), _) => {
            let fails = r.not(cond);
            r.binary(And, fails, no)
        }
        (_, Number(_)) => {
            let fails = r.not(cond);
            r.binary(Or, fails, yes)
        }
        _ => return None,
    })
}

/// `a cond b ? yes : no`, where `yes` is `a`.
fn on_own_operands(
    r: &mut Rewriter,
    (cond, a, b): (IntCond, Value, Value),
    yes: Value,
    no: Value,
) -> Option<Value> {
    if yes != a {
        return None;
    }
    let extremum = |cond: IntCond| -> Option<BinaryOp> {
        match cond {
            Slt | Sle => Some(SMin),
            Sgt | Sge => Some(SMax),
            Ult | Ule => Some(UMin),
            Ugt | Uge => Some(UMax),
            Eq | Ne => None,
        }
    };
    if no == b {
        return extremum(cond).map(|op| r.binary(op, a, b));
    }
    let passing = Range::satisfying(cond, r.function.as_constant(b)?, r.ty(a));
    // Whether the test is `a cond bound`, give or take the case that they are equal.
    let is_test = |cond: IntCond, bound: u64| {
        [cond, cond.inverse().swapped()].into_iter().any(|cond| {
            let range = Range::satisfying(cond, bound, r.ty(a));
            range.contains(passing) && passing.contains(range)
        })
    };
    match r.term(no) {
        Number(bound) => {
            let cond = [Slt, Sgt, Ult, Ugt].into_iter().find(|&cond| is_test(cond, bound))?;
            extremum(cond).map(|op| r.binary(op, a, no))
        }
        Of(Sub, zero, x) if x == a && r.term(zero) == Number(0) && is_test(Sgt, 0) => {
            Some(r.unary(UnaryOp::Abs, a))
        }
        _ => None,
    }
}

//! What integer operations mean, as `docs/optimizer.md` says it.

use crate::ir::{BinaryOp, Block, CastOp, Flags, Function, Inst, IntCond, TernaryOp, Type};
use crate::ir::{UnaryOp, Value};
use crate::table::Id;

/// A division by zero counts as poison here: it too allows any result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Bits(u64),
    Poison,
}

/// Each value that the function returns. Nothing is expected after a branch on poison.
pub fn run(function: &Function, input: [u64; 3]) -> Option<Vec<(Value, Outcome)>> {
    let start = |inst: &Inst| match *inst {
        Inst::Const(bits) => Some(bits),
        Inst::Param(number) => Some(input[number as usize]),
        _ => None,
    };
    let mut values: Vec<Option<u64>> = function.insts.iter().map(start).collect();
    let mut block = Block::ENTRY;
    loop {
        for &value in function.body(block) {
            match function[value] {
                Inst::Jump(to) => block = to,
                Inst::Branch { cond, yes, no, .. } => {
                    block = if values[cond.index()]? != 0 { yes } else { no };
                }
                Inst::Return(results) => {
                    let outcome =
                        |it: Value| values[it.index()].map_or(Outcome::Poison, Outcome::Bits);
                    return Some(
                        function.lists[results].iter().map(|&it| (it, outcome(it))).collect(),
                    );
                }
                _ => {
                    let bits = compute(function, value, &values);
                    values[value.index()] = bits.map(|bits| bits & function.ty(value).mask());
                }
            }
        }
    }
}

/// `None` is poison.
fn compute(function: &Function, value: Value, values: &[Option<u64>]) -> Option<u64> {
    let (of, ty) = (|operand: Value| values[operand.index()], function.ty(value));
    match function[value] {
        Inst::Binary { op: BinaryOp::And, a, b, .. }
            if ty == Type::I1 && [of(a), of(b)].contains(&Some(0)) =>
        {
            Some(0)
        }
        Inst::Binary { op: BinaryOp::Or, a, b, .. }
            if ty == Type::I1 && [of(a), of(b)].contains(&Some(1)) =>
        {
            Some(1)
        }
        Inst::Binary { op, flags, a, b } => binary(op, flags, ty, of(a)?, of(b)?),
        Inst::Compare { cond, a, b } => Some(compare(cond, function.ty(a), of(a)?, of(b)?).into()),
        Inst::Select { cond, yes, no, .. } => of(if of(cond)? != 0 { yes } else { no }),
        Inst::Cast { op, flags, a } => cast(op, flags, function.ty(a), ty, of(a)?),
        Inst::Unary { op, a, .. } => Some(unary(op, ty, of(a)?)),
        Inst::Ternary { op, a, b, c, .. } => {
            let (pair, by) = (
                u128::from(of(a)?) << ty.bits() | u128::from(of(b)?),
                of(c)? % u64::from(ty.bits()),
            );
            Some(if op == TernaryOp::FunnelLeft { pair << by >> ty.bits() } else { pair >> by }
                as u64)
        }
        inst => panic!("the model lacks {inst:?}"),
    }
}

fn binary(op: BinaryOp, flags: Flags, ty: Type, a: u64, b: u64) -> Option<u64> {
    use BinaryOp::*;
    let (signed_a, signed_b) = (i128::from(ty.signed(a)), i128::from(ty.signed(b)));
    let (a, b, greatest) = (i128::from(a), i128::from(b), i128::from(ty.mask()));
    let fits_signed = |number: i128| (-greatest / 2 - 1..=greatest / 2).contains(&number);
    let wrapping = |unsigned: i128, signed: i128| {
        let wraps = flags.has(Flags::NO_SIGNED_WRAP) && !fits_signed(signed)
            || flags.has(Flags::NO_UNSIGNED_WRAP) && !(0..=greatest).contains(&unsigned);
        (!wraps).then_some(unsigned)
    };
    let unless_inexact =
        |result, rest: i128| (rest == 0 || !flags.has(Flags::EXACT)).then_some(result);
    let result = match op {
        Shl | LShr | AShr if b >= ty.bits().into() => None,
        SDiv | UDiv | SRem | URem if b == 0 => None,
        SDiv | SRem if !fits_signed(signed_a / signed_b) => None,
        Or if flags.has(Flags::DISJOINT) && a & b != 0 => None,
        Add => wrapping(a + b, signed_a + signed_b),
        Sub => wrapping(a - b, signed_a - signed_b),
        Mul => wrapping(a.wrapping_mul(b), signed_a * signed_b),
        Shl => wrapping(a << b, signed_a << b),
        LShr => unless_inexact(a >> b, a % (1 << b)),
        AShr => unless_inexact(signed_a >> b, a % (1 << b)),
        SDiv => unless_inexact(signed_a / signed_b, signed_a % signed_b),
        UDiv => unless_inexact(a / b, a % b),
        SRem => Some(signed_a % signed_b),
        URem => Some(a % b),
        And => Some(a & b),
        Or => Some(a | b),
        Xor => Some(a ^ b),
        SMin => Some(signed_a.min(signed_b)),
        SMax => Some(signed_a.max(signed_b)),
        UMin => Some(a.min(b)),
        UMax => Some(a.max(b)),
        USubSat => Some((a - b).max(0)),
        _ => panic!("the model lacks {op:?}"),
    };
    result.map(|number| number as u64)
}

fn compare(cond: IntCond, ty: Type, a: u64, b: u64) -> bool {
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    match cond {
        IntCond::Eq => a == b,
        IntCond::Ne => a != b,
        IntCond::Ugt => a > b,
        IntCond::Uge => a >= b,
        IntCond::Ult => a < b,
        IntCond::Ule => a <= b,
        IntCond::Sgt => signed_a > signed_b,
        IntCond::Sge => signed_a >= signed_b,
        IntCond::Slt => signed_a < signed_b,
        IntCond::Sle => signed_a <= signed_b,
    }
}

fn cast(op: CastOp, flags: Flags, from: Type, to: Type, a: u64) -> Option<u64> {
    match op {
        CastOp::SExt => Some(from.signed(a) as u64),
        CastOp::ZExt if flags.has(Flags::NON_NEGATIVE) && from.signed(a) < 0 => None,
        CastOp::Trunc if flags.has(Flags::NO_UNSIGNED_WRAP) && a > to.mask() => None,
        CastOp::Trunc if flags.has(Flags::NO_SIGNED_WRAP) && from.signed(a) != to.signed(a) => None,
        _ => Some(a),
    }
}

fn unary(op: UnaryOp, ty: Type, a: u64) -> u64 {
    let unused = 64 - ty.bits();
    match op {
        UnaryOp::Abs => ty.signed(a).unsigned_abs(),
        UnaryOp::CountOnes => a.count_ones().into(),
        UnaryOp::LeadingZeros => (a.leading_zeros() - unused).into(),
        UnaryOp::TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::ReverseBits => a.reverse_bits() >> unused,
        UnaryOp::SwapBytes => a.swap_bytes() >> unused,
        _ => panic!("the model lacks {op:?}"),
    }
}

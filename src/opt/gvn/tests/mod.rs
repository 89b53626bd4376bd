//! The rules give what they were given, for every input of a few bits.
//!
//! A function returns many expressions at once. It is run before value numbering and after, by a
//! [`model`] that shares no code with the optimiser.

mod model;
mod shapes;

use self::model::{Outcome, run};
use self::shapes::{Expressions, Operation};
use crate::ir::{BinaryOp, Cfg, Function, Inst, IntCond, Type, Value};
use crate::opt::Context;

/// Returns how many of the expressions a rule or a common subexpression has replaced.
fn check(context: &mut Context, expressions: Expressions, inputs: &[[u64; 3]]) -> usize {
    let (before, mut cfg) = (expressions.finish(), Cfg::default());
    let mut after = before.clone();
    cfg.compute(&after);
    super::number_values(context, &mut after, &mut cfg);
    let mut replaced = 0;
    for (number, &input) in inputs.iter().enumerate() {
        let (Some(expected), found) = (run(&before, input), run(&after, input)) else { continue };
        let found = found.unwrap_or_default();
        assert_eq!(expected.len(), found.len(), "a branch goes another way for {input:?}");
        for (&(old, wanted), &(new, outcome)) in expected.iter().zip(&found) {
            replaced += usize::from(number == 0 && old != new);
            assert!(
                wanted == Outcome::Poison || wanted == outcome,
                "for {input:?},\n{}\nis {wanted:?}, but\n{}\nis {outcome:?}",
                spell(&before, old),
                spell(&after, new)
            );
        }
    }
    replaced
}

fn spell(function: &Function, value: Value) -> String {
    let mut operands = Vec::new();
    function.for_each_operand(value, |operand| operands.push(spell(function, operand)));
    format!("{value:?}: {:?} = {:?} [{}]", function.ty(value), function[value], operands.join(", "))
}

/// Every pair or triple of numbers of `ty`.
fn all_inputs(ty: Type, count: u32) -> Vec<[u64; 3]> {
    let split = |bits: u64| [0, 1, 2].map(|n| bits >> (n * ty.bits()) & ty.mask());
    (0..1 << (count * ty.bits())).map(split).collect()
}

/// `outer(inner(x, leaf), leaf)`, with each operand on either side, and every constant as a leaf.
fn check_all_pairs_of_operations(ty: Type) {
    let (mut context, inputs, mut replaced) = (Context::default(), all_inputs(ty, 2), 0);
    for inner in Operation::all() {
        for leaf in 0..Expressions::new(ty).leaves(2).len() {
            let mut expressions = Expressions::new(ty);
            let leaves = expressions.leaves(2);
            let (x, other) = (leaves[0], leaves[leaf]);
            for (a, b) in [(x, other), (other, x)] {
                let first = expressions.apply(inner, a, b);
                expressions.apply_everything(first, &leaves);
            }
            replaced += check(&mut context, expressions, &inputs);
        }
    }
    assert!(replaced > 10_000);
}

#[test]
fn pairs_of_operations_on_two_bits() {
    check_all_pairs_of_operations(Type::int(2));
}

#[test]
fn pairs_of_operations_on_three_bits() {
    check_all_pairs_of_operations(Type::int(3));
}

/// Two operations that share an operand, joined by a third: `(x + y) - (x + z)`, `x < 2 & x > 0`.
#[test]
fn operations_side_by_side() {
    use BinaryOp::*;
    let (ty, mut context, mut replaced) = (Type::int(2), Context::default(), 0);
    let joiners = [Add, Sub, And, Or, Xor].map(Operation::plain);
    let joiners =
        joiners.into_iter().chain([IntCond::Eq, IntCond::Slt, IntCond::Ult].map(Operation::Test));
    for left in Operation::all() {
        let mut expressions = Expressions::new(ty);
        let leaves = expressions.leaves(3);
        for right in Operation::all().filter(|&right| left.is_akin_to(right)) {
            for (&p, &q) in leaves.iter().flat_map(|p| leaves.iter().map(move |q| (p, q))) {
                let a = expressions.apply(left, leaves[0], p);
                let b = expressions.apply(right, leaves[0], q);
                joiners.clone().for_each(|joiner| _ = expressions.apply(joiner, a, b));
            }
        }
        replaced += check(&mut context, expressions, &all_inputs(ty, 3));
    }
    assert!(replaced > 10_000);
}

/// Minima, maxima and absolute values, and all that only look like them.
#[test]
fn choices() {
    let (ty, mut context, mut replaced) = (Type::int(3), Context::default(), 0);
    for test in Operation::all().filter(|it| matches!(it, Operation::Test(_))) {
        let mut expressions = Expressions::new(ty);
        let leaves = expressions.leaves(2);
        let x = leaves[0];
        for &bound in &leaves {
            let cond = expressions.apply(test, x, bound);
            let negated = expressions.apply(Operation::plain(BinaryOp::Sub), leaves[2], x);
            let reduced = expressions.apply(Operation::plain(BinaryOp::Sub), x, bound);
            for &other in leaves.iter().chain(&[negated, reduced]) {
                for first in [x, bound, leaves[2]] {
                    expressions.push(Inst::select(cond, first, other), ty);
                    expressions.push(Inst::select(cond, other, first), ty);
                }
            }
        }
        replaced += check(&mut context, expressions, &all_inputs(ty, 2));
    }
    assert!(replaced > 1000);
}

/// What a branch on one comparison says about the operations below it.
#[test]
fn operations_below_a_branch() {
    let (ty, mut context, mut replaced) = (Type::int(3), Context::default(), 0);
    for test in Operation::all().filter(|it| matches!(it, Operation::Test(_))) {
        for bound in 1..Expressions::new(ty).leaves(2).len() {
            let mut expressions = Expressions::new(ty);
            let leaves = expressions.leaves(2);
            let cond = expressions.apply(test, leaves[0], leaves[bound]);
            expressions.go_on_if(cond);
            let sum = expressions.apply(Operation::plain(BinaryOp::Add), leaves[0], leaves[3]);
            expressions.apply_everything(leaves[0], &leaves);
            expressions.apply_everything(sum, &leaves);
            replaced += check(&mut context, expressions, &all_inputs(ty, 2));
        }
    }
    assert!(replaced > 10_000);
}

/// Rules that look deeper, or that need whole bytes.
#[test]
fn random_expressions() {
    let (mut context, mut replaced) = (Context::default(), 0);
    for seed in 0..600 {
        let mut random = fastrand::Rng::with_seed(seed);
        let ty = Type::int([2, 3, 4, 8, 32, 64][seed as usize % 6]);
        let mut expressions = Expressions::new(ty);
        expressions.grow_at_random(&mut random, 120);
        let inputs = match ty.bits() {
            2 => all_inputs(ty, 3),
            _ => {
                (0..48).map(|_| [(); 3].map(|()| shapes::telling_number(&mut random, ty))).collect()
            }
        };
        replaced += check(&mut context, expressions, &inputs);
    }
    assert!(replaced > 10_000);
}

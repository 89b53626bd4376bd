//! Arithmetic on integers of several whole 64-bit limbs.

use super::Legalizer;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{IntCond, OverflowOp, Type, UnaryOp, Value};

/// Long multiplication takes code in the square of the width. Past this, a loop does the work.
const MAX_UNROLLED_PRODUCT_BITS: u32 = 512;

impl Legalizer<'_> {
    pub(super) fn wide_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        match op {
            Add | Sub => self.carried(op, a, b),
            Mul if self.ty(a).bits() > MAX_UNROLLED_PRODUCT_BITS => self.looped_product(a, b),
            Mul => self.long_product(a, b),
            UDiv | URem => self.divide(a, b)[usize::from(op == URem)],
            SDiv | SRem => {
                let (a_sign, b_sign) = (self.sign(a), self.sign(b));
                let (a, b) = (self.with_sign(a, a_sign), self.with_sign(b, b_sign));
                let magnitude = self.divide(a, b)[usize::from(op == SRem)];
                let sign = if op == SRem { a_sign } else { self.binary(Xor, a_sign, b_sign) };
                self.with_sign(magnitude, sign)
            }
            Shl | LShr | AShr => self.shift(op, a, b),
            SMin | SMax | UMin | UMax => self.min_or_max(op, a, b),
            SAddSat | UAddSat | SSubSat | USubSat => self.saturating(op, a, b),
            _ => self.zip_parts(a, b, |this, a, b| this.binary(op, a, b)),
        }
    }

    fn carried(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let checked = if op == Add { OverflowOp::UAdd } else { OverflowOp::USub };
        let mut limbs_left = self.layout(self.ty(a)).count;
        let mut carry = self.constant(Type::I1, 0);
        self.zip_parts(a, b, |this, mut limb, b| {
            limbs_left -= 1;
            let carry_in = this.fit(carry, Type::I64);
            carry = this.constant(Type::I1, 0);
            for term in [b, carry_in] {
                if limbs_left == 0 || this.function.as_constant(term) == Some(0) {
                    limb = this.binary(op, limb, term);
                } else {
                    let [result, carry_out] = this.overflow(checked, limb, term);
                    (limb, carry) = (result, this.binary(Or, carry, carry_out));
                }
            }
            limb
        })
    }

    /// Each step is `a * b + c + d` on words, which cannot overflow 64 bits.
    fn long_product(&mut self, a: Value, b: Value) -> Value {
        let (a_words, b_words) = (self.words(a), self.words(b));
        let zero = self.constant(Type::I32, 0);
        let mut product = vec![zero; a_words.len()];
        for (row, &x) in a_words.iter().enumerate() {
            if self.function.as_constant(x) == Some(0) {
                continue;
            }
            let mut carry = zero;
            for (column, &y) in (row..product.len()).zip(&b_words) {
                let is_last = column + 1 == product.len();
                let ty = if is_last { Type::I32 } else { Type::I64 };
                let [x, y, old, carry_in] = [x, y, product[column], carry].map(|v| self.fit(v, ty));
                let sum = self.binary(Mul, x, y);
                let sum = self.binary(Add, sum, old);
                let sum = self.binary(Add, sum, carry_in);
                product[column] = self.fit(sum, Type::I32);
                if !is_last {
                    let high = self.with(LShr, sum, 32u32);
                    carry = self.fit(high, Type::I32);
                }
            }
        }
        self.concatenate(&product, self.ty(a))
    }

    fn looped_product(&mut self, a: Value, b: Value) -> Value {
        let zero = self.constant(self.ty(a), 0);
        let [product, ..] = self.repeat([zero, a, b], |this, [sum, a, b]| {
            let bit = this.fit(b, Type::I1);
            let term = this.select(bit, a, zero);
            let b = this.with(LShr, b, 1u32);
            let next = [this.binary(Add, sum, term), this.with(Shl, a, 1u32), b];
            (next, this.compare(IntCond::Ne, b, zero))
        });
        product
    }

    /// The quotient and the remainder. The divisor is lined up with the dividend, and moves down
    /// one bit for each bit of the quotient. ARM's libgcc has no helper for this.
    fn divide(&mut self, a: Value, b: Value) -> [Value; 2] {
        let ty = self.ty(a);
        let [a_zeros, b_zeros] = [a, b].map(|value| self.count_zeros(UnaryOp::LeadingZeros, value));
        let gap = self.binary(Sub, b_zeros, a_zeros);
        let gap = self.with(SMax, gap, 0u32);
        let divisor = self.shift(Shl, b, gap);
        let start = [self.constant(ty, 0), a, divisor, gap];
        let [quotient, rest, ..] = self.repeat(start, |this, [quotient, rest, divisor, steps]| {
            let fits = this.compare(IntCond::Uge, rest, divisor);
            let less = this.binary(Sub, rest, divisor);
            let (quotient, bit) = (this.with(Shl, quotient, 1u32), this.fit(fits, ty));
            let steps = this.with(Sub, steps, 1u32);
            let quotient = this.binary(Or, quotient, bit);
            let next =
                [quotient, this.select(fits, less, rest), this.with(LShr, divisor, 1u32), steps];
            (next, this.compare_with(IntCond::Sge, steps, 0u32))
        });
        [quotient, rest]
    }

    /// `by` may be of any width.
    fn shift(&mut self, op: BinaryOp, a: Value, by: Value) -> Value {
        let mut limbs = self.parts(a);
        let count = limbs.len();
        // Ordered so that bits move towards the front, and `fill` comes in from behind.
        let fill =
            if op == AShr { self.sign(limbs[count - 1]) } else { self.constant(Type::I64, 0) };
        let (forwards, backwards) = if op == Shl { (Shl, LShr) } else { (LShr, Shl) };
        if op == Shl {
            limbs.reverse();
        }
        let at = |limbs: &[Value], n: usize| limbs.get(n).copied().unwrap_or(fill);
        let by = self.fit(by, Type::I32);
        let known = self.function.as_constant(by);
        if let Some(by) = known {
            limbs = (0..count).map(|n| at(&limbs, n + (by / 64) as usize)).collect();
        } else {
            for step in (0..).map(|log2| 1 << log2).take_while(|&step| step < count) {
                let bit = self.with(And, by, step as u64 * 64);
                let moves = self.compare_with(IntCond::Ne, bit, 0u32);
                limbs = (0..count)
                    .map(|n| self.select(moves, at(&limbs, n + step), limbs[n]))
                    .collect();
            }
        }
        if known.is_none_or(|by| by % 64 != 0) {
            let within = self.with(And, by, 63u32);
            let most = self.constant(Type::I32, if known.is_some() { 64 } else { 63 });
            let rest = self.binary(Sub, most, within);
            let [within, rest] = [within, rest].map(|by| self.fit(by, Type::I64));
            for n in 0..count {
                let next = at(&limbs, n + 1);
                if limbs[n] == fill && next == fill {
                    continue;
                }
                limbs[n] = if n + 1 == count {
                    self.binary(op, limbs[n], within)
                } else {
                    // An unknown shift takes two steps, so that neither is by 64.
                    let next = self.with(backwards, next, known.is_none());
                    let incoming = self.binary(backwards, next, rest);
                    let kept = self.binary(forwards, limbs[n], within);
                    self.binary(Or, kept, incoming)
                };
            }
        }
        if op == Shl {
            limbs.reverse();
        }
        self.whole(self.ty(a), &limbs)
    }

    pub(super) fn wide_unary(&mut self, op: UnaryOp, a: Value) -> Value {
        let ty = self.ty(a);
        let count = match op {
            UnaryOp::Abs => return self.absolute(a),
            UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => self.count_zeros(op, a),
            UnaryOp::CountOnes => {
                let zero = self.constant(Type::I32, 0);
                self.parts(a).into_iter().fold(zero, |sum, limb| {
                    let ones = self.unary(op, limb);
                    let ones = self.fit(ones, Type::I32);
                    self.binary(Add, sum, ones)
                })
            }
            _ => {
                let limbs = self.parts(a).into_iter().rev();
                let limbs: Vec<_> = limbs.map(|limb| self.unary(op, limb)).collect();
                return self.whole(ty, &limbs);
            }
        };
        self.fit(count, ty)
    }

    /// The count, as an `i32`.
    fn count_zeros(&mut self, op: UnaryOp, a: Value) -> Value {
        let mut limbs = self.parts(a);
        if op == UnaryOp::LeadingZeros {
            limbs.reverse();
        }
        let mut count = self.constant(Type::I32, self.ty(a).bits().into());
        for (n, &limb) in limbs.iter().enumerate().rev() {
            let zeros = self.unary(op, limb);
            let zeros = self.fit(zeros, Type::I32);
            let zeros = self.with(Add, zeros, n as u64 * 64);
            let is_zero = self.compare_with(IntCond::Eq, limb, 0u32);
            count = self.select(is_zero, count, zeros);
        }
        count
    }

    pub(super) fn wide_compare(&mut self, cond: IntCond, a: &[Value], b: &[Value]) -> Value {
        use IntCond::*;
        let top = a.len() - 1;
        let zero = self.constant(Type::I64, 0);
        if cond.is_equality() {
            let differences = a.iter().zip(b).fold(zero, |sum, (&a, &b)| {
                let difference = self.binary(Xor, a, b);
                self.binary(Or, sum, difference)
            });
            return self.compare(cond, differences, zero);
        }
        if matches!(cond, Slt | Sge) && b.iter().all(|&b| self.function.as_constant(b) == Some(0)) {
            return self.compare(cond, a[top], zero);
        }
        let unsigned = match cond {
            Sgt => Ugt,
            Sge => Uge,
            Slt => Ult,
            Sle => Ule,
            _ => cond,
        };
        let lowest = self.compare(unsigned, a[0], b[0]);
        (1..=top).fold(lowest, |below, n| {
            let here = self.compare(if n == top { cond } else { unsigned }, a[n], b[n]);
            let is_tie = self.compare(Eq, a[n], b[n]);
            self.select(is_tie, below, here)
        })
    }
}

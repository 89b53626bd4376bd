//! Products: the 16-bit, accumulating and long multiplies, and shifts in place of small constants.

use super::Integers;
use crate::ir::{self, BinaryOp, Goal, Libcall, Type, Value};
use crate::machine::{Inst, Op, Reg, RegSet, ShiftKind};
use crate::select::core::*;
use crate::target::Features;

/// The inverse of an odd number modulo 2^32, by Newton's method.
pub fn inverse(odd: u32) -> u32 {
    (0..4).fold(odd, |guess, _| guess.wrapping_mul(2u32.wrapping_sub(odd.wrapping_mul(guess))))
}

impl Integers<'_, '_> {
    pub fn odd_multiple(&mut self, a: Word, odd: u32) -> Reg {
        let a = self.reg(a);
        if odd == 1 {
            return a;
        }
        let inst = self.scale(a, odd);
        self.make(inst)
    }

    /// `a * factor`.
    pub fn scale(&mut self, a: Reg, factor: u32) -> Inst {
        let step = |(op, amount)| binary(op, a, lsl(a, amount));
        match (as_steps(factor), one_step(factor)) {
            (Some((1, amount)), _) => mov_or_copy(lsl(a, amount)),
            _ if self.target.is_thumb1() => binary(Op::Mul, a, self.constant_reg(factor)),
            (_, Some(only)) => step(only),
            (Some((odd, amount)), _) if self.goal() != Goal::MinimumSize => {
                let inst = self.scale(a, odd);
                mov(lsl(self.make(inst), amount))
            }
            _ => binary(Op::Mul, a, self.constant_reg(factor)),
        }
    }

    /// `a * b`, plus `addend` if there is one.
    pub(super) fn product(&mut self, a: Word, b: Word, addend: Option<Reg>) -> Inst {
        use Op::*;
        let (mut ops, mut factors) = ([Mul, Mla], [a, b]);
        if self.optimizes
            && self.has(Features::DSP)
            && let Some((x, x_is_top)) = self.as_signed_half(a)
            && let Some((y, y_is_top)) = self.as_signed_half(b)
        {
            let forms = [[Smulbb, Smlabb], [Smulbt, Smlabt], [Smultb, Smlatb], [Smultt, Smlatt]];
            (ops, factors) = (forms[2 * usize::from(x_is_top) + usize::from(y_is_top)], [x, y]);
        }
        let [a, b] = factors.map(|word| self.reg(word));
        ternary(ops[usize::from(addend.is_some())], a, b, addend.unwrap_or(Reg::NONE))
    }

    /// The word that `word` is a signed half of, and whether that is the top one.
    fn as_signed_half(&self, word: Word) -> Option<(Word, bool)> {
        let (at, node) = self.origin(word);
        let field = match node {
            _ if !self.is_near(at.value()) => None,
            Node::Shift(ShiftKind::Asr, of, 16) => {
                self.as_field(node).or(Some((of, Field::new(16, 16, true))))
            }
            _ => self.as_field(node),
        };
        match field {
            Some((of, Field { lsb: lsb @ (0 | 16), width: 16, signed: true })) => {
                Some((of, lsb == 16))
            }
            _ => self.known(word).is_extended(16, true).then_some((word, false)),
        }
    }

    /// Whether the `i64` product is that of the low words, and if so whether they are signed.
    fn long_multiply(&self, a: Value, b: Value) -> Option<bool> {
        if self.is_zero(Word::high(a)) && self.is_zero(Word::high(b)) {
            return Some(false);
        }
        (self.fits_signed_word(a) && self.fits_signed_word(b)).then_some(true)
    }

    pub fn wide_product(&mut self, value: Value, a: Value, b: Value) {
        if self.target.is_thumb1() {
            let arguments = [a, b].map(|factor| {
                let pair = self.reg_pair(factor);
                self.in_memory_order(pair)
            });
            let results = self.in_memory_order(Word::both(value).map(|word| self.wanted_reg(word)));
            return self.call_helper(
                Libcall::Lmul,
                arguments.as_flattened(),
                &results,
                RegSet::CALLER_SAVED,
            );
        }
        let [low, high] = self.def_pair(value);
        let [x, y] = [a, b].map(|factor| self.reg(factor));
        match self.long_multiply(a, b) {
            Some(true) if self.wanted_reg(value.into()).is_none() && self.has_top_multiply() => {
                self.put(high, binary(Op::Smmul, x, y));
            }
            Some(signed) => {
                self.put_pair(
                    [low, high],
                    binary(if signed { Op::Smull } else { Op::Umull }, x, y),
                );
            }
            None => {
                let mut sum = self.temp();
                self.put_pair([low, sum], binary(Op::Umull, x, y));
                for (factor, other) in [(x, Word::high(b)), (y, Word::high(a))] {
                    let inst = match self.constant(other) {
                        Some(u32::MAX) => binary(Op::Sub, sum, factor),
                        Some(1) => binary(Op::Add, sum, factor),
                        _ if self.is_zero(other) => continue,
                        _ => ternary(Op::Mla, factor, self.reg(other), sum),
                    };
                    sum = self.make(inst);
                }
                self.put(high, copy(sum));
            }
        }
    }

    pub fn has_top_multiply(&self) -> bool {
        self.has(Features::V6 | Features::DSP)
    }

    /// Defines `value` as `addend + product` by `umlal` or `smlal`, if that can be done.
    pub fn long_accumulate(&mut self, value: Value, addend: Value, product: Value) -> bool {
        let ir::Inst::Binary { op: BinaryOp::Mul, a, b, .. } = self.source[product] else {
            return false;
        };
        let Some(signed) = self
            .long_multiply(a, b)
            .filter(|_| self.is_sole_use(product) && !self.target.is_thumb1())
        else {
            return false;
        };
        let (results, addend) = (self.def_pair(value), self.reg_pair(addend));
        let inst = binary(if signed { Op::Smlal } else { Op::Umlal }, self.reg(a), self.reg(b));
        self.accumulate(results, addend, inst);
        true
    }

    fn accumulate(&mut self, results: [Reg; 2], start: [Reg; 2], inst: Inst) {
        self.put(results[0], copy(start[0]));
        self.put(results[1], copy(start[1]));
        self.put_pair(results, inst);
    }

    /// The four words of the product of two pairs, least significant first.
    pub fn full_product(&mut self, a: [Reg; 2], b: [Reg; 2], signed: bool) -> [Reg; 4] {
        let [first, carry] = self.make_pair(binary(Op::Umull, a[0], b[0]));
        let middle = self.product_plus(a[1], b[0], carry, None);
        let [second, carry] = self.product_plus(a[0], b[1], middle[0], None);
        let mut top = self.product_plus(a[1], b[1], middle[1], Some(carry));
        if signed {
            // Read as unsigned, a negative factor is too large by 2^64.
            for (factor, other) in [(a, b), (b, a)] {
                let excess = other.map(|word| self.make(binary(Op::And, word, asr(factor[1], 31))));
                let low = self.make(binary(Op::Sub, top[0], excess[0]).setting_flags());
                top = [low, self.make(binary(Op::Sbc, top[1], excess[1]))];
            }
        }
        [first, second, top[0], top[1]]
    }

    /// `a * b + c + d`, which always fits a pair.
    fn product_plus(&mut self, a: Reg, b: Reg, c: Reg, d: Option<Reg>) -> [Reg; 2] {
        let results = [self.temp(), self.temp()];
        if let Some(d) = d.filter(|_| self.has_top_multiply()) {
            self.accumulate(results, [c, d], binary(Op::Umaal, a, b));
            return results;
        }
        let zero = self.constant_reg(0);
        self.accumulate(results, [c, zero], binary(Op::Umlal, a, b));
        let Some(d) = d else { return results };
        let low = self.make(binary(Op::Add, results[0], d).setting_flags());
        [low, self.make(binary(Op::Adc, results[1], byte(0)))]
    }

    /// For an unsigned remainder by a constant: a register, and the most that it is when the
    /// remainder is zero (Hacker's Delight, 10-17).
    pub fn test_divisibility(&mut self, word: Word) -> Option<(Reg, u32)> {
        let value = word.value();
        let ir::Inst::Binary { op: BinaryOp::URem, a, b, .. } = self.source[value] else {
            return None;
        };
        let applies = self.source.ty(value) == Type::I32;
        let divisor = self.constant(b).filter(|&divisor| applies && divisor != 0)?;
        let (a, even) = (self.reg(a), divisor.trailing_zeros());
        let product = self.scale(a, inverse(divisor >> even));
        let product = self.make(product);
        Some((self.flatten(shifted(product, ShiftKind::Ror, even)), u32::MAX / divisor))
    }
}

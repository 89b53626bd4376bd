//! Values in two core registers, where one half depends on the other: carries and long shifts.

use super::Integers;
use crate::ir::Value;
use crate::machine::{Cond, Inst, Op, Reg, ShiftKind};
use crate::select::core::*;

impl Integers<'_, '_> {
    /// `a op b`, where the instruction's flags must be those of that very operation.
    pub fn exactly(&mut self, op: Op, a: Word, b: Word) -> Inst {
        let constant = |word| self.constant(word).or(self.is_zero(word).then_some(0));
        let reversed = match op {
            Op::Add | Op::Adc | Op::Cmn => Some(op),
            Op::Sub => Some(Op::Rsb),
            Op::Sbc if !self.target.is_thumb() => Some(Op::Rsc),
            _ => None,
        };
        match (constant(a).zip(reversed), constant(b)) {
            (_, Some(bits)) => {
                let a = self.reg(a);
                self.with_constant(op, a, bits)
            }
            (Some((bits, reversed)), _) => {
                let b = self.reg(b);
                self.with_constant(reversed, b, bits)
            }
            _ => match reversed {
                Some(reversed) => self.either_way(op, reversed, a, b),
                None => binary(op, self.reg(a), self.flexible(b)),
            },
        }
    }

    /// The two instructions of a sum or difference of pairs. The first sets the carry.
    pub fn carry_chain(&mut self, subtracts: bool, a: Value, b: Value) -> [Inst; 2] {
        let (first, second) = if subtracts { (Op::Sub, Op::Sbc) } else { (Op::Add, Op::Adc) };
        let low = self.exactly(first, Word::low(a), Word::low(b));
        [low.setting_flags(), self.exactly(second, Word::high(a), Word::high(b))]
    }

    /// The low word of `high:low` shifted right by 0 to 31.
    pub fn straddling(&mut self, low: Reg, high: Reg, amount: u32) -> Inst {
        if amount == 0 {
            return copy(low);
        }
        binary(Op::Orr, self.make(mov(lsr(low, amount))), lsl(high, 32 - amount))
    }

    /// Defines the half of a shifted pair that takes bits from both halves.
    pub(super) fn wide_shift(&mut self, value: Value, kind: ShiftKind, a: Value, b: Value) {
        let is_left = kind == ShiftKind::Lsl;
        let word = if is_left { Word::high(value) } else { Word::low(value) };
        let result = self.def(word);
        // Only a literal amount is sure to be 1 to 31: its other values have nodes for both halves.
        if let Some(amount) = self.source.as_constant(b).map(|amount| amount as u32) {
            let [low, high] = self.reg_pair(a);
            let right = if is_left { 32 - amount % 32 } else { amount % 32 };
            let inst = self.straddling(low, high, right);
            return self.put(result, inst);
        }
        let (own, other) = (word.of(a), if is_left { Word::low(a) } else { Word::high(a) });
        let (onward, back) = match kind {
            ShiftKind::Lsl => (ShiftKind::Lsl, ShiftKind::Lsr),
            _ => (ShiftKind::Lsr, ShiftKind::Lsl),
        };
        let amount = self.reg(b);
        if self.is_zero(other) {
            let own = self.reg(own);
            return self.put(result, mov(shifted_by(own, onward, amount)));
        }
        let (other, rest) = (self.reg(other), self.make(binary(Op::Rsb, amount, byte(32))));
        let inst = if self.is_zero(own) {
            mov(shifted_by(other, back, rest))
        } else {
            let own = self.reg(own);
            let kept = self.make(mov(shifted_by(own, onward, amount)));
            binary(Op::Orr, kept, self.shifted_by(other, back, rest))
        };
        self.put(result, inst);
        if self.known(b).width() > 5 {
            let beyond = self.make(binary(Op::Sub, amount, byte(32)).setting_flags());
            self.put(result, mov(shifted_by(other, kind, beyond)).when(Cond::Pl));
        }
    }

    /// Negates a pair where `sign` is all ones, and leaves it where that is zero.
    pub(super) fn apply_sign(&mut self, results: [Reg; 2], pair: [Reg; 2], sign: Flexible) {
        let flipped = pair.map(|word| self.make(binary(Op::Eor, word, sign)));
        self.put(results[0], binary(Op::Sub, flipped[0], sign).setting_flags());
        self.put(results[1], binary(Op::Sbc, flipped[1], sign));
    }
}

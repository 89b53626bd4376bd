//! Values in two core registers, where one half depends on the other: carries and long shifts.

use super::Selector;
use super::emit::*;
use super::words::{Node, Word};
use crate::ir::{self, BinaryOp, Value};
use crate::machine::{Cond, Inst, Op, Reg, ShiftKind};

impl Selector<'_> {
    /// Defines the wanted halves of a pure operation.
    pub(super) fn pair(&mut self, value: Value) {
        let [low, high] = Word::both(value);
        let node = |this: &Self, word| this.wanted_reg(word).map(|_| this.node(word));
        let is_shift = matches!(
            self.source[value],
            ir::Inst::Binary { op: BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, .. }
        );
        let nodes = [node(self, low), node(self, high)];
        if nodes.contains(&Some(Node::Opaque)) {
            self.operation(value);
            // The shifts define only the half that takes bits from both.
            if !is_shift {
                return;
            }
        }
        // A sign extension's high half reads its low one.
        if let Some(Node::Shift(_, a, _) | Node::Same(a)) = nodes[1]
            && a == low
        {
            self.reg(low);
        }
        for word in [low, high] {
            match node(self, word) {
                None | Some(Node::Opaque) => {}
                Some(node) => self.define(word, node),
            }
        }
    }

    pub(super) fn copy_value(&mut self, value: Value, from: Value) {
        for word in self.words(value) {
            if let Some(result) = self.wanted_reg(word) {
                let from = self.reg(word.of(from));
                self.put(result, copy(from));
            }
        }
    }

    /// `a op b`, where the instruction's flags must be those of that very operation.
    pub(super) fn exactly(&mut self, op: Op, a: Word, b: Word) -> Inst {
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
    pub(super) fn carry_chain(&mut self, subtracts: bool, a: Value, b: Value) -> [Inst; 2] {
        let (first, second) = if subtracts { (Op::Sub, Op::Sbc) } else { (Op::Add, Op::Adc) };
        let low = self.exactly(first, Word::low(a), Word::low(b));
        [low.setting_flags(), self.exactly(second, Word::high(a), Word::high(b))]
    }

    pub(super) fn wide_sum(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) {
        let subtracts = op == BinaryOp::Sub;
        if !subtracts && (self.long_accumulate(value, a, b) || self.long_accumulate(value, b, a)) {
            return;
        }
        let (low, high) = (Word::low(value), Word::high(value));
        if self.is_zero(Word::low(b)) || !subtracts && self.is_zero(Word::low(a)) {
            if self.wanted_reg(low).is_some() {
                self.define(low, self.node(low));
            }
            return self.define(high, Node::Binary(op, Word::high(a), Word::high(b)));
        }
        let (results, chain) = (self.def_pair(value), self.carry_chain(subtracts, a, b));
        self.put(results[0], chain[0]);
        self.put(results[1], chain[1]);
    }

    /// The low word of `high:low` shifted right by 0 to 31.
    pub(super) fn straddling(&mut self, low: Reg, high: Reg, amount: u32) -> Inst {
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

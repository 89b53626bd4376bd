//! Counting, swapping, reversing and funnelling bits.

use super::Integers;
use crate::ir::{Flags, TernaryOp, Type, UnaryOp, Value};
use crate::machine::{Cond, Inst, Op, Reg, ShiftKind};
use crate::select::core::*;
use crate::target::Features;

impl Integers<'_, '_> {
    pub fn integer_unary(&mut self, value: Value, op: UnaryOp, flags: Flags, a: Value) {
        let ty = self.source.ty(value);
        if ty == Type::I64 {
            return self.wide_unary(value, op, a);
        }
        let (result, unused) = (self.def(value), 32 - ty.bits());
        let inst = match op {
            UnaryOp::Abs => {
                let a = self.extended(a, true);
                self.emit(binary(Op::Cmp, a, byte(0)));
                self.put(result, copy(a));
                binary(Op::Rsb, result, byte(0)).when(Cond::Mi)
            }
            UnaryOp::LeadingZeros => {
                let count = unary(Op::Clz, self.extended(a, false));
                if unused == 0 {
                    count
                } else {
                    binary(Op::Sub, self.make(count), byte(unused as u8))
                }
            }
            UnaryOp::TrailingZeros => {
                let mut a = self.reg(a);
                if unused != 0 && !flags.has(Flags::NONZERO) {
                    a = self.make_imm(Op::Orr, a, 1 << ty.bits());
                }
                self.trailing_zeros(a)
            }
            UnaryOp::CountOnes => {
                let a = self.extended(a, false);
                let bytes = self.ones_in_each_byte(a);
                self.sum_of_bytes(bytes)
            }
            _ => {
                let a = self.reg(a);
                let reversed = self.reverse(op, a);
                if unused == 0 { reversed } else { mov(lsr(self.make(reversed), unused)) }
            }
        };
        self.put(result, inst);
    }

    fn wide_unary(&mut self, value: Value, op: UnaryOp, a: Value) {
        if matches!(op, UnaryOp::SwapBytes | UnaryOp::ReverseBits) {
            for (word, from) in Word::both(value).into_iter().zip([Word::high(a), Word::low(a)]) {
                if let Some(result) = self.wanted_reg(word) {
                    let from = self.reg(from);
                    let inst = self.reverse(op, from);
                    self.put(result, inst);
                }
            }
            return;
        }
        let (results, [low, high]) = (self.def_pair(value), self.reg_pair(a));
        match op {
            UnaryOp::Abs => return self.apply_sign(results, [low, high], asr(high, 31)),
            UnaryOp::CountOnes => {
                let [low, high] = [low, high].map(|word| self.ones_in_each_byte(word));
                let bytes = self.make(binary(Op::Add, low, high));
                let inst = self.sum_of_bytes(bytes);
                self.put(results[0], inst);
            }
            _ => {
                let is_leading = op == UnaryOp::LeadingZeros;
                let (near, far) = if is_leading { (high, low) } else { (low, high) };
                let [near_count, far_count] = [near, far].map(|word| {
                    if is_leading { unary(Op::Clz, word) } else { self.trailing_zeros(word) }
                });
                let far_count = self.make(far_count);
                self.put(results[0], binary(Op::Add, far_count, byte(32)));
                self.emit(binary(Op::Cmp, near, byte(0)));
                self.put(results[0], near_count.when(Cond::Ne));
            }
        }
        if self.wanted_reg(Word::high(value)).is_some() {
            self.put(results[1], mov(byte(0)));
        }
    }

    pub fn trailing_zeros(&mut self, a: Reg) -> Inst {
        if self.has(Features::V6T2) {
            return unary(Op::Clz, self.make(unary(Op::Rbit, a)));
        }
        let less_one = self.make(binary(Op::Sub, a, byte(1)));
        let below = self.make(binary(Op::Bic, less_one, a));
        binary(Op::Rsb, self.make(unary(Op::Clz, below)), byte(32))
    }

    /// `(a >> amount) & mask`.
    fn shift_and_mask(&mut self, a: Reg, amount: u32, mask: u32) -> Reg {
        let mask = self.constant_reg(mask);
        self.make(binary(Op::And, mask, lsr(a, amount)))
    }

    fn ones_in_each_byte(&mut self, a: Reg) -> Reg {
        let odd = self.shift_and_mask(a, 1, 0x5555_5555);
        let pairs = self.make(binary(Op::Sub, a, odd));
        let [low, high] = [0, 2].map(|amount| self.shift_and_mask(pairs, amount, 0x3333_3333));
        let nibbles = self.make(binary(Op::Add, low, high));
        let bytes = self.make(binary(Op::Add, nibbles, lsr(nibbles, 4)));
        self.make_imm(Op::And, bytes, 0x0f0f_0f0f)
    }

    fn sum_of_bytes(&mut self, bytes: Reg) -> Inst {
        let halves = self.make(binary(Op::Add, bytes, lsl(bytes, 8)));
        mov(lsr(self.make(binary(Op::Add, halves, lsl(halves, 16))), 24))
    }

    /// `op` is `SwapBytes` or `ReverseBits`.
    pub fn reverse(&mut self, op: UnaryOp, mut a: Reg) -> Inst {
        if op == UnaryOp::ReverseBits {
            if self.has(Features::V6T2) {
                return unary(Op::Rbit, a);
            }
            for (amount, mask) in [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f)] {
                let [low, high] = [0, amount].map(|amount| self.shift_and_mask(a, amount, mask));
                a = self.make(binary(Op::Orr, high, lsl(low, amount)));
            }
        }
        if self.has(Features::V6) {
            return unary(Op::Rev, a);
        }
        let mixed = self.make(binary(Op::Eor, a, shifted(a, ShiftKind::Ror, 16)));
        let mixed = self.make_imm(Op::Bic, mixed, 0x00ff_0000);
        let rotated = self.make(mov(shifted(a, ShiftKind::Ror, 8)));
        binary(Op::Eor, rotated, lsr(mixed, 8))
    }

    pub fn funnel_shift(&mut self, value: Value, op: TernaryOp, a: Value, b: Value, c: Value) {
        let (bits, is_left) = (self.source.ty(value).bits(), op == TernaryOp::FunnelLeft);
        if bits == 64 {
            return self.wide_funnel_shift(value, is_left, a, b, c);
        }
        let result = self.def(value);
        let constant = self.constant(c).map(|amount| amount % bits);
        let inst = match constant.map(|amount| if is_left { bits - amount } else { amount }) {
            Some(right) if right == bits => copy(self.reg(a)),
            Some(8) if bits == 16 && a == b && self.has(Features::V6) => {
                unary(Op::Rev16, self.reg(a))
            }
            Some(0) => copy(self.reg(b)),
            Some(right) => {
                let (high, low) = (self.reg(a), self.extended(b, false));
                binary(Op::Orr, self.make(mov(lsr(low, right))), lsl(high, bits - right))
            }
            None if bits == 32 && a == b => {
                let (a, left) = (self.reg(a), self.shift_amount(ShiftKind::Ror, c.into()));
                mov(shifted_by(a, ShiftKind::Ror, self.make(binary(Op::Rsb, left, byte(0)))))
            }
            None => {
                let (high, low, amount) = (self.reg(a), self.extended(b, false), self.reg(c));
                let amounts = self.funnel_amounts(amount, bits, is_left);
                self.funnel(low, high, amounts)
            }
        };
        self.put(result, inst);
    }

    /// How far the low word goes right, and the high one left.
    fn funnel_amounts(&mut self, amount: Reg, bits: u32, is_left: bool) -> [Reg; 2] {
        let amount = self.make_imm(Op::And, amount, bits - 1);
        let rest = self.make_imm(Op::Rsb, amount, bits);
        if is_left { [rest, amount] } else { [amount, rest] }
    }

    fn funnel(&mut self, low: Reg, high: Reg, [right, left]: [Reg; 2]) -> Inst {
        let low = self.make(mov(shifted_by(low, ShiftKind::Lsr, right)));
        binary(Op::Orr, low, self.shifted_by(high, ShiftKind::Lsl, left))
    }

    fn wide_funnel_shift(&mut self, value: Value, is_left: bool, a: Value, b: Value, c: Value) {
        let words = [Word::low(b), Word::high(b), Word::low(a), Word::high(a)];
        if let Some(amount) = self.constant(c) {
            let right = if is_left { 64 - amount % 64 } else { amount % 64 };
            for (half, word) in Word::both(value).into_iter().enumerate() {
                let Some(result) = self.wanted_reg(word) else { continue };
                let at = half + right as usize / 32;
                let low = self.reg(words[at]);
                let high = if right % 32 == 0 { low } else { self.reg(words[at + 1]) };
                let inst = self.straddling(low, high, right % 32);
                self.put(result, inst);
            }
            return;
        }
        // Bit 5 of the amount picks three of the four words.
        let (results, amount) = (self.def_pair(value), self.reg(c));
        let words = words.map(|word| self.reg(word));
        self.test_imm(Op::Tst, amount, 32);
        let window = [0, 1, 2].map(|at| {
            let word = self.make(copy(words[at]));
            self.put(word, mov(words[at + 1]).when(if is_left { Cond::Eq } else { Cond::Ne }));
            word
        });
        let amounts = self.funnel_amounts(amount, 32, is_left);
        for (half, result) in results.into_iter().enumerate() {
            let inst = self.funnel(window[half], window[half + 1], amounts);
            self.put(result, inst);
        }
    }
}

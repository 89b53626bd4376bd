//! Quotients and remainders: by multiplication for a constant divisor, by the instruction where
//! the core has one, and by a helper otherwise.
//!
//! The multipliers are those of Granlund and Montgomery, "Division by Invariant Integers using
//! Multiplication" (1994).

use crate::ir::{self, BinaryOp, Flags, Goal, Libcall, Type, Value};
use crate::machine::{Inst, Op, Reg, RegSet, ShiftKind};
use crate::select::core::*;
use crate::select::integer::inverse;
use crate::target::Features;

/// How far back the other half of a division is looked for.
const PARTNER_DISTANCE: usize = 24;

/// `x / divisor` is `x * multiplier >> (bits + shift)`. The multiplier has up to `bits + 1` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Reciprocal {
    multiplier: u128,
    shift: u32,
}

impl Reciprocal {
    /// The smallest one that is exact for dividends of up to `width` bits. The divisor is below
    /// `2^(bits - 1)`, and no power of two.
    fn new(divisor: u64, bits: u32, width: u32) -> Self {
        let divisor = u128::from(divisor);
        let candidates = (0..bits).map(|shift| {
            let power = 1u128 << (bits + shift);
            let multiplier = power.div_ceil(divisor);
            (Self { multiplier, shift }, multiplier * divisor - power <= power >> width)
        });
        let mut exact = candidates.filter(|&(_, is_exact)| is_exact);
        exact.next().expect("a shift by the divisor's length is always exact").0
    }
}

/// One division, and which of its results are wanted.
#[derive(Clone, Copy)]
struct Division {
    signed: bool,
    a: Value,
    b: Value,
    quotient: Option<Value>,
    remainder: Option<Value>,
}

/// The divisions that a later one on the same operands has left its work to, each with that one.
pub type Shared = Vec<(Value, Value)>;

family!(
    /// Quotients and remainders.
    Divisions { state: Shared }
);

impl Divisions<'_, '_> {
    pub fn divide(&mut self, value: Value, op: BinaryOp, flags: Flags, a: Value, b: Value) {
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        let other_op = match op {
            SDiv => SRem,
            SRem => SDiv,
            UDiv => URem,
            _ => UDiv,
        };
        let shared = &mut *self.state;
        let partner =
            shared.iter().position(|&(early, _)| early == value).map(|at| shared.swap_remove(at).1);
        let is_exact = flags.has(Flags::EXACT) && partner.is_none();
        if partner.is_none() && self.leave_to_partner(value, other_op, a, b) {
            return;
        }
        let (quotient, remainder) =
            if matches!(op, SDiv | UDiv) { (Some(value), partner) } else { (partner, Some(value)) };
        let division = Division { signed: matches!(op, SDiv | SRem), a, b, quotient, remainder };
        if self.source.ty(value) == Type::I64 {
            self.wide_division(division);
        } else {
            self.word_division(division, is_exact);
        }
    }

    /// Has an earlier `op` on the same operands define `value` too, if there is one.
    fn leave_to_partner(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> bool {
        let source = self.source;
        let is_partner = |&other: &Value| {
            matches!(source[other], ir::Inst::Binary { op: its_op, a: x, b: y, .. }
                if its_op == op && x == a && source[y] == source[b] && (y == b || source[y].is_constant()))
                && self.state.iter().all(|&(taken, _)| taken != other)
        };
        let distance = if source.ty(value) == Type::I1 { 0 } else { PARTNER_DISTANCE };
        let Some(partner) = self.earlier.iter().rev().take(distance).copied().find(is_partner)
        else {
            return false;
        };
        self.want(Word::low(partner));
        self.state.push((partner, value));
        true
    }

    fn word_division(&mut self, division: Division, is_exact: bool) {
        let Division { signed, a, b, .. } = division;
        let bits = self.source.ty(a).bits();
        let [quotient, remainder] =
            [division.quotient, division.remainder].map(|value| value.map(|value| self.def(value)));
        let dividend = self.integers().extended(a, signed);
        let constant =
            self.constant(b).map(|divisor| Field::new(0, bits, signed).of_constant(divisor));
        let is_worth_it = |&divisor: &u32| {
            let can_multiply = is_exact || !self.target.is_thumb1();
            divisor != 0
                && (self.goal() != Goal::MinimumSize && can_multiply || divisor.is_power_of_two())
        };
        let inst = match constant.filter(is_worth_it) {
            Some(divisor) if is_exact => self.exact_quotient(dividend, divisor, signed),
            Some(divisor) if signed => self.signed_quotient(dividend, divisor as i32),
            Some(divisor) => {
                self.unsigned_quotient(dividend, divisor, self.known(a).width().min(bits))
            }
            None if self.target.has_division() => binary(
                if signed { Op::Sdiv } else { Op::Udiv },
                dividend,
                self.integers().extended(b, signed),
            ),
            None => {
                let helpers =
                    [[Libcall::Uidiv, Libcall::Uidivmod], [Libcall::Idiv, Libcall::Idivmod]];
                let helper = helpers[usize::from(signed)][usize::from(remainder.is_some())];
                let arguments = [dividend, self.integers().extended(b, signed)];
                return self.call_helper(
                    helper,
                    &arguments,
                    &[quotient, remainder],
                    RegSet::CALLER_SAVED,
                );
            }
        };
        let quotient = quotient.unwrap_or_else(|| self.temp());
        self.put(quotient, inst);
        let Some(remainder) = remainder else { return };
        let inst = match constant {
            Some(divisor) if divisor.is_power_of_two() => {
                binary(Op::Sub, dividend, lsl(quotient, divisor.ilog2()))
            }
            _ => {
                let divisor = self.integers().extended(b, signed);
                if self.has(Features::V6T2) {
                    ternary(Op::Mls, quotient, divisor, dividend)
                } else {
                    binary(Op::Sub, dividend, self.make(binary(Op::Mul, quotient, divisor)))
                }
            }
        };
        self.put(remainder, inst);
    }

    fn exact_quotient(&mut self, a: Reg, divisor: u32, signed: bool) -> Inst {
        let (amount, kind) =
            (divisor.trailing_zeros(), if signed { ShiftKind::Asr } else { ShiftKind::Lsr });
        let odd = if signed { (divisor as i32 >> amount) as u32 } else { divisor >> amount };
        let a = self.flatten(shifted(a, kind, amount));
        self.integers().scale(a, inverse(odd))
    }

    fn top_of_product(&mut self, op: Op, a: Reg, multiplier: u32) -> Reg {
        let multiplier = self.constant_reg(multiplier);
        self.make_pair(binary(op, a, multiplier))[1]
    }

    /// `a` has no more than `width` bits.
    fn unsigned_quotient(&mut self, a: Reg, divisor: u32, width: u32) -> Inst {
        if divisor.is_power_of_two() {
            return mov_or_copy(lsr(a, divisor.ilog2()));
        }
        if divisor > i32::MAX as u32 {
            self.test_imm(Op::Cmp, a, divisor);
            return binary(Op::Adc, self.constant_reg(0), byte(0));
        }
        let Reciprocal { multiplier, shift } = Reciprocal::new(divisor.into(), 32, width);
        let even = divisor.trailing_zeros();
        if multiplier >> 32 != 0 && even > 0 {
            let a = self.make(mov(lsr(a, even)));
            return self.unsigned_quotient(a, divisor >> even, width - even);
        }
        let top = self.top_of_product(Op::Umull, a, multiplier as u32);
        if multiplier >> 32 == 0 {
            return mov_or_copy(lsr(top, shift));
        }
        let rest = self.make(binary(Op::Sub, a, top));
        mov_or_copy(lsr(self.make(binary(Op::Add, top, lsr(rest, 1))), shift - 1))
    }

    fn signed_quotient(&mut self, a: Reg, divisor: i32) -> Inst {
        let magnitude = divisor.unsigned_abs();
        let inst = if magnitude == 1 {
            copy(a)
        } else if magnitude.is_power_of_two() {
            let amount = magnitude.ilog2();
            let sign = if amount == 1 { a } else { self.make(mov(asr(a, 31))) };
            mov(asr(self.make(binary(Op::Add, a, lsr(sign, 32 - amount))), amount))
        } else {
            let Reciprocal { multiplier, shift } = Reciprocal::new(magnitude.into(), 32, 31);
            // Read as signed, a multiplier of 32 bits is too small by 2^32.
            let (multiplier, wraps) = (multiplier as u32, multiplier >> 31 != 0);
            let top = if self.integers().has_top_multiply() {
                let (op, addend) = if wraps { (Op::Smmla, a) } else { (Op::Smmul, Reg::NONE) };
                let multiplier = self.constant_reg(multiplier);
                self.make(ternary(op, a, multiplier, addend))
            } else {
                let top = self.top_of_product(Op::Smull, a, multiplier);
                if wraps { self.make(binary(Op::Add, top, a)) } else { top }
            };
            binary(Op::Add, self.flatten(asr(top, shift)), lsr(top, 31))
        };
        if divisor < 0 { binary(Op::Rsb, self.make(inst), byte(0)) } else { inst }
    }

    fn wide_division(&mut self, division: Division) {
        let Division { signed, a, b, quotient, remainder } = division;
        let dividend = self.reg_pair(a);
        let constant = self.source.as_constant(b).filter(|&divisor| {
            let is_worth_it = self.goal() == Goal::Speed || divisor.is_power_of_two();
            // All else needs a long multiplication.
            let is_possible =
                !self.target.is_thumb1() || divisor.is_power_of_two() && remainder.is_none();
            divisor as i64 > 1 && is_worth_it && is_possible
        });
        let Some(divisor) = constant else {
            let divisor = self.reg_pair(b);
            let arguments = [dividend, divisor].map(|pair| self.in_memory_order(pair));
            let results = [quotient, remainder].map(|value| {
                let wanted = |value| Word::both(value).map(|word| self.wanted_reg(word));
                self.in_memory_order(value.map_or([None; 2], wanted))
            });
            let helper = if signed { Libcall::Ldivmod } else { Libcall::Uldivmod };
            let (arguments, results) = (arguments.as_flattened(), results.as_flattened());
            return self.call_helper(helper, arguments, results, RegSet::CALLER_SAVED);
        };
        let found = if signed {
            self.wide_signed_quotient(dividend, divisor)
        } else {
            let width = 32 + self.known(Word::high(a)).width();
            self.wide_unsigned_quotient(dividend, divisor, width)
        };
        if let Some(quotient) = quotient {
            for (result, word) in self.def_pair(quotient).into_iter().zip(found) {
                self.put(result, copy(word));
            }
        }
        let Some(remainder) = remainder else { return };
        let (results, factor) = (self.def_pair(remainder), self.reg(b));
        let [low, carry] = self.make_pair(binary(Op::Umull, found[0], factor));
        self.put(results[0], binary(Op::Sub, dividend[0], low).setting_flags());
        if self.wanted_reg(Word::high(remainder)).is_some() {
            let mut high = self.make(ternary(Op::Mla, found[1], factor, carry));
            if divisor >> 32 != 0 {
                let factor = self.reg(Word::high(b));
                high = self.make(ternary(Op::Mla, found[0], factor, high));
            }
            self.put(results[1], binary(Op::Sbc, dividend[1], high));
        }
    }

    fn wide_unsigned_quotient(&mut self, a: [Reg; 2], divisor: u64, width: u32) -> [Reg; 2] {
        if divisor.is_power_of_two() {
            return self.shifted_pair(a, ShiftKind::Lsr, divisor.ilog2());
        }
        let Reciprocal { multiplier, shift } = Reciprocal::new(divisor, 64, width);
        let top = self.top_of_wide_product(a, multiplier as u64, false);
        if multiplier >> 64 == 0 {
            return self.shifted_pair(top, ShiftKind::Lsr, shift);
        }
        let rest = self.combine_pairs([Op::Sub, Op::Sbc], a, top.map(Flexible::from));
        let half = self.shifted_pair(rest, ShiftKind::Lsr, 1);
        let sum = self.combine_pairs([Op::Add, Op::Adc], top, half.map(Flexible::from));
        self.shifted_pair(sum, ShiftKind::Lsr, shift - 1)
    }

    fn wide_signed_quotient(&mut self, a: [Reg; 2], divisor: u64) -> [Reg; 2] {
        let add = [Op::Add, Op::Adc];
        if divisor.is_power_of_two() {
            let (amount, sign) = (divisor.ilog2(), self.make(mov(asr(a[1], 31))));
            let bias = match amount {
                ..=32 => [lsr(sign, 32 - amount), byte(0)],
                _ => [sign.into(), lsr(sign, 64 - amount)],
            };
            let biased = self.combine_pairs(add, a, bias);
            return self.shifted_pair(biased, ShiftKind::Asr, amount);
        }
        let Reciprocal { multiplier, shift } = Reciprocal::new(divisor, 64, 63);
        let mut top = self.top_of_wide_product(a, multiplier as u64, true);
        if multiplier >> 63 != 0 {
            top = self.combine_pairs(add, top, a.map(Flexible::from));
        }
        let floor = self.shifted_pair(top, ShiftKind::Asr, shift);
        self.combine_pairs(add, floor, [lsr(a[1], 31), byte(0)])
    }

    fn top_of_wide_product(&mut self, a: [Reg; 2], multiplier: u64, signed: bool) -> [Reg; 2] {
        let multiplier = [0, 32].map(|at| self.constant_reg((multiplier >> at) as u32));
        let [.., low, high] = self.integers().full_product(a, multiplier, signed);
        [low, high]
    }

    fn combine_pairs(&mut self, ops: [Op; 2], a: [Reg; 2], b: [Flexible; 2]) -> [Reg; 2] {
        let low = self.make(binary(ops[0], a[0], b[0]).setting_flags());
        [low, self.make(binary(ops[1], a[1], b[1]))]
    }

    /// A pair shifted right by 0 to 63.
    fn shifted_pair(&mut self, [low, high]: [Reg; 2], kind: ShiftKind, amount: u32) -> [Reg; 2] {
        let top = self.flatten(shifted(high, kind, amount % 32));
        if amount < 32 {
            let low = self.integers().straddling(low, high, amount);
            return [self.make(low), top];
        }
        [top, self.make(mov(if kind == ShiftKind::Asr { asr(high, 31) } else { byte(0) }))]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reciprocals_are_exact_at_the_edges() {
        let divisors = (3..2000).chain([641, 6_700_417, 0x7fff_ffff, 0x4000_0001]);
        for divisor in divisors.filter(|divisor: &u64| !divisor.is_power_of_two()) {
            let Reciprocal { multiplier, shift } = Reciprocal::new(divisor, 32, 32);
            let last_multiple = u64::from(u32::MAX) / divisor * divisor;
            for x in [0, divisor - 1, divisor, last_multiple - 1, last_multiple, u32::MAX.into()] {
                assert_eq!((u128::from(x) * multiplier) >> (32 + shift), (x / divisor).into());
            }
        }
        assert_eq!(Reciprocal::new(10, 32, 32), Reciprocal { multiplier: 0xcccc_cccd, shift: 3 });
    }

    #[test]
    fn inverses_undo_odd_factors() {
        for odd in [1, 3, 7, 0x1234_5677, u32::MAX] {
            assert_eq!(inverse(odd).wrapping_mul(odd), 1);
        }
    }
}

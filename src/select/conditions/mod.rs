//! Conditions: from an `i1` to the flags, and from the flags to 0 or 1.
//!
//! A comparison is made again by each branch or choice that depends on it, so the `i1` needs a
//! register only if something else reads it.

mod choice;

use crate::ir::{self, BinaryOp, FloatCond, IntCond, Type, Value};
use crate::machine::{Class, Cond, Detail, Inst, Op, Reg};
use crate::select::core::*;
use crate::select::integer::run_of_ones;

/// How many `and`, `or` and `not` a condition is followed through.
const DEEPEST: u32 = 4;

/// The flags under which a `cmp` satisfies `cond`.
pub fn after_compare(cond: IntCond) -> Cond {
    use Cond::*;
    [Eq, Ne, Hi, Hs, Lo, Ls, Gt, Ge, Lt, Le][cond as usize]
}

/// Whether no setting of the flags satisfies `a` and not `b`.
fn implies(a: Cond, b: Cond) -> bool {
    use Cond::*;
    a == b || matches!((a, b), (Eq, Ls | Le) | (Hi, Hs | Ne) | (Lo, Ls) | (Gt, Ge | Ne) | (Lt, Le))
}

/// The same test against the neighbouring constant, unless that would wrap.
fn against_neighbour(cond: IntCond, bits: u64, ty: Type) -> Option<(IntCond, u64)> {
    use IntCond::*;
    let least = if cond.is_signed() { 1 << (ty.bits() - 1) } else { 0 };
    let (below, above) = (bits.wrapping_sub(1) & ty.mask(), bits.wrapping_add(1) & ty.mask());
    match cond {
        Eq | Ne => None,
        Ult | Uge | Slt | Sge if bits == least => None,
        Ule | Ugt | Sle | Sgt if above == least => None,
        Ult => Some((Ule, below)),
        Uge => Some((Ugt, below)),
        Slt => Some((Sle, below)),
        Sge => Some((Sgt, below)),
        Ule => Some((Ult, above)),
        Ugt => Some((Uge, above)),
        Sle => Some((Slt, above)),
        Sgt => Some((Sge, above)),
    }
}

/// One instruction that is yet to be emitted, and the flags under which the test then holds.
#[derive(Clone, Copy)]
struct Test {
    inst: Inst,
    holds: Cond,
}

impl Test {
    /// T32 has no 16-bit `tst` or `cmn` with a constant. But a shift can test one bit, or all those
    /// at one end, and a sum sets the flags as `cmn` does.
    fn as_short_arithmetic(self) -> Option<Self> {
        let (Detail::Imm(imm), a) = (self.inst.detail, self.inst.regs[1]) else { return None };
        let (inst, holds) = match (self.inst.op, imm.value()) {
            (Op::Cmn, ..8) => (binary(Op::Add, a, imm), self.holds),
            (Op::Cmp, u32::MAX) => (binary(Op::Add, a, byte(1)), self.holds),
            (Op::Tst, mask) => match run_of_ones(mask)? {
                (0, width @ ..32) => (mov(lsl(a, 32 - width)), self.holds),
                (lsb @ 1.., width) if lsb + width == 32 => (mov(lsr(a, lsb)), self.holds),
                (bit, 1) if self.holds == Cond::Ne => (mov(lsl(a, 31 - bit)), Cond::Mi),
                (bit, 1) => (mov(lsl(a, 31 - bit)), Cond::Pl),
                _ => return None,
            },
            _ => return None,
        };
        Some(Self { inst, holds })
    }
}

family!(
    /// Comparisons and choices.
    Conditions, conditions
);

impl Conditions<'_, '_> {
    /// Sets the flags from an `i1`, and says when it is true. That is never `Cond::Always`.
    pub fn condition(&mut self, value: Value) -> Cond {
        self.condition_within(value.into(), DEEPEST)
    }

    fn condition_within(&mut self, word: Word, depth: u32) -> Cond {
        let value = word.value();
        match self.source[value] {
            _ if self.source.ty(value) != Type::I1 => {}
            ir::Inst::Compare { cond, a, b } if self.is_cheap_to_repeat(value, a) => {
                return self.compare(cond, a, b);
            }
            ir::Inst::FloatCompare { cond, a, b, .. }
                if self.is_cheap_to_repeat(value, a)
                    && !matches!(cond, FloatCond::False | FloatCond::True) =>
            {
                return self.float_compare(cond, a, b);
            }
            ir::Inst::Extra { of } => {
                if let Some(cond) = self.integers().overflow_condition(of) {
                    return cond;
                }
            }
            _ if depth > 0 && self.is_near(value) => {
                if let Some(cond) = self.compound_condition(word, depth - 1) {
                    return cond;
                }
            }
            _ => {}
        }
        let reg = self.reg(word);
        self.emit(binary(Op::Cmp, reg, byte(0)));
        Cond::Ne
    }

    /// A comparison of several instructions is not moved into a loop.
    fn is_cheap_to_repeat(&self, compare: Value, operand: Value) -> bool {
        let (ty, home) = (self.source.ty(operand), self.info(compare).block);
        ty.is_int() && ty.bits() <= 32
            || self.cfg.nodes[home].in_loop == self.cfg.nodes[self.block].in_loop
    }

    fn compound_condition(&mut self, word: Word, depth: u32) -> Option<Cond> {
        match self.node(word) {
            Node::Same(a) => Some(self.condition_within(a, depth)),
            Node::Field(a, _) => {
                let inst = self.test_bits(a, 1);
                Some(self.run_test(Test { inst, holds: Cond::Ne }))
            }
            Node::Binary(BinaryOp::Xor, a, b) if self.constant(b) == Some(1) => {
                Some(self.condition_within(a, depth).inverse())
            }
            _ if self.info(word.value()).uses > 1 => None,
            Node::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
                let (a, b) =
                    if self.is_one_test(b) || !self.is_one_test(a) { (a, b) } else { (b, a) };
                Some(self.chain(op == BinaryOp::Or, a, b, depth))
            }
            Node::Binary(_, a, b) => {
                let inst = binary(Op::Cmp, self.reg(a), self.reg(b));
                self.emit(inst);
                Some(Cond::Ne)
            }
            _ => None,
        }
    }

    fn is_one_test(&self, word: Word) -> bool {
        matches!(self.source[word.value()], ir::Inst::Compare { a, .. } if self.source.ty(a).bits() <= 32)
    }

    /// `a and b`, or `a or b`, with the second comparison made only if the first leaves it open.
    pub fn chain(&mut self, is_or: bool, a: Word, b: Word, depth: u32) -> Cond {
        // An `or` is the inverse of the `and` of the inverses.
        let polarity = |cond: Cond| if is_or { cond.inverse() } else { cond };
        let second = match self.source[b.value()] {
            ir::Inst::Compare { cond, a, b: other } if self.is_one_test(b) => {
                self.word_test(cond, a, other)
            }
            _ => {
                let (expected, holds) = if is_or { (0, Cond::Ne) } else { (1, Cond::Eq) };
                Test { inst: binary(Op::Cmp, self.reg(b), byte(expected)), holds }
            }
        };
        let first = polarity(self.condition_within(a, depth));
        let holds = polarity(second.holds);
        if implies(holds, first) {
            self.emit(second.inst.when(first));
            return second.holds;
        }
        // The failed first test does not fail the second by itself, so its outcome goes through a register.
        let outcome = self.make(mov(byte(0)));
        self.put(outcome, mov(byte(1)).when(first));
        self.emit(second.inst);
        self.put(outcome, mov(byte(0)).when(holds.inverse()));
        self.emit(binary(Op::Cmp, outcome, byte(0)));
        polarity(Cond::Ne)
    }

    /// Compares two integers.
    fn compare(&mut self, cond: IntCond, a: Value, b: Value) -> Cond {
        if self.source.ty(a) == Type::I64 {
            return self.wide_compare(cond, a, b);
        }
        let test = self.word_test(cond, a, b);
        self.run_test(test)
    }

    #[inline]
    fn run_test(&mut self, test: Test) -> Cond {
        let shorter = if self.target.is_thumb() { test.as_short_arithmetic() } else { None };
        match shorter {
            Some(test) => _ = self.make(test.inst.setting_flags()),
            None => self.emit(test.inst),
        }
        shorter.unwrap_or(test).holds
    }

    fn word_test(&mut self, cond: IntCond, a: Value, b: Value) -> Test {
        let swaps = self.source.as_constant(a).is_some();
        let (cond, a, b) = if swaps { (cond.swapped(), b, a) } else { (cond, a, b) };
        let bits = self.source.ty(a).bits();
        if bits == 32 {
            if let Some(test) = self.test_bit_count(cond, a, b) {
                return test;
            }
            return self.test_words(cond, a.into(), b.into());
        }
        let (known, constant) = (self.known(a), self.constant(b));
        let is_extended = [false, true].map(|signed| known.is_extended(bits, signed));
        let sign_bit = 1 << (bits - 1);
        let all_bits = 2 * sign_bit - 1;
        // Sign extension keeps the unsigned order too.
        let signed = cond.is_signed() || !is_extended[0] && is_extended[1];
        let tested_bits = match (cond, constant) {
            (IntCond::Eq, Some(0)) => Some((all_bits, Cond::Eq)),
            (IntCond::Ne, Some(0)) => Some((all_bits, Cond::Ne)),
            (IntCond::Slt, Some(0)) => Some((sign_bit, Cond::Ne)),
            (IntCond::Sgt, Some(ones)) if ones == all_bits => Some((sign_bit, Cond::Eq)),
            _ => None,
        };
        if let Some((mask, holds)) =
            tested_bits.filter(|&(mask, _)| self.tested_imm(mask).is_some())
            && !is_extended[usize::from(signed)]
        {
            return Test { inst: self.test_bits(a.into(), mask), holds };
        }
        match constant.map(|constant| Field::new(0, bits, signed).of_constant(constant)) {
            Some(constant) if is_extended[usize::from(signed)] => {
                self.test_word_against(cond, a.into(), constant)
            }
            Some(constant) => {
                let a = self.integers().extended(a, signed);
                self.test_against(cond, a, constant)
            }
            None => {
                let inst = binary(
                    Op::Cmp,
                    self.integers().extended(a, signed),
                    self.integers().extended(b, signed),
                );
                Test { inst, holds: after_compare(cond) }
            }
        }
    }

    /// Whether a word has one bit set, or at most one, shows without counting them.
    #[inline]
    fn test_bit_count(&mut self, cond: IntCond, count: Value, bound: Value) -> Option<Test> {
        let ir::Inst::Unary { op: ir::UnaryOp::CountOnes, a, .. } = self.source[count] else {
            return None;
        };
        let holds = match (cond, self.constant(bound)?) {
            (IntCond::Ult, 2) | (IntCond::Ule, 1) => Cond::Eq,
            (IntCond::Ugt, 1) | (IntCond::Uge, 2) => Cond::Ne,
            (IntCond::Eq, 1) => Cond::Hi,
            (IntCond::Ne, 1) => Cond::Ls,
            _ => return None,
        };
        let word = self.reg(a);
        let below = self.make(binary(Op::Sub, word, byte(1)));
        let inst = match holds {
            Cond::Eq | Cond::Ne => binary(Op::Tst, word, below),
            _ => binary(Op::Cmp, self.make(binary(Op::Eor, word, below)), below),
        };
        Some(Test { inst, holds })
    }

    fn test_words(&mut self, cond: IntCond, a: Word, b: Word) -> Test {
        if let Some(constant) = self.constant(b) {
            return self.test_word_against(cond, a, constant);
        }
        let inst = self.integers().either_way(Op::Cmp, Op::Rsb, a, b);
        let cond = if inst.op == Op::Cmp { cond } else { cond.swapped() };
        Test { inst: Inst { op: Op::Cmp, ..inst }, holds: after_compare(cond) }
    }

    fn test_word_against(&mut self, cond: IntCond, a: Word, constant: u32) -> Test {
        let may_fold = cond.is_equality() && constant == 0 && self.is_sole_use(a.value());
        if may_fold && let Some((scaled, most)) = self.integers().test_divisibility(a) {
            return self.test_against(
                if cond == IntCond::Eq { IntCond::Ule } else { IntCond::Ugt },
                scaled,
                most,
            );
        }
        if may_fold && let Some(inst) = self.test_for_zero(a) {
            return Test { inst, holds: after_compare(cond) };
        }
        let a = self.reg(a);
        self.test_against(cond, a, constant)
    }

    /// An instruction that sets Z as the word would, without computing it.
    fn test_for_zero(&mut self, word: Word) -> Option<Inst> {
        let (op, a, b) = match self.absorbable(word) {
            Node::Binary(BinaryOp::And, a, b) => match self.constant(b) {
                Some(mask) => return self.tested_imm(mask).map(|_| self.test_bits(a, mask)),
                None => (Op::Tst, a, b),
            },
            Node::Field(a, Field { lsb, width: width @ ..=8, .. }) => {
                let mask = ((1 << width) - 1) << lsb;
                return self.tested_imm(mask).map(|_| self.test_bits(a, mask));
            }
            Node::Binary(BinaryOp::Add, a, b) if self.source.ty(a.value()).bits() >= 32 => {
                (Op::Cmn, a, b)
            }
            Node::Binary(BinaryOp::Xor, a, b) if self.source.ty(a.value()).bits() >= 32 => {
                (Op::Teq, a, b)
            }
            _ => return None,
        };
        Some(self.integers().either_way(op, op, a, b))
    }

    fn test_bits(&mut self, word: Word, mask: u32) -> Inst {
        use crate::machine::ShiftKind::{Asr, Lsr};
        let (word, mask) = match self.absorbable(word) {
            Node::Shift(Lsr | Asr, of, amount)
                if mask.leading_zeros() >= amount.into()
                    && self.tested_imm(mask << amount).is_some() =>
            {
                (of, mask << amount)
            }
            _ => (word, mask),
        };
        let reg = self.reg(word);
        match self.tested_imm(mask) {
            Some(imm) => binary(Op::Tst, reg, imm),
            None => binary(Op::Tst, reg, self.constant_reg(mask)),
        }
    }

    fn test_against(&mut self, cond: IntCond, a: Reg, constant: u32) -> Test {
        let fits = |constant| self.with_immediate(Op::Cmp, a, constant).is_some();
        let (cond, constant) = match against_neighbour(cond, constant.into(), Type::I32) {
            Some((cond, 0)) if cond.is_signed() => (cond, 0),
            Some((cond, other)) if !fits(constant) && fits(other as u32) => (cond, other as u32),
            _ => (cond, constant),
        };
        // These read neither C nor V, so they can use the flags of the arithmetic that made `a`.
        let holds = match (cond, constant) {
            (IntCond::Slt, 0) => Cond::Mi,
            (IntCond::Sge, 0) => Cond::Pl,
            _ => after_compare(cond),
        };
        Test { inst: self.with_constant(Op::Cmp, a, constant), holds }
    }

    fn wide_compare(&mut self, cond: IntCond, a: Value, b: Value) -> Cond {
        use IntCond::*;
        let swaps = self.source.as_constant(a).is_some();
        let (cond, a, b) = if swaps { (cond.swapped(), b, a) } else { (cond, a, b) };
        let ([a_low, a_high], [b_low, b_high]) = (Word::both(a), Word::both(b));
        let constant = self.source.as_constant(b);
        let one_word = if self.is_zero(a_high) && self.is_zero(b_high) {
            let unsigned = [Eq, Ne, Ugt, Uge, Ult, Ule, Ugt, Uge, Ult, Ule][cond as usize];
            Some((unsigned, a_low, b_low))
        } else if self.fits_signed_word(a) && self.fits_signed_word(b) {
            Some((cond, a_low, b_low))
        } else {
            let low_is_idle = match cond {
                Eq | Ne => self.is_zero(a_low) && self.is_zero(b_low),
                Ult | Uge | Slt | Sge => self.is_zero(b_low),
                _ => self.constant(b_low) == Some(u32::MAX),
            };
            low_is_idle.then_some((cond, a_high, b_high))
        };
        if let Some((cond, a, b)) = one_word {
            let test = self.test_words(cond, a, b);
            return self.run_test(test);
        }
        if cond.is_equality() {
            if let Some(all @ (0 | u64::MAX)) = constant {
                let op = if all == 0 { Op::Orr } else { Op::And };
                let inst = self.integers().either_way(op, op, a_low, a_high);
                let merged = self.make(if all == 0 { inst.setting_flags() } else { inst });
                if all != 0 {
                    self.test_imm(Op::Cmp, merged, u32::MAX);
                }
            } else {
                let tests =
                    [(a_high, b_high), (a_low, b_low)].map(|(a, b)| self.test_words(Eq, a, b));
                self.emit(tests[0].inst);
                self.emit(tests[1].inst.when(Cond::Eq));
            }
            return after_compare(cond);
        }
        // After `sbcs`, Z speaks of the high word alone, so only "less" and its inverse can be read.
        let is_readable = matches!(cond, Ult | Uge | Slt | Sge);
        let neighbour = constant.and_then(|bits| against_neighbour(cond, bits, Type::I64));
        let (cond, low, high) = match neighbour.filter(|_| !is_readable) {
            Some((cond, bits)) => {
                let [low, high] = self.reg_pair(a);
                let low = self.with_constant(Op::Cmp, low, bits as u32);
                (cond, low, self.with_constant(Op::Sbc, high, (bits >> 32) as u32))
            }
            None => {
                let (cond, a, b) = if is_readable { (cond, a, b) } else { (cond.swapped(), b, a) };
                let low = self.integers().exactly(Op::Cmp, Word::low(a), Word::low(b));
                (cond, low, self.integers().exactly(Op::Sbc, Word::high(a), Word::high(b)))
            }
        };
        self.emit(low);
        self.make(high.setting_flags());
        after_compare(cond)
    }

    fn float_compare(&mut self, cond: FloatCond, a: Value, b: Value) -> Cond {
        use Cond::*;
        if self.is_in_core(a) {
            self.not_legal(a);
        }
        let is_zero = |value| {
            let magnitude = self.source.ty(value).mask() >> 1;
            self.source.as_constant(value).is_some_and(|bits| bits & magnitude == 0)
        };
        let (cond, a, b) = if is_zero(a) { (cond.swapped(), b, a) } else { (cond, a, b) };
        let b = if is_zero(b) { Reg::NONE } else { self.reg(b) };
        let a = self.reg(a);
        self.emit(binary(Op::Vcmp, a, b));
        self.emit(Inst::new(Op::VmrsFlags, [], Detail::None));
        if matches!(cond, FloatCond::One | FloatCond::Ueq) {
            // No one condition says either of these, so "unordered" is turned into "equal".
            let any = self.undefined(Class::Core);
            self.emit(binary(Op::Cmp, any, any).when(Vs));
        }
        [Eq, Gt, Ge, Mi, Ls, Ne, Vc, Vs, Eq, Hi, Pl, Lt, Le, Ne][cond as usize - 1]
    }

    /// Defines a comparison as 0 or 1.
    pub fn boolean(&mut self, value: Value) {
        let result = self.def(value);
        match self.source[value] {
            ir::Inst::Compare { cond, a, b } if self.arithmetic_boolean(result, cond, a, b) => {}
            ir::Inst::Compare { cond, a, b } => {
                self.put_outcome(result, |this| this.compare(cond, a, b))
            }
            _ => self.put_outcome(result, |this| this.condition(value)),
        }
    }

    /// The comparisons whose outcome takes fewer than three instructions.
    fn arithmetic_boolean(&mut self, result: Reg, cond: IntCond, a: Value, b: Value) -> bool {
        let ty = self.source.ty(a);
        let top = if ty == Type::I64 { Word::high(a) } else { Word::low(a) };
        let is_whole =
            ty == Type::I32 || ty.bits() < 32 && self.known(a).is_extended(ty.bits(), false);
        match (cond, self.source.as_constant(b).map(|bits| ty.signed(bits))) {
            (IntCond::Slt, Some(0)) if ty.bits() >= 32 => {
                let top = self.reg(top);
                self.put(result, mov(lsr(top, 31)));
            }
            (IntCond::Sgt, Some(-1)) if ty.bits() >= 32 => {
                let top = self.reg(top);
                let inverted = self.make(unary(Op::Mvn, top));
                self.put(result, mov(lsr(inverted, 31)));
            }
            (IntCond::Eq | IntCond::Ne, constant)
                if self.target.is_thumb1()
                    && (ty == Type::I32 || is_whole && constant.is_some()) =>
            {
                let difference = match constant {
                    Some(0) => self.reg(a),
                    _ => {
                        let inst = self.integers().exactly(Op::Sub, a.into(), b.into());
                        self.make(inst)
                    }
                };
                // `-x` carries only for zero, and `x - 1` for all else. What is left of the sum is that carry.
                let (first, second) = match cond {
                    IntCond::Eq => (binary(Op::Rsb, difference, byte(0)), Op::Adc),
                    _ => (binary(Op::Sub, difference, byte(1)), Op::Sbc),
                };
                let other = self.make(first.setting_flags());
                self.put(result, binary(second, difference, other));
            }
            (IntCond::Eq, Some(0)) if is_whole && self.target.has_clz() => {
                let a = self.reg(a);
                let zeros = self.make(unary(Op::Clz, a));
                self.put(result, mov(lsr(zeros, 5)));
            }
            (IntCond::Ne, constant) if ty == Type::I32 || is_whole && constant.is_some() => {
                let difference = self.integers().exactly(Op::Sub, a.into(), b.into());
                self.put(result, difference.setting_flags());
                self.put(result, mov(byte(1)).when(Cond::Ne));
            }
            _ => return false,
        }
        true
    }
}

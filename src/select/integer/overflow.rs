//! Arithmetic that reports an overflow, or saturates on one.

use super::Integers;
use crate::ir::{self, BinaryOp, OverflowOp, Type, Value};
use crate::machine::{Cond, Op, Reg, ShiftKind};
use crate::select::core::*;
use crate::target::Features;

impl Integers<'_, '_> {
    pub fn overflow(&mut self, value: Value) {
        match self.wanted_reg(value.nth(1).into()) {
            Some(flag) => self.put_outcome(flag, |this| this.define_checked(value)),
            None => _ = self.define_checked(value),
        }
    }

    /// Does the arithmetic right before a branch on its overflow, so that the branch can read its flags.
    pub fn overflow_for_branch(&mut self, cond: Value) -> Option<Cond> {
        let ir::Inst::Extra { of } = self.source[cond] else { return None };
        let (&last, earlier) = self.earlier.split_last()?;
        let is_checked = matches!(self.source[of], ir::Inst::Overflow { .. });
        (is_checked && last == of && !self.is_wanted(cond)).then(|| {
            self.earlier = earlier;
            self.define_checked(of)
        })
    }

    /// Sets the flags from the second result of `of`, unless a register is the better way to it.
    pub fn overflow_condition(&mut self, of: Value) -> Option<Cond> {
        let ir::Inst::Overflow { op, a, b } = self.source[of] else { return None };
        let is_cheap =
            self.source.ty(a) == Type::I32 && !matches!(op, OverflowOp::SMul | OverflowOp::UMul);
        (is_cheap && self.info(of).block == self.block).then(|| {
            let results = [self.temp(), Reg::NONE];
            self.checked(results, op, a, b)
        })
    }

    fn define_checked(&mut self, value: Value) -> Cond {
        let ir::Inst::Overflow { op, a, b } = self.source[value] else {
            unreachable!("not an overflow")
        };
        let results = self.def_pair(value);
        self.checked(results, op, a, b)
    }

    /// Computes `a op b` into `results`, and says when it has overflowed.
    fn checked(&mut self, results: [Reg; 2], op: OverflowOp, a: Value, b: Value) -> Cond {
        use OverflowOp::*;
        let (bits, signed) = (self.source.ty(a).bits(), matches!(op, SAdd | SSub | SMul));
        let (plain, carried) = match op {
            SAdd => (Op::Add, Cond::Vs),
            UAdd => (Op::Add, Cond::Hs),
            SSub => (Op::Sub, Cond::Vs),
            USub => (Op::Sub, Cond::Lo),
            SMul | UMul => (Op::Mul, Cond::Ne),
        };
        match (bits, plain) {
            (..32, _) => {
                let inst = binary(plain, self.extended(a, signed), self.extended(b, signed));
                let exact = self.make(inst);
                let wrapped = self.field_of_reg(exact, Field::new(0, bits, signed));
                let wrapped = self.make(wrapped);
                self.emit(binary(Op::Cmp, exact, wrapped));
                self.put(
                    results[0],
                    if bits == 1 { binary(Op::And, exact, byte(1)) } else { copy(exact) },
                );
                return Cond::Ne;
            }
            (32, Op::Mul) => {
                let (high, op) = (self.temp(), if signed { Op::Smull } else { Op::Umull });
                let inst = binary(op, self.reg(a), self.reg(b));
                self.put_pair([results[0], high], inst);
                self.emit(binary(
                    Op::Cmp,
                    high,
                    if signed { asr(results[0], 31) } else { byte(0) },
                ));
            }
            (32, _) => {
                let inst = self.exactly(plain, a.into(), b.into());
                self.put(results[0], inst.setting_flags());
            }
            (_, Op::Mul) => {
                let (a, b) = (self.reg_pair(a), self.reg_pair(b));
                let product = self.full_product(a, b, signed);
                let expected = if signed { asr(product[1], 31) } else { byte(0) };
                self.emit(binary(Op::Cmp, product[2], expected));
                self.emit(binary(Op::Cmp, product[3], expected).when(Cond::Eq));
                self.put(results[0], copy(product[0]));
                self.put(results[1], copy(product[1]));
            }
            _ => {
                let [low, high] = self.carry_chain(plain == Op::Sub, a, b);
                self.put(results[0], low);
                self.put(results[1], high.setting_flags());
            }
        }
        carried
    }

    pub fn saturating(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) {
        let (checked, plain, saturating) = match op {
            BinaryOp::SAddSat => (OverflowOp::SAdd, Op::Add, Some(Op::Qadd)),
            BinaryOp::SSubSat => (OverflowOp::SSub, Op::Sub, Some(Op::Qsub)),
            BinaryOp::UAddSat => (OverflowOp::UAdd, Op::Add, None),
            BinaryOp::USubSat => (OverflowOp::USub, Op::Sub, None),
            _ => return self.not_legal(value),
        };
        let (bits, results) = (self.source.ty(value).bits(), self.def_pair(value));
        let instruction = saturating.filter(|_| self.has(Features::DSP));
        if bits == 64 || bits == 32 && instruction.is_none() {
            let holds = self.checked(results, checked, a, b);
            return self.saturate(&results[..bits as usize / 32], holds);
        }
        // A narrow number overflows as a word does when it is at the top of the register.
        let [a, b] = [a, b].map(|operand| {
            let operand = self.reg(operand);
            self.flatten(lsl(operand, 32 - bits))
        });
        let top = self
            .make(instruction.map_or(binary(plain, a, b).setting_flags(), |op| binary(op, a, b)));
        match (instruction, checked) {
            (Some(_), _) => {}
            (_, OverflowOp::UAdd) => self.saturate(&[top], Cond::Hs),
            (_, OverflowOp::USub) => self.saturate(&[top], Cond::Lo),
            _ => self.saturate(&[top], Cond::Vs),
        }
        let kind = if saturating.is_some() { ShiftKind::Asr } else { ShiftKind::Lsr };
        self.put(results[0], mov_or_copy(shifted(top, kind, 32 - bits)));
    }

    /// Replaces a result that has wrapped, as `overflowed` tells, by the bound that it passed.
    fn saturate(&mut self, words: &[Reg], overflowed: Cond) {
        let top = words[words.len() - 1];
        for &word in words {
            let bound = match overflowed {
                Cond::Hs => unary(Op::Mvn, byte(0)),
                Cond::Lo => mov(byte(0)),
                _ if word != top => mov(asr(top, 31)),
                _ => binary(Op::Eor, self.constant_reg(1 << 31), asr(top, 31)),
            };
            self.put(word, bound.when(overflowed));
        }
    }
}

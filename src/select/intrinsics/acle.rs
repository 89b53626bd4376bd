//! The scalar intrinsics of `arm_acle.h`: one instruction each, as [`ArmForm`] says.

use super::Intrinsics;
use crate::error::Error;
use crate::ir::{ArmForm, ArmOp, REGISTER, Value, with_arm_intrinsics};
use crate::machine::{Detail, Inst, Op, PReg, Reg, RegSet, Role, Var};
use crate::select::core::*;
use crate::target::Features;

macro_rules! rows {
    ($($op:ident $name:literal $form:expr;)*) => {
        fn row(op: ArmOp) -> Op {
            match op { $(ArmOp::$op => Op::$op,)* }
        }
    };
}
with_arm_intrinsics!(rows);

impl Intrinsics<'_, '_> {
    pub(super) fn arm_intrinsic(&mut self, value: Value, intrinsic: ArmOp, args: &[Value]) {
        let op = row(intrinsic);
        if !op.exists_on(self.target.features) {
            let name = op.row().mnemonic;
            return self.fail(Error::unsupported(format_args!("`{name}`, which this core lacks")));
        }
        let number =
            |this: &Self, n: usize| args.get(n).and_then(|&arg| this.constant(arg)).unwrap_or(0);
        let mut inst = Inst::new(op, [], Detail::None);
        match intrinsic.form() {
            ArmForm::Words(_) => (0..args.len()).for_each(|n| inst.regs[1 + n] = self.reg(args[n])),
            ArmForm::Unary => inst.regs[2] = self.reg(args[0]),
            ArmForm::Saturate => inst = with_number(op, self.reg(args[0]), number(self, 1)),
            ArmForm::Accumulate => {
                let (results, old) = (self.def_pair(value), self.reg_pair(args[2]));
                let inst = binary(op, self.reg(args[0]), self.reg(args[1]));
                (0..2).for_each(|n| self.put(results[n], copy(old[n])));
                return self.put_pair(results, inst);
            }
            ArmForm::Options(0) => {}
            // Before ARMv8 there is no barrier for loads alone, and the full one does its work.
            ArmForm::Options(_) if matches!(op, Op::Dmb | Op::Dsb) && !self.has(Features::V8) => {
                let option = number(self, 0);
                inst.detail = Detail::Number(if option % 4 == 1 { option | 2 } else { option });
            }
            ArmForm::Options(_) => inst.detail = Detail::Number(number(self, 0)),
            ArmForm::ReadStatus => inst.detail = Detail::Number(FPSCR),
            ArmForm::WriteStatus => {
                (inst.regs[2], inst.detail) = (self.reg(args[0]), Detail::Number(FPSCR))
            }
            ArmForm::LoadExclusive(words) => return self.exclusive_access(value, op, words, args),
            ArmForm::StoreExclusive(words) => return self.exclusive_access(value, op, words, args),
            ArmForm::Coprocessor(digits, _) => {
                let (mut code, mut place) = (0, 0);
                for (n, &digit) in digits.iter().enumerate() {
                    if digit == REGISTER {
                        inst.regs[place] = self.reg(args[n]);
                        place = 3;
                    } else {
                        code |= number(self, n) << (4 * digit);
                    }
                }
                inst.detail = Detail::Number(code);
            }
        }
        for (n, place) in (0..self.source.result_count(value)).zip([0, 3]) {
            inst.regs[place] = self.def(value.nth(n));
        }
        if !self.can_encode(inst) {
            let name = op.row().mnemonic;
            self.fail(Error::unsupported(format_args!(
                "`{name}` with these operands, on this core"
            )));
        }
        self.emit(inst);
    }

    /// Whether the core has the instruction, for some choice of registers.
    fn can_encode(&self, mut inst: Inst) -> bool {
        for (number, reg) in (0..).zip(&mut inst.regs) {
            if let Some(var) = reg.as_var() {
                *reg = PReg::new(self.out.vars[var].class.kind(), number).into();
            }
        }
        let cpu = self.target.features;
        inst.encode(cpu).is_some() || self.target.is_thumb() && inst.encode_narrow(cpu).is_some()
    }

    /// A32 wants two words in an even register and the next, so those are fixed.
    fn exclusive_access(&mut self, value: Value, op: Op, words: usize, args: &[Value]) {
        let is_store = args.len() > 1;
        let address = self.reg(args[args.len() - 1]);
        let data: Vec<_> = (0..words)
            .map(|n| match is_store {
                true => {
                    let word = self.reg(args[n]);
                    self.make(copy(word))
                }
                false => self.def(value.nth(n)),
            })
            .collect();
        let mut inst = Inst::new(op, [Var(1).into(), Var(0).into()], Detail::None);
        self.add_operand(address, Role::Use, None);
        for (word, n) in data.into_iter().zip(2..) {
            self.add_operand(
                word,
                if is_store { Role::Use } else { Role::Def },
                (words == 2).then(|| PReg::r(n)),
            );
        }
        inst.regs[3] = if words == 2 { Var(2).into() } else { Reg::NONE };
        if is_store {
            let status = self.def(value);
            self.add_operand(status, Role::EarlyDef, None);
            inst.regs[2] = Var(1 + words as u32).into();
        }
        self.sealed_clobbering(RegSet::EMPTY, |this| this.emit(inst));
    }
}

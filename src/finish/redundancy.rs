//! Removes copies, constants and comparisons whose result is there already.
//!
//! Each core register has the number of its value. What is known at the end of a block carries
//! over to a successor that has no other way in.

use super::Context;
use super::liveness::{FLAGS, UseDef};
use crate::machine::{Block, Cond, Detail, Function, Inst, Marks, Op, PReg, Reg, RegSet, Taken};
use crate::table::{Run, Table};

/// `r8`-`r12` and `lr`.
const HIGH: u16 = 0x5f00;

/// A constant is its own number. Unknown values are numbered above all constants.
type Number = u64;

#[derive(Clone, Copy, PartialEq)]
struct Comparison {
    op: Op,
    /// Those of a `vcmp` are the sets of its registers.
    operands: [Number; 3],
    detail: Detail,
}

impl Comparison {
    fn reads_any(&self, vfp: u64) -> bool {
        self.operands.iter().any(|operand| operand & vfp != 0)
    }
}

#[derive(Clone, Copy)]
struct Known {
    regs: [Number; 16],
    /// What set the flags.
    flags: Option<Comparison>,
}

#[derive(Default)]
pub struct Scratch {
    inherited: Table<Block, u32>,
    states: Vec<Known>,
    last_number: Number,
    /// What the next `vmrs` moves to the flags.
    float_test: Option<Comparison>,
}

pub fn remove_redundancy(context: &mut Context, function: &mut Function) {
    let Context { redundancy: scratch, flow, .. } = context;
    flow.count_entries(function);
    scratch.inherited.reset(function.blocks.len(), u32::MAX);
    scratch.states.clear();
    let is_thumb2 = function.attributes.target.is_thumb2();
    scratch.last_number = u32::MAX.into();
    for at in 0..function.order.len() {
        let block = function.order[at];
        let inherited = scratch.states.get(scratch.inherited[block] as usize).copied();
        let mut known = inherited
            .unwrap_or_else(|| Known { regs: [(); 16].map(|()| scratch.fresh()), flags: None });
        let insts = function.blocks[block].insts.range();
        let mut end = insts.start;
        for at in insts.clone() {
            let mut inst = function.insts[at];
            if is_thumb2 {
                known.read_low_registers(&mut inst);
            }
            if scratch.learn(&mut known, &inst, function) {
                function.insts[end] = inst;
                end += 1;
            }
        }
        function.blocks[block].insts = Run::new(insts.start..end);

        let mut otherwise = Cond::Always;
        for edge in &function.edges[function.blocks[block].edges] {
            let Taken::When(cond) = edge.taken else { continue };
            if flow.entries[edge.to] == 1 {
                function.live_in[edge.to] |= FLAGS;
                scratch.inherited[edge.to] = scratch.states.len() as u32;
                scratch.states.push(known.given(if cond == Cond::Always {
                    otherwise
                } else {
                    cond
                }));
            }
            if cond != Cond::Always {
                otherwise = cond.inverse();
            }
        }
    }
}

impl Known {
    fn number(&self, reg: Reg) -> Number {
        reg.as_physical().map_or(0, |reg| self.regs[reg.number() as usize & 15])
    }

    /// Where a low register holds the same as a high one, the instruction may be shorter for reading that.
    fn read_low_registers(&self, inst: &mut Inst) {
        let Some(defines) = inst.plain_shape().filter(|_| inst.op != Op::Mul) else { return };
        let result = inst.regs[0];
        for reg in &mut inst.regs[usize::from(defines)..3] {
            if reg.units().core & HIGH != 0
                && !(defines && *reg == result)
                && let Some(low) = self.regs[..8].iter().position(|&it| it == self.number(*reg))
            {
                *reg = PReg::r(low as u32).into();
            }
        }
    }

    /// Where a comparison with a constant found equality, the register holds that constant.
    fn given(mut self, cond: Cond) -> Self {
        if let (Cond::Eq, Some(Comparison { op: Op::Cmp, operands, detail: Detail::Imm(imm) })) =
            (cond, self.flags)
        {
            self.regs
                .iter_mut()
                .filter(|number| **number == operands[0])
                .for_each(|number| *number = imm.value().into());
        }
        self
    }
}

impl Scratch {
    fn fresh(&mut self) -> Number {
        self.last_number += 1;
        self.last_number
    }

    /// Returns whether the instruction changes anything.
    fn learn(&mut self, known: &mut Known, inst: &Inst, function: &Function) -> bool {
        let is_plain = inst.cond == Cond::Always && inst.marks == Marks::NONE;
        let value = match (inst.op, inst.detail) {
            (Op::Cmp | Op::Cmn | Op::Tst, detail) if is_plain && !inst.reads_flags() => {
                let operands = [1, 2, 3].map(|at| known.number(inst.regs[at]));
                let comparison = Comparison { op: inst.op, operands, detail };
                return known.flags.replace(comparison) != Some(comparison);
            }
            (Op::Vcmp, detail) if is_plain => {
                let operands = [1, 2, 3].map(|at| inst.regs[at].units().vfp);
                self.float_test = Some(Comparison { op: Op::Vcmp, operands, detail });
                return known.flags != self.float_test;
            }
            (Op::VmrsFlags, _) if is_plain => {
                let test = self.float_test.take();
                return std::mem::replace(&mut known.flags, test) != test || test.is_none();
            }
            (Op::Mov, Detail::None) if inst.regs[2] != Reg::PC => Some(known.number(inst.regs[2])),
            (Op::Mov, Detail::Imm(imm)) => Some(imm.value().into()),
            (Op::Mvn, Detail::Imm(imm)) => Some((!imm.value()).into()),
            (Op::Movw, Detail::Number(bits)) => Some(bits.into()),
            (Op::Constant, Detail::Number(bits)) => {
                // Thumb-1 makes it best when the flags are dead, so they are not kept past it.
                known.flags = None;
                Some(bits.into())
            }
            _ => None,
        };
        if let (Some(value), Some(to), true) = (value, inst.regs[0].as_physical(), is_plain) {
            return std::mem::replace(&mut known.regs[to.number() as usize], value) != value;
        }
        let RegSet { core: mut written, vfp } = UseDef::of(inst, function).writes;
        if vfp != 0 || inst.op == Op::Vmsr {
            for test in [&mut known.flags, &mut self.float_test] {
                test.take_if(|it| it.op == Op::Vcmp && (it.reads_any(vfp) || inst.op == Op::Vmsr));
            }
        }
        if written & FLAGS.core != 0 {
            known.flags = None;
        }
        while written != 0 {
            known.regs[written.trailing_zeros() as usize] = self.fresh();
            written &= written - 1;
        }
        true
    }
}

//! Removes copies, constants and comparisons whose result is there already.
//!
//! Each core register has the number of its value. What is known at the end of a block carries
//! over to a successor that has no other way in. VFP registers have no numbers, so a comparison of
//! floats is known until one of its registers is written.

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
    fn reads_any(&self, regs: RegSet) -> bool {
        self.operands.iter().any(|operand| operand & regs.bits() != 0)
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
    /// Where in `states` the only predecessor is, and the condition of the edge.
    inherited: Table<Block, (u32, Cond)>,
    /// At the end of each block so far.
    states: Vec<Known>,
    last_number: Number,
    /// What the next `vmrs` moves to the flags.
    float_test: Option<Comparison>,
}

pub fn remove_redundancy(context: &mut Context, function: &mut Function) {
    let Context { redundancy: scratch, flow, .. } = context;
    flow.count_entries(function);
    scratch.inherited.reset(function.blocks.len(), (u32::MAX, Cond::Always));
    scratch.states.clear();
    let is_thumb2 = function.attributes.target.is_thumb2();
    scratch.last_number = u32::MAX.into();
    let mut known = Known { regs: [0; 16], flags: None };
    for at in 0..function.order.len() {
        let block = function.order[at];
        let (source, cond) = scratch.inherited[block];
        // Most often that is the block just before, whose state is still at hand.
        if source as usize >= scratch.states.len() {
            known = Known { regs: [(); 16].map(|()| scratch.fresh()), flags: None };
        } else if source as usize + 1 != at {
            known = scratch.states[source as usize];
        }
        known.assume(cond);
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

        scratch.states.push(known);
        let mut otherwise = Cond::Always;
        for edge in &function.edges[function.blocks[block].edges] {
            let Taken::When(cond) = edge.taken else { continue };
            if flow.entries[edge.to] == 1 {
                function.live_in[edge.to] |= FLAGS;
                let holds = if cond == Cond::Always { otherwise } else { cond };
                scratch.inherited[edge.to] = (at as u32, holds);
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
            if reg.units().core_mask() & HIGH != 0
                && !(defines && *reg == result)
                && let Some(low) = self.regs[..8].iter().position(|&it| it == self.number(*reg))
            {
                *reg = PReg::r(low as u32).into();
            }
        }
    }

    /// Where a comparison with a constant found equality, the register holds that constant.
    fn assume(&mut self, cond: Cond) {
        if let (Cond::Eq, Some(Comparison { op: Op::Cmp, operands, detail: Detail::Imm(imm) })) =
            (cond, self.flags)
        {
            self.regs
                .iter_mut()
                .filter(|number| **number == operands[0])
                .for_each(|number| *number = imm.value().into());
        }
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
                let operands = [1, 2, 3].map(|at| inst.regs[at].units().bits());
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
        let written = UseDef::of(inst, function).writes;
        if written.has_vfp() || inst.op == Op::Vmsr {
            let is_stale = |test: &mut Comparison| {
                test.op == Op::Vcmp && (test.reads_any(written) || inst.op == Op::Vmsr)
            };
            known.flags.take_if(is_stale);
            self.float_test.take_if(is_stale);
        }
        if !(written & FLAGS).is_empty() {
            known.flags = None;
        }
        (written & !RegSet::VFP).units().for_each(|unit| known.regs[unit & 15] = self.fresh());
        true
    }
}

//! Rewrites selected code in the forms that Thumb-1 has.
//!
//! The patterns are shared with Thumb-2, and only avoid what would be costly here. This step makes
//! whatever they chose possible:
//!
//! | Selected | Becomes |
//! |---|---|
//! | any core variable | one in `r0`-`r7` |
//! | a shifted operand, or a constant or offset that does not fit | a register that holds it |
//! | `d = a op b`, with no form for three registers | `d = copy a; d = d op b`, which coalescing usually makes one |
//! | an instruction whose only form sets the flags | the same, marked [`Marks::CLOBBERS_FLAGS`] |
//! | such an instruction while the flags are live | the same, moved above the instruction that set them |
//!
//! A condition stays on its instruction, so that no block is split. `finish` branches around it.

use super::core::*;
use crate::ir::{Align, Loop, SourceLoc};
use crate::machine::{
    Block, Class, Cond, Detail, Function, Indexing, Inst, Marks, Op, Reg, Role, Shift, ShiftKind,
    Taken, Var,
};
use crate::table::{Pool, Table};

/// The largest constant of an `adds` or `subs` that has a result apart from its operand.
const SMALL: u32 = 7;

/// Enough of a variable's life to guess where it dies.
#[derive(Clone, Copy)]
struct Extent {
    /// The number of the last instruction that reads it.
    last_use: u32,
    defined_in: Loop,
    is_phi: bool,
}

#[derive(Default)]
pub struct Buffers {
    extents: Table<Var, Extent>,
    /// Whether the flags are live after each instruction of the block, last first.
    live_flags: Vec<bool>,
    old: Pool<Inst>,
}

pub fn narrow(core: &mut Core, buffers: &mut Buffers) {
    find_extents(core.out, &mut buffers.extents);
    std::mem::swap(&mut core.out.insts, &mut buffers.old);
    core.out.insts.clear();
    let mut narrower = Narrower {
        core,
        extents: &buffers.extents,
        number: 0,
        in_loop: Loop::ROOT,
        loc: SourceLoc::NONE,
        setter: 0,
        are_flags_live: false,
    };
    for at in 0..narrower.core.out.order.len() {
        let block = narrower.core.out.order[at];
        let insts = &buffers.old[narrower.core.out.blocks[block].insts];
        find_live_flags(narrower.core.out, block, insts, &mut buffers.live_flags);
        narrower.block(block, insts, &buffers.live_flags);
    }
    for var in core.out.vars.iter_mut().filter(|var| var.class == Class::Core) {
        var.class = Class::CoreLow;
    }
    // One instruction can add only whole words to `sp`.
    for slot in core.out.slots.iter_mut() {
        slot.align = slot.align.max(Align::WORD);
    }
}

fn find_extents(function: &Function, extents: &mut Table<Var, Extent>) {
    extents
        .reset(function.vars.len(), Extent { last_use: 0, defined_in: Loop::NONE, is_phi: false });
    let mut number = 0;
    for &block in &function.order {
        let block = &function.blocks[block];
        let mut note = |reg: Reg, role: Role, number: u32| match (reg.as_var(), role) {
            (None, _) => {}
            (Some(var), Role::Def | Role::EarlyDef) => extents[var].defined_in = block.in_loop,
            (Some(var), _) => extents[var].last_use = number,
        };
        for inst in &function.insts[block.insts] {
            number += 1;
            inst.regs.into_iter().zip(inst.roles()).for_each(|(reg, role)| note(reg, role, number));
            if let Detail::Site(site) = inst.detail {
                for operand in &function.operands[function.sites[site].operands] {
                    note(operand.reg, operand.role, number);
                }
            }
        }
        number += 1;
        for edge in &function.edges[block.edges] {
            for step in &function.moves[edge.moves] {
                extents[step.to].defined_in = function.blocks[edge.to].in_loop;
                extents[step.to].is_phi = true;
                if step.from != Var::NONE {
                    extents[step.from].last_use = number;
                }
            }
        }
    }
}

fn find_live_flags(function: &Function, block: Block, insts: &[Inst], live_flags: &mut Vec<bool>) {
    let edges = &function.edges[function.blocks[block].edges];
    let mut is_live =
        edges.iter().any(|edge| matches!(edge.taken, Taken::When(cond) if cond != Cond::Always));
    live_flags.clear();
    for inst in insts.iter().rev() {
        live_flags.push(is_live);
        is_live = is_live && !inst.writes_flags() || inst.reads_flags();
    }
}

struct Narrower<'s, 'a> {
    core: &'s mut Core<'a>,
    extents: &'s Table<Var, Extent>,
    /// Of the current instruction, as [`Extent::last_use`] counts.
    number: u32,
    in_loop: Loop,
    loc: SourceLoc,
    /// Where in the output the flags were last set.
    setter: usize,
    /// Before the current instruction.
    are_flags_live: bool,
}

impl Narrower<'_, '_> {
    fn block(&mut self, block: Block, insts: &[Inst], live_flags: &[bool]) {
        let start = self.core.out.insts.len();
        self.in_loop = self.core.out.blocks[block].in_loop;
        self.are_flags_live = false;
        for (&inst, &live_after) in insts.iter().zip(live_flags.iter().rev()) {
            self.number += 1;
            self.loc = inst.loc;
            self.instruction(inst, live_after);
            if inst.writes_flags() && !inst.reads_flags() {
                self.setter = self.core.out.insts.len() - 1;
            }
            self.are_flags_live = live_after;
        }
        self.number += 1;
        self.core.out.blocks[block].insts = self.core.out.insts.since(start);
    }

    fn instruction(&mut self, inst: Inst, live_after: bool) {
        use Op::*;
        match inst.op {
            Ldr | Ldrb | Ldrh | Ldrsb | Ldrsh | Str | Strb | Strh => self.access(inst),
            // It computes in its index.
            JumpTable => {
                let index = self.core.temp();
                self.push(Inst::copy(index, inst.regs[1]));
                self.push(Inst { regs: [Reg::NONE, index, Reg::NONE, Reg::NONE], ..inst });
            }
            Mov if inst.detail == Detail::None => self.push(inst),
            Cmp | Cmn | Tst | Teq => self.comparison(inst),
            And | Eor | Orr | Bic | Add | Sub | Rsb | Adc | Sbc | Mul | Mov | Mvn => {
                if live_after && !inst.writes_flags() {
                    self.beside_live_flags(inst)
                } else {
                    self.arithmetic(inst)
                }
            }
            _ => self.push(inst),
        }
    }

    fn push(&mut self, inst: Inst) {
        self.core.out.insts.push(Inst { loc: self.loc, ..inst });
    }

    /// Runs `emit` with the flags dead: above their setter, if they are live here. No pattern has
    /// such code depend on the setter, and the allocation checker would report one that did.
    fn with_dead_flags<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let were_live = std::mem::take(&mut self.are_flags_live);
        let start = self.core.out.insts.len();
        let result = emit(self);
        if were_live {
            let count = self.core.out.insts.len() - start;
            self.core.out.insts.as_mut_slice()[self.setter..].rotate_right(count);
            self.setter += count;
        }
        self.are_flags_live = were_live;
        result
    }

    /// Computes an unconditional instruction into a new variable.
    fn make(&mut self, mut inst: Inst) -> Reg {
        inst.regs[0] = self.core.temp();
        self.with_dead_flags(|this| this.arithmetic(inst));
        inst.regs[0]
    }

    /// While the flags are live, the allocator could rematerialise a constant only by a load.
    fn constant(&mut self, bits: u32) -> Reg {
        let shared = self.core.constant_reg(bits);
        if !self.are_flags_live {
            return shared;
        }
        let own = self.core.temp();
        self.with_dead_flags(|this| this.push(Inst::copy(own, shared)));
        own
    }

    /// An instruction that must leave the flags as they are.
    fn beside_live_flags(&mut self, inst: Inst) {
        if inst.cond == Cond::Always {
            return self.with_dead_flags(|this| this.arithmetic(inst));
        }
        self.speculate(inst);
    }

    /// Computes the result of a conditional instruction in any case, and moves it under the condition.
    fn speculate(&mut self, inst: Inst) {
        let mut work = inst.when(Cond::Always);
        // A choice starts its result as a copy, which may lie below the setter.
        let since_setter = &self.core.out.insts.as_slice()[self.setter..];
        if let Some(start) =
            since_setter.iter().find(|it| it.op == Op::Copy && it.regs[0] == inst.regs[0])
        {
            work.regs = work.regs.map(|reg| if reg == start.regs[0] { start.regs[1] } else { reg });
        }
        let result = self.make(work);
        self.push(
            Inst::new(Op::Mov, [inst.regs[0], Reg::NONE, result], Detail::None).when(inst.cond),
        );
    }

    /// The same instruction, with a plain register for its second operand.
    fn with_register_operand(&mut self, inst: Inst) -> Inst {
        let [result, first, second, amount] = inst.regs;
        let second = match inst.detail {
            Detail::Imm(imm) => self.constant(imm.value()),
            Detail::None => second,
            shift => self.make(Inst::new(Op::Mov, [Reg::NONE, Reg::NONE, second, amount], shift)),
        };
        Inst { regs: [result, first, second, Reg::NONE], detail: Detail::None, ..inst }
    }

    fn comparison(&mut self, inst: Inst) {
        let inst = match (inst.op, inst.detail) {
            (Op::Cmp, Detail::Imm(imm)) if imm.value() < 256 => inst,
            // Only Z is ever read after it.
            (Op::Teq, _) => return self.comparison(Inst { op: Op::Cmp, ..inst }),
            _ => self.with_register_operand(inst),
        };
        self.push(inst);
    }

    fn arithmetic(&mut self, inst: Inst) {
        use Op::*;
        let inst = inst.marked(Marks::CLOBBERS_FLAGS.when(!inst.writes_flags()));
        let [result, first, second, _] = inst.regs;
        match (inst.op, inst.detail) {
            (Mov, Detail::Imm(imm)) if imm.value() < 256 && inst.cond != Cond::Always => {
                self.push(inst)
            }
            (Mov | Mvn, Detail::Imm(imm)) => {
                let bits = if inst.op == Mov { imm.value() } else { !imm.value() };
                self.push(Inst::new(Constant, [result], Detail::Number(bits)).when(inst.cond));
            }
            (Mov, Detail::Shifted(shift)) if shift.kind() == ShiftKind::Ror => {
                let regs = [result, Reg::NONE, second, self.constant(shift.amount())];
                self.in_place(
                    Inst { regs, detail: Detail::ShiftedByReg(ShiftKind::Ror), ..inst },
                    2,
                );
            }
            (Mov, Detail::ShiftedByReg(_)) => self.in_place(inst, 2),
            (Mov, _) => self.push(inst),
            (Add | Sub, Detail::Imm(imm)) if imm.value() <= SMALL => self.push(inst),
            (Add | Sub, Detail::Imm(imm)) if imm.value() < 256 => self.in_place(inst, 1),
            (Rsb, Detail::Imm(imm)) if imm.value() == 0 => self.push(inst),
            // The result's copy may lie below the flags' setter, where no operand can be prepared from it.
            (_, Detail::Shifted(_) | Detail::ShiftedByReg(_))
                if inst.cond != Cond::Always && inst.regs[2..].contains(&result) =>
            {
                self.speculate(inst)
            }
            (_, Detail::Imm(_) | Detail::Shifted(_) | Detail::ShiftedByReg(_)) => {
                let inst = self.with_register_operand(inst);
                self.arithmetic(inst);
            }
            (Rsb, _) => {
                self.push(Inst { op: Sub, regs: [result, second, first, Reg::NONE], ..inst })
            }
            (Add | Sub | Mvn, _) => self.push(inst),
            (Bic | Sbc, _) => self.in_place(inst, 1),
            _ if self.cost_to_overwrite(second, result) < self.cost_to_overwrite(first, result) => {
                self.in_place(Inst { regs: [result, second, first, Reg::NONE], ..inst }, 1);
            }
            _ => self.in_place(inst, 1),
        }
    }

    /// A guess at what it costs to compute `result` in the register of `operand`.
    fn cost_to_overwrite(&self, operand: Reg, result: Reg) -> u32 {
        let Some(var) = operand.as_var().filter(|_| operand != result) else { return 0 };
        match self.extents.get(var.0 as usize) {
            _ if self.core.is_remat(operand) => 3,
            // It was made for this instruction.
            None => 2,
            Some(extent) if extent.last_use != self.number || extent.defined_in != self.in_loop => {
                4
            }
            // A phi tends to get its next value from what replaces it.
            Some(extent) if extent.is_phi => 1,
            Some(_) => 2,
        }
    }

    /// Makes the operand at `place` the result too.
    fn in_place(&mut self, mut inst: Inst, place: usize) {
        let (result, operand) = (inst.regs[0], inst.regs[place]);
        if operand != result {
            if inst.cond == Cond::Always {
                self.push(Inst::copy(result, operand));
            } else if inst.regs[1..].contains(&result) {
                return self.speculate(inst);
            } else {
                self.push(Inst::mov(result, operand).when(inst.cond));
            }
        }
        inst.regs[place] = result;
        self.push(inst.marked(Marks::KEEPS_REST));
    }

    fn access(&mut self, mut inst: Inst) {
        let Detail::Offset { mut offset, indexing, align, volatile } = inst.detail else {
            return self.push(inst);
        };
        let (mut base, target) = (inst.regs[1], self.core.target);
        let offsets = inst.op.offsets(Indexing::Offset, &target);
        if base.as_var().is_none() {
            // Whether a word in the frame is within reach is known only after allocation.
            if matches!(inst.op, Op::Ldr | Op::Str) && offset % 4 == 0 {
                return self.push(inst);
            }
            let near = if offsets.contains(0) { offsets.near_part(offset) } else { offset & 0xff };
            base = self.frame_address(base, offset - near);
            offset = near;
        } else if (-255..0).contains(&offset) && offsets.contains(0) {
            base = self.make(binary(Op::Sub, base, byte(offset.unsigned_abs() as u8)));
            offset = 0;
        }
        inst.regs[1] = base;
        inst.detail = if offsets.contains(offset) {
            Detail::Offset { offset, indexing, align, volatile }
        } else {
            inst.regs[2] = self.constant(offset as u32);
            Detail::Indexed { shift: Shift::NONE, subtract: false, indexing, volatile }
        };
        self.push(inst);
    }

    /// `base` is a slot or `sp`.
    fn frame_address(&mut self, base: Reg, offset: i32) -> Reg {
        if let Some(slot) = base.as_slot() {
            return self.core.slot_address(slot, offset);
        }
        let address = self.core.temp();
        self.push(Inst::new(Op::SlotAddress, [address, base], Detail::Number(offset as u32)));
        address
    }
}

//! Builds the frame, and replaces slots, copies and constants with what the machine has.
//!
//! An offset that does not fit its instruction goes through a register that is dead there. If none
//! is, one is borrowed around the access, so the allocator need reserve nothing.

use super::Context;
use super::emitter::{Emitter, bit};
use super::frame::Frame;
use super::liveness::{UseDef, drop_receives, live_out};
use super::shrink_wrap::Framing;
use crate::error::Result;
use crate::ir::{Align, Goal, SourceLoc};
use crate::machine::{
    Block, Cond, ConstantForm, Detail, Function, Indexing, Inst, Marks, ModifiedImm, Offsets, Op,
    PReg, Part, Reference, Reg, RegKind, RegSet, SiteKind,
};
use crate::table::Run;
use crate::target::Features;

pub fn build_frame(context: &mut Context, function: &mut Function) -> Result<()> {
    let Context { frame, wrap, spare, .. } = context;
    drop_receives(function);
    frame.lay_out(function, written_registers(function))?;
    wrap.place_prologues(function, frame);

    let target = function.attributes.target;
    let emitter = Emitter { out: spare, target, cond: Cond::Always, loc: SourceLoc::NONE };
    let mut lowerer = Lowerer {
        function,
        frame,
        emitter,
        block: Block::NONE,
        at: 0,
        live_after: Vec::new(),
        is_framed: true,
        pushed: 0,
    };
    for at in 0..lowerer.function.order.len() {
        let block = lowerer.function.order[at];
        lowerer.block(block, wrap.blocks[block]);
    }
    Ok(())
}

fn written_registers(function: &Function) -> RegSet {
    let mut written = function.allocated;
    for site in function
        .sites
        .iter()
        .filter(|site| matches!(site.kind, SiteKind::Sealed { .. } | SiteKind::Asm(_)))
    {
        written |= site.clobbers;
        for operand in function.operands[site.operands].iter() {
            written |= operand.fixed.map_or(RegSet::EMPTY, PReg::units);
        }
    }
    written
}

#[inline(always)]
fn is_lowered(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Copy | Undefined
            | Receive
            | Constant
            | SlotAddress
            | FrameAddress
            | OutgoingBytes
            | Spill
            | Reload
            | Alloca
            | RecoverBase
            | Return
            | TailCall
    )
}

/// Whether the allocator has given a high register to an instruction that Thumb-1 has for low ones alone.
fn needs_low_register(inst: &Inst) -> bool {
    use Op::*;
    matches!(inst.op, Spill | Reload | Ldr | Constant | SlotAddress | LoadAddress)
        && inst.regs[0].as_physical().is_some_and(PReg::is_high)
}

struct Lowerer<'a> {
    function: &'a mut Function,
    frame: &'a Frame,
    emitter: Emitter<'a>,
    block: Block,
    /// The index of the current instruction in its block.
    at: usize,
    /// For each instruction of the block, last first. Filled only when a register must be found.
    live_after: Vec<u16>,
    /// The current block can use the registers that the prologue saves.
    is_framed: bool,
    /// The bytes that a borrowed register takes below the frame.
    pushed: i32,
}

impl Lowerer<'_> {
    fn block(&mut self, block: Block, framing: Framing) {
        self.block = block;
        self.live_after.clear();
        self.is_framed = framing != Framing::Unframed;
        self.emitter.out.clear();
        if framing == Framing::Builds {
            (self.emitter.cond, self.emitter.loc) = (Cond::Always, SourceLoc::NONE);
            self.frame.prologue(self.function, &mut self.emitter);
        }
        let body = self.function.blocks[block].insts.range();
        let is_thumb1 = self.emitter.target.is_thumb1();
        let takes_fast_path = !is_thumb1 && self.function.attributes.takes_fast_paths();
        // What gives one instruction is replaced where it is. The emitter has the code before `first_kept`.
        let (mut at, mut first_kept) = (body.start, body.start);
        loop {
            if takes_fast_path {
                at += self.lower_while_simple(Run::new(at..body.end));
            }
            if at == body.end {
                break;
            }
            let (inst, mark) = (self.function.insts[at], self.emitter.out.len());
            (self.at, self.emitter.cond, self.emitter.loc) = (at - body.start, inst.cond, inst.loc);
            if is_thumb1 && needs_low_register(&inst) {
                self.through_low_register(inst, framing);
            } else {
                self.instruction(inst, framing);
            }
            if let [only] = self.emitter.out[mark..] {
                self.function.insts[at] = only;
                self.emitter.out.truncate(mark);
            } else {
                let kept = &self.function.insts[Run::new(first_kept..at)];
                self.emitter.out.extend_from_slice(kept);
                self.emitter.out[mark..].rotate_right(kept.len());
                first_kept = at + 1;
            }
            at += 1;
        }
        let (insts, made) = (&mut self.function.insts, &self.emitter.out);
        self.function.blocks[block].insts = if made.len() <= first_kept - body.start {
            let start = first_kept - made.len();
            insts[Run::new(start..first_kept)].copy_from_slice(made);
            Run::new(start..body.end)
        } else {
            let start = insts.len();
            insts.extend_from_slice(made);
            insts.extend_from_within(first_kept..body.end);
            insts.since(start)
        };
    }

    /// Passes over real instructions, and accesses to slots within their reach. Returns how many.
    #[inline]
    fn lower_while_simple(&mut self, insts: Run<Inst>) -> usize {
        for (count, inst) in self.function.insts[insts].iter_mut().enumerate() {
            if is_lowered(inst.op) || inst.regs[1] == Reg::SP {
                return count;
            }
            let Some(slot) = inst.regs[1].as_slot() else { continue };
            let (base, first) = self.frame.places[slot];
            let op = inst.op;
            let is_near = |offset: i32| op.reaches(offset, Indexing::Offset, &self.emitter.target);
            match &mut inst.detail {
                Detail::Offset { offset, .. } if is_near(offset.wrapping_add(first)) => {
                    *offset = offset.wrapping_add(first)
                }
                _ => return count,
            }
            inst.regs[1] = base.into();
        }
        insts.len()
    }

    fn instruction(&mut self, inst: Inst, framing: Framing) {
        let [to, from, ..] = inst.regs;
        match (inst.op, inst.detail) {
            (Op::Undefined | Op::Receive, _) => {}
            (Op::Copy, _) => self.copy(to, from),
            (Op::Constant, Detail::Number(bits)) => self.constant(to, bits),
            (Op::SlotAddress, Detail::Number(extra)) => {
                let (base, offset) = self.place(from);
                self.emitter.add(to, base, offset.wrapping_add(extra as i32));
            }
            (Op::FrameAddress, _) => {
                self.emitter.mov(to, self.frame.pointers.frame.unwrap_or(PReg::SP).into())
            }
            (Op::OutgoingBytes, _) => self.constant(to, self.frame.outgoing),
            (Op::Spill | Op::Reload, _) => self.spill_access(inst),
            (Op::Alloca, Detail::Number(align)) => self.alloca(to, from, align),

            (Op::RecoverBase, _) => self.frame.recover_base(&mut self.emitter),
            (Op::Return | Op::TailCall, _) => {
                self.emitter
                    .out
                    .push(inst.marked(Marks::UNDOES_FRAME.when(framing != Framing::Unframed)));
            }
            _ if from.as_slot().is_some()
                || from == Reg::SP && matches!(inst.detail, Detail::Offset { .. }) =>
            {
                self.frame_access(inst)
            }
            _ => self.emitter.out.push(inst),
        }
    }

    /// `base` is a slot or `sp`.
    #[inline]
    fn place(&self, base: Reg) -> (Reg, i32) {
        let (base, offset) = base.as_slot().map_or((PReg::SP, 0), |slot| self.frame.places[slot]);
        (base.into(), if base == PReg::SP { offset + self.pushed } else { offset })
    }

    fn copy(&mut self, to: Reg, from: Reg) {
        let (Some(a), Some(b)) = (to.as_physical(), from.as_physical()) else { return };
        let op = match (a.kind(), b.kind()) {
            _ if a == b => return,
            (RegKind::Core, RegKind::Core) => Op::Mov,
            (RegKind::Core, _) => Op::VmovToCore,
            (_, RegKind::Core) => Op::VmovFromCore,
            (RegKind::Quad, _) => {
                return self.emitter.emit(Op::NeonOrr, [to, from, from], Detail::None);
            }
            (RegKind::Double, _) if !self.emitter.target.has(Features::FP64) => {
                return [Part::S0, Part::S1]
                    .into_iter()
                    .for_each(|half| self.copy(a.part(half).into(), b.part(half).into()));
            }
            _ => Op::Vmov,
        };
        self.emitter.emit(op, [to, Reg::NONE, from], Detail::None);
    }

    fn constant(&mut self, to: Reg, bits: u32) {
        let emitter = &mut self.emitter;
        if emitter.target.is_thumb1() {
            return emitter.emit(Op::Constant, [to], Detail::Number(bits));
        }
        let mut form = ConstantForm::of(bits, &emitter.target);
        let prefers_pool = self.function.attributes.goal == Goal::MinimumSize
            && !emitter.target.has(Features::EXECUTE_ONLY);
        if form == ConstantForm::MovwMovt && prefers_pool {
            form = ConstantForm::Literal;
        }
        match form {
            ConstantForm::Mov(imm) => emitter.emit(Op::Mov, [to], Detail::Imm(imm)),
            ConstantForm::Mvn(imm) => emitter.emit(Op::Mvn, [to], Detail::Imm(imm)),
            ConstantForm::Movw => emitter.emit(Op::Movw, [to], Detail::Number(bits)),
            ConstantForm::MovwMovt => {
                emitter.emit(Op::Movw, [to], Detail::Number(bits & 0xffff));
                emitter.emit(Op::Movt, [to], Detail::Number(bits >> 16));
            }
            ConstantForm::MovOrr(low, high) => {
                emitter.emit(Op::Mov, [to], Detail::Imm(low));
                emitter.emit(Op::Orr, [to, to], Detail::Imm(high));
            }
            ConstantForm::MvnBic(low, high) => {
                emitter.emit(Op::Mvn, [to], Detail::Imm(low));
                emitter.emit(Op::Bic, [to, to], Detail::Imm(high));
            }
            ConstantForm::Bytewise => {
                emitter.emit(Op::Mov, [to], Detail::Imm(ModifiedImm::byte(bits as u8)));
                for imm in (1..4)
                    .filter_map(|byte| {
                        ModifiedImm::new(bits & 0xff << (8 * byte), emitter.target.isa())
                    })
                    .collect::<Vec<_>>()
                {
                    emitter.emit(Op::Orr, [to, to], Detail::Imm(imm));
                }
            }
            ConstantForm::Literal | ConstantForm::ByteThen(..) => {
                let literal = self.function.references.add(Reference::Literal([bits.into(), 0]));
                emitter.emit(Op::LoadLiteral, [to], Detail::Reference(literal));
            }
        }
    }

    fn spill_access(&mut self, inst: Inst) {
        let Some(reg) = inst.regs[0].as_physical() else { return };
        let op = match (inst.op == Op::Spill, reg.is_core()) {
            (true, true) => Op::Str,
            (false, true) => Op::Ldr,
            (true, false) => Op::Vstr,
            (false, false) => Op::Vldr,
        };
        let parts: &[Part] =
            if reg.kind() == RegKind::Quad { &[Part::D0, Part::D1] } else { &[Part::Whole] };
        for (&part, offset) in parts.iter().zip([0, 8]) {
            let regs = [reg.part(part).into(), inst.regs[1], Reg::NONE, Reg::NONE];
            self.frame_access(Inst {
                op,
                regs,
                detail: Detail::offset(offset, Align::WORD),
                ..inst
            });
        }
    }

    fn alloca(&mut self, result: Reg, size: Reg, align: u32) {
        let (emitter, outgoing) = (&mut self.emitter, self.frame.outgoing as i32);
        if emitter.target.is_thumb1() {
            emitter.mov(result, Reg::SP);
            emitter.emit(Op::Sub, [result, result, size], Detail::None);
            emitter.mark_last(Marks::CLOBBERS_FLAGS);
        } else {
            emitter.emit(Op::Sub, [result, Reg::SP, size], Detail::None);
        }
        emitter.add(result, result, outgoing);
        emitter.align_down(result, Align::from_bytes(align.max(8).into()).unwrap_or(Align::DOUBLE));
        emitter.add(result, result, -outgoing);
        if self.function.attributes.probes_stack {
            emitter.zero_if_above_sp(result, size);
            emitter.probe_down_to(result);
        } else {
            emitter.mov(Reg::SP, result);
        }
        emitter.add(result, result, outgoing);
    }

    #[inline]
    fn frame_access(&mut self, mut inst: Inst) {
        let (base, mut offset) = self.place(inst.regs[1]);
        inst.regs[1] = base;
        let fits = match &mut inst.detail {
            Detail::Offset { offset: own, .. } => {
                offset = offset.wrapping_add(*own);
                *own = offset;
                self.offsets_from(base, inst.op).contains(offset)
            }
            _ => offset == 0,
        };
        if fits { self.emitter.out.push(inst) } else { self.far_access(inst, offset) }
    }

    #[inline]
    fn offsets_from(&self, base: Reg, op: Op) -> Offsets {
        let target = &self.emitter.target;
        if base == Reg::SP {
            op.stack_offsets(target)
        } else {
            op.offsets(Indexing::Offset, target)
        }
    }

    #[cold]
    fn far_access(&mut self, mut inst: Inst, mut offset: i32) {
        let (reg, is_borrowed) = self.find_scratch(&inst);
        let base = std::mem::replace(&mut inst.regs[1], reg.into());
        if is_borrowed && base == Reg::SP {
            offset += 4;
        }
        let mut kept = 0;
        if let Detail::Offset { offset: own, .. } = &mut inst.detail {
            let offsets = inst.op.offsets(Indexing::Offset, &self.emitter.target);
            // What one instruction can add to `sp` in Thumb-1 is what a load can.
            let beyond = offset - Op::Ldr.stack_offsets(&self.emitter.target).most;
            let is_just_beyond =
                self.emitter.target.is_thumb1() && base == Reg::SP && offsets.contains(beyond);
            kept = if is_just_beyond { beyond } else { offsets.near_part(offset & !3) };
            *own = kept;
        }
        self.emitter.add(reg.into(), base, offset - kept);
        self.emitter.out.push(inst);
        if is_borrowed {
            self.emitter.stack(Op::Pop, bit(reg));
        }
    }

    /// A register to overwrite just before `inst`, and whether it had to be pushed for that.
    fn find_scratch(&mut self, inst: &Inst) -> (PReg, bool) {
        let use_def = UseDef::of(inst, self.function);
        let mut usable = self.frame.saved;
        if self.frame.interrupt.is_none() {
            usable |= RegSet::CALLER_SAVED.core_mask() & !bit(PReg::LR);
        }
        usable &= self.frame.allocatable;
        if self.emitter.target.is_thumb1() {
            usable &= if self.is_framed { RegSet::LOW.core_mask() } else { 0x000f };
        }
        let dead =
            usable & !use_def.reads.core_mask() & (use_def.writes.core_mask() | !self.live_after());
        if let Some(reg) = RegSet::core(dead).first(RegKind::Core) {
            return (reg, false);
        }
        let reg = (RegSet::LOW & !use_def.all()).first(RegKind::Core).unwrap_or(PReg::R0);
        self.emitter.stack(Op::Push, bit(reg));
        (reg, true)
    }

    /// Fills or spills a high register, as Thumb-1 can only by way of a low one.
    #[cold]
    fn through_low_register(&mut self, mut inst: Inst, framing: Framing) {
        let (low, is_borrowed) = self.find_scratch(&inst);
        let high = std::mem::replace(&mut inst.regs[0], low.into());
        self.pushed = if is_borrowed { 4 } else { 0 };
        if inst.op == Op::Spill {
            self.emitter.mov(low.into(), high);
        }
        self.instruction(inst, framing);
        if inst.op != Op::Spill {
            self.emitter.mov(high, low.into());
        }
        if std::mem::take(&mut self.pushed) > 0 {
            self.emitter.stack(Op::Pop, bit(low));
        }
    }

    /// The core registers that are live after the current instruction.
    fn live_after(&mut self) -> u16 {
        if self.live_after.is_empty() {
            let mut live = live_out(self.function, self.block);
            for inst in self.function.insts[self.function.blocks[self.block].insts].iter().rev() {
                self.live_after.push(live.core_mask());
                live = UseDef::of(inst, self.function).before(live);
            }
        }
        self.live_after[self.live_after.len() - 1 - self.at]
    }
}

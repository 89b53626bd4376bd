//! The instructions that build a frame and take it down.

use super::emitter::{Emitter, bit};
use super::frame::Frame;
use super::liveness::UseDef;
use super::{security, thumb1_frame};
use crate::ir::{Align, Interrupt};
use crate::machine::{
    Cond, Detail, FramePointers, FrameStep, Function, Inst, Marks, ModifiedImm, Op, PReg, Reg,
    RegKind, RegSet,
};
use crate::target::Features;

/// Half of the smallest guard page. A frame smaller than this is not probed, and the next step
/// down from its untouched bottom must still land in the guard.
const PROBE_STEP: u32 = 2048;

impl Frame {
    pub fn prologue(&self, function: &Function, emitter: &mut Emitter) {
        let is_thumb1 = emitter.target.is_thumb1();
        let bottom = Reg::from(if is_thumb1 { thumb1_frame::WORK } else { PReg::IP });
        let must_probe = |bytes: u32| function.attributes.probes_stack && bytes >= PROBE_STEP;
        let mut unchecked = self.stack_limit;
        for (at, &step) in function.frame_steps.iter().enumerate() {
            match step {
                FrameStep::Claim(bytes) if must_probe(bytes) => {
                    emitter.add(bottom, Reg::SP, -(bytes as i32));
                    emitter.probe_down_to(bottom);
                }
                FrameStep::Claim(bytes) => move_sp(-(bytes as i32), emitter),
                FrameStep::Push(regs) if is_thumb1 && regs & thumb1_frame::HIGH != 0 => {
                    thumb1_frame::push_high(regs, self.go_betweens(), emitter)
                }
                FrameStep::Push(regs) => emitter.stack(Op::Push, regs),
                FrameStep::PushDoubles { first, count } => {
                    emitter.emit(
                        Op::Vpush,
                        [Reg::NONE, Reg::SP],
                        Detail::DoubleList { first, count, writeback: true },
                    );
                }
                FrameStep::SetPointer { reg, offset } => {
                    emitter.add(reg.into(), Reg::SP, offset as i32)
                }
            }
            emitter.mark_last(Marks::BUILDS_FRAME);
            if let Some(limit) = unchecked.take_if(|_| matches!(step, FrameStep::Push(_))) {
                let later = function.frame_steps[at + 1..].iter().map(|step| step.bytes());
                let rest = later.sum::<u32>() + self.pointers.realign.map_or(0, Align::bytes);
                super::traps::check_stack(limit, rest, emitter);
            }
        }
        if let Some(align) = self.pointers.realign {
            let unprobed = if must_probe(self.locals) { 0 } else { self.locals };
            let probes = must_probe(unprobed.saturating_add(align.bytes()));
            let work = match () {
                _ if probes => bottom,
                _ if emitter.target.is_thumb() => PReg::r(4).into(),
                _ => Reg::SP,
            };
            emitter.add(work, Reg::SP, 0);
            emitter.align_down(work, align);
            if probes { emitter.probe_down_to(work) } else { emitter.add(Reg::SP, work, 0) }
        }
        if let Some(base) = self.pointers.base {
            emitter.mov(base.into(), Reg::SP);
        }
    }

    /// Computes the base pointer again, if there is one.
    pub fn recover_base(&self, emitter: &mut Emitter) {
        if let FramePointers { frame: Some(frame), base: Some(base), realign } = self.pointers {
            emitter.add(base.into(), frame.into(), -((self.locals + self.pointer_height) as i32));
            if let Some(align) = realign {
                emitter.align_down(base.into(), align);
            }
        }
    }

    /// Takes the frame down if `exit` is within it, and returns if `exit` is a `Return`.
    pub fn epilogue(&self, function: &Function, exit: &Inst, emitter: &mut Emitter) {
        let steps =
            if exit.marks.has(Marks::UNDOES_FRAME) { function.frame_steps.as_slice() } else { &[] };
        let mut must_return = exit.op == Op::Return;
        let mut return_address = PReg::LR;
        let is_thumb1 = emitter.target.is_thumb1();
        // On ARMv4T only `bx` can return to the other instruction set.
        let is_secure_entry = function.attributes.is_secure_entry;
        let can_pop_pc =
            self.interrupt.is_none() && !is_secure_entry && emitter.target.has(Features::V5T);
        let lost_pointer =
            self.pointers.frame.filter(|_| self.loses_sp(function) && !steps.is_empty());
        if let Some(pointer) = lost_pointer {
            // An interrupt must never find `sp` above the saved registers.
            let work = if emitter.target.is_thumb() { PReg::r(4).into() } else { Reg::SP };
            emitter.add(work, pointer.into(), -(self.pointer_height as i32));
            emitter.add(Reg::SP, work, 0);
        }
        for (at, &step) in steps.iter().enumerate().rev() {
            match step {
                FrameStep::Claim(_) if lost_pointer.is_some() && at > 0 => {}
                FrameStep::Claim(bytes) => move_sp(bytes as i32, emitter),
                FrameStep::Push(regs) if is_thumb1 && regs & thumb1_frame::HIGH != 0 => {
                    thumb1_frame::pop_high(regs, self.go_betweens(), emitter);
                    continue;
                }
                FrameStep::Push(regs) if at == 0 && must_return && can_pop_pc => {
                    emitter.stack(Op::Pop, regs & !bit(PReg::LR) | bit(PReg::PC));
                    must_return = false;
                }
                FrameStep::Push(regs) if is_thumb1 => {
                    let free = (RegSet::core(0x000f) & !UseDef::of(exit, function).reads)
                        .first(RegKind::Core);
                    return_address = thumb1_frame::pop_with_return_address(
                        regs,
                        free.filter(|_| must_return && !is_secure_entry),
                        emitter,
                    );
                    continue;
                }
                FrameStep::Push(regs) => emitter.stack(Op::Pop, regs),
                FrameStep::PushDoubles { first, count } => {
                    emitter.emit(
                        Op::Vpop,
                        [Reg::NONE, Reg::SP],
                        Detail::DoubleList { first, count, writeback: true },
                    );
                }
                FrameStep::SetPointer { .. } => continue,
            }
            emitter.mark_last(Marks::UNDOES_FRAME);
        }
        match self.interrupt {
            _ if !must_return => {}
            _ if is_secure_entry => security::return_to_non_secure(function, exit, emitter),
            None => {
                emitter.emit(Op::Bx, [Reg::NONE, Reg::NONE, return_address.into()], Detail::None)
            }
            Some(interrupt) => {
                // ARM ARM B1.8.3: `lr` is ahead of the instruction to resume, but for these two.
                let is_exact = matches!(interrupt, Interrupt::Supervisor | Interrupt::Undefined);
                emitter.emit(
                    Op::Sub,
                    [Reg::PC, Reg::LR],
                    Detail::Imm(ModifiedImm::byte(if is_exact { 0 } else { 4 })),
                );
                emitter.mark_last(Marks::SETS_FLAGS);
            }
        }
    }

    /// About how many instructions `inst` will be.
    pub fn length(&self, function: &Function, inst: &Inst) -> usize {
        match inst.op {
            Op::LoadAddress if !function.attributes.target.is_thumb1() => 2,
            Op::Return | Op::TailCall if inst.marks.has(Marks::UNDOES_FRAME) => {
                let pops_pc = inst.op == Op::Return
                    && matches!(function.frame_steps.first(), Some(FrameStep::Push(_)));
                function.frame_steps.len() + usize::from(!pops_pc)
            }
            _ => 1,
        }
    }
}

fn move_sp(amount: i32, emitter: &mut Emitter) {
    if emitter.target.is_thumb1() {
        thumb1_frame::move_sp(amount, emitter)
    } else {
        emitter.add(Reg::SP, Reg::SP, amount)
    }
}

/// Lowers `sp` to `bottom` in steps, touching the stack at each, so that it cannot leap a guard page.
pub fn probe_stack(function: &mut Function, bottom: Reg, emitter: &mut Emitter) {
    let [again, done] = [(); 2].map(|()| Detail::Label(function.new_label()));
    emitter.zero_if_above_sp(bottom, bottom);
    emitter.emit(Op::Label, [], again);
    emitter.add(Reg::SP, Reg::SP, -(PROBE_STEP as i32));
    emitter.emit(Op::Cmp, [Reg::NONE, Reg::SP, bottom], Detail::None);
    emitter.cond = Cond::Ls;
    emitter.emit(Op::B, [], done);
    emitter.cond = Cond::Always;
    emitter.emit(Op::Str, [bottom, Reg::SP], Detail::offset(0, Align::WORD));
    emitter.emit(Op::B, [], again);
    emitter.emit(Op::Label, [], done);
    emitter.mov(Reg::SP, bottom);
    emitter.emit(Op::Ldr, [bottom, Reg::SP], Detail::offset(0, Align::WORD));
    emitter.mov(bottom, Reg::SP);
}

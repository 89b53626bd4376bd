//! Traps, and the prologue's check of the stack limit.
//!
//! A conditional trap is one instruction, so that it splits no block and costs the allocator nothing.
//! Here it becomes a branch to a stub after the function's last block:
//!
//! ```text
//!         bhs  stub                              bhs  stub
//! stub:   udf              or, with a    stub:   mov  r0, #code
//!                          handler,              mov  r3, lr
//!                                                bl   exit
//!                                        exit:   sub  r1, lr, #2
//!                                                mov  r2, sp
//!                                                b    handler
//! ```

use super::emitter::Emitter;
use super::thumb1_frame;
use crate::ir::{Align, SourceLoc, StackLimit, SymbolRef};
use crate::machine::{
    Access, Cond, Detail, Function, Inst, Label, Marks, ModifiedImm, Op, PReg, Reference, Reg,
};

/// A function that makes no call, and has no more locals than this, stays within the slack unchecked.
pub const UNCHECKED_LOCALS: u32 = 64;
/// So much may be claimed after a check that looks at `sp` alone. The rest of the slack is for the
/// frame of an unchecked callee.
const UNCOUNTED: u32 = StackLimit::SLACK / 2;
/// How many of the latest stubs a trap looks through, for one to share.
const RECENT: usize = 16;

#[derive(Clone, Copy, PartialEq)]
struct Stub {
    code: u32,
    loc: SourceLoc,
    /// How many of the frame's steps are in effect.
    level: usize,
}

#[derive(Default)]
pub struct Scratch {
    stubs: Vec<(Stub, Label)>,
    frameless: Vec<u32>,
}

/// Comes once `lr` is saved, and overwrites it. `rest` is how much the prologue has yet to claim.
pub fn check_stack(limit: StackLimit, rest: u32, emitter: &mut Emitter) {
    let trap_if_lower = |emitter: &mut Emitter| {
        emitter.cond = Cond::Lo;
        emitter.emit(Op::TrapIf, [], Detail::Number(limit.code));
        emitter.cond = Cond::Always;
    };
    if emitter.target.is_thumb1() {
        return thumb1_frame::check_stack(
            limit,
            (rest > UNCOUNTED).then_some(rest),
            emitter,
            trap_if_lower,
        );
    }
    let place = Detail::offset(limit.offset.into(), Align::WORD);
    emitter.emit(Op::Ldr, [Reg::LR, PReg::PINNED.into()], place);
    emitter.emit(Op::Cmp, [Reg::NONE, Reg::SP, Reg::LR], Detail::None);
    trap_if_lower(emitter);
    if rest > UNCOUNTED {
        // Any number of at most seven significant bits is an immediate.
        let rounded = rest.next_multiple_of(1 << (rest.ilog2() - 6));
        let needed = ModifiedImm::new(rounded, emitter.target.isa()).expect("it has seven bits");
        emitter.emit(Op::Sub, [Reg::LR, Reg::SP, Reg::LR], Detail::None);
        emitter.emit(Op::Cmp, [Reg::NONE, Reg::LR], Detail::Imm(needed));
        trap_if_lower(emitter);
    }
}

/// Replaces each `TrapIf` in the stream, and fills the function's `traps` and `frame_levels`.
pub fn expand(scratch: &mut Scratch, function: &mut Function) {
    let (trapping, target) = (function.attributes.trapping, function.attributes.target);
    let Scratch { stubs, frameless } = scratch;
    stubs.clear();
    frameless.clear();
    frameless.extend(function.frameless.iter().map(|block| block.0));
    frameless.sort_unstable();

    let mut level = 0;
    for at in 0..function.stream.len() {
        let inst = &function.stream[at];
        let is_border = (inst.op == Op::Label) & !frameless.is_empty();
        if !(is_border | (inst.op == Op::TrapIf) | inst.marks.has(Marks::BUILDS_FRAME)) {
            continue;
        }
        let inst = *inst;
        match (inst.op, inst.detail) {
            (Op::Label, Detail::Label(Label(block @ 1..)))
                if (block as usize) < function.blocks.len() =>
            {
                let is_framed = frameless.binary_search(&block).is_err();
                level = if is_framed { function.frame_steps.len() } else { 0 };
                note_level(function, at, level);
            }
            (Op::TrapIf, Detail::Number(code))
                if inst.cond == Cond::Always && trapping.handler.is_none() =>
            {
                function.stream[at] = Inst { loc: inst.loc, ..Inst::trap(&target) };
                function.traps.push((at as u32, code));
            }
            (Op::TrapIf, Detail::Number(code)) => {
                let stub = Stub { code, loc: inst.loc, level };
                let known = stubs.iter().rev().take(RECENT).find(|known| known.0 == stub);
                let label = known.map(|known| known.1).unwrap_or_else(|| {
                    let label = function.new_label();
                    stubs.push((stub, label));
                    label
                });
                function.stream[at] = Inst { op: Op::B, detail: Detail::Label(label), ..inst };
            }
            _ if inst.marks.has(Marks::BUILDS_FRAME) => {
                level += 1;
                note_level(function, at + 1, level);
            }
            _ => {}
        }
    }
    add_stubs(function, stubs);
}

fn note_level(function: &mut Function, at: usize, level: usize) {
    let current = function.frame_levels.last().map_or(0, |last| last.1);
    if function.attributes.trapping.lists_frames && level != current {
        function.frame_levels.push((at as u32, level));
    }
}

fn add_stubs(function: &mut Function, stubs: &[(Stub, Label)]) {
    let (handler, target) = (function.attributes.trapping.handler, function.attributes.target);
    let exit = Detail::Label(function.new_label());
    let mut is_unaligned = false;
    for &(Stub { code, loc, level }, label) in stubs {
        let start = function.stream.len();
        note_level(function, start, level);
        let mut emitter = Emitter { out: &mut function.stream, target, cond: Cond::Always, loc };
        emitter.emit(Op::Label, [], Detail::Label(label));
        if handler.is_none() {
            emitter.out.push(Inst { loc, ..Inst::trap(&target) });
            function.traps.push((start as u32 + 1, code));
            continue;
        }
        let r0 = PReg::R0.into();
        if target.is_thumb1() && code > 0xff {
            let literal = function.references.add(Reference::Literal([code.into(), 0]));
            emitter.emit(Op::LoadLiteral, [r0], Detail::Reference(literal));
        } else {
            emitter.emit(Op::Mov, [r0], Detail::Imm(ModifiedImm::byte(code as u8)));
            emitter.mark_last(Marks::FLAGS_DEAD);
            emitter.add(r0, r0, (code & !0xff) as i32);
        }
        emitter.mov(PReg::r(3).into(), Reg::LR);
        emitter.emit(Op::Bl, [], exit);
        let depth: u32 = function.frame_steps[..level].iter().map(|step| step.bytes()).sum();
        is_unaligned |= !depth.is_multiple_of(8);
    }
    if let Some(handler) = handler.filter(|_| !stubs.is_empty()) {
        add_exit(function, exit, handler, is_unaligned);
    }
}

fn add_exit(function: &mut Function, label: Detail, handler: SymbolRef, is_unaligned: bool) {
    let handler = Reference::Symbol { symbol: handler, offset: 0, access: Access::Relative };
    let handler = Detail::Reference(function.references.add(handler));
    let (out, target) = (&mut function.stream, function.attributes.target);
    let mut emitter = Emitter { out, target, cond: Cond::Always, loc: SourceLoc::NONE };
    emitter.emit(Op::Label, [], label);
    if target.is_thumb1() {
        return leave_from_thumb1(handler, &mut emitter);
    }
    // An address within the stub's `bl`.
    emitter.add(PReg::R1.into(), Reg::LR, -2);
    emitter.mov(PReg::R2.into(), Reg::SP);
    if is_unaligned {
        emitter.emit(Op::Bic, [Reg::LR, PReg::R2.into()], Detail::Imm(ModifiedImm::byte(7)));
        emitter.mov(Reg::SP, Reg::LR);
    }
    emitter.emit(Op::B, [], handler);
}

/// The same in the instructions of Thumb-1, where only `bl` reaches the handler.
fn leave_from_thumb1(handler: Detail, emitter: &mut Emitter) {
    let (r1, start) = (Reg::from(PReg::R1), emitter.out.len());
    emitter.mov(PReg::R2.into(), Reg::SP);
    emitter.mov(r1, Reg::SP);
    emitter.align_down(r1, Align::DOUBLE);
    emitter.mov(Reg::SP, r1);
    emitter.mov(r1, Reg::LR);
    emitter.emit(Op::Sub, [r1, r1], Detail::Imm(ModifiedImm::byte(2)));
    emitter.out[start..].iter_mut().for_each(|inst| inst.marks |= Marks::FLAGS_DEAD);
    emitter.emit(Op::Bl, [], handler);
}

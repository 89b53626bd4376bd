//! What a Thumb-1 frame does its own way. `push` and `pop` take only low registers and the return
//! address, and `sp` moves in short steps. All else goes through a low register that is saved first.

use super::emitter::{Emitter, THUMB1_STACK_STEP, bit};
use crate::ir::{Align, StackLimit};
use crate::machine::{
    Cond, Detail, Function, Inst, Marks, ModifiedImm, Op, PReg, Reg, RegKind, RegSet, ShiftKind,
    SiteKind,
};
use crate::target::Features;

/// Free in the prologue and the epilogue, once it is saved.
pub const WORK: PReg = PReg::r(4);
pub const HIGH: u16 = 0x1f00;
/// `r4`-`r7`.
const SAVED_LOW: u16 = 0x00f0;
/// A larger frame is claimed through [`WORK`], which takes a load, a sum and a literal.
const LARGEST_STEPPED: u32 = 3 * THUMB1_STACK_STEP;
/// How far a 16-bit `b` reaches.
const SHORT_JUMP: usize = 2046;

/// Whether some branch could need `bl`. The estimate is high, and the encoder checks it.
pub fn may_branch_far(function: &Function) -> bool {
    if function.attributes.target.has(Features::MOVW) || function.attributes.naked {
        return false;
    }
    let most_bytes = |inst: &Inst| match inst.detail {
        Detail::Table(table) => 10 + 4 * function.tables[table].len(),
        Detail::Site(site) => match function.sites[site].kind {
            SiteKind::Sealed { body, .. } => 4 * body.len(),
            _ => 32,
        },
        _ if inst.op == Op::Alloca => 64,
        _ if inst.regs[1].as_slot().is_some() => 12,
        _ if matches!(inst.op, Op::Constant | Op::LoadAddress | Op::TrapIf) => 12,
        _ if inst.cond != Cond::Always => 4,
        _ => 2,
    };
    let block_bytes = |&block| {
        let data = &function.blocks[block];
        function.insts[data.insts].iter().map(most_bytes).sum::<usize>() + 4 * data.edges.len()
    };
    function.order.iter().map(block_bytes).sum::<usize>()
        + 8 * function.needs.asm_statements as usize
        > SHORT_JUMP
}

/// `saved`, and the registers that the prologue and the epilogue work in. `locals` is about the
/// bytes below them.
pub fn with_work_registers(
    function: &Function,
    mut saved: u16,
    locals: u32,
    frame: Option<PReg>,
    checks_stack: bool,
) -> u16 {
    let has_tail_call = || function.insts.iter().any(|inst| inst.op == Op::TailCall);
    let cannot_pop_pc = || {
        function.needs.pretend_bytes > 0
            || !function.attributes.target.has(Features::V5T)
            || function.attributes.is_secure_entry
            || has_tail_call()
    };
    if function.needs.far_branches {
        saved |= bit(PReg::LR);
    }
    if locals >= LARGEST_STEPPED || checks_stack || saved != 0 && cannot_pop_pc() {
        saved |= bit(WORK) | bit(PReg::LR);
    }
    // With a low register for each high one, a single `push` saves them all.
    for spare in RegSet::core(SAVED_LOW).members(RegKind::Core) {
        if go_betweens(saved, frame).count_ones() < (saved & HIGH).count_ones() {
            saved |= bit(spare);
        }
    }
    saved
}

/// The low registers that high ones pass through.
pub fn go_betweens(saved: u16, frame: Option<PReg>) -> u16 {
    saved & SAVED_LOW & !frame.map_or(0, bit)
}

fn pairs(high: u16, go_betweens: u16) -> impl Iterator<Item = (PReg, PReg)> {
    let [high, low] = [high, go_betweens].map(|regs| RegSet::core(regs).members(RegKind::Core));
    high.zip(low)
}

pub fn push_high(high: u16, go_betweens: u16, emitter: &mut Emitter) {
    pairs(high, go_betweens).for_each(|(high, low)| emitter.mov(low.into(), high.into()));
    emitter.stack(Op::Push, pairs(high, go_betweens).map(|(_, low)| bit(low)).sum());
}

pub fn pop_high(high: u16, go_betweens: u16, emitter: &mut Emitter) {
    emitter.stack(Op::Pop, pairs(high, go_betweens).map(|(_, low)| bit(low)).sum());
    emitter.mark_last(Marks::UNDOES_FRAME);
    pairs(high, go_betweens).for_each(|(high, low)| emitter.mov(high.into(), low.into()));
}

/// Pops `regs`, of which `lr` is the last. Returns the register that then holds the return address:
/// one that is `free`, or else `lr`.
pub fn pop_with_return_address(regs: u16, free: Option<PReg>, emitter: &mut Emitter) -> PReg {
    let low = regs & !bit(PReg::LR);
    if let Some(free) = free {
        emitter.stack(Op::Pop, low);
        emitter.stack(Op::Pop, bit(free));
        emitter.mark_last(Marks::UNDOES_FRAME);
        return free;
    }
    let place = Detail::offset(4 * low.count_ones() as i32, Align::WORD);
    emitter.emit(Op::Ldr, [WORK.into(), Reg::SP], place);
    emitter.mov(Reg::LR, WORK.into());
    emitter.stack(Op::Pop, low);
    emitter.mark_last(Marks::UNDOES_FRAME);
    emitter.add(Reg::SP, Reg::SP, 4);
    PReg::LR
}

/// Adds `amount` to `sp`.
pub fn move_sp(amount: i32, emitter: &mut Emitter) {
    if amount.unsigned_abs() <= LARGEST_STEPPED {
        return emitter.add(Reg::SP, Reg::SP, amount);
    }
    emitter.emit(Op::Constant, [WORK.into()], Detail::Number(amount as u32));
    emitter.emit(Op::Add, [Reg::SP, Reg::SP, WORK.into()], Detail::None);
}

/// Compares `sp` with the limit, and then, if it is given, the room between them with `needed`.
/// `trap_if_lower` follows each comparison.
pub fn check_stack(
    limit: StackLimit,
    needed: Option<u32>,
    emitter: &mut Emitter,
    trap_if_lower: impl Fn(&mut Emitter),
) {
    let work = Reg::from(WORK);
    emitter.add(work, PReg::PINNED.into(), limit.offset.into());
    emitter.emit(Op::Ldr, [work, work], Detail::offset(0, Align::WORD));
    emitter.emit(Op::Cmp, [Reg::NONE, Reg::SP, work], Detail::None);
    trap_if_lower(emitter);
    let Some(needed) = needed else { return };
    // A comparison takes a byte, so both sides lose their low bits.
    let scale = needed.ilog2().saturating_sub(6).max(1);
    emitter.emit(Op::Rsb, [work, work], Detail::Imm(ModifiedImm::ZERO));
    emitter.mark_last(Marks::CLOBBERS_FLAGS);
    emitter.emit(Op::Add, [work, work, Reg::SP], Detail::None);
    emitter.shift(work, work, ShiftKind::Lsr, scale);
    emitter.emit(
        Op::Cmp,
        [Reg::NONE, work],
        Detail::Imm(ModifiedImm::byte(needed.div_ceil(1 << scale) as u8)),
    );
    trap_if_lower(emitter);
}

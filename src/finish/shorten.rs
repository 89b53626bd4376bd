//! Thumb-2 peepholes that only change which encoding an instruction can have.

use super::window::Window;
use crate::machine::{Cond, Detail, Inst, Marks, ModifiedImm, Op, RegKind, RegSet};

impl Window<'_> {
    /// `cmn` with a constant has no 16-bit form, but a sum into a dead register does.
    pub(super) fn shorten_comparison(&mut self, at: usize, live: RegSet) {
        let compare = *self.get(at);
        let addend = match (compare.op, compare.detail) {
            (Op::Cmn, Detail::Imm(imm)) => imm.value(),
            (Op::Cmp, Detail::Imm(imm)) if imm.value() == u32::MAX => 1,
            _ => return,
        };
        let tested = compare.regs[1].units();
        let Ok(addend) = u8::try_from(addend) else { return };
        // Those above may be the caller's still.
        let scratch = if addend < 8 { RegSet::core(0x000f) | tested } else { tested };
        let dead = scratch & RegSet::LOW & self.allocatable & !live;
        if let Some(result) = dead.first(RegKind::Core)
            && !(tested & RegSet::LOW).is_empty()
            && self.function.attributes.interrupt.is_none()
        {
            let detail = Detail::Imm(ModifiedImm::byte(addend));
            let sum = Inst::new(Op::Add, [result.into(), compare.regs[1]], detail);
            self.set(at, Inst { loc: compare.loc, ..sum.setting_flags() });
        }
    }
}

/// A constant that is made while the flags are live takes 32 bits. If a conditional instruction
/// replaces it at once, it can be the "else" of that IT block, where it takes 16.
pub fn join_it_blocks(insts: &mut [Inst]) {
    for at in 1..insts.len() {
        let (start, change) = (&insts[at - 1], &insts[at]);
        if change.cond != Cond::Always
            && matches!(
                (start.op, start.detail, start.cond),
                (Op::Mov, Detail::Imm(_), Cond::Always)
            )
            && !start.marks.has(Marks::SETS_FLAGS)
            && change.when(Cond::Always).plain_shape() == Some(true)
            && !change.writes_flags()
            && change.regs[0] == start.regs[0]
            && !change.regs[1..].contains(&start.regs[0])
        {
            insts[at - 1].cond = change.cond.inverse();
        }
    }
}

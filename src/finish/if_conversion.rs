//! If-conversion and tail duplication.
//!
//! Replaces branches around short blocks with conditional instructions, and copies short ends of
//! blocks, such as an interpreter's dispatch, into the blocks that jump to them.

use super::Context;
use super::flow::{ALWAYS, Flow, append, jump, only_successor};
use super::frame::Frame;
use crate::ir::Goal;
use crate::machine::{
    Block, Callee, Cond, Detail, Edge, Effects, Function, Inst, Marks, ModifiedImm, Op, SiteKind,
    Taken,
};
use crate::table::Run;
use crate::target::Features;

/// What a branch costs beside its own instruction, for the chance that it is mispredicted.
const BRANCH_COST: f32 = 0.75;
const MAX_PREDICATED: usize = 4;
const MAX_DISPATCH: usize = 12;
/// Each copy of a dispatch has an edge to every handler, which later passes must walk.
const MAX_HANDLERS: usize = 512;

pub fn predicate(context: &mut Context, function: &mut Function) {
    let Context { flow, frame, .. } = context;
    if function.order.len() == 1 {
        return;
    }
    flow.simplify(function);
    let can_predicate = !function.attributes.target.is_thumb1();
    let mut converter = IfConverter { function, flow, frame };
    for at in 0..converter.function.order.len() {
        let block = converter.function.order[at];
        while converter.flow.entries[block] > 0
            && (can_predicate && converter.convert(block)
                || converter.flow.absorb_successor(converter.function, block))
        {}
    }
    for at in 0..converter.function.order.len() {
        let block = converter.function.order[at];
        if converter.flow.entries[block] > 0 {
            converter.copy_successor(block);
        }
    }
    flow.count_entries(function);
}

struct IfConverter<'a> {
    function: &'a mut Function,
    flow: &'a mut Flow,
    frame: &'a Frame,
}

/// One side of a two-way branch.
#[derive(Clone, Copy)]
struct Arm {
    block: Block,
    cond: Cond,
    frequency: f32,
    /// How many instructions it is, if they can all be made conditional.
    length: Option<usize>,
    /// Its last instruction overwrites the flags.
    ends_in_call: bool,
    next: Option<Block>,
}

impl IfConverter<'_> {
    fn convert(&mut self, block: Block) -> bool {
        let [
            Edge { to: yes, taken: Taken::When(cond), frequency: often, .. },
            Edge { to: no, taken: ALWAYS, frequency: seldom, .. },
        ] = self.function.edges[self.function.blocks[block].edges]
        else {
            return false;
        };
        let (yes, no) = (self.arm(yes, cond, often), self.arm(no, cond.inverse(), seldom));
        let total = often + seldom;
        let for_size = self.function.attributes.goal != Goal::Speed;
        // An IT block is one more instruction.
        let overhead = if self.function.attributes.target.is_thumb() { 0.75 } else { 0.0 };
        // What is wasted on the path that does not need the arm.
        let waste = |arm: Arm, length: usize| length as f32 * (1.0 - arm.frequency / total);
        let pays = |waste: f32, saved: f32| for_size || waste + overhead <= saved + BRANCH_COST;
        // `cbz` does the work of the comparison and of the `it`.
        let has_short_branch = for_size && self.can_branch_on_zero(block, cond);
        let is_private = |arm: Arm| self.flow.entries[arm.block] == 1;

        if let (Some(a), Some(b), Some(join)) = (yes.length, no.length, yes.next)
            && no.next == Some(join)
            && is_private(yes)
            && is_private(no)
            && a + b <= MAX_PREDICATED + 1
            && !(yes.ends_in_call && no.ends_in_call)
            && pays(waste(yes, a) + waste(no, b), 1.0 + often.min(seldom) / total)
        {
            let arms = if yes.ends_in_call { [no, yes] } else { [yes, no] };
            arms.into_iter().for_each(|arm| self.inline(block, arm));
            self.flow.entries[join] += 1;
            self.function.blocks[block].edges = jump(self.function, join, total);
            return true;
        }
        let choices = [(yes, no), (no, yes)].into_iter().filter_map(|(arm, other)| {
            let length = arm.length?;
            let leaves = self.function.blocks[arm.block].edges.is_empty() && length > 0;
            let fits = if leaves {
                // A branch to the other side would be left anyway, unless that can follow on.
                self.returns(arm.block)
                    && (is_private(arm)
                        || length == 1 && !(for_size && self.function.attributes.target.is_thumb()))
                    && (is_private(other) || other.frequency < arm.frequency)
            } else {
                is_private(arm) && arm.next == Some(other.block)
            };
            (fits && !has_short_branch && pays(waste(arm, length), if leaves { 0.6 } else { 1.0 }))
                .then_some((length, arm, other))
        });
        let Some((_, arm, other)) = choices.min_by_key(|choice| choice.0) else { return false };
        self.inline(block, arm);
        let frequency = if arm.next.is_some() { total } else { other.frequency };
        self.function.blocks[block].edges = jump(self.function, other.block, frequency);
        true
    }

    fn can_branch_on_zero(&self, block: Block, cond: Cond) -> bool {
        let last = self.function.insts[self.function.blocks[block].insts].last();
        self.function.attributes.target.is_thumb()
            && matches!(cond, Cond::Eq | Cond::Ne)
            && last.is_some_and(|last| {
                (last.op, last.cond, last.detail)
                    == (Op::Cmp, Cond::Always, Detail::Imm(ModifiedImm::ZERO))
                    && last.regs[1].as_physical().is_some_and(|reg| !reg.is_high())
            })
    }

    /// Whether the return that ends `block` takes no more room than a jump to it.
    fn has_short_return(&self, block: Block) -> bool {
        let last = self.function.insts[self.function.blocks[block].insts].last();
        let is_short = |last: &Inst| {
            last.op == Op::Return
                && (!last.marks.has(Marks::UNDOES_FRAME) || self.frame.saved & 0x1f00 == 0)
        };
        self.returns(block)
            && (!self.function.attributes.target.is_thumb() || last.is_some_and(is_short))
    }

    fn arm(&self, block: Block, cond: Cond, frequency: f32) -> Arm {
        let insts = &self.function.insts[self.function.blocks[block].insts];
        let ends_in_call = insts.last().is_some_and(|last| self.is_plain_call(last));
        let body = &insts[..insts.len() - usize::from(ends_in_call)];
        let length = (insts.len() <= MAX_PREDICATED && body.iter().all(can_be_conditional))
            .then(|| insts.iter().map(|inst| self.frame.length(self.function, inst)).sum())
            .filter(|&length| length <= MAX_PREDICATED);
        Arm {
            block,
            cond,
            frequency,
            length,
            ends_in_call,
            next: only_successor(self.function, block),
        }
    }

    fn is_plain_call(&self, inst: &Inst) -> bool {
        let (Op::Call, Cond::Always, Detail::Site(site)) = (inst.op, inst.cond, inst.detail) else {
            return false;
        };
        !self.function.attributes.calls_returns_twice
            && matches!(
                self.function.sites[site].kind,
                SiteKind::Call { pad: None, callee: Callee::Symbol(_) | Callee::Register }
            )
    }

    fn returns(&self, block: Block) -> bool {
        let last = self.function.insts[self.function.blocks[block].insts].last();
        last.is_some_and(|last| matches!(last.op, Op::Return | Op::TailCall))
            && self.frame.interrupt.is_none()
            && !self.function.attributes.is_secure_entry
    }

    fn inline(&mut self, block: Block, arm: Arm) {
        append(self.function, block, self.function.blocks[arm.block].insts, arm.cond);
        self.flow.entries[arm.block] -= 1;
        if let Some(next) = arm.next {
            self.flow.entries[next] -= 1;
        }
    }

    /// A copy of the successor saves the jump to it.
    fn copy_successor(&mut self, block: Block) {
        let Some(next) = only_successor(self.function, block).filter(|&next| next != block) else {
            return;
        };
        let (own, theirs) = (self.function.blocks[block], self.function.blocks[next]);
        let insts = &self.function.insts[theirs.insts];
        let is_dispatch = insts.last().is_some_and(|last| last.op == Op::Bx);
        let is_hot = own.frequency >= 0.25 * theirs.frequency && own.frequency >= 0.4;
        let target = self.function.attributes.target;
        // The frame was built for the size that the function had, and its branches may reach no further.
        let may_grow =
            !target.is_thumb1() || target.has(Features::MOVW) || self.function.needs.far_branches;
        let limit = match () {
            _ if is_dispatch && !may_grow => return,
            _ if self.function.attributes.goal != Goal::Speed => {
                usize::from(self.has_short_return(next))
            }
            _ if is_dispatch && theirs.edges.len() <= MAX_HANDLERS => MAX_DISPATCH,
            _ if self.returns(next) => {
                if is_hot {
                    3
                } else {
                    1
                }
            }
            _ => return,
        };
        let is_copyable = |inst: &Inst| {
            !matches!(inst.op, Op::Asm | Op::Call) && !inst.marks.has(Marks::BUILDS_FRAME)
        };
        if insts.is_empty()
            || insts.len() > limit
            || !insts.iter().all(is_copyable)
            || insts.iter().map(|inst| self.frame.length(self.function, inst)).sum::<usize>()
                > limit
        {
            return;
        }
        // Later passes edit blocks in place, so no two may share instructions.
        let start = self.function.insts.len();
        self.function.insts.extend_from_within(theirs.insts.range());
        append(self.function, block, Run::new(start..start + theirs.insts.len()), Cond::Always);
        self.function.blocks[next].frequency -= own.frequency;
        self.function.blocks[block].edges = theirs.edges;
    }
}

fn can_be_conditional(inst: &Inst) -> bool {
    inst.cond == Cond::Always
        && !inst.writes_flags()
        && !inst.marks.has(Marks::BUILDS_FRAME)
        && !inst.op.effects().has(Effects::UNCONDITIONAL)
        && !matches!(inst.op, Op::Bx | Op::LoadAddress | Op::Vcmp)
        && !matches!(inst.detail, Detail::Lanes { .. })
}

//! Inline assembly: its constraints become the operands of a site.
//!
//! Every value goes in and out through a variable of its own, so that a narrow class or a fixed
//! register binds it only here. The allocator removes the copies that are not needed.

mod constraints;
mod operands;

use crate::ir::{self, AsmId, Case, Type, Value};
use crate::machine::{Cond, EdgeId, Op, Reg, Taken};
use crate::select::Selector;
use crate::select::core::*;
use crate::table::Run;
use operands::AsmSelector;

/// An `asm goto` that ends the current block.
#[derive(Clone, Copy)]
pub struct Goto {
    /// Where it falls through to, and then its labels.
    targets: Run<Case>,
    exit: Exit,
}

/// How an `asm goto` leaves.
#[derive(Clone, Copy)]
enum Exit {
    /// By jumping along the edges from this one on.
    Edges(EdgeId),
    /// By falling through, with the number of its target in this variable. A block's last
    /// instruction cannot define anything, so one with outputs does this.
    Selector(Reg),
}

/// The numeric labels that stand for targets under [`Exit::Selector`] start here, far past any in use.
const FIRST_LABEL_NUMBER: u32 = 2_000_000_000;

impl Selector<'_> {
    pub(super) fn asm(&mut self, value: Value, asm: AsmId, args: Run<Value>) {
        let (args, goto) = (&self.source.lists[args], self.asm_goto.take());
        if let Err(error) = AsmSelector::select(self, value, asm, args, goto) {
            self.buffers.operands.clear();
            self.fail(error);
        }
    }

    /// Ends the block after an `asm goto`, which is the last inline assembly in `self.earlier`.
    pub(super) fn asm_jump(&mut self, targets: Run<Case>) {
        let source = self.source;
        let Some((fall, labels)) = source.cases[targets].split_first() else { return };
        if let Some((&value, earlier)) = self.earlier.split_last()
            && let ir::Inst::Asm { asm, args } = source[value]
            && source.ty(value) == Type::VOID
        {
            self.earlier = earlier;
            return self.chunk(|this| {
                this.prepare_exits();
                let jumps: Vec<_> =
                    labels.iter().map(|case| this.edge(case.to, Taken::ByInstruction)).collect();
                let exit = Exit::Edges(EdgeId(this.out.edges.len() as u32));
                this.asm_goto = Some(Goto { targets, exit });
                let last = this.edge(fall.to, Taken::When(Cond::Always));
                this.core.set_edges(this.head(), jumps.into_iter().chain([last]));
                this.asm(value, asm, args);
            });
        }
        let selector = self.temp();
        self.asm_goto = Some(Goto { targets, exit: Exit::Selector(selector) });
        self.chunk(|this| {
            this.prepare_exits();
            let mut from = this.head();
            for (case, way) in labels.iter().zip(1..) {
                let next = this.core.add_side_block(this.buffers.exits.to[fall.to].frequency);
                this.fill_block(from, |this| this.test_imm(Op::Cmp, selector, way));
                let edges = [
                    this.edge(case.to, Taken::When(Cond::Eq)),
                    this.side_edge(next, Taken::When(Cond::Always)),
                ];
                this.set_edges(from, edges);
                from = next;
            }
            this.jump(from, fall.to);
        });
    }
}

//! The ends of blocks: branches, returns, calls that unwind, and indirect jumps.

use crate::ir::{self, BlockLabel, Case, Value};
use crate::machine::{
    Block, Cond, Edge, EdgeId, Move, Op, PReg, Reference, Reg, RegSet, SiteKind, Taken,
};
use crate::select::Selector;
use crate::select::core::*;
use crate::table::Run;

impl Selector<'_> {
    /// Selects the end of the current block, and leaves the rest of it in `earlier`.
    pub(super) fn terminator(&mut self) {
        let (&last, earlier) =
            self.source.body(self.block).split_last().expect("a block has a terminator");
        (self.earlier, self.loc) = (earlier, self.source.loc(last));
        match self.source[last] {
            ir::Inst::Jump(to) if self.buffers.use_counts.first_input[self.block] == NO_INPUT => {
                let (taken, frequency) =
                    (Taken::When(Cond::Always), self.cfg.nodes[self.block].frequency);
                self.core.set_edges(
                    self.head(),
                    [Edge { to: Block(to.0), taken, frequency, moves: Run::EMPTY }],
                );
            }
            ir::Inst::Invoke { normal, pad } => self.invoke(normal, pad),
            ir::Inst::AsmJump { targets } => self.asm_jump(targets),
            inst => self.chunk(|this| this.plain_terminator(inst)),
        }
    }

    #[inline(never)]
    fn plain_terminator(&mut self, inst: ir::Inst) {
        self.prepare_exits();
        match inst {
            ir::Inst::Jump(to) => self.core.jump(self.head(), to),
            ir::Inst::Branch { yes, no, .. } if yes == no => self.core.jump(self.head(), yes),
            ir::Inst::Branch { cond, yes, no, .. } => {
                let holds = self
                    .integers()
                    .overflow_for_branch(cond)
                    .unwrap_or_else(|| self.conditions().condition(cond));
                let edges =
                    [self.edge(yes, Taken::When(holds)), self.edge(no, Taken::When(Cond::Always))];
                self.core.set_edges(self.head(), edges);
            }
            ir::Inst::Switch { value, cases } => self.switches().switch(value, cases),
            ir::Inst::IndirectJump { address, targets } => self.indirect_jump(address, targets),
            ir::Inst::Return(values) => match self.calls().as_tail_call(values) {
                Some((call, earlier)) => {
                    self.earlier = earlier;
                    self.calls().tail_call(call);
                }
                None => self.calls().ret(values),
            },
            _ => {}
        }
    }

    /// The call ends the head. Each way on leads to a side block that receives what comes in registers.
    fn invoke(&mut self, normal: ir::Block, pad: ir::Block) {
        let source = self.source;
        let body = self.earlier;
        let found = body.iter().enumerate().rev().find_map(|(at, &value)| match source[value] {
            ir::Inst::Call { call, args } if source.calls[call].invoked => Some((at, call, args)),
            _ => None,
        });
        let landing = source.body(pad).iter().find_map(|&value| match source[value] {
            ir::Inst::LandingPad(clauses) => Some((value, clauses)),
            _ => None,
        });
        let (Some((at, call, args)), Some((landing, clauses))) = (found, landing) else {
            return self.core.not_legal(source.terminator(self.block));
        };
        // What the moves need is rarely code, and then it is constant: it can go before the call.
        self.prepare_exits();
        let constants: Vec<_> = self.buffers.code.drain(..).collect();
        let [returned, unwound] =
            [normal, pad].map(|to| self.core.add_side_block(self.buffers.exits.to[to].frequency));

        self.earlier = &body[at + 1..];
        self.instructions();
        (self.earlier, self.loc) = (&body[..at], source.loc(body[at]));
        let call = self.calls().classify(body[at], call, args);
        let buffer = self.calls().result_buffer(call);
        self.chunk(|this| this.calls().finish_invoke(call, buffer));
        self.close_block(returned);
        self.jump(returned, normal);
        self.fill_block(unwound, |this| this.catch(unwound, pad, landing));

        let pad_edge = EdgeId(self.out.edges.len() as u32);
        let edges = [
            self.side_edge(unwound, Taken::ByInstruction),
            self.side_edge(returned, Taken::When(Cond::Always)),
        ];
        self.core.set_edges(self.head(), edges);
        self.chunk(|this| {
            this.buffers.code.extend(constants);
            this.calls().start_invoke(call, buffer, (pad_edge, clauses));
        });
    }

    /// Receives an exception in `stub`, and passes it on to the pad as two more phis.
    fn catch(&mut self, stub: Block, pad: ir::Block, landing: Value) {
        let mut edge = self.edge(pad, Taken::When(Cond::Always));
        let start = self.out.moves.len();
        self.out.moves.extend_from_within(edge.moves.range());
        for (n, fixed) in [PReg::R0, PReg::R1].into_iter().enumerate() {
            if self.info(landing.nth(n)).uses > 0 {
                let (to, from) = (self.want(Word::low(landing.nth(n))), self.expect_in(fixed));
                self.out.moves.push(Move { to: var(to), from: var(from) });
            }
        }
        self.emit_site(Op::Receive, SiteKind::Values, RegSet::EMPTY);
        edge.moves = self.out.moves.since(start);
        self.set_edges(stub, [edge]);
    }

    /// A label leads to one edge, so only one jump can go by address: the one with the most targets.
    pub(super) fn choose_indirect_jump(&mut self) {
        let source = self.source;
        if source.labels.is_empty() {
            return;
        }
        let exits = &mut self.core.buffers.exits;
        exits.labels.reset(source.blocks.len(), None);
        for &(number, block) in &source.labels {
            exits.labels[block] = Some(number);
        }
        let jumps = self.core.cfg.order.iter().filter_map(|&block| {
            match source[source.terminator(block)] {
                ir::Inst::IndirectJump { targets, .. } => Some((targets.len(), block)),
                _ => None,
            }
        });
        exits.indirect_jump = jumps.max().map(|(_, block)| block);
    }

    fn indirect_jump(&mut self, address: Value, targets: Run<Case>) {
        let address = self.reg(address);
        if self.buffers.exits.indirect_jump != Some(self.block) {
            return self.compare_with_labels(address);
        }
        self.emit(unary(Op::Bx, address));
        let start = self.out.edges.len();
        for case in &self.source.cases[targets] {
            if self.buffers.exits.to[case.to].edge == EdgeId::NONE {
                self.buffers.exits.to[case.to].edge = EdgeId(self.out.edges.len() as u32);
                let edge = self.edge(case.to, Taken::ByInstruction);
                self.out.edges.push(edge);
            }
        }
        for &(number, block) in &self.source.labels {
            let mut edge = self.buffers.exits.to[block].edge;
            if edge == EdgeId::NONE || (edge.0 as usize) < start {
                // This jump never goes there, but the others need an address to tell the label by.
                let stand_in = self.add_side_block(0.0);
                self.fill_block(stand_in, |this| this.trap());
                edge = EdgeId(self.out.edges.len() as u32);
                let to_stand_in = self.side_edge(stand_in, Taken::ByInstruction);
                self.out.edges.push(to_stand_in);
            }
            self.out.labelled_edges.push((number, edge));
        }
        let head = self.head();
        self.out.blocks[head].edges = self.out.edges.since(start);
    }

    /// Any other indirect jump tries its targets in turn.
    fn compare_with_labels(&mut self, address: Reg) {
        let Some((last, others)) = self.cfg.successors(self.block).split_last() else { return };
        let (mut from, mut frequency) = (self.head(), self.cfg.nodes[self.block].frequency);
        for target in others {
            // A block without a label is no target in practice, but it keeps its edge.
            let label = self.buffers.exits.labels.get(target.block.0 as usize).copied().flatten();
            let edge = self.edge(target.block, Taken::When(Cond::Eq));
            frequency = (frequency - edge.frequency).max(0.0);
            let next = self.add_side_block(frequency);
            self.fill_block(from, |this| {
                let expected = label.map_or(byte(0), |number| {
                    let label =
                        Reference::Block(BlockLabel { function: this.source.symbol, number });
                    let inst = this.load_reference(Op::LoadAddress, label);
                    this.make(inst).into()
                });
                this.emit(binary(Op::Cmp, address, expected));
            });
            self.core.set_edges(from, [edge, self.side_edge(next, Taken::When(Cond::Always))]);
            from = next;
        }
        self.jump(from, last.block);
    }

    /// Takes the unreachable defaults that no edge leads to out of the order.
    pub(super) fn drop_bypassed_blocks(&mut self) {
        if !self.buffers.exits.bypasses_blocks {
            return;
        }
        let mut is_entered = vec![false; self.out.blocks.len()];
        is_entered[0] = true;
        for edge in self.out.edges.iter() {
            is_entered[edge.to.0 as usize] = true;
        }
        self.out.order.retain(|block| is_entered[block.0 as usize]);
    }
}

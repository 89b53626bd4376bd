//! The ends of blocks: edges, the moves that make phis, calls that unwind, and indirect jumps.

use super::Selector;
use super::census::NO_INPUT;
use super::emit::*;
use super::words::{Node, Word};
use crate::ir::{self, BlockLabel, Case, Value};
use crate::machine::{
    Block, BlockData, Cond, Edge, EdgeId, Move, Op, PReg, Reference, Reg, RegSet, SiteKind, Taken,
    Var,
};
use crate::table::{Run, Table};

/// How the current block leaves for one of its successors.
#[derive(Clone, Copy)]
pub struct Exit {
    pub moves: Run<Move>,
    pub frequency: f32,
    /// How many of a switch's cases lead there.
    pub cases: u32,
    /// The edge that the jump table or indirect jump being built has for it.
    pub edge: EdgeId,
}

#[derive(Default)]
pub struct Exits {
    /// Valid for the successors of the current block.
    pub to: Table<ir::Block, Exit>,
    /// The block whose indirect jump is a real one.
    indirect_jump: Option<ir::Block>,
    /// Some switch has no edge to its unreachable default.
    pub bypasses_blocks: bool,
    /// The label of each block whose address is taken, if some indirect jump needs to know.
    labels: Table<ir::Block, Option<u32>>,
}

impl Exit {
    const UNUSED: Self = Self { moves: Run::EMPTY, frequency: 0.0, cases: 0, edge: EdgeId::NONE };
}

impl Exits {
    pub fn reset(&mut self, blocks: usize) {
        self.to.reset(blocks, Exit::UNUSED);
        (self.indirect_jump, self.bypasses_blocks) = (None, false);
    }
}

fn var(reg: Reg) -> Var {
    reg.as_var().expect("values are held in variables")
}

impl Selector<'_> {
    /// Selects the end of the current block, and leaves the rest of it in `earlier`.
    pub(super) fn terminator(&mut self) {
        let (&last, earlier) =
            self.source.body(self.block).split_last().expect("a block has a terminator");
        (self.earlier, self.loc) = (earlier, self.source.loc(last));
        match self.source[last] {
            ir::Inst::Jump(to) if self.context.census.first_input[self.block] == NO_INPUT => {
                let (taken, frequency) =
                    (Taken::When(Cond::Always), self.cfg.nodes[self.block].frequency);
                self.set_edges(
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
            ir::Inst::Jump(to) => self.jump(self.head(), to),
            ir::Inst::Branch { yes, no, .. } if yes == no => self.jump(self.head(), yes),
            ir::Inst::Branch { cond, yes, no, .. } => {
                let holds = self.overflow_for_branch(cond).unwrap_or_else(|| self.condition(cond));
                let edges =
                    [self.edge(yes, Taken::When(holds)), self.edge(no, Taken::When(Cond::Always))];
                self.set_edges(self.head(), edges);
            }
            ir::Inst::Switch { value, cases } => self.switch(value, cases),
            ir::Inst::IndirectJump { address, targets } => self.indirect_jump(address, targets),
            ir::Inst::Return(values) => match self.as_tail_call(self.earlier, values) {
                Some((call, earlier)) => {
                    self.earlier = earlier;
                    self.tail_call(call);
                }
                None => self.ret(values),
            },
            _ => {}
        }
    }

    /// Fills in the [`Exit`] of each successor. This may emit code, which must run before the edges.
    pub(super) fn prepare_exits(&mut self) {
        let frequency = self.cfg.nodes[self.block].frequency;
        for successor in self.cfg.successors(self.block) {
            let frequency = frequency * successor.probability;
            self.context.exits.to[successor.block] = Exit { frequency, ..Exit::UNUSED };
        }
        let mut at = self.context.census.first_input[self.block];
        let (mut to, mut start) = (ir::Block::NONE, 0);
        while at != NO_INPUT {
            let input = self.context.census.inputs[at as usize];
            at = input.next;
            if self.info(input.phi).block != to {
                (to, start) = (self.info(input.phi).block, self.out.moves.len());
            }
            self.phi_moves(input.phi, input.value, to);
            self.context.exits.to[to].moves = self.out.moves.since(start);
        }
    }

    fn phi_moves(&mut self, phi: Value, value: Value, to: ir::Block) {
        // The users of a phi at the far end of a back edge have not all been seen yet.
        let is_ahead = self.cfg.nodes[to].rank <= self.cfg.nodes[self.block].rank;
        for word in self.words(phi) {
            let result = match self.wanted_reg(word) {
                Some(result) => result,
                None if is_ahead && self.info(phi).uses > 0 => self.want(word),
                None => continue,
            };
            // What is known of a narrow phi's upper bits must hold on every edge.
            let is_undefined = self.source[value] == ir::Inst::Undef
                && self.source.ty(phi).bits() >= 32
                && self.plain_node(word) == Node::Opaque;
            let from = if is_undefined { Var::NONE } else { var(self.reg(word.of(value))) };
            self.out.moves.push(Move { to: var(result), from });
        }
    }

    /// The edge from the current block to a successor.
    #[inline]
    pub(super) fn edge(&self, to: ir::Block, taken: Taken) -> Edge {
        let Exit { moves, frequency, .. } = self.context.exits.to[to];
        Edge { to: Block(to.0), taken, frequency, moves }
    }

    /// The edge to a side block.
    pub(super) fn side_edge(&self, to: Block, taken: Taken) -> Edge {
        Edge { to, taken, frequency: self.out.blocks[to].frequency, moves: Run::EMPTY }
    }

    #[inline]
    pub(super) fn set_edges(&mut self, from: Block, edges: impl IntoIterator<Item = Edge>) {
        self.out.blocks[from].edges = self.out.edges.add(edges);
        self.out.blocks[from].exit_loc = self.loc;
    }

    pub(super) fn jump(&mut self, from: Block, to: ir::Block) {
        self.set_edges(from, [self.edge(to, Taken::When(Cond::Always))]);
    }

    /// An empty block that comes after those made so far for the current ir block.
    pub(super) fn add_side_block(&mut self, frequency: f32) -> Block {
        let in_loop = self.cfg.nodes[self.block].in_loop;
        let block = self.out.blocks.add(BlockData {
            insts: Run::EMPTY,
            edges: Run::EMPTY,
            frequency,
            in_loop,
            exit_loc: self.loc,
        });
        self.context.side_blocks.push(block);
        block
    }

    /// Gives `block` the code that `emit` makes. The head's goes to the open chunk.
    pub(super) fn fill_block(&mut self, block: Block, emit: impl FnOnce(&mut Self)) {
        let start = self.context.code.len();
        emit(self);
        if block != self.head() {
            self.out.blocks[block].insts = self.out.insts.add(self.context.code.drain(start..));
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
            return self.not_legal(source.terminator(self.block));
        };
        // What the moves need is rarely code, and then it is constant: it can go before the call.
        self.prepare_exits();
        let constants: Vec<_> = self.context.code.drain(..).collect();
        let [returned, unwound] =
            [normal, pad].map(|to| self.add_side_block(self.context.exits.to[to].frequency));

        self.earlier = &body[at + 1..];
        self.instructions();
        (self.earlier, self.loc) = (&body[..at], source.loc(body[at]));
        let call = self.classify(body[at], call, args);
        let buffer = self.result_buffer(call);
        self.chunk(|this| this.finish_invoke(call, buffer));
        self.close_block(returned);
        self.jump(returned, normal);
        self.fill_block(unwound, |this| this.catch(unwound, pad, landing));

        let pad_edge = EdgeId(self.out.edges.len() as u32);
        let edges = [
            self.side_edge(unwound, Taken::ByInstruction),
            self.side_edge(returned, Taken::When(Cond::Always)),
        ];
        self.set_edges(self.head(), edges);
        self.chunk(|this| {
            this.context.code.extend(constants);
            this.start_invoke(call, buffer, (pad_edge, clauses));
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
        let exits = &mut self.context.exits;
        exits.labels.reset(source.blocks.len(), None);
        for &(number, block) in &source.labels {
            exits.labels[block] = Some(number);
        }
        let jumps =
            self.cfg.order.iter().filter_map(|&block| match source[source.terminator(block)] {
                ir::Inst::IndirectJump { targets, .. } => Some((targets.len(), block)),
                _ => None,
            });
        exits.indirect_jump = jumps.max().map(|(_, block)| block);
        if exits.indirect_jump.is_none() {
            self.out
                .labelled_edges
                .extend(source.labels.iter().map(|&(number, _)| (number, EdgeId::NONE)));
        }
    }

    fn indirect_jump(&mut self, address: Value, targets: Run<Case>) {
        let address = self.reg(address);
        if self.context.exits.indirect_jump != Some(self.block) {
            return self.compare_with_labels(address);
        }
        self.emit(unary(Op::Bx, address));
        let start = self.out.edges.len();
        for case in &self.source.cases[targets] {
            if self.context.exits.to[case.to].edge == EdgeId::NONE {
                self.context.exits.to[case.to].edge = EdgeId(self.out.edges.len() as u32);
                let edge = self.edge(case.to, Taken::ByInstruction);
                self.out.edges.push(edge);
            }
        }
        for &(number, block) in &self.source.labels {
            let mut edge = self.context.exits.to[block].edge;
            if edge == EdgeId::NONE || (edge.0 as usize) < start {
                // This jump never goes there, but the others need an address to tell the label by.
                let stand_in = self.add_side_block(0.0);
                self.fill_block(stand_in, Self::trap);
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
            let label = self.context.exits.labels.get(target.block.0 as usize).copied().flatten();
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
            self.set_edges(from, [edge, self.side_edge(next, Taken::When(Cond::Always))]);
            from = next;
        }
        self.jump(from, last.block);
    }

    /// Takes the unreachable defaults that no edge leads to out of the order.
    pub(super) fn drop_bypassed_blocks(&mut self) {
        if !self.context.exits.bypasses_blocks {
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

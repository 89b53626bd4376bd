//! Edges, the moves that make phis, and the blocks that selection adds.

use super::Core;
use super::use_counts::NO_INPUT;
use super::words::Node;
use crate::ir::{self, Value};
use crate::machine::{Block, BlockData, Cond, Edge, EdgeId, Move, Reg, Taken, Var};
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
    pub indirect_jump: Option<ir::Block>,
    /// Some switch has no edge to its unreachable default.
    pub bypasses_blocks: bool,
    /// The label of each block whose address is taken, if some indirect jump needs to know.
    pub labels: Table<ir::Block, Option<u32>>,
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

pub fn var(reg: Reg) -> Var {
    reg.as_var().expect("values are held in variables")
}

impl Core<'_> {
    /// Fills in the [`Exit`] of each successor. This may emit code, which must run before the edges.
    pub fn prepare_exits(&mut self) {
        let frequency = self.cfg.nodes[self.block].frequency;
        for successor in self.cfg.successors(self.block) {
            let frequency = frequency * successor.probability;
            self.buffers.exits.to[successor.block] = Exit { frequency, ..Exit::UNUSED };
        }
        let mut at = self.buffers.use_counts.first_input[self.block];
        let (mut to, mut start) = (ir::Block::NONE, 0);
        while at != NO_INPUT {
            let input = self.buffers.use_counts.inputs[at as usize];
            at = input.next;
            if self.info(input.phi).block != to {
                (to, start) = (self.info(input.phi).block, self.out.moves.len());
            }
            self.phi_moves(input.phi, input.value, to);
            self.buffers.exits.to[to].moves = self.out.moves.since(start);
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
            let is_undefined = matches!(self.source[value], ir::Inst::Undef)
                && self.source.ty(phi).bits() >= 32
                && self.plain_node(word) == Node::Opaque;
            let from = if is_undefined { Var::NONE } else { var(self.reg(word.of(value))) };
            self.out.moves.push(Move { to: var(result), from });
        }
    }

    /// The edge from the current block to a successor.
    #[inline]
    pub fn edge(&self, to: ir::Block, taken: Taken) -> Edge {
        let Exit { moves, frequency, .. } = self.buffers.exits.to[to];
        Edge { to: Block(to.0), taken, frequency, moves }
    }

    /// The edge to a side block.
    pub fn side_edge(&self, to: Block, taken: Taken) -> Edge {
        Edge { to, taken, frequency: self.out.blocks[to].frequency, moves: Run::EMPTY }
    }

    #[inline]
    pub fn set_edges(&mut self, from: Block, edges: impl IntoIterator<Item = Edge>) {
        self.out.blocks[from].edges = self.out.edges.add(edges);
        self.out.blocks[from].exit_loc = self.loc;
    }

    pub fn jump(&mut self, from: Block, to: ir::Block) {
        self.set_edges(from, [self.edge(to, Taken::When(Cond::Always))]);
    }

    /// An empty block that comes after those made so far for the current ir block.
    pub fn add_side_block(&mut self, frequency: f32) -> Block {
        let in_loop = self.cfg.nodes[self.block].in_loop;
        let block = self.out.blocks.add(BlockData {
            insts: Run::EMPTY,
            edges: Run::EMPTY,
            frequency,
            in_loop,
            exit_loc: self.loc,
        });
        self.buffers.side_blocks.push(block);
        block
    }
}

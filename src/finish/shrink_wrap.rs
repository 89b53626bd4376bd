//! Shrink-wrapping: keeps the prologue off the paths that need no frame.
//!
//! A block is *framed* if it needs the frame, or can be reached from one that does. Every edge
//! from an unframed block to a framed one gets a prologue. Nothing unframed makes a call, so an
//! unwinder only ever sees the whole frame.

use super::flow::{ENTRY, add_block, jump};
use super::frame::Frame;
use super::liveness::UseDef;
use crate::ir::Goal;
use crate::machine::{Block, Function, Inst, Marks, Op, PReg, RegSet};
use crate::table::{Run, Table};
use crate::target::Features;

const MAX_PROLOGUES: usize = 3;
/// The share of calls that must get by without a frame.
const WORTHWHILE: f32 = 0.1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    Unframed,
    /// The block starts with the prologue.
    Builds,
    Framed,
}

#[derive(Default)]
pub struct ShrinkWrap {
    pub blocks: Table<Block, Framing>,
    pub is_wrapped: bool,
    /// The framed blocks that unframed ones lead to, each with the frequency of those edges.
    save_points: Vec<(Block, f32)>,
    pending: Vec<Block>,
}

impl ShrinkWrap {
    pub fn place_prologues(&mut self, function: &mut Function, frame: &Frame) {
        let may_wrap = function.attributes.optimizes()
            && function.order.len() > 1
            && !function.frame_steps.is_empty()
            && frame.pointers.frame.is_none()
            && frame.interrupt.is_none()
            && !function.needs.far_branches
            && !function.attributes.probes_stack;
        self.is_wrapped = may_wrap && self.find_save_points(function);
        if self.is_wrapped {
            for &(save_point, frequency) in &self.save_points {
                let edges = jump(function, save_point, frequency);
                let prologue = add_block(function, save_point, Run::EMPTY, edges, frequency);
                self.blocks.push(Framing::Builds);
                for &block in
                    function.order.iter().filter(|&&block| self.blocks[block] == Framing::Unframed)
                {
                    let edges = function.edges[function.blocks[block].edges].iter_mut();
                    edges.filter(|edge| edge.to == save_point).for_each(|edge| edge.to = prologue);
                }
                // In front of its save point, the order stays one in which predecessors come first.
                let at = function.order.iter().position(|&block| block == save_point).unwrap_or(0);
                function.order[at..].rotate_right(1);
            }
        } else {
            self.blocks.reset(function.blocks.len(), Framing::Framed);
            self.blocks[ENTRY] = Framing::Builds;
        }
    }

    /// Returns whether it pays to put the prologues at them.
    fn find_save_points(&mut self, function: &Function) -> bool {
        self.blocks.reset(function.blocks.len(), Framing::Unframed);
        for &block in &function.order {
            let insts = &function.insts[function.blocks[block].insts];
            if self.blocks[block] == Framing::Unframed
                && insts.iter().any(|inst| needs_frame(inst, function))
            {
                if block == ENTRY {
                    return false;
                }
                self.spread(function, block);
            }
        }
        self.save_points.clear();
        let most = if function.attributes.goal == Goal::Speed { MAX_PROLOGUES } else { 1 };
        for &block in
            function.order.iter().filter(|&&block| self.blocks[block] == Framing::Unframed)
        {
            for edge in function.edges[function.blocks[block].edges]
                .iter()
                .filter(|edge| self.blocks[edge.to] == Framing::Framed)
            {
                match self.save_points.iter().position(|save_point| save_point.0 == edge.to) {
                    Some(at) => self.save_points[at].1 += edge.frequency,
                    None if self.save_points.len() < most => {
                        self.save_points.push((edge.to, edge.frequency))
                    }
                    None => return false,
                }
            }
        }
        self.save_points.iter().map(|save_point| save_point.1).sum::<f32>()
            < 1.0 - WORTHWHILE * self.save_points.len() as f32
    }

    /// Finds them afresh, since later passes reshape the blocks.
    pub fn list_frameless_blocks(&mut self, function: &mut Function) {
        if self.is_wrapped {
            self.blocks.reset(function.blocks.len(), Framing::Unframed);
            for block in function.order.iter().map(|&block| &function.blocks[block]) {
                if function.insts[block.insts]
                    .iter()
                    .any(|inst| inst.marks.has(Marks::BUILDS_FRAME))
                {
                    function.edges[block.edges]
                        .iter()
                        .for_each(|edge| self.spread(function, edge.to));
                }
            }
            function.frameless.extend(
                function.order[1..]
                    .iter()
                    .filter(|&&block| self.blocks[block] == Framing::Unframed),
            );
        }
    }

    fn spread(&mut self, function: &Function, from: Block) {
        self.pending.push(from);
        while let Some(block) = self.pending.pop() {
            if std::mem::replace(&mut self.blocks[block], Framing::Framed) == Framing::Unframed {
                self.pending.extend(
                    function.edges[function.blocks[block].edges].iter().map(|edge| edge.to),
                );
            }
        }
    }
}

fn needs_frame(inst: &Inst, function: &Function) -> bool {
    let mut guarded = RegSet::CALLEE_SAVED;
    if function.attributes.target.has(Features::RESERVE_R9) {
        guarded &= !PReg::PINNED.units();
    }
    if !matches!(inst.op, Op::Return | Op::TailCall) {
        guarded |= PReg::LR.units() | PReg::SP.units();
    }
    inst.regs[1].as_slot().is_some() || !(UseDef::of(inst, function).all() & guarded).is_empty()
}

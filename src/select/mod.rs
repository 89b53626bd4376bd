//! Instruction selection: ir to machine instructions on virtual registers.
//!
//! The walk goes backwards, so every use of a value is met before its definition. A user either
//! asks for an operand's register, which makes the operand *wanted*, or looks inside the operand
//! and does its work too. An instruction with no effects that nobody wants gives no code. That one
//! rule does the folding of shifts, addresses and comparisons, and drops the unused half of an `i64`.
//!
//! The code for one ir instruction is emitted forwards, as a *chunk*. Flags never outlive a chunk.
//! Asking for a register may emit an instruction, but never one that writes the flags.
//!
//! An `i1` is always 0 or 1 in its register. The upper bits of an `i8` or `i16` are whatever
//! [`known`] can prove of them, and a user extends only where that falls short.

mod acle;
mod address;
mod asm;
mod atomic;
mod bits;
mod bulk;
mod calls;
mod census;
mod choice;
mod common;
mod conditions;
mod constants;
mod control;
mod divide;
mod emit;
mod float;
mod integer;
mod intrinsics;
mod known;
mod memory;
mod merge;
mod multiply;
mod overflow;
mod params;
mod passing;
mod pinned;
mod switch;
mod vector;
mod wide;
mod words;

use crate::abi::Location;
use crate::error::{Error, Result};
use crate::ir::{self, BinaryOp, CastOp, Goal, SourceLoc, TernaryOp, Type, UnaryOp, Value};
use crate::machine::{self, Block, BlockData, Inst, Op, Operand, SlotData, SlotKind};
use crate::table::Run;
use crate::target::{Features, Target};

use census::Census;
use words::{Node, Word};

/// The buffers that selection reuses from one function to the next.
#[derive(Default)]
pub struct Context {
    census: Census,
    constants: constants::Shared,
    exits: control::Exits,
    /// For the `asm goto` that ends the current block.
    asm_goto: Option<asm::Goto>,
    switch: switch::Buffers,
    entry: params::Entry,
    /// The open block so far, from its last instruction to its first, and then the open chunk.
    code: Vec<Inst>,
    /// The blocks that were made for the current ir block, in the order that they follow it.
    side_blocks: Vec<Block>,
    /// Where among `d16`-`d31` the next list of registers goes.
    list_cursor: u32,
    arguments: Vec<Location>,
    results: Vec<Location>,
    /// The operands of the site that is being built.
    operands: Vec<Operand>,
    arrivals: Vec<passing::Arrival>,
    /// Divisions and remainders that a later one on the same operands left its work to.
    shared_divisions: Vec<(Value, Value)>,
}

pub fn select(
    context: &mut Context,
    source: &ir::Function,
    cfg: &ir::Cfg,
    out: &mut machine::Function,
) -> Result<()> {
    out.reset(source.attributes);
    out.loops.extend(cfg.loops.iter().map(|data| data.parent));
    out.blocks.extend(cfg.nodes.iter().map(|node| BlockData {
        insts: Run::EMPTY,
        edges: Run::EMPTY,
        frequency: node.frequency,
        in_loop: node.in_loop,
        exit_loc: SourceLoc::NONE,
    }));
    out.slots.extend(source.slots.iter().map(|slot| SlotData {
        size: slot.size,
        align: slot.align,
        kind: SlotKind::Local(slot.class),
    }));
    context.census.take(source, cfg);
    context.constants.clear();
    context.list_cursor = 0;
    context.exits.reset(source.blocks.len());
    context.shared_divisions.clear();
    context.asm_goto = None;

    let mut selector = Selector {
        source,
        cfg,
        out,
        context,
        target: source.attributes.target,
        optimizes: source.attributes.optimizes(),
        block: ir::Block::ENTRY,
        earlier: &[],
        chunk_start: 0,
        loc: SourceLoc::NONE,
        error: None,
    };
    selector.function();
    if selector.has(Features::RESERVE_R9) {
        pinned::read_pinned_directly(selector.out);
    }
    selector.error.map_or(Ok(()), Err)
}

struct Selector<'a> {
    source: &'a ir::Function,
    cfg: &'a ir::Cfg,
    out: &'a mut machine::Function,
    context: &'a mut Context,
    target: Target,
    optimizes: bool,
    /// The ir block that is being selected. The machine block with its number holds its start.
    block: ir::Block,
    /// The instructions of that block that come before the current one.
    earlier: &'a [Value],
    /// Where in `code` the open chunk starts.
    chunk_start: usize,
    loc: SourceLoc,
    error: Option<Error>,
}

impl<'a> Selector<'a> {
    fn function(&mut self) {
        self.classify_params();
        self.choose_indirect_jump();
        if self.optimizes {
            self.find_extended_phis();
        }
        for &block in self.cfg.order.iter().rev() {
            self.block = block;
            self.terminator();
            self.instructions();
            if block == ir::Block::ENTRY {
                self.loc = SourceLoc::NONE;
                self.chunk(Self::receive_params);
            }
            self.close_block(self.head());
            while let Some(side) = self.context.side_blocks.pop() {
                self.out.order.push(side);
            }
            self.out.order.push(self.head());
        }
        self.out.order.reverse();
        self.drop_bypassed_blocks();
    }

    /// Selects all of `earlier`.
    fn instructions(&mut self) {
        while let Some((&value, earlier)) = self.earlier.split_last() {
            self.earlier = earlier;
            self.loc = self.source.loc(value);
            let (inst, start) = (&self.source[value], self.context.code.len());
            if !self.common_access(value, inst) && self.is_needed(value, inst) {
                self.chunk_start = start;
                self.instruction(value, inst);
            }
            self.end_chunk(start);
        }
    }

    #[inline(always)]
    fn is_needed(&self, value: Value, inst: &ir::Inst) -> bool {
        self.is_wanted(value)
            || !matches!(
                inst,
                ir::Inst::Binary { .. } | ir::Inst::Compare { .. } | ir::Inst::Cast { .. }
            ) && (!inst.is_removable()
                || self.overflow_is_wanted(value)
                || self.list_is_wanted(value))
    }

    #[inline(never)]
    fn instruction(&mut self, value: Value, inst: &'a ir::Inst) {
        match (self.source.ty(value), *inst) {
            (
                Type::I32,
                ir::Inst::Binary { op: op @ (BinaryOp::Add | BinaryOp::Sub), a, b, .. },
            ) if !self.optimizes => {
                self.plain_sum(value, op, a, b);
            }
            (Type::I1, _) if !self.gives_boolean(value) => {
                self.masking_boolean(value, |this| this.dispatch(value, inst))
            }
            _ => self.dispatch(value, inst),
        }
    }

    fn dispatch(&mut self, value: Value, inst: &'a ir::Inst) {
        use ir::Inst::*;
        let ty = self.source.ty(value);
        let is_vector = |value| self.source.ty(value).is_vector();
        match *inst {
            Call { call, args } => self.call(value, call, args),
            Phi(_) | Lifetime { .. } | LandingPad(_) => {}
            Asm { asm, args } if cfg!(feature = "llvm") => self.asm(value, asm, args),
            Unary { op: UnaryOp::Freeze, a, .. } => self.copy_value(value, a),
            _ if ty.is_vector() => self.vector(value),
            Store { value: a, .. } | Cast { a, .. } | ExtractLane { vector: a, .. }
                if is_vector(a) =>
            {
                self.vector(value);
            }
            Load { access, address, offset } => self.load(value, access, address, offset),
            Store { value: stored, .. }
                if self.optimizes
                    && self.source.ty(stored).bits() < 32
                    && (self.is_merged(value) || self.merge_stores(value)) => {}
            Store { access, address, offset, value } => self.store(value, access, address, offset),
            CopyMemory { .. } | FillMemory { .. } => self.bulk(value),
            Atomic { op, access, address, value: operand } => {
                self.atomic_update(value, op, access, address, operand);
            }
            CompareExchange { access, address, expected, new } => {
                self.compare_exchange(value, access, address, expected, new);
            }
            Fence(_) => self.barrier(),
            Alloca { align, size } => self.alloca(value, align, size),
            ThreadLocal(symbol) => self.thread_local(value, symbol),
            Intrinsic { op, args } => self.intrinsic(value, op, args),
            Overflow { .. } => self.overflow(value),
            _ if self.is_pair(ty) => self.pair(value),
            _ => match self.node(Word::low(value)) {
                Node::Opaque => self.operation(value),
                node => self.define(Word::low(value), node),
            },
        }
    }

    /// A pure scalar operation that is more than a [`Node`] can say.
    fn operation(&mut self, value: Value) {
        use ir::Inst::*;
        let ty = self.source.ty(value);
        match self.source[value] {
            Compare { .. } | FloatCompare { .. } => self.boolean(value),
            Select { cond, yes, no, .. } => self.choice(value, cond, yes, no),
            Cast { op: CastOp::Bits, a, .. } => self.reinterpret(value, a),
            Cast { op, a, .. } => self.convert(value, op, a),
            Unary { op, a, .. } if ty.is_float() => self.float_unary(value, op, a),
            Unary { op, flags, a } => self.integer_unary(value, op, flags, a),
            Binary { op, a, b, .. } if ty.is_float() => self.float_binary(value, op, a, b),
            Binary { op, flags, a, b } if op.is_division() => self.divide(value, op, flags, a, b),
            Binary { op, a, b, .. } => match op {
                BinaryOp::Add | BinaryOp::Sub => self.wide_sum(value, op, a, b),
                BinaryOp::Mul => self.wide_product(value, a, b),
                BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => self.shift(value, op, a, b),
                BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax => {
                    self.extremum(value, op, a, b);
                }
                _ => self.saturating(value, op, a, b),
            },
            Ternary { op: op @ (TernaryOp::Fma | TernaryOp::MulAdd), a, b, c, .. } => {
                self.multiply_add(value, op, a, b, c);
            }
            Ternary { op, a, b, c, .. } => self.funnel_shift(value, op, a, b, c),
            _ => self.not_legal(value),
        }
    }

    /// Whether the code for an `i1` leaves 0 or 1 by itself.
    fn gives_boolean(&self, value: Value) -> bool {
        use ir::Inst::*;
        matches!(self.source[value], Compare { .. } | Phi(_) | FloatCompare { .. })
            || matches!(self.source[value], Select { .. } | Overflow { .. })
            || matches!(self.source[value], Call { .. } | Asm { .. })
            || self.plain_node(Word::low(value)) != Node::Opaque
    }

    /// Has `define` write the `i1` to a temporary, and clears the other bits.
    #[cold]
    fn masking_boolean(&mut self, value: Value, define: impl FnOnce(&mut Self)) {
        let (result, raw) = (self.def(value), self.temp());
        self.redirect(Word::low(value), raw);
        define(self);
        self.put_imm(result, Op::And, raw, 1);
    }

    /// Puts the code that `emit` makes before all that the open block has so far.
    #[inline]
    fn chunk<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.context.code.len();
        self.chunk_start = start;
        let result = emit(self);
        self.end_chunk(start);
        result
    }

    #[inline]
    fn end_chunk(&mut self, start: usize) {
        if self.context.code.len() > start + 1 {
            self.context.code[start..].reverse();
        }
    }

    fn close_block(&mut self, block: Block) {
        self.out.blocks[block].insts = self.out.insts.add(self.context.code.iter().rev().copied());
        self.context.code.clear();
    }

    /// The machine block that the current ir block starts in.
    fn head(&self) -> Block {
        Block(self.block.0)
    }

    #[inline]
    fn has(&self, features: Features) -> bool {
        self.target.has(features)
    }

    fn goal(&self) -> Goal {
        self.source.attributes.goal
    }

    fn is_in_loop(&self) -> bool {
        self.cfg.nodes[self.block].in_loop != ir::Loop::ROOT
    }

    /// Makes the whole selection fail. The walk goes on, so that the common case checks nothing.
    #[cold]
    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    #[cold]
    fn not_legal(&mut self, value: Value) {
        let (inst, ty) = (self.source[value], self.source.ty(value));
        self.fail(Error::internal(format!("no instruction computes {inst:?} as {ty:?}")));
    }
}

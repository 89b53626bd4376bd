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
//! `core::known_bits` can prove of them, and a user extends only where that falls short.
//!
//! The patterns come in *families*, each a type over the [`Core`]. A family can use the core and the
//! families before it in this list, and nothing else of theirs than what they make `pub`.
//!
//! | Family | Selects |
//! |---|---|
//! | [`integer`] | arithmetic and logic, with the operand forms that ARM gives free |
//! | [`address`] | addressing modes |
//! | [`conditions`] | comparisons, and choices between values |
//! | [`float`], [`vector`] | VFP and NEON |
//! | [`memory`], [`atomic`] | loads, stores, copies and fills |
//! | [`divide`], [`switch`], [`intrinsics`], [`asm`] | what their names say |
//! | [`calls`] | both sides of the calling convention |
//!
//! [`Selector`] walks the function, and hands each instruction to its family. For Thumb-1,
//! [`narrow`] then rewrites what was selected in the few forms that such a core has.

mod address;
mod asm;
mod atomic;
mod calls;
mod conditions;
mod core;
mod describe;
mod dispatch;
mod divide;
mod fast_path;
mod float;
mod integer;
mod intrinsics;
mod memory;
mod narrow;
mod switch;
mod terminators;
mod vector;

use std::ops::{Deref, DerefMut};

use self::core::*;
use crate::error::Result;
use crate::ir::{self, SourceLoc};
use crate::machine::{self, BlockData, SlotData, SlotKind};
use crate::select::calls::Calls;
use crate::select::divide::Divisions;
use crate::select::switch::Switches;
use crate::table::Run;

/// The buffers that selection reuses from one function to the next.
#[derive(Default)]
pub struct Context {
    core: core::Buffers,
    families: Families,
}

/// What belongs to one family alone.
#[derive(Default)]
struct Families {
    calls: calls::State,
    switches: switch::Buffers,
    divisions: divide::Shared,
    narrow: narrow::Buffers,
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
    context.families.divisions.clear();
    let core = Core::new(&mut context.core, source, cfg, out);
    let mut selector = Selector { core, families: &mut context.families, asm_goto: None };
    selector.function();
    if selector.target.is_thumb1() {
        narrow::narrow(&mut selector.core, &mut selector.families.narrow);
    } else {
        selector.read_pinned_directly();
    }
    if let Some(debug) = source.debug.as_ref().filter(|_| cfg!(feature = "dwarf")) {
        describe::describe(&mut selector.core, selector.families.calls.parameters(), debug);
    }

    selector.core.outcome()
}

struct Selector<'a> {
    core: Core<'a>,
    families: &'a mut Families,
    /// The `asm goto` that ends the current block.
    asm_goto: Option<asm::Goto>,
}

impl<'a> Deref for Selector<'a> {
    type Target = Core<'a>;
    #[inline(always)]
    fn deref(&self) -> &Core<'a> {
        &self.core
    }
}

impl DerefMut for Selector<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.core
    }
}

impl<'a> Selector<'a> {
    fn function(&mut self) {
        self.calls().classify_params();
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
                self.chunk(|this| this.calls().receive_params());
            }
            self.core.close_block(self.head());
            while let Some(side) = self.buffers.side_blocks.pop() {
                self.out.order.push(side);
            }
            self.core.out.order.push(self.head());
        }
        self.out.order.reverse();
        self.drop_bypassed_blocks();
    }

    /// Selects all of `earlier`.
    fn instructions(&mut self) {
        while let Some((&value, earlier)) = self.earlier.split_last() {
            self.earlier = earlier;
            self.loc = self.source.loc(value);
            let (inst, start) = (&self.source[value], self.buffers.code.len());
            let is_done =
                self.source.attributes.takes_fast_paths() && self.common_access(value, inst);
            if !is_done && self.is_needed(value, inst) {
                self.chunk_start = start;
                self.instruction(value, inst);
            }
            self.end_chunk(start);
        }
    }

    #[inline(always)]
    fn calls(&mut self) -> Calls<'_, 'a> {
        Calls { core: &mut self.core, state: &mut self.families.calls }
    }

    #[inline(always)]
    fn switches(&mut self) -> Switches<'_, 'a> {
        Switches { core: &mut self.core, state: &mut self.families.switches }
    }

    #[inline(always)]
    fn divisions(&mut self) -> Divisions<'_, 'a> {
        Divisions { core: &mut self.core, state: &mut self.families.divisions }
    }
}

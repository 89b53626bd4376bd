//! What every family of patterns works with: the function that is read, the code that is made,
//! and the registers of each value.

mod blocks;
mod constants;
mod emit;
mod known_bits;
mod patterns;
mod pinned;
mod scopes;
mod sites;
mod transfers;
mod use_counts;
mod vector_constants;
mod words;

pub use blocks::var;
pub use emit::*;
pub use patterns::{as_steps, one_step};
pub use pinned::copy_of_pinned;
pub use scopes::Scopes;
pub use sites::at_label;
pub use use_counts::{NO_INPUT, Notes};
pub use words::{Field, Node, Word, shift_kind};

use crate::error::{Error, Result};
use crate::ir::{self, Align, Extension, Goal, Slot, SourceLoc, Value};
use crate::machine::{self, Block, Inst, Operand, Reg, SlotData, SlotKind};
use crate::target::{Features, Target};

/// What the core reuses from one function to the next.
#[derive(Default)]
pub struct Buffers {
    pub use_counts: use_counts::UseCounts,
    constants: constants::Shared,
    pub exits: blocks::Exits,
    /// How the caller has extended each part of the parameters.
    pub param_extensions: Vec<Extension>,
    /// The open block so far, from its last instruction to its first, and then the open chunk.
    pub code: Vec<Inst>,
    /// The blocks that were made for the current ir block, in the order that they follow it.
    pub side_blocks: Vec<Block>,
    /// The operands of the site that is being built.
    pub operands: Vec<Operand>,
    /// Where among `d16`-`d31` the next list of registers goes.
    list_cursor: u32,
}

pub struct Core<'a> {
    pub source: &'a ir::Function,
    pub cfg: &'a ir::Cfg,
    pub out: &'a mut machine::Function,
    pub buffers: &'a mut Buffers,
    pub target: Target,
    pub optimizes: bool,
    /// The ir block that is being selected. The machine block with its number holds its start.
    pub block: ir::Block,
    /// The instructions of that block that come before the current one.
    pub earlier: &'a [Value],
    /// Where in `code` the open chunk starts.
    pub chunk_start: usize,
    pub loc: SourceLoc,
    /// The variable that stands for the pinned register, once that is read.
    pinned: Option<Reg>,
    error: Option<Error>,
}

/// Declares a family of patterns: a handle on the [`Core`] with methods of its own, and perhaps
/// with state that no other family sees. One with no state is reached by a method of the core.
macro_rules! family {
    ($(#[$doc:meta])* $name:ident, $accessor:ident) => {
        family!($(#[$doc])* $name {});

        impl<'a> $crate::select::core::Core<'a> {
            #[inline(always)]
            pub fn $accessor(&mut self) -> $name<'_, 'a> {
                $name { core: self }
            }
        }
    };
    ($(#[$doc:meta])* $name:ident { $($field:ident: $state:ty)? }) => {
        $(#[$doc])*
        pub struct $name<'s, 'a> {
            pub core: &'s mut $crate::select::core::Core<'a>,
            $(pub $field: &'s mut $state,)?
        }

        impl<'a> std::ops::Deref for $name<'_, 'a> {
            type Target = $crate::select::core::Core<'a>;
            #[inline(always)]
            fn deref(&self) -> &Self::Target {
                self.core
            }
        }

        impl std::ops::DerefMut for $name<'_, '_> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut Self::Target {
                self.core
            }
        }
    };
}
pub(super) use family;

impl<'a> Core<'a> {
    pub fn new(
        buffers: &'a mut Buffers,
        source: &'a ir::Function,
        cfg: &'a ir::Cfg,
        out: &'a mut machine::Function,
    ) -> Self {
        buffers.use_counts.take(source, cfg);
        buffers.constants.clear();
        buffers.list_cursor = 0;
        buffers.exits.reset(source.blocks.len());
        Self {
            source,
            cfg,
            out,
            buffers,
            target: source.attributes.target,
            optimizes: source.attributes.optimizes(),
            block: ir::Block::ENTRY,
            earlier: &[],
            chunk_start: 0,
            loc: SourceLoc::NONE,
            pinned: None,
            error: None,
        }
    }

    /// The first failure, if there was one.
    pub fn outcome(self) -> Result<()> {
        self.error.map_or(Ok(()), Err)
    }

    #[inline]
    pub fn end_chunk(&mut self, start: usize) {
        if self.buffers.code.len() > start + 1 {
            self.buffers.code[start..].reverse();
        }
    }

    pub fn close_block(&mut self, block: Block) {
        self.out.blocks[block].insts = self.out.insts.add(self.buffers.code.iter().rev().copied());
        self.buffers.code.clear();
    }

    /// The machine block that the current ir block starts in.
    pub fn head(&self) -> Block {
        Block(self.block.0)
    }

    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.target.has(features)
    }

    pub fn goal(&self) -> Goal {
        self.source.attributes.goal
    }

    pub fn is_in_loop(&self) -> bool {
        self.cfg.nodes[self.block].in_loop != ir::Loop::ROOT
    }

    /// Makes the whole selection fail. The walk goes on, so that the common case checks nothing.
    #[cold]
    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    #[cold]
    pub fn not_legal(&mut self, value: Value) {
        let (inst, ty) = (self.source[value], self.source.ty(value));
        self.fail(Error::internal(format!("no instruction computes {inst:?} as {ty:?}")));
    }

    /// Swaps between least significant first and lowest address first.
    #[inline]
    pub fn in_memory_order<T>(&self, [low, high]: [T; 2]) -> [T; 2] {
        if self.target.is_big_endian() { [high, low] } else { [low, high] }
    }

    /// The most bytes that one `ldr` or `str` may move at this alignment.
    #[inline]
    pub fn widest_access(&self, align: Align) -> u32 {
        let is_lenient = self.has(Features::V6) && !self.has(Features::STRICT_ALIGN);
        if is_lenient { 4 } else { align.bytes().min(4) }
    }

    pub fn add_slot(&mut self, size: u32, align: Align, kind: SlotKind) -> Slot {
        self.out.slots.add(SlotData { size, align, kind })
    }

    fn param_extension(&self, n: u32) -> Extension {
        self.buffers.param_extensions[n as usize]
    }
}

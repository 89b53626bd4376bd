//! Stretches of code that a closure makes. The closure gets the family that asked, with all its patterns.

use std::ops::DerefMut;

use super::Core;
use super::emit::{byte, mov};
use crate::machine::{Block, Cond, Op, Reg, RegSet, SiteKind};

pub trait Scopes<'a>: DerefMut<Target = Core<'a>> {
    /// Puts the code that `emit` makes before all that the open block has so far.
    #[inline]
    fn chunk<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.buffers.code.len();
        self.chunk_start = start;
        let result = emit(self);
        self.end_chunk(start);
        result
    }

    /// Gives `block` the code that `emit` makes. The head's goes to the open chunk.
    fn fill_block(&mut self, block: Block, emit: impl FnOnce(&mut Self)) {
        let start = self.buffers.code.len();
        emit(self);
        let core: &mut Core = self;
        if block != core.head() {
            core.out.blocks[block].insts = core.out.insts.add(core.buffers.code.drain(start..));
        }
    }

    /// Emits all that `body` does as one instruction.
    fn sealed(&mut self, body: impl FnOnce(&mut Self)) {
        self.sealed_clobbering(RegSet::EMPTY, body);
    }

    fn sealed_clobbering(&mut self, clobbers: RegSet, body: impl FnOnce(&mut Self)) {
        let start = self.buffers.code.len();
        body(self);
        let core: &mut Core = self;
        let body = core.out.sealed.add(core.buffers.code.drain(start..));
        let labels =
            core.out.sealed[body].iter().filter(|inst| inst.op == Op::Label).count() as u32;
        core.emit_site(Op::Sealed, SiteKind::Sealed { body, labels }, clobbers);
    }

    /// Sets `result` to whether the condition that `test` makes holds.
    fn put_outcome(&mut self, result: Reg, test: impl FnOnce(&mut Self) -> Cond) {
        // The 16-bit `mov` sets the flags, so in T32 it goes first.
        let clears_first = self.target.is_thumb();
        if clears_first {
            self.put(result, mov(byte(0)));
        }
        let holds = test(self);
        if !clears_first {
            self.put(result, mov(byte(0)));
        }
        self.put(result, mov(byte(1)).when(holds));
    }
}

impl<'a, T: DerefMut<Target = Core<'a>>> Scopes<'a> for T {}

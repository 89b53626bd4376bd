//! A block as the peepholes see and edit it.

use super::liveness::{UseDef, live_out};
use crate::machine::{Block, Detail, Function, Inst, Op, PReg, RegSet};
use crate::table::Run;

/// How far an instruction looks for its partner.
pub const REACH: usize = 8;
/// Stands in for a removed instruction until its block is compacted.
const REMOVED: Op = Op::Undefined;

/// One block, with what each of its instructions reads and writes.
pub struct Window<'a> {
    pub function: &'a mut Function,
    pub block: Block,
    pub first: usize,
    pub use_defs: &'a mut [UseDef],
    /// The core registers that are not reserved.
    pub allocatable: RegSet,
    has_gaps: bool,
}

impl<'a> Window<'a> {
    pub fn new(
        function: &'a mut Function,
        block: Block,
        use_defs: &'a mut [UseDef],
        allocatable: RegSet,
    ) -> Self {
        let first = function.blocks[block].insts.range().start;
        Self { function, block, first, use_defs, allocatable, has_gaps: false }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.use_defs.len()
    }

    #[inline]
    pub fn get(&self, at: usize) -> &Inst {
        &self.function.insts[self.first + at]
    }

    pub fn set(&mut self, at: usize, inst: Inst) {
        self.function.insts[self.first + at] = inst;
        self.use_defs[at] = UseDef::of(&inst, self.function);
    }

    pub fn remove(&mut self, at: usize) {
        self.function.insts[self.first + at] = Inst::new(REMOVED, [], Detail::None);
        (self.use_defs[at], self.has_gaps) = (UseDef::default(), true);
    }

    /// Whether nothing after the instruction at `at` reads what is in `reg`.
    pub fn is_dead_after(&self, at: usize, reg: PReg) -> bool {
        match self.use_defs[at + 1..]
            .iter()
            .take(4 * REACH)
            .find(|use_def| use_def.all().overlaps(reg))
        {
            Some(next) => !next.reads.overlaps(reg),
            None => {
                self.len() - at <= 4 * REACH
                    && self.allocatable.overlaps(reg)
                    && !live_out(self.function, self.block).overlaps(reg)
            }
        }
    }

    /// Moves the instruction at `from` up to `to`.
    pub fn lift(&mut self, from: usize, to: usize) {
        self.function.insts[Run::new(self.first + to..self.first + from + 1)].rotate_right(1);
        self.use_defs[to..=from].rotate_right(1);
    }

    pub fn compact(&mut self) {
        if !self.has_gaps {
            return;
        }
        let mut end = 0;
        for at in 0..self.len() {
            if self.get(at).op != REMOVED {
                self.function.insts[self.first + end] = *self.get(at);
                self.use_defs[end] = self.use_defs[at];
                end += 1;
            }
        }
        self.use_defs = &mut std::mem::take(&mut self.use_defs)[..end];
        self.function.blocks[self.block].insts = Run::new(self.first..self.first + end);
    }
}

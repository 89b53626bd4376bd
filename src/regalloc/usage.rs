//! How the instructions use each variable. Liveness notes this on its way, for the plan of `-O2`.

use super::positions::Position;
use crate::ir::Loop;
use crate::machine::{RegSet, Var};
use crate::table::Table;

/// What a register saves at a use that is a copy anyway, where a reload could take the copy's place.
const COPIED_USE: f32 = 0.75;

/// A use or a definition.
#[derive(Clone, Copy)]
pub struct Access {
    pub var: Var,
    pub in_loop: Loop,
    pub at: Position,
    pub frequency: f32,
    /// A copy is made here anyway, whose place a rematerialisation or a reload could take.
    pub is_copied: bool,
}

/// What a register saves at one access, for a variable that has a definition.
#[inline(always)]
pub fn benefit(frequency: f32, is_copied: bool) -> f32 {
    frequency * [1.0, COPIED_USE][usize::from(is_copied)]
}

/// A copy or a phi's move, between whole variables that have definitions.
#[derive(Clone, Copy)]
pub struct Affinity {
    pub to: Var,
    pub from: Var,
    pub frequency: f32,
    pub place: CopyPlace,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CopyPlace {
    Block,
    OnlyEdge,
    /// An edge of a block that has others, where a move may cost a branch as well.
    BranchEdge,
}

#[derive(Default)]
pub struct Usage {
    /// The estimated loads and stores that a register saves. An affinity counts only once it is
    /// [kept](Self::keep_copy).
    pub benefits: Table<Var, f32>,
    pub remat_uses: Vec<Access>,
    pub affinities: Vec<Affinity>,
    /// The registers that instructions overwrite by name, and where.
    pub clobbers: Vec<(Position, RegSet)>,
}

impl Usage {
    pub fn reset(&mut self, vars: usize) {
        self.benefits.reset(vars, 0.0);
        self.remat_uses.clear();
        self.affinities.clear();
        self.clobbers.clear();
    }

    /// Counts a copy that coalescing has left.
    pub fn keep_copy(&mut self, Affinity { to, from, frequency, place }: Affinity) {
        self.benefits[from] += benefit(frequency, true);
        self.benefits[to] += benefit(frequency, place == CopyPlace::Block);
    }
}

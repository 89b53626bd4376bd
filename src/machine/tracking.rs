//! What the back end notes of a function so that a debugger can find its variables.
//!
//! Each word that some variable depends on is a [`Datum`]. An instruction that makes one, or spills or
//! reloads a register, is *tagged*: its source position becomes the number of a [`Tag`]. The passes
//! carry that along as they do any position, and the final code is then searched for where each datum is.

use super::{Block, Op, PReg, Var};
use crate::ir::{BinaryOp, Binding, Slot, SourceLoc};
use crate::table::{Pool, Run, Table, id};

id!(Datum, "datum");

/// A [`SourceLoc`] from here on, up to those with bindings, is a tag.
const FIRST_TAG: u32 = 1 << 29;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Reg(PReg),
    Slot(Slot),
}

/// One step in computing a word, on a stack.
#[derive(Clone, Copy, Debug)]
pub enum Computation {
    Datum(Datum),
    Constant(u32),
    SlotAddress(Slot, i32),
    /// What lies at that address.
    InSlot(Slot, i32),
    Apply(BinaryOp),
}

/// How to find the operand of a binding.
#[derive(Clone, Copy, Default)]
pub struct Description {
    /// Low word first. The first is empty if there is no way, and the second if the first is all.
    pub words: [Run<Computation>; 2],
    pub width: u8,
}

/// Which of an instruction's results is meant.
#[derive(Clone, Copy)]
pub enum Output {
    Place(u8),
    Fixed(PReg),
}

#[derive(Clone, Copy)]
pub enum Effect {
    /// It holds only for an instruction that still has this operation, and has not been predicated.
    Defines {
        op: Op,
        is_conditional: bool,
        results: Run<(Output, Datum)>,
    },
    Spills(Slot),
    Reloads(Slot),
}

#[derive(Clone, Copy)]
pub struct Tag {
    pub loc: SourceLoc,
    pub effect: Effect,
}

/// Where a datum is as a block starts.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub block: Block,
    pub holder: Holder,
    pub datum: Datum,
    /// It comes from outside the function, and so is there even if nothing reads it.
    pub is_received: bool,
}

#[derive(Default)]
pub struct Tracking {
    pub descriptions: Table<Binding, Description>,
    pub computations: Pool<Computation>,
    pub data_count: u32,
    /// What each variable holds, or `NONE`.
    pub data: Table<Var, Datum>,
    pub tags: Vec<Tag>,
    pub results: Pool<(Output, Datum)>,
    pub arrivals: Vec<Arrival>,
    /// For an access of several words: its position, and that of a word with its register.
    pub merged_accesses: Vec<(SourceLoc, SourceLoc, PReg)>,
    /// The position of an instruction that stands for others too, and one of theirs.
    pub merged_tails: Vec<(SourceLoc, SourceLoc)>,
}

impl Tracking {
    pub fn new_datum(&mut self) -> Datum {
        self.data_count += 1;
        Datum(self.data_count - 1)
    }

    pub fn add_tag(&mut self, loc: SourceLoc, effect: Effect) -> SourceLoc {
        self.tags.push(Tag { loc, effect });
        SourceLoc(FIRST_TAG + self.tags.len() as u32 - 1)
    }

    #[inline]
    pub fn tag_number(&self, loc: SourceLoc) -> Option<usize> {
        Some(loc.0.wrapping_sub(FIRST_TAG) as usize).filter(|&number| number < self.tags.len())
    }

    #[inline]
    pub fn effect(&self, loc: SourceLoc) -> Option<Effect> {
        self.tag_number(loc).map(|number| self.tags[number].effect)
    }

    #[inline]
    pub fn untagged(&self, loc: SourceLoc) -> SourceLoc {
        self.tag_number(loc).map_or(loc, |number| self.tags[number].loc)
    }
}

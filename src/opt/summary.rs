//! What callers need to know of a function: what a call of it can do, and what inlining it costs.

use crate::ir::{Effects, ParamSet};

#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub effects: Effects,
    /// How many parts its parameters have.
    pub params: usize,
    pub uncaptured: ParamSet,
    pub no_unwind: bool,
    pub no_return: bool,
    /// Its size, in the units of [`super::cost`].
    pub cost: u32,
    pub obstacle: Obstacle,
}

/// What stands against inlining a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    #[default]
    None,
    /// It is inlined only on demand: its callers' frames would grow too much, or without bound.
    Frame,
    /// It depends on being a function of its own.
    Identity,
}

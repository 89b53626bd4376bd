//! From allocated blocks to one stream of real instructions.
//!
//! Two passes always run: [`build_frame`] places the slots and replaces most pseudo-instructions,
//! and [`linearize`] writes out the blocks with their branches and epilogues. The others are optional,
//! and work on physical registers. From here on the flags may be live across an edge, and a
//! conditional `Return` may sit in the middle of a block.

mod combine;
mod emitter;
mod flow;
mod frame;
mod layout;
mod linearize;
mod liveness;
mod lower;
mod pairs;
mod predicate;
mod prologue;
mod redundancy;
mod schedule;
mod shrink_wrap;
mod tails;
mod traps;

pub use combine::combine;
pub use flow::simplify_flow;
pub use layout::lay_out;
pub use linearize::linearize;
pub use lower::build_frame;
pub use predicate::predicate;
pub use redundancy::remove_redundancy;
pub use tails::merge_tails;

use crate::machine::Inst;
use crate::table::Pool;

#[derive(Default)]
pub struct Context {
    flow: flow::Flow,
    frame: frame::Frame,
    wrap: shrink_wrap::Wrap,
    liveness: liveness::Liveness,
    redundancy: redundancy::Scratch,
    tails: tails::Scratch,
    layout: layout::Scratch,
    traps: traps::Scratch,
    /// For a pass that rewrites instructions.
    spare: Pool<Inst>,
}

//! From allocated blocks to one stream of real instructions.
//!
//! Two passes always run: [`build_frame`] places the slots and replaces most pseudo-instructions,
//! and [`linearize`] writes out the blocks with their branches and epilogues. The others are optional,
//! and work on physical registers. From here on the flags may be live across an edge, and a
//! conditional `Return` may sit in the middle of a block.

mod emitter;
mod flow;
mod frame;
mod if_conversion;
mod layout;
mod linearize;
mod liveness;
mod lower;
mod pairs;
mod peephole;
mod prologue;
mod redundancy;
mod rename;
mod schedule;
mod security;
mod shorten;
mod shrink_wrap;
mod tail_merge;
mod thumb1_frame;
mod thumb1_stream;
mod trap_chains;
mod traps;
mod window;

pub use flow::simplify_flow;
pub use if_conversion::predicate;
pub use layout::lay_out;
pub use linearize::linearize;
#[cfg(feature = "dwarf")]
pub use liveness::UseDef;
pub use lower::build_frame;
pub use peephole::combine;
pub use redundancy::remove_redundancy;
pub use tail_merge::merge_tails;

use crate::machine::Inst;
use crate::table::Pool;

#[derive(Default)]
pub struct Context {
    flow: flow::Flow,
    frame: frame::Frame,
    wrap: shrink_wrap::ShrinkWrap,
    liveness: liveness::Liveness,
    redundancy: redundancy::Scratch,
    tails: tail_merge::Scratch,
    layout: layout::Scratch,
    scheduler: schedule::Scheduler,
    live_after: Vec<crate::machine::RegSet>,
    thumb1: thumb1_stream::Scratch,
    traps: traps::Scratch,
    /// For a pass that rewrites instructions.
    spare: Pool<Inst>,
}

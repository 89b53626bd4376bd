//! The passes that improve a function in ir, a file each.
//!
//! LLVM's output has usually been through an optimiser already, and gets only the passes in `shape`,
//! which fit it to the machine. The others are for `--optimize` and for built functions.
//!
//! A pass takes the shared [`Context`], the function and its graph, and leaves the graph up to date.
//! It returns whether it has given the clean-up passes, such as `gvn`, something new to work on.

// Only LLVM IR comes as a module, and so only that goes through all of the passes.
#![cfg_attr(not(feature = "llvm"), allow(dead_code))]

mod analysis;
pub mod call_graph;
pub mod calls;
pub mod copies;
mod cost;
pub mod dce;
pub mod debug_values;
pub mod dse;
mod duplicate;
mod evaluate;
pub mod gvn;
pub mod if_conversion;
pub mod infer;
pub mod inline;
pub mod jump_threading;
mod library;
pub mod load_pre;
pub mod lookup_tables;
pub mod loops;
pub mod lower;
pub mod program;
pub mod references;
pub mod shape;
pub mod simplify_cfg;
pub mod sroa;
mod ssa;
mod summary;
pub mod tail_calls;

pub use ssa::{Unwritten, Variable, Variables};

use std::sync::Arc;

/// What passes share, and the buffers of each.
#[derive(Default)]
pub struct Context {
    pub program: Arc<program::Program>,
    aliases: analysis::alias::Aliases,
    uses: analysis::uses::Uses,
    duplicator: duplicate::Duplicator,

    addresses: shape::addresses::Scratch,
    branches: shape::branches::Scratch,
    dce: dce::Scratch,
    dse: dse::Scratch,
    gvn: gvn::Scratch,
    if_conversion: if_conversion::Scratch,
    induction: shape::induction::Scratch,
    inline: inline::Scratch,
    jump_threading: jump_threading::Scratch,
    load_pre: load_pre::Scratch,
    pub lookup_tables: lookup_tables::Scratch,
    loops: loops::Scratch,
    simplify_cfg: simplify_cfg::Scratch,
    sink: shape::sink::Scratch,
    sroa: sroa::Scratch,
    stack_coloring: shape::stack_coloring::Scratch,
    tail_calls: tail_calls::Scratch,
}

//! The intermediate representation: typed SSA in flat vectors.
//!
//! A [`Value`] names an instruction and its result. Constants, addresses and parameters *float*:
//! they belong to no block and may be used anywhere. Every other instruction is *scheduled* in
//! one block, phis first and a terminator last.
//!
//! An instruction with several results is followed by one floating [`Inst::Extra`] for each result
//! after the first, so that result `n` of `v` is `v.nth(n)`.
//!
//! Pointers are `i32`, aggregates are flattened into their parts, and the upper bits of a
//! register that holds a narrow integer are unspecified.

mod acle;
mod alias;
mod annotations;
mod asm;
mod call;
mod cfg;
mod copy;
mod debug;
mod edit;
mod function;
mod inst;
mod instrument;
mod libcall;
mod module;
mod neon;
mod ops;
mod print;
mod query;
mod traps;
mod types;
mod verify;

pub use acle::*;
pub use alias::*;
pub use annotations::*;
pub use asm::*;
pub use call::*;
pub use cfg::*;
pub use copy::Copier;
pub use debug::*;
pub use edit::Point;
pub use function::*;
pub use inst::*;
pub use instrument::*;
pub use libcall::*;
pub use module::*;
pub use neon::*;
pub use ops::*;
pub use traps::{StackLimit, Trapping};
pub use types::*;
pub use verify::*;

//! The passes that improve a function in ir, a file each.
//!
//! LLVM's output has been through an optimiser already, so most of them are for built functions.

mod dead_code;
mod evaluate;
mod fold;
mod invariants;
mod promote;
mod simplify;
mod subexpressions;
mod variables;

pub use dead_code::remove_dead_code;
pub use fold::fold;
pub use invariants::hoist_invariants;
pub use promote::promote_slots;
pub use subexpressions::share_subexpressions;
pub use variables::{Variable, Variables};

/// The buffers of every pass.
#[derive(Default)]
pub struct Context {
    pub dead_code: dead_code::Context,
    pub fold: fold::Context,
    pub invariants: invariants::Context,
    pub promote: promote::Context,
    pub subexpressions: subexpressions::Context,
}

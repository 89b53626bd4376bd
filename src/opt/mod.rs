//! The passes that improve a function in ir, a file each.
//!
//! LLVM's output has been through an optimiser already, so the classic ones are for built functions.
//! The rest shape any optimised function for the machine.

mod addresses;
mod branches;
mod dead_code;
mod evaluate;
mod far_fields;
mod fold;
mod increments;
mod induction;
mod invariants;
mod promote;
mod simplify;
mod sink;
mod stack_coloring;
mod subexpressions;
mod uses;
mod variables;

pub use addresses::tidy_addresses;
pub use branches::shape_branches;
pub use dead_code::remove_dead_code;
pub use far_fields::rebase_far_fields;
pub use fold::fold;
pub use increments::sink_increments;
pub use induction::reduce_induction;
pub use invariants::hoist_invariants;
pub use promote::promote_slots;
pub use sink::sink;
pub use stack_coloring::color_stack;
pub use subexpressions::share_subexpressions;
pub use variables::{Variable, Variables};

/// The buffers of every pass.
#[derive(Default)]
pub struct Context {
    pub addresses: addresses::Context,
    pub branches: branches::Context,
    pub uses: uses::Uses,
    pub induction: induction::Context,
    pub stack_coloring: stack_coloring::Context,
    pub sink: sink::Context,
    pub dead_code: dead_code::Context,
    pub fold: fold::Context,
    pub invariants: invariants::Context,
    pub promote: promote::Context,
    pub subexpressions: subexpressions::Context,
}

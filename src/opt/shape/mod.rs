//! The passes that shape any optimised function for the machine, whoever has optimised it.

pub mod addresses;
pub mod branches;
pub mod far_fields;
pub mod increments;
pub mod induction;
pub mod sink;
pub mod stack_coloring;

pub use addresses::{as_offset, holds_offset};

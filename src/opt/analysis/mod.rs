//! What passes find out about a function without changing it.

pub mod alias;
pub mod available;
pub mod conditions;
pub mod range;
pub mod uses;

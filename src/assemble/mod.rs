//! Assembly source in GNU syntax, to machine instructions.
//!
//! One [`Assembler`] reads all of a module's assembly in order: first what is outside the functions,
//! and then the inline assembly of each function. So a macro, a `.set` or an `.arch` holds from one
//! piece to the next, whichever thread has compiled the code around it.
//!
//! `expand` deals with macros and conditionals, and hands each statement that is left to `state`,
//! which carries it out at once. Instructions and data go into a *stream*: the function's own, or one
//! for each other section. A stream is a [`crate::machine::Function`], which the encoder treats like any
//! other: so pools and branches know the true size of inline assembly, and IT blocks may be left
//! implicit. What names a later label or constant is put off, and `relax` completes it at the end of
//! its function or of the module.
//!
//! `directives` has the table of all directives.

// Only LLVM IR holds assembly, but the writers know its types in every build.
#![cfg_attr(not(feature = "llvm"), allow(dead_code, unused_imports))]

mod assembler;
mod cfi;
mod code;
mod data;
mod directives;
mod expand;
mod facts;
mod inline;
mod instruction;
mod items;
mod lines;
mod macros;
mod output;
mod relax;
mod scan;
mod sections;
mod spellings;
mod state;
mod stream;
mod symbols;
mod target;
mod template;
#[cfg(all(test, has_testbed))]
mod tests;
mod text;
mod unwind;

pub use assembler::Assembler;
pub use inline::{awaits_assembler, drop_empty_sites};
pub use output::*;
pub use state::Settings;
pub use symbols::{Value, spelled};

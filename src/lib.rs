//! A fast code generator for 32-bit ARM.

#![allow(dead_code, unused_imports)]

mod error;

mod table;

mod target;

mod ir;

#[cfg(feature = "llvm")]
mod llvm;

mod legalize;

mod opt;

mod machine;

mod abi;

mod assemble;

mod select;

mod regalloc;

mod finish;

mod encode;

mod output;

mod compile;

#[cfg(feature = "commands")]
#[doc(hidden)]
pub mod commands;

pub use error::{Error, ErrorKind, Result};

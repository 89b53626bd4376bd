//! The pipeline: the table of passes, the workers that run it, and the join.

mod options;

pub use options::*;

use crate::encode::Code;
use crate::error::Result;
use crate::ir;

/// Compiles LLVM bitcode or text. Nothing is written to `out` unless all of it compiles.
/// `out` needs no buffer.
#[cfg(feature = "llvm")]
pub fn compile_llvm(
    _input: &[u8],
    _options: &Options,
    _out: &mut dyn std::io::Write,
) -> Result<Report> {
    todo!()
}

/// Compiles the functions that `module` defines, which `bodies` holds in any order.
pub fn compile_module(
    _module: &ir::Module,
    _bodies: &[ir::Function],
    _options: &Options,
    _out: &mut dyn std::io::Write,
) -> Result<Report> {
    todo!()
}

/// The buffers of every pass, reused from one function to the next.
#[derive(Default)]
pub struct Context {}

impl Context {
    /// Runs every pass that the function's attributes ask for.
    pub fn compile(&mut self, _function: &mut ir::Function) -> Result<&Code> {
        todo!()
    }
}

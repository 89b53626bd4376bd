//! The pipeline: the table of passes, the workers that run it, and the join.
//!
//! Without `--optimize`, a function goes through its passes and is encoded before the next one is
//! read, so a `worker` holds one body at a time, in buffers that stay warm. With it, `optimizer` takes
//! the whole module first. Either way `generator` shares the functions among threads, and hands the
//! results to `output` in module order.

// Only a module that is read from LLVM IR has workers, listings and assembly text.
#![cfg_attr(not(feature = "llvm"), allow(dead_code, unused_imports))]

#[cfg(feature = "llvm")]
mod assembly;
mod context;
mod diagnostics;
mod explain;
#[cfg(feature = "llvm")]
mod generator;
mod inspect;
#[cfg(feature = "llvm")]
mod optimizer;
mod options;
mod passes;
mod pipeline;
mod steps;
#[cfg(feature = "llvm")]
mod worker;

pub use context::Context;
pub use options::*;
pub use passes::{STEPS_PER_FUNCTION, step_at};

use std::io::Write;
use std::time::Instant;

use crate::assemble::{Assembler, awaits_assembler};
use crate::error::Result;
use crate::ir::{self, Module};
#[cfg(feature = "llvm")]
use crate::llvm;

/// Compiles LLVM bitcode or text. Nothing is written to `out` unless all of it compiles.
/// `out` needs no buffer. `report` gets its listings even when a function fails.
#[cfg(feature = "llvm")]
pub fn compile_llvm(
    input: &[u8],
    options: &Options,
    out: &mut dyn Write,
    report: &mut Report,
) -> Result<()> {
    let clock = Instant::now();
    let read_options = llvm::ReadOptions {
        target: options.target.clone(),
        level: options.level,
        optimize: options.optimize,
        relocation: options.relocation,
        frame_pointer: options.frame_pointer,
        loop_align: options.loop_align,
        is_for_debugging: options.is_for_debugging,
        skips_fast_paths: options.inspection.skips_fast_paths,
        traps_unreachable: options.traps_unreachable,
    };
    generator::compile(&read(input, &read_options)?, options, clock, out, report)
}

#[cfg(feature = "llvm")]
fn read<'a>(input: &'a [u8], options: &llvm::ReadOptions) -> Result<llvm::Source<'a>> {
    std::panic::catch_unwind(|| llvm::read(input, options))
        .unwrap_or_else(|panic| Err(pipeline::panicked(steps::Step::Header, panic)))
}

#[cfg(feature = "llvm")]
impl Context {
    /// Compiles LLVM bitcode or text on this thread, into one part.
    pub fn compile_llvm(
        &mut self,
        input: &[u8],
        level: crate::target::OptLevel,
        function: &mut ir::Function,
    ) -> Result<(Module, crate::output::Part)> {
        let source = read(input, &llvm::ReadOptions { level, ..Default::default() })?;
        let (mut part, mut reader) = <(crate::output::Part, llvm::Context)>::default();
        let mut assembler = Assembler::new(source.module(), Default::default())?;
        for (index, body) in source.bodies().iter().enumerate() {
            if source.module().symbols[body.symbol].definition != ir::Definition::Function {
                continue;
            }
            self.step = steps::Step::Read;
            let compiled = self.guarded(|context| {
                source.translate(index, &mut reader, function)?;
                context.run_back_end(function)?;
                if awaits_assembler(&context.machine) {
                    assembler.function(function, &mut context.machine)?;
                }
                part.encode(&mut context.output, function, &context.machine)
            });
            compiled.map_err(|error| error.in_function(source.module().name(body.symbol)))?;
        }
        part.set_assembly(self.guarded(|_| assembler.finish())?);
        Ok((source.module().clone(), part))
    }
}

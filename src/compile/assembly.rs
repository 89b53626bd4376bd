//! The functions with inline assembly, which are finished at the join.
//!
//! What one piece of assembly defines holds in the next, so a worker takes such a function only as
//! far as its stream. One assembler then goes through them in module order, and the result does not
//! depend on who compiled which function, or when.

use super::context::Context;
use super::options::{Options, Warning};
use super::passes::PASSES;
use super::steps::Step;
use crate::assemble::{Assembler, Settings};
use crate::error::{Result, printable};
use crate::ir::{self, Module, SymbolId};
use crate::llvm::debug::{FunctionInfo, ModuleInfo};
use crate::machine;
use crate::output::{Names, Part};

/// A function that has been through all passes, and awaits the assembler.
pub struct Postponed {
    /// Among the module's bodies.
    pub position: usize,
    pub function: ir::Function,
    pub machine: machine::Function,
    pub debug: FunctionInfo,
}

/// What the assembler makes of a module.
pub struct Assembled {
    /// The postponed functions in order, and the assembly that is in no function.
    pub part: Part,
    pub warnings: Vec<Warning>,
}

/// `postponed` is in module order. `observe` is called with a function's position after each step.
pub fn assemble(
    (module, info): (&Module, Option<&ModuleInfo>),
    options: &Options,
    names: Option<&Names>,
    postponed: Vec<Postponed>,
    mut observe: impl FnMut(usize, &Context, &ir::Function),
) -> Result<Assembled> {
    let mut part = Part::default();
    if postponed.is_empty() && module.assembly.is_empty() {
        return Ok(Assembled { part, warnings: Vec::new() });
    }
    let settings = Settings {
        is_text: names.is_some(),
        has_debug_info: info.is_some(),
        function_sections: options.function_sections,
        include_folders: Some(&options.include_folders),
    };
    let last_pass = Step::Pass(PASSES.len() - 1);
    let mut context = Context { step: last_pass, ..Context::default() };
    let mut assembler = context.guarded(|_| Assembler::new(module, settings))?;
    for Postponed { position, function, machine, debug } in postponed {
        let finished = context.guarded(|context| {
            (context.step, context.machine) = (last_pass, machine);
            assembler.function(&function, &mut context.machine)?;
            observe(position, context, &function);
            context.emit(&mut part, names, &function, info.map(|it| (it, &debug)))?;
            observe(position, context, &function);
            Ok(())
        });
        finished.map_err(|error| error.in_function(module.name(function.symbol)))?;
    }
    let warnings =
        assembler.take_warnings().into_iter().map(|(id, text)| warning(module, id, text)).collect();
    context.step = last_pass;
    part.set_assembly(context.guarded(|_| assembler.finish())?);
    Ok(Assembled { part, warnings })
}

fn warning(module: &Module, function: SymbolId, text: String) -> Warning {
    let message = match function {
        SymbolId::NONE => text,
        _ => format!("in function `{}`: {text}", printable(module.name(function))),
    };
    Warning { group: "inline-asm", message }
}

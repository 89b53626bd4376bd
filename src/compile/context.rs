//! Running the table of passes on one function.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::inspect::{Step, Steps};
use super::passes::{PASSES, Stage};
use crate::error::{Error, Result};
use crate::target::OptLevel;
use crate::{finish, ir, legalize, machine, opt, output, regalloc, select};

/// Whether every function is verified. Unoptimised, the checker is hundreds of times slower than the
/// compiler, so a debug build alone does not ask for it. This checkout's `.cargo/config.toml` does.
const ALWAYS_VERIFIES: bool = cfg!(debug_assertions) && option_env!("ARMLET_VERIFY").is_some();

/// Nothing else can ask for the verifier and the checker, so other builds leave them out.
pub(super) const CAN_VERIFY: bool = ALWAYS_VERIFIES || cfg!(feature = "commands");

/// The buffers of every pass, reused from one function to the next.
pub struct Context {
    /// Whether the verifier follows each pass on ir, and the checker follows allocation.
    pub verifies: bool,
    pub(super) disabled: Steps,
    /// From this step on, the function is compiled at this level.
    pub(super) switch: Option<(usize, OptLevel)>,
    /// What is running, or ran last.
    pub(super) step: Step,
    pub(super) opt: opt::Context,
    pub(super) legalize: legalize::Context,
    /// The builder needs it first, so for a built function it comes computed.
    pub cfg: ir::Cfg,
    pub(super) dominance: ir::DominanceCheck,
    pub(super) select: select::Context,
    pub machine: machine::Function,
    pub(super) regalloc: regalloc::Context,
    pub(super) finish: finish::Context,
    pub output: output::Context,
}

impl Default for Context {
    fn default() -> Self {
        Self {
            verifies: ALWAYS_VERIFIES,
            disabled: Steps::default(),
            switch: None,
            step: Step::default(),
            opt: Default::default(),
            legalize: Default::default(),
            cfg: Default::default(),
            dominance: Default::default(),
            select: Default::default(),
            machine: Default::default(),
            regalloc: Default::default(),
            finish: Default::default(),
            output: Default::default(),
        }
    }
}

impl Context {
    /// Runs every pass that the function's attributes ask for, and adds its code to `part`.
    pub fn compile(&mut self, function: &mut ir::Function, part: &mut output::Part) -> Result<()> {
        self.guarded(|context| {
            context.run_passes(function, |_, _| {})?;
            part.encode(&mut context.output, function, &context.machine)
        })
    }

    /// Adds the function that the passes have left to `part`: as text, if there are `names`.
    #[cfg(feature = "llvm")]
    #[cfg_attr(not(feature = "dwarf"), expect(unused_variables))]
    pub(super) fn emit(
        &mut self,
        part: &mut output::Part,
        names: Option<&output::Names>,
        function: &ir::Function,
        debug: Option<(&crate::llvm::debug::ModuleInfo, &crate::llvm::debug::FunctionInfo)>,
    ) -> Result<()> {
        self.step = Step::Encode;
        match names {
            Some(names) => part.print(&mut self.output, names, function, &self.machine)?,
            None => part.encode(&mut self.output, function, &self.machine)?,
        }
        #[cfg(feature = "dwarf")]
        if let Some(debug) = debug {
            part.trace(&mut self.output, debug, &self.machine);
        }
        Ok(())
    }

    /// Takes a function that has just been read up to where it can be encoded. `observe` is called
    /// after each step, reading included.
    pub(super) fn run_passes(
        &mut self,
        function: &mut ir::Function,
        mut observe: impl FnMut(&Self, &mut ir::Function),
    ) -> Result<()> {
        self.step = Step::Read;
        self.after_step(function, &mut observe)?;
        for (at, pass) in PASSES.iter().enumerate() {
            self.switch_level(at, function);
            if pass.applies_to(function) && !self.disabled.has(Step::Pass(at)) {
                self.step = Step::Pass(at);
                (pass.run)(self, function)?;
                self.after_step(function, &mut observe)?;
            }
        }
        self.switch_level(PASSES.len(), function);
        self.step = Step::Encode;
        Ok(())
    }

    #[inline]
    fn switch_level(&mut self, at: usize, function: &mut ir::Function) {
        if let Some((_, level)) = self.switch.filter(|switch| switch.0 == at) {
            (function.attributes.level, self.machine.attributes.level) = (level, level);
        }
    }

    #[inline]
    fn after_step(
        &mut self,
        function: &mut ir::Function,
        observe: &mut impl FnMut(&Self, &mut ir::Function),
    ) -> Result<()> {
        observe(self, function);
        if CAN_VERIFY && self.verifies && self.step.leaves() != Some(Stage::Machine) {
            self.verify(function)?;
            observe(self, function);
        }
        Ok(())
    }

    #[cold]
    fn verify(&mut self, function: &ir::Function) -> Result<()> {
        let culprit = std::mem::replace(&mut self.step, Step::Verify);
        // With a graph of its own, the verifier cannot hide that a pass has left a stale one.
        let mut cfg = ir::Cfg::default();
        cfg.compute(function);
        let verdict = ir::verify(function, &cfg);
        verdict.map_err(|fault| match culprit {
            Step::Read => fault,
            _ => Error::internal(format!("pass `{}` broke the function: {fault}", culprit.name())),
        })
    }

    /// Turns a panic in `work` into an error that names the pass.
    pub(super) fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|panic| {
            let error = panicked(self.step, panic);
            // The buffers may be in any state.
            *self = Self { verifies: self.verifies, disabled: self.disabled, ..Self::default() };
            Err(error)
        })
    }
}

pub(super) fn panicked(step: Step, panic: Box<dyn Any + Send>) -> Error {
    let message = panic.downcast_ref::<String>().map(String::as_str);
    let message = message.or_else(|| panic.downcast_ref::<&str>().copied());
    Error::internal(format!("pass `{}` failed: {}", step.name(), message.unwrap_or("a panic")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn our_own_debug_builds_verify() {
        assert_eq!(super::Context::default().verifies, cfg!(debug_assertions));
    }
}

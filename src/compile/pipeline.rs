//! Running the table of passes on one function.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::context::Context;
use super::passes::{PASSES, Phase, Run, Stage};
use super::steps::Step;
use crate::error::{Error, Result};
use crate::ir::{self, Cleanups};
use crate::output;

impl Context {
    /// Runs every pass that the function's attributes ask for, and adds its code to `part`.
    pub fn compile(&mut self, function: &mut ir::Function, part: &mut output::Part) -> Result<()> {
        self.guarded(|context| {
            context.run_back_end(function)?;
            part.encode(&mut context.output, function, &context.machine)
        })
    }

    /// Takes a function that the optimiser does not see up to where it can be encoded.
    pub(super) fn run_back_end(&mut self, function: &mut ir::Function) -> Result<()> {
        self.run_phase(Phase::Check, function, |_, _| {})?;
        self.run_phase(Phase::Generate, function, |_, _| {}).map(drop)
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
            part.trace(&mut self.output, debug, function, &self.machine);
        }
        Ok(())
    }

    /// `observe` is called after each step, reading included. Returns whether any pass has left
    /// something to clean up.
    pub(super) fn run_phase(
        &mut self,
        phase: Phase,
        function: &mut ir::Function,
        mut observe: impl FnMut(&Self, &mut ir::Function),
    ) -> Result<bool> {
        if phase == Phase::Check {
            self.step = Step::Read;
            self.after_step(function, &mut observe)?;
        }
        let mut has_changed = false;
        for at in phase.rows(function.attributes.optimizes() || self.switch.is_some()) {
            self.switch_level(at, function);
            let pass = &PASSES[at];
            if !pass.when.holds_for(function)
                || self.disabled.has(Step::Pass(at))
                || function.attributes.is_for_debugging && pass.hinders_debugging()
            {
                continue;
            }
            self.step = Step::Pass(at);
            match pass.run {
                Run::Step(run) => run(self, function)?,
                Run::Transform(run) if run(&mut self.opt, function, &mut self.cfg) => {
                    (function.cleanups_done, has_changed) = (Cleanups::NONE, true);
                }
                Run::Transform(_) => {}
            }
            function.cleanups_done |= pass.cleanup;
            self.after_step(function, &mut observe)?;
        }
        if phase == Phase::Generate {
            self.switch_level(PASSES.len(), function);
            self.step = Step::Encode;
        }
        Ok(has_changed)
    }

    #[inline]
    fn switch_level(&mut self, at: usize, function: &mut ir::Function) {
        if let Some((_, level)) = self.switch.filter(|switch| switch.0 <= at) {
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
        if self.is_verifying() && self.step.leaves() != Some(Stage::Machine) {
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
        catch_unwind(AssertUnwindSafe(|| work(self)))
            .unwrap_or_else(|panic| Err(self.recover(panic)))
    }

    /// Starts afresh after a panic, which may have left the buffers in any state.
    pub(super) fn recover(&mut self, panic: Box<dyn Any + Send>) -> Error {
        let old = std::mem::take(self);
        (self.verifies, self.disabled, self.opt.program) =
            (old.verifies, old.disabled, old.opt.program);
        panicked(old.step, panic)
    }
}

pub(super) fn panicked(step: Step, panic: Box<dyn Any + Send>) -> Error {
    let message = panic.downcast_ref::<String>().map(String::as_str);
    let message = message.or_else(|| panic.downcast_ref::<&str>().copied());
    Error::internal(format!("pass `{}` failed: {}", step.name(), message.unwrap_or("a panic")))
}

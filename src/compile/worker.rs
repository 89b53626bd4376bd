//! One thread's share of the work on a module: it runs passes, and notes what was asked to be seen.

use std::time::Instant;

use super::context::Context;
use super::explain;
use super::inspect::{Observer, Plan};
use super::passes::{Phase, STEPS_PER_FUNCTION};
use super::steps::Step;
use crate::assemble::awaits_assembler;
use crate::error::Result;
use crate::ir::{Function, Module};
use crate::llvm::{self, Source};

/// What has been seen of the functions.
#[derive(Default)]
pub struct Findings {
    pub observer: Observer,
    /// The columns of the page for `--explain`, for each phase.
    pub explanation: Vec<(Phase, String)>,
}

impl Findings {
    pub fn absorb(&mut self, other: Self) {
        self.observer.absorb(other.observer);
        self.explanation.extend(other.explanation);
    }
}

pub struct Worker<'a> {
    pub context: Context,
    pub findings: Findings,
    plan: &'a Plan<'a>,
    module: &'a Module,
    /// When the current step began, if steps are observed.
    clock: Option<Instant>,
}

/// Runs `work` on this thread and on `threads - 1` others, and returns what each gives.
pub fn in_parallel<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        // If the system grants fewer threads, those that there are do all of the work.
        let start = |_| std::thread::Builder::new().spawn_scoped(scope, &work).ok();
        let helpers: Vec<_> = (1..threads).map_while(start).collect();
        let own = work();
        let joined = helpers.into_iter().map(|helper| helper.join().expect("panics are caught"));
        [own].into_iter().chain(joined).collect()
    })
}

impl<'a> Worker<'a> {
    pub fn new(plan: &'a Plan<'a>, module: &'a Module) -> Self {
        let mut context = Context::default();
        context.verifies |= plan.asked.verify;
        context.disabled = plan.disabled;
        Self { context, findings: Findings::default(), plan, module, clock: None }
    }

    /// Does the work on one function, and turns a panic into an error that names the pass.
    pub fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.clock = self.plan.observes().then(Instant::now);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(self)));
        outcome.unwrap_or_else(|panic| Err(self.context.recover(panic)))
    }

    pub fn read(
        &mut self,
        source: &Source<'_>,
        position: usize,
        reader: &mut llvm::Context,
        function: &mut Function,
    ) -> Result<()> {
        self.context.step = Step::Read;
        source.translate(position, reader, function)
    }

    /// Takes up a function that an earlier phase has put away.
    pub fn resume(&mut self, function: &Function) {
        self.context.step = Step::Resume;
        self.context.cfg.compute(function);
        if let Some(clock) = &mut self.clock {
            self.findings.observer.charge(Step::Resume, clock);
        }
    }

    /// Runs one phase on the function at `position` in the source. Returns whether any pass has
    /// left something to clean up.
    #[inline]
    pub fn run(&mut self, phase: Phase, position: usize, function: &mut Function) -> Result<bool> {
        let Self { context, findings, plan, module, clock } = self;
        let steps_before = position * STEPS_PER_FUNCTION;
        context.switch =
            plan.asked.limit.map(|limit| (limit.saturating_sub(steps_before), plan.other_level));
        if plan
            .asked
            .explain
            .as_ref()
            .is_some_and(|name| name.as_bytes() == module.name(function.symbol))
        {
            findings
                .explanation
                .push((phase, explain::columns(module, context, phase, function.clone())));
            context.cfg.compute(function);
        }
        context.run_phase(phase, function, |context, function| {
            // The last pass is shown once the assembler has done its part.
            if let Some(clock) = clock
                && (context.step.name() != "assemble" || !awaits_assembler(&context.machine))
            {
                findings.observer.observe(plan, module, position, context, function, clock);
            }
        })
    }

    /// Takes note of the step that has just ended, outside the table of passes.
    pub fn observe(&mut self, position: usize, function: &Function) {
        if let Some(clock) = &mut self.clock {
            self.findings.observer.observe(
                self.plan,
                self.module,
                position,
                &self.context,
                function,
                clock,
            );
        }
    }
}

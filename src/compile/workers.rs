//! Compiling a module's functions on several threads, and joining the results.
//!
//! The functions are cut into consecutive batches, and a worker claims the next batch by one atomic
//! addition. Nothing else is shared but what never changes. A worker finishes the batch that it has
//! even when another fails, so the error that is reported is always that of the first bad function.

use std::io::Write;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::assembly::{Postponed, assemble};
use super::context::panicked;
use super::inspect::{Observer, Plan, STEPS_PER_FUNCTION, Step};
use super::{Context, FileType, FrameSize, Options, Report, Warning, diagnostics, explain};
use crate::assemble::awaits_assembler;
use crate::error::{Error, Result};
use crate::ir;
use crate::llvm::{self, Source};
use crate::output::{Names, Part, SectionOptions, Unit};
use crate::target::OptLevel;

/// The work in a batch, in bytes of input: enough to hide the cost of claiming it.
const BATCH: usize = 4 << 10;
/// The least work that repays starting a thread.
const WORTH_A_THREAD: usize = 16 << 10;

/// What the workers share.
struct Job<'a> {
    source: &'a Source<'a>,
    options: &'a Options,
    plan: Plan<'a>,
    /// Present for assembly text.
    names: Option<Names>,
    batches: Vec<Range<usize>>,
    next_batch: AtomicUsize,
}

/// What one worker makes.
#[derive(Default)]
struct Yield {
    part: Part,
    batches: Vec<usize>,
    postponed: Vec<Postponed>,
    observer: Observer,
    frames: Vec<(usize, FrameSize)>,
    warnings: Vec<(usize, Warning)>,
    explanation: Option<String>,
    failure: Option<(usize, Error)>,
}

/// `clock` has run since the module's header began to be read.
pub fn compile(
    source: &Source<'_>,
    options: &Options,
    mut clock: Instant,
    out: &mut dyn Write,
    report: &mut Report,
) -> Result<()> {
    let module = source.module();
    let (batches, work) = cut(source);
    let job = Job {
        source,
        options,
        plan: Plan::new(&options.inspection)?,
        names: (options.file_type == FileType::Assembly).then(|| Names::new(module)),
        batches,
        next_batch: AtomicUsize::new(0),
    };
    let mut observer = Observer::default();
    observer.charge(Step::Header, &mut clock);
    let mut yields = job.run(work);
    clock = Instant::now();

    report.explanation = yields.iter_mut().find_map(|done| done.explanation.take());
    yields.iter_mut().for_each(|done| observer.absorb(std::mem::take(&mut done.observer)));
    let failures = yields.iter_mut().filter_map(|done| done.failure.take());
    if let Some((_, error)) = failures.min_by_key(|&(position, _)| position) {
        report.log = observer.log(&options.inspection);
        return Err(error);
    }
    let mut warnings: Vec<_> = yields.iter_mut().flat_map(|done| done.warnings.drain(..)).collect();
    warnings.sort_by_key(|&(position, _)| position);
    report.warnings = warnings.into_iter().map(|(_, warning)| warning).collect();
    let mut owners = vec![0; source.bodies().len()];
    let (mut parts, mut frames, mut postponed) = (Vec::new(), Vec::new(), Vec::new());
    for done in yields {
        done.batches.iter().for_each(|&batch| owners[job.batches[batch].clone()].fill(parts.len()));
        postponed.extend(done.postponed);
        parts.push(done.part);
        frames.extend(done.frames);
    }
    frames.sort_by_key(|&(position, _)| position);

    postponed.sort_by_key(|function| function.position);
    postponed.iter().for_each(|function| owners[function.position] = parts.len());
    let assembled =
        assemble(source, options, job.names.as_ref(), postponed, |position, context, function| {
            observer.charge(context.step, &mut clock);
            observer.look(&job.plan, module, position, context, function);
        });
    let assembled = assembled.inspect_err(|_| report.log = observer.log(&options.inspection))?;
    parts.push(assembled.part);
    report.warnings.extend(assembled.warnings);

    let (splits_functions, splits_data) = (options.function_sections, options.data_sections);
    let sections = SectionOptions { splits_functions, splits_data, ..options.sections };
    let unit = Unit::new(module, sections, parts, owners.into_iter());
    #[cfg(feature = "dwarf")]
    let unit = unit.with_debug_info(source.debug_info());
    let write = AssertUnwindSafe(|| match &job.names {
        Some(names) => unit.write_assembly(names, out),
        None => unit.write_object(out),
    });
    catch_unwind(write).unwrap_or_else(|panic| Err(panicked(Step::Write, panic)))?;
    observer.charge(Step::Write, &mut clock);
    report.source_name.clone_from(&module.source_name);
    report.frames = frames.into_iter().map(|(_, frame)| frame).collect();
    report.log = observer.log(&options.inspection);
    Ok(())
}

/// The batches, and the work in all of them.
fn cut(source: &Source<'_>) -> (Vec<Range<usize>>, usize) {
    let (mut batches, mut start, mut work, mut work_before) = (Vec::new(), 0, 0, 0);
    for position in 0..source.bodies().len() {
        work += source.bodies()[position].size;
        if work - work_before >= BATCH || position + 1 == source.bodies().len() {
            batches.push(start..position + 1);
            (start, work_before) = (position + 1, work);
        }
    }
    (batches, work)
}

impl Job<'_> {
    fn run(&self, work: usize) -> Vec<Yield> {
        let useful = (work / WORTH_A_THREAD).min(self.batches.len());
        let threads = match self.options.threads {
            0 if useful > 1 => std::thread::available_parallelism().map_or(1, usize::from),
            threads => threads,
        };
        std::thread::scope(|scope| {
            // If the system grants fewer threads, those that there are do all of the work.
            let start = |_| std::thread::Builder::new().spawn_scoped(scope, || self.work()).ok();
            let helpers: Vec<_> = (1..threads.min(useful)).map_while(start).collect();
            let own = self.work();
            let joined =
                helpers.into_iter().map(|helper| helper.join().expect("panics are caught"));
            [own].into_iter().chain(joined).collect()
        })
    }

    fn work(&self) -> Yield {
        let mut done = Yield::default();
        let (mut context, mut reader, mut function) =
            <(Context, llvm::Context, ir::Function)>::default();
        context.verifies |= self.plan.asked.verify;
        context.disabled = self.plan.disabled;
        loop {
            let batch = self.next_batch.fetch_add(1, Ordering::Relaxed);
            let Some(positions) = self.batches.get(batch) else { return done };
            done.batches.push(batch);
            for position in positions.clone() {
                let compiled = context.guarded(|context| {
                    self.compile_one(position, context, &mut reader, &mut function, &mut done)
                });
                if let Err(error) = compiled {
                    let name = self.source.module().name(self.source.bodies()[position].symbol);
                    done.failure = Some((position, error.in_function(name)));
                    self.next_batch.fetch_max(self.batches.len(), Ordering::Relaxed);
                    return done;
                }
            }
        }
    }

    fn compile_one(
        &self,
        position: usize,
        context: &mut Context,
        reader: &mut llvm::Context,
        function: &mut ir::Function,
        done: &mut Yield,
    ) -> Result<()> {
        let module = self.source.module();
        let mut clock = self.plan.observes().then(Instant::now);
        let mut observe = |context: &Context, function: &ir::Function| {
            if let Some(clock) = &mut clock {
                done.observer.charge(context.step, clock);
                // The last pass is shown once the assembler has done its part.
                if context.step.name() != "assemble" || !awaits_assembler(&context.machine) {
                    done.observer.look(&self.plan, module, position, context, function);
                }
                *clock = Instant::now();
            }
        };
        context.switch = self.plan.asked.limit.map(|limit| {
            let other =
                if self.options.level == OptLevel::O0 { OptLevel::O2 } else { OptLevel::O0 };
            (limit.saturating_sub(position * STEPS_PER_FUNCTION), other)
        });
        context.step = Step::Read;
        self.source.translate(position, reader, function)?;
        let name = module.name(function.symbol);
        if self.plan.asked.explain.as_ref().is_some_and(|wanted| wanted.as_bytes() == name) {
            done.explanation = Some(explain::page(module, context, function.clone()));
        }
        context.run_passes(function, |context, function| observe(context, function))?;
        let Context { machine, cfg, .. } = context;
        let warn = |warning| done.warnings.push((position, warning));
        diagnostics::check(module, function, cfg, machine, warn)?;
        if self.options.frame_sizes {
            let bytes = context.machine.frame_steps.iter().map(|step| step.bytes()).sum();
            let is_dynamic = context.machine.needs.moves_sp;
            let function = name.to_vec();
            done.frames.push((position, FrameSize { function, bytes, is_dynamic }));
        }
        if awaits_assembler(&context.machine) {
            let (function, machine) =
                (std::mem::take(function), std::mem::take(&mut context.machine));
            done.postponed.push(Postponed {
                position,
                function,
                machine,
                debug: reader.debug_info().clone(),
            });
            return Ok(());
        }
        let debug = self.source.debug_info().map(|module| (module, reader.debug_info()));
        context.emit(&mut done.part, self.names.as_ref(), function, debug)?;
        observe(context, function);
        Ok(())
    }
}

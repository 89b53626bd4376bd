//! Generating the code of a module's functions on several threads, and joining the results.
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
use super::inspect::Plan;
use super::optimizer::{self, Optimized};
use super::options::{FileType, FrameSize, Options, Report, Warning};
use super::passes::Phase;
use super::pipeline::panicked;
use super::steps::Step;
use super::worker::{Findings, Worker, in_parallel};
use super::{Context, diagnostics, explain};
use crate::assemble::awaits_assembler;
use crate::error::{Error, Result};
use crate::ir::{self, Definition, Module};
use crate::llvm::debug::ModuleInfo;
use crate::llvm::{self, Source};
use crate::output::{Names, Part, SectionOptions, Unit};

/// The work in a batch, in bytes of input: enough to hide the cost of claiming it.
const BATCH: usize = 4 << 10;
/// The least work that repays starting a thread.
const WORTH_A_THREAD: usize = 16 << 10;

/// What the workers share.
struct Job<'a> {
    source: &'a Source<'a>,
    options: &'a Options,
    plan: &'a Plan<'a>,
    module: &'a Module,
    debug: Option<&'a ModuleInfo>,
    /// Present if the functions have been through the optimiser.
    optimized: Option<&'a Optimized>,
    /// The positions in the source of the functions to compile. A batch is some of these.
    positions: Vec<usize>,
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
    findings: Findings,
    frames: Vec<(usize, FrameSize)>,
    warnings: Vec<(usize, Warning)>,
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
    let (plan, inspection) = (Plan::new(options)?, &options.inspection);
    let mut findings = Findings::default();
    findings.observer.charge(Step::Header, &mut clock);
    let outcome = generate(source, options, &plan, &mut findings, out, report);
    report.log = findings.observer.log(inspection);
    let explained = inspection.explain.as_ref().filter(|_| !findings.explanation.is_empty());
    report.explanation =
        explained.map(|name| explain::page(name, findings.explanation, outcome.as_ref().err()));
    if inspection.limit.is_some() {
        let name = |body: &llvm::Body| source.module().name(body.symbol).to_vec();
        report.functions = source.bodies().iter().map(name).collect();
    }
    outcome
}

fn generate(
    source: &Source<'_>,
    options: &Options,
    plan: &Plan<'_>,
    findings: &mut Findings,
    out: &mut dyn Write,
    report: &mut Report,
) -> Result<()> {
    if options.split_dwarf_file.is_some() && options.file_type == FileType::Assembly {
        return Err(Error::unsupported("split DWARF (-gsplit-dwarf) in assembly text"));
    }
    let threads = thread_count(source, options);
    let optimized = options.optimize.then(|| optimizer::optimize(source, plan, threads, findings));
    let optimized = optimized.transpose()?;
    let module = optimized.as_ref().map_or(source.module(), |optimized| &optimized.module);
    let merged = optimized.as_ref().and_then(|optimized| optimized.debug.as_ref());
    let debug = merged.map(|merged| &merged.module).or(source.debug_info());
    let is_compiled =
        |&at: &usize| module.symbols[source.bodies()[at].symbol].definition == Definition::Function;
    let positions: Vec<usize> = (0..source.bodies().len()).filter(is_compiled).collect();
    let job = Job {
        source,
        options,
        plan,
        module,
        debug,
        optimized: optimized.as_ref(),
        names: (options.file_type == FileType::Assembly).then(|| Names::new(module)),
        batches: cut(source, &positions),
        positions,
        next_batch: AtomicUsize::new(0),
    };
    let mut yields = in_parallel(threads.min(job.batches.len()), || job.work());
    let mut clock = Instant::now();

    yields.iter_mut().for_each(|done| findings.absorb(std::mem::take(&mut done.findings)));
    let failures = yields.iter_mut().filter_map(|done| done.failure.take());
    if let Some((_, error)) = failures.min_by_key(|&(position, _)| position) {
        return Err(error);
    }
    let mut warnings: Vec<_> = yields.iter_mut().flat_map(|done| done.warnings.drain(..)).collect();
    warnings.sort_by_key(|&(position, _)| position);
    report.warnings = warnings.into_iter().map(|(_, warning)| warning).collect();
    let mut owners = vec![0; source.bodies().len()];
    let (mut parts, mut frames, mut postponed) = (Vec::new(), Vec::new(), Vec::new());
    for done in yields {
        let positions = done.batches.iter().flat_map(|&it| &job.positions[job.batches[it].clone()]);
        positions.for_each(|&position| owners[position] = parts.len());
        postponed.extend(done.postponed);
        parts.push(done.part);
        frames.extend(done.frames);
    }
    frames.sort_by_key(|&(position, _)| position);

    postponed.sort_by_key(|function| function.position);
    postponed.iter().for_each(|function| owners[function.position] = parts.len());
    let observe = |position: usize, context: &Context, function: &ir::Function| {
        findings.observer.observe(plan, module, position, context, function, &mut clock);
    };
    let assembled = assemble((module, debug), options, job.names.as_ref(), postponed, observe)?;
    parts.push(assembled.part);
    report.warnings.extend(assembled.warnings);

    let (splits_functions, splits_data) = (options.function_sections, options.data_sections);
    let sections = SectionOptions { splits_functions, splits_data, ..options.sections };
    let unit = Unit::new(module, sections, parts, job.positions.iter().map(|&at| owners[at]));
    #[cfg(feature = "dwarf")]
    let unit = unit.with_debug_info(debug, options.split_dwarf_file.as_deref())?;
    let write = AssertUnwindSafe(|| match &job.names {
        Some(names) => unit.write_assembly(names, out).map(|()| None),
        None => unit.write_object(out),
    });
    report.split_dwarf =
        catch_unwind(write).unwrap_or_else(|panic| Err(panicked(Step::Write, panic)))?;
    findings.observer.charge(Step::Write, &mut clock);
    report.source_name.clone_from(&module.source_name);
    report.frames = frames.into_iter().map(|(_, frame)| frame).collect();
    Ok(())
}

fn thread_count(source: &Source<'_>, options: &Options) -> usize {
    let work: usize = source.bodies().iter().map(|body| body.size).sum();
    let useful = (work / WORTH_A_THREAD).min(source.bodies().len());
    let threads = match options.threads {
        0 if useful > 1 => std::thread::available_parallelism().map_or(1, usize::from),
        threads => threads,
    };
    threads.min(useful)
}

/// Cuts `positions` into batches.
fn cut(source: &Source<'_>, positions: &[usize]) -> Vec<Range<usize>> {
    let (mut batches, mut start, mut work) = (Vec::new(), 0, 0);
    for (at, &position) in positions.iter().enumerate() {
        work += source.bodies()[position].size;
        if work >= BATCH || at + 1 == positions.len() {
            batches.push(start..at + 1);
            (start, work) = (at + 1, 0);
        }
    }
    batches
}

impl Job<'_> {
    fn work(&self) -> Yield {
        let (mut done, mut worker) = (Yield::default(), Worker::new(self.plan, self.module));
        self.take_batches(&mut worker, &mut done);
        Yield { findings: worker.findings, ..done }
    }

    fn take_batches(&self, worker: &mut Worker, done: &mut Yield) {
        let (mut reader, mut function) = <(llvm::Context, ir::Function)>::default();
        loop {
            let batch = self.next_batch.fetch_add(1, Ordering::Relaxed);
            let Some(range) = self.batches.get(batch) else { return };
            done.batches.push(batch);
            for &position in &self.positions[range.clone()] {
                let compiled = worker.guarded(|worker| {
                    self.compile_one(position, worker, &mut reader, &mut function, done)
                });
                if let Err(error) = compiled {
                    let name = self.source.module().name(self.source.bodies()[position].symbol);
                    done.failure = Some((position, error.in_function(name)));
                    self.next_batch.fetch_max(self.batches.len(), Ordering::Relaxed);
                    return;
                }
            }
        }
    }

    fn compile_one(
        &self,
        position: usize,
        worker: &mut Worker,
        reader: &mut llvm::Context,
        function: &mut ir::Function,
        done: &mut Yield,
    ) -> Result<()> {
        let module = self.module;
        let mut with_inlining = None;
        if let Some(optimized) = self.optimized {
            *function = optimized.take(position);
            with_inlining = optimized.debug.as_ref().map(|debug| debug.describe(function));
            worker.resume(function);
        } else {
            worker.read(self.source, position, reader, function)?;
            worker.run(Phase::Check, position, function)?;
        }
        worker.run(Phase::Generate, position, function)?;
        let (name, context) = (module.name(function.symbol), &mut worker.context);
        let Context { machine, cfg, .. } = context;
        let warn = |warning| done.warnings.push((position, warning));
        diagnostics::check(module, function, cfg, machine, warn)?;
        let debug = with_inlining.as_ref().unwrap_or(reader.debug_info());
        if self.options.frame_sizes {
            let bytes = context.machine.frame_steps.iter().map(|step| step.bytes()).sum();
            let is_dynamic = context.machine.needs.moves_sp;
            let place = self.debug.and_then(|module| debug.place(module));
            let function = name.to_vec();
            done.frames.push((position, FrameSize { function, place, bytes, is_dynamic }));
        }
        if awaits_assembler(&context.machine) {
            let (function, machine) =
                (std::mem::take(function), std::mem::take(&mut context.machine));
            done.postponed.push(Postponed { position, function, machine, debug: debug.clone() });
            return Ok(());
        }
        let debug = self.debug.map(|module| (module, debug));
        context.emit(&mut done.part, self.names.as_ref(), function, debug)?;
        worker.observe(position, function);
        Ok(())
    }
}

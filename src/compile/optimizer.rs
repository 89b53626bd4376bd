//! `--optimize`: takes a whole module through the optimiser, on several threads, before any code is
//! generated.
//!
//! 1. Each function is read and simplified by itself.
//! 2. Callees before their callers, each function has calls inlined into it and is summarised.
//! 3. Starting from the exported symbols, each function that is still used is optimised in full.
//!    What is never reached is dropped.
//!
//! Between the phases a function is kept in compact form. What becomes of it depends only on what
//! was finished in an earlier phase or at a lower level, so it is the same for any number of threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};

use super::inspect::Plan;
use super::passes::Phase;
use super::worker::{Findings, Worker, in_parallel};
use crate::error::{Error, ErrorKind, Result};
use crate::ir::{Cleanups, ComdatId, Copier, Definition, Function, Module, SymbolId};
use crate::llvm::debug::{FunctionInfo, ProgramInfo};
use crate::llvm::{self, Source};
use crate::opt::lookup_tables::{LookupTables, MIN_CASES};
use crate::opt::program::{Finished, Program};
use crate::opt::references::{self, References};
use crate::opt::{call_graph, infer};
use crate::table::{Id, Table};

/// Inlining can make an indirect call direct, and that one can be inlined in turn, this often.
const MAX_INLINING_ROUNDS: usize = 4;

/// A module whose functions are ready for code generation.
pub struct Optimized {
    /// The symbols that have been dropped are declarations now.
    pub module: Module,
    /// By position in the source.
    bodies: Vec<Mutex<Body>>,
    pub debug: Option<ProgramInfo>,
}

impl Optimized {
    /// Each function can be taken once.
    pub fn take(&self, position: usize) -> Function {
        take(&self.bodies[position])
    }
}

#[derive(Default)]
struct Body {
    function: Option<Box<Function>>,
    references: References,
    debug: Option<Box<FunctionInfo>>,
    lookup_tables: LookupTables,
    failure: Option<Error>,
}

fn lock(body: &Mutex<Body>) -> std::sync::MutexGuard<'_, Body> {
    body.lock().expect("no pass runs under the lock")
}

fn take(body: &Mutex<Body>) -> Function {
    *lock(body).function.take().expect("a function that has not failed has a body")
}

struct Optimizer<'a> {
    source: &'a Source<'a>,
    plan: &'a Plan<'a>,
    threads: usize,
    program: Arc<Program>,
    bodies: Vec<Mutex<Body>>,
    positions: Table<SymbolId, Option<usize>>,
}

/// A worker, with the buffers for leaving a function in compact form.
struct OptimizingWorker<'a> {
    worker: Worker<'a>,
    copier: Copier,
    compact: Function,
}

pub fn optimize(
    source: &Source<'_>,
    plan: &Plan<'_>,
    threads: usize,
    findings: &mut Findings,
) -> Result<Optimized> {
    let mut positions = Table::default();
    positions.reset(source.module().symbols.len(), None);
    source.bodies().iter().enumerate().for_each(|(at, body)| positions[body.symbol] = Some(at));
    let mut optimizer = Optimizer {
        source,
        plan,
        threads,
        program: Arc::new(Program::new(source.module().clone())),
        bodies: source.bodies().iter().map(|_| Mutex::default()).collect(),
        positions,
    };
    optimizer.simplify_each(findings);
    optimizer.analyse_module();
    optimizer.inline_bottom_up(findings);
    let is_live = optimizer.finish_the_used(findings);
    optimizer.conclude(&is_live)
}

impl<'a> Optimizer<'a> {
    fn in_parallel(&self, findings: &mut Findings, work: impl Fn(&mut OptimizingWorker) + Sync) {
        let all = in_parallel(self.threads, || {
            let mut worker = Worker::new(self.plan, self.source.module());
            worker.context.opt.program = Arc::clone(&self.program);
            let mut worker = OptimizingWorker {
                worker,
                copier: Copier::default(),
                compact: Function::default(),
            };
            work(&mut worker);
            worker.worker.findings
        });
        all.into_iter().for_each(|own| findings.absorb(own));
    }

    fn program_mut(&mut self) -> &mut Program {
        Arc::get_mut(&mut self.program).expect("the workers have ended")
    }

    fn simplify_each(&self, findings: &mut Findings) {
        let next = AtomicUsize::new(0);
        self.in_parallel(findings, |own| {
            let (mut reader, mut function) = <(llvm::Context, Function)>::default();
            while let position = next.fetch_add(1, Ordering::Relaxed)
                && position < self.bodies.len()
            {
                let simplified = own.worker.guarded(|worker| {
                    worker.read(self.source, position, &mut reader, &mut function)?;
                    worker.run(Phase::Check, position, &mut function)?;
                    worker.run(Phase::Early, position, &mut function)?;
                    let compact = compact(&mut own.copier, &function, worker, &mut own.compact);
                    let context = &mut worker.context;
                    Ok((compact, References::of(&mut context.opt, &function, &context.cfg)))
                });
                let mut body = lock(&self.bodies[position]);
                match simplified {
                    Ok((function, references)) => {
                        (body.function, body.references) = (Some(function), references)
                    }
                    Err(error) => body.failure = Some(error),
                }
                body.debug =
                    self.source.has_debug_info().then(|| Box::new(reader.take_debug_info()));
            }
        });
    }

    fn analyse_module(&mut self) {
        let program = Arc::get_mut(&mut self.program).expect("the workers have ended");
        let bodies: Vec<_> = self.bodies.iter().map(lock).collect();
        references::record_usage(program, bodies.iter().map(|body| &body.references));
        for (source, body) in self.source.bodies().iter().zip(&bodies) {
            program.facts[source.symbol].has_body = body.function.is_some();
        }
        call_graph::assign_levels(program, |symbol| {
            let body = &bodies[self.positions[symbol]?];
            Some((body.function.as_deref()?, &body.references))
        });
    }

    fn inline_bottom_up(&mut self, findings: &mut Findings) {
        let facts = |position: usize| self.program.facts(self.source.bodies()[position].symbol);
        let mut order: Vec<usize> =
            (0..self.bodies.len()).filter(|&at| facts(at).has_body).collect();
        order.sort_by_key(|&at| facts(at).level);
        let next = AtomicUsize::new(0);
        self.in_parallel(findings, |own| {
            while let Some(&position) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
                let finished = own.inline_into(take(&self.bodies[position]), position);
                let finished =
                    finished.map_err(|error| lock(&self.bodies[position]).failure = Some(error));
                _ = self.program.finished[self.source.bodies()[position].symbol].set(finished.ok());
            }
        });

        // From here on only the summaries are needed, and any function may use any of them.
        for position in order {
            let symbol = self.source.bodies()[position].symbol;
            let finished = self.program_mut().finished[symbol].get_mut().and_then(Option::as_mut);
            let function = finished.map(|finished| Box::new(std::mem::take(&mut finished.body)));
            if function.as_ref().is_some_and(|function| function.cases.len() > MIN_CASES) {
                self.program_mut().reserve_lookup_tables(symbol);
            }
            lock(&self.bodies[position]).function = function;
        }
        self.program_mut().is_complete = true;
    }

    /// Returns which symbols are used.
    fn finish_the_used(&self, findings: &mut Findings) -> Table<SymbolId, bool> {
        let marker = Mutex::new(Marker::new(&self.program.module));
        let has_progressed = Condvar::new();
        self.in_parallel(findings, |own| {
            let mut marking = marker.lock().expect("marking does not fail");
            while marking.busy > 0 || !marking.functions.is_empty() {
                let Some(symbol) = marking.functions.pop() else {
                    marking = has_progressed.wait(marking).expect("marking does not fail");
                    continue;
                };
                marking.busy += 1;
                drop(marking);
                let mut named = Vec::new();
                if let Some(position) = self.positions[symbol] {
                    own.finish(&self.bodies[position], position, &mut named);
                }
                marking = marker.lock().expect("marking does not fail");
                marking.busy -= 1;
                marking.mark(named);
                has_progressed.notify_all();
            }
        });
        marker.into_inner().expect("marking does not fail").is_live
    }

    fn conclude(mut self, is_live: &Table<SymbolId, bool>) -> Result<Optimized> {
        let program = Arc::get_mut(&mut self.program).expect("the workers have ended");
        for (source, body) in self.source.bodies().iter().zip(&self.bodies) {
            program.define_lookup_tables(source.symbol, &lock(body).lookup_tables);
        }
        let mut module = std::mem::take(&mut program.module);
        let mut debug = Table::default();
        debug.resize_with(module.symbols.len(), || None);
        for (source, body) in self.source.bodies().iter().zip(&self.bodies) {
            let (symbol, mut body) = (source.symbol, lock(body));
            // What armlet cannot compile does not matter in a function that is dropped.
            let is_compiled =
                is_live[symbol] && module.symbols[symbol].definition == Definition::Function;
            let matters = |error: &Error| is_compiled || error.kind() != ErrorKind::Unsupported;
            if let Some(error) = body.failure.take().filter(matters) {
                return Err(error.in_function(module.name(symbol)));
            }
            debug[symbol] = body.debug.take();
            body.function.take_if(|_| !is_compiled);
        }
        for id in module.symbols.ids().filter(|&id| !is_live[id]) {
            module.drop_definition(id);
        }
        let debug = self.source.debug_info().map(|source| ProgramInfo::new(source, debug));
        Ok(Optimized { module, bodies: self.bodies, debug })
    }
}

fn compact(
    copier: &mut Copier,
    function: &Function,
    worker: &Worker,
    scratch: &mut Function,
) -> Box<Function> {
    copier.compact(function, &worker.context.cfg, scratch);
    Box::new(scratch.clone())
}

impl OptimizingWorker<'_> {
    fn inline_into(&mut self, mut function: Function, position: usize) -> Result<Box<Finished>> {
        self.worker.guarded(|worker| {
            worker.resume(&function);
            function.cleanups_done = Cleanups::ALL;
            let size = function.insts.len();
            let mut has_changed = false;
            for _ in 0..MAX_INLINING_ROUNDS {
                let before = function.insts.len();
                has_changed |= worker.run(Phase::Inline, position, &mut function)?;
                if function.insts.len() == before {
                    break;
                }
            }
            let context = &mut worker.context;
            let summary = infer::summarize(&mut context.opt, &function, &context.cfg);
            if has_changed || function.insts.len() != size {
                function = *compact(&mut self.copier, &function, worker, &mut self.compact);
            }
            Ok(Box::new(Finished { summary, body: function }))
        })
    }

    /// Runs the last phase on a function, and lists the symbols that it still names.
    fn finish(&mut self, body: &Mutex<Body>, position: usize, named: &mut Vec<SymbolId>) {
        let Some(mut function) = lock(body).function.take() else { return };
        let finished = self.worker.guarded(|worker| {
            worker.resume(&function);
            worker.run(Phase::Late, position, &mut function)?;
            Ok(compact(&mut self.copier, &function, worker, &mut self.compact))
        });
        let tables = std::mem::take(&mut self.worker.context.opt.lookup_tables.tables);
        match finished {
            Ok(function) => {
                references::for_each_in_function(&function, |symbol| named.push(symbol));
                named.extend(tables.addresses.iter().map(|&(_, symbol, _)| symbol));
                let mut body = lock(body);
                (body.function, body.lookup_tables) = (Some(function), tables);
            }
            Err(error) => lock(body).failure = Some(error),
        }
    }
}

/// Finds the symbols that are used, as functions come to name them.
struct Marker<'a> {
    module: &'a Module,
    is_live: Table<SymbolId, bool>,
    /// The symbols in each comdat, which the linker keeps or drops as one.
    members: Table<ComdatId, Vec<SymbolId>>,
    /// The live functions that no worker has taken yet, and how many are being worked on.
    functions: Vec<SymbolId>,
    busy: usize,
}

impl<'a> Marker<'a> {
    fn new(module: &'a Module) -> Self {
        let (is_live, members, functions) = Default::default();
        let mut marker = Self { module, is_live, members, functions, busy: 0 };
        marker.is_live.reset(module.symbols.len(), false);
        marker.members.reset(module.comdats.len(), Vec::new());
        for id in module.symbols.ids() {
            module.symbols[id]
                .comdat
                .into_iter()
                .for_each(|comdat| marker.members[comdat].push(id));
        }
        marker.mark(references::roots(module).collect());
        marker
    }

    fn mark(&mut self, mut pending: Vec<SymbolId>) {
        while let Some(id) = pending.pop() {
            let Some(symbol) = self.module.symbols.get(id.index()) else { continue };
            if std::mem::replace(&mut self.is_live[id], true) {
                continue;
            }
            self.functions.extend((symbol.definition == Definition::Function).then_some(id));
            references::for_each_in_definition(self.module, id, |named| pending.push(named));
            symbol.comdat.into_iter().for_each(|comdat| pending.append(&mut self.members[comdat]));
        }
    }
}

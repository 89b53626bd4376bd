//! From a module's bytes to a [`Module`] of ARM code.

use std::ops::Range;

use super::config::Config;
use super::layout::Layout;
use super::parse::{self, Parsed};
use super::plan::{Plan, Request};
use super::translate::{self, Scratch};
use super::types::{ExportType, FuncType, ImportType};
use super::{descriptor, header, trampolines};
use crate::error::{Error, Result};
use crate::{Compiler, Module, Target};

/// The least code, in bytes of input, that repays starting a thread.
const WORTH_A_THREAD: u64 = 16 << 10;

/// A WebAssembly module that has been compiled ahead of time, for the run time in `runtime/`.
///
/// ```
/// use armlet::Target;
/// use armlet::wasm::{Compiled, Config};
/// let text = r#"(module (func (export "answer") (result i32) i32.const 42))"#;
/// let target = Target::new("thumbv7m-none-eabi", "cortex-m3", "")?;
/// let compiled = Compiled::new(text.as_bytes(), "app", target, &Config::new())?;
/// assert!(compiled.module().to_object()?.starts_with(b"\x7fELF"));
/// assert!(compiled.c_header().contains("app_answer("));
/// # Ok::<(), armlet::Error>(())
/// ```
#[derive(Debug)]
pub struct Compiled {
    pub(super) name: String,
    pub(super) module: Module,
    pub(super) imports: Vec<ImportType>,
    pub(super) exports: Vec<ExportType>,
}

impl Compiled {
    /// Compiles a module in the binary or the text format. Its one public symbol is `NAME_module`.
    ///
    /// # Errors
    ///
    /// When `name` is no identifier of C, or the module is malformed, invalid, too large, or needs a
    /// proposal that armlet does not serve.
    pub fn new(input: &[u8], name: &str, target: Target, config: &Config) -> Result<Self> {
        if name.is_empty()
            || header::identifier(name) != name
            || name.as_bytes()[0].is_ascii_digit()
        {
            return Err(Error::invalid(format!(
                "the module's name {name:?} is no identifier of C"
            )));
        }
        Self::with_backtraces(input, name, target, config, false)
    }

    /// Its code and data, to make an object or flat code of.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// What it needs, in order.
    pub fn imports(&self) -> &[ImportType] {
        &self.imports
    }

    /// What its instances offer, in order.
    pub fn exports(&self) -> &[ExportType] {
        &self.exports
    }

    /// A C header with a function for each function that the module imports or exports.
    pub fn c_header(&self) -> String {
        header::write(&self.name, &self.imports, &self.exports)
    }

    pub(super) fn with_backtraces(
        input: &[u8],
        name: &str,
        target: Target,
        config: &Config,
        has_backtraces: bool,
    ) -> Result<Self> {
        if !target.is_little_endian() {
            return Err(Error::unsupported("WebAssembly for a big-endian target"));
        }
        let binary = parse::binary(input)?;
        let mut parsed = Parsed::new(&binary)?;
        let empty_signature = parsed.signature_number(FuncType::new([], []));
        let layout = Layout::new(&parsed)?;
        let request =
            Request { module: &parsed, layout: &layout, config, has_backtraces, empty_signature };
        // Few modules have a tail call that needs more stack for its arguments than its function
        // has, so the room is made only once one is met.
        let mut reserves_stack = false;
        let module = loop {
            match build(request, reserves_stack, name, target)? {
                Some(module) => break module,
                None => reserves_stack = true,
            }
        };
        let imports = parsed.imports.iter().map(|import| ImportType {
            module: import.module.into(),
            name: import.name.into(),
            ty: parsed.type_of(import.entity),
        });
        let exports = parsed.exports.iter();
        let exports = exports
            .map(|&(name, entity)| ExportType { name: name.into(), ty: parsed.type_of(entity) });
        Ok(Self {
            name: name.into(),
            module,
            imports: imports.collect(),
            exports: exports.collect(),
        })
    }
}

/// Gives nothing if a tail call needs stack to be reserved.
fn build(
    request: Request<'_>,
    reserves_stack: bool,
    name: &str,
    target: Target,
) -> Result<Option<Module>> {
    let mut out = Module::new(target.with_pinned_register());
    out.set_level(request.config.level);
    if request.has_backtraces {
        out.record_frames();
    }
    let plan = &Plan::declare(request, reserves_stack, &mut out)?;
    let (mut compiler, mut scratch) =
        (Compiler::verifying(plan.config.verifies), Scratch::new(plan));

    let mut shares = share_out(plan).into_iter();
    let first_share = shares.next().unwrap_or_default();
    let others = std::thread::scope(|scope| {
        let start = |share: Range<usize>| {
            let (mut fork, own) = (out.fork(), share.clone());
            let work = move || {
                let mut scratch = Scratch::new(plan);
                build_share(
                    plan,
                    own,
                    &mut Compiler::verifying(plan.config.verifies),
                    &mut scratch,
                    &mut fork,
                )?;
                Ok((fork, scratch))
            };
            (share, std::thread::Builder::new().spawn_scoped(scope, work).ok())
        };
        let workers: Vec<_> = shares.map(start).collect();
        let first = build_share(plan, first_share, &mut compiler, &mut scratch, &mut out);
        let finish =
            |(share, worker): (_, Option<std::thread::ScopedJoinHandle<'_, Result<_>>>)| {
                let panicked = |_| Err(Error::internal("a thread panicked"));
                (share, worker.map(|worker| worker.join().unwrap_or_else(panicked)))
            };
        let others: Vec<_> = workers.into_iter().map(finish).collect();
        first.map(|()| others)
    })?;
    for (share, done) in others {
        match done.transpose()? {
            _ if scratch.needs_reserved_stack => break,
            Some((fork, theirs)) => {
                out.join(fork)?;
                scratch.absorb(&theirs);
                scratch.check_work()?;
            }
            // The system granted no thread for it.
            None => build_share(plan, share, &mut compiler, &mut scratch, &mut out)?,
        }
    }
    if scratch.needs_reserved_stack {
        return Ok(None);
    }

    translate::initializer(plan, compiler.build(&mut out, plan.initializer)?, &mut scratch)?;
    trampolines::build(plan, &scratch.is_exit_used, &mut compiler, &mut out)?;
    descriptor::define(plan, request.empty_signature, &format!("{name}_module"), &mut out)?;
    Ok(Some(out))
}

/// Cuts the bodies into consecutive runs of about the same size, one for each thread.
fn share_out(plan: &Plan<'_>) -> Vec<Range<usize>> {
    let bodies = &plan.module.bodies;
    let start = bodies.first().map_or(0, |body| body.code.range().start);
    let size = bodies.last().map_or(0, |body| body.code.range().end) - start;
    let useful = size / WORTH_A_THREAD;
    let threads = match plan.config.threads {
        0 if useful > 1 => std::thread::available_parallelism().map_or(1, usize::from),
        threads => threads,
    };
    let threads = useful.min(threads as u64).max(1);
    let border =
        |n| bodies.partition_point(|body| body.code.range().start < start + size * n / threads);
    (0..threads).map(|n| border(n)..border(n + 1)).collect()
}

fn build_share(
    plan: &Plan<'_>,
    share: Range<usize>,
    compiler: &mut Compiler,
    scratch: &mut Scratch,
    out: &mut Module,
) -> Result<()> {
    for n in share {
        let body = &plan.module.bodies[n];
        translate::function(plan, body, compiler.build(out, plan.functions[n])?, scratch).map_err(
            |error| {
                let index = body.validation.index;
                let name = plan.module.function_names.get(&index);
                error.in_function(name.map_or(index.to_string(), |&name| name.into()).as_bytes())
            },
        )?;
        scratch.check_work()?;
        if scratch.needs_reserved_stack {
            break;
        }
    }
    Ok(())
}

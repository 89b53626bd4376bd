//! Looking into the pipeline: listings after passes, a timer for each, and counts.

use std::fmt::Write;
use std::time::{Duration, Instant};

use super::context::Context;
use super::options::{Inspection, Options};
use super::passes::{PASSES, Stage};
use super::steps::{Step, Steps};
use crate::error::{Error, Result, printable};
use crate::ir::{self, Module};
use crate::machine::Op;
use crate::target::OptLevel;

/// The steps of these names, which must all be `allowed`. `purpose` completes "a pass to ...".
fn named(names: &[String], purpose: &str, allowed: fn(Step) -> bool) -> Result<Steps> {
    let choices = || Step::all().filter(|&step| allowed(step));
    if let Some(name) = names.iter().find(|&name| choices().all(|step| step.name() != name)) {
        let (name, choices) = (printable(name.as_bytes()), distinct_names(choices()).join(", "));
        return Err(Error::invalid(format!("`{name}` is no pass to {purpose}; try {choices}")));
    }
    Ok(choices().filter(|step| names.iter().any(|name| name == step.name())).collect())
}

/// A pass may stand in the table several times.
fn distinct_names(steps: impl Iterator<Item = Step>) -> Vec<&'static str> {
    let mut names = Vec::new();
    for name in steps.map(Step::name) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// An [`Inspection`] whose names have been looked up.
pub struct Plan<'a> {
    pub asked: &'a Inspection,
    pub disabled: Steps,
    /// The level of the steps past [`Inspection::limit`].
    pub other_level: OptLevel,
    printed: Steps,
}

impl<'a> Plan<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let asked = &options.inspection;
        let is_optional = |step| matches!(step, Step::Pass(at) if PASSES[at].is_optional());
        let unwanted = named(&asked.disabled_passes, "disable", is_optional)?;
        let chosen = asked.only_passes.as_ref().map(|names| named(names, "choose", is_optional));
        let chosen = chosen.transpose()?.unwrap_or(Steps::ALL);
        let is_disabled =
            |&step: &Step| is_optional(step) && (unwanted.has(step) || !chosen.has(step));
        let printed = named(&asked.print_after, "print after", |it| it.leaves().is_some())?;
        Ok(Self {
            asked,
            disabled: Step::all().filter(is_disabled).collect(),
            other_level: if options.level == OptLevel::O0 { OptLevel::O2 } else { OptLevel::O0 },
            printed: if asked.print_after_all { Steps::ALL } else { printed },
        })
    }

    /// Whether an [`Observer`] has anything to do.
    pub fn observes(&self) -> bool {
        self.asked.time_passes || self.asked.stats || self.printed != Steps::default()
    }
}

const COUNTS: [&str; 8] = [
    "functions",
    "blocks read",
    "instructions read",
    "instructions selected",
    "spills",
    "reloads",
    "copies left by allocation",
    "instructions and labels written",
];

/// What one worker has seen.
#[derive(Default)]
pub struct Observer {
    times: Vec<Duration>,
    counts: [usize; COUNTS.len()],
    /// Each listing, with its function's position in the module.
    printed: Vec<(usize, String)>,
}

impl Observer {
    /// Charges `step` with the time since `clock`, and restarts that.
    pub fn charge(&mut self, step: Step, clock: &mut Instant) {
        self.times.resize(Step::Pass(PASSES.len()).index(), Duration::ZERO);
        self.times[step.index()] += std::mem::replace(clock, Instant::now()).elapsed();
    }

    /// Takes note of the function at `position`, as the context's last step has left it. That step
    /// began at `clock`.
    pub fn observe(
        &mut self,
        plan: &Plan,
        module: &Module,
        position: usize,
        context: &Context,
        function: &ir::Function,
        clock: &mut Instant,
    ) {
        self.charge(context.step, clock);
        if plan.asked.stats {
            self.count(context, function);
        }
        let (name, only) = (module.name(function.symbol), &plan.asked.print_functions);
        if plan.printed.has(context.step)
            && (only.is_empty() || only.iter().any(|wanted| wanted.as_bytes() == name))
            && let Some(text) = listing(module, context, function)
        {
            let (name, step) = (printable(name), context.step.name());
            self.printed.push((position, format!("; *** {name} after {step} ***\n{text}\n")));
        }
        *clock = Instant::now();
    }

    fn count(&mut self, context: &Context, function: &ir::Function) {
        let [functions, blocks, read, selected, spills, reloads, copies, written] =
            &mut self.counts;
        let machine = &context.machine;
        let insts =
            || machine.order.iter().flat_map(|&it| &machine.insts[machine.blocks[it].insts]);
        match context.step.name() {
            "read" => {
                *functions += 1;
                *blocks += function.blocks.len();
                *read += function.blocks.iter().map(|body| body.len()).sum::<usize>();
            }
            "select" => *selected += insts().count(),
            "allocate" => {
                for (count, op) in [(spills, Op::Spill), (reloads, Op::Reload), (copies, Op::Copy)]
                {
                    *count += insts().filter(|inst| inst.op == op).count();
                }
            }
            "encode" => *written += machine.stream.len(),
            _ => {}
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.times.resize(self.times.len().max(other.times.len()), Duration::ZERO);
        self.times.iter_mut().zip(other.times).for_each(|(sum, time)| *sum += time);
        self.counts.iter_mut().zip(other.counts).for_each(|(sum, count)| *sum += count);
        self.printed.extend(other.printed);
    }

    /// All that was asked to be printed.
    pub fn log(&mut self, asked: &Inspection) -> String {
        self.printed.sort_by_key(|&(position, _)| position);
        let mut log: String = self.printed.iter().map(|(_, text)| text.as_str()).collect();
        if asked.time_passes {
            let total = self.times.iter().sum::<Duration>().as_secs_f64();
            _ = writeln!(log, "{:>10} {:>6}  pass (summed over threads)", "ms", "%");
            let time_of = |name| -> Duration {
                let steps = Step::all().filter(|step| step.name() == name);
                steps.filter_map(|step| self.times.get(step.index())).sum()
            };
            let names = distinct_names(Step::all()).into_iter();
            let times = names.map(|name| (name, time_of(name).as_secs_f64()));
            for (name, time) in times.filter(|it| it.1 > 0.0).chain([("total", total)]) {
                _ = writeln!(log, "{:10.3} {:6.1}  {name}", time * 1e3, 100.0 * time / total);
            }
        }
        if asked.stats {
            COUNTS
                .iter()
                .zip(self.counts)
                .for_each(|(name, n)| _ = writeln!(log, "{n:10}  {name}"));
        }
        log
    }
}

/// The function as the context's last step has left it, if that step changes functions.
pub fn listing(module: &Module, context: &Context, function: &ir::Function) -> Option<String> {
    let text = match context.step.leaves()? {
        Stage::Ir => function.to_string(),
        Stage::Machine => context.machine.to_string(),
    };
    Some(with_names(&text, module))
}

/// A function knows its symbols only as `@` and a number. This puts their names in a listing.
fn with_names(listing: &str, module: &Module) -> String {
    let mut pieces = listing.split('@');
    let mut named = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let number = piece[..piece.len() - rest.len()].parse::<usize>().ok();
        _ = match number.and_then(|number| module.symbols.get(number)) {
            Some(symbol) => write!(named, "@{}{rest}", printable(&module.bytes[symbol.name])),
            None => write!(named, "@{piece}"),
        };
    }
    named
}

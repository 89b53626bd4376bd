//! Looking into the pipeline: listings after passes, a timer for each, and counts.

use std::fmt::Write;
use std::time::{Duration, Instant};

use super::passes::{PASSES, Stage};
use super::{Context, Inspection};
use crate::error::{Error, Result, printable};
use crate::ir::{self, Module};
use crate::machine::Op;

/// A pass, or one of the steps around the table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Step {
    /// Reading all but the function bodies.
    Header,
    #[default]
    Read,
    Pass(usize),
    Verify,
    Encode,
    Write,
}

impl Step {
    fn all() -> impl Iterator<Item = Self> {
        let passes = (0..PASSES.len()).map(Self::Pass);
        [Self::Header, Self::Read].into_iter().chain(passes).chain([
            Self::Verify,
            Self::Encode,
            Self::Write,
        ])
    }

    fn index(self) -> usize {
        match self {
            Self::Header => 0,
            Self::Read => 1,
            Self::Verify => 2,
            Self::Encode => 3,
            Self::Write => 4,
            Self::Pass(at) => 5 + at,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Header => "header",
            Self::Read => "read",
            Self::Pass(at) => PASSES[at].name,
            Self::Verify => "verify",
            Self::Encode => "encode",
            Self::Write => "write",
        }
    }

    /// What there is to show after it, if anything.
    pub fn leaves(self) -> Option<Stage> {
        match self {
            Self::Read => Some(Stage::Ir),
            Self::Pass(at) => Some(PASSES[at].leaves),
            _ => None,
        }
    }
}

/// What [`Inspection::limit`] counts: each pass, and then encoding.
pub const STEPS_PER_FUNCTION: usize = PASSES.len() + 1;

/// The function's position and the pass's name, for the step that follows `count` others.
pub fn step_at(count: usize) -> (usize, &'static str) {
    let pass = PASSES.get(count % STEPS_PER_FUNCTION);
    (count / STEPS_PER_FUNCTION, pass.map_or(Step::Encode.name(), |pass| pass.name))
}

/// A set of steps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Steps(u64);

impl Steps {
    /// The steps of these names, which must all be `allowed`. `purpose` completes "a pass to ...".
    fn named(names: &[String], purpose: &str, allowed: fn(Step) -> bool) -> Result<Self> {
        let choices = || Step::all().filter(|&step| allowed(step));
        if let Some(name) = names.iter().find(|&name| choices().all(|step| step.name() != name)) {
            let choices: Vec<_> = choices().map(Step::name).collect();
            let (name, choices) = (printable(name.as_bytes()), choices.join(", "));
            return Err(Error::invalid(format!("`{name}` is no pass to {purpose}; try {choices}")));
        }
        let named = choices().filter(|step| names.iter().any(|name| name == step.name()));
        Ok(Self(named.fold(0, |set, step| set | 1 << step.index())))
    }

    #[inline]
    pub fn has(self, step: Step) -> bool {
        self.0 >> step.index() & 1 != 0
    }
}

/// An [`Inspection`] whose names have been looked up.
pub struct Plan<'a> {
    pub asked: &'a Inspection,
    pub disabled: Steps,
    printed: Steps,
}

impl<'a> Plan<'a> {
    pub fn new(asked: &'a Inspection) -> Result<Self> {
        let is_optional = |step| matches!(step, Step::Pass(at) if PASSES[at].is_optional());
        let disabled = Steps::named(&asked.disabled_passes, "disable", is_optional)?;
        let printed = Steps::named(&asked.print_after, "print after", |it| it.leaves().is_some())?;
        Ok(Self {
            asked,
            disabled,
            printed: if asked.print_after_all { Steps(!0) } else { printed },
        })
    }

    /// Whether an [`Observer`] has anything to do.
    pub fn observes(&self) -> bool {
        self.asked.time_passes || self.asked.stats || self.printed.0 != 0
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

    /// Takes note of the function at `position`, as the context's last step has left it.
    pub fn look(
        &mut self,
        plan: &Plan,
        module: &Module,
        position: usize,
        context: &Context,
        function: &ir::Function,
    ) {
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
            let times = Step::all().filter_map(|it| Some((it.name(), self.times.get(it.index())?)));
            let times = times.map(|(name, time)| (name, time.as_secs_f64()));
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

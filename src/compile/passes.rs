//! The table of passes. Reading comes before it, and encoding after.
//!
//! From `cfg` on, a pass on ir leaves the context's `cfg` up to date.

use super::context::Context;
use super::steps::Step;
use crate::error::Result;
use crate::ir::{self, Cfg, Cleanups, Function, Origin};
use crate::opt::{
    self, calls, copies, dce, debug_values, dse, gvn, if_conversion, inline, jump_threading,
};
use crate::opt::{load_pre, lookup_tables, loops, lower, shape, simplify_cfg, sroa, tail_calls};
use crate::{assemble, finish, legalize, regalloc, select};

use Phase::{Check, Early, Generate, Inline, Late};
use Stage::{Ir, Machine};
use When::*;

#[rustfmt::skip]
#[expect(clippy::unit_arg, reason = "`done` keeps each pass on one line")]
pub const PASSES: &[Pass] = &[
    step("cfg",            Check,    Read,       Ir,      |c, f| done(c.cfg.compute(f))),
    step("dominance",      Check,    Doubtful,   Ir,      |c, f| c.dominance.run(f, &c.cfg)),
    pass("variables",      Check,    Debugged,   debug_values::bind_variables),

    // `--optimize` simplifies each function, so that its size and its calls can be judged.
    pass("prune",          Early,    Always,     gvn::prune),
    sroa(Early), gvn(Early), sroa(Early), gvn(Early), simplify_cfg(Early), dce(Early),
    pass("jump-threading", Early,    Optimizing, jump_threading::thread_jumps),
    simplify_cfg(Early), dce(Early),

    // Then it inlines, callees first.
    pass("inline",         Inline,   AtAnyLevel, inline::inline_calls).debuggable(),
    pass("calls",          Inline,   Optimizing, calls::simplify_calls).debuggable(),
    simplify_cfg(Inline), sroa(Inline), gvn(Inline), dce(Inline), sroa(Inline), gvn(Inline), simplify_cfg(Inline), dce(Inline),

    // The functions that are still used get the rest.
    pass("calls",          Late,     Optimizing, calls::simplify_calls).debuggable(),
    pass("lower",          Late,     Deferring,  lower::lower_intrinsics),
    pass("fold",           Late,     Folding,    gvn::fold),
    gvn(Late), sroa(Late), simplify_cfg(Late), dce(Late),
    pass("merge-phis",     Late,     Optimizing, simplify_cfg::merge_phis),
    pass("jump-threading", Late,     Optimizing, jump_threading::thread_jumps),
    simplify_cfg(Late),
    pass("if-conversion",  Late,     Optimizing, if_conversion::convert_branches),
    simplify_cfg(Late),
    pass("rotate",         Late,     Optimizing, loops::rotate_loops),
    simplify_cfg(Late), gvn(Late), simplify_cfg(Late), dce(Late),
    pass("unroll",         Late,     Optimizing, loops::unroll_loops),
    simplify_cfg(Late), gvn(Late), sroa(Late), gvn(Late),
    pass("licm",           Late,     Optimizing, loops::hoist_invariants),
    pass("exit-tests",     Late,     Optimizing, loops::simplify_exit_tests),
    dce(Late),
    pass("idioms",         Late,     Optimizing, loops::replace_idioms),
    pass("load-pre",       Late,     Optimizing, load_pre::remove_partial_loads),
    pass("copies",         Late,     Optimizing, copies::forward_copies),
    pass("jump-threading", Late,     Optimizing, jump_threading::thread_jumps),
    pass("lookup-tables",  Late,     Optimizing, lookup_tables::replace_switches),
    gvn(Late),
    pass("dse",            Late,     Optimizing, dse::remove_dead_stores),
    pass("square-roots",   Late,     Optimizing, calls::inline_square_roots),
    dce(Late), simplify_cfg(Late),
    pass("merge-phis",     Late,     Optimizing, simplify_cfg::merge_phis),
    pass("tail-calls",     Late,     Optimizing, tail_calls::mark_tail_calls),

    pass("lower",          Generate, Deferring,  lower::lower_intrinsics),
    pass("fold",           Generate, Folding,    gvn::fold),

    // A built function gets the few passes that a simple front end's output needs most.
    pass("prune",          Generate, Built,      gvn::prune),
    pass("sroa",           Generate, Built,      sroa::replace_slots),
    pass("gvn",            Generate, Built,      gvn::number_values).doing(Cleanups::GVN).debuggable(),
    pass("sroa",           Generate, Built,      sroa::replace_slots),
    pass("gvn",            Generate, Rebuilt,    gvn::number_values).debuggable(),
    pass("licm",           Generate, Built,      loops::hoist_invariants),
    pass("dce",            Generate, Built,      dce::remove_dead_code).debuggable(),

    step("protector",      Generate, Always,     Ir,      |c, f| done(legalize::protect_stack(f, &mut c.cfg))),
    step("legalize",       Generate, Always,     Ir,      legalize),

    pass("stack-coloring", Generate, Optimizing, shape::stack_coloring::color_stack),
    pass("branches",       Generate, Optimizing, shape::branches::shape_branches),
    pass("far-fields",     Generate, Optimizing, shape::far_fields::rebase_far_fields).debuggable(),
    pass("addresses",      Generate, Optimizing, shape::addresses::tidy_addresses),
    pass("induction",      Generate, Optimizing, shape::induction::reduce_induction),
    pass("sink",           Generate, Optimizing, shape::sink::sink),
    pass("increments",     Generate, Optimizing, shape::increments::sink_increments),
    step("instrument",     Generate, Always,     Ir,      |_, f| done(ir::instrument(f))),

    step("select",         Generate, Always,     Machine, select),
    step("allocate",       Generate, Always,     Machine, allocate),

    step("jumps",          Generate, Optimizing, Machine, |c, _| done(finish::simplify_flow(&mut c.finish, &mut c.machine))).debuggable(),
    step("frame",          Generate, Always,     Machine, |c, _| finish::build_frame(&mut c.finish, &mut c.machine)),
    step("redundancy",     Generate, Optimizing, Machine, |c, _| done(finish::remove_redundancy(&mut c.finish, &mut c.machine))).debuggable(),
    step("tails",          Generate, Optimizing, Machine, |c, _| done(finish::merge_tails(&mut c.finish, &mut c.machine))),
    step("predicate",      Generate, Optimizing, Machine, |c, _| done(finish::predicate(&mut c.finish, &mut c.machine))),
    step("combine",        Generate, Optimizing, Machine, |c, _| done(finish::combine(&mut c.finish, &mut c.machine))).debuggable(),
    step("layout",         Generate, Optimizing, Machine, |c, _| done(finish::lay_out(&mut c.finish, &mut c.machine))),
    step("linearize",      Generate, Always,     Machine, |c, _| done(finish::linearize(&mut c.finish, &mut c.machine))),
    step("assemble",       Generate, Always,     Machine, assemble_inline),
];

// The clean-ups stand between many passes. Each runs only if something has changed since it last did.

const fn sroa(phase: Phase) -> Pass {
    pass("sroa", phase, Stale(Cleanups::SROA), sroa::replace_slots).doing(Cleanups::SROA)
}

const fn gvn(phase: Phase) -> Pass {
    pass("gvn", phase, Stale(Cleanups::GVN), gvn::number_values).doing(Cleanups::GVN).debuggable()
}

const fn simplify_cfg(phase: Phase) -> Pass {
    pass("simplify-cfg", phase, Stale(Cleanups::SIMPLIFY_CFG), simplify_cfg::simplify_cfg)
        .doing(Cleanups::SIMPLIFY_CFG)
        .debuggable()
}

const fn dce(phase: Phase) -> Pass {
    pass("dce", phase, Stale(Cleanups::DCE), dce::remove_dead_code)
        .doing(Cleanups::DCE)
        .debuggable()
}

fn select(context: &mut Context, function: &mut Function) -> Result<()> {
    context.cfg.weigh(function);
    select::select(&mut context.select, function, &context.cfg, &mut context.machine)
}

fn allocate(context: &mut Context, _: &mut Function) -> Result<()> {
    let is_checked = context.is_verifying();
    regalloc::allocate(&mut context.regalloc, &mut context.machine, is_checked)
}

fn legalize(context: &mut Context, function: &mut Function) -> Result<()> {
    let blocks = function.blocks.len();
    legalize::legalize(&mut context.legalize, function)?;
    if function.blocks.len() != blocks {
        context.cfg.compute(function);
    }
    Ok(())
}

/// Assembly that has any text is left for the [`assemble::Assembler`], which takes the functions in module order.
fn assemble_inline(context: &mut Context, function: &mut Function) -> Result<()> {
    assemble::drop_empty_sites(function, &mut context.machine)
}

pub struct Pass {
    pub name: &'static str,
    phase: Phase,
    pub when: When,
    leaves: Stage,
    pub run: Run,
    /// The clean-up that it is, if any.
    pub cleanup: Cleanups,
    /// It leaves variables in their slots, and moves no code from one statement to another.
    is_debuggable: bool,
}

#[derive(Clone, Copy)]
pub enum Run {
    /// A pass of `opt`.
    Transform(Transform),
    Step(fn(&mut Context, &mut Function) -> Result<()>),
}

type Transform = fn(&mut opt::Context, &mut Function, &mut Cfg) -> bool;

/// Consecutive rows of the table. Only `--optimize` runs the three in the middle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Check,
    Early,
    Inline,
    Late,
    Generate,
}

/// Which functions a pass runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Always,
    /// Those that a reader gives. The builder has done as much for its own.
    Read,
    /// Those that might use a value where its definition does not reach.
    Doubtful,
    /// Those whose variables are followed for a debugger.
    Debugged,
    /// Those with intrinsics that have waited for inlining.
    Deferring,
    /// Those with a branch whose dead side must not be compiled.
    Folding,
    /// All. From here on, a pass is optional.
    AtAnyLevel,
    /// Those that are optimised.
    Optimizing,
    /// Those that are optimised, and have changed since this clean-up last ran.
    Stale(Cleanups),
    /// Those that are optimised, and come from the builder.
    Built,
    /// Those of them that have changed since `gvn` last ran.
    Rebuilt,
}

/// The form that a function has after a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Ir,
    Machine,
}

impl Phase {
    /// Its rows, in order. For code that is not optimised, those that cannot apply are left out.
    #[inline]
    pub fn rows(self, may_optimize: bool) -> impl Iterator<Item = usize> {
        /// For each phase, a bit for each row: without the optimising passes, and with them.
        const MASKS: [[u128; 2]; Generate as usize + 1] = {
            let (mut masks, mut at) = ([[0; 2]; Generate as usize + 1], 0);
            while at < PASSES.len() {
                let Pass { phase, when, .. } = PASSES[at];
                if !matches!(when, Optimizing | Stale(_) | Built | Rebuilt) {
                    masks[phase as usize][0] |= 1 << at;
                }
                masks[phase as usize][1] |= 1 << at;
                at += 1;
            }
            masks
        };
        let mut rest = MASKS[self as usize][usize::from(may_optimize)];
        std::iter::from_fn(move || {
            let row = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(row)
        })
    }
}

impl When {
    #[inline]
    pub fn holds_for(self, function: &Function) -> bool {
        let attributes = &function.attributes;
        match self {
            Always | AtAnyLevel => true,
            Read => attributes.origin == Origin::Llvm,
            Doubtful => !function.is_dominance_known,
            Debugged => function.debug.is_some(),
            Deferring => function.has_deferred_intrinsics,
            Folding => function.has_compile_time_tests,
            Optimizing => attributes.optimizes(),
            Stale(cleanup) => attributes.optimizes() && !function.cleanups_done.has(cleanup),
            Built => attributes.optimizes() && attributes.origin == Origin::Builder,
            Rebuilt => {
                let is_built = attributes.optimizes() && attributes.origin == Origin::Builder;
                is_built && !function.cleanups_done.has(Cleanups::GVN)
            }
        }
    }
}

impl Pass {
    const fn doing(self, cleanup: Cleanups) -> Self {
        Self { cleanup, ..self }
    }

    const fn debuggable(self) -> Self {
        Self { is_debuggable: true, ..self }
    }

    /// Whether `-Og` leaves it out.
    pub fn hinders_debugging(&self) -> bool {
        self.is_optional() && !self.is_debuggable
    }

    /// Whether the code is right without it.
    pub fn is_optional(&self) -> bool {
        matches!(self.when, AtAnyLevel | Optimizing | Stale(_) | Built | Rebuilt)
            && self.name != "prune"
    }
}

impl Step {
    pub fn all() -> impl Iterator<Item = Self> {
        let passes = (0..PASSES.len()).map(Self::Pass);
        let last = [Self::Verify, Self::Encode, Self::Write];
        [Self::Header, Self::Read, Self::Resume].into_iter().chain(passes).chain(last)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Header => "header",
            Self::Read => "read",
            Self::Resume => "resume",
            Self::Pass(at) => PASSES[at].name,
            Self::Verify => "verify",
            Self::Encode => "encode",
            Self::Write => "write",
        }
    }

    /// What there is to show after it, if anything.
    pub fn leaves(self) -> Option<Stage> {
        match self {
            Self::Read => Some(Ir),
            Self::Pass(at) => Some(PASSES[at].leaves),
            _ => None,
        }
    }
}

/// What `Inspection::limit` counts: each pass, and then encoding.
pub const STEPS_PER_FUNCTION: usize = PASSES.len() + 1;

/// The function's position and the pass's name, for the step that follows `count` others.
pub fn step_at(count: usize) -> (usize, &'static str) {
    let pass = PASSES.get(count % STEPS_PER_FUNCTION);
    (count / STEPS_PER_FUNCTION, pass.map_or(Step::Encode.name(), |pass| pass.name))
}

/// A build without the readers leaves out the passes that no built function gets.
const fn pass(name: &'static str, phase: Phase, when: When, run: Transform) -> Pass {
    let is_for_built = matches!(phase, Generate) && matches!(when, Built | Rebuilt | Optimizing);
    const NOTHING: Transform = |_, _, _| false;
    let run = if is_for_built || cfg!(feature = "llvm") { run } else { NOTHING };
    Pass {
        name,
        phase,
        when,
        leaves: Ir,
        run: Run::Transform(run),
        cleanup: Cleanups::NONE,
        is_debuggable: false,
    }
}

const fn step(
    name: &'static str,
    phase: Phase,
    when: When,
    leaves: Stage,
    run: fn(&mut Context, &mut Function) -> Result<()>,
) -> Pass {
    Pass {
        name,
        phase,
        when,
        leaves,
        run: Run::Step(run),
        cleanup: Cleanups::NONE,
        is_debuggable: false,
    }
}

/// The result of a step that cannot fail.
fn done<T>(_: T) -> Result<()> {
    Ok(())
}

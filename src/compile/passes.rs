//! The table of passes. Reading comes before it, and encoding after.
//!
//! From `cfg` on, a pass on ir leaves the context's `cfg` up to date.

use super::context::{CAN_VERIFY, Context};
use crate::error::Result;
use crate::ir::{Function, Origin};
use crate::{assemble, finish, legalize, opt, regalloc, select};

use Stage::{Ir, Machine};
use When::{Always, Doubtful, Folding, Optimizing, Raw, Read};

#[rustfmt::skip]
#[expect(clippy::unit_arg, reason = "`done` keeps each pass on one line")]
pub const PASSES: &[Pass] = &[
    pass("cfg",            Read,       Ir,      |c, f| done(c.cfg.compute(f))),
    pass("dominance",      Doubtful,   Ir,      |c, f| c.dominance.run(f, &c.cfg)),
    pass("fold",           Folding,    Ir,      |c, f| done(opt::fold(&mut c.opt.fold, f, &mut c.cfg))),

    // What a simple front end builds has not been through an optimiser.
    pass("simplify",       Raw,        Ir,      |c, f| done(opt::fold(&mut c.opt.fold, f, &mut c.cfg))),
    pass("promote",        Raw,        Ir,      promote),
    pass("subexpressions", Raw,        Ir,      |c, f| done(opt::share_subexpressions(&mut c.opt.subexpressions, f, &c.cfg))),
    pass("invariants",     Raw,        Ir,      |c, f| done(opt::hoist_invariants(&mut c.opt.invariants, f, &c.cfg))),
    pass("dead-code",      Raw,        Ir,      |c, f| done(opt::remove_dead_code(&mut c.opt.dead_code, f, &c.cfg))),

    pass("protector",      Always,     Ir,      |c, f| done(legalize::protect_stack(f, &mut c.cfg))),
    pass("legalize",       Always,     Ir,      legalize),

    pass("stack-coloring", Optimizing, Ir,      |c, f| done(opt::color_stack(&mut c.opt.stack_coloring, f, &c.cfg))),
    pass("branches",       Optimizing, Ir,      |c, f| done(opt::shape_branches(&mut c.opt.branches, &mut c.opt.uses, f, &mut c.cfg))),
    pass("far-fields",     Optimizing, Ir,      |c, f| done(opt::rebase_far_fields(f, &c.cfg))),
    pass("addresses",      Optimizing, Ir,      |c, f| done(opt::tidy_addresses(&mut c.opt.addresses, &mut c.opt.uses, f, &c.cfg))),
    pass("induction",      Optimizing, Ir,      |c, f| done(opt::reduce_induction(&mut c.opt.induction, &mut c.opt.uses, f, &c.cfg))),
    pass("sink",           Optimizing, Ir,      |c, f| done(opt::sink(&mut c.opt.sink, &mut c.opt.uses, f, &c.cfg))),
    pass("increments",     Optimizing, Ir,      |c, f| done(opt::sink_increments(f, &c.cfg))),

    pass("instrument",     Always,     Ir,      |_, f| done(crate::ir::instrument(f))),
    pass("select",         Always,     Machine, |c, f| select::select(&mut c.select, f, &c.cfg, &mut c.machine)),
    pass("allocate",       Always,     Machine, |c, _| regalloc::allocate(&mut c.regalloc, &mut c.machine, CAN_VERIFY && c.verifies)),

    pass("jumps",          Optimizing, Machine, |c, _| done(finish::simplify_flow(&mut c.finish, &mut c.machine))),
    pass("frame",          Always,     Machine, |c, _| finish::build_frame(&mut c.finish, &mut c.machine)),
    pass("redundancy",     Optimizing, Machine, |c, _| done(finish::remove_redundancy(&mut c.finish, &mut c.machine))),
    pass("tails",          Optimizing, Machine, |c, _| done(finish::merge_tails(&mut c.finish, &mut c.machine))),
    pass("predicate",      Optimizing, Machine, |c, _| done(finish::predicate(&mut c.finish, &mut c.machine))),
    pass("combine",        Optimizing, Machine, |c, _| done(finish::combine(&mut c.finish, &mut c.machine))),
    pass("layout",         Optimizing, Machine, |c, _| done(finish::lay_out(&mut c.finish, &mut c.machine))),
    pass("linearize",      Always,     Machine, |c, _| done(finish::linearize(&mut c.finish, &mut c.machine))),
    pass("assemble",       Always,     Machine, assemble_inline),
];

fn promote(context: &mut Context, function: &mut Function) -> Result<()> {
    if opt::promote_slots(&mut context.opt.promote, function, &context.cfg) {
        opt::fold(&mut context.opt.fold, function, &mut context.cfg);
    }
    Ok(())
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
    pub when: When,
    pub leaves: Stage,
    pub run: Run,
}

type Run = fn(&mut Context, &mut Function) -> Result<()>;

/// Which functions a pass runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Always,
    /// Those that a reader gives. The builder has done as much for its own.
    Read,
    /// Those that might use a value where its definition does not reach.
    Doubtful,
    /// Those with a branch whose dead side must not be compiled.
    Folding,
    /// Those that are optimised. The pass is optional.
    Optimizing,
    /// Those that are optimised, and that no optimiser has seen yet. The pass is optional.
    Raw,
}

/// The form that a function has after a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Ir,
    Machine,
}

impl Pass {
    #[inline]
    pub fn applies_to(&self, function: &Function) -> bool {
        match self.when {
            When::Always => true,
            When::Read => function.attributes.origin == Origin::Llvm,
            When::Doubtful => !function.is_dominance_known,
            When::Folding => function.has_compile_time_tests,
            When::Optimizing => function.attributes.optimizes(),
            When::Raw => {
                function.attributes.optimizes() && function.attributes.origin == Origin::Builder
            }
        }
    }

    /// Whether the code is right without it.
    pub fn is_optional(&self) -> bool {
        matches!(self.when, When::Optimizing | When::Raw)
    }
}

const fn pass(name: &'static str, when: When, leaves: Stage, run: Run) -> Pass {
    Pass { name, when, leaves, run }
}

/// The result of a pass that cannot fail.
fn done<T>(_: T) -> Result<()> {
    Ok(())
}

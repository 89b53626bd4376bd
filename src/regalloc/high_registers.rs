//! Thumb-1 can hardly compute in `r8`-`r12`, but a copy to or from one is quicker than a store or a
//! load. So the busiest spilled variables are kept there, in place of their slots.

use std::collections::BTreeMap;

use super::liveness::Liveness;
use super::positions::Interval;
use crate::ir::Goal;
use crate::machine::{Function, Op, PReg, RegKind, RegSet, SiteKind, Var};
use crate::target::Features;

/// How many accesses for each call make it pay to save one of `r8`-`r11`. That takes two copies, a
/// push and a pop, and each access then saves one cycle.
const WORTH_SAVING: f32 = 8.0;
/// The same where size matters, since saving takes up to eight bytes.
const WORTH_SAVING_FOR_SIZE: f32 = 64.0;

/// A spilled variable.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub var: Var,
    /// Where its slot is in use.
    pub span: Interval,
    /// How often it is stored or loaded.
    pub accesses: f32,
}

/// Calls `give` for each candidate that gets a register.
pub fn assign(
    function: &Function,
    liveness: &Liveness,
    candidates: &mut [Candidate],
    mut give: impl FnMut(Var, PReg),
) {
    let usable = usable_registers(function);
    let threshold = match function.attributes.goal {
        Goal::Speed => WORTH_SAVING,
        Goal::Size => WORTH_SAVING_FOR_SIZE,
        Goal::MinimumSize => f32::INFINITY,
    };
    let crosses_call = |span: Interval| {
        let next = liveness.calls.partition_point(|&call| call < span.start);
        liveness.calls.get(next).is_some_and(|&call| call < span.end)
    };
    // `r12` comes first, since it needs no saving. Each has its spans, by their starts.
    let order = (usable & PReg::IP.units())
        .members(RegKind::Core)
        .chain((usable & RegSet::CALLEE_SAVED).members(RegKind::Core));
    let mut registers: Vec<(PReg, BTreeMap<_, _>)> =
        order.map(|reg| (reg, BTreeMap::new())).collect();

    candidates.sort_unstable_by(|a, b| b.accesses.total_cmp(&a.accesses).then(a.var.cmp(&b.var)));
    for &Candidate { var, span, accesses } in candidates.iter() {
        let found = registers.iter_mut().find(|(reg, spans)| {
            let is_free =
                spans.range(..span.end).next_back().is_none_or(|(_, &end)| end <= span.start);
            let pays = if *reg == PReg::IP {
                !crosses_call(span)
            } else {
                !spans.is_empty() || accesses >= threshold
            };
            is_free && pays
        });
        if let Some((reg, spans)) = found {
            spans.insert(span.start, span.end);
            give(var, *reg);
        }
    }
}

/// The high registers that nothing but calls could overwrite.
fn usable_registers(function: &Function) -> RegSet {
    let mut usable = function.allocatable() & RegSet::core(0x1f00);
    for site in function.sites.iter() {
        match site.kind {
            SiteKind::Asm(_) => return RegSet::EMPTY,
            SiteKind::Sealed { .. } => usable &= !site.clobbers,
            _ => {}
        }
    }
    // A tail call has its target in `r12`. Older cores need it to copy without setting the flags.
    let has_tail_call = function.insts.iter().any(|inst| inst.op == Op::TailCall);
    if has_tail_call || !function.attributes.target.has(Features::M_PROFILE) {
        usable &= !PReg::IP.units();
    }
    usable
}

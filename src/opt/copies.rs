//! Lets a copy of a copy read the original, so that the temporary between them may die.
//!
//! ```text
//! copy temporary, a          copy temporary, a
//! copy b, temporary    =>    copy b, a
//! ```
//!
//! Likewise a copy of what has just been filled becomes a fill.

use super::Context;
use super::analysis::alias::AliasQuery;
use crate::ir::{Cfg, Function, Inst, Value};

/// How many writes before a copy are looked at.
const MAX_DISTANCE: usize = 24;

/// Returns whether any copy has changed.
pub fn forward_copies(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { aliases, program, .. } = context;
    if !function.insts.iter().any(|inst| matches!(inst, Inst::CopyMemory { .. })) {
        return false;
    }
    aliases.compute(function, cfg, program);
    let mut has_changed = false;
    for &block in cfg.order.iter() {
        let writes = aliases.writes_in(block);
        for (at, &copy) in writes.iter().enumerate() {
            let before = &writes[at.saturating_sub(MAX_DISTANCE)..at];
            if let Some(simpler) =
                forwarded(aliases.query(function, program), function, copy, before)
            {
                function[copy] = simpler;
                has_changed = true;
            }
        }
    }
    has_changed
}

fn forwarded(
    query: AliasQuery,
    function: &Function,
    copy: Value,
    before: &[Value],
) -> Option<Inst> {
    let Inst::CopyMemory { volatile: false, align, to, from, len, .. } = function[copy] else {
        return None;
    };
    let source = query.span(from, len);
    let at = before.iter().rposition(|&writer| query.may_write(writer, &source))?;
    match function[before[at]] {
        Inst::FillMemory { volatile: false, to: filled, byte, len: filled_len, .. } => query
            .span(filled, filled_len)
            .covers(&source)
            .then_some(Inst::FillMemory { align, volatile: false, to, byte, len }),
        Inst::CopyMemory {
            volatile: false,
            align: first,
            to: middle,
            from,
            len: first_len,
            ..
        } => {
            let (middle, original) = (query.span(middle, first_len), query.span(from, len));
            let spoils = |&writer: &Value| query.exact().may_write(writer, &original);
            let is_intact = !before[at..].iter().any(spoils);
            let overlaps = query.may_alias(&original, &query.span(to, len));
            let (align, volatile) = (align.min(first), false);
            (middle.offset == source.offset && middle.covers(&source) && is_intact && !overlaps)
                .then_some(Inst::CopyMemory { overlaps, align, volatile, to, from, len })
        }
        _ => None,
    }
}

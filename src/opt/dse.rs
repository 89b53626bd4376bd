//! Dead store elimination: removes the stores, copies and fills that nothing can read.
//!
//! Those are the ones to a slot that is never read at all, and those whose bytes are overwritten or
//! go out of scope later in their block, with no read between.

use super::Context;
use super::analysis::alias::{AliasQuery, Aliases, Location, Object, Usage};
use crate::ir::{AliasClass, Block, Cfg, Function, Inst, Value};

/// How many later writes are remembered.
const MAX_KILLERS: usize = 16;

#[derive(Default)]
pub struct Scratch {
    /// The memory that is sure to be overwritten before it is read, from the current point on.
    killers: Vec<Location>,
    dead: Vec<(Value, Object)>,
}

/// Returns whether there were any.
pub fn remove_dead_stores(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { dse: scratch, aliases, program, .. } = context;
    aliases.compute(function, cfg, program);
    for &block in cfg.order.iter().filter(|&&block| !aliases.writes_in(block).is_empty()) {
        scratch.find_dead_stores(aliases, aliases.query(function, program), function, block);
    }
    let has_changed = !scratch.dead.is_empty();
    for (store, object) in scratch.dead.drain(..) {
        if let (Some(debug), Object::Slot(slot)) = (&mut function.debug, object) {
            debug.distrust_slot(slot);
        }
        function.remove(store);
    }
    function.commit();
    has_changed
}

impl Scratch {
    fn find_dead_stores(
        &mut self,
        aliases: &Aliases,
        query: AliasQuery,
        function: &Function,
        block: Block,
    ) {
        let is_never_read = |object| match object {
            Object::Slot(slot) => {
                !aliases.slot_usage(slot).has_any(Usage::READ | Usage::ESCAPES | Usage::LENT)
            }
            _ => false,
        };
        self.killers.clear();
        // Until something reads them, all slots die with the frame.
        let mut is_leaving = matches!(function[function.terminator(block)], Inst::Return(_));
        for &value in function.body(block).iter().rev().skip(1) {
            let inst = function[value];
            if inst.is_pure() {
                continue;
            }
            if let Some(written) = written(query, function, value) {
                let is_marker = matches!(inst, Inst::Lifetime { .. });
                let is_overwritten = is_leaving && matches!(written.object, Object::Slot(_))
                    || self.killers.iter().any(|killer| killer.covers(&written));
                if is_never_read(written.object) || is_overwritten && !is_marker {
                    self.dead.push((value, written.object));
                    continue;
                }
                if self.killers.len() < MAX_KILLERS {
                    // The stores that it kills may have other classes, and so may those that read them.
                    self.killers.push(Location { class: AliasClass::ANY, ..written });
                }
            }
            // The caller sees its memory as it is when a call unwinds or ends the program.
            let may_leave = matches!(inst, Inst::Call { call, .. } if !function.calls[call].is_sure_to_return());
            self.killers.retain(|killer| {
                let is_seen = may_leave && !matches!(killer.object, Object::Slot(_));
                !is_seen && !query.may_read(value, killer)
            });
            is_leaving &= matches!(
                inst,
                Inst::Store { .. } | Inst::FillMemory { .. } | Inst::Lifetime { .. }
            );
        }
    }
}

/// What an instruction writes, if it does nothing else that matters.
fn written(query: AliasQuery, function: &Function, value: Value) -> Option<Location> {
    match function[value] {
        Inst::Store { access, .. } if access.is_plain() => query.accessed(value),
        Inst::CopyMemory { volatile: false, to, len, .. }
        | Inst::FillMemory { volatile: false, to, len, .. } => Some(query.span(to, len)),
        Inst::Lifetime { slot, .. } => Some(Location::of_slot(function, slot)),
        _ => None,
    }
}

//! Puts something between a load and its first use, where a core that runs in order would stall.

use super::liveness::{FLAGS, is_movable};
use super::window::Window;
use crate::machine::{Cond, Effects, PReg};

/// How far ahead a filler is sought.
const REACH: usize = 4;

pub fn separate_loads(window: &mut Window) {
    for load in 0..window.len().saturating_sub(2) {
        let loaded = window.use_defs[load].writes;
        let is_load =
            window.get(load).op.effects().has(Effects::LOADS) && is_movable(window.get(load));
        if !is_load || (window.use_defs[load + 1].reads & loaded).is_empty() {
            continue;
        }
        let mut passed = window.use_defs[load + 1];
        let mut is_barred = false;
        for at in load + 2..window.len().min(load + 2 + REACH) {
            // Conditional instructions stay together, to share an IT block.
            let (before, inst, use_def) = (window.get(at - 1), window.get(at), window.use_defs[at]);
            is_barred |= !is_movable(before);
            if before.op.effects().has(Effects::ORDERED) || before.cond != Cond::Always {
                break;
            }
            let is_free = is_movable(inst)
                && !(is_barred && inst.op.effects().has(Effects::LOADS))
                && (use_def.all() & FLAGS).is_empty()
                // What lies below `sp` belongs to the next interrupt.
                && !use_def.writes.overlaps(PReg::SP);
            if is_free && use_def.commutes_with(passed) && (use_def.reads & loaded).is_empty() {
                window.lift(at, load + 1);
                break;
            }
            passed.reads |= use_def.reads;
            passed.writes |= use_def.writes;
        }
    }
}

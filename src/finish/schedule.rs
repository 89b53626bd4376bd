//! Puts something between a load and its first use, where a core that runs in order would stall.

use super::combine::Window;
use super::liveness::{FLAGS, is_movable};
use crate::machine::{Cond, Effects, PReg};

/// How far ahead a filler is sought.
const REACH: usize = 4;

pub fn separate_loads(window: &mut Window) {
    for load in 0..window.len().saturating_sub(2) {
        let loaded = window.touches[load].writes;
        let is_load =
            window.get(load).op.effects().has(Effects::LOADS) && is_movable(window.get(load));
        if !is_load || (window.touches[load + 1].reads & loaded).is_empty() {
            continue;
        }
        let mut passed = window.touches[load + 1];
        let mut is_barred = false;
        for at in load + 2..window.len().min(load + 2 + REACH) {
            // Conditional instructions stay together, to share an IT block.
            let (before, inst, touch) = (window.get(at - 1), window.get(at), window.touches[at]);
            is_barred |= !is_movable(before);
            if before.op.effects().has(Effects::ORDERED) || before.cond != Cond::Always {
                break;
            }
            let is_free = is_movable(inst)
                && !(is_barred && inst.op.effects().has(Effects::LOADS))
                && (touch.all() & FLAGS).is_empty()
                // What lies below `sp` belongs to the next interrupt.
                && !touch.writes.overlaps(PReg::SP);
            if is_free && touch.commutes_with(passed) && (touch.reads & loaded).is_empty() {
                window.lift(at, load + 1);
                break;
            }
            passed.reads |= touch.reads;
            passed.writes |= touch.writes;
        }
    }
}

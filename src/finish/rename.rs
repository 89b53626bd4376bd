//! Gives a block's temporaries other registers, so that reuse of one does not fix their order.
//!
//! The allocator packs temporaries into few registers, which keeps frames small. What is left over
//! at each instruction is known only now.

use super::liveness::{UseDef, live_out};
use super::window::Window;
use crate::machine::{Detail, Effects, Op, PReg, Reg, RegSet, Role};

/// A register counts as just used for this many instructions.
const RECENT: usize = 8;
/// A temporary that lasts longer than this stays where it is.
const MAX_LIFE: usize = 24;

/// `usable` may be overwritten wherever it is dead. `live_after` is scratch space.
pub fn spread_temporaries(window: &mut Window, usable: RegSet, live_after: &mut Vec<RegSet>) {
    live_after.clear();
    live_after.resize(window.len(), RegSet::EMPTY);
    let mut live = live_out(window.function, window.block);
    for at in (0..window.len()).rev() {
        live_after[at] = live;
        live = window.use_defs[at].before(live);
    }
    let is_thumb = window.function.attributes.target.is_thumb();
    for at in 1..window.len() {
        let Some(old) = window.get(at).regs[0].as_physical() else { continue };
        let UseDef { reads, writes } = window.use_defs[at];
        if !writes.contains(old) || reads.overlaps(old) || !usable.contains(old) {
            continue;
        }
        let recent = |count: usize| {
            window.use_defs[at.saturating_sub(count)..at]
                .iter()
                .fold(RegSet::EMPTY, |all, it| all | it.all())
        };
        let mut free = usable & !live_after[at] & !reads & !writes & !recent(RECENT / 2);
        if is_thumb && old.is_core() && !old.is_high() {
            free &= RegSet::LOW;
        }
        if free.first(old.kind()).is_none()
            || !recent(RECENT).overlaps(old)
            || !can_rename(window, at, old, Role::Def)
        {
            continue;
        }
        let mut end = at;
        while !(live_after[end] & old.units()).is_empty()
            && end - at < MAX_LIFE
            && end + 1 < window.len()
        {
            end += 1;
            let use_def = window.use_defs[end];
            free &= !use_def.all() & !live_after[end];
            if use_def.all().overlaps(old) && !can_rename(window, end, old, Role::Use) {
                free = RegSet::EMPTY;
            }
            if use_def.writes.overlaps(old) {
                // A 16-bit form may need its result where its operand is.
                if is_thumb && old.is_core() {
                    free = RegSet::EMPTY;
                }
                break;
            }
        }
        let has_ended =
            !live_after[end].overlaps(old) || end > at && window.use_defs[end].writes.contains(old);
        let choice = (free & !recent(RECENT)).first(old.kind()).or(free.first(old.kind()));
        let Some(new) = choice.filter(|_| has_ended) else { continue };
        for user in at..=end {
            let mut inst = *window.get(user);
            let role = if user == at { Role::Def } else { Role::Use };
            for (place, own) in inst.roles().into_iter().enumerate() {
                if own == role && inst.regs[place] == Reg::from(old) {
                    inst.regs[place] = new.into();
                }
            }
            if inst != *window.get(user) {
                window.set(user, inst);
            }
        }
        for live in &mut live_after[at..end] {
            *live = *live & !old.units() | new.units();
        }
    }
}

/// Whether the instruction names `reg` only whole, with `role` or as a plain result, and would take any other.
fn can_rename(window: &Window, at: usize, reg: PReg, role: Role) -> bool {
    let inst = window.get(at);
    let is_free = matches!(
        inst.detail,
        Detail::None
            | Detail::Imm(_)
            | Detail::Shifted(_)
            | Detail::ShiftedByReg(_)
            | Detail::Number(_)
            | Detail::Offset { .. }
            | Detail::Indexed { .. }
            | Detail::BitField { .. }
            | Detail::Reference(_)
    );
    let is_plain = |(named, own): (Reg, Role)| {
        !named.units().overlaps(reg) || named == reg.into() && (own == role || own == Role::Def)
    };
    is_free
        && !matches!(inst.op, Op::Ldrd | Op::Strd)
        && (!inst.op.effects().has(Effects::ORDERED) || inst.op == Op::Vcmp)
        && inst.regs.into_iter().zip(inst.roles()).all(is_plain)
}

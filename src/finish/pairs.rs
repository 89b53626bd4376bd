//! Merges word accesses at neighbouring addresses into `ldrd`, `strd`, `ldm` and `stm`.

use super::emitter::bit;
use super::liveness::{UseDef, is_volatile};
use super::window::{REACH, Window};
use crate::ir::{Align, Goal};
use crate::machine::{Cond, Detail, Effects, Indexing, Inst, Op, PReg, Reg};
use crate::table::Run;
use crate::target::Features;

/// Longer lists are slow on many cores, and delay interrupts.
const MAX_LIST: usize = 6;

#[derive(Clone, Copy)]
struct Word {
    offset: i32,
    reg: PReg,
    align: Align,
    /// Its place in the block.
    at: usize,
}

fn as_word(inst: &Inst, at: usize) -> Option<Word> {
    let (
        Op::Ldr | Op::Str,
        Detail::Offset { offset, indexing: Indexing::Offset, align, volatile: false },
    ) = (inst.op, inst.detail)
    else {
        return None;
    };
    let reg = inst.regs[0].as_physical().filter(|&reg| reg != PReg::SP && align >= Align::WORD)?;
    Some(Word { offset, reg, align, at })
}

pub fn merge_accesses(window: &mut Window) {
    for at in 0..window.len().saturating_sub(1) {
        if !has_neighbour(window, at) {
            continue;
        }
        let first = *window.get(at);
        let Some(word) = as_word(&first, at) else { continue };
        let mut words = [word; REACH];
        let count = gather(window, &first, &mut words);
        if count < 2 {
            continue;
        }
        let words = &mut words[..count];
        words.sort_unstable_by_key(|word| word.offset);
        let own = words.iter().position(|word| word.at == at).unwrap_or(0);
        let lengths = (2..=count.min(MAX_LIST)).rev();
        let mut runs = lengths.flat_map(|length| {
            (own.saturating_sub(length - 1)..=own.min(count - length))
                .map(move |start| start..start + length)
        });
        if let Some((run, merged)) =
            runs.find_map(|run| Some((run.clone(), merged(window, &first, &words[run])?)))
        {
            let last = words[run.clone()].iter().map(|word| word.at).max().unwrap_or(at);
            if window.function.tracking.is_some() {
                let parts: Vec<_> = words[run.clone()]
                    .iter()
                    .map(|it| (first.loc, window.get(it.at).loc, it.reg))
                    .collect();
                window
                    .function
                    .tracking
                    .iter_mut()
                    .for_each(|it| it.merged_accesses.extend(&parts));
            }
            words[run].iter().for_each(|word| window.remove(word.at));
            window.set(if first.op == Op::Ldr { at } else { last }, merged);
        }
    }
}

/// Whether a word access is soon followed by another of its kind, from the same base. Few are.
#[inline]
fn has_neighbour(window: &Window, at: usize) -> bool {
    let first = window.get(at);
    if !matches!(first.op, Op::Ldr | Op::Str) {
        return false;
    }
    let later =
        &window.function.insts[Run::new(window.first + at + 1..window.first + window.len())];
    let is_alike = |inst: &Inst| (inst.op == first.op) & (inst.regs[1] == first.regs[1]);
    // A fixed number of steps has no end to mispredict. The last instruction is met more than once.
    (0..REACH - 1).fold(false, |found, step| found | is_alike(&later[step.min(later.len() - 1)]))
}

/// Lists the accesses like `first` that could all happen at one place: loads rise to the first, and
/// stores sink to the last.
fn gather(window: &Window, first: &Inst, words: &mut [Word; REACH]) -> usize {
    let (start, is_load) = (words[0].at, first.op == Op::Ldr);
    let base = first.regs[1].as_physical().unwrap_or(PReg::PC);
    let (mut count, mut passed, mut stored) =
        (1, window.use_defs[start], window.use_defs[start].reads);
    for at in start + 1..window.len().min(start + REACH) {
        let (inst, use_def) = (window.get(at), window.use_defs[at]);
        if passed.writes.overlaps(base) {
            break;
        }
        let word = as_word(inst, at).filter(|_| {
            (inst.op, inst.cond, inst.regs[1]) == (first.op, first.cond, first.regs[1])
                && (inst.loc == first.loc || !window.function.attributes.keeps_positions)
        });
        let is_apart = |word: &Word| {
            words[..count].iter().all(|other| other.offset.abs_diff(word.offset) >= 4)
        };
        let hazards = Effects::ORDERED | Effects::STORES | Effects::LOADS.when(!is_load);
        match word.filter(is_apart) {
            Some(word) => {
                let may_move = !is_load
                    || !passed.all().overlaps(word.reg)
                    || word.reg == base && !reads_base_otherwise(window, &words[..count], at, base);
                if may_move {
                    words[count] = word;
                    count += 1;
                    stored |= use_def.reads;
                }
            }
            None if inst.op.effects().has_any(hazards) || is_volatile(inst) => break,
            None if !is_load && !(use_def.writes & stored).is_empty() => break,
            None if inst.writes_flags() && first.reads_flags() => break,
            None => {}
        }
        passed =
            UseDef { reads: passed.reads | use_def.reads, writes: passed.writes | use_def.writes };
    }
    count
}

/// A load may overwrite its base early only if it follows the one other access at once.
fn reads_base_otherwise(window: &Window, words: &[Word], at: usize, base: PReg) -> bool {
    words.len() > 1
        || (words[0].at + 1..at).any(|between| window.use_defs[between].all().overlaps(base))
}

fn merged(window: &Window, first: &Inst, words: &[Word]) -> Option<Inst> {
    let target = &window.function.attributes.target;
    if !words.is_sorted_by(|a, b| a.offset + 4 == b.offset) {
        return None;
    }
    let (is_load, base, low) = (first.op == Op::Ldr, first.regs[1], words[0]);
    if target.is_thumb1() {
        return thumb1_list(window, first, words);
    }
    if target.is_thumb()
        && window.function.attributes.goal != Goal::Speed
        && first.cond == Cond::Always
        && words.iter().all(|word| !word.reg.is_high())
        && let Some(list) = thumb1_list(window, first, words)
    {
        return Some(list);
    }
    if let [_, high] = *words
        && target.has_doubleword_accesses()
    {
        let op = if is_load { Op::Ldrd } else { Op::Strd };
        let is_even_pair = low.reg.number() % 2 == 0 && high.reg.number() == low.reg.number() + 1;
        // Before ARMv7 a doubleword access needs doubleword alignment.
        let is_aligned = target.has(Features::V7) || low.align >= Align::DOUBLE;
        // Cortex-M3 erratum 602117: an interrupted `ldrd` into its own base is restarted wrongly.
        let is_restartable =
            !(is_load && target.has(Features::M_PROFILE) && Reg::from(low.reg) == base);
        if (target.is_thumb() || is_even_pair)
            && is_aligned
            && is_restartable
            && op.reaches(low.offset, Indexing::Offset, target)
        {
            let regs = [low.reg.into(), base, Reg::NONE, high.reg.into()];
            return Some(Inst {
                op,
                regs,
                detail: Detail::offset(low.offset, low.align),
                ..*first
            });
        }
    }
    // A list of two is no quicker than two accesses, and faults on the misaligned pointers that
    // those forgive.
    if words.len() == 2 && base != Reg::SP && window.function.attributes.goal == Goal::Speed {
        return None;
    }
    let ops = match low.offset {
        _ if !words.is_sorted_by(|a, b| a.reg < b.reg) => return None,
        0 => [Op::Stm, Op::Ldm],
        4 if !target.is_thumb() => [Op::Stmib, Op::Ldmib],
        offset if offset == -4 * words.len() as i32 => [Op::Stmdb, Op::Ldmdb],
        _ => return None,
    };
    let detail =
        Detail::CoreList { regs: words.iter().map(|word| bit(word.reg)).sum(), writeback: false };
    Some(Inst {
        op: ops[usize::from(is_load)],
        regs: [Reg::NONE, base, Reg::NONE, Reg::NONE],
        detail,
        ..*first
    })
}

/// Thumb-1's lists start at the base, and step it unless they load it.
fn thumb1_list(window: &Window, first: &Inst, words: &[Word]) -> Option<Inst> {
    let base = first.regs[1].as_physical().filter(|base| !base.is_high())?;
    let regs: u16 = words.iter().fold(0, |regs, word| regs | bit(word.reg));
    let (is_load, holds_base) = (first.op == Op::Ldr, regs & bit(base) != 0);
    let (start, end) =
        (words.iter().map(|word| word.at).min()?, words.iter().map(|word| word.at).max()?);
    let is_own = |at: usize| words.iter().any(|word| word.at == at);
    let may_step = || {
        window.is_dead_after(end, base)
            && (start..end).all(|at| is_own(at) || !window.use_defs[at].all().overlaps(base))
    };
    let is_possible = words[0].offset == 0
        && words.is_sorted_by(|a, b| a.reg < b.reg)
        && if holds_base { is_load } else { may_step() };
    let detail = Detail::CoreList { regs, writeback: !holds_base };
    let op = if is_load { Op::Ldm } else { Op::Stm };
    is_possible.then_some(Inst {
        op,
        regs: [Reg::NONE, base.into(), Reg::NONE, Reg::NONE],
        detail,
        ..*first
    })
}

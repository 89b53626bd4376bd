//! Call frame information: at each place in a function, where the caller's registers are.
//!
//! The state at a place is just how many of the frame's steps are in effect.

use gimli::constants as dw;

use super::{Blob, DebugSection, Directive, Dwarf, Link, Traced};
use crate::machine::{self, Cond, Detail, FrameStep, Marks, Op};

const SP: u16 = 13;
const LR: u8 = 14;
/// DWARF's number for `d0`.
const FIRST_DOUBLE: u16 = 256;

/// Registers have DWARF's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameRule {
    /// The stack pointer on entry is `reg + offset`.
    Base {
        reg: u16,
        offset: u32,
    },
    /// `reg` is kept this many bytes below that.
    Saved {
        reg: u16,
        depth: u32,
    },
    Restored {
        reg: u16,
    },
    /// One byte of a rule that inline assembly has written.
    Written(u8),
}

/// The rule for the base once `steps` have been taken.
fn base(steps: &[FrameStep]) -> FrameRule {
    let (reg, offset) = FrameStep::base(steps);
    FrameRule::Base { reg: reg.number() as u16, offset }
}

/// The rules that lead from `from` steps being in effect to `to`.
fn change(steps: &[FrameStep], from: usize, to: usize, mut rule: impl FnMut(FrameRule)) {
    if base(&steps[..from]) != base(&steps[..to]) {
        rule(base(&steps[..to]));
    }
    let mut depth = 0;
    for (at, &step) in steps.iter().enumerate().take(from.max(to)) {
        depth += step.bytes();
        let (regs, first, size) = match step {
            _ if at < from.min(to) => continue,
            FrameStep::Push(regs) => (u32::from(regs), 0, 4),
            FrameStep::PushDoubles { first, count } => {
                (((1 << count) - 1) << first, FIRST_DOUBLE, 8)
            }
            _ => continue,
        };
        let regs = (0..32).filter(|bit| regs >> bit & 1 != 0).map(|bit| first + bit);
        // The argument registers are pushed only as padding.
        for (reg, below) in regs.zip(0..).filter(|&(reg, _)| reg >= 4) {
            let saved = FrameRule::Saved { reg, depth: depth - size * below };
            rule(if from < to { saved } else { FrameRule::Restored { reg } });
        }
    }
}

pub fn trace(function: &machine::Function, places: &[u32], rules: &mut Vec<(u32, FrameRule)>) {
    let steps = &function.frame_steps[..];
    let mut frameless: Vec<u32> = function.frameless.iter().map(|block| block.0).collect();
    frameless.sort_unstable();
    // Rules are made only before a real instruction, so an epilogue that returns costs none.
    let (mut described, mut taken, mut since) = (0, 0, 0);
    for (inst, at) in function.stream.iter().zip(places.windows(2)) {
        if let (Op::Label, Detail::Label(label)) = (inst.op, inst.detail) {
            if (1..function.blocks.len()).contains(&(label.0 as usize)) {
                let level = if frameless.binary_search(&label.0).is_ok() { 0 } else { steps.len() };
                (taken, since) = (level, at[0]);
            }
            continue;
        }
        if described != taken {
            change(steps, described, taken, |rule| rules.push((since, rule)));
            described = taken;
        }
        if let (Op::FrameRule, Detail::Number(byte)) = (inst.op, inst.detail) {
            rules.push((at[0], FrameRule::Written(byte as u8)));
        } else if inst.marks.has(Marks::BUILDS_FRAME) {
            (taken, since) = (steps.len().min(taken + 1), at[1]);
        } else if inst.marks.has(Marks::UNDOES_FRAME) && inst.cond == Cond::Always {
            // Restoring `sp` from the frame pointer undoes some steps with no mark of their own.
            let is_undone = |step: &FrameStep| match step {
                FrameStep::Push(_) => inst.op == Op::Pop,
                FrameStep::PushDoubles { .. } => inst.op == Op::Vpop,
                FrameStep::Claim(_) => !matches!(inst.op, Op::Pop | Op::Vpop),
                FrameStep::SetPointer { .. } => false,
            };
            (taken, since) = (steps[..taken].iter().rposition(is_undone).unwrap_or(0), at[1]);
        }
    }
}

pub(super) fn describe(dwarf: &mut Dwarf, functions: &[Traced]) {
    if dwarf.is_text {
        for Traced { trace, traces, .. } in functions {
            let rules =
                traces.frame[trace.frame].iter().map(|&(at, rule)| (at, Directive::Frame(rule)));
            let ends = [(trace.start, Directive::StartFrame), (trace.end, Directive::EndFrame)];
            dwarf.directives.extend(rules.chain(ends).map(|(at, it)| (trace.symbol, at, it)));
        }
        return;
    }
    if functions.is_empty() {
        return;
    }
    let out = dwarf.blob(DebugSection::Frames);
    let common = out.open();
    out.number(u32::MAX, 4);
    // Version 1, no augmentation, and code and data in units of 1 and -4 bytes.
    out.bytes.extend([1, 0, 1, 0x7c, LR, dw::DW_CFA_def_cfa.0, SP as u8, 0]);
    close_entry(out, common);
    for Traced { trace, traces, .. } in functions {
        let entry = out.open();
        out.link(Link::Section(DebugSection::Frames, 0));
        out.link(Link::Code(trace.symbol, trace.start));
        out.number(trace.end - trace.start, 4);
        let mut reached = trace.start;
        for &(at, rule) in &traces.frame[trace.frame] {
            advance(out, at - std::mem::replace(&mut reached, at));
            encode(out, rule);
        }
        close_entry(out, entry);
    }
}

fn close_entry(out: &mut Blob, start: usize) {
    out.bytes.resize(out.bytes.len().next_multiple_of(4), dw::DW_CFA_nop.0);
    out.close(start);
}

fn advance(out: &mut Blob, distance: u32) {
    let (opcode, size) = match distance {
        0 => return,
        1..0x40 => (dw::DW_CFA_advance_loc.0 | distance as u8, 0),
        0x40..0x100 => (dw::DW_CFA_advance_loc1.0, 1),
        0x100..0x1_0000 => (dw::DW_CFA_advance_loc2.0, 2),
        _ => (dw::DW_CFA_advance_loc4.0, 4),
    };
    out.bytes.push(opcode);
    out.number(distance, size);
}

fn encode(out: &mut Blob, rule: FrameRule) {
    let mut with_register = |short: Option<gimli::DwCfa>, long: gimli::DwCfa, reg: u16| match short
    {
        Some(short) if reg < 0x40 => out.bytes.push(short.0 | reg as u8),
        _ => {
            out.bytes.push(long.0);
            out.uleb(reg);
        }
    };
    match rule {
        FrameRule::Base { reg, offset } => {
            with_register(None, dw::DW_CFA_def_cfa, reg);
            out.uleb(offset);
        }
        FrameRule::Saved { reg, depth } => {
            with_register(Some(dw::DW_CFA_offset), dw::DW_CFA_offset_extended, reg);
            out.uleb(depth / 4);
        }
        FrameRule::Written(byte) => out.bytes.push(byte),
        FrameRule::Restored { reg } => {
            with_register(Some(dw::DW_CFA_restore), dw::DW_CFA_restore_extended, reg);
        }
    }
}

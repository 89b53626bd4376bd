//! Orders instructions for cores that run them in order.
//!
//! A hot block is list-scheduled by the heights of its dependence graph (Gibbons and Muchnick, 1986).
//! Any other only has something put between a load and its first use, which costs far less to find.

use std::ops::Range;

use super::liveness::{FLAGS, UseDef, is_movable, is_volatile};
use super::window::Window;
use crate::machine::{Cond, Detail, Effects, Indexing, Inst, Op, PReg, Reg, RegSet};
use crate::target::Latencies;

/// How far ahead a filler is sought.
const REACH: usize = 4;
/// The most instructions that are scheduled together. Each is a bit in a mask.
const MAX_REGION: usize = 48;

#[derive(Clone, Copy)]
struct Node {
    inst: Inst,
    use_def: UseDef,
    /// The cycles until its results can be used.
    latency: u32,
    /// The registers that it needs a cycle before the others.
    early: RegSet,
    unit: Unit,
    /// The earlier nodes that it must follow, and the later ones that must follow it.
    predecessors: u64,
    successors: u64,
    /// The cycles from its start to the end of the region, by the longest path.
    height: u32,
    /// The first cycle in which its operands are there.
    ready: u32,
}

/// Two instructions can start together, unless they need the same unit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Any,
    Memory,
    Multiplier,
    Float,
}

#[derive(Default)]
pub struct Scheduler {
    nodes: Vec<Node>,
    /// The offsets from `sp` of the spill slots, which no pointer reaches.
    pub spill_area: Range<i32>,
}

impl Scheduler {
    pub fn schedule(&mut self, window: &mut Window, latencies: &Latencies) {
        let is_thumb = window.function.attributes.target.is_thumb();
        let mut start = 0;
        for end in 0..=window.len() {
            let is_border =
                end == window.len() || is_barrier(window.get(end), window.use_defs[end], is_thumb);
            if is_border || end - start == MAX_REGION {
                if end - start > 2 {
                    self.build_graph(window, start..end, latencies);
                    self.emit(window, start, latencies);
                }
                start = end + usize::from(is_border);
            }
        }
    }

    fn build_graph(&mut self, window: &Window, region: Range<usize>, latencies: &Latencies) {
        self.nodes.clear();
        for at in region {
            let (mut node, own) =
                (Node::new(*window.get(at), window.use_defs[at], latencies), self.nodes.len());
            let is_access = node.unit == Unit::Memory;
            // A register that is written on the way back is ordered through that writer.
            let mut open = node.use_def;
            let mut written = RegSet::EMPTY;
            for before in (0..own).rev() {
                let earlier = &self.nodes[before];
                written |= earlier.use_def.writes;
                let depends = !open.commutes_with(earlier.use_def)
                    || is_access
                        && earlier.unit == Unit::Memory
                        && self.must_keep_order(&earlier.inst, &node.inst, written)
                    || is_float_test(&node.inst) && is_float_test(&earlier.inst);
                if depends {
                    open = UseDef {
                        reads: open.reads & !earlier.use_def.writes,
                        writes: open.writes & !earlier.use_def.writes,
                    };
                    node.predecessors |= 1 << before;
                    self.nodes[before].successors |= 1 << own;
                }
            }
            self.nodes.push(node);
        }
        for at in (0..self.nodes.len()).rev() {
            let node = &self.nodes[at];
            let path = |later: usize| {
                node.delay_of(&self.nodes[later], latencies) + self.nodes[later].height
            };
            self.nodes[at].height = members(node.successors).map(path).fold(node.latency, u32::max);
        }
    }

    /// `written` is what changes from the first access up to the second.
    fn must_keep_order(&self, first: &Inst, second: &Inst, written: RegSet) -> bool {
        let stores = |inst: &Inst| inst.op.effects().has(Effects::STORES);
        let (a, b) = (extent(first), extent(second));
        let is_spill = |inst: &Inst, extent: &Option<Range<i32>>| {
            inst.regs[1] == Reg::SP
                && extent.as_ref().is_some_and(|it| {
                    self.spill_area.start <= it.start && it.end <= self.spill_area.end
                })
        };
        if is_spill(first, &a) && second.regs[1] != Reg::SP
            || is_spill(second, &b) && first.regs[1] != Reg::SP
        {
            return false;
        }
        let has_same_base =
            first.regs[1] == second.regs[1] && (first.regs[1].units() & written).is_empty();
        let are_apart =
            has_same_base && a.zip(b).is_some_and(|(a, b)| a.end <= b.start || b.end <= a.start);
        is_volatile(first) || is_volatile(second) || (stores(first) || stores(second)) && !are_apart
    }

    fn emit(&mut self, window: &mut Window, mut place: usize, latencies: &Latencies) {
        let mut waiting = u64::MAX >> (64 - self.nodes.len());
        let mut free = members(waiting)
            .filter(|&at| self.nodes[at].predecessors == 0)
            .fold(0, |all, at| all | 1 << at);
        let (mut cycle, mut started, mut busy) = (0, 0, Unit::Any);
        while free != 0 {
            let start_of = |node: &Node| {
                node.ready.max(cycle + u32::from(node.unit == busy && busy != Unit::Any))
            };
            let rank =
                |&at: &usize| (start_of(&self.nodes[at]), std::cmp::Reverse(self.nodes[at].height));
            let Some(next) = members(free).min_by_key(rank) else { return };
            let node = self.nodes[next];
            if start_of(&node) > cycle {
                (cycle, started) = (start_of(&node), 0);
            }
            (waiting, free) = (waiting & !(1 << next), free & !(1 << next));
            for later in members(node.successors) {
                let ready = cycle + node.delay_of(&self.nodes[later], latencies);
                let successor = &mut self.nodes[later];
                successor.ready = successor.ready.max(ready);
                free |= u64::from(successor.predecessors & waiting == 0) << later;
            }
            (window.function.insts[window.first + place], window.use_defs[place]) =
                (node.inst, node.use_def);
            (place, started, busy) = (place + 1, started + 1, node.unit);
            if started == latencies.issue_width {
                (cycle, started, busy) = (cycle + 1, 0, Unit::Any);
            }
        }
    }
}

impl Node {
    fn new(inst: Inst, use_def: UseDef, latencies: &Latencies) -> Self {
        use Op::*;
        let operands = inst.regs[1].units() | inst.regs[2].units();
        let (unit, latency, early) = match inst.op {
            op if op.effects().has_any(Effects::LOADS | Effects::STORES) => {
                (Unit::Memory, latencies.load, operands)
            }
            LoadLiteral | LoadAddress => (Unit::Any, latencies.load, RegSet::EMPTY),
            Mul | Mla | Mls | Umull | Smull | Umlal | Smlal => {
                (Unit::Multiplier, latencies.multiply, operands)
            }
            Sdiv | Udiv => (Unit::Multiplier, latencies.divide, operands),
            Vdiv | Vsqrt => (Unit::Float, latencies.divide, RegSet::EMPTY),
            Vmla | Vmls | Vnmla | Vnmls => (Unit::Float, 2 * latencies.float, RegSet::EMPTY),
            _ if use_def.all().has_vfp() => (Unit::Float, latencies.float, RegSet::EMPTY),
            _ if matches!(inst.detail, Detail::Shifted(_) | Detail::ShiftedByReg(_)) => {
                (Unit::Any, 1, inst.regs[2].units() | inst.regs[3].units())
            }
            _ => (Unit::Any, 1, RegSet::EMPTY),
        };
        Self {
            inst,
            use_def,
            latency,
            early,
            unit,
            predecessors: 0,
            successors: 0,
            height: 0,
            ready: 0,
        }
    }

    /// The cycles that `later` must wait after this one starts.
    #[inline]
    fn delay_of(&self, later: &Self, latencies: &Latencies) -> u32 {
        let passed = self.use_def.writes & later.use_def.reads;
        if passed.is_empty() {
            return if self.inst.op == Op::Vcmp && later.inst.op == Op::VmrsFlags {
                self.latency
            } else {
                0
            };
        }
        let is_only_base = self.inst.detail.writes_back() && passed == self.inst.regs[1].units();
        let latency = if is_only_base { 1 } else { self.latency };
        latency + if (passed & later.early).is_empty() { 0 } else { latencies.early_operand }
    }
}

/// These pass the FPU's flags, which no set of registers has.
fn is_float_test(inst: &Inst) -> bool {
    matches!(inst.op, Op::Vcmp | Op::VmrsFlags)
}

/// In Thumb code, what comes between the flags and their user loses its 16-bit form, or parts an IT block.
fn is_barrier(inst: &Inst, use_def: UseDef, is_thumb: bool) -> bool {
    inst.op.effects().has(Effects::ORDERED) && !is_float_test(inst)
        || use_def.writes.overlaps(PReg::SP)
        || is_thumb && !(use_def.all() & FLAGS).is_empty()
}

/// The bytes that an access touches, from its base.
fn extent(inst: &Inst) -> Option<Range<i32>> {
    let Detail::Offset { offset, indexing: Indexing::Offset, .. } = inst.detail else {
        return None;
    };
    let size = match inst.op {
        Op::Ldrb | Op::Ldrsb | Op::Strb => 1,
        Op::Ldrh | Op::Ldrsh | Op::Strh => 2,
        Op::Ldr | Op::Str => 4,
        Op::Ldrd | Op::Strd => 8,
        Op::Vldr | Op::Vstr => inst.regs[0].as_physical()?.kind().bytes() as i32,
        _ => return None,
    };
    Some(offset..offset + size)
}

fn members(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let member = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(member)
    })
}

pub fn separate_loads(window: &mut Window) {
    for load in 0..window.len().saturating_sub(2) {
        let loaded = window.use_defs[load].writes;
        let is_used_at_once = !(window.use_defs[load + 1].reads & loaded).is_empty();
        let is_load = window.get(load).op.effects().has(Effects::LOADS);
        if !(is_load & is_used_at_once && is_movable(window.get(load))) {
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

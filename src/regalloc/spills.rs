//! Places the stores, shares out the spill slots, and writes the result back into the function.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::high_registers::{self, Candidate};
use super::liveness::Liveness;
use super::positions::{Interval, Position};
use super::scan::{EdgeCode, Occasion, Output, Region, Store};
use crate::ir::{Align, Goal, Slot, SourceLoc};
use crate::machine::{
    Block, BlockData, Cond, Detail, Edge, Function, Inst, Op, Reg, RegSet, SlotData, SlotKind,
    Taken, Var,
};
use crate::table::{Id, Pool, Run, Table};

/// What a store costs by its size alone, beside one run of the function's entry.
const STATIC_COST: f32 = 0.05;
/// The same when size is the goal.
const STATIC_COST_FOR_SIZE: f32 = 1.0;

#[derive(Clone, Copy)]
struct Spilled {
    /// A slot, or a high register; `Reg::NONE` if the variable is never spilled.
    place: Reg,
    /// What it costs to store at definitions, less what it costs to store at evictions.
    balance: f32,
    /// Its definitions offer stores at all.
    has_choice: bool,
}

#[derive(Default)]
pub struct Spills {
    vars: Table<Var, Spilled>,
    ranges: Vec<(Interval, Var)>,
    /// For each size of slot, those handed out, by when they fall free.
    in_use: [BinaryHeap<Reverse<(Position, Slot)>>; 3],
    order: Vec<Block>,
}

impl Spills {
    pub fn place(&mut self, function: &mut Function, liveness: &Liveness, output: &mut Output) {
        self.find_spilled(liveness, output);
        if self.ranges.is_empty() && output.edge_codes.is_empty() {
            for (&block, region) in function.order.iter().zip(&output.blocks) {
                function.blocks[block].insts = region.insts;
            }
            return std::mem::swap(&mut function.insts, &mut output.insts);
        }
        if !self.ranges.is_empty() {
            let static_cost = if function.attributes.goal == Goal::Speed {
                STATIC_COST
            } else {
                STATIC_COST_FOR_SIZE
            };
            for region in output.regions() {
                let cost = region.frequency + static_cost;
                for store in &output.stores[region.stores] {
                    let (spilled, is_definition) =
                        (&mut self.vars[store.var], store.occasion == Occasion::Definition);
                    spilled.balance += if is_definition { cost } else { -cost };
                    spilled.has_choice |= is_definition;
                }
            }
            let attributes = &function.attributes;
            if attributes.target.is_thumb1()
                && attributes.optimizes()
                && !attributes.calls_returns_twice
            {
                self.use_high_registers(function, liveness, output);
            }
            self.assign_slots(function, output);
        }

        function.insts.clear();
        std::mem::swap(&mut self.order, &mut function.order);
        function.order.clear();
        let mut edge_codes = output.edge_codes.as_slice();
        for (&block, region) in self.order.iter().zip(&output.blocks) {
            let edges = function.blocks[block].edges;
            let count = edge_codes
                .iter()
                .take_while(|edge_code| edges.range().contains(&edge_code.edge.index()))
                .count();
            let (mut leaving, later) = edge_codes.split_at(count);
            edge_codes = later;

            let start = function.insts.len();
            self.write(output, region, &mut function.insts);
            if let ([only], [Edge { taken: Taken::When(_), .. }]) =
                (leaving, &function.edges[edges])
            {
                self.write(output, &only.region, &mut function.insts);
                leaving = &[];
            }
            function.blocks[block].insts = function.insts.since(start);
            function.order.push(block);
            for edge_code in leaving.iter().rev() {
                self.split_edge(function, output, block, edge_code);
            }
        }
    }

    /// The slot or high register that `var` is spilled to.
    pub fn place_of(&self, var: Var) -> Option<Reg> {
        (!self.ranges.is_empty()).then(|| self.vars[var].place).filter(|&place| place != Reg::NONE)
    }

    fn find_spilled(&mut self, liveness: &Liveness, output: &Output) {
        self.ranges.clear();
        for var in output.vars.ids().filter(|&var| output.vars[var].slot_bytes > 0) {
            let range =
                liveness.ranges.get(var.index()).map_or(Interval::EMPTY, |range| range.hull);
            // One instruction may reload an input after another variable is stored for it.
            let Interval { start, end } = range.hull(output.vars[var].slot_span);
            self.ranges.push((Interval { start: start & !1, end: end.next_multiple_of(2) }, var));
        }
        if self.ranges.is_empty() {
            return;
        }
        self.vars.reset(
            output.vars.len(),
            Spilled { place: Reg::NONE, balance: 0.0, has_choice: false },
        );
    }

    fn use_high_registers(
        &mut self,
        function: &mut Function,
        liveness: &Liveness,
        output: &Output,
    ) {
        let mut accesses = vec![0.0; output.vars.len()];
        for region in output.regions() {
            let stores = output.stores[region.stores].iter().filter(|store| self.is_made(store));
            let reloads = output.insts[region.insts].iter().filter_map(accessed_var);
            for var in stores.map(|store| store.var).chain(reloads) {
                accesses[var.index()] += region.frequency;
            }
        }
        let candidate = |&(span, var): &(Interval, Var)| Candidate {
            var,
            span,
            accesses: accesses[var.index()],
        };
        let mut candidates: Vec<_> = self.ranges.iter().map(candidate).collect();
        let mut given = RegSet::EMPTY;
        high_registers::assign(function, liveness, &mut candidates, |var, reg| {
            self.vars[var].place = reg.into();
            given |= reg.units();
        });
        function.allocated |= given;
    }

    /// Whether the variable is stored on this occasion, if it is spilled at all.
    fn is_made(&self, store: &Store) -> bool {
        let Spilled { balance, has_choice, .. } = self.vars[store.var];
        (store.occasion == Occasion::Definition) == (has_choice && balance <= 0.0)
    }

    /// Variables share a slot when the hulls of their live ranges do not meet.
    fn assign_slots(&mut self, function: &mut Function, output: &Output) {
        self.ranges.sort_unstable();
        self.in_use.iter_mut().for_each(BinaryHeap::clear);
        let may_share = !function.attributes.calls_returns_twice;
        for &(range, var) in &self.ranges {
            if self.vars[var].place != Reg::NONE {
                continue;
            }
            let size = u32::from(output.vars[var].slot_bytes);
            let in_use = &mut self.in_use[size.ilog2() as usize - 2];
            let slot = match in_use.peek() {
                Some(&Reverse((end, slot))) if may_share && end <= range.start => {
                    in_use.pop();
                    slot
                }
                _ => {
                    let align = if size == 4 { Align::WORD } else { Align::DOUBLE };
                    function.slots.add(SlotData { size, align, kind: SlotKind::Spill })
                }
            };
            in_use.push(Reverse((range.end, slot)));
            self.vars[var].place = Reg::slot(slot);
        }
    }

    fn write(&self, output: &Output, region: &Region, insts: &mut Pool<Inst>) {
        if self.ranges.is_empty() {
            return insts.extend_from_slice(&output.insts[region.insts]);
        }
        let copy = |insts: &mut Pool<Inst>, run: Run<Inst>| {
            insts.extend(output.insts[run].iter().map(|inst| match accessed_var(inst) {
                Some(var) => {
                    Inst { loc: inst.loc, ..access(inst.op, inst.regs[0], self.vars[var].place) }
                }
                None => *inst,
            }));
        };
        let mut done = region.insts.range().start;
        for store in &output.stores[region.stores] {
            let place = self.vars[store.var].place;
            if place != Reg::NONE && self.is_made(store) {
                copy(insts, Run::new(done..store.before as usize));
                done = store.before as usize;
                let loc = insts.last().map_or(SourceLoc::NONE, |last| last.loc);
                insts.push(Inst { loc, ..access(Op::Spill, store.reg.into(), place) });
            }
        }
        copy(insts, Run::new(done..region.insts.range().end));
    }

    fn split_edge(
        &self,
        function: &mut Function,
        output: &Output,
        from: Block,
        edge_code: &EdgeCode,
    ) {
        let start = function.insts.len();
        self.write(output, &edge_code.region, &mut function.insts);
        let insts = function.insts.since(start);
        if insts.is_empty() {
            return;
        }
        let edge = *function.edge(edge_code.edge);
        let edges = function.edges.add([Edge { taken: Taken::When(Cond::Always), ..edge }]);
        // Outer loops have the lower numbers.
        let in_loop = function.blocks[from].in_loop.min(function.blocks[edge.to].in_loop);
        let to = function.blocks.add(BlockData {
            insts,
            edges,
            frequency: edge.frequency,
            in_loop,
            exit_loc: SourceLoc::NONE,
        });
        function.edges[edge_code.edge.index()] = Edge { to, moves: Run::EMPTY, ..edge };
        function.live_in.push(edge_code.live_in);
        function.order.push(to);
    }
}

/// The variable whose slot a `Spill` or `Reload` of the scan's names.
#[inline]
fn accessed_var(inst: &Inst) -> Option<Var> {
    let slot = inst.regs[1].as_slot().filter(|_| matches!(inst.op, Op::Spill | Op::Reload))?;
    Some(Var(slot.0))
}

/// A `Spill` or `Reload` of `reg`, or the copy that does the same with a high register.
fn access(op: Op, reg: Reg, place: Reg) -> Inst {
    match op {
        _ if place.as_slot().is_some() => Inst::new(op, [reg, place], Detail::None),
        Op::Spill => Inst::copy(place, reg),
        _ => Inst::copy(reg, place),
    }
}

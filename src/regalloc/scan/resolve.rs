//! Resolution: the code that takes each edge from the state of its source to that of its target.

use super::parallel_move::{Place, Transfer};
use super::registers::place_in;
use super::{EdgeCode, Held, Occasion, Scanner};
use crate::ir::SourceLoc;
use crate::machine::{Edge, EdgeId, Move, PReg, RegSet, Var};
use crate::regalloc::positions::Interval;
use crate::table::{Id, Run};

impl Scanner<'_> {
    pub(super) fn reconcile_edges(&mut self) {
        self.buffers.output.loc = SourceLoc::NONE;
        for rank in 0..self.function.order.len() {
            let exit = self.buffers.exits[rank];
            let mut is_loaded = false;
            self.position = self.positions.span(rank).end - 2;
            for at in self.function.blocks[self.function.order[rank]].edges.range() {
                let edge = self.function.edges[at];
                let target = self.positions.rank(edge.to);
                let holds_nothing = exit.is_empty() && self.buffers.entries[target].is_empty();
                if edge.moves.is_empty()
                    && (holds_nothing || self.positions.in_edges(target).len() == 1)
                {
                    continue;
                }
                if !std::mem::replace(&mut is_loaded, true) {
                    for at in exit.range() {
                        let Held { var, reg, is_dirty } = self.buffers.held[at];
                        self.bind(var, reg, is_dirty);
                    }
                }
                self.reconcile(EdgeId::new(at), edge, exit);
            }
            if is_loaded {
                self.registers.release_all(&self.buffers.held[exit]);
            }
        }
    }

    fn reconcile(&mut self, id: EdgeId, edge: Edge, exit: Run<Held>) {
        let target = self.positions.rank(edge.to);
        let (entry, start) = (self.buffers.entries[target], self.positions.span(target).start);
        let mark = self.buffers.output.mark();
        let mut live_in = RegSet::EMPTY;

        for at in edge.moves.range() {
            let Move { to, from } = self.function.moves[at];
            if from == to {
                continue;
            }
            self.buffers.redefined_on[to] = id;
            let span = &mut self.buffers.output.vars[to].slot_span;
            *span = span.hull(Interval { start: self.position, end: self.position + 2 });
            if from != Var::NONE {
                let place =
                    place_in(&self.buffers.held[entry], to).map_or(Place::Memory(to), Place::Reg);
                live_in |= self.carry(from, place, to);
            }
        }
        let mut kept_dirty = RegSet::EMPTY;
        for at in entry.range() {
            let Held { var, reg, is_dirty } = self.buffers.held[at];
            if !self.is_redefined(var, id) {
                let source = self.carry(var, Place::Reg(reg), var);
                live_in |= source;
                kept_dirty |= if is_dirty { source } else { RegSet::EMPTY };
            }
        }
        for at in exit.range() {
            let Held { var, reg, is_dirty } = self.buffers.held[at];
            if is_dirty
                && !kept_dirty.overlaps(reg)
                && !self.is_redefined(var, id)
                && self.liveness.covers(var, start)
            {
                self.buffers.output.offer_store(var, reg, Occasion::Eviction);
                live_in |= reg.units();
            }
        }

        self.emit_moves(self.function.live_in[edge.to]);
        for at in edge.moves.range() {
            let Move { to, from } = self.function.moves[at];
            // An undefined value is stored too: once frozen, it must be the same in both places.
            if let Some(reg) = place_in(&self.buffers.held[entry], to).filter(|_| from != to) {
                self.buffers.output.offer_store(to, reg, Occasion::Definition);
            }
        }

        let region = self.buffers.output.region_since(mark, edge.frequency);
        if !region.insts.is_empty() || !region.stores.is_empty() {
            self.buffers.output.edge_codes.push(EdgeCode { edge: id, region, live_in });
        }
    }

    /// Arranges for the value of `from` to reach `place`, as `to`. Returns the register that it is read from.
    fn carry(&mut self, from: Var, place: Place, to: Var) -> RegSet {
        let source = match (self.registers.of(from), place) {
            (Some(reg), Place::Reg(wanted)) if reg == wanted => return reg.units(),
            (reg, Place::Memory(_)) => reg,
            _ => self.copy_source(from),
        };
        let kind = self.function.vars[to].class.kind();
        self.buffers.moves.add(Transfer {
            to: place,
            from: source.map_or(Place::Memory(from), Place::Reg),
            kind,
        });
        source.map_or(RegSet::EMPTY, PReg::units)
    }
}

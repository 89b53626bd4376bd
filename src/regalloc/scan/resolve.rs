//! Resolution: the code that takes each edge from the state of its source to that of its target.

use super::parallel_move::{Place, Transfer};
use super::{EdgeCode, Held, Occasion, Scanner, State};
use crate::ir::SourceLoc;
use crate::machine::{Edge, EdgeId, Move, PReg, RegSet, Var};
use crate::regalloc::positions::Interval;
use crate::table::Id;

impl Scanner<'_> {
    pub(super) fn reconcile_edges(&mut self) {
        self.buffers.output.loc = SourceLoc::NONE;
        for rank in 0..self.function.order.len() {
            let exit = self.buffers.exits[rank];
            self.position = self.positions.span(rank).end - 2;
            for at in self.function.blocks[self.function.order[rank]].edges.range() {
                let edge = self.function.edges[at];
                let target = self.positions.rank(edge.to);
                let holds_nothing =
                    (exit.occupied | self.buffers.entries[target].occupied).is_empty();
                if edge.moves.is_empty()
                    && (holds_nothing || self.positions.in_edges(target).len() == 1)
                {
                    continue;
                }
                self.reconcile(EdgeId::new(at), edge, &exit);
            }
        }
    }

    fn reconcile(&mut self, id: EdgeId, edge: Edge, exit: &State) {
        let target = self.positions.rank(edge.to);
        let (entry, start) = (self.buffers.entries[target], self.positions.span(target).start);
        let mark = self.buffers.output.mark();
        // What the target wants and no move supplies, and what is lost unless it is stored.
        let (mut wanted, mut unsaved) = (entry.occupied, exit.dirty);
        let (mut live_in, mut has_moves) = (RegSet::EMPTY, false);
        let units = |reg: Option<PReg>| reg.map_or(RegSet::EMPTY, PReg::units);

        for at in edge.moves.range() {
            let Move { to, from } = self.function.moves[at];
            if from == to {
                continue;
            }
            has_moves = true;
            let reg = self.buffers.states.place_in(&entry, to);
            wanted &= !units(reg);
            unsaved &= !units(self.buffers.states.place_in(exit, to));
            let span = &mut self.buffers.output.vars[to].slot_span;
            *span = span.hull(Interval { start: self.position, end: self.position + 2 });
            if from != Var::NONE {
                live_in |= self.carry(exit, from, reg.map_or(Place::Memory(to), Place::Reg), to);
            }
        }
        let kept = wanted & self.buffers.states.agreement(exit, &entry);
        (live_in, wanted) = (live_in | kept, wanted & !kept);
        unsaved &= !(kept & entry.dirty);
        while let Some(Held { var, reg, is_dirty }) =
            self.buffers.states.next_held(&entry, &mut wanted)
        {
            let source = self.carry(exit, var, Place::Reg(reg), var);
            live_in |= source;
            if is_dirty {
                unsaved &= !source;
            }
        }
        while let Some(Held { var, reg, .. }) = self.buffers.states.next_held(exit, &mut unsaved) {
            if self.liveness.covers(var, start) {
                self.buffers.output.offer_store(var, reg, Occasion::Eviction);
                live_in |= reg.units();
            }
        }

        self.emit_moves(self.function.live_in[edge.to]);
        if has_moves {
            self.offer_phi_stores(edge, &entry);
        }

        let region = self.buffers.output.region_since(mark, edge.frequency);
        if !region.insts.is_empty() || !region.stores.is_empty() {
            self.buffers.output.edge_codes.push(EdgeCode { edge: id, region, live_in });
        }
    }

    fn offer_phi_stores(&mut self, edge: Edge, entry: &State) {
        for &Move { to, from } in &self.function.moves[edge.moves] {
            // An undefined value is stored too: once frozen, it must be the same in both places.
            if from != to
                && let Some(reg) = self.buffers.states.place_in(entry, to)
            {
                self.buffers.output.offer_store(to, reg, Occasion::Definition);
            }
        }
    }

    /// Arranges for the value of `from` to reach `place`, as `to`. Returns the register that it is read from.
    fn carry(&mut self, exit: &State, from: Var, place: Place, to: Var) -> RegSet {
        let source = match (self.buffers.states.place_in(exit, from), place) {
            (Some(reg), Place::Reg(wanted)) if reg == wanted => return reg.units(),
            (reg, Place::Memory(_)) => reg,
            (reg, Place::Reg(_)) => reg.filter(|_| self.is_worth_copying(from)),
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

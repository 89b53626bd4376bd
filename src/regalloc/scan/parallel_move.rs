//! Moves that must seem to happen all at once.

use foldhash::HashMap;

use super::output::{Output, SlotNeed};
use crate::machine::{Class, Function, Inst, Op, PReg, RegKind, RegSet, Var};
use crate::regalloc::order::AllocationOrder;
use crate::regalloc::positions::{Interval, Position};
use crate::table::Table;

/// Sequencing may take a pass over the transfers for each one, so more than this are sorted first.
const MOST_UNSORTED: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Reg(PReg),
    /// A variable's slot, or its rematerialisation.
    Memory(Var),
}

impl Place {
    fn units(self) -> RegSet {
        if let Self::Reg(reg) = self { reg.units() } else { RegSet::EMPTY }
    }
}

#[derive(Clone, Copy)]
pub struct Transfer {
    pub to: Place,
    pub from: Place,
    pub kind: RegKind,
}

#[derive(Default)]
pub struct ParallelMove {
    transfers: Vec<Transfer>,
    /// How many waiting transfers read each variable's slot.
    slot_readers: Table<Var, u32>,
}

impl ParallelMove {
    pub fn reset(&mut self, vars: usize) {
        self.transfers.clear();
        self.slot_readers.reset(vars, 0);
    }

    #[inline]
    pub fn add(&mut self, transfer: Transfer) {
        self.transfers.push(transfer);
    }

    /// Emits the waiting transfers, at `position`. Afterwards only the registers in `live` matter.
    #[inline]
    pub fn emit(
        &mut self,
        output: &mut Output,
        function: &Function,
        order: &AllocationOrder,
        position: Position,
        live: RegSet,
    ) {
        let Self { transfers, slot_readers } = self;
        let mut sequencer = Sequencer { output, function, order, position, slot_readers };
        match transfers[..] {
            [] => {}
            [only] if only.to != only.from => {
                transfers.clear();
                sequencer.transfer(only, live);
            }
            _ => sequencer.sequence(transfers, live),
        }
    }
}

/// Puts the transfers of one parallel move in an order that overwrites nothing too early.
struct Sequencer<'a> {
    output: &'a mut Output,
    function: &'a Function,
    order: &'a AllocationOrder,
    position: Position,
    slot_readers: &'a mut Table<Var, u32>,
}

impl Sequencer<'_> {
    fn sequence(&mut self, transfers: &mut Vec<Transfer>, live: RegSet) {
        if transfers.len() > MOST_UNSORTED {
            self.sort_slot_chains(transfers, live);
        }
        for transfer in transfers.iter() {
            self.count_reader(transfer.from, 1);
        }
        while !transfers.is_empty() {
            let (mut sources, mut unwritten) = (RegSet::EMPTY, RegSet::EMPTY);
            for transfer in transfers.iter() {
                sources |= transfer.from.units();
                unwritten |= transfer.to.units();
            }
            let before = transfers.len();
            transfers.retain(|&transfer| {
                let is_blocked = match transfer.to {
                    Place::Reg(reg) => sources.overlaps(reg),
                    Place::Memory(var) => self.slot_readers[var] > 0,
                };
                if !is_blocked {
                    self.transfer(transfer, sources | live & !unwritten);
                    self.count_reader(transfer.from, -1);
                    unwritten &= !transfer.to.units();
                }
                is_blocked
            });
            if transfers.len() == before {
                self.break_cycle(transfers, sources | live);
            }
            // A long chain of slots then takes one pass, whichever way it runs.
            transfers.reverse();
        }
    }

    /// Puts each transfer that reads a slot before the one that overwrites it. A cycle that never
    /// passes through a register is cut at once, by a copy to a temporary.
    #[cold]
    fn sort_slot_chains(&mut self, transfers: &mut Vec<Transfer>, live: RegSet) {
        let busy = transfers.iter().fold(live, |busy, transfer| busy | transfer.from.units());
        let writers: HashMap<Place, usize> =
            transfers.iter().enumerate().map(|(at, transfer)| (transfer.to, at)).collect();
        // Each chain is followed from reader to writer, until it meets one that is known.
        let mut chain_of = vec![None; transfers.len()];
        let mut backwards = Vec::new();
        for first in 0..transfers.len() {
            let (start, mut next) = (backwards.len(), Some(first));
            while let Some(at) = next.filter(|&at| chain_of[at].is_none()) {
                chain_of[at] = Some(first);
                let mut transfer = transfers[at];
                next = match transfer.from {
                    Place::Memory(_) => writers.get(&transfer.from).copied(),
                    Place::Reg(_) => None,
                };
                if next.is_some_and(|writer| chain_of[writer] == Some(first)) {
                    let aside = Place::Memory(self.temporary());
                    self.transfer(Transfer { to: aside, ..transfer }, busy);
                    transfer.from = aside;
                }
                backwards.push(transfer);
            }
            backwards[start..].reverse();
        }
        backwards.reverse();
        *transfers = backwards;
    }

    fn count_reader(&mut self, place: Place, change: i32) {
        if let Place::Memory(var) = place {
            let readers = &mut self.slot_readers[var];
            *readers = readers.wrapping_add_signed(change);
        }
    }

    /// Sets aside a source that is in some transfer's way.
    fn break_cycle(&mut self, transfers: &mut [Transfer], busy: RegSet) {
        let blocked = transfers[0].to;
        let is_in_the_way =
            |from: Place| from == blocked || !(from.units() & blocked.units()).is_empty();
        let Some(&Transfer { from, kind, .. }) =
            transfers.iter().find(|transfer| is_in_the_way(transfer.from))
        else {
            return;
        };
        let aside =
            self.spare(kind, busy).map_or_else(|| Place::Memory(self.temporary()), Place::Reg);
        self.transfer(Transfer { to: aside, from, kind }, busy);
        for transfer in transfers.iter_mut().filter(|transfer| transfer.from == from) {
            transfer.from = aside;
            self.count_reader(from, -1);
            self.count_reader(aside, 1);
        }
    }

    fn transfer(&mut self, Transfer { to, from, kind }: Transfer, busy: RegSet) {
        match (to, from) {
            (Place::Reg(to), Place::Reg(from)) => {
                self.output.emit(Inst::copy(to.into(), from.into()))
            }
            (Place::Reg(reg), Place::Memory(var)) => self.output.restore(self.function, var, reg),
            (Place::Memory(var), Place::Reg(reg)) => self.output.access_slot(Op::Spill, var, reg),
            (Place::Memory(to), Place::Memory(from)) => {
                let spare = self.spare(kind, busy);
                let reg = spare.unwrap_or(PReg::new(kind, 0));
                let borrowed = spare.is_none().then(|| self.temporary());
                borrowed.inspect(|&slot| self.output.access_slot(Op::Spill, slot, reg));
                self.output.restore(self.function, from, reg);
                self.output.access_slot(Op::Spill, to, reg);
                borrowed.inspect(|&slot| self.output.access_slot(Op::Reload, slot, reg));
            }
        }
    }

    fn spare(&self, kind: RegKind, busy: RegSet) -> Option<PReg> {
        let class = [self.order.general, Class::Single, Class::Double, Class::Quad][kind as usize];
        self.order.pick(self.order.allowed(class) & self.order.paid_for & !busy, kind)
    }

    /// A variable that is only a slot, needed only here.
    fn temporary(&mut self) -> Var {
        let slot_span = Interval { start: self.position, end: self.position + 2 };
        self.slot_readers.push(0);
        self.output.vars.add(SlotNeed { slot_span, ..SlotNeed::UNSEEN })
    }
}

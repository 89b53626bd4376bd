//! What the checker knows: which places hold the current value of which variables.

use std::collections::BTreeSet;

use crate::ir::Slot;
use crate::machine::{Move, PReg, RegSet, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    /// The value is undefined, so whatever is found will do.
    Anywhere,
    Reg(PReg),
    Slot(Slot),
    /// The value was in `held` when `borrowed`, which overlaps that, was saved in `slot`.
    Saved {
        slot: Slot,
        borrowed: PReg,
        held: PReg,
    },
}

pub type Fact = (Var, Location);

/// There can be thousands about slots, so those are indexed. The others are few.
#[derive(Default)]
pub struct Facts {
    about_registers: Vec<Fact>,
    by_var: BTreeSet<Fact>,
    by_slot: BTreeSet<(Slot, Var)>,
}

impl Facts {
    pub fn new(facts: &[Fact]) -> Self {
        let mut all = Self::default();
        facts.iter().for_each(|&fact| all.learn(fact));
        all
    }

    pub fn learn(&mut self, fact @ (var, location): Fact) {
        match location {
            Location::Reg(_) | Location::Saved { .. } => self.about_registers.push(fact),
            Location::Anywhere => _ = self.by_var.insert(fact),
            Location::Slot(slot) => {
                self.by_var.insert(fact);
                self.by_slot.insert((slot, var));
            }
        }
    }

    pub fn places_of(&self, var: Var) -> impl Iterator<Item = Location> {
        let indexed = self.by_var.range((var, Location::Anywhere)..);
        let indexed = indexed.take_while(move |fact| fact.0 == var);
        let listed = self.about_registers.iter().filter(move |fact| fact.0 == var);
        listed.chain(indexed).map(|fact| fact.1)
    }

    fn in_slot(&self, slot: Slot) -> Vec<Var> {
        self.by_slot.range((slot, Var(0))..=(slot, Var::NONE)).map(|entry| entry.1).collect()
    }

    pub fn forget(&mut self, var: Var) {
        self.about_registers.retain(|fact| fact.0 != var);
        for location in self.places_of(var).collect::<Vec<_>>() {
            self.by_var.remove(&(var, location));
            if let Location::Slot(slot) = location {
                self.by_slot.remove(&(slot, var));
            }
        }
    }

    pub fn clobber(&mut self, regs: RegSet) {
        self.about_registers.retain(|fact| match fact.1 {
            Location::Reg(reg) => !regs.overlaps(reg),
            Location::Saved { borrowed, held, .. } => !(regs & !borrowed.units()).overlaps(held),
            _ => true,
        });
    }

    fn overwrite(&mut self, slot: Slot) {
        let is_saved_there =
            |fact: &Fact| matches!(fact.1, Location::Saved { slot: at, .. } if at == slot);
        self.about_registers.retain(|fact| !is_saved_there(fact));
        for var in self.in_slot(slot) {
            self.by_var.remove(&(var, Location::Slot(slot)));
            self.by_slot.remove(&(slot, var));
        }
    }

    /// Carries out one of the allocator's own moves.
    pub fn transfer(&mut self, to: Location, from: Location) {
        let carry = |&(var, location): &Fact| match (location, from, to) {
            _ if location == from => Some((var, to)),
            (Location::Reg(held), Location::Reg(borrowed), Location::Slot(slot))
                if borrowed.units().overlaps(held) =>
            {
                Some((var, Location::Saved { slot, borrowed, held }))
            }
            (Location::Saved { slot, borrowed, held }, ..)
                if (from, to) == (Location::Slot(slot), Location::Reg(borrowed)) =>
            {
                Some((var, Location::Reg(held)))
            }
            _ => None,
        };
        let mut carried: Vec<Fact> = self.about_registers.iter().filter_map(carry).collect();
        if let Location::Slot(slot) = from {
            carried.extend(self.in_slot(slot).into_iter().map(|var| (var, to)));
        }
        match to {
            Location::Reg(reg) => self.clobber(reg.units()),
            Location::Slot(slot) => self.overwrite(slot),
            _ => {}
        }
        carried.into_iter().for_each(|fact| self.learn(fact));
    }

    /// The facts about each `to`, once it has the value that its `from` has now.
    fn assigned(&self, moves: &[Move]) -> Vec<Fact> {
        let mut assigned = Vec::new();
        for &Move { to, from } in moves {
            assigned.extend(self.places_of(from).map(|location| (to, location)));
            assigned.extend((from == Var::NONE).then_some((to, Location::Anywhere)));
        }
        assigned
    }

    pub fn copy(&mut self, step: Move) {
        let assigned = self.assigned(&[step]);
        self.forget(step.to);
        assigned.into_iter().for_each(|fact| self.learn(fact));
    }

    /// What holds of the live variables beyond an edge with these moves, sorted.
    pub fn beyond(&self, moves: &[Move], is_live: impl Fn(Var) -> bool) -> Vec<Fact> {
        let redefined: BTreeSet<Var> = moves.iter().map(|step| step.to).collect();
        let old = self.about_registers.iter().chain(&self.by_var);
        let mut facts = self.assigned(moves);
        facts.extend(old.filter(|fact| !redefined.contains(&fact.0)));
        facts.retain(|fact| is_live(fact.0));
        facts.sort_unstable();
        facts
    }
}

/// What holds whichever of two paths was taken. All three lists are sorted.
pub fn meet(first: &[Fact], second: &[Fact]) -> Vec<Fact> {
    let allows = |facts: &[Fact], fact: Fact| {
        facts.binary_search(&fact).is_ok()
            || facts.binary_search(&(fact.0, Location::Anywhere)).is_ok()
    };
    let mut common = [first, second].concat();
    common.retain(|&fact| allows(first, fact) && allows(second, fact));
    common.sort_unstable();
    common.dedup();
    common
}

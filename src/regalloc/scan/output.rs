//! The code that the scan makes, and the places where a spill could go.

use crate::ir::{Slot, SourceLoc};
use crate::machine::{Detail, EdgeId, Function, Inst, Op, PReg, Reg, RegSet, RematId, Var};
use crate::regalloc::check::Note;
use crate::regalloc::positions::Interval;
use crate::table::{Id, Pool, Run, Table};

/// What the code asks of a variable's spill slot.
#[derive(Clone, Copy)]
pub struct SlotNeed {
    /// The size of its spill slot, or 0 while nothing names that.
    pub slot_bytes: u8,
    /// Where edges write its slot, which can be outside its live range.
    pub slot_span: Interval,
}

impl SlotNeed {
    pub const UNSEEN: Self = Self { slot_bytes: 0, slot_span: Interval::EMPTY };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Definition,
    Eviction,
}

/// A place where a variable could be stored. Those of either occasion keep its slot right.
#[derive(Clone, Copy)]
pub struct Store {
    /// The instruction of the output that it would precede.
    pub before: u32,
    pub var: Var,
    pub reg: PReg,
    pub occasion: Occasion,
}

/// The output for a block or an edge.
#[derive(Clone, Copy)]
pub struct Region {
    pub insts: Run<Inst>,
    pub stores: Run<Store>,
    pub frequency: f32,
}

/// The code for one edge.
#[derive(Clone, Copy)]
pub struct EdgeCode {
    pub edge: EdgeId,
    pub region: Region,
    pub live_in: RegSet,
}

/// Here a `Spill` or `Reload` names its slot by the number of the variable.
pub struct Output {
    pub insts: Pool<Inst>,
    pub stores: Pool<Store>,
    /// By rank.
    pub blocks: Vec<Region>,
    /// Ordered by the rank of the block that they leave.
    pub edge_codes: Vec<EdgeCode>,
    /// The function's variables, and then the scan's own temporaries.
    pub vars: Table<Var, SlotNeed>,
    /// The source position of what is emitted.
    pub loc: SourceLoc,
    /// The checker will want to know what each instruction stands for.
    leaves_notes: bool,
}

impl Default for Output {
    fn default() -> Self {
        let (insts, stores, blocks, edge_codes, vars) = Default::default();
        Self { insts, stores, blocks, edge_codes, vars, loc: SourceLoc::NONE, leaves_notes: false }
    }
}

/// Where a [`Region`] starts.
#[derive(Clone, Copy)]
pub struct Mark {
    insts: usize,
    stores: usize,
}

impl Output {
    pub fn reset(&mut self, vars: usize, leaves_notes: bool) {
        self.insts.clear();
        self.stores.clear();
        self.blocks.clear();
        self.edge_codes.clear();
        self.vars.reset(vars, SlotNeed::UNSEEN);
        self.leaves_notes = leaves_notes;
    }

    #[inline]
    pub fn emit(&mut self, inst: Inst) {
        self.insts.push(Inst { loc: self.loc, ..inst });
    }

    #[inline]
    pub fn note(&mut self, note: Note) {
        if self.leaves_notes {
            self.emit(note.to_inst());
        }
    }

    #[inline]
    pub fn offer_store(&mut self, var: Var, reg: PReg, occasion: Occasion) {
        self.stores.push(Store { before: self.insts.len() as u32, var, reg, occasion });
    }

    /// Fills `reg` from the variable's slot, or by rematerialising it.
    pub fn restore(&mut self, function: &Function, var: Var, reg: PReg) {
        let remat = function.vars.get(var.index()).map_or(RematId::NONE, |data| data.remat);
        if remat == RematId::NONE {
            return self.access_slot(Op::Reload, var, reg);
        }
        self.note(Note::Rematerializes(var));
        let mut inst = function.remats[remat];
        inst.regs[0] = reg.into();
        self.emit(inst);
    }

    pub fn access_slot(&mut self, op: Op, var: Var, reg: PReg) {
        self.vars[var].slot_bytes = reg.kind().bytes() as u8;
        self.emit(Inst::new(op, [reg.into(), Reg::slot(Slot(var.0))], Detail::None));
    }

    /// Those of the blocks, and then those of the edges.
    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        self.blocks.iter().chain(self.edge_codes.iter().map(|code| &code.region))
    }

    pub fn mark(&self) -> Mark {
        Mark { insts: self.insts.len(), stores: self.stores.len() }
    }

    pub fn region_since(&self, mark: Mark, frequency: f32) -> Region {
        Region {
            insts: self.insts.since(mark.insts),
            stores: self.stores.since(mark.stores),
            frequency,
        }
    }
}

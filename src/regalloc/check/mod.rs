//! Proves an allocation right, by running it on symbols.
//!
//! The state is a set of facts, each saying that a register or slot holds the current value of one of
//! the original variables. Where paths meet, only the facts of all of them remain. Every operand must
//! then be in a register of which the right fact is known.
//!
//! The scan's notes say which original instruction each output stands for. Nothing else of the
//! allocator is trusted: its liveness only thins out the facts, which can hide no fault.

mod facts;

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::machine::{
    Block, Cond, Detail, Edge, Function, Inst, Marks, Move, Op, Operand, PReg, Reg, RegSet, Role,
    Taken, Var, VarData,
};
use crate::table::{Pool, Run, Table};
use facts::{Fact, Facts, Location, meet};

/// A remark in the scan's output. It poses as an `Op::Label`, which cannot otherwise be there yet.
#[derive(Clone, Copy)]
pub enum Note {
    /// The next instruction is the original at this index.
    Executes(usize),
    /// The original copy at this index has been carried out.
    Copies(usize),
    /// The next instruction rematerialises this variable.
    Rematerializes(Var),
}

impl Note {
    pub fn to_inst(self) -> Inst {
        let code = match self {
            Self::Executes(at) => 3 * at as u32,
            Self::Copies(at) => 3 * at as u32 + 1,
            Self::Rematerializes(var) => 3 * var.0 + 2,
        };
        Inst::new(Op::Label, [], Detail::Number(code))
    }

    fn from_inst(inst: &Inst) -> Option<Self> {
        let (Op::Label, Detail::Number(code)) = (inst.op, inst.detail) else { return None };
        let number = code / 3;
        Some(
            [
                Self::Executes(number as usize),
                Self::Copies(number as usize),
                Self::Rematerializes(Var(number)),
            ][code as usize % 3],
        )
    }
}

/// The function as it was before allocation.
pub struct Original {
    insts: Pool<Inst>,
    operands: Pool<Operand>,
    moves: Pool<Move>,
    vars: Table<Var, VarData>,
}

impl Original {
    pub fn of(function: &Function) -> Self {
        Self {
            insts: function.insts.clone(),
            operands: function.operands.clone(),
            moves: function.moves.clone(),
            vars: function.vars.clone(),
        }
    }

    /// Also takes the notes out of `function`.
    pub fn check(
        &self,
        function: &mut Function,
        is_live: impl Fn(Var, Block) -> bool,
    ) -> Result<()> {
        let mut ranks = Table::<Block, usize>::default();
        ranks.reset(function.blocks.len(), 0);
        function.order.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
        let mut entries: Vec<Option<Vec<Fact>>> = vec![None; function.order.len()];
        entries[0] = Some(Vec::new());
        let (mut pending, mut next) = (BTreeSet::from([0]), 0);
        while let Some(rank) = pending.range(next..).chain(&pending).next().copied() {
            pending.remove(&rank);
            next = rank + 1;
            let block = function.order[rank];
            let mut facts = Facts::new(entries[rank].as_deref().unwrap_or_default());
            self.run(function, block, &mut facts).map_err(|fault| {
                Error::internal(format!("wrong allocation in {block:?}: {fault}"))
            })?;
            for edge in &function.edges[function.blocks[block].edges] {
                let arriving = facts.beyond(&self.moves[edge.moves], |var| is_live(var, edge.to));
                let entry = &mut entries[ranks[edge.to]];
                let met = Some(meet(entry.as_ref().unwrap_or(&arriving), &arriving));
                if met != *entry {
                    *entry = met;
                    pending.insert(ranks[edge.to]);
                }
            }
        }

        for block in function.blocks.iter_mut() {
            let (start, mut end) = (block.insts.range().start, block.insts.range().start);
            for at in block.insts.range() {
                if function.insts.get(at).is_some_and(|inst| inst.op != Op::Label) {
                    function.insts[end] = function.insts[at];
                    end += 1;
                }
            }
            block.insts = Run::new(start..end);
        }
        Ok(())
    }

    fn run(&self, function: &Function, block: Block, facts: &mut Facts) -> Result<(), String> {
        let location = |reg: Reg| {
            reg.as_physical()
                .map(Location::Reg)
                .or(reg.as_slot().map(Location::Slot))
                .ok_or("an operand has no place")
        };
        check_flags(function, block)?;
        let mut insts = function.insts[function.blocks[block].insts].iter();
        while let Some(inst) = insts.next() {
            match (Note::from_inst(inst), inst.op) {
                (Some(Note::Executes(at)), _) => self.execute(
                    function,
                    &self.insts[at],
                    insts.next().ok_or("a stray note")?,
                    facts,
                )?,
                (Some(Note::Copies(at)), _) => {
                    let [to, from, ..] =
                        self.insts[at].regs.map(|reg| reg.as_var().unwrap_or(Var::NONE));
                    facts.copy(Move { to, from });
                }
                (Some(Note::Rematerializes(var)), _) => {
                    let reg = insts
                        .next()
                        .and_then(|remat| remat.regs[0].as_physical())
                        .ok_or("a stray note")?;
                    facts.clobber(reg.units());
                    facts.learn((var, Location::Reg(reg)));
                }
                (None, Op::Copy | Op::Reload) => {
                    facts.transfer(location(inst.regs[0])?, location(inst.regs[1])?)
                }
                (None, Op::Spill) => {
                    facts.transfer(location(inst.regs[1])?, location(inst.regs[0])?)
                }
                _ => return Err(format!("{inst:?} is from nowhere")),
            }
        }
        Ok(())
    }

    fn execute(
        &self,
        function: &Function,
        before: &Inst,
        after: &Inst,
        facts: &mut Facts,
    ) -> Result<(), String> {
        let mut clobbers = RegSet::EMPTY;
        let mut operands: Vec<(Operand, Reg)> = Vec::new();
        if let Detail::Site(site) = before.detail {
            let site = &function.sites[site];
            clobbers = site.clobbers;
            operands.extend(
                site.operands.range().map(|at| (self.operands[at], function.operands[at].reg)),
            );
        } else {
            let roles = before.roles();
            operands.extend((0..4).map(|at| {
                (Operand { reg: before.regs[at], role: roles[at], fixed: None }, after.regs[at])
            }));
        }
        if before.op == Op::JumpTable {
            clobbers = function.jump_table_clobbers();
        }

        let (mut read, mut written, mut early) = (RegSet::EMPTY, RegSet::EMPTY, RegSet::EMPTY);
        // Inline assembly may itself put an input and an early result in one register.
        let (mut read_by_choice, mut early_by_choice) = (RegSet::EMPTY, RegSet::EMPTY);
        let mut results = Vec::new();
        for (operand, given) in operands {
            let Some(var) = operand.reg.as_var() else { continue };
            let class = self.vars[var].class;
            let fault = |what: &str| Err(format!("{var:?} in {given:?} {what}, at {before:?}"));
            let fits = |whole: &PReg| Reg::from(whole.part(operand.reg.part())) == given;
            let Some(reg) = operand.fixed.filter(fits).or_else(|| {
                class.units().members(class.kind()).find(fits).filter(|_| operand.fixed.is_none())
            }) else {
                return fault("breaks its constraint");
            };
            let chosen = if operand.fixed.is_none() { reg.units() } else { RegSet::EMPTY };
            if matches!(operand.role, Role::Use | Role::Modify) {
                read |= reg.units();
                read_by_choice |= chosen;
                let will_do = |place| place == Location::Reg(reg) || place == Location::Anywhere;
                if !facts.places_of(var).any(will_do) {
                    return fault("is not there");
                }
            }
            if operand.role != Role::Use {
                if written.overlaps(reg) {
                    return fault("is written twice");
                }
                written |= reg.units();
                if operand.role == Role::EarlyDef {
                    early |= reg.units();
                    early_by_choice |= chosen;
                }
                results.push((var, reg));
            }
        }
        if !(early & read_by_choice | early_by_choice & read).is_empty() {
            return Err(format!("an early result overwrites an input, at {before:?}"));
        }
        facts.clobber(clobbers | written);
        for (var, reg) in results {
            facts.forget(var);
            facts.learn((var, Location::Reg(reg)));
        }
        Ok(())
    }
}

/// Proves that each reader of the flags gets those that were meant for it. What the allocator
/// inserts is only ever a copy, a spill, a reload or a rematerialisation, and none may write them.
fn check_flags(function: &Function, block: Block) -> Result<(), String> {
    let data = &function.blocks[block];
    let is_conditional =
        |edge: &Edge| matches!(edge.taken, Taken::When(cond) if cond != Cond::Always);
    let mut are_live = function.edges[data.edges].iter().any(is_conditional);
    let insts = &function.insts[data.insts];
    for (at, inst) in insts.iter().enumerate().rev().filter(|(_, inst)| inst.op != Op::Label) {
        let is_original =
            at > 0 && matches!(Note::from_inst(&insts[at - 1]), Some(Note::Executes(_)));
        let is_meant = is_original && !inst.marks.has(Marks::CLOBBERS_FLAGS);
        if are_live && inst.writes_flags() && !is_meant {
            return Err(format!("{inst:?} destroys live flags"));
        }
        are_live = are_live && !inst.writes_flags() || inst.reads_flags();
    }
    Ok(())
}

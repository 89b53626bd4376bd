//! Keeps stack slots in registers.
//!
//! A slot is promoted when its address is used only by plain loads and stores, and any two of those
//! touch either different bytes or the same bytes as the same type. Each such field becomes a
//! variable.

use super::variables::{Variable, Variables};
use crate::ir::{Cfg, Function, Inst, Slot, Type, Value};
use crate::table::Table;

#[derive(Clone, Copy)]
struct Field {
    slot: Slot,
    offset: u32,
    ty: Type,
    /// A load or store of it.
    access: Value,
}

#[derive(Default)]
pub struct Context {
    stays: Table<Slot, bool>,
    fields: Vec<Field>,
    variable_of: Table<Value, Variable>,
    variables: Variables,
}

/// Returns whether any access was replaced.
pub fn promote_slots(context: &mut Context, function: &mut Function, cfg: &Cfg) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    context.find_fields(function, cfg);
    let Context { stays, fields, variable_of, variables } = context;
    for slot in function.slots.ids().filter(|&slot| !stays[slot]) {
        function.slots[slot].size = 0;
    }
    fields.retain(|field| !stays[field.slot]);
    if fields.is_empty() {
        return false;
    }

    variables.clear();
    variable_of.reset(function.insts.len(), Variable::NONE);
    for accesses in fields.chunk_by(|a, b| (a.slot, a.offset) == (b.slot, b.offset)) {
        let variable = variables.declare(accesses[0].ty);
        accesses.iter().for_each(|field| variable_of[field.access] = variable);
    }
    for &block in cfg.order.iter() {
        for at in function.blocks[block].range() {
            let access = function.schedule[at];
            match (variable_of[access], function[access]) {
                (Variable::NONE, _) => {}
                (variable, Inst::Store { value, .. }) => {
                    variables.write(block, variable, function.resolve(value));
                    function.remove(access);
                }
                (variable, _) => {
                    let value = variables.read(function, block, variable);
                    function.replace(access, value);
                }
            }
        }
    }
    variables.resolve(function, cfg);
    function.commit();
    true
}

impl Context {
    fn find_fields(&mut self, function: &Function, cfg: &Cfg) {
        self.stays.reset(function.slots.len(), false);
        self.fields.clear();
        for &value in cfg.order.iter().flat_map(|&block| function.body(block)) {
            match function[value] {
                Inst::Load { access, address, offset } if access.is_plain() => {
                    self.note_access(function, value, address, offset, function.ty(value));
                }
                Inst::Store { access, address, offset, value: stored } if access.is_plain() => {
                    self.note_access(function, value, address, offset, function.ty(stored));
                    self.note_escape(function, stored);
                }
                _ => {
                    function.for_each_operand(value, |operand| self.note_escape(function, operand))
                }
            }
        }
        self.fields.sort_unstable_by_key(|field| (field.slot, field.offset));
        for pair in self.fields.windows(2).filter(|pair| pair[0].slot == pair[1].slot) {
            let (first, second) = (pair[0], pair[1]);
            let is_same = (first.offset, first.ty) == (second.offset, second.ty);
            self.stays[first.slot] |= !is_same && second.offset - first.offset < first.ty.bytes();
        }
    }

    fn note_access(
        &mut self,
        function: &Function,
        access: Value,
        address: Value,
        offset: i32,
        ty: Type,
    ) {
        if let Inst::SlotAddress { slot, offset: base } = function[address] {
            self.fields.push(Field { slot, offset: base.wrapping_add(offset) as u32, ty, access });
        }
    }

    fn note_escape(&mut self, function: &Function, value: Value) {
        if let Inst::SlotAddress { slot, .. } = function[value] {
            self.stays[slot] = true;
        }
    }
}

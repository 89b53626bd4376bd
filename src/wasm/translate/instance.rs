//! What an instance holds: globals, tables, references and segments, and the code that first sets them.

use wasmparser::{ConstExpr, Operator};

use super::{ELEMENT, FIXTURE, Form, GLOBAL, Scratch, Translator};
use crate::error::Result;
use crate::wasm::abi::{self, Helper, Kind, Trap};
use crate::wasm::parse::{Entity, Mode};
use crate::wasm::plan::Plan;
use crate::{Binary, Builder, Condition, Type, Unary, Value};

/// Builds the function that gives a new instance's globals their values, copies its active segments,
/// and calls its start function. It is the instructions that the specification says these amount to.
pub fn initializer(plan: &Plan<'_>, b: Builder<'_>, scratch: &mut Scratch) -> Result<()> {
    let (module, mut this) = (plan.module, Translator::new(plan, b, scratch, 0));
    for (global_index, global) in (0..).zip(&module.globals) {
        if let Some(initializer) = &global.initializer {
            this.evaluate(initializer)?;
            this.operator(&Operator::GlobalSet { global_index })?;
        }
    }
    for (elem_index, segment) in (0..).zip(&module.elements) {
        let copy = |table| Operator::TableInit { elem_index, table };
        let drop = Operator::ElemDrop { elem_index };
        this.apply_segment(&segment.mode, segment.contents.len(), copy, &drop)?;
    }
    for (data_index, segment) in (0..).zip(&module.data) {
        let copy = |mem| Operator::MemoryInit { data_index, mem };
        let drop = Operator::DataDrop { data_index };
        this.apply_segment(&segment.mode, segment.contents.len(), copy, &drop)?;
    }
    if let Some(function_index) = module.start {
        this.operator(&Operator::Call { function_index })?;
    }
    this.b.ret(&[]);
    this.b.finish()
}

impl Translator<'_, '_> {
    pub(super) fn instance_part(&mut self, operator: &Operator<'_>) -> Result<bool> {
        use Operator::*;
        let layout = self.plan.layout;
        match *operator {
            GlobalGet { global_index } => self.get_global(global_index)?,
            GlobalSet { global_index } => {
                let (value, instance) = (self.pop(), self.instance());
                let (base, offset) = self.place_of(instance, Kind::Global, global_index);
                self.b.store_with(value, base, offset, GLOBAL);
            }
            RefNull { .. } => self.push_constant(Type::PTR, 0),
            RefIsNull => {
                let reference = self.pop();
                let is_null = self.b.compare(Condition::Equal, reference, 0);
                self.push_as(is_null, Form::Bool);
            }
            RefFunc { function_index } => {
                let reference = self.function_reference(function_index);
                self.push(reference);
            }
            TableGet { table } => {
                let (index, instance) = (self.pop(), self.instance());
                let element = self.table_element(instance, table, index);
                let reference = self.b.load_with(Type::PTR, element, 0, ELEMENT);
                self.push(reference);
            }
            TableSet { table } => {
                let ([index, reference], instance) = (self.pop_many(), self.instance());
                let element = self.table_element(instance, table, index);
                self.b.store_with(reference, element, 0, ELEMENT);
            }
            TableSize { table } => {
                let instance = self.instance();
                let place = self.place_of(instance, Kind::Table, table);
                let length = self.table_length(table, place);
                self.push(length);
            }
            TableGrow { table } => {
                let ([reference, count], table) =
                    (self.pop_many(), self.address_of(Kind::Table, table));
                let old =
                    self.b.call(self.plan.helper(Helper::TableGrow), &[table, reference, count]);
                self.push(old);
            }
            TableFill { table } => {
                let table = self.address_of(Kind::Table, table);
                self.bulk(Helper::TableFill, &[table], Trap::TableOutOfBounds);
            }
            TableCopy { dst_table, src_table } => {
                let tables =
                    [dst_table, src_table].map(|table| self.address_of(Kind::Table, table));
                self.bulk(Helper::TableCopy, &tables, Trap::TableOutOfBounds);
            }
            TableInit { elem_index, table } => {
                let (instance, segment) = (self.instance(), self.b.constant(Type::I32, elem_index));
                let table = self.address_of(Kind::Table, table);
                self.bulk(Helper::TableInit, &[instance, segment, table], Trap::TableOutOfBounds);
            }
            MemoryInit { data_index, .. } => {
                let (instance, segment) = (self.instance(), self.b.constant(Type::I32, data_index));
                self.bulk(Helper::MemoryInit, &[instance, segment], Trap::MemoryOutOfBounds);
            }
            ElemDrop { elem_index } => self.drop_segment(layout.dropped_elements + elem_index),
            DataDrop { data_index } => self.drop_segment(layout.dropped_data + data_index),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The one that is running.
    pub(super) fn instance(&mut self) -> Value {
        self.header_word(abi::header::INSTANCE)
    }

    /// A base and an offset from it.
    fn place_of(&mut self, instance: Value, kind: Kind, index: u32) -> (Value, i32) {
        let offset = self.plan.layout.offset_of(Entity { kind, index }) as i32;
        match self.plan.module.is_imported(kind, index) {
            true => (self.b.load_with(Type::PTR, instance, offset, FIXTURE), 0),
            false => (instance, offset),
        }
    }

    fn address_of(&mut self, kind: Kind, index: u32) -> Value {
        let instance = self.instance();
        match self.place_of(instance, kind, index) {
            (base, 0) => base,
            (base, offset) => self.b.add(base, offset),
        }
    }

    pub(super) fn function_reference(&mut self, function: u32) -> Value {
        self.address_of(Kind::Function, function)
    }

    fn get_global(&mut self, index: u32) -> Result<()> {
        let global = &self.plan.module.globals[index as usize];
        if let Some(initializer) = global.initializer.as_ref().filter(|_| !global.ty.is_mutable) {
            let mut reader = initializer.get_operators_reader();
            let only = reader.read()?;
            if reader.is_end_then_eof() {
                return self.operator(&only);
            }
        }
        let instance = self.instance();
        let (base, offset) = self.place_of(instance, Kind::Global, index);
        let value = self.b.load_with(global.ty.content.lower(), base, offset, GLOBAL);
        self.push(value);
        Ok(())
    }

    fn table_length(&mut self, table: u32, (base, offset): (Value, i32)) -> Value {
        let ty = self.plan.module.tables[table as usize];
        match ty.maximum == Some(ty.minimum) {
            true => self.b.constant(Type::I32, ty.minimum),
            false => self.b.load_with(Type::I32, base, offset + abi::TABLE_LENGTH, FIXTURE),
        }
    }

    /// The address of an element. It traps if there is none.
    pub(super) fn table_element(&mut self, instance: Value, table: u32, index: Value) -> Value {
        let (base, offset) = self.place_of(instance, Kind::Table, table);
        let length = self.table_length(table, (base, offset));
        self.trap_if(Condition::AtLeastUnsigned, index, length, Trap::TableOutOfBounds);
        let elements = self.b.load_with(Type::PTR, base, offset + abi::TABLE_ELEMENTS, FIXTURE);
        let distance = self.b.binary(Binary::ShiftLeft, index, 2);
        self.b.add(elements, distance)
    }

    /// Calls a helper with three operands from the stack and then `more`, and traps if it fails.
    pub(super) fn bulk(&mut self, helper: Helper, more: &[Value], trap: Trap) {
        let operands = self.pop_many::<3>();
        self.scratch.values.clear();
        self.scratch.values.extend(operands.iter().chain(more));
        self.mark_position();
        let is_done = self.b.call(self.plan.helper(helper), &self.scratch.values);
        let has_failed = self.b.unary(Unary::Not, is_done);
        self.b.trap_if(has_failed, trap as u32);
    }

    fn drop_segment(&mut self, offset: u32) {
        let (instance, yes) = (self.instance(), self.b.constant(Type::I8, 1));
        self.b.store(yes, instance, offset as i32);
    }

    /// Pushes the value of a constant expression.
    fn evaluate(&mut self, expression: &ConstExpr<'_>) -> Result<()> {
        let mut reader = expression.get_operators_reader();
        while !reader.is_end_then_eof() {
            self.operator(&reader.read()?)?;
        }
        Ok(())
    }

    fn apply_segment<'o>(
        &mut self,
        mode: &Mode<'_>,
        length: usize,
        copy: impl FnOnce(u32) -> Operator<'o>,
        drop: &Operator<'_>,
    ) -> Result<()> {
        if let Mode::Active { to, offset } = mode {
            self.evaluate(offset)?;
            self.push_constant(Type::I32, 0);
            self.push_constant(Type::I32, length as i64);
            self.operator(&copy(*to))?;
        }
        if matches!(mode, Mode::Passive) { Ok(()) } else { self.operator(drop) }
    }
}

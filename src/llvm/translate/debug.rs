//! Source positions and the homes of variables. None of this makes or changes an instruction.

use super::{Entry, Translator, kept};
use crate::ir::{Inst, SourceLoc, Value};
use crate::llvm::constant::Operand;
use crate::llvm::debug::{Declaration, Field, Graph, Home, Kind, Location, Node, NodeId};
use crate::table::Id;

impl Translator<'_> {
    /// Gives a location to the instruction whose values start at `first`. `None` repeats the last.
    pub fn locate(&mut self, first: Value, location: Option<Location>) {
        if self.header.debug.is_none() {
            return;
        }
        let debug = &mut self.state.debug;
        debug.locations.extend(location);
        let Some(last) = debug.locations.len().checked_sub(1) else { return };
        for value in (first.index()..self.function.insts.len()).rev() {
            self.function.set_loc(Value::new(value), SourceLoc::new(last));
        }
        if let Some(at) = self.state.unlocated.take() {
            debug.declarations[at].inlined_at = debug.locations[SourceLoc::new(last)].inlined_at;
        }
    }

    /// Takes in what a record says of a variable.
    pub fn declare(&mut self, record: Record) {
        let Some(module) = &self.header.debug else { return };
        let graph = Graph::of_function(module, &self.state.debug);
        let node = record.location.and_then(|location| graph.get(location));
        let inlined_at = node.map_or(NodeId::NONE, |node| node.link(Field::InlinedAt));
        let (mut home, is_value) = (Home::Unknown, record.kind != RecordKind::Declare);
        if self.function.attributes.optimizes() {
            self.note_statement(record);
        } else if let Said::Operand(address) = record.operand
            && let Some(&Entry::Value(value)) = self.state.entries.get(address.index())
        {
            home = match self.function[value] {
                Inst::SlotAddress { slot, offset } => Home::Slot(slot, offset),
                Inst::Param(number) => Home::Parameter(number),
                _ => kept::home_of(&self.state.kept, value).unwrap_or(Home::Unknown),
            };
        }
        let Record { variable, expression, .. } = record;
        let declarations = &mut self.state.debug.declarations;
        self.state.unlocated = record.location.is_none().then_some(declarations.len());
        declarations.push(Declaration { variable, expression, inlined_at, home, is_value });
    }
}

/// `#dbg_declare`, `#dbg_value` or `#dbg_assign`, or the call that stood for one before LLVM 19.
#[derive(Clone, Copy)]
pub struct Record {
    pub kind: RecordKind,
    pub operand: Said,
    pub variable: NodeId,
    pub expression: NodeId,
    /// With none, it has that of the instruction that is being read.
    pub location: Option<NodeId>,
    /// The first value that is made after it.
    pub before: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecordKind {
    /// The operand is the variable's address.
    Declare,
    Value,
    /// The operand is the variable's value, which a store to this address may have just put there.
    Assign(Said),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Said {
    Nothing,
    Operand(Operand),
    /// With its width.
    Integer(u64, u32),
}

impl RecordKind {
    /// From what follows `#dbg_` or `llvm.dbg.`.
    pub fn named(name: &[u8]) -> Option<Self> {
        match name {
            b"declare" => Some(Self::Declare),
            b"value" => Some(Self::Value),
            b"assign" => Some(Self::Assign(Said::Nothing)),
            _ => None,
        }
    }
}

impl Said {
    pub fn of(node: Option<Node>) -> Self {
        match node.map(|node| (node.words(Kind::Integer), node.words(Kind::Value))) {
            Some((&[bits, width], _)) => Self::Integer(bits, width as u32),
            Some((_, &[number])) => Self::Operand(Operand(number as u32)),
            _ => Self::Nothing,
        }
    }
}

//! Source positions and the homes of variables. None of this makes or changes an instruction.

use super::{Entry, Translator, kept};
use crate::ir::{Inst, SourceLoc, Value};
use crate::llvm::constant::Operand;
use crate::llvm::debug::{Declaration, Field, Graph, Home, Location, NodeId};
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

    /// Notes that a variable lives at `address`, or with `is_value` that it is that address. With
    /// no `location`, it takes that of the instruction that is being read.
    pub fn declare(
        &mut self,
        address: Option<Operand>,
        variable: NodeId,
        expression: NodeId,
        location: Option<NodeId>,
        is_value: bool,
    ) {
        let Some(module) = &self.header.debug else { return };
        let graph = Graph::of_function(module, &self.state.debug);
        let node = location.and_then(|location| graph.get(location));
        let inlined_at = node.map_or(NodeId::NONE, |node| node.link(Field::InlinedAt));
        let home = match address.and_then(|address| self.state.entries.get(address.index())) {
            Some(&Entry::Value(value)) => match self.function[value] {
                Inst::SlotAddress { slot, offset } => Home::Slot(slot, offset),
                Inst::Param(number) => Home::Parameter(number),
                _ => kept::home_of(&self.state.kept, value).unwrap_or(Home::Unknown),
            },
            _ => Home::Unknown,
        };
        let declarations = &mut self.state.debug.declarations;
        self.state.unlocated = location.is_none().then_some(declarations.len());
        declarations.push(Declaration { variable, expression, inlined_at, home, is_value });
    }
}

//! The source's variables in the slots that are replaced. Each field becomes a piece of its variable,
//! and each store an assignment to that.

use super::fields::Fields;
use crate::ir::{Assigned, Block, Cfg, DebugAssignment, DebugOperand, DebugVariable, Function};
use crate::ir::{Meaning, Value, VariableData, VariablePiece};
use crate::opt::debug_values;
use crate::opt::ssa::{Variable, Variables};
use crate::table::Id;

#[derive(Default)]
pub struct Promoted {
    /// Ordered by field, each with its record.
    pieces: Vec<(Variable, DebugVariable, u32)>,
    /// Each instruction as it was met, and the place there of each write.
    visited: Vec<Value>,
    writes: Vec<(usize, Variable, Value)>,
}

impl Promoted {
    /// `None` if no variable lives in any of the slots.
    pub fn new(function: &mut Function, fields: &Fields) -> Option<Self> {
        let (debug, mut promoted) = (function.debug.as_mut()?, Self::default());
        for home in debug.in_slots.extract_if(.., |home| fields.is_replaced(home.slot)) {
            let whole = debug.variables[home.variable];
            let size = function.slots[home.slot].size;
            for field in fields.of(home.slot) {
                if !(home.is_plain || home.is_indirect && field.len() == size) {
                    continue;
                }
                let start = field.start + whole.piece.map_or(0, |piece| piece.start);
                let piece = match field.len() == size {
                    true => whole.piece,
                    false => Some(VariablePiece { start, len: field.len() }),
                };
                let variable = debug.variables.add(VariableData { piece, ..whole });
                promoted.pieces.push((field.variable, variable, whole.record));
            }
        }
        promoted.pieces.sort_unstable();
        (!promoted.pieces.is_empty()).then_some(promoted)
    }

    pub fn visit(&mut self, instruction: Value) {
        self.visited.push(instruction);
    }

    pub fn write(&mut self, field: Variable, value: Value) {
        self.writes.push((self.visited.len(), field, value));
    }

    pub fn bind(mut self, function: &mut Function, cfg: &Cfg, variables: &Variables) {
        // A write counts from the next instruction that is left. At worst that is the terminator.
        for at in (1..self.visited.len()).rev() {
            if function[self.visited[at - 1]].is_floating() {
                self.visited[at - 1] = self.visited[at];
            }
        }
        let start_of = |block: Block| function.body(block)[0];
        let phis = cfg.order.iter().flat_map(|&block| {
            variables.phis(block).map(move |(field, phi)| (start_of(block), field, phi))
        });
        let writes = self.writes.iter().map(|&(at, field, value)| (self.visited[at], field, value));
        let mut assignments = Vec::new();
        for (before, field, value) in phis.chain(writes) {
            let first = self.pieces.partition_point(|piece| piece.0.index() < field.index());
            for &(_, variable, record) in self.pieces[first..].iter().take_while(|it| it.0 == field)
            {
                let operand = DebugOperand::of(value, function.ty(value));
                let meaning = Meaning { operand, record, is_address: false };
                assignments.push(DebugAssignment {
                    before,
                    to: Assigned::Variable(variable),
                    meaning,
                });
            }
        }
        debug_values::assign(function, cfg, assignments);
    }
}

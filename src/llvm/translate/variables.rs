//! The records of an optimised function, as assignments to its variables.

use foldhash::HashMap;

use super::debug::{Record, RecordKind, Said};
use super::{Entry, Translator};
use crate::ir::{Assigned, DebugAssignment, DebugOperand, DebugValues, DebugVariable, Inst};
use crate::ir::{Meaning, SlotVariable, SourceLoc, Value, VariableData, VariablePiece};
use crate::llvm::debug::{Expression, Graph, NodeId};
use crate::table::Id;

/// A variable in more pieces than this is not followed, as each piece is held against each other.
const MAX_PIECES: usize = 32;

/// What one record says, in terms of the function's values.
#[derive(Clone, Copy)]
pub struct Statement {
    before: Value,
    is_declaration: bool,
    operand: DebugOperand,
    /// Where an assignment's store went, if that is a slot.
    address: Option<DebugOperand>,
}

/// A variable of the source, in one of the calls that LLVM has inlined.
#[derive(Default)]
struct Whole {
    pieces: Vec<DebugVariable>,
    /// What it means while the slot that its assignments go to is up to date.
    in_memory: Option<(DebugVariable, Meaning)>,
}

impl Translator<'_> {
    pub(super) fn note_statement(&mut self, record: Record) {
        let address = match record.kind {
            RecordKind::Assign(address) => Some(self.debug_operand(address)),
            _ => None,
        };
        self.state.statements.push(Statement {
            before: record.before,
            is_declaration: record.kind == RecordKind::Declare,
            operand: self.debug_operand(record.operand),
            address: address.filter(|it| matches!(it, DebugOperand::SlotAddress { .. })),
        });
    }

    fn debug_operand(&self, said: Said) -> DebugOperand {
        let constant = |bits: u64, width: u32| match width {
            1..=64 => {
                DebugOperand::Constant { bits: bits & u64::MAX >> (64 - width), width: width as u8 }
            }
            _ => DebugOperand::Unknown,
        };
        let operand = match said {
            Said::Nothing => return DebugOperand::Unknown,
            Said::Integer(bits, width) => return constant(bits, width),
            Said::Operand(operand) => operand,
        };
        match self.state.entries.get(operand.index()) {
            Some(&Entry::Value(value)) if !self.function[value].is_literal() => {
                self.function.salvage(DebugOperand::of(value, self.ty(value)), |_| true)
            }
            Some(_) => match self.peek(operand) {
                Some((ty, bits)) if ty.is_int() => constant(bits, ty.bits()),
                _ => DebugOperand::Unknown,
            },
            None => DebugOperand::Unknown,
        }
    }

    /// Follows the reading of the whole body.
    pub(super) fn list_assignments(&mut self) {
        let Some(module) = &self.header.debug else { return };
        let (function, info) = (&*self.function, &self.state.debug);
        if !function.attributes.optimizes() || info.subprogram == NodeId::NONE {
            return;
        }
        let mut scheduled: Vec<Value> = Vec::new();
        if !self.state.statements.is_empty() {
            scheduled.reserve(function.insts.len());
            function.blocks.ids().for_each(|block| scheduled.extend(function.body(block)));
            scheduled.sort_unstable();
        }
        let (graph, mut debug) = (Graph::of_function(module, info), DebugValues::default());
        let count = self.state.statements.len();
        debug.pending.reserve(count);
        let mut wholes: HashMap<(NodeId, NodeId), Whole> =
            HashMap::with_capacity_and_hasher(count / 2, Default::default());
        // Equal records get one number, so that their meanings are equal.
        let mut records: HashMap<(DebugVariable, &[u64]), u32> =
            HashMap::with_capacity_and_hasher(count / 2, Default::default());
        let mut at = 0;
        for ((statement, declared), number) in
            self.state.statements.iter().zip(&info.declarations).zip(0..)
        {
            // They come in the order of the instructions.
            at += scheduled[at..].iter().take_while(|&&value| value < statement.before).count();
            let Some(&before) = scheduled.get(at) else { continue };
            let expression = Expression::of(graph.get(declared.expression));
            let whole = wholes.entry((declared.variable, declared.inlined_at)).or_default();
            let (variable, meaning) = match (statement.address, whole.in_memory) {
                (Some(_), Some((variable, meaning))) => {
                    let follows_store = at > 0 && writes_memory(function[scheduled[at - 1]]);
                    let is_stored = follows_store || statement.operand == DebugOperand::Unknown;
                    (variable, if is_stored { meaning } else { Meaning::UNKNOWN })
                }
                (address, _) => {
                    let piece = expression.piece;
                    let known =
                        whole.pieces.iter().copied().find(|&it| debug.variables[it].piece == piece);
                    let variable = known.unwrap_or_else(|| {
                        let (function, call) = (function.symbol, SourceLoc::NONE);
                        debug.variables.add(VariableData { function, record: number, call, piece })
                    });
                    let is_followed = known.is_some() || whole.pieces.len() < MAX_PIECES;
                    whole.pieces.extend((known.is_none() && is_followed).then_some(variable));
                    let record =
                        *records.entry((variable, expression.operations)).or_insert(number);
                    let is_address = statement.is_declaration || address.is_some();
                    let operand = address.unwrap_or(statement.operand);
                    let meaning = match is_followed && expression.is_in_bytes {
                        true => Meaning { operand, record, is_address }.with(operand),
                        false => Meaning::UNKNOWN,
                    };
                    whole.in_memory = whole.in_memory.or(address.map(|_| (variable, meaning)));
                    (variable, meaning)
                }
            };
            if let (true, DebugOperand::SlotAddress { slot, offset }) =
                (statement.is_declaration, meaning.operand)
            {
                let is_plain = offset == 0 && expression.operations.is_empty();
                let is_indirect =
                    offset == 0 && expression.operations == [u64::from(gimli::DW_OP_deref.0)];
                debug.in_slots.push(SlotVariable { variable, slot, offset, is_plain, is_indirect });
                continue;
            }
            let piece = debug.variables[variable].piece;
            let others = whole
                .pieces
                .iter()
                .filter(|&&it| it != variable && overlap(piece, debug.variables[it].piece));
            let changes =
                others.map(|&other| (other, Meaning::UNKNOWN)).chain([(variable, meaning)]);
            let assignment =
                |(to, meaning)| DebugAssignment { before, to: Assigned::Variable(to), meaning };
            debug.pending.extend(changes.map(assignment));
        }
        self.function.debug = Some(Box::new(debug));
    }
}

fn writes_memory(inst: Inst) -> bool {
    matches!(inst, Inst::Store { .. } | Inst::CopyMemory { .. } | Inst::FillMemory { .. })
}

fn overlap(a: Option<VariablePiece>, b: Option<VariablePiece>) -> bool {
    let end = |piece: VariablePiece| piece.start.saturating_add(piece.len);
    a.zip(b).is_none_or(|(a, b)| a.start < end(b) && b.start < end(a))
}

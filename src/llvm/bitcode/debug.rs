//! Where debug information lies in bitcode.

use super::Bitcode;
use super::body::Reader;
use super::codes::{inst, metadata};
use super::metadata::find_strings;
use super::stream::{Block, Record};
use crate::error::Result;
use crate::ir::{SymbolId, Type};
use crate::llvm::constant::{Constant, Form, Operand};
use crate::llvm::debug::{Graph, Location, ModuleInfo, NodeId, Nodes};
use crate::llvm::header::Header;
use crate::llvm::translate::{Record as Statement, RecordKind, Said};

/// The kind of a `!dbg` attachment.
const DEBUG: u64 = 0;
const VALUE_RECORD: u64 = 61;
const DECLARE_RECORD: u64 = 62;
const ASSIGN_RECORD: u64 = 63;
/// It names its value as an instruction does, and not by a node.
const SIMPLE_VALUE_RECORD: u64 = 64;

fn id(number: u64) -> NodeId {
    NodeId::from_word(number.wrapping_add(1))
}

/// The `!dbg` nodes among pairs of a kind and a node.
fn attached(pairs: &[u64]) -> impl Iterator<Item = NodeId> {
    pairs.chunks_exact(2).filter(|pair| pair[0] == DEBUG).map(|pair| id(pair[1]))
}

impl Bitcode<'_> {
    /// Reads the module's debug metadata, if it has a compile unit.
    pub(super) fn read_debug_info(&self, header: &Header) -> Result<Option<ModuleInfo>> {
        let units = self
            .metadata
            .named
            .iter()
            .find(|(name, _)| name == b"llvm.dbg.cu")
            .filter(|_| header.wants_debug_info());
        let Some(((_, units), block)) = units.zip(self.metadata.block) else { return Ok(None) };
        let mut info = ModuleInfo::new(header.flags.dwarf_version);
        info.units.extend(units.iter().map(|&unit| id(unit)));
        let constant = |value: Operand| {
            let Constant { ty, form } = *header.constants.list.get(value.0 as usize)?;
            match form {
                Form::Zero => ty.as_single().zip(Some(0)),
                Form::Bits(bits) => ty.as_single().zip(Some(bits)),
                _ => None,
            }
        };
        self.read_nodes(block, &mut Record::default(), &mut info.nodes, constant)?;
        for attachments in &self.metadata.global_attachments {
            if let [global, ref pairs @ ..] = attachments[..]
                && global < header.globals.len() as u64
            {
                info.globals.extend(attached(pairs).map(|node| (SymbolId(global as u32), node)));
            }
        }
        Ok(Some(info))
    }

    fn read_nodes(
        &self,
        block: Block,
        record: &mut Record,
        nodes: &mut Nodes,
        constant: impl Fn(Operand) -> Option<(Type, u64)>,
    ) -> Result<()> {
        let mut cursor = self.info.enter(self.bytes, block);
        while let Some(code) = cursor.next_record(record)? {
            match (code, &record.operands[..]) {
                (metadata::STRINGS, _) => {
                    let strings = find_strings(self.bytes, record)?;
                    strings.for_each(|range| nodes.add_string(&self.bytes[range]));
                }
                (metadata::VALUE, &[_, value]) => {
                    let constant = constant(Operand(value as u32));
                    nodes.add_value(
                        value,
                        constant.filter(|(ty, _)| ty.is_int()).map(|(ty, bits)| (bits, ty.bits())),
                    );
                }
                (metadata::INDEX_OFFSET | metadata::INDEX | metadata::KIND, _) => {}
                (metadata::NAME | metadata::NAMED_NODE | metadata::GLOBAL_ATTACHMENT, _) => {}
                (_, operands) => nodes.add_record(code, operands),
            }
        }
        Ok(())
    }
}

impl Reader<'_, '_> {
    /// Reads the function's own nodes, or the attachment that names its subprogram.
    pub(super) fn debug_block(&mut self, block: Block, record: &mut Record) -> Result<()> {
        if block.id == super::block::METADATA {
            let mut nodes = std::mem::take(&mut self.translator.state.debug.nodes);
            self.file.read_nodes(block, record, &mut nodes, |value| self.translator.peek(value))?;
            self.translator.state.debug.nodes = nodes;
        } else if block.id == super::block::ATTACHMENTS {
            // The function's own attachments come first, in a record of even length.
            let mut cursor = self.file.info.enter(self.file.bytes, block);
            if cursor.next_record(record)?.is_some() && record.operands.len().is_multiple_of(2) {
                let subprogram = attached(&record.operands).next();
                self.translator.state.debug.subprogram = subprogram.unwrap_or(NodeId::NONE);
            }
        }
        Ok(())
    }

    /// A record that gives the last instruction a location, or says where a variable is.
    pub(super) fn debug_record(&mut self, code: u64, operands: &[u64]) {
        match (code, operands) {
            (inst::LOCATION, &[line, column, scope, inlined_at, ..]) => {
                let (scope, inlined_at) = (NodeId::from_word(scope), NodeId::from_word(inlined_at));
                let location =
                    Location { line: line as u32, column: column as u16, scope, inlined_at };
                self.translator.locate(self.first_value, Some(location));
            }
            (inst::LOCATION_AGAIN, _) => self.translator.locate(self.first_value, None),
            (_, &[location, variable, expression, operand, ref rest @ ..]) => {
                let said = || self.said(id(operand));
                let (kind, operand) = match (code, rest) {
                    (DECLARE_RECORD, []) => (RecordKind::Declare, said()),
                    (VALUE_RECORD, []) => (RecordKind::Value, said()),
                    (SIMPLE_VALUE_RECORD, []) => (
                        RecordKind::Value,
                        Said::Operand(Operand(self.next.wrapping_sub(operand as u32))),
                    ),
                    (ASSIGN_RECORD, &[_, _, address]) => {
                        (RecordKind::Assign(self.said(id(address))), said())
                    }
                    _ => return,
                };
                let [location, variable, expression] = [location, variable, expression].map(id);
                // A record comes after the instruction that it stands before.
                let (location, before) = (Some(location), self.first_value);
                self.translator.declare(Statement {
                    kind,
                    operand,
                    variable,
                    expression,
                    location,
                    before,
                });
            }
            _ => {}
        }
    }

    /// A call with metadata for arguments. Before version 19, LLVM spoke of variables by one.
    pub(super) fn declaring_call(&mut self, callee: Operand, arguments: &[u64]) {
        let node = |distance: u64| NodeId(self.next.wrapping_sub(distance as u32));
        if let [operand, variable, expression, ref rest @ ..] = *arguments
            && let Some(mut kind) =
                self.translator.header.debug_intrinsic(callee).and_then(RecordKind::named)
        {
            if let (RecordKind::Assign(said), &[_, address, _]) = (&mut kind, rest) {
                *said = self.said(node(address));
            }
            let (operand, variable, expression) =
                (self.said(node(operand)), node(variable), node(expression));
            let (location, before) = (None, self.translator.function.insts.next_id());
            self.translator.declare(Statement {
                kind,
                operand,
                variable,
                expression,
                location,
                before,
            });
        }
    }

    fn said(&self, node: NodeId) -> Said {
        let Some(module) = &self.translator.header.debug else { return Said::Nothing };
        Said::of(Graph::of_function(module, &self.translator.state.debug).get(node))
    }
}

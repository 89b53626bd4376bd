//! Metadata, which is found by number and decoded only when something asks for it.
//!
//! A large block carries an index of its records, so the debug information in it costs nothing.

use std::ops::Range;

use super::codes::{Fields, letters, metadata};
use super::stream::{Abbreviation, Block, BlockInfo, Cursor, Record, corrupt, read_vbr6};
use crate::error::Result;
use crate::llvm::constant::Form;
use crate::llvm::header::Header;
use crate::llvm::metadata::{MAX_INNER_OPERANDS, Node};

/// Where the metadata of the module, or of one function, lies.
#[derive(Debug, Default)]
pub struct Metadata {
    pub block: Option<Block>,
    abbreviations: Vec<Abbreviation>,
    /// Strings are numbered first. Each is a range of the input.
    strings: Vec<Range<usize>>,
    /// Then the records, each at a position in bits.
    positions: Vec<u64>,
    /// The operands of each named node, such as `llvm.module.flags`.
    pub named: Vec<(Vec<u8>, Vec<u64>)>,
    /// For each global with attachments: its number, then pairs of a kind and a node.
    pub global_attachments: Vec<Vec<u64>>,
}

impl Metadata {
    pub fn clear(&mut self) {
        self.block = None;
        self.strings.clear();
        self.positions.clear();
        self.named.clear();
        self.global_attachments.clear();
    }

    /// How many numbers it takes up.
    pub fn count(&self) -> u64 {
        (self.strings.len() + self.positions.len()) as u64
    }

    pub fn scan(&mut self, bytes: &[u8], info: &BlockInfo, block: Block) -> Result<()> {
        self.clear();
        let (mut cursor, mut record) = (info.enter(bytes, block), Record::default());
        let (mut name, mut indexed_from) = (Vec::new(), 0);
        loop {
            let position = cursor.position;
            let Some(code) = cursor.next_record(&mut record)? else { break };
            let mut fields = Fields(&record.operands);
            match code {
                metadata::STRINGS => self.strings.extend(find_strings(bytes, &mut record)?),
                metadata::INDEX_OFFSET => {
                    let distance = fields.take()? | fields.take()? << 32;
                    indexed_from = cursor.position;
                    cursor.position += distance.min(cursor.bits_left());
                }
                metadata::INDEX => self.positions.extend(fields.0.iter().map(|&distance| {
                    indexed_from = indexed_from.saturating_add(distance).min(block.end);
                    indexed_from
                })),
                metadata::NAME => name = letters(fields.0).collect(),
                metadata::NAMED_NODE => {
                    self.named.push((std::mem::take(&mut name), fields.0.to_vec()))
                }
                metadata::GLOBAL_ATTACHMENT => self.global_attachments.push(fields.0.to_vec()),
                metadata::KIND => {}
                _ => self.positions.push(position.max(cursor.after_definitions)),
            }
        }
        self.abbreviations = info.of(block.id).iter().cloned().chain(cursor.own).collect();
        self.block = Some(block);
        Ok(())
    }
}

/// Where each string of a table lies in the input.
pub fn find_strings<'a>(
    bytes: &'a [u8],
    record: &mut Record,
) -> Result<impl Iterator<Item = Range<usize>> + use<'a>> {
    // Taken, so that later records with no blob of their own cannot each repeat the table.
    let (mut fields, blob) = (Fields(&record.operands), std::mem::take(&mut record.blob));
    let (count, lengths) = (fields.take()?, fields.take()?);
    if blob.end > bytes.len() || lengths > blob.len() as u64 || count > lengths * 8 / 6 {
        return Err(corrupt("the table of metadata strings"));
    }
    let (mut position, mut start) = (blob.start as u64 * 8, blob.start + lengths as usize);
    Ok((0..count).map(move |_| {
        let length = read_vbr6(bytes, &mut position).min((blob.end - start) as u64);
        start += length as usize;
        start - length as usize..start
    }))
}

/// The metadata that can be seen from one place: the module's, then that of a function.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub bytes: &'a [u8],
    pub module: &'a Metadata,
    pub function: &'a Metadata,
}

impl<'a> Scope<'a> {
    fn owner(&self, number: u64) -> (&'a Metadata, usize) {
        match number.checked_sub(self.module.count()) {
            Some(local) => (self.function, local as usize),
            None => (self.module, number as usize),
        }
    }

    pub fn string(&self, number: u64) -> Option<&'a [u8]> {
        let (owner, index) = self.owner(number);
        self.bytes.get(owner.strings.get(index)?.clone())
    }

    /// Reads the record with this number, and gives its code.
    pub fn record(&self, number: u64, record: &mut Record) -> Option<u64> {
        let (owner, index) = self.owner(number);
        let mut cursor = Cursor::new(self.bytes, owner.block?, &owner.abbreviations);
        cursor.position = *owner.positions.get(index.checked_sub(owner.strings.len())?)?;
        cursor.next_record(record).ok()?
    }

    /// The numbers of the operands of a node.
    pub fn node(&self, number: u64) -> Option<Vec<u64>> {
        let mut record = Record::default();
        let code = self.record(number, &mut record)?;
        record.operands.iter_mut().for_each(|operand| *operand = operand.wrapping_sub(1));
        matches!(code, metadata::NODE | metadata::DISTINCT_NODE).then_some(record.operands)
    }

    /// The metadata with this number, with `depth` levels of lists.
    pub fn tree(&self, number: u64, depth: u32, header: &Header) -> Node {
        if let Some(text) = self.string(number) {
            return Node::String(text.to_vec());
        }
        if let Some(constant) =
            self.value(number).and_then(|it| header.constants.list.get(it as usize))
        {
            let bits = constant.ty.as_single().filter(|ty| ty.is_int()).map(|ty| ty.bits());
            return match (constant.form, bits) {
                (Form::Global(symbol), _) => Node::Global(symbol),
                (Form::Zero, Some(bits)) => Node::Integer { value: 0, bits },
                (Form::Bits(value), Some(bits)) => Node::Integer { value, bits },
                _ => Node::Other,
            };
        }
        match (depth > 0).then(|| self.node(number)).flatten() {
            Some(operands) if operands.len() <= MAX_INNER_OPERANDS => {
                Node::List(operands.iter().map(|&it| self.tree(it, depth - 1, header)).collect())
            }
            _ => Node::Other,
        }
    }

    /// The number of the value that a record wraps.
    pub fn value(&self, number: u64) -> Option<u32> {
        let mut record = Record::default();
        match (self.record(number, &mut record)?, &record.operands[..]) {
            (metadata::VALUE, &[_, value]) => value.try_into().ok(),
            _ => None,
        }
    }
}

//! The bitcode reader.
//!
//! A block states its length, so reading the header steps over every function body, and a worker
//! later starts straight at the one that it wants.

mod attributes;
mod body;
mod codes;
mod constants;
mod debug;
mod express;
mod globals;
mod instruction;
mod metadata;
mod stream;
mod types;

pub use body::Buffers;

use self::attributes::AttributeTable;
use self::codes::{Fields, block, letters, module, unknown};
use self::metadata::{Metadata, Scope};
use self::stream::{Block, BlockInfo, Cursor, Item, Record, corrupt, cut_short};
use self::types::TypeTable;
use super::Body;
use super::constant::Form;
use super::header::{GlobalKind, Header};
use super::metadata::Node;
use super::vocabulary::Attachment;
use crate::error::{Error, Result, printable};
use crate::ir::{BlockLabel, SymbolId};

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
const NEWEST_KNOWN: u32 = 22;

pub fn is_bitcode(input: &[u8]) -> bool {
    input.starts_with(MAGIC) || input.starts_with(WRAPPER_MAGIC)
}

/// What the function bodies of a module refer to, beside its [`Header`].
#[derive(Default)]
pub struct Bitcode<'a> {
    bytes: &'a [u8],
    /// The writer's name, if that is an LLVM newer than any that this reader knows.
    newer_producer: Option<String>,
    info: BlockInfo,
    layouts: express::Layouts,
    types: TypeTable,
    attributes: AttributeTable,
    metadata: Metadata,
    /// The kinds of attachment that are honoured, with their numbers in this file.
    attachment_kinds: Vec<(u64, Attachment)>,
    /// The name of each kind of operand bundle, by its number.
    bundle_tags: Vec<Vec<u8>>,
    /// One for each of the module's bodies.
    blocks: Vec<Block>,
}

impl<'a> Bitcode<'a> {
    pub fn read(input: &'a [u8], header: &mut Header, bodies: &mut Vec<Body>) -> Result<Self> {
        let mut bitcode = Self { bytes: unwrap(input)?, ..Self::default() };
        match bitcode.read_file(header, bodies) {
            Ok(()) => Ok(bitcode),
            Err(error) => Err(bitcode.blame_producer(error)),
        }
    }

    fn blame_producer(&self, error: Error) -> Error {
        match &self.newer_producer {
            Some(producer) => error.with_note(format_args!(
                "{producer} wrote this file, and armlet knows LLVM 15 to {NEWEST_KNOWN}"
            )),
            None => error,
        }
    }

    fn read_file(&mut self, header: &mut Header, bodies: &mut Vec<Body>) -> Result<()> {
        let (mut top, mut record) = (Cursor::top_level(self.bytes), Record::default());
        let (mut module, mut strings) = (None, None);
        // Archives and wrappers may pad the end.
        while strings.is_none() && top.bits_left() > 64 {
            let Item::Block(block) = top.advance(&mut record)? else {
                return Err(corrupt("expected a block"));
            };
            let mut inner = Cursor::new(self.bytes, block, &[]);
            match block.id {
                block::MODULE if module.replace(block).is_some() => {
                    return Err(several_modules());
                }
                block::IDENTIFICATION if inner.next_record(&mut record)?.is_some() => {
                    let name = printable(&letters(&record.operands).collect::<Vec<_>>());
                    let major = name.strip_prefix("LLVM").and_then(|rest| rest.split('.').next());
                    let major = major.and_then(|major| major.parse::<u32>().ok());
                    self.newer_producer =
                        major.is_some_and(|major| major > NEWEST_KNOWN).then_some(name);
                }
                block::STRINGS if inner.next_record(&mut record)?.is_some() => {
                    strings = self.bytes.get(record.blob.clone());
                }
                _ => {}
            }
        }
        let (module, strings) = module.zip(strings).ok_or_else(cut_short)?;
        // As `cat` and `llvm-cat -b` join them.
        if self.bytes[(top.position / 8) as usize..].starts_with(MAGIC)
            || top.bits_left() > 64
                && matches!(
                    top.advance(&mut record),
                    Ok(Item::Block(Block { id: block::IDENTIFICATION | block::MODULE, .. }))
                )
        {
            return Err(several_modules());
        }
        header.names.extend_from_slice(strings);
        self.read_module(module, header)?;
        self.read_metadata(header)?;
        header.debug = self.read_debug_info(header)?;
        for constant in header.constants.list.iter() {
            if let Form::BlockAddress(label) = constant.form {
                check_label(label, header)?;
                header.labels.push(label);
            }
        }
        let defined = header.globals.ids().filter(|&id| {
            matches!(header.globals[id].kind, GlobalKind::Function { is_defined: true, .. })
        });
        let mut blocks = std::mem::take(&mut self.blocks).into_iter();
        for symbol in defined {
            let block = blocks.next().ok_or_else(|| corrupt("a function has no body"))?;
            if header.wants_body(&header.globals[symbol]) {
                bodies.push(Body { symbol, size: ((block.end - block.start) / 8) as usize });
                self.blocks.push(block);
            }
        }
        Ok(())
    }

    fn read_module(&mut self, module: Block, header: &mut Header) -> Result<()> {
        let (mut cursor, mut record) = (Cursor::new(self.bytes, module, &[]), Record::default());
        let mut sections = Vec::new();
        loop {
            let code = match cursor.advance(&mut record)? {
                Item::End => return Ok(()),
                Item::Block(block) => {
                    self.read_block(block, &mut record, header)?;
                    continue;
                }
                Item::Record(code) => code,
            };
            let text = letters(&record.operands);
            match code {
                module::VERSION if record.operands != [2] => {
                    return Err(Error::unsupported(
                        "this version of bitcode; armlet reads LLVM 15 to 22",
                    ));
                }
                module::TRIPLE => header.triple = printable(&text.collect::<Vec<_>>()),
                module::ASSEMBLY => header.assembly.extend(text),
                module::SOURCE_NAME => header.source_name = text.collect(),
                module::SECTION => sections.push(header.names.add(text)),
                module::COLLECTOR => return Err(Error::unsupported("garbage collection")),
                module::COMDAT
                | module::VARIABLE
                | module::FUNCTION
                | module::ALIAS
                | module::IFUNC => {
                    self.read_global(code, Fields(&record.operands), &sections, header)?;
                }
                module::VERSION | module::DATA_LAYOUT | module::SYMBOLS_OFFSET | module::HASH => {}
                _ => return Err(unknown("module record", code)),
            }
        }
    }

    fn read_block(&mut self, block: Block, record: &mut Record, header: &mut Header) -> Result<()> {
        let mut cursor = self.info.enter(self.bytes, block);
        match block.id {
            block::METADATA_KINDS => {
                let mut name = Vec::new();
                while cursor.next_record(record)?.is_some() {
                    let Some((&number, spelling)) = record.operands.split_first() else { continue };
                    name.clear();
                    name.extend(letters(spelling));
                    self.attachment_kinds
                        .extend(Attachment::named(&name).map(|kind| (number, kind)));
                }
            }
            block::BUNDLE_TAGS => {
                while cursor.next_record(record)?.is_some() {
                    self.bundle_tags.push(letters(&record.operands).collect());
                }
            }
            block::FUNCTION => self.blocks.push(block),
            block::INFO => {
                self.info.read(self.bytes, block)?;
                self.layouts = express::layouts(self.info.of(block::FUNCTION));
            }
            block::TYPES => self.types.read(cursor, &mut header.types)?,
            block::ATTRIBUTE_GROUPS => self.attributes.read_groups(cursor, &self.types, header)?,
            block::ATTRIBUTE_LISTS => self.attributes.read_lists(cursor, header)?,
            block::METADATA => self.metadata.scan(self.bytes, &self.info, block)?,
            block::CONSTANTS => {
                constants::read(
                    cursor,
                    record,
                    (&self.types, &header.types),
                    &mut header.constants,
                )?;
            }
            _ => {}
        }
        Ok(())
    }

    /// The named metadata, and the attachments of all globals but the defined functions.
    fn read_metadata(&self, header: &mut Header) -> Result<()> {
        let scope =
            Scope { bytes: self.bytes, module: &self.metadata, function: &Metadata::default() };
        for (name, operands) in &self.metadata.named {
            header.add_named_metadata(name, |header| {
                operands.iter().map(|&node| scope.tree(node, Node::DEPTH - 1, header)).collect()
            })?;
        }
        for attachments in &self.metadata.global_attachments {
            if let [global, ref pairs @ ..] = attachments[..]
                && global < header.globals.len() as u64
            {
                for (kind, node) in self.honoured(pairs).filter(|(kind, _)| kind.annotates()) {
                    let node = scope.tree(node, Node::DEPTH, header);
                    header.attachments.push((SymbolId(global as u32), kind, node));
                }
            }
        }
        Ok(())
    }

    /// The attachments that are no hints, among pairs of a kind and a node.
    fn honoured(&self, pairs: &[u64]) -> impl Iterator<Item = (Attachment, u64)> {
        pairs.chunks_exact(2).filter_map(|pair| {
            let known = self.attachment_kinds.iter().find(|&&(number, _)| number == pair[0])?;
            Some((known.1, pair[1]))
        })
    }
}

#[cold]
fn several_modules() -> Error {
    Error::unsupported("several modules in one bitcode file; join them with llvm-link")
}

fn check_label(label: BlockLabel, header: &Header) -> Result<()> {
    match header.globals.get(label.function.0 as usize) {
        Some(global)
            if matches!(global.kind, GlobalKind::Function { .. }) && global.is_emitted() =>
        {
            Ok(())
        }
        _ => Err(Error::invalid("a blockaddress names a function that is not defined")),
    }
}

/// Takes off the header that some platforms put around bitcode.
fn unwrap(input: &[u8]) -> Result<&[u8]> {
    if !input.starts_with(WRAPPER_MAGIC) {
        return Ok(input);
    }
    let word = |at: usize| Some(super::constant::little_endian(input.get(at..at + 4)?) as usize);
    let inner = word(8).zip(word(12)).and_then(|(start, size)| input.get(start..)?.get(..size));
    inner.filter(|inner| inner.starts_with(MAGIC)).ok_or_else(cut_short)
}

//! The block of one function: its constants, its instructions, and what is attached to them.

use foldhash::HashMap;

use super::codes::{block, inst};
use super::metadata::{Metadata, Scope};
use super::stream::{Block, Item, Record, corrupt};
use super::{Bitcode, check_label, constants};
use crate::error::Result;
use crate::ir::{self, AliasClass};
use crate::llvm::constant::{Form, Operand};
use crate::llvm::metadata::{Node, pc_sections_on_an_instruction};
use crate::llvm::tbaa;
use crate::llvm::translate::{Entry, Label, Translator};
use crate::llvm::vocabulary::Attachment;

/// What a worker keeps from one body to the next.
#[derive(Default)]
pub struct Buffers {
    record: Record,
    lists: Lists,
}

#[derive(Default)]
pub(super) struct Lists {
    pub operands: Vec<Operand>,
    pub pairs: Vec<(Operand, Label)>,
    pub labels: Vec<Label>,
    /// For each block that has ended, the number of its last instruction.
    terminators: Vec<u32>,
    /// The blocks of this function whose address it takes itself.
    exposed: Vec<u32>,
    metadata: Metadata,
    /// The loads and stores that could use an alias class, each after its instruction's number.
    accesses: Vec<(u32, ir::Value)>,
    /// The class of each `!tbaa` tag that has been met: among the module's metadata, and the function's.
    classes: [HashMap<u64, AliasClass>; 2],
}

/// The reading of one body.
pub(super) struct Reader<'r, 't> {
    pub file: &'r Bitcode<'r>,
    pub translator: Translator<'t>,
    pub lists: &'r mut Lists,
    /// The number of the next value. Operands are written as distances back from it.
    pub next: u32,
    /// No value of this function can have a number this high.
    pub limit: u32,
    /// How many instructions have been read.
    pub instructions: u32,
    /// The constant 1, once an alloca has had it as its count.
    pub one: Option<Operand>,
    /// The first value that the last instruction made.
    pub first_value: ir::Value,
    block_count: u64,
    pub is_open: bool,
    /// The function's own metadata, until something needs it.
    unscanned: Option<Block>,
}

impl Bitcode<'_> {
    pub fn translate(
        &self,
        index: usize,
        buffers: &mut Buffers,
        translator: Translator,
    ) -> Result<()> {
        let Buffers { record, lists } = buffers;
        let block = self.blocks[index];
        lists.terminators.clear();
        lists.exposed.clear();
        lists.metadata.clear();
        if translator.header.is_for_optimizer {
            lists.accesses.clear();
            lists.classes[1].clear();
        }
        let next = translator.operand_count() as u32;
        let mut reader = Reader {
            file: self,
            translator,
            lists,
            next,
            limit: 0,
            instructions: 0,
            one: None,
            first_value: ir::Value::NONE,
            block_count: 0,
            is_open: false,
            unscanned: None,
        };
        let result = reader.read(block, record).and_then(|()| reader.translator.finish());
        result.map_err(|error| self.blame_producer(error))
    }
}

impl<'r> Reader<'r, '_> {
    fn read(&mut self, block: Block, record: &mut Record) -> Result<()> {
        let (file, header, symbol) =
            (self.file, self.translator.header, self.translator.function.symbol);
        let signature = file.types.function(header.globals[symbol].ty)?;
        for &ty in &file.types.params[signature.params] {
            let entry = self.translator.parameter(ty)?;
            self.define(entry)?;
        }
        self.translator.returns(signature.result, signature.variadic)?;
        let most_values = u32::try_from((block.end - block.start) / 2).unwrap_or(u32::MAX);
        self.limit = self.next.saturating_add(most_values);

        let mut cursor = file.info.enter(file.bytes, block);
        loop {
            cursor.position = self.express(cursor.position, block.end, cursor.width())?;
            match cursor.next(record)? {
                Item::Record(code) => self.record(code, &record.operands)?,
                Item::Block(block) => self.inner_block(block, record)?,
                Item::End if self.is_open || self.block_count == 0 => {
                    return Err(corrupt("a function ends before its last block does"));
                }
                Item::End => break,
            }
        }
        for number in header.labels_of(symbol).chain(self.lists.exposed.iter().copied()) {
            self.translator.expose(number, Label(number))?;
        }
        Ok(())
    }

    pub fn record(&mut self, code: u64, operands: &[u64]) -> Result<()> {
        match code {
            inst::LOCATION
            | inst::LOCATION_AGAIN
            | inst::FIRST_DEBUG_RECORD..=inst::LAST_DEBUG_RECORD => {
                self.debug_record(code, operands);
                Ok(())
            }
            _ if self.is_open => {
                self.first_value = self.translator.function.insts.next_id();
                self.instruction(code, operands)
            }
            _ => self.outside_blocks(code, operands),
        }
    }

    /// A record before the first block begins, or after the last has ended.
    fn outside_blocks(&mut self, code: u64, operands: &[u64]) -> Result<()> {
        match (code, operands) {
            (inst::DECLARE_BLOCKS, &[count]) if self.block_count == 0 && count > 0 => {
                (self.block_count, self.is_open) = (count, true);
                self.translator.begin_block(Label(0))
            }
            // Other functions take the address of some block, and it takes their bodies to see which.
            (inst::BLOCK_ADDRESS_USERS, _) => {
                self.lists.exposed.extend(1..self.lists.terminators.len() as u32);
                Ok(())
            }
            _ => Err(corrupt("an instruction is in no block")),
        }
    }

    #[inline(always)]
    pub fn define(&mut self, entry: Entry) -> Result<()> {
        self.next += 1;
        self.translator.define(Operand(self.next - 1), entry)
    }

    /// Follows each terminator.
    #[inline]
    pub fn end_block(&mut self) -> Result<()> {
        self.lists.terminators.push(self.instructions);
        let ended = self.lists.terminators.len() as u32;
        self.is_open = u64::from(ended) < self.block_count;
        if self.is_open { self.translator.begin_block(Label(ended)) } else { Ok(()) }
    }

    fn inner_block(&mut self, block: Block, record: &mut Record) -> Result<()> {
        if self.translator.header.debug.is_some() {
            self.debug_block(block, record)?;
        }
        match block.id {
            block::CONSTANTS => self.constants(block, record)?,
            block::METADATA => self.unscanned = Some(block),
            block::ATTACHMENTS => self.attachments(block, record)?,
            _ => {}
        }
        Ok(())
    }

    fn constants(&mut self, block: Block, record: &mut Record) -> Result<()> {
        let (file, header) = (self.file, self.translator.header);
        let constants = &mut self.translator.state.constants;
        let first = constants.list.len();
        constants::read(
            file.info.enter(file.bytes, block),
            record,
            (&file.types, &header.types),
            constants,
        )?;
        for place in first..constants.list.len() {
            if let Form::BlockAddress(label) =
                self.translator.state.constants.list[Operand(place as u32)].form
            {
                check_label(label, header)?;
                if label.function == self.translator.function.symbol {
                    self.lists.exposed.push(label.number);
                }
            }
            self.define(Entry::Constant(place as u32))?;
        }
        Ok(())
    }

    /// The metadata in reach, which includes `number` if anything does.
    pub fn scope(&mut self, number: u64) -> Result<Scope<'_>> {
        let Bitcode { bytes, info, metadata, .. } = self.file;
        if number >= metadata.count()
            && let Some(block) = self.unscanned.take()
        {
            self.lists.metadata.scan(bytes, info, block)?;
        }
        Ok(Scope { bytes, module: metadata, function: &self.lists.metadata })
    }

    fn attachments(&mut self, block: Block, record: &mut Record) -> Result<()> {
        let file = self.file;
        let mut cursor = file.info.enter(file.bytes, block);
        while cursor.next_record(record)?.is_some() {
            // A record of even length is about the function itself.
            let (instruction, pairs) = record.operands.split_at(record.operands.len() % 2);
            for (kind, node) in file.honoured(pairs) {
                match (instruction, kind) {
                    ([], _) if kind.annotates() => {
                        let header = self.translator.header;
                        let node = self.scope(node)?.tree(node, Node::DEPTH, header);
                        self.translator.annotate(kind, &node)?;
                    }
                    (&[instruction], Attachment::Profile) => {
                        self.weigh(instruction as u32, node)?
                    }
                    (&[instruction], Attachment::AliasClass) => {
                        self.classify(instruction as u32, node)?
                    }
                    ([_], Attachment::PcSections) => return Err(pc_sections_on_an_instruction()),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Follows a load or a store, before it is counted.
    #[inline(always)]
    pub fn note_access(&mut self) {
        if self.translator.header.is_for_optimizer {
            let access = self.translator.last_access();
            self.lists.accesses.extend(access.map(|access| (self.instructions, access)));
        }
    }

    /// Gives an access the alias class of the tag `node`.
    fn classify(&mut self, instruction: u32, node: u64) -> Result<()> {
        let Ok(at) = self.lists.accesses.binary_search_by_key(&instruction, |it| it.0) else {
            return Ok(());
        };
        let owner = usize::from(node >= self.file.metadata.count());
        let class = match self.lists.classes[owner].get(&node) {
            Some(&class) => class,
            None => {
                let class = self.class_of(node)?;
                self.lists.classes[owner].insert(node, class);
                class
            }
        };
        self.translator.function.set_alias_class(self.lists.accesses[at].1, class);
        Ok(())
    }

    fn class_of(&mut self, tag: u64) -> Result<AliasClass> {
        self.scope(tag)?;
        let scope = Scope {
            bytes: self.file.bytes,
            module: &self.file.metadata,
            function: &self.lists.metadata,
        };
        let operand = |number: u64| {
            let integer = || Some(self.translator.peek(Operand(scope.value(number)?))?.1);
            match scope.string(number) {
                Some(name) => tbaa::Operand::Name(tbaa::hash(name)),
                None => integer().map_or(tbaa::Operand::Node(number), tbaa::Operand::Number),
            }
        };
        let operands = |node| -> Vec<_> {
            scope.node(node).unwrap_or_default().into_iter().map(operand).collect()
        };
        Ok(tbaa::class_of(&operands(tag), operands).unwrap_or_default())
    }

    /// Gives a terminator the branch weights in `node`.
    fn weigh(&mut self, instruction: u32, node: u64) -> Result<()> {
        let block = self.lists.terminators.binary_search(&instruction);
        let (Ok(block), true) = (block, self.translator.function.attributes.optimizes()) else {
            return Ok(());
        };
        let scope = self.scope(node)?;
        let node = scope.node(node).unwrap_or_default();
        if node.first().and_then(|&kind| scope.string(kind)) == Some(b"branch_weights") {
            let values: Vec<u32> = node.iter().filter_map(|&n| scope.value(n)).collect();
            let weight = |&value: &u32| Some(self.translator.peek(Operand(value))?.1 as u32);
            let weights: Vec<u32> = values.iter().filter_map(weight).collect();
            self.translator.weigh(ir::Block(block as u32), &weights);
        }
        Ok(())
    }
}

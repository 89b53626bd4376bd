//! Use counts, and the block that defines each value.

use crate::ir::{Block, Cfg, Function, Value};
use crate::table::{Id, Table};

#[derive(Clone, Copy)]
struct Entry {
    block: Block,
    count: u32,
}

/// A floating value counts as defined in the entry block. So does a value that is made later, until
/// [`Uses::set_block`] says otherwise.
#[derive(Default)]
pub struct Uses(Table<Value, Entry>);

const UNSEEN: Entry = Entry { block: Block::ENTRY, count: 0 };

impl Uses {
    /// For a pass that needs no counts, and sets each value's block as it goes.
    pub fn reset(&mut self, function: &Function) {
        self.0.reset(function.insts.len(), UNSEEN);
    }

    pub fn compute(&mut self, function: &Function, cfg: &Cfg) {
        self.reset(function);
        for &block in cfg.order.iter() {
            for &value in function.body(block) {
                self.0[value].block = block;
                function.for_each_operand(value, |operand| self.0[operand].count += 1);
            }
        }
    }

    #[inline]
    pub fn count(&self, value: Value) -> u32 {
        self.0.get(value.index()).map_or(0, |entry| entry.count)
    }

    #[inline]
    pub fn block_of(&self, function: &Function, value: Value) -> Block {
        self.0.get(function.definition(value).index()).map_or(Block::ENTRY, |entry| entry.block)
    }

    #[inline]
    pub fn set_block(&mut self, value: Value, block: Block) {
        if self.0.len() <= value.index() {
            self.0.resize(value.index() + 1, UNSEEN);
        }
        self.0[value].block = block;
    }
}

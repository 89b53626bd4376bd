//! Where each value is made and how often it is used, for the passes that move code.

use crate::ir::{Block, Cfg, Function, Inst, Value};
use crate::table::{Id, Table};

#[derive(Clone, Copy)]
struct Entry {
    home: Block,
    uses: u32,
}

/// What floats is at home in the entry. So is a value made later, until it is [placed](Census::place).
#[derive(Default)]
pub struct Census(Table<Value, Entry>);

const UNSEEN: Entry = Entry { home: Block::ENTRY, uses: 0 };

impl Census {
    pub fn forget(&mut self, function: &Function) {
        self.0.reset(function.insts.len(), UNSEEN);
    }

    pub fn take(&mut self, function: &Function, cfg: &Cfg) {
        self.forget(function);
        for &block in cfg.order.iter() {
            for &value in function.body(block) {
                self.0[value].home = block;
                function.for_each_operand(value, |operand| self.0[operand].uses += 1);
            }
        }
    }

    #[inline]
    pub fn uses(&self, value: Value) -> u32 {
        self.0.get(value.index()).map_or(0, |entry| entry.uses)
    }

    #[inline]
    pub fn home(&self, function: &Function, value: Value) -> Block {
        let maker = if let Inst::Extra { of } = function[value] { of } else { value };
        self.0.get(maker.index()).map_or(Block::ENTRY, |entry| entry.home)
    }

    pub fn place(&mut self, value: Value, home: Block) {
        if self.0.len() <= value.index() {
            self.0.resize(value.index() + 1, UNSEEN);
        }
        self.0[value].home = home;
    }
}

/// Puts `values` at the end of a block, before its terminator.
pub fn insert_before_terminator(
    function: &mut Function,
    block: Block,
    values: impl IntoIterator<Item = Value>,
) {
    // An invoked call and an `asm goto` stay next to their terminators.
    let kept = match function[function.terminator(block)] {
        Inst::Invoke { .. } | Inst::AsmJump { .. } => {
            let body = function.body(block);
            body.iter()
                .rev()
                .position(|&value| matches!(function[value], Inst::Call { .. } | Inst::Asm { .. }))
                .map_or(1, |at| at + 1)
        }
        _ => 1,
    };
    let body = function.reopen(block);
    (body.start..body.end - kept).for_each(|at| function.append(function.schedule[at]));
    values.into_iter().for_each(|value| function.append(value));
    (body.end - kept..body.end).for_each(|at| function.append(function.schedule[at]));
}

//! Use counts, from the one forward pass: who is used how often, where each value is defined, and what each block
//! owes to the phis of its successors.

use crate::ir::{self, BinaryOp, Block, CastOp, Extension, Inst, Type, Value};
use crate::machine::Reg;
use crate::table::{Id, Table, bit_set};

bit_set! {
    Notes(u8);
    /// The definition must write the value's first register.
    LOW_WANTED = 0,
    HIGH_WANTED = 1,
    /// Some user would like the value sign-extended.
    USED_SIGNED = 2,
    USED_UNSIGNED = 3,
    /// A later store has done the work of this one.
    MERGED = 4,
    /// Every entry of this narrow phi is zero-extended.
    ZERO_EXTENDED = 5,
}

impl Notes {
    pub const WANTED: Self = Self::LOW_WANTED.with(Self::HIGH_WANTED);
}

#[derive(Clone, Copy)]
pub struct ValueInfo {
    /// The registers that users have been given. One that is not wanted belongs to another value.
    pub regs: [Reg; 2],
    /// `Block::NONE` for a floating value.
    pub block: Block,
    /// Saturates. At `-O0` nothing is counted, and every value is taken to have many uses.
    pub uses: u8,
    pub notes: Notes,
}

/// What one phi takes from one predecessor.
#[derive(Clone, Copy)]
pub struct PhiInput {
    pub phi: Value,
    pub value: Value,
    /// The predecessor's next input. Those for one successor are adjacent in the chain.
    pub next: u32,
}

pub const NO_INPUT: u32 = u32::MAX;

#[derive(Default)]
pub struct UseCounts {
    pub values: Table<Value, ValueInfo>,
    /// The start of each block's chain in `inputs`.
    pub first_input: Table<Block, u32>,
    pub inputs: Vec<PhiInput>,
    pub narrow_phis: Vec<Value>,
}

impl UseCounts {
    pub fn take(&mut self, function: &ir::Function, cfg: &ir::Cfg) {
        let counts = function.attributes.optimizes();
        let uses = if counts { 0 } else { u8::MAX };
        let unused =
            ValueInfo { regs: [Reg::NONE; 2], block: Block::NONE, uses, notes: Notes::NONE };
        self.values.reset(function.insts.len(), unused);
        self.first_input.reset(function.blocks.len(), NO_INPUT);
        self.inputs.clear();
        self.narrow_phis.clear();
        for &block in cfg.order.iter() {
            let body = function.body(block);
            let values = self.values.as_mut_slice();
            body.iter().for_each(|value| values[value.index()].block = block);
            for &value in
                body.iter().take_while(|&&value| counts || matches!(function[value], Inst::Phi(_)))
            {
                self.count(function, value);
            }
        }
    }

    #[inline]
    fn count(&mut self, function: &ir::Function, value: Value) {
        match function[value] {
            Inst::Phi(incoming) => {
                if matches!(function.ty(value), Type::I8 | Type::I16) {
                    self.narrow_phis.push(value);
                }
                for entry in &function.incoming[incoming] {
                    let first = &mut self.first_input[entry.from];
                    let next = std::mem::replace(first, self.inputs.len() as u32);
                    self.inputs.push(PhiInput { phi: value, value: entry.value, next });
                    self.note_use(entry.value, Notes::NONE);
                }
            }
            Inst::Cast { op: CastOp::SExt | CastOp::SignedToFloat, a, .. } => {
                self.note_use(a, Notes::USED_SIGNED);
            }
            Inst::Cast { op: CastOp::ZExt | CastOp::UnsignedToFloat, a, .. } => {
                self.note_use(a, Notes::USED_UNSIGNED);
            }
            Inst::Compare { cond, a, b } => {
                self.note_use(a, Notes::USED_SIGNED.when(cond.is_signed()));
                self.note_use(b, Notes::USED_SIGNED.when(cond.is_signed()));
            }
            Inst::Binary { op, a, b, .. } => {
                use BinaryOp::{AShr, SDiv, SMax, SMin, SRem};
                let notes = Notes::USED_SIGNED.when(matches!(op, SDiv | SRem | AShr | SMin | SMax));
                self.note_use(a, notes);
                self.note_use(b, notes);
            }
            Inst::Return(results) => {
                let is_signed = function.signature.result.extension == Extension::Sign;
                for &result in &function.lists[results] {
                    self.note_use(result, Notes::USED_SIGNED.when(is_signed));
                }
            }
            _ => function.for_each_operand(value, |operand| self.note_use(operand, Notes::NONE)),
        }
    }

    #[inline(always)]
    fn note_use(&mut self, value: Value, notes: Notes) {
        let info = &mut self.values[value];
        info.uses = info.uses.saturating_add(1);
        info.notes |= notes;
    }
}

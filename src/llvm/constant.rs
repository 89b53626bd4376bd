//! Constants as the readers find them: unchecked, and not yet translated.
//!
//! Most are never needed by a given function, so each becomes a value only when it is used.

use super::types::Ty;
use crate::ir::{BinaryOp, BlockLabel, CastOp, InlineAsm, IntCond, SymbolId};
use crate::table::{Pool, Run, Table, id};

id!(
    /// A value, as LLVM sees it. The module's globals come first, each with the number of its
    /// symbol, then the module's constants, and then whatever belongs to the current function.
    Operand, "%"
);

/// One of LLVM's casts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Plain(CastOp),
    /// To or from a pointer: it truncates, extends with zeros, or does nothing.
    Resize,
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Global(SymbolId),
    Zero,
    Undef,
    /// An integer or float, zero-extended. For a vector, every lane.
    Bits(u64),
    /// The same, least significant word first.
    Wide(Run<u32>),
    /// The elements of an array or vector of numbers, each in little-endian order.
    Packed(Run<u8>),
    /// The members of an aggregate, or the lanes of a vector.
    Members(Run<Operand>),
    Cast(Cast, Operand),
    Binary(BinaryOp, Operand, Operand),
    Compare(IntCond, Operand, Operand),
    /// The condition, and the two choices.
    Select(Operand, Operand, Operand),
    /// The type that is stepped over, then the base and the indices.
    ElementAddress(Ty, Run<Operand>),
    BlockAddress(BlockLabel),
    /// An index into [`Constants::asms`].
    Asm(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Constant {
    pub ty: Ty,
    pub form: Form,
}

/// Those of a module, or of one function.
#[derive(Debug, Default)]
pub struct Constants {
    /// For a module, these are its operands.
    pub list: Table<Operand, Constant>,
    pub operands: Pool<Operand>,
    pub words: Pool<u32>,
    pub bytes: Pool<u8>,
    pub asms: Vec<InlineAsm>,
}

impl Constants {
    pub fn clear(&mut self) {
        self.list.clear();
        self.operands.clear();
        self.words.clear();
        self.bytes.clear();
        self.asms.clear();
    }

    pub fn add_asm(&mut self, template: Vec<u8>, constraints: &[u8], side_effects: bool) -> Form {
        let constraints = String::from_utf8_lossy(constraints);
        self.asms.push(InlineAsm::new(template, &constraints, side_effects));
        Form::Asm(self.asms.len() as u32 - 1)
    }

    /// The number whose words were pushed since there were `start`, in its shortest form.
    pub fn wide_since(&mut self, start: usize) -> Form {
        while self.words.len() > start && self.words.last() == Some(&0) {
            self.words.pop();
        }
        if self.words.len() > start + 2 {
            return Form::Wide(self.words.since(start));
        }
        Form::Bits(self.words.drain(start..).rev().fold(0, |high, low| high << 32 | u64::from(low)))
    }
}

/// The number in up to eight little-endian bytes.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, &low| high << 8 | u64::from(low))
}

impl Form {
    /// Whether it is written out as numbers, with no address in it to wait for.
    pub fn is_literal(self) -> bool {
        matches!(self, Self::Zero | Self::Undef | Self::Bits(_) | Self::Wide(_) | Self::Packed(_))
    }
}

/// LLVM's names for [`crate::ir::FloatCond::ALL`].
pub const FLOAT_CONDITIONS: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
    "ule", "une", "true",
];

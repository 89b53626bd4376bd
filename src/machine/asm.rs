//! What a machine function knows of its inline assembly.

use super::{EdgeId, Label};
use crate::ir::{AsmId, SymbolId};
use crate::table::{Run, id};

id!(AsmSiteId, "asm");

/// A template, and what stands for each of its operands.
#[derive(Clone, Copy, Debug)]
pub struct AsmSite {
    pub source: AsmId,
    pub arguments: Run<AsmArgument>,
    /// For an `asm goto` with outputs: the operand that is told which target was chosen, 0 for none.
    pub selector: Option<u32>,
}

/// One operand of a template. A register is given by its position among the site's operands.
#[derive(Clone, Copy, Debug)]
pub enum AsmArgument {
    Register(u32),
    /// In the order of memory.
    Pair([u32; 2]),
    /// The memory that a register points at.
    Memory(u32),
    StackPointer,
    Constant(i64),
    Symbol(SymbolId, i32),
    /// The address of a block of this function, by its [`crate::ir::BlockLabel::number`].
    Block {
        number: u32,
        block: crate::ir::Block,
        offset: i32,
    },
    /// A target of `asm goto`.
    Edge(EdgeId),
    /// The same, if there is a selector: the numeric label of the code that sets it.
    Numbered(u32),
}

impl AsmArgument {
    pub fn label_number(self) -> Option<u32> {
        if let Self::Numbered(number) = self { Some(number) } else { None }
    }
}

/// A label that assembly source has named, for others to find.
#[derive(Clone, Copy, Debug)]
pub struct Export {
    pub label: Label,
    /// In [`super::Function::names`].
    pub name: Run<u8>,
    pub is_thumb: bool,
}

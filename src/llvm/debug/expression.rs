//! LLVM's expressions: DWARF operations, and some of its own.

use gimli::DwOp;
use gimli::constants as dw;

use super::{Kind, Node};
use crate::ir::VariablePiece;

/// Its operands are an offset and a size in bits.
pub const FRAGMENT: u64 = 0x1000;
/// Its operands are a width and an encoding. The first of a pair tells what there is, and the second what is wanted.
pub const CONVERT: u64 = 0x1001;
const TAG_OFFSET: u64 = 0x1002;
const ENTRY_VALUE: u64 = 0x1003;
pub const ARGUMENT: u64 = 0x1005;

#[derive(Clone, Copy)]
pub struct Expression<'a> {
    /// All but the fragment.
    pub operations: &'a [u64],
    /// The bytes that the fragment touches.
    pub piece: Option<VariablePiece>,
    /// It has all of each of those.
    pub is_in_bytes: bool,
}

impl<'a> Expression<'a> {
    pub fn of(node: Option<Node<'a>>) -> Self {
        let words = node.map_or(&[][..], |node| node.words(Kind::Expression));
        match *words {
            [ref operations @ .., FRAGMENT, offset, size] if ends_whole(operations) => {
                let (start, end) = (offset / 8, offset.saturating_add(size).div_ceil(8));
                let piece = Some(VariablePiece { start: start as u32, len: (end - start) as u32 });
                Self { operations, piece, is_in_bytes: (offset | size) % 8 == 0 }
            }
            _ => Self { operations: words, piece: None, is_in_bytes: true },
        }
    }

    /// The last operation, and those before it.
    pub fn split_last(self) -> Option<(DwOp, &'a [u64])> {
        let (&last, rest) = self.operations.split_last().filter(|(_, rest)| ends_whole(rest))?;
        Some((DwOp(u8::try_from(last).ok()?), rest))
    }
}

/// Whether no operation is left waiting for an operand, so that the next word is an operation.
fn ends_whole(words: &[u64]) -> bool {
    let mut at = 0;
    while let Some(&operation) = words.get(at) {
        at += match u8::try_from(operation).map(DwOp) {
            Ok(
                dw::DW_OP_constu | dw::DW_OP_consts | dw::DW_OP_plus_uconst | dw::DW_OP_deref_size,
            ) => 2,
            Ok(_) => 1,
            Err(_) if matches!(operation, TAG_OFFSET | ENTRY_VALUE | ARGUMENT) => 2,
            Err(_) => 3,
        };
    }
    at == words.len()
}

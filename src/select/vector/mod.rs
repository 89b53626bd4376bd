//! NEON.

use super::Selector;
use crate::ir::Value;
use crate::machine::Reg;

impl Selector<'_> {
    /// An instruction that has a vector for its result or an operand.
    pub(super) fn vector(&mut self, value: Value) {
        self.not_legal(value);
    }

    /// A variable that holds a `Const`, `ConstVector` or `Undef`.
    pub(super) fn vector_constant(&mut self, value: Value) -> Reg {
        self.not_legal(value);
        self.temp_of(self.class_of(self.source.ty(value)))
    }
}

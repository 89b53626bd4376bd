//! Inline assembly.

use super::Selector;
use crate::error::Error;
use crate::ir::{AsmId, Case, Value};
use crate::table::Run;

impl Selector<'_> {
    pub(super) fn asm(&mut self, _value: Value, _asm: AsmId, _args: Run<Value>) {
        self.fail(Error::unsupported("inline assembly"));
    }

    /// Ends the block after an `asm goto`, which is the last of `self.earlier`.
    pub(super) fn asm_jump(&mut self, _targets: Run<Case>) {
        self.fail(Error::unsupported("asm goto"));
    }
}

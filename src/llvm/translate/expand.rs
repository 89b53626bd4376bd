//! The intrinsics that the ir has no instruction for, written out in those that it has.

use super::intrinsic::Lowered;
use super::{CallSite, Translator};
use crate::error::Error;
use crate::ir::{BinaryOp, CastOp, Inst, IntCond, Value};
use crate::llvm::builtin::Builtin;

impl Translator<'_> {
    pub(super) fn expand(&mut self, builtin: Builtin, site: &CallSite, args: &[Value]) -> Lowered {
        Err(Error::unsupported(format_args!("the intrinsic {builtin:?}")))
    }
}

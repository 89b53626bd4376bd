//! The `llvm.arm.*` intrinsics.

use super::{CallSite, Entry, Translator};
use crate::error::{Error, Result, printable};

impl Translator<'_> {
    /// `name` is the whole name. [`Self::argument_values`] gives the arguments, and
    /// [`Self::push_results`] pushes an instruction with the parts of `site.result`.
    pub(super) fn arm_intrinsic(&mut self, _site: &CallSite, name: &[u8]) -> Result<Entry> {
        Err(Error::unsupported(format_args!("the intrinsic `{}`", printable(name))))
    }
}

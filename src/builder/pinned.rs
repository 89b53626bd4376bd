//! The pinned register, and the stack limit that is kept beside it.

use super::{Builder, Operand, Value};
use crate::error::{Error, Result};
use crate::ir::{self, Inst, Intrinsic, StackLimit};
use crate::target::Features;

/// The offsets that one load reaches in both instruction sets.
const REACH: std::ops::Range<i32> = -252..4096;

/// A register that holds the same address in all of a module's functions, such as that of a run
/// time's state. The target must be [`with_pinned_register`](crate::Target::with_pinned_register).
///
/// ```
/// # use armlet::*;
/// let mut module = Module::new(Target::default().with_pinned_register());
/// let count = module.declare_function("count", &Signature::new(&[], &[]))?;
/// let enter = module.declare_function("enter", &Signature::new(&[Type::PTR], &[]))?;
/// # let mut compiler = Compiler::new();
/// let mut b = compiler.build(&mut module, count)?;
/// b.limit_stack(0, 1);
/// let state = b.pinned();
/// let old = b.load(Type::I32, state, 4);
/// let new = b.add(old, 1);
/// b.store(new, state, 4);
/// b.ret(&[]);
/// b.finish()?;
///
/// let mut b = compiler.build(&mut module, enter)?;
/// let state = b.param(0);
/// let callers = b.swap_pinned(state);
/// b.call(count, &[]);
/// b.swap_pinned(callers);
/// b.ret(&[]);
/// b.finish()?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// How far below its [limit](Self::limit_stack) built code may take the stack. Helpers, the trap
    /// handler and other functions that check nothing need their own room below that.
    pub const STACK_SLACK: u32 = StackLimit::SLACK;

    /// What the pinned register holds. Any block may use it, and it costs no instruction.
    #[track_caller]
    pub fn pinned(&mut self) -> Value {
        self.value("pinned", Self::pinned_value)
    }

    /// Sets the pinned register for the functions that this one calls, and gives what it held. Swap
    /// that back before returning. A function that does this can use the register in no other way.
    #[track_caller]
    pub fn swap_pinned(&mut self, new: impl Into<Operand>) -> Value {
        self.value("swap_pinned", |this| {
            this.check_has_pinned()?;
            let new = this.expect(new.into(), ir::Type::PTR)?;
            let args = this.function.lists.add([new]);
            this.draft.swaps_pinned = true;
            this.push(Inst::Intrinsic { op: Intrinsic::SwapPinned, args }, ir::Type::PTR)
        })
    }

    /// Makes the function trap with `code` before its frame passes a limit, give or take
    /// [`Self::STACK_SLACK`]. The limit is the address in the word at `offset` from the pinned register.
    /// Such a function cannot [grow its stack](Self::grow_stack).
    #[track_caller]
    pub fn limit_stack(&mut self, offset: i32, code: u32) {
        self.attempt("limit_stack", |this| {
            this.check_has_pinned()?;
            if !REACH.contains(&offset) || offset % 4 != 0 {
                return Err(Error::invalid(format!("{offset} is no word's offset in {REACH:?}")));
            }
            let attributes = &mut this.function.attributes;
            attributes.trapping.stack_limit = Some(StackLimit { offset: offset as i16, code });
            attributes.probes_stack = false;
            Ok(())
        });
    }
}

impl Builder<'_> {
    pub(super) fn pinned_value(&mut self) -> Result<ir::Value> {
        self.check_has_pinned()?;
        Ok(*self
            .draft
            .pinned
            .get_or_insert_with(|| self.function.make(Inst::Pinned, ir::Type::PTR)))
    }

    fn check_has_pinned(&self) -> Result<()> {
        match self.function.attributes.target.has(Features::RESERVE_R9) {
            true => Ok(()),
            false => Err(Error::invalid("the target has no pinned register")),
        }
    }

    pub(super) fn check_use_of_pinned(&self) -> Result<()> {
        let has_limit = self.function.attributes.trapping.stack_limit.is_some();
        if self.draft.swaps_pinned && (has_limit || self.draft.pinned.is_some()) {
            return Err(Error::invalid("it both swaps the pinned register and relies on it"));
        }
        if has_limit && self.draft.grows_stack {
            return Err(Error::unsupported("`grow_stack` in a function with a stack limit"));
        }
        Ok(())
    }
}

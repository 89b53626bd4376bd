//! Why a call or an instantiation failed, and where the guest was.

use std::error::Error as StdError;
use std::ffi::CStr;
use std::fmt;

use super::{Module, sys};
use crate::wasm::Trap;
use crate::wasm::plan::function_of_symbol;

/// The result of anything that involves a store.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A trap, an exit, a host function's own error, or a mistake in the use of a store.
///
/// With `{:#}`, it prints its backtrace too.
pub struct Error(Box<Failure>);

struct Failure {
    cause: Cause,
    /// Innermost first. They are looked up only if someone asks.
    calls: Vec<(Module, u32)>,
}

enum Cause {
    Trap(Trap),
    Exit(i32),
    Other(Box<dyn StdError + Send + Sync>),
}

/// One call in a [backtrace](Error::backtrace).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameInfo {
    /// The function's index in its module.
    pub func_index: u32,
    /// From the module's name section.
    pub func_name: Option<String>,
    /// Where in the module's bytes the instruction is that trapped or made the call.
    pub module_offset: Option<u32>,
}

impl Error {
    /// For a host function to fail with: a message, or an error of any type.
    pub fn new(cause: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        Self::from_cause(Cause::Other(cause.into()))
    }

    /// For a host function to end the guest with, as WASI's `proc_exit` does.
    pub fn exit(status: i32) -> Self {
        Self::from_cause(Cause::Exit(status))
    }

    fn from_cause(cause: Cause) -> Self {
        Self(Box::new(Failure { cause, calls: Vec::new() }))
    }

    pub(super) fn from_status(status: sys::Status) -> Self {
        match Trap::ALL.into_iter().find(|&trap| trap as u32 == status) {
            Some(trap) => trap.into(),
            // SAFETY: each status has a constant string.
            None => Self::new(
                unsafe { CStr::from_ptr(sys::armlet_wasm_describe(status)) }.to_string_lossy(),
            ),
        }
    }

    pub(super) fn add_callers(&mut self, calls: impl Iterator<Item = (Module, u32)>) {
        self.0.calls.extend(calls);
    }

    /// The trap, if it is one.
    pub fn trap(&self) -> Option<Trap> {
        if let Cause::Trap(trap) = self.0.cause { Some(trap) } else { None }
    }

    /// The status with which the guest exited, if it did.
    pub fn exit_status(&self) -> Option<i32> {
        if let Cause::Exit(status) = self.0.cause { Some(status) } else { None }
    }

    /// What was given to [`Self::new`], if it is an `E`.
    pub fn downcast_ref<E: StdError + 'static>(&self) -> Option<&E> {
        if let Cause::Other(cause) = &self.0.cause { cause.downcast_ref() } else { None }
    }

    /// The guest's functions that were running, innermost first. A deep stack is cut short.
    pub fn backtrace(&self) -> Vec<FrameInfo> {
        let describe = |(module, pc): &(Module, u32)| {
            let (func_index, name) = function_of_symbol(module.map().function_at(*pc)?)?;
            let module_offset = module.map().position(*pc);
            Some(FrameInfo { func_index, func_name: name.map(String::from), module_offset })
        };
        self.0.calls.iter().filter_map(describe).collect()
    }
}

impl From<Trap> for Error {
    fn from(trap: Trap) -> Self {
        Self::from_cause(Cause::Trap(trap))
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        Self::new(error)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.cause {
            Cause::Trap(trap) => write!(out, "wasm trap: {trap}")?,
            Cause::Exit(status) => write!(out, "exited with status {status}")?,
            Cause::Other(cause) => write!(out, "{cause}")?,
        }
        if out.alternate() {
            self.backtrace().iter().try_for_each(|frame| write!(out, "\n    in {frame}"))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{self:#}")
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        if let Cause::Other(cause) = &self.0.cause { cause.source() } else { None }
    }
}

impl fmt::Display for FrameInfo {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.func_name {
            Some(name) => write!(out, "{name}")?,
            None => write!(out, "function {}", self.func_index)?,
        }
        self.module_offset.iter().try_for_each(|offset| write!(out, ", at offset {offset:#x}"))
    }
}

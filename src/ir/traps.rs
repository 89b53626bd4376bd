//! What a language's run time asks of a built function.

use super::SymbolRef;

/// How a function traps. All but the builder's have the default, which asks for nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trapping {
    /// It is jumped to, in place of an undefined instruction.
    pub handler: Option<SymbolRef>,
    pub stack_limit: Option<StackLimit>,
    /// The machine function is to say where its frame is built, so that the stack can be walked.
    pub lists_frames: bool,
}

/// The prologue traps if the frame would pass the address that is kept beside the pinned register.
#[derive(Clone, Copy, Debug)]
pub struct StackLimit {
    /// From the pinned register.
    pub offset: i16,
    pub code: u32,
}

impl StackLimit {
    /// How far past the limit `sp` may get. This lets small frames have a short check or none.
    pub const SLACK: u32 = 512;
}

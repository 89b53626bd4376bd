//! The bounds on what is read, all far above what real programs need. `docs/input.md` lists them.

use crate::error::Error;

/// Of types within types, and of constants within constants. It bounds every recursion.
pub const MAX_NESTING: u32 = 256;

pub const MAX_VECTOR_BITS: u32 = 1 << 18;

/// Summed over a module's lists of attributes. In bitcode, a few bits can name a long list.
pub const MAX_PARAMETERS: u32 = 1 << 22;

/// The bytes of an aggregate that is held as values, or of a copy that is written out in full.
pub const MAX_VALUE_SIZE: u32 = 1 << 18;

/// An aggregate of more parts than this is loaded and stored by copying memory.
pub const MAX_PARTS_IN_REGISTERS: u32 = 256;

/// The parts of aggregates and the steps of constant expressions, summed over one function.
/// Both can be exponential in the size of the input.
pub const MAX_EXPANSION: u32 = 1 << 24;

/// Of one variable, on the stack or not.
pub const MAX_OBJECT_SIZE: u32 = i32::MAX as u32;

/// The bytes of a module's initialisers, leaving out long runs of zeros.
pub const MAX_INITIALISED: u32 = 1 << 30;

#[cold]
pub fn exceeded(what: &str, limit: u32) -> Error {
    Error::unsupported(format_args!("more than {limit} {what}"))
}

/// `size`, if a variable may be that large.
#[inline]
pub fn object_size(size: u64) -> Result<u32, Error> {
    match u32::try_from(size) {
        Ok(size @ ..=MAX_OBJECT_SIZE) => Ok(size),
        _ => Err(exceeded("bytes in a variable", MAX_OBJECT_SIZE)),
    }
}

//! What compiled modules and the run time agree on. `runtime/private.h` is the run time's side.

use std::fmt;

pub const VERSION: u32 = 1;
/// The inaccessible bytes that follow a guarded memory's maximum size. The larger it is, the more
/// indices can be added to a checked address with no check of their own.
pub const GUARD_SIZE: u32 = 32 << 20;
/// The most bytes that any memory may have.
pub const MOST_MEMORY: u32 = 1 << 30;
pub const NO_MAXIMUM: u32 = u32::MAX;
/// The code of a trap that passes on what a callee failed with.
pub const PASSED_ON: u32 = 255;

/// The sizes of the run time's types.
pub const VALUE_SIZE: u32 = 16;
pub const FUNCTION_SIZE: u32 = 24;
pub const TABLE_SIZE: u32 = 24;
pub const GLOBAL_SIZE: u32 = 24;
pub const INSTANCE_SIZE: u32 = 16;

/// A memory's header lies below its bytes, whose address is in the pinned register.
pub mod header {
    pub const START: i32 = -40;
    pub const STORE: i32 = -20;
    pub const CALLEE: i32 = -16;
    pub const INSTANCE: i32 = -12;
    pub const STACK_LIMIT: i32 = -8;
    pub const SIZE: i32 = -4;
}

pub const STORE_IS_INTERRUPTED: i32 = 0;
pub const INSTANCE_MEMORY: u32 = 4;
pub const FUNCTION_CODE: i32 = 0;
pub const FUNCTION_KEY: i32 = 4;
pub const TABLE_ELEMENTS: i32 = 0;
pub const TABLE_LENGTH: i32 = 4;

/// What is added to an offset in the instance, in an element segment.
pub const ELEMENT_IMPORTED: u32 = 1;
pub const ELEMENT_IN_GLOBAL: u32 = 2;

/// The kinds of what can be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    Table,
    Memory,
    Global,
}

/// Why a guest was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Trap {
    /// It executed `unreachable`.
    UnreachableCodeReached = 1,
    /// It reached outside its memory.
    MemoryOutOfBounds,
    /// It reached outside a table.
    TableOutOfBounds,
    /// It called a null element of a table.
    IndirectCallToNull,
    /// It called an element of a table as a function of another type.
    BadSignature,
    /// It divided an integer by zero.
    IntegerDivisionByZero,
    /// A quotient, or a float that was converted, does not fit its integer.
    IntegerOverflow,
    /// It converted a NaN to an integer.
    BadConversionToInteger,
    /// It used up the stack that its store allows.
    StackOverflow,
    /// The host interrupted it.
    Interrupt,
}

impl Trap {
    #[cfg(feature = "jit")]
    pub(super) const ALL: [Self; 10] = {
        use Trap::*;
        [
            UnreachableCodeReached,
            MemoryOutOfBounds,
            TableOutOfBounds,
            IndirectCallToNull,
            BadSignature,
            IntegerDivisionByZero,
            IntegerOverflow,
            BadConversionToInteger,
            StackOverflow,
            Interrupt,
        ]
    };
}

/// The messages are those of the specification's tests.
impl fmt::Display for Trap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::UnreachableCodeReached => "unreachable executed",
            Self::MemoryOutOfBounds => "out of bounds memory access",
            Self::TableOutOfBounds => "out of bounds table access",
            Self::IndirectCallToNull => "uninitialized element",
            Self::BadSignature => "indirect call type mismatch",
            Self::IntegerDivisionByZero => "integer divide by zero",
            Self::IntegerOverflow => "integer overflow",
            Self::BadConversionToInteger => "invalid conversion to integer",
            Self::StackOverflow => "call stack exhausted",
            Self::Interrupt => "interrupted",
        })
    }
}

/// A function of the run time that compiled code calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helper {
    Trap,
    Call,
    MemoryGrow,
    MemoryCopy,
    MemoryFill,
    MemoryInit,
    TableGrow,
    TableCopy,
    TableFill,
    TableInit,
    Sqrt,
}

impl Helper {
    pub const ALL: [Self; 11] = {
        use Helper::*;
        [
            Trap, Call, MemoryGrow, MemoryCopy, MemoryFill, MemoryInit, TableGrow, TableCopy,
            TableFill, TableInit, Sqrt,
        ]
    };

    /// Its name and signature. Those that give a `BOOL` say whether they succeeded.
    pub fn declaration(self) -> (&'static str, crate::Signature) {
        use crate::{Signature, Type};
        let words = |count, result| Signature::new(&[Type::I32; 6][..count], &[result]);
        match self {
            Self::Trap => ("armlet_wasm_rt_trap", Signature::new(&[], &[])),
            Self::Call => ("armlet_wasm_rt_call", words(3, Type::BOOL)),
            Self::MemoryGrow => ("armlet_wasm_memory_grow", words(2, Type::I32)),
            Self::MemoryCopy => ("armlet_wasm_rt_memory_copy", words(4, Type::BOOL)),
            Self::MemoryFill => ("armlet_wasm_rt_memory_fill", words(4, Type::BOOL)),
            Self::MemoryInit => ("armlet_wasm_rt_memory_init", words(5, Type::BOOL)),
            Self::TableGrow => ("armlet_wasm_table_grow", words(3, Type::I32)),
            Self::TableCopy => ("armlet_wasm_rt_table_copy", words(5, Type::BOOL)),
            Self::TableFill => ("armlet_wasm_rt_table_fill", words(4, Type::BOOL)),
            Self::TableInit => ("armlet_wasm_rt_table_init", words(6, Type::BOOL)),
            Self::Sqrt => ("armlet_wasm_rt_sqrt", Signature::new(&[Type::I64], &[Type::I64])),
        }
    }
}

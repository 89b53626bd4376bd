//! The functions of the C and C++ libraries whose meaning the optimiser knows.

use crate::ir::{Effects, ParamSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LibraryFunction {
    Abs,
    Calloc,
    Free,
    /// `malloc`, and the `operator new` of a new-expression.
    Malloc,
    Memchr,
    Memcmp,
    Memcpy,
    Memmove,
    Memset,
    /// `_FORTIFY_SOURCE`'s forms, which also take the size of the destination.
    CheckedMemcpy,
    CheckedMemmove,
    CheckedMemset,
    Sqrt,
    Strchr,
    Strcmp,
    Strcpy,
    Strlen,
    Strncmp,
}

impl LibraryFunction {
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"abs" | b"labs" | b"llabs" => Self::Abs,
            b"calloc" => Self::Calloc,
            b"free" => Self::Free,
            b"malloc" => Self::Malloc,
            b"memchr" => Self::Memchr,
            b"memcmp" | b"bcmp" => Self::Memcmp,
            b"memcpy" => Self::Memcpy,
            b"memmove" => Self::Memmove,
            b"memset" => Self::Memset,
            b"__memcpy_chk" => Self::CheckedMemcpy,
            b"__memmove_chk" => Self::CheckedMemmove,
            b"__memset_chk" => Self::CheckedMemset,
            b"sqrt" | b"sqrtf" => Self::Sqrt,
            b"strchr" | b"strrchr" => Self::Strchr,
            b"strcmp" => Self::Strcmp,
            b"strcpy" => Self::Strcpy,
            b"strlen" => Self::Strlen,
            b"strncmp" => Self::Strncmp,
            _ => return None,
        })
    }

    pub fn argument_count(self) -> usize {
        use LibraryFunction::*;
        match self {
            Abs | Free | Malloc | Sqrt | Strlen => 1,
            Calloc | Strchr | Strcmp | Strcpy => 2,
            Memchr | Memcmp | Memcpy | Memmove | Memset | Strncmp => 3,
            CheckedMemcpy | CheckedMemmove | CheckedMemset => 4,
        }
    }

    /// What a call does, and the arguments that it does not keep.
    pub fn promises(self) -> (Effects, ParamSet) {
        use LibraryFunction::*;
        let arguments_only =
            Effects::PURE.without(Effects::NO_ARGUMENT_READS | Effects::NO_ARGUMENT_WRITES);
        let reads_arguments = arguments_only | Effects::NO_WRITES;
        match self {
            Memcmp | Strcmp | Strlen | Strncmp => (reads_arguments, ParamSet::ALL),
            Memchr | Strchr => (reads_arguments, ParamSet::NONE),
            Memcpy | Memmove | Memset | Strcpy => (arguments_only, ParamSet::NONE.with(1)),
            // These set `errno`, which is memory like any other.
            Calloc | Malloc => (Effects::FRESH_RESULT | Effects::RETURNS, ParamSet::NONE),
            Free | Sqrt => (Effects::RETURNS, ParamSet::NONE),
            Abs | CheckedMemcpy | CheckedMemmove | CheckedMemset => (Effects::NONE, ParamSet::NONE),
        }
    }
}

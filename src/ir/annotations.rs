//! What only a few symbols have: data before the entry, records in other sections, and the like.

use super::SymbolId;

/// Kept beside the symbols, so that the many without any pay nothing.
#[derive(Clone, Debug, Default)]
pub struct Annotations {
    /// Lies just before a function's entry: the type that `-fsanitize=function` or `kcfi` checks.
    pub prefix: Vec<u8>,
    /// `hot` or `unlikely`, which goes into the name of its section so that linkers can group such code.
    pub temperature: Vec<u8>,
    /// The linker keeps its section only as long as this symbol's (`SHF_LINK_ORDER`).
    pub associate: Option<Associate>,
    /// Its section is left out of the linked file (`SHF_EXCLUDE`).
    pub is_excluded: bool,
    pub default_sections: DefaultSections,
    /// For a function, the entries about it in other sections.
    pub records: Vec<FunctionRecord>,
    /// What to say of each call of it that is compiled.
    pub call_error: Option<Vec<u8>>,
    pub call_warning: Option<Vec<u8>>,
    /// A frame of more bytes than this gets a warning.
    pub frame_limit: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Associate {
    Symbol(SymbolId),
    /// An optimiser has deleted the symbol.
    Deleted,
}

/// The sections that `#pragma clang section` has named. Each is empty if it has named none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DefaultSections {
    pub text: Vec<u8>,
    pub data: Vec<u8>,
    pub zeros: Vec<u8>,
    pub read_only: Vec<u8>,
    pub relocated: Vec<u8>,
}

/// An entry in a table of functions that the linker puts together, for a run time or a tool to read.
#[derive(Clone, Debug)]
pub struct FunctionRecord {
    pub section: Vec<u8>,
    /// Whether the section is in memory when the program runs.
    pub is_loaded: bool,
    pub fields: Vec<RecordField>,
}

#[derive(Clone, Copy, Debug)]
pub enum RecordField {
    /// The address of the function's first instruction.
    Start,
    /// The same, less the address of the field.
    RelativeStart,
    /// The length of its code, as a word or as ULEB128.
    Length {
        is_compressed: bool,
    },
    Number {
        value: u64,
        bytes: u8,
    },
    Compressed(u64),
}

/// A section that holds strings about the module as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StringSection {
    /// The compilers that made it.
    Comment,
    /// What `-frecord-command-line` records.
    CommandLine,
    /// What `#pragma comment(lib)` asks the linker for.
    DependentLibraries,
    LinkerOptions,
}

//! What the assembler hands to the writers of objects and of text.

use super::symbols::Value;
use crate::ir::{SymbolId, Visibility};
use crate::machine::{Function, Label, UnwindStep};

/// All of a module's assembly that is in no function, ready for the encoder.
#[derive(Default)]
pub struct Assembly {
    /// Several may have one header: they follow each other in that section.
    pub sections: Vec<Section>,
    /// What is said of symbols, in the order of the source.
    pub facts: Vec<(String, Fact)>,
    pub relocations: Vec<Relocation>,
    /// The build attributes that take the place of the compiler's, in the order of the source.
    pub attributes: Vec<(u32, Attribute)>,
    /// The module's symbols that are operands of inline assembly.
    pub operands: Vec<SymbolId>,
}

impl Assembly {
    /// Whether it has anything that only an object can hold.
    pub fn needs_linker(&self) -> bool {
        let is_constant =
            |fact: &Fact| matches!(fact, Fact::Equal(value) if value.as_number().is_some());
        let has_facts = !self.facts.iter().all(|(_, fact)| is_constant(fact));
        has_facts || !self.sections.is_empty() || !self.relocations.is_empty()
    }
}

/// What `.section` says, and what the name implies.
#[derive(Clone, Debug)]
pub struct SectionHeader {
    pub identity: SectionIdentity,
    /// ELF's `sh_type`, `sh_flags` and `sh_entsize`.
    pub kind: u32,
    pub flags: u32,
    pub entry_size: u32,
    /// The linker keeps only one of the groups that have this one's name.
    pub is_comdat: bool,
}

/// What tells one section from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SectionIdentity {
    pub name: String,
    pub group: Option<String>,
    /// A symbol in the section that this one is kept and ordered with.
    pub linked_to: Option<String>,
    pub unique: Option<u32>,
}

pub struct Section {
    pub header: SectionHeader,
    /// The largest that is asked for. Instructions may need more.
    pub align: u32,
    /// Its labels are all exported.
    pub contents: Function,
    pub frames: Vec<UnwindFrame>,
    pub distances: Vec<Distance>,
    /// It is the exception table of one [`UnwindFrame`].
    pub is_handler_data: bool,
}

/// Data that is left for whoever lays out the object, since it counts from a symbol of the module.
pub struct Distance {
    /// Of its instruction in the stream.
    pub index: usize,
    pub size: u8,
    pub value: Value,
}

/// A function from `.fnstart` to `.fnend`.
pub struct UnwindFrame {
    pub start: Label,
    pub end: Label,
    pub entry: UnwindEntry,
}

pub enum UnwindEntry {
    CannotUnwind,
    Steps(Vec<UnwindStep>),
    /// One of [`Assembly::sections`], and the number of the standard routine that reads it, if one does.
    Table {
        section: usize,
        routine: Option<u8>,
    },
}

/// What a directive says of a symbol.
#[derive(Clone, Debug)]
pub enum Fact {
    Global,
    Weak,
    Local,
    Visibility(Visibility),
    Type(SymbolType),
    Size(Value),
    Equal(Value),
    Common { size: u32, align: u32 },
    Version(Version),
}

/// Another name for a symbol, with a version in it.
#[derive(Clone, Debug)]
pub struct Version {
    /// The two differ after `@@@`.
    pub if_defined: String,
    pub if_undefined: String,
    /// The symbol loses its first name.
    pub replaces: bool,
}

impl std::fmt::Display for Version {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.replaces {
            true if self.if_defined != self.if_undefined => {
                out.write_str(&self.if_undefined.replace('@', "@@@"))
            }
            true => write!(out, "{}, remove", self.if_defined),
            false => out.write_str(&self.if_defined),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolType {
    Function,
    /// A function in T32 code, wherever it lies.
    ThumbFunction,
    Indirect,
    Object,
    UniqueObject,
    ThreadLocal,
}

/// What `.reloc` asks for.
pub struct Relocation {
    pub place: Value,
    /// The `R_ARM_*` number.
    pub kind: u8,
    pub symbol: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attribute {
    Number(u32),
    Text(Vec<u8>),
    /// Only `Tag_compatibility` has both.
    Both(u32, Vec<u8>),
}

//! Everything in a module but the function bodies: symbols, data and module-wide settings.
//!
//! It is built once, and then shared by the workers without change.

use foldhash::HashMap;

use super::{Align, Annotations, StringSection};
use crate::table::{Pool, Run, Table, id};
use crate::target::{Relocation, Target};

id!(SymbolId, "@");
id!(ComdatId, "comdat");
id!(SectionId, "section");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TlsModel {
    GeneralDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

/// How code finds a symbol. It is settled for the relocation model when the module is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// By its own address: relative to the pc if the code can move, and otherwise absolute.
    Direct,
    /// By its absolute address, though the code can move.
    Absolute,
    /// By its distance from the static base, which is in `r9`.
    StaticBase,
    /// Through the global offset table.
    Indirect,
    ThreadLocal(TlsModel),
}

/// A symbol, with all that a pass needs to know of it, so that no pass needs the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolRef {
    /// The module's symbols come first. From [`Self::FIRST_LIBCALL`] on, ids name run-time helpers.
    pub id: SymbolId,
    pub reach: Reach,
    /// It is weak and undefined, so its address may be null.
    pub may_be_null: bool,
    pub align: Align,
}

impl SymbolRef {
    pub const FIRST_LIBCALL: u32 = 0xffff_0000;
}

/// A block whose address is taken: its function, and the number that function knows it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockLabel {
    pub function: SymbolId,
    pub number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    /// In the symbol table, as a local.
    Internal,
    /// In no symbol table.
    Private,
    /// Any definition may be chosen. Undefined, it may stay so.
    Weak,
    Common,
}

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }
}

/// How far the definition in this module tells what the symbol will be in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exactness {
    Exact,
    /// The linker may take another definition, but one that means the same.
    Equivalent,
    /// It may take any other.
    Replaceable,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

/// An address that the linker works out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Symbol(SymbolId),
    Block(BlockLabel),
}

/// Consecutive bytes of an initialiser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    /// In the target's byte order.
    Bytes(Run<u8>),
    Zeros(u32),
    /// `place + addend` in `size` bytes.
    Address {
        place: Place,
        addend: i32,
        size: u8,
    },
    /// `place - base + addend` in `size` bytes.
    Difference {
        place: Place,
        base: Place,
        addend: i32,
        size: u8,
    },
}

impl Piece {
    pub fn size(self) -> u32 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u32,
            Self::Zeros(count) => count,
            Self::Address { size, .. } | Self::Difference { size, .. } => size.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Data {
    pub size: u32,
    pub pieces: Run<Piece>,
    pub writable: bool,
    /// For an array of integers, the size of one: strings are merged by it. Otherwise 0.
    pub element_size: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// In another module. That includes `available_externally`.
    Elsewhere,
    Function,
    Data(Data),
    Alias {
        of: SymbolId,
        offset: i32,
        size: u32,
    },
    Ifunc {
        resolver: SymbolId,
    },
}

#[derive(Clone, Debug)]
pub struct Symbol {
    /// As it is written in the object. Never empty.
    pub name: Run<u8>,
    pub definition: Definition,
    pub is_function: bool,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub reach: Reach,
    pub align: Align,
    pub section: Option<SectionId>,
    pub comdat: Option<ComdatId>,
    /// Its address means nothing, so equal constants may be merged.
    pub unnamed_address: bool,
    /// It is in `llvm.used`, so the linker must keep it.
    pub retained: bool,
    pub exactness: Exactness,
    /// It need not be defined if nothing in the module names it.
    pub is_discardable: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Comdat {
    pub name: Run<u8>,
    /// False for `nodeduplicate`: a group that the linker keeps every copy of.
    pub deduplicated: bool,
}

/// A function that runs before or after `main`.
#[derive(Clone, Copy, Debug)]
pub struct Structor {
    pub priority: u32,
    pub function: SymbolId,
    /// The entry is dropped along with this symbol's comdat.
    pub key: Option<SymbolId>,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// For module-level assembly: all that any of the functions can use.
    pub target: Target,
    /// For the build attributes, if it differs: the core that the module as a whole is built for.
    pub baseline: Option<Target>,
    /// That core's name, if it is known.
    pub cpu: Option<String>,
    pub relocation: Relocation,
    pub source_name: Vec<u8>,
    pub symbols: Table<SymbolId, Symbol>,
    pub annotations: HashMap<SymbolId, Annotations>,
    /// Each string ends in a zero byte.
    pub strings: Vec<(StringSection, Vec<u8>)>,
    pub comdats: Table<ComdatId, Comdat>,
    pub sections: Table<SectionId, Run<u8>>,
    pub constructors: Vec<Structor>,
    pub destructors: Vec<Structor>,
    pub assembly: Vec<u8>,
    pub wchar_size: Option<u8>,
    pub min_enum_size: Option<u8>,
    pub pieces: Pool<Piece>,
    /// Names and initialisers.
    pub bytes: Pool<u8>,
}

impl Module {
    pub fn name(&self, id: SymbolId) -> &[u8] {
        &self.bytes[self.symbols[id].name]
    }

    /// Leaves a symbol that nothing names out of the object.
    pub fn drop_definition(&mut self, id: SymbolId) {
        let symbol = &mut self.symbols[id];
        (symbol.definition, symbol.linkage) = (Definition::Elsewhere, Linkage::External);
        (symbol.section, symbol.comdat, symbol.visibility) = (None, None, Visibility::Default);
    }

    pub fn reference(&self, id: SymbolId) -> SymbolRef {
        let Symbol { reach, linkage, definition, align, is_function, .. } = self.symbols[id];
        let may_be_null = linkage == Linkage::Weak && definition == Definition::Elsewhere;
        // Bit 0 of a function's address tells its instruction set.
        SymbolRef { id, reach, may_be_null, align: if is_function { Align::BYTE } else { align } }
    }
}

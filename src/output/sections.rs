//! Which section each definition goes to. The names and flags are those that llc chooses, because
//! linker scripts depend on them.

use std::borrow::Cow;

use foldhash::HashMap;
use object::elf;

use super::Split;
use crate::ir::{
    ComdatId, Data, Definition, Linkage, Module, Piece, Place, Reach, Structor, Symbol, SymbolId,
};
use crate::table::{Table, id};
use crate::target::{Features, Relocation};

id!(
    /// A section of the output.
    Section, "section"
);

pub const ALLOC: u32 = elf::SHF_ALLOC.0 as u32;
pub const WRITE: u32 = elf::SHF_WRITE.0 as u32;
pub const EXECUTE: u32 = elf::SHF_EXECINSTR.0 as u32;
pub const MERGE: u32 = elf::SHF_MERGE.0 as u32;
pub const STRINGS: u32 = elf::SHF_STRINGS.0 as u32;
pub const TLS: u32 = elf::SHF_TLS.0 as u32;
pub const LINK_ORDER: u32 = elf::SHF_LINK_ORDER.0 as u32;
pub const RETAIN: u32 = elf::SHF_GNU_RETAIN.0 as u32;
pub const PURE_CODE: u32 = 0x2000_0000;

/// The priority of a constructor that states none.
const DEFAULT_PRIORITY: u32 = 65535;

#[derive(Clone, Debug)]
pub struct Header<'a> {
    pub name: Cow<'a, [u8]>,
    pub kind: elf::SectionType,
    pub flags: u32,
    /// The size of what the linker may merge, or 0.
    pub entry_size: u32,
    pub comdat: Option<ComdatId>,
}

impl<'a> Header<'a> {
    pub fn new(name: impl Into<Cow<'a, [u8]>>, kind: elf::SectionType, flags: u32) -> Self {
        Self { name: name.into(), kind, flags, entry_size: 0, comdat: None }
    }

    pub fn has_bytes(&self) -> bool {
        self.kind != elf::SHT_NOBITS
    }
}

/// What a definition is, as far as the linker cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Text,
    ReadOnly,
    /// Read-only once the loader has relocated it.
    Relocated,
    Data,
    Zeros,
    ThreadData,
    ThreadZeros,
    String {
        letter: u32,
        align: u32,
    },
    Constant {
        size: u32,
    },
}

impl Class {
    fn of(module: &Module, symbol: &Symbol) -> Self {
        let Definition::Data(data) = symbol.definition else { return Self::Text };
        let pieces = &module.pieces[data.pieces];
        let is_zero = || symbol.section.is_none() && is_all_zero(module, pieces);
        if matches!(symbol.reach, Reach::ThreadLocal(_)) {
            return if is_zero() { Self::ThreadZeros } else { Self::ThreadData };
        }
        if data.writable {
            return if is_zero() { Self::Zeros } else { Self::Data };
        }
        if pieces.iter().any(|piece| !matches!(piece, Piece::Bytes(_) | Piece::Zeros(_))) {
            let is_loaded = |piece: &Piece| match *piece {
                Piece::Address { .. } => true,
                Piece::Difference { place: Place::Symbol(id), .. } => {
                    module.symbols[id].reach != Reach::Direct
                }
                _ => false,
            };
            let moves = module.relocation != Relocation::Static && pieces.iter().any(is_loaded);
            return if moves { Self::Relocated } else { Self::ReadOnly };
        }
        let stands_apart = symbol.section.is_some() || symbol.comdat.is_some() || symbol.retained;
        let align = symbol.align.bytes();
        if !symbol.unnamed_address || stands_apart {
            Self::ReadOnly
        } else if is_string(module, data) {
            let letter = u32::from(data.element_size);
            Self::String { letter, align: align.max(letter) }
        } else if matches!(data.size, 4 | 8 | 16 | 32) && align <= data.size {
            Self::Constant { size: data.size }
        } else {
            Self::ReadOnly
        }
    }

    fn header(self, module: &Module) -> Header<'static> {
        let plain = |name: &'static str, kind, flags| Header::new(name.as_bytes(), kind, flags);
        let merged = |name: String, flags, entry_size| Header {
            entry_size,
            ..Header::new(name.into_bytes(), elf::SHT_PROGBITS, ALLOC | MERGE | flags)
        };
        let pure = if module.target.has(Features::EXECUTE_ONLY) { PURE_CODE } else { 0 };
        match self {
            Self::Text => plain(".text", elf::SHT_PROGBITS, ALLOC | EXECUTE | pure),
            Self::ReadOnly => plain(".rodata", elf::SHT_PROGBITS, ALLOC),
            Self::Relocated => plain(".data.rel.ro", elf::SHT_PROGBITS, ALLOC | WRITE),
            Self::Data => plain(".data", elf::SHT_PROGBITS, ALLOC | WRITE),
            Self::Zeros => plain(".bss", elf::SHT_NOBITS, ALLOC | WRITE),
            Self::ThreadData => plain(".tdata", elf::SHT_PROGBITS, ALLOC | WRITE | TLS),
            Self::ThreadZeros => plain(".tbss", elf::SHT_NOBITS, ALLOC | WRITE | TLS),
            Self::String { letter, align } => {
                merged(format!(".rodata.str{letter}.{align}"), STRINGS, letter)
            }
            Self::Constant { size } => merged(format!(".rodata.cst{size}"), 0, size),
        }
    }
}

pub fn is_all_zero(module: &Module, pieces: &[Piece]) -> bool {
    pieces.iter().all(|piece| match *piece {
        Piece::Zeros(_) => true,
        Piece::Bytes(run) => module.bytes[run].iter().all(|&byte| byte == 0),
        _ => false,
    })
}

/// Whether the last letter, and no other, is zero.
fn is_string(module: &Module, data: Data) -> bool {
    let letter = usize::from(data.element_size);
    let is_end = |letter: &[u8]| letter.iter().all(|&byte| byte == 0);
    let has_no_end = |text: &[u8]| match letter {
        1 => !text.contains(&0),
        _ => text.len().is_multiple_of(letter) && !text.chunks(letter).any(is_end),
    };
    matches!(letter, 1 | 2 | 4)
        && match module.pieces[data.pieces] {
            [Piece::Zeros(count)] => count as usize == letter,
            [Piece::Bytes(run), Piece::Zeros(count)] => {
                count as usize == letter && has_no_end(&module.bytes[run])
            }
            [Piece::Bytes(run)] if run.len() >= letter => {
                let (text, end) = module.bytes[run].split_at(run.len() - letter);
                is_end(end) && has_no_end(text)
            }
            _ => false,
        }
}

/// The type and flags that a section has by its name alone.
fn implied_by(name: &[u8]) -> (elf::SectionType, u32) {
    let is = |family: &str| {
        name.strip_prefix(family.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
    };
    match () {
        () if is(".bss") || is(".sbss") => (elf::SHT_NOBITS, WRITE),
        () if is(".tbss") => (elf::SHT_NOBITS, WRITE | TLS),
        () if is(".tdata") => (elf::SHT_PROGBITS, WRITE | TLS),
        () if is(".init_array") => (elf::SHT_INIT_ARRAY, WRITE),
        () if is(".fini_array") => (elf::SHT_FINI_ARRAY, WRITE),
        () if is(".preinit_array") => (elf::SHT_PREINIT_ARRAY, WRITE),
        () if name.starts_with(b".note") => (elf::SHT_NOTE, 0),
        () => (elf::SHT_PROGBITS, 0),
    }
}

/// Sections of one name are distinct if they differ in their group or in being retained.
type Key<'a> = (Cow<'a, [u8]>, Option<ComdatId>, bool);

/// The sections of a file, in the order in which they were first asked for.
pub struct Sections<'a> {
    pub headers: Table<Section, Header<'a>>,
    module: &'a Module,
    split: Split,
    by_key: HashMap<Key<'a>, Section>,
    /// The sections that most symbols share, found without building a name.
    shared: Vec<(Class, Section)>,
}

impl<'a> Sections<'a> {
    pub fn new(module: &'a Module, split: Split) -> Self {
        let (headers, by_key) = Default::default();
        Self { headers, module, split, by_key, shared: Vec::new() }
    }

    /// The section that `header` describes. Its flags grow to suit all that it holds.
    pub fn find(&mut self, header: Header<'a>) -> Section {
        let key = (header.name.clone(), header.comdat, header.flags & RETAIN != 0);
        let section = *self.by_key.entry(key).or_insert(self.headers.next_id());
        if section == self.headers.next_id() {
            return self.headers.add(header);
        }
        let known = &mut self.headers[section];
        known.flags |= header.flags;
        if known.entry_size != header.entry_size {
            (known.flags, known.entry_size) = (known.flags & !(MERGE | STRINGS), 0);
        }
        section
    }

    /// The section of a function, or of data that is not common.
    pub fn of_symbol(&mut self, id: SymbolId) -> Section {
        let module = self.module;
        let symbol = &module.symbols[id];
        let class = Class::of(module, symbol);
        let is_split = match class {
            Class::Text => self.split.functions,
            Class::String { .. } | Class::Constant { .. } => false,
            _ => self.split.data,
        };
        if !is_split && symbol.section.is_none() && symbol.comdat.is_none() && !symbol.retained {
            return self.shared(class);
        }
        let mut header = Header { comdat: symbol.comdat, ..class.header(module) };
        header.flags |= if symbol.retained { RETAIN } else { 0 };
        if let Some(section) = symbol.section {
            let name = &module.bytes[module.sections[section]];
            let (kind, flags) = implied_by(name);
            (header.name, header.kind, header.flags) = (name.into(), kind, header.flags | flags);
        } else {
            header.name = [&header.name, &b"."[..], module.name(id)].concat().into();
            if header.comdat.is_some() {
                // Nothing else has this name in this group, and C++ makes thousands of them.
                return self.headers.add(header);
            }
        }
        self.find(header)
    }

    /// Where functions go by default.
    pub fn text(&mut self) -> Section {
        self.shared(Class::Text)
    }

    fn shared(&mut self, class: Class) -> Section {
        if let Some(&(_, section)) = self.shared.iter().find(|(known, _)| *known == class) {
            return section;
        }
        let section = self.find(class.header(self.module));
        self.shared.push((class, section));
        section
    }

    /// Each constructor and destructor, with the array that lists it.
    pub fn structors(&mut self) -> Vec<(Section, SymbolId)> {
        let module = self.module;
        let lists = [
            (&module.constructors, ".init_array", elf::SHT_INIT_ARRAY),
            (&module.destructors, ".fini_array", elf::SHT_FINI_ARRAY),
        ];
        let mut entries = Vec::new();
        for (list, name, kind) in lists {
            for &Structor { priority, function, key } in list {
                let key = key.map(|key| &module.symbols[key]);
                if key.is_some_and(|key| key.definition == Definition::Elsewhere) {
                    continue;
                }
                let name = match priority {
                    DEFAULT_PRIORITY => name.to_owned(),
                    _ => format!("{name}.{priority}"),
                };
                let header = Header::new(name.into_bytes(), kind, ALLOC | WRITE);
                let comdat = key.and_then(|key| key.comdat);
                entries.push((self.find(Header { comdat, ..header }), function));
            }
        }
        entries
    }
}

/// The module's variables and constants, but for the common ones, which are in no section.
pub fn data(module: &Module) -> impl Iterator<Item = (SymbolId, Data)> {
    module.symbols.ids().filter_map(|id| match module.symbols[id] {
        Symbol { linkage: Linkage::Common, .. } => None,
        Symbol { definition: Definition::Data(data), .. } => Some((id, data)),
        _ => None,
    })
}

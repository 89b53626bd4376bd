//! Which section each definition goes to. The names and flags are those that llc chooses, because
//! linker scripts depend on them.

use std::borrow::Cow;

use foldhash::HashMap;
use object::elf;

use super::{AnnotationMap, SectionOptions};
use crate::assemble::{self, Assembly, SectionHeader};
use crate::ir::{Annotations, Associate, DefaultSections};
use crate::ir::{
    ComdatId, Data, Definition, Linkage, Module, Piece, Place, Reach, Structor, Symbol, SymbolId,
};
use crate::table::{Table, id};
use crate::target::Features;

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
pub const EXCLUDE: u32 = elf::SHF_EXCLUDE.0 as u32;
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
    /// With `LINK_ORDER`, the symbol whose section this one is kept or dropped with.
    pub associate: Option<Associate>,
    /// It is apart from all others of its name.
    pub is_unique: bool,
    /// What assembly source has in place of an associate: any symbol's name.
    pub linked_to: Option<&'a str>,
}

impl<'a> Header<'a> {
    pub fn new(name: impl Into<Cow<'a, [u8]>>, kind: elf::SectionType, flags: u32) -> Self {
        Self {
            name: name.into(),
            kind,
            flags,
            entry_size: 0,
            comdat: None,
            associate: None,
            is_unique: false,
            linked_to: None,
        }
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
    fn of(module: &Module, symbol: &Symbol, avoids_bss: bool) -> Self {
        let Definition::Data(data) = symbol.definition else { return Self::Text };
        let pieces = &module.pieces[data.pieces];
        let is_zero = || !avoids_bss && symbol.section.is_none() && is_all_zero(module, pieces);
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
            let moves = module.relocation.is_dynamic() && pieces.iter().any(is_loaded);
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

    /// The section that `#pragma clang section` has named for this class, or nothing.
    fn default_section(self, names: &DefaultSections) -> &[u8] {
        match self {
            Self::Text => &names.text,
            Self::ReadOnly | Self::String { .. } | Self::Constant { .. } => &names.read_only,
            Self::Relocated => &names.relocated,
            Self::Data => &names.data,
            Self::Zeros => &names.zeros,
            Self::ThreadData | Self::ThreadZeros => &[],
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

/// Whether a section is only for tools that read the linked file: coverage maps and embedded bitcode.
fn is_never_loaded(name: &[u8]) -> bool {
    matches!(
        name,
        b"__llvm_covmap"
            | b"__llvm_covfun"
            | b"__llvm_covdata"
            | b"__llvm_covnames"
            | b".llvmbc"
            | b".llvmcmd"
    )
}

/// Sections of one name are distinct if they differ in their group, their associate, or in being retained.
type Key<'a> = (Cow<'a, [u8]>, Option<ComdatId>, Option<Associate>, bool);

/// Sections that the linker keeps or drops together.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    pub name: &'a [u8],
    /// It keeps only one of the groups with this name.
    pub is_deduplicated: bool,
}

/// The sections of a file, in the order in which they were first asked for.
pub struct Sections<'a> {
    pub headers: Table<Section, Header<'a>>,
    module: &'a Module,
    annotations: &'a AnnotationMap,
    options: SectionOptions,
    by_key: HashMap<Key<'a>, Section>,
    /// The sections that most symbols share, found without building a name.
    shared: Vec<(Class, Section)>,
    /// The groups that only assembly source has, whose ids follow those of the module's own.
    other_groups: Vec<Group<'a>>,
}

impl<'a> Sections<'a> {
    pub fn new(
        module: &'a Module,
        annotations: &'a AnnotationMap,
        options: SectionOptions,
    ) -> Self {
        let (headers, by_key) = Default::default();
        Self {
            headers,
            module,
            annotations,
            options,
            by_key,
            shared: Vec::new(),
            other_groups: Vec::new(),
        }
    }

    /// The section that `header` describes. Its flags grow to suit all that it holds.
    pub fn find(&mut self, header: Header<'a>) -> Section {
        let key =
            (header.name.clone(), header.comdat, header.associate, header.flags & RETAIN != 0);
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

    pub fn annotations(&self, id: SymbolId) -> Option<&'a Annotations> {
        self.annotations.get(&id)
    }

    /// The section of a function, or of data that is not common.
    pub fn of_symbol(&mut self, id: SymbolId) -> Section {
        let (symbol, annotations) = (&self.module.symbols[id], self.annotations(id));
        let class = Class::of(self.module, symbol, self.options.avoids_bss);
        let is_split = match class {
            Class::Text => self.options.splits_functions,
            Class::String { .. } | Class::Constant { .. } => false,
            _ => self.options.splits_data,
        };
        let stands_apart = is_split || symbol.comdat.is_some() || symbol.retained;
        if !stands_apart && symbol.section.is_none() && annotations.is_none() {
            return self.shared(class);
        }
        let header = self.header_of(id, class, stands_apart);
        // Nothing else has this name in this group, and C++ makes thousands of them.
        if header.is_unique
            || header.comdat.is_some() && symbol.section.is_none() && annotations.is_none()
        {
            return self.headers.add(header);
        }
        self.find(header)
    }

    /// With `stands_apart`, a symbol that names no section gets one of its own.
    fn header_of(&self, id: SymbolId, class: Class, stands_apart: bool) -> Header<'a> {
        let (module, annotations) = (self.module, self.annotations(id));
        let symbol = &module.symbols[id];
        let mut header = Header { comdat: symbol.comdat, ..class.header(module) };
        header.flags |= if symbol.retained { RETAIN } else { 0 };
        if let Some(associate) = annotations.and_then(|it| it.associate) {
            let is_defined = |id: SymbolId| module.symbols[id].definition != Definition::Elsewhere;
            let is_there = matches!(associate, Associate::Symbol(id) if is_defined(id));
            header.associate = Some(if is_there { associate } else { Associate::Deleted });
            header.flags |= LINK_ORDER;
        }

        let stated = symbol.section.map(|section| &module.bytes[module.sections[section]]);
        let default = annotations.map(|it| class.default_section(&it.default_sections));
        if let Some(name) = stated.or(default.filter(|name| !name.is_empty())) {
            let (kind, flags) = implied_by(name);
            header.name = name.into();
            header.kind = if header.has_bytes() { kind } else { header.kind };
            (header.flags, header.entry_size) = (header.flags & !(MERGE | STRINGS) | flags, 0);
            let is_excluded = annotations.is_some_and(|it| it.is_excluded);
            if is_excluded || is_never_loaded(name) {
                header.flags &= !(ALLOC | WRITE);
                header.flags |= if is_excluded { EXCLUDE } else { 0 };
            }
            return header;
        }

        let temperature = annotations.map_or(&[][..], |it| &it.temperature);
        let stands_apart = stands_apart || header.associate.is_some();
        header.is_unique = stands_apart && self.options.repeats_names;
        let own_name = if stands_apart && !header.is_unique { module.name(id) } else { &[] };
        header.name = match (temperature, own_name) {
            ([], []) => header.name,
            ([], _) => [&header.name, own_name].join(&b'.').into(),
            // The dot at the end tells `.text.hot.` from the section of a function called `hot`.
            _ => [&header.name, temperature, own_name].join(&b'.').into(),
        };
        header
    }

    pub fn group_count(&self) -> usize {
        self.module.comdats.len() + self.other_groups.len()
    }

    pub fn group(&self, id: ComdatId) -> Group<'a> {
        match self.module.comdats.get(id.0 as usize) {
            Some(own) => {
                Group { name: &self.module.bytes[own.name], is_deduplicated: own.deduplicated }
            }
            None => self.other_groups[id.0 as usize - self.module.comdats.len()],
        }
    }

    /// Where each of the assembly's sections goes.
    pub fn of_assembly(&mut self, assembly: &'a Assembly) -> Vec<Section> {
        let known =
            (0..self.group_count() as u32).map(ComdatId).filter(|_| !assembly.sections.is_empty());
        let mut groups: HashMap<_, _> = known.map(|id| (self.group(id).name, id)).collect();
        let place = |source: &'a assemble::Section| {
            let SectionHeader { ref identity, kind, flags, entry_size, is_comdat } = source.header;
            let comdat = identity.group.as_ref().map(|name| {
                *groups.entry(name.as_bytes()).or_insert_with(|| {
                    self.other_groups
                        .push(Group { name: name.as_bytes(), is_deduplicated: is_comdat });
                    ComdatId(self.group_count() as u32 - 1)
                })
            });
            let header = Header {
                entry_size,
                comdat,
                is_unique: identity.unique.is_some(),
                linked_to: identity.linked_to.as_deref(),
                ..Header::new(identity.name.as_bytes(), elf::SectionType(kind), flags)
            };
            if header.is_unique || header.linked_to.is_some() {
                self.headers.add(header)
            } else if identity.name == ".text" && comdat.is_none() {
                self.text()
            } else {
                self.find(header)
            }
        };
        assembly.sections.iter().map(place).collect()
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

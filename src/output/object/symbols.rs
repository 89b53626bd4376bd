//! The symbols of an object: the module's own under the same numbers, and then those that the
//! object adds for sections, mappings, run-time helpers and names in assembly.

use foldhash::HashMap;
use object::elf::{self, SymbolBind, SymbolType};

use crate::error::{Error, Result, printable};
use crate::ir::{self, Definition, Libcall, Linkage, Module, Reach, SymbolId, Visibility};
use crate::output::sections::Section;
use crate::table::{Id, Table, id};

id!(Sym, "sym");

impl Sym {
    /// For one of the module's own symbols.
    #[inline]
    pub fn of(id: SymbolId) -> Self {
        Self(id.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Elsewhere,
    /// The symbol's offset is its alignment.
    Common,
    Absolute,
    Section(Section),
}

#[derive(Clone, Copy, Debug)]
pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub home: Home,
    pub offset: u32,
    pub size: u32,
    pub kind: SymbolType,
    pub binding: SymbolBind,
    pub visibility: Visibility,
    pub is_thumb: bool,
    /// Otherwise it is written only if a relocation names it.
    pub is_listed: bool,
}

impl<'a> Symbol<'a> {
    pub fn local(name: &'a [u8], kind: SymbolType, home: Home, offset: u32) -> Self {
        let (binding, visibility) = (elf::STB_LOCAL, Visibility::Default);
        let (size, is_thumb, is_listed) = (0, false, true);
        Self { name, home, offset, size, kind, binding, visibility, is_thumb, is_listed }
    }

    fn new(module: &'a Module, symbol: &ir::Symbol) -> Self {
        let kind = match symbol.definition {
            _ if matches!(symbol.reach, Reach::ThreadLocal(_)) => elf::STT_TLS,
            Definition::Elsewhere => elf::STT_NOTYPE,
            Definition::Ifunc { .. } => elf::STT_GNU_IFUNC,
            _ if symbol.is_function => elf::STT_FUNC,
            _ => elf::STT_OBJECT,
        };
        let is_defined = symbol.definition != Definition::Elsewhere;
        let binding = match symbol.linkage {
            Linkage::Internal | Linkage::Private if is_defined => elf::STB_LOCAL,
            Linkage::Weak => elf::STB_WEAK,
            _ => elf::STB_GLOBAL,
        };
        let (home, offset, size) = match (symbol.linkage, symbol.definition) {
            (Linkage::Common, Definition::Data(data)) => {
                (Home::Common, symbol.align.bytes(), data.size.max(1))
            }
            _ => (Home::Elsewhere, 0, 0),
        };
        Self {
            size,
            binding,
            visibility: symbol.visibility,
            is_listed: is_defined && symbol.linkage != Linkage::Private,
            ..Self::local(&module.bytes[symbol.name], kind, home, offset)
        }
    }
}

pub struct Symbols<'a> {
    pub table: Table<Sym, Symbol<'a>>,
    module: &'a Module,
    /// Filled when it is first needed.
    by_name: HashMap<&'a [u8], Sym>,
    of_sections: Vec<Sym>,
}

impl<'a> Symbols<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut table = Table::default();
        table.extend(module.symbols.iter().map(|symbol| Symbol::new(module, symbol)));
        Self { table, module, by_name: HashMap::default(), of_sections: Vec::new() }
    }

    pub fn address(&self, symbol: Sym) -> Option<(Section, u32)> {
        let Symbol { home: Home::Section(section), offset, .. } = self.table[symbol] else {
            return None;
        };
        Some((section, offset))
    }

    /// The symbol for one of the module's, or for a run-time helper.
    #[inline]
    pub fn get(&mut self, id: SymbolId) -> Sym {
        match Libcall::from_id(id) {
            Some(helper) => self.named(helper.name().as_bytes()),
            None => Sym::of(id),
        }
    }

    pub fn find(&mut self, name: &[u8]) -> Option<Sym> {
        if self.by_name.is_empty() {
            let ids = self.module.symbols.ids();
            self.by_name.extend(ids.map(|id| (self.module.name(id), Sym::of(id))));
        }
        self.by_name.get(name).copied()
    }

    /// The symbol of this name, which is undefined if it is new.
    pub fn named(&mut self, name: &'a [u8]) -> Sym {
        self.find(name).unwrap_or_else(|| {
            let symbol = Symbol::local(name, elf::STT_NOTYPE, Home::Elsewhere, 0);
            let id =
                self.table.add(Symbol { binding: elf::STB_GLOBAL, is_listed: false, ..symbol });
            self.by_name.insert(name, id);
            id
        })
    }

    pub fn of_section(&mut self, section: Section) -> Sym {
        if self.of_sections.len() <= section.index() {
            self.of_sections.resize(section.index() + 1, Sym::NONE);
        }
        let known = &mut self.of_sections[section.index()];
        if *known == Sym::NONE {
            *known =
                self.table.add(Symbol::local(b"", elf::STT_SECTION, Home::Section(section), 0));
        }
        *known
    }

    /// Puts each alias where its target lies, and each ifunc where its resolver does.
    pub fn place_aliases(&mut self) -> Result<()> {
        let module = self.module;
        let link = |id: SymbolId| match module.symbols[id].definition {
            Definition::Alias { of, offset, size } => Some((of, offset, size)),
            Definition::Ifunc { resolver } => Some((resolver, 0, 0)),
            _ => None,
        };
        let mut chain = Vec::new();
        for first in module.symbols.ids() {
            let mut id = first;
            while let Some((of, offset, size)) = link(id)
                && self.table[Sym::of(id)].home == Home::Elsewhere
                && chain.len() <= module.symbols.len()
            {
                chain.push((id, offset, size));
                id = of;
            }
            let mut target = self.table[Sym::of(id)];
            while let Some((alias, offset, size)) = chain.pop() {
                if !matches!(target.home, Home::Section(_)) {
                    let name = printable(module.name(first));
                    return Err(Error::invalid(format!("alias `{name}` leads to no definition")));
                }
                let symbol = &mut self.table[Sym::of(alias)];
                (symbol.home, symbol.is_thumb) = (target.home, target.is_thumb);
                symbol.offset = target.offset.wrapping_add_signed(offset);
                symbol.size = if symbol.kind == elf::STT_FUNC { target.size } else { size };
                if target.kind == elf::STT_GNU_IFUNC {
                    symbol.kind = target.kind;
                }
                target = *symbol;
            }
        }
        Ok(())
    }
}

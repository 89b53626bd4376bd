//! A relocatable ELF object.
//!
//! It is made in three steps. *Layout* gives every definition its section and offset. Then the
//! sections are *filled* in the same order, now that every distance within one is known. Last,
//! `elf` streams the file. A section borrows its code and large data from where they already lie,
//! and only counts its long runs of zeros, so nothing large is copied or even touched twice.

mod assembly;
mod code;
mod contents;
mod data;
#[cfg(feature = "dwarf")]
mod debug;
mod elf;
mod records;
mod symbols;

use std::collections::BTreeMap;
use std::io::Write;

use foldhash::{HashMap, HashSet};
use object::write::elf::AttributesWriter;
use object::{Endianness, elf as abi};

use super::sections::{self, Header, Section, Sections};
use super::{Unit, attributes};
use crate::assemble::Attribute;
use crate::error::{Error, Result, printable};
use crate::ir::{BlockLabel, Definition, Module, SymbolId};
use crate::table::{Id, Table};
use crate::target::Endian;
use contents::Contents;
use symbols::{Home, Sym, Symbol, Symbols};

struct Object<'a> {
    module: &'a Module,
    sections: Sections<'a>,
    contents: Table<Section, Contents<'a>>,
    symbols: Symbols<'a>,
    /// The symbol that names the source file, which precedes all others.
    file: Sym,
    /// The offset within its function of each block whose address is taken.
    blocks: HashMap<BlockLabel, u32>,
    /// The labels of assembly that lie in T32 code.
    thumb_labels: HashSet<Sym>,
    /// The symbols whose binding a directive has set.
    bound: HashSet<Sym>,
}

pub fn write(mut unit: Unit, out: &mut dyn Write) -> Result<Option<Vec<u8>>> {
    let module = unit.module;
    let source = unit.assembly();
    let assembled = assembly::Assembled::new(&unit, &source)?;
    let annotations = unit.annotations();
    let mut symbols = Symbols::new(module);
    let file = Symbol::local(&module.source_name, abi::STT_FILE, Home::Absolute, 0);
    let mut object = Object {
        module,
        sections: Sections::new(module, &annotations, unit.options),
        contents: Table::default(),
        file: symbols.table.add(Symbol { is_listed: !file.name.is_empty(), ..file }),
        symbols,
        blocks: HashMap::default(),
        thumb_labels: HashSet::default(),
        bound: HashSet::default(),
    };
    let text = object.sections.text();
    object.section(text).align = 4;
    let places = object.lay_out_assembly(&assembled)?;
    object.lay_out(&unit)?;
    object.symbols.place_aliases()?;
    object.apply_assembly(&assembled, &places)?;
    code::bind_local_calls(&mut unit, &object.symbols);

    let assembled_code = object.with_distances(&assembled)?;
    object.add_assembly(&assembled, &assembled_code, &places)?;

    for (part, function) in unit.functions() {
        object.add_function(part, function)?;
    }
    for (id, data) in sections::data(module) {
        object.add_data(id, data)?;
    }
    for (section, function) in object.sections.structors() {
        let contents = object.section(section);
        contents.pad_to(4);
        contents.relocated_word(abi::R_ARM_TARGET1, Sym::of(function), [0; 4]);
    }
    object.add_records(&unit);
    object.add_written_relocations(&source.relocations)?;
    #[cfg(feature = "dwarf")]
    let split = unit.debug.map(|info| object.add_debug_info(&unit, info)).unwrap_or_default();
    #[cfg(feature = "dwarf")]
    let split_file = unit.split_file.map(|_| object.split_file(split)).transpose()?;
    #[cfg(not(feature = "dwarf"))]
    let split_file = None;
    object.sections.find(Header::new(&b".note.GNU-stack"[..], abi::SHT_PROGBITS, 0));
    object.add_attributes(&source.attributes);
    elf::write(object, out).map(|()| split_file)
}

impl<'a> Object<'a> {
    fn endian(&self) -> Endian {
        self.module.target.endian
    }

    fn endianness(&self) -> Endianness {
        if self.endian() == Endian::Big { Endianness::Big } else { Endianness::Little }
    }

    #[inline]
    fn section(&mut self, section: Section) -> &mut Contents<'a> {
        if section.index() >= self.contents.len() {
            self.contents.resize_with(section.index() + 1, Contents::default);
        }
        &mut self.contents[section]
    }

    fn lay_out(&mut self, unit: &Unit) -> Result<()> {
        let module = self.module;
        for (part, function) in unit.functions() {
            let (id, code) = (function.symbol, function.code);
            let align = code.align.max(module.symbols[id].align.bytes());
            let prefix = self.sections.annotations(id).map_or(0, |it| it.prefix.len() as u32);
            if prefix > 0 {
                // The entry is aligned, and the prefix ends there.
                let align = align.max(4);
                self.place(id, prefix.next_multiple_of(align), align)?;
            }
            self.place(id, code.bytes.len() as u32, align)?;
            self.symbols.table[Sym::of(id)].is_thumb = function.is_thumb;
            for block in &part.code.blocks[code.blocks] {
                self.blocks.insert(BlockLabel { function: id, number: block.number }, block.offset);
            }
        }
        for (id, data) in sections::data(module) {
            self.place(id, data.size, module.symbols[id].align.bytes())?;
        }
        let lacks_body = |&id: &SymbolId| {
            module.symbols[id].definition == Definition::Function
                && self.symbols.table[Sym::of(id)].home == Home::Elsewhere
        };
        match module.symbols.ids().find(lacks_body) {
            Some(id) => Err(Error::invalid("it has no body").in_function(module.name(id))),
            None => Ok(()),
        }
    }

    fn place(&mut self, id: SymbolId, size: u32, align: u32) -> Result<()> {
        let section =
            self.address(id).map_or_else(|| self.sections.of_symbol(id), |placed| placed.0);
        let Some(offset) = self.section(section).reserve(size, align) else {
            let name = printable(&self.sections.headers[section].name);
            return Err(Error::unsupported(format_args!("section `{name}` of 4 GiB or more")));
        };
        let symbol = &mut self.symbols.table[Sym::of(id)];
        (symbol.home, symbol.offset, symbol.size) = (Home::Section(section), offset, size);
        Ok(())
    }

    /// The section and offset of a definition that has been laid out.
    fn address(&self, id: SymbolId) -> Option<(Section, u32)> {
        self.symbols.address(Sym::of(id))
    }

    /// The section and offset of a block. One that nothing jumps to lies at its function's start.
    fn block_address(&self, block: BlockLabel) -> Result<(Section, u32)> {
        let Some((section, start)) = self.address(block.function) else {
            return Err(Error::invalid("the address of a block in an undefined function"));
        };
        Ok((section, start + self.blocks.get(&block).copied().unwrap_or(0)))
    }

    /// Those that assembly source has `stated` take the place of the compiler's.
    fn add_attributes(&mut self, stated: &[(u32, Attribute)]) {
        let mut writer = AttributesWriter::new(self.endianness());
        writer.start_subsection(b"aeabi");
        writer.start_subsubsection(abi::Tag_File);
        let name = attributes::cpu_name(self.module).map(|name| Attribute::Text(name.into()));
        let numbers = attributes::numbers(self.module);
        let mut all: BTreeMap<_, _> =
            numbers.map(|(tag, it)| (tag.into(), Attribute::Number(it.into()))).collect();
        all.extend(name.map(|name| (attributes::CPU_NAME.into(), name)));
        all.extend(stated.iter().cloned());
        for (tag, value) in all {
            writer.write_attribute_tag(u64::from(tag));
            if let Attribute::Number(number) | Attribute::Both(number, _) = value {
                writer.write_attribute_integer(number.into());
            }
            if let Attribute::Text(text) | Attribute::Both(_, text) = value {
                writer.write_attribute_string(&text);
            }
        }
        writer.end_subsubsection();
        writer.end_subsection();
        let header = Header::new(&b".ARM.attributes"[..], abi::SHT_ARM_ATTRIBUTES, 0);
        let section = self.sections.find(header);
        self.section(section).copy(&writer.data());
    }
}

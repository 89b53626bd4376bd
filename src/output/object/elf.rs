//! The file itself. In order: the ELF header, the groups, each section with its relocations, the
//! symbol table, one table for all strings, and the section headers.

use std::io::{self, BufWriter, Write};

use object::Endianness;
use object::elf::{self, SectionFlags, SymbolInfo, SymbolOther};
use object::write::elf::{
    Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym as ElfSym,
};
use object::write::{WritableBuffer, WritableBufferExt};

use super::Object;
use super::symbols::{Home, Sym, Symbol};
use crate::error::{Error, Result, printable};
use crate::ir::{Associate, ComdatId, Visibility};
use crate::output::sections::{RETAIN, Section};
use crate::output::{WRITE_BUFFER, write_failed};
use crate::table::{Id, Table};

/// A file that keeps its first failure until the end.
struct Stream<'a> {
    out: BufWriter<&'a mut dyn Write>,
    offset: u64,
    status: io::Result<()>,
}

impl WritableBuffer for Stream<'_> {
    fn reserve(&mut self, _size: u64) -> Result<(), ()> {
        Ok(())
    }

    #[inline]
    fn write_bytes(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        if self.status.is_ok()
            && let Err(cause) = self.out.write_all(bytes)
        {
            self.status = Err(cause);
        }
    }
}

struct Group {
    comdat: ComdatId,
    signature: Sym,
    /// Section numbers.
    members: Vec<u32>,
}

/// What a section header describes.
#[derive(Clone, Copy)]
enum Body {
    Group(usize),
    Section(Section),
    Relocations(Section),
    Symbols,
    /// The section numbers that do not fit a symbol's own field.
    SymbolSections,
    Strings,
}

/// The numbers and file offsets of everything.
struct Plan {
    encoder: Encoder<Endianness>,
    groups: Vec<Group>,
    section_numbers: Table<Section, u32>,
    symbol_numbers: Table<Sym, u32>,
    /// Each symbol that is written, with the offset of its name.
    symbols: Vec<(Sym, u32)>,
    strings: Vec<u8>,
    /// All but the null header.
    headers: Vec<(SectionHeader, Body)>,
    end: u64,
}

pub fn write(mut object: Object, out: &mut dyn Write) -> Result<()> {
    object.section(Section::new(object.sections.headers.len() - 1));
    let encoder = Encoder::new(object.endianness(), false, elf::EM_ARM);
    let mut plan = Plan {
        encoder,
        groups: Vec::new(),
        section_numbers: Table::default(),
        symbol_numbers: Table::default(),
        symbols: Vec::new(),
        strings: b"\0$a\0$d\0$t\0".to_vec(),
        headers: Vec::new(),
        end: encoder.file_header_size(),
    };
    let section_names = object.sections.headers.iter().map(|it| it.name.len() + ".rel\0".len());
    let symbol_names = object.symbols.table.iter().map(|it| it.name.len() + 1);
    plan.strings.reserve(section_names.chain(symbol_names).sum());
    plan.headers.reserve(3 * object.sections.headers.len());
    let symbol_table = plan.number_sections(&mut object);
    let local_count = plan.number_symbols(&object)?;
    plan.make_headers(&object, symbol_table, local_count)?;

    let out = BufWriter::with_capacity(WRITE_BUFFER, out);
    let mut stream = Stream { out, offset: 0, status: Ok(()) };
    plan.write(&object, &mut stream)?;
    stream.status.and_then(|()| stream.out.flush()).map_err(write_failed)
}

impl Plan {
    fn add_string(&mut self, name: &[u8]) -> Result<u32> {
        let start = self.strings.len() as u32;
        match name {
            b"" => return Ok(0),
            b"$a" => return Ok(1),
            b"$d" => return Ok(4),
            b"$t" => return Ok(7),
            _ if name.contains(&0) => {
                let name = printable(name);
                return Err(Error::unsupported(format_args!("a zero byte in the name `{name}`")));
            }
            _ => self.strings.extend_from_slice(name),
        }
        self.strings.push(0);
        Ok(start)
    }

    /// Also forms the groups, which precede their members. Returns the symbol table's number.
    fn number_sections(&mut self, object: &mut Object) -> u32 {
        let mut group_of = vec![usize::MAX; object.sections.group_count()];
        for comdat in object.sections.headers.iter().filter_map(|header| header.comdat) {
            if group_of[comdat.index()] == usize::MAX {
                group_of[comdat.index()] = self.groups.len();
                let name = object.sections.group(comdat).name;
                let symbols = &mut object.symbols;
                let signature = symbols.find(name).unwrap_or_else(|| {
                    symbols.table.add(Symbol::local(name, elf::STT_NOTYPE, Home::Absolute, 0))
                });
                symbols.table[signature].is_listed = true;
                self.groups.push(Group { comdat, signature, members: Vec::new() });
            }
        }
        let mut next = 1 + self.groups.len() as u32;
        for (header, contents) in object.sections.headers.iter().zip(object.contents.iter()) {
            let first = next;
            next += 1 + u32::from(!contents.relocations.is_empty());
            self.section_numbers.push(first);
            if let Some(comdat) = header.comdat {
                self.groups[group_of[comdat.index()]].members.extend(first..next);
            }
        }
        next
    }

    /// Puts the local symbols first, and returns how many they are.
    fn number_symbols(&mut self, object: &Object) -> Result<u32> {
        let table = &object.symbols.table;
        self.symbol_numbers.extend(table.iter().map(|symbol| u32::from(symbol.is_listed)));
        for relocation in object.contents.iter().flat_map(|contents| &contents.relocations) {
            self.symbol_numbers[relocation.symbol] = 1;
        }
        self.symbols.reserve(table.len());
        let mut local_count = 0;
        for wants_locals in [true, false] {
            local_count = 1 + self.symbols.len() as u32;
            let file = Some(object.file).filter(|_| wants_locals);
            for id in file.into_iter().chain(table.ids().filter(|&id| id != object.file)) {
                let symbol = &table[id];
                if (symbol.binding == elf::STB_LOCAL) == wants_locals
                    && self.symbol_numbers[id] != 0
                {
                    let name = self.add_string(symbol.name)?;
                    self.symbols.push((id, name));
                    self.symbol_numbers[id] = self.symbols.len() as u32;
                }
            }
        }
        Ok(local_count)
    }

    fn add_header(&mut self, body: Body, sh_name: u32, sh_size: u64, header: SectionHeader) {
        // Only memory needs more than the alignment of the widest field.
        let sh_offset = self.end.next_multiple_of(header.sh_addralign.clamp(1, 16));
        if header.sh_type != elf::SHT_NOBITS {
            self.end = sh_offset + sh_size;
        }
        self.headers.push((SectionHeader { sh_name, sh_offset, sh_size, ..header }, body));
    }

    fn make_headers(&mut self, object: &Object, symbol_table: u32, local_count: u32) -> Result<()> {
        let encoder = self.encoder;
        let group_name = self.add_string(b".group")?;
        for at in 0..self.groups.len() {
            let Group { signature, ref members, .. } = self.groups[at];
            let (sh_link, sh_info) = (symbol_table, self.symbol_numbers[signature]);
            let header = SectionHeader { sh_link, sh_info, ..encoder.comdat_section_header() };
            self.add_header(Body::Group(at), group_name, 4 + 4 * members.len() as u64, header);
        }
        for id in object.sections.headers.ids() {
            let (section, contents) = (&object.sections.headers[id], &object.contents[id]);
            let grouped = if section.comdat.is_some() { elf::SHF_GROUP.0 } else { 0 };
            // The name of the relocations ends in that of their section.
            let relocations_name = self.strings.len() as u32;
            self.strings.extend(if contents.relocations.is_empty() { &b""[..] } else { b".rel" });
            let name = self.strings.len() as u32;
            if self.add_string(&section.name)? != name {
                self.strings.extend(section.name.iter().chain(&[0]));
            }
            let link = match section.associate {
                Some(Associate::Symbol(symbol)) => object.address(symbol).map(|(home, _)| home),
                _ => contents.link,
            };
            let header = SectionHeader {
                sh_type: section.kind,
                sh_flags: SectionFlags(u64::from(section.flags) | grouped),
                sh_link: link.map_or(0, |link| self.section_numbers[link]),
                sh_addralign: contents.align.max(1).into(),
                sh_entsize: section.entry_size.into(),
                ..SectionHeader::default()
            };
            self.add_header(Body::Section(id), name, contents.size(), header);
            if !contents.relocations.is_empty() {
                let header = SectionHeader {
                    sh_flags: SectionFlags(elf::SHF_INFO_LINK.0 | grouped),
                    sh_link: symbol_table,
                    sh_info: self.section_numbers[id],
                    ..encoder.relocation_section_header(false)
                };
                let size = contents.relocations.len() as u64 * encoder.rel_size(false);
                self.add_header(Body::Relocations(id), relocations_name, size, header);
            }
        }

        let symbol_count = 1 + self.symbols.len() as u64;
        let is_extended = symbol_table >= elf::SHN_LORESERVE.into();
        let string_table = symbol_table + 1 + u32::from(is_extended);
        let name = self.add_string(b".symtab")?;
        let header = encoder.symtab_section_header(string_table, local_count);
        self.add_header(Body::Symbols, name, symbol_count * encoder.sym_size(), header);
        if is_extended {
            let name = self.add_string(b".symtab_shndx")?;
            let header = encoder.symtab_shndx_section_header(symbol_table);
            self.add_header(Body::SymbolSections, name, symbol_count * 4, header);
        }
        let name = self.add_string(b".strtab")?;
        let size = self.strings.len() as u64;
        self.add_header(Body::Strings, name, size, encoder.strtab_section_header());

        self.end = self.end.next_multiple_of(4);
        let size = self.end + (1 + self.headers.len() as u64) * encoder.section_header_size();
        u32::try_from(size).map(drop).map_err(|_| Error::unsupported("an object of 4 GiB or more"))
    }

    fn write(&self, object: &Object, out: &mut Stream) -> Result<()> {
        let (encoder, endian) = (self.encoder, self.encoder.endian());
        let layout = FileHeaderLayout {
            e_shoff: self.end,
            section_num: 1 + self.headers.len() as u32,
            shstrtab_index: self.headers.len() as u32,
            ..FileHeaderLayout::default()
        };
        let written = encoder.file_header(out, &file_header(object), &layout);
        written.map_err(|cause| Error::internal(cause.to_string()))?;
        let symbols = || self.symbols.iter().map(|&(id, name)| self.symbol(object, id, name));
        for (header, body) in self.headers.iter().filter(|it| it.0.sh_type != elf::SHT_NOBITS) {
            out.write_zeros(header.sh_offset - out.offset);
            match *body {
                Body::Group(at) => {
                    let Group { comdat, ref members, .. } = self.groups[at];
                    let flags = u32::from(object.sections.group(comdat).is_deduplicated);
                    [flags].iter().chain(members).for_each(|&word| out.write_u32(endian, word));
                }
                Body::Section(id) => object.contents[id].write(out),
                Body::Relocations(id) => {
                    for relocation in &object.contents[id].relocations {
                        let entry = Rel {
                            r_offset: relocation.offset.into(),
                            r_sym: self.symbol_numbers[relocation.symbol],
                            r_type: elf::RelocationType(relocation.kind.into()),
                            r_addend: 0,
                        };
                        encoder.relocation(out, false, &entry);
                    }
                }
                Body::Symbols => {
                    encoder.null_symbol(out);
                    symbols().for_each(|symbol| _ = encoder.symbol(out, &symbol));
                }
                Body::SymbolSections => {
                    let is_large = |&number: &u32| number >= elf::SHN_LORESERVE.into();
                    let numbers = symbols().map(|it| it.section.filter(is_large).unwrap_or(0));
                    [0].into_iter().chain(numbers).for_each(|word| out.write_u32(endian, word));
                }
                Body::Strings => out.write_bytes(&self.strings),
            }
        }
        out.write_zeros(self.end - out.offset);
        encoder.null_section_header(out, &layout);
        self.headers.iter().for_each(|(header, _)| encoder.section_header(out, header));
        Ok(())
    }

    #[inline]
    fn symbol(&self, object: &Object, id: Sym, st_name: u32) -> ElfSym {
        let symbol = &object.symbols.table[id];
        let (section, st_shndx) = match symbol.home {
            Home::Elsewhere => (None, elf::SHN_UNDEF),
            Home::Common => (None, elf::SHN_COMMON),
            Home::Absolute => (None, elf::SHN_ABS),
            Home::Section(section) => (Some(self.section_numbers[section]), elf::SHN_UNDEF),
        };
        let visibility = match symbol.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        };
        ElfSym {
            section,
            st_name,
            st_info: SymbolInfo::new(symbol.binding, symbol.kind),
            st_other: SymbolOther(0).with_visibility(visibility),
            st_shndx,
            st_value: u64::from(symbol.offset | u32::from(symbol.is_thumb)),
            st_size: symbol.size.into(),
        }
    }
}

fn file_header(object: &Object) -> FileHeader {
    let uses_gnu = object.sections.headers.iter().any(|header| header.flags & RETAIN != 0)
        || object
            .symbols
            .table
            .iter()
            .any(|it| it.kind == elf::STT_GNU_IFUNC || it.binding == elf::STB_GNU_UNIQUE);
    FileHeader {
        os_abi: if uses_gnu { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
        e_type: elf::ET_REL,
        e_machine: elf::EM_ARM,
        e_flags: elf::EF_ARM_EABI_VER5,
        ..FileHeader::default()
    }
}

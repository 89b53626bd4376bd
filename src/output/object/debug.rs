//! The debug sections of an object.

use miniz_oxide::deflate::{CompressionLevel, compress_to_vec_zlib};
use object::elf;

use super::Object;
use super::contents::Contents;
use super::symbols::Sym;
use crate::error::{Error, Result};
use crate::llvm::debug::ModuleInfo;
use crate::output::dwarf::{DebugSection, Dwarf, Link, SplitSections};
use crate::output::sections::{Header, MERGE, STRINGS, Section};
use crate::output::{Unit, words};

impl Object<'_> {
    /// Returns the sections that are split off.
    pub(super) fn add_debug_info(&mut self, unit: &Unit, info: &ModuleInfo) -> SplitSections {
        let section_of = |function| self.address(function).map(|(section, _)| section);
        let Dwarf { version, blobs, split, .. } = Dwarf::new(unit, info, false, section_of);
        let sections = DebugSection::ALL.map(|kind| {
            let mut header = Header::new(kind.name(version).as_bytes(), elf::SHT_PROGBITS, 0);
            match kind {
                _ if blobs[kind as usize].bytes.is_empty() => return Section::NONE,
                DebugSection::Strings => (header.flags, header.entry_size) = (MERGE | STRINGS, 1),
                _ => {}
            }
            let section = self.sections.find(header);
            self.section(section).pad_to(if kind == DebugSection::Frames { 4 } else { 1 });
            section
        });
        // Assembly source may have put tables of its own first.
        let starts =
            sections.map(|it| if it == Section::NONE { 0 } else { self.contents[it].offset() });
        let endian = self.endian();
        for (mut blob, section) in
            blobs.into_iter().zip(sections).filter(|it| it.1 != Section::NONE)
        {
            let section_start = self.contents[section].offset();
            self.contents[section].relocations.reserve_exact(blob.links.len());
            for (at, link) in blob.links {
                let (symbol, addend) = match link {
                    Link::Code(function, place) => {
                        let (home, start) = self.address(function).expect("functions are laid out");
                        (Some(self.symbols.of_section(home)), start + place)
                    }
                    Link::Length(_, start, end) => (None, end - start),
                    Link::Symbol(id) | Link::ThreadOffset(id) | Link::StaticOffset(id) => {
                        (Some(Sym::of(id)), 0)
                    }
                    Link::Section(kind, offset) => (
                        Some(self.symbols.of_section(sections[kind as usize])),
                        starts[kind as usize] + offset,
                    ),
                };
                blob.bytes[at as usize..][..4].copy_from_slice(&words::word(endian, addend));
                if let Some(symbol) = symbol {
                    let kind = match link {
                        Link::ThreadOffset(_) => elf::R_ARM_TLS_LDO32,
                        Link::StaticOffset(_) => elf::R_ARM_SBREL32,
                        _ => elf::R_ARM_ABS32,
                    };
                    self.contents[section].relocate(section_start + at, kind, symbol);
                }
            }
            self.contents[section].append(blob.bytes);
            if unit.options.compresses_debug_info {
                self.compress(section);
            }
        }
        split
    }

    /// The `.dwo` file.
    pub(super) fn split_file(&self, sections: SplitSections) -> Result<Vec<u8>> {
        let is_big_endian = self.module.target.is_big_endian();
        let endian =
            if is_big_endian { object::Endianness::Big } else { object::Endianness::Little };
        let mut file = object::write::Object::new(
            object::BinaryFormat::Elf,
            object::Architecture::Arm,
            endian,
        );
        for (name, bytes) in sections {
            let section =
                file.add_section(Vec::new(), name.into_bytes(), object::SectionKind::Debug);
            file.set_section_data(section, bytes, 1);
        }
        file.write().map_err(|cause| Error::internal(format!("cannot make the .dwo file: {cause}")))
    }

    /// Puts a compression header and a zlib stream in place of the contents, if they are shorter.
    /// Relocations keep their offsets into the original (gABI, "Section Compression").
    fn compress(&mut self, section: Section) {
        let (endian, contents) = (self.endian(), &mut self.contents[section]);
        let mut original = Vec::new();
        contents.write(&mut original);
        let header = [elf::ELFCOMPRESS_ZLIB.0, original.len() as u32, contents.align.max(1)];
        let mut compressed = header.map(|field| words::word(endian, field)).concat();
        compressed.extend(compress_to_vec_zlib(&original, CompressionLevel::BestSpeed as u8));
        if compressed.len() < original.len() {
            let relocations = std::mem::take(&mut contents.relocations);
            *contents = Contents::default();
            (contents.align, contents.relocations) = (4, relocations);
            contents.append(compressed);
            self.sections.headers[section].flags |= elf::SHF_COMPRESSED.0 as u32;
        }
    }
}

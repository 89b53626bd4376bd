//! Assembly text in GNU syntax. It states its own architecture, so it needs no flags to assemble.

mod assembly;
#[cfg(feature = "dwarf")]
mod debug;
mod function;
pub(super) mod names;

pub use function::function;
pub use names::Names;

use std::io::Write;

use object::elf;

use super::records::{record_header, strings_header};
use super::sections::{self, Section, Sections};
use super::{Unit, WRITE_BUFFER, attributes, words, write_failed};
use crate::assemble::spelled;
use crate::error::Result;
use crate::ir::{Associate, RecordField, StringSection};
use crate::ir::{Data, Definition, Linkage, Module, Piece, Place, SymbolId, Visibility};
use crate::table::Table;
use names::{addend, put, section_name, string};

/// How many bytes of a string go on one line.
const LINE: usize = 64;

struct Text<'a> {
    module: &'a Module,
    names: &'a Names,
    sections: Sections<'a>,
    current: Section,
    is_thumb: Table<SymbolId, bool>,
    /// What is yet to be written.
    out: Vec<u8>,
    file: &'a mut dyn Write,
}

pub fn write(unit: &Unit, names: &Names, file: &mut dyn Write) -> Result<()> {
    let module = unit.module;
    names.check(module)?;
    // A section's flags are settled only when all that it holds is known.
    let annotations = unit.annotations();
    let assembly = unit.assembly();
    let mut sections = Sections::new(module, &annotations, unit.options);
    let assembly_homes = sections.of_assembly(&assembly);
    let code: Vec<_> = unit.functions().map(|(_, it)| sections.of_symbol(it.symbol)).collect();
    let mut data: Vec<_> =
        sections::data(module).map(|(id, data)| (id, data, sections.of_symbol(id))).collect();
    // llvm-mc must have seen the symbol that a section is associated with.
    data.sort_by_key(|&(.., section)| sections.headers[section].associate.is_some());
    let structors = sections.structors();

    let (current, out) = (Section::NONE, Vec::with_capacity(2 * WRITE_BUFFER));
    let mut text = Text { module, names, sections, current, is_thumb: Table::default(), out, file };
    text.is_thumb.reset(module.symbols.len(), false);
    text.preamble();
    #[cfg(feature = "dwarf")]
    let dwarf = unit.debug.map(|info| {
        let ids = unit.functions().map(|(_, function)| function.symbol);
        let homes: foldhash::HashMap<_, _> = ids.zip(&code).collect();
        let mut dwarf = super::dwarf::Dwarf::new(unit, info, true, |id| homes.get(&id).copied());
        text.start_debug_info(&mut dwarf);
        dwarf
    });
    text.assembly(&assembly, &assembly_homes)?;
    for ((part, function), &section) in unit.functions().zip(&code) {
        let id = function.symbol;
        text.is_thumb[id] = function.is_thumb;
        put!(&mut text.out, "\n");
        text.switch_to(section);
        put!(&mut text.out, instruction_set(function.is_thumb));
        text.align_entry(id, function.code.align.max(module.symbols[id].align.bytes()));
        text.declare(id);
        let body = &part.text[function.text];
        #[cfg(feature = "dwarf")]
        let body = dwarf.as_ref().map_or(body, |dwarf| text.annotate(dwarf, id, body));
        text.out.extend_from_slice(body);
        text.flush_if_full()?;
    }
    for (id, data, section) in data {
        text.data(id, data, section)?;
    }
    for (section, function) in structors {
        text.switch_to(section);
        put!(&mut text.out, "\t.p2align\t2\n\t.long\t", names.symbol(function), "(target1)\n");
    }
    text.records(unit);
    #[cfg(feature = "dwarf")]
    dwarf.iter().try_for_each(|dwarf| text.debug_sections(dwarf))?;
    put!(&mut text.out, "\n");
    module.symbols.ids().for_each(|id| text.other_symbol(id));
    put!(&mut text.out, "\t.section\t.note.GNU-stack,\"\",%progbits\n");
    text.file.write_all(&text.out).and_then(|()| text.file.flush()).map_err(write_failed)
}

fn instruction_set(is_thumb: bool) -> &'static str {
    if is_thumb { "\t.thumb\n" } else { "\t.arm\n" }
}

impl Text<'_> {
    fn flush_if_full(&mut self) -> Result<()> {
        if self.out.len() >= WRITE_BUFFER {
            self.file.write_all(&self.out).map_err(write_failed)?;
            self.out.clear();
        }
        Ok(())
    }

    fn preamble(&mut self) {
        let (out, module, target) = (&mut self.out, self.module, &self.module.target);
        put!(out, "\t.syntax\tunified\n");
        self.names.target(None, out);
        let stand_in = attributes::stand_in_cpu(target).map(|_| attributes::architecture(target).0);
        if let Some(name) = attributes::cpu_name(module).or(stand_in) {
            put!(out, "\t.eabi_attribute\t", u32::from(attributes::CPU_NAME), ", \"", name, "\"\n");
        }
        for (tag, value) in attributes::stated_numbers(module) {
            put!(out, "\t.eabi_attribute\t", u32::from(tag), ", ", u32::from(value), "\n");
        }
        if !module.source_name.is_empty() {
            put!(out, "\t.file\t", string(&module.source_name), "\n");
        }
    }

    fn switch_to(&mut self, section: Section) {
        if std::mem::replace(&mut self.current, section) == section {
            return;
        }
        let (out, header) = (&mut self.out, &self.sections.headers[section]);
        put!(out, "\t.section\t", section_name(&header.name), ",\"");
        let letters = [
            (sections::ALLOC, "a"),
            (sections::WRITE, "w"),
            (sections::EXECUTE, "x"),
            (sections::MERGE, "M"),
            (sections::STRINGS, "S"),
            (sections::TLS, "T"),
            (sections::RETAIN, "R"),
            (sections::LINK_ORDER, "o"),
            (sections::EXCLUDE, "e"),
        ];
        let is_pure = header.flags & sections::PURE_CODE != 0;
        if is_pure {
            // GNU as has no letter for this flag.
            let grouped = if header.comdat.is_some() { elf::SHF_GROUP.0 as u32 } else { 0 };
            put!(out, &*format!("{:#x}", header.flags | grouped));
        } else {
            letters.iter().filter(|it| header.flags & it.0 != 0).for_each(|it| put!(out, it.1));
            put!(out, if header.comdat.is_some() { "G" } else { "" });
        }
        let kind = match header.kind {
            elf::SHT_NOBITS => "nobits",
            elf::SHT_NOTE => "note",
            elf::SHT_INIT_ARRAY => "init_array",
            elf::SHT_FINI_ARRAY => "fini_array",
            elf::SHT_PREINIT_ARRAY => "preinit_array",
            elf::SHT_PROGBITS => "progbits",
            other => &format!("{:#x}", other.0),
        };
        put!(out, "\",%", kind);
        if header.entry_size != 0 {
            put!(out, ",", header.entry_size);
        }
        match header.associate {
            Some(Associate::Symbol(id)) => put!(out, ",", self.names.symbol(id)),
            Some(Associate::Deleted) => put!(out, ",0"),
            None if header.flags & sections::LINK_ORDER == 0 => {}
            None => put!(
                out,
                ",",
                &*header.linked_to.map_or("0".to_owned(), |it| spelled(it.as_bytes()))
            ),
        }
        if let Some(group) = header.comdat.map(|id| self.sections.group(id)) {
            put!(out, ",", section_name(group.name));
            put!(out, if group.is_deduplicated { ",comdat" } else { "" });
        }
        // The `.text` that every file starts with cannot change its flags.
        if header.is_unique || is_pure && *header.name == *b".text" {
            put!(out, ",unique,", section.0);
        }
        put!(out, "\n");
    }

    /// Aligns a function's entry, with its prefix just before it.
    fn align_entry(&mut self, id: SymbolId, align: u32) {
        let prefix = self.sections.annotations(id).map_or(&[][..], |it| &it.prefix);
        let align = if prefix.is_empty() { align } else { align.max(4) };
        self.align(align);
        self.piece(Piece::Zeros((prefix.len() as u32).wrapping_neg() % align));
        self.bytes(prefix);
    }

    fn records(&mut self, unit: &Unit) {
        for (_, function) in unit.functions() {
            let (id, annotations) = (function.symbol, self.sections.annotations(function.symbol));
            for record in annotations.iter().flat_map(|it| &it.records) {
                let section = self.sections.find(record_header(self.module, id, record));
                self.switch_to(section);
                record.fields.iter().for_each(|&field| self.record_field(id, field));
            }
        }
        for (kind, strings) in &self.module.strings {
            // GNU as warns of any other way to fill this section.
            if *kind == StringSection::Comment {
                for text in strings.split(|&byte| byte == 0).filter(|text| !text.is_empty()) {
                    put!(&mut self.out, "\t.ident\t", string(text), "\n");
                }
                continue;
            }
            let section = self.sections.find(strings_header(*kind));
            self.switch_to(section);
            self.bytes(strings);
        }
    }

    fn record_field(&mut self, function: SymbolId, field: RecordField) {
        let (start, end) = (self.names.label(function, "start"), self.names.label(function, "end"));
        let mut bytes = Vec::new();
        match field {
            RecordField::Start => put!(&mut self.out, "\t.long\t", start, "\n"),
            RecordField::RelativeStart => put!(&mut self.out, "\t.long\t", start, "-.\n"),
            RecordField::Length { is_compressed } => {
                let directive = if is_compressed { "\t.uleb128\t" } else { "\t.long\t" };
                put!(&mut self.out, directive, end, "-", start, "\n");
            }
            RecordField::Number { value, bytes: size } => {
                words::put(&mut bytes, self.module.target.endian, value, size.into());
            }
            RecordField::Compressed(value) => words::uleb(&mut bytes, value),
        }
        self.bytes(&bytes);
    }

    fn align(&mut self, bytes: u32) {
        if bytes > 1 {
            put!(&mut self.out, "\t.p2align\t", bytes.trailing_zeros(), ", 0\n");
        }
    }

    /// States a symbol's binding, visibility and type.
    fn declare(&mut self, id: SymbolId) {
        let (out, symbol, name) = (&mut self.out, &self.module.symbols[id], self.names.symbol(id));
        let is_defined = symbol.definition != Definition::Elsewhere;
        match symbol.linkage {
            Linkage::External if is_defined => put!(out, "\t.globl\t", name, "\n"),
            Linkage::Weak => put!(out, "\t.weak\t", name, "\n"),
            _ => {}
        }
        match symbol.visibility {
            Visibility::Default => {}
            Visibility::Hidden => put!(out, "\t.hidden\t", name, "\n"),
            Visibility::Protected => put!(out, "\t.protected\t", name, "\n"),
        }
        let kind = match symbol.definition {
            Definition::Elsewhere => return,
            Definition::Ifunc { .. } => "gnu_indirect_function",
            _ if symbol.is_function => "function",
            _ => "object",
        };
        put!(out, "\t.type\t", name, ", %", kind, "\n");
    }

    fn data(&mut self, id: SymbolId, data: Data, section: Section) -> Result<()> {
        let (module, names) = (self.module, self.names);
        put!(&mut self.out, "\n");
        self.switch_to(section);
        self.align(module.symbols[id].align.bytes());
        self.declare(id);
        put!(&mut self.out, names.symbol(id), ":\n");
        let pieces = &module.pieces[data.pieces];
        if data.size > 0 && sections::is_all_zero(module, pieces) {
            self.piece(Piece::Zeros(data.size));
        } else {
            for &piece in pieces {
                self.piece(piece);
                self.flush_if_full()?;
            }
        }
        put!(&mut self.out, "\t.size\t", names.symbol(id), ", ", data.size, "\n");
        self.flush_if_full()
    }

    fn bytes(&mut self, bytes: &[u8]) {
        for line in bytes.chunks(LINE) {
            put!(&mut self.out, "\t.ascii\t", string(line), "\n");
        }
    }

    fn piece(&mut self, piece: Piece) {
        let (out, names) = (&mut self.out, self.names);
        let directive = |size| match size {
            1 => "\t.byte\t",
            2 => "\t.short\t",
            4 => "\t.long\t",
            _ => "\t.quad\t",
        };
        // The address of a block in T32 code is odd, and its label's is not.
        let thumb = |place| matches!(place, Place::Block(at) if self.is_thumb[at.function]) as i32;
        match piece {
            Piece::Zeros(0) => {}
            Piece::Zeros(count) => put!(out, "\t.zero\t", count, "\n"),
            Piece::Bytes(run) => self.bytes(&self.module.bytes[run]),
            Piece::Address { place, addend: offset, size: size @ 5.. } => {
                let mut halves = [
                    Piece::Address { place, addend: offset, size: 4 },
                    Piece::Zeros(u32::from(size) - 4),
                ];
                halves.rotate_left(self.module.target.is_big_endian().into());
                halves.into_iter().for_each(|half| self.piece(half));
            }
            Piece::Address { place, addend: offset, size } => {
                let offset = addend(offset.wrapping_add(thumb(place)));
                put!(out, directive(size), names.place(place), offset, "\n");
            }
            Piece::Difference { place, base, addend: offset, size } => {
                let offset = addend(offset.wrapping_add(thumb(place) - thumb(base)));
                put!(
                    out,
                    directive(size),
                    names.place(place),
                    "-",
                    names.place(base),
                    offset,
                    "\n"
                );
            }
        }
    }

    /// Writes a symbol that has no bytes here, and ignores any other.
    fn other_symbol(&mut self, id: SymbolId) {
        let (symbol, names) = (&self.module.symbols[id], self.names);
        let name = names.symbol(id);
        match symbol.definition {
            Definition::Elsewhere if names.is_used(id) => self.declare(id),
            Definition::Data(data) if symbol.linkage == Linkage::Common => {
                self.declare(id);
                let (size, align) = (data.size.max(1), symbol.align.bytes());
                put!(&mut self.out, "\t.comm\t", name, ",", size, ",", align, "\n");
            }
            Definition::Alias { of, offset, size } => {
                self.declare(id);
                put!(&mut self.out, "\t.set\t", name, ", ", names.symbol(of), addend(offset), "\n");
                if !symbol.is_function {
                    put!(&mut self.out, "\t.size\t", name, ", ", size, "\n");
                }
            }
            Definition::Ifunc { resolver } => {
                self.declare(id);
                put!(&mut self.out, "\t.set\t", name, ", ", names.symbol(resolver), "\n");
            }
            _ => {}
        }
    }
}

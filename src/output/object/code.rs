//! Functions in an object: their bytes, relocations, mapping symbols and unwind entries.

use object::elf::{self, RelocationType};

use super::Object;
use super::symbols::{Home, Sym, Symbol, Symbols};
use crate::encode::{Code, Content, Encoded, Fixup, FixupKind, Referent};
use crate::error::{Error, Result};
use crate::output::sections::{ALLOC, Header, LINK_ORDER, Section};
use crate::output::unwind::{Entry, Tables};
use crate::output::{Compiled, Part, Unit, words};
use crate::table::Run;
use crate::target::Endian;

/// Completes the calls that no linker could change, and drops their fixups: those to a local
/// function in the same section and instruction set, within reach.
pub fn bind_local_calls(unit: &mut Unit, symbols: &Symbols) {
    let (endian, symbol_count) = (unit.module.target.endian, unit.module.symbols.len());
    for Part { functions, code, .. } in &mut unit.parts {
        for function in functions {
            let caller = symbols.table[Sym::of(function.symbol)];
            let bytes = &mut code.bytes[function.code.bytes];
            let mut bind = |Fixup { offset, kind, to }| {
                let Referent::Symbol(id) = to else { return false };
                let Some(callee) = symbols.table.as_slice()[..symbol_count].get(id.0 as usize)
                else {
                    return false;
                };
                let distance = i64::from(callee.offset) - i64::from(caller.offset + offset);
                let branch = &mut bytes[offset as usize..];
                let is_near = (callee.binding, callee.kind) == (elf::STB_LOCAL, elf::STT_FUNC)
                    && callee.home == caller.home;
                match kind {
                    FixupKind::Call | FixupKind::Jump24 if is_near && !callee.is_thumb => {
                        aim_a32(branch, endian, distance)
                    }
                    FixupKind::ThumbCall | FixupKind::ThumbJump24 if is_near && callee.is_thumb => {
                        aim_t32(branch, endian, distance)
                    }
                    _ => false,
                }
            };
            let fixups = function.code.fixups.range();
            let mut end = fixups.start;
            for at in fixups.clone() {
                if !bind(code.fixups[at]) {
                    code.fixups[end] = code.fixups[at];
                    end += 1;
                }
            }
            function.code.fixups = Run::new(fixups.start..end);
        }
    }
}

/// Aims a `b` or `bl` that has no addend at `distance` from itself, if it can.
fn aim_a32(branch: &mut [u8], endian: Endian, distance: i64) -> bool {
    let mut fits = (-1 << 25..1 << 25).contains(&(distance - 8)) && distance % 4 == 0;
    words::update(branch, endian, |old| {
        fits &= old & 0xff_ffff == 0xff_fffe && old >> 28 != 0xf;
        if fits { old & 0xff00_0000 | (distance - 8) as u32 >> 2 & 0xff_ffff } else { old }
    });
    fits
}

/// The same for T32's `b.w` and `bl`.
fn aim_t32(branch: &mut [u8], endian: Endian, distance: i64) -> bool {
    let mut fits = (-1 << 24..1 << 24).contains(&(distance - 4)) && distance % 2 == 0;
    let first_half_high =
        |word: u32| word.rotate_left(if endian == Endian::Little { 16 } else { 0 });
    words::update(branch, endian, |stored| {
        let (old, offset) = (first_half_high(stored), (distance - 4) as u32);
        fits &= old & 0x07ff_3fff == 0x07ff_3ffe;
        let sign = offset >> 24 & 1;
        let (j1, j2) = (!(offset >> 23 ^ sign) & 1, !(offset >> 22 ^ sign) & 1);
        let high = sign << 10 | offset >> 12 & 0x3ff;
        let new = old & 0xf800_d000 | high << 16 | j1 << 13 | j2 << 11 | offset >> 1 & 0x7ff;
        if fits { first_half_high(new) } else { stored }
    });
    fits
}

impl<'a> Object<'a> {
    pub(super) fn add_function(&mut self, part: &'a Part, function: &Compiled) -> Result<()> {
        let (section, start) = self.address(function.symbol).expect("functions are laid out");
        if !self.sections.headers[section].has_bytes() {
            let name = self.module.name(function.symbol);
            return Err(Error::unsupported("code in a section of zeros").in_function(name));
        }
        let annotations = self.sections.annotations(function.symbol);
        if let Some(prefix) = annotations.map(|it| &it.prefix).filter(|it| !it.is_empty()) {
            let prefix_start = start - prefix.len() as u32;
            self.contents[section].advance_to(prefix_start);
            self.map(section, prefix_start, Content::Data);
            self.contents[section].copy(prefix);
        }
        self.add_code(section, start, &part.code, function.code)?;
        self.add_unwind_entry(section, start, &part.tables, function.unwind);
        Ok(())
    }

    pub(super) fn add_code(
        &mut self,
        section: Section,
        start: u32,
        code: &'a Code,
        encoded: Encoded,
    ) -> Result<()> {
        self.contents[section].advance_to(start);
        for mapping in &code.mappings[encoded.mappings] {
            self.map(section, start + mapping.offset, mapping.content);
        }
        let (bytes, mut added) = (&code.bytes[encoded.bytes], 0);
        for &Fixup { offset, kind, to } in &code.fixups[encoded.fixups] {
            let symbol = match to {
                Referent::Symbol(id) => self.symbols.get(id),
                Referent::Named(name) => self.symbols.named(&code.names[name]),
                Referent::Block(block) => {
                    let (home, address) = self.block_address(block)?;
                    let at = offset as usize;
                    let mut word = [bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]];
                    words::update(&mut word, self.endian(), |old| old.wrapping_add(address));
                    self.contents[section].borrow(&bytes[added..at]);
                    self.contents[section].copy(&word);
                    added = at + 4;
                    self.symbols.of_section(home)
                }
            };
            self.contents[section].relocate(
                start + offset,
                RelocationType(kind.elf_type()),
                symbol,
            );
        }
        self.contents[section].borrow(&bytes[added..]);
        Ok(())
    }

    /// Says what the section holds from `offset` on.
    pub(super) fn map(&mut self, section: Section, offset: u32, content: Content) {
        if self.contents[section].content.replace(content) != Some(content) {
            let name = match content {
                Content::A32 => b"$a",
                Content::T32 => b"$t",
                Content::Data => b"$d",
            };
            let home = Home::Section(section);
            self.symbols.table.add(Symbol::local(name, elf::STT_NOTYPE, home, offset));
        }
    }

    pub(super) fn add_unwind_entry(
        &mut self,
        text: Section,
        start: u32,
        tables: &'a Tables,
        entry: Entry,
    ) {
        // Nothing else would make the linker fetch the routine that reads a compact entry.
        let routine = match entry {
            Entry::Word(word) => (word >> 31 == 1).then_some(0),
            Entry::Table { uses, .. } => uses.is_empty().then_some(1),
        };
        let (index, endian) = (self.start_index_entry(text, start, routine), self.endian());
        let (bytes, uses) = match entry {
            Entry::Word(word) => return self.contents[index].copy(&words::word(endian, word)),
            Entry::Table { bytes, uses } => (&tables.bytes[bytes], &tables.uses[uses]),
        };
        let table = self.contents[text].unwind_table.unwrap_or_else(|| {
            let table = self.companion(text, ".ARM.extab", elf::SHT_PROGBITS, ALLOC);
            *self.contents[text].unwind_table.insert(table)
        });
        let offset = self.contents[table].offset();
        self.add_place_relative(index, table, offset);
        self.contents[table].borrow(bytes);
        for used in uses {
            let kind = if used.is_personality { elf::R_ARM_PREL31 } else { elf::R_ARM_TARGET2 };
            self.contents[table].relocate(
                offset + used.offset,
                kind,
                self.symbols.get(used.symbol),
            );
        }
    }

    /// Adds the first word of an entry to the index of `text`, and returns that index.
    /// `routine` is the standard one that reads the entry, if any does.
    pub(super) fn start_index_entry(
        &mut self,
        text: Section,
        start: u32,
        routine: Option<usize>,
    ) -> Section {
        let index = self.contents[text].unwind_index.unwrap_or_else(|| {
            let index = self.companion(text, ".ARM.exidx", elf::SHT_ARM_EXIDX, ALLOC | LINK_ORDER);
            self.contents[index].link = Some(text);
            *self.contents[text].unwind_index.insert(index)
        });
        if let Some(routine) = routine
            && !std::mem::replace(&mut self.contents[index].routines[routine], true)
        {
            let name =
                [b"__aeabi_unwind_cpp_pr0", b"__aeabi_unwind_cpp_pr1", b"__aeabi_unwind_cpp_pr2"]
                    [routine];
            let offset = self.contents[index].offset();
            self.contents[index].relocate(offset, elf::R_ARM_NONE, self.symbols.named(name));
        }
        self.add_place_relative(index, text, start);

        index
    }

    pub(super) fn add_place_relative(&mut self, index: Section, to: Section, offset: u32) {
        let (symbol, addend) = (self.symbols.of_section(to), words::word(self.endian(), offset));
        self.contents[index].relocated_word(elf::R_ARM_PREL31, symbol, addend);
    }

    /// A new section that is kept or dropped along with `text`.
    fn companion(
        &mut self,
        text: Section,
        name: &str,
        kind: elf::SectionType,
        flags: u32,
    ) -> Section {
        let text = &self.sections.headers[text];
        let suffix = if *text.name == *b".text" { &[][..] } else { &text.name };
        let header = Header::new([name.as_bytes(), suffix].concat(), kind, flags);
        let header = Header { comdat: text.comdat, ..header };
        let section = self.sections.headers.add(header);
        self.section(section).align = 4;
        section
    }
}

//! Variables and constants in an object.

use object::elf;

use super::Object;
use super::symbols::Sym;
use crate::encode::Content;
use crate::error::{Error, Result, printable};
use crate::ir::{Data, Piece, Place, SymbolId};
use crate::output::sections::{EXECUTE, Section, is_all_zero};
use crate::output::words;
use crate::target::Endian;

impl Object<'_> {
    pub(super) fn add_data(&mut self, id: SymbolId, data: Data) -> Result<()> {
        let module = self.module;
        let (section, start) = self.address(id).expect("data is laid out");
        let (header, pieces) = (&self.sections.headers[section], &module.pieces[data.pieces]);
        let refuse = |what: &str| {
            Error::unsupported(format_args!("{what}, in `{}`", printable(module.name(id))))
        };
        self.contents[section].advance_to(start);
        if !header.has_bytes() {
            self.contents[section].zeros(data.size as usize);
            let is_empty = module.symbols[id].section.is_none() || is_all_zero(module, pieces);
            return is_empty.then_some(()).ok_or_else(|| refuse("a value in a section of zeros"));
        }
        if header.flags & EXECUTE != 0 && data.size > 0 {
            self.map(section, start, Content::Data);
        }
        for &piece in pieces {
            match piece {
                Piece::Bytes(run) => self.contents[section].borrow(&module.bytes[run]),
                Piece::Zeros(count) => self.contents[section].zeros(count as usize),
                Piece::Address { place, addend, size } => {
                    let kind = match size {
                        1 => elf::R_ARM_ABS8,
                        2 => elf::R_ARM_ABS16,
                        4.. => elf::R_ARM_ABS32,
                        _ => return Err(refuse("an address of an odd size")),
                    };
                    // A wider integer holds the address in its low word.
                    let upper = usize::from(size.saturating_sub(4));
                    let before = if self.endian() == Endian::Big { upper } else { 0 };
                    self.contents[section].zeros(before);
                    self.add_address(section, kind, place, addend, size.min(4))?;
                    self.contents[section].zeros(upper - before);
                }
                Piece::Difference { place, base, addend, size } => {
                    if !self.add_difference(section, place, base, addend, size)? {
                        return Err(refuse("a difference of addresses that no relocation gives"));
                    }
                }
            }
        }
        self.contents[section].advance_to(start + data.size);
        Ok(())
    }

    fn add_number(&mut self, section: Section, value: i64, size: u8) {
        let size = usize::from(size);
        match self.endian() {
            Endian::Little => self.contents[section].copy(&value.to_le_bytes()[..size]),
            Endian::Big => self.contents[section].copy(&value.to_be_bytes()[8 - size..]),
        }
    }

    #[inline]
    fn add_address(
        &mut self,
        section: Section,
        kind: elf::RelocationType,
        place: Place,
        addend: i32,
        size: u8,
    ) -> Result<()> {
        let (symbol, addend) = match place {
            Place::Symbol(id) => (self.symbols.get(id), addend as u32),
            Place::Block(block) => {
                let (home, offset) = self.block_address(block)?;
                (self.symbols.of_section(home), offset.wrapping_add_signed(addend))
            }
        };
        if size == 4 {
            let addend = words::word(self.endian(), addend);
            self.contents[section].relocated_word(kind, symbol, addend);
        } else {
            let offset = self.contents[section].offset();
            self.contents[section].relocate(offset, kind, symbol);
            self.add_number(section, addend.into(), size);
        }
        Ok(())
    }

    /// Returns whether the difference can be expressed.
    fn add_difference(
        &mut self,
        section: Section,
        place: Place,
        base: Place,
        addend: i32,
        size: u8,
    ) -> Result<bool> {
        let locate = |place| match place {
            Place::Block(block) => self.block_address(block).map(Some),
            Place::Symbol(id) => {
                let thumb = u32::from(self.symbols.table[Sym::of(id)].is_thumb);
                Ok(self.address(id).map(|(home, offset)| (home, offset | thumb)))
            }
        };
        let Some((home, from)) = locate(base)? else { return Ok(false) };
        let is_local = match place {
            Place::Symbol(id) => self.symbols.table[Sym::of(id)].binding == elf::STB_LOCAL,
            Place::Block(_) => true,
        };
        let can_relocate = home == section && size == 4;
        match locate(place)? {
            Some((other, to)) if other == home && size <= 8 && (is_local || !can_relocate) => {
                self.add_number(section, i64::from(to) - i64::from(from) + i64::from(addend), size);
            }
            _ if can_relocate => {
                let past_base = self.contents[section].offset().wrapping_sub(from);
                let addend = addend.wrapping_add_unsigned(past_base);
                self.add_address(section, elf::R_ARM_REL32, place, addend, size)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

//! The bytes and relocations of one section.

use object::elf::RelocationType;
use object::write::WritableBuffer;

use super::symbols::Sym;
use crate::encode::Content;
use crate::output::sections::Section;

/// Fewer bytes than this are cheaper to copy than to remember.
const WORTH_NOTING: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u32,
    pub symbol: Sym,
    pub kind: u8,
}

/// Bytes that the section does not hold itself.
enum Insert<'a> {
    Borrowed(&'a [u8]),
    Zeros(usize),
}

#[derive(Default)]
pub struct Contents<'a> {
    pub align: u32,
    pub relocations: Vec<Relocation>,
    /// What the latest mapping symbol says.
    pub content: Option<Content>,
    /// For code, its `.ARM.exidx` and `.ARM.extab`.
    pub unwind_index: Option<Section>,
    pub unwind_table: Option<Section>,
    /// For an `.ARM.exidx`, its code.
    pub link: Option<Section>,
    /// For an `.ARM.exidx`, which of the standard personality routines it has asked for.
    pub routines: [bool; 3],
    /// The end of what layout has placed.
    reserved: u32,
    size: u64,
    bytes: Vec<u8>,
    /// Each goes before the byte of that index.
    inserts: Vec<(usize, Insert<'a>)>,
}

impl<'a> Contents<'a> {
    /// Finds room for a definition, unless the section would outgrow the address space.
    pub fn reserve(&mut self, size: u32, align: u32) -> Option<u32> {
        let offset = self.reserved.checked_next_multiple_of(align)?;
        self.reserved = offset.checked_add(size)?;
        self.align = self.align.max(align);
        Some(offset)
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Where the next byte goes.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.size as u32
    }

    #[inline]
    pub fn copy(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.size += bytes.len() as u64;
    }

    /// Copies `bytes` only if the section holds some already.
    #[cfg(feature = "dwarf")]
    pub fn append(&mut self, bytes: Vec<u8>) {
        match self.size {
            0 => (self.size, self.bytes) = (bytes.len() as u64, bytes),
            _ => self.copy(&bytes),
        }
    }

    #[inline]
    pub fn borrow(&mut self, bytes: &'a [u8]) {
        if bytes.len() < WORTH_NOTING {
            return self.copy(bytes);
        }
        self.inserts.push((self.bytes.len(), Insert::Borrowed(bytes)));
        self.size += bytes.len() as u64;
    }

    #[inline]
    pub fn zeros(&mut self, count: usize) {
        if count >= WORTH_NOTING {
            self.inserts.push((self.bytes.len(), Insert::Zeros(count)));
        } else if count > 0 {
            self.bytes.resize(self.bytes.len() + count, 0);
        }
        self.size += count as u64;
    }

    /// Pads up to an offset that layout has chosen.
    #[inline]
    pub fn advance_to(&mut self, offset: u32) {
        self.zeros((offset - self.offset()) as usize);
    }

    pub fn pad_to(&mut self, align: u32) {
        self.align = self.align.max(align);
        self.zeros((self.offset().wrapping_neg() % align) as usize);
    }

    #[inline]
    pub fn relocate(&mut self, offset: u32, kind: RelocationType, symbol: Sym) {
        self.relocations.push(Relocation { offset, symbol, kind: kind.0 as u8 });
    }

    #[inline]
    pub fn relocated_word(&mut self, kind: RelocationType, symbol: Sym, addend: [u8; 4]) {
        self.relocate(self.offset(), kind, symbol);
        self.copy(&addend);
    }

    pub fn write(&self, out: &mut impl WritableBuffer) {
        let mut written = 0;
        for (before, insert) in &self.inserts {
            out.write_bytes(&self.bytes[written..*before]);
            written = *before;
            match *insert {
                Insert::Borrowed(bytes) => out.write_bytes(bytes),
                Insert::Zeros(count) => out.write_zeros(count as u64),
            }
        }
        out.write_bytes(&self.bytes[written..]);
    }
}

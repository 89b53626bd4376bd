//! Encoded functions: their bytes, and what a linker or loader must know about them.

use crate::ir::{BlockLabel, SymbolId};
use crate::table::{Pool, Run};

/// How a [`Fixup`] is applied. Each is one relocation of the ELF for the Arm Architecture, and has
/// its number. The addend is in the bytes already, as REL relocations want it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum FixupKind {
    Abs32 = 2,
    Rel32 = 3,
    LoadPc = 4,
    Abs16 = 5,
    Abs8 = 8,
    StaticBase = 9,
    ThumbCall = 10,
    GotOffset = 24,
    Got = 26,
    Call = 28,
    Jump24 = 29,
    ThumbJump24 = 30,
    Target1 = 38,
    Target2 = 41,
    Prel31 = 42,
    MovwAbs = 43,
    MovtAbs = 44,
    MovwPrel = 45,
    MovtPrel = 46,
    ThumbMovwAbs = 47,
    ThumbMovtAbs = 48,
    ThumbMovwPrel = 49,
    ThumbMovtPrel = 50,
    MovwStaticBase = 84,
    MovtStaticBase = 85,
    ThumbMovwStaticBase = 87,
    ThumbMovtStaticBase = 88,
    ThumbAddPc = 53,
    ThumbLoadPc = 54,
    AddPc = 58,
    GotPrel = 96,
    TlsGd32 = 104,
    TlsLdm32 = 105,
    TlsLdo32 = 106,
    TlsIe32 = 107,
    TlsLe32 = 108,
}

impl FixupKind {
    /// The `R_ARM_*` number.
    pub fn elf_type(self) -> u32 {
        self as u32
    }
}

/// What a [`Fixup`] points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    /// One of the module's symbols, or a run-time helper.
    Symbol(SymbolId),
    /// A block of another function. The kind is `Abs32` or `Rel32`.
    Block(BlockLabel),
    /// A symbol that assembly source names, in [`Code::names`]. The module may not declare it.
    Named(Run<u8>),
}

/// Bytes that depend on an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// From the start of the function.
    pub offset: u32,
    pub kind: FixupKind,
    pub to: Referent,
}

/// What a run of bytes holds: the mapping symbols `$a`, `$t` and `$d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    A32,
    T32,
    Data,
}

/// The start of a run, which lasts until the next one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// From the start of the function.
    pub offset: u32,
    pub content: Content,
}

/// Where a block whose address is taken lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockOffset {
    /// Its [`BlockLabel::number`].
    pub number: u32,
    /// From the start of the function, with bit 0 set in T32 code.
    pub offset: u32,
}

/// Where a label lies that assembly source has named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NamedOffset {
    /// In [`Code::names`].
    pub name: Run<u8>,
    /// From the start of the function.
    pub offset: u32,
    pub is_thumb: bool,
}

/// One function's share of a [`Code`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Encoded {
    pub bytes: Run<u8>,
    /// In the order of their offsets.
    pub fixups: Run<Fixup>,
    /// The first is at offset 0, and no two neighbours have the same content.
    pub mappings: Run<Mapping>,
    /// A block that nothing jumps to is left out: any address in the function will do for it.
    pub blocks: Run<BlockOffset>,
    pub exports: Run<NamedOffset>,
    /// The function must start at a multiple of this many bytes.
    pub align: u32,
}

/// Any number of encoded functions, back to back and unpadded.
///
/// On a big-endian target, instructions are big-endian too (T32 ones by halfwords), as they are in
/// an object. A BE8 link reverses them, guided by the mappings.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub bytes: Pool<u8>,
    pub fixups: Pool<Fixup>,
    pub mappings: Pool<Mapping>,
    pub blocks: Pool<BlockOffset>,
    pub exports: Pool<NamedOffset>,
    pub names: Pool<u8>,
}

impl Code {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.fixups.clear();
        self.mappings.clear();
        self.blocks.clear();
        self.exports.clear();
        self.names.clear();
    }
}

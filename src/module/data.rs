//! The data of a module, and the addresses within it.

use std::borrow::Cow;

use super::{Module, Symbol};
use crate::error::{Error, Result};
use crate::ir::{self, Align, Definition, Piece, Place};
use crate::table::Run;

/// A page: the most that a loader can promise.
const MAX_ALIGN: u32 = 4096;
const MAX_BYTES: usize = i32::MAX as usize;

/// The first contents of a piece of data, for [`Module::define_data`].
///
/// ```
/// use armlet::{Data, Module, Target};
/// let mut module = Module::new(Target::default());
/// let name = module.define_data("name", Data::constant(b"armlet\0").aligned(1))?;
/// let heap = module.define_data("heap", Data::zeroed(1 << 20))?;
/// let roots = module.define_data("roots", Data::mutable(&[0; 8]))?;
/// module.write_address(roots, 0, name, 0)?;
/// module.write_address(roots, 4, heap, 1 << 20)?;
/// # Ok::<(), armlet::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    /// Empty, if it is all zeros.
    bytes: &'a [u8],
    size: usize,
    is_writable: bool,
    align: u32,
}

impl<'a> Data<'a> {
    /// Bytes that code only reads.
    pub const fn constant(bytes: &'a [u8]) -> Self {
        Self { bytes, size: bytes.len(), is_writable: false, align: 8 }
    }

    /// Bytes that code may change.
    pub const fn mutable(bytes: &'a [u8]) -> Self {
        Self { is_writable: true, ..Self::constant(bytes) }
    }

    /// Zeros that code may change. They take no room in the output.
    pub const fn zeroed(size: u32) -> Self {
        Self { size: size as usize, ..Self::mutable(&[]) }
    }

    /// Places it at a multiple of `align`, a power of two up to 4096. The default is 8.
    #[must_use]
    pub const fn aligned(self, align: u32) -> Self {
        Self { align, ..self }
    }
}

pub(crate) fn alignment(bytes: u32) -> Result<Align> {
    Align::from_bytes(bytes.into()).filter(|_| bytes <= MAX_ALIGN).ok_or_else(|| {
        Error::invalid(format!("the alignment {bytes} is not a power of two up to {MAX_ALIGN}"))
    })
}

impl Module {
    /// Adds a piece of data.
    ///
    /// # Errors
    ///
    /// When the name is empty, holds a NUL or is taken, the alignment is not valid, or the
    /// module's data would pass 2 GiB.
    pub fn define_data(&mut self, name: &str, data: Data<'_>) -> Result<Symbol> {
        let align = alignment(data.align)?;
        if data.size > MAX_BYTES.saturating_sub(self.ir.bytes.len()) {
            return Err(Error::unsupported("more than 2 GiB of data"));
        }
        let size = data.size as u32;
        let mut contents =
            ir::Data { size, pieces: Run::EMPTY, writable: data.is_writable, element_size: 0 };
        let symbol = self.declare(name, Definition::Data(contents), None)?;
        contents.pieces = self.ir.pieces.add([match data.bytes {
            [] => Piece::Zeros(size),
            bytes => Piece::Bytes(self.ir.bytes.add(bytes.iter().copied())),
        }]);
        let entry = &mut self.ir.symbols[symbol.0];
        (entry.definition, entry.align) = (Definition::Data(contents), align);
        Ok(symbol)
    }

    /// Makes the word at `offset` in `data` start out as the address of `to`, plus `addend`.
    ///
    /// # Errors
    ///
    /// When `data` is not from [`Self::define_data`], or `offset` is not that of a word in it.
    pub fn write_address(
        &mut self,
        data: Symbol,
        offset: u32,
        to: Symbol,
        addend: i32,
    ) -> Result<()> {
        self.check_is_whole()?;
        let (data, to) = (self.own_symbol(data)?, self.own_symbol(to)?);
        let size = match self.ir.symbols[data].definition {
            Definition::Data(ir::Data { size, pieces, .. })
                if matches!(self.ir.pieces[pieces], [Piece::Bytes(_) | Piece::Zeros(_)]) =>
            {
                size
            }
            _ => return Err(self.complaint(data, "is not plain data of this module")),
        };
        if !offset.is_multiple_of(4) || offset / 4 >= size / 4 {
            return Err(self.complaint(data, &format!("has no word at offset {offset}")));
        }
        self.addresses
            .insert((data, offset), Piece::Address { place: Place::Symbol(to), addend, size: 4 });
        Ok(())
    }

    /// The module as the writers want it, with the addresses cut into its data.
    pub(crate) fn completed(&self) -> Result<Cow<'_, ir::Module>> {
        if let Some(id) = self.declarations.ids().find(|&id| self.declarations[id].awaits_body) {
            return Err(self.complaint(id, "is declared, but has no body"));
        }
        let mut module = Cow::Borrowed(&self.ir);
        for id in self.ir.symbols.ids() {
            let mut addresses = self.addresses.range((id, 0)..=(id, u32::MAX)).peekable();
            let (Definition::Data(data), Some(_)) =
                (self.ir.symbols[id].definition, addresses.peek())
            else {
                continue;
            };
            let between = |from: u32, to: u32| match self.ir.pieces[data.pieces][0] {
                _ if from == to => None,
                Piece::Bytes(bytes) => {
                    let start = bytes.range().start;
                    Some(Piece::Bytes(Run::new(start + from as usize..start + to as usize)))
                }
                _ => Some(Piece::Zeros(to - from)),
            };
            let (module, mut done) = (module.to_mut(), 0);
            let start = module.pieces.len();
            for (&(_, offset), &address) in addresses {
                module.pieces.extend(between(done, offset).into_iter().chain([address]));
                done = offset + 4;
            }
            module.pieces.extend(between(done, data.size));
            let pieces = module.pieces.since(start);
            module.symbols[id].definition = Definition::Data(ir::Data { pieces, ..data });
        }
        Ok(module)
    }
}

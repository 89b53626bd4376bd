//! A module as two runs of bytes that can be placed at any address.
//!
//! `layout` puts code and constants in the text, and what may change in the data. It settles every
//! reference that does not depend on an address. A call to an import goes through a stub that holds
//! the callee's whole address, so nothing is ever out of reach. What remains is a list of
//! relocations with explicit addends, so that placing overwrites and can be done again.

mod export;
mod layout;
mod map;
mod patch;

pub use map::{Frame, Map, Trap};

use crate::encode::FixupKind;
use crate::error::{Error, Result, printable};
use crate::module::Module;

/// One of the two parts of [`Flat`] code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Segment {
    /// Code and constants, which may be in flash.
    Text,
    /// What the code may change.
    Data,
}

/// What an address is counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Base {
    Segment(Segment),
    /// A position in [`Flat::imports`].
    Import(u32),
}

/// An address that is known once the code is placed. Bit 0 is set for Thumb code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Address {
    base: Base,
    offset: u32,
}

#[derive(Clone, Copy, Debug)]
struct Patch {
    segment: Segment,
    offset: u32,
    kind: FixupKind,
    to: Address,
}

#[derive(Clone, Debug)]
struct Import {
    name: Box<str>,
    /// It is null if nothing supplies it.
    is_weak: bool,
    /// armlet's own code calls it, and the user did not ask for it.
    is_helper: bool,
}

/// Machine code with no container, to place at any address from any host.
///
/// ```
/// # use armlet::*;
/// let mut module = Module::new(Target::new("thumbv7m-none-eabi", "cortex-m3", "")?);
/// let ticks = module.define_data("ticks", Data::zeroed(4))?;
/// let report = module.import_function("report", &Signature::new(&[Type::PTR], &[]))?;
/// let tick = module.declare_function("tick", &Signature::new(&[], &[]))?;
/// let mut compiler = Compiler::new();
/// let mut b = compiler.build(&mut module, tick)?;
/// let ticks = b.address(ticks);
/// b.tail_call(report, &[ticks]);
/// b.finish()?;
///
/// let mut flat = module.to_flat()?;
/// assert!(flat.relocations().any(|relocation| relocation.import() == Some("report")));
/// flat.place(0x0800_4000, 0x2000_0000, |name| (name == "report").then_some(0x0800_0101))?;
/// assert_eq!(flat.map().address("tick"), Some(0x0800_4001));
/// assert_eq!((flat.bytes(Segment::Data).len(), flat.size(Segment::Data)), (0, 4));
/// let for_the_flash: &[u8] = flat.bytes(Segment::Text);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Flat {
    bytes: [Vec<u8>; 2],
    sizes: [u32; 2],
    aligns: [u32; 2],
    patches: Vec<Patch>,
    imports: Vec<Import>,
    map: Map,
}

impl Module {
    /// The module as flat code.
    ///
    /// # Errors
    ///
    /// When a declared function has no body, or the module needs a linker: it is big-endian or
    /// execute-only, or its LLVM IR has thread-local data, constructors or module-level assembly.
    pub fn to_flat(&self) -> Result<Flat> {
        layout::lay_out(self)
    }
}

impl Flat {
    /// What a segment starts with. The rest of its [size](Self::size) must be zeros.
    pub fn bytes(&self, segment: Segment) -> &[u8] {
        &self.bytes[segment as usize]
    }

    /// How much memory a segment takes.
    pub fn size(&self, segment: Segment) -> u32 {
        self.sizes[segment as usize]
    }

    /// What the address of a segment must be a multiple of.
    pub fn align(&self, segment: Segment) -> u32 {
        self.aligns[segment as usize]
    }

    /// Where things are. Until the code is placed, each segment is at 0.
    pub fn map(&self) -> &Map {
        &self.map
    }

    /// What [`Self::place`] does, for a loader of your own.
    pub fn relocations(&self) -> impl ExactSizeIterator<Item = Relocation<'_>> {
        self.patches.iter().map(|patch| Relocation { patch, imports: &self.imports })
    }

    /// Makes the bytes right for these addresses, however they were placed before.
    ///
    /// `resolve` gives the address of each import, with bit 0 set for Thumb code. The imports
    /// include the helpers that the code calls, such as `__aeabi_idiv` and `memmove`.
    ///
    /// # Errors
    ///
    /// When an import is not resolved, or a segment is not aligned, passes 4 GiB or overlaps the
    /// other. Nothing has changed then.
    pub fn place(
        &mut self,
        text: u32,
        data: u32,
        mut resolve: impl FnMut(&str) -> Option<u32>,
    ) -> Result<()> {
        self.place_with_helpers([text, data], |name, _| resolve(name))
    }

    /// `resolve` is also told whether the import is a helper.
    pub(crate) fn place_with_helpers(
        &mut self,
        starts @ [text, data]: [u32; 2],
        mut resolve: impl FnMut(&str, bool) -> Option<u32>,
    ) -> Result<()> {
        let end =
            |segment: Segment| u64::from(starts[segment as usize]) + u64::from(self.size(segment));
        for segment in [Segment::Text, Segment::Data] {
            let (start, size, align) =
                (starts[segment as usize], self.size(segment), self.align(segment));
            if !start.is_multiple_of(align) || end(segment) > 1 << 32 {
                return Err(Error::invalid(format!(
                    "{segment:?} of {size} bytes, aligned to {align}, cannot be at {start:#x}"
                )));
            }
        }
        if u64::from(text.max(data)) < end(Segment::Text).min(end(Segment::Data)) {
            return Err(Error::invalid("the text and the data would overlap"));
        }
        let imports = self.imports.iter().map(|Import { name, is_weak, is_helper }| {
            let unresolved =
                || format!("nothing supplies the import `{}`", printable(name.as_bytes()));
            resolve(name, *is_helper)
                .or(is_weak.then_some(0))
                .ok_or_else(|| Error::invalid(unresolved()))
        });
        let imports = imports.collect::<Result<Vec<_>>>()?;

        for &Patch { segment, offset, kind, to } in &self.patches {
            let base = match to.base {
                Base::Segment(segment) => starts[segment as usize],
                Base::Import(position) => imports[position as usize],
            };
            let here = starts[segment as usize] + offset;
            patch::write(
                self.bytes[segment as usize].as_mut(),
                offset,
                kind,
                base.wrapping_add(to.offset),
                here,
            );
        }
        self.map.starts = starts;
        Ok(())
    }

    #[cfg(feature = "jit")]
    pub(crate) fn into_map(self) -> Map {
        self.map
    }
}

/// Four bytes of [`Flat`] code that depend on an address.
///
/// The address is that of [`Self::import`] or else of [`Self::base`], plus [`Self::addend`]. What
/// the field holds beforehand does not count.
#[derive(Clone, Copy, Debug)]
pub struct Relocation<'a> {
    patch: &'a Patch,
    imports: &'a [Import],
}

impl<'a> Relocation<'a> {
    /// The segment that holds the bytes.
    pub fn segment(&self) -> Segment {
        self.patch.segment
    }

    /// Where they are in that segment.
    pub fn offset(&self) -> u32 {
        self.patch.offset
    }

    /// How the address is written, as the number of a relocation in the ELF for the Arm
    /// Architecture: `R_ARM_ABS32`, `R_ARM_REL32`, or one of those for `movw` and `movt`.
    pub fn elf_type(&self) -> u32 {
        self.patch.kind.elf_type()
    }

    /// The name of what it refers to, if that is outside the module.
    pub fn import(&self) -> Option<&'a str> {
        let Base::Import(position) = self.patch.to.base else { return None };
        Some(&self.imports[position as usize].name)
    }

    /// The segment that it refers to, if it has no import.
    pub fn base(&self) -> Option<Segment> {
        if let Base::Segment(segment) = self.patch.to.base { Some(segment) } else { None }
    }

    /// What is added to the address. It includes the bit that marks the module's Thumb code.
    pub fn addend(&self) -> i32 {
        self.patch.to.offset as i32
    }
}

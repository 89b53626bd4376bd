//! Where a module's symbols, traps and positions are in memory.

use super::Segment;
use crate::table::{Pool, Run};

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub name: Run<u8>,
    pub segment: Segment,
    /// With bit 0 set for Thumb code.
    pub offset: u32,
    /// That of a function's code, and 0 for anything else.
    pub code_size: u32,
}

/// An instruction from [`Builder::trap`](crate::Builder::trap).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Trap {
    /// The program counter that a fault handler sees.
    pub address: u32,
    /// The code that the builder was given.
    pub code: u32,
}

/// Where the symbols, traps and positions of placed code are.
///
/// Nothing here allocates or locks, so a signal handler may ask.
///
/// ```
/// # use armlet::*;
/// # let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
/// # let f = module.declare_function("f", &Signature::new(&[], &[]))?;
/// # let mut b = compiler.build(&mut module, f)?;
/// b.set_position(120);
/// b.trap(7);
/// b.finish()?;
///
/// let flat = module.to_flat()?;
/// let pc = flat.map().traps().next().unwrap().address;
/// assert_eq!(flat.map().trap_code(pc), Some(7));
/// assert_eq!(flat.map().position(pc), Some(120));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Map {
    pub(super) starts: [u32; 2],
    pub(super) names: Pool<u8>,
    /// Sorted by name.
    pub(super) entries: Vec<Entry>,
    /// Offsets in the text and codes, sorted.
    pub(super) traps: Vec<(u32, u32)>,
    /// Offsets in the text, sorted, each with the position that holds from there on.
    pub(super) positions: Vec<(u32, Option<u32>)>,
}

impl Map {
    /// The address of a function or of data that the module defines. That of a Thumb function has
    /// bit 0 set, ready to be called.
    pub fn address(&self, name: &str) -> Option<u32> {
        let at = self.entries.binary_search_by(|entry| self.names[entry.name].cmp(name.as_bytes()));
        let entry = self.entries[at.ok()?];
        Some(self.starts[entry.segment as usize].wrapping_add(entry.offset))
    }

    /// Every trap, by rising address.
    pub fn traps(&self) -> impl ExactSizeIterator<Item = Trap> {
        self.traps.iter().map(|&(offset, code)| Trap { address: self.starts[0] + offset, code })
    }

    /// The code of the trap at `address`, if there is one.
    pub fn trap_code(&self, address: u32) -> Option<u32> {
        let offset = address.checked_sub(self.starts[0])?;
        Some(self.traps[self.traps.binary_search_by_key(&offset, |trap| trap.0).ok()?].1)
    }

    /// The [position](crate::Builder::set_position) of the instruction at `address`.
    pub fn position(&self, address: u32) -> Option<u32> {
        let offset = address.checked_sub(self.starts[0])?;
        self.positions[..self.positions.partition_point(|start| start.0 <= offset)].last()?.1
    }

    /// The name, first byte and size of each function.
    #[cfg(feature = "jit")]
    pub(crate) fn functions(&self) -> impl Iterator<Item = (&[u8], u32, u32)> {
        let functions = self.entries.iter().filter(|entry| entry.code_size != 0);
        functions.map(|entry| {
            (&self.names[entry.name], self.starts[0] + (entry.offset & !1), entry.code_size)
        })
    }
}

//! Where a module's symbols, traps and positions are in memory.

use std::ops::Range;

use super::Segment;
use crate::module::{Fact, FrameLayout, Site};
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

/// The registers that say where a function is, and who called it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Frame {
    /// An address within the instruction that trapped, faulted or made a call.
    pub pc: u32,
    /// The stack pointer.
    pub sp: u32,
    /// The link register. It matters only in the innermost frame.
    pub lr: u32,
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
    /// Likewise, with the frame.
    pub(super) frames: Vec<(u32, Option<FrameLayout>)>,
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
        self.traps
            .iter()
            .map(|&(offset, code)| Trap { address: self.starts[0].wrapping_add(offset), code })
    }

    /// The code of the trap at `address`, if there is one.
    pub fn trap_code(&self, address: u32) -> Option<u32> {
        let offset = address.checked_sub(self.starts[0])?;
        Some(self.traps[self.traps.binary_search_by_key(&offset, |trap| trap.0).ok()?].1)
    }

    /// The [position](crate::Builder::set_position) of the instruction at `address`.
    pub fn position(&self, address: u32) -> Option<u32> {
        self.holding_at(&self.positions, address)
    }

    /// The name of the function that `address` lies in. This takes time in proportion to the module.
    pub fn function_at(&self, address: u32) -> Option<&str> {
        let mut functions = self.functions();
        let (name, ..) = functions.find(|&(_, start, size)| address.wrapping_sub(start) < size)?;
        std::str::from_utf8(name).ok()
    }

    /// The frame of the function that called the one in `frame`. `read` gives a word of the stack.
    ///
    /// There is none if `frame` is not in this code, if its function was built without
    /// [`Module::record_frames`](crate::Module::record_frames), or if that function grows its stack
    /// or aligns a slot to more than 8.
    pub fn caller(&self, frame: Frame, read: impl FnOnce(u32) -> u32) -> Option<Frame> {
        let FrameLayout { size, return_address } = self.holding_at(&self.frames, frame.pc)?;
        let lr = return_address.map_or(frame.lr, |offset| read(frame.sp.wrapping_add(offset)));
        Some(Frame { pc: (lr & !1).wrapping_sub(2), sp: frame.sp.wrapping_add(size), lr: 0 })
    }

    fn holding_at<T: Copy>(&self, rows: &[(u32, Option<T>)], address: u32) -> Option<T> {
        let offset = address.checked_sub(self.starts[0])?;
        rows[..rows.partition_point(|row| row.0 <= offset)].last()?.1
    }

    /// Adds what is known of the function that takes up `code`.
    pub(super) fn add_sites(&mut self, code: Range<u32>, sites: &[Site]) {
        let (positions, frames) = (self.positions.len(), self.frames.len());
        for site in sites {
            let offset = code.start + site.offset;
            match site.fact {
                Fact::Trap(code) => self.traps.push((offset, code)),
                Fact::Position(position) => self.positions.push((offset, position)),
                Fact::Frame(layout) => self.frames.push((offset, Some(layout))),
            }
        }
        self.positions.extend((self.positions.len() > positions).then_some((code.end, None)));
        self.frames.extend((self.frames.len() > frames).then_some((code.end, None)));
    }

    /// The name, first byte and size of each function.
    pub(crate) fn functions(&self) -> impl Iterator<Item = (&[u8], u32, u32)> {
        let functions = self.entries.iter().filter(|entry| entry.code_size != 0);
        functions.map(|entry| {
            (
                &self.names[entry.name],
                self.starts[0].wrapping_add(entry.offset & !1),
                entry.code_size,
            )
        })
    }
}

//! A finished machine function as bytes, or as assembly text that gives the same bytes.

mod code;

pub use code::*;

use crate::error::{Error, Result};
use crate::ir::{Place, SymbolId};
use crate::machine::{Function, Label};

/// Buffers that are reused from one function to the next, and the offsets within the last one.
#[derive(Default)]
pub struct Context {
    labels: Vec<u32>,
    offsets: Vec<u32>,
}

impl Context {
    /// Where `label` lies in the function that was encoded last.
    pub fn label_offset(&self, label: Label) -> u32 {
        self.labels[label.0 as usize]
    }

    /// Where each instruction of the last function's stream starts, and then where the last one
    /// ends. So entry `n + 1` is the first place at which instruction `n` has taken effect.
    pub fn instruction_offsets(&mut self) -> &[u32] {
        &self.offsets
    }
}

/// What [`print`] needs from whoever writes the rest of the file.
pub trait Listing {
    /// Appends the name of a symbol or block, quoted if need be.
    fn name(&mut self, place: Place, out: &mut Vec<u8>);

    /// Appends the name of one of this function's labels. It must start with `.L` and differ from
    /// those of other functions. The printer makes labels of its own past `label_count`.
    fn label(&mut self, label: Label, out: &mut Vec<u8>);

    /// May append whole lines before instruction `index` of the stream: `.loc`, say.
    fn before(&mut self, _index: usize, _out: &mut Vec<u8>) {}

    /// May append whole lines after instruction `index` of the stream: `.save`, say.
    fn after(&mut self, _index: usize, _out: &mut Vec<u8>) {}
}

/// Appends `function`, which defines `symbol`, to `code`.
pub fn encode(
    _context: &mut Context,
    _function: &Function,
    _symbol: SymbolId,
    _code: &mut Code,
) -> Result<Encoded> {
    Err(Error::unsupported("encoding"))
}

/// Appends the body of `function` in GNU syntax: instructions, labels and pools. Its own symbol,
/// its `.arm` or `.thumb` and its alignment, which is returned, are the caller's to write.
pub fn print(
    _context: &mut Context,
    _function: &Function,
    _symbol: SymbolId,
    _listing: &mut dyn Listing,
    _out: &mut Vec<u8>,
) -> Result<u32> {
    Err(Error::unsupported("assembly text"))
}

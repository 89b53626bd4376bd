//! A finished machine function as bytes, or as assembly text that gives the same bytes.
//!
//! One walk over the stream (`walk`) writes every instruction whose bits are known, and leaves room
//! for the others: the *spots*, which depend on where a label ends up. Each gets the most room that it
//! could need. Literal pools are placed during that walk, so what is in reach then stays in reach, and
//! no later step moves a pool.
//!
//! In T32, `layout` then finds the smallest size for each spot and closes the gaps. Last, each spot
//! is filled in. All three steps take time in proportion to the function.
//!
//! Text comes from the same walk, which then keeps a trace of what it wrote.

mod address;
mod code;
mod jump;
mod layout;
mod pool;
mod spot;
mod straight;
#[cfg(test)]
pub(crate) mod tests;
mod text;
mod walk;

pub use code::*;
pub use text::{Listing, print, write_string};

use self::layout::Layout;
use self::walk::{Line, Walk};
use crate::error::Result;
use crate::ir::SymbolId;
use crate::machine::{Function, Label};

/// Buffers that are reused from one function to the next, and the offsets within the last one.
#[derive(Default)]
pub struct Context {
    layout: Layout,
    literals: pool::Literals,
    /// Where each instruction of the stream starts.
    offsets: Vec<u32>,
    /// Whether `offsets` still count each spot at its largest.
    offsets_are_loose: bool,
    trace: Vec<Line>,
    /// Where the bytes go when only text is wanted.
    scratch: Code,
}

impl Context {
    /// Where `label` lies in the function that was encoded last.
    pub fn label_offset(&self, label: Label) -> u32 {
        self.layout.offset_of(label)
    }

    /// Where each instruction of the last function's stream starts, and then where the last one
    /// ends. So entry `n + 1` is the first place at which instruction `n` has taken effect.
    pub fn instruction_offsets(&mut self) -> &[u32] {
        if std::mem::take(&mut self.offsets_are_loose) {
            self.layout.tighten(self.offsets.iter_mut());
        }
        &self.offsets
    }
}

/// Appends `function`, which defines `symbol`, to `code`.
pub fn encode(
    context: &mut Context,
    function: &Function,
    symbol: SymbolId,
    code: &mut Code,
) -> Result<Encoded> {
    run(context, function, symbol, code, false)
}

fn run(
    context: &mut Context,
    function: &Function,
    symbol: SymbolId,
    code: &mut Code,
    traced: bool,
) -> Result<Encoded> {
    let (bytes, fixups) = (code.bytes.len(), code.fixups.len());
    let (mappings, blocks) = (code.mappings.len(), code.blocks.len());
    let align = Walk::new(context, function, symbol, code, traced).run()?;

    let layout = &mut context.layout;
    layout.relax();
    layout.tighten(code.fixups.as_mut_slice()[fixups..].iter_mut().map(|fixup| &mut fixup.offset));
    layout.fill(code, bytes, function.attributes.target.endian)?;
    layout
        .aim_branches(&mut code.bytes.as_mut_slice()[bytes..], function.attributes.target.endian)?;
    context.offsets_are_loose = true;

    for &(number, edge) in &function.labelled_edges {
        if let Some(label) = address::label_of_edge(function, edge) {
            let thumb = u32::from(function.attributes.target.is_thumb());
            code.blocks.push(BlockOffset { number, offset: layout.offset_of(label) | thumb });
        }
    }
    let exports = code.exports.add(function.exports.iter().map(|export| NamedOffset {
        name: code.names.add(function.names[export.name].iter().copied()),
        offset: layout.offset_of(export.label),
        is_thumb: export.is_thumb,
    }));
    Ok(Encoded {
        exports,
        bytes: code.bytes.since(bytes),
        fixups: code.fixups.since(fixups),
        mappings: code.mappings.since(mappings),
        blocks: code.blocks.since(blocks),
        align,
    })
}

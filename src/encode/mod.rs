//! A finished machine function as bytes, or as assembly text that gives the same bytes.
//!
//! One pass over the stream (`stream`) emits every instruction whose bits are known, and leaves room
//! for the others: the *fragments*, which depend on where a label ends up. Each gets the most room that
//! it could need. Literal pools are placed during that pass, so what is in reach then stays in reach,
//! and no later step moves a pool.
//!
//! In T32, relaxation (`layout`) then finds the smallest size for each fragment and closes the gaps.
//! Last, each fragment is written. All three steps take time in proportion to the function.
//!
//! Text comes from the same pass, for which the emitter keeps a trace of what it wrote.

mod address;
mod code;
mod directive;
pub mod ehabi;
mod emitter;
mod fast_a32;
mod fragment;
mod jump;
mod labels;
mod layout;
mod pool;
mod stream;
#[cfg(all(test, has_testbed))]
pub(crate) mod tests;
mod text;

pub use code::*;
pub use text::{Listing, write_name, write_string};

use self::emitter::{Emitter, Line};
use self::layout::Layout;
use self::stream::Encoder;
use crate::error::Result;
use crate::ir::SymbolId;
use crate::machine::{Function, Label};

/// Buffers that are reused from one function to the next, and the offsets within the last one.
#[derive(Default)]
pub struct Context {
    layout: Layout,
    pool: pool::LiteralPool,
    /// Where each instruction of the stream starts.
    offsets: Vec<u32>,
    /// Whether `offsets` still count each fragment at its largest.
    offsets_are_provisional: bool,
    trace: Vec<Line>,
    /// Where the bytes go when only text is wanted.
    scratch: Code,
}

impl Context {
    /// Where `label` lies in the function that was encoded last.
    pub fn label_offset(&self, label: Label) -> u32 {
        self.layout.labels.offset_of(label)
    }

    /// Where each instruction of the last function's stream starts, and then where the last one
    /// ends. So entry `n + 1` is the first place at which instruction `n` has taken effect.
    pub fn instruction_offsets(&mut self) -> &[u32] {
        if std::mem::take(&mut self.offsets_are_provisional) {
            self.layout.finalize_offsets(self.offsets.iter_mut());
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

/// Appends the body of `function` in GNU syntax: instructions, labels and pools. Its own symbol,
/// its `.arm` or `.thumb` and its alignment, which is returned, are the caller's to write.
pub fn print(
    context: &mut Context,
    function: &Function,
    symbol: SymbolId,
    listing: &mut dyn Listing,
    out: &mut Vec<u8>,
) -> Result<u32> {
    let mut code = std::mem::take(&mut context.scratch);
    code.clear();
    let encoded = run(context, function, symbol, &mut code, true);
    context.scratch = code;
    let align = encoded?.align;
    text::write(function, symbol, &context.layout, &context.trace, listing, out);
    Ok(align)
}

/// Only finds out where the labels of `function` lie, for [`Context::label_offset`]. Whether each is
/// in reach is not checked. `code` is scratch space.
pub fn lay_out(
    context: &mut Context,
    function: &Function,
    symbol: SymbolId,
    code: &mut Code,
) -> Result<()> {
    code.clear();
    emit_and_relax(context, function, symbol, code, false).map(drop)
}

/// Returns the alignment that the function needs.
#[inline]
fn emit_and_relax(
    context: &mut Context,
    function: &Function,
    symbol: SymbolId,
    code: &mut Code,
    traced: bool,
) -> Result<u32> {
    let Context { layout, pool, offsets, trace, .. } = context;
    trace.clear();
    let out = Emitter::new(function, code, layout, traced.then_some(trace));
    let align = Encoder { out, pool, offsets, symbol }.run()?;
    layout.relax();
    Ok(align)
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
    let align = emit_and_relax(context, function, symbol, code, traced)?;

    let layout = &mut context.layout;
    layout.finalize_offsets(
        code.fixups.as_mut_slice()[fixups..].iter_mut().map(|fixup| &mut fixup.offset),
    );
    layout.write_fragments(code, bytes, function.attributes.target.endian)?;
    layout.patch_branches(
        &mut code.bytes.as_mut_slice()[bytes..],
        function.attributes.target.endian,
    )?;
    context.offsets_are_provisional = true;

    for (number, label) in function.labels_of_blocks() {
        let thumb = u32::from(function.attributes.target.is_thumb());
        code.blocks.push(BlockOffset { number, offset: layout.labels.offset_of(label) | thumb });
    }
    let exports = code.exports.add(function.exports.iter().map(|export| NamedOffset {
        name: code.names.add(function.names[export.name].iter().copied()),
        offset: layout.labels.offset_of(export.label),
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

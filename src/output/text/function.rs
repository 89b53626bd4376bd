//! One function as text, from its label to the end of its unwind tables.

use super::names::{Names, put};
use crate::encode::{self, Listing};
use crate::error::Result;
use crate::ir::{self, BlockLabel, Place, SymbolId};
use crate::machine::{self, FrameStep, Label, UnwindStep};
use crate::output::lsda::{self, Lsda};
use crate::output::{Context, unwind};
use crate::target::Features;

struct Labels<'a> {
    names: &'a Names,
    function: SymbolId,
    /// Where the function's text starts.
    origin: usize,
    offsets: &'a mut Vec<u32>,
}

impl Listing for Labels<'_> {
    fn name(&mut self, place: Place, out: &mut Vec<u8>) {
        put!(out, self.names.place(place));
    }

    fn label(&mut self, label: Label, out: &mut Vec<u8>) {
        put!(out, self.names.label(self.function, label.0));
    }

    fn target(&mut self, cpu: Option<Features>, out: &mut Vec<u8>) {
        self.names.target(cpu, out);
    }

    fn before(&mut self, index: usize, out: &mut Vec<u8>) {
        self.offsets.resize(index + 1, (out.len() - self.origin) as u32);
    }
}

/// Returns the alignment that the function needs.
pub fn function(
    context: &mut Context,
    names: &Names,
    source: &ir::Function,
    function: &machine::Function,
    out: &mut Vec<u8>,
) -> Result<u32> {
    let (id, origin) = (source.symbol, out.len());
    let (start, end) = (names.label(id, "start"), names.label(id, "end"));
    put!(out, names.symbol(id), ":\n", start, ":\n\t.fnstart\n");
    if unwind::can_unwind(function) {
        FrameStep::for_unwinder(&function.frame_steps).for_each(|step| frame_step(step, out));
    } else {
        put!(out, "\t.cantunwind\n");
    }
    idle_blocks(names, source, function, out);
    context.text_offsets.clear();
    let mut labels = Labels { names, function: id, origin, offsets: &mut context.text_offsets };
    let align = encode::print(&mut context.encode, function, id, &mut labels, out)?;
    labels.before(function.stream.len(), out);
    put!(out, end, ":\n\t.size\t", names.symbol(id), ", ", end, "-", start, "\n");
    if !function.landings.is_empty() {
        let personality = context.lsda.plan(source, function)?;
        put!(out, "\t.personality\t", names.symbol(personality), "\n\t.handlerdata\n");
        exception_table(&context.lsda, names, id, out);
    }
    put!(out, "\t.fnend\n");
    Ok(align)
}

/// Places the blocks whose address is taken but that nothing jumps to.
fn idle_blocks(
    names: &Names,
    source: &ir::Function,
    function: &machine::Function,
    out: &mut Vec<u8>,
) {
    let edges = function.labelled_edges.iter();
    let mut placed: Vec<u32> = edges.map(|&(number, _)| number).collect();
    placed.sort_unstable();
    for &(number, _) in source.labels.iter().filter(|it| placed.binary_search(&it.0).is_err()) {
        put!(out, names.place(Place::Block(BlockLabel { function: source.symbol, number })), ":\n");
    }
}

fn frame_step(step: UnwindStep, out: &mut Vec<u8>) {
    match step {
        UnwindStep::Pad(bytes) => put!(out, "\t.pad\t#", bytes as u32, "\n"),
        UnwindStep::Save(regs) => {
            let mut separator = "\t.save\t{r";
            for number in (0..16u32).filter(|number| regs >> number & 1 != 0) {
                put!(out, std::mem::replace(&mut separator, ", r"), number);
            }
            put!(out, "}\n");
        }
        UnwindStep::SaveDoubles { first, count: 1 } => {
            put!(out, "\t.vsave\t{d", u32::from(first), "}\n");
        }
        UnwindStep::SaveDoubles { first, count } => {
            put!(out, "\t.vsave\t{d", u32::from(first), "-d", u32::from(first + count - 1), "}\n");
        }
        UnwindStep::SetPointer { reg, offset, .. } => {
            put!(out, "\t.setfp\tr", reg.number(), ", sp, #", offset as u32, "\n");
        }
        UnwindStep::MoveSp { .. } | UnwindStep::Raw { .. } => unreachable!("no prologue has these"),
    }
}

fn exception_table(lsda: &Lsda, names: &Names, id: SymbolId, out: &mut Vec<u8>) {
    let named = |name: &'static str| names.label(id, name);
    let label = |label: Option<Label>, or: &'static str| {
        move |out: &mut Vec<u8>| match label {
            Some(label) => put!(out, names.label(id, label.0)),
            None => put!(out, named(or)),
        }
    };
    let byte = |value: u8| move |out: &mut Vec<u8>| put!(out, "\t.byte\t", u32::from(value), "\n");
    put!(out, byte(lsda::OMITTED));
    if lsda.names_types() {
        put!(out, byte(lsda::ABSOLUTE), "\t.uleb128\t", named("filters"), "-", named("header"));
        put!(out, "\n", named("header"), ":\n");
    } else {
        put!(out, byte(lsda::OMITTED));
    }
    put!(out, byte(lsda::ULEB128), "\t.uleb128\t", named("actions"), "-", named("sites"), "\n");
    put!(out, named("sites"), ":\n");
    for site in &lsda.sites {
        let (from, start) = (label(site.start, "start"), named("start"));
        put!(out, "\t.uleb128\t", from, "-", start, "\n");
        put!(out, "\t.uleb128\t", label(site.end, "end"), "-", from, "\n");
        put!(out, "\t.uleb128\t", label(site.pad, "start"), "-", start, "\n");
        put!(out, "\t.uleb128\t", site.action, "\n");
    }
    put!(out, named("actions"), ":\n");
    lsda.actions.iter().for_each(|&value| put!(out, byte(value)));
    put!(out, "\t.p2align\t2, 0\n");
    let caught = |caught: Option<SymbolId>, out: &mut Vec<u8>| match caught {
        Some(symbol) => put!(out, "\t.long\t", names.symbol(symbol), "(target2)\n"),
        None => put!(out, "\t.long\t0\n"),
    };
    lsda.types().for_each(|ty| caught(ty, out));
    put!(out, named("filters"), ":\n");
    lsda.filters.iter().for_each(|&ty| caught(ty, out));
}

//! The trace of the emitter, as assembly text.
//!
//! Every choice that the encoder made is spelled out (IT blocks, widths, pools, padding), so that an
//! assembler has none left to make.

use std::io::Write;

use super::code::Content;
use super::emitter::Line;
use super::fragment::{Kind, Part, Spelling};
use super::labels::label_of_edge;
use super::layout::Layout;
use crate::ir::{BlockLabel, Place, SymbolId};
use crate::machine::{
    Detail, Expression, Function, Inst, Label, Marks, Op, Operator, Reference, Term,
};
use crate::target::Features;

/// What [`super::print`] needs from whoever writes the rest of the file.
pub trait Listing {
    /// Appends the name of a symbol or block, quoted if need be.
    fn name(&mut self, place: Place, out: &mut Vec<u8>);

    /// Appends the name of one of this function's labels. It must start with `.L` and differ from
    /// those of other functions. The printer makes labels of its own past `label_count`.
    fn label(&mut self, label: Label, out: &mut Vec<u8>);

    /// May append whole lines before instruction `index` of the stream: `.loc`, say.
    fn before(&mut self, _index: usize, _out: &mut Vec<u8>) {}
}

/// Appends what `trace` holds of `function`, which defines `symbol`.
pub(super) fn write(
    function: &Function,
    symbol: SymbolId,
    layout: &Layout,
    trace: &[Line],
    listing: &mut dyn Listing,
    out: &mut Vec<u8>,
) {
    let mut taken: Vec<(Label, u32)> = (function.labelled_edges.iter())
        .filter_map(|&(number, edge)| Some((label_of_edge(function, edge)?, number)))
        .collect();
    taken.sort_unstable();
    let thumb = function.attributes.target.is_thumb();
    let mut printer = Printer {
        function,
        listing,
        out,
        thumb,
        text: String::new(),
        latest: layout.labels.next_id(),
    };
    let start = Label(function.label_count);
    let is_start = |kind| matches!(kind, Kind::Value { expression, .. } if expression.term == Term::Label(start));
    if layout.fragments.iter().any(|fragment| is_start(fragment.kind)) {
        printer.define(start);
    }
    for &line in trace {
        match line {
            Line::Before(index) => printer.listing.before(index, printer.out),
            Line::Label(label) => {
                printer.define(label);
                let first = function.exports.partition_point(|export| export.label < label);
                for export in function.exports[first..].iter().take_while(|it| it.label == label) {
                    quote(&function.names[export.name], printer.out);
                    printer.put(":\n");
                }
                let first = taken.partition_point(|entry| entry.0 < label);
                for &(_, number) in taken[first..].iter().take_while(|entry| entry.0 == label) {
                    printer
                        .listing
                        .name(Place::Block(BlockLabel { function: symbol, number }), printer.out);
                    printer.put(":\n");
                }
            }
            Line::Plain(inst, wide) => printer.plain(&inst, wide),
            Line::Linked(inst, to, wide) => {
                printer.open(&inst, wide);
                printer.expression(to);
                printer.put("\n");
            }
            Line::Fragment(index) => {
                let fragment = &layout.fragments[index];
                if let Kind::Padding { align, content } = fragment.kind {
                    let fill = if content == Content::Data { ", 0" } else { "" };
                    let _ = writeln!(printer.out, "\t.p2align\t{}{fill}", align.trailing_zeros());
                    continue;
                }
                fragment.expand(layout.fragment_offset(index), &layout.labels, &mut |part| {
                    printer.part(part, matches!(fragment.kind, Kind::Table { .. }));
                    Some(())
                });
                if fragment.skips() {
                    printer.define(printer.latest);
                }
            }
        }
    }
}

struct Printer<'a> {
    function: &'a Function,
    listing: &'a mut dyn Listing,
    out: &'a mut Vec<u8>,
    thumb: bool,
    text: String,
    /// The last label that was made for the text alone. These come after all the encoder's.
    latest: Label,
}

impl Printer<'_> {
    fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn label(&mut self, label: Label) {
        self.listing.label(label, self.out);
    }

    fn define(&mut self, label: Label) {
        self.label(label);
        self.put(":\n");
    }

    fn addend(&mut self, addend: i32) {
        if addend != 0 {
            let _ = write!(self.out, "{addend:+}");
        }
    }

    fn instruction(&mut self, inst: &Inst, wide: bool) {
        self.text.clear();
        self.text.push('\t');
        inst.print(if wide { ".w" } else { "" }, &mut self.text);
        self.out.extend_from_slice(self.text.as_bytes());
    }

    /// All of an instruction but its last operand.
    fn open(&mut self, inst: &Inst, wide: bool) {
        let has_choice = inst.op.row().can_be_narrow();
        self.instruction(&Inst { detail: Detail::Label(Label::NONE), ..*inst }, wide && has_choice);
    }

    fn plain(&mut self, inst: &Inst, wide: bool) {
        let _ = match (inst.op, inst.detail) {
            (Op::Raw, Detail::Number(bits)) => {
                let width = [["", ""], [".n", ".w"]][usize::from(self.thumb)][usize::from(wide)];
                writeln!(self.out, "\t.inst{width}\t{bits:#x}")
            }
            (Op::Byte | Op::Half | Op::Word | Op::Zeros, Detail::Number(value)) => {
                writeln!(self.out, "\t{}\t{value:#x}", inst.op.row().mnemonic)
            }
            (Op::Bytes, Detail::Reference(reference)) => {
                let Reference::Bytes(bytes) = self.function.references[reference] else { return };
                self.put("\t.ascii\t");
                write_string(&self.function.names[bytes], self.out);
                writeln!(self.out)
            }
            (Op::Retarget, Detail::Reference(reference)) => {
                let Reference::Retarget { cpu, text } = self.function.references[reference] else {
                    return;
                };
                if std::mem::replace(&mut self.thumb, cpu.has(Features::THUMB)) != self.thumb {
                    self.put(if self.thumb { "\t.thumb\n" } else { "\t.arm\n" });
                }
                if text.is_empty() {
                    return;
                }
                writeln!(self.out, "\t{}", self.function.names[text].escape_ascii())
            }
            _ => {
                // An assembler takes the same 16-bit forms as we do, unless it is told not to.
                let has_rival =
                    matches!((inst.op, inst.detail), (Op::Udf, _) | (Op::Mov, Detail::Imm(_)));
                let is_forced = inst.marks.has(Marks::WIDE) && inst.op.row().can_be_narrow();
                self.instruction(inst, wide && (is_forced || has_rival));
                writeln!(self.out)
            }
        };
    }

    fn part(&mut self, Part { inst, narrow, spelling }: Part, in_table: bool) {
        let wide = self.thumb && !narrow;
        match spelling {
            Spelling::Plain => {
                self.plain(&inst, wide);
                if in_table && matches!(inst.op, Op::Tbb | Op::Tbh) {
                    self.latest.0 += 1;
                    self.define(self.latest);
                }
                return;
            }
            Spelling::Label(op, label, addend) => {
                self.open(&Inst { op, ..inst }, wide);
                self.label(label);
                self.addend(addend);
            }
            Spelling::Skip => {
                self.open(&inst, wide);
                self.latest.0 += 1;
                self.label(self.latest);
            }
            Spelling::Value(expression) => {
                self.open(&inst, wide);
                let (before, after) = match inst.op {
                    Op::Movw => ("#:lower16:(", ")"),
                    Op::Movt => ("#:upper16:(", ")"),
                    _ => ("", ""),
                };
                self.put(before);
                self.expression(expression);
                self.put(after);
            }
            Spelling::Entry(label) => {
                self.open(&inst, false);
                self.put("(");
                self.label(label);
                self.put("-");
                self.label(self.latest);
                self.put(")/2");
            }
        }
        self.put("\n");
    }

    fn expression(&mut self, Expression { term, operator, addend, base }: Expression) {
        match term {
            Term::Label(label) => self.label(label),
            Term::Symbol(symbol) => self.listing.name(Place::Symbol(symbol), self.out),
            Term::Block(block) => self.listing.name(Place::Block(block), self.out),
            Term::Named(name) => quote(&self.function.names[name], self.out),
        }
        self.put(operator.suffix());
        if base == Label::NONE {
            self.addend(addend);
        } else if operator == Operator::Plain {
            self.put("-(");
            self.label(base);
            self.addend(addend.wrapping_neg());
            self.put(")");
        } else {
            // The relocation takes away its own address, so that is added back.
            self.put("+(.-");
            self.label(base);
            self.addend(addend);
            self.put(")");
        }
        if let (Term::Block(_), true) = (term, self.thumb) {
            self.put("+1");
        }
    }
}

fn quote(name: &[u8], out: &mut Vec<u8>) {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
    if name.iter().all(is_plain) && name.first().is_some_and(|first| !first.is_ascii_digit()) {
        return out.extend_from_slice(name);
    }
    out.push(b'"');
    for &byte in name {
        // Assemblers read no octal escapes in a name, so other bytes stay as they are.
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b'\n' => out.extend(b"\\n"),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}

/// Appends `bytes` in quotes, as printable ASCII.
pub fn write_string(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b'\n' => out.extend(b"\\n"),
            b' '..=b'~' => out.push(byte),
            _ => out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    out.push(b'"');
}

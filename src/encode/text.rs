//! The trace of the emitter, as assembly text.
//!
//! Every choice that the encoder made is spelled out (IT blocks, widths, pools, padding), so that an
//! assembler has none left to make.

use std::io::Write;

use super::code::Content;
use super::emitter::Line;
use super::fragment::{Kind, Part, Spelling};
use super::layout::Layout;
use crate::ir::{BlockLabel, Place, SymbolId};
use crate::machine::{
    Detail, Export, Expression, Function, Inst, Label, Marks, Op, Operator, Reference, Reg, Term,
};
use crate::table::Run;
use crate::target::Features;

/// What [`super::print`] needs from whoever writes the rest of the file.
pub trait Listing {
    /// Appends the name of a symbol or block, quoted if need be.
    fn name(&mut self, place: Place, out: &mut Vec<u8>);

    /// Appends the name of one of this function's labels. It must start with `.L` and differ from
    /// those of other functions. The printer makes labels of its own past `label_count`.
    fn label(&mut self, label: Label, out: &mut Vec<u8>);

    /// Appends the directives that allow the instructions of `cpu`, or else of the whole module.
    fn target(&mut self, _cpu: Option<Features>, _out: &mut Vec<u8>) {}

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
    let mut taken: Vec<(Label, u32)> =
        function.labels_of_blocks().map(|(number, label)| (label, number)).collect();
    taken.sort_unstable();
    let thumb = function.attributes.target.is_thumb();
    let mut printer = Printer {
        function,
        listing,
        out,
        thumb,
        other_cpu: None,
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
                if printer.private_name(label).is_none() {
                    printer.define(label);
                }
                for export in exports_at(function, label) {
                    write_name(&function.names[export.name], printer.out);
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
                    printer.part(part, fragment.data_offset().is_some());
                    Some(())
                });
                if fragment.skips() {
                    printer.define(printer.latest);
                }
            }
        }
    }
}

fn exports_at(function: &Function, label: Label) -> impl Iterator<Item = &Export> {
    let first = function.exports.partition_point(|export| export.label < label);
    function.exports[first..].iter().take_while(move |export| export.label == label)
}

struct Printer<'a> {
    function: &'a Function,
    listing: &'a mut dyn Listing,
    out: &'a mut Vec<u8>,
    thumb: bool,
    /// What assembly source has put in the place of the function's own core.
    other_cpu: Option<Features>,
    text: String,
    /// The last label that was made for the text alone. These come after all the encoder's.
    latest: Label,
}

impl Printer<'_> {
    fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn label(&mut self, label: Label) {
        match self.private_name(label) {
            Some(name) => write_name(&self.function.names[name], self.out),
            None => self.listing.label(label, self.out),
        }
    }

    /// The name that assembly source has for a label of its own, if no other object can see that.
    fn private_name(&self, label: Label) -> Option<Run<u8>> {
        let names = exports_at(self.function, label).map(|export| export.name);
        let is_block = (label.0 as usize) < self.function.blocks.len();
        names.take(1).find(|&name| !is_block && self.function.names[name].starts_with(b".L"))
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
                if let Reference::Retarget(cpu) = self.function.references[reference] {
                    self.retarget(cpu);
                }
                return;
            }
            (Op::Text, Detail::Reference(reference)) => {
                let Reference::Bytes(line) = self.function.references[reference] else { return };
                self.put("\t");
                self.out.extend_from_slice(&self.function.names[line]);
                writeln!(self.out)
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

    fn retarget(&mut self, cpu: Features) {
        let was_thumb = std::mem::replace(&mut self.thumb, cpu.has(Features::THUMB));
        // Some cores have only Thumb, so that is entered first and left last.
        if self.thumb && !was_thumb {
            self.put("\t.thumb\n");
        }
        let own = self.function.attributes.target.features.without(Features::THUMB);
        let other = Some(cpu.without(Features::THUMB)).filter(|&cpu| cpu != own);
        if std::mem::replace(&mut self.other_cpu, other) != other {
            self.listing.target(other, self.out);
        }
        if was_thumb && !self.thumb {
            self.put("\t.arm\n");
        }
    }

    fn part(&mut self, Part { inst, narrow, spelling }: Part, in_table: bool) {
        let wide = self.thumb && !narrow;
        match spelling {
            Spelling::Plain => {
                self.plain(&inst, wide);
                if in_table && (matches!(inst.op, Op::Tbb | Op::Tbh) || inst.regs[0] == Reg::PC) {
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
            Spelling::Entry(label, addend) => {
                self.open(&inst, false);
                self.put("(");
                self.label(label);
                self.put("-");
                self.label(self.latest);
                self.put(")/2");
                self.addend(addend);
            }
        }
        self.put("\n");
    }

    fn expression(&mut self, Expression { term, operator, addend, base }: Expression) {
        match term {
            Term::Label(label) => self.label(label),
            Term::Symbol(symbol) => self.listing.name(Place::Symbol(symbol), self.out),
            Term::Block(block) => self.listing.name(Place::Block(block), self.out),
            Term::Named(name) => write_name(&self.function.names[name], self.out),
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

/// Appends the name of a symbol, in quotes if need be.
pub fn write_name(name: &[u8], out: &mut Vec<u8>) {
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

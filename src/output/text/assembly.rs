//! Assembly source as text. It is printed from what it was assembled to, so that its macros and
//! its choice of core have no hold on the compiler's own lines.

use foldhash::{HashMap, HashSet};

use super::names::{Names, put, string};
use super::{Text, instruction_set};
use crate::assemble::{self, Assembly, Attribute, Fact, SymbolType, UnwindEntry, spelled};
use crate::encode::{self, Listing};
use crate::error::Result;
use crate::ir::{Place, Visibility};
use crate::machine::{Detail, Inst, Label, Op};
use crate::output::sections::{EXECUTE, Section};
use crate::target::Features;

struct SectionListing<'a> {
    names: &'a Names,
    number: u32,
    /// What ends each function from `.fnstart` on, by the index of the instruction that it precedes.
    frame_ends: HashMap<usize, Vec<u8>>,
}

impl Listing for SectionListing<'_> {
    fn name(&mut self, place: Place, out: &mut Vec<u8>) {
        put!(out, self.names.place(place));
    }

    fn label(&mut self, label: Label, out: &mut Vec<u8>) {
        put!(out, self.names.shared_label("asm"), self.number, "_", label.0);
    }

    fn target(&mut self, cpu: Option<Features>, out: &mut Vec<u8>) {
        self.names.target(cpu, out);
    }

    fn before(&mut self, index: usize, out: &mut Vec<u8>) {
        out.extend(self.frame_ends.remove(&index).unwrap_or_default());
    }
}

/// Appends the contents of section `number`, and returns the alignment that its instructions need.
fn contents(
    assembly: &Assembly,
    number: usize,
    names: &Names,
    context: &mut encode::Context,
    out: &mut Vec<u8>,
) -> Result<u32> {
    let assemble::Section { contents: function, frames, .. } = &assembly.sections[number];
    let entries: HashMap<_, _> = frames.iter().map(|frame| (frame.end, &frame.entry)).collect();
    let mut frame_ends = HashMap::default();
    for (index, inst) in function.stream.iter().enumerate() {
        if let (Op::Label, Detail::Label(label)) = (inst.op, inst.detail)
            && let Some(entry) = entries.get(&label)
        {
            let mut text = Vec::new();
            if let UnwindEntry::Table { section, .. } = entry {
                put!(&mut text, "\t.handlerdata\n");
                contents(assembly, *section, names, context, &mut text)?;
            }
            put!(&mut text, "\t.fnend\n");
            frame_ends.insert(index, text);
        }
    }
    let mut listing = SectionListing { names, number: number as u32, frame_ends };
    encode::print(context, function, crate::ir::SymbolId::NONE, &mut listing, out)
}

impl Text<'_> {
    /// `homes` has the place of each of the assembly's sections.
    pub(super) fn assembly(&mut self, assembly: &Assembly, homes: &[Section]) -> Result<()> {
        assembly.operands.iter().for_each(|&id| self.names.mark_used(id));
        assembly.attributes.iter().for_each(|(tag, value)| self.attribute(*tag, value));
        let is_thumb =
            |(_, fact): &&(String, Fact)| matches!(fact, Fact::Type(SymbolType::ThumbFunction));
        let thumb_functions: HashSet<_> =
            assembly.facts.iter().filter(is_thumb).map(|it| &it.0).collect();
        for (name, fact) in &assembly.facts {
            self.fact(&spelled(name.as_bytes()), fact, thumb_functions.contains(name));
        }
        let (mut context, mut body) = (encode::Context::default(), Vec::new());
        for (number, section) in
            assembly.sections.iter().enumerate().filter(|it| !it.1.is_handler_data)
        {
            let align = contents(assembly, number, self.names, &mut context, &mut body)?;
            put!(&mut self.out, "\n");
            self.switch_to(homes[number]);
            let is_code = section.header.flags & EXECUTE != 0;
            // llvm-mc aligns a section when it is told the instruction set, so plain data is not.
            let is_instruction = |inst: &Inst| !inst.op.row().is_pseudo() || inst.op == Op::Raw;
            if is_code || section.contents.stream.iter().any(is_instruction) {
                put!(&mut self.out, instruction_set(section.contents.attributes.target.is_thumb()));
            }
            self.align(if is_code { align.max(section.align) } else { section.align });
            self.out.append(&mut body);
            self.flush_if_full()?;
        }
        Ok(())
    }

    fn attribute(&mut self, tag: u32, value: &Attribute) {
        let out = &mut self.out;
        put!(out, "\t.eabi_attribute\t", tag, ", ");
        match value {
            Attribute::Number(number) => put!(out, *number, "\n"),
            Attribute::Text(text) => put!(out, string(text), "\n"),
            Attribute::Both(number, text) => put!(out, *number, ", ", string(text), "\n"),
        }
    }

    fn fact(&mut self, name: &str, fact: &Fact, is_thumb_function: bool) {
        let line = match fact {
            Fact::Global => format!(".globl\t{name}"),
            Fact::Weak => format!(".weak\t{name}"),
            Fact::Local => format!(".local\t{name}"),
            Fact::Visibility(Visibility::Protected) => format!(".protected\t{name}"),
            Fact::Visibility(_) => format!(".hidden\t{name}"),
            Fact::Type(SymbolType::Function | SymbolType::ThumbFunction) => {
                format!(".type\t{name}, %function")
            }
            Fact::Type(SymbolType::Indirect) => format!(".type\t{name}, %gnu_indirect_function"),
            Fact::Type(SymbolType::Object) => format!(".type\t{name}, %object"),
            Fact::Type(SymbolType::UniqueObject) => format!(".type\t{name}, %gnu_unique_object"),
            Fact::Type(SymbolType::ThreadLocal) => format!(".type\t{name}, %tls_object"),
            Fact::Size(value) => format!(".size\t{name}, {value}"),
            Fact::Equal(value) if is_thumb_function => format!(".thumb_set\t{name}, {value}"),
            Fact::Equal(value) => format!(".set\t{name}, {value}"),
            Fact::Common { size, align } => format!(".comm\t{name}, {size}, {align}"),
            Fact::Version(version) => format!(".symver\t{name}, {version}"),
        };
        put!(&mut self.out, "\t", &*line, "\n");
    }
}

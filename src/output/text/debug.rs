//! Debug information as text: directives and labels among the instructions, and then the sections
//! that the assembler does not make itself.

use super::Text;
use super::names::{Item, Names, addend, put, string};
use crate::error::Result;
use crate::ir::SymbolId;
use crate::output::dwarf::{DebugSection, Directive, Dwarf, FrameRule, Link};

fn label(names: &Names, function: SymbolId, place: u32) -> impl Item + Copy {
    names.label(function, move |out: &mut Vec<u8>| put!(out, "at", place))
}

impl Text<'_> {
    /// Names the files, and puts the directives in order.
    pub(super) fn start_debug_info(&mut self, dwarf: &mut Dwarf) {
        put!(&mut self.out, "\t.cfi_sections\t.debug_frame\n");
        for ((directory, name), number) in dwarf.files.iter().zip(0u32..) {
            let path = match (&directory[..], &name[..]) {
                ([], _) | (_, [b'/', ..]) => name.clone(),
                _ => [directory, &b"/"[..], name].concat(),
            };
            match (number, dwarf.version) {
                (0, 5) => {
                    put!(&mut self.out, "\t.file\t0 ", string(directory), " ", string(name), "\n")
                }
                (0, _) => {}
                // llvm-mc gives no number to a file that is spelt just as file 0 is.
                (_, 5) if path == dwarf.files[0].1 => {
                    let prefix: &[u8] = if path.starts_with(b"/") { b"/." } else { b"./" };
                    put!(
                        &mut self.out,
                        "\t.file\t",
                        number,
                        " ",
                        string(&[prefix, &path].concat()),
                        "\n"
                    );
                }
                _ => put!(&mut self.out, "\t.file\t", number, " ", string(&path), "\n"),
            }
        }
        for &(_, link) in dwarf.blobs.iter().flat_map(|blob| &blob.links) {
            let (function, place) = match link {
                Link::Code(function, place) | Link::Length(function, _, place) => (function, place),
                _ => continue,
            };
            dwarf.directives.push((function, place, Directive::Label));
        }
        let rank = |directive: &Directive| match directive {
            Directive::Label => 0,
            Directive::StartFrame => 1,
            Directive::Frame(_) | Directive::Line { .. } => 2,
            Directive::EndFrame => 3,
        };
        dwarf
            .directives
            .sort_by_key(|(function, place, directive)| (*function, *place, rank(directive)));
        dwarf.directives.dedup_by(|a, b| (a.0, a.1, rank(&a.2), 0) == (b.0, b.1, 0, rank(&b.2)));
    }

    /// Writes a function's text up to its last directive, and returns the rest.
    pub(super) fn annotate<'t>(
        &mut self,
        dwarf: &Dwarf,
        function: SymbolId,
        text: &'t [u8],
    ) -> &'t [u8] {
        let (out, mut written) = (&mut self.out, 0);
        let first = dwarf.directives.partition_point(|it| it.0 < function);
        for &(_, place, directive) in
            dwarf.directives[first..].iter().take_while(|it| it.0 == function)
        {
            out.extend_from_slice(&text[written..place as usize]);
            written = place as usize;
            match directive {
                Directive::Label => put!(out, label(self.names, function, place), ":"),
                Directive::StartFrame => put!(out, "\t.cfi_startproc"),
                Directive::EndFrame => put!(out, "\t.cfi_endproc"),
                Directive::Frame(FrameRule::Base { reg, offset }) => {
                    put!(out, "\t.cfi_def_cfa\t", u32::from(reg), ", ", offset);
                }
                Directive::Frame(FrameRule::Saved { reg, depth }) => {
                    put!(out, "\t.cfi_offset\t", u32::from(reg), ", -", depth);
                }
                Directive::Frame(FrameRule::Restored { reg }) => {
                    put!(out, "\t.cfi_restore\t", u32::from(reg))
                }
                Directive::Frame(FrameRule::Written(byte)) => {
                    put!(out, "\t.cfi_escape\t", u32::from(byte))
                }
                Directive::Line { file, line, column, ends_prologue } => {
                    put!(out, "\t.loc\t", file, " ", line, " ", u32::from(column));
                    put!(out, if ends_prologue { " prologue_end" } else { "" });
                }
            }
            put!(out, "\n");
        }
        &text[written..]
    }

    pub(super) fn debug_sections(&mut self, dwarf: &Dwarf) -> Result<()> {
        let names = self.names;
        let start = |kind: DebugSection| names.shared_label(kind.name(dwarf.version));
        for (kind, blob) in DebugSection::ALL.into_iter().zip(&dwarf.blobs) {
            if blob.bytes.is_empty() && kind != DebugSection::Lines {
                continue;
            }
            let flags =
                if kind == DebugSection::Strings { "\"MS\",%progbits,1" } else { "\"\",%progbits" };
            put!(
                &mut self.out,
                "\n\t.section\t",
                kind.name(dwarf.version),
                ",",
                flags,
                "\n",
                start(kind),
                ":\n"
            );
            let mut written = 0;
            for &(at, link) in &blob.links {
                self.bytes(&blob.bytes[written..at as usize]);
                written = at as usize + 4;
                let out = &mut self.out;
                put!(out, "\t.long\t");
                match link {
                    Link::Code(function, place) => put!(out, label(names, function, place)),
                    Link::Length(function, start, end) => {
                        put!(out, label(names, function, end), "-", label(names, function, start));
                    }
                    Link::Symbol(id) => put!(out, names.symbol(id)),
                    Link::ThreadOffset(id) => put!(out, names.symbol(id), "(tlsldo)"),
                    Link::StaticOffset(id) => put!(out, names.symbol(id), "(sbrel)"),
                    Link::Section(kind, offset) => put!(out, start(kind), addend(offset as i32)),
                }
                put!(out, "\n");
                self.flush_if_full()?;
            }
            self.bytes(&blob.bytes[written..]);
        }
        Ok(())
    }
}

//! The tables that a unit's entries point into: location lists, address ranges and macros.

use std::ops::Range;

use gimli::constants as dw;

use super::locations::Stay;
use super::unit::{Describer, LONGEST_CHAIN};
use super::{Blob, DebugSection, Link, Traced};
use crate::llvm::debug::{Field, Kind, Node};

impl Blob {
    /// DWARF 5 starts a section of lists with a header. [`Blob::close`] completes it.
    pub(super) fn start_lists(&mut self, version: u16) {
        if version >= 5 && self.offset() == 0 {
            self.open();
            self.number(version.into(), 2);
            // The sizes of an address and a segment selector, and no table of offsets.
            self.bytes.extend([4, 0, 0, 0, 0, 0]);
        }
    }
}

impl<'a> Describer<'a> {
    /// Gives the open entry its location. The variable's scope lies within `extent`.
    pub fn location_list(&mut self, function: &Traced, stays: &[Stay], extent: Range<u32>) {
        let (symbol, bytes) = (function.trace.symbol, &function.traces.expressions);
        match stays {
            [] => return,
            [only] if only.start <= extent.start && only.end >= extent.end => {
                return self.out.expression(dw::DW_AT_location, None, &bytes[only.bytes]);
            }
            _ => {}
        }
        let (version, is_text) = (self.dwarf.version, self.dwarf.is_text);
        // gdb 13 ignores a base address in a `.dwo` file.
        let is_split = self.dwarf.is_split;
        let out = self.dwarf.blob(DebugSection::Locations);
        out.start_lists(version);
        let list = Link::Section(DebugSection::Locations, out.offset());
        // Only in an object are distances known.
        if !is_text && !is_split {
            match version {
                5.. => out.bytes.push(dw::DW_LLE_base_address.0),
                _ => out.number(u32::MAX, 4),
            }
            out.link(Link::Code(symbol, 0));
        }
        for stay in stays {
            let ends = [stay.start, stay.end];
            if is_split {
                out.bytes.push(dw::DW_LLE_startx_length.0);
                out.link(Link::Code(symbol, stay.start));
                out.uleb(stay.end - stay.start);
            } else if is_text {
                out.bytes.extend((version >= 5).then_some(dw::DW_LLE_start_end.0));
                ends.iter().for_each(|&place| out.link(Link::Code(symbol, place)));
            } else if version >= 5 {
                out.bytes.push(dw::DW_LLE_offset_pair.0);
                ends.iter().for_each(|&place| out.uleb(place));
            } else {
                ends.iter().for_each(|&place| out.number(place, 4));
            }
            match version {
                5.. => out.uleb(stay.bytes.len() as u32),
                _ => out.number(stay.bytes.len() as u32, 2),
            }
            out.bytes.extend_from_slice(&bytes[stay.bytes]);
        }
        out.number(0, if version >= 5 { 1 } else { 8 });
        self.out.link(dw::DW_AT_location, dw::DW_FORM_sec_offset, list);
    }

    /// The index from addresses to the unit that is about to be written.
    pub fn address_ranges(&mut self, functions: &[&Traced]) {
        let unit = Link::Section(DebugSection::Info, self.dwarf.blob(DebugSection::Info).offset());
        let out = self.dwarf.blob(DebugSection::AddressRanges);
        let body = out.open();
        out.number(2, 2);
        out.link(unit);
        // The sizes of an address and a segment selector, and padding to a whole entry.
        out.bytes.extend([4, 0, 0, 0, 0, 0]);
        for trace in functions.iter().map(|it| it.trace).filter(|it| it.start < it.end) {
            out.link(Link::Code(trace.symbol, trace.start));
            out.link(Link::Length(trace.symbol, trace.start, trace.end));
        }
        out.number(0, 8);
        out.close(body);
    }

    /// Gives the unit's entry, which is open, its macros. `lines` is its line table.
    pub fn macros(&mut self, unit: Node<'a>, lines: Link) {
        let mut files = vec![unit.list(Field::Macros).peekable()];
        if files[0].peek().is_none() {
            return;
        }
        let version = self.dwarf.version;
        let out = self.dwarf.blob(DebugSection::Macros);
        let name = if version >= 5 { dw::DW_AT_macros } else { dw::DW_AT_macro_info };
        self.out.link(
            name,
            dw::DW_FORM_sec_offset,
            Link::Section(DebugSection::Macros, out.offset()),
        );
        if version >= 5 {
            const HAS_LINE_TABLE: u8 = 2;
            out.number(version.into(), 2);
            out.bytes.push(HAS_LINE_TABLE);
            out.link(lines);
        }
        // These four entries have the same numbers and forms in both versions.
        /// Equal inclusions share a node, so a few nodes can stand for any number of entries.
        const MOST_ENTRIES: usize = 1 << 22;
        let (mut open, mut count) = (Vec::new(), 0);
        while let Some(file) = files.last_mut() {
            count += 1;
            let Some(node) = file.next() else {
                files.pop();
                open.pop().inspect(|&node| self.mark(node).is_listed = false);
                let end = if files.is_empty() { 0 } else { dw::DW_MACRO_end_file.0 };
                self.dwarf.blob(DebugSection::Macros).bytes.push(end);
                continue;
            };
            let line = node.number(Field::Line) as u32;
            // The mark ends a cycle.
            if node.is(Kind::MacroFile)
                && files.len() < LONGEST_CHAIN
                && count < MOST_ENTRIES
                && !std::mem::replace(&mut self.mark(node).is_listed, true)
            {
                let number = self.files.number(node.node(Field::File));
                let out = self.dwarf.blob(DebugSection::Macros);
                out.bytes.push(dw::DW_MACRO_start_file.0);
                out.uleb(line);
                out.uleb(number);
                files.push(node.list(Field::Macros).peekable());
                open.push(node);
            } else if node.is(Kind::Macro) {
                let is_definition = node.number(Field::Tag) == u64::from(dw::DW_MACRO_define.0);
                let out = self.dwarf.blob(DebugSection::Macros);
                out.bytes.push(if is_definition {
                    dw::DW_MACRO_define.0
                } else {
                    dw::DW_MACRO_undef.0
                });
                out.uleb(line);
                let name = node.string(Field::Name);
                match is_definition {
                    true => out.string(&[name, b" ", node.string(Field::Extra)].concat()),
                    false => out.string(name),
                }
            }
        }
    }
}

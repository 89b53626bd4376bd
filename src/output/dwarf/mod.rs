//! DWARF 4 and 5.
//!
//! A worker *traces* each function: it notes where lines, scopes and the frame change, and where
//! the variables lie. A place in a function is a number that the writer can turn into an address:
//! an offset into its code for an object, and one into its text for assembly.
//!
//! The join then describes one compile unit after another. Only what a unit's functions, globals and
//! lists lead to is described, in the order in which it is met, so the result does not depend on how
//! the metadata was numbered. Each section comes out as a [`Blob`]: bytes, and the words among them
//! that refer to something. In assembly, line tables and frames are left to `.loc` and `.cfi_*`.

mod dataflow;
mod entities;
mod entries;
mod expression;
mod frames;
mod functions;
mod holdings;
mod lines;
mod lists;
mod locations;
mod pieces;
mod split;
mod trace;
mod types;
mod unit;

pub use frames::FrameRule;
pub use split::SplitSections;
pub use trace::{Tracer, Traces};

use super::{Unit, words};
use crate::ir::SymbolId;
use crate::llvm::debug::{Graph, ModuleInfo, Nodes};
use crate::target::Endian;
use trace::Trace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DebugSection {
    Info,
    Abbreviations,
    Strings,
    Ranges,
    Lines,
    Frames,
    Locations,
    AddressRanges,
    Macros,
    Addresses,
}

impl DebugSection {
    pub const ALL: [Self; 10] = [
        Self::Info,
        Self::Abbreviations,
        Self::Strings,
        Self::Ranges,
        Self::Lines,
        Self::Frames,
        Self::Locations,
        Self::AddressRanges,
        Self::Macros,
        Self::Addresses,
    ];

    pub fn name(self, version: u16) -> &'static str {
        match self {
            Self::Info => ".debug_info",
            Self::Abbreviations => ".debug_abbrev",
            Self::Strings => ".debug_str",
            Self::Ranges if version >= 5 => ".debug_rnglists",
            Self::Ranges => ".debug_ranges",
            Self::Lines => ".debug_line",
            Self::Frames => ".debug_frame",
            Self::Locations if version >= 5 => ".debug_loclists",
            Self::Locations => ".debug_loc",
            Self::Addresses => ".debug_addr",
            Self::AddressRanges => ".debug_aranges",
            Self::Macros if version >= 5 => ".debug_macro",
            Self::Macros => ".debug_macinfo",
        }
    }
}

/// What a word of a [`Blob`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    /// The address of a place in a function.
    Code(SymbolId, u32),
    /// The distance between two places in a function.
    Length(SymbolId, u32, u32),
    Symbol(SymbolId),
    /// A symbol's offset in its module's block of thread-local data.
    ThreadOffset(SymbolId),
    /// A symbol's offset from the static base.
    StaticOffset(SymbolId),
    Section(DebugSection, u32),
}

pub struct Blob {
    pub bytes: Vec<u8>,
    /// In the order of their offsets.
    pub links: Vec<(u32, Link)>,
    endian: Endian,
}

impl Blob {
    fn new(endian: Endian) -> Self {
        Self { bytes: Vec::new(), links: Vec::new(), endian }
    }

    fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    fn number(&mut self, value: u32, size: usize) {
        words::put(&mut self.bytes, self.endian, value.into(), size);
    }

    #[inline]
    fn uleb(&mut self, value: impl Into<u64>) {
        words::uleb(&mut self.bytes, value.into());
    }

    /// As much of `text` as precedes a zero byte, and then one.
    fn string(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(&text[..memchr::memchr(0, text).unwrap_or(text.len())]);
        self.bytes.push(0);
    }

    #[inline]
    fn link(&mut self, link: Link) {
        self.links.push((self.offset(), link));
        self.bytes.extend([0; 4]);
    }

    /// Leaves a word for the length of what follows, which [`Self::close`] fills.
    fn open(&mut self) -> usize {
        self.bytes.extend([0; 4]);
        self.bytes.len()
    }

    fn close(&mut self, start: usize) {
        let length = (self.bytes.len() - start) as u32;
        self.bytes[start - 4..start].copy_from_slice(&words::word(self.endian, length));
    }
}

/// A line of assembly that belongs at some place in a function.
#[derive(Clone, Copy, Debug)]
pub enum Directive {
    StartFrame,
    /// The target of a [`Link`].
    Label,
    Frame(FrameRule),
    Line {
        file: u32,
        line: u32,
        column: u16,
        ends_prologue: bool,
    },
    EndFrame,
}

/// The debug information of a module.
pub struct Dwarf {
    pub version: u16,
    /// In the order of [`DebugSection::ALL`].
    pub blobs: [Blob; DebugSection::ALL.len()],
    /// For assembly: the directory and name of each file, from number 0.
    pub files: Vec<(Vec<u8>, Vec<u8>)>,
    /// For assembly, in no order.
    pub directives: Vec<(SymbolId, u32, Directive)>,
    /// What goes to the `.dwo` file, if there is to be one.
    pub split: SplitSections,
    is_text: bool,
    /// The blobs are now those of a split unit.
    is_split: bool,
    has_address_ranges: bool,
}

/// A function that has been traced.
struct Traced<'a> {
    trace: &'a Trace,
    traces: &'a Traces,
    graph: Graph<'a>,
    /// Equal for functions that follow each other in one section.
    stretch: usize,
}

impl Dwarf {
    /// `section_of` tells the sections of functions apart.
    pub fn new<S: PartialEq>(
        unit: &Unit,
        info: &ModuleInfo,
        is_text: bool,
        mut section_of: impl FnMut(SymbolId) -> S,
    ) -> Self {
        let endian = unit.module.target.endian;
        let mut dwarf = Self {
            version: info.version.clamp(4, 5),
            blobs: DebugSection::ALL.map(|_| Blob::new(endian)),
            files: Vec::new(),
            directives: Vec::new(),
            split: Vec::new(),
            is_text,
            is_split: false,
            has_address_ranges: unit.options.lists_address_ranges,
        };
        let (mut earlier, mut local_count) = (Vec::new(), 0);
        for part in &unit.parts {
            earlier.push(local_count);
            local_count += part.traces.nodes.len();
        }
        let mut pending: Vec<_> =
            unit.parts.iter().map(|it| it.traces.functions.iter().peekable()).collect();
        let (mut functions, mut stretch, mut last) = (Vec::new(), 0, None);
        for (&(owner, _), (part, function)) in unit.order.iter().zip(unit.functions()) {
            let traces = &part.traces;
            let Some(trace) = pending[owner as usize].next_if(|it| it.symbol == function.symbol)
            else {
                last = None;
                continue;
            };
            let home = Some((section_of(function.symbol), trace.unit));
            stretch += usize::from(home != last);
            last = home;
            let graph = Graph::new(
                &info.nodes,
                &traces.nodes,
                trace.nodes.clone(),
                earlier[owner as usize],
            );
            functions.push(Traced { trace, traces, graph, stretch });
        }
        frames::describe(&mut dwarf, &functions);
        let no_nodes = Nodes::default();
        let graph = Graph::new(&info.nodes, &no_nodes, 0..0, 0);
        let key_count = info.nodes.len() + local_count;
        unit::describe_all(&mut dwarf, unit, info, &graph, &functions, key_count);
        dwarf
    }

    fn blob(&mut self, section: DebugSection) -> &mut Blob {
        &mut self.blobs[section as usize]
    }
}

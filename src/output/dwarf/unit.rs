//! One compile unit: what it starts from, and how a node finds its entry and its parent.
//!
//! Asking for a node's entry only reserves it and puts the node in a queue, so no depth of types
//! or scopes recurses.

use std::collections::VecDeque;

use foldhash::HashMap;
use gimli::DwAt;
use gimli::constants as dw;

use super::entries::{Entries, Entry};
use super::lines::{self, Files};
use super::{Blob, DebugSection, Dwarf, Link, Traced};
use crate::ir::{Module, SymbolId};
use crate::llvm::debug::{Field, Graph, Kind, ModuleInfo, Node, NodeId};
use crate::output::Unit;

/// The unit's own entry.
pub const ROOT: Entry = Entry(0);
/// How far a chain of scopes or typedefs is followed before it is taken for a cycle.
pub const LONGEST_CHAIN: usize = 1 << 10;

/// What the current unit knows of a node.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    /// It holds for the unit of this number alone.
    unit: u32,
    entry: Option<Entry>,
    /// For a subprogram: some call of it is inlined, so its entry is abstract.
    pub is_inlined: bool,
    /// For a file of macros.
    pub is_listed: bool,
}

pub struct Describer<'a> {
    pub dwarf: &'a mut Dwarf,
    pub module: &'a Module,
    pub out: Entries<'a>,
    pub files: Files<'a>,
    /// The symbol that each global expression is attached to.
    pub symbols: HashMap<NodeId, SymbolId>,
    /// The expression of each of the unit's globals.
    pub expressions: HashMap<NodeId, Node<'a>>,
    /// An expression in the making.
    pub operations: Vec<u8>,
    unit: u32,
    marks: Vec<Mark>,
    queue: VecDeque<(Entry, Node<'a>)>,
}

pub(super) fn describe_all<'a>(
    dwarf: &'a mut Dwarf,
    whole: &'a Unit<'a>,
    info: &'a ModuleInfo,
    graph: &'a Graph<'a>,
    functions: &'a [Traced<'a>],
    key_count: usize,
) {
    let mut by_unit = HashMap::<NodeId, Vec<&Traced>>::default();
    functions.iter().for_each(|it| by_unit.entry(it.trace.unit).or_default().push(it));
    let mut describer = Describer {
        files: Files::new(dwarf),
        dwarf,
        module: whole.module,
        out: Entries::default(),
        symbols: info.globals.iter().map(|&(symbol, node)| (node, symbol)).collect(),
        expressions: HashMap::default(),
        operations: Vec::new(),
        unit: 0,
        marks: vec![Mark::default(); key_count],
        queue: VecDeque::new(),
    };
    let mut skeleton = None;
    for unit in info.units.iter().filter_map(|&unit| graph.get(unit)) {
        if unit.number(Field::Emission) != 0 {
            let functions = by_unit.remove(&unit.id).unwrap_or_default();
            describer.unit += 1;
            describer.files.number(unit.node(Field::File));
            skeleton =
                whole.split_file.map(|name| describer.describe_skeleton(unit, &functions, name));
            describer.describe_unit(unit, &functions, skeleton.as_mut());
        }
    }

    let Describer { dwarf, out, files, .. } = describer;
    dwarf.complete(out.strings);
    if let Some(skeleton) = skeleton {
        let unit = std::mem::replace(&mut dwarf.blobs, skeleton);
        dwarf.split_off(unit);
    }
    let paths = files.paths.first().into_iter().chain(&files.paths);
    dwarf.files = paths.map(|&(directory, name)| (directory.to_vec(), name.to_vec())).collect();
}

type Blobs = [Blob; DebugSection::ALL.len()];

impl Dwarf {
    fn complete(&mut self, strings: Vec<u8>) {
        self.blob(DebugSection::Strings).bytes = strings;
        if self.blob(DebugSection::Info).offset() > 0 {
            self.blob(DebugSection::Abbreviations).bytes.push(0);
        }
        for lists in [DebugSection::Ranges, DebugSection::Locations] {
            if self.version >= 5 && self.blob(lists).offset() > 0 {
                self.blob(lists).close(4);
            }
        }
    }
}

impl<'a> Describer<'a> {
    /// Writes what a split unit leaves in the object, and returns those blobs. The unit gets new ones.
    fn describe_skeleton(
        &mut self,
        unit: Node<'a>,
        functions: &[&Traced],
        name: &'a [u8],
    ) -> Blobs {
        let root = self.out.reserve();
        self.out.start(root, dw::DW_TAG_skeleton_unit);
        self.out.string(dw::DW_AT_dwo_name, name);
        let addresses = Link::Section(DebugSection::Addresses, super::split::TABLE_HEADER);
        self.out.link(dw::DW_AT_addr_base, dw::DW_FORM_sec_offset, addresses);
        self.link_tables(unit, functions);
        self.write_unit(dw::DW_UT_skeleton);
        self.dwarf.complete(std::mem::take(&mut self.out).strings);
        (self.out.is_split, self.dwarf.is_split) = (true, true);
        let fresh = DebugSection::ALL.map(|_| Blob::new(self.module.target.endian));
        std::mem::replace(&mut self.dwarf.blobs, fresh)
    }

    /// Gives a unit's entry what depends on the link: its lines, its code and its macros.
    fn link_tables(&mut self, unit: Node<'a>, functions: &[&Traced]) {
        let directory =
            unit.node(Field::File).map_or(&b""[..], |file| file.string(Field::Directory));
        self.out.string(dw::DW_AT_comp_dir, directory);
        let table =
            Link::Section(DebugSection::Lines, self.dwarf.blob(DebugSection::Lines).offset());
        self.out.link(dw::DW_AT_stmt_list, dw::DW_FORM_sec_offset, table);
        self.unit_ranges(functions);
        self.macros(unit, table);
        if self.dwarf.has_address_ranges && !functions.is_empty() {
            self.address_ranges(functions);
        }
    }

    fn describe_unit(
        &mut self,
        unit: Node<'a>,
        functions: &[&'a Traced<'a>],
        skeleton: Option<&mut Blobs>,
    ) {
        let file = unit.node(Field::File);
        let root = self.out.reserve();
        self.out.start(root, dw::DW_TAG_compile_unit);
        // gdb believes where the line table says that a prologue ends only if the producer starts with
        // a name that it knows, and distributions put their own before clang's.
        let producer = unit.string(Field::Producer);
        let start = memchr::memmem::find(producer, b"clang version").unwrap_or(0);
        self.out.string(dw::DW_AT_producer, &producer[start..]);
        self.out.unsigned(dw::DW_AT_language, unit.number(Field::Language) & 0xffff);
        self.out.string(dw::DW_AT_name, file.map_or(b"", |file| file.string(Field::Name)));
        if skeleton.is_none() {
            self.link_tables(unit, functions);
        }

        let globals =
            || unit.list(Field::Globals).filter_map(|it| Some((it.node(Field::Entity)?, it)));
        self.expressions = globals().map(|(global, expression)| (global.id, expression)).collect();
        self.describe_functions(functions);
        let lists = [Field::Enums, Field::Retained, Field::Imports].map(|field| unit.list(field));
        for node in globals().map(|(global, _)| global).chain(lists.into_iter().flatten()) {
            self.entry_of(node);
        }
        while let Some((entry, node)) = self.queue.pop_front() {
            self.describe(entry, node);
        }

        let mut program = Blob::new(self.module.target.endian);
        functions.iter().for_each(|it| lines::add(self.dwarf, &mut program, &mut self.files, it));
        // An assembler makes one table for all units.
        if !self.dwarf.is_text {
            let files = std::mem::replace(&mut self.files, Files::new(self.dwarf));
            let home = file.map_or(&b""[..], |file| file.string(Field::Directory));
            lines::write(self.dwarf, home, &files, &mut program);
        }
        let Some(skeleton) = skeleton else { return self.write_unit(dw::DW_UT_compile) };
        std::mem::swap(
            &mut skeleton[DebugSection::Lines as usize],
            self.dwarf.blob(DebugSection::Lines),
        );
        self.write_unit(dw::DW_UT_split_compile);
    }

    fn write_unit(&mut self, kind: gimli::DwUt) {
        let version = self.dwarf.version;
        let [info, abbreviations, ..] = &mut self.dwarf.blobs;
        let (start, body) = (info.offset(), info.open());
        info.number(version.into(), 2);
        info.bytes.extend([kind.0, 4].into_iter().filter(|_| version >= 5));
        info.link(Link::Section(DebugSection::Abbreviations, 0));
        info.bytes.extend(if version >= 5 { &[][..] } else { &[4] });
        // For the id that a skeleton and its unit share.
        info.number(0, if kind == dw::DW_UT_compile { 0 } else { 8 });
        self.out.write(start, info, abbreviations);
        info.close(body);
    }

    fn unit_ranges(&mut self, functions: &[&Traced]) {
        if functions.is_empty() {
            return;
        }
        self.out.null_address(dw::DW_AT_low_pc);
        self.start_ranges();
        for stretch in functions.chunk_by(|a, b| a.stretch == b.stretch) {
            let (first, last) = (stretch[0].trace, stretch[stretch.len() - 1].trace);
            self.range(Link::Code(first.symbol, first.start), Link::Code(last.symbol, last.end));
        }
        self.end_ranges();
    }

    /// Gives the open entry the code of `function` that `spans` cover, which is not nothing.
    pub fn code(&mut self, function: &Traced, spans: impl ExactSizeIterator<Item = (u32, u32)>) {
        let (symbol, is_single) = (function.trace.symbol, spans.len() == 1);
        // Only in an object are distances known, and only DWARF 5 has a short form for them.
        let is_compact = self.dwarf.version >= 5 && !self.dwarf.is_text;
        if !is_single {
            self.start_ranges();
            if is_compact {
                let base = if self.dwarf.is_split {
                    dw::DW_RLE_base_addressx
                } else {
                    dw::DW_RLE_base_address
                };
                let out = self.dwarf.blob(DebugSection::Ranges);
                out.bytes.push(base.0);
                out.link(Link::Code(symbol, 0));
            }
        }
        for (start, end) in spans {
            if is_single {
                self.out.link(dw::DW_AT_low_pc, dw::DW_FORM_addr, Link::Code(symbol, start));
                return self.out.link(
                    dw::DW_AT_high_pc,
                    dw::DW_FORM_data4,
                    Link::Length(symbol, start, end),
                );
            } else if is_compact {
                let out = self.dwarf.blob(DebugSection::Ranges);
                out.bytes.push(dw::DW_RLE_offset_pair.0);
                out.uleb(start);
                out.uleb(end);
            } else {
                self.range(Link::Code(symbol, start), Link::Code(symbol, end));
            }
        }
        self.end_ranges();
    }

    fn start_ranges(&mut self) {
        let version = self.dwarf.version;
        let out = self.dwarf.blob(DebugSection::Ranges);
        out.start_lists(version);
        let list = Link::Section(DebugSection::Ranges, out.offset());
        self.out.link(dw::DW_AT_ranges, dw::DW_FORM_sec_offset, list);
    }

    fn range(&mut self, start: Link, end: Link) {
        let kind = (self.dwarf.version >= 5).then_some(dw::DW_RLE_start_end.0);
        let out = self.dwarf.blob(DebugSection::Ranges);
        out.bytes.extend(kind);
        out.link(start);
        out.link(end);
    }

    fn end_ranges(&mut self) {
        let size = if self.dwarf.version >= 5 { 1 } else { 8 };
        self.dwarf.blob(DebugSection::Ranges).number(0, size);
    }

    pub fn mark(&mut self, node: Node) -> &mut Mark {
        let mark = &mut self.marks[node.key()];
        if mark.unit != self.unit {
            *mark = Mark { unit: self.unit, ..Mark::default() };
        }
        mark
    }

    /// Makes `entry`, which the caller describes, the one of `node`.
    pub fn assign(&mut self, node: Node, entry: Entry) {
        self.mark(node).entry.get_or_insert(entry);
    }

    /// The entry of a node, if it is of a kind that can be referred to.
    pub fn entry_of(&mut self, node: Node<'a>) -> Option<Entry> {
        use Kind::*;
        let is_type = matches!(node.kind(), BasicType | DerivedType | CompositeType | FunctionType);
        if self.mark(node).entry.is_none()
            && (is_type || matches!(node.kind(), Subprogram | Namespace | Global | Local | Import))
        {
            let entry = self.out.reserve();
            self.assign(node, entry);
            self.queue.push_back((entry, node));
        }
        self.mark(node).entry
    }

    /// Gives the open entry a reference to `node`.
    #[inline]
    pub fn refer(&mut self, name: DwAt, node: Option<Node<'a>>) {
        if let Some(entry) = node.and_then(|node| self.entry_of(node)) {
            self.out.entry(name, entry);
        }
    }

    /// The entry of the nearest scope around `node` that has one.
    pub fn parent_of(&mut self, node: Node<'a>) -> Entry {
        let scopes = std::iter::successors(node.node(Field::Scope), |it| it.node(Field::Scope));
        scopes.take(LONGEST_CHAIN).find_map(|scope| self.entry_of(scope)).unwrap_or(ROOT)
    }

    fn describe(&mut self, entry: Entry, node: Node<'a>) {
        if !self.out.has_parent(entry) {
            // The definition of a member stands outside its class.
            let is_apart = node.node(Field::Declaration).is_some();
            let parent = if is_apart { ROOT } else { self.parent_of(node) };
            self.out.adopt(parent, entry);
        }
        match node.kind() {
            Kind::BasicType => self.basic_type(entry, node),
            Kind::DerivedType => self.derived_type(entry, node),
            Kind::CompositeType => self.composite_type(entry, node),
            Kind::FunctionType => self.function_type(entry, node),
            Kind::Subprogram => self.subprogram_without_code(entry, node),
            Kind::Namespace => self.namespace(entry, node),
            Kind::Global => self.global(entry, node),
            Kind::Local => self.local(entry, node),
            _ => self.import(entry, node),
        }
    }

    /// Gives the open entry the name of `node`, and the place where it is declared.
    pub fn identify(&mut self, node: Node<'a>) {
        self.out.string(dw::DW_AT_name, node.string(Field::Name));
        if node.number(Field::Line) != 0 {
            let file = self.files.number(node.node(Field::File));
            self.out.unsigned(dw::DW_AT_decl_file, file.into());
            self.out.unsigned(dw::DW_AT_decl_line, node.number(Field::Line));
        }
    }
}

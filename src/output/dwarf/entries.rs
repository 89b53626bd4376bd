//! The tree of a unit's debugging information entries, and its encoding.
//!
//! An entry can be referred to before it has attributes or a parent. Its attributes are encoded as
//! they are given, between [`Entries::start`] and [`Entries::finish`], so writing the unit is a walk
//! that copies bytes.

use foldhash::HashMap;
use gimli::constants as dw;
use gimli::{DwAt, DwForm, DwTag};

use super::{Blob, DebugSection, Link};
use crate::output::words;
use crate::table::{Id, Pool, Run, Table, id};

id!(Entry, "entry");

/// A string up to this long takes less room in place than its offset and relocation would.
const SHORT: usize = 11;

#[derive(Clone, Copy)]
enum Reference {
    Entry(Entry),
    Outside(Link),
}

#[derive(Clone, Copy)]
struct EntryData {
    /// Its tag and the forms of its attributes, as a position in `shapes`.
    shape: u32,
    bytes: Run<u8>,
    references: Run<(u32, Reference)>,
    parent: Entry,
    first_child: Entry,
    last_child: Entry,
    next: Entry,
    /// From the start of the unit, once it is written.
    offset: u32,
}

#[derive(Default)]
pub struct Entries<'a> {
    entries: Table<Entry, EntryData>,
    bytes: Pool<u8>,
    /// Each with its position in `bytes`.
    references: Pool<(u32, Reference)>,
    /// The entry that is being given its attributes, and its shape so far.
    open: Option<Entry>,
    shape: Vec<u16>,

    /// Addresses and strings are to be found by an index.
    pub is_split: bool,

    // All units share these.
    shapes: Vec<(Vec<u16>, [u32; 2])>,
    shape_numbers: HashMap<Vec<u16>, u32>,
    abbreviation_count: u32,
    pub strings: Vec<u8>,
    string_offsets: HashMap<&'a [u8], u32>,
}

impl<'a> Entries<'a> {
    pub fn reserve(&mut self) -> Entry {
        let none = Entry::NONE;
        self.entries.add(EntryData {
            shape: 0,
            bytes: Run::EMPTY,
            references: Run::EMPTY,
            parent: none,
            first_child: none,
            last_child: none,
            next: none,
            offset: 0,
        })
    }

    pub fn has_parent(&self, entry: Entry) -> bool {
        self.entries[entry].parent != Entry::NONE
    }

    /// Makes `child` the last child of `parent`, unless it has a parent.
    pub fn adopt(&mut self, parent: Entry, child: Entry) {
        if !self.has_parent(child) {
            self.entries[child].parent = parent;
            match std::mem::replace(&mut self.entries[parent].last_child, child) {
                Entry::NONE => self.entries[parent].first_child = child,
                sibling => self.entries[sibling].next = child,
            }
        }
    }

    /// Attributes go to `entry` from now until the next one is started.
    pub fn start(&mut self, entry: Entry, tag: DwTag) {
        self.finish();
        self.open = Some(entry);
        self.shape.push(tag.0);
        let data = &mut self.entries[entry];
        data.bytes = self.bytes.since(self.bytes.len());
        data.references = self.references.since(self.references.len());
    }

    pub fn start_child(&mut self, parent: Entry, tag: DwTag) -> Entry {
        let child = self.reserve();
        self.adopt(parent, child);
        self.start(child, tag);
        child
    }

    fn finish(&mut self) {
        let Some(entry) = self.open.take() else { return };
        let data = &mut self.entries[entry];
        data.bytes = self.bytes.since(data.bytes.range().start);
        data.references = self.references.since(data.references.range().start);
        data.shape = self.shape_numbers.get(&self.shape).copied().unwrap_or_else(|| {
            self.shapes.push((self.shape.clone(), [0; 2]));
            self.shape_numbers.insert(self.shape.clone(), self.shapes.len() as u32 - 1);
            self.shapes.len() as u32 - 1
        });
        self.shape.clear();
    }

    #[inline]
    fn form(&mut self, name: DwAt, form: DwForm) {
        self.shape.extend([name.0, form.0]);
    }

    #[inline]
    fn word(&mut self, reference: Reference) {
        self.references.push((self.bytes.len() as u32, reference));
        self.bytes.extend([0; 4]);
    }

    pub fn flag(&mut self, name: DwAt, is_set: bool) {
        if is_set {
            self.form(name, dw::DW_FORM_flag_present);
        }
    }

    #[inline]
    pub fn unsigned(&mut self, name: DwAt, value: u64) {
        self.form(name, dw::DW_FORM_udata);
        words::uleb(&mut self.bytes, value);
    }

    pub fn unless_zero(&mut self, name: DwAt, value: u64) {
        if value != 0 {
            self.unsigned(name, value);
        }
    }

    pub fn signed(&mut self, name: DwAt, value: i64) {
        self.form(name, dw::DW_FORM_sdata);
        words::sleb(&mut self.bytes, value);
    }

    /// An empty string is left out.
    pub fn string(&mut self, name: DwAt, text: &'a [u8]) {
        let text = &text[..memchr::memchr(0, text).unwrap_or(text.len())];
        if text.len() > SHORT {
            let offset = *self.string_offsets.entry(text).or_insert_with(|| {
                let offset = self.strings.len() as u32;
                self.strings.extend_from_slice(text);
                self.strings.push(0);
                offset
            });
            self.link(name, dw::DW_FORM_strp, Link::Section(DebugSection::Strings, offset));
        } else if !text.is_empty() {
            self.form(name, dw::DW_FORM_string);
            self.bytes.extend_from_slice(text);
            self.bytes.push(0);
        }
    }

    #[inline]
    pub fn entry(&mut self, name: DwAt, entry: Entry) {
        self.form(name, dw::DW_FORM_ref4);
        self.word(Reference::Entry(entry));
    }

    pub fn link(&mut self, name: DwAt, form: DwForm, link: Link) {
        self.form(
            name,
            match form {
                dw::DW_FORM_addr if self.is_split => dw::DW_FORM_addrx,
                dw::DW_FORM_strp if self.is_split => dw::DW_FORM_strx,
                form => form,
            },
        );
        self.word(Reference::Outside(link));
    }

    pub fn null_address(&mut self, name: DwAt) {
        self.form(name, dw::DW_FORM_addr);
        self.bytes.extend([0; 4]);
    }

    /// An expression: an operation with a word that the linker fills, if any, and then `rest`.
    pub fn expression(&mut self, name: DwAt, first: Option<(gimli::DwOp, Link)>, rest: &[u8]) {
        self.form(name, dw::DW_FORM_exprloc);
        words::uleb(&mut self.bytes, rest.len() as u64 + if first.is_some() { 5 } else { 0 });
        if let Some((operation, link)) = first {
            let operation = match operation {
                dw::DW_OP_addr if self.is_split => dw::DW_OP_addrx,
                dw::DW_OP_const4u if self.is_split => dw::DW_OP_constx,
                operation => operation,
            };
            self.bytes.push(operation.0);
            self.word(Reference::Outside(link));
        }
        self.bytes.extend_from_slice(rest);
    }

    /// Writes the tree under the first entry to the unit that began at `unit_start`, and forgets it.
    pub fn write(&mut self, unit_start: u32, info: &mut Blob, abbreviations: &mut Blob) {
        self.finish();
        info.bytes.reserve(self.bytes.len() + 3 * self.entries.len());
        let (root, mut inward) = (Entry::new(0), Vec::new());
        let mut entry = root;
        'tree: loop {
            let data = self.entries[entry];
            self.entries[entry].offset = info.offset() - unit_start;
            info.uleb(self.abbreviation(
                data.shape,
                data.first_child != Entry::NONE,
                abbreviations,
            ));
            let shift = info.offset().wrapping_sub(data.bytes.range().start as u32);
            info.bytes.extend_from_slice(&self.bytes[data.bytes]);
            for &(at, reference) in &self.references[data.references] {
                match reference {
                    Reference::Entry(to) => inward.push((at.wrapping_add(shift) as usize, to)),
                    Reference::Outside(link) => info.links.push((at.wrapping_add(shift), link)),
                }
            }
            if data.first_child != Entry::NONE {
                entry = data.first_child;
                continue;
            }
            while self.entries[entry].next == Entry::NONE {
                if entry == root {
                    break 'tree;
                }
                entry = self.entries[entry].parent;
                info.bytes.push(0);
            }
            entry = self.entries[entry].next;
        }
        for (at, to) in inward {
            info.bytes[at..at + 4]
                .copy_from_slice(&words::word(info.endian, self.entries[to].offset));
        }
        self.entries.clear();
        self.bytes.clear();
        self.references.clear();
    }

    fn abbreviation(&mut self, shape: u32, has_children: bool, out: &mut Blob) -> u32 {
        let (shape, codes) = &mut self.shapes[shape as usize];
        let code = &mut codes[usize::from(has_children)];
        if *code == 0 {
            self.abbreviation_count += 1;
            *code = self.abbreviation_count;
            out.uleb(*code);
            out.uleb(shape[0]);
            out.bytes.push(has_children.into());
            shape[1..].iter().chain(&[0, 0]).for_each(|&number| out.uleb(number));
        }
        *code
    }
}

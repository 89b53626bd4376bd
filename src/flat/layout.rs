//! Gives each function and piece of data its offset, and settles the references between them.
//!
//! The text holds the functions, then the stubs and the addresses that code loads, then the
//! constants. The data holds what has first contents, and then what is all zeros.

use foldhash::HashMap;

use super::map::Entry;
use super::{Address, Base, Flat, Import, Patch, Segment, patch};
use crate::encode::{FixupKind, Referent};
use crate::error::{Error, Result, printable};
use crate::ir::{self, BlockLabel, Definition, Libcall, Piece, Place, Reach, SymbolId};
use crate::module::{Module, Shard};
use crate::output::Part;
use crate::table::Table;
use crate::target::{Features, Target};

/// Code that jumps to the address that follows it, in either instruction set.
fn stub_code(is_thumb: bool, target: &Target) -> &'static [u8] {
    match is_thumb {
        // ldr pc, [pc, #-4]
        false if target.has(Features::V5T) => &[0x04, 0xf0, 0x1f, 0xe5],
        // ldr r12, [pc]; bx r12
        false => &[0x00, 0xc0, 0x9f, 0xe5, 0x1c, 0xff, 0x2f, 0xe1],
        // ldr.w pc, [pc]
        true if target.has(Features::V6T2) => &[0xdf, 0xf8, 0x00, 0xf0],
        // push {r0}; ldr r0, [pc, #8]; mov r12, r0; pop {r0}; bx r12; mov r8, r8
        true => &[0x01, 0xb4, 0x02, 0x48, 0x84, 0x46, 0x01, 0xbc, 0x60, 0x47, 0xc0, 0x46],
    }
}

/// What something refers to, before the layout is complete.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal<'a> {
    Symbol(SymbolId),
    Block(BlockLabel),
    Name(&'a [u8]),
    /// One that the module does not supply.
    Helper(Libcall),
    Text(u32),
}

struct Reference<'a> {
    segment: Segment,
    offset: u32,
    kind: FixupKind,
    to: Goal<'a>,
    addend: i32,
}

struct Layout<'a> {
    module: &'a ir::Module,
    flat: Flat,
    addresses: Table<SymbolId, Option<Address>>,
    references: Vec<Reference<'a>>,
    /// The offset of each block whose address is taken.
    blocks: HashMap<BlockLabel, u32>,
    /// The offset of the stub for each callee and addend, from A32 and from Thumb code.
    stubs: HashMap<(Goal<'a>, i32, bool), u32>,
    /// The offset of the word that holds each address.
    words: HashMap<Goal<'a>, u32>,
    /// By name, and whether it is a helper.
    imports: HashMap<(&'a [u8], bool), u32>,
}

pub(super) fn lay_out(source: &Module) -> Result<Flat> {
    let module = &*source.completed()?;
    refuse_what_needs_a_linker(module)?;
    let (bytes, patches, imports, map) = Default::default();
    let flat = Flat { bytes, sizes: [0; 2], aligns: [4, 1], patches, imports, map };
    let (addresses, references, blocks, stubs, words, imports) = Default::default();
    let mut layout = Layout { module, flat, addresses, references, blocks, stubs, words, imports };
    layout.addresses.reset(module.symbols.len(), None);
    for shard in &source.shards {
        if shard.part.has_other_assembly() {
            return Err(needs_a_linker("inline assembly for other sections"));
        }
        if shard.part.has_prefixes(module) {
            return Err(needs_a_linker("a sanitizer's data before a function"));
        }
        layout.add_functions(source, shard)?;
    }
    layout.add_indirections()?;
    layout.add_data()?;
    layout.settle_references()?;
    source.shards.iter().try_for_each(|shard| layout.refuse_imports_of_labels(&shard.part))?;
    let map = &mut layout.flat.map;
    map.entries.sort_unstable_by_key(|entry| &map.names[entry.name]);
    Ok(layout.flat)
}

fn refuse_what_needs_a_linker(module: &ir::Module) -> Result<()> {
    let any = |test: fn(&ir::Symbol) -> bool| module.symbols.iter().any(test);
    let obstacles = [
        (module.target.is_big_endian(), "a big-endian target"),
        (module.target.has(Features::EXECUTE_ONLY), "execute-only memory"),
        (!module.constructors.is_empty(), "constructors"),
        (!module.destructors.is_empty(), "destructors"),
        (!module.assembly.trim_ascii().is_empty(), "module-level assembly"),
        (any(|symbol| matches!(symbol.reach, Reach::ThreadLocal(_))), "thread-local data"),
        (any(|symbol| matches!(symbol.definition, Definition::Ifunc { .. })), "ifuncs"),
    ];
    obstacles
        .iter()
        .find(|obstacle| obstacle.0)
        .map_or(Ok(()), |obstacle| Err(needs_a_linker(obstacle.1)))
}

fn needs_a_linker(obstacle: &str) -> Error {
    Error::unsupported(format_args!("flat or JIT code with {obstacle}: make an object instead"))
}

fn goal(place: Place) -> Goal<'static> {
    match place {
        Place::Symbol(id) => Goal::Symbol(id),
        Place::Block(label) => Goal::Block(label),
    }
}

impl<'a> Layout<'a> {
    /// Makes room at the end of a segment, and returns its offset.
    fn claim(&mut self, segment: Segment, size: u32, align: u32) -> Result<u32> {
        let Flat { sizes, aligns, .. } = &mut self.flat;
        let start = u64::from(sizes[segment as usize]).next_multiple_of(align.into());
        let end = i32::try_from(start + u64::from(size));
        sizes[segment as usize] = end.map_err(|_| Error::unsupported("a segment of 2 GiB"))? as u32;
        aligns[segment as usize] = aligns[segment as usize].max(align);
        Ok(start as u32)
    }

    /// Offsets must come in rising order.
    fn write(&mut self, segment: Segment, offset: u32, bytes: &[u8]) {
        let contents = &mut self.flat.bytes[segment as usize];
        contents.resize(offset as usize, 0);
        contents.extend_from_slice(bytes);
    }

    fn define(&mut self, id: SymbolId, segment: Segment, offset: u32, code_size: u32) {
        self.addresses[id] = Some(Address { base: Base::Segment(segment), offset });
        let name = self.flat.map.names.add(self.module.name(id).iter().copied());
        self.flat.map.entries.push(Entry { name, segment, offset, code_size });
    }

    fn add_functions(&mut self, source: &Module, shard: &'a Shard) -> Result<()> {
        let ((functions, code), mut sites) = (shard.part.code(), shard.sites.as_slice());
        for (id, is_thumb, encoded) in functions {
            let size = encoded.bytes.len() as u32;
            let align = encoded.align.max(self.module.symbols[id].align.bytes());
            let start = self.claim(Segment::Text, size, align)?;
            self.write(Segment::Text, start, &code.bytes[encoded.bytes]);
            self.define(id, Segment::Text, start | u32::from(is_thumb), size);
            for block in &code.blocks[encoded.blocks] {
                self.blocks.insert(
                    BlockLabel { function: id, number: block.number },
                    start + block.offset,
                );
            }
            for fixup in &code.fixups[encoded.fixups] {
                let to = match fixup.to {
                    Referent::Symbol(id) => match Libcall::from_id(id) {
                        Some(helper) => {
                            source.helper(helper).map_or(Goal::Helper(helper), Goal::Symbol)
                        }
                        None => Goal::Symbol(id),
                    },
                    Referent::Block(label) => Goal::Block(label),
                    Referent::Named(name) => Goal::Name(&code.names[name]),
                };
                let (offset, kind) = (start + fixup.offset, fixup.kind);
                let addend = patch::addend(self.flat.bytes(Segment::Text), offset, kind);
                self.references.push(Reference {
                    segment: Segment::Text,
                    offset,
                    kind,
                    to,
                    addend,
                });
            }

            let own;
            (own, sites) =
                sites.split_at(sites.iter().take_while(|site| site.function == id).count());
            self.flat.map.add_sites(start..start + size, own);
        }
        Ok(())
    }

    /// Sends code through a stub or a word of the text where it cannot go straight.
    fn add_indirections(&mut self) -> Result<()> {
        self.prefer_own_definitions();
        for at in 0..self.references.len() {
            let Reference { kind, to, addend, .. } = self.references[at];
            if kind == FixupKind::GotPrel {
                let word = self.word_for(to)?;
                (self.references[at].kind, self.references[at].to) =
                    (FixupKind::Rel32, Goal::Text(word));
            } else if let Some(is_thumb) = patch::branches_from_thumb(kind) {
                let callee = if let Goal::Symbol(id) = to { self.addresses[id] } else { None };
                if callee.is_none_or(|callee| callee.offset & 1 != u32::from(is_thumb)) {
                    let bias = patch::branch_bias(is_thumb);
                    let stub = self.stub_for(to, addend - bias, is_thumb)?;
                    (self.references[at].to, self.references[at].addend) = (Goal::Text(stub), bias);
                }
            }
        }
        Ok(())
    }

    /// A name in assembly may be one of the module's symbols.
    fn prefer_own_definitions(&mut self) {
        let module = self.module;
        let mut ids = None;
        for reference in &mut self.references {
            if let Goal::Name(name) = reference.to {
                let ids: &HashMap<_, _> = ids.get_or_insert_with(|| {
                    module.symbols.ids().map(|id| (module.name(id), id)).collect()
                });
                reference.to = ids.get(name).map_or(reference.to, |&id| Goal::Symbol(id));
            }
        }
    }

    fn add_address(
        &mut self,
        segment: Segment,
        offset: u32,
        kind: FixupKind,
        to: Goal<'a>,
        addend: i32,
    ) {
        self.write(segment, offset, &[0; 4]);
        self.references.push(Reference { segment, offset, kind, to, addend });
    }

    fn word_for(&mut self, to: Goal<'a>) -> Result<u32> {
        if !self.words.contains_key(&to) {
            let word = self.claim(Segment::Text, 4, 4)?;
            self.add_address(Segment::Text, word, FixupKind::Abs32, to, 0);
            self.words.insert(to, word);
        }
        Ok(self.words[&to])
    }

    fn stub_for(&mut self, to: Goal<'a>, addend: i32, is_thumb: bool) -> Result<u32> {
        let key = (to, addend, is_thumb);
        if !self.stubs.contains_key(&key) {
            let code = stub_code(is_thumb, &self.module.target);
            let stub = self.claim(Segment::Text, code.len() as u32 + 4, 4)?;
            self.write(Segment::Text, stub, code);
            self.add_address(Segment::Text, stub + code.len() as u32, FixupKind::Abs32, to, addend);
            self.stubs.insert(key, stub);
        }
        Ok(self.stubs[&key])
    }

    fn add_data(&mut self) -> Result<()> {
        let module = self.module;
        for wants_zeros in [false, true] {
            for id in module.symbols.ids() {
                let Definition::Data(data) = module.symbols[id].definition else { continue };
                let pieces = &module.pieces[data.pieces];
                let is_zeros =
                    data.writable && pieces.iter().all(|piece| matches!(piece, Piece::Zeros(_)));
                if is_zeros == wants_zeros {
                    let segment = if data.writable { Segment::Data } else { Segment::Text };
                    let start = self.claim(segment, data.size, module.symbols[id].align.bytes())?;
                    self.define(id, segment, start, 0);
                    self.add_pieces(id, segment, start, pieces)?;
                }
            }
        }
        self.write(Segment::Text, self.flat.size(Segment::Text), &[]);
        for id in module.symbols.ids() {
            if let Some(Address { base: Base::Segment(segment), offset }) = self.aliased(id) {
                self.define(id, segment, offset, 0);
            }
        }
        Ok(())
    }

    /// The address of `id`, if it is an alias.
    fn aliased(&self, id: SymbolId) -> Option<Address> {
        let Definition::Alias { of, offset, .. } = self.module.symbols[id].definition else {
            return None;
        };
        let address = self.addresses[of]?;
        Some(Address { offset: address.offset.wrapping_add_signed(offset), ..address })
    }

    fn add_pieces(
        &mut self,
        id: SymbolId,
        segment: Segment,
        start: u32,
        pieces: &[Piece],
    ) -> Result<()> {
        let mut at = start;
        for &piece in pieces {
            at += match piece {
                Piece::Bytes(bytes) => {
                    self.write(segment, at, &self.module.bytes[bytes]);
                    bytes.len() as u32
                }
                Piece::Zeros(count) => count,
                Piece::Address { place, addend, size: size @ 4.. } => {
                    self.add_address(segment, at, FixupKind::Abs32, goal(place), addend);
                    size.into()
                }
                Piece::Difference { place, base, addend, size: 4 } if base == Place::Symbol(id) => {
                    let addend = addend.wrapping_add_unsigned(at - start);
                    self.add_address(segment, at, FixupKind::Rel32, goal(place), addend);
                    4
                }
                Piece::Difference {
                    place: Place::Block(to),
                    base: Place::Block(from),
                    addend,
                    size: size @ ..=8,
                } => {
                    let distance =
                        i64::from(self.block_offset(to)) - i64::from(self.block_offset(from));
                    let bytes = (distance + i64::from(addend)).to_le_bytes();
                    self.write(segment, at, &bytes[..size.into()]);
                    size.into()
                }
                _ => {
                    let name = printable(self.module.name(id));
                    return Err(needs_a_linker(&format!("the address arithmetic in `{name}`")));
                }
            };
        }
        Ok(())
    }

    /// Any address in its function will do for a block that nothing jumps to.
    fn block_offset(&self, label: BlockLabel) -> u32 {
        let function = self.addresses[label.function].map_or(0, |address| address.offset);
        self.blocks.get(&label).copied().unwrap_or(function)
    }

    fn address_of(&mut self, goal: Goal<'a>) -> Address {
        let in_text = |offset| Address { base: Base::Segment(Segment::Text), offset };
        let (name, is_weak) = match goal {
            Goal::Text(offset) => return in_text(offset),
            Goal::Block(label) => return in_text(self.block_offset(label)),
            Goal::Name(name) => (name, false),
            Goal::Helper(helper) => (helper.name().as_bytes(), false),
            Goal::Symbol(id) => match self.addresses[id] {
                Some(address) => return address,
                None => (self.module.name(id), self.module.reference(id).may_be_null),
            },
        };
        let is_helper = matches!(goal, Goal::Helper(_));
        let position = self.imports.entry((name, is_helper)).or_insert_with(|| {
            let name = String::from_utf8_lossy(name).into();
            self.flat.imports.push(Import { name, is_weak, is_helper });
            self.flat.imports.len() as u32 - 1
        });
        Address { base: Base::Import(*position), offset: 0 }
    }

    /// Else something of the same name outside the module would stand in for the label.
    fn refuse_imports_of_labels(&self, part: &Part) -> Result<()> {
        let (functions, code) = part.code();
        let mut labels = functions.flat_map(|(_, _, encoded)| &code.exports[encoded.exports]);
        match labels.find(|label| self.imports.contains_key(&(&code.names[label.name], false))) {
            Some(label) => Err(needs_a_linker(&format!(
                "a use of the assembly label `{}` outside its function",
                printable(&code.names[label.name])
            ))),
            None => Ok(()),
        }
    }

    fn settle_references(&mut self) -> Result<()> {
        let cpu = self.module.target.features;
        for Reference { segment, offset, kind, to, addend } in std::mem::take(&mut self.references)
        {
            let mut to = self.address_of(to);
            to.offset = to.offset.wrapping_add_signed(addend);
            if !patch::is_plain(kind) {
                return Err(needs_a_linker(&format!("relocations of type {}", kind.elf_type())));
            } else if !patch::is_relative(kind) || to.base != Base::Segment(segment) {
                self.flat.patches.push(Patch { segment, offset, kind, to });
            } else if patch::reaches(kind, to.offset.wrapping_sub(offset) as i32, cpu) {
                patch::write(
                    &mut self.flat.bytes[segment as usize],
                    offset,
                    kind,
                    to.offset,
                    offset,
                );
            } else {
                return Err(needs_a_linker("more code than a branch can span"));
            }
        }
        Ok(())
    }
}

//! Labels and spots, and the search for the smallest size of each spot.
//!
//! A *loose* offset counts each spot before it at its largest, as the walk does. Sizes start at
//! their smallest and only grow, so the search ends; a few rounds nearly always settle it.

use super::address::label_of_edge;
use super::spot::{Kind, Spot};
use super::{Code, Content, Mapping};
use crate::error::{Error, Result};
use crate::machine::{Function, Label};
use crate::table::{Pool, Table};
use crate::target::{Endian, Features};

/// Past this many rounds, every spot takes its largest form, so that no input makes the search quadratic.
const MOST_ROUNDS: u32 = 24;
const UNPLACED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Place {
    loose: u32,
    spots_before: u32,
    /// Links the target of a jump table and the latest branch to it that follows a table, both ways.
    partner: Label,
}

const NOWHERE: Place = Place { loose: UNPLACED, spots_before: 0, partner: Label::NONE };

#[derive(Default)]
pub(super) struct Layout {
    labels: Table<Label, Place>,
    pub spots: Vec<Spot>,
    /// The bytes that the spots before each one leave unused, and then all of them.
    saved: Vec<u32>,
    /// The targets of T32 jump tables.
    pub entries: Pool<Label>,
    /// The bytes that the spots so far would leave unused at their smallest.
    pub slack: u32,
    /// Sorted by their number, once one is asked for.
    labelled_blocks: Vec<(u32, Label)>,
    /// How many edges lead to each block, once that is asked for.
    entrances: Vec<u32>,
    /// The A32 branches that have no spot, by their loose offsets.
    pub branches: Vec<(u32, Label)>,
}

impl Layout {
    pub fn reset(&mut self, label_count: u32) {
        self.labels.reset(label_count as usize, NOWHERE);
        // The first label past the function's own marks its start.
        self.labels.push(Place { loose: 0, ..NOWHERE });
        self.spots.clear();
        self.entries.clear();
        self.labelled_blocks.clear();
        self.entrances.clear();
        self.branches.clear();
        self.slack = 0;
    }

    pub fn next_label(&self) -> Label {
        self.labels.next_id()
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.add(NOWHERE)
    }

    #[inline]
    pub fn place(&mut self, label: Label, loose: u32) {
        let place = &mut self.labels[label];
        (place.loose, place.spots_before) = (loose, self.spots.len() as u32);
    }

    pub fn is_placed(&self, label: Label) -> bool {
        self.labels[label].loose != UNPLACED
    }

    pub fn loose_offset(&self, label: Label) -> u32 {
        self.labels[label].loose
    }

    #[inline]
    pub fn offset_of(&self, label: Label) -> u32 {
        let place = self.labels[label];
        place.loose - self.saved[place.spots_before as usize]
    }

    /// A label from `first_stub` on that stands for `target`.
    pub fn stub_for(&mut self, target: Label, first_stub: Label) -> Label {
        if !(first_stub..Label::NONE).contains(&self.partner(target)) {
            self.labels[target].partner = self.labels.add(Place { partner: target, ..NOWHERE });
        }
        self.partner(target)
    }

    pub fn partner(&self, label: Label) -> Label {
        self.labels[label].partner
    }

    /// The label of a block whose address is taken. If nothing jumps there, the function's start does.
    pub fn labelled_block(&mut self, function: &Function, number: u32) -> Label {
        if self.labelled_blocks.is_empty() {
            let reached = function.labelled_edges.iter();
            let labels = reached
                .filter_map(|&(number, edge)| Some((number, label_of_edge(function, edge)?)));
            self.labelled_blocks.extend(labels);
            self.labelled_blocks.sort_unstable();
        }
        match self.labelled_blocks.binary_search_by_key(&number, |entry| entry.0) {
            Ok(index) => self.labelled_blocks[index].1,
            Err(_) => Label(function.label_count),
        }
    }

    /// Whether `label` starts a block that only one edge leads to.
    pub fn has_one_entrance(&mut self, function: &Function, label: Label) -> bool {
        if self.entrances.is_empty() {
            self.entrances.resize(function.blocks.len(), 0);
            for &block in &function.order {
                for edge in &function.edges[function.blocks[block].edges] {
                    self.entrances[edge.to.0 as usize] += 1;
                }
            }
        }
        self.entrances.get(label.0 as usize) == Some(&1)
    }

    #[inline]
    pub fn add_spot(
        &mut self,
        kind: Kind,
        cpu: Features,
        loose: u32,
        least: u32,
        most: u32,
    ) -> usize {
        self.slack += most - least;
        self.spots.push(Spot { kind, cpu, loose, size: least, most });
        self.spots.len() - 1
    }

    #[inline]
    pub fn spot_offset(&self, index: usize) -> u32 {
        self.spots[index].loose - self.saved[index]
    }

    /// Settles the size of every spot.
    pub fn relax(&mut self) {
        if self.slack == 0 {
            self.saved.clear();
            self.saved.resize(self.spots.len() + 1, 0);
            return;
        }
        for _ in 0..MOST_ROUNDS {
            self.measure();
            let mut settled = true;
            for index in 0..self.spots.len() {
                let spot = &self.spots[index];
                if spot.size < spot.most {
                    let needed = spot.needed_size(self.spot_offset(index), self);
                    settled &= needed == spot.size;
                    self.spots[index].size = needed;
                }
            }
            if settled {
                return;
            }
        }
        self.spots.iter_mut().for_each(|spot| spot.size = spot.most);
        self.measure();
    }

    /// Works out the padding and the offsets that follow from the sizes.
    fn measure(&mut self) {
        self.saved.clear();
        let mut saved = 0;
        for spot in &mut self.spots {
            self.saved.push(saved);
            if let Kind::Padding { align, .. } = spot.kind {
                spot.size = ((spot.loose - saved).wrapping_neg() & (align - 1)).min(spot.most);
            }
            saved += spot.most - spot.size;
        }
        self.saved.push(saved);
    }

    /// Turns loose offsets, in rising order, into true ones.
    pub fn tighten<'a>(&self, offsets: impl Iterator<Item = &'a mut u32>) {
        if self.slack == 0 {
            return;
        }
        let mut before = 0;
        for offset in offsets {
            while self.spots.get(before).is_some_and(|spot| spot.loose < *offset) {
                before += 1;
            }
            *offset -= self.saved[before];
        }
    }

    /// Closes the gaps in the function at `start`, writes its spots, and adds its mappings.
    pub fn fill(&self, code: &mut Code, start: usize, endian: Endian) -> Result<()> {
        let first_mapping = code.mappings.len();
        let mut map = |offset: u32, content: Content| {
            let own =
                |mappings: &Pool<Mapping>| mappings.as_slice()[first_mapping..].last().copied();
            if own(&code.mappings).is_some_and(|last| last.offset == offset) {
                code.mappings.pop();
            }
            if own(&code.mappings).is_none_or(|last| last.content != content) {
                code.mappings.push(Mapping { offset, content });
            }
        };
        let bytes = &mut code.bytes.as_mut_slice()[start..];
        let mut copied = 0;
        for (index, spot) in self.spots.iter().enumerate() {
            let (loose, saved) = (spot.loose as usize, self.saved[index] as usize);
            if saved > 0 {
                bytes.copy_within(copied..loose, copied - saved);
            }
            copied = loose + spot.most as usize;
            let offset = self.spot_offset(index);
            match spot.kind {
                Kind::Mapping(content) => map(offset, content),
                Kind::Table { .. } if spot.size < spot.most => {
                    map(offset + 4, Content::Data);
                    map(offset + spot.size, Content::T32);
                }
                _ => {}
            }
            let mut at = offset as usize;
            spot.expand(offset, self, &mut |part| {
                let (piece, size) = part.piece(spot.cpu)?.bytes(endian);
                bytes[at..at + size].copy_from_slice(&piece[..size]);
                at += size;
                Some(())
            })
            .ok_or_else(|| self.out_of_reach(spot))?;
        }
        let saved = self.saved[self.spots.len()] as usize;
        if saved > 0 {
            bytes.copy_within(copied.., copied - saved);
            let end = start + bytes.len() - saved;
            code.bytes.truncate(end);
        }
        Ok(())
    }

    /// Completes [`Self::branches`] in the bytes of the function, whose gaps are closed.
    pub fn aim_branches(&mut self, bytes: &mut [u8], endian: Endian) -> Result<()> {
        let mut branches = std::mem::take(&mut self.branches);
        self.tighten(branches.iter_mut().map(|branch| &mut branch.0));
        self.branches = branches;
        for &(at, to) in &self.branches {
            if !self.is_placed(to) {
                return Err(Error::internal(format!("{to:?} is never placed")));
            }
            let distance = self.offset_of(to).wrapping_sub(at + 8);
            if distance.wrapping_add(1 << 25) & !0x03ff_fffc != 0 {
                return Err(Error::unsupported("a branch of more than 32 MB"));
            }
            let [low, middle, high, _] = (distance >> 2).to_le_bytes();
            match endian {
                Endian::Little => bytes[at as usize..][..3].copy_from_slice(&[low, middle, high]),
                Endian::Big => bytes[at as usize + 1..][..3].copy_from_slice(&[high, middle, low]),
            }
        }
        Ok(())
    }

    #[cold]
    fn out_of_reach(&self, spot: &Spot) -> Error {
        let mnemonic = match spot.kind {
            Kind::Relative { to, .. } | Kind::OnZero { to, .. } if !self.is_placed(to) => {
                return Error::internal(format!("{to:?} is never placed"));
            }
            Kind::Relative { inst, .. } | Kind::Value { inst, .. } => inst.op.row().mnemonic,
            _ => "b",
        };
        Error::unsupported(format_args!(
            "a `{mnemonic}` whose label is out of its reach, or misaligned"
        ))
    }
}

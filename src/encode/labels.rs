//! Where the labels of a function lie.
//!
//! A *provisional* offset counts each fragment before it at its largest, as the emitter does.

use crate::machine::{Function, Label};
use crate::table::{Pool, Table};

const UNPLACED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Place {
    provisional: u32,
    fragments_before: u32,
    /// Links the target of a jump table and the latest branch to it that follows a table, both ways.
    partner: Label,
}

const NOWHERE: Place = Place { provisional: UNPLACED, fragments_before: 0, partner: Label::NONE };

#[derive(Default)]
pub(super) struct Labels {
    places: Table<Label, Place>,
    /// The bytes that the fragments before each one leave unused, and then all of them.
    pub saved: Vec<u32>,
    /// The targets of T32 jump tables.
    pub entries: Pool<Label>,
    /// Sorted by their number, once one is asked for.
    labelled_blocks: Vec<(u32, Label)>,
    /// How many edges lead to each block, once that is asked for.
    entrances: Vec<u32>,
}

impl Labels {
    pub fn reset(&mut self, label_count: u32) {
        self.places.reset(label_count as usize, NOWHERE);
        // The first label past the function's own marks its start.
        self.places.push(Place { provisional: 0, ..NOWHERE });
        self.entries.clear();
        self.labelled_blocks.clear();
        self.entrances.clear();
    }

    pub fn next_id(&self) -> Label {
        self.places.next_id()
    }

    pub fn add(&mut self) -> Label {
        self.places.add(NOWHERE)
    }

    #[inline]
    pub fn place(&mut self, label: Label, provisional: u32, fragments_before: usize) {
        let place = &mut self.places[label];
        (place.provisional, place.fragments_before) = (provisional, fragments_before as u32);
    }

    pub fn is_placed(&self, label: Label) -> bool {
        self.places[label].provisional != UNPLACED
    }

    pub fn provisional_offset(&self, label: Label) -> u32 {
        self.places[label].provisional
    }

    #[inline]
    pub fn offset_of(&self, label: Label) -> u32 {
        let place = self.places[label];
        place.provisional - self.saved[place.fragments_before as usize]
    }

    /// A label from `first_stub` on that stands for `target`.
    pub fn stub_for(&mut self, target: Label, first_stub: Label) -> Label {
        if !(first_stub..Label::NONE).contains(&self.partner(target)) {
            self.places[target].partner = self.places.add(Place { partner: target, ..NOWHERE });
        }
        self.partner(target)
    }

    pub fn partner(&self, label: Label) -> Label {
        self.places[label].partner
    }

    /// The label of a block whose address is taken. If nothing jumps there, the function's start does.
    pub fn labelled_block(&mut self, function: &Function, number: u32) -> Label {
        if self.labelled_blocks.is_empty() {
            self.labelled_blocks.extend(function.labels_of_blocks());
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
}

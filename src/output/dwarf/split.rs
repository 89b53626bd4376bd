//! Split DWARF: all but a skeleton of the unit goes to sections that need no relocation, and that the
//! linker never sees (DWARF 5, section 7.3.2).
//!
//! The unit is described as always, but with the forms that take an index in place of an address or
//! a string. Each index is padded to the four bytes that the address would have had.

use std::hash::{DefaultHasher, Hasher};

use foldhash::HashMap;

use super::{Blob, DebugSection, Dwarf, Link};
use crate::output::words;

/// In the header of a skeleton and of a split unit.
const UNIT_ID_OFFSET: usize = 12;
/// The size of the headers of `.debug_addr` and `.debug_str_offsets`.
pub const TABLE_HEADER: u32 = 8;

/// The name and contents of each section of a `.dwo` file.
pub type SplitSections = Vec<(String, Vec<u8>)>;

impl Dwarf {
    /// `unit` has the blobs of the split unit, and `self` those of the skeleton.
    pub(super) fn split_off(&mut self, mut unit: [Blob; DebugSection::ALL.len()]) {
        let endian = self.blob(DebugSection::Info).endian;
        let (mut strings, mut string_numbers) = (Blob::new(endian), HashMap::default());
        let (addresses, mut address_numbers) =
            (self.blob(DebugSection::Addresses), HashMap::default());
        for (table, sizes) in [(&mut strings, [0, 0]), (&mut *addresses, [4, 0])] {
            table.open();
            table.number(5, 2);
            table.bytes.extend(sizes);
        }
        for blob in &mut unit {
            for (at, link) in std::mem::take(&mut blob.links) {
                let word = match link {
                    Link::Length(_, start, end) => words::word(endian, end - start),
                    Link::Section(DebugSection::Strings, offset) => {
                        padded(*string_numbers.entry(offset).or_insert_with(|| {
                            strings.number(offset, 4);
                            (strings.offset() - TABLE_HEADER) / 4 - 1
                        }))
                    }
                    Link::Section(_, offset) => words::word(endian, offset),
                    address => padded(*address_numbers.entry(address).or_insert_with(|| {
                        addresses.link(address);
                        addresses.links.len() as u32 - 1
                    })),
                };
                blob.bytes[at as usize..][..4].copy_from_slice(&word);
            }
        }
        addresses.close(4);
        strings.close(4);

        let mut hasher = DefaultHasher::new();
        unit.iter().for_each(|blob| hasher.write(&blob.bytes));
        for info in [&mut unit[DebugSection::Info as usize], self.blob(DebugSection::Info)] {
            if let Some(id) = info.bytes.get_mut(UNIT_ID_OFFSET..UNIT_ID_OFFSET + 8) {
                id.copy_from_slice(&hasher.finish().to_le_bytes());
            }
        }
        let named = DebugSection::ALL.map(|kind| kind.name(5)).into_iter().zip(unit);
        let sections = named.chain([(".debug_str_offsets", strings)]);
        let filled = sections.filter(|(_, blob)| !blob.bytes.is_empty());
        self.split = filled.map(|(name, blob)| (format!("{name}.dwo"), blob.bytes)).collect();
    }
}

/// An unsigned LEB128 of four bytes.
fn padded(index: u32) -> [u8; 4] {
    std::array::from_fn(|at| (index >> (7 * at)) as u8 & 0x7f | if at < 3 { 0x80 } else { 0 })
}

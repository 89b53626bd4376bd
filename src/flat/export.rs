//! A [`Map`] as bytes, to keep beside flat code.

use super::map::Entry;
use super::{Map, Segment};
use crate::error::{Error, Result};
use crate::module::FrameLayout;
use crate::table::Run;

const MAGIC: u32 = u32::from_le_bytes(*b"amp1");

impl Map {
    /// The map as bytes, for [`Self::from_bytes`] or for a reader of your own.
    ///
    /// It is little-endian words: the bytes `amp1`, the addresses of the text and the data, and four
    /// tables. The bytes of the names follow. Each table is its number of rows, and then the rows:
    ///
    /// | Table | Row | Sorted by |
    /// |---|---|---|
    /// | symbols | start and end of the name, 0 for text or 1 for data, offset, size of the code | name |
    /// | traps | offset, code | offset |
    /// | positions | offset, whether one holds from there on, position | offset |
    /// | frames | offset, whether one holds from there on, size, 1 + the offset of the return address or 0 | offset |
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut words = vec![MAGIC, self.starts[0], self.starts[1]];
        put_table(&mut words, &self.entries, |entry| {
            let name = entry.name.range();
            let [start, end] = [name.start, name.end].map(|at| at as u32);
            [start, end, entry.segment as u32, entry.offset, entry.code_size]
        });
        put_table(&mut words, &self.traps, |&(offset, code)| [offset, code]);
        put_table(&mut words, &self.positions, |&(offset, position)| {
            [offset, position.is_some().into(), position.unwrap_or(0)]
        });
        put_table(&mut words, &self.frames, |&(offset, frame)| match frame {
            Some(frame) => [offset, 1, frame.size, frame.return_address.map_or(0, |at| at + 1)],
            None => [offset, 0, 0, 0],
        });
        words.into_iter().flat_map(u32::to_le_bytes).chain(self.names.iter().copied()).collect()
    }

    /// Reads what [`Self::to_bytes`] wrote.
    ///
    /// # Errors
    ///
    /// When the bytes are something else, or are cut short.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        read(&mut bytes).ok_or_else(|| Error::invalid("these bytes are not a whole map"))
    }
}

fn put_table<T, const N: usize>(words: &mut Vec<u32>, rows: &[T], row: impl Fn(&T) -> [u32; N]) {
    words.push(rows.len() as u32);
    words.extend(rows.iter().flat_map(row));
}

fn read(bytes: &mut &[u8]) -> Option<Map> {
    let [MAGIC, text, data] = take_words(bytes)? else { return None };
    let mut map = Map { starts: [text, data], ..Map::default() };
    map.entries = take_table(bytes, |[start, end, segment, offset, code_size]| {
        let name = (start <= end).then(|| Run::new(start as usize..end as usize))?;
        let segment = *[Segment::Text, Segment::Data].get(segment as usize)?;
        Some(Entry { name, segment, offset, code_size })
    })?;
    map.traps = take_table(bytes, |[offset, code]| Some((offset, code)))?;
    map.positions = take_table(bytes, |[offset, holds, position]| {
        Some((offset, (holds != 0).then_some(position)))
    })?;
    map.frames = take_table(bytes, |[offset, holds, size, link]| {
        let layout = FrameLayout { size, return_address: link.checked_sub(1) };
        Some((offset, (holds != 0).then_some(layout)))
    })?;
    map.names.extend_from_slice(bytes);
    map.entries.iter().all(|entry| entry.name.range().end <= bytes.len()).then_some(map)
}

fn take_words<const N: usize>(bytes: &mut &[u8]) -> Option<[u32; N]> {
    let (words, _) = bytes.split_off(..4 * N)?.as_chunks();
    Some(std::array::from_fn(|n| u32::from_le_bytes(words[n])))
}

fn take_table<T, const N: usize>(
    bytes: &mut &[u8],
    row: impl Fn([u32; N]) -> Option<T>,
) -> Option<Vec<T>> {
    let [count] = take_words(bytes)?;
    (0..count).map(|_| row(take_words(bytes)?)).collect()
}

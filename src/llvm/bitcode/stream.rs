//! The bitstream container: blocks of records, each spelt out or packed by an abbreviation.
//!
//! Every read is one unaligned load of eight bytes, which gives at least 57 bits. Reads past the end
//! give zeros, and the position is checked once for each record. No length is believed before it
//! has been compared with the bits that remain.

use std::ops::Range;

use crate::error::{Error, Result};

#[cold]
pub fn corrupt(what: &str) -> Error {
    Error::invalid(format!("the bitcode is damaged: {what}"))
}

#[cold]
pub fn cut_short() -> Error {
    Error::invalid("the bitcode is cut short or damaged: it ends in the middle of a block")
}

/// How one number is written. All encodings are decoded by the same few operations.
#[derive(Clone, Copy, Debug)]
struct Field {
    literal: u64,
    mask: u32,
    /// The bit that says that another chunk follows; 0 if the width is fixed.
    more: u32,
    width: u8,
    is_letter: bool,
}

impl Field {
    const fn fixed(width: u8) -> Self {
        Self { literal: 0, mask: ((1u64 << width) - 1) as u32, more: 0, width, is_letter: false }
    }

    const fn variable(width: u8) -> Self {
        Self { more: ((1u64 << width) >> 1) as u32, ..Self::fixed(width) }
    }
}

const VBR6: Field = Field::variable(6);
const LETTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Clone, Copy, Debug)]
enum Rest {
    Nothing,
    Array(Field),
    Blob,
}

#[derive(Clone, Debug)]
pub struct Abbreviation {
    /// The first is the record's code.
    fields: Box<[Field]>,
    rest: Rest,
}

/// How an abbreviation is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Literal(u64),
    Fixed(u8),
    Variable(u8),
    /// Of the encoding that follows.
    Array,
    Other,
}

impl Abbreviation {
    pub fn encodings(&self) -> Vec<Encoding> {
        let encoding = |field: &Field| match *field {
            Field { is_letter: true, .. } => Encoding::Other,
            Field { width: 0, literal, .. } => Encoding::Literal(literal),
            Field { more: 0, width, .. } => Encoding::Fixed(width),
            Field { width, .. } => Encoding::Variable(width),
        };
        let rest = match &self.rest {
            Rest::Nothing => vec![],
            Rest::Array(element) => vec![Encoding::Array, encoding(element)],
            Rest::Blob => vec![Encoding::Other],
        };
        self.fields.iter().map(encoding).chain(rest).collect()
    }
}

/// For any 12 bits: the number that they begin in chunks of six, above four bits for its width.
/// The width is 0 if the number goes on.
static TWO_CHUNKS: [u16; 1 << 12] = {
    let (mut table, mut bits) = ([0; 1 << 12], 0u16);
    while bits < 1 << 12 {
        let (low, high) = (bits & 0x1f, bits >> 6 & 0x1f);
        table[bits as usize] = match bits & 0x820 {
            0x820 => (high << 5 | low) << 4,
            0x020 => (high << 5 | low) << 4 | 12,
            _ => low << 4 | 6,
        };
        bits += 1;
    }
    table
};

/// The bits that one load gives, from which a short record can be decoded whole.
pub struct Window {
    bits: u64,
    used: u32,
}

impl Window {
    #[inline(always)]
    pub fn at(bytes: &[u8], position: u64) -> Self {
        Self { bits: peek(bytes, position), used: 0 }
    }

    #[inline(always)]
    pub fn fixed(&mut self, width: u8) -> u64 {
        let value = self.bits & !(u64::MAX << width);
        self.bits >>= width;
        self.used += u32::from(width);
        value
    }

    /// Whether a second chunk follows is hard to predict, so only a third takes a branch.
    #[inline(always)]
    pub fn vbr6(&mut self) -> u64 {
        let bits = self.bits;
        let entry = TWO_CHUNKS[bits as usize % TWO_CHUNKS.len()];
        let (mut value, mut width) = (u64::from(entry >> 4), u32::from(entry & 15));
        if width == 0 {
            value |= bits >> 2 & 0x1f << 10;
            width = 18;
            while bits >> (width - 1) & 1 != 0 && width < 60 {
                value |= (bits >> width & 0x1f) << (width / 6 * 5);
                width += 6;
            }
        }
        self.bits >>= width;
        self.used += width;
        value
    }

    /// Whether all that was taken lay within the window. If not, it means nothing.
    #[inline(always)]
    pub fn held(&self) -> bool {
        self.used <= 57
    }

    #[inline(always)]
    pub fn used(&self) -> u64 {
        self.used.into()
    }
}

/// A number in chunks of six bits.
#[inline(always)]
pub fn read_vbr6(bytes: &[u8], position: &mut u64) -> u64 {
    #[cold]
    fn long(bytes: &[u8], mut position: u64) -> (u64, u64) {
        (read(bytes, &mut position, VBR6), position)
    }
    let bits = peek(bytes, *position);
    let entry = TWO_CHUNKS[bits as usize % TWO_CHUNKS.len()];
    let (mut value, width) = (u64::from(entry >> 4), u64::from(entry & 15));
    if width != 0 {
        *position += width;
    } else if bits & 0x20 << 12 == 0 {
        value |= bits >> 2 & 0x1f << 10;
        *position += 18;
    } else if bits & 0x20 << 18 == 0 {
        // Every call has a field this long.
        value |= bits >> 2 & 0x1f << 10 | bits >> 3 & 0x1f << 15;
        *position += 24;
    } else {
        (value, *position) = long(bytes, *position);
    }
    value
}

/// A block that has been entered or skipped.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub id: u64,
    /// The bits in an abbreviation's number.
    width: u8,
    /// Positions in bits.
    pub start: u64,
    pub end: u64,
}

pub enum Item {
    End,
    /// The cursor is already past it.
    Block(Block),
    Record(u64),
}

/// The operands of the last record.
#[derive(Debug, Default)]
pub struct Record {
    pub operands: Vec<u64>,
    /// Where its blob lies in the input.
    pub blob: Range<usize>,
}

/// Reads one block.
#[derive(Clone)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    /// In bits.
    pub position: u64,
    end: u64,
    width: u8,
    /// Those from the block info, then the block's own.
    shared: &'a [Abbreviation],
    pub own: Vec<Abbreviation>,
    /// Where the last of its own ends.
    pub after_definitions: u64,
}

#[inline(always)]
fn peek(bytes: &[u8], position: u64) -> u64 {
    #[cold]
    fn last_bytes(bytes: &[u8], at: usize) -> u64 {
        crate::llvm::constant::little_endian(bytes.get(at..).unwrap_or_default())
    }
    let at = (position / 8) as usize;
    let word = match bytes.get(at..at.wrapping_add(8)).and_then(|word| word.try_into().ok()) {
        Some(word) => u64::from_le_bytes(word),
        None => last_bytes(bytes, at),
    };
    word >> (position % 8)
}

#[inline(always)]
fn read(bytes: &[u8], position: &mut u64, field: Field) -> u64 {
    let (mask, more, width) =
        (u64::from(field.mask), u64::from(field.more), u64::from(field.width));
    let mut chunk = peek(bytes, *position) & mask;
    *position += width;
    let mut value = chunk & !more | field.literal;
    let mut shift = 0;
    while chunk & more != 0 {
        chunk = peek(bytes, *position) & mask;
        *position += width;
        shift += width as u32 - 1;
        value |= (chunk & !more).wrapping_shl(shift);
    }
    value
}

impl<'a> Cursor<'a> {
    /// For the blocks that follow the magic number.
    pub fn top_level(bytes: &'a [u8]) -> Self {
        Self::new(bytes, Block { id: 0, width: 2, start: 32, end: bytes.len() as u64 * 8 }, &[])
    }

    #[inline]
    pub fn new(bytes: &'a [u8], block: Block, shared: &'a [Abbreviation]) -> Self {
        let Block { start, end, width, .. } = block;
        Self {
            bytes,
            position: start,
            end,
            width,
            shared,
            own: Vec::new(),
            after_definitions: start,
        }
    }

    /// The bits in an abbreviation's number.
    pub fn width(&self) -> u8 {
        self.width
    }

    #[inline]
    pub fn bits_left(&self) -> u64 {
        self.end.saturating_sub(self.position)
    }

    #[inline]
    fn read(&mut self, field: Field) -> u64 {
        read(self.bytes, &mut self.position, field)
    }

    /// A count of things that each take at least one bit.
    fn count(&mut self, field: Field) -> Result<usize> {
        let count = self.read(field);
        if count > self.bits_left() { Err(cut_short()) } else { Ok(count as usize) }
    }

    /// The next record or block. Definitions of abbreviations are taken in on the way.
    #[inline(always)]
    pub fn next(&mut self, record: &mut Record) -> Result<Item> {
        let (bytes, mut position) = (self.bytes, self.position);
        let id = (peek(bytes, position) & ((1 << self.width) - 1)) as usize;
        position += u64::from(self.width);
        let operands = &mut record.operands;
        operands.clear();
        let code;
        if id == 3 {
            code = read(bytes, &mut position, VBR6);
            let count = read(bytes, &mut position, VBR6);
            if count > self.end.saturating_sub(position) / 6 {
                return Err(cut_short());
            }
            for _ in 0..count {
                operands.push(read_vbr6(bytes, &mut position));
            }
        } else if let Some(Abbreviation { fields, rest }) = self.shared.get(id.wrapping_sub(4))
            && let [first, fields @ ..] = &fields[..]
        {
            code = read(bytes, &mut position, *first);
            for &field in fields {
                operands.push(read(bytes, &mut position, field));
            }
            if !matches!(rest, Rest::Nothing) {
                self.position = position;
                self.read_rest(*rest, record)?;
                position = self.position;
            }
        } else {
            self.position = position;
            return self.next_rare(id, record);
        }
        self.position = position;
        if position > self.end { Err(cut_short()) } else { Ok(Item::Record(code)) }
    }

    /// The same, for where speed matters less than size.
    #[inline(never)]
    pub fn advance(&mut self, record: &mut Record) -> Result<Item> {
        self.next(record)
    }

    /// The code of the next record, passing over inner blocks.
    pub fn next_record(&mut self, record: &mut Record) -> Result<Option<u64>> {
        loop {
            match self.advance(record)? {
                Item::End => return Ok(None),
                Item::Block(_) => {}
                Item::Record(code) => return Ok(Some(code)),
            }
        }
    }

    #[inline(never)]
    fn next_rare(&mut self, mut id: usize, record: &mut Record) -> Result<Item> {
        if id == 2 {
            while id == 2 {
                self.define_abbreviation()?;
                id = self.read(Field::fixed(self.width)) as usize;
            }
            self.position -= u64::from(self.width);
            self.after_definitions = self.position;
            return self.advance(record);
        }
        let item = match id {
            0 => Item::End,
            1 => Item::Block(self.skip_block()?),
            _ => {
                let own = self.own.get(id - 4 - self.shared.len());
                let Abbreviation { fields, rest } =
                    own.ok_or_else(|| corrupt("an unknown abbreviation"))?;
                let (mut position, rest) = (self.position, *rest);
                let mut numbers =
                    fields.iter().map(|&field| read(self.bytes, &mut position, field));
                let code = numbers.next().unwrap_or_default();
                record.operands.extend(numbers);
                self.position = position;
                self.read_rest(rest, record)?;
                Item::Record(code)
            }
        };
        if self.position > self.end { Err(cut_short()) } else { Ok(item) }
    }

    fn read_rest(&mut self, rest: Rest, record: &mut Record) -> Result<()> {
        match rest {
            Rest::Nothing => {}
            Rest::Array(field) => {
                let count = self.count(VBR6)?;
                let (bytes, mut position) = (self.bytes, self.position);
                let first = record.operands.len();
                record.operands.resize(first + count, 0);
                let elements = &mut record.operands[first..];
                if field.more == 0 {
                    for group in elements.chunks_mut(57 / usize::from(field.width)) {
                        let mut window = Window::at(bytes, position);
                        group.fill_with(|| window.fixed(field.width));
                        position += window.used();
                    }
                } else {
                    elements.fill_with(|| read(bytes, &mut position, field));
                }
                if field.is_letter {
                    elements
                        .iter_mut()
                        .for_each(|letter| *letter = LETTERS[*letter as usize % 64].into());
                }
                self.position = position;
            }
            Rest::Blob => {
                let length = self.count(VBR6)? as u64;
                let start = self.position.next_multiple_of(32);
                self.position = (start + length * 8).next_multiple_of(32);
                record.blob = (start / 8) as usize..(start / 8 + length) as usize;
            }
        }
        Ok(())
    }

    fn skip_block(&mut self) -> Result<Block> {
        let (id, width) = (self.read(Field::variable(8)), self.read(Field::variable(4)));
        self.position = self.position.next_multiple_of(32);
        let words = self.read(Field::fixed(32));
        if !(2..=32).contains(&width) {
            return Err(corrupt("a block's header"));
        }
        let start = self.position;
        self.position += words * 32;
        Ok(Block { id, width: width as u8, start, end: self.position })
    }

    fn define_abbreviation(&mut self) -> Result<()> {
        const MOST_FIELDS: usize = 64;
        let damaged = || corrupt("an abbreviation");
        let (mut fields, mut rest) = (Vec::new(), Rest::Nothing);
        let count = self.count(Field::variable(5))?;
        let mut is_array = false;
        for index in 0..count.min(MOST_FIELDS) {
            let kind = if self.read(Field::fixed(1)) == 1 { 0 } else { self.read(Field::fixed(3)) };
            let field = match kind {
                0 => Field { literal: self.read(Field::variable(8)), ..Field::fixed(0) },
                1 | 2 => match (kind, self.read(Field::variable(5))) {
                    (1, width @ 0..=32) => Field::fixed(width as u8),
                    (2, width @ (0 | 2..=32)) => Field::variable(width as u8),
                    _ => return Err(damaged()),
                },
                3 if index + 2 == count => {
                    is_array = true;
                    continue;
                }
                4 if is_array => Field { is_letter: true, ..Field::fixed(6) },
                5 if index + 1 == count && !is_array => {
                    rest = Rest::Blob;
                    continue;
                }
                _ => return Err(damaged()),
            };
            if is_array { rest = Rest::Array(field) } else { fields.push(field) }
        }
        let is_endless = matches!(rest, Rest::Array(Field { width: 0, .. }));
        if fields.is_empty() || count > MOST_FIELDS || is_endless || self.position > self.end {
            return Err(damaged());
        }
        self.own.push(Abbreviation { fields: fields.into(), rest });
        Ok(())
    }
}

/// The abbreviations that every block of a kind starts with.
#[derive(Debug, Default)]
pub struct BlockInfo {
    by_kind: [Vec<Abbreviation>; 32],
}

impl BlockInfo {
    pub fn read(&mut self, bytes: &[u8], block: Block) -> Result<()> {
        const SET_KIND: u64 = 1;
        let (mut cursor, mut record) = (Cursor::new(bytes, block, &[]), Record::default());
        let mut kind = usize::MAX;
        loop {
            let code = cursor.next_record(&mut record)?;
            let defined = std::mem::take(&mut cursor.own);
            if let Some(known) = self.by_kind.get_mut(kind) {
                known.extend(defined);
            }
            match (code, &record.operands[..]) {
                (None, _) => return Ok(()),
                (Some(SET_KIND), &[id, ..]) => kind = id as usize,
                _ => {}
            }
        }
    }

    #[inline]
    pub fn enter<'a>(&'a self, bytes: &'a [u8], block: Block) -> Cursor<'a> {
        Cursor::new(bytes, block, self.of(block.id))
    }

    #[inline]
    pub fn of(&self, kind: u64) -> &[Abbreviation] {
        self.by_kind.get(kind as usize).map_or(&[], Vec::as_slice)
    }
}

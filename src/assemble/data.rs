//! The directives that make data or padding.

use super::code;
use super::directives::Data;
use super::items::{bytes_of, check_fit, datum_op, integer};
use super::stream::{Cursor, Item, PATTERN_COST, Recipe};
use super::text::{Outcome, split_list};
use crate::machine::{Detail, Inst, Op, Source};
use crate::target::{Endian, Features};

const LARGEST_ALIGNMENT: u32 = 1 << 24;

/// `read_file` gives the contents of the file that the first operand names.
pub fn directive(
    cursor: &mut Cursor,
    kind: Data,
    operands: &str,
    read_file: impl FnOnce() -> Outcome<Vec<u8>>,
) -> Outcome {
    let list = split_list(operands);
    if cursor.stream.is_in_it_block() && !matches!(kind, Data::Inst(_)) {
        return Err("an IT block can hold only instructions");
    }
    let operand = |index: usize| list.get(index).copied().filter(|text| !text.is_empty());
    let number =
        |cursor: &Cursor, index| operand(index).map(|text| cursor.number(text)).transpose();
    let first = operand(0).ok_or("expected an operand");
    match kind {
        Data::Integers(size) => list.iter().try_for_each(|text| datum(cursor, text, size)),
        Data::Floats(size) => list.iter().try_for_each(|text| float(cursor, text, size)),
        Data::Strings { letter, is_terminated } => {
            list.iter().try_for_each(|text| string(cursor, text, letter, is_terminated))
        }
        Data::Leb128 { is_signed } => list
            .iter()
            .try_for_each(|text| run_of_bytes(cursor, Recipe::Leb128 { is_signed }, text)),
        Data::Space(size) => fill(cursor, first?, size.into(), number(cursor, 1)?.unwrap_or(0)),
        Data::Fill => {
            let (size, value) = (number(cursor, 1)?.unwrap_or(1), number(cursor, 2)?.unwrap_or(0));
            // Of a wider unit, only the low word has the value.
            fill(cursor, first?, size, if size > 4 { value & 0xffff_ffff } else { value })
        }
        Data::Align { is_power, unit } => {
            let written = u32::try_from(number(cursor, 0)?.unwrap_or(2)).ok();
            let bytes = written
                .and_then(|it| if is_power { 1u32.checked_shl(it) } else { Some(it.max(1)) });
            let bytes =
                bytes.filter(|&bytes| bytes.is_power_of_two() && bytes <= LARGEST_ALIGNMENT);
            let pattern =
                number(cursor, 1)?.map(|value| pattern(cursor, value, unit)).transpose()?;
            let most =
                number(cursor, 2)?.filter(|&most| most > 0).map_or(u64::MAX, |most| most as u64);
            align(cursor, bytes.ok_or("not an alignment")?, pattern, most)
        }
        Data::Even => align(cursor, 2, None, u64::MAX),
        Data::Org => org(cursor, first?, number(cursor, 1)?.unwrap_or(0) as u8),
        Data::Nop => {
            let end = u64::try_from(number(cursor, 0)?.unwrap_or(0)).unwrap_or(0).max(1);
            cursor.room.spend(end, size_of::<Inst>() as u64)?;
            let count = end.div_ceil(if cursor.is_thumb() { 2 } else { 4 });
            (0..count).try_for_each(|_| code::instruction(cursor, "nop", "", Features::NONE))
        }
        Data::Inst(size) => list.iter().try_for_each(|text| code::raw(cursor, text, size)),
        Data::Pool => cursor.append(&Item::Inst(Inst::new(Op::Pool, [], Detail::None)), None),
        Data::IncludeBinary => {
            let contents = read_file()?;
            let index = |number: i64| usize::try_from(number).ok();
            let rest =
                index(number(cursor, 1)?.unwrap_or(0)).and_then(|skipped| contents.get(skipped..));
            let wanted = match number(cursor, 2)? {
                Some(count) => {
                    rest.zip(index(count)).map(|(rest, count)| &rest[..count.min(rest.len())])
                }
                None => rest,
            };
            bytes(cursor, wanted.ok_or("the file has no such bytes")?.to_vec())
        }
    }
}

fn endian(cursor: &Cursor) -> Endian {
    cursor.stream.function.attributes.target.endian
}

pub fn bytes(cursor: &mut Cursor, bytes: Vec<u8>) -> Outcome {
    let length = bytes.len().try_into().ok();
    cursor.append(&Item::Bytes(bytes, 1), length)
}

fn datum(cursor: &mut Cursor, text: &str, size: u8) -> Outcome {
    // Expressions have 64 bits, so a wider number is read apart.
    if let Some(digits) = text.strip_prefix("0x").filter(|_| size > 8)
        && let Ok(number) = u128::from_str_radix(digits, 16)
    {
        return bytes(cursor, bytes_of(number as i128, size, endian(cursor)));
    }
    let text = cursor.pinned(text);
    // A distance to a label is odd if a later `.type` makes that a Thumb function.
    let has_label =
        super::text::tokens(&text).any(|(_, word)| cursor.symbols.labels.contains_key(word));
    match cursor.number(&text) {
        Ok(number) if !has_label => {
            cursor.append(&integer(number, size, endian(cursor))?, Some(size.into()))
        }
        _ => {
            let stand_in = match datum_op(size) {
                Some(op) => Item::Inst(Inst::new(op, [], Detail::Number(0))),
                None => Item::Bytes(vec![0; size.into()], 1),
            };
            cursor.put_off(Recipe::Datum { size }, &text, stand_in, Some(size.into()))
        }
    }
}

fn float(cursor: &mut Cursor, text: &str, size: u8) -> Outcome {
    // GNU as marks a float with a zero and a letter.
    let is_mark = |mark: &str| matches!(mark, "0f" | "0F" | "0d" | "0D" | "0r" | "0R");
    let digits = text.split_at_checked(2).filter(|(mark, _)| is_mark(mark)).map_or(text, |it| it.1);
    let bits = match size {
        4 => digits.parse().map(|value: f32| value.to_bits().into()),
        _ => digits.parse().map(|value: f64| value.to_bits() as i64),
    };
    let item = integer(bits.map_err(|_| "expected a number")?, size, endian(cursor))?;
    cursor.append(&item, Some(size.into()))
}

fn string(cursor: &mut Cursor, text: &str, letter: u8, is_terminated: bool) -> Outcome {
    let mut scanner = cursor.scan(text);
    let mut letters: Vec<u8> = std::iter::from_fn(|| scanner.string()).flatten().collect();
    if !scanner.at_end() {
        return Err("expected a string");
    }
    letters.extend(is_terminated.then_some(0));
    if letter > 1 {
        letters =
            letters.iter().flat_map(|&it| bytes_of(it.into(), letter, endian(cursor))).collect();
    }
    bytes(cursor, letters)
}

fn pattern(cursor: &Cursor, value: i64, size: u8) -> Outcome<Vec<u8>> {
    check_fit(value, size).map(|()| bytes_of(value.into(), size, endian(cursor)))
}

fn fill(cursor: &mut Cursor, count: &str, size: i64, value: i64) -> Outcome {
    match size {
        0 => Ok(()),
        1..=8 => run_of_bytes(
            cursor,
            Recipe::Fill { pattern: pattern(cursor, value, size as u8)? },
            count,
        ),
        _ => Err("the size is out of range"),
    }
}

/// `.org`, and an assignment to `.`.
pub fn org(cursor: &mut Cursor, place: &str, fill: u8) -> Outcome {
    let here = cursor.here();
    run_of_bytes(cursor, Recipe::Org { here, fill }, place)
}

/// Follows a recipe whose size depends on its text: at once if that can be done.
fn run_of_bytes(cursor: &mut Cursor, recipe: Recipe, text: &str) -> Outcome {
    let text = cursor.pinned(text);
    match cursor.maker().make(&recipe, &text) {
        Ok(ref item @ Item::Bytes(ref pattern, count)) => {
            cursor.append(item, count.saturating_mul(pattern.len() as u64).try_into().ok())
        }
        Ok(item) => cursor.append(&item, None),
        Err(_) => cursor.put_off(recipe, &text, Item::Bytes(Vec::new(), 0), None),
    }
}

/// Code is padded with `nop`s and data with zeros, unless there is a `pattern`.
fn align(cursor: &mut Cursor, align: u32, pattern: Option<Vec<u8>>, most: u64) -> Outcome {
    cursor.room.spend(align.into(), PATTERN_COST)?;
    let pattern = pattern.or_else(|| (!cursor.stream.holds_code()).then(|| vec![0]));
    if pattern.is_none() {
        // The `nop`s are those of the instruction set that is in force.
        cursor.retarget();
    }
    let is_plain = most >= u64::from(align - 1) && pattern.iter().flatten().all(|&byte| byte == 0);
    // The encoder aligns a function for the padding that it makes itself.
    if !is_plain || cursor.stream.header.is_some() {
        cursor.stream.align = cursor.stream.align.max(align);
    }
    if is_plain {
        cursor.align(if pattern.is_some() { Op::AlignData } else { Op::Align }, align);
        return Ok(());
    }
    let here = cursor.here();
    run_of_bytes(cursor, Recipe::Padding { here, align, most, pattern }, "")
}

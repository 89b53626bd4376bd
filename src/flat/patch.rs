//! The fields that relocations read and write, by the ELF for the Arm Architecture, 5.6.1.

use crate::encode::FixupKind::{self, *};
use crate::target::Features;

/// Where a relocation's number is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Word,
    Branch,
    ThumbBranch,
    Move,
    ThumbMove,
}

fn field(kind: FixupKind) -> Field {
    match kind {
        Call | Jump24 => Field::Branch,
        ThumbCall | ThumbJump24 => Field::ThumbBranch,
        MovwAbs | MovtAbs | MovwPrel | MovtPrel => Field::Move,
        ThumbMovwAbs | ThumbMovtAbs | ThumbMovwPrel | ThumbMovtPrel => Field::ThumbMove,
        _ => Field::Word,
    }
}

/// For a call or a jump, whether it is in Thumb code.
pub(super) fn branches_from_thumb(kind: FixupKind) -> Option<bool> {
    let field = field(kind);
    matches!(field, Field::Branch | Field::ThumbBranch).then_some(field == Field::ThumbBranch)
}

/// The addend of a branch to the very start of a symbol, which makes up for the lead of `pc`.
pub(super) fn branch_bias(is_thumb: bool) -> i32 {
    if is_thumb { -4 } else { -8 }
}

/// Whether the field holds a distance from itself.
pub(super) fn is_relative(kind: FixupKind) -> bool {
    !matches!(kind, Abs32 | MovwAbs | MovtAbs | ThumbMovwAbs | ThumbMovtAbs)
}

/// Whether a loader without a linker's tables can apply it.
pub(super) fn is_plain(kind: FixupKind) -> bool {
    field(kind) != Field::Word || matches!(kind, Abs32 | Rel32)
}

pub(super) fn reaches(kind: FixupKind, distance: i32, cpu: Features) -> bool {
    match field(kind) {
        Field::Branch => sign_extend(distance as u32, 26) == distance,
        Field::ThumbBranch => sign_extend(distance as u32, cpu.thumb_call_bits()) == distance,
        _ => true,
    }
}

fn sign_extend(number: u32, bits: u32) -> i32 {
    (number << (32 - bits)) as i32 >> (32 - bits)
}

/// The bytes at `offset`, with the first halfword of a T32 instruction uppermost.
fn read(bytes: &[u8], offset: u32, field: Field) -> u32 {
    let word = u32::from_le_bytes(std::array::from_fn(|n| bytes[offset as usize + n]));
    in_order(word, field)
}

fn in_order(word: u32, field: Field) -> u32 {
    if matches!(field, Field::ThumbBranch | Field::ThumbMove) { word.rotate_left(16) } else { word }
}

/// The addend that the encoder left in the field.
pub(super) fn addend(bytes: &[u8], offset: u32, kind: FixupKind) -> i32 {
    let word = read(bytes, offset, field(kind));
    let bits = |low: u32, count: u32| word >> low & ((1 << count) - 1);
    match field(kind) {
        Field::Word => word as i32,
        Field::Branch => sign_extend(word << 2, 26),
        Field::ThumbBranch => {
            let sign = bits(26, 1);
            let (i1, i2) = (1 ^ sign ^ bits(13, 1), 1 ^ sign ^ bits(11, 1));
            sign_extend(
                sign << 24 | i1 << 23 | i2 << 22 | bits(16, 10) << 12 | bits(0, 11) << 1,
                25,
            )
        }
        Field::Move => sign_extend(bits(16, 4) << 12 | bits(0, 12), 16),
        Field::ThumbMove => {
            sign_extend(bits(16, 4) << 12 | bits(26, 1) << 11 | bits(12, 3) << 8 | bits(0, 8), 16)
        }
    }
}

/// Makes the field at `offset`, whose address is `here`, refer to `to`.
pub(super) fn write(bytes: &mut [u8], offset: u32, kind: FixupKind, to: u32, here: u32) {
    let mut number = if is_relative(kind) { to.wrapping_sub(here) } else { to };
    if matches!(kind, MovtAbs | MovtPrel | ThumbMovtAbs | ThumbMovtPrel) {
        number >>= 16;
    }
    let bits = |low: u32, count: u32| number >> low & ((1 << count) - 1);
    let old = read(bytes, offset, field(kind));
    let new = match field(kind) {
        Field::Word => number,
        Field::Branch => old & 0xff00_0000 | bits(2, 24),
        Field::ThumbBranch => {
            let sign = bits(24, 1);
            let (j1, j2) = (1 ^ sign ^ bits(23, 1), 1 ^ sign ^ bits(22, 1));
            old & 0xf800_d000 | sign << 26 | bits(12, 10) << 16 | j1 << 13 | j2 << 11 | bits(1, 11)
        }
        Field::Move => old & 0xfff0_f000 | bits(12, 4) << 16 | bits(0, 12),
        Field::ThumbMove => {
            old & 0xfbf0_8f00
                | bits(12, 4) << 16
                | bits(11, 1) << 26
                | bits(8, 3) << 12
                | bits(0, 8)
        }
    };
    bytes[offset as usize..][..4].copy_from_slice(&in_order(new, field(kind)).to_le_bytes());
}

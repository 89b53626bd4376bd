//! Numbers as the bytes of a file.

use crate::target::Endian;

/// The low `size` bytes of `value`, at the end of `out`.
#[inline]
pub fn put(out: &mut Vec<u8>, endian: Endian, value: u64, size: usize) {
    match endian {
        Endian::Little => out.extend_from_slice(&value.to_le_bytes()[..size]),
        Endian::Big => out.extend_from_slice(&value.to_be_bytes()[8 - size..]),
    }
}

#[inline]
pub fn word(endian: Endian, value: u32) -> [u8; 4] {
    match endian {
        Endian::Little => value.to_le_bytes(),
        Endian::Big => value.to_be_bytes(),
    }
}

/// Changes the word at the start of `bytes`.
#[inline]
pub fn update(bytes: &mut [u8], endian: Endian, change: impl FnOnce(u32) -> u32) {
    let old = [bytes[0], bytes[1], bytes[2], bytes[3]];
    let old = match endian {
        Endian::Little => u32::from_le_bytes(old),
        Endian::Big => u32::from_be_bytes(old),
    };
    bytes[..4].copy_from_slice(&word(endian, change(old)));
}

#[inline]
pub fn uleb(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline]
pub fn sleb(out: &mut Vec<u8>, mut value: i64) {
    while !(-0x40..0x40).contains(&value) {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8 & 0x7f);
}

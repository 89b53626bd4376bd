//! Types and alignments, each packed into a word that needs no table.

use std::fmt;

/// Nothing, an integer, a float, or a vector of either.
///
/// Bits 0 to 16 hold the lane's width, bits 17 to 29 the lane count (0 for a scalar), and the
/// top two bits the kind of lane.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Type(u32);

const LANES_SHIFT: u32 = 17;
const BITS_MASK: u32 = (1 << LANES_SHIFT) - 1;
const LANES_MASK: u32 = 0x1fff << LANES_SHIFT;
const FLOAT: u32 = 1 << 30;
const BRAIN_FLOAT: u32 = 1 << 31;

impl Type {
    pub const VOID: Self = Self(0);
    pub const I1: Self = Self(1);
    pub const I8: Self = Self(8);
    pub const I16: Self = Self(16);
    pub const I32: Self = Self(32);
    pub const I64: Self = Self(64);
    pub const I128: Self = Self(128);
    pub const PTR: Self = Self::I32;
    pub const F16: Self = Self(FLOAT | 16);
    pub const BF16: Self = Self(FLOAT | BRAIN_FLOAT | 16);
    pub const F32: Self = Self(FLOAT | 32);
    pub const F64: Self = Self(FLOAT | 64);
    pub const F128: Self = Self(FLOAT | 128);

    pub(crate) const MAX_BITS: u32 = 1 << 16;
    pub(crate) const MAX_LANES: u32 = 1 << 12;

    /// An integer of 1 to [`Self::MAX_BITS`] bits.
    #[inline]
    pub(crate) const fn int(bits: u32) -> Self {
        debug_assert!(bits > 0 && bits <= Self::MAX_BITS);
        Self(bits)
    }

    /// A vector of 1 to [`Self::MAX_LANES`] lanes like this type's.
    #[inline]
    pub(crate) const fn vector(self, lanes: u32) -> Self {
        debug_assert!(lanes > 0 && lanes <= Self::MAX_LANES);
        Self(self.0 & !LANES_MASK | lanes << LANES_SHIFT)
    }

    /// The type of one lane. A scalar is its own lane.
    #[inline]
    pub(crate) const fn lane(self) -> Self {
        Self(self.0 & !LANES_MASK)
    }

    /// As many lanes of `lane` as this type has; a scalar for a scalar.
    #[inline]
    pub(crate) const fn with_lane(self, lane: Self) -> Self {
        Self(self.0 & LANES_MASK | lane.0)
    }

    #[inline]
    pub(crate) const fn lane_bits(self) -> u32 {
        self.0 & BITS_MASK
    }

    /// 1 for a scalar.
    #[inline]
    pub(crate) const fn lanes(self) -> u32 {
        if self.is_vector() { (self.0 & LANES_MASK) >> LANES_SHIFT } else { 1 }
    }

    #[inline]
    pub(crate) const fn bits(self) -> u32 {
        self.lane_bits() * self.lanes()
    }

    /// The bytes that a store writes.
    #[inline]
    pub(crate) const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    #[inline]
    pub(crate) const fn is_vector(self) -> bool {
        self.0 & LANES_MASK != 0
    }

    /// Whether this is a scalar integer.
    #[inline]
    pub(crate) const fn is_int(self) -> bool {
        self.0.wrapping_sub(1) < BITS_MASK
    }

    /// Whether this is a scalar integer that a `u64` can hold.
    #[inline]
    pub(crate) const fn is_machine_int(self) -> bool {
        self.0.wrapping_sub(1) < 64
    }

    /// Whether this is a scalar float.
    #[inline]
    pub(crate) const fn is_float(self) -> bool {
        self.0 & (FLOAT | LANES_MASK) == FLOAT
    }

    /// Whether every target has this type: nothing, `i1`, `i8`, `i16`, `i32`, `i64`, `f32` or `f64`.
    #[inline]
    pub(crate) const fn is_basic(self) -> bool {
        matches!(self.0, 0 | 1 | 8 | 16 | 32 | 64) || matches!(self, Self::F32 | Self::F64)
    }

    /// The same but for the floats, with no branch.
    #[inline(always)]
    pub(crate) const fn is_basic_int_or_void(self) -> bool {
        let is_power_of_two = self.0 & self.0.wrapping_sub(1) == 0;
        is_power_of_two & (self.0 & !(1 | 8 | 16 | 32 | 64) == 0)
    }

    /// The bits of a lane, as a mask. A lane wider than 64 bits gives all ones.
    #[inline]
    pub(crate) const fn mask(self) -> u64 {
        if self.lane_bits() >= 64 { u64::MAX } else { (1 << self.lane_bits()) - 1 }
    }

    /// `bits` as a signed number of this type, whose lanes have 1 to 64 bits.
    #[inline]
    pub(crate) const fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.lane_bits();
        (bits << unused) as i64 >> unused
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::VOID => write!(out, "void"),
            Self::BF16 => write!(out, "bf16"),
            ty if ty.is_vector() => write!(out, "{:?}x{}", ty.lane(), ty.lanes()),
            ty => write!(out, "{}{}", if ty.is_float() { 'f' } else { 'i' }, ty.lane_bits()),
        }
    }
}

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    pub const BYTE: Self = Self(0);
    pub const WORD: Self = Self(2);
    pub const DOUBLE: Self = Self(3);
    pub const QUAD: Self = Self(4);

    pub const fn from_log2(log2: u32) -> Option<Self> {
        if log2 < 32 { Some(Self(log2 as u8)) } else { None }
    }

    pub const fn from_bytes(bytes: u64) -> Option<Self> {
        if bytes.is_power_of_two() { Self::from_log2(bytes.trailing_zeros()) } else { None }
    }

    pub const fn log2(self) -> u32 {
        self.0 as u32
    }

    pub const fn bytes(self) -> u32 {
        1 << self.0
    }

    /// What is known of an address `offset` bytes past one with this alignment.
    pub fn at_offset(self, offset: u32) -> Self {
        Self(self.0.min(offset.trailing_zeros() as u8))
    }
}

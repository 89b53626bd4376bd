//! Sets of consecutive integers.

use crate::ir::{IntCond, Type};

/// `len` integers from `start` on, wrapping round at the top of a type of up to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: u64,
    pub len: u128,
    mask: u64,
}

impl Range {
    /// The numbers from 0 to `max`.
    pub fn up_to(max: u64, ty: Type) -> Self {
        Self { start: 0, len: u128::from(max) + 1, mask: ty.mask() }
    }

    /// Each `x` for which `x cond bound` holds.
    pub fn satisfying(cond: IntCond, bound: u64, ty: Type) -> Self {
        use IntCond::*;
        let mask = ty.mask();
        let least = if cond.is_signed() { mask / 2 + 1 } else { 0 };
        let below = u128::from(bound.wrapping_sub(least) & mask);
        match cond {
            Eq => Self { start: bound, len: 1, mask },
            Ult | Slt => Self { start: least, len: below, mask },
            Ule | Sle => Self { start: least, len: below + 1, mask },
            Ne | Uge | Sge | Ugt | Sgt => Self::satisfying(cond.inverse(), bound, ty).complement(),
        }
    }

    /// How many numbers the type has.
    fn modulus(self) -> u128 {
        u128::from(self.mask) + 1
    }

    pub fn is_full(self) -> bool {
        self.len == self.modulus()
    }

    /// The first number past it.
    pub fn end(self) -> u64 {
        self.start.wrapping_add(self.len as u64) & self.mask
    }

    pub fn complement(self) -> Self {
        Self { start: self.end(), len: self.modulus() - self.len, ..self }
    }

    /// Each of its numbers, plus `addend`.
    pub fn plus(self, addend: u64) -> Self {
        Self { start: self.start.wrapping_add(addend) & self.mask, ..self }
    }

    fn distance_to(self, other: Self) -> u128 {
        u128::from(other.start.wrapping_sub(self.start) & self.mask)
    }

    pub fn contains(self, other: Self) -> bool {
        other.len == 0 || self.is_full() || self.distance_to(other) + other.len <= self.len
    }

    /// Whether a number of this range is in `asked`, if that is the same for all of them.
    pub fn decides(self, asked: Self) -> Option<bool> {
        match asked.contains(self) {
            true => Some(true),
            false => asked.complement().contains(self).then_some(false),
        }
    }

    /// The numbers in both, if they are consecutive.
    pub fn intersection(self, other: Self) -> Option<Self> {
        if self.contains(other) {
            return Some(other);
        }
        if other.contains(self) {
            return Some(self);
        }
        // Counted from `self.start`, `other` may overlap the end of `self`, or wrap onto its start.
        let (first, past) = (self.distance_to(other), self.distance_to(other) + other.len);
        match (self.len.saturating_sub(first), past.saturating_sub(self.modulus())) {
            (len, 0) => Some(Self { len, ..other }),
            (0, len) => Some(Self { len, ..self }),
            _ => None,
        }
    }

    /// The numbers in either, if they are consecutive.
    pub fn union(self, other: Self) -> Option<Self> {
        Some(self.complement().intersection(other.complement())?.complement())
    }

    /// The one comparison with a constant that holds for just these numbers, if there is one.
    /// The range must be neither empty nor full.
    pub fn as_comparison(self) -> Option<(IntCond, u64)> {
        let (least_signed, before) = (self.mask / 2 + 1, self.start.wrapping_sub(1) & self.mask);
        Some(match (self.start, self.end()) {
            (start, _) if self.len == 1 => (IntCond::Eq, start),
            (_, end) if self.complement().len == 1 => (IntCond::Ne, end),
            (start, end) if start == least_signed => (IntCond::Slt, end),
            (_, end) if end == least_signed => (IntCond::Sgt, before),
            (0, end) => (IntCond::Ult, end),
            (_, 0) => (IntCond::Ugt, before),
            _ => return None,
        })
    }
}

//! Sets of physical registers, in one word.
//!
//! Each bit is a *unit*: the least part of the registers that can be written alone. Those are the 16
//! core registers, `s0`-`s31`, and `d16`-`d31`, which have no halves.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

use super::{PReg, RegKind};

const FIRST_SINGLE: u32 = 16;
const FIRST_UPPER: u32 = 48;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(u64);

impl RegSet {
    pub const UNITS: usize = 64;
    pub const EMPTY: Self = Self(0);
    /// `r4`-`r11` and `d8`-`d15` (AAPCS 6.1).
    pub const CALLEE_SAVED: Self = Self::core(0x0ff0).with(Self::vfp(0xffff_0000));
    /// What a call may overwrite.
    pub const CALLER_SAVED: Self = Self::core(0x500f).with(Self::vfp(!0xffff_0000));
    /// `r0`-`r7`.
    pub const LOW: Self = Self::core(0x00ff);
    pub const VFP: Self = Self::vfp(u64::MAX);
    /// `d0`-`d15`.
    pub const LOWER_VFP: Self = Self::vfp(0xffff_ffff);
    pub const UPPER_VFP: Self = Self::vfp(!0xffff_ffff);

    #[inline(always)]
    pub const fn core(mask: u16) -> Self {
        Self(mask as u64)
    }

    /// The VFP registers that hold these 32-bit words.
    pub const fn vfp(words: u64) -> Self {
        let (mut units, mut upper) = ((words as u32 as u64) << FIRST_SINGLE, words >> 32);
        while upper != 0 {
            units |= 1 << (FIRST_UPPER + upper.trailing_zeros() / 2);
            upper &= upper - 1;
        }
        Self(units)
    }

    #[inline(always)]
    pub const fn of_unit(unit: usize) -> Self {
        Self(1 << unit)
    }

    #[inline(always)]
    pub const fn core_mask(self) -> u16 {
        self.0 as u16
    }

    /// The inverse of [`Self::vfp`].
    pub fn vfp_words(self) -> u64 {
        let upper = (self & Self::UPPER_VFP).units();
        let lower = u64::from((self.0 >> FIRST_SINGLE) as u32);
        upper.fold(lower, |words, unit| words | 3 << Self::word_of_unit(unit as u32))
    }

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub const fn has_vfp(self) -> bool {
        self.0 >> FIRST_SINGLE != 0
    }

    /// These registers, or none. It takes no branch.
    #[inline(always)]
    pub const fn when(self, wanted: bool) -> Self {
        Self(self.0 & (wanted as u64).wrapping_neg())
    }

    #[inline]
    pub fn overlaps(self, reg: PReg) -> bool {
        !(self & reg.units()).is_empty()
    }

    #[inline]
    pub fn contains(self, reg: PReg) -> bool {
        !(!self).overlaps(reg)
    }

    /// The registers of `kind` that lie wholly in the set, in order.
    #[inline]
    pub fn members(self, kind: RegKind) -> impl Iterator<Item = PReg> {
        let pairs = self.0 & self.0 >> 1;
        let starts = match kind {
            RegKind::Core => self.core_mask().into(),
            RegKind::Single => self.0 & Self::LOWER_VFP.0,
            RegKind::Double => pairs & 0x5555_5555 << FIRST_SINGLE | self.0 & Self::UPPER_VFP.0,
            RegKind::Quad => {
                pairs & pairs >> 2 & 0x1111_1111 << FIRST_SINGLE | pairs & 0x5555 << FIRST_UPPER
            }
        };
        Self(starts).units().map(move |unit| PReg::at_unit(kind, unit as u32))
    }

    #[inline]
    pub fn first(self, kind: RegKind) -> Option<PReg> {
        self.members(kind).next()
    }

    /// The numbers of its units, in order.
    #[inline(always)]
    pub fn units(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let unit = self.first_unit()?;
            self.0 &= self.0 - 1;
            Some(unit)
        })
    }

    #[inline(always)]
    pub fn first_unit(self) -> Option<usize> {
        (!self.is_empty()).then(|| self.lowest_unit() as usize)
    }

    #[inline(always)]
    pub(super) const fn lowest_unit(self) -> u32 {
        self.0.trailing_zeros()
    }

    #[inline(always)]
    pub(super) const fn end_of_units(self) -> usize {
        Self::UNITS - self.0.leading_zeros() as usize
    }

    /// The first word that a VFP unit holds.
    #[inline]
    pub(super) const fn word_of_unit(unit: u32) -> u32 {
        unit - FIRST_SINGLE + unit.saturating_sub(FIRST_UPPER)
    }
}

impl BitOr for RegSet {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

impl BitAnd for RegSet {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for RegSet {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl BitOrAssign for RegSet {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAndAssign for RegSet {
    #[inline(always)]
    fn bitand_assign(&mut self, other: Self) {
        *self = *self & other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_meet_where_their_words_do() {
        let kinds = [(RegKind::Single, 32), (RegKind::Double, 32), (RegKind::Quad, 16)];
        let all = kinds.map(|(kind, count)| (0..count).map(move |n| PReg::new(kind, n)));
        let all: Vec<_> = all.into_iter().flatten().collect();
        let words = |reg: PReg| ((1_u64 << reg.kind().words()) - 1) << reg.first_word();
        for &a in &all {
            assert_eq!(a.units().vfp_words(), words(a));
            assert_eq!(a.units().members(a.kind()).collect::<Vec<_>>(), [a]);
            for &b in &all {
                assert_eq!(a.units().overlaps(b), words(a) & words(b) != 0, "{a:?} {b:?}");
                let is_member = a.units().members(b.kind()).any(|reg| reg == b);
                assert_eq!(is_member, words(b) & !words(a) == 0, "{a:?} {b:?}");
            }
        }
    }
}

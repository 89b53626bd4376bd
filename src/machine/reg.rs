//! Physical and virtual registers.

use std::fmt;

use super::RegSet;
use crate::ir::Slot;
use crate::table::id;

id!(
    /// A virtual register.
    Var, "%"
);

/// The four sizes of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegKind {
    Core,
    Single,
    Double,
    Quad,
}

impl RegKind {
    /// How many 32-bit words one register holds.
    #[inline]
    pub const fn words(self) -> u32 {
        [1, 1, 2, 4][self as usize]
    }

    /// The units of all the registers that can overlap one of this kind.
    #[inline]
    pub const fn bank(self) -> RegSet {
        match self {
            Self::Core => RegSet::core(u16::MAX),
            _ => RegSet::VFP,
        }
    }

    pub const fn bytes(self) -> u32 {
        4 * self.words()
    }
}

/// A physical register: `r0`-`r15`, `s0`-`s31`, `d0`-`d31` or `q0`-`q15`, numbered in that order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PReg(u8);

impl PReg {
    pub const R0: Self = Self(0);
    pub const R1: Self = Self(1);
    pub const R2: Self = Self(2);
    pub const IP: Self = Self(12);
    pub const SP: Self = Self(13);
    pub const LR: Self = Self(14);
    pub const PC: Self = Self(15);

    #[inline]
    pub const fn new(kind: RegKind, number: u32) -> Self {
        debug_assert!(number < [16, 32, 32, 16][kind as usize]);
        Self([0, 16, 48, 80][kind as usize] + number as u8)
    }

    #[inline]
    pub const fn r(number: u32) -> Self {
        Self::new(RegKind::Core, number)
    }

    pub const fn d(number: u32) -> Self {
        Self::new(RegKind::Double, number)
    }

    #[inline]
    pub const fn kind(self) -> RegKind {
        match self.0 {
            0..16 => RegKind::Core,
            16..48 => RegKind::Single,
            48..80 => RegKind::Double,
            _ => RegKind::Quad,
        }
    }

    #[inline]
    pub const fn is_core(self) -> bool {
        self.0 < 16
    }

    #[inline]
    pub fn is_of(self, kind: RegKind) -> bool {
        if kind == RegKind::Core { self.is_core() } else { self.kind() == kind }
    }

    /// Whether it is one of `r8`-`r15`.
    #[inline]
    pub const fn is_high(self) -> bool {
        self.0 >= 8 && self.0 < 16
    }

    /// The number in its name.
    #[inline]
    pub const fn number(self) -> u32 {
        if self.is_core() {
            self.0 as u32
        } else {
            (self.0 - [0, 16, 48, 80][self.kind() as usize]) as u32
        }
    }

    /// Where a VFP register starts among the 64 words that they all share.
    #[inline]
    pub const fn first_word(self) -> u32 {
        self.number() * self.kind().words()
    }

    /// The first of its units in a [`RegSet`].
    #[inline]
    pub const fn first_unit(self) -> u32 {
        self.units().lowest_unit()
    }

    /// All of them.
    #[inline]
    pub const fn unit_range(self) -> std::ops::Range<usize> {
        self.first_unit() as usize..self.units().end_of_units()
    }

    /// The register of `kind` that starts at `unit` of a [`RegSet`].
    #[inline]
    pub const fn at_unit(kind: RegKind, unit: u32) -> Self {
        match kind {
            RegKind::Core => Self(unit as u8),
            _ => Self::new(kind, RegSet::word_of_unit(unit) / kind.words()),
        }
    }

    #[inline(always)]
    pub const fn units(self) -> RegSet {
        UNITS[self.0 as usize]
    }

    #[inline]
    pub const fn part(self, part: Part) -> Self {
        match part {
            Part::Whole => self,
            Part::D0 | Part::D1 => Self::d(self.first_word() / 2 + part as u32 - 1),
            _ => Self::new(RegKind::Single, self.first_word() + part as u32 - 3),
        }
    }

    /// A register by any of its names in the AAPCS.
    pub fn named(name: &str) -> Option<Self> {
        // No register has a longer name, and most words do.
        if name.len() > 3 {
            return None;
        }
        let name = name.to_ascii_lowercase();
        let special =
            ["sb", "sl", "fp", "ip", "sp", "lr", "pc"].iter().position(|&known| known == name);
        if let Some(index) = special {
            return Some(Self::r(9 + index as u32));
        }
        let (letter, digits) = name.split_at_checked(1)?;
        let number: u32 =
            digits.parse().ok().filter(|number: &u32| number.to_string() == digits)?;
        match (letter, number) {
            ("r", 0..16) => Some(Self::r(number)),
            ("a", 1..=4) => Some(Self::r(number - 1)),
            ("v", 1..=8) => Some(Self::r(number + 3)),
            ("s", 0..32) => Some(Self::new(RegKind::Single, number)),
            ("d", 0..32) => Some(Self::new(RegKind::Double, number)),
            ("q", 0..16) => Some(Self::new(RegKind::Quad, number)),
            _ => None,
        }
    }
}

/// The units of each register, by its number. A table spares the hot loops a branch on the kind.
const UNITS: &[RegSet; 256] = &{
    let mut table = [RegSet::EMPTY; 256];
    let mut number = 0;
    while number < 96 {
        let reg = PReg(number);
        table[number as usize] = match reg.kind() {
            RegKind::Core => RegSet::core(1 << number),
            kind => RegSet::vfp(((1 << kind.words()) - 1) << reg.first_word()),
        };
        number += 1;
    }
    table
};

impl fmt::Debug for PReg {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::SP => write!(out, "sp"),
            Self::LR => write!(out, "lr"),
            Self::PC => write!(out, "pc"),
            reg => write!(out, "{}{}", ['r', 's', 'd', 'q'][reg.kind() as usize], reg.number()),
        }
    }
}

/// The registers that a [`Var`] may be given. To restrict a value, copy it to a narrower class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Core,
    /// `r0`-`r7`.
    CoreLow,
    /// `r8` and up.
    CoreHigh,
    Single,
    /// `s0`-`s15`.
    SingleLow,
    Double,
    /// `d0`-`d15`, which have S halves.
    DoubleLow,
    /// `d0`-`d7`.
    DoubleLowest,
    Quad,
    /// `q0`-`q7`.
    QuadLow,
    /// `q0`-`q3`.
    QuadLowest,
}

impl Class {
    #[inline]
    pub const fn kind(self) -> RegKind {
        use Class::*;
        match self {
            Core | CoreLow | CoreHigh => RegKind::Core,
            Single | SingleLow => RegKind::Single,
            Double | DoubleLow | DoubleLowest => RegKind::Double,
            Quad | QuadLow | QuadLowest => RegKind::Quad,
        }
    }

    /// The units that it spans, reserved ones too.
    #[inline]
    pub const fn units(self) -> RegSet {
        use Class::*;
        match self {
            Core => RegSet::core(0xffff),
            CoreLow => RegSet::core(0x00ff),
            CoreHigh => RegSet::core(0xff00),
            SingleLow | DoubleLowest | QuadLowest => const { RegSet::vfp(0xffff) },
            Single | DoubleLow | QuadLow => RegSet::LOWER_VFP,
            Double | Quad => RegSet::VFP,
        }
    }
}

/// A D or S register within a wider one. An S part needs a class that has S halves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Whole,
    D0,
    D1,
    S0,
    S1,
    S2,
    S3,
}

/// A register operand: none, physical, part of a [`Var`], or a frame slot as the base of an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reg(u32);

const VIRTUAL: u32 = 1 << 31;
const SLOT: u32 = 1 << 30;
const PART_SHIFT: u32 = 28;
const INDEX_MASK: u32 = (1 << PART_SHIFT) - 1;

impl Reg {
    pub const NONE: Self = Self(0xff);
    pub const SP: Self = Self::physical(PReg::SP);
    pub const LR: Self = Self::physical(PReg::LR);
    pub const PC: Self = Self::physical(PReg::PC);

    #[inline]
    pub const fn physical(reg: PReg) -> Self {
        Self(reg.0 as u32)
    }

    #[inline]
    pub const fn slot(slot: Slot) -> Self {
        Self(SLOT | slot.0)
    }

    #[inline]
    pub const fn as_var(self) -> Option<Var> {
        if self.0 & VIRTUAL != 0 { Some(Var(self.0 & INDEX_MASK)) } else { None }
    }

    /// The variable, where [`Self::as_var`] gives one, and else a number that means nothing.
    #[inline]
    pub const fn var_bits(self) -> Var {
        Var(self.0 & INDEX_MASK)
    }

    #[inline]
    pub const fn as_physical(self) -> Option<PReg> {
        if self.0 < Self::NONE.0 { Some(PReg(self.0 as u8)) } else { None }
    }

    /// The units of a physical register, and none for any other operand.
    #[inline(always)]
    pub fn units(self) -> RegSet {
        UNITS[self.0.min(Self::NONE.0) as usize]
    }

    #[inline]
    pub const fn as_slot(self) -> Option<Slot> {
        if self.0 & (VIRTUAL | SLOT) == SLOT { Some(Slot(self.0 & INDEX_MASK)) } else { None }
    }

    /// Which part of its [`Var`] this is.
    #[inline]
    pub const fn part(self) -> Part {
        use Part::*;
        [Whole, D0, D1, S0, S1, S2, S3, Whole][(self.0 >> PART_SHIFT & 7) as usize]
    }

    /// The same part of another variable.
    #[inline]
    pub const fn with_var(self, var: Var) -> Self {
        Self(self.0 & !INDEX_MASK | var.0)
    }

    /// That part of this operand's [`Var`].
    #[inline]
    pub const fn with_part(self, part: Part) -> Self {
        debug_assert!(self.0 & VIRTUAL != 0);
        Self(self.0 & (VIRTUAL | INDEX_MASK) | (part as u32) << PART_SHIFT)
    }
}

impl From<Var> for Reg {
    #[inline]
    fn from(var: Var) -> Self {
        Self(VIRTUAL | var.0)
    }
}

impl From<PReg> for Reg {
    #[inline]
    fn from(reg: PReg) -> Self {
        Self::physical(reg)
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_var(), self.as_physical(), self.as_slot()) {
            (Some(var), ..) if self.part() == Part::Whole => write!(out, "{var:?}"),
            (Some(var), ..) => write!(out, "{var:?}.{:?}", self.part()),
            (_, Some(reg), _) => write!(out, "{reg:?}"),
            (.., Some(slot)) => write!(out, "{slot:?}"),
            _ => write!(out, "_"),
        }
    }
}

//! Conditions, immediates, shifts and addressing modes.

use super::{Label, ReferenceId, SiteId, TableId};
use crate::ir::Align;
use crate::target::Isa;

/// In the order of their encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    Hs,
    Lo,
    Mi,
    Pl,
    Vs,
    Vc,
    Hi,
    Ls,
    Ge,
    Lt,
    Gt,
    Le,
    Always,
}

impl Cond {
    /// In the order of their encodings.
    pub const ALL: [Self; 15] = {
        use Cond::*;
        [Eq, Ne, Hs, Lo, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le, Always]
    };

    /// What it adds to a mnemonic.
    pub fn suffix(self) -> &'static str {
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", ""]
            [self as usize]
    }

    /// `Always` has no inverse.
    #[inline]
    pub fn inverse(self) -> Self {
        use Cond::*;
        [Ne, Eq, Lo, Hs, Pl, Mi, Vc, Vs, Ls, Hi, Lt, Ge, Le, Gt][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShiftKind {
    Lsl,
    Lsr,
    Asr,
    Ror,
}

impl ShiftKind {
    pub fn name(self) -> &'static str {
        ["lsl", "lsr", "asr", "ror"][self as usize]
    }
}

/// A shift by a constant that the barrel shifter can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shift {
    kind: ShiftKind,
    amount: u8,
}

impl Shift {
    pub const NONE: Self = Self { kind: ShiftKind::Lsl, amount: 0 };
    /// Rotates right by one, through the carry. It is encoded as `ror #0`.
    pub const RRX: Self = Self { kind: ShiftKind::Ror, amount: 0 };

    #[inline]
    pub const fn new(kind: ShiftKind, amount: u32) -> Option<Self> {
        match (kind, amount) {
            (_, 0) => Some(Self::NONE),
            (_, 1..32) | (ShiftKind::Lsr | ShiftKind::Asr, 32) => {
                Some(Self { kind, amount: amount as u8 })
            }
            _ => None,
        }
    }

    pub const fn kind(self) -> ShiftKind {
        self.kind
    }

    pub const fn amount(self) -> u32 {
        self.amount as u32
    }
}

/// A constant that fits a data-processing instruction (ARM ARM A5.2.4 and A6.3.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModifiedImm(u32);

impl ModifiedImm {
    pub const ZERO: Self = Self(0);

    /// Any byte fits, in both instruction sets.
    pub const fn byte(value: u8) -> Self {
        Self(value as u32)
    }

    #[inline]
    pub fn new(value: u32, isa: Isa) -> Option<Self> {
        (value < 256 || Self(value).bits(isa).is_some()).then_some(Self(value))
    }

    pub const fn value(self) -> u32 {
        self.0
    }

    /// The 12-bit field, if the value fits `isa`.
    pub fn bits(self, isa: Isa) -> Option<u32> {
        let value = self.0;
        if value < 256 {
            return Some(value);
        }
        if isa == Isa::A32 {
            // The byte starts at the lowest set bit, or else wraps around from the top.
            return [value, value & !0x3f].into_iter().find_map(|bits| {
                let start = bits.trailing_zeros() & !1;
                let byte = value.rotate_right(start);
                (byte < 256).then_some(((32 - start) % 32) << 7 | byte)
            });
        }
        let (low, second) = (value & 0xff, value >> 8 & 0xff);
        let rotation = value.leading_zeros() + 8;
        match value {
            _ if value == low * 0x0001_0001 => Some(0x100 | low),
            _ if value == second * 0x0100_0100 => Some(0x200 | second),
            _ if value == low * 0x0101_0101 => Some(0x300 | low),
            _ => (value.rotate_left(rotation) < 256)
                .then(|| rotation << 7 | value.rotate_left(rotation) & 0x7f),
        }
    }
}

/// Whether an access changes its base register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Indexing {
    /// `[base, offset]`
    Offset,
    /// `[base, offset]!`
    Pre,
    /// `[base], offset`
    Post,
}

/// The lanes of a NEON instruction, or the precision of a VFP one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// The instruction has no use for one.
    None,
    S8,
    S16,
    S32,
    S64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
    P8,
    P64,
}

/// Which lane of each register in a [`List`] is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pick(pub u8);

impl Pick {
    pub const ALL: Self = Self(0xff);
    /// All of them, with one value.
    pub const REPEATED: Self = Self(0xfe);
}

/// One to four D registers: consecutive ones, or every other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct List {
    pub count: u8,
    pub is_spaced: bool,
    pub pick: Pick,
}

/// What an instruction says beside its registers. Its row's form tells which of these it takes.
///
/// Each field that tells of writeback comes first, so that [`Self::writes_back`] tests one byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Detail {
    /// Registers alone. A flexible second operand is `regs[2]`, unshifted.
    None,
    /// A flexible second operand.
    Imm(ModifiedImm),
    /// A flexible second operand: `regs[2]`, shifted. Also the rotation of an extension.
    Shifted(Shift),
    /// A flexible second operand: `regs[2]`, shifted by `regs[3]`. T32 has it for `mov` alone.
    ShiftedByReg(ShiftKind),
    /// A plain number, whose range the form sets.
    Number(u32),
    /// The address `regs[1] + offset`. A volatile access is never merged or dropped.
    Offset {
        indexing: Indexing,
        align: Align,
        volatile: bool,
        offset: i32,
    },
    /// The address `regs[1] ± shifted regs[2]`.
    Indexed {
        indexing: Indexing,
        shift: Shift,
        subtract: bool,
        volatile: bool,
    },
    BitField {
        lsb: u8,
        width: u8,
    },
    /// Core registers, for `push`, `pop`, `ldm` and `stm`.
    CoreList {
        writeback: bool,
        regs: u16,
    },
    /// Consecutive D registers.
    DoubleList {
        writeback: bool,
        first: u8,
        count: u8,
    },
    /// Consecutive S registers.
    SingleList {
        writeback: bool,
        first: u8,
        count: u8,
    },
    /// The number of bits to saturate to, and a shift of the operand before that.
    Saturation {
        width: u8,
        shift: Shift,
    },
    /// A NEON instruction's lanes, with its shift, lane or other small number.
    Lanes {
        element: Element,
        number: u32,
    },
    /// A NEON structure access at `regs[1]`, or the table of a lookup. `align` is the hint.
    Structure {
        writeback: bool,
        element: Element,
        list: List,
        align: Align,
        volatile: bool,
    },
    Label(Label),
    Reference(ReferenceId),
    Table(TableId),
    Site(SiteId),
}

impl Detail {
    pub const fn structure(element: Element, list: List, align: Align) -> Self {
        Self::Structure { element, list, align, writeback: false, volatile: false }
    }

    /// A plain access at `base + offset`.
    #[inline]
    pub const fn offset(offset: i32, align: Align) -> Self {
        Self::Offset { offset, indexing: Indexing::Offset, align, volatile: false }
    }

    /// Whether the instruction updates its base, `regs[1]`.
    #[inline]
    pub fn writes_back(self) -> bool {
        use Indexing::{Post, Pre};
        // One `match` would be a jump on the variant, which is hard to predict.
        matches!(self, Self::Offset { indexing: Pre | Post, .. })
            | matches!(self, Self::Indexed { indexing: Pre | Post, .. })
            | matches!(self, Self::CoreList { writeback: true, .. })
            | matches!(self, Self::DoubleList { writeback: true, .. })
            | matches!(self, Self::SingleList { writeback: true, .. })
            | matches!(self, Self::Structure { writeback: true, .. })
    }
}

//! The operations that users name.
//!
//! They are apart from those of `ir`, which may change. Variants are only ever added at the end.

use std::sync::atomic::Ordering;

/// An operation for [`Builder::unary`](crate::Builder::unary). The result has the operand's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unary {
    /// `-x`, of an integer or a float.
    Neg,
    /// Inverts every bit of an integer or a `BOOL`.
    Not,
    /// `|x|`, of a signed integer or a float. The least integer stays as it is.
    Abs,
    /// Counts the zeros above the highest one. Zero gives the width of the type.
    LeadingZeros,
    /// Counts the zeros below the lowest one. Zero gives the width of the type.
    TrailingZeros,
    /// Counts the ones.
    CountOnes,
    /// Reverses the order of the bytes.
    SwapBytes,
    /// Reverses the order of the bits.
    ReverseBits,
    /// The square root of a float.
    Sqrt,
    /// Rounds a float down.
    Floor,
    /// Rounds a float up.
    Ceil,
    /// Rounds a float towards zero.
    Trunc,
    /// Rounds a float to the nearest whole number, and a tie away from zero.
    Round,
    /// Rounds a float to the nearest whole number, and a tie to the even one.
    RoundEven,
}

/// An operation for [`Builder::binary`](crate::Builder::binary). Both operands and the result have
/// one type.
///
/// Integer arithmetic wraps. The amount of a shift or rotation is taken modulo the width.
/// Dividing an integer by zero, or the least signed one by -1, gives any result or raises
/// `SIGFPE`: test for that first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Binary {
    /// `a + b`, of integers or floats.
    Add,
    /// `a - b`, of integers or floats.
    Sub,
    /// `a * b`, of integers or floats.
    Mul,
    /// `a / b`, of floats.
    Div,
    /// The signed quotient, rounded towards zero.
    DivSigned,
    /// The unsigned quotient.
    DivUnsigned,
    /// C's `fmod`, of floats.
    Rem,
    /// The signed remainder, which has the sign of `a`.
    RemSigned,
    /// The unsigned remainder.
    RemUnsigned,
    /// `a & b`, of integers or `BOOL`s.
    And,
    /// `a | b`, of integers or `BOOL`s.
    Or,
    /// `a ^ b`, of integers or `BOOL`s.
    Xor,
    /// `a << b`.
    ShiftLeft,
    /// `a >> b`, copying the sign.
    ShiftRightSigned,
    /// `a >> b`, bringing in zeros.
    ShiftRightUnsigned,
    /// `a` rotated left by `b`.
    RotateLeft,
    /// `a` rotated right by `b`.
    RotateRight,
    /// The lesser float. Any NaN gives a quiet NaN, and -0 is less than +0.
    Min,
    /// The lesser signed integer.
    MinSigned,
    /// The lesser unsigned integer.
    MinUnsigned,
    /// C's `fmin`: a NaN loses.
    MinNumber,
    /// The greater float. Any NaN gives a quiet NaN, and +0 is greater than -0.
    Max,
    /// The greater signed integer.
    MaxSigned,
    /// The greater unsigned integer.
    MaxUnsigned,
    /// C's `fmax`: a NaN loses.
    MaxNumber,
    /// `a + b`, clamped to the signed range.
    SaturatingAddSigned,
    /// `a + b`, clamped to the unsigned range.
    SaturatingAddUnsigned,
    /// `a - b`, clamped to the signed range.
    SaturatingSubSigned,
    /// `a - b`, clamped to the unsigned range.
    SaturatingSubUnsigned,
    /// The magnitude of the float `a`, with the sign of `b`.
    CopySign,
}

/// An operation for [`Builder::overflowing`](crate::Builder::overflowing).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Overflow {
    /// A signed sum.
    AddSigned,
    /// An unsigned sum.
    AddUnsigned,
    /// A signed difference.
    SubSigned,
    /// An unsigned difference.
    SubUnsigned,
    /// A signed product.
    MulSigned,
    /// An unsigned product.
    MulUnsigned,
}

/// A condition for [`Builder::compare`](crate::Builder::compare).
///
/// When a float is a NaN, only `NotEqual` and `Unordered` hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Condition {
    /// `a == b`, of any type.
    Equal,
    /// `a != b`, of any type.
    NotEqual,
    /// `a < b`, of floats.
    Less,
    /// `a < b`, of signed integers.
    LessSigned,
    /// `a < b`, of unsigned integers.
    LessUnsigned,
    /// `a <= b`, of floats.
    AtMost,
    /// `a <= b`, of signed integers.
    AtMostSigned,
    /// `a <= b`, of unsigned integers.
    AtMostUnsigned,
    /// `a > b`, of floats.
    Greater,
    /// `a > b`, of signed integers.
    GreaterSigned,
    /// `a > b`, of unsigned integers.
    GreaterUnsigned,
    /// `a >= b`, of floats.
    AtLeast,
    /// `a >= b`, of signed integers.
    AtLeastSigned,
    /// `a >= b`, of unsigned integers.
    AtLeastUnsigned,
    /// Either float is a NaN.
    Unordered,
}

/// A conversion for [`Builder::cast`](crate::Builder::cast). All but `Bits` keep the number of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cast {
    /// To a narrower integer or a `BOOL`, keeping the low bits.
    Truncate,
    /// An integer or a `BOOL` to a wider integer, adding zeros.
    ZeroExtend,
    /// An integer or a `BOOL` to a wider integer, copying the top bit.
    SignExtend,
    /// A signed integer to a narrower signed one, clamped to its range.
    SaturateSigned,
    /// An unsigned integer to a narrower unsigned one, clamped to its range.
    SaturateUnsigned,
    /// A signed integer to a narrower unsigned one, clamped to its range.
    SaturateSignedToUnsigned,
    /// A float to the other precision.
    Float,
    /// A signed integer to the nearest float.
    SignedToFloat,
    /// An unsigned integer to the nearest float.
    UnsignedToFloat,
    /// A float to a signed integer, towards zero and clamped to its range. A NaN gives 0.
    FloatToSigned,
    /// A float to an unsigned integer, towards zero and clamped to its range. A NaN gives 0.
    FloatToUnsigned,
    /// To another type of the same width, as a store and a load would.
    Bits,
}

/// What [`Builder::atomic`](crate::Builder::atomic) writes, from the old contents and its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Atomic {
    /// The operand.
    Swap,
    /// Their sum.
    Add,
    /// The old contents less the operand.
    Sub,
    /// `old & operand`.
    And,
    /// `!(old & operand)`.
    Nand,
    /// `old | operand`.
    Or,
    /// `old ^ operand`.
    Xor,
    /// The lesser, as signed integers.
    MinSigned,
    /// The lesser, as unsigned integers.
    MinUnsigned,
    /// The greater, as signed integers.
    MaxSigned,
    /// The greater, as unsigned integers.
    MaxUnsigned,
}

/// How [`Builder::load_with`](crate::Builder::load_with) and
/// [`Builder::store_with`](crate::Builder::store_with) touch memory.
///
/// ```
/// use armlet::Access;
/// use std::sync::atomic::Ordering;
/// let may_fault = Access::UNALIGNED.volatile();
/// let acquire = Access::atomic(Ordering::Acquire);
/// assert_ne!(may_fault, acquire);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub(super) is_aligned: bool,
    /// An integer's access gains nothing from the promise, on a core that forgives an odd address.
    pub(super) is_forgiving: bool,
    pub(super) is_volatile: bool,
    pub(super) ordering: Option<Ordering>,
    pub(super) class: Option<u8>,
}

impl Access {
    /// The address is a multiple of the size of one lane, or of 4 if that is less.
    pub const ALIGNED: Self = Self {
        is_aligned: true,
        is_forgiving: false,
        is_volatile: false,
        ordering: None,
        class: None,
    };
    /// The address may be anything.
    pub const UNALIGNED: Self = Self { is_aligned: false, ..Self::ALIGNED };

    /// That of a plain `load` or `store`.
    pub(super) const PLAIN: Self = Self { is_forgiving: true, ..Self::ALIGNED };

    /// One indivisible access to an integer, at a multiple of its size.
    pub const fn atomic(ordering: Ordering) -> Self {
        Self { ordering: Some(ordering), ..Self::ALIGNED }
    }

    /// Keeps the access from being dropped, merged, or moved past another such: for a device, or to catch a fault.
    #[must_use]
    pub const fn volatile(self) -> Self {
        Self { is_volatile: true, ..self }
    }

    /// Promises that no access of another class touches the same bytes. At `O2`, a store of one class
    /// then does not make a load of another be done again. A call, and an access with no class, may
    /// still touch anything.
    #[must_use]
    pub const fn in_class(self, class: u8) -> Self {
        Self { class: Some(class), ..self }
    }
}

//! The operations. Each applies lane by lane to vectors.

use crate::table::bit_set;

/// Operations whose result has the type of their operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Some fixed value where the operand is undefined, and otherwise the operand.
    Freeze,
    Abs,
    /// The width of the type for zero, unless [`Flags::NONZERO`] rules that out.
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    SwapBytes,
    ReverseBits,
    FNeg,
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    /// Towards zero.
    FTrunc,
    /// Ties away from zero.
    Round,
    RoundEven,
    Rint,
    NearbyInt,
    /// The operand, with a signalling NaN made quiet.
    Canonicalize,
}

/// Operations whose operands and result share one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    And,
    Or,
    Xor,
    /// A shift by the width of the type or more gives an unspecified value.
    Shl,
    LShr,
    AShr,
    SMin,
    SMax,
    UMin,
    UMax,
    SAddSat,
    UAddSat,
    SSubSat,
    USubSat,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    /// C's `fmin`: a NaN loses.
    MinNum,
    MaxNum,
    /// IEEE 754-2019: a NaN wins, and -0 is less than +0.
    Minimum,
    Maximum,
    CopySign,
}

impl BinaryOp {
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | SAddSat | UAddSat)
    }

    pub fn is_float(self) -> bool {
        self as u8 >= Self::FAdd as u8
    }

    /// Whether some operands make this undefined, so that it must not be run on speculation.
    pub fn is_division(self) -> bool {
        matches!(self, Self::SDiv | Self::UDiv | Self::SRem | Self::URem)
    }
}

/// Operations whose three operands and result share one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TernaryOp {
    /// The high half of `a:b` shifted left by `c` modulo the width.
    FunnelLeft,
    /// The low half of `a:b` shifted right by `c` modulo the width.
    FunnelRight,
    /// `a * b + c`, rounded once.
    Fma,
    /// `a * b + c`, rounded once or twice.
    MulAdd,
}

/// Arithmetic with a second result, an `i1` that says whether it overflowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OverflowOp {
    SAdd,
    UAdd,
    SSub,
    USub,
    SMul,
    UMul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FloatTrunc,
    FloatExt,
    FloatToSigned,
    FloatToUnsigned,
    FloatToSignedSat,
    FloatToUnsignedSat,
    SignedToFloat,
    UnsignedToFloat,
    /// What a store of one type and a load of the other would give.
    Bits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntCond {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl IntCond {
    /// The condition that holds exactly when this one does not.
    pub fn inverse(self) -> Self {
        use IntCond::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The same condition, for swapped operands.
    pub fn swapped(self) -> Self {
        use IntCond::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// The same order, of unsigned numbers.
    pub fn unsigned(self) -> Self {
        use IntCond::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Ugt, Uge, Ult, Ule][self as usize]
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    pub fn is_signed(self) -> bool {
        self as u8 >= Self::Sgt as u8
    }
}

/// Numbered as a set of outcomes: 1 is equal, 2 greater, 4 less and 8 unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCond {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    True,
}

impl FloatCond {
    pub const ALL: [Self; 16] = {
        use FloatCond::*;
        [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True]
    };

    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 15]
    }

    pub fn swapped(self) -> Self {
        let outcomes = self as usize;
        Self::ALL[outcomes & 9 | (outcomes & 2) << 1 | (outcomes & 4) >> 1]
    }
}

bit_set! {
    /// Promises about an operation's operands.
    Flags(u16);
    NO_SIGNED_WRAP = 0,
    NO_UNSIGNED_WRAP = 1,
    EXACT = 2,
    /// No bit is set in both operands of an `or`.
    DISJOINT = 3,
    NON_NEGATIVE = 4,
    /// The sum is an address within one object.
    IN_BOUNDS = 5,
    /// The operand of a bit count is not zero.
    NONZERO = 6,
    /// The first operand is a pointer, and the sum may be used only to reach the same object.
    DERIVED = 7,
    NO_NANS = 8,
    NO_INFINITIES = 9,
    NO_SIGNED_ZEROS = 10,
    RECIPROCAL = 11,
    CONTRACT = 12,
    APPROXIMATE = 13,
    REASSOCIATE = 14,
    /// A demand and no promise: vector arithmetic must be exact, where NEON would flush subnormals.
    KEEPS_SUBNORMALS = 15,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ordering {
    #[default]
    NotAtomic,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Swap,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    SMax,
    SMin,
    UMax,
    UMin,
    FAdd,
    FSub,
    FMax,
    FMin,
    FMaximum,
    FMinimum,
    IncrementWrap,
    DecrementWrap,
    SubIfNoWrap,
    SubSat,
}

/// A function of C's `math.h`, called at the precision of its first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MathFunction {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Pow,
    /// The exponent is an `i32`.
    Powi,
    Ldexp,
    /// Two results: the fraction and the exponent.
    Frexp,
    /// Two results: the fraction and the whole part.
    Modf,
    /// The result is any integer type.
    Lround,
    Lrint,
}

/// The rarer operations, which keep their operands in a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    Math(MathFunction),
    /// Folds the lanes of a vector. `FAdd` and `FMul` take a starting value first.
    Reduce(BinaryOp),
    List(super::ListOp),
    Arm(super::ArmOp),
    /// `(value)`: whether the compiler knows it. This and the next three are lowered after inlining.
    IsConstant,
    /// `(address)`: the bytes from there to the end of the object. If those are unknown, 0 for the
    /// `minimum`, and otherwise all ones. A `dynamic` answer need not be a constant.
    ObjectSize {
        minimum: bool,
        dynamic: bool,
    },
    /// `(type information, or null)`: the selector that landing pads give for it.
    TypeId,
    /// `(exception, selector)`: goes on unwinding. `Unreachable` follows. C++'s personality keeps a
    /// list of the cleanups under way (EHABI 8.4.2), and must be told that one has ended.
    Resume {
        ends_cleanup: bool,
    },
    /// `(list)`
    VaStart,
    /// The frame pointer of the nth caller.
    FrameAddress(u8),
    ReturnAddress(u8),
    StackSave,
    /// `(saved)`
    StackRestore,
    ThreadPointer,
    /// Stops the program.
    Trap,
    DebugTrap,
    /// `(code, condition)`: a trap with that constant code. With no condition it always traps.
    TrapIf,
    /// `(new)`: gives what the pinned register held. The function then has no `Inst::Pinned`.
    SwapPinned,
    /// `(address)`
    PrefetchRead,
    PrefetchWrite,
    PrefetchCode,
    /// `(buffer)`, for `__builtin_setjmp`: 0 now, and 1 after a `LongJump`.
    SetJump,
    /// `(buffer)`
    LongJump,
    /// Keeps the compiler, but not the processor, from moving accesses across it.
    CompilerBarrier,
    /// The stack protector's secret, read through an address that is computed afresh.
    StackGuard,
    /// How far above the stack pointer the latest `Alloca` lies.
    DynamicAreaOffset,
    /// `(offset)`: that far from the stack pointer on entry, which DWARF calls the CFA.
    CallFrameAddress,
    /// Makes the prologue save every callee-saved register.
    SaveRegisters,
    /// `(adjustment, handler)`: takes the frame down, adds to the stack pointer, and jumps.
    ReturnToHandler,
}

impl Intrinsic {
    /// Whether what it becomes depends on the function that it ends up in.
    pub fn is_deferred(self) -> bool {
        matches!(
            self,
            Self::IsConstant | Self::ObjectSize { .. } | Self::TypeId | Self::Resume { .. }
        )
    }

    /// Whether it does nothing but compute its results from its operands.
    pub fn is_pure(self) -> bool {
        match self {
            Self::List(op) => !matches!(op, super::ListOp::Load(..) | super::ListOp::Store(..)),
            Self::Math(_) | Self::Reduce(_) => true,
            Self::IsConstant | Self::ObjectSize { .. } | Self::TypeId => true,
            _ => false,
        }
    }

    /// Whether it would mean something else if its function were inlined.
    pub fn depends_on_frame(self) -> bool {
        use Intrinsic::*;
        matches!(self, VaStart | SetJump | CallFrameAddress | SaveRegisters | ReturnToHandler)
    }

    /// Whether it gives away an address in the frame.
    pub fn reveals_frame(self) -> bool {
        self.depends_on_frame() || matches!(self, Self::FrameAddress(_) | Self::StackSave)
    }
}

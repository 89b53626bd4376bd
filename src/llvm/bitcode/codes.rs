//! The numbers that bitcode gives to blocks, records and operations.

use super::stream::corrupt;
use crate::error::{Error, Result};
use crate::ir::{Align, AtomicOp, BinaryOp, CastOp, Flags, IntCond, Ordering};
use crate::llvm::constant::Cast;

macro_rules! codes {
    ($($module:ident { $($name:ident = $code:literal),* $(,)? })*) => {
        $(pub mod $module { $(pub const $name: u64 = $code;)* })*
    };
}

codes! {
    block {
        INFO = 0, MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11,
        FUNCTION = 12, IDENTIFICATION = 13, METADATA = 15, ATTACHMENTS = 16, TYPES = 17,
        BUNDLE_TAGS = 21, METADATA_KINDS = 22, STRINGS = 23,
    }
    module {
        VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, ASSEMBLY = 4, SECTION = 5, VARIABLE = 7,
        FUNCTION = 8, COLLECTOR = 11, COMDAT = 12, SYMBOLS_OFFSET = 13, ALIAS = 14, IFUNC = 18,
        SOURCE_NAME = 16, HASH = 17,
    }
    ty {
        COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, LABEL = 5, OPAQUE = 6, INTEGER = 7,
        TYPED_POINTER = 8, HALF = 10, ARRAY = 11, VECTOR = 12, X86_FP80 = 13, FP128 = 14,
        PPC_FP128 = 15, METADATA = 16, X86_MMX = 17, STRUCT = 18, NAME = 19, NAMED_STRUCT = 20,
        FUNCTION = 21, TOKEN = 22, BFLOAT = 23, X86_AMX = 24, POINTER = 25, TARGET = 26,
    }
    constant {
        SET_TYPE = 1, NULL = 2, UNDEF = 3, INTEGER = 4, WIDE_INTEGER = 5, FLOAT = 6, AGGREGATE = 7,
        STRING = 8, C_STRING = 9, BINARY = 10, CAST = 11, OLD_GEP = 12, SELECT = 13, COMPARE = 17,
        OLD_INBOUNDS_GEP = 20, BLOCK_ADDRESS = 21, DATA = 22, OLD_RANGED_GEP = 24, POISON = 26,
        DSO_LOCAL_EQUIVALENT = 27, NO_CFI = 29, ASM = 30, RANGED_GEP = 31, GEP = 32,
    }
    metadata {
        VALUE = 2, NODE = 3, NAME = 4, DISTINCT_NODE = 5, KIND = 6, NAMED_NODE = 10, STRINGS = 35,
        GLOBAL_ATTACHMENT = 36, INDEX_OFFSET = 38, INDEX = 39,
    }
    inst {
        DECLARE_BLOCKS = 1, BINARY = 2, CAST = 3, EXTRACT_LANE = 6, INSERT_LANE = 7, SHUFFLE = 8,
        RET = 10, BRANCH = 11, SWITCH = 12, INVOKE = 13, UNREACHABLE = 15, PHI = 16, ALLOCA = 19,
        LOAD = 20, VA_ARG = 23, EXTRACT_VALUE = 26, INSERT_VALUE = 27, COMPARE = 28, SELECT = 29,
        INDIRECT_BRANCH = 31, LOCATION_AGAIN = 33, CALL = 34, LOCATION = 35, FENCE = 36,
        RESUME = 39, ATOMIC_LOAD = 41, GEP = 43, STORE = 44, ATOMIC_STORE = 45, CMPXCHG = 46,
        LANDING_PAD = 47, FIRST_FUNCLET = 48, LAST_FUNCLET = 52, BUNDLE = 55, UNARY = 56,
        CALL_BRANCH = 57, FREEZE = 58, ATOMIC_RMW = 59, BLOCK_ADDRESS_USERS = 60,
        FIRST_DEBUG_RECORD = 61, LAST_DEBUG_RECORD = 66,
    }
}

/// The error for a number that no LLVM up to 22 gives a meaning to.
#[cold]
pub fn unknown(what: &str, code: u64) -> Error {
    Error::unsupported(format_args!("{what} number {code}"))
}

#[inline]
fn pick<T: Copy>(table: &[T], code: u64, what: &str) -> Result<T> {
    let index = usize::try_from(code).unwrap_or(usize::MAX);
    table.get(index).copied().ok_or_else(|| unknown(what, code))
}

/// A number whose sign has been rotated into its lowest bit.
#[inline]
pub fn signed(rotated: u64) -> u64 {
    match rotated {
        1 => 1 << 63,
        _ if rotated & 1 == 0 => rotated >> 1,
        _ => (rotated >> 1).wrapping_neg(),
    }
}

/// An alignment is written as 1 more than its logarithm, or as 0 if there is none.
#[inline]
pub fn align(code: u64) -> Result<Option<Align>> {
    match code {
        0 => Ok(None),
        1..=32 => Ok(Align::from_log2(code as u32 - 1)),
        _ => Err(corrupt("an alignment of 4 GiB or more")),
    }
}

#[inline]
pub fn binary(code: u64, is_float: bool) -> Result<BinaryOp> {
    use BinaryOp::*;
    // What has no form for floats stays as it is, for the translator to refuse.
    const FLOATS: [BinaryOp; 7] = [FAdd, FSub, FMul, UDiv, FDiv, URem, FRem];
    const INTS: [BinaryOp; 13] =
        [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor];
    pick(if is_float { &FLOATS } else { &INTS }, code, "binary operation")
}

#[inline]
pub fn binary_flags(op: BinaryOp, bits: u64) -> Flags {
    use BinaryOp::*;
    match op {
        _ if bits == 0 => Flags::NONE,
        Add | Sub | Mul | Shl => wrap_flags(bits),
        UDiv | SDiv | LShr | AShr => Flags::EXACT.when(bits & 1 != 0),
        Or => Flags::DISJOINT.when(bits & 1 != 0),
        _ => fast_math(bits).when(op.is_float()),
    }
}

#[inline]
fn wrap_flags(bits: u64) -> Flags {
    Flags::NO_UNSIGNED_WRAP.when(bits & 1 != 0) | Flags::NO_SIGNED_WRAP.when(bits & 2 != 0)
}

#[inline]
pub fn cast(code: u64) -> Result<Cast> {
    use Cast::{Plain, Resize};
    use CastOp::*;
    const CASTS: [Cast; 14] = [
        Plain(Trunc),
        Plain(ZExt),
        Plain(SExt),
        Plain(FloatToUnsigned),
        Plain(FloatToSigned),
        Plain(UnsignedToFloat),
        Plain(SignedToFloat),
        Plain(FloatTrunc),
        Plain(FloatExt),
        Resize,
        Resize,
        Plain(Bits),
        Resize,
        Resize,
    ];
    pick(&CASTS, code, "cast")
}

#[inline]
pub fn cast_flags(cast: Cast, bits: u64) -> Flags {
    match cast {
        _ if bits == 0 => Flags::NONE,
        Cast::Plain(CastOp::Trunc) => wrap_flags(bits),
        Cast::Plain(CastOp::ZExt | CastOp::UnsignedToFloat) => {
            Flags::NON_NEGATIVE.when(bits & 1 != 0)
        }
        Cast::Plain(CastOp::FloatTrunc | CastOp::FloatExt) => fast_math(bits),
        _ => Flags::NONE,
    }
}

#[inline]
pub fn fast_math(bits: u64) -> Flags {
    let on = |bit: u32, flag: Flags| flag.when(bits >> bit & 1 != 0);
    if bits == 0 {
        return Flags::NONE;
    }
    on(1, Flags::NO_NANS)
        | on(2, Flags::NO_INFINITIES)
        | on(3, Flags::NO_SIGNED_ZEROS)
        | on(4, Flags::RECIPROCAL)
        | on(5, Flags::CONTRACT)
        | on(6, Flags::APPROXIMATE)
        | on(7, Flags::REASSOCIATE)
}

#[inline]
pub fn int_condition(code: u64) -> Result<IntCond> {
    use IntCond::*;
    pick(&[Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle], code ^ 32, "integer comparison")
}

pub fn ordering(code: u64) -> Result<Ordering> {
    use Ordering::*;
    pick(
        &[NotAtomic, Relaxed, Relaxed, Acquire, Release, AcquireRelease, Sequential],
        code,
        "ordering",
    )
}

pub fn atomic(code: u64) -> Result<AtomicOp> {
    use AtomicOp::*;
    const OPERATIONS: [AtomicOp; 21] = [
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
        IncrementWrap,
        DecrementWrap,
        SubIfNoWrap,
        SubSat,
        FMaximum,
        FMinimum,
    ];
    pick(&OPERATIONS, code, "atomicrmw operation")
}

/// The operands of a record, read from the front.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u64]);

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn take(&mut self) -> Result<u64> {
        let (&first, rest) = self.0.split_first().ok_or_else(too_short)?;
        self.0 = rest;
        Ok(first)
    }

    /// A field that older writers, or the common case, leave out.
    #[inline(always)]
    pub fn optional(&mut self) -> u64 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn take_many(&mut self, count: u64) -> Result<&'a [u64]> {
        self.0.split_off(..usize::try_from(count).unwrap_or(usize::MAX)).ok_or_else(too_short)
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

#[cold]
pub fn too_short() -> Error {
    corrupt("a record is too short")
}

/// The text that a record spells out, one byte to an operand.
pub fn letters(operands: &[u64]) -> impl Iterator<Item = u8> {
    operands.iter().map(|&letter| letter as u8)
}

//! NEON's operations, as the ir sees them.
//!
//! `legalize` turns all arithmetic on vectors into these, and the intrinsics of `arm_neon.h` are
//! read as these, so that selection meets one spelling of each. They are named for their
//! instructions, and take their operands in the same order; one that accumulates takes the old
//! value last. The types of the operands say only whether they are D or Q registers: the
//! [`Element`] says how to read them, and is the data type that assembly would give.

use super::{Align, Type};

/// The lanes of a NEON instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    S8,
    S16,
    S32,
    S64,
    U8,
    U16,
    U32,
    U64,
    F32,
    P8,
    P64,
}

impl Element {
    /// An integer of 8, 16, 32 or 64 bits.
    pub fn int(bits: u32, signed: bool) -> Self {
        use Element::*;
        let size = bits.ilog2() as usize - 3;
        if signed { [S8, S16, S32, S64][size] } else { [U8, U16, U32, U64][size] }
    }

    /// The lanes of `ty`. Floats other than `f32` are only moved, so they count as integers.
    pub fn of(ty: Type, signed: bool) -> Self {
        if ty.lane() == Type::F32 { Self::F32 } else { Self::int(ty.lane_bits(), signed) }
    }

    pub fn bits(self) -> u32 {
        [8, 16, 32, 64, 8, 16, 32, 64, 32, 8, 64][self as usize]
    }

    pub fn is_signed(self) -> bool {
        (self as u8) < Self::U8 as u8
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }
}

/// An operation with one result and at most three operands.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NeonOp {
    // All registers are of one size.
    Add, Sub, Mul, Mla, Mls, Fma, Fms, And, Bic, Orr, Orn, Eor, Bsl,
    Hadd, Rhadd, Hsub, Qadd, Qsub, Ceq, Cge, Cgt, Tst, Acge, Acgt, Shl, Qshl, Rshl, Qrshl,
    Max, Min, Maxnm, Minnm, Abd, Aba, Padd, Pmax, Pmin, Qdmulh, Qrdmulh, Recps, Rsqrts,
    Sha1c, Sha1p, Sha1m, Sha1su0, Sha256h, Sha256h2, Sha256su1,
    // Long, wide and narrow.
    Addl, Subl, Abdl, Abal, Mull, Mlal, Mlsl, Qdmull, Qdmlal, Qdmlsl, Addw, Subw,
    Addhn, Raddhn, Subhn, Rsubhn,
    // The number is how far to shift, or how many bits are the fraction.
    Shr, Sra, Rshr, Rsra, Sri, ShlImm, Sli, QshlImm, Qshlu, Shll,
    Shrn, Rshrn, Qshrn, Qrshrn, Qshrun, Qrshrun, FixedToFloat, FloatToFixed,
    // One operand.
    Rev64, Rev32, Rev16, Paddl, Padal, Cls, Clz, Cnt, Mvn, Qabs, Qneg, Abs, Neg,
    CeqZero, CgeZero, CgtZero, CleZero, CltZero, Movl, Movn, Qmovn, Qmovun, Recpe, Rsqrte,
    IntToFloat, FloatToInt, Cvta, Cvtn, Cvtp, Cvtm, FloatToHalf, HalfToFloat,
    Rinta, Rintn, Rintp, Rintm, Rintx, Rintz,
    Aese, Aesd, Aesmc, Aesimc, Sha1h, Sha1su1, Sha256su0,
    /// The number is the first lane that is taken.
    Ext,
    /// Every lane is the operand's lane of that number.
    DupLane,
    /// Every lane is the operand, a scalar.
    Dup,
    /// Half 0 or 1 of a Q register.
    Half,
    /// A Q register from its low and high halves.
    Join,
}

/// Which lanes a structure load or store moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spread {
    /// One register after another, as they lie in memory.
    Whole,
    /// Member `n` of each structure goes with register `n`.
    Interleaved,
    /// One structure, and that lane of each register.
    Lane(u8),
    /// One structure, loaded into every lane.
    Repeated,
}

/// An operation on a list of registers, with a result for each register that it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ListOp {
    Zip(Element),
    Unzip(Element),
    Transpose(Element),
    /// `(table..., indices)`. Out of range gives zero.
    Lookup,
    /// `(old, table..., indices)`. Out of range gives the old lane.
    LookupOrKeep,
    /// `(address)`, and for one lane the old registers.
    Load(Spread, Element, Align),
    /// `(address, registers...)`
    Store(Spread, Element, Align),
}

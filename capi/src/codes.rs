//! The enumerations of the header, as tables in the same order.
//!
//! C lets any of them stand for any other, so each has a range of codes of its own.

use std::fmt::Debug;
use std::sync::atomic::Ordering;

use armlet::{
    Access, Atomic, Binary, Capability, Cast, Condition, OptLevel, Overflow, Segment, Type, Unary,
};

use crate::Result;

pub trait Coded: Copy + PartialEq + 'static {
    const FIRST: u32;
    const ALL: &[Self];
}

pub fn decode<T: Coded>(code: u32) -> Result<T> {
    let found = T::ALL.get(code.wrapping_sub(T::FIRST) as usize).copied();
    found.ok_or_else(|| format!("{code} is not the code of any {}", noun::<T>()).into())
}

pub fn encode<T: Coded + Debug>(item: T) -> Result<u32> {
    let position = T::ALL.iter().position(|&known| known == item);
    Ok(T::FIRST + position.ok_or_else(|| format!("{item:?} has no code"))? as u32)
}

pub fn noun<T>() -> String {
    std::any::type_name::<T>().rsplit("::").next().unwrap_or_default().to_lowercase()
}

macro_rules! coded {
    ($($ty:ident $first:literal $prefix:literal: $($name:ident)*;)*) => {
        $(impl Coded for $ty {
            const FIRST: u32 = $first;
            const ALL: &[Self] = &[$($ty::$name),*];
        })*

        #[cfg(test)]
        const NAMES: &[(u32, &str, &[&str])] = &[$(($first, $prefix, &[$(stringify!($name)),*])),*];
    };
}

coded! {
    Type 0x100 "": BOOL I8 I16 I32 I64 F32 F64 I8X8 I8X16 I16X4 I16X8 I32X2 I32X4 I64X2 F32X2 F32X4 F64X2;
    OptLevel 0x200 "": O0 O2;
    Unary 0x300 "": Neg Not Abs LeadingZeros TrailingZeros CountOnes SwapBytes ReverseBits Sqrt Floor Ceil
        Trunc Round RoundEven;
    Binary 0x400 "": Add Sub Mul Div DivSigned DivUnsigned Rem RemSigned RemUnsigned And Or Xor ShiftLeft
        ShiftRightSigned ShiftRightUnsigned RotateLeft RotateRight Min MinSigned MinUnsigned
        MinNumber Max MaxSigned MaxUnsigned MaxNumber SaturatingAddSigned SaturatingAddUnsigned
        SaturatingSubSigned SaturatingSubUnsigned CopySign;
    Overflow 0x500 "OVERFLOW": AddSigned AddUnsigned SubSigned SubUnsigned MulSigned MulUnsigned;
    Condition 0x600 "": Equal NotEqual Less LessSigned LessUnsigned AtMost AtMostSigned AtMostUnsigned
        Greater GreaterSigned GreaterUnsigned AtLeast AtLeastSigned AtLeastUnsigned Unordered;
    Cast 0x700 "CAST": Truncate ZeroExtend SignExtend SaturateSigned SaturateUnsigned
        SaturateSignedToUnsigned Float SignedToFloat UnsignedToFloat FloatToSigned FloatToUnsigned Bits;
    Atomic 0x800 "ATOMIC": Swap Add Sub And Nand Or Xor MinSigned MinUnsigned MaxSigned MaxUnsigned;
    Ordering 0x900 "": Relaxed Acquire Release AcqRel SeqCst;
    Segment 0xb00 "": Text Data;
    Capability 0xc00 "HAS": Single Double Rounding Unaligned Vectors;
}

impl Coded for Access {
    const FIRST: u32 = 0xa00;
    const ALL: &[Self] = &[
        Self::ALIGNED,
        Self::UNALIGNED,
        Self::ALIGNED.volatile(),
        Self::UNALIGNED.volatile(),
        Self::atomic(Ordering::Relaxed),
        Self::atomic(Ordering::Acquire),
        Self::atomic(Ordering::Release),
        Self::atomic(Ordering::SeqCst),
    ];
}

/// The upper half of its code is 0, or one more than its class.
pub fn decode_access(code: u32) -> Result<Access> {
    let access: Access = decode(code & 0xffff)?;
    let Some(class) = (code >> 16).checked_sub(1) else { return Ok(access) };
    Ok(access.in_class(class.try_into().map_err(|_| format!("{class} is not a class of memory"))?))
}

#[test]
fn the_header_states_the_version() {
    let line = format!("#define ARMLET_VERSION {}\n", crate::armlet_version());
    assert!(include_str!("../../include/armlet.h").contains(&line));
}

#[test]
fn the_header_lists_the_same_names_in_the_same_order() {
    let header = include_str!("../../include/armlet.h").replace([' ', '\n', '_'], "");
    for (first, prefix, names) in NAMES {
        let mut names: Vec<_> =
            names.iter().map(|name| format!("ARMLET{prefix}{}", name.to_uppercase())).collect();
        names[0] += &format!("={first:#x}");
        assert!(header.contains(&format!("enum{{{}}}", names.join(","))), "{names:?}");
    }
}

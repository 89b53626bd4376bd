//! The enumerations of the header, as tables in the same order.

use std::sync::atomic::Ordering;

use armlet::{Access, Atomic, Binary, Cast, Condition, OptLevel, Overflow, Segment, Type, Unary};

use crate::Result;

pub trait Coded: Copy + 'static {
    const ALL: &[Self];
}

pub fn decode<T: Coded>(code: u32) -> Result<T> {
    let found = T::ALL.get(code as usize).copied();
    found.ok_or_else(|| format!("{code} is not the code of any {}", noun::<T>()).into())
}

pub fn noun<T>() -> String {
    std::any::type_name::<T>().rsplit("::").next().unwrap_or_default().to_lowercase()
}

macro_rules! coded {
    ($($ty:ident $prefix:literal: $($name:ident)*;)*) => {
        $(impl Coded for $ty {
            const ALL: &[Self] = &[$($ty::$name),*];
        })*

        #[cfg(test)]
        const NAMES: &[(&str, &[&str])] = &[$(($prefix, &[$(stringify!($name)),*])),*];
    };
}

coded! {
    Type "": BOOL I8 I16 I32 I64 F32 F64 I8X8 I8X16 I16X4 I16X8 I32X2 I32X4 I64X2 F32X2 F32X4 F64X2;
    OptLevel "": O0 O2;
    Unary "": Neg Not Abs LeadingZeros TrailingZeros CountOnes SwapBytes ReverseBits Sqrt Floor Ceil
        Trunc Round RoundEven;
    Binary "": Add Sub Mul Div DivSigned DivUnsigned Rem RemSigned RemUnsigned And Or Xor ShiftLeft
        ShiftRightSigned ShiftRightUnsigned RotateLeft RotateRight Min MinSigned MinUnsigned
        MinNumber Max MaxSigned MaxUnsigned MaxNumber SaturatingAddSigned SaturatingAddUnsigned
        SaturatingSubSigned SaturatingSubUnsigned CopySign;
    Overflow "OVERFLOW": AddSigned AddUnsigned SubSigned SubUnsigned MulSigned MulUnsigned;
    Condition "": Equal NotEqual Less LessSigned LessUnsigned AtMost AtMostSigned AtMostUnsigned
        Greater GreaterSigned GreaterUnsigned AtLeast AtLeastSigned AtLeastUnsigned Unordered;
    Cast "CAST": Truncate ZeroExtend SignExtend SaturateSigned SaturateUnsigned
        SaturateSignedToUnsigned Float SignedToFloat UnsignedToFloat FloatToSigned FloatToUnsigned Bits;
    Atomic "ATOMIC": Swap Add Sub And Nand Or Xor MinSigned MinUnsigned MaxSigned MaxUnsigned;
    Ordering "": Relaxed Acquire Release AcqRel SeqCst;
    Segment "": Text Data;
}

impl Coded for Access {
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

#[test]
fn the_header_states_the_version() {
    let line = format!("#define ARMLET_VERSION {}\n", crate::armlet_version());
    assert!(include_str!("../../include/armlet.h").contains(&line));
}

#[test]
fn the_header_lists_the_same_names_in_the_same_order() {
    let header = include_str!("../../include/armlet.h").replace([' ', '\n', '_'], "");
    for (prefix, names) in NAMES {
        let names: Vec<_> =
            names.iter().map(|name| format!("ARMLET{prefix}{}", name.to_uppercase())).collect();
        assert!(header.contains(&format!("enum{{{}}}", names.join(","))), "{names:?}");
    }
}

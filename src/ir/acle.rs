//! The scalar intrinsics of `arm_acle.h`. Each is one instruction, and is named for its row.

/// Where an intrinsic's arguments go in its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArmForm {
    /// So many words, and a word for the result.
    Words(usize),
    /// A word or a float, and a result like it.
    Unary,
    /// `(word, constant)`
    Saturate,
    /// `(word, word, i64)`, and an `i64` for the result.
    Accumulate,
    /// So many constants, and no result.
    Options(usize),
    ReadStatus,
    WriteStatus,
    /// `(address)`, and so many words for the result.
    LoadExclusive(usize),
    /// So many words and an address, and a word for the status.
    StoreExclusive(usize),
    /// The hexadecimal digit of the instruction's number that each constant argument is, or
    /// [`REGISTER`]; and how many words the result is.
    Coprocessor(&'static [u8], usize),
}

/// In place of a digit: the argument is a word in a register.
pub const REGISTER: u8 = 0xff;

/// Hands the table to another macro, as `Row "name after llvm.arm." form;`.
macro_rules! with_arm_intrinsics {
    ($then:ident) => {
        $then! {
            Qadd "qadd" Words(2); Qsub "qsub" Words(2); Smulbb "smulbb" Words(2);
            Smulbt "smulbt" Words(2); Smultb "smultb" Words(2); Smultt "smultt" Words(2);
            Smulwb "smulwb" Words(2); Smulwt "smulwt" Words(2); Smuad "smuad" Words(2);
            Smuadx "smuadx" Words(2); Smusd "smusd" Words(2); Smusdx "smusdx" Words(2);
            Usad8 "usad8" Words(2); Sxtab16 "sxtab16" Words(2); Uxtab16 "uxtab16" Words(2);
            Sel "sel" Words(2); Qadd8 "qadd8" Words(2); Qadd16 "qadd16" Words(2);
            Qasx "qasx" Words(2); Qsax "qsax" Words(2); Qsub8 "qsub8" Words(2);
            Qsub16 "qsub16" Words(2); Shadd8 "shadd8" Words(2); Shadd16 "shadd16" Words(2);
            Shasx "shasx" Words(2); Shsax "shsax" Words(2); Shsub8 "shsub8" Words(2);
            Shsub16 "shsub16" Words(2); Uqadd8 "uqadd8" Words(2); Uqadd16 "uqadd16" Words(2);
            Uqasx "uqasx" Words(2); Uqsax "uqsax" Words(2); Uqsub8 "uqsub8" Words(2);
            Uqsub16 "uqsub16" Words(2); Uhadd8 "uhadd8" Words(2); Uhadd16 "uhadd16" Words(2);
            Uhasx "uhasx" Words(2); Uhsax "uhsax" Words(2); Uhsub8 "uhsub8" Words(2);
            Uhsub16 "uhsub16" Words(2); Sadd8 "sadd8" Words(2); Sadd16 "sadd16" Words(2);
            Sasx "sasx" Words(2); Ssax "ssax" Words(2); Ssub8 "ssub8" Words(2);
            Ssub16 "ssub16" Words(2); Uadd8 "uadd8" Words(2); Uadd16 "uadd16" Words(2);
            Uasx "uasx" Words(2); Usax "usax" Words(2); Usub8 "usub8" Words(2);
            Usub16 "usub16" Words(2); Crc32b "crc32b" Words(2); Crc32h "crc32h" Words(2);
            Crc32w "crc32w" Words(2); Crc32cb "crc32cb" Words(2); Crc32ch "crc32ch" Words(2);
            Crc32cw "crc32cw" Words(2);
            Smlabb "smlabb" Words(3); Smlabt "smlabt" Words(3); Smlatb "smlatb" Words(3);
            Smlatt "smlatt" Words(3); Smlawb "smlawb" Words(3); Smlawt "smlawt" Words(3);
            Smlad "smlad" Words(3); Smladx "smladx" Words(3); Smlsd "smlsd" Words(3);
            Smlsdx "smlsdx" Words(3); Usada8 "usada8" Words(3);
            Tt "cmse.tt" Words(1); Ttt "cmse.ttt" Words(1);
            Tta "cmse.tta" Words(1); Ttat "cmse.ttat" Words(1);
            Sxtb16 "sxtb16" Unary; Uxtb16 "uxtb16" Unary;
            VcvtrToSigned "vcvtr" Unary; VcvtrToUnsigned "vcvtru" Unary;
            VcvtFromHalf "half.extend" Unary; VcvtToHalf "half.round" Unary;
            Ssat "ssat" Saturate; Usat "usat" Saturate; Ssat16 "ssat16" Saturate;
            Usat16 "usat16" Saturate;
            Smlald "smlald" Accumulate; Smlaldx "smlaldx" Accumulate; Smlsld "smlsld" Accumulate;
            Smlsldx "smlsldx" Accumulate;
            Dmb "dmb" Options(1); Dsb "dsb" Options(1);
            Isb "isb" Options(1); Dbg "dbg" Options(1);
            Udf "undefined" Options(1);
            Clrex "clrex" Options(0); Nop "hint0" Options(0);
            Yield "hint1" Options(0); Wfe "hint2" Options(0);
            Wfi "hint3" Options(0); Sev "hint4" Options(0);
            Sevl "hint5" Options(0);
            Vmrs "get.fpscr" ReadStatus;
            Vmsr "set.fpscr" WriteStatus;
            Ldrex "ldrex" LoadExclusive(1); Ldrexb "ldrexb" LoadExclusive(1);
            Ldrexh "ldrexh" LoadExclusive(1); Ldaex "ldaex" LoadExclusive(1);
            Ldaexb "ldaexb" LoadExclusive(1); Ldaexh "ldaexh" LoadExclusive(1);
            Ldrexd "ldrexd" LoadExclusive(2); Ldaexd "ldaexd" LoadExclusive(2);
            Strex "strex" StoreExclusive(1); Strexb "strexb" StoreExclusive(1);
            Strexh "strexh" StoreExclusive(1); Stlex "stlex" StoreExclusive(1);
            Stlexb "stlexb" StoreExclusive(1); Stlexh "stlexh" StoreExclusive(1);
            Strexd "strexd" StoreExclusive(2); Stlexd "stlexd" StoreExclusive(2);
            Mcr "mcr" Coprocessor(&[4, 3, REGISTER, 2, 1, 0], 0);
            Mcr2 "mcr2" Coprocessor(&[4, 3, REGISTER, 2, 1, 0], 0);
            Mrc "mrc" Coprocessor(&[4, 3, 2, 1, 0], 1);
            Mrc2 "mrc2" Coprocessor(&[4, 3, 2, 1, 0], 1);
            Mcrr "mcrr" Coprocessor(&[4, 3, REGISTER, REGISTER, 1], 0);
            Mcrr2 "mcrr2" Coprocessor(&[4, 3, REGISTER, REGISTER, 1], 0);
            Mrrc "mrrc" Coprocessor(&[4, 3, 1], 2);
            Mrrc2 "mrrc2" Coprocessor(&[4, 3, 1], 2);
            Cdp "cdp" Coprocessor(&[4, 3, 5, 2, 1, 0], 0);
            Cdp2 "cdp2" Coprocessor(&[4, 3, 5, 2, 1, 0], 0);
        }
    };
}
pub(crate) use with_arm_intrinsics;

macro_rules! declare {
    ($($op:ident $name:literal $form:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ArmOp { $($op,)* }

        impl ArmOp {
            pub fn named(name: &str) -> Option<Self> {
                [$(($name, Self::$op),)*].into_iter().find_map(|(known, op)| (known == name).then_some(op))
            }

            pub fn form(self) -> ArmForm {
                use ArmForm::*;
                match self { $(Self::$op => $form,)* }
            }
        }
    };
}
with_arm_intrinsics!(declare);

//! The DSP extension, SIMD32 and CRC32. Operands are written in the order of `regs`, but for a
//! 64-bit accumulator, which is `regs[3]:regs[0]`.

use super::fields::*;
use super::form::forms;
use super::integer::{FIRST, RESULT, SECOND};

forms! {
    BINARY => [RESULT, FIRST, SECOND];
    SATURATING => [RESULT, Core::new(1, 0, 0), Core::new(2, 16, 16)];
    PACK_BOTTOM => [RESULT, FIRST, Shifted::Left];
    PACK_TOP => [RESULT, FIRST, Shifted::Right];
    SIGNED_LIMIT => [RESULT, Saturation { least: 1, lane: 32 }];
    UNSIGNED_LIMIT => [RESULT, Saturation { least: 0, lane: 32 }];
    SIGNED_LIMITS => [RESULT, Saturation { least: 1, lane: 16 }];
    UNSIGNED_LIMITS => [RESULT, Saturation { least: 0, lane: 16 }];
}

macro_rules! signal_rows {
    ([$next:ident $($later:ident)*] $($rows:tt)*) => { $next! { [$($later)*] $($rows)*
        [Def Use Use Use] [] {
            Smulbb "smulbb" MULTIPLY 0xe160_0080 0xfb10_f000 [DSP];
            Smulbt "smulbt" MULTIPLY 0xe160_00c0 0xfb10_f010 [DSP];
            Smultb "smultb" MULTIPLY 0xe160_00a0 0xfb10_f020 [DSP];
            Smultt "smultt" MULTIPLY 0xe160_00e0 0xfb10_f030 [DSP];
            Smlabb "smlabb" ACCUMULATE 0xe100_0080 0xfb10_0000 [DSP];
            Smlabt "smlabt" ACCUMULATE 0xe100_00c0 0xfb10_0010 [DSP];
            Smlatb "smlatb" ACCUMULATE 0xe100_00a0 0xfb10_0020 [DSP];
            Smlatt "smlatt" ACCUMULATE 0xe100_00e0 0xfb10_0030 [DSP];
            Smulwb "smulwb" MULTIPLY 0xe120_00a0 0xfb30_f000 [DSP];
            Smulwt "smulwt" MULTIPLY 0xe120_00e0 0xfb30_f010 [DSP];
            Smlawb "smlawb" ACCUMULATE 0xe120_0080 0xfb30_0000 [DSP];
            Smlawt "smlawt" ACCUMULATE 0xe120_00c0 0xfb30_0010 [DSP];
            Smmul "smmul" MULTIPLY 0xe750_f010 0xfb50_f000 [V6 DSP];
            Smmulr "smmulr" MULTIPLY 0xe750_f030 0xfb50_f010 [V6 DSP];
            Smmla "smmla" ACCUMULATE 0xe750_0010 0xfb50_0000 [V6 DSP];
            Smmlar "smmlar" ACCUMULATE 0xe750_0030 0xfb50_0010 [V6 DSP];
            Smmls "smmls" ACCUMULATE 0xe750_00d0 0xfb60_0000 [V6 DSP];
            Smmlsr "smmlsr" ACCUMULATE 0xe750_00f0 0xfb60_0010 [V6 DSP];
            Smuad "smuad" MULTIPLY 0xe700_f010 0xfb20_f000 [V6 DSP];
            Smuadx "smuadx" MULTIPLY 0xe700_f030 0xfb20_f010 [V6 DSP];
            Smusd "smusd" MULTIPLY 0xe700_f050 0xfb40_f000 [V6 DSP];
            Smusdx "smusdx" MULTIPLY 0xe700_f070 0xfb40_f010 [V6 DSP];
            Smlad "smlad" ACCUMULATE 0xe700_0010 0xfb20_0000 [V6 DSP];
            Smladx "smladx" ACCUMULATE 0xe700_0030 0xfb20_0010 [V6 DSP];
            Smlsd "smlsd" ACCUMULATE 0xe700_0050 0xfb40_0000 [V6 DSP];
            Smlsdx "smlsdx" ACCUMULATE 0xe700_0070 0xfb40_0010 [V6 DSP];
            Usad8 "usad8" MULTIPLY 0xe780_f010 0xfb70_f000 [V6 DSP];
            Usada8 "usada8" ACCUMULATE 0xe780_0010 0xfb70_0000 [V6 DSP];
        }
        [Modify Use Use Modify] [] {
            Smlalbb "smlalbb" LONG 0xe140_0080 0xfbc0_0080 [DSP];
            Smlalbt "smlalbt" LONG 0xe140_00c0 0xfbc0_0090 [DSP];
            Smlaltb "smlaltb" LONG 0xe140_00a0 0xfbc0_00a0 [DSP];
            Smlaltt "smlaltt" LONG 0xe140_00e0 0xfbc0_00b0 [DSP];
            Smlald "smlald" LONG 0xe740_0010 0xfbc0_00c0 [V6 DSP];
            Smlaldx "smlaldx" LONG 0xe740_0030 0xfbc0_00d0 [V6 DSP];
            Smlsld "smlsld" LONG 0xe740_0050 0xfbd0_00c0 [V6 DSP];
            Smlsldx "smlsldx" LONG 0xe740_0070 0xfbd0_00d0 [V6 DSP];
        }
        [Def Use Use Use] [] {
            Qadd "qadd" SATURATING 0xe100_0050 0xfa80_f080 [DSP];
            Qsub "qsub" SATURATING 0xe120_0050 0xfa80_f0a0 [DSP];
            Qdadd "qdadd" SATURATING 0xe140_0050 0xfa80_f090 [DSP];
            Qdsub "qdsub" SATURATING 0xe160_0050 0xfa80_f0b0 [DSP];
            Pkhbt "pkhbt" PACK_BOTTOM 0xe680_0010 0xeac0_0000 [V6 DSP];
            Pkhtb "pkhtb" PACK_TOP 0xe680_0010 0xeac0_0000 [V6 DSP];
            Sxtab16 "sxtab16" EXTEND_ADD 0xe680_0070 0xfa20_f080 [V6 DSP];
            Uxtab16 "uxtab16" EXTEND_ADD 0xe6c0_0070 0xfa30_f080 [V6 DSP];
            // `regs[0] = op regs[2]`
            Sxtb16 "sxtb16" EXTEND 0xe68f_0070 0xfa2f_f080 [V6 DSP];
            Uxtb16 "uxtb16" EXTEND 0xe6cf_0070 0xfa3f_f080 [V6 DSP];
            // `regs[0] = op regs[1]`, with the `Number` of bits to saturate to.
            Ssat "ssat" SIGNED_LIMIT 0xe6a0_0010 0xf300_0000 [V6];
            Usat "usat" UNSIGNED_LIMIT 0xe6e0_0010 0xf380_0000 [V6];
            Ssat16 "ssat16" SIGNED_LIMITS 0xe6a0_0f30 0xf320_0000 [V6 DSP];
            Usat16 "usat16" UNSIGNED_LIMITS 0xe6e0_0f30 0xf3a0_0000 [V6 DSP];
        }
        [Def Use Use Use] [] {
            Qadd16 "qadd16" BINARY 0xe620_0f10 0xfa90_f010 [V6 DSP];
            Qasx "qasx" BINARY 0xe620_0f30 0xfaa0_f010 [V6 DSP];
            Qsax "qsax" BINARY 0xe620_0f50 0xfae0_f010 [V6 DSP];
            Qsub16 "qsub16" BINARY 0xe620_0f70 0xfad0_f010 [V6 DSP];
            Qadd8 "qadd8" BINARY 0xe620_0f90 0xfa80_f010 [V6 DSP];
            Qsub8 "qsub8" BINARY 0xe620_0ff0 0xfac0_f010 [V6 DSP];
            Shadd16 "shadd16" BINARY 0xe630_0f10 0xfa90_f020 [V6 DSP];
            Shasx "shasx" BINARY 0xe630_0f30 0xfaa0_f020 [V6 DSP];
            Shsax "shsax" BINARY 0xe630_0f50 0xfae0_f020 [V6 DSP];
            Shsub16 "shsub16" BINARY 0xe630_0f70 0xfad0_f020 [V6 DSP];
            Shadd8 "shadd8" BINARY 0xe630_0f90 0xfa80_f020 [V6 DSP];
            Shsub8 "shsub8" BINARY 0xe630_0ff0 0xfac0_f020 [V6 DSP];
            Uqadd16 "uqadd16" BINARY 0xe660_0f10 0xfa90_f050 [V6 DSP];
            Uqasx "uqasx" BINARY 0xe660_0f30 0xfaa0_f050 [V6 DSP];
            Uqsax "uqsax" BINARY 0xe660_0f50 0xfae0_f050 [V6 DSP];
            Uqsub16 "uqsub16" BINARY 0xe660_0f70 0xfad0_f050 [V6 DSP];
            Uqadd8 "uqadd8" BINARY 0xe660_0f90 0xfa80_f050 [V6 DSP];
            Uqsub8 "uqsub8" BINARY 0xe660_0ff0 0xfac0_f050 [V6 DSP];
            Uhadd16 "uhadd16" BINARY 0xe670_0f10 0xfa90_f060 [V6 DSP];
            Uhasx "uhasx" BINARY 0xe670_0f30 0xfaa0_f060 [V6 DSP];
            Uhsax "uhsax" BINARY 0xe670_0f50 0xfae0_f060 [V6 DSP];
            Uhsub16 "uhsub16" BINARY 0xe670_0f70 0xfad0_f060 [V6 DSP];
            Uhadd8 "uhadd8" BINARY 0xe670_0f90 0xfa80_f060 [V6 DSP];
            Uhsub8 "uhsub8" BINARY 0xe670_0ff0 0xfac0_f060 [V6 DSP];
        }
        // These write the GE bits, or read them.
        [Def Use Use Use] [ORDERED] {
            Sadd16 "sadd16" BINARY 0xe610_0f10 0xfa90_f000 [V6 DSP];
            Sasx "sasx" BINARY 0xe610_0f30 0xfaa0_f000 [V6 DSP];
            Ssax "ssax" BINARY 0xe610_0f50 0xfae0_f000 [V6 DSP];
            Ssub16 "ssub16" BINARY 0xe610_0f70 0xfad0_f000 [V6 DSP];
            Sadd8 "sadd8" BINARY 0xe610_0f90 0xfa80_f000 [V6 DSP];
            Ssub8 "ssub8" BINARY 0xe610_0ff0 0xfac0_f000 [V6 DSP];
            Uadd16 "uadd16" BINARY 0xe650_0f10 0xfa90_f040 [V6 DSP];
            Uasx "uasx" BINARY 0xe650_0f30 0xfaa0_f040 [V6 DSP];
            Usax "usax" BINARY 0xe650_0f50 0xfae0_f040 [V6 DSP];
            Usub16 "usub16" BINARY 0xe650_0f70 0xfad0_f040 [V6 DSP];
            Uadd8 "uadd8" BINARY 0xe650_0f90 0xfa80_f040 [V6 DSP];
            Usub8 "usub8" BINARY 0xe650_0ff0 0xfac0_f040 [V6 DSP];
            Sel "sel" BINARY 0xe680_0fb0 0xfaa0_f080 [V6 DSP];
        }
        [Def Use Use Use] [UNCONDITIONAL] {
            Crc32b "crc32b" BINARY 0xe100_0040 0xfac0_f080 [CRC];
            Crc32h "crc32h" BINARY 0xe120_0040 0xfac0_f090 [CRC];
            Crc32w "crc32w" BINARY 0xe140_0040 0xfac0_f0a0 [CRC];
            Crc32cb "crc32cb" BINARY 0xe100_0240 0xfad0_f080 [CRC];
            Crc32ch "crc32ch" BINARY 0xe120_0240 0xfad0_f090 [CRC];
            Crc32cw "crc32cw" BINARY 0xe140_0240 0xfad0_f0a0 [CRC];
        }
    }};
}
pub(super) use signal_rows;

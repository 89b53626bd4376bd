//! NEON. The first operand is `regs[1]` and the second `regs[2]`; an only operand is `regs[2]`.

mod fields;
mod forms;
mod lists;

pub(super) use forms::*;

macro_rules! neon_rows {
    ([$next:ident $($later:ident)*] $($rows:tt)*) => { $next! { [$($later)*] $($rows)*
        // All registers are of one size.
        [Def Use Use Use] [UNCONDITIONAL] {
            NeonAnd "vand" BITWISE 0xf200_0110 SAME [NEON];
            NeonBic "vbic" BITWISE 0xf210_0110 SAME [NEON];
            NeonOrr "vorr" BITWISE 0xf220_0110 SAME [NEON];
            NeonOrn "vorn" BITWISE 0xf230_0110 SAME [NEON];
            NeonEor "veor" BITWISE 0xf300_0110 SAME [NEON];
            NeonAdd "vadd" SAME_INTEGER_64 0xf200_0800 SAME [NEON];
            NeonSub "vsub" SAME_INTEGER_64 0xf300_0800 SAME [NEON];
            NeonMul "vmul" SAME_INTEGER 0xf200_0910 SAME [NEON];
            NeonMulPolynomial "vmul" SAME_POLYNOMIAL 0xf300_0910 SAME [NEON];
            NeonHadd "vhadd" SAME_SIGNED 0xf200_0000 SAME [NEON];
            NeonRhadd "vrhadd" SAME_SIGNED 0xf200_0100 SAME [NEON];
            NeonHsub "vhsub" SAME_SIGNED 0xf200_0200 SAME [NEON];
            NeonQadd "vqadd" SAME_SIGNED_64 0xf200_0010 SAME [NEON];
            NeonQsub "vqsub" SAME_SIGNED_64 0xf200_0210 SAME [NEON];
            NeonCeq "vceq" SAME_INTEGER 0xf300_0810 SAME [NEON];
            NeonCge "vcge" SAME_SIGNED 0xf200_0310 SAME [NEON];
            NeonCgt "vcgt" SAME_SIGNED 0xf200_0300 SAME [NEON];
            NeonTst "vtst" SAME_SIZED 0xf200_0810 SAME [NEON];
            NeonShl "vshl" SHIFT_BY_LANES 0xf200_0400 SAME [NEON];
            NeonQshl "vqshl" SHIFT_BY_LANES 0xf200_0410 SAME [NEON];
            NeonRshl "vrshl" SHIFT_BY_LANES 0xf200_0500 SAME [NEON];
            NeonQrshl "vqrshl" SHIFT_BY_LANES 0xf200_0510 SAME [NEON];
            NeonMax "vmax" SAME_SIGNED 0xf200_0600 SAME [NEON];
            NeonMin "vmin" SAME_SIGNED 0xf200_0610 SAME [NEON];
            NeonAbd "vabd" SAME_SIGNED 0xf200_0700 SAME [NEON];
            NeonPadd "vpadd" PAIRS_INTEGER 0xf200_0b10 SAME [NEON];
            NeonPmax "vpmax" PAIRS_SIGNED 0xf200_0a00 SAME [NEON];
            NeonPmin "vpmin" PAIRS_SIGNED 0xf200_0a10 SAME [NEON];
            NeonQdmulh "vqdmulh" SAME_DOUBLING 0xf200_0b00 SAME [NEON];
            NeonQrdmulh "vqrdmulh" SAME_DOUBLING 0xf300_0b00 SAME [NEON];
        }
        [Modify Use Use Use] [UNCONDITIONAL] {
            NeonBsl "vbsl" BITWISE 0xf310_0110 SAME [NEON];
            NeonBit "vbit" BITWISE 0xf320_0110 SAME [NEON];
            NeonBif "vbif" BITWISE 0xf330_0110 SAME [NEON];
            NeonMla "vmla" SAME_INTEGER 0xf200_0900 SAME [NEON];
            NeonMls "vmls" SAME_INTEGER 0xf300_0900 SAME [NEON];
            NeonAba "vaba" SAME_SIGNED 0xf200_0710 SAME [NEON];
        }

        // The same, on floats.
        [Def Use Use Use] [UNCONDITIONAL] {
            NeonAddFloat "vadd" SAME_FLOAT 0xf200_0d00 SAME [NEON];
            NeonSubFloat "vsub" SAME_FLOAT 0xf220_0d00 SAME [NEON];
            NeonMulFloat "vmul" SAME_FLOAT 0xf300_0d10 SAME [NEON];
            NeonAbdFloat "vabd" SAME_FLOAT 0xf320_0d00 SAME [NEON];
            NeonCeqFloat "vceq" SAME_FLOAT 0xf200_0e00 SAME [NEON];
            NeonCgeFloat "vcge" SAME_FLOAT 0xf300_0e00 SAME [NEON];
            NeonCgtFloat "vcgt" SAME_FLOAT 0xf320_0e00 SAME [NEON];
            NeonAcge "vacge" SAME_FLOAT 0xf300_0e10 SAME [NEON];
            NeonAcgt "vacgt" SAME_FLOAT 0xf320_0e10 SAME [NEON];
            NeonMaxFloat "vmax" SAME_FLOAT 0xf200_0f00 SAME [NEON];
            NeonMinFloat "vmin" SAME_FLOAT 0xf220_0f00 SAME [NEON];
            NeonMaxnm "vmaxnm" SAME_FLOAT 0xf300_0f10 SAME [NEON V8];
            NeonMinnm "vminnm" SAME_FLOAT 0xf320_0f10 SAME [NEON V8];
            NeonPaddFloat "vpadd" PAIRS_FLOAT 0xf300_0d00 SAME [NEON];
            NeonPmaxFloat "vpmax" PAIRS_FLOAT 0xf300_0f00 SAME [NEON];
            NeonPminFloat "vpmin" PAIRS_FLOAT 0xf320_0f00 SAME [NEON];
            NeonRecps "vrecps" SAME_FLOAT 0xf200_0f10 SAME [NEON];
            NeonRsqrts "vrsqrts" SAME_FLOAT 0xf220_0f10 SAME [NEON];
        }
        [Modify Use Use Use] [UNCONDITIONAL] {
            NeonMlaFloat "vmla" SAME_FLOAT 0xf200_0d10 SAME [NEON];
            NeonMlsFloat "vmls" SAME_FLOAT 0xf220_0d10 SAME [NEON];
            NeonFma "vfma" SAME_FLOAT 0xf200_0c10 SAME [NEON VFP4];
            NeonFms "vfms" SAME_FLOAT 0xf220_0c10 SAME [NEON VFP4];
        }

        // Long, wide and narrow.
        [Def Use Use Use] [UNCONDITIONAL] {
            NeonAddl "vaddl" LONG_SIGNED 0xf280_0000 SAME [NEON];
            NeonSubl "vsubl" LONG_SIGNED 0xf280_0200 SAME [NEON];
            NeonAddw "vaddw" WIDE_SIGNED 0xf280_0100 SAME [NEON];
            NeonSubw "vsubw" WIDE_SIGNED 0xf280_0300 SAME [NEON];
            NeonAbdl "vabdl" LONG_SIGNED 0xf280_0700 SAME [NEON];
            NeonMull "vmull" LONG_SIGNED 0xf280_0c00 SAME [NEON];
            NeonMullPolynomial "vmull" LONG_POLYNOMIAL 0xf280_0e00 SAME [NEON];
            NeonMullPolynomial64 "vmull" LONG_POLYNOMIAL_64 0xf2a0_0e00 SAME [NEON AES];
            NeonQdmull "vqdmull" LONG_DOUBLING 0xf280_0d00 SAME [NEON];
            NeonAddhn "vaddhn" HIGH_HALVES 0xf280_0400 SAME [NEON];
            NeonRaddhn "vraddhn" HIGH_HALVES 0xf380_0400 SAME [NEON];
            NeonSubhn "vsubhn" HIGH_HALVES 0xf280_0600 SAME [NEON];
            NeonRsubhn "vrsubhn" HIGH_HALVES 0xf380_0600 SAME [NEON];
        }
        [Modify Use Use Use] [UNCONDITIONAL] {
            NeonAbal "vabal" LONG_SIGNED 0xf280_0500 SAME [NEON];
            NeonMlal "vmlal" LONG_SIGNED 0xf280_0800 SAME [NEON];
            NeonMlsl "vmlsl" LONG_SIGNED 0xf280_0a00 SAME [NEON];
            NeonQdmlal "vqdmlal" LONG_DOUBLING 0xf280_0900 SAME [NEON];
            NeonQdmlsl "vqdmlsl" LONG_DOUBLING 0xf280_0b00 SAME [NEON];
        }

        // By one lane of `regs[2]`.
        [Def Use Use Use] [UNCONDITIONAL] {
            NeonMulByLane "vmul" BY_LANE 0xf280_0840 SAME [NEON];
            NeonMullByLane "vmull" LONG_BY_LANE 0xf280_0a40 SAME [NEON];
            NeonQdmullByLane "vqdmull" LONG_BY_LANE_DOUBLING 0xf280_0b40 SAME [NEON];
            NeonQdmulhByLane "vqdmulh" BY_LANE_DOUBLING 0xf280_0c40 SAME [NEON];
            NeonQrdmulhByLane "vqrdmulh" BY_LANE_DOUBLING 0xf280_0d40 SAME [NEON];
        }
        [Modify Use Use Use] [UNCONDITIONAL] {
            NeonMlaByLane "vmla" BY_LANE 0xf280_0040 SAME [NEON];
            NeonMlsByLane "vmls" BY_LANE 0xf280_0440 SAME [NEON];
            NeonMlalByLane "vmlal" LONG_BY_LANE 0xf280_0240 SAME [NEON];
            NeonMlslByLane "vmlsl" LONG_BY_LANE 0xf280_0640 SAME [NEON];
            NeonQdmlalByLane "vqdmlal" LONG_BY_LANE_DOUBLING 0xf280_0340 SAME [NEON];
            NeonQdmlslByLane "vqdmlsl" LONG_BY_LANE_DOUBLING 0xf280_0740 SAME [NEON];
        }

        // Shifts of `regs[2]` by the number.
        [Def Use Use Use] [UNCONDITIONAL] {
            NeonShr "vshr" RIGHT_SIGNED 0xf280_0010 SAME [NEON];
            NeonRshr "vrshr" RIGHT_SIGNED 0xf280_0210 SAME [NEON];
            NeonShlImm "vshl" LEFT_INTEGER 0xf280_0510 SAME [NEON];
            NeonQshlImm "vqshl" LEFT_SIGNED 0xf280_0710 SAME [NEON];
            NeonQshlu "vqshlu" LEFT_TO_UNSIGNED 0xf380_0610 SAME [NEON];
            NeonShll "vshll" LEFT_LONG 0xf280_0a10 SAME [NEON];
            NeonShllWhole "vshll" LEFT_LONGEST 0xf3b2_0300 SAME [NEON];
            NeonShrn "vshrn" RIGHT_NARROW_INTEGER 0xf280_0810 SAME [NEON];
            NeonRshrn "vrshrn" RIGHT_NARROW_INTEGER 0xf280_0850 SAME [NEON];
            NeonQshrn "vqshrn" RIGHT_NARROW_SIGNED 0xf280_0910 SAME [NEON];
            NeonQrshrn "vqrshrn" RIGHT_NARROW_SIGNED 0xf280_0950 SAME [NEON];
            NeonQshrun "vqshrun" RIGHT_NARROW_TO_UNSIGNED 0xf380_0810 SAME [NEON];
            NeonQrshrun "vqrshrun" RIGHT_NARROW_TO_UNSIGNED 0xf380_0850 SAME [NEON];
            NeonFixedToFloat "vcvt" FIXED_TO_FLOAT 0xf280_0e10 SAME [NEON];
            NeonFloatToFixed "vcvt" FLOAT_TO_FIXED 0xf280_0f10 SAME [NEON];
        }
        [Modify Use Use Use] [UNCONDITIONAL] {
            NeonSra "vsra" RIGHT_SIGNED 0xf280_0110 SAME [NEON];
            NeonRsra "vrsra" RIGHT_SIGNED 0xf280_0310 SAME [NEON];
            NeonSri "vsri" RIGHT_SIZED 0xf380_0410 SAME [NEON];
            NeonSli "vsli" LEFT_SIZED 0xf380_0510 SAME [NEON];
        }

        // On `regs[2]` alone.
        [Def Use Use Use] [UNCONDITIONAL] {
            NeonRev64 "vrev64" REVERSE_64 0xf3b0_0000 SAME [NEON];
            NeonRev32 "vrev32" REVERSE_32 0xf3b0_0080 SAME [NEON];
            NeonRev16 "vrev16" ONE_BYTES 0xf3b0_0100 SAME [NEON];
            NeonPaddl "vpaddl" ONE_PAIRS 0xf3b0_0200 SAME [NEON];
            NeonCls "vcls" ONE_SIGNED 0xf3b0_0400 SAME [NEON];
            NeonClz "vclz" ONE_INTEGER 0xf3b0_0480 SAME [NEON];
            NeonCnt "vcnt" ONE_BYTES 0xf3b0_0500 SAME [NEON];
            NeonMvn "vmvn" INVERT 0xf3b0_0580 SAME [NEON];
            NeonQabs "vqabs" ONE_SIGNED 0xf3b0_0700 SAME [NEON];
            NeonQneg "vqneg" ONE_SIGNED 0xf3b0_0780 SAME [NEON];
            NeonAbs "vabs" ONE_NUMBER 0xf3b1_0300 SAME [NEON];
            NeonNeg "vneg" ONE_NUMBER 0xf3b1_0380 SAME [NEON];
            NeonCeqZero "vceq" EQUAL_TO_ZERO 0xf3b1_0100 SAME [NEON];
            NeonCgeZero "vcge" ORDER_WITH_ZERO 0xf3b1_0080 SAME [NEON];
            NeonCgtZero "vcgt" ORDER_WITH_ZERO 0xf3b1_0000 SAME [NEON];
            NeonCleZero "vcle" ORDER_WITH_ZERO 0xf3b1_0180 SAME [NEON];
            NeonCltZero "vclt" ORDER_WITH_ZERO 0xf3b1_0200 SAME [NEON];
            NeonMovl "vmovl" LENGTHEN 0xf280_0a10 SAME [NEON];
            NeonMovn "vmovn" NARROW_INTEGER 0xf3b2_0200 SAME [NEON];
            NeonQmovn "vqmovn" NARROW_SIGNED 0xf3b2_0280 SAME [NEON];
            NeonQmovun "vqmovun" NARROW_TO_UNSIGNED 0xf3b2_0240 SAME [NEON];
            NeonRecpe "vrecpe" ESTIMATE 0xf3bb_0400 SAME [NEON];
            NeonRsqrte "vrsqrte" ESTIMATE 0xf3bb_0480 SAME [NEON];
            NeonIntToFloat "vcvt" INTEGERS_TO_FLOATS 0xf3bb_0600 SAME [NEON];
            NeonFloatToInt "vcvt" FLOATS_TO_INTEGERS 0xf3bb_0700 SAME [NEON];
            NeonCvta "vcvta" FLOATS_TO_INTEGERS 0xf3bb_0000 SAME [NEON V8];
            NeonCvtn "vcvtn" FLOATS_TO_INTEGERS 0xf3bb_0100 SAME [NEON V8];
            NeonCvtp "vcvtp" FLOATS_TO_INTEGERS 0xf3bb_0200 SAME [NEON V8];
            NeonCvtm "vcvtm" FLOATS_TO_INTEGERS 0xf3bb_0300 SAME [NEON V8];
            NeonFloatToHalf "vcvt" FLOATS_TO_HALVES 0xf3b6_0600 SAME [NEON FP16];
            NeonHalfToFloat "vcvt" HALVES_TO_FLOATS 0xf3b6_0700 SAME [NEON FP16];
            NeonRintn "vrintn" ONE_FLOAT 0xf3ba_0400 SAME [NEON V8];
            NeonRintx "vrintx" ONE_FLOAT 0xf3ba_0480 SAME [NEON V8];
            NeonRinta "vrinta" ONE_FLOAT 0xf3ba_0500 SAME [NEON V8];
            NeonRintz "vrintz" ONE_FLOAT 0xf3ba_0580 SAME [NEON V8];
            NeonRintm "vrintm" ONE_FLOAT 0xf3ba_0680 SAME [NEON V8];
            NeonRintp "vrintp" ONE_FLOAT 0xf3ba_0780 SAME [NEON V8];
        }
        [Modify Use Use Use] [UNCONDITIONAL] {
            NeonPadal "vpadal" ONE_PAIRS 0xf3b0_0600 SAME [NEON];
        }

        // Cryptography.
        [Def Use Use Use] [UNCONDITIONAL] {
            NeonAesmc "aesmc" CIPHER 0xf3b0_0380 SAME [NEON AES];
            NeonAesimc "aesimc" CIPHER 0xf3b0_03c0 SAME [NEON AES];
            NeonSha1h "sha1h" ONE_HASH 0xf3b9_02c0 SAME [NEON SHA2];
        }
        [Modify Use Use Use] [UNCONDITIONAL] {
            NeonAese "aese" CIPHER 0xf3b0_0300 SAME [NEON AES];
            NeonAesd "aesd" CIPHER 0xf3b0_0340 SAME [NEON AES];
            NeonSha1c "sha1c" HASH 0xf200_0c40 SAME [NEON SHA2];
            NeonSha1p "sha1p" HASH 0xf210_0c40 SAME [NEON SHA2];
            NeonSha1m "sha1m" HASH 0xf220_0c40 SAME [NEON SHA2];
            NeonSha1su0 "sha1su0" HASH 0xf230_0c40 SAME [NEON SHA2];
            NeonSha1su1 "sha1su1" ONE_HASH 0xf3ba_0380 SAME [NEON SHA2];
            NeonSha256h "sha256h" HASH 0xf300_0c40 SAME [NEON SHA2];
            NeonSha256h2 "sha256h2" HASH 0xf310_0c40 SAME [NEON SHA2];
            NeonSha256su0 "sha256su0" ONE_HASH 0xf3ba_03c0 SAME [NEON SHA2];
            NeonSha256su1 "sha256su1" HASH 0xf320_0c40 SAME [NEON SHA2];
        }

        // Constants, and lanes that change places.
        [Def Use Use Use] [UNCONDITIONAL] {
            NeonMovConstant "vmov" SPLAT 0xf280_0010 SAME [NEON];
            NeonMvnConstant "vmvn" SPLAT 0xf280_0030 SAME [NEON];
            NeonExt "vext" EXTRACT_LANES 0xf2b0_0000 SAME [NEON];
            NeonDupLane "vdup" DUPLICATE_LANE 0xf3b0_0c00 SAME [NEON];
            NeonDupCore "vdup" DUPLICATE_CORE 0xee80_0b10 SAME [NEON];
            NeonFromNarrowLane "vmov" FROM_NARROW_LANE 0xee10_0b10 SAME [NEON];
            NeonFromWordLane "vmov" FROM_WORD_LANE 0xee10_0b10 SAME [NEON];
            NeonTbl "vtbl" LOOK_UP 0xf3b0_0800 SAME [NEON];
        }
        [Modify Use Use Use] [UNCONDITIONAL] {
            NeonOrrConstant "vorr" SPLAT 0xf280_0110 SAME [NEON];
            NeonBicConstant "vbic" SPLAT 0xf280_0130 SAME [NEON];
            NeonToLane "vmov" TO_LANE 0xee00_0b10 SAME [NEON];
            NeonTbx "vtbx" LOOK_UP 0xf3b0_0840 SAME [NEON];
        }
        [Modify Use Modify Use] [UNCONDITIONAL] {
            NeonSwp "vswp" INVERT 0xf3b2_0000 SAME [NEON];
            NeonTrn "vtrn" REVERSE_64 0xf3b2_0080 SAME [NEON];
            NeonUzp "vuzp" INTERLEAVE 0xf3b2_0100 SAME [NEON];
            NeonZip "vzip" INTERLEAVE 0xf3b2_0180 SAME [NEON];
        }

        // Structures. A list that is more than its first register belongs in a sealed site.
        [Def Use Use Use] [UNCONDITIONAL LOADS] {
            NeonLd1 "vld1" MEMBERS_1 0xf420_0000 SAME [NEON];
            NeonLd2 "vld2" MEMBERS_2 0xf420_0000 SAME [NEON];
            NeonLd3 "vld3" MEMBERS_3 0xf420_0000 SAME [NEON];
            NeonLd4 "vld4" MEMBERS_4 0xf420_0000 SAME [NEON];
        }
        [Use Use Use Use] [UNCONDITIONAL STORES] {
            NeonSt1 "vst1" MEMBERS_1 0xf400_0000 SAME [NEON];
            NeonSt2 "vst2" MEMBERS_2 0xf400_0000 SAME [NEON];
            NeonSt3 "vst3" MEMBERS_3 0xf400_0000 SAME [NEON];
            NeonSt4 "vst4" MEMBERS_4 0xf400_0000 SAME [NEON];
        }
    }};
}
pub(super) use neon_rows;

//! Scalar floating point. The registers tell the precision.

use super::fields::Position::{D, M, N};
use super::fields::Width::{Double, Like, Single, Transferred, Unlike};
use super::fields::*;
use super::form::forms;
use crate::target::Features;

const FLOAT: Precision = Precision(0, ".f#");
const TO: Vfp = Vfp(0, D, Like(0));
const TO_SINGLE: Vfp = Vfp(0, D, Single);
const FROM: Vfp = Vfp(2, M, Like(2));
const FROM_SINGLE: Vfp = Vfp(2, M, Single);
const DOUBLES: Rule = Rule::Needs(Features::FP64, Features::FP64);

forms! {
    FLOAT_BINARY: FLOAT => [TO, Vfp(1, N, Like(0)), Vfp(2, M, Like(0))];
    FLOAT_UNARY: FLOAT => [TO, Vfp(2, M, Like(0))];
    FLOAT_CONSTANT: FLOAT => [TO, FloatConstant];
    FLOAT_COMPARE: Precision(1, ".f#") => [Vfp(1, D, Like(1)), Compared];
    RESIZE: Precision(2, ".f~.f#") => [Vfp(0, D, Unlike(2)), FROM, DOUBLES];
    FROM_SIGNED: Precision(0, ".f#.s32") => [TO, FROM_SINGLE];
    FROM_UNSIGNED: Precision(0, ".f#.u32") => [TO, FROM_SINGLE];
    FROM_HALF: Precision(0, ".f#.f16") => [TO, FROM_SINGLE];
    TO_SIGNED: Precision(2, ".s32.f#") => [TO_SINGLE, FROM];
    TO_UNSIGNED: Precision(2, ".u32.f#") => [TO_SINGLE, FROM];
    TO_HALF: Precision(2, ".f16.f#") => [TO_SINGLE, FROM];
    FROM_SIGNED_FIXED: Precision(0, ".f#.s32") => [TO, FixedPoint];
    FROM_UNSIGNED_FIXED: Precision(0, ".f#.u32") => [TO, FixedPoint];
    TO_SIGNED_FIXED: Precision(0, ".s32.f#") => [TO, FixedPoint];
    TO_UNSIGNED_FIXED: Precision(0, ".u32.f#") => [TO, FixedPoint];
    TO_CORE => [Core::new(0, 12, 12), Vfp(2, N, Single)];
    FROM_CORE => [Vfp(0, N, Single), Core::new(2, 12, 12)];
    TO_PAIR => [Core::new(0, 12, 12), Core::new(3, 16, 16), Vfp(2, M, Double), Rule::Distinct(0, &[3])];
    FROM_PAIR => [Vfp(0, M, Double), Core::new(1, 12, 12), Core::new(2, 16, 16)];
    FLOAT_TRANSFER => [Vfp(0, D, Transferred), Address::Vfp];
    FLOAT_MULTIPLE => [ListBase, VfpList];
    FLOAT_STACK => [VfpList];
    FLOAT_FLAGS => [Words("APSR_nzcv, fpscr")];
    READ_FLOAT_STATUS => [Core::new(0, 12, 12), VFP_STATUS];
    WRITE_FLOAT_STATUS => [VFP_CONTROL, Core::new(2, 12, 12)];
}

macro_rules! vfp_rows {
    ([$next:ident $($later:ident)*] $($rows:tt)*) => { $next! { [$($later)*] $($rows)*
        // `regs[0] (±)= regs[1] op regs[2]`
        [Def Use Use Use] [] {
            Vadd "vadd" FLOAT_BINARY 0xee30_0a00 SAME [VFP2];
            Vsub "vsub" FLOAT_BINARY 0xee30_0a40 SAME [VFP2];
            Vmul "vmul" FLOAT_BINARY 0xee20_0a00 SAME [VFP2];
            Vnmul "vnmul" FLOAT_BINARY 0xee20_0a40 SAME [VFP2];
            Vdiv "vdiv" FLOAT_BINARY 0xee80_0a00 SAME [VFP2];
        }
        [Def Use Use Use] [UNCONDITIONAL] {
            Vminnm "vminnm" FLOAT_BINARY 0xfe80_0a40 SAME [FP_V8];
            Vmaxnm "vmaxnm" FLOAT_BINARY 0xfe80_0a00 SAME [FP_V8];
        }
        [Def Use Use Use] [UNCONDITIONAL READS_FLAGS] {
            Vseleq "vseleq" FLOAT_BINARY 0xfe00_0a00 SAME [FP_V8];
            Vselvs "vselvs" FLOAT_BINARY 0xfe10_0a00 SAME [FP_V8];
            Vselge "vselge" FLOAT_BINARY 0xfe20_0a00 SAME [FP_V8];
            Vselgt "vselgt" FLOAT_BINARY 0xfe30_0a00 SAME [FP_V8];
        }
        [Modify Use Use Use] [] {
            Vmla "vmla" FLOAT_BINARY 0xee00_0a00 SAME [VFP2];
            Vmls "vmls" FLOAT_BINARY 0xee00_0a40 SAME [VFP2];
            Vnmla "vnmla" FLOAT_BINARY 0xee10_0a40 SAME [VFP2];
            Vnmls "vnmls" FLOAT_BINARY 0xee10_0a00 SAME [VFP2];
            Vfma "vfma" FLOAT_BINARY 0xeea0_0a00 SAME [VFP4];
            Vfms "vfms" FLOAT_BINARY 0xeea0_0a40 SAME [VFP4];
            Vfnma "vfnma" FLOAT_BINARY 0xee90_0a40 SAME [VFP4];
            Vfnms "vfnms" FLOAT_BINARY 0xee90_0a00 SAME [VFP4];
        }

        // `regs[0] = op regs[2]`. An integer or a half is in an S register.
        [Def Use Use Use] [] {
            Vmov "vmov" FLOAT_UNARY 0xeeb0_0a40 SAME [VFP2];
            Vabs "vabs" FLOAT_UNARY 0xeeb0_0ac0 SAME [VFP2];
            Vneg "vneg" FLOAT_UNARY 0xeeb1_0a40 SAME [VFP2];
            Vsqrt "vsqrt" FLOAT_UNARY 0xeeb1_0ac0 SAME [VFP2];
            Vrintz "vrintz" FLOAT_UNARY 0xeeb6_0ac0 SAME [FP_V8];
            Vrintr "vrintr" FLOAT_UNARY 0xeeb6_0a40 SAME [FP_V8];
            Vrintx "vrintx" FLOAT_UNARY 0xeeb7_0a40 SAME [FP_V8];
            /// Between single and double.
            Vcvt "vcvt" RESIZE 0xeeb7_0ac0 SAME [VFP2];
            VcvtFromSigned "vcvt" FROM_SIGNED 0xeeb8_0ac0 SAME [VFP2];
            VcvtFromUnsigned "vcvt" FROM_UNSIGNED 0xeeb8_0a40 SAME [VFP2];
            VcvtToSigned "vcvt" TO_SIGNED 0xeebd_0ac0 SAME [VFP2];
            VcvtToUnsigned "vcvt" TO_UNSIGNED 0xeebc_0ac0 SAME [VFP2];
            VcvtrToSigned "vcvtr" TO_SIGNED 0xeebd_0a40 SAME [VFP2];
            VcvtrToUnsigned "vcvtr" TO_UNSIGNED 0xeebc_0a40 SAME [VFP2];
            VcvtFromHalf "vcvtb" FROM_HALF 0xeeb2_0a40 SAME [FP16];
            VcvtToHalf "vcvtb" TO_HALF 0xeeb3_0a40 SAME [FP16];
            VcvtFromTopHalf "vcvtt" FROM_HALF 0xeeb2_0ac0 SAME [FP16];
        }
        [Modify Use Use Use] [] {
            VcvtToTopHalf "vcvtt" TO_HALF 0xeeb3_0ac0 SAME [FP16];
            // In place, with the `Number` of fraction bits.
            VcvtFromSignedFixed "vcvt" FROM_SIGNED_FIXED 0xeeba_0ac0 SAME [VFP3];
            VcvtFromUnsignedFixed "vcvt" FROM_UNSIGNED_FIXED 0xeebb_0ac0 SAME [VFP3];
            VcvtToSignedFixed "vcvt" TO_SIGNED_FIXED 0xeebe_0ac0 SAME [VFP3];
            VcvtToUnsignedFixed "vcvt" TO_UNSIGNED_FIXED 0xeebf_0ac0 SAME [VFP3];
        }
        [Def Use Use Use] [UNCONDITIONAL] {
            Vrinta "vrinta" FLOAT_UNARY 0xfeb8_0a40 SAME [FP_V8];
            Vrintn "vrintn" FLOAT_UNARY 0xfeb9_0a40 SAME [FP_V8];
            Vrintp "vrintp" FLOAT_UNARY 0xfeba_0a40 SAME [FP_V8];
            Vrintm "vrintm" FLOAT_UNARY 0xfebb_0a40 SAME [FP_V8];
            VcvtaToSigned "vcvta" TO_SIGNED 0xfebc_0ac0 SAME [FP_V8];
            VcvtaToUnsigned "vcvta" TO_UNSIGNED 0xfebc_0a40 SAME [FP_V8];
            VcvtnToSigned "vcvtn" TO_SIGNED 0xfebd_0ac0 SAME [FP_V8];
            VcvtnToUnsigned "vcvtn" TO_UNSIGNED 0xfebd_0a40 SAME [FP_V8];
            VcvtpToSigned "vcvtp" TO_SIGNED 0xfebe_0ac0 SAME [FP_V8];
            VcvtpToUnsigned "vcvtp" TO_UNSIGNED 0xfebe_0a40 SAME [FP_V8];
            VcvtmToSigned "vcvtm" TO_SIGNED 0xfebf_0ac0 SAME [FP_V8];
            VcvtmToUnsigned "vcvtm" TO_UNSIGNED 0xfebf_0a40 SAME [FP_V8];
        }

        [Def Use Use Use] [] {
            /// `regs[0]` = the float whose 8-bit encoding is the `Number`.
            VmovImm "vmov" FLOAT_CONSTANT 0xeeb0_0a00 SAME [VFP3];
            /// Core `regs[0]` = S `regs[2]`.
            VmovToCore "vmov" TO_CORE 0xee10_0a10 SAME [VFP2];
            /// S `regs[0]` = core `regs[2]`.
            VmovFromCore "vmov" FROM_CORE 0xee00_0a10 SAME [VFP2];
            /// D `regs[0]` = core `regs[2]:regs[1]`.
            VmovFromPair "vmov" FROM_PAIR 0xec40_0b10 SAME [VFP2];
        }
        [Def Use Use Def] [] {
            /// Core `regs[3]:regs[0]` = D `regs[2]`.
            VmovToPair "vmov" TO_PAIR 0xec50_0b10 SAME [VFP2];
        }

        [Use Use Use Use] [ORDERED] {
            /// `regs[1]` with `regs[2]`, or with zero if that is `Reg::NONE`.
            Vcmp "vcmp" FLOAT_COMPARE 0xeeb4_0a40 SAME [VFP2];
            Vcmpe "vcmpe" FLOAT_COMPARE 0xeeb4_0ac0 SAME [VFP2];
            /// From `regs[2]`. The `Number` of `fpscr` is 1.
            Vmsr "vmsr" WRITE_FLOAT_STATUS 0xeee0_0a10 SAME [VFP2];
        }
        [Def Use Use Use] [ORDERED] {
            Vmrs "vmrs" READ_FLOAT_STATUS 0xeef0_0a10 SAME [VFP2];
        }
        [Use Use Use Use] [ORDERED WRITES_FLAGS] {
            VmrsFlags "vmrs" FLOAT_FLAGS 0xeef1_fa10 SAME [VFP2];
        }

        // With an `Offset`, or with a list as for `ldm`.
        [Def Use Use Def] [LOADS] {
            Vldr "vldr" FLOAT_TRANSFER 0xed10_0a00 SAME [VFP2];
        }
        [Use Use Use Use] [STORES] {
            Vstr "vstr" FLOAT_TRANSFER 0xed00_0a00 SAME [VFP2];
        }
        [Use Use Use Use] [LOADS ORDERED] {
            Vldm "vldmia" FLOAT_MULTIPLE 0xec90_0a00 SAME [VFP2];
            Vldmdb "vldmdb" FLOAT_MULTIPLE 0xed10_0a00 SAME [VFP2];
            Vpop "vpop" FLOAT_STACK 0xecbd_0a00 SAME [VFP2];
        }
        [Use Use Use Use] [STORES ORDERED] {
            Vstm "vstmia" FLOAT_MULTIPLE 0xec80_0a00 SAME [VFP2];
            Vstmdb "vstmdb" FLOAT_MULTIPLE 0xed00_0a00 SAME [VFP2];
            Vpush "vpush" FLOAT_STACK 0xed2d_0a00 SAME [VFP2];
        }
    }};
}
pub(super) use vfp_rows;

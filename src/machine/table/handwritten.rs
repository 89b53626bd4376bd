//! Instructions that only assembly source asks for: the selector makes none of them.

use super::fields::Position::M;
use super::fields::Width::Single;
use super::fields::*;
use super::form::forms;
use super::integer::RESULT;
use super::system::{COPROCESSOR, CRD, WRITTEN};

const LOW: Core = Core::new(0, 12, 12);
const HIGH: Core = Core::new(3, 16, 16);
const FIRST_SINGLE: Vfp = Vfp(2, M, Single);

forms! {
    COPROCESSOR_TRANSFER => [COPROCESSOR, CRD, CoprocessorAddress];
    READ_BANKED => [RESULT, Banked { t32_at: 16 }];
    WRITE_BANKED => [Banked { t32_at: 8 }, WRITTEN];
    FROM_TWO_SINGLES => [LOW, HIGH, FIRST_SINGLE, NextSingle, Rule::Distinct(0, &[3])];
    TO_TWO_SINGLES => [FIRST_SINGLE, NextSingle, LOW, HIGH];
    FROM_HALF_OF_DOUBLE: Words(".32") => [LOW, HalfOfDouble];
    TO_HALF_OF_DOUBLE: Words(".32") => [HalfOfDouble, LOW];
}

macro_rules! handwritten_rows {
    ([$next:ident $($later:ident)*] $($rows:tt)*) => { $next! { [$($later)*] $($rows)*
        // At `regs[1]`, with the `Number` `crd << 20 | coprocessor << 16 | P:U:W << 8 | words`.
        [Use Modify Use Use] [LOADS STORES ORDERED] {
            Ldc "ldc" COPROCESSOR_TRANSFER 0xec10_0000 SAME [];
            Stc "stc" COPROCESSOR_TRANSFER 0xec00_0000 SAME [];
            Ldcl "ldcl" COPROCESSOR_TRANSFER 0xec50_0000 SAME [!V8];
            Stcl "stcl" COPROCESSOR_TRANSFER 0xec40_0000 SAME [!V8];
        }
        [Use Modify Use Use] [LOADS STORES ORDERED UNCONDITIONAL] {
            Ldc2 "ldc2" COPROCESSOR_TRANSFER 0xfc10_0000 SAME [!V8];
            Stc2 "stc2" COPROCESSOR_TRANSFER 0xfc00_0000 SAME [!V8];
            Ldc2l "ldc2l" COPROCESSOR_TRANSFER 0xfc50_0000 SAME [!V8];
            Stc2l "stc2l" COPROCESSOR_TRANSFER 0xfc40_0000 SAME [!V8];
        }

        // The registers of another mode. The `Number` is `R:SYSm`.
        [Def Use Use Use] [ORDERED] {
            MrsBanked "mrs" READ_BANKED 0xe100_0200 0xf3e0_8020 [VIRTUALIZATION];
        }
        [Use Use Use Use] [ORDERED] {
            MsrBanked "msr" WRITE_BANKED 0xe120_f200 0xf380_8020 [VIRTUALIZATION];
        }

        // The directions that only A32 has.
        [Use Use Use Use] [LOADS ORDERED] {
            LdmibUser "ldmib" USER_MULTIPLE 0xe9d0_0000 NONE [];
            LdmdaUser "ldmda" USER_MULTIPLE 0xe850_0000 NONE [];
        }
        [Use Use Use Use] [STORES ORDERED] {
            StmibUser "stmib" USER_MULTIPLE 0xe9c0_0000 NONE [];
            StmdaUser "stmda" USER_MULTIPLE 0xe840_0000 NONE [];
        }
        [Use Use Use Use] [ORDERED UNCONDITIONAL] {
            Srsib "srsib" SAVE_STATE 0xf9cd_0500 NONE [V6];
            Srsda "srsda" SAVE_STATE 0xf84d_0500 NONE [V6];
            SrsibBack "srsib" PUSH_STATE 0xf9ed_0500 NONE [V6];
            SrsdaBack "srsda" PUSH_STATE 0xf86d_0500 NONE [V6];
            Rfeib "rfeib" RESTORE_STATE 0xf990_0a00 NONE [V6];
            Rfeda "rfeda" RESTORE_STATE 0xf810_0a00 NONE [V6];
        }

        // Between core `regs[0]` and S `regs[2]`, and between `regs[3]` and the next S register.
        // NEON has rows for lanes too, which reach all D registers but take no condition.
        [Def Use Use Def] [ORDERED] {
            VmovFromTwoSingles "vmov" FROM_TWO_SINGLES 0xec50_0a10 SAME [VFP2];
            VmovFromHalfOfDouble "vmov" FROM_HALF_OF_DOUBLE 0xee10_0b10 SAME [VFP2];
        }
        [Use Use Def Use] [ORDERED] {
            VmovToTwoSingles "vmov" TO_TWO_SINGLES 0xec40_0a10 SAME [VFP2];
            VmovToHalfOfDouble "vmov" TO_HALF_OF_DOUBLE 0xee00_0b10 SAME [VFP2];
        }
    }};
}
pub(super) use handwritten_rows;

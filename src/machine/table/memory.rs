//! Loads and stores of core registers.

use super::fields::*;
use super::form::forms;

const VALUE: Core = Core::new(0, 12, 12);
/// A32 has the value of an exclusive or releasing store in its lowest bits.
const STORED: Core = Core::new(0, 0, 12);
const STATUS: Core = Core::new(2, 12, 0);
const STATUS_APART: Rule = Rule::Distinct(2, &[0, 1, 3]);

forms! {
    LOAD_WORD => [VALUE.or_any(), Address::Word];
    STORE_WORD => [VALUE.or_a32_pc().or_sp(), Address::Word];
    BYTE => [VALUE, Address::Word];
    HALF => [VALUE, Address::Half];
    PAIR => [VALUE, Second, Address::Pair];
    PRELOAD => [Address::Word];
    CODE_PRELOAD => [Address::Word, Rule::Flipped(1 << 24)];
    USER_WORD => [VALUE, Address::UserWord];
    USER_HALF => [VALUE, Address::UserHalf];
    LOAD_EXCLUSIVE_WORD => [VALUE, Address::Exclusive];
    LOAD_ORDERED => [VALUE, Address::Bare];
    LOAD_ORDERED_PAIR => [VALUE, Second, Address::Bare];
    STORE_ORDERED => [STORED, Address::Bare];
    STORE_EXCLUSIVE_WORD => [Core::new(2, 12, 8), STORED, Address::Exclusive, STATUS_APART];
    STORE_EXCLUSIVE => [STATUS, STORED, Address::Bare, STATUS_APART];
    STORE_EXCLUSIVE_PAIR => [STATUS, STORED, Second, Address::Bare, STATUS_APART];
    SWAP => [VALUE, Core::new(2, 0, 0), Address::Bare, Rule::Distinct(1, &[0, 2])];
    MULTIPLE => [ListBase, CoreList("")];
    USER_MULTIPLE => [ListBase, CoreList("^")];
    STACK => [CoreList("")];
}

macro_rules! memory_rows {
    ([$next:ident $($later:ident)*] $($rows:tt)*) => { $next! { [$($later)*] $($rows)*
        // With `Offset` or `Indexed`. A second register to transfer is `regs[3]`.
        [Def Use Use Def] [LOADS] {
            Ldr "ldr" LOAD_WORD 0xe410_0000 0xf850_0000 [] => Transfer(0x5800);
            Ldrb "ldrb" BYTE 0xe450_0000 0xf810_0000 [] => Transfer(0x5c00);
            Ldrh "ldrh" HALF 0xe010_00b0 0xf830_0000 [] => Transfer(0x5a00);
            Ldrsb "ldrsb" HALF 0xe010_00d0 0xf910_0000 [] => Transfer(0x5600);
            Ldrsh "ldrsh" HALF 0xe010_00f0 0xf930_0000 [] => Transfer(0x5e00);
            Ldrd "ldrd" PAIR 0xe000_00d0 0xe850_0000 [V5TE];
            Ldrt "ldrt" USER_WORD 0xe430_0000 0xf850_0e00 [];
            Ldrbt "ldrbt" USER_WORD 0xe470_0000 0xf810_0e00 [];
            Ldrht "ldrht" USER_HALF 0xe030_00b0 0xf830_0e00 [V6T2];
            Ldrsbt "ldrsbt" USER_HALF 0xe030_00d0 0xf910_0e00 [V6T2];
            Ldrsht "ldrsht" USER_HALF 0xe030_00f0 0xf930_0e00 [V6T2];
        }
        [Use Use Use Use] [STORES] {
            Str "str" STORE_WORD 0xe400_0000 0xf840_0000 [] => Transfer(0x5000);
            Strb "strb" BYTE 0xe440_0000 0xf800_0000 [] => Transfer(0x5400);
            Strh "strh" HALF 0xe000_00b0 0xf820_0000 [] => Transfer(0x5200);
            Strd "strd" PAIR 0xe000_00f0 0xe840_0000 [V5TE];
            Strt "strt" USER_WORD 0xe420_0000 0xf840_0e00 [];
            Strbt "strbt" USER_WORD 0xe460_0000 0xf800_0e00 [];
            Strht "strht" USER_HALF 0xe020_00b0 0xf820_0e00 [V6T2];
        }
        [Use Use Use Use] [ORDERED UNCONDITIONAL] {
            Pld "pld" PRELOAD 0xf450_f000 0xf810_f000 [V5TE];
            Pldw "pldw" PRELOAD 0xf410_f000 0xf830_f000 [MULTIPROCESSING];
            Pli "pli" CODE_PRELOAD 0xf450_f000 0xf910_f000 [V7];
        }

        // At `[regs[1]]`. An exclusive store's status is `regs[2]`.
        [Def Use Use Def] [LOADS ORDERED] {
            Ldrex "ldrex" LOAD_EXCLUSIVE_WORD 0xe190_0f9f 0xe850_0f00 [V6];
            Ldrexb "ldrexb" LOAD_ORDERED 0xe1d0_0f9f 0xe8d0_0f4f [V6K];
            Ldrexh "ldrexh" LOAD_ORDERED 0xe1f0_0f9f 0xe8d0_0f5f [V6K];
            Ldrexd "ldrexd" LOAD_ORDERED_PAIR 0xe1b0_0f9f 0xe8d0_007f [V6K !M_PROFILE];
            Lda "lda" LOAD_ORDERED 0xe190_0c9f 0xe8d0_0faf [ACQUIRE_RELEASE];
            Ldab "ldab" LOAD_ORDERED 0xe1d0_0c9f 0xe8d0_0f8f [ACQUIRE_RELEASE];
            Ldah "ldah" LOAD_ORDERED 0xe1f0_0c9f 0xe8d0_0f9f [ACQUIRE_RELEASE];
            Ldaex "ldaex" LOAD_ORDERED 0xe190_0e9f 0xe8d0_0fef [ACQUIRE_RELEASE];
            Ldaexb "ldaexb" LOAD_ORDERED 0xe1d0_0e9f 0xe8d0_0fcf [ACQUIRE_RELEASE];
            Ldaexh "ldaexh" LOAD_ORDERED 0xe1f0_0e9f 0xe8d0_0fdf [ACQUIRE_RELEASE];
            Ldaexd "ldaexd" LOAD_ORDERED_PAIR 0xe1b0_0e9f 0xe8d0_00ff [ACQUIRE_RELEASE !M_PROFILE];
        }
        [Use Use EarlyDef Use] [STORES ORDERED] {
            Strex "strex" STORE_EXCLUSIVE_WORD 0xe180_0f90 0xe840_0000 [V6];
            Strexb "strexb" STORE_EXCLUSIVE 0xe1c0_0f90 0xe8c0_0f40 [V6K];
            Strexh "strexh" STORE_EXCLUSIVE 0xe1e0_0f90 0xe8c0_0f50 [V6K];
            Strexd "strexd" STORE_EXCLUSIVE_PAIR 0xe1a0_0f90 0xe8c0_0070 [V6K !M_PROFILE];
            Stl "stl" STORE_ORDERED 0xe180_fc90 0xe8c0_0faf [ACQUIRE_RELEASE];
            Stlb "stlb" STORE_ORDERED 0xe1c0_fc90 0xe8c0_0f8f [ACQUIRE_RELEASE];
            Stlh "stlh" STORE_ORDERED 0xe1e0_fc90 0xe8c0_0f9f [ACQUIRE_RELEASE];
            Stlex "stlex" STORE_EXCLUSIVE 0xe180_0e90 0xe8c0_0fe0 [ACQUIRE_RELEASE];
            Stlexb "stlexb" STORE_EXCLUSIVE 0xe1c0_0e90 0xe8c0_0fc0 [ACQUIRE_RELEASE];
            Stlexh "stlexh" STORE_EXCLUSIVE 0xe1e0_0e90 0xe8c0_0fd0 [ACQUIRE_RELEASE];
            Stlexd "stlexd" STORE_EXCLUSIVE_PAIR 0xe1a0_0e90 0xe8c0_00f0 [ACQUIRE_RELEASE !M_PROFILE];
        }
        [EarlyDef Use Use Use] [LOADS STORES ORDERED] {
            Swp "swp" SWAP 0xe100_0090 NONE [!V8];
            Swpb "swpb" SWAP 0xe140_0090 NONE [!V8];
        }

        // With a list. The base is `regs[1]`, which is `sp` with writeback for `push` and `pop`.
        [Use Use Use Use] [LOADS ORDERED] {
            Ldm "ldm" MULTIPLE 0xe890_0000 SAME [] => Multiple(0xc800);
            Ldmib "ldmib" MULTIPLE 0xe990_0000 NONE [];
            Ldmda "ldmda" MULTIPLE 0xe810_0000 NONE [];
            Ldmdb "ldmdb" MULTIPLE 0xe910_0000 SAME [];
            /// Loads the registers of user mode, or with `pc` returns from an exception.
            LdmUser "ldm" USER_MULTIPLE 0xe8d0_0000 NONE [];
            LdmdbUser "ldmdb" USER_MULTIPLE 0xe950_0000 NONE [];
            Pop "pop" STACK 0xe8bd_0000 SAME [] => Stack(0xbc00);
        }
        [Use Use Use Use] [STORES ORDERED] {
            Stm "stm" MULTIPLE 0xe880_0000 SAME [] => Multiple(0xc000);
            Stmib "stmib" MULTIPLE 0xe980_0000 NONE [];
            Stmda "stmda" MULTIPLE 0xe800_0000 NONE [];
            Stmdb "stmdb" MULTIPLE 0xe900_0000 SAME [];
            StmUser "stm" USER_MULTIPLE 0xe8c0_0000 NONE [];
            StmdbUser "stmdb" USER_MULTIPLE 0xe940_0000 NONE [];
            Push "push" STACK 0xe92d_0000 SAME [] => Stack(0xb400);
        }
    }};
}
pub(super) use memory_rows;

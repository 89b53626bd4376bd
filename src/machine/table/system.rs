//! Branches, hints, barriers, exceptions, status registers and coprocessors.

use super::fields::*;
use super::form::forms;
use super::integer::RESULT;

pub(super) const WRITTEN: Core = Core::new(2, 0, 16);
pub(super) const COPROCESSOR: Digit = Digit { prefix: "p", digit: 4, width: 4, at: 8 };
const OPCODE: Digit = Digit { prefix: "#", digit: 3, width: 3, at: 21 };
const PAIR_OPCODE: Digit = Digit { prefix: "#", digit: 3, width: 4, at: 4 };
pub(super) const CRD: Digit = Digit { prefix: "c", digit: 5, width: 4, at: 12 };
const CRN: Digit = Digit { prefix: "c", digit: 2, width: 4, at: 16 };
const CRM: Digit = Digit { prefix: "c", digit: 1, width: 4, at: 0 };
const LAST_OPCODE: Digit = Digit { prefix: "#", digit: 0, width: 3, at: 5 };

forms! {
    BRANCH => [Displacement::Far];
    BRANCH_IF => [Displacement::Conditional];
    BRANCH_ON_ZERO => [Core::new(1, 0, 0), Displacement::Far];
    BRANCH_TO_REGISTER => [Core::new(2, 0, 0).or_any()];
    BYTE_TABLE => [Address::Table(0)];
    HALF_TABLE => [Address::Table(1)];
    ADR => [RESULT, Displacement::Far];
    NOP => [Rule::OldNop];
    BARRIER => [BARRIER_OPTION, Rule::LoadBarrier];
    SYNCHRONIZE => [Named { names: &[("sy", 15)], ..BARRIER_OPTION }];
    UNDEFINED => [Number(&[(4, 0), (12, 8)], &[(12, 0), (4, 16)])];
    SUPERVISOR_CALL => [Number(&[(24, 0)], &[])];
    MONITOR_CALL => [Number(&[(4, 0)], &[(4, 16)])];
    DEBUG_HINT => [Number(&[(4, 0)], &[(4, 0)])];
    EXCEPTION_RETURN => [Words("pc, lr"), Number(&[(8, 0)], &[(8, 0)])];
    MODE => [Number(&[(5, 0)], &[(5, 0)])];
    SAVE_STATE => [Words("sp"), Number(&[(5, 0)], &[(5, 0)])];
    PUSH_STATE => [Words("sp!"), Number(&[(5, 0)], &[(5, 0)])];
    RESTORE_STATE => [ListBase];
    LAZY_STATE => [Core::new(1, 0, 16).or_sp()];
    INTERRUPTS => [InterruptMask];
    BIG => [Words("be")];
    LITTLE => [Words("le")];
    READ_STATUS => [RESULT, Status::Read];
    WRITE_STATUS => [Status::Written, WRITTEN];
    SET_STATUS => [StatusConstant];
    READ_SPECIAL => [RESULT, SPECIAL_READ];
    WRITE_SPECIAL => [SpecialWritten, WRITTEN];
    TEST_TARGET => [RESULT, Core::new(1, 0, 16)];
    COPROCESSOR_MOVE => [COPROCESSOR, OPCODE, Core::new(0, 12, 12), CRN, CRM, LAST_OPCODE];
    COPROCESSOR_FLAGS => [COPROCESSOR, OPCODE, Words("apsr_nzcv"), CRN, CRM, LAST_OPCODE];
    COPROCESSOR_PAIR => [COPROCESSOR, PAIR_OPCODE, Core::new(0, 12, 12), Core::new(3, 16, 16), CRM];
    COPROCESSOR_TO_PAIR => [
        COPROCESSOR,
        PAIR_OPCODE,
        Core::new(0, 12, 12),
        Core::new(3, 16, 16),
        CRM,
        Rule::Distinct(0, &[3]),
    ];
    COPROCESSOR_DATA => [
        COPROCESSOR,
        Digit { width: 4, at: 20, ..OPCODE },
        CRD,
        CRN,
        CRM,
        LAST_OPCODE,
    ];
}

macro_rules! system_rows {
    ([$next:ident $($later:ident)*] $($rows:tt)*) => { $next! { [$($later)*] $($rows)*
        // To a `Label` or `Reference`, or to `regs[2]`.
        [Use Use Use Use] [ORDERED] {
            B "b" BRANCH 0xea00_0000 0xf000_9000 [] => Branch;
            Bl "bl" BRANCH 0xeb00_0000 0xf000_d000 [];
            Bx "bx" BRANCH_TO_REGISTER 0xe12f_ff10 NONE [] => BranchToRegister(0x4700);
            Blx "blx" BRANCH_TO_REGISTER 0xe12f_ff30 NONE [V5T] => BranchToRegister(0x4780);
            /// `subs pc, lr, #Number`
            ExceptionReturn "subs" EXCEPTION_RETURN 0xe25e_f000 0xf3de_8f00 [!M_PROFILE];
        }

        // Only the encoder and the assembler make these.
        [Use Use Use Use] [ORDERED] {
            /// T32's branch with a condition of its own, outside any IT block.
            BranchIf "b" BRANCH_IF NONE 0xf000_8000 [] => BranchIf;
            Cbz "cbz" BRANCH_ON_ZERO NONE NONE [MOVW] => BranchOnZero(0xb100);
            Cbnz "cbnz" BRANCH_ON_ZERO NONE NONE [MOVW] => BranchOnZero(0xb900);
            Tbb "tbb" BYTE_TABLE NONE 0xe8d0_f000 [];
            Tbh "tbh" HALF_TABLE NONE 0xe8d0_f010 [];
            /// The `Number` is `firstcond:mask`.
            It "it" BARE NONE NONE [V6T2] => Byte(0xbf00);
        }
        [Def Use Use Use] [] {
            /// The address of a `Label`. Its 32-bit forms are additions to `pc` and subtractions from it.
            Adr "adr" ADR NONE NONE [] => Adr;
        }

        // With a `Number`, where they take one.
        [Use Use Use Use] [ORDERED] {
            Nop "nop" NOP 0xe320_f000 0xf3af_8000 [] => Fixed(0xbf00);
            Yield "yield" BARE 0xe320_f001 0xf3af_8001 [V6K] => Fixed(0xbf10);
            Wfe "wfe" BARE 0xe320_f002 0xf3af_8002 [V6K] => Fixed(0xbf20);
            Wfi "wfi" BARE 0xe320_f003 0xf3af_8003 [V6K] => Fixed(0xbf30);
            Sev "sev" BARE 0xe320_f004 0xf3af_8004 [V6K] => Fixed(0xbf40);
            Sevl "sevl" BARE 0xe320_f005 0xf3af_8005 [V8] => Fixed(0xbf50);
            Dbg "dbg" DEBUG_HINT 0xe320_f0f0 0xf3af_80f0 [V7];
            Svc "svc" SUPERVISOR_CALL 0xef00_0000 NONE [] => Byte(0xdf00);
            Smc "smc" MONITOR_CALL 0xe160_0070 0xf7f0_8000 [TRUSTZONE !M_PROFILE];
            Eret "eret" BARE 0xe160_006e 0xf3de_8f00 [VIRTUALIZATION];
            Bxns "bxns" BRANCH_TO_REGISTER NONE NONE [V8M] => BranchToRegister(0x4704);
            Blxns "blxns" BRANCH_TO_REGISTER NONE NONE [V8M] => BranchToRegister(0x4784);
            Vlstm "vlstm" LAZY_STATE NONE 0xec20_0a00 [V8M];
            Vlldm "vlldm" LAZY_STATE NONE 0xec30_0a00 [V8M];
        }
        [Use Use Use Use] [ORDERED UNCONDITIONAL] {
            Dmb "dmb" BARRIER 0xf57f_f050 0xf3bf_8f50 [BARRIERS];
            Dsb "dsb" BARRIER 0xf57f_f040 0xf3bf_8f40 [BARRIERS];
            Isb "isb" SYNCHRONIZE 0xf57f_f060 0xf3bf_8f60 [BARRIERS];
            Clrex "clrex" BARE 0xf57f_f01f 0xf3bf_8f2f [V6K];
            Udf "udf" UNDEFINED 0xe7f0_00f0 0xf7f0_a000 [] => Byte(0xde00);
            Bkpt "bkpt" UNDEFINED 0xe120_0070 NONE [V5T] => Byte(0xbe00);
            Csdb "csdb" BARE 0xe320_f014 0xf3af_8014 [V6K];
            Hvc "hvc" UNDEFINED 0xe140_0070 0xf7e0_8000 [VIRTUALIZATION];
            Cps "cps" MODE 0xf102_0000 0xf3af_8100 [V6 !M_PROFILE];
            Cpsie "cpsie" INTERRUPTS 0xf108_0000 0xf3af_8400 [V6] => Mask(0xb660);
            Cpsid "cpsid" INTERRUPTS 0xf10c_0000 0xf3af_8600 [V6] => Mask(0xb670);
            SetendBig "setend" BIG 0xf101_0200 NONE [V6 !M_PROFILE] => Fixed(0xb658);
            SetendLittle "setend" LITTLE 0xf101_0000 NONE [V6 !M_PROFILE] => Fixed(0xb650);
            Srsia "srsia" SAVE_STATE 0xf8cd_0500 0xe98d_c000 [V6 !M_PROFILE];
            Srsdb "srsdb" SAVE_STATE 0xf94d_0500 0xe80d_c000 [V6 !M_PROFILE];
            SrsiaBack "srsia" PUSH_STATE 0xf8ed_0500 0xe9ad_c000 [V6 !M_PROFILE];
            SrsdbBack "srsdb" PUSH_STATE 0xf96d_0500 0xe82d_c000 [V6 !M_PROFILE];
            Rfeia "rfeia" RESTORE_STATE 0xf890_0a00 0xe990_c000 [V6 !M_PROFILE];
            Rfedb "rfedb" RESTORE_STATE 0xf910_0a00 0xe810_c000 [V6 !M_PROFILE];
            Sg "sg" BARE NONE 0xe97f_e97f [V8M];
        }

        // Status registers are read into `regs[0]` and written from `regs[2]`.
        [Def Use Use Use] [ORDERED READS_FLAGS] {
            /// The `Number` is 0 for `cpsr` and 16 for `spsr`.
            Mrs "mrs" READ_STATUS 0xe10f_0000 0xf3ef_8000 [!M_PROFILE];
            /// The `Number` is the register's `SYSm`.
            MrsSpecial "mrs" READ_SPECIAL NONE 0xf3ef_8000 [M_PROFILE];
        }
        [Use Use Use Use] [ORDERED WRITES_FLAGS] {
            /// The `Number` is as for `Mrs`, plus the mask `fsxc`.
            Msr "msr" WRITE_STATUS 0xe120_f000 0xf380_8000 [!M_PROFILE];
            MsrConstant "msr" SET_STATUS 0xe320_f000 NONE [];
            MsrSpecial "msr" WRITE_SPECIAL NONE 0xf380_8000 [M_PROFILE];
            MrcFlags "mrc" COPROCESSOR_FLAGS 0xee10_f010 SAME [];
        }
        [Def Use Use Use] [ORDERED] {
            Tt "tt" TEST_TARGET NONE 0xe840_f000 [V8M];
            Ttt "ttt" TEST_TARGET NONE 0xe840_f040 [V8M];
            Tta "tta" TEST_TARGET NONE 0xe840_f080 [V8M];
            Ttat "ttat" TEST_TARGET NONE 0xe840_f0c0 [V8M];
        }

        // `regs[0]`, or `regs[3]:regs[0]`, with the `Number`
        // `crd << 20 | coprocessor << 16 | opc1 << 12 | crn << 8 | crm << 4 | opc2`.
        [Def Use Use Def] [ORDERED] {
            Mrc "mrc" COPROCESSOR_MOVE 0xee10_0010 SAME [];
            Mrrc "mrrc" COPROCESSOR_TO_PAIR 0xec50_0000 SAME [];
        }
        [Use Use Use Use] [ORDERED] {
            Mcr "mcr" COPROCESSOR_MOVE 0xee00_0010 SAME [];
            Mcrr "mcrr" COPROCESSOR_PAIR 0xec40_0000 SAME [];
            Cdp "cdp" COPROCESSOR_DATA 0xee00_0000 SAME [!V8];
        }
        [Def Use Use Def] [ORDERED UNCONDITIONAL] {
            Mrc2 "mrc2" COPROCESSOR_MOVE 0xfe10_0010 SAME [!V8];
            Mrrc2 "mrrc2" COPROCESSOR_TO_PAIR 0xfc50_0000 SAME [V6 !V8];
        }
        [Use Use Use Use] [ORDERED UNCONDITIONAL] {
            Mcr2 "mcr2" COPROCESSOR_MOVE 0xfe00_0010 SAME [!V8];
            Mcrr2 "mcrr2" COPROCESSOR_PAIR 0xfc40_0000 SAME [V6 !V8];
            Cdp2 "cdp2" COPROCESSOR_DATA 0xfe00_0000 SAME [!V8];
        }
    }};
}
pub(super) use system_rows;

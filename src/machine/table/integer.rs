//! Data processing, multiplication, division, extension and bit fields.

use super::fields::*;
use super::form::forms;
use crate::target::Features;

pub(super) const RESULT: Core = Core::new(0, 12, 8);
pub(super) const FIRST: Core = Core::new(1, 16, 16);
pub(super) const SECOND: Core = Core::new(2, 0, 0);
/// A32 lays the registers of a multiplication out in its own way.
const PRODUCT: Core = Core::new(0, 16, 8);
const FACTOR: Core = Core::new(1, 0, 16);
const MULTIPLIER: Core = Core::new(2, 8, 0);
const TWELVE_BITS: Parts = &[(8, 0), (3, 12), (1, 26)];

forms! {
    DATA => [RESULT.or_a32_pc(), FIRST.or_a32_pc(), Flexible];
    SUM => [RESULT.or_a32_pc().or_sp(), FIRST.or_a32_pc().or_sp(), Flexible];
    MOVE => [RESULT.or_a32_pc(), Flexible];
    TEST => [FIRST.or_a32_pc(), Flexible];
    COMPARE => [FIRST.or_a32_pc().or_sp(), Flexible];
    WIDE_SUM => [RESULT.or_sp(), FIRST.or_any(), Number(&[], TWELVE_BITS), Rule::StackFromStack];
    HALF_MOVE => [RESULT, Number(&[(12, 0), (4, 16)], &[(8, 0), (3, 12), (1, 26), (4, 16)])];
    MULTIPLY => [PRODUCT, FACTOR, MULTIPLIER];
    DIVIDE => [PRODUCT, FACTOR, MULTIPLIER, Rule::Needs(Features::DIV_A32, Features::DIV_T32)];
    ACCUMULATE => [PRODUCT, FACTOR, MULTIPLIER, Core::new(3, 12, 12)];
    LONG => [Core::new(0, 12, 12), Core::new(3, 16, 8), FACTOR, MULTIPLIER, Rule::Distinct(0, &[3])];
    UNARY => [RESULT, SECOND.twice_in_t32()];
    EXTEND => [RESULT, Shifted::Rotated];
    EXTEND_ADD => [RESULT, FIRST, Shifted::Rotated];
    EXTRACT => [RESULT, FACTOR, BitField::Extracted];
    INSERT => [RESULT, FACTOR, BitField::Inserted];
    CLEAR => [RESULT, BitField::Inserted];
}

macro_rules! integer_rows {
    ([$next:ident $($later:ident)*] $($rows:tt)*) => { $next! { [$($later)*] $($rows)*
        // `regs[0] = regs[1] op flexible operand`
        [Def Use Use Use] [CAN_SET_FLAGS] {
            And "and" DATA 0xe000_0000 0xea00_0000 [] => Commutative(0x4000);
            Eor "eor" DATA 0xe020_0000 0xea80_0000 [] => Commutative(0x4040);
            Sub "sub" SUM 0xe040_0000 0xeba0_0000 [] => Subtract;
            Rsb "rsb" DATA 0xe060_0000 0xebc0_0000 [] => Negate;
            Add "add" SUM 0xe080_0000 0xeb00_0000 [] => Add;
            Orr "orr" DATA 0xe180_0000 0xea40_0000 [] => Commutative(0x4300);
            Orn "orn" DATA NONE 0xea60_0000 [];
            Bic "bic" DATA 0xe1c0_0000 0xea20_0000 [] => InPlace(0x4380);
            Mov "mov" MOVE 0xe1a0_0000 0xea4f_0000 [] => Move;
            Mvn "mvn" MOVE 0xe1e0_0000 0xea6f_0000 [] => MoveNot;
        }
        [Def Use Use Use] [CAN_SET_FLAGS READS_FLAGS] {
            Adc "adc" DATA 0xe0a0_0000 0xeb40_0000 [] => Commutative(0x4140);
            Sbc "sbc" DATA 0xe0c0_0000 0xeb60_0000 [] => InPlace(0x4180);
            Rsc "rsc" DATA 0xe0e0_0000 NONE [];
        }
        [Use Use Use Use] [WRITES_FLAGS] {
            Tst "tst" TEST 0xe110_0000 0xea10_0f00 [] => Test(0x4200);
            Teq "teq" TEST 0xe130_0000 0xea90_0f00 [];
            Cmp "cmp" COMPARE 0xe150_0000 0xebb0_0f00 [] => Compare;
            Cmn "cmn" COMPARE 0xe170_0000 0xeb10_0f00 [] => Test(0x42c0);
        }

        // With a `Number`.
        [Def Use Use Use] [] {
            Addw "addw" WIDE_SUM NONE 0xf200_0000 [];
            Subw "subw" WIDE_SUM NONE 0xf2a0_0000 [];
            Movw "movw" HALF_MOVE 0xe300_0000 0xf240_0000 [MOVW];
        }
        [Modify Use Use Use] [] {
            Movt "movt" HALF_MOVE 0xe340_0000 0xf2c0_0000 [MOVW];
        }

        // `regs[0] = regs[1] * regs[2] (± regs[3])`
        [Def Use Use Use] [] {
            Mul "mul" MULTIPLY 0xe000_0090 0xfb00_f000 [] => Multiply;
            Mla "mla" ACCUMULATE 0xe020_0090 0xfb00_0000 [];
            Mls "mls" ACCUMULATE 0xe060_0090 0xfb00_0010 [V6T2];
            Sdiv "sdiv" DIVIDE 0xe710_f010 0xfb90_f0f0 [];
            Udiv "udiv" DIVIDE 0xe730_f010 0xfbb0_f0f0 [];
        }
        [Def Use Use Use] [WRITES_FLAGS] {
            Muls "muls" MULTIPLY 0xe010_0090 NONE [];
            Mlas "mlas" ACCUMULATE 0xe030_0090 NONE [];
        }

        // `regs[3]:regs[0] (+)= regs[1] * regs[2]`
        [Def Use Use Def] [] {
            Umull "umull" LONG 0xe080_0090 0xfba0_0000 [];
            Smull "smull" LONG 0xe0c0_0090 0xfb80_0000 [];
        }
        [Modify Use Use Modify] [] {
            Umlal "umlal" LONG 0xe0a0_0090 0xfbe0_0000 [];
            Smlal "smlal" LONG 0xe0e0_0090 0xfbc0_0000 [];
            Umaal "umaal" LONG 0xe040_0090 0xfbe0_0060 [V6 DSP];
        }
        [Def Use Use Def] [WRITES_FLAGS] {
            Umulls "umulls" LONG 0xe090_0090 NONE [];
            Smulls "smulls" LONG 0xe0d0_0090 NONE [];
        }
        [Modify Use Use Modify] [WRITES_FLAGS] {
            Umlals "umlals" LONG 0xe0b0_0090 NONE [];
            Smlals "smlals" LONG 0xe0f0_0090 NONE [];
        }

        // `regs[0] = op regs[2]`
        [Def Use Use Use] [] {
            Clz "clz" UNARY 0xe16f_0f10 0xfab0_f080 [V5T];
            Rbit "rbit" UNARY 0xe6ff_0f30 0xfa90_f0a0 [V6T2];
            Rev "rev" UNARY 0xe6bf_0f30 0xfa90_f080 [V6] => Unary(0xba00);
            Rev16 "rev16" UNARY 0xe6bf_0fb0 0xfa90_f090 [V6] => Unary(0xba40);
            Revsh "revsh" UNARY 0xe6ff_0fb0 0xfa90_f0b0 [V6] => Unary(0xbac0);
            Sxtb "sxtb" EXTEND 0xe6af_0070 0xfa4f_f080 [V6] => Unary(0xb240);
            Sxth "sxth" EXTEND 0xe6bf_0070 0xfa0f_f080 [V6] => Unary(0xb200);
            Uxtb "uxtb" EXTEND 0xe6ef_0070 0xfa5f_f080 [V6] => Unary(0xb2c0);
            Uxth "uxth" EXTEND 0xe6ff_0070 0xfa1f_f080 [V6] => Unary(0xb280);
        }

        // `regs[0] = regs[1] + extended regs[2]`
        [Def Use Use Use] [] {
            Sxtab "sxtab" EXTEND_ADD 0xe6a0_0070 0xfa40_f080 [V6 DSP];
            Sxtah "sxtah" EXTEND_ADD 0xe6b0_0070 0xfa00_f080 [V6 DSP];
            Uxtab "uxtab" EXTEND_ADD 0xe6e0_0070 0xfa50_f080 [V6 DSP];
            Uxtah "uxtah" EXTEND_ADD 0xe6f0_0070 0xfa10_f080 [V6 DSP];
        }

        // `regs[0] = op regs[1]`, with a `BitField`.
        [Def Use Use Use] [] {
            Ubfx "ubfx" EXTRACT 0xe7e0_0050 0xf3c0_0000 [V6T2];
            Sbfx "sbfx" EXTRACT 0xe7a0_0050 0xf340_0000 [V6T2];
        }
        [Modify Use Use Use] [] {
            Bfi "bfi" INSERT 0xe7c0_0010 0xf360_0000 [V6T2];
            Bfc "bfc" CLEAR 0xe7c0_001f 0xf36f_0000 [V6T2];
        }
    }};
}
pub(super) use integer_rows;

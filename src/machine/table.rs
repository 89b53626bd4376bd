//! The instruction table: every instruction, described once.

use super::Role;
use crate::table::bit_set;
use crate::target::Target;

bit_set! {
    /// What an instruction does beside reading and writing its registers.
    Effects(u8);
    READS_FLAGS = 0,
    WRITES_FLAGS = 1,
    LOADS = 2,
    STORES = 3,
    /// It must stay where it is, even with its results unused.
    ORDERED = 4,
    /// It cannot be given a condition.
    UNCONDITIONAL = 5,
    /// It can take [`super::Marks::SETS_FLAGS`], which sets N and Z from `regs[0]`.
    CAN_SET_FLAGS = 6,
}

macro_rules! table {
    ($([$($role:ident)*] [$($effect:ident)*] { $($(#[$doc:meta])* $op:ident)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Op { $($($(#[$doc])* $op,)*)* }

        impl Op {
            pub fn roles(self) -> [Role; 4] {
                match self { $($(Self::$op)|* => [$(Role::$role),*],)* }
            }

            pub fn effects(self) -> Effects {
                match self { $($(Self::$op)|* => Effects::NONE $(| Effects::$effect)*,)* }
            }
        }
    };
}

table! {
    // Pseudo-instructions that `finish` removes.
    [Def Use Use Use] [] {
        /// `regs[0] = regs[1]`, of one size: core and S registers mix.
        Copy
        /// Gives `regs[0]` no value in particular.
        Undefined
        /// `regs[0] = Number`: any 32 bits, into a core register.
        Constant
        /// `regs[0] = regs[1] + Number`, where `regs[1]` is a slot or `sp`.
        SlotAddress
        /// `regs[0]` = the frame pointer. It points at the caller's, with the return address above.
        FrameAddress
    }
    [Def Use Use Use] [LOADS] {
        /// Loads any kind of register from the spill slot `regs[1]`.
        Reload
    }
    [Use Use Use Use] [STORES] {
        /// Stores any kind of register to the spill slot `regs[1]`.
        Spill
    }
    [EarlyDef Use Use Use] [ORDERED UNCONDITIONAL WRITES_FLAGS] {
        /// `regs[0]` = `regs[1]` new bytes of stack, aligned to `Number` bytes, above the outgoing arguments.
        Alloca
    }
    [Use Use Use Use] [ORDERED UNCONDITIONAL] {
        /// A `Site` of fixed definitions, first in a block with at most one predecessor: parameters,
        /// the results of a call that may unwind, or an exception.
        Receive
    }
    [Use Use Use Use] [ORDERED] {
        /// A `Site`. The epilogue goes here.
        Return
        /// A `Site`. The epilogue goes here.
        TailCall
    }
    [Use Use Use Use] [ORDERED LOADS STORES WRITES_FLAGS] {
        /// A `Site`.
        Call
    }
    [Use Use Use Use] [ORDERED LOADS STORES WRITES_FLAGS UNCONDITIONAL] {
        /// A `Site`.
        Sealed
        /// A `Site`.
        Asm
    }

    // Pseudo-instructions that `encode` expands.
    [Use Use Use Use] [ORDERED UNCONDITIONAL] {
        /// Places its `Label`.
        Label
    }
    [Def Use Use Use] [] {
        /// `regs[0]` = a `Reference` to a symbol or block, in the best way that the target has.
        /// It needs no other register, and leaves the flags alone.
        LoadAddress
        /// `regs[0]` = a `Reference::Literal`, into any kind of register.
        LoadLiteral
    }
    [Use Use Use Use] [ORDERED UNCONDITIONAL] {
        /// Jumps by entry `regs[1]` of its `Table`. It may overwrite `r12`, which the allocator keeps clear.
        JumpTable
    }

    // Data processing: `regs[0] = regs[1] op flexible operand`.
    [Def Use Use Use] [CAN_SET_FLAGS] { And Eor Sub Rsb Add Orr Orn Bic Mov Mvn }
    [Def Use Use Use] [CAN_SET_FLAGS READS_FLAGS] { Adc Sbc Rsc }
    [Use Use Use Use] [WRITES_FLAGS] { Tst Teq Cmp Cmn }
    // With a `Number`.
    [Def Use Use Use] [] { Addw Subw Movw }
    [Modify Use Use Use] [] { Movt }
    // `regs[0] = regs[1] * regs[2] (± regs[3])`
    [Def Use Use Use] [] {
        Mul Mla Mls Smmul Smmla Sdiv Udiv Smulbb Smulbt Smultb Smultt Smlabb Smlabt Smlatb Smlatt
    }
    // `regs[3]:regs[0] (+)= regs[1] * regs[2]`
    [Def Use Use Def] [] { Umull Smull }
    [Modify Use Use Modify] [] { Umlal Smlal Umaal }
    // `regs[0] = op regs[2]`
    [Def Use Use Use] [] { Clz Rbit Rev Rev16 Revsh Sxtb Sxth Uxtb Uxth }
    // `regs[0] = regs[1] op regs[2]`
    [Def Use Use Use] [] { Sxtab Sxtah Uxtab Uxtah Qadd Qsub Pkhbt Pkhtb }
    // `regs[0] = op regs[1]`, with a `BitField`, or the `Number` of bits to saturate to.
    [Def Use Use Use] [] { Ubfx Sbfx Ssat Usat }
    [Modify Use Use Use] [] { Bfi Bfc }

    // With `Offset` or `Indexed`. A second register to transfer is `regs[3]`.
    [Def Use Use Def] [LOADS] { Ldr Ldrb Ldrh Ldrsb Ldrsh Ldrd Vldr }
    [Use Use Use Use] [STORES] { Str Strb Strh Strd Vstr }
    [Use Use Use Use] [ORDERED] { Pld Pldw Pli }
    // At `[regs[1]]`. An exclusive store's status is `regs[2]`.
    [Def Use Use Def] [LOADS ORDERED] {
        Ldrex Ldrexb Ldrexh Ldrexd Lda Ldab Ldah Ldaex Ldaexb Ldaexh Ldaexd
    }
    [Use Use EarlyDef Use] [STORES ORDERED] {
        Strex Strexb Strexh Strexd Stl Stlb Stlh Stlex Stlexb Stlexh Stlexd
    }
    // With a list. The base is `regs[1]`, which is `sp` with writeback for `push` and `pop`.
    [Use Use Use Use] [LOADS ORDERED] { Ldm Ldmib Ldmdb Pop Vldm Vpop }
    [Use Use Use Use] [STORES ORDERED] { Stm Stmib Stmdb Push Vstm Vpush }

    // To a `Label` or `Reference`, or to `regs[2]`.
    [Use Use Use Use] [ORDERED] { B Bl Bx Blx }
    // With a `Number`, where they take one.
    [Use Use Use Use] [ORDERED UNCONDITIONAL] { Dmb Dsb Isb Clrex Udf Bkpt Nop }
    // `regs[0]`, with the `Number` `coprocessor << 16 | opc1 << 12 | crn << 8 | crm << 4 | opc2`.
    [Def Use Use Use] [ORDERED] { Mrc }
    [Use Use Use Use] [ORDERED] { Mcr }

    // VFP. The registers tell the precision.
    [Def Use Use Use] [] { Vadd Vsub Vmul Vnmul Vdiv }
    [Def Use Use Use] [UNCONDITIONAL] { Vminnm Vmaxnm }
    [Def Use Use Use] [UNCONDITIONAL READS_FLAGS] { Vseleq Vselge Vselgt Vselvs }
    [Modify Use Use Use] [] { Vmla Vmls Vnmla Vnmls Vfma Vfms Vfnma Vfnms }
    // `regs[0] = op regs[2]`. `Vcvt` goes between single and double, and an integer or half is in an S register.
    [Def Use Use Use] [] {
        Vmov Vabs Vneg Vsqrt Vrintz Vrintr Vrintx
        Vcvt VcvtFromSigned VcvtFromUnsigned VcvtToSigned VcvtToUnsigned VcvtFromHalf VcvtToHalf
    }
    [Def Use Use Use] [UNCONDITIONAL] { Vrinta Vrintn Vrintp Vrintm }
    [Def Use Use Use] [] {
        /// `regs[0]` = the float whose 8-bit encoding is the `Number`.
        VmovImm
        /// Core `regs[0]` = S `regs[2]`.
        VmovToCore
        /// S `regs[0]` = core `regs[2]`.
        VmovFromCore
        /// D `regs[0]` = core `regs[2]:regs[1]`.
        VmovFromPair
        /// `regs[0] = regs[1] | regs[2]` in NEON, which is how a Q register is copied.
        Vorr
    }
    [Def Use Use Def] [] {
        /// Core `regs[3]:regs[0]` = D `regs[2]`.
        VmovToPair
    }
    [Use Use Use Use] [ORDERED] {
        /// `regs[1]` with `regs[2]`, or with zero if that is `Reg::NONE`.
        Vcmp
    }
    [Use Use Use Use] [ORDERED WRITES_FLAGS] {
        /// `vmrs APSR_nzcv, fpscr`
        VmrsFlags
    }
}

impl Op {
    /// Whether a load or store reaches `base + offset`, with that indexing.
    pub fn reaches(self, offset: i32, indexing: super::Indexing, target: &Target) -> bool {
        let distance = offset.unsigned_abs();
        match self {
            Self::Vldr | Self::Vstr => {
                indexing == super::Indexing::Offset && distance <= 1020 && distance % 4 == 0
            }
            Self::Ldrd | Self::Strd if target.is_thumb() => distance <= 1020 && distance % 4 == 0,
            _ if target.is_thumb() => {
                distance < 256 || indexing == super::Indexing::Offset && (0..4096).contains(&offset)
            }
            Self::Ldr
            | Self::Ldrb
            | Self::Str
            | Self::Strb
            | Self::Pld
            | Self::Pldw
            | Self::Pli => distance < 4096,
            _ => distance < 256,
        }
    }
}

//! What a core can do, and what the user forbids it to do.

use crate::table::bit_set;

bit_set! {
    /// A set that is closed under implication: `V7` comes with `V6T2`, `V6K` and `V6`.
    /// ARMv4T is the floor, and has no bit.
    Features(u64);
    V6 = 0,
    V6K = 1,
    V6T2 = 2,
    V7 = 3,
    /// ARMv8-A and ARMv8-R.
    V8 = 4,
    V8M = 5,
    A_PROFILE = 6,
    R_PROFILE = 7,
    M_PROFILE = 8,
    /// The function is T32 code.
    THUMB = 9,
    /// The 16-bit multiplies and saturating sums; with `V6`, SIMD32 and extend-and-add too.
    DSP = 10,
    DIV_A32 = 11,
    DIV_T32 = 12,
    /// `dmb`, `dsb` and `isb`.
    BARRIERS = 13,
    ACQUIRE_RELEASE = 14,
    /// `pldw`.
    MULTIPROCESSING = 15,
    CRC = 16,
    /// There are VFP registers, and single-precision arithmetic.
    VFP2 = 17,
    FP64 = 18,
    VFP3 = 19,
    VFP4 = 20,
    /// FPv5 and the ARMv8 unit.
    FP_V8 = 21,
    D32 = 22,
    /// Conversions between half and single precision.
    FP16 = 23,
    NEON = 24,
    AES = 25,
    SHA2 = 26,
    STRICT_ALIGN = 27,
    RESERVE_R9 = 28,
    LONG_CALLS = 29,
    EXECUTE_ONLY = 30,
    NO_MOVT = 31,
    /// The thread pointer is read from TPIDRURO, not by `__aeabi_read_tp`.
    HARD_THREAD_POINTER = 32,
    TRUSTZONE = 33,
    VIRTUALIZATION = 34,
    /// armlet uses none of it, but it changes how vectors are passed.
    MVE = 35,
    /// `blx`, `clz` and `bkpt`, and a load of `pc` can change the instruction set.
    V5T = 36,
    /// `ldrd`, `strd` and `pld`.
    V5TE = 37,
    /// `movw` and `movt`; in Thumb also `cbz` and the long `b`. ARMv8-M Baseline has them without Thumb-2.
    MOVW = 38,
    /// The program supplies `__sync` helpers that take no lock, so plain loads and stores are atomic beside them.
    SYNC_HELPERS = 39,
}

impl Features {
    /// Whether the code is Thumb, on a core that lacks Thumb-2.
    #[inline(always)]
    pub fn is_thumb1(self) -> bool {
        self.common(Self::THUMB.with(Self::V6T2)) == Self::THUMB
    }

    /// The bits of the distance that a Thumb `bl` spans, sign included.
    pub fn thumb_call_bits(self) -> u32 {
        if self.has_any(Self::V6T2 | Self::M_PROFILE) { 25 } else { 23 }
    }

    pub const ARMV7_A: Self = Self::V6
        .with(Self::V6K)
        .with(Self::V5T)
        .with(Self::V5TE)
        .with(Self::MOVW)
        .with(Self::V6T2)
        .with(Self::V7)
        .with(Self::A_PROFILE)
        .with(Self::DSP)
        .with(Self::BARRIERS);
}

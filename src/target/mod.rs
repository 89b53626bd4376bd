//! The machine that code is made for: architecture, features, float ABI and byte order.

mod cpus;
mod features;
mod options;
mod pipeline;
mod spec;
mod subtarget;
mod triple;

pub use features::Features;
pub use options::{OptLevel, Relocation};
pub use pipeline::{Latencies, Pipeline};
pub use spec::TargetSpec;
#[cfg(feature = "commands")]
pub(crate) use {cpus::cpu_names, subtarget::feature_names, triple::DEFAULT_TRIPLE};

/// The instruction set of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    A32,
    T32,
}

/// Where floating-point arguments travel by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatAbi {
    /// In core registers, whether or not there is an FPU.
    Soft,
    /// In VFP registers.
    Hard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endian {
    Little,
    Big,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Linux,
    /// Bare metal.
    None,
}

/// Which run-time functions copy and fill memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Eabi {
    /// `__aeabi_memcpy` and its kin.
    Arm,
    /// `memcpy`, `memmove` and `memset`.
    Gnu,
}

/// The machine that code is for: its instructions, FPU, byte order and calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub(crate) features: Features,
    pub(crate) float_abi: FloatAbi,
    pub(crate) endian: Endian,
    pub(crate) os: Os,
    pub(crate) eabi: Eabi,
}

impl Default for Target {
    /// `armv7-unknown-linux-gnueabihf`, with what every such machine has: VFPv3-D16, and no NEON.
    fn default() -> Self {
        let features = Features::ARMV7_A | Features::VFP2 | Features::FP64 | Features::VFP3;
        Self {
            features,
            float_abi: FloatAbi::Hard,
            endian: Endian::Little,
            os: Os::Linux,
            eabi: Eabi::Gnu,
        }
    }
}

impl Target {
    #[inline]
    pub(crate) fn has(&self, features: Features) -> bool {
        self.features.has(features)
    }

    #[inline]
    pub(crate) fn isa(&self) -> Isa {
        if self.has(Features::THUMB) { Isa::T32 } else { Isa::A32 }
    }

    #[inline]
    pub(crate) fn is_thumb(&self) -> bool {
        self.has(Features::THUMB)
    }

    #[inline]
    pub(crate) fn is_big_endian(&self) -> bool {
        self.endian == Endian::Big
    }

    pub(crate) fn allows_unaligned(&self) -> bool {
        !self.has(Features::STRICT_ALIGN)
    }

    /// Whether code that was written for `guest` may be inlined into a function for this target.
    pub(crate) fn can_host(&self, guest: &Self) -> bool {
        self.has(guest.features) && self.is_thumb() == guest.is_thumb()
    }

    /// Thumb on a core without Thumb-2: low registers, no predication, and no shifted operands.
    #[inline]
    pub(crate) fn is_thumb1(&self) -> bool {
        self.features.is_thumb1()
    }

    #[inline]
    pub(crate) fn is_thumb2(&self) -> bool {
        self.has(Features::THUMB | Features::V6T2)
    }

    pub(crate) fn has_clz(&self) -> bool {
        self.has(Features::V5T) && !self.is_thumb1()
    }

    /// Whether there is an `ldrex` for words.
    pub(crate) fn has_exclusives(&self) -> bool {
        self.has(if self.is_thumb1() { Features::V8M } else { Features::V6 })
    }

    /// Whether there are `ldrd` and `strd`.
    pub(crate) fn has_doubleword_accesses(&self) -> bool {
        self.has(Features::V5TE) && !self.is_thumb1()
    }

    pub(crate) fn has_division(&self) -> bool {
        self.has(if self.is_thumb() { Features::DIV_T32 } else { Features::DIV_A32 })
    }

    /// Whether there is an `ldrex` for bytes and halfwords. LLVM counts ARMv6T2 as ARMv6K, but it has none.
    pub(crate) fn has_narrow_exclusives(&self) -> bool {
        self.has(Features::V7)
            || self.has_exclusives() && self.has(Features::V6K) && !self.has(Features::V6T2)
    }

    /// Whether vectors live in NEON registers. On big-endian they stay scalar code.
    pub(crate) fn has_vectors(&self) -> bool {
        self.has(Features::NEON) && !self.is_big_endian()
    }
}

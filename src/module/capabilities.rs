//! What a front end may ask of a target.

use crate::target::{Features, Os, Target};

/// Something that a core does in one instruction, or not at all. Code that lacks it is still right,
/// but is longer or calls a helper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Capability {
    /// Arithmetic on `F32`.
    Single,
    /// Arithmetic on `F64`.
    Double,
    /// Rounding those floats to whole numbers.
    Rounding,
    /// Loading and storing a word at any address.
    Unaligned,
    /// Arithmetic on vectors.
    Vectors,
}

impl Target {
    /// Whether the core has instructions for it.
    pub fn supports(&self, capability: Capability) -> bool {
        match capability {
            Capability::Single => self.has(Features::VFP2),
            Capability::Double => self.has(Features::FP64),
            Capability::Rounding => self.has(Features::FP_V8),
            Capability::Unaligned => !self.has(Features::STRICT_ALIGN),
            Capability::Vectors => self.has_vectors(),
        }
    }

    /// Whether it runs Linux, and not on bare metal.
    pub fn is_linux(&self) -> bool {
        self.os == Os::Linux
    }

    /// Whether the lowest byte of a word has the lowest address.
    pub fn is_little_endian(&self) -> bool {
        !self.is_big_endian()
    }

    /// The same machine, with `r9` set aside for [`Builder::pinned`](crate::Builder::pinned). C code
    /// preserves that register, so built code may call it freely.
    #[must_use]
    pub fn with_pinned_register(self) -> Self {
        Self { features: self.features | Features::RESERVE_R9, ..self }
    }
}

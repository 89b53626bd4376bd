//! Choices about the code that hold for a whole module.

/// How hard to work on the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    /// Compile as fast as possible.
    O0,
    /// Make good code.
    #[default]
    O2,
}

/// Where the code may be loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relocation {
    /// At the address that it was linked for.
    #[default]
    Static,
    /// Anywhere, as part of a shared library.
    Pic,
    /// Anywhere, as part of an executable.
    Pie,
    /// Code and constants anywhere, and variables where they were linked.
    Ropi,
    /// Variables anywhere, found from `r9`.
    Rwpi,
    /// Both, each by itself.
    RopiRwpi,
}

impl Relocation {
    /// Whether a dynamic linker fills in addresses, through the global offset table.
    pub(crate) fn is_dynamic(self) -> bool {
        matches!(self, Self::Pic | Self::Pie)
    }

    pub(crate) fn moves_code(self) -> bool {
        !matches!(self, Self::Static | Self::Rwpi)
    }

    pub(crate) fn has_static_base(self) -> bool {
        matches!(self, Self::Rwpi | Self::RopiRwpi)
    }
}

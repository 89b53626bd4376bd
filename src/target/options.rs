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
}

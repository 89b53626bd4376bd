//! How modules are compiled.

use crate::OptLevel;

/// How a guest is kept within its memory. Both give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryScheme {
    /// Addresses are reserved for the memory's maximum size and 32 MiB more, and a fault there is a
    /// trap. Most accesses then need no check. This needs Linux, and a handler for `SIGSEGV`, which
    /// the run time installs. A memory whose pages are one byte is `Checked` all the same.
    Guarded,
    /// Accesses are compared with the memory's size. This needs no MMU and no signal.
    Checked,
}

/// How modules are compiled.
///
/// ```
/// use armlet::wasm::{Config, MemoryScheme};
/// let mut config = Config::new();
/// config.memory_scheme(MemoryScheme::Checked).interruptible(true);
/// ```
#[derive(Clone, Debug)]
pub struct Config {
    pub(super) level: OptLevel,
    pub(super) scheme: Option<MemoryScheme>,
    pub(crate) max_memory_size: u32,
    pub(super) is_interruptible: bool,
    pub(super) threads: usize,
    pub(crate) verifies: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            level: OptLevel::O2,
            scheme: None,
            max_memory_size: Self::DEFAULT_MAX_MEMORY_SIZE,
            is_interruptible: false,
            threads: 0,
            verifies: false,
        }
    }
}

impl Config {
    /// 256 MiB.
    pub const DEFAULT_MAX_MEMORY_SIZE: u32 = 256 << 20;

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How hard to work on the code. The default is `O2`.
    pub fn opt_level(&mut self, level: OptLevel) -> &mut Self {
        self.level = level;
        self
    }

    /// The default is `Guarded` on Linux, and `Checked` on bare metal.
    pub fn memory_scheme(&mut self, scheme: MemoryScheme) -> &mut Self {
        self.scheme = Some(scheme);
        self
    }

    /// The most bytes that a memory may grow to: a multiple of 64 KiB, up to 1 GiB. Each guarded
    /// memory reserves that many addresses, of which a process has about 3 GiB.
    pub fn max_memory_size(&mut self, bytes: u32) -> &mut Self {
        self.max_memory_size = bytes;
        self
    }

    /// Reads a number of bytes as the commands take it, such as `65536`, `64K`, `16M` or `1G`.
    pub fn parse_size(text: &str) -> Option<u32> {
        let unit = ["K", "M", "G"].iter().position(|unit| text.ends_with(unit));
        let digits = &text[..text.len() - usize::from(unit.is_some())];
        digits.parse::<u32>().ok()?.checked_mul(unit.map_or(1, |unit| 1 << (10 * (unit + 1))))
    }

    /// Whether every loop and function looks for a request to stop. The default is not to.
    pub fn interruptible(&mut self, is_interruptible: bool) -> &mut Self {
        self.is_interruptible = is_interruptible;
        self
    }

    /// How many threads may compile a module. The default, 0, is one for each core. The code is the
    /// same for any number.
    pub fn threads(&mut self, count: usize) -> &mut Self {
        self.threads = count;
        self
    }
}

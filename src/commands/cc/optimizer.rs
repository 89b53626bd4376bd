//! Whose optimiser a compilation goes through.

use std::ffi::OsString;

use crate::commands::Optimizer;

/// Intrinsics that only LLVM's passes can take out. No option tells whether a source uses them.
const FOR_LLVM_PASSES: &[&str] = &["llvm.coro.", "llvm.matrix."];

/// What follows the last `-O`.
pub fn level<'a>(words: impl IntoIterator<Item = &'a OsString>) -> &'a str {
    let texts = words.into_iter().filter_map(|word| word.to_str());
    let is_level = |rest: &&str| {
        matches!(*rest, "s" | "z" | "g" | "fast") || rest.bytes().all(|byte| byte.is_ascii_digit())
    };
    texts.filter_map(|word| word.strip_prefix("-O").filter(is_level)).last().unwrap_or("0")
}

impl Optimizer {
    pub(super) fn is_ours_at(self, level: &str) -> bool {
        match self {
            Self::Armlet => level != "0",
            // Who asks for `-O3` wants the best code, whatever it takes.
            Self::ByLevel => matches!(level, "" | "1" | "2" | "g" | "s" | "z"),
            Self::Llvm => false,
        }
    }
}

/// Whether the module names such an intrinsic. Bitcode holds its symbols' names as plain bytes.
pub fn needs_llvm_passes(bitcode: &[u8]) -> bool {
    memchr::memmem::find_iter(bitcode, "llvm.")
        .any(|at| FOR_LLVM_PASSES.iter().any(|name| bitcode[at..].starts_with(name.as_bytes())))
}

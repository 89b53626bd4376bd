//! The reference toolchain and the emulators, as armlet's tests and tasks use them.
//!
//! Nothing here is part of the product. [`setup::install`] provides all that the rest runs.

pub mod cache;
mod linux;
mod process;
pub mod rust;
pub mod setup;
pub mod tangle;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use anyhow::{Context, Result, anyhow, bail, ensure};
pub use linux::Linux;
pub use process::{Run, in_parallel, within};

/// The crate that ships zlib's sources, in `src/zlib`.
pub const ZLIB: &str = "libz-sys@1.1.33";

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is inside the checkout")
}

/// Where cargo puts what it builds.
pub fn target_folder() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Where one of LLVM 22's tools is: in Debian's folder for them, or in `ARMLET_LLVM_BIN`.
pub fn llvm_path(tool: &str) -> PathBuf {
    let folder = std::env::var_os("ARMLET_LLVM_BIN");
    folder.map_or("/usr/lib/llvm-22/bin".into(), PathBuf::from).join(tool)
}

pub fn llvm(tool: &str) -> Command {
    Command::new(llvm_path(tool))
}

/// The clang driver for the language of `source`.
pub fn clang_for(source: &Path) -> Command {
    llvm(if has_extension(source, "c") { "clang" } else { "clang++" })
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

/// A folder that is removed when the value is dropped.
pub fn scratch() -> Result<tempfile::TempDir> {
    Ok(tempfile::Builder::new().prefix("armlet-").tempdir()?)
}

/// Every file under `folder`, at any depth, sorted.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().with_context(|| format!("reading {}", folder.display()))? {
            let path = entry?.path();
            if path.is_dir() { folders.push(path) } else { files.push(path) }
        }
    }
    files.sort();
    Ok(files)
}

/// armlet's flags for the second level of a mode: `O0`, `O2`, or `opt` for its own optimiser.
pub fn level_flags(level: &str) -> Vec<String> {
    match level {
        "opt" => vec!["-O2".into(), "--optimize".into()],
        _ => vec![format!("-{level}")],
    }
}

/// clang's flags for the first level of a mode. `raw` leaves out LLVM's passes, and a `g` adds `-g`.
pub fn clang_flags(level: &str) -> Vec<String> {
    let flags = match level.trim_end_matches('g') {
        "raw" => "-O2 -Xclang -disable-llvm-passes".into(),
        plain => format!("-{plain}"),
    };
    flags.split(' ').chain(level.ends_with('g').then_some("-g")).map(String::from).collect()
}

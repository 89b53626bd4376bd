//! WebAssembly: sandboxed code, compiled ahead of time or as it is loaded. `docs/webassembly.md` is the guide.
//!
//! [`Compiled`] gives an object for any target, on any host. With the `jit` feature, an `Engine` runs
//! modules in this process, on ARM Linux.

// The compiler is a front end like any other: it uses only the public builder. `parse` reads a module,
// `layout` and `plan` settle where everything goes, `translate` builds each function in one pass while
// it is validated, and `descriptor` writes the tables that the run time makes instances from.
//
// A guest runs with the address of its memory in the pinned register. The run time is C, in
// `runtime/`, so that the same code serves this crate, executables and firmware. `embed` wraps it.

mod abi;
mod compile;
mod config;
mod descriptor;
#[cfg(feature = "jit")]
mod embed;
mod header;
mod layout;
mod parse;
mod plan;
mod trampolines;
mod translate;
mod types;

pub use abi::Trap;
pub use compile::Compiled;
pub use config::{Config, MemoryScheme};
#[cfg(feature = "jit")]
pub use embed::*;
pub use types::{
    ExportType, ExternType, FuncType, GlobalType, ImportType, MemoryType, TableType, ValType,
};

/// The name and the text of each of the run time's C files, to build with a [`Compiled`] module.
///
/// Firmware needs `core.c`, a Linux program `linux.c` too, and WASI the files with that name.
/// `start.c` has the `main` of a WASI program.
pub const RUNTIME_SOURCES: &[(&str, &str)] = {
    macro_rules! sources {
        ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../runtime/", $name)))),*] };
    }
    sources!("armlet_wasm.h" "private.h" "wasi.h" "core.c" "linux.c" "wasi.c" "wasi_files.c" "wasi_paths.c" "start.c")
};

//! Building Rust for ARM, with the standard library built from its source.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{Linux, Run, cache};

pub const LINUX: &str = Linux::ARM.triple;

const LIBRARY: &str = "lib/rustlib/src/rust/library";

/// The source of this toolchain's standard library: rustup's, or else conda-forge's copy of it.
pub fn library_source() -> Result<PathBuf> {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).text()?;
    let installed = PathBuf::from(sysroot.trim()).join(LIBRARY);
    if installed.exists() {
        return Ok(installed);
    }
    let version = Command::new("rustc").arg("-V").text()?;
    let version = version.split(' ').nth(1).context("rustc -V gave no version")?;
    let prefix = cache::entry(&format!("rust-src-{version}"), |out| {
        let mut micromamba = Command::new("micromamba");
        micromamba
            .args(["create", "--yes", "--no-deps", "--channel=conda-forge", "--prefix"])
            .arg(out);
        micromamba.arg(format!("rust-src={version}")).run().map(drop)
    });
    let prefix =
        prefix.context("Rust's library source is needed: rustup component add rust-src")?;
    Ok(prefix.join(LIBRARY))
}

/// Sets up a cargo command so that it accepts `-Zbuild-std`.
pub fn allow_build_std(cargo: &mut Command) -> Result<&mut Command> {
    Ok(cargo.env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", library_source()?))
}

/// `cargo SUBCOMMAND` for ARM Linux, linking with GCC and running under QEMU.
pub fn cargo_for_arm(subcommand: &str) -> Result<Command> {
    let setting = |name| format!("CARGO_TARGET_{}_{name}", LINUX.to_uppercase().replace('-', "_"));
    let mut cargo = Command::new("cargo");
    allow_build_std(&mut cargo)?.args([subcommand, "-Zbuild-std", "--target", LINUX]);
    cargo.env(setting("LINKER"), format!("{}-gcc", Linux::ARM.gnu));
    cargo.env(setting("RUNNER"), format!("qemu-arm -L /usr/{}", Linux::ARM.gnu));
    Ok(cargo)
}

/// An archive of the `__aeabi_*` and `mem*` helpers for big-endian, where no libgcc is packaged.
pub fn big_endian_helpers() -> Result<PathBuf> {
    const TARGET: &str = "armebv7r-none-eabi";
    cache::entry("big-endian-helpers.a", |out| {
        let project = crate::scratch()?;
        let manifest =
            "[package]\nname = 'empty'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]\n";
        std::fs::write(project.path().join("Cargo.toml"), manifest)?;
        std::fs::write(project.path().join("lib.rs"), "#![no_std]\n")?;
        allow_build_std(&mut Command::new("cargo"))?
            .args(["build", "--release", "--target-dir=built", "--target", TARGET])
            .args(["-Zbuild-std=core", "-Zbuild-std-features=compiler-builtins-mem"])
            .current_dir(&project)
            .run()?;
        let is_helpers = |file: &PathBuf| {
            crate::has_extension(file, "rlib")
                && file.to_string_lossy().contains("libcompiler_builtins")
        };
        let built = crate::files_under(&project.path().join("built").join(TARGET))?;
        std::fs::copy(built.into_iter().find(is_helpers).context("no helpers were built")?, out)?;
        Ok(())
    })
}

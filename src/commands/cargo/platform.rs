//! What a Rust target needs that the user has not configured: a linker, a runner, a library.

use std::env;
use std::path::Path;
use std::process::Command;

use super::config::Config;
use crate::commands::{Outcome, host};
use crate::error::{Error, Result};
use crate::target::Target;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    /// With the prefix of Debian's cross tools.
    Glibc(&'static str),
    Musl,
    BareMetal,
}

/// Rust's name for the float ABI, and the prefix of Debian's cross tools.
const GNU_TOOLS: [(&str, &str); 2] =
    [("eabihf", "arm-linux-gnueabihf"), ("eabi", "arm-linux-gnueabi")];

impl Platform {
    pub fn of(target: &str) -> Result<Self> {
        Target::new(&target.replace("neon", ""), "", "")?;
        let system = target.rsplit_once("-linux-").map_or("", |(_, system)| system);
        match GNU_TOOLS.iter().find(|(abi, _)| system.strip_prefix("gnu") == Some(abi)) {
            Some((_, prefix)) => Ok(Self::Glibc(prefix)),
            None if system.starts_with("musl") => Ok(Self::Musl),
            None if target.contains("-none-") => Ok(Self::BareMetal),
            None => Err(Error::unsupported(format_args!(
                "cargo armlet for `{target}`: it builds for Linux with glibc or musl, and for bare metal"
            ))),
        }
    }

    pub fn default_linker(self) -> String {
        match self {
            Self::Glibc(prefix) => format!("{prefix}-gcc"),
            // rustc brings this one along, and musl's own files with its `std`.
            Self::Musl | Self::BareMetal => "rust-lld".into(),
        }
    }

    /// Has cargo build the standard library from its source.
    pub fn build_std_option(self) -> &'static str {
        if self == Self::BareMetal { "-Zbuild-std=core,alloc" } else { "-Zbuild-std" }
    }
}

/// Options that have Linux programs run under QEMU, wherever the user has set no runner.
pub fn default_runners(config: &Config) -> Vec<String> {
    if env::consts::ARCH == "arm" {
        return Vec::new();
    }
    // A runner for the triple wins over any `cfg`, but two `cfg`s that both hold are an error.
    let taken = config.runner_conditions().collect::<Vec<_>>().join(", ");
    let option = |(abi, prefix)| {
        let condition = format!(
            r#"cfg(all(target_arch = "arm", target_os = "linux", target_abi = "{abi}", not(any({taken}))))"#
        );
        format!("--config=target.{condition:?}.runner = ['qemu-arm', '-L', '/usr/{prefix}']")
    };
    GNU_TOOLS.map(option).into()
}

/// Whether the standard library is installed for `target`. It is an error if it cannot be built either.
pub fn has_standard_library(target: &str, config: &Config) -> Outcome<bool> {
    let mut rustc = Command::new(config.program("RUSTC", "build.rustc").unwrap_or("rustc".into()));
    let sysroot = host::capture(rustc.args(["--print", "sysroot"]))?;
    let installed = Path::new(String::from_utf8_lossy(&sysroot).trim_end()).join("lib/rustlib");
    if installed.join(target).join("lib").exists() {
        return Ok(true);
    }
    if installed.join("src/rust/library").exists()
        || env::var_os("__CARGO_TESTS_ONLY_SRC_ROOT").is_some()
    {
        return Ok(false);
    }
    Err(Error::invalid(format!(
        "Rust's standard library is not installed for {target}: run `rustup target add {target}`, \
         or `rustup component add rust-src` to have armlet compile it too"
    ))
    .into())
}

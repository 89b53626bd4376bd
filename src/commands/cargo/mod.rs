//! `cargo armlet`: a cargo build whose code armlet generates.
//!
//! With `-C linker-plugin-lto`, rustc writes bitcode where it would write objects, and leaves code
//! generation to the linker. So armlet runs three ways in one build: here, where it starts cargo;
//! in front of rustc, to add that flag ([`rustc`]); and in front of the linker ([`linker`]).
//!
//! cargo reaches the last two by links in a folder of the cache that is named after this very
//! armlet. cargo rebuilds when the linker's path changes, so a new armlet leaves nothing stale.

mod archive;
mod cache;
pub mod linker;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Outcome, Output, host};
use crate::error::{Error, Result};
use crate::target::{DEFAULT_TRIPLE, Target};

pub const RUSTC_NAME: &str = "armlet-rustc";
/// rustc passes GCC's arguments to a linker with a name of this form.
pub const LINKER_NAME: &str = "armlet-link-gcc";

/// What the first of the three tells the others.
const TARGET_VARIABLE: &str = "ARMLET_CARGO_TARGET";
const WRAPPER_VARIABLE: &str = "ARMLET_CARGO_WRAPPER";
const LINKER_VARIABLE: &str = "ARMLET_LINKER";

const HELP: &str = include_str!("../help/cargo-armlet.txt");

pub fn main() -> Outcome {
    // cargo repeats the name of the subcommand.
    let mut words = env::args_os().skip(1).peekable();
    words.next_if(|word| word == "armlet");
    let subcommand = words.next().unwrap_or("--help".into());
    match subcommand.to_str() {
        Some("build" | "b" | "run" | "r" | "test" | "t" | "bench" | "rustc") => {}
        Some("--help" | "-h" | "help") => return Output::replace(Path::new("-"), HELP.as_bytes()),
        Some("--version" | "-V") => {
            let version = concat!("cargo-armlet ", env!("CARGO_PKG_VERSION"), "\n");
            return Output::replace(Path::new("-"), version.as_bytes());
        }
        _ => {
            let message = format!(
                "`{}` is not build, run, test, bench or rustc",
                super::shown(Path::new(&subcommand))
            );
            return Err(Error::invalid(message).into());
        }
    }
    let words: Vec<OsString> = words.collect();
    let for_cargo = &words[..words.iter().position(|word| word == "--").unwrap_or(words.len())];
    let named_target = value_of("--target", for_cargo);
    let target = named_target.unwrap_or(DEFAULT_TRIPLE);
    let gnu = gnu_prefix(target)?;

    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.arg(subcommand).args(named_target.is_none().then(|| format!("--target={target}")));
    if for_cargo.iter().any(|word| word.to_string_lossy().contains("build-std")) {
        cargo.env("RUSTC_BOOTSTRAP", "1");
    } else if !has_standard_library(target)? {
        cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std");
    }
    // By a `cfg`, so that a runner which the user has set for the triple wins.
    if env::consts::ARCH != "arm" {
        let runner = format!("['qemu-arm', '-L', '/usr/{gnu}']");
        cargo.arg(format!("--config=target.'cfg(target_arch = \"arm\")'.runner = {runner}"));
    }
    cargo.arg(format!("--config=target.{target}.rustdocflags = ['-Clinker-plugin-lto']"));

    let linker_setting =
        format!("CARGO_TARGET_{}_LINKER", target.to_uppercase().replace(['-', '.'], "_"));
    cargo.env(LINKER_VARIABLE, find_linker(&linker_setting, gnu)?).env(TARGET_VARIABLE, target);
    cargo.env(WRAPPER_VARIABLE, env::var_os("RUSTC_WRAPPER").unwrap_or_default());
    let links = cache::prepare(&[RUSTC_NAME, LINKER_NAME])?;
    cargo.env("RUSTC_WRAPPER", links.join(RUSTC_NAME)).env(linker_setting, links.join(LINKER_NAME));
    host::hand_over(cargo.args(&words))
}

/// The value of the last `flag VALUE` or `flag=VALUE`.
fn value_of<'a>(flag: &str, words: &'a [OsString]) -> Option<&'a str> {
    words.iter().enumerate().rev().find_map(|(at, word)| {
        match word.to_str()?.strip_prefix(flag)? {
            "" => words.get(at + 1)?.to_str(),
            joined => joined.strip_prefix('='),
        }
    })
}

/// The prefix of Debian's cross tools for a target.
fn gnu_prefix(target: &str) -> Result<&'static str> {
    Target::new(&target.replace("neon", ""), "", "")?;
    match target.rsplit_once("-linux-") {
        Some((_, "gnueabihf")) => Ok("arm-linux-gnueabihf"),
        Some((_, "gnueabi")) => Ok("arm-linux-gnueabi"),
        _ => Err(Error::unsupported(format_args!(
            "cargo armlet for `{target}`: it builds for Linux with glibc"
        ))),
    }
}

fn find_linker(setting: &str, gnu: &str) -> Result<PathBuf> {
    let chosen = env::var_os(LINKER_VARIABLE).or_else(|| env::var_os(setting));
    let name = chosen.unwrap_or_else(|| format!("{gnu}-gcc").into());
    let found = host::find(&name).and_then(|file| std::path::absolute(file).ok());
    found.ok_or_else(|| {
        Error::invalid(format!(
            "the linker `{}` is not there: install it (on Debian, `apt install gcc-{gnu}`), or name another in {LINKER_VARIABLE}",
            super::shown(Path::new(&name))
        ))
    })
}

/// Whether `std` is installed for `target`. It is an error if it cannot be built either.
fn has_standard_library(target: &str) -> Outcome<bool> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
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

/// Stands in front of rustc, whose path is the first argument.
pub fn rustc() -> Outcome {
    let words: Vec<OsString> = env::args_os().skip(1).collect();
    let wrapper = env::var_os(WRAPPER_VARIABLE).filter(|wrapper| !wrapper.is_empty());
    let mut line = wrapper.iter().chain(&words);
    let mut rustc =
        Command::new(line.next().ok_or_else(|| Error::invalid("only cargo runs this"))?);
    rustc.args(line);

    let words = super::arguments::expand(words.into_iter())?;
    let is_query = words.iter().any(|word| word.as_encoded_bytes().starts_with(b"--print"));
    if !is_query && env::var(TARGET_VARIABLE).ok().as_deref() == value_of("--target", &words) {
        if words.windows(2).any(|pair| pair[0] == "--crate-type" && pair[1] == "staticlib") {
            return Err(Error::unsupported(
                "the crate type `staticlib`, which never reaches a linker",
            )
            .into());
        }
        rustc.arg("-Clinker-plugin-lto");
        // rustc leaves inlining between a crate's units to the linker, and we do none.
        let level =
            words.iter().rev().find_map(|word| Some(word.to_str()?.split_once("opt-level=")?.1));
        if level.is_some_and(|level| level != "0") {
            rustc.arg("-Ccodegen-units=1");
        }
    }
    host::hand_over(&mut rustc)
}

//! `cargo armlet`: a cargo build whose code armlet generates.
//!
//! With `-C linker-plugin-lto`, rustc writes bitcode where it would write objects, and leaves code
//! generation to the linker. So armlet runs three ways in one build: here, where it starts cargo;
//! in front of rustc, to add that flag ([`rustc`]); and in front of the linker ([`linker`]).
//!
//! The last two are reached by links in a folder of the cache that is named after this very armlet.
//! That name is added to rustc's version, so a new armlet leaves nothing stale.

mod archive;
mod cache;
mod config;
pub mod linker;
mod objects;
mod platform;
pub mod rustc;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::{Optimizer, Outcome, Output, host, shown};
use crate::error::{Error, Result};
use crate::target::DEFAULT_TRIPLE;
use config::Config;
use platform::Platform;

pub const RUSTC_NAME: &str = "armlet-rustc";
pub const RUSTDOC_NAME: &str = "armlet-rustdoc";

/// What each of the three tells the next.
const WRAPPER_VARIABLE: &str = "ARMLET_CARGO_WRAPPER";
const RUSTDOC_VARIABLE: &str = "ARMLET_CARGO_RUSTDOC";
const OPTIMIZER_VARIABLE: &str = "ARMLET_CARGO_OPTIMIZER";
const REAL_LINKER_VARIABLE: &str = "ARMLET_CARGO_LINKER";
const FLAGS_VARIABLE: &str = "ARMLET_CARGO_FLAGS";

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
            let name = shown(Path::new(&subcommand));
            let message = format!("`{name}` is not build, run, test, bench or rustc");
            return Err(Error::invalid(message).into());
        }
    }
    let mut options: Vec<OsString> = words.collect();
    let passed_on =
        options.split_off(options.iter().position(|word| word == "--").unwrap_or(options.len()));
    let optimizer = Optimizer::take_from(&mut options)?;
    let config = Config::ask(&options)?;

    let mut cargo = cargo_command();
    cargo.arg(subcommand);
    choose_targets(&mut cargo, &options, &config)?;
    cargo.args(platform::default_runners(&config));
    stand_in_front(&mut cargo, optimizer, &config)?;
    host::hand_over(cargo.args(options).args(passed_on))
}

fn cargo_command() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}

fn only_for_cargo() -> Error {
    Error::invalid("only `cargo armlet` runs this")
}

/// Supplies a target if none is named, and the standard library if none is installed.
fn choose_targets(cargo: &mut Command, options: &[OsString], config: &Config) -> Outcome {
    let mut targets: Vec<String> = values_of("--target", options).map(String::from).collect();
    if targets.is_empty() {
        targets = config.values("build.target");
    }
    if targets.is_empty() {
        targets.push(DEFAULT_TRIPLE.into());
        cargo.arg(format!("--target={DEFAULT_TRIPLE}"));
    }
    let platforms = targets.iter().map(|it| Platform::of(it)).collect::<Result<Vec<_>>>()?;

    if options.iter().any(|word| word.to_string_lossy().contains("build-std"))
        || !config.values("unstable.build-std").is_empty()
    {
        cargo.env("RUSTC_BOOTSTRAP", "1");
        return Ok(());
    }
    for (target, platform) in targets.iter().zip(platforms) {
        if !platform::has_standard_library(target, config)? {
            cargo.env("RUSTC_BOOTSTRAP", "1").arg(platform.build_std_option());
            break;
        }
    }
    Ok(())
}

/// Has cargo run armlet for rustc and rustdoc, which then runs what the user has configured.
fn stand_in_front(cargo: &mut Command, optimizer: Optimizer, config: &Config) -> Result<()> {
    // Level 3 is only cargo's default for a release, and not a request for the last percent.
    let optimizer = if optimizer == Optimizer::Llvm { "llvm" } else { "armlet" };
    let links = cache::prepare(optimizer)?;
    for (variable, key, link, kept_in, default) in [
        ("RUSTC_WRAPPER", "build.rustc-wrapper", RUSTC_NAME, WRAPPER_VARIABLE, ""),
        ("RUSTDOC", "build.rustdoc", RUSTDOC_NAME, RUSTDOC_VARIABLE, "rustdoc"),
    ] {
        let real = config.program(variable, key).unwrap_or(default.into());
        // When a build script or a test runs `cargo armlet`, the variable names us already.
        if !real.ends_with(link) {
            cargo.env(kept_in, real);
        }
        cache::link_to_armlet(&links.join(link))?;
        cargo.env(variable, links.join(link));
    }
    cargo.env(OPTIMIZER_VARIABLE, optimizer);
    Ok(())
}

/// The value of each `flag VALUE` or `flag=VALUE`.
fn values_of<'a>(flag: &'a str, words: &'a [OsString]) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(move |(at, word)| {
        match word.to_str()?.strip_prefix(flag)? {
            "" => words.get(at + 1)?.to_str(),
            joined => joined.strip_prefix('='),
        }
    })
}

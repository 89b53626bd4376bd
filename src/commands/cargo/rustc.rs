//! Stands in front of rustc and rustdoc, and has them write bitcode and link through armlet.
//!
//! By now cargo has turned all of its configuration into their arguments, so those are read here.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::objects::{Artifact, NOTE};
use super::platform::Platform;
use super::{
    FLAGS_VARIABLE, OPTIMIZER_VARIABLE, REAL_LINKER_VARIABLE, RUSTDOC_VARIABLE, WRAPPER_VARIABLE,
    cache, linker, values_of,
};
use crate::commands::{Input, Outcome, Output, host, shown};
use crate::error::Result;

/// Overrides any linker in cargo's configuration.
const LINKER_VARIABLE: &str = "ARMLET_LINKER";

/// How the `-C` and `-Z` options begin that LLVM's passes carry out.
const BY_LLVM_PASSES: &[&str] =
    &["autodiff", "instrument-", "llvm-plugins", "passes", "profile-", "remark", "sanitizer"];

/// The arguments of rustc or rustdoc, with their files read in.
struct Arguments(Vec<OsString>);

/// The path of rustc is the first argument.
pub fn rustc() -> Outcome {
    let given: Vec<OsString> = env::args_os().skip(1).collect();
    let wrapper = env::var_os(WRAPPER_VARIABLE).filter(|wrapper| !wrapper.is_empty());
    let mut line = wrapper.iter().chain(&given);
    let mut rustc = Command::new(line.next().ok_or_else(super::only_for_cargo)?);
    host::speed_up_malloc(&mut rustc).args(line);

    // cargo keeps apart what compilers with different answers to this have built.
    if given.last().is_some_and(|word| word == "-vV") {
        let mut version = host::capture(&mut rustc)?;
        let folder = cache::own_folder()?;
        version.extend(
            format!("armlet: {}\n", shown(folder.file_name().unwrap_or_default().as_ref())).bytes(),
        );
        return Output::replace(Path::new("-"), &version);
    }

    let arguments = Arguments::read(given);
    let name = arguments.last("--crate-name").unwrap_or_default();
    // rustc has LLVM generate the helpers, whatever it is told.
    let Some(platform) = arguments.platform().filter(|_| name != "compiler_builtins") else {
        return host::hand_over(&mut rustc);
    };
    let flags = choose_optimizer(&arguments, &mut rustc);
    link_through_armlet(&arguments, platform, flags, &mut rustc)?;

    let folder = PathBuf::from(arguments.last("--out-dir").unwrap_or_default());
    let unit = format!("{name}{}", arguments.setting("extra-filename").unwrap_or_default());
    let makes = |kind| {
        values_of("--crate-type", &arguments.0).any(|kinds| kinds.split(',').any(|it| it == kind))
    };
    let is_linked = arguments.last("--emit").is_none_or(|kinds| kinds.contains("link"));
    if is_linked && (makes("lib") || makes("rlib")) && folder.is_dir() {
        Output::replace(&folder.join(format!("{unit}.{NOTE}")), flags.as_bytes())?;
    }
    if is_linked && makes("staticlib") {
        host::run(&mut rustc)?;
        return compile_in_place(&folder.join(format!("lib{unit}.a")), flags);
    }
    host::hand_over(&mut rustc)
}

/// rustdoc links the examples in documentation.
pub fn rustdoc() -> Outcome {
    let mut rustdoc =
        Command::new(env::var_os(RUSTDOC_VARIABLE).ok_or_else(super::only_for_cargo)?);
    rustdoc.args(env::args_os().skip(1));
    let arguments = Arguments::read(env::args_os().skip(1).collect());
    if let Some(platform) = arguments.platform() {
        link_through_armlet(&arguments, platform, "-O0", &mut rustdoc)?;
    }
    host::hand_over(&mut rustdoc)
}

/// Tells rustc how far to go, and returns armlet's flags for the rest.
fn choose_optimizer(arguments: &Arguments, rustc: &mut Command) -> &'static str {
    let is_optimised = arguments.0.iter().any(|word| word == "-O")
        || arguments.setting("opt-level").is_some_and(|level| level != "0");
    if !is_optimised {
        return "-O0";
    }
    // rustc leaves inlining between a crate's units to the linker, which does none.
    rustc.arg("-Ccodegen-units=1");
    let is_by_passes = |option: &str| BY_LLVM_PASSES.iter().any(|start| option.starts_with(start));
    if env::var_os(OPTIMIZER_VARIABLE).is_some_and(|name| name == "llvm")
        || arguments.settings().any(is_by_passes)
    {
        return "-O2";
    }
    rustc.arg("-Cno-prepopulate-passes");
    "-O2 --optimize"
}

fn link_through_armlet(
    arguments: &Arguments,
    platform: Platform,
    flags: &str,
    tool: &mut Command,
) -> Result<()> {
    let real = env::var_os(LINKER_VARIABLE).filter(|name| !name.is_empty());
    let real = real.or_else(|| arguments.setting("linker").map(OsString::from));
    let real = PathBuf::from(real.unwrap_or_else(|| platform.default_linker().into()));
    let link = cache::own_folder()?.join(linker::FOLDER).join(real.file_name().unwrap_or_default());
    cache::link_to_armlet(&link)?;
    tool.arg(OsString::from_iter(["-Clinker=".as_ref(), link.as_os_str()]));
    tool.arg("-Clinker-plugin-lto").env(REAL_LINKER_VARIABLE, real).env(FLAGS_VARIABLE, flags);
    // rustc would gather the `.dwo` files of its own code generator, of which there are none.
    if arguments.setting("split-debuginfo").is_some() {
        tool.arg("-Csplit-debuginfo=off");
    }
    Ok(())
}

/// A `staticlib` never reaches a linker of ours. If it cannot be compiled, it is removed.
fn compile_in_place(library: &Path, flags: &str) -> Outcome {
    let input = Input::read(library)?;
    let artifact = Artifact::new(library, &input)?;
    let compiled = artifact.compile(&artifact.flags(flags));
    compiled
        .and_then(|bytes| Output::replace(library, &bytes))
        .inspect_err(|_| _ = std::fs::remove_file(library))
}

impl Arguments {
    /// In a file of rustc's, each line is one argument.
    fn read(given: Vec<OsString>) -> Self {
        let expand = |word: OsString| {
            let file = word.to_str().and_then(|word| word.strip_prefix('@'));
            match file.and_then(|file| std::fs::read_to_string(file).ok()) {
                Some(text) => text.lines().map(OsString::from).collect(),
                None => vec![word],
            }
        };
        Self(given.into_iter().flat_map(expand).collect())
    }

    fn last<'a>(&'a self, flag: &'a str) -> Option<&'a str> {
        values_of(flag, &self.0).last()
    }

    /// `None` for what runs on the host, and for a question.
    fn platform(&self) -> Option<Platform> {
        Platform::of(self.last("--target")?).ok().filter(|_| self.last("--print").is_none())
    }

    /// What follows each `-C` and `-Z`.
    fn settings(&self) -> impl Iterator<Item = &str> {
        let texts = self.0.iter().map(|word| word.to_str().unwrap_or_default());
        let previous = [""].into_iter().chain(texts.clone());
        previous.zip(texts).filter_map(|(previous, word)| match previous {
            "-C" | "-Z" | "--codegen" => Some(word),
            _ => ["-C", "-Z", "--codegen="].iter().find_map(|start| word.strip_prefix(start)),
        })
    }

    fn setting(&self, name: &str) -> Option<&str> {
        self.settings().filter_map(|option| option.strip_prefix(name)?.strip_prefix('=')).last()
    }
}

//! `armlet-cc` and `armlet-c++`: clang's command line, with armlet generating the code.
//!
//! clang's driver knows what each of its thousands of flags means, so we ask it for its plan (`-###`)
//! and carry that out. A step that would generate code is run to give bitcode, which we compile in
//! this process; every other step runs as written. So dependency and coverage files get their real
//! names, and the options that matter to us are read from one place, already resolved.
//!
//! Asking costs a start of clang, which is much of the time for a small file. The everyday command,
//! one source to one object with plain flags, is recognised and starts clang only once.

mod ccache;
mod everyday;
mod plan;
mod settings;

use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::host::{self, Scratch};
use super::{Input, Outcome, Output, Stop, arguments, complain, shown};
use crate::error::{Error, Result};
use crate::target::DEFAULT_TRIPLE;
use plan::Step;
use settings::Settings;

const CLANG_VARIABLE: &str = "ARMLET_CLANG";

/// The versions whose bitcode armlet reads.
const CLANG_VERSIONS: std::ops::RangeInclusive<u32> = 15..=22;

/// Flags that hand the next word to another tool.
const PASSING_ON: &[&str] = &["-Xassembler", "-Xclang", "-Xlinker", "-Xpreprocessor", "-mllvm"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

/// One call of the compiler.
struct Call {
    clang: PathBuf,
    language: Language,
    /// As given, so that a command too long for the system stays in its response file.
    given: Vec<OsString>,
    /// With response files read in.
    words: Vec<OsString>,
}

pub fn main(language: Language) -> Outcome {
    let given: Vec<OsString> = std::env::args_os().skip(1).collect();
    let words = arguments::expand(given.iter().cloned())?;
    let call = Call { clang: find_clang()?, language, given, words };

    if let Some(everyday) = everyday::recognise(&call.words) {
        return everyday.run(&call);
    }
    if call.has("--version") {
        let mut text = host::capture(&mut call.as_given())?;
        text.extend(
            format!("Code generator: armlet {}\n", host::identity(&[&call.clang])?).bytes(),
        );
        return Output::replace(Path::new("-"), &text);
    }
    if call.has("-E") && ccache::needs_a_mark() {
        return ccache::preprocess(&call);
    }
    if ["-E", "-M", "-MM", "-fsyntax-only", "-###"].iter().any(|flag| call.has(flag)) {
        return host::hand_over(&mut call.as_given());
    }

    settings::check_driver_flags(&call.words)?;
    let scratch = Scratch::new()?;
    let plan = plan::ask(&call, scratch.path())?;
    if !plan.steps.iter().any(Step::generates_code) {
        drop(scratch);
        return host::hand_over(&mut call.as_given());
    }
    complain(&plan.remarks);
    plan::write_compilation_database(&call)?;
    carry_out(&call, &plan.steps, scratch.path())
}

impl Call {
    /// Whether the driver itself is given `flag`. In `-Xlinker -E`, it is not.
    fn has(&self, flag: &str) -> bool {
        let mut is_passed_on = false;
        self.words.iter().any(|word| {
            let is_own = !is_passed_on;
            is_passed_on = is_own && PASSING_ON.iter().any(|carrier| word == carrier);
            is_own && word == flag
        })
    }

    fn driver(&self) -> Command {
        let mut clang = Command::new(&self.clang);
        clang.args((self.language == Language::Cxx).then_some("--driver-mode=g++"));
        // A later `--target` overrides this one.
        clang.arg(format!("--target={DEFAULT_TRIPLE}"));
        clang
    }

    fn as_given(&self) -> Command {
        let mut clang = self.driver();
        clang.args(&self.given);
        clang
    }
}

fn find_clang() -> Result<PathBuf> {
    if let Some(name) = std::env::var_os(CLANG_VARIABLE).filter(|name| !name.is_empty()) {
        let missing =
            || format!("{CLANG_VARIABLE} names `{}`, which is not there", shown(Path::new(&name)));
        return host::find(&name).ok_or_else(|| Error::invalid(missing()));
    }
    // Under clang's name, the PATH may hold a link to us, or to a cache that would hide a new clang.
    let is_clang = |file: &PathBuf| {
        let real = file.canonicalize().unwrap_or_default();
        let name = real.file_name().unwrap_or_default().as_encoded_bytes();
        !["armlet", "ccache", "distcc", "sccache"].iter().any(|it| name.starts_with(it.as_bytes()))
    };
    let names =
        CLANG_VERSIONS.rev().map(|version| format!("clang-{version}")).chain(["clang".into()]);
    names.flat_map(host::on_path).find(is_clang).ok_or_else(|| {
        let (oldest, newest) = CLANG_VERSIONS.into_inner();
        Error::invalid(format!(
            "no clang is on the PATH: install one of {oldest} to {newest} (on Debian, \
             `apt install clang-{newest}`), or name it in {CLANG_VARIABLE}"
        ))
    })
}

/// As clang does, goes on after a failure with the steps that do not need its result.
fn carry_out(call: &Call, steps: &[Step], scratch: &Path) -> Outcome {
    let settings = steps
        .iter()
        .map(|step| step.generates_code().then(|| Settings::read(step, call)).transpose());
    let settings = settings.collect::<Result<Vec<_>>>()?;
    let mut missing: Vec<&OsStr> = Vec::new();
    let mut outcome = Ok(());
    for (step, settings) in steps.iter().zip(settings) {
        if !missing.iter().any(|file| step.has(file)) {
            let result = match settings {
                Some(settings) => generate(step, &settings, scratch),
                None => host::run(&mut step.command()),
            };
            let Err(stop) = result else { continue };
            outcome = outcome.and(Err(Stop::Quietly(stop.report())));
        }
        missing.extend(step.value("-o"));
    }
    outcome
}

fn generate(step: &Step, settings: &Settings, scratch: &Path) -> Outcome {
    // Not by a pipe: some flags have clang print to its standard output.
    let module = scratch.join("module.bc");
    host::run(&mut step.bitcode_command(&module))?;
    let output = step.value("-o").unwrap_or("-".as_ref());
    if output == "-" && step.has("-emit-obj") && std::io::stdout().is_terminal() {
        return Err(Error::invalid("an object is not for a terminal: name a file with -o").into());
    }
    settings.compile(&Input::read(&module)?, Path::new(output))
}

//! `armlet-cc` and `armlet-c++`: clang's command line, with armlet generating the code.
//!
//! clang's driver knows what each of its thousands of flags means, so we ask it for its plan (`-###`)
//! and carry that out. A step that would generate code is run to give bitcode, which we compile in
//! this process; every other step runs as written. So dependency and coverage files get their real
//! names, and the options that matter to us are read from one place, already resolved.
//!
//! Asking costs a start of clang, which is much of the time for a small file. So the commands that
//! builds are made of, one source to one object and a link, are recognised and start clang once.

mod ccache;
mod direct;
mod front_end;
mod lto;
mod optimizer;
mod options;
mod plan;
mod reports;
mod settings;
mod shape;
mod wasm;

use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::host::{self, Scratch};
use super::{Input, Optimizer, Outcome, Output, Stop, arguments, complain, shown, signals};
use crate::error::{Error, Result};
use crate::target::DEFAULT_TRIPLE;
use plan::Step;
use settings::Settings;
use shape::Shape;

const CLANG_VARIABLE: &str = "ARMLET_CLANG";

/// The versions whose bitcode armlet reads.
const CLANG_VERSIONS: std::ops::RangeInclusive<u32> = 15..=22;

/// Flags that hand the next word to another tool.
const PASSING_ON: &[&str] = &["-Xassembler", "-Xclang", "-Xlinker", "-Xpreprocessor", "-mllvm"];

/// Flags with which clang stops before there is code.
const NO_CODE: &[&str] =
    &["-###", "-E", "-M", "-MM", "-dumpmachine", "-dumpversion", "-fsyntax-only"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

/// One call of the compiler.
struct Call {
    clang: PathBuf,
    language: Language,
    optimizer: Optimizer,
    /// As given, so that a command too long for the system stays in its response file.
    given: Vec<OsString>,
    /// With response files read in.
    words: Vec<OsString>,
}

pub fn main(language: Language) -> Outcome {
    let given: Vec<OsString> = std::env::args_os().skip(1).collect();
    let mut words = arguments::expand(given.iter().cloned())?;
    if let Some(outcome) = wasm::intercept(&words) {
        return outcome;
    }
    let optimizer = Optimizer::take_from(&mut words)?;
    let is_edited = lto::take_off(&mut words)? || optimizer != Optimizer::ByLevel;
    let given = if is_edited { words.clone() } else { given };
    let call = Call { clang: find_clang()?, language, optimizer, given, words };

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
    if NO_CODE.iter().any(|flag| call.has(flag)) {
        return host::hand_over(&mut call.as_given());
    }

    match shape::recognise(&call.words) {
        Shape::OneSource(line) => direct::compile(&line, &call),
        Shape::NoSource => host::hand_over(&mut call.as_given()),
        Shape::Other => go_by_the_plan(&call),
    }
}

fn go_by_the_plan(call: &Call) -> Outcome {
    let scratch = Scratch::new()?;
    let plan = plan::ask(call, scratch.path())?;
    if !plan.steps.iter().any(Step::generates_code) {
        drop(scratch);
        return host::hand_over(&mut call.as_given());
    }
    complain(&plan.remarks);
    plan::write_compilation_database(call)?;
    carry_out(call, &plan.steps, scratch.path())
}

impl Call {
    /// The words that are for the driver itself. In `-Xlinker -E`, `-E` is not.
    fn own_words(&self) -> impl Iterator<Item = &OsString> {
        let mut is_passed_on = false;
        self.words.iter().filter(move |&word| {
            let is_own = !is_passed_on;
            is_passed_on = is_own && PASSING_ON.iter().any(|carrier| word == carrier);
            is_own
        })
    }

    fn has(&self, flag: &str) -> bool {
        self.own_words().any(|word| word == flag)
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
        if !signals::was_interrupted() && !missing.iter().any(|file| step.has(file)) {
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
    let inputs = step.values("-include").chain(step.values("-imacros"));
    let is_piped = front_end::names_a_pipe(inputs.chain(step.words().last().map(AsRef::as_ref)));
    let printed = front_end::run(is_piped, |form| {
        step.module_command(&module, form, settings.wants_raw_module)
    })?;
    Output::replace(Path::new("-"), &printed)?;
    let output = step.value("-o").unwrap_or("-".as_ref());
    if output == "-" && step.has("-emit-obj") && std::io::stdout().is_terminal() {
        return Err(Error::invalid("an object is not for a terminal: name a file with -o").into());
    }
    settings.compile(step, &Input::read(&module)?, settings.wants_raw_module, Path::new(output))
}

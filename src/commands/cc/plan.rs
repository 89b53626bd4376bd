//! The commands that clang's driver would run.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Stdio};

use super::Call;
use super::front_end::{self, Form, NO_PASSES};
use crate::commands::{Outcome, Stop, arguments, complain, host};

/// The lines with which the driver introduces itself.
const BANNER: &[&str] = &[
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Build config: ",
    "Configuration file: ",
    " (in-process)",
];

/// A program and its arguments.
pub struct Step(Vec<OsString>);

pub struct Plan {
    pub steps: Vec<Step>,
    /// What the driver has to tell the user.
    pub remarks: String,
}

/// Asks for the plan, with its temporary files named in `scratch`.
pub fn ask(call: &Call, scratch: &Path) -> Outcome<Plan> {
    let mut driver = call.driver();
    driver.args(front_end::colour_flag());
    driver.arg("-###").args(&call.given).env("TMPDIR", scratch).stdin(Stdio::null());
    let output = driver.output().map_err(|cause| host::cannot_run(&driver, &cause))?;

    let mut plan = Plan { steps: Vec::new(), remarks: String::new() };
    let mut has_error = false;
    let mut rest = output.stderr.as_slice();
    while !rest.is_empty() {
        let (step, after) = next_line(rest);
        let line = String::from_utf8_lossy(&rest[..rest.len() - after.len()]);
        let is_banner =
            line.contains("clang version ") || BANNER.iter().any(|start| line.starts_with(start));
        if call.has("-v") || step.is_none() && !is_banner {
            plan.remarks += &line;
        }
        // Before clang 17, an error leaves the status of `-###` at 0.
        has_error |= step.is_none() && line.contains("error: ");
        plan.steps.extend(step);
        rest = after;
    }
    if has_error || !output.status.success() {
        complain(&plan.remarks);
        return host::check(&driver, output.status).and(Err(Stop::Quietly(1)));
    }
    Ok(plan)
}

/// The driver writes the file of `-MJ` itself, and not when it is only asked for its plan.
pub fn write_compilation_database(call: &Call) -> Outcome {
    let asks = |word: &OsString| {
        word.as_encoded_bytes().starts_with(b"-MJ") || word == "-gen-cdb-fragment-path"
    };
    if !call.words.iter().any(asks) {
        return Ok(());
    }
    let mut driver = call.as_given();
    driver.arg("-fdriver-only").stdin(Stdio::null());
    let output = driver.output().map_err(|cause| host::cannot_run(&driver, &cause))?;
    // Its warnings were among the plan's remarks.
    if !output.status.success() {
        complain(&String::from_utf8_lossy(&output.stderr));
    }
    host::check(&driver, output.status)
}

/// Takes one line off the driver's report, and reads it if it is a command.
pub fn next_line(text: &[u8]) -> (Option<Step>, &[u8]) {
    let is_command = text.starts_with(b" \"");
    let (mut is_quoted, mut is_escaped) = (false, false);
    let end = text.iter().position(|&byte| {
        is_quoted ^= is_command && byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        byte == b'\n' && !is_quoted
    });
    let (line, rest) = text.split_at(end.map_or(text.len(), |end| end + 1));
    (is_command.then(|| Step(arguments::split(line))), rest)
}

impl Step {
    pub fn words(&self) -> &[OsString] {
        &self.0[1..]
    }

    pub fn texts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.words().iter().filter_map(|word| word.to_str())
    }

    pub fn has(&self, word: impl AsRef<OsStr>) -> bool {
        self.words().iter().any(|own| own == word.as_ref())
    }

    /// The word after each `flag`.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a OsStr> {
        self.words().windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_os_str())
    }

    pub fn value<'a>(&'a self, flag: &'a str) -> Option<&'a OsStr> {
        self.values(flag).last()
    }

    pub fn generates_code(&self) -> bool {
        self.has("-cc1") && (self.has("-emit-obj") || self.has("-S"))
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(self.words());
        command
    }

    /// The same step, stopping before code generation, with the module in `file`.
    pub fn module_command(&self, file: &Path, form: Form, is_raw: bool) -> Command {
        let mut command = self.without_action(self.words());
        command.args(form.flags(is_raw)).arg("-o").arg(file);
        command
    }

    /// Only the optimiser of this step, from a module on standard input to standard output.
    pub fn passes_command(&self, form: Form) -> Command {
        // The driver ends a step with `-x LANGUAGE SOURCE`.
        let options = &self.words()[..self.words().len().saturating_sub(3)];
        let mut command = self.without_action(options);
        command.args(form.flags(false)).args(["-w", "-o", "-", "-x", "ir", "-"]);
        command
    }

    fn without_action(&self, words: &[OsString]) -> Command {
        let is_kept = |word: &&OsString| {
            !["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc", NO_PASSES]
                .iter()
                .any(|flag| word == flag)
        };
        let mut command = Command::new(&self.0[0]);
        // `-frecord-command-line` would record our question to the driver too.
        let as_typed = |word: &OsString| match word.to_str() {
            Some(text) => text.replacen(" -### ", " ", 1).into(),
            None => word.clone(),
        };
        host::speed_up_malloc(&mut command).args(words.iter().filter(is_kept).map(as_typed));
        command
    }
}

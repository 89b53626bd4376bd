//! What the binaries do.
//!
//! Each is a function from the process's arguments to its exit status. A failure is one message on
//! standard error and status 1, and leaves every output file as it was.

mod arguments;
mod files;
mod llc;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use crate::compile::{self, Options, Report};
use crate::error::{Error, printable};
use files::{Input, Output};

/// Why a command ends before its work is done.
enum Stop {
    Failed(Error),
    /// There is nothing to add: a tool that we ran has said why, or our reader has left.
    Quietly(u8),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

type Outcome<T = ()> = Result<T, Stop>;

/// The `armlet` command.
pub fn armlet() -> ExitCode {
    run("armlet", llc::main)
}

fn run(name: &str, main: impl FnOnce() -> Outcome) -> ExitCode {
    match main() {
        Ok(()) => ExitCode::SUCCESS,
        Err(Stop::Quietly(status)) => ExitCode::from(status),
        Err(Stop::Failed(error)) => {
            complain(&format!("{name}: error: {error}\n"));
            ExitCode::FAILURE
        }
    }
}

/// Writes to standard error, and unlike `eprint!` does not panic when that is closed.
fn complain(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// A path as it stands in a message.
fn shown(path: &Path) -> String {
    printable(path.as_os_str().as_encoded_bytes())
}

/// Compiles the module `ir`, which messages call `name`, to the file `output`.
fn compile_to(ir: &[u8], name: &str, options: &Options, output: &Path) -> Outcome<Report> {
    let mut output = Output::new(output);
    let compiled = compile::compile_llvm(ir, options, &mut output);
    output.check()?;
    let report = compiled.map_err(|error| error.in_file(name))?;
    output.commit()?;
    complain(&report.log);
    Ok(report)
}

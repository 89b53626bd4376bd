//! What the commands do.
//!
//! Each is a function from the process's arguments to its exit status. A failure is one message on
//! standard error and status 1, and leaves every output file as it was.

mod arguments;
mod bisect;
#[cfg(unix)]
mod cargo;
#[cfg(unix)]
mod cc;
mod files;
mod heap;
#[cfg(unix)]
mod host;
mod llc;
#[cfg(unix)]
mod optimizer;
mod signals;
mod wasm;

pub use heap::Allocator;
pub use llc::compile_and_discard;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use crate::compile::{self, Options, Report, Warning};
use crate::error::{Error, printable};
use files::{Input, Output};
#[cfg(unix)]
use optimizer::Optimizer;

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

impl Stop {
    /// Says what there is to say, and returns the exit status.
    fn report(self) -> u8 {
        match self {
            Self::Quietly(status) => status,
            Self::Failed(error) => {
                complain(&format!("{}: error: {error}\n", own_name()));
                1
            }
        }
    }
}

/// Runs the command that this process was started as.
pub fn main() -> ExitCode {
    heap::prefer_huge_pages();
    signals::survive_the_file_size_limit();
    let outcome = match own_name().as_str() {
        #[cfg(unix)]
        _ if cargo::linker::is_this_process() => cargo::linker::main(),
        #[cfg(unix)]
        "armlet-cc" => cc::main(cc::Language::C),
        #[cfg(unix)]
        "armlet-c++" | "armlet-cxx" => cc::main(cc::Language::Cxx),
        #[cfg(unix)]
        "cargo-armlet" => cargo::main(),
        #[cfg(unix)]
        cargo::RUSTC_NAME => cargo::rustc::rustc(),
        #[cfg(unix)]
        cargo::RUSTDOC_NAME => cargo::rustc::rustdoc(),
        _ => llc::main(),
    };
    ExitCode::from(outcome.map_or_else(Stop::report, |()| 0))
}

fn own_name() -> String {
    let path = std::env::args_os().next().unwrap_or_default();
    shown(Path::new(Path::new(&path).file_name().unwrap_or("armlet".as_ref())))
}

/// Writes to standard error, and unlike `eprint!` does not panic when that is closed.
fn complain(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// Gives a warning about the input `name`, which an option may have raised to an error.
fn tell(severity: &str, name: &str, Warning { group, message }: &Warning) {
    complain(&format!("{}: {severity}: {name}: {message} [-W{group}]\n", own_name()));
}

/// A path as it stands in a message.
fn shown(path: &Path) -> String {
    printable(path.as_os_str().as_encoded_bytes())
}

/// Compiles the module `ir`, which messages call `name`. The caller gives the report's warnings,
/// and commits `output`.
fn compile_to(
    ir: &[u8],
    name: &str,
    options: &Options,
    output: &mut Output<'_>,
) -> Outcome<Report> {
    let mut report = Report::default();
    let compiled = compile::compile_llvm(ir, options, output, &mut report);
    complain(&report.log);
    if let Some(page) = &report.explanation {
        let path = options.inspection.explanation_path.as_deref();
        Output::replace(path.unwrap_or("explain.html".as_ref()), page.as_bytes())?;
    }
    output.check()?;
    compiled.map_err(|error| error.in_file(name))?;
    let path =
        options.split_dwarf_output.clone().or(options.split_dwarf_file.clone().map(Into::into));
    if let Some((path, contents)) = path.zip(report.split_dwarf.as_ref()) {
        Output::replace(&path, contents)?;
    }
    Ok(report)
}

//! Running clang for a module.
//!
//! To list the symbols of a bitcode file, LLVM parses its file-scope assembly, and does so for a core
//! with no extensions. Assembly that needs `-mcpu` or `-mfpu` then fails. Text has no such list, and
//! so such a module is asked for as text.

use std::ffi::OsStr;
use std::io::{IsTerminal, Write};
use std::process::Command;

use crate::commands::{Outcome, host};

pub const NO_PASSES: &str = "-disable-llvm-passes";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Bitcode,
    Text,
}

impl Form {
    pub fn of(module: &[u8]) -> Self {
        if module.starts_with(b"BC") { Self::Bitcode } else { Self::Text }
    }

    /// Has the compiler proper write its module, and do no work that only a person or LLVM would need.
    pub fn flags(self, is_raw: bool) -> impl Iterator<Item = &'static str> {
        let action = if self == Self::Bitcode { "-emit-llvm-bc" } else { "-emit-llvm" };
        let savings =
            ["-disable-llvm-verifier", "-discard-value-names", "-no-clear-ast-before-backend"];
        [action].into_iter().chain(savings).chain(is_raw.then_some(NO_PASSES))
    }
}

/// Whether one of a command's words names the standard input or another pipe.
pub fn names_a_pipe<'a>(mut words: impl Iterator<Item = &'a OsStr>) -> bool {
    let is_stream = |file: std::fs::Metadata| !file.is_file() && !file.is_dir();
    words.any(|word| {
        word == "-"
            || !word.as_encoded_bytes().starts_with(b"-")
                && std::fs::metadata(word).is_ok_and(is_stream)
    })
}

/// Runs the command for the form that works, and returns its standard output. A pipe can be
/// read only once, so a source that `is_piped` gets the form that always works.
pub fn run(is_piped: bool, command_for: impl Fn(Form) -> Command) -> Outcome<Vec<u8>> {
    if !is_piped {
        let mut command = command_for(Form::Bitcode);
        let output = host::collect(&mut command)?;
        let blames_assembly = memchr::memmem::find(&output.stderr, b"<inline asm>:").is_some();
        if output.status.success() || !blames_assembly {
            let _ = std::io::stderr().write_all(&output.stderr);
            return host::check(&command, output.status).map(|()| output.stdout);
        }
    }
    host::capture(&mut command_for(Form::Text))
}

/// The driver would ask its own standard error, which here is a pipe.
pub fn colour_flag() -> Option<&'static str> {
    let shows_colours = std::io::stderr().is_terminal()
        && std::env::var_os("TERM").is_some_and(|terminal| terminal != "dumb")
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    shows_colours.then_some("-fcolor-diagnostics")
}

//! `--bisect`: finding the function and the pass that make a program misbehave.
//!
//! The two levels are each other's reference. Every pass on every function is one step, in module
//! order. The steps below a limit run at the level that was asked for, and the rest at the other one,
//! so a binary search on the limit finds the step that turns a good program into a bad one.

use std::path::Path;
use std::process::Command;

use super::{Outcome, Output, compile_to, complain};
use crate::compile::{self, Options};
use crate::error::{Error, printable};

/// `test` is a shell command that succeeds if the program made of `output` is right.
pub fn bisect(
    ir: &[u8],
    name: &str,
    mut options: Options,
    output: &Path,
    test: &str,
) -> Outcome<String> {
    let mut compile = |limit| {
        options.inspection.limit = Some(limit);
        let mut output = Output::new(output);
        let report = compile_to(ir, name, &options, &mut output)?;
        output.commit().map(|()| report)
    };
    let functions = compile(usize::MAX)?.functions;
    if passes(test)? {
        return Err(
            Error::invalid("--bisect: the test passes, so there is no fault to find").into()
        );
    }
    compile(0)?;
    if functions.is_empty() || !passes(test)? {
        let message =
            "--bisect: the test fails at both -O0 and -O2, so neither shows the other's fault";
        return Err(Error::invalid(message).into());
    }
    let (mut good, mut bad) = (0, functions.len() * compile::STEPS_PER_FUNCTION);
    while bad - good > 1 {
        let limit = good.midpoint(bad);
        compile(limit)?;
        let is_good = passes(test)?;
        complain(&format!("--step-limit={limit}: {}\n", if is_good { "passes" } else { "fails" }));
        *if is_good { &mut good } else { &mut bad } = limit;
    }
    compile(bad)?;
    let (position, pass) = compile::step_at(good);
    let function = printable(&functions[position]);
    Ok(format!(
        "the fault appears in function `{function}`, with pass `{pass}`\n\
         the program is right with --step-limit={good}, and wrong with --step-limit={bad}\n"
    ))
}

fn passes(test: &str) -> Outcome<bool> {
    let status = Command::new("sh").args(["-c", test]).stdout(std::io::stderr()).status();
    match status.map_err(|cause| Error::io("--bisect: cannot run sh", &cause))?.code() {
        // The shell's own statuses for a command that it cannot run.
        Some(126 | 127) => Err(Error::invalid("--bisect: the test cannot be run").into()),
        status => Ok(status == Some(0)),
    }
}

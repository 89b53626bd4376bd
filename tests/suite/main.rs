//! The tests that use armlet from outside, as one binary so that they link once.
//!
//! Most are files that are found by their place: see `docs/testing.md`.

mod annotations;
mod assembler;
mod assembly;
mod boards;
mod builds;
mod cargo;
mod command;
mod convention;
mod debugging;
mod header;
mod input;
mod layering;
mod library;
mod objects;
mod passes;
mod programs;
mod random;
mod scalar;
mod tangle;
mod targets;
mod variables;
mod vectors;
mod wasm;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use testbed::Result;

const ARMLET: &str = env!("CARGO_BIN_EXE_armlet");

fn main() -> Result<ExitCode> {
    let mut trials = Vec::new();
    // The longest test starts first.
    trials.extend(cargo::trials());
    trials.extend(layering::trials());
    trials.extend(command::trials());
    trials.extend(input::trials());
    trials.extend(targets::trials());
    trials.extend(scalar::trials());
    trials.extend(vectors::trials());
    trials.extend(convention::trials());
    trials.extend(random::trials());
    trials.extend(tangle::trials());
    trials.extend(library::trials());
    trials.extend(objects::trials());
    trials.extend(annotations::trials());
    trials.extend(assembler::trials()?);
    trials.extend(debugging::trials());
    trials.extend(variables::trials());
    trials.extend(assembly::trials()?);
    trials.extend(passes::trials()?);
    trials.extend(programs::trials()?);
    trials.extend(boards::trials());
    trials.extend(builds::trials());
    trials.extend(wasm::trials());
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

/// The command, with the verifier and the allocation checker on.
fn armlet() -> Command {
    let mut command = testbed::within(120, ARMLET);
    command.arg("-verify-machineinstrs");
    command
}

/// A test that gets an empty folder, which is kept if the test fails.
fn trial(name: String, test: impl FnOnce(&Path) -> Result<()> + Send + 'static) -> Trial {
    Trial::test(name, || {
        let scratch = testbed::scratch()?;
        test(scratch.path()).map_err(|error| {
            format!("{error:#}\nits files are in {}", scratch.keep().display()).into()
        })
    })
}

/// The trials for some functions, named after them and their module.
macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$($crate::trial(
            format!("{}/{}", module_path!().trim_start_matches("suite::").replace("::", "/"), stringify!($test)),
            $test,
        )),*]
    };
}
use trials;

/// The files under `tests/FOLDER` that have one of `extensions`, each with its name as a test.
fn cases(folder: &str, extensions: &[&str]) -> Result<Vec<(String, PathBuf)>> {
    let tests = testbed::root().join("tests");
    let mut cases = Vec::new();
    for file in testbed::files_under(&tests.join(folder))? {
        if extensions.iter().any(|extension| testbed::has_extension(&file, extension)) {
            cases.push((file.strip_prefix(&tests)?.with_extension("").display().to_string(), file));
        }
    }
    Ok(cases)
}

/// Runs a command that must fail cleanly, with a message that contains `expected`.
fn expect_error(command: &mut Command, expected: &str) -> Result<()> {
    let output = command.output()?;
    let message = String::from_utf8_lossy(&output.stderr);
    testbed::ensure!(
        output.status.code() == Some(1) && message.contains(expected),
        "{command:?}\nshould have said `{expected}` and given status 1, but gave {}:\n{message}",
        output.status
    );
    Ok(())
}

/// Compares `found` with the file `expectation`, or rewrites that if `BLESS=1` is set.
fn compare_or_bless(expectation: &Path, found: &str) -> Result<()> {
    if std::env::var_os("BLESS").is_some_and(|value| value != "0") {
        return Ok(std::fs::write(expectation, found)?);
    }
    let expected = std::fs::read_to_string(expectation).unwrap_or_default();
    testbed::ensure!(
        found == expected,
        "{} differs (BLESS=1 accepts the change):\n{}",
        expectation.display(),
        similar::TextDiff::from_lines(expected.as_str(), found).unified_diff()
    );
    Ok(())
}

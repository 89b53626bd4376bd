//! LLVM's own inputs for its ARM back end, as a sweep. Each must compile, or be refused for a
//! reason that `docs/refusals.md` lists. What they expect of llc's code is not checked.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use testbed::{Context, Result, Run, cache, ensure, llvm};

use crate::compiler::Compiler;
use crate::flags;

const PACKAGE: &str = "llvm-toolchain-19";

/// The flags of a test's `RUN` lines that choose its machine.
const TARGET_FLAGS: [&str; 6] =
    ["mtriple", "march", "mcpu", "mattr", "float-abi", "relocation-model"];

/// Many tests are for Darwin or Thumb-1, so each is also compiled with these flags.
const AS_BITCODE: &str = "-O2 -filetype=obj -mtriple=armv8a-linux-gnueabihf -relocation-model=pic";
const AS_TEXT: &str = "-O0 -filetype=asm -mtriple=thumbv7-none-eabi";

/// How many of a test's own sets of flags are tried.
const OWN_RUNS: usize = 2;

enum Outcome {
    Compiled,
    /// By this entry of the list.
    Refused(String),
    Failed(String),
}

pub fn run(options: flags::LlvmTests) -> Result<()> {
    let armlet = Compiler::armlet(options.armlet.as_deref())?;
    let refusals = documented_refusals()?;
    let filter = options.filter.unwrap_or_default();
    let mut modules = testbed::files_under(&inputs()?)?;
    modules.retain(|it| testbed::has_extension(it, "bc") && it.to_string_lossy().contains(&filter));
    ensure!(!modules.is_empty(), "no test has `{filter}` in its name");

    let outcomes = testbed::in_parallel(&modules, |bitcode| -> Result<Vec<Outcome>> {
        let text = bitcode.with_extension("ll");
        let own = own_flags(&String::from_utf8_lossy(&fs::read(&text)?));
        let runs = own.iter().map(|flags| (&**flags, &text));
        let runs = runs.chain([(AS_BITCODE, bitcode), (AS_TEXT, &text)]);
        runs.map(|(flags, input)| compile(&armlet.with(flags), input, &refusals)).collect()
    });
    let (mut compiled, mut refused, mut failed) = (0, BTreeMap::new(), 0);
    for outcomes in outcomes {
        for outcome in outcomes? {
            match outcome {
                Outcome::Compiled => compiled += 1,
                Outcome::Refused(entry) => *refused.entry(entry).or_insert(0) += 1,
                Outcome::Failed(report) => {
                    failed += 1;
                    println!("{report}");
                }
            }
        }
    }
    refused.iter().for_each(|(entry, count)| println!("{count:6} refused: {entry}"));
    let refused: usize = refused.values().sum();
    println!(
        "{} tests: {compiled} runs compiled, {refused} refused, {failed} failed",
        modules.len()
    );
    ensure!(failed == 0, "some runs neither compiled nor gave a documented refusal");
    Ok(())
}

fn compile(armlet: &Compiler, input: &Path, refusals: &[String]) -> Result<Outcome> {
    let mut command = testbed::within(60, &armlet.program);
    command.args(&armlet.flags).args(["-verify-machineinstrs", "-o", "-"]).arg(input);
    let output = command.output()?;
    let message = String::from_utf8_lossy(&output.stderr);
    let message = message.lines().find(|line| line.contains("error")).unwrap_or(&message);
    let is_refusal = output.status.code() == Some(1) && !message.contains("internal error");
    Ok(match refusals.iter().find(|&entry| is_refusal && message.contains(entry)) {
        _ if output.status.success() => Outcome::Compiled,
        Some(entry) => Outcome::Refused(entry.clone()),
        None => {
            Outcome::Failed(format!("{} {}\n  {message}", armlet.flags.join(" "), input.display()))
        }
    })
}

/// The words of messages that the first column of each table holds, between double backticks.
fn documented_refusals() -> Result<Vec<String>> {
    let page = fs::read_to_string(testbed::root().join("docs/refusals.md"))?;
    let cells = page.lines().filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
    let words = cells.flat_map(|cell| cell.split("``").skip(1).step_by(2));
    Ok(words.map(|words| words.trim().to_owned()).collect())
}

/// The first few distinct machines that a test runs llc for.
fn own_flags(test: &str) -> Vec<String> {
    let mut runs = Vec::new();
    for line in test.replace("\\\n; RUN:", " ").lines().filter(|line| line.contains("RUN: llc")) {
        let mut flags = String::from("-O2 -filetype=obj");
        let mut words = line
            .split('|')
            .next()
            .unwrap_or(line)
            .split([' ', '\t', '<'])
            .filter(|it| !it.is_empty());
        while let Some(word) = words.next() {
            let (name, joined) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
            if TARGET_FLAGS.contains(&name.trim_start_matches('-')) && name.starts_with('-') {
                let value = joined.or_else(|| words.next()).unwrap_or_default();
                flags += &format!(" {name}={}", value.trim_matches(['"', '\'']));
            }
        }
        if runs.len() < OWN_RUNS && !runs.contains(&flags) {
            runs.push(flags);
        }
    }
    runs
}

/// A folder of the tests, with bitcode beside each that is valid IR for LLVM 22.
fn inputs() -> Result<PathBuf> {
    cache::entry("llvm-tests", |out| {
        let downloads = cache::debian_source_archives(PACKAGE)?;
        let archives = testbed::files_under(&downloads)?;
        let archive = archives.iter().find(|it| it.to_string_lossy().contains(".orig.tar."));
        fs::create_dir(out)?;
        Command::new("tar")
            .arg("xf")
            .arg(archive.context("the package has no archive of LLVM")?)
            .args(["--strip-components=4", "--wildcards"])
            .args(["*/llvm/test/CodeGen/ARM/*.ll", "*/llvm/test/CodeGen/Thumb2/*.ll"])
            .current_dir(out)
            .run()?;
        // A test that llvm-as rejects is about just that, or about syntax that is gone.
        testbed::in_parallel(&testbed::files_under(out)?, |test| {
            llvm("llvm-as").arg(test).run().is_ok()
        });
        Ok(())
    })
}

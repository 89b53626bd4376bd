//! Small modules with what armlet should make of them.
//!
//! `tests/assembly/NAME.ll` has its assembly in `NAME.s`; `BLESS=1` rewrites those files.
//! `tests/errors/NAME.ll` has its message in the header.
//!
//! | Header line | Meaning |
//! |---|---|
//! | `; flags: -O0` | flags for armlet |
//! | `; flags(thumb): -march=thumb` | a run with these flags too, whose result is `NAME.thumb.s` |
//! | `; keep: .eabi_attribute` | directives to compare, of those that are otherwise left out |
//! | `; error: TEXT` | what the message must contain |

use std::path::Path;

use libtest_mimic::Trial;
use testbed::{Result, Run, ensure};

use crate::header::Header;
use crate::{armlet, cases, compare_or_bless, expect_error, trial};

/// Directives that are the same in nearly every file.
const BOILERPLATE: &[&str] =
    &[".arch", ".arch_extension", ".cpu", ".eabi_attribute", ".file", ".fpu", ".ident", ".syntax"];

pub fn trials() -> Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for (name, source) in cases("assembly", &["ll"])? {
        let header = Header::read(&source)?;
        let variants =
            header.variants("flags").map(|(name, flags)| (format!(".{name}"), flags.into()));
        let mut runs: Vec<(String, String)> = variants.collect();
        if runs.is_empty() {
            runs.push(Default::default());
        }
        for (suffix, flags) in runs {
            let (source, header) = (source.clone(), header.clone());
            trials.push(trial(format!("{name}{suffix}"), move |_| {
                compare(&source, &header, &flags, &suffix)
            }));
        }
    }
    for (name, source) in cases("errors", &["ll"])? {
        trials.push(trial(name, move |scratch| is_refused(&source, scratch)));
    }
    Ok(trials)
}

fn compare(source: &Path, header: &Header, flags: &str, suffix: &str) -> Result<()> {
    let mut command = armlet();
    command.args(header.words("flags")).args(flags.split_whitespace()).arg(source);
    let listing = command.args(["-filetype=asm", "-o", "-"]).text()?;
    let kept = header.words("keep");
    let is_compared = |line: &&str| {
        let directive = line.split_whitespace().next().unwrap_or_default();
        kept.contains(&directive)
            || !BOILERPLATE.contains(&directive) && !line.contains(".note.GNU-stack")
    };
    let listing: String = listing.split_inclusive('\n').filter(is_compared).collect();
    let listing = format!("{}\n", listing.trim_matches('\n'));

    compare_or_bless(&source.with_extension(&format!("{suffix}.s")[1..]), &listing)
}

fn is_refused(source: &Path, scratch: &Path) -> Result<()> {
    let header = Header::read(source)?;
    ensure!(header.values("error").next().is_some(), "the header has no line `; error: TEXT`");
    for expected in header.values("error") {
        let mut command = armlet();
        command.args(header.words("flags")).arg(source).arg("-o").arg(scratch.join("out.o"));
        expect_error(&mut command, expected)?;
    }
    ensure!(testbed::files_under(scratch)?.is_empty(), "a failed run left a file");
    Ok(())
}

//! Tests of one pass at a time, from ir to ir.
//!
//! `tests/passes/NAME.ll` names its passes in the header, and `NAME.ir` is what they make of it.
//! `BLESS=1` rewrites those files. Whatever is blessed, a function whose name starts with `keeps_`
//! must come out as it would without the first pass, and every other function must not.
//!
//! | Header line | Meaning |
//! |---|---|
//! | `; passes: gvn dce` | the pass to test, and then any others that may run with it |
//! | `; flags: -march=thumb` | more flags for armlet |

use std::collections::BTreeMap;
use std::path::Path;

use libtest_mimic::Trial;
use testbed::{Context, Result, ensure};

use crate::header::Header;
use crate::{armlet, cases, compare_or_bless, trial};

pub fn trials() -> Result<Vec<Trial>> {
    let cases = cases("passes", &["ll"])?.into_iter();
    Ok(cases.map(|(name, source)| trial(name, move |_| check(&source))).collect())
}

fn check(source: &Path) -> Result<()> {
    let header = Header::read(source)?;
    let passes = header.words("passes");
    let (&tested, helpers) =
        passes.split_first().context("the header has no line `; passes: NAME`")?;
    let (before, after) = (listing(source, &header, helpers)?, listing(source, &header, &passes)?);
    for (name, body) in &after {
        let (is_kept, should_be_kept) =
            (before.get(name) == Some(body), name.starts_with("keeps_"));
        let verb = if is_kept { "has not changed" } else { "has changed" };
        ensure!(is_kept == should_be_kept, "`{tested}` {verb} `{name}`:\n{body}");
    }
    compare_or_bless(&source.with_extension("ir"), &Vec::from_iter(after.into_values()).join("\n"))
}

/// Each function as selection would get it, by name.
fn listing(source: &Path, header: &Header, passes: &[&str]) -> Result<BTreeMap<String, String>> {
    let mut command = armlet();
    command.args(["-O2", "--optimize", "-filetype=null", "-print-after=instrument"]);
    command.arg(format!("-only-pass={}", passes.join(","))).args(header.words("flags"));
    let output = command.arg(source).output()?;
    let log = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), "{command:?} failed:\n{log}");
    let functions = log.split("; *** ").filter_map(|it| it.split_once(" after instrument ***\n"));
    Ok(functions.map(|(name, body)| (name.into(), format!("{}\n", body.trim_end()))).collect())
}

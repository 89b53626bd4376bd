//! Shrinking a module that shows a fault, with `llvm-reduce`.
//!
//! That calls `is-miscompiled` on each candidate. Reduction easily introduces undefined behaviour,
//! so a candidate counts only while llc gives one answer for it at both levels.

use std::fmt::Display;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use testbed::{Linux, Result, Run, ensure, llvm};

use crate::compiler::Compiler;
use crate::differential::{answer_by_llc, fault};
use crate::flags;

/// Writes a smaller module with the same kind of fault beside `module`, as text.
pub fn reduce(armlet: &Compiler, level: &str, target: Linux, module: &Path) -> Result<()> {
    let compiler = armlet.with(&format!("-{level} -verify-machineinstrs -filetype=null"));
    let quoted = |text: &dyn Display| format!("'{}'", text.to_string().replace('\'', r"'\''"));
    let program = quoted(&armlet.program.display());
    let attempt = compiler.command(module, "-".as_ref()).output()?;
    let test = if !attempt.status.success() {
        let cause = quoted(&cause(&String::from_utf8_lossy(&attempt.stderr)));
        let flags = compiler.flags.join(" ");
        format!("{program} {flags} -relocation-model=pic \"$1\" 2>&1 | grep -qF -- {cause}")
    } else {
        let xtask = quoted(&std::env::current_exe()?.display());
        format!(
            "{xtask} is-miscompiled --armlet {program} --level {level} --target {} \"$1\"",
            target.name
        )
    };
    let scratch = testbed::scratch()?;
    let script = scratch.path().join("interesting");
    fs::write(&script, format!("#!/bin/sh\n{test}\n"))?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;

    let reduced = module.with_extension("reduced.bc");
    llvm("llvm-reduce")
        .arg("--test")
        .arg(script)
        .arg("--max-pass-iterations=2")
        .arg(module)
        .arg("-o")
        .arg(&reduced)
        .run()?;
    let text = module.with_extension("reduced.ll");
    llvm("opt").args(["-S", "-o"]).arg(&text).arg(&reduced).run()?;
    fs::remove_file(reduced)?;
    println!("reduced to {}", text.display());
    Ok(())
}

/// The part of a message that must stay the same while its module shrinks: no place, and no number.
fn cause(message: &str) -> &str {
    let line = message.lines().next().unwrap_or_default();
    let after_file = line.splitn(4, ": ").last().unwrap_or_default();
    let after_function =
        after_file.strip_prefix("in function `").and_then(|rest| rest.split_once("`: "));
    let cause = after_function.map_or(after_file, |parts| parts.1);
    cause.split(|letter: char| letter.is_ascii_digit()).next().unwrap_or_default()
}

pub fn reduce_module(options: flags::Reduce) -> Result<()> {
    let target = Linux::named(options.target.as_deref().unwrap_or("arm"))?;
    reduce(
        &Compiler::armlet(options.armlet.as_deref())?,
        options.level.as_deref().unwrap_or("O2"),
        target,
        &options.module,
    )
}

pub fn is_miscompiled(options: flags::IsMiscompiled) -> Result<()> {
    let armlet = Compiler::armlet(Some(&options.armlet))?.with(&format!("-{}", options.level));
    let (target, module) = (Linux::named(&options.target)?, &options.module);
    let expected = answer_by_llc("llc-O0", target, module)?;
    ensure!(answer_by_llc("llc-O2", target, module)? == expected, "llc gives two answers");
    armlet.with("-filetype=null").command(module, "-".as_ref()).run()?;
    ensure!(fault(&armlet, target, module, &expected).is_some(), "it is not");
    Ok(())
}

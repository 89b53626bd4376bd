//! Random C programs must print the checksum that they print when llc compiles them.
//!
//! A failing module is kept, and reduced by `llvm-reduce`, which calls `is-miscompiled` on each
//! candidate. Reduction easily introduces undefined behaviour, so a candidate counts only while llc
//! gives one answer for it at both levels.

use std::fmt::Display;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use testbed::{Context, Linux, Result, Run, ensure, in_parallel, llvm};

use crate::compiler::{Compiler, split_mode};
use crate::flags;

/// A program that runs for longer than this under llc is left out.
const PATIENCE: u32 = 2;

enum Verdict {
    Right,
    LeftOut,
    /// armlet refused the module, or failed one of its own checks.
    NotCompiled(String),
    Wrong(String),
}

pub fn run(options: flags::Csmith) -> Result<()> {
    let seeds = options.seeds.as_deref().unwrap_or("1-100");
    let (first, last) = seeds.split_once('-').unwrap_or((seeds, seeds));
    let seeds = first
        .parse::<u32>()
        .and_then(|first| Ok(first..=last.parse()?))
        .context("--seeds takes a range such as 1-100")?;
    let targets = match options.target.as_deref() {
        None => Linux::ALL.to_vec(),
        Some(names) => names.split(',').map(Linux::named).collect::<Result<_>>()?,
    };
    let modes = options
        .modes
        .as_deref()
        .unwrap_or("O0:O0,O2:O2")
        .split(',')
        .map(split_mode)
        .collect::<Result<Vec<_>>>()?;
    let armlet = Compiler::armlet(options.armlet.as_deref())?;
    let failures = testbed::target_folder().join("csmith");

    let check_seed = |seed: &u32| -> Result<[usize; 3]> {
        let scratch = testbed::scratch()?;
        let (source, module) = (scratch.path().join("random.c"), scratch.path().join("random.bc"));
        Command::new("csmith")
            .arg("--seed")
            .arg(seed.to_string())
            .arg("-o")
            .arg(&source)
            .current_dir(&scratch)
            .run()?;
        let [mut right, mut wrong] = [0, 0];
        for (target, (clang_level, level)) in
            targets.iter().flat_map(|target| modes.iter().map(move |mode| (*target, mode)))
        {
            target
                .clang(&source, &module)
                .arg(format!("-{clang_level}"))
                .arg("-I/usr/include/csmith")
                .run()?;
            match judge(&armlet.with(&format!("-{level}")), target, &module, &["llc-O0"])? {
                Verdict::Right => right += 1,
                Verdict::LeftOut => return Ok([right, wrong, 1]),
                Verdict::NotCompiled(why) | Verdict::Wrong(why) => {
                    wrong += 1;
                    let kept =
                        failures.join(format!("{seed}-{}-{clang_level}-{level}.bc", target.name));
                    fs::create_dir_all(&failures)?;
                    fs::copy(&module, &kept)?;
                    println!("{}: {why}", kept.display());
                    if !options.no_reduce {
                        reduce(&armlet, level, target, &kept)?;
                    }
                }
            }
        }
        Ok([right, wrong, 0])
    };
    let counts = in_parallel(&seeds.collect::<Vec<_>>(), check_seed)
        .into_iter()
        .collect::<Result<Vec<_>>>()?;
    let [right, wrong, left_out] =
        [0, 1, 2].map(|at| counts.iter().map(|count| count[at]).sum::<usize>());
    println!(
        "{right} runs right, {wrong} wrong; {left_out} seeds left out because they run for too long"
    );
    ensure!(wrong == 0 && right > 0, "the check does not hold");
    Ok(())
}

fn judge(armlet: &Compiler, target: Linux, module: &Path, references: &[&str]) -> Result<Verdict> {
    let scratch = testbed::scratch()?;
    let (object, executable) = (scratch.path().join("main.o"), scratch.path().join("main"));
    let execute = |seconds| {
        target.link(&[&object], &executable).run()?;
        target.qemu(seconds).arg(&executable).current_dir(&scratch).text()
    };
    let mut answers = Vec::new();
    for reference in references {
        match Compiler::reference(reference)?
            .command(module, &object)
            .run()
            .and_then(|_| execute(PATIENCE))
        {
            Ok(answer) if answers.iter().all(|earlier| *earlier == answer) => answers.push(answer),
            _ => return Ok(Verdict::LeftOut),
        }
    }
    if let Err(error) = armlet.with("-verify-machineinstrs").command(module, &object).run() {
        return Ok(Verdict::NotCompiled(format!("{error:#}")));
    }
    Ok(match execute(10 * PATIENCE) {
        Ok(answer) if answer == answers[0] => Verdict::Right,
        Ok(answer) => Verdict::Wrong(format!("it printed {answer:?}, not {:?}", answers[0])),
        Err(error) => Verdict::Wrong(format!("{error:#}")),
    })
}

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
    let verdict =
        judge(&armlet, Linux::named(&options.target)?, &options.module, &["llc-O0", "llc-O2"])?;
    ensure!(matches!(verdict, Verdict::Wrong(_)), "it is not");
    Ok(())
}

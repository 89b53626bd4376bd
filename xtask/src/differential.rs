//! Random programs must print what they print when LLVM compiles them.
//!
//! A module that does not is kept, and reduced.

use std::fs;
use std::path::Path;
use std::process::Command;

use testbed::{Context, Linux, Result, Run, bail, clang_flags, ensure, in_parallel, tangle};

use crate::compiler::{Compiler, split_mode};
use crate::flags;
use crate::reduce::reduce;

/// A program that runs for longer than this under llc is left out.
const PATIENCE: u32 = 2;

#[derive(Clone, Copy)]
enum Generator {
    /// C, judged by llc on the same target.
    Csmith,
    /// IR, judged by LLVM's code for this machine.
    Tangle,
}

struct Sweep<'a> {
    generator: Generator,
    name: &'a str,
    armlet: Compiler,
    targets: Vec<Linux>,
    modes: Vec<(&'a str, &'a str)>,
    reduces: bool,
}

#[derive(Default)]
struct Tally {
    right: usize,
    wrong: usize,
    is_left_out: bool,
}

pub fn run(options: flags::Differential) -> Result<()> {
    let seeds = options.seeds.as_deref().unwrap_or("1-100");
    let (first, last) = seeds.split_once('-').unwrap_or((seeds, seeds));
    let seeds = first.parse::<u64>().and_then(|first| Ok(first..=last.parse()?));
    let seeds: Vec<u64> = seeds.context("--seeds takes a range such as 1-100")?.collect();
    let modes = options.modes.as_deref().unwrap_or("O0:O0,O2:O2");
    let sweep = Sweep {
        generator: match options.generator.as_str() {
            "csmith" => Generator::Csmith,
            "tangle" => Generator::Tangle,
            other => bail!("no generator `{other}`: there are csmith and tangle"),
        },
        name: &options.generator,
        targets: match options.target.as_deref() {
            None => Linux::ALL.to_vec(),
            Some(names) => names.split(',').map(Linux::named).collect::<Result<_>>()?,
        },
        modes: modes.split(',').map(split_mode).collect::<Result<_>>()?,
        reduces: !options.no_reduce,
        armlet: Compiler::armlet(options.armlet.as_deref())?,
    };

    let (mut right, mut wrong, mut left_out) = (0, 0, 0);
    for tally in in_parallel(&seeds, |&seed| sweep.check(seed)) {
        let tally = tally?;
        right += tally.right;
        wrong += tally.wrong;
        left_out += usize::from(tally.is_left_out);
    }
    println!("{right} runs right, {wrong} wrong; {left_out} seeds have no answer from LLVM");
    ensure!(wrong == 0 && right > 0, "the check does not hold");
    Ok(())
}

impl Sweep<'_> {
    fn check(&self, seed: u64) -> Result<Tally> {
        let scratch = testbed::scratch()?;
        let [c, ir, module] =
            ["main.c", "main.ll", "main.bc"].map(|name| scratch.path().join(name));
        let mut expected = String::new();
        match self.generator {
            Generator::Csmith => {
                let mut csmith = Command::new("csmith");
                csmith.args(["--seed", &seed.to_string(), "-o"]).arg(&c);
                csmith.current_dir(&scratch).run()?;
            }
            Generator::Tangle => match tangle::write(seed, &ir) {
                Ok(answer) => expected = answer,
                Err(_) => return Ok(Tally { is_left_out: true, ..Tally::default() }),
            },
        }

        let mut tally = Tally::default();
        for &target in &self.targets {
            for &(clang_level, level) in &self.modes {
                match self.generator {
                    Generator::Csmith => {
                        let mut clang = target.clang(&c, &module);
                        clang.args(clang_flags(clang_level)).arg("-I/usr/include/csmith").run()?;
                        let Ok(answer) = answer_by_llc("llc-O0", target, &module) else {
                            return Ok(Tally { is_left_out: true, ..tally });
                        };
                        expected = answer;
                    }
                    Generator::Tangle => _ = target.adopt(&ir, &module).run()?,
                }
                let armlet = self.armlet.at(level).with("-verify-machineinstrs");
                let Some(fault) = fault(&armlet, target, &module, &expected) else {
                    tally.right += 1;
                    continue;
                };
                tally.wrong += 1;
                let folder = testbed::target_folder().join(self.name);
                let kept = folder.join(format!("{seed}-{}-{clang_level}-{level}.bc", target.name));
                fs::create_dir_all(folder)?;
                fs::copy(&module, &kept)?;
                println!("{}: {fault}", kept.display());
                if self.reduces {
                    reduce(&self.armlet, level, target, &kept)?;
                }
            }
        }
        Ok(tally)
    }
}

fn answer(compiler: &Compiler, target: Linux, module: &Path, seconds: u32) -> Result<String> {
    let scratch = testbed::scratch()?;
    let (object, executable) = (scratch.path().join("main.o"), scratch.path().join("main"));
    compiler.command(module, &object).run()?;
    target.link(&[&object], &executable).run()?;
    target.qemu(seconds).arg(&executable).current_dir(&scratch).text()
}

pub fn answer_by_llc(reference: &str, target: Linux, module: &Path) -> Result<String> {
    answer(&Compiler::reference(reference)?, target, module, PATIENCE)
}

/// What is wrong with armlet's program, if anything.
pub fn fault(armlet: &Compiler, target: Linux, module: &Path, expected: &str) -> Option<String> {
    match answer(armlet, target, module, 10 * PATIENCE) {
        Ok(answer) if answer == expected => None,
        Ok(answer) => Some(format!("it printed {answer:?}, not {expected:?}")),
        Err(error) => Some(format!("{error:#}")),
    }
}

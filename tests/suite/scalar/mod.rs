//! Seeded random functions on every integer type, run under QEMU and held against a model.
//!
//! They reach what C rarely does: narrow and one-bit arithmetic, every intrinsic at every width,
//! and patterns in odd combinations. `SCALAR_SEEDS=N` runs `N` modules for each target.

mod generate;
mod model;

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure, llvm};

use crate::{armlet, trial};

/// The exit status names the wrong function, and those from 124 up mean something else.
const FUNCTIONS: usize = 120;

/// Big-endian programs have no C library.
const START: &str = ".globl _start\n_start: bl main\n mov r7, #1\n svc #0\n\
    .globl __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1\n\
    __aeabi_unwind_cpp_pr0:\n__aeabi_unwind_cpp_pr1:\n";

#[derive(Clone, Copy)]
enum Machine {
    Linux(Linux),
    /// With these flags.
    BigEndian(&'static str),
}

pub fn trials() -> Vec<Trial> {
    let seeds =
        std::env::var("SCALAR_SEEDS").ok().and_then(|count| count.parse().ok()).unwrap_or(1);
    let mut machines = Linux::ALL.map(|target| (target.name, Machine::Linux(target))).to_vec();
    machines.push(("armeb", Machine::BigEndian("-mtriple=armebv7-none-eabi -mattr=+strict-align")));
    machines
        .push(("thumbeb", Machine::BigEndian("-mtriple=thumbebv7-none-eabi -mattr=+long-calls")));
    let mut trials = Vec::new();
    for (position, (name, machine)) in (0..).zip(machines) {
        for round in 0..seeds {
            let seed = 10 * round + position;
            trials.push(trial(format!("scalar/{name}/{seed}"), move |folder| {
                agrees(folder, machine, seed)
            }));
        }
    }
    trials
}

fn agrees(folder: &Path, machine: Machine, seed: u64) -> Result<()> {
    let [source, object, program] = ["main.ll", "main.o", "main"].map(|name| folder.join(name));
    fs::write(
        &source,
        generate::module(seed, FUNCTIONS, matches!(machine, Machine::BigEndian(_))),
    )?;
    // This also proves that the generator writes valid IR.
    llvm("llvm-as").arg(&source).run()?;
    for level in ["O0", "O2", "opt"] {
        let mut compiler = armlet();
        compiler.args(testbed::level_flags(level));
        compiler.arg(source.with_extension("bc")).arg("-o").arg(&object);
        let mut qemu = match machine {
            Machine::Linux(target) => {
                compiler.args(target.llc_flags.split(' ')).arg("-relocation-model=pic").run()?;
                target.link(&[&object], &program).run()?;
                target.qemu(60)
            }
            Machine::BigEndian(flags) => {
                compiler.args(flags.split(' ')).run()?;
                link_big_endian(folder, &object, &program)?;
                testbed::within(60, "qemu-armeb")
            }
        };
        let status = qemu.arg(&program).status()?;
        ensure!(status.success(), "at {level}, this function is wrong: {status}");
    }
    Ok(())
}

fn link_big_endian(folder: &Path, object: &Path, program: &Path) -> Result<()> {
    let [source, start] = ["start.s", "start.o"].map(|name| folder.join(name));
    fs::write(&source, START)?;
    llvm("llvm-mc")
        .args(["-triple=armebv7-none-eabi", "-filetype=obj", "-o"])
        .args([&start, &source])
        .run()?;
    let helpers = testbed::rust::big_endian_helpers()?;
    llvm("ld.lld")
        .args(["--be8", "--gc-sections", "-o"])
        .args([program, &start, object, &helpers])
        .run()?;
    Ok(())
}

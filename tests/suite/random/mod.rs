//! Random functions from the builder, run under QEMU and held against an evaluator.
//!
//! `ARMLET_SEEDS=1000..3000` runs other seeds than the usual few. The first failure is reduced.

mod build;
mod evaluate;
mod generate;
mod model;
mod reduce;

use std::ops::Range;
use std::path::Path;

use armlet::{Compiler, Data, Module, OptLevel, Target};
use libtest_mimic::Trial;
use testbed::{Context, Linux, Result, Run, bail, ensure};

use model::{MEMORY, Program};

const SEEDS_FOR_EACH: u64 = 40;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (n, linux) in (0..).zip(Linux::ALL) {
        for level in [OptLevel::O0, OptLevel::O2] {
            trials.push(crate::trial(format!("random/{}/{level:?}", linux.name), move |folder| {
                let seeds = chosen_seeds()?.unwrap_or(n * SEEDS_FOR_EACH..(n + 1) * SEEDS_FOR_EACH);
                Bench::new(linux, level, folder)?.check(seeds)
            }));
        }
    }
    trials
}

fn chosen_seeds() -> Result<Option<Range<u64>>> {
    let Ok(text) = std::env::var("ARMLET_SEEDS") else { return Ok(None) };
    let (first, end) = text.split_once("..").context("ARMLET_SEEDS is a range, as in 0..100")?;
    Ok(Some(first.parse()?..end.parse()?))
}

struct Bench<'a> {
    linux: Linux,
    target: Target,
    level: OptLevel,
    folder: &'a Path,
}

impl<'a> Bench<'a> {
    fn new(linux: Linux, level: OptLevel, folder: &'a Path) -> Result<Self> {
        let flag = |name| linux.llc_flags.split(' ').find_map(|word| word.strip_prefix(name));
        let target = Target::new(
            flag("-mtriple=").unwrap_or_default(),
            "",
            flag("-mattr=").unwrap_or_default(),
        )?;
        let mut gcc = linux.gnu_tool("gcc");
        gcc.args(["-O1", "-c"]).arg(testbed::root().join("tests/suite/random/driver.c"));
        gcc.args(linux.clang_flags.contains("neon").then_some("-mfpu=neon"));
        gcc.current_dir(folder).run()?;
        Ok(Self { linux, target, level, folder })
    }

    fn check(&self, seeds: Range<u64>) -> Result<()> {
        let mut failures = Vec::new();
        for seeds in seeds.collect::<Vec<_>>().chunks(100) {
            let programs: Vec<Program> =
                seeds.iter().map(|&seed| generate::program(seed)).collect();
            let faults = seeds.iter().zip(self.faults(&programs)?);
            failures.extend(faults.filter_map(|(&seed, fault)| Some((seed, fault?))));
        }
        let Some(&(seed, _)) = failures.first() else { return Ok(()) };
        let first_failure =
            |programs: &[Program]| self.faults(programs).ok()?.iter().position(Option::is_some);
        let reduced = reduce::reduce(generate::program(seed), first_failure);

        // This leaves the reduced program's object in the folder.
        let fault = self.faults(std::slice::from_ref(&reduced))?.remove(0).unwrap_or_default();
        let mut listing = String::new();
        _ = build::program(
            &mut Compiler::new(),
            &mut self.module(),
            &reduced,
            "main",
            Some(&mut listing),
        );
        let failures: String =
            failures.iter().map(|(seed, fault)| format!("seed {seed}: {fault}\n")).collect();
        bail!("{failures}\nseed {seed}, reduced: {fault}\n{listing}")
    }

    fn module(&self) -> Module {
        let mut module = Module::new(self.target);
        module.set_level(self.level);
        module
    }

    /// What is wrong with each program, if anything.
    fn faults(&self, programs: &[Program]) -> Result<Vec<Option<String>>> {
        let (mut compiler, mut module) = (Compiler::new(), self.module());
        let table =
            module.define_data("programs", Data::constant(&vec![0; 4 * programs.len() + 4]))?;
        for (n, program) in programs.iter().enumerate() {
            match build::program(&mut compiler, &mut module, program, &format!("program{n}"), None)
            {
                Ok(main) => module.write_address(table, 4 * n as u32, main, 0)?,
                Err(error) => {
                    let (before, after) =
                        (self.faults(&programs[..n])?, self.faults(&programs[n + 1..])?);
                    return Ok([before, vec![Some(error.to_string())], after].concat());
                }
            }
        }
        if programs.is_empty() {
            return Ok(Vec::new());
        }
        let [object, driver, executable] =
            ["programs.o", "driver.o", "run"].map(|name| self.folder.join(name));
        std::fs::write(&object, module.to_object()?)?;
        self.linux.link(&[&object, &driver], &executable).run()?;
        let printed = self.linux.qemu(600).arg(executable).text()?;
        ensure!(printed.lines().count() == programs.len(), "the driver printed:\n{printed}");
        let fault = |(program, found)| {
            let expected = expected_hash(program);
            (found != expected).then(|| format!("expected {expected}, but got {found}"))
        };
        Ok(programs.iter().zip(printed.lines()).map(fault).collect())
    }
}

/// What `driver.c` should print.
fn expected_hash(program: &Program) -> String {
    let (mut state, mut hash) = (1_u32, 0_u32);
    for _ in 0..3 {
        let mut memory = [0; MEMORY].map(|_: u8| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 24) as u8
        });
        evaluate::run(program, &mut memory);
        hash = memory
            .iter()
            .fold(hash, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(16_777_619));
    }
    format!("{hash:08x}")
}

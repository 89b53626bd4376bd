//! Seeded expressions over vectors of every element type and length, and over odd integers, run
//! under QEMU and compared with a scalar model. `VECTOR_SEEDS=N` runs more of them.
//!
//! Some values pass through functions of a second module. That is compiled by armlet and then by
//! llc, so the two must agree on the calling convention too.

mod generate;

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure, llvm};

use crate::{armlet, trial};

const CASES: usize = 100;

pub fn trials() -> Vec<Trial> {
    let rounds = std::env::var("VECTOR_SEEDS").ok().and_then(|n| n.parse().ok()).unwrap_or(1);
    let ways =
        Linux::ALL.into_iter().flat_map(|target| ["O0", "O2", "opt"].map(|level| (target, level)));
    let mut trials = Vec::new();
    for ((target, level), way) in ways.zip(0..) {
        for seed in (0..rounds).map(|round: u64| round << 8 | way) {
            let name = format!("vectors/{}/{level}/{seed}", target.name);
            trials
                .push(trial(name, move |scratch| agrees_with_model(scratch, target, level, seed)));
        }
    }
    trials
}

fn agrees_with_model(scratch: &Path, target: Linux, level: &str, seed: u64) -> Result<()> {
    let compile = |mut compiler: Command, name: &str, text: &str| -> Result<_> {
        let [module, object] = ["ll", "o"].map(|ending| scratch.join(name).with_extension(ending));
        std::fs::write(&module, text)?;
        compiler.args(target.llc_flags.split(' '));
        compiler.args(["-relocation-model=pic", "-filetype=obj"]);
        compiler.arg(&module).arg("-o").arg(&object).run()?;
        Ok(object)
    };
    let (mut ours, mut llc) = ([armlet(), armlet()], llvm("llc"));
    ours.iter_mut().for_each(|armlet| _ = armlet.args(testbed::level_flags(level)));
    llc.arg(&testbed::level_flags(level)[0]);
    let [for_main, for_callees] = ours;
    let has_neon = matches!(target.name, "arm" | "v8");
    let source = generate::Generator::program(seed, CASES, has_neon);
    let (main, program) = (compile(for_main, "main", &source.main)?, scratch.join("main"));
    for (compiler, name) in [(for_callees, "armlet"), (llc, "llc")] {
        let callees = compile(compiler, name, &source.callees)?;
        target.link(&[&main, &callees], &program).run()?;
        let wrong = target.qemu(60).arg(&program).text()?;
        ensure!(wrong.is_empty(), "with {name}.o, these of main.ll give wrong values: {wrong}");
    }
    Ok(())
}

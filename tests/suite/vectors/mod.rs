//! Seeded expressions over vectors of every element type and length, and over odd integers, run
//! under QEMU and compared with a scalar model. `VECTOR_SEEDS=N` runs more of them.

mod generate;

use std::path::Path;

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure};

use crate::{armlet, trial};

const CASES: usize = 150;

pub fn trials() -> Vec<Trial> {
    let seeds: u64 = std::env::var("VECTOR_SEEDS").ok().and_then(|n| n.parse().ok()).unwrap_or(1);
    let mut trials = Vec::new();
    for (target, level) in
        Linux::ALL.into_iter().flat_map(|target| [(target, "-O0"), (target, "-O2")])
    {
        for round in 0..seeds {
            let seed = round << 8 | (trials.len() as u64 / seeds);
            let name = format!("vectors/{}/{}/{seed}", target.name, &level[1..]);
            trials
                .push(trial(name, move |scratch| agrees_with_model(scratch, target, level, seed)));
        }
    }
    trials
}

fn agrees_with_model(scratch: &Path, target: Linux, level: &str, seed: u64) -> Result<()> {
    let [module, object, program] = ["main.ll", "main.o", "main"].map(|name| scratch.join(name));
    std::fs::write(&module, generate::Generator::program(seed, CASES))?;

    let mut command = armlet();
    command.args(target.llc_flags.split(' ')).args([level, "-relocation-model=pic"]);
    command.arg(&module).arg("-o").arg(&object).run()?;
    target.link(&[&object], &program).run()?;
    let wrong = target.qemu(60).arg(&program).text()?;
    ensure!(wrong.is_empty(), "these functions of main.ll give wrong values: {wrong}");
    Ok(())
}

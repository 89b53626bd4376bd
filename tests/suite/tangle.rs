//! A few of [`testbed::tangle`]'s programs on each target. `cargo xtask differential tangle` runs more.

use std::path::Path;

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure, tangle};

use crate::{armlet, trial};

const SEEDS: u64 = 20;

pub fn trials() -> Vec<Trial> {
    let runs = (0..SEEDS).zip(Linux::ALL.into_iter().cycle());
    runs.map(|(seed, target)| {
        trial(format!("tangle/{}/{seed}", target.name), move |folder| check(folder, target, seed))
    })
    .collect()
}

fn check(folder: &Path, target: Linux, seed: u64) -> Result<()> {
    let [module, object, program] = ["main.ll", "main.o", "main"].map(|name| folder.join(name));
    let expected = tangle::write(seed, &module)?;
    for level in ["O0", "O2", "opt"] {
        let mut armlet = armlet();
        armlet.args(target.llc_flags.split(' ')).args(testbed::level_flags(level));
        armlet.arg("-relocation-model=pic").arg(&module).arg("-o").arg(&object).run()?;
        target.link(&[&object], &program).run()?;
        let printed = target.qemu(60).arg(&program).text()?;
        ensure!(printed == expected, "at {level} it printed {printed:?}, not {expected:?}");
    }
    Ok(())
}

//! What the builder and the JIT cost an ARM program, in size and in memory.

use std::process::Command;

use testbed::rust::{LINUX, cargo_for_arm};
use testbed::{Linux, Result, Run, ensure};

/// For a program that is built for size.
const MOST_BYTES: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Goal {
    Speed,
    Size,
}

pub fn run() -> Result<()> {
    let small = growth(Goal::Size)?;
    growth(Goal::Speed)?;
    let mut test = cargo("test", Goal::Speed)?;
    test.args(["--test=jit", "--", "--nocapture", "memory_stays_flat"]);
    test.env("ARMLET_ROUNDS", "100000").run_aloud()?;
    ensure!(small < MOST_BYTES, "the limit is {MOST_BYTES} bytes");
    Ok(())
}

impl Goal {
    fn folder(self) -> &'static str {
        if self == Self::Size { "target/small" } else { "target" }
    }
}

fn cargo(subcommand: &str, goal: Goal) -> Result<Command> {
    let mut cargo = cargo_for_arm(subcommand)?;
    cargo.args(["--release", "--no-default-features", "--features=jit"]);
    cargo.args(["--target-dir", goal.folder()]).current_dir(testbed::root());
    if goal == Goal::Size {
        cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "z");
        cargo.env("RUSTFLAGS", "-Ctarget-feature=+thumb-mode");
    }
    Ok(cargo)
}

/// How much larger the `language` example is than an empty program, both stripped.
fn growth(goal: Goal) -> Result<u64> {
    cargo("build", goal)?.args(["--example=empty", "--example=language"]).run_aloud()?;
    let examples = testbed::root().join(goal.folder()).join(LINUX).join("release/examples");
    let size = |example: &str| -> Result<u64> {
        let (built, stripped) = (examples.join(example), examples.join("stripped"));
        Linux::ARM.gnu_tool("strip").arg(built).arg("-o").arg(&stripped).run()?;
        Ok(stripped.metadata()?.len())
    };
    let growth = size("language")? - size("empty")?;
    println!("Goal {goal:?}: the language example is {growth} bytes larger than an empty program.");
    Ok(growth)
}

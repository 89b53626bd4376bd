//! What the builder and the JIT cost an ARM program, in size and in memory.

use std::process::Command;

use testbed::rust::{LINUX, cargo_for_arm};
use testbed::{Linux, Result, Run, ensure};

const MOST_BYTES: u64 = 1_000_000;

pub fn run() -> Result<()> {
    cargo("build")?.args(["--example=empty", "--example=language"]).run_aloud()?;
    let growth = stripped_size("language")? - stripped_size("empty")?;
    println!("The language example is {growth} bytes larger than an empty program.");

    let mut test = cargo("test")?;
    test.args(["--test=jit", "--", "--nocapture", "memory_stays_flat"]);
    test.env("ARMLET_ROUNDS", "100000").run_aloud()?;
    ensure!(growth < MOST_BYTES, "the limit is {MOST_BYTES} bytes");
    Ok(())
}

fn cargo(subcommand: &str) -> Result<Command> {
    let mut cargo = cargo_for_arm(subcommand)?;
    cargo.args(["--release", "--no-default-features", "--features=jit", "--target-dir=target"]);
    cargo.current_dir(testbed::root());
    Ok(cargo)
}

fn stripped_size(example: &str) -> Result<u64> {
    let built = testbed::root().join("target").join(LINUX).join("release/examples").join(example);
    let stripped = built.with_extension("stripped");
    Linux::ARM.gnu_tool("strip").arg(built).arg("-o").arg(&stripped).run()?;
    Ok(stripped.metadata()?.len())
}

//! Development tasks: `cargo xtask --help` lists them.

mod bench;
mod builds;
mod compiler;
mod differential;
mod firmware;
mod flags;
mod footprint;
mod fuzz;
mod growth;
mod linux;
mod llvm_tests;
mod options;
mod plant;
mod programs;
mod reduce;

use std::process::{Command, ExitCode};

use flags::XtaskCmd as Task;
use testbed::{Result, Run, setup};

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<()> {
    let task = flags::Xtask::from_env_or_exit().subcommand;
    // The reducer runs that task thousands of times.
    if !matches!(task, Task::IsMiscompiled(_)) {
        setup::install()?;
    }
    match task {
        Task::Setup(_) => Ok(()),
        Task::Bench(options) => bench::run(options),
        Task::Builds(options) => builds::run(options),
        Task::Differential(options) => differential::run(options),
        Task::Firmware(options) => firmware::run(options),
        Task::Fuzz(options) => fuzz::run(options),
        Task::Growth(options) => growth::run(options),
        Task::Linux(options) => linux::run(options),
        Task::LlvmTests(options) => llvm_tests::run(options),
        Task::Options(_) => options::run(),
        Task::Plant(options) => plant::run(options),
        Task::Reduce(options) => reduce::reduce_module(options),
        Task::IsMiscompiled(options) => reduce::is_miscompiled(options),
        Task::Cranelift(_) => {
            cargo("run").args(["--release", "--manifest-path=compare/Cargo.toml"]).run_aloud()
        }
        Task::OnArm(_) => {
            cargo("test").args(["--test=suite", "--", "--ignored", "on_arm"]).run_aloud()
        }
        Task::Footprint(_) => footprint::run(),
        Task::Size(options) => bench::size::list_functions(options),
        Task::Hot(options) => bench::hot::run(options),
        Task::Test(test) => cargo("test").args(["--workspace", "--"]).args(test.filter).run_aloud(),
    }
}

fn cargo(subcommand: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg(subcommand).current_dir(testbed::root());
    cargo
}

//! Whole builds, file by file, with `armlet-cc` beside clang: what a user waits for, and gets.

use std::path::{Path, PathBuf};
use std::process::Command;

use testbed::{Linux, Result, Run, ensure, has_extension, llvm_path};

use super::{geometric_mean, print_line, profile, timing};
use crate::programs::Program;

/// What one build took and gave.
struct Build {
    seconds: f64,
    printed: Vec<u8>,
    instructions: u64,
    code_size: u64,
}

pub fn run(armlet: &Path, programs: &[&Program], target: Linux, flags: &[String]) -> Result<()> {
    let ours = ["armlet-cc", "armlet-cxx"].map(|name| armlet.with_file_name(name));
    let theirs = ["clang", "clang++"].map(llvm_path);
    println!("whole builds with {} against clang's, target {}", flags.join(" "), target.name);
    print_line(
        "",
        ["clang", "armlet-cc", "as fast", "instructions", "size"].map(String::from).into_iter(),
    );
    let mut ratios = Vec::new();
    for program in programs.iter().filter(|program| !program.is_a_crate()) {
        let theirs = build(&theirs, program, target, flags)?;
        let ours = build(&ours, program, target, flags)?;
        ensure!(
            ours.printed == theirs.printed,
            "{} prints something else than by clang",
            program.name
        );
        let row = [
            theirs.seconds / ours.seconds,
            ours.instructions as f64 / theirs.instructions as f64,
            ours.code_size as f64 / theirs.code_size as f64,
        ];
        let times = [theirs.seconds, ours.seconds].map(|seconds| format!("{seconds:.1} s"));
        print_line(program.name, times.into_iter().chain(row.map(|ratio| format!("{ratio:.3}"))));
        ratios.push(row);
    }
    let means = [0, 1, 2].map(|at| geometric_mean(ratios.iter().map(|row| row[at])));
    let cells = [None, None].into_iter().chain(means);
    print_line(
        "geomean",
        cells.map(|mean| mean.map_or(String::new(), |mean| format!("{mean:.3}"))),
    );
    Ok(())
}

/// `drivers` are for C and for C++.
fn build(
    drivers: &[PathBuf; 2],
    program: &Program,
    target: Linux,
    flags: &[String],
) -> Result<Build> {
    let scratch = testbed::scratch()?;
    let (sources, own_flags) = program.sources_and_flags()?;
    let (mut objects, mut code_size) = (Vec::new(), 0);
    let before = timing::children_seconds();
    for (number, source) in sources.iter().enumerate() {
        let object = scratch.path().join(format!("{number}.o"));
        let mut compiler = Command::new(&drivers[usize::from(!has_extension(source, "c"))]);
        compiler.arg(format!("--target={}", target.triple)).args(target.clang_flags.split(' '));
        compiler
            .args(flags)
            .args(&own_flags)
            .args(["-w", "-c"])
            .arg(source)
            .arg("-o")
            .arg(&object)
            .run()?;
        code_size += profile::code_size(&std::fs::read(&object)?)?;
        objects.push(object);
    }
    let seconds = timing::children_seconds() - before;

    let executable = scratch.path().join("main");
    target
        .link(&objects.iter().map(PathBuf::as_path).collect::<Vec<_>>(), &executable)
        .arg("-static")
        .run()?;
    let (printed, instructions) = profile::output_and_instructions(target, &executable)?;
    Ok(Build { seconds, printed, instructions, code_size })
}

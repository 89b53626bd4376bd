//! Flash and stack: the functions where armlet spends more bytes than llc, and firmware builds
//! beside clang's and GCC's.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{Object, ObjectSymbol, SymbolKind};
use testbed::{Linux, Result, Run, ensure, has_extension, llvm, llvm_path};

use super::{geometric_mean, print_line, profile};
use crate::compiler::{Compiler, peer_at, split_mode};
use crate::flags;
use crate::programs::{self, Program};

/// The programs that need no more than newlib has.
const FOR_FIRMWARE: [&str; 4] = ["lua", "bzip2", "xxhash", "loops"];
const CORE: [&str; 4] = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"];
const FOR_CLANG: [&str; 3] =
    ["--target=arm-none-eabi", "-isystem", "/usr/lib/arm-none-eabi/include"];

pub fn list_functions(options: flags::Size) -> Result<()> {
    let (clang_level, level) = split_mode(options.mode.as_deref().unwrap_or("Os:O2"))?;
    let target = Linux::named(options.target.as_deref().unwrap_or("thumb"))?;
    let armlet = Compiler::armlet(options.armlet.as_deref())?.at(level);
    let llc = Compiler::reference(&peer_at(level))?.aimed_at(target);
    let scratch = testbed::scratch()?;
    let objects = ["ours.o", "theirs.o"].map(|name| scratch.path().join(name));
    for program in programs::chosen(Some(&options.programs), target)? {
        let module = program.module(target, clang_level)?;
        armlet.command(&module, &objects[0]).run()?;
        llc.command(&module, &objects[1]).run()?;
        let (ours, theirs) = (function_sizes(&objects[0])?, function_sizes(&objects[1])?);
        if let Some(name) = &options.function {
            ensure!(ours.contains_key(name), "{} has no function `{name}`", program.name);
            print_side_by_side(&objects, name)?;
            continue;
        }
        let mut rows: Vec<_> = ours
            .iter()
            .filter_map(|(name, &size)| Some((size, *theirs.get(name)?, name)))
            .collect();
        rows.sort_by_key(|&(ours, theirs, _)| theirs as i64 - ours as i64);
        let [all_ours, all_theirs] = [&ours, &theirs].map(|sizes| sizes.values().sum::<u64>());
        println!(
            "{}: {all_ours} bytes, llc {all_theirs}\n{:>8}{:>8}{:>7}  function",
            program.name, "ours", "llc", "ratio"
        );
        for (ours, theirs, name) in rows.into_iter().take(options.functions.unwrap_or(15)) {
            println!("{ours:8}{theirs:8}{:7.2}  {name:.90}", ours as f64 / theirs as f64);
        }
    }
    Ok(())
}

fn function_sizes(path: &Path) -> Result<BTreeMap<String, u64>> {
    let bytes = fs::read(path)?;
    let file = object::File::parse(&*bytes)?;
    let functions = file.symbols().filter(|it| it.kind() == SymbolKind::Text && it.size() > 0);
    functions.map(|symbol| Ok((symbol.name()?.into(), symbol.size()))).collect()
}

fn print_side_by_side(objects: &[PathBuf; 2], name: &str) -> Result<()> {
    let listing = |object: &PathBuf| -> Result<Vec<String>> {
        let mut objdump = llvm("llvm-objdump");
        objdump.arg("--no-show-raw-insn").arg(format!("--disassemble-symbols={name}"));
        let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(objdump.arg(object).text()?.lines().skip(5).map(words).collect())
    };
    let (ours, theirs) = (listing(&objects[0])?, listing(&objects[1])?);
    for row in 0..ours.len().max(theirs.len()) {
        let [left, right] = [&ours, &theirs].map(|lines| lines.get(row).map_or("", String::as_str));
        println!("{left:52.52}| {right:.52}");
    }
    Ok(())
}

/// Builds for a Cortex-M4 file by file, and compares the code and the sum of the frames.
pub fn firmware(armlet: &Path, programs: &[&Program], flags: &[String]) -> Result<()> {
    let compilers: [(PathBuf, &[&str]); 3] = [
        (armlet.with_file_name("armlet-cc"), &FOR_CLANG),
        (llvm_path("clang"), &FOR_CLANG),
        ("arm-none-eabi-gcc".into(), &[]),
    ];
    println!(
        "builds with {} for a Cortex-M4: ours in bytes, and over clang's and GCC's",
        flags.join(" ")
    );
    print_line(
        "",
        ["code", "clang", "gcc", "frames", "clang", "gcc"].map(String::from).into_iter(),
    );
    let mut ratios = Vec::new();
    for program in programs.iter().filter(|program| FOR_FIRMWARE.contains(&program.name)) {
        let [ours, clang, gcc] = compilers.each_ref().map(|it| code_and_frames(it, program, flags));
        let (ours, peers) = (ours?, [clang?, gcc?]);
        let row = [0, 1].map(|at| peers.map(|peer| ours[at] as f64 / peer[at] as f64));
        let cells = |at: usize| {
            [ours[at].to_string()].into_iter().chain(row[at].map(|it| format!("{it:.3}")))
        };
        print_line(program.name, cells(0).chain(cells(1)));
        ratios.push(row);
    }
    let mean = |at: usize, peer: usize| geometric_mean(ratios.iter().map(|row| row[at][peer]));
    let means = [None, mean(0, 0), mean(0, 1), None, mean(1, 0), mean(1, 1)];
    print_line(
        "geomean",
        means.into_iter().map(|mean| mean.map_or(String::new(), |it| format!("{it:.3}"))),
    );
    Ok(())
}

fn code_and_frames(
    (driver, own): &(PathBuf, &[&str]),
    program: &Program,
    flags: &[String],
) -> Result<[u64; 2]> {
    let (scratch, (sources, program_flags)) = (testbed::scratch()?, program.sources_and_flags()?);
    let (object, mut sums) = (scratch.path().join("main.o"), [0; 2]);
    for source in sources.iter().filter(|source| has_extension(source, "c")) {
        let mut compiler = Command::new(driver);
        compiler.args(*own).args(CORE).args(flags).args(&program_flags);
        compiler.args(["-w", "-fstack-usage", "-c"]).arg(source).arg("-o").arg(&object).run()?;
        sums[0] += profile::code_size(&fs::read(&object)?)?;
        // clang writes none for a file with no functions.
        let usage = fs::read_to_string(object.with_extension("su")).unwrap_or_default();
        sums[1] += usage
            .lines()
            .filter_map(|line| line.split('\t').nth(1)?.parse::<u64>().ok())
            .sum::<u64>();
        _ = fs::remove_file(object.with_extension("su"));
    }
    Ok(sums)
}

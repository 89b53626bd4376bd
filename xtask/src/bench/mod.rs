//! The benchmark: what armlet costs and what its code costs, beside LLVM's code generators.

mod builds;
mod cycles;
pub mod hot;
mod listing;
mod profile;
pub mod size;
pub mod timing;
mod wasm;

use std::path::Path;

use testbed::{Linux, Result, Run, anyhow, cache, clang_flags, ensure, in_parallel, llvm};

use crate::compiler::{Compiler, peer_at, split_mode};
use crate::flags;
use crate::programs::{self, Program};
use cycles::Core;
use profile::Profile;
pub use profile::output_and_instructions;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Column {
    Time,
    Memory,
    Instructions,
    Branches,
    Accesses,
    Cycles(Core),
    Size,
}

/// Each column with its name, and the unit in which it is shown.
const COLUMNS: &[(Column, &str, &str, f64)] = &[
    (Column::Time, "time", "ms", 1e-3),
    (Column::Memory, "memory", "MiB", 1048576.0),
    (Column::Instructions, "instructions", "M", 1e6),
    (Column::Branches, "branches", "M", 1e6),
    (Column::Accesses, "accesses", "M", 1e6),
    (Column::Cycles(Core::InOrder), "cycles", "M", 1e6),
    (Column::Cycles(Core::OutOfOrder), "out-of-order", "M", 1e6),
    (Column::Size, "size", "KiB", 1024.0),
];

/// One program by one compiler: a figure for each column, or none where it failed.
type Row = Vec<Option<f64>>;

struct Bench {
    target: Linux,
    columns: Vec<(Column, &'static str, &'static str, f64)>,
    reads_text: bool,
    /// Its programs print the right answers.
    reference: Compiler,
}

/// The code generator alone, the optimiser with it, all that a user waits for, WebAssembly, and size.
const MODES: &[&str] = &["O2:O2", "raw:opt", "O2:build", "O2:wasm", "Os:firmware"];

pub fn run(options: flags::Bench) -> Result<()> {
    let target = Linux::named(options.target.as_deref().unwrap_or("arm"))?;
    let armlet = Compiler::armlet(options.armlet.as_deref())?;
    let programs = programs::chosen(options.only.as_deref(), target)?;
    let is_narrowed =
        options.quick || options.text || options.columns.is_some() || options.against.is_some();
    let modes = match options.mode.as_deref() {
        Some(mode) => &[mode],
        None if is_narrowed => &MODES[..1],
        None => MODES,
    };
    for mode in modes {
        match split_mode(mode)? {
            (level, "build") => {
                builds::run(&armlet.program, &programs, target, &clang_flags(level))?
            }
            (level, "firmware") => size::firmware(&armlet.program, &programs, &clang_flags(level))?,
            (_, "wasm") => wasm::run(&armlet, &programs, target)?,
            levels => measure_modules(&options, &armlet, &programs, target, levels)?,
        }
        println!();
    }
    Ok(())
}

fn measure_modules(
    options: &flags::Bench,
    armlet: &Compiler,
    programs: &[&Program],
    target: Linux,
    (clang_level, level): (&str, &str),
) -> Result<()> {
    let columns = if options.quick {
        "instructions,branches,accesses,size"
    } else {
        "time,memory,instructions,branches,accesses,cycles,out-of-order,size"
    };
    let against = if options.quick || level == "opt" {
        peer_at(level)
    } else {
        "llc-O2,llc-O0,globalisel".into()
    };
    let column = |name| {
        COLUMNS.iter().copied().find(|row| row.1 == name).ok_or(anyhow!("no column `{name}`"))
    };
    let bench = Bench {
        target,
        reference: Compiler::reference(&peer_at(if level == "opt" { level } else { "O2" }))?
            .aimed_at(target),
        columns: options
            .columns
            .as_deref()
            .unwrap_or(columns)
            .split(',')
            .map(column)
            .collect::<Result<_>>()?,
        reads_text: options.text,
    };
    let mut compilers = vec![armlet.at(level).with(options.flags.as_deref().unwrap_or_default())];
    for name in options.against.as_ref().unwrap_or(&against).split(',') {
        compilers.push(Compiler::reference(name)?.aimed_at(target));
    }

    let mut jobs = Vec::new();
    for program in programs {
        let module = program.module(bench.target, clang_level)?;
        jobs.extend(compilers.iter().map(|compiler| (program.name, compiler, module.clone())));
    }
    // Counts are exact, so they are taken on all cores. Times are then taken one at a time.
    let counted = in_parallel(&jobs, |(_, compiler, module)| bench.count(compiler, module));
    let mut rows = Vec::new();
    let mut armlet_failed = false;
    for ((name, compiler, module), counted) in jobs.iter().zip(counted) {
        let mut row = counted.unwrap_or_else(|error| {
            eprintln!("{name} by {} failed: {error:#}", compiler.name);
            armlet_failed |= !compiler.is_reference;
            vec![None; bench.columns.len()]
        });
        if let Err(error) = bench.time(compiler, module, &mut row) {
            eprintln!("{name} by {} was not timed: {error:#}", compiler.name);
            armlet_failed |= !compiler.is_reference;
        }
        rows.push(row);
    }

    let by_program: Vec<_> =
        programs.iter().map(|program| program.name).zip(rows.chunks(compilers.len())).collect();
    println!("armlet at {level} on IR at {clang_level}, target {}", bench.target.name);
    bench.print_figures(&by_program);
    for (position, compiler) in compilers.iter().enumerate().skip(1) {
        println!(
            "\nagainst {}: time is theirs over ours, the rest ours over theirs",
            compiler.name
        );
        bench.print_ratios(&by_program, position);
    }
    ensure!(!armlet_failed, "armlet failed on some programs");
    Ok(())
}

impl Bench {
    fn count(&self, compiler: &Compiler, module: &Path) -> Result<Row> {
        if self.columns.iter().all(|column| matches!(column.0, Column::Time | Column::Memory)) {
            return Ok(vec![None; self.columns.len()]);
        }
        let profile = Profile::take(compiler, &self.reference, self.target, module)?;
        let figure = |column| -> Result<Option<f64>> {
            Ok(Some(match column {
                Column::Time | Column::Memory => return Ok(None),
                Column::Instructions => profile.total().instructions as f64,
                Column::Branches => profile.total().taken as f64,
                Column::Accesses => profile.total().accesses as f64,
                Column::Cycles(core) => cycles::of_program(&profile, core)?,
                Column::Size => profile.code_size as f64,
            }))
        };
        self.columns.iter().map(|column| figure(column.0)).collect()
    }

    fn time(&self, compiler: &Compiler, module: &Path, row: &mut Row) -> Result<()> {
        let scratch = testbed::scratch()?;
        let command = || -> Result<_> {
            let text = || {
                let name = format!("text/{}.ll", cache::stamp(module));
                cache::entry(&name, |out| {
                    llvm("llvm-dis").arg(module).arg("-o").arg(out).run().map(drop)
                })
            };
            let input = if self.reads_text { text()? } else { module.into() };
            Ok(compiler.command(&input, &scratch.path().join("main.o")))
        };
        for (column, figure) in self.columns.iter().zip(row) {
            match column.0 {
                Column::Time => *figure = Some(timing::cpu_seconds(&mut command()?)?),
                Column::Memory => *figure = Some(timing::peak_bytes(&command()?)?),
                _ => {}
            }
        }
        Ok(())
    }

    fn print_figures(&self, by_program: &[(&str, &[Row])]) {
        print_line("", self.columns.iter().map(|column| column.1.into()));
        for (name, rows) in by_program {
            let cells = self.columns.iter().zip(&rows[0]).map(|(&(_, _, unit, scale), figure)| {
                figure.map_or("-".into(), |figure| format!("{:.1} {unit}", figure / scale))
            });
            print_line(name, cells);
        }
    }

    fn print_ratios(&self, by_program: &[(&str, &[Row])], reference: usize) {
        let ratio = |rows: &[Row], at: usize| {
            let ratio = rows[0][at]? / rows[reference][at]?;
            Some(if self.columns[at].0 == Column::Time { ratio.recip() } else { ratio })
        };
        let cell = |ratio: Option<f64>| ratio.map_or("-".into(), |ratio| format!("{ratio:.3}"));
        print_line("", self.columns.iter().map(|column| column.1.into()));
        for (name, rows) in by_program {
            print_line(name, (0..self.columns.len()).map(|at| cell(ratio(rows, at))));
        }
        let mean = |at| geometric_mean(by_program.iter().filter_map(|row| ratio(row.1, at)));
        print_line("geomean", (0..self.columns.len()).map(|at| cell(mean(at))));
    }
}

fn geometric_mean(ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let logs: Vec<f64> = ratios.map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

fn print_line(name: &str, cells: impl Iterator<Item = String>) {
    println!("{name:8}{}", cells.map(|cell| format!("{cell:>13}")).collect::<Vec<_>>().concat());
}

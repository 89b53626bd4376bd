//! WebAssembly: what the sandbox costs over native code, beside wasm2c and wasmi, and how soon it compiles.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use testbed::{Context, Linux, Result, Run, cache, ensure, llvm, root, rust, setup};

use super::profile::output_and_instructions;
use super::{geometric_mean, print_line, timing};
use crate::compiler::Compiler;
use crate::programs::Program;

const PACKAGES: &[&str] = &["libc++-22-dev-wasm32", "libc++abi-22-dev-wasm32", "wabt"];

/// Where Debian's wabt has the source of wasm2c's run time.
const WASM2C_RUNTIME: &str = "/usr/src/wasm2c";

const COLUMNS: [&str; 7] = ["guarded", "checked", "O0", "wasm2c", "wasmi", "O2 MB/s", "O0 MB/s"];

pub fn run(armlet: &Compiler, programs: &[&Program], target: Linux) -> Result<()> {
    setup::install_missing(PACKAGES)?;
    let wasmi = build_wasmi()?;
    println!("WebAssembly on {}: instructions over native code's, and compile speed", target.name);
    print_line("", COLUMNS.map(String::from).into_iter());
    let mut rows = Vec::new();
    for program in programs {
        let Some(module) = program.for_wasi()? else { continue };
        let scratch = testbed::scratch()?;
        let bench = Bench { armlet, target, module, folder: scratch.path() };
        let (expected, native) = bench.native(program)?;
        let over_native = |executable: Result<PathBuf>| -> Result<f64> {
            let (printed, instructions) = output_and_instructions(target, &executable?)?;
            ensure!(printed == expected, "{} prints something else than natively", program.name);
            Ok(instructions as f64 / native as f64)
        };
        let row = [
            over_native(bench.by_armlet(&["-O2"]))?,
            over_native(bench.by_armlet(&["-O2", "--wasm-memory=checked"]))?,
            over_native(bench.by_armlet(&["-O0"]))?,
            over_native(bench.by_wasm2c())?,
            over_native(bench.by_wasmi(&wasmi))?,
            bench.megabytes_per_second("O2")?,
            bench.megabytes_per_second("O0")?,
        ];
        print_line(program.name, row.into_iter().map(|figure| format!("{figure:.2}")));
        rows.push(row);
    }
    let mean = |at| geometric_mean(rows.iter().map(|row| row[at])).unwrap_or_default();
    print_line("geomean", (0..COLUMNS.len()).map(|at| format!("{:.2}", mean(at))));
    Ok(())
}

/// wasmi for ARM, in a program that runs the `app.wasm` beside it.
fn build_wasmi() -> Result<PathBuf> {
    let folder = testbed::target_folder().join("wasmi");
    let mut cargo = rust::cargo_for_arm("build")?;
    cargo.args(["--release", "--target-dir"]).arg(&folder);
    cargo.current_dir(root().join("compare/wasmi")).run()?;
    Ok(folder.join(rust::LINUX).join("release/run-wasmi"))
}

struct Bench<'a> {
    armlet: &'a Compiler,
    target: Linux,
    module: PathBuf,
    folder: &'a Path,
}

impl Bench<'_> {
    fn for_target(&self, mut driver: Command) -> Command {
        driver.arg(format!("--target={}", self.target.triple));
        driver.args(self.target.clang_flags.split(' ')).arg("-static");
        driver
    }

    /// What the program prints when LLVM compiles it, and the instructions that it executes.
    fn native(&self, program: &Program) -> Result<(Vec<u8>, u64)> {
        let (object, executable) = (self.folder.join("main.o"), self.folder.join("main"));
        Compiler::reference("llc-O2")?
            .command(&program.module(self.target, "O2")?, &object)
            .run()?;
        self.target.link(&[&object], &executable).arg("-static").run()?;
        output_and_instructions(self.target, &executable)
    }

    fn by_armlet(&self, flags: &[&str]) -> Result<PathBuf> {
        let executable = self.folder.join("main");
        let mut driver =
            self.for_target(Command::new(self.armlet.program.with_file_name("armlet-cc")));
        driver.args(flags).arg(&self.module).arg("-o").arg(&executable).run()?;
        Ok(executable)
    }

    fn by_wasm2c(&self) -> Result<PathBuf> {
        let host = root().join("compare/wasm2c.c");
        let stamp = cache::stamp((fs::read(&self.module)?, fs::read(&host)?));
        cache::entry(&format!("wasm2c/{}-{stamp}", self.target.name), |out| {
            let mut wasm2c = Command::new("wasm2c");
            wasm2c
                .arg(&self.module)
                .args(["-n", "app", "-o", "app.c"])
                .current_dir(self.folder)
                .run()?;
            let header = fs::read_to_string(self.folder.join("app.h"))?;
            fs::write(self.folder.join("refusals.c"), refusals(&header)?)?;
            let mut clang = self.for_target(llvm("clang"));
            clang.args([
                "-O2",
                "-w",
                "-std=gnu2x",
                "-I.",
                "-I",
                WASM2C_RUNTIME,
                "app.c",
                "refusals.c",
            ]);
            clang.arg(&host).arg(Path::new(WASM2C_RUNTIME).join("wasm-rt-impl.c"));
            clang.args(["-lm", "-o"]).arg(out).current_dir(self.folder).run().map(drop)
        })
    }

    fn by_wasmi(&self, runner: &Path) -> Result<PathBuf> {
        fs::copy(&self.module, self.folder.join("app.wasm"))?;
        fs::copy(runner, self.folder.join("run-wasmi"))?;
        Ok(self.folder.join("run-wasmi"))
    }

    fn megabytes_per_second(&self, level: &str) -> Result<f64> {
        let armlet = self.armlet.at(level).with(self.target.llc_flags);
        let seconds =
            timing::cpu_seconds(&mut armlet.command(&self.module, &self.folder.join("main.o")))?;
        Ok(self.module.metadata()?.len() as f64 / 1e6 / seconds)
    }
}

/// For each import in wasm2c's header, a weak definition that fails with WASI's `EBADF`.
fn refusals(header: &str) -> Result<String> {
    let mut text = String::from("#include \"app.h\"\n");
    for import in header.split("/* import: ").skip(1) {
        let prototype = import.lines().nth(1).context("an import has no prototype")?;
        let body = if prototype.starts_with("void") { "{}" } else { "{ return 8; }" };
        writeln!(text, "__attribute__((weak)) {} {body}", prototype.trim_end_matches(';'))?;
    }
    Ok(text)
}

//! armlet itself, built for ARM Linux and run under QEMU.
//!
//! That build takes minutes, so these run only by `cargo xtask on-arm`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use libtest_mimic::Trial;
use testbed::rust::{self, cargo_for_arm};
use testbed::{Context, Linux, Result, Run, anyhow, ensure};

pub fn trials() -> Vec<Trial> {
    let trials = crate::trials![
        the_jit_passes_its_tests,
        webassembly_can_be_embedded,
        armlet_run_runs_a_program,
        the_examples_run,
        pages_are_flushed_and_never_writable_code,
        the_c_interface_works,
        the_bytes_are_the_same_as_here,
    ];
    trials.into_iter().map(|trial| trial.with_ignored_flag(true)).collect()
}

struct Built {
    folder: PathBuf,
    jit_tests: PathBuf,
    embedding_tests: PathBuf,
}

/// One build serves all of these tests.
fn built() -> Result<&'static Built> {
    fn build() -> Result<Built> {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().context("no target folder")?;
        let mut cargo = cargo_for_arm("build")?;
        cargo.args("-p armlet -p armlet-capi --lib --bin armlet --bin armlet-run".split(' '));
        cargo.args("--examples --test jit --test embedding".split(' '));
        cargo.arg("--message-format=json-render-diagnostics").arg("--target-dir").arg(target);
        let report = cargo.current_dir(testbed::root()).text()?;
        let executables =
            report.split(r#""executable":""#).skip(1).flat_map(|rest| rest.split('"').next());
        let tests = |name: &str| {
            let own = executables.clone().filter(|path| path.contains(&format!("/deps/{name}-")));
            own.last().map(PathBuf::from).context("no tests")
        };
        let folder = target.join(rust::LINUX).join("debug");
        Ok(Built { folder, jit_tests: tests("jit")?, embedding_tests: tests("embedding")? })
    }
    static BUILT: LazyLock<Result<Built>> = LazyLock::new(build);
    BUILT.as_ref().map_err(|error| anyhow!("{error:#}"))
}

/// The program that was built under this name, on the core of `linux`.
fn program(linux: Linux, name: &str) -> Result<Command> {
    let mut qemu = linux.qemu(300);
    qemu.arg(built()?.folder.join(name));
    Ok(qemu)
}

fn the_jit_passes_its_tests(_: &Path) -> Result<()> {
    let printed = Linux::ARM.qemu(300).arg(&built()?.jit_tests).text()?;
    ensure!(printed.contains("memory_stays_flat ... ok"), "{printed}");
    Ok(())
}

fn webassembly_can_be_embedded(_: &Path) -> Result<()> {
    for (flags, last) in [(&[][..], "mistakes_are_errors"), (&["--ignored"], "handler_still_runs")]
    {
        let printed = Linux::ARM.qemu(300).arg(&built()?.embedding_tests).args(flags).text()?;
        ensure!(printed.contains(&format!("{last} ... ok")), "{printed}");
    }
    let printed = program(Linux::THUMB, "examples/sandbox")?.text()?;
    let expected = "wasm trap: out of bounds memory access in scribble\n42, after logging [14]\n";
    ensure!(printed == expected, "{printed}");
    Ok(())
}

fn armlet_run_runs_a_program(folder: &Path) -> Result<()> {
    crate::wasm::prepare_files_program(folder)?;
    let mut run = program(Linux::ARM, "armlet-run")?;
    run.args("-O0 --dir granted::. --env GREETING=hello files.wasm one".split(' '));
    crate::wasm::check_files_program(folder, &mut run)?;

    std::fs::write(folder.join("spin.wat"), r#"(module (func (export "_start") (loop (br 0))))"#)?;
    let mut run = program(Linux::ARM, "armlet-run")?;
    let output = run.args(["--timeout=0.2", "spin.wat"]).current_dir(folder).output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.code() == Some(134) && said.contains("interrupted"), "{said}");
    Ok(())
}

/// These cores differ in NEON, division and rounding, so each must be detected rightly.
fn the_examples_run(_: &Path) -> Result<()> {
    for linux in [Linux::ARM, Linux::THUMB, Linux::V8] {
        for flags in ["", "--thumb", "-O0", "--thumb -O0"] {
            for (example, expected) in
                [("language", "6765\n2\n5\n"), ("blend", "1024 pixels agree\n")]
            {
                let printed = program(linux, &format!("examples/{example}"))?
                    .args(flags.split(' '))
                    .text()?;
                ensure!(printed == expected, "{example} {flags} on {}:\n{printed}", linux.qemu_cpu);
            }
        }
    }
    Ok(())
}

fn pages_are_flushed_and_never_writable_code(folder: &Path) -> Result<()> {
    let watch = folder.join("watch.so");
    let mut gcc = Linux::ARM.gnu_tool("gcc");
    gcc.args(["-shared", "-fPIC", "tests/suite/library/watch.c", "-o"]).arg(&watch);
    gcc.current_dir(testbed::root()).run()?;
    let mut qemu = program(Linux::ARM, "examples/language")?;
    qemu.env("QEMU_STRACE", "1").env("QEMU_SET_ENV", format!("LD_PRELOAD={}", watch.display()));
    let output = qemu.output()?;
    let [printed, trace] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));

    let is_code = |call: &&str| call.contains("PROT_EXEC");
    ensure!(!trace.lines().filter(is_code).any(|call| call.contains("PROT_WRITE")), "{trace}");
    let sealing = trace.lines().rfind(is_code).context("nothing was made executable")?;
    let page = sealing.split(['(', ',']).nth(1).context("no address")?;
    ensure!(printed.starts_with(&format!("cacheflush({page})\n6765\n")), "{printed}");
    let after = trace.split(sealing).last().unwrap_or_default();
    ensure!(after.contains(&format!("munmap({page},")), "{sealing}{after}");
    Ok(())
}

fn the_c_interface_works(folder: &Path) -> Result<()> {
    for (source, library, expected) in [
        ("examples/jit.c", "libarmlet.a", "3\ntrap 7 at position 10\n"),
        ("tests/suite/library/interface.c", "libarmlet.so", "done\n"),
    ] {
        let mut gcc = Linux::ARM.gnu_tool("gcc");
        gcc.current_dir(testbed::root()).args(["-Wall", "-Wextra", "-Werror", "-Iinclude", source]);
        gcc.arg(built()?.folder.join(library))
            .args(["-Wl,--gc-sections,-S", "-lm", "-o"])
            .arg(folder.join("main"))
            .run()?;
        for flags in [&[][..], &["--thumb"]] {
            let printed = Linux::ARM.qemu(60).arg(folder.join("main")).args(flags).text()?;
            ensure!(printed == expected, "{source}:\n{printed}");
        }
    }
    Ok(())
}

fn the_bytes_are_the_same_as_here(folder: &Path) -> Result<()> {
    let image = super::outputs::firmware::image(armlet::OptLevel::O2)?;
    ensure!(program(Linux::ARM, "examples/firmware")?.run()? == image, "the firmware differs");

    let bitcode = folder.join("in.bc");
    let cases = crate::cases("programs", &["c", "cpp"])?;
    for (n, (name, source)) in cases.iter().step_by(cases.len() / 12).enumerate() {
        let mut clang = [Linux::ARM, Linux::THUMB][n % 2].clang(source, &bitcode);
        // Some are for other targets, or need flags of their own.
        if clang
            .args(["-O2", "-g", "-I"])
            .arg(testbed::root().join("tests/programs"))
            .run()
            .is_err()
        {
            ensure!(n > 0, "clang cannot compile {name}");
            continue;
        }
        for level in ["-O0", "-O2"] {
            let [here, there] =
                [crate::armlet(), program(Linux::ARM, "armlet")?].map(|mut armlet| {
                    armlet.args([level, "-filetype=obj", "-o", "-"]).arg(&bitcode).run()
                });
            ensure!(here? == there?, "{name} differs at {level}");
        }
    }
    Ok(())
}

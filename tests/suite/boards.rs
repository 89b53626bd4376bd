//! Programs on the targets that are not little-endian Linux: Cortex-M boards and ARMv4T with
//! newlib, and big-endian processes with no C library.

use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;
use testbed::{Result, Run, cache, ensure, llvm, root, within};

use crate::{armlet, trial};

const NEWLIB_HEADERS: &str = "/usr/lib/arm-none-eabi/include";

/// Those of the Linux programs that ask nothing of the system or of its byte order.
const PORTABLE: &[&str] = &[
    "i64-shift-counts",
    "large-frame-offsets",
    "literal-pool-distance",
    "nan-comparisons",
    "quotient-and-remainder",
    "subnormal-floats",
];

#[derive(Clone, Copy)]
struct Board {
    name: &'static str,
    triple: &'static str,
    /// For clang, and for GCC when it links.
    flags: &'static str,
    machine: Machine,
}

#[derive(Clone, Copy, PartialEq)]
enum Machine {
    /// QEMU's name for a Cortex-M board.
    CortexM(&'static str),
    /// A process on an ARMv4T core, which reaches the host by semihosting.
    Armv4t,
    BigEndian,
}

const fn big_endian(name: &'static str, flags: &'static str) -> Board {
    Board { name, triple: "armebv7-none-eabi", flags, machine: Machine::BigEndian }
}

const fn armv4t(name: &'static str, flags: &'static str) -> Board {
    Board { name, triple: "arm-none-eabi", flags, machine: Machine::Armv4t }
}

const fn cortex_m(name: &'static str, flags: &'static str, machine: &'static str) -> Board {
    Board { name, triple: "arm-none-eabi", flags, machine: Machine::CortexM(machine) }
}

const M0: Board = cortex_m("m0", "-mthumb -mcpu=cortex-m0 -mfloat-abi=soft", "microbit");
/// QEMU has no Cortex-M23, so its code runs on the Cortex-M33.
const M23: Board = cortex_m("m23", "-mthumb -mcpu=cortex-m23 -mfloat-abi=soft", "mps2-an505");

const BOARDS: &[Board] = &[
    M0,
    M23,
    cortex_m("m3", "-mthumb -mcpu=cortex-m3 -mfloat-abi=soft", "mps2-an385"),
    cortex_m("m4", "-mthumb -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16", "mps2-an386"),
    cortex_m("m33", "-mthumb -mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16", "mps2-an505"),
    armv4t("v4t-arm", "-marm -mcpu=arm7tdmi -mfloat-abi=soft"),
    armv4t("v4t-thumb", "-mthumb -mcpu=arm7tdmi -mfloat-abi=soft"),
    big_endian("be-arm-soft", "-marm -mfloat-abi=soft"),
    big_endian("be-arm-hard", "-marm -mfloat-abi=hard -mfpu=neon"),
    big_endian("be-thumb-soft", "-mthumb -mfloat-abi=soft"),
    big_endian("be-thumb-hard", "-mthumb -mfloat-abi=hard -mfpu=vfpv3-d16"),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for &board in BOARDS {
        for level in ["-O0", "-O2"] {
            let mut add = |name: &str, test: Box<dyn FnOnce(Build<'_>) -> Result<()> + Send>| {
                let name = format!("boards/{name}/{}/{}", board.name, &level[1..]);
                trials.push(trial(name, move |scratch| test(Build { board, level, scratch })));
            };
            add("byte-order", Box::new(byte_order));
            add("zlib", Box::new(zlib));
            for name in PORTABLE {
                let source = root().join(format!("tests/programs/corners/{name}.c"));
                add(
                    name,
                    Box::new(move |build| build.run(&[build.compile(&source, &[])?]).map(drop)),
                );
            }
            if let Machine::CortexM(_) = board.machine {
                add("systick", Box::new(systick));
                // It is linked by lld, which lacks the option that places code for the other boards.
                if board.machine != M23.machine {
                    add("position-independent", Box::new(position_independent));
                }
                if board.machine == M23.machine {
                    add("security", Box::new(security));
                }
                // It has no `movw`.
                if board.name != M0.name {
                    add("restricted", Box::new(restricted));
                }
            }
            if board.name == M23.name {
                add("atomics", Box::new(atomics));
            }
            if level == "-O0" {
                add("failure-is-seen", Box::new(failure_is_seen));
            }
        }
    }
    trials
}

fn byte_order(build: Build<'_>) -> Result<()> {
    let source = root().join("tests/boards/byte-order.c");
    build.run(&[build.compile(&source, &[])?, build.compile_by_clang(&source)?]).map(drop)
}

fn zlib(build: Build<'_>) -> Result<()> {
    let library = cache::crate_sources(testbed::ZLIB)?.join("src/zlib");
    let flags = ["-DZ_SOLO", "-DNO_GZIP", &format!("-I{}", library.display())];
    let mut objects = vec![build.compile(&root().join("tests/boards/zlib.c"), &flags)?];
    for name in ["adler32", "deflate", "inffast", "inflate", "inftrees", "trees", "zutil"] {
        objects.push(build.compile(&library.join(name).with_extension("c"), &flags)?);
    }
    build.run(&objects).map(drop)
}

fn systick(build: Build<'_>) -> Result<()> {
    let printed = build.run(&[build.compile(&root().join("examples/systick/main.c"), &[])?])?;
    ensure!(
        printed.starts_with("10 ticks, level ") && printed.ends_with("sum 13.75\n"),
        "{printed}"
    );
    Ok(())
}

/// The code runs, holds no data, leaves `r9` alone, and calls other objects through a register.
fn restricted(build: Build<'_>) -> Result<()> {
    let source = root().join("tests/boards/byte-order.c");
    let object = build.compile(&source, &["-mexecute-only", "-ffixed-r9", "-mlong-calls"])?;
    let listing = llvm("llvm-objdump").args(["-dr", "--show-all-symbols"]).arg(&object).text()?;
    for forbidden in ["$d", "r9", "R_ARM_THM_CALL"] {
        ensure!(!listing.contains(forbidden), "main has {forbidden}");
    }
    build.run(&[object, build.compile_by_clang(&source)?]).map(drop)
}

fn position_independent(build: Build<'_>) -> Result<()> {
    let source = root().join("tests/boards/position-independent.c");
    for (flags, model) in
        [(&["-fropi"][..], "ropi"), (&["-frwpi"], "rwpi"), (&["-fropi", "-frwpi"], "ropi-rwpi")]
    {
        let object =
            build.compile_with(&source, flags, &[&format!("-relocation-model={model}")])?;
        let listing = llvm("llvm-objdump").arg("-r").arg(&object).text()?;
        let is_absolute = |line: &&str| {
            line.contains("_ABS") && !line.contains("counter") && !line.contains("chosen")
        };
        ensure!(model == "rwpi" || !listing.lines().any(|line| is_absolute(&line)), "{listing}");
        // GNU ld does not know the relocation for the static base.
        build.run(&[
            object,
            format!("-B{}", testbed::llvm_path("").display()).into(),
            "-fuse-ld=lld".into(),
            "-T".into(),
            source.with_extension("ld"),
        ])?;
    }
    Ok(())
}

fn security(build: Build<'_>) -> Result<()> {
    let object = build.compile(&root().join("tests/boards/security.c"), &["-mcmse"])?;
    ensure!(
        llvm("llvm-nm").arg(&object).text()?.contains("T __acle_se_entry"),
        "no gateway is asked for"
    );
    // The linker would put the call through the gateway, for which the board has no region yet.
    llvm("llvm-objcopy").arg("--strip-symbol=__acle_se_entry").arg(&object).run()?;
    build.run(&[object]).map(drop)
}

fn atomics(build: Build<'_>) -> Result<()> {
    build.run(&[build.compile(&root().join("tests/boards/atomics.c"), &[])?]).map(drop)
}

fn failure_is_seen(build: Build<'_>) -> Result<()> {
    let source = build.scratch.join("fails.c");
    std::fs::write(&source, "int main(void) { return 7; }")?;
    let outcome = build.run(&[build.compile(&source, &[])?]);
    ensure!(
        outcome.as_ref().is_err_and(|error| error.to_string().contains("exit status: 7")),
        "{outcome:?}"
    );
    Ok(())
}

struct Build<'a> {
    board: Board,
    level: &'static str,
    scratch: &'a Path,
}

impl Build<'_> {
    fn clang(&self, source: &Path) -> Command {
        let mut clang = llvm("clang");
        clang.arg(format!("--target={}", self.board.triple)).args(self.board.flags.split(' '));
        clang
            .args([self.level, "-w", "-fshort-enums", "-isystem", NEWLIB_HEADERS, "-c"])
            .arg(source);
        clang
    }

    fn compile(&self, source: &Path, flags: &[&str]) -> Result<PathBuf> {
        self.compile_with(source, flags, &[])
    }

    fn compile_with(&self, source: &Path, flags: &[&str], own_flags: &[&str]) -> Result<PathBuf> {
        let bitcode =
            self.scratch.join(source.file_name().unwrap_or_default()).with_extension("bc");
        self.clang(source).args(flags).args(["-emit-llvm", "-o"]).arg(&bitcode).run()?;
        armlet().args([self.level, "-filetype=obj"]).args(own_flags).arg(&bitcode).run()?;
        Ok(bitcode.with_extension("o"))
    }

    fn compile_by_clang(&self, source: &Path) -> Result<PathBuf> {
        let object =
            self.scratch.join(source.file_name().unwrap_or_default()).with_extension("clang.o");
        self.clang(source).args(["-DOTHER_COMPILER", "-o"]).arg(&object).run()?;
        Ok(object)
    }

    /// Links and runs, and returns what the program printed.
    fn run(&self, objects: &[PathBuf]) -> Result<String> {
        let executable = self.scratch.join("main");
        match self.board.machine {
            Machine::CortexM(machine) => {
                let (stack, layout) = memory_map(machine);
                let startup = root().join("examples/systick/startup.c");
                let startup = self.compile(&startup, &[&format!("-DFIRST_STACK={stack}")])?;
                self.link_with_newlib(objects, &executable).arg(startup).arg(layout).run()?;
                boot(machine, &executable)
            }
            Machine::Armv4t => {
                self.link_with_newlib(objects, &executable).run()?;
                within(60, "qemu-arm").args(["-cpu", "ti925t"]).arg(&executable).text()
            }
            Machine::BigEndian => {
                let start =
                    self.compile_by_clang(&root().join("tests/boards/big-endian-start.c"))?;
                let mut linker = llvm("ld.lld");
                linker.args(["--be8", "--gc-sections"]).args(objects).arg(start);
                linker
                    .arg(testbed::rust::big_endian_helpers()?)
                    .arg("-o")
                    .arg(&executable)
                    .run()?;
                within(60, "qemu-armeb").args(["-cpu", "cortex-a8"]).arg(&executable).text()
            }
        }
    }

    fn link_with_newlib(&self, objects: &[PathBuf], executable: &Path) -> Command {
        let mut linker = Command::new("arm-none-eabi-gcc");
        linker.args(self.board.flags.split(' '));
        linker.args(["--specs=rdimon.specs", "-Wl,-z,noexecstack"]);
        linker.args(objects).args(["-lm", "-o"]).arg(executable);
        linker
    }
}

/// The first stack pointer, and the linker's option that places the program.
fn memory_map(machine: &str) -> (&'static str, &'static str) {
    match machine {
        // This board starts in the secure state, and so in the secure half of its memory map.
        "mps2-an505" => {
            ("0x38010000", "-Wl,--section-start=.vectors=0x10000000,-Ttext-segment=0x10008000")
        }
        "microbit" => ("0x20004000", "-Wl,--section-start=.vectors=0,-Tdata=0x20000000"),
        _ => ("0x20010000", "-Wl,--section-start=.vectors=0"),
    }
}

/// Runs firmware to its end, and returns what it printed.
pub fn boot(machine: &str, firmware: &Path) -> Result<String> {
    let mut qemu = within(60, testbed::setup::system_emulator()?);
    if machine == "microbit" {
        // The real chip's 16 KB would not hold zlib's window.
        qemu.args(["-global", "nrf51-soc.sram-size=4194304"]);
    }
    qemu.args(["-M", machine, "-nographic", "-semihosting", "-kernel"]).arg(firmware).text()
}

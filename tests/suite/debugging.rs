//! Debug information, as gdb and llvm-dwarfdump see it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use libtest_mimic::Trial;
use testbed::{Context, Linux, Result, Run, ensure, llvm, within};

use crate::programs::code_bytes;
use crate::{armlet, trial};

const VERIFY: [&str; 2] = ["--verify", "--all"];

#[derive(Clone, Copy)]
struct Build {
    target: Linux,
    version: u32,
    /// It goes by way of LLVM's text, assembly and GNU as.
    is_text: bool,
}

pub fn trials() -> Vec<Trial> {
    type Test = fn(Build, &Path) -> Result<()>;
    let tests: [(&str, Test); 6] = [
        ("outer_frames", outer_frames),
        ("variables_and_steps", variables_and_steps),
        ("optimised_backtraces", optimised_backtraces),
        ("own_inlining", own_inlining),
        ("classes", classes),
        ("code_is_unchanged", code_is_unchanged),
    ];
    let mut trials = crate::trials![
        rust_enums,
        a_header_defines_its_macros_each_time,
        variable_length_arrays,
        shared_memory_is_not_misread,
        references_and_values,
        declarations_by_call,
        malformed_graphs_are_survived
    ];
    for (target, version, is_text) in [
        (Linux::ARM, 5, false),
        (Linux::THUMB, 4, false),
        (Linux::ARM, 4, true),
        (Linux::THUMB, 5, true),
    ] {
        let (build, form) =
            (Build { target, version, is_text }, if is_text { "text" } else { "object" });
        trials.extend(tests.map(|(name, test)| {
            let name = format!("debugging/{name}/{}/dwarf{version}/{form}", target.name);
            trial(name, move |folder| test(build, folder))
        }));
    }
    trials
}

fn source(name: &str) -> PathBuf {
    testbed::root().join("tests/debugging").join(name)
}

/// clang's flags and armlet's, for `O0`, `O2` or `opt`.
fn flags(level: &str) -> (Vec<String>, Vec<String>) {
    let front_end = if level == "opt" { "raw" } else { level };
    (testbed::clang_flags(front_end), testbed::level_flags(level))
}

/// `FILE:LINE` for the line that ends in the comment `mark`.
fn line(name: &str, mark: &str) -> Result<String> {
    let text = fs::read_to_string(source(name))?;
    let at = text
        .lines()
        .position(|line| line.ends_with(&format!("// {mark}")))
        .context("no such mark")?;
    Ok(format!("{name}:{}", at + 1))
}

impl Build {
    /// Leaves `main.bc` and `main.o` in `folder`, and checks the latter's DWARF.
    fn compile(self, folder: &Path, name: &str, mode: &str) -> Result<()> {
        let (clang_flags, level) = flags(mode);
        let file = |name: &str| folder.join(name);
        let version = format!("-gdwarf-{}", self.version);
        self.target.clang(&source(name), &file("main.bc")).args(clang_flags).arg(version).run()?;
        if self.is_text {
            llvm("llvm-dis").arg(file("main.bc")).run()?;
            armlet().current_dir(folder).args(level).args(["main.ll", "-o", "main.s"]).run()?;
            self.target
                .gnu_tool("as")
                .current_dir(folder)
                .args(["--fatal-warnings", "main.s", "-o", "main.o"])
                .run()?;
        } else {
            armlet().current_dir(folder).args(level).args(["main.bc", "-o", "main.o"]).run()?;
        }
        llvm("llvm-dwarfdump").args(VERIFY).arg(file("main.o")).run().map(drop)
    }

    /// Runs the program under gdb. What that prints must hold the expected texts, in order.
    fn debug(self, folder: &Path, script: &[(&str, &[&str])]) -> Result<()> {
        let commands: Vec<&str> = script.iter().map(|(command, _)| *command).collect();
        let (printed, errors) = gdb(self.target, folder, &commands)?;
        let mut rest = &*printed;
        for (command, text) in
            script.iter().flat_map(|(it, texts)| texts.iter().map(move |text| (it, text)))
        {
            let found = rest.split_once(text);
            rest = found
                .with_context(|| format!("`{command}` should say `{text}`:\n{printed}{errors}"))?
                .1;
        }
        Ok(())
    }
}

/// Links `main.o` and runs it under gdb. Returns what that prints, and its errors.
pub fn gdb(target: Linux, folder: &Path, commands: &[&str]) -> Result<(String, String)> {
    let (program, socket) = (folder.join("main"), folder.join("socket"));
    target.link(&[&folder.join("main.o")], &program).arg("-static").run()?;
    _ = fs::remove_file(&socket);
    let mut qemu =
        target.qemu(120).arg("-g").arg(&socket).arg(&program).stderr(Stdio::null()).spawn()?;
    while !socket.exists() && qemu.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let mut gdb = within(120, "gdb-multiarch");
    gdb.args(["-batch", "-nx", "-ex", &format!("target remote {}", socket.display())]);
    gdb.args(commands.iter().flat_map(|command| ["-ex", command]));
    let output = gdb.args(["-ex", "kill"]).arg(&program).output()?;
    qemu.wait()?;
    Ok([output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned()).into())
}

fn outer_frames(build: Build, folder: &Path) -> Result<()> {
    build.compile(folder, "outer-frames.cpp", "opt")?;
    build.debug(
        folder,
        &[
            ("break stop", &[]),
            ("continue", &[]),
            ("up 2", &["outer (factor=2)"]),
            ("print held", &["= 3\n"]),
            ("continue", &[]),
            ("up", &["by_value"]),
            ("print pair", &["{first = 5, second = 6}"]),
        ],
    )
}

fn variables_and_steps(build: Build, folder: &Path) -> Result<()> {
    build.compile(folder, "shapes.c", "O0")?;
    let at = |mark| line("shapes.c", mark);
    let unit = "{kind = CIRCLE, centre = {x = 3, y = -4}, visible = 1, layer = 17, sizes = {1.5, 2.5}, name = ";
    build.debug(
        folder,
        &[
            ("break area", &[]),
            ("continue", &["area (shape=..., scale=2)", "struct many many"]),
            ("print shape", &[unit, "\"unit\"}"]),
            ("print unit", &[unit]),
            ("next", &["// width"]),
            ("next", &["int scale = 5"]),
            ("next", &["// inner"]),
            ("print width + scale", &["= 8\n"]),
            ("next", &["// area"]),
            ("print scale", &["= 2\n"]),
            ("step", &["with_array (count=5"]),
            (&format!("break {}", at("leaf")?), &[]),
            ("continue", &["leaf (value=6)"]),
            ("print calls", &["= 41\n"]),
            (
                "backtrace",
                &[
                    "#1 ",
                    "inlined (value=5)",
                    &at("inlined")?,
                    "#2 ",
                    "with_array (count=5",
                    &at("with_array")?,
                ],
            ),
            ("frame 2", &[]),
            ("print many.words", &["{9, 8, 0 <repeats 18 times>}"]),
            ("frame 3", &["area (shape=..., scale=2)", &at("area")?]),
            ("up", &["main ()", &at("main")?]),
        ],
    )
}

/// The caller is found from every instruction, those of prologues and epilogues too.
fn optimised_backtraces(build: Build, folder: &Path) -> Result<()> {
    build.compile(folder, "shapes.c", "O2")?;
    let walk = r#"
        set $checked = 0
        set $return = $lr
        while $pc != ($return & ~1)
          if $pc >= (long) leaf - 1 && $pc < (long) main - 1
            if !$_any_caller_is("main", 5)
              backtrace
              quit
            end
            set $checked = $checked + 1
          end
          stepi
        end
        print $checked > 50"#;
    fs::write(folder.join("walk"), walk)?;
    let at = |mark| line("shapes.c", mark);
    build.debug(
        folder,
        &[
            ("tbreak *area", &[]),
            ("continue", &[]),
            (&format!("source {}", folder.join("walk").display()), &["$1 = 1\n"]),
        ],
    )?;
    build.debug(
        folder,
        &[
            ("break leaf", &[]),
            ("continue", &["leaf (value=6)"]),
            (
                "backtrace",
                &[
                    "inlined (",
                    &at("inlined")?,
                    "with_array (",
                    &at("with_array")?,
                    "area (",
                    &at("area")?,
                    "main ()",
                ],
            ),
        ],
    )
}

/// A call that armlet has inlined keeps its frame.
fn own_inlining(build: Build, folder: &Path) -> Result<()> {
    build.compile(folder, "shapes.c", "opt")?;
    let listing = llvm("llvm-dwarfdump").arg(folder.join("main.o")).text()?;
    ensure!(listing.contains("DW_TAG_inlined_subroutine"), "nothing was inlined");
    let at = |mark| line("shapes.c", mark);
    let frames = ["#1 ", "inlined (", &at("inlined")?, "#2 ", "with_array (", &at("with_array")?];
    build.debug(folder, &[("break leaf", &[]), ("continue", &["leaf ("]), ("backtrace", &frames)])
}

fn classes(build: Build, folder: &Path) -> Result<()> {
    build.compile(folder, "classes.cpp", "O0")?;
    build.debug(
        folder,
        &[
            (&format!("break {}", line("classes.cpp", "speak")?), &[]),
            ("continue", &["zoo::Dog<short, 2>::speak (this=0x"]),
            (
                "print *this",
                &["static LEGS = 4, static count = 12, age = 3", "tag = 9, mood = zoo::Mood::Wild"],
            ),
            ("print age", &["= 3\n"]),
            ("ptype zoo::Animal", &["virtual int speak(void) const;"]),
        ],
    )
}

const PLAIN: Build = Build { target: Linux::ARM, version: 5, is_text: false };

fn variable_length_arrays(folder: &Path) -> Result<()> {
    let build = Build { target: Linux::THUMB, ..PLAIN };
    build.compile(folder, "arrays.c", "O0")?;
    build.debug(
        folder,
        &[
            ("break use if !array", &[]),
            ("continue", &[]),
            ("up", &[]),
            ("print cells", &["= {{10, 11, 12}, {13, 14, 15}}\n"]),
        ],
    )
}

/// clang 15 gives optimised arrays an address for their whole scope, which must follow a slot that moves.
fn shared_memory_is_not_misread(folder: &Path) -> Result<()> {
    let mut clang = within(120, "clang-15");
    clang.arg(format!("--target={}", Linux::ARM.triple)).args(["-g", "-O2", "-emit-llvm", "-c"]);
    clang.arg(source("arrays.c")).arg("-o").arg(folder.join("main.bc")).run()?;
    armlet().current_dir(folder).args(["-O2", "main.bc", "-o", "main.o"]).run()?;
    PLAIN.debug(
        folder,
        &[
            ("break use", &[]),
            ("ignore 1 2", &[]),
            ("continue", &[]),
            ("up", &[]),
            ("info locals", &["first = {3, 4, 5, 6}", "small = {1, 2}"]),
            ("continue", &[]),
            ("up", &[]),
            ("info locals", &["second = {7, 8, 9, 10}"]),
        ],
    )
}

fn references_and_values(folder: &Path) -> Result<()> {
    let (text, bitcode) = (source("references.ll"), folder.join("main.bc"));
    llvm("llvm-as").arg(&text).arg("-o").arg(&bitcode).run()?;
    for module in [text, bitcode] {
        armlet().current_dir(folder).arg(module).args(["-O0", "-o", "main.o"]).run()?;
        llvm("llvm-dwarfdump").args(VERIFY).arg(folder.join("main.o")).run()?;
        PLAIN.debug(
            folder,
            &[
                ("break *stop", &[]),
                ("continue", &[]),
                ("up", &["sum (extra=7"]),
                ("print pair", &["$1 = {3, 4}\n"]),
                ("print *to_local", &["$2 = 5\n"]),
                ("print *to_second", &["$3 = 4\n"]),
                ("print changing", &["$4 = <optimized out>"]),
            ],
        )?;
    }
    Ok(())
}

/// `-g` changes no code, and the debug information does not depend on the form of the input.
fn code_is_unchanged(build: Build, folder: &Path) -> Result<()> {
    let file = |name: &str| folder.join(name);
    let frames = "../programs/exceptions/frames.cpp";
    for (name, level) in
        [("shapes.c", "O2"), (frames, "O2"), (frames, "opt"), ("classes.cpp", "O0")]
    {
        let (clang_flags, level) = flags(level);
        let mut clang = build.target.clang(&source(name), &file("main.bc"));
        clang
            .arg("-I")
            .arg(source("../programs"))
            .args(clang_flags)
            .arg(format!("-gdwarf-{}", build.version))
            .run()?;
        llvm("llvm-dis").arg(file("main.bc")).run()?;
        llvm("opt")
            .current_dir(folder)
            .args(["--strip-debug", "main.bc", "-o", "bare.bc"])
            .run()?;
        let kind = if build.is_text { "-filetype=asm" } else { "-filetype=obj" };
        for input in ["main.bc", "main.ll", "bare.bc"] {
            let output = format!("{input}.o");
            armlet().current_dir(folder).args(&level).args([kind, input, "-o", &output]).run()?;
            if build.is_text {
                fs::rename(file(&output), file("out.s"))?;
                build
                    .target
                    .gnu_tool("as")
                    .current_dir(folder)
                    .args(["out.s", "-o", &output])
                    .run()?;
            }
        }
        llvm("llvm-dwarfdump").args(VERIFY).arg(file("main.bc.o")).run()?;
        ensure!(
            code_bytes(&file("main.bc.o"))? == code_bytes(&file("bare.bc.o"))?,
            "-g changes {name}"
        );
        let dump = |object| {
            llvm("llvm-dwarfdump")
                .args(["--debug-info", "--debug-line", "-"])
                .stdin(fs::File::open(file(object))?)
                .output()
        };
        ensure!(
            dump("main.bc.o")?.stdout == dump("main.ll.o")?.stdout,
            "text and bitcode differ for {name}"
        );
    }
    Ok(())
}

/// Links that lead in circles or to the wrong kind of node cause neither a hang nor a panic.
fn malformed_graphs_are_survived(folder: &Path) -> Result<()> {
    Linux::ARM.clang(&source("shapes.c"), &folder.join("main.ll")).args(["-g", "-S"]).run()?;
    let text = fs::read_to_string(folder.join("main.ll"))?;
    let nodes = text.matches("\n!").count() as u64;
    let mut state = 1u64;
    for _ in 0..40 {
        let mut pieces = text.split(": !");
        let mut mutant = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
            let is_changed = rest.len() < piece.len() && state >> 61 == 0;
            mutant += &if is_changed {
                format!(": !{}{rest}", (state >> 32) % nodes)
            } else {
                format!(": !{piece}")
            };
        }
        fs::write(folder.join("mutant.ll"), mutant)?;
        armlet().current_dir(folder).args(["mutant.ll", "-o", "mutant.o"]).run()?;
    }
    Ok(())
}

/// The metadata is the host's rustc's, for types that every target lays out alike.
fn rust_enums(folder: &Path) -> Result<()> {
    let source = "#![no_std]
        pub enum Shape { Dot, Circle(u32), Rect { w: i16, h: u8 } }
        #[no_mangle] pub static TAGGED: Shape = Shape::Rect { w: -3, h: 4 };
        #[no_mangle] pub static NICHE: Option<Option<bool>> = Some(None);";
    fs::write(folder.join("enums.rs"), source)?;
    within(120, "rustc")
        .current_dir(folder)
        .args(["-g", "--crate-type=lib", "--emit=llvm-bc", "enums.rs"])
        .run()?;
    armlet().current_dir(folder).args([Linux::ARM.llc_flags, "enums.bc", "-o", "enums.o"]).run()?;
    llvm("llvm-dwarfdump").args(VERIFY).arg(folder.join("enums.o")).run()?;
    let mut gdb = within(120, "gdb-multiarch");
    gdb.args([
        "-batch",
        "-nx",
        "-ex",
        "set language rust",
        "-ex",
        "p enums::TAGGED",
        "-ex",
        "p enums::NICHE",
    ]);
    let printed = gdb.arg(folder.join("enums.o")).text()?;
    ensure!(
        printed.contains("Shape::Rect{w: -3, h: 4}") && printed.contains("<bool>::None)"),
        "{printed}"
    );
    Ok(())
}

/// Before version 19, LLVM declared variables by calls, and wrote the sizes of types as numbers.
fn declarations_by_call(folder: &Path) -> Result<()> {
    for (form, module) in [("-c", "main.bc"), ("-S", "main.ll")] {
        let mut clang = within(120, "clang-15");
        clang.arg(format!("--target={}", Linux::ARM.triple)).args(["-g", "-emit-llvm", form]);
        clang.arg(source("shapes.c")).arg("-o").arg(folder.join(module)).run()?;
        armlet().current_dir(folder).args(["-O0", module, "-o", "main.o"]).run()?;
        PLAIN.debug(
            folder,
            &[
                ("break leaf", &[]),
                ("continue", &["leaf (value=6)"]),
                ("backtrace", &["inlined (value=5)", "with_array (count=5"]),
                (
                    "print unit",
                    &["{kind = CIRCLE, centre = {x = 3, y = -4}, visible = 1, layer = 17"],
                ),
            ],
        )?;
    }
    Ok(())
}

fn a_header_defines_its_macros_each_time(folder: &Path) -> Result<()> {
    let line = r#"echo '#define ANSWER 42' > inner.h; echo '#include "inner.h"' > outer.h
        printf '#include "outer.h"\n#undef ANSWER\n#include "outer.h"\nint main(void) {}' > main.c
        armlet-cc -g -fdebug-macro -c main.c"#;
    crate::builds::shell(folder, line)?.run()?;
    let (printed, errors) = gdb(Linux::ARM, folder, &["break main", "continue", "print ANSWER"])?;
    ensure!(printed.contains("= 42"), "{printed}{errors}");
    Ok(())
}

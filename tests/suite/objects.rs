//! Object files at their extremes, and what linkers make of them.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        any_number_of_threads_gives_the_same_bytes,
        the_first_bad_function_is_the_one_reported,
        more_sections_than_a_header_can_count,
        a_gigabyte_of_zeros_takes_no_memory,
        both_linkers_fold_groups_and_collect_garbage,
        assembly_text_runs,
        only_local_calls_are_resolved,
        attributes_are_those_that_gnu_as_derives,
        execute_only_code_is_marked,
        a_fault_is_bisected,
        an_explanation_traces_instructions_to_values,
    ]
}

fn armlet(folder: &Path, words: &str) -> Command {
    let mut command = crate::armlet();
    command.current_dir(folder).args(words.split_whitespace());
    command
}

fn readelf(folder: &Path, words: &str) -> Result<String> {
    Linux::ARM.gnu_tool("readelf").current_dir(folder).args(words.split(' ')).text()
}

fn clang(target: Linux, folder: &Path, program: &str, flags: &str) -> Result<()> {
    let programs = testbed::root().join("tests/programs");
    let mut clang = target.clang(&programs.join(program), &folder.join("in.bc"));
    clang.arg("-I").arg(&programs).args(flags.split(' ')).run().map(drop)
}

fn link_and_run(target: Linux, folder: &Path, flags: &str) -> Result<()> {
    let program = folder.join("main");
    target.link(&[&folder.join("out.o")], &program).args(flags.split_whitespace()).run()?;
    target.qemu(60).arg(program).run().map(drop)
}

/// `count` functions, of which each but the last calls the next.
fn chain(count: usize, body: impl Fn(usize) -> &'static str) -> Result<String> {
    let mut module = String::new();
    for at in 0..count {
        let (next, body) = (at + 1, body(at));
        writeln!(
            module,
            "define i32 @f{at}(i32 %x) {{\n{body}\n%y = call i32 @f{next}(i32 %x)\nret i32 %y\n}}"
        )?;
    }
    Ok(module + &format!("declare i32 @f{count}(i32)\n"))
}

fn any_number_of_threads_gives_the_same_bytes(folder: &Path) -> Result<()> {
    let source = "#include <map>\n#include <string>\ntemplate class std::map<std::string, int>;\n";
    fs::write(folder.join("in.cpp"), source)?;
    Linux::THUMB.clang(&folder.join("in.cpp"), &folder.join("in.bc")).arg("-g").run()?;
    for kind in ["obj", "asm"] {
        let with = |threads| {
            armlet(folder, &format!("-O0 in.bc -filetype={kind} --threads={threads} -o -")).run()
        };
        ensure!(with(1)? == with(4)?, "-filetype={kind}");
    }
    Ok(())
}

fn the_first_bad_function_is_the_one_reported(folder: &Path) -> Result<()> {
    fs::write(
        folder.join("in.ll"),
        chain(2000, |at| if at >= 700 { "%z = add i64 %x, 1" } else { "" })?,
    )?;
    crate::expect_error(&mut armlet(folder, "in.ll --threads=4 -o out.o"), "`f700`")
}

fn more_sections_than_a_header_can_count(folder: &Path) -> Result<()> {
    let mut module = String::from(
        "define i32 @main() {\n%x = load i32, ptr @v69999\n%y = sub i32 %x, 70000\nret i32 %y\n}\n",
    );
    (0..70_000).try_for_each(|at| writeln!(module, "@v{at} = global i32 {}", at + 1))?;
    fs::write(folder.join("in.ll"), module)?;
    armlet(folder, "in.ll -data-sections -relocation-model=pic -o out.o").run()?;
    ensure!(readelf(folder, "-h out.o")?.contains("0 (700"));
    link_and_run(Linux::ARM, folder, "")
}

fn a_gigabyte_of_zeros_takes_no_memory(folder: &Path) -> Result<()> {
    let zeros = "[1073741824 x i8]";
    let module = format!(
        "@a = global {zeros} zeroinitializer\n@b = global {{ i8, {zeros} }} {{ i8 1, {zeros} zeroinitializer }}"
    );
    fs::write(folder.join("in.ll"), module)?;
    let script = "ulimit -v 200000; exec \"$0\" in.ll -filetype=obj -o /dev/null";
    Command::new("sh").current_dir(folder).args(["-c", script, crate::ARMLET]).run().map(drop)
}

fn both_linkers_fold_groups_and_collect_garbage(folder: &Path) -> Result<()> {
    fs::create_dir(folder.join("lld"))?;
    std::os::unix::fs::symlink(testbed::llvm_path("ld.lld"), folder.join("lld/ld.lld"))?;
    let twin = "struct Base { virtual ~Base() {} }; Base *make() { return new Base; }";
    fs::write(folder.join("twin.cpp"), twin)?;
    Linux::THUMB.clang(&folder.join("twin.cpp"), &folder.join("twin.bc")).arg("-g").run()?;
    armlet(folder, "twin.bc -o twin.o").run()?;
    for (program, flags) in
        [("exceptions/clauses.cpp", "-g -std=c++14"), ("data/definitions.c", "-g -fcommon")]
    {
        clang(Linux::ARM, folder, program, flags)?;
        armlet(folder, "in.bc -function-sections -data-sections -o out.o").run()?;
        for linker in ["bfd", "lld"] {
            let at = folder.display();
            let flags = format!(
                "{at}/twin.o -B{at}/lld -fuse-ld={linker} -Wl,--gc-sections,--fatal-warnings"
            );
            link_and_run(Linux::ARM, folder, &flags)?;
        }
    }
    Ok(())
}

fn assembly_text_runs(folder: &Path) -> Result<()> {
    for (target, program, flags) in [
        (Linux::ARM, "exceptions/clauses.cpp", "-O2 -std=c++14"),
        (Linux::THUMB, "exceptions/frames.cpp", "-O2"),
        (Linux::THUMB, "data/definitions.c", "-O2 -fcommon"),
        (Linux::V5, "exceptions/backtrace.c", "-O0 -funwind-tables"),
    ] {
        let companion =
            testbed::root().join("tests/programs").join(program).with_extension("gcc.c");
        clang(target, folder, program, flags)?;
        armlet(folder, "in.bc -o out.s").run()?;
        target
            .gnu_tool("as")
            .current_dir(folder)
            .args(["--fatal-warnings", "out.s", "-o", "out.o"])
            .run()?;
        let more = if companion.exists() {
            format!("-fexceptions -xc {}", companion.display())
        } else {
            String::new()
        };
        link_and_run(target, folder, &more)?;
    }
    Ok(())
}

fn only_local_calls_are_resolved(folder: &Path) -> Result<()> {
    let module = r#"
        define internal void @near() noinline { ret void }
        define void @global() noinline { ret void }
        define internal void @apart() noinline section "other" { ret void }
        define internal void @thumb() noinline "target-features"="+thumb-mode" { ret void }
        define void @caller() {
          call void @near()
          call void @global()
          call void @apart()
          call void @thumb()
          ret void
        }"#;
    fs::write(folder.join("in.ll"), module)?;
    for arch in ["arm", "armeb"] {
        armlet(folder, &format!("in.ll -march={arch} -o out.o")).run()?;
        let relocations = readelf(folder, "-r out.o")?;
        let calls = relocations.lines().filter(|line| line.contains("R_ARM_CALL"));
        let callees: Vec<_> = calls.filter_map(|line| line.split(' ').next_back()).collect();
        ensure!(callees == ["global", "apart", "thumb"], "{relocations}");
        let listing = Linux::ARM.gnu_tool("objdump").arg("-d").arg(folder.join("out.o")).text()?;
        ensure!(listing.contains("bl\t0 <near>"), "{listing}");
    }
    Ok(())
}

/// Without our `.eabi_attribute` lines, GNU as works out the hardware from `.arch` and `.fpu`.
fn attributes_are_those_that_gnu_as_derives(folder: &Path) -> Result<()> {
    fs::write(folder.join("in.ll"), "define void @f() { ret void }")?;
    for flags in [
        "-mtriple=armv5te-linux-gnueabi",
        "-mtriple=armv6-linux-gnueabihf -mcpu=arm1176jzf-s",
        "-mcpu=cortex-a8",
        "-mcpu=cortex-a15",
        "-mcpu=cortex-a53",
        "-mtriple=armv7r-none-eabihf -mcpu=cortex-r5",
        "-mtriple=thumbv7m-none-eabi -mcpu=cortex-m3",
        "-mtriple=thumbv7em-none-eabihf -mcpu=cortex-m4",
        "-mtriple=thumbv7em-none-eabihf -mcpu=cortex-m7",
        "-mtriple=thumbv8m.main-none-eabihf -mcpu=cortex-m33",
    ] {
        armlet(folder, &format!("{flags} in.ll -o out.o")).run()?;
        let text = armlet(folder, &format!("{flags} in.ll -o -")).text()?;
        let bare: String =
            text.split_inclusive('\n').filter(|it| !it.contains(".eabi_attr")).collect();
        fs::write(folder.join("bare.s"), bare)?;
        Linux::ARM.gnu_tool("as").current_dir(folder).args(["bare.s", "-o", "gnu.o"]).run()?;
        let hardware = |file| -> Result<Vec<String>> {
            let tags = ["_arch", "ISA_use", "HardFP_use", "DIV_use", "DSP_extension"];
            let all = readelf(folder, &format!("-A {file}"))?;
            Ok(all
                .lines()
                .filter(|it| tags.iter().any(|tag| it.contains(tag)))
                .map(String::from)
                .collect())
        };
        let (ours, theirs) = (hardware("out.o")?, hardware("gnu.o")?);
        ensure!(ours.len() >= 3 && ours == theirs, "{flags}:\n{ours:?}\n{theirs:?}");
    }
    Ok(())
}

/// The "fault" is that a conditional store stands in for a branch, which one function invites.
fn a_fault_is_bisected(folder: &Path) -> Result<()> {
    let store = "%c = icmp eq i32 %x, 5\nbr i1 %c, label %yes, label %no\n\
                 yes:\nstore volatile i32 %x, ptr inttoptr (i32 64 to ptr)\nbr label %no\nno:";
    fs::write(folder.join("in.ll"), chain(9, |at| if at == 6 { store } else { "" })?)?;
    let bisect = |test: &str| {
        let mut command = armlet(folder, "in.ll -o out.s --bisect");
        command.arg(test);
        command
    };
    let verdict = bisect("! grep -q streq out.s").text()?;
    ensure!(verdict.contains("function `f6`, with pass `predicate`"), "{verdict}");
    crate::expect_error(&mut bisect("true"), "the test passes")?;
    crate::expect_error(&mut bisect("false"), "at both -O0 and -O2")?;
    crate::expect_error(&mut bisect("./missing"), "cannot be run")
}

fn execute_only_code_is_marked(folder: &Path) -> Result<()> {
    let module =
        "$g = comdat any\ndefine void @f() { ret void }\ndefine weak void @g() comdat { ret void }";
    fs::write(folder.join("in.ll"), module)?;
    let flags = "in.ll -mtriple=thumbv7m-none-eabi -mattr=+execute-only";
    armlet(folder, &format!("{flags} -o out.o")).run()?;
    armlet(folder, &format!("{flags} -o out.s")).run()?;
    Linux::ARM.gnu_tool("as").current_dir(folder).args(["out.s", "-o", "gnu.o"]).run()?;
    for object in ["out.o", "gnu.o"] {
        let sections = readelf(folder, &format!("-SW {object}"))?;
        ensure!(sections.contains(" AXy ") && sections.contains(" AXGy "), "{sections}");
    }
    Ok(())
}

fn an_explanation_traces_instructions_to_values(folder: &Path) -> Result<()> {
    let module = "define i32 @\"<f>\"(i32 %a, i32 %b) {\n%c = xor i32 %a, %b\nret i32 %c\n}";
    fs::write(folder.join("in.ll"), module)?;
    armlet(folder, "in.ll -o out.o --explain <f>").run()?;
    let page = fs::read_to_string(folder.join("explain.html"))?;
    ensure!(page.contains("<h1>&lt;f&gt;</h1>") && !page.contains("<f>"), "{page}");
    ensure!(page.contains("v2: i32 = xor v0, v1"), "{page}");
    ensure!(
        page.lines().any(|line| line.contains("eor r0, r0, r1") && line.ends_with("; v2")),
        "{page}"
    );
    Ok(())
}

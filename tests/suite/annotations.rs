//! Attributes and metadata that ask for something: a message, a check, a hook or a section.

use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure, llvm};

use crate::expect_error;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        calls_and_frames_are_reported,
        sections_are_those_of_llc,
        what_is_not_done_is_refused,
        gprof_counts_calls,
        results_in_memory_are_laid_out_as_by_llc,
        a_function_does_not_raise_the_objects_architecture,
        llvm_mc_needs_only_the_triple,
    ]
}

fn armlet(folder: &Path, words: &str) -> Command {
    let mut command = crate::armlet();
    command.current_dir(folder).args(words.split_whitespace());
    command
}

fn tool(name: &str, folder: &Path, words: &str) -> Result<String> {
    llvm(name).current_dir(folder).args(words.split_whitespace()).text()
}

fn calls_and_frames_are_reported(folder: &Path) -> Result<()> {
    let module = |condition: &str| {
        format!(
            r#"declare void @never() "dontcall-error"="too big"
            declare void @slow(ptr) "dontcall-warn"="use the other"
            define void @f(i32 %x) "warn-stack-size"="100" {{
              %buffer = alloca [200 x i8]
              call void @slow(ptr %buffer)
              %known = call i1 @llvm.is.constant.i32(i32 {condition})
              br i1 %known, label %bad, label %good
            bad:
              call void @never()
              ret void
            good:
              ret void
            }}"#
        )
    };
    fs::write(folder.join("live.ll"), module("1"))?;
    fs::write(folder.join("dead.ll"), module("%x"))?;
    for level in ["-O0", "-O2"] {
        let expected = "call to `never` declared with the `error` attribute: too big";
        expect_error(&mut armlet(folder, &format!("{level} live.ll -o out.o")), expected)?;
        let output = armlet(folder, &format!("{level} dead.ll -o out.o")).output()?;
        let said = String::from_utf8(output.stderr)?;
        ensure!(output.status.success() && said.lines().count() == 2, "{said}");
        ensure!(said.contains("use the other") && said.contains("exceeds limit (100)"), "{said}");
    }
    Ok(())
}

/// Each section that is not empty, with its type, its flags, and the section that it is linked to.
fn sections(folder: &Path, object: &str) -> Result<Vec<String>> {
    let listing = tool("llvm-readelf", folder, &format!("-SW {object}"))?;
    let rows = listing.lines().filter_map(|line| line.split_once("] ")).skip(1);
    let rows: Vec<Vec<&str>> = rows.map(|(_, row)| row.split_whitespace().collect()).collect();
    let mut sections = Vec::new();
    for row in &rows {
        let [name, kind, _, _, size, _, ref flags @ .., link, _, _] = row[..] else { continue };
        if !matches!(kind, "REL" | "SYMTAB" | "STRTAB") && size != "000000" {
            sections.push(format!("{name} {kind} {flags:?} {}", rows[link.parse::<usize>()?][0]));
        }
    }
    sections.sort();
    Ok(sections)
}

fn sections_are_those_of_llc(folder: &Path) -> Result<()> {
    fs::copy(testbed::root().join("tests/input/sections.ll"), folder.join("in.ll"))?;
    tool("llvm-as", folder, "in.ll")?;
    for flags in [
        "",
        "-function-sections -data-sections -stack-size-section -emulated-tls",
        "-function-sections -unique-section-names=false -use-ctors -nozero-initialized-in-bss",
    ] {
        tool("llc", folder, &format!("{flags} in.ll -filetype=obj -o llc.o"))?;
        armlet(folder, &format!("{flags} in.ll -o text.o")).run()?;
        armlet(folder, &format!("{flags} in.bc -o bitcode.o")).run()?;
        armlet(folder, &format!("{flags} in.bc -o out.s")).run()?;
        tool("llvm-mc", folder, "-triple=armv7-linux-gnueabihf -filetype=obj out.s -o mc.o")?;
        Linux::ARM.gnu_tool("as").current_dir(folder).arg("out.s").run()?;
        ensure!(fs::read(folder.join("text.o"))? == fs::read(folder.join("bitcode.o"))?);
        let theirs = sections(folder, "llc.o")?;
        for object in ["text.o", "mc.o"] {
            let ours = sections(folder, object)?;
            ensure!(ours == theirs, "{flags} {object}:\narmlet {ours:#?}\nllc {theirs:#?}");
            let contents = |object| {
                let dump =
                    tool("llvm-objdump", folder, &format!("-s -j covered -j .deplibs {object}"))?;
                let mut lines: Vec<_> = dump.lines().skip(2).map(String::from).collect();
                lines.sort();
                Result::<_>::Ok(lines)
            };
            ensure!(contents(object)? == contents("llc.o")?, "{flags} {object}");
        }
    }
    Ok(())
}

fn what_is_not_done_is_refused(folder: &Path) -> Result<()> {
    let call = |rest| {
        format!("define void @f(ptr %p) {{\ncall void %p() {rest}\nret void\n}}\n!0 = !{{!\"s\"}}")
    };
    let flag = |flag| format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, {flag}}}");
    for (module, name) in [
        (flag(r#"!"branch-target-enforcement", i32 1"#), "branch-target-enforcement"),
        (flag(r#"!"sign-return-address", i32 1"#), "sign-return-address"),
        (flag(r#"!"stack-protector-guard", !"sysreg""#), "stack-protector-guard=sysreg"),
        (call(r#"[ "deopt"(i32 1) ]"#), "operand bundle `deopt`"),
        (call(r#"[ "novel"() ]"#), "operand bundle `novel`"),
        (call(", !pcsections !0"), "pcsections"),
        (call("shadowcallstack"), "shadowcallstack"),
    ] {
        fs::write(folder.join("in.ll"), module)?;
        tool("llvm-as", folder, "in.ll")?;
        expect_error(&mut armlet(folder, "in.ll -O0 -o out.o"), name)?;
        expect_error(&mut armlet(folder, "in.bc -O0 -o out.o"), name)?;
    }
    fs::write(folder.join("in.ll"), "declare void @f() from_a_newer_llvm")?;
    expect_error(&mut armlet(folder, "in.ll -o out.o"), "from_a_newer_llvm")
}

fn gprof_counts_calls(folder: &Path) -> Result<()> {
    let source = "volatile int total;
        __attribute__((noinline)) void counted(int a, int b, int c, int d) { total += a + b * c - d; }
        int main(void) { for (int i = 0; i < 37; i++) counted(i, 2, 3, i); return total != 37 * 6; }";
    fs::write(folder.join("in.c"), source)?;
    for (target, level) in [(Linux::ARM, "-O0"), (Linux::THUMB, "-O2")] {
        let mut clang = target.clang(&folder.join("in.c"), &folder.join("in.bc"));
        clang.args([level, "-pg", "-meabi", "gnu"]).run()?;
        armlet(folder, &format!("{level} in.bc -o out.o")).run()?;
        target.link(&[&folder.join("out.o")], &folder.join("main")).arg("-pg").run()?;
        target.qemu(60).current_dir(folder).arg("./main").run()?;
        let profile = target.gnu_tool("gprof").current_dir(folder).args(["-bp", "main"]).text()?;
        ensure!(
            profile.lines().any(|it| it.contains(" 37 ") && it.ends_with(" counted")),
            "{profile}"
        );
    }
    Ok(())
}

fn results_in_memory_are_laid_out_as_by_llc(folder: &Path) -> Result<()> {
    // Each with the path to one member, and that member's type and value.
    let cases = [
        ("{ i32, i128 }", "1", "i128", "u0x5000000040000000300000002"),
        ("{ i8, { i8, i32 }, i8, { i16, i64 } }", "1, 0", "i8", "2"),
        ("{ i8, { i8, i32 }, i8, { i16, i64 } }", "3, 1", "i64", "6"),
        ("<{ i8, i32, i64, i16, i32 }>", "2", "i64", "1234567890123"),
        ("{ i64, i64, i24, i8, i1 }", "3", "i8", "77"),
        ("{ i64, i64, i8, i48, i8 }", "3", "i48", "123456789012"),
    ];
    let (mut callees, mut caller) = (String::new(), String::new());
    let mut main = String::from("define i32 @main() {\n%ok0 = and i1 true, true\n");
    for (n, (ty, path, member, value)) in cases.iter().enumerate() {
        callees += &format!(
            "define {ty} @f{n}() {{\n%r = insertvalue {ty} zeroinitializer, {member} {value}, {path}\nret {ty} %r\n}}\n"
        );
        caller += &format!("declare {ty} @f{n}()\n");
        main += &format!(
            "%r{n} = call {ty} @f{n}()\n%m{n} = extractvalue {ty} %r{n}, {path}\n\
             %c{n} = icmp eq {member} %m{n}, {value}\n%ok{} = and i1 %ok{n}, %c{n}\n",
            n + 1
        );
    }
    main += &format!("%status = select i1 %ok{}, i32 0, i32 1\nret i32 %status\n}}\n", cases.len());
    fs::write(folder.join("callees.ll"), callees)?;
    fs::write(folder.join("caller.ll"), caller + &main)?;
    let flags = "-mtriple=armv7-linux-gnueabihf -relocation-model=pic -filetype=obj";
    for [ours, theirs] in [["callees", "caller"], ["caller", "callees"]] {
        armlet(folder, &format!("{flags} {ours}.ll -o ours.o")).run()?;
        tool("llc", folder, &format!("{flags} {theirs}.ll -o theirs.o"))?;
        Linux::ARM
            .link(&[&folder.join("ours.o"), &folder.join("theirs.o")], &folder.join("main"))
            .run()?;
        Linux::ARM.qemu(60).arg(folder.join("main")).run()?;
    }
    Ok(())
}

fn a_function_does_not_raise_the_objects_architecture(folder: &Path) -> Result<()> {
    let attributes = |module: &str, triple: &str| {
        fs::write(folder.join("in.ll"), module)?;
        armlet(folder, &format!("-mtriple={triple} in.ll -o out.o")).run()?;
        armlet(folder, &format!("-mtriple={triple} in.ll -o out.s")).run()?;
        Linux::ARM.gnu_tool("as").current_dir(folder).args(["out.s", "-o", "as.o"]).run()?;
        let read =
            |object| Linux::ARM.gnu_tool("readelf").current_dir(folder).args(["-A", object]).text();
        Result::<_>::Ok([read("out.o")?, read("as.o")?])
    };
    let newer = r#"define i32 @newer(i32 %x) "target-cpu"="cortex-a9" { ret i32 4660 }"#;
    let plain = "define void @plain() { ret void }";
    for module in [newer.to_owned(), format!("{newer}\n{plain}")] {
        for listing in attributes(&module, "armv5te-none-eabi")? {
            ensure!(
                listing.contains("Tag_CPU_arch: v5TE") && !listing.contains("NEON"),
                "{listing}"
            );
        }
    }
    for listing in attributes("@gain = constant float 0.5", "thumbv7em-none-eabihf")? {
        ensure!(listing.contains("VFP registers"), "{listing}");
    }
    Ok(())
}

fn llvm_mc_needs_only_the_triple(folder: &Path) -> Result<()> {
    let source =
        "float mix(float a, float b, int n, int d) { return __builtin_fmaxf(a, b) * (n / d); }
        int acquire(int *p) { return __atomic_load_n(p, __ATOMIC_ACQUIRE); }
        int widen(signed char a, int b) { return a + b + __builtin_arm_qadd(a, b); }";
    fs::write(folder.join("in.c"), source)?;
    for (architecture, cpu) in
        [("thumbv8m.main", "m33"), ("thumbv8.1m.main", "m85"), ("armv8r", "r52")]
    {
        let triple = format!("{architecture}-none-eabihf");
        let debug = "-g -fdebug-compilation-dir=. -fdebug-prefix-map=.=";
        tool(
            "clang",
            folder,
            &format!("--target={triple} -mcpu=cortex-{cpu} -O2 {debug} -emit-llvm -c in.c"),
        )?;
        armlet(folder, "in.bc -o out.s").run()?;
        tool("llvm-mc", folder, &format!("-triple={triple} -filetype=obj out.s -o out.o"))?;
        Linux::ARM.gnu_tool("as").current_dir(folder).arg("out.s").run()?;
    }
    Ok(())
}

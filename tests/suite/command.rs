//! The `armlet` command: its flags, its files and its failures.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure, files_under};

use crate::expect_error;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        the_example_computes_crc32,
        the_name_of_the_output_picks_its_type,
        flags_are_spelt_as_in_llc,
        standard_streams,
        questions_are_answered,
        bad_flags_are_named,
        bad_inputs_are_named,
        a_failure_keeps_its_listings,
        a_failure_keeps_the_old_output,
        the_input_is_never_replaced,
        running_out_of_memory_is_one_message,
        any_number_of_threads_gives_the_same_bytes,
        unwritable_outputs_are_named,
        devices_and_links_are_written_through,
        a_closed_pipe_ends_quietly,
        passes_can_be_inspected,
    ]
}

/// The command, in a folder that holds the example as `in.ll`.
fn armlet(folder: &Path, words: &str) -> Result<Command> {
    fs::copy(testbed::root().join("examples/crc32.ll"), folder.join("in.ll"))?;
    let mut command = crate::armlet();
    command.current_dir(folder).args(words.split_whitespace());
    Ok(command)
}

fn is_object(file: &Path) -> Result<bool> {
    Ok(fs::read(file)?.starts_with(b"\x7fELF"))
}

fn the_example_computes_crc32(folder: &Path) -> Result<()> {
    armlet(folder, "-O2 in.ll -o crc32.o")?.run()?;
    Linux::ARM.link(&[&folder.join("crc32.o")], &folder.join("crc32")).run()?;
    let printed = Linux::ARM.qemu(60).arg(folder.join("crc32")).text()?;
    ensure!(printed == "cbf43926\n", "{printed}");
    Ok(())
}

fn the_name_of_the_output_picks_its_type(folder: &Path) -> Result<()> {
    for (words, output, expected) in [
        ("-o a.o", "a.o", true),
        ("-o a.txt", "a.txt", false),
        ("-o b.o -filetype=asm", "b.o", false),
        ("-o b.bin -filetype=obj", "b.bin", true),
        ("", "in.s", false),
        ("-filetype=obj", "in.o", true),
    ] {
        armlet(folder, words)?.arg("in.ll").run()?;
        ensure!(is_object(&folder.join(output))? == expected, "{words}");
    }
    armlet(folder, "in.ll -filetype=null -o nothing.o")?.run()?;
    ensure!(!folder.join("nothing.o").exists());
    Ok(())
}

fn flags_are_spelt_as_in_llc(folder: &Path) -> Result<()> {
    fs::write(folder.join("flags"), "-O0 '-march'\n\"thumb\" -function-sections")?;
    let expected = armlet(folder, "in.ll -O0 -march=thumb -function-sections -o -")?.text()?;
    ensure!(expected.contains(".text.crc32") && expected.contains(".thumb"), "{expected}");
    for words in [
        "--O0 --march thumb --function-sections=true -o=- -- in.ll",
        "-O3 -O=0 -mattr=+thumb-mode -march=thumb -function-sections -data-sections=0 in.ll --o -",
        "@flags in.ll -o -",
    ] {
        ensure!(armlet(folder, words)?.text()? == expected, "{words}");
    }
    Ok(())
}

fn standard_streams(folder: &Path) -> Result<()> {
    let expected = armlet(folder, "in.ll -o -")?.run()?;
    for words in ["", "-", "- -o /dev/stdout"] {
        let output = armlet(folder, words)?.stdin(File::open(folder.join("in.ll"))?).output()?;
        ensure!(output.status.success() && output.stdout == expected, "{words}: {output:?}");
    }
    Ok(())
}

fn questions_are_answered(folder: &Path) -> Result<()> {
    for (question, answer) in [
        ("--help", "-filetype"),
        ("--version", env!("CARGO_PKG_VERSION")),
        ("-mcpu=help", "cortex-m4\n"),
        ("-mattr=help", "neon\n"),
    ] {
        ensure!(armlet(folder, question)?.text()?.contains(answer), "{question}");
    }
    Ok(())
}

fn bad_flags_are_named(folder: &Path) -> Result<()> {
    fs::write(folder.join("loop"), "@loop")?;
    for (words, message) in [
        ("-frobnicate", "unknown option `-frobnicate`"),
        ("-o", "-o needs a value"),
        ("-filetype=exe", "-filetype takes obj, asm or null, not `exe`"),
        ("--threads=many", "`many`"),
        ("-relocation-model=moving", "`moving`"),
        ("-mcpu=pentium", "unknown CPU `pentium`"),
        ("-mattr=+noen", "unknown target feature `noen`"),
        ("-march=x86", "-march=x86"),
        ("-disable-pass=nothing", "`nothing`"),
        ("-print-after=nothing", "`nothing`"),
        ("--explain nothing", "`nothing`"),
        ("-o - --bisect false", "name a file"),
        ("other.ll", "one input at a time"),
        ("@loop", "response files include each other"),
    ] {
        expect_error(&mut armlet(folder, &format!("in.ll {words}"))?, message)?;
    }
    Ok(())
}

fn a_failure_keeps_its_listings(folder: &Path) -> Result<()> {
    let module = "define void @f() {\n  call void asm sideeffect \"frob\", \"\"()\n  ret void\n}\n";
    fs::write(folder.join("bad.ll"), module)?;
    let said = armlet(folder, "bad.ll -print-after=allocate")?.output()?.stderr;
    let said = String::from_utf8_lossy(&said);
    ensure!(said.contains("after allocate") && said.contains("unknown instruction"), "{said}");

    expect_error(&mut armlet(folder, "bad.ll --explain f")?, "unknown instruction")?;
    let page = fs::read_to_string(folder.join("explain.html"))?;
    ensure!(page.contains("<summary>allocate") && page.contains("unknown instruction"), "{page}");
    ensure!(!folder.join("bad.s").exists());
    Ok(())
}

fn bad_inputs_are_named(folder: &Path) -> Result<()> {
    armlet(folder, "in.ll -o object.o")?.run()?;
    let bitcode = testbed::llvm("llvm-as").arg(folder.join("in.ll")).args(["-o", "-"]).run()?;
    fs::write(folder.join("short.bc"), &bitcode[..bitcode.len() / 2])?;
    fs::write(folder.join("empty.ll"), "")?;
    fs::write(folder.join("x86.ll"), "target triple = \"x86_64-pc-linux-gnu\"\n")?;
    fs::write(folder.join("typo.ll"), "define void @f() {\n  rte void\n}\n")?;
    fs::create_dir(folder.join("folder"))?;
    for (input, message) in [
        ("missing.ll", "missing.ll: cannot read: No such file"),
        ("folder", "folder: cannot read"),
        ("empty.ll", "empty.ll: "),
        ("short.bc", "short.bc: "),
        ("object.o", "object.o: "),
        ("x86.ll", "x86_64-pc-linux-gnu"),
        ("typo.ll", "typo.ll:2:3: "),
    ] {
        expect_error(armlet(folder, "-o out.o")?.arg(input), message)?;
        ensure!(!folder.join("out.o").exists(), "{input} left an output");
    }
    Ok(())
}

fn a_failure_keeps_the_old_output(folder: &Path) -> Result<()> {
    fs::write(folder.join("bad.ll"), "define i32 @f() {\n  ret i32 %missing\n}\n")?;
    fs::write(folder.join("out.o"), "old")?;
    expect_error(&mut armlet(folder, "bad.ll -o out.o")?, "bad.ll")?;

    // A limit on file size fails the write as a full disk would.
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -f 0; exec \"$0\" in.ll -o out.o", crate::ARMLET]);
    expect_error(limited.current_dir(folder), "out.o: cannot write")?;

    ensure!(fs::read(folder.join("out.o"))? == b"old");
    ensure!(files_under(folder)?.len() == 3, "{:?}", files_under(folder)?);
    Ok(())
}

fn the_input_is_never_replaced(folder: &Path) -> Result<()> {
    std::os::unix::fs::symlink("in.ll", folder.join("link.s"))?;
    for words in ["-o in.ll", "-o ./in.ll", "-o link.s", "--explain crc32 --explain-output=in.ll"] {
        expect_error(armlet(folder, words)?.arg("in.ll"), "would replace the input")?;
        ensure!(fs::read_to_string(folder.join("in.ll"))?.contains("define "), "{words}");
    }
    Ok(())
}

/// Enough functions to give each of several threads many batches, with data and assembly among them.
fn write_large_module(path: &Path) -> Result<()> {
    let function = |n: usize| {
        let callee = n * 7 % 600;
        format!(
            "@text{n} = private unnamed_addr constant [4 x i8] c\"{n:03}\\00\"
            define double @f{n}(ptr %out, double %x) {{
              store ptr @text{n}, ptr %out
              call void asm sideeffect \"b 1f; .word {n}; 1:\", \"\"()
              %called = call double @f{callee}(ptr %out, double %x)
              %product = fmul double %called, {n}.25
              ret double %product
            }}\n"
        )
    };
    Ok(fs::write(path, (0..600).map(function).collect::<String>())?)
}

fn any_number_of_threads_gives_the_same_bytes(folder: &Path) -> Result<()> {
    write_large_module(&folder.join("large.ll"))?;
    for flags in ["-O2 -filetype=obj", "--optimize -filetype=obj", "-O0 -march=thumb -filetype=asm"]
    {
        let with =
            |threads| armlet(folder, &format!("{flags} large.ll -o - --threads={threads}"))?.run();
        let expected = with(1)?;
        ensure!(with(2)? == expected && with(5)? == expected, "{flags}");
    }
    Ok(())
}

/// Under limits from too tight to start to ample, so that each kind of allocation fails under some.
fn running_out_of_memory_is_one_message(folder: &Path) -> Result<()> {
    write_large_module(&folder.join("large.ll"))?;
    let under = |kilobytes: u32, words: &str| {
        let line = format!("ulimit -v {kilobytes}; exec \"$0\" {words}");
        Command::new("sh").args(["-c", &line, crate::ARMLET]).current_dir(folder).output()
    };
    let starts = |&limit: &u32| under(limit, "--version").is_ok_and(|it| it.status.success());
    let least = (4096..1 << 20).step_by(256).find(starts).unwrap_or_default();
    let mut failures = 0;
    for limit in (least..).step_by(500).take(16) {
        let output = under(limit, "large.ll -o out.o --threads=4")?;
        if !output.status.success() {
            let is_clean = output.stderr == b"armlet: error: out of memory\n";
            ensure!(is_clean && output.status.code() == Some(1), "with {limit} KB: {output:?}");
            failures += 1;
        }
        let _ = fs::remove_file(folder.join("out.o"));
        ensure!(files_under(folder)?.len() == 1, "{:?}", files_under(folder)?);
    }
    ensure!(failures > 0, "no limit was tight enough");
    Ok(())
}

fn unwritable_outputs_are_named(folder: &Path) -> Result<()> {
    expect_error(&mut armlet(folder, "in.ll -o no/out.o")?, "no/out.o: cannot write: No such")?;
    expect_error(&mut armlet(folder, "in.ll -o .")?, ".: cannot write")?;
    let full = File::options().write(true).open("/dev/full")?;
    expect_error(armlet(folder, "in.ll -o -")?.stdout(full), "<stdout>: cannot write: No space")
}

fn devices_and_links_are_written_through(folder: &Path) -> Result<()> {
    Command::new("mkfifo").arg(folder.join("pipe")).run()?;
    let reader =
        testbed::within(60, "cat").arg(folder.join("pipe")).stdout(Stdio::piped()).spawn()?;
    armlet(folder, "in.ll -filetype=obj -o pipe")?.run()?;
    ensure!(reader.wait_with_output()?.stdout.starts_with(b"\x7fELF"));
    armlet(folder, "in.ll -o /dev/null")?.run()?;

    std::os::unix::fs::symlink("real.o", folder.join("link.o"))?;
    armlet(folder, "in.ll -o link.o")?.run()?;
    ensure!(folder.join("link.o").is_symlink() && is_object(&folder.join("real.o"))?);
    Ok(())
}

fn a_closed_pipe_ends_quietly(folder: &Path) -> Result<()> {
    // More than a pipe holds, so that the write meets the closed end whenever that comes.
    let text = "x".repeat(1 << 20);
    fs::write(folder.join("big.ll"), format!("@text = global [{} x i8] c\"{text}\"", text.len()))?;
    let mut child =
        armlet(folder, "big.ll -o -")?.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    drop(child.stdout.take());
    let output = child.wait_with_output()?;
    ensure!(output.status.code() == Some(141) && output.stderr.is_empty(), "{output:?}");
    Ok(())
}

fn passes_can_be_inspected(folder: &Path) -> Result<()> {
    let log = |words: &str| -> Result<String> {
        let output = armlet(folder, "in.ll -o out.o")?.args(words.split(' ')).output()?;
        ensure!(output.status.success(), "{words}: {output:?}");
        Ok(String::from_utf8(output.stderr)?)
    };
    ensure!(log("-O2")?.is_empty());
    let one = log("-print-after=select -filter-print-funcs=crc32")?;
    ensure!(one.contains("crc32") && !one.contains("main"), "{one}");
    ensure!(log("-print-after-all")?.len() > 2 * one.len());
    ensure!(log("-time-passes")?.contains("select"));
    ensure!(log("-stats")?.contains("functions"));
    log("--explain crc32")?;
    ensure!(fs::read_to_string(folder.join("explain.html"))?.contains("select"));
    Ok(())
}

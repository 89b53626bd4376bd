//! WebAssembly through the commands: objects, executables and firmware. `conformance/` has the
//! language's own tests.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure, llvm, root};

use crate::builds::shell;
use crate::expect_error;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_program_reaches_only_what_is_granted,
        a_trap_ends_a_program_with_its_name,
        firmware_survives_a_wild_store,
        bad_modules_are_refused,
        text_is_read_as_it_is_saved,
        names_stay_out_of_the_header,
        a_module_hides_no_system_header,
        the_run_time_overwrites_only_itself,
        small_modules_that_would_take_gigabytes_are_refused,
        a_guest_and_its_host_leave_each_other_alone,
    ]
}

/// Leaves `files.wasm` in `folder`, beside a secret and a folder `granted` with links that lead out.
pub fn prepare_files_program(folder: &Path) -> Result<()> {
    let mut clang = llvm("clang");
    clang.args(["--target=wasm32-wasi", "--sysroot=/usr", "-O2", "--no-wasm-opt", "-Wl,-S"]);
    clang.arg(root().join("tests/wasm/files.c")).arg("-o").arg(folder.join("files.wasm")).run()?;
    fs::write(folder.join("secret"), "")?;
    fs::create_dir(folder.join("granted"))?;
    symlink("../secret", folder.join("granted/relative"))?;
    symlink(folder.join("secret"), folder.join("granted/absolute"))?;
    Ok(symlink("../planted", folder.join("granted/dangling"))?)
}

pub fn check_files_program(folder: &Path, run: &mut Command) -> Result<()> {
    let output = run.current_dir(folder).output()?;
    let expected = fs::read(root().join("tests/wasm/files.out"))?;
    ensure!(output.status.code() == Some(3) && output.stdout == expected, "{output:?}");
    ensure!(!folder.join("planted").exists() && folder.join("granted/made/note").exists());
    Ok(())
}

fn a_program_reaches_only_what_is_granted(folder: &Path) -> Result<()> {
    prepare_files_program(folder)?;
    shell(folder, "armlet-cc -static files.wasm -o files")?.run()?;
    let mut run = Linux::ARM.qemu(60);
    run.args(["files", "one"]).env("ARMLET_DIRS", "granted::.").env("ARMLET_ENV", "GREETING=hello");
    check_files_program(folder, &mut run)?;

    let compile = |threads| format!("armlet --threads={threads} files.wasm -filetype=obj -o -");
    ensure!(shell(folder, &compile(1))?.run()? == shell(folder, &compile(3))?.run()?);
    Ok(())
}

fn a_trap_ends_a_program_with_its_name(folder: &Path) -> Result<()> {
    let module =
        r#"(module (memory 1) (func (export "_start") (drop (i32.load (i32.const 65533)))))"#;
    fs::write(folder.join("wild.wat"), module)?;
    shell(folder, "armlet-cc -mthumb wild.wat -o wild")?.run()?;
    let output = Linux::ARM.qemu(60).arg(folder.join("wild")).output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.code() == Some(134) && said.contains("out of bounds memory"), "{said}");
    Ok(())
}

fn firmware_survives_a_wild_store(folder: &Path) -> Result<()> {
    let example = root().join("examples/wasm-firmware");
    for (core, machine) in [("cortex-m0", "microbit"), ("cortex-m3", "mps2-an385")] {
        let line = format!(
            r#"armlet -mtriple=thumb-none-eabi -mcpu={core} "$EXAMPLE/plugin.wat" -o plugin.o \
                 --wasm-header=plugin.h --wasm-runtime=.
               armlet-cc --target=arm-none-eabi -mcpu={core} -Os -ffreestanding -fshort-enums -I. \
                 -c "$EXAMPLE/main.c" core.c
               arm-none-eabi-gcc -mcpu={core} -nostdlib -T "$EXAMPLE/flash.ld" main.o core.o plugin.o \
                 -lgcc -o firmware"#
        );
        shell(folder, &line)?.env("EXAMPLE", &example).run()?;
        let mut qemu = testbed::within(60, testbed::setup::system_emulator()?);
        qemu.args(["-M", machine, "-nographic", "-semihosting", "-kernel"]);
        let output = qemu.arg(folder.join("firmware")).output()?;
        let expected = b"left: 2\nright: 3\nout of bounds memory access\nleft: 4\nright: 6\n";
        ensure!(output.status.success() && output.stderr == expected, "{core}: {output:?}");
    }
    Ok(())
}

fn bad_modules_are_refused(folder: &Path) -> Result<()> {
    for (module, message) in [
        (&b"\0asm\x01\0\0\0\x01\x7f"[..], "end-of-file"),
        (b"(module (func (result i32)))", "type mismatch"),
        (b"(module (func nonsense))", "unknown operator"),
        (b"(module (memory i64 1))", "memory64"),
        (b"(module (memory 1 1 shared))", "threads"),
        (b"(module (memory 1) (memory 1))", "multi-memory"),
        (b"(module (tag))", "exceptions"),
        (b"(module (type (struct)))", "gc"),
        (b"\0asm\x0d\0\x01\0", "component"),
    ] {
        fs::write(folder.join("bad.wasm"), module)?;
        expect_error(&mut shell(folder, "armlet bad.wasm -o bad.o")?, message)?;
        ensure!(!folder.join("bad.o").exists());
    }
    Ok(())
}

fn text_is_read_as_it_is_saved(folder: &Path) -> Result<()> {
    let text = fs::read_to_string(root().join("examples/wasm-firmware/plugin.wat"))?;
    let compiled = |text: String| {
        fs::write(folder.join("plugin.wat"), text)?;
        shell(folder, "armlet plugin.wat -filetype=obj -o -")?.run()
    };
    ensure!(compiled(format!("\u{feff}{}", text.replace('\n', "\r\n")))? == compiled(text)?);
    Ok(())
}

/// Names that are equal as identifiers, or that would be C, give a header that compiles.
fn names_stay_out_of_the_header(folder: &Path) -> Result<()> {
    let module = r#"(module (import "a\"*/" "\0a#error" (func))
        (func (export "x-y")) (func (export "x.y")) (func (export "module")) (func (export "")))"#;
    fs::write(folder.join("odd.wat"), module)?;
    let line = "armlet odd.wat -o odd.o --wasm-header=odd.h --wasm-runtime=.
        armlet-cc -fsyntax-only -Wall -Werror -Wno-unused-function -x c odd.h";
    shell(folder, line)?.run().map(drop)
}

fn a_module_hides_no_system_header(folder: &Path) -> Result<()> {
    fs::write(folder.join("math.wat"), "(module)")?;
    fs::write(folder.join("host.c"), "#include <math.h>\nint main(void) { return !isnan(NAN); }")?;
    shell(folder, "armlet-cc host.c math.wat -o host")?.run().map(drop)
}

fn the_run_time_overwrites_only_itself(folder: &Path) -> Result<()> {
    fs::write(folder.join("plugin.wat"), "(module)")?;
    fs::write(folder.join("start.c"), "int own;")?;
    let line = |runtime| format!("armlet plugin.wat -o plugin.o --wasm-runtime={runtime}");
    expect_error(&mut shell(folder, &line("."))?, "would overwrite")?;
    ensure!(fs::read(folder.join("start.c"))? == b"int own;" && !folder.join("core.c").exists());
    (0..2).try_for_each(|_| shell(folder, &line("runtime"))?.run().map(drop))
}

fn small_modules_that_would_take_gigabytes_are_refused(folder: &Path) -> Result<()> {
    let depth = 4000;
    let nest = ["loop ".repeat(depth), "local.get 0 br_if 0 end ".repeat(depth)].concat();
    let many = "i32 ".repeat(1000);
    let passer = format!("(func call $make {} call $take)", "call $pass ".repeat(36));
    let passing = format!(
        "(func $make (result {many}) unreachable) (func $take (param {many}))
         (func $pass (param {many}) (result {many}) unreachable) {}",
        passer.repeat(100)
    );
    for (level, functions, message) in [
        (2, format!("(func (param i32) {nest})"), "whose variables meet in more than"),
        (0, passing, "values for each byte"),
    ] {
        fs::write(folder.join("large.wat"), format!("(module {functions})"))?;
        let mut compile = shell(folder, &format!("armlet -O{level} large.wat -o large.o"))?;
        expect_error(compile.env_remove("ARMLET_VERIFY"), message)?;
    }
    Ok(())
}

fn a_guest_and_its_host_leave_each_other_alone(folder: &Path) -> Result<()> {
    let line = r#"armlet-cc -static "$FILES/neighbours.c" "$FILES/neighbours.wat" -o neighbours"#;
    shell(folder, line)?.env("FILES", root().join("tests/wasm")).run()?;
    Linux::ARM.qemu(60).arg(folder.join("neighbours")).run().map(drop)
}

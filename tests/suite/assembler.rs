//! The assembler against GNU as and llvm-mc, and assembly that must be refused, and soon.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure, llvm};

pub fn trials() -> Result<Vec<Trial>> {
    let mut trials = crate::trials![
        bad_inline_assembly_is_refused,
        odd_data_does_not_upset_alignment,
        state_carries_on_any_number_of_threads,
        files_are_included_and_warnings_shown,
        inline_rules_join_the_function_s_frame,
    ];
    for (name, file) in crate::cases("assembler", &["s"])? {
        let source = fs::read_to_string(file)?;
        let is_arm_only = source.contains("@ targets: arm");
        for isa in ["arm", "thumb"].into_iter().take(if is_arm_only { 1 } else { 2 }) {
            let source = if isa == "arm" { source.replace(".w ", " ") } else { source.clone() };
            let test = move |folder: &Path| agrees_with_reference(folder, &source, isa);
            trials.push(crate::trial(format!("{name}/{isa}"), test));
        }
    }
    Ok(trials)
}

/// `source` as a string of LLVM IR.
fn quoted(source: &str) -> String {
    format!("\"{}\"", source.replace('\\', "\\5C").replace('"', "\\22").replace('\n', "\\0A"))
}

/// Compiles `module` to an object, and to text that llvm-mc then makes another of.
fn both_objects(folder: &Path, module: &str, triple: &str, flags: &[&str]) -> Result<[PathBuf; 2]> {
    let [input, object, text, from_text] =
        ["in.ll", "ours.o", "ours.s", "text.o"].map(|it| folder.join(it));
    fs::write(&input, module)?;
    for (kind, output) in [("-filetype=obj", &object), ("-filetype=asm", &text)] {
        crate::armlet()
            .args(["-mtriple", triple, kind])
            .args(flags)
            .arg(&input)
            .arg("-o")
            .arg(output)
            .run()?;
    }
    llvm("llvm-mc")
        .args(["-filetype=obj", "-triple", triple])
        .arg(text)
        .arg("-o")
        .arg(&from_text)
        .run()?;
    Ok([object, from_text])
}

/// Once linked, our object and our text must hold what the other assembler makes of `source`.
fn agrees_with_reference(folder: &Path, source: &str, isa: &str) -> Result<()> {
    let (triple, input, reference) =
        (&format!("{isa}v7a-none-eabihf"), folder.join("in.s"), folder.join("theirs.o"));
    fs::write(&input, format!(".syntax unified; .{isa}\n{source}"))?;
    let mut assembler = Linux::ARM.gnu_tool("as");
    assembler.args(["-march=armv7-a", "-mfpu=neon"]);
    if !source.contains("@ reference: gnu") {
        assembler = llvm("llvm-mc");
        assembler.args(["-filetype=obj", "-triple", triple]);
    }
    assembler.arg(&input).arg("-o").arg(&reference).run()?;
    let expected = linked_contents(&reference)?;
    for object in both_objects(folder, &format!("module asm {}", quoted(source)), triple, &[])? {
        let found = linked_contents(&object)?;
        let difference = found.lines().zip(expected.lines()).find(|(ours, theirs)| ours != theirs);
        ensure!(found == expected, "{} differs, first at {difference:#?}", object.display());
    }
    Ok(())
}

/// The sections, symbols, frames and lines of `object`, linked by itself.
fn linked_contents(object: &Path) -> Result<String> {
    let (program, script) = (object.with_extension("elf"), object.with_extension("ld"));
    let layout = "SECTIONS { .text 0x1000 : { *(.text*) } .data 0x4000 : { *(.data) } .eh_frame 0x8000 : { *(.eh_frame) } \
        .ARM.extab 0x8800 : { *(.ARM.extab*) } .got 0x8c00 : { *(.got) } .rodata 0x9000 : { *(.rodata*) } .bss 0xc000 : { *(.bss COMMON) } }";
    fs::write(&script, layout)?;
    let mut linker = llvm("ld.lld");
    linker
        .args(["--unresolved-symbols=ignore-all", "-e", "0", "-T"])
        .arg(script)
        .arg(object)
        .arg("-o")
        .arg(&program)
        .run()?;

    let dump = llvm("llvm-objdump").arg("-s").arg(&program).text()?;
    let is_free_to_differ = |section: &&str| {
        [".ARM.attr", ".comment", ".sym", ".str", ".shstr", ".debug", ".eh_frame"]
            .iter()
            .any(|it| section.starts_with(it))
    };
    let mut contents: String =
        dump.split("Contents of section ").skip(1).filter(|it| !is_free_to_differ(it)).collect();
    let symbols = llvm("llvm-nm").args(["-S", "-g"]).arg(&program).text()?;
    let attributes = Linux::ARM.gnu_tool("readelf").arg("-A").arg(object).text()?;
    let is_stated =
        |line: &&str| line.ends_with("compatible") || line.ends_with("Alternative Format");
    contents.extend(
        symbols.lines().chain(attributes.lines().filter(is_stated)).flat_map(|line| [line, "\n"]),
    );
    Ok(contents + &debug_rows(&program)?)
}

/// The rows of the call frame information and of the line table, without their files' numbers.
fn debug_rows(file: &Path) -> Result<String> {
    let dump = llvm("llvm-dwarfdump")
        .args(["--debug-frame", "--eh-frame", "--debug-line"])
        .arg(file)
        .text()?;
    let rows: Vec<_> = dump.lines().map(str::trim).filter(|line| line.starts_with("0x")).collect();
    // Of several rows at one address, the last counts.
    let last_of_each =
        rows.chunk_by(|a, b| a.split(':').next() == b.split(':').next()).filter_map(<[_]>::last);
    Ok(last_of_each.flat_map(|row| [row, "\n"]).collect())
}

fn state_carries_on_any_number_of_threads(folder: &Path) -> Result<()> {
    const FUNCTIONS: usize = 400;
    let mut module = String::from("module asm \".set ticket, 0\"\n");
    for number in 0..FUNCTIONS {
        // Each function uses the macro of the one before, and an instruction that the first allows.
        let own = format!(
            ".macro take{number}; .set ticket, ticket + 1; .inst 0xf000 * 0x10000 + ticket; .endm"
        );
        let text = match number {
            0 => format!("{own}; .arch armv7-a"),
            _ => format!("{own}; take{}; dmb", number - 1),
        };
        let call = format!("call void asm sideeffect {}, \"\"()", quoted(&text));
        writeln!(module, "define void @f{number}() nounwind {{\n{call}\nret void\n}}")?;
    }
    let mut objects = Vec::new();
    for threads in ["--threads=1", "--threads=3"] {
        let [object, _] = both_objects(folder, &module, "armv5te-none-eabi", &[threads])?;
        objects.push(fs::read(object)?);
    }
    ensure!(objects[0] == objects[1], "the objects differ");
    let tickets = objects[0]
        .as_chunks()
        .0
        .iter()
        .filter_map(|&word| u32::from_le_bytes(word).checked_sub(0xf000_0000));
    ensure!(
        tickets.filter(|&it| it < 0x1000).eq(1..FUNCTIONS as u32),
        "the tickets are not in module order"
    );
    Ok(())
}

fn files_are_included_and_warnings_shown(folder: &Path) -> Result<()> {
    fs::write(folder.join("data.bin"), "0123456789")?;
    fs::write(
        folder.join("macros.inc"),
        "\u{feff}.macro blob\r\n.incbin \"data.bin\", 2, 5\r\n.endm\r\n",
    )?;
    let source =
        ".include \"macros.inc\"; .data; .byte '<'; blob; .byte '>'; .warning \"look out\"";
    let (input, output) = (folder.join("in.ll"), folder.join("out.o"));
    fs::write(&input, format!("module asm {}", quoted(source)))?;
    let mut command = crate::armlet();
    command.arg("-filetype=obj").arg(&input).arg("-o").arg(&output);
    crate::expect_error(&mut command, "there is no such file")?;
    let messages = String::from_utf8(command.arg("-I").arg(folder).output()?.stderr)?;
    ensure!(messages.contains("warning") && messages.contains("look out"), "{messages}");
    ensure!(fs::read(output)?.windows(7).any(|bytes| bytes == b"<23456>"), "the bytes are missing");
    Ok(())
}

fn inline_rules_join_the_function_s_frame(folder: &Path) -> Result<()> {
    let source = r#"
        __asm__(".globl g; g: .cfi_startproc; push {r4}; .cfi_def_cfa_offset 4; bx lr; .cfi_endproc");
        void f(void) {
          __asm__ volatile("sub sp, #96; .cfi_adjust_cfa_offset 96; .cfi_undefined r5\n"
                           "add sp, #96; .cfi_adjust_cfa_offset -96" : : : "r4", "lr");
        }"#;
    let (input, module) = (folder.join("in.c"), folder.join("clang.ll"));
    fs::write(&input, source)?;
    for level in ["-g"] {
        Linux::ARM.clang(&input, &module).args(["-S", "-O2", level]).run()?;
        for object in
            both_objects(folder, &fs::read_to_string(&module)?, "armv7-linux-gnueabihf", &[])?
        {
            let rows = debug_rows(&object)?;
            let expected = [
                "CFA=SP+4\n",
                "CFA=SP+104: R4=[CFA-8], R5=undefined",
                "CFA=SP+8: R4=[CFA-8], R5=undefined",
            ];
            ensure!(expected.iter().all(|row| rows.contains(row)), "with {level}:\n{rows}");
        }
    }
    Ok(())
}

fn odd_data_does_not_upset_alignment(folder: &Path) -> Result<()> {
    let (input, output) = (folder.join("in.ll"), folder.join("out.o"));
    fs::write(
        &input,
        r#"module asm ".byte 1; nop; .p2align 2; a: .thumb; .byte 1; nop; .p2align 1; b:""#,
    )?;
    let mut command = crate::armlet();
    command
        .args(["-mtriple=armv7a-none-eabi", "-filetype=obj"])
        .arg(&input)
        .arg("-o")
        .arg(&output)
        .run()?;
    let symbols = Linux::ARM.gnu_tool("nm").arg(&output).text()?;
    ensure!(symbols.contains("00000008 t a") && symbols.contains("0000000c t b"), "{symbols}");
    Ok(())
}

fn bad_inline_assembly_is_refused(folder: &Path) -> Result<()> {
    let nested = format!(".rept 1 << 40; .rept 0; {} .endr; .endr", "nop;".repeat(1000));
    let cases = [
        (".rept 99; .zero 1 << 27; .endr", "too much data or padding"),
        (".rept 99; .fill 1 << 18, 4, 1; .endr", "too much data or padding"),
        (".rept 99; .p2align 24; .endr", "too much data or padding"),
        (".fill -2, -2", "the size is out of range"),
        (".p2align 3,, 0x7fffffffffffffff; frob", "unknown instruction"),
        (&nested, "go on too long"),
        (". = . - 4", "would move backwards"),
        (".org 16", "must count from a label"),
        ("1: .space 4 - (2f - 1b); 2:", "do not settle"),
        ("add r0, r0, #(2f - 1f); 1: .zero 0x12346; 2:", "takes these operands"),
        (".set a, b; .set b, a; .word a", "expected a constant"),
        (".fnstart", "the compiler writes this itself"),
        (".cfi_endproc", "needs a `.cfi_startproc`"),
        (".stabs \\22a\\22, 1, 2, 3, 4", "only DWARF"),
        (".syntax divided; add r0, r1", "only in unified syntax"),
        (".data", "ends in another section"),
        (".exitm; nop", "there is no `.macro`"),
        (".comm f, 4", "is defined twice"),
        (".pushsection .data, \\22aw\\22, %nobits; .popsection", "cannot be `nobits`"),
        ("itt eq; bxeq lr; moveq r0, r1", "must be the last of its IT block"),
        ("it eq; .arm; moveq r0, r1", "can hold only instructions"),
        ("ite eq; ldreq r0, =0x12345678; movne r0, r1", "this is two instructions"),
        ("ldr pc, =f", "the code is execute-only"),
    ];
    let (input, output) = (folder.join("in.ll"), folder.join("out.o"));
    for (text, message) in cases {
        let body = format!("call void asm sideeffect \"{text}\", \"\"()\nret void");
        fs::write(&input, format!("define void @f() {{\n{body}\n}}"))?;
        let mut command = crate::armlet();
        command.args(["-mtriple=thumbv7m-none-eabi", "-mattr=+execute-only", "-filetype=obj"]);
        crate::expect_error(command.arg(&input).arg("-o").arg(&output), message)?;
    }
    Ok(())
}

//! Assembly that must be refused, and soon, and what other assemblers do in ways of their own.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure};

pub fn trials() -> Vec<Trial> {
    crate::trials![bad_inline_assembly_is_refused, odd_data_does_not_upset_alignment]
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
        (". = . + 4", "`.` cannot be moved"),
        (".exitm; nop", "there is no `.macro`"),
        (".comm f, 4", "is defined twice"),
        (".globl .Lsymbol$$99", "are reserved"),
        (".pushsection .data, \\22aw\\22, %nobits; .popsection", "the type of section `.data`"),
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

//! The two readers: that they agree, and what they make of input that is odd, wrong or damaged.

use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure, llvm};

use crate::expect_error;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        text_and_bitcode_give_the_same_object,
        text_is_read_however_it_was_saved,
        other_kinds_of_file_are_named,
        the_oldest_clang_is_read,
        invalid_ir_is_refused,
        modules_that_would_change_meaning_are_refused,
        an_invoke_has_no_result_when_it_unwinds,
        a_mistake_is_shown_in_its_line,
        limits_are_refused_quickly,
        a_newer_producer_is_named,
        damage_never_causes_a_crash,
    ]
}

const SAMPLES: [&str; 2] = ["aggregates-and-constants.ll", "expanded-intrinsics.ll"];

fn sample(name: &str) -> Result<String> {
    Ok(fs::read_to_string(testbed::root().join("tests/programs/input").join(name))?)
}

fn armlet(folder: &Path, input: impl AsRef<[u8]>) -> Result<Command> {
    fs::write(folder.join("in"), input)?;
    let mut command = crate::armlet();
    command.current_dir(folder).args(["in", "-o", "out.o"]);
    Ok(command)
}

fn object(folder: &Path, input: impl AsRef<[u8]>) -> Result<Vec<u8>> {
    armlet(folder, input)?.run()?;
    Ok(fs::read(folder.join("out.o"))?)
}

/// `tests/input/mixed.cpp`, as bitcode and as text.
fn mixed(folder: &Path, flags: &str) -> Result<[Vec<u8>; 2]> {
    let (bitcode, text) = (folder.join("mixed.bc"), folder.join("mixed.ll"));
    let source = testbed::root().join("tests/input/mixed.cpp");
    Linux::ARM.clang(&source, &bitcode).args(flags.split(' ')).run()?;
    llvm("llvm-dis").arg(&bitcode).arg("-o").arg(&text).run()?;
    Ok([fs::read(bitcode)?, fs::read(text)?])
}

fn text_and_bitcode_give_the_same_object(folder: &Path) -> Result<()> {
    for flags in ["-O0", "-O2", "-O2 -fPIC -fstack-protector-all -fno-discard-value-names"] {
        let [bitcode, text] = mixed(folder, flags)?;
        ensure!(object(folder, bitcode)? == object(folder, text)?, "they differ with {flags}");
    }
    for name in SAMPLES {
        fs::write(folder.join("sample.ll"), sample(name)?)?;
        llvm("llvm-as").current_dir(folder).arg("sample.ll").run()?;
        llvm("llvm-dis").current_dir(folder).arg("sample.bc").run()?;
        let (bitcode, text) =
            (fs::read(folder.join("sample.bc"))?, fs::read(folder.join("sample.ll"))?);
        ensure!(object(folder, bitcode)? == object(folder, text)?, "they differ for {name}");
    }
    Ok(())
}

fn the_oldest_clang_is_read(folder: &Path) -> Result<()> {
    let programs = testbed::root().join("tests/programs");
    let compile = |form: &str| -> Result<Vec<u8>> {
        let mut clang = testbed::within(120, "clang-15");
        clang.args(["--target=armv7-linux-gnueabihf", "-std=c++14", "-w", "-O2", "-emit-llvm"]);
        clang.current_dir(&programs).args([form, "-I.", "exceptions/clauses.cpp", "-o"]);
        clang.arg(folder.join("old")).run()?;
        object(folder, fs::read(folder.join("old"))?)
    };
    ensure!(compile("-c")? == compile("-S")?, "bitcode and text differ");
    let described = "declare void @llvm.dbg.value(metadata, metadata, metadata)\n\
        define void @f() {\n\
        call void @llvm.dbg.value(metadata <2 x i8> <i8 0, i8 7>, metadata !{}, metadata !{})\n\
        ret void }";
    object(folder, described).map(drop)
}

fn text_is_read_however_it_was_saved(folder: &Path) -> Result<()> {
    let clean = sample(SAMPLES[0])?;
    let expected = object(folder, &clean)?;
    let code = clean.lines().filter(|line| !line.trim_start().starts_with(';'));
    let variants = [
        ("CRLF", clean.replace('\n', "\r\n")),
        ("CR", clean.replace('\n', "\r")),
        ("a comment that names a block", format!("; blockaddress(@out_of_order, %entry)\n{clean}")),
        ("a byte-order mark", format!("\u{feff}{clean}")),
        ("tabs", clean.replace(' ', "\t")),
        ("no final newline", clean.trim_end().to_owned()),
        ("one line", code.collect::<Vec<_>>().join(" ")),
        (
            "UTF-8 names",
            clean.replace("%distance", "%\"écart }\"").replace("entry:", "entry: ; } \""),
        ),
    ];
    for (what, text) in variants {
        ensure!(object(folder, text)? == expected, "the object changes with {what}");
    }
    let fenced = "define void @f() {\ncall void @f()\nfence seq_cst\nret void\n}";
    ensure!(object(folder, fenced.replace('\n', " "))? == object(folder, fenced)?, "no fence");
    Ok(())
}

fn other_kinds_of_file_are_named(folder: &Path) -> Result<()> {
    let text = "define void @f() { ret void }";
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let [bitcode, _] = mixed(folder, "-O0")?;
    let files = [
        (wide(text), "UTF-16; save it as UTF-8"),
        (wide(&format!("\u{feff}{text}")), "UTF-16; save it as UTF-8"),
        (object(folder, text)?, "ELF object file"),
        (b"#include <stdio.h>\nint main(void) {}\n".to_vec(), "C source"),
        (b"define i8* @f() { ret i8* null }".to_vec(), "typed pointers"),
        (b"%list = type { %list* }".to_vec(), "typed pointers"),
        (bitcode[..bitcode.len() / 2].to_vec(), "cut short"),
        (text[..text.len() - 1].into(), "cut short"),
        (bitcode.repeat(2), "several modules"),
        (text.replace("t v", "t\u{a0}v").into(), "U+00A0"),
    ];
    files
        .into_iter()
        .try_for_each(|(file, message)| expect_error(&mut armlet(folder, file)?, message))
}

fn invalid_ir_is_refused(folder: &Path) -> Result<()> {
    let bodies = [
        ("%a = add i64 %x, 1 ret i32 0", "type i32, where i64 is needed"),
        ("%a = fadd i32 %x, %x ret i32 0", "does not apply to i32"),
        ("%a = zext i32 %x to i8 ret i32 0", "cannot turn i32 into i8"),
        ("ret i32 %p", "both as a pointer"),
        ("ret i64 0", "where i32 is needed"),
        ("ret void", "result type"),
        ("ret i32 %nothing", "`%nothing` is not defined"),
        ("br label %nowhere", "`%nowhere` is not defined"),
        ("br label %entry", "entry block"),
        ("%x = add i32 1, 1 ret i32 0", "defined twice"),
        ("%a = add i32 %b, 1 %b = add i32 %x, 1 ret i32 %a", "dominate"),
        (
            "br i1 %c, label %a, label %b a: br label %b b: %v = phi i32 [0, %a] ret i32 %v",
            "each predecessor",
        ),
        (
            "br label %b a: ret i32 0 b: %v = phi i32 [0, %entry], [1, %a] ret i32 %v",
            "no predecessor",
        ),
        (
            "br i1 %c, label %a, label %a a: %v = phi i32 [0, %entry], [1, %entry] ret i32 %v",
            "two values",
        ),
        ("switch i32 %x, label %a [i32 1, label %a i32 1, label %a] a: ret i32 0", "two cases"),
        ("%a = load atomic i32, ptr %p release, align 4 ret i32 %a", "ordering"),
        ("%a = extractvalue {i32} undef, 1 ret i32 %a", "no member 1"),
        ("%a = call i32 @llvm.ctpop.i32(float 1.0) ret i32 %a", "wrong types"),
        ("call void @llvm.novel() ret i32 0", "the intrinsic `llvm.novel`"),
        ("%a = freeze {i8} undef store {i32} %a, ptr %p ret i32 0", "does not have the type"),
        ("ret i32 ptrtoint (ptr @f to i8)", "expected a value"),
        ("%a = fadd float 0.1, 0.0 ret i32 0", "expected a value"),
    ];
    for (body, message) in bodies {
        let text = format!(
            "declare i32 @llvm.ctpop.i32(i32)\ndeclare void @llvm.novel()\n\
             define i32 @f(i32 %x, ptr %p, i1 %c) {{ entry: {body} }}"
        );
        expect_error(&mut armlet(folder, text)?, message)?;
    }
    Ok(())
}

fn modules_that_would_change_meaning_are_refused(folder: &Path) -> Result<()> {
    let modules = [
        ("@g = global ptr inttoptr (i8 ptrtoint (ptr @g to i8) to ptr)", "no relocation"),
        ("@g = global i64 add (i64 ptrtoint (ptr @g to i64), i64 4294967296)", "no relocation"),
        ("@g = common global i32 5", "must be zero"),
        ("define appending void @f() { ret void }", "only a variable"),
        ("%t = type { i8 }\n%t = type { i32 }", "`%t` is defined twice"),
        (r#"define void @f() "function-instrument"="xray-always" { ret void }"#, "instrument"),
    ];
    modules
        .into_iter()
        .try_for_each(|(text, message)| expect_error(&mut armlet(folder, text)?, message))
}

fn an_invoke_has_no_result_when_it_unwinds(folder: &Path) -> Result<()> {
    let function = |normal: &str, pad: &str| {
        let pad = pad.replace("LAND", "%l = landingpad { ptr, i32 } cleanup");
        format!(
            "define i32 @f() personality ptr @f {{ entry: \
             %r = invoke i32 @f() to label %normal unwind label %pad normal: {normal} pad: {pad} }}"
        )
    };
    let merged = "%v = phi i32 [%r, %entry], [0, %pad] ret i32 %v";
    object(folder, function(merged, "LAND br label %normal"))?;
    let wrong = [
        function("ret i32 0", "LAND ret i32 %r"),
        function("ret i32 0", "%v = phi i32 [%r, %entry] LAND ret i32 %v"),
        function("ret i32 %r", "LAND br label %normal"),
    ];
    wrong.into_iter().try_for_each(|text| expect_error(&mut armlet(folder, text)?, "dominate"))
}

fn a_mistake_is_shown_in_its_line(folder: &Path) -> Result<()> {
    let text = "define i32 @f(i32 %x) {\n  %y = ad i32 %x, 1\n  ret i32 %y\n}\n";
    let message = "in:2:8: in function `f`: expected an instruction, found `ad`\n \
                   2 |   %y = ad i32 %x, 1\n   |        ^\n";
    expect_error(&mut armlet(folder, text)?, message)
}

fn limits_are_refused_quickly(folder: &Path) -> Result<()> {
    let deep = format!("@g = external global {}i8{}", "[1 x ".repeat(100_000), "]".repeat(100_000));
    let vast = "[4000000000 x [4000000000 x i8]]";
    let modules = [
        (deep, "levels of nesting"),
        ("%a = type { %a }".into(), "levels of nesting"),
        ("@a = alias i8, ptr @b\n@b = alias i8, ptr @a".into(), "aliases in a chain"),
        ("@g = global i100000 0".into(), "bits in an integer"),
        ("@g = global <5000 x i8> zeroinitializer".into(), "lanes in a vector"),
        (format!("@g = global {vast} zeroinitializer"), "bytes in a variable"),
        (format!("define void @f({vast} %a) {{ ret void }}"), "used as a value"),
    ];
    modules
        .into_iter()
        .try_for_each(|(text, message)| expect_error(&mut armlet(folder, text)?, message))
}

fn a_newer_producer_is_named(folder: &Path) -> Result<()> {
    // The producer is spelt in letters of six bits, where the digit 0 is number 52.
    let spelling = |text: &[u64]| text.iter().rev().fold(0, |bits, letter| bits << 6 | letter);
    let (old, new) = (spelling(&[37, 37, 47, 38, 54, 54]), spelling(&[37, 37, 47, 38, 61, 61]));
    let from_the_future = |text: &str| -> Result<Vec<u8>> {
        fs::write(folder.join("old.ll"), text)?;
        llvm("llvm-as").current_dir(folder).arg("old.ll").run()?;
        let mut bitcode = fs::read(folder.join("old.bc"))?;
        for position in 0..256 {
            let word = &mut bitcode[position / 8..][..8];
            let bits = u64::from_le_bytes(word.try_into()?);
            if bits >> (position % 8) & ((1 << 36) - 1) == old {
                word.copy_from_slice(&(bits ^ (old ^ new) << (position % 8)).to_le_bytes());
            }
        }
        Ok(bitcode)
    };
    object(folder, from_the_future("define void @f() { ret void }")?)?;
    let unknown = from_the_future("define void @f(x86_fp80 %x) { ret void }")?;
    expect_error(&mut armlet(folder, unknown)?, "LLVM99.")
}

fn damage_never_causes_a_crash(folder: &Path) -> Result<()> {
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let [bitcode, text] = mixed(folder, "-O2")?;
    let words: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b' ').collect();
    for round in 0..400 {
        let damaged = if round % 2 == 0 {
            let mut damaged = bitcode.clone();
            damaged[below(bitcode.len())] ^= 1 << below(8);
            damaged
        } else {
            let mut damaged = words.clone();
            damaged[below(words.len())] = words[below(words.len())];
            damaged.concat()
        };
        let output = armlet(folder, damaged)?.output()?;
        let message = String::from_utf8_lossy(&output.stderr);
        let is_clean =
            matches!(output.status.code(), Some(0 | 1)) && !message.contains("internal error");
        ensure!(is_clean, "round {round} gave {}:\n{message}", output.status);
    }
    Ok(())
}

//! The assembler against the printer, whose text the encoder's tests hold to llvm-mc.

use super::directives::{Directive, TABLE};
use super::symbols::Symbols;
use super::{Assembler, Assembly, instruction};
use crate::encode::tests::{CORES, samples};
use crate::encode::{Code, encode};
use crate::error::Result;
use crate::ir::{Module, SymbolId};
use crate::machine::{Inst, Marks};
use crate::target::Target;

fn assemble(source: &str, target: Target) -> Result<Assembly> {
    let module = Module { target, assembly: source.into(), ..Module::default() };
    Assembler::new(&module, Default::default())?.finish()
}

/// The directives that an assembler knows, of the words that stand in its program.
fn known_directives(
    mut assembler: std::process::Command,
    program: &std::path::Path,
    unknown: &str,
) -> Vec<String> {
    let strings =
        std::process::Command::new("strings").args(["-n", "2"]).arg(program).output().unwrap();
    let strings = String::from_utf8_lossy(&strings.stdout);
    let is_word = |text: &&str| {
        text.len() < 32
            && text.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_'))
    };
    // A linker lets a string be the end of another. GNU as keeps its names without their dots.
    let has_dots = unknown.contains("directive");
    let ends =
        strings.lines().filter(is_word).flat_map(|text| (0..text.len()).map(move |at| &text[at..]));
    let names = ends.filter_map(|text| if has_dots { text.strip_prefix('.') } else { Some(text) });
    let mut words: Vec<_> =
        names.map(|name| format!(".{name}")).filter(|it| Directive::named(it).is_none()).collect();
    words.retain(|word| word[1..].starts_with(|first: char| first.is_ascii_lowercase()));
    words.sort_unstable();
    words.dedup();
    assert!(words.len() > 100, "{} has no strings", program.display());

    let folder = testbed::scratch().unwrap();
    let source = folder.path().join("all.s");
    std::fs::write(&source, words.join("\n") + "\n").unwrap();
    let output =
        assembler.arg(&source).arg("-o").arg(folder.path().join("all.o")).output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    let line_of = |message: &str| message.split(':').nth(1)?.parse::<usize>().ok();
    let unknown: foldhash::HashSet<_> =
        messages.lines().filter(|it| it.contains(unknown)).filter_map(line_of).collect();
    words
        .into_iter()
        .zip(1..)
        .filter(|(_, line)| !unknown.contains(line))
        .map(|(word, _)| word)
        .collect()
}

#[test]
fn the_table_has_every_directive_of_both_assemblers() {
    let gnu = testbed::Linux::ARM.gnu_tool("as");
    let program = std::path::Path::new("/usr/bin").join(gnu.get_program());
    assert_eq!(known_directives(gnu, &program, "unknown pseudo-op"), [""; 0]);
    let mut llvm = testbed::llvm("llvm-mc");
    llvm.args(["-triple", "armv7a-none-eabi"]);
    assert_eq!(
        known_directives(llvm, &testbed::llvm_path("../lib/libLLVM.so"), "unknown directive"),
        [""; 0]
    );

    let mut names: Vec<_> = TABLE.iter().flat_map(|row| row.0.split(' ')).collect();
    names.sort_unstable();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}

#[test]
fn every_row_is_read_as_it_is_printed() {
    let mut faults = Vec::new();
    for core in [CORES[0], CORES[1], CORES[2], CORES[4]] {
        let target = core.target();
        let bits = |inst: &Inst| {
            let short = inst.encode_narrow(target.features).filter(|_| target.is_thumb());
            (short.map(|short| short.bits.into()).or(inst.encode(target.features)), inst.cond)
        };
        for mut inst in samples(core, 3) {
            inst.marks = inst.marks.without(Marks::FLAGS_DEAD);
            let mut text = String::new();
            inst.print("", &mut text);
            let (word, operands) = text.split_once('\t').unwrap_or((&text, ""));
            let read = instruction::parse(word, operands, &Symbols::default(), target.features);
            if read.as_ref().map(|parsed| bits(&parsed.inst)) != Ok(bits(&inst)) {
                faults.push(format!("{text}: {:?}", read.map(|parsed| parsed.inst.op)));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

const SOURCE: &str = r#"
    .syntax unified
    .equ SIZE, 3 << 2 | 1           @ 13
    COUNT = SIZE * 2 + 'a' - 0b11   // 120
    .macro twice op, reg, by=1
    .rept 2
    \op \reg, \reg, #\by ; .endr
    .endm
    .macro all regs:vararg
    .irp reg, \regs
    .ifnc \reg, r9
    movs \reg, #COUNT
    .else
skip\@: nop
    .endif
    .endr
    .endm
    total .req r5
1:  twice adds, total, SIZE /* a comment
    of two lines */
    twice lsl, r1
    all r0, r9, r1
    .if SIZE > 20
    .error "too large"
    .elseif (SIZE == 13) && !0
    mov r0, #-1 ; mov r1, #0x1234 ; add r2, #-260 ; and r3, r3, #0xfffffffe ; cmp r4, #-5
    .endif
    ite cs
    addcs r0, r0, r1
    ldrbcc r2, [r3], #-1
    stmfd sp!, {r4-r6, lr}
    ldrd r8, [sp, #8]
    vpush {d8, d9-d11}
    rrx r0, r1 ; asrs r0, r1 ; swi 0 ; dmb ; mrc p15, 0, r0, c13, c0, 3
    bkpt ; vmov q0, q1 ; vclt.s8 d0, d1, d2 ; stmdb r0!, {r8}
    bne 1b
    b.w 1f
    ldr r0, =0x12345678 ; ldr r1, =255 ; ldr r8, 2f ; adr r3, 2f ; vldr d0, 2f + 4
    movw r0, #:lower16:(2f - 1b)
    .inst.w 0xf3af8000
    .align 2
    .ltorg
1:  .p2align 3
2:  .word 1b - ., elsewhere + 4, elsewhere - .
    .short -1, 2b - 1b
    .asciz "a;b@\101\x42\n"
    .fill 2, 2, 0x1234
    .quad 1 << 40
    .float 1.5
    .byte 1 ; .balign 4, 0
"#;

#[test]
fn directives_and_shorthands_give_what_llvm_makes_of_them() {
    for core in [CORES[0], CORES[1], CORES[3]] {
        let for_a32 = SOURCE.replace(".w ", " ");
        let source = if core.target().is_thumb() { SOURCE } else { &for_a32 };
        let assembly = assemble(source, core.target()).unwrap();
        let mut code = Code::default();
        encode(&mut Default::default(), &assembly.sections[0].contents, SymbolId::NONE, &mut code)
            .unwrap();
        let (ours, theirs) = (code.bytes.as_slice(), core.assemble(source.as_bytes()));
        assert_eq!(format!("{ours:02x?}"), format!("{theirs:02x?}"), "{core:?}");
    }
}

#[test]
fn a_mistake_is_reported_at_its_line() {
    let cases = [
        ("nop\nfrob r0", "line 2 of the assembly: unknown instruction\n    frob r0"),
        ("\n\nldr r0, [r1, #5000]", "line 3 of the assembly: the target has no form"),
        ("vadd.f32 s0, s1, s2", "the target lacks this instruction"),
        ("it eq\nmovne r0, r1", "line 2 of the assembly: its condition is not the one"),
        (".macro m\nm\n.endm\nm", "line 4 of the assembly: macros or repeats that go on too long"),
        (".if 1\nnop", "line 1 of the assembly: there is no `.endif`"),
        ("a:\na:", "line 2 of the assembly: this label is defined already"),
        ("b 1f", "line 1 of the assembly: there is no such label"),
        ("1: blx 1b", "call it with `bl`"),
        (".byte 256", "the value does not fit"),
        (".word 1 / 0", "expected a constant"),
        (".incbin \"file\"", "only the commands read"),
        (".frob", "unknown directive"),
        (".save {r4}", "there is no `.fnstart`"),
        (".arch armv7-a\n.arch armv5te\nmovw r0, #1", "line 3 of the assembly: the target lacks"),
        (".macro m a:req\n.endm\nm", "a required argument is missing"),
    ];
    for (source, message) in cases {
        let error = assemble(source, CORES[5].target()).err().expect(source).to_string();
        assert!(error.contains(message), "{error}");
    }
}

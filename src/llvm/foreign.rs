//! Recognises the files that get mistaken for LLVM IR, so that the message can say what to do.

use crate::error::Error;

const MAKE_IR: &str = "compile it with `clang -emit-llvm -c` first, or give it to armlet-cc";

/// Why `input`, which is not bitcode, cannot be text either, if its first bytes show that.
pub fn binary(input: &[u8]) -> Option<Error> {
    let what = match input {
        _ if input.trim_ascii().is_empty() => "the file is empty".to_owned(),
        [0xff, 0xfe, ..]
        | [0xfe, 0xff, ..]
        | [1..=0x7f, 0, 1..=0x7f, 0, ..]
        | [0, 1..=0x7f, 0, 1..=0x7f, ..] => "the file is in UTF-16; save it as UTF-8".to_owned(),
        [0x7f, b'E', b'L', b'F', ..] => {
            "this is an ELF object file, not LLVM IR; compile its source with `clang -emit-llvm -c`"
                .to_owned()
        }
        _ if input.starts_with(b"!<arch>\n") => {
            "this is an archive, not LLVM IR; extract its members with `ar x`".to_owned()
        }
        [b'B'] | [b'B', b'C'] | [b'B', b'C', 0xc0] => "the bitcode is cut short".to_owned(),
        _ if input[..input.len().min(512)].contains(&0) => {
            "this is neither LLVM bitcode nor LLVM text".to_owned()
        }
        _ => return None,
    };
    Some(Error::invalid(what))
}

/// Adds to an error in `input` that it looks like another language, if it does.
pub fn explain(input: &[u8], error: Error) -> Error {
    const C: [&str; 14] = [
        "#include",
        "#define",
        "#if",
        "#pragma",
        "//",
        "/*",
        "int ",
        "void ",
        "static ",
        "extern ",
        "typedef ",
        "struct ",
        "unsigned ",
        "const ",
    ];
    let start = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input).trim_ascii_start();
    let is_ir = memchr::memmem::find(start, b"\ndefine ").is_some();
    if !is_ir && C.iter().any(|word| start.starts_with(word.as_bytes())) {
        error.with_note(format_args!("this looks like C source, not LLVM IR: {MAKE_IR}"))
    } else if matches!(start, [b'.', b'a'..=b'z', ..]) {
        error.with_note("this looks like assembly, not LLVM IR: give it to an assembler")
    } else {
        error
    }
}

//! Recognises the command lines that need no plan from clang's driver.
//!
//! A word that is not understood here makes the line [`Shape::Other`], which is always right and
//! only costs one more start of clang.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// What clang compiles, by the file's extension and by `-x`.
const SOURCES: &[&str] = &["c", "cc", "cp", "cpp", "cxx", "c++", "C", "i", "ii"];
const LANGUAGES: &[&str] = &["c", "c++", "cpp-output", "c++-cpp-output"];

/// What clang only assembles or links.
const FINISHED: &[&str] = &["S", "a", "lo", "o", "obj", "s", "so"];
const ASSEMBLY_LANGUAGES: &[&str] = &["assembler", "assembler-with-cpp"];

/// Flags whose value is the next word.
#[rustfmt::skip]
const WITH_VALUE: &[&str] = &[
    "--param", "--sysroot", "-B", "-D", "-I", "-L", "-MF", "-MQ", "-MT", "-T", "-U", "-Xassembler",
    "-Xlinker", "-e", "-idirafter", "-imacros", "-include", "-iquote", "-isysroot", "-isystem",
    "-l", "-meabi", "-mllvm", "-mthread-model", "-target", "-u", "-z",
];

#[rustfmt::skip]
const WHOLE: &[&str] = &[
    "-MD", "-MMD", "-MP", "-Qunused-arguments", "-S", "-ansi", "-c", "-no-canonical-prefixes",
    "-no-pie", "-nodefaultlibs", "-nostartfiles", "-pg", "-pie", "-pipe", "-pthread", "-r",
    "-rdynamic", "-s", "-shared", "-w",
];

#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    "--gcc-toolchain=", "--param=", "--sysroot=", "--target=", "-B", "-D", "-I", "-L", "-O", "-T",
    "-U", "-W", "-f", "-g", "-isystem", "-l", "-m", "-nostd", "-pedantic", "-rtlib=", "-static",
    "-std=", "-stdlib=",
];

/// Flags with one of those prefixes that change the steps, name a file after the output, record
/// the command, or are known to need LLVM's passes.
#[rustfmt::skip]
const EXCEPTIONS: &[&str] = &[
    "-fcoverage", "-fcs-profile", "-fdriver-only", "-fembed", "-fgpu", "-finstrument", "-fmodule",
    "-fno-integrated-", "-foffload", "-fopenmp-", "-foptimization-record", "-fproc-stat",
    "-fprofile", "-frecord-", "-fsanitize", "-fsave-", "-fsycl", "-fsyntax-only",
    "-ftest-coverage", "-fthin", "-ftime-trace", "-gcodeview", "-gen-", "-grecord-",
    "-gsplit-dwarf", "-mcpu=help", "-module", "-mtune=help",
];

pub enum Shape<'a> {
    /// One source to one object or assembly file.
    OneSource(OneSource<'a>),
    /// Nothing but assembling and linking.
    NoSource,
    Other,
}

pub struct OneSource<'a> {
    pub output: PathBuf,
    /// All but `-o` and its value.
    pub others: Vec<&'a OsStr>,
}

pub fn recognise(words: &[OsString]) -> Shape<'_> {
    try_to_recognise(words).unwrap_or(Shape::Other)
}

fn try_to_recognise(words: &[OsString]) -> Option<Shape<'_>> {
    let (mut output, mut language, mut others) = (None, None, Vec::new());
    let (mut sources, mut has_other_inputs) = (Vec::new(), false);
    let mut rest = words.iter().map(OsString::as_os_str);
    while let Some(word) = rest.next() {
        let text = word.to_str()?;
        let starts_with_any = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
        if text == "-o" {
            output = Some(rest.next().filter(|&path| path != "-")?);
            continue;
        }
        others.push(word);
        if text == "-x" {
            let name = rest.next()?;
            others.push(name);
            language = Some(name.to_str()?).filter(|&name| name != "none");
        } else if WITH_VALUE.contains(&text) {
            others.push(rest.next().filter(|value| !is_a_stream(value))?);
        } else if let Some(list) = text.strip_prefix("-Wp,") {
            list.split(',').all(|part| is_plain_for_preprocessor(list, part)).then_some(())?;
        } else if text.starts_with('-') && text != "-" {
            let is_plain = starts_with_any(PREFIXES) && !starts_with_any(EXCEPTIONS);
            (WHOLE.contains(&text) || is_plain && !text.ends_with("--version")).then_some(())?;
        } else if is_source(text, language)? {
            sources.push(Path::new(text));
        } else {
            has_other_inputs = true;
        }
    }

    let has = |flag: &str| others.contains(&flag.as_ref());
    let extension = if has("-S") { Some("s") } else { has("-c").then_some("o") };
    match sources[..] {
        [] => Some(Shape::NoSource),
        [source] if !has_other_inputs => {
            let extension = extension?;
            let output = match output {
                Some(path) => path.into(),
                None if source == "-" => return None,
                None => Path::new(source.file_name()?).with_extension(extension),
            };
            Some(Shape::OneSource(OneSource { output, others }))
        }
        _ => None,
    }
}

/// `None` for an input of a kind that is not known here.
fn is_source(name: &str, language: Option<&str>) -> Option<bool> {
    let (kind, sources, finished) = match language {
        Some(language) => (language, LANGUAGES, ASSEMBLY_LANGUAGES),
        None if is_versioned_library(name) => return Some(false),
        None => (Path::new(name).extension()?.to_str()?, SOURCES, FINISHED),
    };
    (sources.contains(&kind) || finished.contains(&kind)).then(|| sources.contains(&kind))
}

fn is_versioned_library(name: &str) -> bool {
    name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.').ends_with(".so")
}

/// Standard output carries the module, so nothing else may be written there.
fn is_a_stream(value: &OsStr) -> bool {
    value == "-" || Path::new(value).starts_with("/dev")
}

/// `-Wp,` can carry any option of the compiler proper. Builds use it for macros and dependencies.
fn is_plain_for_preprocessor(list: &str, part: &str) -> bool {
    match list.split_once(',') {
        Some(("-MD" | "-MMD", file)) => !file.contains(',') && !is_a_stream(file.as_ref()),
        _ => part.starts_with("-D") || part.starts_with("-U"),
    }
}

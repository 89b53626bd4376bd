//! One source to one object, with one start of clang.
//!
//! The driver is told to send bitcode to a pipe, and to log its command there first. That is right
//! only when no other file is named after the output, so every flag must be one that is known here.
//! Anything else goes by the plan.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::settings::Settings;
use super::{Call, plan};
use crate::commands::{Outcome, host};
use crate::error::Error;

const SOURCES: &[&str] = &["c", "cc", "cpp", "cxx", "C", "i", "ii"];

/// Flags whose value is the next word.
const WITH_VALUE: &[&str] = &[
    "-D",
    "-I",
    "-MF",
    "-MQ",
    "-MT",
    "-U",
    "-idirafter",
    "-include",
    "-iquote",
    "-isystem",
    "-target",
];

const WHOLE: &[&str] = &[
    "-MD", "-MMD", "-MP", "-c", "-g", "-g0", "-g1", "-g2", "-g3", "-ggdb", "-pipe", "-pthread",
    "-w",
];

const PREFIXES: &[&str] = &[
    "--sysroot=",
    "--target=",
    "-D",
    "-I",
    "-O",
    "-U",
    "-W",
    "-fPI",
    "-fcolor-",
    "-fcommon",
    "-fdata-sections",
    "-fdiagnostics-",
    "-fexceptions",
    "-ffast-math",
    "-ffile-prefix-map=",
    "-ffp-",
    "-ffreestanding",
    "-ffunction-sections",
    "-fno-",
    "-fomit-frame-pointer",
    "-fpi",
    "-fshort-",
    "-fsigned-char",
    "-fstack-protector",
    "-fstrict-",
    "-funsigned-char",
    "-funwind-tables",
    "-fvisibility",
    "-fwrapv",
    "-gdwarf-",
    "-march=",
    "-marm",
    "-mcpu=",
    "-mfloat-abi=",
    "-mfpu=",
    "-mthumb",
    "-nostdinc",
    "-pedantic",
    "-std=",
];

/// Flags with one of those prefixes that change the steps, or carry other flags.
const EXCEPTIONS: &[&str] = &["-Wa,", "-Wp,", "-fno-integrated-"];

pub struct Everyday<'a> {
    output: &'a OsStr,
    /// All but `-o` and its value.
    others: Vec<&'a OsStr>,
}

pub fn recognise(words: &[OsString]) -> Option<Everyday<'_>> {
    let (mut output, mut others, mut sources) = (None, Vec::new(), 0);
    let mut rest = words.iter().map(OsString::as_os_str);
    while let Some(word) = rest.next() {
        let text = word.to_str()?;
        let starts_with_any =
            |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
        if text == "-o" {
            output = Some(rest.next().filter(|&path| path != "-")?);
        } else if WITH_VALUE.contains(&text) {
            let is_a_stream = |value: &OsStr| value == "-" || Path::new(value).starts_with("/dev");
            others.extend([word, rest.next().filter(|value| !is_a_stream(value))?]);
        } else if WHOLE.contains(&text) || starts_with_any(PREFIXES) && !starts_with_any(EXCEPTIONS)
        {
            others.push(word);
        } else if !text.starts_with('-')
            && SOURCES.contains(&Path::new(text).extension()?.to_str()?)
        {
            others.push(word);
            sources += 1;
        } else {
            return None;
        }
    }
    (sources == 1 && others.contains(&"-c".as_ref()))
        .then_some(Everyday { output: output?, others })
}

impl Everyday<'_> {
    pub fn run(&self, call: &Call) -> Outcome {
        let mut clang = call.driver();
        clang.args(&self.others).args(["-Xclang", "-emit-llvm-bc", "-o", "-"]);
        if call.has("-MD") || call.has("-MMD") {
            if !call.has("-MF") {
                clang.arg("-MF").arg(Path::new(self.output).with_extension("d"));
            }
            if !call.has("-MT") && !call.has("-MQ") {
                clang.arg("-MQ").arg(self.output);
            }
        }
        clang.env("CC_PRINT_OPTIONS", "1").env("CC_PRINT_OPTIONS_FILE", "/dev/stdout");
        let printed = host::capture(&mut clang)?;

        let mut rest = printed.as_slice();
        while !rest.is_empty() {
            let (step, after) = plan::next_line(rest);
            if let Some(step) = step {
                return Settings::read(&step, call)?.compile(after, Path::new(self.output));
            }
            rest = after;
        }
        Err(Error::invalid("the compiler did not log its command: is it clang?").into())
    }
}

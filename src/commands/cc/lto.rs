//! `-flto`, which gives an ordinary build.
//!
//! With that option clang would leave the code to the linker's copy of LLVM. So it is taken off the
//! command line, with the options that mean nothing without it, and each source becomes an object.

use std::ffi::OsString;

use super::options::refusal;
use crate::error::Result;

#[rustfmt::skip]
const TAKEN_OFF: &[&str] = &[
    "-ffat-lto-objects", "-flto", "-fno-fat-lto-objects", "-fno-split-lto-unit", "-fsplit-lto-unit",
    "-funified-lto", "-fvirtual-function-elimination", "-fwhole-program-vtables",
];
const TAKEN_OFF_THE_LINKER: [&str; 4] = ["--lto-", "--plugin-opt", "--thinlto-", "-plugin-opt"];

/// Returns whether there was anything to take off.
pub fn take_off(words: &mut Vec<OsString>) -> Result<bool> {
    let texts = || words.iter().filter_map(|word| word.to_str());
    // Who asks for IR gets it as clang writes it.
    if !texts().any(|word| word.starts_with("-flto")) || texts().any(|word| word == "-emit-llvm") {
        return Ok(false);
    }
    // These checks are made by the linker, from the whole program's IR.
    let asks_for_cfi = |word: &&str| {
        let names = word.strip_prefix("-fsanitize=").unwrap_or_default();
        names.split(',').any(|name| name.starts_with("cfi"))
    };
    if let Some(option) = texts().find(asks_for_cfi) {
        return Err(refusal(option));
    }
    words.retain_mut(|word| {
        if let Some(list) = word.to_str().and_then(|word| word.strip_prefix("-Wl,")) {
            return other_linker_options(list).map(|rest| *word = rest.into()).is_some();
        }
        !TAKEN_OFF.iter().any(|start| word.as_encoded_bytes().starts_with(start.as_bytes()))
    });
    Ok(true)
}

/// `-Wl,` and those of the options in `list` that are not about LTO, if there are any.
fn other_linker_options(list: &str) -> Option<String> {
    let (mut options, mut kept) = (list.split(','), vec!["-Wl"]);
    while let Some(option) = options.next() {
        if matches!(option, "-plugin-opt" | "--plugin-opt") {
            options.next();
        } else if !TAKEN_OFF_THE_LINKER.iter().any(|start| option.starts_with(start)) {
            kept.push(option);
        }
    }
    (kept.len() > 1).then(|| kept.join(","))
}

//! Stands in front of the linker, and hands it objects in place of bitcode.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use twox_hash::XxHash3_128;

use super::objects::Artifact;
use super::{FLAGS_VARIABLE, REAL_LINKER_VARIABLE, cache};
use crate::commands::host::{self, Scratch};
use crate::commands::{Input, Outcome, Output, arguments, shown};
use crate::error::Error;

/// rustc tells from a linker's name which arguments it takes. So our link has the name of the real
/// linker, and is known by the name of its folder.
pub const FOLDER: &str = "armlet-linkers";

/// A command of up to this many bytes is passed as it is. Every system allows more.
const LONGEST_COMMAND: usize = 64 << 10;

pub fn is_this_process() -> bool {
    let link = PathBuf::from(env::args_os().next().unwrap_or_default());
    link.parent().is_some_and(|folder| folder.ends_with(FOLDER))
}

pub fn main() -> Outcome {
    let name = env::var_os(REAL_LINKER_VARIABLE).ok_or_else(super::only_for_cargo)?;
    let mut linker = Command::new(host::find(&name).ok_or_else(|| missing(name.as_ref()))?);
    let flags = env::var(FLAGS_VARIABLE).unwrap_or_default();
    let folder = cache::own_folder()?.with_file_name("");

    let mut words = arguments::expand(env::args_os().skip(1))?;
    words.retain(|word| !is_for_lto_plugin(word));
    for word in &mut words {
        if let Some(replacement) = compiled(Path::new(word), &flags, &folder)? {
            *word = replacement.into();
        }
    }
    if words.iter().map(|word| word.len() + 1).sum::<usize>() <= LONGEST_COMMAND {
        return host::hand_over(linker.args(words));
    }

    // lld looks for this pair before it reads any file.
    let (flavour, words) = words.split_at(if words[0] == "-flavor" { 2 } else { 0 });
    let scratch = Scratch::new()?;
    let file = scratch.path().join("arguments");
    Output::replace(&file, &response_file(words))?;
    host::run(linker.args(flavour).arg(OsString::from_iter(["@".as_ref(), file.as_os_str()])))
}

fn missing(linker: &Path) -> Error {
    let name = shown(linker);
    let debian = name.strip_suffix("-gcc").filter(|prefix| prefix.starts_with("arm-"));
    let package = debian.map(|prefix| format!(" (on Debian, `apt install gcc-{prefix}`)"));
    Error::invalid(format!(
        "the linker `{name}` is not there: install it{}, or name another in cargo's configuration",
        package.unwrap_or_default()
    ))
}

/// As in `-Wl,-plugin-opt=O3,-plugin-opt=mcpu=generic`.
fn is_for_lto_plugin(word: &OsStr) -> bool {
    word.to_str().is_some_and(|word| word.trim_start_matches("-Wl,").starts_with("-plugin-opt="))
}

fn response_file(words: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_encoded_bytes() {
            text.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}

/// The file in the cache that stands for `path`, if that is bitcode or an archive that holds some.
fn compiled(path: &Path, flags: &str, folder: &Path) -> Outcome<Option<PathBuf>> {
    // A library keeps its name, for linker scripts and maps. An object's is new in every build.
    let name = match path.extension().and_then(OsStr::to_str).filter(|_| path.is_file()) {
        Some("rlib") => shown(Path::new(path.file_name().unwrap_or_default())),
        Some("o") => "unit.o".into(),
        _ => return Ok(None),
    };
    let input = Input::read(path)?;
    let artifact = Artifact::new(path, &input)?;
    if !artifact.holds_bitcode() {
        return Ok(None);
    }
    let flags = artifact.flags(flags);
    let seed = XxHash3_128::oneshot(flags.join("\n").as_bytes()) as u64;
    let entry =
        folder.join(format!("{:032x}-{name}", XxHash3_128::oneshot_with_seed(seed, &input)));
    if !cache::reuse(&entry) {
        Output::replace(&entry, &artifact.compile(&flags)?)?;
    }
    Ok(Some(entry))
}

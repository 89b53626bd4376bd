//! Stands in front of the linker, and hands it objects in place of bitcode.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use object::read::archive::ArchiveFile;

use super::{LINKER_VARIABLE, archive, cache};
use crate::commands::host::{self, Scratch};
use crate::commands::{Input, Outcome, Output, arguments, complain, llc, shown};
use crate::compile::{Options, Report, compile_llvm};
use crate::error::{Error, Result, printable};
use crate::target::OptLevel;

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

/// rustc's options for an LTO plug-in, as in `-Wl,-plugin-opt=O3,-plugin-opt=mcpu=generic`.
const PLUGIN_OPTIONS: &str = "-Wl,-plugin-opt=";

pub fn main() -> Outcome {
    let linker = std::env::var_os(LINKER_VARIABLE)
        .ok_or_else(|| Error::invalid("only `cargo armlet` runs this"))?;
    let mut words = arguments::expand(std::env::args_os().skip(1))?;
    let for_plugin =
        |word: &OsString| word.to_str().is_some_and(|word| word.starts_with(PLUGIN_OPTIONS));
    let is_unoptimised =
        words.iter().any(|word| for_plugin(word) && word.to_string_lossy().contains("=O0"));
    words.retain(|word| !for_plugin(word));
    let options = llc::with_flags_from_environment(Options {
        level: if is_unoptimised { OptLevel::O0 } else { OptLevel::O2 },
        function_sections: true,
        data_sections: true,
        ..Options::default()
    })?;

    let objects = cache::own_folder()?;
    let mut response = Vec::new();
    for word in &words {
        let replacement = compiled(Path::new(word), &options, &objects)?;
        quote(
            replacement.as_ref().map_or(word.as_os_str(), |path| path.as_os_str()),
            &mut response,
        );
    }
    // By a file, since rustc may have found the line too long for the system.
    let scratch = Scratch::new()?;
    let file = scratch.path().join("arguments");
    Output::replace(&file, &response)?;
    let mut argument = OsString::from("@");
    argument.push(file);
    host::run(Command::new(linker).arg(argument))
}

fn quote(word: &OsStr, response: &mut Vec<u8>) {
    response.push(b'"');
    for &byte in word.as_encoded_bytes() {
        response.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
        response.push(byte);
    }
    response.extend(b"\"\n");
}

/// The file in the cache that stands for `path`, if that is bitcode or an archive that holds some.
fn compiled(path: &Path, options: &Options, folder: &Path) -> Outcome<Option<PathBuf>> {
    let Some(extension @ ("o" | "rlib")) =
        path.extension().and_then(OsStr::to_str).filter(|_| path.is_file())
    else {
        return Ok(None);
    };
    let (input, name) = (Input::read(path)?, shown(path));
    let is_archive = extension == "rlib";
    let members = if is_archive {
        members(&input).map_err(|error| error.in_file(&name))?
    } else {
        vec![(&[][..], &*input)]
    };
    if !members.iter().any(|member| member.1.starts_with(BITCODE_MAGIC)) {
        return Ok(None);
    }

    let digest = twox_hash::XxHash3_128::oneshot(&input);
    let entry = folder.join(format!(
        "{digest:032x}-{:?}.{}",
        options.level,
        if is_archive { "a" } else { "o" }
    ));
    if cache::reuse(&entry) {
        return Ok(Some(entry));
    }
    let mut objects = Vec::new();
    for (member, bytes) in members {
        let mut object = Vec::new();
        if bytes.starts_with(BITCODE_MAGIC) {
            let place =
                || if is_archive { format!("{name}({})", printable(member)) } else { name.clone() };
            let mut report = Report::default();
            let compiled = compile_llvm(bytes, options, &mut object, &mut report);
            complain(&report.log);
            compiled.map_err(|error| error.in_file(place()))?;
        } else {
            object.extend(bytes);
        }
        objects.push((member, object));
    }
    let bytes = if is_archive { archive::write(&objects) } else { objects.swap_remove(0).1 };
    Output::replace(&entry, &bytes)?;
    Ok(Some(entry))
}

/// The name and contents of each member but rustc's metadata.
fn members(bytes: &[u8]) -> Result<Vec<(&[u8], &[u8])>> {
    let read = || -> object::Result<Vec<_>> {
        let members = ArchiveFile::parse(bytes)?.members();
        members
            .map(|member| member.and_then(|member| Ok((member.name(), member.data(bytes)?))))
            .collect()
    };
    let mut members =
        read().map_err(|error| Error::invalid(format!("malformed archive: {error}")))?;
    members.retain(|member| !member.0.ends_with(b".rmeta"));
    Ok(members)
}

//! From the bitcode that rustc wrote, loose or in an archive, to objects.

use std::path::Path;

use object::read::archive::ArchiveFile;

use super::archive;
use crate::commands::{Outcome, arguments, complain, llc, shown, tell};
use crate::compile::{Options, Report, compile_llvm};
use crate::error::{Error, Result, printable};

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

/// The extension of the note beside a library, which holds armlet's flags for that crate. Each crate
/// has its own level, and rustc tells the linker only the last one's.
pub const NOTE: &str = "armlet";

/// A file of rustc's, taken apart.
pub struct Artifact<'a> {
    path: &'a Path,
    is_archive: bool,
    /// Names and contents. A loose object is one member with no name.
    members: Vec<(&'a [u8], &'a [u8])>,
}

impl<'a> Artifact<'a> {
    pub fn new(path: &'a Path, bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(archive::MAGIC) {
            return Ok(Self { path, is_archive: false, members: vec![(&[], bytes)] });
        }
        let read = || -> object::Result<Vec<_>> {
            let members = ArchiveFile::parse(bytes)?.members();
            members
                .map(|member| member.and_then(|member| Ok((member.name(), member.data(bytes)?))))
                .collect()
        };
        let mut members = read().map_err(|error| {
            Error::invalid(format!("malformed archive: {error}")).in_file(shown(path))
        })?;
        members.retain(|member| !member.0.ends_with(b".rmeta"));
        Ok(Self { path, is_archive: true, members })
    }

    pub fn holds_bitcode(&self) -> bool {
        self.members.iter().any(|member| member.1.starts_with(BITCODE_MAGIC))
    }

    /// armlet's flags for each member: those in its crate's note, or else `default`.
    pub fn flags(&self, default: &str) -> Vec<String> {
        let noted = |name: &[u8]| {
            let unit = std::str::from_utf8(name).ok()?.split_once('.')?.0;
            std::fs::read_to_string(self.path.with_file_name(format!("{unit}.{NOTE}"))).ok()
        };
        self.members
            .iter()
            .map(|member| noted(member.0).unwrap_or_else(|| default.into()))
            .collect()
    }

    /// The same file, with an object for each module.
    pub fn compile(&self, flags: &[String]) -> Outcome<Vec<u8>> {
        let mut objects = Vec::new();
        for (&(name, bytes), flags) in self.members.iter().zip(flags) {
            let is_bitcode = bytes.starts_with(BITCODE_MAGIC);
            let object = if is_bitcode {
                compile(bytes, flags, &self.name_of(name))
            } else {
                Ok(bytes.to_vec())
            };
            objects.push((name, object?));
        }
        Ok(if self.is_archive { archive::write(&objects) } else { objects.swap_remove(0).1 })
    }

    fn name_of(&self, member: &[u8]) -> String {
        let file = shown(self.path);
        if self.is_archive { format!("{file}({})", printable(member)) } else { file }
    }
}

fn compile(bitcode: &[u8], flags: &str, name: &str) -> Result<Vec<u8>> {
    let options = Options { function_sections: true, data_sections: true, ..Options::default() };
    let options = llc::with_flags(options, arguments::split(flags.as_bytes()))?;
    let (mut object, mut report) = (Vec::new(), Report::default());
    let compiled = compile_llvm(
        bitcode,
        &llc::with_flags_from_environment(options)?,
        &mut object,
        &mut report,
    );
    complain(&report.log);
    report.warnings.iter().for_each(|warning| tell("warning", name, warning));
    compiled.map(|()| object).map_err(|error| error.in_file(name))
}

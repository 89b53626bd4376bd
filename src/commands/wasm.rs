//! What the commands share for WebAssembly input.

use std::path::{Path, PathBuf};

use super::{Input, Outcome, Output, shown};
use crate::compile::Options;
use crate::error::{Error, Result, printable};
use crate::target::Relocation;
use crate::wasm::{Compiled, Config, MemoryScheme, RUNTIME_SOURCES};

/// Every flag's name starts so.
pub const PREFIX: &str = "wasm-";

#[derive(Default)]
pub struct Flags {
    pub config: Config,
    name: Option<String>,
    pub header: Option<PathBuf>,
    runtime: Option<PathBuf>,
    /// One of the flags that were given.
    pub given: Option<String>,
}

pub fn is_named_as_module(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("wasm") || extension.eq_ignore_ascii_case("wat")
}

/// No LLVM IR starts with a parenthesis.
pub fn is_module(path: &Path, contents: &[u8]) -> bool {
    is_named_as_module(path)
        || contents.starts_with(b"\0asm")
        || contents.trim_ascii_start().starts_with(b"(")
}

impl Flags {
    /// Takes the flag `name`, whose value `value` fetches.
    pub fn apply(&mut self, name: &str, value: impl FnOnce() -> Result<PathBuf>) -> Result<()> {
        self.given = Some(name.into());
        let text = |value: PathBuf| value.to_string_lossy().into_owned();
        let bad_value = |value: &str, expected| {
            Error::invalid(format!(
                "-{name} takes {expected}, not `{}`",
                printable(value.as_bytes())
            ))
        };
        match name.strip_prefix(PREFIX).unwrap_or(name) {
            "name" => self.name = Some(text(value()?)),
            "header" => self.header = Some(value()?),
            "runtime" => self.runtime = Some(value()?),
            "interruptible" => _ = self.config.interruptible(true),
            "memory" => {
                self.config.memory_scheme(match text(value()?).as_str() {
                    "guarded" => MemoryScheme::Guarded,
                    "checked" => MemoryScheme::Checked,
                    other => return Err(bad_value(other, "guarded or checked")),
                });
            }
            "max-memory" => {
                let text = text(value()?);
                self.config.max_memory_size(
                    Config::parse_size(&text).ok_or_else(|| bad_value(&text, "a size"))?,
                );
            }
            _ => return Err(Error::invalid(format!("unknown option `-{name}`"))),
        }
        Ok(())
    }

    /// Unless a flag gives it, the module is called after its file.
    pub fn name_for(&self, input: &Path) -> String {
        self.name.clone().unwrap_or_else(|| {
            let stem = input.file_stem().unwrap_or_default().to_string_lossy();
            let name = stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            match name.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
                true => name,
                false => format!("wasm{}", name.trim_end_matches('_')),
            }
        })
    }

    /// Compiles `contents`, which came from `input`.
    pub fn compile(&self, input: &Path, contents: &[u8], options: &Options) -> Result<Compiled> {
        let target = options.target.resolve("", "", "", false)?;
        let inspection = &options.inspection;
        let refusals = [
            (
                options.relocation.is_some_and(|model| model != Relocation::Static)
                    && !target.is_linux(),
                "position-independent code for bare metal",
            ),
            (
                options.relocation.is_some_and(|it| it != Relocation::Static && !it.is_dynamic()),
                "ROPI and RWPI",
            ),
            (inspection.print_after_all || !inspection.print_after.is_empty(), "-print-after"),
            (!inspection.disabled_passes.is_empty(), "-disable-pass"),
            (inspection.explain.is_some(), "--explain"),
            (inspection.time_passes || inspection.stats, "-time-passes or -stats"),
        ];
        if let Some((_, what)) = refusals.iter().find(|refusal| refusal.0) {
            return Err(Error::unsupported(format_args!("{what} with WebAssembly")));
        }
        let mut config = self.config.clone();
        config.opt_level(options.level).threads(options.threads).verifies = inspection.verify;
        Compiled::new(contents, &self.name_for(input), target, &config)
            .map_err(|error| error.in_file(Input::name(input)))
    }

    /// Writes the object, and the other files that flags have asked for.
    pub fn write(&self, compiled: &Compiled, object: &Path) -> Outcome {
        let bytes = compiled.module().to_object()?;
        if let Some(folder) = &self.runtime {
            write_runtime(folder)?;
        }
        if let Some(header) = &self.header {
            Output::replace(header, compiled.c_header().as_bytes())?;
        }
        Output::replace(object, &bytes)
    }
}

/// The sources have common names, such as `start.c`. Only a file that begins so is replaced.
const RUNTIME_MARK: &str =
    "/* Written by armlet --wasm-runtime, which will overwrite any change. */\n";

pub fn write_runtime(folder: &Path) -> Outcome {
    std::fs::create_dir_all(folder)
        .map_err(|cause| Error::io(format_args!("cannot make {}", shown(folder)), &cause))?;
    for (name, _) in RUNTIME_SOURCES {
        let path = folder.join(name);
        let is_ours = |text: Vec<u8>| text.starts_with(RUNTIME_MARK.trim_end().as_bytes());
        if path.exists() && !std::fs::read(&path).is_ok_and(is_ours) {
            let path = shown(&path);
            let message = format!("--wasm-runtime would overwrite {path}: give it another folder");
            return Err(Error::invalid(message).into());
        }
    }
    RUNTIME_SOURCES.iter().try_for_each(|(name, text)| {
        Output::replace(&folder.join(name), [RUNTIME_MARK, text].concat().as_bytes())
    })
}

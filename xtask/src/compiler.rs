//! A code generator with llc's command line.

use std::path::{Path, PathBuf};
use std::process::Command;

use testbed::{Context, Result, Run};

#[derive(Clone)]
pub struct Compiler {
    pub name: String,
    pub program: PathBuf,
    pub flags: Vec<String>,
    /// Its output for an input never changes, so results are kept.
    pub is_reference: bool,
}

impl Compiler {
    /// `llc-O0`, `llc-O2` or `globalisel`.
    pub fn reference(name: &str) -> Result<Self> {
        let flags = match name {
            "llc-O0" => "-O0",
            "llc-O2" => "-O2",
            "globalisel" => "-O0 -global-isel -global-isel-abort=0",
            _ => testbed::bail!("no compiler `{name}`: there are llc-O0, llc-O2 and globalisel"),
        };
        let llc = Self {
            name: name.into(),
            program: testbed::llvm_path("llc"),
            flags: vec![],
            is_reference: true,
        };
        Ok(llc.with("-disable-verify").with(flags))
    }

    /// The given binary, or else a fresh release build.
    pub fn armlet(binary: Option<&Path>) -> Result<Self> {
        let program = match binary {
            Some(binary) => {
                binary.canonicalize().with_context(|| format!("no {}", binary.display()))?
            }
            None => {
                crate::cargo("build").arg("--release").run_aloud()?;
                testbed::target_folder().join("release/armlet")
            }
        };
        Ok(Self { name: "armlet".into(), program, flags: vec![], is_reference: false }
            .with("--threads=1"))
    }

    /// The same, with more flags.
    pub fn with(&self, flags: &str) -> Self {
        let mut extended = self.clone();
        extended.flags.extend(flags.split_whitespace().map(String::from));
        extended
    }

    pub fn command(&self, module: &Path, object: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(["-filetype=obj", "-relocation-model=pic"]).args(&self.flags);
        command.arg(module).arg("-o").arg(object);
        command
    }
}

/// `O0:O2` is clang's level, then the code generator's.
pub fn split_mode(mode: &str) -> Result<(&str, &str)> {
    mode.split_once(':').with_context(|| format!("`{mode}` is not a mode such as O2:O2 or O0g:O0"))
}

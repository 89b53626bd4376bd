//! A code generator with llc's command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use testbed::{Context, Linux, Result, Run};

#[derive(Clone)]
pub struct Compiler {
    pub name: String,
    pub program: PathBuf,
    pub flags: Vec<String>,
    /// Its output for an input never changes, so results are kept.
    pub is_reference: bool,
}

impl Compiler {
    /// `llc-O0`, `llc-O2` or `globalisel`; or `clang-O2`, which is LLVM's optimiser and then `llc`.
    pub fn reference(name: &str) -> Result<Self> {
        let flags = match name {
            "clang-O2" => {
                let (name, program) = (name.into(), testbed::llvm_path("clang"));
                return Ok(Self { name, program, flags: vec![], is_reference: true });
            }
            "llc-O0" => "-O0",
            "llc-O2" => "-O2",
            "globalisel" => "-O0 -global-isel -global-isel-abort=0",
            _ => testbed::bail!(
                "no compiler `{name}`: there are llc-O0, llc-O2, globalisel and clang-O2"
            ),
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

    /// The PATH, with the commands beside this compiler first.
    pub fn search_path(&self) -> OsString {
        let mut path = self.program.with_file_name("").into_os_string();
        path.extend([":".into(), std::env::var_os("PATH").unwrap_or_default()]);
        path
    }

    /// The same, for `target`. llc reads that from the module, and clang does not.
    pub fn aimed_at(mut self, target: Linux) -> Self {
        if self.name == "clang-O2" {
            self = self.with(&format!("--target={} {}", target.triple, target.clang_flags));
        }
        self
    }

    /// The same, at the second level of a mode.
    pub fn at(&self, level: &str) -> Self {
        self.with(&testbed::level_flags(level).join(" "))
    }

    /// The same, with more flags.
    pub fn with(&self, flags: &str) -> Self {
        let mut extended = self.clone();
        extended.flags.extend(flags.split_whitespace().map(String::from));
        extended
    }

    pub fn command(&self, module: &Path, object: &Path) -> Command {
        let mut command = Command::new(&self.program);
        if self.name == "clang-O2" {
            command.args(["-O2", "-fPIE", "-w", "-c"]);
        } else {
            command.args(["-filetype=obj", "-relocation-model=pic"]);
        }
        command.args(&self.flags).arg(module).arg("-o").arg(object);
        command
    }
}

/// The name of the compiler that armlet at `level` is measured against.
pub fn peer_at(level: &str) -> String {
    if level == "opt" { "clang-O2".into() } else { format!("llc-{level}") }
}

/// `O0:O2` is clang's level, then the code generator's.
pub fn split_mode(mode: &str) -> Result<(&str, &str)> {
    mode.split_once(':').with_context(|| format!("`{mode}` is not a mode such as O2:O2 or O0g:O0"))
}

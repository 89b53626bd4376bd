//! Other programs on this machine: finding them, running them, and cleaning up after them.

use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use super::signals::{self, Postponed};
use super::{Outcome, Stop, shown};
use crate::error::{Error, Result};

/// The file that a shell would run for `program`.
pub fn find(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    let program = Path::new(program.as_ref());
    if program.components().count() > 1 {
        return program.is_file().then(|| program.into());
    }
    on_path(program).into_iter().next()
}

/// Every program of this name on the PATH, in its order.
pub fn on_path(name: impl AsRef<Path>) -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let can_run = |file: &PathBuf| {
        file.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    std::env::split_paths(&path).map(|folder| folder.join(&name)).filter(can_run).collect()
}

pub fn own_path() -> Result<PathBuf> {
    std::env::current_exe().map_err(|cause| Error::io("cannot find armlet's own file", &cause))
}

/// A word that changes when armlet, its settings or one of `tools` does. Caches put it in their keys.
pub fn identity(tools: &[&Path]) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    for tool in [own_path()?.as_path()].iter().chain(tools) {
        let stamp = tool.metadata().and_then(|file| Ok((file.len(), file.modified()?)));
        stamp
            .map_err(|cause| Error::io("cannot read", &cause).in_file(shown(tool)))?
            .hash(&mut hasher);
    }
    std::env::var_os(super::llc::FLAGS_VARIABLE).hash(&mut hasher);
    Ok(format!("{}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish()))
}

pub fn cannot_run(command: &Command, cause: &std::io::Error) -> Stop {
    Error::io(format_args!("cannot run `{}`", shown(Path::new(command.get_program()))), cause)
        .into()
}

/// Turns this process into `command`. It returns only when that cannot start.
pub fn hand_over(command: &mut Command) -> Outcome {
    let cause = command.exec();
    Err(cannot_run(command, &cause))
}

/// Runs a command that reports its own errors.
pub fn run(command: &mut Command) -> Outcome {
    let status =
        command.spawn().and_then(|mut child| signals::passing_on_to(child.id(), || child.wait()));
    check(command, status.map_err(|cause| cannot_run(command, &cause))?)
}

/// The same, for its standard output.
pub fn capture(command: &mut Command) -> Outcome<Vec<u8>> {
    let child = command.stdout(Stdio::piped()).spawn();
    let output =
        child.and_then(|child| signals::passing_on_to(child.id(), || child.wait_with_output()));
    let output = output.map_err(|cause| cannot_run(command, &cause))?;
    check(command, output.status).map(|()| output.stdout)
}

/// Runs a command, and leaves it to the caller to judge and show what it wrote.
pub fn collect(command: &mut Command) -> Outcome<std::process::Output> {
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    child
        .and_then(|child| signals::passing_on_to(child.id(), || child.wait_with_output()))
        .map_err(|cause| cannot_run(command, &cause))
}

/// As [`capture`], with `input` for a command that reads all of it before it writes.
pub fn filter(command: &mut Command, input: &[u8]) -> Outcome<Vec<u8>> {
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let output = child.and_then(|mut child| {
        // If the command leaves early, its status says why.
        let _ = child.stdin.take().map(|mut pipe| pipe.write_all(input));
        signals::passing_on_to(child.id(), || child.wait_with_output())
    });
    let output = output.map_err(|cause| cannot_run(command, &cause))?;
    check(command, output.status).map(|()| output.stdout)
}

/// Has the heap of `command` take huge pages, in large steps. A front end otherwise spends up to a
/// tenth of its time on page faults. The user's own tuning is left alone.
pub fn speed_up_malloc(command: &mut Command) -> &mut Command {
    // clang uses glibc's allocator, and rustc jemalloc.
    const TUNINGS: [(&str, &str); 2] = [
        ("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x2000000"),
        ("MALLOC_CONF", "thp:always,metadata_thp:always"),
    ];
    let is_free =
        |&(name, _): &(&str, _)| cfg!(target_os = "linux") && std::env::var_os(name).is_none();
    command.envs(TUNINGS.into_iter().filter(is_free))
}

pub fn check(command: &Command, status: ExitStatus) -> Outcome {
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(Stop::Quietly(code as u8)),
        None if signals::was_interrupted() => Err(Stop::Quietly(1)),
        None => {
            let cause = std::io::Error::other(format!("signal {}", status.signal().unwrap_or(0)));
            let program = shown(Path::new(command.get_program()));
            Err(Error::io(format_args!("`{program}` was stopped"), &cause).into())
        }
    }
}

/// A private folder for temporary files, which goes away however this process ends.
///
/// An interrupt waits until it is removed. No signal handler sees SIGKILL, so a shell outside
/// our process group waits on a pipe, and removes the folder if the pipe closes before we have said
/// that we did.
pub struct Scratch {
    folder: Option<tempfile::TempDir>,
    janitor: Option<Child>,
    _interrupts: Postponed,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let _interrupts = Postponed::new();
        let folder = tempfile::Builder::new().prefix("armlet-").tempdir();
        let folder = folder.map_err(|cause| Error::io("cannot make a temporary folder", &cause))?;
        let mut janitor = Command::new("/bin/sh");
        janitor.args(["-c", r#"read -r done || { sleep 1; rm -rf -- "$0"; }"#]).arg(folder.path());
        janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        Ok(Self { folder: Some(folder), janitor: janitor.spawn().ok(), _interrupts })
    }

    pub fn path(&self) -> &Path {
        self.folder.as_ref().expect("only `drop` takes the folder").path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.folder = None;
        if let Some(janitor) = &mut self.janitor {
            let _ = janitor.stdin.take().map(|mut pipe| pipe.write_all(b"done\n"));
            let _ = janitor.wait();
        }
    }
}

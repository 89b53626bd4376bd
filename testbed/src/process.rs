//! Running tools, with a failure that shows the command and what it said.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};

pub trait Run {
    /// Runs to a successful end, and returns standard output.
    fn run(&mut self) -> Result<Vec<u8>>;

    fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run()?).into_owned())
    }

    /// Runs to a successful end, with its output going where ours does.
    fn run_aloud(&mut self) -> Result<()>;
}

impl Run for Command {
    fn run(&mut self) -> Result<Vec<u8>> {
        let output = self.stdin(Stdio::null()).output().with_context(|| cannot_start(self))?;
        let said = [&output.stdout, &output.stderr].map(|bytes| last_lines(bytes)).concat();
        ensure!(output.status.success(), "{}\n{}\n{said}", quoted(self), output.status);
        Ok(output.stdout)
    }

    fn run_aloud(&mut self) -> Result<()> {
        let status = self.status().with_context(|| cannot_start(self))?;
        ensure!(status.success(), "{}\n{status}", quoted(self));
        Ok(())
    }
}

fn cannot_start(command: &Command) -> String {
    format!(
        "cannot start {} (`cargo xtask setup` installs the tools)",
        command.get_program().display()
    )
}

fn quoted(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}

fn last_lines(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines[lines.len().saturating_sub(40)..].concat()
}

/// A command that is stopped, with status 124, when it hangs.
pub fn within(seconds: u32, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--foreground", "--kill-after=5"]).arg(seconds.to_string()).arg(program);
    command
}

/// Maps `items` on all cores, keeping their order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let take = || queue.lock().expect("nothing panics under this lock").next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some((item, result)) = take() {
                    *result = Some(work(item));
                }
            });
        }
    });
    results.into_iter().flatten().collect()
}

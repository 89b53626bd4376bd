//! Runs a WASI program on ARM Linux. It uses only the crate's public interface.

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use armlet::OptLevel;
use armlet::wasm::{
    Config, Engine, Error, Linker, MemoryScheme, Module, Result, Store, StoreLimits, Wasi,
};

const HELP: &str = "\
armlet-run compiles a WASI preview 1 program, and runs it. It needs 32-bit ARM Linux.

Usage: armlet-run [OPTIONS] MODULE [ARGUMENTS]

The program gets its arguments and the standard streams, and nothing else unless it is granted.

  --dir FOLDER[::NAME]      grant a folder, which the program calls NAME
  --env NAME[=VALUE]        grant a variable; by default with the value that it has here
  --max-memory SIZE         the most that its memory may grow to (256M)
  --max-stack SIZE          the most stack that it may use (4M)
  --timeout SECONDS         make it trap after so long
  --memory guarded|checked  how it is kept within its memory (guarded)
  -O0, -O2                  compile as fast as possible, or make good code (the default)
  --threads N               how many may compile (one for each core)
  --help, --version

The exit status is the program's, 134 if it traps, or 1 if it cannot be started.
";

/// That of a process that aborts.
const TRAP_STATUS: u8 = 134;
/// How long after its time a program is ended, if it is waiting in the system and so cannot trap.
const GRACE: Duration = Duration::from_secs(1);

struct Job {
    config: Config,
    limits: StoreLimits,
    wasi: Wasi,
    timeout: Option<Duration>,
    module: OsString,
}

fn main() -> ExitCode {
    let outcome = read_command_line().and_then(|job| job.map_or(Ok(0), run));
    ExitCode::from(outcome.unwrap_or_else(|error| {
        complain(format_args!("error: {error}"));
        1
    }))
}

/// Unlike `eprintln!`, it does not panic when standard error is closed.
fn complain(message: std::fmt::Arguments<'_>) {
    _ = writeln!(std::io::stderr(), "armlet-run: {message}");
}

/// There is no job if an option has only asked a question.
fn read_command_line() -> Result<Option<Job>> {
    let (config, limits) = (Config::new(), StoreLimits::new().stack_size(4 << 20));
    let mut job = Job { config, limits, wasi: Wasi::new(), timeout: None, module: OsString::new() };
    let mut words = std::env::args_os().skip(1);
    let missing_module = || Error::new("no module (--help lists the options)");
    job.module = loop {
        let word = words.next().ok_or_else(missing_module)?;
        let answer = match word.to_str() {
            Some("--") => break words.next().ok_or_else(missing_module)?,
            Some("--help" | "-h") => HELP,
            Some("--version") => concat!("armlet-run ", env!("CARGO_PKG_VERSION"), "\n"),
            Some(option) if option.starts_with('-') => {
                let (name, joined) = option
                    .split_once('=')
                    .map_or((option, None), |(name, value)| (name, Some(value)));
                let value =
                    || joined.map(String::from).or_else(|| words.next()?.into_string().ok());
                job.apply(name, value)?;
                continue;
            }
            _ => break word,
        };
        return Ok(std::io::stdout().write_all(answer.as_bytes()).map(|()| None)?);
    };
    job.wasi.args([&job.module]).args(words).inherit_stdio();
    Ok(Some(job))
}

impl Job {
    fn apply(&mut self, name: &str, value: impl FnOnce() -> Option<String>) -> Result<()> {
        let needs = |what: &str| Error::new(format!("{name} needs {what}"));
        match name {
            "-O0" => _ = self.config.opt_level(OptLevel::O0),
            "-O1" | "-O2" | "-O3" => _ = self.config.opt_level(OptLevel::O2),
            "--dir" => {
                let text = value().ok_or_else(|| needs("a folder"))?;
                let (host, guest) = text.split_once("::").unwrap_or((&text, &text));
                self.wasi.dir(host, guest);
            }
            "--env" => {
                let text = value().ok_or_else(|| needs("a variable"))?;
                match text.split_once('=') {
                    Some((name, value)) => _ = self.wasi.env(name, value),
                    None => _ = std::env::var_os(&text).map(|value| self.wasi.env(&text, value)),
                }
            }
            "--max-memory" | "--max-stack" => {
                let size = value().and_then(|text| Config::parse_size(&text));
                let size = size.ok_or_else(|| needs("a size, such as 16M"))?;
                match name {
                    "--max-memory" => _ = self.config.max_memory_size(size),
                    _ => self.limits = self.limits.stack_size(size),
                }
            }
            "--timeout" => {
                let time =
                    value().and_then(|text| Duration::try_from_secs_f64(text.parse().ok()?).ok());
                self.timeout = Some(time.ok_or_else(|| needs("a number of seconds"))?);
                self.config.interruptible(true);
            }
            "--memory" => {
                self.config.memory_scheme(match value().as_deref() {
                    Some("guarded") => MemoryScheme::Guarded,
                    Some("checked") => MemoryScheme::Checked,
                    _ => return Err(needs("guarded or checked")),
                });
            }
            "--threads" => {
                let count = value().and_then(|text| text.parse().ok());
                self.config.threads(count.ok_or_else(|| needs("a number"))?);
            }
            _ => return Err(Error::new(format!("unknown option `{}`", name.escape_debug()))),
        }
        Ok(())
    }
}

/// Gives the exit status.
fn run(job: Job) -> Result<u8> {
    if !cfg!(all(target_arch = "arm", target_os = "linux")) {
        return Err(Error::new(
            "this host is not 32-bit ARM Linux: `armlet-cc app.wasm -o app` makes a program for one",
        ));
    }
    let about_module =
        |error: &dyn std::fmt::Display| Error::new(format!("{}: {error}", job.module.display()));
    let engine = Engine::new(&job.config)?;
    let mut store = Store::with_limits(&engine, (), job.limits);
    store.set_wasi(&job.wasi)?;
    let input = std::fs::read(&job.module).map_err(|error| about_module(&error))?;
    let module = Module::new(&engine, input).map_err(|error| about_module(&error))?;
    if let Some(timeout) = job.timeout {
        let handle = store.interrupt_handle()?;
        std::thread::Builder::new().spawn(move || {
            std::thread::sleep(timeout);
            handle.interrupt();
            std::thread::sleep(GRACE);
            complain(format_args!("wasm trap: interrupted"));
            std::process::exit(TRAP_STATUS.into());
        })?;
    }
    let outcome = Linker::new(&engine).instantiate(&mut store, &module).and_then(|instance| {
        instance.get_typed_func::<(), ()>(&store, "_start")?.call(&mut store, ())
    });
    let Err(error) = outcome else { return Ok(0) };
    if error.trap().is_some() {
        complain(format_args!("{error:#}"));
        return Ok(TRAP_STATUS);
    }
    error.exit_status().map(|status| status as u8).ok_or_else(|| about_module(&error))
}

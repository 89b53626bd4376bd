//! The `armlet` command, which takes llc's flags.
//!
//! As in LLVM, a flag has one dash or two, and its value follows `=` or is the next word.

use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::bisect::bisect;
use super::files::{is_standard_stream, would_replace};
use super::{Input, Outcome, Output, arguments, compile_to, heap, shown, tell, wasm};
use crate::compile::{FileType, Options};
use crate::error::{Error, Result, printable};
use crate::ir::{Align, FramePointer};
use crate::target::{self, Eabi, FloatAbi, OptLevel, Relocation};

const HELP: &str = include_str!("help/armlet.txt");

enum Request {
    Compile(Box<Job>),
    Print(String),
}

#[derive(Default)]
struct Job {
    options: Options,
    input: Option<PathBuf>,
    output: Option<PathBuf>,
    file_type: Option<FileType>,
    /// `-filetype=null`.
    discards_output: bool,
    /// The test for `--bisect`.
    bisection: Option<String>,
    wasm: wasm::Flags,
}

pub fn main() -> Outcome {
    match parse(Job::default(), arguments::expand(std::env::args_os().skip(1))?)? {
        Request::Print(text) => Output::replace(Path::new("-"), text.as_bytes()),
        Request::Compile(job) => job.run(),
    }
}

/// Holds flags for the commands whose own command line is another tool's.
#[cfg(unix)]
pub const FLAGS_VARIABLE: &str = "ARMLET_FLAGS";

#[cfg(unix)]
pub fn with_flags_from_environment(options: Options) -> Result<Options> {
    let flags = std::env::var_os(FLAGS_VARIABLE).unwrap_or_default();
    with_flags(options, arguments::split(flags.as_encoded_bytes()))
        .map_err(|error| error.in_file(FLAGS_VARIABLE))
}

/// `options`, changed as `flags` of this command would.
#[cfg(unix)]
pub fn with_flags(options: Options, flags: Vec<OsString>) -> Result<Options> {
    match parse(Job { options, ..Job::default() }, flags)? {
        Request::Compile(job)
            if job.input.is_none()
                && job.output.is_none()
                && job.file_type.is_none()
                && job.bisection.is_none()
                && job.wasm.given.is_none()
                && job.options.inspection.explain.is_none() =>
        {
            Ok(job.options)
        }
        _ => Err(Error::invalid("it can say how to compile, but not what or to where")),
    }
}

/// For the fuzzers: does what the command would with these flags, but touches no file.
pub fn compile_and_discard(flags: &str, input: &[u8]) -> Result<()> {
    if let Request::Compile(job) = parse(Job::default(), arguments::split(flags.as_bytes()))? {
        let options = Options { file_type: job.file_type.unwrap_or_default(), ..job.options };
        crate::compile::compile_llvm(
            input,
            &options,
            &mut std::io::sink(),
            &mut Default::default(),
        )?;
    }
    Ok(())
}

impl Job {
    fn run(mut self) -> Outcome {
        self.options.target.check()?;
        if self.input.is_none() && std::io::stdin().is_terminal() {
            return Err(Error::invalid("no input file (--help lists the options)").into());
        }
        let input = self.input.unwrap_or_else(|| "-".into());
        let contents = Input::read(&input)?;
        let is_wasm = wasm::is_module(&input, &contents);
        let is_named_as_object = match self.output.as_ref().map(|path| path.extension()) {
            Some(extension) if is_wasm => extension != Some(OsStr::new("s")),
            extension => is_wasm || extension == Some(Some(OsStr::new("o"))),
        };
        let is_object = self.file_type.map_or(is_named_as_object, |kind| kind == FileType::Object);
        self.options.file_type = if is_object { FileType::Object } else { FileType::Assembly };
        let output = match self.output {
            _ if self.discards_output => "/dev/null".into(),
            Some(path) => path,
            None => output_beside(&input, if is_object { "o" } else { "s" }),
        };
        if is_object && is_standard_stream(&output) && std::io::stdout().is_terminal() {
            return Err(
                Error::invalid("an object is not for a terminal: name a file with -o").into()
            );
        }

        let name = Input::name(&input);
        let page = &self.options.inspection.explanation_path;
        let source =
            if is_standard_stream(&input) { "/dev/stdin".as_ref() } else { input.as_path() };
        if [&output]
            .into_iter()
            .chain(page)
            .chain(&self.wasm.header)
            .any(|output| would_replace(output, source))
        {
            return Err(Error::invalid("the output would replace the input").in_file(name).into());
        }
        match (is_wasm, &self.wasm.given) {
            (true, _) if !is_object || self.bisection.is_some() => {
                return Err(Error::unsupported("assembly text or --bisect for WebAssembly").into());
            }
            (true, _) => {
                return self
                    .wasm
                    .write(&self.wasm.compile(&input, &contents, &self.options)?, &output);
            }
            (false, Some(flag)) => {
                return Err(Error::invalid(format!("-{flag} is for WebAssembly"))
                    .in_file(name)
                    .into());
            }
            (false, None) => {}
        }
        if let Some(test) = &self.bisection {
            if self.discards_output || is_standard_stream(&output) {
                return Err(Error::invalid("--bisect: name a file for the test with -o").into());
            }
            let verdict = bisect(&contents, &name, self.options, &output, test)?;
            return Output::replace(Path::new("-"), verdict.as_bytes());
        }
        let mut output = Output::new(&output);
        let report = compile_to(&contents, &name, &self.options, &mut output)?;
        report.warnings.iter().for_each(|warning| tell("warning", &name, warning));
        if let (None, Some(function)) = (report.explanation, &self.options.inspection.explain) {
            let function = printable(function.as_bytes());
            let message = format!("--explain: no function `{function}` is defined");
            return Err(Error::invalid(message).in_file(name).into());
        }
        output.commit()
    }
}

/// `a.ll` and `a.bc` give `a.s`, and any other name keeps its own extension too.
fn output_beside(input: &Path, extension: &str) -> PathBuf {
    if is_standard_stream(input) {
        return input.into();
    }
    if input.extension().is_some_and(|old| old == "ll" || old == "bc")
        || wasm::is_named_as_module(input)
    {
        return input.with_extension(extension);
    }
    let mut name = input.as_os_str().to_owned();
    name.push(format!(".{extension}"));
    name.into()
}

/// One flag, and the words after it.
struct Flag<'a> {
    name: &'a str,
    joined_value: Option<&'a [u8]>,
    rest: &'a mut std::vec::IntoIter<OsString>,
}

impl Flag<'_> {
    fn path(&mut self) -> Result<PathBuf> {
        let joined = self.joined_value.map(|value| arguments::from_bytes(value.into()));
        let value = joined.or_else(|| self.rest.next());
        value
            .map(PathBuf::from)
            .ok_or_else(|| Error::invalid(format!("-{} needs a value", self.name)))
    }

    fn text(&mut self) -> Result<String> {
        Ok(self.path()?.to_string_lossy().into_owned())
    }

    fn list(&mut self) -> Result<Vec<String>> {
        Ok(self.text()?.split_terminator(',').map(String::from).collect())
    }

    fn switch(&self) -> Result<bool> {
        match self.joined_value {
            None | Some(b"true" | b"1") => Ok(true),
            Some(b"false" | b"0") => Ok(false),
            Some(other) => Err(self.bad_value(&String::from_utf8_lossy(other), "true or false")),
        }
    }

    fn bad_value(&self, value: &str, expected: &str) -> Error {
        let value = printable(value.as_bytes());
        Error::invalid(format!("-{} takes {expected}, not `{value}`", self.name))
    }
}

fn parse(mut job: Job, words: Vec<OsString>) -> Result<Request> {
    let mut words = words.into_iter();
    let mut flags_ended = false;
    while let Some(word) = words.next() {
        let flag = match word.as_encoded_bytes() {
            b"--" if !flags_ended => {
                flags_ended = true;
                continue;
            }
            [b'-', b'-', flag @ ..] | [b'-', flag @ ..] if !flags_ended && !flag.is_empty() => flag,
            _ => {
                if let Some(first) = job.input.replace(word.clone().into()) {
                    let (first, second) = (shown(&first), shown(Path::new(&word)));
                    let message = format!("one input at a time: `{first}` or `{second}`");
                    return Err(Error::invalid(message));
                }
                continue;
            }
        };
        let mut halves = flag.splitn(2, |&byte| byte == b'=');
        let name = printable(halves.next().unwrap_or_default());
        let flag = Flag { name: &name, joined_value: halves.next(), rest: &mut words };
        if let Some(text) = job.apply(flag)? {
            return Ok(Request::Print(text));
        }
    }
    job.options.threads = heap::affordable_threads(job.options.threads);
    Ok(Request::Compile(Box::new(job)))
}

impl Job {
    /// Returns the answer, when the flag is a question.
    fn apply(&mut self, mut flag: Flag<'_>) -> Result<Option<String>> {
        let Options { target, inspection, .. } = &mut self.options;
        match flag.name {
            "help" | "h" => return Ok(Some(HELP.into())),
            "version" => return Ok(Some(format!("armlet {}\n", env!("CARGO_PKG_VERSION")))),

            "o" => self.output = Some(flag.path()?),
            "I" => self.options.include_folders.push(flag.path()?),
            "filetype" => {
                (self.file_type, self.discards_output) = match flag.text()?.as_str() {
                    "asm" => (Some(FileType::Assembly), false),
                    "obj" => (Some(FileType::Object), false),
                    "null" => (Some(FileType::Object), true),
                    other => return Err(flag.bad_value(other, "obj, asm or null")),
                }
            }
            "O0" => self.options.level = OptLevel::O0,
            "O1" | "O2" | "O3" => self.options.level = OptLevel::O2,
            "Og" => (self.options.level, self.options.is_for_debugging) = (OptLevel::O2, true),
            "O" => {
                self.options.level = match flag.text()?.as_str() {
                    "0" => OptLevel::O0,
                    "1" | "2" | "3" => OptLevel::O2,
                    other => return Err(flag.bad_value(other, "0, 1, 2 or 3")),
                }
            }
            "threads" => {
                let count = flag.text()?;
                self.options.threads =
                    count.parse().map_err(|_| flag.bad_value(&count, "a number"))?;
            }
            "optimize" => self.options.optimize = flag.switch()?,
            "function-sections" => self.options.function_sections = flag.switch()?,
            "data-sections" => self.options.data_sections = flag.switch()?,
            "unique-section-names" => self.options.sections.repeats_names = !flag.switch()?,
            "nozero-initialized-in-bss" => self.options.sections.avoids_bss = flag.switch()?,
            // The EABI has only `.init_array`, so this changes nothing in llc either.
            "use-ctors" => _ = flag.switch()?,
            "stack-size-section" => self.options.sections.lists_stack_sizes = flag.switch()?,
            "split-dwarf-file" => self.options.split_dwarf_file = Some(flag.text()?),
            "split-dwarf-output" => self.options.split_dwarf_output = Some(flag.text()?.into()),
            "generate-arange-section" => {
                self.options.sections.lists_address_ranges = flag.switch()?
            }
            "compress-debug-sections" => {
                self.options.sections.compresses_debug_info = match flag.text()?.as_str() {
                    "none" => false,
                    "zlib" => true,
                    other => return Err(flag.bad_value(other, "zlib or none")),
                }
            }
            "trap-unreachable" => self.options.traps_unreachable = Some(flag.switch()?),
            "emulated-tls" => target.emulates_tls = Some(flag.switch()?),
            "relocation-model" => self.options.relocation = Some(relocation_model(&mut flag)?),
            "align-loops" => {
                let text = flag.text()?;
                let bytes = text.parse::<u16>().ok().map(|bytes| bytes.max(1).into());
                self.options.loop_align = bytes
                    .and_then(Align::from_bytes)
                    .ok_or_else(|| flag.bad_value(&text, "a power of two, up to 32768"))?;
            }
            "frame-pointer" => {
                self.options.frame_pointer = Some(match flag.text()?.as_str() {
                    "all" => FramePointer::Always,
                    "non-leaf" => FramePointer::NonLeaf,
                    "none" => FramePointer::WhenNeeded,
                    other => return Err(flag.bad_value(other, "all, non-leaf or none")),
                })
            }

            "mtriple" => target.triple = Some(flag.text()?),
            "march" => target.arch = Some(flag.text()?),
            "mcpu" => match flag.text()? {
                cpu if cpu == "help" => {
                    return Ok(Some(sorted_lines(target::cpu_names().chain(["generic"]))));
                }
                cpu => target.cpu = Some(cpu),
            },
            "mattr" => match flag.text()?.as_str() {
                "help" | "+help" => return Ok(Some(sorted_lines(target::feature_names()))),
                edits => target.features += &format!(",{edits}"),
            },
            "meabi" => {
                target.eabi = match flag.text()?.as_str() {
                    "default" => None,
                    "4" | "5" => Some(Eabi::Arm),
                    "gnu" => Some(Eabi::Gnu),
                    other => return Err(flag.bad_value(other, "gnu, 4, 5 or default")),
                }
            }
            "float-abi" => {
                target.float_abi = match flag.text()?.as_str() {
                    "default" => None,
                    "soft" | "softfp" => Some(FloatAbi::Soft),
                    "hard" => Some(FloatAbi::Hard),
                    other => return Err(flag.bad_value(other, "soft, hard or default")),
                }
            }

            "verify-machineinstrs" => inspection.verify = flag.switch()?,
            // The checks on the input cost next to nothing, and always run.
            "disable-verify" => _ = flag.switch()?,
            #[cfg(debug_assertions)]
            "disable-fast-paths" => inspection.skips_fast_paths = flag.switch()?,
            "time-passes" => inspection.time_passes = flag.switch()?,
            "stats" => inspection.stats = flag.switch()?,
            "print-after" => inspection.print_after.extend(flag.list()?),
            "print-after-all" => inspection.print_after_all = flag.switch()?,
            "filter-print-funcs" => inspection.print_functions.extend(flag.list()?),
            "disable-pass" => inspection.disabled_passes.extend(flag.list()?),
            "only-pass" => inspection.only_passes.get_or_insert_default().extend(flag.list()?),
            "explain" => inspection.explain = Some(flag.text()?),
            "bisect" => self.bisection = Some(flag.text()?),
            "step-limit" => {
                let count = flag.text()?;
                inspection.limit =
                    Some(count.parse().map_err(|_| flag.bad_value(&count, "a number"))?);
            }
            "explain-output" => inspection.explanation_path = Some(flag.path()?),

            name if name.starts_with(wasm::PREFIX) => self.wasm.apply(name, || flag.path())?,

            "Os" | "Oz" => {
                let cure = "give it to clang, which marks the functions, and use -O2 here";
                return Err(Error::invalid(format!("unknown option `-{}`: {cure}", flag.name)));
            }
            other => {
                return Err(Error::invalid(format!(
                    "unknown option `-{other}` (--help lists them)"
                )));
            }
        }
        Ok(None)
    }
}

fn relocation_model(flag: &mut Flag<'_>) -> Result<Relocation> {
    match flag.text()?.as_str() {
        "static" | "dynamic-no-pic" => Ok(Relocation::Static),
        "pic" => Ok(Relocation::Pic),
        "ropi" => Ok(Relocation::Ropi),
        "rwpi" => Ok(Relocation::Rwpi),
        "ropi-rwpi" => Ok(Relocation::RopiRwpi),
        other => Err(flag.bad_value(other, "static, pic, ropi, rwpi or ropi-rwpi")),
    }
}

fn sorted_lines<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut names: Vec<&str> = names.collect();
    names.sort_unstable();
    names.join("\n") + "\n"
}

//! WebAssembly modules among the inputs.
//!
//! Each becomes an object, and its header can be included by the C sources beside it. A link also gets
//! the run time, and on Linux a `main` that runs the first module as a WASI program, unless it has one.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::settings::Settings;
use super::{Call, Language, PASSING_ON, find_clang, plan};
use crate::commands::files::would_replace;
use crate::commands::host::{self, Scratch};
use crate::commands::wasm::{self, Flags};
use crate::commands::{Input, Optimizer, Outcome, Output, own_name};
use crate::error::{Error, Result};

/// Flags whose next word is no input.
const WITH_A_VALUE: &[&str] =
    &["-o", "-MF", "-MT", "-MQ", "-include", "-target", "--sysroot", "-isystem"];

/// The starts of the flags that the run time is compiled with too: those that choose the machine and its
/// C library. The rest are for the user's own sources.
const FOR_THE_MACHINE: &[&str] = &[
    "--target",
    "-target",
    "-m",
    "--sysroot",
    "--gcc-",
    "-isystem",
    "-fPI",
    "-fpi",
    "-fno-pi",
    "-fno-PI",
    "-fshort-",
    "-fno-short-",
    "-O",
];

const LINUX_SOURCES: &[&str] = &["linux.c", "wasi.c", "wasi_files.c", "wasi_paths.c", "start.c"];

/// The command line, taken apart.
#[derive(Default)]
struct Line {
    flags: Flags,
    /// All but our flags. A module is `None`.
    words: Vec<Option<OsString>>,
    modules: Vec<PathBuf>,
    for_the_machine: Vec<OsString>,
    output: Option<PathBuf>,
}

impl Line {
    fn read(words: &[OsString]) -> Result<Self> {
        let (mut line, mut words) = (Self::default(), words.iter());
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            let is_flag = text.starts_with('-');
            if is_flag && text.trim_start_matches('-').starts_with(wasm::PREFIX) {
                let flag = text.trim_start_matches('-');
                let (name, value) =
                    flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
                let missing = || Error::invalid(format!("--{name} needs `=` and a value"));
                line.flags.apply(name, || value.map(PathBuf::from).ok_or_else(missing))?;
            } else if !is_flag && wasm::is_named_as_module(Path::new(word)) {
                line.modules.push(word.into());
                line.words.push(None);
            } else {
                let has_value = WITH_A_VALUE.iter().chain(PASSING_ON).any(|flag| word == flag);
                let value = if has_value { words.next() } else { None };
                let both = [word].into_iter().chain(value).cloned();
                if FOR_THE_MACHINE.iter().any(|start| text.starts_with(start)) {
                    line.for_the_machine.extend(both.clone());
                } else if let Some(joined) = text.strip_prefix("-o") {
                    line.output = Some(value.map_or(joined.into(), PathBuf::from));
                }
                line.words.extend(both.map(Some));
            }
        }
        Ok(line)
    }

    fn has(&self, flag: &str) -> bool {
        self.words.iter().flatten().any(|word| word == flag)
    }
}

/// Carries out the command if it names a module.
pub fn intercept(words: &[OsString]) -> Option<Outcome> {
    if !words.iter().any(|word| wasm::is_named_as_module(Path::new(word))) {
        return None;
    }
    match Line::read(words) {
        Ok(line) if line.modules.is_empty() => None,
        Ok(line) => Some(build(&line)),
        Err(error) => Some(Err(error.into())),
    }
}

fn build(line: &Line) -> Outcome {
    if let Some(flag) =
        ["-S", "-E", "-emit-llvm", "-fsyntax-only"].iter().find(|flag| line.has(flag))
    {
        return Err(Error::unsupported(format_args!("{flag} with WebAssembly")).into());
    }
    if line
        .output
        .iter()
        .any(|output| line.modules.iter().any(|input| would_replace(output, input)))
    {
        return Err(Error::invalid("the output would replace an input").into());
    }
    let scratch = Scratch::new()?;
    let folder = scratch.path();
    wasm::write_runtime(folder)?;
    let options = machine_options(line, folder)?;
    let mut objects = Vec::new();
    for (n, input) in line.modules.iter().enumerate() {
        let compiled = line.flags.compile(input, &Input::read(input)?, &options)?;
        if line.has("-c") {
            let is_alone = line.modules.len() == 1 && !has_sources(line);
            if !is_alone {
                return Err(
                    Error::unsupported("-c with a WebAssembly module and other inputs").into()
                );
            }
            let beside = Path::new(input.file_name().unwrap_or_default()).with_extension("o");
            return line.flags.write(&compiled, line.output.as_ref().unwrap_or(&beside));
        }
        let header = folder.join("headers").join(line.flags.name_for(input) + ".h");
        std::fs::create_dir_all(folder.join("headers"))
            .map_err(|cause| Error::io("cannot make a folder", &cause))?;
        Output::replace(&header, compiled.c_header().as_bytes())?;
        objects.push(folder.join(format!("module{n}.o")));
        line.flags.write(&compiled, &objects[n])?;
    }

    let is_linux = options.target.resolve("", "", "", false)?.is_linux();
    let runtime = compile_runtime(line, folder, is_linux)?;
    let mut objects = objects.into_iter().map(OsString::from);
    let mut link = ourselves(&own_name())?;
    link.args(line.words.iter().filter_map(|word| word.clone().or_else(|| objects.next())));
    link.args(["-x", "none"])
        .arg(runtime)
        .arg("-idirafter")
        .arg(folder)
        // A module may be named as a system header is.
        .args(["-iquote".as_ref(), folder.join("headers").as_os_str()])
        .args(["-idirafter".as_ref(), folder.join("headers").as_os_str()]);
    host::run(link.args(is_linux.then_some("-pthread")))
}

fn has_sources(line: &Line) -> bool {
    let mut extensions = line.words.iter().flatten().filter_map(|word| Path::new(word).extension());
    extensions
        .any(|extension| ["c", "cc", "cpp", "cxx", "s", "S"].map(OsStr::new).contains(&extension))
}

fn ourselves(name: &str) -> Result<Command> {
    let mut command = Command::new(host::own_path()?);
    command.arg0(name);
    Ok(command)
}

/// The options with which a C source on this line would be compiled.
fn machine_options(line: &Line, folder: &Path) -> Outcome<crate::compile::Options> {
    let mut words = line.for_the_machine.clone();
    words.extend(["-c".into(), folder.join("core.c").into()]);
    let (language, optimizer) = (Language::C, Optimizer::ByLevel);
    let call = Call { clang: find_clang()?, language, optimizer, given: words.clone(), words };
    let steps = plan::ask(&call, folder)?.steps;
    let step = steps.iter().find(|step| step.generates_code());
    let step =
        step.ok_or_else(|| Error::invalid("the compiler plans to make no code: is it clang?"))?;
    let mut options = Settings::read(step, &call)?.options;
    options.target.triple = step.value("-triple").map(|triple| triple.to_string_lossy().into());
    // A module has been optimised and has no debug information, so -O0 helps only when it is asked for.
    if !line.for_the_machine.iter().any(|word| word.as_encoded_bytes().starts_with(b"-O")) {
        options.level = crate::OptLevel::O2;
    }
    Ok(options)
}

/// All of it is one source, so that clang starts once.
fn compile_runtime(line: &Line, folder: &Path, is_linux: bool) -> Outcome<PathBuf> {
    let (source, object) = (folder.join("runtime.c"), folder.join("runtime.o"));
    let files = ["core.c"].iter().chain(if is_linux { LINUX_SOURCES } else { &[] });
    let text: String = files.map(|name| format!("#include \"{name}\"\n")).collect();
    Output::replace(&source, text.as_bytes())?;
    let mut cc = ourselves("armlet-cc")?;
    cc.args(&line.for_the_machine).args(if is_linux {
        ["-O2", "-fhosted"]
    } else {
        ["-Os", "-ffreestanding"]
    });
    cc.args(line.has("-shared").then_some("-fPIC")).args(["-w", "-ffunction-sections"]);
    cc.arg(format!("-DWASM_MODULE={}_module", line.flags.name_for(&line.modules[0])));
    cc.arg(format!("-DWASM_MEMORY_SIZE={}", line.flags.config.max_memory_size));
    host::run(cc.arg("-c").arg(&source).arg("-o").arg(&object)).map(|()| object)
}

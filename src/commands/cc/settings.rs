//! The options that clang gives to its code generator and does not record in the module.
//!
//! Each is honoured or refused by name.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::Call;
use super::plan::Step;
use crate::commands::{Outcome, Output, Stop, compile_to, complain, llc, shown};
use crate::compile::{FileType, Options, Report};
use crate::error::{Error, Result, printable};
use crate::target::{FloatAbi, OptLevel, Relocation};

/// How the driver spells an option to the compiler proper, and how the user spelt it.
const REFUSED: &[(&str, &str)] = &[
    ("--compress-debug-sections=z", "-gz"),
    ("-debug-info-macro", "-fdebug-macro"),
    ("-exception-model=", "-fsjlj-exceptions and -fdwarf-exceptions"),
    ("-falign-loops", "-falign-loops"),
    ("-fbasic-block-address-map", "-fbasic-block-address-map"),
    ("-fbasic-block-sections", "-fbasic-block-sections"),
    ("-fcall-graph-section", "-fexperimental-call-graph-section"),
    ("-fembed-bitcode", "-fembed-bitcode"),
    ("-femulated-tls", "-femulated-tls"),
    ("-fforce-dwarf-frame", "-fforce-dwarf-frame"),
    ("-fno-unique-section-names", "-fno-unique-section-names"),
    ("-fno-use-init-array", "-fno-use-init-array"),
    ("-fno-zero-initialized-in-bss", "-fno-zero-initialized-in-bss"),
    ("-fseparate-named-sections", "-fseparate-named-sections"),
    ("-fsplit-machine-functions", "-fsplit-machine-functions"),
    ("-fstack-size-section", "-fstack-size-section"),
    ("-fxray-instrument", "-fxray-instrument"),
    ("-gembed-source", "-gembed-source"),
    ("-ggnu-pubnames", "-ggnu-pubnames"),
    ("-gpubnames", "-gpubnames"),
    ("-mcmse", "-mcmse"),
    ("-record-command-line", "-frecord-command-line"),
    ("-split-dwarf-file", "-gsplit-dwarf"),
];

/// The same, for options whose value is a word of its own.
const REFUSED_VALUES: &[(&str, &str, &str)] = &[
    ("-meabi", "gnu", "-meabi gnu"),
    ("-mllvm", "-generate-arange-section", "-gdwarf-aranges"),
    ("-mllvm", "-generate-type-units", "-fdebug-types-section"),
    ("-mrelocation-model", "ropi", "-fropi"),
    ("-mrelocation-model", "ropi-rwpi", "-fropi and -frwpi"),
    ("-mrelocation-model", "rwpi", "-frwpi"),
    ("-target-abi", "aapcs16", "-mabi=aapcs16"),
    ("-target-abi", "apcs-gnu", "-mabi=apcs-gnu"),
];

/// What the driver itself puts after `-mllvm`, and asks for nothing that we do not do.
const HARMLESS_LLVM_OPTIONS: &[&str] =
    &["-arm-implicit-it=", "-treat-scalable-fixed-error-as-warning"];

/// What our assembler does anyway: it adds IT blocks, keeps the stack closed, and has no warnings.
const HARMLESS_ASSEMBLER_OPTIONS: &[&str] =
    &["--fatal-warnings", "--no-warn", "--noexecstack", "-W", "-mimplicit-it="];

fn refusal(option: &str) -> Error {
    Error::unsupported(format_args!("the option {}", printable(option.as_bytes())))
}

fn texts(words: &[OsString]) -> impl DoubleEndedIterator<Item = &str> {
    words.iter().filter_map(|word| word.to_str())
}

/// Refuses what would have clang or the linker generate the code.
pub fn check_driver_flags(words: &[OsString]) -> Result<()> {
    match texts(words)
        .rfind(|&word| matches!(word, "-flto" | "-fno-lto") || word.starts_with("-flto="))
    {
        None | Some("-fno-lto") => Ok(()),
        Some(lto) => Err(refusal(lto)),
    }
}

fn check_step(step: &Step, call: &Call) -> Result<()> {
    let is_listed =
        |list: &[&str], option: &str| list.iter().any(|start| option.starts_with(start));
    // From the end, since `-gsplit-dwarf` brings `-ggnu-pubnames` with it.
    let is_given = |start: &str| texts(step.words()).any(|word| word.starts_with(start));
    if let Some((_, option)) = REFUSED.iter().rfind(|row| is_given(row.0)) {
        return Err(refusal(option));
    }
    if let Some(row) =
        REFUSED_VALUES.iter().find(|row| step.values(row.0).any(|value| value == row.1))
    {
        return Err(refusal(row.2));
    }
    let mut for_llvm = step.values("-mllvm").map(OsStr::to_string_lossy);
    if let Some(option) = for_llvm.find(|option| !is_listed(HARMLESS_LLVM_OPTIONS, option)) {
        return Err(refusal(&format!("-mllvm {option}")));
    }
    // When we write assembly, these go to the assembler that reads it.
    if step.has("-emit-obj") {
        let joined = texts(&call.words)
            .filter_map(|word| word.strip_prefix("-Wa,"))
            .flat_map(|list| list.split(','));
        let apart = call
            .words
            .windows(2)
            .filter(|pair| pair[0] == "-Xassembler")
            .filter_map(|pair| pair[1].to_str());
        if let Some(option) =
            joined.chain(apart).find(|option| !is_listed(HARMLESS_ASSEMBLER_OPTIONS, option))
        {
            return Err(refusal(&format!("-Wa,{option} (-fno-integrated-as gives it to GNU as)")));
        }
    }
    Ok(())
}

/// `-Wframe-larger-than`.
struct FrameLimit {
    bytes: u32,
    is_error: bool,
}

pub struct Settings {
    options: Options,
    source: String,
    /// `-fstack-usage`.
    stack_usage: Option<PathBuf>,
    frame_limit: Option<FrameLimit>,
}

impl Settings {
    pub fn read(step: &Step, call: &Call) -> Result<Self> {
        check_step(step, call)?;
        let text = |flag| step.value(flag).and_then(OsStr::to_str).unwrap_or_default();
        let mut options = Options {
            level: match texts(step.words()).rfind(|word| word.starts_with("-O")) {
                None | Some("-O0") => OptLevel::O0,
                Some(_) => OptLevel::O2,
            },
            file_type: if step.has("-emit-obj") { FileType::Object } else { FileType::Assembly },
            relocation: Some(match text("-mrelocation-model") {
                "pic" if step.has("-pic-is-pie") => Relocation::Pie,
                "pic" => Relocation::Pic,
                _ => Relocation::Static,
            }),
            function_sections: step.has("-ffunction-sections"),
            data_sections: step.has("-fdata-sections"),
            ..Options::default()
        };
        let features: Vec<_> = step.values("-target-feature").map(OsStr::to_string_lossy).collect();
        options.target.default_features = features.join(",");
        options.target.cpu = Some(text("-target-cpu").into());
        options.target.float_abi =
            Some(if text("-mfloat-abi") == "hard" { FloatAbi::Hard } else { FloatAbi::Soft });

        let stack_usage = step.value("-stack-usage-file").map(PathBuf::from);
        let frame_limit = frame_limit(step);
        options.frame_sizes = stack_usage.is_some() || frame_limit.is_some();
        let source = shown(Path::new(step.words().last().map_or("".as_ref(), OsString::as_os_str)));
        Ok(Self {
            options: llc::with_flags_from_environment(options)?,
            source,
            stack_usage,
            frame_limit,
        })
    }

    pub fn compile(&self, bitcode: &[u8], output: &Path) -> Outcome {
        let mut output = Output::new(output);
        let report = compile_to(bitcode, &self.source, &self.options, &mut output)?;
        if let Some(limit) = &self.frame_limit {
            self.check_frames(&report, limit)?;
        }
        if let Some(path) = &self.stack_usage {
            let mut table = String::new();
            for frame in &report.frames {
                let (source, function) =
                    (printable(&report.source_name), printable(&frame.function));
                let kind = if frame.is_dynamic { "dynamic" } else { "static" };
                let _ = writeln!(table, "{source}:{function}\t{}\t{kind}", frame.bytes);
            }
            Output::replace(path, table.as_bytes())?;
        }
        output.commit()
    }

    fn check_frames(&self, report: &Report, limit: &FrameLimit) -> Outcome {
        let mut outcome = Ok(());
        for frame in report.frames.iter().filter(|frame| frame.bytes > limit.bytes) {
            complain(&format!(
                "{}: {}: stack frame size ({}) exceeds limit ({}) in '{}' [-Wframe-larger-than]\n",
                self.source,
                if limit.is_error { "error" } else { "warning" },
                frame.bytes,
                limit.bytes,
                printable(&frame.function),
            ));
            if limit.is_error {
                outcome = Err(Stop::Quietly(1));
            }
        }
        outcome
    }
}

fn frame_limit(step: &Step) -> Option<FrameLimit> {
    let bytes =
        texts(step.words()).rev().find_map(|word| word.strip_prefix("-fwarn-stack-size="))?;
    let (mut is_on, mut all_are_errors, mut is_error) = (true, false, None);
    for word in texts(step.words()) {
        match word.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '=') {
            "-Wframe-larger-than" => is_on = true,
            "-Wno-frame-larger-than" => is_on = false,
            "-Werror" => all_are_errors = true,
            "-Wno-error" => all_are_errors = false,
            "-Werror=frame-larger-than" => (is_on, is_error) = (true, Some(true)),
            "-Wno-error=frame-larger-than" => is_error = Some(false),
            _ => {}
        }
    }
    let limit =
        FrameLimit { bytes: bytes.parse().ok()?, is_error: is_error.unwrap_or(all_are_errors) };
    (is_on && !step.has("-w")).then_some(limit)
}

//! From one step of clang's to armlet's options, and the compilation that they ask for.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::front_end::Form;
use super::plan::Step;
use super::{Call, optimizer, options, reports};
use crate::commands::{Outcome, Output, compile_to, host, llc, shown};
use crate::compile::{FileType, Options};
use crate::error::Result;
use crate::target::{FloatAbi, OptLevel, Relocation};

pub struct Settings {
    pub options: Options,
    source: String,
    /// The file of `-fstack-usage`.
    pub stack_usage: Option<PathBuf>,
    /// Whether our optimiser is to do the work of LLVM's.
    pub wants_raw_module: bool,
}

impl Settings {
    pub fn read(step: &Step, call: &Call) -> Result<Self> {
        let demands = options::read(step, &call.words)?;
        let text = |flag| step.value(flag).and_then(OsStr::to_str).unwrap_or_default();
        let level = optimizer::level(step.words());
        let stack_usage = step.value("-stack-usage-file").map(PathBuf::from);
        let mut options = Options {
            level: if level == "0" { OptLevel::O0 } else { OptLevel::O2 },
            file_type: if step.has("-emit-obj") { FileType::Object } else { FileType::Assembly },
            relocation: Some(match text("-mrelocation-model") {
                "pic" if step.has("-pic-is-pie") => Relocation::Pie,
                "pic" => Relocation::Pic,
                "ropi" => Relocation::Ropi,
                "rwpi" => Relocation::Rwpi,
                "ropi-rwpi" => Relocation::RopiRwpi,
                _ => Relocation::Static,
            }),
            is_for_debugging: level == "g",
            frame_sizes: stack_usage.is_some(),
            ..Options::default()
        };
        let features: Vec<_> = step.values("-target-feature").map(OsStr::to_string_lossy).collect();
        options.target.default_features = features.join(",");
        options.target.emulates_tls = Some(false);
        options.target.cpu = Some(text("-target-cpu").into());
        options.target.float_abi =
            Some(if text("-mfloat-abi") == "hard" { FloatAbi::Hard } else { FloatAbi::Soft });

        Ok(Self {
            options: llc::with_flags_from_environment(llc::with_flags(options, demands.flags)?)?,
            source: shown(Path::new(step.words().last().map_or("".as_ref(), OsString::as_os_str))),
            stack_usage,
            wants_raw_module: call.optimizer.is_ours_at(level) && !demands.needs_llvm_passes,
        })
    }

    /// Compiles the module that `step` gave, which `is_raw` if LLVM's passes were left out.
    pub fn compile(&self, step: &Step, module: &[u8], is_raw: bool, output: &Path) -> Outcome {
        if is_raw && (!self.wants_raw_module || optimizer::needs_llvm_passes(module)) {
            let optimised = host::filter(&mut step.passes_command(Form::of(module)), module)?;
            return self.compile(step, &optimised, false, output);
        }
        let flags = is_raw.then(|| "--optimize".into());
        let options = llc::with_flags(self.options.clone(), flags.into_iter().collect())?;
        let mut output = Output::new(output);
        let report = compile_to(module, &self.source, &options, &mut output)?;
        reports::warn(&report, step, &self.source)?;
        if let Some(path) = &self.stack_usage {
            reports::write_stack_usage(&report, path)?;
        }
        output.commit()
    }
}

//! What becomes of each option that clang would give to LLVM and does not record in the module.
//!
//! clang's driver turns the user's options into those of `clang -cc1`. Most of them concern the
//! language, or become attributes and flags of the module, which the reader classes. The rest are
//! in this table. `cargo xtask options` tries every option of clang to find any that are missing.

use std::ffi::OsString;

use super::plan::Step;
use crate::error::{Error, Result, printable};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    /// It becomes this flag of `armlet`. One that ends in `=` gets the option's value.
    Honoured(&'static str),
    /// `Settings` or the step itself sees to it.
    Read,
    /// LLVM's optimiser carries it out, so that one runs in place of ours.
    ByPasses,
    /// The program means the same without it, or armlet does as it says anyway.
    Hint,
    Refused,
}

use Class::*;

/// The option of `clang -cc1`, its class, and how the driver's options that lead to it begin where
/// they are spelt otherwise. A final `*` stands for any value. The first row that fits counts.
#[rustfmt::skip]
const TABLE: &[(&str, Class, &[&str])] = &[
    // The machine and its conventions.
    ("-target-cpu *", Read, &[]),
    ("-target-feature +harden-sls-*", Refused, &["-mharden-sls"]),
    ("-target-feature +aapcs-frame-chain*", Refused, &["-mframe-chain"]),
    ("-target-feature +fix-cortex-a57-aes-1742098", Refused, &["-mfix-cortex-a"]),
    ("-target-feature +read-tp-tpidrurw", Refused, &["-mtp="]),
    ("-target-feature +read-tp-tpidrprw", Refused, &["-mtp="]),
    ("-target-feature *", Read, &[]),
    ("-mfloat-abi *", Read, &[]),
    ("-target-abi aapcs", Hint, &[]),
    ("-target-abi aapcs-linux", Hint, &[]),
    ("-target-abi aapcs-vfp", Hint, &[]),
    ("-target-abi *", Refused, &["-mabi="]),
    ("-mrelocation-model *", Read, &[]),
    ("-meabi *", Honoured("-meabi="), &[]),
    ("-mcmse", Hint, &[]),
    ("-femulated-tls", Honoured("-emulated-tls"), &[]),
    ("-exception-model*", Refused, &["-fsjlj-", "-fdwarf-exceptions", "-fseh-", "-fwasm-"]),
    ("-mthread-model *", Hint, &[]),
    ("-mfpmath *", Hint, &[]),
    ("-mtls-size=*", Hint, &[]),
    ("-enable-tlsdesc", Hint, &[]),

    // The code.
    ("-O*", Read, &[]),
    ("-disable-llvm-passes", Hint, &[]),
    ("-ffat-lto-objects", Hint, &[]),
    ("-falign-loops=*", Honoured("-align-loops="), &[]),
    ("-ffp-contract=*", Hint, &[]),
    ("-mlimit-float-precision *", Hint, &[]),
    ("-funroll-loops", Hint, &[]),
    ("-fno-unroll-loops", Hint, &[]),
    ("-vectorize-*", Hint, &[]),
    ("-mllvm -arm-global-merge=*", Hint, &[]),
    ("-mllvm -arm-restrict-it", Hint, &[]),
    ("-mllvm -arm-default-it", Hint, &[]),
    ("-mllvm -enable-machine-outliner*", Hint, &[]),
    ("-mllvm -global-isel*", Hint, &[]),
    ("-mllvm -codegen-data-use-path=*", Hint, &[]),
    ("-mllvm -codegen-data-generate*", Refused, &["-fcodegen-data-generate"]),
    ("-fms-hotpatch", Refused, &[]),
    ("-fjmc", Refused, &[]),

    // These do reach the module, where the reader would refuse them by another name.
    ("-fxray-instrument", Refused, &[]),
    ("-fsplit-stack", Refused, &[]),
    ("-fpatchable-function-entry=0", Hint, &[]),
    ("-fpatchable-function-entry=*", Refused, &["-fpatchable-"]),
    ("-mbranch-target-enforce", Refused, &["-mbranch-protection"]),
    ("-msign-return-address=none", Hint, &[]),
    ("-msign-return-address=*", Refused, &["-mbranch-protection", "-msign-return-address"]),

    // Sections and symbols.
    ("-ffunction-sections", Honoured("-function-sections"), &[]),
    ("-fdata-sections", Honoured("-data-sections"), &[]),
    ("-fno-unique-section-names", Honoured("-unique-section-names=false"), &[]),
    ("-fno-use-init-array", Honoured("-use-ctors"), &[]),
    ("-fno-zero-initialized-in-bss", Honoured("-nozero-initialized-in-bss"), &[]),
    ("-fseparate-named-sections", Refused, &[]),
    ("-fstack-size-section", Honoured("-stack-size-section"), &[]),
    ("-fbasic-block-sections=none", Hint, &[]),
    ("-fbasic-block-sections=*", Refused, &[]),
    ("-fbasic-block-address-map", Refused, &[]),
    ("-funique-basic-block-section-names", Hint, &[]),
    ("-fsplit-machine-functions", Hint, &[]),
    ("-fpartition-static-data-sections", Hint, &[]),
    ("-fexperimental-call-graph-section", Refused, &[]),
    ("-fembed-bitcode=off", Hint, &[]),
    ("-fembed-bitcode*", Refused, &["-fembed-bitcode"]),
    ("-faddrsig", Hint, &[]),
    ("-fbinutils-version=*", Hint, &[]),

    // The assembler. Ours adds IT blocks, keeps the stack closed, and has no warnings.
    ("-mllvm -arm-implicit-it=*", Hint, &[]),
    ("-mllvm -arm-add-build-attributes", Hint, &[]),
    ("-mnoexecstack", Hint, &[]),
    ("-massembler-*", Hint, &[]),
    ("-mrelax-*", Hint, &[]),
    ("-no-integrated-as", Hint, &[]),
    ("-fno-verbose-asm", Hint, &[]),
    ("-fno-preserve-as-comments", Hint, &[]),
    ("--crel", Hint, &[]),
    ("-msave-temp-labels", Refused, &["-Wa,-L"]),
    ("--gsframe", Refused, &["-Wa,--gsframe"]),

    // Debug information.
    ("-split-dwarf-file *", Honoured("-split-dwarf-file="), &[]),
    ("-split-dwarf-output *", Honoured("-split-dwarf-output="), &[]),
    ("--compress-debug-sections=none", Hint, &[]),
    ("--compress-debug-sections=zstd", Refused, &["-gz", "-Wa,--compress-"]),
    ("--compress-debug-sections*", Honoured("-compress-debug-sections=zlib"), &[]),
    ("-mllvm -generate-arange-section", Honoured("-generate-arange-section"), &[]),
    ("-mllvm -generate-type-units", Hint, &[]),
    ("-fforce-dwarf-frame", Refused, &[]),
    ("-debug-info-macro", Hint, &[]),
    ("-gembed-source", Refused, &[]),
    // A debugger makes its own index where there is none.
    ("-ggnu-pubnames", Hint, &[]),
    ("-gpubnames", Refused, &[]),
    ("-debugger-tuning=*", Hint, &[]),
    ("-gstrict-dwarf", Hint, &[]),
    ("-gcall-site-info", Hint, &[]),
    ("-fno-dwarf-directory-asm", Hint, &[]),
    ("-femit-dwarf-unwind=*", Hint, &[]),

    // Reports.
    ("-stack-usage-file *", Read, &[]),
    ("-Rpass*", ByPasses, &[]),
    ("-opt-record-file *", ByPasses, &[]),
    ("-mllvm -crash-diagnostics-dir=*", Hint, &[]),
    ("-mllvm -treat-scalable-fixed-error-as-warning", Hint, &[]),

    // Instrumentation, profiles and other work of LLVM's optimiser.
    ("-fsanitize=safe-stack", Refused, &["-fsanitize="]),
    ("-fsanitize=shadow-call-stack", Refused, &["-fsanitize="]),
    ("-fsanitize=*", ByPasses, &[]),
    ("-fsanitize-coverage-*", ByPasses, &[]),
    ("-fexperimental-sanitize-metadata*", ByPasses, &[]),
    ("-coverage-notes-file*", ByPasses, &[]),
    ("-coverage-data-file*", ByPasses, &[]),
    ("-ftest-coverage", ByPasses, &[]),
    ("-fprofile-arcs", ByPasses, &[]),
    ("-fprofile-instrument*", ByPasses, &[]),
    ("-fprofile-sample-use=*", ByPasses, &[]),
    ("-mllvm -sample-profile-use-profi", ByPasses, &[]),
    ("-fmemory-profile*", ByPasses, &[]),
    ("-fdebug-info-for-profiling", ByPasses, &[]),
    ("-fpseudo-probe-for-profiling", Refused, &[]),
    ("-finstrument-function*", ByPasses, &[]),
    ("-pg", ByPasses, &[]),
    ("-fmerge-functions", ByPasses, &[]),
    ("-fpass-plugin=*", ByPasses, &[]),
    ("-fveclib=*", ByPasses, &[]),
    ("-mllvm -enable-matrix", ByPasses, &[]),

    // There is no telling whether any other is meant for the optimiser or the code generator.
    ("-mllvm *", Refused, &[]),
];

/// What the options of one step ask of armlet.
#[derive(Default)]
pub struct Demands {
    /// For the `armlet` command.
    pub flags: Vec<OsString>,
    pub needs_llvm_passes: bool,
}

/// `typed` is the user's command line, by which a refusal names the option.
pub fn read(step: &Step, typed: &[OsString]) -> Result<Demands> {
    let mut demands = Demands::default();
    if step.has("-split-dwarf-file") && !step.has("-split-dwarf-output") {
        let option = if step.has("-S") { "-gsplit-dwarf with -S" } else { "-gsplit-dwarf=single" };
        return Err(refusal(option));
    }
    for option in options_of(step) {
        let Some((value, class, causes)) = TABLE
            .iter()
            .find_map(|&(pattern, class, causes)| Some((fit(pattern, &option)?, class, causes)))
        else {
            continue;
        };
        match class {
            Honoured(flag) if flag.ends_with('=') => {
                demands.flags.push(format!("{flag}{value}").into());
            }
            Honoured(flag) => demands.flags.push(flag.into()),
            ByPasses => demands.needs_llvm_passes = true,
            Read | Hint => {}
            Refused => {
                let mut typed = typed.iter().filter_map(|word| word.to_str());
                let cause = typed.clone().find(|&word| word == option).or_else(|| {
                    typed.rfind(|word| causes.iter().any(|cause| word.starts_with(cause)))
                });
                return Err(refusal(cause.unwrap_or(&option)));
            }
        }
    }
    Ok(demands)
}

pub fn refusal(option: &str) -> Error {
    Error::unsupported(format_args!("the option {}", printable(option.as_bytes())))
}

/// What the `*` of `pattern` stands for in `option`, if it fits.
fn fit<'a>(pattern: &str, option: &'a str) -> Option<&'a str> {
    match pattern.strip_suffix('*') {
        Some(start) => option.strip_prefix(start),
        None => (pattern == option).then_some(""),
    }
}

/// Each option as the table spells it: with its value, and with one sanitizer at a time.
fn options_of(step: &Step) -> Vec<String> {
    let takes_a_word = |word: &str| {
        TABLE.iter().any(|row| row.0.strip_prefix(word).is_some_and(|rest| rest.starts_with(' ')))
    };
    let mut options = Vec::new();
    let mut words = step.words().iter().map(|word| word.to_string_lossy());
    while let Some(word) = words.next() {
        if let Some(sanitizers) = word.strip_prefix("-fsanitize=") {
            options.extend(sanitizers.split(',').map(|name| format!("-fsanitize={name}")));
        } else if takes_a_word(&word) {
            options.push(format!("{word} {}", words.next().unwrap_or_default()));
        } else {
            options.push(word.into_owned());
        }
    }
    options
}

//! Programs that check themselves: each C, C++ or IR file under `tests/programs` must exit with
//! status 0 under QEMU, at both levels, on every Linux target, and through the optimiser.
//!
//! `NAME.out` is what it must print, and `NAME.gcc.c` is compiled by GCC and linked in.
//!
//! | Header line | Meaning |
//! |---|---|
//! | `// targets: arm thumb` | only these, of `arm thumb v8 v6 v5 thumb1` |
//! | `// targets: not thumb1` | all the others |
//! | `// modes: O2:O0 O0:O2` | clang's level and armlet's, in place of `O0:O0 O2:O2 raw:opt` |
//! | `// clang-flags: -g` | more flags for clang; likewise `gcc-flags` and `link-flags` |
//! | `// flags: -data-sections` | more flags for armlet |

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;
use testbed::{Context, Linux, Result, Run, ensure, has_extension, llvm};

use crate::header::Header;
use crate::{armlet, cases, trial};

/// The mode in which armlet does the work of LLVM's optimiser too.
const OPTIMIZED: &str = "raw:opt";

#[derive(Clone)]
struct Case {
    source: PathBuf,
    header: Header,
    target: Linux,
    clang_level: String,
    level: String,
}

pub fn trials() -> Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for (name, source) in cases("programs", &["c", "cpp", "ll"])? {
        if name.ends_with(".gcc") {
            continue;
        }
        let header = Header::read(&source)?;
        let targets = match header.words("targets").as_slice() {
            [] => Linux::ALL.to_vec(),
            ["not", name] => {
                let excepted = Linux::named(name)?;
                Linux::ALL.into_iter().filter(|target| target.name != excepted.name).collect()
            }
            names => names.iter().map(|name| Linux::named(name)).collect::<Result<_>>()?,
        };
        let mut modes = header.words("modes");
        if modes.is_empty() {
            modes = vec!["O0:O0", "O2:O2", OPTIMIZED];
        }
        for (position, &target) in targets.iter().enumerate() {
            // Once for each instruction set is enough: `arm` and `thumb` come first.
            let is_first_of_set = position < 2 || target.name == Linux::THUMB1.name;
            let last_plain = modes.iter().rfind(|&&mode| mode != OPTIMIZED);
            for mode in modes.iter().filter(|&&mode| is_first_of_set || mode != OPTIMIZED) {
                let levels =
                    mode.split_once(':').with_context(|| format!("{name}: mode {mode}"))?;
                let (clang_level, level) = (levels.0.into(), levels.1.into());
                let case = Case {
                    source: source.clone(),
                    header: header.clone(),
                    target,
                    clang_level,
                    level,
                };
                let name = format!("{name}/{}/{mode}", target.name);
                if is_first_of_set && last_plain == Some(mode) {
                    let case = case.clone();
                    trials.push(trial(format!("{name}/forms"), move |scratch| {
                        case.forms_agree(scratch)
                    }));
                }
                trials.push(trial(name, move |scratch| case.runs(scratch)));
            }
        }
    }
    Ok(trials)
}

impl Case {
    fn module(&self, scratch: &Path) -> Result<PathBuf> {
        if has_extension(&self.source, "ll") {
            return Ok(self.source.clone());
        }
        let bitcode = scratch.join("main.bc");
        let mut clang = self.target.clang(&self.source, &bitcode);
        clang.arg("-I").arg(testbed::root().join("tests/programs"));
        clang
            .args(testbed::clang_flags(&self.clang_level))
            .args(self.header.words("clang-flags"))
            .run()?;
        Ok(bitcode)
    }

    fn armlet(&self, module: &Path, output: &Path) -> Command {
        let mut command = armlet();
        if has_extension(&self.source, "ll") {
            command.args(self.target.llc_flags.split(' ')).arg("-relocation-model=pic");
        }
        command.args(testbed::level_flags(&self.level)).args(self.header.words("flags"));
        command.arg(module).arg("-o").arg(output);
        command
    }

    fn runs(&self, scratch: &Path) -> Result<()> {
        let (object, executable) = (scratch.join("main.o"), scratch.join("main"));
        self.armlet(&self.module(scratch)?, &object).run()?;

        let (companion, by_gcc) = (self.source.with_extension("gcc.c"), scratch.join("gcc.o"));
        let mut objects = vec![object.as_path()];
        if companion.exists() {
            let mut gcc = self.target.gnu_tool("gcc");
            gcc.args(["-O1", "-w", "-fPIE", "-c"]).args(self.header.words("gcc-flags"));
            gcc.arg("-I").arg(testbed::root().join("tests/programs"));
            gcc.arg(&companion).arg("-o").arg(&by_gcc).run()?;
            objects.push(&by_gcc);
        }
        self.target.link(&objects, &executable).args(self.header.words("link-flags")).run()?;

        let printed = self.target.qemu(60).arg(&executable).current_dir(scratch).text()?;
        if let Ok(expected) = fs::read_to_string(self.source.with_extension("out")) {
            let difference = similar::TextDiff::from_lines(&expected, &printed);
            ensure!(printed == expected, "its output differs:\n{}", difference.unified_diff());
        }
        Ok(())
    }

    /// The general paths of selection, allocation, lowering and encoding give what their fast paths do.
    fn fast_paths_agree(&self, module: &Path, scratch: &Path) -> Result<()> {
        let [fast, general] = ["fast.o", "general.o"].map(|name| scratch.join(name));
        for level in ["O0", "O2"] {
            let case = Self { level: level.into(), ..self.clone() };
            case.armlet(module, &fast).run()?;
            case.armlet(module, &general).arg("-disable-fast-paths").run()?;
            ensure!(
                code_bytes(&fast)? == code_bytes(&general)?,
                "at {level}, fast.o and general.o differ"
            );
        }
        Ok(())
    }

    /// Bitcode and text give the same code, on one thread or many; and the assembly is that
    /// object's code to llvm-mc, and acceptable to GNU as.
    fn forms_agree(&self, scratch: &Path) -> Result<()> {
        let file = |name: &str| scratch.join(name);
        let module = self.module(scratch)?;
        let (converter, other) = if has_extension(&module, "ll") {
            ("llvm-as", file("main.bc"))
        } else {
            ("llvm-dis", file("main.ll"))
        };
        llvm(converter).arg(&module).arg("-o").arg(&other).run()?;
        self.armlet(&module, &file("main.o")).arg("--threads=1").run()?;
        self.armlet(&other, &file("other.o")).arg("--threads=3").run()?;
        let code = code_bytes(&file("main.o"))?;
        ensure!(code == code_bytes(&file("other.o"))?, "main.o and other.o differ");
        if cfg!(debug_assertions) {
            self.fast_paths_agree(&module, scratch)?;
        }

        self.armlet(&module, &file("main.s")).run()?;
        self.target.gnu_tool("as").arg(file("main.s")).arg("-o").arg(file("gnu.o")).run()?;
        let mut assembler = llvm("llvm-mc");
        assembler.args(["-filetype=obj", "-triple", self.target.triple]).arg(file("main.s"));
        assembler.arg("-o").arg(file("llvm.o")).run()?;
        // An assembler resolves some references that an object leaves to the linker. It also orders
        // sections and symbols its own way, which must not move the data or the slots of the GOT.
        let script = "SECTIONS { . = 0x100000; .text : { *(.text*) } .rodata : { *(.rodata*) } }";
        fs::write(file("script"), script)?;
        let linked = |object: &str| {
            let output = file(object).with_extension("elf");
            let mut linker = llvm("ld.lld");
            linker.args(["--threads=1", "--unresolved-symbols=ignore-all", "--emit-relocs"]);
            linker.arg("-T").arg(file("script"));
            linker.arg("--noinhibit-exec").arg(file(object)).arg("-o").arg(&output).run()?;
            code_bytes(&output)
        };
        ensure!(linked("main.o")? == linked("llvm.o")?, "main.elf and llvm.elf differ in code");
        Ok(())
    }
}

/// The contents of the executable sections of an ELF file. A word that leads to a slot of the GOT
/// counts by the slot's symbol.
pub fn code_bytes(file: &Path) -> Result<Vec<u8>> {
    use object::elf::{R_ARM_GOT_PREL, R_ARM_TLS_GD32, R_ARM_TLS_IE32, R_ARM_TLS_LDM32};
    use object::{
        Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionKind,
    };
    let bytes = fs::read(file)?;
    let elf = object::read::elf::ElfFile32::<object::Endianness>::parse(&*bytes)?;
    let (mut code, mut slots) = (Vec::new(), Vec::new());
    for section in elf.sections().filter(|section| section.kind() == SectionKind::Text) {
        let start = code.len() as u64;
        code.extend(section.data()?);
        for (address, relocation) in section.relocations() {
            if let RelocationFlags::Elf { r_type } = relocation.flags()
                && [R_ARM_GOT_PREL, R_ARM_TLS_GD32, R_ARM_TLS_LDM32, R_ARM_TLS_IE32]
                    .contains(&r_type)
                && let RelocationTarget::Symbol(symbol) = relocation.target()
            {
                code[(start + address - section.address()) as usize..][..4].fill(0);
                slots.extend(elf.symbol_by_index(symbol)?.name_bytes()?);
            }
        }
    }
    ensure!(!code.is_empty(), "{} holds no code", file.display());
    Ok([code, slots].concat())
}

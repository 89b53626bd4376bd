//! Compiles modules here, runs steps on them under QEMU, and checks what each step gives.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use armlet::wasm::{Compiled, Config, ExportType, ImportType, MemoryScheme};
use armlet::{Data, Module, OptLevel, Target};
use testbed::{Context, Linux, Result, Run, ensure};

/// One way to compile and run.
#[derive(Clone, Copy)]
pub struct Machine {
    pub linux: Linux,
    pub level: OptLevel,
    pub scheme: MemoryScheme,
}

impl Machine {
    pub fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for scheme in [MemoryScheme::Guarded, MemoryScheme::Checked] {
            for level in [OptLevel::O2, OptLevel::O0] {
                all.extend(Linux::ALL.map(|linux| Self { linux, level, scheme }));
            }
        }
        all
    }

    fn target(self) -> Result<Target> {
        let flag = |name| self.linux.llc_flags.split(' ').find_map(|word| word.strip_prefix(name));
        Ok(Target::new(
            flag("-mtriple=").unwrap_or_default(),
            "",
            flag("-mattr=").unwrap_or_default(),
        )?)
    }

    /// The driver and the run time, as one object. GCC compiles them once for each ABI.
    fn driver(self) -> Result<PathBuf> {
        static BUILT: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
        let name = format!("driver-{}-{}.o", self.linux.gnu, env!("CARGO_PKG_NAME"));
        let object = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        let mut built = BUILT.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if !built.contains(&object) {
            let mut gcc = self.linux.gnu_tool("gcc");
            gcc.args(
                "-O2 -Wall -Wextra -Werror -r -Iruntime runtime/core.c runtime/linux.c".split(' '),
            );
            gcc.args(["conformance/tests/wasm/driver.c", "-o"]).arg(&object);
            gcc.current_dir(testbed::root()).run()?;
            built.push(object.clone());
        }
        Ok(object)
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}-{:?}-{:?}", self.linux.name, self.level, self.scheme)
    }
}

/// What the bits of a value must be, where `mask` is set.
#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    Bits { bits: u128, mask: u128 },
    NotNull,
}

impl Pattern {
    pub fn exactly(bits: u128, width: u32) -> Self {
        Self::Bits { bits, mask: u128::MAX >> (128 - width) }
    }

    fn matches(self, found: u128) -> bool {
        match self {
            Self::Bits { bits, mask } => (found ^ bits) & mask == 0,
            Self::NotNull => found as u32 != 0,
        }
    }
}

/// The results of a step, or the start of the run time's message.
pub type Expected = Result<Vec<Pattern>, String>;

/// As `driver.c` numbers them.
#[derive(Clone, Copy)]
pub enum Step {
    NewStore,
    Instantiate,
    Call,
    Get,
    Hash,
}

/// Each module has one instance, with the same number. Instance 0 is never made.
pub type Instance = u32;

pub struct Script {
    machine: Machine,
    pub config: Config,
    folder: PathBuf,
    _scratch: Box<dyn std::any::Any>,
    exports: Vec<Vec<ExportType>>,
    /// The instances that others can import from.
    pub registered: HashMap<String, Instance>,
    bytes: Vec<u8>,
    expectations: Vec<(String, Expected)>,
}

impl Script {
    pub fn new(machine: Machine, max_memory_size: u32) -> Result<Self> {
        let (scratch, mut config) = (testbed::scratch()?, Config::new());
        config
            .opt_level(machine.level)
            .memory_scheme(machine.scheme)
            .max_memory_size(max_memory_size);
        Ok(Self {
            machine,
            config,
            folder: scratch.path().into(),
            _scratch: Box::new(scratch),
            exports: vec![Vec::new()],
            registered: HashMap::new(),
            bytes: Vec::new(),
            expectations: Vec::new(),
        })
    }

    fn add(&mut self, step: Step, words: &[u32], place: &str, expected: Expected) {
        self.bytes.extend([step as u32].iter().chain(words).flat_map(|word| word.to_le_bytes()));
        self.expectations.push((place.into(), expected));
    }

    /// Replaces store 0 or 1.
    pub fn new_store(&mut self, store: u32) {
        self.add(Step::NewStore, &[store], "a new store", Ok(Vec::new()));
    }

    /// Compiles the module that is to be instantiated next.
    pub fn compile(&self, binary: &[u8]) -> Result<Compiled> {
        let name = format!("m{}", self.exports.len());
        Ok(Compiled::new(binary, &name, self.machine.target()?, &self.config)?)
    }

    pub fn instantiate(
        &mut self,
        module: &Compiled,
        store: u32,
        place: &str,
        expected: Expected,
    ) -> Result<Instance> {
        let instance = self.exports.len() as u32;
        fs::write(self.folder.join(format!("m{instance}.o")), module.module().to_object()?)?;
        let mut words = vec![store, instance, module.imports().len() as u32];
        for ImportType { module, name, .. } in module.imports() {
            words.extend(self.export(self.registered.get(module).copied().unwrap_or(0), name));
        }
        self.add(Step::Instantiate, &words, place, expected);
        self.exports.push(module.exports().into());
        Ok(instance)
    }

    fn export(&self, instance: Instance, name: &str) -> [u32; 2] {
        let index = self.exports[instance as usize].iter().position(|export| export.name == name);
        [instance, index.map_or(u32::MAX, |index| index as u32)]
    }

    /// Calls, reads or hashes an export.
    pub fn use_export(
        &mut self,
        step: Step,
        (instance, name): (Instance, &str),
        args: &[u128],
        place: &str,
        expected: Expected,
    ) {
        let counts = [args.len(), expected.as_ref().map_or(0, Vec::len)].map(|count| count as u32);
        self.add(step, &[self.export(instance, name), counts].concat(), place, expected);
        self.bytes.extend(args.iter().flat_map(|arg| arg.to_le_bytes()));
    }

    /// The object with the driver's table of modules.
    fn table(&self) -> Result<Vec<u8>> {
        let mut module = Module::new(self.machine.target()?);
        let table = module.define_data("modules", Data::zeroed(4 * self.exports.len() as u32))?;
        for n in 1..self.exports.len() as u32 {
            let descriptor = module.import_data(&format!("m{n}_module"))?;
            module.write_address(table, 4 * n, descriptor, 0)?;
        }
        Ok(module.to_object()?)
    }

    pub fn run(self) -> Result<()> {
        let linux = self.machine.linux;
        fs::write(self.folder.join("script"), &self.bytes)?;
        fs::write(self.folder.join("m0.o"), self.table()?)?;
        let mut link = linux.gnu_tool("gcc");
        link.arg(self.machine.driver()?).args((0..self.exports.len()).map(|n| format!("m{n}.o")));
        link.args(["-Wl,-z,text", "-o", "main"]).current_dir(&self.folder).run()?;
        let output = linux.qemu(120).arg("main").current_dir(&self.folder).output()?;

        let (printed, mut failures) = (String::from_utf8_lossy(&output.stdout), String::new());
        let mut lines = printed.lines();
        for (place, expected) in &self.expectations {
            let line =
                lines.next().with_context(|| format!("{failures}{place}: {}", output.status))?;
            if !is_as_expected(line, expected) && failures.lines().count() < 10 {
                writeln!(failures, "{place}: expected {expected:x?}, but got {line}")?;
            }
        }
        ensure!(failures.is_empty(), "{failures}");
        Ok(())
    }
}

fn is_as_expected(line: &str, expected: &Expected) -> bool {
    let mut fields = line.split('\t');
    let status = fields.next().unwrap_or_default();
    let mut results = fields.flat_map(|field| u128::from_str_radix(field, 16));
    match expected {
        Ok(patterns) => {
            let matches =
                |pattern: &Pattern| results.next().is_some_and(|found| pattern.matches(found));
            status == "no error" && patterns.iter().all(matches)
        }
        Err(message) => status.starts_with(message),
    }
}

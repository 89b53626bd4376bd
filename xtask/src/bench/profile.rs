//! Exact counts of what a program executes, taken under QEMU and kept by the object's content.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use testbed::{Context, Linux, Result, Run, cache, ensure};

use crate::compiler::Compiler;

const PLUGIN: &str = include_str!("count.c");

/// How the plugin begins the line for a piece of its sample.
const SAMPLED: &str = "sample ";

/// How many of armlet's profiles stay in the cache.
const MOST_KEPT: usize = 60;

/// Instructions that QEMU runs as one piece. Traces overlap where a branch enters the middle.
pub struct Trace {
    pub addresses: Range<u64>,
    length: u64,
    pub runs: u64,
    pub taken: u64,
    accesses: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub instructions: u64,
    /// Taken branches, with calls and returns.
    pub taken: u64,
    pub accesses: u64,
}

pub struct Function {
    pub addresses: Range<u64>,
    pub counts: Counts,
}

pub struct Profile {
    pub executable: PathBuf,
    /// Sorted by their first address.
    traces: Vec<Trace>,
    /// The functions of the module, not those of the C library.
    pub functions: BTreeMap<String, Function>,
    pub code_size: u64,
    pub is_thumb: bool,
}

impl Profile {
    /// Builds and runs `module`, and checks that it prints what it does when `reference` builds it.
    pub fn take(
        compiler: &Compiler,
        reference: &Compiler,
        target: Linux,
        module: &Path,
    ) -> Result<Self> {
        let folder = record(compiler, target, module)?;
        let expected = record(reference, target, module)?.join("output");
        let printed = folder.join("output");
        ensure!(
            fs::read(&printed)? == fs::read(&expected)?,
            "{printed:?} differs from {expected:?}"
        );
        Self::load(&folder)
    }

    fn load(folder: &Path) -> Result<Self> {
        let traces = read_traces(folder)?;

        let (object, executable) =
            (fs::read(folder.join("main.o"))?, fs::read(folder.join("main"))?);
        let code_size = code_size(&object)?;
        let (object, executable) =
            (object::File::parse(&*object)?, object::File::parse(&*executable)?);
        let defined = object.symbols().filter(|symbol| symbol.is_definition());
        let defined: HashSet<_> =
            defined.filter_map(|symbol| Some((symbol.name().ok()?, symbol.size()))).collect();

        // Keyed by address, so that of a function's aliases only the first name counts.
        let mut by_address = BTreeMap::new();
        let mut is_thumb = false;
        for symbol in executable.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
            let entry = (symbol.name()?, symbol.size());
            if entry.1 > 0 && defined.contains(&entry) {
                is_thumb |= symbol.address() & 1 == 1;
                let first = by_address.entry(symbol.address() & !1).or_insert(entry);
                *first = entry.min(*first);
            }
        }
        let mut profile = Self {
            executable: folder.join("main"),
            traces,
            functions: BTreeMap::new(),
            code_size,
            is_thumb,
        };
        for (start, (name, size)) in by_address {
            let addresses = start..start + size;
            let counts = sum(profile.traces_in(&addresses));
            profile.functions.insert(name.into(), Function { addresses, counts });
        }
        Ok(profile)
    }

    pub fn traces_in(&self, addresses: &Range<u64>) -> &[Trace] {
        let position =
            |address| self.traces.partition_point(|trace| trace.addresses.start < address);
        &self.traces[position(addresses.start)..position(addresses.end)]
    }

    /// Short stretches from all through the run, as the addresses that were executed, in order.
    pub fn sample(&self) -> Result<Vec<Range<u64>>> {
        let counts = fs::read_to_string(self.executable.with_file_name("counts"))?;
        let pieces = counts.lines().filter_map(|line| line.strip_prefix(SAMPLED)?.split_once(' '));
        pieces.map(|(start, end)| Ok(start.parse()?..end.parse()?)).collect()
    }

    /// For the whole process, with the C library.
    pub fn total(&self) -> Counts {
        sum(&self.traces)
    }

    pub fn outside_the_module(&self) -> Counts {
        self.functions.values().fold(self.total(), |rest, Function { counts, .. }| Counts {
            instructions: rest.instructions - counts.instructions,
            taken: rest.taken - counts.taken,
            accesses: rest.accesses - counts.accesses,
        })
    }
}

fn read_traces(folder: &Path) -> Result<Vec<Trace>> {
    let mut traces = Vec::new();
    let counts = fs::read_to_string(folder.join("counts"))?;
    for line in counts.lines().filter(|line| !line.starts_with(SAMPLED)) {
        let numbers: Vec<u64> = line.split(' ').map(str::parse).collect::<Result<_, _>>()?;
        let [start, end, length, runs, taken, accesses] = numbers[..].try_into()?;
        traces.push(Trace { addresses: start..end, length, runs, taken, accesses });
    }
    traces.sort_by_key(|trace| trace.addresses.start);
    Ok(traces)
}

/// Returns what the program prints, and leaves its counts in `folder`.
fn run_counting(target: Linux, executable: &Path, folder: &Path) -> Result<Vec<u8>> {
    let mut qemu = target.qemu(300);
    qemu.arg("-plugin").arg(plugin()?).args(["-d", "plugin", "-D", "counts"]);
    qemu.arg(executable).current_dir(folder).run()
}

/// What the program prints, and how many instructions it executes.
pub fn output_and_instructions(target: Linux, executable: &Path) -> Result<(Vec<u8>, u64)> {
    let scratch = testbed::scratch()?;
    let printed = run_counting(target, executable, scratch.path())?;
    Ok((printed, sum(&read_traces(scratch.path())?).instructions))
}

pub fn code_size(object: &[u8]) -> Result<u64> {
    let object = object::File::parse(object)?;
    let code = object.sections().filter(|section| section.kind() == SectionKind::Text);
    Ok(code.map(|section| section.size()).sum())
}

fn sum(traces: &[Trace]) -> Counts {
    traces.iter().fold(Counts::default(), |counts, trace| Counts {
        instructions: counts.instructions + trace.length * trace.runs,
        taken: counts.taken + trace.taken,
        accesses: counts.accesses + trace.accesses,
    })
}

/// A folder in the cache with the object, the executable, its output and its counts.
fn record(compiler: &Compiler, target: Linux, module: &Path) -> Result<PathBuf> {
    let scratch = testbed::scratch()?;
    let object = scratch.path().join("main.o");
    let compile = || compiler.command(module, &object).run();
    let name = if compiler.is_reference {
        format!("profiles/reference/{}", cache::stamp((module, &compiler.flags, PLUGIN)))
    } else {
        compile()?;
        forget_old_profiles()?;
        format!("profiles/armlet/{}", cache::stamp((fs::read(&object)?, PLUGIN)))
    };
    cache::entry(&name, |folder| {
        if compiler.is_reference {
            compile()?;
        }
        fs::create_dir(folder)?;
        fs::copy(&object, folder.join("main.o"))?;
        target.link(&[&object], &folder.join("main")).arg("-static").run()?;
        Ok(fs::write(folder.join("output"), run_counting(target, "./main".as_ref(), folder)?)?)
    })
}

fn forget_old_profiles() -> Result<()> {
    let Ok(entries) = fs::read_dir(cache::folder()?.join("profiles/armlet")) else { return Ok(()) };
    let dated = entries
        .flatten()
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())));
    let mut dated: Vec<_> = dated.collect();
    dated.sort();
    for (_, path) in dated.iter().rev().skip(MOST_KEPT) {
        // Another thread may be removing the same one.
        let _ = fs::remove_dir_all(path);
    }
    Ok(())
}

fn plugin() -> Result<PathBuf> {
    cache::entry(&format!("count-{}.so", cache::stamp(PLUGIN)), |out| {
        let source = out.with_extension("c");
        fs::write(&source, PLUGIN)?;
        let mut gcc = Command::new("gcc");
        gcc.args(["-O2", "-shared", "-fPIC"]).arg(source).arg("-o").arg(out);
        gcc.run().map(drop).context("building the QEMU plugin")
    })
}

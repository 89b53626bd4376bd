//! Runs the fuzzers in `fuzz/`, with a first corpus made from the tests.

use std::fs;
use std::path::Path;

use testbed::setup::is_on_path;
use testbed::{Linux, Result, Run, bail, files_under, has_extension, llvm, root};

use crate::compiler::Compiler;
use crate::{cargo, flags};

const FUZZERS: [&str; 4] = ["bitcode", "text", "assembler", "builder"];

/// Longer inputs slow a fuzzer more than they teach it.
const MAX_INPUT: usize = 12_000;

pub fn run(options: flags::Fuzz) -> Result<()> {
    if let Some(other) = options.fuzzers.iter().find(|name| !FUZZERS.contains(&name.as_str())) {
        bail!("no fuzzer `{other}`: there are {}", FUZZERS.join(", "));
    }
    if !is_on_path("cargo-fuzz") {
        cargo("install").arg("cargo-fuzz").run_aloud()?;
    }
    if !root().join("fuzz/corpus/text").exists() {
        make_corpus()?;
    }
    let is_wanted = |name| options.fuzzers.is_empty() || options.fuzzers.iter().any(|n| n == name);
    for fuzzer in FUZZERS.into_iter().filter(|&name| is_wanted(name)) {
        let mut command = cargo("fuzz");
        // armlet has next to no unsafe code, so overflow checks and assertions find more.
        command.args(
            "run --sanitizer=none --release --debug-assertions --codegen-units=16".split(' '),
        );
        command.args([fuzzer, "--", "-timeout=20", "-rss_limit_mb=2500"]);
        command.arg("-entropic_scale_per_exec_time=1");
        command.arg(format!("-max_len={MAX_INPUT}"));
        command.arg(format!("-max_total_time={}", 60 * options.minutes.unwrap_or(20)));
        command.run_aloud()?;
    }
    Ok(())
}

/// Each function of each test becomes a module of its own, for the text and bitcode fuzzers. The
/// assembler gets the tests' inline assembly, and llc's listings. The builder gets noise.
fn make_corpus() -> Result<()> {
    let scratch = testbed::scratch()?;
    let [whole, text, bitcode, listing] =
        ["whole.bc", "part.ll", "part.bc", "part.s"].map(|name| scratch.path().join(name));
    let mut corpus = Corpus::default();
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let script: Vec<u8> = (0..random.usize(50..1000)).map(|_| random.u8(..)).collect();
        corpus.add("builder", &script)?;
    }
    for (n, source) in files_under(&root().join("tests"))?.iter().enumerate() {
        let mut front_end = if has_extension(source, "ll") {
            corpus.add("text", &fs::read(source)?)?;
            let mut assembler = llvm("llvm-as");
            assembler.arg(source).arg("-o").arg(&whole);
            assembler
        } else if has_extension(source, "c") || has_extension(source, "cpp") {
            let mut clang = Linux::ARM.clang(source, &whole);
            clang.args([["-O2", "-g0"], ["-O0", "-g"], ["-O2", "-g"]][n % 3]);
            clang
        } else {
            continue;
        };
        // Some tests are invalid on purpose, or need flags of their own.
        if front_end.run().is_err() {
            continue;
        }
        for function in function_names(&whole).iter().take(12) {
            let mut extract = llvm("llvm-extract");
            extract.args(["--keep-const-init", "--func", function]).arg(&whole);
            if extract.arg("-o").arg(&bitcode).run().is_err() {
                continue;
            }
            llvm("llvm-dis").arg(&bitcode).arg("-o").arg(&text).run()?;
            corpus.add("bitcode", &fs::read(&bitcode)?)?;
            corpus.add("text", &fs::read(&text)?)?;
            for snippet in fs::read_to_string(&text)?.lines().filter_map(inline_assembly) {
                corpus.add("assembler", snippet.as_bytes())?;
            }
            let llc = Compiler::reference("llc-O2")?.with("-filetype=asm -asm-verbose=false");
            if n % 4 == 0 && llc.command(&bitcode, &listing).run().is_ok() {
                let listing = fs::read_to_string(&listing)?;
                for lines in listing.lines().collect::<Vec<_>>().chunks(12) {
                    corpus.add("assembler", lines.join("\n").as_bytes())?;
                }
            }
        }
    }
    Ok(())
}

fn function_names(module: &Path) -> Vec<String> {
    let mut nm = llvm("llvm-nm");
    let symbols = nm.arg("--defined-only").arg(module).text().unwrap_or_default();
    let name = |line: &str| Some(line.split_once(" T ").or(line.split_once(" t "))?.1.to_owned());
    symbols.lines().filter_map(name).collect()
}

fn inline_assembly(line: &str) -> Option<String> {
    let quoted = line.split_once(" asm ")?.1.split('"').nth(1)?;
    Some(quoted.replace(r"\0A", "\n").replace(r"\09", "\t").replace(r"\22", "\""))
}

#[derive(Default)]
struct Corpus {
    count: usize,
}

impl Corpus {
    /// The byte that each input starts with takes turns among the targets and levels.
    fn add(&mut self, fuzzer: &str, input: &[u8]) -> Result<()> {
        if input.len() < MAX_INPUT {
            self.count += 1;
            let folder = root().join("fuzz/corpus").join(fuzzer);
            fs::create_dir_all(&folder)?;
            let settings = (self.count * 37 / 3) as u8;
            fs::write(folder.join(format!("seed-{}", self.count)), [&[settings], input].concat())?;
        }
        Ok(())
    }
}

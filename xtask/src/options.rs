//! Looks for options of clang that `armlet-cc` would drop without a word.
//!
//! An option that changes clang's object, and not the module that its front end writes, is one that
//! only LLVM reads. Each such option must have a row in the driver's table.

use std::fs;
use std::path::Path;

use testbed::{Linux, Result, Run, ensure, in_parallel, llvm, root};

const TABLE: &str = "src/commands/cc/options.rs";

/// Something of each kind that a code generator places or describes.
const SAMPLE: &str = r#"
#define LIMIT 100
struct point { int x, y; } origin, unit = {1, 1};
__thread int depth;
__attribute__((section("named"))) int first = 1, second = 2;
void fill(char *, const char *);
__attribute__((constructor)) static void start(void) { fill(0, "start"); }
float sum(float *row, int *marks, int count) {
    char name[LIMIT];
    float total = 0;
    fill(name, "sum");
    for (int i = 0; i < count; i++) total += row[i] * row[i], marks[i] += depth;
    __asm__ volatile("nop @ remark");
    return total;
}
"#;

pub fn run() -> Result<()> {
    let scratch = testbed::scratch()?;
    let source = scratch.path().join("sample.c");
    fs::write(&source, SAMPLE)?;
    let help = llvm("clang").args(["-cc1", "--help"]).text()?;
    let options: Vec<&str> = help.lines().filter_map(switch).collect();

    let (object, module) = (compile(&source, "-w", false)?, compile(&source, "-w", true)?);
    let is_for_llvm = in_parallel(&options, |option| {
        compile(&source, option, false).is_ok_and(|it| it.starts_with(b"\x7fELF") && it != object)
            && compile(&source, option, true).is_ok_and(|it| it == module)
    });
    let found: Vec<&str> =
        options.iter().zip(is_for_llvm).filter(|it| it.1).map(|it| *it.0).collect();
    println!("{} of {} options reach only LLVM: {}", found.len(), options.len(), found.join(" "));

    let table = fs::read_to_string(root().join(TABLE))?;
    let patterns: Vec<&str> = table
        .lines()
        .filter_map(|line| line.trim().strip_prefix("(\"")?.split('"').next())
        .collect();
    let fits = |option: &str, pattern: &str| {
        pattern.strip_suffix('*').map_or(option == pattern, |start| option.starts_with(start))
    };
    let missing: Vec<_> =
        found.iter().filter(|option| !patterns.iter().any(|it| fits(option, it))).collect();
    ensure!(missing.is_empty() && !found.is_empty(), "{TABLE} lacks {missing:?}");
    Ok(())
}

/// The option on a line of the help, unless it takes a value.
fn switch(line: &str) -> Option<&str> {
    let mut words = line.strip_prefix("  ").filter(|rest| rest.starts_with('-'))?.split(' ');
    let option = words.next().filter(|option| !option.contains('<'))?;
    words.next().is_none_or(|word| !word.starts_with('<')).then_some(option)
}

fn compile(source: &Path, option: &str, stops_at_module: bool) -> Result<Vec<u8>> {
    let mut clang = llvm("clang");
    clang.arg(format!("--target={}", Linux::ARM.triple)).args(Linux::ARM.clang_flags.split(' '));
    clang
        .args(["-O2", "-g", "-c", "-o", "-", "-fno-crash-diagnostics", "-Xclang", option])
        .arg(source);
    if stops_at_module {
        clang.args(["-Xclang", "-emit-llvm-bc", "-Xclang", "-disable-llvm-passes"]);
    }
    clang.current_dir(source.with_file_name("")).run()
}

//! Data flows one way through the source: a folder imports only from those before it.

use std::path::Path;

use libtest_mimic::Trial;
use testbed::{Context, Result, ensure, files_under, has_extension};

const LAYERS: &[&str] = &[
    "error", "table", "target", "ir", "llvm", "legalize", "machine", "opt", "abi", "select",
    "regalloc", "finish", "encode", "assemble", "output", "compile", "module", "builder", "flat",
    "jit", "wasm", "commands", "lib", "bin",
];

pub fn trials() -> Vec<Trial> {
    crate::trials![folders_import_only_from_those_before_them, imports_are_found]
}

fn folders_import_only_from_those_before_them(_: &Path) -> Result<()> {
    let source = testbed::root().join("src");
    let rank = |name: &str| LAYERS.iter().position(|&layer| layer == name);
    let mut offences = Vec::new();
    for file in files_under(&source)?.iter().filter(|file| has_extension(file, "rs")) {
        let place = file.strip_prefix(&source)?.with_extension("").display().to_string();
        let layer = place.split('/').next().unwrap_or_default();
        let own = rank(layer).with_context(|| format!("src/{layer} has no place in LAYERS"))?;
        if place.split('/').any(|part| part == "tests") {
            continue;
        }
        let text = std::fs::read_to_string(file)?;
        for import in imports(&text) {
            if rank(&import).is_some_and(|imported| imported > own) {
                offences.push(format!("src/{place}.rs imports from {import}"));
            }
        }
    }
    offences.dedup();
    ensure!(offences.is_empty(), "{}", offences.join("\n"));
    Ok(())
}

/// The first name in each path from the crate's root, leaving out comments and unit tests.
fn imports(text: &str) -> Vec<String> {
    let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let first_name = |path: &str| {
        path.trim_start()
            .chars()
            .take_while(|&letter| letter.is_alphanumeric() || letter == '_')
            .collect()
    };
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        let mut depth = 0;
        for (at, letter) in path.char_indices() {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            if depth == 0 {
                break;
            }
            if at == 0 || depth == 1 && letter == ',' {
                names.push(first_name(&path[at + 1..]));
            }
        }
        names.push(first_name(path));
    }
    names.retain(|name: &String| !name.is_empty());
    names
}

fn imports_are_found(_: &Path) -> Result<()> {
    let found =
        imports("use crate::{ir::{a, b}, opt};\n// crate::jit\nlet x = crate::abi::f(1, y);");
    ensure!(found == ["ir", "opt", "abi"], "{found:?}");
    Ok(())
}

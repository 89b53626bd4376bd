//! What gdb shows of the variables of optimised code, against what it shows of unoptimised code.
//!
//! Each generated program stops at every assignment, where a variable must have a value that it has
//! on that line at `-O0`. It also stops in each call of `mark`, where the two runs are in step, and so
//! the caller's variables must be the very same.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure, llvm};

use crate::builds::shell;
use crate::debugging::gdb;
use crate::trial;

/// More can be asked for by this variable.
const SEEDS: (&str, u64) = ("VARIABLES_SEEDS", 2);

/// LLVM writes the `#dbg_value`s, by `sroa` alone. After all of its passes some are wrong in the IR.
const PROMOTED_BY_LLVM: &str = "-O2 -Xclang -disable-llvm-passes -emit-llvm";

/// armlet-cc's flags, and the least share of the values that must be shown.
const LEVELS: [(&str, f64); 4] =
    [("-O2", 0.4), ("-Os", 0.4), (PROMOTED_BY_LLVM, 0.4), ("-Og", 1.0)];

pub fn trials() -> Vec<Trial> {
    let count = std::env::var(SEEDS.0).ok().and_then(|it| it.parse().ok()).unwrap_or(SEEDS.1);
    let mut trials = crate::trials![split_dwarf_and_macros];
    for (target, first) in [Linux::ARM, Linux::THUMB, Linux::THUMB1].into_iter().zip(0..) {
        trials.extend((0..count).map(|number| {
            let seed = 3 * number + first;
            trial(format!("variables/{}/{seed}", target.name), move |folder| {
                compare(target, seed, folder)
            })
        }));
    }
    trials
}

/// The value of each variable at one stop.
type Values = BTreeMap<String, String>;

#[derive(Default)]
struct Stops {
    at_lines: Vec<(String, Values)>,
    in_calls: Vec<Values>,
}

fn compare(target: Linux, seed: u64, folder: &Path) -> Result<()> {
    let source = Generator { state: seed + 1, text: String::new(), names: Vec::new(), counters: 0 }
        .program();
    fs::write(folder.join("main.c"), &source)?;
    let lines = source.lines().zip(1..).filter(|(text, _)| text.ends_with("// stop"));
    let lines: BTreeSet<String> = lines.map(|(_, number)| number.to_string()).collect();
    let reference = run(target, "-O0", &lines, folder)?;
    let mut possible = BTreeSet::new();
    let is_test = |line: &str| {
        source.lines().zip(1..).any(|(text, at)| text.starts_with("if") && at.to_string() == line)
    };
    let mut at_tests = BTreeSet::new();
    for (line, values) in &reference.at_lines {
        possible.extend(values.iter().map(|value| (line, value)));
        if is_test(line) {
            at_tests.extend(values);
        }
    }
    for (level, least_share) in LEVELS {
        let stops = run(target, level, &lines, folder)?;
        for (line, values) in stops.at_lines.iter().filter(|stop| lines.contains(&stop.0)) {
            // A line that never runs can have had an instruction hoisted from it.
            let has_run = reference.at_lines.iter().any(|stop| stop.0 == *line);
            // A predicated instruction stops the program even when its condition fails.
            let is_possible =
                |value| possible.contains(&(line, value)) || at_tests.contains(&value);
            let wrong = values.iter().find(|&value| has_run && !is_possible(value));
            ensure!(wrong.is_none(), "{level}: line {line} shows {wrong:?}\n{source}");
        }
        ensure!(stops.in_calls.len() == reference.in_calls.len(), "{level} makes other calls");
        let (mut shown, mut all) = (0, 0);
        for (values, expected) in stops.in_calls.iter().zip(&reference.in_calls) {
            let wrong = values.iter().find(|(name, value)| expected.get(*name) != Some(value));
            ensure!(wrong.is_none(), "{level} shows {wrong:?} for {expected:?}\n{source}");
            (shown, all) = (shown + values.len(), all + expected.len());
        }
        ensure!(
            all > 0 && shown as f64 >= least_share * all as f64,
            "{level} shows {shown} of {all}"
        );
    }
    Ok(())
}

fn run(target: Linux, level: &str, lines: &BTreeSet<String>, folder: &Path) -> Result<Stops> {
    let Linux { triple, clang_flags, .. } = target;
    let line =
        format!("armlet-cc --target={triple} {clang_flags} -g {level} -ffreestanding -w -c main.c");
    shell(folder, &line)?.run()?;
    if level == PROMOTED_BY_LLVM {
        let passes = "-passes=always-inline,sroa";
        llvm("opt").args([passes, "main.bc", "-o", "promoted.bc"]).current_dir(folder).run()?;
        shell(folder, "armlet -O2 promoted.bc -o main.o")?.run()?;
    }
    llvm("llvm-dwarfdump").arg("--verify").arg(folder.join("main.o")).run()?;
    let show = "info args\ninfo locals\ncontinue\nend\n";
    let mut script: String = lines.iter().map(|line| format!("break main.c:{line}\n")).collect();
    write!(script, "commands 1-{}\nsilent\necho @line\\n\nframe\n{show}", lines.len())?;
    write!(script, "break mark\ncommands\nsilent\necho @call\\n\nup-silently\n{show}continue\n")?;
    fs::write(folder.join("script"), script)?;
    let (printed, _) =
        gdb(target, folder, &[&format!("source {}", folder.join("script").display())])?;

    let mut stops = Stops::default();
    for stop in printed.split("\n@").skip(1) {
        let assignments = stop.lines().filter_map(|line| line.split_once(" = "));
        let is_shown = |(name, value): &(&str, &str)| {
            name.chars().all(char::is_alphanumeric) && !value.contains("optimized")
        };
        let values =
            assignments.filter(is_shown).map(|(name, value)| (name.into(), value.into())).collect();
        match stop.split_once(" at main.c:").filter(|_| stop.starts_with("line")) {
            Some((_, rest)) => {
                stops.at_lines.push((rest.lines().next().unwrap_or_default().into(), values))
            }
            None => stops.in_calls.extend(stop.starts_with("call").then_some(values)),
        }
    }
    Ok(stops)
}

struct Generator {
    state: u64,
    text: String,
    /// What can be assigned to.
    names: Vec<&'static str>,
    counters: u32,
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }

    fn name(&mut self) -> &'static str {
        let at = self.below(self.names.len());
        self.names[at]
    }

    fn program(mut self) -> String {
        self.text += "volatile unsigned sink, input = 77;\nstruct pair { unsigned x, y; };\n";
        self.text += "__attribute__((noinline)) void mark(void) { sink++; }\n";
        self.text += "static inline __attribute__((always_inline)) unsigned helper(unsigned p, unsigned q) {\n";
        self.text += "unsigned t = p * 9 + q;\n";
        self.names = vec!["p", "q", "t"];
        (0..3).for_each(|_| self.statement(0));
        self.text += "return p ^ t;\n}\n__attribute__((noinline)) unsigned work(unsigned a, unsigned b, unsigned unused) {\n";
        self.text += "unsigned c = a * 31, d = 5, e = b + 7, f = input, g = input * 3, h = input ^ a, k = input + b;\n";
        self.text += "unsigned char narrow = a;\nshort half = b;\nunsigned long long wide = a * 0x100000001ull;\n";
        self.text += "struct pair s = {b, c};\nunsigned i0 = 0, i1 = 0, i2 = 0, i3 = 0;\n";
        self.names = vec![
            "a", "b", "c", "d", "e", "f", "g", "h", "k", "narrow", "half", "wide", "s.x", "s.y",
        ];
        (0..14).for_each(|_| self.statement(3));
        self.text +=
            "mark();\nreturn a + c + e + f + g + h + k + narrow + half + (wide >> 7) + s.y;\n}\n";
        self.text
            + "int main(void) {\nsink = work(input * 0x9e3779b9, input + 12345, input);\nreturn 0;\n}\n"
    }

    fn statement(&mut self, depth: u32) {
        let (to, a, b, number) = (self.name(), self.name(), self.name(), self.below(250) + 3);
        let line = match self.below(if depth == 0 { 7 } else { 12 }) {
            0 => format!("{to} = {number};"),
            1 => format!("{to} = {a};"),
            2 => format!("{to} = {a} + {number};"),
            3 | 4 => format!("{to} = {a} * 0x45d9f3bu + ({b} >> 3);"),
            5 => format!("sink = {a} ^ {b};"),
            6 => "mark();".into(),
            7 if self.names.len() > 3 => format!("{to} = helper({a}, {b});"),
            8 | 9 if self.counters < 4 => {
                let (counter, limit) = (self.counters, ["3", "(input & 3) + 1"][self.below(2)]);
                self.counters += 1;
                self.text +=
                    &format!("for (i{counter} = 0; i{counter} < {limit}; i{counter}++) {{\n");
                self.text += &format!("{to} += i{counter}; // stop\n");
                return self.block(depth, "}\n");
            }
            _ => {
                self.text += &format!("if (({a} + sink) & 4) {{ // stop\n");
                self.block(depth, "} else {\n");
                return self.block(depth, "}\n");
            }
        };
        self.text += &format!("{line} // stop\n");
    }

    fn block(&mut self, depth: u32, end: &str) {
        (0..=self.below(3)).for_each(|_| self.statement(depth - 1));
        self.text += end;
    }
}

fn split_dwarf_and_macros(folder: &Path) -> Result<()> {
    let source = "#define SCALE 6\nint global = 7;\n__attribute__((noinline)) int a_long_enough_name(int x) {\n\
        int product = x * global;\nglobal = product;\nreturn product + SCALE;\n}\n\
        int main(void) { return a_long_enough_name(global + 1); }\n";
    fs::write(folder.join("main.c"), source)?;
    let commands =
        ["break a_long_enough_name", "continue", "print global", "next", "print product"];
    shell(folder, "armlet-cc -O2 -g -gsplit-dwarf -c main.c")?.run()?;
    let skeleton = llvm("llvm-readelf")
        .args(["-x", ".debug_info", "-p", ".debug_str"])
        .arg(folder.join("main.o"))
        .text()?;
    ensure!(!skeleton.contains("product"), "the object has the variables");
    llvm("llvm-dwarfdump").arg("--verify").arg(folder.join("main.dwo")).run()?;
    let (printed, errors) = gdb(Linux::ARM, folder, &commands)?;
    ensure!(
        ["(x=8)", "$1 = 7\n", "$2 = 56\n"].iter().all(|it| printed.contains(it)),
        "{printed}{errors}"
    );

    for version in [4, 5] {
        shell(
            folder,
            &format!("armlet-cc -O2 -gdwarf-{version} -fdebug-macro -gdwarf-aranges -c main.c"),
        )?
        .run()?;
        llvm("llvm-dwarfdump").arg("--verify").arg(folder.join("main.o")).run()?;
        let (printed, errors) =
            gdb(Linux::ARM, folder, &[commands[0], commands[1], "print SCALE * 2"])?;
        ensure!(printed.contains("$1 = 12\n"), "{printed}{errors}");
    }
    Ok(())
}

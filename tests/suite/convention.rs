//! The calling convention against GCC's: seeded random signatures, with each compiler as caller and
//! as callee, in every float ABI. `CONVENTION_SEEDS=N` runs `N` programs for each target.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use fastrand::Rng;
use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure};

use crate::{armlet, trial};

/// The exit status names the wrong function, and those from 124 up mean something else.
const FUNCTIONS: usize = 60;

const INTEGERS: &[&str] =
    &["signed char", "unsigned char", "short", "unsigned short", "int", "long long"];
const FLOATS: &[&str] = &["float", "double"];
/// The types that a variadic call does not promote.
const PROMOTED: &[&str] = &["int", "long long", "double"];
const VECTORS: &[(&str, usize)] = &[("Ints2", 2), ("Floats4", 4), ("Shorts8", 8)];

const PRELUDE: &str = "#include <stdarg.h>
typedef int Ints2 __attribute__((vector_size(8)));
typedef float Floats4 __attribute__((vector_size(16)));
typedef short Shorts8 __attribute__((vector_size(16)));
extern int wrong;
";

/// A C type, and the path to each number in it with that number's type.
struct Type {
    name: String,
    leaves: Vec<(String, &'static str)>,
}

struct Program {
    rng: Rng,
    /// Whether vectors may be passed. Without NEON, clang and GCC disagree on them.
    has_vectors: bool,
    declarations: String,
    callees: String,
    callers: String,
}

impl Program {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn scalar(&mut self, choices: &[&'static str]) -> Type {
        let name = self.pick(choices);
        Type { name: name.into(), leaves: vec![(String::new(), name)] }
    }

    fn vector(&mut self) -> Type {
        let (name, lanes) = self.pick(VECTORS);
        Type {
            name: name.into(),
            leaves: (0..lanes).map(|lane| (format!("[{lane}]"), "short")).collect(),
        }
    }

    fn record(&mut self, members: &[(&Type, usize)], attribute: &str) -> Type {
        let name = format!("struct S{}", self.declarations.len());
        let (mut fields, mut leaves) = (String::new(), Vec::new());
        for (n, &(member, count)) in members.iter().enumerate() {
            _ = write!(
                fields,
                " {} m{n}[{count}]{};",
                member.name,
                if n == 0 { attribute } else { "" }
            );
            for index in 0..count {
                leaves.extend(
                    member.leaves.iter().map(|(path, ty)| (format!(".m{n}[{index}]{path}"), *ty)),
                );
            }
        }
        _ = writeln!(self.declarations, "{name} {{{fields} }};");
        Type { name, leaves }
    }

    fn any_type(&mut self, is_variadic: bool) -> Type {
        match self.rng.u32(..12) {
            0..6 if is_variadic => self.scalar(PROMOTED),
            0..3 => self.scalar(INTEGERS),
            6 if self.has_vectors => self.vector(),
            3..7 if !is_variadic => self.scalar(FLOATS),
            7 | 8 => {
                let is_vector = self.has_vectors && self.rng.u32(..3) == 0;
                let member = if is_vector { self.vector() } else { self.scalar(FLOATS) };
                let count = self.rng.usize(1..=5);
                self.record(&[(&member, count)], "")
            }
            _ => {
                let types: Vec<_> = (0..self.rng.u32(1..4))
                    .map(|_| self.scalar(&[INTEGERS, FLOATS].concat()))
                    .collect();
                let members: Vec<_> =
                    types.iter().map(|ty| (ty, self.pick(&[1, 1, 1, 2, 3, 19]))).collect();
                let is_aligned =
                    INTEGERS.contains(&types[0].name.as_str()) && self.rng.u32(..4) == 0;
                let aligned =
                    self.pick(&[" __attribute__((aligned(8)))", " __attribute__((aligned(16)))"]);
                self.record(&members, if is_aligned { aligned } else { "" })
            }
        }
    }

    /// Statements that give `variable` a random value, and ones that check that it has that value.
    fn value(&mut self, ty: &Type, variable: &str, function: usize) -> (String, String) {
        let (mut set, mut check) = (format!("  {} {variable};", ty.name), String::new());
        for (path, leaf) in &ty.leaves {
            let number = format!("({leaf}){}LL", self.rng.i64(..) >> 2);
            _ = write!(set, " {variable}{path} = {number};");
            _ = write!(check, " || {variable}{path} != {number}");
        }
        (set + "\n", format!("  if (0{check}) wrong = {function};\n"))
    }

    fn add_function(&mut self, number: usize) {
        let count = self.rng.usize(1..14);
        let named = if self.rng.u32(..4) == 0 { self.rng.usize(1..=count) } else { count + 1 };
        let (mut params, mut caller, mut callee) = (Vec::new(), String::new(), String::new());
        for n in 0..count {
            // The last named parameter, which `va_start` takes, may not be promoted either.
            let ty = self.any_type(n + 1 >= named);
            let (set, check) = self.value(&ty, &format!("a{n}"), number);
            if n < named {
                params.push(format!("{} a{n}", ty.name));
            } else {
                _ = writeln!(callee, "  {0} a{n} = va_arg(rest, {0});", ty.name);
            }
            if n + 1 == named {
                params.push("...".into());
                _ = writeln!(callee, "  va_list rest; va_start(rest, a{n});");
            }
            caller += &set;
            callee += &check;
        }
        let result = self.any_type(false);
        let (set, check) = self.value(&result, "r", number);
        let head = format!("{} f{number}({})", result.name, params.join(", "));
        let arguments: Vec<_> = (0..count).map(|n| format!("a{n}")).collect();
        _ = writeln!(self.declarations, "{head};");
        _ = writeln!(self.callees, "{head} {{\n{callee}{set}  return r;\n}}");
        _ = writeln!(
            self.callers,
            "void call{number}(void) {{\n{caller}  {} r = f{number}({});\n{check}}}",
            result.name,
            arguments.join(", ")
        );
    }
}

pub fn trials() -> Vec<Trial> {
    let seeds =
        std::env::var("CONVENTION_SEEDS").ok().and_then(|count| count.parse().ok()).unwrap_or(1);
    let mut trials = Vec::new();
    for (position, target) in
        (0..).zip([Linux::ARM, Linux::THUMB, Linux::V6, Linux::V5, Linux::THUMB1])
    {
        for round in 0..seeds {
            let (seed, level) =
                (10 * round + position, if (round + position) % 2 == 0 { "-O2" } else { "-O0" });
            let name = format!("convention/{}/{seed}", target.name);
            trials.push(trial(name, move |folder| agrees_with_gcc(folder, target, level, seed)));
        }
    }
    trials
}

fn agrees_with_gcc(folder: &Path, target: Linux, level: &str, seed: u64) -> Result<()> {
    let has_vectors = target.clang_flags.contains("neon");
    let (declarations, callees, callers) = (PRELUDE.into(), String::new(), String::new());
    let mut program =
        Program { rng: Rng::with_seed(seed), has_vectors, declarations, callees, callers };
    (1..=FUNCTIONS).for_each(|number| program.add_function(number));
    let calls: String = (1..=FUNCTIONS).map(|number| format!("  call{number}();\n")).collect();
    let main = format!("int wrong;\nint main(void) {{\n{calls}  return wrong;\n}}\n");
    let file = |side: &str, extension: &str| folder.join(side).with_extension(extension);
    for (side, text) in [("caller", program.callers + &main), ("callee", program.callees)] {
        fs::write(file(side, "c"), program.declarations.clone() + &text)?;
        target.clang(&file(side, "c"), &file(side, "bc")).arg(level).run()?;
        armlet().arg(level).arg(file(side, "bc")).arg("-o").arg(file(side, "o")).run()?;
        let mut gcc = target.gnu_tool("gcc");
        gcc.args(has_vectors.then_some("-mfpu=neon")).args(["-w", "-Wno-psabi", "-fPIE", "-c"]);
        gcc.arg(file(side, "c")).arg("-o").arg(file(side, "gcc.o")).run()?;
    }
    for (ours, theirs) in [("caller", "callee"), ("callee", "caller")] {
        target.link(&[&file(ours, "o"), &file(theirs, "gcc.o")], &file(ours, "elf")).run()?;
        let status = target.qemu(60).arg(file(ours, "elf")).status()?;
        ensure!(status.success(), "with armlet as {ours}, this function is wrong: {status}");
    }
    Ok(())
}

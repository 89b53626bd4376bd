//! Random programs in LLVM IR of a kind that C never gives, with no undefined behaviour.
//!
//! One function keeps many variables of odd types alive. Every block has a phi for each, edges go
//! anywhere, and variables trade values, so loops are irreducible and phis form cycles. Some
//! variables have a cell far up a huge frame. The program prints a hash of them all.

use std::fmt::{self, Display, Write};
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

use crate::{Run, llvm};

/// How many blocks a call may enter.
const FUEL: u32 = 40;
const INT_WIDTHS: &[u32] = &[1, 3, 7, 8, 13, 16, 17, 24, 31, 32, 32, 33, 48, 63, 64, 65, 96, 128];
const FRAME_SIZES: &[u32] = &[64, 300, 1100, 4200, 70_000, 1 << 20];
/// Room for a value of any type.
const CELL: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Type {
    bits: u32,
    is_float: bool,
    /// 1 for a scalar.
    lanes: u32,
}

impl Type {
    const WORD: Self = Self { bits: 32, is_float: false, lanes: 1 };

    fn random(random: &mut Rng) -> Self {
        let lanes = if random.bool() { 1 } else { pick(random, &[2, 2, 3, 4, 4, 8]) };
        match random.u8(..5) {
            0 | 1 => Self { bits: pick(random, &[32, 32, 64]), is_float: true, lanes },
            _ if lanes > 1 => Self { bits: pick(random, &[8, 16, 32, 64]), is_float: false, lanes },
            _ => Self { bits: pick(random, INT_WIDTHS), is_float: false, lanes },
        }
    }

    fn lane(self) -> Self {
        Self { lanes: 1, ..self }
    }

    fn with_int_lanes(self, bits: u32) -> Self {
        Self { bits, is_float: false, ..self }
    }

    /// The constant that has `number` in every lane.
    fn splat(self, number: impl Display) -> String {
        if self.lanes == 1 {
            number.to_string()
        } else {
            format!("splat ({} {number})", self.lane())
        }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.is_float, self.bits) {
            (1, true, 32) => write!(out, "float"),
            (1, true, _) => write!(out, "double"),
            (1, false, bits) => write!(out, "i{bits}"),
            (lanes, ..) => write!(out, "<{lanes} x {}>", self.lane()),
        }
    }
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

struct Generator {
    random: Rng,
    /// Of the variables. The first is the fuel.
    types: Vec<Type>,
    /// What each variable holds now.
    values: Vec<String>,
    /// The variables that have a cell, and where.
    cells: Vec<(usize, String)>,
    body: String,
    callees: String,
    names: u32,
}

/// Writes a program as text with no triple. Returns what it prints when LLVM runs it on this machine.
pub fn write(seed: u64, path: &Path) -> Result<String> {
    std::fs::write(path, program(seed))?;
    llvm("lli").arg("-O0").arg(path).text()
}

fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    // A few types at a time, so that some register file overflows.
    let palette: Vec<Type> = (0..random.usize(2..6)).map(|_| Type::random(&mut random)).collect();
    let count = pick(&mut random, &[6, 14, 28, 44]);
    let types = [Type::WORD; 2].into_iter().chain((0..count).map(|_| pick(&mut random, &palette)));
    let types = types.collect();
    let (values, cells, body, callees) = Default::default();
    let mut generator = Generator { random, types, values, cells, body, callees, names: 0 };
    let function = generator.function();
    format!(
        r#"{function}{}
@format = constant [6 x i8] c"%08x\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {{
  %first = call i32 @tangle(i32 1)
  %second = call i32 @tangle(i32 %first)
  %third = call i32 @tangle(i32 %second)
  call i32 (ptr, ...) @printf(ptr @format, i32 %third)
  ret i32 0
}}
"#,
        generator.callees
    )
}

impl Generator {
    fn value(&mut self, operation: fmt::Arguments<'_>) -> String {
        self.names += 1;
        let name = format!("%t{}", self.names);
        self.line(format_args!("{name} = {operation}"));
        name
    }

    fn line(&mut self, text: fmt::Arguments<'_>) {
        _ = writeln!(self.body, "  {text}");
    }

    fn function(&mut self) -> String {
        self.enter();
        // Block `n` is `%b{n}`. It leaves from `%e{n}` while there is fuel, and the last is the exit.
        let exit = self.random.usize(2..12);
        let mut bodies = vec![std::mem::take(&mut self.body)];
        let mut edges = vec![(1, "%entry".to_owned(), self.values.clone())];
        for block in 1..=exit {
            self.values = (0..self.types.len()).map(|n| format!("%v{n}.{block}")).collect();
            if block == exit {
                self.leave();
            } else {
                (0..self.random.u8(1..10)).for_each(|_| self.statement());
                let targets = self.branch(block, exit);
                edges.push((exit, format!("%b{block}"), self.values.clone()));
                let from = |to| (to, format!("%e{block}"), self.values.clone());
                edges.extend(targets.into_iter().map(from));
            }
            bodies.push(std::mem::take(&mut self.body));
        }

        let mut text = format!("define i32 @tangle(i32 %seed) noinline {{\nentry:\n{}", bodies[0]);
        for (block, body) in bodies.iter().enumerate().skip(1) {
            _ = writeln!(text, "b{block}:");
            for (n, ty) in self.types.iter().enumerate() {
                let arrivals = edges.iter().filter(|edge| edge.0 == block);
                let entries: Vec<String> =
                    arrivals.map(|(_, from, values)| format!("[{}, {from}]", values[n])).collect();
                _ = writeln!(text, "  %v{n}.{block} = phi {ty} {}", entries.join(", "));
            }
            text += body;
        }
        text + "}\n"
    }

    fn enter(&mut self) {
        self.values.push(FUEL.to_string());
        for n in 1..self.types.len() {
            let factor = self.random.i32(..) | 1;
            let word = self.value(format_args!("mul i32 %seed, {factor}"));
            let value = self.spread(&word, self.types[n]);
            self.values.push(value);
        }
        for _ in 0..self.random.u8(..4) {
            let size = pick(&mut self.random, FRAME_SIZES);
            let align = pick(&mut self.random, &[8, 8, 16, 64]);
            let count = match self.random.u8(..5) {
                0 => {
                    let extra = self.value(format_args!("and i32 %seed, 63"));
                    self.value(format_args!("add i32 {extra}, {size}"))
                }
                _ => size.to_string(),
            };
            let area = self.value(format_args!("alloca i8, i32 {count}, align {align}"));
            let mut offsets = [0, size / CELL / 2, size / CELL - 1].map(|at| at * CELL).to_vec();
            offsets.dedup();
            for offset in offsets {
                let cell = self.value(format_args!("getelementptr i8, ptr {area}, i32 {offset}"));
                self.cells.push((self.random.usize(1..self.types.len()), cell));
                self.store(self.cells.len() - 1);
            }
        }
        self.line(format_args!("br label %b1"));
    }

    fn leave(&mut self) {
        let mut hash = "%seed".to_owned();
        for n in 1..self.types.len() {
            let word = self.digest(n);
            let scaled = self.value(format_args!("mul i32 {hash}, 16777619"));
            hash = self.value(format_args!("xor i32 {scaled}, {word}"));
        }
        self.line(format_args!("ret i32 {hash}"));
    }

    /// Ends `block`, and returns where it can go while there is fuel.
    fn branch(&mut self, block: usize, exit: usize) -> Vec<usize> {
        let fuel = self.values[0].clone();
        self.values[0] = self.value(format_args!("sub i32 {fuel}, 1"));
        let variable = self.variable();
        let word = self.digest(variable);
        let is_spent = self.value(format_args!("icmp eq i32 {fuel}, 0"));
        self.line(format_args!("br i1 {is_spent}, label %b{exit}, label %e{block}\ne{block}:"));

        // The next block is always among them, so that all can be reached.
        let next = if block + 1 == exit { 1 } else { block + 1 };
        let others = (0..pick(&mut self.random, &[1, 1, 2, 5])).map(|_| self.random.usize(1..exit));
        let targets: Vec<usize> = [next].into_iter().chain(others).collect();
        let key = self.value(format_args!("urem i32 {word}, {}", targets.len() + 1));
        let cases = targets[1..].iter().enumerate();
        let cases: String = cases.map(|(key, to)| format!(" i32 {key}, label %b{to}")).collect();
        self.line(format_args!("switch i32 {key}, label %b{next} [{cases} ]"));
        targets
    }

    fn variable(&mut self) -> usize {
        self.random.usize(1..self.types.len())
    }

    fn variables_of(&self, ty: Type) -> Vec<usize> {
        (1..self.types.len()).filter(|&n| self.types[n] == ty).collect()
    }

    fn operand(&mut self, ty: Type) -> String {
        let choices = self.variables_of(ty);
        self.values[pick(&mut self.random, &choices)].clone()
    }

    fn statement(&mut self) {
        let (to, other) = (self.variable(), self.variable());
        let ty = self.types[to];
        match self.random.u8(..12) {
            0 | 1 => {
                let mut ring = self.variables_of(ty);
                ring.retain(|_| self.random.u8(..3) > 0);
                ring.windows(2).for_each(|pair| self.values.swap(pair[0], pair[1]));
            }
            2 => {
                let word = self.digest(other);
                self.values[to] = self.spread(&word, ty);
            }
            3 if !self.cells.is_empty() => {
                let cell = self.random.usize(..self.cells.len());
                let (n, place) = self.cells[cell].clone();
                let ty = self.types[n];
                let old = self.value(format_args!("load {ty}, ptr {place}, align 8"));
                self.store(cell);
                self.values[n] = old;
            }
            4 => self.values[to] = self.call(to),
            5 => self.values[to] = self.choice(ty),
            _ if ty.is_float => self.values[to] = self.float_arithmetic(ty),
            _ => self.values[to] = self.int_arithmetic(ty),
        }
    }

    fn store(&mut self, cell: usize) {
        let (n, place) = self.cells[cell].clone();
        let (ty, value) = (self.types[n], self.values[n].clone());
        self.line(format_args!("store {ty} {value}, ptr {place}, align 8"));
    }

    /// Passes some variables to a new function, which returns the one like `returned`.
    fn call(&mut self, returned: usize) -> String {
        let mut passed: Vec<usize> = (0..self.random.u8(..10)).map(|_| self.variable()).collect();
        let (place, ty) = (self.random.usize(..=passed.len()), self.types[returned]);
        let choices = self.variables_of(ty);
        passed.insert(place, pick(&mut self.random, &choices));
        let list = |name: &dyn Fn(usize) -> String| -> String {
            let entry = |(at, &n): (usize, &usize)| format!("{} {}", self.types[n], name(at));
            passed.iter().enumerate().map(entry).collect::<Vec<_>>().join(", ")
        };
        let params = list(&|at| format!("%p{at}"));
        let (args, callee) = (list(&|at| self.values[passed[at]].clone()), self.names);
        _ = writeln!(
            self.callees,
            "define {ty} @pass{callee}({params}) noinline {{\n  ret {ty} %p{place}\n}}"
        );
        self.value(format_args!("call {ty} @pass{callee}({args})"))
    }

    fn choice(&mut self, ty: Type) -> String {
        let tests: &[&str] = match ty.is_float {
            true => &["fcmp olt", "fcmp oge", "fcmp une"],
            false => &["icmp eq", "icmp slt", "icmp sge", "icmp ult", "icmp ugt"],
        };
        let test = pick(&mut self.random, tests);
        let [a, b, yes, no] = [(); 4].map(|()| self.operand(ty));
        let condition = self.value(format_args!("{test} {ty} {a}, {b}"));
        let mask = ty.with_int_lanes(1);
        self.value(format_args!("select {mask} {condition}, {ty} {yes}, {ty} {no}"))
    }

    /// Halving keeps it finite. Adding one keeps it from the subnormals, which NEON flushes.
    fn float_arithmetic(&mut self, ty: Type) -> String {
        let (op, a, b) =
            (pick(&mut self.random, &["fadd", "fsub"]), self.operand(ty), self.operand(ty));
        let whole = self.value(format_args!("{op} {ty} {a}, {b}"));
        let half = self.value(format_args!("fmul {ty} {whole}, {}", ty.splat("0.5")));
        self.value(format_args!("fadd {ty} {half}, {}", ty.splat("1.0")))
    }

    fn int_arithmetic(&mut self, ty: Type) -> String {
        let (a, mut b) = (self.operand(ty), self.operand(ty));
        let ops = ["add", "sub", "mul", "xor", "and", "or", "shl", "lshr", "ashr", "udiv", "urem"];
        // libgcc divides nothing wider than 64 bits.
        let op = pick(&mut self.random, &ops[..if ty.bits > 64 { 9 } else { 11 }]);
        match op {
            "shl" | "lshr" | "ashr" => {
                let mask = (1 << ty.bits.ilog2()) - 1;
                b = self.value(format_args!("and {ty} {b}, {}", ty.splat(mask)));
            }
            "udiv" | "urem" => b = self.value(format_args!("or {ty} {b}, {}", ty.splat(1))),
            _ => {}
        }
        self.value(format_args!("{op} {ty} {a}, {b}"))
    }

    fn resize(&mut self, value: &str, from: Type, to: Type) -> String {
        let op = match from.bits.cmp(&to.bits) {
            std::cmp::Ordering::Less => pick(&mut self.random, &["zext", "sext"]),
            std::cmp::Ordering::Equal => "bitcast",
            std::cmp::Ordering::Greater => "trunc",
        };
        self.value(format_args!("{op} {from} {value} to {to}"))
    }

    /// A value of any type that depends on `word`.
    fn spread(&mut self, word: &str, ty: Type) -> String {
        if ty.lanes > 1 {
            return (0..ty.lanes).fold("poison".into(), |vector, lane| {
                let shifted = self.value(format_args!("lshr i32 {word}, {lane}"));
                let (element, of) = (self.spread(&shifted, ty.lane()), ty.lane());
                self.value(format_args!("insertelement {ty} {vector}, {of} {element}, i32 {lane}"))
            });
        }
        if ty.is_float {
            let small = self.value(format_args!("ashr i32 {word}, 16"));
            return self.value(format_args!("sitofp i32 {small} to {ty}"));
        }
        let value = self.resize(word, Type::WORD, ty);
        let factor = self.random.u128(..) >> (128 - ty.bits) | 1;
        self.value(format_args!("mul {ty} {value}, {factor}"))
    }

    /// A word that depends on every bit of a variable.
    fn digest(&mut self, variable: usize) -> String {
        let (ty, value) = (self.types[variable], self.values[variable].clone());
        let (lane_type, int) = (ty.lane(), ty.lane().with_int_lanes(ty.bits));
        let mut hash = "0".to_owned();
        for lane in 0..ty.lanes {
            let element = match ty.lanes {
                1 => value.clone(),
                _ => self.value(format_args!("extractelement {ty} {value}, i32 {lane}")),
            };
            let bits = self.value(format_args!("bitcast {lane_type} {element} to {int}"));
            for low in (0..ty.bits).step_by(32) {
                let shifted = self.value(format_args!("lshr {int} {bits}, {low}"));
                let word = self.resize(&shifted, int, Type::WORD);
                let scaled = self.value(format_args!("mul i32 {hash}, 33"));
                hash = self.value(format_args!("add i32 {scaled}, {word}"));
            }
        }
        hash
    }
}

//! Random functions on integers, each with the results that it must give for its rows of inputs.

use std::fmt::Write;

use fastrand::Rng;

use super::model::{self, mask, signed};

const ROWS: usize = 12;
const PARAMS: usize = 5;
const STEPS: usize = 24;
const WIDTHS: &[u32] = &[1, 8, 8, 16, 16, 32, 32, 32, 32, 64, 64, 64];

type Rows = [u64; ROWS];

/// An operand, and what it is for each row of inputs.
#[derive(Clone)]
struct Value {
    name: String,
    bits: u32,
    rows: Rows,
}

impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "i{} {}", self.bits, self.name)
    }
}

fn constant(bits: u32, number: u64) -> Value {
    let number = number & mask(bits);
    Value { name: signed(bits, number).to_string(), bits, rows: [number; ROWS] }
}

fn each_row(mut compute: impl FnMut(usize) -> Option<u64>) -> Option<Rows> {
    (0..ROWS).map(&mut compute).collect::<Option<Vec<_>>>()?.try_into().ok()
}

struct Function<'a> {
    rng: &'a mut Rng,
    body: String,
    block: String,
    values: Vec<(Value, bool)>,
    names: usize,
}

/// A module whose `main` gives 0, or else the number of the first function that is wrong.
pub fn module(seed: u64, functions: usize, is_big_endian: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = String::new();
    let mut main = String::from("define i32 @main() {\n");
    for number in 1..=functions {
        let function = Function {
            rng: &mut rng,
            body: String::new(),
            block: "entry".into(),
            values: vec![],
            names: 0,
        };
        text += &function.finish(number, is_big_endian);
        _ = writeln!(
            main,
            "  %right{number} = call i1 @check{number}()\n  \
             br i1 %right{number}, label %after{number}, label %wrong{number}\n\
             wrong{number}:\n  ret i32 {number}\nafter{number}:"
        );
    }
    let mut declarations = String::new();
    for bits in [1, 8, 16, 32, 64] {
        let mut declare = |name: &str, result: &str, params: &str| {
            let line = format!("declare {result} @llvm.{name}.T({params})\n");
            declarations += &line.replace('T', &format!("i{bits}"));
        };
        model::BINARY_INTRINSICS.iter().for_each(|name| declare(name, "T", "T, T"));
        for name in model::CHECKED {
            declare(&format!("{name}.with.overflow"), "{T, i1}", "T, T");
        }
        for &name in model::UNARY_INTRINSICS.iter().filter(|&&name| name != "bswap" || bits > 8) {
            declare(name, "T", if takes_poison_flag(name) { "T, i1" } else { "T" });
        }
        ["fshl", "fshr"].iter().for_each(|name| declare(name, "T", "T, T, T"));
    }
    format!("{text}{main}  ret i32 0\n}}\n{declarations}")
}

fn takes_poison_flag(name: &str) -> bool {
    matches!(name, "abs" | "ctlz" | "cttz")
}

impl Function<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// A number of a kind that patterns look for.
    fn number(&mut self) -> u64 {
        let (a, b) = (self.rng.u32(..64), self.rng.u32(..32));
        let number = match self.rng.u32(..10) {
            0 | 1 => self.rng.u64(..3),
            2 => self.rng.u64(..300),
            3 => mask(self.pick(&[7, 8, 15, 16, 31, 32, 63])) + self.rng.u64(..2),
            4 => mask(b + 1),
            5 => mask(self.rng.u32(1..20)) << b,
            6 => (1u64 << a).wrapping_add(self.rng.u64(..3)).wrapping_sub(1) << self.rng.u32(..3),
            7 => self.rng.u64(..) >> a,
            _ => self.rng.u64(..),
        };
        if self.rng.u32(..4) == 0 { !number } else { number }
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn define(&mut self, bits: u32, rows: Rows, instruction: String) -> Value {
        let value = Value { name: format!("%{}", self.name()), bits, rows };
        _ = writeln!(self.body, "  {} = {instruction}", value.name);
        self.values.push((value.clone(), false));
        value
    }

    /// Mostly a recent value, so that instructions form the chains that patterns match.
    fn variable(&mut self, bits: u32) -> Value {
        let newest_fit = self.values.iter().rposition(|(value, used)| value.bits == bits && !used);
        let at = match (self.rng.u32(..6), newest_fit) {
            (0..3, Some(at)) => at,
            (..4, _) => self.values.len() - 1,
            _ => self.rng.usize(..self.values.len()),
        };
        self.values[at].1 = true;
        self.cast(self.values[at].0.clone(), bits)
    }

    fn cast(&mut self, a: Value, bits: u32) -> Value {
        let op = match a.bits.cmp(&bits) {
            std::cmp::Ordering::Equal => return a,
            std::cmp::Ordering::Greater => "trunc",
            std::cmp::Ordering::Less => self.pick(&["zext", "sext"]),
        };
        let rows =
            a.rows.map(|x| if op == "sext" { signed(a.bits, x) as u64 } else { x } & mask(bits));
        let value = self.define(bits, rows, format!("{op} {a} to i{bits}"));
        self.consume(value)
    }

    /// Marks the newest value as used.
    fn consume(&mut self, value: Value) -> Value {
        self.values.iter_mut().rev().take(1).for_each(|entry| entry.1 = true);
        value
    }

    fn operand(&mut self, bits: u32, constants_in_ten: u32) -> Value {
        if self.rng.u32(..10) < constants_in_ten {
            constant(bits, self.number())
        } else {
            self.variable(bits)
        }
    }

    fn binary(&mut self, op: &str, a: &Value, b: &Value) -> Option<Value> {
        let rows = each_row(|row| model::binary(op, a.bits, a.rows[row], b.rows[row]))?;
        let always = |op| {
            (0..ROWS).all(|row| model::binary(op, a.bits, a.rows[row], b.rows[row]) == Some(0))
        };
        let instruction = match op {
            "udiv" if always("urem") => format!("udiv exact {a}, {}", b.name),
            "sdiv" if always("srem") => format!("sdiv exact {a}, {}", b.name),
            _ if model::BINARY.contains(&op) => format!("{op} {a}, {}", b.name),
            _ => format!("call i{0} @llvm.{op}.i{0}({a}, {b})", a.bits),
        };
        Some(self.define(a.bits, rows, instruction))
    }

    fn inner(&mut self, op: &str, a: &Value, number: u64) -> Option<Value> {
        let value = self.binary(op, a, &constant(a.bits, number))?;
        Some(self.consume(value))
    }

    fn arithmetic(&mut self, bits: u32) -> Option<Value> {
        let (op, a) = (self.pick(model::BINARY), self.operand(bits, 1));
        let b = match op {
            "shl" | "lshr" | "ashr" if self.rng.u32(..3) > 0 => {
                let any = self.rng.u64(..64);
                constant(bits, self.pick(&[any, any, 8, 16, 24, 32]) % u64::from(bits))
            }
            "shl" | "lshr" | "ashr" => {
                let (amount, limit) = (self.variable(bits), self.pick(&[63, 63, 31]));
                self.inner("and", &amount, limit % u64::from(bits))?
            }
            _ => self.operand(bits, 5),
        };
        let result = self.binary(op, &a, &b)?;
        match op {
            "udiv" | "sdiv" if self.rng.bool() => self.binary(&op.replace("div", "rem"), &a, &b),
            "urem" | "srem" if self.rng.bool() => self.binary(&op.replace("rem", "div"), &a, &b),
            _ => Some(result),
        }
    }

    /// Shapes that chance would rarely give: a field insertion, a clamp, or an exact quotient.
    fn idiom(&mut self, bits: u32) -> Option<Value> {
        let (a, width) = (self.variable(bits), self.rng.u32(1..=bits));
        match self.rng.u32(..3) {
            0 => {
                let (b, lsb) = (self.variable(bits), self.rng.u32(..=bits - width));
                let kept = self.inner("and", &a, !(mask(width) << lsb))?;
                let field = self.inner("and", &b, mask(width))?;
                let placed = self.inner("shl", &field, lsb.into())?;
                self.binary("or", &kept, &placed)
            }
            1 => {
                let most = mask(width) >> 1;
                let least = self.pick(&[0, !most]);
                let raised = self.inner("smax", &a, least)?;
                self.binary("smin", &raised, &constant(bits, most))
            }
            _ => {
                let (factor, op) = (self.rng.u64(2..50), self.pick(&["sdiv", "udiv"]));
                let small = self.inner(if op == "sdiv" { "ashr" } else { "lshr" }, &a, 6)?;
                let multiple = self.inner("mul", &small, factor)?;
                self.binary(op, &multiple, &constant(bits, factor))
            }
        }
    }

    fn comparison(&mut self) -> Value {
        let (predicate, bits) = (self.pick(model::PREDICATES), self.pick(WIDTHS));
        let a = self.variable(bits);
        let b = if self.rng.u32(..4) == 0 {
            constant(bits, self.pick(&a.rows))
        } else {
            self.operand(bits, 5)
        };
        let rows = std::array::from_fn(|row| {
            model::compare(predicate, bits, a.rows[row], b.rows[row]).into()
        });
        self.define(1, rows, format!("icmp {predicate} {a}, {}", b.name))
    }

    fn condition(&mut self) -> Option<Value> {
        let value = match self.rng.u32(..6) {
            0 => return Some(self.variable(1)),
            1 => self.checked()?,
            2 | 3 => {
                let (a, b, op) =
                    (self.condition()?, self.comparison(), self.pick(&["and", "or", "xor"]));
                let b = self.consume(b);
                self.binary(op, &a, &b)?
            }
            _ => self.comparison(),
        };
        Some(self.consume(value))
    }

    /// Gives the flag.
    fn checked(&mut self) -> Option<Value> {
        let (op, bits, pair) = (self.pick(model::CHECKED), self.pick(WIDTHS), self.name());
        let (a, b, ty) = (self.operand(bits, 1), self.operand(bits, 3), format!("{{i{bits}, i1}}"));
        _ = writeln!(self.body, "  %{pair} = call {ty} @llvm.{op}.with.overflow.i{bits}({a}, {b})");
        let rows = each_row(|row| Some(model::checked(op, bits, a.rows[row], b.rows[row]).0))?;
        self.define(bits, rows, format!("extractvalue {ty} %{pair}, 0"));
        let rows =
            each_row(|row| Some(model::overflows(op, bits, a.rows[row], b.rows[row]).into()))?;
        Some(self.define(1, rows, format!("extractvalue {ty} %{pair}, 1")))
    }

    fn choice(&mut self, bits: u32) -> Option<Value> {
        let (yes, no, cond) = (self.operand(bits, 3), self.operand(bits, 3), self.condition()?);
        let rows =
            each_row(|row| Some(if cond.rows[row] == 1 { yes.rows[row] } else { no.rows[row] }))?;
        if self.rng.bool() {
            return Some(self.define(bits, rows, format!("select {cond}, {yes}, {no}")));
        }
        let (side, join) = (self.name(), self.name());
        _ = writeln!(
            self.body,
            "  br {cond}, label %{side}, label %{join}\n{side}:\n  br label %{join}\n{join}:"
        );
        let from = std::mem::replace(&mut self.block, join);
        Some(self.define(
            bits,
            rows,
            format!("phi i{bits} [{}, %{side}], [{}, %{from}]", yes.name, no.name),
        ))
    }

    fn switch(&mut self, bits: u32) -> Option<Value> {
        let key_bits = self.pick(WIDTHS);
        let mut key = self.variable(key_bits);
        if self.rng.bool() {
            let limit = self.pick(&[3, 15, 31, 63]);
            key = self.inner("and", &key, limit)?;
        }
        let count = self.pick(&[1, 2, 3, 9]);
        let arms: Vec<_> = (0..=count).map(|_| (self.name(), self.operand(bits, 6))).collect();
        let mut cases = std::collections::BTreeMap::new();
        for _ in 0..self.rng.u32(1..5) {
            let (centre, reach) = (self.pick(&key.rows), self.pick(&[1, 3, 12, 30]));
            for _ in 0..self.rng.u64(1..=2 * reach) {
                let case = centre.wrapping_add(self.rng.u64(..2 * reach)).wrapping_sub(reach);
                cases.insert(case & mask(key_bits), self.rng.usize(1..=count));
            }
        }
        _ = write!(self.body, "  switch {key}, label %{} [", arms[0].0);
        for (&case, &arm) in &cases {
            _ = write!(self.body, " {}, label %{}", constant(key_bits, case), arms[arm].0);
        }
        self.block = self.name();
        self.body += " ]\n";
        for (label, _) in &arms {
            _ = writeln!(self.body, "{label}:\n  br label %{}", self.block);
        }
        _ = writeln!(self.body, "{}:", self.block);
        let rows =
            each_row(|row| Some(arms[*cases.get(&key.rows[row]).unwrap_or(&0)].1.rows[row]))?;
        let entries: Vec<_> =
            arms.iter().map(|(label, value)| format!("[{}, %{label}]", value.name)).collect();
        Some(self.define(bits, rows, format!("phi i{bits} {}", entries.join(", "))))
    }

    /// Stores a value at some alignment, and loads some of it back.
    fn through_memory(&mut self, bits: u32, is_big_endian: bool) -> Option<Value> {
        let stored_bits = self.pick(WIDTHS).max(bits);
        let (stored, start) =
            (self.operand(stored_bits, 1), self.pick(&[0, 1, 2, 4, 258, 1020, 4096]));
        let skipped = self.rng.u32(..=(stored_bits - bits) / 8);
        let [to, from] = [start, start + skipped].map(|offset| {
            let (name, align) = (self.name(), 1 << (offset | 8).trailing_zeros());
            _ = writeln!(self.body, "  %{name} = getelementptr i8, ptr %scratch, i32 {offset}");
            format!("ptr %{name}, align {align}")
        });
        _ = writeln!(self.body, "  store {stored}, {to}");
        let lsb = if is_big_endian { stored_bits - bits - 8 * skipped } else { 8 * skipped };
        Some(self.define(
            bits,
            stored.rows.map(|x| x >> lsb & mask(bits)),
            format!("load i{bits}, {from}"),
        ))
    }

    fn step(&mut self, is_big_endian: bool) -> Option<Value> {
        let newest = self.values[self.values.len() - 1].0.bits;
        let bits = if self.rng.bool() && newest > 1 { newest } else { self.pick(WIDTHS) };
        match self.rng.u32(..24) {
            0 | 1 => Some(self.comparison()),
            2..5 => self.choice(bits),
            5 => self.switch(bits),
            6 | 7 => self.through_memory(bits.max(8), is_big_endian),
            8 => self.idiom(bits),
            9 => {
                let (op, a, b) = (
                    self.pick(model::BINARY_INTRINSICS),
                    self.variable(bits),
                    self.operand(bits, 5),
                );
                self.binary(op, &a, &b)
            }
            10 => {
                let (op, a) = (self.pick(model::UNARY_INTRINSICS), self.variable(bits));
                let rows = each_row(|row| model::unary(op, bits, a.rows[row]))?;
                let flag = if takes_poison_flag(op) { ", i1 false" } else { "" };
                Some(self.define(bits, rows, format!("call i{bits} @llvm.{op}.i{bits}({a}{flag})")))
            }
            11 => {
                let (op, a, c) =
                    (self.pick(&["fshl", "fshr"]), self.variable(bits), self.operand(bits, 5));
                let b = if self.rng.bool() { a.clone() } else { self.variable(bits) };
                let rows = each_row(|row| {
                    Some(model::funnel(op, bits, a.rows[row], b.rows[row], c.rows[row]))
                })?;
                Some(self.define(
                    bits,
                    rows,
                    format!("call i{bits} @llvm.{op}.i{bits}({a}, {b}, {c})"),
                ))
            }
            _ => self.arithmetic(bits),
        }
    }

    /// The function, and one that checks it. Each value that nothing uses is a result.
    fn finish(mut self, number: usize, is_big_endian: bool) -> String {
        let inputs: [Rows; PARAMS] =
            std::array::from_fn(|_| std::array::from_fn(|_| self.number()));
        let (mut params, mut fetch) = (String::new(), String::new());
        for (n, rows) in inputs.iter().enumerate() {
            let (bits, extension) = (self.pick(WIDTHS), self.pick(&["", " zeroext", " signext"]));
            self.values.push((
                Value { name: format!("%p{n}"), bits, rows: rows.map(|x| x & mask(bits)) },
                true,
            ));
            let narrow = if bits == 64 {
                "freeze i64 %wide".to_owned()
            } else {
                "trunc i64 %wide".to_owned()
            };
            let to = if bits == 64 { String::new() } else { format!(" to i{bits}") };
            _ = write!(params, "i{bits}{} %p{n}, ", if bits < 32 { extension } else { "" });
            _ = writeln!(
                fetch,
                "  %at{n} = getelementptr [{ROWS} x i64], ptr @table{number}, i32 {n}, i32 %row\n  \
                 %wide{n} = load i64, ptr %at{n}\n  %p{n} = {narrow}{n}{to}"
            );
        }
        for _ in 0..STEPS {
            self.step(is_big_endian);
        }
        let unused: Vec<_> =
            self.values.iter().filter(|entry| !entry.1).map(|entry| entry.0.clone()).collect();
        let mut hash = constant(64, 0);
        for value in unused {
            let (wide, turn) = (self.cast(value, 64), constant(64, 7));
            let rows = hash.rows.map(|x| x.rotate_left(7));
            let turned =
                self.define(64, rows, format!("call i64 @llvm.fshl.i64({hash}, {hash}, {turn})"));
            hash = self.binary("xor", &turned, &wide).expect("xor is always defined");
        }
        let row = |rows: &Rows| {
            format!("[{ROWS} x i64] [{}]", rows.map(|x| format!("i64 {}", x as i64)).join(", "))
        };
        let table: Vec<_> = inputs.iter().chain([&hash.rows]).map(row).collect();
        let (table, body) = (table.join(", "), &self.body);
        let goal = ["", "", "optsize", "minsize"][number % 4];
        format!(
            "@table{number} = internal constant [{} x [{ROWS} x i64]] [{table}]
define i64 @function{number}({params}ptr %scratch) {goal} {{
entry:
{body}  ret {hash}
}}
define i1 @check{number}() {{
entry:
  %scratch = alloca [4200 x i8], align 8
  br label %loop
loop:
  %row = phi i32 [0, %entry], [%next, %more]
{fetch}  %found = call i64 @function{number}({params}ptr %scratch)
  %at = getelementptr [{ROWS} x i64], ptr @table{number}, i32 {PARAMS}, i32 %row
  %expected = load i64, ptr %at
  %right = icmp eq i64 %found, %expected
  br i1 %right, label %more, label %done
more:
  %next = add i32 %row, 1
  %last = icmp eq i32 %next, {ROWS}
  br i1 %last, label %done, label %loop
done:
  ret i1 %right
}}
",
            PARAMS + 1
        )
    }
}

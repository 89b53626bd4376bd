//! Random expressions over vectors and odd integers, as LLVM IR, with their values worked out one
//! lane at a time.

use std::fmt::{self, Display};

const WIDTHS: [u32; 18] = [1, 1, 8, 8, 8, 16, 16, 16, 32, 32, 32, 64, 64, 5, 24, 48, 65, 128];
/// Zero is a scalar.
const LENGTHS: [usize; 16] = [0, 0, 1, 2, 2, 3, 4, 4, 4, 5, 8, 8, 8, 12, 16, 16];

#[derive(Clone, Copy)]
pub struct Type {
    bits: u32,
    length: usize,
}

impl Type {
    fn lanes(self) -> usize {
        self.length.max(1)
    }

    /// Whether it fills a D or Q register with lanes that a structured load can take.
    fn is_register(self) -> bool {
        matches!(self.bits, 8 | 16 | 32) && matches!(self.bits as usize * self.length, 64 | 128)
    }

    fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    fn signed(self, lane: u128) -> i128 {
        (lane << (128 - self.bits)) as i128 >> (128 - self.bits)
    }

    fn of(self, bits: u32) -> Self {
        Self { bits, ..self }
    }

    fn times(self, length: usize) -> Self {
        Self { length, ..self }
    }

    fn with_lane(self, lane: impl Display) -> String {
        if self.length == 0 { lane.to_string() } else { format!("<{} x {lane}>", self.length) }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.with_lane(format_args!("i{}", self.bits)))
    }
}

/// Displays as an operand, with its type.
#[derive(Clone)]
struct Value {
    ty: Type,
    name: String,
    lanes: Vec<u128>,
}

impl Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.name)
    }
}

impl Value {
    fn constant(ty: Type, lanes: impl IntoIterator<Item = u128>) -> Self {
        let lanes: Vec<_> =
            lanes.into_iter().take(ty.lanes()).map(|lane| lane & ty.mask()).collect();
        let each: Vec<_> = lanes.iter().map(|lane| format!("i{} {lane}", ty.bits)).collect();
        let name =
            if ty.length == 0 { lanes[0].to_string() } else { format!("<{}>", each.join(", ")) };
        Self { ty, name, lanes }
    }

    fn splat(ty: Type, lane: u128) -> Self {
        Self::constant(ty, std::iter::repeat(lane))
    }

    /// Lowest first.
    fn bits(&self) -> Vec<bool> {
        self.lanes
            .iter()
            .flat_map(|lane| (0..self.ty.bits).map(move |bit| lane >> bit & 1 != 0))
            .collect()
    }

    /// As memory holds it, and then one byte that no access may touch.
    fn bytes(&self) -> String {
        let bytes: String =
            self.bits().chunks(8).map(|byte| format!("\\{:02x}", number(byte))).collect();
        format!("[{} x i8] c\"{bytes}\\a5\"", bytes.len() / 3 + 1)
    }
}

fn number(bits: &[bool]) -> u128 {
    bits.iter().rev().fold(0, |number, &bit| number << 1 | u128::from(bit))
}

fn model(op: &str, ty: Type, a: u128, b: u128) -> u128 {
    let (x, y, most) = (ty.signed(a), ty.signed(b), (ty.mask() >> 1) as i128);
    let result = match op {
        "add" => a.wrapping_add(b),
        "sub" => a.wrapping_sub(b),
        "mul" => a.wrapping_mul(b),
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "shl" => a << b,
        "lshr" => a >> b,
        "ashr" => (x >> b) as u128,
        "udiv" => a / b,
        "urem" => a % b,
        "sdiv" => (x / y) as u128,
        "srem" => (x % y) as u128,
        "umin" => a.min(b),
        "umax" => a.max(b),
        "smin" => x.min(y) as u128,
        "smax" => x.max(y) as u128,
        "uadd.sat" => a.saturating_add(b).min(ty.mask()),
        "usub.sat" => a.saturating_sub(b),
        "sadd.sat" => x.saturating_add(y).clamp(!most, most) as u128,
        "ssub.sat" => x.saturating_sub(y).clamp(!most, most) as u128,
        "abs" => x.unsigned_abs(),
        "ctlz" => (a.leading_zeros() + ty.bits - 128).into(),
        "cttz" => a.trailing_zeros().min(ty.bits).into(),
        "ctpop" => a.count_ones().into(),
        "bitreverse" => a.reverse_bits() >> (128 - ty.bits),
        "bswap" => a.swap_bytes() >> (128 - ty.bits),
        _ => {
            let order = if op.starts_with('s') { x.cmp(&y) } else { a.cmp(&b) };
            let holds = [
                ("eq", order.is_eq()),
                ("ne", order.is_ne()),
                ("lt", order.is_lt()),
                ("le", order.is_le()),
                ("gt", order.is_gt()),
                ("ge", order.is_ge()),
            ];
            holds.iter().any(|&(name, holds)| op.ends_with(name) && holds).into()
        }
    };
    result & ty.mask()
}

/// Two modules. Together they print the number of each case that goes wrong.
pub struct Program {
    pub main: String,
    pub callees: String,
}

#[derive(Default)]
pub struct Generator {
    /// The target has NEON, and so its structured loads.
    has_neon: bool,
    callees: String,
    state: u64,
    count: usize,
    /// Globals, helpers and declarations.
    module: std::collections::BTreeSet<String>,
    body: String,
}

impl Generator {
    pub fn program(seed: u64, cases: usize, has_neon: bool) -> Program {
        let mut this = Self { state: seed, has_neon, ..Self::default() };
        let mut main = String::new();
        for case in 0..cases {
            let ty = this.any_type();
            let mut value = this.value(ty, 3);
            value = this.resize(&value, ty.bits.next_multiple_of(8), false);
            let size = value.bits().len() / 8 + 1;
            let wrong = Value::constant(value.ty, value.lanes.iter().map(|lane| !lane));
            let body = std::mem::take(&mut this.body);
            this.module.insert(format!(
                "@want{case} = constant {}\n@got{case} = global {}, align 16\n\
                 define void @case{case}() {{\n{body}  store {value}, ptr @got{case}, align {}\n  ret void\n}}",
                value.bytes(),
                wrong.bytes(),
                1 << (case % 5),
            ));
            main += &format!(
                "  call void @case{case}()\n  call void @check(i32 {case}, ptr @got{case}, ptr @want{case}, i32 {size})\n"
            );
        }
        let module: Vec<_> = this.module.into_iter().collect();
        let main = format!(
            "{}\n{}\ndefine i32 @main() {{\n{main}  ret i32 0\n}}\n",
            include_str!("check.ll"),
            module.join("\n")
        );
        Program { main, callees: this.callees }
    }

    /// SplitMix64.
    fn next(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, end: usize) -> usize {
        (self.next() % end as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split(' ').collect::<Vec<_>>())
    }

    fn any_type(&mut self) -> Type {
        Type { bits: self.pick(&WIDTHS), length: self.pick(&LENGTHS) }
    }

    fn lane(&mut self, ty: Type) -> u128 {
        let any = u128::from(self.next()) << 64 | u128::from(self.next());
        let (top, short) = (1 << (ty.bits - 1), any >> self.below(128));
        self.pick(&[0, 1, u128::MAX, top, top - 1, any % 256, short, !short, any, any, any])
    }

    fn any_constant(&mut self, ty: Type) -> Value {
        Value::constant(ty, (0..ty.lanes()).map(|_| self.lane(ty)).collect::<Vec<_>>())
    }

    fn line(&mut self, text: String) -> String {
        self.count += 1;
        self.body += &format!("  %v{} = {text}\n", self.count);
        format!("%v{}", self.count)
    }

    fn emit(&mut self, ty: Type, text: String, lanes: impl IntoIterator<Item = u128>) -> Value {
        Value { name: self.line(text), ..Value::constant(ty, lanes) }
    }

    /// The text of a call, whose callee is declared.
    fn intrinsic(&mut self, name: &str, result: Type, args: &[&Value]) -> String {
        let Type { bits, length } = args[0].ty;
        let suffix = if length == 0 { format!("i{bits}") } else { format!("v{length}i{bits}") };
        let types: Vec<_> = args.iter().map(|arg| arg.ty.to_string()).collect();
        self.module.insert(format!("declare {result} @llvm.{name}.{suffix}({})", types.join(", ")));
        let args: Vec<_> = args.iter().map(|arg| arg.to_string()).collect();
        format!("call {result} @llvm.{name}.{suffix}({})", args.join(", "))
    }

    fn load(&mut self, value: Value) -> Value {
        let (name, align) = (format!("@data{}", self.count), 1 << self.below(5));
        self.module.insert(format!("{name} = global {}, align 16", value.bytes()));
        self.emit(value.ty, format!("load {}, ptr {name}, align {align}", value.ty), value.lanes)
    }

    /// The value as one member of a `vld2`, `vld3` or `vld4`.
    fn structured_load(&mut self, value: Value) -> Value {
        let (ty, members) = (value.ty, 2 + self.below(3));
        let member = self.below(members);
        let mut memory = self.any_constant(ty.times(ty.length * members));
        for (n, &lane) in value.lanes.iter().enumerate() {
            memory.lanes[n * members + member] = lane;
        }
        let name = format!("@data{}", self.count);
        self.module.insert(format!("{name} = global {}, align 16", memory.bytes()));
        let results = format!("{{ {} }}", vec![ty.to_string(); members].join(", "));
        let load = format!("@llvm.arm.neon.vld{members}.v{}i{}.p0", ty.length, ty.bits);
        self.module.insert(format!("declare {results} {load}(ptr, i32)"));
        let all = self.line(format!("call {results} {load}(ptr {name}, i32 4)"));
        self.emit(ty, format!("extractvalue {results} {all}, {member}"), value.lanes)
    }

    /// A quotient of floats from structured loads. NEON cannot divide, so it needs S registers.
    fn structured_quotient(&mut self, ty: Type) -> Value {
        let float = ty.with_lane("float");
        let mut operand = || {
            let lanes: Vec<f32> = (0..ty.length).map(|_| 1.0 + self.below(1000) as f32).collect();
            let bits = Value::constant(ty, lanes.iter().map(|lane| lane.to_bits().into()));
            let bits = self.structured_load(bits);
            (self.line(format!("bitcast {bits} to {float}")), lanes)
        };
        let ((a, dividends), (b, divisors)) = (operand(), operand());
        let quotient = self.line(format!("fdiv {float} {a}, {b}"));
        let lanes = dividends.iter().zip(divisors).map(|(a, b)| (a / b).to_bits().into());
        self.emit(ty, format!("bitcast {float} {quotient} to {ty}"), lanes)
    }

    fn binary(&mut self, op: &str, a: &Value, b: &Value) -> Value {
        let is_intrinsic = ["min", "max", "sat"].iter().any(|end| op.ends_with(end));
        let text = if is_intrinsic {
            self.intrinsic(op, a.ty, &[a, b])
        } else {
            format!("{op} {a}, {}", b.name)
        };
        self.emit(a.ty, text, a.lanes.iter().zip(&b.lanes).map(|(&x, &y)| model(op, a.ty, x, y)))
    }

    fn resize(&mut self, a: &Value, bits: u32, signed: bool) -> Value {
        let op = match bits.cmp(&a.ty.bits) {
            std::cmp::Ordering::Equal => return a.clone(),
            std::cmp::Ordering::Less => "trunc",
            _ if signed => "sext",
            _ => "zext",
        };
        let lanes =
            a.lanes.iter().map(|&lane| if signed { a.ty.signed(lane) as u128 } else { lane });
        self.emit(a.ty.of(bits), format!("{op} {a} to {}", a.ty.of(bits)), lanes)
    }

    /// Less than `end`: a constant in every lane, or unknown.
    fn amount(&mut self, ty: Type, end: usize) -> Value {
        let lanes: Vec<_> = (0..ty.lanes()).map(|_| self.below(end) as u128).collect();
        match self.below(4) {
            0 => self.load(Value::constant(ty, lanes)),
            1 => Value::constant(ty, lanes),
            _ => Value::splat(ty, lanes[0]),
        }
    }

    fn value(&mut self, ty: Type, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else {
            let constant = self.any_constant(ty);
            return match self.below(8) {
                0 => constant,
                1 => Value::splat(ty, constant.lanes[0]),
                2..4 if self.has_neon && ty.is_register() => self.structured_load(constant),
                _ => self.load(constant),
            };
        };
        match self.below(20) {
            0..6 if self.has_neon && ty.is_register() && ty.bits == 32 && depth == 0 => {
                self.structured_quotient(ty)
            }
            0..3 => {
                let op = self.word("add sub mul and or xor umin umax smin smax uadd.sat usub.sat sadd.sat ssub.sat");
                let (a, b) = (self.value(ty, depth), self.value(ty, depth));
                self.binary(op, &a, &b)
            }
            3 => {
                let (op, a) = (self.word("shl lshr ashr"), self.value(ty, depth));
                let by = self.amount(ty, ty.bits as usize);
                self.binary(op, &a, &by)
            }
            4 if ty.bits > 2 => {
                let (op, a, b) = (
                    self.word("udiv urem sdiv srem"),
                    self.value(ty, depth),
                    self.any_constant(ty),
                );
                let b = match (self.below(2), b.lanes[0]) {
                    (0, lane) if lane != 0 && lane != ty.mask() => Value::splat(ty, lane),
                    _ => self.load(Value::constant(ty, b.lanes.iter().map(|lane| lane & !1 | 2))),
                };
                self.binary(op, &a, &b)
            }
            5 => {
                let op = self.word("abs ctlz cttz ctpop bitreverse bswap");
                let op = if op == "bswap" && !ty.bits.is_multiple_of(16) { "ctpop" } else { op };
                let (a, no) = (self.value(ty, depth), Value::splat(Type { bits: 1, length: 0 }, 0));
                let count = if matches!(op, "abs" | "ctlz" | "cttz") { 2 } else { 1 };
                let text = self.intrinsic(op, ty, &[&a, &no][..count]);
                self.emit(ty, text, a.lanes.iter().map(|&lane| model(op, ty, lane, 0)))
            }
            6 => {
                let (a, b, by) =
                    (self.value(ty, depth), self.value(ty, depth), self.amount(ty, 200));
                let text = self.intrinsic("fshl", ty, &[&a, &b, &by]);
                let lane = |n: usize| {
                    let by = (by.lanes[n] % u128::from(ty.bits)) as u32;
                    a.lanes[n] << by | b.lanes[n].checked_shr(ty.bits - by).unwrap_or(0)
                };
                self.emit(ty, text, (0..ty.lanes()).map(lane))
            }
            7 | 8 => {
                let (bits, signed) = (self.pick(&WIDTHS), self.below(2) == 0);
                let a = self.value(ty.of(bits), depth);
                self.resize(&a, ty.bits, signed)
            }
            9 | 10 => self.choice(ty, depth),
            11 | 12 if ty.bits <= 64 => self.widened(ty, depth),
            13 => self.through_floats(ty, depth),
            14 => {
                let total = ty.bits as usize * ty.lanes();
                let bits = [self.pick(&WIDTHS), 8, 1]
                    .into_iter()
                    .find(|&bits| total.is_multiple_of(bits as usize));
                let bits = bits.filter(|&bits| total / bits as usize <= 64).unwrap_or(ty.bits);
                let length = Some(total / bits as usize).filter(|&length| length > 1).unwrap_or(0);
                let a = self.value(Type { bits, length }, depth);
                self.emit(
                    ty,
                    format!("bitcast {a} to {ty}"),
                    a.bits().chunks(ty.bits as usize).map(number),
                )
            }
            15 => {
                let a = self.value(ty, depth);
                let name = format!("@pass{}", self.count);
                let callee = include_str!("pass.ll")
                    .replace("TYPE", &ty.to_string())
                    .replace("@pass", &name);
                // llc packs odd lanes when it returns them in memory, and no ABI says how.
                if ty.length > 0 && !(ty.bits >= 8 && ty.bits.is_power_of_two()) {
                    self.module.insert(callee);
                } else if self.module.insert(format!("declare {ty} {name}(i32, {ty})")) {
                    self.callees += &callee;
                }
                self.emit(ty, format!("call {ty} {name}(i32 3, {a})"), a.lanes)
            }
            _ if ty.length == 0 => self.out_of_vector(ty, depth),
            16 => {
                let (mut a, new) = (self.value(ty, depth), self.value(ty.times(0), depth));
                let at = self.amount(Type { bits: 32, length: 0 }, ty.length);
                a.lanes[at.lanes[0] as usize] = new.lanes[0];
                self.emit(ty, format!("insertelement {a}, {new}, {at}"), a.lanes)
            }
            _ => self.shuffle(ty, depth),
        }
    }

    fn choice(&mut self, ty: Type, depth: u32) -> Value {
        let length = self.pick(&[ty.length, ty.length, ty.length, 0]);
        let compared = Type { bits: self.pick(&WIDTHS), length };
        let op = self.word("eq ne ult ule ugt uge slt sle sgt sge");
        let (a, b) = (self.value(compared, depth), self.value(compared, 0));
        let holds = a.lanes.iter().zip(&b.lanes).map(|(&x, &y)| model(op, compared, x, y));
        let cond = self.emit(compared.of(1), format!("icmp {op} {a}, {}", b.name), holds);
        if ty.bits == 1 && length == ty.length {
            return cond;
        }
        let (yes, no) = (self.value(ty, depth), self.value(ty, 0));
        let lane = |n: usize| {
            if cond.lanes[n % cond.lanes.len()] != 0 { yes.lanes[n] } else { no.lanes[n] }
        };
        self.emit(ty, format!("select {cond}, {yes}, {no}"), (0..ty.lanes()).map(lane))
    }

    /// Arithmetic at twice the width, of the kinds that NEON does in one instruction.
    fn widened(&mut self, ty: Type, depth: u32) -> Value {
        let (wide, signed) = (ty.of(2 * ty.bits), self.below(2) == 0);
        let [a, b] = [depth, 0].map(|depth| {
            let (narrow, is_odd) = (self.value(ty, depth), self.below(8) == 0);
            self.resize(&narrow, wide.bits, signed != is_odd)
        });
        let op = self.word("add sub mul");
        let mut result = self.binary(op, &a, &b);
        let (half, bits) = (ty.mask() >> 1, u128::from(ty.bits));
        let steps: &[(&str, u128)] = match self.below(8) {
            0 => &[("add", 1), ("lshr", 1)],
            1 => &[("ashr", 1)],
            2 => &[("lshr", bits)],
            3 => &[("smax", 0), ("smin", ty.mask())],
            4 => &[("ashr", 1), ("smin", half), ("smax", !half)],
            5 => &[("umin", ty.mask())],
            _ => {
                let (op, sum) = (self.word("add sub"), self.value(wide, 0));
                result = self.binary(op, &sum, &result);
                &[("ashr", bits / 2)]
            }
        };
        for &(op, constant) in steps {
            result = self.binary(op, &result, &Value::splat(wide, constant));
        }
        self.resize(&result, ty.bits, false)
    }

    /// Converts to floats, computes, and converts back with saturation.
    fn through_floats(&mut self, ty: Type, depth: u32) -> Value {
        let (lane, op) = (self.word("float double"), self.word("fadd fsub fmul"));
        let (from, float) = (ty.of(self.pick(&WIDTHS)), ty.with_lane(lane));
        let (a, b) = (self.value(from, depth), self.value(from, 0));
        let [x, y] = [&a, &b].map(|value| self.line(format!("sitofp {value} to {float}")));
        let result = self.line(format!("{op} {float} {x}, {y}"));
        let vector = if ty.length == 0 { String::new() } else { format!("v{}", ty.length) };
        let name = format!(
            "@llvm.fptosi.sat.{vector}i{}.{vector}f{}",
            ty.bits,
            if lane == "float" { 32 } else { 64 }
        );
        self.module.insert(format!("declare {ty} {name}({float})"));
        let lanes = a.lanes.iter().zip(&b.lanes).map(|(&a, &b)| {
            let [x, y] = [a, b]
                .map(|n| from.signed(n))
                .map(|n| if lane == "float" { f64::from(n as f32) } else { n as f64 });
            let exact = if op == "fadd" {
                x + y
            } else if op == "fsub" {
                x - y
            } else {
                x * y
            };
            let most = (ty.mask() >> 1) as i128;
            (if lane == "float" { exact as f32 as i128 } else { exact as i128 }).clamp(!most, most)
                as u128
        });
        self.emit(ty, format!("call {ty} {name}({float} {result})"), lanes)
    }

    fn out_of_vector(&mut self, ty: Type, depth: u32) -> Value {
        let length = self.pick(&LENGTHS).max(1);
        let a = self.value(ty.times(length), depth);
        if self.below(2) == 0 {
            let at = self.amount(ty.of(32), length);
            return self.emit(
                ty,
                format!("extractelement {a}, {at}"),
                [a.lanes[at.lanes[0] as usize]],
            );
        }
        let op = self.word("add mul and or xor umin umax smin smax");
        let text = self.intrinsic(&format!("vector.reduce.{op}"), ty, &[&a]);
        self.emit(ty, text, a.lanes.iter().copied().reduce(|a, b| model(op, ty, a, b)))
    }

    fn shuffle(&mut self, ty: Type, depth: u32) -> Value {
        let (length, factor, kind) = (ty.length, 2 + self.below(3), self.below(9));
        let other = self.pick(&LENGTHS).max(1);
        let from = if kind == 0 {
            factor * length
        } else {
            self.pick(&[length, length, other, length.div_ceil(2)])
        };
        let (a, b) = (
            self.value(ty.times(from), if kind == 0 { 0 } else { depth }),
            self.value(ty.times(from), 0),
        );
        let start = self.below(from);
        let place = |n: usize| match kind {
            0 => n * factor + start % factor,
            1 => n / factor + n % factor * (length / factor),
            2 => start,
            3 => start + n,
            4 => n ^ ((1 << (start % 4 + 1)) - 1),
            5 => (n & !1) + start % 2 + n % 2 * from,
            6 => 2 * n + start % 2,
            7 => n + self.below(2) * from,
            _ => self.below(2 * from),
        };
        let mask =
            Value::constant(ty.of(32), (0..length).map(place).map(|n| (n % (2 * from)) as u128));
        let both = [&a.lanes[..], &b.lanes[..]].concat();
        self.emit(
            ty,
            format!("shufflevector {a}, {b}, {mask}"),
            mask.lanes.iter().map(|&n| both[n as usize]),
        )
    }
}

//! Modules that attack each reason for leaving a bounds check out: they derive addresses from checked
//! ones, in joins and loops, near every edge, while the memory grows.

use fastrand::Rng;
use testbed::Result;

use crate::differential::MAX_MEMORY_SIZE;

const PAGE: u32 = 1 << 16;
/// As in armlet's `abi.rs`.
const GUARD: u32 = 32 << 20;

/// Mostly within the memory, and often near its start or an end that it may have.
pub fn address(random: &mut Rng) -> u32 {
    let edge = match random.u8(..16) {
        0..=5 => return random.u32(..PAGE),
        6..=8 => 12,
        9..=12 => PAGE * random.u32(1..=MAX_MEMORY_SIZE / PAGE) - 8,
        13 => MAX_MEMORY_SIZE + GUARD,
        14 => 1 << 31,
        _ => 0,
    };
    edge.wrapping_add_signed(random.i32(-12..12))
}

pub fn module(random: &mut Rng) -> Result<Vec<u8>> {
    let limits =
        ["1 4", "1 4", "2 2", "4 4", "0 4", "70000 200000 (pagesize 1)"][random.usize(..6)];
    let mut text =
        format!(r#"(module (memory (export "memory") {limits}) (data (i32.const 0) "")"#);
    text += r#"(func $grow (drop (memory.grow (i32.const 1))))"#;
    for n in 0..8 {
        let body = Writer { random, depth: 0 }.statements();
        text += &format!(
            r#"(func (export "f{n}") (param i32 i32 i32) (result i32 i32 i32 i32)
            (local $sum i32) (local $count0 i32) (local $count1 i32) (local $trips i32) {body}
            local.get 0 local.get 1 local.get 2 local.get $sum)"#
        );
    }
    Ok(wat::parse_str(text + ")")?)
}

struct Writer<'a> {
    random: &'a mut Rng,
    depth: u32,
}

impl Writer<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn pointer(&mut self) -> String {
        format!("(local.get {})", self.pick(&[0, 0, 0, 1, 1, 2]))
    }

    fn distance(&mut self) -> i32 {
        match self.random.u8(..16) {
            0 => self
                .pick(&[PAGE, GUARD, GUARD + PAGE, 1 << 31])
                .wrapping_add_signed(self.random.i32(-8..8)) as i32,
            1..=3 => self.random.i32(-12..0),
            _ => self.random.i32(0..12),
        }
    }

    /// Something that the arithmetic bounds.
    fn index(&mut self) -> String {
        let (pointer, shift) = (self.pointer(), self.pick(&[0, 1, 2, 2, 8, 9, 10, 17, 24, 31]));
        let small = match self.random.u8(..7) {
            0 => format!(
                "(i32.and {pointer} (i32.const {}))",
                self.pick(&[3, 255, PAGE - 1, GUARD - 1, u32::MAX - 3])
            ),
            1 => format!("(i32.shr_u {pointer} (i32.const {}))", self.pick(&[1, 6, 7, 16, 32])),
            2 => format!(
                "(i32.rem_u {pointer} (i32.const {}))",
                self.pick(&[10, PAGE - 2, PAGE + 2])
            ),
            3 => format!("(i32.div_u {pointer} (i32.const {}))", self.pick(&[3, 127, PAGE])),
            4 => format!("(i32.clz {pointer})"),
            5 => format!("(i32.lt_u {pointer} {})", self.pointer()),
            _ => format!("(i32.{} {pointer})", self.pick(&["load8_u", "load16_u", "load8_s"])),
        };
        match self.random.bool() {
            true => format!("(i32.shl {small} (i32.const {shift}))"),
            false => format!("(i32.mul {small} (i32.const {}))", 1_u32 << shift | 1),
        }
    }

    fn address(&mut self) -> String {
        let pointer = self.pointer();
        match self.random.u8(..if self.depth > 0 { 18 } else { 14 }) {
            // What steps with a loop, and is no phi itself.
            14..=15 => format!(
                "(i32.{} {pointer} (i32.shl (local.get $trips) (i32.const {})))",
                self.pick(&["add", "add", "add", "sub"]),
                self.pick(&[0, 2, 14, 15, 25, 26, 31])
            ),
            16..=17 => format!("(i32.{} {pointer} {})", self.pick(&["add", "sub"]), self.pointer()),
            0..=2 => pointer,
            3 if self.random.u8(..4) == 0 => {
                format!("(local.tee {} {})", self.random.u8(..3), self.address())
            }
            3 => pointer,
            4..=7 => format!(
                "(i32.{} {pointer} (i32.const {}))",
                self.pick(&["add", "add", "sub"]),
                self.distance()
            ),
            8..=10 => format!(
                "(i32.{} {pointer} {})",
                self.pick(&["add", "add", "or", "xor", "and"]),
                self.index()
            ),
            11 => self.index(),
            12 => format!("(select {pointer} {} {})", self.address(), self.condition()),
            _ => format!("(i32.const {})", address(self.random)),
        }
    }

    fn condition(&mut self) -> String {
        format!("(i32.and {} (i32.const {}))", self.pointer(), 1 << self.random.u8(..3))
    }

    fn place(&mut self) -> String {
        let offset = self.distance();
        let offset = if offset > -12 && offset < 0 { 0 } else { offset as u32 };
        format!("offset={offset} {}", self.address())
    }

    fn statements(&mut self) -> String {
        (0..self.random.u8(1..6)).map(|_| self.statement()).collect()
    }

    fn nested(&mut self) -> String {
        self.depth += 1;
        let body = self.statements();
        self.depth -= 1;
        body
    }

    /// Two blocks, whose ends are reached by paths that have checked and set different locals.
    fn early_exits(&mut self) -> String {
        let mut inner = String::new();
        for _ in 0..2 {
            let (target, condition) = (self.random.u8(..2), self.condition());
            inner += &format!("(br_if {target} {condition}) {}", self.nested());
        }
        if self.random.bool() {
            inner += &format!("(br_table 0 1 0 {})", self.condition());
        }
        format!("(block (block {inner}) {})", self.nested())
    }

    fn statement(&mut self) -> String {
        match self.random.u8(..if self.depth < 2 { 18 } else { 12 }) {
            16..=17 => self.early_exits(),
            0..=3 => {
                let load = self.pick(&["load", "load", "load8_u", "load16_s"]);
                format!("(local.set $sum (i32.add (local.get $sum) (i32.{load} {})))", self.place())
            }
            4 => format!(
                "(drop ({}.load {}))",
                self.pick(&["i32", "i64", "f64", "v128"]),
                self.place()
            ),
            5..=6 => format!(
                "(i32.{} {} {})",
                self.pick(&["store", "store8", "store16"]),
                self.place(),
                // The local that gave the address may be set before the store.
                self.pick(&["(i32.const -2)", "(i32.const -2)", "(local.tee 0 (local.get 1))"])
            ),
            7 => {
                let (ty, value) =
                    self.pick(&[("i64", "-3"), ("f64", "0.1"), ("v128", "i64x2 -4 -5")]);
                format!("({ty}.store {} ({ty}.const {value}))", self.place())
            }
            8..=10 => format!("(local.set {} {})", self.random.u8(..3), self.address()),
            11 => format!("(if {} (then call $grow))", self.condition()),
            12..=13 => format!(
                "(if {} (then {}) (else {}))",
                self.condition(),
                self.nested(),
                self.nested()
            ),
            _ => {
                let (count, stepped, step) =
                    (format!("$count{}", self.depth), self.random.u8(..3), self.distance());
                format!(
                    "(local.set {count} (i32.const 5))
                    (loop {} (local.set {stepped} (i32.add (local.get {stepped}) (i32.const {step})))
                    (local.set $trips (i32.add (local.get $trips) (i32.const 1)))
                    (br_if 0 (local.tee {count} (i32.sub (local.get {count}) (i32.const 1)))))",
                    self.nested()
                )
            }
        }
    }
}

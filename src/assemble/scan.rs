//! Reading operands: registers, names, strings and expressions.

use std::cell::Cell;

use super::symbols::{Definition, Symbols, Value};
use super::text::{is_name_letter, split_word, take_byte};
use crate::machine::{Operator, PReg, Source};

/// Parentheses, signs and variables nest no deeper.
const DEEPEST: u32 = 100;
/// One expression goes through no more bytes of the expressions that its variables stand for.
const MOST_EXPANDED: usize = 1 << 14;

/// The binary operators by their precedence in GNU as, the loosest first, and then the longest.
const LEVELS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<>", "<=", ">=", "<", ">"],
    &["+", "-"],
    &["|", "&", "^", "!"],
    &["*", "/", "%", "<<", ">>"],
];

/// What is left of a line.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub rest: &'a str,
    symbols: &'a Symbols,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, symbols: &'a Symbols) -> Self {
        Self { rest: text.trim(), symbols }
    }

    fn skip(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    /// Runs `read`, and takes back what it consumed if it fails.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.rest;
        read(self).or_else(|| {
            self.rest = before;
            None
        })
    }

    /// Runs `read`, which must consume all that is left.
    pub fn whole<T>(mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        read(&mut self).filter(|_| self.rest.is_empty())
    }

    /// A symbol's name, which may be in quotes.
    pub fn name(&mut self) -> Option<String> {
        if self.rest.starts_with('"') {
            return String::from_utf8(self.string()?).ok().filter(|name| !name.is_empty());
        }
        let word = split_word(self.rest).0;
        word.chars().next().filter(|first| !first.is_ascii_digit())?;
        self.skip(word.len());
        Some(word.to_owned())
    }

    pub fn string(&mut self) -> Option<Vec<u8>> {
        let (mut rest, mut bytes) = (self.rest.strip_prefix('"')?.as_bytes(), Vec::new());
        while *rest.first()? != b'"' {
            bytes.push(take_byte(&mut rest)?);
        }
        self.skip(self.rest.len() - rest.len() + 1);
        Some(bytes)
    }

    pub fn value(&mut self) -> Option<Value> {
        let room = Cell::new(MOST_EXPANDED);
        self.attempt(|this| this.binary(0, Nesting { depth: 0, room: &room }))
    }

    fn binary(&mut self, level: usize, nesting: Nesting) -> Option<Value> {
        let Some(signs) = LEVELS.get(level) else { return self.primary(nesting) };
        let mut left = self.binary(level + 1, nesting)?;
        // In `a + b - c`, it may be `b` and `c` that come to a number.
        let mut earlier = None;
        while let Some(&sign) = signs.iter().find(|sign| self.is_at_operator(sign)) {
            self.skip(sign.len());
            let right = self.binary(level + 1, nesting)?;
            left = match sign {
                "+" if earlier.is_none() && left.plus.is_some() && right.plus.is_some() => {
                    earlier = Some(left);
                    right
                }
                "+" => self.sum(left, right)?,
                "-" => self.sum(left, negated(right)?)?,
                _ => Value::number(calculate(sign, left.as_number()?, right.as_number()?)?),
            };
        }
        match earlier {
            Some(earlier) => self.sum(earlier, left),
            None => Some(left),
        }
    }

    fn is_at_operator(&self, sign: &str) -> bool {
        self.rest.strip_prefix(sign).is_some_and(|after| match sign {
            "|" | "&" => !after.starts_with(sign),
            // At the end of an operand it asks for writeback.
            "!" => !after.is_empty() && !after.starts_with(['=', ',']),
            _ => true,
        })
    }

    /// `None` if more than one address would be left to add, or to take away.
    fn sum(&self, a: Value, b: Value) -> Option<Value> {
        let mut constant = a.constant.wrapping_add(b.constant);
        let operator = if a.operator == Operator::Plain { b.operator } else { a.operator };
        let mut added = [(a.plus, a.operator), (b.plus, b.operator)];
        let mut taken = [a.minus, b.minus];
        for (to, _) in added.iter_mut().filter(|(_, operator)| *operator == Operator::Plain) {
            for from in &mut taken {
                let distance = match (&*to, &*from) {
                    (Some(to), Some(from)) if to == from => Some(0),
                    (Some(to), Some(from)) => self.symbols.distance(to, from),
                    _ => None,
                };
                if let Some(distance) = distance {
                    (*to, *from, constant) = (None, None, constant.wrapping_add(distance));
                }
            }
        }
        let single = |[a, b]: [Option<String>; 2]| (a.is_none() || b.is_none()).then(|| a.or(b));
        let plus = single(added.map(|(name, _)| name))?;
        Some(Value { plus, minus: single(taken)?, constant, operator })
    }

    fn primary(&mut self, nesting: Nesting) -> Option<Value> {
        let first = self.rest.chars().next().filter(|_| nesting.depth < DEEPEST)?;
        let inner = Nesting { depth: nesting.depth + 1, ..nesting };
        if "(-+~!".contains(first) {
            self.skip(1);
            if first == '(' {
                let mut value = self.binary(0, inner).filter(|_| self.eat(")"))?;
                self.operator(&mut value);
                return Some(value);
            }
            let operand = self.primary(inner)?;
            return match first {
                '-' => negated(operand),
                '+' => Some(operand),
                '~' => Some(Value::number(!operand.as_number()?)),
                _ => Some(Value::number((operand.as_number()? == 0).into())),
            };
        }
        if first == '\'' {
            let mut rest = &self.rest.as_bytes()[1..];
            let byte = take_byte(&mut rest).filter(u8::is_ascii)?;
            self.skip(self.rest.len() - rest.strip_prefix(b"'").unwrap_or(rest).len());
            return Some(Value::number(byte.into()));
        }
        if first.is_ascii_digit() {
            let word = split_word(self.rest).0;
            self.skip(word.len());
            return integer(word).map(Value::number);
        }
        let name = self.name()?;
        let mut value = match self.symbols.variable(&name) {
            Some(&Definition::Constant(constant)) => return Some(Value::number(constant)),
            Some(Definition::Expression(text)) => {
                nesting.room.set(nesting.room.get().checked_sub(text.len())?);
                Scanner::new(text, self.symbols).whole(|scanner| scanner.binary(0, inner))?
            }
            None => Value::address(name),
        };
        self.operator(&mut value);
        Some(value)
    }

    /// Reads what follows a symbol to choose its relocation.
    fn operator(&mut self, value: &mut Value) {
        if self.rest.starts_with('(') && value.plus.is_some() && !self.eat("(plt)") {
            let written = Operator::WRITTEN.into_iter().find(|it| self.eat(it.suffix()));
            value.operator = written.unwrap_or(value.operator);
        }
    }
}

/// How far an expression has gone into others.
#[derive(Clone, Copy)]
struct Nesting<'a> {
    depth: u32,
    /// What is left of [`MOST_EXPANDED`].
    room: &'a Cell<usize>,
}

fn negated(Value { plus, minus, constant, operator }: Value) -> Option<Value> {
    let constant = constant.wrapping_neg();
    (operator == Operator::Plain).then_some(Value { plus: minus, minus: plus, constant, operator })
}

fn integer(word: &str) -> Option<i64> {
    let word = word.to_ascii_lowercase();
    let word = word.trim_end_matches(['u', 'l']);
    let (digits, radix) = match word.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (word, if word.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits, radix).ok().map(|number| number as i64)
}

fn calculate(sign: &str, a: i64, b: i64) -> Option<i64> {
    // A comparison that holds gives all ones.
    let truth = |holds: bool| -i64::from(holds);
    Some(match sign {
        "||" => (a != 0 || b != 0).into(),
        "&&" => (a != 0 && b != 0).into(),
        "==" => truth(a == b),
        "!=" | "<>" => truth(a != b),
        "<=" => truth(a <= b),
        ">=" => truth(a >= b),
        "<" => truth(a < b),
        ">" => truth(a > b),
        "|" => a | b,
        "&" => a & b,
        "^" => a ^ b,
        "!" => a | !b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        _ => (a as u64).checked_shr(b.try_into().ok()?)? as i64,
    })
}

impl Source for Scanner<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest.split_at_checked(token.len()).is_some_and(|(start, after)| {
            start.eq_ignore_ascii_case(token)
                && !(token.ends_with(is_name_letter) && after.starts_with(is_name_letter))
        });
        if found {
            self.skip(token.len());
        }
        found
    }

    fn register(&mut self) -> Option<PReg> {
        let word = split_word(self.rest).0;
        let reg = PReg::named(word).or_else(|| self.symbols.registers.get(word).copied())?;
        self.skip(word.len());
        Some(reg)
    }

    fn number(&mut self) -> Option<i64> {
        self.attempt(|this| {
            this.skip(usize::from(this.rest.starts_with(['#', '$'])));
            this.value()?.as_number()
        })
    }

    fn float(&mut self) -> Option<f64> {
        self.attempt(|this| {
            this.eat("#");
            let text = this.rest.split(',').next()?;
            this.skip(text.len());
            text.trim().parse().ok()
        })
    }

    fn word(&mut self) -> Option<String> {
        self.name().map(|name| name.to_ascii_lowercase())
    }

    fn at_end(&mut self) -> bool {
        self.rest.is_empty()
    }
}

//! Reading operands: registers, names, strings and expressions.

use foldhash::HashMap;

use crate::machine::{Operator, PReg, RegKind, Source};

/// Parentheses and signs nest no deeper.
const DEEPEST: u32 = 100;

/// What the names of the source stand for, apart from labels.
#[derive(Clone, Default)]
pub struct Names {
    pub constants: HashMap<String, i64>,
    /// From `.req`.
    pub registers: HashMap<String, PReg>,
}

impl Names {
    /// Follows a `.set`. A name that is given an address is no longer a constant.
    pub fn set(&mut self, name: &str, value: Option<i64>) {
        match value {
            Some(value) => self.constants.insert(name.to_owned(), value),
            None => self.constants.remove(name),
        };
    }
}

/// `operator(plus) - minus + constant`. The name `.` is the place where it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub plus: Option<String>,
    pub minus: Option<String>,
    pub constant: i64,
    pub operator: Operator,
}

impl Value {
    fn number(constant: i64) -> Self {
        Self { plus: None, minus: None, constant, operator: Operator::Plain }
    }

    pub fn as_number(&self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.constant)
    }

    fn negated(self) -> Option<Self> {
        let Self { plus, minus, constant, operator } = self;
        (operator == Operator::Plain).then_some(Self {
            plus: minus,
            minus: plus,
            constant: constant.wrapping_neg(),
            operator,
        })
    }

    fn sum(self, other: Self) -> Option<Self> {
        let operator =
            if self.operator == Operator::Plain { other.operator } else { self.operator };
        let (mut added, mut taken) = ([self.plus, other.plus], [self.minus, other.minus]);
        // A relocation that counts from its own place takes `.` away by itself.
        if matches!(
            operator,
            Operator::GotPrel | Operator::TlsGd | Operator::TlsLdm | Operator::TlsIe
        ) {
            added.iter_mut().for_each(|name| drop(name.take_if(|name| name == ".")));
        }
        for name in &mut added {
            if let Some(same) = taken.iter_mut().find(|other| other.is_some() && *other == name) {
                (*same, *name) = (None, None);
            }
        }
        let single = |[a, b]: [Option<String>; 2]| (a.is_none() || b.is_none()).then(|| a.or(b));
        let constant = self.constant.wrapping_add(other.constant);
        Some(Self { plus: single(added)?, minus: single(taken)?, constant, operator })
    }
}

pub fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '.' | '$')
}

/// The name or number that `text` starts with, and the rest.
pub fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|letter| !is_name_letter(letter)).unwrap_or(text.len()))
}

/// The parts of `text` between the commas that are in no brackets or quotes.
pub fn split_list(text: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth, mut quoted, mut escaped) =
        (Vec::new(), 0, 0, false, false);
    let mut letters = text.char_indices().peekable();
    while let Some((at, letter)) = letters.next() {
        match letter {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = true,
            '"' => quoted = !quoted,
            _ if quoted => {}
            '\'' => {
                // A character, whose closing quote may be left out.
                letters.next_if(|next| next.1 == '\\');
                letters.next();
                letters.next_if(|next| next.1 == '\'');
            }
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            ',' if depth == 0 => {
                parts.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    if !text.trim().is_empty() {
        parts.push(text[start..].trim());
    }
    parts
}

/// A register by any of its names in the AAPCS.
pub fn register_named(name: &str) -> Option<PReg> {
    let name = name.to_ascii_lowercase();
    let special =
        ["sb", "sl", "fp", "ip", "sp", "lr", "pc"].iter().position(|&known| known == name);
    if let Some(index) = special {
        return Some(PReg::r(9 + index as u32));
    }
    let (letter, digits) = name.split_at_checked(1)?;
    let number: u32 = digits.parse().ok().filter(|number: &u32| number.to_string() == digits)?;
    match (letter, number) {
        ("r", 0..16) => Some(PReg::r(number)),
        ("a", 1..=4) => Some(PReg::r(number - 1)),
        ("v", 1..=8) => Some(PReg::r(number + 3)),
        ("s", 0..32) => Some(PReg::new(RegKind::Single, number)),
        ("d", 0..32) => Some(PReg::new(RegKind::Double, number)),
        ("q", 0..16) => Some(PReg::new(RegKind::Quad, number)),
        _ => None,
    }
}

/// The binary operators by their precedence in GNU as, the loosest first, and then the longest.
const LEVELS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<>", "<=", ">=", "<", ">"],
    &["+", "-"],
    &["|", "&", "^"],
    &["*", "/", "%", "<<", ">>"],
];

/// What is left of a line.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub rest: &'a str,
    names: &'a Names,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, names: &'a Names) -> Self {
        Self { rest: text.trim(), names }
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
        self.attempt(|this| this.binary(0, 0))
    }

    fn binary(&mut self, level: usize, depth: u32) -> Option<Value> {
        let Some(signs) = LEVELS.get(level) else { return self.primary(depth) };
        let mut left = self.binary(level + 1, depth)?;
        let is_next = |rest: &str, sign: &str| {
            rest.starts_with(sign) && !(matches!(sign, "|" | "&") && rest[1..].starts_with(sign))
        };
        while let Some(&sign) = signs.iter().find(|sign| is_next(self.rest, sign)) {
            self.skip(sign.len());
            let right = self.binary(level + 1, depth)?;
            left = match sign {
                "+" => left.sum(right)?,
                "-" => left.sum(right.negated()?)?,
                _ => Value::number(calculate(sign, left.as_number()?, right.as_number()?)?),
            };
        }
        Some(left)
    }

    fn primary(&mut self, depth: u32) -> Option<Value> {
        let first = self.rest.chars().next().filter(|_| depth < DEEPEST)?;
        if "(-+~!".contains(first) {
            self.skip(1);
            if first == '(' {
                return self.binary(0, depth + 1).filter(|_| self.eat(")"));
            }
            let operand = self.primary(depth + 1)?;
            return match first {
                '-' => operand.negated(),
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
        if let Some(&constant) = self.names.constants.get(&name) {
            return Some(Value::number(constant));
        }
        use Operator::*;
        let operator = [GotPrel, TlsGd, TlsLdm, TlsIe, TlsLdo, TlsLe]
            .into_iter()
            .find(|it| self.eat(it.suffix()));
        Some(Value { plus: Some(name), operator: operator.unwrap_or(Plain), ..Value::number(0) })
    }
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
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        _ => (a as u64).checked_shr(b.try_into().ok()?)? as i64,
    })
}

/// One byte of a string, which may be escaped.
fn take_byte(rest: &mut &[u8]) -> Option<u8> {
    let first = *rest.split_off_first()?;
    if first != b'\\' {
        return Some(first);
    }
    let (radix, most) = match *rest.first()? {
        b'0'..=b'7' => (8, 3),
        _ => match *rest.split_off_first()? {
            b'x' | b'X' => (16, usize::MAX),
            letter => {
                return Some(
                    b"ntrbf"
                        .iter()
                        .position(|&it| it == letter)
                        .map_or(letter, |at| b"\n\t\r\x08\x0c"[at]),
                );
            }
        },
    };
    let digits = rest.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
    let (count, value) =
        digits.fold((0, 0), |(count, value), digit| (count + 1, (value * radix + digit) & 0xff));
    *rest = &rest[count..];
    Some(value as u8)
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
        let reg = register_named(word).or_else(|| self.names.registers.get(word).copied())?;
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

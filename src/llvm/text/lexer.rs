//! Tokens, made one at a time. A token is a kind and a slice of the input: nothing is copied.

use std::borrow::Cow;

use crate::error::{Error, Excerpt, Result, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a type's name or a number.
    Word,
    /// A word or string with a colon after it.
    Label,
    String,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name`
    Metadata,
    /// `#name`
    Hash,
    /// Any other byte, an unmatched quote too.
    Mark(u8),
    End,
}

const IS_NAME: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        let letter = byte as u8;
        table[byte] =
            letter.is_ascii_alphanumeric() || matches!(letter, b'-' | b'+' | b'$' | b'.' | b'_');
        byte += 1;
    }
    table
};

/// For each first byte: the kind of token, and where its name begins. `End` asks for a closer look.
const OPENINGS: [(Kind, u8); 256] = {
    let (mut table, mut byte) = ([(Kind::End, 0); 256], 0);
    while byte < 256 {
        table[byte] = match byte as u8 {
            b'%' => (Kind::Local, 1),
            b'@' => (Kind::Global, 1),
            b'$' => (Kind::Comdat, 1),
            b'#' => (Kind::Hash, 1),
            b'!' => (Kind::Metadata, 1),
            mark @ (b',' | b'=' | b'(' | b')' | b'[' | b']') => (Kind::Mark(mark), 1),
            _ if IS_NAME[byte] => (Kind::Word, 0),
            _ => (Kind::End, 0),
        };
        byte += 1;
    }
    table
};

#[derive(Clone)]
pub struct Lexer<'a> {
    input: &'a [u8],
    pub kind: Kind,
    /// Without its sigil, quotes or colon.
    pub text: &'a [u8],
    pub start: usize,
    end: usize,
    previous_end: usize,
}

impl<'a> Lexer<'a> {
    /// Stands on the first token at or after `position`.
    pub fn new(input: &'a [u8], position: usize) -> Self {
        let mut lexer =
            Self { input, kind: Kind::End, text: &[], start: 0, end: position, previous_end: 0 };
        lexer.advance();
        lexer
    }

    /// Moves on, and gives the text of the token that is left behind.
    pub fn advance(&mut self) -> &'a [u8] {
        let (passed, end) = (self.text, self.end);
        self.previous_end = end;
        // Most tokens are short and plain, and follow at most one space or one indented line break.
        if let Some(ahead) = self.input.get(end..).and_then(<[u8]>::first_chunk::<32>) {
            let blanks = if ahead.starts_with(b"\n  ") { 3 } else { usize::from(ahead[0] == b' ') };
            let (kind, sigil) = OPENINGS[usize::from(ahead[blanks])];
            let from = blanks + usize::from(sigil & 1);
            let mut length = 0;
            let is_plain = matches!(kind, Kind::Mark(_)) || {
                while length < 24 && IS_NAME[usize::from(ahead[from + length])] {
                    length += 1;
                }
                kind != Kind::End && (1..24).contains(&length) && ahead[from + length] != b':'
            };
            if is_plain {
                (self.kind, self.text) = (kind, &ahead[from..from + length]);
                (self.start, self.end) = (end + blanks, end + from + length);
                return passed;
            }
        }
        self.advance_carefully()
    }

    #[inline(never)]
    fn advance_carefully(&mut self) -> &'a [u8] {
        let (input, passed, mut at) = (self.input, self.text, self.end);
        let first = loop {
            match input.get(at) {
                Some(b' ' | b'\n' | b'\t' | b'\r') => at += 1,
                Some(b';') => at = line_end(input, at),
                Some(b'/') if input.get(at + 1) == Some(&b'*') => {
                    let length = memchr::memmem::find(&input[at + 2..], b"*/");
                    at = length.map_or(input.len(), |length| at + length + 4);
                }
                Some(&first) => break first,
                None => {
                    (self.kind, self.text, self.start, self.end) = (Kind::End, &[], at, at);
                    return passed;
                }
            }
        };
        self.start = at;
        let (kind, from) = match OPENINGS[usize::from(first)] {
            _ if first == b'"' => (Kind::String, at),
            (Kind::Metadata, _) if input.get(at + 1) == Some(&b'"') => (Kind::End, input.len()),
            (Kind::End | Kind::Mark(_), _) => (Kind::End, input.len()),
            (kind, sigil) => (kind, at + usize::from(sigil)),
        };
        let rest = &input[from..];
        let length = rest.iter().take_while(|&&byte| IS_NAME[usize::from(byte)]).count();
        (self.kind, self.text, self.end) = if length > 0 {
            (kind, &rest[..length], from + length)
        } else if let [b'"', quoted @ ..] = rest
            && let Some(length) = memchr::memchr(b'"', quoted)
        {
            (kind, &quoted[..length], from + length + 2)
        } else {
            (Kind::Mark(first), &[][..], at + 1)
        };
        if input.get(self.end) == Some(&b':') && matches!(self.kind, Kind::Word | Kind::String) {
            (self.kind, self.end) = (Kind::Label, self.end + 1);
        }
        passed
    }

    pub fn jump_to(&mut self, position: usize) {
        self.end = position;
        self.advance();
    }

    /// The first byte after this token that is not blank.
    #[inline]
    pub fn next_byte(&self) -> Option<u8> {
        self.input[self.end..].iter().copied().find(|byte| !byte.is_ascii_whitespace())
    }

    pub fn starts_line(&self) -> bool {
        self.input[self.previous_end..self.start].iter().any(|byte| matches!(byte, b'\n' | b'\r'))
    }

    /// The token, if it is a word.
    #[inline]
    pub fn word(&self) -> &'a [u8] {
        if self.kind == Kind::Word { self.text } else { &[] }
    }

    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        let is_there = self.kind == Kind::Mark(mark);
        if is_there {
            self.advance();
        }
        is_there
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let is_there = self.word() == word.as_bytes();
        if is_there {
            self.advance();
        }
        is_there
    }

    /// Passes a comma, unless an attachment follows it.
    #[inline]
    pub fn eat_comma(&mut self) -> bool {
        self.kind == Kind::Mark(b',') && self.next_byte() != Some(b'!') && self.eat(b',')
    }

    #[inline]
    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(format_args!("`{}`", mark as char))) }
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(format_args!("`{word}`"))) }
    }

    #[inline]
    pub fn take(&mut self, kind: Kind, what: &str) -> Result<&'a [u8]> {
        if self.kind == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        self.take(Kind::String, "a string").map(unescape)
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        let number = decimal(self.word()).ok_or_else(|| self.expected("a number"))?;
        self.advance();
        Ok(number)
    }

    /// The `4 x` of an array or a vector, which may also be spelt `4x` or `u0x4 x`.
    pub fn element_count(&mut self) -> Result<u64> {
        let word = self.word();
        if let Some(count) = word.strip_suffix(b"x").and_then(decimal) {
            self.advance();
            return Ok(count);
        }
        let count = match word.strip_prefix(b"u0x") {
            Some(digits) => {
                str::from_utf8(digits).ok().and_then(|it| u64::from_str_radix(it, 16).ok())
            }
            None => decimal(word),
        };
        let count = count.ok_or_else(|| self.expected("a number"))?;
        self.advance();
        self.expect_word("x").map(|()| count)
    }

    /// Passes one token or, if that opens a bracket, all up to its match.
    pub fn skip_group(&mut self) -> Result<()> {
        let (start, mut depth) = (self.start, 0usize);
        loop {
            match self.kind {
                Kind::Mark(b'(' | b'[' | b'{' | b'<') => depth += 1,
                Kind::Mark(b')' | b']' | b'}' | b'>') if depth > 0 => depth -= 1,
                Kind::End => return Err(self.cut_short(start)),
                _ => {}
            }
            self.advance();
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Passes parentheses, if they come next.
    pub fn skip_arguments(&mut self) -> Result<()> {
        if self.kind == Kind::Mark(b'(') { self.skip_group() } else { Ok(()) }
    }

    #[cold]
    pub fn cut_short(&self, start: usize) -> Error {
        self.locate(start, Error::invalid("the file is cut short: it ends before this does"))
    }

    #[cold]
    pub fn expected(&self, what: impl std::fmt::Display) -> Error {
        let found = match self.kind {
            Kind::End => "the end of the file".to_owned(),
            Kind::Mark(0x80..) => {
                let rest = &self.input[self.start..self.input.len().min(self.start + 4)];
                let letter = String::from_utf8_lossy(rest).chars().next().unwrap_or_default();
                format!("U+{:04X}, which may stand only in quotes or a comment", u32::from(letter))
            }
            _ => format!("`{}`", printable(&self.input[self.start..self.end.min(self.start + 40)])),
        };
        self.error(Error::invalid(format!("expected {what}, found {found}")))
    }

    /// Places `error` at this token.
    #[cold]
    pub fn error(&self, error: Error) -> Error {
        self.locate(self.start, error)
    }

    /// Places `error` at `position`, unless it has a place.
    #[cold]
    pub fn locate(&self, position: usize, error: Error) -> Error {
        const SHOWN_EACH_SIDE: usize = 80;
        let before = &self.input[..position];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let column = String::from_utf8_lossy(&before[line_start..]).chars().count() + 1;
        let show = |bytes: &[u8]| {
            printable(
                &bytes
                    .iter()
                    .map(|&byte| if byte == b'\t' { b' ' } else { byte })
                    .collect::<Vec<_>>(),
            )
        };
        let left = show(&before[line_start.max(position.saturating_sub(SHOWN_EACH_SIDE))..]);
        let end = line_end(self.input, position).min(position + SHOWN_EACH_SIDE);
        let right = show(self.input[position..end].trim_ascii_end());
        let (margin, indent) = (line.to_string().len(), left.chars().count());
        let snippet = format!(" {line} | {left}{right}\n {:margin$} | {:indent$}^", "", "");
        error.at(Excerpt { line, column, snippet })
    }
}

pub fn line_end(input: &[u8], position: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &input[position..])
        .map_or(input.len(), |length| position + length)
}

#[inline]
pub fn decimal(digits: &[u8]) -> Option<u64> {
    let digit = |letter: u8| letter.is_ascii_digit().then(|| u64::from(letter - b'0'));
    match digits.len() {
        0 => None,
        1..20 => digits.iter().try_fold(0, |number, &letter| Some(number * 10 + digit(letter)?)),
        _ => digits
            .iter()
            .try_fold(0u64, |number, &letter| number.checked_mul(10)?.checked_add(digit(letter)?)),
    }
}

/// The bytes that a string stands for: `\\` is a backslash, and `\0A` a byte.
pub fn unescape(mut text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return text.into();
    }
    let hex = |digit: u8| char::from(digit).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    while let [first, rest @ ..] = text {
        let (byte, length) = match (first, rest) {
            (b'\\', [b'\\', ..]) => (b'\\', 2),
            (b'\\', &[high, low, ..]) => hex(high)
                .zip(hex(low))
                .map_or((b'\\', 1), |(high, low)| ((high << 4 | low) as u8, 3)),
            _ => (*first, 1),
        };
        bytes.push(byte);
        text = &text[length..];
    }
    bytes.into()
}

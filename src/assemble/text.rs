//! Source text: statements, words and lists.

use std::borrow::Cow;

use crate::error::{Error, printable};

/// A message shows this many letters of its statement.
const MOST_SHOWN: usize = 200;

/// The message of a mistake, which the statement and its line are added to.
pub type Outcome<T = ()> = Result<T, &'static str>;

/// A label with its colon, a directive or an instruction.
#[derive(Clone)]
pub struct Statement {
    pub text: String,
    /// Counted from 1. What a macro makes has the line that invokes it.
    pub line: u32,
}

impl Statement {
    pub fn describe(&self, message: impl std::fmt::Display) -> String {
        let shown: String = self.text.chars().take(MOST_SHOWN).collect();
        let text = printable(shown.replace('\t', " ").as_bytes());
        format!("line {} of the assembly: {message}\n    {text}", self.line)
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::invalid(self.describe(message))
    }

    /// The name that it defines, if it is a label.
    pub fn label(&self) -> Option<&str> {
        let name = self.text.strip_suffix(':')?;
        (label_length(&self.text) == Some(name.len())).then(|| unquoted(name.trim_end()))
    }

    /// Its first word in lower case, and its operands.
    pub fn parts(&self) -> (Cow<'_, str>, &str) {
        let (word, rest) = split_word(&self.text);
        let has_capitals = word.bytes().any(|byte| byte.is_ascii_uppercase());
        (if has_capitals { word.to_ascii_lowercase().into() } else { word.into() }, rest.trim())
    }
}

/// The bytes before the colon, if `text` starts with a label.
fn label_length(text: &str) -> Option<usize> {
    let rest = match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?.1,
        None => Some(split_word(text)).filter(|(word, _)| !word.is_empty())?.1.trim_start(),
    };
    rest.starts_with(':').then_some(text.len() - rest.len())
}

/// `source` as text. A byte that is not UTF-8 becomes the escape that stands for it in a string.
pub fn decode(source: &[u8]) -> String {
    let mut text = String::new();
    for chunk in source.strip_prefix(b"\xef\xbb\xbf").unwrap_or(source).utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:03o}")));
    }
    text
}

/// Source, split at newlines, semicolons and labels.
#[derive(Default)]
pub struct Lines {
    pub statements: Vec<Statement>,
    /// Without the marks that open and close them.
    pub comments: Vec<String>,
}

impl Lines {
    pub fn new(source: &str) -> Self {
        let (mut lines, mut is_in_comment) = (Self::default(), false);
        for (line, number) in source.lines().zip(1..) {
            lines.add_line(line, number, &mut is_in_comment);
        }
        lines
    }

    fn add_line(&mut self, mut rest: &str, number: u32, is_in_comment: &mut bool) {
        let (mut text, mut is_quoted) = (String::new(), false);
        while let Some(letter) = rest.chars().next() {
            if *is_in_comment {
                let end = rest.split_once("*/");
                let (comment, after) = end.unwrap_or((rest, ""));
                self.comments.push(comment.to_owned());
                (rest, *is_in_comment) = (after, end.is_none());
                continue;
            }
            let after = &rest[letter.len_utf8()..];
            let mut length = letter.len_utf8();
            match letter {
                '\\' => length += after.chars().next().map_or(0, char::len_utf8),
                '"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                '\'' => length = character_length(rest),
                '/' if after.starts_with('*') => {
                    (rest, *is_in_comment) = (&after[1..], true);
                    text.push(' ');
                    continue;
                }
                ';' => {
                    self.add_statements(&std::mem::take(&mut text), number);
                    rest = after;
                    continue;
                }
                '/' | '@' | '#' if starts_comment(&text, rest) => {
                    self.comments.push(after.trim_start_matches('/').to_owned());
                    break;
                }
                _ => {}
            }
            text.push_str(&rest[..length]);
            rest = &rest[length..];
        }
        self.add_statements(&text, number);
    }

    fn add_statements(&mut self, text: &str, line: u32) {
        let mut rest = text.trim();
        while !rest.is_empty() {
            let end = label_length(rest).map_or(rest.len(), |length| length + 1);
            self.statements.push(Statement { text: rest[..end].to_owned(), line });
            rest = rest[end..].trim_start();
        }
    }
}

/// Whether `rest`, which follows `before` in its statement, is a comment to the end of the line.
fn starts_comment(before: &str, rest: &str) -> bool {
    match rest.as_bytes() {
        [b'/', b'/', ..] => true,
        [b'@', ..] => !before.trim_start().starts_with(".symver"),
        [b'#', ..] => before.trim_end().is_empty(),
        _ => false,
    }
}

/// The bytes of the character constant that `text` starts with. Its closing quote may be left out.
pub fn character_length(text: &str) -> usize {
    let mut letters = text[1..].chars();
    if letters.next() == Some('\\') {
        letters.next();
    }
    let rest = letters.as_str();
    text.len() - rest.strip_prefix('\'').unwrap_or(rest).len()
}

/// The bytes of the string that `text` starts with, quotes included.
pub fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    let end = text.bytes().skip(1).position(|byte| {
        let ends = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    });
    end.map_or(text.len(), |end| end + 2)
}

/// The bytes of the string, character constant, word or single letter that `text` starts with.
pub fn token_length(text: &str) -> usize {
    match text.chars().next() {
        None => 0,
        Some('"') => string_length(text),
        Some('\'') => character_length(text),
        Some(letter) if is_name_letter(letter) => split_word(text).0.len(),
        Some(letter) => letter.len_utf8(),
    }
}

/// The tokens of `text`, spaces too, each with its offset.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        end += token_length(&text[start..]);
        (start < end).then(|| (start, &text[start..end]))
    })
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
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in tokens(text) {
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            "," if depth == 0 => {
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

pub fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(text)
}

/// `text` with those names and numbers outside quotes replaced that `replace` has a new text for.
pub fn replace_words(text: &str, mut replace: impl FnMut(&str) -> Option<String>) -> String {
    let mut out = String::with_capacity(text.len());
    for (_, token) in tokens(text) {
        let replacement = if token.starts_with(is_name_letter) { replace(token) } else { None };
        out.push_str(replacement.as_deref().unwrap_or(token));
    }
    out
}

/// One byte of a string, which may be escaped.
pub fn take_byte(rest: &mut &[u8]) -> Option<u8> {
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

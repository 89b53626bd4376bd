//! From source text to a flat list of statements: comments, macros, repeats and conditionals are
//! dealt with, and each numeric label gets a name of its own.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::scan::{Names, Scanner, is_name_letter, split_list, split_word};
use crate::error::{Error, Result, printable};
use crate::machine::Source;

const DEEPEST: u32 = 100;
/// The most bytes of statements that macros and repeats may go through.
const MOST_BYTES: usize = 1 << 23;
/// What a statement or an argument counts for, beside its text.
const OVERHEAD: usize = 16;
const MOST_PARAMETERS: usize = 100;
/// A message shows this many letters of its statement.
const MOST_SHOWN: usize = 200;
const ENDLESS: &str = "macros or repeats that go on too long";

/// A label with its colon, a directive or an instruction.
#[derive(Clone)]
pub struct Statement {
    pub text: String,
    /// Counted from 1. What a macro makes has the line that invokes it.
    pub line: u32,
}

impl Statement {
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        let shown: String = self.text.chars().take(MOST_SHOWN).collect();
        let text = printable(shown.replace('\t', " ").as_bytes());
        Error::invalid(format!("line {} of the assembly: {message}\n    {text}", self.line))
    }

    /// The name that it defines, if it is a label.
    pub fn label(&self) -> Option<&str> {
        let name = self
            .text
            .strip_suffix(':')
            .filter(|name| label_length(&self.text) == Some(name.len()))?;
        Some(name.trim_end().trim_matches('"'))
    }

    /// Its first word in lower case, and its operands.
    pub fn parts(&self) -> (String, &str) {
        let (word, rest) = split_word(&self.text);
        (word.to_ascii_lowercase(), rest.trim())
    }

    /// The new name and the register's text, if it is a `.req`.
    pub fn register_alias(&self) -> Option<(&str, &str)> {
        let (name, rest) = split_word(&self.text);
        let (word, register) = split_word(rest.trim_start());
        word.eq_ignore_ascii_case(".req").then_some((name, register))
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

/// Splits at newlines, semicolons and labels, and drops the comments.
fn split(source: &str) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut finish = |text: &mut String, line: u32| {
        let mut rest = text.trim();
        while !rest.is_empty() {
            let (first, later) =
                rest.split_at(label_length(rest).map_or(rest.len(), |length| length + 1));
            statements.push(Statement { text: first.to_owned(), line });
            rest = later.trim_start();
        }
        text.clear();
    };
    let (mut text, mut in_comment) = (String::new(), false);
    for (line, number) in source.lines().zip(1..) {
        let (mut letters, mut quoted) = (line.chars().peekable(), false);
        while let Some(letter) = letters.next() {
            match letter {
                _ if in_comment => in_comment = letter != '*' || letters.next_if_eq(&'/').is_none(),
                '\\' => text.extend([letter].into_iter().chain(letters.next())),
                '"' => {
                    quoted = !quoted;
                    text.push(letter);
                }
                _ if quoted => text.push(letter),
                '\'' => text.extend(
                    [letter]
                        .into_iter()
                        .chain(letters.next_if(|&next| next != '\\'))
                        .chain(letters.next_if_eq(&'\'')),
                ),
                '/' if letters.next_if_eq(&'*').is_some() => {
                    in_comment = true;
                    text.push(' ');
                }
                '/' if letters.peek() == Some(&'/') => break,
                '@' if !text.trim_start().starts_with(".symver") => break,
                '#' if text.trim_start().is_empty() => break,
                ';' => finish(&mut text, number),
                _ => text.push(letter),
            }
        }
        finish(&mut text, number);
    }
    statements
}

struct Macro {
    /// Each with its default.
    parameters: Vec<(String, String)>,
    /// The last parameter takes all the remaining arguments.
    is_variadic: bool,
    body: Vec<Statement>,
}

/// What the source so far has defined.
#[derive(Default)]
pub struct Expander {
    pub names: Names,
    /// Sets this source's made-up names apart from those of any other.
    pub scope: String,
    macros: HashMap<String, Arc<Macro>>,
    labels: HashSet<String>,
    /// How often each numeric label has been defined.
    numbered: HashMap<String, u32>,
    /// The statements that refer to numeric labels not defined so far, with those labels.
    wanted: Vec<(Vec<String>, Statement)>,
    invocations: u32,
    bytes: usize,
}

impl Expander {
    pub fn expand(&mut self, source: &[u8]) -> Result<Vec<Statement>> {
        let source =
            str::from_utf8(source).map_err(|_| Error::unsupported("assembly that is not UTF-8"))?;
        let mut out = Vec::new();
        self.run(&split(source), 0, &mut out)?;
        Ok(out)
    }

    /// After the last source: checks that each `1b` and `1f` has found its label.
    pub fn check_labels(&self) -> Result<()> {
        let missing = self
            .wanted
            .iter()
            .find(|(names, _)| names.iter().any(|name| !self.labels.contains(name)));
        missing.map_or(Ok(()), |(_, statement)| Err(statement.error("there is no such label")))
    }

    /// Counts `bytes` of expansion towards the limit.
    fn spend(&mut self, cause: &Statement, bytes: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MOST_BYTES { Err(cause.error(ENDLESS)) } else { Ok(()) }
    }

    /// The macros and constants so far, for a source with its own `scope`.
    pub fn inherited(&self, scope: String) -> Self {
        Self { names: self.names.clone(), macros: self.macros.clone(), scope, ..Self::default() }
    }

    fn run(&mut self, mut rest: &[Statement], depth: u32, out: &mut Vec<Statement>) -> Result<()> {
        if let Some(first) = rest.first().filter(|_| depth > 0) {
            if depth > DEEPEST {
                return Err(first.error(ENDLESS));
            }
            self.spend(first, rest.iter().map(|it| it.text.len() + OVERHEAD).sum())?;
        }
        // For each open `.if`: itself, whether its current branch is chosen, and whether any can be later.
        let mut open: Vec<(&Statement, bool, bool)> = Vec::new();
        while let Some(statement) = rest.split_off_first() {
            let is_active = open.last().is_none_or(|level| level.1);
            let (word, operands) = statement.parts();
            match word.as_str() {
                _ if statement.label().is_some() => {
                    out.extend(is_active.then(|| self.label(statement)))
                }
                ".endif" | ".else" | ".elseif" => {
                    let (start, _, is_undecided) =
                        open.pop().ok_or_else(|| statement.error("there is no `.if`"))?;
                    if word != ".endif" {
                        let chosen = is_undecided
                            && (word == ".else" || self.number(statement, operands)? != 0);
                        open.push((start, chosen, is_undecided && !chosen));
                    }
                }
                _ if word.starts_with(".if") => {
                    let chosen = is_active && self.condition(statement, &word[3..], operands)?;
                    open.push((statement, chosen, is_active && !chosen));
                }
                _ if !is_active => {}
                ".exitm" if depth == 0 => return Err(statement.error("there is no `.macro`")),
                ".exitm" => return Ok(()),
                ".macro" => self.define(
                    statement,
                    take_body(statement, &mut rest, &[".macro"], &[".endm", ".endmacro"])?,
                )?,
                ".purgem" => drop(self.macros.remove(&operands.to_ascii_lowercase())),
                ".rept" | ".irp" | ".irpc" => {
                    let body =
                        take_body(statement, &mut rest, &[".rept", ".irp", ".irpc"], &[".endr"])?;
                    self.repeat(statement, body, depth, out)?;
                }
                ".error" | ".err" => return Err(statement.error("the source reports an error")),
                _ => match self.macros.get(&word).cloned() {
                    Some(called) => self.invoke(statement, &called, depth, out)?,
                    None => out.push(self.plain(statement)?),
                },
            }
        }
        open.pop().map_or(Ok(()), |(start, ..)| Err(start.error("there is no `.endif`")))
    }

    fn number(&self, statement: &Statement, text: &str) -> Result<i64> {
        Scanner::new(text, &self.names)
            .whole(Scanner::number)
            .ok_or_else(|| statement.error("expected a constant"))
    }

    /// `test` is what follows `.if` in the directive's name.
    fn condition(&self, statement: &Statement, test: &str, operands: &str) -> Result<bool> {
        let is_defined =
            || self.labels.contains(operands) || self.names.constants.contains_key(operands);
        let are_equal = || operands.split_once(',').is_some_and(|(a, b)| a.trim() == b.trim());
        let number = || self.number(statement, operands);
        Ok(match test {
            "" | "ne" => number()? != 0,
            "eq" => number()? == 0,
            "gt" => number()? > 0,
            "ge" => number()? >= 0,
            "lt" => number()? < 0,
            "le" => number()? <= 0,
            "def" => is_defined(),
            "ndef" | "notdef" => !is_defined(),
            "b" => operands.is_empty(),
            "nb" => !operands.is_empty(),
            "c" | "eqs" => are_equal(),
            "nc" | "nes" => !are_equal(),
            _ => return Err(statement.error("unknown directive")),
        })
    }

    fn numbered_name(&self, number: &str, count: u32) -> String {
        format!(".Lasm{}_{number}_{count}", self.scope)
    }

    fn label(&mut self, statement: &Statement) -> Statement {
        let name = statement.label().unwrap_or_default();
        if !name.bytes().all(|byte| byte.is_ascii_digit()) {
            self.labels.insert(name.to_owned());
            return statement.clone();
        }
        let count =
            *self.numbered.entry(name.to_owned()).and_modify(|count| *count += 1).or_insert(1);
        let name = self.numbered_name(name, count);
        self.labels.insert(name.clone());
        Statement { text: name + ":", ..*statement }
    }

    /// Names the labels that `1b` and `1f` mean, and notes what a `.set` or a `.req` defines.
    fn plain(&mut self, statement: &Statement) -> Result<Statement> {
        let mut wanted = Vec::new();
        let mut text = replace_words(&statement.text, |word| {
            let number = word
                .strip_suffix(['b', 'f'])
                .filter(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit()))?;
            let count = self.numbered.get(number).copied().unwrap_or(0);
            let name = self.numbered_name(number, count + u32::from(word.ends_with('f')));
            wanted.extend((!self.labels.contains(&name)).then(|| name.clone()));
            Some(name)
        });
        if !wanted.is_empty() {
            self.wanted.push((wanted, statement.clone()));
        }
        let (name, rest) = split_word(&text);
        if let Some(value) = rest.trim_start().strip_prefix('=').filter(|_| !name.is_empty()) {
            text = format!(".set {name}, {value}");
        }
        let statement = Statement { text, ..*statement };
        if let (".set" | ".equ" | ".equiv", operands) =
            (statement.parts().0.as_str(), statement.parts().1)
            && let Some((name, value)) = operands.split_once(',')
        {
            let name = name.trim().trim_matches('"');
            if name == "." {
                return Err(statement.error("`.` cannot be moved: use `.space`"));
            }
            let value = Scanner::new(value, &self.names).whole(Scanner::number);
            self.names.set(name, value);
        } else if let Some((name, register)) = statement.register_alias()
            && let Some(register) = Scanner::new(register, &self.names).whole(Scanner::register)
        {
            self.names.registers.insert(name.to_owned(), register);
        } else if let (".unreq", name) = split_word(&statement.text) {
            self.names.registers.remove(name.trim());
        }
        Ok(statement)
    }

    fn define(&mut self, statement: &Statement, body: &[Statement]) -> Result<()> {
        let (name, list) = split_word(statement.parts().1);
        let list = list.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        let declared = list.split([',', ' ', '\t']).filter(|it| !it.is_empty());
        let parameters = declared.map(|it| {
            (split_word(it).0.to_owned(), it.split_once('=').map_or("", |it| it.1).to_owned())
        });
        let definition = Macro {
            parameters: parameters.collect(),
            is_variadic: list.contains(":vararg"),
            body: body.to_vec(),
        };
        if definition.parameters.len() > MOST_PARAMETERS {
            return Err(statement.error("too many parameters"));
        }
        self.macros.insert(name.to_ascii_lowercase(), Arc::new(definition));
        Ok(())
    }

    fn invoke(
        &mut self,
        statement: &Statement,
        called: &Macro,
        depth: u32,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let mut bindings = called.parameters.clone();
        let arguments = if bindings.len() > 1 {
            split_arguments(statement.parts().1)
        } else {
            split_list(statement.parts().1)
        };
        for (position, &argument) in arguments.iter().enumerate() {
            let named = argument.split_once('=').and_then(|(name, value)| {
                Some((bindings.iter().position(|it| it.0 == name.trim())?, value.trim()))
            });
            let (index, value) = named.unwrap_or((position, argument));
            if called.is_variadic && position + 1 == bindings.len() {
                bindings[position].1 = arguments[position..].join(", ");
                break;
            }
            let binding =
                bindings.get_mut(index).ok_or_else(|| statement.error("too many arguments"))?;
            if !value.is_empty() {
                binding.1 = unquoted(value).to_owned();
            }
        }
        bindings.push(("@".to_owned(), format!("{}{}", self.scope, self.invocations)));
        self.invocations += 1;
        let body = self.substitute(statement, &called.body, &bindings, Some(statement.line))?;
        self.run(&body, depth + 1, out)
    }

    fn repeat(
        &mut self,
        statement: &Statement,
        body: &[Statement],
        depth: u32,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let (word, operands) = statement.parts();
        if word == ".rept" {
            for _ in 0..if body.is_empty() { 0 } else { self.number(statement, operands)? } {
                self.run(body, depth + 1, out)?;
            }
            return Ok(());
        }
        let (name, list) = split_word(operands);
        let list = list.trim_start().trim_start_matches(',').trim();
        let mut values = match word.as_str() {
            ".irp" => split_arguments(list),
            _ => unquoted(list).split_inclusive(|_| true).collect(),
        };
        // With no values, the body is gone through once.
        values.extend(values.is_empty().then_some(""));
        for value in values {
            let value = unquoted(value).to_owned();
            let body = self.substitute(statement, body, &[(name.to_owned(), value)], None)?;
            self.run(&body, depth + 1, out)?;
        }
        Ok(())
    }

    /// `body` with each `\name` replaced.
    fn substitute(
        &mut self,
        cause: &Statement,
        body: &[Statement],
        bindings: &[(String, String)],
        line: Option<u32>,
    ) -> Result<Vec<Statement>> {
        self.spend(cause, bindings.iter().map(|it| it.0.len() + it.1.len() + OVERHEAD).sum())?;
        let mut statements = Vec::new();
        for statement in body {
            self.spend(cause, statement.text.len())?;
            let mut pieces = statement.text.split('\\');
            let mut text = pieces.next().unwrap_or_default().to_owned();
            for piece in pieces {
                let length = piece
                    .find(|letter: char| !is_name_letter(letter) || letter == '.')
                    .unwrap_or(piece.len());
                let (name, rest) = piece.split_at(if piece.starts_with('@') { 1 } else { length });
                match bindings.iter().find(|binding| binding.0 == name) {
                    Some((_, value)) => {
                        self.spend(cause, value.len())?;
                        text.extend([value, rest]);
                    }
                    None => match piece.strip_prefix("()") {
                        Some(rest) => text.push_str(rest),
                        None => text.extend(["\\", piece]),
                    },
                }
            }
            let line = line.unwrap_or(statement.line);
            statements.extend(split(&text).into_iter().map(|made| Statement { line, ..made }));
        }
        Ok(statements)
    }
}

/// The arguments of a macro or an `.irp`. Spaces part them too, unless they may be in an expression.
fn split_arguments(text: &str) -> Vec<&str> {
    let is_one =
        |part: &str| part.is_empty() || part.contains(|letter| "\"'([{+-*/|&^<>".contains(letter));
    match split_list(text)[..] {
        [only] if !is_one(only) => only.split_whitespace().collect(),
        ref parts => parts.to_vec(),
    }
}

fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(text)
}

/// Takes the statements up to the end that matches `start`, and that end.
fn take_body<'a>(
    start: &Statement,
    rest: &mut &'a [Statement],
    opening: &[&str],
    closing: &[&str],
) -> Result<&'a [Statement]> {
    let mut depth = 1;
    let end = rest.iter().position(|statement| {
        let word = statement.parts().0;
        depth += i32::from(opening.contains(&word.as_str()))
            - i32::from(closing.contains(&word.as_str()));
        depth == 0
    });
    let end = end.ok_or_else(|| start.error(format_args!("there is no `{}`", closing[0])))?;
    let body = &rest[..end];
    *rest = &rest[end + 1..];
    Ok(body)
}

/// `text` with those names and numbers outside quotes replaced that `replace` has a new text for.
pub fn replace_words(mut text: &str, mut replace: impl FnMut(&str) -> Option<String>) -> String {
    let (mut out, mut quoted, mut escaped) = (String::new(), false, false);
    while let Some(first) = text.chars().next() {
        let word = split_word(text).0;
        let taken = if word.is_empty() || escaped { &text[..first.len_utf8()] } else { word };
        out.push_str(
            Some(word)
                .filter(|word| !quoted && !word.is_empty())
                .and_then(&mut replace)
                .as_deref()
                .unwrap_or(taken),
        );
        quoted ^= first == '"' && !escaped;
        escaped = first == '\\' && !escaped && quoted;
        text = &text[taken.len()..];
    }
    out
}

//! From source text to the statements that are carried out: macros, repeats, conditionals and
//! included files are dealt with here, and each numeric label gets a name of its own.

use std::rc::Rc;

use foldhash::HashMap;

use super::directives::{Control, Directive};
use super::macros::{Binding, Macro, split_arguments, substitute, unbracketed};
use super::text::{
    Lines, Outcome, Statement, decode, replace_words, split_list, split_word, unquoted,
};
use crate::error::Result;

const DEEPEST: u32 = 100;
/// The bytes of statements that macros and repeats may go through in any module.
const BASIC_ALLOWANCE: usize = 1 << 23;
/// How many more each byte of source allows, so that the work grows no faster than the input.
const ALLOWANCE_PER_BYTE: usize = 1 << 8;
/// What a statement or an argument counts for, beside its text.
const OVERHEAD: usize = 16;
const ENDLESS: &str = "macros or repeats that go on too long";
/// `.fail` only warns with this number or a higher one.
const FIRST_MILD_FAILURE: i64 = 500;

/// What carries out the statements. Each is done before the next is looked at, so a conditional
/// can test what came before it.
pub trait Host {
    fn execute(&mut self, statement: &Statement) -> Result<()>;
    fn number(&mut self, expression: &str) -> Outcome<i64>;
    fn is_defined(&self, name: &str) -> bool;
    /// The contents of the file that a string names.
    fn read_file(&self, string: &str) -> Outcome<Vec<u8>>;
    fn warn(&mut self, statement: &Statement);
}

/// Why a run of statements has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Done,
    ExitsMacro,
    EndsSource,
}

/// An open `.if`.
struct Conditional<'a> {
    start: &'a Statement,
    /// The current branch is chosen.
    is_active: bool,
    /// A later branch may yet be.
    is_undecided: bool,
}

/// A numeric label.
#[derive(Default)]
struct Numbered {
    definitions: u32,
    /// The first statement that refers to its next definition.
    awaited_by: Option<Statement>,
}

/// The macros and numeric labels of a module.
#[derive(Default)]
pub struct Expander {
    /// Each with how often it has been invoked.
    macros: HashMap<String, (Rc<Macro>, u32)>,
    numbered: HashMap<String, Numbered>,
    is_alternate: bool,
    invocations: u32,
    local_names: u32,

    spent: usize,
    earned: usize,
}

fn control(word: &str) -> Option<Control> {
    match Directive::named(word)? {
        Directive::Control(control) => Some(control),
        _ => None,
    }
}

impl Expander {
    pub fn expand(&mut self, statements: &[Statement], host: &mut dyn Host) -> Result<()> {
        let bytes: usize = statements.iter().map(|statement| statement.text.len()).sum();
        self.earned = self.earned.saturating_add(bytes.saturating_mul(ALLOWANCE_PER_BYTE));
        self.run(statements, 0, host).map(drop)
    }

    pub fn forget_macros(&mut self) {
        (self.macros, self.is_alternate) = Default::default();
    }

    /// After the last source: checks that each `1f` has found its label.
    pub fn check_labels(&self) -> Result<()> {
        let waiting = self.numbered.values().filter_map(|label| label.awaited_by.as_ref());
        match waiting.min_by_key(|statement| (statement.line, &statement.text)) {
            Some(statement) => Err(statement.error("there is no such label")),
            None => Ok(()),
        }
    }

    /// Counts `bytes` of expansion towards the limit.
    fn spend(&mut self, cause: &Statement, bytes: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(bytes);
        let is_over = self.spent > self.earned.saturating_add(BASIC_ALLOWANCE);
        if is_over { Err(cause.error(ENDLESS)) } else { Ok(()) }
    }

    fn run(&mut self, mut rest: &[Statement], depth: u32, host: &mut dyn Host) -> Result<Flow> {
        if let Some(first) = rest.first().filter(|_| depth > 0) {
            if depth > DEEPEST {
                return Err(first.error(ENDLESS));
            }
            self.spend(first, rest.iter().map(|it| it.text.len() + OVERHEAD).sum())?;
        }
        let mut open: Vec<Conditional> = Vec::new();
        while let Some(statement) = rest.split_off_first() {
            let is_active = open.last().is_none_or(|conditional| conditional.is_active);
            let (word, operands) = statement.parts();
            let is_label = statement.label().is_some();
            let flow = match control(&word).filter(|_| !is_label) {
                Some(kind @ (Control::If | Control::ElseIf | Control::Else | Control::EndIf)) => {
                    self.branch(statement, kind, &mut open, host)
                        .map_err(|it| statement.error(it))?;
                    Flow::Done
                }
                _ if !is_active => Flow::Done,
                Some(kind) => self.control(statement, kind, &mut rest, depth, host)?,
                None if is_label
                    || operands.starts_with('=')
                    || !self.macros.contains_key(&*word) =>
                {
                    let named =
                        self.with_label_names(statement).map_err(|it| statement.error(it))?;
                    host.execute(&named)?;
                    Flow::Done
                }
                None => self.invoke(statement, depth, host)?,
            };
            if flow != Flow::Done {
                return Ok(flow);
            }
        }
        open.pop().map_or(Ok(Flow::Done), |it| Err(it.start.error("there is no `.endif`")))
    }

    fn branch<'a>(
        &mut self,
        statement: &'a Statement,
        kind: Control,
        open: &mut Vec<Conditional<'a>>,
        host: &mut dyn Host,
    ) -> Outcome {
        let (word, operands) = statement.parts();
        let (start, may_choose) = match kind {
            Control::If => (statement, open.last().is_none_or(|outer| outer.is_active)),
            _ => open.pop().map(|it| (it.start, it.is_undecided)).ok_or("there is no `.if`")?,
        };
        let is_active = match kind {
            Control::EndIf => return Ok(()),
            _ if !may_choose => false,
            Control::If => self.test(&word[".if".len()..], operands, host)?,
            Control::ElseIf => self.test("", operands, host)?,
            _ => true,
        };
        open.push(Conditional { start, is_active, is_undecided: may_choose && !is_active });
        Ok(())
    }

    /// `test` is what follows `.if` in the directive's name.
    fn test(&self, test: &str, operands: &str, host: &mut dyn Host) -> Outcome<bool> {
        let are_equal = || {
            let (a, b) = match split_list(operands)[..] {
                [a, b] => (a, b),
                _ => operands.split_once(',').ok_or("expected two operands")?,
            };
            Ok(a.trim() == b.trim())
        };
        Ok(match test {
            "def" => host.is_defined(unquoted(operands)),
            "ndef" | "notdef" => !host.is_defined(unquoted(operands)),
            "b" => operands.is_empty(),
            "nb" => !operands.is_empty(),
            "c" | "eqs" => are_equal()?,
            "nc" | "nes" => !are_equal()?,
            "eq" => self.number(operands, host)? == 0,
            "gt" => self.number(operands, host)? > 0,
            "ge" => self.number(operands, host)? >= 0,
            "lt" => self.number(operands, host)? < 0,
            "le" => self.number(operands, host)? <= 0,
            _ => self.number(operands, host)? != 0,
        })
    }

    fn number(&self, text: &str, host: &mut dyn Host) -> Outcome<i64> {
        let definitions = |number: &str| self.numbered.get(number).map(|label| label.definitions);
        host.number(&replace_words(text, |word| {
            let number = word.strip_suffix('b')?;
            Some(numbered_name(number, definitions(number)?))
        }))
    }

    /// Any directive of ours but the conditionals. One with a body takes that from `rest`.
    fn control(
        &mut self,
        statement: &Statement,
        kind: Control,
        rest: &mut &[Statement],
        depth: u32,
        host: &mut dyn Host,
    ) -> Result<Flow> {
        let (operands, fault) = (statement.parts().1, |message| statement.error(message));
        match kind {
            Control::Macro => {
                let body = take_body(rest, Control::EndMacro)
                    .ok_or_else(|| fault("there is no `.endm`"))?;
                let (name, list) = split_word(operands);
                let definition = Macro::new(list, body).map_err(fault)?;
                self.macros.insert(name.to_ascii_lowercase(), (Rc::new(definition), 0));
            }
            Control::ExitMacro if depth > 0 => return Ok(Flow::ExitsMacro),
            Control::ExitMacro | Control::EndMacro => return Err(fault("there is no `.macro`")),
            Control::PurgeMacro => _ = self.macros.remove(&operands.to_ascii_lowercase()),
            Control::AlternateMacros(is_on) => self.is_alternate = is_on,
            Control::Repeat | Control::ForEachValue | Control::ForEachLetter => {
                let body = take_body(rest, Control::EndRepeat)
                    .ok_or_else(|| fault("there is no `.endr`"))?;
                // `.exitm` leaves the innermost repeat or macro.
                let flow = self.repeat(statement, kind, body, depth, host)?;
                return Ok(if flow == Flow::EndsSource { flow } else { Flow::Done });
            }
            Control::EndRepeat => return Err(fault("there is no `.rept`")),
            Control::Include => {
                let source = decode(&host.read_file(operands).map_err(fault)?);
                self.spend(statement, source.len())?;
                let flow = self.run(&Lines::new(&source).statements, depth + 1, host);
                return flow.map_err(|error| {
                    error
                        .during(format_args!("in {}", crate::error::printable(operands.as_bytes())))
                });
            }
            Control::End => return Ok(Flow::EndsSource),
            Control::Fail if self.number(operands, host).map_err(fault)? >= FIRST_MILD_FAILURE => {
                host.warn(statement)
            }
            Control::Error | Control::Fail => return Err(fault("the source reports an error")),
            Control::Warning => host.warn(statement),
            Control::If | Control::ElseIf | Control::Else | Control::EndIf => {}
        }
        Ok(Flow::Done)
    }

    /// `statement` with a name in place of each `1:`, `1b` and `1f`.
    fn with_label_names(&mut self, statement: &Statement) -> Outcome<Statement> {
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
        if let Some(number) = statement.label().filter(|name| is_number(name)) {
            let label = self.numbered.entry(number.to_owned()).or_default();
            *label = Numbered { definitions: label.definitions + 1, awaited_by: None };
            return Ok(Statement {
                text: numbered_name(number, label.definitions) + ":",
                ..*statement
            });
        }
        let mut is_missing = false;
        let text = replace_words(&statement.text, |word| {
            let number = word.strip_suffix(['b', 'f']).filter(|it| is_number(it))?;
            let label = self.numbered.entry(number.to_owned()).or_default();
            if word.ends_with('b') {
                is_missing |= label.definitions == 0;
                return Some(numbered_name(number, label.definitions));
            }
            label.awaited_by.get_or_insert_with(|| statement.clone());
            Some(numbered_name(number, label.definitions + 1))
        });
        if is_missing {
            Err("there is no such label")
        } else {
            Ok(Statement { text, ..*statement })
        }
    }

    fn invoke(&mut self, statement: &Statement, depth: u32, host: &mut dyn Host) -> Result<Flow> {
        let (name, arguments) = statement.parts();
        let (called, count) = self.macros.get_mut(&*name).expect("the macro is defined");
        let counters = [("@", self.invocations), ("+", *count)];
        let called = Rc::clone(called);
        *count += 1;
        self.invocations += 1;

        let bindings = called.bind(arguments, self.is_alternate, |it| self.argument(it, host));
        let mut bindings = bindings.map_err(|message| statement.error(message))?;
        bindings.extend(counters.map(|(name, count)| binding(name, count.to_string())));
        let mut body = &called.body[..];
        while let Some((first, rest)) = body.split_first()
            && self.is_alternate
            && first.parts().0 == "local"
        {
            for name in split_list(first.parts().1) {
                self.local_names += 1;
                bindings.push(binding(name, format!(".LL{:04x}", self.local_names)));
            }
            body = rest;
        }
        let body = self.substitute(statement, body, &bindings, Some(statement.line))?;
        let flow = self.run(&body, depth + 1, host)?;
        Ok(if flow == Flow::EndsSource { flow } else { Flow::Done })
    }

    /// What an argument stands for.
    fn argument(&self, text: &str, host: &mut dyn Host) -> Outcome<String> {
        if !self.is_alternate {
            return Ok(unquoted(text).to_owned());
        }
        match text.strip_prefix('%') {
            Some(expression) => Ok(self.number(expression, host)?.to_string()),
            None => Ok(unbracketed(text).unwrap_or_else(|| text.to_owned())),
        }
    }

    fn repeat(
        &mut self,
        statement: &Statement,
        kind: Control,
        body: &[Statement],
        depth: u32,
        host: &mut dyn Host,
    ) -> Result<Flow> {
        let (operands, fault) = (statement.parts().1, |message| statement.error(message));
        let (name, list) = split_word(operands);
        let list = list.trim_start().strip_prefix(',').unwrap_or(list).trim();
        let values: Vec<&str> = match kind {
            Control::ForEachValue => {
                split_arguments(list, self.is_alternate).into_iter().map(|it| it.1).collect()
            }
            Control::ForEachLetter => unquoted(list).split_inclusive(|_| true).collect(),
            _ => Vec::new(),
        };
        let rounds = match kind {
            _ if body.is_empty() => 0,
            Control::Repeat => self.number(operands, host).map_err(fault)?,
            // With no values, the body is gone through once.
            _ => values.len().max(1) as i64,
        };
        for round in 0..rounds {
            let mut bindings = vec![binding("+", round.to_string())];
            if kind != Control::Repeat {
                let value = values.get(round as usize).copied().unwrap_or_default();
                bindings.push(binding(name, self.argument(value, host).map_err(fault)?));
            }
            let body = self.substitute(statement, body, &bindings, None)?;
            let flow = self.run(&body, depth + 1, host)?;
            if flow != Flow::Done {
                return Ok(flow);
            }
        }
        Ok(Flow::Done)
    }

    /// `body` with each parameter replaced. Its statements keep their lines unless `line` is given.
    fn substitute(
        &mut self,
        cause: &Statement,
        body: &[Statement],
        bindings: &[Binding],
        line: Option<u32>,
    ) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        for statement in body {
            let line = line.unwrap_or(statement.line);
            if !self.is_alternate && !statement.text.contains('\\') {
                statements.push(Statement { line, ..statement.clone() });
                continue;
            }
            // Each name in it is compared with each parameter's.
            self.spend(cause, bindings.len())?;
            let mut text = String::new();
            for piece in substitute(&statement.text, bindings, self.is_alternate) {
                self.spend(cause, piece.len().max(1))?;
                text.push_str(piece);
            }
            let made = Lines::new(&text).statements;
            statements.extend(made.into_iter().map(|made| Statement { line, ..made }));
        }
        self.spend(cause, bindings.iter().map(|it| it.value.len() + OVERHEAD).sum())?;
        Ok(statements)
    }
}

fn binding(name: &str, value: String) -> Binding {
    Binding { name: name.to_owned(), value }
}

fn numbered_name(number: &str, definition: u32) -> String {
    format!(".Lasm{number}_{definition}")
}

/// Takes the statements up to the `end` that closes what has just been opened, and that too.
fn take_body<'a>(rest: &mut &'a [Statement], end: Control) -> Option<&'a [Statement]> {
    let opens = |kind| match end {
        Control::EndMacro => kind == Control::Macro,
        _ => matches!(kind, Control::Repeat | Control::ForEachValue | Control::ForEachLetter),
    };
    let mut depth = 1;
    let length = rest.iter().position(|statement| {
        if let Some(kind) = control(&statement.parts().0) {
            depth += i32::from(opens(kind)) - i32::from(kind == end);
        }
        depth == 0
    })?;
    let body = &rest[..length];
    *rest = &rest[length + 1..];
    Some(body)
}

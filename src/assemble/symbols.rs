//! What the names of the source stand for: labels, variables and registers.

use foldhash::{HashMap, HashSet};

use super::text::{Outcome, Statement, replace_words};
use crate::ir::SymbolId;
use crate::machine::{Label, Operator, PReg};

/// An expression may come to this many bytes once the variables in it are written out.
const LONGEST_EXPRESSION: usize = 1 << 12;

/// `operator(plus) - minus + constant`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub plus: Option<String>,
    pub minus: Option<String>,
    pub constant: i64,
    pub operator: Operator,
}

impl Value {
    pub fn number(constant: i64) -> Self {
        Self { plus: None, minus: None, constant, operator: Operator::Plain }
    }

    pub fn address(name: String) -> Self {
        Self { plus: Some(name), ..Self::number(0) }
    }

    pub fn as_number(&self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.constant)
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.plus {
            Some(name) => write!(out, "{}{}", spelled(name.as_bytes()), self.operator.suffix())?,
            None if self.minus.is_none() => return write!(out, "{}", self.constant),
            None => {}
        }
        if let Some(name) = &self.minus {
            write!(out, "-{}", spelled(name.as_bytes()))?;
        }
        if self.constant == 0 { Ok(()) } else { write!(out, "{:+}", self.constant) }
    }
}

/// A symbol's name, in quotes if it could be read as anything else.
pub fn spelled(name: &[u8]) -> String {
    let mut text = Vec::new();
    crate::encode::write_name(name, &mut text);
    let text = super::text::decode(&text);
    if PReg::named(&text).is_some() { format!("\"{text}\"") } else { text }
}

/// A place, as far as it is known. The distance between two places in one fragment is certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub fragment: u32,
    pub offset: u32,
}

#[derive(Clone, Copy)]
pub struct LabelData {
    /// The [`super::stream::Stream::origin`] of the function or section that holds it.
    pub stream: u32,
    pub label: Label,
    pub position: Position,
    pub is_thumb: bool,
}

#[derive(Clone)]
pub enum Definition {
    Constant(i64),
    /// An expression with addresses in it, or with names that are not defined yet.
    Expression(String),
}

/// A name that `.set` or its like gives a value.
struct Variable {
    latest: Definition,
    /// What a use before any definition means, once there has been another.
    first: Option<Definition>,
}

/// Which definition of a variable counts.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Stage {
    /// Statements are being read: the latest.
    #[default]
    Reading,
    /// What was put off is being completed. Its names were not defined then, so the first.
    Resolving,
    /// The symbol table is being made: the latest, even of a name that the linker may redefine.
    Exporting,
}

#[derive(Default)]
pub struct Symbols {
    pub labels: HashMap<String, LabelData>,
    variables: HashMap<String, Variable>,
    /// The names of the variables, each with its first definition, in the order of those.
    pub variable_names: Vec<(String, Statement)>,
    /// The names that were made up to call a label as a function.
    pub entries: Vec<String>,
    /// From `.req`.
    pub registers: HashMap<String, PReg>,
    /// The names that only the linker may resolve: global and weak ones, and those of `.thumb_set`.
    pub linked: HashSet<String>,
    /// The labels whose address is odd if they lie in T32 code.
    pub functions: HashSet<String>,
    /// The module's symbols that have been operands of inline assembly.
    pub operands: HashMap<String, SymbolId>,
    pub stage: Stage,
    made_up_names: u32,
    fragments: u32,
}

impl Symbols {
    pub fn is_defined(&self, name: &str) -> bool {
        self.labels.contains_key(name) || self.variables.contains_key(name)
    }

    /// What stands in place of `name`, if it is a variable.
    pub fn variable(&self, name: &str) -> Option<&Definition> {
        let variable = self.variables.get(name)?;
        let definition = match self.stage {
            Stage::Resolving => variable.first.as_ref().unwrap_or(&variable.latest),
            _ => &variable.latest,
        };
        let is_left_to_linker = matches!(definition, Definition::Expression(_))
            && self.stage != Stage::Exporting
            && self.linked.contains(name);
        (!is_left_to_linker).then_some(definition)
    }

    pub fn set(&mut self, name: &str, definition: Definition, statement: &Statement) -> Outcome {
        if self.labels.contains_key(name) {
            return Err("this name is a label already");
        }
        if let Some(variable) = self.variables.get_mut(name) {
            let earlier = std::mem::replace(&mut variable.latest, definition);
            variable.first.get_or_insert(earlier);
        } else {
            self.variables.insert(name.to_owned(), Variable { latest: definition, first: None });
            self.variable_names.push((name.to_owned(), statement.clone()));
        }
        Ok(())
    }

    /// `text` with the variables and register aliases in it written out, so that it means the same later.
    pub fn frozen(&self, text: &str) -> Outcome<String> {
        let mut room = LONGEST_EXPRESSION;
        let frozen = replace_words(text, |word| match self.variable(word) {
            _ if PReg::named(word).is_some() => None,
            Some(Definition::Constant(value)) => Some(format!("({value})")),
            Some(Definition::Expression(text)) => {
                room = room.saturating_sub(text.len());
                (room > 0).then(|| format!("({text})"))
            }
            None => self.registers.get(word).map(|reg| format!("{reg:?}")),
        });
        if room > 0 { Ok(frozen) } else { Err("its variables make this expression too long") }
    }

    /// `to - from`, if that is known. The distance to a Thumb function is odd, like its address.
    pub fn distance(&self, to: &str, from: &str) -> Option<i64> {
        let (end, start) = (self.labels.get(to)?.position, self.labels.get(from)?.position);
        let distance = i64::from(end.offset) - i64::from(start.offset);
        (end.fragment == start.fragment).then(|| distance | i64::from(self.is_thumb_function(to)))
    }

    pub fn is_thumb_function(&self, name: &str) -> bool {
        self.functions.contains(name) && self.labels.get(name).is_some_and(|label| label.is_thumb)
    }

    /// A name for a place that the source has not named.
    pub fn make_up_name(&mut self) -> String {
        loop {
            self.made_up_names += 1;
            let name = format!(".Lhere{}", self.made_up_names);
            if !self.is_defined(&name) {
                return name;
            }
        }
    }

    /// A place at no known distance from any before it.
    pub fn new_fragment(&mut self) -> Position {
        self.fragments += 1;
        Position { fragment: self.fragments, offset: 0 }
    }
}

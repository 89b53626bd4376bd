//! Which section each statement is in.

use foldhash::{HashMap, HashSet};

use super::expand::Statement;
use super::scan::{split_list, split_word};
use crate::error::Result;

const MOST_SECTIONS: usize = 1 << 16;

/// Follows the directives that change sections. Section 0 is the one that the source starts in.
#[derive(Default)]
pub struct Tracker {
    /// The operands of `.section` for each of the others, as they were first given.
    pub others: Vec<String>,
    by_name: HashMap<String, usize>,
    pub current: usize,
    previous: usize,
    stack: Vec<(usize, usize)>,
}

/// The name that the operands of `.section` start with.
pub fn name_of(operands: &str) -> &str {
    split_list(operands).first().map_or("", |name| name.trim_matches('"'))
}

impl Tracker {
    /// Acts on `statement` if it changes sections, and says whether it does. `.text` is section 0.
    pub fn follow(&mut self, statement: &Statement) -> Result<bool> {
        let (word, operands) = statement.parts();
        let next = match word.as_str() {
            _ if statement.label().is_some() => return Ok(false),
            ".popsection" => {
                (self.current, self.previous) = self
                    .stack
                    .pop()
                    .ok_or_else(|| statement.error("there is no `.pushsection`"))?;
                return Ok(true);
            }
            ".previous" => self.previous,
            ".text" | ".data" | ".bss" if operands.is_empty() => self.find(&word),
            // What a subsection is for is to be out of the way, and a section of its own does that.
            ".subsection" if operands == "0" => 0,
            ".subsection" if self.current == 0 => self.find(".text.subsection, \"ax\""),
            ".section" | ".pushsection" if !operands.is_empty() => {
                self.stack
                    .extend((word == ".pushsection").then_some((self.current, self.previous)));
                self.find(operands)
            }
            _ => return Ok(false),
        };
        if next > MOST_SECTIONS {
            return Err(statement.error("too many sections"));
        }
        self.previous = std::mem::replace(&mut self.current, next);
        Ok(true)
    }

    fn find(&mut self, operands: &str) -> usize {
        if name_of(operands) == ".text" {
            return 0;
        }
        *self.by_name.entry(name_of(operands).to_owned()).or_insert_with(|| {
            self.others.push(operands.to_owned());
            self.others.len()
        })
    }
}

/// Directives about symbols, which belong to no section.
pub fn is_about_symbols(word: &str) -> bool {
    let words = ".global .globl .weak .local .hidden .protected .internal .extern .type .size .set .equ .equiv \
        .thumb_set .weakref .comm .lcomm .symver";
    words.split(' ').any(|known| known == word)
}

/// The names that `statements` make global or weak.
pub fn public_names<'a>(statements: impl Iterator<Item = &'a Statement>) -> HashSet<String> {
    let lists = statements
        .map(Statement::parts)
        .filter(|(word, _)| matches!(word.as_str(), ".global" | ".globl" | ".weak"));
    lists
        .flat_map(|(_, list)| split_list(list))
        .map(|name| name.trim_matches('"').to_owned())
        .collect()
}

/// The names that `statements` give the type of a function.
pub fn function_names<'a>(statements: impl Iterator<Item = &'a Statement>) -> HashSet<String> {
    let (mut names, mut is_announced) = (HashSet::default(), false);
    for statement in statements {
        let (word, operands) = statement.parts();
        let name = match statement.label() {
            Some(name) => std::mem::take(&mut is_announced).then_some(name),
            None if word == ".type" => {
                let (name, kind) = operands.split_once(',').unwrap_or(split_word(operands));
                (kind.contains("function") || kind.contains("FUNC")).then_some(name)
            }
            None => {
                is_announced |= word == ".thumb_func";
                None
            }
        };
        names.extend(name.map(|name| name.trim().trim_matches('"').to_owned()));
    }
    names
}

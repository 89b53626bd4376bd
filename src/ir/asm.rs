//! Inline assembly, and the constraints on its operands.

use std::fmt;

/// Inline assembly. The instruction's operands are the inputs and the addresses of indirect
/// outputs, and its results the direct outputs, all in the order of the constraints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineAsm {
    /// In LLVM's spelling, where operand `n` is `$n`.
    pub template: Vec<u8>,
    /// The clobbers come last, so a constraint's position is its operand's number.
    pub constraints: Vec<Constraint>,
    pub has_side_effects: bool,
}

impl InlineAsm {
    /// `constraints` is LLVM's comma-separated list.
    pub fn new(template: Vec<u8>, constraints: &str, has_side_effects: bool) -> Self {
        let texts = constraints.split(',').filter(|text| !text.is_empty());
        let mut constraints: Vec<_> = texts.map(Constraint::parse).collect();
        constraints.sort_by_key(|constraint| constraint.direction == Direction::Clobber);
        Self { template, constraints, has_side_effects }
    }

    /// Whether it may be dropped when its results are unused.
    pub fn is_removable(&self) -> bool {
        let has_effect = |it: &Constraint| match it.direction {
            Direction::Input => false,
            Direction::Output => it.is_indirect,
            Direction::Clobber => it.name.as_deref() == Some("memory"),
            Direction::Label => true,
        };
        !self.has_side_effects && !self.constraints.iter().any(has_effect)
    }
}

/// What one constraint describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
    Clobber,
    /// A target of `asm goto`.
    Label,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub direction: Direction,
    /// The operand is the address of the value.
    pub is_indirect: bool,
    /// The output is written before all inputs are read.
    pub is_early_clobber: bool,
    /// What stands in braces: a register, `memory` or `cc`.
    pub name: Option<String>,
    /// It is an input in the place of this output.
    pub tied: Option<usize>,
    /// GCC's letters, of all the alternatives. Any kind of memory is `m`.
    pub letters: String,
}

impl Constraint {
    fn parse(text: &str) -> Self {
        let direction = match text.as_bytes()[0] {
            b'=' => Direction::Output,
            b'~' => Direction::Clobber,
            b'!' => Direction::Label,
            _ => Direction::Input,
        };
        let codes = text.trim_start_matches(['=', '~', '!', '*', '&', '%']);
        let prefix = &text[..text.len() - codes.len()];
        let name = codes.strip_prefix('{').and_then(|rest| rest.split('}').next());
        Self {
            direction,
            is_indirect: prefix.contains('*'),
            is_early_clobber: prefix.contains('&'),
            name: name.map(str::to_owned),
            tied: codes.split('|').next().and_then(|digits| digits.parse().ok()),
            letters: if name.is_some() { String::new() } else { letters_of(codes) },
        }
    }

    /// Whether it has any of `letters`.
    pub fn allows(&self, letters: &str) -> bool {
        self.letters.contains(|letter| letters.contains(letter))
    }

    /// Whether the instruction has an operand for it.
    pub fn has_argument(&self) -> bool {
        match self.direction {
            Direction::Input => true,
            Direction::Output => self.is_indirect,
            Direction::Clobber | Direction::Label => false,
        }
    }
}

fn letters_of(codes: &str) -> String {
    let mut letters = String::new();
    let mut rest = codes.chars();
    while let Some(code) = rest.next() {
        match code {
            // A constraint of two letters. Those that start with `U` are kinds of memory.
            '^' => {
                let family = rest.next();
                rest.next();
                match family {
                    Some('U') => letters.push('m'),
                    family => letters.extend(family),
                }
            }
            'Q' | 'o' | 'V' | '<' | '>' => letters.push('m'),
            _ if code.is_ascii_alphabetic() => letters.push(code),
            _ => {}
        }
    }
    letters
}

impl fmt::Display for Constraint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.direction {
            Direction::Input => "",
            Direction::Output => "=",
            Direction::Clobber => "~",
            Direction::Label => "!",
        })?;
        out.write_str(if self.is_indirect { "*" } else { "" })?;
        out.write_str(if self.is_early_clobber { "&" } else { "" })?;
        match (&self.name, self.tied) {
            (Some(name), _) => write!(out, "{{{name}}}"),
            (_, Some(output)) => write!(out, "{output}"),
            _ => out.write_str(&self.letters),
        }
    }
}

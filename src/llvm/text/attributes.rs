//! Attributes and calling conventions. A word that is not known is an attribute that changes nothing.

use super::lexer::{Kind, decimal};
use super::parser::{Parser, Store, starts_constant, starts_type};
use crate::error::{Error, Result, printable};
use crate::ir::{Align, Convention, Extension};
use crate::llvm::attributes::{AttributesId, CONVENTIONS, Group, Passing, REFUSED, TRAITS};
use crate::llvm::attributes::{convention, refusal};
use crate::llvm::limits::object_size;

impl<S: Store> Parser<'_, '_, S> {
    /// The number after `align`, in any of its spellings.
    pub fn alignment(&mut self) -> Result<Align> {
        let is_enclosed = !self.lexer.eat(b'=') && self.lexer.eat(b'(');
        let align = decimal(self.lexer.word()).and_then(Align::from_bytes);
        let align = align.ok_or_else(|| self.lexer.expected("a power of two below 4 GiB"))?;
        self.lexer.advance();
        if is_enclosed {
            self.lexer.expect(b')')?;
        }
        Ok(align)
    }

    pub fn convention(&mut self) -> Result<Convention> {
        let word = self.lexer.word();
        let number = match word {
            [b'c', b'c'] => {
                self.lexer.advance();
                decimal(self.lexer.word())
            }
            [b'c', b'c', b'0'..=b'9', ..] => decimal(&word[2..]),
            [.., b'c', b'c'] => {
                CONVENTIONS.iter().find(|(_, name)| name.as_bytes() == word).map(|row| row.0)
            }
            _ => return Ok(Convention::C),
        };
        let unknown =
            || Error::unsupported(format_args!("the calling convention `{}`", printable(word)));
        let known = number
            .ok_or_else(unknown)
            .and_then(convention)
            .map_err(|error| self.lexer.error(error));
        self.lexer.advance();
        known
    }

    fn refuse(&self, word: &[u8]) -> Result<()> {
        match REFUSED.iter().find(|(_, name)| name.as_bytes() == word) {
            Some((_, name)) => Err(self.lexer.error(refusal(name))),
            None => Ok(()),
        }
    }

    /// The attributes of a parameter or a result, up to the type or value that follows them.
    #[inline]
    pub fn passing(&mut self) -> Result<Passing> {
        let mut passing = Passing::default();
        loop {
            match self.lexer.word() {
                b"noundef" | b"nonnull" => _ = self.lexer.advance(),
                [] if self.lexer.kind == Kind::String => {
                    self.lexer.advance();
                    if self.lexer.eat(b'=') {
                        self.lexer.string()?;
                    }
                }
                word if word.is_empty() || starts_constant(word) || starts_type(word) => {
                    return Ok(passing);
                }
                word => self.passing_attribute(word, &mut passing)?,
            }
        }
    }

    fn passing_attribute(&mut self, word: &[u8], passing: &mut Passing) -> Result<()> {
        self.refuse(word)?;
        self.lexer.advance();
        match word {
            b"zeroext" => passing.extension = Extension::Zero,
            b"signext" => passing.extension = Extension::Sign,
            b"align" => passing.align = Some(self.alignment()?),
            b"alignstack" => passing.stack_align = Some(self.alignment()?),
            b"elementtype" => {
                self.lexer.expect(b'(')?;
                passing.set_element_type(self.ty()?);
                self.lexer.expect(b')')?;
            }
            b"byval" => {
                self.lexer.expect(b'(')?;
                let (ty, types) = (self.ty()?, self.store.types());
                passing.by_value = Some((object_size(types.size(ty))?, types.align(ty)));
                self.lexer.expect(b')')?;
            }
            _ => self.lexer.skip_arguments()?,
        }
        Ok(())
    }

    /// The group that `#number` names. One that is never defined is empty.
    pub fn group_reference(&mut self) -> AttributesId {
        self.names.groups.get(self.lexer.advance()).copied().unwrap_or(AttributesId(0))
    }

    /// Adds one attribute of a function, which begins with a word or a string, to `group`.
    pub fn function_attribute(&mut self, group: &mut Group) -> Result<()> {
        let start = self.lexer.start;
        if self.lexer.kind == Kind::String {
            let key = self.lexer.string()?;
            let value =
                if self.lexer.eat(b'=') { self.lexer.string()? } else { Default::default() };
            return group.add_string(&key, &value).map_err(|error| self.lexer.locate(start, error));
        }
        self.refuse(self.lexer.word())?;
        let word = self.lexer.take(Kind::Word, "an attribute")?;
        if let Some(&(.., traits)) = TRAITS.iter().find(|(_, name, _)| name.as_bytes() == word) {
            group.traits |= traits;
        }
        if self.lexer.eat(b'=') {
            self.lexer.number().map(drop)
        } else {
            self.lexer.skip_arguments()
        }
    }
}

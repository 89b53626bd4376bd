//! Attributes and calling conventions.

use super::lexer::{Kind, decimal};
use super::parser::{Parser, Store, starts_constant, starts_type};
use crate::error::{Error, Result, printable};
use crate::ir::{Align, Convention};
use crate::llvm::attributes::{AttributesId, CONVENTIONS, Group, Passing, Promises, convention};
use crate::llvm::vocabulary::{self, Class, Keyword};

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

    /// Takes an attribute's keyword, and gives its meaning unless it is a hint.
    fn keyword(&mut self) -> Result<Option<Keyword>> {
        let word = self.lexer.word();
        let class = vocabulary::keyword(word).unwrap_or(Class::Refused);
        let keyword = class.accept("attribute", word).map_err(|error| self.lexer.error(error))?;
        self.lexer.advance();
        Ok(keyword)
    }

    /// What follows a keyword, as the number that bitcode would have.
    fn keyword_argument(&mut self, keyword: Option<Keyword>) -> Result<u64> {
        let number = match keyword {
            Some(Keyword::Align | Keyword::AlignStack) => {
                return Ok(self.alignment()?.bytes().into());
            }
            Some(Keyword::Dereferenceable) => {
                self.lexer.expect(b'(')?;
                self.lexer.number()?
            }
            Some(Keyword::Captures) => {
                self.lexer.expect(b'(')?;
                let mut captures = false;
                while self.lexer.kind != Kind::Mark(b')') {
                    captures |= self.lexer.kind == Kind::Word && self.lexer.text != b"none";
                    self.lexer.skip_group()?;
                }
                captures.into()
            }
            Some(Keyword::AllocationSize) => {
                self.lexer.expect(b'(')?;
                let size = self.lexer.number()?;
                let count = if self.lexer.eat(b',') { self.lexer.number()? } else { u64::MAX };
                size << 32 | count & u64::from(u32::MAX)
            }
            Some(Keyword::Memory) => self.memory_effects()?,
            _ => return self.lexer.skip_arguments().map(|()| 0),
        };
        self.lexer.expect(b')').map(|()| number)
    }

    /// `(read, argmem: readwrite`: two bits for each kind of memory.
    fn memory_effects(&mut self) -> Result<u64> {
        /// A bit for each kind, to multiply an access by.
        const ALL_KINDS: u64 = 0b0101_0101;
        self.lexer.expect(b'(')?;
        let mut effects = 0;
        loop {
            let kinds = match (self.lexer.kind == Kind::Label).then(|| self.lexer.advance()) {
                None => ALL_KINDS,
                Some(b"argmem") => 1,
                Some(b"inaccessiblemem") => 1 << 2,
                Some(b"errnomem") => 1 << 4,
                Some(_) => 0,
            };
            let access = match self.lexer.word() {
                b"none" => 0b00,
                b"read" => 0b01,
                b"write" => 0b10,
                b"readwrite" => 0b11,
                _ => return Err(self.lexer.expected("an access such as `read`")),
            };
            self.lexer.advance();
            effects = effects & !(kinds * 0b11) | (kinds * access);
            if !self.lexer.eat(b',') {
                return Ok(effects);
            }
        }
    }

    /// The attributes of a parameter or a result, up to the type or value that follows them.
    #[inline]
    pub fn passing(&mut self) -> Result<Passing> {
        let mut passing = Passing::default();
        loop {
            match self.lexer.word() {
                b"noundef" => _ = self.lexer.advance(),
                b"nonnull" => {
                    passing.promises |= Promises::NON_NULL;
                    self.lexer.advance();
                }
                [] if self.lexer.kind == Kind::String => {
                    self.lexer.advance();
                    if self.lexer.eat(b'=') {
                        self.lexer.string()?;
                    }
                }
                word if word.is_empty() || starts_constant(word) || starts_type(word) => {
                    return Ok(passing);
                }
                _ => self.passing_attribute(&mut passing)?,
            }
        }
    }

    fn passing_attribute(&mut self, passing: &mut Passing) -> Result<()> {
        let keyword = self.keyword()?;
        if let Some(keyword @ (Keyword::ByValue | Keyword::ElementType)) = keyword {
            self.lexer.expect(b'(')?;
            let ty = self.ty()?;
            passing.add_typed(keyword, ty, self.store.types())?;
            return self.lexer.expect(b')');
        }
        let number = self.keyword_argument(keyword)?;
        if let Some(keyword) = keyword {
            passing.add(keyword, number);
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
        if self.lexer.kind != Kind::Word {
            return Err(self.lexer.expected("an attribute"));
        }
        let keyword = self.keyword()?;
        let number = self.keyword_argument(keyword)?;
        if let Some(keyword) = keyword {
            group.add(keyword, number);
        }
        Ok(())
    }
}

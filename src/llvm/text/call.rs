//! `call`, `invoke` and `callbr`.

use std::borrow::Cow;

use super::body::{Outcome, Reader};
use super::lexer::Kind;
use crate::error::Result;
use crate::ir::{Tail, Type};
use crate::llvm::attributes::{Group, Traits};
use crate::llvm::builtin::Builtin;
use crate::llvm::constant::{Constant, Form, Operand};
use crate::llvm::translate::{Argument, CallSite};
use crate::llvm::types::Ty;

/// An intrinsic that has no `declare`, as LLVM 21 and later allow, and its name.
type Undeclared<'a> = (Builtin, &'a [u8]);

impl<'a> Reader<'a, '_, '_> {
    /// All from after the keyword up to the edges, if there are any.
    pub(super) fn call(&mut self, tail: Tail, invoked: bool) -> Result<Outcome> {
        let (flags, convention) = (self.flags(), self.parser.convention()?);
        let (result_passing, result) = (self.parser.passing()?, self.parser.ty()?);
        let mut variadic = false;
        if self.parser.lexer.eat(b'(') {
            while !self.parser.lexer.eat(b')') {
                variadic = self.parser.lexer.word() == b"...";
                self.parser.lexer.skip_group()?;
            }
        }
        let (callee, undeclared) = self.callee()?;
        let first_metadata = self.arguments()?;
        if let Some(position) = first_metadata
            && let Some(kind) = self
                .parser
                .store
                .header
                .debug_intrinsic(callee)
                .and_then(crate::llvm::translate::RecordKind::named)
        {
            self.declare(position, kind)?;
        }
        let builtin = self.parser.store.header.global(callee).and_then(|global| global.builtin);
        let builtin = builtin.or(undeclared.map(|(builtin, _)| builtin));
        let metadata = match first_metadata.zip(builtin) {
            Some((position, builtin)) if builtin.reads_metadata() => self.file.string_at(position),
            _ => Cow::default(),
        };
        let traits = self.call_traits()?;
        if self.parser.lexer.eat(b'[') {
            self.bundles()?;
        }
        let site = CallSite {
            callee,
            convention,
            result,
            result_passing,
            variadic,
            tail,
            invoked,
            traits,
            flags,
            metadata: &metadata,
        };
        let entry = match undeclared {
            Some((builtin, name)) => self.parser.store.intrinsic(builtin, &site, name),
            None => self.parser.store.call(&site),
        };
        Ok(Outcome::of(entry?, result))
    }

    fn callee(&mut self) -> Result<(Operand, Option<Undeclared<'a>>)> {
        if self.parser.lexer.eat_word("asm") {
            return Ok((self.asm()?, None));
        }
        if self.parser.lexer.kind != Kind::Global {
            return Ok((self.operand(Ty::POINTER)?, None));
        }
        if let Some(symbol) = self.parser.known_global() {
            return Ok((Operand(symbol.0), None));
        }
        let name = self.parser.lexer.text;
        let builtin = Builtin::named(name).ok_or_else(|| self.parser.undefined_global())?;
        self.parser.lexer.advance();
        let callee =
            self.parser.store.add_constant(Constant { ty: Ty::POINTER, form: Form::Undef });
        Ok((callee, Some((builtin, name))))
    }

    /// `"tag"(operands), ...]`
    fn bundles(&mut self) -> Result<()> {
        while !self.parser.lexer.eat(b']') {
            let (tag, mut first) = (self.parser.lexer.string()?, None);
            self.parser.lexer.expect(b'(')?;
            if self.parser.lexer.eat_word("i32") {
                first = Some(self.operand(Ty::Number(Type::I32))?);
            }
            while !self.parser.lexer.eat(b')') {
                self.parser.lexer.skip_group()?;
            }
            self.parser.store.add_bundle(&tag, first);
            self.parser.lexer.eat(b',');
        }
        Ok(())
    }

    fn asm(&mut self) -> Result<Operand> {
        let (lexer, translator) = (&mut self.parser.lexer, &mut self.parser.store);
        let side_effects = lexer.eat_word("sideeffect");
        while lexer.eat_word("alignstack")
            || lexer.eat_word("inteldialect")
            || lexer.eat_word("unwind")
        {}
        let (template, (), constraints) = (lexer.string()?, lexer.expect(b',')?, lexer.string()?);
        let form =
            translator.state.constants.add_asm(template.into_owned(), &constraints, side_effects);
        Ok(translator.add_constant(Constant { ty: Ty::POINTER, form }))
    }

    /// Hands the arguments to the translator, and gives the position of the first that is metadata.
    fn arguments(&mut self) -> Result<Option<usize>> {
        let mut first_metadata = None;
        self.parser.store.state.arguments.clear();
        self.parser.lexer.expect(b'(')?;
        let mut has_more = self.parser.lexer.kind != Kind::Mark(b')');
        while has_more && !self.parser.lexer.eat_word("...") {
            let ty = self.parser.ty()?;
            if ty == Ty::Metadata {
                first_metadata.get_or_insert(self.parser.lexer.start);
                while !matches!(self.parser.lexer.kind, Kind::Mark(b',' | b')')) {
                    self.parser.lexer.skip_group()?;
                }
            } else {
                let (passing, operand) = (self.parser.passing()?, self.operand(ty)?);
                self.parser.store.state.arguments.push(Argument { operand, ty, passing });
            }
            has_more = self.parser.lexer.eat(b',');
        }
        self.parser.lexer.expect(b')').map(|()| first_metadata)
    }

    fn call_traits(&mut self) -> Result<Traits> {
        let mut spelt = Group::default();
        loop {
            let lexer = &self.parser.lexer;
            match lexer.kind {
                Kind::Hash if lexer.text.first().is_some_and(u8::is_ascii_digit) => {
                    spelt.traits |=
                        self.parser.store.header.groups[self.parser.group_reference()].traits;
                }
                Kind::Word | Kind::String
                    if !lexer.starts_line() && !ends_attributes(lexer.word()) =>
                {
                    self.parser.function_attribute(&mut spelt)?;
                }
                _ => return Ok(spelt.traits),
            }
        }
    }

    pub(super) fn invoke(&mut self) -> Result<Outcome> {
        let outcome = self.call(Tail::Never, true)?;
        let ((), normal) = (self.parser.lexer.expect_word("to")?, self.label()?);
        let ((), pad) = (self.parser.lexer.expect_word("unwind")?, self.label()?);
        self.parser.store.end_invoke(normal, pad).map(|()| outcome)
    }

    pub(super) fn call_branch(&mut self) -> Result<Outcome> {
        let outcome = self.call(Tail::Never, false)?;
        let ((), default) = (self.parser.lexer.expect_word("to")?, self.label()?);
        let targets = self.labels(vec![default])?;
        self.parser.store.end_asm_goto(&targets).map(|()| outcome)
    }
}

/// Whether a word after a call begins its edges or the next instruction, and so is no attribute.
#[rustfmt::skip]
fn ends_attributes(word: &[u8]) -> bool {
    matches!(
        word,
        b"to" | b"br" | b"ret" | b"switch" | b"indirectbr" | b"resume" | b"unreachable" | b"call"
            | b"tail" | b"musttail" | b"notail" | b"invoke" | b"callbr" | b"load" | b"store"
            | b"fence" | b"atomicrmw" | b"cmpxchg" | b"va_arg"
    )
}

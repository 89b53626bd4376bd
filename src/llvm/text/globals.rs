//! Variables, aliases, ifuncs, and the headings of functions.

use foldhash::HashMap;

use super::lexer::{Kind, unescape};
use super::outline::Item;
use super::parser::{ANY_FUNCTION, Parser, Store};
use crate::error::{Error, Result};
use crate::ir::{TlsModel, Visibility};
use crate::llvm::attributes::{AttributeList, AttributesId, Group, Passing};
use crate::llvm::constant::{Constant, Constants, Operand};
use crate::llvm::header::{Global, GlobalKind, Header, Linkage};
use crate::llvm::types::{Ty, Types};
use crate::llvm::vocabulary::Attachment;
use crate::table::Run;

impl Store for &mut Header {
    fn types(&mut self) -> &mut Types {
        &mut self.types
    }

    fn pools(&mut self) -> &mut Constants {
        &mut self.constants
    }

    fn add(&mut self, constant: Constant) -> Operand {
        self.constants.list.add(constant)
    }
}

/// What a body needs of its function's heading.
#[derive(Clone, Copy, Debug)]
pub struct Heading {
    pub result: Ty,
    /// Just after the opening parenthesis.
    pub params: usize,
}

pub type Comdats<'a> = HashMap<&'a [u8], u32>;

/// The attachments that annotate a global, each with the position of its node.
type Attached = Vec<(Attachment, usize)>;

impl Parser<'_, '_, &mut Header> {
    /// The words that any global may begin with, and whether they say that it is defined elsewhere.
    fn qualifiers(&mut self, item: &Item) -> Result<(Global, bool)> {
        let name = if item.is_numbered {
            Run::EMPTY
        } else {
            self.store.names.add(unescape(item.name).iter().copied())
        };
        let kind = GlobalKind::Variable { initialiser: None, is_constant: false };
        let (mut global, mut is_elsewhere) =
            (Global::new(name, kind, Ty::Void, Linkage::External), false);
        loop {
            match self.lexer.word() {
                b"external" => is_elsewhere = true,
                b"extern_weak" => (global.linkage, is_elsewhere) = (Linkage::WEAK, true),
                b"private" => global.linkage = Linkage::Private,
                b"internal" => global.linkage = Linkage::Internal,
                b"weak" => global.linkage = Linkage::WEAK,
                b"weak_odr" => global.linkage = Linkage::WEAK_ODR,
                b"linkonce" => global.linkage = Linkage::LINK_ONCE,
                b"linkonce_odr" => global.linkage = Linkage::LINK_ONCE_ODR,
                b"common" => global.linkage = Linkage::Common,
                b"appending" => global.linkage = Linkage::Appending,
                b"available_externally" => global.linkage = Linkage::AvailableExternally,
                b"dso_local" => global.is_dso_local = true,
                b"hidden" => global.visibility = Visibility::Hidden,
                b"protected" => global.visibility = Visibility::Protected,
                b"unnamed_addr" => global.unnamed_address = true,
                b"externally_initialized" => global.is_initialized_outside = true,
                b"thread_local" => {
                    self.lexer.advance();
                    global.thread_local = Some(self.thread_model()?);
                    continue;
                }
                b"addrspace" => {
                    self.skip_address_space()?;
                    continue;
                }
                b"default"
                | b"dso_preemptable"
                | b"local_unnamed_addr"
                | b"dllimport"
                | b"dllexport" => {}
                _ => return Ok((global, is_elsewhere)),
            }
            self.lexer.advance();
        }
    }

    fn thread_model(&mut self) -> Result<TlsModel> {
        if !self.lexer.eat(b'(') {
            return Ok(TlsModel::GeneralDynamic);
        }
        let model = match self.lexer.word() {
            b"localdynamic" => TlsModel::LocalDynamic,
            b"initialexec" => TlsModel::InitialExec,
            b"localexec" => TlsModel::LocalExec,
            _ => return Err(self.lexer.expected("a thread-local model")),
        };
        self.lexer.advance();
        self.lexer.expect(b')').map(|()| model)
    }

    fn attachment(&mut self, attached: &mut Attached) -> Result<()> {
        let kind = Attachment::named(self.lexer.text).filter(|kind| kind.annotates());
        let position = self.lexer.start + 1 + self.lexer.text.len();
        attached.extend(kind.map(|kind| (kind, position)));
        self.skip_attachment()
    }

    /// Reads one of the properties that follow a variable or a function, if one comes next.
    fn property(
        &mut self,
        global: &mut Global,
        item: &Item,
        comdats: &Comdats,
        attached: &mut Attached,
    ) -> Result<bool> {
        if self.lexer.kind == Kind::Metadata {
            self.attachment(attached)?;
        } else if self.lexer.eat_word("section") {
            global.section = self.store.names.add(self.lexer.string()?.iter().copied());
        } else if self.lexer.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.lexer.eat_word("partition") || self.lexer.eat_word("code_model") {
            self.lexer.string()?;
        } else if self.lexer.eat_word("comdat") {
            let mut name = item.name;
            if self.lexer.eat(b'(') {
                name = self.lexer.take(Kind::Comdat, "a comdat's name")?;
                self.lexer.expect(b')')?;
            }
            global.comdat = Some(
                *comdats.get(name).ok_or_else(|| Error::invalid("the comdat is not defined"))?,
            );
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Any global but a function.
    pub fn variable(
        &mut self,
        item: &Item,
        comdats: &Comdats,
        attached: &mut Attached,
    ) -> Result<Global> {
        let (mut global, is_elsewhere) = self.qualifiers(item)?;
        let keyword @ (b"global" | b"constant" | b"alias" | b"ifunc") = self.lexer.word() else {
            return Err(self.lexer.expected("`global`, `constant`, `alias` or `ifunc`"));
        };
        self.lexer.advance();
        global.ty = self.ty()?;
        global.kind = if let b"alias" | b"ifunc" = keyword {
            if self.lexer.kind == Kind::Mark(b'(') {
                self.lexer.skip_group()?;
                global.ty = ANY_FUNCTION;
            }
            self.lexer.expect(b',')?;
            // An expression here is written without its type.
            self.lexer.eat_word("ptr");
            self.skip_address_space()?;
            let target = self.constant(Ty::POINTER)?;
            if keyword == b"alias" { GlobalKind::Alias(target) } else { GlobalKind::Ifunc(target) }
        } else {
            let initialiser = (!is_elsewhere).then(|| self.constant(global.ty)).transpose()?;
            GlobalKind::Variable { initialiser, is_constant: keyword == b"constant" }
        };
        while self.lexer.eat(b',') {
            if !self.property(&mut global, item, comdats, attached)? {
                match self.lexer.word() {
                    word if word.starts_with(b"no_sanitize") || word.starts_with(b"sanitize") => {
                        self.lexer.advance()
                    }
                    _ => return Err(self.lexer.expected("a property such as `align`")),
                };
            }
        }
        let (mut named, mut spelt) = (Vec::new(), None::<Group>);
        while self.lexer.start < item.end {
            match self.lexer.kind {
                Kind::Hash => named.push(self.group_reference()),
                Kind::String => self.function_attribute(spelt.get_or_insert_default())?,
                _ => break,
            }
        }
        global.attributes.group = self.merge_groups(&named, spelt);
        Ok(global)
    }

    /// One group for those that a global names, and the attributes that it spells out.
    fn merge_groups(&mut self, named: &[AttributesId], spelt: Option<Group>) -> AttributesId {
        let groups = &mut self.store.groups;
        match (spelt, named) {
            (None, []) => AttributeList::default().group,
            (None, &[only]) => only,
            (spelt, _) => {
                let merged =
                    named.iter().fold(spelt.unwrap_or_default(), |all, &id| all.or(&groups[id]));
                groups.add(merged)
            }
        }
    }

    pub fn function(
        &mut self,
        item: &Item,
        comdats: &Comdats,
        attached: &mut Attached,
    ) -> Result<(Global, Heading)> {
        while self.lexer.kind == Kind::Metadata {
            self.attachment(attached)?;
        }
        let (mut global, _) = self.qualifiers(item)?;
        let (convention, result_passing, result) =
            (self.convention()?, self.passing()?, self.ty()?);
        self.lexer.take(Kind::Global, "the function's name")?;
        self.lexer.expect(b'(')?;
        let heading = Heading { result, params: self.lexer.start };
        let passings = self.list(b')', |this| {
            if this.lexer.eat_word("...") {
                return Ok(Passing::default());
            }
            let (_, passing) = (this.ty()?, this.passing()?);
            if this.lexer.kind == Kind::Local {
                this.lexer.advance();
            }
            Ok(passing)
        })?;

        let (mut named, mut spelt, mut personality) = (Vec::new(), None::<Group>, None);
        while self.lexer.start < item.end {
            match self.lexer.word() {
                _ if self.property(&mut global, item, comdats, attached)? => {}
                _ if self.lexer.kind == Kind::Hash => named.push(self.group_reference()),
                word @ (b"unnamed_addr" | b"local_unnamed_addr") => {
                    global.unnamed_address = word == b"unnamed_addr";
                    self.lexer.advance();
                }
                b"personality" => {
                    self.lexer.advance();
                    personality = Some(self.typed_constant()?);
                }
                b"gc" => return Err(self.lexer.error(Error::unsupported("garbage collection"))),
                b"prefix" | b"prologue" => {
                    return Err(self
                        .lexer
                        .error(Error::unsupported("prefix or prologue data on a function")));
                }
                _ => self.function_attribute(spelt.get_or_insert_default())?,
            }
        }
        let group = self.merge_groups(&named, spelt);
        let (traits, params) = (self.store.groups[group].traits, self.store.passings.add(passings));
        global.attributes = AttributeList { group, traits, result: result_passing, params };
        global.kind =
            GlobalKind::Function { is_defined: item.body.is_some(), convention, personality };
        Ok((Global { ty: ANY_FUNCTION, ..global }, heading))
    }
}

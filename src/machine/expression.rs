//! Values that depend on where things end up: what a literal pool or assembly source can say.

use super::Label;
use crate::ir::{BlockLabel, SymbolId};
use crate::table::Run;

/// An address that is not known yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Label(Label),
    Symbol(SymbolId),
    /// A block of another function.
    Block(BlockLabel),
    /// A symbol that assembly source names, in [`super::Function::names`].
    Named(Run<u8>),
}

/// What is wanted of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Plain,
    /// The rest are found by the linker, and the first four count from the word that holds them.
    GotPrel,
    TlsGd,
    TlsLdm,
    TlsIe,
    TlsLdo,
    TlsLe,
}

impl Operator {
    /// As it is written after a symbol.
    pub fn suffix(self) -> &'static str {
        ["", "(GOT_PREL)", "(TLSGD)", "(TLSLDM)", "(GOTTPOFF)", "(TLSLDO)", "(TPOFF)"]
            [self as usize]
    }
}

/// `operator(term) + addend - base`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Expression {
    pub term: Term,
    pub operator: Operator,
    pub addend: i32,
    /// `Label::NONE` for none.
    pub base: Label,
}

impl Expression {
    pub fn new(term: Term, addend: i32) -> Self {
        Self { term, operator: Operator::Plain, addend, base: Label::NONE }
    }
}

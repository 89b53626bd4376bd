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
    StaticBase,
    /// Only assembly source has these.
    Got,
    GotOffset,
    Target1,
    Target2,
    Prel31,
}

impl Operator {
    /// All but `Plain`.
    pub const WRITTEN: [Self; 12] = {
        use Operator::*;
        [
            GotPrel, TlsGd, TlsLdm, TlsIe, TlsLdo, TlsLe, Got, GotOffset, Target1, Target2, Prel31,
            StaticBase,
        ]
    };

    /// As it is written after a symbol.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::GotPrel => "(GOT_PREL)",
            Self::TlsGd => "(TLSGD)",
            Self::TlsLdm => "(TLSLDM)",
            Self::TlsIe => "(GOTTPOFF)",
            Self::TlsLdo => "(TLSLDO)",
            Self::TlsLe => "(TPOFF)",
            Self::Got => "(GOT)",
            Self::GotOffset => "(GOTOFF)",
            Self::Target1 => "(target1)",
            Self::Target2 => "(target2)",
            Self::Prel31 => "(prel31)",
            Self::StaticBase => "(sbrel)",
        }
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

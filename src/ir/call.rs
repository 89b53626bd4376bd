//! Calls, signatures and inline assembly.

use super::{Align, SymbolRef};
use crate::table::{Run, id};

id!(CallId, "call");
id!(AsmId, "asm");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convention {
    /// As the target's float ABI says.
    #[default]
    C,
    /// The base AAPCS: floats in core registers. The `__aeabi` helpers use it on every target.
    Base,
    /// The VFP variant of the AAPCS.
    Vfp,
    /// LLVM's `fastcc`: the VFP variant wherever there is an FPU.
    Fast,
}

/// What the upper bits of a narrow integer hold when it crosses a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extension {
    #[default]
    Unspecified,
    Zero,
    Sign,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ShapeKind {
    /// Each part is placed as if it were a parameter of its own.
    #[default]
    Loose,
    /// An array of integers or a wide integer: consecutive words, starting at the shape's alignment.
    Composite,
    /// One to four floats or vectors of one size (AAPCS 5.3.5).
    Homogeneous,
    /// One pointer, to bytes that are passed in its place.
    ByValue { size: u32 },
}

/// A parameter or result as the source had it, before it was flattened into parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// How many consecutive values it became.
    pub parts: u32,
    pub kind: ShapeKind,
    /// Matters for all but `Loose` shapes.
    pub align: Align,
    pub extension: Extension,
}

impl Shape {
    pub const SCALAR: Self = Self {
        parts: 1,
        kind: ShapeKind::Loose,
        align: Align::WORD,
        extension: Extension::Unspecified,
    };
    pub const VOID: Self = Self { parts: 0, ..Self::SCALAR };
}

/// How arguments and results travel. The types of the parts are those of the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    pub convention: Convention,
    pub variadic: bool,
    /// At a call, this has a shape for each variadic argument too.
    pub params: Run<Shape>,
    pub result: Shape,
    /// The arguments take at least this much stack, which a tail call may use.
    pub reserved_stack: u16,
}

impl Default for Signature {
    fn default() -> Self {
        Self {
            convention: Convention::C,
            variadic: false,
            params: Run::EMPTY,
            result: Shape::VOID,
            reserved_stack: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tail {
    #[default]
    Never,
    /// The callee does not touch the caller's frame.
    Allowed,
    Required,
}

/// What an `Inst::Call` says beside its operands, which are the callee's address and then the
/// parts of the arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Call {
    pub signature: Signature,
    pub tail: Tail,
    /// It unwinds to the pad of its block's `Invoke`.
    pub invoked: bool,
    pub no_return: bool,
    pub no_unwind: bool,
    pub cold: bool,
    /// It keeps a return address of its own: no pass makes one call of it and another.
    pub no_merge: bool,
}

/// What a landing pad is entered for. `None` is the type of `catch (...)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    Cleanup,
    Catch(Option<SymbolRef>),
    Filter(Vec<Option<SymbolRef>>),
}

//! Calls, signatures and inline assembly.

use super::{Align, SymbolRef};
use crate::table::{Run, bit_set, id};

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

bit_set! {
    /// What a call is promised not to do. *Other* memory is what it reaches not through its arguments,
    /// and *hidden* memory is what no pointer in the module can reach.
    Effects(u8);
    NO_ARGUMENT_READS = 0,
    NO_ARGUMENT_WRITES = 1,
    NO_OTHER_READS = 2,
    NO_OTHER_WRITES = 3,
    NO_HIDDEN_READS = 4,
    NO_HIDDEN_WRITES = 5,
    /// It comes to an end, by returning or by unwinding.
    RETURNS = 6,
    /// Its result points to a new object.
    FRESH_RESULT = 7,
}

impl Effects {
    pub const NO_READS: Self =
        Self::NO_ARGUMENT_READS.with(Self::NO_OTHER_READS).with(Self::NO_HIDDEN_READS);
    pub const NO_WRITES: Self =
        Self::NO_ARGUMENT_WRITES.with(Self::NO_OTHER_WRITES).with(Self::NO_HIDDEN_WRITES);
    /// Those of a call that only computes its result.
    pub const PURE: Self = Self::NO_READS.with(Self::NO_WRITES).with(Self::RETURNS);
}

/// Some of the first parts of a call's arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParamSet(u16);

impl ParamSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u16::MAX);

    pub fn with(self, number: usize) -> Self {
        Self(self.0 | 1_u16.unbounded_shl(number.min(16) as u32))
    }

    #[inline]
    pub fn has(self, number: usize) -> bool {
        number < 16 && self.0 >> number & 1 != 0
    }
}

/// What the source says about inlining a function, or one call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Allowed,
    Hint,
    Always,
    Never,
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
    /// TrustZone: it goes to non-secure code.
    pub is_non_secure: bool,
    /// It keeps a return address of its own: no pass makes one call of it and another.
    pub no_merge: bool,
    pub no_duplicate: bool,
    /// The optimiser may not make it a tail call.
    pub no_tail: bool,
    /// Its callee is not the library's function of that name.
    pub no_builtin: bool,
    pub inlining: Inlining,
    /// The inliner has found that it is not worth inlining.
    pub is_judged: bool,
    pub effects: Effects,
    /// The pointers that the callee does not keep or return.
    pub uncaptured: ParamSet,
    /// The argument that is the size of the object that it returns, and another that multiplies that.
    pub allocation_size: Option<(u8, Option<u8>)>,
}

impl Call {
    pub fn promise(&mut self, effects: Effects, uncaptured: ParamSet) {
        self.effects |= effects;
        self.uncaptured.0 |= uncaptured.0;
    }

    #[inline]
    pub fn is_sure_to_return(&self) -> bool {
        self.no_unwind && self.effects.has(Effects::RETURNS)
    }

    /// Whether it may be dropped when its results are unused.
    #[inline]
    pub fn is_removable(&self) -> bool {
        self.is_sure_to_return()
            && self.effects.has(Effects::NO_WRITES)
            && !self.invoked
            && self.tail != Tail::Required
    }
}

/// What a landing pad is entered for. `None` is the type of `catch (...)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    Cleanup,
    Catch(Option<SymbolRef>),
    Filter(Vec<Option<SymbolRef>>),
}

//! The types and signatures that users see.

use std::fmt;

use crate::error::{Error, Result};
use crate::ir;

/// The type of a value.
///
/// Integers have no sign: each operation says how it reads them. Comparing two vectors gives a
/// vector of `BOOL`, which has no name here.
///
/// ```
/// use armlet::Type;
/// assert_eq!((Type::I16X8.lane(), Type::I16X8.lanes()), (Type::I16, 8));
/// assert_eq!(Type::PTR, Type::I32);
/// assert_eq!(Type::F32X4.to_string(), "f32x4");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(crate) ir::Type);

impl Type {
    /// What a comparison gives, and a branch tests.
    pub const BOOL: Self = Self(ir::Type::I1);
    /// An 8-bit integer.
    pub const I8: Self = Self(ir::Type::I8);
    /// A 16-bit integer.
    pub const I16: Self = Self(ir::Type::I16);
    /// A 32-bit integer.
    pub const I32: Self = Self(ir::Type::I32);
    /// A 64-bit integer.
    pub const I64: Self = Self(ir::Type::I64);
    /// An address, which is simply an `I32`.
    pub const PTR: Self = Self::I32;
    /// IEEE single precision.
    pub const F32: Self = Self(ir::Type::F32);
    /// IEEE double precision.
    pub const F64: Self = Self(ir::Type::F64);
    /// Eight `I8` lanes.
    pub const I8X8: Self = Self(ir::Type::I8.vector(8));
    /// Sixteen `I8` lanes.
    pub const I8X16: Self = Self(ir::Type::I8.vector(16));
    /// Four `I16` lanes.
    pub const I16X4: Self = Self(ir::Type::I16.vector(4));
    /// Eight `I16` lanes.
    pub const I16X8: Self = Self(ir::Type::I16.vector(8));
    /// Two `I32` lanes.
    pub const I32X2: Self = Self(ir::Type::I32.vector(2));
    /// Four `I32` lanes.
    pub const I32X4: Self = Self(ir::Type::I32.vector(4));
    /// Two `I64` lanes.
    pub const I64X2: Self = Self(ir::Type::I64.vector(2));
    /// Two `F32` lanes. See [`Builder::flush_subnormals`](crate::Builder::flush_subnormals).
    pub const F32X2: Self = Self(ir::Type::F32.vector(2));
    /// Four `F32` lanes. See [`Builder::flush_subnormals`](crate::Builder::flush_subnormals).
    pub const F32X4: Self = Self(ir::Type::F32.vector(4));
    /// Two `F64` lanes.
    pub const F64X2: Self = Self(ir::Type::F64.vector(2));

    /// The type of one lane. A scalar is its own lane.
    pub const fn lane(self) -> Self {
        Self(self.0.lane())
    }

    /// The number of lanes, which is 1 for a scalar.
    pub const fn lanes(self) -> u32 {
        self.0.lanes()
    }

    /// The width of all lanes together.
    pub const fn bits(self) -> u32 {
        self.0.bits()
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, out)
    }
}

/// What a function takes and gives, by the target's C calling convention.
///
/// C widens `char` and `short` across a call, so they are `I32` here, and whoever gives one must
/// extend it. `BOOL` is C's `bool`. Several results come back in registers if they fit, and
/// otherwise in memory. That is not how C returns a struct, so only built code can take them.
///
/// ```
/// use armlet::{Signature, Type};
/// let hypot = Signature::new(&[Type::F64, Type::F64], &[Type::F64]);
/// let printf = Signature::new(&[Type::PTR], &[Type::I32]).variadic();
/// assert_eq!(hypot.params().len(), 2);
/// assert_eq!(printf.results(), [Type::I32]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The parameters, and then the results.
    types: Box<[Type]>,
    param_count: usize,
    pub(crate) is_variadic: bool,
    pub(crate) returns_twice: bool,
    pub(crate) reserved_stack: u16,
}

impl Signature {
    /// A signature with a fixed number of parameters.
    pub fn new(params: &[Type], results: &[Type]) -> Self {
        let types = [params, results].concat().into();
        Self {
            types,
            param_count: params.len(),
            is_variadic: false,
            returns_twice: false,
            reserved_stack: 0,
        }
    }

    /// Lets more arguments follow, as C's `...` does.
    #[must_use]
    pub fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }

    /// Says that a call may return a second time, as one of `setjmp` does.
    ///
    /// After the second return, memory and stack slots hold what was last stored, and so does a
    /// variable that has not been set since the first. A function that makes such a call cannot
    /// make a tail call.
    #[must_use]
    pub fn returning_twice(self) -> Self {
        Self { returns_twice: true, ..self }
    }

    /// Makes every caller set aside `bytes` of stack for the arguments, however few they are.
    ///
    /// A tail call puts its arguments where its own function's were. So if all functions reserve the
    /// greatest [`Self::argument_bytes`] among them, any of them can tail-call any other. C does not
    /// reserve it, so only built code may call such a function.
    #[must_use]
    pub fn reserving_stack(self, bytes: u16) -> Self {
        Self { reserved_stack: bytes, ..self }
    }

    /// No target needs more stack than this for the fixed arguments.
    pub fn argument_bytes(&self) -> u32 {
        const IN_REGISTERS: u32 = 16;
        // Several results may come back in memory, whose address is one more argument.
        let first = if self.results().len() > 1 { 4 } else { 0 };
        let end = self.params().iter().fold(first, |end: u32, ty| {
            let size = ty.bits().div_ceil(32) * 4;
            end.next_multiple_of(size.min(8)).saturating_add(size)
        });
        // Floats that take other registers can add padding between the rest.
        if end <= IN_REGISTERS { 0 } else { end.saturating_mul(2) }
    }

    /// Whether more arguments may follow the fixed ones.
    pub fn is_variadic(&self) -> bool {
        self.is_variadic
    }

    /// The fixed parameters.
    pub fn params(&self) -> &[Type] {
        &self.types[..self.param_count]
    }

    /// The results.
    pub fn results(&self) -> &[Type] {
        &self.types[self.param_count..]
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_variadic && self.reserved_stack > 0 {
            return Err(Error::invalid("a variadic function cannot reserve stack"));
        }
        if let Some(ty) = self.types.iter().find(|&&ty| ty != Type::BOOL && !crosses_calls(ty.0)) {
            return Err(Error::invalid(format!("{ty} cannot cross a call: extend it first")));
        }
        Ok(())
    }
}

/// Whether the AAPCS passes `ty` as it is.
pub(crate) fn crosses_calls(ty: ir::Type) -> bool {
    ty.lane_bits() >= 8 && matches!((ty.bits(), ty.is_vector()), (32, false) | (64 | 128, _))
}

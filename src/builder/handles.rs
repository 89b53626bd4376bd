//! The names that a builder hands out, and how they are checked when they come back.

use std::fmt::Debug;

use super::Builder;
use crate::error::{Error, Result};
use crate::module::Owner;
use crate::{ir, opt};

/// The result of an instruction, a constant or a parameter. It never changes.
///
/// A value may be used wherever its instruction is sure to have run. It prints as it does in the
/// function's listing and in errors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(super) ir::Value, pub(super) Owner);

/// A run of instructions with one way in, ended by a jump, branch, switch, return or trap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(pub(super) ir::Block, pub(super) Owner);

/// A mutable local, from [`Builder::variable`]. It has no address, and lives in registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(pub(super) opt::Variable, pub(super) Owner);

macro_rules! debug_as_id {
    ($($handle:ty),*) => {$(
        impl std::fmt::Debug for $handle {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(out)
            }
        }
    )*};
}
debug_as_id!(Value, Block, Variable);

/// What an instruction can take: a [`Value`], what a [`Variable`] holds now, or a number.
///
/// A number gets the type that its place calls for, and must fit it, signed or unsigned. As a
/// vector, it is in every lane. As a float, it is rounded to the nearest: `1` is `1.0`, not a
/// pattern of bits. A float in a place of its own precision keeps every bit, even if it is a NaN.
///
/// ```
/// # use armlet::*;
/// # let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
/// # let f = module.declare_function("f", &Signature::new(&[Type::F64], &[Type::F64]))?;
/// # let mut b = compiler.build(&mut module, f)?;
/// let (x, scale) = (b.param(0), b.variable(Type::F64));
/// b.set(scale, 0.5);
/// let scaled = b.mul(x, scale);
/// let rest = b.sub(1, scaled);
/// # b.ret(&[rest]);
/// # b.finish()?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Operand(Source);

#[derive(Clone, Copy, Debug)]
enum Source {
    Value(Value),
    Variable(Variable),
    Int(i64),
    /// An integer that is too great for `Int`.
    Large(u64),
    Single(f32),
    Double(f64),
}

impl Operand {
    pub(super) fn is_variable(&self) -> bool {
        matches!(self.0, Source::Variable(_))
    }
}

macro_rules! operands {
    ($($from:ty => $source:ident),*) => {$(
        impl From<$from> for Operand {
            #[inline]
            fn from(source: $from) -> Self {
                Self(Source::$source(source.into()))
            }
        }
    )*};
}
operands!(Value => Value, Variable => Variable);
operands!(bool => Int, i8 => Int, u8 => Int, i16 => Int, u16 => Int, i32 => Int, u32 => Int);
operands!(i64 => Int, u64 => Large, f32 => Single, f64 => Double);

impl Builder<'_> {
    #[inline(always)]
    fn owns(&self, owner: Owner, handle: impl Debug) -> Result<()> {
        if owner == self.owner {
            Ok(())
        } else {
            Err(complaint(handle, "belongs to another function"))
        }
    }

    #[inline(always)]
    pub(super) fn own_value(&self, value: Value) -> Result<ir::Value> {
        self.owns(value.1, value)?;
        if self.function.ty(value.0) == ir::Type::VOID {
            return Err(complaint(value, "is a call that has no result"));
        }
        if value.0 < self.first_local {
            let inst = &self.function[value.0];
            // What a variable held on entry to another block is `Undef` for now.
            if !inst.is_everywhere() || matches!(inst, ir::Inst::Undef) {
                self.has_far_use.set(true);
            }
        }
        Ok(value.0)
    }

    pub(super) fn own_block(&self, block: Block) -> Result<ir::Block> {
        self.owns(block.1, block).map(|()| block.0)
    }

    #[inline(always)]
    pub(super) fn own_variable(&self, variable: Variable) -> Result<opt::Variable> {
        self.owns(variable.1, variable).map(|()| variable.0)
    }

    /// An operand that has a type of its own.
    #[inline(always)]
    pub(super) fn typed(&mut self, operand: Operand) -> Result<(ir::Value, ir::Type)> {
        let value = match operand.0 {
            Source::Value(value) => self.own_value(value)?,
            Source::Variable(variable) => {
                let (variable, block) = (self.own_variable(variable)?, self.open_block()?);
                self.draft.variables.read(self.function, block, variable)
            }
            _ => return Err(Error::invalid("nothing gives this number a type: use `constant`")),
        };
        Ok((value, self.function.ty(value)))
    }

    /// An operand in a place that calls for `ty`.
    #[inline(always)]
    pub(super) fn expect(&mut self, operand: Operand, ty: ir::Type) -> Result<ir::Value> {
        let bits = match operand.0 {
            Source::Int(number) => int_bits(number.into(), ty)?,
            Source::Large(number) => int_bits(number.into(), ty)?,
            Source::Single(number) if ty.lane() == ir::Type::F32 => number.to_bits().into(),
            Source::Single(number) if number.is_nan() => nan_bits(number.is_sign_negative(), ty)?,
            Source::Single(number) => float_bits(number.into(), ty)?,
            Source::Double(number) => float_bits(number, ty)?,
            Source::Value(_) | Source::Variable(_) => {
                let (value, found) = self.typed(operand)?;
                return if found == ty { Ok(value) } else { Err(mismatch(ty, value, found)) };
            }
        };
        Ok(self.function.constant(ty, bits))
    }

    /// Two operands of one type.
    #[inline]
    pub(super) fn pair(
        &mut self,
        a: Operand,
        b: Operand,
    ) -> Result<(ir::Value, ir::Value, ir::Type)> {
        if matches!(a.0, Source::Value(_) | Source::Variable(_)) {
            let (a, ty) = self.typed(a)?;
            Ok((a, self.expect(b, ty)?, ty))
        } else {
            let (b, ty) = self.typed(b)?;
            Ok((self.expect(a, ty)?, b, ty))
        }
    }
}

#[cold]
#[inline(never)]
fn complaint(handle: impl Debug, predicate: &str) -> Error {
    Error::invalid(format!("{handle:?} {predicate}"))
}

#[cold]
#[inline(never)]
fn mismatch(expected: ir::Type, value: ir::Value, found: ir::Type) -> Error {
    Error::invalid(format!("expected {expected:?}, but {value:?} is {found:?}"))
}

fn int_bits(number: i128, ty: ir::Type) -> Result<u64> {
    match ty.lane() {
        ir::Type::F32 => Ok((number as f32).to_bits().into()),
        ir::Type::F64 => Ok((number as f64).to_bits()),
        lane if number >> lane.bits() == 0 || number >> (lane.bits() - 1) == -1 => {
            Ok(number as u64)
        }
        lane => Err(Error::invalid(format!("{number} does not fit in {lane:?}"))),
    }
}

fn float_bits(number: f64, ty: ir::Type) -> Result<u64> {
    match ty.lane() {
        ir::Type::F64 => Ok(number.to_bits()),
        _ if number.is_nan() => nan_bits(number.is_sign_negative(), ty),
        ir::Type::F32 if (number as f32).is_finite() != number.is_finite() => {
            Err(Error::invalid(format!("{number:?} does not fit in f32")))
        }
        ir::Type::F32 => Ok((number as f32).to_bits().into()),
        _ => Err(Error::invalid(format!("expected {ty:?}, but {number:?} is a float"))),
    }
}

/// A NaN that changes its precision. What the host makes of one differs from host to host.
fn nan_bits(is_negative: bool, ty: ir::Type) -> Result<u64> {
    if !ty.lane().is_float() {
        return Err(Error::invalid(format!("expected {ty:?}, but NaN is a float")));
    }
    Ok(super::floats::quiet_nan(ty) | u64::from(is_negative) << (ty.lane_bits() - 1))
}

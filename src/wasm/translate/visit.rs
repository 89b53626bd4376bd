//! Takes each instruction from the reader straight to its validation and its translation.
//!
//! To read an `Operator` and match on it twice would cost two more jumps that are hard to predict.

use wasmparser::{
    FrameKind, FrameStack, FuncValidator, Operator, ValidatorResources, VisitOperator,
    VisitSimdOperator,
};

use super::Translator;
use crate::error::Result;

pub struct Visitor<'a, 'b, 'v> {
    pub translator: Translator<'a, 'b>,
    pub validator: FuncValidator<&'v ValidatorResources>,
}

impl FrameStack for Visitor<'_, '_, '_> {
    #[inline]
    fn current_frame(&self) -> Option<FrameKind> {
        self.validator.get_control_frame(0).map(|frame| frame.kind)
    }
}

macro_rules! visit_scalar {
    ($(@$proposal:ident $op:ident $({ $($arg:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {$(
        fn $visit(&mut self $($(, $arg: $ty)*)?) -> Result<()> {
            let offset = self.translator.offset.into();
            self.validator.visitor(offset).$visit($($($arg.clone()),*)?)?;
            self.translator.operator(&Operator::$op $({ $($arg),* })?)
        }
    )*};
}

macro_rules! visit_vector {
    ($(@$proposal:ident $op:ident $({ $($arg:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {$(
        fn $visit(&mut self $($(, $arg: $ty)*)?) -> Result<()> {
            self.vector(Operator::$op $({ $($arg),* })?)
        }
    )*};
}

impl Visitor<'_, '_, '_> {
    #[inline(never)]
    fn vector(&mut self, operator: Operator<'_>) -> Result<()> {
        self.validator.op(self.translator.offset.into(), &operator)?;
        self.translator.operator(&operator)
    }
}

impl<'a> VisitOperator<'a> for Visitor<'_, '_, '_> {
    type Output = Result<()>;

    fn simd_visitor(&mut self) -> Option<&mut dyn VisitSimdOperator<'a, Output = Result<()>>> {
        Some(self)
    }

    wasmparser::for_each_visit_operator!(visit_scalar);
}

impl VisitSimdOperator<'_> for Visitor<'_, '_, '_> {
    wasmparser::for_each_visit_simd_operator!(visit_vector);
}

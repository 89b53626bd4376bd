//! The expressions that have been computed, by hash.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::ir::{Flags, Function, Inst, Type, Value};

/// The flags that are part of an expression's meaning. The others are promises, and can be dropped.
const MEANINGFUL: Flags = Flags::DERIVED.with(Flags::KEEPS_SUBNORMALS);

/// An open table of the latest value of each expression.
#[derive(Default)]
pub struct Expressions {
    values: Vec<Value>,
    vacancies: usize,
    /// Stands in for an entry when the table is too full to take one.
    overflow: Option<Value>,
}

impl Expressions {
    pub fn reset(&mut self, function: &Function) {
        let capacity = (function.insts.len() + 32).next_power_of_two() * 2;
        self.values.clear();
        self.values.resize(capacity, Value::NONE);
        self.vacancies = capacity / 4 * 3;
    }

    /// The entry for an expression. It is `Value::NONE` if there was none, for the caller to fill.
    #[inline]
    pub fn entry(&mut self, function: &Function, inst: Inst, ty: Type) -> &mut Value {
        let key = (normal_form(inst), ty);
        let mut at = FixedState::default().hash_one(key) as usize;
        loop {
            at &= self.values.len() - 1;
            match self.values[at] {
                Value::NONE if self.vacancies == 0 => return self.overflow.insert(Value::NONE),
                Value::NONE => break self.vacancies -= 1,
                known if (normal_form(function[known]), function.ty(known)) == key => break,
                _ => at += 1,
            }
        }
        &mut self.values[at]
    }
}

/// Spells equal expressions alike.
#[inline]
fn normal_form(mut inst: Inst) -> Inst {
    if let Some(flags) = inst.flags_mut() {
        *flags = flags.common(MEANINGFUL);
    }
    match inst {
        Inst::Binary { op, flags: Flags::NONE, a, b } if op.is_commutative() && a > b => {
            Inst::binary(op, b, a)
        }
        Inst::Compare { cond, a, b } if a > b => Inst::Compare { cond: cond.swapped(), a: b, b: a },
        _ => inst,
    }
}

//! Turns a constant into a value when a function first uses it.
//!
//! A constant expression is translated as the instruction that it resembles, which folds what it can.

use super::values::aggregate_mismatch;
use super::{Entry, Translator, mismatch};
use crate::error::{Error, Result};
use crate::ir::{Flags, Inst, SymbolRef, Type, Value};
use crate::llvm::constant::{Constant, Constants, Form, Operand, little_endian};
use crate::llvm::limits::{MAX_NESTING, exceeded};

/// One lane of a constant vector.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Bits(u64),
    Other(Operand),
}

impl Translator<'_> {
    /// The constant that `operand` is, with the pools that it points into, unless it has been made.
    #[inline(always)]
    pub(super) fn unmade(&self, operand: Operand) -> Option<(Constant, &Constants)> {
        let (constants, place) = match self.entry(operand) {
            Entry::Shared => (&self.header.constants, operand),
            Entry::Constant(place) => (&self.state.constants, Operand(place)),
            _ => return None,
        };
        Some((constants.list[place], constants))
    }

    /// The type and bits of a constant number, or of each of its lanes. This makes no value.
    #[inline(always)]
    pub fn peek(&self, operand: Operand) -> Option<(Type, u64)> {
        if let Entry::Value(value) = self.entry(operand) {
            return Some((self.ty(value), self.function.as_constant(value)?));
        }
        let (Constant { ty, form }, _) = self.unmade(operand)?;
        let ty = ty.as_single()?;
        match form {
            Form::Zero => Some((ty, 0)),
            Form::Bits(bits) => Some((ty, bits & ty.mask())),
            _ => None,
        }
    }

    /// The symbol that a constant is the address of; none if it is null.
    pub(super) fn symbol_or_null(&self, operand: Operand) -> Result<Option<SymbolRef>> {
        let made = if let Entry::Value(value) = self.entry(operand) { Some(value) } else { None };
        let form = self.unmade(operand).map(|(constant, _)| constant.form);
        match (form, made.map(|value| self.function[value])) {
            (Some(Form::Global(symbol)), _) => Ok(Some(self.module.reference(symbol))),
            (_, Some(Inst::Address { symbol, offset: 0 })) => Ok(Some(symbol)),
            (Some(Form::Zero), _) | (_, Some(Inst::Const(0))) => Ok(None),
            _ => Err(Error::invalid("expected a global or null")),
        }
    }

    #[inline(always)]
    pub(super) fn make_constant(&mut self, operand: Operand) -> Result<Entry> {
        let (constant, _) = self.unmade(operand).ok_or_else(aggregate_mismatch)?;
        let value = match (constant.form, constant.ty.as_single()) {
            (Form::Zero, Some(ty)) => self.number(ty, 0),
            (Form::Bits(bits), Some(ty)) => self.number(ty, bits),
            (Form::Global(symbol), _) => match self.module.reference(symbol) {
                symbol if self.header.globals[symbol.id].thread_local.is_some() => {
                    return Ok(self.push(Inst::ThreadLocal(symbol), Type::PTR).into());
                }
                symbol => self.address(symbol, 0),
            },
            // These are made afresh for each use, as they must be from text.
            _ => return self.make_compound(operand, constant),
        };
        if let Entry::Shared = std::mem::replace(&mut self.state.entries[operand], value.into()) {
            self.state.borrowed.push(operand);
        }
        Ok(value.into())
    }

    #[inline(never)]
    fn make_compound(&mut self, operand: Operand, constant: Constant) -> Result<Entry> {
        self.spend(1)?;
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(exceeded("levels of nesting in a constant", MAX_NESTING));
        }
        let entry = match constant.ty.as_single() {
            Some(ty) => match self.make_single(operand, constant.form, ty)? {
                value if self.ty(value) == ty => value.into(),
                value => return Err(mismatch(self.ty(value), ty)),
            },
            None => self.make_aggregate(operand, constant)?,
        };
        self.nesting -= 1;
        Ok(entry)
    }

    fn pools(&self, operand: Operand) -> &Constants {
        let is_shared = self.entry(operand) == Entry::Shared;
        if is_shared { &self.header.constants } else { &self.state.constants }
    }

    fn make_single(&mut self, operand: Operand, form: Form, ty: Type) -> Result<Value> {
        Ok(match form {
            Form::Undef => self.undef(ty),
            Form::Wide(words) if ty.lane_bits() > 64 => {
                let words = self.pools(operand).words[words].to_vec();
                let lane = self.wide(ty.lane(), words);
                if !ty.is_vector() {
                    return Ok(lane);
                }
                let lanes = self.function.lists.add((0..ty.lanes()).map(|_| lane));
                self.function.make(Inst::ConstVector(lanes), ty)
            }
            Form::Packed(_) | Form::Members(_) if ty.is_vector() => {
                let lanes = self.members(operand, form, ty.lane());
                self.make_vector(&lanes, ty)?
            }
            Form::Cast(cast, a) => {
                let a = self.value(a)?;
                self.cast(cast, Flags::NONE, a, ty)?
            }
            Form::Binary(op, a, b) => {
                let a = self.value(a)?;
                self.binary(op, Flags::NONE, a, b)?
            }
            Form::Compare(cond, a, b) => {
                let a = self.value(a)?;
                self.compare(cond, a, b)?
            }
            Form::Select(cond, yes, no) => match self.select(Flags::NONE, cond, yes, no)? {
                Entry::Value(value) => value,
                _ => return Err(aggregate_mismatch()),
            },
            Form::ElementAddress(stepped, operands) => {
                let operands = self.pools(operand).operands[operands].to_vec();
                self.element_address(stepped, &operands, Flags::NONE)?
            }
            Form::BlockAddress(label) => self.function.make(Inst::BlockAddress(label), Type::PTR),
            Form::Asm(_) => return Err(Error::invalid("inline assembly can only be called")),
            _ => return Err(aggregate_mismatch()),
        })
    }

    /// A scalar of more than 64 bits, from its words.
    pub(super) fn wide(&mut self, ty: Type, mut words: Vec<u32>) -> Value {
        words.resize(ty.bits().div_ceil(32) as usize, 0);
        if let Some(top) = words.last_mut() {
            *top &= u32::MAX >> (ty.bits().wrapping_neg() % 32);
        }
        let words = self.function.words.add(words);
        self.function.make(Inst::WideConst(words), ty)
    }

    fn members(&self, operand: Operand, form: Form, element: Type) -> Vec<Lane> {
        let pools = self.pools(operand);
        match form {
            Form::Packed(bytes) => {
                let elements = pools.bytes[bytes].chunks(element.bytes() as usize);
                elements.map(|bytes| Lane::Bits(little_endian(bytes))).collect()
            }
            Form::Members(members) => (pools.operands[members].iter())
                .map(|&member| match self.peek(member) {
                    Some((ty, bits)) if ty == element => Lane::Bits(bits),
                    _ => Lane::Other(member),
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The constant vector with these lanes.
    pub(super) fn vector_of(
        &mut self,
        ty: Type,
        lanes: impl Iterator<Item = u64>,
    ) -> Result<Value> {
        self.make_vector(&lanes.map(Lane::Bits).collect::<Vec<_>>(), ty)
    }

    fn make_vector(&mut self, lanes: &[Lane], ty: Type) -> Result<Value> {
        self.spend(ty.lanes())?;
        match lanes {
            _ if lanes.len() != ty.lanes() as usize => return Err(aggregate_mismatch()),
            [first @ Lane::Bits(bits), rest @ ..] if rest.iter().all(|lane| lane == first) => {
                return Ok(self.number(ty, *bits));
            }
            _ => {}
        }
        let (mut numbers, mut others) = (Vec::with_capacity(lanes.len()), Vec::new());
        for (index, &lane) in lanes.iter().enumerate() {
            let mut value = match lane {
                Lane::Bits(bits) => self.number(ty.lane(), bits),
                Lane::Other(operand) => self.typed(operand, ty.lane())?,
            };
            let is_number = matches!(self.function[value], Inst::Const(_) | Inst::WideConst(_));
            if !is_number && !matches!(lane, Lane::Other(operand) if self.is_undef(operand)) {
                others.push((index as u32, value));
                value = self.undef(ty.lane());
            }
            numbers.push(value);
        }
        let numbers = self.function.lists.add(numbers);
        let mut vector = self.function.make(Inst::ConstVector(numbers), ty);
        for (index, element) in others {
            let lane = self.word(index);
            vector = self.push(Inst::InsertLane { vector, element, lane }, ty);
        }
        Ok(vector)
    }

    pub(super) fn is_undef(&self, operand: Operand) -> bool {
        matches!(self.unmade(operand), Some((Constant { form: Form::Undef, .. }, _)))
    }

    fn make_aggregate(
        &mut self,
        operand: Operand,
        Constant { ty, form }: Constant,
    ) -> Result<Entry> {
        match form {
            Form::Zero => self.build(ty, |this, ty, _| this.number(ty, 0)),
            Form::Undef => self.build(ty, |this, ty, _| this.undef(ty)),
            Form::Packed(_) => {
                let element =
                    self.state.types.element(ty).ok_or_else(aggregate_mismatch)?.single()?;
                let mut elements = self.members(operand, form, element).into_iter();
                self.build(ty, |this, ty, _| match elements.next() {
                    Some(Lane::Bits(bits)) => this.number(ty, bits),
                    _ => this.undef(ty),
                })
            }
            Form::Members(members) if members.len() as u64 == self.state.types.member_count(ty) => {
                let mut parts = Vec::new();
                for index in 0..members.len() {
                    let member = self.pools(operand).operands[members][index];
                    let run = self.parts(member, self.state.types.member(ty, index as u64)?.ty)?;
                    parts.extend_from_slice(&self.state.parts[run]);
                }
                let parts = self.state.parts.add(parts);
                Ok(self.gather(ty, parts))
            }
            _ => Err(aggregate_mismatch()),
        }
    }
}

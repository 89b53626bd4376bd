//! What each operand stands for, and the operands that are used before they are defined.

use super::{Translator, mismatch};
use crate::error::{Error, Result};
use crate::ir::{Inst, SymbolRef, Type, Value};
use crate::llvm::constant::{Constant, Operand};
use crate::llvm::types::Ty;
use crate::table::Id;

/// What an operand stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Value(Value),
    /// An index into the function's aggregates.
    Aggregate(u32),
    /// One of the module's constants, not yet used.
    Shared,
    /// One of the function's constants, not yet used, by its place among them.
    Constant(u32),
    /// Not yet defined, but its type is known: an index into the function's forwards.
    Forward(u32),
    Unset,
    /// The result of an instruction that has none that can be used.
    Nothing,
}

impl From<Value> for Entry {
    #[inline]
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

#[derive(Clone, Copy)]
pub struct Forward {
    ty: Ty,
    /// What its users were given in its place.
    stand_in: Option<Entry>,
}

/// The constants and addresses that the function has, so that each is one value.
///
/// An open table whose entries are current only if they bear the current epoch.
#[derive(Default)]
pub struct UniqueValues {
    slots: Vec<Unique>,
    epoch: u32,
    count: usize,
}

#[derive(Clone, Copy)]
struct Unique {
    bits: u64,
    /// `VOID` for an address.
    ty: Type,
    epoch: u32,
    value: Value,
}

impl UniqueValues {
    pub fn clear(&mut self) {
        self.epoch = self.epoch.wrapping_add(1);
        self.count = 0;
        if self.slots.is_empty() || self.epoch == 0 {
            self.empty(256);
        }
    }

    fn empty(&mut self, capacity: usize) {
        let vacant = Unique { bits: 0, ty: Type::VOID, epoch: 0, value: Value::NONE };
        self.slots = vec![vacant; capacity];
        self.epoch = 1;
    }

    #[inline(always)]
    fn get_or_make(&mut self, ty: Type, bits: u64, make: impl FnOnce() -> Value) -> Value {
        let at = self.position(ty, bits);
        if self.slots[at].epoch == self.epoch {
            return self.slots[at].value;
        }
        let value = make();
        self.slots[at] = Unique { bits, ty, epoch: self.epoch, value };
        self.count += 1;
        if self.count * 2 > self.slots.len() {
            self.grow();
        }
        value
    }

    #[inline(always)]
    fn position(&self, ty: Type, bits: u64) -> usize {
        let mixed = (bits ^ bits >> 29 ^ u64::from(ty.lane_bits()) << 24)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut at = (mixed >> 35) as usize;
        loop {
            at &= self.slots.len() - 1;
            let slot = &self.slots[at];
            if slot.epoch != self.epoch || slot.bits == bits && slot.ty == ty {
                return at;
            }
            at += 1;
        }
    }

    #[cold]
    fn grow(&mut self) {
        let (old, epoch) = (std::mem::take(&mut self.slots), self.epoch);
        self.empty(old.len() * 2);
        for slot in old.into_iter().filter(|slot| slot.epoch == epoch) {
            let at = self.position(slot.ty, slot.bits);
            self.slots[at] = Unique { epoch: self.epoch, ..slot };
        }
    }
}

impl Translator<'_> {
    /// The constant of `ty` that has the low bits of `bits` in each lane.
    #[inline]
    pub(super) fn number(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.mask();
        self.state.unique.get_or_make(ty, bits, || self.function.make(Inst::Const(bits), ty))
    }

    pub(super) fn word(&mut self, bits: u32) -> Value {
        self.number(Type::I32, bits.into())
    }

    #[inline]
    pub(super) fn address(&mut self, symbol: SymbolRef, offset: i32) -> Value {
        let key = u64::from(symbol.id.0) << 32 | u64::from(offset as u32);
        let make = || self.function.make(Inst::Address { symbol, offset }, Type::PTR);
        self.state.unique.get_or_make(Type::VOID, key, make)
    }

    pub(super) fn undef(&mut self, ty: Type) -> Value {
        self.function.make(Inst::Undef, ty)
    }

    /// How many operands are numbered so far.
    #[inline]
    pub fn operand_count(&self) -> usize {
        self.state.entries.len()
    }

    /// Numbers a further operand, to be defined later.
    #[inline]
    pub fn reserve(&mut self) -> Operand {
        self.state.entries.add(Entry::Unset)
    }

    /// Numbers a further operand, which is `constant`.
    #[inline]
    pub fn add_constant(&mut self, constant: Constant) -> Operand {
        let place = self.state.constants.list.add(constant);
        self.state.entries.add(Entry::Constant(place.0))
    }

    #[inline]
    pub(super) fn entry(&self, operand: Operand) -> Entry {
        self.state.entries.get(operand.index()).copied().unwrap_or(Entry::Unset)
    }

    #[inline]
    pub fn is_defined(&self, operand: Operand) -> bool {
        !matches!(self.entry(operand), Entry::Unset | Entry::Forward(_))
    }

    /// Gives meaning to an operand that is reserved, or is the next to be numbered.
    #[inline(always)]
    pub fn define(&mut self, operand: Operand, entry: Entry) -> Result<()> {
        let Some(known) = self.state.entries.get_mut(operand.index()) else {
            self.state.entries.push(entry);
            return Ok(());
        };
        match std::mem::replace(known, entry) {
            Entry::Unset => Ok(()),
            Entry::Forward(index) => self.catch_up(operand, index),
            _ => Err(Error::invalid("a value is defined twice")),
        }
    }

    #[inline(never)]
    fn catch_up(&mut self, operand: Operand, index: u32) -> Result<()> {
        let Forward { ty, stand_in } = self.state.forwards[index as usize];
        self.undefined -= 1;
        let Some(stand_in) = stand_in else { return self.announce(operand, ty) };
        let (real, stand_ins) = (self.parts(operand, ty)?, self.parts_of(stand_in)?);
        for (real, stand_in) in real.range().zip(stand_ins.range()) {
            let (real, stand_in) = (self.state.parts[real], self.state.parts[stand_in]);
            // Code that cannot be reached may define a value as itself.
            if self.function.resolve(real) != stand_in {
                self.function.replace(stand_in, real);
            }
        }
        Ok(())
    }

    /// Takes note of the type that the input gives to an operand that is numbered.
    #[inline]
    pub fn announce(&mut self, operand: Operand, ty: Ty) -> Result<()> {
        match self.state.entries.get(operand.index()) {
            Some(&Entry::Value(value)) if ty.as_single() == Some(self.ty(value)) => Ok(()),
            _ => self.announce_slowly(operand, ty),
        }
    }

    fn announce_slowly(&mut self, operand: Operand, ty: Ty) -> Result<()> {
        if self.state.entries.get(operand.index()) == Some(&Entry::Unset) {
            self.state.entries[operand] = Entry::Forward(self.state.forwards.len() as u32);
            self.state.forwards.push(Forward { ty, stand_in: None });
            self.undefined += 1;
        }
        let known = self.type_of(operand)?;
        match (known.as_single(), ty.as_single()) {
            (Some(found), Some(expected)) if found != expected => Err(mismatch(found, expected)),
            (Some(_), None) | (None, Some(_)) => Err(aggregate_mismatch()),
            (None, None) if !self.state.types.resembles(known, ty) => Err(aggregate_mismatch()),
            _ => Ok(()),
        }
    }

    /// Pointers may come out as the integers that they have become.
    pub fn type_of(&self, operand: Operand) -> Result<Ty> {
        Ok(match self.entry(operand) {
            Entry::Value(value) => Ty::Number(self.ty(value)),
            Entry::Aggregate(index) => self.state.aggregates[index as usize].ty,
            Entry::Shared => self.header.constants.list[operand].ty,
            Entry::Constant(place) => self.state.constants.list[Operand(place)].ty,
            Entry::Forward(index) => self.state.forwards[index as usize].ty,
            Entry::Nothing => Ty::Opaque,
            Entry::Unset => return Err(undefined()),
        })
    }

    /// What `operand` stands for, as a value or an aggregate.
    #[inline(always)]
    pub(super) fn get(&mut self, operand: Operand) -> Result<Entry> {
        match self.entry(operand) {
            entry @ Entry::Value(_) => Ok(entry),
            _ => self.get_slowly(operand),
        }
    }

    #[inline(never)]
    fn get_slowly(&mut self, operand: Operand) -> Result<Entry> {
        self.realise(operand)
    }

    #[inline(always)]
    fn realise(&mut self, operand: Operand) -> Result<Entry> {
        match self.entry(operand) {
            entry @ (Entry::Value(_) | Entry::Aggregate(_)) => Ok(entry),
            Entry::Shared | Entry::Constant(_) => self.make_constant(operand),
            Entry::Forward(index) => {
                let Forward { ty, stand_in } = self.state.forwards[index as usize];
                let stand_in = match stand_in {
                    Some(made) => made,
                    None => self.build(ty, |this, ty, _| this.undef(ty))?,
                };
                self.state.forwards[index as usize].stand_in = Some(stand_in);
                Ok(stand_in)
            }
            Entry::Nothing => Err(Error::unsupported("a token or a label as an operand")),
            Entry::Unset => Err(undefined()),
        }
    }

    /// The value of an operand that is no aggregate.
    #[inline(always)]
    pub fn value(&mut self, operand: Operand) -> Result<Value> {
        if let Entry::Value(value) = self.get(operand)? {
            Ok(value)
        } else {
            Err(aggregate_mismatch())
        }
    }

    /// The value of an operand that must have type `ty`.
    #[inline(always)]
    pub(super) fn typed(&mut self, operand: Operand, ty: Type) -> Result<Value> {
        match self.entry(operand) {
            Entry::Value(value) if self.ty(value) == ty => Ok(value),
            _ => self.typed_slowly(operand, ty),
        }
    }

    #[inline(never)]
    fn typed_slowly(&mut self, operand: Operand, ty: Type) -> Result<Value> {
        if matches!(self.entry(operand), Entry::Unset) {
            self.announce(operand, Ty::Number(ty))?;
        }
        let Entry::Value(value) = self.realise(operand)? else { return Err(aggregate_mismatch()) };
        if self.ty(value) == ty { Ok(value) } else { Err(mismatch(self.ty(value), ty)) }
    }
}

#[cold]
fn undefined() -> Error {
    Error::invalid("a value is used but never defined")
}

#[cold]
pub(super) fn aggregate_mismatch() -> Error {
    Error::invalid("an operand does not have the type that its instruction needs")
}

//! First-class aggregates, which become lists of their parts.
//!
//! A large one that is loaded stays in memory, in a slot of its own, for as long as it is only
//! stored or picked from. Each use sees the latest copy, since the load dominates it.

use super::values::aggregate_mismatch;
use super::{Entry, Translator, mismatch};
use crate::error::Result;
use crate::ir::{Access, Align, Inst, Type, Value};
use crate::llvm::constant::Operand;
use crate::llvm::limits::{MAX_EXPANSION, MAX_VALUE_SIZE, exceeded};
use crate::llvm::types::{Field, Ty};
use crate::table::Run;

#[derive(Clone, Copy)]
pub struct Parts {
    pub ty: Ty,
    pub home: Home,
}

#[derive(Clone, Copy)]
pub enum Home {
    Values(Run<Value>),
    Memory(Value, Align),
}

impl Translator<'_> {
    pub(super) fn spend(&mut self, amount: u32) -> Result<()> {
        let what = "parts of aggregates and constants in a function";
        let left = self.expansion_left.checked_sub(amount);
        self.expansion_left = left.ok_or_else(|| exceeded(what, MAX_EXPANSION))?;
        Ok(())
    }

    /// Leaves the type and offset of each part of `ty` in `state.flat`.
    pub(super) fn flatten(&mut self, ty: Ty) -> Result<()> {
        if self.state.types.size(ty) > MAX_VALUE_SIZE.into() {
            return Err(exceeded("bytes in an aggregate that is used as a value", MAX_VALUE_SIZE));
        }
        self.spend(self.state.types.parts(ty))?;
        self.state.flat.clear();
        self.state.types.flatten(ty, 0, &mut self.state.flat);
        Ok(())
    }

    /// Makes something of type `ty`, from a value for each part's type and offset.
    #[inline]
    pub(super) fn build(
        &mut self,
        ty: Ty,
        mut part: impl FnMut(&mut Self, Type, u32) -> Value,
    ) -> Result<Entry> {
        match ty {
            Ty::Number(ty) | Ty::Pointer(ty) => Ok(part(self, ty, 0).into()),
            _ => self.build_aggregate(ty, &mut part),
        }
    }

    fn build_aggregate(
        &mut self,
        ty: Ty,
        part: &mut dyn FnMut(&mut Self, Type, u32) -> Value,
    ) -> Result<Entry> {
        if !ty.is_sized() {
            return Ok(Entry::Nothing);
        }
        self.flatten(ty)?;
        let start = self.state.parts.len();
        for index in 0..self.state.flat.len() {
            let (ty, offset) = self.state.flat[index];
            let value = part(self, ty, offset);
            self.state.parts.push(value);
        }
        Ok(self.gather(ty, self.state.parts.since(start)))
    }

    /// What has type `ty` and these parts.
    pub(super) fn gather(&mut self, ty: Ty, parts: Run<Value>) -> Entry {
        match ty {
            Ty::Aggregate(_) => self.add_aggregate(ty, Home::Values(parts)),
            _ => self.state.parts[parts].first().map_or(Entry::Nothing, |&value| value.into()),
        }
    }

    pub(super) fn add_aggregate(&mut self, ty: Ty, home: Home) -> Entry {
        self.state.aggregates.push(Parts { ty, home });
        Entry::Aggregate(self.state.aggregates.len() as u32 - 1)
    }

    /// Pushes an instruction that has a result for each part of `ty`.
    #[inline]
    pub(super) fn push_results(&mut self, inst: Inst, ty: Ty) -> Result<Entry> {
        let mut first = None;
        let entry = self.build(ty, |this, ty, _| match first {
            Some(of) => this.function.make(Inst::Extra { of }, ty),
            None => *first.insert(this.push(inst, ty)),
        })?;
        if first.is_none() {
            self.push(inst, Type::VOID);
        }
        Ok(entry)
    }

    /// Where `operand` lies, if it is an aggregate that was left in memory.
    pub(super) fn in_memory(&self, operand: Operand) -> Option<(Value, Align)> {
        let Entry::Aggregate(index) = self.entry(operand) else { return None };
        match self.state.aggregates[index as usize].home {
            Home::Memory(address, align) => Some((address, align)),
            Home::Values(_) => None,
        }
    }

    pub(super) fn parts_of(&mut self, entry: Entry) -> Result<Run<Value>> {
        match entry {
            Entry::Value(value) => Ok(self.state.parts.add([value])),
            Entry::Aggregate(index) => match self.state.aggregates[index as usize] {
                Parts { home: Home::Values(parts), .. } => Ok(parts),
                Parts { home: Home::Memory(address, align), ty } => {
                    let loaded = self.load_parts(ty, address, Access::plain(align))?;
                    self.parts_of(loaded)
                }
            },
            _ => Err(aggregate_mismatch()),
        }
    }

    /// The parts of an operand that must have type `ty`, which is left flattened.
    pub(super) fn parts(&mut self, operand: Operand, ty: Ty) -> Result<Run<Value>> {
        self.announce(operand, ty)?;
        let entry = self.get(operand)?;
        let parts = self.parts_of(entry)?;
        self.flatten(ty)?;
        if parts.len() != self.state.flat.len() {
            return Err(aggregate_mismatch());
        }
        for (&part, &(expected, _)) in self.state.parts[parts].iter().zip(&self.state.flat) {
            if self.ty(part) != expected {
                return Err(mismatch(self.ty(part), expected));
            }
        }
        Ok(parts)
    }

    /// Adds the parts of an operand of type `ty` to `state.scratch`.
    #[inline(always)]
    pub(super) fn collect(&mut self, operand: Operand, ty: Ty) -> Result<()> {
        if let Some(ty) = ty.as_single() {
            let value = self.typed(operand, ty)?;
            self.state.scratch.push(value);
        } else {
            let parts = self.parts(operand, ty)?;
            self.state.scratch.extend_from_slice(&self.state.parts[parts]);
        }
        Ok(())
    }

    /// The member of `ty` that `path` leads to.
    pub fn follow(&self, ty: Ty, path: &[u64]) -> Result<Field> {
        if path.is_empty() {
            return Err(aggregate_mismatch());
        }
        path.iter().try_fold(Field { ty, offset: 0, first_part: 0 }, |outer, &index| {
            let inner = self.state.types.member(outer.ty, index)?;
            let offset = outer.offset.wrapping_add(inner.offset);
            Ok(Field {
                offset,
                first_part: outer.first_part.saturating_add(inner.first_part),
                ..inner
            })
        })
    }

    pub fn extract_value(&mut self, aggregate: Operand, path: &[u64]) -> Result<Entry> {
        let field = self.follow(self.type_of(aggregate)?, path)?;
        if let Some((address, align)) = self.in_memory(aggregate) {
            let address = self.displace(address, field.offset);
            return self.load_from(field.ty, address, Access::plain(align.at_offset(field.offset)));
        }
        let entry = self.get(aggregate)?;
        let first = self.parts_of(entry)?.range().start + field.first_part as usize;
        let count = self.state.types.parts(field.ty) as usize;
        Ok(self.gather(field.ty, Run::new(first..first + count)))
    }

    pub fn insert_value(
        &mut self,
        aggregate: Operand,
        member: Operand,
        path: &[u64],
    ) -> Result<Entry> {
        let ty = self.type_of(aggregate)?;
        let field = self.follow(ty, path)?;
        let (old, new) = (self.parts(aggregate, ty)?, self.parts(member, field.ty)?);
        let pool = &mut self.state.parts;
        let start = pool.len();
        pool.extend_from_within(old.range());
        pool.copy_within(new.range(), start + field.first_part as usize);
        Ok(self.gather(ty, self.state.parts.since(start)))
    }
}

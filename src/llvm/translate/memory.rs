//! Addresses, the frame, loads, stores and atomics.

use super::aggregate::Home;
use super::values::aggregate_mismatch;
use super::{Entry, Translator, require};
use crate::error::{Error, Result};
use crate::ir::{Access, Align, AtomicOp, BinaryOp, Block, CastOp, Flags, Inst, Intrinsic};
use crate::ir::{Ordering, SlotClass, SlotData, Type, Value};
use crate::llvm::constant::{Form, Operand};
use crate::llvm::limits::{MAX_PARTS_IN_REGISTERS, MAX_VALUE_SIZE, exceeded, object_size};
use crate::llvm::types::Ty;
use crate::table::Run;

impl Translator<'_> {
    #[inline]
    pub(super) fn add_slot(&mut self, size: u32, align: Align) -> Value {
        let slot = self.function.slots.add(SlotData { size, align, class: SlotClass::Other });
        self.function.make(Inst::SlotAddress { slot, offset: 0 }, Type::PTR)
    }

    /// An alloca of one number or pointer, if it is in the entry block and so is simply a slot.
    #[inline(always)]
    pub fn plain_variable(&mut self, ty: Ty, align: Option<Align>) -> Option<Value> {
        let ty = ty
            .as_single()
            .filter(|ty| ty.is_basic() && self.function.open_block() == Block::ENTRY)?;
        Some(self.add_slot(ty.lane_bits().div_ceil(8), align?))
    }

    /// Without a `count`, there is one object.
    #[inline]
    pub fn alloca(
        &mut self,
        ty: Ty,
        count: Option<Operand>,
        align: Option<Align>,
    ) -> Result<Value> {
        if !ty.is_sized() {
            return Err(Error::invalid("the type of an alloca has no size"));
        }
        let size = self.state.types.size(ty);
        let align = align.unwrap_or_else(|| self.state.types.preferred_align(ty));
        let known = count.map_or(Some((Type::I32, 1)), |count| self.peek(count));
        let known = known.filter(|(ty, _)| ty.is_int()).map(|(_, count)| count);

        let size = match (known, count) {
            (None, Some(count)) => {
                let count = self.value(count)?;
                require(self.ty(count).is_int(), "the count of an alloca", self.ty(count))?;
                let count = self.resize(count, Type::I32, CastOp::ZExt);
                self.scale(count, object_size(size)?)
            }
            _ => {
                let size = object_size(size.saturating_mul(known.unwrap_or(1)))?;
                if self.function.open_block() == Block::ENTRY {
                    // Each variable has an address of its own, even an empty one.
                    let (slot, address) =
                        (self.function.slots.next_id(), self.add_slot(size.max(1), align));
                    self.function.slots[slot].class = self.slot_class(ty, known.unwrap_or(1));
                    return Ok(address);
                }
                self.word(size)
            }
        };
        let address = self.push(Inst::Alloca { align, size }, Type::PTR);
        self.keep_allocation(address);
        Ok(address)
    }

    /// What `count` objects of a type are to the stack protector.
    fn slot_class(&self, ty: Ty, count: u64) -> SlotClass {
        /// The default of `--param ssp-buffer-size`.
        const LARGE_BUFFER: u32 = 8;
        let aggregate = self.state.types.aggregate(ty);
        if count == 1 && !aggregate.is_some_and(|aggregate| aggregate.has_array) {
            return SlotClass::Other;
        }
        let group = self.header.globals[self.function.symbol].attributes.group;
        let threshold = self.header.groups[group].buffer_size.unwrap_or(LARGE_BUFFER);
        let is_large = count != 1 && count >= threshold.into()
            || aggregate.is_some_and(|aggregate| aggregate.longest_buffer >= threshold);
        if is_large { SlotClass::LargeArray } else { SlotClass::SmallArray }
    }

    #[inline]
    fn scale(&mut self, index: Value, size: u32) -> Value {
        let (op, by) = match size {
            1 => return index,
            _ if size.is_power_of_two() => (BinaryOp::Shl, size.trailing_zeros()),
            _ => (BinaryOp::Mul, size),
        };
        let by = self.number(self.ty(index), by.into());
        self.compute(op, index, by)
    }

    pub(super) fn displace(&mut self, address: Value, by: u32) -> Value {
        self.displace_with(address, by, Flags::NONE)
    }

    #[inline(always)]
    fn displace_with(&mut self, address: Value, by: u32, flags: Flags) -> Value {
        let ty = self.ty(address);
        match self.function[address] {
            _ if by == 0 => address,
            Inst::Address { symbol, offset } => {
                self.address(symbol, offset.wrapping_add(by as i32))
            }
            Inst::SlotAddress { slot, offset } => {
                let offset = offset.wrapping_add(by as i32);
                self.function.make(Inst::SlotAddress { slot, offset }, ty)
            }
            Inst::Const(bits) => self.number(ty, bits + u64::from(by)),
            _ => {
                let b = self.number(ty, by.into());
                self.push(Inst::Binary { op: BinaryOp::Add, flags, a: address, b }, ty)
            }
        }
    }

    /// `getelementptr`. The constant steps are summed and added last, where an access can absorb them.
    #[inline]
    pub fn element_address(&mut self, ty: Ty, operands: &[Operand], flags: Flags) -> Result<Value> {
        let (&base, indices) = operands.split_first().ok_or_else(aggregate_mismatch)?;
        let address = self.value(base)?;
        require(self.ty(address).lane() == Type::PTR, "getelementptr", self.ty(address))?;
        let flags = flags | Flags::DERIVED;
        // Most are the address of a field, or a step by a constant.
        let (step, field) = match *indices {
            [index] => (self.peek_word(index), Some(0)),
            [zero, index] if self.peek_word(zero) == Some(0) => (
                Some(0),
                self.peek_word(index).and_then(|index| self.state.types.field_offset(ty, index)),
            ),
            _ => (None, None),
        };
        if let Some((step, field)) = step.zip(field) {
            let stride = if step == 0 { 0 } else { self.state.types.size(ty) as u32 };
            return Ok(self.displace_with(
                address,
                step.wrapping_mul(stride).wrapping_add(field),
                flags,
            ));
        }
        self.walk(address, ty, indices, flags)
    }

    #[inline(always)]
    fn peek_word(&self, operand: Operand) -> Option<u32> {
        self.peek(operand).filter(|&(ty, _)| ty == Type::I32).map(|(_, bits)| bits as u32)
    }

    #[inline(never)]
    fn walk(
        &mut self,
        mut address: Value,
        mut ty: Ty,
        indices: &[Operand],
        flags: Flags,
    ) -> Result<Value> {
        let mut offset = 0u32;
        for (position, &index) in indices.iter().enumerate() {
            let element = if position == 0 { Some(ty) } else { self.state.types.element(ty) };
            let steps = match self.peek(index) {
                Some((index_ty, bits)) if index_ty.is_int() => {
                    if index_ty.bits() < 32 {
                        index_ty.signed(bits) as u64
                    } else {
                        bits
                    }
                }
                _ => {
                    // With the constant steps left until last, the sum may be outside the object.
                    let flags = flags.without(Flags::IN_BOUNDS.when(offset != 0));
                    self.variable_step(&mut address, index, element, flags)?
                }
            };
            let step;
            (ty, step) = match element {
                Some(element) => {
                    (element, self.state.types.size(element).wrapping_mul(steps) as u32)
                }
                None => self.state.types.member(ty, steps).map(|field| (field.ty, field.offset))?,
            };
            offset = offset.wrapping_add(step);
        }
        Ok(self.displace_with(address, offset, flags))
    }

    /// Moves `address` by `index` elements. Within a struct, gives the field that `index` names.
    #[inline(never)]
    fn variable_step(
        &mut self,
        address: &mut Value,
        index: Operand,
        element: Option<Ty>,
        flags: Flags,
    ) -> Result<u64> {
        let mut index = self.value(index)?;
        let (index_ty, address_ty) = (self.ty(index), self.ty(*address));
        require(index_ty.lane().is_int(), "indexing", index_ty)?;
        if index_ty.is_vector() && !address_ty.is_vector() {
            *address = self.splat(*address, index_ty.with_lane(Type::PTR));
        }
        let ty = self.ty(*address);
        require(
            !index_ty.is_vector() || index_ty.with_lane(Type::PTR) == ty,
            "indexing",
            index_ty,
        )?;
        let Some(element) = element else {
            let field = self.function.as_constant(index);
            return field.ok_or_else(|| Error::invalid("the index of a field is not a constant"));
        };
        let size = self.state.types.size(element) as u32;
        if size != 0 {
            index = self.resize(index, Type::I32, CastOp::SExt);
            index = self.scale(index, size);
            if self.ty(index) != ty {
                index = self.splat(index, ty);
            }
            *address =
                self.push(Inst::Binary { op: BinaryOp::Add, flags, a: *address, b: index }, ty);
        }
        Ok(0)
    }

    #[inline(always)]
    pub fn load(&mut self, ty: Ty, address: Operand, access: Access) -> Result<Entry> {
        let address = self.typed(address, Type::PTR)?;
        match ty.as_single() {
            Some(ty) if access.ordering == Ordering::NotAtomic => {
                Ok(self.push(Inst::Load { access, address, offset: 0 }, ty).into())
            }
            _ => self.load_from(ty, address, access),
        }
    }

    pub(super) fn load_from(&mut self, ty: Ty, address: Value, access: Access) -> Result<Entry> {
        check_access(ty, access, Ordering::Release)?;
        if self.state.types.parts(ty) <= MAX_PARTS_IN_REGISTERS {
            return self.load_parts(ty, address, access);
        }
        let align = self.state.types.preferred_align(ty);
        let copy = self.add_slot(object_size(self.state.types.size(ty))?, align);
        self.copy(ty, copy, address, Access { align: access.align.min(align), ..access });
        Ok(self.add_aggregate(ty, Home::Memory(copy, align)))
    }

    fn copy(&mut self, ty: Ty, to: Value, from: Value, Access { align, volatile, .. }: Access) {
        let len = self.word(self.state.types.size(ty) as u32);
        self.push(Inst::CopyMemory { overlaps: false, align, volatile, to, from, len }, Type::VOID);
    }

    /// Writes `len` bytes with no call, as the source of `memcpy` itself needs. `source` is the
    /// address to copy from, or the byte to fill with.
    pub(super) fn write_in_line(
        &mut self,
        (to, to_access): (Value, Access),
        (source, source_access): (Value, Access),
        len: Value,
    ) -> Result<()> {
        let varies = || Error::unsupported("an inline memcpy or memset whose length varies");
        let len = self.function.as_constant(len).ok_or_else(varies)?;
        if len > MAX_VALUE_SIZE.into() {
            return Err(exceeded("bytes in an inline memcpy or memset", MAX_VALUE_SIZE));
        }
        let len = len as u32;
        self.spend(len)?;
        let pattern = (self.ty(source) == Type::I8).then(|| {
            let (byte, ones) =
                (self.resize(source, Type::I32, CastOp::ZExt), self.word(0x0101_0101));
            self.compute(BinaryOp::Mul, byte, ones)
        });
        let mut done = 0;
        while done < len {
            let (ty, offset) = (Type::int(8 << (len - done).min(4).ilog2()), done as i32);
            let here = |access: Access| Access { align: access.align.at_offset(done), ..access };
            let value = match pattern {
                Some(pattern) => self.resize(pattern, ty, CastOp::ZExt),
                None => {
                    let access = here(source_access);
                    self.push(Inst::Load { access, address: source, offset }, ty)
                }
            };
            self.push(
                Inst::Store { access: here(to_access), address: to, offset, value },
                Type::VOID,
            );
            done += ty.bytes();
        }
        Ok(())
    }

    pub(super) fn load_parts(&mut self, ty: Ty, address: Value, access: Access) -> Result<Entry> {
        self.build(ty, |this, ty, offset| {
            let access = Access { align: access.align.at_offset(offset), ..access };
            this.push(Inst::Load { access, address, offset: offset as i32 }, ty)
        })
    }

    #[inline(always)]
    pub fn store(&mut self, stored: Operand, address: Operand, access: Access) -> Result<()> {
        let address = self.typed(address, Type::PTR)?;
        match self.entry(stored) {
            Entry::Value(value) if access.ordering == Ordering::NotAtomic => {
                self.push(Inst::Store { access, address, offset: 0, value }, Type::VOID);
                Ok(())
            }
            _ => self.store_slowly(stored, address, access),
        }
    }

    pub(super) fn store_slowly(
        &mut self,
        stored: Operand,
        address: Value,
        access: Access,
    ) -> Result<()> {
        let ty = self.type_of(stored)?;
        check_access(ty, access, Ordering::Acquire)?;
        if ty.as_single().is_some() {
            let value = self.value(stored)?;
            self.push(Inst::Store { access, address, offset: 0, value }, Type::VOID);
        } else if let Some((from, align)) = self.in_memory(stored) {
            self.copy(ty, address, from, Access { align: access.align.min(align), ..access });
        } else if self.state.types.parts(ty) > MAX_PARTS_IN_REGISTERS
            && let Some((constant, _)) = self.unmade(stored)
            && let Form::Zero | Form::Undef = constant.form
        {
            let (byte, len) = (self.number(Type::I8, 0), object_size(self.state.types.size(ty))?);
            let (Access { align, volatile, .. }, len) = (access, self.word(len));
            self.push(Inst::FillMemory { align, volatile, to: address, byte, len }, Type::VOID);
        } else {
            for (index, part) in self.parts(stored, ty)?.range().enumerate() {
                let (value, (_, offset)) = (self.state.parts[part], self.state.flat[index]);
                let access = Access { align: access.align.at_offset(offset), ..access };
                self.push(
                    Inst::Store { access, address, offset: offset as i32, value },
                    Type::VOID,
                );
            }
        }
        Ok(())
    }

    pub fn atomic(
        &mut self,
        op: AtomicOp,
        address: Operand,
        value: Operand,
        access: Access,
    ) -> Result<Value> {
        use AtomicOp::*;
        let (address, value) = (self.typed(address, Type::PTR)?, self.value(value)?);
        let ty = self.ty(value);
        check_access(Ty::Number(ty), access, Ordering::NotAtomic)?;
        let is_float = matches!(op, FAdd | FSub | FMax | FMin | FMaximum | FMinimum);
        require(
            op == Swap || if is_float { ty.lane().is_float() } else { ty.is_int() },
            "atomicrmw",
            ty,
        )?;
        Ok(self.push(Inst::Atomic { op, access, address, value }, ty))
    }

    /// `access` has the ordering of a success.
    pub fn compare_exchange(
        &mut self,
        [address, expected, new]: [Operand; 3],
        mut access: Access,
        failure: Ordering,
    ) -> Result<Entry> {
        let (address, expected) = (self.typed(address, Type::PTR)?, self.value(expected)?);
        let ty = self.ty(expected);
        let new = self.typed(new, ty)?;
        require(ty.is_int(), "cmpxchg", ty)?;
        check_access(Ty::Number(ty), access, Ordering::NotAtomic)?;
        access.ordering = match (access.ordering, failure) {
            (_, Ordering::Sequential) => failure,
            (Ordering::Relaxed, Ordering::Acquire) => failure,
            (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
            (success, _) => success,
        };
        let pair = self.state.types.add_struct(&[Ty::Number(ty), Ty::Number(Type::I1)], false)?;
        self.push_results(Inst::CompareExchange { access, address, expected, new }, pair)
    }

    pub fn fence(&mut self, ordering: Ordering, is_single_thread: bool) -> Result<()> {
        let inst = match ordering {
            Ordering::NotAtomic | Ordering::Relaxed => return Err(wrong_ordering()),
            _ if is_single_thread => {
                Inst::Intrinsic { op: Intrinsic::CompilerBarrier, args: Run::EMPTY }
            }
            _ => Inst::Fence(ordering),
        };
        self.push(inst, Type::VOID);
        Ok(())
    }

    /// A `va_list` is the address of the next argument (AAPCS 8.1.4).
    pub fn va_arg(&mut self, list: Operand, ty: Ty) -> Result<Entry> {
        let (list, access) = (self.typed(list, Type::PTR)?, Access::plain(Align::WORD));
        let mut next = self.push(Inst::Load { access, address: list, offset: 0 }, Type::PTR);
        if self.state.types.align(ty) > Align::WORD {
            let (bumped, mask) = (self.displace(next, 7), self.word(!7));
            next = self.compute(BinaryOp::And, bumped, mask);
        }
        let size = object_size(self.state.types.size(ty))?;
        let value = self.displace(next, size.next_multiple_of(4));
        self.push(Inst::Store { access, address: list, offset: 0, value }, Type::VOID);
        match ty.as_single() {
            Some(narrow) if narrow.is_int() && narrow.bits() < 32 => {
                let word = self.push(Inst::Load { access, address: next, offset: 0 }, Type::I32);
                Ok(self.resize(word, narrow, CastOp::ZExt).into())
            }
            _ => self.load_from(ty, next, access),
        }
    }
}

/// `forbidden` is the ordering that makes no sense for this kind of access.
fn check_access(ty: Ty, access: Access, forbidden: Ordering) -> Result<()> {
    if !ty.is_sized() {
        return Err(Error::invalid("the type that is accessed has no size"));
    }
    match access.ordering {
        ordering if ordering == forbidden => Err(wrong_ordering()),
        Ordering::NotAtomic => Ok(()),
        Ordering::AcquireRelease if forbidden != Ordering::NotAtomic => Err(wrong_ordering()),
        _ => {
            let ty = ty.single()?;
            require(ty.bits() >= 8 && ty.bits().is_power_of_two(), "an atomic access", ty)
        }
    }
}

#[cold]
fn wrong_ordering() -> Error {
    Error::invalid("an atomic instruction has an ordering that it cannot have")
}

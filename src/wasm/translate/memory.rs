//! Loads and stores.
//!
//! An access is volatile, so that it stays after its check, and faults in a guard even if its result
//! is not used. Its alignment is only a hint, which a guest may get wrong, so none is assumed.

use wasmparser::{MemArg, Operator};

use super::{Form, GUEST, Item, Translator};
use crate::wasm::abi::{self, Helper, Trap};
use crate::{Binary, Capability, Cast, Type, Value};

impl Translator<'_, '_> {
    #[inline]
    pub(super) fn memory(&mut self, operator: &Operator<'_>) -> bool {
        use Cast::{SignExtend, Truncate, ZeroExtend};
        use Operator::*;
        let [i8, i16, i32, i64] = [Type::I8, Type::I16, Type::I32, Type::I64];
        match operator {
            I32Load { memarg } => self.load_whole(memarg, i32),
            I64Load { memarg } => self.load_whole(memarg, i64),
            // At any address, a float comes by way of a core register, whose loads can be indexed.
            F32Load { memarg } => self.load_as(memarg, i32, Cast::Bits, Type::F32),
            F64Load { memarg } => self.load_whole(memarg, Type::F64),
            I32Load8S { memarg } => self.load_as(memarg, i8, SignExtend, i32),
            I32Load8U { memarg } => self.load_as(memarg, i8, ZeroExtend, i32),
            I32Load16S { memarg } => self.load_as(memarg, i16, SignExtend, i32),
            I32Load16U { memarg } => self.load_as(memarg, i16, ZeroExtend, i32),
            I64Load8S { memarg } => self.load_as(memarg, i8, SignExtend, i64),
            I64Load8U { memarg } => self.load_as(memarg, i8, ZeroExtend, i64),
            I64Load16S { memarg } => self.load_as(memarg, i16, SignExtend, i64),
            I64Load16U { memarg } => self.load_as(memarg, i16, ZeroExtend, i64),
            I64Load32S { memarg } => self.load_as(memarg, i32, SignExtend, i64),
            I64Load32U { memarg } => self.load_as(memarg, i32, ZeroExtend, i64),
            I32Store { memarg } => self.store_whole(memarg, i32),
            I64Store { memarg } => self.store_whole(memarg, i64),
            F32Store { memarg } => self.store_as(memarg, Cast::Bits, i32),
            F64Store { memarg } => self.store_whole(memarg, Type::F64),
            I32Store8 { memarg } | I64Store8 { memarg } => self.store_as(memarg, Truncate, i8),
            I32Store16 { memarg } | I64Store16 { memarg } => self.store_as(memarg, Truncate, i16),
            I64Store32 { memarg } => self.store_as(memarg, Truncate, i32),
            MemorySize { .. } => {
                let (bytes, memory) =
                    (self.header_word(abi::header::SIZE), self.plan.module.memory_type());
                let pages = self.b.binary(Binary::ShiftRightUnsigned, bytes, memory.page_size_log2);
                self.push(pages);
            }
            MemoryGrow { .. } => {
                let (pages, base) = (self.pop(), self.b.pinned());
                let header = self.b.add(base, abi::header::START);
                let old = self.b.call(self.plan.helper(Helper::MemoryGrow), &[header, pages]);
                self.push(old);
            }
            MemoryCopy { .. } => self.bulk_memory(Helper::MemoryCopy),
            MemoryFill { .. } => self.bulk_memory(Helper::MemoryFill),
            _ => return false,
        }
        true
    }

    fn bulk_memory(&mut self, helper: Helper) {
        let base = self.b.pinned();
        self.bulk(helper, &[base], Trap::MemoryOutOfBounds);
    }

    /// Pops an index, checks that a `ty` there is within the memory, and gives a base and an offset.
    #[inline]
    fn checked_place(&mut self, memarg: &MemArg, ty: Type) -> (Value, i32) {
        let (item, base) = (self.pop_item(), self.b.pinned());
        let end = memarg.offset + u64::from(ty.bits() / 8);
        self.mark_position();
        if let Item { form: Form::Constant(index), .. } = item
            && u64::from(index as u32) + end <= self.plan.least_memory().into()
        {
            return (base, index as i32 + memarg.offset as i32);
        }
        // No memory is as large as what does not fit.
        (self.checked_address(item, end.try_into().unwrap_or(u32::MAX)), memarg.offset as i32)
    }

    /// The address of an index, for an access that ends `end` bytes past it.
    #[inline]
    fn checked_address(&mut self, item: Item, end: u32) -> Value {
        let (index, base) = (self.plain(item), self.b.pinned());
        let known = match item.form {
            Form::Local(local) => self.scratch.locals.holding(local, index).map(|it| (local, it)),
            _ => None,
        };
        let Some((local, contents)) = known else {
            self.b.check_bounds(index, end);
            return self.b.add(base, index);
        };
        let needs_check = end > contents.checked;
        if needs_check {
            self.b.check_bounds(index, end);
        }
        let address = *contents.address.get_or_insert_with(|| self.b.add(base, index));
        if needs_check {
            // Once an access has succeeded, its index is within the memory, and the guard is beyond.
            let guard = self.plan.guarded_size.map_or(0, |_| abi::GUARD_SIZE);
            self.scratch.locals.note_check(local, end.max(guard));
        }
        address
    }

    #[inline]
    pub(super) fn load(&mut self, memarg: &MemArg, ty: Type) -> Value {
        let (base, offset) = self.checked_place(memarg, ty);
        self.b.load_with(ty, base, offset, GUEST)
    }

    fn load_whole(&mut self, memarg: &MemArg, ty: Type) {
        let value = self.load(memarg, ty);
        self.push(value);
    }

    fn load_as(&mut self, memarg: &MemArg, stored: Type, cast: Cast, ty: Type) {
        let loaded = self.load(memarg, stored);
        let value = self.b.cast(cast, loaded, ty);
        self.push(value);
    }

    /// Stores at the index that is on the stack. A store that traps must write nothing. So where a guard
    /// does the checking, and the store takes several instructions, its last byte is touched first.
    pub(super) fn store(&mut self, memarg: &MemArg, value: Value, ty: Type) {
        let (base, offset) = self.checked_place(memarg, ty);
        let size = ty.bits() as i32 / 8;
        let widest = if self.plan.target.supports(Capability::Unaligned) { 4 } else { 1 };
        if self.plan.guarded_size.is_some() && size > widest {
            if size == 2 * widest && widest == 4 {
                return self.store_high_word_first(value, base, offset);
            }
            self.b.load_with(Type::I8, base, offset.wrapping_add(size - 1), GUEST);
        }
        self.b.store_with(value, base, offset, GUEST);
    }

    fn store_high_word_first(&mut self, value: Value, base: Value, offset: i32) {
        let bits = self.b.cast(Cast::Bits, value, Type::I64);
        let high = self.b.binary(Binary::ShiftRightUnsigned, bits, 32);
        for (half, at) in [(high, 4), (bits, 0)] {
            let word = self.b.cast(Cast::Truncate, half, Type::I32);
            self.b.store_with(word, base, offset.wrapping_add(at), GUEST);
        }
    }

    fn store_whole(&mut self, memarg: &MemArg, ty: Type) {
        let value = self.pop();
        self.store(memarg, value, ty);
    }

    fn store_as(&mut self, memarg: &MemArg, cast: Cast, stored: Type) {
        let value = self.pop();
        let value = self.b.cast(cast, value, stored);
        self.store(memarg, value, stored);
    }
}

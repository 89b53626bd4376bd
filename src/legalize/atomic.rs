//! Atomics that the core lacks, as calls or as loops around a compare-and-exchange.

use super::{Legalizer, rules};
use crate::ir::{
    Access, Align, AtomicOp, BinaryOp, CastOp, Inst, IntCond, Libcall, Ordering, Type, Value, Width,
};
use crate::target::{Features, Os};

type Family = fn(Width) -> Libcall;

/// Who does an access that has no instruction.
#[derive(Clone, Copy)]
enum Helpers {
    /// libgcc's `__sync` functions, which take no lock and so mix with instructions.
    Sync(Width),
    /// libatomic's functions for one size.
    Sized(Width),
    /// Nobody: the core has exclusive accesses to the word around it.
    WithinWord,
    /// libatomic's functions for any size and alignment.
    Generic,
}

impl Legalizer<'_> {
    fn helpers(&self, access: Access, ty: Type) -> Helpers {
        match Width::of(ty).filter(|_| rules::is_aligned(access, ty)) {
            Some(width) if self.target.os == Os::Linux => Helpers::Sync(width),
            Some(Width::Byte | Width::Half)
                if rules::has_exclusive(&self.target, Access::plain(Align::WORD), Type::I32) =>
            {
                Helpers::WithinWord
            }
            Some(width) if width != Width::Double && self.target.has(Features::SYNC_HELPERS) => {
                Helpers::Sync(width)
            }
            Some(width) => Helpers::Sized(width),
            None => Helpers::Generic,
        }
    }

    /// As C's `memory_order` numbers it.
    fn memory_order(&mut self, ordering: Ordering) -> Value {
        self.constant(Type::I32, [0, 0, 2, 3, 4, 5][ordering as usize])
    }

    fn size_of(&mut self, ty: Type) -> Value {
        self.constant(Type::I32, ty.bytes().into())
    }

    /// The address of a copy of `value`, and how to reach it.
    fn in_memory(&mut self, value: Value) -> (Value, Access) {
        let (address, access) = self.temporary(self.ty(value));
        self.store(access, address, 0, value);
        (address, access)
    }

    pub(super) fn synchronize(&mut self) -> Value {
        self.libcall(Libcall::SyncSynchronize, &[], Type::VOID)
    }

    pub(super) fn atomic_load(&mut self, access: Access, address: Value, ty: Type) -> Value {
        if !ty.is_int() {
            let bits = self.load(access, address, 0, Type::int(ty.bits().min(Type::MAX_BITS)));
            return self.cast(CastOp::Bits, bits, ty);
        }
        let order = self.memory_order(access.ordering);
        match self.helpers(access, ty) {
            Helpers::Sync(Width::Double) => {
                let zero = self.constant(ty, 0);
                self.compare_exchange(access, address, zero, zero)[0]
            }
            Helpers::Sync(_) | Helpers::WithinWord => {
                let value = self.load(indivisible(access), address, 0, ty);
                if access.ordering != Ordering::Relaxed {
                    self.synchronize();
                }
                value
            }
            Helpers::Sized(width) => {
                self.libcall(Libcall::AtomicLoad(width), &[address, order], ty)
            }
            Helpers::Generic => {
                let (size, (result, plain)) = (self.size_of(ty), self.temporary(ty));
                self.libcall(Libcall::AtomicLoadAny, &[size, address, result, order], Type::VOID);
                self.load(plain, result, 0, ty)
            }
        }
    }

    pub(super) fn atomic_store(&mut self, access: Access, address: Value, value: Value) {
        let ty = self.ty(value);
        if !ty.is_int() {
            let bits = self.bits_of(value);
            return self.store(access, address, 0, bits);
        }
        let order = self.memory_order(access.ordering);
        match self.helpers(access, ty) {
            Helpers::Sync(Width::Double) => _ = self.atomic(AtomicOp::Swap, access, address, value),
            Helpers::Sync(_) | Helpers::WithinWord => {
                if access.ordering != Ordering::Relaxed {
                    self.synchronize();
                }
                self.store(indivisible(access), address, 0, value);
                if access.ordering == Ordering::Sequential {
                    self.synchronize();
                }
            }
            Helpers::Sized(width) => {
                self.libcall(Libcall::AtomicStore(width), &[address, value, order], Type::VOID);
            }
            Helpers::Generic => {
                let (size, (copy, _)) = (self.size_of(ty), self.in_memory(value));
                self.libcall(Libcall::AtomicStoreAny, &[size, address, copy, order], Type::VOID);
            }
        }
    }

    /// The old contents, and whether they were replaced.
    pub(super) fn compare_exchange(
        &mut self,
        access: Access,
        address: Value,
        expected: Value,
        new: Value,
    ) -> [Value; 2] {
        let ty = self.ty(new);
        if rules::has_exclusive(&self.target, access, ty) {
            let inst = Inst::CompareExchange { access, address, expected, new };
            let old = self.function.push_with_results(inst, &[ty, Type::I1]);
            return [old, old.nth(1)];
        }
        let helpers = self.helpers(access, ty);
        if let Helpers::WithinWord = helpers {
            return self.exchange_within_word(access, address, expected, new);
        }
        if let Helpers::Sync(width) = helpers {
            let old =
                self.libcall(Libcall::SyncCompareAndSwap(width), &[address, expected, new], ty);
            return [old, self.compare(IntCond::Eq, old, expected)];
        }
        let (seen, plain) = self.in_memory(expected);
        let order = self.memory_order(Ordering::Sequential);
        let replaced = if let Helpers::Sized(width) = helpers {
            let args = [address, seen, new, order, order];
            self.libcall(Libcall::AtomicCompareExchange(width), &args, Type::I1)
        } else {
            let args = [self.size_of(ty), address, seen, self.in_memory(new).0, order, order];
            self.libcall(Libcall::AtomicCompareExchangeAny, &args, Type::I1)
        };
        [self.load(plain, seen, 0, ty), replaced]
    }

    /// Exchanges the whole word, and tries again if only the rest of it has changed.
    fn exchange_within_word(
        &mut self,
        access: Access,
        address: Value,
        expected: Value,
        new: Value,
    ) -> [Value; 2] {
        use BinaryOp::{And, LShr, Shl, Xor};
        let (ty, access) = (self.ty(new), Access { align: Align::WORD, ..access });
        let word_address = self.with(And, address, !3u32);
        let byte = self.with(And, address, 3u32);
        let from_other_end = if self.target.is_big_endian() { 4 - ty.bytes() } else { 0 };
        let byte = self.with(Xor, byte, from_other_end);
        let shift = self.with(Shl, byte, 3u32);
        let ones = self.all_ones(ty);
        let [expected_bits, new_bits, field] = [expected, new, ones].map(|value| {
            let value = self.fit(value, Type::I32);
            self.binary(Shl, value, shift)
        });
        let others = self.not(field);
        let guess = self.load(indivisible(access), word_address, 0, Type::I32);
        let [seen] = self.repeat([guess], |this, [word]| {
            let rest = this.binary(And, word, others);
            let [before, after] =
                [expected_bits, new_bits].map(|bits| this.binary(BinaryOp::Or, rest, bits));
            let [seen, _] = this.compare_exchange(access, word_address, before, after);
            let rest_seen = this.binary(And, seen, others);
            ([seen], this.compare(IntCond::Ne, rest_seen, rest))
        });
        let old = self.binary(LShr, seen, shift);
        let old = self.fit(old, ty);
        [old, self.compare(IntCond::Eq, old, expected)]
    }

    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        access: Access,
        address: Value,
        value: Value,
    ) -> Value {
        let ty = self.ty(value);
        if op == AtomicOp::Swap && !ty.is_int() {
            let value = self.bits_of(value);
            let old = self.emit(Inst::Atomic { op, access, address, value }, self.ty(value));
            return self.cast(CastOp::Bits, old, ty);
        }
        let families: Option<[Family; 2]> = match op {
            _ if !ty.is_int() => None,
            AtomicOp::Swap => Some([Libcall::SyncSwap, Libcall::AtomicSwap]),
            AtomicOp::Add => Some([Libcall::SyncAdd, Libcall::AtomicAdd]),
            AtomicOp::Sub => Some([Libcall::SyncSub, Libcall::AtomicSub]),
            AtomicOp::And => Some([Libcall::SyncAnd, Libcall::AtomicAnd]),
            AtomicOp::Nand => Some([Libcall::SyncNand, Libcall::AtomicNand]),
            AtomicOp::Or => Some([Libcall::SyncOr, Libcall::AtomicOr]),
            AtomicOp::Xor => Some([Libcall::SyncXor, Libcall::AtomicXor]),
            _ => None,
        };
        match (families, self.helpers(access, ty)) {
            (Some([sync, _]), Helpers::Sync(width)) => {
                self.libcall(sync(width), &[address, value], ty)
            }
            (Some([_, sized]), Helpers::Sized(width)) => {
                let order = self.memory_order(access.ordering);
                self.libcall(sized(width), &[address, value, order], ty)
            }
            _ => self.exchange_loop(op, access, address, value),
        }
    }

    fn exchange_loop(
        &mut self,
        op: AtomicOp,
        access: Access,
        address: Value,
        value: Value,
    ) -> Value {
        let ty = self.ty(value);
        // A torn guess only costs another round.
        let guess = self.load(indivisible(access), address, 0, Type::int(ty.bits()));
        let [old] = self.repeat([guess], |this, [expected]| {
            let old = this.cast(CastOp::Bits, expected, ty);
            let new = this.updated(op, old, value);
            let new = this.bits_of(new);
            let [seen, replaced] = this.compare_exchange(access, address, expected, new);
            ([seen], this.not(replaced))
        });
        self.cast(CastOp::Bits, old, ty)
    }

    fn updated(&mut self, op: AtomicOp, old: Value, value: Value) -> Value {
        use BinaryOp::*;
        let plain = match op {
            AtomicOp::Swap => return value,
            AtomicOp::Nand => {
                let both = self.binary(And, old, value);
                return self.not(both);
            }
            AtomicOp::IncrementWrap => {
                let (next, zero) = (self.with(Add, old, 1u32), self.constant(self.ty(old), 0));
                let wraps = self.compare(IntCond::Uge, old, value);
                return self.select(wraps, zero, next);
            }
            AtomicOp::DecrementWrap => {
                // Zero wraps to the largest number, so one comparison covers both cases.
                let next = self.with(Sub, old, 1u32);
                return self.binary(UMin, next, value);
            }
            AtomicOp::SubIfNoWrap => {
                let (next, fits) =
                    (self.binary(Sub, old, value), self.compare(IntCond::Uge, old, value));
                return self.select(fits, next, old);
            }
            AtomicOp::Add => Add,
            AtomicOp::Sub => Sub,
            AtomicOp::And => And,
            AtomicOp::Or => Or,
            AtomicOp::Xor => Xor,
            AtomicOp::SMax => SMax,
            AtomicOp::SMin => SMin,
            AtomicOp::UMax => UMax,
            AtomicOp::UMin => UMin,
            AtomicOp::FAdd => FAdd,
            AtomicOp::FSub => FSub,
            AtomicOp::FMax => MaxNum,
            AtomicOp::FMin => MinNum,
            AtomicOp::FMaximum => Maximum,
            AtomicOp::FMinimum => Minimum,
            AtomicOp::SubSat => USubSat,
        };
        self.binary(plain, old, value)
    }
}

/// An ordinary access that no pass drops, merges or moves.
fn indivisible(access: Access) -> Access {
    Access { volatile: true, ..Access::plain(access.align) }
}

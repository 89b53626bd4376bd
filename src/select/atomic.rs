//! Atomic accesses and fences.
//!
//! Ordering comes from the acquire and release instructions where the core has them, and from
//! barriers around the access otherwise. An exclusive loop is sealed, since a spill inside it could
//! clear the monitor on every round.

use crate::ir::{self, AtomicOp, Libcall, Ordering, Value};
use crate::machine::{Cond, Detail, Inst, Label, Op, Reg, RegSet, Role};
use crate::select::address::Place;
use crate::select::core::*;
use crate::target::Features;

/// The options of `dmb`: the inner shareable domain, and the whole system.
const INNER_SHAREABLE: u32 = 0b1011;
const FULL_SYSTEM: u32 = 0b1111;
/// `p15, 0, c7, c10, 5`: ARMv6's data memory barrier.
const CP15_BARRIER: u32 = 15 << 16 | 7 << 8 | 10 << 4 | 5;

const RETRY: Label = Label(0);
const DONE: Label = Label(1);

fn acquires(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Acquire | Ordering::AcquireRelease | Ordering::Sequential)
}

fn releases(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Release | Ordering::AcquireRelease | Ordering::Sequential)
}

/// The exclusive accesses to one location, inside a sealed site.
#[derive(Clone, Copy)]
struct Exclusive {
    address: Reg,
    bytes: u32,
    acquires: bool,
    releases: bool,
}

family!(
    /// Atomic accesses and fences.
    Atomics, atomics
);

impl Atomics<'_, '_> {
    pub fn barrier(&mut self) {
        if self.has(Features::BARRIERS) {
            let domain = if self.has(Features::M_PROFILE) { FULL_SYSTEM } else { INNER_SHAREABLE };
            self.emit(with_number(Op::Dmb, Reg::NONE, domain));
        } else if self.has(Features::V6) && !self.target.is_thumb1() {
            let zero = self.constant_reg(0);
            self.put(zero, with_number(Op::Mcr, Reg::NONE, CP15_BARRIER));
        } else {
            self.call_helper(Libcall::SyncSynchronize, &[], &[], RegSet::CALLER_SAVED);
        }
    }

    /// A barrier, if it is `needed` and the access cannot do the ordering itself.
    fn barrier_if(&mut self, needed: bool) {
        if needed && !self.has(Features::ACQUIRE_RELEASE) {
            self.barrier();
        }
    }

    pub fn atomic_load(&mut self, value: Value, access: ir::Access, address: Value, offset: i32) {
        let bytes = self.source.ty(value).bytes();
        let place = Place { volatile: true, ..self.addresses().place(address, offset, access) };
        let words = [self.temp(), self.temp()];
        if bytes == 8 {
            let address = self.addresses().address_of(place);
            self.sealed(|this| {
                let location = this.exclusive(address, bytes, access.ordering);
                let old = this.sealed_pair(words, bytes, Role::Def, 0);
                this.load_exclusive(location, old);
                this.clear_exclusive();
            });
        } else if acquires(access.ordering) && self.has(Features::ACQUIRE_RELEASE) {
            let op = [Op::Ldab, Op::Ldah, Op::Lda][bytes.ilog2() as usize];
            let address = self.addresses().address_of(place);
            self.put(words[0], binary(op, address, Reg::NONE));
        } else {
            self.memory().load_integer(words[0], place, bytes, false);
        }
        self.barrier_if(acquires(access.ordering));
        self.define_from_words(value, &words);
    }

    pub fn atomic_store(&mut self, value: Value, access: ir::Access, address: Value, offset: i32) {
        let bytes = self.source.ty(value).bytes();
        let place = Place { volatile: true, ..self.addresses().place(address, offset, access) };
        let [low, high, ..] = self.core_words(value);
        self.barrier_if(releases(access.ordering));
        if bytes == 8 {
            let address = self.addresses().address_of(place);
            self.update_loop(AtomicOp::Swap, address, bytes, access.ordering, [low, high]);
        } else if releases(access.ordering) && self.has(Features::ACQUIRE_RELEASE) {
            let op = [Op::Stlb, Op::Stlh, Op::Stl][bytes.ilog2() as usize];
            let address = self.addresses().address_of(place);
            self.put(low, binary(op, address, Reg::NONE));
        } else {
            self.memory().store_integer(low, place, bytes);
        }
        self.barrier_if(access.ordering == Ordering::Sequential);
    }

    pub fn atomic_update(
        &mut self,
        value: Value,
        op: AtomicOp,
        access: ir::Access,
        address: Value,
        operand: Value,
    ) {
        use AtomicOp::*;
        let bytes = self.source.ty(value).bytes();
        let operand = match op {
            SMax | SMin | UMax | UMin if bytes < 4 => {
                [self.integers().extended(operand, matches!(op, SMax | SMin)), Reg::NONE]
            }
            Swap | Add | Sub | And | Nand | Or | Xor | SMax | SMin | UMax | UMin => {
                let [low, high, ..] = self.core_words(operand);
                [low, high]
            }
            _ => return self.not_legal(value),
        };
        let address = self.reg(address);
        self.barrier_if(releases(access.ordering));
        let old = self.update_loop(op, address, bytes, access.ordering, operand);
        self.barrier_if(acquires(access.ordering));
        self.define_from_words(value, &old);
    }

    /// Gives the old contents.
    fn update_loop(
        &mut self,
        op: AtomicOp,
        address: Reg,
        bytes: u32,
        ordering: Ordering,
        operand: [Reg; 2],
    ) -> [Reg; 2] {
        let [result, changed] = [(); 2].map(|()| [self.temp(), self.temp()]);
        self.sealed(|this| {
            let location = this.exclusive(address, bytes, ordering);
            let old = this.sealed_pair(result, bytes, Role::EarlyDef, 0);
            let status = this.sealed_temp();
            this.emit(at_label(Op::Label, RETRY));
            this.load_exclusive(location, old);
            let new = if op == AtomicOp::Swap {
                this.sealed_pair(operand, bytes, Role::Use, 2)
            } else {
                let new = this.sealed_pair(changed, bytes, Role::EarlyDef, 2);
                let operand = operand.map(|reg| this.sealed_operand(reg, Role::Use, None));
                this.apply_update(op, bytes, new, old, operand);
                new
            };
            this.store_exclusive(location, new, status);
        });
        result
    }

    fn apply_update(
        &mut self,
        op: AtomicOp,
        bytes: u32,
        new: [Reg; 2],
        mut old: [Reg; 2],
        operand: [Reg; 2],
    ) {
        use AtomicOp::*;
        let halves = 0..bytes.div_ceil(4) as usize;
        let (ops, keeps_old) = match op {
            Add => ([Op::Add, Op::Adc], None),
            Sub => ([Op::Sub, Op::Sbc], None),
            And | Nand => ([Op::And; 2], None),
            Or => ([Op::Orr; 2], None),
            SMax => ([Op::Cmp, Op::Sbc], Some(Cond::Ge)),
            SMin => ([Op::Cmp, Op::Sbc], Some(Cond::Lt)),
            UMax => ([Op::Cmp, Op::Sbc], Some(Cond::Hs)),
            UMin => ([Op::Cmp, Op::Sbc], Some(Cond::Lo)),
            _ => ([Op::Eor; 2], None),
        };
        if matches!(op, SMax | SMin) && bytes < 4 {
            self.put(new[0], unary(if bytes == 1 { Op::Sxtb } else { Op::Sxth }, old[0]));
            old[0] = new[0];
        }
        for half in halves.clone() {
            let inst = binary(ops[half], old[half], operand[half]);
            let sets_flags =
                keeps_old.is_some() || bytes == 8 && matches!(inst.op, Op::Add | Op::Sub);
            match inst.op {
                Op::Cmp => self.emit(inst),
                _ => self.put(new[half], if sets_flags { inst.setting_flags() } else { inst }),
            }
        }
        for half in halves {
            if let Some(keeps_old) = keeps_old {
                self.put(new[half], mov(old[half]));
                self.put(new[half], mov(operand[half]).when(keeps_old.inverse()));
            } else if op == Nand {
                self.put(new[half], unary(Op::Mvn, new[half]));
            }
        }
    }

    pub fn compare_exchange(
        &mut self,
        value: Value,
        access: ir::Access,
        address: Value,
        expected: Value,
        new: Value,
    ) {
        let bytes = self.source.ty(value).bytes();
        let [low, high, ..] = self.core_words(new);
        let expected = match bytes {
            ..4 => [self.integers().extended(expected, false), Reg::NONE],
            _ => {
                let [low, high, ..] = self.core_words(expected);
                [low, high]
            }
        };
        let (address, result) = (self.reg(address), [self.temp(), self.temp()]);
        let compare = |this: &mut Self, old: [Reg; 2], expected: [Reg; 2]| {
            this.emit(binary(Op::Cmp, old[0], expected[0]));
            if bytes == 8 {
                this.emit(binary(Op::Cmp, old[1], expected[1]).when(Cond::Eq));
            }
            Cond::Eq
        };
        self.barrier_if(releases(access.ordering));
        self.sealed(|this| {
            let location = this.exclusive(address, bytes, access.ordering);
            let old = this.sealed_pair(result, bytes, Role::EarlyDef, 0);
            let new = this.sealed_pair([low, high], bytes, Role::Use, 2);
            let expected = expected.map(|reg| this.sealed_operand(reg, Role::Use, None));
            let status = this.sealed_temp();
            this.emit(at_label(Op::Label, RETRY));
            this.load_exclusive(location, old);
            compare(this, old, expected);
            this.emit(at_label(Op::B, DONE).when(Cond::Ne));
            this.store_exclusive(location, new, status);
            this.emit(at_label(Op::Label, DONE));
            this.clear_exclusive();
        });
        self.barrier_if(acquires(access.ordering));
        if let Some(replaced) = self.wanted_reg(value.nth(1).into()) {
            self.put_outcome(replaced, |this| compare(this, result, expected));
        }
        self.define_from_words(value, &result);
    }

    fn exclusive(&mut self, address: Reg, bytes: u32, ordering: Ordering) -> Exclusive {
        let is_ordered = self.has(Features::ACQUIRE_RELEASE);
        Exclusive {
            address: self.sealed_operand(address, Role::Use, None),
            bytes,
            acquires: is_ordered && acquires(ordering),
            releases: is_ordered && releases(ordering),
        }
    }

    fn transferred(&self, bytes: u32, regs: [Reg; 2]) -> [Reg; 2] {
        if bytes == 8 { self.in_memory_order(regs) } else { [regs[0], Reg::NONE] }
    }

    fn load_exclusive(&mut self, location: Exclusive, into: [Reg; 2]) {
        use Op::*;
        let ops = [[Ldrexb, Ldrexh, Ldrex, Ldrexd], [Ldaexb, Ldaexh, Ldaex, Ldaexd]];
        let op = ops[usize::from(location.acquires)][location.bytes.ilog2() as usize];
        self.core.put_pair(
            self.transferred(location.bytes, into),
            binary(op, location.address, Reg::NONE),
        );
    }

    /// Goes back to [`RETRY`] if the store fails.
    fn store_exclusive(&mut self, location: Exclusive, from: [Reg; 2], status: Reg) {
        use Op::*;
        let ops = [[Strexb, Strexh, Strex, Strexd], [Stlexb, Stlexh, Stlex, Stlexd]];
        let op = ops[usize::from(location.releases)][location.bytes.ilog2() as usize];
        self.core
            .put_pair(self.transferred(location.bytes, from), binary(op, location.address, status));
        self.emit(binary(Cmp, status, byte(0)));
        self.emit(at_label(B, RETRY).when(Cond::Ne));
    }

    fn clear_exclusive(&mut self) {
        if self.target.features.has_any(Features::V7 | Features::V8M) {
            self.emit(Inst::new(Op::Clrex, [], Detail::None));
        }
    }
}

//! Addresses, loads and stores, and atomics.

use crate::target::Features;
use std::sync::atomic::Ordering;

use super::arithmetic::Kind;
use super::{Access, Atomic, Builder, Operand, Value};
use crate::error::{Error, Result};
use crate::ir::{self, Align, AtomicOp, BinaryOp, Inst};
use crate::module::{Symbol, Type, alignment};

const PTR: ir::Type = ir::Type::PTR;

/// Memory.
///
/// ```
/// # use armlet::*;
/// # use std::sync::atomic::Ordering;
/// # let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
/// # let f = module.declare_function("f", &Signature::new(&[Type::PTR], &[Type::I64]))?;
/// let calls = module.define_data("calls", Data::zeroed(4))?;
/// # let mut b = compiler.build(&mut module, f)?;
/// let (calls, one) = (b.address(calls), b.constant(Type::I32, 1));
/// b.atomic(Atomic::Add, calls, one, Ordering::Relaxed);
///
/// let (packet, header) = (b.param(0), b.stack_slot(16, 8));
/// b.copy_memory(header, packet, 16);
/// let length = b.load_with(Type::I32, packet, 17, Access::UNALIGNED);
/// b.store(length, header, 12);
/// let word = b.load(Type::I64, header, 8);
/// # b.ret(&[word]);
/// # b.finish()?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// The address of a function or of data, which any block may use.
    #[track_caller]
    pub fn address(&mut self, symbol: Symbol) -> Value {
        self.value("address", |this| this.symbol_address(symbol))
    }

    /// The address of `size` new bytes in the frame, which any block may use.
    ///
    /// At `O2`, a slot that is only loaded from and stored to lives in registers.
    #[track_caller]
    pub fn stack_slot(&mut self, size: u32, align: u32) -> Value {
        self.value("stack_slot", |this| Ok(this.new_slot(size, alignment(align)?)))
    }

    /// Claims `size` more bytes of stack until the function returns, as C's `alloca` does. The
    /// address is a multiple of 8.
    #[track_caller]
    pub fn grow_stack(&mut self, size: impl Into<Operand>) -> Value {
        self.value("grow_stack", |this| {
            let size = this.expect(size.into(), ir::Type::I32)?;
            this.draft.grows_stack = true;
            this.push(Inst::Alloca { align: Align::DOUBLE, size }, PTR)
        })
    }

    /// Reads a `ty` at `address + offset`, which is [aligned](Access::ALIGNED).
    ///
    /// On a core that allows unaligned accesses, an integer may be at any address, at both levels.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: impl Into<Operand>, offset: i32) -> Value {
        self.load_with(ty, address, offset, Access::PLAIN)
    }

    /// Reads a `ty` at `address + offset`.
    #[track_caller]
    pub fn load_with(
        &mut self,
        ty: Type,
        address: impl Into<Operand>,
        offset: i32,
        access: Access,
    ) -> Value {
        self.value("load", |this| {
            let class = access.class;
            let access =
                lower(this.forgiven(access, ty.0), ty.0, &[Ordering::Release, Ordering::AcqRel])?;
            let (address, offset) = this.place(address.into(), offset, access)?;
            this.push_access(Inst::Load { access, address, offset }, ty.0, class)
        })
    }

    /// Writes `value` at `address + offset`, which is aligned as for [`Self::load`].
    #[track_caller]
    pub fn store(&mut self, value: impl Into<Operand>, address: impl Into<Operand>, offset: i32) {
        self.store_with(value, address, offset, Access::PLAIN);
    }

    /// Writes `value` at `address + offset`.
    #[track_caller]
    pub fn store_with(
        &mut self,
        value: impl Into<Operand>,
        address: impl Into<Operand>,
        offset: i32,
        access: Access,
    ) {
        self.value("store", |this| {
            let class = access.class;
            let (value, ty) = this.typed(value.into())?;
            let access =
                lower(this.forgiven(access, ty), ty, &[Ordering::Acquire, Ordering::AcqRel])?;
            let (address, offset) = this.place(address.into(), offset, access)?;
            this.push_access(Inst::Store { access, address, offset, value }, ir::Type::VOID, class)
        });
    }

    /// Copies `len` bytes, which may overlap.
    #[track_caller]
    pub fn copy_memory(
        &mut self,
        to: impl Into<Operand>,
        from: impl Into<Operand>,
        len: impl Into<Operand>,
    ) {
        self.value("copy_memory", |this| {
            let (to, from) = (this.expect(to.into(), PTR)?, this.expect(from.into(), PTR)?);
            let (len, align) = (this.expect(len.into(), ir::Type::I32)?, Align::BYTE);
            let copy = Inst::CopyMemory { overlaps: true, align, volatile: false, to, from, len };
            this.push(copy, ir::Type::VOID)
        });
    }

    /// Sets `len` bytes to the `I8` `byte`.
    #[track_caller]
    pub fn fill_memory(
        &mut self,
        to: impl Into<Operand>,
        byte: impl Into<Operand>,
        len: impl Into<Operand>,
    ) {
        self.value("fill_memory", |this| {
            let (to, byte) =
                (this.expect(to.into(), PTR)?, this.expect(byte.into(), ir::Type::I8)?);
            let (len, align) = (this.expect(len.into(), ir::Type::I32)?, Align::BYTE);
            this.push(Inst::FillMemory { align, volatile: false, to, byte, len }, ir::Type::VOID)
        });
    }

    /// Changes the integer at `address` in one step, and gives what it was.
    #[track_caller]
    pub fn atomic(
        &mut self,
        op: Atomic,
        address: impl Into<Operand>,
        value: impl Into<Operand>,
        ordering: Ordering,
    ) -> Value {
        let op = match op {
            Atomic::Swap => AtomicOp::Swap,
            Atomic::Add => AtomicOp::Add,
            Atomic::Sub => AtomicOp::Sub,
            Atomic::And => AtomicOp::And,
            Atomic::Nand => AtomicOp::Nand,
            Atomic::Or => AtomicOp::Or,
            Atomic::Xor => AtomicOp::Xor,
            Atomic::MinSigned => AtomicOp::SMin,
            Atomic::MinUnsigned => AtomicOp::UMin,
            Atomic::MaxSigned => AtomicOp::SMax,
            Atomic::MaxUnsigned => AtomicOp::UMax,
        };
        self.value("atomic", |this| {
            let (address, (value, ty)) =
                (this.expect(address.into(), PTR)?, this.typed(value.into())?);
            let access = lower(Access::atomic(ordering), ty, &[])?;
            this.push(Inst::Atomic { op, access, address, value }, ty)
        })
    }

    /// Replaces the integer at `address` with `new` if it is `expected`, in one step. Gives what it
    /// was, and a `BOOL` that says whether it was replaced.
    #[track_caller]
    pub fn compare_exchange(
        &mut self,
        address: impl Into<Operand>,
        expected: impl Into<Operand>,
        new: impl Into<Operand>,
        ordering: Ordering,
    ) -> (Value, Value) {
        let old = self.value("compare_exchange", |this| {
            let address = this.expect(address.into(), PTR)?;
            let (expected, new, ty) = this.pair(expected.into(), new.into())?;
            let access = lower(Access::atomic(ordering), ty, &[])?;
            let inst = Inst::CompareExchange { access, address, expected, new };
            this.open_block()?;
            Ok(this.function.push_with_results(inst, &[ty, ir::Type::I1]))
        });
        (old, self.result(old, 1))
    }

    /// Orders the accesses around it, as [`std::sync::atomic::fence`] does.
    #[track_caller]
    pub fn fence(&mut self, ordering: Ordering) {
        self.value("fence", |this| {
            this.push(Inst::Fence(lower_ordering(ordering, &[Ordering::Relaxed])?), ir::Type::VOID)
        });
    }
}

impl Builder<'_> {
    pub(super) fn symbol_address(&mut self, symbol: Symbol) -> Result<ir::Value> {
        let symbol = self.module.ir.reference(self.module.own_symbol(symbol)?);
        if matches!(symbol.reach, ir::Reach::ThreadLocal(_)) {
            return self.push(Inst::ThreadLocal(symbol), PTR);
        }
        Ok(self.function.make(Inst::Address { symbol, offset: 0 }, PTR))
    }

    pub(super) fn new_slot(&mut self, size: u32, align: Align) -> ir::Value {
        let slot =
            self.function.slots.add(ir::SlotData { size, align, class: ir::SlotClass::Other });
        self.function.make(Inst::SlotAddress { slot, offset: 0 }, PTR)
    }

    #[inline(always)]
    fn push_access(&mut self, inst: Inst, ty: ir::Type, class: Option<u8>) -> Result<ir::Value> {
        let access = self.push(inst, ty)?;
        if let Some(class) = class.filter(|_| self.function.attributes.optimizes()) {
            self.function.set_alias_class(access, ir::AliasClass::of_builder(class.into()));
        }
        Ok(access)
    }

    /// The base and offset of an access. An atomic one has no offset.
    #[inline(always)]
    fn place(
        &mut self,
        address: Operand,
        offset: i32,
        access: ir::Access,
    ) -> Result<(ir::Value, i32)> {
        let address = self.expect(address, PTR)?;
        if access.ordering == ir::Ordering::NotAtomic || offset == 0 {
            return Ok((address, offset));
        }
        let offset = self.function.constant(PTR, offset as u64);
        Ok((self.push(Inst::binary(BinaryOp::Add, address, offset), PTR)?, 0))
    }

    /// `ldr` takes any address on most cores. `ldrd`, `ldm` and `vldr` do not, and only a promise
    /// of alignment lets `O2` turn it into one of those.
    fn forgiven(&self, access: Access, ty: ir::Type) -> Access {
        let is_lenient = !self.function.attributes.target.has(Features::STRICT_ALIGN);
        Access {
            is_aligned: access.is_aligned && !(access.is_forgiving && is_lenient && ty.is_int()),
            ..access
        }
    }
}

fn lower(access: Access, ty: ir::Type, forbidden: &[Ordering]) -> Result<ir::Access> {
    let size = Align::from_bytes(ty.lane().bytes().into()).unwrap_or_default();
    let (align, ordering) = match access.ordering {
        _ if Kind::of(ty) == Kind::Bool => {
            return Err(Error::invalid(format!("{ty:?} has no form in memory: extend it")));
        }
        None if access.is_aligned => (size.min(Align::WORD), ir::Ordering::NotAtomic),
        None => (Align::BYTE, ir::Ordering::NotAtomic),
        Some(ordering) if ty.is_int() => (size, lower_ordering(ordering, forbidden)?),
        Some(_) => return Err(Error::invalid(format!("only integers are atomic, not {ty:?}"))),
    };
    Ok(ir::Access { align, volatile: access.is_volatile, ordering })
}

fn lower_ordering(ordering: Ordering, forbidden: &[Ordering]) -> Result<ir::Ordering> {
    Ok(match ordering {
        _ if forbidden.contains(&ordering) => {
            return Err(Error::invalid(format!("it cannot have the ordering {ordering:?}")));
        }
        Ordering::Relaxed => ir::Ordering::Relaxed,
        Ordering::Acquire => ir::Ordering::Acquire,
        Ordering::Release => ir::Ordering::Release,
        Ordering::AcqRel => ir::Ordering::AcquireRelease,
        _ => ir::Ordering::Sequential,
    })
}

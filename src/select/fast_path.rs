//! The short way for the plain loads, stores and sums that are most of all unoptimised code.
//!
//! An access goes this way if its address needs no thought: a slot, or a register and an offset
//! that is within reach. So does unoptimised code's access to a sandbox, by the pinned register.

use crate::ir::{self, Access, BinaryOp, Ordering, Type, Value};
use crate::machine::{Detail, Indexing, Inst, Op, Reg, Shift};
use crate::select::Selector;
use crate::select::core::binary;
use crate::select::memory::{load_op, store_op};

/// The size of an aligned, plain access to an integer in one register.
#[inline(always)]
fn simple_size(ty: Type, access: Access) -> Option<u32> {
    let is_simple = ty == Type::I32 || ty == Type::I8 || ty == Type::I16;
    (is_simple && access.is_plain() && access.align.bytes() >= ty.bytes()).then_some(ty.bytes())
}

impl Selector<'_> {
    /// Returns whether the instruction is dealt with.
    #[inline(always)]
    pub(super) fn common_access(&mut self, value: Value, inst: &ir::Inst) -> bool {
        let (op, reg, base, detail);
        if let ir::Inst::Load { access, address, offset } = *inst {
            let Some(bytes) = simple_size(self.source.ty(value), access) else {
                return self.sandbox_access(value, access, (address, offset), None);
            };
            let Some(result) = self.wanted_reg(value.into()) else { return true };
            op = if bytes == 4 { Op::Ldr } else { load_op(bytes, self.loads_signed(value)) };
            let Some((from, offset)) = self.simple_address(op, address, offset) else {
                return false;
            };
            (reg, base, detail) = (result, from, Detail::offset(offset, access.align));
        } else if let ir::Inst::Store { access, address, offset, value: stored } = *inst {
            let Some(bytes) = simple_size(self.source.ty(stored), access) else {
                return self.sandbox_access(value, access, (address, offset), Some(stored));
            };
            let is_converted = || {
                matches!(self.source[stored], ir::Inst::Cast { .. } | ir::Inst::ExtractLane { .. })
            };
            if self.optimizes && (bytes < 4 || is_converted()) {
                return false;
            }
            op = store_op(bytes);

            let Some((to, offset)) = self.simple_address(op, address, offset) else { return false };
            (reg, base, detail) = (self.reg(stored), to, Detail::offset(offset, access.align));
        } else {
            return false;
        }
        self.emit(Inst::new(op, [reg, base], detail));
        true
    }

    /// A volatile access of any alignment, at an index from the pinned register.
    #[inline(never)]
    fn sandbox_access(
        &mut self,
        value: Value,
        access: Access,
        (address, offset): (Value, i32),
        stored: Option<Value>,
    ) -> bool {
        let ir::Inst::Binary { op: BinaryOp::Add, a: base, b: index, .. } = self.source[address]
        else {
            return false;
        };
        let op = match (self.source.ty(stored.unwrap_or(value)), stored) {
            _ if self.optimizes || !matches!(self.source[base], ir::Inst::Pinned) => return false,
            (Type::I32, None) => Op::Ldr,
            (Type::I32, Some(_)) => Op::Str,
            (Type::I8, None) => load_op(1, self.loads_signed(value)),
            _ => return false,
        };
        let is_simple = access.ordering == Ordering::NotAtomic
            && self.widest_access(access.align) == 4
            && op.reaches(offset, Indexing::Offset, &self.target);
        if !is_simple {
            return false;
        }
        let reg = match stored {
            Some(stored) => self.reg(stored),
            None => self.def(value),
        };
        let (indexing, Access { align, volatile, .. }) = (Indexing::Offset, access);
        let inst = if offset == 0 && self.may_fold_address(address) {
            let detail =
                Detail::Indexed { shift: Shift::NONE, subtract: false, indexing, volatile };
            Inst::new(op, [reg, self.reg(base), self.reg(index)], detail)
        } else {
            Inst::new(
                op,
                [reg, self.reg(address)],
                Detail::Offset { offset, indexing, align, volatile },
            )
        };
        self.emit(inst);
        true
    }

    /// A sum or difference of words, with no search for products or extensions in it.
    #[inline]
    pub(super) fn plain_sum(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) {
        let inst = match (self.source.as_constant(b), op == BinaryOp::Add) {
            (Some(term), adds) => {
                let a = self.reg(a);
                self.add_constant(a, if adds { term as u32 } else { (term as u32).wrapping_neg() })
            }
            (None, true) if matches!(self.source[a], ir::Inst::Pinned) => {
                binary(Op::Add, self.reg(a), self.reg(b))
            }
            (None, true) => self.integers().either_way(Op::Add, Op::Add, a.into(), b.into()),
            (None, false) => self.integers().either_way(Op::Sub, Op::Rsb, a.into(), b.into()),
        };
        let result = self.def(value);
        self.put(result, inst);
    }

    #[inline(always)]
    fn simple_address(
        &mut self,
        op: Op,
        mut address: Value,
        mut offset: i32,
    ) -> Option<(Reg, i32)> {
        if let ir::Inst::SlotAddress { slot, offset: start } = self.source[address] {
            return Some((Reg::slot(slot), offset.wrapping_add(start)));
        }
        if let ir::Inst::Binary { op: BinaryOp::Add, a, b, .. } = self.source[address]
            && let Some(term) = self.source.as_constant(b)
            && self.may_fold_address(address)
        {
            (address, offset) = (a, offset.wrapping_add(term as i32));
        }

        let is_opaque = matches!(
            self.source[address],
            ir::Inst::Load { .. } | ir::Inst::Param(_) | ir::Inst::Call { .. }
        );
        (is_opaque && op.reaches(offset, Indexing::Offset, &self.target))
            .then(|| (self.reg(address), offset))
    }
}

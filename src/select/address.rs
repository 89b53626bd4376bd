//! Addressing modes: how much of an address's arithmetic the access itself can do.

use crate::ir::{self, Align, BinaryOp, Value};
use crate::machine::{Detail, Indexing, Inst, Offsets, Op, Reg, Shift, ShiftKind};
use crate::select::core::*;

/// Memory at any offset from a variable, a slot or `sp`.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub base: Reg,
    pub offset: i32,
    /// Of `base + offset`.
    pub align: Align,
    pub volatile: bool,
}

impl Place {
    pub fn new(base: Reg, offset: i32, align: Align) -> Self {
        Self { base, offset, align, volatile: false }
    }

    #[inline]
    pub fn plus(self, bytes: u32) -> Self {
        let offset = self.offset.wrapping_add(bytes as i32);
        Self { offset, align: self.align.at_offset(bytes), ..self }
    }
}

family!(
    /// Addressing modes.
    Addresses, addresses
);

impl Addresses<'_, '_> {
    /// The place `offset` bytes past `address`.
    #[inline]
    pub fn place(&mut self, address: Value, offset: i32, access: ir::Access) -> Place {
        let (base, offset) = self.without_offsets(address, offset);
        self.place_at(base, offset, access)
    }

    #[inline]
    fn place_at(&mut self, base: Value, offset: i32, access: ir::Access) -> Place {
        let (base, offset, align) = match self.source[base] {
            ir::Inst::SlotAddress { slot, offset: start } => {
                let offset = offset.wrapping_add(start);
                (Reg::slot(slot), offset, self.source.slots[slot].align.at_offset(offset as u32))
            }
            ir::Inst::Address { symbol, offset: start } => {
                let offset = offset.wrapping_add(start);
                // Fields near each other share a base that any access reaches them from.
                let is_near =
                    offset >= 0 && Offsets::of_access(ir::Type::I64, &self.target).contains(offset);
                let shared = if symbol.reach == ir::Reach::Indirect || is_near {
                    0
                } else {
                    offset
                        - Op::Ldrh.offsets(Indexing::Offset, &self.target).near_part(offset & 0xff)
                };
                let align = symbol.align.at_offset(offset as u32).min(access.align);
                (self.symbol_address(symbol, shared), offset - shared, align)
            }
            _ => (self.reg(base), offset, access.align),
        };
        // C code takes pointers into packed structures, and then claims more than the object has.
        let align = if access.is_plain() { align } else { align.max(access.align) };
        Place { base, offset, align, volatile: access.volatile }
    }

    /// One load or store at `address + offset`, with its `regs[0]` left open.
    #[inline]
    pub fn access(&mut self, op: Op, address: Value, offset: i32, access: ir::Access) -> Inst {
        let (base, offset) = self.without_offsets(address, offset);
        if offset == 0
            && let Some((a, b)) = self.as_address_sum(base)
            && let Some(inst) = self.indexed(op, base, [a, b], access.volatile)
        {
            return inst;
        }
        let place = self.place_at(base, offset, access);
        self.access_at(op, place)
    }

    fn indexed(&mut self, op: Op, sum: Value, [a, b]: [Value; 2], volatile: bool) -> Option<Inst> {
        if matches!(op, Op::Vldr | Op::Vstr) || !self.may_fold_address(sum) {
            return None;
        }
        let inst = |base, index, shift, subtract| {
            let detail = Detail::Indexed { shift, subtract, indexing: Indexing::Offset, volatile };
            Inst::new(op, [Reg::NONE, base, index], detail)
        };
        if self.target.is_thumb1() {
            return Some(inst(self.reg(a), self.reg(b), Shift::NONE, false));
        }
        let is_thumb = self.target.is_thumb();
        let takes_any_shift =
            !is_thumb && !matches!(op, Op::Ldrh | Op::Ldrsh | Op::Ldrsb | Op::Strh);
        let takes =
            |kind, amount| takes_any_shift || is_thumb && kind == ShiftKind::Lsl && amount <= 3;
        let mut has_idle_shift = false;
        for (base, index) in [(a, Word::low(b)), (b, Word::low(a))] {
            let (at, node) = self.origin(index);
            if matches!(node, Node::Shift(..) | Node::Binary(BinaryOp::Sub, ..))
                && let Some((of, amount)) = self.as_negation(index)
            {
                let shift = Shift::new(ShiftKind::Lsl, amount)?;
                let is_direct = !is_thumb
                    && (amount == 0 || takes_any_shift)
                    && !matches!(self.origin(of).1, Node::Shift(..));
                return is_direct.then(|| inst(self.reg(base), self.reg(of), shift, true));
            }
            match node {
                Node::Shift(kind, of, amount) if self.may_repeat_shift(at) => {
                    if takes(kind, amount.into()) {
                        let shift = Shift::new(kind, amount.into())?;
                        return Some(inst(self.reg(base), self.reg(of), shift, false));
                    }
                    has_idle_shift = true;
                }
                Node::Binary(BinaryOp::Mul, ..) if self.info(sum).uses > 1 => return None,
                Node::Binary(BinaryOp::Mul, ..) => {
                    match self.as_shifted_multiple(self.absorbable(index)) {
                        Some((of, odd, amount)) if takes(ShiftKind::Lsl, amount) => {
                            let shift = Shift::new(ShiftKind::Lsl, amount)?;
                            return Some(inst(
                                self.reg(base),
                                self.integers().odd_multiple(of, odd),
                                shift,
                                false,
                            ));
                        }
                        _ => has_idle_shift = self.is_sole_use(at.value()),
                    }
                }
                _ => {}
            }
        }
        // The sum does such a shift for nothing, and leaves one register live in place of two.
        (!has_idle_shift).then(|| inst(self.reg(a), self.reg(b), Shift::NONE, false))
    }

    /// One load or store at `place`, with its `regs[0]` left open.
    #[inline]
    pub fn access_at(&mut self, op: Op, place: Place) -> Inst {
        let Place { base, offset, align, volatile } = self.within_reach(op, place, 0);
        let detail = Detail::Offset { offset, indexing: Indexing::Offset, align, volatile };
        Inst::new(op, [Reg::NONE, base], detail)
    }

    /// The same place, from a base whence `op` reaches both it and what lies `span` bytes on.
    #[inline]
    pub fn within_reach(&mut self, op: Op, place: Place, span: u32) -> Place {
        let offsets = op.offsets(Indexing::Offset, &self.target).spanning(span);
        // For a single access, Thumb-1 does best with the offset in a register.
        let takes_index = span == 0 && self.target.is_thumb1();
        if place.base.as_slot().is_some() || offsets.contains(place.offset) || takes_index {
            return place;
        }
        let offset = offsets.near_part(place.offset);
        Place { base: self.offset_reg(place.base, place.offset - offset), offset, ..place }
    }

    /// A variable that holds the address of `place`.
    pub fn address_of(&mut self, place: Place) -> Reg {
        self.offset_reg(place.base, place.offset)
    }
}

//! Loads and stores of types that take several accesses. None touches a byte outside its value.

use super::Legalizer;
use crate::ir::{Access, CastOp, Ordering, Type, Value};

/// The access and offset for what lies `distance` bytes further on.
pub fn advance(access: Access, offset: i32, distance: u32) -> (Access, i32) {
    let align = access.align.at_offset(distance);
    (Access { align, ..access }, offset.wrapping_add(distance as i32))
}

/// Where each piece of `bytes` bytes starts, and its type. They are as large as can be, largest first.
pub fn pieces(bytes: u32) -> impl Iterator<Item = (u32, Type)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let size = 1 << (bytes - end).min(8).checked_ilog2()?;
        end += size;
        Some((end - size, Type::int(8 * size)))
    })
}

impl Legalizer<'_> {
    pub(super) fn expand_load(
        &mut self,
        access: Access,
        address: Value,
        offset: i32,
        ty: Type,
    ) -> Value {
        if access.ordering != Ordering::NotAtomic {
            let address = self.offset_address(address, offset);
            return self.atomic_load(access, address, ty);
        }
        let mut load = |distance, ty| {
            let (access, offset) = advance(access, offset, distance);
            self.load(access, address, offset, ty)
        };
        if ty.is_int() {
            let mut fields: Vec<_> = pieces(ty.bytes()).map(|(at, ty)| load(at, ty)).collect();
            if self.target.is_big_endian() {
                fields.reverse();
            }
            return self.concatenate(&fields, ty);
        }
        if !ty.is_vector() || !ty.lane_bits().is_multiple_of(8) {
            let Some(int) = as_integer(ty) else { return self.refuse_access(ty) };
            let bits = load(0, int);
            return self.cast(CastOp::Bits, bits, ty);
        }
        self.load_registers(access, address, offset, ty).unwrap_or_else(|| {
            let lane = |n| {
                let (access, offset) = advance(access, offset, n * ty.lane().bytes());
                self.load(access, address, offset, ty.lane())
            };
            let lanes: Vec<_> = (0..ty.lanes()).map(lane).collect();
            self.vector_of(ty, &lanes)
        })
    }

    pub(super) fn expand_store(
        &mut self,
        access: Access,
        address: Value,
        offset: i32,
        value: Value,
    ) {
        let ty = self.ty(value);
        if access.ordering != Ordering::NotAtomic {
            let address = self.offset_address(address, offset);
            return self.atomic_store(access, address, value);
        }
        let stores: Vec<_> = if ty.is_int() {
            let limbs = self.extended_limbs(value, false);
            let piece = |(at, piece): (u32, Type)| {
                let big_endian = self.target.is_big_endian();
                let start = if big_endian { ty.bytes() - at - piece.bytes() } else { at };
                (at, self.field(&limbs, 8 * start, piece))
            };
            pieces(ty.bytes()).map(piece).collect()
        } else if !ty.is_vector() || !ty.lane_bits().is_multiple_of(8) {
            let Some(int) = as_integer(ty) else {
                self.refuse_access(ty);
                return;
            };
            vec![(0, self.cast(CastOp::Bits, value, int))]
        } else if self.store_registers(access, address, offset, value) {
            return;
        } else {
            (0..).step_by(ty.lane().bytes() as usize).zip(self.lanes(value)).collect()
        };
        for (distance, value) in stores {
            let (access, offset) = advance(access, offset, distance);
            self.store(access, address, offset, value);
        }
    }

    fn refuse_access(&mut self, ty: Type) -> Value {
        self.refuse(format_args!("{ty:?} in memory, which packs too many bits"), ty)
    }

    pub(super) fn offset_address(&mut self, address: Value, offset: i32) -> Value {
        self.with(crate::ir::BinaryOp::Add, address, offset as u32)
    }
}

fn as_integer(ty: Type) -> Option<Type> {
    (ty.bits() <= Type::MAX_BITS).then(|| Type::int(ty.bits()))
}

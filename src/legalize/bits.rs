//! Values as strings of bits: fields, concatenation and bit casts, in time linear in their width.

use super::Legalizer;
use crate::ir::BinaryOp::*;
use crate::ir::{CastOp, Type, Value};

impl Legalizer<'_> {
    /// The integer of type `ty` that starts at bit `start` of `limbs`.
    pub(super) fn field(&mut self, limbs: &[Value], start: u32, ty: Type) -> Value {
        let layout = self.layout(ty);
        let end = start + ty.bits();
        let part = |start: u32| {
            let (at, shift) = (start as usize / 64, start % 64);
            let mut bits = self.with(LShr, limbs[at], shift);
            if shift != 0 && end - start > 64 - shift && at + 1 < limbs.len() {
                let above = self.with(Shl, limbs[at + 1], 64 - shift);
                bits = self.binary(Or, bits, above);
            }
            self.fit(bits, layout.part)
        };
        let parts: Vec<_> = (start..end).step_by(64).map(part).collect();
        self.whole(ty, &parts)
    }

    /// The 32-bit words of a wide integer, least significant first.
    pub(super) fn words(&mut self, a: Value) -> Vec<Value> {
        let limbs = self.parts(a);
        (0..self.ty(a).bits()).step_by(32).map(|at| self.field(&limbs, at, Type::I32)).collect()
    }

    /// The limbs that hold these integers side by side, the first lowest.
    fn pack(&mut self, fields: &[Value]) -> Vec<Value> {
        let bits: u32 = fields.iter().map(|&field| self.ty(field).bits()).sum();
        let limb = if bits <= 32 { Type::I32 } else { Type::I64 };
        let mut limbs = vec![self.constant(limb, 0); bits.div_ceil(64) as usize];
        let mut end = 0;
        for &field in fields {
            let starts = (end..).step_by(64);
            end += self.ty(field).bits();
            for (part, start) in self.extended_limbs(field, false).into_iter().zip(starts) {
                let (at, shift) = (start as usize / 64, start % 64);
                let part = self.fit(part, limb);
                let raised = self.with(Shl, part, shift);
                limbs[at] = self.binary(Or, limbs[at], raised);
                if shift != 0 && end - start > 64 - shift {
                    limbs[at + 1] = self.with(LShr, part, 64 - shift);
                }
            }
        }
        limbs
    }

    /// The low bits of these integers side by side, the first lowest.
    pub(super) fn concatenate(&mut self, fields: &[Value], ty: Type) -> Value {
        let limbs = self.pack(fields);
        self.field(&limbs, 0, ty)
    }

    /// Lane 0 lies at the lowest address, so on big-endian it holds the most significant bits.
    fn order_lanes(&self, lanes: &mut [Value]) {
        if self.target.is_big_endian() {
            lanes.reverse();
        }
    }

    pub(super) fn reinterpret(&mut self, a: Value, ty: Type) -> Value {
        let from = self.ty(a);
        if !from.is_vector() && !ty.is_vector() {
            return self.view(a, ty);
        }
        if let Some(result) = self.reinterpret_registers(a, ty) {
            return result;
        }
        let mut lanes = if from.is_vector() { self.lanes(a) } else { vec![a] };
        if from.lanes() != ty.lanes() {
            self.order_lanes(&mut lanes);
            let fields: Vec<_> = lanes.iter().map(|&lane| self.bits_of(lane)).collect();
            let limbs = self.pack(&fields);
            let bits = ty.lane_bits();
            lanes =
                (0..ty.lanes()).map(|n| self.field(&limbs, n * bits, Type::int(bits))).collect();
            self.order_lanes(&mut lanes);
        }
        let lanes: Vec<_> = lanes.iter().map(|&v| self.cast(CastOp::Bits, v, ty.lane())).collect();
        if ty.is_vector() { self.vector_of(ty, &lanes) } else { lanes[0] }
    }
}

//! Casts of vectors in registers, and the changing width of a mask.

use super::super::Legalizer;
use super::super::parts::usual_mask_lane;
use super::{BYTES_64, BYTES_128, register_of};
use crate::ir::{BinaryOp, CastOp, Element, NeonOp, Type, Value};

impl Legalizer<'_> {
    /// The lanes that hold a mask at present.
    pub(super) fn mask_lane(&mut self, mask: Value) -> Type {
        let first = self.part(mask, 0);
        self.ty(first).lane()
    }

    /// A mask as integers of all zeros or all ones.
    pub(super) fn mask_as(&mut self, mask: Value, lane: Type) -> Value {
        let ty = self.ty(mask);
        if self.function[mask].is_constant() {
            let parts = self.constant_registers(mask, lane);
            return self.whole(ty.with_lane(lane), &parts);
        }
        let held = self.mask_lane(mask);
        let integers = self.view(mask, ty.with_lane(held));
        self.change_lanes(integers, lane, true)
    }

    /// Integers of all zeros or all ones, as a mask.
    pub(super) fn as_mask(&mut self, integers: Value) -> Value {
        self.view(integers, self.ty(integers).with_lane(Type::I1))
    }

    pub(in super::super) fn with_usual_layout(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        if ty.lane() != Type::I1 || !self.in_registers(ty) {
            return value;
        }
        let integers = self.mask_as(value, usual_mask_lane(ty));
        self.as_mask(integers)
    }

    /// Doubles or halves the width of integer lanes until they are `lane`s.
    fn change_lanes(&mut self, mut a: Value, lane: Type, signed: bool) -> Value {
        while self.ty(a).lane() != lane {
            let from = self.ty(a);
            let bits = from.lane_bits();
            a = if bits < lane.bits() {
                let ty = from.with_lane(Type::int(2 * bits));
                let (element, wide) = (Element::int(bits, signed), register_of(ty, 128));
                let mut parts = self.doubles(a);
                parts
                    .iter_mut()
                    .for_each(|a| *a = self.neon_as(NeonOp::Movl, element, 0, &[*a], wide));
                if ty.bits() <= 64 {
                    parts[0] = self.half(parts[0], 0);
                }
                self.whole(ty, &parts)
            } else {
                let ty = from.with_lane(Type::int(bits / 2));
                let mut doubles = self.parts(a);
                for part in &mut doubles {
                    if self.ty(*part).bits() == 64 {
                        let high = self.undef(BYTES_64);
                        *part =
                            self.neon_as(NeonOp::Join, Element::U64, 0, &[*part, high], BYTES_128);
                    }
                    let element = Element::int(bits, false);
                    *part = self.neon_as(NeonOp::Movn, element, 0, &[*part], register_of(ty, 64));
                }
                self.join_doubles(ty, &doubles)
            };
        }
        a
    }

    pub(super) fn cast_in_neon(&mut self, op: CastOp, a: Value, ty: Type) -> Option<Value> {
        use CastOp::*;
        let from = self.ty(a);
        let words = ty.with_lane(Type::I32);
        let signed = matches!(op, SExt | SignedToFloat | FloatToSigned | FloatToSignedSat);
        Some(match op {
            SExt if from.lane() == Type::I1 => self.mask_as(a, ty.lane()),
            ZExt if from.lane() == Type::I1 => {
                let (zero, ones) = (self.constant(ty, 0), self.mask_as(a, ty.lane()));
                self.binary(BinaryOp::Sub, zero, ones)
            }
            Trunc if ty.lane() == Type::I1 => {
                let raised = self.with(BinaryOp::Shl, a, from.lane_bits() - 1);
                let ones = self.sign(raised);
                self.as_mask(ones)
            }
            Trunc | ZExt | SExt => self.change_lanes(a, ty.lane(), signed),
            SignedToFloat | UnsignedToFloat if ty.lane() == Type::F32 && from.lane_bits() <= 32 => {
                let a = self.resize(a, words, signed);
                self.convert_registers(NeonOp::IntToFloat, signed, a, ty)
            }
            FloatToSigned | FloatToUnsigned | FloatToSignedSat | FloatToUnsignedSat
                if from.lane() == Type::F32 && ty.lane_bits() <= 32 =>
            {
                let mut result = self.convert_registers(NeonOp::FloatToInt, signed, a, words);
                if matches!(op, FloatToSignedSat | FloatToUnsignedSat) && ty != words {
                    result = self.clamp(result, ty.lane_bits(), signed);
                }
                self.fit(result, ty)
            }
            _ => return None,
        })
    }

    fn convert_registers(&mut self, op: NeonOp, signed: bool, a: Value, ty: Type) -> Value {
        let (element, part) = (Element::int(32, signed), self.layout(ty).part);
        let mut parts = self.parts(a);
        parts.iter_mut().for_each(|a| *a = self.neon_as(op, element, 0, &[*a], part));
        self.whole(ty, &parts)
    }

    /// A bit cast that leaves the bits in their registers, or moves them a word or two at a time.
    pub(in super::super) fn reinterpret_registers(&mut self, a: Value, ty: Type) -> Option<Value> {
        let from = self.ty(a);
        let is_packed = |ty: Type| self.in_registers(ty) && ty.lane() != Type::I1;
        match (is_packed(from), is_packed(ty)) {
            (true, true) => {
                let part = self.layout(ty).part;
                let mut parts = self.parts(a);
                parts.iter_mut().for_each(|a| *a = self.retype(*a, part));
                Some(self.whole(ty, &parts))
            }
            (true, false) if !ty.is_vector() && ty.bits() <= 32 => {
                let lane = if ty == Type::F32 { ty } else { Type::I32 };
                let register = self.part(a, 0);
                let register = self.retype(register, lane.vector(2));
                let word = self.lane(register, 0);
                let bits = if ty == lane { word } else { self.fit(word, Type::int(ty.bits())) };
                Some(self.cast(CastOp::Bits, bits, ty))
            }
            (true, false) if !ty.is_vector() => {
                let part = self.layout(ty).part;
                let mut limbs = self.doubles(a);
                limbs.iter_mut().for_each(|limb| *limb = self.retype(*limb, part));
                Some(self.whole(ty, &limbs))
            }
            (false, true) if !from.is_vector() => {
                let mut limbs = self.parts(a);
                for limb in &mut limbs {
                    *limb = match self.ty(*limb) {
                        held if held.bits() == 64 => self.retype(*limb, BYTES_64),
                        held => self.duplicate(*limb, register_of(held, 64)),
                    };
                }
                Some(self.join_doubles(ty, &limbs))
            }
            (false, false) if self.in_registers(from) && ty.is_int() => self.mask_bits(a, ty),
            _ => None,
        }
    }

    /// Gives each lane of a mask the weight of its bit, and adds them up.
    fn mask_bits(&mut self, mask: Value, ty: Type) -> Option<Value> {
        let lanes = ty.bits();
        if !lanes.is_power_of_two() || lanes > 16 {
            return None;
        }
        let lane = Type::int(self.mask_lane(mask).bits().clamp(lanes, 32));
        let ones = self.mask_as(mask, lane);
        let weights: Vec<_> = (0..lanes).map(|n| self.constant(lane, 1 << n)).collect();
        let weights = self.vector_of(self.ty(ones), &weights);
        let weighted = self.binary(BinaryOp::And, ones, weights);
        let sum = self.reduce(BinaryOp::Add, &[weighted]);
        Some(self.fit(sum, ty))
    }
}

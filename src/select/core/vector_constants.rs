//! Constant vectors: an immediate where one fits, and otherwise a literal.

use super::Core;
use super::emit::*;
use crate::ir::{self, Element, Value};
use crate::machine::{Class, Inst, Op, PReg, Reference, Reg};
use crate::target::Features;

impl Core<'_> {
    /// The halves of a constant. An undefined lane copies the other half, or else its neighbour.
    pub fn vector_bits(&self, value: Value) -> Option<[u64; 2]> {
        let ty = self.source.ty(value);
        let lane = |n: u32| match self.source[value] {
            ir::Inst::Const(bits) => Some(bits),
            ir::Inst::ConstVector(lanes) => {
                self.source.as_constant(self.source.lists[lanes][(n % ty.lanes()) as usize])
            }
            _ => None,
        };
        let (count, first) = (128 / ty.lane_bits(), (0..ty.lanes()).find_map(lane)?);
        let bits = (0..count).fold(0, |bits, n| {
            let lane = lane(n).or_else(|| lane(n ^ (count / 2))).unwrap_or(first);
            bits | u128::from(lane) << (n * ty.lane_bits())
        });
        Some([bits as u64, (bits >> 64) as u64])
    }

    /// `op` with an immediate that stands for `bits`, if there is one.
    pub fn with_splat(&self, op: Op, [bits, high]: [u64; 2]) -> Option<Inst> {
        let repeats = |element: &Element| bits == high && bits.rotate_left(element.bits()) == bits;
        let elements = [Element::U32, Element::U16, Element::U8, Element::F32, Element::U64];
        elements.into_iter().filter(repeats).find_map(|element| {
            let number = match element.bits() {
                64 => bits.to_be_bytes().into_iter().try_fold(0, |mask, byte| {
                    matches!(byte, 0 | 0xff).then_some(mask << 1 | u32::from(byte & 1))
                })?,
                size => (bits >> (64 - size)) as u32,
            };
            let inst = |result| Inst::new(op, [result], lanes(element, number));
            inst(PReg::d(0).into()).encode(self.target.features).map(|_| inst(Reg::NONE))
        })
    }

    /// A variable that holds a `Const`, `ConstVector` or `Undef`.
    pub(super) fn vector_constant(&mut self, value: Value) -> Reg {
        let class = self.class_of(self.source.ty(value));
        match self.vector_bits(value) {
            Some(bits) => self.vector_of_bits(bits, class),
            None => self.undefined(class),
        }
    }

    pub fn vector_of_bits(&mut self, bits: [u64; 2], class: Class) -> Reg {
        let immediate = self.with_splat(Op::NeonMovConstant, bits);
        if let Some(inst) =
            immediate.or_else(|| self.with_splat(Op::NeonMvnConstant, bits.map(|half| !half)))
        {
            return self.shared_vector(bits, class, |_| inst);
        }
        if !self.has(Features::EXECUTE_ONLY) {
            let literal = Reference::Literal(bits);
            return self
                .shared_vector(bits, class, |this| this.load_reference(Op::LoadLiteral, literal));
        }
        let result = self.temp_of(class);
        let halves = bits.map(|half| {
            binary(
                Op::VmovFromPair,
                self.constant_reg(half as u32),
                self.constant_reg((half >> 32) as u32),
            )
        });
        if class == Class::Quad {
            self.put_halves(result, halves)
        } else {
            self.put(result, halves[0])
        }
        result
    }
}

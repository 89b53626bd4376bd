//! Values of any type as core registers, and back.

use super::Core;
use super::emit::*;
use crate::ir::{self, Type, Value};
use crate::machine::{Class, Detail, Inst, Marks, Op, Part, Reg};

impl Core<'_> {
    /// The bits of any value in core registers, least significant first.
    pub fn core_words(&mut self, value: Value) -> [Reg; 4] {
        let ty = self.source.ty(value);
        let mut words = [Reg::NONE; 4];
        match (self.class_of(ty), self.source[value]) {
            (Class::Core, _) => {
                for (reg, word) in words.iter_mut().zip(self.words(value)) {
                    *reg = self.reg(word);
                }
            }
            (_, ir::Inst::Const(bits)) if ty.is_float() => {
                for (reg, at) in words.iter_mut().zip((0..ty.bits()).step_by(32)) {
                    *reg = self.constant_reg((bits >> at) as u32);
                }
            }
            (class, _) => {
                let reg = self.reg(value);
                if class == Class::Single {
                    words[0] = self.make(unary(Op::VmovToCore, reg));
                    return words;
                }
                let parts: &[Part] =
                    if class == Class::Quad { &[Part::D0, Part::D1] } else { &[Part::Whole] };
                for (pair, &part) in words.chunks_mut(2).zip(parts) {
                    pair.copy_from_slice(
                        &self.make_pair(unary(Op::VmovToPair, reg.with_part(part))),
                    );
                }
            }
        }
        words
    }

    /// The inverse of [`Self::core_words`].
    pub fn define_from_words(&mut self, value: Value, words: &[Reg]) {
        let pair = |at: usize| binary(Op::VmovFromPair, words[at], words[at + 1]);
        if self.is_in_core(value) {
            for (word, &from) in self.words(value).zip(words) {
                if let Some(result) = self.wanted_reg(word) {
                    self.put(result, copy(from));
                }
            }
            return;
        }
        let Some(result) = self.wanted_reg(value.into()) else { return };
        match self.class_of(self.source.ty(value)) {
            Class::Single => self.put(result, unary(Op::VmovFromCore, words[0])),
            Class::Quad => self.put_halves(result, [pair(0), pair(2)]),
            _ => self.put(result, pair(0)),
        }
    }

    /// Defines a Q variable by an instruction for each of its D registers.
    pub fn put_halves(&mut self, result: Reg, [low, high]: [Inst; 2]) {
        self.put(result, Inst::new(Op::Undefined, [], Detail::None));
        self.put(result.with_part(Part::D0), low.marked(Marks::KEEPS_REST));
        self.put(result.with_part(Part::D1), high.marked(Marks::KEEPS_REST));
    }

    /// Swaps the words of each double between least significant first and lowest address first.
    pub fn swap_for_memory(&self, ty: Type, mut words: [Reg; 4]) -> [Reg; 4] {
        if ty.bits() >= 64 && self.target.is_big_endian() {
            words.swap(0, 1);
            words.swap(2, 3);
        }
        words
    }

    pub fn copy_value(&mut self, value: Value, from: Value) {
        for word in self.words(value) {
            if let Some(result) = self.wanted_reg(word) {
                let from = self.reg(word.of(from));
                self.put(result, copy(from));
            }
        }
    }
}

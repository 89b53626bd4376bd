//! Loads and stores of scalars, safe for the alignment that the ir states.
//!
//! A pair is two word accesses, which `finish` merges where it can. `vldr` faults on an unaligned
//! address on every core, and so does any access under strict alignment.

mod bulk;
mod merge;

use crate::ir::{self, Align, CastOp, Type, Value};
use crate::machine::{Class, Detail, Indexing, Inst, Op, Part, Reg, RegSet, Role};
use crate::select::address::Place;
use crate::select::core::*;
use crate::target::Features;

pub fn load_op(bytes: u32, signed: bool) -> Op {
    match (bytes, signed) {
        (1, false) => Op::Ldrb,
        (1, true) => Op::Ldrsb,
        (2, false) => Op::Ldrh,
        (2, true) => Op::Ldrsh,
        _ => Op::Ldr,
    }
}

pub fn store_op(bytes: u32) -> Op {
    match bytes {
        1 => Op::Strb,
        2 => Op::Strh,
        _ => Op::Str,
    }
}

family!(
    /// Loads, stores, copies and fills.
    Memory, memory
);

impl Memory<'_, '_> {
    #[inline]
    pub fn load(&mut self, value: Value, access: ir::Access, address: Value, offset: i32) {
        let ty = self.source.ty(value);
        let op = if ty.bytes() <= self.widest_access(access.align) && self.is_in_core(value) {
            load_op(ty.bytes(), self.loads_signed(value))
        } else if access.align >= Align::WORD && !self.is_in_core(value) {
            Op::Vldr
        } else {
            let place = self.place_of(ty, address, offset, access);
            return self.load_value(value, place);
        };
        let (result, inst) =
            (self.def(value), self.addresses().access(op, address, offset, access));
        self.put(result, inst);
    }

    /// C keeps pointers to packed fields in plain pointer variables, and such code works unoptimised.
    /// So `*p`, where `p` was in memory, stays two word accesses: `ldrd` and `strd` would fault.
    fn place_of(&mut self, ty: Type, address: Value, offset: i32, access: ir::Access) -> Place {
        let mut place = self.addresses().place(address, offset, access);
        let was_in_memory = offset == 0 && matches!(self.source[address], ir::Inst::Load { .. });
        if ty == Type::I64 && was_in_memory && access.is_plain() {
            let is_lenient = self.widest_access(Align::BYTE) == 4;
            place.align = place.align.min(if is_lenient { Align::BYTE } else { Align::WORD });
            // Nothing else keeps two aligned words from becoming `ldm` or `stm`.
            place.volatile |= !is_lenient && self.target.is_thumb1();
        }
        place
    }

    /// Defines a value of any type from memory.
    pub fn load_value(&mut self, value: Value, place: Place) {
        let ty = self.source.ty(value);
        let class = self.class_of(ty);
        if class == Class::Core && ty.bytes() <= 4 {
            let result = self.def(value);
            self.load_integer(result, place, ty.bytes(), self.loads_signed(value));
        } else if class == Class::Core && self.is_one_doubleword(place) {
            let words = self.def_pair(value);
            self.doubleword_access(Op::Ldrd, words, place);
        } else if class == Class::Core {
            let place = self.addresses().within_reach(Op::Ldr, place, 4);
            for (word, at) in self.in_memory_order(Word::both(value)).into_iter().zip([0, 4]) {
                if place.volatile || self.wanted_reg(word).is_some() {
                    let result = self.def(word);
                    self.load_integer(result, place.plus(at), 4, false);
                }
            }
        } else if place.align < Align::WORD {
            let mut words = [Reg::NONE; 4];
            for (at, word) in (0..ty.bytes()).step_by(4).zip(&mut words) {
                *word = self.temp();
                self.load_integer(*word, place.plus(at), 4, false);
            }
            let words = self.swap_for_memory(ty, words);
            self.define_from_words(value, &words);
        } else if class == Class::Quad {
            let (result, place) =
                (self.def(value), self.addresses().within_reach(Op::Vldr, place, 8));
            let halves = [0, 8].map(|at| self.addresses().access_at(Op::Vldr, place.plus(at)));
            self.put_halves(result, halves);
        } else {
            let (result, inst) = (self.def(value), self.addresses().access_at(Op::Vldr, place));
            self.put(result, inst);
        }
    }

    /// Whether eight bytes must go in one instruction, as those of a device's register must.
    fn is_one_doubleword(&self, place: Place) -> bool {
        place.volatile && place.align >= Align::DOUBLE && self.target.has_doubleword_accesses()
    }

    /// A `ldrd` or `strd` of `words`, low first. It is sealed, since A32 needs an even register and the next.
    fn doubleword_access(&mut self, op: Op, words: [Reg; 2], place: Place) {
        let (base, offset) = match place.base.as_var() {
            Some(_) if op.reaches(place.offset, Indexing::Offset, &self.target) => {
                (place.base, place.offset)
            }
            _ => (self.addresses().address_of(place), 0),
        };
        let detail = Detail::Offset {
            offset,
            indexing: Indexing::Offset,
            align: place.align,
            volatile: true,
        };
        // Cortex-M3 erratum 602117: an interrupted `ldrd` into its own base is restarted wrongly.
        let role = match op {
            Op::Ldrd if self.has(Features::M_PROFILE) => Role::EarlyDef,
            Op::Ldrd => Role::Def,
            _ => Role::Use,
        };
        self.sealed_clobbering(RegSet::EMPTY, |this| {
            let base = this.sealed_operand(base, Role::Use, None);
            let words = this.sealed_pair(words, 8, role, 2);
            let words = this.in_memory_order(words);
            this.put_pair(words, Inst::new(op, [Reg::NONE, base], detail));
        });
    }

    /// Loads 1, 2 or 4 bytes, in as many pieces as their alignment demands.
    pub fn load_integer(&mut self, result: Reg, place: Place, bytes: u32, signed: bool) {
        let piece = self.widest_access(place.align);
        if bytes <= piece {
            let inst = self.addresses().access_at(load_op(bytes, signed), place);
            return self.put(result, inst);
        }
        let place = self.addresses().within_reach(Op::Ldrh, place, bytes);
        let mut sum = Reg::NONE;
        for lsb in (0..bytes).step_by(piece as usize) {
            let op = load_op(piece, signed && lsb + piece == bytes);
            let at = place.plus(self.piece_offset(bytes, lsb, piece));
            let inst = self.addresses().access_at(op, at);
            let part = self.make(inst);
            sum = if lsb == 0 { part } else { self.make(binary(Op::Orr, sum, lsl(part, 8 * lsb))) };
        }
        self.put(result, copy(sum));
    }

    /// Where, in a number of `bytes` bytes, the `piece` bytes from byte `lsb` up are stored.
    fn piece_offset(&self, bytes: u32, lsb: u32, piece: u32) -> u32 {
        if self.target.is_big_endian() { bytes - lsb - piece } else { lsb }
    }

    #[inline]
    pub fn store(&mut self, value: Value, access: ir::Access, address: Value, offset: i32) {
        let value = self.stored_form(value);
        if self.vectors().store_from_lane(value, access, address, offset) {
            return;
        }
        let ty = self.source.ty(value);
        let (op, reg) = if self.optimizes
            && access.align >= Align::WORD
            && let Some(single) = self.converted_in_vfp(value)
        {
            (Op::Vstr, single)
        } else if ty.bytes() <= self.widest_access(access.align) && self.is_in_core(value) {
            (store_op(ty.bytes()), self.integers().low_bits(value.into(), 8 * ty.bytes()))
        } else if access.align >= Align::WORD && !self.is_stored_from_core(value) {
            (Op::Vstr, self.reg(value))
        } else {
            let place = self.place_of(ty, address, offset, access);
            return self.store_value(value, place);
        };
        let inst = self.addresses().access(op, address, offset, access);
        self.put(reg, inst);
    }

    /// A bit cast changes nothing in memory, so its operand can be stored from where it is.
    #[inline]
    fn stored_form(&self, value: Value) -> Value {
        match self.source[value] {
            ir::Inst::Cast { op: CastOp::Bits, a, .. }
                if !self.source.ty(a).is_vector() && self.is_near(value) =>
            {
                a
            }
            _ => value,
        }
    }

    /// A float constant is cheaper to make in core registers.
    fn is_stored_from_core(&self, value: Value) -> bool {
        self.is_in_core(value)
            || self.source.ty(value).is_float() && self.source.as_constant(value).is_some()
    }

    /// Stores a value of any type.
    pub fn store_value(&mut self, value: Value, place: Place) {
        let ty = self.source.ty(value);
        if self.is_stored_from_core(value) || place.align < Align::WORD {
            let words = self.core_words(value);
            if ty.bytes() == 8 && self.is_one_doubleword(place) {
                return self.doubleword_access(Op::Strd, [words[0], words[1]], place);
            }
            let place = self.addresses().within_reach(Op::Str, place, ty.bytes().saturating_sub(4));
            for (at, word) in (0..ty.bytes()).step_by(4).zip(self.swap_for_memory(ty, words)) {
                self.store_integer(word, place.plus(at), ty.bytes().min(4));
            }
        } else if self.class_of(ty) == Class::Quad {
            let (reg, place) = (self.reg(value), self.addresses().within_reach(Op::Vstr, place, 8));
            for (part, at) in [(Part::D0, 0), (Part::D1, 8)] {
                let inst = self.addresses().access_at(Op::Vstr, place.plus(at));
                self.put(reg.with_part(part), inst);
            }
        } else {
            let (reg, inst) = (self.reg(value), self.addresses().access_at(Op::Vstr, place));
            self.put(reg, inst);
        }
    }

    /// Stores 1, 2 or 4 bytes, in as many pieces as their alignment demands.
    pub fn store_integer(&mut self, reg: Reg, place: Place, bytes: u32) {
        let piece = self.widest_access(place.align).min(bytes);
        let place = self.addresses().within_reach(store_op(piece), place, bytes - piece);
        for lsb in (0..bytes).step_by(piece as usize) {
            let part = self.flatten(lsr(reg, 8 * lsb));
            let at = place.plus(self.piece_offset(bytes, lsb, piece));
            let inst = self.addresses().access_at(store_op(piece), at);
            self.put(part, inst);
        }
    }

    /// The S register with the word that a conversion gives, if a store is all that reads it.
    fn converted_in_vfp(&mut self, value: Value) -> Option<Reg> {
        let ir::Inst::Cast { op, a, .. } = self.source[value] else { return None };
        let op = match op {
            CastOp::FloatToSigned => Op::VcvtToSigned,
            CastOp::FloatToUnsigned => Op::VcvtToUnsigned,
            _ => return None,
        };
        (self.source.ty(value) == Type::I32 && self.is_sole_use(value) && !self.is_in_core(a)).then(
            || {
                let a = self.reg(a);
                self.make_of(Class::Single, unary(op, a))
            },
        )
    }
}

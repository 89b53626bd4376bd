//! Moving one value to or from its [`Location`]. Arguments and results, for caller and callee, all
//! go through [`Calls::send`] and [`Calls::expect`].

use super::Calls;
use crate::abi::{Location, Words, words_in};
use crate::ir::{self, Align, Extension, Type, Value};
use crate::machine::{Class, Op, PReg, Part, Reg, Role};
use crate::select::address::Place;
use crate::select::core::*;

/// A value that arrives in a form that is not its own, and is put together after the site.
#[derive(Clone, Copy)]
pub struct Arrival {
    value: Value,
    /// In memory order. Those that are `Reg::NONE` are yet to be loaded from `rest`.
    words: [Reg; 4],
    rest: Option<Place>,
}

/// The S registers that make up a D register, low word first.
fn singles_of(double: PReg) -> [PReg; 2] {
    [Part::S0, Part::S1].map(|part| double.part(part))
}

/// Where a call's stack arguments go.
pub const OUTGOING: Place =
    Place { base: Reg::SP, offset: 0, align: Align::DOUBLE, volatile: false };

impl Calls<'_, '_> {
    /// Stores what of `value` goes on the stack, whose start is `stack`, and adds the rest to the site.
    #[inline]
    pub(super) fn send(
        &mut self,
        value: Value,
        extension: Extension,
        location: Location,
        stack: Place,
    ) {
        let ty = self.source.ty(value);
        if matches!(self.source[value], ir::Inst::Undef) && extension == Extension::Unspecified {
            return;
        }
        match location {
            Location::Words(words) if ty.is_int() && ty.bits() <= 32 => {
                let reg = match extension {
                    Extension::Unspecified => self.reg(value),
                    _ => self.integers().extended(value, extension == Extension::Sign),
                };
                self.send_word(reg, words, 0, stack);
            }
            Location::Words(Words { in_regs: 0, stack_offset, .. }) => {
                self.memory().store_value(value, stack.plus(stack_offset));
            }
            Location::Words(words) => {
                let regs = self.core_words(value);
                for (n, reg) in (0..words_in(ty)).zip(self.swap_for_memory(ty, regs)) {
                    self.send_word(reg, words, n, stack);
                }
            }
            Location::Vfp(fixed) if self.is_pair(ty) => {
                for (word, fixed) in Word::both(value).into_iter().zip(singles_of(fixed)) {
                    let inst = unary(Op::VmovFromCore, self.reg(word));
                    let single = self.make_of(Class::Single, inst);
                    self.add_operand(single, Role::Use, Some(fixed));
                }
            }
            Location::Vfp(fixed) => {
                let reg = self.reg(value);
                self.add_operand(reg, Role::Use, Some(fixed));
            }
        }
    }

    /// Sends word `n` of something that travels as `words`.
    #[inline]
    pub(super) fn send_word(&mut self, reg: Reg, words: Words, n: u32, stack: Place) {
        match n.checked_sub(words.in_regs) {
            None => self.add_operand(reg, Role::Use, Some(PReg::r(words.first_reg + n))),
            Some(n) => self.memory().store_integer(reg, stack.plus(words.stack_offset + 4 * n), 4),
        }
    }

    /// Makes the site define what of `value` is in registers. `rest` is where the words after those
    /// are, if there are any. [`Self::assemble_arrivals`] must follow the site.
    #[inline]
    pub fn expect(
        &mut self,
        value: Value,
        extension: Extension,
        location: Location,
        rest: Option<Place>,
    ) {
        if !self.is_wanted(value) {
            return;
        }
        let ty = self.source.ty(value);
        let is_ready = rest.is_none() && (ty != Type::I1 || extension == Extension::Zero);
        let mut words = [Reg::NONE; 4];
        match location {
            Location::Words(Words { first_reg, .. }) if is_ready && self.is_in_core(value) => {
                let is_swapped = self.is_pair(ty) && self.target.is_big_endian();
                for word in self.words(value) {
                    if let Some(reg) = self.wanted_reg(word) {
                        let fixed = PReg::r(first_reg + u32::from(word.is_high() != is_swapped));
                        self.add_operand(reg, Role::Def, Some(fixed));
                    }
                }
                return;
            }
            Location::Words(Words { first_reg, in_regs, .. }) => {
                for (word, n) in words.iter_mut().zip(0..in_regs) {
                    *word = self.expect_in(PReg::r(first_reg + n));
                }
            }
            Location::Vfp(fixed) if self.is_pair(ty) => {
                let singles = self.in_memory_order(singles_of(fixed));
                words[..2].copy_from_slice(&singles.map(|fixed| self.expect_in(fixed)));
            }
            Location::Vfp(fixed) => {
                let reg = self.def(value);
                return self.add_operand(reg, Role::Def, Some(fixed));
            }
        }
        self.state.arrivals.push(Arrival { value, words, rest });
    }

    #[inline]
    pub(super) fn assemble_arrivals(&mut self) {
        for at in 0..self.state.arrivals.len() {
            self.assemble(self.state.arrivals[at]);
        }
        self.state.arrivals.clear();
    }

    fn assemble(&mut self, Arrival { value, mut words, rest }: Arrival) {
        let ty = self.source.ty(value);
        if let Some(mut place) = rest {
            // A narrow integer was passed as a whole word.
            if words[0] == Reg::NONE && ty.bits() >= 32 {
                return self.memory().load_value(value, place);
            }
            for word in words[..words_in(ty) as usize].iter_mut().filter(|word| **word == Reg::NONE)
            {
                *word = self.temp();
                self.memory().load_integer(*word, place, 4, false);
                place = place.plus(4);
            }
        }
        if ty == Type::I1 {
            words[0] = self.make_imm(Op::And, words[0], 1);
        }
        self.core.define_from_words(value, &self.swap_for_memory(ty, words));
    }
}

//! Shapes of arithmetic that several families look for. Nothing here emits code.

use super::Core;
use super::use_counts::Notes;
use super::words::{Node, Word};
use crate::ir::{self, BinaryOp, Flags, Value};
use crate::machine::{Indexing, Offsets, Op, ShiftKind};

/// How many constant offsets are gathered into one.
const LONGEST_SUM: usize = 4;

/// The instruction and shift for which `x op (x << shift)` is `x * factor`.
pub fn one_step(factor: u32) -> Option<(Op, u32)> {
    let candidates = [
        (Op::Add, factor.wrapping_sub(1)),
        (Op::Rsb, factor.wrapping_add(1)),
        (Op::Sub, 1u32.wrapping_sub(factor)),
    ];
    let (op, power) = candidates.into_iter().find(|(_, power)| power.is_power_of_two())?;
    Some((op, power.ilog2()))
}

/// A factor as an odd number that takes at most one instruction, and a left shift.
pub fn as_steps(factor: u32) -> Option<(u32, u32)> {
    let amount = factor.trailing_zeros() % 32;
    let odd = (factor as i32 >> amount) as u32;
    (factor != 0 && one_step(odd).is_some() || odd == 1).then_some((odd, amount))
}

impl Core<'_> {
    /// A word that is `-of << amount`, as an index that counts backwards is.
    pub fn as_negation(&self, word: Word) -> Option<(Word, u32)> {
        let (word, amount) = match self.origin(word) {
            (at, Node::Shift(ShiftKind::Lsl, of, amount)) if self.may_repeat_shift(at) => {
                (of, amount.into())
            }
            _ => (word, 0),
        };
        match self.origin(word) {
            (at, Node::Binary(BinaryOp::Sub, zero, of))
                if self.constant(zero) == Some(0) && self.may_repeat_shift(at) =>
            {
                Some((of, amount))
            }
            _ => None,
        }
    }

    /// A shift is free in its user, but it is best read from a register once it has to be in one.
    pub fn may_repeat_shift(&self, word: Word) -> bool {
        !self.target.is_thumb1() && self.is_near(word.value()) && self.wanted_reg(word).is_none()
    }

    /// The factors of a node that needs a real multiplication, on a core that can add to one.
    #[inline]
    pub fn as_product(&self, node: Node) -> Option<(Word, Word)> {
        let Node::Binary(BinaryOp::Mul, a, b) = node else { return None };
        (!self.target.is_thumb1() && self.as_shifted_multiple(node).is_none()).then_some((a, b))
    }

    /// A node that is `(a * odd) << amount`, for [`Self::odd_multiple`].
    pub fn as_shifted_multiple(&self, node: Node) -> Option<(Word, u32, u32)> {
        let Node::Binary(BinaryOp::Mul, a, b) = node else { return None };
        let (odd, amount) = as_steps(self.constant(b)?)?;
        (!self.target.is_thumb1()).then_some((a, odd, amount))
    }

    /// Moves the constant terms of `address` into `offset`.
    #[inline]
    pub fn without_offsets(&self, mut address: Value, mut offset: i32) -> (Value, i32) {
        for _ in 0..LONGEST_SUM {
            let Some((a, b)) = self.as_address_sum(address) else { break };
            let Some(term) = self.source.as_constant(b) else { break };
            let sum = offset.wrapping_add(term as i32);
            let is_fixed = self.source[a].is_constant();
            let Offsets { least, most, .. } = Op::Ldr.offsets(Indexing::Offset, &self.target);
            // Thumb-1 can put any offset in an index register, for no more than the sum would cost.
            let is_in_reach = (least..=most).contains(&sum)
                || self.target.is_thumb1() && self.is_sole_use(address);
            if !(is_fixed || is_in_reach && self.may_fold_address(address)) {
                break;
            }
            (address, offset) = (a, sum);
        }
        (address, offset)
    }

    #[inline]
    pub fn as_address_sum(&self, value: Value) -> Option<(Value, Value)> {
        match self.source[value] {
            ir::Inst::Binary { op: BinaryOp::Add, a, b, .. } => Some((a, b)),
            ir::Inst::Binary { op: BinaryOp::Or, flags, a, b } if flags.has(Flags::DISJOINT) => {
                Some((a, b))
            }
            _ => None,
        }
    }

    /// A sum that is in a register anyway is best read from there: its terms can then die.
    #[inline]
    pub fn may_fold_address(&self, sum: Value) -> bool {
        self.is_near(sum) && !self.is_wanted(sum)
    }

    /// Whether a later store has done this one's work.
    #[inline]
    pub fn is_merged(&self, store: Value) -> bool {
        self.info(store).notes.has(Notes::MERGED)
    }
}

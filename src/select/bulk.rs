//! Copying and filling memory: inline when it is short, and by the C library otherwise.

use super::Selector;
use super::address::Place;
use super::emit::*;
use crate::ir::{self, Goal, Libcall, Value};
use crate::machine::{Op, Reg, RegSet};

/// How many loads go ahead of their stores, so that `finish` can merge them. A copy that may
/// overlap is inline only if it is one such batch.
const BATCH: usize = 4;

/// The offset and size of each access that covers `len` bytes, `widest` at a time.
fn pieces(len: u32, widest: u32, may_overlap: bool) -> impl Iterator<Item = (u32, u32)> + Clone {
    let mut at = 0;
    std::iter::from_fn(move || {
        let left = len - at;
        let (start, bytes) = match left {
            0 => return None,
            3 if may_overlap && at > 0 => (at - 1, 4),
            _ => (at, widest.min(1 << left.ilog2())),
        };
        at = start + bytes;
        Some((start, bytes))
    })
}

impl Selector<'_> {
    pub(super) fn bulk(&mut self, value: Value) {
        let access = |align, volatile| ir::Access { volatile, ..ir::Access::plain(align) };
        let (helper, to, with, len) = match self.source[value] {
            ir::Inst::CopyMemory { overlaps, align, volatile, to, from, len } => {
                let limit = if overlaps { BATCH } else { self.most_accesses() };
                if let Some(len) = self.short_length(len, align, limit) {
                    let [to, from] =
                        [to, from].map(|at| self.place(at, 0, access(align, volatile)));
                    return self.copy_inline(to, from, len);
                }
                (if overlaps { Libcall::Memmove } else { Libcall::Memcpy }, to, from, len)
            }
            ir::Inst::FillMemory { align, volatile, to, byte, len } => {
                if let Some(len) = self.short_length(len, align, 2 * self.most_accesses()) {
                    let to = self.place(to, 0, access(align, volatile));
                    return self.fill_inline(to, byte, len);
                }
                (Libcall::Memset, to, byte, len)
            }
            _ => return self.not_legal(value),
        };
        let arguments = [to, with, len].map(|argument| self.reg(argument));
        self.call_helper(helper, &arguments, &[], RegSet::CALLER_SAVED);
    }

    /// The most pairs of a load and a store that are better than a call.
    fn most_accesses(&self) -> usize {
        match self.goal() {
            Goal::Speed if self.optimizes => 16,
            Goal::Speed | Goal::Size => 4,
            Goal::MinimumSize => 2,
        }
    }

    fn short_length(&self, len: Value, align: ir::Align, limit: usize) -> Option<u32> {
        self.constant(len)
            .filter(|&len| pieces(len, self.widest_access(align), false).nth(limit).is_none())
    }

    /// Copies between places that do not overlap.
    pub(super) fn copy_memory(&mut self, to: Place, from: Place, len: u32) {
        if self.is_short_copy(len, to.align.min(from.align)) {
            return self.copy_inline(to, from, len);
        }
        let arguments = [self.address_of(to), self.address_of(from), self.constant_reg(len)];
        self.call_helper(Libcall::Memcpy, &arguments, &[], RegSet::CALLER_SAVED);
    }

    fn is_short_copy(&self, len: u32, align: ir::Align) -> bool {
        pieces(len, self.widest_access(align), false).nth(self.most_accesses()).is_none()
    }

    /// Whether an odd tail may be one word that covers some bytes again.
    fn may_overlap_tail(&self, place: Place) -> bool {
        !place.volatile && self.widest_access(ir::Align::BYTE) == 4
    }

    fn copy_inline(&mut self, to: Place, from: Place, len: u32) {
        let widest = self.widest_access(to.align.min(from.align));
        let [to, from] = [to, from].map(|place| self.within_reach(Op::Ldr, place, len));
        let mut pieces = pieces(len, widest, self.may_overlap_tail(to)).peekable();
        while pieces.peek().is_some() {
            let batch: [_; BATCH] = std::array::from_fn(|_| {
                let ((at, bytes), reg) = (pieces.next()?, self.temp());
                self.load_integer(reg, from.plus(at), bytes, false);
                Some((reg, at, bytes))
            });
            for (reg, at, bytes) in batch.into_iter().flatten() {
                self.store_integer(reg, to.plus(at), bytes);
            }
        }
    }

    fn fill_inline(&mut self, to: Place, byte: Value, len: u32) {
        let widest = self.widest_access(to.align).min(len.max(1).next_power_of_two());
        let pattern = self.repeated_byte(byte, widest);
        let to = self.within_reach(Op::Str, to, len);
        for (at, bytes) in pieces(len, widest, self.may_overlap_tail(to)) {
            self.store_integer(pattern, to.plus(at), bytes);
        }
    }

    /// A register with `byte` in each of its low `count` bytes.
    fn repeated_byte(&mut self, byte: Value, count: u32) -> Reg {
        if let Some(byte) = self.constant(byte) {
            let ones = if byte == 0xff { 0x0101_0101 } else { 0x0101_0101 >> (32 - 8 * count) };
            return self.constant_reg(byte * ones);
        }
        let mut pattern = self.extended(byte, false);
        for amount in [8, 16].into_iter().take(count.ilog2() as usize) {
            pattern = self.make(binary(Op::Orr, pattern, lsl(pattern, amount)));
        }
        pattern
    }
}

//! Copying and filling memory: inline when it is short, and by the C library otherwise.

use super::Memory;
use crate::ir::{self, Align, Goal, Libcall, Value};
use crate::machine::{Class, Detail, Op, Part, Reg, RegSet};
use crate::select::address::Place;
use crate::select::core::*;
use crate::target::Eabi;

/// How many loads go ahead of their stores, so that `finish` can merge them. A copy that may
/// overlap is inline only if it is one such batch.
const BATCH: usize = 4;
/// `memcpy` may move a block at a time by assigning a structure. No sensible block is larger than this.
const MOST_ACCESSES_IN_HELPER: usize = 4096;

/// The functions that do one job.
#[derive(Clone, Copy)]
struct Helpers {
    c: Libcall,
    /// For any address, and for multiples of 4 and of 8.
    aeabi: [Libcall; 3],
}

const COPY: Helpers = Helpers {
    c: Libcall::Memcpy,
    aeabi: [Libcall::AeabiMemcpy, Libcall::AeabiMemcpy4, Libcall::AeabiMemcpy8],
};
const MOVE: Helpers = Helpers {
    c: Libcall::Memmove,
    aeabi: [Libcall::AeabiMemmove, Libcall::AeabiMemmove4, Libcall::AeabiMemmove8],
};
const FILL: Helpers = Helpers {
    c: Libcall::Memset,
    aeabi: [Libcall::AeabiMemset, Libcall::AeabiMemset4, Libcall::AeabiMemset8],
};
const CLEAR: Helpers =
    Helpers { aeabi: [Libcall::AeabiMemclr, Libcall::AeabiMemclr4, Libcall::AeabiMemclr8], ..FILL };

/// How a run of bytes is cut into accesses.
#[derive(Clone, Copy)]
struct Cutting {
    len: u32,
    /// The most bytes in a core register.
    widest: u32,
    /// The bytes in a NEON register, if those are used.
    vector: Option<u32>,
    /// An odd tail may be one word that covers some bytes again.
    may_overlap: bool,
}

impl Cutting {
    /// The offset and size of each access.
    fn pieces(self) -> impl Iterator<Item = (u32, u32)> {
        let mut at = 0;
        std::iter::from_fn(move || {
            let left = self.len - at;
            let (start, bytes) = match (left, self.vector) {
                (0, _) => return None,
                (8.., Some(vector)) => (at, vector.min(1 << left.ilog2())),
                (3, _) if self.may_overlap && at > 0 => (at - 1, 4),
                _ => (at, self.widest.min(1 << left.ilog2())),
            };
            at = start + bytes;
            Some((start, bytes))
        })
    }

    fn takes_at_most(self, accesses: usize) -> bool {
        self.pieces().nth(accesses).is_none()
    }
}

/// Where the accesses to one run go.
struct Cursor {
    start: Place,
    /// `vld1` and `vst1` have no offset, so they step a register of their own through the run.
    stepped: Option<Reg>,
}

impl Memory<'_, '_> {
    pub fn bulk(&mut self, value: Value) {
        let access = |align, volatile| ir::Access { volatile, ..ir::Access::plain(align) };
        match self.source[value] {
            ir::Inst::CopyMemory { overlaps, align, volatile, to, from, len } => {
                let limit =
                    if overlaps { BATCH.min(self.most_accesses()) } else { self.most_accesses() };
                let cutting =
                    self.constant(len).map(|len| self.cutting(len, align, volatile, true));
                if let Some(cutting) = cutting.filter(|cutting| cutting.takes_at_most(limit)) {
                    let [to, from] =
                        [to, from].map(|at| self.addresses().place(at, 0, access(align, volatile)));
                    return self.copy_inline(to, from, cutting);
                }
                let arguments = [to, from, len].map(|argument| self.reg(argument));
                self.call_memory_helper(if overlaps { MOVE } else { COPY }, align, &arguments);
            }
            ir::Inst::FillMemory { align, volatile, to, byte, len } => {
                // The register takes an instruction to fill, so it must save more than one.
                let suits_vectors = |len| len >= 24 && self.constant(byte).is_some();
                let cutting = self
                    .constant(len)
                    .map(|len| self.cutting(len, align, volatile, suits_vectors(len)));
                if let Some(cutting) =
                    cutting.filter(|cutting| cutting.takes_at_most(self.most_accesses() + 2))
                {
                    let to = self.addresses().place(to, 0, access(align, volatile));
                    return self.fill_inline(to, byte, cutting);
                }
                if self.calls_aeabi_helpers() && self.constant(byte) == Some(0) {
                    let arguments = [to, len].map(|argument| self.reg(argument));
                    return self.call_memory_helper(CLEAR, align, &arguments);
                }
                let arguments =
                    if self.calls_aeabi_helpers() { [to, len, byte] } else { [to, byte, len] };
                let arguments = arguments.map(|argument| self.reg(argument));
                self.call_memory_helper(FILL, align, &arguments);
            }
            _ => self.not_legal(value),
        }
    }

    /// `__aeabi_memcpy` may itself be written with `memcpy`, and must not call itself for that.
    fn calls_aeabi_helpers(&self) -> bool {
        self.target.eabi == Eabi::Arm && !self.source.attributes.is_memory_helper
    }

    fn call_memory_helper(&mut self, helpers: Helpers, align: Align, arguments: &[Reg]) {
        let helper = match align {
            _ if !self.calls_aeabi_helpers() => helpers.c,
            Align::WORD => helpers.aeabi[1],
            _ if align > Align::WORD => helpers.aeabi[2],
            _ => helpers.aeabi[0],
        };
        self.call_helper(helper, arguments, &[], RegSet::CALLER_SAVED);
    }

    /// The most pairs of a load and a store that are better than a call.
    fn most_accesses(&self) -> usize {
        match self.goal() {
            _ if self.source.attributes.is_memory_helper => MOST_ACCESSES_IN_HELPER,
            Goal::Speed if self.optimizes => 8,
            Goal::Speed | Goal::Size => 4,
            Goal::MinimumSize => 2,
        }
    }

    fn cutting(&self, len: u32, align: Align, volatile: bool, suits_vectors: bool) -> Cutting {
        let attributes = &self.source.attributes;
        let may_use_vectors = suits_vectors
            && self.target.has_vectors()
            && !(volatile || attributes.no_implicit_float || attributes.interrupt.is_some());
        // Up to two `vldr`s are no longer than a `vld1` and the sum for its address.
        let vector = if align >= Align::WORD && len < 24 { 8 } else { 16 };
        Cutting {
            len,
            widest: self.widest_access(align),
            vector: (may_use_vectors && (align >= Align::WORD || len >= 16)).then_some(vector),
            may_overlap: !volatile && self.widest_access(Align::BYTE) == 4,
        }
    }

    /// Copies between places that do not overlap.
    pub fn copy_memory(&mut self, to: Place, from: Place, len: u32) {
        let cutting = self.cutting(len, to.align.min(from.align), false, true);
        if cutting.takes_at_most(self.most_accesses()) {
            return self.copy_inline(to, from, cutting);
        }
        let arguments = [
            self.addresses().address_of(to),
            self.addresses().address_of(from),
            self.constant_reg(len),
        ];
        self.call_memory_helper(COPY, to.align.min(from.align), &arguments);
    }

    fn cursor(&mut self, place: Place, cutting: Cutting) -> Cursor {
        Cursor { start: self.addresses().within_reach(Op::Ldr, place, cutting.len), stepped: None }
    }

    /// Loads or stores one piece. They must come in order.
    fn transfer_piece(
        &mut self,
        is_load: bool,
        reg: Reg,
        cursor: &mut Cursor,
        (at, bytes): (u32, u32),
        len: u32,
    ) {
        let mut place = cursor.start.plus(at);
        if let Some(base) = cursor.stepped.filter(|_| bytes > 4) {
            place = Place { base, offset: 0, ..place };
        }
        if bytes <= 4 && is_load {
            return self.load_integer(reg, place, bytes, false);
        } else if bytes <= 4 {
            return self.store_integer(reg, place, bytes);
        }
        let is_last = len - at - bytes < 8;
        let mut inst = self.vectors().whole_access(is_load, bytes, place, is_last);
        if let Detail::Structure { writeback, .. } = &mut inst.detail
            && !is_last
        {
            let base = cursor.stepped.unwrap_or_else(|| self.make(copy(inst.regs[1])));
            (cursor.stepped, inst.regs[1], *writeback) = (Some(base), base, true);
        }
        self.put(reg, inst);
    }

    fn copy_inline(&mut self, to: Place, from: Place, cutting: Cutting) {
        let [mut to, mut from] = [to, from].map(|place| self.cursor(place, cutting));
        let mut pieces = cutting.pieces().peekable();
        while pieces.peek().is_some() {
            let batch: [_; BATCH] = std::array::from_fn(|_| {
                let piece = pieces.next()?;
                let reg = self.temp_of(match piece.1 {
                    16 => Class::Quad,
                    8 => Class::Double,
                    _ => Class::Core,
                });
                self.transfer_piece(true, reg, &mut from, piece, cutting.len);
                Some((reg, piece))
            });
            for (reg, piece) in batch.into_iter().flatten() {
                self.transfer_piece(false, reg, &mut to, piece, cutting.len);
            }
        }
    }

    fn fill_inline(&mut self, to: Place, byte: Value, cutting: Cutting) {
        let pattern = self.repeated_byte(byte, cutting.widest.min(cutting.len.next_power_of_two()));
        let lanes = u64::from(self.constant(byte).unwrap_or(0)) * 0x0101_0101_0101_0101;
        let vector = cutting.vector.map(|_| self.vector_of_bits([lanes; 2], Class::Quad));
        let mut to = self.cursor(to, cutting);
        for piece in cutting.pieces() {
            let reg = match (piece.1, vector) {
                (16, Some(vector)) => vector,
                (8, Some(vector)) => vector.with_part(Part::D0),
                _ => pattern,
            };
            self.transfer_piece(false, reg, &mut to, piece, cutting.len);
        }
    }

    /// A register with `byte` in each of its low `count` bytes.
    fn repeated_byte(&mut self, byte: Value, count: u32) -> Reg {
        if let Some(byte) = self.constant(byte) {
            let ones = if byte == 0xff { 0x0101_0101 } else { 0x0101_0101 >> (32 - 8 * count) };
            return self.constant_reg(byte * ones);
        }
        let mut pattern = self.integers().extended(byte, false);
        for amount in [8, 16].into_iter().take(count.ilog2() as usize) {
            pattern = self.make(binary(Op::Orr, pattern, lsl(pattern, amount)));
        }
        pattern
    }
}

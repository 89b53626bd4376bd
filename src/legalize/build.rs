//! Shorthands for emitting instructions of any type.

use super::Legalizer;
use super::parts::Layout;
use crate::ir::{
    Access, Align, BinaryOp, CastOp, Flags, FloatCond, Incoming, Inst, IntCond, Odds, SlotClass,
    SlotData, Type, UnaryOp, Value,
};
use crate::table::Run;

impl Legalizer<'_> {
    #[inline]
    pub(super) fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub(super) fn list(&self, values: Run<Value>) -> Vec<Value> {
        self.function.lists[values].iter().map(|&value| self.function.resolve(value)).collect()
    }

    pub(super) fn result_types(&self, value: Value) -> Vec<Type> {
        (0..self.function.result_count(value)).map(|n| self.ty(value.nth(n))).collect()
    }

    pub(super) fn undef(&mut self, ty: Type) -> Value {
        self.function.make(Inst::Undef, ty)
    }

    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    /// A constant whose lanes have just the bits of `ones` set.
    pub(super) fn with_bits(&mut self, ty: Type, ones: std::ops::Range<u32>) -> Value {
        let below =
            |end: u32, start: u32| ((1u128 << end.saturating_sub(start).min(64)) - 1) as u64;
        let from = |start| below(ones.end, start) & !below(ones.start, start);
        if ty.lane_bits() <= 64 {
            return self.constant(ty, from(0));
        }
        let words = (0..ty.lane_bits()).step_by(32).map(|start| from(start) as u32);
        let words = self.function.words.add(words);
        let lane = self.function.make(Inst::WideConst(words), ty.lane());
        if ty.is_vector() { self.vector_of(ty, &vec![lane; ty.lanes() as usize]) } else { lane }
    }

    pub(super) fn all_ones(&mut self, ty: Type) -> Value {
        self.with_bits(ty, 0..ty.lane_bits())
    }

    pub(super) fn sign_bit(&mut self, ty: Type) -> Value {
        self.with_bits(ty, ty.lane_bits() - 1..ty.lane_bits())
    }

    pub(super) fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.emit(Inst::unary(op, a), self.ty(a))
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.simplified(op, a, b).unwrap_or_else(|| self.emit(Inst::binary(op, a, b), self.ty(a)))
    }

    /// The limbs of constants and of extended values are mostly zero, and most work on them folds.
    fn simplified(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        use BinaryOp::*;
        let ty = self.ty(a);
        if !ty.is_int() || ty.bits() > 64 {
            return None;
        }
        let bits = match (op, self.function.as_constant(a), self.function.as_constant(b)) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0)) => return Some(a),
            (Add | Or | Xor, Some(0), _) => return Some(b),
            (And | Mul, _, Some(0)) | (And | Mul | Shl | LShr | AShr, Some(0), _) => 0,
            (And, _, Some(mask)) if mask == ty.mask() => return Some(a),
            (And, Some(a), Some(b)) => a & b,
            (Or, Some(a), Some(b)) => a | b,
            (Sub, Some(a), Some(b)) => a.wrapping_sub(b),
            (Shl, Some(a), Some(b @ ..64)) => a << b,
            (LShr, Some(a), Some(b @ ..64)) => a >> b,
            (AShr, Some(a), Some(b @ ..64)) => (ty.signed(a) >> b) as u64,
            _ => return None,
        };
        Some(self.constant(ty, bits))
    }

    /// `a op b`, for a constant `b`.
    pub(super) fn with(&mut self, op: BinaryOp, a: Value, b: impl Into<u64>) -> Value {
        let b = self.constant(self.ty(a), b.into());
        self.binary(op, a, b)
    }

    pub(super) fn not(&mut self, a: Value) -> Value {
        let ones = self.all_ones(self.ty(a));
        self.binary(BinaryOp::Xor, a, ones)
    }

    /// All ones where `a` is negative, and otherwise zero.
    pub(super) fn sign(&mut self, a: Value) -> Value {
        self.with(BinaryOp::AShr, a, self.ty(a).lane_bits() - 1)
    }

    /// `-a` where `sign` is all ones, and `a` where it is zero.
    pub(super) fn with_sign(&mut self, a: Value, sign: Value) -> Value {
        let flipped = self.binary(BinaryOp::Xor, a, sign);
        self.binary(BinaryOp::Sub, flipped, sign)
    }

    pub(super) fn compare(&mut self, cond: IntCond, a: Value, b: Value) -> Value {
        self.emit(Inst::Compare { cond, a, b }, self.ty(a).with_lane(Type::I1))
    }

    pub(super) fn compare_with(&mut self, cond: IntCond, a: Value, b: impl Into<u64>) -> Value {
        let b = self.constant(self.ty(a), b.into());
        self.compare(cond, a, b)
    }

    pub(super) fn float_compare(&mut self, cond: FloatCond, a: Value, b: Value) -> Value {
        let inst = Inst::FloatCompare { cond, flags: Flags::NONE, a, b };
        self.emit(inst, self.ty(a).with_lane(Type::I1))
    }

    pub(super) fn select(&mut self, cond: Value, yes: Value, no: Value) -> Value {
        if yes == no { yes } else { self.emit(Inst::select(cond, yes, no), self.ty(yes)) }
    }

    /// Does nothing to a value that is a `ty` already.
    pub(super) fn cast(&mut self, op: CastOp, a: Value, ty: Type) -> Value {
        if self.ty(a) == ty { a } else { self.emit(Inst::cast(op, a), ty) }
    }

    /// Truncates or extends an integer.
    pub(super) fn resize(&mut self, a: Value, ty: Type, signed: bool) -> Value {
        let from = self.ty(a);
        match self.function[a] {
            _ if from == ty => a,
            Inst::Const(bits) if from.lane_bits().max(ty.lane_bits()) <= 64 => {
                self.constant(ty, if signed { from.signed(bits) as u64 } else { bits })
            }
            _ if from.lane_bits() > ty.lane_bits() => self.cast(CastOp::Trunc, a, ty),
            _ => self.cast(if signed { CastOp::SExt } else { CastOp::ZExt }, a, ty),
        }
    }

    /// Truncates an integer, or extends it with zeros.
    pub(super) fn fit(&mut self, a: Value, ty: Type) -> Value {
        self.resize(a, ty, false)
    }

    /// The bits of a value, as one integer.
    pub(super) fn bits_of(&mut self, a: Value) -> Value {
        self.cast(CastOp::Bits, a, Type::int(self.ty(a).bits()))
    }

    pub(super) fn freeze(&mut self, a: Value) -> Value {
        let is_mask = self.ty(a).lane() == Type::I1;
        self.map_parts(a, |this, part| match this.function[part] {
            Inst::Undef => this.constant(this.ty(part), 0),
            _ if this.ty(part).is_vector() => this.freeze_register(part, is_mask),
            _ => this.unary(UnaryOp::Freeze, part),
        })
    }

    pub(super) fn load(&mut self, access: Access, address: Value, offset: i32, ty: Type) -> Value {
        self.emit(Inst::Load { access, address, offset }, ty)
    }

    pub(super) fn store(&mut self, access: Access, address: Value, offset: i32, value: Value) {
        self.emit(Inst::Store { access, address, offset, value }, Type::VOID);
    }

    /// The address of a new slot for a `ty`, and how to reach it.
    pub(super) fn temporary(&mut self, ty: Type) -> (Value, Access) {
        let align = if ty.bytes() > 4 { Align::DOUBLE } else { Align::WORD };
        let size = ty.bytes().next_multiple_of(align.bytes());
        let slot = self.function.slots.add(SlotData { size, align, class: SlotClass::Other });
        let address = self.function.make(Inst::SlotAddress { slot, offset: 0 }, Type::PTR);
        (address, Access::plain(align))
    }

    /// A loop that runs at least once. `body` gives the next state, and whether to go round again.
    /// Returns the last state.
    pub(super) fn repeat<const N: usize>(
        &mut self,
        start: [Value; N],
        body: impl FnOnce(&mut Self, [Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        let before = self.function.open_block();
        let (header, after) = (self.function.add_block(), self.function.add_block());
        self.function.push(Inst::Jump(header), Type::VOID);
        self.function.reopen(header);
        let state = start.map(|value| {
            let Layout { part, count } = self.layout(self.ty(value));
            let phis: Vec<_> =
                (0..count).map(|_| self.function.push(Inst::Phi(Run::EMPTY), part)).collect();
            self.whole(self.ty(value), &phis)
        });
        let (next, cond) = body(self, state);
        let latch = self.function.open_block();
        for n in 0..N {
            let sources = self.parts(start[n]).into_iter().zip(self.parts(next[n]));
            for (phi, (first, later)) in self.parts(state[n]).into_iter().zip(sources) {
                let entries = [(before, first), (latch, later)];
                let entries = entries.map(|(from, value)| Incoming { from, value });
                self.function[phi] = Inst::Phi(self.function.incoming.add(entries));
            }
        }
        let branch = Inst::Branch { odds: Odds::UNKNOWN, cond, yes: header, no: after };
        self.function.push(branch, Type::VOID);
        self.function.reopen(after);
        next
    }
}

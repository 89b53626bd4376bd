//! What is known of the bits in a word's register, and the operations that this makes needless.
//!
//! The answers are worked out on demand, a few instructions deep. They speak of the whole register,
//! so for a narrow value they are also a promise that its definition keeps. None rests on a flag
//! such as `nuw`, so they hold for poison too.

use super::Core;
use super::use_counts::Notes;
use super::words::{Field, Node, Word};
use crate::ir::{BinaryOp, Extension, Flags, Inst, Ordering, Type, UnaryOp, Value};
use crate::machine::ShiftKind;

/// A phi with more entries than this is not looked into.
const WIDEST_PHI: usize = 6;
/// The search for extended phis gives up after this many rounds, which keeps it linear.
const MOST_ROUNDS: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    /// The bits that are certainly clear.
    pub zeros: u32,
    /// How many of the top bits are certainly equal: 1 to 32.
    pub signs: u32,
}

impl Known {
    const NOTHING: Self = Self { zeros: 0, signs: 1 };

    fn new(zeros: u32, signs: u32) -> Self {
        Self { zeros, signs: signs.clamp(1, 32).max(zeros.leading_ones()) }
    }

    fn constant(bits: u32) -> Self {
        Self::new(!bits, bits.leading_ones())
    }

    /// A number of `width` bits, extended.
    fn extended(width: u32, signed: bool) -> Self {
        if signed {
            Self::new(0, 33u32.saturating_sub(width))
        } else {
            Self::new(u32::MAX.unbounded_shl(width), 1)
        }
    }

    fn passed(ty: Type, extension: Extension) -> Self {
        match extension {
            Extension::Unspecified => Self::NOTHING,
            _ => Self::extended(ty.bits(), extension == Extension::Sign),
        }
    }

    fn either(self, other: Self) -> Self {
        Self { zeros: self.zeros & other.zeros, signs: self.signs.min(other.signs) }
    }

    /// The bits that it takes as an unsigned number.
    pub fn width(self) -> u32 {
        32 - self.zeros.leading_ones()
    }

    /// Whether the register equals its low `width` bits, extended.
    pub fn is_extended(self, width: u32, signed: bool) -> bool {
        if signed { self.signs + width > 32 } else { self.width() <= width }
    }

    fn shifted(self, kind: ShiftKind, amount: u32) -> Self {
        match kind {
            ShiftKind::Lsl => {
                Self::new(!(!self.zeros << amount), self.signs.saturating_sub(amount))
            }
            ShiftKind::Lsr => Self::new(!(!self.zeros >> amount), 1),
            ShiftKind::Asr => Self::new((self.zeros as i32 >> amount) as u32, self.signs + amount),
            ShiftKind::Ror => Self::new(self.zeros.rotate_right(amount), 1),
        }
    }

    fn field(self, field: Field) -> Self {
        let (lsb, width) = (u32::from(field.lsb), u32::from(field.width));
        let kind = if field.signed { ShiftKind::Asr } else { ShiftKind::Lsr };
        self.shifted(ShiftKind::Lsl, 32 - lsb - width).shifted(kind, 32 - width)
    }

    fn binary(self, op: BinaryOp, other: Self) -> Self {
        let both = self.either(other);
        let low_bits = |count: u32| !u32::MAX.unbounded_shl(count);
        match op {
            BinaryOp::And => Self::new(self.zeros | other.zeros, both.signs),
            BinaryOp::Or | BinaryOp::Xor => both,
            BinaryOp::Add => {
                let largest = (!self.zeros).saturating_add(!other.zeros);
                let above = !low_bits(32 - largest.leading_zeros());
                Self::new(above | low_bits(both.zeros.trailing_ones()), both.signs - 1)
            }
            BinaryOp::Sub => Self::new(low_bits(both.zeros.trailing_ones()), both.signs - 1),
            _ => {
                let below = low_bits(self.zeros.trailing_ones() + other.zeros.trailing_ones());
                let signs = (self.signs + other.signs).saturating_sub(33);
                Self::new(!low_bits(self.width() + other.width()) | below, signs)
            }
        }
    }
}

impl Core<'_> {
    #[inline]
    pub fn known(&self, word: impl Into<Word>) -> Known {
        self.known_within(word.into(), if self.optimizes { 5 } else { 2 })
    }

    pub fn is_zero(&self, word: Word) -> bool {
        self.known(word).zeros == u32::MAX
    }

    /// Whether an `i64` is its low word, sign-extended.
    pub fn fits_signed_word(&self, value: Value) -> bool {
        let [low, high] = Word::both(value);
        match (self.source[value], self.plain_node(high)) {
            (Inst::Const(bits), _) => i32::try_from(bits as i64).is_ok(),
            (_, Node::Shift(ShiftKind::Asr, of, 31)) => {
                of == low
                    || matches!(self.plain_node(low), Node::Same(a) | Node::Shift(ShiftKind::Asr, a, _) if a == of)
            }
            _ => self.is_zero(high) && self.known(low).width() < 32,
        }
    }

    /// Marks the narrow phis that are zero-extended, cycles of them too: all are taken to be, until
    /// an entry shows otherwise.
    pub fn find_extended_phis(&mut self) {
        let mut phis = std::mem::take(&mut self.buffers.use_counts.narrow_phis);
        phis.iter()
            .for_each(|&phi| self.buffers.use_counts.values[phi].notes |= Notes::ZERO_EXTENDED);
        for round in 0.. {
            let before = phis.len();
            phis.retain(|&phi| {
                let Inst::Phi(incoming) = self.source[phi] else { return false };
                let bits = self.source.ty(phi).bits();
                let mut entries = self.source.incoming[incoming].iter();
                let holds = round < MOST_ROUNDS
                    && entries.all(|entry| self.known(entry.value).width() <= bits);
                if !holds {
                    let notes = &mut self.buffers.use_counts.values[phi].notes;
                    *notes = notes.without(Notes::ZERO_EXTENDED);
                }
                holds
            });
            if phis.len() == before {
                break;
            }
        }
        self.buffers.use_counts.narrow_phis = phis;
    }

    /// Whether a narrow load is `ldrsb` or `ldrsh`.
    #[inline]
    pub fn loads_signed(&self, value: Value) -> bool {
        let notes = self.info(value).notes;
        notes.has(Notes::USED_SIGNED) && !notes.has(Notes::USED_UNSIGNED)
    }

    fn known_within(&self, word: Word, depth: u32) -> Known {
        let (source, value) = (self.source, word.value());
        let ty = source.ty(value);
        match source[value] {
            Inst::Const(bits) if word.is_high() => return Known::constant((bits >> 32) as u32),
            Inst::Const(bits) => return Known::constant(bits as u32),
            _ if ty == Type::I1 => return Known::extended(1, false),
            Inst::Load { access, .. } if ty.bits() < 32 => {
                let signed = access.ordering == Ordering::NotAtomic && self.loads_signed(value);
                return Known::extended(ty.bits(), signed);
            }
            Inst::Call { call, .. } if ty.bits() < 32 => {
                return Known::passed(ty, source.calls[call].signature.result.extension);
            }
            Inst::Param(n) if ty.bits() < 32 => return Known::passed(ty, self.param_extension(n)),
            Inst::Phi(_) if self.info(value).notes.has(Notes::ZERO_EXTENDED) => {
                return Known::extended(ty.bits(), false);
            }
            Inst::SlotAddress { slot, offset } => {
                return Known::new(
                    source.slots[slot].align.at_offset(offset as u32).bytes() - 1,
                    1,
                );
            }
            Inst::Load { .. } | Inst::Call { .. } | Inst::Param(_) => return Known::NOTHING,
            _ if depth == 0 => return Known::NOTHING,
            _ => {}
        }
        let known = |word| self.known_within(word, depth - 1);
        match self.plain_node(word) {
            Node::Const(bits) => Known::constant(bits),
            Node::Same(a) => known(a),
            Node::Binary(op, _, b) if self.has_loose_constant(ty, op, b) => Known::NOTHING,
            Node::Binary(op, a, b) => known(a).binary(op, known(b)),
            Node::Shift(kind, a, amount) => known(a).shifted(kind, amount.into()),
            Node::ShiftBy(ShiftKind::Lsr, a, _) => Known::extended(known(a).width(), false),
            Node::ShiftBy(ShiftKind::Asr, a, _) => Known::new(0, known(a).signs),
            Node::ShiftBy(..) => Known::NOTHING,
            Node::Field(a, field) => known(a).field(field),
            Node::Opaque => self.known_of_operation(word, ty, depth),
        }
    }

    /// Whether `b` is a negative narrow constant that the operation takes sign-extended.
    #[inline]
    pub fn has_loose_constant(&self, ty: Type, op: BinaryOp, b: Word) -> bool {
        (ty == Type::I16 && op != BinaryOp::And || ty == Type::I8 && op == BinaryOp::Add)
            && self.source.as_constant(b.value()).is_some_and(|bits| ty.signed(bits) < 0)
    }

    fn known_of_operation(&self, word: Word, ty: Type, depth: u32) -> Known {
        use BinaryOp::*;
        let (source, bits) = (self.source, ty.bits());
        let known = |value| self.known_within(word.of(value), depth - 1);
        let unsigned = |value| known(value).width().min(bits);
        match source[word.value()] {
            Inst::Select { yes, no, .. } => known(yes).either(known(no)),
            Inst::Phi(incoming) if incoming.len() <= WIDEST_PHI => {
                let mut all = Known::constant(0);
                for entry in &source.incoming[incoming] {
                    // An edge moves nothing for an undefined value.
                    if all == Known::NOTHING || matches!(source[entry.value], Inst::Undef) {
                        return Known::NOTHING;
                    }
                    all = all.either(self.known_within(word.of(entry.value), (depth - 1) / 2));
                }
                all
            }
            Inst::Unary { op, .. } => match op {
                UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::CountOnes => {
                    Known::extended(if word.is_high() { 0 } else { 7 }, false)
                }
                UnaryOp::SwapBytes | UnaryOp::ReverseBits => Known::extended(bits, false),
                _ => Known::NOTHING,
            },
            Inst::Binary { op, flags, a, b } if bits <= 32 => match op {
                UDiv if flags.has(Flags::EXACT) => Known::NOTHING,
                LShr => Known::extended(unsigned(a), false),
                UMin => Known::extended(unsigned(a).min(unsigned(b)), false),
                UMax => Known::extended(unsigned(a).max(unsigned(b)), false),
                SMin | SMax if bits == 32 => known(a).either(known(b)),
                AShr | SMin | SMax => Known::extended(bits, true),
                UDiv | URem => match source.as_constant(b).filter(|&divisor| divisor != 0) {
                    Some(divisor) if op == URem => {
                        Known::extended(64 - (divisor - 1).leading_zeros(), false)
                    }
                    Some(divisor) => {
                        Known::extended(unsigned(a).saturating_sub(divisor.ilog2()), false)
                    }
                    None => Known::NOTHING,
                },
                _ => Known::NOTHING,
            },
            _ => Known::NOTHING,
        }
    }

    #[inline]
    pub fn simplify(&self, word: Word, node: Node) -> Node {
        match node {
            Node::Field(a, field) => self.simplify_field(a, field),
            _ if self.source.ty(word.value()) == Type::I64 => self.simplify_half(word, node),
            Node::Binary(BinaryOp::And, a, b) if self.optimizes => match self.constant(b) {
                Some(mask) if self.known(a).zeros | mask == u32::MAX => Node::Same(a),
                _ => node,
            },
            _ => node,
        }
    }

    fn simplify_field(&self, a: Word, field: Field) -> Node {
        if let Some(bits) = self.source.as_constant(a.value()) {
            return Node::Const(field.of_constant(bits as u32));
        }
        if !self.known(a).is_extended((field.lsb + field.width).into(), field.signed) {
            return Node::Field(a, field);
        }
        let kind = if field.signed { ShiftKind::Asr } else { ShiftKind::Lsr };
        Node::shift(kind, a, field.lsb.into())
    }

    /// Half of an `i64` is often a constant, where the whole is not.
    fn simplify_half(&self, word: Word, node: Node) -> Node {
        use BinaryOp::*;
        match (node, self.source[word.value()]) {
            (Node::Binary(And | Mul, a, b), _) if self.is_zero(a) || self.is_zero(b) => {
                Node::Const(0)
            }
            (Node::Binary(And, a, b), _) => match self.plain_node(b) {
                Node::Const(mask) if self.known(a).zeros | mask == u32::MAX => Node::Same(a),
                _ => node,
            },
            (Node::Binary(_, a, b), _) if self.is_zero(b) => Node::Same(a),
            (Node::Binary(Add | Or | Xor, a, b), _) if self.is_zero(a) => Node::Same(b),
            (Node::Shift(_, a, _) | Node::ShiftBy(_, a, _), _) if self.is_zero(a) => Node::Const(0),
            (Node::Opaque, Inst::Binary { op: op @ (Shl | LShr | AShr), a, b, .. }) => {
                let Some(amount) = self.source.as_constant(b) else { return node };
                let (amount, [low, high]) = (amount as u32 % 32, Word::both(a));
                let right = if op == Shl { 32 - amount } else { amount };
                match (self.known(low).width() <= right, self.known(high).zeros) {
                    (_, zeros) if !zeros << (32 - right) == 0 => {
                        Node::shift(ShiftKind::Lsr, low, right)
                    }
                    (true, _) => Node::shift(ShiftKind::Lsl, high, 32 - right),
                    _ => node,
                }
            }
            _ => node,
        }
    }
}

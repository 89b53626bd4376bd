//! Arithmetic, logic, shifts and extensions on one word, with the operand forms that ARM gives free.

mod bits;
mod multiply;
mod overflow;
mod wide;

pub use multiply::inverse;

use crate::ir::{BinaryOp, Type, Value};
use crate::machine::{Detail, Inst, Op, Reg, ShiftKind};
use crate::select::core::*;
use crate::target::Features;

/// The place and length of a mask that is one run of ones.
pub fn run_of_ones(mask: u32) -> Option<(u32, u32)> {
    let (lsb, width) = (mask.trailing_zeros(), mask.count_ones());
    (mask != 0 && mask.leading_zeros() + width + lsb == 32).then_some((lsb, width))
}

fn bit_field(op: Op, a: Reg, lsb: u32, width: u32) -> Inst {
    Inst::new(op, [Reg::NONE, a], Detail::BitField { lsb: lsb as u8, width: width as u8 })
}

/// Whether `uxtb`, `sxtah` and their like can pick the field out, with a rotation.
fn is_rotated_extension(field: Field) -> bool {
    matches!(field.width, 8 | 16) && field.lsb.is_multiple_of(8)
}

family!(
    /// Integer arithmetic and logic.
    Integers, integers
);

impl Integers<'_, '_> {
    /// Emits all but the last instruction for a node, and gives that one. None touches the flags.
    pub fn compute(&mut self, word: Word, node: Node) -> Inst {
        match node {
            Node::Opaque => copy(self.reg(word)),
            Node::Const(bits) => copy(self.constant_reg(bits)),
            Node::Same(a) => copy(self.reg(a)),
            Node::Binary(op, a, b) => match self.constant(b) {
                Some(bits) => {
                    let ty = self.source.ty(word.value());
                    let is_loose = self.has_loose_constant(ty, op, b);
                    let bits = if is_loose { ty.signed(bits.into()) as u32 } else { bits };
                    self.binary_with_constant(op, a, bits)
                }
                None => self.binary(op, a, b),
            },
            Node::Shift(kind, a, amount) => match self.shift_as_field(kind, a, amount.into()) {
                Some((a, field)) => self.field(a, field),
                None => mov(shifted(self.reg(a), kind, amount.into())),
            },
            Node::ShiftBy(kind, a, by) => {
                mov(shifted_by(self.reg(a), kind, self.shift_amount(kind, by)))
            }
            Node::Field(a, field) => self.field(a, field),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: Word, b: Word) -> Inst {
        match op {
            BinaryOp::Add => self.sum(a, b),
            BinaryOp::Sub => self.difference(a, b),
            BinaryOp::Mul => self.product(a, b, None),
            BinaryOp::And => self.logic(Op::And, Some(Op::Bic), a, b),
            BinaryOp::Or => self.logic(Op::Orr, self.target.is_thumb2().then_some(Op::Orn), a, b),
            _ => self.either_way(Op::Eor, Op::Eor, a, b),
        }
    }

    fn binary_with_constant(&mut self, op: BinaryOp, a: Word, constant: u32) -> Inst {
        match op {
            BinaryOp::Add | BinaryOp::Sub => {
                if let Some((x, y)) = self.as_product(self.absorbable(a))
                    && op == BinaryOp::Add
                    && (self.is_in_loop() || self.imm(constant).is_none())
                {
                    let addend = self.constant_reg(constant);
                    return self.product(x, y, Some(addend));
                }
                let a = self.reg(a);
                self.add_constant(
                    a,
                    if op == BinaryOp::Add { constant } else { constant.wrapping_neg() },
                )
            }
            BinaryOp::Mul => {
                let a = self.reg(a);
                self.scale(a, constant)
            }
            BinaryOp::And => self.mask(a, constant),
            BinaryOp::Xor if constant == u32::MAX => unary(Op::Mvn, self.flexible(a)),
            _ => {
                let (op, a) = (if op == BinaryOp::Or { Op::Orr } else { Op::Eor }, self.reg(a));
                self.with_immediate(op, a, constant)
                    .or_else(|| self.in_two_steps(op, a, constant))
                    .unwrap_or_else(|| binary(op, a, self.constant_reg(constant)))
            }
        }
    }

    pub fn sum(&mut self, a: Word, b: Word) -> Inst {
        for (a, b) in [(a, b), (b, a)] {
            if let Some((of, amount)) = self.as_negation(b) {
                let of = if amount == 0 { self.flexible(of) } else { lsl(self.reg(of), amount) };
                return binary(Op::Sub, self.reg(a), of);
            }
            let node = self.absorbable(b);
            if let Some((x, y)) = self.as_product(node) {
                let addend = self.reg(a);
                return self.product(x, y, Some(addend));
            }
            if let Some((of, field)) = self.as_field(node)
                && is_rotated_extension(field)
                && self.has(Features::V6 | Features::DSP)
            {
                let ops = [[Op::Uxtab, Op::Uxtah], [Op::Sxtab, Op::Sxtah]];
                let op = ops[usize::from(field.signed)][usize::from(field.width / 16)];
                let rotated = shifted(self.reg(of), ShiftKind::Ror, field.lsb.into());
                return binary(op, self.reg(a), rotated);
            }
        }
        self.either_way(Op::Add, Op::Add, a, b)
    }

    fn difference(&mut self, a: Word, b: Word) -> Inst {
        if let Some(imm) = self.constant(a).and_then(|bits| self.imm(bits)) {
            return binary(Op::Rsb, self.reg(b), imm);
        }
        match self.as_product(self.absorbable(b)) {
            Some((x, y)) if self.has(Features::V6T2) => {
                ternary(Op::Mls, self.reg(x), self.reg(y), self.reg(a))
            }
            _ => self.either_way(Op::Sub, Op::Rsb, a, b),
        }
    }

    /// `inverting` is the form of `op` that complements its second operand.
    fn logic(&mut self, op: Op, inverting: Option<Op>, a: Word, b: Word) -> Inst {
        for (a, b) in [(a, b), (b, a)] {
            if let Some(inverting) = inverting
                && let (of, Node::Binary(BinaryOp::Xor, x, ones)) = self.origin(b)
                && self.is_near(of.value())
                && self.constant(ones) == Some(u32::MAX)
            {
                return binary(inverting, self.reg(a), self.flexible(x));
            }
        }
        self.either_way(op, op, a, b)
    }

    /// `a op b`, or `b reversed a` if only `a` gains from being the flexible operand.
    #[inline]
    pub fn either_way(&mut self, op: Op, reversed: Op, a: Word, b: Word) -> Inst {
        if let Some(b) = self.folded(b) {
            binary(op, self.reg(a), b)
        } else if let Some(a) = self.folded(a) {
            binary(reversed, self.reg(b), a)
        } else {
            binary(op, self.reg(a), self.reg(b))
        }
    }

    /// The word as a second operand.
    pub fn flexible(&mut self, word: Word) -> Flexible {
        self.folded(word).unwrap_or_else(|| self.reg(word).into())
    }

    /// The word as a second operand, if that saves computing it.
    #[inline]
    fn folded(&mut self, word: Word) -> Option<Flexible> {
        let (at, node) = self.origin(word);
        match node {
            Node::Const(bits) => self.imm(bits).map(Flexible::from),
            Node::Shift(kind, a, amount) if self.may_repeat_shift(at) => {
                let is_field = self.shift_as_field(kind, a, amount.into()).is_some();
                (!is_field).then(|| shifted(self.reg(a), kind, amount.into()))
            }
            Node::ShiftBy(kind, a, by)
                if !self.target.is_thumb() && self.is_sole_use(at.value()) =>
            {
                Some(shifted_by(self.reg(a), kind, self.shift_amount(kind, by)))
            }
            Node::Binary(BinaryOp::Mul, ..) => {
                let (a, odd, amount) = self.as_shifted_multiple(self.absorbable(word))?;
                Some(lsl(self.odd_multiple(a, odd), amount))
            }
            _ => None,
        }
    }

    /// The shifter reads the low byte of the amount, and a rotation only the low five bits.
    fn shift_amount(&mut self, kind: ShiftKind, by: Word) -> Reg {
        let read = if kind == ShiftKind::Ror { 0x1f } else { 0xff };
        match self.origin(by) {
            (at, Node::Field(a, Field { lsb: 0, width: 8.., .. })) if self.is_near(at.value()) => {
                self.reg(a)
            }
            (at, Node::Binary(BinaryOp::And, a, mask))
                if self.is_near(at.value())
                    && self.constant(mask).is_some_and(|mask| mask & read == read) =>
            {
                self.reg(a)
            }
            _ => self.reg(by),
        }
    }

    /// A shift that is no [`Node`]: to the right on a narrow type, or across the halves of an `i64`.
    pub fn shift(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) {
        if self.source.ty(value) == Type::I64 {
            return self.wide_shift(value, shift_kind(op), a, b);
        }
        let (result, a) = (self.def(value), self.extended(a, op == BinaryOp::AShr));
        let by = self.reg(b);
        self.put(result, mov(shifted_by(a, shift_kind(op), by)));
    }

    pub fn mask(&mut self, a: Word, mask: u32) -> Inst {
        if let Some((of, field)) = self.masked_field(a, mask)
            && (field.lsb != 0 || is_rotated_extension(field))
        {
            return self.field(of, field);
        }
        // Bits that are clear already may go either way.
        let zeros = if self.imm(mask).is_some() { 0 } else { self.known(a).zeros };
        let fitting = [mask, mask | zeros, mask & !zeros]
            .into_iter()
            .find(|&mask| self.with_immediate(Op::And, Reg::NONE, mask).is_some());
        let reg = if fitting.is_none_or(|fitting| fitting == mask) {
            self.low_bits(a, 32 - mask.leading_zeros())
        } else {
            self.reg(a)
        };
        self.mask_reg(reg, fitting.unwrap_or(mask))
    }

    fn mask_reg(&mut self, a: Reg, mask: u32) -> Inst {
        if let Some(inst) = self.with_immediate(Op::And, a, mask) {
            return inst;
        }
        match run_of_ones(mask) {
            Some((lsb, width)) if self.target.is_thumb1() && lsb + width == 32 => {
                mov(lsl(self.make(mov(lsr(a, lsb))), lsb))
            }
            Some((0, width))
                if self.target.is_thumb1()
                    || self.has(Features::V6T2)
                    || width == 16 && self.has(Features::V6) =>
            {
                self.field_of_reg(a, Field::new(0, width, false))
            }
            _ => self
                .in_two_steps(Op::Bic, a, !mask)
                .unwrap_or_else(|| binary(Op::And, a, self.constant_reg(mask))),
        }
    }

    /// A node that picks out a field of a word.
    fn as_field(&self, node: Node) -> Option<(Word, Field)> {
        match node {
            Node::Field(a, field) => Some(self.through_shift(a, field)),
            Node::Binary(BinaryOp::And, a, mask) => self.masked_field(a, self.constant(mask)?),
            Node::Shift(kind, a, amount) => self.shift_as_field(kind, a, amount.into()),
            _ => None,
        }
    }

    fn masked_field(&self, a: Word, mask: u32) -> Option<(Word, Field)> {
        let (0, width @ ..32) = run_of_ones(mask)? else { return None };
        Some(self.through_shift(a, Field::new(0, width, false)))
    }

    /// A right shift of a left shift, where one instruction does both.
    fn shift_as_field(&self, kind: ShiftKind, a: Word, right: u32) -> Option<(Word, Field)> {
        if !matches!(kind, ShiftKind::Lsr | ShiftKind::Asr) || !self.has(Features::V6T2) {
            return None;
        }
        let Node::Shift(ShiftKind::Lsl, of, left) = self.absorbable(a) else { return None };
        Some((of, Field::new(right.checked_sub(left.into())?, 32 - right, kind == ShiftKind::Asr)))
    }

    /// The same field, taken straight from the word that `a` is a right shift of.
    fn through_shift(&self, a: Word, field: Field) -> (Word, Field) {
        let (at, node) = self.origin(a);
        let (of, amount, available) = match node {
            Node::Shift(ShiftKind::Lsr | ShiftKind::Asr, of, amount) => (of, amount, 32 - amount),
            Node::Field(of, inner) => (of, inner.lsb, inner.width),
            _ => return (a, field),
        };
        let moved = Field { lsb: field.lsb + amount, ..field };
        // In Thumb-1 nearly every field takes two shifts, wherever it lies.
        let is_no_dearer = self.has(Features::V6T2)
            || self.target.is_thumb1()
            || self.has(Features::V6) && is_rotated_extension(moved);
        let folds =
            is_no_dearer && field.lsb + field.width <= available && self.is_near(at.value());
        if folds { (of, moved) } else { (a, field) }
    }

    pub fn field(&mut self, a: Word, field: Field) -> Inst {
        if field == Field::new(0, 1, true) && self.known(a).width() <= 1 {
            return binary(Op::Rsb, self.reg(a), byte(0));
        }
        let (a, field) = self.through_shift(a, field);
        let a = self.low_bits(a, (field.lsb + field.width).into());
        self.field_of_reg(a, field)
    }

    /// A register whose low `width` bits are the word's, for a user that reads no others.
    #[inline]
    pub fn low_bits(&mut self, word: Word, width: u32) -> Reg {
        if self.optimizes && (1..32).contains(&width) {
            let read = (1 << width) - 1;
            match self.absorbable(word) {
                Node::Field(of, field) if field.lsb == 0 && u32::from(field.width) >= width => {
                    return self.reg(of);
                }
                Node::Binary(BinaryOp::And, of, mask)
                    if self.constant(mask).is_some_and(|mask| mask & read == read) =>
                {
                    return self.reg(of);
                }
                // LLVM clears the bits of a constant that do not matter, which spoils a small negative one.
                Node::Binary(BinaryOp::Add, of, term)
                    if self.source.ty(of.value()) == Type::I32 =>
                {
                    if let Some(term) = self.constant(term).filter(|&term| self.imm(term).is_none())
                        && let Some(imm) = self.imm((term | !read).wrapping_neg())
                    {
                        let of = self.reg(of);
                        return self.make(binary(Op::Sub, of, imm));
                    }
                }
                _ => {}
            }
        }
        self.reg(word)
    }

    fn field_of_reg(&mut self, a: Reg, field: Field) -> Inst {
        let (lsb, width) = (u32::from(field.lsb), u32::from(field.width));
        let kind = if field.signed { ShiftKind::Asr } else { ShiftKind::Lsr };
        if lsb + width == 32 {
            mov_or_copy(shifted(a, kind, lsb))
        } else if is_rotated_extension(field)
            && self.has(Features::V6)
            && (lsb == 0 || !self.target.is_thumb1())
        {
            let ops = [[Op::Uxtb, Op::Uxth], [Op::Sxtb, Op::Sxth]];
            let op = ops[usize::from(field.signed)][usize::from(field.width / 16)];
            unary(op, shifted(a, ShiftKind::Ror, lsb))
        } else if lsb == 0 && width <= 8 && !field.signed {
            binary(Op::And, a, byte(u8::MAX >> (8 - width)))
        } else if self.has(Features::V6T2) {
            bit_field(if field.signed { Op::Sbfx } else { Op::Ubfx }, a, lsb, width)
        } else {
            mov(shifted(self.make(mov(lsl(a, 32 - lsb - width))), kind, 32 - width))
        }
    }

    /// An integer of up to 32 bits, extended to fill its register.
    #[inline]
    pub fn extended(&mut self, value: Value, signed: bool) -> Reg {
        let bits = self.source.ty(value).bits();
        if bits >= 32 {
            return self.reg(value);
        }
        let field = Field::new(0, bits, signed);
        match self.simplify(value.into(), Node::Field(value.into(), field)) {
            Node::Const(bits) => self.constant_reg(bits),
            Node::Same(_) => self.reg(value),
            _ => {
                let inst = self.field(value.into(), field);
                self.make(inst)
            }
        }
    }

    /// The instructions that overwrite part of their result: `bfc` and `bfi`.
    pub fn define_in_place(&mut self, result: Reg, word: Word, node: Node) -> bool {
        let Node::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) = node else { return false };
        if !self.has(Features::V6T2) || self.source.ty(word.value()) == Type::I1 {
            return false;
        }
        let found = if op == BinaryOp::Or {
            self.as_insertion(a, b).or_else(|| self.as_insertion(b, a))
        } else {
            self.as_clearing(a, b)
        };
        let Some((base, inserted, (lsb, width))) = found else { return false };
        let inserted = inserted.map(|word| self.flexible(word)).map(|bits| self.flatten(bits));
        let base = self.reg(base);
        self.put(result, copy(base));
        let op = if inserted.is_some() { Op::Bfi } else { Op::Bfc };
        self.put(result, bit_field(op, inserted.unwrap_or(Reg::NONE), lsb, width));
        true
    }

    fn as_clearing(&self, a: Word, mask: Word) -> Option<Insertion> {
        let mask = self.constant(mask)?;
        let hole = run_of_ones(!mask).filter(|_| mask.wrapping_add(1) & mask != 0)?;
        let has_immediate = |mask| self.with_immediate(Op::And, Reg::NONE, mask).is_some();
        let is_needless = has_immediate(mask) || has_immediate(mask | self.known(a).zeros);
        (!is_needless).then_some((a, None, hole))
    }

    /// `kept | new`, where `kept` clears a field and `new` fills just that.
    fn as_insertion(&self, kept: Word, new: Word) -> Option<Insertion> {
        let Node::Binary(BinaryOp::And, base, mask) = self.absorbable(kept) else { return None };
        let narrow = self.source.ty(kept.value()).mask() as u32;
        let hole = !self.constant(mask)? & narrow;
        let (lsb, width) = run_of_ones(hole)?;
        // The result keeps the base's upper bits, which a narrow mask was known to clear.
        if self.known(base).zeros | narrow != u32::MAX || self.constant(new).is_some() {
            return None;
        }
        let unmasked = |word, wanted: u32| match self.absorbable(word) {
            Node::Binary(BinaryOp::And, of, mask)
                if self.constant(mask).is_some_and(|mask| mask & wanted == wanted) =>
            {
                of
            }
            Node::Field(of, field) if field.lsb == 0 && wanted >> field.width == 0 => of,
            _ => word,
        };
        if self.known(new).zeros | hole != u32::MAX {
            return None;
        }
        let placed = unmasked(new, hole);
        let inserted = match self.absorbable(placed) {
            _ if lsb == 0 => placed,
            Node::Shift(ShiftKind::Lsl, of, amount) if u32::from(amount) == lsb => {
                unmasked(of, hole >> lsb)
            }
            _ => return None,
        };
        Some((base, Some(inserted), (lsb, width)))
    }
}

/// The word to change, what goes into it unless that is zero, and the place and width of the field.
type Insertion = (Word, Option<Word>, (u32, u32));

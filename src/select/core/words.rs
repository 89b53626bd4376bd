//! Values as the machine sees them: one register each, or two core registers for 64 bits.
//!
//! A [`Word`] names one such register, and its [`Node`] says how a 32-bit machine computes it from
//! other words. Patterns match nodes and not ir instructions, so they apply alike to `i32`, to the
//! narrow types, and to each half of an `i64`. A word that merely equals another shares its register.

use super::Core;
use super::use_counts::{Notes, ValueInfo};
use crate::ir::{BinaryOp, CastOp, FloatCond, Inst, TernaryOp, Type, UnaryOp, Value};
use crate::machine::{Class, Reg, ShiftKind};
use crate::target::Features;

/// A chain of equal words is followed this far, and then cut by a copy.
const LONGEST_CHAIN: usize = 8;

/// One register's worth of a value. Only a pair has a high word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(u32);

impl Word {
    #[inline]
    pub fn low(value: Value) -> Self {
        Self(value.0 << 1)
    }

    #[inline]
    pub fn high(value: Value) -> Self {
        Self(value.0 << 1 | 1)
    }

    pub fn both(value: Value) -> [Self; 2] {
        [Self::low(value), Self::high(value)]
    }

    #[inline]
    pub fn value(self) -> Value {
        Value(self.0 >> 1)
    }

    #[inline]
    pub fn is_high(self) -> bool {
        self.0 & 1 != 0
    }

    /// The same half of another value.
    #[inline]
    pub fn of(self, value: Value) -> Self {
        Self(value.0 << 1 | self.0 & 1)
    }

    #[inline]
    fn half(self) -> usize {
        usize::from(self.is_high())
    }

    #[inline]
    fn wanted(self) -> Notes {
        if self.is_high() { Notes::HIGH_WANTED } else { Notes::LOW_WANTED }
    }
}

impl From<Value> for Word {
    #[inline]
    fn from(value: Value) -> Self {
        Self::low(value)
    }
}

/// Bits `lsb..lsb + width` of a word, extended to 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub lsb: u8,
    pub width: u8,
    pub signed: bool,
}

impl Field {
    pub fn new(lsb: u32, width: u32, signed: bool) -> Self {
        Self { lsb: lsb as u8, width: width as u8, signed }
    }

    pub fn of_constant(self, bits: u32) -> u32 {
        let (top, unused) = (bits << (32 - self.lsb - self.width), 32 - self.width);
        if self.signed { (top as i32 >> unused) as u32 } else { top >> unused }
    }
}

/// All 32 bits of a word, in terms of all 32 bits of others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Opaque,
    Const(u32),
    Same(Word),
    /// `Add`, `Sub`, `Mul`, `And`, `Or` or `Xor`. A constant comes last where it can.
    Binary(BinaryOp, Word, Word),
    /// By 1 to 31.
    Shift(ShiftKind, Word, u8),
    ShiftBy(ShiftKind, Word, Word),
    Field(Word, Field),
}

impl Node {
    pub fn shift(kind: ShiftKind, word: Word, amount: u32) -> Self {
        if amount == 0 { Self::Same(word) } else { Self::Shift(kind, word, amount as u8) }
    }
}

pub fn shift_kind(op: BinaryOp) -> ShiftKind {
    match op {
        BinaryOp::Shl => ShiftKind::Lsl,
        BinaryOp::LShr => ShiftKind::Lsr,
        _ => ShiftKind::Asr,
    }
}

impl Core<'_> {
    /// Whether the type lives in two core registers.
    #[inline]
    pub fn is_pair(&self, ty: Type) -> bool {
        ty == Type::I64 || ty == Type::F64 && !self.has(Features::FP64)
    }

    /// The class of each register of a value.
    #[inline]
    pub fn class_of(&self, ty: Type) -> Class {
        match ty {
            _ if ty.is_int() => Class::Core,
            Type::F32 if self.has(Features::VFP2) => Class::Single,
            Type::F64 if self.has(Features::FP64) => Class::Double,
            Type::F32 | Type::F64 => Class::Core,
            _ if ty.bits() <= 64 => Class::Double,
            _ => Class::Quad,
        }
    }

    #[inline]
    pub fn is_in_core(&self, value: Value) -> bool {
        self.class_of(self.source.ty(value)) == Class::Core
    }

    /// The words of a value, low first.
    #[inline]
    pub fn words(&self, value: Value) -> impl Iterator<Item = Word> + use<> {
        let count = 1 + u32::from(self.is_pair(self.source.ty(value)));
        (0..count).map(move |half| Word(value.0 << 1 | half))
    }

    #[inline]
    pub fn info(&self, value: Value) -> &ValueInfo {
        &self.buffers.use_counts.values[value]
    }

    /// Whether some user needs the definition to write a register.
    #[inline]
    pub fn is_wanted(&self, value: Value) -> bool {
        self.info(value).notes.has_any(Notes::WANTED)
    }

    #[inline]
    pub fn wanted_reg(&self, word: Word) -> Option<Reg> {
        let info = self.info(word.value());
        info.notes.has(word.wanted()).then_some(info.regs[word.half()])
    }

    /// The variable that holds a word, for a user to read.
    #[inline(always)]
    pub fn reg(&mut self, word: impl Into<Word>) -> Reg {
        let word = word.into();
        let reg = self.info(word.value()).regs[word.half()];
        if reg != Reg::NONE { reg } else { self.first_use(word) }
    }

    pub fn reg_pair(&mut self, value: Value) -> [Reg; 2] {
        Word::both(value).map(|word| self.reg(word))
    }

    fn first_use(&mut self, word: Word) -> Reg {
        use BinaryOp::{Add, Mul, Sub};
        let ty = self.source.ty(word.value());
        match self.source[word.value()] {
            Inst::Load { .. } | Inst::Call { .. } | Inst::Param(_) => {}
            Inst::Binary { op: Add | Sub | Mul, .. } if ty == Type::I32 => {}
            Inst::Phi(incoming) if incoming.len() > 1 => {}
            _ => return self.first_use_by_node(word),
        }
        let reg = self.temp_of(self.class_of(ty));
        self.redirect(word, reg);
        reg
    }

    #[inline(never)]
    fn first_use_by_node(&mut self, word: Word) -> Reg {
        let mut at = word;
        for _ in 0..LONGEST_CHAIN {
            let reg = match self.node(at) {
                Node::Same(next) => {
                    at = next;
                    self.info(at.value()).regs[at.half()]
                }
                Node::Const(bits) => self.constant_reg(bits),
                Node::Opaque if self.source[at.value()].is_constant() => {
                    let reg = self.floating_constant(at.value());
                    if !self.is_remat(reg) {
                        // It was computed just now, and other uses may not come after this one.
                        return reg;
                    }
                    reg
                }
                _ => break,
            };
            if reg != Reg::NONE {
                self.lend(word, reg);
                return reg;
            }
        }
        if self.source[at.value()].is_constant() {
            return self.reg(at);
        }
        let reg = self.want(at);
        self.lend(word, reg);
        reg
    }

    /// Gives the word a variable of its own, which its definition must write.
    #[inline]
    pub fn want(&mut self, word: Word) -> Reg {
        self.wanted_reg(word).unwrap_or_else(|| {
            let reg = self.temp_of(self.class_of(self.source.ty(word.value())));
            self.redirect(word, reg);
            reg
        })
    }

    /// Makes the word's definition write `reg`.
    #[inline]
    pub fn redirect(&mut self, word: Word, reg: Reg) {
        let info = &mut self.buffers.use_counts.values[word.value()];
        info.regs[word.half()] = reg;
        info.notes |= word.wanted();
    }

    /// Lets users of the word read a variable that something else defines.
    #[inline]
    pub fn lend(&mut self, word: Word, reg: Reg) {
        self.buffers.use_counts.values[word.value()].regs[word.half()] = reg;
    }

    /// The variable for a definition to write: a throwaway one, if nobody wants the word.
    #[inline(always)]
    pub fn def(&mut self, word: impl Into<Word>) -> Reg {
        let word = word.into();
        self.wanted_reg(word).unwrap_or_else(|| self.throwaway(word))
    }

    #[cold]
    fn throwaway(&mut self, word: Word) -> Reg {
        self.temp_of(self.class_of(self.source.ty(word.value())))
    }

    pub fn def_pair(&mut self, value: Value) -> [Reg; 2] {
        Word::both(value).map(|word| self.def(word))
    }

    /// Whether redoing the value's work here costs no more than doing it where it stands.
    #[inline]
    pub fn is_near(&self, value: Value) -> bool {
        let info = self.info(value);
        let frequency = |block| self.cfg.nodes[block].frequency;
        info.block == self.block
            || info.uses == 1
                && info.block != crate::ir::Block::NONE
                && frequency(info.block) >= frequency(self.block)
    }

    /// Whether the current instruction may take over the value's work entirely.
    #[inline]
    pub fn is_sole_use(&self, value: Value) -> bool {
        self.info(value).uses == 1 && self.is_near(value)
    }

    /// The word at the end of a chain of equal ones, and its node.
    #[inline]
    pub fn origin(&self, mut word: Word) -> (Word, Node) {
        for _ in 0..LONGEST_CHAIN {
            match self.node(word) {
                Node::Same(next) => word = next,
                node => return (word, node),
            }
        }
        (word, Node::Opaque)
    }

    /// The node of a word whose work the current instruction may take over.
    #[inline]
    pub fn absorbable(&self, mut word: Word) -> Node {
        for _ in 0..LONGEST_CHAIN {
            if !self.is_sole_use(word.value()) {
                break;
            }
            match self.node(word) {
                Node::Same(next) => word = next,
                node => return node,
            }
        }
        Node::Opaque
    }

    /// The bits of a constant word. A narrow constant is zero-extended.
    #[inline]
    pub fn constant(&self, word: impl Into<Word>) -> Option<u32> {
        let word = word.into();
        let node = match self.source[word.value()] {
            Inst::Const(bits) => return Some((bits >> (32 * word.half())) as u32),
            _ if self.source.ty(word.value()) == Type::I64 => self.origin(word).1,
            _ => return None,
        };
        if let Node::Const(bits) = node { Some(bits) } else { None }
    }

    /// The word's node, without the operations that change no bit.
    #[inline]
    pub fn node(&self, word: Word) -> Node {
        match self.source[word.value()] {
            Inst::Load { .. } | Inst::Call { .. } | Inst::Param(_) => Node::Opaque,
            Inst::SlotAddress { .. } | Inst::Pinned => Node::Opaque,
            Inst::Phi(incoming) if incoming.len() > 1 => Node::Opaque,
            _ => self.simplify(word, self.plain_node(word)),
        }
    }

    /// The word's node, from its own instruction alone.
    pub fn plain_node(&self, word: Word) -> Node {
        let (source, value) = (self.source, word.value());
        let ty = source.ty(value);
        match source[value] {
            Inst::Phi(incoming) if incoming.len() == 1 => {
                Node::Same(word.of(source.incoming[incoming][0].value))
            }
            Inst::Unary { op: UnaryOp::Freeze, a, .. } => Node::Same(word.of(a)),
            _ if self.class_of(ty) != Class::Core => Node::Opaque,
            Inst::Const(bits) => Node::Const((bits >> (32 * word.half())) as u32),
            Inst::Undef | Inst::FloatCompare { cond: FloatCond::False, .. } => Node::Const(0),
            Inst::FloatCompare { cond: FloatCond::True, .. } => Node::Const(1),
            Inst::Binary { op, a, b, .. } => self.binary_node(word, ty, op, a, b),
            Inst::Cast { op, a, .. } => self.cast_node(word, ty, op, a),
            Inst::Select { cond, yes, no, .. } if ty == Type::I1 => {
                match (source.as_constant(yes), source.as_constant(no)) {
                    (_, Some(0)) => Node::Binary(BinaryOp::And, cond.into(), yes.into()),
                    (Some(1), _) => Node::Binary(BinaryOp::Or, cond.into(), no.into()),
                    _ => Node::Opaque,
                }
            }
            Inst::Ternary { op, a, b, c, .. } if ty == Type::I32 && a == b => {
                match (op, source.as_constant(c).map(|amount| amount as u32)) {
                    (TernaryOp::FunnelLeft, Some(amount)) => {
                        Node::shift(ShiftKind::Ror, a.into(), amount.wrapping_neg() % 32)
                    }
                    (_, Some(amount)) => Node::shift(ShiftKind::Ror, a.into(), amount % 32),
                    (TernaryOp::FunnelLeft, None) => Node::Opaque,
                    (_, None) => Node::ShiftBy(ShiftKind::Ror, a.into(), c.into()),
                }
            }
            _ => Node::Opaque,
        }
    }

    #[inline]
    fn binary_node(&self, word: Word, ty: Type, op: BinaryOp, a: Value, b: Value) -> Node {
        use BinaryOp::*;
        let op = match op {
            Add | Sub if ty == Type::I1 => Xor,
            Mul if ty == Type::I1 => And,
            Add | Sub | Mul if !word.is_high() => op,
            And | Or | Xor => op,
            Shl | LShr | AShr => return self.shift_node(word, ty, shift_kind(op), a, b),
            _ => return Node::Opaque,
        };
        let swaps = op != Sub && matches!(self.source[a], Inst::Const(_));
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        Node::Binary(op, word.of(a), word.of(b))
    }

    fn shift_node(&self, word: Word, ty: Type, kind: ShiftKind, a: Value, b: Value) -> Node {
        use ShiftKind::*;
        let (bits, [low, high]) = (ty.bits(), Word::both(a));
        let Some(amount) = self.source.as_constant(b) else {
            return match (bits, kind, word.is_high()) {
                (1, ..) => Node::Same(low),
                (32, ..) | (_, Lsl, false) => Node::ShiftBy(kind, low, b.into()),
                (64, Lsr | Asr, true) => Node::ShiftBy(kind, high, b.into()),
                _ => Node::Opaque,
            };
        };
        let amount = amount as u32 & (bits - 1);
        match (bits, kind, word.is_high(), amount.checked_sub(32)) {
            _ if amount == 0 => Node::Same(word.of(a)),
            (32, ..) | (_, Lsl, false, None) => Node::shift(kind, low, amount),
            (..32, ..) => Node::Field(low, Field::new(amount, bits - amount, kind == Asr)),
            (_, Lsl, false, Some(_)) | (_, Lsr, true, Some(_)) => Node::Const(0),
            (_, Lsl, true, Some(rest)) => Node::shift(Lsl, low, rest),
            (_, Lsr | Asr, true, _) => Node::shift(kind, high, amount.min(31)),
            (_, _, false, Some(rest)) => Node::shift(kind, high, rest),
            _ => Node::Opaque,
        }
    }

    #[inline]
    fn cast_node(&self, word: Word, ty: Type, op: CastOp, a: Value) -> Node {
        let from = self.source.ty(a).bits();
        match (op, word.is_high()) {
            (CastOp::Trunc, _) if ty == Type::I1 => Node::Field(a.into(), Field::new(0, 1, false)),
            (CastOp::Trunc, _) => Node::Same(a.into()),
            (CastOp::ZExt, true) => Node::Const(0),
            (CastOp::SExt, true) if from == 1 => Node::Same(Word::low(word.value())),
            (CastOp::SExt, true) => Node::Shift(ShiftKind::Asr, Word::low(word.value()), 31),
            (CastOp::ZExt | CastOp::SExt, _) if from == 32 => Node::Same(a.into()),
            (CastOp::ZExt | CastOp::SExt, _) => {
                Node::Field(a.into(), Field::new(0, from, op == CastOp::SExt))
            }
            (CastOp::Bits, _) if self.is_in_core(a) => Node::Same(word.of(a)),
            _ => Node::Opaque,
        }
    }
}

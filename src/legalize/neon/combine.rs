//! Makes one instruction of two, where that is better however often the first is used. Each
//! [`Inst::Neon`] is built through here. What it leaves unused, selection never emits.

use super::super::Legalizer;
use super::{BYTES_64, RECENT, register_of};
use crate::ir::NeonOp::{self, *};
use crate::ir::{CastOp, Element, Inst, Intrinsic, ListOp, Type, Value};

/// What tells two recent instructions apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    Single(Inst, u32),
    Pair(ListOp, Value, Value),
}

/// An [`Inst::Neon`], taken apart.
#[derive(Clone, Copy)]
struct Node {
    op: NeonOp,
    element: Element,
    number: u32,
    a: Value,
    b: Value,
    c: Value,
}

impl Legalizer<'_> {
    pub(in super::super) fn combined(
        &mut self,
        op: NeonOp,
        element: Element,
        number: u8,
        operands: [Value; 3],
        ty: Type,
    ) -> Value {
        let operands =
            operands.map(|v| if v == Value::NONE || op == Dup { v } else { self.source(v) });
        let [a, b, c] = operands;
        let node = Node { op, element, number: number.into(), a, b, c };
        let better = match op {
            Half | Join | Dup | DupLane => self.fewer_moves(node, ty),
            And | Orr | Eor | Mvn | Bsl => self.better_logic(node, ty),
            Shl | Rshl | Qshl | Qrshl | ShlImm => self.better_shift(node, ty),
            Ceq | Cge | Cgt => self.better_comparison(node, ty),
            Movn | Shrn => self.better_narrowing(node, ty),
            _ => self.better_arithmetic(node, ty),
        };
        let result = better.unwrap_or_else(|| {
            let inst = Inst::Neon { op, element, number, operands };
            self.once(Key::Single(inst, ty.bits()), |this| this.function.push(inst, ty))
        });
        self.retype(result, ty)
    }

    fn once(&mut self, key: Key, make: impl FnOnce(&mut Self) -> Value) -> Value {
        if let Some(&(_, value)) = self.context.neon.recent.iter().find(|(old, _)| *old == key) {
            return self.function.resolve(value);
        }
        let value = make(self);
        let recent = &mut self.context.neon.recent;
        if recent.len() == RECENT {
            recent.remove(0);
        }
        recent.push((key, value));
        value
    }

    /// The first of the two results of a permutation.
    pub(super) fn permute(&mut self, op: ListOp, a: Value, b: Value) -> Value {
        let (a, b) = (self.source(a), self.source(b));
        self.once(Key::Pair(op, a, b), |this| {
            let inst =
                Inst::Intrinsic { op: Intrinsic::List(op), args: this.function.lists.add([a, b]) };
            this.function.push_with_results(inst, &[this.ty(a); 2])
        })
    }

    /// How `value` was made, if by `op`.
    fn made_by(&self, op: NeonOp, value: Value) -> Option<Node> {
        match self.function[value] {
            Inst::Neon { op: found, element, number, operands } if found == op => {
                let through = |v| if v == Value::NONE { v } else { self.function.resolve(v) };
                let [a, b, c] = operands.map(through);
                Some(Node { op, element, number: number.into(), a, b, c })
            }
            _ => None,
        }
    }

    /// The same, if its lanes are integers of `bits` bits.
    fn made_at(&self, op: NeonOp, bits: u32, value: Value) -> Option<Node> {
        let fits = |node: &Node| node.element.bits() == bits && node.element != Element::F32;
        self.made_by(op, value).filter(fits)
    }

    /// The constant in every `bits`-bit lane, with its sign extended.
    fn splat(&self, value: Value, bits: u32) -> Option<i64> {
        let (lane, ty) = (self.function.as_constant(value)?, self.ty(value));
        (ty.lane_bits() == bits || lane == 0 || lane == ty.mask()).then(|| ty.signed(lane))
    }

    fn is_undefined(&self, value: Value) -> bool {
        self.function[value] == Inst::Undef
    }

    fn fewer_moves(
        &mut self,
        Node { op, element, number, a, b, .. }: Node,
        ty: Type,
    ) -> Option<Value> {
        match op {
            Half if self.function[a].is_constant() => {
                let (lanes, half) = (self.constant_lanes(a), register_of(self.ty(a), 64));
                let half = if half.lanes() == 1 { Type::I64.vector(1) } else { half };
                Some(self.register_with(half, lanes.chunks(lanes.len() / 2).nth(number as usize)?))
            }
            Half => {
                if let Some(join) = self.made_by(Join, a) {
                    return Some(if number == 0 { join.a } else { join.b });
                }
                let dup = self.made_by(Dup, a).or(self.made_by(DupLane, a))?;
                Some(self.neon_as(dup.op, dup.element, dup.number, &[dup.a], ty))
            }
            Join if self.is_undefined(a) && self.is_undefined(b) => Some(self.undef(ty)),
            Join => {
                let whole = self.made_by(Half, a).filter(|low| low.number == 0)?.a;
                let is_rest = |high: Node| high.number == 1 && high.a == whole;
                (self.is_undefined(b) || self.made_by(Half, b).is_some_and(is_rest))
                    .then_some(whole)
            }
            Dup if element.bits() == 64 => {
                let double = self.retype(a, BYTES_64);
                Some(if ty.bits() == 64 { double } else { self.join(double, double) })
            }
            Dup => {
                let Inst::ExtractLane { vector, lane } = self.function[a] else { return None };
                let (from, lane) = (self.ty(vector), self.function.as_constant(lane)?);
                (self.is_own_part(from) && lane < from.lanes().into())
                    .then(|| self.neon_as(DupLane, element, lane as u32, &[vector], ty))
            }
            _ if self.ty(a).bits() == 128 => {
                let lanes = 64 / element.bits();
                let half = self.neon_as(Half, Element::U64, number / lanes, &[a], BYTES_64);
                Some(self.neon_as(DupLane, element, number % lanes, &[half], ty))
            }
            _ => None,
        }
    }

    fn better_logic(&mut self, Node { op, element, a, b, c, .. }: Node, ty: Type) -> Option<Value> {
        if op == Mvn {
            if let Some(zero) = self.made_by(CeqZero, a).filter(|zero| zero.element != Element::F32)
            {
                let [x, y] = self.made_by(And, zero.a).map_or([zero.a; 2], |and| [and.a, and.b]);
                return Some(self.neon_as(Tst, zero.element, 0, &[x, y], ty));
            }
            return Some(self.made_by(Mvn, a)?.a);
        }
        if op == Bsl {
            if let Some(inverse) = self.made_by(Mvn, c) {
                return Some(self.neon(Bsl, element, &[b, a, inverse.a]));
            }
            return match (self.splat(a, 0), self.splat(b, 0)) {
                (_, Some(0)) => Some(self.neon(And, element, &[a, c])),
                (Some(0), _) => Some(self.neon(Bic, element, &[b, c])),
                (Some(-1), _) => Some(self.neon(Orr, element, &[b, c])),
                _ => None,
            };
        }
        [(a, b), (b, a)].into_iter().find_map(|(a, b)| match (op, self.made_by(Mvn, b)) {
            (Eor, _) => (self.splat(b, 0) == Some(-1)).then(|| self.neon(Mvn, element, &[a])),
            (And, Some(not)) => Some(self.neon(Bic, element, &[a, not.a])),
            (Orr, Some(not)) => Some(self.neon(Orn, element, &[a, not.a])),
            (Orr, None) => {
                let left = self.made_by(ShlImm, a)?;
                let right = self.made_at(Shr, left.element.bits(), b)?;
                let meet = left.number + right.number == left.element.bits();
                (meet && right.element.is_unsigned())
                    .then(|| self.neon_as(Sli, left.element, left.number, &[left.a, b], ty))
            }
            _ => None,
        })
    }

    fn better_shift(
        &mut self,
        Node { op, element, number, a, b, .. }: Node,
        ty: Type,
    ) -> Option<Value> {
        let bits = element.bits();
        if op == ShlImm {
            let long =
                self.made_at(Movl, bits / 2, a).filter(|_| (1..=bits / 2).contains(&number))?;
            return Some(self.neon_as(Shll, long.element, number, &[long.a], ty));
        }
        let by = i64::from(self.splat(b, bits)? as i8);
        let immediate = match (op, by) {
            (_, 0) => return Some(a),
            _ if !(-i64::from(bits)..i64::from(bits)).contains(&by) => return None,
            (Shl | Rshl, 1..) => ShlImm,
            (Qshl | Qrshl, 1..) => QshlImm,
            (Shl | Qshl, _) => Shr,
            _ => Rshr,
        };
        Some(self.neon_as(immediate, element, by.unsigned_abs() as u32, &[a], ty))
    }

    fn better_comparison(
        &mut self,
        Node { op, element, a, b, .. }: Node,
        ty: Type,
    ) -> Option<Value> {
        if let (Some(x), Some(y), Cge | Cgt) = (self.made_by(Abs, a), self.made_by(Abs, b), op)
            && [element, x.element, y.element] == [Element::F32; 3]
        {
            return Some(self.neon_as(
                if op == Cge { Acge } else { Acgt },
                element,
                0,
                &[x.a, y.a],
                ty,
            ));
        }
        let is_int = element != Element::F32;
        let (with_zero, operand) = match (op, self.splat(a, 0), self.splat(b, 0)) {
            (Ceq, _, Some(0)) => (CeqZero, a),
            _ if element.is_unsigned() => return None,
            (Cge, _, Some(0)) => (CgeZero, a),
            (Cgt, _, Some(-1)) if is_int => (CgeZero, a),
            (Cgt, _, Some(0)) => (CgtZero, a),
            (Cge, Some(0), _) => (CleZero, b),
            (Cgt, Some(0), _) => (CltZero, b),
            _ => return None,
        };
        Some(self.neon_as(with_zero, element, 0, &[operand], ty))
    }

    /// The D register that, with its lanes doubled to `bits` bits, gives the Q register `value`.
    fn unextended(&mut self, value: Value, bits: u32, signed: bool) -> Option<Value> {
        let (narrow, element) = (Type::int(bits / 2), Element::int(bits / 2, signed));
        let ty = register_of(narrow, 64);
        if let Some(long) = self.made_at(Movl, bits / 2, value) {
            // What was extended with zeros twice is small enough to be read as signed.
            let is_small = || {
                let inner = self
                    .made_by(Half, long.a)
                    .and_then(|half| self.made_at(Movl, bits / 4, half.a));
                signed && inner.is_some_and(|inner| inner.element.is_unsigned())
            };
            return (long.element == element || is_small()).then_some(long.a);
        }
        if let Some(logic) = [And, Orr, Eor].into_iter().find_map(|op| self.made_by(op, value)) {
            // One step deep, which is as far as a complement or a mask goes.
            self.made_by(Movl, logic.a).filter(|_| self.function[logic.b].is_constant())?;
            let halves =
                [self.unextended(logic.a, bits, signed)?, self.unextended(logic.b, bits, signed)?];
            return Some(self.neon(logic.op, element, &halves));
        }
        if let Some(dup) = self.made_at(Dup, bits, value) {
            let Inst::Cast { op, a, .. } = self.function[dup.a] else { return None };
            let wanted = if signed { CastOp::SExt } else { CastOp::ZExt };
            return (op == wanted && self.ty(a) == narrow).then(|| self.duplicate(a, ty));
        }
        let wide = self.ty(value);
        if !self.function[value].is_constant() || wide.lane() != Type::int(bits) {
            return None;
        }
        let lanes = self.constant_lanes(value);
        let fits = |&lane: &u64| match signed {
            true => narrow.signed(lane) == wide.signed(lane),
            false => lane <= narrow.mask(),
        };
        lanes.iter().flatten().all(fits).then(|| self.register_with(ty, &lanes))
    }

    /// `op` on the halves of two operands with `bits`-bit lanes, if both were extended alike.
    pub(super) fn long_form(
        &mut self,
        op: NeonOp,
        bits: u32,
        a: Value,
        b: Value,
        ty: Type,
    ) -> Option<Value> {
        let (a, b) = (self.source(a), self.source(b));
        [false, true].into_iter().find_map(|signed| {
            let halves = [self.unextended(a, bits, signed)?, self.unextended(b, bits, signed)?];
            Some(self.neon_as(op, Element::int(bits / 2, signed), 0, &halves, ty))
        })
    }

    fn better_arithmetic(&mut self, node: Node, ty: Type) -> Option<Value> {
        let Node { op, element, a, b, c, .. } = node;
        let bits = element.bits();
        if element == Element::F32 {
            let [x, y] = [a, b].map(|v| (v != Value::NONE).then(|| self.made_by(Neg, v)).flatten());
            let subtracting = if op == Fma { Fms } else { Mls };
            return match (op, x.map(|x| (x, b)).or(y.map(|y| (y, a)))) {
                (Fma | Mla, Some((negated, other))) if negated.element == element => {
                    Some(self.neon(subtracting, element, &[negated.a, other, c]))
                }
                _ => None,
            };
        }
        for (kept, other) in [(a, b), (b, a)].into_iter().filter(|_| op == Add) {
            if let Some(negated) = self.made_at(Neg, bits, other) {
                return Some(self.neon(Sub, element, &[kept, negated.a]));
            }
        }
        match op {
            Sub if bits < 64 && self.splat(a, 0) == Some(0) => {
                return Some(self.neon(Neg, Element::int(bits, true), &[b]));
            }
            Abs => {
                let long = self.made_at(Subl, bits / 2, a)?;
                return Some(self.neon_as(Abdl, long.element, 0, &[long.a, long.b], ty));
            }
            Movl if element.is_unsigned() => {
                let distance = self.made_at(Abd, bits, a)?;
                return Some(self.neon_as(
                    Abdl,
                    distance.element,
                    0,
                    &[distance.a, distance.b],
                    ty,
                ));
            }
            Add | Sub | Mul if ty.bits() == 128 && bits > 8 && element != Element::P8 => {}
            _ => return None,
        }
        let [x, y] = [a, b].map(|value| self.made_at(Movl, bits / 2, value));
        let (long, wide) = if op == Add { (Addl, Addw) } else { (Subl, Subw) };
        match (op, x, y) {
            (Mul, ..) => self.long_form(Mull, bits, a, b, ty),
            (_, Some(x), Some(y)) if x.element == y.element => {
                Some(self.neon_as(long, x.element, 0, &[x.a, y.a], ty))
            }
            (_, _, Some(y)) => Some(self.neon(wide, y.element, &[a, y.a])),
            (Add, Some(x), _) => Some(self.neon(wide, x.element, &[b, x.a])),
            _ => None,
        }
    }

    /// The operand of `op` with a constant, if `value` is that, and the constant.
    fn with_constant(&self, op: NeonOp, bits: u32, value: Value) -> Option<(Node, i64)> {
        let node = self.made_at(op, bits, value)?;
        Some((node, self.splat(node.b, bits)?))
    }

    fn better_narrowing(
        &mut self,
        Node { op, element, number, a, .. }: Node,
        ty: Type,
    ) -> Option<Value> {
        let bits = element.bits();
        let half = bits / 2;
        if op == Shrn {
            return self.better_shift_and_narrowing(a, bits, number, ty);
        }
        if let Some(long) = self.made_at(Movl, half, a) {
            return Some(long.a);
        }
        if let Some(long) = self.made_at(Abdl, half, a) {
            return Some(self.neon(Abd, long.element, &[long.a, long.b]));
        }
        if let Some(shift) = self.made_at(Shr, bits, a).filter(|shift| shift.number <= half) {
            return Some(self.neon_as(Shrn, element, shift.number, &[shift.a], ty));
        }
        let (saturating, element, clamped) = self.clamped(a, bits)?;
        let shift =
            self.made_at(Shr, bits, clamped).filter(|s| s.element == element && s.number <= half);
        Some(match shift {
            Some(shift) => {
                let op = if saturating == Qmovn { Qshrn } else { Qshrun };
                self.neon_as(op, element, shift.number, &[shift.a], ty)
            }
            None => self.neon_as(saturating, element, 0, &[clamped], ty),
        })
    }

    /// If `value` is clamped to half its width: the narrowing that does so, and its operand.
    fn clamped(&self, value: Value, bits: u32) -> Option<(NeonOp, Element, Value)> {
        let (signed, range) = (Element::int(bits, true), 1i64 << (bits / 2));
        let (outer, inner, least, most) = match self.with_constant(Min, bits, value) {
            Some((min, most)) => match self.with_constant(Max, bits, min.a) {
                // After a floor of zero, the ceiling may be taken either way.
                Some((max, 0)) if min.element != signed => (max, max, 0, most),
                Some((max, least)) if min.element == signed => (min, max, least, most),
                _ => {
                    let fits = min.element != signed && most == range - 1;
                    return fits.then_some((Qmovn, min.element, min.a));
                }
            },
            None => {
                let (max, least) = self.with_constant(Max, bits, value)?;
                let (min, most) = self.with_constant(Min, bits, max.a)?;
                (max, min, least, most)
            }
        };
        match (least, most + 1) {
            _ if outer.element != signed || inner.element != signed => None,
            (0, end) if end == range => Some((Qmovun, signed, inner.a)),
            (start, end) if start == -range / 2 && end == range / 2 => {
                Some((Qmovn, signed, inner.a))
            }
            _ => None,
        }
    }

    fn better_shift_and_narrowing(
        &mut self,
        a: Value,
        bits: u32,
        by: u32,
        ty: Type,
    ) -> Option<Value> {
        let (half, element) = (bits / 2, Element::int(bits, false));
        let rounding = 1 << (by - 1);
        if let Some((sum, _)) = self.with_constant(Add, bits, a).filter(|&(_, c)| c == rounding) {
            return Some(match self.made_at(Addl, half, sum.a).filter(|_| by == 1) {
                Some(long) => self.neon(Rhadd, long.element, &[long.a, long.b]),
                None => self.neon_as(Rshrn, element, by, &[sum.a], ty),
            });
        }
        if by == half {
            let node = self.made_at(Add, bits, a).or(self.made_at(Sub, bits, a))?;
            let op = if node.op == Add { Addhn } else { Subhn };
            return Some(self.neon_as(op, element, 0, &[node.a, node.b], ty));
        }
        if by != 1 {
            return None;
        }
        if let Some(long) = self.made_at(Addl, half, a) {
            return Some(self.neon(Hadd, long.element, &[long.a, long.b]));
        }
        let outer = self.made_at(Addw, half, a)?;
        let inner = self.made_by(Addw, outer.a).filter(|inner| inner.element == outer.element)?;
        (self.splat(inner.a, bits) == Some(1))
            .then(|| self.neon(Rhadd, outer.element, &[inner.b, outer.b]))
    }
}

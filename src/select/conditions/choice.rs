//! Choices between two values, made by a conditional instruction on top of one of them.

use super::Conditions;
use crate::ir::{self, BinaryOp, CastOp, IntCond, Type, Value};
use crate::machine::{Cond, Inst, Op, Reg, ShiftKind};
use crate::select::conditions::after_compare;
use crate::select::core::*;
use crate::target::Features;

/// How many terms of one `&&` or `||` a choice takes apart.
const MOST_TESTS: usize = 16;

/// One word of a choice: `result` starts as `start`, and `change` overwrites it on one outcome.
#[derive(Clone, Copy)]
struct ConditionalMove {
    result: Reg,
    start: Inst,
    change: Inst,
    changes_if: bool,
}

impl Conditions<'_, '_> {
    pub fn choice(&mut self, value: Value, cond: Value, yes: Value, no: Value) {
        if self.is_in_core(value) {
            if self.choose_by_each_test(value, cond, yes, no) {
                return;
            }
            return self.choose(value, yes, no, |this| this.condition(cond));
        }
        let (result, yes_reg, no_reg) = (self.def(value), self.reg(yes), self.reg(no));
        let holds = self.condition(cond);
        let selects = [
            (Cond::Eq, Op::Vseleq),
            (Cond::Ge, Op::Vselge),
            (Cond::Gt, Op::Vselgt),
            (Cond::Vs, Op::Vselvs),
        ];
        for (tested, op) in selects.into_iter().filter(|_| self.has(Features::FP_V8)) {
            if tested == holds || tested == holds.inverse() {
                let (a, b) = if tested == holds { (yes_reg, no_reg) } else { (no_reg, yes_reg) };
                return self.put(result, binary(op, a, b));
            }
        }
        let (start, change, holds) =
            if self.cost_to_overwrite(yes.into()) < self.cost_to_overwrite(no.into()) {
                (yes_reg, no_reg, holds.inverse())
            } else {
                (no_reg, yes_reg, holds)
            };
        self.put(result, copy(start));
        self.put(result, unary(Op::Vmov, change).when(holds));
    }

    /// A choice on `a || b || ...` makes its move after each test, and so needs no truth value in a
    /// register. With `&&` it is the other arm that any one test can bring in.
    fn choose_by_each_test(&mut self, value: Value, cond: Value, yes: Value, no: Value) -> bool {
        let joint = |this: &Self, value: Value| match this.node(value.into()) {
            Node::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) if this.is_sole_use(value) => {
                Some((op, a.value(), b.value()))
            }
            _ => None,
        };
        let is_word = self.source.ty(value) == Type::I32 && !self.target.is_thumb1();
        let Some((op, ..)) = joint(self, cond).filter(|_| is_word) else { return false };
        let (mut tests, mut rest) = (Vec::new(), vec![cond]);
        while let Some(part) = rest.pop() {
            match joint(self, part).filter(|it| it.0 == op && tests.len() + rest.len() < MOST_TESTS)
            {
                Some((_, a, b)) => rest.extend([b, a]),
                None => tests.push(part),
            }
        }
        let (start, change) = if op == BinaryOp::Or { (no, yes) } else { (yes, no) };
        let change = self.immediate_move(change.into()).unwrap_or_else(|| mov(self.reg(change)));
        let start = self.immediate_move(start.into()).unwrap_or_else(|| copy(self.reg(start)));
        let result = self.def(value);
        for (n, test) in tests.into_iter().enumerate() {
            let holds = self.condition(test);
            if n == 0 {
                self.put(result, start);
            }
            self.put(result, change.when(if op == BinaryOp::Or { holds } else { holds.inverse() }));
        }
        true
    }

    /// Defines `value` in core registers as `yes` if `test` holds, and as `no` otherwise.
    fn choose(
        &mut self,
        value: Value,
        yes: Value,
        no: Value,
        test: impl FnOnce(&mut Self) -> Cond,
    ) {
        let choices = Word::both(value).map(|word| {
            let result = self.wanted_reg(word)?;
            Some(self.conditional_move(result, word.of(yes), word.of(no)))
        });
        let holds = test(self);
        for choice in choices.into_iter().flatten() {
            self.carry_out(choice, holds);
        }
    }

    fn conditional_move(&mut self, result: Reg, yes: Word, no: Word) -> ConditionalMove {
        let cost = |start, change| self.cost_to_overwrite(start) + self.cost_to_move(change);
        let changes_if = cost(no, yes) <= cost(yes, no);
        let (start, change) = if changes_if { (no, yes) } else { (yes, no) };
        let change = match (self.immediate_move(change), self.conditional_node(change)) {
            (Some(inst), _) => inst,
            (_, Node::Opaque) => mov(self.integers().flexible(change)),
            (_, node) => match self.integers().compute(change, node) {
                inst if inst.op == Op::Copy => mov(inst.regs[1]),
                inst => inst,
            },
        };
        let start = self.immediate_move(start).unwrap_or_else(|| copy(self.reg(start)));
        ConditionalMove { result, start, change, changes_if }
    }

    fn carry_out(&mut self, mut choice: ConditionalMove, holds: Cond) {
        if choice.start.op == Op::Copy {
            // Reading the copy lets the original die, and the two share a register.
            let original = choice.start.regs[1];
            choice.change.regs =
                choice.change.regs.map(|reg| if reg == original { choice.result } else { reg });
        }
        self.put(choice.result, choice.start);
        self.put(
            choice.result,
            choice.change.when(if choice.changes_if { holds } else { holds.inverse() }),
        );
    }

    /// Defines a word that adds or combines the outcome of a comparison, without making that a number.
    pub fn define_by_condition(&mut self, result: Reg, node: Node) -> bool {
        use BinaryOp::{Add, Or, Sub, Xor};
        let found = match node {
            Node::Binary(op @ (Add | Sub | Or | Xor), a, b) => {
                let orders = [(a, b), (b, a)].into_iter().take(if op == Sub { 1 } else { 2 });
                let mut outcomes =
                    orders.filter_map(|(a, b)| Some((op, Some(a), self.as_outcome(b)?)));
                outcomes.next()
            }
            _ => self.as_scaled_outcome(node).map(|outcome| (Or, None, outcome)),
        };
        let Some((op, base, (cond, bits))) = found else { return false };
        let known_base = base.map_or(Some(0), |base| self.constant(base));
        let (op, bits) = match op {
            Add | Sub => (Op::Add, if op == Add { bits } else { bits.wrapping_neg() }),
            Or => (Op::Orr, bits),
            _ => (Op::Eor, bits),
        };
        let choice = match (known_base, base) {
            (Some(0), _) => self.move_immediate(bits).map(|change| (mov(byte(0)), change)),
            (None, Some(base)) => {
                self.with_immediate(op, result, bits).map(|change| (copy(self.reg(base)), change))
            }
            _ => None,
        };
        let Some((start, change)) = choice else { return false };
        let holds = self.condition(cond);
        self.carry_out(ConditionalMove { result, start, change, changes_if: true }, holds);
        true
    }

    /// A comparison that nothing else reads, for which the word is some constant and otherwise zero.
    fn as_outcome(&self, word: Word) -> Option<(Value, u32)> {
        self.as_sole_comparison(word)
            .map(|cond| (cond, 1))
            .or_else(|| self.as_scaled_outcome(self.absorbable(word)))
    }

    fn as_scaled_outcome(&self, node: Node) -> Option<(Value, u32)> {
        match node {
            Node::Field(of, field) => Some((self.as_sole_comparison(of)?, field.of_constant(1))),
            Node::Shift(ShiftKind::Lsl, of, amount) => {
                Some((self.as_sole_comparison(of)?, 1 << amount))
            }
            _ => None,
        }
    }

    fn as_sole_comparison(&self, word: Word) -> Option<Value> {
        let is_comparison = |value| {
            matches!(self.source[value], ir::Inst::Compare { .. } | ir::Inst::FloatCompare { .. })
        };
        let value = match self.source[word.value()] {
            ir::Inst::Cast { op: CastOp::ZExt, a, .. } if !word.is_high() => a,
            _ => word.value(),
        };
        (is_comparison(value) && self.is_sole_use(value) && self.is_sole_use(word.value()))
            .then_some(value)
    }

    fn immediate_move(&self, word: Word) -> Option<Inst> {
        self.move_immediate(self.constant(word)?)
    }

    /// The node of an arm that can be computed under the condition, and nowhere else.
    fn conditional_node(&self, word: Word) -> Node {
        match self.absorbable(word) {
            Node::Const(_) => Node::Opaque,
            // The constant of a narrow operation depends on the word that it belongs to.
            _ if self.source.ty(self.origin(word).0.value()) != self.source.ty(word.value()) => {
                Node::Opaque
            }
            node => node,
        }
    }

    /// A guess at what it costs to start from this arm: nothing, if its register is free to take.
    fn cost_to_overwrite(&self, word: Word) -> u32 {
        let value = word.value();
        match self.source[value] {
            _ if self.conditional_node(word) != Node::Opaque => 4,
            inst if inst.is_constant() => 4,
            // A phi tends to get its own next value, and so its register, from the choice.
            ir::Inst::Phi(_) => 1,
            _ if self.wanted_reg(word).is_some() => 3,
            _ => 2 * u32::from(self.info(value).uses > 1),
        }
    }

    /// What it costs to have this arm ready for a conditional instruction.
    fn cost_to_move(&self, word: Word) -> u32 {
        let is_constant = self.source[word.value()].is_constant();
        4 * u32::from(is_constant && self.immediate_move(word).is_none())
    }

    /// A minimum or maximum.
    pub fn extremum(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) {
        let ty = self.source.ty(value);
        let cond = match op {
            BinaryOp::SMin => IntCond::Slt,
            BinaryOp::SMax => IntCond::Sgt,
            BinaryOp::UMin => IntCond::Ult,
            _ => IntCond::Ugt,
        };
        if ty.bits() < 32 {
            let (result, [a, b]) =
                (self.def(value), [a, b].map(|x| self.integers().extended(x, cond.is_signed())));
            self.emit(binary(Op::Cmp, a, b));
            let choice =
                ConditionalMove { result, start: copy(a), change: mov(b), changes_if: false };
            return self.carry_out(choice, after_compare(cond));
        }
        if ty == Type::I32
            && let Some(inst) = self.clamp(op, a, b)
        {
            let result = self.def(value);
            return self.put(result, inst);
        }
        // Both are read twice, so neither may be computed under the condition.
        for operand in [a, b] {
            self.buffers.use_counts.values[operand].uses |= 2;
        }
        self.choose(value, a, b, |this| this.compare(cond, a, b));
    }

    /// A signed bound, or two of them, that one instruction applies.
    pub fn clamp(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Inst> {
        let bound =
            self.constant(b).filter(|_| matches!(op, BinaryOp::SMin | BinaryOp::SMax))? as i32;
        if let ir::Inst::Binary { op: inner_op, a: inner, b: other, .. } = self.source[a]
            && let Some(other) = self.constant(other)
            && self.has(Features::V6)
            && !self.target.is_thumb1()
            && self.is_sole_use(a)
            && let Some((least, most)) = match (op, inner_op) {
                (BinaryOp::SMin, BinaryOp::SMax) => Some((other as i32, bound)),
                (BinaryOp::SMax, BinaryOp::SMin) => Some((bound, other as i32)),
                _ => None,
            }
            && most > 0
            && (most as u32 + 1).is_power_of_two()
            && (least == 0 || least == !most)
        {
            let (op, sign_bits) = if least == 0 { (Op::Usat, 0) } else { (Op::Ssat, 1) };
            return Some(with_number(op, self.reg(inner), most.count_ones() + sign_bits));
        }
        let op = match (op, bound) {
            (BinaryOp::SMax, 0) => Op::Bic,
            (BinaryOp::SMin, 0) => Op::And,
            (BinaryOp::SMax, -1) => Op::Orr,
            _ => return None,
        };
        let a = self.reg(a);
        Some(binary(op, a, asr(a, 31)))
    }
}

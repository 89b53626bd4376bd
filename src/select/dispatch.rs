//! Which family selects each instruction.

use crate::ir::{self, BinaryOp, CastOp, Ordering, TernaryOp, Type, UnaryOp, Value};
use crate::machine::Op;
use crate::select::Selector;
use crate::select::core::*;

impl<'a> Selector<'a> {
    #[inline(always)]
    pub(super) fn is_needed(&self, value: Value, inst: &ir::Inst) -> bool {
        self.is_wanted(value)
            || !matches!(
                inst,
                ir::Inst::Binary { .. } | ir::Inst::Compare { .. } | ir::Inst::Cast { .. }
            ) && (!inst.is_removable()
                || self.overflow_is_wanted(value)
                || self.list_is_wanted(value))
    }

    #[inline]
    fn overflow_is_wanted(&self, value: Value) -> bool {
        matches!(self.source[value], ir::Inst::Overflow { .. }) && self.is_wanted(value.nth(1))
    }

    /// Whether `value` is an operation on a list that has a later result wanted.
    #[inline]
    fn list_is_wanted(&self, value: Value) -> bool {
        matches!(self.source[value], ir::Inst::Intrinsic { op: ir::Intrinsic::List(_), .. })
            && (1..self.source.result_count(value)).any(|n| self.is_wanted(value.nth(n)))
    }

    #[inline(never)]
    pub(super) fn instruction(&mut self, value: Value, inst: &'a ir::Inst) {
        match (self.source.ty(value), *inst) {
            (
                Type::I32,
                ir::Inst::Binary { op: op @ (BinaryOp::Add | BinaryOp::Sub), a, b, .. },
            ) if !self.optimizes
                && !self.source[a].is_literal()
                && self.source.attributes.takes_fast_paths() =>
            {
                self.plain_sum(value, op, a, b);
            }
            (Type::I1, _) if !self.gives_boolean(value) => {
                self.masking_boolean(value, |this| this.dispatch(value, inst))
            }
            _ => self.dispatch(value, inst),
        }
    }

    fn dispatch(&mut self, value: Value, inst: &'a ir::Inst) {
        use ir::Inst::*;
        let ty = self.source.ty(value);
        let is_vector = |value| self.source.ty(value).is_vector();
        match *inst {
            Call { call, args } => self.calls().call(value, call, args),
            Phi(_) | Lifetime { .. } | LandingPad(_) => {}
            Asm { asm, args } if cfg!(feature = "llvm") => self.asm(value, asm, args),
            Unary { op: UnaryOp::Freeze, a, .. } => self.copy_value(value, a),
            _ if ty.is_vector() => self.vectors().vector(value),
            Store { value: a, .. } | Cast { a, .. } | ExtractLane { vector: a, .. }
                if is_vector(a) =>
            {
                self.vectors().vector(value);
            }
            Load { access, address, offset } if access.ordering != Ordering::NotAtomic => {
                self.atomics().atomic_load(value, access, address, offset)
            }
            Store { access, address, offset, value } if access.ordering != Ordering::NotAtomic => {
                self.atomics().atomic_store(value, access, address, offset)
            }
            Load { access, address, offset } => self.memory().load(value, access, address, offset),
            Store { value: stored, .. }
                if self.optimizes
                    && self.source.ty(stored).bits() < 32
                    && !self.source.attributes.is_for_debugging
                    && (self.is_merged(value) || self.memory().merge_stores(value)) => {}
            Store { access, address, offset, value } => {
                self.memory().store(value, access, address, offset)
            }
            CopyMemory { .. } | FillMemory { .. } => self.memory().bulk(value),
            Atomic { op, access, address, value: operand } => {
                self.atomics().atomic_update(value, op, access, address, operand);
            }
            CompareExchange { access, address, expected, new } => {
                self.atomics().compare_exchange(value, access, address, expected, new);
            }
            Fence(_) => self.atomics().barrier(),
            Alloca { align, size } => self.intrinsics().alloca(value, align, size),
            ThreadLocal(symbol) => self.intrinsics().thread_local(value, symbol),
            Intrinsic { op: ir::Intrinsic::VaStart, args } => {
                let list = self.source.lists[args][0];
                self.calls().va_start(list);
            }
            Intrinsic { op: ir::Intrinsic::CallFrameAddress, args } => {
                let offset = self.source.lists[args][0];
                self.calls().call_frame_address(value, offset);
            }
            Intrinsic { op, args } => self.intrinsics().intrinsic(value, op, args),
            Overflow { .. } => self.integers().overflow(value),
            _ if self.is_pair(ty) => self.pair(value),
            _ => match self.node(Word::low(value)) {
                Node::Opaque => self.operation(value),
                node => self.define(Word::low(value), node),
            },
        }
    }

    /// A pure scalar operation that is more than a [`Node`] can say.
    fn operation(&mut self, value: Value) {
        use ir::Inst::*;
        let ty = self.source.ty(value);
        match self.source[value] {
            Compare { .. } | FloatCompare { .. } => self.conditions().boolean(value),
            Select { cond, yes, no, .. } => self.conditions().choice(value, cond, yes, no),
            Cast { op: CastOp::Bits, a, .. } => self.floats().reinterpret(value, a),
            Cast { op, a, .. } => self.floats().convert(value, op, a),
            Unary { op, a, .. } if ty.is_float() => self.floats().float_unary(value, op, a),
            Unary { op, flags, a } => self.integers().integer_unary(value, op, flags, a),
            Binary { op, a, b, .. } if ty.is_float() => self.floats().float_binary(value, op, a, b),
            Binary { op, flags, a, b } if op.is_division() => {
                self.divisions().divide(value, op, flags, a, b)
            }
            Binary { op, a, b, .. } => match op {
                BinaryOp::Add | BinaryOp::Sub => self.wide_sum(value, op, a, b),
                BinaryOp::Mul => self.integers().wide_product(value, a, b),
                BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => {
                    self.integers().shift(value, op, a, b)
                }
                BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax => {
                    self.conditions().extremum(value, op, a, b);
                }
                _ => self.integers().saturating(value, op, a, b),
            },
            Ternary { op: op @ (TernaryOp::Fma | TernaryOp::MulAdd), a, b, c, .. } => {
                self.floats().multiply_add(value, op, a, b, c);
            }
            Ternary { op, a, b, c, .. } => self.integers().funnel_shift(value, op, a, b, c),
            _ => self.not_legal(value),
        }
    }

    /// Whether the code for an `i1` leaves 0 or 1 by itself.
    fn gives_boolean(&self, value: Value) -> bool {
        use ir::Inst::*;
        matches!(self.source[value], Compare { .. } | Phi(_) | FloatCompare { .. })
            || matches!(self.source[value], Select { .. } | Overflow { .. })
            || matches!(self.source[value], Call { .. } | Asm { .. })
            || self.plain_node(Word::low(value)) != Node::Opaque
    }

    /// Has `define` write the `i1` to a temporary, and clears the other bits.
    #[cold]
    fn masking_boolean(&mut self, value: Value, define: impl FnOnce(&mut Self)) {
        let (result, raw) = (self.def(value), self.temp());
        self.redirect(Word::low(value), raw);
        define(self);
        self.put_imm(result, Op::And, raw, 1);
    }

    /// Emits the wanted `word`, whose node is `node`.
    fn define(&mut self, word: Word, node: Node) {
        let result = self.def(word);
        let merged = match node {
            _ if !self.optimizes => None,
            _ if self.integers().define_in_place(result, word, node)
                || self.conditions().define_by_condition(result, node) =>
            {
                return;
            }
            Node::Binary(BinaryOp::Or, a, b) => self.memory().merged_load(a, b),
            _ => None,
        };
        let inst = merged.unwrap_or_else(|| self.integers().compute(word, node));
        self.put(result, inst);
    }

    /// Defines the wanted halves of a pure operation.
    fn pair(&mut self, value: Value) {
        let [low, high] = Word::both(value);
        let node = |this: &Self, word| this.wanted_reg(word).map(|_| this.node(word));
        let is_shift = matches!(
            self.source[value],
            ir::Inst::Binary { op: BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, .. }
        );
        let nodes = [node(self, low), node(self, high)];
        if nodes.contains(&Some(Node::Opaque)) {
            self.operation(value);
            // The shifts define only the half that takes bits from both.
            if !is_shift {
                return;
            }
        }
        // A sign extension's high half reads its low one.
        if let Some(Node::Shift(_, a, _) | Node::Same(a)) = nodes[1]
            && a == low
        {
            self.reg(low);
        }
        for word in [low, high] {
            match node(self, word) {
                None | Some(Node::Opaque) => {}
                Some(node) => self.define(word, node),
            }
        }
    }

    fn wide_sum(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) {
        let subtracts = op == BinaryOp::Sub;
        if !subtracts
            && (self.integers().long_accumulate(value, a, b)
                || self.integers().long_accumulate(value, b, a))
        {
            return;
        }
        let (low, high) = (Word::low(value), Word::high(value));
        if self.is_zero(Word::low(b)) || !subtracts && self.is_zero(Word::low(a)) {
            if self.wanted_reg(low).is_some() {
                self.define(low, self.node(low));
            }
            return self.define(high, Node::Binary(op, Word::high(a), Word::high(b)));
        }
        let (results, chain) = (self.def_pair(value), self.integers().carry_chain(subtracts, a, b));
        self.put(results[0], chain[0]);
        self.put(results[1], chain[1]);
    }
}

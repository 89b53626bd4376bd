//! The algebraic rules, a file for each family of operations.
//!
//! A rule looks at an instruction and its operands' definitions, and gives a value that can stand
//! for it. What it builds goes through the rules and value numbering in turn. No rule leaves more
//! work than it found even if the operands have other users, so none needs use counts.
//!
//! `docs/optimizer.md` says what undefined values and flags mean.

mod arithmetic;
mod bitwise;
mod cast;
mod compare;
mod float;
mod memory;
mod select;
mod vector;

pub use memory::absorb_offset;

use super::known::Known;
use super::table::Expressions;
use crate::ir::{BinaryOp, Block, CastOp, Cfg, Flags, Function, Inst, IntCond, Intrinsic, Point};
use crate::ir::{Type, UnaryOp, Value};
use crate::opt::analysis::range::Range;
use crate::opt::evaluate::{self, Int};
use crate::opt::program::Program;
use crate::table::{Id, Run, Table};

/// How many rules may apply within one another.
const MAX_DEPTH: u32 = 6;

#[derive(Default)]
pub struct State {
    pub known: Known,
    expressions: Expressions,
    /// For a constant, the first one that is equal to it, once that has been sought.
    leaders: Table<Value, Value>,
}

impl State {
    pub fn reset(&mut self, function: &Function) {
        self.known.reset(function);
        self.expressions.reset(function);
        self.leaders.reset(function.insts.len(), Value::NONE);
    }
}

/// An integer's definition, in the form that rules match.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Term {
    Number(u64),
    /// An operation whose second operand is a constant.
    With(BinaryOp, Value, u64),
    Of(BinaryOp, Value, Value),
    Cast(CastOp, Value),
    Test(IntCond, Value, Value),
    Choice(Value, Value, Value),
    Opaque,
}

/// Builds simplified, numbered instructions at one point of a function.
pub struct Rewriter<'a> {
    pub state: &'a mut State,
    pub function: &'a mut Function,
    pub cfg: &'a Cfg,
    pub program: &'a Program,
    pub point: Point,
    depth: u32,
}

/// Numbering.
impl<'a> Rewriter<'a> {
    pub fn new(
        state: &'a mut State,
        function: &'a mut Function,
        cfg: &'a Cfg,
        program: &'a Program,
    ) -> Self {
        let point = function.point(Block::ENTRY, 0);
        Self { state, function, cfg, program, point, depth: 0 }
    }

    /// The one value that stands for `value` and all that are equal to it.
    #[inline]
    pub fn leader(&mut self, value: Value) -> Value {
        let value = self.function.resolve(value);
        if !self.function[value].is_constant() {
            return value;
        }
        match self.state.leaders.get(value.index()) {
            None => value,
            Some(&Value::NONE) => self.find_leader(value),
            Some(&leader) => leader,
        }
    }

    fn find_leader(&mut self, constant: Value) -> Value {
        let (inst, ty) = (self.function[constant], self.ty(constant));
        let leader = self.state.expressions.entry(self.function, inst, ty);
        if *leader == Value::NONE {
            *leader = constant;
        }
        self.state.leaders[constant] = *leader;
        *leader
    }

    /// Gives an instruction its operands' leaders, or the constants that they are known to be here.
    #[inline]
    pub fn update_operands(&mut self, value: Value) {
        let mut inst = self.function[value];
        match inst.listed_operands() {
            Some(list) => list.range().for_each(|at| {
                self.function.lists[at] = self.current(self.function.lists[at]);
            }),
            None => {
                inst.map_own_operands(|operand| self.current(operand));
                self.function[value] = inst;
            }
        }
    }

    #[inline]
    fn current(&mut self, operand: Value) -> Value {
        let operand = self.leader(operand);
        if self.state.known.has_facts(operand)
            && let Some(bits) = self.state.known.constant(self.cfg, self.point.block, operand)
            && (bits == 0 || !self.may_be_only_way(operand))
        {
            return self.int(self.ty(operand), bits);
        }
        operand
    }

    /// Whether alias analysis may rely on accesses going through this pointer, and not through an
    /// equal number.
    fn may_be_only_way(&self, pointer: Value) -> bool {
        match self.function[pointer] {
            Inst::Param(number) => self.function.param_facts(number).no_alias,
            Inst::Binary { flags, .. } => flags.has(Flags::DERIVED),
            _ => false,
        }
    }

    /// Notes that `value` stays, in the current block.
    #[inline]
    pub fn define(&mut self, value: Value) {
        self.state.known.define(self.function, value, self.point.block);
    }

    /// Whether `value` is defined on every path to the start of `block`.
    pub fn is_available_before(&self, value: Value, block: Block) -> bool {
        let home = self.state.known.block(self.function.definition(value));
        let is_invoked = matches!(self.function[self.function.definition(value)],
            Inst::Call { call, .. } if self.function.calls[call].invoked);
        self.function[value].is_everywhere()
            || home != Block::NONE
                && home != block
                && !is_invoked
                && self.cfg.dominates(home, block)
    }

    /// What can stand for a pure instruction of the function.
    #[inline]
    pub fn number(&mut self, value: Value) -> Option<Value> {
        let (inst, ty) = (self.function[value], self.ty(value));
        if let Inst::Overflow { op, a, b } = inst {
            let (result, overflows) = arithmetic::overflow(self, op, a, b)?;
            self.function.replace(value.nth(1), overflows);
            return Some(result);
        }
        let simpler = self.simplify(inst, ty);
        let equal = simpler.unwrap_or_else(|| self.find_or_add(inst, ty, |_| value));
        (equal != value).then_some(equal)
    }

    #[inline]
    fn find_or_add(
        &mut self,
        mut inst: Inst,
        ty: Type,
        make: impl FnOnce(&mut Function) -> Value,
    ) -> Value {
        let State { expressions, known, .. } = &mut *self.state;
        let entry = expressions.entry(self.function, inst, ty);
        if *entry == Value::NONE || !self.cfg.dominates(known.block(*entry), self.point.block) {
            *entry = make(self.function);
        } else if let Some((kept, own)) = self.function[*entry].flags_mut().zip(inst.flags_mut()) {
            *kept = kept.common(*own);
        }
        *entry
    }

    /// The value of a pure instruction, which is added to the function if it must be.
    fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        self.simplify(inst, ty).unwrap_or_else(|| {
            let (point, next) = (self.point, self.function.insts.next_id());
            let value = self.find_or_add(inst, ty, |function| function.insert(point, inst, ty));
            if value == next {
                self.define(value);
            }
            value
        })
    }

    fn floating(&mut self, inst: Inst, ty: Type) -> Value {
        let entry = self.state.expressions.entry(self.function, inst, ty);
        if *entry == Value::NONE {
            *entry = self.function.make(inst, ty);
        }
        *entry
    }

    #[inline]
    fn simplify(&mut self, inst: Inst, ty: Type) -> Option<Value> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let simpler = self.apply_rules(inst, ty);
        self.depth -= 1;
        simpler
    }

    #[inline]
    fn apply_rules(&mut self, inst: Inst, ty: Type) -> Option<Value> {
        use BinaryOp::*;
        match inst {
            Inst::Select { cond, yes, no, .. } => select::select(self, cond, yes, no),
            Inst::Cast { op: CastOp::Bits, a, .. } => cast::reinterpret(self, a, ty),
            Inst::ExtractLane { vector, lane } => vector::extract(self, vector, lane),
            Inst::InsertLane { vector, element, lane } => {
                vector::insert(self, vector, element, lane)
            }
            _ if ty.is_vector() => None,
            Inst::Binary { op, flags, a, b } if ty.is_int() => {
                if let Some(folded) = self.fold(inst, ty) {
                    return Some(folded);
                }
                match op {
                    _ if !ty.is_machine_int() => None,
                    _ if op.is_commutative() && self.is_misplaced(flags, a, b) => {
                        let flags = flags.without(Flags::DERIVED | Flags::IN_BOUNDS);
                        Some(self.flagged(op, flags, b, a))
                    }
                    And | Or | Xor => bitwise::logic(self, op, a, b),
                    Shl | LShr | AShr => bitwise::shift(self, op, flags, a, b),
                    _ => arithmetic::binary(self, op, flags, a, b),
                }
            }
            Inst::Compare { cond, a, b } => {
                self.fold(inst, ty).or_else(|| compare::compare(self, cond, a, b))
            }
            Inst::Cast { op: op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt), a, .. } => {
                self.fold(inst, ty).or_else(|| cast::resize(self, op, a, ty))
            }
            Inst::Unary { op, a, .. } if ty.is_int() => {
                self.fold(inst, ty).or_else(|| bitwise::unary(self, op, a))
            }
            Inst::Ternary { op, a, b, c, .. } if ty.is_int() => bitwise::funnel(self, op, a, b, c),
            _ => float::simplify(self, inst, ty),
        }
    }

    /// Whether the operands of a commutative operation must change places. A constant goes on the
    /// right, and an address that is a constant on the left.
    fn is_misplaced(&self, flags: Flags, a: Value, b: Value) -> bool {
        self.function.as_constant(a).is_some()
            || !flags.has(Flags::DERIVED)
                && matches!(self.function[b], Inst::Address { .. } | Inst::SlotAddress { .. })
                && !self.function[a].is_constant()
    }

    /// Computes an operation on integer constants. An undefined operand is taken to be zero.
    #[inline]
    fn fold(&mut self, mut inst: Inst, ty: Type) -> Option<Value> {
        let mut has_undefined = false;
        inst.map_own_operands(|operand| match self.function[operand] {
            Inst::Undef => {
                has_undefined = true;
                self.int(self.ty(operand), 0)
            }
            _ => operand,
        });
        match evaluate::integer_operation(inst, ty, |value| Int::of(self.function, value)) {
            Some(result) => Some(self.wide_int(result)),
            None => has_undefined.then(|| self.emit(inst, ty)),
        }
    }

    fn wide_int(&mut self, int: Int) -> Value {
        match u64::try_from(int.bits) {
            Ok(bits) => self.int(int.ty(), bits),
            Err(_) => int.to_value(self.function),
        }
    }

    /// The intrinsics that ask what the compiler knows are answered as soon as it does.
    pub fn intrinsic(&mut self, value: Value, op: Intrinsic, args: Run<Value>) -> Option<Value> {
        let arg = *self.function.lists[args].first()?;
        let answer = match (op, self.function[arg]) {
            (Intrinsic::IsConstant, inst) => inst.is_literal().then_some(1)?,
            (Intrinsic::ObjectSize { .. }, Inst::SlotAddress { slot, offset }) => {
                self.function.slots[slot].size.saturating_sub(offset as u32)
            }
            (Intrinsic::ObjectSize { .. }, Inst::Address { symbol, offset }) => {
                self.program.size_of(symbol.id)?.saturating_sub(offset as u32)
            }
            _ => return None,
        };
        Some(self.int(self.ty(value), answer.into()))
    }
}

/// What rules are written in.
impl Rewriter<'_> {
    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    #[inline]
    fn term(&self, value: Value) -> Term {
        match self.function[value] {
            Inst::Const(bits) => Term::Number(bits),
            Inst::Binary { op, a, b, .. } => match self.function.as_constant(b) {
                Some(bits) => Term::With(op, a, bits),
                None => Term::Of(op, a, b),
            },
            Inst::Cast { op, a, .. } if self.ty(a).is_machine_int() => Term::Cast(op, a),
            Inst::Compare { cond, a, b } => Term::Test(cond, a, b),
            Inst::Select { cond, yes, no, .. } => Term::Choice(cond, yes, no),
            _ => Term::Opaque,
        }
    }

    fn flags(&self, value: Value) -> Flags {
        let mut inst = self.function[value];
        inst.flags_mut().map_or(Flags::NONE, |flags| *flags)
    }

    /// The bits that may be set.
    fn bits(&self, value: Value) -> u64 {
        self.state.known.bits(self.function, value)
    }

    fn range(&self, value: Value) -> Range {
        self.state.known.range(self.function, self.cfg, self.point.block, value)
    }

    fn is_non_negative(&self, value: Value) -> bool {
        let ty = self.ty(value);
        Range::up_to(ty.mask() >> 1, ty).contains(self.range(value))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.floating(Inst::Undef, ty)
    }

    fn int(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(Inst::Const(bits & ty.mask()), ty)
    }

    fn truth(&mut self, holds: bool) -> Value {
        self.int(Type::I1, holds.into())
    }

    fn flagged(&mut self, op: BinaryOp, flags: Flags, a: Value, b: Value) -> Value {
        self.emit(Inst::Binary { op, flags, a, b }, self.ty(a))
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.flagged(op, Flags::NONE, a, b)
    }

    fn with(&mut self, op: BinaryOp, a: Value, bits: u64) -> Value {
        let b = self.int(self.ty(a), bits);
        self.binary(op, a, b)
    }

    fn subtract_from(&mut self, bits: u64, b: Value) -> Value {
        let a = self.int(self.ty(b), bits);
        self.binary(BinaryOp::Sub, a, b)
    }

    fn not(&mut self, a: Value) -> Value {
        self.with(BinaryOp::Xor, a, u64::MAX)
    }

    fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.emit(Inst::unary(op, a), self.ty(a))
    }

    fn cast(&mut self, op: CastOp, a: Value, to: Type) -> Value {
        self.emit(Inst::cast(op, a), to)
    }

    /// `a` as an integer of another width, which `extension` widens it to.
    fn resized(&mut self, extension: CastOp, a: Value, to: Type) -> Value {
        match self.ty(a).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.cast(extension, a, to),
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.cast(CastOp::Trunc, a, to),
        }
    }

    fn test(&mut self, cond: IntCond, a: Value, b: Value) -> Value {
        self.emit(Inst::Compare { cond, a, b }, Type::I1)
    }

    fn test_with(&mut self, cond: IntCond, a: Value, bits: u64) -> Value {
        let b = self.int(self.ty(a), bits);
        self.test(cond, a, b)
    }

    /// Whether `a` is in `range`.
    fn test_range(&mut self, a: Value, range: Range) -> Value {
        if range.len == 0 || range.is_full() {
            return self.truth(range.is_full());
        }
        if let Some((cond, bound)) = range.as_comparison() {
            return self.test_with(cond, a, bound);
        }
        // The shorter of the range and its complement has the smaller constant.
        let is_inverted = range.complement().len < range.len;
        let tested = if is_inverted { range.complement() } else { range };
        let distance = self.with(BinaryOp::Sub, a, tested.start);
        match is_inverted {
            true => self.test_with(IntCond::Uge, distance, tested.len as u64),
            false => self.test_with(IntCond::Ult, distance, tested.len as u64),
        }
    }

    fn choose(&mut self, cond: Value, yes: Value, no: Value) -> Value {
        self.emit(Inst::select(cond, yes, no), self.ty(yes))
    }
}

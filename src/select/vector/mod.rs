//! NEON. `legalize` has chosen the operations; what is left is what depends on uses and registers.
//!
//! A bit cast of a register, and half of a Q register, cost nothing: a user reads the register
//! behind them. The other way round, an operation that makes half of a Q register writes it in place.

mod lanes;
mod memory;
mod rows;
mod steps;

use crate::error::Error;
use crate::ir::{self, CastOp, Element, Intrinsic, ListOp, NeonOp, Value};
use crate::machine::{Class, Detail, Inst, Marks, Op, Part, Reg, Role};
use crate::select::core::*;

/// An [`ir::Inst::Neon`], or two that have become one.
#[derive(Clone, Copy)]
struct Operation {
    op: NeonOp,
    element: Element,
    number: u32,
    operands: [Value; 3],
}

fn half(n: u32) -> Part {
    if n == 0 { Part::D0 } else { Part::D1 }
}

family!(
    /// NEON.
    Vectors, vectors
);

impl Vectors<'_, '_> {
    /// An instruction that has a vector for its result or an operand.
    pub fn vector(&mut self, value: Value) {
        match self.source[value] {
            ir::Inst::Store { access, address, offset, value } => {
                self.store_vector(value, access, address, offset);
            }
            ir::Inst::ExtractLane { vector, lane } => self.extract_lane(value, vector, lane),
            ir::Inst::Cast { a, .. } if self.is_in_core(value) => {
                let (results, from) = (self.def_pair(value), self.vector_reg(a));
                self.put_pair(results, unary(Op::VmovToPair, from));
            }
            ir::Inst::Intrinsic { op: Intrinsic::List(op), args } => {
                self.list_operation(value, op, &self.source.lists[args]);
            }
            _ => {
                let result = self.def(value);
                self.compute_vector(result, value);
            }
        }
    }

    fn operation_of(&self, value: Value) -> Option<Operation> {
        let ir::Inst::Neon { op, element, number, operands } = self.source[value] else {
            return None;
        };
        Some(Operation { op, element, number: number.into(), operands })
    }

    /// The value whose register `value` is another view of.
    fn uncast(&self, value: Value) -> Value {
        match self.source[value] {
            ir::Inst::Cast { op: CastOp::Bits, a, .. } if !self.is_in_core(a) => a,
            _ => value,
        }
    }

    /// A variable, or half of one, that holds a vector.
    fn vector_reg(&mut self, value: Value) -> Reg {
        let value = self.uncast(value);
        match self.operation_of(value) {
            Some(Operation { op: NeonOp::Half, number, operands, .. }) => {
                self.core.reg(self.uncast(operands[0])).with_part(half(number))
            }
            _ => self.reg(value),
        }
    }

    /// Emits `inst` into a variable or a part of one.
    fn write(&mut self, result: Reg, inst: Inst) {
        if !inst.op.exists_on(self.target.features) && inst.op != Op::Copy {
            let name = inst.op.row().mnemonic;
            self.fail(Error::unsupported(format_args!("`{name}`, which this core lacks")));
        }
        self.put(result, inst.marked(Marks::KEEPS_REST.when(result.part() != Part::Whole)));
    }

    /// Starts `result` off as a copy of `old`, for an instruction that changes it.
    fn start_from(&mut self, result: Reg, old: Value) {
        if self.source[old] != ir::Inst::Undef {
            let old = self.vector_reg(old);
            self.write(result, copy(old));
        } else if result.part() == Part::Whole {
            self.put(result, Inst::new(Op::Undefined, [], Detail::None));
        }
    }

    /// Does the work of `value` here, into `result`.
    fn compute_vector(&mut self, result: Reg, value: Value) {
        match (self.source[value], self.operation_of(value)) {
            (_, Some(operation)) => self.operate(result, value, operation),
            (ir::Inst::Load { access, address, offset }, _) => {
                self.load_vector(result, value, access, address, offset);
            }
            (ir::Inst::InsertLane { .. }, _) => self.insert_lanes(result, value),
            (ir::Inst::Cast { a, .. }, _) if self.is_in_core(a) => {
                let [low, high] = self.reg_pair(a);
                self.write(result, binary(Op::VmovFromPair, low, high));
            }
            (ir::Inst::Cast { a, .. }, _) => self.start_from(result, a),
            _ => self.not_legal(value),
        }
    }

    fn join(&mut self, result: Reg, halves: [Value; 2]) {
        let halves = halves.map(|half| self.uncast(half));
        let is_in_place = |n: &usize| {
            self.operation_of(halves[*n])
                .is_some_and(|of| of.op == NeonOp::Half && of.number == *n as u32)
        };
        let kept = (0..2).find(is_in_place);
        match kept.and_then(|n| self.operation_of(halves[n])) {
            Some(of) => self.start_from(result, of.operands[0]),
            None => self.put(result, Inst::new(Op::Undefined, [], Detail::None)),
        }
        for n in (0..2).filter(|&n| Some(n) != kept) {
            let (part, value) = (result.with_part(half(n as u32)), halves[n]);
            let is_movable = match self.source[value] {
                ir::Inst::Neon { .. } => true,
                ir::Inst::Cast { op: CastOp::Bits, .. } => self.source.ty(value).is_vector(),
                ir::Inst::Load { .. } => {
                    self.source.ty(value).is_vector() && self.may_move_load(value)
                }
                _ => false,
            };
            if is_movable && self.is_sole_use(value) {
                self.compute_vector(part, value);
            } else {
                self.start_from(part, value);
            }
        }
    }

    /// `outer` with an operand's work taken over, if one instruction does both.
    fn accumulated(&self, outer: Operation) -> Option<Operation> {
        let [a, b, _] = outer.operands;
        let orders = if matches!(outer.op, NeonOp::Add | NeonOp::Qadd) { 2 } else { 1 };
        [(a, b), (b, a)].into_iter().take(if b == Value::NONE { 0 } else { orders }).find_map(
            |(old, term)| {
                let inner = self.operation_of(term).filter(|_| self.is_sole_use(term))?;
                let op = rows::accumulating(outer.op, inner.op)?;
                let is_long = matches!(
                    inner.op,
                    NeonOp::Mull | NeonOp::Qdmull | NeonOp::Abdl | NeonOp::Paddl
                );
                let agree = match (outer.element, inner.element) {
                    (_, Element::P8 | Element::P64) => false,
                    (Element::F32, Element::F32) => inner.op == NeonOp::Mul,
                    (Element::F32, _) | (_, Element::F32) => false,
                    (sum, term) => {
                        sum.bits() == term.bits() << u32::from(is_long)
                            && (inner.op != NeonOp::Qdmull || sum.is_signed())
                    }
                };
                let operands = match inner.operands {
                    [x, Value::NONE, _] => [x, old, Value::NONE],
                    [x, y, _] => [x, y, old],
                };
                agree.then_some(Operation { op, operands, ..inner })
            },
        )
    }

    fn operate(&mut self, result: Reg, value: Value, operation: Operation) {
        let Operation { op, element, number, mut operands } =
            self.accumulated(operation).unwrap_or(operation);
        let mut row = rows::row(op, element, number);
        match op {
            NeonOp::Half => return self.start_from(result, value),
            NeonOp::Join => return self.join(result, [operands[0], operands[1]]),
            NeonOp::Dup => return self.duplicate(result, value, element, operands[0]),
            // Of the three forms, take the one that overwrites an operand with no other use.
            NeonOp::Bsl if !self.is_spare(operands[2]) || self.is_carried(operands[1]) => {
                let [yes, no, mask] = operands;
                if self.is_spare(no) {
                    (row, operands) = (Op::NeonBit, [yes, mask, no]);
                } else if self.is_spare(yes) {
                    (row, operands) = (Op::NeonBif, [no, mask, yes]);
                }
            }
            NeonOp::And | NeonOp::Orr if self.with_vector_constant(result, op, operands) => return,
            _ => {}
        }
        let mut sources =
            &operands[..operands.iter().filter(|&&operand| operand != Value::NONE).count()];
        let mut old = None;
        if row.roles()[0] == Role::Modify {
            (old, sources) = (sources.last().copied(), &sources[..sources.len() - 1]);
        }
        let inst = match *sources {
            [a, b] => self.multiply_by_lane(op, element, a, b).unwrap_or_else(|| {
                Inst::new(
                    row,
                    [Reg::NONE, self.vector_reg(a), self.vector_reg(b)],
                    lanes(element, number),
                )
            }),
            [a] => {
                Inst::new(row, [Reg::NONE, Reg::NONE, self.vector_reg(a)], lanes(element, number))
            }
            _ => return self.not_legal(value),
        };
        if let Some(old) = old {
            self.start_from(result, old);
        }
        self.write(result, inst);
    }

    /// Whether an instruction here may overwrite the value's register without a copy.
    fn is_spare(&self, value: Value) -> bool {
        !self.source[value].is_constant() && self.is_sole_use(value)
    }

    /// Whether the value is spare, and in a register that its replacement will likely be wanted in.
    fn is_carried(&self, value: Value) -> bool {
        matches!(self.source[value], ir::Inst::Phi(_) | ir::Inst::Param(_)) && self.is_spare(value)
    }

    /// The D register `value`, among those that a factor of `bits` bits may come from.
    fn in_factor_register(&mut self, value: Value, bits: u32) -> Reg {
        let from = self.vector_reg(value);
        let class = match (from.part(), bits) {
            (Part::Whole, 16) => Class::DoubleLowest,
            (Part::Whole, _) => Class::DoubleLow,
            (_, 16) => Class::QuadLowest,
            _ => Class::QuadLow,
        };
        self.make_of(class, copy(from.with_part(Part::Whole))).with_part(from.part())
    }

    fn multiply_by_lane(
        &mut self,
        op: NeonOp,
        element: Element,
        a: Value,
        b: Value,
    ) -> Option<Inst> {
        let row = rows::by_lane(op).filter(|_| matches!(element.bits(), 16 | 32))?;
        [(a, b), (b, a)].into_iter().find_map(|(vector, factor)| {
            let spread = self
                .operation_of(factor)
                .filter(|spread| spread.element.bits() == element.bits())?;
            let [from, ..] = spread.operands;
            // One that is made outside the loop is better left there.
            let holder = match spread.op {
                _ if !self.is_near(factor) => return None,
                NeonOp::DupLane => self.in_factor_register(from, element.bits()),
                NeonOp::Dup if !self.is_in_core(from) => self.in_first_lane(from),
                _ => return None,
            };
            Some(Inst::new(
                row,
                [Reg::NONE, self.vector_reg(vector), holder],
                lanes(element, spread.number),
            ))
        })
    }

    fn list_operation(&mut self, value: Value, op: ListOp, args: &[Value]) {
        let (row, element) = match op {
            ListOp::Zip(element) => (Op::NeonZip, element),
            ListOp::Unzip(element) => (Op::NeonUzp, element),
            ListOp::Transpose(element) => (Op::NeonTrn, element),
            ListOp::Lookup => return self.look_up(value, None, args),
            ListOp::LookupOrKeep => return self.look_up(value, Some(args[0]), &args[1..]),
            ListOp::Load(spread, element, align) | ListOp::Store(spread, element, align) => {
                return self.structure_access(value, spread, element, align, args);
            }
        };
        let results = [self.def(value), self.def(value.nth(1))];
        self.start_from(results[1], args[1]);
        self.start_from(results[0], args[0]);
        self.put(results[0], Inst::new(row, [Reg::NONE, Reg::NONE, results[1]], lanes(element, 0)));
    }

    /// `vorr` or `vbic` with an immediate, where that takes no copy.
    fn with_vector_constant(&mut self, result: Reg, op: NeonOp, [a, b, _]: [Value; 3]) -> bool {
        let inst = self.vector_bits(b).filter(|_| self.is_spare(a)).and_then(|bits| match op {
            NeonOp::Orr => self.with_splat(Op::NeonOrrConstant, bits),
            _ => self.with_splat(Op::NeonBicConstant, bits.map(|half| !half)),
        });
        let Some(inst) = inst else { return false };
        self.start_from(result, a);
        self.write(result, inst);
        true
    }
}

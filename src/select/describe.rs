//! Says, for a debugger, how the operand of each binding follows from the machine's variables.
//!
//! A value that was folded into its users, or has none, is computed from its own operands.

use super::core::*;
use crate::abi::{Location, Words};
use crate::ir::{self, BinaryOp, CastOp, DebugOperand, DebugValues, Value};
use crate::machine::tracking::{
    Arrival, Computation, Datum, Description, Effect, Holder, Output, Tracking,
};
use crate::machine::{Block, Cond, Detail, Op, PReg, Part, Reg, RematId, Role, Var};
use crate::table::{Id, Run, Table};

/// How many instructions deep a value is computed.
const MAX_DEPTH: u32 = 3;

/// The last instruction that writes a variable.
#[derive(Clone, Copy)]
enum Writer {
    /// It is a phi, or comes of a sequence that a debugger cannot follow.
    None,
    CopyOf(Var),
    Inst(usize, Output),
    Receive(Block, PReg),
}

struct Describer<'s, 'a> {
    core: &'s Core<'a>,
    /// Where each part of the parameters comes.
    params: &'s [Location],
    tracking: Tracking,
    writers: Table<Var, Writer>,
    /// The data of the parameters' registers that nothing reads.
    unread: [Datum; 4],
}

#[cold]
pub fn describe(core: &mut Core, params: &[Location], debug: &DebugValues) {
    let (tracking, writers) = (Tracking::default(), find_writers(core));
    let mut describer = Describer { core, params, tracking, writers, unread: [Datum::NONE; 4] };
    describer.tracking.data.reset(core.out.vars.len(), Datum::NONE);
    for binding in debug.bindings.iter() {
        let description = describer.operand(binding.meaning.operand);
        describer.tracking.descriptions.push(description);
    }

    let Describer { mut tracking, writers, .. } = describer;
    let mut defined = Vec::new();
    for var in writers.ids() {
        let datum = tracking.data[original(&writers, var)];
        tracking.data[var] = datum;
        match writers[var] {
            _ if datum == Datum::NONE => {}
            Writer::Inst(at, output) => defined.push((at, output, datum)),
            Writer::Receive(block, reg) => {
                tracking.arrivals.push(Arrival {
                    block,
                    holder: Holder::Reg(reg),
                    datum,
                    is_received: true,
                });
            }
            Writer::None | Writer::CopyOf(_) => {}
        }
    }
    defined.sort_by_key(|result| result.0);
    for own in defined.chunk_by(|a, b| a.0 == b.0) {
        let inst = &mut core.out.insts[own[0].0];
        let results = tracking.results.add(own.iter().map(|result| (result.1, result.2)));
        let effect =
            Effect::Defines { op: inst.op, is_conditional: inst.cond != Cond::Always, results };
        inst.loc = tracking.add_tag(inst.loc, effect);
    }
    core.out.tracking = Some(Box::new(tracking));
}

fn whole(reg: Reg) -> Option<Var> {
    reg.as_var().filter(|_| reg.part() == Part::Whole)
}

fn find_writers(core: &Core) -> Table<Var, Writer> {
    let (function, mut writers) = (&*core.out, Table::default());
    writers.reset(function.vars.len(), Writer::None);
    for &block in &function.order {
        for at in function.blocks[block].insts.range() {
            let inst = &function.insts[at];
            if let Detail::Site(site) = inst.detail {
                for operand in &function.operands[function.sites[site].operands] {
                    let Some(var) = operand.reg.as_var().filter(|_| operand.role != Role::Use)
                    else {
                        continue;
                    };
                    writers[var] = match (inst.op, operand.fixed) {
                        (Op::Call, Some(reg)) => Writer::Inst(at, Output::Fixed(reg)),
                        (Op::Receive, Some(reg)) => Writer::Receive(block, reg),
                        _ => Writer::None,
                    };
                }
                continue;
            }
            for ((reg, role), place) in inst.regs.into_iter().zip(inst.roles()).zip(0..) {
                let Some(var) = reg.as_var().filter(|_| role != Role::Use) else { continue };
                writers[var] = match (inst.op, inst.cond, whole(reg), whole(inst.regs[1])) {
                    (_, _, None, _) => Writer::None,
                    (Op::Copy, Cond::Always, _, Some(from)) => Writer::CopyOf(from),
                    _ => Writer::Inst(at, Output::Place(place)),
                };
            }
        }
    }
    writers
}

/// The variable that `var` is a copy of.
fn original(writers: &Table<Var, Writer>, mut var: Var) -> Var {
    for _ in 0..8 {
        let Writer::CopyOf(from) = writers[var] else { break };
        var = from;
    }
    var
}

impl Describer<'_, '_> {
    fn operand(&mut self, operand: DebugOperand) -> Description {
        let source = self.core.source;
        let computations = &mut self.tracking.computations;
        let (words, width) = match source.salvage(operand, |_| true) {
            DebugOperand::Unknown => return Description::default(),
            DebugOperand::Constant { bits, width } => {
                let high = (width > 32).then_some(Computation::Constant((bits >> 32) as u32));
                (
                    [
                        computations.add([Computation::Constant(bits as u32)]),
                        computations.add(high),
                    ],
                    width,
                )
            }
            DebugOperand::SlotAddress { slot, offset } => {
                ([computations.add([Computation::SlotAddress(slot, offset)]), Run::EMPTY], 32)
            }
            DebugOperand::Value { value, addend, width } => {
                let low = self.word(Word::low(value), addend);
                match width > 32 && self.core.is_pair(source.ty(value)) {
                    true => match self.word(Word::high(value), 0) {
                        high if high.is_empty() => return Description::default(),
                        high => ([low, high], width),
                    },
                    false => ([low, Run::EMPTY], width),
                }
            }
        };
        Description { words, width }
    }

    fn word(&mut self, word: Word, addend: i32) -> Run<Computation> {
        let start = self.tracking.computations.len();
        if self.compute(word, MAX_DEPTH).is_none() {
            self.tracking.computations.truncate(start);
        } else if addend != 0 {
            self.apply(BinaryOp::Add, addend as u32);
        }
        self.tracking.computations.since(start)
    }

    fn push(&mut self, computation: Computation) -> Option<()> {
        self.tracking.computations.push(computation);
        Some(())
    }

    fn apply(&mut self, op: BinaryOp, constant: u32) {
        self.tracking
            .computations
            .extend([Computation::Constant(constant), Computation::Apply(op)]);
    }

    /// The bits above a narrow value's own are left as they come.
    fn compute(&mut self, word: Word, depth: u32) -> Option<()> {
        use BinaryOp::{AShr, Add, And, LShr, Mul, Or, Shl, Sub, Xor};
        let source = self.core.source;
        let value = source.resolve(word.value());
        let (word, ty) = (word.of(value), source.ty(value));
        if let Some(var) = whole(self.core.info(value).regs[usize::from(word.is_high())]) {
            return self.variable(var);
        }
        let depth = depth.checked_sub(1).filter(|_| !ty.is_vector());
        match source[value] {
            ir::Inst::Const(bits) => {
                self.push(Computation::Constant((bits >> (32 * u32::from(word.is_high()))) as u32))
            }
            ir::Inst::SlotAddress { slot, offset } => {
                self.push(Computation::SlotAddress(slot, offset))
            }
            _ if word.is_high() || ty.bits() > 32 => None,
            ir::Inst::Param(number) => self.unread_parameter(number, value),
            ir::Inst::Binary { op, a, b, .. }
                if matches!(op, Add | Sub | Mul | And | Or | Xor) && ty.bits() > 1
                    || matches!(op, Shl | LShr | AShr) && ty.bits() == 32 =>
            {
                self.compute(a.into(), depth?)?;
                self.compute(b.into(), depth?)?;
                self.push(Computation::Apply(op))
            }
            ir::Inst::Cast { op: op @ (CastOp::ZExt | CastOp::SExt), a, .. } => {
                self.compute(a.into(), depth?)?;
                let spare = 32 - source.ty(a).bits();
                self.apply(Shl, spare);
                self.apply(if op == CastOp::ZExt { LShr } else { AShr }, spare);
                Some(())
            }
            ir::Inst::Cast { op: CastOp::Trunc, a, .. } if ty.bits() > 1 => {
                self.compute(a.into(), depth?)
            }
            _ => None,
        }
    }

    fn variable(&mut self, var: Var) -> Option<()> {
        let (var, function) = (original(&self.writers, var), &*self.core.out);
        if function.vars[var].remat != RematId::NONE {
            let remat = &function.remats[function.vars[var].remat];
            return self.push(match (remat.op, remat.detail, remat.regs[1].as_slot()) {
                (Op::Constant, Detail::Number(bits), _) => Computation::Constant(bits),
                (Op::SlotAddress, Detail::Number(offset), Some(slot)) => {
                    Computation::SlotAddress(slot, offset as i32)
                }
                (Op::Ldr | Op::Vldr, Detail::Offset { offset, .. }, Some(slot)) => {
                    Computation::InSlot(slot, offset)
                }
                _ => return None,
            });
        }
        if self.tracking.data[var] == Datum::NONE {
            self.tracking.data[var] = self.tracking.new_datum();
        }
        self.push(Computation::Datum(self.tracking.data[var]))
    }

    fn unread_parameter(&mut self, number: u32, value: Value) -> Option<()> {
        let source = self.core.source;
        let is_by_value = |shape: &ir::Shape| matches!(shape.kind, ir::ShapeKind::ByValue { .. });
        let Location::Words(Words { first_reg, in_regs: 1, .. }) =
            *self.params.get(number as usize)?
        else {
            return None;
        };
        if source.params.get(number as usize) != Some(&value)
            || source.shapes[source.signature.params].iter().any(is_by_value)
        {
            return None;
        }
        if self.unread[first_reg as usize] == Datum::NONE {
            let (datum, holder) = (self.tracking.new_datum(), Holder::Reg(PReg::r(first_reg)));
            self.tracking.arrivals.push(Arrival {
                block: Block::new(0),
                holder,
                datum,
                is_received: true,
            });
            self.unread[first_reg as usize] = datum;
        }
        self.push(Computation::Datum(self.unread[first_reg as usize]))
    }
}

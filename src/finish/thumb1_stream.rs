//! The last step for Thumb-1, when it is known where the flags are live.
//!
//! Constants, sums for the frame and copies have so far been taken to leave the flags alone. Each
//! now gets its short form if they are dead, and one that keeps them if not. A conditional
//! instruction gets a branch around it. The encoder refuses any other that would destroy live flags.

use super::emitter::bit;
use super::flow::only_successor;
use super::liveness::FLAGS;
use crate::ir::SourceLoc;
use crate::machine::{
    Block, Cond, ConstantForm, Detail, Function, Inst, Label, Marks, ModifiedImm, Op, PReg,
    Reference, Reg, RegSet, Shift, ShiftKind, Step, Taken,
};
use crate::table::Table;
use crate::target::{Features, Isa};

/// The most that one instruction adds to `sp` for another register.
const STACK_REACH: i32 = 1020;

#[derive(Default)]
pub struct Scratch {
    insts: Vec<Inst>,
    /// Whether the flags are live where each block starts, once that is known.
    are_live: Table<Block, Option<bool>>,
    chain: Vec<Block>,
}

/// Makes the flags' part of `live_in` exact. For other targets a guess on the safe side will do.
pub fn find_live_flags(scratch: &mut Scratch, function: &mut Function) {
    let Scratch { are_live, chain, .. } = scratch;
    are_live.reset(function.blocks.len(), None);
    for &first in &function.order {
        let mut block = first;
        // A block that neither reads nor writes them has one way on, so the search is a chain.
        let answer = loop {
            if let Some(known) = are_live[block] {
                break known;
            }
            are_live[block] = Some(false);
            chain.push(block);
            let data = &function.blocks[block];
            let touching = function.insts[data.insts]
                .iter()
                .find(|inst| inst.reads_flags() || inst.writes_flags());
            match (touching, only_successor(function, block)) {
                (Some(inst), _) => break inst.reads_flags(),
                (None, Some(next)) => block = next,
                (None, None) => {
                    break function.edges[data.edges]
                        .iter()
                        .any(|edge| edge.taken != Taken::ByInstruction);
                }
            }
        };
        for block in chain.drain(..) {
            are_live[block] = Some(answer);
            function.live_in[block] =
                function.live_in[block] & !FLAGS | if answer { FLAGS } else { RegSet::EMPTY };
        }
    }
}

/// Rewrites the stream from `start` on. Its instructions are marked where the flags are dead.
pub fn expand(
    scratch: &mut Scratch,
    function: &mut Function,
    stream: &mut Vec<Inst>,
    start: usize,
) {
    scratch.insts.clear();
    scratch.insts.extend(stream.drain(start..));
    let mut expander = Expander { function, stream, loc: SourceLoc::NONE, are_flags_dead: true };
    // The condition of the instructions that are being skipped, and the label after them.
    let mut skipping: Option<(Cond, Label)> = None;
    for &inst in &scratch.insts {
        expander.loc = inst.loc;
        let cond = if matches!(inst.op, Op::B | Op::TrapIf) { Cond::Always } else { inst.cond };
        if let Some((_, after)) = skipping.take_if(|skipped| skipped.0 != cond) {
            expander.label(after);
        }
        if cond != Cond::Always && skipping.is_none() {
            let after = expander.function.new_label();
            expander.emit(Inst::new(Op::B, [], Detail::Label(after)).when(cond.inverse()));
            skipping = Some((cond, after));
        }
        expander.instruction(if cond == Cond::Always { inst } else { inst.when(Cond::Always) });
        // Flags that it has set on purpose decide about the next instruction.
        if let Some((_, after)) = skipping.take_if(|_| inst.writes_flags()) {
            expander.label(after);
        }
    }
    if let Some((_, after)) = skipping {
        expander.label(after);
    }
}

struct Expander<'a> {
    function: &'a mut Function,
    stream: &'a mut Vec<Inst>,
    loc: SourceLoc,
    /// After the current instruction, and so within it unless it reads them.
    are_flags_dead: bool,
}

fn is_low(reg: Reg) -> bool {
    reg.as_physical().is_some_and(|reg| !reg.is_high())
}

/// `to = from + amount`, where the amount fits.
fn sum(to: Reg, from: Reg, amount: i32) -> Inst {
    let imm =
        ModifiedImm::new(amount.unsigned_abs(), Isa::T32).expect("T32 takes all that Thumb-1 does");
    Inst::new(if amount < 0 { Op::Sub } else { Op::Add }, [to, from], Detail::Imm(imm))
}

impl Expander<'_> {
    fn emit(&mut self, inst: Inst) {
        self.stream.push(Inst { loc: self.loc, ..inst });
    }

    fn emit_clobbering(&mut self, inst: Inst) {
        self.emit(inst.marked(Marks::FLAGS_DEAD.when(self.are_flags_dead)));
    }

    fn label(&mut self, label: Label) {
        self.emit(Inst::new(Op::Label, [], Detail::Label(label)));
    }

    fn has(&self, features: Features) -> bool {
        self.function.attributes.target.has(features)
    }

    fn instruction(&mut self, mut inst: Inst) {
        self.are_flags_dead = inst.marks.has(Marks::FLAGS_DEAD);
        let [to, first, second, _] = inst.regs;
        match (inst.op, inst.detail) {
            (Op::Constant, Detail::Number(bits)) => self.constant(to, bits),
            (Op::SlotAddress, Detail::Number(amount)) => self.add(to, first, amount as i32),
            (Op::Mov, Detail::None) if !inst.writes_flags() => self.copy(to, second),
            // A sealed sequence has three registers for these, all different.
            (Op::And | Op::Orr | Op::Eor, _) if to != first && to != second => {
                self.copy(to, first);
                inst.regs[1] = to;
                return self.emit(inst);
            }
            _ => return self.emit(inst),
        }
        if let Some(last) = self.stream.last_mut() {
            last.marks |= inst.marks.common(Marks::BUILDS_FRAME | Marks::UNDOES_FRAME);
        }
    }

    fn copy(&mut self, to: Reg, from: Reg) {
        if self.has(Features::V6) || !is_low(to) || !is_low(from) {
            self.emit(Inst::mov(to, from));
        } else if self.are_flags_dead {
            self.emit(Inst::mov(to, from).setting_flags());
        } else {
            self.emit(Inst::mov(PReg::IP.into(), from));
            self.emit(Inst::mov(to, PReg::IP.into()));
        }
    }

    fn constant(&mut self, to: Reg, bits: u32) {
        let set = |value: u8| Inst::new(Op::Mov, [to], Detail::Imm(ModifiedImm::byte(value)));
        match ConstantForm::of(bits, &self.function.attributes.target) {
            ConstantForm::Mov(_) if self.are_flags_dead => self.emit_clobbering(set(bits as u8)),
            ConstantForm::ByteThen(value, step) if self.are_flags_dead => {
                self.emit_clobbering(set(value));
                self.emit_clobbering(match step {
                    Step::Invert => Inst { op: Op::Mvn, ..Inst::mov(to, to) },
                    Step::ShiftLeft(amount) => {
                        let shift = Shift::new(ShiftKind::Lsl, amount).expect("it is below 32");
                        Inst { detail: Detail::Shifted(shift), ..Inst::mov(to, to) }
                    }
                    Step::Add(rest) => sum(to, to, rest.into()),
                });
            }
            _ if bits <= 0xffff && self.has(Features::MOVW) => {
                self.emit(Inst::new(Op::Movw, [to], Detail::Number(bits)))
            }
            _ => {
                let literal = self.function.references.add(Reference::Literal([bits.into(), 0]));
                self.emit(Inst::new(Op::LoadLiteral, [to], Detail::Reference(literal)));
            }
        }
    }

    /// `to = from + amount`, where `to` is low.
    fn add(&mut self, to: Reg, from: Reg, amount: i32) {
        let from_stack = amount.clamp(0, STACK_REACH) & !3;
        if from == Reg::SP && amount == from_stack {
            self.emit(sum(to, from, amount));
        } else if from == Reg::SP
            && self.are_flags_dead
            && (amount - from_stack).unsigned_abs() < 256
        {
            self.emit(sum(to, from, from_stack));
            self.emit_clobbering(sum(to, to, amount - from_stack));
        } else if self.are_flags_dead && amount.unsigned_abs() < 8 && is_low(from) {
            self.emit_clobbering(sum(to, from, amount));
        } else if self.are_flags_dead && amount.unsigned_abs() < 256 {
            if to != from {
                self.copy(to, from);
            }
            self.emit_clobbering(sum(to, to, amount));
        } else if to != from {
            self.constant(to, amount as u32);
            self.add_register(to, from);
        } else {
            let borrowed = if to == PReg::R0.into() { PReg::R1 } else { PReg::R0 };
            let stack = |op| {
                Inst::new(
                    op,
                    [Reg::NONE, Reg::SP],
                    Detail::CoreList { regs: bit(borrowed), writeback: true },
                )
            };
            self.emit(stack(Op::Push));
            self.constant(borrowed.into(), amount as u32);
            self.add_register(to, borrowed.into());
            self.emit(stack(Op::Pop));
        }
    }

    fn add_register(&mut self, to: Reg, mut term: Reg) {
        if is_low(term) && !self.are_flags_dead && !self.has(Features::M_PROFILE) {
            self.emit(Inst::mov(PReg::IP.into(), term));
            term = PReg::IP.into();
        }
        self.emit_clobbering(Inst::new(Op::Add, [to, to, term], Detail::None));
    }
}

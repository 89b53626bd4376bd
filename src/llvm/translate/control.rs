//! Blocks, terminators and landing pads.
//!
//! A block is made when it begins, so blocks are in the order of the input. Until the last has
//! begun, terminators hold labels in the place of blocks.

use super::values::aggregate_mismatch;
use super::{Entry, Translator, require};
use crate::error::{Error, Result};
use crate::ir::{Block, Case, Clause, Inst, IntCond, Intrinsic, Odds, Type, Value};
use crate::llvm::constant::{Form, Operand};
use crate::llvm::types::Ty;
use crate::table::{Id, id};

id!(
    /// A block, as a reader numbers it: densely, but in any order.
    Label, "label"
);

impl Label {
    fn unlinked(self) -> Block {
        Block(self.0)
    }
}

impl Translator<'_> {
    /// Starts a block. The one before it must have ended.
    #[inline(always)]
    pub fn begin_block(&mut self, label: Label) -> Result<()> {
        let block = self.function.add_block();
        self.function.reopen(block);
        self.phis_end = self.function.schedule.len();
        let labels = &mut self.state.labels;
        if labels.len() == label.index() {
            labels.push(block);
            return Ok(());
        }
        if labels.len() < label.index() {
            labels.resize(label.index() + 1, Block::NONE);
        }
        match std::mem::replace(&mut labels[label], block) {
            Block::NONE => Ok(()),
            _ => Err(Error::invalid("a block is defined twice")),
        }
    }

    /// Whether the open block has its terminator.
    #[inline]
    pub fn has_ended(&self) -> bool {
        !self.function.blocks[self.function.open_block()].is_empty()
    }

    /// The block of `label`, if it has begun.
    #[inline]
    pub fn block(&self, label: Label) -> Option<Block> {
        self.state.labels.get(label.index()).copied().filter(|&block| block != Block::NONE)
    }

    /// Records that block addresses call `label` by `number`.
    pub fn expose(&mut self, number: u32, label: Label) -> Result<()> {
        let block = self.block(label).filter(|&block| block != Block::ENTRY);
        let missing = || Error::invalid("a blockaddress names the entry, or no block at all");
        self.function.labels.push((number, block.ok_or_else(missing)?));
        Ok(())
    }

    #[inline]
    pub fn jump(&mut self, to: Label) {
        self.terminate(Inst::Jump(to.unlinked()));
    }

    #[inline(always)]
    pub fn branch(&mut self, cond: Operand, yes: Label, no: Label) -> Result<()> {
        let cond = self.typed(cond, Type::I1)?;
        let odds = self.expectation.map_or(Odds::UNKNOWN, |it| self.expected_odds(cond, it));
        self.terminate(Inst::Branch { odds, cond, yes: yes.unlinked(), no: no.unlinked() });
        Ok(())
    }

    /// The odds of `cond`, if it is `expected` or a test of that against zero.
    fn expected_odds(&self, cond: Value, (expected, probability): (Value, f32)) -> Odds {
        match self.function[cond] {
            _ if cond == expected => Odds::new(probability),
            Inst::Compare { cond, a, b } if a == expected && self.function[b] == Inst::Const(0) => {
                match cond {
                    IntCond::Ne => Odds::new(probability),
                    IntCond::Eq => Odds::new(1.0 - probability),
                    _ => Odds::UNKNOWN,
                }
            }
            _ => Odds::UNKNOWN,
        }
    }

    /// Gives the branch or switch that ends `block` the weights of a `!prof`, if they suit it.
    pub fn weigh(&mut self, block: Block, weights: &[u32]) {
        let terminator = self.function.terminator(block);
        match (&mut self.function.insts[terminator], weights) {
            (Inst::Branch { odds, .. }, &[yes, no]) if yes | no != 0 => {
                *odds = Odds::new(yes as f32 / (yes as f32 + no as f32));
            }
            (Inst::Switch { cases, .. }, _) if cases.len() == weights.len() => {
                let cases = self.function.cases[*cases].iter_mut();
                cases.zip(weights).for_each(|(case, &weight)| case.weight = weight);
            }
            _ => {}
        }
    }

    pub fn switch(
        &mut self,
        value: Operand,
        ty: Ty,
        default: Label,
        cases: &[(Operand, Label)],
    ) -> Result<()> {
        let ty = ty.single()?;
        require(ty.is_int(), "switch", ty)?;
        let value = self.typed(value, ty)?;
        let first = self.function.cases.len();
        self.function.cases.push(unkeyed(default));
        self.state.scratch.clear();
        for &(key, to) in cases {
            let key = self.typed(key, ty)?;
            if !matches!(self.function[key], Inst::Const(_) | Inst::WideConst(_)) {
                return Err(Error::invalid("a case of a switch is not a constant integer"));
            }
            self.state.scratch.push(key);
            self.function.cases.push(Case { key, ..unkeyed(to) });
        }
        let function = &*self.function;
        let number = |&key: &Value| match function[key] {
            Inst::WideConst(words) => (Value::NONE, &function.words[words]),
            _ => (key, &[][..]),
        };
        self.state.scratch.sort_unstable_by_key(number);
        if self.state.scratch.windows(2).any(|pair| number(&pair[0]) == number(&pair[1])) {
            return Err(Error::invalid("a switch has two cases for one value"));
        }
        self.terminate(Inst::Switch { value, cases: self.function.cases.since(first) });
        Ok(())
    }

    pub fn indirect_jump(&mut self, address: Operand, targets: &[Label]) -> Result<()> {
        let address = self.typed(address, Type::PTR)?;
        let targets = self.function.cases.add(targets.iter().copied().map(unkeyed));
        let is_dead_end = targets.is_empty();
        let inst =
            if is_dead_end { Inst::Unreachable } else { Inst::IndirectJump { address, targets } };
        self.terminate(inst);
        Ok(())
    }

    /// Ends a block whose last instruction was an `invoke`'s call.
    pub fn end_invoke(&mut self, normal: Label, pad: Label) -> Result<()> {
        self.require_personality()?;
        self.terminate(Inst::Invoke { normal: normal.unlinked(), pad: pad.unlinked() });
        Ok(())
    }

    /// Ends a block whose last instruction was a `callbr`'s call. It falls through to the first target.
    pub fn end_asm_goto(&mut self, targets: &[Label]) -> Result<()> {
        // The stores of its outputs may follow the assembly.
        let body = self.function.schedule.as_slice().get(self.phis_end..).unwrap_or_default();
        let last = body.iter().rfind(|&&value| !matches!(self.function[value], Inst::Store { .. }));
        if !last.is_some_and(|&last| matches!(self.function[last], Inst::Asm { .. })) {
            return Err(Error::unsupported("a callbr of something other than inline assembly"));
        }
        let targets = self.function.cases.add(targets.iter().copied().map(unkeyed));
        self.terminate(Inst::AsmJump { targets });
        Ok(())
    }

    pub fn ret(&mut self, value: Option<Operand>) -> Result<()> {
        self.state.scratch.clear();
        match (value, self.result) {
            (None, Ty::Void) => {}
            (Some(value), ty) if ty != Ty::Void => self.collect(value, ty)?,
            _ => return Err(Error::invalid("a `ret` does not suit the function's result type")),
        }
        if let Some(carriers) = self.carriers.clone() {
            self.pack_result(&carriers);
        }
        let parts = self.function.lists.add(self.state.scratch.iter().copied());
        self.terminate(Inst::Return(parts));
        Ok(())
    }

    pub fn unreachable(&mut self) {
        self.terminate(Inst::Unreachable);
    }

    fn require_personality(&self) -> Result<&[u8]> {
        let missing = || Error::invalid("exception handling needs a personality function");
        Ok(self.module.name(self.function.attributes.personality.ok_or_else(missing)?.id))
    }

    /// Each of `clauses` is a type to catch, or an array of the types that a filter lets by.
    pub fn landing_pad(&mut self, ty: Ty, is_cleanup: bool, clauses: &[Operand]) -> Result<Entry> {
        self.require_personality()?;
        if self.phis_end != self.function.schedule.len() {
            return Err(Error::invalid("a landingpad is not first in its block"));
        }
        self.flatten(ty)?;
        if !matches!(self.state.flat[..], [(Type::PTR, _), (Type::I32, _)]) {
            return Err(Error::unsupported("a landingpad whose type is not { ptr, i32 }"));
        }
        let first = self.function.clauses.len();
        for &clause in clauses {
            let clause = self.clause(clause)?;
            self.function.clauses.push(clause);
        }
        self.function.clauses.extend(is_cleanup.then_some(Clause::Cleanup));
        self.push_results(Inst::LandingPad(self.function.clauses.since(first)), ty)
    }

    fn clause(&mut self, clause: Operand) -> Result<Clause> {
        let ty = self.type_of(clause)?;
        if ty.as_single().is_some() {
            return Ok(Clause::Catch(self.symbol_or_null(clause)?));
        }
        self.flatten(ty)?;
        let count = self.state.flat.len();
        let (constant, pools) = self.unmade(clause).ok_or_else(aggregate_mismatch)?;
        Ok(Clause::Filter(match constant.form {
            Form::Members(members) => {
                let members = pools.operands[members].iter();
                members.map(|&member| self.symbol_or_null(member)).collect::<Result<_>>()?
            }
            _ => vec![None; count],
        }))
    }

    pub fn resume(&mut self, exception: Operand) -> Result<()> {
        let ends_cleanup = self.require_personality()? == b"__gxx_personality_v0";
        let parts = self.parts(exception, self.type_of(exception)?)?;
        let &[object, selector] = &self.state.parts[parts] else {
            return Err(aggregate_mismatch());
        };
        if [self.ty(object), self.ty(selector)] != [Type::PTR, Type::I32] {
            return Err(aggregate_mismatch());
        }
        self.push_deferred(Intrinsic::Resume { ends_cleanup }, &[object, selector], Type::VOID);
        self.unreachable();
        Ok(())
    }

    /// Turns the labels in terminators into blocks, and checks where each edge leads.
    pub(super) fn link_blocks(&mut self) -> Result<()> {
        let labels = self.state.labels.as_slice();
        let mut is_sound = true;
        for block in self.function.blocks.ids() {
            self.function.map_successors(block, |label| {
                let to = labels.get(label.index()).copied().unwrap_or(Block::NONE);
                is_sound &= to != Block::NONE && to != Block::ENTRY;
                to
            });
        }
        if !is_sound {
            return Err(Error::invalid("a branch leads to the entry block, or to no block at all"));
        }
        if self.function.attributes.personality.is_some() { self.check_pads() } else { Ok(()) }
    }

    fn check_pads(&mut self) -> Result<()> {
        let function = &*self.function;
        let pads = &mut self.state.pads;
        pads.clear();
        pads.extend(function.blocks.ids().map(|block| {
            let first = function.body(block)[function.phis(block).count()];
            matches!(function[first], Inst::LandingPad(_))
        }));
        let mut is_sound = !pads[0];
        for block in function.blocks.ids() {
            match function[function.terminator(block)] {
                Inst::Invoke { normal, pad } => {
                    is_sound &= pads[pad.index()] && !pads[normal.index()]
                }
                _ => function.for_each_successor(block, |to| is_sound &= !pads[to.index()]),
            }
        }
        let rule = "unwind edges, and no others, must lead to a landingpad";
        if is_sound { Ok(()) } else { Err(Error::invalid(rule)) }
    }
}

fn unkeyed(to: Label) -> Case {
    Case { key: Value::NONE, to: to.unlinked(), weight: 0 }
}

//! The stack protector: a copy of a secret word above the frame's variables, checked at each return.

use super::Translator;
use crate::ir::{Access, Align, Block, Inst, IntCond, Libcall, Odds, Reach, SlotData, SymbolRef};
use crate::ir::{Tail, Type, Value};
use crate::llvm::attributes::Traits;
use crate::llvm::types::Ty;
use crate::table::Run;
use crate::target::Relocation;

const GUARD_ACCESS: Access = Access { volatile: true, ..Access::plain(Align::WORD) };

impl Translator<'_> {
    /// Decides, as llc does, whether an alloca of `count` objects calls for a protector.
    #[inline]
    pub(super) fn note_variable(&mut self, ty: Ty, count: Option<u64>) {
        if !self.traits.has_any(Traits::PROTECT_BUFFERS | Traits::PROTECT_STRONG) {
            return;
        }
        let group = self.header.globals[self.function.symbol].attributes.group;
        let threshold = self.header.groups[group].buffer_size.unwrap_or(8);
        let aggregate = self.state.types.aggregate(ty);
        let is_exposed = if self.traits.has(Traits::PROTECT_STRONG) {
            count != Some(1) || aggregate.is_some_and(|aggregate| aggregate.has_array)
        } else {
            count.is_none_or(|count| count != 1 && count >= threshold.into())
                || aggregate.is_some_and(|aggregate| aggregate.longest_buffer >= threshold)
        };
        self.traits |= Traits::PROTECT_ALWAYS.when(is_exposed);
    }

    /// Whether the address of a slot is used for anything but to reach into it directly.
    fn lets_a_slot_escape(&self) -> bool {
        let function = &*self.function;
        let is_slot = |value| matches!(function[value], Inst::SlotAddress { .. });
        let mut escapes = false;
        for &value in function.blocks.ids().flat_map(|block| function.body(block)) {
            match function[value] {
                Inst::Load { .. } => {}
                Inst::Store { value, .. } => escapes |= is_slot(value),
                _ => function.for_each_operand(value, |operand| escapes |= is_slot(operand)),
            }
        }
        escapes
    }

    pub(super) fn protect_stack(&mut self) {
        let is_wanted = self.traits.has(Traits::PROTECT_ALWAYS)
            || self.traits.has(Traits::PROTECT_STRONG) && self.lets_a_slot_escape();
        if !is_wanted || self.function.attributes.naked {
            return;
        }
        let slot =
            self.function.slots.add(SlotData { size: 4, align: Align::WORD, is_guard: true });
        let copy = self.function.make(Inst::SlotAddress { slot, offset: 0 }, Type::PTR);
        let blocks = self.function.blocks.ids();
        let entry = self.function.reopen(Block::ENTRY);
        let value = self.load_guard();
        self.push(
            Inst::Store { access: GUARD_ACCESS, address: copy, offset: 0, value },
            Type::VOID,
        );
        entry.for_each(|at| self.function.append(self.function.schedule[at]));

        let mut failure = None;
        for block in blocks {
            if let Inst::Return(_) = self.function[self.function.terminator(block)] {
                let failure = *failure.get_or_insert_with(|| self.function.add_block());
                self.check_before_leaving(block, copy, failure);
            }
        }
        if let Some(failure) = failure {
            self.function.reopen(failure);
            self.call_for_ever(Libcall::StackChkFail, &[]);
        }
    }

    fn load_guard(&mut self) -> Value {
        let is_static = self.module.relocation == Relocation::Static;
        let reach = if is_static { Reach::Direct } else { Reach::Indirect };
        let guard = SymbolRef { reach, align: Align::WORD, ..Libcall::StackChkGuard.symbol() };
        let address = self.address(guard, 0);
        self.push(Inst::Load { access: GUARD_ACCESS, address, offset: 0 }, Type::I32)
    }

    /// Moves the return of `block`, with a tail call before it, to a block that only a match leads to.
    fn check_before_leaving(&mut self, block: Block, copy: Value, failure: Block) {
        let is_tail_call = |&value: &Value| match self.function[value] {
            Inst::Call { call, .. } => self.function.calls[call].tail != Tail::Never,
            _ => false,
        };
        let leaving = 1 + usize::from(
            self.function.body(block).iter().rev().nth(1).is_some_and(is_tail_call),
        );
        let body = self.function.reopen(block);
        let split = body.end - leaving;
        (body.start..split).for_each(|at| self.function.append(self.function.schedule[at]));
        let guard = self.load_guard();
        let kept =
            self.push(Inst::Load { access: GUARD_ACCESS, address: copy, offset: 0 }, Type::I32);
        let cond = self.test(IntCond::Eq, guard, kept);
        let exit = self.function.blocks.add(Run::new(split..body.end));
        self.terminate(Inst::Branch { odds: Odds::new(1.0), cond, yes: exit, no: failure });
    }
}

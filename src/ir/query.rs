//! Small questions about instructions that many passes ask.

use super::{Block, Function, Inst, Intrinsic, ListOp, SymbolId, Type, Value};

impl Function {
    /// The address and offset of a load or a store, and the type that it accesses.
    #[inline]
    pub fn accessed(&self, access: Value) -> Option<(Value, i32, Type)> {
        match self[access] {
            Inst::Load { address, offset, .. } => Some((address, offset, self.ty(access))),
            Inst::Store { address, offset, value, .. } => Some((address, offset, self.ty(value))),
            _ => None,
        }
    }

    /// Makes a load or a store reach the same memory another way.
    #[inline]
    pub fn set_address(&mut self, access: Value, base: Value, new_offset: i32) {
        if let Inst::Load { address, offset, .. } | Inst::Store { address, offset, .. } =
            &mut self[access]
        {
            (*address, *offset) = (base, new_offset);
        }
    }

    /// The symbol that `call` calls, if it is a call and names one.
    #[inline]
    pub fn direct_callee(&self, call: Value) -> Option<SymbolId> {
        let Inst::Call { args, .. } = self[call] else { return None };
        match self[self.resolve(self.lists[args][0])] {
            Inst::Address { symbol, offset: 0 } => Some(symbol.id),
            _ => None,
        }
    }

    /// What `phi` takes from `from`, if it is a phi. This searches its entries.
    pub fn phi_input(&self, phi: Value, from: Block) -> Option<Value> {
        let Inst::Phi(incoming) = self[phi] else { return None };
        self.incoming[incoming].iter().find(|entry| entry.from == from).map(|entry| entry.value)
    }

    /// Whether two values of one type are plainly equal. Equal constants may have different ids.
    pub fn are_same(&self, a: Value, b: Value) -> bool {
        a == b || self[a].is_constant() && self[a] == self[b]
    }

    pub fn is_landing_pad(&self, block: Block) -> bool {
        matches!(self[self.body(block)[self.phis(block).count()]], Inst::LandingPad(_))
    }

    /// Whether the address of `block` is taken.
    pub fn has_label(&self, block: Block) -> bool {
        self.labels.binary_search_by_key(&block, |label| label.1).is_ok()
    }

    /// Whether the edges out of `block` can be made to lead elsewhere. Those that go by a label cannot.
    pub fn can_redirect(&self, block: Block) -> bool {
        !matches!(self[self.terminator(block)], Inst::IndirectJump { .. } | Inst::AsmJump { .. })
    }

    /// Whether the next instruction is sure to run if this one does.
    #[inline]
    pub fn is_sure_to_continue(&self, value: Value) -> bool {
        match self[value] {
            Inst::Call { call, .. } => self.calls[call].is_sure_to_return(),
            Inst::Load { access, .. } | Inst::Store { access, .. } => !access.volatile,
            Inst::Intrinsic {
                op: Intrinsic::List(ListOp::Load(..) | ListOp::Store(..)), ..
            } => true,
            Inst::Intrinsic { op, .. } => op.is_pure(),
            Inst::Asm { .. } => false,
            _ => true,
        }
    }
}

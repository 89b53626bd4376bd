//! Instructions with a list of operands: calls of helpers, and sealed sequences.

use super::Core;
use crate::ir::{self, Libcall, SymbolRef};
use crate::machine::{
    Access, Callee, Class, Detail, Inst, Label, Op, Operand, PReg, Reference, Reg, RegKind, RegSet,
    Role, Site, SiteKind, Var,
};
use crate::target::Features;

pub fn at_label(op: Op, label: Label) -> Inst {
    Inst::new(op, [], Detail::Label(label))
}

impl Core<'_> {
    /// Adds an operand to the site that is being built.
    #[inline]
    pub fn add_operand(&mut self, reg: Reg, role: Role, fixed: Option<PReg>) {
        self.buffers.operands.push(Operand { reg, role, fixed });
    }

    /// Emits `op` with all the operands that were added since the last site.
    pub fn emit_site(&mut self, op: Op, kind: SiteKind, clobbers: RegSet) {
        let operands = self.out.operands.add(self.buffers.operands.drain(..));
        let site = self.out.sites.add(Site { kind, operands, clobbers });
        self.emit(Inst::new(op, [], Detail::Site(site)));
    }

    /// A new variable that the site defines in a core or S register.
    pub fn expect_in(&mut self, fixed: PReg) -> Reg {
        let reg =
            self.temp_of(if fixed.kind() == RegKind::Core { Class::Core } else { Class::Single });
        self.add_operand(reg, Role::Def, Some(fixed));
        reg
    }

    /// Makes `reg` an operand of the sealed site, and gives its name in the body.
    pub fn sealed_operand(&mut self, reg: Reg, role: Role, fixed: Option<PReg>) -> Reg {
        if reg == Reg::NONE {
            return reg;
        }
        self.add_operand(reg, role, fixed);
        Var(self.buffers.operands.len() as u32 - 1).into()
    }

    pub fn sealed_temp(&mut self) -> Reg {
        let temp = self.temp();
        self.sealed_operand(temp, Role::EarlyDef, None)
    }

    /// The operands that an exclusive access transfers. A32 needs a pair in `first` and the next register.
    pub fn sealed_pair(&mut self, regs: [Reg; 2], bytes: u32, role: Role, first: u32) -> [Reg; 2] {
        if bytes < 8 {
            return [self.sealed_operand(regs[0], role, None), Reg::NONE];
        }
        let fixed = self
            .in_memory_order([first, first + 1])
            .map(|n| (!self.target.is_thumb()).then_some(PReg::r(n)));
        [0, 1].map(|half| self.sealed_operand(regs[half], role, fixed[half]))
    }

    /// The first D register for a list of `doubles`.
    pub fn next_list(&mut self, doubles: u32) -> u32 {
        let size = doubles.next_power_of_two();
        let first = self.buffers.list_cursor.next_multiple_of(size) % 16;
        self.buffers.list_cursor = first + size;
        16 + first
    }

    #[inline]
    pub fn named_callee(&mut self, symbol: SymbolRef, fixed: Option<PReg>) -> Callee {
        // Only a tail call fixes the register, and a 16-bit `b` cannot reach another function.
        let is_short_jump = fixed.is_some() && self.target.is_thumb1() && !self.has(Features::MOVW);
        if self.has(Features::LONG_CALLS) || is_short_jump {
            let is_foreign = self.source.attributes.relocation.is_dynamic()
                && Libcall::from_id(symbol.id).is_some();
            let reach = if is_foreign { ir::Reach::Indirect } else { symbol.reach };
            let address = self.symbol_address(SymbolRef { reach, ..symbol }, 0);
            self.add_operand(address, Role::Use, fixed);
            return Callee::Register;
        }
        Callee::Symbol(self.out.references.add(Reference::Symbol {
            symbol,
            offset: 0,
            access: Access::Relative,
        }))
    }

    /// Calls a helper that takes and gives words in `r0` and up.
    pub fn call_helper(
        &mut self,
        helper: Libcall,
        arguments: &[Reg],
        results: &[Option<Reg>],
        clobbers: RegSet,
    ) {
        self.out.needs.makes_calls = true;
        let callee = self.named_callee(helper.symbol(), None);
        for (n, &reg) in (0..).zip(arguments) {
            self.add_operand(reg, Role::Use, Some(PReg::r(n)));
        }
        for (n, &reg) in (0..).zip(results) {
            if let Some(reg) = reg {
                self.add_operand(reg, Role::Def, Some(PReg::r(n)));
            }
        }
        self.emit_site(Op::Call, SiteKind::Call { callee, pad: None }, clobbers);
    }
}

//! Putting the address of a symbol or block in a register.
//!
//! An absolute address is a `movw` and a `movt` where the core has them. One that is relative to `pc`
//! comes from a pool: that is as long as `movw`, `movt` and `add`, and one instruction fewer.

use super::emitter::Emitter;
use super::pool::{Literal, LiteralPool};
use crate::error::{Error, Result};
use crate::ir::{Align, BlockLabel, Goal, SymbolId};
use crate::machine::{
    Access, Detail, Expression, Indexing, Inst, Label, ModifiedImm, Op, Operator, PReg, Reference,
    ReferenceId, Reg, Shift, Term,
};
use crate::target::{Features, Isa};

impl Emitter<'_> {
    /// `own` is the symbol of the function.
    pub(super) fn load_address(
        &mut self,
        pool: &mut LiteralPool,
        own: SymbolId,
        inst: &Inst,
        reference: ReferenceId,
    ) -> Result<()> {
        let (term, offset, access) = match self.function.references[reference] {
            Reference::Symbol { symbol, offset, access } => {
                (Term::Symbol(symbol.id), offset, access)
            }
            Reference::Block(block) => self.find_block(block, own),
            _ => return Err(self.cannot_encode(inst)),
        };
        let (operator, relative, indirect) = match access {
            Access::Absolute => (Operator::Plain, false, false),
            Access::Relative => (Operator::Plain, true, false),
            Access::StaticBase => (Operator::StaticBase, false, false),
            Access::Got => (Operator::GotPrel, true, true),
            Access::TlsGeneralDynamic => (Operator::TlsGd, true, false),
            Access::TlsInitialExec => (Operator::TlsIe, true, true),
            Access::TlsLocalExec => (Operator::TlsLe, false, false),
        };
        let execute_only = self.cpu.has(Features::EXECUTE_ONLY);
        // The addend of a `movw` has 16 bits, and the distance to the `add` takes some of that.
        let is_near = offset.unsigned_abs() < 0x7f00;
        let can_move = self.cpu.has(Features::MOVW)
            && (operator == Operator::Plain || operator == Operator::StaticBase && execute_only)
            && !matches!(term, Term::Block(_));
        if execute_only && !can_move {
            return Err(Error::unsupported(
                "execute-only code that needs the global offset table, thread-local storage or another function's block",
            ));
        }
        let prefers_pool = relative
            || self.cpu.is_thumb1()
            || self.cpu.has(Features::NO_MOVT)
            || self.function.attributes.goal == Goal::MinimumSize;
        let moves = execute_only || can_move && is_near && !prefers_pool;
        let added_later = if indirect || moves && !is_near { offset } else { 0 };

        let mut expression =
            Expression { operator, ..Expression::new(term, offset.wrapping_sub(added_later)) };
        if relative {
            expression.base = self.layout.labels.add();
            expression.addend = expression.addend.wrapping_sub(if self.is_thumb() { 4 } else { 8 });
        }
        let to = inst.regs[0];
        let step =
            |op, first, second, detail| Inst::new(op, [to, first, second], detail).when(inst.cond);
        if moves {
            self.value(step(Op::Movw, Reg::NONE, Reg::NONE, Detail::None), expression)?;
            self.value(step(Op::Movt, Reg::NONE, Reg::NONE, Detail::None), expression)?;
        } else {
            pool.load(self, to, inst.cond, Literal::Address(expression));
        }
        if relative {
            self.add_pc(step(Op::Add, Reg::PC, to, Detail::None), expression.base, indirect)?;
        }
        if access == Access::StaticBase {
            self.plain(step(Op::Add, to, PReg::PINNED.into(), Detail::None))?;
        }
        self.add_constant(step(Op::Add, to, Reg::NONE, Detail::None), added_later as u32)
    }

    /// A block of this function is found from `pc`, and needs no fixup.
    fn find_block(&mut self, block: BlockLabel, own: SymbolId) -> (Term, i32, Access) {
        let function = self.function;
        if block.function != own {
            let is_static = !function.attributes.relocation.moves_code();
            return (
                Term::Block(block),
                0,
                if is_static { Access::Absolute } else { Access::Relative },
            );
        }
        let label = self.layout.labels.labelled_block(function, block.number);
        (Term::Label(label), self.is_thumb().into(), Access::Relative)
    }

    /// Writes `add`, which adds `pc`, at `anchor`. If `indirect`, loads from the sum.
    fn add_pc(&mut self, add: Inst, anchor: Label, indirect: bool) -> Result<()> {
        let to = add.regs[0];
        if self.is_thumb() {
            self.plain(Inst { regs: [to, to, Reg::PC, Reg::NONE], ..add })?;
            // An `it` may have come first, so the anchor is placed from behind.
            self.mark_previous(anchor, 2);
            if indirect {
                self.plain(
                    Inst::new(Op::Ldr, [to, to], Detail::offset(0, Align::WORD)).when(add.cond),
                )?;
            }
            return Ok(());
        }
        self.mark(anchor);
        let detail = Detail::Indexed {
            shift: Shift::NONE,
            subtract: false,
            indexing: Indexing::Offset,
            volatile: false,
        };
        self.plain(if indirect { Inst { op: Op::Ldr, detail, ..add } } else { add })
    }

    /// Repeats `add` with a byte of `value` at a time.
    fn add_constant(&mut self, add: Inst, value: u32) -> Result<()> {
        let (op, mut rest) =
            if (value as i32) < 0 { (Op::Sub, value.wrapping_neg()) } else { (Op::Add, value) };
        while rest != 0 {
            let part = rest & 0xff << (rest.trailing_zeros() & !1);
            let isa = if self.is_thumb() { Isa::T32 } else { Isa::A32 };
            let constant = ModifiedImm::new(part, isa).ok_or_else(|| self.cannot_encode(&add))?;
            self.plain(Inst { op, detail: Detail::Imm(constant), ..add })?;
            rest -= part;
        }
        Ok(())
    }
}

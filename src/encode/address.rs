//! Putting the address of a symbol or block in a register.
//!
//! An absolute address is a `movw` and a `movt` where the core has them. One that is relative to `pc`
//! comes from a pool: that is as long as `movw`, `movt` and `add`, and one instruction fewer.

use super::pool::Literal;
use super::spot::Kind;
use super::walk::Walk;
use super::{Content, Fixup, FixupKind, Referent};
use crate::error::{Error, Result};
use crate::ir::{Align, BlockLabel, Goal};
use crate::machine::{
    Access, Detail, EdgeId, Expression, Function, Indexing, Inst, Label, ModifiedImm, Op, Operator,
    Reference, ReferenceId, Reg, Shift, Term,
};
use crate::target::{Features, Isa, Relocation};

/// Where one of [`Function::labelled_edges`] leads.
pub(super) fn label_of_edge(function: &Function, edge: EdgeId) -> Option<Label> {
    (edge != EdgeId::NONE).then(|| Label(function.edge(edge).to.0))
}

impl Walk<'_> {
    pub(super) fn load_address(&mut self, inst: &Inst, reference: ReferenceId) -> Result<()> {
        let (term, offset, access) = match self.function.references[reference] {
            Reference::Symbol { symbol, offset, access } => {
                (Term::Symbol(symbol.id), offset, access)
            }
            Reference::Block(block) => self.find_block(block),
            _ => return Err(self.misfit(inst)),
        };
        let (operator, relative, indirect) = match access {
            Access::Absolute => (Operator::Plain, false, false),
            Access::Relative => (Operator::Plain, true, false),
            Access::Got => (Operator::GotPrel, true, true),
            Access::TlsGeneralDynamic => (Operator::TlsGd, true, false),
            Access::TlsInitialExec => (Operator::TlsIe, true, true),
            Access::TlsLocalExec => (Operator::TlsLe, false, false),
        };
        let execute_only = self.cpu.has(Features::EXECUTE_ONLY);
        // The addend of a `movw` has 16 bits, and the distance to the `add` takes some of that.
        let is_near = offset.unsigned_abs() < 0x7f00;
        let can_move = self.cpu.has(Features::V6T2)
            && operator == Operator::Plain
            && !matches!(term, Term::Block(_));
        if execute_only && !can_move {
            return Err(Error::unsupported(
                "execute-only code that needs the global offset table, thread-local storage or another function's block",
            ));
        }
        let prefers_pool = relative
            || self.cpu.has(Features::NO_MOVT)
            || self.function.attributes.goal == Goal::MinimumSize;
        let moves = execute_only || can_move && is_near && !prefers_pool;
        let added_later = if indirect || moves && !is_near { offset } else { 0 };

        let mut expression =
            Expression { operator, ..Expression::new(term, offset.wrapping_sub(added_later)) };
        if relative {
            expression.base = self.layout.new_label();
            expression.addend = expression.addend.wrapping_sub(if self.is_thumb() { 4 } else { 8 });
        }
        let to = inst.regs[0];
        let step =
            |op, first, second, detail| Inst::new(op, [to, first, second], detail).when(inst.cond);
        if moves {
            self.value(step(Op::Movw, Reg::NONE, Reg::NONE, Detail::None), expression)?;
            self.value(step(Op::Movt, Reg::NONE, Reg::NONE, Detail::None), expression)?;
        } else {
            self.load_from_pool(to, inst.cond, Literal::Address(expression));
        }
        if relative {
            self.add_pc(step(Op::Add, Reg::PC, to, Detail::None), expression.base, indirect)?;
        }
        self.add_constant(step(Op::Add, to, Reg::NONE, Detail::None), added_later as u32)
    }

    /// A block of this function is found from `pc`, and needs no fixup.
    fn find_block(&mut self, block: BlockLabel) -> (Term, i32, Access) {
        let function = self.function;
        if block.function != self.symbol {
            let is_static = function.attributes.relocation == Relocation::Static;
            return (
                Term::Block(block),
                0,
                if is_static { Access::Absolute } else { Access::Relative },
            );
        }
        let label = self.layout.labelled_block(function, block.number);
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
            let constant = ModifiedImm::new(part, isa).ok_or_else(|| self.misfit(&add))?;
            self.plain(Inst { op, detail: Detail::Imm(constant), ..add })?;
            rest -= part;
        }
        Ok(())
    }

    /// Data, or a `movw` or `movt`, that holds an expression.
    pub(super) fn value(&mut self, inst: Inst, expression: Expression) -> Result<()> {
        use FixupKind::*;
        if matches!(inst.op, Op::Movw | Op::Movt) {
            self.begin(&inst);
        } else {
            self.end_block();
            self.switch_to(Content::Data);
        }
        let relative = expression.base != Label::NONE;
        if !(relative && matches!(expression.term, Term::Label(_))) {
            let choice = 2 * usize::from(self.is_thumb()) + usize::from(relative);
            let kind = match (inst.op, expression.operator) {
                (Op::Movw, Operator::Plain) => {
                    [MovwAbs, MovwPrel, ThumbMovwAbs, ThumbMovwPrel][choice]
                }
                (Op::Movt, Operator::Plain) => {
                    [MovtAbs, MovtPrel, ThumbMovtAbs, ThumbMovtPrel][choice]
                }
                (Op::Word, Operator::Plain) => [Abs32, Rel32][usize::from(relative)],
                (Op::Word, Operator::GotPrel) => GotPrel,
                (Op::Word, Operator::TlsGd) => TlsGd32,
                (Op::Word, Operator::TlsLdm) => TlsLdm32,
                (Op::Word, Operator::TlsIe) => TlsIe32,
                (Op::Word, Operator::TlsLdo) if !relative => TlsLdo32,
                (Op::Word, Operator::TlsLe) if !relative => TlsLe32,
                _ => return Err(Error::unsupported("an address that no relocation can express")),
            };
            self.add_fixup(kind, expression.term);
        }
        let size = match inst.op {
            Op::Byte => 1,
            Op::Half => 2,
            _ => 4,
        };
        self.add_spot(Kind::Value { inst, expression }, size, size);
        Ok(())
    }

    /// Notes that what is written next depends on `term`.
    pub(super) fn add_fixup(&mut self, kind: FixupKind, term: Term) {
        let to = match term {
            Term::Symbol(symbol) => Referent::Symbol(symbol),
            Term::Block(block) => Referent::Block(block),
            Term::Named(name) => {
                Referent::Named(self.code.names.add(self.function.names[name].iter().copied()))
            }
            // The assembler gives a name to each label whose own address is wanted.
            Term::Label(_) => unreachable!("a label is only ever found from another place"),
        };
        let offset = self.here();
        self.code.fixups.push(Fixup { offset, kind, to });
    }
}

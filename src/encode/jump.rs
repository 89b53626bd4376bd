//! Branches, calls and jump tables.

use super::code::FixupKind;
use super::emitter::{Emitter, Line, is_low};
use super::fragment::{Bits, Kind, TIMES_FOUR, Thumb1Table};
use super::pool::LiteralPool;
use crate::error::Result;
use crate::ir::Goal;
use crate::machine::{
    Cond, Detail, Expression, Inst, Label, Marks, ModifiedImm, Op, PReg, Reg, TableId, Term,
};
use crate::target::Features;

impl Emitter<'_> {
    pub(super) fn branch(&mut self, mut inst: Inst, to: Expression) -> Result<()> {
        // The linker makes a `bl` change instruction sets where it must.
        if inst.op == Op::Blx {
            inst.op = Op::Bl;
        }
        if let Term::Label(label) = to.term {
            self.pc_relative(inst, label, to.addend);
            return Ok(());
        }
        let thumb = self.is_thumb();
        let kind = match (inst.op, thumb) {
            (Op::Bl, true) => FixupKind::ThumbCall,
            (_, true) => FixupKind::ThumbJump24,
            (Op::Bl, false) if inst.cond == Cond::Always => FixupKind::Call,
            (_, false) => FixupKind::Jump24,
        };
        let addend = to.addend.wrapping_sub(if thumb { 4 } else { 8 });
        let bits = Inst { detail: Detail::Number(addend as u32), ..inst }.encode(self.cpu);
        let bits = bits.ok_or_else(|| self.cannot_encode(&inst))?;
        self.begin(&inst);
        self.add_fixup(kind, to.term);
        self.write(if thumb { Bits::Halves(bits) } else { Bits::Word(bits) });
        self.note(Line::Linked(inst, to, thumb));
        Ok(())
    }

    /// What ARMv4T has in place of `blx` to a register.
    pub(super) fn call_without_blx(&mut self, call: &Inst) -> Result<()> {
        let mov = |to, from| Inst::mov(to, from).when(call.cond);
        let mut jump = Inst { op: Op::Bx, ..*call };
        if self.is_thumb() {
            // Only `bl` makes a return address with the Thumb bit.
            let [onward, returned] = [(); 2].map(|()| self.layout.labels.add());
            self.pc_relative(Inst::new(Op::Bl, [], Detail::None), onward, 0);
            self.jump(returned);
            self.place(onward);
            self.plain(jump)?;
            self.place(returned);
            return Ok(());
        }
        if call.regs[2] == Reg::LR {
            jump.regs[2] = PReg::IP.into();
            self.plain(mov(jump.regs[2], Reg::LR))?;
        }
        self.plain(mov(Reg::LR, Reg::PC))?;
        self.plain(jump)
    }

    /// Writes the first few of `insts` as one, if they are better so, and says how many it took.
    #[inline]
    pub(super) fn fuse(&mut self, pool: &mut LiteralPool, insts: &[Inst]) -> Result<usize> {
        match *insts {
            [
                Inst {
                    op: Op::Cmp,
                    cond: Cond::Always,
                    detail: Detail::Imm(ModifiedImm::ZERO),
                    regs: [_, reg, ..],
                    ..
                },
                Inst {
                    op: Op::B,
                    cond: cond @ (Cond::Eq | Cond::Ne),
                    detail: Detail::Label(to),
                    marks,
                    ..
                },
                ..,
            ] if self.cpu.has(Features::THUMB | Features::MOVW)
                && marks.has(Marks::FLAGS_DEAD)
                && is_low(reg)
                && !self.layout.labels.is_placed(to) =>
            {
                self.begin(&insts[0]);
                let hops = self.function.attributes.goal != Goal::Speed;
                self.add_fragment(Kind::OnZero { reg, cond, to, hops }, 2, 8);
                Ok(2)
            }
            [
                Inst { op: Op::B, cond, detail: Detail::Label(default), .. },
                Inst { op: Op::Label, detail: Detail::Label(between), .. },
                Inst {
                    op: Op::JumpTable, detail: Detail::Table(table), regs: [_, index, ..], ..
                },
                ..,
            ] if !self.is_thumb()
                && cond != Cond::Always
                && self.layout.labels.has_one_entrance(self.function, between) =>
            {
                self.place(between);
                self.jump_table(pool, index, table, Some((cond, default)))?;
                Ok(3)
            }
            _ => Ok(0),
        }
    }

    /// With a `guard`, goes to its label instead if its condition holds.
    pub(super) fn jump_table(
        &mut self,
        pool: &mut LiteralPool,
        index: Reg,
        table: TableId,
        guard: Option<(Cond, Label)>,
    ) -> Result<()> {
        let function = self.function;
        let entries = &function.table_entries[function.tables[table]];
        let targets = entries.iter().map(|&edge| Label(function.edge(edge).to.0));
        let count = entries.len() as u32;
        // In T32, each entry may also need a branch after the table.
        pool.make_room(self, 8 + count * if self.is_thumb() { 8 } else { 4 })?;
        if self.is_thumb() {
            self.thumb_table(index, targets);
            return Ok(());
        }
        // `pc` reads two instructions ahead, which leaves room for the way out.
        let jump = Inst::new(Op::Add, [Reg::PC, Reg::PC, index], TIMES_FOUR);
        if let Some((cond, default)) = guard {
            self.plain(jump.when(cond.inverse()))?;
            self.jump(default);
        } else {
            self.plain(jump)?;
            self.plain(Inst::new(Op::Nop, [], Detail::None))?;
        }
        targets.for_each(|target| self.jump(target));
        Ok(())
    }

    /// `tbb` and `tbh` only go forward, so an earlier target is reached by a branch after the table.
    fn thumb_table(&mut self, index: Reg, targets: impl Iterator<Item = Label>) {
        let start = self.layout.labels.entries.len();
        let first_stub = self.layout.labels.next_id();
        for target in targets {
            let entry = match self.layout.labels.is_placed(target) {
                true => self.layout.labels.stub_for(target, first_stub),
                false => target,
            };
            self.layout.labels.entries.push(entry);
        }
        let entries = self.layout.labels.entries.since(start);
        let count = entries.len() as u32;
        let (least, most) = if self.cpu.is_thumb1() {
            (Thumb1Table::Bytes.size(entries.len()), Thumb1Table::Branches.size(entries.len()))
        } else {
            (4 + count.next_multiple_of(2), 8 + 4 * count)
        };
        let least = if self.cpu.has(Features::EXECUTE_ONLY) { most } else { least };
        self.begin(&Inst::new(Op::Tbb, [], Detail::None));
        self.add_fragment(Kind::Table { index, entries }, least, most);
        for stub in (first_stub.0..self.layout.labels.next_id().0).map(Label) {
            let target = self.layout.labels.partner(stub);
            self.place(stub);
            self.jump(target);
        }
    }
}

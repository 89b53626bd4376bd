//! The one pass over a function's stream.

use super::directive;
use super::emitter::{Emitter, Line};
use super::pool::LiteralPool;
use crate::error::{Error, Result};
use crate::ir::SymbolId;
use crate::machine::{Detail, Inst, Op, Reg};

pub(super) struct Encoder<'a> {
    pub out: Emitter<'a>,
    pub pool: &'a mut LiteralPool,
    /// Gets the provisional offset of each instruction of the stream, and then that of the end.
    pub offsets: &'a mut Vec<u32>,
    pub symbol: SymbolId,
}

impl Encoder<'_> {
    /// Returns the alignment that the function needs.
    pub fn run(mut self) -> Result<u32> {
        let (stream, first_byte) = (self.out.function.stream.as_slice(), self.out.code.bytes.len());
        self.pool.reset();
        self.offsets.clear();
        self.offsets.reserve(stream.len() + 1);
        self.out.code.bytes.reserve(4 * stream.len());
        self.out.switch_to(self.out.instructions());
        let mut index = 0;
        loop {
            if self.out.is_in_plain_a32() && self.out.function.attributes.takes_fast_paths() {
                index = self.out.fast_a32(self.pool, self.offsets, index);
            }
            let Some(inst) = stream.get(index) else { break };
            let start = self.out.here();
            self.offsets.push(start);
            let is_breakable = index >= self.pool.barred_until;
            if start >= self.pool.deadline && is_breakable {
                self.pool.place_behind_jump(&mut self.out)?;
            }
            self.out.note(Line::Before(index));
            let may_fuse = matches!(inst.op, Op::Cmp | Op::B) && is_breakable;
            let fused = if may_fuse { self.out.fuse(self.pool, &stream[index..])? } else { 0 };
            if fused == 0 && !self.out.try_plain(inst) {
                self.expand(inst, index)?;
            }
            for _ in 1..fused {
                index += 1;
                self.offsets.push(start);
                self.out.note(Line::Before(index));
            }
            index += 1;
            if self.out.here() >= self.pool.earliest_place() && stream[index - 1].is_barrier() {
                self.pool.consider_placing(&mut self.out, index)?;
            }
        }
        self.offsets.push(self.out.here());
        self.pool.place(&mut self.out)?;
        if self.out.code.bytes.len() - first_byte > i32::MAX as usize {
            return Err(Error::unsupported("more than 2 GB of code in one piece"));
        }
        Ok(self.out.align)
    }

    /// Whatever is not a real instruction with known bits.
    fn expand(&mut self, inst: &Inst, index: usize) -> Result<()> {
        let Self { out, pool, symbol, .. } = self;
        match (inst.op, inst.detail) {
            (Op::Label, Detail::Label(label)) => out.place(label),
            (Op::Blx, Detail::None) => out.call_without_blx(inst)?,
            (Op::B | Op::Bl | Op::Blx, _) => out.branch(*inst, out.expression(inst)?)?,
            (Op::JumpTable, Detail::Table(table)) => {
                out.jump_table(pool, inst.regs[1], table, None)?
            }
            (Op::LoadAddress, Detail::Reference(reference)) => {
                out.load_address(pool, *symbol, inst, reference)?
            }
            (Op::LoadLiteral, Detail::Reference(reference)) => {
                pool.load_literal(out, inst, reference)?
            }
            (Op::Sub, Detail::Imm(value)) if inst.regs[..2] == [Reg::PC, Reg::LR] => {
                let exit = Inst::new(Op::ExceptionReturn, [], Detail::Number(value.value()));
                out.plain(exit.when(inst.cond))?;
            }
            _ => directive::emit(out, pool, inst, index)?,
        }
        Ok(())
    }
}

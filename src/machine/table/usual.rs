//! A short cut to the A32 bits of the instructions that most code is made of.

use super::Op;
use super::fields::core_number;
use crate::machine::{Detail, Indexing, Inst, Marks};
use crate::target::Isa;

impl Inst {
    /// What [`Self::encode`] gives on any core, if this is plain data processing, or a word or byte
    /// at an offset. It takes nothing that writes `pc`.
    #[inline(always)]
    pub fn encode_usual_a32(&self) -> Option<u32> {
        use Op::*;
        let [value, first, second, _] = self.regs;
        let value = || core_number(value).filter(|&number| number != 15);
        let operands = if let Detail::Offset { offset, indexing: Indexing::Offset, .. } =
            self.detail
        {
            if !matches!(self.op, Ldr | Str | Ldrb | Strb) || self.marks.has(Marks::SETS_FLAGS) {
                return None;
            }
            let distance = Some(offset.unsigned_abs()).filter(|&distance| distance < 4096)?;
            1 << 24
                | u32::from(offset >= 0) << 23
                | core_number(first)? << 16
                | value()? << 12
                | distance
        } else {
            let flags = u32::from(self.marks.has(Marks::SETS_FLAGS)) << 20;
            let registers = match self.op {
                And | Eor | Sub | Rsb | Add | Orr | Bic => {
                    flags | core_number(first)? << 16 | value()? << 12
                }
                Mov | Mvn => flags | value()? << 12,
                Cmp | Cmn | Tst if flags == 0 => core_number(first)? << 16,
                _ => return None,
            };
            match self.detail {
                Detail::None => registers | core_number(second)?,
                Detail::Imm(constant) if constant.value() < 256 => {
                    registers | 1 << 25 | constant.value()
                }
                Detail::Imm(constant) => registers | 1 << 25 | constant.bits(Isa::A32)?,
                _ => return None,
            }
        };
        Some(self.op.row().bits[0] & 0x0fff_ffff | (self.cond as u32) << 28 | operands)
    }
}

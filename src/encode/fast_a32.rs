//! The fast path: a run of A32 instructions, labels and branches, with no pool due.
//!
//! A branch to a label always has four bytes here, so it needs no fragment, only a note to patch it later.

use super::emitter::Emitter;
use super::pool::LiteralPool;
use crate::machine::{Cond, Detail, Inst, Op};
use crate::target::Endian;

/// `b` with no condition and no distance yet.
const BRANCH: u32 = 0x0a00_0000;

impl Emitter<'_> {
    /// Writes as much of the stream from `start` on as it can, and returns where it stopped.
    #[inline(never)]
    pub(super) fn fast_a32(
        &mut self,
        pool: &LiteralPool,
        offsets: &mut Vec<u32>,
        start: usize,
    ) -> usize {
        let (stream, cpu, is_big) =
            (self.function.stream.as_slice(), self.cpu, self.endian == Endian::Big);
        let mut here = self.here();
        let earliest_place = pool.earliest_place();
        let deadline = pool.deadline;
        let (bytes, layout) = (&mut *self.code.bytes, &mut *self.layout);
        for (index, inst) in stream.iter().enumerate().skip(start) {
            if here >= deadline {
                return index;
            }
            let bits = if let Some(bits) = inst.encode_usual_a32() {
                debug_assert_eq!(Some(bits), inst.encode(cpu));
                bits
            } else if let (Op::Label, Detail::Label(label)) = (inst.op, inst.detail) {
                layout.place(label, here);
                offsets.push(here);
                continue;
            } else if let (Op::B, Detail::Label(label)) = (inst.op, inst.detail) {
                let is_special = match inst.cond {
                    Cond::Always => here >= earliest_place,
                    _ => stream.get(index + 2).is_some_and(|later| later.op == Op::JumpTable),
                };
                if is_special {
                    return index;
                }
                layout.branches.push((here, label));
                (inst.cond as u32) << 28 | BRANCH
            } else {
                match unusual(inst, cpu) {
                    Some(bits) if here < earliest_place || !inst.is_barrier() => bits,
                    _ => return index,
                }
            };
            offsets.push(here);
            bytes.extend_from_slice(&if is_big { bits.to_be_bytes() } else { bits.to_le_bytes() });
            here += 4;
        }
        stream.len()
    }
}

#[inline(never)]
fn unusual(inst: &Inst, cpu: crate::target::Features) -> Option<u32> {
    inst.encode(cpu)
}

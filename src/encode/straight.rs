//! The fast lane of the walk: a run of A32 instructions, labels and branches, with no pool due.
//!
//! A branch to a label always has four bytes here, so it needs no spot, only a note to aim it later.

use super::walk::Walk;
use crate::machine::{Cond, Detail, Inst, Op};
use crate::target::Endian;

/// `b` with no condition and no distance yet.
const BRANCH: u32 = 0x0a00_0000;

impl Walk<'_> {
    /// Writes as much of the stream from `start` on as it can, and returns where it stopped.
    #[inline(never)]
    pub(super) fn straight_run(&mut self, start: usize) -> usize {
        let (stream, cpu, is_big) =
            (self.function.stream.as_slice(), self.cpu, self.endian == Endian::Big);
        let mut here = self.here();
        let calm_until = self.literals.calm_until();
        let alarm = self.literals.alarm;
        let (bytes, offsets, layout) =
            (&mut *self.code.bytes, &mut *self.offsets, &mut *self.layout);
        for (index, inst) in stream.iter().enumerate().skip(start) {
            if here >= alarm {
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
                    Cond::Always => here >= calm_until,
                    _ => stream.get(index + 2).is_some_and(|later| later.op == Op::JumpTable),
                };
                if is_special {
                    return index;
                }
                layout.branches.push((here, label));
                (inst.cond as u32) << 28 | BRANCH
            } else {
                match unusual(inst, cpu) {
                    Some(bits) if here < calm_until || !inst.is_barrier() => bits,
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

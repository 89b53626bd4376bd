//! Fields that have no text: further rules about an instruction.

use super::is_thumb;
use crate::machine::{Field, Inst, Reg, Source};
use crate::target::Features;

#[derive(Clone, Copy)]
pub enum Rule {
    /// The register in the first place differs from those in the others.
    Distinct(usize, &'static [usize]),
    /// The features needed in A32, and those needed in T32.
    Needs(Features, Features),
    /// In A32, these bits are the opposite of what the other fields made them.
    Flipped(u32),
    /// Before ARMv6K there are no hints, and `nop` is a move of `r0` to itself.
    OldNop,
    /// A barrier for loads alone needs ARMv8.
    LoadBarrier,
    /// The result may be `sp` only if the first operand is.
    StackFromStack,
}

impl Field for Rule {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        match *self {
            Self::Distinct(place, others) => {
                others.iter().all(|&other| inst.regs[other] != inst.regs[place]).then_some(bits)
            }
            Self::Needs(a32, t32) => cpu.has(if is_thumb(cpu) { t32 } else { a32 }).then_some(bits),
            Self::Flipped(flipped) if !is_thumb(cpu) => Some(bits ^ flipped),
            Self::OldNop if !cpu.has_any(Features::V6K | Features::V6T2) => Some(0xe1a0_0000),
            Self::LoadBarrier if bits & 3 == 1 && !cpu.has(Features::V8) => None,
            Self::StackFromStack if inst.regs[0] == Reg::SP && inst.regs[1] != Reg::SP => None,
            _ => Some(bits),
        }
    }

    fn print(&self, _: &Inst, _: &mut String) {}

    fn parse(&self, _: &mut dyn Source, _: &mut Inst) -> Option<()> {
        Some(())
    }
}

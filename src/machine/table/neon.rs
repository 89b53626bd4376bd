//! NEON.

use super::fields::{Position, require};
use super::form::forms;
use crate::machine::{Field, Inst, RegKind, Source, put};
use crate::target::Features;

/// The D or Q register in one place of `regs`, as wide as `regs[0]`. A Q register sets bit 6.
struct Vector(usize, Position);

impl Field for Vector {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let reg = inst.regs[self.0].as_physical()?;
        require(reg.kind() == inst.regs[0].as_physical()?.kind() && reg.kind() != RegKind::Single)?;
        Some(bits | u32::from(reg.kind() == RegKind::Quad) << 6 | self.1.bits(reg, cpu)?)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        put!(out, "{:?}", inst.regs[self.0]);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        inst.regs[self.0] = source.register()?.into();
        Some(())
    }
}

forms! {
    BITWISE => [Vector(0, Position::D), Vector(1, Position::N), Vector(2, Position::M)];
}

macro_rules! neon_rows {
    ([$next:ident $($later:ident)*] $($rows:tt)*) => { $next! { [$($later)*] $($rows)*
        [Def Use Use Use] [UNCONDITIONAL] {
            /// `regs[0] = regs[1] | regs[2]`, which is how a Q register is copied.
            Vorr "vorr" BITWISE 0xf220_0110 SAME [NEON];
        }
    }};
}
pub(super) use neon_rows;

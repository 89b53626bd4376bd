//! The kinds of operand. Bit positions come in pairs: A32's, then T32's.

mod address;
mod data;
mod float;
mod number;
mod register;
mod rule;
mod status;

pub use address::*;
pub use data::*;
pub use float::*;
pub use number::*;
pub use register::*;
pub use rule::*;
pub use status::*;

use crate::machine::Reg;
use crate::target::Features;

#[inline(always)]
pub fn is_thumb(cpu: Features) -> bool {
    cpu.has(Features::THUMB)
}

/// The number of a core register.
#[inline(always)]
pub fn core_number(reg: Reg) -> Option<u32> {
    reg.as_physical().filter(|reg| reg.is_core()).map(|reg| reg.number())
}

/// The number of a core register that is not in the mask `barred`.
#[inline(always)]
fn core_except(reg: Reg, barred: u16) -> Option<u32> {
    core_number(reg).filter(|&number| barred >> number & 1 == 0)
}

#[inline(always)]
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

const SP: u16 = 1 << 13;
const LR: u16 = 1 << 14;
const PC: u16 = 1 << 15;

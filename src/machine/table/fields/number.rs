//! Plain numbers and branch displacements, all held in a `Detail::Number`.

use super::{is_thumb, require};
use crate::machine::{Cond, Detail, Field, Inst, Source, put};
use crate::target::Features;

/// The width and position of each part of a split field, lowest part first.
pub type Parts = &'static [(u32, u32)];

/// `value` spread over `parts`, if it fits.
#[inline]
pub fn scatter(mut value: u32, parts: Parts) -> Option<u32> {
    let mut bits = 0;
    for &(width, at) in parts {
        bits |= (value & ((1 << width) - 1)) << at;
        value >>= width;
    }
    (value == 0).then_some(bits)
}

#[inline(always)]
pub fn number_of(inst: &Inst) -> Option<u32> {
    if let Detail::Number(number) = inst.detail { Some(number) } else { None }
}

/// `#n`, in the parts given for A32 and for T32. No number at all counts as 0.
pub struct Number(pub Parts, pub Parts);

impl Field for Number {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let value = if inst.detail == Detail::None { 0 } else { number_of(inst)? };
        Some(bits | if is_thumb(cpu) { scatter(value, self.1)? } else { scatter(value, self.0)? })
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        match inst.detail {
            Detail::None => out.push_str("#0"),
            Detail::Number(number) => put!(out, "#{number}"),
            _ => {}
        }
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        inst.detail = Detail::Number(source.bits()?);
        Some(())
    }
}

/// One hexadecimal digit of the number, as an operand of a coprocessor instruction.
pub struct Digit {
    /// `p`, `c` or `#`.
    pub prefix: &'static str,
    /// Counted from the lowest.
    pub digit: u32,
    pub width: u32,
    pub at: u32,
}

impl Digit {
    fn value(&self, inst: &Inst) -> Option<u32> {
        Some(number_of(inst)? >> (4 * self.digit) & 15)
    }
}

impl Field for Digit {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let value = self.value(inst)?;
        // ARMv8 keeps only the two system coprocessors.
        require(self.prefix != "p" || value >= 14 || !cpu.has(Features::V8))?;
        (value >> self.width == 0 && number_of(inst)? >> 24 == 0).then_some(bits | value << self.at)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        put!(out, "{}{}", self.prefix, self.value(inst).unwrap_or(0));
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        let value = match self.prefix {
            "#" if self.digit == 0 && source.at_end() => 0,
            "#" => source.bits()?,
            prefix => match source.word() {
                Some(word) => word.strip_prefix(prefix)?.trim_start_matches('r').parse().ok()?,
                None => source.bits().filter(|_| prefix == "p")?,
            },
        };
        require(value < 16)?;
        inst.detail = Detail::Number(number_of(inst).unwrap_or(0) | value << (4 * self.digit));
        Some(())
    }
}

/// A branch's distance from the value of `pc`, as a signed number. Until the encoder knows it, the
/// detail is a label or a reference, and whoever knows its name prints it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Displacement {
    Far,
    /// T32's encoding with a condition of its own, and a sixteenth of the reach.
    Conditional,
}

impl Field for Displacement {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let distance = number_of(inst)?;
        let fits = |width: u32| distance.wrapping_add(1 << (width - 1)) >> width == 0;
        let bit = |at: u32| distance >> at & 1;
        if !is_thumb(cpu) {
            return (fits(26) && distance % 4 == 0).then_some(bits | distance >> 2 & 0xff_ffff);
        }
        let bits = bits | bit(31) << 26 | distance >> 1 & 0x7ff;
        require(bit(0) == 0)?;
        if *self == Self::Conditional {
            require(fits(21) && inst.cond != Cond::Always)?;
            let high = (inst.cond as u32) << 22 | (distance >> 12 & 0x3f) << 16;
            return Some(bits | high | bit(18) << 13 | bit(19) << 11);
        }
        let (j1, j2) = (bit(23) ^ bit(31) ^ 1, bit(22) ^ bit(31) ^ 1);
        fits(25).then_some(bits | (distance >> 12 & 0x3ff) << 16 | j1 << 13 | j2 << 11)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        if let Some(distance) = number_of(inst) {
            put!(out, "#{}", distance as i32);
        }
    }
}

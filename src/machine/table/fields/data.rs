//! The operands of data processing: flexible second operands, shifts and bit fields.

use super::{PC, SP, core_except, core_number, is_thumb, require};
use crate::machine::{Detail, Field, Inst, ModifiedImm, Op, Reg, Shift, ShiftKind, Source, put};
use crate::target::{Features, Isa};

/// The kind and amount of a shift, where data processing has them.
#[inline(always)]
pub(super) fn shift_bits(shift: Shift, cpu: Features) -> u32 {
    let (kind, amount) = (shift.kind() as u32, shift.amount() % 32);
    if is_thumb(cpu) { kind << 4 | split_five(amount) } else { kind << 5 | amount << 7 }
}

/// T32's `imm3:imm2`.
#[inline(always)]
fn split_five(value: u32) -> u32 {
    value >> 2 << 12 | (value & 3) << 6
}

pub(super) fn print_shift(shift: Shift, out: &mut String) {
    match shift {
        Shift::NONE => {}
        Shift::RRX => out.push_str(", rrx"),
        _ => put!(out, ", {} #{}", shift.kind().name(), shift.amount()),
    }
}

/// Reads `, lsl #2` or its like, if a comma comes next.
fn parse_any_shift(source: &mut dyn Source, inst: &mut Inst) -> Option<Detail> {
    use ShiftKind::*;
    if !source.eat(",") {
        return Some(Detail::None);
    }
    if source.eat("rrx") {
        return Some(Detail::Shifted(Shift::RRX));
    }
    let kind = [Lsl, Lsr, Asr, Ror].into_iter().find(|kind| source.eat(kind.name()));
    let kind = kind.or_else(|| source.eat("asl").then_some(Lsl))?;
    if let Some(amount) = source.register() {
        inst.regs[3] = amount.into();
        return Some(Detail::ShiftedByReg(kind));
    }
    Shift::new(kind, source.bits()?).map(Detail::Shifted)
}

pub(super) fn parse_shift(source: &mut dyn Source, inst: &mut Inst) -> Option<Shift> {
    constant_shift(parse_any_shift(source, inst)?)
}

#[inline(always)]
fn constant_shift(detail: Detail) -> Option<Shift> {
    match detail {
        Detail::None => Some(Shift::NONE),
        Detail::Shifted(shift) => Some(shift),
        _ => None,
    }
}

/// A constant, or `regs[2]` shifted by a constant or by `regs[3]`. The row has the register form's bits.
pub struct Flexible;

impl Flexible {
    #[inline]
    fn a32(inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        Some(match inst.detail {
            Detail::None => bits | core_number(inst.regs[2])?,
            Detail::Imm(value) => bits | 1 << 25 | value.bits(Isa::A32)?,
            Detail::Shifted(shift) => bits | shift_bits(shift, cpu) | core_number(inst.regs[2])?,
            Detail::ShiftedByReg(kind) if !inst.regs.contains(&Reg::PC) => {
                let (value, amount) = (core_number(inst.regs[2])?, core_number(inst.regs[3])?);
                bits | amount << 8 | (kind as u32) << 5 | 0x10 | value
            }
            _ => return None,
        })
    }

    #[inline]
    fn t32(inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let plain = |place: usize| core_except(inst.regs[place], SP | PC);
        if inst.regs[0] == Reg::SP {
            let small = |shift: Shift| shift.kind() == ShiftKind::Lsl && shift.amount() <= 3;
            require(inst.regs[1] == Reg::SP && constant_shift(inst.detail).is_none_or(small))?;
        }
        Some(match inst.detail {
            Detail::None => bits | plain(2)?,
            Detail::Imm(value) => {
                let field = value.bits(Isa::T32)?;
                bits ^ 0x1a00_0000 | field >> 11 << 26 | (field >> 8 & 7) << 12 | field & 0xff
            }
            Detail::Shifted(shift) => bits | shift_bits(shift, cpu) | plain(2)?,
            Detail::ShiftedByReg(kind) if inst.op == Op::Mov => {
                0xfa00_f000 | (kind as u32) << 21 | plain(2)? << 16 | bits & 0xf00 | plain(3)?
            }
            _ => return None,
        })
    }
}

impl Field for Flexible {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        if is_thumb(cpu) { Self::t32(inst, bits, cpu) } else { Self::a32(inst, bits, cpu) }
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let [_, _, value, amount] = inst.regs;
        match inst.detail {
            Detail::Imm(value) if value.value() < 0x1_0000 => put!(out, "#{}", value.value()),
            Detail::Imm(value) => put!(out, "#{:#x}", value.value()),
            Detail::ShiftedByReg(kind) => put!(out, "{value:?}, {} {amount:?}", kind.name()),
            detail => {
                put!(out, "{value:?}");
                print_shift(constant_shift(detail).unwrap_or(Shift::NONE), out);
            }
        }
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        inst.detail = if let Some(reg) = source.register() {
            inst.regs[2] = reg.into();
            parse_any_shift(source, inst)?
        } else {
            let value = source.bits()?;
            Detail::Imm(ModifiedImm::new(value, Isa::A32).or(ModifiedImm::new(value, Isa::T32))?)
        };
        Some(())
    }
}

/// `regs[2]`, with the one kind of shift that the instruction has.
#[derive(Clone, Copy)]
pub enum Shifted {
    /// By whole bytes, for an extension.
    Rotated,
    Left,
    /// Arithmetically, and by 1 at least.
    Right,
}

impl Field for Shifted {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let bits = bits | core_except(inst.regs[2], if is_thumb(cpu) { SP | PC } else { PC })?;
        let shift = constant_shift(inst.detail)?;
        match (self, shift.kind(), shift.amount()) {
            (Self::Rotated, ShiftKind::Lsl, 0) => Some(bits),
            (Self::Rotated, ShiftKind::Ror, amount @ (8 | 16 | 24)) => {
                Some(bits | (amount / 8) << if is_thumb(cpu) { 4 } else { 10 })
            }
            (Self::Left, ShiftKind::Lsl, _) | (Self::Right, ShiftKind::Asr, _) => {
                Some(bits | shift_bits(shift, cpu))
            }
            _ => None,
        }
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        Flexible.print(inst, out);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        Flexible.parse(source, inst)
    }
}

/// `#lsb, #width`, whose second field holds the top bit for an insertion, and else the width less one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BitField {
    Extracted,
    Inserted,
}

impl Field for BitField {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let Detail::BitField { lsb, width } = inst.detail else { return None };
        let (lsb, width) = (u32::from(lsb), u32::from(width));
        require(width > 0 && lsb + width <= 32)?;
        let top = width - 1 + if *self == Self::Inserted { lsb } else { 0 };
        Some(bits | if is_thumb(cpu) { split_five(lsb) | top } else { top << 16 | lsb << 7 })
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        if let Detail::BitField { lsb, width } = inst.detail {
            put!(out, "#{lsb}, #{width}");
        }
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        let lsb = source.number()?.try_into().ok()?;
        source.expect(",")?;
        inst.detail = Detail::BitField { lsb, width: source.number()?.try_into().ok()? };
        Some(())
    }
}

/// `#bits, regs[1]`, perhaps shifted.
pub struct Saturation {
    /// The fewest bits: 1 if signed, else 0.
    pub least: u32,
    /// 32, or 16 for a pair of halves, which cannot be shifted.
    pub lane: u32,
}

impl Saturation {
    fn parts(inst: &Inst) -> Option<(u32, Shift)> {
        match inst.detail {
            Detail::Number(width) => Some((width, Shift::NONE)),
            Detail::Saturation { width, shift } => Some((width.into(), shift)),
            _ => None,
        }
    }
}

impl Field for Saturation {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let (width, shift) = Self::parts(inst)?;
        let field = width.checked_sub(self.least).filter(|&field| field < self.lane)?;
        let right = shift.kind() == ShiftKind::Asr;
        require(
            shift == Shift::NONE || self.lane == 32 && (right || shift.kind() == ShiftKind::Lsl),
        )?;
        if is_thumb(cpu) {
            require(shift.amount() < 32)?;
            let value = core_except(inst.regs[1], SP | PC)?;
            Some(bits | u32::from(right) << 21 | value << 16 | split_five(shift.amount()) | field)
        } else {
            Some(bits | field << 16 | shift_bits(shift, cpu) | core_except(inst.regs[1], PC)?)
        }
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let Some((width, shift)) = Self::parts(inst) else { return };
        put!(out, "#{width}, {:?}", inst.regs[1]);
        print_shift(shift, out);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        let width = source.number()?.try_into().ok()?;
        source.expect(",")?;
        inst.regs[1] = source.register()?.into();
        inst.detail = Detail::Saturation { width, shift: parse_shift(source, inst)? };
        Some(())
    }
}

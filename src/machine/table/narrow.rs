//! T32's 16-bit encodings.
//!
//! Most of those that compute set the flags outside an IT block, and leave them alone inside one.
//! An instruction is in an IT block exactly if it has a condition, so the instruction alone decides.

use super::fields::{core_number, number_of, require};
use crate::machine::{Cond, Detail, Indexing, Inst, Marks, Op, Reg, Shift, ShiftKind};

/// A family of 16-bit encodings, with the bits that tell its members apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Narrow {
    None,
    /// `regs[0]` is `regs[1]` too.
    InPlace(u16),
    /// `regs[0]` is one of the operands.
    Commutative(u16),
    Multiply,
    Add,
    Subtract,
    Negate,
    Move,
    MoveNot,
    Compare,
    /// Of two low registers.
    Test(u16),
    /// From a low register to a low register, leaving the flags alone.
    Unary(u16),
    /// The bits are those of the form with an index register.
    Transfer(u16),
    Multiple(u16),
    Stack(u16),
    Branch,
    BranchIf,
    BranchOnZero(u16),
    BranchToRegister(u16),
    Adr,
    /// With a number of eight bits.
    Byte(u16),
    /// With a number of three bits.
    Mask(u16),
    Fixed(u16),
}

/// A 16-bit instruction.
#[derive(Clone, Copy, Debug)]
pub struct Short {
    pub bits: u16,
    /// It has the `s` suffix, whether or not that was asked for.
    pub sets_flags: bool,
}

#[inline(always)]
fn low(reg: Reg) -> Option<u32> {
    core_number(reg).filter(|&number| number < 8)
}

/// `value` in units of `scale`, if that fits `width` bits.
#[inline(always)]
fn scaled(value: u32, scale: u32, width: u32) -> Option<u32> {
    (value & (scale - 1) == 0 && value < scale << width).then(|| value >> scale.trailing_zeros())
}

#[inline(always)]
fn unshifted(inst: &Inst) -> Option<()> {
    require(matches!(inst.detail, Detail::None | Detail::Shifted(Shift::NONE)))
}

/// A form that leaves the flags alone.
#[inline(always)]
fn quiet(inst: &Inst, bits: u32) -> Option<Short> {
    (!inst.marks.has(Marks::SETS_FLAGS)).then_some(Short { bits: bits as u16, sets_flags: false })
}

/// A form that sets the flags unless it is in an IT block.
#[inline(always)]
fn flagging(inst: &Inst, bits: u32) -> Option<Short> {
    if inst.cond != Cond::Always {
        return quiet(inst, bits);
    }
    let allowed = inst.marks.has_any(Marks::SETS_FLAGS | Marks::FLAGS_DEAD);
    allowed.then_some(Short { bits: bits as u16, sets_flags: true })
}

/// The layout that takes any two registers.
#[inline(always)]
fn any_two(bits: u32, first: Reg, second: Reg) -> Option<u32> {
    let first = core_number(first)?;
    Some(bits | first >> 3 << 7 | core_number(second)? << 3 | first & 7)
}

/// The operand that is not the result's register, if the other one is.
#[inline(always)]
fn other_operand(inst: &Inst) -> Option<Reg> {
    let [to, first, second, _] = inst.regs;
    if to == first { Some(second) } else { (to == second).then_some(first) }
}

impl Narrow {
    pub(super) fn encode(self, inst: &Inst) -> Option<Short> {
        let [to, first, second, _] = inst.regs;
        let two = |bits: u16, a: Reg, b: Reg| {
            unshifted(inst)?;
            Some(u32::from(bits) | low(b)? << 3 | low(a)?)
        };
        let distance = |width: u32| {
            let distance = number_of(inst)?;
            let fits = distance.wrapping_add(1 << width) >> (width + 1) == 0 && distance % 2 == 0;
            fits.then_some(distance >> 1 & ((1 << width) - 1))
        };
        let bits = match self {
            Self::None => return None,
            Self::InPlace(bits) => {
                return flagging(inst, two(bits, to, second).filter(|_| to == first)?);
            }
            Self::Commutative(bits) => return flagging(inst, two(bits, to, other_operand(inst)?)?),
            Self::Multiply => return flagging(inst, two(0x4340, to, other_operand(inst)?)?),
            Self::MoveNot => return flagging(inst, two(0x43c0, to, second)?),
            Self::Negate => {
                require(matches!(inst.detail, Detail::Imm(value) if value.value() == 0))?;
                return flagging(inst, 0x4240 | low(first)? << 3 | low(to)?);
            }
            Self::Add => return add(inst),
            Self::Subtract => return subtract(inst),
            Self::Move => return copy(inst),
            Self::Compare => match inst.detail {
                Detail::Imm(value) => 0x2800 | low(first)? << 8 | scaled(value.value(), 1, 8)?,
                _ => two(0x4280, first, second).or_else(|| {
                    unshifted(inst).filter(|_| first != Reg::PC && second != Reg::PC)?;
                    any_two(0x4500, first, second)
                })?,
            },
            Self::Test(bits) => two(bits, first, second)?,
            Self::Unary(bits) => two(bits, to, second)?,
            Self::Transfer(bits) => transfer(inst, bits.into())?,
            Self::Multiple(bits) => {
                let Detail::CoreList { regs: regs @ 1..256, writeback } = inst.detail else {
                    return None;
                };
                let base = low(first)?;
                let holds_base = regs >> base & 1 != 0;
                require(if inst.op == Op::Ldm {
                    writeback != holds_base
                } else {
                    writeback && !holds_base
                })?;
                u32::from(bits | regs) | base << 8
            }
            Self::Stack(bits) => {
                let Detail::CoreList { regs, .. } = inst.detail else { return None };
                let extra = if inst.op == Op::Push { 1 << 14 } else { 1 << 15 };
                require(regs != 0 && regs & !(extra | 0xff) == 0)?;
                u32::from(bits | regs & 0xff) | u32::from(regs & extra != 0) << 8
            }
            Self::Branch => 0xe000 | distance(11)?,
            Self::BranchIf if inst.cond == Cond::Always => return None,
            Self::BranchIf => 0xd000 | (inst.cond as u32) << 8 | distance(8)?,
            Self::BranchOnZero(bits) => {
                let halfwords =
                    scaled(number_of(inst)?, 2, 6).filter(|_| inst.cond == Cond::Always)?;
                u32::from(bits) | halfwords >> 5 << 9 | (halfwords & 31) << 3 | low(first)?
            }
            Self::BranchToRegister(bits) => {
                require(second != Reg::PC || inst.op == Op::Bx)?;
                u32::from(bits) | core_number(second)? << 3
            }
            Self::Adr => 0xa000 | low(to)? << 8 | scaled(number_of(inst)?, 4, 8)?,
            Self::Byte(bits) if inst.detail == Detail::None => bits.into(),
            Self::Byte(bits) => u32::from(bits) | scaled(number_of(inst)?, 1, 8)?,
            Self::Mask(bits) => {
                u32::from(bits) | number_of(inst).filter(|mask| (1..8).contains(mask))?
            }
            Self::Fixed(bits) => bits.into(),
        };
        quiet(inst, bits)
    }
}

/// The forms that addition and subtraction share. `minus` is 1 for subtraction.
#[inline(always)]
fn low_sum(inst: &Inst, minus: u32) -> Option<Short> {
    let (to, first) = (low(inst.regs[0])?, low(inst.regs[1])?);
    let bits = match inst.detail {
        Detail::Imm(value) if value.value() < 8 => {
            0x1c00 | minus << 9 | value.value() << 6 | first << 3 | to
        }
        Detail::Imm(value) if to == first => {
            0x3000 | minus << 11 | to << 8 | scaled(value.value(), 1, 8)?
        }
        _ => unshifted(inst).and(low(inst.regs[2]))? << 6 | 0x1800 | minus << 9 | first << 3 | to,
    };
    flagging(inst, bits)
}

fn add(inst: &Inst) -> Option<Short> {
    low_sum(inst, 0).or_else(|| {
        let bits = match (inst.regs, inst.detail) {
            ([Reg::SP, Reg::SP, ..], Detail::Imm(value)) => 0xb000 | scaled(value.value(), 4, 7)?,
            ([to, Reg::SP, ..], Detail::Imm(value)) => {
                0xa800 | low(to)? << 8 | scaled(value.value(), 4, 8)?
            }
            ([_, Reg::PC, Reg::PC, _], _) => return None,
            ([to, ..], _) => any_two(0x4400, to, unshifted(inst).and(other_operand(inst))?)?,
        };
        quiet(inst, bits)
    })
}

fn subtract(inst: &Inst) -> Option<Short> {
    match (inst.regs, inst.detail) {
        ([Reg::SP, Reg::SP, ..], Detail::Imm(value)) => {
            quiet(inst, 0xb080 | scaled(value.value(), 4, 7)?)
        }
        _ => low_sum(inst, 1),
    }
}

fn copy(inst: &Inst) -> Option<Short> {
    let [to, _, from, amount] = inst.regs;
    let bits = match inst.detail {
        Detail::Imm(value) => 0x2000 | low(to)? << 8 | scaled(value.value(), 1, 8)?,
        Detail::None | Detail::Shifted(Shift::NONE) => {
            if !inst.marks.has(Marks::SETS_FLAGS) {
                return quiet(inst, any_two(0x4600, to, from)?);
            }
            low(from)? << 3 | low(to)?
        }
        Detail::Shifted(shift) if shift.kind() != ShiftKind::Ror => {
            (shift.kind() as u32) << 11 | (shift.amount() % 32) << 6 | low(from)? << 3 | low(to)?
        }
        Detail::ShiftedByReg(kind) if to == from => {
            [0x4080, 0x40c0, 0x4100, 0x41c0][kind as usize] | low(amount)? << 3 | low(to)?
        }
        _ => return None,
    };
    flagging(inst, bits)
}

fn transfer(inst: &Inst, indexed_bits: u32) -> Option<u32> {
    let (value, base) = (low(inst.regs[0])?, inst.regs[1]);
    let offset = match inst.detail {
        Detail::None => 0,
        Detail::Offset { offset, indexing: Indexing::Offset, .. } => offset as u32,
        Detail::Indexed {
            shift: Shift::NONE, subtract: false, indexing: Indexing::Offset, ..
        } => {
            return Some(indexed_bits | low(inst.regs[2])? << 6 | low(base)? << 3 | value);
        }
        _ => return None,
    };
    let loads = indexed_bits & 0x800;
    let (bits, size) = match (inst.op, base) {
        (Op::Ldr | Op::Str, Reg::SP) => {
            return Some(0x9000 | loads | value << 8 | scaled(offset, 4, 8)?);
        }
        (Op::Ldr, Reg::PC) => return Some(0x4800 | value << 8 | scaled(offset, 4, 8)?),
        (Op::Ldr | Op::Str, _) => (0x6000, 4),
        (Op::Ldrb | Op::Strb, _) => (0x7000, 1),
        (Op::Ldrh | Op::Strh, _) => (0x8000, 2),
        _ => return None,
    };
    Some(bits | loads | scaled(offset, size, 5)? << 6 | low(base)? << 3 | value)
}

//! Addressing modes.

use super::data::{parse_shift, print_shift, shift_bits};
use super::{PC, SP, core_except, core_number, is_thumb, number_of, require};
use crate::ir::Align;
use crate::machine::{Detail, Field, Indexing, Inst, Op, Reg, Shift, ShiftKind, Source, put};
use crate::target::Features;

/// `[regs[1], ...]`. The variants differ in reach and in layout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Address {
    /// Words and unsigned bytes.
    Word,
    /// Halfwords and signed bytes.
    Half,
    Pair,
    Vfp,
    /// The base alone.
    Bare,
    /// `ldrex` and `strex`, which T32 gives an offset.
    Exclusive,
    /// `ldrt` and its like, with the layout of `Word`.
    UserWord,
    UserHalf,
    /// `tbb`, and with a shift `tbh`.
    Table(u32),
}

const UP: u32 = 1 << 23;

impl Address {
    /// A32's P and W bits.
    #[inline(always)]
    fn indexing_bits(self, indexing: Indexing, is_zero: bool) -> Option<u32> {
        if matches!(self, Self::UserWord | Self::UserHalf) {
            return (indexing == Indexing::Post
                || indexing == Indexing::Offset && is_zero && self == Self::UserWord)
                .then_some(0);
        }
        Some([1 << 24, 1 << 24 | 1 << 21, 0][indexing as usize])
    }

    #[inline]
    fn offset(self, offset: i32, indexing: Indexing, bits: u32, cpu: Features) -> Option<u32> {
        let (distance, up) = (offset.unsigned_abs(), if offset < 0 { 0 } else { UP });
        let plain = indexing == Indexing::Offset;
        let words = (distance <= 1020 && distance % 4 == 0).then_some(distance / 4);
        let added = match (self, is_thumb(cpu)) {
            (Self::Word | Self::UserWord, false) if distance < 4096 => {
                self.indexing_bits(indexing, offset == 0)? | up | distance
            }
            (Self::Half | Self::Pair | Self::UserHalf, false) if distance < 256 => {
                let split = distance >> 4 << 8 | distance & 15;
                self.indexing_bits(indexing, offset == 0)? | up | 1 << 22 | split
            }
            (Self::Word | Self::Half, true) => {
                let from_pc = bits >> 16 & 15 == 15;
                if plain && distance < 4096 && (offset >= 0 || from_pc) {
                    up | distance
                } else {
                    require(distance < 256 && !from_pc)?;
                    [0xc00, 0xd00, 0x900][indexing as usize] | up >> 14 | distance
                }
            }
            (Self::Pair, true) => {
                [1 << 24, 1 << 24 | 1 << 21, 1 << 21][indexing as usize] | up | words?
            }
            (Self::Vfp, _) if plain => up | words?,
            (Self::Exclusive, true) if plain && offset >= 0 => words?,
            (Self::Bare | Self::Exclusive, _) if plain && offset == 0 => 0,
            (Self::UserWord | Self::UserHalf, true) if plain && (0..256).contains(&offset) => {
                distance
            }
            _ => return None,
        };
        Some(bits | added)
    }

    #[inline]
    fn indexed(self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let Detail::Indexed { shift, subtract, indexing, .. } = inst.detail else { return None };
        if is_thumb(cpu) {
            require(!subtract && indexing == Indexing::Offset && shift.kind() == ShiftKind::Lsl)?;
            let bits = bits | core_except(inst.regs[2], SP | PC)?;
            return match self {
                Self::Word | Self::Half if shift.amount() <= 3 && inst.regs[1] != Reg::PC => {
                    Some(bits | shift.amount() << 4)
                }
                Self::Table(amount) if amount == shift.amount() && inst.regs[1] != Reg::SP => {
                    Some(bits)
                }
                _ => None,
            };
        }
        let up = if subtract { 0 } else { UP };
        let bits =
            bits | self.indexing_bits(indexing, false)? | up | core_except(inst.regs[2], PC)?;
        match self {
            Self::Word | Self::UserWord => Some(bits | 1 << 25 | shift_bits(shift, cpu)),
            Self::Pair
                if inst.op == Op::Ldrd && [inst.regs[0], inst.regs[3]].contains(&inst.regs[2]) =>
            {
                None
            }
            Self::Half | Self::Pair | Self::UserHalf if shift == Shift::NONE => Some(bits),
            _ => None,
        }
    }

    /// Whether the base may be `pc`.
    fn takes_pc(self, bits: u32, cpu: Features) -> bool {
        match self {
            Self::Word | Self::Half | Self::Pair | Self::Vfp => {
                !is_thumb(cpu) || bits & 1 << 20 != 0
            }
            Self::Table(_) => true,
            _ => false,
        }
    }
}

impl Field for Address {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let [value, base, _, second] = inst.regs;
        require(base != Reg::PC || self.takes_pc(bits, cpu) && inst.op != Op::Pldw)?;
        if inst.detail.writes_back() {
            // A32 has no other way to say `ldrht r0, [r0]`, which CMSIS writes and other assemblers take.
            let stays = matches!(
                (self, inst.detail),
                (Self::UserHalf | Self::UserWord, Detail::Offset { offset: 0, .. })
            );
            let overlaps = base == value && !stays || *self == Self::Pair && base == second;
            require(
                !overlaps && base != Reg::PC && !matches!(inst.op, Op::Pld | Op::Pldw | Op::Pli),
            )?;
        }
        let bits = bits | core_number(base)? << 16;
        match inst.detail {
            Detail::Offset { offset, indexing, .. } => self.offset(offset, indexing, bits, cpu),
            Detail::None => self.offset(0, Indexing::Offset, bits, cpu),
            _ => self.indexed(inst, bits, cpu),
        }
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let indexing = match inst.detail {
            Detail::None | Detail::Offset { offset: 0, indexing: Indexing::Offset, .. } => {
                // llvm-mc takes the 16-bit form from `pc` only if the offset is written.
                let zero = if inst.regs[1] == Reg::PC { ", #0" } else { "" };
                return put!(out, "[{:?}{zero}]", inst.regs[1]);
            }
            Detail::Offset { indexing, .. } | Detail::Indexed { indexing, .. } => indexing,
            _ => return,
        };
        put!(out, "[{:?}{}, ", inst.regs[1], if indexing == Indexing::Post { "]" } else { "" });
        if let Detail::Indexed { shift, subtract, .. } = inst.detail {
            put!(out, "{}{:?}", if subtract { "-" } else { "" }, inst.regs[2]);
            print_shift(shift, out);
        } else if let Detail::Offset { offset, .. } = inst.detail {
            put!(out, "#{offset}");
        }
        out.push_str(["]", "]!", ""][indexing as usize]);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        source.expect("[")?;
        inst.regs[1] = source.register()?.into();
        let closed = source.eat("]");
        let mut offset = Some(0);
        let (mut shift, mut subtract) = (Shift::NONE, false);
        let has_offset = source.eat(",");
        if has_offset {
            offset = source.bits();
            if offset.is_none() {
                subtract = source.eat("-");
                source.eat("+");
                inst.regs[2] = source.register()?.into();
                shift = parse_shift(source, inst)?;
            }
        }
        require(closed || source.eat("]"))?;
        let indexing = match closed && has_offset {
            true => Indexing::Post,
            false if source.eat("!") => Indexing::Pre,
            false => Indexing::Offset,
        };
        inst.detail = match offset.map(|offset| offset as i32) {
            Some(offset) => Detail::Offset { offset, indexing, align: Align::BYTE, volatile: true },
            None => Detail::Indexed { shift, subtract, indexing, volatile: true },
        };
        Some(())
    }
}

/// The address of `ldc` and `stc`. The number has their `P:U:W` bits above a byte, which counts
/// words, or is an option for the coprocessor if there is no indexing.
pub struct CoprocessorAddress;

impl CoprocessorAddress {
    const BEFORE: u32 = 1 << 10;
    const UPWARD: u32 = 1 << 9;
    const WRITES_BACK: u32 = 1 << 8;
}

impl Field for CoprocessorAddress {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let number = number_of(inst)?;
        let has = |bit: u32| number & bit != 0;
        require(has(Self::UPWARD) || has(0xff) && has(Self::BEFORE | Self::WRITES_BACK))?;
        // ARMv8 keeps only the transfers of the debug channel, which is `p14, c5`.
        require(!cpu.has(Features::V8) || number >> 16 == 0x5e)?;
        let mode =
            (number & (Self::BEFORE | Self::UPWARD)) << 14 | (number & Self::WRITES_BACK) << 13;
        Some(bits | mode | core_except(inst.regs[1], PC)? << 16 | number & 0xff)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let (base, number) = (inst.regs[1], number_of(inst).unwrap_or(0));
        let byte = (number & 0xff) as i32;
        let offset = if number & Self::UPWARD == 0 { -4 * byte } else { 4 * byte };
        match (number & Self::BEFORE != 0, number & Self::WRITES_BACK != 0) {
            (true, false) if offset == 0 => put!(out, "[{base:?}]"),
            (true, false) => put!(out, "[{base:?}, #{offset}]"),
            (true, true) => put!(out, "[{base:?}, #{offset}]!"),
            (false, true) => put!(out, "[{base:?}], #{offset}"),
            (false, false) => put!(out, "[{base:?}], {{{byte}}}"),
        }
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        source.expect("[")?;
        inst.regs[1] = source.register()?.into();
        let (closed, has_offset) = (source.eat("]"), source.eat(","));
        let (mode, byte) = if closed && has_offset && source.eat("{") {
            (Self::UPWARD, source.bits().filter(|_| source.eat("}"))?)
        } else {
            let offset = if has_offset { source.bits()? as i32 } else { 0 };
            require(offset % 4 == 0 && (closed || source.eat("]")))?;
            let indexing = match closed && has_offset {
                true => Self::WRITES_BACK,
                false if source.eat("!") => Self::BEFORE | Self::WRITES_BACK,
                false => Self::BEFORE,
            };
            (indexing | if offset < 0 { 0 } else { Self::UPWARD }, offset.unsigned_abs() / 4)
        };
        require(byte < 256)?;
        inst.detail = Detail::Number(number_of(inst)? | mode | byte);
        Some(())
    }
}

//! VFP registers, precisions and constants.

use super::register::{list_writes_back, parse_list};
use super::{number_of, require};
use crate::machine::{Detail, Field, Inst, PReg, Reg, RegKind, Source, put};
use crate::target::Features;

/// The three places that an instruction has for an S, D or Q register.
#[derive(Clone, Copy)]
pub enum Position {
    D,
    N,
    M,
}

impl Position {
    /// `reg` in this place, if `cpu` has such a register.
    #[inline]
    pub fn bits(self, reg: PReg, cpu: Features) -> Option<u32> {
        let (four, one) = [(12, 22), (16, 7), (0, 5)][self as usize];
        let double = match reg.kind() {
            RegKind::Core => return None,
            RegKind::Single => return Some(reg.number() >> 1 << four | (reg.number() & 1) << one),
            RegKind::Double => reg.number(),
            RegKind::Quad => 2 * reg.number(),
        };
        (double < 16 || cpu.has(Features::D32))
            .then_some((double & 15) << four | double >> 4 << one)
    }
}

#[inline(always)]
pub fn kind_of(reg: Reg) -> Option<RegKind> {
    reg.as_physical().map(PReg::kind)
}

/// Which of S and D a register must be.
#[derive(Clone, Copy)]
pub enum Width {
    Single,
    Double,
    /// As the register in that place.
    Like(usize),
    Unlike(usize),
    /// Either. A D register sets bit 8.
    Transferred,
}

/// The S or D register in one place of `regs`.
pub struct Vfp(pub usize, pub Position, pub Width);

impl Field for Vfp {
    #[inline]
    fn encode(&self, inst: &Inst, mut bits: u32, cpu: Features) -> Option<u32> {
        let reg = inst.regs[self.0].as_physical()?;
        let is_double = |reg| kind_of(reg) == Some(RegKind::Double);
        let double = match self.2 {
            Width::Single => false,
            Width::Double => true,
            Width::Like(place) => is_double(inst.regs[place]),
            Width::Unlike(place) => !is_double(inst.regs[place]),
            Width::Transferred => {
                bits |= u32::from(is_double(reg.into())) << 8;
                is_double(reg.into())
            }
        };
        require(reg.kind() == if double { RegKind::Double } else { RegKind::Single })?;
        Some(bits | self.1.bits(reg, cpu)?)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        put!(out, "{:?}", inst.regs[self.0]);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        inst.regs[self.0] = source.register()?.into();
        Some(())
    }
}

/// The number of `regs[2]`, if that is an S register.
fn single_number(inst: &Inst) -> Option<u32> {
    inst.regs[2].as_physical().filter(|reg| reg.kind() == RegKind::Single).map(PReg::number)
}

/// The S register after `regs[2]`.
pub struct NextSingle;

impl Field for NextSingle {
    fn encode(&self, inst: &Inst, bits: u32, _: Features) -> Option<u32> {
        (single_number(inst)? < 31).then_some(bits)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        put!(out, "s{}", single_number(inst).unwrap_or(0) + 1);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        let next = source.register()?;
        require(next.kind() == RegKind::Single && next.number() == single_number(inst)? + 1)
    }
}

/// The S register `regs[2]`, written as a lane: `d1[0]` for `s2`.
pub struct HalfOfDouble;

impl Field for HalfOfDouble {
    fn encode(&self, inst: &Inst, bits: u32, _: Features) -> Option<u32> {
        single_number(inst).map(|number| bits | number >> 1 << 16 | (number & 1) << 21)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let number = single_number(inst).unwrap_or(0);
        put!(out, "d{}[{}]", number / 2, number % 2);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        let double = source.register()?;
        require(double.kind() == RegKind::Double && double.number() < 16 && source.eat("["))?;
        let lane = source.bits().filter(|&lane| lane < 2)?;
        inst.regs[2] = PReg::new(RegKind::Single, 2 * double.number() + lane).into();
        source.expect("]")
    }
}

/// A data type that follows the register in one place. In the text, `#` stands for that register's
/// width and `~` for the other one.
pub struct Precision(pub usize, pub &'static str);

impl Field for Precision {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        if kind_of(inst.regs[self.0])? != RegKind::Double {
            return Some(bits);
        }
        let needs =
            Features::FP64 | Features::FP_V8.when(self.1.len() > 4 && self.1.contains("f16"));
        cpu.has(needs).then_some(bits | 1 << 8)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let (own, other) = match kind_of(inst.regs[self.0]) {
            Some(RegKind::Double) => ("64", "32"),
            Some(_) => ("32", "64"),
            None => ("", ""),
        };
        self.1.chars().for_each(|letter| match letter {
            '#' => out.push_str(own),
            '~' => out.push_str(other),
            _ => out.push(letter),
        });
    }
}

/// The second operand of a comparison: `regs[2]`, or zero.
pub struct Compared;

const COMPARED: Vfp = Vfp(2, Position::M, Width::Like(1));

impl Field for Compared {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        if inst.regs[2] == Reg::NONE {
            Some(bits | 1 << 16)
        } else {
            COMPARED.encode(inst, bits, cpu)
        }
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        if inst.regs[2] == Reg::NONE { out.push_str("#0") } else { COMPARED.print(inst, out) }
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        COMPARED.parse(source, inst).or_else(|| require(source.float()? == 0.0))
    }
}

/// The float that has this 8-bit encoding (`VFPExpandImm`).
pub fn expand_float(byte: u8) -> f64 {
    let exponent = i32::from(byte >> 4 & 7 ^ 4) - 3;
    let magnitude = f64::from(16 + (byte & 15)) / 16.0 * 2f64.powi(exponent);
    if byte & 0x80 == 0 { magnitude } else { -magnitude }
}

/// The 8-bit encoding of `value`, if it has one.
pub fn float_immediate(value: f64) -> Option<u8> {
    let bits = value.to_bits();
    let byte = (bits >> 56 & 0x80 | bits >> 48 & 0x7f) as u8;
    (expand_float(byte) == value).then_some(byte)
}

/// A float, whose 8-bit encoding is the number.
pub struct FloatConstant;

impl Field for FloatConstant {
    fn encode(&self, inst: &Inst, bits: u32, _: Features) -> Option<u32> {
        number_of(inst).filter(|&byte| byte < 256).map(|byte| bits | byte >> 4 << 16 | byte & 15)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        put!(out, "#{:?}", expand_float(number_of(inst).unwrap_or(0) as u8));
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        inst.detail = Detail::Number(float_immediate(source.float()?)?.into());
        Some(())
    }
}

/// `regs[0]` once more, and the number of fraction bits of a 32-bit fixed-point value in it.
pub struct FixedPoint;

impl Field for FixedPoint {
    fn encode(&self, inst: &Inst, bits: u32, _: Features) -> Option<u32> {
        let field = 32u32.checked_sub(number_of(inst)?).filter(|&field| field < 32)?;
        Some(bits | (field & 1) << 5 | field >> 1)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        put!(out, "{:?}, #{}", inst.regs[0], number_of(inst).unwrap_or(0));
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        require(inst.regs[0] == source.register()?.into() && source.eat(","))?;
        inst.detail = Detail::Number(source.bits()?);
        Some(())
    }
}

/// `{d8-d15}` or `{s16-s31}`.
pub struct VfpList;

impl VfpList {
    fn ends(inst: &Inst) -> Option<(PReg, PReg)> {
        let (kind, first, count) = match inst.detail {
            Detail::DoubleList { first, count, .. } if count <= 16 => {
                (RegKind::Double, first, count)
            }
            Detail::SingleList { first, count, .. } => (RegKind::Single, first, count),
            _ => return None,
        };
        let (first, end) = (u32::from(first), u32::from(first) + u32::from(count));
        (count > 0 && end <= 32).then(|| (PReg::new(kind, first), PReg::new(kind, end - 1)))
    }
}

impl Field for VfpList {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let (first, last) = Self::ends(inst)?;
        Position::D.bits(last, cpu)?;
        // Going down, the base is always written back.
        require(bits & 1 << 24 == 0 || bits & 1 << 21 != 0)?;
        let units = first.kind().words();
        let words = (last.number() - first.number() + 1) * units;
        Some(bits | Position::D.bits(first, cpu)? | (units - 1) << 8 | words)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        match Self::ends(inst) {
            Some((first, last)) if first == last => put!(out, "{{{first:?}}}"),
            Some((first, last)) => put!(out, "{{{first:?}-{last:?}}}"),
            None => {}
        }
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        // The list so far, in 32-bit words.
        let mut span: Option<(bool, u32, u32)> = None;
        parse_list(source, |first, last| {
            require(!first.is_core() && first.kind() == last.kind())?;
            let (single, start) = (first.kind() == RegKind::Single, first.first_word());
            let (was_single, from, to) = span.unwrap_or((single, start, start));
            span = Some((single, from, last.first_word() + last.kind().words()));
            require(was_single == single && to == start)
        })?;
        let ((single, from, to), writeback) = (span?, list_writes_back(inst));
        let (first, count) = (from as u8, (to - from) as u8);
        inst.detail = match single {
            true => Detail::SingleList { first, count, writeback },
            false => Detail::DoubleList { first: first / 2, count: count / 2, writeback },
        };
        Some(())
    }
}

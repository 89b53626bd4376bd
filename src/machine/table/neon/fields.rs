//! NEON's data types, registers, lanes and immediates. They live in a [`Detail::Lanes`].

use super::super::fields::{Position, expand_float, float_immediate, require};
use crate::machine::{Detail, Element, Field, Inst, PReg, RegKind, Source, put};
use crate::target::Features;

/// In place of a bit's number: the bit that is 24 in A32 and 28 in T32.
pub const TOP: u32 = 24;

pub fn flag(at: u32, is_set: bool, cpu: Features) -> u32 {
    u32::from(is_set) << if at == TOP && cpu.has(Features::THUMB) { 28 } else { at }
}

pub fn element_of(inst: &Inst) -> Option<Element> {
    match inst.detail {
        Detail::Lanes { element, .. } | Detail::Structure { element, .. } => Some(element),
        _ => None,
    }
}

/// The letter of an element's name, and its size in bits.
pub fn spelling(inst: &Inst) -> Option<(char, u32)> {
    use Element::*;
    let element = element_of(inst)?;
    let letter = match element {
        S8 | S16 | S32 | S64 => 's',
        U8 | U16 | U32 | U64 => 'u',
        F16 | F32 | F64 => 'f',
        P8 | P64 => 'p',
        None => return Option::None,
    };
    let bits = match element {
        S8 | U8 | P8 => 8,
        S16 | U16 | F16 => 16,
        S32 | U32 | F32 => 32,
        _ => 64,
    };
    Some((letter, bits))
}

fn number_of(inst: &Inst) -> u32 {
    if let Detail::Lanes { number, .. } = inst.detail { number } else { 0 }
}

fn set_number(inst: &mut Inst, number: i64) -> Option<()> {
    let element = element_of(inst).unwrap_or(Element::None);
    inst.detail = Detail::Lanes { element, number: number.try_into().ok()? };
    Some(())
}

/// A data type.
#[derive(Clone, Copy)]
pub struct Types {
    /// The letters that it takes. `i` is any integer, and `_` anything, written as its size alone.
    pub letters: &'static str,
    /// The sizes that it takes, added up.
    pub sizes: u32,
    /// Where the size goes, and the size that is encoded as zero.
    pub size: Option<(u32, u32)>,
    pub unsigned_at: Option<u32>,
    pub float_at: Option<u32>,
    /// Written before and after it, in a conversion.
    pub around: (&'static str, &'static str),
}

impl Types {
    /// With nothing to encode.
    pub const fn of(letters: &'static str, sizes: u32) -> Self {
        Self { letters, sizes, size: None, unsigned_at: None, float_at: None, around: ("", "") }
    }

    pub const fn size_at(self, at: u32) -> Self {
        Self { size: Some((at, 8)), ..self }
    }

    /// For the wide operand of a narrowing, whose result's size is the one encoded.
    pub const fn half_size_at(self, at: u32) -> Self {
        Self { size: Some((at, 16)), ..self }
    }

    pub const fn unsigned_at(self, at: u32) -> Self {
        Self { unsigned_at: Some(at), ..self }
    }

    pub const fn float_at(self, at: u32) -> Self {
        Self { float_at: Some(at), ..self }
    }

    pub const fn between(self, before: &'static str, after: &'static str) -> Self {
        Self { around: (before, after), ..self }
    }

    fn written(&self, letter: char) -> Option<char> {
        let covers = |&taken: &char| {
            taken == letter || taken == '_' || taken == 'i' && matches!(letter, 's' | 'u')
        };
        self.letters.chars().find(covers)
    }
}

impl Field for Types {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let (letter, size) = spelling(inst)?;
        require(self.sizes & size != 0 && (self.written(letter)? != 'f' || size == 32))?;
        let size = self.size.map_or(0, |(at, least)| (size / least).ilog2() << at);
        let unsigned = self.unsigned_at.map_or(0, |at| flag(at, letter == 'u', cpu));
        Some(bits | size | unsigned | self.float_at.map_or(0, |at| flag(at, letter == 'f', cpu)))
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let Some((letter, size)) = spelling(inst) else { return };
        put!(out, "{}.", self.around.0);
        out.extend(Some(self.written(letter).unwrap_or(letter)).filter(|&letter| letter != '_'));
        put!(out, "{size}{}", self.around.1);
    }
}

/// The data type of an instruction that has only one.
pub struct OnlyType(pub &'static str);

impl Field for OnlyType {
    fn encode(&self, _inst: &Inst, bits: u32, _cpu: Features) -> Option<u32> {
        Some(bits)
    }

    fn print(&self, _inst: &Inst, out: &mut String) {
        out.push_str(self.0);
    }
}

/// The size of the lanes that `vdup` fills from a core register.
pub struct Duplicated;

impl Field for Duplicated {
    fn encode(&self, inst: &Inst, bits: u32, _cpu: Features) -> Option<u32> {
        Some(bits | [1 << 22, 1 << 5, 0].get(spelling(inst)?.1.ilog2() as usize - 3)?)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        Types::of("_", 0).print(inst, out);
    }
}

/// The size of the lanes of `vzip` and `vuzp`. For a D register of words, only `vtrn` exists.
pub struct Interleaved;

impl Field for Interleaved {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let is_quad = inst.regs[0].as_physical()?.kind() == RegKind::Quad;
        Types::of("_", if is_quad { 8 + 16 + 32 } else { 8 + 16 })
            .size_at(18)
            .encode(inst, bits, cpu)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        Types::of("_", 0).print(inst, out);
    }
}

#[derive(Clone, Copy)]
pub enum Width {
    Double,
    Quad,
    /// As wide as `regs[0]`. A Q register sets this bit.
    Either(u32),
}

/// The D or Q register in one place of `regs`.
pub struct Vector(pub usize, pub Position, pub Width);

impl Field for Vector {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let reg = inst.regs[self.0].as_physical()?;
        let (kind, quad) = match self.2 {
            Width::Double => (RegKind::Double, 0),
            Width::Quad => (RegKind::Quad, 0),
            Width::Either(at) => {
                (inst.regs[0].as_physical()?.kind(), flag(at, reg.kind() == RegKind::Quad, cpu))
            }
        };
        require(reg.kind() == kind && kind != RegKind::Single)?;
        Some(bits | quad | self.1.bits(reg, cpu)?)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        put!(out, "{:?}", inst.regs[self.0]);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        inst.regs[self.0] = source.register()?.into();
        Some(())
    }
}

/// One lane of a D register. Its index is the number.
pub enum Lane {
    /// `regs[2]`, as a factor.
    Factor,
    /// `regs[2]`, for `vdup`.
    Duplicated,
    /// That place of `regs`, to or from a core register.
    Moved(usize),
}

impl Lane {
    fn place(&self) -> usize {
        if let Self::Moved(place) = *self { place } else { 2 }
    }
}

impl Field for Lane {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let (reg, index) = (inst.regs[self.place()].as_physical()?, number_of(inst));
        let bytes = spelling(inst)?.1 / 8;
        require(reg.kind() == RegKind::Double && index < 8 / bytes)?;
        let field = match self {
            Self::Factor => {
                let registers = 4 * bytes;
                require(reg.number() < registers)?;
                Position::M.bits(PReg::d(reg.number() + index * registers), cpu | Features::D32)?
            }
            Self::Duplicated => Position::M.bits(reg, cpu)? | ((2 * index + 1) * bytes) << 16,
            Self::Moved(_) => {
                let code = (index * bytes) | [8, 1, 0].get(bytes.ilog2() as usize)?;
                Position::N.bits(reg, cpu)? | code >> 2 << 21 | (code & 3) << 5
            }
        };
        Some(bits | field)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        put!(out, "{:?}[{}]", inst.regs[self.place()], number_of(inst));
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        inst.regs[self.place()] = source.register()?.into();
        source.expect("[")?;
        set_number(inst, source.number()?)?;
        source.expect("]")
    }
}

/// The number, as a count of bits or lanes.
pub enum Amount {
    Left,
    Right,
    /// To the right, by at most half the element.
    Narrowing,
    /// To the left, by less than the element and more than nothing.
    Lengthening,
    /// By nothing, and not written: that is `vmovl`.
    Unwritten,
    /// By the whole element.
    Whole,
    /// The first lane that `vext` takes.
    Start,
    Zero,
}

impl Field for Amount {
    fn encode(&self, inst: &Inst, bits: u32, _cpu: Features) -> Option<u32> {
        let (size, number) = (spelling(inst)?.1, number_of(inst));
        let right = |size: u32| (1..=size).contains(&number).then(|| 2 * size - number);
        let code = match self {
            Self::Left => (number < size).then(|| size + number),
            Self::Right => right(size),
            Self::Narrowing => right(size / 2),
            Self::Lengthening => (1..size).contains(&number).then(|| size + number),
            Self::Unwritten => Some(size),
            Self::Whole => (number == size).then_some(0),
            Self::Zero => (number == 0).then_some(0),
            Self::Start => {
                let byte = number.checked_mul(size / 8)?;
                return (byte < inst.regs[0].as_physical()?.kind().bytes())
                    .then_some(bits | byte << 8);
            }
        }?;
        Some(bits | (code & 63) << 16 | code >> 6 << 7)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        if !matches!(self, Self::Unwritten) {
            put!(out, "#{}", number_of(inst));
        }
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        if matches!(self, Self::Unwritten) { Some(()) } else { set_number(inst, source.number()?) }
    }
}

/// A constant for every lane (ARM ARM A7.4.6). The number is its bits, but for 64-bit lanes,
/// where it has a bit for each byte of ones.
pub struct Splat;

impl Field for Splat {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let ((letter, size), number) = (spelling(inst)?, number_of(inst));
        // The row's own bits tell `vorr` and `vbic` from the moves, and `vmvn` from `vmov`.
        let (is_move, is_inverted) = (bits & 0x100 == 0, bits & 0x20 != 0);
        let shifted = (0..size.min(32) / 8).find(|byte| number & !(0xff << (8 * byte)) == 0);
        let (mode, byte) = match (letter, size, shifted) {
            ('f', ..) if is_move && !is_inverted => {
                (0xf00, float_immediate(f32::from_bits(number).into())?.into())
            }
            ('f', ..) => return None,
            (_, 8, Some(0)) if is_move && !is_inverted => (0xe00, number),
            (_, 64, Some(0)) if is_move && !is_inverted => (0xe20, number),
            (_, 16 | 32, Some(byte)) => {
                (u32::from(size == 16) << 11 | byte << 9, number >> (8 * byte))
            }
            (_, 32, _) if is_move && number & !0xff00 == 0xff => (0xc00, number >> 8),
            (_, 32, _) if is_move && number & !0xff_0000 == 0xffff => (0xd00, number >> 16),
            _ => return None,
        };
        Some(bits | mode | flag(TOP, byte >= 128, cpu) | (byte >> 4 & 7) << 16 | byte & 15)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let number = number_of(inst);
        match (spelling(inst), float_immediate(f32::from_bits(number).into())) {
            (Some(('f', _)), Some(byte)) => put!(out, "#{:?}", expand_float(byte)),
            (Some((_, 64)), _) => put!(out, "#{:#x}", bytes_of_ones(number)),
            _ => put!(out, "#{number:#x}"),
        }
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        let number = match spelling(inst)? {
            ('f', _) => {
                let float = source.float()?;
                float_immediate(float).map(|_| (float as f32).to_bits())?
            }
            (_, 64) => {
                let bits = source.number()? as u64;
                (0..256).find(|&mask| bytes_of_ones(mask) == bits)?
            }
            _ => source.bits()?,
        };
        set_number(inst, number.into())
    }
}

fn bytes_of_ones(mask: u32) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|byte| if mask >> byte & 1 != 0 { 0xff } else { 0 }))
}

//! Which constant offsets each load and store can add to its base. Every pass asks here.

use super::Op;
use crate::ir::Type;
use crate::machine::Indexing;
use crate::target::{Features, Target};

/// The multiples of `step` from `least` to `most`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offsets {
    pub least: i32,
    pub most: i32,
    /// A power of two.
    pub step: i32,
}

impl Offsets {
    /// For an access that takes only its base.
    pub const ZERO: Self = Self::around(0, 1);

    /// For one that takes no constant at all.
    const NONE: Self = Self { least: 0, most: -1, step: 1 };

    /// Any of the first `count` multiples of `step`.
    const fn first(count: i32, step: i32) -> Self {
        Self { least: 0, most: (count - 1) * step, step }
    }

    const fn around(distance: i32, step: i32) -> Self {
        Self { least: -distance, most: distance, step }
    }

    /// What a plain, aligned load or store of `ty` takes, whichever instruction it becomes. A load
    /// that extends a byte's sign may take fewer.
    pub fn of_access(ty: Type, target: &Target) -> Self {
        let of = |op: Op| op.offsets(Indexing::Offset, target);
        match ty {
            Type::I1 | Type::I8 => of(Op::Ldrb),
            Type::I16 => of(Op::Ldrh),
            Type::F32 if target.has(Features::VFP2) => of(Op::Vldr),
            Type::F64 if target.has(Features::FP64) => of(Op::Vldr),
            _ if ty.is_vector() && ty.bits() > 64 => Self::ZERO,
            _ if ty.is_vector() => of(Op::Vldr),
            _ => of(Op::Ldr).spanning(ty.bytes().saturating_sub(4)),
        }
    }

    #[inline]
    pub fn contains(self, offset: i32) -> bool {
        (self.least..=self.most).contains(&offset) && offset & (self.step - 1) == 0
    }

    /// Those from which the same access also reaches `span` bytes further.
    #[inline]
    pub fn spanning(self, span: u32) -> Self {
        Self { most: self.most.saturating_sub_unsigned(span), ..self }
    }

    /// The part of `offset` that the access should keep when the rest must be added to its base.
    /// It is as many of the low bits as fit, so that neighbouring accesses can share the sum.
    pub fn near_part(self, offset: i32) -> i32 {
        let mut parts =
            [0xfff, 0x3ff, 0xff, 0x7f, 0x3f, 0x1f].into_iter().map(|mask| offset & mask);
        parts.find(|&part| self.contains(part)).unwrap_or(0)
    }
}

impl Op {
    /// The offsets that this load or store takes, with that indexing.
    #[inline]
    pub fn offsets(self, indexing: Indexing, target: &Target) -> Offsets {
        let is_plain = indexing == Indexing::Offset;
        match self {
            _ if target.is_thumb1() => self.thumb1_offsets(is_plain),
            Self::Vldr | Self::Vstr if is_plain => Offsets::around(1020, 4),
            Self::Vldr | Self::Vstr => Offsets::ZERO,
            Self::Ldrd | Self::Strd if target.is_thumb() => Offsets::around(1020, 4),
            _ if target.is_thumb() && is_plain => Offsets { least: -255, most: 4095, step: 1 },
            _ if target.is_thumb() => Offsets::around(255, 1),
            Self::Ldr | Self::Ldrb | Self::Str | Self::Strb => Offsets::around(4095, 1),
            Self::Pld | Self::Pldw | Self::Pli => Offsets::around(4095, 1),
            _ => Offsets::around(255, 1),
        }
    }

    fn thumb1_offsets(self, is_plain: bool) -> Offsets {
        match self {
            Self::Ldr | Self::Str if is_plain => Offsets::first(32, 4),
            Self::Ldrh | Self::Strh if is_plain => Offsets::first(32, 2),
            Self::Ldrb | Self::Strb if is_plain => Offsets::first(32, 1),
            _ => Offsets::NONE,
        }
    }

    /// The offsets that it takes from `sp`, for which Thumb-1 has forms of their own.
    #[inline]
    pub fn stack_offsets(self, target: &Target) -> Offsets {
        match self {
            _ if !target.is_thumb1() => self.offsets(Indexing::Offset, target),
            Self::Ldr | Self::Str => Offsets::first(256, 4),
            _ => Offsets::NONE,
        }
    }

    /// Whether this load or store reaches `base + offset`, with that indexing.
    #[inline]
    pub fn reaches(self, offset: i32, indexing: Indexing, target: &Target) -> bool {
        self.offsets(indexing, target).contains(offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Align;
    use crate::machine::{Detail, Inst, PReg, Reg};

    #[test]
    fn the_encoder_takes_just_these_offsets() {
        for triple in ["armv7-none-eabihf", "thumbv7-none-eabihf", "thumbv6m-none-eabi"] {
            let target = Target::new(triple, "", "").unwrap();
            for op in [Op::Ldr, Op::Strb, Op::Ldrh, Op::Ldrsb, Op::Ldrd, Op::Vldr] {
                let first = if op == Op::Vldr { PReg::d(0) } else { PReg::R0 };
                let second = if op == Op::Ldrd { PReg::R1.into() } else { Reg::NONE };
                for offset in -4100..4100 {
                    let regs = [first.into(), PReg::R2.into(), Reg::NONE, second];
                    let inst = Inst::new(op, regs, Detail::offset(offset, Align::WORD));
                    let fits = inst.encode(target.features).is_some()
                        || target.is_thumb() && inst.encode_narrow(target.features).is_some();
                    assert_eq!(
                        op.reaches(offset, Indexing::Offset, &target),
                        fits,
                        "{triple} {op:?} {offset}"
                    );
                }
            }
        }
    }
}

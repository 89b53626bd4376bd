//! The procedure call standard: where each argument and result lives.
//!
//! One classifier serves caller and callee, so they cannot disagree. It works on the [`Shape`]s
//! that the source had, and answers with one [`Location`] for each flattened part. Rule numbers
//! are those of AAPCS 6.5, "Parameter Passing".

#[cfg(test)]
mod tests;

use crate::ir::{Align, Convention, Shape, ShapeKind, Signature, Type};
use crate::machine::{PReg, RegKind};
use crate::target::{Features, FloatAbi, Target};

/// `r0`-`r3`.
pub const CORE_ARGUMENTS: u32 = 4;
/// `s0`-`s15`.
const VFP_ARGUMENTS: u32 = 16;

/// Where one part travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Vfp(PReg),
    /// As its image in memory, word by word.
    Words(Words),
}

/// The first `in_regs` words are in the registers from `first_reg` up, and the rest on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words {
    pub first_reg: u32,
    pub in_regs: u32,
    /// From the stack pointer at the call.
    pub stack_offset: u32,
}

/// The two variants of the standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Variant {
    Base,
    Vfp,
}

impl Variant {
    fn of(signature: &Signature, target: &Target) -> Self {
        let wants_vfp = match signature.convention {
            Convention::C => target.float_abi == FloatAbi::Hard,
            Convention::Base => false,
            Convention::Vfp | Convention::Fast => true,
        };
        let uses_vfp = wants_vfp && !signature.variadic && target.has(Features::VFP2);
        if uses_vfp { Self::Vfp } else { Self::Base }
    }

    /// The kind of VFP register that carries `ty`, if one does.
    #[inline]
    fn vfp_kind(self, ty: Type) -> Option<RegKind> {
        (self == Self::Vfp && !ty.is_int()).then(|| match words_in(ty) {
            1 => RegKind::Single,
            2 => RegKind::Double,
            _ => RegKind::Quad,
        })
    }
}

#[inline]
pub fn words_in(ty: Type) -> u32 {
    ty.bits().div_ceil(32)
}

/// Hands out registers and stack to one call's arguments, from left to right.
#[derive(Clone, Copy, Debug)]
pub struct Assigner {
    variant: Variant,
    /// The standard's NCRN.
    next_core: u32,
    /// A bit for each S register.
    free_vfp: u32,
    /// The standard's NSAA, from the stack pointer.
    next_stack: u32,
    reserved_stack: u32,
}

impl Assigner {
    #[inline]
    pub fn new(signature: &Signature, target: &Target) -> Self {
        let variant = Variant::of(signature, target);
        Self {
            variant,
            next_core: 0,
            free_vfp: (1 << VFP_ARGUMENTS) - 1,
            next_stack: 0,
            reserved_stack: signature.reserved_stack.into(),
        }
    }

    /// The first core register that no argument has taken.
    pub fn next_core(&self) -> u32 {
        self.next_core
    }

    /// The stack that the arguments have taken so far.
    pub fn stack_bytes(&self) -> u32 {
        self.next_stack.max(self.reserved_stack)
    }

    /// Gives `r0` to the address of a result that is returned in memory.
    pub fn reserve_result_address(&mut self) {
        self.next_core = 1;
    }

    /// Places the next argument, whose parts have `types`.
    #[inline]
    pub fn argument(
        &mut self,
        shape: Shape,
        types: impl Iterator<Item = Type> + Clone,
        out: &mut Vec<Location>,
    ) {
        match shape.kind {
            ShapeKind::Loose => types.for_each(|ty| out.push(self.scalar(ty))),
            ShapeKind::ByValue { size } => {
                out.push(Location::Words(self.words(size.div_ceil(4), shape.align)));
            }
            ShapeKind::Composite | ShapeKind::Homogeneous => self.aggregate(shape, types, out),
        }
    }

    #[inline]
    fn scalar(&mut self, ty: Type) -> Location {
        let count = words_in(ty);
        let align = if count > 1 { Align::DOUBLE } else { Align::WORD };
        match self.variant.vfp_kind(ty) {
            None => Location::Words(self.words(count, align)),
            Some(kind) => match self.vfp_block(kind, 1) {
                Some(first) => Location::Vfp(PReg::new(kind, first)),
                None => Location::Words(self.on_stack(count, align)),
            },
        }
    }

    fn aggregate(
        &mut self,
        shape: Shape,
        types: impl Iterator<Item = Type> + Clone,
        out: &mut Vec<Location>,
    ) {
        let Some(first_type) = types.clone().next() else { return };
        let count = types.clone().map(words_in).sum();
        let vfp_kind = self.variant.vfp_kind(first_type);
        let mut rest = match vfp_kind.filter(|_| shape.kind == ShapeKind::Homogeneous) {
            None => self.words(count, shape.align),
            Some(kind) => match self.vfp_block(kind, shape.parts) {
                None => self.on_stack(count, shape.align),
                Some(first) => {
                    let regs = (first..first + shape.parts).map(|n| PReg::new(kind, n));
                    return out.extend(regs.map(Location::Vfp));
                }
            },
        };
        for count in types.map(words_in) {
            let in_regs = rest.in_regs.min(count);
            out.push(Location::Words(Words { in_regs, ..rest }));
            rest.first_reg += in_regs;
            rest.in_regs -= in_regs;
            rest.stack_offset += 4 * (count - in_regs);
        }
    }

    /// The lowest `count` consecutive free registers (C.1.vfp). The first miss ends back-filling (C.2.vfp).
    fn vfp_block(&mut self, kind: RegKind, count: u32) -> Option<u32> {
        let units = kind.words() * count;
        if units <= VFP_ARGUMENTS {
            let block = (1 << units) - 1;
            for start in (0..=VFP_ARGUMENTS - units).step_by(kind.words() as usize) {
                if self.free_vfp >> start & block == block {
                    self.free_vfp &= !(block << start);
                    return Some(start / kind.words());
                }
            }
        }
        self.free_vfp = 0;
        None
    }

    /// Rules C.3 to C.6.
    #[inline]
    fn words(&mut self, count: u32, align: Align) -> Words {
        if align >= Align::DOUBLE {
            self.next_core += self.next_core % 2;
        }
        let (first_reg, free) = (self.next_core, CORE_ARGUMENTS - self.next_core);
        if count <= free {
            self.next_core += count;
            return Words { first_reg, in_regs: count, stack_offset: 0 };
        }
        self.next_core = CORE_ARGUMENTS;
        if free > 0 && self.next_stack == 0 {
            self.next_stack = 4 * (count - free);
            return Words { first_reg, in_regs: free, stack_offset: 0 };
        }
        self.on_stack(count, align)
    }

    /// Rules C.7 and C.8.
    fn on_stack(&mut self, count: u32, align: Align) -> Words {
        let padding = if align >= Align::DOUBLE { self.next_stack % 8 } else { 0 };
        let stack_offset = self.next_stack.saturating_add(padding);
        self.next_stack = stack_offset.saturating_add(count.saturating_mul(4));
        Words { first_reg: CORE_ARGUMENTS, in_regs: 0, stack_offset }
    }
}

/// How a function's result comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returned {
    InRegisters,
    /// The caller passes the address of this many bytes before the other arguments.
    /// Each part's `stack_offset` counts from that address.
    InMemory(u32),
}

/// Replaces `out` with the places of a result whose parts have `types`.
#[inline]
pub fn classify_result(
    signature: &Signature,
    target: &Target,
    types: impl Iterator<Item = Type> + Clone,
    out: &mut Vec<Location>,
) -> Returned {
    let mut assigner = Assigner::new(signature, target);
    out.clear();
    // The standard has no results of several parts in core registers, so these rules are LLVM's.
    let mut is_r1_skipped = false;
    for ty in types.clone() {
        let is_in_core = assigner.variant.vfp_kind(ty).is_none();
        let is_integer_pair = ty == Type::I64 || ty == Type::F64 && !target.has(Features::VFP2);
        out.push(match words_in(ty) {
            _ if is_integer_pair => Location::Words(assigner.words(2, Align::WORD)),
            1 if is_in_core && std::mem::take(&mut is_r1_skipped) => {
                Location::Words(Words { first_reg: 1, in_regs: 1, stack_offset: 0 })
            }
            words => {
                is_r1_skipped |= is_in_core && words > 1 && assigner.next_core == 1;
                assigner.scalar(ty)
            }
        });
    }
    if assigner.next_stack == 0 {
        return Returned::InRegisters;
    }
    out.clear();
    let mut size = 0u32;
    for ty in types {
        let stack_offset = size.next_multiple_of(ty.bytes().min(8));
        out.push(Location::Words(Words { first_reg: CORE_ARGUMENTS, in_regs: 0, stack_offset }));
        size = stack_offset + ty.bytes();
    }
    Returned::InMemory(size)
}

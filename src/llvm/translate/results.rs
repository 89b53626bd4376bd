//! Results that are too large for registers, and so come back in memory.
//!
//! LLVM stores such a result with its type's own layout. `abi` knows only a list of parts, and puts
//! each at its natural alignment. Where the two would differ, padding is added to the list, and a
//! part that is misaligned or would be widened travels as integers.

use super::{Entry, Translator};
use crate::error::{Error, Result};
use crate::ir::{BinaryOp, CastOp, Convention, Flags, Inst, Type, Value};
use crate::llvm::types::Ty;
use crate::target::{Features, FloatAbi};

/// One value of a result that is returned in memory.
#[derive(Clone, Copy)]
pub enum Carrier {
    Padding(Type),
    /// The part with this index, or its bits as an integer.
    Whole {
        part: usize,
        ty: Type,
    },
    /// The bits of a part from this one up.
    Byte {
        part: usize,
        shift: u32,
    },
}

impl Carrier {
    pub fn ty(self) -> Type {
        match self {
            Self::Padding(ty) | Self::Whole { ty, .. } => ty,
            Self::Byte { .. } => Type::I8,
        }
    }
}

impl Translator<'_> {
    /// The values that a result of the aggregate type `ty` travels as, unless those are just its parts.
    pub(super) fn carriers(
        &mut self,
        ty: Ty,
        convention: Convention,
        variadic: bool,
    ) -> Result<Option<Vec<Carrier>>> {
        self.flatten(ty)?;
        if !self.outgrows_registers(convention, variadic) {
            return Ok(None);
        }
        let is_big_endian = self.function.attributes.target.is_big_endian();
        let (mut carriers, mut end, mut is_natural) = (Vec::new(), 0u32, true);
        for (part, &(ty, offset)) in self.state.flat.iter().enumerate() {
            let bytes = ty.bytes();
            let is_scalar = !ty.is_vector() && ty.is_basic();
            let carried =
                if !is_scalar && bytes <= 8 && ty != Type::I1 { Type::int(ty.bits()) } else { ty };
            // Wider scalars travel as words.
            let align = if ty.is_vector() || bytes <= 8 { bytes.min(8) } else { 4 };
            let is_whole = offset.is_multiple_of(align)
                && (carried.is_basic() || bytes > 8 && ty.bits().is_multiple_of(32));
            is_natural &= is_whole && carried == ty && end.next_multiple_of(align) == offset;
            while end < offset {
                let padding = if end % 4 == 0 && offset - end >= 4 { Type::I32 } else { Type::I8 };
                carriers.push(Carrier::Padding(padding));
                end += padding.bytes();
            }
            if is_whole {
                carriers.push(Carrier::Whole { part, ty: carried });
            } else {
                let significance = |byte| if is_big_endian { bytes - 1 - byte } else { byte };
                carriers.extend(
                    (0..bytes).map(|byte| Carrier::Byte { part, shift: 8 * significance(byte) }),
                );
            }
            end = offset + bytes;
        }
        Ok((!is_natural).then_some(carriers))
    }

    /// Whether the flattened type is sure to be returned in memory, and its carriers too.
    fn outgrows_registers(&self, convention: Convention, variadic: bool) -> bool {
        let target = self.function.attributes.target;
        let wants_vfp = match convention {
            Convention::C => target.float_abi == FloatAbi::Hard,
            Convention::Base => false,
            Convention::Vfp | Convention::Fast => true,
        };
        let uses_vfp = wants_vfp && !variadic && target.has(Features::VFP2);
        let (mut core_words, mut vfp_words) = (0, 0);
        for &(ty, _) in &self.state.flat {
            let words = if ty.is_int() || !uses_vfp { &mut core_words } else { &mut vfp_words };
            *words += ty.bits().div_ceil(32);
        }
        core_words > 4 || vfp_words > 16
    }

    /// Replaces the parts in `state.scratch` with their carriers.
    pub(super) fn pack_result(&mut self, carriers: &[Carrier]) {
        let parts = std::mem::take(&mut self.state.scratch);
        for &carrier in carriers {
            let value = match carrier {
                Carrier::Padding(ty) => self.undef(ty),
                Carrier::Whole { part, ty } => self.with_type(parts[part], ty),
                Carrier::Byte { part, shift } => {
                    let bits = self.with_type(parts[part], Type::int(self.ty(parts[part]).bits()));
                    let shift = self.number(self.ty(bits), shift.into());
                    let shifted = self.compute(BinaryOp::LShr, bits, shift);
                    self.resize(shifted, Type::I8, CastOp::ZExt)
                }
            };
            self.state.scratch.push(value);
        }
    }

    /// Pushes a call that gives `carriers`, and makes a `ty` of them.
    pub(super) fn push_and_unpack(
        &mut self,
        call: Inst,
        is_invoked: bool,
        ty: Ty,
        carriers: &[Carrier],
    ) -> Result<Entry> {
        let first = self.push(call, carriers[0].ty());
        for carrier in &carriers[1..] {
            self.function.make(Inst::Extra { of: first }, carrier.ty());
        }
        self.flatten(ty)?;
        let types: Vec<Type> = self.state.flat.iter().map(|&(ty, _)| ty).collect();
        let mut parts = vec![Value::NONE; types.len()];
        for (index, &carrier) in carriers.iter().enumerate() {
            match carrier {
                Carrier::Padding(_) => {}
                Carrier::Whole { part, .. } => parts[part] = first.nth(index),
                Carrier::Byte { .. } if is_invoked => {
                    return Err(Error::unsupported(
                        "an invoke that returns a packed structure in memory",
                    ));
                }
                Carrier::Byte { part, shift } => {
                    let int = Type::int(types[part].bits());
                    let byte = self.resize(first.nth(index), int, CastOp::ZExt);
                    let shift = self.number(int, shift.into());
                    let bits = self.compute(BinaryOp::Shl, byte, shift);
                    parts[part] = match parts[part] {
                        Value::NONE => bits,
                        others => self.compute(BinaryOp::Or, others, bits),
                    };
                }
            }
        }
        let parts: Vec<Value> =
            parts.into_iter().zip(types).map(|(part, ty)| self.with_type(part, ty)).collect();
        let parts = self.state.parts.add(parts);
        Ok(self.gather(ty, parts))
    }

    /// The same bits as a `ty`.
    fn with_type(&mut self, a: Value, ty: Type) -> Value {
        if self.ty(a) == ty {
            return a;
        }
        self.push(Inst::Cast { op: CastOp::Bits, flags: Flags::NONE, a }, ty)
    }
}

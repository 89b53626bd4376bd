//! Loads, stores, copies and fills.

use super::Rewriter;
use crate::ir::{Access, BinaryOp, CastOp, Function, Inst, Type, Value};
use crate::opt::shape::holds_offset;

/// Moves a constant from the address of an access into its offset.
#[inline]
pub fn absorb_offset(function: &mut Function, access: Value) {
    if let Some((address, offset, ty)) = function.accessed(access)
        && let Inst::Binary { op: BinaryOp::Add, a: base, b, .. } = function[address]
        && let Some(added) = function.as_constant(b)
        && holds_offset(function, ty, offset.wrapping_add(added as i32))
    {
        function.set_address(access, base, offset.wrapping_add(added as i32));
    }
}

impl Rewriter<'_> {
    /// What a load from a constant gives.
    #[inline]
    pub fn load_constant(&mut self, load: Value) -> Option<Value> {
        let (address, offset, ty) = self.function.accessed(load)?;
        let Inst::Address { symbol, offset: start } = self.function[address] else { return None };
        let constant = self.program.read(symbol.id, start.wrapping_add(offset), ty)?;
        Some(self.floating(constant, ty))
    }

    /// What a load of `ty` gives, from where `contents` was stored.
    #[inline]
    pub fn first_bytes(&mut self, contents: Value, ty: Type) -> Option<Value> {
        let stored = self.ty(contents);
        let are_whole_bytes = stored.bits().is_multiple_of(8) && ty.bits().is_multiple_of(8);
        match stored.bits() == ty.bits() {
            _ if stored == ty => Some(contents),
            _ if !are_whole_bytes => None,
            true => Some(self.cast(CastOp::Bits, contents, ty)),
            false if self.function.attributes.target.is_big_endian() => None,
            false => {
                (stored.is_int() && ty.is_int()).then(|| self.cast(CastOp::Trunc, contents, ty))
            }
        }
    }

    /// Drops a copy or a fill that does nothing, and makes one of a number's size a store.
    /// Returns the load that it has put before that.
    pub fn bulk_to_store(&mut self, bulk: Value) -> Option<Value> {
        let (Inst::CopyMemory { align, volatile: false, to, len, .. }
        | Inst::FillMemory { align, volatile: false, to, len, .. }) = self.function[bulk]
        else {
            return None;
        };
        let (len, access) = (self.function.as_constant(len), Access::plain(align));
        if len == Some(0)
            || matches!(self.function[bulk], Inst::CopyMemory { from, .. } if from == to)
        {
            self.function.remove(bulk);
            return None;
        }
        let ty = Type::int(8 * len.filter(|len| matches!(len, 1 | 2 | 4 | 8))? as u32);
        let (value, load) = match self.function[bulk] {
            Inst::CopyMemory { from, .. } => {
                let load = Inst::Load { access, address: from, offset: 0 };
                let load = self.function.insert(self.point, load, ty);
                (load, Some(load))
            }
            Inst::FillMemory { byte, .. } => {
                let byte = self.function.as_constant(byte)?;
                (self.int(ty, byte * (u64::MAX / 0xff)), None)
            }
            _ => return None,
        };
        self.function[bulk] = Inst::Store { access, address: to, offset: 0, value };
        load
    }
}

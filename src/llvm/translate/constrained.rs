//! Constrained floating point, which reads the rounding mode and raises exceptions where it stands.
//!
//! The ir's arithmetic is pure, so passes fold it, move it and drop it. Here each operand comes from
//! a volatile load and the result goes to a volatile store, which leaves them no room to.
//! The metadata only promises what the environment holds, and so can be ignored.

use super::intrinsic::Lowered;
use super::{CallSite, Entry, Translator};
use crate::ir::{Access, Align, BinaryOp, Flags, FloatCond, Inst, Type, Value};
use crate::llvm::builtin::Builtin;
use crate::target::Features;

const VOLATILE: Access = Access { volatile: true, ..Access::plain(Align::DOUBLE) };

impl Translator<'_> {
    #[cold]
    pub(super) fn constrained(&mut self, operation: Builtin, site: &CallSite) -> Lowered {
        let mut args = Vec::new();
        self.argument_values(&mut args)?;
        for arg in &mut args {
            *arg = self.conceal(*arg);
        }
        let Some(Entry::Value(result)) = self.lower(operation, site, &args)? else {
            return Ok(None);
        };
        if let (Builtin::FloatCompare { signals: true }, &[a, b]) = (operation, &args[..])
            && self.function.attributes.target.has(Features::VFP2)
        {
            self.signal_if_unordered(a, b);
        }
        Ok(Some(self.conceal(result).into()))
    }

    /// A copy of `value` that no pass can see through, made at just this point.
    fn conceal(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let address = match self.concealing_slot {
            Some((address, size)) if size >= ty.bytes() => address,
            _ => {
                let size = ty.bytes().next_power_of_two().max(8);
                let address = self.add_slot(size, VOLATILE.align);
                self.concealing_slot = Some((address, size));
                address
            }
        };
        self.push(Inst::Store { access: VOLATILE, address, offset: 0, value }, Type::VOID);
        self.push(Inst::Load { access: VOLATILE, address, offset: 0 }, ty)
    }

    /// The ir's comparisons are quiet, but infinity minus infinity is invalid.
    fn signal_if_unordered(&mut self, a: Value, b: Value) {
        let ty = self.ty(a).with_lane(Type::F32);
        let compare = Inst::FloatCompare { cond: FloatCond::Uno, flags: Flags::NONE, a, b };
        let is_unordered = self.push(compare, ty.with_lane(Type::I1));
        let [infinity, zero] = [f32::INFINITY, 0.0].map(|it| self.number(ty, it.to_bits().into()));
        let operand = self.push(Inst::select(is_unordered, infinity, zero), ty);
        let difference = self.compute(BinaryOp::FSub, operand, operand);
        self.conceal(difference);
    }
}

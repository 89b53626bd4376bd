//! The intrinsics that pick or move lanes: masked accesses, and shuffles under other names.

use super::intrinsic::Lowered;
use super::{Entry, Translator};
use crate::error::{Error, Result};
use crate::ir::{Access, Align, BinaryOp, CastOp, Inst, IntCond, Type, UnaryOp, Value};
use crate::llvm::builtin::{Lanes, Masked};
use crate::llvm::types::Ty;

impl Translator<'_> {
    /// A lane that is masked off reads or writes a spare slot instead, so no branch is needed.
    pub(super) fn masked(&mut self, kind: Masked, args: &[Value]) -> Lowered {
        let stores = matches!(kind, Masked::Store | Masked::Scatter | Masked::CompressStore);
        // Before LLVM 22, the alignment is an argument, and not an attribute of the pointer.
        let (mut vector, mut address, stated, mask) = match (stores, args) {
            (true, &[vector, address, ref stated @ .., mask])
            | (false, &[address, ref stated @ .., mask, vector]) => (vector, address, stated, mask),
            _ => return Ok(None),
        };
        let stated =
            stated.first().and_then(|&align| Align::from_bytes(self.function.as_constant(align)?));
        let align = stated
            .or(self.state.arguments[usize::from(stores)].passing.align)
            .unwrap_or(Align::BYTE);
        let (ty, is_scattered) =
            (self.ty(vector), matches!(kind, Masked::Gather | Masked::Scatter));
        let pointers = if is_scattered { ty.with_lane(Type::PTR) } else { Type::PTR };
        if !ty.is_vector()
            || self.ty(mask) != ty.with_lane(Type::I1)
            || self.ty(address) != pointers
        {
            return Ok(None);
        }
        if !is_scattered && !ty.lane_bits().is_multiple_of(8) {
            return Err(Error::unsupported("a masked access to lanes that are not whole bytes"));
        }
        self.spend(ty.lanes() * 8)?;
        let size = ty.lane().bytes();
        let access = Access::plain(align.at_offset(size).min(Align::DOUBLE));
        let (spare, passed) = (self.add_slot(size, access.align), vector);
        for index in 0..ty.lanes() {
            let lane = self.word(index);
            let is_on = self.push(Inst::ExtractLane { vector: mask, lane }, Type::I1);
            let own = match kind {
                Masked::Gather | Masked::Scatter => {
                    self.push(Inst::ExtractLane { vector: address, lane }, Type::PTR)
                }
                Masked::Load | Masked::Store => self.displace(address, index * size),
                Masked::ExpandLoad | Masked::CompressStore => {
                    let next = self.displace(address, size);
                    let next = self.push(Inst::select(is_on, next, address), Type::PTR);
                    std::mem::replace(&mut address, next)
                }
            };
            let address = self.push(Inst::select(is_on, own, spare), Type::PTR);
            if stores {
                let value = self.push(Inst::ExtractLane { vector, lane }, ty.lane());
                self.push(Inst::Store { access, address, offset: 0, value }, Type::VOID);
            } else {
                let element = self.push(Inst::Load { access, address, offset: 0 }, ty.lane());
                vector = self.push(Inst::InsertLane { vector, element, lane }, ty);
            }
        }
        Ok(Some(if stores {
            Entry::Nothing
        } else {
            self.push(Inst::select(mask, vector, passed), ty).into()
        }))
    }

    /// `count` lanes out of those of `a` and then `b`.
    fn pick(
        &mut self,
        a: Value,
        b: Value,
        count: u32,
        source: impl Fn(u32) -> u32,
    ) -> Result<Value> {
        let mask =
            self.vector_of(Type::I32.vector(count), (0..count).map(|lane| source(lane).into()))?;
        Ok(self.push(Inst::Shuffle { a, b, mask }, self.ty(a).vector(count)))
    }

    /// Where `part` begins within `whole`, if `index` is a constant that lets it fit.
    fn position(&self, index: Value, part: Type, whole: Type) -> Option<u32> {
        let first = u32::try_from(self.function.as_constant(index)?).ok()?;
        let fits = first.checked_add(part.lanes())? <= whole.lanes();
        (fits && part.is_vector() && part.lane() == whole.lane()).then_some(first)
    }

    pub(super) fn rearrange(&mut self, kind: Lanes, args: &[Value], result: Ty) -> Lowered {
        let ty = args.first().map_or(Type::VOID, |&first| self.ty(first));
        let to = result.as_single().filter(|to| to.is_vector());
        let lanes = ty.lanes();
        let value = match (kind, args, to) {
            (Lanes::Step, [], Some(to)) if to.lane().is_int() => {
                self.vector_of(to, 0..to.lanes().into())?
            }
            (Lanes::ActiveMask, &[base, end], Some(to))
                if ty.is_int() && ty.bits() <= 64 && self.ty(end) == ty =>
            {
                let ty = ty.vector(to.lanes());
                let steps = self
                    .vector_of(ty, (0..to.lanes().into()).map(|step: u64| step.min(ty.mask())))?;
                let (base, end) = (self.splat(base, ty), self.splat(end, ty));
                let positions = self.compute(BinaryOp::UAddSat, base, steps);
                self.test(IntCond::Ult, positions, end)
            }
            _ if !ty.is_vector() => return Ok(None),
            (Lanes::TrailingZeros, &[mut a, _], None) if ty.lane().is_int() => {
                let Some(to) = result.as_single().filter(|to| to.is_int()) else { return Ok(None) };
                if ty.lane() != Type::I1 {
                    let zero = self.number(ty, 0);
                    a = self.test(IntCond::Ne, a, zero);
                }
                let is_reversed = self.function.attributes.target.is_big_endian();
                let op = if is_reversed { UnaryOp::LeadingZeros } else { UnaryOp::TrailingZeros };
                let bits = self.push(Inst::cast(CastOp::Bits, a), Type::int(lanes));
                let count = self.push(Inst::unary(op, bits), Type::int(lanes));
                self.resize(count, to, CastOp::ZExt)
            }
            (Lanes::Reverse, &[a], _) => self.pick(a, a, lanes, |lane| lanes - 1 - lane)?,
            (Lanes::Interleave, &[a, b], Some(to))
                if self.ty(b) == ty && to.lanes() == 2 * lanes =>
            {
                self.pick(a, b, 2 * lanes, |lane| lane / 2 + lane % 2 * lanes)?
            }
            (Lanes::Deinterleave, &[a], None) if lanes.is_multiple_of(2) => {
                let even = self.pick(a, a, lanes / 2, |lane| 2 * lane)?;
                let odd = self.pick(a, a, lanes / 2, |lane| 2 * lane + 1)?;
                return self.pair_of(result, [even, odd]);
            }
            (Lanes::Extract, &[a, index], Some(to)) => {
                let Some(first) = self.position(index, to, ty) else { return Ok(None) };
                self.pick(a, a, to.lanes(), |lane| first + lane)?
            }
            (Lanes::Insert, &[a, part, index], _) => {
                let Some(first) = self.position(index, self.ty(part), ty) else { return Ok(None) };
                let count = self.ty(part).lanes();
                let widened = self.pick(part, part, lanes, |lane| lane % count)?;
                let inserted = first..first + count;
                self.pick(a, widened, lanes, |lane| {
                    if inserted.contains(&lane) { lanes + lane - first } else { lane }
                })?
            }
            _ => return Ok(None),
        };
        Ok(Some(value.into()))
    }
}

//! Loads and stores of vectors in registers: whole ones, the pieces of a short one, and structures.
//!
//! The vectoriser writes an interleaved access as one wide access and shuffles. Both that and the
//! structure access are emitted, and whichever is left unused is never selected.

use super::super::Legalizer;
use super::super::memory::{advance, pieces};
use super::BYTES_64;
use crate::ir::{Access, Element, Inst, Intrinsic, ListOp, Spread, Type, Value};
use crate::target::Features;

/// A shuffle that takes a lane in turn from each of several runs of its operands' lanes.
#[derive(Clone)]
pub struct Interleaving {
    a: Value,
    b: Value,
    starts: Vec<u32>,
}

/// `start`, if `picks` are `start`, `start + stride` and so on.
fn progression(picks: impl Iterator<Item = Option<u32>>, stride: u32) -> Option<u32> {
    let mut starts = picks.zip(0..).filter_map(|(pick, n)| Some(pick?.checked_sub(n * stride)));
    let start = starts.next()??;
    starts.all(|other| other == Some(start)).then_some(start)
}

/// Whether structure accesses can move a member of this type.
fn is_member(ty: Type) -> bool {
    (8..=32).contains(&ty.lane_bits()) && (ty.bits() == 64 || ty.bits().is_multiple_of(128))
}

impl Legalizer<'_> {
    pub(in super::super) fn find_interleaved_accesses(&mut self) {
        self.context.neon.strided_loads.clear();
        self.context.neon.interleavings.clear();
        for value in self.function.insts.ids() {
            let Inst::Shuffle { a, b, mask } = self.function[value] else { continue };
            let (ty, mask) = (self.ty(value), self.shuffle_mask(mask));
            let from = self.ty(a).lanes();
            if !self.in_registers(ty) {
                continue;
            }
            for factor in 2..=4 {
                if matches!(self.function[a], Inst::Load { access, .. } if self.may_interleave(access, ty))
                    && from == factor * ty.lanes()
                    && is_member(ty)
                    && progression(mask.iter().copied(), factor).is_some_and(|start| start < factor)
                {
                    self.context.neon.strided_loads.insert(a, (factor, Vec::new()));
                }
                if ty.lanes() % factor == 0 && is_member(ty.vector(ty.lanes() / factor)) {
                    let start =
                        |n| progression(mask.iter().copied().skip(n).step_by(factor as usize), 1);
                    if let Some(starts) = (0..factor as usize).map(start).collect() {
                        self.context
                            .neon
                            .interleavings
                            .insert(value, Interleaving { a, b, starts });
                    }
                }
            }
        }
    }

    /// Loads the members of `load` too, if shuffles are going to ask for them.
    pub(in super::super) fn load_members(&mut self, load: Value) {
        let Inst::Load { access, address, offset } = self.function[load] else { return };
        let Some(&(factor, _)) = self.context.neon.strided_loads.get(&load) else { return };
        let ty = self.ty(load).vector(self.ty(load).lanes() / factor);
        let (layout, element) = (self.layout(ty), Element::of(ty, false));
        let mut groups = Vec::new();
        for n in 0..layout.count as u32 {
            let (access, offset) = advance(access, offset, n * factor * layout.part.bytes());
            let op = ListOp::Load(Spread::Interleaved, element, access.align);
            groups.push(self.list_access(
                op,
                address,
                offset,
                &[],
                &vec![layout.part; factor as usize],
            ));
        }
        let member =
            |n| self.whole(ty, &groups.iter().map(|first| first.nth(n)).collect::<Vec<_>>());
        let members = (0..factor as usize).map(member).collect();
        self.context.neon.strided_loads.insert(load, (factor, members));
    }

    pub(super) fn loaded_member(&self, load: Value, mask: &[Option<u32>]) -> Option<Value> {
        let (factor, members) = self.context.neon.strided_loads.get(&load)?;
        let member = *members.get(progression(mask.iter().copied(), *factor)? as usize)?;
        (self.ty(member).lanes() as usize == mask.len()).then_some(member)
    }

    fn list_access(
        &mut self,
        op: ListOp,
        address: Value,
        offset: i32,
        registers: &[Value],
        results: &[Type],
    ) -> Value {
        let address = self.offset_address(address, offset);
        let args = self.function.lists.add([address].into_iter().chain(registers.iter().copied()));
        self.function.push_with_results(Inst::Intrinsic { op: Intrinsic::List(op), args }, results)
    }

    /// Where alignment is checked, a lane or a structure needs that of its elements.
    fn allows_elements(&self, access: Access, bytes: u32) -> bool {
        access.is_plain()
            && (!self.target.has(Features::STRICT_ALIGN) || access.align.bytes() >= bytes)
    }

    fn may_interleave(&self, access: Access, ty: Type) -> bool {
        self.allows_elements(access, ty.lane().bytes())
    }

    /// What does not fill a D register moves as lanes, the largest first.
    fn fits_registers(&self, access: Access, ty: Type) -> bool {
        let is_allowed = |(_, piece): (u32, Type)| self.allows_elements(access, piece.bytes());
        self.in_registers(ty) && pieces(ty.bytes() % 8).next().is_none_or(is_allowed)
    }

    pub(in super::super) fn load_registers(
        &mut self,
        access: Access,
        address: Value,
        offset: i32,
        ty: Type,
    ) -> Option<Value> {
        if !self.fits_registers(access, ty) {
            return None;
        }
        let (part, quads) = (self.layout(ty).part, ty.bytes() / 16);
        let load = |this: &mut Self, distance, ty| {
            let (access, offset) = advance(access, offset, distance);
            this.function.push(Inst::Load { access, address, offset }, ty)
        };
        let mut parts: Vec<_> = (0..quads).map(|n| load(self, 16 * n, part)).collect();
        let mut doubles = Vec::new();
        for (at, piece) in pieces(ty.bytes() % 16) {
            let double = if part.bits() == 64 { part } else { BYTES_64 };
            if piece == Type::I64 {
                doubles.push(load(self, 16 * quads, double));
                continue;
            }
            let old = doubles.pop_if(|_| at % 8 != 0).unwrap_or_else(|| self.undef(double));
            let (access, offset) = advance(access, offset, 16 * quads + at);
            let op = ListOp::Load(lane_at(at, piece), Element::of(piece, false), access.align);
            doubles.push(self.list_access(op, address, offset, &[old], &[double]));
        }
        if !doubles.is_empty() {
            let last = self.join_doubles(part, &doubles);
            parts.push(last);
        }
        Some(self.whole(ty, &parts))
    }

    pub(in super::super) fn store_registers(
        &mut self,
        access: Access,
        address: Value,
        offset: i32,
        value: Value,
    ) -> bool {
        let ty = self.ty(value);
        if !self.fits_registers(access, ty) {
            return false;
        }
        if let Some(interleaving) = self
            .context
            .neon
            .interleavings
            .remove(&value)
            .filter(|_| self.may_interleave(access, ty))
        {
            self.store_members(access, address, offset, ty, interleaving);
            return true;
        }
        let (parts, quads) = (self.parts(value), ty.bytes() / 16);
        let store = |this: &mut Self, distance, value| {
            let (access, offset) = advance(access, offset, distance);
            this.function.push(Inst::Store { access, address, offset, value }, Type::VOID);
        };
        (0..quads).for_each(|n| store(self, 16 * n, parts[n as usize]));
        for (at, piece) in pieces(ty.bytes() % 16) {
            let mut double = parts[quads as usize];
            if self.ty(double).bits() == 128 {
                double = self.half(double, at / 8);
            }
            if piece == Type::I64 {
                store(self, 16 * quads, double);
                continue;
            }
            let (access, offset) = advance(access, offset, 16 * quads + at);
            let op = ListOp::Store(lane_at(at, piece), Element::of(piece, false), access.align);
            self.list_access(op, address, offset, &[double], &[]);
        }
        true
    }

    fn store_members(
        &mut self,
        access: Access,
        address: Value,
        offset: i32,
        ty: Type,
        of: Interleaving,
    ) {
        let factor = of.starts.len() as u32;
        let [a, b] = [of.a, of.b].map(|operand| self.function.resolve(operand));
        let member = |&start: &u32| {
            let member = self.run_of_lanes(a, b, start, ty.lanes() / factor);
            self.parts(member)
        };
        let members: Vec<_> = of.starts.iter().map(member).collect();
        for n in 0..members[0].len() {
            let registers: Vec<_> = members.iter().map(|parts| parts[n]).collect();
            let (access, offset) =
                advance(access, offset, n as u32 * factor * self.ty(registers[0]).bytes());
            let op = ListOp::Store(Spread::Interleaved, Element::of(ty, false), access.align);
            self.list_access(op, address, offset, &registers, &[]);
        }
    }
}

/// The lane of a D register that holds the `piece` at byte `at` of a vector.
fn lane_at(at: u32, piece: Type) -> Spread {
    Spread::Lane((at % 8 / piece.bytes()) as u8)
}

//! Shuffles, one result register at a time: a single instruction where one fits, and otherwise
//! each half by itself, with a table lookup as the last resort.

use super::super::Legalizer;
use super::{BYTES_64, register_of};
use crate::ir::{Element, Inst, Intrinsic, ListOp, NeonOp, Type, Value};

/// The register and lane that a lane of the result comes from. `None` if any will do.
type Pick = Option<(Value, u32)>;

/// The instruction that reverses the lanes within each group of `bits` bits.
pub fn reversal(bits: u32) -> NeonOp {
    match bits {
        16 => NeonOp::Rev16,
        32 => NeonOp::Rev32,
        _ => NeonOp::Rev64,
    }
}

fn sources(picks: &[Pick]) -> Vec<Value> {
    let mut sources = Vec::new();
    for &(register, _) in picks.iter().flatten() {
        if !sources.contains(&register) {
            sources.push(register);
        }
    }
    sources
}

/// The same picks in lanes twice as wide, if they come in pairs.
fn paired(picks: &[Pick]) -> Option<Vec<Pick>> {
    let pair = |pair: &[Pick]| match *pair {
        [None, None] => Some(None),
        [Some((register, n)), high]
            if n % 2 == 0 && high.is_none_or(|h| h == (register, n + 1)) =>
        {
            Some(Some((register, n / 2)))
        }
        [None, Some((register, n))] if n % 2 == 1 => Some(Some((register, n / 2))),
        _ => None,
    };
    picks.chunks(2).map(pair).collect()
}

impl Legalizer<'_> {
    /// `count` consecutive lanes of `a` and then `b`.
    pub(super) fn run_of_lanes(&mut self, a: Value, b: Value, start: u32, count: u32) -> Value {
        self.shuffle(a, b, &(start..start + count).map(Some).collect::<Vec<_>>())
    }

    pub(in super::super) fn shuffle_registers(
        &mut self,
        a: Value,
        b: Value,
        mask: &[Option<u32>],
    ) -> Value {
        if let Some(member) = self.loaded_member(a, mask) {
            return member;
        }
        let lanes = self.ty(a).lanes();
        if self.ty(a).lane() == Type::I1 {
            let [a, b] = self.as_integers(a, b);
            let ones = self.shuffle(a, b, mask);
            return self.as_mask(ones);
        }
        let ty = self.ty(a).vector(mask.len() as u32);
        let part = self.layout(ty).part;
        let inputs = [self.parts(a), self.parts(b)];
        let each = self.ty(inputs[0][0]).lanes();
        let mut parts = Vec::new();
        for mask in mask.chunks(part.lanes() as usize) {
            let pick = |n: usize| {
                let lane = (*mask.get(n)?)?;
                let register = inputs.get((lane / lanes) as usize)?[(lane % lanes / each) as usize];
                (self.function[register] != Inst::Undef).then_some((register, lane % lanes % each))
            };
            let picks: Vec<_> = (0..part.lanes() as usize).map(pick).collect();
            let register = self.splat_of(&picks, part).unwrap_or_else(|| self.gather(&picks, part));
            parts.push(self.retype(register, part));
        }
        self.whole(ty, &parts)
    }

    /// Copies of a scalar that was put in a lane for the purpose.
    fn splat_of(&mut self, picks: &[Pick], ty: Type) -> Option<Value> {
        let mut defined = picks.iter().flatten();
        let &(register, lane) = defined.next()?;
        if defined.clone().next().is_none() || defined.any(|&pick| pick != (register, lane)) {
            return None;
        }
        let scalar = self.known_lane(register, lane)?;
        Some(self.duplicate(scalar, ty))
    }

    /// A register as wide as `ty`, but of any type, whose lanes are `picks`.
    fn gather(&mut self, picks: &[Pick], ty: Type) -> Value {
        let bits = ty.bits() / picks.len() as u32;
        let Some(&(first, first_lane)) = picks.iter().flatten().next() else {
            return self.undef(ty);
        };
        if bits < 64
            && let Some(wider) = paired(picks)
        {
            return self.gather(&wider, ty);
        }
        if bits < 64 && picks.iter().flatten().all(|&pick| pick == (first, first_lane)) {
            return self.neon_as(
                NeonOp::DupLane,
                Element::int(bits, false),
                first_lane,
                &[first],
                ty,
            );
        }
        if ty.bits() == 64 {
            let lanes = picks.len() as u32;
            let in_double = |&pick: &Pick| match pick? {
                (register, n) if self.ty(register).bits() == 128 => Some((
                    self.neon_as(NeonOp::Half, Element::U64, n / lanes, &[register], BYTES_64),
                    n % lanes,
                )),
                pick => Some(pick),
            };
            let picks: Vec<_> = picks.iter().map(in_double).collect();
            return self.in_one_step(&picks, bits).unwrap_or_else(|| self.look_up(&picks, bits));
        }
        let from_quads =
            picks.iter().flatten().all(|&(register, _)| self.ty(register).bits() == 128);
        if from_quads && let Some(result) = self.in_one_step(picks, bits) {
            return result;
        }
        let (low, high) = picks.split_at(picks.len() / 2);
        let halves = [low, high].map(|picks| self.gather(picks, BYTES_64));
        self.neon_as(NeonOp::Join, Element::U64, 0, &halves, ty)
    }

    /// The registers of `picks` are as wide as the result.
    fn in_one_step(&mut self, picks: &[Pick], bits: u32) -> Option<Value> {
        let orders = match sources(picks)[..] {
            [a] => [(a, a), (a, a)],
            [a, b] => [(a, b), (b, a)],
            _ => return None,
        };
        let lanes = picks.len() as u32;
        let element = Element::int(bits, false);
        let ty = register_of(Type::I8, bits * lanes);
        // Whether lane `n` comes from lane `place(n)` of `a` and then `b`.
        let follows = |(a, b): (Value, Value), place: &dyn Fn(u32) -> u32| {
            let wanted = |n| (if place(n) < lanes { a } else { b }, place(n) % lanes);
            picks.iter().zip(0..).all(|(pick, n)| pick.is_none_or(|pick| pick == wanted(n)))
        };
        for order @ (a, b) in orders {
            if follows(order, &|n| n) {
                return Some(a);
            }
            if let Some(start) = (1..lanes).find(|start| follows(order, &|n| start + n)) {
                return Some(self.neon_as(NeonOp::Ext, Element::U8, start * bits / 8, &[a, b], ty));
            }
            let mut groups = [16, 32, 64].into_iter().filter(|&group| group > bits);
            if let Some(group) = groups.find(|group| follows(order, &|n| n ^ (group / bits - 1))) {
                return Some(self.neon(reversal(group), element, &[a]));
            }
            for result in (0..2).filter(|_| bits < 64) {
                let op = if follows(order, &|n| (n & !1) + result + n % 2 * lanes) {
                    ListOp::Transpose(element)
                } else if follows(order, &|n| (result * lanes + n) / 2 + n % 2 * lanes) {
                    ListOp::Zip(element)
                } else if follows(order, &|n| 2 * n + result) {
                    ListOp::Unzip(element)
                } else {
                    continue;
                };
                return Some(self.permute(op, a, b).nth(result as usize));
            }
        }
        let stay = picks.iter().zip(0..).all(|(pick, n)| pick.is_none_or(|(_, lane)| lane == n));
        if stay && bits < 64 {
            let (a, b) = orders[0];
            let from_a =
                |pick: &Pick| pick.map(|(register, _)| if register == a { u64::MAX } else { 0 });
            let from_a: Vec<_> = picks.iter().map(from_a).collect();
            let from_a = self.register_with(Type::int(bits).vector(lanes), &from_a);
            return Some(self.neon(NeonOp::Bsl, Element::U8, &[a, b, from_a]));
        }
        None
    }

    /// Any D register, from any others. A table is a pair of them, which needs no fixed registers.
    fn look_up(&mut self, picks: &[Pick], bits: u32) -> Value {
        let size = bits / 8;
        let mut result = None;
        for table in sources(picks).chunks(2) {
            let index =
                |byte: u32| {
                    let (register, lane) = picks[(byte / size) as usize]?;
                    let place = table.iter().position(|&source| source == register);
                    Some(place.map_or(0xff, |place| {
                        u64::from(8 * place as u32 + lane * size + byte % size)
                    }))
                };
            let indices = self.register_with(BYTES_64, &(0..8).map(index).collect::<Vec<_>>());
            let op = Intrinsic::List(if result.is_some() {
                ListOp::LookupOrKeep
            } else {
                ListOp::Lookup
            });
            let args = self
                .function
                .lists
                .add(result.into_iter().chain(table.iter().copied()).chain([indices]));
            result = Some(self.function.push(Inst::Intrinsic { op, args }, BYTES_64));
        }
        result.unwrap_or_else(|| self.undef(BYTES_64))
    }
}

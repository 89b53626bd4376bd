//! The register lists and addresses of structure accesses and table lookups. They live in a
//! [`Detail::Structure`]. A list is named by its first register, D or Q.

use super::super::fields::{Position, require};
use super::fields::{element_of, spelling};
use crate::ir::Align;
use crate::machine::{Detail, Element, Field, Inst, List, PReg, Pick, Reg, RegKind, Source, put};
use crate::target::Features;

fn first_double(reg: Reg) -> Option<u32> {
    let reg = reg.as_physical()?;
    match reg.kind() {
        RegKind::Double => Some(reg.number()),
        RegKind::Quad => Some(2 * reg.number()),
        _ => None,
    }
}

pub enum Registers {
    /// From `regs[0]`, for structures of so many members.
    Members(u8),
    /// From `regs[1]`.
    Table,
}

impl Registers {
    fn place(&self) -> usize {
        usize::from(matches!(self, Self::Table))
    }
}

impl Field for Registers {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let Detail::Structure { list, align, .. } = inst.detail else { return None };
        let first = first_double(inst.regs[self.place()])?;
        let last = first + u32::from(list.count.checked_sub(1)?) * (1 + u32::from(list.is_spaced));
        require(last < 32 && list.count <= 4)?;
        let field = match *self {
            Self::Table => {
                require(!list.is_spaced && list.pick == Pick::ALL)?;
                Position::N.bits(PReg::d(first), cpu)? | u32::from(list.count - 1) << 8
            }
            Self::Members(members) => {
                let is_load = bits & 1 << 21 != 0;
                require(is_load || list.pick != Pick::REPEATED)?;
                Position::D.bits(PReg::d(first), cpu)?
                    | list.access_bits(members, spelling(inst)?.1 / 8, align)?
            }
        };
        Some(bits | field)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let Detail::Structure { list, .. } = inst.detail else { return };
        let reg = inst.regs[self.place()];
        for n in 0..u32::from(list.count) {
            out.push_str(if n == 0 { "{" } else { ", " });
            match first_double(reg) {
                Some(first) => put!(out, "d{}", first + (n << u32::from(list.is_spaced))),
                None => put!(out, "{reg:?}+{n}"),
            }
            match list.pick {
                Pick::ALL => {}
                Pick::REPEATED => out.push_str("[]"),
                Pick(lane) => put!(out, "[{lane}]"),
            }
        }
        out.push('}');
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        source.expect("{")?;
        let (mut doubles, mut picks) = (Vec::new(), Vec::new());
        while doubles.is_empty() || source.eat(",") {
            let first = source.register()?;
            let last = if source.eat("-") { source.register()? } else { first };
            let end = first_double(last.into())? + last.kind().words() / 2;
            doubles.extend(first_double(first.into())?..end);
            picks.push(match source.eat("[") {
                false => Pick::ALL,
                true if source.eat("]") => Pick::REPEATED,
                true => {
                    let lane = source.number().filter(|lane| (0..8).contains(lane))?;
                    source.expect("]").map(|()| Pick(lane as u8))?
                }
            });
            require((1..=4).contains(&doubles.len()))?;
        }
        let is_spaced = doubles.get(1) == Some(&(doubles[0] + 2));
        require(doubles.windows(2).all(|pair| pair[1] == pair[0] + 1 + u32::from(is_spaced)))?;
        require(picks.iter().all(|&pick| pick == picks[0]))?;
        inst.regs[self.place()] = PReg::d(doubles[0]).into();
        let list = List { count: doubles.len() as u8, is_spaced, pick: picks[0] };
        inst.detail =
            Detail::structure(element_of(inst).unwrap_or(Element::None), list, Align::BYTE);
        source.expect("}")
    }
}

impl List {
    /// What a structure access encodes of its list, element size and alignment (ARM ARM A7.7), if
    /// they go together. Byte alignment promises nothing.
    pub fn access_bits(self, members: u8, bytes: u32, align: Align) -> Option<u32> {
        let (size, spaced, align) = (bytes.ilog2(), u32::from(self.is_spaced), align.bytes());
        if self.pick == Pick::ALL {
            let (kind, widest) = match (members, self.count, self.is_spaced) {
                (1, 1, false) => (7, 8),
                (1, 2, false) => (10, 16),
                (1, 3, false) => (6, 8),
                (1, 4, false) => (2, 32),
                (2, 2, _) => (8 + spaced, 16),
                (2, 4, false) => (3, 32),
                (3, 3, _) => (4 + spaced, 8),
                (4, 4, _) => (spaced, 32),
                _ => return None,
            };
            require((bytes < 8 || members == 1) && (align == 1 || (8..=widest).contains(&align)))?;
            return Some(kind << 8 | size << 6 | align.ilog2().saturating_sub(2) << 4);
        }
        let whole = u32::from(members) * bytes;
        let is_aligned = align > 1;
        require(bytes < 8 && (!is_aligned || align == whole || (whole, align) == (16, 8)))?;
        let common = 1 << 23 | u32::from(members - 1) << 8;
        if self.pick == Pick::REPEATED {
            let doubled = (members, self.count, self.is_spaced) == (1, 2, false);
            require(self.count == members || doubled)?;
            let size = if align == 16 { 3 } else { size };
            let flags = (spaced | u32::from(doubled)) << 5 | u32::from(is_aligned) << 4;
            return Some(common | 3 << 10 | size << 6 | flags);
        }
        let lane = u32::from(self.pick.0);
        require(self.count == members && lane < 8 / bytes && (bytes > 1 || !self.is_spaced))?;
        let hint = match (members, align) {
            (1, 4) => 3,
            (_, 16) => 2,
            _ => u32::from(is_aligned),
        };
        Some(common | size << 10 | ((2 * lane + spaced) << size | hint) << 4)
    }
}

/// `[regs[1]]`. With writeback, the step is `regs[2]`, or else the size of the access.
pub struct Base;

impl Field for Base {
    fn encode(&self, inst: &Inst, bits: u32, _cpu: Features) -> Option<u32> {
        let base = inst.regs[1].as_physical().filter(|&base| base.is_core() && base != PReg::PC)?;
        let step = match (inst.detail.writes_back(), inst.regs[2]) {
            (false, _) => 15,
            (true, Reg::NONE) => 13,
            (true, Reg::SP | Reg::PC) => return None,
            (true, step) => step.as_physical().filter(|step| step.is_core())?.number(),
        };
        Some(bits | base.number() << 16 | step)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let Detail::Structure { align, writeback, .. } = inst.detail else { return };
        put!(out, "[{:?}", inst.regs[1]);
        if align != Align::BYTE {
            put!(out, ":{}", 8 * align.bytes());
        }
        match (writeback, inst.regs[2]) {
            (false, _) => out.push(']'),
            (true, Reg::NONE) => out.push_str("]!"),
            (true, step) => put!(out, "], {step:?}"),
        }
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        let Detail::Structure { align, writeback, .. } = &mut inst.detail else { return None };
        source.expect("[")?;
        inst.regs[1] = source.register()?.into();
        source.eat(",");
        if source.eat(":") {
            let bits = source.number().filter(|bits| (16..=256).contains(bits) && bits % 8 == 0)?;
            *align = Align::from_bytes(bits as u64 / 8)?;
        }
        source.expect("]")?;
        if source.eat(",") {
            inst.regs[2] = source.register()?.into();
        }
        *writeback = inst.regs[2] != Reg::NONE || source.eat("!");
        Some(())
    }
}

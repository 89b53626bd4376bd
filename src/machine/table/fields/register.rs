//! Core registers, alone and in lists.

use super::{LR, PC, SP, core_except, core_number, is_thumb, require};
use crate::machine::{Detail, Field, Inst, Op, PReg, Reg, Source, put};
use crate::target::Features;

/// The core register in one place of `regs`.
#[derive(Clone, Copy)]
pub struct Core {
    place: usize,
    at: [u32; 2],
    /// The registers that would make the instruction unpredictable.
    barred: [u16; 2],
    /// T32 has the register at bit 16 as well.
    twice: bool,
}

impl Core {
    /// Any but `pc`, and in T32 any but `sp` too.
    pub const fn new(place: usize, a32: u32, t32: u32) -> Self {
        Self { place, at: [a32, t32], barred: [PC, SP | PC], twice: false }
    }

    /// A32 takes `pc` as well.
    pub const fn or_a32_pc(self) -> Self {
        Self { barred: [0, self.barred[1]], ..self }
    }

    pub const fn or_sp(self) -> Self {
        Self { barred: [self.barred[0], self.barred[1] & !SP], ..self }
    }

    pub const fn or_any(self) -> Self {
        Self { barred: [0, 0], ..self }
    }

    pub const fn twice_in_t32(self) -> Self {
        Self { twice: true, ..self }
    }
}

impl Field for Core {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        if is_thumb(cpu) {
            let number = core_except(inst.regs[self.place], self.barred[1])?;
            Some(bits | number << self.at[1] | if self.twice { number << 16 } else { 0 })
        } else {
            Some(bits | core_except(inst.regs[self.place], self.barred[0])? << self.at[0])
        }
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        put!(out, "{:?}", inst.regs[self.place]);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        inst.regs[self.place] = source.register()?.into();
        Some(())
    }
}

/// `regs[3]`, the second of a pair. A32 wants an even register and the next, and lets this be left out.
pub struct Second;

impl Field for Second {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let first = core_number(inst.regs[0])?;
        if is_thumb(cpu) {
            let second = core_except(inst.regs[3], SP | PC)?;
            let loads = bits & 1 << 20 != 0;
            return (!loads || first != second).then_some(bits | second << 8);
        }
        (first % 2 == 0 && core_except(inst.regs[3], PC)? == first + 1).then_some(bits)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        put!(out, "{:?}", inst.regs[3]);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        let next = PReg::r((core_number(inst.regs[0])? + 1) % 16);
        inst.regs[3] = source.register().unwrap_or(next).into();
        Some(())
    }
}

/// Text that never varies, as comma-separated words.
pub struct Words(pub &'static str);

impl Field for Words {
    fn encode(&self, _: &Inst, bits: u32, _: Features) -> Option<u32> {
        Some(bits)
    }

    fn print(&self, _: &Inst, out: &mut String) {
        out.push_str(self.0);
    }

    fn parse(&self, source: &mut dyn Source, _: &mut Inst) -> Option<()> {
        self.0.split(", ").enumerate().try_for_each(|(index, word)| {
            require((index == 0 || source.eat(",")) && source.eat(word))
        })
    }
}

/// The base of a multiple transfer, `regs[1]`, with a `!` if it is written back.
pub struct ListBase;

impl Field for ListBase {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, _: Features) -> Option<u32> {
        Some(
            bits | core_except(inst.regs[1], PC)? << 16
                | u32::from(inst.detail.writes_back()) << 21,
        )
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        put!(out, "{:?}{}", inst.regs[1], if inst.detail.writes_back() { "!" } else { "" });
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        inst.regs[1] = source.register()?.into();
        inst.detail = Detail::CoreList { regs: 0, writeback: source.eat("!") };
        Some(())
    }
}

/// `{r4, r5, lr}`, and then the text of `.0`.
pub struct CoreList(pub &'static str);

impl Field for CoreList {
    #[inline]
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let Detail::CoreList { regs, .. } = inst.detail else { return None };
        let (loads, writes_back) = (bits & 1 << 20 != 0, bits & 1 << 21 != 0);
        let holds_base = regs >> (bits >> 16 & 15) & 1 != 0;
        require(regs != 0 && !(holds_base && writes_back && (loads || is_thumb(cpu))))?;
        // With `^`, only a return from an exception may write back.
        require(self.0.is_empty() || !writes_back || loads && regs & PC != 0)?;
        if is_thumb(cpu) {
            require(regs & SP == 0 && if loads { !regs & (LR | PC) != 0 } else { regs & PC == 0 })?;
        }
        if regs.is_power_of_two() {
            // One register is pushed or popped by a plain store or load, and T32 has no other list of one.
            let single = match inst.op {
                Op::Push => [0xe52d_0004, 0xf84d_0d04],
                Op::Pop => [0xe49d_0004, 0xf85d_0b04],
                _ => return (!is_thumb(cpu)).then_some(bits | u32::from(regs)),
            };
            return Some(single[usize::from(is_thumb(cpu))] | regs.trailing_zeros() << 12);
        }
        Some(bits | u32::from(regs))
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let Detail::CoreList { regs, .. } = inst.detail else { return };
        out.push('{');
        for (index, number) in (0..16).filter(|number| regs >> number & 1 != 0).enumerate() {
            put!(out, "{}{:?}", if index == 0 { "" } else { ", " }, PReg::r(number));
        }
        put!(out, "}}{}", self.0);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        let mut regs = 0;
        parse_list(source, |first, last| {
            require(first.is_core() && last.is_core())?;
            regs |= ((2u32 << last.number()) - (1 << first.number())) as u16;
            Some(())
        })?;
        require(self.0.is_empty() || source.eat(self.0))?;
        inst.detail = Detail::CoreList { regs, writeback: list_writes_back(inst) };
        Some(())
    }
}

/// Reads `{a, b-c}`, and visits the ends of each range.
pub(super) fn parse_list(
    source: &mut dyn Source,
    mut visit: impl FnMut(PReg, PReg) -> Option<()>,
) -> Option<()> {
    source.expect("{")?;
    loop {
        let first = source.register()?;
        let last = if source.eat("-") { source.register()? } else { first };
        require(first <= last)?;
        visit(first, last)?;
        if !source.eat(",") {
            return source.expect("}");
        }
    }
}

/// What [`ListBase`] has read. With no base written, the list is pushed or popped.
pub(super) fn list_writes_back(inst: &mut Inst) -> bool {
    if inst.regs[1] == Reg::NONE {
        inst.regs[1] = Reg::SP;
        return true;
    }
    inst.detail.writes_back()
}

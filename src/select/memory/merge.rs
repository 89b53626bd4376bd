//! Narrow accesses to neighbouring bytes, made as one.
//!
//! Portable C reads and writes a word of a given byte order a byte at a time, and clears a
//! structure a field at a time. The wide access takes the place of the last narrow one, so nothing
//! that could see the difference may lie between them.

use super::Memory;
use crate::ir::{self, Align, BinaryOp, Type, Value};
use crate::machine::{Inst, Op, Reg, ShiftKind};
use crate::select::core::*;
use crate::select::memory::{load_op, store_op};
use crate::target::Features;

/// How many instructions back the other accesses are looked for.
const REACH: usize = 24;
/// The most stores that are considered together.
const MOST_STORES: usize = 8;

/// A plain access at a constant offset from some base.
#[derive(Clone, Copy)]
struct Narrow {
    inst: Value,
    base: Value,
    offset: i32,
    align: Align,
}

/// Turns the low 2 or 4 bytes of a register round.
fn swap_bytes(reg: Reg, bytes: u32) -> Inst {
    unary(if bytes == 2 { Op::Rev16 } else { Op::Rev }, reg)
}

impl Memory<'_, '_> {
    fn as_narrow(&self, inst: Value) -> Option<Narrow> {
        let (ir::Inst::Load { access, address, offset }
        | ir::Inst::Store { access, address, offset, .. }) = self.source[inst]
        else {
            return None;
        };
        let (base, offset) = self.without_offsets(address, offset);
        access.is_plain().then_some(Narrow { inst, base, offset, align: access.align })
    }

    /// How far `b` lies past `a`, if they have one base.
    fn distance(&self, a: Narrow, b: Narrow) -> Option<i32> {
        use ir::Inst::{Address, SlotAddress};
        let between_bases = match (self.source[a.base], self.source[b.base]) {
            _ if a.base == b.base => 0,
            (SlotAddress { slot: x, offset: from }, SlotAddress { slot: y, offset: to })
                if x == y =>
            {
                to.wrapping_sub(from)
            }
            (Address { symbol: x, offset: from }, Address { symbol: y, offset: to }) if x == y => {
                to.wrapping_sub(from)
            }
            _ => return None,
        };
        Some(between_bases.wrapping_add(b.offset).wrapping_sub(a.offset))
    }

    /// `a | b` as one load, if it puts together 2 or 4 bytes that are neighbours in memory.
    pub fn merged_load(&mut self, a: Word, b: Word) -> Option<Inst> {
        let mut loads = [None; 4];
        let mut terms = [a, b, a, a];
        let (mut count, mut at) = (2, 0);
        while at < count {
            match self.absorbable(terms[at]) {
                Node::Binary(BinaryOp::Or, x, y) if count < 4 => {
                    (terms[at], terms[count]) = (x, y);
                    count += 1;
                }
                node => {
                    let (byte, position) = match node {
                        Node::Shift(ShiftKind::Lsl, of, amount) if amount % 8 == 0 => {
                            (of, amount / 8)
                        }
                        _ => (terms[at], 0),
                    };
                    loads[usize::from(position)] = Some(self.as_loaded_byte(byte)?);
                    at += 1;
                }
            }
        }
        let loads = &loads[..count];
        let (low, high, bytes) = (loads[0]?, loads[count - 1]?, count as u32);
        let step = self.distance(low, loads[1]?).filter(|step| step.unsigned_abs() == 1)?;
        let is_in_place = |(n, load): (i32, &Option<Narrow>)| {
            load.and_then(|load| self.distance(low, load)) == Some(n * step)
        };
        let first = if step > 0 { low } else { high };
        let quiet = self
            .earlier
            .iter()
            .rev()
            .take(REACH)
            .take_while(|&&inst| self.source[inst].is_removable());
        if count == 3
            || !self.has(Features::V6)
            || self.widest_access(first.align) < bytes
            || !(0..).zip(loads).all(is_in_place)
            || quiet.filter(|&&inst| loads.iter().flatten().any(|load| load.inst == inst)).count()
                < count
        {
            return None;
        }
        let access = ir::Access::plain(first.align);
        let load = self.addresses().access(load_op(bytes, false), first.base, first.offset, access);
        if (step < 0) == self.target.is_big_endian() {
            return Some(load);
        }
        let loaded = self.make(load);
        Some(swap_bytes(loaded, bytes))
    }

    /// The load that a word is the zero extension of, if nothing else reads it.
    fn as_loaded_byte(&self, mut word: Word) -> Option<Narrow> {
        for _ in 0..3 {
            let value = word.value();
            match self.node(word) {
                _ if !self.is_sole_use(value) => return None,
                Node::Same(of) => word = of,
                _ if self.source.ty(value) != Type::I8 || self.loads_signed(value) => return None,
                _ => return self.as_narrow(value),
            }
        }
        None
    }

    /// Makes a narrow store and those just before it as fewer, if they are of constants or of the
    /// pieces of one word. Those that it makes are marked as merged.
    pub fn merge_stores(&mut self, last: Value) -> bool {
        let Some(own) = self.as_narrow(last) else { return false };
        // For each byte from 3 before this store's to 3 after it: the store that writes it.
        let mut writers: [Option<(Narrow, u32)>; 7] = [None; 7];
        let candidates =
            self.earlier.iter().rev().take(REACH).filter(|&&inst| !self.source[inst].is_pure());
        for &inst in [last].iter().chain(candidates).take(MOST_STORES) {
            let ir::Inst::Store { value, .. } = self.source[inst] else { break };
            let Some((store, distance)) =
                self.as_narrow(inst).and_then(|store| Some((store, self.distance(own, store)?)))
            else {
                break;
            };
            let (start, bytes) =
                (i64::from(distance) + 3, i64::from(self.source.ty(value).bytes()));
            let covered = start.clamp(0, 7) as usize..(start + bytes).clamp(0, 7) as usize;
            if self.is_merged(inst) {
                continue;
            }
            if writers[covered.clone()].iter().any(Option::is_some) {
                break;
            }
            for at in covered {
                writers[at] = Some((store, (at as i64 - start) as u32));
            }
        }
        let windows = [4, 2]
            .into_iter()
            .flat_map(|bytes| (4 - bytes..4).map(move |start| start..start + bytes));
        let mut full = windows.filter(|window| writers[window.clone()].iter().all(Option::is_some));
        let bytes = writers.map(|writer| writer.unwrap_or((own, 0)));
        full.any(|window| self.store_together(&bytes[window]))
    }

    /// `bytes` tells for each byte in memory the store that writes it, and which of its bytes it is.
    fn store_together(&mut self, bytes: &[(Narrow, u32)]) -> bool {
        let stored = |store: Narrow| match self.source[store.inst] {
            ir::Inst::Store { value, .. } => value,
            _ => store.inst,
        };
        let (count, (first, skipped), (last, last_byte)) =
            (bytes.len() as u32, bytes[0], bytes[bytes.len() - 1]);
        let is_whole = skipped == 0 && last_byte + 1 == self.source.ty(stored(last)).bytes();
        if !is_whole || first.inst == last.inst || self.widest_access(first.align) < count {
            return false;
        }
        let is_big = self.target.is_big_endian();
        let mut sources = [(None, 0); 4];
        for (source, &(store, byte)) in sources.iter_mut().zip(bytes) {
            let ty = self.source.ty(stored(store));
            if !matches!(ty, Type::I8 | Type::I16) {
                return false;
            }
            let lsb = 8 * if is_big { ty.bytes() - 1 - byte } else { byte };
            *source = match self.origin(stored(store).into()) {
                (_, Node::Const(bits)) => (None, bits >> lsb & 0xff),
                (_, Node::Shift(ShiftKind::Lsr | ShiftKind::Asr, of, amount)) => {
                    (Some(self.origin(of).0), lsb + u32::from(amount))
                }
                (_, Node::Field(of, Field { lsb: 8, width: 8, .. })) if lsb == 0 => {
                    (Some(self.origin(of).0), 8)
                }
                (word, _) => (Some(word), lsb),
            };
        }
        let sources = &sources[..bytes.len()];
        let lsb_at = |n: u32, is_big: bool| 8 * if is_big { count - 1 - n } else { n };
        let is_in_order = |is_big| {
            (0..).zip(sources).all(|(n, &source)| source == (sources[0].0, lsb_at(n, is_big)))
        };
        let reg = match sources[0].0 {
            None if sources.iter().all(|source| source.0.is_none()) => self.constant_reg(
                (0..).zip(sources).map(|(n, source)| source.1 << lsb_at(n, is_big)).sum(),
            ),
            Some(word) if is_in_order(is_big) => self.reg(word),
            Some(word) if is_in_order(!is_big) && self.has(Features::V6) => {
                let reg = self.reg(word);
                self.make(swap_bytes(reg, count))
            }
            _ => return false,
        };
        let access = ir::Access::plain(first.align);
        let store = self.addresses().access(store_op(count), first.base, first.offset, access);
        self.put(reg, store);
        for (store, _) in bytes {
            self.buffers.use_counts.values[store.inst].notes |= Notes::MERGED;
        }
        true
    }
}

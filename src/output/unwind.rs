//! How an unwinder leaves each function, by the Exception Handling ABI for the Arm Architecture.
//!
//! Every function has an entry in `.ARM.exidx`. Most hold their opcodes in that entry. One with
//! landing pads, or with more than three bytes of opcodes, points into `.ARM.extab`.

use super::{Context, words};
use crate::error::{Error, Result};
use crate::ir::{self, SymbolId};
use crate::machine::{self, FrameStep};
use crate::table::{Pool, Run};
use crate::target::Endian;

const FINISH: u8 = 0xb0;

/// The second word of a function's index entry.
#[derive(Clone, Copy, Debug)]
pub enum Entry {
    Word(u32),
    Table { bytes: Run<u8>, uses: Run<Use> },
}

impl Entry {
    pub const CANNOT_UNWIND: Self = Self::Word(1);
}

/// A word of a table that the linker fills.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    /// From the start of the function's table.
    pub offset: u32,
    pub symbol: SymbolId,
    /// Otherwise it is a type that is caught.
    pub is_personality: bool,
}

/// The `.ARM.extab` entries of a worker's functions.
#[derive(Clone, Default)]
pub struct Tables {
    pub bytes: Pool<u8>,
    pub uses: Pool<Use>,
}

pub fn can_unwind(function: &machine::Function) -> bool {
    let attributes = &function.attributes;
    !attributes.no_unwind || attributes.unwind_table || attributes.personality.is_some()
}

/// The prologue's steps, with the argument registers that a push holds as mere padding.
pub fn steps(steps: &[FrameStep]) -> impl Iterator<Item = FrameStep> {
    let steps = steps.iter().flat_map(|&step| match step {
        FrameStep::Push(regs) => {
            [FrameStep::Push(regs & !0xf), FrameStep::Claim(4 * (regs & 0xf).count_ones())]
        }
        _ => [step, FrameStep::Claim(0)],
    });
    steps.filter(|step| !matches!(step, FrameStep::Push(0) | FrameStep::Claim(0)))
}

/// Writes the opcodes that undo `steps` (EHABI section 10.3).
fn opcodes(steps: impl Iterator<Item = FrameStep>, out: &mut Vec<u8>) {
    // They are made in the prologue's order, each one backwards, and turned round at the end.
    out.clear();
    let (mut depth, mut saved_depth, mut pointer) = (0i64, 0i64, None);
    for step in steps {
        let unsaved = depth - saved_depth;
        match step {
            FrameStep::Claim(bytes) => depth += i64::from(bytes),
            FrameStep::SetPointer { reg, offset } => {
                pointer = Some((reg.number() as u8, depth - i64::from(offset)));
            }
            FrameStep::Push(regs) => {
                release(unsaved, out);
                pop_core(regs, out);
                depth += 4 * i64::from(regs.count_ones());
                saved_depth = depth;
            }
            FrameStep::PushDoubles { first, count } => {
                release(unsaved, out);
                pop_doubles(first, first + count, out);
                depth += 8 * i64::from(count);
                saved_depth = depth;
            }
        }
    }
    release(pointer.map_or(depth, |(_, depth)| depth) - saved_depth, out);
    out.extend(pointer.map(|(reg, _)| 0x90 | reg));
    out.reverse();
}

/// `vsp += bytes`
fn release(mut bytes: i64, out: &mut Vec<u8>) {
    if bytes > 0x200 {
        let start = out.len();
        out.push(0xb2);
        words::uleb(out, (bytes as u64 - 0x204) >> 2);
        return out[start..].reverse();
    }
    while bytes != 0 {
        let step = bytes.clamp(-0x100, 0x100);
        out.push(((step.abs() - 4) >> 2) as u8 | if step < 0 { 0x40 } else { 0 });
        bytes -= step;
    }
}

fn pop_core(regs: u16, out: &mut Vec<u8>) {
    let has_lr = regs & 1 << 14 != 0;
    let from_r4 = (regs & !(1 << 14)) >> 4;
    if (1..0x100).contains(&from_r4) && (from_r4 + 1).is_power_of_two() {
        out.push(0xa0 | u8::from(has_lr) << 3 | (from_r4.count_ones() - 1) as u8);
    } else {
        out.extend((0x8000 | regs >> 4).to_le_bytes());
    }
}

fn pop_doubles(first: u8, end: u8, out: &mut Vec<u8>) {
    if end > 16 {
        let first = first.max(16);
        out.extend([(first - 16) << 4 | (end - first - 1), 0xc8]);
    }
    let end = end.min(16);
    match first {
        8 => out.push(0xd0 | (end - 9)),
        0..16 => out.extend([first << 4 | (end - first - 1), 0xc9]),
        _ => {}
    }
}

impl Tables {
    /// The entry of the function that was encoded last.
    pub fn add(
        &mut self,
        context: &mut Context,
        source: &ir::Function,
        function: &machine::Function,
    ) -> Result<Entry> {
        if !can_unwind(function) {
            return Ok(Entry::CANNOT_UNWIND);
        }
        let Context { encode, lsda, scratch: codes, .. } = context;
        opcodes(steps(&function.frame_steps), codes);
        let endian = function.attributes.target.endian;
        if function.landings.is_empty() {
            return self.add_compact(codes, endian);
        }

        let (start, first_use) = (self.bytes.len(), self.uses.len());
        let symbol = lsda.plan(source, function)?;
        self.uses.push(Use { offset: 0, symbol, is_personality: true });
        self.bytes.extend([0; 4]);
        // The opcodes follow a count of the further words that they take.
        codes.insert(0, (codes.len() / 4) as u8);
        self.add_words(codes, endian);
        lsda.encode(encode, codes, start, self);
        Ok(Entry::Table { bytes: self.bytes.since(start), uses: self.uses.since(first_use) })
    }

    /// The entry of a function of assembly source. With no `frame`, it stops the unwinder.
    pub fn add_written(&mut self, frame: Option<&[FrameStep]>, endian: Endian) -> Result<Entry> {
        let Some(frame) = frame else { return Ok(Entry::CANNOT_UNWIND) };
        let mut codes = Vec::new();
        opcodes(steps(frame), &mut codes);
        self.add_compact(&mut codes, endian)
    }

    /// An entry that one of the standard personality routines reads.
    #[inline]
    fn add_compact(&mut self, codes: &mut Vec<u8>, endian: Endian) -> Result<Entry> {
        if codes.len() <= 3 {
            codes.resize(3, FINISH);
            return Ok(Entry::Word(u32::from_be_bytes([0x80, codes[0], codes[1], codes[2]])));
        }
        let further_words = u8::try_from((codes.len() + 1) / 4)
            .map_err(|_| Error::unsupported("a frame that takes too many unwind opcodes"))?;
        let start = self.bytes.len();
        codes.splice(0..0, [0x81, further_words]);
        self.add_words(codes, endian);
        // The list of descriptors, which is empty.
        self.bytes.extend([0; 4]);
        Ok(Entry::Table { bytes: self.bytes.since(start), uses: Run::EMPTY })
    }

    fn add_words(&mut self, codes: &mut Vec<u8>, endian: Endian) {
        codes.resize(codes.len().next_multiple_of(4), FINISH);
        for &word in codes.as_chunks().0 {
            self.bytes.extend(words::word(endian, u32::from_be_bytes(word)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::PReg;
    use FrameStep::*;

    fn of(steps: &[FrameStep]) -> Vec<u8> {
        let mut out = Vec::new();
        opcodes(steps.iter().copied(), &mut out);
        out
    }

    #[test]
    fn pushes_take_the_short_form_when_they_can() {
        assert_eq!(of(&[Push(0x40f0), Claim(12)]), [0x02, 0xab]);
        assert_eq!(of(&[Push(0x4830)]), [0x84, 0x83]);
        assert_eq!(of(&[Push(0x4000)]), [0x84, 0x00]);
        assert_eq!(of(&[Claim(12), Push(0x0010)]), [0xa0, 0x02]);
    }

    #[test]
    fn claims_of_every_size() {
        assert_eq!(of(&[Claim(0x100)]), [0x3f]);
        assert_eq!(of(&[Claim(0x104)]), [0x00, 0x3f]);
        assert_eq!(of(&[Claim(0x200), Claim(4)]), [0xb2, 0x00]);
        assert_eq!(of(&[Claim(0x10_0000)]), [0xb2, 0xff, 0xfe, 0x0f]);
    }

    #[test]
    fn a_frame_pointer_leads_to_the_last_save() {
        let pointer = SetPointer { reg: PReg::r(11), offset: 8 };
        let steps = [Push(0x4830), pointer, PushDoubles { first: 8, count: 2 }, Claim(64)];
        assert_eq!(of(&steps), [0x9b, 0x45, 0xd1, 0x84, 0x83]);
    }

    #[test]
    fn doubles_are_split_at_d16() {
        assert_eq!(of(&[PushDoubles { first: 14, count: 4 }]), [0xc9, 0xe1, 0xc8, 0x01]);
    }
}

//! The opcodes that tell an unwinder how to leave a frame, by section 10.3 of the Exception Handling
//! ABI for the Arm Architecture.

use crate::machine::UnwindStep;

const FINISH: u8 = 0xb0;
/// The standard routine 0 reads this many, which fit in the index entry itself.
pub const MOST_INLINE_OPCODES: usize = 3;
/// No table has room for the opcodes that move `sp` further down than this.
pub const LONGEST_RETREAT: i64 = 1 << 18;

/// Writes the opcodes that undo `steps`.
pub fn opcodes(steps: impl Iterator<Item = UnwindStep>, out: &mut Vec<u8>) {
    // They are made in the prologue's order, each one backwards, and turned round at the end.
    out.clear();
    // How far `sp` has fallen, how much of that the opcodes so far undo, and where the frame pointer is.
    let (mut depth, mut undone, mut pointer_depth) = (0i64, 0i64, 0i64);
    let mut pointer = None;
    for step in steps {
        if !matches!(step, UnwindStep::Pad(_) | UnwindStep::SetPointer { .. }) {
            release(depth - undone, out);
        }
        match step {
            UnwindStep::Pad(bytes) => {
                depth += bytes;
                continue;
            }
            UnwindStep::SetPointer { reg, is_from_sp, offset } => {
                pointer_depth = if is_from_sp { depth } else { pointer_depth } - i64::from(offset);
                pointer = Some(reg);
                continue;
            }
            UnwindStep::Save(regs) => {
                pop_core(regs, out);
                depth += 4 * i64::from(regs.count_ones());
            }
            UnwindStep::SaveDoubles { first, count } => {
                pop_doubles(first, first + count, out);
                depth += 8 * i64::from(count);
            }
            UnwindStep::MoveSp { reg, offset } => {
                out.push(0x90 | reg.number() as u8);
                pointer_depth = depth - i64::from(offset);
            }
            UnwindStep::Raw { bytes, opcodes } => {
                out.extend(opcodes.iter().rev());
                depth += i64::from(bytes);
            }
        }
        undone = depth;
    }
    release(if pointer.is_some() { pointer_depth } else { depth } - undone, out);
    out.extend(pointer.map(|reg| 0x90 | reg.number() as u8));
    out.reverse();
}

/// The words of a table that hold `opcodes`, for a standard `routine` or for one that the table
/// names before them. `None` if they are too many.
pub fn table_words(
    routine: Option<u8>,
    opcodes: &[u8],
) -> Option<impl Iterator<Item = u32> + Clone> {
    // All but routine 0 are told how many further words there are.
    let further = |before: usize| u8::try_from((before + opcodes.len() - 1) / 4).ok();
    let (header, length) = match routine {
        Some(0) => ([0x80, 0], (opcodes.len() <= MOST_INLINE_OPCODES).then_some(1)?),
        Some(routine) => ([0x80 | routine, further(2)?], 2),
        None => ([further(1)?, 0], 1),
    };
    let byte = move |at: usize| match at.checked_sub(length) {
        Some(at) => opcodes.get(at).copied().unwrap_or(FINISH),
        None => header[at],
    };
    let starts = (0..length + opcodes.len()).step_by(4);
    Some(starts.map(move |start| u32::from_be_bytes([0, 1, 2, 3].map(|at| byte(start + at)))))
}

/// `vsp += bytes`
fn release(mut bytes: i64, out: &mut Vec<u8>) {
    if bytes > 0x200 {
        let start = out.len();
        out.push(0xb2);
        let mut words = (bytes - 0x204) >> 2;
        while words >= 0x80 {
            out.push(words as u8 | 0x80);
            words >>= 7;
        }
        out.push(words as u8);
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
    } else if regs >> 4 != 0 {
        out.extend((0x8000 | regs >> 4).to_le_bytes());
    }
    if regs & 0xf != 0 {
        out.extend([regs as u8 & 0xf, 0xb1]);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::{FrameStep, PReg};
    use FrameStep::*;

    fn of(steps: &[FrameStep]) -> Vec<u8> {
        let mut out = Vec::new();
        opcodes(FrameStep::for_unwinder(steps), &mut out);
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

//! A frame as the Exception Handling ABI describes it.

use super::{FrameStep, PReg};

/// One of the directives between `.fnstart` and `.fnend`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnwindStep {
    /// `sp` falls by this many bytes.
    Pad(i64),
    Save(u16),
    SaveDoubles {
        first: u8,
        count: u8,
    },
    /// `reg` is `offset` past `sp`, or else past the frame pointer before it.
    SetPointer {
        reg: PReg,
        is_from_sp: bool,
        offset: i32,
    },
    /// `reg` holds `sp + offset`, from where `sp` is found again.
    MoveSp {
        reg: PReg,
        offset: i32,
    },
    /// Opcodes that undo a fall of `sp` by `bytes`.
    Raw {
        bytes: i32,
        opcodes: Vec<u8>,
    },
}

impl FrameStep {
    /// The steps of a prologue for the unwinder. The argument registers in a push are mere padding.
    pub fn for_unwinder(steps: &[Self]) -> impl Iterator<Item = UnwindStep> {
        let steps = steps.iter().flat_map(|&step| match step {
            Self::Push(regs) => {
                [Self::Push(regs & !0xf), Self::Claim(4 * (regs & 0xf).count_ones())]
            }
            _ => [step, Self::Claim(0)],
        });
        steps.filter_map(|step| match step {
            Self::Push(0) | Self::Claim(0) => None,
            Self::Claim(bytes) => Some(UnwindStep::Pad(bytes.into())),
            Self::Push(regs) => Some(UnwindStep::Save(regs)),
            Self::PushDoubles { first, count } => Some(UnwindStep::SaveDoubles { first, count }),
            Self::SetPointer { reg, offset } => {
                Some(UnwindStep::SetPointer { reg, is_from_sp: true, offset: offset as i32 })
            }
        })
    }

    /// Once `steps` have been taken: a register, and how far above it `sp` was on entry.
    pub fn base(steps: &[Self]) -> (PReg, u32) {
        let mut depth = 0;
        for &step in steps {
            if let Self::SetPointer { reg, offset } = step {
                return (reg, depth - offset);
            }
            depth += step.bytes();
        }
        (PReg::SP, depth)
    }
}

//! Notes what a [`Map`](crate::Map) will tell of a function that has just been compiled.

use super::Builder;
use crate::ir::SourceLoc;
use crate::machine::{FrameStep, Op};
use crate::module::{Fact, FrameLayout, Site};

impl Builder<'_> {
    pub(super) fn record_sites(&mut self) {
        let (machine, function) = (&self.context.machine, self.function.symbol);
        let offsets = self.context.output.encode.instruction_offsets();
        let sites = &mut self.module.open_shard().sites;
        let mut note = |at: usize, fact| sites.push(Site { function, offset: offsets[at], fact });

        for &(at, code) in &machine.traps {
            note(at as usize, Fact::Trap(code));
        }
        if !self.draft.positions.is_empty() {
            let mut current = None;
            for (at, inst) in machine.stream.iter().enumerate() {
                let position = match inst.loc {
                    // A trap with no position must not take that of its neighbour.
                    SourceLoc::NONE if matches!(inst.op, Op::Udf | Op::Bl) => None,
                    SourceLoc::NONE => continue,
                    loc => Some(self.draft.positions[loc]),
                };
                if std::mem::replace(&mut current, position) != position {
                    note(at, Fact::Position(position));
                }
            }
        }
        // With a frame pointer, the size of the frame is not fixed.
        if machine.attributes.trapping.lists_frames && machine.frame_pointers().frame.is_none() {
            for &(at, level) in [(0, 0)].iter().chain(&machine.frame_levels) {
                note(at as usize, Fact::Frame(layout(&machine.frame_steps[..level])));
            }
        }
    }
}

fn layout(steps: &[FrameStep]) -> FrameLayout {
    let bytes = |steps: &[FrameStep]| steps.iter().map(|step| step.bytes()).sum::<u32>();
    // `lr` is the highest register of the first push.
    let push = steps.iter().position(|step| matches!(step, FrameStep::Push(_)));
    FrameLayout { size: bytes(steps), return_address: push.map(|at| bytes(&steps[at..]) - 4) }
}

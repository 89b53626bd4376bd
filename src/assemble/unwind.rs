//! The directives from `.fnstart` to `.fnend`, which tell an unwinder how to leave a function.

use super::instruction;
use super::scan::split_list;
use super::stream::{Outcome, Stream};
use crate::machine::{Detail, FrameStep, Label, Op, PReg, Source};
use crate::target::Features;

const MOST_STEPS: usize = 100;
const LARGEST_STEP: u32 = 1 << 20;

/// A function that starts at a `.fnstart`.
pub struct Frame {
    pub start: Label,
    /// `None` stops the unwinder: the source says so, or describes a frame that steps cannot.
    pub steps: Option<Vec<FrameStep>>,
}

pub fn is_about_unwinding(word: &str) -> bool {
    let words = ".fnstart .fnend .cantunwind .save .vsave .pad .setfp .movsp .unwind_raw";
    words.split(' ').any(|known| known == word)
}

impl Stream<'_> {
    pub(super) fn unwind_directive(&mut self, word: &str, operands: &str) -> Outcome {
        match word {
            ".fnstart" if self.state.is_in_frame => {
                return Err("the `.fnstart` before it has no `.fnend`");
            }
            ".fnstart" => {
                let start = self.function.new_label();
                self.push(Op::Label, Detail::Label(start));
                self.state.frames.push(Frame { start, steps: Some(Vec::new()) });
                self.state.is_in_frame = true;
            }
            ".fnend" => self.state.is_in_frame = false,
            _ => {
                let step = self.frame_step(word, operands);
                if let Some(frame) = self.state.frames.last_mut().filter(|_| self.state.is_in_frame)
                {
                    match (&mut frame.steps, step) {
                        (Some(steps), Some(step)) if steps.len() < MOST_STEPS => steps.push(step),
                        _ => frame.steps = None,
                    }
                }
            }
        }
        Ok(())
    }

    fn frame_step(&self, word: &str, operands: &str) -> Option<FrameStep> {
        let bytes = |text: &str| {
            let bytes = u32::try_from(self.number(text).ok()?).ok()?;
            (bytes <= LARGEST_STEP && bytes.is_multiple_of(4)).then_some(bytes)
        };
        let list = |mnemonic| {
            let cpu = Features::VFP2 | Features::D32;
            Some(instruction::parse(mnemonic, operands, &self.shared.names, cpu).ok()?.inst.detail)
        };
        let register = |text: &str| self.scan(text).whole(Source::register);
        match (word, &split_list(operands)[..]) {
            (".pad", [size]) => bytes(size).map(FrameStep::Claim),
            (".save", _) => match list("push")? {
                Detail::CoreList { regs, .. } => Some(FrameStep::Push(regs)),
                _ => None,
            },
            (".vsave", _) => match list("vpush")? {
                Detail::DoubleList { first, count, .. } => {
                    Some(FrameStep::PushDoubles { first, count })
                }
                _ => None,
            },
            (".setfp", [pointer, base, offset @ ..]) if register(base) == Some(PReg::SP) => {
                let reg = register(pointer).filter(|&reg| reg < PReg::SP || reg == PReg::LR)?;
                let offset = offset.first().map_or(Some(0), |text| bytes(text))?;
                Some(FrameStep::SetPointer { reg, offset })
            }
            _ => None,
        }
    }
}

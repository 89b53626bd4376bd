//! What the user asks to know of stack frames: `-fstack-usage` and `-Wframe-larger-than`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::plan::Step;
use crate::commands::{Outcome, Output, Stop, complain};
use crate::compile::Report;
use crate::error::printable;

pub struct FrameReports {
    usage_file: Option<PathBuf>,
    limit: Option<Limit>,
}

struct Limit {
    bytes: u32,
    is_error: bool,
}

impl FrameReports {
    pub fn read(step: &Step) -> Self {
        Self { usage_file: step.value("-stack-usage-file").map(PathBuf::from), limit: limit(step) }
    }

    /// For when the driver was not told the output's real name.
    pub fn name_after(&mut self, output: &Path) {
        self.usage_file = self.usage_file.as_ref().map(|_| output.with_extension("su"));
    }

    pub fn are_wanted(&self) -> bool {
        self.usage_file.is_some() || self.limit.is_some()
    }

    /// Fails if a frame is too large and that is an error.
    pub fn give(&self, report: &Report, source: &str) -> Outcome {
        if let Some(limit) = &self.limit {
            limit.check(report, source)?;
        }
        let Some(path) = &self.usage_file else { return Ok(()) };
        let mut table = String::new();
        for frame in &report.frames {
            let (source, function) = (printable(&report.source_name), printable(&frame.function));
            let kind = if frame.is_dynamic { "dynamic" } else { "static" };
            let _ = writeln!(table, "{source}:{function}\t{}\t{kind}", frame.bytes);
        }
        Output::replace(path, table.as_bytes())
    }
}

impl Limit {
    fn check(&self, report: &Report, source: &str) -> Outcome {
        let mut outcome = Ok(());
        for frame in report.frames.iter().filter(|frame| frame.bytes > self.bytes) {
            complain(&format!(
                "{source}: {}: stack frame size ({}) exceeds limit ({}) in '{}' [-Wframe-larger-than]\n",
                if self.is_error { "error" } else { "warning" },
                frame.bytes,
                self.bytes,
                printable(&frame.function),
            ));
            if self.is_error {
                outcome = Err(Stop::Quietly(1));
            }
        }
        outcome
    }
}

fn limit(step: &Step) -> Option<Limit> {
    let bytes = step.texts().rev().find_map(|word| word.strip_prefix("-fwarn-stack-size="))?;
    let (mut is_on, mut all_are_errors, mut is_error) = (true, false, None);
    for word in step.texts() {
        match word.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '=') {
            "-Wframe-larger-than" => is_on = true,
            "-Wno-frame-larger-than" => is_on = false,
            "-Werror" => all_are_errors = true,
            "-Wno-error" => all_are_errors = false,
            "-Werror=frame-larger-than" => (is_on, is_error) = (true, Some(true)),
            "-Wno-error=frame-larger-than" => is_error = Some(false),
            _ => {}
        }
    }
    let limit = Limit { bytes: bytes.parse().ok()?, is_error: is_error.unwrap_or(all_are_errors) };
    (is_on && !step.has("-w")).then_some(limit)
}

//! What a compilation gives beside its code: warnings, and the file of `-fstack-usage`.

use std::fmt::Write;
use std::path::Path;

use super::plan::Step;
use crate::commands::{Outcome, Output, Stop, tell};
use crate::compile::Report;
use crate::error::printable;

/// Gives the warnings that the options of `step` allow. Fails if one of them is an error.
pub fn warn(report: &Report, step: &Step, source: &str) -> Outcome {
    let mut outcome = Ok(());
    for warning in &report.warnings {
        let Some(is_error) = is_error(step, warning.group) else { continue };
        tell(if is_error { "error" } else { "warning" }, source, warning);
        if is_error {
            outcome = Err(Stop::Quietly(1));
        }
    }
    outcome
}

/// `None` if the warnings of `group` are turned off.
fn is_error(step: &Step, group: &str) -> Option<bool> {
    let (mut is_on, mut all_are_errors, mut is_error) = (true, false, None);
    for option in step.texts().filter_map(|word| word.strip_prefix("-W")) {
        let option =
            option.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '=');
        match (option, option.strip_suffix(group)) {
            ("error", _) => all_are_errors = true,
            ("no-error", _) => all_are_errors = false,
            (_, Some("")) => is_on = true,
            ("no-everything", _) | (_, Some("no-")) => is_on = false,
            (_, Some("error=")) => (is_on, is_error) = (true, Some(true)),
            (_, Some("no-error=")) => is_error = Some(false),
            _ => {}
        }
    }
    (is_on && !step.has("-w")).then_some(is_error.unwrap_or(all_are_errors))
}

pub fn write_stack_usage(report: &Report, path: &Path) -> Outcome {
    let mut table = String::new();
    for frame in &report.frames {
        let source = match &frame.place {
            Some((file, line)) => format!("{}:{line}", String::from_utf8_lossy(file)),
            None => String::from_utf8_lossy(&report.source_name).into_owned(),
        };
        let function = printable(&frame.function);
        let kind = if frame.is_dynamic { "dynamic" } else { "static" };
        let _ = writeln!(table, "{source}:{function}\t{}\t{kind}", frame.bytes);
    }
    Output::replace(path, table.as_bytes())
}

//! One source to one output, with one start of clang and no temporary file.
//!
//! The driver is told to send bitcode to a pipe, and to log its command there first. That is right
//! only when no other file is named after the output, which `shape` sees to.

use std::process::Command;

use super::front_end::{self, Form};
use super::settings::Settings;
use super::shape::OneSource;
use super::{Call, optimizer, plan};
use crate::commands::{Outcome, host};
use crate::error::Error;

pub fn compile(line: &OneSource<'_>, call: &Call) -> Outcome {
    let is_raw = call.optimizer.is_ours_at(optimizer::level(call.own_words()));
    let is_piped = front_end::names_a_pipe(line.others.iter().copied());
    let printed = front_end::run(is_piped, |form| command(line, call, form, is_raw))?;

    let mut rest = printed.as_slice();
    while !rest.is_empty() {
        let (step, after) = plan::next_line(rest);
        if let Some(step) = step {
            let mut settings = Settings::read(&step, call)?;
            // The driver named this file after the pipe.
            settings.stack_usage = settings.stack_usage.map(|_| line.output.with_extension("su"));
            return settings.compile(&step, after, is_raw, &line.output);
        }
        rest = after;
    }
    Err(Error::invalid("the compiler did not log its command: is it clang?").into())
}

fn command(line: &OneSource<'_>, call: &Call, form: Form, is_raw: bool) -> Command {
    let mut clang = call.driver();
    host::speed_up_malloc(&mut clang);
    clang.args(front_end::colour_flag()).args(&line.others).args(["-o", "-"]);
    for flag in form.flags(is_raw) {
        clang.args(["-Xclang", flag]);
    }

    let by_preprocessor =
        line.others.iter().any(|word| word.as_encoded_bytes().starts_with(b"-Wp,-M"));
    if call.has("-MD") || call.has("-MMD") || by_preprocessor {
        if !call.has("-MF") && !by_preprocessor {
            clang.arg("-MF").arg(line.output.with_extension("d"));
        }
        if !call.has("-MT") && !call.has("-MQ") {
            clang.arg("-MQ").arg(&line.output);
        }
    }
    clang.env("CC_PRINT_OPTIONS", "1").env("CC_PRINT_OPTIONS_FILE", "/dev/stdout");
    clang
}

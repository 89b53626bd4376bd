//! One HTML page that shows a function after each pass, side by side. It needs no other file.

use std::fmt::Write;

use super::context::Context;
use super::inspect;
use super::passes::Phase;
use crate::error::{Error, printable};
use crate::ir::{Function, Inst, Module, SourceLoc};

/// `{function}` and `{columns}` are to be filled in.
const PAGE: &str = include_str!("explain.html");

/// Runs one phase on a copy of a function. A pass that changes nothing gets a folded column.
pub fn columns(
    module: &Module,
    context: &mut Context,
    phase: Phase,
    mut function: Function,
) -> String {
    function.debug = None;
    let (mut columns, mut previous) = (String::new(), String::new());
    let observe = |context: &Context, function: &mut Function| {
        // With itself for a source position, each value shows in the instructions that come of it.
        for value in function.insts.ids() {
            // A branch has no name, and makes its condition itself.
            let shown = if let Inst::Branch { cond, .. } = function[value] { cond } else { value };
            function.set_loc(value, SourceLoc(shown.0));
        }
        let Some(text) = inspect::listing(module, context, function) else { return };
        let (state, note) = if text == previous { ("", " (no change)") } else { (" open", "") };
        let (name, body) = (context.step.name(), escaped(&text).replace("; loc", "; v"));
        _ = writeln!(
            columns,
            "<details{state}><summary>{name}{note}</summary><pre>{body}</pre></details>"
        );
        previous = text;
    };
    // The function itself is about to fail in the same way.
    _ = context.guarded(|context| context.run_phase(phase, &mut function, observe));
    columns
}

pub fn page(function: &str, mut columns: Vec<(Phase, String)>, failure: Option<&Error>) -> String {
    columns.sort_by_key(|&(phase, _)| phase);
    let mut columns: String = columns.into_iter().map(|(_, text)| text).collect();
    if let Some(error) = failure.map(|error| escaped(&error.to_string())) {
        _ = writeln!(columns, "<details open><summary>error</summary><pre>{error}</pre></details>");
    }
    let (before, after) = PAGE.split_once("{columns}").expect("the page has a place for them");
    let name = escaped(&printable(function.as_bytes()));
    [&before.replace("{function}", &name), &columns, after].concat()
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

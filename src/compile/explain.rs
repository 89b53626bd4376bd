//! One HTML page that shows a function after each pass, side by side. It needs no other file.

use std::fmt::Write;

use super::inspect::Listing;

/// `{function}` and `{columns}` are to be filled in.
const PAGE: &str = include_str!("explain.html");

/// `listings` are those of one function, in order. A pass that changed nothing gets a closed column.
pub fn page(listings: &[Listing]) -> Option<String> {
    let function = escaped(&listings.first()?.function);
    let (mut columns, mut previous) = (String::new(), "");
    for Listing { step, text, .. } in listings {
        let (state, note) = if text == previous { ("", " (no change)") } else { (" open", "") };
        let (name, body) = (step.name(), escaped(text));
        _ = writeln!(columns, "<details{state}><summary>{name}{note}</summary><pre>{body}</pre></details>");
        previous = text;
    }
    let (before, after) = PAGE.split_once("{columns}")?;
    Some([&before.replace("{function}", &function), &columns, after].concat())
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

//! Keeps ccache from serving what an older armlet or clang compiled.
//!
//! By default ccache tells compilers apart by the one file that it runs, and so misses a new clang
//! behind it. But it also hashes the preprocessor's output, and skips that step only when it can
//! read every file that the output names. So we end the output with a line that names a file which
//! does not exist, and whose name is our identity.

use std::path::Path;

use super::Call;
use crate::commands::{Outcome, Output, host};

/// Whether ccache is running us, and is not set to ask for our `--version`, which holds the identity.
pub fn needs_a_mark() -> bool {
    // ccache sets this for the compiler, so that it never runs behind itself.
    std::env::var_os("CCACHE_DISABLE").is_some()
        && !std::env::var("CCACHE_COMPILERCHECK").is_ok_and(|check| check.contains("--version"))
}

pub fn preprocess(call: &Call) -> Outcome {
    if ["-P", "-dM", "-M", "-MM"].iter().any(|flag| call.has(flag)) {
        return host::hand_over(&mut call.as_given());
    }
    let mut text = host::capture(&mut call.as_given())?;
    let named = call.words.windows(2).rfind(|pair| pair[0] == "-o").map(|pair| Path::new(&pair[1]));
    if let Some(written) = named.filter(|&path| path != "-") {
        text = crate::commands::Input::read(written)?.to_vec();
    }
    text.extend(format!("# 1 \"/armlet-{}\"\n", host::identity(&[&call.clang])?).bytes());
    Output::replace(named.unwrap_or("-".as_ref()), &text)
}

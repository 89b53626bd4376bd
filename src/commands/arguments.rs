//! The command line, with response files read in.

use std::ffi::OsString;
use std::path::Path;

use super::shown;
use crate::error::{Error, Result};

/// How many response files one command may read, so that one which names itself ends.
const MOST_RESPONSE_FILES: usize = 1000;

/// Replaces each `@FILE` by the words in that file. As in GCC, it stays when there is no such file.
pub fn expand(words: impl DoubleEndedIterator<Item = OsString>) -> Result<Vec<OsString>> {
    let mut pending: Vec<OsString> = words.rev().collect();
    let mut expanded = Vec::with_capacity(pending.len());
    let mut files_read = 0;
    while let Some(word) = pending.pop() {
        let path = word.to_str().and_then(|word| word.strip_prefix('@')).map(Path::new);
        let Some(path) = path.filter(|path| path.exists()) else {
            expanded.push(word);
            continue;
        };
        files_read += 1;
        if files_read > MOST_RESPONSE_FILES {
            return Err(Error::invalid("response files include each other").in_file(shown(path)));
        }
        let text = std::fs::read(path)
            .map_err(|cause| Error::io("cannot read", &cause).in_file(shown(path)))?;
        pending.extend(split(&text).into_iter().rev());
    }
    Ok(expanded)
}

/// Splits at white space, with GCC's rules for quotes and backslashes.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take().map(from_bytes));
            continue;
        }
        let word = word.get_or_insert_default();
        match (byte, quote) {
            (b'\\', _) => word.extend(bytes.next()),
            (b'"' | b'\'', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => word.push(byte),
        }
    }
    words.extend(word.map(from_bytes));
    words
}

/// A word or path from bytes, which on Unix need not be UTF-8.
pub fn from_bytes(bytes: Vec<u8>) -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(bytes);
    #[cfg(not(unix))]
    return String::from_utf8_lossy(&bytes).into_owned().into();
}

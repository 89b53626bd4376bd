//! `--optimizer`, the one option that `armlet-cc` and `cargo armlet` add to those of their tools.

use std::ffi::OsString;

use crate::error::{Error, Result, printable};

const OPTION: &str = "--optimizer=";

/// Whose optimiser runs between the front end and the code generator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Optimizer {
    /// The user has not said.
    ByLevel,
    Armlet,
    Llvm,
}

impl Optimizer {
    /// Takes the option out of `words`. The last one counts.
    pub fn take_from(words: &mut Vec<OsString>) -> Result<Self> {
        let mut choice = Self::ByLevel;
        let is_the_option =
            |word: &mut OsString| word.as_encoded_bytes().starts_with(OPTION.as_bytes());
        for word in words.extract_if(.., is_the_option) {
            choice = match &word.as_encoded_bytes()[OPTION.len()..] {
                b"armlet" => Self::Armlet,
                b"llvm" => Self::Llvm,
                other => {
                    let message =
                        format!("--optimizer takes armlet or llvm, not `{}`", printable(other));
                    return Err(Error::invalid(message));
                }
            };
        }
        Ok(choice)
    }
}

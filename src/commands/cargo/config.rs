//! Cargo's configuration, as cargo itself reports it.
//!
//! Asking cargo keeps its rules for files, includes and `--config` in one place: in cargo.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{cargo_command, values_of};
use crate::commands::{Outcome, host};

pub struct Config {
    settings: Vec<Setting>,
}

/// One value, or one element of a list.
struct Setting {
    /// Dotted, as in `build.target`.
    key: String,
    value: String,
    /// The file that holds it, or else words about where it came from.
    origin: String,
}

impl Config {
    /// `options` is cargo's command line.
    pub fn ask(options: &[OsString]) -> Outcome<Self> {
        let mut cargo = cargo_command();
        cargo.env("RUSTC_BOOTSTRAP", "1").args([
            "-Zunstable-options",
            "config",
            "get",
            "--show-origin",
        ]);
        cargo.args(values_of("--config", options).map(|value| format!("--config={value}")));
        Ok(Self::parse(&String::from_utf8_lossy(&host::capture(&mut cargo)?)))
    }

    /// A line is `KEY = VALUE # ORIGIN`, or `KEY = [` with `VALUE, # ORIGIN` on those that follow.
    fn parse(text: &str) -> Self {
        let (mut settings, mut key) = (Vec::new(), String::new());
        for line in text.lines().filter(|line| !line.starts_with(['#', ']'])) {
            let mut rest = line.trim_start();
            if rest.len() == line.len() {
                (key, rest) = word(line);
                rest = rest.trim_start_matches([' ', '=']);
            }
            let (value, rest) = word(rest);
            if let Some((_, origin)) = rest.split_once("# ") {
                settings.push(Setting { key: key.clone(), value, origin: origin.into() });
            }
        }
        Self { settings }
    }

    fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Setting> {
        self.settings.iter().filter(move |setting| setting.key == key)
    }

    /// The variable that stands for `key`, unless `--config` overrides it.
    fn variable(&self, key: &str) -> Option<OsString> {
        let name = format!("CARGO_{}", key.to_uppercase().replace(['.', '-'], "_"));
        env::var_os(name).filter(|_| !self.all(key).any(|it| it.origin.starts_with("--config")))
    }

    pub fn values(&self, key: &str) -> Vec<String> {
        match self.variable(key) {
            Some(value) => vec![value.to_string_lossy().into_owned()],
            None => self.all(key).map(|setting| setting.value.clone()).collect(),
        }
    }

    /// The program in the variable `name`, or else under `key`. An empty value means none.
    pub fn program(&self, name: &str, key: &str) -> Option<PathBuf> {
        let (program, base) = match env::var_os(name).or_else(|| self.variable(key)) {
            Some(program) => (PathBuf::from(program), None),
            None => {
                let setting = self.all(key).last()?;
                // A path in `FOLDER/.cargo/config.toml` starts from FOLDER.
                let file = Some(Path::new(&setting.origin)).filter(|file| file.is_file());
                (PathBuf::from(&setting.value), file.and_then(|file| file.ancestors().nth(2)))
            }
        };
        match program.components().count() {
            0 => None,
            1 => Some(program),
            _ => std::path::absolute(base.unwrap_or("".as_ref()).join(program)).ok(),
        }
    }

    /// The condition of each `[target.'cfg(…)']` that has a runner.
    pub fn runner_conditions(&self) -> impl Iterator<Item = &str> {
        let keys = self.settings.iter().map(|setting| setting.key.as_str());
        keys.filter_map(|key| key.strip_prefix("target.cfg(")?.strip_suffix(").runner"))
    }
}

/// Takes a TOML key or string off `text`, without its quotes.
fn word(text: &str) -> (String, &str) {
    let (mut word, mut quote, mut letters) = (String::new(), None, text.chars());
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            (' ' | ',', None) => break,
            ('"' | '\'', None) => quote = Some(letter),
            ('\\', Some('"')) => word.extend(letters.next()),
            _ if quote == Some(letter) => quote = None,
            _ => word.push(letter),
        }
    }
    (word, letters.as_str())
}

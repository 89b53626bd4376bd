//! The settings in the comment that opens a test file, such as `// targets: arm thumb`.

use std::path::Path;

use testbed::Result;

#[derive(Clone)]
pub struct Header(Vec<(String, String)>);

impl Header {
    pub fn read(file: &Path) -> Result<Self> {
        let text = String::from_utf8_lossy(&std::fs::read(file)?).into_owned();
        let lines = text.lines().filter(|line| !line.is_empty());
        let comment = lines.map_while(|line| line.strip_prefix("//").or(line.strip_prefix(';')));
        let settings = comment.filter_map(|line| line.split_once(':'));
        Ok(Self(settings.map(|(key, value)| (key.trim().into(), value.trim().into())).collect()))
    }

    /// The value of each line for `key`.
    pub fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |line| line.0 == key).map(|line| line.1.as_str())
    }

    pub fn words<'a>(&'a self, key: &'a str) -> Vec<&'a str> {
        self.values(key).flat_map(str::split_whitespace).collect()
    }

    /// The name and value of each line `key(NAME): VALUE`.
    pub fn variants<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().filter_map(move |(full_key, value)| {
            let name = full_key.strip_prefix(key)?.strip_prefix('(')?.strip_suffix(')')?;
            Some((name, value.as_str()))
        })
    }
}

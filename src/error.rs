//! What went wrong, and where.

use std::fmt;

/// The result of anything in armlet that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input or an option is malformed.
    Invalid,
    /// The input is valid, but armlet cannot compile it.
    Unsupported,
    /// The operating system refused something.
    Io,
    /// A bug in armlet.
    Internal,
}

/// A failure, with the file and function that it concerns.
///
/// One word wide, so that a `Result` travels in registers.
#[derive(Clone, Debug)]
pub struct Error(Box<Report>);

#[derive(Clone, Debug)]
struct Report {
    kind: ErrorKind,
    message: String,
    file: Option<String>,
    function: Option<String>,
    excerpt: Option<Excerpt>,
}

/// The place of a mistake in text, ready to show.
#[derive(Clone, Debug)]
pub(crate) struct Excerpt {
    pub line: usize,
    pub column: usize,
    pub snippet: String,
}

impl Error {
    #[cold]
    fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Report { kind, message, file: None, function: None, excerpt: None }))
    }

    #[cold]
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message.into())
    }

    /// `construct` completes the sentence "unsupported: ...".
    #[cold]
    pub(crate) fn unsupported(construct: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, format!("unsupported: {construct}"))
    }

    #[cold]
    pub(crate) fn io(action: impl fmt::Display, cause: &std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("{action}: {cause}"))
    }

    #[cold]
    pub(crate) fn internal(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Internal, message.into())
    }

    pub(crate) fn in_file(mut self, name: impl Into<String>) -> Self {
        self.0.file.get_or_insert_with(|| name.into());
        self
    }

    pub(crate) fn in_function(mut self, name: &[u8]) -> Self {
        self.0.function.get_or_insert_with(|| printable(name));
        self
    }

    /// Puts what was being done before the message.
    pub(crate) fn during(mut self, step: impl fmt::Display) -> Self {
        self.0.message = format!("{step}: {}", self.0.message);
        self
    }

    pub(crate) fn in_global(mut self, name: &[u8]) -> Self {
        self.0.message = format!("in `@{}`: {}", printable(name), self.0.message);
        self
    }

    pub(crate) fn with_note(mut self, note: impl fmt::Display) -> Self {
        self.0.message = format!("{} ({note})", self.0.message);
        self
    }

    pub(crate) fn at(mut self, excerpt: Excerpt) -> Self {
        self.0.excerpt.get_or_insert(excerpt);
        self
    }

    /// Whose fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

/// A name from the input, with whatever could disturb a terminal escaped.
pub(crate) fn printable(name: &[u8]) -> String {
    let mut text = String::new();
    for letter in String::from_utf8_lossy(name).chars() {
        if letter.is_control() { text.extend(letter.escape_default()) } else { text.push(letter) }
    }
    text
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { kind, message, file, function, excerpt } = &*self.0;
        match (file, excerpt) {
            (Some(file), Some(at)) => write!(out, "{file}:{}:{}: ", at.line, at.column)?,
            (None, Some(at)) => write!(out, "{}:{}: ", at.line, at.column)?,
            (Some(file), None) => write!(out, "{file}: ")?,
            (None, None) => {}
        }
        if let Some(function) = function {
            write!(out, "in function `{function}`: ")?;
        }
        if *kind == ErrorKind::Internal {
            write!(out, "internal error (a bug in armlet: please report it, with the input): ")?;
        }
        write!(out, "{message}")?;
        excerpt.iter().try_for_each(|at| write!(out, "\n{}", at.snippet))
    }
}

impl std::error::Error for Error {}

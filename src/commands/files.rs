//! Reading an input without copying it, and replacing an output all at once.
//!
//! An output is written under another name in the same folder and then renamed, so whenever the
//! process dies the path holds the old file or the whole new one. An interrupt waits until that
//! draft is renamed or removed. `-` is the standard stream.

use std::fs::{self, File};
use std::io::{self, IoSlice, Read, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use memmap2::{Mmap, MmapOptions};

use super::signals::Postponed;
use super::{Outcome, Stop, shown};
use crate::error::{Error, Result};

/// Below this size, a copy costs less than a mapping.
const WORTH_MAPPING: u64 = 32 << 10;

/// What a shell reports for a process that wrote to a closed pipe.
const CLOSED_PIPE_STATUS: u8 = 128 + 13;

/// Linux's own limit on a chain of symbolic links.
const MOST_LINKS: usize = 40;

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether writing `output` would replace the file `input`.
pub fn would_replace(output: &Path, input: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().ok().filter(|_| !is_standard_stream(path));
    real(output).is_some_and(|output| output.is_file() && Some(output) == real(input))
}

/// The drafts on the disk.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// For a process that must end without unwinding.
pub fn remove_drafts() {
    if let Ok(drafts) = DRAFTS.try_lock() {
        drafts.iter().for_each(|path| _ = fs::remove_file(path));
    }
}

/// The contents of a file.
pub enum Input {
    Mapped(Mmap),
    Copied(Vec<u8>),
}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        Self::load(path).map_err(|cause| Error::io("cannot read", &cause).in_file(Self::name(path)))
    }

    /// What messages call the input at `path`.
    pub fn name(path: &Path) -> String {
        if is_standard_stream(path) { "<stdin>".into() } else { shown(path) }
    }

    fn load(path: &Path) -> io::Result<Self> {
        let mut bytes = Vec::new();
        if is_standard_stream(path) {
            io::stdin().read_to_end(&mut bytes)?;
            return Ok(Self::Copied(bytes));
        }
        let mut file = File::open(path)?;
        if file.metadata()?.len() >= WORTH_MAPPING {
            // SAFETY: sound while nobody changes the file in place, which like every compiler that
            // maps its input we ask of the build. Our own outputs replace files, never change them.
            if let Ok(map) = unsafe { MmapOptions::new().populate().map(&file) } {
                return Ok(Self::Mapped(map));
            }
        }
        file.read_to_end(&mut bytes)?;
        Ok(Self::Copied(bytes))
    }
}

impl Deref for Input {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Copied(bytes) => bytes,
        }
    }
}

/// A file in the making. Nothing touches the disk before the first write, and dropping it before
/// [`commit`](Self::commit) leaves no trace.
pub struct Output<'a> {
    path: &'a Path,
    stream: Option<Box<dyn Write>>,
    draft: Option<Draft>,
    /// Kept so that the message can name this file and not the input.
    failure: Option<io::Error>,
}

struct Draft {
    path: PathBuf,
    replaces: PathBuf,
    is_renamed: bool,
    _interrupts: Postponed,
}

impl Draft {
    fn create(replaces: PathBuf) -> io::Result<(Self, File)> {
        let _interrupts = Postponed::new();
        // A killed process with our id may have left its draft behind, and threads share the id.
        let mut attempt = 0;
        loop {
            let path = replaces.with_file_name(format!(".armlet-{}-{attempt}", std::process::id()));
            match File::create_new(&path) {
                Ok(file) => {
                    DRAFTS.lock().expect("nothing panics under this lock").push(path.clone());
                    return Ok((Self { path, replaces, is_renamed: false, _interrupts }, file));
                }
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
                Err(cause) => return Err(cause),
            }
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_renamed {
            let _ = fs::remove_file(&self.path);
        }
        DRAFTS.lock().expect("nothing panics under this lock").retain(|path| *path != self.path);
    }
}

impl<'a> Output<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, stream: None, draft: None, failure: None }
    }

    /// Makes `bytes` the contents of `path`.
    pub fn replace(path: &'a Path, bytes: &[u8]) -> Outcome {
        let mut output = Self::new(path);
        output.write_all(bytes).map_err(|cause| output.stop(&cause))?;
        output.commit()
    }

    fn open(&mut self) -> io::Result<Box<dyn Write>> {
        if is_standard_stream(self.path) {
            return Ok(Box::new(io::stdout().lock()));
        }
        let Some(replaces) = replaceable_file(self.path) else {
            return Ok(Box::new(File::options().append(true).open(self.path)?));
        };
        let (draft, file) = Draft::create(replaces)?;
        self.draft = Some(draft);
        Ok(Box::new(file))
    }

    fn attempt<T>(&mut self, act: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        let stream = self.stream.take().map_or_else(|| self.open(), Ok);
        stream.and_then(|stream| act(self.stream.insert(stream))).map_err(|cause| {
            let kind = cause.kind();
            if kind != io::ErrorKind::Interrupted {
                self.failure = Some(cause);
            }
            kind.into()
        })
    }

    fn stop(&self, cause: &io::Error) -> Stop {
        let cause = self.failure.as_ref().unwrap_or(cause);
        if cause.kind() == io::ErrorKind::BrokenPipe {
            return Stop::Quietly(CLOSED_PIPE_STATUS);
        }
        let name = if is_standard_stream(self.path) { "<stdout>".into() } else { shown(self.path) };
        Error::io("cannot write", cause).in_file(name).into()
    }

    /// Fails if any write did.
    pub fn check(&self) -> Outcome {
        self.failure.as_ref().map_or(Ok(()), |cause| Err(self.stop(cause)))
    }

    pub fn commit(mut self) -> Outcome {
        self.flush().map_err(|cause| self.stop(&cause))?;
        self.stream = None;
        if let Some(mut draft) = self.draft.take() {
            fs::rename(&draft.path, &draft.replaces).map_err(|cause| self.stop(&cause))?;
            draft.is_renamed = true;
        }
        Ok(())
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|stream| stream.write(bytes))
    }

    fn write_vectored(&mut self, slices: &[IoSlice<'_>]) -> io::Result<usize> {
        self.attempt(|stream| stream.write_vectored(slices))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|stream| stream.flush())
    }
}

/// The ordinary file, old or new, that `path` leads to. `None` for a device, a pipe or an open
/// descriptor (`/dev/stdout`), which a rename would destroy or miss.
fn replaceable_file(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if path.starts_with("/proc") || path.starts_with("/dev/fd") {
            return None;
        }
        match fs::symlink_metadata(&path) {
            Ok(entry) if entry.is_symlink() => {
                path = path.with_file_name(fs::read_link(&path).ok()?);
            }
            Ok(entry) => return entry.is_file().then_some(path),
            Err(_) => return Some(path),
        }
    }
    None
}

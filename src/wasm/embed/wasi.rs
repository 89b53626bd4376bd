//! What a WASI program is granted.

use std::ffi::{CString, OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use super::{Error, Result, sys};
use crate::error::printable;

/// What a guest may reach through WASI preview 1, for [`Store::set_wasi`](super::Store::set_wasi).
/// At first that is only clocks and random numbers.
///
/// ```
/// let mut wasi = armlet::wasm::Wasi::new();
/// wasi.args(["app", "notes.txt"]).env("LANG", "C").dir("/srv/data", ".").inherit_stdio();
/// ```
#[derive(Debug, Default)]
pub struct Wasi {
    arguments: Vec<OsString>,
    variables: Vec<OsString>,
    folders: Vec<(PathBuf, String)>,
    inherits_stdio: bool,
    #[cfg(unix)]
    streams: [Option<std::os::fd::OwnedFd>; 3],
}

impl Wasi {
    /// It grants nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds arguments. The first of all is the program's name.
    pub fn args(&mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().into()));
        self
    }

    /// Adds a variable to the guest's environment.
    pub fn env(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.push([name.as_ref(), "=".as_ref(), value.as_ref()].into_iter().collect());
        self
    }

    /// Lets the guest read and change all that is in the folder `host`, which it calls `guest`.
    pub fn dir(&mut self, host: impl AsRef<Path>, guest: &str) -> &mut Self {
        self.folders.push((host.as_ref().into(), guest.into()));
        self
    }

    /// Gives the guest this process's standard input, output and error, where it has no others.
    pub fn inherit_stdio(&mut self) -> &mut Self {
        self.inherits_stdio = true;
        self
    }
}

/// Each takes a file, a pipe or the like.
#[cfg(unix)]
impl Wasi {
    /// Sets the guest's standard input.
    pub fn stdin(&mut self, stream: impl Into<std::os::fd::OwnedFd>) -> &mut Self {
        self.streams[0] = Some(stream.into());
        self
    }

    /// Sets the guest's standard output.
    pub fn stdout(&mut self, stream: impl Into<std::os::fd::OwnedFd>) -> &mut Self {
        self.streams[1] = Some(stream.into());
        self
    }

    /// Sets the guest's standard error.
    pub fn stderr(&mut self, stream: impl Into<std::os::fd::OwnedFd>) -> &mut Self {
        self.streams[2] = Some(stream.into());
        self
    }
}

/// The run time's `armlet_wasi`.
pub struct Granted(pub(super) *mut sys::Wasi);

fn c_string(text: impl AsRef<OsStr>) -> Result<CString> {
    CString::new(text.as_ref().as_encoded_bytes()).map_err(Error::new)
}

/// A function of the run time that fails sets `errno`.
fn check(has_succeeded: bool, what: impl AsRef<OsStr>) -> Result<()> {
    if has_succeeded {
        return Ok(());
    }
    let cause = io::Error::last_os_error();
    let what = printable(what.as_ref().as_encoded_bytes());
    Err(crate::Error::io(format_args!("cannot grant {what}"), &cause).into())
}

impl Granted {
    pub fn new(wasi: &Wasi) -> Result<Self> {
        // SAFETY: the object is used only if it has been made, and each string outlives its call.
        unsafe {
            let granted = Self(sys::armlet_wasi_new());
            check(!granted.0.is_null(), "WASI")?;
            for argument in &wasi.arguments {
                check(
                    sys::armlet_wasi_add_argument(granted.0, c_string(argument)?.as_ptr()),
                    "an argument",
                )?;
            }
            for variable in &wasi.variables {
                check(
                    sys::armlet_wasi_add_variable(granted.0, c_string(variable)?.as_ptr()),
                    "a variable",
                )?;
            }
            // One that is closed stays so for the guest.
            for number in (0..3).filter(|_| wasi.inherits_stdio) {
                sys::armlet_wasi_grant_stream(granted.0, number, number as _);
            }
            #[cfg(unix)]
            for (number, stream) in (0..).zip(&wasi.streams) {
                if let Some(fd) = stream.as_ref().map(std::os::fd::AsRawFd::as_raw_fd) {
                    check(sys::armlet_wasi_grant_stream(granted.0, number, fd), "a stream")?;
                }
            }
            for (host, guest) in &wasi.folders {
                let (path, name) = (c_string(host)?, c_string(guest)?);
                check(
                    sys::armlet_wasi_grant_folder(granted.0, path.as_ptr(), name.as_ptr()),
                    host,
                )?;
            }
            Ok(granted)
        }
    }

    pub fn exit_status(&self) -> i32 {
        // SAFETY: it is ours.
        unsafe { sys::armlet_wasi_exit_code(self.0) as i32 }
    }
}

impl Drop for Granted {
    fn drop(&mut self) {
        // SAFETY: it is ours or null, and its store's guests run no more.
        unsafe { sys::armlet_wasi_free(self.0) };
    }
}

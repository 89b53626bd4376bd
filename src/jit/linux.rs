//! What the JIT asks of ARM Linux.

use std::ffi::{CStr, CString, c_void};
use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::ptr;

use super::helpers;
use super::host::Core;
use crate::error::{Error, Result};

/// `__ARM_NR_cacheflush`.
const CACHE_FLUSH: libc::c_long = 0x0f_0002;

pub fn core() -> Result<Core> {
    // SAFETY: `getauxval` only reads, and gives 0 for what it does not have.
    let [platform, hwcap, hwcap2] = [libc::AT_PLATFORM, libc::AT_HWCAP, libc::AT_HWCAP2]
        .map(|key| unsafe { libc::getauxval(key) });
    let platform: *const libc::c_char = ptr::with_exposed_provenance(platform as usize);
    // SAFETY: `AT_PLATFORM` is a C string that lasts as long as the process.
    match (!platform.is_null()).then(|| unsafe { CStr::from_ptr(platform) }.to_bytes()) {
        Some([b'v', digit @ b'0'..=b'9', ..]) => {
            Ok(Core { architecture: digit - b'0', hwcap, hwcap2 })
        }
        _ => Err(Error::unsupported("a JIT on a core that the system does not name")),
    }
}

pub fn find_helper(name: &str) -> Option<u32> {
    helpers::find(name).map(|address| address.expose_provenance() as u32)
}

/// The address of a symbol that the process exports.
pub fn find_symbol(name: &str) -> Option<u32> {
    let name = CString::new(name).ok()?;
    // SAFETY: `name` is a C string.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!address.is_null()).then(|| address.expose_provenance() as u32)
}

/// The file is in a folder that anyone may write, so a link there is not followed.
pub fn open_to_append(path: &str) -> io::Result<File> {
    File::options().append(true).create(true).custom_flags(libc::O_NOFOLLOW).open(path)
}

/// One mapping: the pages of the text, and then those of the data.
#[derive(Debug)]
pub struct Pages {
    start: usize,
    text_size: usize,
    size: usize,
}

fn refused(action: &str) -> Error {
    Error::io(format_args!("cannot {action}"), &io::Error::last_os_error())
}

impl Pages {
    pub fn new(text_size: u32, data_size: u32, align: u32) -> Result<Self> {
        // SAFETY: `sysconf` only reads.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        if align as usize > page {
            return Err(Error::unsupported("JIT code or data that is aligned to more than a page"));
        }
        let text_size = (text_size.max(1) as usize).next_multiple_of(page);
        let size = text_size.saturating_add(data_size as usize);
        let (access, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping overlaps nothing.
        match unsafe { libc::mmap(ptr::null_mut(), size, access, kind, -1, 0) } {
            libc::MAP_FAILED => Err(refused("map memory for the code")),
            start => Ok(Self { start: start.expose_provenance(), text_size, size }),
        }
    }

    /// Those of the text and the data.
    pub fn addresses(&self) -> (u32, u32) {
        (self.start as u32, (self.start + self.text_size) as u32)
    }

    fn pointer(&self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.start)
    }

    /// Writes both segments, and makes the text executable for good. Call it once.
    pub fn fill(&mut self, text: &[u8], data: &[u8]) -> Result<()> {
        assert!(text.len() <= self.text_size && data.len() <= self.size - self.text_size);
        let start = self.pointer();
        // SAFETY: the mapping is ours alone and still writable, and both copies lie within it.
        unsafe {
            ptr::copy_nonoverlapping(text.as_ptr(), start.cast(), text.len());
            ptr::copy_nonoverlapping(
                data.as_ptr(),
                start.byte_add(self.text_size).cast(),
                data.len(),
            );
            if libc::mprotect(start, self.text_size, libc::PROT_READ | libc::PROT_EXEC) != 0 {
                return Err(refused("make the code executable"));
            }
            if libc::syscall(CACHE_FLUSH, start, start.byte_add(text.len()), 0) != 0 {
                return Err(refused("flush the instruction cache"));
            }
        }
        Ok(())
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and whoever took a function from it promised to be done.
        unsafe { libc::munmap(self.pointer(), self.size) };
    }
}

//! What the JIT asks of ARM Linux.

use std::ffi::{CStr, CString, c_void};
use std::fs::File;
use std::io;
use std::ops::Range;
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
    is_sealed: bool,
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
            start => {
                Ok(Self { start: start.expose_provenance(), text_size, size, is_sealed: false })
            }
        }
    }

    /// Those of the text and the data.
    pub fn addresses(&self) -> (u32, u32) {
        (self.start as u32, (self.start + self.text_size) as u32)
    }

    fn pointer(&self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.start)
    }

    /// Writes both segments, and makes the text executable. Call it once.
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
        }
        self.seal(0..text.len())
    }

    /// Adds text at `offset`, where there is none yet. The text that is there already may be running.
    pub fn add_text(&mut self, offset: usize, text: &[u8]) -> Result<()> {
        let (added, size) = (offset..offset + text.len(), self.text_size);
        assert!(added.end <= size);
        let write = |pages: &Self| {
            // SAFETY: it lies within the mapping, which is writable and not yet in use.
            unsafe {
                ptr::copy_nonoverlapping(
                    text.as_ptr(),
                    pages.pointer().byte_add(offset).cast(),
                    text.len(),
                )
            }
        };
        if !self.is_sealed {
            write(self);
            return self.seal(added);
        }
        let mut copy = Self::new(size as u32, 0, 1)?;
        // SAFETY: both mappings have that size.
        unsafe {
            ptr::copy_nonoverlapping(self.pointer().cast::<u8>(), copy.pointer().cast(), size)
        };
        write(&copy);
        copy.seal(0..size)?;
        let how = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
        // SAFETY: both are ours, and the copy has the same bytes wherever the old pages have code.
        if unsafe { libc::mremap(copy.pointer(), size, size, how, self.pointer()) }
            == libc::MAP_FAILED
        {
            return Err(refused("add code to a page"));
        }
        std::mem::forget(copy);
        self.flush(added)
    }

    /// Makes the text executable for good.
    fn seal(&mut self, written: Range<usize>) -> Result<()> {
        // SAFETY: the mapping is ours.
        if unsafe {
            libc::mprotect(self.pointer(), self.text_size, libc::PROT_READ | libc::PROT_EXEC)
        } != 0
        {
            return Err(refused("make the code executable"));
        }
        self.is_sealed = true;
        self.flush(written)
    }

    fn flush(&self, written: Range<usize>) -> Result<()> {
        // SAFETY: it changes no memory.
        match unsafe {
            libc::syscall(CACHE_FLUSH, self.start + written.start, self.start + written.end, 0)
        } {
            0 => Ok(()),
            _ => Err(refused("flush the instruction cache")),
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and whoever took a function from it promised to be done.
        unsafe { libc::munmap(self.pointer(), self.size) };
    }
}

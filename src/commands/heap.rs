//! The heap of a short-lived process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering};

/// The system's allocator. Where that has no more memory, the command fails as it does for any
/// other cause, and does not abort.
pub struct Allocator;

// SAFETY: every call goes to `System` as it is.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller has made the promises that `System` asks for.
        granted(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() { out_of_memory() } else { block }
}

#[cold]
fn out_of_memory() -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    if IS_ENDING.swap(true, Ordering::SeqCst) {
        // The thread that came first needs no more than a moment.
        std::thread::sleep(std::time::Duration::from_secs(1));
    } else {
        super::complain("armlet: error: out of memory\n");
        super::files::remove_drafts();
    }
    std::process::exit(1)
}

/// How many of the `wanted` threads (0 for all cores) the limits on memory leave room for.
///
/// A thread that finds no room as it starts aborts the process, before any code of ours runs in it.
#[cfg(target_os = "linux")]
pub fn affordable_threads(wanted: usize) -> usize {
    /// glibc reserves half of this for a thread's heap while it aligns it.
    const SPACE_FOR_A_THREAD: libc::rlim_t = 256 << 20;

    let limits = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: it writes only to `limit`.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur
    });
    match limits[0].min(limits[1]) {
        libc::RLIM_INFINITY => wanted,
        limit => {
            let cores = || std::thread::available_parallelism().map_or(1, usize::from);
            let wanted = if wanted == 0 { cores() } else { wanted };
            wanted.min((limit / SPACE_FOR_A_THREAD).max(1) as usize)
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub fn affordable_threads(wanted: usize) -> usize {
    wanted
}

/// Asks for huge pages, where the system has them. Nothing depends on the answer.
///
/// A page fault costs as much as compiling several instructions, and a small module takes hundreds
/// of them while the buffers grow. One huge page takes one.
#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
pub fn prefer_huge_pages() {
    const HUGE_PAGE: usize = 2 << 20;
    /// Address space, not memory: only the pages that are touched count.
    const RESERVE: usize = 512 << 20;
    const USUAL_MMAP_MAX: i32 = 65536;

    // SAFETY: `mallopt` and `madvise` change no contents. The advised range lies within the block,
    // which is never read or written, and is only shortened afterwards.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        // The block must come from the heap itself, and not from a mapping of its own.
        libc::mallopt(libc::M_MMAP_MAX, 0);
        let block = libc::malloc(RESERVE);
        libc::mallopt(libc::M_MMAP_MAX, USUAL_MMAP_MAX);
        if !block.is_null() {
            let lead = block.align_offset(HUGE_PAGE).max(1);
            libc::madvise(block.add(lead), RESERVE - HUGE_PAGE, libc::MADV_HUGEPAGE);
            // What comes before the first huge page stays taken, so that later blocks start there.
            std::hint::black_box(libc::realloc(block, lead));
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64")))]
pub fn prefer_huge_pages() {}

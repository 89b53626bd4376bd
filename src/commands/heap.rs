//! Puts the heap of a short-lived process on huge pages.
//!
//! A page fault costs as much as compiling several instructions, and a small module takes hundreds
//! of them while the buffers grow. One huge page takes one.

/// Asks for it, where the system can. Nothing depends on the answer.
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

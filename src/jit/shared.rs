//! Small loads, which share pages.
//!
//! Code is added to a page by making a copy of it, sealing that, and moving it over the old one in one
//! step. Threads that are running the page's earlier code see the same bytes throughout, no page is
//! ever both writable and executable, and a forked child shares nothing with its parent. No address in
//! a page is used twice, and the page is unmapped with its last load. Data comes from the heap.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::system::Pages;
use crate::error::{Error, Result};
use crate::flat::{Flat, Segment};

/// The least that any system has.
const PAGE_SIZE: u32 = 4096;

/// The page that the next small load may join, and how many of its bytes have been given out.
#[derive(Debug, Default)]
pub struct OpenPage(Mutex<(Weak<Mutex<Pages>>, u32)>);

/// The memory of one small load.
#[derive(Debug)]
pub struct Slot {
    page: Arc<Mutex<Pages>>,
    offset: u32,
    data: NonNull<u8>,
    layout: Layout,
}

// SAFETY: the slot owns its data, and touches it only through `&mut self`.
unsafe impl Send for Slot {}
// SAFETY: likewise.
unsafe impl Sync for Slot {}

impl OpenPage {
    /// Gives nothing if `flat` is too large to gain by sharing.
    pub fn reserve(&self, flat: &Flat) -> Result<Option<Slot>> {
        let [text, data] =
            [Segment::Text, Segment::Data].map(|it| (flat.size(it).max(1), flat.align(it)));
        if text.0.max(text.1).max(data.0).max(data.1) > PAGE_SIZE / 2 {
            return Ok(None);
        }
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let next = open.1.next_multiple_of(text.1);
        let (page, offset) = match open.0.upgrade() {
            Some(page) if next + text.0 <= PAGE_SIZE => (page, next),
            _ => (Arc::new(Mutex::new(Pages::new(PAGE_SIZE, 0, 1)?)), 0),
        };
        *open = (Arc::downgrade(&page), offset + text.0);
        let layout = Layout::from_size_align(data.0 as usize, data.1 as usize)
            .map_err(|_| Error::internal("an alignment is no power of two"))?;
        // SAFETY: the size is not zero.
        let data = NonNull::new(unsafe { alloc::alloc_zeroed(layout) });
        Ok(Some(Slot {
            page,
            offset,
            data: data.unwrap_or_else(|| alloc::handle_alloc_error(layout)),
            layout,
        }))
    }
}

impl Slot {
    /// Those of the text and the data.
    pub fn addresses(&self) -> (u32, u32) {
        let (page, _) = self.page.lock().unwrap_or_else(PoisonError::into_inner).addresses();
        (page + self.offset, self.data.as_ptr().expose_provenance() as u32)
    }

    /// Writes both segments. Call it once.
    pub fn fill(&mut self, text: &[u8], data: &[u8]) -> Result<()> {
        // SAFETY: the block is ours, and no code uses it yet.
        let own = unsafe { std::slice::from_raw_parts_mut(self.data.as_ptr(), self.layout.size()) };
        own[..data.len()].copy_from_slice(data);
        self.page
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .add_text(self.offset as usize, text)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // SAFETY: it is the block from `reserve`, and whoever took an address in it promised to be done.
        unsafe { alloc::dealloc(self.data.as_ptr(), self.layout) };
    }
}

//! The C interface. `include/armlet.h` documents it, and states what the caller must keep to.
//!
//! A C module holds the builder of its current function too, so that C has one object to pass. C
//! gets numbers for handles, which are looked up here, so no number can do harm. Every function
//! runs under [`guarded`], which turns an error or a panic into a message.

// The header is the one statement of the safety rules, which are the same throughout.
#![allow(clippy::missing_safety_doc)]

mod builder;
mod codes;
mod module;
mod outputs;
mod runtimes;

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char};
use std::hash::Hash;
use std::panic::{AssertUnwindSafe, catch_unwind};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_version() -> u32 {
    let parts = env!("CARGO_PKG_VERSION").split(['.', '-', '+']).take(3);
    parts.fold(0, |version, part| version * 1000 + part.parse().unwrap_or(0))
}

fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err("internal error: armlet panicked".into()))
}

/// Gives what `work` gives, or else `failure`, with a message for `armlet_error`.
fn guarded<T>(failure: T, work: impl FnOnce() -> Result<T>) -> T {
    caught(work).unwrap_or_else(|error| {
        let message = CString::new(error.to_string().replace('\0', "")).unwrap_or_default();
        _ = LAST_ERROR.try_with(|last| last.replace(message));
        failure
    })
}

fn succeeds(work: impl FnOnce() -> Result<()>) -> bool {
    guarded(false, || work().map(|()| true))
}

fn boxed<T>(make: impl FnOnce() -> Result<T>) -> Option<Box<T>> {
    guarded(None, || make().map(|made| Some(Box::new(made))))
}

fn present<T>(object: Option<T>) -> Result<T> {
    object.ok_or_else(|| "an object is null".into())
}

/// A null pointer is the empty string.
unsafe fn text<'a>(string: *const c_char) -> Result<&'a str> {
    // SAFETY: the caller passes a C string.
    Ok(if string.is_null() { "" } else { unsafe { CStr::from_ptr(string) }.to_str()? })
}

unsafe fn array<'a, T>(first: *const T, count: usize) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err("an array is null".into()),
        // SAFETY: the caller passes that many.
        _ => Ok(unsafe { std::slice::from_raw_parts(first, count) }),
    }
}

/// What C's numbers stand for. They are not used again after a `clear`.
#[derive(Clone)]
struct Handles<T> {
    retired: u32,
    entries: Vec<T>,
    /// The numbers that [`Self::add_once`] has given.
    numbers: HashMap<T, u32>,
}

impl<T: Copy + Eq + Hash> Handles<T> {
    fn after(retired: u32) -> Self {
        Self { retired, entries: Vec::new(), numbers: HashMap::new() }
    }

    fn add(&mut self, entry: T) -> u32 {
        self.entries.push(entry);
        self.retired.wrapping_add(self.entries.len() as u32)
    }

    /// For what C may be given twice, and may compare.
    fn add_once(&mut self, entry: T) -> u32 {
        self.numbers.get(&entry).copied().unwrap_or_else(|| {
            let number = self.add(entry);
            self.numbers.insert(entry, number);
            number
        })
    }

    fn get(&self, handle: u32) -> Result<T> {
        let entry = self.entries.get(handle.wrapping_sub(self.retired).wrapping_sub(1) as usize);
        entry
            .copied()
            .ok_or_else(|| format!("{handle} is not a {} here", codes::noun::<T>()).into())
    }

    fn clear(&mut self) {
        self.retired = self.retired.wrapping_add(self.entries.len() as u32);
        self.entries.clear();
        self.numbers.clear();
    }
}

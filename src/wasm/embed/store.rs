//! Stores, and the two ways to reach one: as its owner, and from a host function.

use std::any::Any;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use foldhash::HashMap;

use super::wasi::Granted;
use super::{Engine, Error, Extern, Instance, Module, Result, Wasi, sys};
use crate::Frame;

/// How many calls a backtrace gains from one entry into a guest.
const MOST_FRAMES: usize = 64;

/// What the guests of a store may take.
///
/// ```
/// let limits = armlet::wasm::StoreLimits::new().memory_size(4 << 20).stack_size(64 << 10);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct StoreLimits {
    stack_size: u32,
    memory_size: u32,
    table_size: u32,
}

impl StoreLimits {
    /// The defaults.
    pub const fn new() -> Self {
        Self { stack_size: 1 << 20, memory_size: u32::MAX, table_size: 1 << 20 }
    }

    /// The bytes of the caller's stack that a call may use; 1 MiB by default. Whatever this says, the
    /// last 64 KiB of a thread's stack are left for host functions.
    pub const fn stack_size(self, bytes: u32) -> Self {
        Self { stack_size: bytes, ..self }
    }

    /// The bytes that each memory may have. The default, and the most, is the engine's
    /// [`max_memory_size`](crate::wasm::Config::max_memory_size).
    pub const fn memory_size(self, bytes: u32) -> Self {
        Self { memory_size: bytes, ..self }
    }

    /// The elements that each table may have; 2<sup>20</sup> by default.
    pub const fn table_size(self, elements: u32) -> Self {
        Self { table_size: elements, ..self }
    }
}

impl Default for StoreLimits {
    fn default() -> Self {
        Self::new()
    }
}

/// Something in a store.
pub struct Handle<T> {
    address: NonNull<T>,
    store: u64,
}

// SAFETY: the address is followed only by whoever holds the store.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: likewise.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Copy for Handle<T> {}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.address, self.store) == (other.address, other.store)
    }
}

impl<T> Eq for Handle<T> {}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:p} in store {}", self.address, self.store)
    }
}

/// The run time's store.
struct Native(NonNull<sys::Store>);

// SAFETY: it belongs to no thread, and an `InterruptHandle` touches only its atomic flag.
unsafe impl Send for Native {}
// SAFETY: likewise.
unsafe impl Sync for Native {}

impl Drop for Native {
    fn drop(&mut self) {
        // SAFETY: nothing else refers to it now.
        unsafe { sys::armlet_wasm_store_free(self.0.as_ptr()) };
    }
}

/// A leaked box that the run time points into.
struct Kept(NonNull<dyn Any>);

impl Drop for Kept {
    fn drop(&mut self) {
        // SAFETY: it is the box from `State::keep`.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

/// How a host function has failed, while its guest unwinds.
pub enum HostFailure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

/// All of a store but the host's data.
pub struct State {
    identity: u64,
    pub(super) engine: Engine,
    native: Arc<Native>,
    /// By their descriptors. Instances need their code for as long as the store lasts.
    pub(super) modules: HashMap<*const c_void, Module>,
    kept: Vec<Kept>,
    pub(super) wasi: Option<Granted>,
    pub(super) failure: Option<HostFailure>,
    /// The calls that the current trap has unwound.
    unwound: Vec<(Module, u32)>,
}

impl State {
    pub(super) fn native(&self) -> *mut sys::Store {
        self.native.0.as_ptr()
    }

    /// `address` must be null, or that of something in this store.
    pub(super) fn handle<T>(&self, address: *mut T) -> Option<Handle<T>> {
        Some(Handle { address: NonNull::new(address)?, store: self.identity })
    }

    pub(super) fn address<T>(&self, handle: Handle<T>) -> Result<*mut T> {
        match handle.store == self.identity {
            true => Ok(handle.address.as_ptr()),
            false => Err(Error::new("that belongs to another store")),
        }
    }

    #[track_caller]
    pub(super) fn expect<T>(&self, handle: Handle<T>) -> *mut T {
        self.address(handle).expect("a handle must be used with its own store")
    }

    /// Gives `object` an address for as long as the store lasts. It must be fit to go wherever the store goes.
    pub(super) fn keep<T: 'static>(&mut self, object: T) -> Handle<T> {
        let address = NonNull::from(Box::leak(Box::new(object)));
        self.kept.push(Kept(address));
        Handle { address, store: self.identity }
    }

    /// What it means that the run time has given `status`. A host function's panic goes on from here.
    pub(super) fn outcome(&mut self, status: sys::Status) -> Result<()> {
        if status == sys::OK {
            return Ok(());
        }
        let unwound = self.unwound.drain(..);
        let mut error = match (self.failure.take(), &self.wasi) {
            (Some(HostFailure::Panic(payload)), _) => std::panic::resume_unwind(payload),
            (Some(HostFailure::Error(error)), _) => error,
            (None, Some(wasi)) if status == sys::EXIT => Error::exit(wasi.exit_status()),
            (None, _) => Error::from_status(status),
        };
        error.add_callers(unwound);
        Err(error)
    }

    /// Notes the calls from `frame` up to the host's, whose stack starts at `top`.
    fn walk_stack(&mut self, frame: Frame, top: u32) {
        let holds = |module: &&Module| module.map().caller(frame, |_| 0).is_some();
        let Some(module) = self.modules.values().find(holds) else { return };
        let read = |address: u32| match (frame.sp..top).contains(&address) {
            // SAFETY: that is a word of this thread's stack, above the stack pointer.
            true => unsafe {
                std::ptr::with_exposed_provenance::<u32>(address as usize).read_volatile()
            },
            false => 0,
        };
        let frames = std::iter::successors(Some(frame), |&frame| module.map().caller(frame, read));
        self.unwound.extend(frames.take(MOST_FRAMES).map(|frame| (module.clone(), frame.pc)));
    }
}

unsafe extern "C" fn on_trap(store: *mut sys::Store, frame: *const Frame) {
    // SAFETY: `data` is the state, which nothing borrows while a guest runs.
    unsafe { (*(*store).data.cast::<State>()).walk_stack(*frame, (*store).catcher as u32) }
}

/// It never moves.
pub struct Contents<T> {
    pub(super) state: State,
    pub(super) data: T,
}

/// Instances with their memories, tables and globals, and data of the host's own.
///
/// Nothing in it is freed until it is dropped, so give each short-lived guest a store of its own.
/// Whatever takes a store and gives no `Result` panics if it belongs to another store.
pub struct Store<T>(NonNull<Contents<T>>, Owned<T>);

/// Host functions both read and write a `T`, so a store must not vary with it.
type Owned<T> = PhantomData<(T, fn(T))>;

// SAFETY: the store owns its contents, and all of them but `T` are `Send` and `Sync` by their bounds
// or belong to the run time, which keeps nothing of a thread between calls.
unsafe impl<T: Send> Send for Store<T> {}
// SAFETY: likewise, and a shared store is only read.
unsafe impl<T: Sync> Sync for Store<T> {}

impl<T> Store<T> {
    /// An empty store with the default limits.
    pub fn new(engine: &Engine, data: T) -> Self {
        Self::with_limits(engine, data, StoreLimits::new())
    }

    /// An empty store.
    pub fn with_limits(engine: &Engine, data: T, limits: StoreLimits) -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        let StoreLimits { stack_size, memory_size, table_size } = limits;
        let memory_size = memory_size.min(engine.config().max_memory_size);
        // SAFETY: it only reads the limits.
        let native = unsafe {
            sys::armlet_wasm_store_new(&sys::Limits { stack_size, memory_size, table_size })
        };
        let native = NonNull::new(native).unwrap_or_else(|| {
            std::alloc::handle_alloc_error(std::alloc::Layout::new::<sys::Store>())
        });
        let state = State {
            identity: LAST.fetch_add(1, Relaxed),
            engine: engine.clone(),
            native: Arc::new(Native(native)),
            modules: HashMap::default(),
            kept: Vec::new(),
            wasi: None,
            failure: None,
            unwound: Vec::new(),
        };
        let contents = NonNull::from(Box::leak(Box::new(Contents { state, data })));
        // SAFETY: both are new, and ours alone.
        unsafe {
            (*native.as_ptr()).data = (&raw mut (*contents.as_ptr()).state).cast();
            (*native.as_ptr()).on_trap = Some(on_trap);
        }
        Self(contents, PhantomData)
    }

    /// The host's data.
    pub fn data(&self) -> &T {
        &contents(self).data
    }

    /// The host's data.
    pub fn data_mut(&mut self) -> &mut T {
        &mut contents_mut(self).data
    }

    /// Frees all else.
    pub fn into_data(self) -> T {
        let contents = std::mem::ManuallyDrop::new(self).0;
        // SAFETY: it is the box from `with_limits`, and the store is not dropped.
        unsafe { Box::from_raw(contents.as_ptr()) }.data
    }

    /// The one whose modules it takes.
    pub fn engine(&self) -> &Engine {
        &contents(self).state.engine
    }

    /// Lets a [`Linker`](super::Linker) supply WASI preview 1 to this store's instances, with what `wasi` grants.
    ///
    /// # Errors
    ///
    /// When the store has WASI already, a string holds a NUL, or a folder or stream cannot be opened.
    pub fn set_wasi(&mut self, wasi: &Wasi) -> Result<()> {
        let own = &mut contents_mut(self).state.wasi;
        if own.is_some() {
            return Err(Error::new("the store has WASI already"));
        }
        *own = Some(Granted::new(wasi)?);
        Ok(())
    }

    /// A way for another thread to stop this store's guests.
    ///
    /// # Errors
    ///
    /// When the engine is not [`interruptible`](crate::wasm::Config::interruptible).
    pub fn interrupt_handle(&self) -> Result<InterruptHandle> {
        match self.engine().config().is_interruptible {
            true => Ok(InterruptHandle(Arc::downgrade(&contents(self).state.native))),
            false => Err(Error::new("the engine is not interruptible")),
        }
    }
}

impl<T> Drop for Store<T> {
    fn drop(&mut self) {
        // SAFETY: it is the box from `with_limits`.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl<T> fmt::Debug for Store<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Store").finish_non_exhaustive()
    }
}

/// Stops the guests of one store, from any thread.
#[derive(Clone, Debug)]
pub struct InterruptHandle(Weak<Native>);

impl InterruptHandle {
    /// Makes the running call, or else the next, trap at its next loop or function. A host function
    /// that is running ends first.
    pub fn interrupt(&self) {
        if let Some(native) = self.0.upgrade() {
            // SAFETY: the store lasts while we hold it, and the flag is atomic.
            unsafe { (*native.0.as_ptr()).is_interrupted.store(1, Relaxed) };
        }
    }
}

/// The store, as a host function sees it.
pub struct Caller<'a, T> {
    contents: NonNull<Contents<T>>,
    instance: Option<Instance>,
    borrow: PhantomData<&'a mut Contents<T>>,
}

impl<T> Caller<'_, T> {
    /// The store must be borrowed mutably for as long as this lasts, and `instance` be null or in it.
    pub(super) unsafe fn new(contents: NonNull<Contents<T>>, instance: *mut sys::Instance) -> Self {
        // SAFETY: as the caller promises.
        let instance = unsafe { contents.as_ref() }.state.handle(instance).map(Instance);
        Self { contents, instance, borrow: PhantomData }
    }

    /// The host's data.
    pub fn data(&self) -> &T {
        &contents(self).data
    }

    /// The host's data.
    pub fn data_mut(&mut self) -> &mut T {
        &mut contents_mut(self).data
    }

    /// An export of the instance that made the call, such as its `memory`.
    pub fn get_export(&self, name: &str) -> Option<Extern> {
        self.instance?.get_export(self, name)
    }
}

impl<T> fmt::Debug for Caller<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Caller").field("instance", &self.instance).finish_non_exhaustive()
    }
}

/// A [`Store`], or the [`Caller`] of a host function.
pub trait AsContext: Sealed {
    /// The type of the host's data.
    type Data;

    #[doc(hidden)]
    fn contents(&self) -> NonNull<Contents<Self::Data>>;
}

/// A borrow of each of these is a borrow of the store's contents.
pub trait Sealed {}
impl<T> Sealed for Store<T> {}
impl<T> Sealed for Caller<'_, T> {}
impl<C: AsContext> Sealed for &mut C {}

impl<T> AsContext for Store<T> {
    type Data = T;

    fn contents(&self) -> NonNull<Contents<T>> {
        self.0
    }
}

impl<T> AsContext for Caller<'_, T> {
    type Data = T;

    fn contents(&self) -> NonNull<Contents<T>> {
        self.contents
    }
}

impl<C: AsContext> AsContext for &mut C {
    type Data = C::Data;

    fn contents(&self) -> NonNull<Contents<C::Data>> {
        C::contents(self)
    }
}

fn contents<C: AsContext>(store: &C) -> &Contents<C::Data> {
    // SAFETY: see `Sealed`.
    unsafe { store.contents().as_ref() }
}

pub fn contents_mut<C: AsContext>(store: &mut C) -> &mut Contents<C::Data> {
    // SAFETY: see `Sealed`.
    unsafe { store.contents().as_mut() }
}

pub fn state(store: &impl AsContext) -> &State {
    // SAFETY: see `Sealed`.
    unsafe { &(*store.contents().as_ptr()).state }
}

pub fn state_mut(store: &mut impl AsContext) -> &mut State {
    // SAFETY: see `Sealed`.
    unsafe { &mut (*store.contents().as_ptr()).state }
}

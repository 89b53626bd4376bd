//! Memories, tables and globals.

use std::ffi::c_void;
use std::ptr;

use super::store::{Handle, State, contents_mut, state, state_mut};
use super::{AsContext, Error, Result, Val, sys};
use crate::wasm::abi::NO_MAXIMUM;
use crate::wasm::plan::guarded_size;
use crate::wasm::{GlobalType, MemoryType, TableType, Trap, ValType};

fn maximum(raw: u32) -> Option<u32> {
    (raw != NO_MAXIMUM).then_some(raw)
}

/// The run time gives the old size, or -1.
fn grown(old: i32, what: &str) -> Result<u32> {
    old.try_into().map_err(|_| Error::new(format!("the {what} cannot grow by so much")))
}

/// A guest's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory(pub(super) Handle<sys::Memory>);

impl Memory {
    /// A memory of zeros, to import.
    ///
    /// # Errors
    ///
    /// When its pages have another size than 1 byte or 64 KiB, its minimum is more than its maximum or
    /// the store's limit, or the system has no room.
    pub fn new(store: &mut impl AsContext, ty: MemoryType) -> Result<Self> {
        if !matches!(ty.page_size_log2, 0 | 16) {
            return Err(Error::new("a page is 1 byte or 64 KiB"));
        }
        let state = state_mut(store);
        let guarded_size =
            guarded_size(state.engine.config(), state.engine.jit().target(), ty.page_size_log2)?;
        let ty = sys::MemoryType {
            minimum: ty.minimum,
            maximum: ty.maximum.unwrap_or(NO_MAXIMUM),
            page_size_log2: ty.page_size_log2.into(),
            guarded_size: guarded_size.unwrap_or(0),
        };
        let mut made = ptr::null_mut();
        // SAFETY: the store is borrowed mutably.
        state.outcome(unsafe { sys::armlet_wasm_memory_new(state.native(), &ty, &mut made) })?;
        Ok(Self(state.handle(made).expect("it has been made")))
    }

    /// Its type, with its present size for the minimum.
    #[track_caller]
    pub fn ty(&self, store: &impl AsContext) -> MemoryType {
        // SAFETY: it is in the store.
        let raw = unsafe { state(store).expect(self.0).read() };
        let minimum = self.data(store).len() as u32 >> raw.page_size_log2;
        MemoryType {
            minimum,
            maximum: maximum(raw.maximum),
            page_size_log2: raw.page_size_log2 as u8,
        }
    }

    /// In pages.
    #[track_caller]
    pub fn size(&self, store: &impl AsContext) -> u32 {
        self.ty(store).minimum
    }

    /// Adds pages of zeros, and gives the old size.
    ///
    /// # Errors
    ///
    /// When that would pass its maximum or the store's limit, or the system has no room.
    pub fn grow(&self, store: &mut impl AsContext, pages: u32) -> Result<u32> {
        // SAFETY: it is in the store, which is borrowed mutably.
        grown(
            unsafe { sys::armlet_wasm_memory_grow(state(store).address(self.0)?, pages) },
            "memory",
        )
    }

    #[track_caller]
    fn bytes(&self, state: &State) -> *mut [u8] {
        let memory = state.expect(self.0);
        // SAFETY: it is in the store.
        let (start, size) = unsafe {
            (sys::armlet_wasm_memory_at(memory, 0, 0), sys::armlet_wasm_memory_bytes(memory))
        };
        ptr::slice_from_raw_parts_mut(start, size as usize)
    }

    /// All of it.
    #[track_caller]
    pub fn data<'a>(&self, store: &'a impl AsContext) -> &'a [u8] {
        // SAFETY: only a mutable borrow of the store can change it.
        unsafe { &*self.bytes(state(store)) }
    }

    /// All of it.
    #[track_caller]
    pub fn data_mut<'a>(&self, store: &'a mut impl AsContext) -> &'a mut [u8] {
        // SAFETY: only a borrow of the store can reach it.
        unsafe { &mut *self.bytes(state(store)) }
    }

    /// All of it, and the host's data at the same time.
    #[track_caller]
    pub fn data_and_store_mut<'a, C: AsContext>(
        &self,
        store: &'a mut C,
    ) -> (&'a mut [u8], &'a mut C::Data) {
        let contents = contents_mut(store);
        // SAFETY: only a borrow of the store can reach it.
        (unsafe { &mut *self.bytes(&contents.state) }, &mut contents.data)
    }

    /// Fills `buffer` from `offset` on.
    ///
    /// # Errors
    ///
    /// [`Trap::MemoryOutOfBounds`], when the memory ends before that.
    pub fn read(&self, store: &impl AsContext, offset: usize, buffer: &mut [u8]) -> Result<()> {
        state(store).address(self.0)?;
        let bytes = self.data(store).get(offset..).and_then(|rest| rest.get(..buffer.len()));
        buffer.copy_from_slice(bytes.ok_or(Trap::MemoryOutOfBounds)?);
        Ok(())
    }

    /// Writes `bytes` at `offset`.
    ///
    /// # Errors
    ///
    /// [`Trap::MemoryOutOfBounds`], when they do not fit. Nothing is written then.
    pub fn write(&self, store: &mut impl AsContext, offset: usize, bytes: &[u8]) -> Result<()> {
        state(store).address(self.0)?;
        let place =
            self.data_mut(store).get_mut(offset..).and_then(|rest| rest.get_mut(..bytes.len()));
        place.ok_or(Trap::MemoryOutOfBounds)?.copy_from_slice(bytes);
        Ok(())
    }
}

/// An array of references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table(pub(super) Handle<sys::Table>);

impl Table {
    /// A table whose elements are all `element`, to import.
    ///
    /// # Errors
    ///
    /// When `element` is no reference of that type, or the minimum is more than the maximum or the store's limit.
    pub fn new(store: &mut impl AsContext, ty: TableType, element: Val) -> Result<Self> {
        if !matches!(ty.element, ValType::FuncRef | ValType::ExternRef) {
            return Err(Error::new(format!("a table cannot hold {}", ty.element)));
        }
        let (state, most) = (state_mut(store), ty.maximum.unwrap_or(NO_MAXIMUM));
        // SAFETY: its fields are numbers and raw pointers.
        let table = state.keep(unsafe { std::mem::zeroed() });
        let (raw, letter) = (state.expect(table), ty.element.letter() as _);
        // SAFETY: it is new, and the store is borrowed mutably.
        state.outcome(unsafe {
            sys::armlet_wasm_table_init(raw, state.native(), letter, 0, most)
        })?;
        Self(table).grow(store, ty.minimum, element).map(|_| Self(table))
    }

    /// Its type, with its present size for the minimum.
    #[track_caller]
    pub fn ty(&self, store: &impl AsContext) -> TableType {
        // SAFETY: it is in the store.
        let raw = unsafe { &*state(store).expect(self.0) };
        let element = ValType::from_letter(raw.letter as u8);
        TableType { element, minimum: raw.size, maximum: maximum(raw.maximum) }
    }

    /// In elements.
    #[track_caller]
    pub fn size(&self, store: &impl AsContext) -> u32 {
        self.ty(store).minimum
    }

    /// Adds `count` times `element`, and gives the old size.
    ///
    /// # Errors
    ///
    /// When `element` has another type, or that would pass the maximum or the store's limit.
    pub fn grow(&self, store: &mut impl AsContext, count: u32, element: Val) -> Result<u32> {
        let table = state(store).address(self.0)?;
        let element = element.to_element(self.ty(store).element, state(store))?;
        // SAFETY: both are in the store, which is borrowed mutably.
        grown(unsafe { sys::armlet_wasm_table_grow(table, element, count) }, "table")
    }

    #[track_caller]
    fn place(&self, state: &State, index: u32) -> Option<*mut *mut c_void> {
        // SAFETY: it is in the store.
        let raw = unsafe { &*state.expect(self.0) };
        (index < raw.size).then(|| raw.elements.wrapping_add(index as usize))
    }

    /// An element, if the table is that long.
    #[track_caller]
    pub fn get(&self, store: &impl AsContext, index: u32) -> Option<Val> {
        let (place, ty) = (self.place(state(store), index)?, self.ty(store).element);
        // SAFETY: it is an element, and so of that type.
        Some(unsafe { Val::from_raw(sys::Value::of(*place), ty, state(store)) })
    }

    /// Replaces an element.
    ///
    /// # Errors
    ///
    /// When `element` has another type, or the table is not that long.
    pub fn set(&self, store: &mut impl AsContext, index: u32, element: Val) -> Result<()> {
        state(store).address(self.0)?;
        let element = element.to_element(self.ty(store).element, state(store))?;
        let place = self.place(state(store), index).ok_or(Trap::TableOutOfBounds)?;
        // SAFETY: it is an element, and the store is borrowed mutably.
        unsafe { *place = element };
        Ok(())
    }
}

/// One value that instances and the host can share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Global(pub(super) Handle<sys::Global>);

impl Global {
    /// A global to import.
    ///
    /// # Errors
    ///
    /// When `value` is not of its type, or belongs to another store.
    pub fn new(store: &mut impl AsContext, ty: GlobalType, value: Val) -> Result<Self> {
        let value = value.to_raw(ty.content, state(store))?;
        let (letter, is_mutable) = (ty.content.letter().into(), ty.is_mutable.into());
        Ok(Self(state_mut(store).keep(sys::Global { value, letter, is_mutable })))
    }

    /// Its type.
    #[track_caller]
    pub fn ty(&self, store: &impl AsContext) -> GlobalType {
        // SAFETY: it is in the store.
        let raw = unsafe { &*state(store).expect(self.0) };
        GlobalType {
            content: ValType::from_letter(raw.letter as u8),
            is_mutable: raw.is_mutable != 0,
        }
    }

    /// Its value.
    #[track_caller]
    pub fn get(&self, store: &impl AsContext) -> Val {
        let state = state(store);
        // SAFETY: it is in the store, and holds a value of its type.
        unsafe { Val::from_raw((*state.expect(self.0)).value, self.ty(store).content, state) }
    }

    /// Replaces its value.
    ///
    /// # Errors
    ///
    /// When it is not mutable, or `value` has another type.
    pub fn set(&self, store: &mut impl AsContext, value: Val) -> Result<()> {
        let (global, ty) = (state(store).address(self.0)?, self.ty(store));
        if !ty.is_mutable {
            return Err(Error::new("the global is not mutable"));
        }
        let value = value.to_raw(ty.content, state(store))?;
        // SAFETY: it is in the store, which is borrowed mutably.
        unsafe { (*global).value = value };
        Ok(())
    }
}

//! The declarations of `runtime/armlet_wasm.h`.

use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU32;

use crate::Frame;
use crate::wasm::abi::Helper;

pub type Status = u32;
pub const OK: Status = 0;
pub const HOST_ERROR: Status = 11;
pub const EXIT: Status = 12;
pub const MISSING_IMPORT: Status = 15;
pub const WRONG_IMPORT: Status = 16;

/// Only as many bytes as its type has are set.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Value(MaybeUninit<[u8; 16]>);

impl Value {
    pub const ZERO: Self = Self(MaybeUninit::zeroed());

    pub fn of<T: Copy>(contents: T) -> Self {
        const { assert!(size_of::<T>() <= size_of::<Self>()) };
        let mut value = Self::ZERO;
        // SAFETY: it fits.
        unsafe { value.0.as_mut_ptr().cast::<T>().write_unaligned(contents) };
        value
    }

    /// It must hold a `T`.
    pub unsafe fn read<T: Copy>(self) -> T {
        // SAFETY: as the caller promises.
        unsafe { self.0.as_ptr().cast::<T>().read_unaligned() }
    }
}

pub type Callback = unsafe extern "C" fn(*mut c_void, *mut Instance, *mut Value) -> Status;
pub type Resolver = unsafe extern "C" fn(*mut c_void, *const Import) -> Extern;

#[repr(C)]
pub struct Function {
    pub code: *const c_void,
    pub key: usize,
    pub signature: *const c_char,
    pub call: Callback,
    pub context: *mut c_void,
    pub instance: *mut Instance,
}

#[repr(C)]
pub struct Limits {
    pub stack_size: u32,
    pub memory_size: u32,
    pub table_size: u32,
}

/// Its first fields.
#[repr(C)]
pub struct Store {
    pub is_interrupted: AtomicU32,
    pub limits: Limits,
    pub on_trap: Option<unsafe extern "C" fn(*mut Store, *const Frame)>,
    pub data: *mut c_void,
    pub platform: *const c_void,
    pub stack_limit: usize,
    /// The stack pointer with which the innermost call into a guest began.
    pub catcher: usize,
}

/// Its first fields.
#[repr(C)]
pub struct Memory {
    pub maximum: u32,
    pub page_size_log2: u32,
}

#[repr(C)]
pub struct MemoryType {
    pub minimum: u32,
    pub maximum: u32,
    pub page_size_log2: u32,
    pub guarded_size: u32,
}

#[repr(C)]
pub struct Table {
    pub elements: *mut *mut c_void,
    pub size: u32,
    pub capacity: u32,
    pub maximum: u32,
    pub letter: u32,
    pub store: *mut Store,
}

#[repr(C)]
pub struct Global {
    pub value: Value,
    pub letter: u32,
    pub is_mutable: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Extern {
    pub kind: u32,
    pub object: *mut c_void,
}

#[repr(C)]
pub struct Import {
    /// Two names, each an address and a length.
    pub names: [usize; 4],
    pub index: u32,
}

/// Its first fields.
#[repr(C)]
pub struct Instance {
    pub store: *mut Store,
    pub memory: *mut Memory,
    pub module: *const c_void,
}

pub enum Wasi {}

/// Only ARM Linux has the run time. Elsewhere no `Engine` can be made, and all else needs one.
macro_rules! functions {
    ($(fn $name:ident($($param:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        #[cfg(all(target_arch = "arm", target_os = "linux"))]
        unsafe extern "C" {
            $(pub fn $name($($param: $ty),*) $(-> $result)?;)*
        }
        $(
            #[cfg(not(all(target_arch = "arm", target_os = "linux")))]
            pub unsafe fn $name($(_: $ty),*) $(-> $result)? {
                unreachable!("this host has no engine")
            }
        )*
    };
}

functions! {
    fn armlet_wasm_describe(status: Status) -> *const c_char;
    fn armlet_wasm_call(function: *const Function, values: *mut Value) -> Status;
    fn armlet_wasm_store_new(limits: *const Limits) -> *mut Store;
    fn armlet_wasm_store_free(store: *mut Store);
    fn armlet_wasm_handle_fault(info: *const c_void, context: *mut c_void) -> bool;
    fn armlet_wasm_memory_new(store: *mut Store, ty: *const MemoryType, made: *mut *mut Memory) -> Status;
    fn armlet_wasm_memory_at(memory: *mut Memory, offset: u32, size: u32) -> *mut u8;
    fn armlet_wasm_memory_bytes(memory: *const Memory) -> u32;
    fn armlet_wasm_memory_grow(memory: *mut Memory, pages: u32) -> i32;
    fn armlet_wasm_table_init(table: *mut Table, store: *mut Store, letter: c_char, minimum: u32, maximum: u32) -> Status;
    fn armlet_wasm_table_grow(table: *mut Table, element: *mut c_void, count: u32) -> i32;
    fn armlet_wasm_instantiate(store: *mut Store, module: *const c_void, resolve: Resolver, context: *mut c_void, made: *mut *mut Instance) -> Status;
    fn armlet_wasm_export(instance: *mut Instance, name: *const c_char, length: usize) -> Extern;
    fn armlet_wasm_export_at(instance: *mut Instance, index: u32) -> Extern;

    fn armlet_wasi_new() -> *mut Wasi;
    fn armlet_wasi_free(wasi: *mut Wasi);
    fn armlet_wasi_add_argument(wasi: *mut Wasi, argument: *const c_char) -> bool;
    fn armlet_wasi_add_variable(wasi: *mut Wasi, variable: *const c_char) -> bool;
    fn armlet_wasi_grant_stream(wasi: *mut Wasi, number: u32, host_fd: c_int) -> bool;
    fn armlet_wasi_grant_folder(wasi: *mut Wasi, host: *const c_char, guest: *const c_char) -> bool;
    fn armlet_wasi_exit_code(wasi: *const Wasi) -> u32;
    fn armlet_wasi_resolve(wasi: *mut Wasi, import: *const Import) -> Extern;

    // Only their addresses are taken, so their true signatures do not matter.
    fn armlet_wasm_rt_trap();
    fn armlet_wasm_rt_call();
    fn armlet_wasm_rt_memory_copy();
    fn armlet_wasm_rt_memory_fill();
    fn armlet_wasm_rt_memory_init();
    fn armlet_wasm_rt_table_copy();
    fn armlet_wasm_rt_table_fill();
    fn armlet_wasm_rt_table_init();
    fn armlet_wasm_rt_sqrt();
}

pub fn address_of(helper: Helper) -> *const c_void {
    match helper {
        Helper::Trap => armlet_wasm_rt_trap as _,
        Helper::Call => armlet_wasm_rt_call as _,
        Helper::MemoryGrow => armlet_wasm_memory_grow as _,
        Helper::MemoryCopy => armlet_wasm_rt_memory_copy as _,
        Helper::MemoryFill => armlet_wasm_rt_memory_fill as _,
        Helper::MemoryInit => armlet_wasm_rt_memory_init as _,
        Helper::TableGrow => armlet_wasm_table_grow as _,
        Helper::TableCopy => armlet_wasm_rt_table_copy as _,
        Helper::TableFill => armlet_wasm_rt_table_fill as _,
        Helper::TableInit => armlet_wasm_rt_table_init as _,
        Helper::Sqrt => armlet_wasm_rt_sqrt as _,
    }
}

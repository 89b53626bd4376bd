//! Values as the host sees them.

use std::any::Any;
use std::ffi::c_void;

use super::store::{Handle, State, state, state_mut};
use super::{AsContext, Error, Func, Result, sys};
use crate::wasm::ValType;

type HostObject = Box<dyn Any + Send + Sync>;

/// Something of the host's that a guest can hold and pass on, and cannot look into or forge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExternRef(Handle<HostObject>);

impl ExternRef {
    /// Keeps `object` until the store is dropped.
    pub fn new(store: &mut impl AsContext, object: impl Any + Send + Sync) -> Self {
        Self(state_mut(store).keep(Box::new(object)))
    }

    /// What it was made from.
    #[track_caller]
    pub fn data<'a>(&self, store: &'a impl AsContext) -> &'a (dyn Any + Send + Sync) {
        // SAFETY: it is in the store, and nothing changes it.
        unsafe { &**state(store).expect(self.0) }
    }
}

/// A Rust type that stands for a WebAssembly one. `u128` is `v128`, with lane 0 in its low bits.
pub trait WasmTy: Sealed + Copy {
    /// Which.
    const TYPE: ValType;
}

pub trait Sealed: Sized {
    fn to_raw(self, state: &State) -> Result<sys::Value>;
    /// `raw` must be a value of this type, from that store.
    unsafe fn from_raw(raw: sys::Value, state: &State) -> Self;
}

macro_rules! numbers {
    ($($rust:ty: $wasm:ident),*) => {$(
        impl WasmTy for $rust {
            const TYPE: ValType = ValType::$wasm;
        }

        impl Sealed for $rust {
            fn to_raw(self, _: &State) -> Result<sys::Value> {
                Ok(sys::Value::of(self))
            }

            unsafe fn from_raw(raw: sys::Value, _: &State) -> Self {
                // SAFETY: as the caller promises.
                unsafe { raw.read() }
            }
        }
    )*};
}
numbers!(i32: I32, u32: I32, i64: I64, u64: I64, f32: F32, f64: F64, u128: V128);

macro_rules! references {
    ($($rust:ident: $wasm:ident),*) => {$(
        impl WasmTy for Option<$rust> {
            const TYPE: ValType = ValType::$wasm;
        }

        impl Sealed for Option<$rust> {
            fn to_raw(self, state: &State) -> Result<sys::Value> {
                self.map_or(Ok(sys::Value::ZERO), |it| state.address(it.0).map(sys::Value::of))
            }

            unsafe fn from_raw(raw: sys::Value, state: &State) -> Self {
                // SAFETY: as the caller promises.
                state.handle(unsafe { raw.read() }).map($rust)
            }
        }
    )*};
}
references!(Func: FuncRef, ExternRef: ExternRef);

/// A value of any type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Val {
    /// An `i32`.
    I32(i32),
    /// An `i64`.
    I64(i64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `v128`, with lane 0 in the low bits.
    V128(u128),
    /// A `funcref`.
    FuncRef(Option<Func>),
    /// An `externref`.
    ExternRef(Option<ExternRef>),
}

macro_rules! variants {
    ($($variant:ident: $rust:ty),*) => {
        impl Val {
            /// Its type.
            pub fn ty(&self) -> ValType {
                match self {
                    $(Self::$variant(_) => ValType::$variant,)*
                }
            }

            /// It must be a `ty`.
            pub(super) fn to_raw(self, ty: ValType, state: &State) -> Result<sys::Value> {
                match self {
                    _ if self.ty() != ty => Err(Error::new(format!("expected {ty}, but got {}", self.ty()))),
                    $(Self::$variant(contents) => contents.to_raw(state),)*
                }
            }

            /// `raw` must be a `ty`, from that store.
            pub(super) unsafe fn from_raw(raw: sys::Value, ty: ValType, state: &State) -> Self {
                match ty {
                    // SAFETY: as the caller promises.
                    $(ValType::$variant => Self::$variant(unsafe { Sealed::from_raw(raw, state) }),)*
                }
            }
        }

        $(impl From<$rust> for Val {
            fn from(contents: $rust) -> Self {
                Self::$variant(contents)
            }
        })*
    };
}
variants!(I32: i32, I64: i64, F32: f32, F64: f64, V128: u128, FuncRef: Option<Func>, ExternRef: Option<ExternRef>);

impl Val {
    /// It must be a reference of the type `ty`.
    pub(super) fn to_element(self, ty: ValType, state: &State) -> Result<*mut c_void> {
        // SAFETY: a reference is a pointer.
        self.to_raw(ty, state).map(|raw| unsafe { raw.read() })
    }
}

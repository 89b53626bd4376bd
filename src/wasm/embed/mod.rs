//! Running modules in this process: a safe wrapper of the run time in `runtime/`.
//!
//! A store owns all that is made in it, and frees nothing until it is dropped. So a function, memory,
//! table, global or instance is only an address and the identity of its store, and the address is
//! valid whenever that store is at hand. A guest runs only while its store is borrowed mutably, and
//! no Rust reference into the store is held across a call.

mod engine;
mod error;
mod externs;
mod func;
mod instance;
mod store;
mod sys;
mod typed;
mod values;
mod wasi;

pub use engine::{Engine, Module, handle_fault};
pub use error::{Error, FrameInfo, Result};
pub use externs::{Global, Memory, Table};
pub use func::Func;
pub use instance::{Extern, Instance, Linker};
pub use store::{AsContext, Caller, InterruptHandle, Store, StoreLimits};
pub use typed::{IntoFunc, TypedFunc, WasmList, WasmResults};
pub use values::{ExternRef, Val, WasmTy};
pub use wasi::Wasi;

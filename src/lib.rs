//! A fast code generator for 32-bit ARM.
//!
//! Declare functions and data in a [`Module`], and give each function its body with a [`Builder`].
//! Then take the module as an [ELF object](Module::to_object), as [`Flat`] code to place at any
//! address, or, on ARM Linux, as functions to call (`Jit`).
//!
//! ```
//! use armlet::{Compiler, Condition, Module, Segment, Signature, Target, Type};
//!
//! let mut module = Module::new(Target::new("thumbv7m-none-eabi", "cortex-m3", "")?);
//! let factorial = module.declare_function("factorial", &Signature::new(&[Type::I32], &[Type::I32]))?;
//!
//! let mut compiler = Compiler::new();
//! let mut b = compiler.build(&mut module, factorial)?;
//! let (n, product) = (b.variable(Type::I32), b.variable(Type::I32));
//! let (test, body, done) = (b.block(), b.block(), b.block());
//! let argument = b.param(0);
//! b.set(n, argument);
//! b.set(product, 1);
//! b.jump(test);
//!
//! b.enter(test);
//! let goes_on = b.compare(Condition::GreaterSigned, n, 1);
//! b.branch(goes_on, body, done);
//!
//! b.enter(body);
//! let (larger, smaller) = (b.mul(product, n), b.sub(n, 1));
//! b.set(product, larger);
//! b.set(n, smaller);
//! b.jump(test);
//!
//! b.enter(done);
//! let result = b.get(product);
//! b.ret(&[result]);
//! b.finish()?;
//!
//! assert!(module.to_flat()?.bytes(Segment::Text).len() <= 32);
//! # Ok::<(), armlet::Error>(())
//! ```
//!
//! | Cargo feature | Adds |
//! |---|---|
//! | `jit` | `Jit` and `Loaded` |
//! | `llvm` | `Compiler::load_llvm` |
//! | `wasm` | WebAssembly, in the module `wasm` |
//! | `dwarf`, `commands` | what the command-line tools need |
//!
//! All are on by default.

#![warn(missing_docs)]
// Much of the ir is reached only from the readers. The full build finds what is truly dead.
#![cfg_attr(not(all(feature = "commands", feature = "jit")), allow(dead_code))]

mod error;

mod table;

mod target;

mod ir;

#[cfg(feature = "llvm")]
mod llvm;

mod legalize;

mod opt;

mod machine;

mod abi;

mod assemble;

mod select;

mod regalloc;

mod finish;

mod encode;

mod output;

mod compile;

mod module;

mod builder;

mod flat;

#[cfg(feature = "jit")]
mod jit;

#[cfg(feature = "wasm")]
pub mod wasm;

#[cfg(feature = "commands")]
#[doc(hidden)]
pub mod commands;

pub use builder::{
    Access, Atomic, Binary, Block, Bounds, Builder, Cast, Compiler, Condition, Operand, Overflow,
    Unary, Value, Variable,
};
pub use error::{Error, ErrorKind, Result};
pub use flat::{Flat, Frame, Map, Relocation, Segment, Trap};
#[cfg(feature = "jit")]
pub use jit::{Jit, Loaded};
pub use module::{Capability, Data, Module, Signature, Symbol, Type};
pub use target::{OptLevel, Target};

/// The manual's example is a test too.
#[cfg(all(doctest, feature = "jit"))]
#[doc = include_str!("../docs/library.md")]
struct Manual;

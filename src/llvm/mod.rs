//! Reads LLVM IR, as bitcode or as text, and translates it into [`crate::ir`].

pub mod debug;

use crate::error::{Error, Result};
use crate::ir::{FramePointer, Function, Module, SymbolId};
use crate::target::{OptLevel, Relocation, TargetSpec};

/// What the command line says about the module.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub target: TargetSpec,
    pub level: OptLevel,
    /// If absent, the module's `PIC Level` and `PIE Level` decide.
    pub relocation: Option<Relocation>,
    /// For the functions that do not say.
    pub frame_pointer: Option<FramePointer>,
}

/// A function that the module defines.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub symbol: SymbolId,
    /// Its length in the input, in bytes: a measure of the work that it takes.
    pub size: usize,
}

/// A module whose header has been read, and whose bodies any thread may translate.
pub struct Source<'a> {
    input: &'a [u8],
    module: Module,
    bodies: Vec<Body>,
}

/// The buffers of one worker. It serves one [`Source`].
#[derive(Default)]
pub struct Context {}

/// Reads all of a module but its function bodies.
pub fn read<'a>(_input: &'a [u8], _options: &ReadOptions) -> Result<Source<'a>> {
    Err(Error::unsupported("LLVM IR"))
}

impl Source<'_> {
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// In module order.
    pub fn bodies(&self) -> &[Body] {
        &self.bodies
    }

    /// Resets `function`, and fills it from one of [`Self::bodies`].
    pub fn translate(&self, _index: usize, _: &mut Context, _: &mut Function) -> Result<()> {
        Err(Error::unsupported("LLVM IR"))
    }
}

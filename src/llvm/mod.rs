//! Reads LLVM IR, as bitcode or as text, and translates it into [`crate::ir`].
//!
//! Either reader fills a [`Header`] with all that lies outside the function bodies, and notes where
//! each body is. [`symbols`] turns the header into the module that every worker shares. A worker
//! then reads a body straight into the [translator](translate), with no tree in between.

mod annotate;
mod attributes;
mod bitcode;
mod builtin;
mod constant;
mod data;
#[cfg_attr(not(feature = "dwarf"), allow(dead_code, unused_imports))]
pub mod debug;
mod emulated_tls;
mod foreign;
mod header;
mod limits;
mod metadata;
mod symbols;
mod targets;
mod tbaa;
mod text;
mod translate;
mod types;
mod vocabulary;

use std::sync::atomic::{AtomicUsize, Ordering};

use self::bitcode::Bitcode;
use self::header::Header;
use self::text::Text;
use self::translate::Translator;
use crate::error::Result;
use crate::ir::{Attributes, FramePointer, Function, Module, SymbolId};
use crate::target::{OptLevel, Relocation, TargetSpec};

/// What the command line says about the module.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub target: TargetSpec,
    pub level: OptLevel,
    /// Keeps what only the optimiser needs.
    pub optimize: bool,
    /// If absent, the module's `PIC Level` and `PIE Level` decide.
    pub relocation: Option<Relocation>,
    /// For the functions that do not say.
    pub frame_pointer: Option<FramePointer>,
    pub loop_align: crate::ir::Align,
    pub is_for_debugging: bool,
    pub skips_fast_paths: bool,
    /// If absent, only for a module that rustc wrote.
    pub traps_unreachable: Option<bool>,
}

/// A function that the module defines, or has the body of only for inlining.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub symbol: SymbolId,
    /// Its length in the input, in bytes: a measure of the work that it takes.
    pub size: usize,
}

/// A module whose header has been read, and whose bodies any thread may translate.
pub struct Source<'a> {
    /// Tells a [`Context`] when it meets another module. Never 0.
    serial: usize,
    reader: Reader<'a>,
    header: Header,
    module: Module,
    /// What each of the header's groups means, if a defined function has it.
    groups: Vec<Option<Attributes>>,
    bodies: Vec<Body>,
}

enum Reader<'a> {
    Bitcode(Box<Bitcode<'a>>),
    Text(Box<Text<'a>>),
}

/// The buffers of one worker.
#[derive(Default)]
pub struct Context {
    serial: usize,
    state: translate::State,
    bitcode: bitcode::Buffers,
    text: text::Buffers,
}

impl Context {
    pub fn take_debug_info(&mut self) -> debug::FunctionInfo {
        std::mem::take(&mut self.state.debug)
    }

    /// That of the body that was translated last.
    #[cfg(feature = "dwarf")]
    pub fn debug_info(&self) -> &debug::FunctionInfo {
        &self.state.debug
    }
}

/// Reads all of a module but its function bodies.
pub fn read<'a>(input: &'a [u8], options: &ReadOptions) -> Result<Source<'a>> {
    static SERIAL: AtomicUsize = AtomicUsize::new(1);
    let (mut header, mut bodies) = (Header::default(), Vec::new());
    header.is_for_optimizer = options.optimize;
    let reader = if bitcode::is_bitcode(input) {
        Reader::Bitcode(Box::new(Bitcode::read(input, &mut header, &mut bodies)?))
    } else if let Some(error) = foreign::binary(input) {
        return Err(error);
    } else {
        let text = Text::read(input, &mut header, &mut bodies);
        Reader::Text(Box::new(text.map_err(|error| foreign::explain(input, error))?))
    };
    let (module, groups) = symbols::settle(&mut header, options)?;
    let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
    Ok(Source { serial, reader, header, module, groups, bodies })
}

impl Source<'_> {
    pub fn module(&self) -> &Module {
        &self.module
    }

    #[cfg(feature = "dwarf")]
    pub fn debug_info(&self) -> Option<&debug::ModuleInfo> {
        self.header.debug.as_ref()
    }

    pub fn has_debug_info(&self) -> bool {
        self.header.debug.is_some()
    }

    /// In module order.
    pub fn bodies(&self) -> &[Body] {
        &self.bodies
    }

    /// Resets `function`, and fills it from one of [`Self::bodies`].
    pub fn translate(
        &self,
        index: usize,
        context: &mut Context,
        function: &mut Function,
    ) -> Result<()> {
        if std::mem::replace(&mut context.serial, self.serial) != self.serial {
            context.state.adopt(&self.header);
        }
        let symbol = self.bodies[index].symbol;
        let global = &self.header.globals[symbol];
        let attributes = self.groups[global.attributes.group.0 as usize].unwrap_or_default();
        let shared = (&self.header, &self.module);
        let translator = Translator::new(shared, symbol, attributes, &mut context.state, function);
        let result = match &self.reader {
            Reader::Bitcode(reader) => reader.translate(index, &mut context.bitcode, translator),
            Reader::Text(reader) => reader.translate(index, &mut context.text, translator),
        };
        result.map_err(|error| error.in_function(&self.header.names[global.name]))
    }
}

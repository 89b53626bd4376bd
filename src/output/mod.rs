//! From compiled functions and a module's data to an ELF object or assembly text.
//!
//! Each worker fills a [`Part`] with all that can be made of one function alone: its bytes or its
//! text, and its unwind tables. A [`Unit`] then puts the functions in module order, and a writer
//! places them in sections beside the data. What a part holds never depends on which worker made it,
//! so the file is the same for any number of threads.
//!
//! Both writers take their decisions from the same places: `sections` says where a symbol goes,
//! `unwind` and `lsda` what the exception tables hold, and `attributes` what the code needs.

// Only a module that is read from LLVM IR has workers, listings and assembly text.
#![cfg_attr(not(feature = "llvm"), allow(dead_code, unused_imports))]

mod attributes;
#[cfg(feature = "dwarf")]
mod dwarf;
mod lsda;
mod object;
mod records;
mod sections;
mod text;
mod unwind;
mod words;

pub use text::Names;

use std::borrow::Cow;
use std::io::Write;
use std::sync::Arc;

use crate::assemble::Assembly;
use crate::encode::{self, Code, Encoded};
use crate::error::{Error, Result};
use crate::ir::{self, Annotations, Module, SymbolId};
#[cfg(feature = "dwarf")]
use crate::llvm::debug::{FunctionInfo, ModuleInfo};
use crate::machine;
use crate::table::{Pool, Run};

/// Choices about an output's sections.
#[derive(Clone, Copy, Debug, Default)]
pub struct SectionOptions {
    /// Each function, or each variable, gets a section of its own.
    pub splits_functions: bool,
    pub splits_data: bool,
    /// Those sections are all called `.text`, `.data` and so on.
    pub repeats_names: bool,
    /// Variables that start as zeros go to `.data`, for firmware that does not clear `.bss`.
    pub avoids_bss: bool,
    /// `.stack_sizes` lists the size of each function's frame.
    pub lists_stack_sizes: bool,
    /// An object's debug sections are compressed with zlib.
    pub compresses_debug_info: bool,
    /// `.debug_aranges` lists the code of each compile unit.
    pub lists_address_ranges: bool,
}

type AnnotationMap = foldhash::HashMap<SymbolId, Annotations>;

/// The buffers of one worker.
#[derive(Default)]
pub struct Context {
    pub encode: encode::Context,
    lsda: lsda::Lsda,
    scratch: Vec<u8>,
    /// Where each instruction of the last function starts in its text, and where the last ends.
    text_offsets: Vec<u32>,
    #[cfg(feature = "dwarf")]
    tracer: dwarf::Tracer,
}

/// One function, as its worker leaves it. Its runs are in the worker's [`Part`].
#[derive(Clone, Copy)]
struct Compiled {
    symbol: SymbolId,
    is_thumb: bool,
    /// For assembly text, only the alignment is set.
    code: Encoded,
    unwind: unwind::Entry,
    text: Run<u8>,
    /// Unless it claims more as it runs.
    frame_bytes: Option<u32>,
}

/// The functions that one worker has compiled.
#[derive(Clone, Default)]
pub struct Part {
    functions: Vec<Compiled>,
    code: Code,
    tables: unwind::Tables,
    text: Pool<u8>,
    /// The assembly that is in no function. At most one part of a module has it.
    assembly: Option<Arc<Assembly>>,
    /// Those that came with a function's body.
    annotations: Vec<(SymbolId, Annotations)>,
    #[cfg(feature = "dwarf")]
    traces: dwarf::Traces,
}

impl Part {
    /// The symbol of each function, whether it is Thumb code, and its share of the code.
    pub fn code(&self) -> (impl Iterator<Item = (SymbolId, bool, Encoded)>, &Code) {
        (self.functions.iter().map(|done| (done.symbol, done.is_thumb, done.code)), &self.code)
    }

    /// Whether inline assembly has filled other sections, or has said anything of symbols.
    pub fn has_other_assembly(&self) -> bool {
        self.assembly.as_ref().is_some_and(|assembly| assembly.needs_linker())
    }

    pub fn set_assembly(&mut self, assembly: Assembly) {
        self.assembly = Some(Arc::new(assembly));
    }

    /// Whether a function has data before its entry.
    pub fn has_prefixes(&self, module: &Module) -> bool {
        let all = self.annotations.iter().map(|(_, it)| it).chain(module.annotations.values());
        all.into_iter().any(|annotations| !annotations.prefix.is_empty())
    }

    fn keep_annotations(&mut self, source: &ir::Function) {
        self.annotations
            .extend(source.annotations.as_deref().map(|it| (source.symbol, it.clone())));
    }

    /// Adds a function for [`Unit::write_object`].
    pub fn encode(
        &mut self,
        context: &mut Context,
        source: &ir::Function,
        function: &machine::Function,
    ) -> Result<()> {
        let symbol = source.symbol;
        let code = encode::encode(&mut context.encode, function, symbol, &mut self.code)?;
        let unwind = self.tables.add(context, source, function)?;
        self.keep_annotations(source);
        let frame_bytes = fixed_frame_bytes(function);
        let is_thumb = function.attributes.target.is_thumb();
        self.functions.push(Compiled {
            symbol,
            is_thumb,
            code,
            unwind,
            text: Run::EMPTY,
            frame_bytes,
        });
        Ok(())
    }

    /// Adds a function for [`Unit::write_assembly`].
    pub fn print(
        &mut self,
        context: &mut Context,
        names: &Names,
        source: &ir::Function,
        function: &machine::Function,
    ) -> Result<()> {
        self.keep_annotations(source);
        let start = self.text.len();
        let align = text::function(context, names, source, function, &mut self.text)?;
        self.functions.push(Compiled {
            symbol: source.symbol,
            is_thumb: function.attributes.target.is_thumb(),
            code: Encoded { align, ..Encoded::default() },
            unwind: unwind::Entry::CANNOT_UNWIND,
            text: self.text.since(start),
            frame_bytes: fixed_frame_bytes(function),
        });
        Ok(())
    }

    /// Adds the debug information of the function that was added last.
    #[cfg(feature = "dwarf")]
    pub fn trace(
        &mut self,
        context: &mut Context,
        info: (&ModuleInfo, &FunctionInfo),
        source: &ir::Function,
        function: &machine::Function,
    ) {
        let Compiled { text, .. } = self.functions[self.functions.len() - 1];
        let places = if text.is_empty() {
            context.encode.instruction_offsets()
        } else {
            &context.text_offsets
        };
        context.tracer.trace(info, source, function, places, &mut self.traces);
    }
}

fn fixed_frame_bytes(function: &machine::Function) -> Option<u32> {
    (!function.needs.moves_sp).then(|| function.frame_steps.iter().map(|step| step.bytes()).sum())
}

/// A module with all of its functions compiled.
pub struct Unit<'a> {
    module: &'a Module,
    options: SectionOptions,
    parts: Vec<Part>,
    /// The part and the position there of each function, in module order.
    order: Vec<(u32, u32)>,
    #[cfg(feature = "dwarf")]
    debug: Option<&'a ModuleInfo>,
    /// The name of the `.dwo` file, if the debug information is to be split.
    #[cfg(feature = "dwarf")]
    split_file: Option<&'a [u8]>,
}

impl<'a> Unit<'a> {
    /// `owners` names the part of each function in module order. Each part is in that order too.
    pub fn new(
        module: &'a Module,
        options: SectionOptions,
        parts: Vec<Part>,
        owners: impl Iterator<Item = usize>,
    ) -> Self {
        let mut taken = vec![0; parts.len()];
        let order = owners.map(|part| {
            taken[part] += 1;
            (part as u32, taken[part] - 1)
        });
        Self {
            module,
            options,
            order: order.collect(),
            parts,
            #[cfg(feature = "dwarf")]
            debug: None,
            #[cfg(feature = "dwarf")]
            split_file: None,
        }
    }

    #[cfg(feature = "dwarf")]
    pub fn with_debug_info(
        self,
        debug: Option<&'a ModuleInfo>,
        split_file: Option<&'a str>,
    ) -> Result<Self> {
        let split_file = split_file.filter(|_| debug.is_some()).map(str::as_bytes);
        if split_file.is_some()
            && debug.is_some_and(|info| info.version < 5 || info.units.len() > 1)
        {
            let what = "split DWARF (-gsplit-dwarf) before version 5, or of several compile units";
            return Err(crate::error::Error::unsupported(what));
        }
        Ok(Self { debug, split_file, ..self })
    }

    fn functions(&self) -> impl Iterator<Item = (&Part, &Compiled)> {
        self.order.iter().map(|&(part, at)| {
            let part = &self.parts[part as usize];
            (part, &part.functions[at as usize])
        })
    }

    /// The module's annotations, with those that compiling its functions has added.
    fn annotations(&self) -> Cow<'a, AnnotationMap> {
        let mut all = Cow::Borrowed(&self.module.annotations);
        for (symbol, annotations) in self.parts.iter().flat_map(|part| &part.annotations) {
            all.to_mut().insert(*symbol, annotations.clone());
        }
        for (_, function) in self.functions().filter(|_| self.options.lists_stack_sizes) {
            let record = function.frame_bytes.map(records::stack_size);
            all.to_mut().entry(function.symbol).or_default().records.extend(record);
        }
        all
    }

    fn assembly(&self) -> Arc<Assembly> {
        self.parts.iter().find_map(|part| part.assembly.clone()).unwrap_or_default()
    }

    /// Writes nothing unless the whole object can be made. Returns the `.dwo` file, if one is wanted.
    pub fn write_object(self, out: &mut dyn Write) -> Result<Option<Vec<u8>>> {
        object::write(self, out)
    }

    /// Writes nothing unless the whole text can be made.
    pub fn write_assembly(self, names: &Names, out: &mut dyn Write) -> Result<()> {
        text::write(&self, names, out)
    }
}

/// Large enough that writes are few, and small enough to stay in the cache.
const WRITE_BUFFER: usize = 1 << 16;

fn write_failed(cause: std::io::Error) -> Error {
    Error::io("cannot write the output", &cause)
}

//! Building functions by calls.
//!
//! Each call checks its operands and appends to an [`ir::Function`] at once. The first mistake is
//! kept, later calls do nothing, and [`Builder::finish`] reports it, so a front end has one result
//! to check for each function. Handles carry the identity of their function, so a stale one is a
//! mistake like any other.
//!
//! Phis wait in the `draft` until the function is finished. The whole graph is known by then, which
//! is why no block ever needs sealing.

mod arithmetic;
mod bounds;
mod calls;
mod control;
mod draft;
mod floats;
mod handles;
mod implied_checks;
mod loop_checks;
mod memory;
mod ops;
mod pinned;
mod sites;
mod vectors;

pub use bounds::Bounds;
pub use handles::{Block, Operand, Value, Variable};
pub use ops::{Access, Atomic, Binary, Cast, Condition, Overflow, Unary};

use std::cell::Cell;
use std::fmt;
use std::panic::Location;

use crate::compile;
use crate::error::{Error, Result, printable};
use crate::ir::{self, Attributes, Inst};
use crate::module::{Module, Owner, Symbol, Type};
use crate::target::Os;
use draft::Draft;

/// The working memory of the code generator. Keep one for each thread, and use it for any number
/// of functions and modules: once it is warm, it allocates next to nothing.
///
/// ```
/// use armlet::{Compiler, Module, Signature, Target, Type};
/// let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
/// for factor in 2..5 {
///     let signature = Signature::new(&[Type::I32], &[Type::I32]);
///     let function = module.declare_function(&format!("times_{factor}"), &signature)?;
///     let mut b = compiler.build(&mut module, function)?;
///     let x = b.param(0);
///     let product = b.mul(x, factor);
///     b.ret(&[product]);
///     b.finish()?;
/// }
/// # Ok::<(), armlet::Error>(())
/// ```
#[derive(Default)]
pub struct Compiler {
    function: ir::Function,
    draft: Draft,
    context: compile::Context,
}

impl Compiler {
    /// A compiler that holds no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// One that also verifies each function, as `-verify-machineinstrs` asks.
    pub(crate) fn verifying(verifies: bool) -> Self {
        let mut compiler = Self::new();
        compiler.context.verifies |= verifies;
        compiler
    }

    /// Starts the body of `function`, in its entry block.
    ///
    /// # Errors
    ///
    /// When `function` is not from [`Module::declare_function`] of this module, or has a body already.
    pub fn build<'a>(
        &'a mut self,
        module: &'a mut Module,
        function: Symbol,
    ) -> Result<Builder<'a>> {
        let symbol = module.own_symbol(function)?;
        module.check_awaits_body(symbol)?;
        let target = module.ir.target;
        let attributes = Attributes {
            target,
            level: module.level,
            relocation: module.ir.relocation,
            no_unwind: true,
            probes_stack: target.os == Os::Linux,
            origin: ir::Origin::Builder,
            keeps_positions: true,
            trapping: module.trapping,
            ..Attributes::default()
        };
        let Self { function, draft, context } = self;
        function.reset(symbol, attributes);
        calls::set_signature(function, module.signature(symbol)?);
        draft.clear();
        let mut builder = Builder {
            module_owner: module.owner,
            module,
            function,
            draft,
            context,
            owner: Owner::new(),
            is_open: false,
            first_local: ir::Value::NONE,
            has_far_use: Cell::new(false),
            may_flush: false,
            position: None,
            mistake: None,
        };
        let entry = builder.new_block();
        builder.open(entry);
        Ok(builder)
    }

    /// Compiles a module of LLVM bitcode or text, for the target that it names.
    ///
    /// ```
    /// use armlet::{Compiler, OptLevel};
    /// let text = "define i32 @answer() { ret i32 42 }";
    /// let module = Compiler::new().load_llvm(text.as_bytes(), OptLevel::O2)?;
    /// assert!(module.to_flat()?.map().address("answer").is_some());
    /// # Ok::<(), armlet::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// When the input is not valid IR for ARM, or holds something that armlet cannot compile.
    #[cfg(feature = "llvm")]
    pub fn load_llvm(&mut self, input: &[u8], level: crate::OptLevel) -> Result<Module> {
        let (module, part) = self.context.compile_llvm(input, level, &mut self.function)?;
        Ok(Module::from_parts(module, part, level))
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Compiler").finish_non_exhaustive()
    }
}

/// A function in the making, from [`Compiler::build`].
///
/// No method but [`Self::finish`] fails. That reports the first mistake, with the function, the
/// block, the [position](Self::set_position) and the line of your program that made it. A builder
/// prints as a listing of its function at any time.
///
/// ```
/// # use armlet::*;
/// # let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
/// let mix = module.declare_function("mix", &Signature::new(&[Type::I32, Type::F32], &[]))?;
/// let mut b = compiler.build(&mut module, mix)?;
/// let (count, weight) = (b.param(0), b.param(1));
/// let next = b.add(count, 1);
/// assert!(b.to_string().contains("i32 = add v0, 1"));
///
/// b.mul(next, weight);
/// let mistake = b.finish().unwrap_err().to_string();
/// assert!(mistake.ends_with("in function `mix`: block0: `mul`: expected i32, but v1 is f32"));
/// # Ok::<(), Error>(())
/// ```
#[must_use = "the function is compiled by `finish`"]
pub struct Builder<'a> {
    module: &'a mut Module,
    function: &'a mut ir::Function,
    draft: &'a mut Draft,
    context: &'a mut compile::Context,
    owner: Owner,
    /// [`Self::module`] lets the user put another in its place.
    module_owner: Owner,
    /// Whether the current block still lacks its terminator.
    is_open: bool,
    /// The first value that was made in the current block.
    first_local: ir::Value,
    /// Whether a value has been used in a later block, other than by way of a variable.
    has_far_use: Cell<bool>,
    /// See [`Self::flush_subnormals`].
    may_flush: bool,
    position: Option<u32>,
    mistake: Option<Error>,
}

impl Builder<'_> {
    /// The module, to declare what the function turns out to need.
    pub fn module(&mut self) -> &mut Module {
        self.module
    }

    /// The type of a value. There is none for a call without results, or for what a mistake gave.
    pub fn type_of(&self, value: Value) -> Option<Type> {
        self.own_value(value).ok().map(|value| Type(self.function.ty(value)))
    }

    /// Compiles the function, and adds its code to the module.
    ///
    /// # Errors
    ///
    /// The first mistake in building it, or what the target cannot do. The function then has no
    /// body, and may be built again.
    pub fn finish(mut self) -> Result<()> {
        let symbol = self.function.symbol;
        self.compile().map_err(|error| match self.module.ir.symbols.get(symbol.0 as usize) {
            Some(_) => error.in_function(self.module.ir.name(symbol)),
            None => error,
        })
    }

    fn compile(&mut self) -> Result<()> {
        self.mistake.take().map_or(Ok(()), Err)?;
        if self.module.owner != self.module_owner {
            return Err(Error::invalid("the module was replaced while the function was built"));
        }
        // Another builder may have given it one, by way of `Self::module`.
        self.module.check_awaits_body(self.function.symbol)?;
        if self.is_open {
            return Err(draft::unfinished(self.function.open_block()));
        }
        self.check_use_of_pinned()?;
        if self.function.attributes.calls_returns_twice {
            calls::prepare_for_second_return(self.function)?;
        }
        self.draft.complete(self.function, &mut self.context.cfg)?;
        self.function.is_dominance_known = !self.has_far_use.get() && self.draft.phis.is_empty();
        if self.function.attributes.optimizes() {
            self.draft.checks.remove_implied(self.function, &self.context.cfg);
        }
        self.context.compile(self.function, &mut self.module.open_shard().part)?;
        self.module.note_body(self.function.symbol);
        self.record_sites();
        Ok(())
    }

    /// Runs one step of building, unless an earlier one failed.
    #[inline]
    #[track_caller]
    fn attempt<T>(&mut self, method: &str, step: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        if self.mistake.is_some() {
            return None;
        }
        let caller = Location::caller();
        step(self).map_err(|error| self.keep_mistake(method, &error, caller)).ok()
    }

    /// Runs a step that gives a value. After a mistake, that is one that no function owns.
    #[inline]
    #[track_caller]
    fn value(&mut self, method: &str, step: impl FnOnce(&mut Self) -> Result<ir::Value>) -> Value {
        let made = self.attempt(method, step);
        made.map_or(Value(ir::Value::NONE, Owner::NOBODY), |value| Value(value, self.owner))
    }

    #[cold]
    fn keep_mistake(&mut self, method: &str, error: &Error, caller: &Location<'_>) {
        let block = self.function.open_block();
        let position = self.position.map(|at| format!(", position {at}")).unwrap_or_default();
        let error = error.clone().during(format_args!("{block:?}{position}: `{method}`"));
        self.mistake = Some(error.in_file(format!("{}:{}", caller.file(), caller.line())));
    }

    #[inline]
    fn open_block(&self) -> Result<ir::Block> {
        #[cold]
        #[inline(never)]
        fn ended() -> Error {
            Error::invalid("the block has been ended: `enter` another")
        }
        if self.is_open { Ok(self.function.open_block()) } else { Err(ended()) }
    }

    #[inline(always)]
    fn push(&mut self, inst: Inst, ty: ir::Type) -> Result<ir::Value> {
        self.open_block()?;
        Ok(self.function.push(inst, ty))
    }
}

/// The function as it stands, with the phis that its variables need, and then what its symbols
/// are called. The form is for people, and may change.
impl fmt::Display for Builder<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut function = self.function.clone();
        // What is still missing is no reason not to show the rest.
        let _ = self.draft.clone().complete(&mut function, &mut ir::Cfg::default());
        write!(out, "{function}")?;
        let mut symbols = std::collections::BTreeSet::from([function.symbol]);
        symbols.extend(function.insts.iter().filter_map(|inst| match inst {
            Inst::Address { symbol, .. } => Some(symbol.id),
            _ => None,
        }));
        for symbol in self.module.ir.symbols.ids().filter(|symbol| symbols.contains(symbol)) {
            writeln!(out, "{symbol:?} is `{}`", printable(self.module.ir.name(symbol)))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Builder<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

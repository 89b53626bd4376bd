//! All that is settled for a module before its first function is translated.

use super::abi::{self, Helper, Kind, Trap};
use super::config::{Config, MemoryScheme};
use super::layout::Layout;
use super::parse::Parsed;
use super::types::FuncType;
use crate::error::{Error, Result};
use crate::{Bounds, Data, Module, Signature, Symbol, Target, Type};

/// Symbols carry this much of a function's name.
const LONGEST_NAME: usize = 256;

/// The code that serves all functions of one type.
pub struct SignaturePlan {
    pub lowered: Signature,
    /// Where its letters are in [`Plan::letters`].
    pub letters: u32,
    /// It passes its arguments through the run time to an import, or to a function of another instance.
    pub exit: Option<Symbol>,
    /// It calls a function with arguments from the run time.
    pub entry: Option<Symbol>,
}

pub struct Plan<'a> {
    pub module: &'a Parsed<'a>,
    pub layout: &'a Layout,
    pub config: &'a Config,
    pub target: Target,
    /// Whether traps and calls are to be found in the module from their addresses.
    pub has_backtraces: bool,
    /// The maximum size of the memory, if it is guarded.
    pub guarded_size: Option<u32>,
    /// The bytes of stack that every function's arguments take at least, for tail calls to use.
    pub reserved_stack: u16,
    pub signatures: Vec<SignaturePlan>,
    /// Those that have bodies.
    pub functions: Vec<Symbol>,
    pub initializer: Symbol,
    /// The signatures as the run time spells them, each with a NUL.
    pub letters: Symbol,
    helpers: Vec<Symbol>,
}

/// What [`Plan::declare`] starts from.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub module: &'a Parsed<'a>,
    pub layout: &'a Layout,
    pub config: &'a Config,
    pub has_backtraces: bool,
    /// The number of the signature with no parameters or results.
    pub empty_signature: u32,
}

fn lower(ty: &FuncType) -> Signature {
    let [params, results] = [ty.params(), ty.results()]
        .map(|types| types.iter().map(|ty| ty.lower()).collect::<Vec<_>>());
    Signature::new(&params, &results)
}

fn declare_private(out: &mut Module, name: &str, signature: &Signature) -> Result<Symbol> {
    let function = out.declare_function(name, signature)?;
    out.make_private(function).map(|()| function)
}

pub fn define_private(out: &mut Module, name: &str, bytes: &[u8]) -> Result<Symbol> {
    let data = out.define_data(name, Data::constant(bytes).aligned(4))?;
    out.make_private(data).map(|()| data)
}

/// The name of a function's symbol is `wasm.INDEX`, and then `.NAME` if it has one.
fn symbol_name(module: &Parsed<'_>, index: u32) -> String {
    let mut symbol = format!("wasm.{index}");
    if let Some(name) = module.function_names.get(&index) {
        symbol.push('.');
        symbol.extend(name.chars().filter(|letter| !letter.is_control()).take(LONGEST_NAME));
    }
    symbol
}

/// The index and the name of a guest's function, from those of its symbol.
#[cfg(feature = "jit")]
pub fn function_of_symbol(symbol: &str) -> Option<(u32, Option<&str>)> {
    let mut parts = symbol.strip_prefix("wasm.")?.splitn(2, '.');
    Some((parts.next()?.parse().ok()?, parts.next()))
}

/// The maximum size of a module's memory, if that is to be guarded.
pub fn guarded_size(config: &Config, target: Target, page_size_log2: u8) -> Result<Option<u32>> {
    let size = config.max_memory_size;
    if size > abi::MOST_MEMORY || size == 0 || !size.is_multiple_of(1 << 16) {
        return Err(Error::invalid(format!(
            "the maximum memory size must be a multiple of 64 KiB, up to 1 GiB, and not {size}"
        )));
    }
    let usual = if target.is_linux() { MemoryScheme::Guarded } else { MemoryScheme::Checked };
    match config.scheme.unwrap_or(usual) {
        MemoryScheme::Guarded if !target.is_linux() => {
            Err(Error::unsupported("a guarded memory on bare metal"))
        }
        MemoryScheme::Guarded if page_size_log2 == 16 => Ok(Some(size)),
        _ => Ok(None),
    }
}

impl<'a> Plan<'a> {
    /// Declares every function in `out`.
    pub fn declare(request: Request<'a>, reserves_stack: bool, out: &mut Module) -> Result<Self> {
        let Request { module, layout, config, has_backtraces, empty_signature } = request;
        let helpers = Helper::ALL.into_iter().map(|helper| {
            let (name, signature) = helper.declaration();
            out.import_function(name, &signature)
        });
        let helpers = helpers.collect::<Result<Vec<_>>>()?;
        out.set_trap_handler(helpers[Helper::Trap as usize])?;

        let mut has_exit = vec![!module.tables.is_empty(); module.signatures.len()];
        let mut has_entry = vec![false; module.signatures.len()];
        has_entry[empty_signature as usize] = true;
        for (index, (&signature, &offset)) in
            (0..).zip(module.functions.iter().zip(&layout.functions))
        {
            match module.is_imported(Kind::Function, index) {
                true => has_exit[signature as usize] = true,
                false => has_entry[signature as usize] |= offset != 0,
            }
        }

        // The validator's limit of 1000 parameters keeps this within 16 bits.
        let arguments = |ty| lower(ty).argument_bytes() as u16;
        let most_arguments = || module.tail_called_signatures().map(arguments).max();
        let reserved_stack = reserves_stack.then(most_arguments).flatten().unwrap_or(0);
        let from_run_time = Signature::new(&[Type::PTR; 3], &[]);
        let (mut letters, mut signatures) = (Vec::new(), Vec::new());
        for (n, ty) in module.signatures.iter().enumerate() {
            let lowered = lower(ty).reserving_stack(reserved_stack);
            let exit =
                has_exit[n].then(|| declare_private(out, &format!("wasm.exit{n}"), &lowered));
            let exit = exit.transpose()?;
            let entry = has_entry[n]
                .then(|| declare_private(out, &format!("wasm.entry{n}"), &from_run_time));
            let (entry, start) = (entry.transpose()?, letters.len() as u32);
            letters.extend(ty.letters().bytes().chain([0]));
            signatures.push(SignaturePlan { lowered, letters: start, exit, entry });
        }

        let own = (0..).zip(&module.functions).skip(module.import_count(Kind::Function) as usize);
        let functions = own.map(|(index, &signature)| {
            declare_private(
                out,
                &symbol_name(module, index),
                &signatures[signature as usize].lowered,
            )
        });
        let functions = functions.collect::<Result<_>>()?;
        let nothing = &signatures[empty_signature as usize].lowered;
        Ok(Self {
            module,
            layout,
            config,
            target: out.target(),
            has_backtraces,
            guarded_size: guarded_size(config, out.target(), module.memory_type().page_size_log2)?,
            reserved_stack,
            functions,
            initializer: declare_private(out, "wasm.initialize", nothing)?,
            letters: define_private(out, "wasm.signatures", &letters)?,
            signatures,
            helpers,
        })
    }

    pub fn helper(&self, helper: Helper) -> Symbol {
        self.helpers[helper as usize]
    }

    /// The code of a function, unless it is imported.
    pub fn code_of(&self, function: u32) -> Option<Symbol> {
        let own = function.checked_sub(self.module.import_count(Kind::Function))?;
        Some(self.functions[own as usize])
    }

    /// The bytes that the memory never has fewer of. No instance is made if it has not that many.
    pub fn least_memory(&self) -> u32 {
        let memory = self.module.memory_type();
        (u64::from(memory.minimum) << memory.page_size_log2).min(abi::MOST_MEMORY.into()) as u32
    }

    /// What accesses are checked against, and the code of their traps.
    pub fn bounds(&self) -> (Bounds, u32) {
        let memory = self.module.memory_type();
        let bounds = match self.guarded_size {
            Some(size) => Bounds::guarded(size, abi::GUARD_SIZE),
            None if memory.maximum == Some(memory.minimum) => Bounds::fixed(self.least_memory()),
            None => Bounds::growing(abi::header::SIZE, self.least_memory()),
        };
        (bounds, Trap::MemoryOutOfBounds as u32)
    }
}

//! The module that users fill: its symbols, its data, and the code of its finished functions.
//!
//! A function is compiled as soon as it is built, so how code reaches a symbol is settled when the
//! symbol is declared. Code for Linux is position-independent, so that one module can become an
//! executable, a shared library, flat code or JIT code.

mod capabilities;
mod data;
mod forks;
mod helpers;
mod types;

pub use capabilities::Capability;
pub use data::Data;
pub(crate) use data::alignment;
pub(crate) use types::crosses_calls;
pub use types::{Signature, Type};

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

use foldhash::HashMap;

use crate::error::{Error, Result, printable};
use crate::ir::{self, Align, Definition, Linkage, Reach, SymbolId, Visibility};
use crate::output::{Part, SectionOptions, Unit};
use crate::table::Table;
use crate::target::{OptLevel, Os, Relocation, Target};

/// The functions of the C library that return twice.
const RETURNING_TWICE: [&str; 6] =
    ["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "vfork", "getcontext"];

/// Tells a module's or a function's handles from those of any other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Owner(u32);

impl Owner {
    pub const NOBODY: Self = Self(0);

    pub fn new() -> Self {
        static LAST: AtomicU32 = AtomicU32::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed).wrapping_add(1).max(1))
    }
}

/// A function or a piece of data, which its [`Module`] defines or imports.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(pub(crate) SymbolId, Owner);

impl fmt::Debug for Symbol {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// Something that a [`Map`](crate::Map) tells of a place in a function's code.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub function: SymbolId,
    pub offset: u32,
    pub fact: Fact,
}

#[derive(Clone, Copy)]
pub(crate) enum Fact {
    /// The instruction there is a trap with this code.
    Trap(u32),
    /// It holds from there on.
    Position(Option<u32>),
    /// It holds from there on.
    Frame(FrameLayout),
}

/// As much of a frame as has been built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FrameLayout {
    pub size: u32,
    /// How far above `sp` the return address is, unless it is still in `lr`.
    pub return_address: Option<u32>,
}

/// The functions that one thread has compiled.
#[derive(Default)]
pub(crate) struct Shard {
    pub part: Part,
    /// In the order of the functions in `part`. Those of one kind are in the order of their offsets.
    pub sites: Vec<Site>,
}

#[derive(Clone, Default)]
struct Declaration {
    signature: Option<Signature>,
    awaits_body: bool,
    /// If it has the name of a helper, that is by chance.
    is_namesake: bool,
}

/// Functions and data that are placed together. They become an ELF object ([`Self::to_object`]),
/// flat code ([`Self::to_flat`]), or code to call in this process (`Jit::load`).
///
/// ```
/// use armlet::{Compiler, Data, Module, Signature, Target, Type};
/// let mut module = Module::new(Target::new("armv7-linux-gnueabihf", "", "")?);
/// let puts = module.import_function("puts", &Signature::new(&[Type::PTR], &[Type::I32]))?;
/// let greeting = module.define_data("greeting", Data::constant(b"hello\0"))?;
/// module.make_private(greeting)?;
/// let greet = module.declare_function("greet", &Signature::new(&[], &[]))?;
///
/// let mut compiler = Compiler::new();
/// let mut b = compiler.build(&mut module, greet)?;
/// let text = b.address(greeting);
/// b.call(puts, &[text]);
/// b.ret(&[]);
/// b.finish()?;
///
/// assert_eq!(module.symbol("greet"), Some(greet));
/// assert!(module.to_object()?.starts_with(b"\x7fELF"));
/// # Ok::<(), armlet::Error>(())
/// ```
pub struct Module {
    pub(crate) ir: ir::Module,
    pub(crate) owner: Owner,
    pub(crate) level: OptLevel,
    /// Never empty. New functions go to the last.
    pub(crate) shards: Vec<Shard>,
    pub(crate) trapping: ir::Trapping,
    is_fork: bool,
    declarations: Table<SymbolId, Declaration>,
    names: HashMap<Box<[u8]>, SymbolId>,
    /// What `write_address` has asked for, by the data and the offset in it.
    addresses: BTreeMap<(SymbolId, u32), ir::Piece>,
}

impl Module {
    /// An empty module, whose functions are compiled at [`OptLevel::O2`].
    pub fn new(target: Target) -> Self {
        let relocation = if target.os == Os::Linux { Relocation::Pic } else { Relocation::Static };
        let ir = ir::Module { target, relocation, ..ir::Module::default() };
        Self::from_parts(ir, Part::default(), OptLevel::O2)
    }

    pub(crate) fn from_parts(ir: ir::Module, part: Part, level: OptLevel) -> Self {
        let mut declarations = Table::default();
        declarations.reset(ir.symbols.len(), Declaration::default());
        let names = ir.symbols.ids().map(|id| (ir.name(id).into(), id)).collect();
        Self {
            ir,
            owner: Owner::new(),
            level,
            shards: vec![Shard { part, sites: Vec::new() }],
            trapping: ir::Trapping::default(),
            is_fork: false,
            declarations,
            names,
            addresses: BTreeMap::new(),
        }
    }

    /// The machine that its code is for.
    pub fn target(&self) -> Target {
        self.ir.target
    }

    /// Sets the level of the functions that are started from now on.
    pub fn set_level(&mut self, level: OptLevel) {
        self.level = level;
    }

    /// Makes the traps of the functions that are started from now on jump to `handler`, so that they
    /// need no signal or fault handler. It must not return. As C, it is
    /// `void handler(uint32_t code, uint32_t pc, uint32_t sp, uint32_t lr)`, and the last three are the
    /// [`Frame`](crate::Frame) of the trap.
    ///
    /// # Errors
    ///
    /// When `handler` is not a function.
    pub fn set_trap_handler(&mut self, handler: Symbol) -> Result<()> {
        let id = self.own_symbol(handler)?;
        if !self.ir.symbols[id].is_function {
            return Err(self.complaint(id, "is not a function"));
        }
        self.trapping.handler = Some(self.ir.reference(id));
        Ok(())
    }

    /// Lets [`Map::caller`](crate::Map::caller) pass through the functions that are started from now
    /// on. Their code stays the same.
    pub fn record_frames(&mut self) {
        self.trapping.lists_frames = true;
    }

    /// Declares a function that [`Compiler::build`](crate::Compiler::build) will give a body.
    /// Others may call it before then.
    ///
    /// A function that is called `memmove` or `floor` does not take the place of the helper of that
    /// name, unless [`Self::supply_helper`] says so.
    ///
    /// # Errors
    ///
    /// When the name is empty, holds a NUL or is taken, or the signature is not one of C's.
    pub fn declare_function(&mut self, name: &str, signature: &Signature) -> Result<Symbol> {
        signature.check().map_err(|error| error.in_function(name.as_bytes()))?;
        let symbol = self.declare(name, Definition::Function, Some(signature))?;
        self.declarations[symbol.0].awaits_body = true;
        Ok(symbol)
    }

    /// Declares a function that the linker or the loader will find. Importing it again gives the
    /// same symbol. `setjmp`, `vfork` and their kin are known to
    /// [return twice](Signature::returning_twice).
    ///
    /// # Errors
    ///
    /// As for [`Self::declare_function`].
    pub fn import_function(&mut self, name: &str, signature: &Signature) -> Result<Symbol> {
        signature.check().map_err(|error| error.in_function(name.as_bytes()))?;
        if RETURNING_TWICE.contains(&name) {
            let signature = signature.clone().returning_twice();
            return self.declare(name, Definition::Elsewhere, Some(&signature));
        }
        self.declare(name, Definition::Elsewhere, Some(signature))
    }

    /// Declares data that the linker or the loader will find. Importing it again gives the same
    /// symbol.
    ///
    /// # Errors
    ///
    /// When the name is empty, holds a NUL or is taken.
    pub fn import_data(&mut self, name: &str) -> Result<Symbol> {
        self.declare(name, Definition::Elsewhere, None)
    }

    /// Hides a function or data of this module from other objects, as C's `static` does.
    ///
    /// # Errors
    ///
    /// When the module does not define `symbol`.
    pub fn make_private(&mut self, symbol: Symbol) -> Result<()> {
        self.check_is_whole()?;
        let id = self.own_symbol(symbol)?;
        let symbol = &mut self.ir.symbols[id];
        if symbol.definition == Definition::Elsewhere {
            return Err(self.complaint(id, "is an import, so it cannot be private"));
        }
        (symbol.linkage, symbol.visibility) = (Linkage::Internal, Visibility::Default);
        Ok(())
    }

    /// The symbol that has this name.
    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.names.get(name.as_bytes()).map(|&id| Symbol(id, self.owner))
    }

    /// The bytes of a relocatable ELF object. For Linux, its code is position-independent.
    ///
    /// # Errors
    ///
    /// When a declared function has no body, or a public symbol has the name of a helper that the
    /// code calls, and does not [supply](Self::supply_helper) it.
    pub fn to_object(&self) -> Result<Vec<u8>> {
        let (mut module, mut object) = (self.completed()?, Vec::new());
        self.rename_namesakes(&mut module)?;
        let parts = self.shards.iter().map(|shard| &shard.part);
        let owners = parts.clone().enumerate().flat_map(|(n, part)| part.code().0.map(move |_| n));
        Unit::new(&module, SectionOptions::default(), parts.cloned().collect(), owners)
            .write_object(&mut object)?;
        Ok(object)
    }

    fn declare(
        &mut self,
        name: &str,
        definition: Definition,
        signature: Option<&Signature>,
    ) -> Result<Symbol> {
        if name.is_empty() || name.contains('\0') {
            return Err(Error::invalid(format!("{name:?} cannot be the name of a symbol")));
        }
        let is_import = definition == Definition::Elsewhere;
        if let Some(known @ Symbol(id, _)) = self.symbol(name) {
            let is_repeat = is_import
                && self.ir.symbols[id].definition == definition
                && self.declarations[id].signature.as_ref() == signature;
            return if is_repeat {
                Ok(known)
            } else {
                Err(self.complaint(id, "is declared already"))
            };
        }
        self.check_is_whole()?;
        let is_pic = self.ir.relocation != Relocation::Static;
        let id = self.ir.symbols.add(ir::Symbol {
            name: self.ir.bytes.add(name.bytes()),
            definition,
            is_function: signature.is_some(),
            linkage: Linkage::External,
            // Code reaches the module's own symbols directly, so nothing may take their place.
            visibility: if is_pic && !is_import {
                Visibility::Protected
            } else {
                Visibility::Default
            },
            reach: if is_pic && is_import { Reach::Indirect } else { Reach::Direct },
            align: Align::BYTE,
            section: None,
            comdat: None,
            unnamed_address: false,
            retained: false,
            exactness: ir::Exactness::Exact,
            is_discardable: false,
        });
        let is_reserved_function = signature.is_some() && name.starts_with("__");
        self.declarations.push(Declaration {
            signature: signature.cloned(),
            awaits_body: false,
            is_namesake: !is_import && !is_reserved_function,
        });
        self.names.insert(name.as_bytes().into(), id);
        Ok(Symbol(id, self.owner))
    }

    #[cold]
    pub(crate) fn complaint(&self, id: SymbolId, predicate: &str) -> Error {
        Error::invalid(format!("`{}` {predicate}", printable(self.ir.name(id))))
    }

    #[inline]
    pub(crate) fn own_symbol(&self, symbol: Symbol) -> Result<SymbolId> {
        if symbol.1 != self.owner {
            return Err(Error::invalid(format!("{symbol:?} belongs to another module")));
        }
        Ok(symbol.0)
    }

    pub(crate) fn signature(&self, id: SymbolId) -> Result<&Signature> {
        self.declarations[id].signature.as_ref().ok_or_else(|| {
            match self.ir.symbols[id].is_function {
                true => self.complaint(id, "comes from LLVM IR: call it by its address"),
                false => self.complaint(id, "is not a function"),
            }
        })
    }

    pub(crate) fn check_awaits_body(&self, id: SymbolId) -> Result<()> {
        match self.ir.symbols[id].definition {
            _ if self.declarations[id].awaits_body => Ok(()),
            Definition::Function => Err(self.complaint(id, "has a body already")),
            _ => Err(self.complaint(id, "is not a function of this module")),
        }
    }

    pub(crate) fn open_shard(&mut self) -> &mut Shard {
        self.shards.last_mut().expect("a module has a shard")
    }

    pub(crate) fn note_body(&mut self, id: SymbolId) {
        self.declarations[id].awaits_body = false;
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.ir.symbols.ids().map(|id| printable(self.ir.name(id))).collect();
        out.debug_struct("Module").field("symbols", &names).finish_non_exhaustive()
    }
}

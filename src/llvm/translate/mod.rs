//! The one translator from LLVM's instructions to the ir, which both readers drive.
//!
//! A reader names values by [`Operand`] and blocks by [`Label`], and calls one method for each
//! instruction. Nothing is made until the translator asks for it, in its own order, so a module
//! gives the same ir from either of its forms.
//!
//! Every method checks the types that it is given. What leaves here is well typed, and each phi has
//! one entry for each predecessor; only dominance is left to be checked.

mod aggregate;
mod arithmetic;
mod arm;
mod asm;
mod call;
mod checks;
mod constants;
mod constrained;
mod control;
mod debug;
mod expand;
mod intrinsic;
mod kept;
mod lanes;
mod memory;
mod neon;
mod phi;
mod promises;

mod results;
mod values;
mod variables;

pub use call::{Argument, CallSite};
pub use control::Label;
pub use debug::{Record, RecordKind, Said};
pub use promises::inlining;
pub use values::Entry;

use super::attributes::Traits;
use super::constant::{Constants, Operand};
use super::debug::FunctionInfo;
use super::header::{GlobalKind, Header};
use super::limits::MAX_EXPANSION;
use super::types::{Extent, Ty, Types};
use crate::error::{Error, Result};
use crate::ir::{
    Attributes, Block, Function, Inst, Module, Signature, Slot, SymbolId, Type, Value,
};
use crate::table::{Pool, Table};

/// The buffers that the translator keeps from one function to the next.
#[derive(Default)]
pub struct State {
    /// A copy of the module's, to which a function may add.
    pub types: Types,
    /// Those of the current function.
    pub constants: Constants,
    /// Of the next call, but for its metadata.
    pub arguments: Vec<Argument>,
    pub debug: FunctionInfo,
    /// In an optimised function, one for each of its declarations.
    statements: Vec<variables::Statement>,
    /// The declaration that waits for its call's location.
    unlocated: Option<usize>,
    /// Each address that is stored for debuggers, and where. In the order of the values.
    kept: Vec<(Value, Slot)>,
    module_types: Extent,
    entries: Table<Operand, Entry>,
    /// The module's constants that this function has turned into values.
    borrowed: Vec<Operand>,
    unique: values::UniqueValues,
    forwards: Vec<values::Forward>,
    aggregates: Vec<aggregate::Parts>,
    parts: Pool<Value>,
    flat: Vec<(Type, u32)>,
    scratch: Vec<Value>,
    /// The block of each label, once it has begun.
    labels: Table<Label, Block>,
    phis: phi::Phis,
    /// Which blocks are landing pads.
    pads: Vec<bool>,
}

impl State {
    /// Prepares for the functions of another module.
    pub fn adopt(&mut self, header: &Header) {
        self.types.clone_from(&header.types);
        self.module_types = header.types.extent();
        self.entries.reset(header.constants.list.len(), Entry::Shared);
        self.borrowed.clear();
    }

    fn reset(&mut self, header: &Header) {
        self.types.truncate(self.module_types);
        self.entries.truncate(header.constants.list.len());
        self.borrowed.drain(..).for_each(|operand| self.entries[operand] = Entry::Shared);
        self.constants.clear();
        self.debug.clear();
        self.unlocated = None;
        self.statements.clear();
        self.kept.clear();
        self.unique.clear();
        self.forwards.clear();
        self.aggregates.clear();
        self.parts.clear();
        self.labels.clear();
        self.phis.clear();
    }
}

pub struct Translator<'a> {
    pub header: &'a Header,
    pub state: &'a mut State,
    pub function: &'a mut Function,
    module: &'a Module,
    result: Ty,
    /// What the result travels as, unless that is just its parts.
    carriers: Option<Vec<results::Carrier>>,
    bundles: Option<checks::Bundles>,
    traits: Traits,
    /// The length of the schedule just after the open block's last phi.
    phis_end: usize,
    /// The operands that have been used, and not yet defined.
    undefined: usize,
    expansion_left: u32,
    nesting: u32,
    /// The last condition that `llvm.expect` spoke of, and how likely it is to hold.
    expectation: Option<(Value, f32)>,
    /// Some lifetime marker is on an address that is not plainly a slot's, so none can be trusted.
    has_vague_lifetime: bool,
    /// The address and size of the slot that constrained operations pass their values through.
    concealing_slot: Option<(Value, u32)>,
}

impl<'a> Translator<'a> {
    /// Starts on the body of `symbol`. Its parameters come next, and then [`Self::returns`].
    pub fn new(
        (header, module): (&'a Header, &'a Module),
        symbol: SymbolId,
        attributes: Attributes,
        state: &'a mut State,
        function: &'a mut Function,
    ) -> Self {
        state.reset(header);
        function.reset(symbol, attributes);
        function.attributes.is_memory_helper = is_memory_helper(module.name(symbol));
        Self {
            header,
            state,
            function,
            module,
            result: Ty::Void,
            carriers: None,
            bundles: None,
            traits: header.globals[symbol].attributes.traits,
            phis_end: 0,
            undefined: 0,
            expansion_left: MAX_EXPANSION,
            nesting: 0,
            expectation: None,
            has_vague_lifetime: false,
            concealing_slot: None,
        }
    }

    pub fn parameter(&mut self, ty: Ty) -> Result<Entry> {
        let declared = &self.header.globals[self.function.symbol].attributes;
        let passing = self.header.passing(declared, self.function.shapes.len());
        let mut shape = self.shape(ty, passing)?;
        if self.function.attributes.is_secure_entry {
            // Non-secure code is not trusted to have extended it.
            shape.extension = crate::ir::Extension::Unspecified;
        }
        self.function.shapes.push(shape);
        let entry = self.build(ty, |this, ty, _| {
            let param = this.function.make(Inst::Param(this.function.params.len() as u32), ty);
            this.function.params.push(param);
            param
        });
        if self.header.is_for_optimizer {
            self.add_param_facts(passing);
        }
        entry
    }

    /// Completes the signature.
    pub fn returns(&mut self, ty: Ty, variadic: bool) -> Result<()> {
        let global = &self.header.globals[self.function.symbol];
        let GlobalKind::Function { convention, personality, .. } = global.kind else {
            return Err(Error::invalid("a body belongs to no function"));
        };
        let result = self.result_shape(ty, global.attributes.result)?;
        let params = self.function.shapes.since(0);
        self.function.signature =
            Signature { convention, variadic, params, result, reserved_stack: 0 };
        self.result = ty;
        if let Ty::Aggregate(_) = ty {
            self.carriers = self.carriers(ty, convention, variadic)?;
            match &self.carriers {
                Some(carriers) => self.function.results.extend(carriers.iter().map(|it| it.ty())),
                None => self.function.results.extend(self.state.flat.iter().map(|&(ty, _)| ty)),
            }
            self.function.signature.result.parts = self.function.results.len() as u32;
        }
        self.function.results.extend(ty.as_single());
        if let Some(personality) = personality {
            self.function.attributes.personality = self.symbol_or_null(personality)?;
        }
        Ok(())
    }

    /// Joins the blocks up, once the last has ended.
    pub fn finish(mut self) -> Result<()> {
        self.link_blocks()?;
        self.resolve_phis()?;
        if self.undefined > 0 {
            return Err(Error::invalid("a value is used but never defined"));
        }
        if self.has_vague_lifetime {
            for value in self.function.insts.ids() {
                if let Inst::Lifetime { .. } = self.function[value] {
                    self.function.remove(value);
                }
            }
        }
        self.function.is_dominance_known =
            self.function.blocks.len() == 1 && self.state.forwards.is_empty();
        self.function.resolve_aliases();
        self.list_assignments();
        self.add_hooks();
        self.keep_referring_parameters();

        self.function.labels.sort_unstable_by_key(|&(number, block)| (block, number));
        self.function.labels.dedup();
        Ok(())
    }

    /// Adds to the open block, whose extent catches up in [`Self::terminate`].
    #[inline(always)]
    fn push(&mut self, inst: Inst, ty: Type) -> Value {
        let value = self.function.make(inst, ty);
        self.function.schedule.push(value);
        value
    }

    #[inline(always)]
    fn terminate(&mut self, inst: Inst) {
        let value = self.function.make(inst, Type::VOID);
        self.function.append(value);
    }

    #[inline(always)]
    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }
}

#[cold]
fn mismatch(found: Type, expected: Type) -> Error {
    Error::invalid(format!("an operand has type {found:?}, where {expected:?} is needed"))
}

/// Fails unless `holds`, which says that `operation` is defined on `ty`.
#[inline(always)]
fn require(holds: bool, operation: &str, ty: Type) -> Result<()> {
    #[cold]
    fn misapplied(operation: &str, ty: Type) -> Error {
        Error::invalid(format!("{operation} does not apply to {ty:?}"))
    }
    if holds { Ok(()) } else { Err(misapplied(operation, ty)) }
}

/// Whether generated code calls a function of this name to copy or fill memory.
fn is_memory_helper(name: &[u8]) -> bool {
    matches!(name, b"memcpy" | b"memmove" | b"memset") || name.starts_with(b"__aeabi_mem")
}

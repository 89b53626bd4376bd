//! Keeps a module's symbols apart from the helpers that its code calls.
//!
//! A front end's function may happen to be called `floor` or `memmove`. That must not change what
//! `Unary::Floor` or `copy_memory` does, so a symbol serves as a helper only when it is meant to.

use std::borrow::Cow;

use foldhash::HashSet;

use super::{Module, Symbol};
use crate::encode::Referent;
use crate::error::Result;
use crate::ir::{self, Definition, Libcall, Linkage, SymbolId};

impl Module {
    /// Lets a function of this module serve as the helper of the same name, such as `memmove` or
    /// `floor`, in the code that armlet makes for the module.
    ///
    /// A function whose name C reserves, such as `__aeabi_idiv`, serves without being asked.
    ///
    /// # Errors
    ///
    /// When `function` is not a function that this module defines.
    pub fn supply_helper(&mut self, function: Symbol) -> Result<()> {
        self.check_is_whole()?;
        let id = self.own_symbol(function)?;
        if self.ir.symbols[id].definition != Definition::Function {
            return Err(self.complaint(id, "is not a function of this module"));
        }
        self.declarations[id].is_namesake = false;
        Ok(())
    }

    /// The module's own definition of a helper.
    pub(crate) fn helper(&self, helper: Libcall) -> Option<SymbolId> {
        let id = *self.names.get(helper.name().as_bytes())?;
        let is_defined = self.ir.symbols[id].definition != Definition::Elsewhere;
        (is_defined && !self.declarations[id].is_namesake).then_some(id)
    }

    /// An object has one symbol for each name. So a private namesake of a helper that the code
    /// calls gets another name there, and a public one is refused: the linker would choose it.
    pub(super) fn rename_namesakes(&self, module: &mut Cow<'_, ir::Module>) -> Result<()> {
        let mut seen = HashSet::default();
        for fixup in self.shards.iter().flat_map(|shard| shard.part.code().1.fixups.iter()) {
            let Referent::Symbol(callee) = fixup.to else { continue };
            let Some(helper) = Libcall::from_id(callee).filter(|&helper| seen.insert(helper))
            else {
                continue;
            };
            let name = helper.name();
            let Some(&id) = self.names.get(name.as_bytes()) else { continue };
            if !self.declarations[id].is_namesake {
                continue;
            }
            if self.ir.symbols[id].linkage == Linkage::External {
                return Err(self.complaint(
                    id,
                    "would take the place of the helper that this object's code calls: \
                     rename it, use `make_private`, or mean it with `supply_helper`",
                ));
            }
            let mut other = format!("{name}.own");
            while self.symbol(&other).is_some() {
                other.push('_');
            }
            let module = module.to_mut();
            module.symbols[id].name = module.bytes.add(other.bytes());
        }
        Ok(())
    }
}

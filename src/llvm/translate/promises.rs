//! What attributes promise about calls and parameters. Only the optimiser needs any of it.

use super::{CallSite, Translator};
use crate::ir::{Call, Effects, Inlining, Inst, ParamFacts, ParamSet, Shape, ShapeKind, Value};
use crate::llvm::attributes::{AttributeList, Passing, Promises, Traits};
use crate::table::Run;

const EFFECTS: [(Traits, Effects); 7] = [
    (Traits::NO_ARGUMENT_READS, Effects::NO_ARGUMENT_READS),
    (Traits::NO_ARGUMENT_WRITES, Effects::NO_ARGUMENT_WRITES),
    (Traits::NO_OTHER_READS, Effects::NO_OTHER_READS),
    (Traits::NO_OTHER_WRITES, Effects::NO_OTHER_WRITES),
    (Traits::NO_INACCESSIBLE_READS, Effects::NO_HIDDEN_READS),
    (Traits::NO_INACCESSIBLE_WRITES, Effects::NO_HIDDEN_WRITES),
    (Traits::WILL_RETURN, Effects::RETURNS),
];

pub fn inlining(traits: Traits) -> Inlining {
    if traits.has_any(Traits::NO_INLINE | Traits::NO_DUPLICATE) {
        Inlining::Never
    } else if traits.has(Traits::ALWAYS_INLINE) {
        Inlining::Always
    } else if traits.has(Traits::INLINE_HINT) {
        Inlining::Hint
    } else {
        Inlining::Allowed
    }
}

impl Translator<'_> {
    /// Completes the call that has just been made, whose arguments have `shapes`.
    #[inline(never)]
    pub(super) fn add_promises(
        &mut self,
        site: &CallSite,
        declared: &AttributeList,
        shapes: Run<Shape>,
    ) {
        let header = self.header;
        let traits = site.traits | declared.traits;
        let promised = EFFECTS.iter().filter(|(it, _)| traits.has(*it));
        let mut effects = promised.fold(Effects::NONE, |all, &(_, effect)| all | effect);
        let is_fresh = site.result_passing.or(declared.result).promises.has(Promises::NO_ALIAS);
        effects |= Effects::FRESH_RESULT.when(is_fresh);

        let (mut uncaptured, mut part, mut are_all_scalars) = (ParamSet::NONE, 0, true);
        for (index, shape) in self.function.shapes[shapes].iter().enumerate() {
            let passing = self.state.arguments[index].passing.or(header.passing(declared, index));
            let is_copied = matches!(shape.kind, ShapeKind::ByValue { .. });
            effects = effects.without(Effects::NO_ARGUMENT_READS.when(is_copied));
            if is_copied || passing.promises.has(Promises::NO_CAPTURE) {
                uncaptured = uncaptured.with(part);
            }
            are_all_scalars &= shape.parts == 1;
            part += shape.parts as usize;
        }

        let forbidden =
            &header.groups[header.globals[self.function.symbol].attributes.group].no_builtins;
        let name = header.global(site.callee).map(|callee| &header.names[callee.name]);
        let no_builtin = traits.has(Traits::NO_BUILTIN) && !traits.has(Traits::BUILTIN)
            || self.traits.has(Traits::NO_BUILTINS)
            || forbidden.iter().any(|forbidden| Some(&forbidden[..]) == name);
        let call = self.function.calls.last_mut().expect("a call has been made");
        *call = Call {
            no_duplicate: traits.has_any(Traits::NO_DUPLICATE | Traits::RETURNS_TWICE),
            no_tail: site.traits.has(Traits::NO_TAIL_CALLS),
            no_builtin,
            inlining: if call.is_non_secure {
                crate::ir::Inlining::Never
            } else {
                inlining(site.traits)
            },
            effects,
            uncaptured,
            allocation_size: header.groups[declared.group]
                .allocation_size
                .filter(|_| are_all_scalars),
            ..*call
        };
    }

    /// Notes what is promised of the parameter that has just been made.
    #[inline(never)]
    pub(super) fn add_param_facts(&mut self, passing: Passing) {
        let copied = passing.by_value.map(|(size, _)| size);
        let facts = ParamFacts {
            no_alias: passing.promises.has(Promises::NO_ALIAS) || copied.is_some(),
            read_only: passing.promises.has(Promises::NO_WRITES),
            non_null: passing.promises.has(Promises::NON_NULL) || passing.dereferenceable > 0,
            dereferenceable: copied.unwrap_or(passing.dereferenceable),
            align: passing.align.unwrap_or(crate::ir::Align::BYTE),
        };
        self.function.param_facts.resize(self.function.params.len(), facts);
    }

    /// The load or store that was made last, if it could use an alias class. One that plainly
    /// accesses a slot is nearly always promoted.
    #[inline]
    pub fn last_access(&self) -> Option<Value> {
        let last = *self.function.schedule.last()?;
        let (address, ..) = self.function.accessed(last)?;
        (!matches!(self.function[address], Inst::SlotAddress { .. })).then_some(last)
    }
}

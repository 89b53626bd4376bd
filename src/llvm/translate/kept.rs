//! Stores the addresses that a debugger could not find otherwise: those of variable-length arrays,
//! and of arguments that are passed by reference.
//!
//! Debug metadata must not change the code, so unoptimised code does this with or without it.

use super::Translator;
use crate::ir::{Access, Align, Block, Inst, ShapeKind, Slot, SlotClass, SlotData, Type, Value};
use crate::llvm::attributes::Traits;
use crate::llvm::debug::Home;

pub(super) fn home_of(kept: &[(Value, Slot)], address: Value) -> Option<Home> {
    kept.binary_search_by_key(&address, |it| it.0).ok().map(|at| Home::KeptIn(kept[at].1))
}

impl Translator<'_> {
    fn keep(&mut self, value: Value) {
        let access = Access::plain(Align::WORD);
        let slot = self.function.slots.add(SlotData {
            size: 4,
            align: Align::WORD,
            class: SlotClass::Other,
        });
        let address = self.function.make(Inst::SlotAddress { slot, offset: 0 }, Type::PTR);
        self.push(Inst::Store { access, address, offset: 0, value }, Type::VOID);
        self.state.kept.push((value, slot));
    }

    /// Follows an `Inst::Alloca`.
    pub(super) fn keep_allocation(&mut self, address: Value) {
        if !self.function.attributes.optimizes() {
            self.keep(address);
        }
    }

    /// rustc describes a large argument by the pointer that it arrives as, which has an alignment.
    /// clang, whose unoptimised functions are `optnone`, stores such a pointer itself.
    #[inline]
    pub(super) fn keep_referring_parameters(&mut self) {
        if !self.function.attributes.optimizes()
            && !self.traits.has_any(Traits::OPTIMIZE_NONE | Traits::NAKED)
        {
            self.keep_unstored_parameters();
        }
    }

    fn keep_unstored_parameters(&mut self) {
        let mut params = std::mem::take(&mut self.state.scratch);
        self.find_unstored_parameters(&mut params);
        params.retain(|&param| param != Value::NONE);
        if !params.is_empty() {
            let entry = self.function.reopen(Block::ENTRY);
            params.iter().for_each(|&param| self.keep(param));
            entry.for_each(|at| self.function.append(self.function.schedule[at]));
            self.state.kept.rotate_right(params.len());
            for declared in &mut self.state.debug.declarations {
                if let Home::Parameter(number) = declared.home {
                    let param = self.function.params[number as usize];
                    declared.home = home_of(&self.state.kept, param).unwrap_or(declared.home);
                }
            }
        }
        self.state.scratch = params;
    }

    /// Lists the parameters, with `Value::NONE` in place of each that needs no keeping.
    fn find_unstored_parameters(&self, out: &mut Vec<Value>) {
        let function = &*self.function;
        let declared = &self.header.globals[function.symbol].attributes;
        out.clear();
        for (at, shape) in function.shapes[function.signature.params].iter().enumerate() {
            let refers =
                shape.kind == ShapeKind::Loose && self.header.passing(declared, at).align.is_some();
            let parts = function.params[out.len()..][..shape.parts as usize].iter();
            out.extend(parts.map(|&part| {
                if refers && function.ty(part) == Type::PTR { part } else { Value::NONE }
            }));
        }
        // A pointer that is itself the variable is stored to its slot before anything else happens.
        for &value in function.body(Block::ENTRY) {
            match function[value] {
                Inst::Store { value, .. } => {
                    if let Inst::Param(number) = function[value] {
                        out[number as usize] = Value::NONE;
                    }
                }
                Inst::Cast { .. } => {}
                _ => break,
            }
        }
    }
}

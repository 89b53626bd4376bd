//! Calls, and the shapes that tell `abi` how LLVM's ARM back end would pass each argument.

use super::{Entry, Translator};
use crate::error::{Error, Result};
use crate::ir::{Align, Call, Convention, Flags, Inst, Libcall, Shape, ShapeKind, Signature};
use crate::ir::{Extension, SymbolRef, Tail, Type, Value};
use crate::llvm::attributes::{AttributeList, Passing, Traits};
use crate::llvm::constant::{Constant, Form, Operand};
use crate::llvm::types::Ty;

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub operand: Operand,
    pub ty: Ty,
    pub passing: Passing,
}

/// All of a `call`, `invoke` or `callbr` but its arguments and its edges.
#[derive(Clone, Copy, Debug)]
pub struct CallSite<'a> {
    pub callee: Operand,
    pub convention: Convention,
    pub result: Ty,
    pub result_passing: Passing,
    pub variadic: bool,
    pub tail: Tail,
    pub invoked: bool,
    pub traits: Traits,
    pub flags: Flags,
    /// The string in its first metadata argument, if the callee reads that.
    pub metadata: &'a [u8],
}

impl Translator<'_> {
    #[inline(always)]
    pub(super) fn shape(&mut self, ty: Ty, passing: Passing) -> Result<Shape> {
        match ty.as_single() {
            Some(ty) if ty.is_basic() && passing.by_value.is_none() => {
                Ok(Shape { extension: passing.extension, ..Shape::SCALAR })
            }
            _ => self.compound_shape(ty, passing),
        }
    }

    #[inline(always)]
    pub(super) fn result_shape(&mut self, ty: Ty, passing: Passing) -> Result<Shape> {
        if ty == Ty::Void {
            Ok(Shape::VOID)
        } else {
            self.shape(ty, Passing { by_value: None, ..passing })
        }
    }

    #[inline(never)]
    fn compound_shape(&mut self, ty: Ty, passing: Passing) -> Result<Shape> {
        if let Some((size, natural)) = passing.by_value {
            super::require(ty.single()? == Type::PTR, "byval", ty.single()?)?;
            let align = passing.stack_align.or(passing.align).unwrap_or(natural);
            return Ok(Shape { kind: ShapeKind::ByValue { size }, align, ..Shape::SCALAR });
        }
        match ty {
            Ty::Aggregate(_) => self.flatten(ty)?,
            Ty::Number(_) | Ty::Pointer(_) => {
                return Ok(Shape { extension: passing.extension, ..Shape::SCALAR });
            }
            _ => return Err(Error::unsupported("passing a token, a label or metadata")),
        }
        let (types, parts) = (&self.state.types, &self.state.flat);
        let class = |&(ty, _): &(Type, u32)| match ty {
            Type::F32 | Type::F64 => Some((false, ty.bits())),
            _ => (ty.is_vector() && matches!(ty.bits(), 64 | 128)).then_some((true, ty.bits())),
        };
        let is_homogeneous = matches!(parts.len(), 1..=4)
            && parts.iter().all(|part| class(part).is_some() && class(part) == class(&parts[0]));
        let kind = match types.element(ty) {
            _ if is_homogeneous => ShapeKind::Homogeneous,
            Some(Ty::Number(Type::I32 | Type::I64)) if !parts.is_empty() => ShapeKind::Composite,
            _ => ShapeKind::Loose,
        };
        let align =
            passing.stack_align.unwrap_or(types.align(ty)).clamp(Align::WORD, Align::DOUBLE);
        Ok(Shape { parts: parts.len() as u32, kind, align, ..Shape::SCALAR })
    }

    /// Translates a call, whose arguments are in `state.arguments`.
    pub fn call(&mut self, site: &CallSite) -> Result<Entry> {
        let header = self.header;
        let mut declared = &AttributeList::default();
        if let Some(global) = header.global(site.callee) {
            if let Some(builtin) = global.builtin {
                return self.intrinsic(builtin, site, &header.names[global.name]);
            }
            declared = &global.attributes;
        } else if let Some((Constant { form: Form::Asm(index), .. }, pools)) =
            self.unmade(site.callee)
        {
            let asm = pools.asms[index as usize].clone();
            self.bundles = None;
            return self.call_asm(asm, site);
        }
        let callee = self.typed(site.callee, Type::PTR)?;
        if let Some(bundles) = self.bundles.take() {
            self.obey_bundles(bundles, callee)?;
        }
        self.state.scratch.clear();
        self.state.scratch.push(callee);
        let first_shape = self.function.shapes.len();
        for index in 0..self.state.arguments.len() {
            let Argument { operand, ty, passing } = self.state.arguments[index];
            if let Some(Type::I32) = ty.as_single()
                && passing.by_value.is_none()
                && !header.passings[declared.params].get(index).is_some_and(Passing::shapes_a_word)
            {
                let value = self.typed(operand, Type::I32)?;
                self.state.scratch.push(value);
                self.function.shapes.push(Shape { extension: passing.extension, ..Shape::SCALAR });
                continue;
            }
            let shape = self.shape(ty, passing.or(header.passing(declared, index)))?;
            self.function.shapes.push(shape);
            self.collect(operand, ty)?;
        }
        let mut signature = Signature {
            convention: site.convention,
            variadic: site.variadic,
            params: self.function.shapes.since(first_shape),
            result: self.result_shape(site.result, site.result_passing.or(declared.result))?,
            reserved_stack: 0,
        };
        let traits = site.traits | declared.traits;
        self.function.attributes.calls_returns_twice |= traits.has(Traits::RETURNS_TWICE);
        let is_non_secure = site.traits.has(Traits::NON_SECURE_CALL);
        if is_non_secure {
            // Non-secure code is not trusted to have extended it.
            signature.result.extension = Extension::Unspecified;
        }
        let is_forbidden = site.tail == Tail::Allowed && self.traits.has(Traits::NO_TAIL_CALLS);
        let call = self.function.calls.add(Call {
            signature,
            tail: if is_forbidden { Tail::Never } else { site.tail },
            invoked: site.invoked,
            is_non_secure,
            no_merge: traits.has(Traits::NO_MERGE),
            no_return: traits.has(Traits::NO_RETURN),
            no_unwind: traits.has(Traits::NO_UNWIND),
            cold: traits.has(Traits::COLD),
            ..Call::default()
        });
        if header.is_for_optimizer {
            self.add_promises(site, declared, signature.params);
        }
        let args = self.function.lists.add(self.state.scratch.iter().copied());
        match site.result {
            Ty::Void => {
                self.push(Inst::Call { call, args }, Type::VOID);
                Ok(Entry::Nothing)
            }
            Ty::Number(ty) | Ty::Pointer(ty) => Ok(self.push(Inst::Call { call, args }, ty).into()),
            ty => match self.carriers(ty, site.convention, site.variadic)? {
                None => self.push_results(Inst::Call { call, args }, ty),
                Some(carriers) => {
                    self.function.calls[call].signature.result.parts = carriers.len() as u32;
                    self.push_and_unpack(Inst::Call { call, args }, site.invoked, ty, &carriers)
                }
            },
        }
    }

    /// Calls a helper that takes words and gives nothing.
    pub(super) fn call_helper(&mut self, helper: Libcall, words: &[Value], call: Call) {
        self.call_symbol(helper.symbol(), words, call);
    }

    pub(super) fn call_symbol(&mut self, callee: SymbolRef, words: &[Value], call: Call) {
        let params = self.function.shapes.add(words.iter().map(|_| Shape::SCALAR));
        let signature = Signature { params, ..Signature::default() };
        let call = self.function.calls.add(Call { signature, ..call });
        let callee = self.address(callee, 0);
        let args = self.function.lists.add([callee].into_iter().chain(words.iter().copied()));
        self.push(Inst::Call { call, args }, Type::VOID);
    }
}

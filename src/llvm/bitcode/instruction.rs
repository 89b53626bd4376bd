//! The records of instructions.

use super::body::Reader;
use super::codes::{self, Fields, fast_math, inst, signed, unknown};
use super::stream::corrupt;
use crate::error::{Error, Result};
use crate::ir::{Access, Flags, FloatCond, Ordering, Tail, Type, Value};
use crate::llvm::attributes::Traits;
use crate::llvm::attributes::convention;
use crate::llvm::constant::Operand;
use crate::llvm::translate::{Argument, CallSite, Entry, Label};
use crate::llvm::types::Ty;

/// The bits beside the convention, in a call's record.
const TAIL: u64 = 1 << 0;
const MUST_TAIL: u64 = 1 << 14;
const NO_TAIL: u64 = 1 << 16;
const HAS_FAST_MATH: u64 = 1 << 17;

#[inline(always)]
fn label(fields: &mut Fields) -> Result<Label> {
    Ok(Label(fields.take()? as u32))
}

/// An alignment that must be there, and whether the access is volatile.
#[inline(always)]
fn access(align: u64, volatile: u64, ordering: Ordering) -> Result<Access> {
    let align = codes::align(align)?.ok_or_else(|| corrupt("an access has no alignment"))?;
    Ok(Access { align, volatile: volatile != 0, ordering })
}

impl Reader<'_, '_> {
    /// An operand whose type the instruction implies.
    #[inline(always)]
    fn operand(&mut self, fields: &mut Fields) -> Result<Operand> {
        let operand = Operand(self.next.wrapping_sub(fields.take()? as u32));
        if operand.0 >= self.next {
            self.number_up_to(operand)?;
        }
        Ok(operand)
    }

    /// An operand that is followed by its type if it is not yet defined.
    #[inline(always)]
    fn typed_operand(&mut self, fields: &mut Fields) -> Result<Operand> {
        let operand = Operand(self.next.wrapping_sub(fields.take()? as u32));
        if operand.0 >= self.next {
            self.forward(operand, fields.take()?)?;
        }
        Ok(operand)
    }

    #[cold]
    fn number_up_to(&mut self, operand: Operand) -> Result<()> {
        if operand.0 >= self.limit {
            return Err(corrupt("an operand that does not exist"));
        }
        while self.translator.operand_count() <= operand.0 as usize {
            self.translator.reserve();
        }
        Ok(())
    }

    #[cold]
    fn forward(&mut self, operand: Operand, ty: u64) -> Result<()> {
        self.number_up_to(operand)?;
        self.translator.announce(operand, self.file.types.get(ty)?)
    }

    #[inline(always)]
    fn value(&mut self, fields: &mut Fields) -> Result<Value> {
        let operand = self.typed_operand(fields)?;
        self.translator.value(operand)
    }

    #[inline(always)]
    fn ty(&self, fields: &mut Fields) -> Result<Ty> {
        self.file.types.get(fields.take()?)
    }

    /// The instructions that most code consists of.
    #[inline(always)]
    pub(super) fn instruction(&mut self, code: u64, operands: &[u64]) -> Result<()> {
        let fields = &mut Fields(operands);
        let entry = match code {
            inst::LOAD => {
                let (address, ty) = (self.typed_operand(fields)?, self.ty(fields)?);
                let access = access(fields.take()?, fields.take()?, Ordering::NotAtomic)?;
                let loaded = self.translator.load(ty, address, access)?;
                self.note_access();
                loaded
            }
            inst::STORE => {
                let (address, value) = (self.typed_operand(fields)?, self.typed_operand(fields)?);
                let access = access(fields.take()?, fields.take()?, Ordering::NotAtomic)?;
                self.translator.store(value, address, access)?;
                self.note_access();
                self.instructions += 1;
                return Ok(());
            }
            inst::GEP => {
                let (flags, ty) =
                    (Flags::IN_BOUNDS.when(fields.take()? & 1 != 0), self.ty(fields)?);
                self.lists.operands.clear();
                while !fields.is_empty() {
                    let operand = self.typed_operand(fields)?;
                    self.lists.operands.push(operand);
                }
                self.translator.element_address(ty, &self.lists.operands, flags)?.into()
            }
            inst::BINARY => {
                let (a, b) = (self.typed_operand(fields)?, self.operand(fields)?);
                self.binary(a, b, fields.take()?, fields.optional())?
            }
            inst::CAST => {
                let a = self.typed_operand(fields)?;
                self.cast(a, fields.take()?, fields.take()?, fields.optional())?
            }
            inst::COMPARE => {
                let (a, b) = (self.typed_operand(fields)?, self.operand(fields)?);
                self.compare(a, b, fields.take()?, fields.optional())?
            }
            inst::BRANCH => {
                let first = label(fields)?;
                if fields.is_empty() {
                    self.translator.jump(first);
                } else {
                    let (second, cond) = (label(fields)?, self.operand(fields)?);
                    self.translator.branch(cond, first, second)?;
                }
                return self.terminate();
            }
            inst::ALLOCA => self.alloca(*fields)?.into(),
            inst::RET => return self.terminator(code, fields),
            inst::PHI => self.phi(*fields)?,
            inst::CALL => {
                self.instructions += 1;
                return self.call(*fields);
            }
            _ => return self.rarer_instruction(code, *fields),
        };
        self.instructions += 1;
        self.define(entry)
    }

    #[inline(always)]
    pub(super) fn binary(
        &mut self,
        a: Operand,
        b: Operand,
        code: u64,
        flags: u64,
    ) -> Result<Entry> {
        let a = self.translator.value(a)?;
        let op = codes::binary(code, self.translator.function.ty(a).lane().is_float())?;
        Ok(self.translator.binary(op, codes::binary_flags(op, flags), a, b)?.into())
    }

    #[inline(always)]
    pub(super) fn cast(&mut self, a: Operand, ty: u64, code: u64, flags: u64) -> Result<Entry> {
        let (a, to, cast) =
            (self.translator.value(a)?, self.file.types.get(ty)?.single()?, codes::cast(code)?);
        Ok(self.translator.cast(cast, codes::cast_flags(cast, flags), a, to)?.into())
    }

    #[inline(always)]
    pub(super) fn compare(
        &mut self,
        a: Operand,
        b: Operand,
        code: u64,
        flags: u64,
    ) -> Result<Entry> {
        let a = self.translator.value(a)?;
        Ok(Entry::Value(match FloatCond::ALL.get(code as usize) {
            Some(&cond) => self.translator.float_compare(cond, fast_math(flags), a, b)?,
            None => self.translator.compare(codes::int_condition(code)?, a, b)?,
        }))
    }

    #[inline(always)]
    pub(super) fn terminate(&mut self) -> Result<()> {
        self.end_block()?;
        self.instructions += 1;
        Ok(())
    }

    #[inline(always)]
    fn alloca(&mut self, mut fields: Fields) -> Result<Value> {
        let (ty, count_ty, count, bits) =
            (self.ty(&mut fields)?, fields.take()?, fields.take()?, fields.take()?);
        let align = codes::align(bits & 0x1f | bits >> 3 & 0xe0)?;
        let count = Operand(count as u32);
        if Some(count) == self.one
            && let Some(slot) = self.translator.plain_variable(ty, align)
        {
            return Ok(slot);
        }
        if count.0 >= self.next {
            self.forward(count, count_ty)?;
        }
        if self.translator.peek(count) == Some((Type::I32, 1)) {
            self.one = Some(count);
        }
        self.translator.alloca(ty, Some(count), align)
    }

    fn phi(&mut self, mut fields: Fields) -> Result<Entry> {
        let (ty, next) = (self.ty(&mut fields)?, self.next);
        let entry = |pair: &[u64]| {
            (Operand(next.wrapping_sub(signed(pair[0]) as u32)), Label(pair[1] as u32))
        };
        self.lists.pairs.clear();
        self.lists.pairs.extend(fields.0.chunks_exact(2).map(entry));
        self.translator.phi(ty, &self.lists.pairs)
    }

    fn call(&mut self, mut fields: Fields) -> Result<()> {
        let (attributes, bits) = (fields.take()?, fields.take()?);
        let flags = if bits & HAS_FAST_MATH != 0 { fast_math(fields.take()?) } else { Flags::NONE };
        let tail = match (bits & MUST_TAIL != 0, bits & TAIL != 0) {
            (true, _) => Tail::Required,
            (false, true) => Tail::Allowed,
            (false, false) => Tail::Never,
        };
        self.call_site(fields, attributes, bits >> 1 & 0x3ff, |site| CallSite {
            tail,
            flags,
            traits: site.traits | Traits::NO_TAIL_CALLS.when(bits & NO_TAIL != 0),
            ..site
        })
    }

    /// The part that calls of all three kinds end with: a type, a callee and arguments.
    #[inline(always)]
    fn call_site(
        &mut self,
        mut fields: Fields,
        attributes: u64,
        convention_number: u64,
        complete: impl FnOnce(CallSite) -> CallSite,
    ) -> Result<()> {
        let (fields, file, header) = (&mut fields, self.file, self.translator.header);
        let attributes = file.attributes.list(attributes)?;
        let signature = file.types.function(self.ty(fields)?)?;
        let callee = self.typed_operand(fields)?;
        let (mut first_metadata, arguments) = (None, fields.0);
        self.translator.state.arguments.clear();
        let (params, passings) =
            (&file.types.params[signature.params], &header.passings[attributes.params]);
        for index in 0.. {
            let (operand, ty) = match params.get(index) {
                Some(Ty::Metadata) => {
                    first_metadata.get_or_insert(self.next.wrapping_sub(fields.take()? as u32));
                    continue;
                }
                Some(&ty) => (self.operand(fields)?, ty),
                None if fields.is_empty() => break,
                None if signature.variadic => {
                    let operand = self.typed_operand(fields)?;
                    (operand, self.translator.type_of(operand)?)
                }
                None => return Err(corrupt("a call has too many arguments")),
            };
            let passing = passings.get(index).copied().unwrap_or_default();
            self.translator.state.arguments.push(Argument { operand, ty, passing });
        }
        let metadata = match first_metadata {
            Some(number) => {
                self.declaring_call(callee, arguments);
                self.metadata_argument(callee, number.into())?
            }
            None => Vec::new(),
        };
        let entry = self.translator.call(&complete(CallSite {
            callee,
            convention: convention(convention_number)?,
            result: signature.result,
            result_passing: attributes.result,
            variadic: signature.variadic,
            tail: Tail::Never,
            invoked: false,
            traits: attributes.traits,
            flags: Flags::NONE,
            metadata: &metadata,
        }))?;
        if signature.result == Ty::Void { Ok(()) } else { self.define(entry) }
    }

    /// The string that a metadata argument is or holds, if `callee` reads it.
    fn metadata_argument(&mut self, callee: Operand, number: u64) -> Result<Vec<u8>> {
        let builtin = self.translator.header.global(callee).and_then(|global| global.builtin);
        if !builtin.is_some_and(|builtin| builtin.reads_metadata()) {
            return Ok(Vec::new());
        }
        let scope = self.scope(number)?;
        let text = scope.string(number).or_else(|| scope.string(*scope.node(number)?.first()?));
        Ok(text.unwrap_or_default().to_vec())
    }

    #[inline(never)]
    fn rarer_instruction(&mut self, code: u64, mut fields: Fields) -> Result<()> {
        let fields = &mut fields;
        let entry = match code {
            inst::SELECT => {
                let (yes, no) = (self.typed_operand(fields)?, self.operand(fields)?);
                let cond = self.typed_operand(fields)?;
                self.translator.select(fast_math(fields.optional()), cond, yes, no)?
            }
            inst::UNARY => match (self.value(fields)?, fields.take()?) {
                (a, 0) => self.translator.negate(fast_math(fields.optional()), a)?.into(),
                (_, op) => return Err(unknown("unary operation", op)),
            },
            inst::FREEZE => {
                let a = self.typed_operand(fields)?;
                self.translator.freeze(a)?
            }
            inst::EXTRACT_LANE => {
                let (vector, lane) = (self.value(fields)?, self.typed_operand(fields)?);
                self.translator.extract_lane(vector, lane)?.into()
            }
            inst::INSERT_LANE => {
                let (vector, element) = (self.value(fields)?, self.operand(fields)?);
                let lane = self.typed_operand(fields)?;
                self.translator.insert_lane(vector, element, lane)?.into()
            }
            inst::SHUFFLE => {
                let (a, b, mask) =
                    (self.value(fields)?, self.operand(fields)?, self.operand(fields)?);
                self.translator.shuffle(a, b, mask)?.into()
            }
            inst::EXTRACT_VALUE => {
                let aggregate = self.typed_operand(fields)?;
                self.translator.extract_value(aggregate, fields.0)?
            }
            inst::INSERT_VALUE => {
                let (aggregate, member) =
                    (self.typed_operand(fields)?, self.typed_operand(fields)?);
                self.translator.insert_value(aggregate, member, fields.0)?
            }
            inst::VA_ARG => {
                let (_, list, ty) = (fields.take()?, self.operand(fields)?, self.ty(fields)?);
                self.translator.va_arg(list, ty)?
            }
            inst::LANDING_PAD => {
                let (ty, is_cleanup, count) =
                    (self.ty(fields)?, fields.take()? != 0, fields.take()?);
                self.lists.operands.clear();
                for _ in 0..count {
                    let (_, clause) = (fields.take()?, self.typed_operand(fields)?);
                    self.lists.operands.push(clause);
                }
                self.translator.landing_pad(ty, is_cleanup, &self.lists.operands)?
            }
            inst::ATOMIC_LOAD
            | inst::ATOMIC_STORE
            | inst::ATOMIC_RMW
            | inst::CMPXCHG
            | inst::FENCE => {
                self.instructions += 1;
                return self.atomic(code, fields)?.map_or(Ok(()), |entry| self.define(entry));
            }
            inst::BUNDLE => {
                let tag = self.file.bundle_tags.get(fields.take()? as usize);
                let tag = tag.ok_or_else(|| corrupt("an unknown operand bundle"))?;
                let first = Operand(self.next.wrapping_sub(fields.optional() as u32));
                self.translator.add_bundle(tag, Some(first).filter(|first| first.0 < self.next));
                return Ok(());
            }
            _ => return self.terminator(code, fields),
        };
        self.instructions += 1;
        self.define(entry)
    }

    fn atomic(&mut self, code: u64, fields: &mut Fields) -> Result<Option<Entry>> {
        const SINGLE_THREAD: u64 = 0;
        let ordering = |fields: &mut Fields| codes::ordering(fields.take()?);
        if code == inst::FENCE {
            self.translator.fence(ordering(fields)?, fields.take()? == SINGLE_THREAD)?;
            return Ok(None);
        }
        let address = self.typed_operand(fields)?;
        if code == inst::ATOMIC_LOAD {
            let (ty, access) =
                (self.ty(fields)?, access(fields.take()?, fields.take()?, ordering(fields)?)?);
            return self.translator.load(ty, address, access).map(Some);
        }
        let value = self.typed_operand(fields)?;
        Ok(match code {
            inst::ATOMIC_STORE => {
                let access = access(fields.take()?, fields.take()?, ordering(fields)?)?;
                self.translator.store(value, address, access)?;
                None
            }
            inst::ATOMIC_RMW => {
                let (op, volatile) = (codes::atomic(fields.take()?)?, fields.take()?);
                let (ordering, _scope) = (ordering(fields)?, fields.take()?);
                let access = access(fields.take()?, volatile, ordering)?;
                Some(self.translator.atomic(op, address, value, access)?.into())
            }
            _ => {
                let (new, volatile, success) =
                    (self.operand(fields)?, fields.take()?, ordering(fields)?);
                let (_scope, failure, _weak) = (fields.take()?, ordering(fields)?, fields.take()?);
                let access = access(fields.take()?, volatile, success)?;
                Some(self.translator.compare_exchange([address, value, new], access, failure)?)
            }
        })
    }

    fn terminator(&mut self, code: u64, fields: &mut Fields) -> Result<()> {
        match code {
            inst::RET => {
                let value = (!fields.is_empty()).then(|| self.typed_operand(fields)).transpose()?;
                self.translator.ret(value)?;
            }
            inst::UNREACHABLE => self.translator.unreachable(),
            inst::SWITCH => {
                let (ty, value, default) =
                    (self.ty(fields)?, self.operand(fields)?, label(fields)?);
                let case = |pair: &[u64]| (Operand(pair[0] as u32), Label(pair[1] as u32));
                self.lists.pairs.clear();
                self.lists.pairs.extend(fields.0.chunks_exact(2).map(case));
                self.translator.switch(value, ty, default, &self.lists.pairs)?;
            }
            inst::INDIRECT_BRANCH => {
                let (_, address) = (fields.take()?, self.operand(fields)?);
                self.lists.labels.clear();
                self.lists.labels.extend(fields.0.iter().map(|&block| Label(block as u32)));
                self.translator.indirect_jump(address, &self.lists.labels)?;
            }
            inst::INVOKE => {
                let (attributes, bits) = (fields.take()?, fields.take()?);
                let (normal, pad) = (label(fields)?, label(fields)?);
                self.call_site(*fields, attributes, bits & 0x3ff, |site| CallSite {
                    invoked: true,
                    ..site
                })?;
                self.translator.end_invoke(normal, pad)?;
            }
            inst::CALL_BRANCH => {
                let (attributes, bits, default) = (fields.take()?, fields.take()?, label(fields)?);
                let count = fields.take()?;
                let others = fields.take_many(count)?.iter().map(|&block| Label(block as u32));
                self.lists.labels.clear();
                self.lists.labels.extend([default].into_iter().chain(others));
                self.call_site(*fields, attributes, bits >> 1 & 0x3ff, |site| site)?;
                self.translator.end_asm_goto(&self.lists.labels)?;
            }
            inst::RESUME => {
                let exception = self.typed_operand(fields)?;
                self.translator.resume(exception)?;
            }
            inst::FIRST_FUNCLET..=inst::LAST_FUNCLET => {
                return Err(Error::unsupported("Windows exception handling"));
            }
            _ => return Err(super::codes::unknown("instruction record", code)),
        }
        self.terminate()
    }
}

//! Instructions, but for calls.

use super::body::{Outcome, Reader};
use super::lexer::Kind;
use super::parser::{binary_named, cast_named};
use crate::error::{Error, Result};
use crate::ir::{Access, AtomicOp, Flags, FloatCond, Ordering, Tail, Value};
use crate::llvm::constant::{FLOAT_CONDITIONS, Operand};
use crate::llvm::translate::{Entry, Label};
use crate::llvm::types::Ty;

const FAST_MATH: Flags = Flags::NO_NANS
    .with(Flags::NO_INFINITIES)
    .with(Flags::NO_SIGNED_ZEROS)
    .with(Flags::RECIPROCAL)
    .with(Flags::CONTRACT)
    .with(Flags::APPROXIMATE)
    .with(Flags::REASSOCIATE);

const ATOMIC_OPERATIONS: [(&str, AtomicOp); 21] = {
    use AtomicOp::*;
    [
        ("xchg", Swap),
        ("add", Add),
        ("sub", Sub),
        ("and", And),
        ("nand", Nand),
        ("or", Or),
        ("xor", Xor),
        ("max", SMax),
        ("min", SMin),
        ("umax", UMax),
        ("umin", UMin),
        ("fadd", FAdd),
        ("fsub", FSub),
        ("fmax", FMax),
        ("fmin", FMin),
        ("fmaximum", FMaximum),
        ("fminimum", FMinimum),
        ("uinc_wrap", IncrementWrap),
        ("udec_wrap", DecrementWrap),
        ("usub_cond", SubIfNoWrap),
        ("usub_sat", SubSat),
    ]
};

impl Reader<'_, '_, '_> {
    #[inline]
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        loop {
            flags |= match self.parser.lexer.word() {
                b"nsw" => Flags::NO_SIGNED_WRAP,
                b"nuw" => Flags::NO_UNSIGNED_WRAP,
                b"inbounds" => Flags::IN_BOUNDS,
                b"exact" => Flags::EXACT,
                b"disjoint" => Flags::DISJOINT,
                b"nneg" => Flags::NON_NEGATIVE,
                b"nnan" => Flags::NO_NANS,
                b"ninf" => Flags::NO_INFINITIES,
                b"nsz" => Flags::NO_SIGNED_ZEROS,
                b"arcp" => Flags::RECIPROCAL,
                b"contract" => Flags::CONTRACT,
                b"afn" => Flags::APPROXIMATE,
                b"reassoc" => Flags::REASSOCIATE,
                b"fast" => FAST_MATH,
                b"nusw" | b"samesign" => Flags::NONE,
                _ => return flags,
            };
            self.parser.lexer.advance();
        }
    }

    #[inline]
    fn typed(&mut self) -> Result<(Ty, Operand)> {
        let ty = self.parser.ty()?;
        Ok((ty, self.operand(ty)?))
    }

    /// A comma, a type and a value.
    #[inline]
    fn then_typed(&mut self) -> Result<Operand> {
        self.parser.lexer.expect(b',')?;
        Ok(self.typed()?.1)
    }

    #[inline]
    fn pointer(&mut self) -> Result<Operand> {
        let start = self.parser.lexer.start;
        match self.typed()? {
            (Ty::POINTER, operand) => Ok(operand),
            _ => Err(self.parser.lexer.locate(start, Error::invalid("expected a pointer"))),
        }
    }

    #[inline]
    fn value(&mut self) -> Result<(Ty, Value)> {
        let (ty, operand) = self.typed()?;
        Ok((ty, self.parser.store.value(operand)?))
    }

    /// A type and two values of it.
    #[inline]
    fn pair(&mut self) -> Result<(Ty, Value, Operand)> {
        let (ty, a) = self.value()?;
        self.parser.lexer.expect(b',')?;
        Ok((ty, a, self.operand(ty)?))
    }

    pub(super) fn label(&mut self) -> Result<Label> {
        self.parser.lexer.expect_word("label")?;
        self.block()
    }

    /// A list of labels in square brackets.
    pub(super) fn labels(&mut self, mut labels: Vec<Label>) -> Result<Vec<Label>> {
        self.parser.lexer.expect(b'[')?;
        while !self.parser.lexer.eat(b']') {
            labels.push(self.label()?);
            self.parser.lexer.eat(b',');
        }
        Ok(labels)
    }

    pub(super) fn instruction(&mut self) -> Result<Outcome> {
        let start = self.parser.lexer.clone();
        let opcode = start.word();
        self.parser.lexer.advance();
        let number = |value: Value| Outcome::Value(value.into(), Some(false));
        Ok(match opcode {
            b"load" => {
                let (is_atomic, volatile) =
                    (self.parser.lexer.eat_word("atomic"), self.parser.lexer.eat_word("volatile"));
                let ty = self.parser.ty()?;
                self.parser.lexer.expect(b',')?;
                let (address, access) = (self.pointer()?, self.access(ty, is_atomic, volatile)?);
                Outcome::of(self.parser.store.load(ty, address, access)?, ty)
            }
            b"store" => {
                let (is_atomic, volatile) =
                    (self.parser.lexer.eat_word("atomic"), self.parser.lexer.eat_word("volatile"));
                let (ty, value) = self.typed()?;
                self.parser.lexer.expect(b',')?;
                let (address, access) = (self.pointer()?, self.access(ty, is_atomic, volatile)?);
                self.parser.store.store(value, address, access)?;
                Outcome::Nothing
            }
            b"getelementptr" => {
                let (flags, ty) = (self.flags().common(Flags::IN_BOUNDS), self.parser.ty()?);
                self.lists.operands.clear();
                while self.parser.lexer.eat_comma() {
                    let (_, operand) = self.typed()?;
                    self.lists.operands.push(operand);
                }
                Outcome::of(
                    self.parser.store.element_address(ty, &self.lists.operands, flags)?,
                    Ty::POINTER,
                )
            }
            b"icmp" => {
                let (_, cond, (_, a, b)) =
                    (self.flags(), self.parser.int_condition()?, self.pair()?);
                number(self.parser.store.compare(cond, a, b)?)
            }
            b"fcmp" => {
                let flags = self.flags().common(FAST_MATH);
                let cond = FLOAT_CONDITIONS
                    .iter()
                    .position(|name| name.as_bytes() == self.parser.lexer.word());
                let cond =
                    cond.ok_or_else(|| self.parser.lexer.expected("a comparison such as `oeq`"))?;
                let (_, (_, a, b)) = (self.parser.lexer.advance(), self.pair()?);
                number(self.parser.store.float_compare(FloatCond::ALL[cond], flags, a, b)?)
            }
            b"phi" => self.phi()?,
            b"alloca" => self.alloca()?,
            b"call" => self.call(Tail::Never, false)?,
            b"tail" | b"musttail" | b"notail" => {
                self.parser.lexer.expect_word("call")?;
                let tail = match opcode {
                    b"tail" => Tail::Allowed,
                    b"musttail" => Tail::Required,
                    _ => Tail::Never,
                };
                let made_before = self.parser.store.function.calls.len();
                let outcome = self.call(tail, false)?;
                if let Some(call) = self.parser.store.function.calls.get_mut(made_before) {
                    call.no_tail = opcode == b"notail";
                }
                outcome
            }
            b"select" => {
                let (flags, (_, cond)) = (self.flags().common(FAST_MATH), self.typed()?);
                self.parser.lexer.expect(b',')?;
                let ((ty, yes), no) = (self.typed()?, self.then_typed()?);
                Outcome::of(self.parser.store.select(flags, cond, yes, no)?, ty)
            }
            b"br" | b"ret" | b"switch" | b"unreachable" | b"indirectbr" | b"resume" => {
                self.terminator(opcode)?;
                Outcome::Nothing
            }
            _ => match (binary_named(opcode), cast_named(opcode)) {
                (Some(op), _) => match (self.flags(), self.pair()?) {
                    (_, (Ty::Pointer(_), ..)) => {
                        return Err(Error::invalid("arithmetic does not apply to pointers"));
                    }
                    (flags, (_, a, b)) => number(self.parser.store.binary(op, flags, a, b)?),
                },
                (_, Some(cast)) => {
                    let (flags, (_, a)) = (self.flags(), self.value()?);
                    self.parser.lexer.expect_word("to")?;
                    let to = self.parser.ty()?;
                    Outcome::of(self.parser.store.cast(cast, flags, a, to.single()?)?, to)
                }
                _ => self
                    .rarer_instruction(opcode)?
                    .ok_or_else(|| start.expected("an instruction"))?,
            },
        })
    }

    fn rarer_instruction(&mut self, opcode: &[u8]) -> Result<Option<Outcome>> {
        let entry: Entry = match opcode {
            b"fneg" => {
                let (flags, (_, a)) = (self.flags(), self.value()?);
                self.parser.store.negate(flags, a)?.into()
            }
            b"freeze" => {
                let (_, a) = self.typed()?;
                self.parser.store.freeze(a)?
            }
            b"extractelement" => {
                let ((_, vector), lane) = (self.value()?, self.then_typed()?);
                self.parser.store.extract_lane(vector, lane)?.into()
            }
            b"insertelement" => {
                let ((_, vector), element, lane) =
                    (self.value()?, self.then_typed()?, self.then_typed()?);
                self.parser.store.insert_lane(vector, element, lane)?.into()
            }
            b"shufflevector" => {
                let ((_, a), b, mask) = (self.value()?, self.then_typed()?, self.then_typed()?);
                self.parser.store.shuffle(a, b, mask)?.into()
            }
            b"extractvalue" | b"insertvalue" => {
                let (_, aggregate) = self.typed()?;
                let member = (opcode == b"insertvalue").then(|| self.then_typed()).transpose()?;
                self.lists.path.clear();
                while self.parser.lexer.eat_comma() {
                    self.lists.path.push(self.parser.lexer.number()?);
                }
                match member {
                    Some(member) => {
                        self.parser.store.insert_value(aggregate, member, &self.lists.path)?
                    }
                    None => self.parser.store.extract_value(aggregate, &self.lists.path)?,
                }
            }
            b"va_arg" => {
                let (list, (), ty) =
                    (self.pointer()?, self.parser.lexer.expect(b',')?, self.parser.ty()?);
                self.parser.store.va_arg(list, ty)?
            }
            b"landingpad" => {
                let (ty, is_cleanup) = (self.parser.ty()?, self.parser.lexer.eat_word("cleanup"));
                self.lists.operands.clear();
                while self.parser.lexer.eat_word("catch") || self.parser.lexer.eat_word("filter") {
                    self.lists.operands.push(self.parser.typed_constant()?);
                }
                self.parser.store.landing_pad(ty, is_cleanup, &self.lists.operands)?
            }
            b"atomicrmw" => self.atomic()?.into(),
            b"cmpxchg" => self.compare_exchange()?,
            b"fence" => {
                let (is_single_thread, ordering) = (self.scope()?, self.ordering()?);
                return self
                    .parser
                    .store
                    .fence(ordering, is_single_thread)
                    .map(|()| Some(Outcome::Nothing));
            }
            b"invoke" => return self.invoke().map(Some),
            b"callbr" => return self.call_branch().map(Some),
            b"catchswitch" | b"catchpad" | b"cleanuppad" | b"catchret" | b"cleanupret" => {
                return Err(Error::unsupported("Windows exception handling"));
            }
            _ => return Ok(None),
        };
        Ok(Some(Outcome::Value(entry, None)))
    }

    fn terminator(&mut self, opcode: &[u8]) -> Result<()> {
        match opcode {
            b"br" if self.parser.lexer.word() == b"label" => {
                self.label().map(|to| self.parser.store.jump(to))
            }
            b"br" => {
                let ((_, cond), ()) = (self.typed()?, self.parser.lexer.expect(b',')?);
                let (yes, (), no) = (self.label()?, self.parser.lexer.expect(b',')?, self.label()?);
                self.parser.store.branch(cond, yes, no)
            }
            b"ret" if self.parser.lexer.eat_word("void") => self.parser.store.ret(None),
            b"ret" => self.typed().and_then(|(_, value)| self.parser.store.ret(Some(value))),
            b"resume" => {
                self.typed().and_then(|(_, exception)| self.parser.store.resume(exception))
            }
            b"indirectbr" => {
                let (address, ()) = (self.pointer()?, self.parser.lexer.expect(b',')?);
                let targets = self.labels(Vec::new())?;
                self.parser.store.indirect_jump(address, &targets)
            }
            b"switch" => {
                let ((ty, value), (), default) =
                    (self.typed()?, self.parser.lexer.expect(b',')?, self.label()?);
                self.parser.lexer.expect(b'[')?;
                self.lists.pairs.clear();
                while !self.parser.lexer.eat(b']') {
                    let (key, (), to) = (
                        self.parser.typed_constant()?,
                        self.parser.lexer.expect(b',')?,
                        self.label()?,
                    );
                    self.lists.pairs.push((key, to));
                }
                self.parser.store.switch(value, ty, default, &self.lists.pairs)
            }
            _ => {
                self.parser.store.unreachable();
                Ok(())
            }
        }
    }

    fn phi(&mut self) -> Result<Outcome> {
        let (_, ty) = (self.flags(), self.parser.ty()?);
        self.lists.pairs.clear();
        while self.parser.lexer.eat(b'[') {
            let (value, (), from) =
                (self.operand(ty)?, self.parser.lexer.expect(b',')?, self.block()?);
            self.lists.pairs.push((value, from));
            self.parser.lexer.expect(b']')?;
            self.parser.lexer.eat_comma();
        }
        Ok(Outcome::of(self.parser.store.phi(ty, &self.lists.pairs)?, ty))
    }

    fn alloca(&mut self) -> Result<Outcome> {
        let (ty, mut count, mut align) = (self.parser.ty()?, None, None);
        while self.parser.lexer.eat_comma() {
            match self.parser.lexer.word() {
                b"addrspace" => self.parser.skip_address_space()?,
                _ if self.parser.lexer.eat_word("align") => align = Some(self.parser.alignment()?),
                _ => count = Some(self.typed()?.1),
            }
        }
        Ok(Outcome::of(self.parser.store.alloca(ty, count, align)?, Ty::POINTER))
    }

    /// Whether a `syncscope` comes next that is one thread's.
    fn scope(&mut self) -> Result<bool> {
        let lexer = &mut self.parser.lexer;
        if !lexer.eat_word("syncscope") {
            return Ok(false);
        }
        let ((), name, ()) =
            (lexer.expect(b'(')?, lexer.take(Kind::String, "a scope")?, lexer.expect(b')')?);
        Ok(name == b"singlethread")
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let ordering = match self.parser.lexer.word() {
            b"unordered" | b"monotonic" => Ordering::Relaxed,
            b"acquire" => Ordering::Acquire,
            b"release" => Ordering::Release,
            b"acq_rel" => Ordering::AcquireRelease,
            b"seq_cst" => Ordering::Sequential,
            _ => return Err(self.parser.lexer.expected("an ordering such as `seq_cst`")),
        };
        self.parser.lexer.advance();
        Ok(ordering)
    }

    /// What follows the operands of an access to a `ty`.
    #[inline]
    fn access(&mut self, ty: Ty, is_atomic: bool, volatile: bool) -> Result<Access> {
        let ordering = if is_atomic {
            self.scope().and_then(|_| self.ordering())?
        } else {
            Ordering::NotAtomic
        };
        let align = if self.parser.lexer.eat_comma() {
            self.parser.lexer.expect_word("align")?;
            self.parser.alignment()?
        } else {
            self.parser.store.state.types.align(ty)
        };
        Ok(Access { align, volatile, ordering })
    }

    fn atomic(&mut self) -> Result<Value> {
        let (volatile, word) = (self.parser.lexer.eat_word("volatile"), self.parser.lexer.word());
        let known = ATOMIC_OPERATIONS.iter().find(|(name, _)| name.as_bytes() == word);
        let &(_, op) =
            known.ok_or_else(|| self.parser.lexer.expected("an operation such as `add`"))?;
        let (_, address, ()) =
            (self.parser.lexer.advance(), self.pointer()?, self.parser.lexer.expect(b',')?);
        let (ty, value) = self.typed()?;
        let access = self.access(ty, true, volatile)?;
        self.parser.store.atomic(op, address, value, access)
    }

    fn compare_exchange(&mut self) -> Result<Entry> {
        let (_, volatile) =
            (self.parser.lexer.eat_word("weak"), self.parser.lexer.eat_word("volatile"));
        let (address, ()) = (self.pointer()?, self.parser.lexer.expect(b',')?);
        let ((ty, expected), new) = (self.typed()?, self.then_typed()?);
        let (_, ordering, failure) = (self.scope()?, self.ordering()?, self.ordering()?);
        let access = Access { ordering, ..self.access(ty, false, volatile)? };
        self.parser.store.compare_exchange([address, expected, new], access, failure)
    }
}

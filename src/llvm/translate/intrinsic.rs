//! LLVM's intrinsics: those that are an instruction of the ir, or a few of them.
//!
//! Nothing vouches for an intrinsic's declaration, so each pattern here also checks the signature.

use super::{Argument, CallSite, Entry, Translator};
use crate::error::{Error, Result, printable};
use crate::ir::{
    Access, Align, BinaryOp, Call, CastOp, Definition, Flags, FloatCond, InlineAsm, Inst,
};
use crate::ir::{Intrinsic, Libcall, Linkage, MathFunction, TernaryOp, Type, UnaryOp, Value};
use crate::llvm::attributes::Traits;
use crate::llvm::builtin::Builtin;
use crate::llvm::constant::{Cast, FLOAT_CONDITIONS};
use crate::llvm::types::Ty;

/// What a lowering gives: nothing, if the signature is not the intrinsic's.
pub(super) type Lowered = Result<Option<Entry>>;

impl Translator<'_> {
    /// The arguments of the call in hand, each of which must be a single value.
    pub(super) fn argument_values(&mut self, values: &mut Vec<Value>) -> Result<()> {
        values.clear();
        for index in 0..self.state.arguments.len() {
            let Argument { operand, ty, .. } = self.state.arguments[index];
            values.push(self.typed(operand, ty.single()?)?);
        }
        Ok(())
    }

    #[inline(never)]
    pub fn intrinsic(&mut self, builtin: Builtin, site: &CallSite, name: &[u8]) -> Result<Entry> {
        // Those of an intrinsic only tell an optimiser more.
        self.bundles = None;
        let lowered = match builtin {
            Builtin::GnuMcount if !site.invoked => Some(self.gnu_mcount()),
            _ if site.invoked => {
                return Err(Error::unsupported(format_args!("an invoke of `{}`", printable(name))));
            }
            Builtin::Unknown => return Err(unknown_intrinsic(name)),
            Builtin::Constrained => match Builtin::constrained(name) {
                Builtin::Unknown => return Err(unknown_intrinsic(name)),
                operation => self.constrained(operation, site)?,
            },
            Builtin::Arm => return self.arm_intrinsic(site, name),
            Builtin::Hint => return self.build(site.result, |this, ty, _| this.undef(ty)),
            Builtin::Lifetime { starts } => self.lifetime(starts)?,
            Builtin::IsConstant => self.is_constant(site.result),
            _ => {
                let mut args = std::mem::take(&mut self.state.scratch);
                self.argument_values(&mut args)?;
                let lowered = self.lower(builtin, site, &args);
                self.state.scratch = args;
                lowered?
            }
        };
        let is_right = |entry: &Entry| match (*entry, site.result) {
            (Entry::Value(value), ty) => ty.as_single() == Some(self.ty(value)),
            (Entry::Aggregate(_), Ty::Aggregate(_)) | (Entry::Nothing, Ty::Void) => true,
            _ => false,
        };
        let misused =
            || Error::invalid(format!("`{}` is called with the wrong types", printable(name)));
        lowered.filter(is_right).ok_or_else(misused)
    }

    pub(super) fn lower(&mut self, builtin: Builtin, site: &CallSite, args: &[Value]) -> Lowered {
        let ty = args.first().map_or(Type::VOID, |&first| self.ty(first));
        let (is_float, flags) = (ty.lane().is_float(), site.flags);
        let are_alike = args.iter().all(|&arg| self.ty(arg) == ty);
        let result = site.result.as_single();
        let value = match (builtin, args, result) {
            (Builtin::Identity | Builtin::ThreadLocalAddress, &[a, ..], _) => a,
            (Builtin::Constant(number), _, Some(ty)) => self.number(ty, number.into()),
            (Builtin::CycleCounter, [], _) => self.cycle_counter(),
            (Builtin::Expect, &[a, expected, ref rest @ ..], _) => self.expect(a, expected, rest),
            (Builtin::ObjectSize, &[address, minimum, ref rest @ ..], Some(to))
                if to.is_int() && ty == Type::PTR =>
            {
                self.function.has_compile_time_tests = true;
                let dynamic = rest.get(1).is_some_and(|&dynamic| self.is_set(dynamic));
                let op = Intrinsic::ObjectSize { minimum: self.is_set(minimum), dynamic };
                match self.variable_size(address) {
                    Some(size) => self.number(to, size),
                    None => return Ok(Some(self.push_deferred(op, &[address], to))),
                }
            }
            (Builtin::Unary(op), &[a, ref rest @ ..], _) if suits(op, ty) => {
                let counts_zeros = matches!(op, UnaryOp::LeadingZeros | UnaryOp::TrailingZeros);
                let is_nonzero =
                    counts_zeros && rest.first().is_some_and(|&flag| self.is_set(flag));
                self.push(Inst::Unary { op, flags: flags | Flags::NONZERO.when(is_nonzero), a }, ty)
            }
            (Builtin::Binary(op), &[a, b], _) if are_alike && op.is_float() == is_float => {
                self.push(Inst::Binary { op, flags, a, b }, ty)
            }
            (Builtin::Ternary(op), &[a, b, c], _)
                if are_alike && matches!(op, TernaryOp::Fma | TernaryOp::MulAdd) == is_float =>
            {
                self.push(Inst::Ternary { op, flags, a, b, c }, ty)
            }
            (Builtin::Overflow(op), &[a, b], None) if are_alike && !is_float => {
                let results = [ty, ty.with_lane(Type::I1)];
                return self.push_pair(Inst::Overflow { op, a, b }, site.result, results);
            }
            (Builtin::Cast(op), &[a], Some(to)) => self.cast(Cast::Plain(op), flags, a, to)?,
            (Builtin::Math(function), _, _) if is_float => {
                return self.math(function, args, site.result);
            }
            (Builtin::FloatCompare { .. }, &[a, b], _) if are_alike && is_float => {
                let named = |name: &&str| name.as_bytes() == site.metadata;
                let Some(cond) = FLOAT_CONDITIONS.iter().position(named) else { return Ok(None) };
                let cond = FloatCond::ALL[cond];
                self.push(Inst::FloatCompare { cond, flags, a, b }, ty.with_lane(Type::I1))
            }
            (Builtin::Reduce(op), &[ref start @ .., vector], Some(lane)) => {
                let has_start = matches!(op, BinaryOp::FAdd | BinaryOp::FMul);
                let is_valid = self.ty(vector).is_vector()
                    && self.ty(vector).lane() == lane
                    && op.is_float() == lane.is_float()
                    && start.len() == usize::from(has_start)
                    && start.iter().all(|&start| self.ty(start) == lane);
                return Ok(is_valid.then(|| self.push_intrinsic(Intrinsic::Reduce(op), args, lane)));
            }
            (Builtin::TypeId, [_], _) => {
                let caught = self.symbol_or_null(self.state.arguments[0].operand)?;
                let info = match caught {
                    Some(symbol) => self.address(symbol, 0),
                    None => self.word(0),
                };
                return Ok(Some(self.push_deferred(Intrinsic::TypeId, &[info], Type::I32)));
            }
            _ => return self.lower_effect(builtin, site, args),
        };
        Ok(Some(value.into()))
    }

    /// The intrinsics that touch memory, the frame or the machine.
    fn lower_effect(&mut self, builtin: Builtin, site: &CallSite, args: &[Value]) -> Lowered {
        let words = args.iter().take_while(|&&arg| self.ty(arg) == Type::PTR).count();
        let align = |index: usize| self.state.arguments[index].passing.align.unwrap_or(Align::BYTE);
        let access = Access::plain(Align::WORD);
        let inst = match (builtin, args) {
            (Builtin::Copy { overlaps }, &[to, from, len, volatile])
                if words >= 2 && self.ty(len).is_int() =>
            {
                let (align, volatile) = (align(0).min(align(1)), self.is_set(volatile));
                let len = self.resize(len, Type::I32, CastOp::ZExt);
                Inst::CopyMemory { overlaps, align, volatile, to, from, len }
            }
            (Builtin::Fill, &[to, byte, len, volatile])
                if words == 1 && self.ty(byte) == Type::I8 && self.ty(len).is_int() =>
            {
                let (align, volatile) = (align(0), self.is_set(volatile));
                Inst::FillMemory {
                    align,
                    volatile,
                    to,
                    byte,
                    len: self.resize(len, Type::I32, CastOp::ZExt),
                }
            }
            (Builtin::Inline { fills }, &[to, from, len, volatile])
                if words >= 1 && self.ty(from) == if fills { Type::I8 } else { Type::PTR } =>
            {
                let volatile = self.is_set(volatile);
                let [to_access, from_access] =
                    [0, 1].map(|index| Access { volatile, ..Access::plain(align(index)) });
                self.write_in_line((to, to_access), (from, from_access), len)?;
                return Ok(Some(Entry::Nothing));
            }
            (Builtin::VaCopy, &[to, address]) if words == 2 => {
                let value = self.push(Inst::Load { access, address, offset: 0 }, Type::PTR);
                Inst::Store { access, address: to, offset: 0, value }
            }
            (Builtin::LoadRelative, &[base, offset]) if words == 2 => {
                let address = self.compute(BinaryOp::Add, base, offset);
                let distance = self.push(Inst::Load { access, address, offset: 0 }, Type::I32);
                return Ok(Some(self.compute(BinaryOp::Add, base, distance).into()));
            }
            (Builtin::Frame(Intrinsic::Trap | Intrinsic::DebugTrap), _)
                if site.traits.has(Traits::CALLS_TO_TRAP)
                    && args.iter().all(|&arg| self.ty(arg).is_int()) =>
            {
                return self.call_trap_function(site, args).map(Some);
            }
            (Builtin::Frame(op), _) => return self.frame_intrinsic(op, &args[..words]),
            (Builtin::FrameAddress | Builtin::ReturnAddress, &[depth]) => {
                let depth =
                    self.function.as_constant(depth).and_then(|depth| depth.try_into().ok());
                let depth =
                    depth.ok_or_else(|| Error::unsupported("a frame over 255 calls away"))?;
                let is_frame = builtin == Builtin::FrameAddress;
                let op = if is_frame {
                    Intrinsic::FrameAddress(depth)
                } else {
                    Intrinsic::ReturnAddress(depth)
                };
                return Ok(Some(self.push_intrinsic(op, &[], Type::PTR)));
            }
            (Builtin::Prefetch, &[address, writes, _, is_data]) if words == 4 => {
                let op = match (self.is_set(is_data), self.is_set(writes)) {
                    (false, _) => Intrinsic::PrefetchCode,
                    (true, false) => Intrinsic::PrefetchRead,
                    (true, true) => Intrinsic::PrefetchWrite,
                };
                return Ok(Some(self.push_intrinsic(op, &[address], Type::VOID)));
            }
            (Builtin::ClearCache, [_, _]) if words == 2 => {
                self.call_helper(
                    Libcall::ClearCache,
                    args,
                    Call { no_unwind: true, ..Call::default() },
                );
                return Ok(Some(Entry::Nothing));
            }
            (Builtin::ReadRegister, []) | (Builtin::WriteRegister, [_]) => {
                return self.named_register(site, args);
            }
            _ => return self.expand(builtin, site, args),
        };
        self.push(inst, Type::VOID);
        Ok(Some(Entry::Nothing))
    }

    fn frame_intrinsic(&mut self, op: Intrinsic, args: &[Value]) -> Lowered {
        let (count, result) = match op {
            Intrinsic::VaStart if !self.function.signature.variadic => {
                return Err(Error::invalid("va_start is used in a function that is not variadic"));
            }
            Intrinsic::VaStart | Intrinsic::StackRestore | Intrinsic::LongJump => (1, Type::VOID),
            Intrinsic::StackSave | Intrinsic::ThreadPointer => (0, Type::PTR),
            Intrinsic::DynamicAreaOffset | Intrinsic::StackGuard => (0, Type::I32),
            Intrinsic::SetJump | Intrinsic::CallFrameAddress => (1, Type::I32),
            Intrinsic::ReturnToHandler => (2, Type::VOID),
            _ => (0, Type::VOID),
        };
        self.function.attributes.calls_returns_twice |= op == Intrinsic::SetJump;
        Ok((args.len() == count).then(|| self.push_intrinsic(op, args, result)))
    }

    fn math(&mut self, function: MathFunction, args: &[Value], result: Ty) -> Lowered {
        use MathFunction::*;
        let (op, ty) = (Intrinsic::Math(function), self.ty(args[0]));
        let exponent = ty.with_lane(Type::I32);
        let second = match function {
            Atan2 | Pow => Some(ty),
            Powi => Some(Type::I32),
            Ldexp => Some(exponent),
            _ => None,
        };
        if args.len() > 2 || args.get(1).map(|&arg| self.ty(arg)) != second {
            return Ok(None);
        }
        let result = match (function, result.as_single()) {
            (Frexp | Modf, _) => {
                let inst = Inst::Intrinsic { op, args: self.function.lists.add([args[0]]) };
                return self.push_pair(
                    inst,
                    result,
                    [ty, if function == Modf { ty } else { exponent }],
                );
            }
            (Lround | Lrint, Some(to)) if to.lane().is_int() => ty.with_lane(to.lane()),
            (Lround | Lrint, _) => return Ok(None),
            _ => ty,
        };
        Ok(Some(self.push_intrinsic(op, args, result)))
    }

    pub(super) fn push_intrinsic(&mut self, op: Intrinsic, args: &[Value], ty: Type) -> Entry {
        let args = self.function.lists.add(args.iter().copied());
        let value = self.push(Inst::Intrinsic { op, args }, ty);
        if ty == Type::VOID { Entry::Nothing } else { value.into() }
    }

    pub(super) fn push_deferred(&mut self, op: Intrinsic, args: &[Value], ty: Type) -> Entry {
        self.function.has_deferred_intrinsics = true;
        self.push_intrinsic(op, args, ty)
    }

    pub(super) fn push_asm(
        &mut self,
        template: String,
        constraints: &str,
        args: &[Value],
        ty: Type,
    ) -> Value {
        let asm = self.function.asms.add(InlineAsm::new(template.into_bytes(), constraints, true));
        let args = self.function.lists.add(args.iter().copied());
        self.push(Inst::Asm { asm, args }, ty)
    }

    /// Whether `ty` is an aggregate of just these two parts.
    pub(super) fn is_pair(&mut self, ty: Ty, parts: [Type; 2]) -> Result<bool> {
        self.flatten(ty)?;
        Ok(self.state.flat.iter().map(|&(ty, _)| ty).eq(parts))
    }

    fn push_pair(&mut self, inst: Inst, ty: Ty, parts: [Type; 2]) -> Lowered {
        self.is_pair(ty, parts)?.then(|| self.push_results(inst, ty)).transpose()
    }

    fn is_set(&self, flag: Value) -> bool {
        self.function.as_constant(flag) != Some(0)
    }

    fn expect(&mut self, value: Value, expected: Value, probability: &[Value]) -> Value {
        let stated = probability.first().and_then(|&bits| self.function.as_constant(bits));
        let probability = stated.map_or(2000.0 / 2001.0, |bits| f64::from_bits(bits) as f32);
        let holds = if self.is_set(expected) { probability } else { 1.0 - probability };
        self.expectation = Some((value, holds)).filter(|_| !holds.is_nan());
        value
    }

    fn is_constant(&mut self, result: Ty) -> Option<Entry> {
        let &[Argument { operand, .. }] = &self.state.arguments[..] else { return None };
        let is_constant = self.peek(operand).is_some()
            || self.unmade(operand).is_some_and(|(constant, _)| constant.form.is_literal());
        self.function.has_compile_time_tests = true;
        let ty = result.as_single().filter(|ty| ty.is_int())?;
        Some(match self.entry(operand) {
            Entry::Value(value) if !is_constant => {
                self.push_deferred(Intrinsic::IsConstant, &[value], ty)
            }
            _ => self.number(ty, is_constant.into()).into(),
        })
    }

    /// The bytes from `address` to the end of its variable, if that is plain to see.
    fn variable_size(&self, address: Value) -> Option<u64> {
        let (size, offset) = match self.function[address] {
            Inst::SlotAddress { slot, offset } => (self.function.slots[slot].size, offset),
            Inst::Address { symbol, offset } => {
                let symbol = self.module.symbols.get(symbol.id.0 as usize)?;
                let Definition::Data(data) = symbol.definition else { return None };
                let may_be_replaced = matches!(symbol.linkage, Linkage::Weak | Linkage::Common);
                (!may_be_replaced).then_some((data.size, offset))?
            }
            _ => return None,
        };
        Some(size.saturating_sub(offset as u32).into())
    }

    fn lifetime(&mut self, starts: bool) -> Lowered {
        let Some(&Argument { operand, .. }) = self.state.arguments.last() else { return Ok(None) };
        if self.function.attributes.optimizes() && !self.is_undef(operand) {
            let address = self.typed(operand, Type::PTR)?;
            if let Inst::SlotAddress { slot, offset: 0 } = self.function[address] {
                self.push(Inst::Lifetime { starts, slot }, Type::VOID);
            } else if !matches!(self.function[address], Inst::Alloca { .. }) {
                self.has_vague_lifetime = true;
            }
        }
        Ok(Some(Entry::Nothing))
    }
}

#[cold]
fn unknown_intrinsic(name: &[u8]) -> Error {
    Error::unsupported(format_args!("the intrinsic `{}`", printable(name)))
}

fn suits(op: UnaryOp, ty: Type) -> bool {
    use UnaryOp::*;
    match op {
        SwapBytes => ty.lane().is_int() && ty.lane_bits().is_multiple_of(16),
        Abs | LeadingZeros | TrailingZeros | CountOnes | ReverseBits => ty.lane().is_int(),
        _ => ty.lane().is_float(),
    }
}

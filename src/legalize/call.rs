//! Arguments and results of illegal types. They travel where llc puts them, so that the objects of
//! the two compilers can call each other.

use std::ops::Range;

use super::Legalizer;
use super::float::is_half;
use super::parts::usual_mask_lane;
use crate::ir::{
    Align, Block, Call, CallId, CastOp, Convention, Extension, Inst, Libcall, Shape, ShapeKind,
    Signature, Tail, Type, Value,
};
use crate::table::Run;
use crate::target::{Features, FloatAbi};

/// How a value of some type crosses a call.
#[derive(Clone, Copy, PartialEq)]
enum Passing {
    /// As one value of a basic type that is at least as wide.
    Scalar(Type),
    /// As consecutive words, in the order of memory.
    Words(Align),
    /// In the registers of a vector whose lanes are at least as wide.
    Registers(Type),
    /// On big-endian, as the D or Q register that loading it as doubles would give.
    Doubles,
    /// Each lane as an argument of its own.
    Lanes,
}

impl Legalizer<'_> {
    fn uses_vfp(&self, signature: Signature) -> bool {
        !signature.variadic
            && match signature.convention {
                Convention::C => self.target.float_abi == FloatAbi::Hard,
                Convention::Base => false,
                Convention::Vfp => true,
                Convention::Fast => self.target.has(Features::VFP2),
            }
    }

    fn passing(&self, ty: Type) -> Passing {
        let (lane, lanes) = (ty.lane(), ty.lanes());
        if !ty.is_vector() {
            return match ty {
                Type::F128 => Passing::Words(Align::WORD),
                _ if is_half(ty) => Passing::Scalar(Type::F32),
                _ if ty.bits() > 64 => Passing::Words(Align::DOUBLE),
                _ => Passing::Scalar(self.layout(ty).part),
            };
        }
        // Halves follow the AAPCS, as they do under llc only on cores with arithmetic for them.
        let fills_register = matches!(ty.bits(), 64 | 128) && (lanes > 1 || lane == Type::I64);
        if is_half(lane) && !fills_register || !self.in_registers(ty) {
            let has_neon = self.target.has(Features::NEON) && self.target.is_big_endian();
            let is_native_lane = is_half(lane) || lane.is_basic() && lane != Type::I1;
            let is_native = has_neon && fills_register && is_native_lane;
            return if is_native { Passing::Doubles } else { Passing::Lanes };
        }
        match (lanes.is_power_of_two(), lanes.next_power_of_two() * lane.bits()) {
            (true, ..64) => Passing::Registers(ty.with_lane(usual_mask_lane(ty))),
            (true, _) if lane == Type::I1 => Passing::Registers(ty.with_lane(Type::I8)),
            (true, _) | (false, 64 | 128) if lane != Type::I1 => Passing::Registers(ty),
            _ => Passing::Lanes,
        }
    }

    /// Adds the types of the values that a `ty` travels as.
    fn carriers(&self, ty: Type, types: &mut Vec<Type>) {
        let (carrier, count) = match self.passing(ty) {
            Passing::Scalar(carrier) => (carrier, 1),
            Passing::Words(_) => (Type::I32, ty.bits().div_ceil(32) as usize),
            Passing::Registers(wide) => (self.layout(wide).part, self.layout(wide).count),
            Passing::Doubles if ty.bits() == 64 => (Type::F64, 1),
            Passing::Doubles => (Type::F64.vector(2), 1),
            Passing::Lanes => return (0..ty.lanes()).for_each(|_| self.carriers(ty.lane(), types)),
        };
        types.extend(std::iter::repeat_n(carrier, count));
    }

    fn all_carriers(&self, types: &[Type]) -> Vec<Type> {
        let mut carriers = Vec::new();
        types.iter().for_each(|&ty| self.carriers(ty, &mut carriers));
        carriers
    }

    fn send(&mut self, value: Value, extension: Extension, sent: &mut Vec<Value>) {
        let ty = self.ty(value);
        let signed = extension == Extension::Sign;
        match self.passing(ty) {
            Passing::Scalar(carrier) if carrier == ty => sent.push(value),
            Passing::Scalar(carrier) => {
                let bits = self.bits_of(value);
                let bits = self.resize(bits, Type::int(carrier.bits()), signed);
                sent.push(self.cast(CastOp::Bits, bits, carrier));
            }
            Passing::Words(_) => {
                let bits = self.bits_of(value);
                let bits = self.resize(bits, Type::int(ty.bits().next_multiple_of(32)), signed);
                let mut words = self.words(bits);
                if self.target.is_big_endian() {
                    words.reverse();
                }
                sent.extend(words);
            }
            Passing::Registers(wide) => {
                let wide = self.resize(value, wide, true);
                sent.extend(self.parts(wide));
            }
            Passing::Doubles => {
                let doubles = self.cast(CastOp::Bits, value, Type::F64.vector(ty.bits() / 64));
                sent.push(match self.lanes(doubles)[..] {
                    [low, high] => self.push_join(low, high, Type::F64.vector(2)),
                    ref one => one[0],
                });
            }
            Passing::Lanes => {
                self.lanes(value)
                    .into_iter()
                    .for_each(|v| self.send(v, Extension::Unspecified, sent));
            }
        }
    }

    /// Takes the carriers of one `ty` from consecutive values, starting at `next`.
    fn accept(&mut self, ty: Type, next: &mut Value) -> Value {
        let mut take = |count: usize| {
            let first = std::mem::replace(next, next.nth(count));
            (0..count).map(|n| first.nth(n)).collect::<Vec<_>>()
        };
        let bits = match self.passing(ty) {
            Passing::Scalar(carrier) if carrier == ty => return take(1)[0],
            Passing::Scalar(_) => {
                let bits = self.bits_of(take(1)[0]);
                self.fit(bits, Type::int(ty.bits()))
            }
            Passing::Words(_) => {
                let mut words = take(ty.bits().div_ceil(32) as usize);
                if self.target.is_big_endian() {
                    words.reverse();
                }
                self.concatenate(&words, Type::int(ty.bits()))
            }
            Passing::Registers(wide) => {
                let wide = self.whole(wide, &take(self.layout(wide).count));
                return self.fit(wide, ty);
            }
            Passing::Doubles if ty.bits() == 64 => take(1)[0],
            Passing::Doubles => {
                let register = take(1)[0];
                let doubles = [0, 1].map(|n| self.push_half(register, n));
                self.vector_of(Type::F64.vector(2), &doubles)
            }
            Passing::Lanes => {
                let lanes: Vec<_> = (0..ty.lanes()).map(|_| self.accept(ty.lane(), next)).collect();
                return self.vector_of(ty, &lanes);
            }
        };
        self.cast(CastOp::Bits, bits, ty)
    }

    /// The shape for the carriers of a parameter that had `shape` and parts of these types.
    fn reshape(&self, shape: Shape, types: &[Type], signature: Signature) -> Shape {
        let carriers = self.all_carriers(types);
        let shape = Shape { parts: carriers.len() as u32, ..shape };
        let words = |align| Shape { kind: ShapeKind::Composite, align, ..shape };
        let in_vfp = self.uses_vfp(signature) && !carriers.iter().any(|ty| ty.is_int());
        match *types {
            _ if carriers.len() == types.len() => shape,
            _ if in_vfp => Shape { kind: ShapeKind::Loose, ..shape },
            [ty] if shape.kind == ShapeKind::Loose => match self.passing(ty) {
                Passing::Words(align) => words(align),
                Passing::Lanes if ty.bits() > 32 => words(Align::DOUBLE),
                _ => shape,
            },
            _ if shape.kind == ShapeKind::Homogeneous => words(shape.align),
            _ => shape,
        }
    }

    fn legal_signature(
        &mut self,
        signature: Signature,
        params: &[Type],
        results: &[Type],
    ) -> Signature {
        if self.target.has(Features::MVE)
            && let Some(&ty) = params.iter().chain(results).find(|ty| ty.is_vector())
        {
            self.refuse("passing a vector on a core with MVE", ty);
        }
        let mut shapes = Vec::new();
        let mut rest = params;
        for &shape in &self.function.shapes[signature.params] {
            let types;
            (types, rest) = rest.split_at(shape.parts as usize);
            let together = if shape.kind == ShapeKind::Loose { 1 } else { types.len().max(1) };
            shapes
                .extend(types.chunks(together).map(|types| self.reshape(shape, types, signature)));
        }
        let mut result = self.reshape(signature.result, results, signature);
        // llc counts on a long vector's natural alignment when it returns one in memory.
        if let [ty] = *results
            && ty.is_vector()
            && ty.bits() > 128
        {
            result.align =
                Align::from_bytes(ty.bytes().next_power_of_two().into()).unwrap_or(result.align);
        }
        Signature { params: self.function.shapes.add(shapes), result, ..signature }
    }

    pub(super) fn lower_parameters(&mut self) {
        let old = self.function.params.clone();
        let types: Vec<_> = old.iter().map(|&param| self.ty(param)).collect();
        let results = self.function.results.clone();
        if types.iter().chain(&results).all(|ty| ty.is_basic()) {
            return;
        }
        self.function.signature = self.legal_signature(self.function.signature, &types, &results);
        self.function.results = self.all_carriers(&results);
        let mut next = self.function.insts.next_id();
        let carriers = self.all_carriers(&types).into_iter().zip(0..);
        self.function.params =
            carriers.map(|(ty, n)| self.function.make(Inst::Param(n), ty)).collect();
        for (param, ty) in old.into_iter().zip(types) {
            let value = self.accept(ty, &mut next);
            self.define(param, value);
        }
    }

    pub(super) fn lower_return(&mut self, values: Run<Value>, signature: Signature) {
        let mut sent = Vec::new();
        self.list(values)
            .into_iter()
            .for_each(|v| self.send(v, signature.result.extension, &mut sent));
        let sent = self.function.lists.add(sent);
        self.function.push(Inst::Return(sent), Type::VOID);
    }

    /// Makes the call, and gives the first carrier of its results.
    pub(super) fn push_call(&mut self, call: CallId, args: Run<Value>, results: &[Type]) -> Value {
        let old = self.function.calls[call];
        let args = self.list(args);
        let mut sent = vec![args[0]];
        let shapes = self.function.shapes[old.signature.params].to_vec();
        let extensions =
            shapes.iter().flat_map(|s| std::iter::repeat_n(s.extension, s.parts as usize));
        for (&arg, extension) in args[1..].iter().zip(extensions) {
            self.send(arg, extension, &mut sent);
        }
        let types: Vec<_> = args[1..].iter().map(|&arg| self.ty(arg)).collect();
        let signature = self.legal_signature(old.signature, &types, results);
        let call = self.function.calls.add(Call { signature, ..old });
        let inst = Inst::Call { call, args: self.function.lists.add(sent) };
        self.function.push_with_results(inst, &self.all_carriers(results))
    }

    pub(super) fn receive(&mut self, mut first: Value, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.accept(ty, &mut first)).collect()
    }

    /// If the next instruction returns what `value` does, lowers the two with nothing between them.
    pub(super) fn lower_tail_call(&mut self, value: Value, next: usize, result: Shape) -> bool {
        let next = self.function[self.function.schedule[next]];
        let (Inst::Call { call, args }, Inst::Return(returned)) = (self.function[value], next)
        else {
            return false;
        };
        let types = self.result_types(value);
        let results = (0..types.len()).map(|n| value.nth(n));
        if self.function.calls[call].signature.result != result
            || !results.clone().eq(self.list(returned))
        {
            return false;
        }
        let first = self.push_call(call, args, &types);
        let carriers = (0..self.function.results.len()).map(|n| first.nth(n));
        let carriers = self.function.lists.add(carriers);
        self.function.push(Inst::Return(carriers), Type::VOID);
        self.context.retired.extend(results);
        true
    }

    /// Nothing but casts may follow a call that unwinds, so other work moves to a new block.
    /// `rest` is what follows the call in the schedule. Returns the block that unwinds.
    pub(super) fn lower_invoke(&mut self, value: Value, rest: Range<usize>) -> Block {
        let block = self.function.open_block();
        let terminator = self.function.schedule[rest.end - 1];
        let is_kept = self.is_kept(value);
        let needs_room =
            !is_kept || rest.into_iter().any(|at| !self.is_kept(self.function.schedule[at]));
        let (Inst::Call { call, args }, Inst::Invoke { normal, pad }, true) =
            (self.function[value], self.function[terminator], needs_room)
        else {
            self.function.append(value);
            return block;
        };
        let types = self.result_types(value);
        let first = self.push_call(call, args, &types);
        let after = self.function.add_block();
        self.function.push(Inst::Invoke { normal: after, pad }, Type::VOID);
        self.function.reopen(after);
        self.function[terminator] = Inst::Jump(normal);
        let results = self.receive(first, &types);
        self.define_all(value, &results);
        block
    }

    pub(super) fn libcall(&mut self, helper: Libcall, args: &[Value], result: Type) -> Value {
        let function = &mut *self.function;
        let shape = |&arg: &Value| match function.types[arg] {
            Type::I8 | Type::I16 => Shape { extension: Extension::Zero, ..Shape::SCALAR },
            _ => Shape::SCALAR,
        };
        let signature = Signature {
            convention: helper.convention(),
            variadic: false,
            params: function.shapes.add(args.iter().map(shape)),
            result: if result == Type::VOID { Shape::VOID } else { Shape::SCALAR },
            reserved_stack: 0,
        };
        // Any other argument might point into this frame.
        let on_floats = args.iter().all(|&arg| function.ty(arg).is_float());
        let tail = if on_floats { Tail::Allowed } else { Tail::Never };
        let call = function.calls.add(Call { signature, tail, no_unwind: true, ..Call::default() });
        let callee = function.make(Inst::Address { symbol: helper.symbol(), offset: 0 }, Type::PTR);
        let is_legal = result.is_basic() && args.iter().all(|&arg| function.ty(arg).is_basic());
        let args = function.lists.add([callee].into_iter().chain(args.iter().copied()));
        if is_legal {
            return function.push(Inst::Call { call, args }, result);
        }
        let mut first = self.push_call(call, args, &[result]);
        self.accept(result, &mut first)
    }
}

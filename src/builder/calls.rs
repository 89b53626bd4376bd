//! Parameters, calls and returns.

use super::{Builder, Operand, Value};
use crate::error::{Error, Result};
use crate::ir::{self, Align, Extension, Inst, Intrinsic, Shape, Tail};
use crate::module::{Signature, Symbol, Type, crosses_calls};
use crate::table::Run;

/// Calls.
///
/// ```
/// # use armlet::*;
/// # let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
/// let unary = Signature::new(&[Type::F64], &[Type::F64]);
/// let printf = module.import_function("printf", &Signature::new(&[Type::PTR], &[Type::I32]).variadic())?;
/// let format = module.define_data("format", Data::constant(b"%g\n\0"))?;
/// let apply = module.declare_function("apply", &Signature::new(&[Type::PTR, Type::F64], &[Type::F64]))?;
///
/// let mut b = compiler.build(&mut module, apply)?;
/// let (callee, x, format) = (b.param(0), b.param(1), b.address(format));
/// let once = b.call_indirect(&unary, callee, &[x]);
/// b.call(printf, &[format, once]);
/// b.tail_call_indirect(&unary, callee, &[once]);
/// b.finish()?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Parameter `n` of the function, counting from 0. Any block may use it.
    #[track_caller]
    pub fn param(&mut self, n: usize) -> Value {
        self.value("param", |this| {
            let param = this.function.params.get(n).copied();
            param.ok_or_else(|| Error::invalid(format!("the function has no parameter {n}")))
        })
    }

    /// In a variadic function, the address of the arguments after the fixed ones: C's `va_list`.
    ///
    /// Each takes at least 4 bytes, and one that is larger starts at a multiple of 8.
    #[track_caller]
    pub fn variadic_arguments(&mut self) -> Value {
        self.value("variadic_arguments", |this| {
            if !this.function.signature.variadic {
                return Err(Error::invalid("the function is not variadic"));
            }
            let address = this.new_slot(4, Align::WORD);
            let args = this.function.lists.add([address]);
            this.push(Inst::Intrinsic { op: Intrinsic::VaStart, args }, ir::Type::VOID)?;
            let access = ir::Access::plain(Align::WORD);
            this.push(Inst::Load { access, address, offset: 0 }, ir::Type::PTR)
        })
    }

    /// Calls a function of the module, or an import. Gives its first result, if it has one.
    #[track_caller]
    pub fn call(&mut self, callee: Symbol, args: &[Value]) -> Value {
        self.value("call", |this| this.push_direct_call(callee, args, Tail::Never))
    }

    /// Calls the function at an address. Gives its first result, if it has one.
    #[track_caller]
    pub fn call_indirect(
        &mut self,
        signature: &Signature,
        callee: impl Into<Operand>,
        args: &[Value],
    ) -> Value {
        self.value("call_indirect", |this| {
            this.push_indirect_call(signature, callee.into(), args, Tail::Never)
        })
    }

    /// Result `n` of the call or other instruction that gave `first`, counting from 0.
    #[track_caller]
    pub fn result(&mut self, first: Value, n: usize) -> Value {
        self.value("result", |this| {
            let first = this.own_value(first)?;
            if n >= this.function.result_count(first) {
                return Err(Error::invalid(format!("{first:?} has no result {n}")));
            }
            Ok(first.nth(n))
        })
    }

    /// Ends the block: gives up the frame, and jumps to a function with the same results.
    ///
    /// The stack never grows. So `callee` must not use this function's slots, and it is an error
    /// if its arguments take more stack than this function's did, or if this function is variadic.
    /// [`Signature::reserving_stack`] makes room for any arguments.
    #[track_caller]
    pub fn tail_call(&mut self, callee: Symbol, args: &[Value]) {
        self.value("tail_call", |this| this.push_direct_call(callee, args, Tail::Required));
    }

    /// Like [`Self::tail_call`], for the function at an address.
    #[track_caller]
    pub fn tail_call_indirect(
        &mut self,
        signature: &Signature,
        callee: impl Into<Operand>,
        args: &[Value],
    ) {
        self.value("tail_call_indirect", |this| {
            this.push_indirect_call(signature, callee.into(), args, Tail::Required)
        });
    }

    /// Ends the block by returning `results`.
    #[track_caller]
    pub fn ret(&mut self, results: &[Value]) {
        self.value("ret", |this| {
            let (expected, found) = (this.function.results.len(), results.len());
            if expected != found {
                return Err(Error::invalid(format!(
                    "expected {expected} results, but got {found}"
                )));
            }
            for (n, &result) in results.iter().enumerate() {
                this.expect(result.into(), this.function.results[n])?;
            }
            let results = this.function.lists.add(results.iter().map(|result| result.0));
            this.end_block(Inst::Return(results))
        });
    }
}

impl Builder<'_> {
    fn push_direct_call(
        &mut self,
        callee: Symbol,
        args: &[Value],
        tail: Tail,
    ) -> Result<ir::Value> {
        let address = self.symbol_address(callee)?;
        self.check_args(args)?;
        let call = push_call(self.function, self.module.signature(callee.0)?, address, args, tail)?;
        self.return_if_tail(call, tail)
    }

    fn push_indirect_call(
        &mut self,
        signature: &Signature,
        callee: Operand,
        args: &[Value],
        tail: Tail,
    ) -> Result<ir::Value> {
        signature.check()?;
        let address = self.expect(callee, ir::Type::PTR)?;
        self.check_args(args)?;
        let call = push_call(self.function, signature, address, args, tail)?;
        self.return_if_tail(call, tail)
    }

    fn check_args(&self, args: &[Value]) -> Result<()> {
        self.open_block()?;
        args.iter().try_for_each(|&arg| self.own_value(arg).map(drop))
    }

    fn return_if_tail(&mut self, call: ir::Value, tail: Tail) -> Result<ir::Value> {
        if tail == Tail::Required {
            let results =
                self.function.lists.add((0..self.function.results.len()).map(|n| call.nth(n)));
            self.end_block(Inst::Return(results))?;
        }
        Ok(call)
    }
}

/// Gives a new function its parameters and results.
pub(super) fn set_signature(function: &mut ir::Function, signature: &Signature) {
    for (n, ty) in (0..).zip(signature.params()) {
        let param = function.make(Inst::Param(n), ty.0);
        function.params.push(param);
    }
    function.results.extend(signature.results().iter().map(|ty| ty.0));
    let params = function.shapes.add(signature.params().iter().map(|ty| shape(ty.0)));
    function.signature = lower(signature, params);
}

fn push_call(
    function: &mut ir::Function,
    signature: &Signature,
    callee: ir::Value,
    args: &[Value],
    tail: Tail,
) -> Result<ir::Value> {
    let (expected, found) = (signature.params().len(), args.len());
    if found < expected || found > expected && !signature.is_variadic {
        return Err(Error::invalid(format!("expected {expected} arguments, but got {found}")));
    }
    for (n, arg) in args.iter().enumerate() {
        let ty = Type(function.ty(arg.0));
        let complaint = match signature.params().get(n) {
            Some(&expected) if expected != ty => format!("expected {expected}"),
            None if ty == Type::F32 || !crosses_calls(ty.0) => "C widens variadic ones".into(),
            _ => continue,
        };
        return Err(Error::invalid(format!("argument {n}: {complaint}, but {arg:?} is {ty}")));
    }
    let results = signature.results().iter().map(|ty| ty.0);
    if tail == Tail::Required && !results.clone().eq(function.results.iter().copied()) {
        return Err(Error::invalid("the callee's results differ from this function's"));
    }
    // In ir, that passes the function's own variadic arguments on, in place of any others.
    if tail == Tail::Required && function.signature.variadic {
        return Err(Error::unsupported("a tail call from a variadic function"));
    }

    function.attributes.calls_returns_twice |= signature.returns_twice;

    let params = function.shapes.add(args.iter().map(|arg| shape(function.types[arg.0])));
    let signature = lower(signature, params);
    let call =
        function.calls.add(ir::Call { signature, tail, no_unwind: true, ..Default::default() });
    let args = function.lists.add([callee].into_iter().chain(args.iter().map(|arg| arg.0)));
    let of = function.push(Inst::Call { call, args }, results.clone().next().unwrap_or_default());
    for ty in results.skip(1) {
        function.make(Inst::Extra { of }, ty);
    }
    Ok(of)
}

fn shape(ty: ir::Type) -> Shape {
    let extension = if ty == ir::Type::I1 { Extension::Zero } else { Extension::Unspecified };
    Shape { extension, ..Shape::SCALAR }
}

fn lower(signature: &Signature, params: Run<Shape>) -> ir::Signature {
    let result = match signature.results() {
        [only] => shape(only.0),
        results => Shape { parts: results.len() as u32, ..Shape::SCALAR },
    };
    ir::Signature {
        convention: ir::Convention::C,
        variadic: signature.is_variadic,
        params,
        result,
        reserved_stack: signature.reserved_stack,
    }
}

/// A second return comes along an edge that the graph does not show, so no pass may reason about
/// what memory holds, and the frame must last.
pub(super) fn prepare_for_second_return(function: &mut ir::Function) -> Result<()> {
    if function.calls.iter().any(|call| call.tail == Tail::Required) {
        return Err(Error::unsupported("a tail call beside a call that returns twice"));
    }
    for inst in function.insts.iter_mut() {
        match inst {
            Inst::Load { access, .. } | Inst::Store { access, .. } => access.volatile = true,
            Inst::CopyMemory { volatile, .. } | Inst::FillMemory { volatile, .. } => {
                *volatile = true;
            }
            _ => {}
        }
    }
    Ok(())
}

//! The caller's side: plain calls, calls that unwind, tail calls and run-time helpers.

mod params;
mod passing;

use crate::abi::{self, Assigner, Location, Returned, Words};
use crate::error::Error;
use crate::ir::{self, Align, CallId, Clause, Extension, ShapeKind, SlotClass, Tail, Value};
use crate::machine::{Callee, EdgeId, Marks, Op, PReg, Reg, RegSet, Role, SiteKind, SlotKind};
use crate::select::address::Place;
use crate::select::core::*;
use crate::table::Run;
use crate::target::Features;
use passing::OUTGOING;

/// More stack arguments than this are refused, so that no offset overflows.
const MOST_ARGUMENT_BYTES: u32 = 1 << 30;

/// A call whose arguments and results have their locations, in the context's buffers.
#[derive(Clone, Copy)]
pub struct Classified<'a> {
    value: Value,
    call: &'a ir::Call,
    callee: Value,
    arguments: &'a [Value],
    stack_bytes: u32,
    /// The first core register that no argument takes.
    next_core: u32,
    returned: Returned,
}

/// The locations of the call in hand, and of the function's own parameters.
#[derive(Default)]
pub struct State {
    entry: params::Entry,
    arguments: Vec<Location>,
    results: Vec<Location>,
    arrivals: Vec<passing::Arrival>,
}

impl State {
    /// For each part of the function's own.
    pub fn parameters(&self) -> &[Location] {
        &self.entry.locations
    }
}

family!(
    /// Both sides of a call.
    Calls { state: State }
);

impl<'a> Calls<'_, 'a> {
    #[inline]
    pub fn classify(&mut self, value: Value, call: CallId, args: Run<Value>) -> Classified<'a> {
        let (source, context) = (self.core.source, &mut *self.state);
        let (call, args) = (&source.calls[call], &source.lists[args]);
        let results = (0..source.result_count(value)).map(|n| source.ty(value.nth(n)));
        let returned =
            abi::classify_result(&call.signature, &self.core.target, results, &mut context.results);
        let mut assigner = Assigner::new(&call.signature, &self.core.target);
        if returned != Returned::InRegisters {
            assigner.reserve_result_address();
        }
        context.arguments.clear();
        for &shape in &source.shapes[call.signature.params] {
            let parts = &args[1 + context.arguments.len()..][..shape.parts as usize];
            assigner.argument(
                shape,
                parts.iter().map(|&part| source.ty(part)),
                &mut context.arguments,
            );
        }
        let (stack_bytes, next_core) = (assigner.stack_bytes(), assigner.next_core());
        Classified {
            value,
            call,
            callee: args[0],
            arguments: &args[1..],
            stack_bytes,
            next_core,
            returned,
        }
    }

    #[inline]
    pub fn call(&mut self, value: Value, call: CallId, args: Run<Value>) {
        let call = self.classify(value, call, args);
        let buffer = self.result_buffer(call);
        let callee = self.send_arguments(call, buffer);
        self.expect_results(call, buffer);
        self.emit_site(Op::Call, SiteKind::Call { callee, pad: None }, RegSet::CALLER_SAVED);
        self.keep_apart(call);
        self.finish_results(call, buffer);
    }

    /// Where the callee puts a result that is too large for the registers.
    #[inline]
    pub fn result_buffer(&mut self, call: Classified) -> Option<Place> {
        let Returned::InMemory(size) = call.returned else { return None };
        Some(Place::new(
            Reg::slot(self.add_slot(
                size,
                call.call.signature.result.align.max(Align::DOUBLE),
                SlotKind::Local(SlotClass::Other),
            )),
            0,
            Align::DOUBLE,
        ))
    }

    /// The half of a call that ends its block.
    pub fn start_invoke(
        &mut self,
        call: Classified,
        buffer: Option<Place>,
        pad: (EdgeId, Run<Clause>),
    ) {
        let callee = self.send_arguments(call, buffer);
        self.emit_site(Op::Call, SiteKind::Call { callee, pad: Some(pad) }, RegSet::CALLER_SAVED);
    }

    /// The half that starts the block after it.
    pub fn finish_invoke(&mut self, call: Classified, buffer: Option<Place>) {
        self.expect_results(call, buffer);
        self.emit_site(Op::Receive, SiteKind::Values, RegSet::EMPTY);
        self.finish_results(call, buffer);
    }

    #[inline]
    fn expect_results(&mut self, call: Classified, buffer: Option<Place>) {
        if buffer.is_none() {
            for n in 0..self.state.results.len() {
                let extension = call.call.signature.result.extension;
                self.expect(call.value.nth(n), extension, self.state.results[n], None);
            }
        }
    }

    #[inline]
    fn finish_results(&mut self, call: Classified, buffer: Option<Place>) {
        let Some(buffer) = buffer else { return self.assemble_arrivals() };
        for n in 0..self.state.results.len() {
            if let Location::Words(words) = self.state.results[n]
                && self.is_wanted(call.value.nth(n))
            {
                self.memory().load_value(call.value.nth(n), buffer.plus(words.stack_offset));
            }
        }
    }

    #[inline]
    fn send_arguments(&mut self, call: Classified, buffer: Option<Place>) -> Callee {
        let needs = &mut self.out.needs;
        needs.makes_calls = true;
        needs.outgoing_bytes = needs.outgoing_bytes.max(call.stack_bytes);
        if call.stack_bytes > MOST_ARGUMENT_BYTES {
            self.fail(Error::unsupported("a call with more than 1 GiB of arguments"));
            return Callee::Register;
        }
        if call.stack_bytes > 0 {
            // These may be calls themselves, so they come before the site has any operand.
            self.for_each_copied_argument(call, |this, from, size, words| {
                let to = OUTGOING.plus(words.stack_offset);
                this.memory().copy_memory(
                    to,
                    from.plus(4 * words.in_regs),
                    size.saturating_sub(4 * words.in_regs),
                );
            });
        }
        let callee = match call.call.is_non_secure {
            true => self.non_secure_callee(call),
            false => self.callee(call.callee, None),
        };
        if let Some(buffer) = buffer {
            let address = self.addresses().address_of(buffer);
            self.add_operand(address, Role::Use, Some(PReg::R0));
        }
        self.send_parts(call, OUTGOING, |_, _, _| false);
        callee
    }

    /// Sends all but the stack part of `byval` arguments, and those that `is_in_place` already.
    #[inline]
    fn send_parts(
        &mut self,
        call: Classified,
        stack: Place,
        is_in_place: impl Fn(&Self, Value, Location) -> bool,
    ) {
        let mut n = 0;
        for shape in &self.source.shapes[call.call.signature.params] {
            for _ in 0..shape.parts {
                let (value, location) = (call.arguments[n], self.state.arguments[n]);
                n += 1;
                match (shape.kind, location) {
                    (ShapeKind::ByValue { size }, Location::Words(words)) => {
                        let from = self.addresses().place(value, 0, ir::Access::plain(shape.align));
                        self.load_argument_registers(from, size, words);
                    }
                    _ if is_in_place(self, value, location) => {}
                    _ => self.send(value, shape.extension, location, stack),
                }
            }
        }
    }

    fn for_each_copied_argument(
        &mut self,
        call: Classified,
        mut visit: impl FnMut(&mut Self, Place, u32, Words),
    ) {
        let mut n = 0;
        for shape in &self.source.shapes[call.call.signature.params] {
            if let ShapeKind::ByValue { size } = shape.kind
                && let Location::Words(words) = self.state.arguments[n]
            {
                let from =
                    self.addresses().place(call.arguments[n], 0, ir::Access::plain(shape.align));
                visit(self, from, size, words);
            }
            n += shape.parts as usize;
        }
    }

    fn load_argument_registers(&mut self, from: Place, size: u32, words: Words) {
        for n in 0..words.in_regs {
            let (mut reg, place, left) = (self.temp(), from.plus(4 * n), size - 4 * n);
            if left >= 4 || place.align >= Align::WORD {
                self.memory().load_integer(reg, place, 4, false);
            } else {
                // A whole word from here might reach into a page that is not mapped.
                self.put(reg, mov(byte(0)));
                for at in 0..left {
                    let piece = self.temp();
                    self.memory().load_integer(piece, place.plus(at), 1, false);
                    let lsb = if self.target.is_big_endian() { 24 - 8 * at } else { 8 * at };
                    reg = self.make(binary(Op::Orr, reg, lsl(piece, lsb)));
                }
            }
            self.send_word(reg, words, n, OUTGOING);
        }
    }

    /// Starts a call's site. `fixed` is the register for the callee's address, if it needs one.
    #[inline]
    fn callee(&mut self, callee: Value, fixed: Option<PReg>) -> Callee {
        if let ir::Inst::Address { symbol, offset: 0 } = self.source[callee] {
            return self.named_callee(symbol, fixed);
        }
        let address = self.reg(callee);
        self.add_operand(address, Role::Use, fixed);
        Callee::Register
    }

    #[cold]
    fn non_secure_callee(&mut self, call: Classified) -> Callee {
        self.check_security_boundary(&call.call.signature, call.stack_bytes, call.returned);
        let address = self.reg(call.callee);
        self.add_operand(address, Role::Use, Some(PReg::IP));
        Callee::NonSecure
    }

    /// The two security states have a stack each, so all must pass between them in registers.
    #[cold]
    fn check_security_boundary(&mut self, signature: &ir::Signature, stack: u32, result: Returned) {
        if !self.has(Features::V8M) {
            self.fail(Error::unsupported("a call between security states, which needs ARMv8-M"));
        } else if stack > 0 || signature.variadic || result != Returned::InRegisters {
            self.fail(Error::unsupported(
                "a call between security states whose arguments or result do not fit the registers",
            ));
        }
    }

    /// The call that ends the current block, if it can replace a return of `values`, and what comes before it.
    pub fn as_tail_call(&mut self, values: Run<Value>) -> Option<(Classified<'a>, &'a [Value])> {
        self.tail_call_in(self.earlier, values)
    }

    fn tail_call_in(
        &mut self,
        body: &'a [Value],
        values: Run<Value>,
    ) -> Option<(Classified<'a>, &'a [Value])> {
        let source = self.source;
        let at =
            body.iter().rposition(|&value| !matches!(source[value], ir::Inst::Lifetime { .. }))?;
        let ir::Inst::Call { call, args } = source[body[at]] else { return None };
        let tail = source.calls[call].tail;
        if tail == Tail::Never {
            return None;
        }
        let call = self.classify(body[at], call, args);
        if self.gives_own_result(call, &source.lists[values]) && self.can_reuse_frame(call) {
            return Some((call, &body[..at]));
        }
        if tail == Tail::Required {
            self.fail(Error::unsupported(
                "a required tail call whose arguments or result do not fit the caller's",
            ));
        }
        None
    }

    fn gives_own_result(&self, call: Classified, values: &[Value]) -> bool {
        let (source, entry) = (self.source, &self.state.entry);
        let promised = source.signature.result.extension;
        let is_passed_on = |(n, &value): (usize, &Value)| {
            matches!(source[value], ir::Inst::Undef)
                || value == call.value.nth(n)
                    && self.state.results.get(n) == Some(&entry.results[n])
        };
        (call.returned == Returned::InRegisters) == entry.result_address.is_none()
            && (entry.result_address.is_none() || self.state.results == entry.results)
            && values.iter().enumerate().all(is_passed_on)
            && (promised == Extension::Unspecified
                || promised == call.call.signature.result.extension)
    }

    fn can_reuse_frame(&self, call: Classified) -> bool {
        let attributes = &self.source.attributes;
        if call.stack_bytes > self.state.entry.stack_bytes
            || attributes.interrupt.is_some()
            || attributes.is_secure_entry
            || call.call.is_non_secure
        {
            return false;
        }
        if self.forwards_variadic_registers(call) && call.next_core > self.state.entry.next_core {
            return false;
        }
        let shapes = &self.source.shapes[call.call.signature.params];
        let copies = shapes.iter().any(|shape| matches!(shape.kind, ShapeKind::ByValue { .. }));
        // The linker can make a call to a missing weak function do nothing, but not a jump.
        let may_be_missing = matches!(self.source[call.callee], ir::Inst::Address { symbol, .. } if symbol.may_be_null);
        // Thumb-1 cannot pop `lr`, so it takes more to leave a frame than to call and return.
        let is_costly = self.target.is_thumb1();
        call.call.tail == Tail::Required
            || !(copies || is_costly || may_be_missing || attributes.calls_returns_twice)
    }

    fn forwards_variadic_registers(&self, call: Classified) -> bool {
        call.call.tail == Tail::Required && self.source.signature.variadic
    }

    fn has_tail_call_on_stack(&mut self) -> bool {
        let source = self.source;
        self.cfg.order.iter().any(|&block| {
            let Some((&last, body)) = source.body(block).split_last() else { return false };
            let ir::Inst::Return(values) = source[last] else { return false };
            self.tail_call_in(body, values).is_some_and(|(call, _)| {
                let mut parts = call.arguments.iter().zip(&self.state.arguments);
                call.stack_bytes > 0 && parts.any(|(&value, &location)| {
                    matches!(location, Location::Words(words) if words.in_regs < abi::words_in(source.ty(value)))
                        && !self.is_passed_through(value, location)
                        || call.call.tail == Tail::Required
                })
            })
        })
    }

    /// Whether the argument is a stack parameter that is where the callee expects it.
    fn is_passed_through(&self, value: Value, location: Location) -> bool {
        let ir::Inst::Param(n) = self.source[value] else { return false };
        matches!(location, Location::Words(Words { in_regs: 0, .. }))
            && self.source.ty(value).bits() >= 32
            && self.state.entry.holds_value_at(n, location)
    }

    pub fn tail_call(&mut self, call: Classified) {
        self.loc = self.source.loc(call.value);
        let stack = if call.stack_bytes > 0 { self.incoming_stack() } else { OUTGOING };
        let staged = self.stage_copied_arguments(call);
        let callee = self.callee(call.callee, Some(PReg::IP));
        if let Some(address) = self.state.entry.result_address {
            self.add_operand(address, Role::Use, Some(PReg::R0));
        }
        if self.forwards_variadic_registers(call) {
            self.forward_variadic_registers();
        }
        match staged {
            None => self.send_parts(call, stack, Self::is_passed_through),
            Some(staged) => {
                self.send_parts(call, staged, |_, _, _| false);
                for at in (0..call.stack_bytes).step_by(4) {
                    let word = self.temp();
                    self.memory().load_integer(word, staged.plus(at), 4, false);
                    self.memory().store_integer(word, stack.plus(at), 4);
                }
            }
        }
        self.emit_site(Op::TailCall, SiteKind::Call { callee, pad: None }, RegSet::EMPTY);
        self.keep_apart(call);
    }

    /// Passes `nomerge` on to the instruction that was emitted last.
    #[inline]
    fn keep_apart(&mut self, call: Classified) {
        if call.call.no_merge
            && let Some(last) = self.buffers.code.last_mut()
        {
            last.marks |= Marks::NO_MERGE;
        }
    }

    /// A `byval` argument may come from the very stack that a tail call overwrites. So with one of
    /// those, all the stack arguments are gathered in a slot first.
    fn stage_copied_arguments(&mut self, call: Classified) -> Option<Place> {
        let mut staged = None;
        self.for_each_copied_argument(call, |this, from, size, words| {
            let to = *staged.get_or_insert_with(|| {
                let slot = this.add_slot(
                    call.stack_bytes,
                    Align::DOUBLE,
                    SlotKind::Local(SlotClass::Other),
                );
                Place::new(Reg::slot(slot), 0, Align::DOUBLE)
            });
            let skipped = 4 * words.in_regs;
            this.memory().copy_memory(
                to.plus(words.stack_offset),
                from.plus(skipped),
                size.saturating_sub(skipped),
            );
        });
        staged
    }
}

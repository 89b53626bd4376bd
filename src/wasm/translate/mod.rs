//! Turns a function's instructions into builder calls, in one pass, each after it has been validated.
//!
//! The operand stack holds the builder's values, and the results of a block are phis.
//! Code that cannot be reached is validated and skipped.

mod calls;
mod control;
mod instance;
mod locals;
mod memory;
mod numeric;
mod simd;
mod visit;

pub use instance::initializer;

use wasmparser::{FuncToValidate, FuncValidatorAllocations, Operator};

use super::abi::{self, Trap};
use super::parse::Body;
use super::plan::Plan;
use super::types::ValType;
use crate::error::{Error, Result};
use crate::{Access, Block, Builder, Cast, Condition, Operand, Type, Value};

/// A few bytes can move a thousand values, or need a phi for each of a thousand locals. So that time
/// and memory grow only with the input, a function may do that for this many values for each of its
/// bytes, and up to a limit. Compilers' output needs a small part of it.
const WORK_PER_BYTE: u64 = 256;
/// What all of a module's functions together may do beyond that.
const FREE_WORK: u64 = 1 << 18;
const MOST_WORK: u64 = 1 << 24;

/// The classes of memory. A guest's stores cannot reach the others, so those need not be loaded again.
const GUEST: Access = Access::UNALIGNED.volatile().in_class(0);
const GLOBAL: Access = Access::ALIGNED.in_class(1);
/// It is volatile so that it stays after the check that makes it safe.
const ELEMENT: Access = Access::ALIGNED.volatile().in_class(2);
const CALLEE: Access = Access::ALIGNED.in_class(3);
/// What only the run time writes.
const FIXTURE: Access = Access::ALIGNED.in_class(4);

/// An entry of the operand stack.
#[derive(Clone, Copy)]
struct Item {
    value: Value,
    form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Plain,
    /// The same, and this local held it when it was pushed.
    Local(u32),
    /// An integer, sign-extended.
    Constant(i64),
    /// An `i32` that is 0 or 1, as a `BOOL`.
    Bool,
    /// A `v128`, as the type of vector that its last instruction gave.
    Vector,
}

/// The buffers of one thread, and what its functions have found.
pub struct Scratch {
    /// For each signature.
    pub is_exit_used: Vec<bool>,
    /// A tail call has been met that may need more stack for its arguments than its function has.
    pub needs_reserved_stack: bool,
    /// How much of [`FREE_WORK`] they have used.
    pub excess_work: u64,
    validator: FuncValidatorAllocations,
    stack: Vec<Item>,
    locals: locals::Locals,
    control: control::Stacks,
    values: Vec<Value>,
}

impl Scratch {
    pub fn new(plan: &Plan<'_>) -> Self {
        Self {
            is_exit_used: vec![false; plan.signatures.len()],
            needs_reserved_stack: false,
            excess_work: 0,
            validator: Default::default(),
            stack: Vec::new(),
            locals: Default::default(),
            control: Default::default(),
            values: Vec::new(),
        }
    }

    /// Adds what another thread has found.
    pub fn absorb(&mut self, other: &Self) {
        self.is_exit_used
            .iter_mut()
            .zip(&other.is_exit_used)
            .for_each(|(own, other)| *own |= other);
        self.needs_reserved_stack |= other.needs_reserved_stack;
        self.excess_work += other.excess_work;
    }

    pub fn check_work(&self) -> Result<()> {
        if self.excess_work > FREE_WORK {
            return Err(Error::unsupported(format_args!(
                "a module whose calls and joins pass more than {WORK_PER_BYTE} values for each byte"
            )));
        }
        Ok(())
    }
}

struct Translator<'a, 'b> {
    plan: &'a Plan<'a>,
    b: Builder<'b>,
    scratch: &'a mut Scratch,
    frames: control::Frames<'a>,
    /// The function's own.
    signature: u32,
    /// That of the current instruction, in the module.
    offset: u32,
    /// See [`WORK_PER_BYTE`].
    work: u64,
}

pub fn function(
    plan: &Plan<'_>,
    body: &Body<'_>,
    b: Builder<'_>,
    scratch: &mut Scratch,
) -> Result<()> {
    let FuncToValidate { ref resources, index, ty, features } = body.validation;
    let validation = FuncToValidate { resources, index, ty, features };
    let mut validator = validation.into_validator(std::mem::take(&mut scratch.validator));
    let signature = plan.module.functions[index as usize];
    let mut translator = Translator::new(plan, b, scratch, signature);
    let prelude = translator.put_off_prelude();
    translator.take_params();

    let mut locals = body.code.get_locals_reader()?;
    for _ in 0..locals.get_count() {
        let (offset, (count, ty)) = (locals.original_position(), locals.read()?);
        validator.define_locals(offset, count, ty)?;
        translator.scratch.locals.declare(count, ValType::read(ty));
    }
    let earned = WORK_PER_BYTE * body.code.as_bytes().len() as u64;
    let budget = MOST_WORK.min(FREE_WORK + earned);
    let mut reader = locals.get_binary_reader();
    translator.offset = reader.original_position() as u32;
    translator.open_function();
    translator.poll();
    let mut visitor = visit::Visitor { translator, validator };
    while !reader.eof() {
        visitor.translator.offset = reader.original_position() as u32;
        reader.visit_operator(&mut visitor)??;
        if visitor.translator.work > budget {
            return Err(Error::unsupported(format_args!(
                "a function whose calls and joins pass more than {budget} values"
            )));
        }
    }
    reader.finish_expression(&visitor)?;

    let visit::Visitor { mut translator, validator } = visitor;
    prelude.inspect(|&blocks| translator.fill_prelude(blocks));
    let Translator { b, scratch, work, .. } = translator;
    scratch.excess_work += work.saturating_sub(earned);
    scratch.validator = validator.into_allocations();
    if scratch.needs_reserved_stack { Ok(()) } else { b.finish() }
}

impl<'a, 'b> Translator<'a, 'b> {
    fn new(
        plan: &'a Plan<'a>,
        mut b: Builder<'b>,
        scratch: &'a mut Scratch,
        signature: u32,
    ) -> Self {
        scratch.stack.clear();
        scratch.locals.reset(plan.config.level);
        scratch.control.clear();
        b.limit_stack(abi::header::STACK_LIMIT, Trap::StackOverflow as u32);
        let (bounds, code) = plan.bounds();
        b.set_bounds(bounds, code);
        Self { plan, b, scratch, frames: Default::default(), signature, offset: 0, work: 0 }
    }

    /// Where locals are in slots, gives the block that will zero them, and the one that follows it.
    fn put_off_prelude(&mut self) -> Option<[Block; 2]> {
        self.scratch.locals.are_in_slots().then(|| {
            let (prelude, body) = (self.b.block(), self.b.block());
            self.b.jump(prelude);
            self.b.enter(body);
            [prelude, body]
        })
    }

    fn fill_prelude(&mut self, [prelude, body]: [Block; 2]) {
        self.b.enter(prelude);
        self.scratch.locals.zero_slots(&mut self.b);
        self.b.jump(body);
    }

    /// They are the first locals.
    fn take_params(&mut self) {
        let params = self.plan.module.signatures[self.signature as usize].params();
        self.work += params.len() as u64;
        for (n, &ty) in params.iter().enumerate() {
            let value = self.b.param(n);
            self.scratch.locals.declare(1, ty);
            self.scratch.locals.set(&mut self.b, n as u32, value);
        }
    }

    /// Where the instruction is known, all but its own arm falls away.
    #[inline(always)]
    fn operator(&mut self, operator: &Operator<'_>) -> Result<()> {
        use Operator::*;
        match *operator {
            _ if self.b.is_ended() => self.skip(operator),
            LocalGet { local_index } => self.get_local(local_index),
            LocalSet { local_index } => _ = self.set_local(local_index),
            LocalTee { local_index } => {
                let value = self.set_local(local_index);
                self.push_as(value, Form::Local(local_index));
            }
            I32Const { value } => self.push_constant(Type::I32, value.into()),
            I64Const { value } => self.push_constant(Type::I64, value),
            _ => return self.other_operator(operator),
        }
        Ok(())
    }

    #[inline(never)]
    fn other_operator(&mut self, operator: &Operator<'_>) -> Result<()> {
        use Operator::*;
        match *operator {
            Nop => {}
            Drop => _ = self.pop_item(),
            Select | TypedSelect { .. } => {
                let (condition, no, yes) = (self.pop_condition(), self.pop(), self.pop());
                let chosen = self.b.select(condition, yes, no);
                self.push(chosen);
            }
            _ => {
                let is_known = self.numeric(operator)
                    || self.memory(operator)
                    || self.control(operator)?
                    || self.call(operator)
                    || self.instance_part(operator)?
                    || self.simd(operator);
                if !is_known {
                    return Err(Error::unsupported(format_args!("the instruction {operator:?}")));
                }
            }
        }
        Ok(())
    }

    fn get_local(&mut self, index: u32) {
        let value = self.scratch.locals.get(&mut self.b, index);
        self.push_as(value, Form::Local(index));
    }

    fn set_local(&mut self, index: u32) -> Value {
        let value = self.pop();
        self.scratch.locals.set(&mut self.b, index, value);
        self.scratch.control.writes += 1;
        value
    }

    #[inline]
    fn push(&mut self, value: Value) {
        self.push_as(value, Form::Plain);
    }

    #[inline]
    fn push_as(&mut self, value: Value, form: Form) {
        self.scratch.stack.push(Item { value, form });
    }

    #[inline]
    fn push_constant(&mut self, ty: Type, number: i64) {
        let value = self.b.constant(ty, number);
        self.push_as(value, Form::Constant(number));
    }

    #[inline]
    fn pop_item(&mut self) -> Item {
        self.scratch.stack.pop().expect("the instruction has been validated")
    }

    /// The value in the type that holds its WebAssembly type.
    #[inline]
    fn plain(&mut self, item: Item) -> Value {
        match item.form {
            Form::Plain | Form::Local(_) | Form::Constant(_) => item.value,
            Form::Bool => self.b.cast(Cast::ZeroExtend, item.value, Type::I32),
            Form::Vector => self.b.cast(Cast::Bits, item.value, ValType::V128.lower()),
        }
    }

    #[inline]
    fn pop(&mut self) -> Value {
        let item = self.pop_item();
        self.plain(item)
    }

    /// The last `N`, in the order in which they were pushed.
    #[inline]
    fn pop_many<const N: usize>(&mut self) -> [Value; N] {
        let mut values = std::array::from_fn(|_| self.pop());
        values.reverse();
        values
    }

    /// An `i32`, as whether it is not zero.
    #[inline]
    fn pop_condition(&mut self) -> Value {
        match self.pop_item() {
            Item { value, form: Form::Bool } => value,
            Item { value, .. } => self.b.compare(Condition::NotEqual, value, 0),
        }
    }

    /// Puts the last `count` entries of the stack in `scratch.values`, and leaves them there too.
    fn gather(&mut self, count: usize) {
        self.work += count as u64;
        self.scratch.values.clear();
        for at in self.scratch.stack.len() - count..self.scratch.stack.len() {
            let value = self.plain(self.scratch.stack[at]);
            self.scratch.values.push(value);
        }
    }

    /// Comes before whatever may trap or call.
    #[inline]
    fn mark_position(&mut self) {
        if self.plan.has_backtraces {
            self.b.set_position(self.offset);
        }
    }

    fn trap_if(&mut self, condition: Condition, a: Value, b: impl Into<Operand>, trap: Trap) {
        self.mark_position();
        let holds = self.b.compare(condition, a, b);
        self.b.trap_if(holds, trap as u32);
    }

    /// A word of the memory's header.
    fn header_word(&mut self, offset: i32) -> Value {
        let base = self.b.pinned();
        self.b.load_with(Type::I32, base, offset, FIXTURE)
    }

    /// Traps if the host has asked for that.
    fn poll(&mut self) {
        if self.plan.config.is_interruptible {
            let (store, access) = (self.header_word(abi::header::STORE), FIXTURE.volatile());
            let flag = self.b.load_with(Type::I32, store, abi::STORE_IS_INTERRUPTED, access);
            self.trap_if(Condition::NotEqual, flag, 0, Trap::Interrupt);
        }
    }
}

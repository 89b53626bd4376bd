//! Calls. One to a function of the same instance is an ordinary call. Any other goes through the exit
//! for its signature, which finds the callee in the memory's header.

use wasmparser::Operator;

use super::{CALLEE, ELEMENT, FIXTURE, Translator};
use crate::wasm::abi::{self, Trap};
use crate::{Condition, Symbol, Type, Value};

#[derive(Clone, Copy)]
enum Callee {
    Known(Symbol),
    At(Value),
}

impl Translator<'_, '_> {
    pub(super) fn call(&mut self, operator: &Operator<'_>) -> bool {
        use Operator::*;
        let (signature, callee) = match *operator {
            Call { function_index } | ReturnCall { function_index } => {
                self.direct_callee(function_index)
            }
            CallIndirect { type_index, table_index }
            | ReturnCallIndirect { type_index, table_index } => {
                let signature = self.plan.module.types[type_index as usize];
                (signature, self.indirect_callee(signature, table_index))
            }
            _ => return false,
        };
        match operator {
            Call { .. } | CallIndirect { .. } => self.plain_call(signature, callee),
            _ => self.tail_call(signature, callee),
        }
        true
    }

    fn direct_callee(&mut self, function: u32) -> (u32, Callee) {
        let signature = self.plan.module.functions[function as usize];
        let code = self.plan.code_of(function).unwrap_or_else(|| {
            let import = self.function_reference(function);
            self.exit_to(import, signature)
        });
        (signature, Callee::Known(code))
    }

    /// Readies the exit that calls `function` if that has this signature, and otherwise traps.
    fn exit_to(&mut self, function: Value, signature: u32) -> Symbol {
        let base = self.b.pinned();
        self.b.store_with(function, base, abi::header::CALLEE, CALLEE);
        self.scratch.is_exit_used[signature as usize] = true;
        self.plan.signatures[signature as usize].exit.expect("imports and tables have exits")
    }

    fn indirect_callee(&mut self, signature: u32, table: u32) -> Callee {
        // A volatile load stays after the check that makes it safe.
        let access = FIXTURE.volatile();
        let (index, instance) = (self.pop(), self.instance());
        let element = self.table_element(instance, table, index);
        let function = self.b.load_with(Type::PTR, element, 0, ELEMENT);
        self.trap_if(Condition::Equal, function, 0, Trap::IndirectCallToNull);
        let key = self.b.load_with(Type::I32, function, abi::FUNCTION_KEY, access);
        let own_code = self.b.load_with(Type::PTR, function, abi::FUNCTION_CODE, access);
        let expected = self.b.add(instance, signature);
        let is_own = self.b.compare(Condition::Equal, key, expected);

        let (start, foreign, join) = (self.b.current_block(), self.b.block(), self.b.block());
        let code = self.b.phi(join, Type::PTR);
        self.b.mark_cold(foreign);
        self.b.branch(is_own, join, foreign);
        self.b.enter(foreign);
        let exit = self.exit_to(function, signature);
        let exit = self.b.address(exit);
        self.b.jump(join);
        self.b.add_incoming(code, start, own_code);
        self.b.add_incoming(code, foreign, exit);
        self.b.enter(join);
        Callee::At(code)
    }

    /// Moves the arguments from the stack to `scratch.values`.
    fn take_arguments(&mut self, signature: u32) {
        let count = self.plan.signatures[signature as usize].lowered.params().len();
        self.gather(count);
        self.scratch.stack.truncate(self.scratch.stack.len() - count);
        self.mark_position();
    }

    fn plain_call(&mut self, signature: u32, callee: Callee) {
        self.take_arguments(signature);
        let lowered = &self.plan.signatures[signature as usize].lowered;
        let first = match callee {
            Callee::Known(code) => self.b.call(code, &self.scratch.values),
            Callee::At(code) => self.b.call_indirect(lowered, code, &self.scratch.values),
        };
        self.work += lowered.results().len() as u64;
        for n in 0..lowered.results().len() {
            let result = if n == 0 { first } else { self.b.result(first, n) };
            self.push(result);
        }
    }

    fn tail_call(&mut self, signature: u32, callee: Callee) {
        self.take_arguments(signature);
        let lowered = &self.plan.signatures[signature as usize].lowered;
        self.work += lowered.results().len() as u64;
        if signature != self.signature && lowered.argument_bytes() > self.plan.reserved_stack.into()
        {
            self.scratch.needs_reserved_stack = true;
        }
        match callee {
            Callee::Known(code) => self.b.tail_call(code, &self.scratch.values),
            Callee::At(code) => self.b.tail_call_indirect(lowered, code, &self.scratch.values),
        }
    }
}

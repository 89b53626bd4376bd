//! Calls of inline assembly. Each operand that may be in a register or in memory is given one of
//! the two here, where the loads and stores that this takes are still open to the optimiser.

use super::call::{Argument, CallSite};
use super::{Entry, Translator};
use crate::error::{Error, Result};
use crate::ir::{Access, Align, CastOp, Constraint, Direction, InlineAsm, Inst, Type, Value};
use crate::llvm::limits::object_size;

/// The letters that ask for a core register, and those that ask for an S, D or Q register.
const CORE: &str = "rlg";
const VFP: &str = "wtx";

/// Where the value of an output goes.
#[derive(Clone, Copy)]
enum Output {
    /// It is a part of the call's result.
    Result(Type),
    /// From a register to this address, after the assembly.
    Stored { ty: Type, address: Value },
    /// The assembly writes it there itself. `bits` is 0 if the memory is no single number.
    InMemory { address: Value, bits: u8 },
}

impl Output {
    fn register_type(self) -> Option<Type> {
        match self {
            Self::Result(ty) | Self::Stored { ty, .. } => Some(ty),
            Self::InMemory { .. } => None,
        }
    }
}

fn mismatch() -> Error {
    Error::invalid("the constraints of inline assembly do not match its operands")
}

impl Translator<'_> {
    #[inline(never)]
    pub(super) fn call_asm(&mut self, mut asm: InlineAsm, site: &CallSite) -> Result<Entry> {
        if site.invoked {
            return Err(Error::unsupported("inline assembly that unwinds"));
        }
        let arguments = self.argument_of_each(&asm.constraints)?;
        let outputs = self.asm_outputs(&asm.constraints, &arguments, site)?;
        let mut args = Vec::new();
        for (index, constraint) in asm.constraints.iter_mut().enumerate() {
            match (outputs.get(index), arguments[index]) {
                (Some(&Output::InMemory { address, .. }), _) => args.push(address),
                (Some(_), _) => constraint.is_indirect = false,
                (None, Some(input)) => args.push(self.asm_input(constraint, input, &outputs)?),
                (None, None) => {}
            }
        }
        let (asm, args) = (self.function.asms.add(asm), self.function.lists.add(args));
        let types: Vec<_> = outputs.iter().filter_map(|output| output.register_type()).collect();
        let first = self.push(Inst::Asm { asm, args }, types.first().map_or(Type::VOID, |&ty| ty));
        for &ty in types.iter().skip(1) {
            self.function.make(Inst::Extra { of: first }, ty);
        }

        let mut results = Vec::new();
        let in_registers = outputs.iter().filter(|output| output.register_type().is_some());
        for (index, &output) in in_registers.enumerate() {
            match output {
                Output::Stored { address, .. } => self.store_unaligned(first.nth(index), address),
                _ => results.push(first.nth(index)),
            }
        }
        let results = self.state.parts.add(results);
        Ok(self.gather(site.result, results))
    }

    fn argument_of_each(&self, constraints: &[Constraint]) -> Result<Vec<Option<Argument>>> {
        let wanted = constraints.iter().filter(|constraint| constraint.has_argument());
        if wanted.count() != self.state.arguments.len() {
            return Err(mismatch());
        }
        let mut arguments = self.state.arguments.iter().copied();
        let next = |it: &Constraint| if it.has_argument() { arguments.next() } else { None };
        Ok(constraints.iter().map(next).collect())
    }

    /// One for each output. They come before all other operands.
    fn asm_outputs(
        &mut self,
        constraints: &[Constraint],
        arguments: &[Option<Argument>],
        site: &CallSite,
    ) -> Result<Vec<Output>> {
        let is_output = |constraint: &&Constraint| constraint.direction == Direction::Output;
        let count = constraints.iter().take_while(is_output).count();
        if constraints.iter().filter(is_output).count() != count {
            return Err(mismatch());
        }
        let mut result_types = Vec::new();
        if site.result.is_sized() {
            self.flatten(site.result)?;
            result_types.extend(self.state.flat.iter().map(|&(ty, _)| ty));
        }
        let mut result_types = result_types.into_iter();
        let mut tied_inputs = vec![None; count];
        for (constraint, &argument) in constraints.iter().zip(arguments) {
            if let Some(output) = constraint.tied {
                *tied_inputs.get_mut(output).ok_or_else(mismatch)? = Some(constraint).zip(argument);
            }
        }

        let mut outputs = Vec::new();
        for (index, tied_input) in tied_inputs.into_iter().enumerate() {
            let Some(Argument { operand, passing, .. }) = arguments[index] else {
                outputs.push(Output::Result(result_types.next().ok_or_else(mismatch)?));
                continue;
            };
            let address = self.typed(operand, Type::PTR)?;
            // A small struct has no width of its own, but the integer that is tied to it has.
            let bits = match (passing.element_bits, tied_input) {
                (_, Some((input, _))) if input.is_indirect => 0,
                (0, Some((_, input))) => input.ty.as_single().map_or(0, Type::bits),
                (bits, _) => bits.into(),
            };
            let is_vector =
                |(_, input): (_, Argument)| !input.ty.as_single().is_some_and(is_scalar);
            // Templates count on a register for `"=rm"` and `"+g"`, since GCC and llc give one.
            let takes_register = constraints[index].allows(CORE)
                && matches!(bits, 8 | 16 | 32 | 64)
                && !tied_input.is_some_and(is_vector);
            outputs.push(match takes_register {
                true => Output::Stored { ty: Type::int(bits), address },
                false => Output::InMemory { address, bits: passing.element_bits },
            });
        }
        result_types.next().map_or(Ok(outputs), |_| Err(mismatch()))
    }

    /// The instruction's operand for an input. If that is put in memory, `constraint` becomes indirect.
    fn asm_input(
        &mut self,
        constraint: &mut Constraint,
        Argument { operand, ty, .. }: Argument,
        outputs: &[Output],
    ) -> Result<Value> {
        if constraint.is_indirect {
            return self.typed(operand, Type::PTR);
        }
        let tied_to = constraint.tied.map(|output| outputs[output]);
        let fits_register = match ty.as_single() {
            Some(ty) if is_scalar(ty) => constraint.letters != "m",
            Some(ty) => constraint.allows(VFP) && matches!(ty.bits(), 64 | 128),
            None => false,
        };
        let (address, bits) = match tied_to {
            Some(Output::InMemory { address, bits }) => (address, bits),
            None if constraint.allows("m") && !fits_register => {
                let size = object_size(self.state.types.size(ty))?;
                (self.add_slot(size.max(1), Align::DOUBLE), 0)
            }
            _ => {
                let aggregate =
                    || Error::unsupported("an aggregate as an operand of inline assembly");
                return self.typed(operand, ty.as_single().ok_or_else(aggregate)?);
            }
        };
        constraint.is_indirect = true;
        match ty.as_single() {
            Some(ty) => {
                let mut value = self.typed(operand, ty)?;
                if ty.is_int() && bits != 0 {
                    value = self.resize(value, Type::int(bits.into()), CastOp::ZExt);
                }
                self.store_unaligned(value, address);
            }
            None => self.store_slowly(operand, address, Access::plain(Align::BYTE))?,
        }
        Ok(address)
    }

    fn store_unaligned(&mut self, value: Value, address: Value) {
        let access = Access::plain(Align::BYTE);
        self.push(Inst::Store { access, address, offset: 0, value }, Type::VOID);
    }
}

/// Whether `ty` fits one core register or two.
fn is_scalar(ty: Type) -> bool {
    !ty.is_vector() && ty.bits() <= 64
}

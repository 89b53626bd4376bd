//! The code between a guest's functions, which take arguments in registers, and the run time, which
//! passes them in an array.

use super::abi::{self, Helper, Trap};
use super::plan::{Plan, SignaturePlan};
use crate::error::Result;
use crate::{Access, Builder, Compiler, Module, Type, Unary, Value};

/// `is_exit_used` tells, for each signature, whether any code has called its exit.
pub fn build(
    plan: &Plan<'_>,
    is_exit_used: &[bool],
    compiler: &mut Compiler,
    out: &mut Module,
) -> Result<()> {
    for (signature, &is_used) in plan.signatures.iter().zip(is_exit_used) {
        if let Some(exit) = signature.exit {
            let mut b = compiler.build(out, exit)?;
            if is_used {
                build_exit(&mut b, plan, signature)
            } else {
                b.unreachable()
            }
            b.finish()?;
        }
        if let Some(entry) = signature.entry {
            let mut b = compiler.build(out, entry)?;
            build_entry(&mut b, signature);
            b.finish()?;
        }
    }
    Ok(())
}

/// Its parameters are the code to call, the memory's address, and the array.
fn build_entry(b: &mut Builder<'_>, signature: &SignaturePlan) {
    b.limit_stack(abi::header::STACK_LIMIT, Trap::StackOverflow as u32);
    let (code, array, signature) = (b.param(0), b.param(2), &signature.lowered);
    let args = load_all(b, signature.params(), array);
    let first = b.call_indirect(signature, code, &args);
    let results: Vec<_> = (0..signature.results().len()).map(|n| b.result(first, n)).collect();
    store_all(b, &results, array);
    b.ret(&[]);
}

/// The callee is in the memory's header.
fn build_exit(b: &mut Builder<'_>, plan: &Plan<'_>, signature: &SignaturePlan) {
    b.limit_stack(abi::header::STACK_LIMIT, Trap::StackOverflow as u32);
    let (params, results) = (signature.lowered.params(), signature.lowered.results());
    let array = b.stack_slot(abi::VALUE_SIZE * params.len().max(results.len()).max(1) as u32, 8);
    let args: Vec<_> = (0..params.len()).map(|n| b.param(n)).collect();
    store_all(b, &args, array);
    let (base, all_letters) = (b.pinned(), b.address(plan.letters));
    let letters = b.add(all_letters, signature.letters);
    let has_returned = b.call(plan.helper(Helper::Call), &[base, letters, array]);
    let has_failed = b.unary(Unary::Not, has_returned);
    b.trap_if(has_failed, abi::PASSED_ON);
    let results = load_all(b, results, array);
    b.ret(&results);
}

fn offsets() -> impl Iterator<Item = i32> {
    (0..).step_by(abi::VALUE_SIZE as usize)
}

fn load_all(b: &mut Builder<'_>, types: &[Type], array: Value) -> Vec<Value> {
    types
        .iter()
        .zip(offsets())
        .map(|(&ty, at)| b.load_with(ty, array, at, Access::ALIGNED))
        .collect()
}

fn store_all(b: &mut Builder<'_>, values: &[Value], array: Value) {
    for (&value, at) in values.iter().zip(offsets()) {
        b.store_with(value, array, at, Access::ALIGNED);
    }
}

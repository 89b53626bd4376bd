//! The checker must accept a real allocation, and notice each way of spoiling it.

use super::*;
use crate::ir::{Loop, SourceLoc};
use crate::machine::{BlockData, Class, Detail, Inst, Op, PReg, Reg};
use crate::table::Run;

/// Twenty values are live at once, so some are spilled.
fn crowded_function() -> Function {
    let mut function = Function::default();
    let values: Vec<Reg> = (0..20).map(|_| function.new_var(Class::Core).into()).collect();
    let defined = (0..).zip(&values).map(|(n, &reg)| Inst::new(Op::Movw, [reg], Detail::Number(n)));
    let used = values
        .chunks(2)
        .map(|pair| Inst::new(Op::Cmp, [Reg::NONE, pair[0], pair[1]], Detail::None));
    let insts = function.insts.add(defined.chain(used));
    let (edges, in_loop, exit_loc) = (Run::EMPTY, Loop::ROOT, SourceLoc::NONE);
    let entry = function.blocks.add(BlockData { insts, edges, frequency: 1.0, in_loop, exit_loc });
    function.order.push(entry);
    function.loops.push(Loop::NONE);
    function
}

fn is_accepted_after(op: Op, spoil: impl FnOnce(&mut Inst)) -> bool {
    let (mut context, mut function) = (Context::default(), crowded_function());
    let original = check::Original::of(&function);
    context.assign(&mut function, true).unwrap();
    spoil(function.insts.iter_mut().find(|inst| inst.op == op).unwrap());
    context.check(&original, &mut function).is_ok()
}

#[test]
fn the_checker_accepts_an_allocation_with_spills() {
    assert!(is_accepted_after(Op::Reload, |_| {}));
}

#[test]
fn the_checker_rejects_a_wrong_register_or_slot() {
    assert!(!is_accepted_after(Op::Cmp, |inst| inst.regs.swap(1, 2)));
    assert!(!is_accepted_after(Op::Spill, |inst| inst.regs[0] = PReg::SP.into()));
    assert!(!is_accepted_after(Op::Reload, |inst| inst.regs[1] = Reg::slot(crate::ir::Slot(99))));
}

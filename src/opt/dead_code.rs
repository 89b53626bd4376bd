//! Removes the instructions that no effect depends on, cycles of phis among them.

use crate::ir::{Cfg, Function, Value};
use crate::table::Table;

#[derive(Default)]
pub struct Context {
    is_needed: Table<Value, bool>,
    pending: Vec<Value>,
}

pub fn remove_dead_code(context: &mut Context, function: &mut Function, cfg: &Cfg) {
    let Context { is_needed, pending } = context;
    is_needed.reset(function.insts.len(), false);
    for &block in cfg.order.iter() {
        for &value in function.body(block).iter().filter(|&&value| !function[value].is_removable())
        {
            is_needed[value] = true;
            pending.push(value);
        }
    }
    while let Some(value) = pending.pop() {
        function.for_each_operand(value, |operand| {
            let maker = function.definition(operand);
            if !std::mem::replace(&mut is_needed[maker], true) {
                pending.push(maker);
            }
        });
    }
    for &block in cfg.order.iter() {
        function.retain(block, |_, value| is_needed[value]);
    }
}

//! Removes the instructions that no effect depends on, cycles of phis among them.

use crate::ir::{Cfg, Function, Inst, Value};
use crate::table::{Run, Table};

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
            let maker = if let Inst::Extra { of } = function[operand] { of } else { operand };
            if !std::mem::replace(&mut is_needed[maker], true) {
                pending.push(maker);
            }
        });
    }
    for &block in cfg.order.iter() {
        let body = function.blocks[block].range();
        let mut end = body.start;
        for at in body.clone() {
            let value = function.schedule[at];
            function.schedule[end] = value;
            end += usize::from(is_needed[value]);
        }
        function.blocks[block] = Run::new(body.start..end);
    }
}

//! Reuses what a dominating instruction has computed, loaded or stored already.
//!
//! A load is keyed by the state of memory too. Whatever may write starts a new state, and so does a
//! block whose predecessors do not all end in the same one.

use foldhash::HashMap;

use crate::ir::{Access, Align, Block, Cfg, Function, Inst, Type, Value};
use crate::table::{Table, id};

id!(
    /// A state of memory.
    Memory, "memory"
);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Expression(Inst, Type, Memory);

#[derive(Default)]
pub struct Context {
    /// The latest value of each expression, and the block from which on it is known.
    known: HashMap<Expression, (Value, Block)>,
    memory_at_end: Table<Block, Memory>,
}

pub fn share_subexpressions(context: &mut Context, function: &mut Function, cfg: &Cfg) {
    let Context { known, memory_at_end } = context;
    known.clear();
    // Clearing costs as much as the table is large, so one huge function must not tax the rest.
    known.shrink_to(1024.max(4 * function.insts.len()));
    memory_at_end.reset(function.blocks.len(), Memory::NONE);
    let mut state_count = 0;
    let mut new_state = || {
        state_count += 1;
        Memory(state_count)
    };

    for &block in cfg.order.iter() {
        let mut states = cfg.predecessors(block).iter().map(|&from| memory_at_end[from]);
        let mut memory = match states.next() {
            Some(first) if first != Memory::NONE && states.all(|state| state == first) => first,
            _ => new_state(),
        };
        for at in function.blocks[block].range() {
            let value = function.schedule[at];
            function.resolve_operands(value);
            let (inst, ty) = (function[value], function.ty(value));
            let expression = match inst {
                // Its second result would need replacing too.
                Inst::Overflow { .. } => continue,
                Inst::Load { access, address, offset } if access.is_plain() => {
                    contents(first_of_its_kind(known, function, address), offset, ty, memory)
                }
                Inst::Store { access, address, offset, value: stored } if access.is_plain() => {
                    memory = new_state();
                    let address = first_of_its_kind(known, function, address);
                    let ty = function.ty(stored);
                    known.insert(contents(address, offset, ty, memory), (stored, block));
                    continue;
                }
                _ if inst.is_pure() => {
                    Expression(usual_form(known, function, inst), ty, Memory::NONE)
                }
                _ if inst.is_removable() || inst.is_terminator() => continue,
                _ => {
                    memory = new_state();
                    continue;
                }
            };
            let (earlier, home) = known.entry(expression).or_insert((value, block));
            if !cfg.dominates(*home, block) {
                (*earlier, *home) = (value, block);
            } else if *earlier != value {
                function.replace(value, *earlier);
            }
        }
        memory_at_end[block] = memory;
    }
    function.resolve_aliases();
}

fn contents(address: Value, offset: i32, ty: Type, memory: Memory) -> Expression {
    Expression(Inst::Load { access: Access::plain(Align::BYTE), address, offset }, ty, memory)
}

/// Gives equal constants one id.
fn first_of_its_kind(
    known: &mut HashMap<Expression, (Value, Block)>,
    function: &Function,
    value: Value,
) -> Value {
    if !function[value].is_constant() {
        return value;
    }
    let constant = Expression(function[value], function.ty(value), Memory::NONE);
    known.entry(constant).or_insert((value, Block::ENTRY)).0
}

/// Spells equal operations alike.
fn usual_form(
    known: &mut HashMap<Expression, (Value, Block)>,
    function: &Function,
    mut inst: Inst,
) -> Inst {
    let mut name = |operand: &mut Value| *operand = first_of_its_kind(known, function, *operand);
    match &mut inst {
        Inst::Unary { a, .. } | Inst::Cast { a, .. } => name(a),
        Inst::Binary { op, a, b, .. } if op.is_commutative() => {
            name(a);
            name(b);
            (*a, *b) = (Value::min(*a, *b), Value::max(*a, *b));
        }
        Inst::Binary { a, b, .. }
        | Inst::Compare { a, b, .. }
        | Inst::FloatCompare { a, b, .. }
        | Inst::ExtractLane { vector: a, lane: b } => [a, b].into_iter().for_each(name),
        Inst::Ternary { a, b, c, .. }
        | Inst::Select { cond: a, yes: b, no: c, .. }
        | Inst::InsertLane { vector: a, element: b, lane: c } => {
            [a, b, c].into_iter().for_each(name);
        }
        _ => {}
    }
    inst
}

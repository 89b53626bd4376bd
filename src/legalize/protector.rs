//! The stack protector: a copy of a secret word above the frame's variables, checked at each return.
//!
//! It runs after inlining and after variables have left memory, so it judges the frame as it will be.

use crate::ir::{
    Access, Align, Block, Call, Cfg, Function, Inst, IntCond, Intrinsic, Libcall, Odds, Point,
    SlotClass, SlotData, SourceLoc, StackProtection, Tail, Type,
};
use crate::table::Run;

const COPY_ACCESS: Access = Access { volatile: true, ..Access::plain(Align::WORD) };
const LOAD_SECRET: Inst = Inst::Intrinsic { op: Intrinsic::StackGuard, args: Run::EMPTY };

pub fn protect_stack(function: &mut Function, cfg: &mut Cfg) {
    let level = function.attributes.stack_protection;
    if level == StackProtection::None
        || function.attributes.naked
        || level < weakest_level(function, cfg)
    {
        return;
    }
    let slot =
        function.slots.add(SlotData { size: 4, align: Align::WORD, class: SlotClass::Guard });
    let copy = function.make(Inst::SlotAddress { slot, offset: 0 }, Type::PTR);

    let returns = cfg
        .order
        .iter()
        .filter(|&&block| matches!(function[function.terminator(block)], Inst::Return(_)));
    let returns: Vec<Block> = returns.copied().collect();
    let exits: Vec<Block> =
        returns.iter().map(|&block| function.split_block(exit_point(function, block))).collect();

    let start = function.start_of(Block::ENTRY);
    let value = function.insert(start, LOAD_SECRET, Type::I32);
    let store = function.insert(
        start,
        Inst::Store { access: COPY_ACCESS, address: copy, offset: 0, value },
        Type::VOID,
    );
    // To a debugger, these two are part of the prologue.
    function.set_loc(value, SourceLoc::NONE);
    function.set_loc(store, SourceLoc::NONE);

    let failure = add_failure_block(function);
    for (block, exit) in returns.into_iter().zip(exits) {
        let end = function.end_of(block);
        let secret = function.insert(end, LOAD_SECRET, Type::I32);
        let kept = function.insert(
            end,
            Inst::Load { access: COPY_ACCESS, address: copy, offset: 0 },
            Type::I32,
        );
        let cond =
            function.insert(end, Inst::Compare { cond: IntCond::Eq, a: secret, b: kept }, Type::I1);
        function.set_terminator(
            block,
            Inst::Branch { odds: Odds::new(1.0), cond, yes: exit, no: failure },
        );
    }
    function.commit_edges(cfg);
}

/// The weakest level of protection that covers this frame.
fn weakest_level(function: &Function, cfg: &Cfg) -> StackProtection {
    let mut weakest = StackProtection::Always;
    for &value in cfg.order.iter().flat_map(|&block| function.body(block)) {
        let direct_address = match function[value] {
            Inst::Alloca { .. } => return StackProtection::Buffers,
            Inst::Load { address, .. } => Some(address),
            Inst::Store { address, value, .. } if value != address => Some(address),
            _ => None,
        };
        function.for_each_operand(value, |operand| {
            let Inst::SlotAddress { slot, .. } = function[operand] else { return };
            let level = match function.slots[slot].class {
                SlotClass::LargeArray => StackProtection::Buffers,
                SlotClass::Other if direct_address == Some(operand) => StackProtection::Always,
                _ => StackProtection::Strong,
            };
            weakest = weakest.min(level);
        });
    }
    weakest
}

fn add_failure_block(function: &mut Function) -> Block {
    let block = function.add_exit(Inst::Unreachable, SourceLoc::NONE);
    let symbol = Libcall::StackChkFail.symbol();
    let callee = function.make(Inst::Address { symbol, offset: 0 }, Type::PTR);
    let call = function.calls.add(Call { no_return: true, cold: true, ..Call::default() });
    let args = function.lists.add([callee]);
    function.insert(function.end_of(block), Inst::Call { call, args }, Type::VOID);
    block
}

/// The point before the return of `block`, or before the tail call that precedes it.
fn exit_point(function: &Function, block: Block) -> Point {
    let body = function.body(block);
    let ends_in_tail_call = match *body {
        [.., last, _] => {
            matches!(function[last], Inst::Call { call, .. } if function.calls[call].tail != Tail::Never)
        }
        _ => false,
    };
    function.point(block, body.len() - 1 - usize::from(ends_in_tail_call))
}

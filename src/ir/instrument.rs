//! Calls that profilers ask for at a function's entry and exits, and traps where it cannot go on.

use super::{Block, Call, Function, InlineAsm, Inst, Intrinsic, Libcall, Point, Shape, Signature};
use super::{SymbolRef, Tail, Type, Value};

/// A profiler's function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    /// It takes no arguments, as `mcount`.
    Bare(Libcall),
    /// It takes the function's address and its return address, as `__cyg_profile_func_enter`.
    Traced(Libcall),
    /// `__gnu_mcount_nc`, which takes the return address on the stack and keeps `r0`-`r3`.
    Gnu,
}

impl Hook {
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name.strip_prefix(&[1]).unwrap_or(name) {
            b"mcount" => Self::Bare(Libcall::Mcount),
            b"_mcount" => Self::Bare(Libcall::UnderscoreMcount),
            b"__mcount" => Self::Bare(Libcall::DoubleUnderscoreMcount),
            b"__cyg_profile_func_enter_bare" => Self::Bare(Libcall::ProfileEnterBare),
            b"__cyg_profile_func_enter" => Self::Traced(Libcall::ProfileEnter),
            b"__cyg_profile_func_exit" => Self::Traced(Libcall::ProfileExit),
            b"llvm.arm.gnu.eabi.mcount" => Self::Gnu,
            _ => return None,
        })
    }

    /// The call of [`Self::Gnu`], whose operand and result are the return address. The kernel's
    /// ftrace patches just these two instructions.
    pub fn gnu_call() -> InlineAsm {
        let template = b"push {lr}\n\tbl __gnu_mcount_nc".to_vec();
        InlineAsm::new(template, "={lr},0,~{r12},~{cc},~{memory}", true)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hooks {
    pub entry: Option<Hook>,
    pub exit: Option<Hook>,
}

/// The pass that comes last before selection, so that it sees only what inlining has left.
pub fn instrument(function: &mut Function) {
    if let Some((hooks, own)) = function.attributes.hooks {
        call_hooks(function, hooks, own);
    }
    if function.attributes.traps_unreachable {
        trap_unreachable(function);
    }
}

/// `own` is the function's own symbol.
pub fn call_hooks(function: &mut Function, hooks: Hooks, own: SymbolRef) {
    if function.attributes.naked {
        return;
    }
    if let Some(hook) = hooks.entry {
        call_hook(function, function.start_of(Block::ENTRY), hook, own);
    }
    for block in function.blocks.ids() {
        if let Some(hook) = hooks.exit
            && let Some(point) = before_leaving(function, block)
        {
            call_hook(function, point, hook, own);
        }
    }
    function.commit();
}

/// The point before the block's return, or before the call that must take its place.
fn before_leaving(function: &Function, block: Block) -> Option<Point> {
    let mut points = function.points(block).rev();
    let last =
        points.next().filter(|&last| matches!(function[function.at(last)], Inst::Return(_)))?;
    let is_tail_call = |&point: &Point| {
        call_of(function, function.at(point)).is_some_and(|call| call.tail == Tail::Required)
    };
    Some(points.next().filter(is_tail_call).unwrap_or(last))
}

fn call_of(function: &Function, value: Value) -> Option<&Call> {
    if let Inst::Call { call, .. } = function[value] { Some(&function.calls[call]) } else { None }
}

fn call_hook(function: &mut Function, point: Point, hook: Hook, own: SymbolRef) {
    let return_address = |function: &mut Function| {
        let op = Intrinsic::ReturnAddress(0);
        function.insert(point, Inst::Intrinsic { op, args: Default::default() }, Type::PTR)
    };
    let (helper, words) = match hook {
        Hook::Bare(helper) => (helper, Vec::new()),
        Hook::Traced(helper) => {
            let own = function.make(Inst::Address { symbol: own, offset: 0 }, Type::PTR);
            (helper, vec![own, return_address(function)])
        }
        Hook::Gnu => {
            let caller = return_address(function);
            let (asm, args) = (function.asms.add(Hook::gnu_call()), function.lists.add([caller]));
            function.insert(point, Inst::Asm { asm, args }, Type::PTR);
            return;
        }
    };
    let params = function.shapes.add(words.iter().map(|_| Shape::SCALAR));
    let signature = Signature { params, ..Signature::default() };
    let call = function.calls.add(Call { signature, no_unwind: true, ..Call::default() });
    let callee = function.make(Inst::Address { symbol: helper.symbol(), offset: 0 }, Type::PTR);
    let args = function.lists.add([callee].into_iter().chain(words));
    function.insert(point, Inst::Call { call, args }, Type::VOID);
}

/// Puts a trap before each `Unreachable`, so that undefined behaviour stops there and does not run
/// on into other code. None is needed after a call that does not return, nor in a block that is
/// only the default of switches, which then never branch there.
fn trap_unreachable(function: &mut Function) {
    let mut is_entered = vec![false; function.blocks.len()];
    is_entered[0] = true;
    for block in function.blocks.ids().filter(|&block| !function.body(block).is_empty()) {
        let mut is_default = matches!(function[function.terminator(block)], Inst::Switch { .. });
        function.for_each_successor(block, |to| {
            is_entered[to.0 as usize] |= !std::mem::take(&mut is_default);
        });
    }
    let stops = |function: &Function, value: Value| {
        matches!(function[value], Inst::Intrinsic { op: Intrinsic::Trap, .. })
            || call_of(function, value).is_some_and(|call| call.no_return)
    };
    for block in function.blocks.ids() {
        let needs_trap = match *function.body(block) {
            [.., last] if function[last] != Inst::Unreachable => false,
            [.., before, _] => !stops(function, before),
            [_] => is_entered[block.0 as usize],
            [] => false,
        };
        if needs_trap && !function.attributes.naked {
            let trap = Inst::Intrinsic { op: Intrinsic::Trap, args: Default::default() };
            function.insert(function.end_of(block), trap, Type::VOID);
        }
    }
    function.commit();
}

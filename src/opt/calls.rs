//! Uses what is known of each call's target: what has been inferred of a function of this module,
//! or what the standard says of a library function.
//!
//! A call that cannot unwind loses its landing pad, and the code after one that cannot return goes.
//! A library call whose arguments allow it becomes plain instructions: `strlen("abc")` is 3.

use super::Context;
use super::library::LibraryFunction;
use super::program::Program;
use crate::ir::{Access, Align, BinaryOp, Block, CallId, CastOp, Cfg, Flags, FloatCond, Function};
use crate::ir::{Effects, Tail};
use crate::ir::{
    Goal, Incoming, Inst, IntCond, Odds, Point, ShapeKind, SymbolId, Type, UnaryOp, Value,
};
use crate::target::Features;

/// A longer string is not measured or compared at compile time.
const MAX_STRING: u32 = 1024;

/// Returns whether any instruction or edge has changed, or any call has become less opaque.
pub fn simplify_calls(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { program, .. } = context;
    if function.calls.is_empty() {
        return false;
    }
    let (mut has_changed, mut has_cut_an_edge) = (false, false);
    for &block in cfg.order.iter() {
        for point in function.points(block) {
            let value = function.at(point);
            let Inst::Call { call, .. } = function[value] else { continue };
            let before = function.calls[call];
            if let Some(callee) = function.direct_callee(value) {
                adopt_summary(function, program, value, call, callee);
            }
            let library = library_function(function, program, value);
            if let Some(library) = library {
                let (effects, uncaptured) = library.promises();
                function.calls[call].promise(effects, uncaptured);
                function.calls[call].no_unwind = true;
            }
            has_changed |= before != function.calls[call];
            has_cut_an_edge |= cut_impossible_edges(function, point, call);
            if let Some(result) = library.and_then(|it| fold(function, program, point, it)) {
                function.replace(value, result);
                has_changed = true;
            }
            if function.calls[call].no_return && !function.calls[call].invoked {
                break;
            }
        }
    }
    match has_cut_an_edge {
        true => function.commit_edges(cfg),
        false => function.commit(),
    }
    has_changed || has_cut_an_edge
}

fn adopt_summary(
    function: &mut Function,
    program: &Program,
    value: Value,
    call: CallId,
    callee: SymbolId,
) {
    let Some(finished) = program.callee(function.symbol, callee) else { return };
    let Inst::Call { args, .. } = function[value] else { return };
    let (summary, shapes) =
        (finished.summary, &function.shapes[function.calls[call].signature.params]);
    // The callee knows nothing of the copy that the caller makes for it.
    let copies = shapes.iter().any(|shape| matches!(shape.kind, ShapeKind::ByValue { .. }));
    let effects = summary.effects.without(Effects::NO_ARGUMENT_READS.when(copies));
    let call = &mut function.calls[call];
    if args.len() - 1 == finished.summary.params {
        call.promise(effects, summary.uncaptured);
    }
    call.no_unwind |= summary.no_unwind;
    call.no_return |= summary.no_return;
}

/// Returns whether there were any.
fn cut_impossible_edges(function: &mut Function, point: Point, call: CallId) -> bool {
    let (block, mut has_cut) = (point.block, false);
    if let Inst::Invoke { normal, .. } = function[function.terminator(block)]
        && function.calls[call].invoked
        && function.calls[call].no_unwind
    {
        function.calls[call].invoked = false;
        function.set_terminator(block, Inst::Jump(normal));
        has_cut = true;
    }
    let details = function.calls[call];
    if details.no_return && !details.invoked && details.tail != Tail::Required {
        let terminator = function.terminator(block);
        for later in function.points(block).filter(|&later| later > point) {
            if function.at(later) != terminator {
                function.remove(function.at(later));
            }
        }
        has_cut |= function[terminator] != Inst::Unreachable;
        function.set_terminator(block, Inst::Unreachable);
    }
    has_cut
}

/// The library function that a call is of, if it has that function's signature and may be treated so.
pub fn library_function(
    function: &Function,
    program: &Program,
    value: Value,
) -> Option<LibraryFunction> {
    let Inst::Call { call, args } = function[value] else { return None };
    let library = program.library(function.direct_callee(value)?)?;
    let (call, args, ty) = (&function.calls[call], &function.lists[args][1..], function.ty(value));
    let all_are = |ty: Type| args.iter().all(|&arg| function.ty(arg) == ty);
    let has_its_types = match library {
        LibraryFunction::Abs => matches!(ty, Type::I32 | Type::I64) && all_are(ty),
        LibraryFunction::Sqrt => matches!(ty, Type::F32 | Type::F64) && all_are(ty),
        LibraryFunction::Free => ty == Type::VOID && all_are(Type::PTR),
        _ => ty == Type::I32 && all_are(Type::I32),
    };
    let is_plain =
        !call.no_builtin && call.tail != Tail::Required && function.result_count(value) < 2;
    (is_plain && has_its_types && args.len() == library.argument_count()).then_some(library)
}

/// The result of a library call, if plain instructions can do its work.
fn fold(
    function: &mut Function,
    program: &Program,
    point: Point,
    library: LibraryFunction,
) -> Option<Value> {
    use LibraryFunction::*;
    let Inst::Call { args, .. } = function[function.at(point)] else { return None };
    let args: Vec<Value> =
        function.lists[args][1..].iter().map(|&it| function.resolve(it)).collect();
    let number = |function: &Function, n: usize| function.as_constant(args[n]);
    let byte = |function: &Function, n: usize, at: u32| match function[args[n]] {
        Inst::Address { symbol, offset } => {
            program.byte(symbol.id, (offset as u32).checked_add(at)?)
        }
        _ => None,
    };
    let length = |function: &Function, n: usize| {
        let bytes = (0..MAX_STRING).map_while(|at| byte(function, n, at));
        bytes.into_iter().position(|byte| byte == 0).map(|length| length as u64)
    };
    let (align, volatile, to) = (Align::BYTE, false, args[0]);
    let bulk = match library {
        Abs => return Some(function.insert(point, Inst::unary(UnaryOp::Abs, to), function.ty(to))),
        Strlen => return length(function, 0).map(|length| function.constant(Type::I32, length)),
        Memcmp | Strcmp | Strncmp => {
            let limit = if library == Strcmp { u64::MAX } else { number(function, 2)? };
            let pairs = (0..MAX_STRING).map(|at| byte(function, 0, at).zip(byte(function, 1, at)));
            return match compare_constants(pairs, limit, library != Memcmp) {
                Some(order) => Some(function.constant(Type::I32, order as u64)),
                None if library == Memcmp => compare_words(function, point, [to, args[1]], limit),
                None => None,
            };
        }
        Strcpy => {
            let len = length(function, 1)? + 1;
            let len = function.constant(Type::I32, len);
            Inst::CopyMemory { overlaps: false, align, volatile, to, from: args[1], len }
        }
        CheckedMemcpy | CheckedMemmove | CheckedMemset => {
            let room = number(function, 3)?;
            let fits =
                room == Type::I32.mask() || number(function, 2).is_some_and(|len| len <= room);
            let (overlaps, from, len) = (library == CheckedMemmove, args[1], args[2]);
            match library {
                _ if !fits => return None,
                CheckedMemset => {
                    let byte = function.insert(point, Inst::cast(CastOp::Trunc, from), Type::I8);
                    Inst::FillMemory { align, volatile, to, byte, len }
                }
                _ => Inst::CopyMemory { overlaps, align, volatile, to, from, len },
            }
        }
        _ => return None,
    };
    function.insert(point, bulk, Type::VOID);
    Some(to)
}

/// Orders up to `limit` pairs of bytes, if all that matter are known.
fn compare_constants(
    pairs: impl Iterator<Item = Option<(u8, u8)>>,
    limit: u64,
    stops_at_zero: bool,
) -> Option<i64> {
    for (at, pair) in (0..).zip(pairs) {
        match pair {
            _ if at == limit => return Some(0),
            None => break,
            Some((0, 0)) if stops_at_zero => return Some(0),
            Some((a, b)) if a != b => return Some(if a < b { -1 } else { 1 }),
            Some(_) => {}
        }
    }
    None
}

/// `memcmp` of a number's size: the order of two big-endian numbers.
fn compare_words(
    function: &mut Function,
    point: Point,
    sides: [Value; 2],
    len: u64,
) -> Option<Value> {
    let target = function.attributes.target;
    if !matches!(len, 1 | 2 | 4) || len > 1 && !target.allows_unaligned() {
        return None;
    }
    let ty = Type::int(8 * len as u32);
    let [a, b] = sides.map(|address| {
        let load = Inst::Load { access: Access::plain(Align::BYTE), address, offset: 0 };
        let loaded = function.insert(point, load, ty);
        match len == 1 || target.is_big_endian() {
            true => loaded,
            false => function.insert(point, Inst::unary(UnaryOp::SwapBytes, loaded), ty),
        }
    });
    let [greater, less] = [IntCond::Ugt, IntCond::Ult].map(|cond| {
        let holds = function.insert(point, Inst::Compare { cond, a, b }, Type::I1);
        function.insert(point, Inst::cast(CastOp::ZExt, holds), Type::I32)
    });
    Some(function.insert(point, Inst::binary(BinaryOp::Sub, greater, less), Type::I32))
}

/// Takes square roots with the instruction, and leaves to the library only the negative numbers,
/// for which it sets `errno`. Returns whether there were any.
pub fn inline_square_roots(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { program, .. } = context;
    let (attributes, blocks) = (function.attributes, function.blocks.len());
    if attributes.goal != Goal::Speed || attributes.strict_float || function.calls.is_empty() {
        return false;
    }
    let is_root = |function: &Function, value: Value| {
        let needed = if function.ty(value) == Type::F64 { Features::FP64 } else { Features::VFP2 };
        library_function(function, program, value) == Some(LibraryFunction::Sqrt)
            && attributes.target.has(needed)
            && matches!(function[value], Inst::Call { call, .. } if !function.calls[call].invoked)
    };
    for mut block in cfg.order.iter().copied() {
        while let Some(at) = function.body(block).iter().position(|&value| is_root(function, value))
        {
            block = guard_square_root(function, block, at);
        }
    }
    let has_changed = function.blocks.len() != blocks;
    if has_changed {
        function.commit_edges(cfg);
    }
    has_changed
}

/// Returns the block that has the instructions after the call.
fn guard_square_root(function: &mut Function, block: Block, at: usize) -> Block {
    let call = function.body(block)[at];
    let (inst, ty) = (function[call], function.ty(call));
    let Inst::Call { call: details, args } = inst else { return block };
    let a = function.lists[args][1];
    function.calls[details].cold = true;
    let rest = function.split_block(function.point(block, at + 1));
    let [fast, slow, join] = [(); 3].map(|()| function.add_block());
    function.set_terminator(block, Inst::Jump(fast));
    function.current_loc = function.loc(call);

    function.reopen(fast);
    let root = function.push(Inst::unary(UnaryOp::Sqrt, a), ty);
    let b = function.constant(ty, 0);
    let is_valid = Inst::FloatCompare { cond: FloatCond::Oge, flags: Flags::NONE, a, b };
    let cond = function.push(is_valid, Type::I1);
    function.push(Inst::Branch { odds: Odds::new(1.0), cond, yes: join, no: slow }, Type::VOID);

    function.reopen(slow);
    let called = function.push(inst, ty);
    function.push(Inst::Jump(join), Type::VOID);

    function.reopen(join);
    let entries = [Incoming { from: fast, value: root }, Incoming { from: slow, value: called }];
    let entries = function.incoming.add(entries);
    let result = function.push(Inst::Phi(entries), ty);
    function.push(Inst::Jump(rest), Type::VOID);
    function.replace(call, result);
    rest
}

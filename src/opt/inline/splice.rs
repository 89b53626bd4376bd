//! Puts a copy of a callee in the place of a call.
//!
//! The caller's block is split after the call. Its first half jumps to the copy, and each return of
//! the copy to its second half. If the call was invoked, whatever would unwind out of the copy goes
//! to the call's landing pad instead.

use std::ops::Range;

use crate::ir::{Align, Block, CallId, Cfg, Clause, Copier, Function, Incoming, Inst, Intrinsic};
use crate::ir::{Point, ShapeKind, Slot, SlotData, SourceLoc, StackProtection, Tail, Type, Value};
use crate::table::{Id, Run};

/// A callee with more values than this counts towards its caller's `inlined_depth`.
const LARGE: usize = 200;

/// A `resume` of an inlined callee, which now goes on in the caller's landing pad.
#[derive(Clone, Copy)]
struct Resumption {
    pad: Block,
    from: Block,
    /// The exception and its selector.
    values: [Value; 2],
}

#[derive(Default)]
pub struct Splicer {
    copier: Copier,
    arguments: Vec<Value>,
    returns: Vec<(Block, Run<Value>)>,
    /// The new slots that the callee does not mark the lifetimes of.
    unmarked: Vec<Slot>,
    resumptions: Vec<Resumption>,
}

impl Splicer {
    /// Inlines the call at `point`, and returns the block with the instructions that followed it.
    pub fn splice(&mut self, caller: &mut Function, point: Point, callee: &Function) -> Block {
        let (block, value) = (point.block, caller.at(point));
        let Inst::Call { call, args } = caller[value] else { unreachable!("a call is inlined") };
        let after =
            caller.points(block).find(|&later| later > point).expect("a terminator follows");
        let rest = caller.split_block(after);
        let (first_value, first_slot) = (caller.insts.len(), caller.slots.len());
        self.arguments.clear();
        self.arguments.extend(&caller.lists[args][1..]);
        let copies = self.make_room_for_copies(caller, callee);

        let first_block = caller.blocks.len();
        self.copier.inline(callee, &self.arguments, caller.loc(value), caller);
        let blocks = first_block..caller.blocks.len();
        self.adapt_instructions(caller, call, first_value, first_slot);
        if let Inst::Invoke { normal, pad } = caller[caller.terminator(rest)]
            && caller.calls[call].invoked
        {
            caller.set_terminator(rest, Inst::Jump(normal));
            self.unwind_to(caller, blocks, pad, block);
        }

        caller.current_loc = caller.loc(value);
        let blocks = first_block..caller.blocks.len();
        let moves_stack = callee.insts.iter().any(|inst| matches!(inst, Inst::Alloca { .. }));
        let (entry, saved) = self.enter(caller, Block::new(first_block), &copies, moves_stack);
        caller.set_terminator(block, Inst::Jump(entry));
        self.leave(caller, value, blocks, saved, rest);
        caller.current_loc = SourceLoc::NONE;
        take_on_needs(caller, callee);
        rest
    }

    /// Whether the call at `point` can be inlined with no change to any edge.
    pub fn fits_in_place(caller: &Function, point: Point, callee: &Function) -> bool {
        let is_plain =
            |&value: &Value| !matches!(callee[value], Inst::Phi(_) | Inst::Alloca { .. });
        let mut params = callee.shapes[callee.signature.params].iter();
        matches!(caller[caller.at(point)], Inst::Call { call, .. } if !caller.calls[call].invoked)
            && matches!(callee[callee.terminator(Block::ENTRY)], Inst::Return(_))
            && params.all(|shape| !matches!(shape.kind, ShapeKind::ByValue { .. }))
            && callee.body(Block::ENTRY).iter().all(is_plain)
    }

    /// Inlines such a call. Most calls in C++ and Rust are such, and this spares them a new graph.
    pub fn splice_in_place(&mut self, caller: &mut Function, point: Point, callee: &Function) {
        let value = caller.at(point);
        let Inst::Call { call, args } = caller[value] else { unreachable!("a call is inlined") };
        let (first_value, first_slot) = (caller.insts.len(), caller.slots.len());
        self.arguments.clear();
        self.arguments.extend(&caller.lists[args][1..]);
        self.copier.inline_block(callee, &self.arguments, point, caller);
        let Inst::Return(results) = callee[callee.terminator(Block::ENTRY)] else { return };
        for (n, &result) in callee.lists[results].iter().enumerate() {
            let result = self.copier.operand(callee, result, caller);
            caller.replace(value.nth(n), result);
        }
        if results.is_empty() {
            caller.remove(value);
        }
        self.adapt_instructions(caller, call, first_value, first_slot);
        for &slot in &self.unmarked {
            let start = caller.make(Inst::Lifetime { starts: true, slot }, Type::VOID);
            caller.place_first(point, start);
            caller.insert(point, Inst::Lifetime { starts: false, slot }, Type::VOID);
        }
        take_on_needs(caller, callee);
    }

    /// Gives each argument that is passed by value a slot. Returns the copies that fill those.
    fn make_room_for_copies(&mut self, caller: &mut Function, callee: &Function) -> Vec<Inst> {
        let (mut copies, mut at) = (Vec::new(), 0);
        for shape in &callee.shapes[callee.signature.params] {
            if let ShapeKind::ByValue { size } = shape.kind {
                let slot = caller.slots.add(SlotData::new(size.max(1), shape.align));
                let to = caller.make(Inst::SlotAddress { slot, offset: 0 }, Type::PTR);
                let from = std::mem::replace(&mut self.arguments[at], to);
                let (align, len) =
                    (shape.align.min(Align::WORD), caller.constant(Type::I32, size.into()));
                copies.push(Inst::CopyMemory {
                    overlaps: false,
                    align,
                    volatile: false,
                    to,
                    from,
                    len,
                });
            }
            at += shape.parts as usize;
        }
        copies
    }

    fn adapt_instructions(
        &mut self,
        caller: &mut Function,
        site: CallId,
        first_value: usize,
        first_slot: usize,
    ) {
        self.unmarked.clear();
        self.unmarked.extend((first_slot..caller.slots.len()).map(Slot::new));
        let cannot_unwind = caller.calls[site].no_unwind && !caller.calls[site].invoked;
        for value in (first_value..caller.insts.len()).map(Value::new) {
            match caller[value] {
                Inst::Lifetime { slot, .. } => {
                    self.unmarked[slot.index() - first_slot] = Slot::NONE
                }
                Inst::Call { call, .. } => {
                    // It may now be given an address in the caller's frame.
                    let call = &mut caller.calls[call];
                    call.tail = Tail::Never;
                    call.no_unwind |= cannot_unwind && !call.invoked;
                }
                _ => {}
            }
        }
        let marks_lifetimes = caller.attributes.optimizes();
        self.unmarked.retain(|&slot| slot != Slot::NONE && marks_lifetimes);
    }

    /// Returns the block to jump to, and the stack pointer there if it must be restored.
    fn enter(
        &self,
        caller: &mut Function,
        body: Block,
        copies: &[Inst],
        moves_stack: bool,
    ) -> (Block, Option<Value>) {
        if self.unmarked.is_empty() && copies.is_empty() && !moves_stack {
            return (body, None);
        }
        let entry = caller.add_block();
        caller.reopen(entry);
        let save = Inst::Intrinsic { op: Intrinsic::StackSave, args: Run::EMPTY };
        let saved = moves_stack.then(|| caller.push(save, Type::PTR));
        let starts = self.unmarked.iter().map(|&slot| Inst::Lifetime { starts: true, slot });
        for inst in starts.chain(copies.iter().copied()).chain([Inst::Jump(body)]) {
            caller.push(inst, Type::VOID);
        }
        (entry, saved)
    }

    /// Leads the returns in `blocks` to `rest`, and replaces the results of `call` with theirs.
    fn leave(
        &mut self,
        caller: &mut Function,
        call: Value,
        blocks: Range<usize>,
        saved: Option<Value>,
        rest: Block,
    ) {
        let exit = caller.add_block();
        self.returns.clear();
        for block in blocks.map(Block::new) {
            if let Inst::Return(values) = caller[caller.terminator(block)] {
                caller.set_terminator(block, Inst::Jump(exit));
                self.returns.push((block, values));
            }
        }
        caller.reopen(exit);
        let count = caller.result_count(call);
        for n in 0..count {
            let ty = caller.ty(call.nth(n));
            let entries = self
                .returns
                .iter()
                .map(|&(from, values)| Incoming { from, value: caller.lists[values][n] });
            let result = match self.returns[..] {
                [] => caller.make(Inst::Undef, ty),
                [(_, values)] => caller.lists[values][n],
                _ => {
                    let entries = caller.incoming.add(entries);
                    caller.push(Inst::Phi(entries), ty)
                }
            };
            caller.replace(call.nth(n), result);
        }
        if count == 0 {
            caller.remove(call);
        }
        let restore = saved.map(|saved| Inst::Intrinsic {
            op: Intrinsic::StackRestore,
            args: caller.lists.add([saved]),
        });
        let ends = self.unmarked.iter().map(|&slot| Inst::Lifetime { starts: false, slot });
        for inst in ends.chain(restore).chain([Inst::Jump(rest)]) {
            caller.push(inst, Type::VOID);
        }
    }

    /// Makes `pad`, which the call in `site` unwound to, catch what comes out of `blocks`.
    fn unwind_to(&mut self, caller: &mut Function, blocks: Range<usize>, pad: Block, site: Block) {
        let Inst::LandingPad(outer) = caller[landing_pad(caller, pad)] else { return };
        for mut block in blocks.map(Block::new) {
            let mut index = 0;
            while let Some(&value) = caller.body(block).get(index) {
                index += 1;
                match caller[value] {
                    Inst::LandingPad(inner) => {
                        caller[value] = Inst::LandingPad(join_clauses(caller, inner, outer))
                    }
                    Inst::Call { call, .. }
                        if !caller.calls[call].invoked && !caller.calls[call].no_unwind =>
                    {
                        caller.calls[call].invoked = true;
                        let normal = caller.split_block(caller.point(block, index));
                        caller.set_terminator(block, Inst::Invoke { normal, pad });
                        caller.inherit_edges(block, site);
                        (block, index) = (normal, 0);
                    }
                    Inst::Intrinsic { op: Intrinsic::Resume { .. }, args } => {
                        let values = [caller.lists[args][0], caller.lists[args][1]];
                        self.resumptions.push(Resumption { pad, from: block, values });
                        caller.remove(value);
                        caller.set_terminator(block, Inst::Jump(pad));
                        caller.inherit_edges(block, site);
                    }
                    _ => {}
                }
            }
        }
    }

    /// Carries out the edits of all splices.
    pub fn finish(&mut self, caller: &mut Function, cfg: &mut Cfg) {
        caller.commit_edges(cfg);
        self.resumptions.retain(|resumption| cfg.is_reachable(resumption.from));
        if self.resumptions.is_empty() {
            return;
        }
        self.resumptions.sort_by_key(|resumption| (resumption.pad, resumption.from));
        for resumptions in self.resumptions.chunk_by(|a, b| a.pad == b.pad) {
            split_pad(caller, cfg, resumptions);
        }
        self.resumptions.clear();
        caller.commit_edges(cfg);
    }
}

/// Makes the caller's attributes fit the code that it now holds.
fn take_on_needs(caller: &mut Function, callee: &Function) {
    let is_large = callee.insts.len() > LARGE;
    caller.inlined_depth =
        caller.inlined_depth.max(callee.inlined_depth.saturating_add(is_large.into()));
    caller.has_deferred_intrinsics |= callee.has_deferred_intrinsics;
    caller.has_compile_time_tests |= callee.has_compile_time_tests;
    let (own, other) = (&mut caller.attributes, &callee.attributes);
    own.personality = own.personality.or(other.personality);
    own.no_jump_tables |= other.no_jump_tables;
    own.no_implicit_float |= other.no_implicit_float;
    own.null_is_valid |= other.null_is_valid;
    own.probes_stack |= other.probes_stack;
    if own.stack_protection != StackProtection::None {
        own.stack_protection = own.stack_protection.max(other.stack_protection);
    }
}

fn landing_pad(function: &Function, pad: Block) -> Value {
    function.body(pad)[function.phis(pad).count()]
}

/// The clauses of a pad that must also be entered for whatever `outer` is.
fn join_clauses(function: &mut Function, inner: Run<Clause>, outer: Run<Clause>) -> Run<Clause> {
    let mut joined = function.clauses[inner].to_vec();
    for clause in &function.clauses[outer] {
        if !joined.contains(clause) && !joined.contains(&Clause::Catch(None)) {
            joined.push(clause.clone());
        }
    }
    function.clauses.add(joined)
}

/// Only unwinding may enter a landing pad. So that takes a new block, and the old one gets its
/// exception and selector from phis.
fn split_pad(function: &mut Function, cfg: &Cfg, resumptions: &[Resumption]) {
    let pad = resumptions[0].pad;
    let old = landing_pad(function, pad);
    let is_invoke = |from: &Block| resumptions.binary_search_by_key(from, |it| it.from).is_err();
    let mut invokes: Vec<Block> = cfg.predecessors(pad).iter().copied().filter(is_invoke).collect();
    invokes.sort_unstable();
    let mut landed = None;
    if !invokes.is_empty() {
        let new_pad = function.split_predecessors(pad, &invokes);
        let new = function.insert(function.start_of(new_pad), function[old], Type::PTR);
        function.make(Inst::Extra { of: new }, Type::I32);
        landed = Some((new_pad, new));
    }
    for n in 0..2 {
        let resumed = resumptions.iter().map(|it| Incoming { from: it.from, value: it.values[n] });
        let landed = landed.map(|(from, new)| Incoming { from, value: new.nth(n) });
        let phi = function.add_phi(pad, Type::I32, resumed.chain(landed));
        function.replace(old.nth(n), phi);
    }
}

//! A function's body, and how a front end builds it. Passes change it through `edit`.
//!
//! A block is a run of `schedule`. To build one, a front end [opens](Function::reopen) it and pushes
//! its instructions. Values keep their ids throughout.

use std::ops::{Index, IndexMut, Range};

use super::edit::Pending;
use super::inst::visit_operands;
use super::{
    AliasClass, Align, AsmId, Call, CallId, Case, Clause, Incoming, InlineAsm, Inlining, Inst,
    Libcall, Shape, Signature, SymbolId, SymbolRef, Type,
};
use crate::table::{Id, Pool, Run, Table, bit_set, id};
use crate::target::{OptLevel, Relocation, Target};

id!(
    /// An instruction, and its first result.
    Value, "v"
);
id!(Block, "block");
id!(
    /// A fixed part of the frame.
    Slot, "slot"
);
id!(
    /// A source position. Only whoever built the function knows what the number means.
    SourceLoc, "loc"
);

impl Value {
    /// Result `n` of this instruction.
    #[inline]
    pub(crate) fn nth(self, n: usize) -> Self {
        Self(self.0 + n as u32)
    }
}

impl Block {
    /// No edge leads to it.
    pub(crate) const ENTRY: Self = Self(0);
}

#[derive(Clone, Copy, Debug)]
pub struct SlotData {
    pub size: u32,
    pub align: Align,
    pub class: SlotClass,
}

impl SlotData {
    pub fn new(size: u32, align: Align) -> Self {
        Self { size, align, class: SlotClass::Other }
    }
}

/// What a slot holds, as the stack protector sees it. In a protected frame each class lies above
/// those before it, so that an array overflows into the guard and not into a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum SlotClass {
    #[default]
    Other,
    /// An array, or a structure with one in it.
    SmallArray,
    /// The same, if the array has as many characters as `-fstack-protector` asks for.
    LargeArray,
    /// The protector's copy of its secret.
    Guard,
}

/// Which frames get a stack protector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum StackProtection {
    #[default]
    None,
    /// Those with a large array, or one whose size varies.
    Buffers,
    /// Those with any array, or with a variable whose address escapes.
    Strong,
    Always,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FramePointer {
    #[default]
    WhenNeeded,
    NonLeaf,
    Always,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    #[default]
    Speed,
    /// `optsize`.
    Size,
    /// `minsize`.
    MinimumSize,
}

/// The exception that a handler serves. On M-profile cores they are all alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interrupt {
    Irq,
    Fiq,
    Supervisor,
    Abort,
    Undefined,
}

/// Which front end made a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Llvm,
    Builder,
}

/// What every pass knows of a function beside its body.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    pub target: Target,
    pub level: OptLevel,
    pub relocation: Relocation,
    pub goal: Goal,
    pub frame_pointer: FramePointer,
    pub interrupt: Option<Interrupt>,
    pub personality: Option<SymbolRef>,
    /// TrustZone: non-secure code may call it.
    pub is_secure_entry: bool,
    pub naked: bool,
    pub no_unwind: bool,
    /// Unwind tables are wanted even if nothing can throw.
    pub unwind_table: bool,
    pub no_jump_tables: bool,
    /// VFP and NEON registers are only for the program's own floats and vectors.
    pub no_implicit_float: bool,
    /// It calls `setjmp` or its like.
    pub calls_returns_twice: bool,
    /// Each page of the stack is touched as it is claimed.
    pub probes_stack: bool,
    /// The caller may not have aligned the stack.
    pub realigns_stack: bool,
    pub stack_protection: StackProtection,
    /// The protector's secret lies this far from the thread pointer, and not in `__stack_chk_guard`.
    pub thread_guard_offset: Option<i32>,
    /// An interrupt handler also saves the VFP registers that its callees may overwrite.
    pub saves_float_state: bool,
    /// It is `memcpy` or one of its kin, so a copy of a known length must not become a call.
    pub is_memory_helper: bool,
    /// Instructions with different source positions are never made one.
    pub keeps_positions: bool,
    /// Each loop starts at a multiple of this.
    pub loop_align: Align,
    pub trapping: super::Trapping,
    /// For tests: each fast path leaves its work to the general path that it must agree with.
    pub skips_fast_paths: bool,
    /// What a profiler wants called once inlining is over, and the function's own symbol.
    pub hooks: Option<(super::Hooks, SymbolRef)>,
    /// What cannot be reached traps if it is.
    pub traps_unreachable: bool,
    pub origin: Origin,
    pub inlining: Inlining,
    pub is_cold: bool,
    /// `-Og`: each variable stays in its slot, and statements stay in their order.
    pub is_for_debugging: bool,
    pub pipeline: crate::target::Pipeline,
    pub no_tail_calls: bool,
    /// No loop may become a call of the C library.
    pub no_builtins: bool,
    /// An object may lie at address 0.
    pub null_is_valid: bool,
    /// It may read or change the floating-point environment.
    pub strict_float: bool,
}

impl Attributes {
    /// Only a debug build can be told otherwise, so that the others pay nothing for the test.
    #[inline(always)]
    pub fn takes_fast_paths(&self) -> bool {
        !(cfg!(debug_assertions) && self.skips_fast_paths)
    }

    #[inline]
    pub fn optimizes(&self) -> bool {
        self.level != OptLevel::O0
    }
}

/// What a function's callers promise of a pointer that they pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct ParamFacts {
    /// C's `restrict`: memory that is written during the call is reached through it alone, or not at all.
    pub no_alias: bool,
    /// The function does not write through it.
    pub read_only: bool,
    pub non_null: bool,
    /// How many bytes can be read through it.
    pub dereferenceable: u32,
    pub align: Align,
}

/// A position in the code of an inlined function.
#[derive(Clone, Copy, Debug)]
pub struct InlinedLoc {
    pub function: SymbolId,
    /// One of that function's own positions.
    pub loc: SourceLoc,
    /// Where the call was, in the present function. That may be an inlined position too.
    pub call: SourceLoc,
}

/// A [`SourceLoc`] from here on is one of a function's inlined positions.
const FIRST_INLINED_LOC: u32 = 1 << 31;

bit_set! {
    /// The passes that tidy up after others.
    Cleanups(u8);
    SROA = 0,
    GVN = 1,
    SIMPLIFY_CFG = 2,
    DCE = 3,
}

impl Cleanups {
    pub const ALL: Self = Self::SROA.with(Self::GVN).with(Self::SIMPLIFY_CFG).with(Self::DCE);
}

#[derive(Clone, Debug)]
pub struct Function {
    pub symbol: SymbolId,
    pub attributes: Attributes,
    pub signature: Signature,
    /// In place of the module's for its symbol, as bitcode has some only within the body.
    pub annotations: Option<Box<super::Annotations>>,
    /// The parts of the parameters.
    pub params: Vec<Value>,
    /// The types of the parts of the result.
    pub results: Vec<Type>,
    /// The blocks whose address is taken, each after its [`super::BlockLabel::number`], sorted by block.
    /// No pass merges one into another block.
    pub labels: Vec<(u32, Block)>,
    /// The exception types whose selector the code tests: that of each is 1 more than its position.
    pub type_ids: Vec<Option<SymbolRef>>,
    /// It may hold intrinsics that are lowered after inlining.
    pub has_deferred_intrinsics: bool,
    /// Some branch may depend on `is.constant` or `objectsize`, and its dead side must not be compiled.
    pub has_compile_time_tests: bool,
    /// Its producer has seen that each definition dominates its uses.
    pub is_dominance_known: bool,
    /// Those that have run since it last changed.
    pub cleanups_done: Cleanups,
    /// How many large functions have been inlined into one another to make it.
    pub inlined_depth: u8,
    /// For each of `params`. Only the optimiser has them read.
    pub param_facts: Vec<ParamFacts>,
    /// Given to the instructions that are pushed from now on.
    pub current_loc: SourceLoc,
    /// Present if it is optimised, and a debugger is to see its variables.
    pub debug: Option<Box<super::DebugValues>>,

    pub insts: Table<Value, Inst>,
    pub types: Table<Value, Type>,
    pub blocks: Table<Block, Run<Value>>,
    pub schedule: Pool<Value>,
    pub slots: Table<Slot, SlotData>,
    pub calls: Table<CallId, Call>,
    pub asms: Table<AsmId, InlineAsm>,
    pub lists: Pool<Value>,
    pub incoming: Pool<Incoming>,
    pub cases: Pool<Case>,
    pub shapes: Pool<Shape>,
    pub words: Pool<u32>,
    pub clauses: Pool<Clause>,
    /// Only as long as the last value that has a position.
    locs: Table<Value, SourceLoc>,
    inlined_locs: Vec<InlinedLoc>,
    /// Only as long as the last access that has a class.
    alias_classes: Table<Value, AliasClass>,
    open: Block,
    pub(super) pending: Pending,
}

impl Default for Function {
    fn default() -> Self {
        Self {
            symbol: SymbolId::NONE,
            attributes: Attributes::default(),
            signature: Signature::default(),
            annotations: None,
            params: Vec::new(),
            results: Vec::new(),
            labels: Vec::new(),
            type_ids: Vec::new(),
            has_deferred_intrinsics: false,
            has_compile_time_tests: false,
            is_dominance_known: false,
            current_loc: SourceLoc::NONE,
            debug: None,
            insts: Table::default(),
            types: Table::default(),
            blocks: Table::default(),
            schedule: Pool::default(),
            slots: Table::default(),
            calls: Table::default(),
            asms: Table::default(),
            lists: Pool::default(),
            incoming: Pool::default(),
            cases: Pool::default(),
            shapes: Pool::default(),
            words: Pool::default(),
            clauses: Pool::default(),
            locs: Table::default(),
            inlined_locs: Vec::new(),
            alias_classes: Table::default(),
            cleanups_done: Cleanups::NONE,
            inlined_depth: 0,
            param_facts: Vec::new(),
            open: Block::NONE,
            pending: Pending::default(),
        }
    }
}

impl Function {
    /// Starts another function in the same buffers.
    pub fn reset(&mut self, symbol: SymbolId, attributes: Attributes) {
        self.symbol = symbol;
        self.attributes = attributes;
        self.signature = Signature::default();
        self.annotations = None;
        self.params.clear();
        self.results.clear();
        self.labels.clear();
        self.type_ids.clear();
        self.has_deferred_intrinsics = false;
        self.has_compile_time_tests = false;
        self.is_dominance_known = false;
        self.current_loc = SourceLoc::NONE;
        self.debug = None;
        self.insts.clear();
        self.types.clear();
        self.blocks.clear();
        self.schedule.clear();
        self.slots.clear();
        self.calls.clear();
        self.asms.clear();
        self.lists.clear();
        self.incoming.clear();
        self.cases.clear();
        self.shapes.clear();
        self.words.clear();
        self.clauses.clear();
        self.locs.clear();
        self.inlined_locs.clear();
        self.alias_classes.clear();
        self.cleanups_done = Cleanups::NONE;
        self.inlined_depth = 0;
        self.param_facts.clear();
        self.open = Block::NONE;
        self.pending.clear();
    }

    /// Starts a function that has all that `model` has but its signature, labels and instructions.
    pub(super) fn reset_like(&mut self, model: &Self) {
        self.reset(model.symbol, model.attributes);
        self.results.clone_from(&model.results);
        self.type_ids.clone_from(&model.type_ids);
        self.slots.extend_from_slice(&model.slots);
        self.param_facts.clone_from(&model.param_facts);
        self.inlined_locs.clone_from(&model.inlined_locs);
        self.annotations.clone_from(&model.annotations);
        self.has_deferred_intrinsics = model.has_deferred_intrinsics;
        self.has_compile_time_tests = model.has_compile_time_tests;
        self.is_dominance_known = true;
        self.cleanups_done = model.cleanups_done;
        self.inlined_depth = model.inlined_depth;
    }

    #[inline]
    pub fn param_facts(&self, number: u32) -> ParamFacts {
        self.param_facts.get(number as usize).copied().unwrap_or_default()
    }

    /// Gives up the memory of a slot that nothing uses any more.
    pub fn free_slot(&mut self, slot: Slot) {
        self.slots[slot] = SlotData::new(0, Align::BYTE);
    }

    #[inline]
    pub fn alias_class(&self, access: Value) -> AliasClass {
        self.alias_classes.get(access.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub fn set_alias_class(&mut self, access: Value, class: AliasClass) {
        if class != self.alias_class(access) {
            let len = self.alias_classes.len().max(access.index() + 1);
            self.alias_classes.resize(len, AliasClass::ANY);
            self.alias_classes[access] = class;
        }
    }

    /// What `loc` stands for, if it is a position in an inlined function.
    pub fn inlined_loc(&self, loc: SourceLoc) -> Option<InlinedLoc> {
        self.inlined_locs.get(loc.0.checked_sub(FIRST_INLINED_LOC)? as usize).copied()
    }

    /// Numbers the inlined positions on from `first`, and returns them. Each comes after its call.
    #[cfg(feature = "llvm")]
    pub fn take_inlined_locs(&mut self, first: usize) -> Vec<InlinedLoc> {
        let mut inlined = std::mem::take(&mut self.inlined_locs);
        let calls = inlined.iter_mut().map(|inlined| &mut inlined.call);
        let of_variables = self.debug.iter_mut().flat_map(|debug| {
            let calls = debug.variables.iter_mut().map(|variable| &mut variable.call);
            debug.bound_locs.iter_mut().map(|bound| &mut bound.0).chain(calls)
        });
        for loc in self
            .locs
            .iter_mut()
            .chain(calls)
            .chain(of_variables)
            .filter(|loc| **loc != SourceLoc::NONE)
        {
            if let Some(index) = loc.0.checked_sub(FIRST_INLINED_LOC) {
                *loc = SourceLoc::new(first + index as usize);
            }
        }
        inlined
    }

    pub(super) fn add_inlined_loc(&mut self, inlined: InlinedLoc) -> SourceLoc {
        self.inlined_locs.push(inlined);
        SourceLoc(FIRST_INLINED_LOC + self.inlined_locs.len() as u32 - 1)
    }

    /// A call of a run-time helper that takes words and gives nothing.
    pub fn helper_call(&mut self, helper: Libcall, words: &[Value], call: Call) -> Inst {
        let params = self.shapes.add(words.iter().map(|_| Shape::SCALAR));
        let signature = Signature { params, ..Signature::default() };
        let callee = self.make(Inst::Address { symbol: helper.symbol(), offset: 0 }, Type::PTR);
        let args = self.lists.add([callee].into_iter().chain(words.iter().copied()));
        Inst::Call { call: self.calls.add(Call { signature, ..call }), args }
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.types[value]
    }

    #[inline]
    pub fn loc(&self, value: Value) -> SourceLoc {
        self.locs.get(value.index()).copied().unwrap_or(SourceLoc::NONE)
    }

    pub fn set_loc(&mut self, value: Value, loc: SourceLoc) {
        if self.locs.len() <= value.index() {
            self.locs.resize(value.index() + 1, SourceLoc::NONE);
        }
        self.locs[value] = loc;
    }

    /// Gives `to` the source position of `from`, if that has one.
    #[inline]
    pub fn copy_loc(&mut self, from: Value, to: Value) {
        if self.loc(from) != SourceLoc::NONE {
            self.set_loc(to, self.loc(from));
        }
    }

    /// The instruction that `value` is a result of.
    #[inline]
    pub fn definition(&self, value: Value) -> Value {
        if let Inst::Extra { of } = self[value] { of } else { value }
    }

    /// Makes a value that is in no block.
    #[inline]
    pub fn make(&mut self, inst: Inst, ty: Type) -> Value {
        self.types.push(ty);
        self.insts.add(inst)
    }

    /// A constant of `ty`, from the bits of `bits` that fit a lane.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.make(Inst::Const(bits & ty.mask()), ty)
    }

    /// The bits of `value`, or of each of its lanes, if it is an `Inst::Const`.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        if let Inst::Const(bits) = self[value] { Some(bits) } else { None }
    }

    /// Makes an instruction at the end of the open block.
    #[inline(always)]
    pub fn push(&mut self, inst: Inst, ty: Type) -> Value {
        let value = self.make(inst, ty);
        if self.current_loc != SourceLoc::NONE {
            self.set_loc(value, self.current_loc);
        }
        self.append(value);
        value
    }

    /// Pushes an instruction with any number of results.
    pub fn push_with_results(&mut self, inst: Inst, results: &[Type]) -> Value {
        let of = self.push(inst, results.first().copied().unwrap_or(Type::VOID));
        for &ty in results.iter().skip(1) {
            self.make(Inst::Extra { of }, ty);
        }
        of
    }

    #[inline]
    pub fn result_count(&self, value: Value) -> usize {
        let later = &self.insts.as_slice()[value.index() + 1..];
        let extras =
            later.iter().take_while(|inst| matches!(inst, Inst::Extra { of } if *of == value));
        usize::from(self.ty(value) != Type::VOID) + extras.count()
    }

    /// Puts an existing instruction at the end of the open block.
    #[inline]
    pub fn append(&mut self, value: Value) {
        self.schedule.push(value);
        let body = &mut self.blocks[self.open];
        *body = self.schedule.since(body.range().start);
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.add(Run::EMPTY)
    }

    /// Empties `block` and makes it the open one. Returns where in `schedule` its old body lies.
    #[inline]
    pub fn reopen(&mut self, block: Block) -> Range<usize> {
        self.open = block;
        let empty = self.schedule.since(self.schedule.len());
        std::mem::replace(&mut self.blocks[block], empty).range()
    }

    pub fn open_block(&self) -> Block {
        self.open
    }

    #[inline]
    pub fn body(&self, block: Block) -> &[Value] {
        &self.schedule[self.blocks[block]]
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        self.schedule[self.blocks[block].range().end - 1]
    }

    /// Each phi of a block, with its entries.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = (Value, Run<Incoming>)> {
        self.body(block).iter().map_while(|&value| match self[value] {
            Inst::Phi(incoming) => Some((value, incoming)),
            _ => None,
        })
    }

    #[inline]
    pub fn for_each_operand(&self, value: Value, mut visit: impl FnMut(Value)) {
        let mut visit = |operand: &Value| visit(*operand);
        visit_operands!(
            &self.insts[value],
            visit,
            list => self.lists[*list].iter().for_each(visit),
            entries => self.incoming[*entries].iter().for_each(|entry| visit(&entry.value))
        );
    }

    #[inline]
    pub fn map_operands(
        &mut self,
        value: Value,
        mut map: impl FnMut(&Table<Value, Inst>, Value) -> Value,
    ) {
        let mut inst = self.insts[value];
        let insts = &self.insts;
        let mut visit = |operand: &mut Value| *operand = map(insts, *operand);
        visit_operands!(
            &mut inst,
            visit,
            list => self.lists[*list].iter_mut().for_each(visit),
            entries => self.incoming[*entries].iter_mut().for_each(|entry| visit(&mut entry.value))
        );
        self.insts[value] = inst;
    }

    /// Visits the targets of a block's terminator, a repeated one as often as it is named.
    #[inline]
    pub fn for_each_successor(&self, block: Block, mut visit: impl FnMut(Block)) {
        match self[self.terminator(block)] {
            Inst::Jump(to) => visit(to),
            Inst::Branch { yes: a, no: b, .. } | Inst::Invoke { normal: a, pad: b } => {
                visit(a);
                visit(b);
            }
            Inst::Switch { cases, .. }
            | Inst::IndirectJump { targets: cases, .. }
            | Inst::AsmJump { targets: cases } => {
                self.cases[cases].iter().for_each(|case| visit(case.to))
            }
            _ => {}
        }
    }

    /// Retargets a block's terminator. Phis are the caller's business.
    pub fn map_successors(&mut self, block: Block, mut map: impl FnMut(Block) -> Block) {
        let terminator = self.terminator(block);
        match &mut self.insts[terminator] {
            Inst::Jump(to) => *to = map(*to),
            Inst::Branch { yes: a, no: b, .. } | Inst::Invoke { normal: a, pad: b } => {
                (*a, *b) = (map(*a), map(*b));
            }
            Inst::Switch { cases, .. }
            | Inst::IndirectJump { targets: cases, .. }
            | Inst::AsmJump { targets: cases } => {
                self.cases[*cases].iter_mut().for_each(|case| case.to = map(case.to));
            }
            _ => {}
        }
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl IndexMut<Value> for Function {
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value]
    }
}

//! The machine function, from selection to encoding.
//!
//! **Variables.** Each [`Var`] has one definition, which dominates its uses: an instruction's `Def`,
//! or the moves on all the edges into one block (a phi). Instructions that `Modify` it follow that
//! definition in the same block. So a tied operand is a `Copy` to a fresh variable and then a
//! `Modify`, and the allocator removes the copy when the source dies there.
//!
//! A *rematerialised* variable has no definition at all. The allocator repeats one instruction
//! wherever it wants the value in a register, which is how constants are shared and hoisted.
//!
//! **Control flow.** Blocks hold no branches until `finish` has laid them out. A block leaves by the
//! first of its [`Edge`]s whose condition holds, or by its last instruction. Every edge can be
//! split, because jump tables, labels and landing pads name an edge and not the block behind it.
//!
//! **Flags** never cross an edge before `finish`.

use super::{Class, Cond, Inst, PReg, Reg, RegSet, Role, Var};
use crate::ir::{self, Align, Attributes, BlockLabel, Clause, Loop, Slot, SlotClass, SymbolRef};
use crate::table::{Pool, Run, Table, id};

id!(Block, "block");
id!(EdgeId, "edge");
id!(
    /// A place in the final stream. Block `n` has label `n`; other labels come after those.
    Label, "label"
);
id!(ReferenceId, "reference");
id!(TableId, "table");
id!(SiteId, "site");
id!(RematId, "remat");

#[derive(Clone, Copy, Debug)]
pub struct VarData {
    pub class: Class,
    /// `RematId::NONE` for a variable that has a definition.
    pub remat: RematId,
}

#[derive(Clone, Copy, Debug)]
pub struct BlockData {
    pub insts: Run<Inst>,
    /// None, if the block returns or never ends. Two edges may lead to one block.
    pub edges: Run<Edge>,
    /// Estimated runs for each call of the function.
    pub frequency: f32,
    /// The innermost loop that holds it.
    pub in_loop: Loop,
    /// The source position of its branches.
    pub exit_loc: ir::SourceLoc,
}

/// When an edge is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taken {
    /// If the flags say so, and no earlier edge is taken. The last such edge has `Cond::Always`.
    When(Cond),
    /// By the block's last instruction: a jump table, an indirect jump, an `asm goto`, or a call
    /// that unwinds. That instruction defines no variable: a `Receive` in the successor does.
    /// These edges come before any `When`.
    ByInstruction,
}

/// One part of a phi. All the moves of an edge happen at once.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub to: Var,
    /// `Var::NONE` for an undefined value.
    pub from: Var,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub to: Block,
    pub taken: Taken,
    /// Estimated, on the scale of the blocks' frequencies.
    pub frequency: f32,
    /// One for each phi of `to`, in the same order on every edge into it.
    pub moves: Run<Move>,
}

/// An operand of a [`Site`].
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// A whole variable, and after allocation its register.
    pub reg: Reg,
    pub role: Role,
    /// The register that it must be in, if any.
    pub fixed: Option<PReg>,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Symbol(ReferenceId),
    /// The site's first operand. For a tail call, it is fixed to a register that no epilogue restores.
    Register,
    /// The same, in non-secure code. It is fixed to `r12`.
    NonSecure,
}

#[derive(Clone, Copy, Debug)]
pub enum SiteKind {
    /// For `Op::Receive` and `Op::Return`.
    Values,
    /// For `Op::Call` and `Op::TailCall`. `pad` is the edge that an exception takes.
    Call { callee: Callee, pad: Option<(EdgeId, Run<Clause>)> },
    /// For `Op::Sealed`: instructions of [`Function::sealed`] that nothing may come between. In them,
    /// variable `n` stands for operand `n`, and labels are numbered from 0.
    Sealed { body: Run<Inst>, labels: u32 },
    /// For `Op::Asm`.
    Asm(super::AsmSiteId),
}

/// The operands of an instruction that has too many for `regs`, or needs them in fixed registers.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub kind: SiteKind,
    pub operands: Run<Operand>,
    /// Overwritten as well as the results. Only a fixed operand, or the callee of a call, may be in one.
    pub clobbers: RegSet,
}

/// How a [`Reference`] to a symbol is relocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Absolute,
    /// The address, found by adding the pc.
    Relative,
    /// The address, found by adding `r9`.
    StaticBase,
    /// The address, loaded from the global offset table.
    Got,
    /// The address of the argument for `__tls_get_addr`.
    TlsGeneralDynamic,
    /// The offset from the thread pointer, loaded from the global offset table.
    TlsInitialExec,
    /// The offset from the thread pointer.
    TlsLocalExec,
}

/// A constant that is too large for an instruction's detail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    /// A call or branch ignores `access`.
    Symbol {
        symbol: SymbolRef,
        offset: i32,
        access: Access,
    },
    Block(BlockLabel),
    /// Bits for a literal pool: 4, 8 or 16 bytes, as the loaded register is wide.
    Literal([u64; 2]),
    /// An operand of assembly source.
    Expression(super::Expression),
    /// For `Op::Bytes` and `Op::Text`, in [`Function::names`].
    Bytes(Run<u8>),
    /// For `Op::Retarget`.
    Retarget(crate::target::Features),
}

/// Where a slot lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Local(SlotClass),
    Spill,
    /// At this offset from the stack pointer on entry. A negative one is in the `pretend_bytes`.
    Incoming(i32),
}

#[derive(Clone, Copy, Debug)]
pub struct SlotData {
    pub size: u32,
    pub align: Align,
    pub kind: SlotKind,
}

/// What the body asks of the frame, as selection found it.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameNeeds {
    /// The most bytes that a call passes on the stack. They are stored at `[sp, #0]` and up.
    pub outgoing_bytes: u32,
    /// Bytes to claim just below the stack arguments, for `byval` and variadic ones that come in
    /// registers. The body stores those registers there itself.
    pub pretend_bytes: u32,
    pub makes_calls: bool,
    /// The body moves `sp`, by `Op::Alloca` or otherwise.
    pub moves_sp: bool,
    /// The body reads the frame pointer, by `Op::FrameAddress`.
    pub frame_record: bool,
    /// About how many instructions the inline assembly has.
    pub asm_statements: u32,
    /// `lr` is saved, so that Thumb-1 code may use `bl` for a branch that `b` cannot make. `finish` decides.
    pub far_branches: bool,
    /// The core registers that inline assembly names, a bit each.
    pub asm_registers: u16,
    /// The body has an `Op::TrapIf`.
    pub traps: bool,
}

/// One step of the prologue, as an unwinder sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameStep {
    /// `sp` falls by this many bytes.
    Claim(u32),
    Push(u16),
    PushDoubles {
        first: u8,
        count: u8,
    },
    /// `reg = sp + offset`. From here on, `sp` may move unannounced.
    SetPointer {
        reg: PReg,
        offset: u32,
    },
}

impl FrameStep {
    /// How far it lowers `sp`.
    pub fn bytes(self) -> u32 {
        match self {
            Self::Claim(bytes) => bytes,
            Self::Push(regs) => 4 * regs.count_ones(),
            Self::PushDoubles { count, .. } => 8 * u32::from(count),
            Self::SetPointer { .. } => 0,
        }
    }
}

/// A call that unwinds to a landing pad.
#[derive(Clone, Copy, Debug)]
pub struct Landing {
    pub start: Label,
    pub end: Label,
    pub pad: Label,
    /// In the ir function's pool.
    pub clauses: Run<Clause>,
}

#[derive(Default)]
pub struct Function {
    pub attributes: Attributes,

    // Selection fills these.
    /// Block 0 is the entry, and no edge leads to it.
    pub blocks: Table<Block, BlockData>,
    /// Every block that can be reached, ordered as [`ir::Cfg::order`] is.
    pub order: Vec<Block>,
    /// The parent of each loop.
    pub loops: Table<Loop, Loop>,
    pub insts: Pool<Inst>,
    /// An [`EdgeId`] is a position in here.
    pub edges: Pool<Edge>,
    pub moves: Pool<Move>,
    pub vars: Table<Var, VarData>,
    /// Each writes `regs[0]` (left `Reg::NONE` here), reads no variable and leaves the flags alone.
    pub remats: Table<RematId, Inst>,
    pub sites: Table<SiteId, Site>,
    pub operands: Pool<Operand>,
    pub sealed: Pool<Inst>,
    pub asms: Table<super::AsmSiteId, super::AsmSite>,
    pub asm_arguments: Pool<super::AsmArgument>,
    pub references: Table<ReferenceId, Reference>,
    /// The entries of each jump table.
    pub tables: Table<TableId, Run<EdgeId>>,
    pub table_entries: Pool<EdgeId>,
    /// Where each [`BlockLabel::number`] leads: an edge of the function's one indirect jump.
    /// Empty in a function that has no such jump.
    pub labelled_edges: Vec<(u32, EdgeId)>,
    /// The ir function's slots come first, under the same ids.
    pub slots: Table<Slot, SlotData>,
    pub needs: FrameNeeds,
    /// For debuggers: the slot and offset that each `byval` parameter points to, by its number.
    pub copied_params: Vec<(u32, Slot, i32)>,
    /// Present if the ir function has bindings. The later passes add to it.
    pub tracking: Option<Box<super::tracking::Tracking>>,

    // `regalloc` fills these.
    /// Every register that a variable was given, and some more that need no saving.
    pub allocated: RegSet,
    /// The registers that hold a value where each block starts.
    pub live_in: Table<Block, RegSet>,

    // `finish` fills these.
    /// The whole function in order: real instructions, and the pseudo-instructions of `encode`.
    /// A jump table's entry or a labelled edge leads to the label of its edge's block.
    pub stream: Vec<Inst>,
    pub label_count: u32,
    pub frame_steps: Vec<FrameStep>,
    /// In the order of the stream.
    pub landings: Vec<Landing>,
    /// For debuggers: each slot's base register and offset, as the body sees them.
    pub slot_places: Table<Slot, Option<(PReg, i32)>>,
    /// For debuggers: the blocks but the entry that start before the frame is built, or after it is gone.
    pub frameless: Vec<Block>,
    /// The position in the stream, and the code, of each undefined instruction that is a trap.
    pub traps: Vec<(u32, u32)>,
    /// Positions in the stream, each with how many of the frame's steps are in effect from there
    /// on. Epilogues are left out. It is filled only if `Trapping::lists_frames` is set.
    pub frame_levels: Vec<(u32, usize)>,

    // `assemble` fills these.
    /// The names of the symbols that inline assembly defines or refers to, and its strings.
    pub names: Pool<u8>,
    /// In the order of their labels.
    pub exports: Vec<super::Export>,
    /// What inline assembly adds to `frame_steps` for the unwinder.
    pub written_steps: Vec<super::UnwindStep>,
    /// Inline assembly says `.cantunwind`.
    pub stops_unwinding: bool,
    /// The stream has an `Op::FrameRule`.
    pub has_written_frame_rules: bool,
}

impl Function {
    /// Starts another function in the same buffers.
    pub fn reset(&mut self, attributes: Attributes) {
        self.attributes = attributes;
        self.blocks.clear();
        self.order.clear();
        self.loops.clear();
        self.insts.clear();
        self.edges.clear();
        self.moves.clear();
        self.vars.clear();
        self.remats.clear();
        self.sites.clear();
        self.operands.clear();
        self.sealed.clear();
        self.references.clear();
        self.tables.clear();
        self.table_entries.clear();
        self.labelled_edges.clear();
        self.slots.clear();
        self.needs = FrameNeeds::default();
        self.stream.clear();
        self.label_count = 0;
        self.frame_steps.clear();
        self.landings.clear();
        self.copied_params.clear();
        self.tracking = None;
        self.slot_places.clear();
        self.frameless.clear();
        self.traps.clear();
        self.frame_levels.clear();
        self.names.clear();
        self.exports.clear();
        self.written_steps.clear();
        (self.stops_unwinding, self.has_written_frame_rules) = (false, false);
        self.asms.clear();
        self.asm_arguments.clear();
    }

    #[inline]
    pub fn new_var(&mut self, class: Class) -> Var {
        self.vars.add(VarData { class, remat: RematId::NONE })
    }

    /// A variable that `remat` computes wherever it is needed.
    #[inline]
    pub fn new_remat_var(&mut self, class: Class, remat: Inst) -> Var {
        let remat = self.remats.add(remat);
        self.vars.add(VarData { class, remat })
    }

    /// A label that is no block's.
    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    /// Where each of [`Self::labelled_edges`] leads.
    pub fn labels_of_blocks(&self) -> impl Iterator<Item = (u32, Label)> {
        self.labelled_edges.iter().map(|&(number, edge)| (number, Label(self.edge(edge).to.0)))
    }

    #[inline]
    pub fn edge(&self, id: EdgeId) -> &Edge {
        &self.edges[id.0 as usize]
    }
}

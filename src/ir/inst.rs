//! Instructions: 16 bytes each, with long operand lists in the function's pools.

use super::{
    Align, AsmId, AtomicOp, BinaryOp, Block, BlockLabel, CallId, CastOp, Flags, FloatCond, IntCond,
    Intrinsic, Ordering, OverflowOp, Slot, SymbolRef, TernaryOp, UnaryOp, Value,
};
use crate::table::Run;

/// How memory is touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// Of the accessed address, offset included.
    pub align: Align,
    pub volatile: bool,
    pub ordering: Ordering,
}

impl Access {
    pub const fn plain(align: Align) -> Self {
        Self { align, volatile: false, ordering: Ordering::NotAtomic }
    }

    /// Whether the access may be dropped, merged or split.
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering == Ordering::NotAtomic
    }
}

/// How likely a branch's condition is to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Odds(u16);

impl Odds {
    pub const UNKNOWN: Self = Self(0);

    pub fn new(probability: f32) -> Self {
        Self((probability * 65536.0).clamp(1.0, 65535.0) as u16)
    }

    pub fn probability(self) -> Option<f32> {
        (self != Self::UNKNOWN).then_some(f32::from(self.0) / 65536.0)
    }

    pub fn inverse(self) -> Self {
        Self(self.0.wrapping_neg())
    }
}

/// What a phi takes from one predecessor. Each distinct predecessor has exactly one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Incoming {
    pub from: Block,
    pub value: Value,
}

/// One way out of a switch or an indirect jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Case {
    /// An integer constant; `Value::NONE` for the default, and in an indirect jump.
    pub key: Value,
    pub to: Block,
    /// Relative to the other cases. All are 0 when nothing is known.
    pub weight: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inst {
    // Floating.
    Undef,
    /// The bits of an integer or float, zero-extended. For a vector, those of every lane.
    Const(u64),
    /// The bits of a scalar wider than 64, least significant word first. Missing words are zero.
    WideConst(Run<u32>),
    /// One `Const`, `WideConst` or `Undef` for each lane.
    ConstVector(Run<Value>),
    /// The address of a symbol that is not thread-local.
    Address {
        symbol: SymbolRef,
        offset: i32,
    },
    BlockAddress(BlockLabel),
    SlotAddress {
        slot: Slot,
        offset: i32,
    },
    /// What the pinned register holds. It does not change while the function runs.
    Pinned,
    /// The nth of [`super::Function::params`].
    Param(u32),
    /// A further result of `of`.
    Extra {
        of: Value,
    },
    /// A replaced instruction, until [`super::Function::resolve_aliases`].
    Alias(Value),

    // Scheduled, and free of effects.
    Phi(Run<Incoming>),
    Unary {
        op: UnaryOp,
        flags: Flags,
        a: Value,
    },
    Binary {
        op: BinaryOp,
        flags: Flags,
        a: Value,
        b: Value,
    },
    Ternary {
        op: TernaryOp,
        flags: Flags,
        a: Value,
        b: Value,
        c: Value,
    },
    Overflow {
        op: OverflowOp,
        a: Value,
        b: Value,
    },
    Cast {
        op: CastOp,
        flags: Flags,
        a: Value,
    },
    Compare {
        cond: IntCond,
        a: Value,
        b: Value,
    },
    FloatCompare {
        cond: FloatCond,
        flags: Flags,
        a: Value,
        b: Value,
    },
    /// `cond` is an `i1`, or a vector of them.
    Select {
        flags: Flags,
        cond: Value,
        yes: Value,
        no: Value,
    },
    ExtractLane {
        vector: Value,
        lane: Value,
    },
    InsertLane {
        vector: Value,
        element: Value,
        lane: Value,
    },
    /// `mask` is a constant vector of `i32`: lanes of `a`, then of `b`.
    Shuffle {
        a: Value,
        b: Value,
        mask: Value,
    },
    /// On whole NEON registers. An operand that `op` lacks is `Value::NONE`.
    Neon {
        op: super::NeonOp,
        element: super::Element,
        number: u8,
        operands: [Value; 3],
    },
    /// The address of this thread's copy of a symbol. If the symbol's reach is not thread-local, it
    /// is the control block of an emulated one.
    ThreadLocal(SymbolRef),

    // Scheduled, in order.
    Load {
        access: Access,
        address: Value,
        offset: i32,
    },
    Store {
        access: Access,
        address: Value,
        offset: i32,
        value: Value,
    },
    /// `len` is an `i32`. `align` holds for both addresses.
    CopyMemory {
        overlaps: bool,
        align: Align,
        volatile: bool,
        to: Value,
        from: Value,
        len: Value,
    },
    /// `byte` is an `i8`, and `len` an `i32`.
    FillMemory {
        align: Align,
        volatile: bool,
        to: Value,
        byte: Value,
        len: Value,
    },
    /// Gives the old contents.
    Atomic {
        op: AtomicOp,
        access: Access,
        address: Value,
        value: Value,
    },
    /// Two results: the old contents, and whether they were replaced.
    CompareExchange {
        access: Access,
        address: Value,
        expected: Value,
        new: Value,
    },
    Fence(Ordering),
    /// Grows the stack by `size` bytes.
    Alloca {
        align: Align,
        size: Value,
    },
    /// From here on, the slot's contents matter (`starts`) or do not.
    Lifetime {
        starts: bool,
        slot: Slot,
    },
    Intrinsic {
        op: Intrinsic,
        args: Run<Value>,
    },
    Call {
        call: CallId,
        args: Run<Value>,
    },
    Asm {
        asm: AsmId,
        args: Run<Value>,
    },
    /// First after the phis of a landing pad. Two results: the exception and its selector.
    LandingPad(Run<super::Clause>),

    // Terminators.
    Jump(Block),
    Branch {
        odds: Odds,
        cond: Value,
        yes: Block,
        no: Block,
    },
    /// The first case is the default. The keys of the others are distinct.
    Switch {
        value: Value,
        cases: Run<Case>,
    },
    IndirectJump {
        address: Value,
        targets: Run<Case>,
    },
    /// Ends a block whose one call with `invoked` set may unwind to `pad`. That call is the last
    /// instruction before this one, but for casts of its results, which `pad` cannot use.
    Invoke {
        normal: Block,
        pad: Block,
    },
    /// Follows an `asm goto`. The first target is where it falls through to.
    AsmJump {
        targets: Run<Case>,
    },
    Return(Run<Value>),
    Unreachable,
}

const _: () = assert!(size_of::<Inst>() == 16);

/// Visits the operands that an instruction holds itself, and hands over a list or a phi's entries.
macro_rules! visit_operands {
    ($inst:expr, $visit:ident, $list:ident => $on_list:expr, $entries:ident => $on_entries:expr) => {{
        use $crate::ir::Inst::*;
        match $inst {
            Unary { a, .. }
            | Cast { a, .. }
            | Load { address: a, .. }
            | Alloca { size: a, .. }
            | Branch { cond: a, .. }
            | Switch { value: a, .. }
            | IndirectJump { address: a, .. } => $visit(a),
            Binary { a, b, .. }
            | Overflow { a, b, .. }
            | Compare { a, b, .. }
            | FloatCompare { a, b, .. }
            | ExtractLane { vector: a, lane: b }
            | Store { address: a, value: b, .. }
            | Atomic { address: a, value: b, .. } => {
                $visit(a);
                $visit(b);
            }
            Ternary { a, b, c, .. }
            | Select { cond: a, yes: b, no: c, .. }
            | InsertLane { vector: a, element: b, lane: c }
            | Shuffle { a, b, mask: c }
            | CopyMemory { to: a, from: b, len: c, .. }
            | FillMemory { to: a, byte: b, len: c, .. }
            | CompareExchange { address: a, expected: b, new: c, .. } => {
                $visit(a);
                $visit(b);
                $visit(c);
            }
            Neon { operands, .. } => {
                for operand in operands {
                    if *operand != $crate::ir::Value::NONE {
                        $visit(operand);
                    }
                }
            }
            Call { args: $list, .. }
            | Intrinsic { args: $list, .. }
            | Asm { args: $list, .. }
            | Return($list) => $on_list,
            Phi($entries) => $on_entries,
            Undef
            | Const(_)
            | WideConst(_)
            | ConstVector(_)
            | Address { .. }
            | BlockAddress(_)
            | SlotAddress { .. }
            | Param(_)
            | Extra { .. }
            | Alias(_)
            | ThreadLocal(_)
            | Fence(_)
            | Lifetime { .. }
            | LandingPad(_)
            | Jump(_)
            | Invoke { .. }
            | AsmJump { .. }
            | Pinned
            | Unreachable => {}
        }
    }};
}
pub(super) use visit_operands;

impl Inst {
    pub fn binary(op: BinaryOp, a: Value, b: Value) -> Self {
        Self::Binary { op, flags: Flags::NONE, a, b }
    }

    pub fn unary(op: UnaryOp, a: Value) -> Self {
        Self::Unary { op, flags: Flags::NONE, a }
    }

    pub fn cast(op: CastOp, a: Value) -> Self {
        Self::Cast { op, flags: Flags::NONE, a }
    }

    pub fn select(cond: Value, yes: Value, no: Value) -> Self {
        Self::Select { flags: Flags::NONE, cond, yes, no }
    }

    pub fn branch(cond: Value, yes: Block, no: Block) -> Self {
        Self::Branch { odds: Odds::UNKNOWN, cond, yes, no }
    }

    #[inline]
    pub fn flags_mut(&mut self) -> Option<&mut Flags> {
        use Inst::*;
        match self {
            Unary { flags, .. } | Binary { flags, .. } | Ternary { flags, .. } => Some(flags),
            Cast { flags, .. } | FloatCompare { flags, .. } | Select { flags, .. } => Some(flags),
            _ => None,
        }
    }

    /// Its operands, if it keeps them in the function's lists.
    #[inline]
    pub fn listed_operands(&self) -> Option<Run<Value>> {
        use Inst::*;
        match *self {
            Call { args, .. } | Intrinsic { args, .. } | Asm { args, .. } | Return(args) => {
                Some(args)
            }
            _ => None,
        }
    }

    /// Changes the operands that it holds itself: all but a list and a phi's entries.
    #[inline(always)]
    pub fn map_own_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        let mut visit = |operand: &mut Value| *operand = map(*operand);
        visit_operands!(self, visit, _list => {}, _entries => {});
    }

    /// Whether it is a number, or a vector of them.
    #[inline]
    pub fn is_literal(&self) -> bool {
        matches!(self, Self::Const(_) | Self::WideConst(_) | Self::ConstVector(_))
    }

    #[inline]
    pub fn is_floating(&self) -> bool {
        self.is_constant() || matches!(self, Self::Param(_) | Self::Extra { .. } | Self::Alias(_))
    }

    /// Whether the value is the same throughout a call of the function, and has no operands to compute.
    #[inline]
    pub fn is_constant(&self) -> bool {
        use Inst::*;
        matches!(
            self,
            Undef
                | Const(_)
                | WideConst(_)
                | ConstVector(_)
                | Address { .. }
                | BlockAddress(_)
                | SlotAddress { .. }
                | Pinned
        )
    }

    /// Whether any block may use the value: it is a constant or a parameter.
    #[inline]
    pub fn is_everywhere(&self) -> bool {
        self.is_constant() | matches!(self, Self::Param(_))
    }

    /// Whether the result depends on the operands alone, and nothing else happens.
    #[inline]
    pub fn is_pure(&self) -> bool {
        use Inst::*;
        matches!(
            self,
            Unary { .. }
                | Binary { .. }
                | Ternary { .. }
                | Overflow { .. }
                | Cast { .. }
                | Compare { .. }
                | FloatCompare { .. }
                | Select { .. }
                | ExtractLane { .. }
                | InsertLane { .. }
                | Shuffle { .. }
                | Neon { .. }
                | ThreadLocal(_)
        )
    }

    /// Whether a scheduled instruction may be dropped when its results are unused.
    #[inline]
    pub fn is_removable(&self) -> bool {
        match self {
            Self::Load { access, .. } => access.is_plain(),
            Self::Phi(_) => true,
            Self::Intrinsic { op: Intrinsic::List(op), .. } => {
                !matches!(op, super::ListOp::Store(..))
            }
            inst => inst.is_pure(),
        }
    }

    #[inline]
    pub fn is_terminator(&self) -> bool {
        use Inst::*;
        matches!(
            self,
            Jump(_)
                | Branch { .. }
                | Switch { .. }
                | IndirectJump { .. }
                | Invoke { .. }
                | AsmJump { .. }
                | Return(_)
                | Unreachable
        )
    }
}

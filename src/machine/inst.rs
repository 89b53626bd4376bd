//! One machine instruction.

use super::{Cond, Detail, Effects, Op, PReg, Reg, Shift};
use crate::ir::SourceLoc;
use crate::table::bit_set;

/// What an instruction does with a register operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Use,
    /// Written after every use is read, so it may share a register with one.
    Def,
    /// Written while uses may still be unread.
    EarlyDef,
    /// Read, and then written in place.
    Modify,
}

bit_set! {
    Marks(u8);
    /// The `s` suffix.
    SETS_FLAGS = 0,
    /// Nothing reads the flags as they are after this instruction, so a 16-bit form may set them.
    FLAGS_DEAD = 1,
    /// It completes the next of the frame's steps.
    BUILDS_FRAME = 2,
    /// It undoes the last of the frame's steps that is in effect, if it is executed.
    UNDOES_FRAME = 3,
    /// It writes part of `regs[0]`, and the rest of that variable must survive.
    KEEPS_REST = 4,
    /// Tail merging must leave it where it is.
    NO_MERGE = 5,
    /// Its only encoding sets the flags, though nothing wants them.
    CLOBBERS_FLAGS = 6,
    /// Assembly source asked for the 32-bit encoding.
    WIDE = 7,
}

/// Registers sit in fixed places: `regs[0]` is the result or the stored value, `regs[1]` the first
/// operand or the base, `regs[2]` the second operand or the index, and `regs[3]` whatever is left.
/// So `mov` has nothing in `regs[1]`, and `cmp` nothing in `regs[0]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub cond: Cond,
    pub marks: Marks,
    pub regs: [Reg; 4],
    pub detail: Detail,
    pub loc: SourceLoc,
}

const _: () = assert!(size_of::<Inst>() == 32);

impl Inst {
    /// `regs` fill the first places.
    #[inline(always)]
    pub fn new<const N: usize>(op: Op, regs: [Reg; N], detail: Detail) -> Self {
        let regs = std::array::from_fn(|at| if at < N { regs[at] } else { Reg::NONE });
        Self { op, cond: Cond::Always, marks: Marks::NONE, regs, detail, loc: SourceLoc::NONE }
    }

    #[inline]
    pub fn copy(to: Reg, from: Reg) -> Self {
        Self::new(Op::Copy, [to, from], Detail::None)
    }

    /// The real instruction that copies a core register.
    #[inline]
    pub fn mov(to: Reg, from: Reg) -> Self {
        Self::new(Op::Mov, [to, Reg::NONE, from], Detail::None)
    }

    /// `mov r8, r8`, which stands for `nop` in Thumb-1 code.
    pub fn old_nop() -> Self {
        Self::mov(PReg::r(8).into(), PReg::r(8).into())
    }

    /// The undefined instruction that Linux and debuggers take for a trap.
    pub fn trap(target: &crate::target::Target) -> Self {
        Self::new(Op::Udf, [], Detail::Number(if target.is_thumb() { 0xfe } else { 0xfdee }))
    }

    #[inline]
    pub fn when(self, cond: Cond) -> Self {
        Self { cond, ..self }
    }

    #[inline]
    pub fn marked(self, marks: Marks) -> Self {
        Self { marks: self.marks | marks, ..self }
    }

    #[inline]
    pub fn setting_flags(self) -> Self {
        self.marked(Marks::SETS_FLAGS)
    }

    /// The role of each place in `regs`. A conditional result keeps its old value when the
    /// condition fails, so it is modified.
    #[inline(always)]
    pub fn roles(&self) -> [Role; 4] {
        let mut roles = self.op.roles();
        if self.cond != Cond::Always || self.marks.has(Marks::KEEPS_REST) {
            roles = roles.map(|role| if role == Role::Use { role } else { Role::Modify });
        }
        if self.detail.writes_back() {
            roles[1] = Role::Modify;
        }
        roles
    }

    /// For an instruction of the commonest shape, whether it defines `regs[0]`. That shape is
    /// unconditional and not ordered, has nothing in `regs[3]`, and only reads its other registers.
    #[inline(always)]
    pub fn plain_shape(&self) -> Option<bool> {
        let is_plain = (self.regs[3] == Reg::NONE)
            & (self.cond == Cond::Always)
            & !self.marks.has(Marks::KEEPS_REST)
            & !self.detail.writes_back();
        self.op.plain_shape().filter(|_| is_plain)
    }

    #[inline]
    pub fn reads_flags(&self) -> bool {
        (self.cond != Cond::Always)
            | self.op.effects().has(Effects::READS_FLAGS)
            | matches!(self.detail, Detail::Shifted(Shift::RRX))
    }

    #[inline]
    pub fn writes_flags(&self) -> bool {
        self.marks.has_any(Marks::SETS_FLAGS | Marks::CLOBBERS_FLAGS)
            | self.op.effects().has(Effects::WRITES_FLAGS)
    }
}

impl Inst {
    /// Whether it may write `pc`, and so must be the last of an IT block.
    pub fn branches(&self) -> bool {
        matches!(self.op, Op::Bl | Op::Blx | Op::Blxns | Op::Svc) || self.leaves()
    }

    /// Whether the next instruction is reached only if the condition fails.
    #[inline]
    fn leaves(&self) -> bool {
        match (self.op, self.detail) {
            (
                Op::B | Op::Bx | Op::Bxns | Op::JumpTable | Op::ExceptionReturn | Op::Tbb | Op::Tbh,
                _,
            ) => true,
            (Op::Pop | Op::Ldm | Op::Ldmdb, Detail::CoreList { regs, .. }) => regs >> 15 != 0,
            (Op::Ldr | Op::LoadLiteral | Op::Mov | Op::Add | Op::Sub, _) => self.regs[0] == Reg::PC,
            _ => false,
        }
    }

    /// Whether control never falls through it, so that a pool can follow.
    #[inline]
    pub fn is_barrier(&self) -> bool {
        self.cond == Cond::Always && self.leaves()
    }
}

//! The instruction table: every instruction, described once.
//!
//! A [`Row`] gives an [`Op`] its mnemonic, its [`Form`], its fixed bits in A32 and T32, the features
//! that it needs and its 16-bit forms. A form is a list of [`Field`]s, and a field knows how to encode,
//! print and parse one operand. The encoder, the printer and the assembler have nothing else to go
//! by, so they cannot drift apart.
//!
//! Rows come in groups that share roles and effects:
//!
//! ```text
//! [Def Use Use Use] [CAN_SET_FLAGS] {
//!     Orr "orr" DATA 0xe180_0000 0xea40_0000 [] => Commutative(0x4300);
//! }
//! ```
//!
//! The A32 bits include the condition `al`. The T32 bits have the first halfword on top. Either may
//! be `NONE`, and T32 may be `SAME` where it follows from A32, as for VFP and NEON. The brackets list
//! the features needed, and after a `!` those that rule the instruction out.

mod fields;
mod form;
mod handwritten;
mod integer;
mod memory;
mod narrow;
mod neon;
mod offsets;
mod pseudo;
mod signal;
mod system;
mod thumb1;
mod usual;
mod vfp;

pub use fields::float_immediate;
pub(crate) use form::put;
pub use form::{Field, Form, Source};
pub use narrow::{Narrow, Short};
pub use offsets::Offsets;

use self::{
    handwritten::*, integer::*, memory::*, neon::*, pseudo::*, signal::*, system::*, vfp::*,
};
use super::{Cond, Inst, Marks, Role};
use crate::table::bit_set;
use crate::target::Features;

bit_set! {
    /// What an instruction does beside reading and writing its registers.
    Effects(u8);
    READS_FLAGS = 0,
    WRITES_FLAGS = 1,
    LOADS = 2,
    STORES = 3,
    /// It must stay where it is, even with its results unused.
    ORDERED = 4,
    /// It cannot be given a condition.
    UNCONDITIONAL = 5,
    /// It can take [`super::Marks::SETS_FLAGS`], which sets N and Z from `regs[0]`.
    CAN_SET_FLAGS = 6,
}

/// All that is known of one [`Op`].
pub struct Row {
    pub op: Op,
    pub mnemonic: &'static str,
    pub form: &'static Form,
    /// For A32 and for T32.
    bits: [u32; 2],
    needs: Features,
    forbids: Features,
    narrow: Narrow,
}

/// In place of bits: the instruction set has no 32-bit encoding of this.
const NONE: u32 = 0;
/// In place of T32 bits: they follow from the A32 ones.
const SAME: u32 = 1;

const fn thumb_bits(a32: u32, t32: u32) -> u32 {
    match (t32, a32 >> 24) {
        (SAME, 0xf2) => a32 & 0x00ff_ffff | 0xef00_0000,
        (SAME, 0xf3) => a32 | 0xff00_0000,
        (SAME, 0xf4) => a32 & 0x00ff_ffff | 0xf900_0000,
        (SAME, _) => a32,
        _ => t32,
    }
}

/// Each file of rows is a macro that adds its own to those so far, and calls the next in the list.
macro_rules! table {
    ([] $([$($role:ident)*] [$($effect:ident)*] $rows:tt)*) => {
        table! { @groups $(([$(Role::$role),*]) (Effects::NONE$(.with(Effects::$effect))*) $rows)* }
    };
    (@groups $(($roles:expr) ($effects:expr) {$(
        $(#[$doc:meta])*
        $op:ident $mnemonic:literal $form:ident $a32:tt $t32:tt
        [$($needs:ident)* $(! $forbids:ident)*] $(=> $narrow:ident $(($short:literal))?)?;
    )*})*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Op { $($($(#[$doc])* $op,)*)* }

        const COUNT: usize = [$($(Op::$op,)*)*].len();

        // The allocator reads these for every instruction, so they are packed apart.
        static ROLES: [[Role; 4]; COUNT] = [$($((Op::$op, $roles).1,)*)*];
        static EFFECTS: [Effects; COUNT] = [$($((Op::$op, $effects).1,)*)*];
        static PLAIN: [Option<bool>; COUNT] = [$($(plain_shape(Op::$op, $roles, $effects),)*)*];

        /// In the order of [`Op`].
        pub static ROWS: [Row; COUNT] = [$($(Row {
            op: Op::$op,
            mnemonic: $mnemonic,
            form: &$form,
            bits: [$a32, thumb_bits($a32, $t32)],
            needs: Features::NONE$(.with(Features::$needs))*,
            forbids: Features::NONE$(.with(Features::$forbids))*,
            narrow: [$(Narrow::$narrow $(($short))?,)? Narrow::None][0],
        },)*)*];
    };
}

pseudo_rows! { [integer_rows signal_rows memory_rows system_rows vfp_rows neon_rows handwritten_rows table] }

const fn plain_shape(op: Op, roles: [Role; 4], effects: Effects) -> Option<bool> {
    match (op, roles) {
        (Op::Copy | Op::Mul, _) => None,
        _ if effects.has(Effects::ORDERED) => None,
        (_, [Role::Def, Role::Use, Role::Use, _]) => Some(true),
        (_, [Role::Use, Role::Use, Role::Use, _]) => Some(false),
        _ => None,
    }
}

impl Op {
    /// The part of [`Inst::plain_shape`] that the operation decides.
    #[inline(always)]
    pub(super) fn plain_shape(self) -> Option<bool> {
        PLAIN[self as usize]
    }

    #[inline(always)]
    pub fn roles(self) -> [Role; 4] {
        ROLES[self as usize]
    }

    #[inline(always)]
    pub fn effects(self) -> Effects {
        EFFECTS[self as usize]
    }

    #[inline(always)]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Whether a core has this instruction, in the instruction set that `cpu` selects.
    #[inline]
    pub fn exists_on(self, cpu: Features) -> bool {
        let row = self.row();
        let thumb = cpu.has(Features::THUMB);
        let has_wide = row.bits[usize::from(thumb)] != NONE
            && (!cpu.is_thumb1() || thumb1::has_wide(self, cpu));
        row.suits(cpu) && (has_wide || thumb && row.narrow != Narrow::None)
    }
}

impl Row {
    #[inline(always)]
    fn suits(&self, cpu: Features) -> bool {
        cpu.common(self.needs.with(self.forbids)) == self.needs
    }

    pub fn is_pseudo(&self) -> bool {
        self.bits == [NONE; 2] && self.narrow == Narrow::None
    }

    /// Whether T32 has a 16-bit form of this for some operands.
    pub fn can_be_narrow(&self) -> bool {
        self.narrow != Narrow::None
    }
}

impl Inst {
    /// The 32-bit encoding, if `cpu` has the instruction and the operands fit. In T32 the condition
    /// is left to an `it` instruction.
    #[inline(always)]
    pub fn encode(&self, cpu: Features) -> Option<u32> {
        let row = self.op.row();
        let thumb = cpu.has(Features::THUMB);
        let fixed = row.bits[usize::from(thumb)];
        if fixed == NONE || !row.suits(cpu) {
            return None;
        }
        if cpu.is_thumb1() && !thumb1::takes_wide(self, cpu) {
            return None;
        }
        let mut bits = (row.form.encode)(self, fixed, cpu)?;
        if self.marks.has(Marks::SETS_FLAGS) {
            bits |= self.op.effects().has(Effects::CAN_SET_FLAGS).then_some(1 << 20)?;
        }
        if self.cond != Cond::Always {
            if self.op.effects().has(Effects::UNCONDITIONAL) {
                return None;
            }
            if !thumb {
                bits =
                    (bits >> 28 == 0xe).then_some(bits & 0x0fff_ffff | (self.cond as u32) << 28)?;
            }
        }
        Some(bits)
    }

    /// The 16-bit T32 encoding, if there is one.
    #[inline(always)]
    pub fn encode_narrow(&self, cpu: Features) -> Option<Short> {
        let row = self.op.row();
        if row.narrow == Narrow::None || !row.suits(cpu) || self.marks.has(Marks::WIDE) {
            return None;
        }
        if self.cond != Cond::Always && self.op.effects().has(Effects::UNCONDITIONAL) {
            return None;
        }
        let short = row.narrow.encode(self)?;
        if cpu.has(Features::V6T2) { Some(short) } else { thumb1::restrict(self, short, cpu) }
    }
}

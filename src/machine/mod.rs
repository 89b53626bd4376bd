//! Machine code: registers, typed operands, the instruction table and the machine function.
//!
//! A32 and T32 share one instruction set here. An [`Inst`] has the same shape before and after
//! allocation: only its registers change.

mod asm;
mod constant;
mod expression;
mod function;
mod inst;
mod operand;
mod print;
mod reg;
mod reg_set;
mod reserved;
mod table;
pub mod tracking;
mod unwind;

pub use asm::*;
pub use constant::*;
pub use expression::*;
pub use function::*;
pub use inst::*;
pub use operand::*;
pub use reg::*;
pub use reg_set::RegSet;
pub use reserved::*;
pub use table::*;
pub use unwind::UnwindStep;

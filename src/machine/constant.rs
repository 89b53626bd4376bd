//! The ways to put 32 bits in a core register.

use super::ModifiedImm;
use crate::target::{Features, Isa, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantForm {
    Mov(ModifiedImm),
    Mvn(ModifiedImm),
    Movw,
    MovwMovt,
    MovOrr(ModifiedImm, ModifiedImm),
    MvnBic(ModifiedImm, ModifiedImm),
    /// A `mov` and three `orr`s, for code that may not hold data.
    Bytewise,
    /// For Thumb-1: a `movs` of a byte, and one more step. Both set the flags.
    ByteThen(u8, Step),
    Literal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Invert,
    ShiftLeft(u32),
    Add(u8),
}

impl ConstantForm {
    /// The quickest form that the target has.
    #[inline]
    pub fn of(bits: u32, target: &Target) -> Self {
        if target.is_thumb1() {
            return Self::of_thumb1(bits, target);
        }
        let isa = target.isa();
        if let Some(imm) = ModifiedImm::new(bits, isa) {
            return Self::Mov(imm);
        }
        if let Some(imm) = ModifiedImm::new(!bits, isa) {
            return Self::Mvn(imm);
        }
        let execute_only = target.has(Features::EXECUTE_ONLY);
        if target.has(Features::V6T2) && bits <= 0xffff {
            return Self::Movw;
        }
        if target.has(Features::V6T2) && (execute_only || !target.has(Features::NO_MOVT)) {
            return Self::MovwMovt;
        }
        match (halves(bits, isa), halves(!bits, isa)) {
            (Some((low, high)), _) => Self::MovOrr(low, high),
            (_, Some((low, high))) => Self::MvnBic(low, high),
            _ if execute_only => Self::Bytewise,
            _ => Self::Literal,
        }
    }

    fn of_thumb1(bits: u32, target: &Target) -> Self {
        let byte = |value: u32| u8::try_from(value).ok();
        let zeros = bits.trailing_zeros();
        if let Some(value) = byte(bits) {
            Self::Mov(ModifiedImm::byte(value))
        } else if target.has(Features::MOVW) && bits <= 0xffff {
            Self::Movw
        } else if let Some(value) = byte(!bits) {
            Self::ByteThen(value, Step::Invert)
        } else if let Some(value) = byte(bits >> zeros) {
            Self::ByteThen(value, Step::ShiftLeft(zeros))
        } else if let Some(rest) = byte(bits - 255) {
            Self::ByteThen(255, Step::Add(rest))
        } else {
            Self::Literal
        }
    }
}

/// Two immediates that together make `bits`.
fn halves(bits: u32, isa: Isa) -> Option<(ModifiedImm, ModifiedImm)> {
    let low = bits & 0xff << (bits.trailing_zeros() & !1);
    ModifiedImm::new(low, isa).zip(ModifiedImm::new(bits - low, isa))
}

/// How many instructions a constant takes, with a load counted as two.
pub fn constant_cost(bits: u32, target: &Target) -> u32 {
    match ConstantForm::of(bits, target) {
        ConstantForm::Mov(_) | ConstantForm::Mvn(_) | ConstantForm::Movw => 1,
        ConstantForm::Bytewise => 4,
        _ => 2,
    }
}

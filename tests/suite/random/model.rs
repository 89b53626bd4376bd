//! A small language that reaches most of the builder, and has no undefined behaviour.

use armlet::{Binary, Cast, Condition, Overflow, Type, Unary};

/// The bytes that a program may load and store. What it leaves there is its result.
pub const MEMORY: usize = 2048;

/// How many backward edges one call may take.
pub const FUEL: u32 = 12;

#[derive(Clone, Debug)]
pub struct Expression {
    pub ty: Type,
    pub op: Op,
    pub args: Vec<Expression>,
}

#[derive(Clone, Debug)]
pub enum Op {
    Local(usize),
    /// The bits of every lane.
    Constant(u64),
    Unary(Unary),
    Binary(Binary),
    FusedMulAdd,
    Wrapped(Overflow),
    Overflowed(Overflow),
    Compare(Condition),
    Select,
    Cast(Cast),
    /// A float, or 0 for a NaN, whose bits differ from one machine to another.
    Settled,
    /// At this offset, plus the operand if there is one.
    Load(Place),
    /// Of the program's helper.
    Call {
        is_indirect: bool,
    },
    Splat,
    Extract(u32),
    Insert(u32),
    Shuffle(Vec<u8>),
    Reduce(Binary),
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub offset: u32,
    pub is_aligned: bool,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Set(usize, Expression),
    /// A value, and then an index if there is one.
    Store(Place, Vec<Expression>),
    /// Each local gets the value of the next, which makes a cycle of phis.
    Rotate(Vec<usize>),
    /// Calls a function that overwrites every register that it may.
    Scramble,
}

/// A backward edge goes to the last block instead, once the fuel has run out.
#[derive(Clone, Debug)]
pub enum Exit {
    Jump(usize),
    Branch(Expression, usize, usize),
    Switch(Expression, Vec<(i64, usize)>, usize),
    Return(Expression),
}

#[derive(Clone, Debug)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub exit: Exit,
}

#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub ty: Type,
    /// It is a stack slot, and not a variable.
    pub is_slot: bool,
}

/// Its parameters are the address of the memory, and then its first locals. The others start at 0.
#[derive(Clone, Debug)]
pub struct Function {
    pub param_count: usize,
    pub result: Type,
    pub locals: Vec<Local>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub main: Function,
    pub helper: Function,
}

pub fn is_float(ty: Type) -> bool {
    ty == Type::F32 || ty == Type::F64
}

pub fn mask(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

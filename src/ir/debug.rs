//! Which value each variable of the source has, at each source position.
//!
//! No instruction stands for this, so no pass can act on it and `-g` never changes the code. The
//! assignments form a tree of [`Binding`]s, and an instruction's [`SourceLoc`] names the last one
//! that was made before it *in the source*. So an instruction may move or vanish, and wherever it
//! runs the variables agree with the line that it shows. Only a pass that copies values, or makes
//! values of a slot's contents, has to say so: see `opt::debug_values`.

use super::{BinaryOp, CastOp, Function, Inst, Slot, SourceLoc, SymbolId, Type, UnaryOp, Value};
use crate::table::{Id, Table, id};

id!(DebugVariable, "variable");
id!(
    /// One assignment, and through its parents all before it. `NONE` is the root.
    Binding, "binding"
);

/// A [`SourceLoc`] from here on, up to those of inlined code, is a position with a binding.
const FIRST_BOUND_LOC: u32 = 1 << 30;
/// How many dead instructions a value is traced back through.
const MAX_SALVAGED: usize = 8;

/// A variable of the source, or a piece of one, in one inlined call.
#[derive(Clone, Copy, Debug)]
pub struct VariableData {
    /// The function whose front end has numbered `record`, and the records of its meanings.
    pub function: SymbolId,
    pub record: u32,
    /// Where that function was inlined, or `NONE`.
    pub call: SourceLoc,
    pub piece: Option<VariablePiece>,
}

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariablePiece {
    pub start: u32,
    pub len: u32,
}

/// It keeps nothing alive. It is no [`Value`] itself, as making one would renumber the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugOperand {
    Unknown,
    Constant {
        bits: u64,
        width: u8,
    },
    /// The low `width` bits of the sum.
    Value {
        value: Value,
        addend: i32,
        width: u8,
    },
    SlotAddress {
        slot: Slot,
        offset: i32,
    },
}

/// What a variable is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meaning {
    pub operand: DebugOperand,
    /// The front end's record, which may say how to compute the variable from the operand.
    pub record: u32,
    /// The variable is what lies there.
    pub is_address: bool,
}

impl Meaning {
    pub const UNKNOWN: Self = Self { operand: DebugOperand::Unknown, record: 0, is_address: false };

    /// All unknown meanings are equal.
    pub fn with(self, operand: DebugOperand) -> Self {
        if operand == DebugOperand::Unknown { Self::UNKNOWN } else { Self { operand, ..self } }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BindingData {
    pub parent: Binding,
    depth: u32,
    pub variable: DebugVariable,
    pub meaning: Meaning,
}

/// A variable that lives in a slot for all of its scope.
#[derive(Clone, Copy, Debug)]
pub struct SlotVariable {
    pub variable: DebugVariable,
    pub slot: Slot,
    pub offset: i32,
    /// It is just the slot's bytes, so it can follow them into registers.
    pub is_plain: bool,
    /// The slot holds its address, which can go to a register too.
    pub is_indirect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assigned {
    Variable(DebugVariable),
    /// Whatever is bound to this value means another from here on, which is a copy of it.
    Value(Value),
}

#[derive(Clone, Copy, Debug)]
pub struct DebugAssignment {
    /// It happens just before this instruction.
    pub before: Value,
    pub to: Assigned,
    pub meaning: Meaning,
}

#[derive(Clone, Debug, Default)]
pub struct DebugValues {
    pub variables: Table<DebugVariable, VariableData>,
    pub bindings: Table<Binding, BindingData>,
    pub in_slots: Vec<SlotVariable>,
    /// What a front end has read, until there is a graph to make bindings by.
    pub pending: Vec<DebugAssignment>,
    /// What each [`SourceLoc`] with a binding stands for.
    pub bound_locs: Vec<(SourceLoc, Binding)>,
}

impl DebugValues {
    pub fn bind(&mut self, parent: Binding, variable: DebugVariable, meaning: Meaning) -> Binding {
        self.bindings.add(BindingData { parent, depth: self.depth(parent) + 1, variable, meaning })
    }

    fn depth(&self, binding: Binding) -> u32 {
        self.bindings.get(binding.index()).map_or(0, |data| data.depth)
    }

    pub fn bound_loc(&mut self, position: SourceLoc, binding: Binding) -> SourceLoc {
        if position == SourceLoc::NONE || binding == Binding::NONE {
            return position;
        }
        if self.bound_locs.last() != Some(&(position, binding)) {
            self.bound_locs.push((position, binding));
        }
        SourceLoc(FIRST_BOUND_LOC + self.bound_locs.len() as u32 - 1)
    }

    #[inline]
    pub fn split_loc(&self, loc: SourceLoc) -> (SourceLoc, Binding) {
        let bound = self.bound_locs.get(loc.0.wrapping_sub(FIRST_BOUND_LOC) as usize);
        bound.copied().unwrap_or((loc, Binding::NONE))
    }

    /// For a slot that no longer holds all that the source has stored in it.
    pub fn distrust_slot(&mut self, slot: Slot) {
        self.in_slots.retain(|home| home.slot != slot);
    }

    pub fn move_slots(&mut self, moved: impl Fn(Slot) -> Slot) {
        self.in_slots.iter_mut().for_each(|home| home.slot = moved(home.slot));
        for binding in self.bindings.iter_mut() {
            if let DebugOperand::SlotAddress { slot, .. } = &mut binding.meaning.operand {
                *slot = moved(*slot);
            }
        }
    }
}

impl DebugOperand {
    pub fn of(value: Value, ty: Type) -> Self {
        match ty.is_vector() || ty.bits() > 64 {
            true => Self::Unknown,
            false => Self::Value { value, addend: 0, width: ty.bits() as u8 },
        }
    }
}

impl Function {
    /// The position in `loc`, and the last binding before it.
    #[inline]
    pub fn split_loc(&self, loc: SourceLoc) -> (SourceLoc, Binding) {
        self.debug.as_ref().map_or((loc, Binding::NONE), |debug| debug.split_loc(loc))
    }

    /// Brings `operand` up to date, in terms of a value that `is_present` in the function.
    pub fn salvage(
        &self,
        operand: DebugOperand,
        is_present: impl Fn(Value) -> bool,
    ) -> DebugOperand {
        let DebugOperand::Value { mut value, mut addend, width } = operand else { return operand };
        for _ in 0..MAX_SALVAGED {
            value = self.resolve(value);
            let ty = self.ty(value);
            if ty.is_vector() || ty.bits() < width.into() {
                break;
            }
            value = match self[value] {
                Inst::Const(bits) => {
                    let bits = bits.wrapping_add(addend as u64) & u64::MAX >> (64 - width);
                    return DebugOperand::Constant { bits, width };
                }
                Inst::SlotAddress { slot, offset } => {
                    return DebugOperand::SlotAddress { slot, offset: offset.wrapping_add(addend) };
                }
                inst if inst.is_constant() => break,
                _ if is_present(value) => return DebugOperand::Value { value, addend, width },
                Inst::Binary { op: BinaryOp::Add, a, b, .. } if ty.bits() <= 32 => {
                    let Some(bits) = self.as_constant(self.resolve(b)) else { break };
                    addend = addend.wrapping_add(bits as i32);
                    a
                }
                Inst::Cast { op: CastOp::Trunc | CastOp::Bits, a, .. }
                | Inst::Unary { op: UnaryOp::Freeze, a, .. }
                    if width > 1 =>
                {
                    a
                }
                _ => break,
            };
        }
        DebugOperand::Unknown
    }
}

/// A place in the tree of bindings, with the binding that each variable has there.
#[derive(Default)]
pub struct BindingCursor {
    at: Option<Binding>,
    current: Table<DebugVariable, Binding>,
    /// For each binding on the way to `at`, the one that it has replaced.
    shadowed: Table<Binding, Binding>,
    way_down: Vec<Binding>,
    /// How far it has gone in all. Code that is far from the source's order makes that quadratic.
    pub distance: usize,
}

impl BindingCursor {
    pub fn reset(&mut self, debug: &DebugValues) {
        (self.at, self.distance) = (None, 0);
        self.current.reset(debug.variables.len(), Binding::NONE);
        self.shadowed.reset(debug.bindings.len(), Binding::NONE);
    }

    pub fn place(&self) -> Binding {
        self.at.unwrap_or(Binding::NONE)
    }

    #[inline]
    pub fn binding(&self, variable: DebugVariable) -> Binding {
        self.current[variable]
    }

    pub fn meaning(&self, debug: &DebugValues, variable: DebugVariable) -> Meaning {
        debug.bindings.get(self.current[variable].index()).map_or(Meaning::UNKNOWN, |it| it.meaning)
    }

    /// Visits each variable that may have changed.
    pub fn move_to(
        &mut self,
        debug: &DebugValues,
        goal: Binding,
        mut visit: impl FnMut(DebugVariable),
    ) {
        let (mut from, mut to) = (self.place(), goal);
        while from != to {
            if debug.depth(from) >= debug.depth(to) {
                let left = &debug.bindings[from];
                self.current[left.variable] = self.shadowed[from];
                visit(left.variable);
                from = left.parent;
            } else {
                self.way_down.push(to);
                to = debug.bindings[to].parent;
            }
            self.distance += 1;
        }
        while let Some(binding) = self.way_down.pop() {
            let variable = debug.bindings[binding].variable;
            self.shadowed[binding] = std::mem::replace(&mut self.current[variable], binding);
            visit(variable);
        }
        self.at = Some(goal);
    }
}

//! Lowers the intrinsics whose meaning depends on the function that they end up in, and so must wait
//! until after inlining: the questions `is.constant` and `objectsize`, and exception handling's
//! selectors and `resume`.

use super::Context;
use super::calls::library_function;
use super::library::LibraryFunction;
use super::program::Program;
use crate::ir::{
    BinaryOp, Call, Cfg, Flags, Function, Inst, Intrinsic, Libcall, Point, Type, Value,
};

/// How many additions are followed back from a pointer to its object.
const MAX_STEPS: u32 = 8;

pub fn lower_intrinsics(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { program, .. } = context;
    function.has_deferred_intrinsics = false;
    let is_deferred = |&point: &Point| matches!(function[function.at(point)], Inst::Intrinsic { op, .. } if op.is_deferred());
    let points = function.blocks.ids().flat_map(|block| function.points(block));
    for point in points.filter(is_deferred).collect::<Vec<_>>() {
        let value = function.at(point);
        let Inst::Intrinsic { op, args } = function[value] else { continue };
        let (arg, ty) = (function.resolve(function.lists[args][0]), function.ty(value));
        let answer = match op {
            Intrinsic::IsConstant => function.constant(ty, function[arg].is_literal().into()),
            Intrinsic::TypeId => selector(function, arg),
            Intrinsic::ObjectSize { minimum, dynamic } => {
                let can_compute = dynamic && cfg.is_reachable(point.block);
                let mut sizer = Sizer { function, program, point, can_compute };
                let room = sizer.room(arg, MAX_STEPS).filter(|_| ty == Type::I32);
                room.unwrap_or_else(|| function.constant(ty, if minimum { 0 } else { u64::MAX }))
            }
            _ => {
                function[value] = resume(function, op, arg);
                continue;
            }
        };
        function.replace(value, answer);
    }
    function.commit();
    false
}

/// The number that a landing pad gives for exceptions of the type at `info`.
fn selector(function: &mut Function, info: Value) -> Value {
    let caught =
        if let Inst::Address { symbol, .. } = function[info] { Some(symbol) } else { None };
    let types = &mut function.type_ids;
    let position = types.iter().position(|&known| known == caught).unwrap_or(types.len());
    if position == types.len() {
        types.push(caught);
    }
    function.constant(Type::I32, position as u64 + 1)
}

fn resume(function: &mut Function, op: Intrinsic, exception: Value) -> Inst {
    let call = Call { no_return: true, cold: true, ..Call::default() };
    match op {
        Intrinsic::Resume { ends_cleanup: true } => {
            function.helper_call(Libcall::CxaEndCleanup, &[], call)
        }
        _ => function.helper_call(Libcall::UnwindResume, &[exception], call),
    }
}

/// Works out how many bytes lie between a pointer and the end of its object.
struct Sizer<'a> {
    function: &'a mut Function,
    program: &'a Program,
    point: Point,
    /// Whether the answer may be computed at run time.
    can_compute: bool,
}

impl Sizer<'_> {
    fn room(&mut self, pointer: Value, steps: u32) -> Option<Value> {
        let (size, offset) = self.size_and_offset(pointer, steps)?;
        self.compute(BinaryOp::USubSat, size, offset)
    }

    fn size_and_offset(&mut self, pointer: Value, steps: u32) -> Option<(Value, Value)> {
        let (size, offset) = match self.function[pointer] {
            Inst::SlotAddress { slot, offset } => {
                (self.word(self.function.slots[slot].size), offset)
            }
            Inst::Address { symbol, offset } => {
                (self.word(self.program.size_of(symbol.id)?), offset)
            }
            Inst::Alloca { size, .. } => (size, 0),
            Inst::Call { .. } => (self.allocated(pointer)?, 0),
            Inst::Binary { op: BinaryOp::Add, flags, a, b } if flags.has(Flags::DERIVED) => {
                let (size, offset) = self.size_and_offset(a, steps.checked_sub(1)?)?;
                return Some((size, self.compute(BinaryOp::Add, offset, b)?));
            }
            _ => return None,
        };
        Some((size, self.word(offset as u32)))
    }

    fn allocated(&mut self, value: Value) -> Option<Value> {
        let Inst::Call { call, args } = self.function[value] else { return None };
        let (size, count) = match library_function(self.function, self.program, value) {
            Some(LibraryFunction::Malloc) => (0, None),
            Some(LibraryFunction::Calloc) => (0, Some(1)),
            _ => self.function.calls[call].allocation_size?,
        };
        let word = |n: u8| {
            let arg = self.function.lists[args].get(1 + usize::from(n)).copied();
            arg.filter(|&arg| self.function.ty(arg) == Type::I32)
        };
        match count {
            None => word(size),
            Some(count) => self.compute(BinaryOp::Mul, word(size)?, word(count)?),
        }
    }

    fn word(&mut self, bits: u32) -> Value {
        self.function.constant(Type::I32, bits.into())
    }

    fn compute(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let inst = Inst::binary(op, a, b);
        let int = |value| super::evaluate::Int::of(self.function, value);
        match super::evaluate::integer_operation(inst, Type::I32, int) {
            Some(result) => Some(result.to_value(self.function)),
            None => self.can_compute.then(|| self.function.insert(self.point, inst, Type::I32)),
        }
    }
}

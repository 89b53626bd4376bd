//! Scalar replacement of aggregates, and promotion of the scalars to SSA values (mem2reg).
//!
//! A slot can be replaced if its address is used only by plain loads, stores, copies and fills at
//! constant offsets. [`fields`] cuts each such slot into fields, and every field becomes a variable.
//! An access to a part of a field becomes shifts and masks, and a copy or a fill becomes one
//! assignment for each field.

mod debug;
mod fields;

use self::debug::Promoted;
use self::fields::{Field, Fields, Span};
use super::Context;
use super::ssa::{Unwritten, Variables};
use crate::ir::{
    Access, Align, BinaryOp, CastOp, Cfg, Function, Inst, Origin, Point, Type, UnaryOp, Value,
};

#[derive(Default)]
pub struct Scratch {
    fields: Fields,
    variables: Variables,
    /// The parts of a copy that have been read, each with its distance from the start.
    parts: Vec<(u32, Value)>,
}

/// Returns whether any slot was replaced.
pub fn replace_slots(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { sroa: scratch, .. } = context;
    let Scratch { fields, variables, parts } = scratch;
    if function.slots.iter().all(|slot| slot.size == 0) {
        return false;
    }
    let is_built = function.attributes.origin == Origin::Builder;
    variables.clear(if is_built { Unwritten::Zero } else { Unwritten::Undefined });
    if !fields.find(function, cfg, |ty| variables.declare(ty)) {
        return false;
    }
    let point = function.point(crate::ir::Block::ENTRY, 0);
    let promoted = Promoted::new(function, fields);
    let mut rewriter = Rewriter { function, fields, variables, parts, point, promoted };
    for &block in cfg.order.iter() {
        for point in rewriter.function.points(block) {
            rewriter.point = point;
            let value = rewriter.function.at(point);
            if let Some(promoted) = &mut rewriter.promoted {
                promoted.visit(value);
            }
            rewriter.visit(value);
        }
    }
    let promoted = rewriter.promoted;
    for slot in function.slots.ids().filter(|&slot| fields.is_replaced(slot)) {
        function.free_slot(slot);
    }
    variables.resolve(function, cfg);
    if let Some(promoted) = promoted {
        promoted.bind(function, cfg, variables);
    }
    true
}

struct Rewriter<'a> {
    function: &'a mut Function,
    fields: &'a Fields,
    variables: &'a mut Variables,
    parts: &'a mut Vec<(u32, Value)>,
    point: Point,
    promoted: Option<Promoted>,
}

/// One side of a copy or a fill.
#[derive(Clone, Copy)]
enum Side {
    Fields(Span),
    Memory(Value, Align),
    Byte(Value),
}

impl Rewriter<'_> {
    /// Operands are not brought up to date here: an address that only now turns out to be a slot's
    /// has escaped, so that slot is not among those replaced.
    #[inline]
    fn visit(&mut self, value: Value) {
        match self.function[value] {
            Inst::Load { address, offset, .. } => {
                let ty = self.function.ty(value);
                if let Some(span) = self.replaced(address, offset, ty.bytes()) {
                    let loaded = self.read(span, ty);
                    self.function.replace(value, loaded);
                }
            }
            Inst::Store { address, offset, value: stored, .. } => {
                if let Some(span) = self.replaced(address, offset, self.function.ty(stored).bytes())
                {
                    self.write(span, self.function.resolve(stored));
                    self.function.remove(value);
                }
            }
            Inst::CopyMemory { align, to, from, len, .. } => {
                let from = self.side(from, align, len);
                self.transfer(value, self.side(to, align, len), from);
            }
            Inst::FillMemory { align, to, byte, len, .. } => {
                self.transfer(value, self.side(to, align, len), Side::Byte(byte));
            }
            Inst::Lifetime { starts, slot } if self.fields.is_replaced(slot) => {
                // Else what one turn of a loop leaves would seem to be needed by the next.
                for field in self.fields.of(slot).iter().filter(|_| starts) {
                    let undefined = self.function.make(Inst::Undef, field.ty);
                    self.assign(field, undefined);
                }
                self.function.remove(value);
            }
            _ => {}
        }
    }

    #[inline]
    fn replaced(&self, address: Value, offset: i32, len: u32) -> Option<Span> {
        Span::at(self.function, address, offset, len)
            .filter(|span| self.fields.is_replaced(span.slot))
    }

    fn side(&self, address: Value, align: Align, len: Value) -> Side {
        let len = self.function.as_constant(len);
        let span = len.and_then(|len| self.replaced(address, 0, len as u32));
        span.map_or(Side::Memory(address, align), Side::Fields)
    }

    /// Replaces a copy or a fill. All is read before anything is written, as the sides may overlap.
    fn transfer(&mut self, bulk: Value, to: Side, from: Side) {
        let ((Side::Fields(whole), _) | (_, Side::Fields(whole))) = (to, from) else { return };
        let fields = self.fields;
        for field in fields.overlapping(whole) {
            let (mut start, end) = (field.start.max(whole.start), field.end.min(whole.end));
            while start < end {
                let distance = start - whole.start;
                let mut len = end - start;
                let mut ty = field.type_of_part(len);
                if let (Side::Fields(_), Side::Fields(source)) = (to, from) {
                    let rest = source.part(distance, len);
                    let source_field = fields.holding(rest);
                    len = len.min(source_field.end - rest.start);
                    ty = if len == field.len() { field.ty } else { source_field.type_of_part(len) };
                }
                let part = self.read_side(from, distance, ty);
                self.parts.push((distance, part));
                start += len;
            }
        }
        for at in 0..self.parts.len() {
            let (distance, value) = self.parts[at];
            match to {
                Side::Fields(span) => {
                    self.write(span.part(distance, self.function.ty(value).bytes()), value);
                }
                Side::Memory(address, align) => {
                    let (access, offset) =
                        (Access::plain(align.at_offset(distance)), distance as i32);
                    self.emit(Inst::Store { access, address, offset, value }, Type::VOID);
                }
                Side::Byte(_) => unreachable!("a byte is only ever a source"),
            }
        }
        self.parts.clear();
        self.function.remove(bulk);
    }

    fn read_side(&mut self, side: Side, distance: u32, ty: Type) -> Value {
        match side {
            Side::Fields(span) => self.read(span.part(distance, ty.bytes()), ty),
            Side::Memory(address, align) => {
                let (access, offset) = (Access::plain(align.at_offset(distance)), distance as i32);
                self.emit(Inst::Load { access, address, offset }, ty)
            }
            Side::Byte(byte) => {
                let byte = self.function.as_constant(byte).expect("other fills keep their slots");
                if byte == 0 || ty.lane_bits() <= 64 && ty.lane_bits().is_multiple_of(8) {
                    return self.function.constant(ty, byte * (u64::MAX / 0xff));
                }
                let bytes = self.function.constant(Type::I8.vector(ty.bytes()), byte);
                self.emit(Inst::cast(CastOp::Bits, bytes), ty)
            }
        }
    }

    #[inline]
    fn read(&mut self, span: Span, ty: Type) -> Value {
        let field = self.fields.holding(span);
        let contents = self.variables.read(self.function, self.point.block, field.variable);
        if field.ty == ty { contents } else { self.extract(field, contents, span, ty) }
    }

    fn extract(&mut self, field: &Field, contents: Value, span: Span, ty: Type) -> Value {
        let mut bits = self.as_integer(contents, field.len());
        if let distance @ 1.. = self.shift_of(field, span) {
            let by = self.function.constant(self.function.ty(bits), distance);
            bits = self.binary(BinaryOp::LShr, bits, by);
        }
        self.as_type(bits, ty)
    }

    #[inline]
    fn write(&mut self, span: Span, mut value: Value) {
        let field = self.fields.holding(span);
        if self.function.ty(value) != field.ty {
            value = self.merge(field, span, value);
        }
        self.assign(field, value);
    }

    #[inline]
    fn assign(&mut self, field: &Field, value: Value) {
        self.variables.write(self.point.block, field.variable, value);
        if let Some(promoted) = &mut self.promoted {
            promoted.write(field.variable, value);
        }
    }

    /// The contents of `field` once `value` is written to a part of it, or to all of it.
    fn merge(&mut self, field: &Field, span: Span, mut value: Value) -> Value {
        if span.len() < field.len() && !self.function[value].is_constant() {
            // A broken promise spoils only the bytes that are written.
            value = self.emit(Inst::unary(UnaryOp::Freeze, value), self.function.ty(value));
        }
        let mut bits = self.as_integer(value, field.len());
        if span.len() < field.len() {
            let (ty, part) = (self.function.ty(bits), Type::int(8 * span.len()));
            let by = self.function.constant(ty, self.shift_of(field, span));
            let ones = self.all_ones(part);
            let ones = self.as_integer(ones, field.len());
            let (mask, all) = (self.binary(BinaryOp::Shl, ones, by), self.all_ones(ty));
            let mask = self.binary(BinaryOp::Xor, mask, all);
            let old = self.read(field.span(span.slot), ty);
            let kept = self.binary(BinaryOp::And, old, mask);
            let shifted = self.binary(BinaryOp::Shl, bits, by);
            bits = self.binary(BinaryOp::Or, kept, shifted);
        }
        self.as_type(bits, field.ty)
    }

    /// How many bits of `field` are less significant than `span`.
    fn shift_of(&self, field: &Field, span: Span) -> u64 {
        let is_big_endian = self.function.attributes.target.is_big_endian();
        8 * u64::from(if is_big_endian { field.end - span.end } else { span.start - field.start })
    }

    fn all_ones(&mut self, ty: Type) -> Value {
        let one = self.function.constant(Type::I1, 1);
        self.emit(Inst::cast(CastOp::SExt, one), ty)
    }

    /// The bits of `value`, widened to `bytes`.
    fn as_integer(&mut self, value: Value, bytes: u32) -> Value {
        let bits = self.cast(CastOp::Bits, value, Type::int(self.function.ty(value).bits()));
        self.cast(CastOp::ZExt, bits, Type::int(8 * bytes))
    }

    fn as_type(&mut self, bits: Value, ty: Type) -> Value {
        let bits = self.cast(CastOp::Trunc, bits, Type::int(ty.bits()));
        self.cast(CastOp::Bits, bits, ty)
    }

    fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        if self.function.ty(value) == to { value } else { self.emit(Inst::cast(op, value), to) }
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.emit(Inst::binary(op, a, b), self.function.ty(a))
    }

    fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        self.function.insert(self.point, inst, ty)
    }
}

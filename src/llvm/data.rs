//! Lays initialisers out in bytes and relocations, and works out the constant expressions in them.

use std::cell::Cell;

use super::constant::{Cast, Constant, Form, Operand};
use super::header::Header;
use super::limits::{MAX_INITIALISED, MAX_NESTING, exceeded};
use super::types::Ty;
use crate::error::{Error, Result};
use crate::ir::{BinaryOp, CastOp, Module, Piece, Place, SymbolId, Type};
use crate::table::Run;

/// A shorter run of zeros is kept as bytes, so that a string or a small table is one piece.
const LONG_ZEROS: u32 = 64;

/// `plus - minus + addend`: all that a relocation can say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum {
    pub plus: Option<Place>,
    pub minus: Option<Place>,
    pub addend: u64,
}

impl Sum {
    fn number(addend: u64) -> Self {
        Self { addend, ..Self::default() }
    }

    fn as_number(self) -> Option<u64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.addend)
    }

    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, addend: self.addend.wrapping_neg() }
    }

    fn add(self, other: Self) -> Result<Self> {
        let one_of = |a: Option<Place>, b| if a.and(b).is_some() { None } else { Some(a.or(b)) };
        let plus = one_of(self.plus, other.plus).ok_or_else(inexpressible)?;
        let minus = one_of(self.minus, other.minus).ok_or_else(inexpressible)?;
        let addend = self.addend.wrapping_add(other.addend);
        Ok(if plus == minus { Self::number(addend) } else { Self { plus, minus, addend } })
    }
}

#[cold]
fn inexpressible() -> Error {
    Error::unsupported("a constant expression that no relocation can express")
}

#[cold]
fn mismatch() -> Error {
    Error::invalid("a constant does not have the type that its place needs")
}

/// Works on the constants of a module, within a budget: they form a graph, whose tree may be vast.
pub struct Evaluator<'a> {
    header: &'a Header,
    steps_left: Cell<usize>,
}

impl<'a> Evaluator<'a> {
    pub fn new(header: &'a Header) -> Self {
        let written = header.constants.list.len() + header.constants.operands.len();
        Self { header, steps_left: Cell::new(written.saturating_mul(16).saturating_add(1 << 25)) }
    }

    pub fn constant(&self, operand: Operand) -> Result<Constant> {
        let left = self.steps_left.get().checked_sub(1);
        self.steps_left.set(left.ok_or_else(|| Error::unsupported("constants this repetitive"))?);
        let found = self.header.constants.list.get(operand.0 as usize);
        found.copied().ok_or_else(|| Error::invalid("a constant refers to one that does not exist"))
    }

    /// The members of an aggregate; none if it is zero.
    pub fn members(&self, operand: Operand) -> Result<&'a [Operand]> {
        match self.constant(operand)?.form {
            Form::Members(members) => Ok(&self.header.constants.operands[members]),
            Form::Zero | Form::Undef => Ok(&[]),
            _ => Err(mismatch()),
        }
    }

    pub fn sum(&self, operand: Operand) -> Result<Sum> {
        self.nested_sum(operand, 0)
    }

    /// The symbol that `operand` is the address of; none if it is null.
    pub fn symbol(&self, operand: Operand) -> Result<Option<SymbolId>> {
        match self.sum(operand)? {
            Sum { plus: Some(Place::Symbol(symbol)), minus: None, addend: 0 } => Ok(Some(symbol)),
            Sum { plus: None, minus: None, addend: 0 } => Ok(None),
            _ => Err(Error::invalid("expected the address of a global")),
        }
    }

    fn signed(&self, operand: Operand, depth: u32) -> Result<u64> {
        let ty = self.constant(operand)?.ty.single()?;
        let bits = self.nested_sum(operand, depth)?.as_number().ok_or_else(inexpressible)?;
        Ok(if ty.bits() < 64 { ty.signed(bits) as u64 } else { bits })
    }

    fn nested_sum(&self, operand: Operand, depth: u32) -> Result<Sum> {
        if depth > MAX_NESTING {
            return Err(exceeded("levels of nesting in a constant", MAX_NESTING));
        }
        let Constant { ty, form } = self.constant(operand)?;
        let ty = ty.single()?;
        if ty.is_vector() {
            return Err(inexpressible());
        }
        let inner = |operand| self.nested_sum(operand, depth + 1);
        let number = |operand| inner(operand)?.as_number().ok_or_else(inexpressible);
        let at = |place| Sum { plus: Some(place), ..Sum::default() };
        let sum = match form {
            Form::Global(symbol) => at(Place::Symbol(symbol)),
            Form::BlockAddress(label) => at(Place::Block(label)),
            Form::Zero | Form::Undef => Sum::default(),
            Form::Bits(bits) => Sum::number(bits),
            Form::Cast(
                Cast::Resize | Cast::Plain(CastOp::Trunc | CastOp::ZExt | CastOp::Bits),
                a,
            ) => {
                let (sum, from) = (inner(a)?, self.constant(a)?.ty.single()?);
                // A relocation cannot drop the high bits of an address and then put zeros there.
                if from.bits() < ty.bits().min(32) && sum.as_number().is_none() {
                    return Err(inexpressible());
                }
                sum
            }
            _ if ty.bits() > 64 => return Err(inexpressible()),
            Form::Cast(Cast::Plain(CastOp::SExt), a) => Sum::number(self.signed(a, depth + 1)?),
            Form::Binary(BinaryOp::Add, a, b) => inner(a)?.add(inner(b)?)?,
            Form::Binary(BinaryOp::Sub, a, b) => inner(a)?.add(inner(b)?.negated())?,
            Form::Binary(BinaryOp::Mul, a, b) => Sum::number(number(a)?.wrapping_mul(number(b)?)),
            Form::Binary(BinaryOp::Xor, a, b) => Sum::number(number(a)? ^ number(b)?),
            Form::ElementAddress(stepped, operands) => {
                let operands = &self.header.constants.operands[operands];
                let (&base, indices) = operands.split_first().ok_or_else(mismatch)?;
                inner(base)?.add(Sum::number(self.offset(stepped, indices, depth + 1)?))?
            }
            _ => return Err(inexpressible()),
        };
        Ok(sum.as_number().map_or(sum, |bits| Sum::number(bits & ty.mask())))
    }

    fn offset(&self, mut ty: Ty, indices: &[Operand], depth: u32) -> Result<u64> {
        let types = &self.header.types;
        let mut offset = 0u64;
        for (position, &index) in indices.iter().enumerate() {
            let index = self.signed(index, depth)?;
            let element = if position == 0 { Some(ty) } else { types.element(ty) };
            let step;
            (ty, step) = match element {
                Some(element) => (element, types.size(element).wrapping_mul(index)),
                None => types.member(ty, index).map(|field| (field.ty, field.offset.into()))?,
            };
            offset = offset.wrapping_add(step);
        }
        Ok(offset)
    }

    /// Adds to `module` the pieces of an initialiser of type `ty`, which is `size` bytes long.
    pub fn lay_out(
        &self,
        initialiser: Operand,
        ty: Ty,
        size: u32,
        module: &mut Module,
    ) -> Result<Run<Piece>> {
        let (first, unclaimed) = (module.pieces.len(), module.bytes.len());
        let mut writer = Writer { evaluator: self, module, unclaimed, written: 0 };
        writer.write(initialiser, ty, 0)?;
        if writer.written == 0 && size > 0 {
            writer.piece(Piece::Zeros(size));
        } else {
            writer.skip_to(size);
            writer.claim_bytes();
        }
        Ok(module.pieces.since(first))
    }
}

/// Writes what is not zero, in order. Zeros are the gaps that it leaves.
struct Writer<'a> {
    evaluator: &'a Evaluator<'a>,
    module: &'a mut Module,
    /// Where the module's bytes that are in no piece yet begin.
    unclaimed: usize,
    written: u32,
}

impl Writer<'_> {
    fn claim_bytes(&mut self) {
        let bytes = self.module.bytes.since(self.unclaimed);
        if !bytes.is_empty() {
            self.module.pieces.push(Piece::Bytes(bytes));
        }
        self.unclaimed = self.module.bytes.len();
    }

    fn piece(&mut self, piece: Piece) {
        self.claim_bytes();
        self.module.pieces.push(piece);
    }

    fn skip_to(&mut self, offset: u32) {
        let gap = offset - std::mem::replace(&mut self.written, offset);
        if gap >= LONG_ZEROS {
            self.piece(Piece::Zeros(gap));
        } else {
            self.module.bytes.extend(std::iter::repeat_n(0, gap as usize));
        }
    }

    /// Writes numbers of `width` bytes each, given in little-endian order.
    fn numbers(&mut self, offset: u32, bytes: &[u8], width: usize) -> Result<()> {
        if bytes.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        self.skip_to(offset);
        let start = self.module.bytes.len();
        if start + bytes.len() > MAX_INITIALISED as usize {
            return Err(exceeded("bytes of initialised data", MAX_INITIALISED));
        }
        self.module.bytes.extend_from_slice(bytes);
        if self.module.target.is_big_endian() {
            self.module.bytes.as_mut_slice()[start..].chunks_mut(width).for_each(<[u8]>::reverse);
        }
        self.written += bytes.len() as u32;
        Ok(())
    }

    fn write(&mut self, operand: Operand, expected: Ty, offset: u32) -> Result<()> {
        let Header { types, constants, .. } = self.evaluator.header;
        let Constant { ty, form } = self.evaluator.constant(operand)?;
        let fits = match (ty, expected) {
            (Ty::Aggregate(_), Ty::Aggregate(_)) => types.size(ty) == types.size(expected),
            _ => ty.as_single() == expected.as_single(),
        };
        match (form, ty.as_single()) {
            _ if !fits => Err(mismatch()),
            (Form::Zero | Form::Undef, _) => Ok(()),
            (Form::Packed(bytes), _) => {
                let width = types.element(ty).map_or(0, |element| types.size(element));
                self.numbers(offset, &constants.bytes[bytes], width as usize)
            }
            (_, Some(ty)) if ty.is_vector() => self.vector(form, ty, offset),
            (_, Some(ty)) => self.scalar(operand, form, ty, offset),
            (Form::Members(members), None) if members.len() as u64 == types.member_count(ty) => {
                for (index, &member) in constants.operands[members].iter().enumerate() {
                    let field = types.member(ty, index as u64)?;
                    // A member that nests no less deeply would let a constant contain itself.
                    if !types.nests_within(self.evaluator.constant(member)?.ty, ty) {
                        return Err(mismatch());
                    }
                    self.write(member, field.ty, offset + field.offset)?;
                }
                Ok(())
            }
            _ => Err(mismatch()),
        }
    }

    fn scalar(&mut self, operand: Operand, form: Form, ty: Type, offset: u32) -> Result<()> {
        let size = ty.bytes();
        let sum = match form {
            Form::Bits(_) | Form::Wide(_) => return self.plain(form, ty, offset),
            _ => self.evaluator.sum(operand)?,
        };
        let (addend, narrow) = (sum.addend as i32, size.min(4) as u8);
        let piece = match (sum.plus, sum.minus) {
            (None, None) => return self.plain(Form::Bits(sum.addend), ty, offset),
            _ if !size.is_power_of_two() => return Err(inexpressible()),
            _ if size > 4 && i32::try_from(sum.addend as i64).is_err() => {
                return Err(inexpressible());
            }
            (Some(Place::Symbol(symbol)), None)
                if self.evaluator.header.globals[symbol].thread_local.is_some() =>
            {
                return Err(Error::invalid(
                    "the address of a thread-local variable is not a constant",
                ));
            }
            (Some(place), None) => Piece::Address { place, addend, size: narrow },
            (Some(place), Some(base)) if size <= 4 => {
                Piece::Difference { place, base, addend, size: narrow }
            }
            _ => return Err(inexpressible()),
        };
        let leading_zeros = if self.module.target.is_big_endian() { size - size.min(4) } else { 0 };
        self.skip_to(offset + leading_zeros);
        self.piece(piece);
        self.written += u32::from(narrow);
        Ok(())
    }

    fn plain(&mut self, form: Form, ty: Type, offset: u32) -> Result<()> {
        let size = ty.bytes() as usize;
        match form {
            Form::Bits(bits) if size <= 8 => {
                self.numbers(offset, &bits.to_le_bytes()[..size], size)
            }
            _ => self.numbers(offset, &self.bytes_of(form, size)?, size),
        }
    }

    fn bytes_of(&self, number: Form, size: usize) -> Result<Vec<u8>> {
        let words = &self.evaluator.header.constants.words;
        let mut bytes = match number {
            Form::Zero | Form::Undef => Vec::new(),
            Form::Bits(bits) => bits.to_le_bytes().to_vec(),
            Form::Wide(run) => words[run].iter().flat_map(|word| word.to_le_bytes()).collect(),
            _ => return Err(inexpressible()),
        };
        bytes.resize(size, 0);
        Ok(bytes)
    }

    /// Lanes have no padding between them, even when they are not whole bytes.
    fn vector(&mut self, form: Form, ty: Type, offset: u32) -> Result<()> {
        let (lane, width) = (ty.lane(), ty.lane_bits());
        let members = match form {
            Form::Members(members) if members.len() != ty.lanes() as usize => {
                return Err(mismatch());
            }
            Form::Members(members) => Some(&self.evaluator.header.constants.operands[members]),
            _ => None,
        };
        if width.is_multiple_of(8) {
            return (0..ty.lanes()).try_for_each(|index| {
                let offset = offset + index * lane.bytes();
                match members {
                    Some(members) => self.write(members[index as usize], Ty::Number(lane), offset),
                    None => self.plain(form, lane, offset),
                }
            });
        }
        let mut whole = vec![0; ty.bytes() as usize];
        for index in 0..ty.lanes() {
            let form = match members {
                Some(members) => self.evaluator.constant(members[index as usize])?.form,
                None => form,
            };
            let bytes = self.bytes_of(form, lane.bytes() as usize)?;
            let is_reversed = self.module.target.is_big_endian();
            let first = if is_reversed { ty.lanes() - 1 - index } else { index } * width;
            for bit in 0..width as usize {
                let to = first as usize + bit;
                whole[to / 8] |= (bytes[bit / 8] >> (bit % 8) & 1) << (to % 8);
            }
        }
        self.numbers(offset, &whole, whole.len())
    }
}

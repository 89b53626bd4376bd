//! LLVM's types, and their layout in memory under the AAPCS.
//!
//! A scalar or vector is its [`ir::Type`](Type), and needs no table. Aggregates are entries in
//! [`Types`], which does not intern them: two are alike when they flatten into the same parts.

use super::limits::{MAX_NESTING, MAX_VECTOR_BITS, exceeded};
use crate::error::{Error, Result};
use crate::ir::{Align, Type};
use crate::table::{Pool, Run, Table, id};

id!(AggregateId, "aggregate");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    Void,
    /// An integer, a float, or a vector of either.
    Number(Type),
    /// A pointer or a vector of them, as the integers that they become.
    Pointer(Type),
    Aggregate(AggregateId),
    /// Only the reader that made it knows what the number means.
    Function(u32),
    Metadata,
    /// A label, a token, or a struct with no body: nothing that is stored or computed.
    Opaque,
}

impl Ty {
    pub const POINTER: Self = Self::Pointer(Type::PTR);

    pub fn int(bits: u64) -> Result<Self> {
        match u32::try_from(bits) {
            Ok(0) => Err(Error::invalid("an integer type has no bits")),
            Ok(bits @ ..=Type::MAX_BITS) => Ok(Self::Number(Type::int(bits))),
            _ => Err(exceeded("bits in an integer", Type::MAX_BITS)),
        }
    }

    pub fn vector(lane: Self, lanes: u64) -> Result<Self> {
        if lanes > u64::from(Type::MAX_LANES) {
            return Err(exceeded("lanes in a vector", Type::MAX_LANES));
        }
        match lane {
            _ if lanes == 0 => Err(Error::invalid("a vector type has no lanes")),
            Self::Number(ty) if ty.lane_bits() * lanes as u32 > MAX_VECTOR_BITS => {
                Err(exceeded("bits in a vector", MAX_VECTOR_BITS))
            }
            Self::Number(ty) if !ty.is_vector() => Ok(Self::Number(ty.vector(lanes as u32))),
            Self::Pointer(ty) if !ty.is_vector() => Ok(Self::Pointer(ty.vector(lanes as u32))),
            _ => Err(Error::invalid("a vector's lanes must be numbers or pointers")),
        }
    }

    /// The type of the one value that this becomes, if it is no aggregate.
    #[inline]
    pub fn as_single(self) -> Option<Type> {
        if let Self::Number(ty) | Self::Pointer(ty) = self { Some(ty) } else { None }
    }

    #[inline]
    pub fn single(self) -> Result<Type> {
        self.as_single().ok_or_else(|| Error::invalid("expected a number, pointer or vector type"))
    }

    pub fn is_sized(self) -> bool {
        matches!(self, Self::Number(_) | Self::Pointer(_) | Self::Aggregate(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub ty: Ty,
    pub offset: u32,
    /// How many parts come before it.
    pub first_part: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Members {
    Array { element: Ty, count: u64 },
    Struct(Run<Field>),
}

#[derive(Clone, Copy, Debug)]
pub struct Aggregate {
    pub members: Members,
    /// Saturates, as `parts` does. A type may be too large for memory if nothing has it.
    size: u64,
    parts: u32,
    align: Align,
    depth: u16,
    pub has_array: bool,
    /// The length of the longest array of bytes that is this type or one of its fields.
    pub longest_buffer: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Types {
    aggregates: Table<AggregateId, Aggregate>,
    fields: Pool<Field>,
}

/// The size of a [`Types`] at some moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent(usize, usize);

impl Types {
    pub fn extent(&self) -> Extent {
        Extent(self.aggregates.len(), self.fields.len())
    }

    /// Forgets the types that were added since.
    pub fn truncate(&mut self, extent: Extent) {
        self.aggregates.truncate(extent.0);
        self.fields.truncate(extent.1);
    }

    #[inline]
    pub fn aggregate(&self, ty: Ty) -> Option<&Aggregate> {
        if let Ty::Aggregate(id) = ty { Some(&self.aggregates[id]) } else { None }
    }

    pub fn add_array(&mut self, element: Ty, count: u64) -> Result<Ty> {
        if !element.is_sized() {
            return Ok(Ty::Opaque);
        }
        let length = u32::try_from(count).unwrap_or(u32::MAX);
        self.add(Aggregate {
            members: Members::Array { element, count },
            size: self.size(element).saturating_mul(count),
            parts: self.parts(element).saturating_mul(length),
            align: self.align(element),
            depth: self.depth(element) + 1,
            has_array: true,
            longest_buffer: if element == Ty::Number(Type::I8) { length } else { 0 },
        })
    }

    pub fn add_struct(&mut self, fields: &[Ty], packed: bool) -> Result<Ty> {
        if !fields.iter().all(|field| field.is_sized()) {
            return Ok(Ty::Opaque);
        }
        let first = self.fields.len();
        let mut whole = Aggregate {
            members: Members::Struct(Run::new(first..first + fields.len())),
            size: 0,
            parts: 0,
            align: Align::BYTE,
            depth: 1,
            has_array: false,
            longest_buffer: 0,
        };
        for &ty in fields {
            let align = if packed { Align::BYTE } else { self.align(ty) };
            let offset = round_up(whole.size, align);
            self.fields.push(Field { ty, offset: offset as u32, first_part: whole.parts });
            whole.size = offset.saturating_add(self.size(ty));
            whole.parts = whole.parts.saturating_add(self.parts(ty));
            whole.align = whole.align.max(align);
            if let Some(inner) = self.aggregate(ty) {
                whole.depth = whole.depth.max(inner.depth + 1);
                whole.has_array |= inner.has_array;
                whole.longest_buffer = whole.longest_buffer.max(inner.longest_buffer);
            }
        }
        whole.size = round_up(whole.size, whole.align);
        self.add(whole)
    }

    fn add(&mut self, aggregate: Aggregate) -> Result<Ty> {
        if u32::from(aggregate.depth) > MAX_NESTING {
            return Err(exceeded("levels of nesting in a type", MAX_NESTING));
        }
        Ok(Ty::Aggregate(self.aggregates.add(aggregate)))
    }

    /// The distance between neighbours in an array.
    #[inline]
    pub fn size(&self, ty: Ty) -> u64 {
        match ty {
            Ty::Number(ty) | Ty::Pointer(ty) => round_up(ty.bytes().into(), natural_align(ty)),
            Ty::Aggregate(id) => self.aggregates[id].size,
            _ => 0,
        }
    }

    #[inline]
    pub fn align(&self, ty: Ty) -> Align {
        match ty {
            Ty::Number(ty) | Ty::Pointer(ty) => natural_align(ty),
            Ty::Aggregate(id) => self.aggregates[id].align,
            _ => Align::BYTE,
        }
    }

    /// The alignment of a variable that states none.
    pub fn preferred_align(&self, ty: Ty) -> Align {
        match ty {
            Ty::Aggregate(_) => self.align(ty).max(Align::WORD),
            Ty::Number(ty) | Ty::Pointer(ty) if ty.is_vector() && ty.bits() == 128 => Align::QUAD,
            _ => self.align(ty),
        }
    }

    /// How many values it flattens into.
    pub fn parts(&self, ty: Ty) -> u32 {
        self.aggregate(ty).map_or(u32::from(ty.is_sized()), |aggregate| aggregate.parts)
    }

    /// Whether two aggregates may be one type, as far as a glance can tell.
    pub fn resembles(&self, a: Ty, b: Ty) -> bool {
        let outline = |ty| (self.size(ty), self.parts(ty), self.member_count(ty), self.depth(ty));
        a == b || outline(a) == outline(b)
    }

    /// Whether `inner` is shallow enough to be a member of `outer`.
    pub fn nests_within(&self, inner: Ty, outer: Ty) -> bool {
        self.depth(inner) < self.depth(outer)
    }

    fn depth(&self, ty: Ty) -> u16 {
        self.aggregate(ty).map_or(0, |aggregate| aggregate.depth)
    }

    /// How many fields or elements it has.
    pub fn member_count(&self, ty: Ty) -> u64 {
        match self.aggregate(ty).map(|aggregate| aggregate.members) {
            Some(Members::Array { count, .. }) => count,
            Some(Members::Struct(fields)) => fields.len() as u64,
            None => 0,
        }
    }

    /// One field or element of an aggregate.
    #[inline]
    pub fn member(&self, ty: Ty, index: u64) -> Result<Field> {
        match self.aggregate(ty).map(|aggregate| aggregate.members) {
            Some(Members::Struct(fields)) if index < fields.len() as u64 => {
                Ok(self.fields[fields.range().start + index as usize])
            }
            Some(Members::Array { element, count }) if index < count => Ok(Field {
                ty: element,
                offset: self.size(element).wrapping_mul(index) as u32,
                first_part: self.parts(element).saturating_mul(index as u32),
            }),
            _ => Err(Error::invalid(format!("the type has no member {index}"))),
        }
    }

    /// The offset of a field, if `ty` is a struct that has it.
    #[inline(always)]
    pub fn field_offset(&self, ty: Ty, index: u32) -> Option<u32> {
        let Members::Struct(fields) = self.aggregate(ty)?.members else { return None };
        ((index as usize) < fields.len())
            .then(|| self.fields[fields.range().start + index as usize].offset)
    }

    /// What an index of a `getelementptr` steps over within `ty`, unless that is a struct.
    #[inline]
    pub fn element(&self, ty: Ty) -> Option<Ty> {
        match ty {
            Ty::Aggregate(id) => match self.aggregates[id].members {
                Members::Array { element, .. } => Some(element),
                Members::Struct(_) => None,
            },
            Ty::Number(ty) | Ty::Pointer(ty) if ty.is_vector() => Some(Ty::Number(ty.lane())),
            _ => None,
        }
    }

    /// Appends the type of each part, and its offset counted from `offset`.
    pub fn flatten(&self, ty: Ty, offset: u32, parts: &mut Vec<(Type, u32)>) {
        if let Some(ty) = ty.as_single() {
            parts.push((ty, offset));
        } else if self.parts(ty) > 0 {
            for member in (0..).map_while(|index| self.existing_member(ty, index)) {
                self.flatten(member.ty, offset.wrapping_add(member.offset), parts);
            }
        }
    }

    fn existing_member(&self, ty: Ty, index: u64) -> Option<Field> {
        (index < self.member_count(ty)).then(|| self.member(ty, index).ok())?
    }
}

#[inline]
fn round_up(size: u64, align: Align) -> u64 {
    let slack = u64::from(align.bytes() - 1);
    size.saturating_add(slack) & !slack
}

/// As ARM's data layout has it: `i64:64-v128:64:128`.
#[inline]
fn natural_align(ty: Type) -> Align {
    let log2 = ty.bytes().next_power_of_two().trailing_zeros();
    let is_capped = ty.is_int() || ty.is_vector() && ty.bits() == 128;
    Align::from_log2(if is_capped { log2.min(3) } else { log2 }).unwrap_or_default()
}

#[cold]
pub fn typed_pointers() -> Error {
    Error::unsupported(
        "typed pointers, as LLVM 14 and older write them; \
         use clang 15 or later, or upgrade the file with a recent llvm-as or opt",
    )
}

#[cold]
pub fn foreign_type(name: &str) -> Error {
    Error::unsupported(format_args!("the type `{name}`, which ARM does not have"))
}

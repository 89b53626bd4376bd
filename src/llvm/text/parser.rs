//! What the top level and the bodies share: types and constants.

use std::borrow::Cow;

use foldhash::HashMap;

use super::lexer::{Kind, Lexer, decimal, unescape};
use super::number;
use crate::error::{Error, Result, printable};
use crate::ir::{BinaryOp, BlockLabel, CastOp, IntCond, SymbolId, Type};
use crate::llvm::attributes::AttributesId;
use crate::llvm::constant::{Cast, Constant, Constants, Form, Operand};
use crate::llvm::limits::{MAX_NESTING, exceeded};
use crate::llvm::types::{Ty, Types, foreign_type, typed_pointers};

/// The names that are defined at the top level.
#[derive(Default)]
pub struct Names<'a> {
    pub types: HashMap<&'a [u8], Ty>,
    pub globals: HashMap<Cow<'a, [u8]>, SymbolId>,
    pub groups: HashMap<&'a [u8], AttributesId>,
    /// The labels of each function that has a block whose address is taken, numbered in order.
    pub blocks: HashMap<(SymbolId, &'a [u8]), u32>,
    /// Where each numbered metadata node begins, after its `=`.
    pub nodes: HashMap<u64, usize>,
}

/// Where types and constants go: the header, or the function in hand.
pub trait Store {
    fn types(&mut self) -> &mut Types;
    fn pools(&mut self) -> &mut Constants;
    fn add(&mut self, constant: Constant) -> Operand;
}

pub struct Parser<'a, 'n, S> {
    pub lexer: Lexer<'a>,
    pub names: &'n Names<'a>,
    pub store: S,
    depth: u32,
}

/// What [`Ty::Function`] holds here. A call spells out its arguments' types, so little else is needed.
pub const ANY_FUNCTION: Ty = Ty::Function(0);

pub fn starts_type(word: &[u8]) -> bool {
    plain_type(word).is_some()
        || matches!(word, [b'i', b'0'..=b'9', ..] | b"ptr")
        || is_foreign(word)
}

fn is_foreign(word: &[u8]) -> bool {
    matches!(word, b"x86_fp80" | b"ppc_fp128" | b"x86_mmx" | b"x86_amx" | b"target")
}

#[inline]
fn plain_type(word: &[u8]) -> Option<Ty> {
    Some(match word {
        b"i32" => Ty::Number(Type::I32),
        b"void" => Ty::Void,
        b"half" => Ty::Number(Type::F16),
        b"bfloat" => Ty::Number(Type::BF16),
        b"float" => Ty::Number(Type::F32),
        b"double" => Ty::Number(Type::F64),
        b"fp128" => Ty::Number(Type::F128),
        b"metadata" => Ty::Metadata,
        b"label" | b"token" | b"opaque" => Ty::Opaque,
        _ => return None,
    })
}

/// Whether a word can begin a constant, and so is no attribute.
pub fn starts_constant(word: &[u8]) -> bool {
    matches!(
        word,
        [b'0'..=b'9' | b'-' | b'+', ..]
            | [b'u', b'0', b'x', ..]
            | b"true"
            | b"false"
            | b"null"
            | b"none"
            | b"undef"
            | b"poison"
            | b"zeroinitializer"
            | b"c"
            | b"splat"
            | b"getelementptr"
            | b"blockaddress"
            | b"dso_local_equivalent"
            | b"no_cfi"
            | b"icmp"
            | b"select"
    ) || cast_named(word).is_some()
        || binary_named(word).is_some()
}

#[inline]
#[rustfmt::skip]
pub fn binary_named(word: &[u8]) -> Option<BinaryOp> {
    use BinaryOp::*;
    Some(match word {
        b"add" => Add, b"sub" => Sub, b"mul" => Mul, b"sdiv" => SDiv, b"udiv" => UDiv, b"srem" => SRem,
        b"urem" => URem, b"and" => And, b"or" => Or, b"xor" => Xor, b"shl" => Shl, b"lshr" => LShr,
        b"ashr" => AShr, b"fadd" => FAdd, b"fsub" => FSub, b"fmul" => FMul, b"fdiv" => FDiv, b"frem" => FRem,
        _ => return None,
    })
}

#[inline]
#[rustfmt::skip]
pub fn cast_named(word: &[u8]) -> Option<Cast> {
    use CastOp::*;
    Some(Cast::Plain(match word {
        b"trunc" => Trunc, b"zext" => ZExt, b"sext" => SExt, b"fptrunc" => FloatTrunc, b"fpext" => FloatExt,
        b"fptosi" => FloatToSigned, b"fptoui" => FloatToUnsigned, b"sitofp" => SignedToFloat,
        b"uitofp" => UnsignedToFloat, b"bitcast" => Bits,
        b"ptrtoint" | b"ptrtoaddr" | b"inttoptr" | b"addrspacecast" => return Some(Cast::Resize),
        _ => return None,
    }))
}

impl<'a, 'n, S: Store> Parser<'a, 'n, S> {
    pub fn new(lexer: Lexer<'a>, names: &'n Names<'a>, store: S) -> Self {
        Self { lexer, names, store, depth: 0 }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self.lexer.error(exceeded("levels of nesting", MAX_NESTING)));
        }
        let start = self.lexer.start;
        self.depth += 1;
        let parsed = parse(self).map_err(|error| self.lexer.locate(start, error));
        self.depth -= 1;
        parsed
    }

    /// Items with commas between them, up to and past `close`.
    pub fn list<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.lexer.eat(close) {
            if !items.is_empty() {
                self.lexer.expect(b',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A type that is not a function's.
    #[inline]
    pub fn ty(&mut self) -> Result<Ty> {
        let ty = match self.lexer.word() {
            b"ptr" => {
                self.lexer.advance();
                self.skip_address_space()?;
                Ty::POINTER
            }
            word => match plain_type(word) {
                Some(ty) => {
                    self.lexer.advance();
                    ty
                }
                None => self.nested(Self::compound_type)?,
            },
        };
        if self.lexer.kind == Kind::Mark(b'*') {
            Err(self.lexer.error(typed_pointers()))
        } else {
            Ok(ty)
        }
    }

    /// All address spaces are one on ARM.
    #[inline]
    pub fn skip_address_space(&mut self) -> Result<()> {
        if self.lexer.eat_word("addrspace") { self.lexer.skip_arguments() } else { Ok(()) }
    }

    fn compound_type(&mut self) -> Result<Ty> {
        let (kind, text) = (self.lexer.kind, self.lexer.text);
        match kind {
            Kind::Word if is_foreign(text) => Err(foreign_type(&printable(text))),
            Kind::Word => {
                let bits = text.strip_prefix(b"i").and_then(decimal);
                let bits = bits.ok_or_else(|| self.lexer.expected("a type"))?;
                self.lexer.advance();
                Ty::int(bits)
            }
            Kind::Local => {
                let unknown =
                    || Error::invalid(format!("the type `%{}` is not defined", printable(text)));
                self.names.types.get(self.lexer.advance()).copied().ok_or_else(unknown)
            }
            Kind::Mark(open @ (b'{' | b'[' | b'<')) => {
                self.lexer.advance();
                if open == b'{' || open == b'<' && self.lexer.eat(b'{') {
                    let fields = self.list(b'}', Self::ty)?;
                    if open == b'<' {
                        self.lexer.expect(b'>')?;
                    }
                    return self.store.types().add_struct(&fields, open == b'<');
                }
                if self.lexer.word() == b"vscale" {
                    return Err(Error::unsupported("scalable vectors"));
                }
                let count = self.lexer.element_count()?;
                let element = self.ty()?;
                self.lexer.expect(if open == b'[' { b']' } else { b'>' })?;
                if open == b'[' {
                    self.store.types().add_array(element, count)
                } else {
                    Ty::vector(element, count)
                }
            }
            _ => Err(self.lexer.expected("a type")),
        }
    }

    pub fn int_condition(&mut self) -> Result<IntCond> {
        use IntCond::*;
        let cond = match self.lexer.word() {
            b"eq" => Eq,
            b"ne" => Ne,
            b"ugt" => Ugt,
            b"uge" => Uge,
            b"ult" => Ult,
            b"ule" => Ule,
            b"sgt" => Sgt,
            b"sge" => Sge,
            b"slt" => Slt,
            b"sle" => Sle,
            _ => return Err(self.lexer.expected("a comparison such as `eq`")),
        };
        self.lexer.advance();
        Ok(cond)
    }

    pub fn global(&mut self) -> Result<SymbolId> {
        if self.lexer.kind != Kind::Global {
            return Err(self.lexer.expected("a global's name"));
        }
        self.known_global().ok_or_else(|| self.undefined_global())
    }

    /// Takes the name of a global, if the module has it.
    #[inline]
    pub fn known_global(&mut self) -> Option<SymbolId> {
        let symbol = *self.names.globals.get(&*unescape(self.lexer.text))?;
        self.lexer.advance();
        Some(symbol)
    }

    #[cold]
    pub fn undefined_global(&self) -> Error {
        let message = format!("`@{}` is not defined", printable(self.lexer.text));
        self.lexer.error(Error::invalid(message))
    }

    pub fn typed_constant(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    #[inline]
    pub fn constant(&mut self, ty: Ty) -> Result<Operand> {
        if self.lexer.kind == Kind::Global && ty == Ty::POINTER {
            return Ok(Operand(self.global()?.0));
        }
        let form = match self.literal(ty) {
            Some(form) => {
                self.lexer.advance();
                form
            }
            None => self.nested(|this| this.compound_constant(ty))?,
        };
        Ok(self.store.add(Constant { ty, form }))
    }

    /// The constant that this one token is.
    #[inline]
    fn literal(&mut self, ty: Ty) -> Option<Form> {
        match (self.lexer.word(), ty) {
            (b"undef" | b"poison", _) => Some(Form::Undef),
            (b"zeroinitializer", _) | (b"null", Ty::POINTER) | (b"none", Ty::Opaque) => {
                Some(Form::Zero)
            }
            (word @ (b"true" | b"false"), Ty::Number(Type::I1)) => {
                Some(Form::Bits((word == b"true").into()))
            }
            (word, Ty::Number(ty)) if ty.is_int() => number::integer(word, ty, self.store.pools()),
            (word, Ty::Number(ty)) if ty.is_float() => number::float(word, ty, self.store.pools()),
            _ => None,
        }
    }

    fn members(&mut self, ty: Ty, close: u8) -> Result<Form> {
        let members = self.list(close, Self::typed_constant)?;
        let count =
            ty.as_single().map_or(self.store.types().member_count(ty), |ty| ty.lanes().into());
        if members.len() as u64 != count {
            return Err(Error::invalid(format!(
                "the type has {count} members, not {}",
                members.len()
            )));
        }
        Ok(Form::Members(self.store.pools().operands.add(members)))
    }

    fn compound_constant(&mut self, ty: Ty) -> Result<Form> {
        let vector = ty.as_single().filter(|ty| ty.is_vector());
        let is_aggregate = matches!(ty, Ty::Aggregate(_));
        match (self.lexer.kind, self.lexer.word()) {
            (Kind::Mark(open @ (b'[' | b'{' | b'<')), _)
                if is_aggregate || open == b'<' && vector.is_some() =>
            {
                self.lexer.advance();
                if open == b'<' && is_aggregate {
                    self.lexer.expect(b'{')?;
                    let form = self.members(ty, b'}')?;
                    return self.lexer.expect(b'>').map(|()| form);
                }
                // In ASCII, each of these brackets is two before its match.
                self.members(ty, open + 2)
            }
            (_, b"c") => {
                self.lexer.advance();
                let (bytes, types) = (self.lexer.string()?, self.store.types());
                if types.element(ty) != Some(Ty::Number(Type::I8))
                    || types.member_count(ty) != bytes.len() as u64
                {
                    return Err(Error::invalid(format!(
                        "the string's type is [{} x i8]",
                        bytes.len()
                    )));
                }
                Ok(Form::Packed(self.store.pools().bytes.add(bytes.iter().copied())))
            }
            (_, b"dso_local_equivalent" | b"no_cfi") => {
                self.lexer.advance();
                Ok(Form::Cast(Cast::Resize, Operand(self.global()?.0)))
            }
            (_, word)
                if starts_constant(word) && word.last().is_some_and(u8::is_ascii_lowercase) =>
            {
                let unsuited = self.lexer.clone();
                self.lexer.advance();
                let form = self.expression(word, ty)?;
                let form =
                    form.ok_or_else(|| unsuited.expected("a value of the type before it"))?;
                self.lexer.expect(b')').map(|()| form)
            }
            _ => Err(self.lexer.expected("a value of the type before it")),
        }
    }

    /// All of a constant expression between its keyword and its closing parenthesis.
    fn expression(&mut self, word: &[u8], ty: Ty) -> Result<Option<Form>> {
        let cond = (word == b"icmp").then(|| self.int_condition()).transpose()?;
        while let flag @ (b"nuw" | b"nsw" | b"nusw" | b"exact" | b"inbounds" | b"inrange") =
            self.lexer.word()
        {
            self.lexer.advance();
            if flag == b"inrange" {
                self.lexer.skip_arguments()?;
            }
        }
        if !self.lexer.eat(b'(') {
            return Ok(None);
        }
        if word == b"blockaddress" {
            let function = self.global()?;
            self.lexer.expect(b',')?;
            let number =
                self.names.blocks.get(&(function, self.lexer.take(Kind::Local, "a block")?));
            let number = *number
                .ok_or_else(|| Error::invalid("the function has no block with that label"))?;
            if number == 0 {
                return Err(Error::invalid("a blockaddress names the entry block"));
            }
            return Ok(Some(Form::BlockAddress(BlockLabel { function, number })));
        }
        let stepped = (word == b"getelementptr").then(|| self.ty()).transpose()?;
        let mut operands = Vec::new();
        while stepped.is_none() && operands.is_empty() || self.lexer.eat(b',') {
            self.lexer.eat_word("inrange");
            operands.push(self.typed_constant()?);
        }
        Ok(match (&operands[..], stepped, cond) {
            (_, Some(ty), _) => {
                Some(Form::ElementAddress(ty, self.store.pools().operands.add(operands)))
            }
            (&[a, b], _, Some(cond)) => Some(Form::Compare(cond, a, b)),
            (&[a, b], ..) => binary_named(word).map(|op| Form::Binary(op, a, b)),
            (&[cond, yes, no], ..) if word == b"select" => Some(Form::Select(cond, yes, no)),
            (&[lane], ..) if word == b"splat" => {
                ty.as_single().filter(|ty| ty.is_vector()).map(|ty| {
                    Form::Members(self.store.pools().operands.add((0..ty.lanes()).map(|_| lane)))
                })
            }
            (&[a], ..) => {
                self.lexer.expect_word("to")?;
                let to = self.ty()?;
                cast_named(word).filter(|_| to == ty).map(|cast| Form::Cast(cast, a))
            }
            _ => None,
        })
    }
}

//! The types of values, and of what modules import and export.

use std::fmt;

use crate::Type;

/// The type of a WebAssembly value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValType {
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// A single-precision float.
    F32,
    /// A double-precision float.
    F64,
    /// A 128-bit vector.
    V128,
    /// A function, or null.
    FuncRef,
    /// Something of the host's, or null.
    ExternRef,
}

impl ValType {
    pub(super) const ALL: [Self; 7] =
        [Self::I32, Self::I64, Self::F32, Self::F64, Self::V128, Self::FuncRef, Self::ExternRef];

    /// The validator has refused all other references.
    pub(super) fn read(ty: wasmparser::ValType) -> Self {
        match ty {
            wasmparser::ValType::I32 => Self::I32,
            wasmparser::ValType::I64 => Self::I64,
            wasmparser::ValType::F32 => Self::F32,
            wasmparser::ValType::F64 => Self::F64,
            wasmparser::ValType::V128 => Self::V128,
            wasmparser::ValType::Ref(to) if to.is_func_ref() => Self::FuncRef,
            wasmparser::ValType::Ref(_) => Self::ExternRef,
        }
    }

    /// Its name in the run time.
    pub(super) fn letter(self) -> u8 {
        b"iIfFvre"[self as usize]
    }

    #[cfg(feature = "jit")]
    pub(super) fn from_letter(letter: u8) -> Self {
        Self::ALL
            .into_iter()
            .find(|ty| ty.letter() == letter)
            .expect("the run time has only our letters")
    }

    /// What holds it in compiled code. Without NEON, four words are the cheapest form of a vector.
    pub(super) fn lower(self) -> Type {
        match self {
            Self::I32 | Self::FuncRef | Self::ExternRef => Type::I32,
            Self::I64 => Type::I64,
            Self::F32 => Type::F32,
            Self::F64 => Type::F64,
            Self::V128 => Type::I32X4,
        }
    }
}

impl fmt::Display for ValType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(["i32", "i64", "f32", "f64", "v128", "funcref", "externref"][*self as usize])
    }
}

/// The parameters and results of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FuncType {
    params: Box<[ValType]>,
    results: Box<[ValType]>,
}

impl FuncType {
    /// The type of a function that takes `params` and gives `results`.
    pub fn new(
        params: impl IntoIterator<Item = ValType>,
        results: impl IntoIterator<Item = ValType>,
    ) -> Self {
        Self { params: params.into_iter().collect(), results: results.into_iter().collect() }
    }

    /// What it takes.
    pub fn params(&self) -> &[ValType] {
        &self.params
    }

    /// What it gives.
    pub fn results(&self) -> &[ValType] {
        &self.results
    }

    /// Its name in the run time, such as `iF:I`.
    pub(super) fn letters(&self) -> String {
        let letter = |ty: &ValType| char::from(ty.letter());
        self.params.iter().map(letter).chain([':']).chain(self.results.iter().map(letter)).collect()
    }

    #[cfg(feature = "jit")]
    pub(super) fn from_letters(letters: &[u8]) -> Self {
        let mut lists = letters.split(|&letter| letter == b':');
        let mut list =
            || lists.next().unwrap_or_default().iter().copied().map(ValType::from_letter);
        Self::new(list(), list())
    }
}

impl fmt::Display for FuncType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |types: &[ValType]| types.iter().map(ValType::to_string).collect::<Vec<_>>();
        write!(out, "({}) -> ({})", list(&self.params).join(", "), list(&self.results).join(", "))
    }
}

/// The sizes that a memory may have, in pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryType {
    /// Its first size.
    pub minimum: u32,
    /// The most that it may grow to.
    pub maximum: Option<u32>,
    /// 16 for the usual pages of 64 KiB, or 0 for pages of one byte.
    pub page_size_log2: u8,
}

impl MemoryType {
    /// A memory with pages of 64 KiB.
    pub const fn new(minimum: u32, maximum: Option<u32>) -> Self {
        Self { minimum, maximum, page_size_log2: 16 }
    }
}

/// What a table holds, and the sizes that it may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TableType {
    /// One of the two kinds of reference.
    pub element: ValType,
    /// Its first size.
    pub minimum: u32,
    /// The most that it may grow to.
    pub maximum: Option<u32>,
}

/// What a global holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GlobalType {
    /// The type of its value.
    pub content: ValType,
    /// Whether it can be set.
    pub is_mutable: bool,
}

/// The type of an import or an export.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExternType {
    /// A function's.
    Func(FuncType),
    /// A table's.
    Table(TableType),
    /// A memory's.
    Memory(MemoryType),
    /// A global's.
    Global(GlobalType),
}

/// Something that a module needs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportType {
    /// The first of its two names.
    pub module: String,
    /// The second.
    pub name: String,
    /// What it must be.
    pub ty: ExternType,
}

/// Something that a module's instances offer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExportType {
    /// Its name.
    pub name: String,
    /// What it is.
    pub ty: ExternType,
}

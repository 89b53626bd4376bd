//! The kinds of debug metadata, and the fields of each that reach DWARF.
//!
//! One table serves both readers: it gives each field's name in text and its place in a bitcode
//! record. A node stores its fields in the order of its row.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Location,
    File,
    Unit,
    Subprogram,
    Block,
    /// Part of a scope that comes from another file.
    BlockFile,
    Namespace,
    BasicType,
    DerivedType,
    CompositeType,
    FunctionType,
    Subrange,
    Enumerator,
    TypeParameter,
    ValueParameter,
    Global,
    /// A `Global`, with the expression that gives it from a symbol's address.
    GlobalExpression,
    Local,
    Import,
    Macro,
    /// The macros of one included file.
    MacroFile,

    // These have no row.
    String,
    Tuple,
    /// Its words are DWARF operations, and some of LLVM's own.
    Expression,
    /// Its words are the value, sign-extended, and its width in bits.
    Integer,
    /// A value of the function. Its word is the reader's number for it.
    Value,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    // Each of these is a node.
    Name,
    LinkageName,
    Directory,
    Producer,
    File,
    Scope,
    InlinedAt,
    Type,
    ContainingType,
    Elements,
    TemplateParameters,
    Discriminator,
    Declaration,
    Unit,
    Retained,
    Enums,
    Globals,
    Imports,
    Macros,
    Entity,
    Expression,
    Extra,

    // A number, or a node that may be one.
    Size,
    Offset,
    Count,
    LowerBound,
    UpperBound,

    // Numbers.
    Tag,
    Line,
    Column,
    ScopeLine,
    Align,
    Encoding,
    Language,
    Emission,
    Flags,
    FunctionFlags,
    VirtualIndex,
    Argument,
    Value,
    IsUnsigned,
    IsLocal,
    IsDefinition,
    ExportsSymbols,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Node,
    Either,
    Number,
}

impl Field {
    #[inline]
    pub fn holds(self) -> Holds {
        match self as u8 {
            field if field < Self::Size as u8 => Holds::Node,
            field if field < Self::Tag as u8 => Holds::Either,
            _ => Holds::Number,
        }
    }
}

/// The bits of [`Field::Flags`].
pub mod flags {
    /// Private is 1, protected 2 and public 3.
    pub const ACCESS: u64 = 3;
    pub const DECLARATION: u64 = 1 << 2;
    pub const VIRTUAL: u64 = 1 << 5;
    pub const ARTIFICIAL: u64 = 1 << 6;
    pub const EXPLICIT: u64 = 1 << 7;
    pub const PROTOTYPED: u64 = 1 << 8;
    pub const VECTOR: u64 = 1 << 11;
    pub const STATIC_MEMBER: u64 = 1 << 12;
    pub const BIT_FIELD: u64 = 1 << 19;
    pub const NO_RETURN: u64 = 1 << 20;
    pub const BY_VALUE: u64 = 1 << 22;
    pub const BY_REFERENCE: u64 = 1 << 23;
    pub const ENUM_CLASS: u64 = 1 << 24;
}

/// The bits of [`Field::FunctionFlags`].
pub mod function_flags {
    /// As `DW_AT_virtuality` has it.
    pub const VIRTUALITY: u64 = 3;
    pub const LOCAL: u64 = 1 << 2;
    pub const DEFINITION: u64 = 1 << 3;
    pub const OPTIMIZED: u64 = 1 << 4;
    pub const MAIN: u64 = 1 << 8;
}

pub struct Row {
    pub kind: Kind,
    pub name: &'static str,
    pub code: u32,
    pub fields: &'static [(Field, &'static str, u8)],
}

macro_rules! rows {
    ($($kind:ident $name:literal $code:literal { $($field:ident $text:literal $at:literal),* })*) => {
        /// In the order of [`Kind`].
        pub const ROWS: &[Row] = &[$(Row {
            kind: Kind::$kind,
            name: $name,
            code: $code,
            fields: &[$((Field::$field, $text, $at)),*],
        }),*];
    };
}

rows! {
    Location "DILocation" 7 {
        Line "line" 1, Column "column" 2, Scope "scope" 3, InlinedAt "inlinedAt" 4
    }
    File "DIFile" 16 { Name "filename" 1, Directory "directory" 2 }
    Unit "DICompileUnit" 20 {
        Language "language" 1, File "file" 2, Producer "producer" 3, Emission "emissionKind" 8,
        Enums "enums" 9, Retained "retainedTypes" 10, Globals "globals" 12, Imports "imports" 13,
        Macros "macros" 15
    }
    Subprogram "DISubprogram" 21 {
        Scope "scope" 1, Name "name" 2, LinkageName "linkageName" 3, File "file" 4, Line "line" 5,
        Type "type" 6, ScopeLine "scopeLine" 7, ContainingType "containingType" 8,
        FunctionFlags "spFlags" 9, VirtualIndex "virtualIndex" 10, Flags "flags" 11, Unit "unit" 12,
        TemplateParameters "templateParams" 13, Declaration "declaration" 14,
        Retained "retainedNodes" 15
    }
    Block "DILexicalBlock" 22 { Scope "scope" 1, File "file" 2 }
    BlockFile "DILexicalBlockFile" 23 { Scope "scope" 1, File "file" 2 }
    Namespace "DINamespace" 24 { ExportsSymbols "exportSymbols" 0, Scope "scope" 1, Name "name" 2 }
    BasicType "DIBasicType" 15 { Tag "tag" 1, Name "name" 2, Size "size" 3, Encoding "encoding" 5 }
    DerivedType "DIDerivedType" 17 {
        Tag "tag" 1, Name "name" 2, File "file" 3, Line "line" 4, Scope "scope" 5, Type "baseType" 6,
        Size "size" 7, Align "align" 8, Offset "offset" 9, Flags "flags" 10, Extra "extraData" 11
    }
    CompositeType "DICompositeType" 18 {
        Tag "tag" 1, Name "name" 2, File "file" 3, Line "line" 4, Scope "scope" 5, Type "baseType" 6,
        Size "size" 7, Align "align" 8, Flags "flags" 10, Elements "elements" 11,
        ContainingType "vtableHolder" 13, TemplateParameters "templateParams" 14,
        Discriminator "discriminator" 16
    }
    FunctionType "DISubroutineType" 19 { Flags "flags" 1, Elements "types" 2 }
    Subrange "DISubrange" 13 { Count "count" 1, LowerBound "lowerBound" 2, UpperBound "upperBound" 3 }
    Enumerator "DIEnumerator" 14 { IsUnsigned "isUnsigned" 0, Name "name" 2, Value "value" 3 }
    TypeParameter "DITemplateTypeParameter" 25 { Name "name" 1, Type "type" 2 }
    ValueParameter "DITemplateValueParameter" 26 {
        Tag "tag" 1, Name "name" 2, Type "type" 3, Extra "value" 5
    }
    Global "DIGlobalVariable" 27 {
        Scope "scope" 1, Name "name" 2, LinkageName "linkageName" 3, File "file" 4, Line "line" 5,
        Type "type" 6, IsLocal "isLocal" 7, IsDefinition "isDefinition" 8, Declaration "declaration" 9
    }
    GlobalExpression "DIGlobalVariableExpression" 37 { Entity "var" 1, Expression "expr" 2 }
    Local "DILocalVariable" 28 {
        Scope "scope" 1, Name "name" 2, File "file" 3, Line "line" 4, Type "type" 5,
        Argument "arg" 6, Flags "flags" 7
    }
    Import "DIImportedEntity" 31 {
        Tag "tag" 1, Scope "scope" 2, Entity "entity" 3, Line "line" 4, Name "name" 5, File "file" 6
    }
    Macro "DIMacro" 33 { Tag "type" 1, Line "line" 2, Name "name" 3, Extra "value" 4 }
    MacroFile "DIMacroFile" 34 { Line "line" 2, File "file" 3, Macros "nodes" 4 }
}

/// Where each kind of node keeps each field, or `u8::MAX`.
pub static SLOTS: [[u8; Field::ExportsSymbols as usize + 1]; Kind::Other as usize + 1] = {
    let mut slots = [[u8::MAX; Field::ExportsSymbols as usize + 1]; Kind::Other as usize + 1];
    let mut row = 0;
    while row < ROWS.len() {
        assert!(ROWS[row].kind as usize == row);
        let mut slot = 0;
        while slot < ROWS[row].fields.len() {
            slots[row][ROWS[row].fields[slot].0 as usize] = slot as u8;
            slot += 1;
        }
        row += 1;
    }
    slots
};

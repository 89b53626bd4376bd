//! Reads and validates all of a module but its functions' bodies.

use std::borrow::Cow;

use foldhash::HashMap;
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, ExternalKind, FuncToValidate, FunctionBody,
    KnownCustom, Name, Operator, Parser, Payload, TypeRef, ValidPayload, Validator,
    ValidatorResources, WasmFeatures,
};

use super::abi::Kind;
use super::types::*;
use crate::error::{Error, Result, printable};

const MOST_BYTES: usize = 256 << 20;
/// Each may grow to the store's limit.
const MOST_TABLES: usize = 100;

const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::CUSTOM_PAGE_SIZES);

/// A function, table, memory or global, by its place among those of its kind.
#[derive(Clone, Copy)]
pub struct Entity {
    pub kind: Kind,
    pub index: u32,
}

pub struct Import<'a> {
    pub module: &'a str,
    pub name: &'a str,
    pub entity: Entity,
}

pub struct Global<'a> {
    pub ty: GlobalType,
    /// An import has none.
    pub initializer: Option<ConstExpr<'a>>,
}

#[derive(Clone, Copy)]
pub enum Element {
    Null,
    Function(u32),
    /// What an imported global holds.
    Global(u32),
}

pub enum Mode<'a> {
    Passive,
    /// It only lets `ref.func` name its functions.
    Declared,
    /// It is copied to that table or memory when an instance is made.
    Active {
        to: u32,
        offset: ConstExpr<'a>,
    },
}

pub struct Segment<'a, T> {
    pub mode: Mode<'a>,
    pub contents: T,
}

pub struct Body<'a> {
    pub code: FunctionBody<'a>,
    pub validation: FuncToValidate<ValidatorResources>,
}

/// In each list of entities, the imports come first.
#[derive(Default)]
pub struct Parsed<'a> {
    /// No two are equal.
    pub signatures: Vec<FuncType>,
    /// The signature of each of the module's types.
    pub types: Vec<u32>,
    /// The signature of each function.
    pub functions: Vec<u32>,
    pub tables: Vec<TableType>,
    pub memory: Option<MemoryType>,
    pub globals: Vec<Global<'a>>,
    pub imports: Vec<Import<'a>>,
    /// For each [`Kind`].
    import_counts: [u32; 4],
    pub exports: Vec<(&'a str, Entity)>,
    pub start: Option<u32>,
    pub elements: Vec<Segment<'a, Vec<Element>>>,
    pub data: Vec<Segment<'a, &'a [u8]>>,
    pub bodies: Vec<Body<'a>>,
    pub function_names: HashMap<u32, &'a str>,
    signature_numbers: HashMap<FuncType, u32>,
}

impl From<wasmparser::Error> for Error {
    #[cold]
    fn from(error: wasmparser::Error) -> Self {
        let message =
            format!("{} (at offset {:#x})", printable(error.message().as_bytes()), error.offset());
        // The validator counts memories, and so does not tell that a feature is missing.
        let by_count =
            (error.message() == "multiple memories").then_some(WasmFeatures::MULTI_MEMORY);
        match error
            .missing_wasm_feature()
            .or(by_count)
            .and_then(|features| features.iter_names().next())
        {
            Some((name, _)) => {
                let name = name.to_lowercase().replace('_', "-");
                Error::unsupported(format_args!("WebAssembly's `{name}` proposal: {message}"))
            }
            None => Error::invalid(message),
        }
    }
}

/// The binary form of a module that is in either form.
pub fn binary(input: &[u8]) -> Result<Cow<'_, [u8]>> {
    if input.len() > MOST_BYTES {
        return Err(Error::unsupported("a WebAssembly module of more than 256 MiB"));
    }
    if input.starts_with(b"\0asm") {
        return Ok(input.into());
    }
    let text = std::str::from_utf8(input.strip_prefix(b"\xef\xbb\xbf").unwrap_or(input));
    let text = text.map_err(|_| Error::invalid("it is neither WebAssembly nor UTF-8 text"))?;
    wat::parse_str(text).map(Cow::Owned).map_err(|error| {
        let lines: Vec<_> =
            error.to_string().lines().map(|line| printable(line.as_bytes())).collect();
        Error::invalid(lines.join("\n"))
    })
}

impl<'a> Parsed<'a> {
    pub fn new(binary: &'a [u8]) -> Result<Self> {
        if Parser::is_component(binary) {
            return Err(Error::unsupported("WebAssembly components: give a core module"));
        }
        let (mut parsed, mut parser) = (Self::default(), Parser::new(0));
        let mut validator = Validator::new_with_features(FEATURES);
        parser.set_features(FEATURES);
        for payload in parser.parse_all(binary) {
            let payload = payload?;
            match validator.payload(&payload)? {
                ValidPayload::Func(validation, code) => {
                    parsed.bodies.push(Body { code, validation })
                }
                _ => parsed.read_section(payload)?,
            }
        }
        if parsed.tables.len() > MOST_TABLES {
            return Err(Error::unsupported(format_args!("more than {MOST_TABLES} tables")));
        }
        Ok(parsed)
    }

    /// The number of a signature, which is added if it is new.
    pub fn signature_number(&mut self, ty: FuncType) -> u32 {
        *self.signature_numbers.entry(ty).or_insert_with_key(|ty| {
            self.signatures.push(ty.clone());
            self.signatures.len() as u32 - 1
        })
    }

    pub fn import_count(&self, kind: Kind) -> u32 {
        self.import_counts[kind as usize]
    }

    pub fn is_imported(&self, kind: Kind, index: u32) -> bool {
        index < self.import_count(kind)
    }

    /// The signature of each tail call. The bodies need not be valid.
    pub fn tail_called_signatures(&self) -> impl Iterator<Item = &FuncType> {
        let readers = self.bodies.iter().filter_map(|body| body.code.get_operators_reader().ok());
        let operators = readers.flat_map(|reader| reader.into_iter().map_while(|read| read.ok()));
        let numbers = operators.filter_map(|operator| match operator {
            Operator::ReturnCall { function_index } => self.functions.get(function_index as usize),
            Operator::ReturnCallIndirect { type_index, .. } => self.types.get(type_index as usize),
            _ => None,
        });
        numbers.map(|&number| &self.signatures[number as usize])
    }

    pub fn type_of(&self, Entity { kind, index }: Entity) -> ExternType {
        let index = index as usize;
        match kind {
            Kind::Function => {
                ExternType::Func(self.signatures[self.functions[index] as usize].clone())
            }
            Kind::Table => ExternType::Table(self.tables[index]),
            Kind::Memory => ExternType::Memory(self.memory_type()),
            Kind::Global => ExternType::Global(self.globals[index].ty),
        }
    }

    /// A module with no memory gets one of no bytes, for the sake of its header.
    pub fn memory_type(&self) -> MemoryType {
        self.memory.unwrap_or(MemoryType { minimum: 0, maximum: Some(0), page_size_log2: 0 })
    }

    fn read_section(&mut self, section: Payload<'a>) -> Result<()> {
        match section {
            Payload::TypeSection(types) => {
                for ty in types.into_iter_err_on_gc_types() {
                    let ty = ty?;
                    let [params, results] = [ty.params(), ty.results()]
                        .map(|types| types.iter().copied().map(ValType::read));
                    let number = self.signature_number(FuncType::new(params, results));
                    self.types.push(number);
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    self.add_import(import?)?;
                }
            }
            Payload::FunctionSection(functions) => {
                for ty in functions {
                    self.functions.push(self.types[ty? as usize]);
                }
            }
            Payload::TableSection(tables) => {
                for table in tables {
                    self.tables.push(table_type(table?.ty));
                }
            }
            Payload::MemorySection(memories) => {
                for memory in memories {
                    self.memory = Some(memory_type(memory?));
                }
            }
            Payload::GlobalSection(globals) => {
                for global in globals {
                    let wasmparser::Global { ty, init_expr } = global?;
                    self.globals.push(Global { ty: global_type(ty), initializer: Some(init_expr) });
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let wasmparser::Export { name, kind, index } = export?;
                    let kind = match kind {
                        ExternalKind::Func => Kind::Function,
                        ExternalKind::Table => Kind::Table,
                        ExternalKind::Memory => Kind::Memory,
                        ExternalKind::Global => Kind::Global,
                        other => {
                            return Err(Error::unsupported(format_args!("exporting a {other:?}")));
                        }
                    };
                    self.exports.push((name, Entity { kind, index }));
                }
            }
            Payload::StartSection { func, .. } => self.start = Some(func),
            Payload::ElementSection(segments) => {
                for segment in segments {
                    self.elements.push(element_segment(segment?)?);
                }
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    let mode = match segment.kind {
                        DataKind::Passive => Mode::Passive,
                        DataKind::Active { offset_expr, .. } => {
                            Mode::Active { to: 0, offset: offset_expr }
                        }
                    };
                    self.data.push(Segment { mode, contents: segment.data });
                }
            }
            Payload::CustomSection(section) => {
                // A mistake in a custom section does not make a module invalid.
                if let KnownCustom::Name(lists) = section.as_known() {
                    for list in lists.into_iter().map_while(Result::ok) {
                        if let Name::Function(names) = list {
                            let names = names.into_iter().map_while(Result::ok);
                            self.function_names.extend(names.map(|it| (it.index, it.name)));
                        }
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_import(&mut self, import: wasmparser::Import<'a>) -> Result<()> {
        let kind = match import.ty {
            TypeRef::Func(ty) => {
                self.functions.push(self.types[ty as usize]);
                Kind::Function
            }
            TypeRef::Table(ty) => {
                self.tables.push(table_type(ty));
                Kind::Table
            }
            TypeRef::Memory(ty) => {
                self.memory = Some(memory_type(ty));
                Kind::Memory
            }
            TypeRef::Global(ty) => {
                self.globals.push(Global { ty: global_type(ty), initializer: None });
                Kind::Global
            }
            other => return Err(Error::unsupported(format_args!("importing a {other:?}"))),
        };
        let entity = Entity { kind, index: self.import_count(kind) };
        self.import_counts[kind as usize] += 1;
        self.imports.push(Import { module: import.module, name: import.name, entity });
        Ok(())
    }
}

fn saturated(size: u64) -> u32 {
    size.try_into().unwrap_or(u32::MAX)
}

fn table_type(ty: wasmparser::TableType) -> TableType {
    let element = ValType::read(ty.element_type.into());
    TableType { element, minimum: saturated(ty.initial), maximum: ty.maximum.map(saturated) }
}

fn memory_type(ty: wasmparser::MemoryType) -> MemoryType {
    let page_size_log2 = ty.page_size_log2.unwrap_or(16) as u8;
    MemoryType {
        minimum: saturated(ty.initial),
        maximum: ty.maximum.map(saturated),
        page_size_log2,
    }
}

fn global_type(ty: wasmparser::GlobalType) -> GlobalType {
    GlobalType { content: ValType::read(ty.content_type), is_mutable: ty.mutable }
}

fn element_segment(segment: wasmparser::Element<'_>) -> Result<Segment<'_, Vec<Element>>> {
    let mode = match segment.kind {
        ElementKind::Passive => Mode::Passive,
        ElementKind::Declared => Mode::Declared,
        ElementKind::Active { table_index, offset_expr } => {
            Mode::Active { to: table_index.unwrap_or(0), offset: offset_expr }
        }
    };
    let contents = match segment.items {
        ElementItems::Functions(functions) => functions
            .into_iter()
            .map(|index| Ok(Element::Function(index?)))
            .collect::<Result<_>>()?,
        ElementItems::Expressions(_, expressions) => expressions
            .into_iter()
            .map(|expression| element(&expression?))
            .collect::<Result<_>>()?,
    };
    Ok(Segment { mode, contents })
}

/// What a valid expression gives, if it is a reference. None takes operands, so it is one instruction.
pub fn element(expression: &ConstExpr<'_>) -> Result<Element> {
    Ok(match expression.get_operators_reader().read()? {
        Operator::RefFunc { function_index } => Element::Function(function_index),
        Operator::GlobalGet { global_index } => Element::Global(global_index),
        _ => Element::Null,
    })
}

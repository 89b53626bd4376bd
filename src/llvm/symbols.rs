//! Turns a [`Header`] into an [`ir::Module`](Module): names, linkage, and how code reaches each symbol.
//!
//! Sections and comdats are numbered as the symbols first use them, so that the order in which a
//! reader met them leaves no trace.

use foldhash::{HashMap, HashSet};

use super::attributes::Traits;
use super::builtin::Builtin;
use super::constant::Operand;
use super::data::{Evaluator, Sum};
use super::header::{Global, GlobalKind, Header, Linkage};
use super::limits::{MAX_NESTING, exceeded, object_size};
use super::types::Ty;
use super::{ReadOptions, annotate, emulated_tls, targets};
use crate::error::{Error, Result, printable};
use crate::ir::{self, Align, Attributes, Comdat, Data, Definition, Module, Place, Reach};
use crate::ir::{Exactness, Piece, Structor, Symbol, SymbolId, TlsModel, Visibility};
use crate::table::Run;
use crate::target::Relocation;

/// The module, and for each group that a defined function has, what it means.
pub fn settle(
    header: &mut Header,
    options: &ReadOptions,
) -> Result<(Module, Vec<Option<Attributes>>)> {
    header.labels.sort_unstable_by_key(|label| (label.function, label.number));
    for global in header.globals.iter_mut() {
        if let GlobalKind::Function { is_defined: false, .. } = global.kind {
            global.builtin = Builtin::named(&header.names[global.name]);
        }
    }
    let flags = header.flags;
    let relocation = match options.relocation {
        Some(Relocation::Pic) | None if flags.is_pie => Relocation::Pie,
        Some(chosen) => chosen,
        None if flags.is_pic => Relocation::Pic,
        None => Relocation::Static,
    };
    let mut module = Module {
        relocation,
        source_name: std::mem::take(&mut header.source_name),
        assembly: std::mem::take(&mut header.assembly),
        wchar_size: flags.wchar_size,
        min_enum_size: flags.min_enum_size,
        ..Module::default()
    };
    let groups = targets::settle(header, options, &mut module)?;
    let mut symbols = Symbols { header, evaluator: Evaluator::new(header), module };
    symbols.declare()?;
    for id in header.globals.ids() {
        symbols
            .define(id)
            .map_err(|error| error.in_global(&header.names[header.globals[id].name]))?;
    }
    let mut module = symbols.module;
    name_secure_entries(header, &mut module);
    annotate::annotate(header, options.level, &mut module)?;
    module.strings = std::mem::take(&mut header.strings);
    if options.target.emulates_tls(&header.triple)? {
        emulated_tls::emulate(header, &mut module);
    }
    Ok((module, groups))
}

/// The linker makes a secure gateway for each function that has this second name (CMSE, section 5.4).
fn name_secure_entries(header: &Header, module: &mut Module) {
    for of in header.globals.ids() {
        if header.globals[of].attributes.traits.has(Traits::SECURE_ENTRY)
            && module.symbols[of].definition == Definition::Function
        {
            module.symbols[of].is_discardable = false;
            let name = [b"__acle_se_", module.name(of)].concat();
            let name = module.bytes.add(name);
            let definition = Definition::Alias { of, offset: 0, size: 0 };
            let alias = Symbol { name, definition, ..module.symbols[of].clone() };
            module.symbols.push(alias);
        }
    }
}

/// How code finds a global, as llc decides it.
pub fn reach(global: &Global, relocation: Relocation) -> Reach {
    let is_hidden = matches!(global.linkage, Linkage::Internal | Linkage::Private)
        || global.visibility != Visibility::Default;
    let may_be_null = matches!(global.linkage, Linkage::Weak { .. }) && !global.is_emitted();
    // In a shared library, the linker takes no pc-relative reference to an exported symbol.
    let is_local =
        !may_be_null && (is_hidden || global.is_dso_local && relocation != Relocation::Pic);
    let is_writable = matches!(global.kind, GlobalKind::Variable { is_constant: false, .. });
    match global.thread_local {
        Some(asked) => Reach::ThreadLocal(asked.max(match (relocation, is_local) {
            (Relocation::Pic, false) => TlsModel::GeneralDynamic,
            (Relocation::Pic, true) => TlsModel::LocalDynamic,
            (_, false) => TlsModel::InitialExec,
            (_, true) => TlsModel::LocalExec,
        })),
        None if is_writable && relocation.has_static_base() => Reach::StaticBase,
        None if is_writable && relocation == Relocation::Ropi => Reach::Absolute,
        None if is_local || !relocation.is_dynamic() => Reach::Direct,
        None => Reach::Indirect,
    }
}

fn exactness(global: &Global, has_interposition: bool) -> Exactness {
    match global.linkage {
        _ if global.is_initialized_outside => Exactness::Replaceable,
        Linkage::Weak { is_odr: true, .. } | Linkage::AvailableExternally => Exactness::Equivalent,
        Linkage::Weak { .. } | Linkage::Common => Exactness::Replaceable,
        Linkage::External if has_interposition && !global.is_dso_local => Exactness::Replaceable,
        _ => Exactness::Exact,
    }
}

struct Symbols<'a> {
    header: &'a Header,
    evaluator: Evaluator<'a>,
    module: Module,
}

impl Symbols<'_> {
    fn declare(&mut self) -> Result<()> {
        let header = self.header;
        let mut sections = HashMap::default();
        let mut comdats = vec![None; header.comdats.len()];
        let mut has_exact_names = false;
        self.module.symbols.reserve(header.globals.len());
        for global in header.globals.iter() {
            has_exact_names |= header.names[global.name].first() == Some(&1);
            let name = self.name(global);
            let align = self.align(global);
            let Module { bytes, sections: all_sections, comdats: all_comdats, .. } =
                &mut self.module;
            let mut copy = |name: Run<u8>| bytes.add(header.names[name].iter().copied());
            let section = (global.is_emitted() && !global.section.is_empty()).then(|| {
                let known = sections.entry(&header.names[global.section]);
                *known.or_insert_with(|| all_sections.add(copy(global.section)))
            });
            let comdat = match global.comdat.filter(|_| global.is_emitted()) {
                Some(index) => {
                    let missing = || Error::invalid("a global is in a comdat that does not exist");
                    let known = comdats.get_mut(index as usize).ok_or_else(missing)?;
                    let (name, deduplicated) = header.comdats[index as usize];
                    Some(*known.get_or_insert_with(|| {
                        all_comdats.add(Comdat { name: copy(name), deduplicated })
                    }))
                }
                None => None,
            };
            self.module.symbols.push(Symbol {
                name,
                definition: Definition::Elsewhere,
                is_function: matches!(global.ty, Ty::Function(_)),
                linkage: match global.linkage {
                    Linkage::Weak { .. } => ir::Linkage::Weak,
                    _ if !global.is_emitted() => ir::Linkage::External,
                    Linkage::Internal => ir::Linkage::Internal,
                    Linkage::Private => ir::Linkage::Private,
                    Linkage::Common => ir::Linkage::Common,
                    _ => ir::Linkage::External,
                },
                visibility: global.visibility,
                reach: reach(global, self.module.relocation),
                align,
                section,
                comdat,
                unnamed_address: global.unnamed_address,
                retained: false,
                exactness: exactness(global, header.flags.has_interposition),
                is_discardable: matches!(
                    global.linkage,
                    Linkage::Internal
                        | Linkage::Private
                        | Linkage::Weak { is_discardable: true, .. }
                ),
            });
        }
        if has_exact_names { self.check_distinct() } else { Ok(()) }
    }

    /// `@a` and `@"\01a"` are two globals, but one symbol.
    #[cold]
    fn check_distinct(&self) -> Result<()> {
        let (globals, mut seen) = (&self.header.globals, HashSet::default());
        let defined = globals.ids().filter(|&id| globals[id].is_emitted());
        match defined.map(|id| self.module.name(id)).find(|&name| !seen.insert(name)) {
            Some(name) => {
                Err(Error::invalid(format!("the symbol `{}` is defined twice", printable(name))))
            }
            None => Ok(()),
        }
    }

    fn name(&mut self, global: &Global) -> Run<u8> {
        let Module { bytes, symbols, .. } = &mut self.module;
        let start = bytes.len();
        let prefix: &[u8] = if global.linkage == Linkage::Private { b".L" } else { b"" };
        match &self.header.names[global.name] {
            [] | [1] => {
                bytes.extend_from_slice(prefix);
                bytes.extend(format!("__unnamed_{}", symbols.len()).bytes());
            }
            // This mark asks for the name exactly as it is.
            [1, name @ ..] => bytes.extend_from_slice(name),
            name => {
                bytes.extend_from_slice(prefix);
                bytes.extend_from_slice(name);
            }
        }
        bytes.since(start)
    }

    fn align(&self, global: &Global) -> Align {
        let types = &self.header.types;
        global.align.unwrap_or_else(|| match global.kind {
            GlobalKind::Variable { .. } if !global.is_emitted() => types.align(global.ty),
            GlobalKind::Variable { .. } if types.size(global.ty) > 16 => {
                types.align(global.ty).max(Align::QUAD)
            }
            GlobalKind::Variable { .. } => types.preferred_align(global.ty),
            _ => Align::BYTE,
        })
    }

    fn define(&mut self, id: SymbolId) -> Result<()> {
        let Header { globals, types, names, .. } = self.header;
        let global = &globals[id];
        if matches!(global.linkage, Linkage::Common | Linkage::Appending)
            && !matches!(global.kind, GlobalKind::Variable { .. })
        {
            return Err(Error::invalid("only a variable can have common or appending linkage"));
        }
        self.module.symbols[id].definition = match global.kind {
            GlobalKind::Variable { initialiser: Some(list), .. }
                if global.linkage == Linkage::Appending =>
            {
                return self.special_list(&names[global.name], list);
            }
            _ if !global.is_emitted() => return Ok(()),
            GlobalKind::Variable { .. } if names[global.section] == *b"llvm.metadata" => {
                return Ok(());
            }
            GlobalKind::Variable { initialiser, is_constant } => {
                let initialiser = initialiser.filter(|_| global.ty.is_sized());
                let initialiser =
                    initialiser.ok_or_else(|| Error::invalid("its type has no size"))?;
                let size = object_size(types.size(global.ty))?;
                let pieces =
                    self.evaluator.lay_out(initialiser, global.ty, size, &mut self.module)?;
                if global.linkage == Linkage::Common
                    && !matches!(self.module.pieces[pieces], [] | [Piece::Zeros(_)])
                {
                    return Err(Error::invalid("a common variable must be zero"));
                }
                let element_size = match types.element(global.ty) {
                    Some(Ty::Number(ty)) if ty.is_int() && ty.is_basic() => ty.bytes() as u8,
                    _ => 0,
                };
                Definition::Data(Data { size, pieces, writable: !is_constant, element_size })
            }
            GlobalKind::Function { .. } => Definition::Function,
            GlobalKind::Alias(aliasee) => {
                let (of, offset) = self.base_of(aliasee)?;
                let Symbol { is_function, reach, .. } = self.module.symbols[of];
                self.module.symbols[id].is_function = is_function;
                if matches!(reach, Reach::Absolute | Reach::StaticBase) {
                    self.module.symbols[id].reach = reach;
                }
                Definition::Alias { of, offset, size: object_size(types.size(global.ty))? }
            }
            GlobalKind::Ifunc(resolver) => match self.base_of(resolver)? {
                (resolver, 0) if matches!(globals[resolver].kind, GlobalKind::Function { .. }) => {
                    Definition::Ifunc { resolver }
                }
                _ => return Err(Error::invalid("its resolver is not a function")),
            },
        };
        Ok(())
    }

    /// The definition that an address lies in, through any aliases, and the offset within it.
    fn base_of(&self, mut address: Operand) -> Result<(SymbolId, i32)> {
        let mut offset = 0i32;
        for _ in 0..MAX_NESTING {
            let Sum { plus: Some(Place::Symbol(base)), minus: None, addend } =
                self.evaluator.sum(address)?
            else {
                return Err(Error::invalid("it does not stand for the address of a global"));
            };
            offset = offset.wrapping_add(addend as i32);
            match &self.header.globals[base] {
                Global { kind: GlobalKind::Alias(next), .. } => address = *next,
                global if global.is_emitted() => return Ok((base, offset)),
                _ => return Err(Error::invalid("it stands for a global that is not defined")),
            }
        }
        Err(exceeded("aliases in a chain", MAX_NESTING))
    }

    fn special_list(&mut self, name: &[u8], list: Operand) -> Result<()> {
        let entries = self.evaluator.members(list)?;
        match name {
            b"llvm.global_ctors" => self.module.constructors = self.structors(entries)?,
            b"llvm.global_dtors" => self.module.destructors = self.structors(entries)?,
            b"llvm.used" | b"llvm.compiler.used" => {
                for &entry in entries {
                    if let Some(symbol) = self.evaluator.symbol(entry)? {
                        let symbol = &mut self.module.symbols[symbol];
                        symbol.retained |= name == b"llvm.used";
                        symbol.is_discardable = false;
                    }
                }
            }
            b"llvm.global.annotations" => {}
            _ => {
                let name = printable(name);
                return Err(Error::unsupported(format_args!("appending linkage for `{name}`")));
            }
        }
        Ok(())
    }

    fn structors(&self, entries: &[Operand]) -> Result<Vec<Structor>> {
        let mut structors = Vec::new();
        for &entry in entries {
            let [priority, function, rest @ ..] = self.evaluator.members(entry)? else { break };
            let Some(function) = self.evaluator.symbol(*function)? else { break };
            let priority = self.evaluator.sum(*priority)?.addend.min(65535) as u32;
            let key = rest.first().map(|&key| self.evaluator.symbol(key)).transpose()?.flatten();
            // The module that defines the key runs its constructor.
            if key.is_none_or(|key| self.header.globals[key].is_emitted()) {
                structors.push(Structor { priority, function, key });
            }
        }
        Ok(structors)
    }
}

//! Assembly source in an object: its sections, its labels, and what its directives say of symbols.

use foldhash::HashSet;
use object::elf;

use super::Object;
use super::symbols::{Home, Sym, Symbol};
use crate::assemble::{Assembly, Distance, Fact, Relocation, SymbolType, UnwindEntry, Value};
use crate::encode::{self, Code, Encoded, NamedOffset};
use crate::error::{Error, Result, printable};
use crate::ir::SymbolId;
use crate::machine::Operator;
use crate::output::Unit;
use crate::output::sections::{EXECUTE, Section};
use crate::output::unwind::{Entry, Tables};
use crate::table::Run;
use crate::target::Endian;

/// All the assembly that is in no function, encoded.
pub struct Assembled<'a> {
    source: &'a Assembly,
    code: Code,
    /// One for each section of `source`.
    parts: Vec<EncodedSection>,
    tables: Tables,
    /// The labels within functions, each with its function and its name.
    exports: Vec<(SymbolId, Vec<u8>, NamedOffset)>,
}

struct EncodedSection {
    code: Encoded,
    /// The offset of each of its frames, and its entry unless the source has made a table for it.
    frames: Vec<(u32, Option<Entry>)>,
    /// The offset of each of its distances.
    distances: Vec<u32>,
}

/// Where each part of an [`Assembled`] goes.
pub type Places = Vec<(Section, u32)>;

impl<'a> Assembled<'a> {
    pub fn new(unit: &Unit, source: &'a Assembly) -> Result<Self> {
        let mut exports = Vec::new();
        for (part, function) in unit.functions() {
            let named = |&export: &NamedOffset| {
                (function.symbol, part.code.names[export.name].to_vec(), export)
            };
            exports.extend(part.code.exports[function.code.exports].iter().map(named));
        }
        let (mut code, mut context) = (Code::default(), encode::Context::default());
        let (mut parts, mut tables) = (Vec::new(), Tables::default());
        for section in &source.sections {
            let encoded =
                encode::encode(&mut context, &section.contents, SymbolId::NONE, &mut code)?;
            let mut frames = Vec::new();
            for frame in &section.frames {
                let entry = match &frame.entry {
                    UnwindEntry::CannotUnwind => Some(Entry::CANNOT_UNWIND),
                    UnwindEntry::Steps(steps) => {
                        Some(tables.add_written(steps, unit.module.target.endian)?)
                    }
                    UnwindEntry::Table { .. } => None,
                };
                frames.push((context.label_offset(frame.start), entry));
            }
            let offsets = context.instruction_offsets();
            let distances =
                section.distances.iter().map(|distance| offsets[distance.index]).collect();
            parts.push(EncodedSection { code: encoded, frames, distances });
        }
        Ok(Self { source, code, parts, tables, exports })
    }
}

fn fault(name: &[u8], message: &str) -> Error {
    Error::invalid(format!("the symbol `{}` of the assembly {message}", printable(name)))
}

impl<'a> Object<'a> {
    /// Assembly comes first in each section, as it does in text.
    pub(super) fn lay_out_assembly(&mut self, assembled: &'a Assembled) -> Result<Places> {
        let mut places = Places::new();
        let homes = self.sections.of_assembly(assembled.source);
        for (index, section) in homes.into_iter().enumerate() {
            let (source, part) = (&assembled.source.sections[index], assembled.parts[index].code);
            let header = &self.sections.headers[section];
            let bytes = &assembled.code.bytes[part.bytes];
            if !header.has_bytes()
                && (!part.fixups.is_empty() || bytes.iter().any(|&byte| byte != 0))
            {
                return Err(Error::invalid(format!(
                    "section `{}` can hold only zeros",
                    printable(&header.name)
                )));
            }
            let align = if header.flags & EXECUTE != 0 {
                part.align.max(source.align)
            } else {
                source.align
            };
            let start = self.section(section).reserve(bytes.len() as u32, align);
            let start = start.ok_or_else(|| Error::unsupported("a section of 4 GiB or more"))?;
            places.push((section, start));
        }
        Ok(places)
    }

    fn define_label(
        &mut self,
        (section, start): (Section, u32),
        name: &'a [u8],
        label: NamedOffset,
    ) -> Result<()> {
        let symbol = self.define(name, Home::Section(section), start + label.offset)?;
        self.thumb_labels.extend(label.is_thumb.then_some(symbol));
        Ok(())
    }

    /// A symbol that assembly defines is local until a directive says otherwise.
    fn define(&mut self, name: &'a [u8], home: Home, offset: u32) -> Result<Sym> {
        let id = self.symbols.named(name);
        let symbol = &mut self.symbols.table[id];
        if !matches!(symbol.home, Home::Elsewhere | Home::Absolute) {
            return Err(fault(name, "is defined twice"));
        }
        if !self.bound.contains(&id) {
            symbol.binding = elf::STB_LOCAL;
        }
        (symbol.home, symbol.offset, symbol.is_listed) = (home, offset, !name.starts_with(b".L"));
        Ok(id)
    }

    /// The section and offset that `value` comes to, and the symbol that it is based on.
    fn evaluate(&mut self, subject: &str, value: &Value) -> Result<(Home, u32, Option<Sym>)> {
        let mut find = |name: &Option<String>| match name {
            None => Ok((Home::Absolute, 0, None)),
            Some(name) => {
                match self.symbols.find(name.as_bytes()).map(|id| (id, self.symbols.table[id])) {
                    Some((
                        id,
                        Symbol { home: home @ (Home::Section(_) | Home::Absolute), offset, .. },
                    )) => Ok((home, offset, Some(id))),
                    _ => Err(fault(name.as_bytes(), "is not defined")),
                }
            }
        };
        let ((home, to, base), (other, from, _)) = (find(&value.plus)?, find(&value.minus)?);
        let offset = to.wrapping_sub(from).wrapping_add(value.constant as u32);
        match other {
            Home::Absolute => Ok((home, offset, base)),
            _ if other == home => Ok((Home::Absolute, offset, None)),
            _ => Err(fault(subject.as_bytes(), "depends on a distance between two sections")),
        }
    }

    fn absolute(&mut self, subject: &str, value: &Value) -> Result<u32> {
        match self.evaluate(subject, value)? {
            (Home::Absolute, number, _) => Ok(number),
            _ => Err(fault(subject.as_bytes(), "needs a constant")),
        }
    }

    /// Defines the labels, and acts on the directives. Everything else is laid out already.
    pub(super) fn apply_assembly(
        &mut self,
        assembled: &'a Assembled,
        places: &Places,
    ) -> Result<()> {
        for (&place, part) in places.iter().zip(&assembled.parts) {
            for &label in &assembled.code.exports[part.code.exports] {
                self.define_label(place, &assembled.code.names[label.name], label)?;
            }
        }
        for (function, name, label) in &assembled.exports {
            self.define_label(
                self.address(*function).expect("functions are laid out"),
                name,
                *label,
            )?;
        }
        let facts = &assembled.source.facts;
        // An alias takes after its target, so all that is said of labels comes first.
        let equalities = facts.iter().filter(|it| matches!(it.1, Fact::Equal(_)));
        let assigned: HashSet<_> = equalities.map(|it| it.0.as_str()).collect();
        let mut in_order: Vec<_> = facts.iter().collect();
        in_order.sort_by_key(|(name, fact)| match fact {
            Fact::Size(_) if !assigned.contains(name.as_str()) => 1,
            Fact::Equal(_) => 2,
            Fact::Size(_) => 3,
            Fact::Version(_) => 4,
            _ => 0,
        });
        for (name, fact) in in_order {
            if !self.redirect(name, fact, &assigned) {
                self.apply(name, fact)?;
            }
        }
        for (source, &(section, _)) in assembled.source.sections.iter().zip(places) {
            if let Some(name) = &source.header.identity.linked_to {
                self.contents[section].link = Some(self.place_of(&Value::address(name.clone()))?.0);
            }
        }
        Ok(())
    }

    /// The section and offset of an address that must lie in this object.
    fn place_of(&mut self, value: &Value) -> Result<(Section, u32)> {
        let name = &value.to_string();
        match self.evaluate(name, value)? {
            (Home::Section(section), offset, _) => Ok((section, offset)),
            _ => Err(fault(name.as_bytes(), "is in no section")),
        }
    }

    /// `name = other`, where `other` is defined in another object, turns each use of `name` into one
    /// of `other`. Says whether `fact` is of that kind. `assigned` are the names that any `=` sets.
    fn redirect(&mut self, name: &'a str, fact: &'a Fact, assigned: &HashSet<&str>) -> bool {
        let Fact::Equal(Value {
            plus: Some(other),
            minus: None,
            constant: 0,
            operator: Operator::Plain,
        }) = fact
        else {
            return false;
        };
        let (id, target) =
            (self.symbols.named(name.as_bytes()), self.symbols.named(other.as_bytes()));
        let is_undefined = |id| self.symbols.table[id].home == Home::Elsewhere;
        let redirects = is_undefined(id)
            && is_undefined(target)
            && !self.bound.contains(&id)
            && !assigned.contains(other.as_str());
        if redirects {
            self.symbols.table[id] = Symbol { is_listed: false, ..self.symbols.table[target] };
        }
        redirects
    }

    fn apply(&mut self, name: &'a str, fact: &'a Fact) -> Result<()> {
        let id = self.symbols.named(name.as_bytes());
        let mut symbol = self.symbols.table[id];
        match *fact {
            Fact::Global | Fact::Weak | Fact::Local => {
                self.bound.insert(id);
                symbol.is_listed |= !matches!(fact, Fact::Local);
                symbol.binding = match fact {
                    Fact::Local if symbol.home != Home::Elsewhere => elf::STB_LOCAL,
                    _ if matches!(symbol.binding, elf::STB_WEAK | elf::STB_GNU_UNIQUE) => {
                        symbol.binding
                    }
                    Fact::Weak => elf::STB_WEAK,
                    _ => elf::STB_GLOBAL,
                };
            }
            Fact::Visibility(visibility) => symbol.visibility = visibility,
            Fact::Type(
                kind @ (SymbolType::Function | SymbolType::ThumbFunction | SymbolType::Indirect),
            ) => {
                symbol.kind =
                    if kind == SymbolType::Indirect { elf::STT_GNU_IFUNC } else { elf::STT_FUNC };
                symbol.is_thumb |=
                    kind == SymbolType::ThumbFunction || self.thumb_labels.contains(&id);
            }
            Fact::Type(SymbolType::Object) if symbol.kind == elf::STT_TLS => {}
            Fact::Type(SymbolType::Object) => symbol.kind = elf::STT_OBJECT,
            Fact::Type(SymbolType::UniqueObject) => {
                self.bound.insert(id);
                (symbol.kind, symbol.binding) = (elf::STT_OBJECT, elf::STB_GNU_UNIQUE);
            }
            Fact::Type(SymbolType::ThreadLocal) => symbol.kind = elf::STT_TLS,
            Fact::Size(ref value) => symbol.size = self.absolute(name, value)?,
            Fact::Common { .. } if !matches!(symbol.home, Home::Elsewhere | Home::Common) => {
                return Err(fault(name.as_bytes(), "is defined twice"));
            }
            Fact::Common { size, align } => {
                symbol = Symbol {
                    home: Home::Common,
                    offset: align,
                    size,
                    kind: elf::STT_OBJECT,
                    is_listed: true,
                    ..symbol
                };
            }
            Fact::Equal(ref value) => {
                let (home, offset, base) = self.evaluate(name, value)?;
                self.define(name.as_bytes(), home, offset)?;
                symbol = self.symbols.table[id];
                if let Some(base) = base
                    .map(|base| self.symbols.table[base])
                    .filter(|base| base.kind != elf::STT_NOTYPE)
                {
                    (symbol.kind, symbol.size, symbol.is_thumb) =
                        (base.kind, base.size, base.is_thumb);
                }
            }
            Fact::Version(ref version) if symbol.home == Home::Elsewhere => {
                symbol.name = version.if_undefined.as_bytes()
            }
            Fact::Version(ref version) if version.replaces => {
                symbol.name = version.if_defined.as_bytes()
            }
            Fact::Version(ref version) => {
                self.symbols.table.push(Symbol { name: version.if_defined.as_bytes(), ..symbol });
            }
        }
        self.symbols.table[id] = symbol;
        Ok(())
    }

    /// The code of `assembled`, with the distances between labels filled in.
    pub(super) fn with_distances(&mut self, assembled: &Assembled) -> Result<Code> {
        let mut code = assembled.code.clone();
        for (section, part) in assembled.source.sections.iter().zip(&assembled.parts) {
            for (distance, &offset) in section.distances.iter().zip(&part.distances) {
                self.write_distance(distance, &mut code.bytes[part.code.bytes][offset as usize..])?;
            }
        }
        Ok(code)
    }

    fn write_distance(
        &mut self,
        Distance { size, value, .. }: &Distance,
        bytes: &mut [u8],
    ) -> Result<()> {
        let (size, name) = (usize::from(*size), &value.to_string());
        let end = value.plus.as_ref().and_then(|name| self.symbols.find(name.as_bytes()));
        let is_odd = end.is_some_and(|id| self.symbols.table[id].is_thumb);
        let distance = self.absolute(name, value)? | u32::from(is_odd);
        if size < 4 && !(-(1 << (8 * size - 1))..1 << (8 * size)).contains(&(distance as i32)) {
            return Err(fault(name.as_bytes(), "does not fit its place"));
        }
        bytes[..size].copy_from_slice(&distance.to_le_bytes()[..size]);
        if self.endian() == Endian::Big {
            bytes[..size].reverse();
        }
        Ok(())
    }

    pub(super) fn add_assembly(
        &mut self,
        assembled: &'a Assembled,
        code: &'a Code,
        places: &Places,
    ) -> Result<()> {
        for (&(section, start), part) in places.iter().zip(&assembled.parts) {
            let header = &self.sections.headers[section];
            if !header.has_bytes() {
                self.contents[section].advance_to(start + part.code.bytes.len() as u32);
            } else if !part.code.bytes.is_empty() {
                let mappings =
                    if header.flags & EXECUTE != 0 { part.code.mappings } else { Run::EMPTY };
                self.add_code(section, start, code, Encoded { mappings, ..part.code })?;
            }
        }
        for (index, &(section, start)) in places.iter().enumerate() {
            let sources = &assembled.source.sections[index].frames;
            for (frame, &(offset, entry)) in sources.iter().zip(&assembled.parts[index].frames) {
                if let Some(entry) = entry {
                    self.add_unwind_entry(section, start + offset, &assembled.tables, entry);
                } else if let UnwindEntry::Table { section: table, routine } = frame.entry {
                    let index =
                        self.start_index_entry(section, start + offset, routine.map(usize::from));
                    self.add_place_relative(index, places[table].0, places[table].1);
                }
            }
        }
        Ok(())
    }

    /// Adds what `.reloc` asks for, once all other relocations are there.
    pub(super) fn add_written_relocations(&mut self, relocations: &'a [Relocation]) -> Result<()> {
        let mut sections = HashSet::default();
        for Relocation { place, kind, symbol } in relocations {
            let (section, offset) = self.place_of(place)?;
            let symbol = match symbol {
                Some(name) => self.symbols.named(name.as_bytes()),
                None => self.symbols.of_section(section),
            };
            self.contents[section].relocate(offset, elf::RelocationType((*kind).into()), symbol);
            sections.insert(section);
        }
        for section in sections {
            self.contents[section].relocations.sort_by_key(|relocation| relocation.offset);
        }
        Ok(())
    }
}

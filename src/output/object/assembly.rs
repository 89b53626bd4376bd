//! Assembly source in an object: its sections, its labels, and what its directives say of symbols.

use foldhash::{HashMap, HashSet};
use object::elf;

use super::Object;
use super::symbols::{Home, Sym, Symbol};
use crate::assemble::{self, Assembly, Fact, Value};
use crate::encode::{self, Code, Encoded, NamedOffset};
use crate::error::{Error, Result, printable};
use crate::ir::SymbolId;
use crate::machine::Operator;
use crate::output::Unit;
use crate::output::sections::{self, ALLOC, EXECUTE, Header, Section, WRITE};
use crate::output::unwind::{Entry, Tables};
use crate::table::Run;
use crate::target::Endian;

/// All the assembly that is in no function, encoded.
#[derive(Default)]
pub struct Assembled {
    source: Assembly,
    code: Code,
    /// One for each section of `source`.
    parts: Vec<Encoded>,
    /// The unwind entry of each `.fnstart`, with its part and its offset there.
    entries: Vec<(usize, u32, Entry)>,
    tables: Tables,
    /// The labels within functions, each with its function and its name.
    exports: Vec<(SymbolId, Vec<u8>, NamedOffset)>,
}

/// Where each part of an [`Assembled`] goes.
pub type Places = Vec<(Section, u32)>;

impl Assembled {
    pub fn new(unit: &Unit) -> Result<Self> {
        let (module, mut exports) = (unit.module, Vec::new());
        for (part, function) in unit.functions() {
            let own = part.code.exports[function.code.exports].iter();
            exports.extend(
                own.map(|&export| (function.symbol, part.code.names[export.name].to_vec(), export)),
            );
        }
        let quoted = |id| {
            let mut name = Vec::new();
            encode::write_string(module.name(id), &mut name);
            String::from_utf8_lossy(&name).into_owned()
        };
        let (text, target) = (
            &[&module.assembly, &b"\n"[..], unit.other_assembly(quoted).as_bytes()].concat(),
            module.target,
        );
        if text.trim_ascii().is_empty() {
            return Ok(Self { exports, ..Self::default() });
        }
        let (source, mut code, mut context) =
            (assemble::module(text, target)?, Code::default(), encode::Context::default());
        let (mut parts, mut entries, mut tables) = (Vec::new(), Vec::new(), Tables::default());
        for (index, section) in source.sections.iter().enumerate() {
            parts.push(encode::encode(&mut context, &section.contents, SymbolId::NONE, &mut code)?);
            for frame in &section.frames {
                let entry = tables.add_written(frame.steps.as_deref(), target.endian)?;
                entries.push((index, context.label_offset(frame.start), entry));
            }
        }
        Ok(Self { source, code, parts, entries, tables, exports })
    }
}

/// What `.section` says, and where it is silent what GNU as takes the name to mean.
fn header(section: &assemble::Section) -> Result<Header<'_>> {
    let is = |family: &str| {
        section
            .name
            .strip_prefix(family)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let known = [
        (".text", elf::SHT_PROGBITS, "ax"),
        (".init", elf::SHT_PROGBITS, "ax"),
        (".fini", elf::SHT_PROGBITS, "ax"),
        (".rodata", elf::SHT_PROGBITS, "a"),
        (".data", elf::SHT_PROGBITS, "aw"),
        (".bss", elf::SHT_NOBITS, "aw"),
        (".tdata", elf::SHT_PROGBITS, "awT"),
        (".tbss", elf::SHT_NOBITS, "awT"),
        (".init_array", elf::SHT_INIT_ARRAY, "aw"),
        (".fini_array", elf::SHT_FINI_ARRAY, "aw"),
        (".preinit_array", elf::SHT_PREINIT_ARRAY, "aw"),
        (".note", elf::SHT_NOTE, ""),
    ];
    let by_name = known.iter().find(|it| is(it.0) && section.name != ".note.GNU-stack");
    let (usual_kind, usual_flags) = by_name.map_or((elf::SHT_PROGBITS, ""), |it| (it.1, it.2));
    let refuse = |what: &str| {
        Error::unsupported(format_args!(
            "the {what} of section `{}`",
            printable(section.name.as_bytes())
        ))
    };
    let kind = match section.kind.as_deref() {
        None => usual_kind,
        Some("progbits") => elf::SHT_PROGBITS,
        Some("nobits") if by_name.is_none_or(|it| it.1 == elf::SHT_NOBITS) => elf::SHT_NOBITS,
        Some(name) => known.iter().find(|it| it.0[1..] == *name).ok_or_else(|| refuse("type"))?.1,
    };
    let mut flags = 0;
    for letter in section.flags.as_deref().unwrap_or("").chars().chain(usual_flags.chars()) {
        flags |= match letter {
            'a' => ALLOC,
            'w' => WRITE,
            'x' => EXECUTE,
            'M' => sections::MERGE,
            'S' => sections::STRINGS,
            'T' => sections::TLS,
            'R' => sections::RETAIN,
            'y' => sections::PURE_CODE,
            _ => return Err(refuse(&format!("flag `{}`", letter.escape_default()))),
        };
    }
    Ok(Header {
        entry_size: section.entry_size,
        ..Header::new(section.name.as_bytes(), kind, flags)
    })
}

fn fault(name: &[u8], message: &str) -> Error {
    Error::invalid(format!("the symbol `{}` of the assembly {message}", printable(name)))
}

impl<'a> Object<'a> {
    /// Assembly comes first in each section, as it does in text.
    pub(super) fn lay_out_assembly(&mut self, assembled: &'a Assembled) -> Result<Places> {
        let mut places = Places::new();
        for (source, part) in assembled.source.sections.iter().zip(&assembled.parts) {
            let header = header(source)?;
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
            let section = if source.name == ".text" {
                self.sections.text()
            } else {
                self.sections.find(header)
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
        for (&place, &part) in places.iter().zip(&assembled.parts) {
            for &label in &assembled.code.exports[part.exports] {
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
        let is_late = |fact: &Fact| matches!(fact, Fact::Equal(_) | Fact::Version(_));
        let equalities = facts.iter().filter(|it| matches!(it.1, Fact::Equal(_)));
        let assigned = equalities.map(|it| it.0.as_str()).collect();
        let is_size = |fact: &Fact| matches!(fact, Fact::Size(_));
        let early = facts.iter().filter(|it| !is_late(&it.1) && !is_size(&it.1));
        for (name, fact) in early
            .chain(facts.iter().filter(|it| is_late(&it.1)))
            .chain(facts.iter().filter(|it| is_size(&it.1)))
        {
            if !self.redirect(name, fact, &assigned) {
                self.apply(name, fact)?;
            }
        }
        Ok(())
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
                    _ if symbol.binding == elf::STB_WEAK => elf::STB_WEAK,
                    Fact::Weak => elf::STB_WEAK,
                    _ => elf::STB_GLOBAL,
                };
            }
            Fact::Visibility(visibility) => symbol.visibility = visibility,
            Fact::Function | Fact::ThumbFunction | Fact::Indirect => {
                symbol.kind =
                    if matches!(fact, Fact::Indirect) { elf::STT_GNU_IFUNC } else { elf::STT_FUNC };
                symbol.is_thumb |=
                    matches!(fact, Fact::ThumbFunction) || self.thumb_labels.contains(&id);
            }
            Fact::Object if symbol.kind == elf::STT_TLS => {}
            Fact::Object => symbol.kind = elf::STT_OBJECT,
            Fact::ThreadLocal => symbol.kind = elf::STT_TLS,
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
            Fact::Version(ref versioned) if symbol.home == Home::Elsewhere => {
                symbol.name = versioned.as_bytes()
            }
            Fact::Version(ref versioned) => {
                self.symbols.table.push(Symbol { name: versioned.as_bytes(), ..symbol });
            }
            Fact::Distance(..) => {}
        }
        self.symbols.table[id] = symbol;
        Ok(())
    }

    /// The code of `assembled`, with the distances between labels filled in.
    pub(super) fn with_distances(
        &mut self,
        assembled: &Assembled,
        places: &Places,
    ) -> Result<Code> {
        let mut code = assembled.code.clone();
        let indices: HashMap<Section, usize> =
            places.iter().map(|place| place.0).zip(0..).collect();
        for (name, fact) in &assembled.source.facts {
            let Fact::Distance(size, value) = fact else { continue };
            let (size, distance) = (usize::from(*size), self.absolute(name, value)?);
            let end = value.plus.as_ref().and_then(|name| self.symbols.find(name.as_bytes()));
            let distance =
                distance | u32::from(end.is_some_and(|id| self.symbols.table[id].is_thumb));
            if size < 4 && !(-(1 << (8 * size - 1))..1 << (8 * size)).contains(&(distance as i32)) {
                return Err(Error::invalid(
                    "a distance between two labels of the assembly does not fit its place",
                ));
            }
            let own = self.symbols.find(name.as_bytes()).and_then(|id| self.symbols.address(id));
            let (section, offset) = own.expect("the place of a distance is exported");
            let index = indices[&section];
            let bytes = &mut code.bytes[assembled.parts[index].bytes]
                [(offset - places[index].1) as usize..][..size];
            bytes.copy_from_slice(&distance.to_le_bytes()[..size]);
            if self.endian() == Endian::Big {
                bytes.reverse();
            }
        }
        Ok(code)
    }

    pub(super) fn add_assembly(
        &mut self,
        assembled: &'a Assembled,
        code: &'a Code,
        places: &Places,
    ) -> Result<()> {
        for (&(section, start), &part) in places.iter().zip(&assembled.parts) {
            let header = &self.sections.headers[section];
            if !header.has_bytes() {
                self.contents[section].advance_to(start + part.bytes.len() as u32);
            } else if !part.bytes.is_empty() {
                let mappings = if header.flags & EXECUTE != 0 { part.mappings } else { Run::EMPTY };
                self.add_code(section, start, code, Encoded { mappings, ..part })?;
            }
        }
        for &(index, offset, entry) in &assembled.entries {
            let (section, start) = places[index];
            self.add_unwind_entry(section, start + offset, &assembled.tables, entry);
        }
        Ok(())
    }
}

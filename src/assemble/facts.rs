//! The directives about symbols.

use foldhash::HashSet;
use object::elf;

use super::directives::Symbol;
use super::output::{Fact, Relocation, SymbolType, Version};
use super::scan::Scanner;
use super::stream::Cursor;
use super::symbols::{Definition, Stage, Symbols, Value};
use super::text::{Outcome, Statement, split_list, unquoted};
use crate::error::Result;
use crate::ir::Module;
use crate::machine::{Operator, Source};

type NamedFact = (String, Fact);

/// The alignment of a common symbol that states none.
const COMMON_ALIGN: u32 = 8;

/// An expression that is evaluated once the whole module has been read.
struct Late {
    text: String,
    statement: Statement,
}

impl Late {
    fn new(cursor: &mut Cursor, text: &str) -> Outcome<Self> {
        let text = cursor.pinned(text);
        Ok(Self { text: cursor.symbols.frozen(&text)?, statement: cursor.statement.clone() })
    }

    fn value(&self, symbols: &Symbols) -> Result<Value> {
        let value = Scanner::new(&self.text, symbols).whole(Scanner::value);
        let value = value.filter(|value| value.operator == Operator::Plain);
        value.ok_or_else(|| {
            self.statement.error("expected a constant, or a sum of it and addresses")
        })
    }
}

/// Zeros that the caller is to put in `.bss`, under a label.
pub struct LocalCommon {
    pub name: String,
    pub size: u32,
    pub align: u32,
}

/// What has been said of symbols so far.
#[derive(Default)]
pub struct Facts {
    pub list: Vec<(String, Fact)>,
    sizes: Vec<(String, Late)>,
    /// The place, the kind and the symbol of each `.reloc`.
    relocations: Vec<(Late, u8, Option<Late>)>,
    locals: HashSet<String>,
    /// The targets of `.weakref`.
    weak_references: Vec<String>,
    /// The next label is that of a Thumb function.
    pub awaits_function: bool,
}

impl Facts {
    pub fn directive(
        &mut self,
        cursor: &mut Cursor,
        kind: Symbol,
        operands: &str,
    ) -> Outcome<Option<LocalCommon>> {
        let for_each = match kind {
            Symbol::Global => Fact::Global,
            Symbol::Weak => Fact::Weak,
            Symbol::Local => Fact::Local,
            Symbol::Visibility(visibility) => Fact::Visibility(visibility),
            Symbol::Relocation => return self.relocation(cursor, operands).map(|()| None),
            _ => return self.about_one(cursor, kind, operands),
        };
        for text in split_list(operands) {
            let name = cursor.scan(text).whole(Scanner::name).ok_or("expected a name")?;
            match kind {
                Symbol::Global | Symbol::Weak => _ = cursor.symbols.linked.insert(name.clone()),
                Symbol::Local => _ = self.locals.insert(name.clone()),
                _ => {}
            }
            self.list.push((name, for_each.clone()));
        }
        Ok(None)
    }

    /// A directive whose first operand is the name that it is about.
    fn about_one(
        &mut self,
        cursor: &mut Cursor,
        kind: Symbol,
        operands: &str,
    ) -> Outcome<Option<LocalCommon>> {
        let mut scanner = cursor.scan(operands);
        let name = scanner.name().ok_or("expected a name")?;
        scanner.eat(",");
        let rest = &operands[operands.len() - scanner.rest.len()..];
        match kind {
            Symbol::Type => {
                if let Some(kind) = symbol_type(rest.trim_matches(['%', '#', '"']))? {
                    self.set_type(cursor.symbols, &name, kind);
                }
            }
            Symbol::Size => self.sizes.push((name, Late::new(cursor, rest)?)),
            Symbol::Version => {
                let (versioned, replaces) = match split_list(rest)[..] {
                    [versioned] => (versioned, versioned.contains("@@@")),
                    [versioned, "remove"] => (versioned, true),
                    _ => ("", false),
                };
                let versioned = Some(unquoted(versioned)).filter(|name| name.contains('@'));
                let versioned = versioned.ok_or("expected a name and a version")?;
                let (if_defined, if_undefined) =
                    (versioned.replace("@@@", "@@"), versioned.replace("@@@", "@"));
                self.list
                    .push((name, Fact::Version(Version { if_defined, if_undefined, replaces })));
            }
            Symbol::Common | Symbol::LocalCommon => {
                let (size, align) = size_and_alignment(cursor, rest)?;
                if kind == Symbol::LocalCommon || self.locals.contains(&name) {
                    self.set_type(cursor.symbols, &name, SymbolType::Object);
                    self.list.push((name.clone(), Fact::Size(Value::number(size.into()))));
                    return Ok(Some(LocalCommon { name, size, align }));
                }
                self.list.push((name, Fact::Common { size, align }));
            }
            Symbol::RegisterAlias => return Err("expected a name before it"),
            Symbol::ForgetAlias => _ = cursor.symbols.registers.remove(&name),
            _ => self.assign(cursor, kind, &name, rest)?,
        }
        Ok(None)
    }

    pub fn set_type(&mut self, symbols: &mut Symbols, name: &str, kind: SymbolType) {
        if matches!(kind, SymbolType::Function | SymbolType::ThumbFunction | SymbolType::Indirect) {
            symbols.functions.insert(name.to_owned());
        }
        self.list.push((name.to_owned(), Fact::Type(kind)));
    }

    /// `.set` and its kin.
    pub fn assign(&mut self, cursor: &mut Cursor, kind: Symbol, name: &str, text: &str) -> Outcome {
        if matches!(kind, Symbol::SetOnce | Symbol::SetLazily) && cursor.symbols.is_defined(name) {
            return Err("this name is defined already");
        }
        let text = cursor.pinned(text.trim());
        let definition = match cursor.scan(&text).whole(Scanner::value) {
            _ if kind == Symbol::SetLazily => Definition::Expression(text.clone()),
            Some(Value { plus: None, minus: None, constant, .. }) => Definition::Constant(constant),
            Some(value) => Definition::Expression(value.to_string()),
            None => Definition::Expression(cursor.symbols.frozen(&text)?),
        };
        match kind {
            Symbol::ThumbSet => {
                cursor.symbols.linked.insert(name.to_owned());
                self.set_type(cursor.symbols, name, SymbolType::ThumbFunction);
            }
            Symbol::WeakReference => {
                let target = cursor.scan(&text).whole(Scanner::name).ok_or("expected a name")?;
                self.weak_references.push(target);
            }
            _ => {}
        }
        cursor.symbols.set(name, definition, cursor.statement)
    }

    fn relocation(&mut self, cursor: &mut Cursor, operands: &str) -> Outcome {
        let (place, name, symbol) = match split_list(operands)[..] {
            [place, name] => (place, name, None),
            [place, name, symbol] => (place, name, Some(Late::new(cursor, symbol)?)),
            _ => return Err("expected a place, a kind of relocation and a symbol"),
        };
        let name = match name {
            "BFD_RELOC_NONE" => "R_ARM_NONE",
            "BFD_RELOC_8" => "R_ARM_ABS8",
            "BFD_RELOC_16" => "R_ARM_ABS16",
            "BFD_RELOC_32" => "R_ARM_ABS32",
            _ => name,
        };
        let mut kinds = (0..=u8::MAX).filter_map(|number| {
            Some((number, elf::NAMES_R_ARM.name(elf::RelocationType(number.into()))?))
        });
        let kind = kinds.find(|kind| kind.1 == name).ok_or("unknown kind of relocation")?.0;
        // A number, or the section's own name, counts from the start of the section.
        let own_name = cursor.stream.header.as_ref().map(|header| header.identity.name.as_str());
        let offset = if own_name == Some(place) { Ok(0) } else { cursor.number(place) };
        let place = match offset {
            Ok(_) if own_name.is_none() => return Err("in a function it must count from a label"),
            Ok(offset) => format!("{} + {offset}", cursor.start()),
            Err(_) => place.to_owned(),
        };
        let place = Late::new(cursor, &place)?;
        let last = symbol.as_ref().map_or(String::new(), |symbol| format!(", {}", symbol.text));
        cursor.stream.push_text(&format!(".reloc\t{}, {name}{last}", place.text));
        self.relocations.push((place, kind, symbol));
        Ok(())
    }

    /// All the facts and relocations, now that nothing more will be defined or moved.
    pub fn finish(
        mut self,
        module: &Module,
        symbols: &mut Symbols,
    ) -> Result<(Vec<NamedFact>, Vec<Relocation>)> {
        for name in std::mem::take(&mut symbols.entries) {
            self.set_type(symbols, &name, SymbolType::Function);
        }
        // Such a symbol is weak unless something else defines it or declares it.
        let ids = module.symbols.ids().filter(|_| !self.weak_references.is_empty());
        let declared: HashSet<_> = ids.map(|id| module.name(id)).collect();
        let is_known = |name: &String| {
            symbols.is_defined(name)
                || symbols.linked.contains(name)
                || declared.contains(name.as_bytes())
        };
        let weak = self.weak_references.into_iter().filter(|name| !is_known(name));
        self.list.extend(weak.map(|name| (name, Fact::Weak)));
        symbols.stage = Stage::Resolving;
        for (name, size) in self.sizes {
            self.list.push((name, Fact::Size(size.value(symbols)?)));
        }
        let mut relocations = Vec::new();
        for (place, kind, symbol) in self.relocations {
            let symbol = match symbol.as_ref().map(|symbol| symbol.value(symbols)).transpose()? {
                None => None,
                Some(Value { plus, minus: None, constant: 0, .. }) => plus,
                Some(_) => {
                    return Err(place
                        .statement
                        .error("an addend belongs in the bytes that are relocated"));
                }
            };
            relocations.push(Relocation { place: place.value(symbols)?, kind, symbol });
        }
        symbols.stage = Stage::Exporting;
        for (name, statement) in &symbols.variable_names {
            let variable = Late {
                text: super::symbols::spelled(name.as_bytes()),
                statement: statement.clone(),
            };
            self.list.push((name.clone(), Fact::Equal(variable.value(symbols)?)));
        }
        Ok((self.list, relocations))
    }
}

fn symbol_type(name: &str) -> Outcome<Option<SymbolType>> {
    Ok(Some(match name {
        "function" | "STT_FUNC" => SymbolType::Function,
        "object" | "STT_OBJECT" | "common" | "STT_COMMON" => SymbolType::Object,
        "gnu_unique_object" => SymbolType::UniqueObject,
        "tls_object" | "STT_TLS" => SymbolType::ThreadLocal,
        "gnu_indirect_function" | "STT_GNU_IFUNC" => SymbolType::Indirect,
        "notype" | "STT_NOTYPE" => return Ok(None),
        _ => return Err("unknown type of symbol"),
    }))
}

fn size_and_alignment(cursor: &Cursor, operands: &str) -> Outcome<(u32, u32)> {
    let number =
        |text| u32::try_from(cursor.number(text)?).map_err(|_| "the value is out of range");
    let (size, align) = match split_list(operands)[..] {
        [size] => (number(size)?, COMMON_ALIGN),
        [size, align] => (number(size)?, number(align)?.max(1)),
        _ => return Err("expected a size, and perhaps an alignment"),
    };
    if align.is_power_of_two() { Ok((size, align)) } else { Err("not an alignment") }
}

/// `name .req register`.
pub fn alias_register(cursor: &mut Cursor, name: &str, directive: &str, text: &str) -> Outcome {
    // `.dn` and `.qn` may give just the number.
    let numbered = cursor.number(text).ok().map(|number| format!("{}{number}", &directive[1..2]));
    let register = cursor.scan(numbered.as_deref().unwrap_or(text)).whole(Scanner::register);
    cursor.symbols.registers.insert(name.to_owned(), register.ok_or("expected a register")?);
    Ok(())
}
